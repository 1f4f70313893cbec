"""Searches a whole table, in linear time, for rows that hold the sum of their neighbours.

Floats and running sums find a few rows worth a look. `sums` then judges those exactly.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import accumulate, islice, repeat
from math import prod
from operator import indexOf, sub
from typing import Any

from inkrun.data.numerals import Holds, named_as
from inkrun.data.sums import NO_CHANCE, UNLIKELY, chance_of_row, chance_of_run, floats, is_figure, is_posted_back

LAST_ROWS = 5
_FIRST_ROWS = 100  # further down, only a row that stands out is unlikely enough
_STRETCHES = 32
_LEVELS = 3  # of a pivot table: so many totals may follow each other
_GROUPS = 12  # enough to tell by
_REACH = 300  # among amounts of both signs, a longer run fits nearly any sum
_LONG = 1000
_OWN_FIGURES = 3  # in a long table, a row with so many figures that add up nothing is data, whatever else it holds
_OUTLIER = 1 / 10  # of the columns have one
_is_day = re.compile(r"\d{1,4}[-./]\w{1,3}[-./]\d{2,4}").match

Columns = Sequence[Sequence[Any]]


class Amounts:
    """One column. A run is the rows that a total adds up: `step` is -1 for those above it, and 1 for those below."""

    def __init__(self, cells: Sequence[Any]) -> None:
        self._values = values = floats(cells)
        self._above = [*accumulate(values, initial=0.0)]
        least = min(values)
        self._only_rises, self.is_full = least >= 0, least > 0 or all(values) or all(cells)
        length = len(values) // _STRETCHES + 1
        largest = []
        for start in range(0, len(values), length):
            stretch = values[start : start + length]
            largest.append(start + stretch.index(max(stretch) if self._only_rises else max(stretch, key=abs)))
        self._largest = sorted(largest, key=lambda row: -abs(values[row]))

    def sums_of_all(self) -> Iterator[int]:
        """The rows that may hold the sum of all above them, as a first subtotal does, or as the first of all below."""
        values, count = self._values, len(self._values)
        for row in {*range(min(count, _FIRST_ROWS)), *range(max(count - LAST_ROWS, 0), count), *self._largest}:
            others = self._above[row] if row else self._above[-1] - values[0]
            if row != 1 and values[row] and _is_near(others, values[row], row or count):
                yield row

    def subtotal(self, columns: Columns) -> int | None:
        """A row that adds up only some of the others. Its group's neighbours are more evidence, if they do so too."""
        last = len(self._values) - 1
        for step, end in ((1, 0), (-1, last)):
            at_the_end = range(end, end + step * _LEVELS, step)
            for row in dict.fromkeys([*at_the_end, *self._largest]):
                groups = [*islice(self._groups(row, step), _GROUPS)]
                # Amounts that repeat, as an order's line numbers do, tell no more than they did the first time.
                distinct = {self._values[rows[0]]: rows for rows in reversed(groups) if len(rows) > 2}
                blocks = {rows[0]: _block(columns, rows) for rows in distinct.values() if not _is_entry(columns, rows)}
                if not blocks:
                    continue
                is_whole = row in at_the_end and (len(groups) == _GROUPS or groups[-1][-1] == last - end)
                if is_whole and len(blocks) > 1:
                    is_tight = row == end and sum(map(len, groups)) > last
                    odds = prod(min(1, (chance_of_row if is_tight else chance_of_run)(one)) for one in blocks.values())
                    if odds <= UNLIKELY / _LEVELS ** (1 if is_tight else len(blocks)):
                        return min(blocks)
                elif self._chance(groups[0][0], blocks) <= NO_CHANCE:
                    return min(blocks)
        return None

    def _chance(self, row: int, blocks: dict[int, list[Sequence[Any]]]) -> float:
        """Every row that is as large had the same chance, with the rows above it and with those below."""
        odds = 2 * prod(
            min(chance_of_run(block) * (1 if total == row else _LEVELS), 1)
            for total, block in blocks.items()
            if not (_has_own_figure(block) or self._is_booked_again(total))
        )
        if odds > NO_CHANCE / _OUTLIER:
            return odds
        size = abs(self._values[row])
        rivals = sum(map(size.__le__, map(abs, self._values)))
        # A row that is much larger than any other is seldom there at all.
        return odds * (rivals if rivals > 1 else max((self._values[self._largest[1]] / size) ** 2, _OUTLIER))

    def _groups(self, row: int, step: int) -> Iterator[range]:
        """Each is a total and its run. The next follows at once, or after the totals of higher levels."""
        rows = self._group(row, step)
        while rows:
            # A total with one row under it may be a higher level's, and that row the real group's total.
            if len(rows) == 2 and len(inner := self._group(rows[1], step) or rows) > 2:
                rows = inner
            yield rows
            later = (self._group(rows.stop + step * level, step) for level in range(_LEVELS))
            rows = next(filter(None, later), None)

    def _group(self, row: int, step: int) -> range | None:
        above, count = self._above, len(self._values)
        if not (0 <= row < count and 0 <= row + step < count and (total := self._values[row])):
            return None
        own = row + (step > 0)
        wanted = above[own] + step * total
        if self._only_rises:
            beyond = abs(bisect_left(above, wanted) - own)
            shortest, longest = max(beyond - 1, 1), beyond + 1
        else:
            shortest, longest = 1, _REACH
        ends = above[own + shortest : own + longest + 1] if step > 0 else _before(above, own, shortest, longest)
        misses = [*map(abs, map(sub, ends, repeat(wanted)))]
        if not misses:
            return None
        # A float's error must not choose between runs that fit alike: the shortest wins.
        close = min(misses) + 1e-5
        length = shortest + indexOf(map(close.__ge__, misses), True)
        # Running sums that rise and fall come near any amount, so there it may be off by one unit at most.
        rounding = (0.005 if total % 1 else 0.5) * (length + 1 if self._only_rises else 2)
        if close > min(rounding + 1e-4, abs(total) / 20):
            return None
        return range(row, row + step * (length + 1), step)

    def _is_booked_again(self, row: int) -> bool:
        """A journal books the same amount again, with either sign."""
        return -self._values[row] in self._values or self._values.count(self._values[row]) > 1


def amounts_in(header: Sequence[Any], columns: Columns) -> Iterator[Amounts]:
    """The most telling first. Identifiers are not added up, unless the table has no other numbers."""
    figures = [
        (named_as(str(name)) is Holds.CODES, cells)
        for name, cells in zip(header, columns, strict=True)
        if len(cells) > 2 and any(map(is_figure, {*islice(filter(None, cells), 2), *cells[-2:]}))
    ]
    searched = [cells for is_code, cells in figures if not is_code] or [cells for _, cells in figures]
    full = 0
    for cells in sorted(searched, key=lambda cells: -len({*cells[:_FIRST_ROWS]})):
        yield (amounts := Amounts(cells))
        full += amounts.is_full and len(cells) > _LONG
        if full == _OWN_FIGURES:
            return


def _before(sums: list[float], at: int, nearest: int, farthest: int) -> list[float]:
    return sums[max(at - farthest, 0) : max(at - nearest + 1, 0)][::-1]


def _is_near(others: float, total: float, terms: int) -> bool:
    return abs(others - total) <= min(terms, abs(total) / 20)


def _block(columns: Columns, rows: range) -> list[Sequence[Any]]:
    """With the total last."""
    return [cells[rows[-1] : rows[0] + 1] if rows.step < 0 else cells[rows[0] : rows.stop][::-1] for cells in columns]


def _is_entry(columns: Columns, rows: range) -> bool:
    """A payment may well be the sum of the invoices above it, and a journal's line that of some others.

    Such a row has a date, or an amount that stands nearby on the other side: with the other sign, in another column,
    or beside the other of a column's two words, such as D and C.
    """
    near = [cells[max(min(rows) - 1, 0) : max(rows) + 2] for cells in columns]
    sides, is_repeated = [], False
    for (*terms, own), cells, nearby in zip(_block(columns, rows), columns, near, strict=True):
        if isinstance(own, date) or (type(own) is str and _is_day(own)):
            return True
        if is_figure(own):
            *values, value = floats([*nearby, own])
            if (value and -value in values) or is_posted_back(own, values, near):
                return True
            is_repeated |= values.count(value) > 1 and own not in terms
        elif len(words := {*cells[:_REACH]}) == 2 and "" not in words:
            sides.append((own, terms))
    return any(own not in terms or is_repeated for own, terms in sides)


def _has_own_figure(block: Columns) -> bool:
    """Such as an Id or a balance."""
    columns = (floats(cells) for cells in block if is_figure(cells[-1]) and len(set(cells)) > 1)
    return not all(_is_near(sum(terms), total, len(terms)) for *terms, total in columns)
