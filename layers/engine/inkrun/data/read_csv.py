"""CSV, with whichever separator the spreadsheet's locale chose."""

import io
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.util import find_spec, module_from_spec
from itertools import accumulate, chain, islice
from typing import TYPE_CHECKING, Any, Final

from inkrun import limits
from inkrun.data.columns import Origin
from inkrun.data.dataset import DataSet
from inkrun.data.decoding import decode
from inkrun.data.grid import BATCH, SAMPLE, Row, read_grid
from inkrun.data.options import ReadOptions
from inkrun.data.table import Table
from inkrun.errors import DataError

if TYPE_CHECKING:
    from _csv import Reader

_SEPARATORS = "\t;|,"  # on a tie the comma loses: it is also a decimal mark, and common in text
_SAMPLE_CHARACTERS = 1 << 18


def _own_csv() -> Any:
    """A cell may hold a picture. `csv.field_size_limit` is the whole process's, but a second `_csv` has its own."""
    spec = find_spec("_csv")
    assert spec and spec.loader
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(limits.DATA_BYTES)
    return module


csv = _own_csv()


def read_csv(content: bytes, name: str, options: ReadOptions) -> DataSet:
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise DataError("this is a workbook, not CSV; save it as .xlsx or as CSV")
    text = decode(content, options.encoding).rstrip("\x1a")
    separator = options.separator
    if declared := re.match(r'(?i)"?sep=(.)"?[,;\t]*(?=[\r\n])', text):
        separator, text = separator or declared[1], text[declared.end() :]
    separator = separator or _separator(text[:_SAMPLE_CHARACTERS], options.header_row or 0, options.quotes == "literal")
    origin = Origin(
        True,
        options.decimal_mark,
        options.date_order,
        point_is_usual=separator == ",",
        negative=options.negative,
        comma_is_usual=separator == ";",
    )
    is_literal = options.quotes == "literal" or (not options.quotes and separator == "\t" and _has_literal_quotes(text))
    rows = chain.from_iterable(_rows(text, separator, is_literal))
    return DataSet([Table(read_grid(name, rows, origin, options, separator=separator))])


def _reader(lines: Iterable[str], separator: str, is_literal: bool = False) -> "Reader":
    quoting: Final = csv.QUOTE_NONE if is_literal else csv.QUOTE_MINIMAL
    reader: Reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True, quoting=quoting)
    return reader


def _has_literal_quotes(text: str) -> bool:
    """Excel quotes values between tabs as it does in CSV, but databases do not: there a quote may be an inch.

    They are literal where taking them as CSV's would break, or would join cells of lines that are whole rows.
    """
    if '"' not in text:
        return False
    tabs = [line.count("\t") for line in _lines(text)]
    usual = max(Counter(filter(None, tabs)).most_common(1), default=(-1,))[0]
    reader, start = _reader(_lines(text), "\t"), 0
    try:
        for cells in reader:
            own = tabs[start : reader.line_num]
            if len(cells) <= sum(own) and set(own) - {0} == {usual} and (len(own) == 1 or own[0] == own[-1]):
                return True
            start = reader.line_num
    except csv.Error:
        return tabs[start] == usual
    return False


def _rows(text: str, separator: str, is_literal: bool) -> Iterator[Iterable[Row]]:
    """In batches."""
    spaces, ends = ([mark for mark in marks if mark in text] for marks in (" \u00a0", f'{separator}\r\n"'))
    padded = any(space + end in text for space in spaces for end in ends) or text[-1:] == " "
    has_formulas = '="' in text
    reader = _reader(_lines(text), separator, is_literal)
    line = 1
    widths: deque[int] = deque(maxlen=SAMPLE)
    while True:
        rows: list[list[str]] = []
        try:
            rows.extend(islice(reader, BATCH))
        except csv.Error:
            raise DataError(
                f"line {_first_lines(rows, line)[-1]} has a quote that is not closed, or text after one; "
                'write a quote as "", or set the data option quotes=literal if the file never quotes its values'
            ) from None
        if not rows:
            break
        if padded:
            rows = [[cell.rstrip(" \u00a0") for cell in cells] for cells in rows]
        if has_formulas:  # ="01234" is how exporters make Excel keep a leading zero
            rows = [[cell[2:-1] if re.fullmatch('="[^"]*"', cell) else cell for cell in cells] for cells in rows]
        start, line = line, reader.line_num + 1
        yield zip(range(start, line) if line - start == len(rows) else _first_lines(rows, start), rows, strict=False)
        widths.extend(map(len, rows[-SAMPLE:]))
    if len(widths) > 1 and not text.endswith(("\n", "\r")) and 1 < widths.pop() < min(widths):
        raise DataError(f"line {line - 1} has too few values and no line end, so the file may be cut off; complete it")


def _first_lines(rows: list[list[str]], start: int) -> list[int]:
    """Of each row and of the next, where quoted values hold line ends."""
    return [*accumulate((1 + "".join(cells).count("\n") for cells in rows), initial=start)]


def _lines(text: str) -> Iterator[str]:
    # Line ends inside a quoted value become \n, whichever system saved the file.
    return io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline=None)


def _separator(sample: str, header_row: int, is_literal: bool) -> str:
    """The one that splits most rows into the same number of cells."""

    def agreement(separator: str, is_literal: bool) -> tuple[int, bool]:
        rows: list[list[str]] = []
        with suppress(csv.Error):
            lines = islice(_lines(sample), max(header_row - 1, 0), None)
            rows.extend(islice(filter(any, _reader(lines, separator, is_literal)), SAMPLE))
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        if not widths:
            return 0, False
        width, count = widths.most_common(1)[0]
        first = next(cells for cells in rows if len(cells) >= width)
        # In a single column of amounts, 12,50 is no header.
        has_header = header_row > 0 or first is rows[0] or not any(cell.strip("-").isdigit() for cell in first)
        # But under Name,Amount it is a line with one value too many.
        return (count, first is rows[0]) if has_header else (0, len(rows[rows.index(first) - 1]) > 1)

    scores = {separator: agreement(separator, is_literal) for separator in _SEPARATORS}
    if (between_tabs := agreement("\t", is_literal=True))[1]:
        scores["\t"] = max(scores["\t"], between_tabs)
    best = max(scores, key=scores.__getitem__)
    return best if any(scores[best]) else ";" if "," in sample else ","
