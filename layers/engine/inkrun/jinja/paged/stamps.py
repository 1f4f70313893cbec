"""Tells what lies across other content, and what is meant to, such as a watermark or a signature."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from weasyprint.formatting_structure.boxes import TextBox

from inkrun.jinja.paged.areas import SLACK, Painted
from inkrun.jinja.paged.content import BoxPath, is_fixed, is_positioned, is_visible

_OPAQUE = ("RGB", "L", "CMYK")
_LARGEST_TEXT = 28  # px; larger text over a page is a stamp or a watermark
_FAINT = 0.5  # opacity
_PALE = 0.75  # of white, in each of red, green and blue


def lying_over(number: int, painted: Sequence[Painted], among: Sequence[int] | None = None) -> Iterator[Painted]:
    """What overlaps the thing of that number, and is painted after it."""
    under = painted[number]
    for index in range(len(painted)) if among is None else among:
        other = painted[index]
        if (
            other.area.overlaps(under.area)
            and (_stacking(other.place), index) > (_stacking(under.place), number)
            and other.place.box not in under.place.outward()
            and is_visible(other.place.box)
        ):
            yield other


def _stacking(place: BoxPath) -> tuple[int, bool, bool]:
    """A sort key for the order of painting: z-index, then positioned boxes over the flow, then text over floats."""
    around = list(place.outward())
    depths = [box.style["z_index"] for box in around if is_positioned(box)]
    depth = next((one for one in reversed(depths) if one != "auto"), 0)
    is_raised = bool(depths) or any(box.transformation_matrix or box.style["opacity"] < 1 for box in around)
    return depth, is_raised, is_raised or not any(box.is_floated() for box in around)


def is_stamp(place: BoxPath) -> bool:
    """Text such as DRAFT that is meant to lie across the page: out of the flow, and faint, pale or large."""
    style = place.box.style
    if not any(box.is_absolutely_positioned() or box.transformation_matrix for box in place.outward()):
        return False
    is_large = style["font_size"] > _LARGEST_TEXT and not re.search(r"\d", place.box.text)
    return is_pale(style["color"]) or is_faint(place) or is_large


def is_pale(color: Any) -> bool:
    """Pure white is not: it is ordinary text on a dark box."""
    return bool(color.space == "srgb" and _PALE <= min(part or 0 for part in color.coordinates) < 1)


def is_faint(place: BoxPath) -> bool:
    return bool(min(place.box.style["color"].alpha, *(box.style["opacity"] for box in place.outward())) <= _FAINT)


def is_overlay(place: BoxPath, frame: Any) -> bool:
    """A picture that is meant to lie with the text, such as a signature in a box of no height."""
    is_opaque = getattr(place.box.replacement, "mode", "") in _OPAQUE
    is_placed = any(is_positioned(box) and box.style["z_index"] != "auto" for box in place.outward())
    return is_placed or is_faint(place) or (frame.height < 2 * SLACK and not is_opaque)


def may_run_off(place: BoxPath) -> bool:
    """A watermark may be larger than the paper. A large name in a set place may not."""
    around = list(place.outward())
    is_turned = any(box.transformation_matrix and box.transformation_matrix.values[1] for box in around)
    return is_stamp(place) and (is_turned or any(map(is_fixed, around)) or is_faint(place))


def is_watermark(place: BoxPath) -> bool:
    """A text or a drawing that other things may hide. Size alone does not make one: a certificate's name is large."""
    style, is_behind = place.box.style, _stacking(place)[0] < 0
    if not isinstance(place.box, TextBox):
        return is_behind or is_faint(place)
    is_backdrop = is_behind or (is_pale(style["color"]) and style["font_size"] > _LARGEST_TEXT)
    return may_run_off(place) or (is_stamp(place) and is_backdrop)
