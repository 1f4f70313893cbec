"""The ways along the relations from a burst's table to the others."""

from collections.abc import Collection, Iterable
from itertools import pairwise
from typing import NamedTuple

from inkrun.data.joins import Link


class Step(NamedTuple):
    """A relation between two supplied tables, by their names in the data."""

    parent: str
    child: str
    link: Link


class Plan(NamedTuple):
    """The relations that choose each table's listed rows: down from the burst's row, and then up."""

    down: list[Step]
    up: list[Step]

    @property
    def ways(self) -> list[tuple[str, str]]:
        return [*((step.parent, step.child) for step in self.down), *((step.child, step.parent) for step in self.up)]

    @property
    def tables(self) -> set[str]:
        return {table for _, table in self.ways}


def best_plan(
    root: str, steps: list[Step], nestings: list[tuple[str, ...]], shared: set[str], used: Iterable[str]
) -> Plan:
    """A table may be both above and below the row, as a department is for its head. The template's shape decides.

    One that is printed around the row, or is read as a single row, lists only what the row itself belongs to.
    """
    steps = [step for step in steps if step.parent and step.child]
    related = {(step.parent, step.child) for step in steps}
    around = {
        pair
        for nesting in nestings
        if root in nesting
        for pair in pairwise(nesting[: nesting.index(root) + 1])
        if pair in related
    }
    listed = {table for nesting in nestings for table in nesting}
    ancestors = ancestors_of(root, steps) - {root}
    around = {pair for pair in around if pair[0] in ancestors}
    nearest = shortest([(step.child, step.parent) for step in steps], root, ())
    single = {(parent, child) for child, parent in nearest if parent not in listed}
    plan = _plan(root, steps, around | single, shared)
    return plan if {root, *plan.tables, *shared}.issuperset(used) else _plan(root, steps, around, shared)


def _plan(root: str, steps: list[Step], only_up: set[tuple[str, str]], shared: set[str]) -> Plan:
    """`only_up` has the one way, from a child, by which each of some parents is reached."""
    above = {parent for parent, _ in only_up}
    # A table lists the rows of its shortest ways from the row: a project's lead is not paid for its timesheets.
    ways = shortest([(step.parent, step.child) for step in steps], root, above)
    down = [step for way in ways for step in steps if (step.parent, step.child) == way]
    below = {root, *(step.child for step in down)}
    rising = [
        step
        for step in steps
        if step.parent not in below | shared and (step.parent not in above or (step.parent, step.child) in only_up)
    ]
    up: list[Step] = []
    reached, level = set(below), below
    while level:
        found = [step for step in rising if step.child in level]
        up += found
        level = {step.parent for step in found} - reached
        reached |= level
    return Plan(down, up)


def has_one_way(plan: Plan, steps: list[Step], cut: set[str], shared: set[str]) -> bool:
    """Whether no relation can lead to a row of a cut table that is not listed. A nested table has no name."""
    others = [step for step in steps if step not in plan.down and step not in plan.up]
    return len(plan.ways) == len(cut) - 1 and not any(
        (step.parent in cut and step.child in {"", *cut, *shared}) or (not step.parent and step.child in cut)
        for step in others
    )


def shortest(ways: list[tuple[str, str]], start: str, barred: Collection[str]) -> list[tuple[str, str]]:
    """Those of the ways, each from one table to another, that are part of a shortest route from `start`."""
    found: list[tuple[str, str]] = []
    reached, level = {start, *barred}, {start}
    while level:
        onward = [way for way in dict.fromkeys(ways) if way[0] in level and way[1] not in reached]
        found += onward
        level = {table for _, table in onward}
        reached |= level
    return found


def ancestors_of(root: str, steps: list[Step]) -> set[str]:
    return {parent for _, parent in shortest([(step.child, step.parent) for step in steps], root, [""])}


def tables_beside(steps: list[Step], cut: set[str]) -> dict[str, Link]:
    """The tables to which the way leads down again from a parent, each with its last relation."""
    found: dict[str, Link] = {}
    parents = list(cut)
    for parent in parents:
        for step in steps:
            if step.parent == parent and step.child and step.child not in parents:
                found[step.child] = step.link
                parents.append(step.child)
    return found
