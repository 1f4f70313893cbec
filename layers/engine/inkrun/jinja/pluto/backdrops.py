"""Finds light text that ran out of the dark box which makes it readable."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from ctypes import c_int, c_uint
from functools import lru_cache
from typing import Any

import tinycss2  # type: ignore[import-untyped]
from pypdfium2 import raw
from selectolax.lexbor import LexborNode
from tinycss2.color4 import Color, parse_color  # type: ignore[import-untyped]

from inkrun.jinja.covers import Item
from inkrun.jinja.shades import DARK, LIGHT, is_alike, shade, shade_of

PROPERTIES = frozenset(("color", "background", "background-color", "background-image"))
_SLACK = 1.0  # pt
_GAP = 2.5  # pt between the cells of a table

_Fill = tuple[float, float, float, float, bool]
"""Left, bottom, right and top, and whether it is dark."""


@lru_cache(maxsize=256)
def is_light(color: str) -> bool:
    parsed = parse_color(color)
    return isinstance(parsed, Color) and shade_of(parsed, is_text=True) >= LIGHT


@lru_cache(maxsize=256)
def darkens(background: str) -> bool:
    colors = map(parse_color, tinycss2.parse_component_value_list(background))
    return "url(" in background or any(isinstance(one, Color) and shade_of(one) < DARK for one in colors)


def blacks_out(declared: Mapping[str, str]) -> bool:
    """Whether one rule gives text the colour of its background."""
    background = declared.get("background-color") or declared.get("background")
    if not background or "color" not in declared:
        return False
    own, behind = parse_color(declared["color"]), parse_color(background)
    return isinstance(own, Color) and isinstance(behind, Color) and is_alike(shade_of(own), shade_of(behind))


def texts_by_box(root: LexborNode, declared: Mapping[int, Mapping[str, str]]) -> tuple[str, str]:
    """All the text in dark boxes, and the light text that is in none."""
    boxed, loose = [], []

    def visit(node: LexborNode, is_in_light: bool) -> None:
        own = declared.get(node.mem_id, {})
        backgrounds = [node.attrs.sget("bgcolor"), *(value for name, value in own.items() if "background" in name)]
        if any(map(darkens, backgrounds)):
            boxed.append(node.text())
            return
        if own.get("color", "inherit") != "inherit":
            is_in_light = is_light(own["color"])
        for child in node.iter(include_text=True):
            if child.is_element_node:
                visit(child, is_in_light)
            elif child.is_text_node and is_in_light:
                loose.append(child.text_content or "")

    visit(root, False)
    return " ".join(boxed), " ".join(loose)


def unbacked_words(items: Sequence[Item], text: Any) -> list[str]:
    """The words of a PDF's page that have a light letter with nothing dark behind it."""
    fills, runs = _painted(items)
    doubtful = [run for run in runs if not _is_backed(run, fills)]
    return list(_words(text, doubtful, fills)) if doubtful else []


def _painted(items: Sequence[Item]) -> tuple[list[_Fill], list[_Fill]]:
    """The boxes and pictures in the order of painting, and the runs of light text."""
    fills: list[_Fill] = []
    runs: list[_Fill] = []
    mode, stroke, colour = c_int(), c_int(), [c_uint() for _ in "rgba"]
    for handle, kind, area, own in items:
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            if own is not None and own >= LIGHT:
                runs.append((*area, True))
        elif own is not None:
            if own < DARK or (raw.FPDFPageObj_GetFillColor(handle, *colour) and colour[3].value == 255):
                fills.append((*area, own < DARK))
        elif not raw.FPDFPath_GetDrawMode(handle, mode, stroke) or mode.value == raw.FPDF_FILLMODE_WINDING:
            fills.append((*area, True))  # a picture or a pattern, and not a line or a border's ring
    return fills, runs


def _is_backed(text: _Fill, fills: list[_Fill]) -> bool:
    """By one dark box or several that touch. A tail or an accent may stick out."""
    left, bottom, right, top, _ = text
    spare = (top - bottom) / 4
    for y in (bottom + spare, top - spare):
        spans: list[tuple[float, float]] = []
        for start, low, end, high, is_dark in fills:
            if low - _SLACK <= y <= high + _SLACK and start < right and end > left:
                if is_dark:
                    spans.append((start, end))
                elif low < y < high and start < right - _SLACK and end > left + _SLACK and end - start > _GAP:
                    spans.clear()
        reached = left - _SLACK
        for start, end in sorted(spans):
            if start <= reached + _GAP:
                reached = max(reached, end)
        if not spans or reached < right - _SLACK:
            return False
    return True


def _words(text: Any, runs: list[_Fill], fills: list[_Fill]) -> Iterator[str]:
    """By letters, since Cairo joins the texts of a line into one run."""
    word, is_unbacked = "", False
    red, green, blue, alpha = (c_uint() for _ in range(4))
    lowest, highest = min(run[1] for run in runs), max(run[3] for run in runs)
    for index in range(text.count_chars()):
        letter = chr(raw.FPDFText_GetUnicode(text, index))
        if letter.isspace() or not letter.isprintable():
            if is_unbacked:
                yield word
            word, is_unbacked = "", False
            continue
        word += letter
        raw.FPDFText_GetFillColor(text, index, red, green, blue, alpha)
        if (
            letter.isalnum()
            and not is_unbacked
            and shade(red.value / 255, green.value / 255, blue.value / 255) >= LIGHT
        ):
            left, bottom, right, top = text.get_charbox(index)
            is_unbacked = top > lowest and bottom < highest and not _is_backed((left, bottom, right, top, True), fills)
    if is_unbacked:
        yield word
