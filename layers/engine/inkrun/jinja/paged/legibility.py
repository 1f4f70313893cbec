"""Finds text that cannot be read: in the colour of its background, covered, or cut by its drawing."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

import pypdfium2
from weasyprint.formatting_structure import boxes

from inkrun.errors import TemplateError
from inkrun.jinja import covers, read_back
from inkrun.jinja.paged import drawings
from inkrun.jinja.paged.areas import PX_PER_POINT, SLACK, Area, Painted
from inkrun.jinja.paged.barcodes import is_barcode
from inkrun.jinja.paged.content import SPECK, is_positioned, owner_of, unwrapped
from inkrun.jinja.paged.losses import repeats
from inkrun.jinja.paged.stamps import is_faint, is_pale, is_stamp, is_watermark, lying_over
from inkrun.jinja.shades import LIGHT, is_alike, shade_of
from inkrun.write.pdfium import IN_USE

_TALLEST_LETTER = 2.5  # times the height of its text's area


def check(pages: Sequence[Any], pdf: bytes, complaints: Sequence[str]) -> None:
    ignored = list(dict.fromkeys(one.split("`")[1] for one in complaints if one.startswith("Ignored `background")))
    if clips := [one for one in ignored if one.startswith("background-clip")]:
        for page in pages:
            _check_transparent_text(page._page_box, clips)
    fills = [one for one in ignored if one.partition(":")[0] in ("background", "background-color", "background-image")]
    with IN_USE, closing(pypdfium2.PdfDocument(pdf)) as document:
        for number, page in enumerate(pages):
            with closing(document[number]) as sheet:
                _Reading(sheet, page).check(fills)


class _Reading:
    """A page of the PDF, beside the boxes that it was drawn from."""

    def __init__(self, sheet: Any, page: Any) -> None:
        self._sheet, self._text, self._page = sheet, sheet.get_textpage(), page
        self._painted: list[Painted] = page._page_box.painted

    def check(self, ignored: list[str]) -> None:
        worded = [one for one in self._painted if _is_worded_drawing(one.place.box)]
        for area, clip in read_back.cut_texts(self._sheet) if worded else ():
            edge = self._on_page(clip)
            if edge.right - edge.left > SPECK and any(one.area.holds(edge) for one in worded):
                raise TemplateError('"{}" {}; {}'.format(read_back.words_at(self._text, area)[:60], *read_back.CUT))
        for letter, fate in covers.Layers(self._sheet).hidden_letters(self._text):
            for owner in self._owners(self._text.get_charbox(letter)):
                if not self._may_be_hidden(owner):
                    raise self._lost(letter, owner, *fate)
        doubtful = list(_doubtful(self._painted))
        if doubtful or worded:
            self._check_ink(doubtful, worded, ignored)

    def _check_ink(self, doubtful: list[Painted], worded: list[Painted], ignored: list[str]) -> None:
        def owners(letter: read_back.Area, shade: float = 1) -> list[Painted]:
            area = self._on_page(letter)
            return [one for one in doubtful + worded * is_alike(shade, 1) if one.area.overlaps(area)]

        letter = read_back.first_unseen(self._sheet, self._text, lambda area, shade: bool(owners(area, shade)))
        if letter is not None:
            found = owners(self._text.get_charbox(letter))[0]
            if ignored and shade_of(found.place.box.style["color"], is_text=True) >= LIGHT:
                raise _needs(found.place.box, ignored)
            raise self._lost(letter, found, *read_back.UNSEEN)

    def _on_page(self, area: read_back.Area) -> Area:
        left, bottom, right, top = (side * PX_PER_POINT for side in area)
        return Area(left, self._page.height - top, right, self._page.height - bottom)

    def _owners(self, letter: read_back.Area) -> list[Painted]:
        """The texts and drawings that it may belong to. One in a background picture has none."""
        left, top, right, bottom = self._on_page(letter)
        area = Area(left - SLACK, top - SLACK, right + SLACK, bottom + SLACK)  # a letter may be thinner than that
        return [
            one
            for one in self._painted
            if one.area.overlaps(area)
            and bottom - top < (one.area.bottom - one.area.top) * _TALLEST_LETTER
            and (isinstance(one.place.box, boxes.TextBox) or drawings.has_text(one.place.box))
        ]

    def _may_be_hidden(self, text: Painted) -> bool:
        """A watermark may, and a title page may cover the whole of what every page repeats."""
        over = (one for one in self._painted if one.area.holds(text.area) and not _is_repeated(one))
        return is_watermark(text.place) or (_is_repeated(text) and any(map(_may_cover, over)))

    def _lost(self, letter: int, owner: Painted, fate: str, cure: str) -> TemplateError:
        words, number = read_back.words_around(self._text, letter), self._page._page_box.page_type.index + 1
        return TemplateError(f'"{words}" on page {number} in {owner_of(owner.place.box)} {fate}; {cure}')


def _is_repeated(painted: Painted) -> bool:
    return any(map(repeats, painted.place.outward()))


def _is_worded_drawing(box: Any) -> bool:
    return drawings.has_text(box) and not is_barcode(box)


def _doubtful(painted: Sequence[Painted]) -> Iterator[Painted]:
    """The texts whose ink must be looked for in the PDF: those in their background's shade, or under something.

    A watermark may go unseen, and a title page may cover what every page repeats.
    """
    raised = [number for number, one in enumerate(painted) if _may_cover(one)]
    for number, text in enumerate(painted):
        place = text.place
        if not isinstance(place.box, boxes.TextBox):
            continue
        color = place.box.style["color"]
        behind = (box.background.color for box in place.outward() if box.background)
        if is_alike(shade_of(color, is_text=True), next((shade_of(one) for one in behind if one.alpha == 1), 1)):
            if not (is_stamp(place) and (is_pale(color) or is_faint(place))):
                yield text
        elif any(lying_over(number, painted, raised)) and not (is_stamp(place) or _is_repeated(text)):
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
