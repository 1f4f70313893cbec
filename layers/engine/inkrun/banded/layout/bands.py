"""The bands and pages of a template, compiled."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from inkrun.banded.layout.container import Container, ContainerDesign
from inkrun.banded.layout.fast_path import FAILURES, FastPath
from inkrun.banded.layout.marks import OVERHANG, Overhang
from inkrun.banded.layout.parts import Design, Part
from inkrun.errors import TemplateError, did_you_mean
from inkrun.frx.vocabulary import BANDS, BANDS_IN, COLUMN_BANDS, FLOW_BANDS, PAGE_BANDS
from inkrun.graphics.paper import Paper
from inkrun.graphics.styles import EPSILON

if TYPE_CHECKING:
    from inkrun.banded.layout.compiling import Compiling
    from inkrun.banded.layout.expression import Expression
    from inkrun.banded.layout.run import Run
    from inkrun.banded.layout.sheet import Sheet
    from inkrun.banded.sources.dictionary import Source
    from inkrun.banded.sources.following import Following
    from inkrun.csharp.context import Context
    from inkrun.frx.node import Node

_MOST_REPEATS = 1_000_000


def is_band(node: Node) -> bool:
    return node.tag.endswith("Band")


def misplaced(root: Node) -> Iterator[str]:
    """What a template written by hand has where it could never print. FastReport refuses most of these too."""
    for holder in root.walk():
        lone: dict[str, Node] = {}
        for node in holder.children:
            if not is_band(node):
                if holder.tag == "ReportPage" and node.tag.endswith(("Object", "Gauge")):
                    yield f"{node.label}: it is directly on the page; put it in a band"
            elif node.tag not in BANDS:
                yield f"{node.label}: inkrun has no band of type {node.tag}{did_you_mean(node.tag, BANDS)}"
            elif node.tag not in BANDS_IN.get(holder.tag, ()):
                homes = [tag for tag, inner in BANDS_IN.items() if node.tag in inner]
                home = "another band" if node.tag == "ChildBand" else f"a {' or '.join(homes)}"
                yield f"{node.label}: a {node.tag} cannot be in a {holder.tag}; put it in {home}"
            elif node.tag not in FLOW_BANDS or holder.tag == "GroupHeaderBand":
                first = lone.setdefault("" if node.tag in FLOW_BANDS else node.tag, node)
                if first is not node:
                    cure = "move one out of the group" if node.tag in FLOW_BANDS else "put it in that as a ChildBand"
                    yield f"{node.label}: {holder.label} already has {first.label}, and only one would print; {cure}"


def _count(node: Node, key: str, default: int) -> int:
    count = node.integer(key, default)
    if count > _MOST_REPEATS:
        raise node.invalid(key, f"at most {_MOST_REPEATS:,}")
    return count


class Ancestry(NamedTuple):
    """Where in the template a band is."""

    paper: Paper
    parent: Band | None = None
    master: DataBand | None = None
    """The nearest data band around it, even from a subreport."""
    in_subreport: bool = False


class SortKey(NamedTuple):
    expression: Expression
    descending: bool


class Band(ContainerDesign):
    origin: Band
    loops: tuple[Band, ...] = ()
    """The data bands and groups for each of whose rows it prints, innermost first."""

    def __init__(self, node: Node, compiler: Compiling, ancestry: Ancestry) -> None:
        self.ancestry = ancestry
        row_reads, met = compiler.row_reads, len(compiler.expressions_met)
        super().__init__(compiler.tidied(node), compiler)
        self.reads_rows = compiler.row_reads > row_reads
        self.expressions = tuple(compiler.expressions_met[met:])
        self.sources_read = frozenset(source for one in self.expressions for source in one.sources)
        self.kind = node.tag
        parent = ancestry.parent
        self.main: Band = parent.main if parent and node.tag == "ChildBand" else self
        """Itself, or the band that a child band follows."""
        self.of_page = self.main.kind in PAGE_BANDS
        self.in_flow = not self.of_page and self.main.kind not in COLUMN_BANDS
        self.counted_as: Band = parent.counted_as if parent and self.main is not self and not self.complete_to else self
        self.subreports = [child for child in self.children if isinstance(child, Subreport)]
        members = list(self.walk())
        self.has_events = any(member.events for member in members)
        self.has_even_styles = any(member.even_style for member in members)
        self.row_hooks = compiler.row_hooks(self.name)
        compiler.register(self)
        self.child = self._inner("ChildBand", compiler)
        self.follower = self.child
        """The child, if it prints straight after this band."""
        if self.child and (
            self.child.fills_space or (self.kind == "DataBand" and (self.child.complete_to or self.child.if_empty))
        ):
            self.follower = None
        self.header, self.footer = self._inner("DataHeaderBand", compiler), self._inner("DataFooterBand", compiler)
        for subreport in self.subreports:
            subreport.bands = compiler.subreport(subreport.node, ancestry._replace(master=self._master_of_subreports()))

    def _master_of_subreports(self) -> DataBand | None:
        """A list's header or footer speaks of all its rows, and so is under none of them."""
        main, master = self.main, self.ancestry.master
        if master and master is main.ancestry.parent and main.kind in ("DataHeaderBand", "DataFooterBand"):
            return master.ancestry.master
        return self if isinstance(self, DataBand) else master

    def read(self, node: Node, compiler: Compiling) -> None:
        super().read(node, compiler)
        self.fast_path: FastPath | None = None
        self.top = 0.0  # the attribute is its place in the designer
        self.shift_mode = "Never"
        self.visible = node.flag("Visible", True)  # unlike an object, a hidden band never asks its VisibleExpression
        self.can_break = node.flag("CanBreak")
        self.start_new_page = node.flag("StartNewPage")
        self.first_row_starts_new_page = node.flag("FirstRowStartsNewPage")
        self.print_on_bottom = node.flag("PrintOnBottom")
        self.keep_child = node.flag("KeepChild")
        self.keep_together = node.flag("KeepTogether")
        self.keep_with_data = node.flag("KeepWithData")
        self.repeat_on_every_page = node.flag("RepeatOnEveryPage")
        self.reset_page_number = node.flag("ResetPageNumber")
        self.complete_to = _count(node, "CompleteToNRows", 0)
        self.fills_space = node.flag("FillUnusedSpace")
        self.if_empty = node.flag("PrintIfDatabandEmpty")
        self.times = _count(node, "RepeatBandNTimes", 1)
        self.outline = compiler.optional(node, "OutlineExpression")

    def _inner(self, tag: str, compiler: Compiling) -> Band | None:
        node = self.node.child(tag)
        master = self if isinstance(self, DataBand) else self.ancestry.master
        return Band(node, compiler, self.ancestry._replace(parent=self, master=master)) if node else None

    def part(self) -> BandPart:
        return BandPart(self)

    @cached_property
    def full_width(self) -> float:
        """A band spans its page or column, whatever width was saved."""
        paper = self.ancestry.paper
        if self.ancestry.in_subreport or paper.unlimited_width:
            return self.width or paper.inner_width
        spans_columns = self.of_page or self.main.kind == "ReportTitleBand"
        return paper.inner_width if spans_columns or len(paper.columns) == 1 else paper.column_width

    def finish(self, context: Context, following: Following, *, is_scripted: bool) -> None:
        """The last step of compiling, when it is known whether any script or expression names it or its objects."""
        self.has_events |= is_scripted
        with suppress(*FAILURES):  # the general path meets the same fault, if the band ever prints
            always_shown = self.visible and self.exportable and not self.conditional
            if always_shown and not is_scripted and self.has_reusable_layout:
                self.fast_path = FastPath(self, context)

    @property
    def varies(self) -> bool:
        """Whether it and its children may be of another height on the next page."""
        return any(band.conditional or band.has_events or band.can_grow or band.can_shrink for band in self.chain())

    def chain(self) -> Iterator[Band]:
        """Itself and the child bands that print straight after it."""
        band: Band | None = self
        while band:
            yield band
            band = band.follower


class BandPart(Container):
    design: Band

    def __init__(self, design: Band) -> None:
        super().__init__(design)
        self.width = self.width or design.ancestry.paper.inner_width

    def span(self, width: float) -> None:
        if abs(width - self.width) > EPSILON and "Width" in self.design.node:
            self.resize(width, self.height)
        self.width = width

    def draw_child(self, child: Part, run: Run, sheet: Sheet, x: float, y: float) -> None:
        """As in FastReport, an object may grow, or be pushed, out of a band that does not grow."""
        bottom, band = child.top + child.height, self.design
        if (
            bottom <= self.height + OVERHANG
            or bottom <= child.design.top + child.design.height + EPSILON
            or band.kind == "OverlayBand"
        ):
            child.draw(run, sheet, x, y)
            return
        mark = Overhang(child.design.label, y + self.height, f"set CanGrow on {band.label}", may_end=True)
        sheet.mark(mark)
        child.draw(run, sheet, x, y)
        sheet.mark(mark)
        sheet.has_overhang = True


class DataBand(Band):
    origin: DataBand

    def __init__(self, node: Node, compiler: Compiling, ancestry: Ancestry) -> None:
        super().__init__(node, compiler, ancestry)
        master = ancestry.master.source if ancestry.master else None
        self.relation = compiler.relation(master, self.source, node.text("Relation"))
        self.id_column = compiler.column(node, "IdColumn")
        self.parent_id_column = compiler.column(node, "ParentIdColumn")
        self.details = flow_bands(node, compiler, ancestry._replace(parent=self, master=self))
        self.below = (*(one for band in self.chain() for sub in band.subreports for one in sub.bands), *self.details)
        """The bands that print for each of its rows."""
        self.sources_walked: frozenset[Source] = frozenset(filter(None, [self.source])).union(
            *(band.sources_walked for band in self.below)
        )
        self.keeps_summary: Band | None = None
        """The report summary, on the last data band of a page."""

    def read(self, node: Node, compiler: Compiling) -> None:
        self.source: Source | None = compiler.band_source(node)
        super().read(node, compiler)
        self.filter = compiler.optional(node, "Filter")
        self.sort = tuple(
            SortKey(key, sort.flag("Descending"))
            for sort in node.listed("Sort")
            if (key := compiler.optional(sort.changed({"Name": node.label}), "Expression"))
        )
        self.row_count = _count(node, "RowCount", 1)
        self.max_rows = node.integer("MaxRows")
        self.keep_detail = node.flag("KeepDetail")
        self.print_if_detail_empty = node.flag("PrintIfDetailEmpty")
        self.print_if_source_empty = node.flag("PrintIfDatasourceEmpty")
        self.collect_child_rows = node.flag("CollectChildRows")
        self.indent = node.number("Indent", 37.8)
        self.columns = max(node.integer("Columns.Count"), 1)
        self.column_width = node.number("Columns.Width") or self.ancestry.paper.inner_width / self.columns
        self.across = node.choice("Columns.Layout", ("AcrossThenDown", "DownThenAcross")) == "AcrossThenDown"
        self.min_rows = node.integer("Columns.MinRowCount")

    @cached_property
    def full_width(self) -> float:
        return self.column_width if self.columns > 1 else super().full_width

    def finish(self, context: Context, following: Following, *, is_scripted: bool) -> None:
        super().finish(context, following, is_scripted=is_scripted)
        self.details_read = self._details_read(following)
        self.only_places_rows = self._only_places_rows(following)

    def _details_read(self, following: Following) -> frozenset[Source]:
        """The sources of its details that it reads before they print, as do its header and its groups."""
        early = [*self.chain(), *(self.header.chain() if self.header else ())]
        group = self.ancestry.parent
        while isinstance(group, GroupBand):
            early += group.chain()
            group = group.ancestry.parent
        found = self.sources_walked & following.with_origins([source for band in early for source in band.sources_read])
        master: DataBand | None = self
        while master:
            found, master = found - {master.source}, master.ancestry.master
        return found

    def _only_places_rows(self, following: Following) -> bool:
        """Whether printing a row is no more than placing it and adding to totals."""
        extras = (self.child, self.details, self.outline, self.row_hooks, self.source and self.source.nested)
        if any(step.origin is self.source for step in following.steps.values()):
            return False
        rules = (self.start_new_page, self.keep_detail, self.print_on_bottom, self.reset_page_number, self.times != 1)
        return self.fast_path is not None and not any(extras) and not any(rules)


class GroupBand(Band):
    origin: GroupBand

    def __init__(self, node: Node, compiler: Compiling, ancestry: Ancestry) -> None:
        super().__init__(node, compiler, ancestry)
        self.group_footer = self._inner("GroupFooterBand", compiler)
        inner = flow_bands(node, compiler, ancestry._replace(parent=self))
        self.inner = inner[-1] if inner else None
        self.data: DataBand | None = self.inner.data if isinstance(self.inner, GroupBand) else self.inner
        self.sources_walked: frozenset[Source] = self.data.sources_walked if self.data else frozenset()
        if self.data and not self.condition:
            raise TemplateError(f"{node.label}: the group has no Condition; give it the expression to group by")

    def read(self, node: Node, compiler: Compiling) -> None:
        super().read(node, compiler)
        self.condition = compiler.optional(node, "Condition")
        self.sort_order = node.choice("SortOrder", ("Ascending", "Descending", "None"))

    def levels(self) -> Iterator[GroupBand]:
        yield self
        if isinstance(self.inner, GroupBand):
            yield from self.inner.levels()


def flow_bands(node: Node, compiler: Compiling, ancestry: Ancestry) -> tuple[DataBand | GroupBand, ...]:
    return tuple(
        DataBand(child, compiler, ancestry) if child.tag == "DataBand" else GroupBand(child, compiler, ancestry)
        for child in node.children
        if child.tag in FLOW_BANDS
    )


class Subreport(Design):
    bands: tuple[DataBand | GroupBand, ...] = ()

    def read(self, node: Node, compiler: Compiling) -> None:
        super().read(node, compiler)
        self.can_break = True
        self.on_parent = node.flag("PrintOnParent")

    def part(self) -> Part:
        return _SubreportPart(self)


class _SubreportPart(Part):
    def paint(self, run: Run, sheet: Sheet, x: float, y: float) -> None:
        """It only marks where its bands go."""

    def split(self, run: Run, height: float, *, force: bool = False) -> tuple[Part, Part]:
        return self.cut(height)


class ReportPage(Design):
    origin: ReportPage

    def __init__(self, node: Node, compiler: Compiling) -> None:
        # Data bands in columns of their own take over from the page's columns.
        if any(band.integer("Columns.Count") > 1 and "Columns.Layout" not in band for band in node.all("DataBand")):
            node = node.changed({}, without=("Columns",))
        super().__init__(node, compiler)
        compiler.register(self)
        ancestry = Ancestry(self.paper)

        def band(tag: str) -> Band | None:
            found = node.child(tag)
            return Band(found, compiler, ancestry) if found else None

        self.title, self.summary = band("ReportTitleBand"), band("ReportSummaryBand")
        self.header, self.footer = band("PageHeaderBand"), band("PageFooterBand")
        self.column_header, self.column_footer = band("ColumnHeaderBand"), band("ColumnFooterBand")
        self.overlay = band("OverlayBand")
        overlays = list(self.overlay.chain()) if self.overlay else []
        self.overlay_waits = any(one.reads_rows for one in overlays) and not any(one.has_events for one in overlays)
        """It shows data, so it is made when the page is full, and slid beneath the rest."""
        opening = (self.title, self.header, self.column_header, self.overlay)
        self.heading = [one for band in opening if band for one in band.chain()]
        """What prints before the rows."""
        self.heading_reads = frozenset(source for band in self.heading for source in band.sources_read)
        feet = (one for band in (self.footer, self.column_footer) if band for one in band.chain())
        self.foot_reads = frozenset(source for band in feet for source in band.sources_read)
        self.bands = flow_bands(node, compiler, ancestry)
        last: DataBand | None = None
        bands = self.bands
        while bands and (data := bands[-1].data if isinstance(bands[-1], GroupBand) else bands[-1]):
            last, bands = data, data.details
        if last:
            last.keeps_summary = self.summary

    def read(self, node: Node, compiler: Compiling) -> None:
        super().read(node, compiler)
        self.paper = Paper(node)
        self.title_before_header = node.flag("TitleBeforeHeader", True)
        self.on_previous_page = node.flag("PrintOnPreviousPage")
        self.reset_page_number = node.flag("ResetPageNumber")
        self.start_on_odd_page = node.flag("StartOnOddPage")
        self.is_back_page = node.flag("BackPage")
        self.outline = compiler.optional(node, "OutlineExpression")
