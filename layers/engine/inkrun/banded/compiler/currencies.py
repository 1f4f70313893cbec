"""The currencies in which a template prints its columns, for comparing with those that the data names."""

from collections.abc import Iterable

from inkrun.banded.layout.parts import Design
from inkrun.banded.layout.text import TextDesign


def note_currencies(designs: Iterable[Design]) -> None:
    """Only a bare column counts, since a calculation may convert it. So may a script change the format."""
    for design in designs:
        if isinstance(design, TextDesign) and design.visible and not design.events:
            for expression, display in zip(design.expressions, design.formats, strict=False):
                if (reading := expression.lone_column) and display.style and display.kind == "Currency":
                    reading.column.printed_in |= {display.style.symbol}
