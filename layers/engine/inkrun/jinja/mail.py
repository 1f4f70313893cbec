"""An HTML template as the body of an email: styles inlined, pictures as parts of the message, and a plain text."""

from __future__ import annotations

import re
from hashlib import sha256
from html import escape
from typing import NamedTuple
from urllib.parse import urljoin
from urllib.request import DataHandler, Request

from inkrun.environment import Environment
from inkrun.errors import LimitError, TemplateError
from inkrun.jinja.figure_marks import marked
from inkrun.jinja.mail_text import plain_text
from inkrun.jinja.resources import IMPORT_DEPTH, Inliner, Resources, Rewriter, for_a_page

LONGEST_BODY = 384_000  # characters
MOST_PICTURE_BYTES = 10_000_000

_SVG = "image/svg+xml"
_IMPORT_OR_FONT = re.compile(
    r"""(?is)/\*.*?\*/|@charset[^;]*;|@font-face\s*\{[^}]*\}"""
    r"""|@import\s*(?:url\(\s*)?(?P<quote>["']?)(?P<url>.+?)(?P=quote)\s*\)?(?P<media>\s[^;"']*)?;"""
)
_PX = {"": 1, "px": 1, "pt": 96 / 72, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4}
_PIXELS_PER_PX = 3  # as on a phone
_LONGEST_SIDE = 2000  # pixels


class Picture(NamedTuple):
    content: bytes
    media_type: str

    @property
    def id(self) -> str:
        """What follows `cid:` in the body."""
        return f"{sha256(self.content).hexdigest()[:24]}@inkrun"


class MailBody(NamedTuple):
    html: str
    text: str
    pictures: dict[str, Picture]
    """By their ids."""
    warnings: list[str]


def mail_body(page: str, resources: Resources, environment: Environment, warnings: list[str]) -> MailBody:
    import css_inline

    pictures = _Pictures()
    page = _Embedder(page, resources, pictures).rewritten()
    try:
        # The library is given no link to follow: every file comes through `resources`.
        page = css_inline.inline(
            page, link_tags="remove", keep_uninlined_css="used", resolve_css_variables=True, css_to_attributes=True
        )
    except css_inline.InlineError as error:
        raise TemplateError(f"its styles cannot be inlined: {error}") from None
    if pictures.has_svg or "<svg" in page:
        page = _Rasteriser(page, pictures, environment.font_folders).rewritten()
    if len(page) > LONGEST_BODY:
        raise LimitError(f"the body has {len(page):,} characters with its styles; the limit is {LONGEST_BODY:,}")
    shown = {id: picture for id, picture in pictures.items() if f"cid:{id}" in page}
    if (size := sum(len(picture.content) for picture in shown.values())) > MOST_PICTURE_BYTES:
        raise LimitError(f"the body's pictures have {size:,} bytes; the limit is {MOST_PICTURE_BYTES:,}")
    return MailBody(marked(page), plain_text(page), shown, warnings)


def with_style_sheets(page: str, resources: Resources) -> str:
    """With each that it links or imports inside it."""
    return _Embedder(page, resources, _Pictures()).rewritten() if re.search("(?i)<link|@import", page) else page


class _Pictures(dict[str, Picture]):
    def url_of(self, picture: Picture) -> str:
        self[id := picture.id] = picture
        return f"cid:{id}"

    @property
    def has_svg(self) -> bool:
        return any(picture.media_type == _SVG for picture in self.values())


class _Embedder(Inliner):
    """Puts each style sheet in the page, and a `cid:` URL for each picture. Mail programs show no `data:` URL."""

    def __init__(self, page: str, resources: Resources, pictures: _Pictures) -> None:
        super().__init__(page, resources)
        self._pictures = pictures

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if tag == "link" and "stylesheet" in given.get("rel", "").lower():
            css = self._sheet(given.get("href", ""), self._base, 1, given.get("media", ""))
            self._replace(self.get_starttag_text() or "", f"<style>{css}</style>")
        else:
            super().handle_starttag(tag, attrs)

    def _sources_of(self, tag: str) -> tuple[str, ...]:
        return ("src",) if tag == "img" else ("background",)

    def _css(self, css: str, base: str, depth: int) -> str:
        """Without fonts, which few mail programs load."""
        pieces, start = [], 0
        for rule in _IMPORT_OR_FONT.finditer(css):
            pieces.append(super()._css(css[start : rule.start()], base, depth))
            if rule["url"]:
                pieces.append(self._sheet(rule["url"], base, depth + 1, rule["media"] or ""))
            start = rule.end()
        return "".join([*pieces, super()._css(css[start:], base, depth)])

    def _sheet(self, reference: str, base: str, depth: int, media: str) -> str:
        if depth > IMPORT_DEPTH:
            raise TemplateError(f"the style sheet {reference} imports itself")
        url = urljoin(base, reference.strip())
        css = self._css(self._read(url)[0].decode("utf-8-sig", "replace"), url, depth)
        return css if media.strip().lower() in ("", "all", "screen") else f"@media {media} {{{css}}}"

    def _data_url(self, reference: str, base: str, style_depth: int = 0) -> str:
        reference = reference.strip()
        if not reference or self._keeps(reference):
            return reference
        content, media_type = self._read(reference if reference.startswith("data:") else urljoin(base, reference))
        if not media_type.startswith("image/"):
            raise TemplateError(f"{reference[:60]} is not a picture")
        return self._pictures.url_of(Picture(content, media_type))

    def _keeps(self, reference: str) -> bool:
        return reference.startswith("#")

    def _read(self, url: str) -> tuple[bytes, str]:
        if not url.startswith("data:"):
            return self._counted(*self._resources.read(url))
        try:
            found = DataHandler().data_open(Request(url.replace("#", "%23")))
        except ValueError:
            raise TemplateError(f"{url[:40]}… is not a valid data: URL") from None
        return self._counted(*for_a_page(found.read(), found.headers.get_content_type(), url[:40]))


class _Rasteriser(Rewriter):
    """Most mail programs leave out SVG, and with it every barcode."""

    def __init__(self, page: str, pictures: _Pictures, font_folders: tuple[str, ...]) -> None:
        super().__init__(page)
        self._pictures, self._font_folders = pictures, font_folders
        self._open: list[tuple[int, dict[str, str]]] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if tag == "svg":
            self._open.append((self._position(), given))
        elif tag == "img" and not self._open:
            picture = self._pictures.get(given.get("src", "").removeprefix("cid:"))
            if picture and picture.media_type == _SVG:
                self._replace(self.get_starttag_text() or "", self._image(picture.content, given))

    def handle_endtag(self, tag: str) -> None:
        if tag == "svg" and self._open:
            start, given = self._open.pop()
            if not self._open:
                svg = self._page[start : self._position() + len("</svg>")]
                kept: dict[str, str] = {name: given[name] for name in ("class", "id", "style") if name in given}
                drawn = svg if "xmlns" in given else svg.replace("<svg", '<svg xmlns="http://www.w3.org/2000/svg"', 1)
                image = self._image(drawn.replace("&nbsp;", "&#160;").encode(), {"alt": "", **kept})
                self._replace(svg, image, start)

    def _image(self, svg: bytes, attributes: dict[str, str]) -> str:
        from inkrun.graphics.svg import as_png

        width, height = _size(svg)
        side = min(round(max(width, height, 100) * _PIXELS_PER_PX), _LONGEST_SIDE)
        png = Picture(as_png(svg, side, self._font_folders, "a picture"), "image/png")
        if not (
            {"width", "height"} & attributes.keys() or re.search(r"(?<!-)height\s*:\s*\d", attributes.get("style", ""))
        ):
            attributes = attributes | {"width": str(round(width))}
        written = (
            f' {name}="{escape(value)}"' for name, value in (attributes | {"src": self._pictures.url_of(png)}).items()
        )
        return f"<img{''.join(written)}>"


def _size(svg: bytes) -> tuple[float, float]:
    """In px. Its own, or its view box's, or else what a browser gives it."""
    tag = found[0].decode(errors="replace") if (found := re.search(rb"<svg\b[^>]*", svg)) else ""
    lengths = [re.search(rf"""\s{name}=["'](\d*\.?\d+)({"|".join(_PX)})["']""", tag) for name in ("width", "height")]
    if lengths[0] and lengths[1]:
        width, height = (float(length[1]) * _PX[length[2]] for length in lengths if length)
        return width, height
    box = re.search(r"""\sviewBox=["']\S+[ ,]+\S+[ ,]+(\d*\.?\d+)[ ,]+(\d*\.?\d+)""", tag)
    return (float(box[1]), float(box[2])) if box else (300, 150)
