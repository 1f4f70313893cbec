"""Checks the data against the routes that were found for a template.

A template can be unclear about which row it means: no route leads to a table, or several do. That is no fault as long
as every row that it could mean gives the same value, so only the data can decide. `RouteChecks` decides what it can
before the first page. The functions below it decide for one list, each time it opens.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from inkrun.banded.sources.broken_keys import check_keys
from inkrun.banded.sources.shape import as_link
from inkrun.banded.sources.tables import CHOOSE_A_WAY
from inkrun.banded.sources.walking import row_at_end, rows_at_end, supplied
from inkrun.data.reach import ways_differ
from inkrun.errors import DataError, TemplateError

if TYPE_CHECKING:
    from inkrun.banded.sources.dictionary import Link, Source
    from inkrun.banded.sources.filters import Search
    from inkrun.banded.sources.following import Following
    from inkrun.banded.sources.routes import Route
    from inkrun.banded.sources.tables import Reading, Tables, Warn
    from inkrun.banded.sources.titles import ParentInTitle


class Fork(NamedTuple):
    """A list reads a table by its master's route, though its own rows have a key to that table too."""

    reading: Reading
    masters: Route
    own: Route


class RouteChecks(NamedTuple):
    following: Following
    routes: Mapping[Reading, Sequence[Route]]
    """Every reading, with the routes that its table follows and those by which lists look it up."""
    unclear: Sequence[tuple[Reading, Sequence[Route]]]
    """What a list could look up by several routes."""
    forks: Mapping[Reading, Fork]
    titles: Sequence[ParentInTitle]
    searches: Sequence[Search]
    listed_under: Sequence[Link]
    """The relations whose children are listed under their parents, so that a child with no parent does not print."""

    def check(self, tables: Tables, unbound: Sequence[str]) -> list[str]:
        """Raises, or returns warnings. `unbound` names the bands' sources that neither template nor data has."""
        warnings = tables.orphans_notes(self.listed_under) + check_keys(tables, self.routes, self.searches)
        for source in self.following.unlisted:
            warnings += self._check_unlisted(tables, source, unbound)
        for reading, routes in self.unclear:
            if _may_be_anothers(tables, reading.source) or _differs(tables, reading, _all_rows(tables, reading.source)):
                raise _which_way(reading, routes)
        for title in self.titles:
            title.check(tables)
        return warnings

    def _check_unlisted(self, tables: Tables, source: Source, unbound: Sequence[str]) -> list[str]:
        """Only the first of several rows would print, so they must agree."""
        following = self.following
        readings, rivals = following.unlisted[source], following.rivals.get(source)
        if source in following.left_to_lists and all(self.routes[one] for one in readings):
            return []
        if rivals and source not in following.routes and _may_be_anothers(tables, source):
            raise _which_way(readings[0], rivals)
        for rows in self._candidates(tables, source):
            lost = [one for one in readings if _differs(tables, one, rows)]
            if not lost:
                continue
            rest = f"only the first of the {len(rows)} rows of {source.name}"
            cause = f"{lost[0].label or 'an expression'}: no band lists {source.name}"
            if unbound:
                cause = f"a band names data source {unbound[0]}, which does not exist"
            elif all(one.column.data_type == "System.Byte[]" for one in lost):  # it may be just an ornament
                return [f"{cause}, so {rest} gives its picture"]
            elif fork := next(filter(None, map(self.forks.get, lost)), None):
                raise _which_way(fork.reading, (fork.own, fork.masters))
            elif rivals:
                raise _which_way(lost[0], rivals)
            raise TemplateError(f'{cause}, so {rest} would print; set DataSource="{source.node.name}" on that band')
        return []

    def _candidates(self, tables: Tables, source: Source) -> Iterator[Sequence[int]]:
        """Each set of rows among which nothing chooses: the whole table, or each parent's children."""
        steps = dict.fromkeys(route[-1] for route in supplied(tables, self.following.routes.get(source, ())))
        if not steps:
            yield _all_rows(tables, source)
        for step in steps:
            if source is step.link.child:
                yield from (tables.children(step.link, row) for row in _all_rows(tables, step.origin))


def rows_below(tables: Tables, routes: Sequence[Route], rows: Sequence[int], warn: Warn | None) -> list[int]:
    """The rows that a list has under these rows of a master. Every route down must lead to the same."""
    found: dict[frozenset[int], Route] = {}
    for route in routes:
        found.setdefault(frozenset(rows_at_end(tables, route, rows, partial(tables.claim, warn=warn))), route)
    if len(found) > 1:
        why = ways_differ([[as_link(step.link) for step in route] for route in found.values()])
        raise DataError(f"{why}; {CHOOSE_A_WAY}")
    return sorted(*found)


def check_detours(tables: Tables, detours: Sequence[Route], current: Sequence[int], rows: Sequence[int]) -> None:
    """Raises if a list has `rows` that its master does not lead to. `current` has each source's row."""
    for route in supplied(tables, detours):
        master, source, link = route[0].origin, route[-1].target, route[-1].link
        row = current[master.index]
        if tables.has_row(master, row) and not tables.are_among(source, rows, rows_at_end(tables, route, [row])):
            own, other = link.child_columns[0], link.parent_columns[0]
            raise DataError(
                f"rows of {source.name} would print for a row of {master.name} that they do not belong to; give "
                f"their band the Filter [{own.source.name}.{own.name}] == [{other.source.name}.{other.name}], "
                "or for all rows a data source with no relation"
            )


def check_forks(tables: Tables, forks: Sequence[Fork], current: Sequence[int], rows: Sequence[int]) -> None:
    """Raises if one of a list's `rows` leads to another value than its master does. `current` has each source's row."""
    for reading, masters, own in forks:
        if len(supplied(tables, (masters, own))) == 2:
            values = tables[reading]
            printed = values[row_at_end(tables, masters, current[masters[0].origin.index])]
            if any(values[row_at_end(tables, own, row)] != printed for row in rows):
                raise _which_way(reading, (own, masters))


def _all_rows(tables: Tables, source: Source) -> range:
    return range(len(tables.table(source)))


def _differs(tables: Tables, reading: Reading, rows: Sequence[int]) -> bool:
    values = tables[reading]
    return any(values[row] != values[rows[0]] for row in rows[1:])


def _may_be_anothers(tables: Tables, source: Source) -> bool:
    """Whether a burst has cut it down. Its rows may then agree only because one of the routes chose them."""
    return (name := tables.table(source).name) in tables.divided and name != tables.recipients


def _which_way(reading: Reading, routes: Sequence[Route]) -> TemplateError:
    def spelt(route: Route) -> str:
        relations = (step.link.node.name or step.target.name for step in route)
        return f"[{'.'.join([route[0].origin.name, *relations, reading.column.name])}]"

    name, up = reading.source.name, [route for route in routes if all(step.is_up for step in route)]
    cure = f"name one, as in {' or '.join(map(spelt, up[:2]))}" if up else f"list {name} in a band with a Relation"
    return TemplateError(
        f"{reading.label or 'an expression'}: {name}.{reading.column.name} is read outside a list of {name}, "
        f"and several relations lead there; {cure}"
    )
