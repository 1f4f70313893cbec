"""A duration under a format that was written for a clock, such as H:mm. No day or hour is ever dropped."""

from datetime import datetime, timedelta

from inkrun.formats.culture import Culture
from inkrun.formats.dates import date_formatter, date_literal, date_tokens, format_span
from inkrun.formats.general import is_for_numbers

_SECONDS = {"d": 86_400, "h": 3600, "H": 3600, "m": 60, "s": 1}
_STANDARD = {"t": "H:mm", "T": "H:mm:ss"}


def format_duration(span: timedelta, pattern: str, culture: Culture) -> str:
    """37:30 under H:mm: the pattern's largest unit takes in those above it.

    A span of less than a day may be a time of day, and is shown as one where the pattern asks for a clock.
    """
    if is_for_numbers(pattern):
        raise ValueError(f"{pattern!r} is not a format for a duration; use one such as H:mm, or take its TotalHours")
    tokens = [token for token in date_tokens(_STANDARD.get(pattern, pattern)) if token not in "[]"]
    if (
        span.days == 0
        and (len(pattern) == 1 or len(tokens) == 1 or any(token[0] in "tyM" for token in tokens))
        and pattern != "c"
    ):
        return date_formatter(pattern, culture)(datetime.min + span)
    units = {_SECONDS[token[0]] for token in tokens if token[0] in _SECONDS}
    if len(tokens) < 2 and len(pattern) < 2:
        return format_span(span, pattern if pattern in "gG" else "", culture)
    if not units or any(token[0] in "yM" for token in tokens):
        raise ValueError(f"{pattern!r} is not a format for a duration; use one such as H:mm")
    length = abs(span)
    seconds = length // timedelta(seconds=1)
    pieces = ["-" * (span.days < 0)]
    for token in tokens:
        if unit := _SECONDS.get(token[0]):
            larger = [other for other in units if other > unit]
            pieces.append(str((seconds % min(larger) if larger else seconds) // unit).zfill(len(token)))
        elif token[0] in "fF" or token.startswith(".F"):
            pieces.append(format_span(length, token, culture))
        elif token[0] != "t":
            pieces.append(date_literal(token, culture))
    return "".join(pieces).rstrip()
