"""Arithmetic and comparisons. Text beside a number or a date is read as one, never repeated or taken as unequal."""

import operator
import re
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import Any

from inkrun.data.dressed import check_one_unit, spells_zero
from inkrun.data.flags import may_not_hold
from inkrun.data.numbers import is_number, units_among
from inkrun.errors import DataError, TemplateError
from inkrun.jinja.rendering import rendering
from inkrun.jinja.rows import are_keys, note_match
from inkrun.jinja.values import TYPES, Literal

_NUMBERS = (int, Decimal, float)
_CUT_DIGITS, _SHORT, _NOISE = -18, Decimal("1e-9"), Decimal("1e-16")
is_numeral = re.compile(r"\s*[-+]?[\d.,]*\d\s*").fullmatch
_has_leading_zero = re.compile(r"\s*0\d").match
_is_plain_zero = re.compile(r"\s*0([.,]0+)? ?%?\s*").fullmatch


def condition(value: Any, is_printed: bool = False) -> Any:
    """A value in an `if`. Text is false where the Boolean or the number that it spells would be."""
    if type(value) is not str:
        return value
    values = rendering.get().values
    if values.is_zero(value):
        return False
    if is_printed:
        return value
    if may_not_hold(value):
        return values.truth(value) and value
    if "0" in value and spells_zero(value) and (values.is_supplied(value) or _is_plain_zero(value)):
        return values.is_declared_text(value)
    values.check_word(value)
    return value


def bare_zero(value: Any, among_values: bool = False) -> Any:
    """For `or` and `default`, which pass on any other text as it is. Before another value, a flag is tested."""
    values = rendering.get().values
    if among_values and type(value) is str and may_not_hold(value) and values.is_flag(value):
        return condition(value)
    return 0 if values.is_zero(value) else value


def key_in(mapping: dict[Any, Any], key: Any) -> Any:
    """The key that == finds, as "7" for 7."""
    if type(key) not in (str, int, Decimal) or key in mapping:
        return key
    return next((own for own in mapping if equal(own, key)), key)


def operands(sign: str, left: Any, right: Any) -> tuple[Any, Any]:
    """For an operator of which at least one side is text."""
    values = rendering.get().values
    text, other = (left, right) if isinstance(left, str) else (right, left)
    if sign == "%" and text is left and not (values.is_supplied(text) and "%" not in text):
        return left, right
    if sign == "+" and isinstance(other, str):
        if values.is_span(right) and (values.is_supplied(left) or values.is_supplied(right)):
            if values.is_span(left):
                return values.amount(left), values.amount(right)
            if moment := values.is_supplied(left) and values.attempt(left, "DateTime"):
                return moment, values.amount(right)
        if all(values.is_supplied(one) and _is_amount(one) for one in (left, right)):
            raise DataError(f"{left[:40]!r} + {right[:40]!r} is unclear; add them with |decimal, or join them with ~")
        return left, right
    if sign == "*" and isinstance(other, int) and not values.is_supplied(text):
        if type(text) is not Literal and is_numeral(text):
            raise TemplateError(f"{text[:40]!r} is text, which * would repeat; make it a number with |decimal")
        return left, right
    if type(other) in (datetime, timedelta):
        may_be_date = sign in "+-" and (type(other) is timedelta or sign == "-") and not values.is_span(text)
        typed = (may_be_date and values.attempt(text, "DateTime")) or values.amount(text)
        return (typed, right) if text is left else (left, typed)
    if sign == "-" and isinstance(other, str):
        check_one_unit(units_among([left, right]))
    is_difference = isinstance(other, str) and sign == "-" and values.attempt(text, "Decimal") is None
    if is_difference and not values.is_span(text) and (moment := values.attempt(text, "DateTime")):
        return moment, values.typed(other, "TimeSpan" if values.is_span(other) else "DateTime")
    if isinstance(other, (str, *_NUMBERS)):
        left, right = (values.amount(one) if isinstance(one, str) else one for one in (left, right))
    return left, right


def exact_sum(number: Any) -> Any:
    """A quotient's last digit is cut, so three times 2:20 in hours adds up to 6.999…9. That is 7."""
    if type(number) is Decimal and number.is_finite() and int(number.as_tuple().exponent) < _CUT_DIGITS:
        short = number.quantize(_SHORT)
        if abs(number - short) < _NOISE:
            return short.normalize() + 0  # which leaves no exponent
    return number


def _is_amount(text: str) -> bool:
    return rendering.get().values.attempt(text, "Decimal", minds_doubt=is_number(text)) is not None


def equal(left: Any, right: Any) -> Any:
    """A relation's keys are equal if it relates them. Elsewhere too, 007 is not 7, nor the identifier 12.10 12.1."""
    if (kind := type(left)) is type(right) is int:
        return left == right
    # Two texts that are one key differ at most in their padding and, in a Guid, their case.
    if kind is str and isinstance(right, str) and (left == right or left.rstrip().lower() != right.rstrip().lower()):
        return left == right or rendering.get().sameness.texts_match(left, right)
    state = rendering.get()
    if state.sameness.odd_keys and (match := state.sameness.keys_match(left, right)) is not None:
        return match
    if kind is type(right) is not Decimal:
        return left == right
    if isinstance(left, str) != isinstance(right, str):
        text, other = (left, right) if isinstance(left, str) else (right, left)
        if (target := TYPES.get(type(other))) and not (target == "Decimal" and _has_leading_zero(text)):
            read = state.values.attempt(text, target, minds_doubt=True)
            return read == other and (target != "Decimal" or state.sameness.stay_equal(text, other, (read, other)))
    return left == right and (Decimal not in (type(left), type(right)) or state.sameness.stay_equal(left, right))


def is_empty(value: Any) -> bool:
    return value is None or (type(value) is str and not value.strip())


def cells_equal(left: Any, right: Any, row: Any, column: Any, other_row: Any, its_column: Any) -> Any:
    """Two empty keys relate nothing."""
    if type(left) is type(right) is int:
        is_match = left == right
    else:
        is_match = equal(left, right) and not (is_empty(left) and are_keys(row, column, other_row, its_column))
    if is_match:
        note_match(row, column, other_row, its_column)
    return is_match


def _ordered(test: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    if (isinstance(left, str | datetime) or isinstance(right, str)) and left is not None and right is not None:
        (_, left), (_, right) = rendering.get().values.order_keys([left, right])
    return test(left, right)


def among(value: Any, items: Any) -> bool:
    if not isinstance(items, list | tuple):
        return key_in(items, value) in items if type(items) is dict else value in items
    if value in items and equal(value, items[items.index(value)]):
        return True
    kinds = {type(value), *map(type, items)}
    is_mixed = any(issubclass(kind, str) for kind in kinds) and not TYPES.keys().isdisjoint(kinds)
    sameness = rendering.get().sameness
    if is_mixed or sameness.odd_keys or sameness.by_value or (Decimal in kinds and value in items):
        return any(equal(value, item) for item in items)
    return False


COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "eq": equal,
    "ne": lambda left, right: not equal(left, right),
    "lt": partial(_ordered, operator.lt),
    "lteq": partial(_ordered, operator.le),
    "gt": partial(_ordered, operator.gt),
    "gteq": partial(_ordered, operator.ge),
    "in": among,
    "notin": lambda value, items: not among(value, items),
}
"""By the names of Jinja's syntax tree."""
_TEST_NAMES = {
    "eq": "eq equalto ==",
    "ne": "ne !=",
    "lt": "lt lessthan <",
    "lteq": "le <=",
    "gt": "gt greaterthan >",
    "gteq": "ge >=",
    "in": "in",
}
TESTS: dict[str, Callable[..., Any]] = {
    name: COMPARISONS[own] for own, names in _TEST_NAMES.items() for name in names.split()
}


def _divides(value: Any, num: Any, remainder: int = 0) -> bool:
    return bool(abs(rendering.get().values.typed(value, "Decimal") % num) == remainder)


TESTS |= {
    "#condition": condition,
    "true": lambda value: (equal(value, True) if isinstance(value, str) else value) is True,
    "false": lambda value: equal(value, False) if isinstance(value, str) else value is False,
    "divisibleby": _divides,
    "even": partial(_divides, num=2),
    "odd": partial(_divides, num=2, remainder=1),
}
