"""Puts a line's boxes in the order of the Unicode bidirectional algorithm. WeasyPrint runs it within each tag only."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from weasyprint.formatting_structure import boxes
from weasyprint.layout.background import layout_box_backgrounds
from weasyprint.layout.inline import add_word_spacing, split_text_box

from inkrun.text.direction import bidi_levels, marks, visual_order

_LEFT_TO_RIGHT_MARK = "\u200e"
_OBJECT = "\ufffc"


class _Leaf(NamedTuple):
    box: Any
    inlines: tuple[Any, ...]
    """The inline boxes around it, outermost first."""
    turn: float = 0
    """Its place in reading order."""


def reorder(page: Any, context: Any) -> None:
    def visit(box: Any) -> None:
        for child in box.children:
            visit(child)
        if isinstance(box, boxes.LineBox) and (leaves := _in_visual_order(box, context)):
            right = box.position_x + box.width
            _fill(box, leaves, 0.0)
            shift = right - sum(child.margin_width() for child in box.children if child.is_in_normal_flow())
            for child in box.children:
                if child.is_in_normal_flow():
                    child.translate(dx=shift, ignore_floats=True)
            layout_box_backgrounds(page, box, context.get_image_from_uri)

    visit(page)


def _leaves(box: Any, inlines: tuple[Any, ...] = ()) -> Iterator[_Leaf]:
    for child in box.children:
        if isinstance(child, boxes.InlineBox) and child.children and not _is_isolated(child):
            yield from _leaves(child, (*inlines, child))
        else:
            yield _Leaf(child, inlines)


def _is_isolated(box: Any) -> bool:
    """Whether its content has a direction of its own, and counts as one object in the line."""
    has_direction = box.element is not None and (box.element_tag == "bdi" or box.element.get("dir"))
    return bool(has_direction or box.style["unicode_bidi"] != "normal" or box.is_leader)


def _in_visual_order(parent: Any, context: Any) -> list[_Leaf]:
    """Nothing, for a line that is right as it is."""
    leaves = list(_leaves(parent))
    is_line = isinstance(parent, boxes.LineBox)
    is_one_text = is_line and len(leaves) == 1 and isinstance(leaves[0].box, boxes.TextBox)
    if is_one_text and not marks(leaves[0].box.text, parent.style["direction"] == "rtl"):
        return []
    texts = [
        box.text if isinstance(box, boxes.TextBox) else _OBJECT if box.is_in_normal_flow() else "" for box, *_ in leaves
    ]
    declared = parent.element.get("dir", "").lower() if parent.element is not None else ""
    follows_text = not is_line and (declared == "auto" or (parent.element_tag == "bdi" and not declared))
    right_to_left = parent.style["direction"] == "rtl" and not follows_text
    start = "" if right_to_left or follows_text else _LEFT_TO_RIGHT_MARK
    base, levels = bidi_levels(start + "".join(texts), right_to_left)
    if is_line and not levels and not any(isinstance(leaf.box, boxes.InlineBox) for leaf in leaves):
        return []
    pieces: list[tuple[int, _Leaf]] = []
    offset = len(start)
    for (box, inlines, _), text in zip(leaves, texts, strict=True):
        own = levels[offset : offset + len(text)] or [base] * max(len(text), 1)
        offset += len(text)
        if isinstance(box, boxes.InlineBox) and box.children and not box.is_leader:
            box.width = _fill(box, _in_visual_order(box, context), box.content_box_x()) - box.content_box_x()
        for level, run in _runs(box, own, context) if isinstance(box, boxes.TextBox) and text else [(own[0], box)]:
            pieces.append((level, _Leaf(run, inlines, len(pieces))))
    return visual_order(pieces)


def _runs(box: Any, levels: Sequence[int], context: Any) -> Iterator[tuple[int, Any]]:
    """The text in parts of one direction each."""
    start = 0
    # Pango would turn groups of Arabic digits round again, so each is set apart.
    keys = [
        (level, level % 2 == 0 and "\u0660" <= one <= "\u0669") for level, one in zip(levels, box.text, strict=True)
    ]
    for (level, _), same in groupby(keys):
        text = box.text[start : (start := start + len(list(same)))]
        run = box.copy_with_text(text)
        run.style = box.style.copy()
        run.style["direction"] = "rtl" if level % 2 else "ltr"
        run = split_text_box(context, run, None, 0, is_line_start=False)[0]
        if run is not None:
            run.position_y, run.baseline = box.position_y, box.baseline
            if box.justification_spacing:
                add_word_spacing(context, run, box.justification_spacing, 0)
            yield level, run


def _fill(parent: Any, leaves: list[_Leaf], x: float, depth: int = 0) -> float:
    """Sets the leaves from `x` rightwards, in new fragments of their inline boxes. Returns the right edge."""
    children = []
    groups = [list(group) for _, group in groupby(leaves, lambda leaf: id((*leaf.inlines, leaf.box)[depth]))]
    owners = [(*group[0].inlines, group[0].box)[depth] for group in groups]
    for index, (box, group) in enumerate(zip(owners, groups, strict=True)):
        if len(group[0].inlines) > depth:
            whole, box = box, box.copy_with_children([])
            box.remove_decoration_sides = set(whole.remove_decoration_sides)
            for side, others in (("left", owners[:index]), ("right", owners[index + 1 :])):
                if whole in others:
                    box._reset_spacing(side)
            box.position_x = x
            box.width = _fill(box, group, box.content_box_x(), depth + 1) - box.content_box_x()
        elif box.is_in_normal_flow():
            box.translate(dx=x - box.position_x, ignore_floats=True)
        x += box.margin_width() if box.is_in_normal_flow() else 0
        children.append((min(leaf.turn for leaf in group), box))
    parent.children = [box for _, box in sorted(children, key=lambda pair: pair[0])]
    return x
