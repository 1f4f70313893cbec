"""Finds barcodes that lie under something else."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from weasyprint.formatting_structure import boxes

from inkrun.jinja.barcodes import ATTRIBUTE, TAKES_LOGO
from inkrun.jinja.paged.areas import Area
from inkrun.jinja.paged.barcodes import is_barcode
from inkrun.jinja.paged.content import BoxPath, is_visible
from inkrun.jinja.paged.stamps import OPAQUE, is_faint, is_pale

_RIM = 4  # px of a barcode at its natural size, or two modules


class Painted(NamedTuple):
    area: Area
    place: BoxPath


def covered(painted: Sequence[Painted]) -> Iterator[tuple[Painted, Painted]]:
    """Each such barcode of a page, and what lies over it."""
    for number, code in enumerate(painted):
        if is_barcode(code.place.box):
            for index, other in enumerate(painted):
                if index != number and other.area.overlaps(code.area) and _spoils(other, code, index > number):
                    yield code, other
                    break


def bars_of(box: Any) -> Area:
    """The drawing keeps its proportions in the middle of its box, and its rim is blank."""
    width, height, _ = box.replacement.get_intrinsic_size(1, 16)
    scale = min(box.width / width, box.height / height) if width and height else 0
    x, y = box.content_box_x() + box.width / 2, box.content_box_y() + box.height / 2
    across, down = (((side or 0) / 2 - _RIM) * scale for side in (width, height))
    return Area(x - across, y - down, x + across, y + down)


def _spoils(other: Painted, code: Painted, is_later: bool) -> bool:
    box, (own, its) = other.place.box, (_stacking(code.place), _stacking(other.place))
    if (its, is_later) <= (own, False) or not is_visible(box) or is_faint(other.place):
        return False
    if isinstance(box, boxes.TextBox):
        return not is_pale(box.style["color"])
    if is_barcode(box):
        return True
    if not isinstance(box, boxes.ReplacedBox):
        return box not in code.place.outward() and not _is_logo(other.area, code)
    may_be_clear = getattr(box.replacement, "mode", "") not in OPAQUE and its[1] > own[1]
    return not may_be_clear and not _is_logo(other.area, code)


def _stacking(place: BoxPath) -> tuple[int, bool, bool]:
    """The greater is painted later."""
    placed = [box.style["z_index"] for box in place.outward() if box.style["position"] != "static"]
    depth = next((one for one in reversed(placed) if one != "auto"), 0)
    return depth, bool(placed), bool(placed) or not any(box.is_floated() for box in place.outward())


def _is_logo(area: Area, code: Painted) -> bool:
    """Small and in the middle, as the cross of a Swiss QR bill is."""
    if code.place.box.element.get(ATTRIBUTE) != TAKES_LOGO:
        return False
    bars = code.area
    across, down = (bars.right - bars.left) * 0.4, (bars.bottom - bars.top) * 0.4
    middle = Area(bars.left + across, bars.top + down, bars.right - across, bars.bottom - down)
    return middle.holds(area)
