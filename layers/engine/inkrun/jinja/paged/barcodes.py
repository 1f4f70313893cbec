"""Keeps barcodes at their size among WeasyPrint's boxes."""

from __future__ import annotations

from math import inf
from typing import Any

from weasyprint.css.properties import Dimension
from weasyprint.formatting_structure.boxes import LineBox, ReplacedBox

from inkrun.jinja.barcodes import ATTRIBUTE, Box, Length, least_width, takes_its_column
from inkrun.jinja.paged.areas import Area
from inkrun.jinja.paged.content import Content

_RIM = 4  # px of a barcode at its natural size, or two modules


def is_barcode(box: Any) -> bool:
    return isinstance(box, ReplacedBox) and box.element is not None and ATTRIBUTE in box.element.attrib


def bars_of(box: Any) -> Area:
    """The drawing keeps its proportions in the middle of its box, and its rim is blank."""
    width, height, _ = box.replacement.get_intrinsic_size(1, 16)
    scale = min(box.width / width, box.height / height) if width and height else 0
    x, y = box.content_box_x() + box.width / 2, box.content_box_y() + box.height / 2
    across, down = (((side or 0) / 2 - _RIM) * scale for side in (width, height))
    return Area(x - across, y - down, x + across, y + down)


def hold(content: Content) -> None:
    """Before layout: keeps each barcode from being squeezed by its neighbours, or growing past its column."""
    for place in content.pieces:
        code = place.box
        if is_barcode(code):
            own, *around = (_described(box) for box in place.outward() if not isinstance(box, LineBox))
            width, height, _ = code.replacement.get_intrinsic_size(code.style["image_resolution"], 16)
            least = least_width((width, height), own, around) if width and height else 0
            if takes_its_column(own, around) and code.style["max_width"].value == inf:
                code.style = code.style.copy()
                code.style["max_width"] = Dimension(100, "%")
            if least and not _length(code.style["min_width"]):
                code.style = code.style.copy()
                # WeasyPrint misjudges the room for the others where a flex item shrinks to its `min-width`.
                if code.is_flex_item and own.width != "%" and code.style["flex_basis"] == "auto":
                    code.style["flex_shrink"] = 0
                else:
                    code.style["min_width"] = Dimension(least, "px")


def _described(box: Any) -> Box:
    style = box.style
    display = next((one for one in ("flex", "table") if one in style["display"]), style["display"][0])
    width, max_width, height = (_length(style[name]) for name in ("width", "max_width", "height"))
    return Box(width, max_width, height, display, style["table_layout"] == "fixed")


def _length(value: Any) -> Length:
    return None if value == "auto" else float(value.value) if getattr(value, "unit", "") == "px" else "%"
