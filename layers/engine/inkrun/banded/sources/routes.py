"""Finds routes from one table to another, along the template's relations. No data is needed for that.

A step goes up, from a child to its parent, or down, from a parent to its children.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from inkrun.banded.sources.dictionary import Link, Source

_MOST_ROUTES = 32  # their number can grow with each table


class Step(NamedTuple):
    """Whenever `origin` goes to a row, `target` goes to the related one."""

    origin: Source
    target: Source
    link: Link

    @property
    def is_up(self) -> bool:
        return self.target is self.link.parent


Route = tuple[Step, ...]


def steps_up(links: Iterable[Link]) -> list[Step]:
    return [Step(link.child, link.parent, link) for link in links]


def steps_down(links: Iterable[Link]) -> list[Step]:
    return [Step(link.parent, link.child, link) for link in links]


def shortest(start: Source, target: Source, steps: Collection[Step], closed: Collection[Source] = ()) -> list[Route]:
    """All the shortest routes that enter no `closed` table. If there are several, the way is unclear."""
    seen = {start, *closed}
    reached: dict[Source, list[Route]] = {start: [()]}
    while reached and target not in reached:
        before, reached = reached, {}
        for step in steps:
            if step.origin in before and step.target not in seen:
                routes = reached.setdefault(step.target, [])
                routes += [(*route, step) for route in before[step.origin]][: _MOST_ROUTES - len(routes)]
        seen.update(reached)
    return reached.get(target, [])


def from_nearest(starts: Sequence[Source], target: Source, steps: Collection[Step]) -> list[Route]:
    """The shortest routes from the start that is nearest to the target. Of equally near ones, the first counts."""
    found = (routes for start in starts if (routes := shortest(start, target, steps, starts)))
    return min(found, key=lambda routes: len(routes[0]), default=[])
