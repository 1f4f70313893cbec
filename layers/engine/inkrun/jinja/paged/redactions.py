"""Finds text and pictures that a template hides with a clip path, a mask or a filter, which WeasyPrint ignores."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from math import hypot
from typing import Any

from weasyprint.formatting_structure import boxes
from weasyprint.images import RasterImage, SVGImage

from inkrun.errors import TemplateError
from inkrun.jinja import unseen
from inkrun.jinja.paged import drawings
from inkrun.jinja.paged.areas import SLACK, Area, border_area, text_area
from inkrun.jinja.paged.barcodes import is_barcode
from inkrun.jinja.paged.concealed import EFFECTS, declared
from inkrun.jinja.paged.content import Content, is_visible, owner_of, unwrapped
from inkrun.jinja.pluto.properties import POINTS

Shape = Callable[[float, float], bool]
"""Whether it holds a point, measured from the corner of its box."""

_IGNORED = tuple(f"ignored `{name}:" for name in EFFECTS)
_PICTURES = RasterImage, SVGImage
_WHITENING = re.compile(r"brightness\([^)]*\)(?=.*invert\()")
_PLACES = {"left": "0%", "top": "0%", "center": "50%", "right": "100%", "bottom": "100%"}


def check(pages: Sequence[Any], complaints: Sequence[str]) -> None:
    for box in (one.place.box for page in pages for one in page._page_box.painted):
        if (value := drawings.hiding_filter(box)) and is_visible(box):
            raise _shows(f"filter: {value}", "text or a picture", box)
    if not any(one.lower().startswith(_IGNORED) for one in complaints):
        return
    content = Content(())
    for page in pages:
        for box in _shown(page._page_box, content):
            for name in EFFECTS:
                if (value := declared(box.style, name)) in ("", "none", "initial", "unset"):
                    continue
                if name.endswith("filter") and not unseen.obscures(value):
                    continue
                if _hides_text(name, value, box, page._page_box, content):
                    raise _shows(f"{name}: {value}", "text", box)
                if _hides_picture(name, value, box, page._page_box, content):
                    raise _shows(f"{name}: {value}", "a picture", box)


def _shows(style: str, what: str, box: Any) -> TemplateError:
    return TemplateError(
        f"`{style[:70]}` may hide {what} of {owner_of(box)}, and a PDF would show it; "
        "leave that out or give it visibility: hidden, or take the style away if it is for looks"
    )


def _hides_text(name: str, value: str, box: Any, page: Any, content: Content) -> bool:
    own, whole = dict(_texts(box, content)), border_area(box)
    if name == "backdrop-filter":
        return any(whole.overlaps(area) for text, area in _texts(page, content) if text not in own)
    if name != "clip-path" or not (holds := _clip(value, box)):
        return bool(own)
    return not all(
        holds(across - whole.left, down - whole.top)
        for area in own.values()
        for across in (area.left + SLACK, (area.left + area.right) / 2, area.right - SLACK)
        for down in (area.top + SLACK, area.bottom - SLACK)
    )


def _hides_picture(name: str, value: str, box: Any, page: Any, content: Content) -> bool:
    """Whether it hides a whole picture. Cropping one, fading its edge or turning a logo white is only for looks."""
    own = list(_shown(box, content))
    if name == "backdrop-filter":
        under = (one for one in _shown(page, content) if isinstance(one, boxes.ReplacedBox) and one not in own)
        return any(is_visible(one) and border_area(box).overlaps(border_area(one)) for one in under)
    if not any(map(_is_picture, own)):
        return False
    if name == "clip-path" and (holds := _clip(value, box)):
        steps = [(step + 0.5) / 10 for step in range(10)]
        return not any(holds(x * box.border_width(), y * box.border_height()) for x in steps for y in steps)
    return name == "filter" and unseen.obscures(_WHITENING.sub("", value))


def _is_picture(box: Any) -> bool:
    layers = box.background.layers if box.background else ()
    has_picture = isinstance(box, boxes.ReplacedBox) or any(isinstance(one.image, _PICTURES) for one in layers)
    return has_picture and is_visible(box)


def _clip(value: str, box: Any) -> Shape | None:
    try:
        return _shape(value, box.border_width(), box.border_height(), box.style["font_size"])
    except (ValueError, KeyError, ZeroDivisionError):  # such as a path
        return None


def _shown(box: Any, content: Content) -> Iterator[Any]:
    box = unwrapped(box)
    if not content.hides(box):
        yield box
        for child in box.children:
            yield from _shown(child, content)


def _texts(outer: Any, content: Content) -> Iterator[tuple[Any, Area]]:
    for box in _shown(outer, content):
        if isinstance(box, boxes.TextBox) and is_visible(box):
            yield box, text_area(box)
        elif (is_barcode(box) or drawings.has_text(box)) and is_visible(box):
            x, y = box.content_box_x(), box.content_box_y()
            yield box, Area(x, y, x + box.width, y + box.height)


def _shape(value: str, width: float, height: float, em: float) -> Shape:
    def length(text: str, whole: float) -> float:
        number, unit = re.split(r"(?<=\d)(?=[a-z%]*$)", _PLACES.get(text, text))
        units = {name: points / POINTS["px"] for name, points in POINTS.items()}
        return float(number) * (units | {"": 1, "%": whole / 100, "em": em, "rem": 16})[unit]

    kind, inside = value.removesuffix("border-box").strip().removesuffix(")").split("(")
    if kind == "inset":
        sides = inside.partition("round")[0].split()
        top, right, bottom, left = [*sides, sides[1]] if len(sides) == 3 else (sides * 4)[:4]
        area = length(left, width), length(top, height), width - length(right, width), height - length(bottom, height)
        return lambda x, y: area[0] <= x <= area[2] and area[1] <= y <= area[3]
    if kind == "polygon":
        pairs = [point.split() for point in inside.split(",") if point.strip() not in ("nonzero", "evenodd")]
        points = [(length(x, width), length(y, height)) for x, y in pairs]
        edges = list(zip(points, points[1:] + points[:1], strict=True))
        return lambda x, y: bool(
            sum((b > y) != (d > y) and x < a + (c - a) * (y - b) / (d - b) for (a, b), (c, d) in edges) % 2
        )
    radii, _, place = (part.split() for part in inside.partition("at"))
    across, down = [*place, "center", "center"][:2] if len(place) < 3 else place
    across, down = (down, across) if across in ("top", "bottom") or down in ("left", "right") else (across, down)
    cx, cy = length(across, width), length(down, height)
    rx, ry = min(cx, width - cx), min(cy, height - cy)
    if kind == "circle":
        rx = ry = length(radii[0], hypot(width, height) / hypot(1, 1)) if radii else min(rx, ry)
    elif kind != "ellipse":
        raise ValueError(kind)
    elif radii:
        rx, ry = (length(*one) for one in zip(radii, (width, height), strict=True))
    return lambda x, y: min(rx, ry) > 0 and hypot((x - cx) / rx, (y - cy) / ry) <= 1
