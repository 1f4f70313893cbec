"""Arithmetic as System.Decimal does it: 96 bits of digits, which is 28 or 29 of them, and at most 28 places."""

from collections.abc import Callable
from decimal import Context, Decimal, DivisionByZero, InvalidOperation, Overflow, Rounded
from typing import Any

from inkrun.csharp.totals import trimmed

_MOST_PLACES = 28
_LIMIT = 2**96
_SHORT = Context(prec=28, Emin=-1, traps=[InvalidOperation, DivisionByZero, Overflow, Rounded])
"""It takes only results that need no rounding. Its least exponent, Emin - prec + 1, is -28."""
WIDE = Context(prec=90, traps=[InvalidOperation, DivisionByZero, Overflow])
"""It holds the product of any two decimals."""


def _fitted(value: Decimal) -> Decimal:
    most = min(_MOST_PLACES, _MOST_PLACES - value.adjusted(), -int(value.as_tuple().exponent))
    for places in (most, most - 1):
        digits = WIDE.to_integral_value(value.scaleb(places, WIDE))
        if digits.copy_abs() < _LIMIT:
            break
    return digits.scaleb(-places, WIDE)


def _operator(name: str, finish: Callable[[Decimal], Decimal] = Decimal) -> Callable[[Any, Any], Decimal]:
    short, wide = getattr(_SHORT, name), getattr(WIDE, name)

    def calculate(left: Any, right: Any) -> Decimal:
        try:
            result: Decimal = short(left, right)
        except Rounded:
            return finish(_fitted(wide(left, right)))
        return result

    return calculate


OPERATORS = {
    "+": _operator("add"),
    "-": _operator("subtract"),
    "*": _operator("multiply"),
    "/": _operator("divide", trimmed),
}


def by_a_double(product: Decimal) -> Decimal:
    """A double's last digit is noise: 50 minutes in hours, times 59.97, must be 49.975 and no less."""
    return Context(max(14, product.adjusted() + 5)).plus(product)
