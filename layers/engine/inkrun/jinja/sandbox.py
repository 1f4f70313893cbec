"""The Jinja environment: sandboxed, strict about unknown names, decimal in its arithmetic, and within a budget."""

from __future__ import annotations

import decimal
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from functools import partial, reduce, wraps
from typing import Any, cast

from jinja2 import BaseLoader, StrictUndefined, Template, Undefined, nodes, pass_context, pass_eval_context
from jinja2.environment import TemplateModule
from jinja2.filters import make_attrgetter
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer
from markupsafe import Markup

from inkrun.data import convert_value
from inkrun.data.columns import ITEM
from inkrun.errors import TemplateError
from inkrun.formats import instants
from inkrun.jinja import (
    apportioning,
    budget,
    csv_cells,
    json_text,
    operators,
    short_lists,
    siblings,
    styles,
    turns,
    usage,
    zones,
)
from inkrun.jinja.cells import PlainValues
from inkrun.jinja.declarations import Declarations
from inkrun.jinja.flow import filtered
from inkrun.jinja.interpolation import for_format, percent
from inkrun.jinja.lists import LIST_FILTERS
from inkrun.jinja.rendering import rendering
from inkrun.jinja.rows import Row, Rows
from inkrun.jinja.unset import Unset
from inkrun.jinja.values import Literal

_GROWING_FILTERS = ("center", "indent", "batch", "slice", "replace", "join", "tojson")
_TEXT_FILTERS = (
    *("capitalize", "center", "e", "escape", "forceescape", "indent", "lower", "replace", "safe", "striptags"),
    *("title", "trim", "truncate", "upper", "urlencode", "urlize", "wordcount", "wordwrap"),
)
_LAZY_FILTERS = ("batch", "items", "map", "reject", "rejectattr", "reverse", "select", "selectattr", "slice", "unique")
_DATE_PARTS = frozenset(
    {"year", "month", "day", "hour", "minute", "second", "date", "weekday", "strftime", "isoformat"}
)
# A quotient's last digit is cut, so 110 / 60 * 49.95 falls just short of 91.575, and would round down.
_PRODUCTS, _LARGEST_AMOUNT = decimal.Context(prec=26), 15
_CDATA_END = re.compile(r"(^\]?|\]\])>")  # the piece before a value may end in brackets


class _Forgetful(Template):
    def _get_default_module(self, ctx: Context | None = None) -> TemplateModule:
        """Jinja would keep an imported file's variables with the compiled template, for every later document."""
        modules = rendering.get().modules
        if self not in modules:
            modules[self] = self.make_module()
        return modules[self]


class Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"+", "-", "*", "/", "//", "%", "**"})
    intercepted_unops = frozenset({"+", "-"})
    template_class = _Forgetful

    def __init__(self, loader: BaseLoader, kind: str) -> None:
        super().__init__(
            loader=loader,
            autoescape=kind != "txt",
            undefined=StrictUndefined,
            extensions=[Declarations, "jinja2.ext.loopcontrols"],
            finalize={"xml": _printed_in_xml, "txt": _printed_in_text, "json": _printed_in_json}.get(kind, _printed),
            keep_trailing_newline=True,
            optimized=False,
            auto_reload=False,
        )
        # A step may run twice, and must make the same document.
        del self.globals["lipsum"], self.filters["random"], self.filters["pprint"]
        self.filters |= {name: _of_text(self.filters[name]) for name in _TEXT_FILTERS}
        self.filters["join"] = _of_texts(self.filters["join"])
        self.filters |= {name: _within_budget(name, self.filters[name]) for name in _GROWING_FILTERS}
        self.tests["none"] = _is_none
        self.policies["json.dumps_function"] = partial(json.dumps, default=_for_json)
        self.filters |= {"#condition": operators.condition, "#zero": operators.bare_zero, "#cdata": _in_cdata}
        self.filters |= {"#characters": _characters, "length": _length, "count": _length}
        if kind == "json":
            self.filters |= dict.fromkeys(("e", "escape"), _of_text(json_text.escaped)) | {"#json": json_text.joined}
        self._kind = kind
        self.tests |= operators.TESTS
        self.filters |= {f"#{name}": compare for name, compare in operators.COMPARISONS.items()}
        self.filters |= {"#literal": Literal, "#concat": _concat, "default": _default, "d": _default, **LIST_FILTERS}
        self.filters |= {"#counted": _counted, "#text": _text, "#decimal": Decimal, "format": _percent_format}
        self.filters |= {"#kept": _kept, "#cells_equal": operators.cells_equal, "#turn": turns.note}
        self.filters |= short_lists.FILTERS | {"attr": self.getattr}
        self.filters |= {name: siblings.passing(self.filters[name]) for name in siblings.PASSING_FILTERS}
        self.trees: dict[str, nodes.Template] = {}
        """All the template's files, by name."""

    def _generate(self, source: nodes.Template, name: str | None, *arguments: Any, **options: Any) -> str:
        others = [tree for file, tree in self.trees.items() if file != name]
        tree = _Guarded(self._kind).visit(apportioning.Totalled(source, others).visit(source))
        tree = turns.Noting().visit(tree) if self._kind == "html" else tree
        return super()._generate(tree.set_environment(self), name, *arguments, **options)

    @staticmethod
    def concat(parts: Iterable[str]) -> str:
        if printed := rendering.get().printed:
            return printed.captured(within_limit(parts))
        if rendering.get().is_csv:
            return csv_cells.joined(within_limit(parts))
        return turns.captured("".join(within_limit(parts)))

    def getattr(self, obj: Any, attribute: str) -> Any:
        if type(obj) in (Row, Rows):
            return obj[attribute]
        if attribute == ITEM and (type(obj) is PlainValues or rendering.get().cells.is_element(obj)):
            return obj.only() if type(obj) is PlainValues else obj
        if attribute == "days" and type(obj) is timedelta and obj.days < 0:  # Python's would be -1 for an hour
            return -abs(obj).days
        if attribute in _DATE_PARTS and type(obj) is str:
            obj = rendering.get().values.typed(obj, "DateTime")
        elif type(obj) is int and hasattr(str, attribute):
            obj = str(obj)
        return super().getattr(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        if type(obj) is dict:
            argument = operators.key_in(obj, argument)
        elif type(argument) is str and argument == ITEM:
            return self.getattr(obj, ITEM)
        is_member = type(obj) in (Row, Rows) and isinstance(argument, str)
        return obj[argument] if is_member else super().getitem(obj, argument)

    def call(self, context: Context, function: Any, /, *arguments: Any, **named: Any) -> Any:
        rendering.get().budget.step()
        method = getattr(function, "__wrapped__", function) if not isinstance(function, StrictUndefined) else None
        subject = getattr(method, "__self__", None)
        if isinstance(subject, str | bytes | int):
            budget.check_call(function.__name__, subject, (*arguments, *named.values()))
            if function.__name__ == "format":
                arguments = tuple(map(for_format, arguments))
                named = {name: for_format(value) for name, value in named.items()}
        elif type(subject) is datetime and function.__name__ == "strftime" and arguments:
            function = zones.for_strftime(subject, arguments[0]).strftime
        elif type(subject) is datetime and function.__name__ == "timestamp":
            function = zones.in_zone(subject).timestamp
        elif type(subject) is dict and function.__name__ == "get" and arguments:
            arguments = (operators.key_in(subject, arguments[0]), *arguments[1:])
        elif type(subject) is LoopContext and function.__name__ == "changed":
            arguments = tuple(map(rendering.get().sameness.identity, arguments))
        result = _short(super().call(context, function, *arguments, **named))
        return (
            _interpolated(result, arguments) if isinstance(subject, str) and function.__name__ == "format" else result
        )

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if isinstance(left, str) or isinstance(right, str):
            left, right = operators.operands(operator, left, right)
        budget.check_operation(operator, left, right)
        if operator == "%" and isinstance(left, str):
            return _interpolated(percent(left, right), right if type(right) is tuple else (right,))
        if operator == "+" and self._kind == "json" and isinstance(left, str) and isinstance(right, str):
            return json_text.joined((left, right))
        if type(left) is datetime and instants.is_calculation(operator, left, right):
            return instants.calculate(operator, left, right, rendering.get().values.zone)
        if type(left) is int and (operator == "/" or (operator == "**" and right < 0)):
            left = Decimal(left)
        left, right = _no_float(left), _no_float(right)
        if operator in ("//", "%") and Decimal in (type(left), type(right)) and left * right < 0 and left % right:
            return left // right - 1 if operator == "//" else left % right + right  # down, as whole numbers go
        result = self.binop_table[operator](left, right)
        if operator == "*" and type(result) is Decimal and result.adjusted() < _LARGEST_AMOUNT:
            return _PRODUCTS.plus(result)
        return result

    def call_unop(self, context: Context, operator: str, arg: Any) -> Any:
        return self.unop_table[operator](rendering.get().values.amount(arg) if isinstance(arg, str) else arg)


def within_limit(parts: Iterable[str]) -> list[str]:
    kept, length = [], 0
    for part in parts:
        length += len(part)
        budget.check_length(length, budget.OUTPUT_CHARACTERS)
        kept.append(part)
    return kept


class _Guarded(NodeTransformer):
    """Counts the turns of loops, measures joined text, compares by our rules, and makes a literal 0.19 a decimal."""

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
        self.generic_visit(node)
        if not (isinstance(node.left, nodes.Filter) and node.left.name == "#condition"):
            node.left = filtered(node.left, "#zero")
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


def _characters(value: Any) -> Any:
    """A column of postcodes is read as numbers, and one of ISO dates as dates, but a template may cut them as text."""
    return plain(value) if value is None or type(value) in (int, Decimal, datetime) else value


def _length(value: Any) -> int:
    return len(_characters(value))


def _text(value: Any) -> Any:
    return _short(plain(value))


def _concat(parts: list[str], are_values: tuple[bool, ...]) -> str:
    pieces = (csv_cells.as_piece(part) if is_value else part for part, is_value in zip(parts, are_values, strict=True))
    return Sandbox.concat(pieces)


def _short(value: Any) -> Any:
    if isinstance(value, str | bytes | list):
        budget.check_length(len(value))
    return value


def _is_none(value: Any) -> bool:
    if isinstance(value, StrictUndefined) and type(value) is not Unset:
        value._fail_with_undefined_error()
    return value is None or type(value) is Unset


def _for_json(value: Any) -> Any:
    if type(value) is Decimal:
        if Decimal(repr(float(value))) != value:
            raise TemplateError(f"{value} has too many digits for tojson; round it, or make it text with |string")
        return float(value)
    if type(value) is Row:
        return {name: value[name] for name in value}
    return list(value) if type(value) is Rows else plain(value)


@pass_context
def _in_cdata(context: Context, value: Any) -> str:
    """Entities mean nothing there."""
    text = _printed_in_xml(context, value)
    return text if isinstance(text, Markup) else Markup(_CDATA_END.sub(r"\1]]><![CDATA[>", text))


def _default(value: Any, default_value: Any = "", boolean: bool = False) -> Any:
    """A null too, since a member that one row lacks is a null there. Beside a number, so is empty text."""
    is_null = operators.is_empty(value) if type(default_value) in (int, Decimal) else value is None
    is_missing = is_null or isinstance(value, Undefined) or (boolean and not operators.bare_zero(value))
    return default_value if is_missing else value


def _of_text(function: Callable[..., Any]) -> Callable[..., Any]:
    """Jinja's own would print a null as None."""
    first = 1 if hasattr(function, "jinja_pass_arg") else 0

    @wraps(function)
    def given_text(*arguments: Any, **named: Any) -> Any:
        if not isinstance(value := arguments[first], str | Mapping | list | TemplateModule):
            arguments = (*arguments[:first], plain(value), *arguments[first + 1 :])
        elif type(value) is dict:
            arguments = (*arguments[:first], {key: plain(one) for key, one in value.items()}, *arguments[first + 1 :])
        if function.__name__ == "do_replace":
            arguments = (
                *arguments[: first + 1],
                *map(plain, arguments[first + 1 : first + 3]),
                *arguments[first + 3 :],
            )
        return function(*arguments, **named)

    return given_text


def _of_texts(join: Callable[..., str]) -> Callable[..., str]:
    @pass_eval_context
    def joined(context: nodes.EvalContext, items: Any, d: str = "", attribute: str | int | None = None) -> str:
        items = rendering.get().cells.listed(items)
        if attribute is not None:
            items = map(make_attrgetter(context.environment, attribute), items)
        if rendering.get().is_csv:
            return Sandbox.concat([part for item in items for part in (str(d), csv_cells.as_piece(plain(item)))][1:])
        return join(context, map(plain, items), d)

    return joined


class _Items(list[Any]):
    def __repr__(self) -> str:
        raise TemplateError("this value cannot be printed: a list needs |join")


@pass_context
def _kept(context: Context, value: Any) -> Any:
    """Jinja's filters give a generator, which is empty at its second use, and true even with no items."""
    return _Items(_counted(context, value)) if isinstance(value, Iterator) else value


def _within_budget(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    first = 1 if hasattr(function, "jinja_pass_arg") else 0

    @wraps(function)
    def checked(*arguments: Any, **named: Any) -> Any:
        budget.check_call(name, arguments[first], (*arguments[first + 1 :], *named.values()))
        return function(*arguments, **named)

    return checked


def _percent_format(pattern: str, *values: Any, **named: Any) -> str:
    budget.check_call("%", pattern, values)
    return _interpolated(percent(pattern, named or values), values)


def _interpolated(text: str, values: Sequence[Any]) -> str:
    if len(values) == 1 and (printed := rendering.get().printed):
        printed.interpolated(text, values[0])
    return text


def _no_float(value: Any) -> Any:
    return Decimal(repr(value)) if type(value) is float else value


def plain(value: Any) -> str:
    """A value without a filter. It is the same in every locale, since it may be part of a style or a bank file."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, Decimal):
        budget.check_length(abs(value.adjusted()))
        return format(value or value.copy_abs(), "f")
    if isinstance(value, datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, timedelta):
        return str(convert_value(value, "String"))
    if type(value) is PlainValues:
        return plain(value.only())
    is_list = type(value) is list and not all(isinstance(item, str | int) for item in value)
    if is_list or isinstance(value, bytes | Iterator) or (callable(value) and not isinstance(value, Undefined)):
        raise TemplateError("this value cannot be printed: a picture needs |picture, a list |join, and a method ()")
    return str(value)


@pass_context
def _printed(context: Context, value: Any) -> str:
    value = value.only() if type(value) is PlainValues else value
    text = plain(value)
    if printed := rendering.get().printed:
        text = printed.marked(value, text)
    return (
        styles.escaped(text) if "\\" in text and type(text) in (str, Literal) and context.eval_ctx.autoescape else text
    )


@pass_context
def _printed_in_text(context: Context, value: Any) -> str:
    value = value.only() if type(value) is PlainValues else value
    return csv_cells.Printed(value) if type(value) in (str, Literal) else plain(value)


@pass_context
def _printed_in_json(context: Context, value: Any) -> str:
    if rendering.get().values.is_percentage(value):
        return json_text.escaped(f"{plain(_no_float(value).scaleb(2))}%")
    return json_text.escaped(plain(value))


@pass_context
def _printed_in_xml(context: Context, value: Any) -> str:
    value = value.only() if type(value) is PlainValues else value
    text = str(value).lower() if type(value) is bool else plain(value)
    # Before escaping, since a curly quote becomes a straight one.
    return rendering.get().alphabet.fitted(text) if type(text) in (str, Literal) else text
