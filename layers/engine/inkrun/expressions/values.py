"""What a task's expression does with its values. Text beside a number or date is read as one, never as unequal."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from inkrun.csharp import arithmetic
from inkrun.csharp.context import Context
from inkrun.csharp.conversions import as_decimal
from inkrun.csharp.fragments import null_value, static_type
from inkrun.csharp.members import type_of
from inkrun.csharp.totals import quotient
from inkrun.data import convert_value
from inkrun.data.convert import type_name
from inkrun.data.dates import is_duration
from inkrun.data.dressed import MONTH, UNREAD, held_as, is_matched_by_value, same_value
from inkrun.data.keys import KeyColumn
from inkrun.data.own_order import OwnOrder
from inkrun.data.parameters import not_set
from inkrun.data.sameness import check_one_spelling
from inkrun.data.spelling import UNKNOWNS
from inkrun.errors import DataError
from inkrun.formats.collation import collation
from inkrun.scope import AS_SPELT, Scope

_NUMBER = "Decimal"
_KINDS = ((bool, "Boolean"), (int | Decimal | float, _NUMBER), (datetime, "DateTime"), (timedelta, "TimeSpan"))
_has_leading_zero = re.compile(r"\s*0\d").match


class Operand(NamedTuple):
    value: Any
    name: str
    """Of the column or parameter that it is, if it is just one."""


def operand(scope: Scope, name: str, used_as: str | None) -> object:
    """As in a Filter, a null cell reads as its type's default."""
    value = scope.value(name, used_as)
    if value is not None:
        return value
    if column := scope.column(name):
        if scope.wants_values and not len(column.table):
            raise DataError(f"[{name}] has no value, since {column.need.name} has no rows")
        if not column.is_supplied:
            return used_as and _stand_in(scope, name, used_as)
        return _stand_in(scope, name, scope.type_of(column, used_as) or column.table.column_type(column.name))
    if scope.needs_a_value(name) or used_as not in (None, "String", "Boolean"):
        raise not_set(name)
    return ""


def _stand_in(scope: Scope, name: str, kind: str) -> object:
    default = null_value(static_type(kind))
    if scope.wants_values and name and _kind(default) in (_NUMBER, "DateTime", "TimeSpan"):
        raise DataError(f"[{name}] is empty; if it may be, write [{name}] ?? 0 or test it with IsNull")
    return default


def nullable(scope: Scope, name: str, used_as: str | None = None) -> object:
    value = scope.value(name, used_as)
    return None if isinstance(value, str) and not value.strip() else value


def read_as(scope: Scope, given: Operand, kind: str) -> Any:
    """A cell is read as its whole column would be."""
    value, name = given
    if _kind(value) == kind or value is None:
        return value
    column = scope.column(name) if name else None
    if column is None and name and value == "" and kind != "Boolean":
        raise not_set(name)
    try:
        if column and column.is_supplied and kind == "Boolean" and type(value) is str:
            typed = column.table.value_of(column.name, value, kind, None)
        elif column and column.is_supplied:
            typed = convert_value(value, kind, scope.environment.now.tzinfo, column.table.spelling(column.name))
        else:
            typed = convert_value(str(value) if isinstance(value, str) else value, kind, scope.environment.now.tzinfo)
    except DataError as error:
        raise DataError(f"[{name}]: {error}" if name else str(error)) from None
    return _stand_in(scope, name, kind) if typed is None else typed


def compared(context: Context, scope: Scope, sign: str, left: Operand, right: Operand) -> bool:
    is_equality = sign in ("==", "!=")
    first, second = _comparable(scope, _beside(left, right), _beside(right, left), is_equality)
    if is_equality:
        is_equal = arithmetic.equal(first, second) or _spell_one_value(scope, left, right)
        if (
            is_equal
            and type(first) in (Decimal, float)
            and not (left.name and right.name and str(first) == str(second))
        ):
            for side in (left, right):
                _require_one_spelling(scope, side, as_decimal(first))
        return is_equal == (sign == "==")
    if _have_own_order((first, second)):
        first, second = (first > second) - (first < second), 0
    elif isinstance(first, str) and isinstance(second, str):
        first, second = arithmetic.compare(str(first), str(second), locale=context.culture.name), 0
    return arithmetic.ordered(sign, first, second)


def _spell_one_value(scope: Scope, left: Operand, right: Operand) -> bool:
    """As $1,200.00 and $1200 do."""
    for cell, other in ((left, right), (right, left)) if type(left.value) is type(right.value) is str else ():
        column = scope.column(cell.name) if cell.name else None
        if (
            column
            and column.is_supplied
            and not scope.type_of(column, None)
            and is_matched_by_value(column.table, column.name)
        ):
            return same_value(column.table, column.name, cell.value, other.value, scope.environment.now.tzinfo)
    return False


def _beside(given: Operand, other: Operand) -> Operand:
    """A sum of no rows is 0, which beside a duration is no time."""
    is_span = type(other.value) is timedelta or (isinstance(other.value, str) and is_duration(other.value))
    is_zero = type(given.value) is int and not given.value and not given.name
    return Operand(timedelta(), "") if is_zero and is_span else given


def _require_one_spelling(scope: Scope, given: Operand, number: Decimal) -> None:
    if given.name and (column := scope.column(given.name)) and column.is_supplied:
        key = KeyColumn(column.table, column.name, scope.type_of(column, None))
        check_one_spelling(f"[{given.name}]", key, number, scope.environment.now.tzinfo)


def _comparable(scope: Scope, left: Operand, right: Operand, is_equality: bool) -> tuple[Any, Any]:
    kinds = {_kind(left.value), _kind(right.value)}
    if None in kinds or (len(kinds) == 1 and (is_equality or kinds != {"String"})):
        return left.value, right.value
    if kinds == {"String"}:
        own = [_in_column(scope, [side.name], side.value, MONTH, UNREAD) for side in (left, right)]
        if _have_own_order(own) and left.value.strip() and right.value.strip():
            return own[0], own[1]
        are_durations = is_duration(left.value) or is_duration(right.value)
        for kind in ("TimeSpan",) if are_durations else (_NUMBER, "DateTime"):
            with suppress(DataError):
                return read_as(scope, left, kind), read_as(scope, right, kind)
        return left.value, right.value
    if kinds == {"String", _NUMBER} and is_equality:
        text, number = (left, right) if isinstance(left.value, str) else (right, left)
        return _code_and_number(scope, text, number)
    wanted = kinds - {"String"} if "String" in kinds else kinds - {_NUMBER}
    if len(wanted) > 1 or ("String" not in kinds and wanted != {"Boolean"}):
        raise DataError(f"a {type_of(left.value).name} cannot be compared with a {type_of(right.value).name}")
    kind = str(wanted.pop())
    return read_as(scope, left, kind), read_as(scope, right, kind)


def _have_own_order(values: Iterable[object]) -> bool:
    return any(isinstance(value, OwnOrder) for value in values)


def _in_column(scope: Scope, names: Iterable[str], value: object, *kinds: str) -> Any:
    """What a text holds, if it is from one of these columns, and that is undeclared and of one of these kinds."""
    found = filter(None, map(scope.column, filter(None, names)))
    columns = [KeyColumn(one.table, one.name) for one in found if one.is_supplied and not scope.type_of(one, None)]
    return held_as(value, columns, kinds, scope.environment.now.tzinfo)


def _code_and_number(scope: Scope, text: Operand, number: Operand) -> tuple[Any, Any]:
    """A column of codes may hold both 7 and A12."""
    if number.name and not text.name and isinstance(spelt := scope.value(number.name, AS_SPELT), str):
        return text.value, spelt
    try:
        read = read_as(scope, text, _NUMBER)
    except DataError:
        if text.value.strip().lower() in {"", *UNKNOWNS}:
            raise
        return text.value, number.value
    if _has_leading_zero(text.value) and arithmetic.equal(read, number.value):
        raise DataError(f"it is unclear whether {text.value[:40]!r} is {number.value}; spell both alike, in quotes")
    return read, number.value


def calculated(context: Context, scope: Scope, sign: str, left: Operand, right: Operand) -> Any:
    if sign in ("+", "-") and timedelta in (type(left.value), type(right.value)):
        left, right = _beside(left, right), _beside(right, left)
    first, second = left.value, right.value
    if sign == "+" and isinstance(first, str) and isinstance(second, str):
        with suppress(DataError):
            if first.strip() and second.strip():
                read_as(scope, left, _NUMBER), read_as(scope, right, _NUMBER)
                raise ValueError(f"{first[:40]!r} + {second[:40]!r} is unclear; add them with ToDecimal")
    elif isinstance(first, str) or isinstance(second, str):
        kind = "DateTime" if sign == "-" and "DateTime" in (_kind(first), _kind(second)) else _NUMBER
        try:
            first, second = (read_as(scope, o, kind) if isinstance(o.value, str) else o.value for o in (left, right))
        except DataError:
            if sign != "+":
                raise
    return arithmetic.calculate(context, sign, first, second)


def order_of(scope: Scope, name: str, text: str) -> object:
    """The amount, date, time or month in a cell. None for other text, and for a code with a leading zero."""
    if type(held := _in_column(scope, [name], text, MONTH, UNREAD, "DateTime", "TimeSpan")) is not str:
        return held
    with suppress(DataError):
        if not _has_leading_zero(text):
            return Decimal(read_as(scope, Operand(text, name), _NUMBER))
    return None


def total(
    scope: Scope, function: str, names: Sequence[str], term: Callable[[Scope], Any], summed: str, key: object
) -> object:
    """Empty values are left out. `summed` names a sum's lone column. `key` stands for this place in the expression."""
    if key not in scope.totals:
        values = [value for row in scope.rows(names) if (value := term(row)) is not None and value != ""]
        if function in ("Min", "Max"):
            values = [_in_column(scope, names, value, MONTH, UNREAD, "DateTime") for value in values]
            values = [value for value in values if value is not None]
        if not values and summed and _holds_durations(scope, summed):
            values = [timedelta()]
        scope.totals[key] = _total(function, values, scope.environment.locale)
    return scope.totals[key]


def _holds_durations(scope: Scope, name: str) -> bool:
    column = scope.column(name)
    if not (column and column.is_supplied):
        return False
    return type_name(scope.type_of(column, None) or column.table.column_type(column.name)) == "TimeSpan"


def amount(scope: Scope, name: str) -> object:
    """A term of a sum that is just a column."""
    value = nullable(scope, name, _NUMBER)
    return read_as(scope, Operand(value, name), _NUMBER) if isinstance(value, str) else value


def _total(function: str, values: list[Any], locale: str) -> object:
    if function == "Count":
        return sum(value is not False for value in values)
    if not values:
        return 0 if function == "Sum" else None
    if function in ("Min", "Max"):
        pick = min if function == "Min" else max
        if _have_own_order(values) or not all(isinstance(value, str) for value in values):
            return pick(values)
        if any(map(is_duration, values)):
            with suppress(DataError):
                return pick(values, key=_as_duration)
        with suppress(DataError):
            return pick(number for value in values if (number := convert_value(value, _NUMBER)) is not None)
        return pick(values, key=collation(locale))
    if all(type(value) is timedelta for value in values):
        return sum(values, timedelta()) / (len(values) if function == "Avg" else 1)
    exact = sum(value if type(value) is int else as_decimal(value) for value in values)
    return exact if function == "Sum" else quotient(exact, len(values))


def _as_duration(text: str) -> Any:
    return convert_value(text, "TimeSpan")


def _kind(value: object) -> str | None:
    return "String" if isinstance(value, str) else next((kind for one, kind in _KINDS if isinstance(value, one)), None)
