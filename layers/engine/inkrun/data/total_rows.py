"""Rows that add up other rows. Read as data, they would double a sum or be paid as one more person."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import chain, compress, islice, pairwise
from typing import Any

from inkrun.data import total_labels as labels
from inkrun.data.numerals import Holds, named_as
from inkrun.data.subtotals import LAST_ROWS, amounts_in
from inkrun.data.sums import (
    COMMON,
    NO_CHANCE,
    NO_SUM,
    TINY,
    UNLIKELY,
    chance,
    chance_of_row,
    ends_in_its_sum,
    floats,
    is_figure,
    last_place,
    numbers,
)
from inkrun.data.total_labels import LABELS
from inkrun.errors import DataError

_ROWS_SEARCHED = 1000
_LABEL_COLUMNS = 4
_LABELS_TRIED = 20


def check_rows(
    header: Sequence[Any],
    columns: list[list[Any]],
    line_of: Sequence[int],
    footer_rows: int | None,
    left_out: Sequence[Sequence[Any]],
) -> None:
    """Where nothing marks a total, its label, its sum or the cells that it leaves empty give it away.

    `left_out` has the last rows that an option has taken off.
    """
    last = len(line_of) - 1

    def refuse(rows: Iterable[int]) -> None:
        for row in rows:
            if row < last or footer_rows != 0:
                is_last = row == last and not footer_rows
                error = looks_like_a_total(line_of[row], is_last=is_last, is_sure=is_last and ends_in_a_total(columns))
                if not is_last and row > max(last - LAST_ROWS, 1):
                    count = last - row + 1 + (footer_rows or 0)
                    raise DataError(f"{error}; footer-rows={count} leaves out this line and all after it")
                raise error

    refuse(chain(_plain_labels(columns, last), _labelled_totals(header, columns, last)))
    refuse(chain(_named_subtotals(columns, last), _totals_with_gaps(columns)))
    if any(_is_counted_again(columns, total) for total in left_out):
        raise DataError(
            "the rows add up to a multiple of the total under them, so some are subtotals, as in a pivot table; "
            "remove such lines, or set the data option totals=keep"
        )
    for row in range(max(last - LAST_ROWS, 0) + 1, last + 1) if footer_rows != 0 else ():
        if _is_statistic(columns, row):
            raise looks_like_a_total(line_of[row], is_last=True, rows=last - row + 1 + (footer_rows or 0))
    refuse(_unlabelled_totals(header, columns))
    refuse([last] if last > 0 and _closes_the_table(columns, last) else ())


def ends_in_a_total(columns: list[list[Any]]) -> bool:
    """So surely that totals=skip may leave the row out."""
    if len(columns[0]) < 3:
        return False
    return chance_of_row(columns) <= (1 if _is_labelled(columns, -1) and _gaps(columns) else NO_CHANCE)


def _closes_the_table(columns: list[list[Any]], last: int) -> bool:
    """A last line such as "Balance c/f" or "2 jobs". Beside that, the sum of even one row is no chance."""
    for cells in columns[:_LABEL_COLUMNS]:
        if labels.is_amount_due(label := str(cells[last])):
            return True
        counts = re.fullmatch(rf"{last} [^\W\d]+(?:\(s\))?", label) and not str(cells[0])[:1].isdigit()
        # A trailer may also be for hire, but then it has what the other rows have.
        ends = labels.is_trailer(label) and (
            _has_gap(columns, last) or any(str(one[last]) == str(last) and not is_figure(one[0]) for one in columns)
        )
        if (counts and (cells is columns[0] or _has_gap(columns, last))) or ends or labels.carries_a_sum(label):
            return any(ends_in_its_sum(one, terms_needed=1) for one in columns)
    return False


def _plain_labels(columns: list[list[Any]], last: int) -> Iterator[int]:
    """Above the last row: Subtotal, and Total beside an empty cell."""
    for cells in columns[:2]:
        if not LABELS.isdisjoint(cells):
            for row, cell in enumerate(cells[:last]):
                if cell in LABELS and (_has_gap(columns, row) or cell.lower().startswith(("sub", "zwi", "sous"))):
                    yield row


def _totals_with_gaps(columns: list[list[Any]]) -> Iterator[int]:
    """The first of several rows that leave the same column empty, and each hold the sum of their group."""
    for rows in dict.fromkeys(map(_first_gaps, columns)):
        if rows and any(_sums_each_group(cells, rows) for cells in columns):
            yield rows[0]


def _unlabelled_totals(header: Sequence[Any], columns: list[list[Any]]) -> Iterator[int]:
    sums_of_all, subtotals = set[int](), set[int]()
    for amounts in amounts_in(header, columns):
        sums_of_all.update(amounts.sums_of_all())
        if (row := amounts.subtotal(columns)) is not None:
            subtotals.add(row)
    yield from (row for row in sorted(sums_of_all) if _is_a_sum(columns, row))
    yield from sorted(subtotals)


def _is_a_sum(columns: list[list[Any]], row: int) -> bool:
    """Whatever its label. The more a row looks like the others, the less likely its sum must be."""
    block = [cells[: row + 1] if row else cells[::-1] for cells in columns]
    gaps = _gaps(block)
    after = [cells[row + 1 :] for cells in columns]
    starts_foot = gaps and len(after[0]) < LAST_ROWS and not any(any(after[at]) for at in gaps)  # Net, VAT, Gross
    if row and after[0] and not starts_foot:
        # Each of many rows has its chance.
        return chance_of_row(block) <= (UNLIKELY if gaps else NO_CHANCE) * 2 / row
    # Beside a label, a single empty cell is too common to tell by.
    return chance_of_row(block) <= (1 if row and _is_bare(gaps) else COMMON if gaps else UNLIKELY)


def _gaps(block: list[list[Any]]) -> list[int]:
    """The columns that the first rows all fill, and the last does not."""
    return [at for at, cells in enumerate(block) if _has_gap([cells], len(cells) - 1)]


def _is_bare(gaps: Sequence[int]) -> bool:
    return len(gaps) > 1 or 0 in gaps


def _is_statistic(columns: list[list[Any]], row: int) -> bool:
    """Whether it is a line such as "Average" or "Count", about the rows above it."""
    filled = [(at, cells[row]) for at, cells in enumerate(columns) if cells[row] != ""]
    if len(filled) == 1 and len(columns) > 1 and labels.is_note(str(filled[0][1])):
        return True
    for at, label in filled[:2]:
        # Among ratings, Average is one more.
        if type(label) is not str or not (statistic := labels.statistic_in(label)) or label in columns[at][:row]:
            continue
        has_gap, is_first = _has_gap(columns, row), at == filled[0][0]
        above = [cells[: row + 1] for cells in columns if is_figure(cells[row])]
        if labels.is_statistic_alone(label):
            if (has_gap and is_first) or any(_ends_in(statistic, cells) for cells in above):
                return True
        # Max may well be the one who earns most.
        elif is_first and (has_gap or statistic not in (min, max)):
            varied = [cells for cells in above if statistic is labels.count or len(set(cells)) > 1]
            if varied and all(_ends_in(statistic, cells) for cells in varied):
                return True
    return False


def _named_subtotals(columns: list[list[Any]], last: int) -> Iterator[int]:
    """Rows such as "North Total" under those of North, whatever they work out. "Colgate Total" may be a product."""
    for cells in columns[:_LABEL_COLUMNS]:
        group, start, doubtful = "", 0, []
        for row in _searched(last):
            if (label := str(cells[row])) in ("", group):
                continue
            if group and group in label and labels.is_subtotal_of(group, label):
                statistic = labels.statistic_in(label) or _sum
                if _has_gap(columns, row):
                    yield row
                elif any(_ends_in(statistic, other[start : row + 1]) for other in columns):
                    doubtful.append(row)
                    if doubtful[1:] or row - start > 1:
                        yield doubtful[0]
            group, start = label, row


def _is_counted_again(columns: list[list[Any]], total: Sequence[Any]) -> bool:
    """A pivot table's compact form gives a group's sum no label. Then the rows add up to twice their grand total."""
    if LABELS.isdisjoint(total[:2]):
        return False
    times = set[int]()
    for cells, cell in zip(columns, total, strict=False):
        *terms, whole = floats([*cells, cell]) if is_figure(cell) else [0]
        # Under the label Total may also stand an average.
        if whole and len(terms) > 2:
            times.update(n for n in range(1, min(len(terms), 5)) if abs(sum(terms) / whole - n) < float(TINY))
    return bool(times) and 1 not in times


def _searched(last: int) -> tuple[int, ...]:
    return (*range(min(last + 1, _ROWS_SEARCHED)), *range(max(last - LAST_ROWS, _ROWS_SEARCHED), last + 1))


def _is_labelled(columns: list[list[Any]], row: int) -> bool:
    return any(labels.names_a_sum(str(cells[row])) for cells in columns[:_LABEL_COLUMNS])


def _labelled_totals(header: Sequence[Any], columns: list[list[Any]], last: int) -> Iterator[int]:
    """Rows such as "North Total" that hold the sum of those up to the next such label, above or below.

    Or that lack what every other row has: in a file that was filtered or edited, a total no longer adds up.
    """
    searched = _searched(last)
    named = {text for cells in columns[:_LABEL_COLUMNS] for text in {cells[row] for row in searched}}
    named = {text for text in named if type(text) is str and labels.names_a_sum(text)}
    labelled = {
        row: cells[row] for cells in columns[:_LABEL_COLUMNS] for row in searched if named and cells[row] in named
    }
    tried, sums = Counter[str](), defaultdict[str, list[int]](list)
    others = [row for row in searched if row not in labelled]
    add_up = [named_as(str(name)) is not Holds.CODES for name in header]
    edges = [-1, *sorted(labelled)[:_LABELS_TRIED], last + 1]
    for before, row, after in zip(edges, edges[1:], edges[2:], strict=False):
        block = [cells[before + 1 : row + 1] if row else cells[:after][::-1] for cells in columns]
        figures = [numbers(cells) for cells in compress(block, add_up) if is_figure(cells[-1])]
        gaps = [at for at, cells in enumerate(columns) if cells[row] == "" and all(cells[one] != "" for one in others)]
        is_largest = any(len(column) > 2 and abs(column[-1]) > max(map(abs, column[:-1])) for column in figures)
        if figures and others and gaps and (_is_bare(gaps) or is_largest):
            yield row
        tried[label := labelled[row]] += 1
        if any(chance(column) != NO_SUM for column in figures):
            sums[label].append(row)
    # Of many rows for a "Total hip replacement", one is a sum by chance.
    yield from (row for label, rows in sums.items() if label in LABELS or 2 * len(rows) >= tried[label] for row in rows)


def looks_like_a_total(number: int, *, is_last: bool, is_sure: bool = False, rows: int = 1) -> DataError:
    if is_last:
        return DataError(
            f"line {number} looks like a total or a note, not a row; "
            f"set the data option footer-rows={rows} to leave it out, or footer-rows=0 to keep it"
            + " (totals=skip leaves it out only in files that have such a line)"
            * is_sure
        )
    return DataError(
        f"line {number} looks like a total of other rows; remove such lines, or set the data option totals=keep "
        "(in a workbook, totals=skip leaves out those that a formula or the outline marks)"
    )


def _has_gap(columns: list[list[Any]], row: int) -> bool:
    """Whether the row is empty in a column that the first rows all fill."""
    return any(cells[row] == "" and "" not in (cells[: min(row, 50)] or cells[1:50]) for cells in columns)


def _first_gaps(cells: list[Any]) -> tuple[int, ...]:
    """The first empty cells of a column, if each follows some filled ones, as under groups with subtotals."""
    rows = tuple(islice((row for row, cell in enumerate(cells[:_ROWS_SEARCHED]) if cell == ""), 3))
    groups = tuple(row for before, row in pairwise((-1, *rows)) if row > before + 1)
    return groups if len(groups) > 1 and groups == rows[: len(groups)] else ()


def _sums_each_group(cells: list[Any], totals: Sequence[int]) -> bool:
    groups = [cells[before + 1 : row + 1] for before, row in pairwise((-1, *totals))]
    return any(map(ends_in_its_sum, groups)) and all(ends_in_its_sum(group, terms_needed=1) for group in groups)


def _sum(terms: Sequence[Decimal]) -> Decimal:
    return sum(terms, Decimal(0))


def _ends_in(statistic: labels.Statistic, cells: Sequence[Any]) -> bool:
    """To as many decimals as it is written with."""
    *terms, result = numbers([cell for cell in cells if cell != ""]) if is_figure(cells[-1]) else [Decimal(0)]
    if statistic is labels.count and result == len(cells) - 1 > 0:
        return True
    if not (terms and result):
        return False
    is_rounded_sum = statistic is _sum and chance([*terms, result]) != NO_SUM
    return is_rounded_sum or abs(statistic(terms) - result) < max(last_place(result), TINY)
