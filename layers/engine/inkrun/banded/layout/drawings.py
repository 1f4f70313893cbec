"""The objects of `inkrun.graphics` as members of a band."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from inkrun import graphics
from inkrun.banded.layout.parts import Design, Part, named
from inkrun.errors import ReportError
from inkrun.graphics.check_box import is_checked
from inkrun.graphics.styles import EPSILON
from inkrun.prepared import Group, Item, Path

if TYPE_CHECKING:
    from inkrun.banded.layout.compiling import Compiling
    from inkrun.banded.layout.expression import Expression
    from inkrun.banded.layout.run import Run
    from inkrun.banded.layout.sheet import Sheet
    from inkrun.frx.node import Node


class DrawingDesign(Design):
    def read(self, node: Node, compiler: Compiling) -> None:
        if defaults := graphics.DEFAULTS.get(node.tag):
            node = node.changed({**defaults, **node.attributes})
        super().read(node, compiler)
        self.is_lines_of_text = node.tag == "RichObject"
        self.can_break = self.is_lines_of_text and node.flag("CanBreak", True)
        for source in graphics.data_sources(node):
            compiler.source(source, self.label)
        is_pure = True
        self.expressions: list[Expression] = []
        for expression in graphics.expressions(node):
            checked = compiler.checked(expression, self.label)
            is_pure &= checked is not None and checked.is_pure
            if checked:
                self.expressions.append(checked)
                # As `Run.evaluate` will ask for it. The value that a barcode is bound to keeps its null.
                compiler.checked(expression, "")
                if node.text("DataColumn") or node.text("Expression"):
                    compiler.checked(expression, "", keep_null=True)
        self._test = None
        """A check box's value is a condition, in which a cell means what its whole column shows."""
        if node.tag == "CheckBoxObject" and self.expressions:
            self._test = compiler.checked(self.expressions[0].text, self.label, is_test=True)
            unbound = {"DataColumn": "", "Expression": ""}
            self._states = [node.changed({**unbound, "Checked": state}) for state in ("false", "true")]
        # What it loads, or warns of, belongs to one run.
        self.is_constant = graphics.is_constant(node) and node.tag not in ("BarcodeObject", "SVGObject", "RichObject")
        self.leaves_gap = is_pure and not self.is_constant and node.tag in ("BarcodeObject", "CheckBoxObject")
        self.is_sized_by_data = node.tag == "BarcodeObject" and node.flag("AutoSize", True)

    def part(self) -> Drawing:
        return Drawing(self)

    @property
    def has_reusable_layout(self) -> bool:
        return self.is_plain and (self.is_constant or self.leaves_gap)

    def items(self, run: Run, x: float, y: float, width: float, height: float, slot: int) -> list[Item]:
        return self.placed(self.content(run, width, height), self.value(run), x, y, width, height)

    def items_for_row(self, run: Run, x: float, y: float, width: float, height: float) -> list[Item]:
        return self.items(run, x, y, width, height, -1)

    def natural_size(self, width: float, height: float, run: Run) -> tuple[float, float]:
        try:
            return graphics.natural_size(self.node, width, height, run)
        except ReportError as error:
            raise named(error, self.label) from error

    def size_within(self, run: Run, width: float, height: float) -> tuple[float, float] | None:
        """For a barcode: the largest size that fits, if it scans at that."""
        from inkrun.graphics.barcodes import size_within

        return size_within(self.node, width, height, run)

    def value(self, run: Run) -> bool | str | None:
        return graphics.shown_value(self._current(run), run)

    def _current(self, run: Run) -> Node:
        try:
            return self._states[is_checked(self._test(run))] if self._test else self.node
        except ReportError as error:
            raise named(error, self.label) from error

    def content(self, run: Run, width: float, height: float) -> list[Item] | None:
        """None when it hides itself."""
        node = self._current(run)
        try:
            items = graphics.draw(node, width, height, run)
            return None if not items and graphics.is_hidden(node, run) else items
        except ReportError as error:
            raise named(error, self.label) from error

    def placed(
        self, content: list[Item] | None, value: bool | str | None, x: float, y: float, width: float, height: float
    ) -> list[Item]:
        if content is None:
            return [Group(x, y, width, height, (), name=self.name, value=value)] if value is not None else []
        if self.is_lines_of_text:
            content = [_moved(item, x, y) for item in content]
        elif content or value is not None:
            content = [Group(x, y, width, height, tuple(content), name=self.name, value=value)]
        return content if self.node.tag in graphics.SELF_FRAMED else self.around(content, x, y, width, height)


class Drawing(Part):
    design: DrawingDesign
    _is_drawn = False
    _content: list[Item] | None = None
    _value: bool | str | None = None

    def fetch(self, run: Run) -> None:
        super().fetch(run)
        node = self.design.node
        if node.tag in graphics.ALWAYS_SIZED:
            width, self.height = self.design.natural_size(self.width, self.height, run)
            self.left += (self.width - width) * {"Right": 1.0, "Center": 0.5}.get(node.text("HorzAlign"), 0.0)
            self.width = width

    def natural_height(self, run: Run) -> float:
        if self._is_drawn:
            return max(map(_bottom, self._content or ()), default=0.0)
        return self.design.natural_size(self.width, self.height, run)[1]

    def content(self, run: Run) -> list[Item] | None:
        return self._content if self._is_drawn else self.design.content(run, self.width, self.height)

    def settle(self, run: Run) -> None:
        super().settle(run)
        if self.visible and not self.design.is_constant and not self._is_drawn:
            self._content, self._is_drawn = self.design.content(run, self.width, self.height), True
            self._value = self.design.value(run)

    def split(self, run: Run, height: float, *, force: bool = False) -> tuple[Self, Self] | None:
        design = self.design
        if not design.is_lines_of_text:
            # A rule or a frame that runs down the band goes on, on the next page.
            return self.cut(height) if force and design.node.tag in ("LineObject", "ShapeObject") else None
        content = self.content(run) or []
        line = height
        while crossed := [_top(item) for item in content if _top(item) < line - EPSILON < _bottom(item) - 2 * EPSILON]:
            line = min(crossed)
        if line <= EPSILON:
            return None
        head, tail = self.cut(height)
        head._content = [item for item in content if _top(item) < line - EPSILON]
        tail._content = [_moved(item, 0.0, -line) for item in content if _top(item) >= line - EPSILON]
        head._is_drawn = tail._is_drawn = True
        return head, tail

    def paint(self, run: Run, sheet: Sheet, x: float, y: float) -> None:
        design = self.design
        if design.is_constant:
            super().paint(run, sheet, x, y)
            return
        if sheet.leaves_gaps:
            sheet.add(())
            sheet.gap(design, x, y, self.width, self.height)
            return
        value = self._value if self._is_drawn else design.value(run)
        if items := design.placed(self.content(run), value, x, y, self.width, self.height):
            sheet.add(items)


def _top(item: Item) -> float:
    return 0.0 if isinstance(item, Path) else item.y


def _bottom(item: Item) -> float:
    return 0.0 if isinstance(item, Path) else item.y + item.height


def _moved(item: Item, right: float, down: float) -> Item:
    if isinstance(item, Path):
        return Group(right, down, 0.0, 0.0, (item,))
    return item._replace(x=item.x + right, y=item.y + down)
