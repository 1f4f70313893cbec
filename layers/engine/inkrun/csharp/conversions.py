"""C#'s conversions at run time. What they return has the exact Python type that the static type promises."""

import re
import struct
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any

from inkrun.csharp.enums import EnumValue
from inkrun.csharp.faults import Thrown
from inkrun.csharp.fragments import INTEGER_RANGES, Char
from inkrun.csharp.members import Instance, Type, type_of
from inkrun.errors import TemplateError
from inkrun.formats.numbers import Number

_LOCAL_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?")


def cannot_convert(value: object, type_name: str) -> Thrown:
    if value is None:
        return Thrown("NullReferenceException", f"a null is used as {type_name}; test it first, or use ??")
    message = f"a value of type {type_of(value).name} is used as {type_name}; convert it with Convert or ToString()"
    return Thrown("InvalidCastException", message + ", or declare its column's type" * (type(value) is str))


def as_number(value: Any, type_name: str = "a number") -> Number:
    if type(value) in (int, Decimal, float):
        return value  # type: ignore[no-any-return]
    if type(value) is Char:
        return ord(value)
    if type(value) is EnumValue:
        return value.number
    raise cannot_convert(value, type_name)


def as_integer(value: Any) -> int:
    if type(value) is int:
        return value
    number = as_number(value, "int")
    if not -(2**96) < number < 2**96:
        raise OverflowError
    return int(number)


def wrapped(value: Any, type_name: str) -> int:
    """An explicit cast to an integer type, which keeps the low bits."""
    bounds = INTEGER_RANGES[type_name]
    number = as_integer(value)
    if number in bounds:
        return number
    if type(value) is not int:
        raise OverflowError
    return (number - bounds.start) % (bounds.stop - bounds.start) + bounds.start


def as_double(value: Any) -> float:
    return float(as_number(value, "double"))


def as_single(value: Any) -> float:
    """The shortest number that is the same 32-bit float, so that it prints as .NET prints it."""
    number = float(as_number(value, "float"))
    if not abs(number) < 3.4e38:
        return number
    bits = struct.pack("f", number)
    return next(
        (near for digits in (7, 8, 9) if struct.pack("f", near := float(f"{number:.{digits}g}")) == bits), number
    )


def as_decimal(value: Any) -> Decimal:
    if type(value) is Decimal:
        return value
    number = as_number(value, "decimal")
    if not -(2**96) < number < 2**96:
        raise OverflowError
    return Decimal(f"{number:.15g}") if type(number) is float else Decimal(number)


def as_char(value: Any) -> Char:
    return Char(value if isinstance(value, str) and len(value) == 1 else chr(as_integer(value)))


def as_string(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value if value is None else str(value)
    raise cannot_convert(value, "string")


def as_date(value: Any) -> datetime:
    """A parameter that the application used to set as a DateTime arrives as text, so ISO text serves too."""
    if type(value) is str and _LOCAL_ISO.fullmatch(value):
        return datetime.fromisoformat(value)
    if isinstance(value, datetime):
        return value
    raise cannot_convert(value, "DateTime")


def _only(python_class: type, type_name: str) -> Callable[[Any], Any]:
    def check(value: Any) -> Any:
        if isinstance(value, python_class):
            return value
        raise cannot_convert(value, type_name)

    return check


_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(INTEGER_RANGES, as_integer),
    "double": as_double,
    "float": as_double,
    "decimal": as_decimal,
    "char": as_char,
    "string": as_string,
    "bool": _only(bool, "bool"),
    "DateTime": as_date,
    "TimeSpan": _only(timedelta, "TimeSpan"),
}


@lru_cache(maxsize=256)
def converter(type_name: str) -> Callable[[Any], Any] | None:
    """None for a type whose values are checked where they are used."""
    inner = _CONVERTERS.get(type_name.removesuffix("?"))
    if inner and type_name.endswith("?"):
        return lambda value: None if value is None else inner(value)
    return inner


def convert(value: object, type_name: str) -> Any:
    function = converter(type_name)
    return function(value) if function else value


def is_instance(value: object, of: Type) -> bool:
    if value is None:
        return of.name == "DBNull"  # a null from the data is both
    if of.name == "object":
        return True
    if isinstance(value, Instance) and not value.type.classes:
        return of in value.type.lineage()
    if type(value) is EnumValue:
        return of.name in (value.enum.name, "Enum")
    if type(value) in (bool, Char):  # in Python these are also int and str
        return type(value) in of.classes
    return isinstance(value, of.classes)


def is_surely(value: object, of: Type) -> bool:
    """A type test. A number in an `object` does not keep its size, so a test that turns on that is refused."""
    if type(value) is int and of.name in INTEGER_RANGES:
        if value not in INTEGER_RANGES[of.name]:
            return False
        if of.name == "long" and value not in INTEGER_RANGES["int"]:
            return True
        kinds = ["int", "long"]
    elif type(value) is float and of.name == "float":
        kinds = ["double"]
    else:
        return is_instance(value, of)
    raise TemplateError(
        f"inkrun cannot tell whether a number in an object is of the type {of.name}, as it does not keep its size; "
        f"write `x is {' or '.join(dict.fromkeys([*kinds, of.name]))}`, and read it with Convert"
    )
