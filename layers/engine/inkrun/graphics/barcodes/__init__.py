"""BarcodeObject."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import zint

from inkrun.errors import DataError
from inkrun.frx.node import Node
from inkrun.graphics import geometry, styles
from inkrun.graphics.barcodes import symbologies
from inkrun.graphics.barcodes.linear import Bars
from inkrun.graphics.barcodes.matrix import Grid
from inkrun.graphics.kind import Context, Kind, bound_text, bracketed
from inkrun.prepared import Color, Group, Item, Text, TextStyle
from inkrun.text import fonts_in, typesetter
from inkrun.text.fitting import LEAST_SCALE

_LEAST_BAR = 0.72  # px: 0.19 mm, the finest that ordinary scanners read
_LEAST_MODULE = {"retail": 1.0, "matrix": 1.44}  # px: 0.264 mm and 0.38 mm


def expressions(node: Node) -> list[str]:
    symbologies.find(node.text("Barcode", "Code39"), node.label)
    return bracketed(node, node.text("Text")) if _expands_text(node) else []


def is_hidden(node: Node, context: Context) -> bool:
    return node.flag("HideIfNoData", True) and not shown_value(node, context)


def natural_size(node: Node, width: float, height: float, context: Context) -> tuple[float, float]:
    if not node.flag("AutoSize", True) or not (text := shown_value(node, context)):
        return width, height
    left, top, right, bottom = _setup(node).padding
    along, across = _symbol(node, text)[0].natural_size
    zoom = node.number("Zoom", 1)
    if node.integer("Angle") % 180:
        return across * zoom + left + right if across else width, along * zoom + top + bottom
    return along * zoom + left + right, across * zoom + top + bottom if across else height


def size_within(node: Node, width: float, height: float, context: Context) -> tuple[float, float] | None:
    """The largest size that fits this room. None if it would be too fine to scan, or a standard fixes its size."""
    setup, symbol = _setup(node), _symbol(node, shown_value(node, context))[0]
    left, top, right, bottom = setup.padding
    across, down = left + right, top + bottom
    full_width, full_height = natural_size(node, width, height, context)
    scale = min((width - across) / (full_width - across), (height - down) / max(full_height - down, 1))
    if isinstance(symbol, Grid):
        width, height = (full_width - across) * scale + across, (full_height - down) * scale + down
    module = symbol.for_printers(height - down if node.integer("Angle") % 180 else width - across).module
    least = _LEAST_MODULE.get(symbologies.SYMBOLOGIES[setup.name].family, _LEAST_BAR)
    return (width, height) if module >= least else None


def draw(node: Node, width: float, height: float, context: Context) -> list[Item]:
    if not (text := shown_value(node, context)):
        notice = Text(0, 0, width, height, node.text("NoDataText"), TextStyle(color=Color(255, 0, 0)))
        return [] if is_hidden(node, context) else [notice]
    symbol, warnings = _symbol(node, text)
    for warning in warnings:
        context.warn(warning)
    left, top, right, bottom = _setup(node).padding
    width, height, angle = width - left - right, height - top - bottom, node.integer("Angle") % 360
    if angle not in (0, 90, 180, 270):
        raise node.invalid("Angle", "0, 90, 180 or 270")
    items = symbol.draw(height, width) if angle % 180 else symbol.draw(width, height)
    if isinstance(symbol, Grid) and type(caption := items[-1]) is Text:
        items[-1:] = _fitted(caption, node, context)
    if angle:
        items = [geometry.turned(items, width if angle < 270 else 0, height if angle > 90 else 0, angle)]
    barcode = symbol.for_printers(height if angle % 180 else width)
    return [Group(left, top, width, height, tuple(items), name=node.name, barcode=barcode)]


def _fitted(caption: Text, node: Node, context: Context) -> list[Text]:
    """The symbol holds the whole value, so a caption that is far too long for it is left out, and never cut."""
    style = caption.style
    needed = typesetter(style, fonts_in(context.font_folders)).width(caption.text)
    scale = min((caption.width - 2 * style.padding[0]) / max(needed - 2 * style.padding[0], 1), 1.0)
    if scale < LEAST_SCALE:
        context.warn(f"{node.label}: its caption is too long to show; make the barcode larger, or turn ShowText off")
        return []
    return [caption if scale == 1 else Text(*caption[:5], _scaled(style, scale))]


@lru_cache(maxsize=256)
def _scaled(style: TextStyle, scale: float) -> TextStyle:
    return style._replace(font=style.font._replace(size=style.font.size * scale))


def _expands_text(node: Node) -> bool:
    return node.flag("AllowExpressions") and not node.text("DataColumn") and not node.text("Expression")


def shown_value(node: Node, context: Context) -> str:
    text = node.text("Text", "12345678")
    return context.expand(node, text) if _expands_text(node) else bound_text(node, context, text)


class _Setup(NamedTuple):
    """What all of an object's symbols share."""

    name: str
    settings: Node
    is_sample: bool
    """A number that is typed into the template is its author's own, as are the samples in FastReport's demos."""
    padding: tuple[float, float, float, float]


@lru_cache(maxsize=64)
def _setup(node: Node) -> _Setup:
    name = symbologies.find(node.text("Barcode", "Code39"), node.label)
    is_sample = not (node.text("DataColumn") or node.text("Expression") or expressions(node))
    return _Setup(name, node.view("Barcode."), is_sample, styles.padding(node))


@lru_cache(maxsize=16)  # an object is measured and then drawn
def _symbol(node: Node, text: str) -> tuple[Bars | Grid, list[str]]:
    name, settings, is_sample, _ = _setup(node)
    warnings: list[str] = []
    encoded = symbologies.encode(name, text, settings, warnings.append if is_sample else _refuse)
    drawer = Grid if symbologies.SYMBOLOGIES[name].family in ("matrix", "maxicode") else Bars
    return drawer(name, encoded, settings, node.flag("ShowText", True)), warnings


def _refuse(problem: str) -> None:
    raise DataError(problem)


def as_svg(symbology: str, text: str, settings: Mapping[str, str], show_text: bool) -> str:
    from html import escape

    name = symbologies.find(symbology, "barcode")
    symbol = symbologies.encode(name, text, Node("barcode", settings), _refuse).symbol
    symbol.show_text = show_text
    symbol.output_options = zint.OutputOptions.BARCODE_QUIET_ZONES | zint.OutputOptions.BARCODE_MEMORY_FILE
    symbol.outfile = "barcode.svg"  # in memory; the extension picks the format
    symbol.print()
    svg = bytes(symbol.memfile).decode()
    svg = re.sub(r'<svg width="(\d+)" height="(\d+)"', r'\g<0> viewBox="0 0 \1 \2"', svg[svg.index("<svg") :])
    label = escape("".join(letter if letter.isprintable() else " " for letter in text))
    return svg.replace(">", f' role="img" aria-label="{label}">', 1)


KIND = Kind(draw, expressions=expressions, is_hidden=is_hidden, natural_size=natural_size, shown_value=shown_value)
