"""Where a row prints what it adds to a total. A row that goes over two pages counts on the one that has its amount."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from inkrun.banded.layout.sheet import Sheet
from inkrun.banded.layout.text import TextDesign, TextPart

if TYPE_CHECKING:
    from inkrun.banded.layout.bands import Band
    from inkrun.banded.layout.expression import Expression
    from inkrun.banded.layout.parts import Design, Part
    from inkrun.banded.layout.run import Run


class Amount(NamedTuple):
    """The texts of one band that show it."""

    texts: frozenset[Design]
    at_end: frozenset[Design]
    """Those in which it follows another value, such as a memo, and so is in the last piece."""

    def is_in(self, run: Run, piece: Part, rest: Part | None) -> bool:
        unfinished = {text for text in self.at_end if rest and _holds(run, rest, frozenset({text}))}
        return _holds(run, piece, self.texts - unfinished)


def amounts_of(term: Expression, feeder: Band) -> dict[Band, Amount]:
    """Among the band and its children, by the texts that are most like the total's own expression."""
    likeness = {
        (band, text, at): _likeness(term, text, expression)
        for band in feeder.chain()
        for text in band.walk()
        if isinstance(text, TextDesign) and band.visible and text.visible
        for at, expression in enumerate(text.expressions)
    }
    most = max(likeness.values(), default=0)
    best = [place for place, score in likeness.items() if score == most > 0]
    return {
        band: Amount(
            frozenset(text for on, text, _ in best if on is band),
            frozenset(text for on, text, at in best if on is band and at),
        )
        for band, _, _ in best
    }


def _likeness(term: Expression, text: TextDesign, expression: Expression) -> int:
    """The more of the term's columns it reads, the better. Those of an EvaluateCondition say nothing of the amount."""
    if text.name and re.search(rf"\b{re.escape(text.name)}\.(Value|Text)\b", term.text):
        return len(term.readings) + 1
    named = {one.column for one in term.readings if f"{one.column.name}]".casefold() in term.text.casefold()}
    return len((named or {one.column for one in term.readings}) & {one.column for one in expression.readings})


def _holds(run: Run, part: Part, texts: frozenset[Design]) -> bool:
    if not part.is_printed(run):
        return False
    if isinstance(part, TextPart) and part.design.origin in texts:
        return bool(part.text)
    if part.children or texts.isdisjoint(part.design.walk()):
        return any(_holds(run, child, texts) for child in part.children)
    sheet = Sheet(run, "", "", part.width, part.height)  # a piece of a table knows its cells only as it draws them
    part.draw(run, sheet, 0.0, 0.0)
    return not texts.isdisjoint(sheet.slot_owners)
