"""TextObject and TableCell: expressions, formats, highlights, and the size that the text needs."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from inkrun.banded.layout.container import Container, grow_and_shift
from inkrun.banded.layout.marks import LooseText
from inkrun.banded.layout.neighbours import Lettered
from inkrun.banded.layout.parts import Design, Part
from inkrun.banded.layout.text_code import NO_HIGHLIGHT, Blanks, TextCode, Wording, value_for_cell, writer
from inkrun.banded.layout.variables import fill_macros
from inkrun.csharp.brackets import split_text
from inkrun.csharp.faults import CATCHABLE, FAULTS, explain
from inkrun.errors import ReportError
from inkrun.graphics import styles
from inkrun.prepared import Item, Text
from inkrun.text import Typesetter, typesetter

if TYPE_CHECKING:
    from inkrun.banded.layout.compiling import Compiling
    from inkrun.banded.layout.expression import Expression
    from inkrun.banded.layout.run import Run
    from inkrun.banded.layout.sheet import Sheet
    from inkrun.banded.layout.waiting import Moment
    from inkrun.frx.node import Node

_PROCESS_AT = ("Default", "ReportFinished", "ReportPageFinished", "PageFinished", "ColumnFinished", "DataFinished")
# Past this, a text that runs over pages is not measured whole again for each.
_LONG_TEXT = 40_000


class TextDesign(Design):
    fetched_when_hidden = True  # a highlight may show it
    code: TextCode | None = None
    """None if it has nothing to evaluate."""

    def __init__(self, node: Node, compiler: Compiling) -> None:
        super().__init__(node, compiler)
        if node.tag == "TableCell":
            self.children = compiler.objects(node)

    def read(self, node: Node, compiler: Compiling) -> None:
        super().read(node, compiler)
        self.can_break = node.flag("CanBreak", True)
        self.style = styles.text_style(node)
        self.text = node.text("Text")
        self.brackets = node.text("Brackets", "[,]") if node.flag("AllowExpressions", True) else ""
        self.pieces: list[str | Expression] = [
            piece if isinstance(piece, str) else compiler.checked(piece.text, self.label, in_text=True) or ""
            for piece in split_text(self.text, self.brackets)
        ]
        self.expressions = [piece for piece in self.pieces if not isinstance(piece, str)]
        self.is_computed = bool(self.expressions)
        self.formats = compiler.formats(node, len(self.expressions) or 1)
        self.highlights = [
            (test, condition)
            for condition in node.listed("Highlight")
            if (test := compiler.checked(condition.text("Expression"), self.label, with_value=True))
        ]
        self.auto_width = node.flag("AutoWidth")
        self.auto_shrink = node.choice("AutoShrink", ("None", "FontSize", "FontWidth", "FitText"))
        self.duplicates = node.choice("Duplicates", ("Show", "Hide", "Clear", "Merge"))
        self.merge_mode = node.flags("MergeMode") - {"None"}
        self.process_at = node.choice("ProcessAt", (*_PROCESS_AT, "GroupFinished", "Custom"))
        self.break_to = node.text("BreakTo")
        self.has_macros = any(expression.has_macros for expression in self.expressions)
        self.is_loose = bool(
            self.has_macros or self.duplicates != "Show" or self.merge_mode or self.process_at != "Default"
        )
        self.leaves_gap = self.is_loose and self.process_at == "Default" and not (self.can_grow or self.can_shrink)
        blanks = Blanks(node.text("NullValue"), node.text("HideValue"), node.flag("HideZeros"))
        self.write_any = writer(blanks, self.formats[0], "object")
        wording = Wording(
            tuple(self.pieces),
            tuple(self.formats),
            tuple(test for test, _ in self.highlights),
            self.style.markup,
            blanks,
        )
        if not (self.is_computed or self.highlights):
            self.code = None
        elif not self.code or self.code.wording != wording:  # a variant that only looks different keeps the code
            self.code = TextCode(wording, compiler.context, self.label)

    def part(self) -> TextPart:
        return CellPart(self) if self.children else TextPart(self)

    @cached_property
    def setter(self) -> Typesetter:
        return typesetter(self.style, self.cache.fonts)

    @property
    def grows_with_data(self) -> bool:
        return self.is_computed and (self.can_grow or self.can_shrink)

    @property
    def has_reusable_layout(self) -> bool:
        if (self.is_loose and not self.leaves_gap) or self.break_to or self.children or not self.is_plain:
            return False
        if not all(expression.is_pure for expression in (*self.expressions, *(test for test, _ in self.highlights))):
            return False
        if self.grows_with_data:
            looks = (self.on_even_row(), *(self.styled(condition) for _, condition in self.highlights))
            if any(look.style.font != self.style.font for look in looks):
                return False
        return not (self.is_computed and (self.auto_width or self.auto_shrink != "None"))

    def item(self, x: float, y: float, width: float, height: float, text: str, slot: int = -1) -> Text:
        excel = (self.formats[0].excel or "") if len(self.pieces) <= 1 and self.formats[0].kind != "General" else ""
        return Text(x, y, width, height, text, self.style, self.fill, self.border, slot, None, excel, self.name)

    def items(self, run: Run, x: float, y: float, width: float, height: float, slot: int) -> list[Item]:
        text = self.item(x, y, width, height, self.text if slot < 0 else "", slot)
        return [text, *styles.shadow(self.node, x, y, width, height)]


class TextPart(Lettered):
    design: TextDesign
    value: object = None
    """That of its last expression."""
    is_whole_value = False
    moment: Moment | None = None
    """When it was first evaluated, if it has a ProcessAt."""
    fault: ReportError | None = None
    """Why it had no value then, as when it divides by a total that is still 0."""
    _known_height: float | None = None

    def __init__(self, design: TextDesign) -> None:
        super().__init__(design)
        self.text = design.text
        """With its brackets until `fetch`."""

    def set(self, attributes: Mapping[str, str], without: tuple[str, ...] = ()) -> None:
        if "Text" in attributes:
            self.text = attributes["Text"]
            attributes = {key: value for key, value in attributes.items() if key != "Text"}
        if attributes or without:
            super().set(attributes, without)

    def restore(self, saved: dict[str, Any]) -> None:
        """The value outlasts the print: a total may add up `Amount.Value`."""
        super().restore({**saved, "value": self.value})

    def fetch(self, run: Run) -> None:
        Part.fetch(self, run)
        design, literal = self.design, None
        if self.text is not design.text and self.text != design.text:  # a script's text
            assigned = run.script.protected(self.text, design, design.brackets)
            if design.brackets and design.brackets.partition(",")[0] in assigned:
                design = self.design = design.changed({"Text": assigned})
            else:
                design, literal = design.changed({"Text": ""}), self.text
        waits = design.is_loose and design.process_at not in ("Default", "Custom")
        if waits:
            self.moment, self.fault = run.waiting.now(), None
        choice = NO_HIGHLIGHT
        if design.code:
            try:
                text, self.value, choice = design.code.evaluate(run)
            except (*FAULTS, ReportError) as error:
                if not (waits and isinstance(error, CATCHABLE)):
                    raise explain(error, design.label) from error
                self.fault, self.value = explain(error, design.label), None
                text = "".join(piece if isinstance(piece, str) else "0" for piece in design.pieces)  # for its size
            self.text = text if literal is None else literal
            self.is_whole_value = len(design.pieces) == 1
        self._finish(run, choice)

    def show_value(self, run: Run, value: object) -> None:
        """In place of `fetch`: show a value that was computed elsewhere, as a matrix's cell does."""
        Part.fetch(self, run)
        design = self.design
        self.value, self.is_whole_value = value, True
        self.text = design.write_any(value)
        matches = (number for number, (test, _) in enumerate(design.highlights) if test(run, value))
        self._finish(run, next(matches, NO_HIGHLIGHT))

    def _finish(self, run: Run, choice: int) -> None:
        if choice != NO_HIGHLIGHT:
            condition = self.design.highlights[choice][1]
            self.design, self.visible = self.design.styled(condition), condition.flag("Visible", True)
        if self.design.auto_shrink != "None" and self.text:
            self._shrink(run)

    def _shrink(self, run: Run) -> None:
        mode, least = self.design.auto_shrink, self.design.node.number("AutoShrinkMinSize")
        if mode == "FontWidth":
            self.design = self.design.changed({"FontWidthRatio": "1"})
            ratio = round((self.width - 1) / self.natural_width(run), 2) - 0.01
            if ratio < 1:
                self.design = self.design.changed({"FontWidthRatio": f"{max(ratio, min(least, 1.0), 0.01):.2f}"})
            return
        original, font = self.design, self.design.style.font
        size = font.size
        while size > max(least, 1.0) and (
            self.natural_width(run) > self.width - 1 if mode == "FontSize" else self._text_height(run) > self.height - 1
        ):
            size = min(size - 1, 400.0)
            self.design = original.changed({"Font": styles.font_text(font._replace(size=size))})

    def _measured(self, run: Run) -> str:
        if not self.design.has_macros:
            return self.text
        index = run.pager.page_index
        return fill_macros(self.text, run.plan.first_page_number, index, index + 1, index + 1, index + 1)

    def _text_height(self, run: Run) -> float:
        try:
            return self.design.setter.height(self._measured(run), self.width)
        except ReportError as error:
            raise explain(error, self.design.label) from error

    def natural_height(self, run: Run) -> float:
        return self._text_height(run) if self._known_height is None else self._known_height

    def natural_width(self, run: Run) -> float:
        try:
            return self.design.setter.width(self._measured(run), self.height)
        except ReportError as error:
            raise explain(error, self.design.label) from error

    def split(self, run: Run, height: float, *, force: bool = False) -> tuple[Self, Self] | None:
        design = self.design
        if design.style.angle or height <= 0:
            return None
        fitting, rest = design.setter.split(self.text, self.width, height)
        if self.text and not fitting and rest == self.text:
            return None
        head, tail = self.cut(height)
        head.text, tail.text, head._known_height, tail._known_height = fitting, rest, None, None
        head.is_whole_value, tail.is_whole_value = self.is_whole_value and not rest, False
        if rest and design.style.align == "Justify" and not fitting.endswith(("\n", "\r")):
            head.design = design.changed({"ForceJustify": "true"})
        if len(rest) > _LONG_TEXT:
            # It certainly breaks again, so an estimate serves.
            tail._known_height = max(tail.height, height + 1, run.pager.paper.height + 1)
        elif self._known_height is not None:
            tail.can_shrink = True
        return head, tail

    def flow_into(self, siblings: list[Part]) -> None:
        for other in siblings:
            if isinstance(other, TextPart) and other is not self and other.design.name == self.design.break_to:
                self.text, other.text = self.design.setter.split(self.text, self.width, self.height)

    def evaluated_again(self, run: Run, text: Text) -> Text:
        again = self.design.origin.part()
        assert isinstance(again, TextPart)
        again.fetch(run)
        if again.fault:
            raise again.fault
        design = again.design
        style = text.style._replace(color=design.style.color, font=design.style.font)
        return text._replace(text=again.text, value=again.cell_value, style=style, fill=design.fill)

    @property
    def cell_value(self) -> object:
        return value_for_cell(self.text, self.value) if self.is_whole_value else None

    def across(self, run: Run) -> tuple[float, float]:
        design = self.design
        if not design.auto_width:
            return self.left, self.width
        width = self.natural_width(run)
        align = "Right" if "Right" in design.anchor else design.style.align
        return self.left + (self.width - width) * {"Right": 1.0, "Center": 0.5}.get(align, 0.0), width

    def shown(self, run: Run) -> Text:
        left, width = self.across(run)
        return self.design.item(left, self.top, width, self.height, self._measured(run))

    def paint(self, run: Run, sheet: Sheet, x: float, y: float) -> None:
        design, width = self.design, self.width
        if design.auto_width:
            left, width = self.across(run)
            x += left - self.left
            design = design.changed({"WordWrap": "false"})
        if design.is_loose:
            text = design.item(x, y, width, self.height, self.text)._replace(value=self.cell_value)
            waiting = self.copy() if design.process_at != "Default" else None
            sheet.mark(
                LooseText(text, sheet.stencil(), design.duplicates, design.merge_mode, design.has_macros, waiting)
            )
            sheet.gap(design, x, y, width, self.height)
            if shadow := styles.shadow(design.node, x, y, width, self.height):
                sheet.add(shadow)
        elif design.is_computed or self.is_whole_value or self.text != design.text:
            sheet.text(design, x, y, width, self.height, self.text, self.cell_value if run.keep_values else None)
        else:
            sheet.shared(design, x, y, width, self.height)


class CellPart(TextPart, Container):
    """A table's cell with objects in it."""

    def fetch(self, run: Run) -> None:
        super().fetch(run)
        self.fetch_children(run)

    def show_value(self, run: Run, value: object) -> None:
        super().show_value(run, value)
        self.fetch_children(run)

    def natural_height(self, run: Run) -> float:
        return max(super().natural_height(run), grow_and_shift(run, self.children))

    def fit(self, run: Run) -> None:
        Part.fit(self, run)

    def split(self, run: Run, height: float, *, force: bool = False) -> None:
        return None
