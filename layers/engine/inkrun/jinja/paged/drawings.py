"""What an SVG holds, inline or from a file."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from weasyprint.images import SVGImage
from weasyprint.svg.utils import parse_url

from inkrun.jinja import unseen

_OWN_PICTURES = ("feFlood", "feImage", "feTurbulence")


def has_text(box: Any) -> bool:
    svg = _drawing(box)
    return svg is not None and svg.tree._etree_node.find(".//{*}text") is not None


def hiding_filter(box: Any) -> str:
    """A filter that is meant to make a text or a picture in the drawing unreadable. WeasyPrint would draw it sharp."""
    svg = _drawing(box)
    if svg is None or not any(svg.tree._etree_node.find(f".//{{*}}{tag}") is not None for tag in ("text", "image")):
        return ""
    for node in _shown(svg.tree):
        if (value := node.get("filter")) and any(one.tag in ("text", "tspan", "image", "use") for one in _shown(node)):
            steps = svg.filters.get(parse_url(value).fragment) if value.startswith("url(") else None
            if not _keeps_source(steps) if steps else unseen.obscures(value.lower().replace("url(", "")):
                return str(value)
    return ""


def _drawing(box: Any) -> Any:
    picture = getattr(box, "replacement", None)
    return picture._svg if isinstance(picture, SVGImage) else None


def _shown(node: Any) -> Iterator[Any]:
    if node.display:
        yield node
        for child in node:
            yield from _shown(child)


def _keeps_source(steps: Any) -> bool:
    """Whether the sharp drawing is in a <filter>'s result, as it is over its shadow."""
    is_sharp = {"": True, "SourceGraphic": True, "SourceAlpha": True}  # "" is the last step's result
    for step in steps:
        inputs = [one.get("in", "") for one in (step if step.tag == "feMerge" else [step])]
        blurs = step.tag == "feGaussianBlur" and step.get("stdDeviation", "0").strip("0., ")
        keeps = any(map(is_sharp.get, [*inputs, step.get("in2")])) and not blurs and step.tag not in _OWN_PICTURES
        is_sharp[""] = is_sharp[step.get("result", "")] = keeps
    return is_sharp[""]
