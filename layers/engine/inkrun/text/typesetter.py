"""Sets text of one style in a box. Lengths are px, and a box's width and height include its padding."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import accumulate, chain
from math import ceil, cos, inf, radians, sin
from operator import itemgetter
from typing import Any, NamedTuple

from inkrun.prepared import PT_PER_PX, Box, Picture, TextStyle
from inkrun.text import breaking
from inkrun.text.fonts import COARSE_UNITS, TOO_WIDE, Fonts
from inkrun.text.markup import Look, Span, Styled, parse
from inkrun.text.runs import Paragraph, Run, size_of, typeface_of
from inkrun.text.signs import STAND_IN, symbol_font

SLACK = 0.05  # px; a box sized to its text, here or by FastReport, must not wrap it through rounding
LONG_TEXT = 2000  # characters
_USUAL_ADVANCE = 0.3  # em, on the narrow side
MOST_RULES = 100_000  # in one box

# As in FastReport, a carriage return breaks no line by itself.
NEWLINE = re.compile("(?<!\r)\r*\n|[\v\f\x85\u2028\u2029]")
DIGIT = re.compile(r"\d")
_SHARE = {"Left": 0.0, "Justify": 0.0, "Top": 0.0, "Center": 0.5, "Right": 1.0, "Bottom": 1.0}
_RISE = {0: 0.0, 1: 0.35, -1: -0.15}  # of a superscript and a subscript, in em of the full size


class Block(NamedTuple):
    """Text ready to draw, measured from the corner of its box. Clip, transform, then draw `items` and `runs`."""

    runs: list[Run]
    items: tuple[Box | Picture, ...] = ()
    """Backgrounds, underlines, strike-outs, rules and inline pictures."""
    clip: tuple[float, float, float, float] | None = None
    """x, y, width, height; set only when the text overflows."""
    transform: tuple[float, float, float, float, float, float] | None = None
    warnings: tuple[str, ...] = ()
    """The fonts that were substituted."""
    is_tight: bool = False
    """Whether something may be hidden, or a figure broken. `fitting` finds out."""
    lines: Sequence[tuple[Line, list[Run]]] = ()


SimpleLine = tuple[str, float]
"""Text that needs only a width table, and its width."""


class Line(NamedTuple):
    paragraph: Paragraph
    start: int
    end: int
    ascent: float
    height: float
    last: bool
    kept: tuple[tuple[int, int], ...] = ()
    """If it was trimmed, the stretches of the whole text that it still shows."""


@lru_cache(maxsize=2048)
def typesetter(style: TextStyle, fonts: Fonts) -> Typesetter:
    return Typesetter(style, fonts)


class Typesetter:
    def __init__(self, style: TextStyle, fonts: Fonts) -> None:
        self.style, self._fonts = style, fonts
        font = style.font
        self._has_signs = bool(symbol_font(font.family))
        if self._has_signs and not fonts.has_symbol_font(font.family):
            font = font._replace(family=STAND_IN)
        self.typeface = fonts.typeface(font.family, font.bold, font.italic)
        self.size = max(style.font.size, 0.01) / PT_PER_PX
        self.line_height = style.line_height if style.line_height > 0 else self.typeface.face.line_height * self.size
        self._look = Look(font, style.color)
        self._ratio = style.width_ratio if style.width_ratio > 0 else 1.0
        left, top, right, bottom = style.padding
        self._across, self._down = left + right, top + bottom
        self._angle = style.angle % 360
        self._upright = self._angle not in (90, 270)
        share = _SHARE[style.align]
        self.share = 1 - share if style.right_to_left else share
        """The part of a line's spare room that lies to its left."""
        self._warnings: tuple[str, ...] = (self.typeface.warning,) if self.typeface.warning else ()
        self._is_turned = bool(self._angle) or self._ratio != 1
        self._is_decorated = style.markup or style.font.underline or style.font.strikeout
        self._needs_paragraphs = bool(style.right_to_left or style.first_line_indent or style.justify_last_line)
        self._trims = not style.wrap and style.trimming != "None"
        self._extents = lru_cache(maxsize=256)(self._extent_of)
        has_lines = style.font.underline or style.font.strikeout or style.ruled
        self.is_plain = not (self._is_turned or self._needs_paragraphs or has_lines or self._has_signs)
        """Whether a short line of simple text is one run and nothing else."""
        # Layout measures a text, and the writer sets it moments later.
        self._recent_simple_lines = lru_cache(maxsize=128)(self._wrap_simple)
        self._recent_lines = lru_cache(maxsize=128)(lambda text, room: list(self._wrap(self.parse(text), room)))
        self._by_word = style.markup or style.align == "Justify" or style.line_height > 0
        """FastReport sets such text word by word, and measures it a little differently."""

    def parse(self, text: str) -> Styled:
        return parse(text, self.style, self._fonts)

    def height(self, text: str, width: float) -> float:
        """The height that a box this wide grows or shrinks to: its lines, the padding and 1. Empty text needs 0."""
        if not text:
            return 0.0
        return (self._lines_height(text, self._room(width)) if self._upright else self._longest(text)) + self._down + 1

    def measurer(self, width: float) -> Callable[[str], float]:
        """`height` for a fixed width, and much faster on a text of one line."""
        height, one_line = self.height, self.line_height + self._down + 1
        if not self._upright or self.style.markup or self._has_signs:
            return lambda text: height(text, width)
        room = (self._room(width) - self.style.first_line_indent) / self.size
        coarse, coarse_room = self.typeface.coarse_advances, room * COARSE_UNITS
        advance, room = self.typeface.advances.__getitem__, min(room, 1e9)

        def measure(text: str) -> float:
            if text.isascii():
                widths = text.encode().translate(coarse)
                if widths and sum(widths) <= coarse_room and TOO_WIDE not in widths:
                    return one_line
            elif sum(map(advance, text)) <= room:
                return one_line
            return height(text, width)

        return measure

    def box_test(self, width: float, height: float) -> Callable[[str], bool]:
        """A quick test that a text is wholly inside a box of this size. It may miss some that are."""
        if self._is_turned or self._has_signs:
            return lambda text: not text
        room = min((width - self._across - abs(self.style.first_line_indent)) / self.size, 1e9)
        coarse, coarse_room, markup = self.typeface.coarse_advances, room * COARSE_UNITS, self.style.markup
        advance, wrap_at = self.typeface.advances.__getitem__, self._room(width)
        most_lines = self._most_lines(wrap_at, height)

        def fits(text: str) -> bool:
            if markup and ("<" in text or "&" in text):
                return False
            if text.isascii():
                widths = text.encode().translate(coarse)
                if sum(widths) <= coarse_room and TOO_WIDE not in widths:
                    return True
            if most_lines < 2:
                return sum(map(advance, text)) <= room
            return bool(self._fitting_lines(text, wrap_at, most_lines))

        return fits

    def wrapper(self, width: float, height: float) -> Callable[[str], list[str]]:
        """Gives the lines of a simple text that is wholly inside a box of this size. For any other text, none."""
        wrap_at = self._room(width)
        return partial(self._fitting_lines, wrap_at=wrap_at, most_lines=self._most_lines(wrap_at, height))

    def _most_lines(self, wrap_at: float, height: float) -> float:
        return 0 if self._needs_paragraphs or wrap_at == inf else (height - self._down) // self.line_height

    def _fitting_lines(self, text: str, wrap_at: float, most_lines: float) -> list[str]:
        lines = self._simple_lines(text, wrap_at)
        if not lines or len(lines) > most_lines:
            return []
        texts = [line for line, length in lines if length <= wrap_at]
        return texts if len(texts) == len(lines) and not _may_break_a_figure(text, lines) else []

    def width(self, text: str, height: float = 0.0) -> float:
        """The width that AutoWidth gives. The box's height matters only to text turned by 90 or 270 degrees."""
        if not text:
            return 0.0
        room = self._room(height - self._down + self._across) if height else inf
        return (self._longest(text) if self._upright else self._lines_height(text, room)) + self._across + 1

    def split(self, text: str, width: float, height: float) -> tuple[str, str]:
        """The whole lines that fit the box, and the rest, with its tags opened again; ("", text) if none fits."""
        room = self._room(width)
        # Only the start of a long text is set, or each page would cost as much as all the pages after it.
        fitting = (max(height, 0) / self.line_height + 1) * room / (self.size * _USUAL_ADVANCE)
        length = int(min(fitting, LONG_TEXT)) + 100
        while True:
            if self.style.markup and text.rfind("<", 0, length) > text.rfind(">", 0, length):
                length = max(length, text.find(">", length) + 1)
            head, rest = self._split(text[:length], room, height - self._down)
            if length >= len(text) or len(rest) > length // 4:
                return head, rest + text[length:]
            length *= 2

    def _split(self, text: str, room: float, depth: float) -> tuple[str, str]:
        styled, used, previous = self.parse(text), 0.0, None
        for line in self._wrap(styled, room):
            if used + line.height > depth + SLACK:
                if previous is None:
                    return "", text
                start = line.paragraph.offset + line.start
                end = start if previous.last else previous.paragraph.offset + previous.end
                before, after = styled.span_at(end), styled.span_at(start)
                rest = after.open_tags + text[after.source + start - after.start :]
                return text[: before.source + end - before.start], rest
            used, previous = used + line.height, line
        return text, ""

    def lines(self, text: str, width: float) -> list[str]:
        """The text of each line, without markup."""
        lines = self._lines(text, self._room(width))
        return [line.paragraph.text[line.start : line.end] for line in lines]

    def place(self, text: str, width: float, height: float, *, by_line: bool = False) -> Block:
        """A clipping box shows whole lines only, and always the first. `by_line` fills in the block's `lines`."""
        style = self.style
        room, depth = width - self._across, height - self._down
        (left, top, _, _), transform = style.padding, None
        if self._is_turned:
            room, depth = (depth / self._ratio, room) if self._angle % 180 >= 90 else (room / self._ratio, depth)
            left, top, transform = 0.0, 0.0, self._transform(width, height, room, depth)
        wrap_at = room if style.wrap and room > 0 else inf
        simple = None if self._needs_paragraphs or by_line else self._simple_lines(text, wrap_at)
        if simple and (
            (self._trims and max(width for _, width in simple) > room) or (len(simple) > 1 and style.align == "Justify")
        ):
            simple = None
        lines: list[Any] = []
        total, cut_short, share = 0.0, False, _SHARE[style.valign]
        ascent, tall = self.typeface.face.ascent * self.size, self.line_height
        for line in simple or self._lines(text, wrap_at):
            if type(line) is Line:
                ascent, tall = line.ascent, line.height
            # Only what is below a baseline may hang out of the box.
            hangs_out = (total + tall - depth) * max(share, 1 - share) > max(tall - ascent, 0.0) + SLACK
            if cut_short := hangs_out and style.clip and bool(lines):
                break
            lines.append(self._trimmed(line, room) if self._trims and type(line) is Line else line)
            total += tall
        y = top + (depth - total) * share
        set_lines: list[tuple[Line, list[Run]]] = []
        if simple:
            runs, too_wide = self._set_simple(lines, room, left, y)
        else:
            set_lines = list(self._set_lines(lines, room, left, y, style.justify_last_line and not cut_short))
            runs = [run for _, line_runs in set_lines for run in line_runs]
            too_wide = any(run.x < left - SLACK or run.x + run.width > left + room + SLACK for run in runs)
        is_oblique = self._angle % 90 != 0
        clip = self._clip(width, height, total) if too_wide and style.clip and not is_oblique else None
        is_tight = too_wide or is_oblique or cut_short or any(line.kept for line, _ in set_lines)
        is_tight = is_tight or (len(lines) > 1 and (total > depth + 1 or _may_break_a_figure(text, lines)))
        items = [item for run in runs for item in _decorations(run)] if self._is_decorated else []
        if style.ruled and not transform:
            count = min(ceil((height - 1) / max(self.line_height, 1)), MOST_RULES)
            items += [Box(0, n * self.line_height + 0.5, width, 1, style.rule_color) for n in range(1, count)]
        warnings = self._warnings
        if not simple:
            if style.markup:
                used = [self._extents(run.look)[2] for run in runs]
                warnings = tuple(dict.fromkeys(filter(None, used)))
            runs = [run for run in runs if run.text != "\t" and not run.look.picture]
        return Block(runs, tuple(items), clip, transform, warnings, is_tight, set_lines if by_line else ())

    def _set_simple(self, lines: list[SimpleLine], room: float, left: float, y: float) -> tuple[list[Run], bool]:
        """The runs, and whether any lies outside the room."""
        typeface, size, runs, too_wide = self.typeface, self.size, [], False
        y += typeface.face.ascent * size
        for text, width in lines:
            x = left + (room - width) * self.share
            too_wide |= width > room + SLACK
            parts = typeface.by_face(text)
            for face, part in parts:
                if len(parts) > 1:
                    width = sum(map(typeface.advances.__getitem__, part)) * size
                runs.append(Run(x, y, width, part, self._look, face, size))
                x += width
            y += self.line_height
        return runs, too_wide

    def _set_lines(
        self, lines: list[Line], room: float, left: float, y: float, stretch_last: bool
    ) -> Iterator[tuple[Line, list[Run]]]:
        justify = self.style.align == "Justify"
        for line in lines:
            stretch = not line.last or (stretch_last and line is lines[-1])
            yield line, self._set_line(line, room, left, y + line.ascent, stretch and justify)
            y += line.height

    def _clip(self, width: float, height: float, total: float) -> tuple[float, float, float, float]:
        """It cuts the ends of lines, and not their tops or feet."""
        left, room = self.style.padding[0], max(0.0, width - self._across)
        if not self._upright:
            return left - total, 0.0, room + 2 * total, height
        beyond = total + self._down
        return left, -beyond, room, height + 2 * beyond

    def _transform(
        self, width: float, height: float, room: float, depth: float
    ) -> tuple[float, float, float, float, float, float]:
        """Maps the lines' own rectangle, stretched and turned, onto the middle of the padded box."""
        cosine, sine = cos(radians(self._angle)), sin(radians(self._angle))
        a, b, c, d = cosine * self._ratio, sine * self._ratio, -sine, cosine
        x, y = self.style.padding[0] + (width - self._across) / 2, self.style.padding[1] + (height - self._down) / 2
        return a, b, c, d, x - (a * room + c * depth) / 2, y - (b * room + d * depth) / 2

    def _set_line(self, line: Line, room: float, left: float, baseline: float, justify: bool) -> list[Run]:
        runs, length = self._measured_runs(line, justify)
        indent = self._indent(line)
        if justify and length < room:
            # As in a word processor, only the spaces after the last tab stretch.
            last_tab = max((n for n, run in enumerate(runs) if run.text == "\t"), default=-1)
            if gaps := [n for n, run in enumerate(runs) if n > last_tab and run.text == " "]:
                for n in gaps:
                    runs[n] = runs[n]._replace(width=runs[n].width + (room - length) / len(gaps))
                length = room
        share = 1.0 if self.style.align == "Justify" and line.paragraph.level else self.share
        x = left + (room - length) * share + (0.0 if line.paragraph.level else indent)
        placed = []
        for run in runs:
            placed.append(Run(x, baseline - _RISE[run.look.script] * run.look.font.size / PT_PER_PX, *run[2:]))
            x += run.width
        return placed

    def _measured_runs(self, line: Line, by_word: bool = False) -> tuple[list[Run], float]:
        """The line's runs with their tabs widened, and where the line ends."""
        runs, x = line.paragraph.runs(line.start, line.end, by_word), self._indent(line)
        for n in reversed(range(len(runs))) if line.paragraph.level else range(len(runs)):
            if runs[n].text == "\t":
                runs[n] = runs[n]._replace(width=self._next_tab(x) - x)
            x += runs[n].width
        return runs, x

    def _trimmed(self, line: Line, room: float) -> Line:
        paragraph, trimming, indent = line.paragraph, self.style.trimming, self._indent(line)
        text, edges = paragraph.text, paragraph.edges
        if breaking.fitting(text, edges, 0, indent, room + SLACK, self._next_tab) >= line.end:
            return line
        ellipsis = "…" if trimming.startswith("Ellipsis") else ""
        room -= self.typeface.advances[ellipsis] * self.size if ellipsis else 0
        kept = room / 2 if trimming == "EllipsisPath" else room
        end = breaking.fitting(text, edges, 0, indent, kept, self._next_tab)
        head = text[: breaking.last_break(text, 0, min(end, len(text) - 1), trimming.endswith("Word"))].rstrip(" ")
        tail = ""
        if trimming == "EllipsisPath":
            tail = text[bisect_left(edges, edges[-1] - (room - indent - edges[len(head)]), len(head)) :]
        parts = paragraph.styled.parts(paragraph.offset, paragraph.offset + len(head))
        spans = [Span(start - paragraph.offset, look) for start, _, look in parts]
        styled = Styled(head + ellipsis + tail, [*spans, Span(len(head), self._look)])
        trimmed = Paragraph(styled, 0, len(styled.text), self._fonts, bool(paragraph.level))
        start, end = paragraph.offset, paragraph.offset + len(text)
        kept_parts = (start, start + len(head)), (end - len(tail), end)
        return line._replace(paragraph=trimmed, end=len(styled.text), kept=kept_parts)

    def _wrap(self, styled: Styled, room: float) -> Iterator[Line]:
        style, text, start = self.style, self._ended(styled.text), 0
        ascent, height = self.typeface.face.ascent * self.size, self.line_height
        for newline in chain(NEWLINE.finditer(text), [None]):
            end = newline.start() if newline else len(text)
            paragraph = Paragraph(styled, start, end, self._fonts, style.right_to_left)
            if room == inf or (paragraph.width + style.first_line_indent <= room and "\t" not in paragraph.text):
                spans = [(0, len(paragraph.text.rstrip(" ")))]
            else:
                spans = breaking.wrap(
                    paragraph.text, paragraph.edges, room + SLACK, style.first_line_indent, self._next_tab
                )
            for span in spans:
                if style.markup:
                    ascent, height = self._extent(paragraph, *span)
                yield Line(paragraph, *span, ascent, height, span is spans[-1])
            start = newline.end() if newline else end

    def _extent(self, paragraph: Paragraph, start: int, end: int) -> tuple[float, float]:
        """The ascent and height of a line of mixed looks."""
        above, below, _ = map(max, zip(*map(self._extents, paragraph.looks(start, end)), strict=True))
        return above, self.style.line_height if self.style.line_height > 0 else above + below

    def _extent_of(self, look: Look) -> tuple[float, float, str]:
        """How far it reaches above and below the baseline, and its font's warning."""
        typeface = typeface_of(look, self._fonts)
        face, size = typeface.face, size_of(look._replace(script=0))
        above = look.picture.height if look.picture else face.ascent * size
        return max(above, 0.0), max(face.line_height - face.ascent, 0.0) * size, typeface.warning

    def _wrap_simple(self, text: str, room: float) -> list[SimpleLine] | None:
        """None if the text needs more than a width table."""
        if self._has_signs or (self.style.markup and ("<" in text or "&" in text)):
            return None
        if text and self.typeface.advances[text[0]] == inf and text[0].isprintable():
            return None
        lines, size, advance = [], self.size, self.typeface.advances.__getitem__
        room, indent = room / size, self.style.first_line_indent / size
        for paragraph in (text,) if text.isprintable() else NEWLINE.split(self._ended(text)):
            edges = list(accumulate(map(advance, paragraph), initial=0.0))
            if edges[-1] == inf:
                return None
            if edges[-1] + indent <= room and not paragraph.endswith(" "):
                lines.append((paragraph, edges[-1] * size))
                continue
            for start, end in breaking.wrap(paragraph, edges, room + SLACK / size, indent, self._next_tab):
                lines.append((paragraph[start:end], (edges[end] - edges[start]) * size))
        return lines

    def _lines(self, text: str, room: float) -> Iterable[Line]:
        return self._recent_lines(text, room) if len(text) < LONG_TEXT // 4 else self._wrap(self.parse(text), room)

    def _simple_lines(self, text: str, room: float) -> list[SimpleLine] | None:
        return (self._recent_simple_lines if len(text) < LONG_TEXT else self._wrap_simple)(text, room)

    def _ended(self, text: str) -> str:
        """As in FastReport, a last line break adds no line; in text that it sets word by word, none at the end does."""
        return text.rstrip("\r\n\v") if self._by_word else text.removesuffix("\n").rstrip("\r")

    def _lines_height(self, text: str, room: float) -> float:
        if lines := self._simple_lines(text, room):
            return len(lines) * self.line_height
        return sum(line.height for line in self._lines(text, room))

    def _longest(self, text: str) -> float:
        """The widest unwrapped line, and the space that FastReport adds to text that it sets by word."""
        if not self.style.first_line_indent and (lines := self._simple_lines(text, inf)):
            longest = max(length for _, length in lines)
        else:
            longest = max(self._measured_runs(line)[1] for line in self._lines(text, inf))
        return (longest + self._by_word * self.typeface.advances[" "] * self.size) * self._ratio

    def _room(self, width: float) -> float:
        return (width - self._across) / self._ratio if self.style.wrap and width > self._across else inf

    def _indent(self, line: Line) -> float:
        return 0.0 if line.start else self.style.first_line_indent

    def _next_tab(self, x: float) -> float:
        stops = (self.style.first_tab, *self.style.tab_stops)
        step = max(self.style.tab_width, 1.0)
        return next((stop for stop in stops if stop > x), stops[-1] + ((x - stops[-1]) // step + 1) * step)


def _may_break_a_figure(text: str, lines: list[Any]) -> bool:
    if not DIGIT.search(text):
        return False
    if type(lines[0]) is Line:
        return any(not (line.last or breaking.may_break(line.paragraph.text, line.end)) for line in lines)
    return len(" ".join(map(itemgetter(0), lines)).split()) > len(text.split())


def _decorations(run: Run) -> Iterator[Box | Picture]:
    look, face, size = run.look, run.face, run.size
    if look.background:
        yield Box(run.x, run.y - face.ascent * size, run.width, (face.ascent + face.descent) * size, look.background)
    if look.picture:
        yield look.picture._replace(x=run.x, y=run.y - look.picture.height)
    for drawn, offset in ((look.font.underline, 0.08), (look.font.strikeout, -0.3)):
        if drawn:
            yield Box(run.x, run.y + offset * size, run.width, size / (10 if look.font.bold else 14), look.color)
