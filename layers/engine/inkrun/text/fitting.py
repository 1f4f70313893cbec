"""What a box, or the edge of the paper, would hide of a text, and the size at which it hides no figure.

A figure is a number, a date or an identifier with digits. Part of one reads as another, so none is ever cut.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from math import ceil, inf
from typing import NamedTuple

from inkrun.errors import ReportError
from inkrun.prepared import TextStyle
from inkrun.text import breaking
from inkrun.text.fonts import Fonts, Typeface
from inkrun.text.markup import is_verbatim, scaled_tags
from inkrun.text.runs import Run, typeface_of
from inkrun.text.typesetter import DIGIT, Block, typesetter

LET_IT_GROW = "set CanGrow on both it and its band, or Trimming"
LEAST_SCALE = 0.5
_BEARING = 0.03  # em at each side of a glyph where there is no ink
_ABOVE, _BELOW = 0.72, 0.13  # em: the top of a digit, and the tail of a comma
_DIGITS_AS_ZERO = str.maketrans("123456789", "000000000")
_MOST_LABEL_WORDS = 4
_LONGEST_NUMBER, _LONGEST_IDENTIFIER = 20, 40  # characters; a longer one may run over lines
# In scripts that have no spaces, a run of letters is a word of its own. A no-break space is part of a word.
_UNSPACED = "\u0e01-\u0e3a\u0e40-\u0e4f\u0e81-\u0ecf\u1000-\u103f\u1780-\u17da\u2e80-\u9fff"
_WORD = f"(?:[^\\s{_UNSPACED}]|[\xa0\u202f\u2009]|(?<=\\d)[年月日円元万億])+|[{_UNSPACED}]{{1,4}}"

Span = tuple[int, int]


class FitError(ReportError):
    """Something that must be printed whole has no room."""


class Window(NamedTuple):
    """The edges of what can be seen, such as the paper's, measured from the corner of a box."""

    left: float = -inf
    top: float = -inf
    right: float = inf
    bottom: float = inf

    def seen_from(self, x: float, y: float) -> Window:
        return Window(self.left - x, self.top - y, self.right - x, self.bottom - y)


EVERYWHERE = Window()


class Fit(NamedTuple):
    """The text and style to draw."""

    text: str
    style: TextStyle
    lost: str = ""
    """The words that are left out."""


class _Shown(NamedTuple):
    hidden: bytearray
    """1 for each character, spaces aside, that cannot be seen whole."""
    cuts: list[int]
    """Where lines end inside a word."""

    def hides(self, spans: list[Span]) -> bool:
        return any(self.hidden.find(1, *span) >= 0 for span in spans)

    def breaks(self, spans: list[Span]) -> bool:
        return any(start < cut < end for cut in self.cuts for start, end in spans)


class _Figures:
    """Where they are in a text without tags."""

    def __init__(self, text: str) -> None:
        words = [(word.span(), word[0]) for word in re.finditer(_WORD, text)]
        digits = [len(DIGIT.findall(word)) for _, word in words]
        self.whole: list[Span] = []
        """With the signs, codes and groups beside them: "- 1 250 EUR", "GB29 NWBK 6016"."""
        self.with_units: list[Span] = []
        """With the next word as well: "15 March", "2 million"."""
        self.numbers: list[Span] = []
        self.identifiers: list[Span] = []
        labels, members = 0, []
        for n, ((start, end), word) in enumerate(words):
            if digits[n] or (len(word) <= 4 and not any(c.isalpha() and not c.isupper() for c in word)):
                members.append(n)
            else:
                labels += 1
            if len(word) <= min(3 * digits[n], _LONGEST_IDENTIFIER):
                is_number = len(word) <= _LONGEST_NUMBER and sum(map(str.isalpha, word)) <= 3
                (self.numbers if is_number else self.identifiers).append((start, end))
            following = words[n + 1][0] if n + 1 < len(words) and text[end : words[n + 1][0][0]] in ("", " ") else None
            if members and (members[-1] != n or not following):
                if any(digits[member] for member in members):
                    first = words[members[0]][0][0]
                    self.whole.append((first, words[members[-1]][0][1]))
                    self.with_units.append((first, end))
                members = []
        self.is_prose = labels > _MOST_LABEL_WORDS


def has_figure(text: str) -> bool:
    return DIGIT.search(text) is not None


def quoted(text: str) -> str:
    """The start of a text, for a message."""
    words = " ".join(text[:200].split())
    return f'"{words[:40]}{"…" * (len(words) > 40)}"'


def fit(text: str, style: TextStyle, width: float, height: float, fonts: Fonts, paper: Window = EVERYWHERE) -> Fit:
    """Raises FitError if a figure is cut even at half the size."""
    if is_verbatim(style) and _has_even_digits(typesetter(style, fonts).typeface):
        # A column of amounts has few different shapes, and each is fitted once.
        with suppress(FitError):
            shape = _fit(text.translate(_DIGITS_AS_ZERO), style, width, height, fonts, paper)
            if not shape.lost:
                return Fit(text, shape.style)
    return _fit(text, style, width, height, fonts, paper)


@lru_cache(maxsize=256)
def _has_even_digits(typeface: Typeface) -> bool:
    return len({typeface.advances[digit] for digit in "0123456789"}) == 1


@lru_cache(maxsize=2048)
def _fit(text: str, style: TextStyle, width: float, height: float, fonts: Fonts, paper: Window) -> Fit:
    setter = typesetter(style, fonts)
    styled = setter.parse(text)
    plain = styled.text

    def shown(tried: Fit) -> _Shown:
        return _shown(tried, fonts, plain, width, height, paper)

    full = Fit(text, style)
    seen = shown(full)
    if 1 in seen.hidden and (inside := _on_paper(style, width, height, paper)) != style:
        full = Fit(text, inside)
        seen = shown(full)

    def with_loss(tried: Fit, seen: _Shown) -> Fit:
        return tried._replace(lost=plain[seen.hidden.find(1) : seen.hidden.rfind(1) + 1] if 1 in seen.hidden else "")

    if not ((seen.cuts or 1 in seen.hidden) and has_figure(plain)):
        return with_loss(full, seen)
    figures = _Figures(plain)
    unbroken = figures.numbers + figures.identifiers
    if not (seen.hides(figures.with_units) or seen.breaks(unbroken)):
        return with_loss(full, seen)
    size = style.font.size
    # Word processors take half points.
    smaller = range(ceil(size * 2) - 1, int(size * 2 * LEAST_SCALE), -1)
    scales = [1.0, *(halves / 2 / size for halves in smaller), LEAST_SCALE]
    at = lru_cache(maxsize=None)(lambda scale: shown(_scaled(full, scale)))
    aims: tuple[Callable[[_Shown], bool], ...] = (
        lambda seen: 1 not in seen.hidden and not seen.breaks(unbroken),
        lambda seen: not (seen.hides(figures.with_units) or seen.breaks(unbroken)),
        lambda seen: not (seen.hides(figures.whole) or seen.breaks(figures.numbers)),
    )
    for aim in aims:
        if aim(at(LEAST_SCALE)):
            scale = scales[bisect_left(scales, True, key=lambda scale: aim(at(scale)))]
            return with_loss(_scaled(full, scale), at(scale))
    start, end = next(span for span in figures.whole if at(LEAST_SCALE).hides([span]) or at(LEAST_SCALE).breaks([span]))
    if style.trimming != "None" and figures.is_prose:
        # The template asks for the cut, so it is made before the first figure that has no room.
        cut = next((span[0] for span in figures.whole if seen.hides([span]) or seen.breaks([span])), start)
        span = styled.span_at(cut)
        head = text[: span.source + cut - span.start].rstrip() + "…" * style.trimming.startswith("Ellipsis")
        if cut:
            return fit(head, style, width, height, fonts, paper)._replace(lost=plain[cut:])
    if full.style != style:
        raise FitError(
            f"{quoted(plain[start:end])} runs off the paper, or under the next band, even at half its size; "
            "move its box, or set CanGrow on its band"
        )
    cure = LET_IT_GROW if figures.is_prose else "use a smaller font"
    raise FitError(f"{quoted(plain[start:end])} would be cut off even at half its size; enlarge its box, or {cure}")


def _scaled(full: Fit, scale: float) -> Fit:
    text, style, _ = full
    if scale == 1:
        return full
    font = style.font._replace(size=round(style.font.size * scale, 3))
    smaller = style._replace(font=font, line_height=style.line_height * scale)
    return Fit(scaled_tags(text, scale) if style.markup else text, smaller)


def _on_paper(style: TextStyle, width: float, height: float, paper: Window) -> TextStyle:
    """With the part of the box that is off the paper as padding, so that its fill and border stay as they are."""
    off = (paper.left, paper.top, width - paper.right, height - paper.bottom)
    left, top, right, bottom = (pad + max(over, 0.0) for pad, over in zip(style.padding, off, strict=True))
    return style._replace(padding=(left, top, right, bottom))


def _shown(tried: Fit, fonts: Fonts, plain: str, width: float, height: float, paper: Window) -> _Shown:
    block, window = typesetter(tried.style, fonts).place(tried.text, width, height, by_line=True), paper
    if block.clip:
        x, y, across, down = block.clip
        window = Window(
            max(paper.left, x), max(paper.top, y), min(paper.right, x + across), min(paper.bottom, y + down)
        )
    hidden, cuts = bytearray(character.isprintable() and character != " " for character in plain), []
    for line, runs in block.lines:
        offset = line.paragraph.offset
        visible = [(offset + start, offset + end) for run in runs for start, end in _visible(run, fonts, block, window)]
        if line.kept:
            is_whole = sum(end - start for start, end in visible) == line.end - line.start
            visible = list(line.kept) if is_whole else []
        elif not line.last and not breaking.may_break(line.paragraph.text, line.end):
            cuts.append(offset + line.end)
        for start, end in visible:
            hidden[start:end] = bytes(end - start)
    return _Shown(hidden, cuts)


def _visible(run: Run, fonts: Fonts, block: Block, window: Window) -> Iterator[Span]:
    """The characters of a run whose ink is all inside the window."""
    a, b, c, d, e, f = block.transform or (1, 0, 0, 1, 0, 0)

    def is_inside(left: float, right: float) -> bool:
        return all(
            window.left <= a * x + c * y + e <= window.right and window.top <= b * x + d * y + f <= window.bottom
            for x in (left + _BEARING * run.size, right - _BEARING * run.size)
            for y in (run.y - _ABOVE * run.size, run.y + _BELOW * run.size)
        )

    if window == EVERYWHERE or is_inside(run.x, run.x + run.width):
        yield run.start, run.start + len(run.text)
        return
    if run.look.picture or run.text == "\t":
        return
    if run.clusters is None:
        advances = typeface_of(run.look, fonts).advances
        pieces = [(1, advances[character] * run.size) for character in run.text]
    else:
        pieces = [(len(cluster.text), cluster.advance * run.size / run.face.units) for cluster in run.clusters]
    index, (x, sign) = run.start, (run.x + run.width, -1) if run.right_to_left else (run.x, 1)
    for length, advance in pieces[::sign]:
        if is_inside(*sorted((x, x + sign * advance))):
            yield index, index + length
        index, x = index + length, x + sign * advance
