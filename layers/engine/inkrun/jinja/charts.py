"""The chart filter: rows as one of the engine's charts, in an inline SVG."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

from jinja2 import Environment
from jinja2.filters import make_attrgetter
from markupsafe import Markup

from inkrun.errors import LimitError, TemplateError, did_you_mean
from inkrun.graphics.charts.simple import Settings, simple_chart
from inkrun.jinja.as_text import plain
from inkrun.jinja.patterns import check_date_pattern, check_number_pattern
from inkrun.jinja.rendering import rendering
from inkrun.prepared import Group, Item
from inkrun.text import fonts_in
from inkrun.write.escaping import escaped
from inkrun.write.vector import Canvas

MOST_POINTS = 10_000
MOST_SERIES = 50
_SIDES = range(50, 5001)  # px

Points = dict[str, list[tuple[Any, Any]]]


def chart_svg(
    environment: Environment, rows: Iterable[Any] | None, kind: str, x: Any, y: Any, by: Any, given: dict[str, Any]
) -> Markup:
    settings, state = _settings(given), rendering.get()
    points, order = _points(environment, list(rows or ()), kind, x, y, by)
    if settings.x_format:
        is_dated = any(type(at) is datetime for at in order)
        (check_date_pattern if is_dated else check_number_pattern)(settings.x_format)
    fonts = fonts_in(state.font_folders)
    items = simple_chart(kind, points, order, settings, state.culture.name, fonts)
    size = f'width="{settings.width}" height="{settings.height}" viewBox="0 0 {settings.width} {settings.height}"'
    label = escaped(settings.title or f"A {kind} chart of {', '.join(points)} by {plain(x)}")
    content = Canvas(fonts, [], pictures=False).draw(map(_unclipped, items))
    return Markup(
        f'<svg xmlns="http://www.w3.org/2000/svg" class="chart" {size} role="img" aria-label="{label}">{content}</svg>'
    )


def _settings(given: dict[str, Any]) -> Settings:
    for name in given.keys() - set(Settings._fields):
        raise TemplateError(f"chart has no setting {name}{did_you_mean(name, ['x', 'y', 'by', *Settings._fields])}")
    settings = Settings(**given)
    if not all(type(side) is int and side in _SIDES for side in (settings.width, settings.height)):
        raise TemplateError(f"a chart's width and height are whole numbers of pixels, {_SIDES[0]} to {_SIDES[-1]}")
    check_number_pattern(settings.format)
    colors = [plain(color) for color in _listed(settings.colors)]
    return settings._replace(title=plain(settings.title), colors=colors)


def _listed(value: Any) -> Sequence[Any]:
    return value if isinstance(value, list | tuple) else [value]


def _points(environment: Environment, rows: list[Any], kind: str, x: Any, y: Any, by: Any) -> tuple[Points, list[Any]]:
    """Also every x, in order. Rows that share one are added up, but for a point chart. A null has no point."""
    if x is None or not _listed(y) or y is None:
        raise TemplateError('name the chart\'s columns, as in chart("column", x="Region", y="Amount")')
    if by is not None and len(_listed(y)) > 1:
        raise TemplateError("a chart's series come from `by` or from a list in `y`, not from both")
    values = rendering.get().values

    def column(name: Any) -> list[Any]:
        return list(map(make_attrgetter(environment, name), rows))

    places = _places(column(x), is_scale=kind in ("line", "area", "point"))
    sums: dict[str, dict[tuple[Any, int], Decimal]] = {}
    for name in _listed(y):
        names = [plain(name)] * len(rows) if by is None else map(plain, column(by))
        for row, (series, at, cell) in enumerate(zip(names, places, column(name), strict=True)):
            if (amount := values.typed(cell, "Decimal")) is not None:
                own, key = sums.setdefault(series, {}), (at, row * (kind == "point"))
                own[key] = own.get(key, 0) + amount
    if len(sums) > MOST_SERIES or max(sum(map(len, sums.values())), len(set(places))) > MOST_POINTS:
        raise LimitError(f"a chart has at most {MOST_SERIES} series and {MOST_POINTS:,} points")
    order = dict.fromkeys(places if any(isinstance(at, str) for at in places) else sorted(places))
    ranks = {at: rank for rank, at in enumerate(order)}
    return {
        name: [(at, own[at, row]) for at, row in sorted(own, key=lambda key: ranks[key[0]])]
        for name, own in sums.items()
    }, list(order)


def _places(cells: list[Any], *, is_scale: bool) -> list[Any]:
    """Numbers and dates stay what they are, unless some row has none. On a scale, text that holds them is read."""
    cells = list(rendering.get().values.comparable(cells)) if is_scale else cells
    kinds = set(map(type, cells))
    are_numbers = kinds <= {int, Decimal} and not rendering.get().sameness.tie_breaks(cells, cells)
    return cells if are_numbers or kinds == {datetime} else [str(plain(cell)) for cell in cells]


def _unclipped(item: Item) -> Item:
    """The axes take in every point. A clip would need an id, which two charts on a page could share."""
    return item._replace(clip=False, items=tuple(map(_unclipped, item.items))) if type(item) is Group else item
