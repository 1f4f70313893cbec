"""C#'s operators at run time, for what Python's own do differently and for operands of unknown type."""

import math
import operator
import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

from inkrun.csharp import decimals
from inkrun.csharp.context import Context
from inkrun.csharp.conversions import as_decimal, as_integer, as_number, wrapped
from inkrun.csharp.enums import EnumValue
from inkrun.csharp.exposed import Event
from inkrun.csharp.faults import Thrown
from inkrun.csharp.fragments import UtcTime
from inkrun.csharp.members import Instance, call_member, type_of
from inkrun.csharp.totals import quotient
from inkrun.formats import instants
from inkrun.formats.collation import collation
from inkrun.formats.general import to_text

_NUMBERS = (int, Decimal, float)
_EXACT = (int, Decimal)
_NUMERAL = re.compile(r"-?[0-9]{1,28}(\.[0-9]{1,28})?")


def printable(context: Context, value: object) -> object:
    """An object of the script's own class becomes its ToString(), and a date learns the report's zone."""
    if isinstance(value, datetime):
        return value.replace(tzinfo=UTC if type(value) is UtcTime else context.now.tzinfo)
    if not isinstance(value, Instance):
        return value
    return call_member(context, value, "ToString") if value.type.member("ToString") else value.type.name


def text(context: Context, value: object) -> str:
    return to_text(printable(context, value), context.culture)


def join(context: Context, left: object, right: object) -> str:
    left = left if type(left) is str else text(context, left)
    right = right if type(right) is str else text(context, right)
    if (length := len(left) + len(right)) > 4096:
        context.budget.text(length)
    return left + right


def divide_integers(left: int, right: int) -> int:
    return left // right if (left < 0) == (right < 0) else -(-left // right)


def divide_doubles(left: float, right: float) -> float:
    if right:
        return left / right
    return math.copysign(math.inf, left) if left and not math.isnan(left) else math.nan


def divide(left: Any, right: Any) -> Any:
    if type(left) is int and type(right) is int:
        return divide_integers(left, right)
    return divide_doubles(left, right) if float in (type(left), type(right)) else left / right


def remainder(left: Any, right: Any) -> Any:
    if type(left) is int and type(right) is int:
        return left - right * divide_integers(left, right)
    if float in (type(left), type(right)):
        return math.fmod(left, right) if right else math.nan
    return left % right


def multiply(left: Any, right: Any) -> Any:
    """Integers overflow at 64 bits, so that a loop cannot grow one without end."""
    product = left * right
    return product if type(product) is not int or -(2**63) <= product < 2**64 else wrapped(product, "long")


def _divide_totals(left: Any, right: Any) -> Any:
    return divide_doubles(left, right) if float in (type(left), type(right)) else quotient(left, right)


_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": multiply,
    "/": divide,
    "total/": _divide_totals,
    "%": remainder,
    "<<": lambda left, right: wrapped(as_integer(left) << (right & 63), "long"),
    ">>": lambda left, right: as_integer(left) >> (right & 63),
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}
_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def same_kind(left: Any, right: Any) -> tuple[Any, Any]:
    """Two numbers that Python can combine. A double beside a decimal becomes one, so money stays exact."""
    left, right = as_number(left), as_number(right)
    if {type(left), type(right)} != {Decimal, float}:
        return left, right
    if math.isfinite(left) and math.isfinite(right):
        return as_decimal(left), as_decimal(right)
    return float(left), float(right)


def calculate(context: Context, sign: str, left: Any, right: Any) -> Any:
    if sign == "+" and str in (type(left), type(right)):
        return join(context, left, right)
    if left is None or right is None:
        return None
    function = _ARITHMETIC[sign]
    if instants.is_calculation(sign, left, right):
        return instants.calculate(sign, left, right, context.now.tzinfo)
    if isinstance(left, datetime | timedelta | Event) or isinstance(right, timedelta):
        if isinstance(left, str | list | bytes):
            raise Thrown("InvalidCastException", f"{sign} cannot combine a {type_of(left).name} and a TimeSpan")
        return function(left, float(right) if type(right) is Decimal else right)
    if type(left) is bool and type(right) is bool and sign in "&|^":
        return function(left, right)
    first, second = same_kind(left, right)
    if Decimal in (type(first), type(second)):
        function = decimals.OPERATORS.get(sign, function)
    result = function(first, second)
    if sign == "*" and type(result) is Decimal and float in (type(left), type(right)):
        return decimals.by_a_double(result)
    if type(left) is EnumValue and not (sign == "-" and type(right) is EnumValue):
        return left.enum.numbered(result)
    return result


def unary(sign: str, value: Any) -> Any:
    if value is None:
        return None
    if sign == "~":
        return ~as_integer(value)
    value = value if type(value) is timedelta else as_number(value)
    if sign != "-":
        return value
    return decimals.WIDE.minus(value) if type(value) is Decimal else -value


def equal(left: Any, right: Any) -> bool:
    if isinstance(left, list | dict):
        return left is right
    if type(left) is not type(right) and (type(left) in _NUMBERS or type(right) in _NUMBERS):
        try:
            left, right = same_kind(left, right)
        except Thrown:
            return False
    return bool(left == right)


def compare(left: Any, right: Any, *, locale: str = "") -> int:
    """The default order, in which null comes first."""
    if left is None or right is None:
        return (left is not None) - (right is not None)
    if type(left) is str and type(right) is str:
        left, right = map(collation(locale), (left, right))
    elif not any(isinstance(left, kind) and isinstance(right, kind) for kind in (bool, datetime, timedelta, str)):
        left, right = same_kind(left, right)
    return int(left > right) - int(left < right)


def ordered(sign: str, left: Any, right: Any) -> bool:
    """`<` and its like, which are false beside a null or NaN."""
    if type(left) in _EXACT and type(right) in _EXACT:
        return bool(_ORDER[sign](left, right))
    if left is None or right is None or left != left or right != right:
        return False
    return bool(_ORDER[sign](compare(left, right), 0))


def variants_compare(context: Context, sign: str, left: Any, right: Any) -> bool:
    """A total or a highlight's Value compares with anything: beside text, as a number if it can, or else as text."""
    if (type(left) is str) != (type(right) is str) and left is not None and right is not None:
        is_numeric = _NUMERAL.fullmatch(left if type(left) is str else right)
        if is_numeric and (type(left) in _NUMBERS or type(right) in _NUMBERS):
            left, right = (Decimal(side) if type(side) is str else side for side in (left, right))
        else:
            left, right = text(context, left), text(context, right)
    return ordered(sign, left, right) if sign in _ORDER else equal(left, right) == (sign == "==")
