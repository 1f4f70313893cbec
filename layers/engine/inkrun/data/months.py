"""Months that are no whole dates, such as March or Mar-26. They print as text, but have the calendar's order."""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from inkrun.data.dates import MONTHS, full_year, month_number
from inkrun.data.names import words_of
from inkrun.data.own_order import OwnOrder
from inkrun.errors import DataError

_parts = re.compile(r"\s*(?:(\d\d?)[-/ ]?)?([^\W\d]{3,12})\.?(?:[-/ ]?['’]?(\d\d?))?\s*").fullmatch
_STARTS = tuple(name[:3] for name in MONTHS)
_NAMES = frozenset({"month", "months", "period", "periode", "période", "monat", "mois", "mes"})


class _Place(NamedTuple):
    number: int | None
    """A year, or a day."""
    month: int


class Month(OwnOrder):
    """Mar-26 is a month of 2026 or a day of March. Unless its column shows which, both must give the same order."""

    __slots__ = ("_has_year", "_place")
    _has_year: bool
    _place: _Place

    def _order(self, other: str) -> int:
        mine, theirs = self._place, other._place if type(other) is Month else _place_of(other)
        if theirs is None or (mine.number is None) != (theirs.number is None):
            raise DataError(f"{str(self)!r} cannot be put in order with a value that is no such month")
        numbers, months = full_year(mine.number or 0) - full_year(theirs.number or 0), mine.month - theirs.month
        if numbers * months < 0 and not self._has_year:
            raise DataError(
                f"{str(self)!r} could be a month or a day, and its place in the order depends on which; write the "
                "year in full, name the column Month or Period, or declare it String to order it as text"
            )
        return numbers or months


def are_months(texts: Collection[str]) -> bool:
    # Other languages' names take time to load, and all of them spell some months as English does.
    found = list(map(_parts, texts))
    return (
        all(found) and any(one and one[2].lower().startswith(_STARTS) for one in found) and all(map(_place_of, texts))
    )


def have_years(column: str, texts: Collection[str]) -> bool:
    """By the column's name, by a number that is no day, or by a turn of the year, as from Dec-25 to Jan-26."""
    places = {place for place in map(_place_of, texts) if place and place.number is not None}
    words = words_of(column)
    return (not _NAMES.isdisjoint(words) and "day" not in words) or any(
        not 1 <= number <= 31 or (month == 12 and (number + 1, 1) in places)
        for number, month in places
        if number is not None
    )


def month_in(text: str, *, has_year: bool) -> Month:
    if (place := _place_of(text)) is None:
        raise DataError(f"{text[:60]!r} is not a month")
    month = Month(text)
    month._place, month._has_year = place, has_year
    return month


def _place_of(text: str) -> _Place | None:
    if (found := _parts(text)) and not (found[1] and found[3]):
        with suppress(ValueError):
            return _Place(int(digits) if (digits := found[1] or found[3]) else None, month_number(found[2].casefold()))
    return None
