"""What a page means to show, noted before layout: its texts and pictures, less those that it hides on purpose."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from weasyprint.formatting_structure.boxes import ReplacedBox, TextBox

_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\u200f\u202b\u202e\u2067\ufb1d-\ufdff\ufe70-\ufefc]")
_FAR = 999  # px; nobody moves text this far up or left except to hide it
SPECK = 2  # px; a box or a font smaller than this is not meant to be read


class BoxPath(NamedTuple):
    """A box with its ancestors, since WeasyPrint's boxes do not know their parents."""

    box: Any
    parent: BoxPath | None

    def outward(self) -> Iterator[Any]:
        place: BoxPath | None = self
        while place:
            yield place.box
            place = place.parent


class Content:
    """Gives each text and picture a number in `box.piece`. Layout copies it, so their fragments can be found."""

    def __init__(self, roots: Iterable[Any]) -> None:
        self.pieces: list[BoxPath] = []
        self.shown: set[Any] = set()
        """The elements that are not hidden."""
        self.has_right_to_left = False
        self._hidden: dict[int, tuple[bool, Any]] = {}
        for root in roots:
            self._note(root, None)

    def hides(self, box: Any) -> bool:
        """Whether nothing in the box is meant to be seen."""
        style = box.style
        known = self._hidden.get(id(style))
        if known is None:
            known = self._hidden[id(style)] = _hides(style), style  # keeps the style alive, or its id could be reused
            self.has_right_to_left |= style["direction"] == "rtl"
        return known[0] or box.is_leader or (box.element_tag or "").endswith("::marker")

    def _note(self, box: Any, parent: BoxPath | None) -> None:
        if self.hides(box):
            return
        place = BoxPath(box, parent)
        if box.style["visibility"] == "visible":
            self.shown.add(box.element)
        if isinstance(box, TextBox | ReplacedBox):
            if isinstance(box, TextBox) and not box.text.isascii() and _RIGHT_TO_LEFT.search(box.text):
                self.has_right_to_left = True
            if is_visible(box) and not _is_rewritten(place):
                box.piece = len(self.pieces)
                self.pieces.append(place)
        for child in box.children:
            self._note(child, place)


def unwrapped(box: Any) -> Any:
    """After layout, an absolutely positioned box stands behind a placeholder."""
    return getattr(box, "_box", box)


def is_visible(leaf: Any) -> bool:
    style = leaf.style
    if style["visibility"] != "visible":
        return False
    if isinstance(leaf, TextBox):
        return bool(leaf.text.strip() and style["font_size"] >= SPECK and style["color"].alpha)
    return True


def is_fixed(box: Any) -> bool:
    return bool(box.style["position"] == "fixed")


def is_positioned(box: Any) -> bool:
    return bool(box.style["position"] != "static")


def tag_of(element: Any) -> str:
    """Without its namespace. A comment has none."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def name_of(element: Any) -> str:
    """Such as <div class="total">."""
    attribute = next((f' {key}="{element.get(key)[:40]}"' for key in ("id", "class") if element.get(key)), "")
    return f"<{tag_of(element)}{attribute}>"


def owner_of(box: Any) -> str:
    return "a page margin" if box.element is None else name_of(box.element)


def _is_rewritten(place: BoxPath) -> bool:
    """Layout makes new boxes for generated text that may hold a page number."""
    if "::" not in place.box.element_tag:
        return False
    contents = (box.style["content"] for box in place.outward())
    return any(kind != "string" for content in contents if isinstance(content, tuple) for kind, *_ in content)


def _hides(style: Any) -> bool:
    """The usual ways to keep text for screen readers, search engines or a mail's preview line only."""
    indent = style["text_indent"]
    if not style["opacity"] or _pixels(indent) <= -_FAR or _pixels(style["margin_left"]) <= -_FAR:
        return True
    if style["position"] != "static" and any(_pixels(style[side]) <= -_FAR for side in ("left", "top", "right")):
        return True
    if style["position"] in ("absolute", "fixed"):
        if _pixels(style["left"]) >= 9 * _FAR:
            return True
        if style["clip"] and "auto" not in style["clip"]:
            top, right, bottom, left = style["clip"]
            if min(abs(right - left), bottom - top) < SPECK:
                return True
    if style["overflow"] == "visible":
        return False
    if getattr(indent, "unit", "") == "%" and indent.value >= 100:
        return True
    # A cell's sizes are least sizes, and `max-width: 0` is the usual way to give it an ellipsis.
    return style["display"] != ("table-cell",) and has_no_room(style)


def has_no_room(style: Any) -> bool:
    axes = ["width"]
    if not any(getattr(style[side], "value", 1) for side in ("padding_top", "padding_bottom")):
        axes.append("height")  # a height of 0 with padding is the usual way to set an aspect ratio
    axes = [axis for axis in axes if not getattr(style[f"min_{axis}"], "value", 0)]
    sizes = [f"max_{axis}" for axis in axes] + ([] if style["flex_grow"] else axes)
    return any(getattr(style[size], "unit", "") == "px" and style[size].value < SPECK for size in sizes)


def _pixels(length: Any) -> float:
    return float(length.value) if getattr(length, "unit", "") == "px" else 0.0
