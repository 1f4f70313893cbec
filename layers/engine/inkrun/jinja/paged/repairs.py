"""Changes that bring lost content onto the page, the mildest first, and what to tell the author when none does."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from weasyprint.css.properties import Dimension
from weasyprint.formatting_structure import boxes

from inkrun.jinja.page_margins import OWN_HEADERS
from inkrun.jinja.paged.areas import padding_area
from inkrun.jinja.paged.barcodes import is_barcode
from inkrun.jinja.paged.content import is_fixed, is_positioned, name_of
from inkrun.jinja.paged.losses import Inspection, Loss, clamps_lines, has_set_height, is_footer

_SMALLEST = 0.5
_LONG_WORD = re.compile(r"\S{30}")  # longer than any amount or date, which must not break
_SIDES = ("top", "right", "bottom", "left")
_TEXT_LENGTHS = ("font_size", "line_height", "letter_spacing", "word_spacing", "text_indent")
_INNER_LENGTHS = ("column_gap", "row_gap", "grid_template_columns", "grid_auto_columns", "column_width")
_LENGTHS = (
    *_TEXT_LENGTHS,
    *_INNER_LENGTHS,
    *(f"{bound}{size}" for bound in ("", "min_", "max_") for size in ("width", "height")),
    *(f"{space}_{side}" for space in ("margin", "padding") for side in _SIDES),
    "border_spacing",
    "flex_basis",
)

Change = tuple[Any, str, str]
"""An element, the declarations that it gains, and what that does to its looks, if anything."""


class Repairs:
    def __init__(self) -> None:
        self._made: dict[tuple[Any, str], str] = {}
        self._scales: dict[tuple[Any, bool], float] = {}
        """By element, and whether its own box shrinks too or only what it holds."""

    def mend(self, inspection: Inspection) -> bool:
        """Whether anything was changed, so that another layout is worth trying."""
        changes: list[Change] = [(row, "break-inside: auto", "") for row in inspection.pushed_rows]
        changes += [(item, "flex-shrink: 0", "") for item in inspection.squeezed]
        scales: dict[tuple[Any, bool], float] = {}
        too_wide: dict[tuple[Any, bool], tuple[float, Any]] = {}
        for loss in inspection.losses:
            if loss.kind == "covered":
                changes += _uncovering(loss)
            elif unclipped := self._new(_unclipped_page(loss)):
                changes += unclipped
            elif isinstance(loss.place.box, boxes.ReplacedBox) and (fitted := self._new(_fitted_picture(loss))):
                changes += fitted
            elif loss.kind != "wide" or _is_extra_column(loss):
                changes += next(filter(None, map(self._new, _ways_to_flow(loss))), [])
            elif found := _too_wide(loss):
                box, is_whole, scale = found
                if scale < too_wide.get((box.element, is_whole), (1, None))[0]:
                    too_wide[box.element, is_whole] = scale, box
        for key, (scale, box) in too_wide.items():
            scale *= self._scales.get(key, 1) * 0.99
            if wrapped := self._new(_wrapping(box, is_last_resort=scale < _SMALLEST)):
                changes += wrapped
            elif self._scales.get(key, 1) > _SMALLEST and scale > _SMALLEST * 0.9:
                scales[key] = max(scale, _SMALLEST)
        changes = self._new(changes)
        for element, declarations, effect in changes:
            self._change(element, declarations, effect)
        self._scales |= scales
        return bool(changes or scales)

    def shrink(self, box: Any, scale: float = 1.0, styles: dict[Any, Any] | None = None) -> None:
        """Scales the lengths of boxes that were too wide. Unlike a transform, that lets the pages fill."""
        if not self._scales:
            return
        styles = {} if styles is None else styles
        inner = scale
        if (box.element, "entered") not in styles:
            styles[box.element, "entered"] = True
            scale *= self._scales.get((box.element, True), 1)
            inner = scale * self._scales.get((box.element, False), 1)
        if inner < 1:
            key = id(box.style), scale, inner
            if key not in styles:
                styles[key] = _scaled_style(box.style, scale, inner), box.style
            box.style = styles[key][0]
        for child in (*box.children, *getattr(box, "column_groups", ())):
            self.shrink(child, inner, styles)

    def warnings(self) -> list[str]:
        effects = [(element, effect) for (element, _), effect in self._made.items() if effect]
        effects += [(element, f"was set at {scale:.0%} of its size") for (element, _), scale in self._scales.items()]
        return list(
            dict.fromkeys(f"{name_of(element)} {effect}, so that all of it prints" for element, effect in effects)
        )

    def _new(self, changes: list[Change]) -> list[Change]:
        return [change for change in changes if change[0] is not None and change[:2] not in self._made]

    def _change(self, element: Any, declarations: str, effect: str) -> None:
        if (element, declarations) not in self._made:
            self._made[element, declarations] = effect
            forced = "".join(f"{declaration} !important;" for declaration in declarations.split(";"))
            element.set("style", f"{element.get('style', '')};{forced}")


def explained(loss: Loss) -> str:
    """The element, what became of it, and the cure."""
    around = list(loss.place.outward())
    leaf = around[0]
    named = [box.element for box in around if box.element is not None]
    margin = next((box.at_keyword for box in around if isinstance(box, boxes.MarginBox)), None)
    what = "the text" if isinstance(leaf, boxes.TextBox) else "the barcode" if is_barcode(leaf) else "the picture"
    if named:
        what += f" of {name_of(named[0])}"
        if known := next(
            (each for each in named[1:] if each.get("id") or each.get("class") or each.tag == "table"), None
        ):
            what += f" in {name_of(known)}"
    cell = next((box for box in around if isinstance(box, boxes.TableCellBox)), None)
    if is_barcode(leaf) and cell and not padding_area(cell).holds_across(padding_area(leaf)):
        return f"{what} is wider than its column; make the column wider, or the barcode smaller"
    if loss.kind == "unscannable" and loss.limit:
        cover = "a text" if loss.limit.box.element is None else name_of(loss.limit.box.element)
        return (
            f"{what} lies under {cover}, and could not be scanned; move them apart, "
            "give a stamp z-index: -1 or an opacity of 0.3, "
            'or keep a logo to the middle fifth of a QR code with ErrorCorrection="M"'
        )
    if margin:
        return f"{what} does not fit the page margin {margin}; make that margin larger in @page, or the text shorter"
    if running := next((box.style["position"][1] for box in around if box.is_running()), None):
        return f"{what} is in no page margin; add one, as in @page {{ @top-center {{ content: element({running}) }} }}"
    edge = loss.limit.box if loss.limit else None
    if edge is None and any(map(is_fixed, around)):
        return f"{what} runs past the edge of the paper, in a box with position: fixed; move it up, or into the flow"
    if edge is None:
        fate = "printed twice" if loss.kind == "doubled" else "lost"
        return f"{what} would be {fate} at a page break; put it in plain blocks or table rows, with no set height"
    if loss.kind == "covered" and any(map(is_fixed, around)):
        return (
            f"{what} would be covered by {name_of(edge.element)}, since every box with position: fixed prints on "
            f"every page; move them apart, or {OWN_HEADERS}"
        )
    if loss.kind == "covered":
        return (
            f"{what} would be covered by {name_of(edge.element)}, which has position: {edge.style['position']}; "
            "move that into the flow or the page's margin, or give it an opacity of 0.3 if it is a watermark"
        )
    if loss.is_unbacked:
        return (
            f"{what} is light and runs out of the background of {name_of(edge.element)}, so it could not be read; "
            "make that box large enough, or give the text a background of its own"
        )
    past = "the edge of the paper" if isinstance(edge, boxes.PageBox) else f"the edge of {name_of(edge.element)}"
    if any(is_positioned(box) or box.style["transform"] for box in around):
        cure = "change its position or transform, give it more room, or hide it with display: none"
    elif loss.kind == "wide":
        cure = "it is too wide even at half its size, so give it more room, as with @page { size: A4 landscape }"
    else:
        cure = "give it more room, or take away the height or the negative margin that puts it there"
    return f"{what} runs past {past}; {cure}"


def _ways_to_flow(loss: Loss) -> Iterator[list[Change]]:
    """Each list is one thing to try on content that is too tall, or that a page break lost."""
    around = [box for box in loss.place.outward() if not isinstance(box, boxes.TextBox | boxes.LineBox)]
    edge = loss.limit.box if loss.limit else None
    if isinstance(edge, boxes.PageBox):
        edge = None
    if edge is not None:
        around = around[: next(index for index, box in enumerate(around) if box is edge) + 1]
    yield [(box.element, "max-lines: none; continue: auto", "shows more lines") for box in around if clamps_lines(box)]
    yield [
        (
            box.element,
            "height: auto; max-height: none",
            "" if box.element_tag in ("html", "body") else "was made taller",
        )
        for box in around
        if has_set_height(box.style) and not isinstance(box, boxes.ReplacedBox)
    ] + [(box.element, "overflow: visible", "") for box in around if box.style["overflow"] in ("auto", "scroll")]
    if edge is not None:
        if not loss.is_unbacked:
            yield [(edge.element, "overflow: visible", "")]
        elif edge.style["display"] == ("block", "flow") and any(box.is_floated() for box in around[:-1]):
            yield [(edge.element, "display: flow-root", "was made taller")]
        return
    if any(is_fixed(box) or box.is_running() or isinstance(box, boxes.MarginBox) for box in around):
        return
    if loss.area and loss.area.top < 0:
        return
    yield [(box.element, "break-inside: auto", "") for box in around if box.style["break_inside"] != "auto"]
    for box in reversed(around):
        if declarations := _as_plain_block(box, loss):
            yield [(box.element, declarations, "was laid out as a plain block")]


def _as_plain_block(box: Any, loss: Loss) -> str:
    """For the kinds of box that WeasyPrint cannot always continue on the next page."""
    style = box.style
    if style["position"] == "absolute":
        starts_on_paper = loss.limit is None or box.position_y + box.margin_top < loss.limit.area.bottom - 50
        return "position: static" if starts_on_paper else ""
    if box.is_floated():
        return "float: none"
    if isinstance(box, boxes.TableRowGroupBox) and (box.is_header or box.is_footer):
        return "display: table-row-group"
    if isinstance(box, boxes.InlineBlockBox):
        return "display: table" if box.is_table_wrapper else "display: block"
    if isinstance(box, boxes.FlexContainerBox | boxes.GridContainerBox):
        return "display: block"
    if style["column_count"] != "auto" or style["column_width"] != "auto":
        return "columns: auto"
    return ""


def _is_extra_column(loss: Loss) -> bool:
    """Columns of a set height go on sideways, off the paper."""
    around = list(loss.place.outward())
    return any(box.is_column for box in around) and any(has_set_height(box.style) for box in around)


def _fitted_picture(loss: Loss) -> list[Change]:
    box = loss.place.box
    if loss.limit is None or not isinstance(page := loss.limit.box, boxes.PageBox):
        return []
    scale = min(page.width / box.width, page.height * 0.95 / box.height)
    if box.element_tag.endswith("svg"):  # without a viewBox, the new size would crop it
        box.element.attrib.setdefault("viewBox", f"0 0 {box.width} {box.height}")
    size = f"width: {box.width * scale:.1f}px; height: {box.height * scale:.1f}px"
    return [(box.element, size, "was made smaller")] if scale < 1 else []


def _unclipped_page(loss: Loss) -> list[Change]:
    """CSS passes the body's `overflow` on to the page, which then clips whatever reaches into its margins."""
    if not (loss.limit and isinstance(loss.limit.box, boxes.PageBox) and loss.limit.box.style["overflow"] != "visible"):
        return []
    return [
        (box.element, "overflow: visible", "") for box in loss.place.outward() if box.element_tag in ("html", "body")
    ]


def _uncovering(loss: Loss) -> list[Change]:
    """Keeps every page's flow clear of a fixed header or footer. A footer of the first page moves to the end."""
    assert loss.limit
    if any(map(is_fixed, loss.place.outward())):
        return []
    if is_footer(loss.limit.box):
        return [(loss.limit.box.element, "position: static", "was moved into the flow")]
    *_, root = loss.place.outward()
    if not root.is_for_root_element or loss.limit.box.style["position"] != "fixed":
        return []
    cover, (top, bottom) = loss.limit.area, root.page_edges
    side, room = min(("top", cover.bottom - top), ("bottom", bottom - cover.top), key=lambda way: way[1])
    if room > (bottom - top) / 3:
        return []
    return [(root.element, f"box-decoration-break: clone; padding-{side}: {room + 2:.0f}px", "")]


def _too_wide(loss: Loss) -> tuple[Any, bool, float] | None:
    """The box to shrink, whether its own width is at fault or only what it holds, and the scale that would fit."""
    assert loss.limit and loss.area
    inward = [box for box in loss.place.outward() if isinstance(box, boxes.ParentBox | boxes.ReplacedBox)][::-1]
    start = next((index for index, box in enumerate(inward) if box is loss.limit.box), 0)
    holder, child = inward[start], None
    for box in inward[start + 1 :]:
        if isinstance(box, boxes.LineBox | boxes.InlineBox):
            continue
        if not loss.limit.area.holds_across(padding_area(box)):
            child = box
            break
        holder = box
    areas = [loss.area, *([padding_area(child)] if child else [])]
    left, right = holder.content_box_x(), holder.content_box_x() + holder.width
    needed = max(right, *(area.right for area in areas)) - min(left, *(area.left for area in areas))
    is_whole = isinstance(child, boxes.BlockLevelBox) and not (child.is_flex_item or child.is_grid_item)
    target = child if child and is_whole else holder
    return None if target.element is None else (target, is_whole, holder.width / needed)


def _wrapping(box: Any, *, is_last_resort: bool) -> list[Change]:
    """Long words break and a lone line wraps. Cells and preformatted text keep their lines while they can shrink."""
    changes: list[Change] = []
    is_lone_line = bool(box.children) and isinstance(box.children[0], boxes.LineBox)
    for each in box.descendants():
        if isinstance(each, boxes.TextBox):
            spacing = each.style["white_space"]
            is_field = each.element_tag.startswith("input")
            if spacing == "nowrap" and (is_last_resort or is_lone_line):
                changes.append((each.element, "white-space: normal", ""))
            elif spacing == "pre" and (is_last_resort or is_field):
                changes.append((each.element, "white-space: pre-wrap", ""))
            elif spacing not in ("nowrap", "pre") and _LONG_WORD.search(each.text):
                changes.append((each.element, "overflow-wrap: anywhere", ""))
        elif is_last_resort and isinstance(each, boxes.FlexContainerBox):
            changes.append((each.element, "flex-wrap: wrap", ""))
    if is_last_resort and is_lone_line and box.style["width"] != "auto" and not isinstance(box, boxes.TableCellBox):
        changes.append((box.element, "width: auto", "was made wider"))
    return changes


def _scaled_style(style: Any, own: float, inner: float) -> Any:
    scaled = style.copy()
    for name in _LENGTHS:
        scaled[name] = _scaled(style[name], inner if name in _TEXT_LENGTHS or name in _INNER_LENGTHS else own)
    scaled["image_resolution"] = style["image_resolution"] / own
    return scaled


def _scaled(value: Any, scale: float) -> Any:
    if isinstance(value, Dimension):
        return Dimension(value.value * scale, "px") if value.unit == "px" else value
    if isinstance(value, int | float):
        return value * scale
    if type(value) in (tuple, list) and value:
        if value[0] == "repeat()":
            return (*value[:2], _scaled(value[2], scale))
        if value[0] != "NUMBER":  # a line height that follows the font size
            return type(value)(_scaled(part, scale) for part in value)
    return value
