"""What grows with its data, or is pushed, never prints over or under a neighbour that it was designed clear of."""

from __future__ import annotations

from collections.abc import Iterator
from math import inf
from typing import TYPE_CHECKING

from inkrun.banded.layout.drawings import Drawing
from inkrun.banded.layout.overhangs import ink_of
from inkrun.banded.layout.parts import Design, Part
from inkrun.banded.layout.pictures import PicturePart
from inkrun.prepared import Color, Text
from inkrun.text.fitting import FitError, Window

if TYPE_CHECKING:
    from inkrun.banded.layout.run import Run

_SLACK = 1.0  # px
_QUIET_ZONE = 10.0  # px that a scanner needs blank beside the bars
_RULES = ("LineObject", "ShapeObject", "PolyLineObject", "PolygonObject")


class Lettered(Part):
    """A text, as its neighbours see it."""

    def across(self, run: Run) -> tuple[float, float]:
        """Its left edge and its width, after AutoWidth."""
        raise NotImplementedError

    def shown(self, run: Run) -> Text:
        raise NotImplementedError


def new_pairs(run: Run, parts: list[Part]) -> list[tuple[Part, Part]]:
    """Each part that has left its designed box, with each whose box it has reached by that."""
    pairs = []
    for part in parts:
        if part.visible and (reach := _reach(run, part)):
            pairs += [
                (part, other)
                for other in parts
                if other is not part and other.visible and other.design.dock == "None"
                if _overlap(reach, _box(run, other)) and not _overlap(_designed(part), _designed(other))
            ]
    return pairs


def keep_apart(run: Run, parts: list[Part]) -> None:
    """Those that can give way do so first. Any that still meet are an error."""
    pairs = [
        pair for pair in new_pairs(run, parts) if all(one.is_printed(run) and one.is_exported(run) for one in pair)
    ]
    for part, other in pairs:
        if obstacles := _obstacles(run, part, other, parts):
            _give_way(run, part, other, obstacles)
    for part, other in pairs:
        if _obstacles(run, part, other, parts):
            raise FitError(f"{part.design.label} would run into {other.design.label}; {_cure(part, other)}")


def _cure(part: Part, other: Part) -> str:
    if _designed(other).top >= _designed(part).bottom - _SLACK and other.design.shift_mode != "Always":
        return f'set ShiftMode="Always" on {other.design.label}, or move it'
    if abs(part.top - part.design.top) > _SLACK:
        return f'set ShiftMode="WhenOverlapped" or "Never" on {part.design.label}, or move them apart'
    if _is_barcode(part):
        return "it would not scan if made smaller, so give it more room, or shorten its value"
    return "move them apart"


def _give_way(run: Run, part: Part, other: Part, obstacles: list[Window]) -> None:
    box, room = _box(run, part), _room(part, other, obstacles)
    left, right, bottom = max(box.left, room.left), min(box.right, room.right), min(box.bottom, room.bottom)
    width, height = right - left, bottom - box.top
    if width <= _SLACK or height < max(min(part.height, part.design.height) - _SLACK, _SLACK):
        return
    if isinstance(part, Lettered):
        is_widened = part.design.node.flag("AutoWidth")
        if width < part.width - _SLACK and not is_widened:
            return
        if bottom < box.bottom:
            run.warn(f"{part.design.label} has room only down to {other.design.label}; {_cure(part, other)}")
        unwrapped = {"WordWrap": "false"} if is_widened else {}
        part.design = part.design.changed({"AutoWidth": "false", "Clip": "true", **unwrapped})
    elif isinstance(part, Drawing) and _is_barcode(part):
        if not (size := part.design.size_within(run, width, height)):
            return
        width, height = size
    elif not (isinstance(part, PicturePart) and part.design.auto_size):
        return
    part.left, part.width, part.height = left, width, height


def _room(part: Part, other: Part, obstacles: list[Window]) -> Window:
    """The side of the obstacles on which the part was designed."""
    own, others = _designed(part), _designed(other)
    margin = _QUIET_ZONE if _is_barcode(part) or _is_barcode(other) else 0.0
    if others.left >= own.right - _SLACK:
        return Window(right=min(one.left for one in obstacles) - margin)
    if others.right <= own.left + _SLACK:
        return Window(left=max(one.right for one in obstacles) + margin)
    return Window(bottom=min(one.top for one in obstacles) if others.top >= own.top else -inf)


def _obstacles(run: Run, part: Part, other: Part, parts: list[Part]) -> list[Window]:
    """What of the other it would spoil, or be spoilt by."""
    box, others_box, is_above = _box(run, part), _box(run, other), parts.index(part) > parts.index(other)
    ink, others_ink = list(_ink(run, part)), list(_ink(run, other))
    if ink and _is_barcode(part):
        ink = [_reach(run, part) or box]
        if other.design.fill or other.design.border or other.design.node.tag in _RULES:
            others_ink = [others_box]
    if not is_above and _is_opaque(other.design) and any(_overlap(one, others_box) for one in ink):
        return [others_box]
    if is_above and _is_opaque(part.design):
        ink = [box]
    return [one for one in others_ink if any(_overlap(one, own) for own in ink)]


def _ink(run: Run, part: Part) -> Iterator[Window]:
    if isinstance(part, Lettered):
        text = part.shown(run)
        left, right = (text.x, text.x + text.width) if text.style.clip else (-inf, inf)
        for line in ink_of(run, text, 0.0, 0.0):
            yield line._replace(left=max(line.left, left), right=min(line.right, right))
    elif isinstance(part, Drawing):
        if part.design.node.tag not in _RULES and (part.design.is_constant or part.content(run)):
            yield _box(run, part)
    elif isinstance(part, PicturePart):
        if part.design.content if part.content is None else part.content:
            yield _box(run, part)
    elif part.design.node.tag in ("TableObject", "MatrixObject"):
        yield _box(run, part)
    else:
        for child in part.children:
            if child.is_printed(run):
                yield from (one.seen_from(-part.left, -part.top) for one in _ink(run, child))


def _reach(run: Run, part: Part) -> Window | None:
    """The room that it needs, if its data has taken it out of its designed box."""
    design = part.design
    if design.dock != "None" or not (isinstance(part, Lettered | Drawing | PicturePart) or _is_panel(part)):
        return None
    box, own = _box(run, part), _designed(part)
    is_wider = box.right - box.left > design.width + _SLACK
    if is_wider and _is_barcode(part):
        left = box.left - _QUIET_ZONE * (box.left < own.left - _SLACK)
        return box._replace(left=left, right=box.right + _QUIET_ZONE * (box.right > own.right + _SLACK))
    # One that is anchored at both sides widens with its band.
    is_wider = is_wider and not design.anchor >= {"Left", "Right"}
    return box if is_wider or box.top < own.top - _SLACK or box.bottom > own.bottom + _SLACK else None


def _box(run: Run, part: Part) -> Window:
    left, width = part.across(run) if isinstance(part, Lettered) else (part.left, part.width)
    return _window(left, part.top, width, part.height)


def _designed(part: Part) -> Window:
    design = part.design
    if isinstance(part, Lettered | Drawing | PicturePart) or _is_panel(part):
        return _window(design.left, design.top, design.width, design.height)
    # A table is as large as its cells, and a subreport's band is where it was put.
    return _window(part.left, min(design.top, part.top), part.width, part.height + abs(part.top - design.top))


def _window(x: float, y: float, width: float, height: float) -> Window:
    return Window(x + min(width, 0), y + min(height, 0), x + max(width, 0), y + max(height, 0))


def _overlap(one: Window, other: Window) -> bool:
    """A box of no width overlaps the one that it is in."""
    return min(one.right - other.left, other.right - one.left, one.bottom - other.top, other.bottom - one.top) > _SLACK


def _is_barcode(part: Part) -> bool:
    return isinstance(part, Drawing) and part.design.is_sized_by_data


def _is_panel(part: Part) -> bool:
    return part.design.node.tag == "ContainerObject"


def _is_opaque(design: Design) -> bool:
    return design.fill is not None and (not isinstance(design.fill, Color) or design.fill.alpha == 255)
