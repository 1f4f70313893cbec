"""Looks for keys that are empty, that match no row, or that match several, wherever a column is read through them.

An empty key gives nulls, which are counted in a warning. A key that matches no row leaves a text blank, but has no
number, date or flag to give. A key that matches several rows fails the document if they differ in what is read.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from operator import countOf
from typing import TYPE_CHECKING, NamedTuple

from inkrun.banded.sources.tables import ZEROS
from inkrun.banded.sources.walking import supplied, take_step
from inkrun.data.joins import blank_note, no_value
from inkrun.errors import DataError

if TYPE_CHECKING:
    from inkrun.banded.sources.dictionary import Link, Source
    from inkrun.banded.sources.filters import Search
    from inkrun.banded.sources.routes import Route
    from inkrun.banded.sources.tables import Reading, Tables


class _Gaps(NamedTuple):
    rows: int
    """How many have no related row."""
    stray: str
    """Names the first key that matches no row."""
    twins: list[tuple[DataError, Sequence[int]]]
    """For each key that several parents share: the complaint, and the rows at the end of the route from each."""


def check_keys(tables: Tables, routes: Mapping[Reading, Iterable[Route]], searches: Sequence[Search]) -> list[str]:
    """Raises, or returns warnings. `routes` has every reading, with the routes that lead to its table."""
    for search in searches:  # the filter would find no rows for a stray key
        link = search.through
        if link and tables.has(link.parent) and (stray := _gaps(tables, link.child, (), [link]).stray):
            raise DataError(no_value(search.own.source.name, stray))
    sought = {search.other for search in searches}
    notes = set()
    found: dict[tuple[Route, tuple[Link, ...]], _Gaps] = {}
    for reading, ways in routes.items():
        # A name such as [Lines.Orders.Date] goes through keys of its own, even where no route leads to Lines.
        for route in supplied(tables, ways) or ([()] if reading.links else []):
            origin = route[0].origin if route else reading.source
            if (route, reading.links) not in found:
                found[route, reading.links] = _gaps(tables, origin, route, reading.links)
            notes.add(_judge(tables, reading, origin, found[route, reading.links], reading.column in sought))
    return sorted(notes - {""})


def _judge(tables: Tables, reading: Reading, origin: Source, gaps: _Gaps, is_sought: bool) -> str:
    """Raises, or returns a warning, or "". `is_sought` says that a filter looks for the value in another table."""
    related = reading.column.source.name
    column, kind = f"{related}.{reading.column.name}", type(reading.null)
    cells = tables.read(replace(reading, links=())) if gaps.twins else ()
    for error, rows in gaps.twins:
        if any(cells[row] != cells[rows[0]] for row in rows):
            raise DataError(f"{reading.label}: {column} has several values, since {error}")
    if gaps.stray and (kind in ZEROS or kind is bool or is_sought):
        raise DataError(f"{reading.label}: {no_value(column, gaps.stray)}")
    if gaps.stray:
        return blank_note(column, gaps.stray)
    if gaps.rows and kind in ZEROS:
        lacking = f"{gaps.rows:,} {'row' if gaps.rows == 1 else 'rows'} of {origin.name} with no row of {related}"
        return f"{column} read as {ZEROS[kind]} for {lacking}"
    return ""


def _gaps(tables: Tables, origin: Source, route: Route, links: Sequence[Link]) -> _Gaps:
    """Takes every row of `origin` along the route, and then up the `links` that the name spells out."""
    hops = [
        # After steps up alone, only a broken key can have left no row.
        (step.link, partial(take_step, tables, step, is_orphan=all(one.is_up for one in route[:at])), step.is_up)
        for at, step in enumerate(route)
    ]
    hops += [(link, partial(tables.parent, link), True) for link in links]
    rows: Sequence[int] = range(len(tables.table(origin)))
    stray = ""
    twins: list[tuple[DataError, Sequence[int]]] = []
    for link, hop, is_up in hops:
        twins = [(error, [*map(hop, alike)]) for error, alike in twins]
        if is_up and not tables.recipients:  # a burst refuses shared keys itself
            twins += tables.related(link).shared_keys(rows)
        before, rows = rows, [*map(hop, rows)]
        if is_up and not stray and -1 in rows:
            orphans = (child for child, parent in zip(before, rows, strict=True) if parent < 0)
            stray = next(filter(None, map(tables.related(link).stray_key, orphans)), "")
    return _Gaps(countOf(rows, -1), stray, twins)
