"""Rewrites a template's tree, for the rules that Jinja has no hook for.

It counts the turns of loops, measures joined text, compares by our rules, and makes a literal 0.19 a decimal. Each
rule is a filter whose name starts with `#`, so that it cannot clash with a public one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from functools import reduce
from typing import Any, cast

from jinja2 import nodes, pass_context
from jinja2.runtime import Context
from jinja2.visitor import NodeTransformer

from inkrun.errors import TemplateError
from inkrun.jinja import budget, csv_cells, json_text, operators, usage
from inkrun.jinja.as_text import characters, concat, in_cdata, plain
from inkrun.jinja.flow import filtered
from inkrun.jinja.rendering import rendering
from inkrun.jinja.values import Literal

_LAZY_FILTERS = ("batch", "items", "map", "reject", "rejectattr", "reverse", "select", "selectattr", "slice", "unique")


class Guarded(NodeTransformer):
    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._cdata: str | None = None
        """The template's own text in the CDATA section that is open."""

    def visit_Output(self, node: nodes.Output) -> nodes.Node:
        self.generic_visit(node)
        for index, part in enumerate(node.nodes if self._kind == "xml" else ()):
            if isinstance(part, nodes.TemplateData):
                text = part.data if self._cdata is None else f"<![CDATA[{self._cdata}{part.data}"
                _, opening, inside = text.rpartition("<![CDATA[")
                self._cdata = inside if opening and "]]>" not in inside else None
            elif self._cdata is not None and "<" not in self._cdata:  # among tags, it is a value in HTML
                node.nodes[index] = filtered(part, "#cdata")
        return node

    def visit_If(self, node: nodes.If) -> nodes.Node:
        node.test = _condition(node.test, node.body, [*node.elif_, *node.else_])
        return self.generic_visit(node)

    def visit_CondExpr(self, node: nodes.CondExpr) -> nodes.Node:
        node.test = _condition(node.test, [node.expr1], [node.expr2] if node.expr2 else [])
        return self.generic_visit(node)

    def visit_Not(self, node: nodes.Not) -> nodes.Node:
        node.node = _condition(node.node, [])
        return self.generic_visit(node)

    def visit_And(self, node: nodes.And) -> nodes.Node:
        node.left = _condition(node.left, [node.right])
        return self.generic_visit(node)

    def visit_Or(self, node: nodes.Or) -> nodes.Node:
        is_among_values = not isinstance(node.right, nodes.Const)
        self.generic_visit(node)
        if not (isinstance(node.left, nodes.Filter) and node.left.name == "#condition"):
            node.left = filtered(node.left, "#zero", nodes.Const(is_among_values))
        return node

    def visit_For(self, node: nodes.For) -> nodes.Node:
        if matched := usage.matched_by(node):
            node.iter = filtered(node.iter, "#searched", nodes.Const(matched[0]), matched[1])
        if node.test:
            node.test = _condition(node.test, node.body)
        self.generic_visit(node)
        node.iter = filtered(node.iter, "#counted")
        return node

    def visit_Concat(self, node: nodes.Concat) -> nodes.Node:
        are_values = nodes.Const(tuple(not isinstance(part, nodes.Const) for part in node.nodes))
        self.generic_visit(node)
        node.nodes = [filtered(part, "#text") for part in node.nodes]
        if self._kind == "txt":
            return filtered(nodes.List(node.nodes, lineno=node.lineno), "#concat", are_values)
        if self._kind == "json":
            return filtered(nodes.List(node.nodes, lineno=node.lineno), "#json")
        return node

    def visit_Const(self, node: nodes.Const) -> nodes.Node:
        if type(node.value) is float:
            return filtered(nodes.Const(repr(node.value), lineno=node.lineno), "#decimal")
        if type(node.value) is str and (len(node.value) <= 1 or operators.is_numeral(node.value)):
            return filtered(node, "#literal")
        return node

    def visit_Getitem(self, node: nodes.Getitem) -> nodes.Node:
        self.generic_visit(node)
        if isinstance(node.arg, nodes.Slice):
            node.node = filtered(node.node, "#characters")
        return node

    def visit_Filter(self, node: nodes.Filter) -> nodes.Node:
        self.generic_visit(node)
        if node.name == "selectattr" and node.args[2:] and isinstance(node.args[2], nodes.Getattr | nodes.Getitem):
            origin = nodes.Tuple(_place(node.args[2]), "load")
            node.kwargs.append(nodes.Keyword("origin", origin))  # type: ignore[arg-type]
        reads_once = node.name in (*_LAZY_FILTERS, "first", "join", "list", "sum")
        if reads_once and isinstance(node.node, nodes.Filter) and node.node.name == "#kept":
            node.node = node.node.node
        return filtered(node, "#kept") if node.name in _LAZY_FILTERS else node

    def visit_Compare(self, node: nodes.Compare) -> nodes.Node:
        self.generic_visit(node)
        sides = [node.expr, *(operand.expr for operand in node.ops)]
        tests = [_compared(left, one.op, one.expr) for left, one in zip(sides, node.ops, strict=False)]
        return reduce(lambda left, right: nodes.And(left, right, lineno=node.lineno), tests)


def _place(cell: nodes.Getattr | nodes.Getitem) -> list[nodes.Expr]:
    """Its row and its column."""
    is_named = isinstance(cell, nodes.Getitem) and isinstance(cell.arg, nodes.Const)
    return [cell.node, cell.arg if is_named else nodes.Const(getattr(cell, "attr", ""))]  # type: ignore[union-attr]


def _compared(left: nodes.Expr, test: str, right: nodes.Expr) -> nodes.Expr:
    cells = [side for side in (left, right) if isinstance(side, nodes.Getattr | nodes.Getitem)]
    if test not in ("eq", "ne") or sum(isinstance(cell.node, nodes.Name) for cell in cells) < 2:
        return filtered(left, f"#{test}", right)
    same = filtered(left, "#cells_equal", right, *_place(cells[0]), *_place(cells[1]))
    return same if test == "eq" else nodes.Not(same, lineno=left.lineno)


def _condition(test: Any, if_true: Sequence[Any], if_false: Sequence[Any] = ()) -> nodes.Expr:
    """Text such as `no` is false, unless the test only asks whether there is a text to print, as Norway's `NO`."""
    if isinstance(test, nodes.And | nodes.Or):
        left, right = (_condition(side, if_true, if_false) for side in (test.left, test.right))
        return type(test)(left, right, lineno=test.lineno)
    if isinstance(test, nodes.Not):
        return nodes.Not(_condition(test.node, if_false, if_true), lineno=test.lineno)
    if not isinstance(test, nodes.Name | nodes.Getattr | nodes.Getitem | nodes.Filter | nodes.Call | nodes.CondExpr):
        return cast("nodes.Expr", test)
    if isinstance(test, nodes.Filter) and test.name == "#condition":
        return test
    return filtered(test, "#condition", nodes.Const(usage.is_printed(test, if_true)))


@pass_context  # so that Jinja does not run it while compiling
def _counted(context: Context, items: Iterable[Any] | None) -> Iterator[Any]:
    step = rendering.get().budget.step
    for item in rendering.get().cells.listed(items):
        step()
        yield item


class _Items(list[Any]):
    def __repr__(self) -> str:
        raise TemplateError("this value cannot be printed: a list needs |join")


@pass_context
def _kept(context: Context, value: Any) -> Any:
    """Jinja's filters give a generator, which is empty at its second use, and true even with no items."""
    return _Items(_counted(context, value)) if isinstance(value, Iterator) else value


def _text(value: Any) -> Any:
    return budget.within_length(plain(value))


def _concat(parts: list[str], are_values: tuple[bool, ...]) -> str:
    pieces = (csv_cells.as_piece(part) if is_value else part for part, is_value in zip(parts, are_values, strict=True))
    return concat(pieces)


FILTERS: dict[str, Callable[..., Any]] = {
    "#cdata": in_cdata,
    "#cells_equal": operators.cells_equal,
    "#characters": characters,
    "#concat": _concat,
    "#condition": operators.condition,
    "#counted": _counted,
    "#decimal": Decimal,
    "#json": json_text.joined,
    "#kept": _kept,
    "#literal": Literal,
    "#text": _text,
    "#zero": operators.bare_zero,
    **{f"#{name}": compare for name, compare in operators.COMPARISONS.items()},
}
