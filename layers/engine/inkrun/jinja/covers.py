"""Finds letters that a picture or a box hides in the finished PDF, for both HTML engines. Callers hold PDFium's lock.

An outline says little about ink: a picture may be mostly clear, and a box may be only a frame. So where one meets a
text, each is drawn alone and the two are compared.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from ctypes import addressof, c_float, c_int, c_uint
from math import ceil, floor
from typing import Any, NamedTuple

from PIL import Image, ImageChops, ImageFilter, ImageStat
from pypdfium2 import PdfBitmap, PdfMatrix, raw

from inkrun.jinja.read_back import UNSEEN, Area, is_read
from inkrun.jinja.shades import is_alike, shade

_UNDER = "lies under a picture or another box", "move them apart, or give the text more room or let it wrap"
_SCALE = 3  # dots a pt
_THIN = 2  # pt; a rule, a frame or the stroke of a signature may cross a letter
_OPAQUE = 225  # of 255
_MOST_COVERED = 0.15  # of a letter's ink; a little more makes a 3 of an 8
_MOST_BLENDED = 0.35  # more, since a photo behind a title has spots of every shade


class Item(NamedTuple):
    handle: Any
    kind: int
    area: Area
    shade: float | None
    """Of a text or a filled box."""


class Layers:
    """What a page paints, in order."""

    def __init__(self, sheet: Any) -> None:
        self._sheet, self._paper, page = sheet, sheet.get_bbox(), sheet.raw
        self.items = list(_items(raw.FPDFPage_GetObject(page, one) for one in range(raw.FPDFPage_CountObjects(page))))

    def hidden_letters(self, text: Any) -> Iterator[tuple[int, tuple[str, str]]]:
        """Each by its number in the page's text, with its fate and the cure."""
        for covers, runs in self._crossed().items():
            frame = self._frame(runs)
            opacity = self._drawn([self.items[number] for number in covers], frame).getchannel("A")
            yield from ((one, _UNDER) for one in self._letters(text, runs, frame, opacity, _MOST_COVERED))
        for runs in self._blended().values():
            frame = self._frame(runs)
            rest = self._drawn([one for one in self.items if one.kind != raw.FPDF_PAGEOBJ_TEXT], frame)
            alike = _in_colour_of(runs[0], rest)
            yield from ((one, UNSEEN) for one in self._letters(text, runs, frame, alike, _MOST_BLENDED))

    def _crossed(self) -> dict[tuple[int, ...], list[Item]]:
        """Runs of text, by the numbers of what is painted across them later."""
        runs: list[tuple[Area, int]] = []
        covers: dict[int, list[int]] = {}
        for number, (_, kind, area, _) in enumerate(self.items):
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                runs.append((area, number))
            elif runs and _is_thick(area):
                for run in _touching(area, runs):
                    covers.setdefault(run, []).append(number)
        crossed: dict[tuple[int, ...], list[Item]] = {}
        for run, over in sorted(covers.items()):
            crossed.setdefault(tuple(over), []).append(self.items[run])
        return crossed

    def _blended(self) -> dict[float, list[Item]]:
        """Runs of text by their shade, that touch a dark box of that shade or a picture which is not the page's own."""
        half = self._sheet.get_width() * self._sheet.get_height() / 2
        runs: dict[float, list[tuple[Area, Item]]] = {}
        for item in self.items:
            if item.kind == raw.FPDF_PAGEOBJ_TEXT and item.shade is not None:
                runs.setdefault(item.shade, []).append((item.area, item))
        blended: dict[float, list[Item]] = {}
        for _, kind, area, fill in self.items:
            is_picture = kind == raw.FPDF_PAGEOBJ_IMAGE and (area[2] - area[0]) * (area[3] - area[1]) < half
            if is_picture or (kind == raw.FPDF_PAGEOBJ_PATH and fill is not None and fill < 0.5 and _is_thick(area)):
                for own, texts in runs.items():
                    if (fill is None or is_alike(own, fill)) and (found := _touching(area, texts)):
                        blended.setdefault(own, []).extend(found)
        return blended

    def _frame(self, runs: Sequence[Item]) -> Area:
        """Around those runs, within the paper."""
        lefts, bottoms, rights, tops = zip(*(run.area for run in runs), strict=True)
        (left, bottom, right, top), rim = self._paper, 2 * _THIN
        left, bottom = max(min(lefts) - rim, left), max(min(bottoms) - rim, bottom)
        right, top = min(max(rights) + rim, right), min(max(tops) + rim, top)
        return left, bottom, max(right, left + 1), max(top, bottom + 1)

    def _drawn(self, shown: Sequence[Item], frame: Area) -> Image.Image:
        """Those items alone, on clear paper."""
        _show(self.items, False)
        _show(shown, True)
        x, y, end, foot = _dots(frame, self._paper)
        bitmap = PdfBitmap.new_native(end - x, foot - y, raw.FPDFBitmap_BGRA)
        place = raw.FS_MATRIX(_SCALE, 0, 0, _SCALE, -x, -y)
        raw.FPDF_RenderPageBitmapWithMatrix(bitmap, self._sheet, place, raw.FS_RECTF(0, 0, end - x, foot - y), 0)
        _show(self.items, True)
        picture: Image.Image = bitmap.to_pil()
        return picture

    def _letters(self, text: Any, runs: Sequence[Item], frame: Area, mask: Image.Image, most: float) -> Iterator[int]:
        """Those of the runs that have more than that share of their ink in the mask's solid parts."""
        if not any(mask.reduce(_SCALE).histogram()[_OPAQUE:]):  # a quick way out, for a frame or a faint stamp
            return
        blur = ImageFilter.BoxBlur(_THIN * _SCALE // 2)
        core = mask.filter(blur).point(lambda level: 255 * (level >= _OPAQUE))
        ink = self._drawn(runs, frame).getchannel("A")
        hidden = ImageChops.multiply(ink, core.filter(blur).point(lambda level: 255 * (level > 0)))
        own, (x, y, _, _) = {addressof(run.handle.contents) for run in runs}, _dots(frame, self._paper)
        for index in range(text.count_chars()) if hidden.getbbox() else ():
            run = raw.FPDFText_GetTextObject(text, index)
            if run and addressof(run.contents) in own and is_read(text, index):
                left, top, right, bottom = _dots(text.get_charbox(index), self._paper)
                spot = left - x, top - y, right - x, bottom - y
                lost, whole = (ImageStat.Stat(one.crop(spot)).sum[0] for one in (hidden, ink))
                if lost > whole * most:
                    yield index


def _items(handles: Iterable[Any], matrix: PdfMatrix | None = None) -> Iterator[Item]:
    left, bottom, right, top = (c_float() for _ in range(4))
    red, green, blue, alpha = (c_uint() for _ in range(4))
    mode, stroke = c_int(), c_int()
    for handle in handles:
        kind = raw.FPDFPageObj_GetType(handle)
        if kind == raw.FPDF_PAGEOBJ_FORM:
            raw.FPDFPageObj_GetMatrix(handle, own := raw.FS_MATRIX())
            inside = [raw.FPDFFormObj_GetObject(handle, one) for one in range(raw.FPDFFormObj_CountObjects(handle))]
            yield from _items(inside, PdfMatrix.from_raw(own).multiply(matrix or PdfMatrix()))
            continue
        is_plain, fill = kind == raw.FPDF_PAGEOBJ_TEXT, None
        if kind == raw.FPDF_PAGEOBJ_PATH:  # and not a line, or a border's ring
            is_plain = raw.FPDFPath_GetDrawMode(handle, mode, stroke) and mode.value == raw.FPDF_FILLMODE_WINDING
        if is_plain and raw.FPDFPageObj_GetFillColor(handle, red, green, blue, alpha):
            opacity = 1 if kind == raw.FPDF_PAGEOBJ_TEXT else alpha.value / 255
            fill = shade(red.value / 255, green.value / 255, blue.value / 255, opacity)
        raw.FPDFPageObj_GetBounds(handle, left, bottom, right, top)
        area = left.value, bottom.value, right.value, top.value
        yield Item(handle, kind, matrix.on_rect(*area) if matrix else area, fill)


def _in_colour_of(run: Item, picture: Image.Image) -> Image.Image:
    """A mask of where the picture, on white paper, has the text's colour."""
    colour = [c_uint() for _ in "rgba"]
    raw.FPDFPageObj_GetFillColor(run.handle, *colour)
    bands = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).split()
    red, green, blue = (
        band.point([255 * is_alike(own.value / 255, level / 255) for level in range(256)])
        for band, own in zip(bands[:3], colour, strict=False)
    )
    return ImageChops.darker(ImageChops.darker(red, green), blue)


def _show(items: Sequence[Item], is_shown: bool) -> None:
    for item in items:
        raw.FPDFPageObj_SetIsActive(item.handle, is_shown)


def _is_thick(area: Area) -> bool:
    return area[2] - area[0] > _THIN and area[3] - area[1] > _THIN


def _touching(area: Area, others: Sequence[tuple[Area, Any]]) -> list[Any]:
    left, bottom, right, top = area
    return [what for one, what in others if one[1] < top and one[3] > bottom and one[0] < right and one[2] > left]


def _dots(area: Area, paper: Area) -> tuple[int, int, int, int]:
    """From the top left corner."""
    left, top, right, bottom = area[0] - paper[0], paper[3] - area[3], area[2] - paper[0], paper[3] - area[1]
    return floor(left * _SCALE), floor(top * _SCALE), ceil(right * _SCALE), ceil(bottom * _SCALE)
