"""A named set of rows, read a column at a time."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import UTC, tzinfo
from typing import Any, NamedTuple, TypeVar, cast

from inkrun.data.columns import Columns, Origin, from_rows
from inkrun.data.convert import type_name
from inkrun.data.numbers import is_currency
from inkrun.data.numerals import Numerals
from inkrun.data.spelling import BadValue, Spelling
from inkrun.errors import DataError
from inkrun.formats.currencies import may_be_one

T = TypeVar("T")


class Nested(NamedTuple):
    table: Table
    spans: Sequence[range]
    """For each row of the parent, its rows in `table`."""


class Table:
    """All the rows of some columns, or a choice of them. Nothing public leads from a choice to the other rows."""

    __slots__ = ("_chosen", "_columns", "_derived", "_rows", "name")

    def __init__(self, columns: Columns, name: str | None = None, rows: Sequence[int] | None = None) -> None:
        self.name = columns.name if name is None else name
        self._columns = columns
        self._rows = rows
        self._chosen: dict[tuple[str, str | None, tzinfo | None], list[Any]] = {}
        self._derived: dict[object, Any] = {}

    @classmethod
    def from_rows(cls, name: str, rows: Iterable[Mapping[str, object]]) -> Table:
        return cls(from_rows(name, map(dict, rows), Origin()))

    def __len__(self) -> int:
        return self._columns.length if self._rows is None else len(self._rows)

    def __bool__(self) -> bool:
        """A table without rows is still there."""
        return True

    def __repr__(self) -> str:
        return f"<Table {self.name}, {len(self)} rows>"

    @property
    def column_names(self) -> tuple[str, ...]:
        return tuple(self._columns.values)

    @property
    def is_record(self) -> bool:
        """Whether this is a document's outermost object, whose members are its one row."""
        return self._columns.origin.is_record

    @property
    def is_xml(self) -> bool:
        return self._columns.origin.is_xml

    @property
    def other_names(self) -> tuple[str, ...]:
        return self._columns.origin.other_names

    def shown_currency(self, name: str) -> str:
        """The sign or code that a workbook's formats show beside a column's numbers, if any."""
        found = self._columns.locate(name)
        return dict(self._columns.origin.currencies).get(found[1], "") if found else ""

    def currency(self, name: str) -> str:
        """The sign or code that a column's own cells name, if any."""
        return self._columns.currency(name)

    def check_currency(self, name: str, symbols: Collection[str]) -> None:
        """Raises if the column's cells name a currency that is none of those in which they are printed."""
        own, printed = self.currency(name), sorted(symbol.strip() for symbol in symbols)
        if own and all(is_currency(symbol) and not may_be_one(own, symbol) for symbol in printed):
            raise DataError(
                f"table {self.name}, column {name}: amounts in {own} would be printed as {printed[0]}; "
                "give the format their currency, or multiply them by a rate"
            )

    def has_column(self, name: str) -> bool:
        return self._columns.locate(name) is not None

    def column_type(self, name: str) -> str:
        """The type that `column` gives when none is declared."""
        return f"System.{self._columns.type_of(name)}"

    def source_type(self, name: str) -> str | None:
        """A `type_name` if the source itself types the column, as a database or a JSON number does; None for text."""
        return self._columns.source_type(name)

    def has_schema_for(self, name: str) -> bool:
        """Whether a database or an XML schema states the column's type, whatever its values are."""
        found = self._columns.locate(name)
        return bool(found and found[1] in found[0].types)

    def column(self, name: str, data_type: str | None = None, zone: tzinfo | None = UTC) -> list[Any]:
        """A column, or a path into nested objects, as a template's DataType. The list is shared: do not change it.

        Raises for the first of these rows whose cell does not fit. Rows that were not taken do not matter.
        """
        key = name, data_type, zone
        values = self._chosen.get(key)
        if values is None:
            converted = self._columns.converted(name, type_name(data_type), zone or UTC)
            self._check(converted.faults)
            values = self._chosen[key] = self._choose(converted.values)
        return values

    def faults(self, name: str, data_type: str | None = None, zone: tzinfo | None = UTC) -> dict[int, str]:
        """For each of these rows whose cell does not fit, the message that `column` would raise."""
        faults = self._columns.converted(name, type_name(data_type), zone or UTC).faults
        if self._rows is None or not faults:
            return faults
        return {index: faults[row] for index, row in enumerate(self._rows) if row in faults}

    def keys(self, name: str, target: str, zone: tzinfo | None) -> list[Any]:
        """One side of `relation_keys`, which chooses the type."""
        whole = self._columns
        return self.derived(("keys", name, target, zone), lambda: self._choose(whole.keys(name, target, zone or UTC)))

    def keys_by_cell(
        self, name: str, data_type: str | None, target: str, zone: tzinfo | None
    ) -> dict[object, set[object]]:
        """For looking up the `keys` of a cell that `column` gave."""
        return self._columns.keys_by_cell(name, type_name(data_type), target, zone or UTC)

    def has_cell(self, name: str, data_type: str | None, zone: tzinfo | None, cell: object) -> bool:
        """Whether `column` gave this very object."""
        return id(cell) in self._columns.cell_ids(name, type_name(data_type), zone or UTC)

    def numerals(self, name: str, zone: tzinfo | None) -> Numerals:
        """What the whole column shows about its numbers."""
        return self._columns.numerals(name, zone or UTC)

    def spelling(self, name: str) -> Spelling:
        """For `convert_value`, so that one text of a column is read as the whole column would be."""
        return self._columns.spelling(name)

    def value_of(self, name: str, text: str, target: str, zone: tzinfo | None) -> Any:
        """What a text is, or would be, in a column that is read as `target`."""
        value = self._columns.value_of(name, text, target, zone or UTC)
        if type(value) is BadValue:
            cells = self._choose(self._columns.converted(name, "String", zone or UTC).values)
            row = f", row {(self._rows or range(len(cells)))[cells.index(text)] + 1}" if text in cells else ""
            cure = "" if ";" in value.complaint else "; correct it, or declare the column as String if it holds codes"
            raise DataError(f"table {self.name}{row}, column {name}: {value}{cure}")
        return value

    def shows(self, name: str, test: Callable[[list[Any]], T]) -> T:
        """What a test says of the whole column, so that every document of a burst gets the same answer."""
        return self._columns.shows(name, test)

    def derived(self, key: object, make: Callable[[], T]) -> T:
        """Something made from these rows alone, such as an index: a burst makes that of a shared table once."""
        if key not in self._derived:
            self._derived[key] = make()
        return cast("T", self._derived[key])

    def nested(self, name: str) -> Nested:
        """The child table that a column of lists holds."""
        children, spans = self._columns.nested(name)
        self._check(self._columns.converted(name, "Object", UTC).faults)
        if self._rows is None:
            return Nested(Table(children), spans)
        rows: list[int] = []
        chosen = []
        for row in self._rows:
            chosen.append(range(len(rows), len(rows) + len(spans[row])))
            rows += spans[row]
        return Nested(Table(children, rows=rows), chosen)

    def take(self, row_indexes: Sequence[int]) -> Table:
        """Only these rows. A column is still converted once, whole, for all who take from this table."""
        rows = row_indexes if self._rows is None else [self._rows[index] for index in row_indexes]
        return Table(self._columns, self.name, rows)

    def with_texts(self, declared: Collection[str]) -> Table:
        """For a template that declares these columns String."""
        columns = self._columns.with_texts(declared)
        return self if columns is self._columns else Table(columns, self.name, self._rows)

    def renamed(self, name: str) -> Table:
        return Table(self._columns, name, self._rows)

    def unconverted(self) -> Columns:
        """This table's rows as their reader found them."""
        whole = self._columns
        values = {name: self._choose(cells) for name, cells in whole.values.items()}
        return Columns(self.name, values, len(self), whole.origin, whole.types)

    def _check(self, faults: dict[int, str]) -> None:
        if faults:
            for row in faults if self._rows is None else filter(faults.__contains__, self._rows):
                raise DataError(faults[row])

    def _choose(self, values: list[Any]) -> list[Any]:
        return values if self._rows is None else [values[row] for row in self._rows]
