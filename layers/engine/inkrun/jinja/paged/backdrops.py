"""Finds text that cannot be seen because WeasyPrint ignored the background that it relies on."""

from collections.abc import Iterator, Sequence
from typing import Any

from weasyprint.formatting_structure import boxes

from inkrun.errors import TemplateError
from inkrun.jinja.paged.areas import Area, padding_area
from inkrun.jinja.paged.content import name_of

_WHITE = 0.9  # of white, in each of red, green and blue


def check(pages: Sequence[Any], complaints: Sequence[str]) -> None:
    ignored = [one.split("`")[1] for one in complaints if one.startswith("Ignored `background")]
    clips = [one for one in ignored if one.startswith("background-clip")]
    fills = [one for one in ignored if one.partition(":")[0] in ("background", "background-color", "background-image")]
    for page in pages if clips or fills else ():
        shown = list(_shown(page._page_box))
        painted = [padding_area(box) for box in shown if _is_painted(box)]
        for box in shown:
            if not isinstance(box, boxes.TextBox) or not box.text.strip() or box.element is None:
                continue
            color = box.style["color"]
            area = Area(box.position_x, box.position_y, box.position_x + box.width, box.position_y + box.height)
            is_backed = any(map(area.overlaps, painted))
            if color.alpha:
                causes = fills if _is_white(color) and not is_backed and not _has_fill(page._page_box) else []
            else:
                causes = clips if is_backed else []
            if causes:
                named = " or ".join(f"`{cause}`" for cause in list(dict.fromkeys(causes))[:3])
                raise TemplateError(
                    f"the text of {name_of(box.element)} cannot be seen, since a PDF cannot draw {named}; "
                    "give the text and its background plain colours"
                )


def _shown(box: Any) -> Iterator[Any]:
    box = getattr(box, "_box", box)  # an absolutely positioned box stands behind a placeholder
    if box.style["visibility"] == "visible":
        yield box
    for child in box.all_children():
        yield from _shown(child)


def _is_painted(box: Any) -> bool:
    return isinstance(box, boxes.ReplacedBox) or _is_fill(box.background)


def _has_fill(page: Any) -> bool:
    return _is_fill(page.background) or _is_fill(page.canvas_background)


def _is_fill(background: Any) -> bool:
    if not background:
        return False
    is_coloured = background.color.alpha and not _is_white(background.color)
    return bool(is_coloured or any(layer.image for layer in background.layers))


def _is_white(color: Any) -> bool:
    return color.space == "srgb" and min(part or 0 for part in color.coordinates) >= _WHITE
