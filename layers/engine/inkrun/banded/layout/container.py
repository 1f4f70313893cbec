"""Objects that hold others: how the children grow, shift, follow the edges, and part at a page break."""

from __future__ import annotations

from bisect import bisect_right
from typing import TYPE_CHECKING, Self

from inkrun.banded.layout import neighbours
from inkrun.banded.layout.parts import Design, Part
from inkrun.errors import ReportError
from inkrun.graphics.styles import EPSILON
from inkrun.prepared import Item

if TYPE_CHECKING:
    from inkrun.banded.layout.compiling import Compiling
    from inkrun.banded.layout.run import Run
    from inkrun.banded.layout.sheet import Sheet
    from inkrun.frx.node import Node


class ContainerDesign(Design):
    def __init__(self, node: Node, compiler: Compiling) -> None:
        super().__init__(node, compiler)
        self.children = compiler.objects(node)

    def part(self) -> Container:
        return Panel(self)

    def items_for_row(self, run: Run, x: float, y: float, width: float, height: float) -> list[Item]:
        """Sends the row down the general path."""
        raise ReportError(f"{self.label}: its objects need a layout for each row")

    @property
    def has_reusable_layout(self) -> bool:
        return self.is_plain and all(child.has_reusable_layout for child in self.children)


class Container(Part):
    def __init__(self, design: Design) -> None:
        super().__init__(design)
        if any(child.design.dock != "None" for child in self.children):
            _dock(self.children, self.width, self.height)

    def fetch(self, run: Run) -> None:
        super().fetch(run)
        self.fetch_children(run)

    def fetch_children(self, run: Run) -> None:
        for child in self.children:
            design = child.design
            if design.fetched_when_hidden or design.events or (child.visible and not run.hides(design)):
                child.fetch(run)
                if design.events:
                    run.fire(child, "AfterData")
        for child in self.children:
            if child.design.break_to:
                child.flow_into(self.children)

    def fit(self, run: Run) -> None:
        if self.settled:
            return
        if self.design.events:
            run.fire(self, "BeforeLayout")
        self.arrange(run)
        if self.design.events:
            run.fire(self, "AfterLayout")

    def arrange(self, run: Run) -> None:
        bottom = grow_and_shift(run, self.children)
        if self.can_grow or self.can_shrink:
            self.fit_height(bottom)
        for child in self.children:
            if child.design.grow_to_bottom:
                child.resize(child.width, self.floor(bottom) - child.top)

    def settle(self, run: Run) -> None:
        if not self.settled:
            neighbours.keep_apart(run, self.children)
        super().settle(run)

    def draw(self, run: Run, sheet: Sheet, x: float, y: float) -> None:
        if sheet.leaves_gaps:
            if neighbours.new_pairs(run, self.children):
                # Whether they meet depends on each row's texts. The fast path leaves a gap that it cannot fill.
                sheet.add(())
                sheet.gap(self.design, x, y, self.width, self.height)
                sheet.has_overhang = True
        elif not self.settled:
            neighbours.keep_apart(run, self.children)
        super().draw(run, sheet, x, y)

    def floor(self, lowest_edge: float) -> float:
        """What GrowToBottom grows to."""
        return self.height

    def resize(self, width: float, height: float) -> None:
        if self.children and (width != self.width or height != self.height):
            for child in self.children:
                _follow_edges(child, width - self.width, height - self.height)
            _dock(self.children, width, height)
        self.width, self.height = width, height

    def gaps(self, apart: int) -> list[float]:
        """Lines that cross no child, with at least so many children between them. None if they would show."""
        if self.design.border:
            return []
        lines, bottom, count = [], 0.0, 0
        for child in sorted(self.children, key=lambda child: child.top):
            if count >= apart and child.top >= bottom - EPSILON:
                lines.append(child.top)
                count = 0
            bottom, count = max(bottom, child.top + child.height), count + 1
        return lines

    def sliced(self, lines: list[float]) -> list[Self]:
        """Cut across at these heights. Each child goes whole to the slice that its top is in."""
        tops = sorted({0.0, *(line for line in lines if line > 0)})
        slices = [self.copy(children=[]) for _ in tops]
        for piece, top, bottom in zip(slices, tops, [*tops[1:], self.height], strict=True):
            piece.height = bottom - top
        for child in self.children:
            index = max(bisect_right(tops, child.top) - 1, 0)
            slices[index].children.append(child.moved_up(tops[index]))
        return slices

    def split(self, run: Run, height: float, *, force: bool = False) -> tuple[Self, Self] | None:
        """The line moves up until it crosses only what can break. `force` cuts through whatever starts at the top.

        The head may be only the blank strip above the children.
        """
        children = [child for child in self.children if child.visible]
        line = height
        halves: dict[int, tuple[Part, Part]] = {}
        while crossed := [
            child
            for child in children
            if child.top < line - EPSILON and child.top + child.height > line + EPSILON and id(child) not in halves
        ]:
            for child in crossed:
                room = line - child.top
                pair = child.split(run, room, force=force) if force or child.design.can_break else None
                if pair is None:
                    line, halves = child.top, {}
                    break
                halves[id(child)] = pair
        if line <= EPSILON or not (force or children):
            return None
        head, tail = self.copy(children=[]).cut(line)
        # A broken container is laid out again, and may be left taller than the cut made it.
        grown = [
            (child, halves[id(child)][1].height - (child.top + child.height - line))
            for child in children
            if id(child) in halves
        ]
        for child in children:
            if id(child) in halves:
                head.children.append(halves[id(child)][0])
                tail.children.append(halves[id(child)][1])
            elif child.top + child.height <= line + EPSILON:
                head.children.append(child)
            else:
                pushes = (growth for above, growth in grown if child.top >= above.top + above.height - 2 * EPSILON)
                tail.children.append(child.moved_up(line - max(pushes, default=0.0)))
        tail.arrange(run)
        return head, tail


class Panel(Container):
    """A ContainerObject. Unlike a band, it leaves its children as they are unless it may grow or shrink itself."""

    def fit(self, run: Run) -> None:
        if self.can_grow or self.can_shrink:
            super().fit(run)

    def floor(self, lowest_edge: float) -> float:
        return lowest_edge


def grow_and_shift(run: Run, parts: list[Part]) -> float:
    """Let each take its size, move those beneath it by as much, and return the lowest edge."""
    changes = []
    for part in parts:
        if part.visible:
            bottom = part.top + part.height
            part.fit(run)
            growth = part.top + part.height - bottom
            if abs(growth) > 1e-6:
                changes.append((part, bottom, growth))
    if changes:
        shifts = dict.fromkeys(map(id, parts), 0.0)
        for above, bottom, growth in sorted(changes, key=lambda change: change[0].top):
            push = growth + shifts[id(above)]
            further = max if growth > 0 else min
            for part in parts:
                if part is not above and part.top >= bottom - 1e-3 and _is_pushed(part, above):
                    shifts[id(part)] = further(push, shifts[id(part)])
        for part in parts:
            part.top += shifts[id(part)]
    return max(0.0, max((part.top + part.height for part in parts if part.visible), default=0.0))


def _is_pushed(part: Part, above: Part) -> bool:
    if part.design.shift_mode == "WhenOverlapped":
        return part.left < above.left + above.width - 1e-3 and above.left < part.left + part.width - 1e-3
    return part.design.shift_mode == "Always"


def _follow_edges(part: Part, wider: float, taller: float) -> None:
    anchor = part.design.anchor

    def along(near: str, far: str, change: float) -> tuple[float, float]:
        """How far it moves and how much it stretches."""
        if far in anchor:
            return (0.0, change) if near in anchor else (change, 0.0)
        return (0.0, 0.0) if near in anchor else (change / 2, 0.0)

    (right, widen), (down, heighten) = along("Left", "Right", wider), along("Top", "Bottom", taller)
    part.left += right
    part.top += down
    if widen or heighten:
        part.resize(part.width + widen, part.height + heighten)


def _dock(parts: list[Part], width: float, height: float) -> None:
    """Each docked part takes its side of the room that the earlier ones left."""
    left = top = 0.0
    for part in parts:
        side = part.design.dock
        if side == "None":
            continue
        part.resize(
            part.width if side in ("Left", "Right") else width, part.height if side in ("Top", "Bottom") else height
        )
        part.left = left + width - part.width if side == "Right" else left
        part.top = top + height - part.height if side == "Bottom" else top
        if side in ("Left", "Right", "Fill"):
            left += part.width if side == "Left" else 0.0
            width -= part.width
        if side in ("Top", "Bottom", "Fill"):
            top += part.height if side == "Top" else 0.0
            height -= part.height
