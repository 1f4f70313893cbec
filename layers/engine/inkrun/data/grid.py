"""Finds the table in a CSV file's or a sheet's rows, past the titles, empty rows and padding that people leave."""

import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice
from operator import itemgetter
from typing import Any, NamedTuple

from inkrun.data.columns import Columns, Origin, check_size, share_texts
from inkrun.data.infer import infer_type
from inkrun.data.names import fold
from inkrun.data.numbers import is_number
from inkrun.data.options import ReadOptions
from inkrun.data.sheet_marks import Marks
from inkrun.data.spelling import BadValue
from inkrun.data.split_numbers import check_split_numbers, split_numbers_in
from inkrun.data.total_labels import LABELS
from inkrun.data.total_rows import check_rows, ends_in_a_total, looks_like_a_total
from inkrun.errors import DataError

Row = tuple[int, list[Any]]
"""A row's number as an editor shows it, and its cells. An empty cell is an empty text."""

SAMPLE = 50
BATCH = 128  # so few rows at once stay in the processor's cache, and never start the garbage collector
_VALUE = re.compile(r"[-+(]?[$€£]?\d[-\d.,/:T ]*[)%]?")
_RULE = re.compile("[-–—=]*")  # under the header: a line, or the units of columns that have none
_UNMARKED = Marks()
_number_of, _cells_of = itemgetter(0), itemgetter(1)


class _ShortLine(NamedTuple):
    row: int
    number: int
    width: int


def read_grid(
    name: str,
    rows: Iterable[Row],
    origin: Origin,
    options: ReadOptions,
    marks: Marks = _UNMARKED,
    currencies: Sequence[tuple[int, str]] = (),
    separator: str = "",
) -> Columns:
    start = options.header_row or 0
    filled = chain.from_iterable(map(_not_empty, _batches(dropwhile(lambda row: row[0] < start, rows))))
    sample = list(islice(filled, SAMPLE))
    if not sample:
        raise DataError("there is no header row")
    if options.header_row == 0:
        header: list[Any] = [f"Field{n}" for n in range(max(len(cells) for _, cells in sample))]
    else:
        at = 0 if options.header_row else _find_header([cells for _, cells in sample], separator)
        header, sample = sample[at][1], sample[at + 1 :]
    check_size(name, len(header), 0)
    if sample and len(header) > 1 and all(type(cell) is str and _RULE.fullmatch(cell) for cell in sample[0][1]):
        del sample[0]
    columns: list[list[Any]] = [[] for _ in header]
    shared: list[dict[str, str]] = [{} for _ in header]
    short: list[_ShortLine] = []
    line_of = array("l")
    usual = min((len(cells) for _, cells in sample if len(cells) >= len(header)), default=0)
    footer: list[list[Any]] = []
    titles = _spellings(header)
    for some in _without_totals(chain(sample, filled), header, options, marks, footer):
        if not (batch := _fitted(_without_headers(some, header, titles), header, usual, short, line_of)):
            continue
        check_size(name, len(header), len(columns[0]) + len(batch))
        for column, cells, seen in zip(columns, zip(*batch, strict=True), shared, strict=True):
            column += share_texts(cells, seen)
    if separator == ",":
        check_split_numbers(header, columns, line_of, usual)
    has_lost_its_total = bool(footer or marks.certain or marks.likely)
    if options.totals == "skip" and options.footer_rows is None and not has_lost_its_total and ends_in_a_total(columns):
        footer.append([cells.pop() for cells in columns])
        line_of.pop()
        short = [line for line in short if line.row < len(line_of)]
    if options.totals != "keep":
        check_rows(header, columns, line_of, options.footer_rows, footer)
    named = _named(header, columns)
    if short and options.short_lines != "empty":
        _mark_short_lines(columns, short, _width(header))
    shown = tuple((title, sign) for at, sign in currencies for title, cells in named.items() if cells is columns[at])
    return Columns(name, named, len(columns[0]), origin._replace(currencies=shown))


def _batches(rows: Iterator[Row]) -> Iterator[list[Row]]:
    """Most batches are in order, and that can be told with no loop in Python."""
    return iter(lambda: [*islice(rows, BATCH)], [])


def _not_empty(rows: list[Row]) -> list[Row]:
    return rows if all(map(any, map(_cells_of, rows))) else [row for row in rows if _filled(row[1])]


def _filled(cells: Sequence[Any]) -> int:
    return len(cells) - cells.count("")


def _find_header(sample: list[list[Any]], separator: str) -> int:
    """The first row that is about as wide as the table and holds names. Titles and notes above it are narrower."""
    widths = Counter(map(_filled, sample))
    usual = max(widths, key=lambda width: (width > 1, widths[width], width))
    wide = [at for at, cells in enumerate(sample) if _filled(cells) > usual / 2]
    only_names = [all(map(_is_name, filter(lambda cell: cell != "", cells))) for cells in sample]
    for at in wide:
        cells = sample[at]
        is_label = not only_names[at] or any(str(cell).endswith(":") for cell in cells)
        # Names, and then values: the header is still to come.
        header_follows = only_names[at + 1 : at + 3] == [True, False] and _filled(sample[at + 1]) >= usual
        if _filled(cells) >= usual or not (is_label or header_follows):
            # Numbers that are split at their commas may make each line much wider than its header.
            above = _filled(sample[at - 1]) if separator == "," and at and only_names[at - 1] else 0
            is_split = 1 < above == len(sample[at - 1]) < len(cells) <= above + 2 * split_numbers_in(cells)
            return at - is_split
    return wide[0]


def _is_name(cell: object) -> bool:
    return isinstance(cell, str) and not _VALUE.fullmatch(cell)


def _without_totals(
    rows: Iterator[Row], header: list[Any], options: ReadOptions, marks: Marks, footer: list[list[Any]]
) -> Iterator[list[Row]]:
    """In batches. The last rows that it leaves out go to `footer`."""
    left_out = {"keep": frozenset[int](), "skip": marks.certain | marks.likely}.get(options.totals, marks.certain)
    doubtful = frozenset[int]() if options.totals else marks.likely
    held: list[Row] = []
    last = options.footer_rows or 1
    for batch in _batches(rows):
        held += batch
        ready = held[:-last]
        del held[:-last]
        if doubtful and (found := doubtful.intersection(map(_number_of, ready))):
            raise looks_like_a_total(min(found), is_last=False)
        yield [row for row in ready if row[0] not in left_out] if left_out else ready
    if options.footer_rows is None and held:
        number, cells = held[0]
        if number in left_out:
            return
        label = next(cell for cell in cells if cell != "")
        is_note = len(cells) == 1
        is_total = options.totals != "keep" and isinstance(label, str) and label.lower() in LABELS
        if is_total and options.totals == "skip" and _filled(header) > 1:
            footer.append(cells)
            return
        if number in doubtful or ((is_note or is_total) and _filled(header) > 1):
            raise looks_like_a_total(number, is_last=True, is_sure=is_total)
    if options.footer_rows:
        footer += (cells for _, cells in held)
    else:
        yield held


def _width(cells: Sequence[Any]) -> int:
    """Without the empty cells at the end."""
    return max(at for at, cell in enumerate(cells, 1) if cell != "")


def _spellings(header: list[Any]) -> set[object]:
    names = [name for name in header if type(name) is str]
    return {*header, *(spell(name) for name in names for spell in (str.lower, str.upper, str.title))} - {""}


def _without_headers(rows: list[Row], header: list[Any], titles: set[object]) -> list[Row]:
    """Joined files repeat their header. Only a row that starts with some of its `titles` can be one."""
    start = next(at for at, cell in enumerate(header) if cell != "")
    first_cells = itemgetter(slice(start, start + 2))
    if len(header) == 1 or titles.isdisjoint(chain.from_iterable(map(first_cells, map(_cells_of, rows)))):
        return rows
    return [row for row in rows if titles.isdisjoint(first_cells(row[1])) or not _is_header(row, header)]


def _is_header(row: Row, header: list[Any]) -> bool:
    own, first = ([fold(str(cell).lstrip("\ufeff")) for cell in cells[: _width(cells)]] for cells in (row[1], header))
    shared = {name for name in own if name and name in first and _is_name(name)}
    if own != first and len(shared) > max(1, _filled(own) / 2):
        raise DataError(
            f"line {row[0]} is a second header, with other columns or another order; "
            "give all parts of the file the same columns in the same order, or save them as separate files"
        )
    return own == first


def _fitted(
    rows: list[Row], header: list[Any], usual: int, short: list[_ShortLine], line_of: "array[int]"
) -> list[list[Any]]:
    """Each row as wide as the header. Its number goes to `line_of`, and to `short` if it lacked a named column.

    `usual` is how many values lines have, since some programs end each with a separator.
    """
    width, named_width = len(header), _width(header)
    lines = [*map(_cells_of, rows)]
    if {*map(len, lines)} == {width}:
        line_of.fromlist([*map(_number_of, rows)])
        return lines
    lines = []
    for number, cells in rows:
        if len(cells) != width:
            if _filled(cells[width:]) or (len(cells) > max(width, usual) and split_numbers_in(cells)):
                raise DataError(
                    f"line {number} has {len(cells)} values, but the header has {width}; put quotes around a value "
                    "that holds the separator, or set the data option separator or header-row"
                )
            if len(cells) < named_width:
                short.append(_ShortLine(len(line_of), number, len(cells)))
            cells = cells[:width] + [""] * (width - len(cells))
        line_of.append(number)
        lines.append(cells)
    return lines


def _mark_short_lines(columns: list[list[Any]], lines: list[_ShortLine], width: int) -> None:
    """A line does not say which of its values is missing, so any may be under the wrong name.

    Unless only text columns are left over: then nothing has moved before a number or date that is in its place.
    """
    rows = {line.row for line in lines}
    kinds = []
    for cells in columns[:width]:
        sample = islice((cell for row, cell in enumerate(cells) if cell != "" and row not in rows), SAMPLE)
        kinds.append(max(["text", *(found := list(map(_kind, sample)))], key=found.count))
    typed = max((at for at, kind in enumerate(kinds, 1) if kind != "text"), default=0)
    for row, number, given in lines:
        complaint = (
            f"line {number} has {given} of the header's {width} values; add a separator for each empty one, "
            "or set the data option short-lines=empty if they are always the last"
        )
        sure = typed if typed and _kind(columns[typed - 1][row]) == kinds[typed - 1] else 0
        for cells in columns[sure:width]:
            cells[row] = BadValue(None, complaint, is_empty_text=sure == given)


def _kind(text: str) -> str:
    if is_number(text):
        return "number"
    return "text" if (kind := infer_type([text], all_text=True)) == "String" else kind


def _named(header: list[Any], columns: list[list[Any]]) -> dict[str, list[Any]]:
    named: dict[str, list[Any]] = {}
    for index, (title, cells) in enumerate(zip(header, columns, strict=True)):
        name = "" if type(title) is BadValue else " ".join(str(title).split())
        if name in named and named[name] != cells:
            raise DataError(f"two columns are called {name}; rename one, or set the data option header-row")
        if name or _filled(cells):
            named[name or f"Field{index}"] = cells
    return named
