"""How a list's rows hang on tables other than its master's, such as a price list that another band prints."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from inkrun import graphics
from inkrun.banded.layout.bands import Band, DataBand, GroupBand, ReportPage
from inkrun.banded.sources.filters import Search, replaces, searches
from inkrun.banded.sources.routes import Route, Step, chooses_rows, shortest, steps_down, steps_up

if TYPE_CHECKING:
    from inkrun.banded.layout.expression import Expression
    from inkrun.banded.layout.totals import Total
    from inkrun.banded.sources.dictionary import Dictionary, Source
    from inkrun.banded.sources.following import Following, Fork
    from inkrun.frx.node import Node


class Ties(NamedTuple):
    lookups: tuple[Step, ...] = ()
    """Taken whenever the list goes to a row."""
    descents: tuple[Route, ...] = ()
    """The shortest ways from a master down to the list, which has only the rows at their end."""
    is_inside_itself: bool = False
    """A band around it lists the same table, and needs its row back."""
    group: GroupBand | None = None
    """They start from all the rows of this group, in whose header or footer the list stands."""
    detours: tuple[Route, ...] = ()
    """Ways from a master that it does not follow. It fails if it has rows that one of them does not lead to."""
    forks: tuple[Fork, ...] = ()
    ignores_master: bool = False
    """Its Filter chooses its rows, in place of a relation."""


class _Place(NamedTuple):
    masters: tuple[Source, ...] = ()
    """Outermost first."""
    around: frozenset[Source] = frozenset()
    """Those in whose header or footer it stands."""
    group: GroupBand | None = None
    """The innermost of the groups that those belong to."""


class Tying:
    """Works out the ties of each data band, and of each matrix and chart by its band and source."""

    def __init__(self, dictionary: Dictionary, following: Following, totals: Sequence[Total]) -> None:
        self._dictionary, self._following, self._totals = dictionary, following, totals
        self.ties: dict[object, Ties] = {}
        self.searches: list[Search] = []
        """By the filters of lists that follow no relation."""
        self.alone: set[Source] = set()
        """Those that are listed with no master's row or filter to choose their rows."""

    def add_page(self, page: ReportPage) -> None:
        walked = frozenset(source for band in page.bands for source in band.sources_walked)
        edges = [*_chains(page.header, page.column_header, page.overlay, page.footer, page.column_footer)]
        reads = list(self._reads([*edges, *_chains(page.title)]))
        for band in page.bands:
            data = self._add_list(band, _Place(), [one for one in reads if one.sources - walked], walked)
            lookups = self.ties.get(data, Ties()).lookups
            if data and data.source and any(step.target in page.heading_reads - walked for step in lookups):
                page.heading_reads |= {data.source}
        for other in edges:
            self._add_inside(other, _Place(around=walked))
        for other in _chains(page.title, page.summary):
            self._add_inside(other, _Place())

    def _add_list(
        self,
        band: DataBand | GroupBand,
        place: _Place,
        of_page: Sequence[Expression] = (),
        walked: Collection[Source] = (),
    ) -> DataBand | None:
        """`of_page` is what the page's own bands read. They see the parents of its rows, unless it lists those."""
        data, groups = (band.data, list(band.levels())) if isinstance(band, GroupBand) else (band, [])
        if not data:
            return None
        own = tuple(filter(None, [data.source]))
        rows = list(_chains(data))
        edges: dict[Band, GroupBand | None] = {}
        for outer, inner in zip([place.group, *groups], [*groups, data], strict=True):
            edges |= dict.fromkeys(_chains(inner.header, inner.footer), outer)
        edges |= {one: group for group in groups for one in _chains(group, group.group_footer)}
        if data.source and not data.source.parent:
            names = {one.name for one in (*rows, *edges)}
            terms = [total.term for total in self._totals if total.term and total.evaluator in names]
            keys = [data.filter, *(key.expression for key in data.sort), *(group.condition for group in groups)]
            # Its details' tables are on their own rows while it prints, but not yet while it chooses and sorts.
            below = data.sources_walked - {source for key in keys if key for source in key.sources}
            reads = [*self._reads([*rows, *edges], data.source), *terms]
            ties = self._ties(data.node, data.source, data.filter, place, reads, below)
            parents = self._lookups(data.node, _Place(own), of_page, walked, only_parents=True)
            taken = {step.target for step in ties.lookups}
            ties = ties._replace(lookups=(*ties.lookups, *(step for step in parents if step.target not in taken)))
            ties = ties._replace(forks=self._forks(data.source, place, ties, (*self._reads(rows, data.source), *terms)))
            self._keep(data, ties._replace(descents=(), detours=()) if data.relation else ties)
        inside = place._replace(masters=(*place.masters, *own))
        for one in rows:
            self._add_inside(one, inside)
        for one, group in edges.items():
            self._add_inside(one, place._replace(around=place.around.union(own), group=group))
        for detail in data.details:
            self._add_list(detail, inside)
        return data

    def _add_inside(self, band: Band, place: _Place) -> None:
        listers = list(self._listers(band))
        for node, source in listers:
            labels = {one.label for other, same in listers if same is source for one in other.walk()}
            reads = [one for one in band.expressions if one.label in labels]
            filter = next((one for one in reads if one.text == node.text("Filter")), None)
            if not source.parent:
                ties = self._ties(node, source, filter, place, reads, ())
                self._keep((band, source), ties._replace(forks=self._forks(source, place, ties, reads)))
        for inner in (one for subreport in band.subreports for one in subreport.bands):
            self._add_list(inner, place)

    def _listers(self, band: Band) -> Iterator[tuple[Node, Source]]:
        """Its matrices and charts, which go through rows of their own."""
        for node in (design.node for design in band.walk()):
            if node.tag == "MatrixObject" or node.tag in graphics.TAGS:
                names = graphics.data_sources(node) if node.tag in graphics.TAGS else [node.text("DataSource")]
                yield from ((node, source) for source in map(self._dictionary.source, names) if source)

    def _reads(self, bands: Iterable[Band], own: Source | None = None) -> Iterator[Expression]:
        """Without those of matrices and charts, unless they show the rows of the list's own source."""
        for band in bands:
            apart = {one.label for node, source in self._listers(band) if source is not own for one in node.walk()}
            yield from (one for one in band.expressions if one.label and one.label not in apart)

    def _keep(self, key: object, ties: Ties) -> None:
        if any(ties):
            self.ties[key] = ties
        for step in chain(ties.lookups, *ties.descents):  # also the tables that are only passed through
            step.origin.use()

    def _ties(
        self,
        node: Node,
        source: Source,
        filter: Expression | None,
        place: _Place,
        reads: Sequence[Expression],
        below: Collection[Source],
    ) -> Ties:
        compared = filter.sources - {source} if filter else frozenset()
        closed = {*below, *(compared & place.around)}
        lookups = self._lookups(node, place._replace(masters=(*place.masters, source)), reads, closed)
        ways: list[Route] = []
        detours: list[Route] = []
        group = None
        down = steps_down(self._dictionary.links)
        is_free = not (node.text("Relation") or source in place.around or source in place.masters)
        if source not in place.masters and compared.isdisjoint(place.masters):
            ways = _nearest(place.masters[::-1], source, down)
            grouped = place.group.data.source if place.group and place.group.data else None
            if grouped and grouped not in (*compared, *place.masters) and source not in place.around:
                below_group = shortest(grouped, source, down, place.masters)
                if below_group and (not ways or any(step.origin is grouped for step in chain(*ways))):
                    ways, group = below_group, place.group
        # A filter that looks for another table's value says itself which rows are meant.
        if is_free and not (ways or (filter and compared and re.search("==|!=|Equals|Contains", filter.text))):
            self.alone.add(source)
            is_choice = any(not one.sources.isdisjoint(place.masters) for one in reads)
            detours = _nearest(place.masters[::-1], source, down) or self._detours(place.masters, source, is_choice)
        is_inside_itself = source in place.masters or source in place.around
        ignores_master = self._is_filtered(node, source, place)
        return Ties(lookups, tuple(ways), is_inside_itself, group, tuple(detours), ignores_master=ignores_master)

    def _forks(self, source: Source, place: _Place, ties: Ties, reads: Iterable[Expression]) -> tuple[Fork, ...]:
        readings = dict.fromkeys(one for expression in reads for one in expression.readings)
        return tuple(filter(None, (self._following.fork(one, source, place.masters, ties.lookups) for one in readings)))

    def _detours(self, masters: Sequence[Source], source: Source, is_choice: bool) -> list[Route]:
        """Up from a master to the list's table, or to a parent of it and down from there.

        A list of its parents that reads the master may be a choice among all, with a tick at the master's own.
        """
        up, down = steps_up(self._dictionary.links), steps_down(self._dictionary.links)
        return [
            (*rising, *falling)
            for top in self._dictionary.sources
            if top not in masters and not (top is source and is_choice)
            for rising in _nearest(masters, top, up)
            for falling in shortest(top, source, down, masters)
        ]

    def _is_filtered(self, node: Node, source: Source, place: _Place) -> bool:
        """Whether a master's relation is set aside. A matrix follows none while its Filter reads the master."""
        found = list(searches(node, source, self._dictionary))
        named = self._dictionary.link(None, source, node.text("Relation"))
        relation = (
            self._dictionary.link(place.masters[-1], source) if place.masters and node.tag != "MatrixObject" else None
        )
        is_replaced = bool(relation and not named and replaces(relation, found, node))
        if is_replaced or not (named or relation):
            self.searches += found
        return is_replaced

    def _lookups(
        self,
        node: Node,
        place: _Place,
        reads: Iterable[Expression],
        closed: Collection[Source],
        *,
        only_parents: bool = False,
    ) -> tuple[Step, ...]:
        """The last of the place's masters is the list's own source."""
        following, masters = self._following, place.masters
        readings = dict.fromkeys(one for expression in reads for one in expression.readings)
        if not readings:
            return ()
        links = [link for link in self._dictionary.links if not chooses_rows(link, node)]
        up, down = steps_up(links), steps_down(links)
        steps: dict[Source, Step] = {}
        for target in sorted({one.source for one in readings}, key=lambda source: source.index):
            if target in masters or target in closed or target.parent or not following.is_astray(target, masters):
                continue
            ways = _nearest(masters, target, up)
            if not (ways or only_parents or target in place.around):
                ways = _nearest(masters, target, [*up, *down])
            if ways:
                following.add_lookup([one for one in readings if one.source is target], ways)
            for step in ways[0] if len(ways) == 1 else ():
                steps.setdefault(step.target, step)
        return tuple(steps.values())


def _nearest(masters: Sequence[Source], target: Source, steps: Collection[Step]) -> list[Route]:
    """Of masters that are as near, the first decides."""
    found = (ways for master in masters if (ways := shortest(master, target, steps, masters)))
    return min(found, key=lambda ways: len(ways[0]), default=[])


def _chains(*bands: Band | None) -> Iterator[Band]:
    for band in bands:
        while band:
            yield band
            band = band.child
