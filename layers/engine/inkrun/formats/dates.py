""".NET's format strings for DateTime and TimeSpan."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import lru_cache, partial

from inkrun.errors import DataError
from inkrun.formats.culture import INVARIANT, Culture

DATE_TOKENS = re.compile(r"""\\.|'[^']*'|"[^"]*"|\.F+|([dfFghHKmMstyz])\1*|.""", re.S)
_SORTABLE = "yyyy'-'MM'-'dd'T'HH':'mm':'ss"
_CULTURE_FREE = {
    "o": f"{_SORTABLE}'.'fffffff",
    "r": "ddd, dd MMM yyyy HH':'mm':'ss 'GMT'",
    "s": _SORTABLE,
    "u": "yyyy'-'MM'-'dd HH':'mm':'ss'Z'",
}
_CULTURE_FREE |= {"O": _CULTURE_FREE["o"], "R": _CULTURE_FREE["r"]}
_BUDDHIST_YEARS, _PERSIAN_YEARS = range(2400, 2700), range(1250, 1500)
_NUMERIC_FIELDS = {"d": "day", "M": "month", "H": "hour", "m": "minute", "s": "second"}


def full_pattern(pattern: str, culture: Culture) -> tuple[str, Culture]:
    """The custom pattern that a one-letter format stands for, and the culture that it is written in."""
    if len(pattern) > 1:
        return pattern, culture
    if pattern in _CULTURE_FREE:
        return _CULTURE_FREE[pattern], INVARIANT
    standard = {
        "d": culture.short_date,
        "D": culture.long_date,
        "f": f"{culture.long_date} {culture.short_time}",
        "g": f"{culture.short_date} {culture.short_time}",
        "t": culture.short_time,
        "T": culture.long_time,
        **dict.fromkeys("FU", f"{culture.long_date} {culture.long_time}"),
        **dict.fromkeys(("G", ""), f"{culture.short_date} {culture.long_time}"),
        **dict.fromkeys("mM", culture.month_day),
        **dict.fromkeys("yY", culture.year_month),
    }
    if pattern not in standard:
        raise ValueError(f"{pattern!r} is not a format for dates; use one such as d, D or dd/MM/yyyy")
    return standard[pattern], culture


def date_tokens(pattern: str) -> list[str]:
    return [match[0] for match in DATE_TOKENS.finditer(pattern) if match[0] != "%"]


def date_literal(token: str, culture: Culture) -> str:
    if len(token) > 1 and token[0] in "\\'\"":
        return token[1] if token[0] == "\\" else token[1:-1]
    return {"/": culture.date_separator, ":": culture.time_separator}.get(token, token)


@lru_cache(maxsize=512)
def date_formatter(pattern: str, culture: Culture) -> Callable[[datetime], str]:
    pattern, culture = full_pattern(pattern, culture)
    tokens = date_tokens(pattern)
    beside_day = "d" in tokens or "dd" in tokens
    pieces = [_date_piece(token, culture, beside_day) for token in tokens]
    if culture.has_persian_calendar:
        pieces = [_persian_piece(token, culture) or piece for token, piece in zip(tokens, pieces, strict=True)]
    if culture.has_persian_calendar or culture.year_offset:
        pieces.insert(0, partial(_check_year, _PERSIAN_YEARS if culture.has_persian_calendar else _BUDDHIST_YEARS))
    return lambda moment: "".join([piece if isinstance(piece, str) else piece(moment) for piece in pieces])


def _check_year(local_years: range, moment: datetime) -> str:
    """Data is read as Gregorian, so a year that is already the locale's would be moved twice."""
    if moment.year in local_years:
        raise DataError(
            f"the year {moment.year} is already in the locale's calendar; give Gregorian dates, "
            "or declare the column as text to print it as it is"
        )
    return ""


def _persian_piece(token: str, culture: Culture) -> Callable[[datetime], str] | None:
    """None for what is the same in every calendar."""
    from inkrun.formats.persian import FIRST_DAY, to_persian

    letter, length = token[0], len(token)
    if letter not in "yMd" or (letter == "d" and length > 2):
        return None

    def piece(moment: datetime) -> str:
        # A null date is the first day of the calendar, as it is of ours.
        number = to_persian(max(moment.date(), FIRST_DAY))["yMd".index(letter)]
        if letter == "M" and length > 2:
            return culture.months[number - 1]
        return str(number % 100 if length <= 2 else number).zfill(length)

    return piece


def _date_piece(token: str, culture: Culture, beside_day: bool) -> str | Callable[[datetime], str]:
    letter, length = token[0], len(token)
    width = min(length, 2)
    if letter == "d" and length > 2:
        days = culture.short_days if length == 3 else culture.days
        return lambda moment: days[moment.weekday()]
    if letter == "M" and length > 2:
        short, full = (
            (culture.short_genitive_months, culture.genitive_months)
            if beside_day
            else (culture.short_months, culture.months)
        )
        months = short if length == 3 else full
        return lambda moment: months[moment.month - 1]
    if field := _NUMERIC_FIELDS.get(letter):
        return lambda moment: str(getattr(moment, field)).zfill(width)
    if letter == "h":
        return lambda moment: str(moment.hour % 12 or 12).zfill(width)
    if letter == "y":
        modulus = 100 if length <= 2 else 100_000
        return lambda moment: str((moment.year + culture.year_offset) % modulus).zfill(length)
    if letter == "t":
        return lambda moment: (culture.am if moment.hour < 12 else culture.pm)[: 1 if length == 1 else None]
    if letter in "fF" or token.startswith(".F"):
        return lambda moment: _fraction(moment.microsecond, token)
    if letter == "z":
        return lambda moment: _offset(moment, length)
    return {"g": culture.era, "K": ""}.get(letter, date_literal(token, culture))


def _fraction(microseconds: int, token: str) -> str:
    digits = f"{microseconds:06d}0"[: len(token.lstrip("."))]
    if "F" in token:
        digits = digits.rstrip("0")
    return f".{digits}" if digits and token[0] == "." else digits


def _offset(moment: datetime, length: int) -> str:
    offset = moment.utcoffset()
    if offset is None:
        raise ValueError(
            "an object's Format cannot show a zone's offset; use an expression: [[Date].ToString(\"zzz\")]"
        )
    minutes = offset // timedelta(minutes=1)
    hours = f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:0{min(length, 2)}d}"
    return hours if length < 3 else f"{hours}:{abs(minutes) % 60:02d}"


def format_span(span: timedelta, pattern: str, culture: Culture) -> str:
    sign = "-" if span < timedelta(0) else ""
    span = abs(span)
    fields = {"d": span.days, "h": span.seconds // 3600, "m": span.seconds // 60 % 60, "s": span.seconds % 60}
    rest, ticks = f"{fields['m']:02d}:{fields['s']:02d}", f"{span.microseconds:06d}0"
    if pattern in ("", "c", "t", "T"):
        days = f"{span.days}." if span.days else ""
        return f"{sign}{days}{fields['h']:02d}:{rest}" + (f".{ticks}" if span.microseconds else "")
    if pattern == "g":
        days = f"{span.days}:" if span.days else ""
        fraction = culture.number.point + ticks.rstrip("0") if span.microseconds else ""
        return f"{sign}{days}{fields['h']}:{rest}{fraction}"
    if pattern == "G":
        return f"{sign}{span.days}:{fields['h']:02d}:{rest}{culture.number.point}{ticks}"
    pieces = []
    for token in date_tokens(pattern):
        if (letter := token[0].lower()) in fields and token[0] != "M":
            pieces.append(str(fields[letter]).zfill(len(token)))
        elif letter == "f" or token.startswith(".F"):
            pieces.append(_fraction(span.microseconds, token))
        else:
            pieces.append(date_literal(token, INVARIANT))
    return "".join(pieces)
