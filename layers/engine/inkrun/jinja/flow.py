"""Where a value comes from: it is followed through variables, macros and loops, in the template's text."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from jinja2 import nodes

from inkrun.data.names import fold

EQUALS = ("eq", "equalto", "==")
COUNTS = ("length", "count")
TOTALS = ("sum", "min", "max", *COUNTS)
LOOP_COUNTS = ("loop.length", "loop.revindex", "loop.revindex0")
_NO_LISTS = ("first", "last", "join")
_SCOPES = nodes.For | nodes.Macro | nodes.With


def name_of(node: nodes.Node) -> str:
    """Such as `total` or `ns.total`."""
    match node:
        case nodes.Name(name=name):
            return name
        case nodes.NSRef(name=name, attr=member) | nodes.Getattr(node=nodes.Name(name=name), attr=member):
            return f"{name}.{member}"
    return ""


def walk(node: nodes.Node) -> Iterator[nodes.Node]:
    yield node
    yield from node.find_all(nodes.Node)


def filtered(node: nodes.Node, name: str, *arguments: nodes.Node) -> nodes.Expr:
    return nodes.Filter(node, name, list(arguments), [], None, None, lineno=node.lineno)


def member_of(node: nodes.Node) -> tuple[nodes.Node, str] | None:
    """The row and the column of `row.Name` or `row["Name"]`."""
    match node:
        case nodes.Getattr(node=row, attr=column) | nodes.Getitem(node=row, arg=nodes.Const(value=str(column))):
            return row, column
    return None


def is_total(node: nodes.Node) -> bool:
    """`[hours, 40]|min` is none, but a comparison."""
    return (
        isinstance(node, nodes.Filter) and node.name in TOTALS and not isinstance(node.node, nodes.List | nodes.Tuple)
    )


def start_of(node: nodes.Node | None) -> nodes.Node | None:
    """The value that a chain of filters starts from."""
    while isinstance(node, nodes.Filter):
        node = node.node
    return node


def picked_from(node: nodes.Node) -> nodes.Node | None:
    """The list of which `list|first` or `list[0]` is one item."""
    if isinstance(node, nodes.Filter) and node.name in ("first", "last"):
        return node.node
    if isinstance(node, nodes.Getitem) and not member_of(node) and not isinstance(node.arg, nodes.Slice):
        return node.node
    return None


class Place(NamedTuple):
    tree: nodes.Template
    around: tuple[nodes.Node, ...]
    order: int
    """A node comes after those that it holds."""


class Definition(NamedTuple):
    values: list[nodes.Node]
    """A macro's parameter has one for each call, and a loop's item has the loop."""
    place: Place
    scope: nodes.Node | None
    is_certain: bool = True
    is_given: bool = False
    """By the loop, the `with` or the macro's caller, and not by a `set`."""


class Flow:
    def __init__(self, trees: Iterable[nodes.Template]) -> None:
        self._nodes: list[nodes.Node] = []
        self._places: dict[int, Place] = {}
        for tree in trees:
            self._visit(tree, tree, ())
        self._macros = {macro.name: macro for macro in self.all(nodes.Macro)}
        self._definitions: dict[str, list[Definition]] = defaultdict(list)
        self._running: dict[str, list[nodes.For]] = defaultdict(list)
        """The loops that keep each running total."""
        self._find_definitions()

    def all(self, *kinds: type[nodes.Node]) -> list[Any]:
        return [node for node in self._nodes if isinstance(node, kinds)]

    def macro_of(self, call: nodes.Call) -> nodes.Macro | None:
        return self._macros.get(name_of(call.node).rpartition(".")[2])

    def arguments(self, call: nodes.Call) -> list[tuple[str, nodes.Node]]:
        """Of a call to a macro, by their parameters' names."""
        names = [parameter.name for parameter in macro.args] if (macro := self.macro_of(call)) else []
        return [*zip(names, call.args, strict=False), *((one.key, one.value) for one in call.kwargs)]

    def _visit(self, node: nodes.Node, tree: nodes.Template, around: tuple[nodes.Node, ...]) -> None:
        inside = (*around, node) if isinstance(node, _SCOPES | nodes.If) else around
        for child in node.iter_child_nodes():
            self._visit(child, tree, around if isinstance(node, nodes.For) and child is node.iter else inside)
        self._places[id(node)] = Place(tree, around, len(self._nodes))
        self._nodes.append(node)

    def _find_definitions(self) -> None:
        for assignment in self.all(nodes.Assign, nodes.AssignBlock):
            value = assignment.node if isinstance(assignment, nodes.Assign) else assignment
            place = self._places[id(assignment)]
            scope = next((outer for outer in reversed(place.around) if isinstance(outer, _SCOPES)), None)
            is_certain = not place.around or place.around[-1] is scope
            for name in _targets(assignment.target):
                for path, inner in ((name, value), *((f"{name}.{key}", inner) for key, inner in _members(value))):
                    self._definitions[path].append(Definition([inner], place, scope, is_certain))
        for block in self.all(nodes.With):
            for target, value in zip(block.targets, block.values, strict=True):
                self._define(target, [value], block)
        for loop in self.all(nodes.For):
            self._define(loop.target, [loop], loop)
            for name in _running_totals(loop):
                self._running[name].append(loop)
        passed = [
            (self.macro_of(call), *argument) for call in self.all(nodes.Call) for argument in self.arguments(call)
        ]
        for macro in self._macros.values():
            for target in macro.args:
                self._define(
                    target, [value for to, name, value in passed if to is macro and name == target.name], macro
                )

    def _define(self, target: nodes.Node, values: list[nodes.Node], scope: nodes.Node) -> None:
        for name in _targets(target):
            self._definitions[name].append(Definition(values, self._places[id(target)], scope, is_given=True))

    def _reaching(self, use: nodes.Node) -> list[Definition]:
        """The definitions whose value a name may have there. A namespace's member may have any."""
        name = name_of(use)
        if "." in name or name not in self._definitions:
            return self._definitions.get(name, [])
        here, found = self._places[id(use)], []
        in_macro = any(isinstance(outer, nodes.Macro) for outer in here.around)  # it runs later than it stands
        for one in sorted(self._definitions[name], key=lambda one: (one.place.tree is here.tree, one.place.order))[
            ::-1
        ]:
            if one.place.tree is not here.tree or (in_macro and one.scope is None):
                found.append(one)
            elif one.place.order < here.order and any(outer is one.scope for outer in (None, *here.around)):
                found.append(one)
                if one.is_certain:
                    break
        return found

    def is_defined(self, node: nodes.Node) -> bool:
        return bool(self._reaching(node))

    def is_variable(self, node: nodes.Node) -> bool:
        return any(not isinstance(value, nodes.For) for value in self._values(node))

    def is_item(self, node: nodes.Node) -> bool:
        """Whether a loop or a macro's caller gives it."""
        return any(one.is_given and not isinstance(one.scope, nodes.With) for one in self._reaching(node))

    def parts(self, *starts: nodes.Node, wholly: bool = False) -> Iterator[nodes.Node]:
        """All that a value is worked out from. Only `wholly` has what just chooses it, and what lies inside a total."""
        called: set[int] = set()

        def inner(node: nodes.Node) -> Iterable[nodes.Node]:
            if is_total(node) and not wholly:
                return ()
            if isinstance(node, nodes.Call) and (macro := self.macro_of(node)):
                called.add(id(macro))
                return (*macro.body, *node.args, *node.kwargs)
            if not (definitions := self._reaching(node)):
                return node.iter_child_nodes(exclude=("target",) if wholly else ("test", "target"))
            # A macro that was entered by one call has the arguments of no other.
            own = (one for one in definitions if not (one.is_given and id(one.scope) in called))
            return [value for one in own for value in one.values if not isinstance(value, nodes.For)]

        return _reached(starts, inner)

    def totalled(self, value: nodes.Node) -> Iterator[nodes.Node]:
        """The lists whose totals or counts a value is made of, also those that a loop keeps."""
        for part in self.parts(value):
            if is_total(part):
                yield from part.iter_child_nodes(only=("node",))
            yield from (loop.iter for loop in self.keeping(name_of(part)))

    def keeping(self, name: str) -> Sequence[nodes.For]:
        """The loops that keep a running total."""
        return self._running.get(name, ())

    def starts_at_zero(self, name: str) -> bool:
        """Or as an empty text or list."""
        values = (value for one in self._definitions[name] for value in one.values)
        starts = (value for value in values if name not in map(name_of, walk(value)))
        return not any(getattr(value, "value", getattr(value, "items", True)) for value in starts)

    def ends_before(self, one: nodes.For, other: nodes.For) -> bool:
        return self._places[id(one)].order < self._places[id(other.iter)].order

    def looped_over(self, value: nodes.Node) -> Iterator[nodes.Node]:
        """The lists of the loops whose length a value is made of."""
        for part in self.parts(value):
            if name_of(part) in LOOP_COUNTS:
                around = self._places[id(part)].around
                yield from [outer.iter for outer in around if isinstance(outer, nodes.For)][-1:]

    def stages(self, items: nodes.Node, but: Iterable[nodes.Node] = ()) -> Iterator[nodes.Node]:
        """A list, and those that it was sorted, chosen, grouped or copied from. The way back ends before `but`."""

        def before(node: nodes.Node) -> Iterable[nodes.Node]:
            if isinstance(node, nodes.Filter):
                return [node.node] if node.node and node.name not in _NO_LISTS else ()
            if isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Slice):
                return [node.node]
            if isinstance(node, nodes.CondExpr | nodes.BinExpr):
                return node.iter_child_nodes(exclude=("test",))
            if isinstance(node, nodes.Getattr) and node.attr == "list":  # of a group
                return [loop.iter for loop in self._values(node.node) if isinstance(loop, nodes.For)]
            return [
                value.iter if isinstance(value, nodes.For) else value
                for value in self._values(node)
                if not isinstance(value, nodes.For) or isinstance(value.target, nodes.Tuple)
            ]

        return _reached([items], before, but)

    def _values(self, use: nodes.Node) -> list[nodes.Node]:
        return [value for one in self._reaching(use) for value in one.values]

    def tables(self, items: nodes.Node) -> set[str]:
        """The folded names of the tables that a list comes from."""
        ends = (stage for stage in self.stages(items) if not self.is_defined(stage))
        return {fold(member[1] if (member := member_of(end)) else name_of(end)) for end in ends} - {"", "list"}

    def tables_read(self, value: nodes.Node, but: Iterable[nodes.For] = ()) -> set[str]:
        """Those whose rows' cells a value is made of, apart from the items of some loops."""

        def before(row: nodes.Node) -> Iterable[nodes.Node]:
            return () if isinstance(row, nodes.For) else self._values(row)

        cells = (member_of(part) for part in self.parts(value) if not self.is_defined(part))
        rows = (row for cell in cells if cell for row in _reached(cell[:1], before, but))
        lists = (row.iter if isinstance(row, nodes.For) else picked_from(row) or row for row in rows)
        return {table for items in lists for table in self.tables(items)}


def _reached(
    starts: Iterable[nodes.Node],
    following: Callable[[nodes.Node], Iterable[nodes.Node]],
    but: Iterable[nodes.Node] = (),
) -> Iterator[nodes.Node]:
    waiting, seen = [*starts], set(map(id, but))
    for node in waiting:
        if id(node) not in seen:
            seen.add(id(node))
            yield node
            waiting += following(node)


def _targets(target: nodes.Node) -> list[str]:
    return [name for name in map(name_of, walk(target)) if name]


def _members(value: nodes.Node) -> Sequence[tuple[object, nodes.Node]]:
    """Those that a namespace or a dictionary starts with."""
    if isinstance(value, nodes.Call):
        return [(keyword.key, keyword.value) for keyword in value.kwargs]
    return (
        [(getattr(pair.key, "value", ""), pair.value) for pair in value.items] if isinstance(value, nodes.Dict) else ()
    )


def _running_totals(loop: nodes.For) -> set[str]:
    """A namespace's members that it adds to, and does not start again in each turn."""
    grown, started = set[str](), set[str]()
    for one in loop.find_all(nodes.Assign):
        name = name_of(one.target)
        (grown if "." in name and name in map(name_of, walk(one.node)) else started).add(name)
    return {name for name in grown if started.isdisjoint((name, name.partition(".")[0]))}
