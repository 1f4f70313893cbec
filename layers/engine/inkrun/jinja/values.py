"""Text as a number or a date, when a filter, an operator or a comparison needs one."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta, tzinfo
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

from jinja2 import Undefined

from inkrun.data import Spelling, Table, convert_parameter, convert_value
from inkrun.data.dates import is_duration
from inkrun.data.dressed import (
    MONTH,
    UNREAD,
    answers,
    are_date_like_codes,
    check_one_unit,
    dressed,
    has_dress,
    has_durations,
    kind_of,
    order_kind,
    spells_zero,
    truth_in,
    value_in,
)
from inkrun.data.flags import holds_alone
from inkrun.data.months import have_years, month_in
from inkrun.data.numbers import is_number, units_among
from inkrun.data.own_order import OwnOrder, for_grouping
from inkrun.data.spelling import BLANKS, is_in_doubt
from inkrun.errors import DataError
from inkrun.formats import instants
from inkrun.formats.collation import collation
from inkrun.notes import nulls_note

TYPES = {
    int: "Decimal",
    float: "Decimal",
    Decimal: "Decimal",
    datetime: "DateTime",
    timedelta: "TimeSpan",
    bool: "Boolean",
}
"""What a text is read as, beside a value of each kind."""
_runs_of_digits = re.compile(r"(?=(?<!\d)(\d{1,3}[.,]\d{3}))").findall
_has_unclear_mark = re.compile(r"\D*\d{1,3}[.,]\d{3}\D*").fullmatch
_LONE_ANSWERS = frozenset("NnFfXxOo?\N{MULTIPLICATION SIGN}")
_SAMPLE = 50  # texts that show what a list holds


class Literal(str):
    """A character or a number in the template's own quotes. Python may share a plain one with a cell."""

    __slots__ = ()


class TextColumn(NamedTuple):
    table: Table
    name: str
    is_text: bool
    """It is declared so, or is a key; other text may be numbers or dates that nothing has typed."""


class Values:
    """One document's conversions. A cell's text is read as if its column had been declared with that type."""

    def __init__(self, zone: tzinfo | None, locale: str, *, keeps_percent_signs: bool = False) -> None:
        self.zone, self._locale = zone, locale
        self._keeps_percent_signs = keeps_percent_signs
        self._percentages: dict[int, Decimal | float] = {}
        self._zeros: dict[int, str] = {}
        self._columns: dict[tuple[str, str], TextColumn] = {}
        self._long_columns: list[tuple[TextColumn, list[Any]]] = []
        self._lone_cells: dict[int, tuple[TextColumn, int]] = {}
        self._parameters: dict[int, tuple[str, str]] = {}
        self._nulls: Counter[str] = Counter()
        self._marks: dict[str, str] = {}

    def add_column(self, column: TextColumn, cells: list[Any]) -> None:
        self._columns[column.table.name, column.name] = column
        if len(cells) == 1:  # a burst may reach many rows, one at a time
            self._lone_cells[id(cells[0])] = column, 0
        else:
            self._long_columns.append((column, cells))

    def add_percentages(self, table: Table, name: str, cells: list[Any]) -> None:
        """Notes the numbers that were written with a percent sign, since 1.5 alone does not say that it was 150%."""
        if self._keeps_percent_signs and table.shows(name, _holds_percentages):
            pairs = zip(cells, table.column(name, "System.String", self.zone), strict=True)
            self._percentages |= {
                id(cell): cell for cell, text in pairs if type(cell) in (Decimal, float) and "%" in text
            }

    def is_percentage(self, value: object) -> bool:
        return id(value) in self._percentages

    def add_zeros(self, cells: list[str]) -> None:
        self._zeros.update(zip(map(id, cells), cells, strict=True))

    def is_zero(self, value: object) -> bool:
        """Whether it is a cell such as $0.00, in a column of amounts."""
        return id(value) in self._zeros

    def add_parameter(self, name: str, value: object) -> None:
        if type(value) is str:
            self._parameters[id(value)] = name, value

    def formatted(self, text: str, decimal_mark: str) -> str:
        """Notes a filter's result, so that the next filter does not read a German 1.234 as a fraction."""
        if _has_unclear_mark(text):
            self._marks[text] = decimal_mark
        return text

    def count_nulls(self, count: int, place: str) -> None:
        self._nulls[place] += count

    def take_notes(self) -> list[str]:
        notes = [nulls_note(count, place) for place, count in self._nulls.items() if count]
        self._nulls.clear()
        return notes

    def is_supplied(self, text: str) -> bool:
        """Whether it is a cell or a parameter, just as it came."""
        return id(text) in self._parameters or self._cell(text) is not None

    def is_declared_text(self, text: str) -> bool:
        return (cell := self._cell(text)) is not None and cell[0].is_text

    def truth(self, text: str) -> bool:
        """Of a text that may say no, as its whole column shows."""
        if id(text) in self._parameters:
            return holds_alone(text, self._parameters[id(text)][0])
        if not (cell := self._cell(text)):
            return holds_alone(text)
        (table, name, is_text), _ = cell
        if is_text:
            return text not in ("0", "N", "n") or (text != "0" and not answers(table, name).says_yes)
        return truth_in(table, name, text)

    def check_word(self, text: str) -> None:
        """A word such as `pending` is no answer in a column of yes and no."""
        if (cell := self._cell(text)) and not cell[0].is_text:
            truth_in(cell[0].table, cell[0].name, text)

    def is_flag(self, text: str) -> bool:
        cell = self._cell(text)
        return cell is not None and not cell[0].is_text and answers(cell[0].table, cell[0].name).are_flags

    def with_own_letters(self, column: TextColumn, cells: list[Any]) -> list[Any]:
        """Every lone N is one object to Python, so a column gets copies: its N may mean North, and another's no."""

        def copied() -> list[Any]:
            letters = _LONE_ANSWERS.intersection(cells).intersection("Nn" if column.is_text else _LONE_ANSWERS)
            copies = {letter: letter.join(("", "")) for letter in letters}
            return list(map(copies.get, cells, cells)) if copies else cells

        return column.table.derived(("own letters", id(cells), column.is_text), copied)

    def typed(self, value: Any, data_type: str) -> Any:
        if isinstance(value, Undefined):
            value._fail_with_undefined_error()
        if type(value) is bool and data_type == "Decimal":
            return Decimal(value)
        if not isinstance(value, str):
            is_digits = data_type == "DateTime" and type(value) is int  # 20260331, from a file that has only text
            return convert_value(str(value) if is_digits else value, data_type, self.zone)
        if id(value) in self._parameters:
            return convert_parameter(self._parameters[id(value)][0], value, data_type, self.zone)
        if cell := self._cell(value):
            column, row = cell
            return column.table.take([row]).column(column.name, data_type, self.zone)[0]
        text = "".join(value)
        try:
            return convert_value(text, data_type, self.zone, self._spelling(value))
        except DataError as error:
            if data_type != "Decimal" or not _has_unclear_mark(text) or not is_in_doubt(error):
                raise
            raise DataError(
                f"{text!r} is a text that the template made, and could hold thousands or a fraction; "
                "calculate with the cell or the number itself"
            ) from None

    def is_span(self, value: Any) -> bool:
        """A duration, a text such as 7:30, or a dash among those."""
        if not isinstance(value, str):
            return type(value) is timedelta
        return bool(is_duration(value)) or (self.is_zero(value) and self._held_by([value]) == "TimeSpan")

    def amount(self, value: Any) -> Any:
        """A number, or a duration such as 7:30. Among durations, 1.30 could be hours, days or 1:30, and so fails."""
        cell = self._cell(value) if type(value) is str else None
        is_among_spans = cell and cell[0].table.shows(cell[0].name, has_durations) and not spells_zero(value)
        return self.typed(value, "TimeSpan" if is_among_spans or self.is_span(value) else "Decimal")

    def saved_amount(self, text: str) -> Decimal | None:
        """Of a cell in a column such as 5, (3) and 10. Bare numbers that their source calls text stay text."""
        if not (cell := self._cell(text)) or cell[0].is_text:
            return None
        table, name, _ = cell[0]
        is_amount = (found := dressed(table, name)) and found.kind == "Decimal" and table.shows(name, has_dress)
        return self.attempt(text, "Decimal") if is_amount else None

    def saved_duration(self, text: str) -> timedelta | None:
        """Of a cell in a column such as 0:41 and 1:05."""
        cell = self._cell(text) if ":" in text else None
        is_span = cell and not cell[0].is_text and order_kind(cell[0].table, cell[0].name) == "TimeSpan"
        return self.attempt(text, "TimeSpan") if is_span else None

    def attempt(self, text: str, data_type: str, *, minds_doubt: bool = False) -> Any:
        try:
            return self.typed(text, data_type)
        except DataError as error:
            if minds_doubt and is_in_doubt(error):
                raise
            return None

    def comparable(self, values: Sequence[Any], *, are_groups: bool = False) -> Sequence[Any]:
        """Text beside numbers or dates is read as those. So is untyped text, if that is what it holds."""
        kinds = set(map(type, values))
        for kind in kinds:
            if issubclass(kind, Undefined):
                next(value for value in values if type(value) is kind)._fail_with_undefined_error()
        if not any(issubclass(kind, str) for kind in kinds):
            return instants.in_order(values, self.zone) if datetime in kinds else values
        target = next((name for kind, name in TYPES.items() if kind in kinds), None)
        if target is None and not (target := self._held_by([v for v in values if isinstance(v, str) and v.strip()])):
            return values
        if target == "Decimal":
            check_one_unit(units_among({value for value in values if isinstance(value, str)}))
        try:
            read = self._reader(values) if target in (MONTH, UNREAD) else partial(self.typed, data_type=target)
            typed = [read(value) if isinstance(value, str) else value for value in values]
            return instants.in_order(list(map(for_grouping, typed)) if are_groups else typed, self.zone)
        except DataError as error:
            if kinds & TYPES.keys():
                raise
            raise DataError(f'{error}, as the others are; to order them as text, declare the column "String"') from None

    def order_keys(self, values: Sequence[Any], *, are_groups: bool = False) -> list[tuple[bool, Any]]:
        """As a band sorts: nulls first, and text by the locale's alphabet."""
        alphabet = collation(self._locale)
        keys = self.comparable(values, are_groups=are_groups)
        return [(v is not None, alphabet(v) if isinstance(v, str) and not isinstance(v, OwnOrder) else v) for v in keys]

    def _held_by(self, texts: list[str]) -> str:
        """A dressed column's kind. Texts from elsewhere are judged as a column of them would be."""
        if column := self._dressed_among(texts):
            return order_kind(column.table, column.name)
        sample = list(map("".join, texts[:_SAMPLE]))
        if not (kind := kind_of(sample)) or any(map(self.is_declared_text, texts[:_SAMPLE])):
            return ""
        if kind == "Decimal" and all(text.isdecimal() for text in sample if is_number(text)):
            return "" if any(self.attempt(text, kind) is None for text in texts) else kind  # 100 is a code beside A5
        if kind == "DateTime" and any(are_date_like_codes(*one[0][:2]) for one in map(self._cell, texts[:2]) if one):
            return ""
        is_apart = kind == MONTH or units_among(sample)  # two first names, or two of a column's sizes
        return "" if is_apart and any(map(self._cell, texts[:2])) else kind

    def _dressed_among(self, texts: Sequence[Any]) -> TextColumn | None:
        own = (text for text in texts[:2] if len(text) > 1 or self.is_zero(text))
        columns = (column for column, _ in filter(None, map(self._cell, own)))
        return next((one for one in columns if not one.is_text and order_kind(one.table, one.name)), None)

    def _reader(self, values: Sequence[Any]) -> Callable[[str], object]:
        texts = [value for value in values if isinstance(value, str) and value.strip()]
        if column := self._dressed_among(texts):
            return lambda text: value_in(column.table, column.name, text, self.zone)
        has_year = have_years("", texts)
        return lambda text: None if text.strip().lower() in BLANKS else month_in(text, has_year=has_year)

    def _cell(self, text: str) -> tuple[TextColumn, int] | None:
        """Found by identity, which costs nothing until a text is converted."""
        for column, cells in self._long_columns:
            rows = column.table.derived(("rows by id", id(cells)), lambda: _rows_by_id(cells))  # noqa: B023
            if id(text) in rows:
                return column, rows[id(text)]
        return self._lone_cells.get(id(text))

    def _spelling(self, text: str) -> Spelling:
        """For a text that the template made: 1.250 is unclear only if it may come from a cell with decimal commas."""
        if type(text) is Literal or text in self._marks:
            return Spelling("" if type(text) is Literal else self._marks[text])
        spellings = [(column, column.table.spelling(column.name)) for column in self._columns.values()]
        orders = {spelling.date_order for _, spelling in spellings} - {""}
        with_commas = [column for column, spelling in spellings if spelling.decimal_mark == ","]

        def usual_mark() -> str:
            unclear = (one.table.shows(one.name, _unclear_in) for one in with_commas)
            return "." if all(runs.isdisjoint(_runs_of_digits(text)) for runs in unclear) else ""

        return Spelling("", orders.pop() if len(orders) == 1 else "", usual_mark)


def _unclear_in(cells: list[Any]) -> set[str]:
    return set(_runs_of_digits(" ".join(cell for cell in cells if type(cell) is str)))


def _holds_percentages(cells: list[Any]) -> bool:
    return any(type(cell) is str and "%" in cell for cell in cells)


def _rows_by_id(cells: list[Any]) -> dict[int, int]:
    return {id(cell): row for row, cell in reversed(list(enumerate(cells))) if type(cell) is str}
