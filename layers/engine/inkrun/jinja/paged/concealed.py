"""What a browser keeps from view and WeasyPrint would print: the inside of a closed <details>, a password and so on."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from weasyprint.formatting_structure.boxes import BlockLevelBox

from inkrun.jinja import unseen
from inkrun.jinja.paged.content import has_no_room, unwrapped

# WeasyPrint drops the properties that it does not know, so they are rewritten as variables, which it keeps.
_AS_VARIABLES = {
    r"::details-content\s*\{[^{}]*?content-visibility\s*:\s*(?:visible|auto|initial|unset)[^{}]*": (
        ":is(details) { --inkrun-opens: 1"
    ),
    r"(?<![-\w])content-visibility(?=\s*:)": "--inkrun-content",
    r"(?<![-\w])-webkit-text-security(?=\s*:)": "--inkrun-dots",
}
EFFECTS = ("clip-path", "filter", "backdrop-filter", "mask", "mask-image")
"""These are copied to a variable and not replaced, since WeasyPrint warns of them and uses some in an SVG."""
_EFFECT = re.compile(
    rf"(?i)(^|[{{;]|\*/)(\s*+)(?:-webkit-)?({'|'.join(EFFECTS)}|overflow(?:-[xy])?|scale)\s*:"
    r"""((?:"[^"]*"|'[^']*'|url\([^()"']*\)|[^;{}])*+)(?!\{)"""
)
HINT = r"content-visibility|text-security|(?:clip-path|filter|mask|mask-image|overflow(?:-[xy])?|scale)\s*:"
STYLES = f"""
{unseen.HIDDEN} {{ display: none }}
[hidden]:not(col, colgroup) {{ visibility: inherit }}
[hidden=until-found i] {{ --inkrun-content: hidden }}
{unseen.NEVER_SHOWN} {{ display: none !important }}
input[type=file i]::before {{ content: "" }}
"""
_MOST_VARIABLES = 100  # in one value


def translated(css: str) -> str:
    """The same CSS, with variables that `declared` can read."""
    for pattern, variable in _AS_VARIABLES.items():
        css = re.sub(pattern, variable, css, flags=re.I)
    return _EFFECT.sub(
        lambda one: f"{one[1]}{one[2]}{one[3]}:{one[4]};--inkrun-{_variable(one[3])}:{' '.join(one[4].split())}", css
    )


def _variable(name: str) -> str:
    return re.sub("-[xy]$", "", name.lower())


def prepare(root: Any) -> None:
    """Before the styles are worked out: translates `style` attributes, masks passwords, and picks the shown option."""
    for element in root.iterfind(".//*[@style]"):
        if re.search(HINT, element.get("style"), re.I):
            element.set("style", translated(element.get("style")))
    for field in root.iter("input"):
        if field.get("type", "").lower() == "password":
            field.set("value", _masked(field.get("value", "")))
    for select in root.iter("select"):
        options = list(select.iter("option"))
        for option in options:
            option.text = option.get("label") or option.text
        if "multiple" not in select.attrib and options:
            chosen = [one for one in options if "selected" in one.attrib][-1:]
            chosen = chosen or [one for one in options if "disabled" not in one.attrib][:1]
            for option in options:
                option.attrib.pop("selected", None)
                option.set("selected" if option in chosen else "hidden", "")


@contextmanager
def left_out(root: Any, style_for: Callable[[Any], Any]) -> Iterator[None]:
    """Takes concealed content out of the tree while the boxes are built.

    It is put back afterwards, since a style sheet inside it counts for the next layout too.
    """
    kept: dict[Any, tuple[str | None, str | None, list[Any]]] = {}

    def keep(element: Any) -> None:
        kept.setdefault(element, (element.text, element.tail, list(element)))

    for element in list(root.iter()):
        if not isinstance(element.tag, str) or not (style := style_for(element)):
            continue
        if element.tag.startswith("{") and not element.tag.endswith("}svg"):
            _pass_on(element, style)
        if declared(style, "content") == "hidden" or _is_collapsed(style):
            keep(element)
            element.text, element[:] = None, []
        elif element.tag == "details" and "open" not in element.attrib and not declared(style, "opens"):
            keep(element)
            summaries = element.findall("summary")[:1]
            element.text, element[:] = None if summaries else unseen.NO_SUMMARY, summaries
            for summary in summaries:
                keep(summary)
                summary.tail = None
        if declared(style, "dots") not in ("", "none"):
            for inner in element.iter():
                keep(inner)
                inner.text = _masked(inner.text or "")
                inner.tail = inner.tail if inner is element else _masked(inner.tail or "")
                if inner.tag == "input":
                    inner.set("value", _masked(inner.get("value", "")))
    try:
        yield
    finally:
        for element, (text, tail, children) in kept.items():
            element.text, element.tail, element[:] = text, tail, children


def leave_unpainted(box: Any) -> None:
    """Hides a laid-out box that has no opacity or is clipped to nothing. Its text could be copied out of the PDF."""
    is_clipped = isinstance(box, BlockLevelBox) and box.style["overflow"] != "visible"
    if not box.style["opacity"] or (is_clipped and not box.padding_width() * box.padding_height()):
        waiting = [box]
        while waiting:
            inner = unwrapped(waiting.pop())
            inner.style = inner.style.copy()
            inner.style["visibility"] = "hidden"
            waiting += inner.children


def _is_collapsed(style: Any) -> bool:
    """Whether it has no size by a style that WeasyPrint ignores, such as `overflow-y: hidden` with no height."""
    if re.fullmatch(r"0%?( +0%?)*", declared(style, "scale")):
        return True
    clips = declared(style, "overflow") not in ("", "visible", "initial", "unset") and style["overflow"] == "visible"
    return clips and style["display"] not in (("inline", "flow"), ("table-cell",)) and has_no_room(style)


def _pass_on(element: Any, style: Any) -> None:
    """WeasyPrint draws an SVG without the page's style sheets, so it would show what they hide."""
    cascaded = getattr(style, "cascaded", {})
    if "display" in cascaded and style["display"] == ("none",):
        element.set("display", "none")
    if "visibility" in cascaded:
        element.set("visibility", "visible" if style["visibility"] == "visible" else "hidden")
    if effect := declared(style, "filter", keeps_case=True):
        element.set("filter", effect)


def declared(style: Any, name: str, *, keeps_case: bool = False) -> str:
    """A translated property's value on the element itself, with its variables filled in."""
    found = getattr(style, "cascaded", {}).get(f"__inkrun_{name.replace('-', '_')}")
    if not found:
        return ""
    value = _written(found[0])
    for _ in range(_MOST_VARIABLES):
        if not (used := re.search(r"var\(\s*(--[-\w]+)\s*,?((?:[^()]|\([^()]*\))*)\)", value)):
            break
        given = _written(style[used[1].replace("-", "_")] or ()) or used[2]
        value = value[: used.start()] + given + value[used.end() :]
    return value.strip() if keeps_case else value.strip().lower()


def _written(tokens: Any) -> str:
    """WeasyPrint wraps the tokens of a value that uses a variable."""
    return " ".join(token.serialize() for token in getattr(tokens, "tokens", tokens))


def _masked(text: str) -> str:
    return re.sub(r"\S", "•", text)
