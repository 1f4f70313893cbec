"""Fixed-width text. Columns come from the template alone, so data can wrap in its column but never shift another."""

import re
import textwrap
from collections.abc import Iterator
from itertools import pairwise
from typing import BinaryIO
from unicodedata import category, normalize

from inkrun.errors import LimitError
from inkrun.prepared import PT_PER_PX, Prepared, Text
from inkrun.write import grid
from inkrun.write.encoding import LINE_ENDS, Alphabet, encoded
from inkrun.write.options import TextOptions

_ALIGN = {"Right": str.rjust, "Center": str.center}
_DIGIT = re.compile(r"\d")
_GAP_IN_FIGURE = re.compile(r"(?<=\d) (?=\d{3})")
_JOINERS = "\u200c\u200d"  # they are part of a word's spelling, and take no column
_LONGEST_LINE = 100_000
_MONOSPACED = ("courier", "consolas", "mono", "lucida console", "cousine")


def write(prepared: Prepared, options: TextOptions, out: BinaryIO) -> None:
    cutter = grid.Strips(options.data_only, texts_only=True)
    alphabet = Alphabet(options.encoding or "utf-8", options.transliterate)
    pages = [cutter.of(page) for page in prepared.whole_pages()]
    patterns = list(grid.used_patterns(pages))
    measured = [pattern for pattern in patterns if pattern.kind not in grid.BACKDROPS] or patterns
    texts = [piece for pattern in measured for piece in pattern.texts]
    pitch = min((_pitch(piece.item) for piece in texts if isinstance(piece.item, Text)), default=6.0)
    origin = min((piece.bounds.left for piece in texts), default=0.0)
    end = max((piece.bounds.right for piece in texts), default=0.0)
    if (end - origin) / pitch > _LONGEST_LINE:
        raise LimitError(f"the report's lines would be over the limit of {_LONGEST_LINE:,} characters")
    columns = [origin + place * pitch for place in range(round((end - origin) / pitch) + 2)]
    plans = {pattern: _plan(pattern, columns, pitch) for pattern in patterns}
    _leave_gutters([row for rows in plans.values() for row in rows])
    line_end = LINE_ENDS[options.line_ends or "LF"]
    page_texts = (
        "".join(
            line + line_end for strip in strips for row in plans[strip.pattern] for line in _lines(row, strip, alphabet)
        )
        for strips in pages
    )
    text = ("\f" if options.page_breaks and not options.data_only else "").join(page_texts)
    advice = "correct the data" if options.transliterate else "set Transliterate=true, or correct the data"
    out.write(encoded(text, alphabet.encoding, advice))


def _pitch(text: Text) -> float:
    """A character's width in px. Half an em is a little under the average in Arial, so what fits there fits here."""
    font = text.style.font
    return max(font.size, 6) / PT_PER_PX * (0.6 if any(name in font.family.lower() for name in _MONOSPACED) else 0.5)


def _plan(pattern: grid.Pattern, columns: list[float], pitch: float) -> list[list[grid.GridCell]]:
    rows: list[list[grid.GridCell]] = []
    for cells in grid.Arrangement(pattern, columns, plain=True).rows:
        # A text that would start in the first half of another gets a line of its own.
        lanes: list[list[grid.GridCell]] = []
        for cell in cells:
            cell.columns = max(round(cell.text.width / pitch), 1) if cell.text else 1
            lane = next((lane for lane in lanes if cell.column - lane[-1].column >= lane[-1].columns / 2), None)
            lanes.append([cell]) if lane is None else lane.append(cell)
        rows += lanes
    for row in rows:
        for cell, following in pairwise(row):
            cell.columns = min(cell.columns, following.column - cell.column)
    return rows


def _leave_gutters(rows: list[list[grid.GridCell]]) -> None:
    """A blank column before each text that starts at its left edge. It is blank in every band, so figures line up."""
    starts = {cell.column for row in rows for cell in row[1:] if cell.text and cell.text.style.align not in _ALIGN}
    for row in rows:
        for cell in row:
            if cell.column + cell.columns in starts:
                cell.columns = max(cell.columns - 1, 1)


def _lines(row: list[grid.GridCell], strip: grid.Strip, alphabet: Alphabet) -> Iterator[str]:
    cells = [_wrapped(alphabet.fitted(_shown(cell, strip)), cell.columns) for cell in row]
    for number in range(max(map(len, cells))):
        line = ""
        for cell, lines in zip(row, cells, strict=True):
            if number < len(lines) and cell.text and (text := lines[number]):
                align = _ALIGN.get(cell.text.style.align, str.ljust)
                text = align(text, cell.columns + len(text) - _width(text))
                gap = cell.column - _width(line)
                if line and gap < (text[0] != " "):  # a long figure ran into this column, or up to it
                    yield line
                    line, gap = "", cell.column
                line = (line + " " * gap + text).rstrip()
        yield line


def _width(text: str) -> int:
    return len(text) if text.isascii() else len(text) - sum(map(text.count, _JOINERS))


def _shown(cell: grid.GridCell, strip: grid.Strip) -> str:
    if cell.text and isinstance(cell.text.value, bool) and cell.columns < len("False"):
        return "X" * cell.text.value  # a check box
    return normalize("NFC", cell.plain(strip.bands))  # an accent of its own would count as a column


def _printable(line: str) -> str:
    return line if line.isprintable() else "".join(map(_printable_letter, line))


def _printable_letter(letter: str) -> str:
    return letter if letter.isprintable() or letter in _JOINERS else "" if category(letter) == "Cf" else " "


def _wrapped(text: str, width: int) -> list[str]:
    if len(text) <= width and text.isprintable():
        return [text]
    lines = map(_printable, text.splitlines())
    return [part for line in lines for part in _wrapped_line(line, width) or [""]]


def _wrapped_line(line: str, width: int) -> list[str]:
    """A figure stays whole, since half of an amount reads as another amount."""
    if _width(line) <= width:
        return [line.rstrip()]
    joined = _GAP_IN_FIGURE.sub("\0", line)
    has_figure = any(len(word) > width and _DIGIT.search(word) for word in joined.split())
    parts = textwrap.wrap(joined, width, break_on_hyphens=False, break_long_words=not has_figure)
    return [part.replace("\0", " ") for part in parts]
