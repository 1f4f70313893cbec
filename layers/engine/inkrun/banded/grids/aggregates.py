"""What matrices and a table's Sum(Cell1) make of several values."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from decimal import Decimal
from typing import Any

from inkrun.csharp.context import Context
from inkrun.csharp.totals import quotient, trimmed
from inkrun.data.text_numbers import TextNumbers, is_number
from inkrun.errors import TemplateError
from inkrun.formats import instants


def total(values: Sequence[Any]) -> Any:
    """Words are joined, as in FastReport: Sum is the default, even for a matrix of names."""
    first = values[0]
    if len(values) == 1:
        return first
    if isinstance(first, str):
        return "".join(map(str, values))
    try:
        return trimmed(sum(values[1:], first))
    except TypeError:
        return trimmed(sum(map(_exact, values)))


def ratio(part: Any, whole: Any) -> Any:
    """None when the whole is zero. Whole numbers do not round."""
    if not whole:
        return None
    if isinstance(part, timedelta):
        return part / whole
    if isinstance(part, float) or isinstance(whole, float):
        return float(part) / float(whole)
    share = quotient(part, whole) if type(part) is type(whole) is int else quotient(_exact(part), _exact(whole))
    return int(share) if isinstance(part, int) and share == int(share) else share


def _exact(number: Any) -> Decimal:
    if not isinstance(number, int | float | Decimal):
        raise TypeError
    return Decimal(float.__repr__(number)) if isinstance(number, float) else Decimal(number)


FUNCTIONS: dict[str, Callable[[Sequence[Any]], Any]] = {
    "Sum": total,
    "None": lambda values: values[0],
    "Min": min,
    "Max": max,
    "Avg": lambda values: ratio(total(values), len(values)),
    "Count": len,
    "CountDistinct": lambda values: len(set(values)),
}


def aggregate(function: str, values: Sequence[Any], owner: str, context: Context) -> Any:
    """Of one value or more, none of them null."""
    texts = {value for value in values if isinstance(value, str)} if function in ("Sum", "Avg") else ()
    adds = bool(texts) and (len(values) > 1 or function == "Avg")
    if adds and (any(map(is_number, texts)) or not all(isinstance(value, str) for value in values)):
        values = TextNumbers(owner, context.culture.number.point).read(values)
    try:
        if function in ("Min", "Max"):
            return instants.extreme(FUNCTIONS[function], values, context.now.tzinfo)
        return FUNCTIONS[function](values)
    except TypeError:
        kinds = " and ".join(sorted({type(value).__name__ for value in values}))
        raise TemplateError(f"{owner}: cannot take the {function} of {kinds} values; choose another function") from None
