"""The Jinja environment: sandboxed, strict about unknown names, decimal in its arithmetic, and within a budget."""

from __future__ import annotations

import decimal
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from jinja2 import BaseLoader, StrictUndefined, Template, nodes
from jinja2.environment import TemplateModule
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment

from inkrun.data.columns import ITEM
from inkrun.formats import instants
from inkrun.jinja import as_text, budget, built_ins, json_text, operators, rewriting, turns, zones
from inkrun.jinja.as_text import interpolated, no_float
from inkrun.jinja.cells import PlainValues
from inkrun.jinja.dates import SPAN_PARTS, span_part
from inkrun.jinja.declarations import Declarations
from inkrun.jinja.interpolation import for_format, percent
from inkrun.jinja.rendering import rendering
from inkrun.jinja.rows import Row, Rows
from inkrun.jinja.short_lists import checks, uses

_DATE_PARTS = frozenset(
    {"year", "month", "day", "hour", "minute", "second", "date", "weekday", "strftime", "isoformat"}
)
# A quotient's last digit is cut, so 110 / 60 * 49.95 falls just short of 91.575, and would round down.
_PRODUCTS, _LARGEST_AMOUNT = decimal.Context(prec=26), 15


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
    concat = staticmethod(as_text.concat)

    def __init__(self, loader: BaseLoader, kind: str) -> None:
        super().__init__(
            loader=loader,
            autoescape=kind != "txt",
            undefined=StrictUndefined,
            extensions=[Declarations, "jinja2.ext.loopcontrols"],
            finalize=as_text.finalizer(kind),
            keep_trailing_newline=True,
            optimized=False,
            auto_reload=False,
        )
        built_ins.adapt(self, kind)
        self.filters |= rewriting.FILTERS | checks.FILTERS | {"#turn": turns.note}
        self._kind = kind
        self.trees: dict[str, nodes.Template] = {}
        """All the template's files, by name."""

    def _generate(self, source: nodes.Template, name: str | None, *arguments: Any, **options: Any) -> str:
        others = [tree for file, tree in self.trees.items() if file != name]
        tree = rewriting.Guarded(self._kind).visit(uses.Checked(source, others).visit(source))
        tree = turns.Noting().visit(tree) if self._kind == "html" else tree
        return super()._generate(tree.set_environment(self), name, *arguments, **options)

    def getattr(self, obj: Any, attribute: str) -> Any:
        if type(obj) in (Row, Rows):
            return obj[attribute]
        if attribute == ITEM and (type(obj) is PlainValues or rendering.get().cells.is_element(obj)):
            return obj.only() if type(obj) is PlainValues else obj
        if type(obj) is timedelta and attribute in SPAN_PARTS:
            return span_part(obj, attribute)
        if attribute in _DATE_PARTS and type(obj) is str:
            obj = rendering.get().values.typed(obj, "DateTime")
        elif type(obj) is int and hasattr(str, attribute):
            obj = str(obj)
        return super().getattr(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        if type(obj) is dict:
            argument = operators.key_in(obj, argument)
        elif type(argument) is str and (argument == ITEM or type(obj) is timedelta):
            return self.getattr(obj, argument)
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
        result = budget.within_length(super().call(context, function, *arguments, **named))
        return interpolated(result, arguments) if isinstance(subject, str) and function.__name__ == "format" else result

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if isinstance(left, str) or isinstance(right, str):
            left, right = operators.operands(operator, left, right)
        budget.check_operation(operator, left, right)
        if operator == "%" and isinstance(left, str):
            return interpolated(percent(left, right), right if type(right) is tuple else (right,))
        if operator == "+" and self._kind == "json" and isinstance(left, str) and isinstance(right, str):
            return json_text.joined((left, right))
        if type(left) is datetime and instants.is_calculation(operator, left, right):
            return instants.calculate(operator, left, right, rendering.get().values.zone)
        if type(left) is int and (operator == "/" or (operator == "**" and right < 0)):
            left = Decimal(left)
        left, right = no_float(left), no_float(right)
        if operator in ("//", "%") and Decimal in (type(left), type(right)) and left * right < 0 and left % right:
            return left // right - 1 if operator == "//" else left % right + right  # down, as whole numbers go
        result = self.binop_table[operator](left, right)
        if operator == "*" and type(result) is Decimal and result.adjusted() < _LARGEST_AMOUNT:
            return _PRODUCTS.plus(result)
        return operators.exact_sum(result) if operator in ("+", "-") else result

    def call_unop(self, context: Context, operator: str, arg: Any) -> Any:
        state = rendering.get()
        number = state.values.amount(arg) if isinstance(arg, str) else arg
        return state.cells.alike(self.unop_table[operator](number), arg)
