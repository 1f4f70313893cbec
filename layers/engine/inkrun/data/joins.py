"""Which rows a relation ties together. Bursts and both template languages ask here."""

from collections.abc import Sequence
from datetime import tzinfo
from typing import Any, NamedTuple

from inkrun.data.keys import KeyColumn, relation_keys
from inkrun.data.numerals import Holds
from inkrun.data.spelling import BadValue
from inkrun.data.table import Table
from inkrun.errors import DataError

_NAMED_ROWS = 10


class Key(NamedTuple):
    """A column of a relation, as a template has it."""

    names: tuple[str, ...]
    """Those under which data may supply it, best first."""
    data_type: str | None = None

    def name_in(self, table: Table) -> str:
        return next(filter(table.has_column, self.names), self.names[0]) if self.names[1:] else self.names[0]


class End(NamedTuple):
    table: str
    keys: tuple[Key, ...]


class Link(NamedTuple):
    parent: End
    child: End


class Side:
    """One table's keys. A key with an empty part relates to nothing."""

    def __init__(self, table: str, names: Sequence[str], columns: Sequence[list[Any]]) -> None:
        self.table, self.columns = table, ", ".join(names)
        self.keys: list[Any] = columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))
        self.faults: dict[int, tuple[str, BadValue]] = {}
        """For each row whose key cannot be read, the column and why."""
        self.rows: dict[object, list[int]] = {}
        for name, column in zip(names, columns, strict=True):
            if BadValue in map(type, column):
                self.faults |= {row: (name, key) for row, key in enumerate(column) if type(key) is BadValue}
        for row, key in enumerate(self.keys):
            if key is not None and row not in self.faults and (len(columns) == 1 or None not in key):
                self.rows.setdefault(key, []).append(row)

    def key(self, row: int) -> object:
        if row in self.faults:
            name, fault = self.faults[row]
            raise DataError(f"table {self.table}, row {row + 1}, column {name}: {fault}")
        return self.keys[row]

    def check(self) -> None:
        for row in self.faults:
            self.key(row)


class Join:
    """Cheap to make again: each table keeps its side."""

    def __init__(self, link: Link, parent: Table, child: Table, zone: tzinfo | None) -> None:
        self.link = link
        columns = key_pairs(link, parent, child)
        keys = [relation_keys(one, other, zone) for one, other in columns]
        self.parent, self.child = map(_side, zip(*columns, strict=True), zip(*keys, strict=True))

    def children(self, parent_row: int) -> Sequence[int]:
        if self.child.faults:
            # Any parent may be asking, so the cell is not quoted.
            row, (name, _) = next(iter(self.child.faults.items()))
            raise DataError(
                f"table {self.child.table}, row {row + 1}, column {name}: the key cannot be read, "
                "so it is unclear whose the row is; correct it"
            )
        return self.child.rows.get(self.parent.key(parent_row), ())

    def parents(self, child_row: int) -> Sequence[int]:
        return self.parent.rows.get(self.child.key(child_row), ())

    def stray_key(self, child_row: int) -> str:
        child, key = self.child, self.child.key(child_row)
        if key not in child.rows or key in self.parent.rows:
            return ""
        where = f"row {child_row + 1} of {child.table}"
        return f"the {child.columns} {_quoted(key)} in {where} matches no row of {self.parent.table}"

    def orphans_notes(self) -> list[str]:
        """For a whole report that lists children under their parents. A table's own rows need no boss."""
        parent, child = self.parent, self.child
        found = sum(len(rows) for key, rows in child.rows.items() if key in parent.rows)
        if found == len(child.keys) or parent.table == child.table:
            return []
        rows = [row for row, key in enumerate(child.keys) if key not in parent.rows]
        return [
            f"no row of {parent.table} lists {numbered(rows)} of {child.table}, for want of a matching {child.columns}"
        ]

    def check_matches(self) -> None:
        """Keys that never match are spelt in two ways, and every child row would be lost. Judge whole tables."""
        parent, child = self.parent, self.child
        if parent.rows and child.rows and parent.rows.keys().isdisjoint(child.rows):
            raise DataError(
                f"no row of {child.table} finds its row of {parent.table}: {child.table} has a {child.columns} such as "
                f"{_sample(child)}, and {parent.table} a {parent.columns} such as {_sample(parent)}; "
                "spell the keys alike, declare one type for both, or correct the relation"
            )

    def ambiguous(self, parents: Sequence[int]) -> DataError:
        return DataError(
            f"rows {parents[0] + 1} and {parents[1] + 1} of {self.parent.table} have the same {self.parent.columns}, "
            f"so it is unclear whose the rows of {self.child.table} are; give each its own"
        )


def key_pairs(link: Link, parent: Table, child: Table) -> list[tuple[KeyColumn, KeyColumn]]:
    return [
        (KeyColumn(parent, one.name_in(parent), one.data_type), KeyColumn(child, other.name_in(child), other.data_type))
        for one, other in zip(link.parent.keys, link.child.keys, strict=True)
    ]


def no_value(column: str, stray_key: str) -> str:
    """For a number, date or flag that is read through a key that matches no row."""
    return f"{column} has no value, since {stray_key}; correct the key, or leave it empty"


def blank_note(column: str, stray_key: str) -> str:
    """For a text that is read so."""
    return f"{column} is blank, since {stray_key}"


def numbered(rows: Sequence[int]) -> str:
    """As in "rows 3, 7 and 12 more"."""
    more = f" and {len(rows) - _NAMED_ROWS:,} more" * (len(rows) > _NAMED_ROWS)
    return f"row{'s' * (len(rows) > 1)} {', '.join(str(row + 1) for row in rows[:_NAMED_ROWS])}{more}"


def check_link(link: Link, parent: Table, child: Table, zone: tzinfo | None) -> None:
    """For a whole report. A table's rows may all refer to rows of itself that were left out, such as their boss."""
    join = Join(link, parent, child, zone)
    join.parent.check()
    join.child.check()
    if parent is not child:
        join.check_matches()


def key_type(table: Table, name: str) -> str | None:
    """The type in which to read an undeclared key. A guess at a whole number loses nothing, but 12.10 is not 12.1."""
    is_guessed = table.source_type(name) is None and table.column_type(name) == "System.Decimal"
    return "System.String" if is_guessed else None


def holds_codes(table: Table, name: str) -> bool:
    """Whether a column that looks like fractions should be declared as text, or the identifier 12.10 would be 12.1."""
    if table.source_type(name) or table.column_type(name) not in ("System.Decimal", "System.String"):
        return False
    return table.numerals(name, None).holds is Holds.CODES


def _side(end: Sequence[KeyColumn], columns: Sequence[list[Any]]) -> Side:
    table = end[0].table
    # A table keeps each list of keys, so a list's id stands for it.
    return table.derived(("side", *map(id, columns)), lambda: Side(table.name, [key.name for key in end], columns))


def _sample(side: Side) -> str:
    return _quoted(next(iter(side.rows)))


def _quoted(key: object) -> str:
    return ", ".join(repr(str(part)[:40]) for part in (key if type(key) is tuple else [key]))
