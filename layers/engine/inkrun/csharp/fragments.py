"""What the compiler and its hosts exchange: pieces of Python syntax tree, each with its C# type.

A type is its C# name. A value type promises that exact Python type and never None; "int?" and the reference types may
be None; "object" is checked when the code runs. "Variant" is the type of a total, which converts itself to any other.
"""

import ast
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime, timedelta
from decimal import Decimal
from types import MappingProxyType
from typing import NamedTuple


class Fragment(NamedTuple):
    node: ast.expr
    type: str = "object"


class _Stated(str):
    __slots__ = ()


OBJECT = _Stated("object")
"""The type `object` where the code spells it. It equals the "object" of a value whose type is not known."""


class Names(NamedTuple):
    """The host's columns, parameters, totals and system variables."""

    resolve: Callable[[str], Fragment | None]
    known: Callable[[], Iterable[str]] = tuple
    """Every name, for a suggestion when one is misspelt."""
    nullable: Callable[[str], Fragment | None] | None = None
    """As `resolve`, but a null stays None."""
    variables: Mapping[str, Fragment] = MappingProxyType({})
    """Identifiers that need no brackets, such as a highlight's `Value`."""
    equal: Callable[[ast.expr, ast.expr], ast.expr | None] | None = None
    """The host's own `==` for values of no known type, where it has one."""
    calculate: Callable[[str, ast.expr, ast.expr], ast.expr | None] | None = None
    """Likewise its arithmetic."""
    compared: Callable[[str, ast.expr, ast.expr], ast.expr | None] | None = None
    """The pair of values that a comparison goes by, as the amounts in cells' texts."""
    needed_as: Callable[[ast.expr, str, str], ast.expr] | None = None
    """Likewise for a place that needs a type such as Decimal. The last is the function's name, if any.

    The type "Pattern" is for a format string's value, "Choice" for one that a function passes on, and "" is whichever
    the value holds.
    """


class Char(str):
    """A C# char: text when joined or printed, a number in arithmetic."""

    __slots__ = ()


class UtcTime(datetime):
    """A DateTime whose Kind is Utc. Arithmetic keeps the class."""


class LocalTime(datetime):
    """One whose Kind is Local: it is known to be in the report's zone already."""


KEYWORD_TYPES = {
    "Boolean": "bool",
    "Byte": "byte",
    "Char": "char",
    "Decimal": "decimal",
    "Double": "double",
    "Int16": "short",
    "Int32": "int",
    "Int64": "long",
    "Object": "object",
    "SByte": "sbyte",
    "Single": "float",
    "String": "string",
    "UInt16": "ushort",
    "UInt32": "uint",
    "UInt64": "ulong",
}
INTEGER_RANGES = {
    "sbyte": range(-(2**7), 2**7),
    "byte": range(2**8),
    "short": range(-(2**15), 2**15),
    "ushort": range(2**16),
    "int": range(-(2**31), 2**31),
    "uint": range(2**32),
    "long": range(-(2**63), 2**63),
    "ulong": range(2**64),
}
NUMBERS = frozenset({*INTEGER_RANGES, "float", "double", "decimal"})
VALUE_TYPES = NUMBERS | {"bool", "char", "DateTime", "TimeSpan", "Guid"}

_DEFAULTS: dict[str, object] = {
    **dict.fromkeys(INTEGER_RANGES, 0),
    "float": 0.0,
    "double": 0.0,
    "decimal": Decimal(0),
    "bool": False,
    "char": Char("\0"),
    "DateTime": datetime.min,
    "TimeSpan": timedelta(0),
}


def static_type(data_type: str) -> str:
    """The C# name of a DataType attribute such as "System.Int32" or "System.Nullable`1[[System.Int32, ...]]"."""
    if data_type.startswith("System.Nullable"):
        inner = static_type(data_type.partition("[")[2].lstrip("[").split("]")[0])
        return f"{inner}?" if inner in VALUE_TYPES else "object"
    name = data_type.partition(",")[0].strip().removeprefix("System.")
    if name == "Byte[]":
        return "byte[]"
    return KEYWORD_TYPES.get(name, name if name in VALUE_TYPES else "object")


def default_value(type_name: str) -> object:
    """C#'s `default(T)`."""
    if type_name == "Guid":
        from uuid import UUID

        return UUID(int=0)
    return _DEFAULTS.get(type_name)


def null_value(type_name: str) -> object:
    """What stands in for a null in a report with ConvertNulls."""
    return {"string": "", "char": Char(" ")}.get(type_name, default_value(type_name))


def type_arguments(type_name: str) -> list[str]:
    """["string", "List<int>"] for "Dictionary<string,List<int>>", and ["int"] for "int[]"."""
    if type_name.endswith("]"):
        return [type_name[: type_name.rindex("[")]]
    arguments, depth, start = [], 0, 0
    for index, character in enumerate(type_name):
        if depth == 1 and character in ",>":
            arguments.append(type_name[start:index])
            start = index + 1
        elif depth == 0:
            start = index + 1
        depth += (character in "<[") - (character in ">]")
    return arguments


def bare_type(type_name: str) -> str:
    """The type without its arguments: "List" for "List<int>", "Array" for "int[]", "int" for "int?"."""
    return "Array" if type_name.endswith("]") else type_name.partition("<")[0].removesuffix("?")
