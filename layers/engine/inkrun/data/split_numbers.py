"""1,234.50 without quotes is two values, and moves the later ones on. An empty last column would hide that."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, compress, count, islice, pairwise
from statistics import median
from typing import Any

from inkrun.data.names import words_of
from inkrun.data.numerals import Holds, named_as
from inkrun.data.sums import is_figure, numbers
from inkrun.errors import DataError

_SPLIT = re.compile(r"[-+(]?[$€£]?(?:\d{1,3},\d{3}(?:\.\d+)?|(?:\d+\.\d{3}|\d+),\d\d)\)?")
_NUMBER_LINE = re.compile(r"\n[-+(]?[$€£]?\d[\d.]*\)?\n")
_DECIMALS = re.compile(r"(?:[.,]\d\d?)?\)?$")
_NO_NUMBER = re.compile(r"0\d\d\.\d+\)?")  # as in 1,050.00
_TEXT_WORDS = frozenset(
    "note notes comment comments remark remarks memo description text name currency status "  # noqa: SIM905
    "bemerkung notiz kommentar beschreibung währung remarque commentaire observaciones".split()
)
_SMALL_UNITS = frozenset(["cent", "cents", "pence", "min", "mins", "minutes", "minuten"])
_SAMPLE = 50

_Split = tuple[int, str, str]
"""A row, and the halves."""


def split_numbers_in(cells: Sequence[Any]) -> int:
    """How many pairs of these cells could be one number each."""
    found, pairs = 0, pairwise(cells)
    for left, right in pairs:
        if _SPLIT.fullmatch(f"{left},{right}"):
            found += 1
            next(pairs, None)
    return found


def check_split_numbers(header: Sequence[str], columns: list[list[str]], line_of: Sequence[int], usual: int) -> None:
    """For lines that fit under the header all the same. `usual` is how many values they have."""
    for row, left, right in chain(_among_words(columns), _on_every_line(header, columns, usual > len(header))):
        raise DataError(
            f"line {line_of[row]} has {left},{right}, which looks like one number; put quotes around it, "
            f"or write {left} with decimals if these are two values"
        )


def _on_every_line(header: Sequence[str], columns: list[list[str]], has_long_lines: bool) -> Iterator[_Split]:
    """No whole amount is left to compare with, so the names must tell, or a second half that is no number."""
    for (name, next_name), (lefts, rights) in zip(pairwise(header), pairwise(columns), strict=True):
        rows = [*islice(compress(count(), lefts), 4 * _SAMPLE)]
        if not rows or not all(_SPLIT.fullmatch(f"{lefts[row]},{rights[row]}") for row in rows):
            continue
        halves, words = {rights[row] for row in rows}, words_of(next_name)
        is_for_text = not words or (words[-1] in _TEXT_WORDS and named_as(name) is not Holds.CODES)
        is_after_amount = named_as(name) is Holds.AMOUNTS and not named_as(next_name) and _SMALL_UNITS.isdisjoint(words)
        has_zeros = len(halves) > 1 and not halves.isdisjoint(("00", "000"))
        if is_for_text or any(map(_NO_NUMBER.fullmatch, halves)) or (is_after_amount and (has_long_lines or has_zeros)):
            yield rows[0], lefts[rows[0]], rights[rows[0]]


def _among_words(columns: list[list[str]]) -> Iterator[_Split]:
    """If a line also leaves off its last value, it is as wide as the header. But a number lands among the words."""
    start = 0
    for at, cells in enumerate(columns):
        sample = set(cells[:_SAMPLE])
        has_words = not all(map(is_figure, sample - {""}))
        if start < at and (has_words or "" in sample) and (found := _split_before(columns[start:at], cells, has_words)):
            yield found
        if has_words:
            start = at + 1


def _split_before(amounts: list[list[str]], cells: list[str], has_words: bool) -> _Split | None:
    if not _NUMBER_LINE.search("\n".join(["", *cells, ""])):
        return None
    splits = []
    for row, cell in enumerate(cells):
        if cell and _NUMBER_LINE.match(f"\n{cell}\n"):
            pairs = enumerate(pairwise([*(column[row] for column in amounts), cell]))
            found = [(row, at, pair) for at, pair in pairs if split_numbers_in(pair)]
            if not found and not has_words:  # numbers belong in this column
                return None
            splits += found
    moved = {row for row, _, _ in splits}
    for row, at, (left, right) in splits[:_SAMPLE]:
        others = [cell for one, cell in enumerate(amounts[at][: 4 * _SAMPLE]) if cell and one not in moved]
        if others and _fits_better_whole(left, right, others):
            return row, left, right
    return None


def _fits_better_whole(left: str, right: str, others: list[str]) -> bool:
    """By the decimals that the column's other numbers all have, or by their size."""
    whole = f"{left},{right}"
    if {_ending(whole)} == set(map(_ending, others)) != {""}:
        return True
    part, joined = (abs(numbers([text])[0]) for text in (left, whole))
    return joined > 100 * part and median(map(abs, numbers(others))) ** 2 > part * joined


def _ending(number: str) -> str:
    return re.sub(r"\d", "0", _DECIMALS.findall(number)[0].rstrip(")"))
