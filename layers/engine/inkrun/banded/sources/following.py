"""Tables that are read, though no band lists them. A relation gives such a table's row; else it must have only one."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from inkrun.banded.sources import shape
from inkrun.banded.sources.routes import Route, Step, chooses_rows, shortest, steps_down, steps_up, supplied
from inkrun.errors import TemplateError

if TYPE_CHECKING:
    from inkrun.banded.sources.dictionary import Dictionary, Link, Source
    from inkrun.banded.sources.tables import Reading, Tables
    from inkrun.frx.node import Node


class Fork(NamedTuple):
    """A list reads a table that follows its master, though its own rows have a key to it too."""

    reading: Reading
    outer: Route
    own: Route


class Following:
    def __init__(self, root: Node, dictionary: Dictionary, readings: Iterable[Reading], script: str) -> None:
        listed = {source for node in root.walk() if (source := dictionary.source(node.text("DataSource")))}
        self.scripted = _moved_by(script, dictionary)
        """Those that a script goes through by itself, or gives to a band."""
        self._listed = listed = listed | self.scripted
        self._lookups: dict[Reading, list[Route]] = {}
        self._unclear: list[tuple[Reading, Sequence[Route]]] = []
        self._contested: set[Source] = set()
        self._forks: dict[Reading, Fork] = {}
        self._rivals: dict[Source, Sequence[Route]] = {}
        """Equally short ways to a table."""
        self._readings: dict[Source, list[Reading]] = {}
        for reading in readings:
            if reading.source not in listed and not reading.source.parent:
                self._readings.setdefault(reading.source, []).append(reading)
        self._links = dictionary.links
        self._titled: list[tuple[str, Reading, Step]] = []
        self.routes: dict[Source, list[Route]] = {}
        """By their targets. Bands that stand side by side each have their own route to a table."""
        nestings = shape.nestings(root, dictionary, "") if self._readings or self._links else ()
        self.listed_under = _listed_under(dictionary, nestings)
        """The relations whose children are listed under their parents."""
        if self._readings:
            depths = {nesting[-1]: len(nesting) for nesting in reversed(nestings)}
            links = [link for link in dictionary.links if not chooses_rows(link, root)]
            outermost_first = sorted(listed, key=lambda source: (depths.get(source.name, 0), source.index))
            self._spread(outermost_first, links, nestings, self._readings)
            self._pass_through(outermost_first, links, nestings)
            self._leave_to_bands(nestings, dictionary)
            alone = [source for source in self._readings if source not in {*self.routes, *self._contested}]
            lowest = [source for source in alone if not any(link.parent is source for link in links)]
            self._spread(lowest, links, [tuple(source.name for source in lowest)], set(alone) - set(lowest))
        self.steps = {route: route[-1] for route in sorted(chain.from_iterable(self.routes.values()), key=len)}
        """Each route's last step, in the order in which they are taken."""
        if self.routes and not root.child("DialogPage") and not re.search("(?i)filter|maxrows", script):
            self._titled = [found for page in root.all("ReportPage") for found in self._in_title(page, dictionary)]

    def _in_title(self, page: Node, dictionary: Dictionary) -> Iterator[tuple[str, Reading, Step]]:
        """What a title says of the parent of a table whose rows are all listed below it. A date may be a start."""
        bands = [band for band in _outermost_lists(page) if not (band.text("Filter") or band.text("MaxRows"))]
        listed = {dictionary.source(band.text("DataSource")) for band in bands}
        steps = [route[0] for route in self.steps if len(route) == 1 and route[0].origin in listed]
        for node in (node for title in page.all("ReportTitleBand") for node in _outside_lists(title)):
            for step in (step for step in steps if step.target is step.link.parent):
                for one in self._readings[step.target]:
                    is_shown = f"[{step.target.name}.{one.column.name}]".casefold() in node.text("Text").casefold()
                    if is_shown and one.column.data_type != "System.DateTime":
                        yield node.label, one, step

    def _spread(
        self, starts: list[Source], links: list[Link], nestings: Sequence[Sequence[str]], targets: Collection[Source]
    ) -> None:
        """Of nested bands the outermost comes first: an employee's own department, and not that of her timesheets."""
        claims: dict[Source, list[Source]] = {target: [] for target in targets}
        found: list[Route] = []
        queue: list[tuple[Source, Route]] = [(start, ()) for start in starts]
        for start, route in queue:
            family = {start.name}.union(*(nesting for nesting in nestings if start.name in nesting))
            origin = route[-1].target if route else start
            ways = [Step(origin, link.parent, link) for link in links if link.child is origin]
            ways += [Step(origin, link.child, link) for link in links if link.parent is origin]
            for step in (step for step in ways if step.target in claims):
                way = (*route, step)
                if family.isdisjoint(other.name for other in claims[step.target]):
                    claims[step.target].append(start)
                    found.append(way)
                    queue.append((start, way))
                elif rival := next((one for one in found if _are_as_short(one, way)), None):
                    self._rivals.setdefault(step.target, (rival, way))
        for route in found:
            if self._rivals.keys().isdisjoint(step.target for step in route):
                self.routes.setdefault(route[-1].target, []).append(route)

    def _pass_through(self, starts: list[Source], links: list[Link], nestings: Sequence[Sequence[str]]) -> None:
        """A line has one customer, even if nothing is read of the order between them."""
        up = steps_up(links)
        for target in [source for source in self._readings if source not in self.routes]:
            claimed: set[str] = set()
            for start in starts:
                ways = [] if start.name in claimed else shortest(start, target, up, starts)
                if len(ways) > 1:
                    self._rivals.setdefault(target, ways)
                if ways:
                    claimed.update(*(nesting for nesting in nestings if start.name in nesting))
                if len(ways) == 1:
                    for length, step in enumerate(ways[0], 1):
                        known = self.routes.setdefault(step.target, [])
                        known += {ways[0][:length]}.difference(known)

    def _leave_to_bands(self, nestings: Sequence[Sequence[str]], dictionary: Dictionary) -> None:
        """A table must not follow a list whose master has a way up to it too: each band looks it up for itself."""
        up = steps_up(self._links)
        for target, routes in self.routes.items():
            for start in (route[0].origin for route in routes):
                masters = {name for nesting in nestings if nesting[-1] == start.name for name in nesting[:-1]}
                if any(
                    shortest(one, target, up, [start])
                    for one in dictionary.sources
                    if one.name in masters - {start.name}
                ):
                    self._contested.add(target)
        for target, routes in list(self.routes.items()):
            if any(step.target in self._contested for step in chain(*routes)):
                self._contested.add(target)
                del self.routes[target]

    def is_unrelated(self, source: Source) -> bool:
        """Whether it is read, though neither a band nor a relation picks its row."""
        return source in self._readings and source not in {*self.routes, *self._contested}

    def is_astray(self, source: Source, masters: Collection[Source]) -> bool:
        """Whether other bands move it, and these masters do not."""
        starts = {route[0].origin for route in self.routes.get(source, ())}
        if source in self.scripted:
            return False
        return source in self._listed or source in self._contested or (bool(starts) and starts.isdisjoint(masters))

    def add_lookup(self, readings: Iterable[Reading], ways: Sequence[Route]) -> None:
        """While compiling: a band reads these of a table that is astray."""
        for reading in readings:
            if len(ways) > 1:
                self._unclear.append((reading, ways))
            elif ways[0] not in self._lookups.setdefault(reading, []):
                self._lookups[reading].append(ways[0])

    def fork(self, reading: Reading, source: Source, masters: Collection[Source], lookups: Route) -> Fork | None:
        """While compiling: a list of `source` reads it. `lookups` are the steps that this list takes."""
        routes = [route for route in self._lookups.get(reading, ()) if set(route).issubset(lookups)]
        starts = {route[0].origin: route for route in routes or self.routes.get(reading.source, [])}
        outer = next((route for origin, route in starts.items() if origin in masters), None)
        own = shortest(source, reading.source, steps_up(self._links), masters)
        if not (outer and own) or source in starts or reading.source is source:
            return None
        self._forks[reading] = Fork(reading, outer, own[0])
        return self._forks[reading]

    def routes_to(self, reading: Reading) -> list[Route]:
        return [*self.routes.get(reading.source, ()), *self._lookups.get(reading, ())]

    def with_origins(self, sources: Collection[Source]) -> frozenset[Source]:
        routes = (route for source in sources for route in self.routes.get(source, ()))
        return frozenset(sources) | {step.origin for route in routes for step in route}

    def check(self, tables: Tables, unbound: Sequence[str]) -> list[str]:
        """Raises if only the first of several different rows would print. `unbound` names what the data lacks.

        Where only their pictures differ, as when one serves as an ornament, it gives a warning.
        """
        warnings = []
        for source, readings in self._readings.items():
            if source in self._contested and all(one in self._lookups for one in readings):
                continue
            if source in self._rivals and source not in self.routes and _is_cut_parent(source, tables):
                raise _which_way(readings[0], self._rivals[source])
            for rows in self._choices(source, tables):
                lost = [one for one in readings if any(tables[one][row] != tables[one][rows[0]] for row in rows[1:])]
                if not lost:
                    continue
                rest = f"only the first of the {len(rows)} rows of {source.name}"
                cause = f"{lost[0].label or 'an expression'}: no band lists {source.name}"
                if unbound:
                    cause = f"a band names data source {unbound[0]}, which does not exist"
                elif all(one.column.data_type == "System.Byte[]" for one in lost):
                    warnings.append(f"{cause}, so {rest} gives its picture")
                    break
                elif fork := next(filter(None, map(self._forks.get, lost)), None):
                    raise _which_way(fork.reading, (fork.own, fork.outer))
                elif source in self._rivals:
                    raise _which_way(lost[0], self._rivals[source])
                cure = f'set DataSource="{source.node.name}" on that band'
                raise TemplateError(f"{cause}, so {rest} would print; {cure}")
        for one, ways in self._unclear:
            rows = range(len(tables.table(one.source)))
            if _is_cut_parent(one.source, tables) or any(tables[one][row] != tables[one][0] for row in rows):
                raise _which_way(one, ways)
        for label, reading, step in self._titled:
            parents = {step.row(tables, row) for row in range(len(tables.table(step.origin)))} - {-1}
            if len({tables[reading][row] for row in parents}) > 1:
                parent, child = step.target.name, step.origin.name
                raise TemplateError(
                    f"{label}: the title would show one row of {parent} above the {child} of all {len(parents)}; "
                    f"make one document for each row of {parent}, or list {child} inside a list of {parent}"
                )
        return warnings

    def _choices(self, source: Source, tables: Tables) -> Iterator[Sequence[int]]:
        steps = {route[-1] for route in supplied(self.routes.get(source, ()), tables)}
        if not steps:
            yield range(len(tables.table(source)))
        for step in steps:
            if source is step.link.child:
                yield from (tables.children(step.link, row) for row in range(len(tables.table(step.origin))))


def _is_cut_parent(source: Source, tables: Tables) -> bool:
    """In a burst its one row may be there for another key's sake."""
    return (name := tables.table(source).name) in tables.divided and name != tables.recipients


def _moved_by(script: str, dictionary: Dictionary) -> set[Source]:
    asked = re.findall(r'(?i)\bGetDataSource\s*\(\s*(?:"([^"]*)"\s*\))?', script)
    if not (asked and re.search(r"(?i)\.(Init|First|Next|Prior|CurrentRowNo|DataSource)\b", script)):
        return set()
    if not all(asked):  # it works a name out
        return set(dictionary.sources)
    return set(filter(None, map(dictionary.source, asked)))


def _are_as_short(one: Route, other: Route) -> bool:
    return (one[0].origin, one[-1].target, len(one)) == (other[0].origin, other[-1].target, len(other))


def check_agreement(tables: Tables, row_of: Sequence[int], rows: Iterable[int], fork: Fork) -> None:
    """`row_of` has each source's current row, and `rows` are the inner list's."""

    def value(route: Route, row: int) -> object:
        for step in route:
            row = step.row(tables, row)
        return tables[fork.reading][row]

    if len(supplied((fork.outer, fork.own), tables)) == 2:
        masters = value(fork.outer, row_of[fork.outer[0].origin.index])
        if any(value(fork.own, row) != masters for row in rows):
            raise _which_way(fork.reading, (fork.own, fork.outer))


def _which_way(reading: Reading, ways: Sequence[Route]) -> TemplateError:
    def path(route: Route) -> str:
        relations = (step.link.node.name or step.target.name for step in route)
        return f"[{'.'.join([route[0].origin.name, *relations, reading.column.name])}]"

    name, up = reading.source.name, [way for way in ways if all(step.target is step.link.parent for step in way)]
    cure = f"name one, as in {' or '.join(map(path, up[:2]))}" if up else f"list {name} in a band with a Relation"
    return TemplateError(
        f"{reading.label or 'an expression'}: {name}.{reading.column.name} is read outside a list of {name}, "
        f"and several relations lead there; {cure}"
    )


def _listed_under(dictionary: Dictionary, nestings: Iterable[Sequence[str]]) -> list[Link]:
    down, found = steps_down(dictionary.links), list["Link"]()
    by_name = {source.name: source for source in dictionary.sources}
    for *masters, listed in ([by_name[name] for name in nesting] for nesting in nestings):
        ways = (way for master in reversed(masters) for way in shortest(master, listed, down))
        found += (step.link for step in next(ways, ()))
    return list(dict.fromkeys(found))


def _outermost_lists(holder: Node) -> Iterator[Node]:
    yield from holder.all("DataBand")
    for group in holder.all("GroupHeaderBand"):
        yield from _outermost_lists(group)


def _outside_lists(node: Node) -> Iterator[Node]:
    """A matrix or a chart goes through rows of its own."""
    if not node.text("DataSource"):
        yield node
        for child in node.children:
            yield from _outside_lists(child)
