"""Finds text that a template hides with a clip path, a mask or a filter, all of which WeasyPrint ignores."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from math import hypot
from typing import Any

from weasyprint.formatting_structure import boxes

from inkrun.errors import TemplateError
from inkrun.jinja import barcodes, unseen
from inkrun.jinja.paged.areas import SLACK, Area, text_area
from inkrun.jinja.paged.concealed import EFFECTS, declared
from inkrun.jinja.paged.content import Content, is_visible, name_of
from inkrun.jinja.pluto.properties import POINTS

Shape = Callable[[float, float], bool]
"""Whether it holds a point, measured from the corner of its box."""

_IGNORED = tuple(f"ignored `{name}:" for name in EFFECTS)
_PLACES = {"left": "0%", "top": "0%", "center": "50%", "right": "100%", "bottom": "100%"}


def check(pages: Sequence[Any], complaints: Sequence[str]) -> None:
    if not any(one.lower().startswith(_IGNORED) for one in complaints):
        return
    content = Content(())
    for page in pages:
        for box in _shown(page._page_box, content):
            for name in EFFECTS:
                value = declared(box.style, name)
                if value not in ("", "none", "initial", "unset") and _hides(name, value, box, page._page_box, content):
                    raise TemplateError(
                        f"`{name}: {value[:60]}` may hide text of "
                        f"{'a page margin' if box.element is None else name_of(box.element)}, and a PDF would show it; "
                        "leave the text out or give it visibility: hidden, or take that style away if it is for looks"
                    )


def _hides(name: str, value: str, box: Any, page: Any, content: Content) -> bool:
    if name.endswith("filter") and not unseen.obscures(value):
        return False
    own = dict(_texts(box, content))
    x, y, width, height = box.border_box_x(), box.border_box_y(), box.border_width(), box.border_height()
    if name == "backdrop-filter":
        whole = Area(x, y, x + width, y + height)
        return any(whole.overlaps(area) for text, area in _texts(page, content) if text not in own)
    if name != "clip-path":
        return bool(own)
    try:
        holds = _shape(value, width, height, box.style["font_size"])
    except (ValueError, KeyError, ZeroDivisionError):  # such as a path
        return bool(own)
    return not all(
        holds(across - x, down - y)
        for area in own.values()
        for across in (area.left + SLACK, (area.left + area.right) / 2, area.right - SLACK)
        for down in (area.top + SLACK, area.bottom - SLACK)
    )


def _shown(box: Any, content: Content) -> Iterator[Any]:
    box = getattr(box, "_box", box)  # an absolutely positioned box stands behind a placeholder
    if not content.hides(box):
        yield box
        for child in box.children:
            yield from _shown(child, content)


def _texts(outer: Any, content: Content) -> Iterator[tuple[Any, Area]]:
    for box in _shown(outer, content):
        if isinstance(box, boxes.TextBox) and is_visible(box):
            yield box, text_area(box)
        elif isinstance(box, boxes.ReplacedBox) and is_visible(box) and _says_something(box.element):
            x, y = box.content_box_x(), box.content_box_y()
            yield box, Area(x, y, x + box.width, y + box.height)


def _says_something(picture: Any) -> bool:
    """A barcode, or a drawing with words."""
    return picture is not None and (barcodes.ATTRIBUTE in picture.attrib or picture.find(".//{*}text") is not None)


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
