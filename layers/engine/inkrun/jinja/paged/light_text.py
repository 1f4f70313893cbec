"""Finds light text that ran out of the dark box which makes it readable."""

from collections.abc import Iterator
from typing import Any

from weasyprint.formatting_structure import boxes

from inkrun.jinja.paged.areas import SLACK, Area, Limit, border_area
from inkrun.jinja.paged.content import BoxPath, unwrapped
from inkrun.jinja.paged.stamps import is_stamp
from inkrun.jinja.shades import DARK, shade_of


def box_left(place: BoxPath, area: Area) -> Limit | None:
    """The dark box around a text, if the text shows past its edge."""
    backdrop = place.box
    for box in place.outward():
        if isinstance(box, boxes.TableCellBox) or not isinstance(box, boxes.TableRowBox | boxes.TableRowGroupBox):
            backdrop = box  # a row's background is painted in its cells
        if _darkens(box.background):
            break
        if box.transformation_matrix:
            return None
    else:
        return None
    own = border_area(backdrop)
    if own.holds(area) or is_stamp(place) or backdrop.style["overflow"] != "visible":
        return None
    if any(one.style["text_overflow"] == "ellipsis" and one.style["overflow"] != "visible" for one in place.outward()):
        return None
    return Limit(own, backdrop)


def is_unbacked(text: Area, own: Area, page: Any) -> bool:
    """Whether a corner of the text lies neither on its own box nor on another dark one."""
    if text.right <= text.left:
        return False
    fills = list(_fills(page))[::-1]
    is_page_dark = _darkens(page.canvas_background) or _darkens(page.background)
    corners = (Area(x, y, x, y) for x in (text.left + SLACK, text.right - SLACK) for y in (text.top, text.bottom))
    return not all(
        own.holds(spot) or next((is_dark for fill, is_dark in fills if fill.holds(spot)), is_page_dark)
        for spot in corners
    )


def _darkens(background: Any) -> bool:
    """A background picture counts as dark, since it may be."""
    if not background:
        return False
    return shade_of(background.color) < DARK or any(layer.image for layer in background.layers)


def _fills(parent: Any) -> Iterator[tuple[Area, bool]]:
    """The backgrounds and pictures in it, and whether each is dark."""
    for child in parent.all_children():
        box = unwrapped(child)
        is_dark = isinstance(box, boxes.ReplacedBox) or _darkens(box.background)
        if is_dark or (box.background and box.background.color.alpha == 1):
            yield border_area(box), is_dark
        yield from _fills(box)
