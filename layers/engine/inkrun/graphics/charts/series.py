"""A chart's numbers. Its look is a Microsoft Chart document in ChartData; its data bindings are MSChartSeries nodes."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from itertools import cycle
from typing import Any

from inkrun.data.own_order import for_grouping
from inkrun.errors import DataError, TemplateError
from inkrun.formats.collation import collation
from inkrun.formats.culture import culture
from inkrun.formats.general import format_value
from inkrun.frx.colors import parse_color
from inkrun.frx.node import Node
from inkrun.frx.reader import read
from inkrun.graphics import styles
from inkrun.graphics.kind import Context
from inkrun.prepared import Color

Number = int | float | Decimal
ROUND = ("Pie", "Doughnut")
KINDS = (
    *(
        f"{stacked}{kind}{end}"
        for kind in ("Column", "Bar", "Area")
        for stacked, end in (("", ""), ("Stacked", ""), ("Stacked", "100"))
    ),
    *("Line", "FastLine", "Spline", "StepLine", "SplineArea", "Point", "FastPoint", *ROUND),
)
_PALETTES = {
    "BrightPastel": "418CF0 FCB441 E0400A 056492 BFBFBF 1A3B69 FFE382 129CDD CA6B4B 005CDB F3D288 506381",
    "Bright": "008000 0000FF 800080 00FF00 FF00FF 008080 FFFF00 808080 00FFFF 000080 800000 FF0000",
    "Pastel": "87CEEB 32CD32 BA55D3 F08080 4682B4 9ACD32 40E0D0 FF69B4 F0E68C D2B48C 8FBC8B 6495ED",
    "Excel": "9999FF 993366 FFFFCC CCFFFF 660066 FF8080 0066CC CCCCFF 000080 FF00FF FFFF00 00FFFF",
    "EarthTones": "FF8000 B8860B C04000 6B8E23 CD853F C0C000 228B22 D2691E 808000 20B2AA F4A460 00C000",
    "Fire": "FFD700 FF0000 FF1493 DC143C FF8C00 FF00FF FFFF00 FF4500 C71585 DDE221",
    "Chocolate": "A0522D D2691E 8B0000 CD853F A52A2A F4A460 8B4513 C04000 B22222 B65C3A",
    "SeaGreen": "2E8B57 66CDAA 4682B4 008B8B 5F9EA0 3CB371 48D1CC B0C4DE 8FBC8B 87CEEB",
    "Berry": "8A2BE2 BA55D3 4169E1 C71585 0000FF DA70D6 7B68EE C000C0 0000CD 800080",
    "Grayscale": "C8C8C8 A7A7A7 868686 656565 444444 232323",
    "SemiTransparent": "FF000096 00FF0096 0000FF96 FFFF0096 00FFFF96 FF00FF96",
}
_FUNCTIONS: dict[str, Callable[[list[Any]], Number]] = {
    "Sum": sum,
    "Min": min,
    "Max": max,
    "Ave": lambda values: sum(values) / len(values),
    "Count": len,
    "DistinctCount": lambda values: len(set(values)),
    "First": lambda values: values[0],
    "Last": lambda values: values[-1],
}
_PERIODS = {"Weeks": 604_800, "Days": 86_400, "Hours": 3600, "Minutes": 60, "Seconds": 1}
_KEYWORD = re.compile(r"#(VALX|VALY|VAL|PERCENT|AXISLABEL|SERIESNAME|SER|TOTAL|INDEX)(?:\{([^{}]*)\})?")
_NOTHING = Node("")


@dataclass
class Point:
    x: Any
    y: Number
    color: Color | None = None
    label: str = ""
    exploded: bool = False


@dataclass
class Series:
    name: str
    look: Node
    points: list[Point]
    color: Color
    locale: str
    order: Sequence[Any] = ()
    """The x values of all series, if they are not to stand in the order in which they are met."""

    @property
    def kind(self) -> str:
        return self.look.text("ChartType", "Column")

    def setting(self, name: str, default: str = "") -> str:
        """One of its CustomProperties."""
        found = re.search(rf"\b{name}=([^,]*)", self.look.text("CustomProperties"))
        return found[1].strip() if found else default

    def labels(self, key: str = "Label", default: str = "") -> list[str]:
        """Each point's text, from a pattern such as "#VALX: #VALY{C}"."""
        pattern = self.look.text(key) or (
            "#VALY" if key == "Label" and self.look.flag("IsValueShownAsLabel") else default
        )
        total, value_format = sum(point.y for point in self.points), self.look.text("LabelFormat")

        def filled(index: int, point: Point) -> str:
            values = {
                "VALX": point.x,
                "AXISLABEL": point.x,
                "SERIESNAME": self.name,
                "SER": self.name,
                "TOTAL": total,
                "INDEX": index,
            }
            values["PERCENT"] = point.y / total if total else 0  # type: ignore[operator]

            def keyword(found: re.Match[str]) -> str:
                usual = {"PERCENT": "P", "VAL": value_format, "VALY": value_format}.get(found[1], "")
                return show(values.get(found[1], point.y), found[2] or usual, self.locale)

            return (
                point.label if key == "Label" and point.label else _KEYWORD.sub(keyword, pattern).replace("\\n", "\n")
            )

        return [filled(index, point) for index, point in enumerate(self.points)]


def show(value: object, pattern: str, locale: str) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, Decimal) and not pattern:
        value = float(value)
    return format_value(value, pattern or ("d" if isinstance(value, datetime) else ""), culture(locale))


def part(node: Node, *path: str) -> Node:
    """A descendant of the chart document, or an empty node that gives every default."""
    for tag in path:
        node = node.child(tag) or _NOTHING
    return node


@lru_cache(maxsize=64)
def chart_of(node: Node) -> Node:
    chart = read(node.binary("ChartData"), f"the ChartData of {node.label}")
    kinds = {look.text("ChartType", "Column") for look in chart.listed("Series")}
    if unknown := sorted(kinds.difference(KINDS)):
        raise TemplateError(
            f"{node.label}: inkrun cannot draw {unknown[0]} charts; use column, bar, line, area, point, pie or doughnut"
        )
    if len(chart.listed("ChartAreas")) > 1 or len({kind if kind in ROUND else "Bar" in kind for kind in kinds}) > 1:
        raise TemplateError(f"{node.label}: inkrun draws one chart area with one kind of axes; use a chart for each")
    return chart


def palette(chart: Node, look: Node) -> "cycle[Color]":
    custom = [
        color for name in chart.text("PaletteCustomColors").split(";") if name and (color := parse_color(name.strip()))
    ]
    names = _PALETTES.get(look.text("Palette")) or _PALETTES.get(chart.text("Palette"), _PALETTES["BrightPastel"])
    return cycle(custom or [Color(*bytes.fromhex(color)) for color in names.split()])


def read_series(node: Node, context: Context) -> list[Series]:
    chart = chart_of(node)
    looks, bindings = chart.listed("Series"), [*node.all("MSChartSeries"), *[_NOTHING] * len(chart.listed("Series"))]
    plans = list(zip(looks, bindings, strict=False))
    if node.text("DataSource") and any(binding.text("YValue1") for binding in bindings):
        found = _bound_points(node, plans, context)
    else:
        found = [(look.name, look, binding, _stored_points(look)) for look, binding in plans]
    colors = palette(chart, _NOTHING)
    return [
        Series(
            name, look, _arranged(points, binding, context), styles.color(look, "Color", next(colors)), context.locale
        )
        for name, look, binding, points in found
        if look.flag("Enabled", True)
    ]


def _stored_points(look: Node) -> list[Point]:
    return [
        Point(
            point.text("AxisLabel") or point.number("XValue", index + 1),
            point.numbers("YValues", (0,))[0],
            styles.color(point, "Color") if "Color" in point else None,
            exploded="exploded=true" in point.text("CustomProperties").lower(),
        )
        for index, point in enumerate(look.listed("Points"))
        if not point.flag("IsEmpty")
    ]


def _bound_points(
    node: Node, plans: list[tuple[Node, Node]], context: Context
) -> list[tuple[str, Node, Node, list[Point]]]:
    split_by = node.text("AutoSeriesColumn")
    found = {} if split_by else {look.name: (look.name, look, binding, list[Point]()) for look, binding in plans}
    for _ in context.each_row(node.text("DataSource"), node.text("Filter")):
        for look, binding in plans[:1] if split_by else plans:
            if not binding.text("YValue1") or (binding.text("Filter") and not context.holds(binding.text("Filter"))):
                continue
            name = context.to_text(context.evaluate(split_by)) if split_by else look.name
            points = found.setdefault(name, (name, look, binding, []))[3]
            x, color, label = (context.evaluate(binding.text(key)) for key in ("XValue", "Color", "Label"))
            if type(x) is str and isinstance(held := context.held(binding.text("XValue")), datetime | str):
                x = held  # a date or a month, so that it sorts as one
            y = context.held(binding.text("YValue1"))
            if y is None:
                continue
            if not isinstance(y, int | float | Decimal) or not math.isfinite(y):
                raise DataError(
                    f"{node.label}: a chart shows numbers, but {binding.text('YValue1')} is {str(y)[:40]!r}"
                )
            points.append(
                Point(
                    len(points) + 1 if x is None else x,
                    y,
                    color if isinstance(color, Color) else None,
                    context.to_text(label),
                )
            )
    return [found[name] for name in (sorted(found, key=collation(context.locale)) if split_by else found)]


def _arranged(points: list[Point], binding: Node, context: Context) -> list[Point]:
    """Grouped, collected, sorted and exploded, in that order."""
    group_by = binding.choice("GroupBy", ("None", "XValue", "Number", "Years", "Months", *_PERIODS))
    if group_by != "None":
        groups: dict[Any, list[Point]] = {}
        for point in points:
            groups.setdefault(_group_key(point.x, group_by, binding), []).append(point)
        total = _FUNCTIONS[binding.choice("GroupFunction", tuple(_FUNCTIONS))]
        points = [Point(x, total([point.y for point in group]), group[0].color) for x, group in sorted(groups.items())]
    points, others = _collected(points, binding)
    if (sort_by := binding.choice("SortBy", ("None", "XValue", "YValue"))) != "None":
        points.sort(
            key=lambda point: point.x if sort_by == "XValue" else point.y,
            reverse=binding.text("SortOrder") == "Descending",
        )
    if others and (caption := binding.text("CollectedItemText")):
        color = styles.color(binding, "CollectedItemColor") if "CollectedItemColor" in binding else None
        points.append(Point(caption, sum(point.y for point in others), color))
    explode = binding.text("PieExplode")
    if points and explode in ("BiggestValue", "LowestValue"):
        (max if explode == "BiggestValue" else min)(points, key=lambda point: point.y).exploded = True
    elif explode == "SpecificValue" and binding.text("PieExplodeValue"):
        wanted = context.evaluate(binding.text("PieExplodeValue"))
        for point in points:
            point.exploded = point.x == wanted
    return points


def _group_key(x: Any, group_by: str, binding: Node) -> Any:
    interval = binding.number("GroupInterval", 1) or 1
    if group_by == "XValue":
        return for_grouping(x)
    if group_by == "Number" and isinstance(x, int | float | Decimal):
        return float(x) // interval * interval
    if group_by == "Number" or not isinstance(x, datetime):
        raise DataError(f"{binding.label}: GroupBy {group_by} does not fit an XValue such as {str(x)[:40]!r}")
    if group_by in _PERIODS:
        return x - (x - datetime.min) % timedelta(seconds=_PERIODS[group_by] * interval)
    step = max(int(interval), 1) * (12 if group_by == "Years" else 1)
    year, month = divmod((x.year * 12 + x.month - 1) // step * step, 12)
    return datetime(max(year, 1), month + 1, 1)


def _collected(points: list[Point], binding: Node) -> tuple[list[Point], list[Point]]:
    """The points to show, and those to fold into one."""
    rule = binding.choice(
        "Collect", ("None", "TopN", "BottomN", "LessThan", "LessThanPercent", "GreaterThan", "GreaterThanPercent")
    )
    limit = binding.number("CollectValue")
    if rule == "None" or not limit:
        return points, []
    if rule.endswith("N"):
        ranked = sorted(points, key=lambda point: point.y, reverse=rule == "TopN")
        return ranked[: int(limit)], ranked[int(limit) :]
    limit *= float(sum(point.y for point in points)) / 100 if rule.endswith("Percent") else 1
    folded = [point.y < limit if rule.startswith("Less") else point.y > limit for point in points]
    return [p for p, fold in zip(points, folded, strict=True) if not fold], [
        p for p, fold in zip(points, folded, strict=True) if fold
    ]
