"""Keeps text clear of floats and in front of pictures where a browser would, and WeasyPrint would not."""

from typing import Any

from weasyprint.css.properties import INITIAL_VALUES
from weasyprint.formatting_structure import boxes
from weasyprint.images import RasterImage

from inkrun.jinja.paged.barcodes import is_barcode
from inkrun.jinja.paged.content import Content

_CROPPING = (
    "object_fit",
    "object_position",
    *(f"border_{end}_{side}_radius" for end in ("top", "bottom") for side in ("left", "right")),
)


def contain(box: Any) -> bool:
    """WeasyPrint forgets the floats of a flex or grid item, unless it is a `flow-root`. Returns whether it has any."""
    holds_float = False
    for child in box.children:
        if not isinstance(child, boxes.TextBox) and contain(child):
            holds_float = True
            is_item = isinstance(box, boxes.FlexContainerBox | boxes.GridContainerBox)
            if is_item and isinstance(child, boxes.BlockBox) and not child.establishes_formatting_context():
                child.style = child.style.copy()
                child.style["display"] = ("block", "flow-root", *child.style["display"][2:])
    return holds_float or box.is_floated()


def lower_pictures(content: Content) -> None:
    """WeasyPrint paints a picture over the text for its `overflow: hidden`, which only a cropped one needs."""
    for box, _ in content.pieces:
        fits = is_barcode(box) or isinstance(getattr(box, "replacement", None), RasterImage)
        if fits and all(box.style[name] == INITIAL_VALUES[name] for name in _CROPPING):
            box.style = box.style.copy()
            box.style["overflow"] = "visible"
