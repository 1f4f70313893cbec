"""Finds text that cannot be read: in the colour of its background, covered, or cut by its drawing."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

import pypdfium2
from weasyprint.formatting_structure import boxes

from inkrun.errors import TemplateError
from inkrun.jinja import read_back
from inkrun.jinja.paged import drawings
from inkrun.jinja.paged.areas import PX_PER_POINT, Area, Painted
from inkrun.jinja.paged.barcodes import is_barcode
from inkrun.jinja.paged.content import SPECK, is_positioned, owner_of, unwrapped
from inkrun.jinja.paged.losses import repeats
from inkrun.jinja.paged.stamps import is_faint, is_pale, is_stamp, lying_over
from inkrun.jinja.shades import LIGHT, is_alike, shade_of
from inkrun.write.pdfium import IN_USE


def check(pages: Sequence[Any], pdf: bytes, complaints: Sequence[str]) -> None:
    ignored = list(dict.fromkeys(one.split("`")[1] for one in complaints if one.startswith("Ignored `background")))
    if clips := [one for one in ignored if one.startswith("background-clip")]:
        for page in pages:
            _check_transparent_text(page._page_box, clips)
    fills = [one for one in ignored if one.partition(":")[0] in ("background", "background-color", "background-image")]
    for number, page in enumerate(pages):
        worded = [one for one in page._page_box.painted if _is_worded_drawing(one.place.box)]
        doubtful = list(_doubtful(page._page_box.painted))
        if worded or doubtful:
            with IN_USE, closing(pypdfium2.PdfDocument(pdf)) as document:
                _read(document[number], page.height, worded, doubtful, fills)


def _read(sheet: Any, height: float, worded: list[Painted], doubtful: list[Painted], ignored: list[str]) -> None:
    def on_page(area: read_back.Area) -> Area:
        left, bottom, right, top = (side * PX_PER_POINT for side in area)
        return Area(left, height - top, right, height - bottom)

    def owner(letter: read_back.Area) -> Any:
        area = on_page(letter)
        return next((one.place.box for one in (*doubtful, *worded) if one.area.overlaps(area)), None)

    def is_doubtful(letter: read_back.Area, shade: float) -> bool:
        return isinstance(box := owner(letter), boxes.TextBox) or (box is not None and is_alike(shade, 1))

    text = sheet.get_textpage()
    for area, clip in read_back.cut_texts(sheet) if worded else ():
        edge = on_page(clip)
        if edge.right - edge.left > SPECK and any(one.area.holds(edge) for one in worded):
            raise TemplateError('"{}" {}; {}'.format(read_back.words_at(text, area)[:60], *read_back.CUT))
    if letter := read_back.first_unseen(sheet, text, is_doubtful):
        if ignored and shade_of(owner(letter).style["color"], is_text=True) >= LIGHT:
            raise _needs(owner(letter), ignored)
        raise TemplateError("the text of {} {}; {}".format(owner_of(owner(letter)), *read_back.UNSEEN))


def _is_worded_drawing(box: Any) -> bool:
    return drawings.has_text(box) and not is_barcode(box)


def _doubtful(painted: Sequence[Painted]) -> Iterator[Painted]:
    """The texts whose ink must be looked for in the PDF: those in their background's shade, or under something.

    A watermark may go unseen, and a title page may cover what every page repeats.
    """
    covers = [number for number, one in enumerate(painted) if _may_cover(one)]
    for number, text in enumerate(painted):
        place = text.place
        if not isinstance(place.box, boxes.TextBox):
            continue
        color = place.box.style["color"]
        behind = (box.background.color for box in place.outward() if box.background)
        if is_alike(shade_of(color, is_text=True), next((shade_of(one) for one in behind if one.alpha == 1), 1)):
            if not (is_stamp(place) and (is_pale(color) or is_faint(place))):
                yield text
        elif any(lying_over(number, painted, covers)) and not (is_stamp(place) or any(map(repeats, place.outward()))):
            yield text


def _may_cover(painted: Painted) -> bool:
    box = painted.place.box
    is_placed = is_positioned(box) or box.transformation_matrix
    return isinstance(box, boxes.ReplacedBox) or bool(is_placed and box.background)


def _check_transparent_text(box: Any, ignored: list[str], is_backed: bool = False) -> None:
    """Transparent text was meant to show a background clipped to its letters, which WeasyPrint ignores."""
    box = unwrapped(box)
    if isinstance(box, boxes.TextBox):
        if is_backed and box.text.strip() and box.style["visibility"] == "visible" and not box.style["color"].alpha:
            raise _needs(box, ignored)
    elif fill := box.background:
        is_backed |= not is_alike(shade_of(fill.color), 1) or any(one.image for one in fill.layers)
    for child in box.all_children():
        _check_transparent_text(child, ignored, is_backed)


def _needs(box: Any, ignored: list[str]) -> TemplateError:
    named = " or ".join(f"`{cause}`" for cause in ignored[:3])
    return TemplateError(
        f"the text of {owner_of(box)} cannot be seen, since a PDF cannot draw {named}; "
        "give the text and its background plain colours"
    )
