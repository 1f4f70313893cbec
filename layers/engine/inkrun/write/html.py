"""HTML: one file with nothing to fetch and no script. The browser sets plain texts; the rest is SVG."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import BinaryIO

from inkrun.prepared import Border, Box, Color, Item, Link, Placed, Prepared, Stencil, Stroke, Text, TextStyle, picker
from inkrun.text import fonts_in, is_verbatim, typesetter
from inkrun.text.direction import marks, with_marks
from inkrun.write.escaping import escaped
from inkrun.write.links import is_safe_url
from inkrun.write.options import HtmlOptions
from inkrun.write.vector import Canvas, css_color, css_families

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = (
    "body{margin:0;background:#e9ebef;print-color-adjust:exact}"
    "section{position:relative;margin:16px auto;background:#fff;box-shadow:0 1px 4px #0003;overflow:hidden;"
    "content-visibility:auto}section div,section p,section>a,section div>a,section div>svg{position:absolute}"
    "p{margin:0;box-sizing:border-box;display:grid;grid-template-columns:minmax(0,1fr);font-kerning:none;"
    "font-variant-ligatures:none;overflow-wrap:anywhere}svg{overflow:visible}text{white-space:pre}"
    "@page{margin:0}@media print{body{background:none}section{margin:0;box-shadow:none;content-visibility:visible}}"
)
_KEPT_STENCILS = 4096
_PAGE_BREAKS = "section+section{break-before:page}"
_ALIGN_CONTENT = {"Top": "start", "Center": "center", "Bottom": "end"}

Filler = Callable[[Sequence[str]], str]


def write(prepared: Prepared, options: HtmlOptions, out: BinaryIO) -> None:
    document = Markup(prepared, options)
    pages = prepared.drawn_pages(document.draw)
    first = pages[0][0]
    places: dict[int, str] = {}
    for name, anchor in prepared.bookmarks.items():
        places[anchor.page] = (
            places.get(anchor.page, "") + f'<a id="to-{escaped(name)}" style="top:{anchor.y:.0f}px"></a>'
        )
    rules = "".join(f".{name}{{{rule}}}" for rule, name in document.classes.items())
    paper = f"@page{{size:{first.width + 1:.0f}px {first.height + 1:.0f}px}}"
    out.write(
        f'<!DOCTYPE html>\n<html lang="{escaped(prepared.locale)}"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<title>{escaped(prepared.title or 'Report')}</title>"
        f"<style>{_STYLE}{_PAGE_BREAKS * options.page_breaks}{paper}{rules}</style></head><body>"
        '<svg width="0" height="0" style="position:absolute" aria-hidden="true">'
        f"{document.canvas.definitions()}</svg>\n".encode()
    )
    for index, (page, parts) in enumerate(pages):
        size = f"width:{page.width:.2f}px;height:{page.height:.2f}px"
        start = f'<section id="page-{index + 1}" style="{size}">{places.get(index, "")}'
        out.writelines([start.encode(), *parts, b"</section>\n"])
        parts.clear()
    out.write(b"</body></html>\n")


class Markup(dict[Stencil, Filler]):
    """For each stencil, a function that gives a band's HTML, after its start tag."""

    def __init__(self, prepared: Prepared, options: HtmlOptions) -> None:
        self._fonts = fonts_in(prepared.font_folders)
        self.canvas = Canvas(self._fonts, prepared.warnings, options.pictures)
        self.classes: dict[str, str] = {}

    def draw(self, bands: list[Placed]) -> bytes:
        return "".join([_start(x, y) + self[stencil](texts) for stencil, x, y, texts, _ in bands]).encode()

    def __missing__(self, stencil: Stencil) -> Filler:
        template, drawn, items = "", set[int](), list[Text]()
        for item in stencil.items:
            if not isinstance(item, Text) or item.slot < 0:
                template += self._element(item).replace("%", "%%")
                continue
            if self._is_plain(item):
                template += f"<p class={self._class(item)}>%s</p>"
            else:
                template += "%s"
                drawn.add(len(items))
            items.append(item)
        template += "</div>"
        pick = picker([item.slot for item in items])
        has_right_to_left = any(item.style.right_to_left for item in items)

        def filler(texts: Sequence[str]) -> str:
            texts = pick(texts)
            joined = "".join(texts)
            is_simple = not (drawn or "&" in joined or "<" in joined) and joined.isprintable()
            filled = list(texts if is_simple else map(escaped, texts))
            if has_right_to_left or not joined.isascii():
                filled = [_marked(text, item.style) for text, item in zip(texts, items, strict=True)]
            for n in drawn:
                filled[n] = self._element(items[n]._replace(text=texts[n]))
            return template % tuple(filled)

        if len(self) >= _KEPT_STENCILS:
            self.clear()
        self[stencil] = filler
        return filler

    def _element(self, item: Item) -> str:
        if isinstance(item, Link):
            if item.kind == "signature":
                return ""
            place = (
                f"left:{item.x:.1f}px;top:{item.y:.1f}px;width:{item.width:.1f}px;height:{item.height:.1f}px;z-index:1"
            )
            target = {"url": "", "bookmark": "#to-", "page": "#page-"}[item.kind] + item.target
            safe = item.kind != "url" or is_safe_url(target)
            return f'<a href="{escaped(target)}" aria-label="{escaped(item.target)}" style="{place}"></a>' * safe
        if isinstance(item, Text | Box) and self._is_plain(item):
            content = _marked(item.text, item.style) if isinstance(item, Text) else ""
            return f"<p class={self._class(item)}>{content}</p>"
        return f'<svg width="1" height="1">{self.canvas.draw([item])}</svg>'

    def _is_plain(self, item: Text | Box) -> bool:
        """Whether CSS can draw it as the page has it."""
        if not isinstance(item.fill, Color | None) or min(item.width, item.height) < 0:
            return False
        if isinstance(item, Box):
            return True
        style = item.style
        if not is_verbatim(style) or typesetter(style, self._fonts).typeface.refusal:
            return False
        special = style.angle or style.ruled or style.tab_stops or style.first_tab or style.width_ratio != 1
        return not special and not style.trimming.startswith("Ellipsis") and not style.justify_last_line

    def _class(self, item: Text | Box) -> str:
        border = item.border or Border()
        # A border lies half outside its box, and takes no room from the text.
        left, top, right, bottom = halves = [_css_width(stroke) / 2 for stroke in border]
        rule = f"left:{item.x - left:.2f}px;top:{item.y - top:.2f}px;"
        rule += f"width:{item.width + left + right:.2f}px;height:{item.height + top + bottom:.2f}px;"
        rule += "".join(f"border-{side}:{_css_line(stroke)};" for side, stroke in border._asdict().items() if stroke)
        rule += f"background:{css_color(item.fill)};" if isinstance(item.fill, Color) else ""
        if isinstance(item, Text):
            left, top, right, bottom = (
                max(pad - half, 0) for pad, half in zip(item.style.padding, halves, strict=True)
            )
            rule += f"padding:{top:.1f}px {right:.1f}px {bottom:.1f}px {left:.1f}px;{self._text_rule(item)}"
        return self.classes.setdefault(rule, f"c{len(self.classes)}")

    def _text_rule(self, text: Text) -> str:
        style, font = text.style, text.style.font
        setter = typesetter(style, self._fonts)
        align = {"Left": "start", "Right": "end"}.get(style.align, style.align.lower())
        rule = f"font:{'italic ' * font.italic}{'bold ' * font.bold}{font.size:.4g}pt/{setter.line_height:.2f}px "
        # The face that it was measured in comes first, so that lines break as they did.
        rule += f"{css_families(setter.typeface.face.family)};color:{css_color(style.color)};text-align:{align};"
        rule += f"align-content:{_ALIGN_CONTENT[style.valign]};white-space:{'pre-wrap' if style.wrap else 'pre'};"
        rule += f"tab-size:{style.tab_width:.0f}px;text-indent:{style.first_line_indent:.1f}px each-line;"
        lines = "underline " * font.underline + "line-through" * font.strikeout
        return (
            rule
            + f"text-decoration:{lines};" * bool(lines)
            + "direction:rtl;" * style.right_to_left
            + "overflow-x:clip" * style.clip
        )


def _marked(text: str, style: TextStyle) -> str:
    return escaped(with_marks(text, marks(text, style.right_to_left)))


@lru_cache(maxsize=4096)
def _start(x: float, y: float) -> str:
    return f'<div style="left:{x:.2f}px;top:{y:.2f}px">'


def _css_width(stroke: Stroke | None) -> float:
    return 0 if stroke is None else max(round(stroke.width), 1) * (3 if stroke.double else 1)


def _css_line(stroke: Stroke) -> str:
    return f"{_css_width(stroke)}px {stroke.pattern} {css_color(stroke.color)}"
