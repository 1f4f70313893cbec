"""A page as PlutoPrint is given it, and the words that its PDF must then hold."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from inkrun.errors import LimitError, TemplateError
from inkrun.jinja import unseen
from inkrun.jinja.barcodes import ATTRIBUTE as BARCODE
from inkrun.jinja.pluto import Unsupported, backdrops, barcodes, figures, floats, ligatures, sheets
from inkrun.jinja.pluto.properties import POINTS
from inkrun.jinja.pluto.sheets import Block, Display, Source, Styles
from inkrun.jinja.resources import BASE_URL, Resources, runs_or_opens

_SHAPES = """svg g defs path rect circle ellipse line polyline polygon text tspan desc title clipPath use symbol
linearGradient radialGradient stop"""
_BLOCKS = frozenset(
    """div p hr h1 h2 h3 h4 h5 h6 header footer main section article aside nav address blockquote pre center figure
    figcaption ul ol li dl dt dd table""".split()  # noqa: SIM905
)
_TAGS = _BLOCKS.union(
    f"""html head body meta link span a br img caption colgroup col thead tbody tfoot tr th td b strong i em u s del ins
    small sub sup code kbd samp mark abbr cite time label nobr wbr {_SHAPES}""".split()
)
_TAKES_NO_TEXT = frozenset(("head", "title", "meta", "img", "br", "wbr", "col", "colgroup"))
_ALIGNED = re.compile("div|p|h[1-6]|t[dhr]|thead|tbody|tfoot")  # it ignores `align` on a table or a picture
_LOCAL = r"[^(\\]*|url\(#[-\w]+\)|rgba?\([\d\s,.%]+\)"
_ATTRIBUTES = {
    r"id|class|style|lang|xml:(lang|space)|title|role|alt|name|scope|headers|datetime|target|rel|content|charset"
    r"|http-equiv|loading|itemprop|(data|aria)-.*|xmlns(:.*)?|version|href|src|d|points|viewBox|preserveAspectRatio"
    r"|transform|gradient(Units|Transform)|offset|[cdfr]?[xy]|[xy][12]|r|text(Length|-anchor)|lengthAdjust"
    r"|font-(family|size|weight|style)|(fill|clip)-rule|(fill-|stroke-|stop-)?opacity|shape-rendering"
    r"|stroke-(width|linecap|linejoin|miterlimit|dasharray|dashoffset)|bgcolor|dominant-baseline": "(?s).*",
    "fill|stroke|stop-color|clip-path": _LOCAL,
    "xlink:href": r"#[-\w]+",
    "width|height": r"(\d{1,4}(\.\d+)?(px|pt|mm|cm|in)?|(100|\d?\d(\.\d+)?)%)",
    "colspan|rowspan|span": r"[1-9]\d{0,2}",
    "border|cellpadding|cellspacing|start|value": r"\d{1,4}",
    "align": "(?i)left|right|center|justify",
    "valign": "(?i)top|middle|bottom|baseline",
    "nowrap": ".*",
    "dir": "(?i)ltr",
}
_START_TAG = re.compile(r"""<!--.*?-->|<([a-zA-Z][^\s>]*(?: [^\s=]+="[^"]*")*)""", re.S)
_ATTRIBUTE = re.compile(r' ([^\s=]+)="([^"]*)"')
# Latin, Greek, Cyrillic and signs. Its PDFs do not say which letters shaped text has, and give radicals for Chinese.
_OTHER_SCRIPT = re.compile(
    "[^\t\n\r\f -~\xa0-\u052f\u1d00-\u1dbf\u1e00-\u200e\u2010-\u2027\u202f-\u2060\u2070-\u2bff\u2c60-\u2c7f"
    "\ua640-\ua69f\ua720-\ua7ff\ufb00-\ufb06\ufeff]"
)
_PAINTED_FIRST = _BLOCKS | {"html", "body", "caption", "thead", "tbody", "tfoot", "tr", "td", "th", "col"}
_TOO_DEEP = " > ".join(["*"] * 100)  # PlutoPrint recurses, and would end the process
_NOT_SHOWN = "display:none!important"
_HIDDEN = f"{unseen.HIDDEN}, {unseen.NEVER_SHOWN}, col[hidden], colgroup[hidden], body title"


class Page:
    """Raises `Unsupported`. It loads style sheets, and leaves pictures and fonts to whoever prints it."""

    def __init__(self, html: str, resources: Resources, signs: str = "", *, keeps_figures_whole: bool = False) -> None:
        tree = LexborHTMLParser(html)
        if tree.css_first(_TOO_DEEP):
            raise LimitError("the HTML is nested too deeply")
        if tree.css_first("template[shadowrootmode]"):
            raise TemplateError("a <template shadowrootmode> cannot be printed; put its content in the page")
        self.styles = styles = sheets.styles_of(_take_sheets(tree, resources))
        self.urls = dict(styles.urls)
        """By the address that PlutoPrint knows."""
        self.title = title.text().strip() if (title := tree.css_first("title:not(svg title)")) else ""
        self.meta = {(one.attrs.sget("name")).lower(): one.attrs.sget("content") for one in tree.css("meta[name]")}
        inline = [(node, styles.inline(node.attrs.sget("style"))) for node in tree.css("[style]")]
        for node, block in inline:
            node.attrs["style"] = block.css
            self.urls |= block.urls
        # What is hidden keeps its place, for selectors such as :nth-child, and nothing else.
        for node in _hidden(tree, styles, [(node, one) for node, block in inline for one in block.displays("")]):
            _empty(node)
        self.pictures: list[str] = []
        """The address of each <img>."""
        self._take_addresses(tree)
        for drawing in tree.css("svg:not(svg *)"):
            _make_scalable(drawing, styles)
        self.has_pictures = tree.css_first("img, svg") is not None
        self.families = [
            families
            for families, selectors in styles.families.items()
            if any(_matching(tree, selector) for selector in selectors)
        ]
        self.families += [
            families for block in {one.css: one for _, one in inline}.values() for families in block.families
        ]
        assert tree.root
        body = tree.body or tree.root
        self.crops_pictures = bool(self.styles.urls) or any(block.urls for _, block in inline)
        """Whether a picture may be larger than what is seen of it, as a background is."""
        breaking = [node for selector in styles.page_breaks for node in _matching(tree, selector)]
        _check_page_breaks([*breaking, *(node for node, block in inline if block.breaks_page)])
        codes = tree.css(f"svg[{BARCODE}]") if self.has_pictures else []
        self.has_barcodes = bool(codes)
        self.has_labelled_barcodes = bool(codes and tree.css_first(f"svg[{BARCODE}] text"))
        if codes:
            barcodes.hold(codes, _declared(tree, styles, inline, barcodes.PROPERTIES))
        if "float" in (css := (styles.css + "".join({one.css for _, one in inline})).lower()) and "avoid" in css:
            _hold_floats(tree, styles, _declared(tree, styles, inline, floats.PROPERTIES))
        self.html = tree.root.html or ""
        if not self.html.isascii():
            self.html = ligatures.spelled(self.html).replace("\xad", "")  # it would break there, with no hyphen
        _check_tags(self.html)
        self.has_row_spans = "rowspan" in self.html and tree.css_first("tbody > tr > [rowspan]") is not None
        self.signs = signs
        self.may_split_figures = not keeps_figures_whole
        if keeps_figures_whole:
            self.html = _with_whole_figures(self.html, styles, signs)
        self.text = _text(body)
        _check_script(self.text)
        for text in sheets.margin_texts(styles.margin_boxes, is_first=True):
            _check_script(text)
        self.can_cover = (
            self.has_pictures
            or bool(re.search(r"float|flex|inline", styles.css + self.html))
            or _has_hiding_fill(tree, styles, inline)
        )
        """Whether a box may be painted after the text beside it, or be as dark as that text."""
        self.can_run_back = bool(re.search(r"float|flex|<li\b", styles.css + self.html))
        """Whether a box may lie left of the page or above it."""
        self.drawn_texts = list(map(_drawn_text, tree.css("svg:not(svg *)"))) if self.has_pictures else []
        if self.has_pictures:
            for drawing in tree.css("svg"):
                _empty(drawing)
            self.text = _text(body)
        self.added_texts = _added_texts(tree, styles)
        """By `::before` and `::after`."""
        self.repeated = set(map(_text, tree.css("thead, tfoot")))
        blocks = [*(block for _, _, block in styles.rules), *{one.css: one for _, one in inline}.values()]
        self.has_light_text = any(
            name == "color" and backdrops.is_light(value) for one in blocks for name, value, _ in one.declarations
        )
        self.has_blacked_out_text = any(
            backdrops.blacks_out({name: value for name, value, _ in one.declarations}) for one in blocks
        )
        self._tree, self._inline = tree, inline

    def texts_by_box(self) -> tuple[str, str]:
        """All the text in dark boxes, and the light text that is in none."""
        assert self._tree.root
        declared = _declared(self._tree, self.styles, self._inline, backdrops.PROPERTIES)
        return backdrops.texts_by_box(self._tree.root, declared)

    def _take_addresses(self, tree: LexborHTMLParser) -> None:
        for node in tree.css("img"):
            if reference := node.attrs.sget("src").strip():
                url = urljoin(BASE_URL, reference)
                node.attrs["src"] = address = sheets.address_for(url)
                self.urls[address] = url
                self.pictures.append(address)
        for node in tree.css("a[href]"):
            if runs_or_opens(node.attrs.sget("href")):
                del node.attrs["href"]


def checked_drawing(content: bytes) -> tuple[bytes, str]:
    """An SVG file and its text. It is held to the same list as one in the page, so that it can load nothing."""
    tree = LexborHTMLParser(content)
    tree.strip_tags(["metadata"], recursive=True)
    if tree.css_first(_TOO_DEEP):
        raise LimitError("the drawing is nested too deeply")
    if not (drawing := tree.css_first("svg")):
        raise TemplateError("it is no picture")
    if other := next((node.tag for node in drawing.css("*") if node.tag not in _SHAPES.split()), None):
        raise Unsupported.naming(f"<{other}>")
    styles = Styles(())
    for node in drawing.css("[style]"):
        if (block := styles.inline(node.attrs.sget("style"))).urls:
            raise Unsupported.naming("`url()` in an SVG file")
        node.attrs["style"] = block.css
    drawing.attrs["xmlns"] = "http://www.w3.org/2000/svg"
    text = ligatures.spelled(drawing.html or "")
    _check_tags(text)
    _check_script(_text(drawing))
    return text.replace("&nbsp;", "\xa0").encode(), _drawn_text(drawing)


def _make_scalable(drawing: LexborNode, styles: Styles) -> None:
    """One that is larger than the page is held to its size, and without a viewBox that would crop it."""
    sides = [
        re.fullmatch(r"(\d+(?:\.\d+)?)(px|pt|mm|cm|in)?", drawing.attrs.sget(side)) for side in ("width", "height")
    ]
    points = [float(side[1]) * POINTS[side[2] or "px"] for side in sides if side]
    top, right, bottom, left = styles.margins.values()
    if len(points) == 2 and "viewBox" not in drawing.attributes:
        width, height = points
        if width > styles.size[0] - left - right or height > styles.size[1] - top - bottom - 6:
            drawing.attrs["viewBox"] = f"0 0 {width / POINTS['px']:.2f} {height / POINTS['px']:.2f}"


def _drawn_text(drawing: LexborNode) -> str:
    """Without what is only defined, unless a <use> shows it."""
    used = {(one.attrs.sget("href") or one.attrs.sget("xlink:href"))[1:] for one in drawing.css("use")} - {""}

    def texts(node: LexborNode, is_shown: bool, is_text: bool) -> Iterator[str]:
        for child in node.iter(include_text=True):
            if child.is_text_node and is_shown and is_text:
                yield child.text_content or ""
            elif child.is_element_node and child.tag not in ("title", "desc"):
                style = child.attrs.sget("style")
                if "display:none" not in style and child.attrs.sget("opacity") != "0":
                    shows = child.id in used or (is_shown and child.tag not in ("defs", "symbol", "clipPath"))
                    yield from texts(child, shows, is_text or child.tag == "text")

    return " ".join(texts(drawing, True, False))


def _take_sheets(tree: LexborHTMLParser, resources: Resources) -> tuple[Source, ...]:
    sources: list[Source] = []
    for node in tree.css("style, link"):
        kinds = node.attrs.sget("rel").lower().split()
        is_sheet = node.tag == "style" or ("stylesheet" in kinds and "alternate" not in kinds)
        if is_sheet and sheets.is_for_print(node.attrs.sget("media")):
            if node.tag == "style":
                sources += sheets.with_imports(Source(node.text(), BASE_URL), resources)
            elif reference := node.attrs.sget("href").strip():
                sources += sheets.linked(urljoin(BASE_URL, reference), resources)
        _empty(node)
    return tuple(sources)


def _empty(node: LexborNode) -> None:
    for child in list(node.iter(include_text=True)):
        child.remove(recursive=False)
    for name in list(node.attrs):
        if name not in ("id", "class"):
            del node.attrs[name]
    node.attrs["style"] = _NOT_SHOWN


def _hidden(tree: LexborHTMLParser, styles: Styles, inline: list[tuple[LexborNode, Display]]) -> list[LexborNode]:
    """By the cascade of `display`."""
    found = [((False, 0), node, True) for node in tree.css(_HIDDEN)]
    if found or any(rule.is_none for rule in (*styles.displays, *(rule for _, rule in inline))):
        for rule in styles.displays:
            rank: Any = rule.is_important, 1, _specificity(rule.selector)
            found += [(rank, node, rule.is_none) for node in _matching(tree, rule.selector)]
        found += [((rule.is_important, 2), node, rule.is_none) for node, rule in inline]
    last = {node.mem_id: (node, is_none) for _, node, is_none in sorted(found, key=lambda one: one[0])}
    return [node for node, is_none in last.values() if is_none]


def _added_texts(tree: LexborHTMLParser, styles: Styles) -> list[str]:
    """By the cascade of `content` and `display`."""
    if all(rule.name != "content" or rule.value in ('""', "none") for rule in styles.additions):
        return []
    won: dict[tuple[int, str], tuple[LexborNode, dict[str, str]]] = {}
    for rule in sorted(styles.additions, key=lambda rule: (rule.is_important, _specificity(rule.selector))):
        for node in _matching(tree, rule.selector):
            if node.tag not in _TAKES_NO_TEXT and node.attrs.get("style") != _NOT_SHOWN:
                won.setdefault((node.mem_id, rule.part), (node, {}))[1][rule.name] = rule.value
    texts = (
        "".join(node.attrs.sget(name) if name else text for text, name in sheets.content_parts(given["content"]))
        for node, given in won.values()
        if "content" in given and given.get("display", "").lower() != "none"
    )
    return list(filter(None, texts))


@lru_cache(maxsize=256)
def _specificity(selector: str) -> Any:
    from cssselect2 import compile_selector_list  # type: ignore[import-untyped]

    return compile_selector_list(selector)[0].specificity


def _matching(tree: LexborHTMLParser, selector: str) -> list[LexborNode]:
    try:
        return [] if ":visited" in selector else tree.css(selector)
    except SelectolaxError:
        raise Unsupported.naming(f"the selector `{selector}`") from None


def _check_page_breaks(nodes: list[LexborNode]) -> None:
    for node in nodes:
        if node.tag not in _BLOCKS and node.attrs.get("style") != _NOT_SHOWN:
            raise Unsupported.naming(f"a page break on <{node.tag}>", "put it on a <div> or a <table>")


def _declared(
    tree: LexborHTMLParser, styles: Styles, inline: list[tuple[LexborNode, Block]], names: frozenset[str]
) -> dict[int, dict[str, str]]:
    """By the cascade, for each element's `mem_id`."""
    found: list[tuple[Any, list[LexborNode], str, str]] = []
    for selector, is_for_part, block in styles.rules:
        if not is_for_part and (own := [one for one in block.declarations if one[0] in names]):
            nodes = _matching(tree, selector)
            found += [((important, 1, _specificity(selector)), nodes, name, value) for name, value, important in own]
    for node, block in inline:
        found += [((important, 2), [node], name, value) for name, value, important in block.declarations]
    won: dict[int, dict[str, str]] = {}
    for _, nodes, name, value in sorted(found, key=lambda one: one[0]):
        for node in nodes:
            won.setdefault(node.mem_id, {})[name] = value.lower()
    return won


def _has_hiding_fill(tree: LexborHTMLParser, styles: Styles, inline: list[tuple[LexborNode, Block]]) -> bool:
    """A dark background, or one in a line of text. Pale blocks and cells are painted before any text."""

    def fills(block: Block) -> list[str]:
        return [value for name, value, _ in block.declarations if name in ("background", "background-color")]

    filled = [(node, own) for node, block in inline if (own := fills(block))]
    filled += [(node, [node.attrs.sget("bgcolor")]) for node in tree.css("[bgcolor]")]
    for selector, is_for_part, block in styles.rules:
        if own := fills(block):
            if is_for_part:
                return True
            filled += [(node, own) for node in _matching(tree, selector)]
    return any(node.tag not in _PAINTED_FIRST or any(map(backdrops.darkens, own)) for node, own in filled)


def _hold_floats(tree: LexborHTMLParser, styles: Styles, declared: dict[int, dict[str, str]]) -> None:
    ends = [one for one in styles.additions if one.part == "after" and one.name == "content"]
    own_ends = {node.mem_id: one.selector for one in ends for node in _matching(tree, one.selector)}
    clearing = [selector for selector, is_for_part, block in styles.rules if is_for_part and "clear:" in block.css]
    cleared = {node.mem_id for selector in clearing for node in _matching(tree, selector)}
    for node in floats.unbroken_holders(tree.body, declared):
        if node.mem_id not in own_ends:
            node.attrs[floats.ATTRIBUTE] = ""
        elif node.mem_id not in cleared:
            raise Unsupported.naming(
                f"a float in `{own_ends[node.mem_id]}`, which has `break-inside: avoid` and an `::after`",
                "give that `display: block; clear: both`",
            )


def _with_whole_figures(html: str, styles: Styles, signs: str) -> str:
    """The elements that this adds must not change what a rule applies to."""
    tree = LexborHTMLParser(html)
    assert tree.root

    def matches() -> list[list[int]]:
        return [
            [node.mem_id for node in _matching(tree, selector) if node.tag != figures.TAG or adds_text]
            for selector, _, block in styles.rules
            for adds_text in [any(name == "content" and value != '""' for name, value, _ in block.declarations)]
        ]

    before = matches()
    figures.keep_whole(tree.body or tree.root, signs)
    for (selector, *_), one, other in zip(styles.rules, before, matches(), strict=True):
        if one != other:
            raise Unsupported.naming(f"a date or an amount whole beside the rule `{selector}`", "select by a class")
    return tree.root.html or ""


def _text(node: LexborNode) -> str:
    return node.text(separator=" ")


def _check_tags(html: str) -> None:
    for tag in dict.fromkeys(_START_TAG.findall(html)):
        if tag:
            _check_tag(tag)


@lru_cache(maxsize=1024)
def _check_tag(tag: str) -> None:
    name, attributes = tag.partition(" ")[0], dict(_ATTRIBUTE.findall(tag))
    if attributes.get("style") == _NOT_SHOWN and attributes.keys() <= {"id", "class", "style"}:
        return
    if name not in _TAGS:
        raise Unsupported.naming(f"<{name}>")
    for key, value in attributes.items():
        allowed = next((values for keys, values in _ATTRIBUTES.items() if re.fullmatch(keys, key)), None)
        is_elsewhere = key == "href" and name != "a" and not value.startswith("#")
        is_lazy = key == "data-src" and name == "img" and not attributes.get("src")
        is_ignored = is_lazy or (key == "align" and not _ALIGNED.fullmatch(name))
        if allowed is None or is_elsewhere or is_ignored or not re.fullmatch(allowed, value):
            raise Unsupported.naming(f'<{name} {key}="{value[:40]}">')


def _check_script(text: str) -> None:
    if other := _OTHER_SCRIPT.search(text):
        raise Unsupported.naming(
            f"{other[0] if other[0].isprintable() else 'the character'} (U+{ord(other[0]):04X})",
            "keep to Latin, Greek and Cyrillic",
        )
