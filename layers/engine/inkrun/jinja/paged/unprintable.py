"""Elements that a browser shows and WeasyPrint leaves blank."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from inkrun.errors import TemplateError
from inkrun.jinja.paged.content import name_of, tag_of

_DRAW_IT = "draw it as an <svg> or an <img>"
_CURES = {
    "canvas": f"no script runs, so {_DRAW_IT}",
    "iframe": "put its content in the page, as with {% include %}",
    "frame": "put its content in the page, as with {% include %}",
    "video": "show a still in an <img>",
    "audio": "link to it with <a>",
    "applet": _DRAW_IT,
    "progress": "draw the bar with a <div> of a set width",
    "meter": "draw the bar with a <div> of a set width",
    "math": f"write it with <sup> and <sub>, or {_DRAW_IT}",
}
_STAND_INS = ("img", "svg", "table")
_SCRIPT_TYPES = re.compile(r"(?i)\s*(module|(text|application)/(x-)?(java|ecma)script)?\s*$")
_WRITES = re.compile(r"document\.write|\.(?:inner(?:HTML|Text)|textContent)\s*\+?=(?!=)|insertAdjacent(?:HTML|Text)")
_DRAWING_LIBRARY = re.compile(r"(?i)chart|plotly|\bd3\b|vega|mermaid|mathjax|katex|barcode|qrcode|tailwind")


def check(root: Any, shown: set[Any]) -> list[str]:
    """Raises for an element that would be missing from the page. Warns of a script that seems to draw nothing."""
    scripts = []
    for element in root.iter():
        tag = tag_of(element)
        if tag == "script" and _SCRIPT_TYPES.match(element.get("type", "")):
            scripts.append(element)
        elif tag == "img" and not element.get("src") and (element.get("srcset") or element.get("data-src")):
            _refuse(element, "give its address in src")
        elif tag == "template" and element.get("shadowrootmode"):
            raise TemplateError("a <template shadowrootmode> cannot be printed; put its content in the page")
        elif element not in shown or "0" in (element.get("width"), element.get("height")):
            continue
        elif tag == "svg":
            _check_drawing(element)
        elif tag in _CURES and not any(tag_of(inner) in _STAND_INS for inner in element.iter()):
            _refuse(element, _CURES[tag])
    for script in scripts:
        _check_script(script, root, shown)
    return ["<script> is not run in a PDF"] if scripts else []


def check_columns(root: Any, shown: set[Any], style_for: Callable[[Any], Any]) -> None:
    """WeasyPrint would print a column that a browser hides."""
    for table in filter(shown.__contains__, root.iter("table")):
        for column in (*table.findall("colgroup"), *table.findall("colgroup/col")):
            if style_for(column)["visibility"] == "collapse":
                raise TemplateError(
                    f"{name_of(column)} has visibility: collapse, which hides nothing in a PDF; "
                    "give the column's cells display: none"
                )


def _check_drawing(svg: Any) -> None:
    # In a <switch>, the next child stands in for it.
    spared = {child for inner in svg.iter() if tag_of(inner) == "switch" and len(inner) > 1 for child in inner}
    for inner in svg.iter():
        if tag_of(inner) == "foreignObject" and inner not in spared and "".join(inner.itertext()).strip():
            _refuse(inner, "write its text with <text>")


def _check_script(script: Any, root: Any, shown: set[Any]) -> None:
    cure = "write what it makes with Jinja, or as an <svg>, and take the script out"
    code = script.text or ""
    if _WRITES.search(code) or _DRAWING_LIBRARY.search(script.get("src", "")):
        raise TemplateError(f"a <script> makes part of the page, and no script runs in a PDF; {cure}")
    names = set(re.findall(r"""["'`]#?([-\w]+)["'`]""", code))
    for element in filter(shown.__contains__, root.iter()):
        is_empty = not (len(element) or (element.text or "").strip())
        if is_empty and element.get("id") in names and tag_of(element) not in ("input", "img", "a"):
            raise TemplateError(f"{name_of(element)} is filled by a <script>, and no script runs in a PDF; {cure}")


def _refuse(element: Any, cure: str) -> None:
    raise TemplateError(f"{name_of(element)} cannot be printed; {cure}, or hide it with display: none")
