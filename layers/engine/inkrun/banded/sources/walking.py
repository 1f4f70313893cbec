"""Walks routes through the data. A row is its number in its table, and -1 is no row."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from inkrun.banded.sources.dictionary import Link, Source
    from inkrun.banded.sources.routes import Route, Step
    from inkrun.banded.sources.tables import Tables


def supplied(tables: Tables, routes: Iterable[Route]) -> list[Route]:
    """The routes that can be walked, because the data has the tables on the way."""
    return [route for route in routes if all(tables.has(step.origin) for step in route)]


def take_step(tables: Tables, step: Step, row: int, is_orphan: bool = False) -> int:
    """A row's parent, or its first child. `is_orphan` says that there is no row because a key was empty or wrong."""
    if step.target is step.link.child:
        return next(iter(tables.children(step.link, row)), -1)
    parents = tables.table(step.target)
    if len(parents) == 1 and parents.name == tables.recipients:  # a burst's document is always about its own row
        return 0
    if tables.has_row(step.origin, row):
        return tables.parent(step.link, row)
    # An invoice with no lines still names its only customer. But that customer does not belong to an orphan, and a
    # burst may have brought it in for another row.
    is_anothers = is_orphan or (parents.name in tables.divided and len(tables.table(step.origin)) > 0)
    return 0 if len(parents) == 1 and not is_anothers else -1


def follow(tables: Tables, steps: Iterable[Step], current: Sequence[int], move: Callable[[Source, int], None]) -> None:
    """Moves each step's target to its related row. `current` has each source's row, and `move` changes it."""
    orphans: tuple[Source, ...] = ()
    for step in steps:
        row, is_orphan = current[step.origin.index], step.origin in orphans
        move(step.target, found := take_step(tables, step, row, is_orphan))
        if found < 0 and (is_orphan or (step.is_up and tables.has_row(step.origin, row))):
            orphans += (step.target,)


def row_at_end(tables: Tables, route: Route, row: int) -> int:
    for step in route:
        row = take_step(tables, step, row)
    return row


def rows_at_end(
    tables: Tables, route: Route, rows: Sequence[int], claim: Callable[[Link, int, Sequence[int]], None] | None = None
) -> Sequence[int]:
    """Every row that these lead to, once. `claim` is told of each row on the way, with the rows that it leads to."""
    for step in route:
        related = tables.related(step.link)
        relatives = related.children if step.target is step.link.child else related.parents
        # Rows that share a key have the same relatives, so the first relative stands for them all.
        families = {found[0]: (row, found) for row in rows if (found := relatives(row))}
        if claim:
            for row, found in families.values():
                claim(step.link, row, found)
        rows = [one for _, found in families.values() for one in found]
    return rows
