"""Finds the totals of whole tables that a loop's turns use. In a loop over a burst's rows, those span recipients."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from jinja2 import nodes

from inkrun.data.names import fold
from inkrun.jinja.flow import COUNTS, EQUALS, Flow, is_total, member_of, name_of, picked_from, start_of


class GrandTotal(NamedTuple):
    """Names are folded."""

    loop: tuple[str, ...]
    """The tables that the loop goes through."""
    loop_key: str
    """The column by which it groups them."""
    chosen_by: tuple[str, ...]
    """The columns by which the total's rows are first grouped, or matched with another value."""
    is_plain: bool
    """It only counts the table as it is, or takes a row with no ranking: both suit the document's own rows."""
    has_own: bool
    """Elsewhere the template takes one row's part of that table, so it tells the two apart."""


def grand_totals(flow: Flow, searched: Collection[int]) -> dict[int, set[GrandTotal]]:
    """By the id of the table's name. `searched` has those of the names whose rows are chosen by another row's cell."""
    found: dict[int, set[GrandTotal]] = defaultdict(set)
    members = (member_of(node) for node in flow.all(nodes.Getattr, nodes.Getitem) if not _table_named(node, flow))
    parted = {fold(member[1]) for member in members if member}
    parted.update(table for node in flow.all(nodes.Expr) if id(node) in searched for table in flow.tables(node))
    for loop in flow.all(nodes.For):
        tables = tuple(sorted(flow.tables(loop.iter)))
        key = _column_of(loop.iter) if getattr(loop.iter, "name", "") == "groupby" else ""
        for name, start, items, is_plain in _lists_used(loop, flow):
            has_own = name in parted or bool(key and name in tables)
            found[id(start)].add(
                GrandTotal(tables, key, tuple(_columns_between(start, items, flow)), is_plain, has_own)
            )
    return found


def _lists_used(loop: nodes.For, flow: Flow) -> Iterator[tuple[str, nodes.Node, nodes.Node, bool]]:
    """Each list of which a turn uses all rows: its table's name, the node that names it, the list, and `is_plain`."""
    parts = {id(part): part for part in flow.parts(*loop.body, wholly=True)}
    earlier = [one for part in parts.values() for one in flow.keeping(name_of(part)) if flow.ends_before(one, loop)]
    added_up = [(one.iter, False) for one in earlier if not one.find(nodes.Compare)]
    for items, is_plain in (*_asked(parts.values(), flow), *added_up):
        for stage in flow.stages(items, but=[loop.iter]):
            name = member[1] if (member := member_of(stage)) else _table_named(stage, flow)
            if name and (id(stage) in parts or stage is start_of(items)):  # and not a macro's list from another call
                yield fold(name), stage, items, is_plain


def _asked(parts: Iterable[nodes.Node], flow: Flow) -> Iterator[tuple[nodes.Node, bool]]:
    """The lists that are added up, ranked or tested, each with `is_plain`."""

    def filters(items: nodes.Node) -> set[str]:
        return {stage.name for stage in flow.stages(items) if isinstance(stage, nodes.Filter)}

    for part in parts:
        if isinstance(part, nodes.Filter) and part.node and is_total(part):
            yield part.node, part.name in COUNTS and not filters(part.node)
        elif items := picked_from(part):
            yield items, filters(items).isdisjoint(("sort", "groupby"))
        elif isinstance(part, nodes.If | nodes.CondExpr | nodes.Not):
            test = part.node if isinstance(part, nodes.Not) else part.test
            if isinstance(test, nodes.Filter) and test.name in ("selectattr", "rejectattr"):
                yield test, False
        elif isinstance(part, nodes.Operand) and part.op in ("in", "notin"):
            yield part.expr, False
        elif isinstance(part, nodes.Call) and (method := member_of(part.node)) and method[1] in ("index", "count"):
            yield method[0], False


def _table_named(node: nodes.Node, flow: Flow) -> str:
    if (member := member_of(node)) and name_of(member[0]) == "tables":
        return member[1]
    return node.name if isinstance(node, nodes.Name) and not flow.is_defined(node) else ""


def _columns_between(table: nodes.Node, items: nodes.Node, flow: Flow) -> Iterator[str]:
    """On every way from one to the other: a macro's list has one for each call."""
    for stage in flow.stages(items):
        if (column := _column_of(stage)) and all(one is not table for one in flow.stages(items, but=[stage])):
            yield column


def _column_of(stage: nodes.Node) -> str:
    """By a path such as `Orders.Customer`, its last."""
    match stage:
        case nodes.Filter(name="groupby", args=[nodes.Const(value=str(column)), *_]):
            return fold(column.rpartition(".")[2])
        case nodes.Filter(name="selectattr", args=[nodes.Const(value=str(column)), nodes.Const(value=test), value]):
            is_search = test in (*EQUALS, "in") and not isinstance(value, nodes.Const)
            return fold(column.rpartition(".")[2]) if is_search else ""
    return ""
