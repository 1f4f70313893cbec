"""CheckBoxObject."""

from inkrun.data import convert_value
from inkrun.frx.node import Node
from inkrun.graphics import geometry, styles
from inkrun.graphics.kind import Context, Kind, bound_value
from inkrun.prepared import Box, Item, Path, Stroke

_STANDARD_SIDE = 18.9  # 5 mm: the margin and pen of a mark grow in proportion to it
_SLASH, _BACKSLASH, _MINUS = [(0.0, 1.0), (1.0, 0.0)], [(0.0, 0.0), (1.0, 1.0)], [(0.0, 0.5), (1.0, 0.5)]
_MARKS: dict[str, list[list[tuple[float, float]]]] = {
    "None": [],
    "Check": [[(0, 0.5), (0.4, 0.9), (1, 0.1)]],
    "Cross": [_SLASH, _BACKSLASH],
    "Plus": [_MINUS, [(0.5, 0), (0.5, 1)]],
    "Minus": [_MINUS],
    "Slash": [_SLASH],
    "BackSlash": [_BACKSLASH],
}


def is_hidden(node: Node, context: Context) -> bool:
    return node.flag("HideIfUnchecked") and not shown_value(node, context)


def shown_value(node: Node, context: Context) -> bool:
    return is_checked(bound_value(node, context, node.flag("Checked", True)))


def is_checked(value: object) -> bool:
    return bool(convert_value(value, "Boolean") if isinstance(value, str) else value)


def draw(node: Node, width: float, height: float, context: Context) -> list[Item]:
    mark: str
    if shown_value(node, context):
        mark = node.choice("CheckedSymbol", ("Check", "Cross", "Plus", "Fill"))
    elif node.flag("HideIfUnchecked"):
        return []
    else:
        mark = node.choice("UncheckedSymbol", ("None", "Cross", "Minus", "Slash", "BackSlash"))
    scale, color = width / _STANDARD_SIDE, styles.color(node, "CheckColor")
    margin = 4 * scale
    width, height = width - 2 * margin, height - 2 * margin
    if mark == "Fill":
        return [Box(margin, margin, width, height, color)]
    pen = Stroke(color, 1.6 * scale * min(max(node.number("CheckWidthRatio", 1), 0.2), 2))
    return [
        Path(geometry.polyline((margin + x * width, margin + y * height) for x, y in points), stroke=pen)
        for points in _MARKS[mark]
    ]


KIND = Kind(draw, is_hidden=is_hidden, shown_value=shown_value)
