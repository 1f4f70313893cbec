"""Any value as text: ToString(), ToString(format) and String.Format."""

import re
from collections.abc import Callable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache

from inkrun.errors import LimitError, TemplateError
from inkrun.formats.culture import Culture
from inkrun.formats.dates import date_formatter, format_span
from inkrun.formats.numbers import general_number, number_formatter

MAX_LENGTH = 10_000_000
_ITEM = re.compile(r"\{\{|\}\}|\{(\d{1,6}) *(?:, *(-?\d{1,6}) *)?(?::([^{}]*))?\}|[{}]")
QUOTED = re.compile(r"""\\.|'[^']*'|"[^"]*\"""")
_FOR_NUMBERS = re.compile(r"[CNPnp]|[A-Za-z]\d+|[^dMyHhms]*[0#][^dMyHhms]*|(?!.*(?:dd|MM|yy|HH|hh|mm)).*(?:#|0\.0).*")
_NO_NUMBERS = {
    timedelta: "a duration; calculate with its .TotalHours, or print it with a Time format such as H:mm",
    datetime: "a date; use one such as dd/MM/yyyy",
    bool: "a flag; make it a number with IIf, or use a Boolean format",
}


class SavedText:
    """A cell such as $1,200 on its way to a format. It prints as it was saved, unless there is a pattern."""

    __slots__ = ("read", "text")

    def __init__(self, text: str, read: Callable[[str], object]) -> None:
        self.text = text
        self.read = read
        """Gives its value. Takes the currency in which that will be printed, if any."""


class Printable:
    """A value that has a text of its own, in `__str__`."""

    __slots__ = ()

    def formatted(self, pattern: str) -> str:
        return str(self)


def to_text(value: object, culture: Culture) -> str:
    return value if type(value) is str else format_value(value, "", culture)


def check_no_number(value: object, format_name: str) -> None:
    """Under a number's format, hours times a rate would print as a time where the pay should be."""
    for kind, cure in _NO_NUMBERS.items():
        if isinstance(value, kind):
            raise TemplateError(f"{format_name} is not a format for {cure}")


@lru_cache(maxsize=512)
def is_for_numbers(pattern: str) -> bool:
    return bool(_FOR_NUMBERS.fullmatch(QUOTED.sub("", pattern)))


def format_value(value: object, pattern: str | None, culture: Culture) -> str:
    """A value that takes no format, such as a string, ignores the pattern."""
    if type(value) is SavedText:
        is_money = pattern and pattern.rstrip("0123456789") in ("C", "c")
        value = value.read(culture.currency.symbol if is_money else "") if pattern else value.text
    if value is None:
        return ""
    if type(value) is int or type(value) is Decimal or type(value) is float:
        if pattern:
            return number_formatter(pattern, culture)(value)
        return str(value) if type(value) is int and value >= 0 else general_number(value, culture.number)
    if pattern and is_for_numbers(pattern):
        check_no_number(value, repr(pattern))
    if isinstance(value, datetime):
        return date_formatter(pattern or "G", culture)(value)
    if isinstance(value, str | bool):
        return str(value)
    if isinstance(value, Printable):
        return value.formatted(pattern or "")
    if isinstance(value, timedelta):
        return format_span(value, pattern or "", culture)
    if isinstance(value, date):
        return date_formatter(pattern or "d", culture)(datetime.combine(value, time()))
    if isinstance(value, time):
        return date_formatter(pattern or "T", culture)(datetime.combine(date.min, value))
    if type(value).__name__ == "UUID":
        text = str(value)
        return {"N": text.replace("-", ""), "B": f"{{{text}}}", "P": f"({text})"}.get((pattern or "").upper(), text)
    # As in .NET, anything else prints its type. Python's repr would show our insides.
    return "System.Byte[]" if isinstance(value, bytes) else type(value).__name__


def aligned(text: str, width: int) -> str:
    return text.rjust(width) if width > 0 else text.ljust(-width)


@lru_cache(maxsize=512)
def _items(template: str) -> list[str | tuple[int, int, str]]:
    items: list[str | tuple[int, int, str]] = []
    position = 0
    for match in _ITEM.finditer(template):
        if len(match[0]) == 1:
            raise ValueError(f"the format {template[:80]!r} has a stray brace; write it twice to print one")
        item = (int(match[1]), int(match[2] or 0), match[3] or "") if match[1] else match[0][0]
        items += (template[position : match.start()], item)
        position = match.end()
    return [*items, template[position:]]


def composite(template: str, values: Sequence[object], culture: Culture) -> str:
    """String.Format: each `{index,width:format}` becomes a value."""
    pieces, length = [], 0
    for item in _items(template):
        if not isinstance(item, str):
            index, width, pattern = item
            if index >= len(values):
                raise ValueError(f"the format {template[:80]!r} uses {{{index}}}, but has {len(values)} values")
            item = aligned(format_value(values[index], pattern, culture), width)
        length += len(item)
        if length > MAX_LENGTH:
            raise LimitError(f"a string would pass the limit of {MAX_LENGTH:,} characters")
        pieces.append(item)
    return "".join(pieces)
