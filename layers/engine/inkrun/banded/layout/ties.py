"""Works out how each list is tied to the tables around it. A list is a data band, a matrix or a chart.

A list reads the rows that belong to its own. Most tables are on the right row already, since they are its masters or
follow one (`sources/following.py`). Any other, such as a price list that another band prints, the list looks up while
it prints, and puts back afterwards. A list under a master has only the rows that the master leads down to.

Where the template leaves the way unclear, it is only noted here. `sources/route_checks.py` asks the data.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import TYPE_CHECKING, NamedTuple

from inkrun import graphics
from inkrun.banded.layout.bands import Band, DataBand, GroupBand, ReportPage
from inkrun.banded.sources import shape
from inkrun.banded.sources.filters import Search, chooses_rows, moves_named_parent, replaces, searches, spelt_out
from inkrun.banded.sources.route_checks import Fork, RouteChecks
from inkrun.banded.sources.routes import Route, Step, from_nearest, shortest, steps_down, steps_up
from inkrun.banded.sources.titles import parents_in_titles

if TYPE_CHECKING:
    from inkrun.banded.layout.expression import Expression
    from inkrun.banded.layout.totals import Total
    from inkrun.banded.sources.dictionary import Dictionary, Source
    from inkrun.banded.sources.following import Following
    from inkrun.banded.sources.tables import Reading
    from inkrun.frx.node import Node


class Ties(NamedTuple):
    lookups: tuple[Step, ...] = ()
    """The steps to take whenever the list goes to a row."""
    descents: tuple[Route, ...] = ()
    """The shortest routes from a master down to the list, which has only the rows at their end."""
    group: GroupBand | DataBand | None = None
    """The group or list in whose header or footer it stands, if the descents start from all the rows of that."""
    detours: tuple[Route, ...] = ()
    """Routes from a master that do not choose the list's rows. It fails if it has a row that one does not lead to."""
    forks: tuple[Fork, ...] = ()
    is_inside_itself: bool = False
    """A band around it lists the same table, and needs its row back."""
    ignores_master: bool = False
    """Its Filter chooses its rows, in place of a relation."""


class _Place(NamedTuple):
    """Where a band stands."""

    masters: tuple[Source, ...] = ()
    """The tables for each of whose rows it prints, outermost first."""
    around: frozenset[Source] = frozenset()
    """The tables in whose header or footer it stands."""
    groups: tuple[GroupBand | DataBand, ...] = ()
    """The groups and lists that those headers and footers belong to, innermost first."""

    def under(self, source: Source | None) -> _Place:
        return self._replace(masters=(*self.masters, source)) if source else self

    def is_in(self, source: Source) -> bool:
        return source in self.masters or source in self.around


class Tying:
    def __init__(self, dictionary: Dictionary, following: Following, totals: Sequence[Total]) -> None:
        self._dictionary, self._following, self._totals = dictionary, following, totals
        self._up, self._down = steps_up(dictionary.links), steps_down(dictionary.links)
        self.ties: dict[object, Ties] = {}
        """By a data band, or by the band and source of a matrix or chart."""
        self.searches: list[Search] = []
        """Those in the filters of lists that follow no relation."""
        self.alone: set[Source] = set()
        """The tables that are listed with no master's row or filter to choose their rows."""
        self._looked_up: dict[Reading, list[Route]] = {}
        self._unclear: list[tuple[Reading, Sequence[Route]]] = []

    def add_page(self, page: ReportPage) -> None:
        listed = frozenset(source for band in page.bands for source in band.sources_walked)
        edges = [*_chains(page.header, page.column_header, page.overlay, page.footer, page.column_footer)]
        of_page = [one for one in self._reads([*edges, *_chains(page.title)]) if one.sources - listed]
        for band in page.bands:
            data = self._add_list(band, _Place(), of_page, listed)
            lookups = self.ties.get(data, Ties()).lookups
            if data and data.source and any(step.target in page.heading_reads - listed for step in lookups):
                page.heading_reads |= {data.source}  # the heading needs the first row, to find that row's parent
        for other in edges:
            self._add_inside(other, _Place(around=listed))
        for other in _chains(page.title, page.summary):
            self._add_inside(other, _Place())

    def checks(self, root: Node, readings: Iterable[Reading], script: str) -> RouteChecks:
        """What is left for the data to decide, once every page is added."""
        dictionary, following = self._dictionary, self._following
        listed_under = (*shape.listed_under(root, dictionary), *spelt_out(self.searches, dictionary.links))
        return RouteChecks(
            following,
            routes={one: (*following.routes.get(one.source, ()), *self._looked_up.get(one, ())) for one in readings},
            unclear=tuple(self._unclear),
            forks={fork.reading: fork for ties in self.ties.values() for fork in ties.forks},
            titles=tuple(parents_in_titles(root, dictionary, following, script)),
            searches=tuple(self.searches),
            listed_under=tuple(dict.fromkeys(listed_under)),
        )

    # Finding the lists, and what each reads

    def _add_list(
        self,
        band: DataBand | GroupBand,
        place: _Place,
        of_page: Sequence[Expression] = (),
        on_page: Collection[Source] = (),
    ) -> DataBand | None:
        """`of_page` is what the page's title, headers and footers read, and `on_page` the tables that it lists."""
        data, groups = (band.data, list(band.levels())) if isinstance(band, GroupBand) else (band, [])
        if not data:
            return None
        source, rows, edges = data.source, list(_chains(data)), _edges(data, groups)
        if source and not source.parent:
            names = {one.name for one in (*rows, *edges)}
            terms = [total.term for total in self._totals if total.term and total.evaluator in names]
            keys = [data.filter, *(key.expression for key in data.sort), *(group.condition for group in groups)]
            # Its details' tables are on their own rows while it prints, but not yet while it chooses and sorts.
            below = data.sources_walked - {one for key in keys if key for one in key.sources}
            reads = [*self._reads([*rows, *edges], source), *terms]
            ties = self._ties(data.node, source, data.filter, place, reads, below)
            # The page's own bands see the parents of its rows too.
            for_page = self._lookups(data.node, _Place((source,)), of_page, on_page, only_parents=True)
            taken = {step.target for step in ties.lookups}
            lookups = (*ties.lookups, *(step for step in for_page if step.target not in taken))
            forks = self._forks(source, place, lookups, [*self._reads(rows, source), *terms])
            ties = ties._replace(lookups=lookups, forks=forks)
            if data.relation:  # that chooses its rows, but they may still be another master's
                ties = ties._replace(descents=(), detours=ties.detours if ties.descents else ())
            self._keep(data, ties)
        for one in rows:
            self._add_inside(one, place.under(source))
        around = place.around.union(filter(None, [source]))
        for one, group in edges.items():
            self._add_inside(one, _Place(place.masters, around, (group, *place.groups)))
        for detail in data.details:
            self._add_list(detail, place.under(source))
        return data

    def _add_inside(self, band: Band, place: _Place) -> None:
        """Adds a band's matrices, charts and subreports."""
        listers = list(self._listers(band))
        for node, source in listers:
            labels = {one.label for other, same in listers if same is source for one in other.walk()}
            reads = [one for one in band.expressions if one.label in labels]
            filter = next((one for one in reads if one.text == node.text("Filter")), None)
            if not source.parent:
                ties = self._ties(node, source, filter, place, reads, ())
                self._keep((band, source), ties._replace(forks=self._forks(source, place, ties.lookups, reads)))
        for inner in (one for subreport in band.subreports for one in subreport.bands):
            self._add_list(inner, place)

    def _listers(self, band: Band) -> Iterator[tuple[Node, Source]]:
        """Its matrices and charts, which go through rows of their own."""
        for node in (design.node for design in band.walk()):
            if node.tag == "MatrixObject" or node.tag in graphics.TAGS:
                names = graphics.data_sources(node) if node.tag in graphics.TAGS else [node.text("DataSource")]
                yield from ((node, source) for source in map(self._dictionary.source, names) if source)

    def _reads(self, bands: Iterable[Band], own: Source | None = None) -> Iterator[Expression]:
        """The bands' expressions. Those of a matrix or chart are left out, unless its source is `own`."""
        for band in bands:
            apart = {one.label for node, source in self._listers(band) if source is not own for one in node.walk()}
            yield from (one for one in band.expressions if one.label and one.label not in apart)

    def _keep(self, key: object, ties: Ties) -> None:
        if any(ties):
            self.ties[key] = ties
        for step in chain(ties.lookups, *ties.descents):  # also the tables that are only passed through
            step.origin.use()

    # The ties of one list

    def _ties(
        self,
        node: Node,
        source: Source,
        filter: Expression | None,
        place: _Place,
        reads: Sequence[Expression],
        below: Collection[Source],
    ) -> Ties:
        """All but its forks. `below` are the tables that its details put on their rows."""
        compared = filter.sources - {source} if filter else frozenset()
        # A filter in a header or footer goes by the row that is printing there, so that table must stay on it.
        lookups = self._lookups(node, place.under(source), reads, {*below, *(compared & place.around)})
        descents, group = self._descents(source, place, compared)
        # A filter that looks for another table's value says itself which rows are meant.
        is_search = bool(filter and compared and re.search("==|!=|Equals|Contains", filter.text))
        detours: list[Route] = []
        if not (descents or is_search or node.text("Relation") or place.is_in(source)):
            self.alone.add(source)
            detours = self._detours(source, place.masters, reads)
        if descents and not group:
            detours = self._crossings(source, place.masters, descents[0][0].origin)
        ignores_master = self._note_searches(node, source, place)
        return Ties(lookups, tuple(descents), group, tuple(detours), (), place.is_in(source), ignores_master)

    def _lookups(
        self,
        node: Node,
        place: _Place,
        reads: Iterable[Expression],
        settled: Collection[Source],
        *,
        only_parents: bool = False,
    ) -> tuple[Step, ...]:
        """The steps to the tables that are read, but for `settled` ones. The place's last master is the list's own."""
        masters, readings = place.masters, _readings(reads)
        tables = {one.source for one in readings if not one.source.parent}.difference(masters, settled)
        targets = [source for source in tables if self._following.needs_lookup(source, masters)]
        if not targets:
            return ()
        links = [link for link in self._dictionary.links if not chooses_rows(link, node, self._dictionary)]
        up, down = steps_up(links), steps_down(links)
        steps: dict[Source, Step] = {}
        for target in sorted(targets, key=lambda source: source.index):
            routes = from_nearest(masters, target, up)
            if not (routes or only_parents or target in place.around):
                routes = from_nearest(masters, target, [*up, *down])
            routes = [route for route in routes if not moves_named_parent(route, node, self._dictionary)]
            read = [one for one in readings if one.source is target]
            if len(routes) > 1:
                self._unclear += ((one, routes) for one in read)
            elif routes:
                for one in read:
                    if routes[0] not in self._looked_up.setdefault(one, []):
                        self._looked_up[one].append(routes[0])
                for step in routes[0]:
                    steps.setdefault(step.target, step)
        return tuple(steps.values())

    def _descents(
        self, source: Source, place: _Place, compared: frozenset[Source]
    ) -> tuple[list[Route], GroupBand | DataBand | None]:
        """There are none if the list's filter reads the master, since it then chooses the rows itself."""
        if source in place.masters or not compared.isdisjoint(place.masters):
            return [], None
        routes = from_nearest(place.masters[::-1], source, self._down)
        for group in place.groups if source not in place.around else ():
            data = group.data if isinstance(group, GroupBand) else group
            if data and (grouped := data.source) and grouped not in (*compared, *place.masters):
                from_group = shortest(grouped, source, self._down, place.masters)
                # The group narrows a master's route that passes through its table. Any other route of a master wins.
                if from_group and (not routes or any(step.origin is grouped for step in chain(*routes))):
                    return from_group, group
        return routes, None

    def _detours(self, source: Source, masters: Sequence[Source], reads: Iterable[Expression]) -> list[Route]:
        """Down from a master. Or else up from one: to the list's table, or to a parent of it and down from there."""
        if routes := from_nearest(masters[::-1], source, self._down):
            return routes
        # A list of a master's parents that reads the master may offer them all, with a tick at the master's own.
        is_choice = any(not one.sources.isdisjoint(masters) for one in reads)
        return [
            (*rising, *falling)
            for top in self._dictionary.sources
            if top not in masters and not (top is source and is_choice)
            for rising in from_nearest(masters, top, self._up)
            for falling in shortest(top, source, self._down, masters)
        ]

    def _crossings(self, source: Source, masters: Sequence[Source], nearest: Source) -> list[Route]:
        """From the masters that have nothing to do with the nearest one, as a holder has with a list of all funds."""
        outer = masters[: masters.index(nearest)]
        apart = (one for one in outer if not any(shortest(one, nearest, steps) for steps in (self._down, self._up)))
        return [route for one in apart for route in shortest(one, source, self._down, masters)[:1]]

    def _forks(self, source: Source, place: _Place, lookups: Route, reads: Iterable[Expression]) -> tuple[Fork, ...]:
        forks: list[Fork] = []
        for reading in _readings(reads):
            taken = [route for route in self._looked_up.get(reading, ()) if set(route).issubset(lookups)]
            by_start = {route[0].origin: route for route in taken or self._following.routes.get(reading.source, [])}
            of_master = next((route for start, route in by_start.items() if start in place.masters), None)
            if of_master and source not in by_start and source is not reading.source:
                own = shortest(source, reading.source, self._up, place.masters)
                if own:
                    forks.append(Fork(reading, of_master, own[0]))
        return tuple(forks)

    def _note_searches(self, node: Node, source: Source, place: _Place) -> bool:
        """Keeps the filter's searches if they choose the list's rows. True if they set a master's relation aside."""
        found = list(searches(node, source, self._dictionary))
        if self._dictionary.link(None, source, node.text("Relation")):
            return False
        # A matrix follows no relation while its Filter reads the master.
        has_master = place.masters and node.tag != "MatrixObject"
        relation = self._dictionary.link(place.masters[-1], source) if has_master else None
        if relation and not replaces(relation, found, node):
            return False
        self.searches += found
        return relation is not None


def _readings(expressions: Iterable[Expression]) -> list[Reading]:
    return list(dict.fromkeys(one for expression in expressions for one in expression.readings))


def _edges(data: DataBand, groups: Sequence[GroupBand]) -> dict[Band, GroupBand | DataBand]:
    """A list's headers and footers, and those of its groups, each with the group or list that it stands around."""
    edges: dict[Band, GroupBand | DataBand] = {}
    lists: list[GroupBand | DataBand] = [data, *groups, data]
    for outer, inner in pairwise(lists):
        edges |= dict.fromkeys(_chains(inner.header, inner.footer), outer)
    return edges | {one: group for group in groups for one in _chains(group, group.group_footer)}


def _chains(*bands: Band | None) -> Iterator[Band]:
    """Each band with all its child bands."""
    for band in bands:
        while band:
            yield band
            band = band.child
