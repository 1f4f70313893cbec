"""What a template's text shows that it asks for."""

from collections.abc import Iterable, Iterator, Sequence

from jinja2 import nodes

_LIST_FILTERS = (
    "batch chart count first groupby last length list map max min rejectattr reverse selectattr slice sort sum"
)
_PADDING_NAMES = {"center", "format", "ljust", "rjust", "truncate", "zfill"}
_SUMS = (nodes.Add, nodes.Sub)
_FOR_UNSET = ("default", "d", "defined", "undefined")
_NOTHINGS = (nodes.Const(0), nodes.Const(""), nodes.Const(None), nodes.List([]))  # false equals 0


def names_used_as_tables(tree: nodes.Template) -> set[str]:
    """Those that are looped over, or whose members are read. Any other unknown name is taken for a parameter."""
    methods = {id(call.node) for call in tree.find_all(nodes.Call)}

    def subjects() -> Iterator[nodes.Node | None]:
        yield from (loop.iter for loop in tree.find_all(nodes.For))
        yield from (read.node for read in tree.find_all(nodes.Getattr) if id(read) not in methods)
        yield from (read.node for read in tree.find_all(nodes.Getitem) if not isinstance(read.arg, nodes.Slice))
        yield from (use.node for use in tree.find_all(nodes.Filter) if use.name in _LIST_FILTERS.split())

    def names(node: nodes.Node | None) -> Iterator[str]:
        if isinstance(node, nodes.Name):
            yield node.name
        elif isinstance(node, nodes.Getitem):
            yield from names(node.node)

    return {name for subject in subjects() for name in names(subject)}


def member_names(tree: nodes.Template) -> set[str]:
    """Those that it may ask a row for: after a dot, or in quotes, as in map(attribute="Team.Name")."""
    quoted = (one.value for one in tree.find_all(nodes.Const) if isinstance(one.value, str))
    return {read.attr for read in tree.find_all(nodes.Getattr)}.union(*(text.split(".") for text in quoted))


def nestings(node: nodes.Node, outer: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """For each loop or list filter, the names of what the loops around it go through, and then of its own list."""
    if isinstance(node, nodes.For):
        outer = (*outer, _list_name(node.iter))
        yield outer
    elif isinstance(node, nodes.Filter) and node.name in _LIST_FILTERS.split():
        yield (_list_name(node),)
    for child in node.iter_child_nodes():
        yield from nestings(child, outer)


def _list_name(node: nodes.Node | None) -> str:
    match node:
        case nodes.Name(name=name) | nodes.Getattr(attr=name) | nodes.Getitem(arg=nodes.Const(value=str(name))):
            return name
        case nodes.Filter(node=inner) | nodes.Getitem(node=inner):
            return _list_name(inner)
    return ""


def conditions_of(loop: nodes.For) -> list[nodes.Node]:
    """All that an item must meet to print: the terms of the loop's `if`, and of one that is its whole body."""

    def is_blank(node: nodes.Node) -> bool:
        parts = node.nodes if isinstance(node, nodes.Output) else [node]
        return all(isinstance(part, nodes.TemplateData) and part.data.isspace() for part in parts)

    def terms(test: nodes.Node) -> list[nodes.Node]:
        return [*terms(test.left), *terms(test.right)] if isinstance(test, nodes.And) else [test]

    tests = terms(loop.test) if loop.test else []
    match [node for node in loop.body if not is_blank(node)]:
        case [nodes.If(test=test, elif_=[], else_=[])]:
            tests += terms(test)
    return tests


def matched_by(loop: nodes.For) -> tuple[str, nodes.Name] | None:
    """For a loop that prints only `if item.Column == other.Value`: the column's name, and `other`."""
    for term in conditions_of(loop):
        match term:
            case nodes.Compare(
                expr=nodes.Getattr() as left, ops=[nodes.Operand(op="eq", expr=nodes.Getattr() as right)]
            ):
                for own, other in ((left, right), (right, left)):
                    match loop.target, own.node, other.node:
                        case nodes.Name(name=item), nodes.Name(name=name), nodes.Name() as row if (
                            item == name != row.name
                        ):
                            return own.attr, row
    return None


def names_it_defines(tree: nodes.Template) -> set[str]:
    """Variables, loop items and macros, which a file that it includes or extends may read."""
    stored = {name.name for name in tree.find_all(nodes.Name) if name.ctx == "store"}
    stored |= {use.target for use in tree.find_all(nodes.Import)}
    stored |= {one if isinstance(one, str) else one[1] for use in tree.find_all(nodes.FromImport) for one in use.names}
    return stored | {macro.name for macro in tree.find_all(nodes.Macro)}


def is_printed(value: nodes.Node, among: Iterable[nodes.Node]) -> bool:
    """Whether one of those nodes uses the value, other than to test it."""
    return any(node == value or is_printed(value, node.iter_child_nodes(exclude=("test",))) for node in among)


def lost_assignment(body: Sequence[nodes.Node], outer: frozenset[str] = frozenset()) -> nodes.Assign | None:
    """A `set` in a loop that is meant to keep a total or a flag. Jinja forgets it at the end of each turn.

    `outer` are the names that the tags around these have given a value.
    """
    starts: dict[str, nodes.Node] = {}
    for index, node in enumerate(body):
        if isinstance(node, nodes.Assign) and isinstance(node.target, nodes.Name):
            starts[node.target.name] = node.node
        for inner in _assignments(node.body) if isinstance(node, nodes.For) else ():
            name = inner.target.name  # type: ignore[attr-defined]
            if name in _names_given(node):
                continue
            sums = (step for step in (inner.node, *inner.node.find_all(nodes.Expr)) if type(step) in _SUMS)
            grows = _next_use(name, sums) == "load" and _first_set(name, node) is inner
            if name in starts:
                if grows or (starts[name] in _NOTHINGS and _next_use(name, body[index + 1 :]) == "load"):
                    return inner
            elif name not in outer:
                is_carried = grows or _next_use(name, [inner.node]) is None
                if _may_be_unset(name, body[index + 1 :]) or (is_carried and _may_be_unset(name, [node])):
                    return inner
        for field in ("body", "elif_", "else_"):
            if lost := lost_assignment(getattr(node, field, ()), outer.union(starts, _names_given(node))):
                return lost
    return None


def _names_given(node: nodes.Node) -> set[str]:
    """By a loop, macro or `with` to its body."""
    heads = node.iter_child_nodes(only=("target", "targets", "args"))
    return {one.name for head in heads for one in (head, *head.find_all(nodes.Name)) if isinstance(one, nodes.Name)}


def _may_be_unset(name: str, among: Sequence[nodes.Node]) -> bool:
    """Whether it is next read through `default` or `is defined`, which hide that it is gone."""
    first = _next_name(name, among)
    uses = (use for node in among for use in node.find_all((nodes.Filter, nodes.Test)))
    return first is not None and any(use.node is first and use.name in _FOR_UNSET for use in uses)


def _assignments(body: Iterable[nodes.Node]) -> Iterator[nodes.Assign]:
    for node in body:
        if isinstance(node, nodes.Assign) and isinstance(node.target, nodes.Name):
            yield node
        yield from _assignments(node.iter_child_nodes())


def _first_set(name: str, loop: nodes.Node) -> nodes.Assign | None:
    return next((one for one in _assignments([loop]) if _next_use(name, [one.target])), None)


def _next_use(name: str, among: Iterable[nodes.Node]) -> str | None:
    """Whether the variable is next read ("load") or set."""
    found = _next_name(name, among)
    return found.ctx if found else None


def _next_name(name: str, among: Iterable[nodes.Node]) -> nodes.Name | None:
    for node in among:
        if isinstance(node, nodes.Name) and node.name == name:
            return node
        parts = (node.node, node.target) if isinstance(node, nodes.Assign) else node.iter_child_nodes()
        if found := _next_name(name, parts):
            return found
    return None


def pads_by_hand(tree: nodes.Template) -> bool:
    """Whether it makes columns by other means than the fixed filter, so that a longer spelling would shift them."""
    return (
        any(read.attr in _PADDING_NAMES for read in tree.find_all(nodes.Getattr))
        or any(use.name in _PADDING_NAMES or use.name == "length" for use in tree.find_all(nodes.Filter))
        or tree.find(nodes.Slice) is not None
        or any(isinstance(use.left, nodes.Const) for use in tree.find_all(nodes.Mod))
    )
