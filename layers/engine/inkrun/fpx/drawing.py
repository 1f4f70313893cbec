"""Draws the finished objects of FastReport's pages, as stencils that are shared wherever the look repeats."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from inkrun import graphics
from inkrun.errors import TemplateError
from inkrun.formats.culture import culture
from inkrun.formats.general import to_text
from inkrun.fpx.sources import Printed, Sources
from inkrun.frx.node import Node
from inkrun.frx.vocabulary import COLUMN_WIDTH, ROW_HEIGHT
from inkrun.graphics import styles
from inkrun.graphics.pictures import picture_items
from inkrun.graphics.repeats import Repeat, settle
from inkrun.graphics.table_cells import cell_boxes, covered_borders
from inkrun.prepared import Border, Box, Group, Item, Link, Paint, Placed, Prepared, Region, Stencil, Text, TextStyle

_TEXTS = ("TextObject", "TableCell")
_TABLES = ("TableObject", "MatrixObject", "AdvMatrixObject", "CrossViewObject", "TableResult", "TableBase")
_COLLECTIONS = ("Formats", "Highlight", "Sort")
_MOST_STENCILS = 4096
# A band's entry: an object's look, its box, and its text, unless that is in a slot. Or an item, ready made.
Entry = tuple[Node, float, float, float, float, str | None] | Box


class _Look(NamedTuple):
    shown: bool
    fill: Paint | None
    border: Border | None
    style: TextStyle | None
    duplicates: str
    merge_mode: frozenset[str]


@lru_cache(maxsize=_MOST_STENCILS)
def _look(node: Node) -> _Look:
    return _Look(
        node.flag("Visible", True) and node.flag("Exportable", True),
        styles.fill(node),
        styles.border(node),
        styles.text_style(node) if node.tag in _TEXTS else None,
        node.choice("Duplicates", ("Show", "Hide", "Clear", "Merge")),
        node.flags("MergeMode") - {"None"},
    )


class _Finished:
    """The context of a drawing whose data is already in its attributes."""

    def __init__(self, prepared: Prepared) -> None:
        self.locale, self.font_folders = prepared.locale, prepared.font_folders
        self._warnings = prepared.warnings

    def evaluate(self, expression: str, *, keep_null: bool = False) -> object:
        return None

    def holds(self, condition: str) -> bool:
        return False

    def held(self, expression: str) -> object:
        return None

    def expand(self, node: Node, text: str) -> str:
        return text

    def to_text(self, value: object) -> str:
        return to_text(value, culture(self.locale))

    def each_row(self, source: str, filter: str = "") -> Iterator[None]:
        return iter(())

    def load(self, location: str) -> bytes:
        raise TemplateError(f"the prepared report refers to {location!r}, which it does not hold")

    def warn(self, message: str) -> None:
        self._warnings.append(message)


class _Band:
    def __init__(self, printed: Printed, x: float, y: float) -> None:
        self.head = (printed.node.tag, printed.node.name, printed.width, printed.height)
        self.x, self.y = x, y
        self.entries: list[Entry] = []
        self.texts: list[str] = []
        self.repeats: list[Repeat] = []
        self.regions: list[Region] = []


class Painter:
    def __init__(self, sources: Sources, prepared: Prepared, page_count: int) -> None:
        self.right = 0.0
        """How far the last page's objects reach."""
        self._sources = sources
        self._context = _Finished(prepared)
        self._macros = {"[TOTALPAGES#]": str(page_count), "[COPYNAME#]": ""}
        self._stencils: dict[object, Stencil] = {}

    def page(self, page: Node, number: int, left: float, top: float) -> list[Placed]:
        self._macros["[PAGE#]"] = str(number)
        self.right = 0.0
        bands = []
        for element in page.children:
            if element.tag.startswith("Inkrun."):  # our own file, saved again by another program
                continue
            printed = self._sources.resolve(element)
            bands.append(_Band(printed, left + printed.left, top + printed.top))
            self._collect(bands[-1], element, printed, 0.0, 0.0)
        settle([repeat for band in bands for repeat in band.repeats])
        placed: list[Placed] = []
        for band in bands:
            placed.append((self._stencil(band), band.x, band.y, band.texts, None))
            if repeats := tuple(repeat.text for repeat in band.repeats if not repeat.hidden):
                placed.append((Stencil(*band.head, repeats), band.x, band.y, (), None))
        return placed

    def _collect(self, band: _Band, element: Node, printed: Printed, x: float, y: float) -> None:
        node, _, _, width, height, text = printed
        look = _look(node)
        if not look.shown or node.tag in _COLLECTIONS:
            return
        if "#]" in text:
            for macro, meaning in self._macros.items():
                text = text.replace(macro, meaning)
        if node.tag in _TABLES:
            self._table(band, element, node, x, y)
            return
        if graphics.is_figure(node):
            band.regions.append(Region(x, y, width, height, "figure", node.name))
        if look.style is None:
            band.entries.append((node, x, y, width, height, text))
        elif look.duplicates != "Show" or look.merge_mode:
            item = Text(x, y, width, height, text, look.style, look.fill, look.border, name=node.name)
            band.repeats.append(Repeat(item, band.x, band.y, band.head[3], look.duplicates, look.merge_mode))
        else:
            band.entries.append((node, x, y, width, height, None))
            band.texts.append(text)
        self.right = max(self.right, band.x + x + width)
        if node.tag not in graphics.TAGS:
            for child in element.children:
                inner = self._sources.resolve(child)
                self._collect(band, child, inner, x + inner.left, y + inner.top)

    def _table(self, band: _Band, element: Node, table: Node, x: float, y: float) -> None:
        resolve = self._sources.resolve
        widths, heights, rows = [], [], []
        for child in element.children:
            track = resolve(child)
            if track.node.tag == "TableColumn":
                widths.append(track.width if "Width" in track.node or track.width else COLUMN_WIDTH)
            elif track.node.tag == "TableRow":
                heights.append(track.height if "Height" in track.node or track.height else ROW_HEIGHT)
                cells = ((cell, resolve(cell)) for cell in child.children)
                rows.append([(c, c[1].node.integer("ColSpan", 1), c[1].node.integer("RowSpan", 1)) for c in cells])
        look, frames = _look(table), []
        whole = Box(x, y, sum(widths), sum(heights))
        across, down = sum(widths[: table.integer("FixedColumns")]), sum(heights[: table.integer("FixedRows")])
        band.regions.append(Region(*whole[:4], "table", table.name, None, across, down))
        band.entries += [whole._replace(fill=look.fill)] if look.fill else []
        for (child, cell), left, top, width, height in cell_boxes(widths, heights, rows):
            self._collect(band, child, cell._replace(width=width, height=height), x + left, y + top)
            frames.append((x + left, y + top, width, height, _look(cell.node).fill, _look(cell.node).border))
        band.entries += covered_borders(frames)
        band.entries += [whole._replace(border=look.border)] if look.border else []

    def _stencil(self, band: _Band) -> Stencil:
        key = (band.head, *band.regions, *band.entries)
        if key not in self._stencils:
            if len(self._stencils) >= _MOST_STENCILS:
                self._stencils.clear()
            items: list[Item] = []
            slots = iter(range(len(band.texts)))
            for entry in band.entries:
                items += [entry] if isinstance(entry, Box) else self._items(*entry, slots)
            self._stencils[key] = Stencil(*band.head, tuple(items), tuple(band.regions))
        return self._stencils[key]

    def _items(
        self, node: Node, x: float, y: float, width: float, height: float, text: str | None, slots: Iterator[int]
    ) -> list[Item]:
        _, fill, border, style, _, _ = _look(node)
        content: list[Item] = []
        if style:
            content = [Text(x, y, width, height, "", style, fill, border, next(slots), name=node.name)]
            fill = border = None
        elif node.tag == "PictureObject":
            content = picture_items(node, self._sources.picture(node), x, y, width, height)
        elif node.tag in graphics.TAGS:
            node = node.changed({"Text": text or ""} if text or "Text" in node else {})
            if graphics.is_hidden(node, self._context):
                return []
            drawn = tuple(graphics.draw(node, width, height, self._context))
            content = [
                Group(x, y, width, height, drawn, name=node.name, value=graphics.shown_value(node, self._context))
            ]
            if node.tag in graphics.SELF_FRAMED:
                fill = border = None
        elif not node.tag.endswith("Band") and node.tag not in ("ContainerObject", "SubreportObject"):
            raise TemplateError(f"{node.label}: inkrun cannot draw a {node.tag}; remove it from the report")
        items = [Box(x, y, width, height, fill), *content] if fill else content
        items += [Box(x, y, width, height, None, border)] if border else []
        items += styles.shadow(node, x, y, width, height)
        if (kind := styles.LINK_KINDS.get(node.text("Hyperlink.Kind", "URL"))) and (
            target := node.text("Hyperlink.Value")
        ):
            items.append(Link(x, y, width, height, kind, target))
        return items
