"""What reaches past the foot of its band or page may fill blank paper, but never prints over what follows it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from inkrun.banded.layout.marks import OVERHANG, Overhang
from inkrun.banded.layout.sheet import remembered
from inkrun.prepared import Group, Picture, Placed, Text, filled_items
from inkrun.text import typesetter
from inkrun.text.fitting import FitError, Window

if TYPE_CHECKING:
    from inkrun.banded.layout.run import Run

_SLACK = 1.0  # px


def settle(run: Run, bands: list[Placed], own: range, mark: Overhang, floor: float, late: Sequence[Placed]) -> None:
    """`own` are its places among the bands. A text ends where the next begins, and is then fitted as a fixed box is."""
    for at in own:
        stencil, x, y, texts, values = bands[at]
        items = list(stencil.items)
        for index, item in enumerate(filled_items(bands[at])):
            if not isinstance(item, Text | Group) or y + item.y + item.height <= floor + OVERHANG:
                continue
            others = list(_beneath(bands, own.stop, late, floor, _box(item, x, y)))
            ink = ink_of(run, item, x, y) if others else []
            tops = [down + other.y for other, right, down in others if _meet(ink, ink_of(run, other, right, down))]
            if not tops:
                continue
            top = min(tops)
            # A first line prints whole in any box.
            if not (mark.may_end and type(item) is Text) or item.style.angle or ink[0].bottom > top + _SLACK:
                raise FitError(f"{mark.label} would print over what follows it; {mark.cure}")
            written = items[index]
            assert type(written) is Text
            items[index] = written._replace(height=top - y - item.y, style=item.style._replace(clip=True))
            run.warn(f"{mark.label} has room only down to the next band's text; {mark.cure}")
        if (changed := tuple(items)) != stencil.items:
            key = stencil, changed
            shorter = run.stencils.get(key) or remembered(run.stencils, key, replace(stencil, items=changed))
            bands[at] = shorter, x, y, texts, values


def _beneath(
    bands: list[Placed], start: int, late: Sequence[Placed], floor: float, box: Window
) -> Iterator[tuple[Text | Picture | Group, float, float]]:
    """Later items that begin below the floor and reach into the box, each with its band's corner."""
    stop = next((at for at in range(start, len(bands)) if bands[at][2] >= box.bottom), len(bands))
    for placed in chain(bands[start:stop], late):
        _, x, y, _, _ = placed
        for item in filled_items(placed) if placed[0].kind != "OverlayBand" else ():
            if not isinstance(item, Text | Picture | Group) or y + item.y < floor - _SLACK:
                continue
            if _overlap(_box(item, x, y), box):
                yield item, x, y


def _meet(ink: list[Window], other_ink: list[Window]) -> bool:
    return any(_overlap(one, other) for one in ink for other in other_ink)


def ink_of(run: Run, item: Text | Picture | Group, x: float, y: float) -> list[Window]:
    box = _box(item, x, y)
    if type(item) is not Text or (item.style.angle and item.text.strip()):
        return [box]
    block = typesetter(item.style, run.plan.cache.fonts).place(item.text, item.width, item.height)
    # Lines that interleave cannot be read either, so each counts with the space above it.
    lines = (Window(one.x, one.y - one.size, one.x + one.width, one.y) for one in block.runs if one.text.strip())
    return [line.seen_from(-box.left, -box.top) for line in lines]


def _box(item: Text | Picture | Group, x: float, y: float) -> Window:
    return Window(x + item.x, y + item.y, x + item.x + item.width, y + item.y + item.height)


def _overlap(one: Window, other: Window) -> bool:
    across = min(one.right, other.right) - max(one.left, other.left)
    return across > _SLACK and min(one.bottom, other.bottom) - max(one.top, other.top) > _SLACK
