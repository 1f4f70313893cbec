"""Whether two cells are the same, where a template compares or groups them. Both template languages ask here.

A relation's keys are the same if the relation says so. Numbers that nothing declares are the same by their value,
unless their column holds identifiers. A cell's column is found by the cell's identity, and only when it matters.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import tzinfo
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

from inkrun.data.convert import WHOLE_TYPES, type_name
from inkrun.data.dressed import MONTH, dressed, held, home_of, is_matched_by_value, same_value, spells_zero
from inkrun.data.joins import key_type
from inkrun.data.keys import KeyColumn, key_types
from inkrun.data.names import fold
from inkrun.data.numbers import PLAIN
from inkrun.data.numerals import Holds, Numerals, named_as, places
from inkrun.data.spelling import is_in_doubt
from inkrun.errors import DataError

_Keys = dict[object, set[object]]


class _Home(NamedTuple):
    """The column that a number came from."""

    label: str
    holds: Holds
    twins: frozenset[Decimal]


class _Twin:
    """In a set or a group, stands for a number that its column writes in several ways."""

    __slots__ = ("_sameness", "number")

    def __init__(self, number: Decimal, sameness: Sameness) -> None:
        self.number, self._sameness = number, sameness

    def __hash__(self) -> int:
        return hash(self.number)

    def __eq__(self, other: Any) -> bool:
        other = value_of(other)
        return self.number == other and self._sameness.stay_equal(self.number, other)


@dataclass(frozen=True, slots=True)
class _Spelt:
    """In a set or a group, stands for a text such as $120.00."""

    value: object
    text: str = field(compare=False)


def value_of(identity: Any) -> Any:
    """The reverse of `Sameness.identity`."""
    if type(identity) is _Spelt:
        return identity.text
    return identity.number if type(identity) is _Twin else identity


def check_one_spelling(label: str, column: KeyColumn, number: Decimal, zone: tzinfo | None) -> None:
    """Before a column is searched for a number, which for the identifier 12.10 would also find 12.1."""
    if _holds(column, zone) is Holds.CODES and number in column.table.numerals(column.name, zone).twins:
        raise DataError(
            f"{label} has identifiers that differ only in their last zeros, as 12.1 and 12.10 do; "
            "write the one that you mean in quotes"
        )


class Sameness:
    """One document's. `key_pairs` gives its relations' columns, the parent's first."""

    def __init__(self, zone: tzinfo | None, key_pairs: Callable[[], Iterable[tuple[KeyColumn, KeyColumn]]]) -> None:
        self._zone, self._key_pairs = zone, key_pairs
        self._columns: list[KeyColumn] = []

    def add(self, column: KeyColumn) -> None:
        """Notes a column that the template reads, with the type in which it does."""
        self._columns.append(column)
        for outdated in ("odd_keys", "_twins", "_dressed", "by_value"):
            self.__dict__.pop(outdated, None)

    def keys_match(self, left: object, right: object) -> bool | None:
        """What their relation says, if both are its keys. None also where their values say the same."""
        for columns in self.odd_keys:
            if (mine := _keys_of(left, columns)) and (theirs := _keys_of(right, columns)):
                if not any(one & other for one in mine for other in theirs):
                    return False
                if any(len(keys) > 1 for keys in (*mine, *theirs)):
                    raise DataError(
                        "a relation compares its keys as text, but one column is declared as a number and spells a key "
                        "in two ways, as 7 and 07; declare one type for both columns"
                    )
                return True
        return None

    def stay_equal(self, left: Any, right: Any, numbers: tuple[Any, Any] | None = None) -> bool:
        """For two values that are equal as numbers. Where one is text, `numbers` has both as they were read."""
        number, other = numbers or (left, right)
        if float in (type(number), type(other)) or places(number) == places(other):
            return True
        if not any(self._may_hold_codes(column) for column in self._columns):
            return True
        homes = [home for cell in (left, right) if (home := self._home(cell))]
        kinds = {home.holds for home in homes}
        if Holds.CODES in kinds:
            label = next(home.label for home in homes if home.holds is Holds.CODES)
            has_twins = any(number in home.twins for home in homes)
            if number == int(number):  # many programs write the identifier 2 as 2.0
                if not has_twins:
                    return True
            elif len(homes) == 2:
                if has_twins:
                    return False
            elif any(isinstance(cell, str) and not self._home(cell) for cell in (left, right)):
                return False  # the template or a parameter spells the one that it means
            elif not has_twins:
                return True
        elif Holds.UNCLEAR in kinds and Holds.AMOUNTS not in kinds and number != int(number):
            if len(homes) == 1 and not any(isinstance(cell, str) and not self._home(cell) for cell in (left, right)):
                return True  # the template gives a number
            label = next(home.label for home in homes if home.holds is Holds.UNCLEAR)
        else:
            return True
        raise DataError(
            f"{label}: one number is written with more zeros than another, as 12.10 is beside 12.1, and it is unclear "
            "whether they are the same; declare the column as String if it holds identifiers, or as Decimal"
        )

    @cached_property
    def _dressed(self) -> list[KeyColumn]:
        untyped = ((one, dressed(one.table, one.name)) for one in self._columns if not one.data_type)
        return [one for one, found in untyped if found and found.kind != MONTH and not self._is_key(one)]

    @cached_property
    def by_value(self) -> list[KeyColumn]:
        """The undeclared columns whose texts are amounts or dates, and surely no identifiers."""
        return [one for one in self._dressed if is_matched_by_value(one.table, one.name)]

    def texts_match(self, left: str, right: str) -> bool:
        """For two that are spelt differently."""
        for cell, other in ((left, right), (right, left)) if self.by_value else ():
            if column := self._among(self.by_value, cell):
                return same_value(column.table, column.name, cell, other, self._zone, self._among(self._dressed, other))
        return False

    def _among(self, columns: list[KeyColumn], text: str) -> KeyColumn | None:
        """A bare number may as well be another column's identifier, so it must be the very cell."""
        is_bare = bool(columns) and PLAIN.fullmatch(text) and not spells_zero(text)
        return home_of(text, (one for one in columns if not is_bare or self._has(one, text)))

    def meant(self, value: Any) -> Any:
        """Beside a number or a date: what an undeclared text holds. Anything else stays, as a word among amounts."""
        if type(value) is not str or not (home := self._among(self._dressed, value)):
            return value
        try:
            is_code = home not in self.by_value and self._numerals(home).holds is Holds.CODES
            return value if is_code else held(value, [home], self._zone)
        except DataError as error:
            if is_in_doubt(error):
                raise
            return value

    def identity(self, value: Any) -> Any:
        """What a value is in a set or a group."""
        if type(value) is str and self.by_value and (home := self._among(self.by_value, value)):
            with suppress(DataError):  # however it is read, it is the same as itself
                return _Spelt(held(value, [home], self._zone), value)
        return _Twin(value, self) if type(value) is Decimal and self._twins and value in self._twins else value

    def identities(self, values: list[Any]) -> list[Any]:
        has_any = self.by_value or (Decimal in map(type, values) and self._twins)
        return list(map(self.identity, values)) if has_any else values

    def tie_breaks(self, cells: Sequence[Any], numbers: Sequence[Any]) -> list[int] | None:
        """For a sort of cells by these numbers, so that the rows of 12.1 are not mixed with those of 12.10."""
        decimals = [number for number in numbers if type(number) is Decimal]
        if not decimals or all(map(decimals[0].same_quantum, decimals)):
            return None
        home = self._home(cells[numbers.index(decimals[0])], self._may_hold_codes)
        if not (home and home.twins and home.holds is Holds.CODES):
            return None
        return [places(number) if type(number) is Decimal else 0 for number in numbers]

    def is_key(self, cell: object) -> bool:
        return any(self._is_key(column) and self._has(column, cell) for column in self._columns)

    @cached_property
    def odd_keys(self) -> list[list[_Keys]]:
        """For each column that others refer to: its cells' keys and theirs, unless equal values say the same."""
        families: dict[object, list[tuple[KeyColumn, str]]] = {}
        odd = set()
        for pair in self._pairs:
            targets = key_types(*pair)
            family = _place(pair[0]), targets[0]
            families.setdefault(family, []).extend(zip(pair, targets, strict=True))
            if not _values_will_do(pair, targets):
                odd.add(family)
        return [
            [
                column.table.keys_by_cell(column.name, column.data_type, target, self._zone)
                for key, target in sides
                for column in self._columns
                if _place(column) == _place(key)
            ]
            for family, sides in families.items()
            if family in odd
        ]

    @cached_property
    def _pairs(self) -> list[tuple[KeyColumn, KeyColumn]]:
        return [pair for pair in self._key_pairs() if all(key.table.has_column(key.name) for key in pair)]

    @cached_property
    def _twins(self) -> frozenset[Decimal]:
        columns = (one for one in self._columns if _type_read(one) == "Decimal" and self._may_hold_codes(one))
        twins = [found for column in columns if (found := self._numerals(column).twins)]
        return twins[0] if len(twins) == 1 else frozenset().union(*twins)

    def _is_key(self, column: KeyColumn) -> bool:
        return any(_place(column) == _place(key) for pair in self._pairs for key in pair)

    def _may_hold_codes(self, column: KeyColumn) -> bool:
        if column.data_type:
            return type_name(column.data_type) == "String"
        is_named_amount = named_as(column.name) is Holds.AMOUNTS and not self._is_key(column)
        return not is_named_amount and _type_read(column) in ("Decimal", "String")

    def _has(self, column: KeyColumn, cell: object) -> bool:
        is_alike = _type_read(column) == ("String" if type(cell) is str else "Decimal")
        return is_alike and column.table.has_cell(column.name, column.data_type, self._zone, cell)

    def _numerals(self, column: KeyColumn) -> Numerals:
        return column.table.numerals(column.name, self._zone)

    def _home(self, cell: object, among: Callable[[KeyColumn], bool] = bool) -> _Home | None:
        if type(cell) not in (str, Decimal):
            return None
        for column in filter(among, self._columns):
            if self._has(column, cell):
                holds = _holds(column, self._zone, self._is_key(column))
                twins = frozenset() if column.data_type and holds is Holds.AMOUNTS else self._numerals(column).twins
                return _Home(f"table {column.table.name}, column {column.name}", holds, twins)
        return None


def _holds(column: KeyColumn, zone: tzinfo | None, is_key: bool = False) -> Holds:
    """A declared type decides, then a relation, then the column's name and values."""
    if declared := type_name(column.data_type):
        return Holds.CODES if declared == "String" else Holds.AMOUNTS
    if is_key and not column.table.source_type(column.name):
        return Holds.CODES
    return column.table.numerals(column.name, zone).holds


def _place(column: KeyColumn) -> tuple[str, str]:
    return column.table.name, fold(column.name)


def _type_read(column: KeyColumn) -> str | None:
    return type_name(column.data_type) or type_name(column.table.column_type(column.name))


def _keys_of(cell: object, columns: list[_Keys]) -> list[set[object]]:
    """In each column that has it."""
    token = (cell,) if isinstance(cell, int) else id(cell)
    return [keys[token] for keys in columns if token in keys]


def _values_will_do(pair: tuple[KeyColumn, KeyColumn], targets: tuple[str, str]) -> bool:
    kinds = tuple(map(_type_read, pair))
    if all(kind in WHOLE_TYPES for kind in kinds):
        return True
    if kinds != targets or "Guid" in kinds or any(not key.data_type and key_type(key.table, key.name) for key in pair):
        return False
    return "String" not in kinds or not any(key.table.shows(key.name, _is_padded) for key in pair)


def _is_padded(cells: list[Any]) -> bool:
    return any(type(cell) is str and cell.endswith(" ") for cell in cells)
