"""One document a row. Each gets its own small data set, so nothing in it can reach another recipient's rows."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from inkrun.burst.identity import Label, digest_of, label_of
from inkrun.burst.row import Row
from inkrun.burst.ways import Plan, Step, ancestors_of, best_plan, has_one_way, shortest, tables_beside
from inkrun.data import DataSet, Relation, Table
from inkrun.data.joins import End, Join, Key, Link, numbered
from inkrun.data.names import find_name, fold, suggestion
from inkrun.data.reach import Cut, Division, Share, ways_differ
from inkrun.documents import Document
from inkrun.errors import DataError, OptionError
from inkrun.expressions import check_syntax, require_names
from inkrun.formats.culture import culture
from inkrun.placeholders import Bound, Placeholders
from inkrun.template import TableNeed, as_declared, connection_advice

if TYPE_CHECKING:
    from inkrun.environment import Environment
    from inkrun.export import Export
    from inkrun.template import Template

_AHEAD_SECONDS = 0.03  # some fifty small documents, or one large one
_SHARED = "--shared (in a task, sharedTables)"


class Burst:
    """Children are followed down from the row, and parents up from all of those; never down again from a parent,
    which would lead to the row's siblings. `data.reach` keeps that rule for the relations that a template follows."""

    def __init__(
        self,
        template: Template,
        data: DataSet,
        parameters: Mapping[str, str],
        environment: Environment,
        each: str,
        shared_tables: Collection[str] = (),
        row_locale: str | None = None,
    ) -> None:
        """`row_locale` holds placeholders, such as [Customers.Locale]."""
        self._row_locale = row_locale
        needs = list(template.needs.tables)
        data, self._roles = _with_a_table_for_each_role(as_declared(data, template.needs), needs)
        self._template, self._data, self._parameters, self._environment = template, data, parameters, environment
        declared = {table.name for need in needs if (table := data.find(*need.supplied_as))}
        needs += [TableNeed(t.name, (t.name,), {}, used=False) for t in data.tables if t.name not in declared]
        self._needs = needs
        self._row_of = self._need(each, "each")
        try:
            self._root = data.require(*self._row_of.supplied_as)
        except DataError as error:
            query = self._row_of.query
            raise DataError(f"{error}{connection_advice(query.connection if query else '')}") from None
        self.rows: Sequence[int] = range(len(self._root))
        """Those that become documents, in order."""
        self.faults: dict[int, str] = {}
        """Why `pick` could not tell, for some of them. They fail, so that none is lost."""
        root = self._root.name
        shared = {data.require(*self._need(name, _SHARED).supplied_as).name for name in shared_tables}
        if root in shared:
            raise DataError(f"{_SHARED} names {each}, whose rows are the recipients; take it out")
        used = {table.name: need for need in needs if need.used and (table := data.find(*need.supplied_as))}
        self._relations = steps = self._steps()
        nestings = [tuple(filter(None, map(self._supplied, nesting))) for nesting in template.needs.nestings]
        plan = best_plan(root, steps, nestings, shared, [name for name, need in used.items() if need.is_read])
        cut = {root, *plan.tables}
        beside = tables_beside(steps, cut)
        for name, need in used.items():
            if name not in cut | shared and need.is_read:
                raise _out_of_reach(need.name, each, beside.get(name))
        self._cut = {name: data.require(name) for name in cut}
        self._shared = [data.require(name) for name in shared - cut]
        self._down, self._up = (
            [(step.parent, step.child, self._join(step)) for step in planned] for planned in (plan.down, plan.up)
        )
        self._own = {root, *(step.child for step in plan.down)} - (ancestors_of(root, steps) - {root})
        # The way down may lead through a shared table, whose rows are then the document's own as well.
        below = {child for _, child in shortest([(step.parent, step.child) for step in steps], root, [""])}
        self._passed = [table for table in self._shared if table.name in below]
        self._has_one_way = has_one_way(plan, steps, cut, shared)
        self._chosen_by = {step.child: step.link for step in plan.down}
        self._has_ties = len(self._chosen_by) < len(plan.down)
        self._used = used.keys() & (cut | shared)
        divided = {name for name, table in self._cut.items() if len(table) > 1}
        keys = {
            (step.parent, fold(one.names[0]), step.child, fold(other.names[0]))
            for step in steps
            for one, other in zip(step.link.parent.keys, step.link.child.keys, strict=False)
        }
        cut_by = {(step.child, fold(step.link.child.keys[0].names[0])) for step in plan.down if step.parent != root}
        unclear = _shared_in_vain(plan, steps, shared, self._own)
        self._division = Division(
            root, self._cut, divided, self._own - {root}, beside, shared & cut, keys, cut_by, unclear
        )
        self._check(plan, steps, {root, *self._used})

    def __len__(self) -> int:
        return len(self._root)

    @property
    def table(self) -> Table:
        return self._root

    @property
    def key_columns(self) -> list[str]:
        """Those by which other tables refer to a row."""
        ends = (step.link.parent for step in self._relations if step.parent == self._root.name)
        return [end.keys[0].name_in(self._root) for end in ends if len(end.keys) == 1]

    @property
    def warnings(self) -> list[str]:
        """Names the child rows that are nobody's. A control total counts them, although no document does."""
        reached: dict[str, set[int]] = defaultdict(set, {self._root.name: {*range(len(self))}})
        for parent, child, join in self._down:
            keys = {join.parent.keys[row] for row in reached[parent] if row not in join.parent.faults}
            reached[child].update(row for key in keys for row in join.child.rows.get(key, ()))
        warnings = []
        for name in sorted(reached.keys() & self._used & self._own - self._roles.keys()):
            if left := [row for row in range(len(self._cut[name])) if row not in reached[name]]:
                warnings.append(
                    f"no document lists {numbered(left)} of {name}, for want of a related row in {self._root.name}"
                )
        for step in self._relations:
            if step.child in self._used and self._division.beside.get(step.child) == step.link:
                warnings += self._join(step).orphans_notes()
        return warnings

    def pick(self, where: str) -> None:
        """Keeps the rows that meet the condition. They keep their numbers."""
        check_syntax(where, "where", is_condition=True)
        for row in self.rows[:1]:
            require_names(where, self.placeholders(row).scope, "where")
        rows = []
        for row in self.rows:
            try:
                if self._placeholders(row, self._environment).holds(where, "where"):
                    rows.append(row)
            except DataError as error:
                self.faults.setdefault(row, str(error))
                rows.append(row)
        self.rows = rows

    def document(self, index: int) -> Document:
        if index in self.faults:
            raise DataError(self.faults[index])
        environment = self._environment_of(index)
        return Document(self._template, self._data_of(index), self._parameters, environment, self._row_of)

    def row(self, index: int) -> Row:
        return Row(self._root.take([index]), self._row_of.columns, self._environment.now.tzinfo)

    def begun(self, rows: Iterable[int], export: Export) -> Iterator[tuple[int, Document | None]]:
        """Each row with its document, begun a few rows ahead. None if that failed, which `document` will show."""
        waiting = iter(rows)
        while True:
            ahead: list[tuple[int, Document | None]] = []
            until = time.monotonic() + _AHEAD_SECONDS
            for row in waiting:
                try:
                    (document := self.document(row)).begin(export)
                    ahead.append((row, document))
                except Exception:  # raised here, it would be taken for an earlier row's
                    ahead.append((row, None))
                if time.monotonic() > until:
                    break
            if not ahead:
                return
            yield from ahead

    def placeholders(self, index: int) -> Placeholders:
        """A row's placeholders alone, which costs less than its document. Only using them can fail for the row."""
        try:
            return self._placeholders(index, self._environment_of(index))
        except DataError:  # its document fails for the same reason
            return self._placeholders(index, self._environment)

    def _placeholders(self, index: int, environment: Environment) -> Placeholders:
        alone = DataSet([self._root.take([index])])
        bound = Bound(self._template, alone, self._row_of, partial(self._data_of, index))
        return Placeholders(self._parameters, environment, bound)

    def _environment_of(self, index: int) -> Environment:
        if not self._row_locale:
            return self._environment
        placeholders = self._placeholders(index, self._environment)
        return replace(self._environment, locale=locale_in(self._row_locale, placeholders))

    def label(self, index: int, secret: Collection[str] = ()) -> Label:
        return label_of(self._root.take([index]), secret)

    def digest(self, index: int) -> str:
        """Of all the rows that a row's document can reach."""
        chosen = self._listed(index)
        if not self._has_one_way:
            own = {name: set(rows if name in self._own else ()) for name, rows in chosen.items()}
            _follow([(own[parent], own[child], join.children) for parent, child, join in self._all_joins])
            chosen = {name: rows | own[name] for name, rows in chosen.items()}
            _follow([(chosen[child], chosen[parent], join.parents) for parent, child, join in self._all_joins])
        return digest_of([*(self._cut[name].take([*rows]) for name, rows in chosen.items()), *self._shared])

    @cached_property
    def _all_joins(self) -> list[tuple[str, str, Join]]:
        joins = []
        for step in self._relations:
            if step.parent in self._cut and step.child in self._cut:
                with suppress(DataError):  # then no document can follow it
                    joins.append((step.parent, step.child, self._join(step)))
        return joins

    def _listed(self, index: int) -> dict[str, set[int]]:
        chosen: dict[str, set[int]] = {name: set() for name in self._cut}
        chosen[self._root.name].add(index)
        for parent, child, join in self._down:
            _add_children(join, chosen[parent], chosen[child])
        while any([_add_parents(join, chosen[parent], chosen[child]) for parent, child, join in self._up]):  # noqa: C419 - every link, on each round
            pass
        return chosen

    def _data_of(self, index: int) -> DataSet:
        chosen, relations = self._listed(index), self._data.relations
        if self._has_one_way:
            tables = [self._cut[name].take(sorted(rows)) for name, rows in chosen.items()]
            return Share([*tables, *self._shared], relations, {}, self._chosen_by, self._division)
        cuts = {name: Cut(self._cut[name], sorted(rows), own=name in self._own) for name, rows in chosen.items()}
        cuts |= {table.name: Cut(table, range(len(table)), own=False) for table in self._passed}
        whole = (table for table in self._shared if table.name not in cuts)
        division = self._division._replace(unclear=self._unclear(index)) if self._has_ties else self._division
        return Share([*(cut.table for cut in cuts.values()), *whole], relations, cuts, {}, division)

    def _unclear(self, index: int) -> dict[str, str]:
        """The tables in which equally short ways from this row lead to different rows."""
        found: dict[str, dict[frozenset[int], tuple[Link, ...]]] = defaultdict(dict)
        found[self._root.name][frozenset([index])] = ()
        for parent, child, join in self._down:
            for rows, way in found[parent].items():
                children = frozenset(one for row in rows for one in join.children(row))
                found[child].setdefault(children, (*way, join.link))
        differing = {name: ways_differ([*ways.values()]) for name, ways in found.items() if len(ways) > 1}
        return {**self._division.unclear, **differing}

    def _need(self, name: str, field: str) -> TableNeed:
        if need := self._find_need(name):
            return need
        raise DataError(f"{field}: there is no table {name}{suggestion(name, [need.name for need in self._needs])}")

    def _find_need(self, name: str) -> TableNeed | None:
        by_name = {alias: need for need in self._needs for alias in need.supplied_as}
        by_name |= {need.name: need for need in self._needs}
        return by_name.get(find_name(name, by_name) or "")

    def _supplied(self, name: str) -> str:
        """The data's name for a table. Nothing for one that is nested in another, or is not supplied."""
        need = self._find_need(name)
        table = self._data.find(*need.supplied_as) if need else None
        return table.name if table else ""

    def _steps(self) -> list[Step]:
        steps: dict[object, Step] = {}
        for link in (*self._template.needs.links, *map(self._link, self._data.relations)):
            parent, child = (self._supplied(end.table) for end in link)
            columns = (fold(key.names[0]) for end in link for key in end.keys)
            steps.setdefault((parent, child, *columns), Step(parent, child, link))
        return list(steps.values())

    def _link(self, relation: Relation) -> Link:
        def end(table: str, columns: tuple[str, ...]) -> End:
            types = need.columns if (need := self._find_need(table)) else {}
            return End(table, tuple(Key((name,), types.get(find_name(name, types) or "")) for name in columns))

        return Link(end(relation.parent, relation.parent_columns), end(relation.child, relation.child_columns))

    def _join(self, step: Step) -> Join:
        tables = self._data.require(step.parent), self._data.require(step.child)
        return Join(step.link, *tables, self._environment.now.tzinfo)

    def _check(self, plan: Plan, steps: list[Step], needed: set[str]) -> None:
        """The faults that are no one row's, in the tables in use and those on the way to them."""
        for origin, table in reversed(plan.ways):
            if table in needed:
                needed.add(origin)
        for step in steps:
            if needed.issuperset((step.parent, step.child)):
                join = self._join(step)
                if step in plan.down:
                    join.child.check()  # its owner would quietly lose the row
                if self._roles.get(step.parent, step.parent) != self._roles.get(step.child, step.child):
                    join.check_matches()
        self._down = [way for way in self._down if way[1] in needed or not way[2].child.faults]


def locale_in(text: str, placeholders: Placeholders) -> str:
    """A locale that may be a placeholder. One that is unknown is this row's fault, and no other's."""
    name = placeholders.required(text, "locale").strip()
    try:
        return culture(name).name or name
    except OptionError as error:
        raise DataError(f"locale: {error}") from None


def _shared_in_vain(plan: Plan, steps: list[Step], shared: set[str], own: set[str]) -> dict[str, str]:
    """Courses may be a list for all, to which a coach's sessions refer, and yet be cut to those that she leads."""
    referred_to = {step.parent for step in steps if step not in plan.down and step.child in own - {step.parent}}
    return {
        step.child: f"{step.child} is shared, but its relation to {step.parent} cuts it; to list all, take that out"
        for step in plan.down
        if step.child in shared & referred_to
    }


def _out_of_reach(table: str, each: str, link: Link | None) -> DataError:
    if link is None:
        return DataError(
            f"table {table} is not related to {each}, so every document would show all its rows; "
            f"relate it in the template, or name it in {_SHARED} if every recipient may see it"
        )
    parent = link.parent.table
    return DataError(
        f"table {table} is reached from {each} only through {parent}, and a burst does not go down again from a "
        f"parent; name it in {_SHARED}, and list it under a row of {parent}, where it has only that row's {table}. "
        "On its own it would show every recipient all its rows"
    )


def _with_a_table_for_each_role(data: DataSet, needs: list[TableNeed]) -> tuple[DataSet, dict[str, str]]:
    """Employees and Managers may read one supplied table, but a document needs different rows of it for each.

    Also gives the table that each added one is a copy of.
    """
    readers = defaultdict(list)
    for need in needs:
        if (table := data.find(*need.supplied_as)) is not None:
            readers[table.name].append(need.supplied_as[0])
    copied = {
        role: name for name, roles in readers.items() for role in roles if len(roles) > 1 and fold(role) != fold(name)
    }
    copies = [data.require(name).renamed(role) for role, name in copied.items()]
    return DataSet([*data.tables, *copies], data.relations) if copies else data, copied


def _follow(ways: list[tuple[set[int], set[int], Callable[[int], Iterable[int]]]]) -> None:
    """Adds to each way's second set the rows that it leads to from its first, until none is new."""
    size = -1
    while size < (size := sum(len(reached) for _, reached, _ in ways)):
        for rows, reached, leads_to in ways:
            for row in [*rows]:
                with suppress(DataError):
                    reached.update(leads_to(row))


def _add_children(join: Join, parents: set[int], children: set[int]) -> None:
    for row in parents:
        if found := join.children(row):
            if not parents.issuperset(alike := join.parents(found[0])):
                raise join.ambiguous(alike)
            children.update(found)


def _add_parents(join: Join, parents: set[int], children: set[int]) -> bool:
    before = len(parents)
    for found in list(map(join.parents, children)):
        if len(found) > 1:
            raise join.ambiguous(found)
        parents.update(found)
    return len(parents) > before
