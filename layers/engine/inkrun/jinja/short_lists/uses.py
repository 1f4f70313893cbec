"""Finds what a template needs all of a list's rows for, so that a burst can fail where it has left some out."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import permutations
from typing import Any

from jinja2 import nodes
from jinja2.visitor import NodeTransformer

from inkrun.data.names import fold
from inkrun.data.reach import Need
from inkrun.jinja import usage
from inkrun.jinja.flow import (
    COUNTS,
    EQUALS,
    TOTALS,
    Flow,
    filtered,
    is_total,
    member_of,
    name_of,
    picked_from,
    start_of,
    walk,
)
from inkrun.jinja.short_lists.grand_totals import grand_totals
from inkrun.jinja.short_lists.positions import LoopUse, reads_balance, use_of

_CHOOSING = ("selectattr", "rejectattr", "select", "reject")

_Search = tuple[nodes.Node, ...]
"""The column that a list is narrowed by. Then the row and column of the value, if the template shows them."""


class _Uses:
    """For each name of a list, by its node's id: what its rows are needed for, and how they are searched for that."""

    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self.of: dict[int, list[tuple[Need, _Search]]] = defaultdict(list)
        self.listing: set[int] = set()
        """The ids of the loops that only list their items."""
        self._find_totals_and_picks()
        for division in flow.all(nodes.Div, nodes.FloorDiv):
            self._add(Need.DIVISOR, *flow.totalled(division.right), *flow.looped_over(division.right))
        for calculation in flow.all(nodes.BinExpr, nodes.Compare):
            self._find_shares(calculation)
        for comparison in flow.all(nodes.Compare):
            self._find_in_comparison(comparison)
        for difference in flow.all(nodes.Sub):
            self._find_beside_a_row(difference.left, difference.right)
        for balance in flow.all(nodes.Add, nodes.Sub):
            for one, other in permutations((balance.left, balance.right)):
                self._add(Need.REMAINDER, *(items for items in flow.totalled(one) if self._has_figure(other, items)))
        for index in flow.all(nodes.Getitem):
            self._add(Need.DECISION, *flow.totalled(index.arg))
        for limit in flow.all(nodes.Filter):
            if limit.name in ("min", "max") and not is_total(limit):
                self._add(Need.DECISION, *flow.totalled(limit))
        for test in flow.all(nodes.Test):
            if test.args:
                self._add(Need.DECISION, *flow.totalled(test))
        for loop in flow.all(nodes.For):
            self._find_in_loop(loop)

    def _find_totals_and_picks(self) -> None:
        flow = self._flow
        conditions = [node.test for node in flow.all(nodes.If, nodes.CondExpr)]
        conditions += (node.node for node in flow.all(nodes.Not))
        conditions += (node.expr for node in flow.all(nodes.Compare) if _is_with_zero(node))
        tests_for_any = {id(node) for node in conditions if isinstance(node, nodes.Filter) and node.name in COUNTS}
        totals = [node for node in flow.all(nodes.Filter) if is_total(node)]
        picked = [*filter(None, map(picked_from, flow.all(nodes.Filter, nodes.Getitem)))]
        self._add(Need.TOTAL, *(total.node for total in totals if id(total) not in tests_for_any))
        self._add(Need.PICK, *picked)
        asked = (*conditions, *picked, *(total.node for total in totals))
        self._add(Need.PEERS, *filter(self._is_chosen_by_a_peer, asked))

    def _has_figure(self, value: nodes.Node, items: nodes.Node) -> bool:
        """Whether a value is made of a cell of another table than the list's, such as their parent's budget."""
        return bool(self._flow.tables_read(value) - self._flow.tables(items))

    def _is_chosen_by_a_peer(self, items: nodes.Node) -> bool:
        """As in `Pupils|selectattr("Mark", "gt", pupil.Mark)`."""
        flow = self._flow
        choices = (one for one in flow.stages(items) if isinstance(one, nodes.Filter) and one.name in _CHOOSING)
        return any(flow.tables(one) & flow.tables_read(value) for one in choices for value in one.args)

    def _find_shares(self, calculation: nodes.Node) -> None:
        """The totals that meet that of their whole table."""
        flow = self._flow
        lists = [] if isinstance(calculation, nodes.And | nodes.Or) else [*flow.totalled(calculation)]
        wholes = [one for one in lists if not any(member_of(stage) or _search_in(stage) for stage in flow.stages(one))]
        tables = {table for whole in wholes for table in flow.tables(whole)}
        self._add(Need.SHARE, *(part for part in lists if flow.tables(part) & tables))

    def _find_in_comparison(self, comparison: nodes.Compare) -> None:
        sides = [comparison.expr, *(operand.expr for operand in comparison.ops)]
        if _is_with_zero(comparison) or name_of(sides[0]).startswith("loop."):
            return
        self._add(Need.DECISION, *self._flow.totalled(comparison))
        self._add(Need.PICK, *(operand.expr for operand in comparison.ops if operand.op in ("in", "notin")))
        self._find_beside_a_row(*sides)

    def _find_beside_a_row(self, *sides: nodes.Node) -> None:
        flow = self._flow
        for one, other in permutations(sides, 2):
            picks = filter(None, map(picked_from, flow.parts(one)))
            ranked = (items for items in picks if isinstance(items, nodes.Filter))  # Pupils[0] is the row itself
            totals = (part.node for part in flow.parts(one) if isinstance(part, nodes.Filter) and is_total(part))
            lists = filter(None, (*totals, *ranked))  # a running balance rightly meets its rows
            self._add(Need.PEERS, *(items for items in lists if flow.tables(items) & flow.tables_read(other)))

    def _find_in_loop(self, loop: nodes.For) -> None:
        flow = self._flow
        use = use_of(loop, flow)
        if use is LoopUse.LISTS:
            self.listing.add(id(loop))
            return
        if use is LoopUse.RANKS:
            self._add(Need.POSITION, loop.iter)
        if reads_balance(loop, flow):
            self._add(Need.RUNNING, loop.iter)
        for comparison in loop.find_all(nodes.Compare):
            for mine, theirs in permutations((comparison.expr, comparison.ops[0].expr)):
                is_mine = (cell := member_of(mine)) and name_of(cell[0]) == name_of(loop.target)
                if is_mine and flow.tables(loop.iter) & flow.tables_read(theirs, but=[loop]):
                    self._add(Need.PEERS, loop.iter, search=next(_compared_keys([comparison], loop), ()))

    def _add(self, need: Need, *lists: nodes.Node, search: _Search = ()) -> None:
        for items in lists:
            searches = {id(items): search}
            for stage in self._flow.stages(items):
                found = searches.get(id(stage), ())
                if isinstance(stage, nodes.Filter):
                    searches[id(stage.node)] = _search_in(stage, need) or found
                elif isinstance(stage, nodes.Name | nodes.Getattr | nodes.Getitem):
                    is_judged_earlier = need is Need.TOTAL and self._flow.is_variable(stage)
                    if not is_judged_earlier and (need, found) not in self.of[id(stage)]:
                        self.of[id(stage)].append((need, found))


class Checked(NodeTransformer):
    """Puts the filters of `checks` on one file's lists. `others` are the rest of the template's files."""

    def __init__(self, tree: nodes.Template, others: Iterable[nodes.Template]) -> None:
        flow = Flow([tree, *others])
        self._uses = _Uses(flow)
        self._searches: dict[int, list[_Search]] = defaultdict(list)
        for items, search in _searches(flow):
            self._searches[id(start_of(items))].append(search)
        self._beside = grand_totals(flow, self._searches)
        looped = {table for loop in flow.all(nodes.For) for table in flow.tables(loop.iter)}
        self._listed = {id(node) for node in flow.all(nodes.Getattr) if fold(node.attr) in looped}
        self._items = {id(name) for name in flow.all(nodes.Name) if flow.is_item(name)}

    def visit(self, node: nodes.Node, *arguments: Any, **named: Any) -> Any:
        if isinstance(node, nodes.For):
            return self._loop(node)
        table, search = _table(node), _search_in(node)
        owner = getattr(node, "node", None)
        item = _path(owner) if owner and id(owner) in self._items else nodes.Const(None)
        self.generic_visit(node)
        if table and search[1:]:
            return filtered(node, "#by_key", table, _as_argument(search))
        uses, searches = self._uses.of.get(id(node), ()), self._searches.get(id(node), ())
        beside = self._beside.get(id(node), ())
        is_listed = nodes.Const(id(node) in self._listed)
        for need, search in uses:
            if need is Need.TOTAL:
                node = filtered(node, "#totalled", item, is_listed)
            elif need is Need.SHARE:
                node = filtered(node, "#apportioned", _as_argument(search))
            else:
                node = filtered(node, "#needed", nodes.Const(need.value), _as_argument(search))
        for search in searches:
            node = filtered(node, "#sought", _as_argument(search))
        for total in beside:
            node = filtered(node, "#beside", *map(nodes.Const, total))
        return node

    def _loop(self, loop: nodes.For) -> nodes.For:
        table, keys = _table(loop.iter), [*_compared_keys(walk(loop.test), loop)] if loop.test else []
        self.generic_visit(loop)
        if id(loop) in self._uses.listing:
            loop.iter = filtered(loop.iter, "#listed")
        elif table:
            for key in keys:
                loop.iter = filtered(loop.iter, "#by_key", table, _as_argument(key))
        return loop


def listed_alone(trees: Iterable[nodes.Template]) -> set[str]:
    """The names whose rows a template takes as they come, and does not choose by a key."""
    flow = Flow(trees)

    def is_keyed(loop: nodes.For) -> bool:
        return any(_compared_keys(loop.find_all(nodes.Compare), loop))

    chosen = [use for use in flow.all(nodes.Filter) if use.name == "selectattr" and _search_in(use)]
    chosen += [loop.iter for loop in flow.all(nodes.For) if is_keyed(loop)]
    lists = [loop.iter for loop in flow.all(nodes.For)]
    lists += (use.node for use in flow.all(nodes.Filter) if use.name in (*TOTALS, "chart", "join"))
    lists += (use.node for use in flow.all(nodes.Getattr, nodes.Getitem))
    lists += filter(None, map(picked_from, flow.all(nodes.Filter)))
    stages = (stage for items in lists for stage in flow.stages(items, but=chosen))
    return {stage.name for stage in stages if isinstance(stage, nodes.Name) and not flow.is_defined(stage)}


def _searches(flow: Flow) -> Iterator[tuple[nodes.Node, _Search]]:
    """The lists whose rows are chosen by another row's cell, unless a further key of theirs must match it too."""
    for use in flow.all(nodes.Filter):
        search = _search_in(use)
        if search[1:] and all(_search_in(stage)[1:] != search[1:] for stage in flow.stages(use.node)):
            yield use, search
    for loop in flow.all(nodes.For):
        terms = [[*_compared_keys(walk(term), loop)] for term in usage.conditions_of(loop)]
        for term in terms:
            others = [other[1:] for rest in terms if rest is not term for other in rest]
            yield from ((loop.iter, search) for search in term if search[1:] not in others)


def _as_argument(search: _Search) -> nodes.Tuple:
    """Gives a `checks.Search` while rendering."""
    unknown = map(nodes.Const, ("", None, "")[len(search) :])
    return nodes.Tuple([*search, *unknown], "load")


def _is_with_zero(comparison: nodes.Compare) -> bool:
    return comparison.ops[0].expr == nodes.Const(0)


def _table(node: nodes.Node) -> nodes.Name | None:
    return _path(start) if isinstance(start := start_of(node), nodes.Name) else None


def _path(node: nodes.Node) -> Any:
    """A copy of `p` or `p.Families`. None of anything else."""
    if isinstance(node, nodes.Getattr) and (owner := _path(node.node)):
        return nodes.Getattr(owner, node.attr, "load", lineno=node.lineno)
    return nodes.Name(node.name, "load", lineno=node.lineno) if isinstance(node, nodes.Name) else None


def _cell(node: nodes.Node) -> _Search:
    """Its row and its column."""
    member = member_of(node)
    return (path, nodes.Const(member[1])) if member and (path := _path(member[0])) else ()


def _search_in(node: nodes.Node, need: Need | None = None) -> _Search:
    match node:
        case nodes.Filter(name="selectattr", args=[nodes.Const(value=str(key)), nodes.Const(value=test), value]) if (
            test in EQUALS and not isinstance(value, nodes.Const)
        ):
            return nodes.Const(key), *_cell(value)
        # Any row of a group gives what they have in common, so that is how templates read it.
        case nodes.Filter(name="groupby", args=[nodes.Const(value=str(key)), *_]) if need is not Need.PICK:
            return (nodes.Const(key),)
    return ()


def _compared_keys(tests: Iterable[nodes.Node], loop: nodes.For) -> Iterator[_Search]:
    item = name_of(loop.target)
    for test in tests:
        for pair in _equated(test):
            for mine, theirs in permutations(map(_cell, pair)):
                # The other row must exist before the loop starts, even if the loop has no turn.
                if mine and theirs and name_of(mine[0]) == item and name_of(theirs[0]) not in ("", item):
                    yield mine[1], *theirs


def _equated(test: nodes.Node) -> list[tuple[nodes.Node, nodes.Node]]:
    match test:
        case nodes.Compare(expr=left, ops=[nodes.Operand(op="eq", expr=right)]):
            return [(left, right)]
        case nodes.Compare(expr=left, ops=[nodes.Operand(op="in", expr=nodes.List() | nodes.Tuple() as choices)]):
            return [(left, right) for right in choices.items]
    return []
