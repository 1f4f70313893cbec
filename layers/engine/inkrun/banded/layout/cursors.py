"""A data source's place among its rows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import datetime, tzinfo
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

from inkrun.banded.sources.route_checks import check_detours, check_forks, rows_below
from inkrun.data.own_order import for_grouping
from inkrun.errors import DataError
from inkrun.formats import instants
from inkrun.formats.collation import collation

if TYPE_CHECKING:
    from inkrun.banded.layout.expression import Expression
    from inkrun.banded.layout.run import Run
    from inkrun.banded.layout.ties import Ties
    from inkrun.banded.sources.dictionary import Link, Source
    from inkrun.banded.sources.tables import Reading

NO_ROW = -1
"""Every column ends with a null, so that reading this row needs no test."""


class Descent(NamedTuple):
    """What a list needs to know of its masters when it opens."""

    ties: Ties
    rows: Sequence[int] | None
    """The rows of `ties.group`, if the list starts from those and not from its master's current row."""


class Cursor:
    def __init__(self, run: Run, source: Source | None) -> None:
        """Without a source it counts the rows of a band that has none."""
        self._run = run
        self.source = source
        self.order: Sequence[int] = self._all_rows() if source else range(1)
        """The table's rows as they print: related, filtered and sorted."""
        self.position = 0

    def __len__(self) -> int:
        return len(self.order)

    def __bool__(self) -> bool:
        return True

    def open(
        self,
        master: Cursor | None = None,
        filter: Expression | None = None,
        sort: Iterable[tuple[Expression, bool]] = (),
        *,
        groups: Iterable[tuple[Expression, bool]] = (),
        relation: Link | None = None,
        descent: Descent | None = None,
        all_master_rows: bool = False,
    ) -> None:
        """Choose the rows and go to the first. `sort` holds each key, and whether it descends; `groups` go first."""
        run, source = self._run, self.source
        families: list[tuple[int, Sequence[int]]] = []
        warn = None if source in run.plan.added_up else run.warn
        if source:
            relation = relation or run.plan.dictionary.link(master.source if master else None, source)
            if descent and descent.ties.ignores_master:
                relation = None
            self.order = self._all_rows()
            if relation and run.tables.has(source):
                rows = run.cursor(relation.parent).order if all_master_rows else [run.rows[relation.parent.index]]
                families = [(row, run.tables.children(relation, row)) for row in rows]
                self.order = [child for _, children in families for child in children]
            elif descent and (routes := descent.ties.descents) and run.tables.has(source):
                top = routes[0][0].origin
                rows = master.order if all_master_rows and master and master.source is top else [run.rows[top.index]]
                self.order = rows_below(run.tables, routes, rows if descent.rows is None else descent.rows, warn)
            elif filter and filter.equality and not source.parent:
                self._narrow(*filter.equality)
            for control in run.plan.control_filters.get(source, ()):
                if test := control.test(run):
                    self.order = list(compress(self.order, map(test, self.values(control.column))))
        if filter:
            self.order = [row for row, match in zip(self.order, self.values(filter), strict=True) if match is not False]
        if descent:
            check_detours(run.tables, descent.ties.detours, run.rows, self.order)
            check_forks(run.tables, descent.ties.forks, run.rows, self.order)
        if relation:
            kept = set(self.order) if filter else None
            for row, children in families:
                listed = children if kept is None else [child for child in children if child in kept]
                run.tables.claim(relation, row, listed, warn)
        if len(self.order) > 1:
            for key, descending in reversed(tuple(sort)):
                self._sort(key, descending)
            for key, descending in reversed(tuple(groups)):
                self._sort(key, descending, are_groups=True)
        self.move(0)

    def _sort(self, key: Expression, descending: bool, *, are_groups: bool = False) -> None:
        run = self._run
        values = self.values(key)
        held = [run.tables.held(key.readings, value) for value in values] if key.reads_untyped else values
        places = _ranks(
            list(map(for_grouping, held)) if are_groups and key.reads_untyped else held,
            key,
            run.locale,
            run.tables.zone,
        )
        if key.reads_untyped and (ties := run.tables.sameness.tie_breaks(values, values)):
            places = list(zip(places, ties, strict=True))
        ranks = dict(zip(self.order, places, strict=True))
        self.order = sorted(self.order, key=ranks.__getitem__, reverse=descending)

    def _narrow(self, own: Reading, other: Reading) -> None:
        """Many templates join by a filter, in place of a relation. Testing every row for each master is quadratic."""
        if other.source is self.source:
            own, other = other, own
        if own.source is self.source and other.source is not self.source and not other.source.parent:
            run = self._run
            self.order = run.tables.rows_like(own, other, run.rows[other.source.index], run.plan.dictionary.links)

    def _all_rows(self) -> Sequence[int]:
        source, run = self.source, self._run
        assert source
        if not run.tables.has(source):
            return range(1)
        if source.parent:
            return run.tables.span(source, run.rows[source.parent.index])
        return range(len(run.tables.table(source)))

    def move(self, position: int) -> None:
        self.position = position
        if self.source:
            self._run.go_to_row(self.source, self.order[position] if 0 <= position < len(self.order) else NO_ROW)

    def groups(self, condition: Expression) -> list[Any]:
        """For each row, in order: something that is equal for the rows of one group."""
        values = self.values(condition)
        return self._run.tables.sameness.identities(values) if condition.reads_untyped else values

    def values(self, expression: Expression) -> list[Any]:
        """For each row, in order."""
        run = self._run
        if expression.column and expression.column.source is self.source:
            return list(map(run.columns[expression.column].__getitem__, self.order))
        position = self.position
        values = []
        for index in range(len(self.order)):
            self.move(index)
            values.append(expression(run))
        self.move(position)
        return values


def _ranks(values: list[Any], key: Expression, locale: str, zone: tzinfo | None) -> list[Any]:
    """Keys that sort as .NET does: nulls first, and text by the locale's alphabet."""
    kinds = set(map(type, values))
    if datetime in kinds:
        values = list(instants.in_order(values, zone))
    if kinds <= {int} or (len(kinds) == 1 and not kinds & {str, type(None), dict, list}):
        return values
    try:
        distinct = set(values) - {None}
        ordered = sorted(distinct, key=collation(locale)) if kinds <= {str, type(None)} else sorted(distinct)
    except TypeError:
        raise DataError(f"{key.label}: cannot sort by {key.text}, whose values are of different kinds") from None
    ranks = {value: rank for rank, value in enumerate([None, *ordered])}
    return list(map(ranks.__getitem__, values))
