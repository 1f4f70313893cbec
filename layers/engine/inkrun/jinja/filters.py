"""inkrun's filters: locale formats, exact arithmetic, fixed-width fields, barcodes, charts and pictures."""

import re
import unicodedata
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Decimal
from functools import lru_cache, wraps
from typing import Any

from jinja2 import Environment, pass_environment
from markupsafe import Markup

from inkrun.data.dates import NOT_A_DATE
from inkrun.errors import DataError, TemplateError
from inkrun.formats.culture import INVARIANT, Culture, culture
from inkrun.formats.currencies import currency_style
from inkrun.formats.durations import format_duration
from inkrun.formats.excel import pattern_code, style_code
from inkrun.formats.general import format_value
from inkrun.formats.numbers import fixed_point
from inkrun.iban import checked_iban
from inkrun.jinja import barcodes, zones
from inkrun.jinja.as_text import plain
from inkrun.jinja.budget import check_length
from inkrun.jinja.csv_cells import cell
from inkrun.jinja.dates import DATE_FILTERS
from inkrun.jinja.patterns import check_date_pattern, check_number_pattern
from inkrun.jinja.rendering import rendering
from inkrun.jinja.rows import Rows
from inkrun.jinja.sepa import sepa_text
from inkrun.jinja.unset import Unset
from inkrun.jinja.values import Literal
from inkrun.write.encoding import plain_letters

_LOCAL = object()
_ROUNDINGS = {"common": ROUND_HALF_UP, "ceil": ROUND_CEILING, "floor": ROUND_FLOOR}
_has_inner_sign = re.compile(r"\(\D{0,4}\d[\d.,' ]*\D{0,4}\)|[$€£¥] ?-\d[\d.,' ]*").fullmatch
_code = lru_cache(maxsize=256)(pattern_code)
_is_locale = re.compile("[a-z]{2}[-_][A-Z]{2}").fullmatch


def _or_stand_in(function: Callable[..., str]) -> Callable[..., str]:
    """The dash of `default("-")` stands for a missing value. In a cell it would be 0."""

    @wraps(function)
    def formatted(value: Any, *arguments: Any, **named: Any) -> str:
        is_stand_in = type(value) is Literal and len(value) == 1 and not value.isdigit()
        return str(value) if is_stand_in else function(value, *arguments, **named)

    return formatted


def _as(data_type: str, value: Any) -> Any:
    """An unset parameter prints blank, as a null does."""
    return None if type(value) is Unset else rendering.get().values.typed(value, data_type)


def _culture(locale: str | None) -> Culture:
    return culture(locale) if locale else rendering.get().culture


def _formatted(value: Any, pattern: str, local: Culture, write: Callable[..., str] = format_value) -> str:
    text = write(value, pattern, local)
    if printed := rendering.get().printed:
        value = value.replace(tzinfo=None) if isinstance(value, datetime) else value
        printed.formatted(text, value, _code(pattern, "Custom" if isinstance(value, Decimal) else "Date", local))
    return text


def decimal(value: Any, default: Any = None) -> Any:
    number = _as("Decimal", value)
    if number is None and default is None and type(value) is Unset:
        return value  # so that a calculation names it
    return default if number is None else rendering.get().cells.alike(number, value)


def whole(value: Any, default: Any = None) -> Any:
    """Unlike Jinja's own, it does not turn a text that is no number into 0."""
    number = decimal(value, default)
    if number is None:
        rendering.get().values.count_nulls(1, "the int filter")
    return 0 if number is None else rendering.get().cells.alike(int(number), value)


def absolute(value: Any) -> Any:
    state = rendering.get()
    return state.cells.alike(abs(state.values.amount(value) if isinstance(value, str) else value), value)


@_or_stand_in
def number(value: Any, digits: int | str = 2, locale: str | None = None) -> str:
    """`digits` may also be a .NET pattern, such as "000000.00"."""
    if isinstance(digits, str) and len(digits) == 1 and digits in "123456789":
        digits = int(digits)
    if isinstance(digits, str):
        check_number_pattern(digits)
    local, style = (INVARIANT, "F") if rendering.get().is_for_programs and not locale else (_culture(locale), "N")
    text = _formatted(_as("Decimal", value), digits if isinstance(digits, str) else f"{style}{digits}", local)
    return rendering.get().values.formatted(text, local.number.point)


@_or_stand_in
def currency(value: Any, symbol: Any = _LOCAL, digits: int | None = None, locale: str | None = None) -> str:
    """`symbol` may be a currency's code."""
    if (amount := _as("Decimal", value)) is None:
        return ""
    if symbol is None:
        raise DataError("the amount's currency is empty; fill it in, or leave it out to use the locale's")
    if symbol is not _LOCAL and (type(symbol) is int or _is_locale(str(symbol))):
        raise TemplateError(f'{symbol} is no currency; write it like currency("EUR", digits=2, locale="de-DE")')
    settings = _culture(locale), None if symbol is _LOCAL else str(symbol), digits
    text = (write := _money(*settings))(amount)
    state = rendering.get()
    state.cells.check_currency(value, settings[0].currency.symbol if symbol is _LOCAL else str(symbol))
    if state.printed:
        state.printed.formatted(text, amount, _money_code(*settings))
    if state.signs is not None and " " in text:
        state.signs.update(_spaced_signs(write))
    return text


@lru_cache(maxsize=256)
def _spaced_signs(write: Callable[[Any], str]) -> list[str]:
    """Each pattern begins with plain text, which is fast to look for."""
    patterns = []
    for amount in (1, -1):
        before, *_, after = map(re.escape, re.split(r"\d", write(Decimal(amount))))
        patterns += [rf"{before}(?=\d)"] * (" " in before) + [rf"{after}(?<=\d{after})(?!\w)"] * (" " in after)
    return patterns


@lru_cache(maxsize=256, typed=True)
def _money_code(local: Culture, symbol: str | None, digits: int | None) -> str:
    return style_code(currency_style(local, symbol, digits), is_percent=False)


@lru_cache(maxsize=256, typed=True)
def _money(local: Culture, symbol: str | None, digits: int | None) -> Callable[[Any], str]:
    return fixed_point(currency_style(local, symbol, digits), plain)


@_or_stand_in
def percent(value: Any, digits: int = 0, locale: str | None = None) -> str:
    return _formatted(_as("Decimal", value), f"P{digits}", _culture(locale))


@_or_stand_in
def date(value: Any, pattern: str = "d", locale: str | None = None) -> str:
    check_date_pattern(pattern)
    if isinstance(value, timedelta):
        return _formatted(value, pattern, _culture(locale), format_duration)
    if (moment := _as("DateTime", value)) is not None:
        moment, pattern = zones.for_pattern(moment, pattern)
    return _formatted(moment, pattern, _culture(locale))


def time(value: Any, pattern: str = "t", locale: str | None = None) -> str:
    if type(value) is int and value == 0:  # the sum of no durations
        value = timedelta()
    elif rendering.get().values.is_span(value):
        value = _as("TimeSpan", value)
    try:
        return date(value, pattern, locale)
    except DataError as error:
        cure = "is no time; write it as 14:30, or a duration in days and hours, as 36:15 or P2DT4H"
        raise DataError(str(error).replace(NOT_A_DATE, cure)) from None


def rounded(value: Any, precision: int = 0, method: str = "common") -> Any:
    if not isinstance(exact := decimal(value), Decimal):
        return exact
    return rendering.get().cells.alike(exact.quantize(Decimal(1).scaleb(-precision), _ROUNDINGS[method]), value)


def fixed(value: Any, width: int, align: str | None = None, fill: str = " ", cut: bool = False) -> str:
    """Exactly `width` characters. A longer value is an error, unless it may be `cut`."""
    check_length(width)
    if fill == "0" and type(value) is Unset:
        value._fail_with_undefined_error()
    if fill == "0" and (value is None or (type(value) is str and not value.strip())):
        rendering.get().values.count_nulls(1, "a field that is filled with zeros")
    text = rendering.get().alphabet.fitted(unicodedata.normalize("NFC", plain(value)))
    if align is None:
        align = "right" if fill == "0" else "left"  # zeros after a number would multiply it
    if align not in ("left", "right"):
        raise TemplateError(f"fixed aligns 'left' or 'right', not {align!r}")
    if len(text) > width and not (cut and isinstance(value, str)):
        advice = "; widen the field, or shorten it with cut=true" if isinstance(value, str) else ""
        raise DataError(f"{text[:60]!r} does not fit in {width} characters{advice}")
    if align == "left":
        return text[:width].ljust(width, fill)
    return _zero_filled(text[:width], width) if fill == "0" else text[:width].rjust(width, fill)


def _zero_filled(text: str, width: int) -> str:
    if text.startswith("\N{MINUS SIGN}"):
        return text[0] + text[1:].zfill(width - 1)
    if len(text) < width and _has_inner_sign(text):
        raise DataError(f"zeros in front of {text!r} would hide its sign; make it a number first, with |decimal")
    return text.zfill(width)


def barcode(value: Any, kind: str = "QR Code", show_text: bool = False, **settings: Any) -> Markup:
    """`settings` are an .frx barcode's, such as ErrorCorrection="H"."""
    from inkrun.graphics import barcode_svg

    svg = barcode_svg(kind, plain(value), {key: plain(given) for key, given in settings.items()}, show_text)
    is_swiss = plain(value).startswith("SPC")  # always of level M
    return Markup(barcodes.marked(svg, takes_logo=is_swiss or settings.get("ErrorCorrection") in ("M", "Q", "H")))


@pass_environment
def chart(
    environment: Environment,
    rows: Any,
    kind: str = "column",
    x: Any = None,
    y: Any = None,
    by: Any = None,
    **settings: Any,
) -> Markup:
    from inkrun.jinja.charts import chart_svg

    return chart_svg(environment, rows, plain(kind).lower(), x, y, by, settings)


def picture(value: Any) -> str:
    """A binary or base64 column as the `src` of an <img>."""
    from inkrun.pictures import data_url

    content = _as("Byte[]", value)
    if not content:
        return ""
    return data_url(content)


def shown_currency(table: Any, column: Any) -> str:
    if not isinstance(table, Rows):
        raise TemplateError("shown_currency takes a table")
    return table.shown_currency(plain(column))


def text_columns(table: Any) -> list[str]:
    if not isinstance(table, Rows):
        raise TemplateError("text_columns takes a table")
    return table.text_columns()


FILTERS: dict[str, Callable[..., Any]] = {
    **{
        function.__name__: function
        for function in (decimal, number, currency, percent, date, time, fixed, barcode, chart, picture)
    },
    **DATE_FILTERS,
    "abs": absolute,
    "csv": lambda value: cell(plain(value)),
    "float": decimal,
    "iban": lambda value: checked_iban(plain(value)),
    "int": whole,
    "round": rounded,
    "sepa": lambda value, length=140, cut=False: sepa_text(plain(value), whole(length), cut=cut),
    "shown_currency": shown_currency,
    "string": plain,
    "text_columns": text_columns,
    "transliterate": lambda value: plain_letters(plain(value)),
}
