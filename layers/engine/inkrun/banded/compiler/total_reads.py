"""Where a band's objects read totals."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from inkrun.banded.layout.drawings import DrawingDesign
from inkrun.banded.layout.text import TextDesign

if TYPE_CHECKING:
    from inkrun.banded.layout.bands import Band
    from inkrun.banded.layout.expression import Expression
    from inkrun.banded.layout.parts import Design
    from inkrun.banded.layout.totals import Total


def expressions_of(design: Design) -> Iterator[Expression]:
    if design.visible_if:
        yield design.visible_if
    if isinstance(design, TextDesign):
        yield from (test for test, _ in design.highlights)
    if isinstance(design, TextDesign | DrawingDesign) and design.visible:
        yield from design.expressions


def is_among_words(design: Design, expression: Expression) -> bool:
    if not (isinstance(design, TextDesign) and expression.is_name):
        return False
    return len(design.pieces) > 1 and all(one.kind == "General" for one in design.formats)


def totals_read(band: Band) -> list[tuple[Design, Expression, Total]]:
    return [(design, one, total) for design in band.walk() for one in expressions_of(design) for total in one.totals]
