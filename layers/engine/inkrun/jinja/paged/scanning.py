"""Finds barcodes that could not be scanned for what lies over them.

A box says little about its ink: it may be slanted, or a picture that is mostly clear. So a page where something may lie
over a barcode is printed twice more, with the barcode all black and all white, and both must stay so.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import Any

import pypdfium2
from PIL import Image
from weasyprint.formatting_structure import boxes

from inkrun.errors import TemplateError
from inkrun.jinja.barcodes import ATTRIBUTE, TAKES_LOGO
from inkrun.jinja.paged.areas import PX_PER_POINT, Area, Limit, Painted
from inkrun.jinja.paged.barcodes import bars_of, is_barcode
from inkrun.jinja.paged.losses import Loss
from inkrun.jinja.paged.repairs import explained
from inkrun.jinja.paged.stamps import lying_over
from inkrun.write.pdfium import IN_USE

_MOST_CHANGE = 1 / 3  # of the way from black to white; at 0.4, ZXing begins to fail
_SCALE = 2  # dots a px


class _Plain:
    """Stands in for a barcode's drawing."""

    def __init__(self, drawing: Any, shade: int) -> None:
        self.get_intrinsic_size, self._shade = drawing.get_intrinsic_size, shade

    def draw(self, stream: Any, width: float, height: float, style: Any) -> None:
        stream.set_color_rgb(self._shade, self._shade, self._shade)
        stream.rectangle(0, 0, width, height)
        stream.fill()


def check(pages: Sequence[Any], printed: Callable[[list[Any]], bytes]) -> None:
    """Call it after the real print, since it leaves its stand-ins in the pages."""
    doubtful = {page: found for page in pages if (found := list(_covers(page._page_box.painted)))}
    for shade in (0, 1) if doubtful else ():
        for box in (code.place.box for found in doubtful.values() for code, _ in found):
            box.replacement = _Plain(box.replacement, shade)
        with IN_USE, closing(pypdfium2.PdfDocument(printed(list(doubtful)))) as proof:
            for sheet, (page, found) in zip(proof, doubtful.items(), strict=True):
                paper = sheet.render(_SCALE * PX_PER_POINT).to_pil().convert("L")
                for code, cover in found:
                    if is_barcode(cover.place.box) or _change(paper, page, code, shade) > _MOST_CHANGE:
                        limit = Limit(cover.area, cover.place.box)
                        raise TemplateError(explained(Loss("unscannable", code.place, code.area, limit)))


def _covers(painted: Sequence[Painted]) -> Iterator[tuple[Painted, Painted]]:
    """Each barcode of a page that something may lie over, and that thing."""
    for number, code in enumerate(painted):
        over = lying_over(number, painted) if is_barcode(code.place.box) else ()
        if covers := [one for one in over if _may_spoil(one, code)]:
            yield code, max(reversed(covers), key=lambda one: is_barcode(one.place.box))


def _may_spoil(other: Painted, code: Painted) -> bool:
    box = other.place.box
    opacity = min(one.style["opacity"] for one in other.place.outward())
    if isinstance(box, boxes.TextBox):
        opacity *= box.style["color"].alpha
    return opacity > _MOST_CHANGE and not _is_logo(other, code)


def _middle(area: Area) -> Area:
    across, down = (area.right - area.left) * 0.4, (area.bottom - area.top) * 0.4
    return Area(area.left + across, area.top + down, area.right - across, area.bottom - down)


def _takes_logo(code: Painted) -> bool:
    return bool(code.place.box.element.get(ATTRIBUTE) == TAKES_LOGO)


def _is_logo(other: Painted, code: Painted) -> bool:
    """Small and in the middle, as the cross of a Swiss QR bill is."""
    return _takes_logo(code) and _middle(code.area).holds(other.area)


def _change(paper: Image.Image, page: Any, code: Painted, shade: int) -> float:
    """The most by which a spot of the barcode differs from its shade."""
    left, top, right, bottom = bars_of(code.place.box)
    corners = [(left, top), (left, bottom), (right, bottom), (right, top)]
    corners = [code.matrix.transform_point(*corner) for corner in corners] if code.matrix else corners
    places = [dot * _SCALE for x, y in corners for dot in (x + page.bleed["left"], y + page.bleed["top"])]
    width, height = (max(round(side * _SCALE), 1) for side in (right - left, bottom - top))
    bars = paper.transform((width, height), Image.Transform.QUAD, places)
    if _takes_logo(code):
        x, y, end, foot = map(round, _middle(Area(0, 0, width, height)))
        bars.paste(255 * shade, (x - 3, y - 3, end + 3, foot + 3))
    return max(abs(grey / 255 - shade) for grey, count in enumerate(bars.histogram()) if count)
