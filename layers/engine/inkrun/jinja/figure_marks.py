"""For a browser or a mail reader: the invisible marks that keep a figure whole after a right-to-left word.

They go into the finished page, and only between its tags, so no attribute, style or barcode gets one.
"""

import re
from collections.abc import Iterator
from html import unescape

from inkrun.text.direction import marks, with_marks

_RIGHT_TO_LEFT = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"
_DECLARED = r"""(?i)(?:\sdir\s*=\s*["']?|direction\s*:\s*)rtl"""
_TOKEN = (
    r"(?is)<!--.*?(?:-->|$)|<(?P<raw>script|style|title|textarea|select|svg)\b.*?(?:</(?P=raw)\s*>|$)"
    r"""|<[/!]?(?P<tag>[a-z]\w*+)(?:[^>"']|"[^"]*+"|'[^']*+')*+>?|(?P<text>&#?\w{1,31};|[^<&]++|.)"""
)
_INLINE = "(?i)a|abbr|b|code|em|font|i|mark|s|small|span|strong|sub|sup|time|u"


def marked(page: str) -> str:
    if page.isascii() or not re.search(_RIGHT_TO_LEFT, page):
        return page
    is_declared, found = bool(re.search(_DECLARED, page)), dict[int, str]()
    for line, places in _lines(page):
        # In a page of both directions, a line that starts with a Latin word is taken to run left to right.
        right_to_left = is_declared and not re.match(r"[\W\d]*[A-Za-z]", line)
        found |= {places[at]: mark for at, mark in marks(line, right_to_left).items()}
    return with_marks(page, found)


def _lines(page: str) -> Iterator[tuple[str, list[int]]]:
    """The text of each block, and where in the page each of its characters starts, and the last one ends."""
    line, places, end = "", list[int](), 0
    for token in re.finditer(_TOKEN, page):
        if text := token["text"]:
            shown = unescape(text)
            places += range(*token.span()) if shown == text else [token.start()] * len(shown)
            line, end = line + shown.replace("\n", " "), token.end()
        elif (tag := token["raw"] or token["tag"]) and not re.fullmatch(_INLINE, tag):
            yield line, [*places, end]
            line, places = "", []
    yield line, [*places, end]
