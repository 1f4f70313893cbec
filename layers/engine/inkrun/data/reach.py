"""What one document of a burst reaches by following relations, beyond the rows that its tables list.

A row is the document's *own* if the way to it leads only down from the burst's row. An own row has all its children,
as in the whole report. Any row has its parent. A row that was reached upwards has only the listed rows as children,
which keeps a colleague's rows out.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import tzinfo
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from inkrun.data.dataset import DataSet, Relation
from inkrun.data.joins import End, Join, Key, Link
from inkrun.data.names import fold
from inkrun.data.table import Table
from inkrun.errors import DataError

_NO_ROW = -1


class ByRow(Protocol):
    def __getitem__(self, number: int, /) -> Any: ...


class OnDemand(dict[int, Any]):
    """Values by row number. A further row's is read when asked for, so a bad cell that never prints fails nothing."""

    def __init__(self, listed: Iterable[Any], read: Callable[[int], Any]) -> None:
        super().__init__(enumerate(listed))
        self._read = read

    def __missing__(self, number: int) -> Any:
        value = self[number] = self._read(number)
        return value


class Part:
    """A table that a document has whole."""

    is_cut = False
    is_own = False
    """Whether its listed rows are the document's own."""

    chosen_by: Link | None = None
    """The relation by which a burst found all its rows, as its parent's children."""

    def __init__(self, table: Table, chosen_by: Link | None = None) -> None:
        self.table = self.whole = table
        self.chosen_by = chosen_by

    def row(self, number: int) -> int:
        """In `whole`."""
        return number

    def has(self, number: int) -> bool:
        return 0 <= number < len(self.table)

    def reached(self) -> Sequence[int]:
        return range(len(self.table))

    def cells(self, read: Callable[[Table], Sequence[Any]]) -> ByRow:
        """`read` gives a value for each row of a table."""
        return read(self.table)

    def nested(self, name: str) -> tuple[Part, ByRow]:
        """The child table that a column of lists holds, and each row's numbers in it."""
        table, spans = self.table.nested(name)
        return Part(table), spans


class Cut(Part):
    """A table of which a document lists some rows. Those are numbered first, and further ones as they are reached."""

    is_cut = True

    def __init__(self, whole: Table, listed: Sequence[int], *, own: bool) -> None:
        self.whole, self.table = whole, whole.take(listed)
        self.listed = {row: number for number, row in enumerate(listed)}
        # A template starts on row 0, which must never come to mean a row that is not listed.
        self._rows = [(row, own) for row in listed] or [(_NO_ROW, False)]
        self._numbers = {entry: number for number, entry in enumerate(self._rows)}
        self.is_own = own

    def row(self, number: int) -> int:
        return self._rows[number][0] if number >= 0 else _NO_ROW

    def number(self, row: int, *, own: bool) -> int:
        entry = row, own or (self.is_own and row in self.listed)
        if entry not in self._numbers:
            self._numbers[entry] = len(self._rows)
            self._rows.append(entry)
        return self._numbers[entry]

    def has(self, number: int) -> bool:
        return self.row(number) != _NO_ROW

    def owns(self, number: int) -> bool:
        return self._rows[number][1]

    def reached(self) -> Sequence[int]:
        return range(0 if self.listed else 1, len(self._rows))

    def cells(self, read: Callable[[Table], Sequence[Any]], null: object = None) -> ByRow:
        def further(number: int) -> Any:
            row = self.row(number)
            return null if row == _NO_ROW else read(self.whole.take([row]))[0]

        return OnDemand(read(self.table), further)

    def in_order(self, numbers: Iterable[int]) -> list[int]:
        """Each row once, as the table has them."""
        by_row = {self.row(number): number for number in sorted(numbers, key=self.owns)}
        return [by_row[row] for row in sorted(by_row)]

    def nested(self, name: str) -> tuple[Part, ByRow]:
        children, spans = self.whole.derived(("nested", name), lambda: _readable_lists(self.whole, name))

        def rows_of(row: int) -> range:
            if row != _NO_ROW and row not in spans:
                self.whole.take([row]).nested(name)  # raises its fault
            return spans.get(row, range(0))

        part = Cut(children, [child for row in self.listed for child in rows_of(row)], own=self.is_own)
        return part, OnDemand((), lambda n: [part.number(child, own=self.owns(n)) for child in rows_of(self.row(n))])


def _readable_lists(table: Table, name: str) -> tuple[Table, dict[int, range]]:
    faults = table.faults(name)
    rows = [row for row in range(len(table)) if row not in faults]
    children, spans = table.take(rows).nested(name)
    return children, dict(zip(rows, spans, strict=True))


class Need(StrEnum):
    """What a template wants of a list's rows, in a message's words."""

    TOTAL = "a total or count"
    DIVISOR = "a total or count that divides something"
    DECISION = "a total or count that decides something"
    IN_ROW = "a total that is printed with the recipient's row"
    PERCENTAGES = "a matrix's percentages"
    SHARE = "a grand total beside the recipient's own figures"
    RUNNING = "a running balance"
    REMAINDER = "a total that is added to or taken from a parent's figure"
    SCRIPT = "a figure that a script gathers from a table"
    PICK = "a test or choice among a parent's rows"
    SIBLINGS = "a total, test or choice among a parent's rows"
    PEERS = "a comparison of a row with the others"
    POSITION = "a row's position, which decides a figure,"

    @property
    def is_for_parents(self) -> bool:
        """Whether it counts only among a parent's or a group's rows. A table on its own means the document's."""
        return self in (Need.TOTAL, Need.DECISION, Need.PICK, Need.REMAINDER)


class Division(NamedTuple):
    """How a burst shares its data out. Tables go by their names in the data."""

    recipients: str
    """The burst's own table."""
    wholes: Mapping[str, Table]
    """Those that it cuts, with all their rows. They serve only to tell whether a document lacks any."""
    divided: Collection[str]
    """Those of them that have several rows."""
    below: Collection[str]
    """Those that list the row's children, and theirs."""
    beside: Mapping[str, Link]
    """The shared tables that hang from a parent of the row, each with its relation."""
    wanted_whole: Collection[str]
    """Those that were named as shared, but are cut. A total under a parent's row then evidently means all."""
    keys: Collection[tuple[str, str, str, str]]
    """For each pair of columns in a relation: the parent, its folded column, the child and its folded column."""
    cut_by: Collection[tuple[str, str]]
    """The tables, each with a folded column, whose rows were chosen by a parent that is itself below the row."""
    unclear: Mapping[str, str]
    """The tables of which a document cannot tell what rows it should list, and why."""


class Share(DataSet):
    """One document's data in a burst. Its relations have been checked on the whole data.

    Where only one way leads to each table, the listed rows are all that it can reach, and it has no `cuts`.
    """

    __slots__ = ("chosen_by", "cuts", "division")

    def __init__(
        self,
        tables: Iterable[Table],
        relations: Iterable[Relation],
        cuts: Mapping[str, Cut],
        chosen_by: Mapping[str, Link],
        division: Division,
    ) -> None:
        super().__init__(tables, relations)
        self.cuts, self.chosen_by, self.division = cuts, chosen_by, division

    def on_row(self, table: Table, row: int) -> DataSet:
        """Still a share, or the row would not find the parents that the document reaches but does not list."""
        cuts, one = dict(self.cuts), table.take([row])
        if (cut := cuts.get(table.name)) and cut.table is table:
            cuts[table.name] = cut = Cut(cut.whole, [cut.row(row)], own=cut.is_own)
            one = cut.table
        return Share(self.replace([one]).tables, self.relations, cuts, self.chosen_by, self.division)

    def lacks_rows(self, table: Table, zone: tzinfo | None, alike_in: Key | None = None) -> bool:
        """Whether a table that is listed on its own has further rows, or further ones with its values in a column.

        One below the row has none: there it means the recipient's own.
        """
        whole = self.division.wholes.get(table.name)
        if whole is None or table.name in self.division.below or len(table) == len(whole):
            return False
        if alike_in is None:
            return True
        end = End(table.name, (alike_in,))
        join = Join(Link(end, end), table, whole, zone)
        return sum(len(join.child.rows.get(key, whole)) for key in set(join.parent.keys)) > len(table)

    def check_search(self, origin: Table, its: Key, table: Table, column: Key, zone: tzinfo | None) -> None:
        """A template looks in a table for the values of some of the recipient's rows.

        If no relation pairs the columns, and either is a key or the table is a parent, the rows that it should find may
        have been left out.
        """
        division, whole = self.division, self.division.wholes.get(table.name)
        ends = (origin.name, fold(its.names[0])), (table.name, fold(column.names[0]))
        if whole is None or len(whole) == len(table) or origin.name not in (division.recipients, *division.below):
            return
        if (*ends[0], *ends[1]) in division.keys or (*ends[1], *ends[0]) in division.keys:
            return
        if ends[1] in division.cut_by:
            self.check_keys(table, column.name_in(table), _spelt(origin, its.name_in(origin)))
        parents = [end for end in ends if any(pair[:2] == end for pair in division.keys)]
        if not parents and table.name in (division.recipients, *division.below):
            return
        link = Link(End(origin.name, (its,)), End(table.name, (column,)))
        here, everywhere = (Join(link, origin, rows, zone) for rows in (table, whole))
        if any(len(everywhere.children(row)) > len(here.children(row)) for row in range(len(origin))):
            names = [f"{end.table}.{end.keys[0].names[0]}" for end in link]
            parent, child = names if parents[:1] == [ends[0]] else names[::-1]
            cure = f"declare a relation from {parent} to {child}" if parents else "share it if all may see it"
            raise DataError(
                f"the template compares {child} with {parent}, but this burst keeps such rows of {table.name} from the "
                f"document; {cure}"
            )

    def check_keys(self, table: Table, column: str, sought: Iterable[object]) -> None:
        """By the key that it was cut by, a table has all of a parent's rows or none."""
        if (table.name, fold(column)) in self.division.cut_by:
            missing = set(map(str, sought)) - _spelt(table, column)
            if not missing.isdisjoint(_spelt(self.division.wholes[table.name], column)):
                raise self.partial_total(f"a search by {column}", table)

    def check_share(self, table: Table, owner: str, column: str = "") -> None:
        """A total for each row of `owner`, or for each value of its column, meets the grand total of `table`.

        If that row or value is the recipient, the two would be equal in every document.
        """
        division, whole = self.division, self.division.wholes.get(table.name)
        is_key = any((pair[0], *pair[2:]) == (division.recipients, owner, fold(column)) for pair in division.keys)
        if (is_key or owner == division.recipients) and whole is not None and len(table) < len(whole):
            raise DataError(f"{self.partial_total(Need.SHARE, table)}; or use the row's own total, if that is meant")

    def check_way_to(self, table: Table, cure: str) -> None:
        """For a table that is listed on its own: all the ways together would bring it other people's rows."""
        if why := self.division.unclear.get(table.name):
            raise DataError(f"{why}; {cure}")

    def partial_total(self, what: str, table: Table) -> DataError:
        return DataError(
            f"{what} would leave out the rows of {table.name} that this burst by {self.division.recipients} keeps from "
            "the document; supply the answer in the data, as a column of the parent row or of the row, and use that"
        )


def _spelt(table: Table, column: str) -> set[str]:
    return table.derived(("spelt", column), lambda: set(map(str, table.column(column, "System.String"))) - {"None", ""})


def ways_differ(ways: Sequence[Sequence[Link]]) -> str:
    one, other = (" and ".join(f"{link.child.table}.{link.child.keys[0].names[0]}" for link in way) for way in ways[:2])
    start, end = ways[0][0].parent.table, ways[0][-1].child.table
    return f"a row of {start} has some {end} by way of {one}, and others by way of {other}"


def part_of(data: DataSet, table: Table) -> Part:
    if not isinstance(data, Share):
        return Part(table)
    cut = data.cuts.get(table.name)
    return cut if cut and cut.table is table else Part(table, data.chosen_by.get(table.name))


class Related:
    """A relation as one document follows it, by its parts' row numbers."""

    def __init__(self, link: Link, parent: Part, child: Part, zone: tzinfo | None) -> None:
        self.link, self._parent, self._child, self._zone = link, parent, child, zone
        self._listed: dict[object, list[int]] | None = None
        self._claims: dict[int, int] = {}
        self._doubled: DataError | None = None
        self._has_all = child.chosen_by == link and len(parent.table) == 1  # a stub's lines need no second search

    @cached_property
    def _join(self) -> Join:
        return Join(self.link, self._parent.whole, self._child.whole, self._zone)

    def children(self, number: int) -> Sequence[int]:
        if self._has_all:
            return range(len(self._child.table)) if number == 0 else ()
        parent, child, join = self._parent, self._child, self._join
        row = parent.row(number)
        if not 0 <= row < len(join.parent.keys):
            return ()
        if not isinstance(child, Cut):
            return join.children(row)
        if not (isinstance(parent, Cut) and parent.owns(number)):
            return self._listed_by_key(child).get(join.parent.key(row), ())
        rows = join.children(row)
        if rows and len(alike := join.parents(rows[0])) > 1 and not all(map(parent.listed.__contains__, alike)):
            raise join.ambiguous(alike)
        return [child.number(row, own=True) for row in rows]

    def claim(self, number: int, children: Sequence[int]) -> DataError | None:
        """Notes that a row lists these of its children. Gives the complaint once any child has had two parents."""
        if self._has_all or self._doubled or not children:
            return self._doubled
        join, row = self._join, self._parent.row(number)
        if len(join.parent.rows.get(join.parent.key(row), ())) > 1:
            for child in children:
                if (first := self._claims.setdefault(self._child.row(child), row)) != row:
                    self._doubled = join.ambiguous(sorted((first, row)))
                    break
        return self._doubled

    def lacks_children(self, number: int, share: Share) -> bool:
        """Whether the burst keeps some of a row's children from the document."""
        whole = share.division.wholes.get(self._child.table.name)
        if whole is None or self._has_all or not self._parent.has(number):
            return False
        join = Join(self.link, self._parent.whole, whole, self._zone)
        return len(join.child.rows.get(join.parent.key(self._parent.row(number)), ())) > len(self.children(number))

    def parents(self, number: int) -> Sequence[int]:
        parent, join = self._parent, self._join
        row = self._child.row(number)
        rows = join.parents(row) if 0 <= row < len(join.child.keys) else ()
        if not isinstance(parent, Cut):
            return rows
        if len(rows) > 1 and not all(map(parent.listed.__contains__, rows)):
            raise join.ambiguous(rows)
        return [parent.number(row, own=False) for row in rows]

    def stray_key(self, number: int) -> str:
        """For a child with no parent: what is wrong with its key, unless that is empty."""
        row = self._child.row(number)
        return self._join.stray_key(row) if 0 <= row < len(self._join.child.keys) else ""

    def orphans_notes(self) -> list[str]:
        """For a whole report."""
        return self._join.orphans_notes()

    def shared_keys(self, children: Iterable[int]) -> list[tuple[DataError, Sequence[int]]]:
        """For a whole report: each set of parents that have one of these children's keys, with its complaint."""
        join = self._join
        shared = {key: rows for key, rows in join.parent.rows.items() if len(rows) > 1}
        if not shared:
            return []
        keys = dict.fromkeys(join.child.keys[row] for row in children if 0 <= row < len(join.child.keys))
        return [(join.ambiguous(shared[key]), shared[key]) for key in keys if key in shared]

    @cached_property
    def last_parents(self) -> list[int]:
        """For a whole report: each child's parent, or -1."""
        rows = self._join.parent.rows
        return [rows[key][-1] if key in rows else _NO_ROW for key in self._join.child.keys]

    def _listed_by_key(self, child: Cut) -> dict[object, list[int]]:
        if self._listed is None:
            self._listed = {}
            for row, number in child.listed.items():
                if (key := self._join.child.key(row)) in self._join.child.rows:
                    self._listed.setdefault(key, []).append(number)
        return self._listed
