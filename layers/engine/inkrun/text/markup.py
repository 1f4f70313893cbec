"""The inline HTML of FastReport's HtmlTags and HtmlParagraph. As there, any other tag is printed as it stands."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from inkrun import limits
from inkrun.errors import DataError, LimitError, TemplateError
from inkrun.prepared import PT_PER_PX, Color, Font, Picture, TextStyle
from inkrun.text.direction import marks, with_marks
from inkrun.text.signs import STAND_IN, as_private_codes, as_signs, symbol_font

if TYPE_CHECKING:
    from inkrun.text.fonts import Fonts

PICTURE_MARK = "\ufffc"

# Not compiled here: most reports have no markup, and a cold start pays for every pattern.
_TOKEN = (
    r"(?i)<(?P<closing>/?)(?P<tag>b|i|u|strike|sub|sup|font|span|br|img)(?:\s[^<>]*|/)?>"
    r"|&(?:#\d{1,7}|#x[\da-f]{1,6}|[a-z][a-z\d]{1,31});"
)
_ATTRIBUTE = r"""(?<![\w-])([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))"""
_FIXED_SIZE = r"""(?i)(size\s*[=:]\s*["']?\s*)(\d{1,4}+(?:\.\d++)?+)(?!\s*(?:em|%))"""
_LENGTH = r"\s*(\d{1,4}(?:\.\d+)?)\s*(px|pt|em|%)?"


class Look(NamedTuple):
    font: Font
    color: Color
    background: Color | None = None
    script: int = 0
    """1 for a superscript, -1 for a subscript."""
    picture: Picture | None = None
    """Stands in the text as PICTURE_MARK."""


class Span(NamedTuple):
    start: int
    look: Look
    source: int = 0
    """Where it starts in the marked-up text."""
    open_tags: str = ""


class Styled(NamedTuple):
    text: str
    spans: list[Span]

    def span_at(self, index: int) -> Span:
        return self.spans[max(0, bisect_right(self.spans, index, key=attrgetter("start")) - 1)]

    def parts(self, start: int, end: int) -> Iterator[tuple[int, int, Look]]:
        """The stretches of one look between two indexes."""
        number = bisect_right(self.spans, start, key=attrgetter("start"))
        look = self.spans[number - 1].look
        while number < len(self.spans) and (span := self.spans[number]).start < end:
            if span.look != look:
                yield start, span.start, look
                start, look = span.start, span.look
            number += 1
        if start < end:
            yield start, end, look


def parse(source: str, style: TextStyle, fonts: Fonts | None = None) -> Styled:
    """Text in a symbol font becomes Unicode's signs, unless that font is among `fonts`."""
    base = Look(style.font, style.color)
    if not style.markup or not source:
        source, base = _signed(source, base, fonts)
        return Styled(source, [Span(0, base)])
    pieces: list[str] = []
    spans: list[Span] = []
    opened: list[tuple[str, str]] = []
    look, open_tags, length, position = base, "", 0, 0

    def add(text: str, at: int, look: Look) -> None:
        nonlocal length
        if text:
            text, look = _signed(text, look, fonts)
            spans.append(Span(length, look, at, open_tags))
            pieces.append(text)
            length += len(text)

    for token in re.finditer(_TOKEN, source):
        add(source[position : token.start()], position, look)
        position = token.end()
        tag = (token["tag"] or "").lower()
        if not tag:
            add(_unescaped(token[0]), token.start(), look)
        elif tag == "br":
            add("\n", token.start(), look)
        elif token["closing"]:
            if matching := [n for n, (name, _) in enumerate(opened) if name == tag]:
                del opened[matching[-1]]
                look, open_tags = base, ""
                for name, text in opened:
                    look, open_tags = _apply(look, name, text), open_tags + text
        elif tag == "img":
            add(PICTURE_MARK, token.start(), look._replace(picture=_picture(_attributes(token[0]))))
        else:
            if len(opened) == limits.NESTING:
                raise LimitError(f"a text has more than {limits.NESTING} HTML tags open at once; close them")
            opened.append((tag, token[0]))
            look, open_tags = _apply(look, tag, token[0]), open_tags + token[0]
    add(source[position:], position, look)
    return Styled("".join(pieces), spans or [Span(0, base)])


def _signed(text: str, look: Look, fonts: Fonts | None) -> tuple[str, Look]:
    family = look.font.family
    if not symbol_font(family):
        return text, look
    if fonts and fonts.has_symbol_font(family):
        return as_private_codes(text), look
    return as_signs(text, family), look._replace(font=look.font._replace(family=STAND_IN))


def is_verbatim(style: TextStyle) -> bool:
    """Whether a text in this style shows just its own characters."""
    return not (style.markup or symbol_font(style.font.family))


def styled_parts(text: str, style: TextStyle) -> list[tuple[str, Look]]:
    """The text as stretches of one look each, for writers whose readers break and order lines themselves."""
    if is_verbatim(style):
        if style.right_to_left or not text.isascii():
            text = with_marks(text, marks(text, style.right_to_left))
        return [(text, Look(style.font, style.color))] if text else []
    styled = parse(text, style)
    text, found = styled.text, marks(styled.text, style.right_to_left)
    return [(with_marks(text, found, start, end), look) for start, end, look in styled.parts(0, len(text))]


def plain_text(text: str, style: TextStyle) -> str:
    """Without tags and entities, and with the signs of a symbol font as Unicode."""
    return text if is_verbatim(style) else parse(text, style).text.replace(PICTURE_MARK, "")


def scaled_tags(source: str, scale: float) -> str:
    """With the sizes that its tags name, where they do not follow the text's own, times `scale`."""

    def scaled(tag: re.Match[str]) -> str:
        is_sized = (tag["tag"] or "").lower() in ("font", "span")
        return (
            re.sub(_FIXED_SIZE, lambda size: f"{size[1]}{float(size[2]) * scale:.2f}", tag[0]) if is_sized else tag[0]
        )

    return re.sub(_TOKEN, scaled, source)


def self_contained(value: str) -> str:
    """A value to put beside other text. Unless it closes just the tags that it opens, they print as they stand."""
    if "<" not in value:
        return value
    unclosed: list[str] = []
    for token in re.finditer(_TOKEN, value):
        tag = (token["tag"] or "").lower()
        if token["closing"] and unclosed[-1:] == [tag]:
            unclosed.pop()
        elif tag not in ("", "br", "img"):
            unclosed.append(token["closing"] + tag)
    return value.replace("<", "&lt;") if unclosed or value.rfind("<") > value.rfind(">") else value


def _unescaped(text: str) -> str:
    from html import unescape

    return unescape(text)


def _attributes(start_tag: str) -> dict[str, str]:
    return {m[1].lower(): _unescaped(m[m.lastindex or 0]) for m in re.finditer(_ATTRIBUTE, start_tag[:-1])}


@lru_cache(maxsize=1024)
def _apply(look: Look, tag: str, start_tag: str) -> Look:
    font = look.font
    match tag:
        case "b":
            return look._replace(font=font._replace(bold=True))
        case "i":
            return look._replace(font=font._replace(italic=True))
        case "u":
            return look._replace(font=font._replace(underline=True))
        case "strike":
            return look._replace(font=font._replace(strikeout=True))
        case "sub" | "sup":
            return look._replace(script=1 if tag == "sup" else -1)
    attributes = _attributes(start_tag)
    rules = {
        "color": attributes.get("color"),
        "font-family": attributes.get("face"),
        "font-size": attributes.get("size"),
    }
    for rule in attributes.get("style", "").split(";"):
        name, _, value = rule.partition(":")
        rules[name.strip().lower()] = value.strip()
    if family := rules.get("font-family"):
        font = font._replace(family=family.split(",")[0].strip("'\" "))
    if size := re.match(_LENGTH, rules.get("font-size") or ""):
        unit = {"px": PT_PER_PX, "em": font.size, "%": font.size / 100}.get(size[2], 1.0)
        font = font._replace(size=min(float(size[1]) * unit, 10_000) or font.size)
    if weight := rules.get("font-weight"):
        font = font._replace(bold=weight.lower() in ("bold", "bolder", "600", "700", "800", "900"))
    if slant := rules.get("font-style"):
        font = font._replace(italic=slant.lower() in ("italic", "oblique"))
    if decoration := rules.get("text-decoration"):
        font = font._replace(underline="underline" in decoration, strikeout="line-through" in decoration)
    color, background = _color(rules.get("color")), _color(rules.get("background-color"))
    return look._replace(font=font, color=color or look.color, background=background or look.background)


@lru_cache(maxsize=256)
def _color(text: str | None) -> Color | None:
    """As in a browser, a colour that cannot be read changes nothing."""
    if not text:
        return None
    if re.fullmatch(r"#[\da-fA-F]{8}", text):  # .NET's order, with alpha first
        alpha, red, green, blue = bytes.fromhex(text[1:])
        return Color(red, green, blue, alpha)
    from PIL import ImageColor

    try:
        return Color(*(min(part, 255) for part in ImageColor.getrgb(text)))
    except ValueError:
        return None


def _picture(attributes: dict[str, str]) -> Picture:
    from base64 import b64decode

    from inkrun.pictures import printable

    location = attributes.get("src", "")
    with suppress(ValueError, DataError):
        if location.startswith("data:"):
            content, _, natural_width, natural_height = printable(b64decode(location.partition(",")[2]))
            width, height = (
                float(m[1]) if (m := re.match(_LENGTH, attributes.get(n, ""))) else 0 for n in ("width", "height")
            )
            scale = width / natural_width or height / natural_height or 1
            return Picture(0, 0, width or natural_width * scale, height or natural_height * scale, content)
    raise TemplateError(f"cannot show <img src={location[:60]!r}> in a text; use a data: URL, or a picture object")
