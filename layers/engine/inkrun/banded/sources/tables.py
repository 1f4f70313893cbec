"""The supplied data, as the template's sources and columns."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from decimal import Decimal
from functools import cached_property, partial
from itertools import repeat
from operator import is_
from typing import TYPE_CHECKING, Any, TypeVar

from inkrun.banded.sources.shape import as_key, as_link
from inkrun.data.convert import WHOLE_TYPES, type_name
from inkrun.data.dressed import answers, dressed, held, order_kind
from inkrun.data.joins import Join, Key, check_link, key_pairs
from inkrun.data.keys import KeyColumn
from inkrun.data.names import suggestion
from inkrun.data.reach import ByRow, Cut, OnDemand, Part, Related, Share, part_of
from inkrun.data.sameness import Sameness
from inkrun.data.spelling import BLANKS, NULLS
from inkrun.errors import DataError, TemplateError
from inkrun.notes import nulls_note
from inkrun.template import connection_advice

if TYPE_CHECKING:
    from inkrun.banded.sources.dictionary import Column, Link, Source
    from inkrun.banded.sources.filters import Search
    from inkrun.data import DataSet, Table

_NOT_WHOLE = ("System.DateTime", "System.Decimal", "System.Double", "System.Boolean", "System.Int64")
ZEROS = {int: "0", float: "0", Decimal: "0", timedelta: "0", datetime: "1/1/0001"}
CHOOSE_A_WAY = "list them inside a band of their parent, or choose them with a Filter that compares the keys"
_ACCIDENTS = 0.1  # of a table's rows may repeat a key that is meant to be unique

T = TypeVar("T")
Warn = Callable[[str], None]


@dataclass(eq=False, repr=False, slots=True)
class Reading:
    """A list of values, one for each row of `source`: its own column, or one that relations lead to."""

    source: Source
    column: Column
    links: tuple[Link, ...]
    null: object
    """What stands in for a null."""
    label: str
    """The first object that reads it."""
    doubt: str = ""
    """For a column that the template does not declare: the error to give if the data lacks it too."""

    @property
    def is_untyped(self) -> bool:
        return type_name(self.column.data_type) is None


class Tables(dict[Reading, Any]):
    """Each reading is made when first asked for. It has a value for each row's number, and a null for -1, no row."""

    def __init__(self, data: DataSet, zone: tzinfo | None, stored: dict[Source, Table], links: Sequence[Link]) -> None:
        self._data, self.zone, self._stored = data, zone, stored
        self._links = links
        self.recipients = data.division.recipients if isinstance(data, Share) else ""
        """In a burst, the name of its table."""
        self.wanted_whole = data.division.wanted_whole if isinstance(data, Share) else ()
        self.divided = data.division.divided if isinstance(data, Share) else ()
        self._parts: dict[Source, Part | None] = {}
        self._spans: dict[Source, ByRow] = {}
        self._relations: dict[Link, Related] = {}
        self._many_to_many: dict[Link, bool] = {}
        self._indexes: dict[Reading, dict[object, list[int]]] = {}

    @cached_property
    def sameness(self) -> Sameness:
        """For the columns that have no declared type. The others compare as that type does."""
        return Sameness(self.zone, self._key_pairs)

    def _key_pairs(self) -> list[tuple[KeyColumn, KeyColumn]]:
        links = (link for link in self._links if self.has(link.parent) and self.has(link.child))
        return [
            pair for one in links for pair in key_pairs(as_link(one), self.table(one.parent), self.table(one.child))
        ]

    def __missing__(self, reading: Reading) -> ByRow:
        if reading.doubt and not (self.has(reading.column.source) and self._path(reading.column)):
            raise TemplateError(reading.doubt)
        try:
            values = self[reading] = self._derived(reading, "values", self.read)
        except DataError as error:
            raise DataError(f"{reading.label}: {error}" if reading.label else str(error)) from None
        if reading.is_untyped and (path := self._path(reading.column)):
            self.sameness.add(KeyColumn(self.table(reading.column.source), path))
        return values

    def _derived(self, reading: Reading, what: str, make: Callable[[Reading], T]) -> T:
        """Kept with the table where it needs no other, so that a burst goes through a shared table only once."""
        part = self._part(reading.column.source)
        if reading.links or part.is_cut:
            return make(reading)
        return part.table.derived((reading, what, self.zone), partial(make, reading))

    def read(self, reading: Reading) -> ByRow:
        """Afresh. `tables[reading]` keeps what it has read."""
        part, column, null = self._part(reading.column.source), reading.column, reading.null
        if null is not None and column.is_loosely_typed and datetime in map(type, self._values(part.table, column)):
            null = datetime.min

        def read(table: Table) -> list[Any]:
            values = self._values(table, column)
            return values if null is None else [null if value is None else value for value in values]

        cells: ByRow = part.cells(read, null) if isinstance(part, Cut) else [*read(part.table), null]
        if not reading.links:
            return cells
        if not isinstance(self._data, Share):
            for link in reversed(reading.links):
                cells = [*map(cells.__getitem__, self.related(link).last_parents), null]
            return cells

        def look_up(row: int) -> object:
            for link in reading.links:
                row = self.parent(link, row)
            return cells[row]

        return OnDemand((), look_up)

    def held(self, readings: Iterable[Reading], value: object) -> object:
        """To order or calculate with: the amount or date in a cell of an undeclared column of those."""
        return held(value, self.untyped(readings), self.zone) if type(value) is str else value

    def untyped(self, readings: Iterable[Reading]) -> list[KeyColumn]:
        paths = ((one.column.source, self._path(one.column)) for one in readings if one.is_untyped)
        return [KeyColumn(self._part(source).whole, path) for source, path in paths if path]

    def found_type(self, reading: Reading) -> str:
        """What the data makes of a column that has no declared type, whichever rows a document has."""
        path = self.has(reading.column.source) and self._path(reading.column)
        if not path:
            return ""
        table = self._part(reading.column.source).whole
        is_span = (column := dressed(table, path)) and column.kind == "TimeSpan"
        return "System.TimeSpan" if is_span else table.column_type(path)

    def nulls_notes(self, readings: Iterable[Reading]) -> list[str]:
        """How many of each column's nulls these readings take for 0, or for the first day."""
        columns = {r.column: ZEROS[type(r.null)] for r in readings if type(r.null) in ZEROS}
        counts = {
            (f"{one.source.name}.{one.name}", zero): count
            for one, zero in columns.items()
            if (count := self._count_nulls(one))
        }
        return [nulls_note(count, name, zero) for (name, zero), count in sorted(counts.items())] if counts else []

    def kind(self, reading: Reading) -> str:
        """The type that an undeclared column would be declared with. Nothing if it has no value to show that."""
        table, path = self._part(reading.column.source).whole, self._path(reading.column)
        if not path or table.shows(path, _has_no_values):
            return ""
        if kind := order_kind(table, path):
            return kind
        kind = type_name(table.column_type(path)) or ""
        return "Boolean" if kind == "String" and answers(table, path).are_only_flags else kind

    def only_looks_whole(self, reading: Reading) -> bool:
        """Neither the template nor a schema says that it holds whole numbers."""
        path = self._path(reading.column)
        return self.kind(reading) in WHOLE_TYPES and not self.table(reading.column.source).has_schema_for(path or "")

    def count_empty(self, reading: Reading) -> int:
        table = self.table(reading.column.source)

        def count() -> int:
            cells = self._values(table, reading.column)
            return sum(cell is None or (type(cell) is str and cell.strip().lower() in NULLS) for cell in cells)

        return table.derived(("empty", reading.column), count)

    def _count_nulls(self, column: Column) -> int:
        table = self.table(column.source)
        return table.derived(("nulls", column), lambda: sum(map(is_, self._values(table, column), repeat(None))))

    def has(self, source: Source) -> bool:
        if source not in self._parts:
            self._parts[source] = self._find(source)
        return self._parts[source] is not None

    def table(self, source: Source) -> Table:
        return (self._parts.get(source) or self._part(source)).table

    def has_row(self, source: Source, row: int) -> bool:
        return self._part(source).has(row)

    def _part(self, source: Source) -> Part:
        part = self._parts.get(source) or (self._parts[source] if self.has(source) else None)
        if part is None:
            while source.parent:
                source = source.parent
            advice = suggestion(source.name, [table.name for table in self._data.tables])
            advice += connection_advice(source.connection)
            raise DataError(f"the template reads table {source.name}, which the data does not have{advice}")
        return part

    def _find(self, source: Source) -> Part | None:
        if not source.parent:
            table = self._data.find(*source.supplied_as) or self._stored_table(source)
            return part_of(self._data, table) if table else None
        if not self.has(source.parent):
            return None
        parent = self._part(source.parent)
        part, self._spans[source] = parent.nested(
            next(filter(parent.table.has_column, source.supplied_as), source.supplied_as[0])
        )
        return part

    def _stored_table(self, source: Source) -> Table | None:
        """The rows that StoreData saved in the template."""
        if source not in self._stored and source.node.text("TableData"):
            from inkrun.data import Table, read_data

            tables = read_data(source.node.binary("TableData"), f"{source.name}.xml").tables
            self._stored[source] = tables[0] if tables else Table.from_rows(source.name, ())
        return self._stored.get(source)

    def span(self, source: Source, parent_row: int) -> Sequence[int]:
        """A nested source's rows."""
        assert source.parent
        if not (self.has(source) and self._part(source.parent).has(parent_row)):
            return ()
        rows: Sequence[int] = self._spans[source][parent_row]
        return rows

    def check(self, links: Iterable[Link]) -> None:
        """The relations between the tables in use. A burst has judged them already, on the whole data."""
        for link in () if isinstance(self._data, Share) else links:
            if all(source.used and self.has(source) for source in (link.parent, link.child)):
                check_link(as_link(link), self.table(link.parent), self.table(link.child), self.zone)

    def orphans_notes(self, links: Iterable[Link]) -> list[str]:
        """A burst names such rows itself, once."""
        found = () if isinstance(self._data, Share) else (one for one in links if self.has(one.parent))
        return [note for link in found if self.has(link.child) for note in self.related(link).orphans_notes()]

    def check_all_rows(self, what: str, source: Source, link: Link | None, group: Reading | None) -> None:
        """Raises if a burst has left rows out of a list: under a relation's parents, in a group, or on its own."""
        if not (isinstance(share := self._data, Share) and self.has(source)):
            return
        table = self.table(source)
        if link and self.has(link.parent):
            lacks = any(self.related(link).lacks_children(row, share) for row in range(len(self.table(link.parent))))
        else:
            column = group.column if group and group.source is source and not group.links else None
            lacks = share.lacks_rows(table, self.zone, Key(column.supplied_as, column.data_type) if column else None)
        if lacks:
            raise share.partial_total(what, table)

    def check_share(self, source: Source, owner: Source, column: str = "") -> None:
        if isinstance(self._data, Share) and self.has(source) and self.has(owner):
            self._data.check_share(self.table(source), self.table(owner).name, column)

    def is_below_recipient(self, source: Source) -> bool:
        """Whether it holds the children of a burst's row, or theirs."""
        if not (isinstance(self._data, Share) and self.has(source)):
            return False
        name = self.table(source.parent or source).name
        if source.parent:
            return name == self.recipients or self.is_below_recipient(source.parent)
        return name in self._data.division.below

    def children(self, link: Link, parent_row: int) -> Sequence[int]:
        return self.related(link).children(parent_row)

    def claim(self, link: Link, parent_row: int, children: Sequence[int], warn: Warn | None) -> None:
        """A band lists these. One may have a second parent only where many rows relate to many, and with `warn`."""
        if error := self.related(link).claim(parent_row, children):
            if not (warn and self._is_many_to_many(link)):
                raise DataError(f"{error}, or join the tables by a Filter in place of the relation")
            warn(f"a row of {link.child.name} is listed more than once: {error}")

    def _is_many_to_many(self, link: Link) -> bool:
        """Whether its parents repeat their keys too often for an accident."""
        if link not in self._many_to_many:
            parent, child = self._part(link.parent).whole, self._part(link.child).whole
            keys = Join(as_link(link), parent, child, self.zone).parent.rows
            count = sum(map(len, keys.values()))
            self._many_to_many[link] = count - len(keys) > max(1, count * _ACCIDENTS)
        return self._many_to_many[link]

    def are_among(self, source: Source, rows: Iterable[int], others: Iterable[int]) -> bool:
        """In a burst one row may have two numbers, so they are compared by their places in the whole table."""
        place = self._part(source).row
        return set(map(place, others)).issuperset(map(place, rows))

    def check_choices(self, alone: Iterable[Source], searches: Iterable[Search]) -> None:
        """In a burst: of the lists whose rows nothing chooses, and of those whose rows a filter does."""
        if not isinstance(share := self._data, Share):
            return
        for source in filter(self.has, alone if share.division.unclear else ()):
            share.check_way_to(self.table(source), CHOOSE_A_WAY)
        for own, other, _ in searches:
            if self.has(own.source) and self.has(other.source) and not (own.expression or other.expression):
                share.check_search(
                    self.table(other.source), as_key(other), self.table(own.source), as_key(own), self.zone
                )

    def parent(self, link: Link, child_row: int) -> int:
        """Its row, or -1."""
        rows = self.related(link).parents(child_row)
        return rows[-1] if rows else -1

    def rows_like(self, own: Reading, other: Reading, row: int, links: Iterable[Link]) -> Sequence[int]:
        """Those that have the value of another source's row. In a burst, a relation that says so is followed."""
        if self._part(own.source).is_cut and not (own.links or other.links):
            for link in links:
                if (link.parent_columns, link.child_columns) == ((other.column,), (own.column,)):
                    return self.children(link, row)
                if (link.parent_columns, link.child_columns) == ((own.column,), (other.column,)):
                    return self.related(link).parents(row)
        if own not in self._indexes:
            listed = range(len(self.table(own.source)))
            self._indexes[own] = self._derived(own, "rows", lambda _: _rows_by_key(map(self[own].__getitem__, listed)))
        return self._indexes[own].get(self[other][row], [])

    def related(self, link: Link) -> Related:
        if link not in self._relations:
            self._relations[link] = Related(as_link(link), self._part(link.parent), self._part(link.child), self.zone)
        return self._relations[link]

    def _path(self, column: Column) -> str | None:
        return next(filter(self.table(column.source).has_column, column.supplied_as), None)

    def _values(self, table: Table, column: Column) -> list[Any]:
        paths = column.supplied_as
        path = paths[0] if len(paths) == 1 else self._path(column) or paths[0]
        if column.printed_in:
            table.check_currency(path, column.printed_in)
        if column.is_loosely_typed and len(table) and table.column_type(path) in _NOT_WHOLE:
            return table.column(path, None, self.zone)
        if table.is_xml and not type_name(column.data_type) and table.column_type(path) == "System.Object":
            return table.column(path, "System.String", self.zone)  # the element's text
        if not column.data_type and (amounts := dressed(table, path)):
            return amounts.cells
        return table.column(path, column.data_type or None, self.zone)


def _has_no_values(cells: list[Any]) -> bool:
    return all(cell is None or (type(cell) is str and cell.strip().lower() in BLANKS) for cell in cells)


def _rows_by_key(keys: Iterable[Any]) -> dict[object, list[int]]:
    rows: dict[object, list[int]] = {}
    for row, key in enumerate(keys):
        rows.setdefault(key, []).append(row)
    return rows
