"""Tables as a template sees them: lists of rows, whose members are columns, nested data and related rows."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import repeat
from typing import Any, NamedTuple

from jinja2 import StrictUndefined

from inkrun.data import DataSet, Relation, Table
from inkrun.data.columns import ITEM
from inkrun.data.dressed import dressed
from inkrun.data.joins import End, Join, Key, Link, blank_note, check_link, key_pairs, key_type, no_value
from inkrun.data.keys import KeyColumn
from inkrun.data.names import find_name, fold, suggestion
from inkrun.data.reach import ByRow, Cut, Need, Part, Related, Share, part_of
from inkrun.data.sameness import Sameness
from inkrun.errors import DataError
from inkrun.jinja.cells import Cells, PlainValues
from inkrun.jinja.short_lists.siblings import Siblings
from inkrun.jinja.values import TextColumn, Values

_LINE_BREAK = re.compile(r"\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")


def link_of(relation: Relation, types: Mapping[str, Mapping[str, str]]) -> Link:
    def end(table: str, columns: tuple[str, ...]) -> End:
        declared = types.get(find_name(table, types) or "", {})
        return End(table, tuple(Key((name,), declared.get(find_name(name, declared) or "")) for name in columns))

    return Link(end(relation.parent, relation.parent_columns), end(relation.child, relation.child_columns))


class Way(NamedTuple):
    """A relation as one of its tables sees it."""

    link: Link
    is_down: bool

    @property
    def ends(self) -> tuple[End, End]:
        """This table's, and the other's."""
        parent, child = self.link
        return (parent, child) if self.is_down else (child, parent)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(fold(key.names[0]) for end in self.ends for key in end.keys)


class Views:
    """One document's tables. A template can reach nothing but what `data` holds."""

    def __init__(
        self,
        data: DataSet,
        types: Mapping[str, Mapping[str, str]],
        relations: Collection[Relation],
        values: Values,
        line_breaks: str,
    ) -> None:
        self.data = data

        def supplied(name: str) -> str:
            table = data.find(name)
            return table.name if table else name

        self.types = {supplied(name): columns for name, columns in types.items()}
        self.links = [
            link_of(relation._replace(parent=supplied(relation.parent), child=supplied(relation.child)), self.types)
            for relation in (*relations, *data.relations)
        ]
        self.zone = values.zone
        self.line_breaks = line_breaks
        self.values = values
        self.sameness = Sameness(self.zone, self._key_pairs)
        self.cells = Cells(self.zone)
        self.listed_under: set[Link] = set()
        """The relations by which the template has asked for a row's children."""
        self.blanks: dict[str, str] = {}
        """A warning for each text column that was read through a key that matches no row."""
        self._views: dict[str, View] = {}
        # The data's own relations are checked when followed.
        for link in self.links[: len(relations)]:
            if (parent := data.find(link.parent.table)) and (child := data.find(link.child.table)):
                self.check_link(link, parent, child)

    def find(self, name: str) -> View | None:
        table = self.data.find(name)
        if table is None:
            return None
        if table.name not in self._views:
            self._views[table.name] = View(part_of(self.data, table), self)
        return self._views[table.name]

    def _supplied_links(self) -> Iterator[tuple[Link, Table, Table]]:
        for link in dict.fromkeys(self.links):
            if (parent := self.data.find(link.parent.table)) and (child := self.data.find(link.child.table)):
                yield link, parent, child

    def _key_pairs(self) -> list[tuple[KeyColumn, KeyColumn]]:
        return [pair for supplied in self._supplied_links() for pair in key_pairs(*supplied)]

    def orphans_notes(self, nestings: Collection[tuple[str, ...]]) -> list[str]:
        """A burst names such rows itself, once."""
        if isinstance(self.data, Share):
            return []
        inside = {(self.data.find(outer), self.data.find(names[-1])) for names in nestings for outer in names[:-1]}
        return [
            note
            for link, parent, child in self._supplied_links()
            if link in self.listed_under or ((parent, child) in inside and self._reads_keys(link))
            for note in Join(link, parent, child, self.zone).orphans_notes()
        ]

    def _reads_keys(self, link: Link) -> bool:
        return all(end.table in self._views and self._views[end.table].has_read(end) for end in link)

    def check_link(self, link: Link, parent: Table, child: Table) -> None:
        if not isinstance(self.data, Share):  # a burst has judged its relations on the whole data
            check_link(link, parent, child, self.zone)

    def on_one_line(self, value: Any, place: str) -> Any:
        """In a text file, a line break in a value would start a record of its own."""
        if self.line_breaks == "keep" or type(value) is not str or not _LINE_BREAK.search(value):
            return value
        if self.line_breaks == "space":
            return _LINE_BREAK.sub(" ", value)
        raise DataError(f'{place} holds a line break; remove it, or add {{% output line_breaks="space" %}} or "keep"')


class View:
    def __init__(self, part: Part, views: Views) -> None:
        self.part, self.table = part, part.table
        self.views = views
        self._types = views.types.get(find_name(self.table.name, views.types) or "", {})
        self._readers: dict[str, Callable[[int], Any] | None] = {}
        self._relations: dict[Way, Related] = {}

    def rows(self) -> Rows:
        return Rows(self, range(len(self.table)))

    def declared_type(self, name: str) -> str | None:
        return self._types.get(find_name(name, self._types) or "")

    def has_read(self, end: End) -> bool:
        return set(map(fold, self._readers)).issuperset(fold(key.names[0]) for key in end.keys)

    def note_search(self, column: str, origin: object) -> None:
        """Choosing rows by a parent's key lists them under that parent."""
        parent = origin._view.table.name if isinstance(origin, Row | Rows) else None
        for way in self.ways:
            if not way.is_down and way.link.parent.table == parent and way.columns[0] == fold(column):
                self.views.listed_under.add(way.link)
                if isinstance(origin, Row):
                    origin._view.claim_children(way.link, self, origin._index)
            elif not way.is_down and way.columns[0] == fold(column) and isinstance(origin, Row | Rows):
                others = (one for one in origin._view.ways if not one.is_down and one != way)
                if any(one.link.parent == way.link.parent for one in others):  # by another child's key to that parent
                    self.views.listed_under.add(way.link)

    def note_match(self, index: int, column: str, child: Row, its_column: str) -> None:
        for way in self.ways if len(self.part.whole) > 1 else ():
            is_down = way.is_down and way.link.child.table == child._view.table.name
            if is_down and way.columns == (fold(column), fold(its_column)):
                self.claim_children(way.link, child._view, index, child._index)

    def claim_children(self, link: Link, child: View, index: int, only: int | None = None) -> None:
        way = Way(link, is_down=True)
        follow = self.follower(way, child)
        if error := self._relations[way].claim(index, follow(index) if only is None else [only]):
            raise error

    def through_stray_key(self, name: str, stray_key: str) -> Rows | None:
        """A member of the row that a key names in vain. A null would pass for a real answer, so only a text is one."""
        column = f"{self.table.name}.{name}"
        if not self.table.has_column(name):
            other = self.views.find(name)
            assert other
            if any(way.is_down and way.ends[1].table == other.table.name for way in self.ways):
                raise DataError(no_value(column, stray_key))  # no rows would add up to 0
            return Rows(other, (), stray_key=stray_key)
        kind = self.declared_type(name) or (key_type(self.table, name) if fold(name) in self._keys else None)
        is_text = (kind or self.table.column_type(name)).endswith("String")
        if not is_text or (not kind and fold(name) not in self._keys and dressed(self.table, name)):
            raise DataError(no_value(column, stray_key))
        self.views.blanks.setdefault(column, blank_note(column, stray_key))
        return None

    def are_related(self, column: str, other: View, its_column: str) -> bool:
        ends = (way.ends for way in self.ways if way.ends[1].table == other.table.name)
        pairs = (pair for mine, theirs in ends for pair in zip(mine.keys, theirs.keys, strict=True))
        return (fold(column), fold(its_column)) in ((fold(a.names[0]), fold(b.names[0])) for a, b in pairs)

    def searched_by(self, column: str, origin: object) -> Rows:
        """The rows among which selectattr looks for a value: for a relation's key, also those that it leads to.

        `origin` is the row whose value it is, if the template shows that.
        """
        assert isinstance(self.part, Cut)
        numbers = [*range(len(self.table))]
        for way in self.ways:
            mine, theirs = way.ends
            if fold(column) in (fold(key.names[0]) for key in mine.keys) and (other := self.views.find(theirs.table)):
                follow = other.follower(way._replace(is_down=not way.is_down), self)
                if (sought := selection_of(origin)) and sought.view is other:
                    starts = sought.indexes
                else:
                    # A row above the burst's own may be the document's by one way, and its parent by another.
                    starts = other.part.reached() if way.is_down or other.part.is_own else ()
                numbers += (found for start in starts for found in follow(start))
        return Rows(self, self.part.in_order(numbers))

    def reader(self, name: str) -> Callable[[int], Any] | None:
        """Gives a member's value for a row's index."""
        if name not in self._readers:
            self._readers[name] = self._reader(name)
        return self._readers[name]

    def unknown(self, name: str) -> StrictUndefined:
        hint = f"{self.table.name} has no column {name}{suggestion(name, self.table.column_names)}"
        if self.views.data.find(name):
            hint = f"{self.table.name} has no column {name}; declare a relation to the table of that name"
        return StrictUndefined(hint, name=name)

    def _reader(self, name: str) -> Callable[[int], Any] | None:
        if not self.table.has_column(name):
            return self._related(name)
        kind, is_key = self.declared_type(name), fold(name) in self._keys
        if not kind and is_key:
            kind = key_type(self.table, name)
        if not kind and self.table.column_type(name) == "System.Object":
            children, spans = self.part.nested(name)
            return partial(self._nested, View(children, self.views), spans, self.part.cells(lambda t: t.column(name)))
        self.views.sameness.add(KeyColumn(self.table, name, kind))
        self.views.cells.add(
            KeyColumn(self.table, name, kind), is_list="." in self.table.name and self.table.column_names == (ITEM,)
        )

        def read(table: Table) -> list[Any]:
            cells = table.column(name, kind, self.views.zone)
            self.views.values.add_percentages(table, name, cells)
            if not (kind or is_key) and (amounts := dressed(table, name)):
                cells = amounts.cells
                self.views.values.add_zeros(amounts.zeros)
            if table.derived(("has text", id(cells)), lambda: str in map(type, cells)):
                column = TextColumn(table, name, is_text=bool(kind) or is_key)
                self.views.values.add_column(column, cells := self.views.values.with_own_letters(column, cells))
                with_text.append(table)
            return cells

        with_text: list[Table] = []
        values = self.part.cells(read)
        if self.views.line_breaks == "keep" or not (with_text or self.part.is_cut):
            return values.__getitem__
        place = f"column {name} of table {self.table.name}"
        return lambda index: self.views.on_one_line(values[index], f"row {index + 1}, {place},")

    def _nested(self, children: View, spans: ByRow, values: ByRow, index: int) -> Any:
        value = values[index]
        items = value if type(value) is list else [value]
        if children.table.column_names == (ITEM,) and not any(type(item) is dict for item in items):
            return PlainValues((Row(children, child)[ITEM] for child in spans[index]), children.table.name)
        return Rows(children, spans[index], next(iter(value)) if type(value) is dict and len(value) == 1 else "")

    @cached_property
    def ways(self) -> list[Way]:
        ways = (Way(link, is_down) for link in self.views.links for is_down in (True, False))
        return [way for way in ways if way.ends[0].table == self.table.name]

    @cached_property
    def _keys(self) -> set[str]:
        ends = (end for link in self.views.links for end in link if end.table == self.table.name)
        return {fold(key.names[0]) for end in ends for key in end.keys}

    def _related(self, name: str) -> Callable[[int], Any] | None:
        other = self.views.find(name)
        if other is None:
            return None
        ways = [way for way in self.ways if way.ends[1].table == other.table.name]
        ways = [way for way in ways if way.is_down or other is not self]
        if not ways:
            return None
        if len({way.columns for way in ways}) > 1:
            raise DataError(f"{self.table.name} and {name} have several relations; choose the rows with selectattr")
        follow = self.follower(ways[0], other)
        related = self._relations[ways[0]]

        def parent(index: int) -> Rows:
            found = follow(index)
            return Rows(other, found, is_above=True, stray_key="" if found else related.stray_key(index))

        if not ways[0].is_down:
            return parent
        self.views.listed_under.add(ways[0].link)
        return lambda index: Rows(other, follow(index), "", (related, index))

    def relation(self, way: Way, other: View) -> Related:
        if way not in self._relations:
            parent, child = (self, other) if way.is_down else (other, self)
            self.views.check_link(way.link, parent.table, child.table)
            self._relations[way] = Related(way.link, parent.part, child.part, self.views.zone)
        return self._relations[way]

    def follower(self, way: Way, other: View) -> Callable[[int], Sequence[int]]:
        related = self.relation(way, other)
        return related.children if way.is_down else related.parents

    def under_parent(self, rows: Rows) -> Rows | Siblings:
        """The children of a row that the template has gone up to."""
        share = self.views.data
        if not (rows._under and isinstance(share, Share)):
            return rows
        rows._is_above = True
        related, parent = rows._under
        return (
            Siblings(rows, share.partial_total(Need.SIBLINGS, self.table))
            if related.lacks_children(parent, share)
            else rows
        )


class Selection(NamedTuple):
    """The rows of a table that a `Row` or `Rows` stands for."""

    view: View
    indexes: Sequence[int]
    under: tuple[Related, int] | None
    """The relation and the row whose children they are."""
    is_above: bool
    """Whether the way to them led up to a parent."""

    @property
    def is_whole_table(self) -> bool:
        view = self.view
        return not self.under and len(self.indexes) == len(view.table) and view.views.find(view.table.name) is view


def selection_of(value: object) -> Selection | None:
    if type(value) is Row:
        return Selection(value._view, (value._index,), None, value._is_above)
    return Selection(value._view, value._indexes, value._under, value._is_above) if type(value) is Rows else None


def table_of(row: object) -> str:
    """The name of a row's table. Empty for anything but a row."""
    return row._view.table.name if type(row) is Row else ""


def are_keys(one: object, column: object, other: object, its_column: object) -> bool:
    """Whether a relation pairs these two rows' columns."""
    if not (isinstance(one, Row | Rows) and isinstance(other, Row | Rows)):
        return False
    return one._view.are_related(str(column), other._view, str(its_column))


def note_match(one: object, column: object, other: object, its_column: object) -> None:
    """Finding a child's key equal to a parent's lists it under that parent."""
    if type(one) is Row and type(other) is Row:
        one._view.note_match(one._index, str(column), other, str(its_column))
        other._view.note_match(other._index, str(its_column), one, str(column))


class Row:
    __slots__ = ("_index", "_is_above", "_view")

    def __init__(self, view: View, index: int, is_above: bool = False) -> None:
        self._is_above = is_above
        self._view = view
        self._index = index

    def __getitem__(self, name: str) -> Any:
        read = self._view.reader(str(name))
        value: Any = read(self._index) if read else self._view.unknown(name)
        return value._view.under_parent(value) if self._is_above and type(value) is Rows else value

    def __iter__(self) -> Iterator[str]:
        return iter(self._view.table.column_names)

    def __contains__(self, name: str) -> bool:
        return self._view.table.has_column(name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Row) and self._view is other._view and hash(self) == hash(other)

    def __hash__(self) -> int:
        return self._view.part.row(self._index)

    def __repr__(self) -> str:
        if self._view.table.column_names == (ITEM,):  # an element of a list of plain values
            return str(self[ITEM])
        raise DataError(f"a whole row of {self._view.table.name} cannot be printed; name one of its columns")


class Rows:
    """A list of rows. A list of one, such as a burst's own row or a nested object, also has that row's members."""

    __slots__ = ("_indexes", "_is_above", "_stray_key", "_under", "_view", "_wrapper")

    def __init__(
        self,
        view: View,
        indexes: Sequence[int],
        wrapper: str = "",
        under: tuple[Related, int] | None = None,
        is_above: bool = False,
        stray_key: str = "",
    ) -> None:
        """`stray_key` names a key on the way to them that matches no row. For the rest, see `Selection`."""
        self._stray_key = stray_key
        self._is_above = is_above
        self._under = under
        self._view = view
        self._indexes = indexes
        self._wrapper = wrapper

    def __len__(self) -> int:
        return len(self._indexes)

    def __iter__(self) -> Iterator[Row]:
        if self._stray_key:
            name = self._view.table.name
            self._view.views.blanks.setdefault(name, blank_note(name, self._stray_key))
        self._claim()
        return map(Row, repeat(self._view), self._indexes, repeat(self._is_above))

    def _claim(self) -> None:
        if self._under:
            related, parent = self._under
            if error := related.claim(parent, self._indexes):
                raise error

    def check_key(self, attribute: object) -> None:
        """Before a column is taken from all of them: no rows would add up to 0."""
        if self._stray_key and type(attribute) is str:
            self[attribute.partition(".")[0]]

    def text_columns(self) -> list[str]:
        """Those that can be read with no doubt about a date's order or a decimal mark."""
        table, declared = self._view.table, self._view.declared_type
        return [name for name in table.column_names if (declared(name) or table.column_type(name)).endswith("String")]

    def shown_currency(self, column: str) -> str:
        return self._view.table.shown_currency(column)

    def searched_by(self, column: str, origin: object) -> Rows:
        if not self._view.part.is_cut:
            self._view.note_search(column, origin)
        is_listing = self._view.part.is_cut and type(self._indexes) is range and len(self) == len(self._view.table)
        return self._view.searched_by(column, origin) if is_listing else self

    def __getitem__(self, key: int | slice | str) -> Any:
        name = self._view.table.name
        self._claim()
        if isinstance(key, slice):
            return Rows(self._view, self._indexes[key], is_above=self._is_above)
        if isinstance(key, int):
            if not -len(self) <= key < len(self):
                hint = f"{name} has no row [{key}]: it has {len(self)}, and the first is [0]"
                return StrictUndefined(f"{hint}; loop over it, or test {name}|length first")
            return Row(self._view, self._indexes[key], self._is_above)
        if self._view.reader(key) is None:
            # Both order.lines and order.lines.line are the list in <lines><line/></lines>.
            is_list = fold(key) == fold(self._wrapper) or (not self._indexes and "." in name)
            return self if is_list else self._view.unknown(key)
        if self._stray_key:
            return self._view.through_stray_key(key, self._stray_key)
        if len(self) > 1:
            raise DataError(f"{name}.{key} has {len(self)} rows; loop over {name}, or make a document for each row")
        return Row(self._view, self._indexes[0], self._is_above)[key] if self._indexes else None

    def __repr__(self) -> str:
        if self._indexes:
            raise DataError(f"{self._view.table.name} holds rows, which cannot be printed; name one of its columns")
        return ""
