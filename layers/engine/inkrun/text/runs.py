"""A paragraph, measured and cut into runs that each have one look, face and direction."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, groupby, pairwise
from math import inf
from operator import attrgetter
from typing import NamedTuple

from inkrun.prepared import PT_PER_PX
from inkrun.text.direction import bidi_levels, visual_order
from inkrun.text.face import Face
from inkrun.text.fonts import Fonts, Typeface
from inkrun.text.markup import Look, Styled
from inkrun.text.shaping import Cluster, shape, stretches

SCRIPT_SCALE = 2 / 3
_APART = {False: re.compile("\t"), True: re.compile("[\t ]")}
# Control characters have no glyph. Each becomes a word joiner, so that indexes into the text still hold.
_CONTROLS = {code: "\u2060" for code in (*range(32), *range(127, 160)) if code != 9} | {13: " "}


class Run(NamedTuple):
    x: float
    y: float
    """Its left end, on the baseline."""
    width: float
    text: str
    """In reading order."""
    look: Look
    face: Face
    size: float
    """In px, and already smaller for a subscript or superscript."""
    clusters: tuple[Cluster, ...] | None = None
    """None when each character is the face's own glyph for it, at its own width."""
    right_to_left: bool = False
    start: int = 0
    """Where it is in its paragraph."""


def size_of(look: Look) -> float:
    return look.font.size / PT_PER_PX * (SCRIPT_SCALE if look.script else 1)


def typeface_of(look: Look, fonts: Fonts) -> Typeface:
    return fonts.typeface(look.font.family, look.font.bold, look.font.italic)


class Paragraph:
    """`styled.text[offset:end]`. Its methods count from `offset`."""

    def __init__(self, styled: Styled, offset: int, end: int, fonts: Fonts, right_to_left: bool) -> None:
        self.styled, self.offset, self._fonts = styled, offset, fonts
        text = styled.text[offset:end]
        self.text = text if text.isprintable() else text.translate(_CONTROLS)
        ordered = text.isascii() and not right_to_left
        self.level, self._levels = (0, ()) if ordered else bidi_levels(self.text, right_to_left)
        self._has_tabs = "\t" in text
        self._whole = list(self._pieces(0, len(self.text), False))
        self.width = sum([run.width for _, _, run in self._whole])
        """On one line, with tabs as nothing."""

    @cached_property
    def edges(self) -> list[float]:
        widths = [0.0] * len(self.text)
        for start, _, run in self._whole:
            if run.clusters is not None:
                scale = run.size / run.face.units
                for cluster in reversed(run.clusters) if run.right_to_left else run.clusters:
                    widths[start] = cluster.advance * scale
                    start += len(cluster.text)
            elif len(run.text) == 1:
                widths[start] = run.width
            else:
                advances = typeface_of(run.look, self._fonts).advances
                widths[start : start + len(run.text)] = [advances[character] * run.size for character in run.text]
        return list(accumulate(widths, initial=0.0))

    def looks(self, start: int, end: int) -> list[Look]:
        looks = [look for _, _, look in self.styled.parts(self.offset + start, self.offset + end)]
        return looks or [self.styled.span_at(self.offset + start).look._replace(picture=None)]

    def runs(self, start: int, end: int, by_word: bool) -> list[Run]:
        """A line's runs from left to right, not yet placed. Each tab is a run, and each space too if `by_word`."""
        whole = end - start == len(self.text) and not by_word
        pieces = self._whole if whole else self._pieces(start, end, by_word)
        return visual_order([(level, run) for _, level, run in pieces])

    def _pieces(self, start: int, end: int, by_word: bool) -> Iterator[tuple[int, int, Run]]:
        text, levels, offset = self.text, self._levels, self.offset
        for first, last, look in self.styled.parts(offset + start, offset + end):
            first, last = first - offset, last - offset
            typeface, size = typeface_of(look, self._fonts), size_of(look)
            if look.picture:
                for index in range(first, last):
                    picture = Run(0, 0, look.picture.width, text[index], look, typeface.face, size, start=index)
                    yield index, levels[index] if levels else 0, picture
                continue
            typeface.require(text[first:last])
            for level, left, right in self._cuts(first, last, by_word):
                if text[left] == "\t":
                    yield left, level, Run(0, 0, 0.0, "\t", look, typeface.face, size, start=left)
                    continue
                for begin, finish, face in stretches(text[left:right], typeface):
                    part = text[left + begin : left + finish]
                    width, clusters = sum(map(typeface.advances.__getitem__, part)), None
                    if width == inf or level % 2 or face.entry.color:
                        clusters = shape(face, part, level % 2 == 1)
                        width = sum(map(attrgetter("advance"), clusters)) / face.units
                    run = Run(0, 0, width * size, part, look, face, size, clusters, level % 2 == 1, left + begin)
                    yield run.start, level, run

    def _cuts(self, start: int, end: int, by_word: bool) -> list[tuple[int, int, int]]:
        """(level, start, end) of each stretch of one level, with each tab on its own, and each space if `by_word`."""
        levels = self._levels[start:end]
        if not (by_word or self._has_tabs) and (not levels or levels.count(levels[0]) == len(levels)):
            return [(levels[0] if levels else 0, start, end)]
        bounds = {start, end}
        if levels:
            bounds.update(accumulate((len(list(same)) for _, same in groupby(levels)), initial=start))
        for found in _APART[by_word].finditer(self.text, start, end):
            bounds.update(found.span())
        return [(self._levels[left] if levels else 0, left, right) for left, right in pairwise(sorted(bounds))]
