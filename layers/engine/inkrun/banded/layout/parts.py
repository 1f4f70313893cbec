"""The objects of a report. A `Design` is one as the template has it; a `Part` is one while it prints."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from inkrun.banded.layout.links import Hyperlink
from inkrun.banded.layout.marks import Bookmark
from inkrun.csharp.brackets import split_text
from inkrun.errors import ReportError
from inkrun.frx.node import Node
from inkrun.graphics import is_figure, styles
from inkrun.prepared import Box, Item, Region

if TYPE_CHECKING:
    from inkrun.banded.layout.compiling import Compiling
    from inkrun.banded.layout.run import Run
    from inkrun.banded.layout.sheet import Sheet

EVERY_PAGE = frozenset({"FirstPage", "LastPage", "OddPages", "EvenPages", "RepeatedBand", "SinglePage"})
BY_PARITY = frozenset({"OddPages", "EvenPages"})
_LONGEST = 1_000_000
_FIELDS = {"Left": "left", "Top": "top", "Width": "width", "Height": "height"}
# What a print puts back afterwards. Any other change that a script makes lasts.
_RESTORED_PARTS = {*_FIELDS, "Visible", "Bookmark", "Hyperlink", "Border", "Fill", "Text", "TextFill", "Font", "Format"}


def length(node: Node, key: str) -> float:
    value = node.number(key)
    if abs(value) > _LONGEST:
        raise node.invalid(key, f"at most {_LONGEST:,}")
    return value


class Design:
    """Part of the plan, and so never changed. With other attributes it is another design, called a variant."""

    fetched_when_hidden = False
    break_to = ""
    leaves_gap = False
    """Its layout is reusable, but each row has its own piece for it."""

    def __init__(self, node: Node, compiler: Compiling) -> None:
        self.cache = compiler.cache
        self.origin: Design = self
        """The design that this one is a variant of."""
        self.children: tuple[Design, ...] = ()
        self.read(node, compiler)

    def read(self, node: Node, compiler: Compiling) -> None:
        """Take in the attributes. A variant reads its own."""
        self.node = node
        self.name = node.name
        self.label = node.label
        self.left, self.top, self.width, self.height = (length(node, key) for key in _FIELDS)
        self.exportable = node.flag("Exportable", True)
        self.can_grow, self.can_shrink = node.flag("CanGrow"), node.flag("CanShrink")
        self.can_break = False
        self.grow_to_bottom = node.flag("GrowToBottom")
        self.page_break = node.flag("PageBreak")
        self.shift_mode: str = node.choice("ShiftMode", ("Always", "Never", "WhenOverlapped"))
        self.dock: str = node.choice("Dock", ("None", "Left", "Top", "Right", "Bottom", "Fill"))
        self.anchor = node.flags("Anchor", ("Top", "Left"))
        self.print_on = node.flags("PrintOn", EVERY_PAGE)
        self.visible_if = compiler.optional(node, "VisibleExpression")
        self.exportable_if = compiler.optional(node, "ExportableExpression")
        self.visible = node.flag("Visible", True) or self.visible_if is not None
        self.conditional = bool(self.visible_if or self.exportable_if or self.print_on != EVERY_PAGE)
        self.bookmark = compiler.optional(node, "Bookmark")
        self.hyperlink = Hyperlink.of(node, compiler)
        self.is_figure = is_figure(node)
        self.alt_text = node.text("AltText") if self.is_figure and "AltText" in node else None
        pieces = split_text(self.alt_text, node.text("Brackets", "[,]")) if self.alt_text else ()
        self.alt_expressions = [compiler.checked(one.text, self.label) for one in pieces if not isinstance(one, str)]
        self.even_style = compiler.styles.get(node.text("EvenStyle"))
        self.events = compiler.events(node)
        self.fill = styles.fill(node)
        self.border = styles.border(node)

    def part(self) -> Part:
        return Part(self)

    def walk(self) -> Iterator[Design]:
        yield self
        for child in self.children:
            yield from child.walk()

    def changed(self, attributes: Mapping[str, str], without: tuple[str, ...] = ()) -> Self:
        key = (self, *attributes.items(), without)
        return self.cache.compiled(key, lambda _: self._variant(self.node.changed(attributes, without)))

    def styled(self, style: Node, only: tuple[str, ...] = ()) -> Self:
        return self.cache.compiled((self, style, only), lambda _: self._variant(styles.styled(self.node, style, only)))

    def with_list(self, tag: str, members: Iterable[Node]) -> Self:
        """With these in a collection such as <Sort>."""
        listed = Node(tag, children=tuple(members))
        node = self.node.with_children([*(one for one in self.node.children if one.tag != tag), listed])
        return self.cache.fresh(lambda compiler: self._with(node, compiler))

    def on_even_row(self) -> Self:
        if not self.even_style:
            return self
        return self.styled(self.even_style, () if self.node.text("EvenStylePriority") == "UseAll" else ("Fill",))

    def _variant(self, node: Node) -> Self:
        """Equal looks are one variant, however they were reached: a script may change one for each row."""
        look = (self.origin, frozenset(node.attributes.items()), node.children)
        return self.cache.compiled(look, lambda compiler: self._with(node, compiler))

    def _with(self, node: Node, compiler: Compiling) -> Self:
        kind = type(self)
        variant = object.__new__(kind)
        kept = {
            key: value for key, value in vars(self).items() if not isinstance(getattr(kind, key, 0), cached_property)
        }
        vars(variant).update(kept)
        variant.read(node, compiler)
        return variant

    @property
    def has_reusable_layout(self) -> bool:
        """Whether the fast path may lay it out once, and reuse that for other rows with only the texts changed.

        A highlight, a VisibleExpression and a growing text do not prevent that, as each outcome gets its own layout.
        """
        return False

    @property
    def is_plain(self) -> bool:
        """Whether it has no event, bookmark, computed link or rule about pages, which need work on every print."""
        varies = self.events or self.bookmark or self.exportable_if or self.page_break or self.print_on != EVERY_PAGE
        if self.visible_if and (self.visible_if.counts_pages or not self.visible_if.is_pure):
            return False
        return not varies and not self.alt_expressions and not (self.hyperlink and self.hyperlink.expression)

    def items(self, run: Run, x: float, y: float, width: float, height: float, slot: int) -> list[Item]:
        """Its drawing in this box. It must not depend on the data, since a `Sheet` keeps it for other prints."""
        return self.around([], x, y, width, height)

    def items_for_row(self, run: Run, x: float, y: float, width: float, height: float) -> list[Item]:
        """What goes in its gap on a `Sheet`, for the current rows."""
        raise NotImplementedError

    def around(self, content: list[Item], x: float, y: float, width: float, height: float) -> list[Item]:
        """The content, over its fill and under its border."""
        box = Box(x, y, width, height, self.fill, self.border)
        items = content.copy()
        if content and self.fill and self.border:
            items = [box._replace(border=None), *content, box._replace(fill=None)]
        elif self.fill or self.border:
            items.insert(0 if self.fill else len(items), box)
        return items + styles.shadow(self.node, x, y, width, height)


class Part:
    """Goes through `fetch`, `fit` and `draw`, and through `split` at the foot of a page."""

    flows = False
    """It prints bands of its own, by `flow`, after the band that holds it."""
    settled = False
    turn = 0
    """Of a collected band: the `Totals.turn` under which its row was counted."""
    bookmark = ""
    link = ""
    alt_text: str | None = None
    lasting: tuple[tuple[Mapping[str, str], tuple[str, ...]], ...] = ()
    """The script's changes during this print that must survive `restore`."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self.left, self.top, self.width, self.height = design.left, design.top, design.width, design.height
        self.visible = design.visible
        self.can_grow, self.can_shrink = design.can_grow, design.can_shrink
        self.children = [child.part() for child in design.children]

    def set(self, attributes: Mapping[str, str], without: tuple[str, ...] = ()) -> None:
        """Override attributes, spelt as in a template."""
        before, after = self.design, self.design.changed(attributes, without)
        self.design = after
        for key in attributes:
            if key in _FIELDS:
                setattr(self, _FIELDS[key], getattr(after, _FIELDS[key]))
        if "Visible" in attributes:
            self.visible = after.visible
        if (after.can_grow, after.can_shrink) != (before.can_grow, before.can_shrink):
            self.can_grow, self.can_shrink = after.can_grow, after.can_shrink
        if any(key.partition(".")[0] not in _RESTORED_PARTS for key in attributes):
            self.lasting = (*self.lasting, (attributes, without))

    def save(self) -> dict[str, Any]:
        self.lasting = ()
        return {**vars(self), "children": self.children.copy()}

    def restore(self, saved: dict[str, Any]) -> None:
        lasting = self.lasting
        self.__dict__ = saved
        for attributes, without in lasting:
            self.set(attributes, without)

    def copy(self, children: list[Part] | None = None) -> Self:
        """With copies of its children, unless it is given others."""
        twin = object.__new__(type(self))
        twin.__dict__ = vars(self).copy()
        twin.children = [child.copy() for child in self.children] if children is None else children
        return twin

    def moved_up(self, distance: float) -> Self:
        twin = self.copy(self.children if self.settled else None)
        twin.top -= distance
        return twin

    def walk(self) -> Iterator[Part]:
        yield self
        for child in self.children:
            yield from child.walk()

    def fetch(self, run: Run) -> None:
        """Evaluate against the current rows."""
        design = self.design
        if design.bookmark:
            self.bookmark = run.to_text(design.bookmark(run))
        if design.hyperlink:
            self.link = design.hyperlink.target(run)
        if design.alt_expressions:
            self.alt_text = run.expand(design.node, design.alt_text or "")

    def natural_height(self, run: Run) -> float:
        return self.height

    def fit(self, run: Run) -> None:
        """Take the size that its content and its CanGrow and CanShrink give it."""
        if self.can_grow or self.can_shrink:
            self.fit_height(self.natural_height(run))

    def fit_height(self, natural: float) -> None:
        if self.can_grow if natural > self.height else self.can_shrink:
            self.resize(self.width, natural)

    def resize(self, width: float, height: float) -> None:
        self.width, self.height = width, height

    def split(self, run: Run, height: float, *, force: bool = False) -> tuple[Part, Part] | None:
        """Two new parts: what fits in this height, and the rest. None if nothing fits.

        With `force` it is on a page of its own already, and what does not go to the next page is lost.
        """
        return None

    def cut(self, height: float) -> tuple[Self, Self]:
        head, tail = self.copy(), self.copy()
        head.height, tail.height = height, self.height - height
        tail.top, tail.bookmark, tail.can_grow, tail.can_shrink = 0.0, "", True, False
        return head, tail

    def flow_into(self, siblings: list[Part]) -> None:
        """BreakTo: what does not fit goes on in another object."""

    def flow(self, run: Run, beside: list[Part]) -> None:
        """Print its own bands. It is asked once for all the flowing parts of its band, which stand side by side."""
        raise NotImplementedError

    def settle(self, run: Run) -> None:
        """Decide now all that depends on the current rows: it will be drawn when they have moved on."""
        self.visible, self.settled = self.is_printed(run) and self.is_exported(run), True

    def is_printed(self, run: Run) -> bool:
        """PrintOn and VisibleExpression are asked when the page is known. They leave the layout as it is."""
        design = self.design
        if not design.conditional or not self.visible or self.settled:
            return self.visible
        if run.hides(design):
            return False
        return run.pager.prints_on(design.print_on)

    def is_exported(self, run: Run) -> bool:
        design = self.design
        if self.settled or not design.exportable_if:
            return self.settled or design.exportable
        return design.exportable_if(run) is not False

    def draw(self, run: Run, sheet: Sheet, x: float, y: float) -> None:
        """`x` and `y` are its parent's corner, measured from the band's."""
        x, y = x + self.left, y + self.top
        if self.design.is_figure:
            alt_text = self.design.alt_text if self.alt_text is None else self.alt_text
            sheet.region(Region(x, y, self.width, self.height, "figure", self.design.name, alt_text))
        self.paint(run, sheet, x, y)
        if self.bookmark:
            sheet.mark(Bookmark(self.bookmark))
        if self.link and (hyperlink := self.design.hyperlink):
            sheet.link(hyperlink, self.link, x, y, self.width, self.height)
        for child in self.children:
            if not child.flows and child.is_printed(run) and child.is_exported(run):
                self.draw_child(child, run, sheet, x, y)

    def draw_child(self, child: Part, run: Run, sheet: Sheet, x: float, y: float) -> None:
        child.draw(run, sheet, x, y)

    def paint(self, run: Run, sheet: Sheet, x: float, y: float) -> None:
        """Its own items, with its corner at `x` and `y`."""
        sheet.shared(self.design, x, y, self.width, self.height)


def named(error: ReportError, label: str) -> ReportError:
    """The same error, starting with the object's name."""
    return type(error)(f"{label}: {str(error).removeprefix(f'{label}: ')}")
