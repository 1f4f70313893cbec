"""Where things lie on a page, in px from its top left corner."""

from __future__ import annotations

from typing import Any, NamedTuple

from inkrun.jinja.paged.content import BoxPath

SLACK = 1.0  # px, about the blank at the side of a letter
PX_PER_POINT = 4 / 3
_LETTER_HEIGHT = 0.65  # of the font size: what must be seen above the baseline


class Area(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def overlaps(self, other: Area) -> bool:
        across = min(self.right, other.right) - max(self.left, other.left)
        return across > SLACK and min(self.bottom, other.bottom) - max(self.top, other.top) > SLACK

    def holds_across(self, other: Area) -> bool:
        return other.left >= self.left - SLACK and other.right <= self.right + SLACK

    def holds_down(self, other: Area) -> bool:
        return other.top >= self.top - SLACK and other.bottom <= self.bottom + SLACK

    def holds(self, other: Area) -> bool:
        return self.holds_across(other) and self.holds_down(other)

    def moved(self, matrix: Any) -> Area:
        if matrix is None:
            return self
        corners = (matrix.transform_point(x, y) for x in (self.left, self.right) for y in (self.top, self.bottom))
        xs, ys = zip(*corners, strict=True)
        return Area(min(xs), min(ys), max(xs), max(ys))


class Limit(NamedTuple):
    """An edge that content must keep within. `box` is the page, or the box that clips."""

    area: Area
    box: Any


class Painted(NamedTuple):
    """A text, a picture, or a box that may cover them. `area` is the part that no clip cuts off."""

    area: Area
    place: BoxPath
    matrix: Any
    """The transform that put it there, or None."""


def padding_area(box: Any) -> Area:
    x, y = box.padding_box_x(), box.padding_box_y()
    return Area(x, y, x + box.padding_width(), y + box.padding_height())


def border_area(box: Any) -> Area:
    x, y = box.border_box_x(), box.border_box_y()
    return Area(x, y, x + box.border_width(), y + box.border_height())


def text_area(box: Any) -> Area:
    baseline = box.position_y + box.baseline
    return Area(
        box.position_x, baseline - _LETTER_HEIGHT * box.style["font_size"], box.position_x + box.width, baseline
    )
