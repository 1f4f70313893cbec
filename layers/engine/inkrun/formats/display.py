"""A text object's Format: Number, Currency, Percent, Date, Time, Boolean, Custom or General."""

import re
from collections.abc import Mapping
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any

from inkrun.errors import TemplateError
from inkrun.formats.culture import Culture, NumberStyle
from inkrun.formats.durations import format_duration
from inkrun.formats.general import QUOTED, check_no_number, format_value, to_text
from inkrun.formats.numbers import Formatter, fixed_point

# .NET's own formats for a TimeSpan name its parts, and print as they do in FastReport.
_FOR_TIME_SPANS = re.compile(r"[dhms]+(?:\\.[dhmsf]*)+")
_ONLY_FOR_DATES = re.compile(r"[^0#]*(?:dd|MM|yy|HH|mm)[^0#]*")
_NOT_FOR_DATES = re.compile(r"[A-Za-z]\d+|[0#.,]*#.*|.*(?:\bDD\b|\bYY).*")
KINDS = frozenset({"Number", "Currency", "Percent", "Date", "Time", "Boolean", "Custom", "General"})

# .NET's numbered patterns, positive then negative.
_PATTERNS = {
    "Number": ("n", "(n)|-n|- n|n-|n -"),
    "Currency": ("$n|n$|$ n|n $", "($n)|-$n|$-n|$n-|(n$)|-n$|n-$|n$-|-n $|-$ n|n $-|$ n-|$ -n|n- $|($ n)|(n $)|$- n"),
    "Percent": ("n $|n$|$n|$ n", "-n $|-n$|-$n|$-n|$n-|n-$|n$-|-$ n|n $-|$ n-|$ -n|n- $"),
}
_DEFAULT_PATTERNS = {"Date": "d", "Time": "t", "Custom": "G"}
_REMEMBERED_DATES = 4096


class _DateTexts(dict[datetime, str]):
    """Dates repeat down a report, and looking one up is far quicker than writing it."""

    def __init__(self, write: Formatter) -> None:
        self.write = write

    def __missing__(self, moment: datetime) -> str:
        if len(self) >= _REMEMBERED_DATES:
            self.clear()
        text = self[moment] = self.write(moment)
        return text


class DisplayFormat:
    def __init__(
        self, kind: str, text: Formatter, culture: Culture, style: NumberStyle | None = None, pattern: str = ""
    ) -> None:
        self.kind = kind
        self.text = text
        """Takes any value. Null is empty."""
        self.culture = culture
        self.style = style
        self.pattern = pattern

    @cached_property
    def beside_amounts(self) -> "DisplayFormat":
        """For a text whose one format serves an amount and a date or a name: only numbers take it."""

        def text(value: Any) -> str:
            return to_text(value, self.culture) if isinstance(value, datetime | timedelta | bool) else self.text(value)

        return DisplayFormat(self.kind, text, self.culture, self.style, self.pattern)

    def for_type(self, type_name: str) -> Formatter:
        """The quickest function for values of one C# type."""
        if type_name == "DateTime":
            return _DateTexts(self.text).__getitem__
        if (
            type_name in ("int", "long", "short", "byte")
            and self.kind == "General"
            and self.culture.number.minus == "-"
        ):
            return str
        return self.text

    @cached_property
    def excel(self) -> str | None:
        """The Excel number format that shows the same, if there is one."""
        from inkrun.formats import excel

        if self.style:
            return excel.style_code(self.style, self.kind == "Percent")
        return excel.pattern_code(self.pattern, self.kind, self.culture) if self.pattern else None


def display_format(kind: str, attributes: Mapping[str, str], culture: Culture) -> DisplayFormat:
    """`attributes` are the `Format.*` attributes without that prefix. An unknown kind is General."""
    kind = kind.removesuffix("Format")

    def general(value: Any) -> str:
        return value if type(value) is str else to_text(value, culture)

    def no_number(value: Any) -> str:
        check_no_number(value, kind)
        return general(value)

    if kind in _PATTERNS:
        try:
            style = _number_style(kind, attributes, culture)
            return DisplayFormat(kind, fixed_point(style, no_number, 2 * (kind == "Percent")), culture, style)
        except (ValueError, IndexError) as error:
            raise TemplateError(
                f"the {kind} format's DecimalDigits, PositivePattern or NegativePattern is not a number in range"
            ) from error
    if kind == "Boolean":
        texts = (attributes.get("FalseText", "False"), attributes.get("TrueText", "True"))
        return DisplayFormat(kind, lambda value: texts[value] if type(value) is bool else general(value), culture)
    if kind in _DEFAULT_PATTERNS:
        pattern = attributes.get("Format", _DEFAULT_PATTERNS[kind])
        return DisplayFormat(kind, _by_pattern(pattern, kind, culture), culture, pattern=pattern)
    return DisplayFormat("General", general, culture)


def _by_pattern(pattern: str, kind: str, culture: Culture) -> Formatter:
    # .NET would print such a pattern's letters in place of the value.
    letters, unfit = QUOTED.sub("", pattern), dict[type, str]()
    if _ONLY_FOR_DATES.fullmatch(letters):
        unfit |= dict.fromkeys((int, float, Decimal), "a number; declare a date's column as System.DateTime")
    if _NOT_FOR_DATES.fullmatch(letters):
        unfit[datetime] = "a date; use one such as dd/MM/yyyy"
    names_parts = _FOR_TIME_SPANS.fullmatch(pattern) and (kind == "Custom" or pattern.startswith("d"))

    def write(value: Any) -> str:
        if type(value) in unfit:
            raise TemplateError(f"{pattern!r} is not a format for {unfit[type(value)]}")
        try:
            if type(value) is timedelta and not (
                (value.days and pattern in ("t", "T")) or (value.days > 0 and names_parts)
            ):
                return format_duration(value, pattern, culture)
            return format_value(value, pattern, culture)
        except ValueError as error:
            raise TemplateError(str(error)) from error

    return write


def _number_style(kind: str, attributes: Mapping[str, str], culture: Culture) -> NumberStyle:
    local = {"Number": culture.number, "Currency": culture.currency, "Percent": culture.percent}[kind]
    digits = int(attributes.get("DecimalDigits", local.digits))
    if attributes.get("UseLocale", "true").lower() != "false":
        return local._replace(digits=digits)
    positive, negative = (patterns.split("|") for patterns in _PATTERNS[kind])
    return NumberStyle(
        point=attributes.get("DecimalSeparator") or local.point,
        group=attributes.get("GroupSeparator", local.group),
        digits=digits,
        positive=positive[int(attributes.get("PositivePattern", 0)) if kind != "Number" else 0],
        negative=negative[int(attributes.get("NegativePattern", 0))],
        symbol=attributes.get(f"{kind}Symbol", local.symbol),
    )
