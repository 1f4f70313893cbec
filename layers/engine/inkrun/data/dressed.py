"""Undeclared columns that keep their text to print it as it was saved, but hold amounts or dates, such as $0.00."""

import re
from collections.abc import Callable
from datetime import UTC, tzinfo
from itertools import filterfalse, islice
from typing import Any, NamedTuple

from inkrun.data.convert import convert, convert_value
from inkrun.data.dates import NOT_A_DATE, is_duration, read_dates
from inkrun.data.numbers import PLAIN, currency_among, is_dressed_dash, is_number
from inkrun.data.numerals import Holds, named_as
from inkrun.data.spelling import BLANKS, NULLS, Spelling
from inkrun.data.table import Table
from inkrun.errors import DataError, about
from inkrun.formats.currencies import may_be_one

_SAMPLE = 50  # texts that show what a column holds
_counts = re.compile(r"[^\D0]").search
_has_digit = re.compile(r"\d").search
_is_code = re.compile(r"\d+|[+0]\d[\d ]{6,}").fullmatch  # postcodes, accounts and phones
_has_year = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)|^\d\d?[-./ ]+\w+[-./ ]+\d\d\b").search


class Dressed(NamedTuple):
    cells: list[Any]
    """With a null in the place of each empty one."""
    zeros: list[str]
    """The cells that are 0. No other column has these very objects."""
    kind: str
    """The type that it would be declared with."""


def dressed(table: Table, name: str) -> Dressed | None:
    """None for any other column. The whole column decides, so every document of a burst gets the same answer."""
    if table.column_type(name) != "System.String":
        return None
    return table.derived(("dressed", name), lambda: _dressed(table, name))


def is_matched_by_value(table: Table, name: str) -> bool:
    """As $1,200.00 is $1200. A column of bare numbers among words may hold identifiers, such as 12.1 and 12.10."""
    return dressed(table, name) is not None and table.shows(name, _has_dress)


def texts_of(table: Table, name: str) -> set[object]:
    return table.derived(("texts", name), lambda: set(table.column(name)))


def value_in(table: Table, name: str, text: str, zone: tzinfo | None) -> object:
    """The amount, duration or date that a text would be in a dressed column."""
    column = dressed(table, name)
    assert column
    with about(f"{table.name}.{name}"):
        return convert_value(text, column.kind, zone, table.spelling(name))


def same_value(table: Table, name: str, cell: str, other: str, zone: tzinfo | None) -> bool:
    """For a cell of a column that is matched by value, and a text that is spelt otherwise."""
    if not (_has_digit(cell) and _has_digit(other)):
        return False
    value, signs = value_in(table, name, cell, zone), (currency_among([cell]), currency_among([other]))
    try:
        return value == value_in(table, name, other, zone) and (not all(signs) or may_be_one(*signs))
    except DataError:
        return False


def spells_zero(text: str) -> bool:
    return not _counts(text) and any(convert([text], "Decimal", Spelling(mark), UTC)[0] == 0 for mark in ".,")


def _dressed(table: Table, name: str) -> Dressed | None:
    are_dates = table.shows(name, _holds_dates)  # 31.01.26 has the look of a number too
    are_amounts = not are_dates and table.shows(name, _holds_numbers)
    if are_amounts and table.shows(name, _holds_codes) and named_as(name) is not Holds.AMOUNTS:
        return None
    if are_amounts or table.shows(name, _holds_durations):
        kind, nulls = "Decimal" if are_amounts else "TimeSpan", NULLS
    elif are_dates:
        kind, nulls = "DateTime", BLANKS
    else:
        return None
    cells = table.column(name)
    swaps: dict[str | None, str | None] = {}
    for text in filterfalse(_counts, set(filter(str.__instancecheck__, cells))):
        if text.strip().lower() in nulls:
            swaps[text] = None
        elif are_amounts and spells_zero(text):
            swaps[text] = text.join(("", ""))  # a copy, since Python shares a lone 0 or dash among all columns
    return Dressed(list(map(swaps.get, cells, cells)) if swaps else cells, list(filter(None, swaps.values())), kind)


def _sample(cells: list[Any]) -> list[str]:
    texts = (cell.strip() for cell in cells if type(cell) is str)
    return list(islice((text for text in texts if text.lower() not in BLANKS), _SAMPLE))


def _mostly(test: Callable[[str], object], cells: list[Any]) -> bool:
    """A word among amounts, such as `waived`, fails only its own row."""
    sample = _sample(cells)
    return 2 * sum(1 for text in sample if test(text)) > len(sample)


def _holds_numbers(cells: list[Any]) -> bool:
    return _mostly(lambda text: is_number(text) or is_dressed_dash(text), cells)


def _has_dress(cells: list[Any]) -> bool:
    return any(_has_digit(text) and not PLAIN.fullmatch(text) for text in _sample(cells))


def _holds_codes(cells: list[Any]) -> bool:
    numbers = list(filter(is_number, _sample(cells)))
    return bool(numbers) and all(map(_is_code, numbers))


def _holds_durations(cells: list[Any]) -> bool:
    return _mostly(is_duration, cells)


def _holds_dates(cells: list[Any]) -> bool:
    return _mostly(_is_date, cells)


def _is_date(text: str) -> bool:
    """In any order of day and month."""
    return bool(_has_year(text)) and getattr(read_dates([text], Spelling())[text], "complaint", "") != NOT_A_DATE
