"""Undeclared columns that keep their text to print it as it was saved, but hold amounts or dates, such as $0.00."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import UTC, time, timedelta, tzinfo
from functools import lru_cache, partial
from itertools import filterfalse, islice
from typing import Any, NamedTuple

from inkrun.data.convert import convert
from inkrun.data.dates import NOT_A_DATE, is_duration, read_dates
from inkrun.data.flags import Answers
from inkrun.data.keys import KeyColumn
from inkrun.data.months import are_months, have_years, month_in
from inkrun.data.numbers import PLAIN, currency_among, is_dressed_dash, is_number, units_among
from inkrun.data.numerals import Holds, named_as
from inkrun.data.own_order import look_like_measures, look_like_times, reader
from inkrun.data.spelling import BLANKS, DASHES, NULLS, BadValue, Spelling, is_in_doubt
from inkrun.data.table import Table
from inkrun.errors import DataError, about
from inkrun.formats.currencies import may_be_one

MONTH = "Month"
"""The kind of a column such as March or Mar-26, which has an order but no type."""
UNREAD = "Unread"
"""The kind of a column such as 95 mph or 08:45 on 2/10/2026. It is text in all but its order, and so is not dressed."""
_SAMPLE = 50  # texts that show what a column holds
_counts = re.compile(r"[^\D0]").search
_has_digit = re.compile(r"\d").search
_is_digits = re.compile(r"\d+|[+0]\d[\d ]{6,}").fullmatch
_is_no_count = re.compile(r"[+0]\d|\d{7}").match
_is_three_parts = re.compile(r"\d\d?([-. ])\d\d?\1\d\d").fullmatch
_is_dotted_code = re.compile(r"\d+(?:\.\d+)*\.\d\d?\.\d+(?:\.\d+)*").fullmatch
_names_an_address = re.compile(r"(?i)zip|post|plz|phone|mobile|fax|\btel|house").search
_has_year = re.compile(
    r"(?<!\d)(?:19|20)\d\d(?!\d)|^\d\d?[-./ ]+\w+[-./ ]+\d\d\b|\d[-./ ]*[^\W\d]{3,}[-./ ]*\d\d\b"
    r"|[^\W\d]{3}\W+\d\d?\W+\d\d\b"
).search


class Dressed(NamedTuple):
    cells: list[Any]
    """With a null in the place of each empty one."""
    zeros: list[str]
    """The cells that are 0. No other column has these very objects."""
    kind: str
    """The type that it would be declared with, or MONTH."""


def dressed(table: Table, name: str) -> Dressed | None:
    """None for any other column. The whole column decides, so every document of a burst gets the same answer."""
    column = _judged(table, name)
    return column if column and column.kind != UNREAD else None


def order_kind(table: Table, name: str) -> str:
    """What a column's texts are ordered as: a `Dressed.kind`, UNREAD, or nothing where the alphabet is right."""
    column = _judged(table, name)
    return column.kind if column else ""


def kind_of(cells: list[Any]) -> str:
    """What most of these texts hold, as a `Dressed.kind`; nothing for words, and for sizes in several units."""
    sample = _sample(cells)
    if _mostly(_is_date, sample):  # first, since 31.01.26 has the look of a number too
        return "DateTime"
    if _mostly(_is_dotted_code, sample) or (look_like_times(sample) and not _mostly(is_duration, sample)):
        return MONTH if are_months(sample) else ""
    if _mostly(lambda text: is_number(text) or is_dressed_dash(text), sample):
        return "Decimal" if len(units_among(sample)) < 2 else ""
    return "TimeSpan" if _mostly(is_duration, sample) else MONTH if are_months(sample) else ""


def is_matched_by_value(table: Table, name: str) -> bool:
    """As $1,200.00 is $1200. A column of bare numbers may hold identifiers, such as 12.1 and 12.10."""
    if not (column := dressed(table, name)) or column.kind == MONTH:
        return False
    return table.shows(name, has_dress) or table.numerals(name, UTC).holds is Holds.AMOUNTS


def home_of(
    text: object, columns: Iterable[KeyColumn], test: Callable[[Table, str], object] = dressed
) -> KeyColumn | None:
    """The first of these columns that passes the test and has the text."""
    if type(text) is not str:
        return None
    return next((one for one in columns if test(one.table, one.name) and text in _texts(one.table, one.name)), None)


def held(value: Any, columns: Sequence[KeyColumn], zone: tzinfo | None) -> Any:
    """To order or calculate with: what a text of one of these columns holds. Anything else stays as it is."""
    if not (home := home_of(value, columns, _judged)):
        return value
    if columns[1:]:
        check_one_unit(unit for one in columns if dressed(one.table, one.name) for unit in _units(one))
    return value_in(home.table, home.name, value, zone)


def cell_as(value: Any, columns: Iterable[KeyColumn], kind: str, zone: tzinfo | None) -> Any:
    """A text of one of these columns, as if that were declared `kind`. Anything else stays as it is."""
    home = next((one for one in columns if value in _texts(one.table, one.name)), None)
    return home.table.value_of(home.name, value, kind, zone) if home else value


def held_as(value: Any, columns: Iterable[KeyColumn], kinds: Collection[str], zone: tzinfo | None) -> Any:
    """What a text holds, if its column is dressed as one of these kinds. A word among amounts prints as it is."""
    home = home_of(value, columns, _judged)
    if not (home and order_kind(home.table, home.name) in kinds):
        return value
    try:
        return value_in(home.table, home.name, value, zone)
    except DataError as error:
        if is_in_doubt(error):
            raise
        return value


def check_one_unit(units: Iterable[str]) -> None:
    if len(found := sorted(set(units))) > 1:
        raise DataError(f"values in {found[0]} meet values in {found[1]}; make them numbers, and convert one of them")


def value_in(table: Table, name: str, text: str, zone: tzinfo | None) -> object:
    """The amount, duration, date or month that a text is, or would be, in a dressed column."""
    column = _judged(table, name)
    assert column
    if column.kind == UNREAD:
        return table.derived(("own order", name), lambda: _own_order(table, name))(text)
    if column.kind != MONTH:
        return table.value_of(name, text, column.kind, zone)
    has_year = table.derived(("has year", name), lambda: table.shows(name, partial(_have_years, name)))
    with about(f"{table.name}.{name}"):
        return None if text.strip().lower() in BLANKS else month_in(text, has_year=has_year)


def same_value(
    table: Table, name: str, cell: str, other: str, zone: tzinfo | None, its_home: KeyColumn | None = None
) -> bool:
    """For a cell of a column that is matched by value, and a text that is spelt otherwise, perhaps in `its_home`."""
    if not all(_has_digit(text) or text in DASHES or is_dressed_dash(text) for text in (cell, other)):
        return False
    if cell.isdecimal() and other.isdecimal():  # 007 is not 7
        return False
    values, errors = [], []
    for column, text in ((KeyColumn(table, name), cell), (its_home or KeyColumn(table, name), other)):
        try:
            values.append(value_in(column.table, column.name, text, zone))
        except DataError as error:
            errors.append(error)
    # 1/2/12 is not 13/2/12, however it is read.
    if errors and all(map(is_in_doubt, errors)) and _shape(cell) != _shape(other):
        raise errors[0]
    if len(values) < 2 or values[0] != values[1] or values[0] is None or len(units_among([cell, other])) > 1:
        return False
    signs = currency_among([cell]), currency_among([other])
    return not all(signs) or may_be_one(*signs)


def answers(table: Table, name: str) -> Answers:
    return table.shows(name, _answers_under(name))


def truth_in(table: Table, name: str, text: str) -> bool:
    """What a text of an undeclared column means in a condition."""
    among_values = table.column_type(name) != "System.String" or bool(dressed(table, name))
    truth = answers(table, name).truth(text, among_values=among_values)
    if isinstance(truth, BadValue):
        raise DataError(f"{table.name}.{name}: {truth}; write yes or no, or compare the cell with a text")
    return truth


def spells_zero(text: str) -> bool:
    return not _counts(text) and any(convert([text], "Decimal", Spelling(mark), UTC)[0] == 0 for mark in ".,")


def are_date_like_codes(table: Table, name: str) -> bool:
    """As a bank's sort code 20-11-12 is."""
    return named_as(name) is Holds.CODES and table.shows(name, _are_three_parts)


def _judged(table: Table, name: str) -> Dressed | None:
    if table.column_type(name) != "System.String":
        return None
    return table.derived(("dressed", name), lambda: _dressed(table, name))


def _own_order(table: Table, name: str) -> Callable[[str], object]:
    return table.shows(name, _reader_under(f"{table.name}.{name}", table.spelling(name).decimal_mark))


@lru_cache(maxsize=256)
def _reader_under(label: str, mark: str) -> Callable[[list[Any]], Callable[[str], object]]:
    return lambda cells: reader(label, {cell for cell in cells if type(cell) is str}, Spelling(mark))


@lru_cache(maxsize=256)
def _unread_under(name: str) -> Callable[[list[Any]], bool]:
    return partial(_is_unread, name)


def _is_unread(name: str, cells: list[Any]) -> bool:
    sample = _sample(cells)
    if not _mostly(_has_digit, sample) or named_as(name) is Holds.CODES:
        return False
    return look_like_times(sample) or (not _names_an_address(name) and look_like_measures(name, sample))


def _are_three_parts(cells: list[Any]) -> bool:
    return _mostly(_is_three_parts, _sample(cells))


def _dressed(table: Table, name: str) -> Dressed | None:
    kind = table.shows(name, kind_of)
    if not kind:
        return Dressed([], [], UNREAD) if table.shows(name, _unread_under(name)) else None
    if (kind == "Decimal" and _holds_codes(table, name)) or are_date_like_codes(table, name):
        return None
    nulls = {"DateTime": BLANKS, MONTH: ()}.get(kind, NULLS)
    cells = table.column(name)
    swaps: dict[str | None, str | None] = {}
    for text in filterfalse(_counts, set(filter(str.__instancecheck__, cells))):
        if text.strip().lower() in nulls:
            swaps[text] = None
        elif spells_zero(text) if kind == "Decimal" else kind == "TimeSpan" and text.strip() in DASHES:
            swaps[text] = text.join(("", ""))  # a copy, since Python shares a lone 0 or dash among all columns
    return Dressed(list(map(swaps.get, cells, cells)) if swaps else cells, list(filter(None, swaps.values())), kind)


@lru_cache(maxsize=256)
def _answers_under(name: str) -> Callable[[list[Any]], Answers]:
    """One function for a name, since a table keeps what each function has shown."""
    return partial(Answers, name)


def _texts(table: Table, name: str) -> set[object]:
    return table.derived(("texts", name), lambda: set(table.column(name)))


def _units(column: KeyColumn) -> set[str]:
    return column.table.shows(column.name, _sample_units)


def _sample_units(cells: list[Any]) -> set[str]:
    return units_among(_sample(cells))


def _have_years(name: str, cells: list[Any]) -> bool:
    return have_years(name, {cell for cell in cells if type(cell) is str})


def _shape(text: str) -> str:
    return re.sub(r"\d{1,3}", "0", text)


def _sample(cells: list[Any]) -> list[str]:
    """A workbook's real times count as a text that is one."""
    texts = (cell.strip() if type(cell) is str else "0:00" for cell in cells if type(cell) in (str, time, timedelta))
    return list(islice((text for text in texts if text.lower() not in BLANKS), _SAMPLE))


def _mostly(test: Callable[[str], object], sample: list[str]) -> bool:
    """A word among amounts, such as `waived`, fails only its own row."""
    return 2 * sum(1 for text in sample if test(text)) > len(sample)


def has_dress(cells: list[Any]) -> bool:
    has_signs = any(text[0] == "+" or (_has_digit(text) and not PLAIN.fullmatch(text)) for text in _sample(cells))
    return has_signs or "-" in cells


def has_durations(cells: list[Any]) -> bool:
    return any(is_duration(cell) if type(cell) is str else type(cell) in (time, timedelta) for cell in cells)


def _holds_codes(table: Table, name: str) -> bool:
    named = named_as(name)
    test = _are_digits if named or _names_an_address(name) else _look_like_codes
    return named is not Holds.AMOUNTS and table.shows(name, test)


def _are_digits(cells: list[Any]) -> bool:
    numbers = list(filter(is_number, _sample(cells)))
    return bool(numbers) and all(map(_is_digits, numbers))


def _look_like_codes(cells: list[Any]) -> bool:
    """Phones and accounts, and 100 beside A5."""
    return _are_digits(cells) and any(_is_no_count(text) or not text.isdecimal() for text in _sample(cells))


def _is_date(text: str) -> bool:
    """In any order of day and month."""
    return bool(_has_year(text)) and getattr(read_dates([text], Spelling())[text], "complaint", "") != NOT_A_DATE
