"""Finds the totals of whole tables that a loop's turns use. In a loop over a burst's rows, those span recipients."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from jinja2 import nodes

from inkrun.data.names import fold
from inkrun.jinja.flow import COUNTS, Flow, is_total, member_of, name_of, picked_from, walk


class GrandTotal(NamedTuple):
    """Names are folded."""

    loop: tuple[str, ...]
    """The tables that the loop goes through."""
    chosen_by: tuple[str, ...]
    """The columns by which the table's rows are chosen or grouped first."""
    is_count: bool
    has_own: bool
    """Elsewhere the template takes one row's part of that table, so it tells the two apart."""


def grand_totals(flow: Flow, searched: Collection[int]) -> dict[int, set[GrandTotal]]:
    """By the id of the table's name. `searched` has those of the names whose rows are chosen by another row's cell."""
    found: dict[int, set[GrandTotal]] = defaultdict(set)
    parts = {fold(member[1]) for member in map(member_of, flow.all(nodes.Getattr, nodes.Getitem)) if member}
    parts.update(table for name in flow.all(nodes.Name) if id(name) in searched for table in flow.tables(name))
    for loop in flow.all(nodes.For):
        tables = tuple(sorted(flow.tables(loop.iter)))
        for items, is_count in _totalled_in(loop, flow):
            stages = list(flow.stages(items))
            chosen_by = tuple(filter(None, map(_column_of, stages)))
            for name in (stage for stage in stages if isinstance(stage, nodes.Name) and not flow.is_defined(stage)):
                found[id(name)].add(GrandTotal(tables, chosen_by, is_count, fold(name.name) in parts))
    return found


def _totalled_in(loop: nodes.For, flow: Flow) -> Iterator[tuple[nodes.Node, bool]]:
    """The lists that are added up, counted or ranked in a loop, or before it for its use."""
    inside = [node for statement in loop.body for node in walk(statement)]
    for part in flow.parts(*inside):
        if isinstance(part, nodes.Filter) and part.node and is_total(part):
            yield part.node, part.name in COUNTS
        elif (items := picked_from(part)) and any(getattr(one, "name", "") == "sort" for one in flow.stages(items)):
            yield items, False
        for earlier in flow.keeping(name_of(part)):
            if flow.ends_before(earlier, loop) and not earlier.find(nodes.Compare):
                yield earlier.iter, False


def _column_of(stage: nodes.Node) -> str:
    match stage:
        case nodes.Filter(name="selectattr" | "rejectattr" | "groupby", args=[nodes.Const(value=str(column)), *_]):
            return fold(column.partition(".")[0])
    return ""
