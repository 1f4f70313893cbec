"""The names that a template's expressions may use, and the code that reads each."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from inkrun import limits
from inkrun.banded.compiler import undeclared
from inkrun.banded.layout import syntax
from inkrun.banded.layout.expression import Expression, function_of
from inkrun.banded.layout.totals import Total
from inkrun.banded.layout.variables import BACK_PAGE_MACROS, COUNTS, MACROS, VARIABLES
from inkrun.banded.sources.dictionary import Column, Dictionary, Link, Parameter, Route
from inkrun.banded.sources.tables import Reading
from inkrun.csharp.context import Context
from inkrun.csharp.faults import FAULTS
from inkrun.csharp.fragments import VALUE_TYPES, Fragment, Names, null_value, static_type
from inkrun.data import type_name
from inkrun.data.parameters import needs_a_value, not_set
from inkrun.errors import TemplateError

if TYPE_CHECKING:
    from inkrun.banded.layout.run import Run
    from inkrun.frx.node import Node

_PLAIN_NAME = re.compile(r"[^\W\d][\w #]*(?:\.[\w #]+)*")
_NOT_CODE = re.compile(r'"(?:\\.|[^"\\])*"|\[[^\[\]"]*\]')
_EQUALITY = re.compile(r"\[([^\[\]]+)\]\s*==\s*\[([^\[\]]+)\]\s*(?:&&[^|?]*)?")
_VARIABLES = {name.casefold(): name for name in VARIABLES}
# What the data's readers give for these types.
_READ_AS = {
    "Guid": "String",
    "Char": "String",
    "DateTimeOffset": "DateTime",
    "DateOnly": "DateTime",
    "TimeOnly": "TimeSpan",
}


class Scope:
    def __init__(self, root: Node, dictionary: Dictionary, context: Context) -> None:
        self._dictionary, self._context = dictionary, context
        context.needed_as = self._needed_in_script
        self._converts_nulls = root.flag("ConvertNulls", True)
        self._macros = BACK_PAGE_MACROS if any(page.flag("BackPage") for page in root.all("ReportPage")) else MACROS
        self._info = {f"Report.{key}": value for key, value in root.attributes.items() if key.startswith("ReportInfo.")}
        self.readings: dict[tuple[object, ...], Reading] = {}
        self.doubts: dict[Parameter, str] = {}
        """Names that nothing declares. Each is an error unless it is supplied as a parameter."""
        self.declared_totals = {name: Total(node) for name, node in dictionary.totals.items()}
        self.totals: list[Total] = []
        """Those that something reads."""
        self.code: list[str] = []
        """The text of each of the template's expressions."""
        self.is_open = True
        """Until the plan is made. Only so long are uses noted, and unknown names taken on trust."""
        self.script_words: Callable[[set[str]], bool] = lambda words: False
        """Notes the identifiers of an expression, and tells whether any is an object or a script's."""
        self._current = Expression("", "")
        self._in_text = False
        self._doubt = ""
        self._trusted: dict[str, str] = {}
        """The undeclared columns met so far, which a script may ask for again while it runs."""
        self._nested: dict[object, Expression | None] = {}
        self._shown: dict[str, tuple[Reading, ...]] = {}
        """By a text's label, the undeclared columns that its highlights' Value may come from."""
        self._marked: WeakKeyDictionary[ast.expr, ast.expr] = WeakKeyDictionary()
        """For code that may give an undeclared column's empty cell, code that gives a `Blank` in its place."""
        self._origins: WeakKeyDictionary[ast.expr, Sequence[Reading]] = WeakKeyDictionary()
        """The undeclared columns whose cells a piece of code reads."""

    def compile(
        self,
        text: str,
        label: str,
        *,
        in_text: bool = False,
        with_value: bool = False,
        is_test: bool = False,
        keep_null: bool | None = None,
    ) -> Expression:
        """`in_text` lets page counts be macros. `keep_null` overrides ConvertNulls.

        Either is only for an expression that is one name. In a calculation a null is always its type's default.
        """
        expression = Expression(text, label)
        spelt = text
        self.code += [text] * self.is_open
        text = text.strip().rstrip("; ")  # FastReport compiles it as a statement, where one more `;` does no harm
        name = text[1:-1] if text.startswith("[") and text.endswith("]") else text
        with self._compiling(expression, in_text):
            name = spelt if spelt != text and self._dictionary.route(spelt) else name  # it may end in a space
            fragment = self._whole(name, not self._converts_nulls if keep_null is None else keep_null)
            expression.is_name = fragment is not None
            if not fragment:
                code = text.lower() if text.lower() in ("true", "false") else text
                variables = {"Value": Fragment(syntax.name("value"), "Variant")} if with_value else {}
                if with_value and re.search(r"\bValue\b", _NOT_CODE.sub(" ", code)):
                    expression.readings += self._shown.get(label, ())
                    if self._converts_nulls:
                        mark = partial(undeclared.marked_among, expression.readings)
                        self._marked[variables["Value"].node] = self._on_cells(mark, syntax.name("value"))
                fragment = self._translate(
                    code,
                    self.names()._replace(
                        variables=variables,
                        equal=self._equal,
                        compared=self._compared,
                        calculate=self._calculate,
                        needed_as=self._needed_as,
                    ),
                    label,
                )
                expression.equality = self._equality(code)
                expression.column = None
                words = set(re.findall(r"\w+", _NOT_CODE.sub(" ", code))) | {name.partition(".")[0]}
                if self.script_words(words):
                    expression.is_pure, expression.reads_rows = False, True
            elif keep_null is False and fragment.node in self._marked:
                fragment, expression.column = Fragment(self._on_cells(undeclared.without_null, fragment.node)), None
            if (is_test or with_value) and fragment.type == "object" and expression.reads_untyped:
                fragment, expression.column = Fragment(self._needed_as(fragment.node, "Boolean", "")), None
        expression.node, expression.type = fragment
        if in_text:
            self._shown[label] = tuple(reading for reading in expression.readings if reading.is_untyped)
        else:
            self._give_function(expression, ["run", "value"] if with_value else ["run"])
        return expression

    def _give_function(self, expression: Expression, parameters: list[str]) -> None:
        label = expression.label or f"[{expression.text}]"
        expression.function = function_of(self._context, parameters, expression.node, label)

    def _equality(self, code: str) -> tuple[Reading, Reading] | None:
        found = _EQUALITY.fullmatch(code)
        sides: list[tuple[str, Reading]] = []
        for name in found.groups() if found else ():
            self._current.column = None
            if self.resolve(name) and (reading := self._current.column):
                sides.append((_column_type(reading.column.data_type), reading))
        sides = [side for side in sides if side[0] != "object"]
        return (sides[0][1], sides[1][1]) if len(sides) == 2 and sides[0][0] == sides[1][0] else None

    def names(self) -> Names:
        return Names(self.resolve, self._known, lambda name: self.resolve(name, keep_null=True))

    def _with_blanks(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.IfExp):
            return ast.IfExp(node.test, self._with_blanks(node.body), self._with_blanks(node.orelse))
        return self._marked.get(node, node)

    def _readings_in(self, *nodes: ast.expr) -> tuple[Reading, ...]:
        """The undeclared columns from which these values may come."""
        found: list[Reading] = []
        for node in nodes:
            if node in self._origins:
                found += self._origins[node]
            else:
                parts = (node.body, node.orelse) if isinstance(node, ast.IfExp) else ast.iter_child_nodes(node)
                found += self._readings_in(*parts)
        return tuple(dict.fromkeys(found))

    def _on_cells(self, function: Callable[..., object], *values: ast.expr) -> ast.expr:
        node = syntax.call(self._context.constant(function), syntax.name("run"), *map(self._with_blanks, values))
        self._origins[node] = self._readings_in(*values)
        return node

    def _equal(self, left: ast.expr, right: ast.expr) -> ast.expr | None:
        if not self._current.reads_untyped:
            return None
        if all(node in self._marked or isinstance(node, ast.IfExp) for node in (left, right)):
            sides = self._readings_in(left, right)
            return self._on_cells(partial(undeclared.cells_are_equal, self._current.readings, sides), left, right)
        return self._on_cells(partial(undeclared.are_equal, self._current.readings), left, right)

    def _calculate(self, sign: str, left: ast.expr, right: ast.expr) -> ast.expr | None:
        if not self._current.reads_untyped:
            return None
        readings = self._current.readings
        if sign == "/":
            return self._on_cells(partial(undeclared.divided, readings, self._readings_in(left, right)), left, right)
        result = self._on_cells(partial(undeclared.calculated, readings, sign), left, right)
        if sign != "+":
            return result
        plain = syntax.call(self._context.constant(undeclared.unmarked), result)
        self._marked[plain] = result
        return plain

    def _compared(self, sign: str, left: ast.expr, right: ast.expr) -> ast.expr | None:
        if not self._current.reads_untyped:
            return None
        return self._on_cells(partial(undeclared.compared, self._current.readings, sign), left, right)

    def _needed_as(self, value: ast.expr, kind: str, function: str) -> ast.expr:
        if not self._current.reads_untyped:
            return value
        return self._on_cells(partial(undeclared.read_as, self._current.readings, kind, function), value)

    def _needed_in_script(self, value: ast.expr, kind: str, function: str) -> ast.expr:
        context = self._context

        def read(cell: object) -> object:
            run: Any = context.work.host if type(cell) is str else None
            return undeclared.in_script(kind, function, run, cell) if run else cell

        is_kept = kind in ("String", "Choice") or function == "Add"  # a list takes a cell as it is
        return value if is_kept else syntax.call(context.constant(read), value)

    @contextmanager
    def _compiling(self, expression: Expression, in_text: bool) -> Iterator[None]:
        saved = self._current, self._in_text, self._doubt
        self._current, self._in_text, self._doubt = expression, in_text, ""
        try:
            yield
        finally:
            self._current, self._in_text, self._doubt = saved

    def _whole(self, name: str, keep_null: bool) -> Fragment | None:
        """An expression that is one name needs no C#."""
        variable = _VARIABLES.get(name.casefold())
        if (
            self._in_text
            and variable
            and variable in self._macros
            and name.casefold() not in self._dictionary.parameters
        ):
            return self._macro(variable)
        if (total := self.declared_totals.get(name.casefold())) and not (variable or self._dictionary.route(name)):
            # Here FastReport prefers it to a parameter of the same name.
            return self._total(total, keep_null, is_alone=True)
        # An unset parameter prints blank, though a calculation fails on an unset number or date.
        return self.resolve(name, keep_null=keep_null or name.casefold() in self._dictionary.parameters)

    def _translate(self, code: str, names: Names, label: str) -> Fragment:
        from inkrun.csharp.expressions import translate

        try:
            return translate(code, names, self._context)
        except TemplateError as error:
            message = f"{label}: {error}" if label and not str(error).startswith(f"{label}: ") else str(error)
        if self.is_open:
            # An application may register tables, columns and parameters that the template does not declare.
            self._doubt = message
            try:
                return translate(code, names, self._context)
            except TemplateError:
                pass
        raise TemplateError(message)

    def _known(self) -> list[str]:
        return [*self._dictionary.names(), *VARIABLES]

    def resolve(self, name: str, *, keep_null: bool = False) -> Fragment | None:
        dictionary, spelt, name = self._dictionary, name, name.strip()
        folded = name.casefold()
        if route := dictionary.route(spelt) or dictionary.route(name):
            return self._column(route, keep_null)
        if parameter := dictionary.parameters.get(folded):
            return self._parameter(parameter, keep_null)
        if variable := _VARIABLES.get(folded):
            return self._variable(variable)
        if total := self.declared_totals.get(folded):
            return self._total(total, keep_null)
        if name.startswith("Report.ReportInfo.") and name.endswith((".Name", ".Author", ".Description", ".Version")):
            return Fragment(ast.Constant(self._info.get(name, "")), "string")
        doubt = self._doubt if self.is_open else self._trusted.get(folded)
        if doubt and _PLAIN_NAME.fullmatch(name):
            if route := dictionary.route(name, declare=True):
                return self._column(route, keep_null, self._trusted.setdefault(folded, doubt))
            parameter = dictionary.declare_parameter(name)
            self.doubts[parameter] = doubt
            return self._parameter(parameter, keep_null)
        return None

    def _call(self, function: Callable[[Run], object], kind: str) -> Fragment:
        return Fragment(syntax.call(self._context.constant(function), syntax.name("run")), kind)

    def _macro(self, name: str) -> Fragment:
        self._current.has_macros = True
        return self._call(self._macros[name], "string")

    def _variable(self, name: str) -> Fragment:
        kind, read = VARIABLES[name]
        self._current.counts_pages |= name in COUNTS
        self._current.reads_rows |= "Row" in name or name == "HierarchyLevel"
        return self._call(read, kind)

    def _column(self, route: Route, keep_null: bool, doubt: str = "") -> Fragment:
        column, links = route
        source = links[0].child if links else column.source
        for used in (source, *(link.parent for link in links)) if self.is_open else ():
            used.use()
            used.is_read = True
        self._current.reads_rows = True
        self._current.sources |= {*source.lineage()}
        if column.expression:
            return self._calculated(column, links)
        kind = _column_type(column.data_type)
        null = None if keep_null else null_value(kind)
        key = (source, column.source, column.supplied_as, links, null is None)
        reading = self.readings.get(key) or Reading(source, column, links, null, self._current.label, doubt)
        self._current.column = self.readings[key] = reading
        self._current.readings += (reading,)
        values = syntax.item(syntax.of_run("columns"), self._context.constant(reading))
        node = syntax.item(values, syntax.item(syntax.of_run("rows"), source.index))
        if column.is_loosely_typed:
            return Fragment(node)
        if kind == "object":
            node = syntax.call(syntax.of_run("own_copy"), node)
            if reading.is_untyped:
                mark = self._context.constant(partial(undeclared.marked, reading))
                self._marked[node], self._origins[node] = syntax.call(mark, copy(node)), [reading]
            return Fragment(node)
        return Fragment(node, f"{kind}?" if kind in VALUE_TYPES and null is None else kind)

    def _inner(self, key: object, text: str, label: str) -> Expression:
        """The expression behind a name. Call it under the budget: such names can double the work at each step."""
        if key not in self._nested:
            if sum(inner is None for inner in self._nested.values()) > limits.NESTING // 4:
                raise TemplateError(f"{label}: too many calculated names depend on one another")
            self._nested[key] = None
            try:
                self._nested[key] = self.compile(text, label)
            except TemplateError:
                del self._nested[key]
                raise
        inner = self._nested[key]
        if inner is None:
            raise TemplateError(f"{label}: its expression depends on itself")
        self._current.absorb(inner)
        return inner

    def _calculated(self, column: Column, links: tuple[Link, ...]) -> Fragment:
        before = self._current.readings
        inner = self._inner(column, column.expression, f"column {column.source.name}.{column.name}")
        if links:  # the relations that were named choose those rows
            self._current.readings = before

        def read(evaluate: Callable[[Run], object], kind: str = "object") -> Fragment:
            return self._call((lambda run: run.on_parent_rows(links, evaluate)) if links else evaluate, kind)

        if _column_type(column.data_type) in (inner.type, "object"):
            return self._passed_on(inner, partial(read, kind=inner.type))
        target, evaluate = type_name(column.data_type) or "", self._context.guarded(inner)
        if inner.reads_untyped and inner.type == "object":
            is_held = target not in ("String", "Boolean")
            take = partial(undeclared.read_as, inner.readings, "" if is_held else target, "")
            evaluate = self._variant(inner, self._on_cells(take, inner.node))
        return read(self._converted(evaluate, target))

    def _passed_on(self, inner: Expression, read: Callable[[Callable[[Run], object]], Fragment]) -> Fragment:
        """A name for an expression, which may give an undeclared column's cell as it is."""
        result = read(self._context.guarded(inner))
        if inner.reads_untyped and inner.type == "object":
            self._marked[result.node] = read(self._variant(inner, self._with_blanks(inner.node))).node
            self._origins[result.node] = self._readings_in(inner.node)
        return result

    def _variant(self, expression: Expression, node: ast.expr) -> Callable[[Run], object]:
        variant = copy(expression)
        variant.node = node
        self._give_function(variant, ["run"])
        return self._context.guarded(variant)

    def _converted(self, evaluate: Callable[[Run], object], target: str) -> Callable[[Run], object]:
        """To a calculated column's declared type. As in FastReport, what will not convert stays as it is."""
        if target not in ("String", "Decimal", "Double", "Single", "Boolean", "DateTime", "Int16", "Int32", "Int64"):
            return evaluate
        from inkrun.csharp.expressions import translate

        names = Names(lambda name: None, variables={"Value": Fragment(syntax.name("value"))})
        convert = self._context.function(["value"], translate(f"Convert.To{target}(Value)", names, self._context).node)

        def converted(run: Run) -> object:
            value = evaluate(run)
            try:
                return convert(value)
            except FAULTS:
                return value

        return converted

    def _parameter(self, parameter: Parameter, keep_null: bool) -> Fragment:
        parameter.used |= self.is_open
        name, kind = parameter.name.casefold(), _column_type(parameter.data_type)
        if parameter.expression:
            inner = self._inner(parameter, parameter.expression, f"parameter {parameter.name}")
            kind = kind if kind == inner.type == "string" else "object"

            def unless_set(evaluate: Callable[[Run], object]) -> Fragment:
                return self._call(lambda run: run.parameters[name] if name in run.parameters else evaluate(run), kind)

            return self._passed_on(inner, unless_set)
        null = None if keep_null else null_value(kind)
        is_needed = not keep_null and needs_a_value(parameter.data_type)

        def read(run: Run) -> object:
            value = run.parameters.get(name)
            if value is None and is_needed:
                raise not_set(parameter.name)
            return null if value is None else value

        return self._call(read, "object" if kind != "string" else kind)

    def _total(self, total: Total, keep_null: bool, is_alone: bool = False) -> Fragment:
        self.use_total(total)
        self._current.reads_rows = True
        self._current.totals += (total,)

        def read(run: Run) -> object:
            value = run.totals.value(total)
            return _of_no_rows(run, total, is_alone) if value is None and not keep_null else value

        return self._call(read, "Variant")

    def use_total(self, total: Total) -> None:
        if total in self.totals or not self.is_open:
            return
        self.totals.append(total)
        node = total.node
        label, text = f"total {node.name}", "1" if total.kind == "Count" else node.text("Expression").strip()
        if other := self.declared_totals.get(text.strip("[]").casefold()):
            total.of_total = other
            self.use_total(other)
        elif text:
            term = total.term = self.compile(text, label) if text != "1" else self._one(label)
            if total.kind != "Count" and term.reads_untyped:
                is_distinct = total.kind == "CountDistinct"
                take = undeclared.identity if is_distinct else partial(undeclared.in_cell, term.readings)
                if term.is_name and not self._converts_nulls:
                    term.node = copy(term.node)  # which has no blanks: a declared null is left out here too
                term.node, term.column = self._on_cells(take, term.node), None
                self._give_function(term, ["run"])
            if condition := node.text("EvaluateCondition").strip():
                test = self.compile(condition, label, is_test=True)
                term.node, term.column = ast.IfExp(test.node, term.node, ast.Constant(None)), None
                term.absorb(test)
                self._give_function(term, ["run"])

    def _one(self, label: str) -> Expression:
        one = Expression("1", label)
        one.node, one.type = ast.Constant(1), "int"
        self._give_function(one, ["run"])
        return one


def _of_no_rows(run: Run, total: Total, is_alone: bool) -> object:
    """FastReport's 0, as a duration if need be. A date or a text prints blank, and calculates as an empty cell does."""
    if total.kind.startswith("Count") or not (term := total.term):
        return 0
    column = term.lone_column if term.reads_untyped else None
    is_untyped = column is not None
    kind = _column_type(run.tables.found_type(column)) if column else term.type.removesuffix("?")
    if kind == "TimeSpan":
        return timedelta()
    if total.kind in ("Min", "Max") and (kind == "DateTime" or (kind == "string" and not is_untyped)):
        return None if is_alone else null_value(kind)
    return 0


def _column_type(data_type: str) -> str:
    plain = type_name(data_type) or "Object"
    kind = static_type(f"System.{_READ_AS.get(plain, plain)}")
    return f"{kind}?" if "Nullable" in data_type and kind in VALUE_TYPES else kind
