"""Finds the routes of the tables that are read, though no band lists them.

Such a table follows a listed one: whenever People goes to a row, Teams goes to that person's team. Of nested lists it
follows the outermost that has a route to it, and lists that stand side by side each have their own route. If two routes
are equally short, it follows neither.

These routes belong to the table, not to a band. So they also hold on a cover page, in a summary, and when a script goes
through the rows. What holds only while one list prints is in `layout/ties.py`.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from inkrun.banded.sources import shape
from inkrun.banded.sources.filters import chooses_rows, moves_named_parent
from inkrun.banded.sources.routes import Route, shortest, steps_down, steps_up

if TYPE_CHECKING:
    from inkrun.banded.sources.dictionary import Dictionary, Link, Source
    from inkrun.banded.sources.tables import Reading
    from inkrun.frx.node import Node

Nestings = Sequence[Sequence[str]]
"""For each list, the names of its masters' tables, outermost first, and then that of its own."""


class Following:
    def __init__(self, root: Node, dictionary: Dictionary, readings: Iterable[Reading], script: str) -> None:
        self._root, self._dictionary = root, dictionary
        self._scripted = _moved_by(script, dictionary)
        in_bands = (dictionary.source(node.text("DataSource")) for node in root.walk())
        self._listed = {*filter(None, in_bands), *self._scripted}
        self.unlisted: dict[Source, list[Reading]] = {}
        """What is read of each table that neither a band nor the script goes through."""
        for reading in readings:
            if reading.source not in self._listed and not reading.source.parent:
                self.unlisted.setdefault(reading.source, []).append(reading)
        self.routes: dict[Source, list[Route]] = {}
        """By the table that follows."""
        self.rivals: dict[Source, Sequence[Route]] = {}
        """Equally short routes to a table."""
        self.left_to_lists: set[Source] = set()
        """Tables that follow nothing, because each list looks them up for itself."""
        if self.unlisted:
            self._find_routes()
        self.steps = {route: route[-1] for route in sorted(chain.from_iterable(self.routes.values()), key=len)}
        """Each route's last step, in the order in which they are taken."""

    def is_unrelated(self, source: Source) -> bool:
        """Whether it is read, though neither a band nor a relation picks its row."""
        return source in self.unlisted and source not in self.routes and source not in self.left_to_lists

    def needs_lookup(self, source: Source, masters: Collection[Source]) -> bool:
        """Whether only other lists move it, so that its row would have nothing to do with these masters."""
        if source in self._scripted:
            return False
        if source in self.routes:
            return not any(route[0].origin in masters for route in self.routes[source])
        return source in self._listed or source in self.left_to_lists

    def with_origins(self, sources: Collection[Source]) -> frozenset[Source]:
        """These tables, and those that they follow."""
        routes = (route for source in sources for route in self.routes.get(source, ()))
        return frozenset(sources) | {step.origin for route in routes for step in route}

    def _find_routes(self) -> None:
        root, dictionary = self._root, self._dictionary
        nestings = shape.nestings(root, dictionary, "")
        links = [link for link in dictionary.links if not chooses_rows(link, root, dictionary)]
        # Outermost first, so that a department is the employee's own, and not that of her timesheets.
        depths = {nesting[-1]: len(nesting) for nesting in reversed(nestings)}
        listed = sorted(self._listed, key=lambda source: (depths.get(source.name, 0), source.index))
        self._add_neighbours(listed, self.unlisted, links, nestings)
        self._add_ancestors(listed, links, nestings)
        self._leave_to_lists(nestings)
        # The rest are related to no list, as in a letter of one row. There the parents follow their children.
        rest = [source for source in self.unlisted if self.is_unrelated(source)]
        children = [source for source in rest if not any(link.parent is source for link in links)]
        self._add_neighbours(children, set(rest) - set(children), links, [[source.name for source in children]])

    def _add_neighbours(
        self, starts: Sequence[Source], targets: Collection[Source], links: Sequence[Link], nestings: Nestings
    ) -> None:
        """Adds routes, up or down, that pass only through `targets`. The search is breadth first: the nearest wins."""
        steps = [step for step in (*steps_up(links), *steps_down(links)) if step.target in targets]
        found: list[Route] = []
        queue: list[tuple[Source, Route]] = [(start, ()) for start in starts]
        for start, so_far in queue:
            nested = _nested_with(start, nestings) | {start.name}
            end = so_far[-1].target if so_far else start
            for step in (step for step in steps if step.origin is end):
                route = (*so_far, step)
                earlier = [one for one in found if one[-1].target is step.target]
                if not any(one[0].origin.name in nested for one in earlier):
                    found.append(route)
                    queue.append((start, route))
                elif rivals := [one for one in earlier if one[0].origin is start and len(one) == len(route)]:
                    self.rivals.setdefault(step.target, (rivals[0], route))
        for route in found:
            if not any(step.target in self.rivals for step in route):
                self._add(route)

    def _add_ancestors(self, starts: Sequence[Source], links: Sequence[Link], nestings: Nestings) -> None:
        """Adds routes up through tables that are not read: a line has one customer, by way of its order."""
        up = steps_up(links)
        for target in [source for source in self.unlisted if source not in self.routes]:
            served: set[str] = set()
            for start in starts:
                if start.name in served or not (routes := shortest(start, target, up, starts)):
                    continue
                served |= _nested_with(start, nestings)
                if len(routes) > 1:
                    self.rivals.setdefault(target, routes)
                else:
                    for length in range(1, len(routes[0]) + 1):  # the tables on the way must follow too
                        self._add(routes[0][:length])

    def _add(self, route: Route) -> None:
        if moves_named_parent(route, self._root, self._dictionary):
            return
        known = self.routes.setdefault(route[-1].target, [])
        if route not in known:
            known.append(route)

    def _leave_to_lists(self, nestings: Nestings) -> None:
        """Drops a table that follows a detail whose master has its own route up to it, and what is reached through it.

        The master would otherwise read the parent of whichever detail printed last.
        """
        up = steps_up(self._dictionary.links)
        for target, routes in self.routes.items():
            for detail in (route[0].origin for route in routes):
                names = {name for nesting in nestings if nesting[-1] == detail.name for name in nesting[:-1]}
                masters = (source for source in self._dictionary.sources if source.name in names - {detail.name})
                if any(shortest(master, target, up, [detail]) for master in masters):
                    self.left_to_lists.add(target)
        for target, routes in list(self.routes.items()):
            if any(step.target in self.left_to_lists for step in chain(*routes)):
                self.left_to_lists.add(target)
                del self.routes[target]


def _nested_with(source: Source, nestings: Nestings) -> set[str]:
    """The names of the tables that are listed around it or inside it."""
    return {name for nesting in nestings if source.name in nesting for name in nesting}


def _moved_by(script: str, dictionary: Dictionary) -> set[Source]:
    """The tables that a script goes through by itself, or gives to a band."""
    asked = re.findall(r'(?i)\bGetDataSource\s*\(\s*(?:"([^"]*)"\s*\))?', script)
    if not (asked and re.search(r"(?i)\.(Init|First|Next|Prior|CurrentRowNo|DataSource)\b", script)):
        return set()
    if not all(asked):  # a name is computed, so it may be any table
        return set(dictionary.sources)
    return set(filter(None, map(dictionary.source, asked)))
