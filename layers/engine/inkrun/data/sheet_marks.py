"""The rows that a workbook itself marks as totals."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from inkrun.data.sums import ends_in_its_sum

_SUM = re.compile(
    rb'<c r="([A-Z]+)(\d+)"[^>]*><f[^>]*>[=+]?(?:ROUND\()?(SUBTOTAL\(\d+,|(?:_xlfn\.)?AGGREGATE\(\d+,\d+,|'
    rb"(?:SUM|AVERAGE|COUNTA?|MEDIAN|MIN|MAX)\() ?"
    rb"\$?\1\$?(\d+)(?:[:,] ?\$?\1\$?(\d+))+\)(?:,\d\))?</f>"
)
_OUTLINED = re.compile(rb'<row (?=[^>]*\boutlineLevel="([1-9])")[^>]*?\br="(\d+)"')


class Marks(NamedTuple):
    """The numbers of the rows that a sheet marks as totals."""

    certain: frozenset[int] = frozenset()
    likely: frozenset[int] = frozenset()
    """A plain sum may also be a line that the report should print, as in a balance sheet."""


def sheet_marks(markup: bytes, rows: Sequence[Sequence[Any]], tables: Iterable[Mapping[str, str]]) -> Marks:
    """From the attributes of the sheet's Excel tables, its formulas over their own column, and its outline."""
    certain = {
        int(re.sub(r".*\D", "", table.get("ref", "")) or 0) for table in tables if table.get("totalsRowCount") == "1"
    }
    likely = set(_outline_totals(markup, rows))
    by_formula: dict[tuple[bytes, bytes], list[int]] = {}
    for cell in _SUM.finditer(markup) if b"<f" in markup else ():
        number, first, last = map(int, cell.group(2, 4, 5))
        if not min(first, last) <= number <= max(first, last):
            by_formula.setdefault((cell[1], cell[3]), []).append(number)
    for (_, function), found in by_formula.items():
        marked = set(found)
        # Such a formula in row after row numbers the rows, or keeps a running count.
        if not any(marked.issuperset(range(number, number + 4)) for number in marked):
            (certain if function.endswith(b",") else likely).update(marked)
    return Marks(frozenset(certain), frozenset(likely - certain))


def _outline_totals(markup: bytes, rows: Sequence[Sequence[Any]]) -> Iterator[int]:
    """The rows that head or foot a group, and hold its sum as a value."""
    levels = {int(row[2]): int(row[1]) for row in _OUTLINED.finditer(markup)} if b"outlineLevel=" in markup else {}
    step = 1 if re.search(rb'summaryBelow="(?:0|false)"', markup[:4096]) else -1
    for number in {grouped - step for grouped in levels}:
        level, group, at = levels.get(number, 0), [], number + step
        while levels.get(at, 0) > level and 0 < at <= len(rows):
            group += [rows[at - 1]] if levels[at] == level + 1 else []
            at += step
        if 0 < number <= len(rows) and any(map(ends_in_its_sum, zip(*group, rows[number - 1], strict=True))):
            yield number
