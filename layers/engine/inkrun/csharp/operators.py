"""Operators and casts at compile time. Where both types are known, C#'s operator becomes Python's own."""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from decimal import Decimal
from typing import Any

from inkrun.csharp import arithmetic, conversions, decimals
from inkrun.csharp.context import Context
from inkrun.csharp.fragments import INTEGER_RANGES, NUMBERS, VALUE_TYPES, Fragment
from inkrun.csharp.syntax import Refusal
from inkrun.csharp.totals import trimmed

_PLAIN: dict[str, ast.operator] = {"+": ast.Add(), "-": ast.Sub(), "*": ast.Mult(), "/": ast.Div()}
_BITWISE: dict[str, ast.operator] = {"&": ast.BitAnd(), "|": ast.BitOr(), "^": ast.BitXor()}
_COMPARISONS: dict[str, ast.cmpop] = {
    "==": ast.Eq(), "!=": ast.NotEq(), "<": ast.Lt(), "<=": ast.LtE(), ">": ast.Gt(), ">=": ast.GtE(),
}  # fmt: skip
_TIME = {
    ("DateTime", "-", "DateTime"): "TimeSpan",
    ("DateTime", "+", "TimeSpan"): "DateTime",
    ("DateTime", "-", "TimeSpan"): "DateTime",
    ("TimeSpan", "+", "TimeSpan"): "TimeSpan",
    ("TimeSpan", "-", "TimeSpan"): "TimeSpan",
}
_SIMPLE = VALUE_TYPES | {"string"}


def common_number(*types: str) -> str | None:
    """The type in which numbers of these types are combined."""
    if not NUMBERS.issuperset(types):
        return None
    wide = next((name for name in ("decimal", "double", "float") if name in types), None)
    return wide or ("long" if {"long", "ulong", "uint"}.intersection(types) else "int")


def load(name: str) -> ast.expr:
    return ast.Name(name, ast.Load())


def assign(name: str, value: ast.expr) -> ast.expr:
    return ast.NamedExpr(ast.Name(name, ast.Store()), value)


def one_of(values: list[ast.expr], index: int = -1) -> ast.expr:
    """Evaluates all the values in order, and is one of them."""
    return ast.Subscript(ast.Tuple(values, ast.Load()), ast.Constant(index), ast.Load()) if values[1:] else values[0]


def is_null(value: ast.expr) -> ast.expr:
    return ast.Compare(value, [ast.Is()], [ast.Constant(None)])


def negation(value: ast.expr) -> ast.expr:
    return ast.UnaryOp(ast.Not(), value)


class Operators:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.may_loop = False
        """Whether the code can run on its own results, and so must keep its integers from growing."""
        self.wraps = False
        """Inside `unchecked`, where overflow is meant. Elsewhere an int is not cut to 32 bits."""

    def call(self, function: Callable[..., Any], *arguments: object) -> ast.expr:
        """A call of one of our functions. An argument that is not code is a constant."""
        nodes = [
            value.node
            if isinstance(value, Fragment)
            else value
            if isinstance(value, ast.expr)
            else self.constant(value)
            for value in arguments
        ]
        return ast.Call(self.constant(function), nodes, [])

    def constant(self, value: object) -> ast.expr:
        return self.context.constant(value)

    def kept(self, value: ast.expr) -> tuple[ast.expr, ast.expr]:
        """Code that evaluates a value, and code that has it again."""
        name = self.context.fresh_name()
        return assign(name, value), load(name)

    def checked(self, node: ast.expr, type_name: str) -> Fragment:
        """A value that should have this type, made sure of."""
        converter = conversions.converter(type_name)
        return Fragment(self.call(converter, node) if converter else node, type_name)

    def boxed(self, value: Fragment) -> ast.expr:
        """A value on its way to code that does not know its static type. Floats are computed as doubles until then."""
        if value.type == "float" and isinstance(value.node, ast.BinOp | ast.Call):
            return self.call(conversions.as_single, value)
        return value.node

    def truth(self, value: Fragment) -> ast.expr:
        return self.converted(value, "bool").node

    def converted(self, value: Fragment, target: str) -> Fragment:
        """An implicit conversion. It allows more than C# does, since data may lack the types that it had in .NET."""
        source = value.type
        if source == target == "float":
            return Fragment(self.boxed(value), target)
        if source == target or (source in INTEGER_RANGES and target in INTEGER_RANGES):
            return Fragment(value.node, target)
        if source in _SIMPLE and target in _SIMPLE and not (NUMBERS | {"char"}).issuperset((source, target)):
            raise Refusal(f"a {source} cannot be used as a {target}; convert it with Convert or ToString()")
        if source == "Variant" and target == "string":
            return Fragment(self.call(arithmetic.text, self.context, value), target)
        if target == "decimal" and isinstance(value.node, ast.Constant) and isinstance(value.node.value, int | float):
            return Fragment(self.constant(Decimal(repr(value.node.value).removesuffix(".0"))), target)
        return self.checked(self.boxed(value), target)

    def cast(self, value: Fragment, target: str) -> Fragment:
        if target in INTEGER_RANGES and value.type != "string":
            return Fragment(self.call(conversions.wrapped, value, target), target)
        return self.converted(value, target)

    def unified(self, first: Fragment, second: Fragment) -> tuple[ast.expr, ast.expr, str]:
        """Two alternatives, as values of one type."""
        types = {first.type, second.type}
        if len(types) == 1:
            return first.node, second.node, first.type
        if number := common_number(*types):
            return self.converted(first, number).node, self.converted(second, number).node, number
        known = types - {"null"}
        common = known.pop() if len(known) == 1 else "object"
        return self.boxed(first), self.boxed(second), f"{common}?" if common in VALUE_TYPES else common

    def unary(self, sign: str, value: Fragment) -> Fragment:
        if sign == "!":
            return Fragment(negation(self.truth(value)), "bool")
        if sign == "-" and value.type == "decimal":
            return Fragment(self.call(decimals.WIDE.minus, value), "decimal")
        if sign == "-" and (number := common_number(value.type)):
            return Fragment(ast.UnaryOp(ast.USub(), value.node), number)
        return Fragment(self.call(arithmetic.unary, sign, value), common_number(value.type) or "object")

    def binary(self, sign: str, left: Fragment, right: Fragment) -> Fragment:
        if sign in ("&&", "||"):
            operator = ast.And() if sign == "&&" else ast.Or()
            return Fragment(ast.BoolOp(operator, [self.truth(left), self.truth(right)]), "bool")
        if sign == "??":
            first, again = self.kept(left.node)
            present, absent, common = self.unified(Fragment(again, left.type.removesuffix("?")), right)
            return Fragment(ast.IfExp(is_null(first), absent, present), common)
        if sign == "+" and "string" in (left.type, right.type):
            return Fragment(self.call(arithmetic.join, self.context, self.boxed(left), self.boxed(right)), "string")
        left, right = (self.converted(side, "int") if side.type == "char" else side for side in (left, right))
        number = common_number(left.type, right.type)
        if sign == "*" and {left.type, right.type} == {"decimal", "double"}:
            product = self.binary(sign, self.converted(left, "decimal"), self.converted(right, "decimal"))
            return Fragment(self.call(decimals.by_a_double, product), "decimal")
        if number == "decimal":  # Python mixes a decimal with an int, but not with a float
            left, right = (
                side if side.type in INTEGER_RANGES else self.converted(side, number) for side in (left, right)
            )
        if sign in _COMPARISONS:
            return Fragment(self._comparison(sign, left, right, bool(number)), "bool")
        if sign in _BITWISE and (number in INTEGER_RANGES or left.type == right.type == "bool"):
            return Fragment(ast.BinOp(left.node, _BITWISE[sign], right.node), number or "bool")
        if number and sign in "+-*/%":
            return self._overflowed(Fragment(self._arithmetic(sign, left, right, number), number))
        if result := _TIME.get((left.type, sign, right.type)):
            return Fragment(self.call(arithmetic.calculate, self.context, sign, left, right), result)
        if not number and _SIMPLE.issuperset((left.type, right.type)) and "TimeSpan" not in (left.type, right.type):
            raise _mismatch(sign, left, right)
        result = "Variant" if "Variant" in (left.type, right.type) else "object"
        sign = "total/" if sign == "/" and result == "Variant" else sign
        node = self.calculation(sign, self.boxed(left), self.boxed(right))
        if left.type == "Variant":
            node = self.call(trimmed, node)
        return self._overflowed(self.checked(node, number or result))

    def _overflowed(self, value: Fragment) -> Fragment:
        return self.cast(value, value.type) if self.wraps and value.type in INTEGER_RANGES else value

    @contextmanager
    def overflow_of(self, keyword: str) -> Iterator[None]:
        outer = self.wraps
        self.wraps = keyword == "unchecked" or (outer and keyword != "checked")
        yield
        self.wraps = outer

    def _arithmetic(self, sign: str, left: Fragment, right: Fragment, number: str) -> ast.expr:
        if sign == "%":
            return self.call(arithmetic.remainder, left, right)
        if number == "decimal":
            return self.call(decimals.OPERATORS[sign], left, right)
        if sign == "/":
            whole = number in INTEGER_RANGES
            return self.call(arithmetic.divide_integers if whole else arithmetic.divide_doubles, left, right)
        if sign == "*" and self.may_loop and number in INTEGER_RANGES:
            return self.call(arithmetic.multiply, left, right)
        return ast.BinOp(left.node, _PLAIN[sign], right.node)

    def _comparison(self, sign: str, left: Fragment, right: Fragment, are_numbers: bool) -> ast.expr:
        is_equality = sign in ("==", "!=")
        alike = left.type == right.type and left.type in (_SIMPLE if is_equality else VALUE_TYPES)
        if left.type == right.type == "DateTime":
            difference = self.call(arithmetic.calculate, self.context, "-", left, right)
            return ast.Compare(difference, [_COMPARISONS[sign]], [self.constant(timedelta())])
        if are_numbers or alike or (is_equality and "null" in (left.type, right.type)):
            return ast.Compare(left.node, [_COMPARISONS[sign]], [right.node])
        if left.type != right.type and _SIMPLE.issuperset((left.type, right.type)):
            raise _mismatch(sign, left, right)
        if "Variant" in (left.type, right.type):
            return self.call(arithmetic.variants_compare, self.context, sign, *self.compared(sign, left, right))
        if not is_equality:
            return self.call(arithmetic.ordered, sign, *self.compared(sign, left, right))
        same = self.equality(left, right)
        return same if sign == "==" else negation(same)

    def calculation(self, sign: str, left: ast.expr, right: ast.expr) -> ast.expr:
        return self.call(arithmetic.calculate, self.context, sign, left, right)

    def compared(self, sign: str, left: Fragment, right: Fragment) -> list[ast.expr]:
        return [left.node, right.node]

    def equality(self, left: Fragment, right: Fragment) -> ast.expr:
        return self.call(arithmetic.equal, left, right)


def _mismatch(sign: str, left: Fragment, right: Fragment) -> Refusal:
    return Refusal(
        f"{sign} cannot combine {left.type} and {right.type}; convert one with ToDecimal, ToDateTime or ToString"
    )
