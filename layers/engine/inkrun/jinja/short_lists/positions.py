"""Whether a loop does more than list its items: what it makes of their positions and their number."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from enum import Enum, auto
from itertools import permutations

from jinja2 import nodes

from inkrun.jinja.flow import LOOP_COUNTS, Flow, member_of, name_of, walk

_NUMBERS = ("loop.index", "loop.index0")
_POSITIONS = ("loop.first", "loop.last", "loop.previtem", "loop.nextitem", "loop.changed", *_NUMBERS, *LOOP_COUNTS)
_ORDERS = ("lt", "lteq", "gt", "gteq")
_ARITHMETIC = (nodes.Add, nodes.Sub, nodes.Mul, nodes.Div, nodes.FloorDiv, nodes.Pow)
_USES = (*_ARITHMETIC, nodes.Compare, nodes.List)


class LoopUse(Enum):
    LISTS = auto()
    """It only prints its items."""
    ASKS = auto()
    """It counts them, measures them against another row, has an `else` for none, or keeps an answer in a namespace."""
    RANKS = auto()
    """A position enters a calculation with the item, chooses between figures, or makes a serial number."""


def use_of(loop: nodes.For, flow: Flow) -> LoopUse:
    items = {name_of(node) for node in walk(loop.target)} - {""}
    body = list(_own(loop.body))
    is_numbered = any(_is_serial(node) or _tests_length(node) for node in body)
    if is_numbered or _decides(loop.body, set(_POSITIONS), set(items), flow, ()):
        return LoopUse.RANKS
    counts = any(name_of(node) in LOOP_COUNTS for node in body)
    tested = (*walk(loop.test), *body) if loop.test else body
    measures = any(_measures(node, items) for node in tested if isinstance(node, nodes.Compare))
    return LoopUse.ASKS if loop.else_ or counts or measures or loop.find(nodes.NSRef) else LoopUse.LISTS


def _is_serial(node: nodes.Node) -> bool:
    """As in `1000 + loop.index` or `loop.index|number("0000")`, which would give every document the same number."""
    match node:
        case nodes.Filter(node=nodes.Getattr() as number, name="number", args=[nodes.Const(value=str(pattern))]):
            return name_of(number) in _NUMBERS and "00" in pattern
    sides = permutations((node.left, node.right)) if isinstance(node, nodes.Add) else ()
    return any(name_of(one) in _NUMBERS and start != nodes.Const(1) for one, start in sides)


def _tests_length(node: nodes.Node) -> bool:
    """As in `loop.length > 1`. Beside `loop.index`, it only finds the last turn."""
    names = [name_of(node.expr), name_of(node.ops[0].expr)] if isinstance(node, nodes.Compare) else []
    return "loop.length" in names and not any(name in _NUMBERS for name in names)


def _measures(test: nodes.Compare, items: Collection[str]) -> bool:
    """As in `sibling.Born < pupil.Born`."""
    cells = [member_of(side) for side in (test.expr, test.ops[0].expr)]
    rows = {name_of(cell[0]) in items for cell in cells if cell}
    return test.ops[0].op in _ORDERS and len(rows) == 2


def reads_balance(loop: nodes.For, flow: Flow) -> bool:
    """Whether a turn uses what the turns before it have left. A plain sum so far is the document's own."""
    inside = [node for statement in loop.body for node in walk(statement)]
    for step in (node for node in _own(loop.body) if isinstance(node, nodes.Assign)):
        name = name_of(step.target)
        if any(one is loop for one in flow.keeping(name)) and not _only_counts(step):
            steps = [one for one in loop.find_all(nodes.Assign) if name_of(one.target) == name]
            in_steps = {id(node) for one in steps for node in walk(one)}
            rest = [node for node in inside if id(node) not in in_steps]
            is_sum = isinstance(step.node, nodes.Add) and flow.starts_at_zero(name)
            uses = [node for node in rest if isinstance(node, _USES)] if is_sum else rest
            if any(_reads(node, [name]) for node in uses if isinstance(node, nodes.Expr)):
                return True
    return False


def _only_counts(step: nodes.Assign) -> bool:
    return isinstance(step.node, nodes.Add) and step.node.right == nodes.Const(1)


def _decides(body: list[nodes.Node], places: set[str], items: set[str], flow: Flow, callers: tuple[str, ...]) -> bool:
    """`places` and `items` are the names that hold a position and the item."""
    own = list(_own(body))
    if not any(name_of(node) in (*places, "loop") for node in own):
        return False
    for node in own:
        if isinstance(node, nodes.Assign):
            for names in (places, items):
                if _reads(node.node, names):
                    names.add(name_of(node.target))
        elif isinstance(node, nodes.If) and _reads(node.test, places):
            places.update(name_of(one.target) for one in node.find_all(nodes.Assign))
    for node in own:
        if _is_calculation(node) and _reads(node, places) and _reads(node, items):
            return True
        if isinstance(node, nodes.If | nodes.CondExpr) and _reads(node.test, places):
            if isinstance(node, nodes.If):
                one, other = node.body, [*node.elif_, *node.else_]
            else:
                one, other = [node.expr1], [node.expr2] if node.expr2 else []
            if _figures_differ(one, other, items):
                return True
        if isinstance(node, nodes.Call) and (macro := flow.macro_of(node)) and macro.name not in callers:
            given = flow.arguments(node)
            its_places, its_items = (
                {name for name, value in given if _reads(value, names)} for names in (places, items)
            )
            loops = (name for name, value in given if name_of(value) == "loop")
            its_places.update(position.replace("loop", name, 1) for name in loops for position in _POSITIONS)
            if _decides(macro.body, its_places, its_items, flow, (*callers, macro.name)):
                return True
    return False


def _own(body: Iterable[nodes.Node]) -> Iterator[nodes.Node]:
    """Without the bodies of inner loops, which have their own `loop`."""
    for node in body:
        yield node
        yield from _own([node.iter] if isinstance(node, nodes.For) else node.iter_child_nodes())


def _reads(node: nodes.Node, names: Collection[str]) -> bool:
    return any(name_of(inner) in names for inner in walk(node))


def _is_calculation(node: nodes.Node) -> bool:
    if not isinstance(node, _ARITHMETIC):
        return False
    sides = (node.left, node.right)
    arms = [arm for side in sides for arm in ([side.expr1] if isinstance(side, nodes.CondExpr) else [side])]
    return not any(isinstance(arm, nodes.Const) and isinstance(arm.value, str) for arm in arms)


def _figures_differ(one: Iterable[nodes.Node], other: Iterable[nodes.Node], items: Collection[str]) -> bool:
    """A heading has nothing in its place on the other turns, and stripes print the same cells."""
    first, second = ([inner for node in arm for inner in walk(node)] for arm in (one, other))
    sums = [[node for node in arm if _is_calculation(node) and _reads(node, items)] for arm in (first, second)]
    cells = [{name for name in map(name_of, arm) if name.partition(".")[0] in items} for arm in (first, second)]
    if sums[0] != sums[1] or (cells[0] - cells[1] and cells[1] - cells[0]):
        return True
    return any(
        mine and len(arm) == 1 and isinstance(arm[0], nodes.Const) and type(arm[0].value) in (int, float)
        for mine, arm in zip(cells, (second, first), strict=True)
    )
