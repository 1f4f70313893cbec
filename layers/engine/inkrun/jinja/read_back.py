"""What only the finished PDF shows, for both HTML engines. Callers hold PDFium's lock."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from ctypes import c_float, c_uint
from typing import Any

from pypdfium2 import PdfMatrix, raw

from inkrun.jinja.shades import LEAST_CONTRAST, shade

Area = tuple[float, float, float, float]
"""Left, bottom, right and top, in points."""

CUT = "is cut by the edge of its <svg>", "make the drawing or its viewBox larger"
UNSEEN = (
    "cannot be seen, since it has the colour of what is behind it or lies under another box",
    "change its colour, background or place, or leave it out; a mark for a program to find may have font-size: 1px",
)
_SCALE = 2  # dots a pt
_SPECK = 1.4  # pt; a letter so small is not meant to be read
_LARGE = 15  # pt; so tall a letter can be read in the palest grey


def clips(item: Any) -> Iterator[Area]:
    clip, x, y = raw.FPDFPageObj_GetClipPath(item), c_float(), c_float()
    for path in range(raw.FPDFClipPath_CountPaths(clip)):
        points = []
        for segment in range(raw.FPDFClipPath_CountPathSegments(clip, path)):
            raw.FPDFPathSegment_GetPoint(raw.FPDFClipPath_GetPathSegment(clip, path, segment), x, y)
            points.append((x.value, y.value))
        xs, ys = zip(*points, strict=True)
        yield min(xs), min(ys), max(xs), max(ys)


def cut_texts(sheet: Any) -> Iterator[tuple[Area, Area]]:
    """Each text that a clip cuts, and that clip."""
    groups: list[tuple[PdfMatrix, list[Area]]] = [(PdfMatrix(), [])]
    for item in sheet.get_objects([raw.FPDF_PAGEOBJ_TEXT, raw.FPDF_PAGEOBJ_FORM]):
        matrix, edges = groups[item.level]
        edges = [*edges, *(matrix.on_rect(*clip) for clip in clips(item))]
        if item.type == raw.FPDF_PAGEOBJ_FORM:
            groups[item.level + 1 :] = [(item.get_matrix().multiply(matrix), edges)]
            continue
        left, bottom, right, top = area = matrix.on_rect(*item.get_bounds())
        spare = (top - bottom) / 5 + 1  # a barcode's label may lose its tails and accents, and an italic leans out
        for edge in edges if left < right else ():
            if left < edge[0] - 2 or right > edge[2] + 2 or bottom < edge[1] - spare or top > edge[3] + spare:
                yield area, edge


def first_unseen(sheet: Any, text: Any, is_doubtful: Callable[[Area, float], bool]) -> int | None:
    """The number of a letter that leaves no mark. `is_doubtful` is given its place and its shade."""
    paper, colour = None, [c_uint() for _ in "rgba"]
    x, _, _, y = sheet.get_bbox()
    for index in range(text.count_chars()):
        raw.FPDFText_GetFillColor(text, index, *colour)
        left, bottom, right, top = area = text.get_charbox(index)
        if not colour[3].value or top - bottom < _SPECK or not _letter(text, index).isalnum():
            continue
        if is_doubtful(area, shade(*(part.value / 255 for part in colour[:3]))):
            paper = paper or sheet.render(_SCALE).to_pil().convert("RGB")
            spot = paper.crop([side * _SCALE for side in (left - x - 1, y - top - 1, right - x + 1, y - bottom + 1)])
            contrast = max(most - least for least, most in spot.getextrema()) / 255
            if contrast < LEAST_CONTRAST / (4 if top - bottom > _LARGE else 1):
                return index
    return None


def is_read(text: Any, index: int) -> bool:
    """A letter or a digit that is no speck, or a sign before a digit, such as a minus."""
    if not _letter(text, index).isalnum():
        return _letter(text, index) not in " \r\n_" and _letter(text, index + 1).isdigit()
    _, bottom, _, top = text.get_charbox(index)
    return bool(top - bottom >= _SPECK)


def _letter(text: Any, index: int) -> str:
    return chr(raw.FPDFText_GetUnicode(text, index))


def words_around(text: Any, index: int) -> str:
    """The whole words of its line that are near a letter."""
    before = "".join(_letter(text, one) for one in range(max(index - 30, 0), index)).rpartition("\n")[2]
    after = "".join(_letter(text, one) for one in range(index, min(index + 30, text.count_chars()))).partition("\r")[0]
    before = before.split(" ", 1)[-1] if len(before) == 30 else before
    after = after.rsplit(" ", 1)[0] if len(after) == 30 else after
    return " ".join("".join(filter(str.isprintable, (before + after).replace("\xa0", " "))).split())


def words_at(text: Any, area: Area) -> str:
    return " ".join(text.get_text_bounded(area[0] - 30, area[1], area[2] + 30, area[3]).split())
