"""How likely it is that a real row holds the sum of other rows by chance."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from itertools import accumulate, islice
from math import gcd, inf, prod
from typing import Any

from inkrun.data.numbers import is_number, marks_of, read_numbers
from inkrun.data.spelling import BadValue, Spelling

TINY = Decimal("0.0001")
NO_SUM = inf
COMMON = 1 / 20
"""Likelier than this are 1, 2, 3 and 10, 20, 30."""
UNLIKELY = 1 / 300
NO_CHANCE = 1 / 10_000
_CLOCK = re.compile(r"(\d+):(\d\d)(?::(\d\d))?")
_DATE = re.compile(r"\d+\.\d\d?\.\d")
_SIMPLE = re.compile(r"-?\d+(?:[.,]\d\d?)?")
_ZERO = Decimal(0)
_SIDES = ({"d", "c"}, {"dr", "cr"}, {"debit", "credit"}, {"s", "h"}, {"soll", "haben"})
_SAMPLE = 50
_LARGEST = 1e18


def chance_of_row(block: Sequence[Sequence[Any]]) -> float:
    """That of the last row of these columns. It is at most 1 if the row holds a sum at all."""
    if any(map(_changes_side, block)):
        return NO_SUM
    figures = [(cells, numbers(cells)) for cells in block if is_figure(cells[-1])]
    ends = [column[-1] for _, column in figures]
    sums = [(odds, cells, column) for cells, column in figures if (odds := chance(column)) != NO_SUM]
    common = [column for odds, _, column in sums if odds > COMMON]
    telling = [
        odds
        for odds, cells, column in sums
        if not any(_in_proportion(column, other) for other in common)
        and not _is_balance(column, ends)
        and not is_posted_back(cells[-1], column, block)
    ]
    if not telling:
        return 1 if sums else NO_SUM
    # A total seldom has a figure that is no sum, as a real row has in its Id or its price.
    return prod(telling) * (10 if len(sums) < len(figures) else 1)


def chance_of_run(block: Sequence[Sequence[Any]]) -> float:
    """The same, where the rows were chosen to fit: each of their running sums had its chance."""
    found: list[tuple[float, list[Decimal]]] = []
    for cells in block:
        if is_figure(cells[-1]) and chance(column := numbers(cells)) < 1:
            *terms, total = filter(None, column)
            spread = max(map(abs, accumulate(terms)))
            found.append((min(float(_window(terms, total) * len(terms) / spread), 1), column))
    found.sort()
    own = (odds for at, (odds, one) in enumerate(found) if not any(_in_proportion(one, two) for _, two in found[:at]))
    return prod(own) if found else NO_SUM


def chance(column: Sequence[Decimal], terms_needed: int = 2) -> float:
    """That of the last number. An export adds up unrounded values, so each may be off by half its last place."""
    terms, total = [term for term in column[:-1] if term], column[-1]
    if len(terms) < terms_needed or not total:
        return NO_SUM
    miss, largest = abs(sum(terms) - total), max(map(abs, terms))
    span = max(abs(total), largest)
    window = _window(terms, total)
    is_repeat = total in terms or -total in terms  # the other terms cancel out, as paid invoices do
    if miss >= TINY and (
        is_repeat or window / span > COMMON or 2 * miss > len(terms) * min(map(last_place, terms)) + last_place(total)
    ):
        return NO_SUM
    # One of so many steps, in a row that would be so many times the size of any other.
    return 1 if is_repeat else min(float(window / span * (largest / span) ** 2), 1)


def ends_in_its_sum(cells: Sequence[Any], terms_needed: int = 2) -> bool:
    return is_figure(cells[-1]) and chance(numbers(cells), terms_needed) != NO_SUM


def _window(terms: Sequence[Decimal], total: Decimal) -> Decimal:
    """The range of numbers that would have fitted as well."""
    step = gcd(*(round(number / TINY) for number in (*terms, total))) * TINY or TINY
    return 2 * abs(sum(terms) - total) + step


def _in_proportion(column: Sequence[Decimal], other: Sequence[Decimal]) -> bool:
    """Then one follows from the other, as the tax does from the quantity."""
    return all(abs(one / column[-1] - two / other[-1]) < 0.005 for one, two in zip(column, other, strict=True))


def _is_balance(column: Sequence[Decimal], row: Sequence[Decimal]) -> bool:
    """A running balance moves by another figure of its row."""
    return bool(column[-2]) and abs(column[-1] - column[-2]) in map(abs, row)


def _changes_side(cells: Sequence[Any]) -> bool:
    """A journal may keep both sides in one column, and name the side in another."""
    own, other = str(cells[-1]).lower(), str(cells[0]).lower()
    return {own, other} in _SIDES and len(set(cells)) == 2


def is_posted_back(cell: object, column: Sequence[object], block: Sequence[Sequence[Any]]) -> bool:
    """A journal credits the sum of some debits, and later debits it."""
    return any(one == cell and not own for cells in block for one, own in zip(cells, column, strict=True))


def last_place(number: Decimal) -> Decimal:
    return Decimal(1).scaleb(int(number.as_tuple().exponent))


def is_figure(cell: object) -> bool:
    if type(cell) is str:
        return bool(_SIMPLE.fullmatch(cell) or _CLOCK.fullmatch(cell)) or (not _DATE.match(cell) and is_number(cell))
    return type(cell) in (int, Decimal, timedelta)


def numbers(cells: Sequence[Any]) -> list[Decimal]:
    """Durations are in minutes, and what is no number is 0."""
    texts = {cell for cell in cells if type(cell) is str and cell}
    if all(map(_SIMPLE.fullmatch, texts)):
        return [Decimal(cell.replace(",", ".") or 0) if type(cell) is str else _number(cell) for cell in cells]
    clocks = {text: clock for text in texts if ":" in text and (clock := _CLOCK.fullmatch(text))}
    read: dict[Any, Any] = dict(read_numbers(texts - clocks.keys(), Spelling(usual_mark=lambda: "")))
    for text, value in read.items():
        if type(value) is BadValue and is_number(text):  # where 1,250 is unclear, thousands add up either way
            read[text] = read_numbers([text], Spelling(decimal_mark="." if "," in text else ","))[text]
    for text, clock in clocks.items():
        read[text] = int(clock[1]) * 60 + int(clock[2]) + Decimal(clock[3] or 0) / 60
    return [_number(read.get(cell, cell)) for cell in cells]


def floats(cells: Sequence[Any]) -> list[float]:
    """As `numbers`, but rough and fast enough for a whole column."""
    sample = [*islice(filter(None, cells), _SAMPLE), *filter(None, cells[-1:])]
    if all(type(cell) is str and ":" not in cell for cell in sample):
        with suppress(TypeError):  # a sheet's column may mix texts and numbers
            values = _floats_of_texts(cells, sample)
            if len(values) == len(cells) and abs(sum(values)) < _LARGEST:
                return values
    distinct = [*set(cells)]
    read = dict(zip(distinct, (float(one) if abs(one) < _LARGEST else 0 for one in numbers(distinct)), strict=True))
    return [*map(read.__getitem__, cells)]


def _floats_of_texts(texts: Sequence[Any], sample: Sequence[str]) -> list[float]:
    # Where 1,250 is unclear, thousands add up either way.
    mark = next(iter(marks_of(sample)), "")
    if mark == "." or "." not in "".join(sample):
        with suppress(ValueError):
            return [*map(float, texts)]
        with suppress(ValueError):
            return [float(text) if text else 0.0 for text in texts]
    signs = "\n".join(texts).replace("−", "-").encode()
    kept = signs.translate(bytes.maketrans(b",(", b".-"), bytes({*range(256)} - {*f"0123456789{mark}(-\n".encode()}))
    lines = kept.split(b"\n")
    with suppress(ValueError):
        return [float(line) if line else 0.0 for line in lines]
    return [*map(_float, lines)]


def _float(digits: bytes) -> float:
    """12- is negative, and 50.- is 50."""
    try:
        return float(digits.rstrip(b"-")) * (-1 if digits.endswith(b"-") and not digits.endswith(b".-") else 1)
    except ValueError:
        return 0.0


def _number(value: object) -> Decimal:
    if type(value) is timedelta:
        return Decimal(round(value.total_seconds())) / 60
    return Decimal(value) if type(value) is int or type(value) is Decimal else _ZERO
