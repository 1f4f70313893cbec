"""Finds the content that a layout dropped, clipped, put off the paper or its backdrop, or printed over other text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from math import inf
from typing import Any, Literal, NamedTuple

from weasyprint.formatting_structure import boxes
from weasyprint.layout.inline import split_text_box

from inkrun.jinja.paged import concealed, light_text
from inkrun.jinja.paged.areas import SLACK, Area, Limit, Painted, border_area, padding_area, text_area
from inkrun.jinja.paged.barcodes import bars_of, is_barcode
from inkrun.jinja.paged.content import BoxPath, Content, is_fixed, is_positioned, is_visible, unwrapped
from inkrun.jinja.paged.stamps import is_overlay, is_stamp, may_run_off
from inkrun.jinja.shades import LIGHT, shade_of

_NOT_COUNTED = dict.fromkeys(map(ord, " \t\n\r\f\u00ad\u200b\u2010\u2028\u2029-"))  # line breaking adds or drops these
_BLANK_TO_FILL = re.compile(r"_{3}|\.{4}|^\W*$")  # a form's line, or a mere sign
_FILLER = re.compile(r"[\s._·…*=–—-]{4,}$|\s+$")


class Loss(NamedTuple):
    kind: Literal["dropped", "doubled", "wide", "tall", "covered", "unscannable"]
    place: BoxPath
    area: Area | None = None
    limit: Limit | None = None
    """What it runs past, or the positioned box that covers it."""
    is_unbacked: bool = False
    """Light text that left the dark box which makes it readable."""


class _Printed(NamedTuple):
    area: Area
    place: BoxPath
    layer: Any
    """The absolutely positioned box that holds it, or None in the flow of the page."""


class _Around(NamedTuple):
    """What a box takes over from its ancestors."""

    limits: tuple[Limit, ...]
    """The edges that clip it, innermost first. There are none for a box that is put out of sight on purpose."""
    frames: tuple[Any, ...] = ()
    """The boxes of a set height, out of which text can spill."""
    matrix: Any = None
    layer: Any = None
    """As in `_Printed`."""


class Inspection:
    def __init__(self, content: Content, pages: Sequence[Any], context: Any) -> None:
        self.losses: list[Loss] = []
        self.pushed_rows: list[Any] = []
        """Table rows that are too tall for one page. Trying to keep them whole left a gap, or lost the heading."""
        self.squeezed: list[Any] = []
        """Flex items that were made lower than what they hold, as no browser would."""
        self._content = content
        self._context = context
        self._fragments: dict[int, list[Any]] = {}
        self._row_pages: dict[Any, list[int]] = {}
        self._printed: list[_Printed] = []
        self._spilled: list[tuple[_Printed, Limit]] = []
        self._positioned: list[Any] = []
        self._painted: list[Painted] = []
        """Texts, pictures and raised boxes, in the order of the HTML. Each page keeps its own as `painted`."""
        for number, page in enumerate(pages):
            self._number, self._page = number, page
            paper = Area(0, 0, page.margin_width(), page.margin_height())
            self._printed, self._spilled, self._positioned, self._painted = [], [], [], []
            for child in page.children:
                child.page_edges = page.content_box_y(), page.content_box_y() + page.height
                limits = [Limit(paper, page)]
                if child.is_for_root_element and page.style["overflow"] != "visible":
                    limits.append(Limit(padding_area(page), page))
                self._visit(child, None, _Around(tuple(limits)))
            self.losses += [*self._overprints(), *self._covered()]
            page.painted = self._painted
        self.losses += self._miscounts()

    def _visit(self, box: Any, parent: BoxPath | None, around: _Around) -> None:
        box = unwrapped(box)
        if self._content.hides(box):
            concealed.leave_unpainted(box)
            return
        place = BoxPath(box, parent)
        if (piece := getattr(box, "piece", None)) is not None:
            self._fragments.setdefault(piece, []).append(box)
        if isinstance(box, boxes.TextBox):
            self._text(place, around)
            return
        if not isinstance(box, boxes.LineBox):
            around = self._placed(box, around)
            if is_barcode(box):
                self._barcode(place, around)
            elif isinstance(box, boxes.ReplacedBox) or (_is_raised(box, around) and _has_ink(box)):
                self._paint(place, border_area(box), around.limits, around.matrix)
            if isinstance(box, boxes.ReplacedBox):
                self._picture(place, around)
                return
            if box.is_flex_item and parent and _is_squeezed(box, parent.box):
                self.squeezed.append(box.element)
            if isinstance(box, boxes.TableRowBox):
                self._row(place)
            elif around.limits and not isinstance(box, boxes.InlineBox):
                around = _inside(box, around)
        for child in box.children:
            self._visit(child, place, around)

    def _placed(self, box: Any, around: _Around) -> _Around:
        """With the box's own transform and position."""
        limits, frames, matrix, layer = around
        if box.transformation_matrix:
            matrix = box.transformation_matrix @ matrix if matrix else box.transformation_matrix
        if box.is_absolutely_positioned():
            layer, frames = box, ()
            if matrix is None:
                self._positioned.append(box)
            if _is_parked(box, matrix):
                limits = ()
        if matrix is not None and not matrix.determinant:
            limits = ()
        return _Around(limits, frames, matrix, layer)

    def _text(self, place: BoxPath, around: _Around) -> None:
        box, (limits, frames, matrix, layer) = place.box, around
        if not limits or not is_visible(box):
            return
        area = text_area(box)
        on_page = area.moved(matrix)
        self._paint(place, area, limits, matrix)
        for limit in limits:
            if not limit.area.holds(on_page):
                if limit.area.overlaps(on_page) and may_run_off(place):
                    return
                inked = self._inked(box, area)
                on_page = inked.moved(matrix)
                if inked.right <= inked.left or _ends_in_ellipsis(box, on_page, limit):
                    return
                if not limit.area.holds_down(on_page):
                    self.losses.append(Loss("tall", place, on_page, limit))
                    return
                if not limit.area.holds_across(on_page):
                    self.losses.append(Loss("wide", place, on_page, limit))
                    return
        if shade_of(box.style["color"], is_text=True) >= LIGHT:
            self._light_text(place, area)
        if matrix is not None:
            return
        self._printed.append(printed := _Printed(area, place, layer))
        for block in place.outward():
            if isinstance(block, boxes.BlockContainerBox):
                own = padding_area(block)
                if not own.holds_across(area) and not own.holds_across(inked := self._inked(box, area)):
                    self._spilled.append((printed._replace(area=inked), Limit(own, block)))
                break
        for frame in frames:
            if not (own := padding_area(frame)).holds_down(area):
                self._spilled.append((printed, Limit(own, frame)))

    def _light_text(self, place: BoxPath, area: Area) -> None:
        if backdrop := light_text.box_left(place, area):
            area = self._inked(place.box, area)
            if light_text.is_unbacked(area, backdrop.area, self._page):
                kind: Literal["wide", "tall"] = "wide" if backdrop.area.holds_down(area) else "tall"
                self.losses.append(Loss(kind, place, area, backdrop, is_unbacked=True))

    def _inked(self, box: Any, area: Area) -> Area:
        """Without the spaces or the row of dots at its end, which may run out of sight."""
        text = _FILLER.sub("", box.text)
        if text == box.text:
            return area
        width = split_text_box(self._context, box.copy_with_text(text), None, 0)[0].width if text else 0
        if box.style["direction"] == "rtl":
            return area._replace(left=area.right - width)
        return area._replace(right=area.left + width)

    def _picture(self, place: BoxPath, around: _Around) -> None:
        """A picture may be cropped by its frame, or placed to run off the paper. One in the flow may not."""
        box, (limits, frames, matrix, layer) = place.box, around
        if not is_visible(box) or layer is not None or matrix is not None or min(box.width, box.height) <= SLACK:
            return
        area = padding_area(box)
        if len(limits) == 1:  # no box crops it
            self._spilled += [
                (_Printed(area, place, layer), Limit(own, frame))
                for frame in frames
                if not (own := padding_area(frame)).holds_down(area) and not is_overlay(place, frame)
            ]
            if is_barcode(box):  # it keeps its size in a narrow column
                cell = next((one for one in place.outward() if isinstance(one, boxes.TableCellBox)), None)
                if cell is not None and not (own := padding_area(cell)).holds_across(area):
                    self._spilled.append((_Printed(area, place, layer), Limit(own, cell)))
        is_drawing = box.element_tag.endswith("svg")  # such as a barcode or a chart
        for limit in limits:
            edge = limit.area
            if not (is_drawing or isinstance(limit.box, boxes.PageBox)) and edge.overlaps(area):
                return
            across, down = box.width / 50, box.height / 50  # a banner may pass the edge a little
            core = Area(area.left + across, area.top + down, area.right - across, area.bottom - down)
            if not edge.holds(core):
                self.losses.append(Loss("tall" if edge.holds_across(core) else "wide", place, area, limit))
                return

    def _paint(self, place: BoxPath, area: Area, limits: tuple[Limit, ...], matrix: Any) -> None:
        area = area.moved(matrix)
        for edge, _ in limits:
            if not edge.holds(area):
                area = Area(*map(max, area[:2], edge[:2]), *map(min, area[2:], edge[2:]))
        self._painted.append(Painted(area, place, matrix))

    def _barcode(self, place: BoxPath, around: _Around) -> None:
        if around.limits and is_visible(place.box):
            bars = bars_of(place.box)
            self._paint(place, bars, (), around.matrix)
            bars = bars.moved(around.matrix)
            for limit in around.limits:
                if not limit.area.holds(bars):
                    self.losses.append(Loss("tall" if limit.area.holds_across(bars) else "wide", place, bars, limit))
                    return

    def _row(self, place: BoxPath) -> None:
        row = place.box
        if row.style["break_inside"] == "avoid" and not any(map(repeats, place.outward())):
            pages = self._row_pages.setdefault(row.element, [])
            pages.append(self._number)
            if len(pages) == 2 and pages[0] < pages[1]:
                table = next(box for box in place.outward() if isinstance(box, boxes.TableBox))
                if pages[0] or any(part.tag in ("thead", "tfoot") for part in table.element):
                    self.pushed_rows.append(row.element)

    def _overprints(self) -> Iterator[Loss]:
        """What spills out of its box is lost only where it lands on other text."""
        for spilled, limit in self._spilled:
            is_picture = isinstance(spilled.place.box, boxes.ReplacedBox)
            if not is_picture and is_stamp(spilled.place):
                continue
            for other in self._printed:
                if other.layer is not spilled.layer or not spilled.area.overlaps(other.area):
                    continue
                if is_picture and any(map(is_positioned, other.place.outward())):
                    continue  # the text is painted on the picture
                if not is_stamp(other.place) and limit.box not in other.place.outward():
                    is_beside = limit.area.holds_down(spilled.area)
                    yield Loss("wide" if is_beside else "tall", spilled.place, spilled.area, limit)
                    break

    def _covered(self) -> Iterator[Loss]:
        """Text in the flow that runs into a positioned box, such as a footer, and fixed boxes over each other."""
        if not self._positioned:
            return
        layers: dict[Any, list[_Printed]] = {}
        for each in self._printed:
            if not _BLANK_TO_FILL.search(each.place.box.text) and not is_stamp(each.place):
                layers.setdefault(each.layer, []).append(each)
        for box in self._positioned:
            whole, style = padding_area(box), box.style
            depth = 0 if style["z_index"] == "auto" else style["z_index"]
            is_opaque = getattr(style["background_color"], "alpha", 1) == style["opacity"] == 1
            hides = is_opaque and depth >= 0 and (is_fixed(box) or is_footer(box))
            for each in layers.get(None, ()):
                is_hidden = hides and whole.overlaps(each.area) and not _lies_over(each.place, depth)
                if is_hidden or _lies_under(each, layers.get(box, ())):
                    yield Loss("covered", each.place, each.area, Limit(whole, box))
                    break
        fixed: list[_Printed] = []
        for box, texts in layers.items():
            if box is not None and any(map(is_fixed, texts[0].place.outward())):
                if under := next((each for each in fixed if _lies_under(each, texts)), None):
                    yield Loss("covered", under.place, under.area, Limit(padding_area(box), box))
                    return
                fixed += texts

    def _miscounts(self) -> Iterator[Loss]:
        """The pieces of which layout made too little or too much."""
        for number, place in enumerate(self._content.pieces):
            source, fragments = place.box, self._fragments.get(number, ())
            if isinstance(source, boxes.TextBox):
                if len(fragments) == 1 and fragments[0].text == source.text:
                    continue
                wanted = source.text.translate(_NOT_COUNTED) or source.text.strip(" \n\u200b\u00ad")
                found = "".join(fragment.text for fragment in fragments).translate(_NOT_COUNTED)
                if not wanted or (fragments and not wanted.translate(_NOT_COUNTED)) or len(found) == len(wanted):
                    continue
                if len(found) > len(wanted):
                    if source.style["hyphens"] != "auto" and not any(map(repeats, place.outward())):
                        yield Loss("doubled", place)
                    continue
                if not re.search(r"\d", wanted[len(found) :]) and any(map(clamps_lines, place.outward())):
                    continue
            elif fragments:
                continue
            if fragments or not self._waits_for_a_margin(place):
                yield Loss("dropped", place)

    def _waits_for_a_margin(self, place: BoxPath) -> bool:
        """A running element prints only on the pages that ask for it, and a later one may take its place."""
        names = {box.style["position"][1] for box in place.outward() if box.is_running()}
        return bool(names) and any(
            kind == "element()" and arguments[0] in names
            for sheet, *_ in self._context.style_for._sheets
            for _, _, declarations in sheet.page_rules
            for name, value, _ in declarations
            if name == "content" and isinstance(value, tuple | list)
            for kind, arguments in (item for item in value if isinstance(item, tuple))
        )


def _inside(box: Any, around: _Around) -> _Around:
    """For the box's children."""
    if box.style["overflow"] != "visible":
        return around._replace(limits=(Limit(padding_area(box).moved(around.matrix), box), *around.limits))
    if isinstance(box, boxes.MarginBox) or has_set_height(box.style):
        return around._replace(frames=(*around.frames, box))
    return around


def _is_raised(box: Any, around: _Around) -> bool:
    """Whether it is painted over the flow of the page."""
    return around.layer is not None or around.matrix is not None or is_positioned(box) or box.style["opacity"] < 1


def _is_squeezed(item: Any, holder: Any) -> bool:
    if not (holder.style["flex_direction"].startswith("column") and has_set_height(holder.style)):
        return False
    ends = (one.position_y + one.height for one in item.children if one.is_in_normal_flow())
    return not has_set_height(item.style) and max(ends, default=0) > padding_area(item).bottom + SLACK


def _has_ink(box: Any) -> bool:
    return bool(box.background) or border_area(box) != padding_area(box)


def has_set_height(style: Any) -> bool:
    is_set = style["height"] != "auto" or getattr(style["max_height"], "value", 0) != inf
    return is_set and not style["display"][0].startswith("table")


def _lies_under(text: _Printed, others: Sequence[_Printed]) -> bool:
    """The same words in the same place are a shadow."""
    return any(other.area.overlaps(text.area) and other.place.box.text != text.place.box.text for other in others)


def is_footer(box: Any) -> bool:
    style = box.style
    return bool(style["position"] == "absolute" and style["top"] == "auto" and style["bottom"] != "auto")


def clamps_lines(box: Any) -> bool:
    return bool(box.style["max_lines"] != "none" or box.style["continue"] == "discard")


def repeats(box: Any) -> bool:
    is_group = isinstance(box, boxes.TableRowGroupBox) and (box.is_header or box.is_footer)
    return bool(is_group or is_fixed(box) or box.is_running() or isinstance(box, boxes.MarginBox))


def _is_parked(box: Any, matrix: Any) -> bool:
    """Placed wholly left of the paper or above it, as a closed menu or a skip link is."""
    area = padding_area(box).moved(matrix)
    return area.right <= 0 or (area.bottom <= 0 and box.style["position"] == "absolute")


def _lies_over(place: BoxPath, depth: int) -> bool:
    depths = (box.style["z_index"] for box in place.outward() if is_positioned(box))
    return any(own != "auto" and own > depth for own in depths)


def _ends_in_ellipsis(box: Any, area: Area, limit: Limit) -> bool:
    """Whether the template asks for this cut. It may cut words, but no figure."""
    if limit.box.style["text_overflow"] != "ellipsis" or not limit.area.holds_down(area):
        return False
    seen = max(min(area.right, limit.area.right) - max(area.left, limit.area.left), 0) / (area.right - area.left)
    surely_seen = max(int(len(box.text) * seen * 0.8) - 2, 0)
    return not re.search(r"\d", box.text[box.text.rfind(" ", 0, surely_seen) + 1 :])
