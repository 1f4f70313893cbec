"""The code that gives a text object its text: its expressions, their formats, and the choice of a highlight."""

from __future__ import annotations

import ast
from collections.abc import Callable
from datetime import datetime
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from inkrun.banded.layout import syntax
from inkrun.banded.layout.expression import Expression, function_of
from inkrun.data.dressed import held_as
from inkrun.formats.general import to_text
from inkrun.text.markup import self_contained

if TYPE_CHECKING:
    from inkrun.banded.layout.run import Run
    from inkrun.csharp.context import Context
from inkrun.formats.display import DisplayFormat

_VALUES = ("Decimal", "DateTime", "TimeSpan")
NO_HIGHLIGHT = -1


class Blanks(NamedTuple):
    """NullValue, HideValue and HideZeros."""

    null_text: str
    hidden: str
    hides_zeros: bool


class Wording(NamedTuple):
    """All that the code depends on."""

    pieces: tuple[str | Expression, ...]
    formats: tuple[DisplayFormat, ...]
    highlights: tuple[Expression, ...]
    markup: bool
    blanks: Blanks


class TextCode:
    """`evaluate` serves one object. The fast path joins the `steps` of all a band's objects into one function."""

    def __init__(self, wording: Wording, context: Context, label: str) -> None:
        self.wording = wording
        text, value, choice = (context.fresh_name() for _ in range(3))
        is_computed = any(isinstance(piece, Expression) for piece in wording.pieces)
        self.steps = [] if is_computed else [syntax.assign("value", ast.Constant(None))]
        """After these statements, `text`, `choice` and `cell_value` can be read."""
        self.steps += syntax.assign(text, _text(wording, context)), syntax.assign(value, syntax.name("value"))
        self.text = syntax.name(text)
        self.choice: ast.expr = ast.Constant(NO_HIGHLIGHT)
        """The number of the first highlight that holds."""
        if wording.highlights:
            for number, test in reversed(list(enumerate(wording.highlights))):
                self.choice = ast.IfExp(test.node, ast.Constant(number), self.choice)
            self.steps.append(syntax.assign(choice, self.choice))
            self.choice = syntax.name(choice)
        self.cell_value: ast.expr = ast.Constant(None)
        """The value for a spreadsheet."""
        if len(wording.pieces) == 1:
            self.cell_value = syntax.call(context.constant(value_for_cell), self.text, syntax.name(value))
        body = [*self.steps, ast.Return(syntax.tuple_of([self.text, syntax.name(value), self.choice]))]
        self.evaluate: Callable[[Run], tuple[str, object, int]] = function_of(context, ["run"], body, label)
        """Gives the text, the value of its last expression, and the choice."""


def _text(wording: Wording, context: Context) -> ast.expr:
    """Also leaves the last expression's value in the variable `value`, which highlights read."""
    pieces, formats = wording.pieces, iter(wording.formats)
    joined: list[ast.expr] = []
    count = sum(not isinstance(piece, str) for piece in pieces)
    for piece in pieces:
        if isinstance(piece, str):
            joined.append(ast.Constant(piece))
            continue
        display = next(formats)
        if display.style and count > 1 and (piece.is_name or piece.type == "DateTime"):
            display = display.beside_amounts
        write, node = writer(wording.blanks, display, piece.type), piece.node
        if kinds := kinds_formatted(display, piece, is_alone=len(pieces) == 1):
            node = syntax.call(context.constant(partial(in_cell, piece, kinds)), syntax.name("run"), node)
        written: ast.expr = ast.NamedExpr(ast.Name("value", ast.Store()), node)
        if not (piece.is_text and write is wording.formats[0].text and display.kind == "General"):
            written = syntax.call(context.constant(write), written)
        if wording.markup and len(pieces) > 1 and piece.is_name:
            written = syntax.call(context.constant(self_contained), written)
        joined.append(written if len(pieces) == 1 else ast.FormattedValue(written, -1, None))
    return joined[0] if len(joined) == 1 else ast.JoinedStr(joined)


def kinds_formatted(display: DisplayFormat, piece: Expression, *, is_alone: bool) -> tuple[str, ...]:
    """The kinds of value that a format looks for in an undeclared cell. Alone, the wrong kind is an error."""
    if not (piece.reads_untyped and piece.type == "object"):
        return ()
    if display.kind in ("Date", "Time"):
        return _VALUES[1:]
    return _VALUES if is_alone and (display.style or display.kind == "Custom") else _VALUES[:1] * bool(display.style)


def in_cell(piece: Expression, kinds: tuple[str, ...], run: Run, value: object) -> object:
    """A format goes by the amount or date in an undeclared column's text."""
    return held_as(value, run.tables.untyped(piece.readings), kinds, run.tables.zone) if type(value) is str else value


def value_for_cell(text: str, value: object) -> object:
    return value if text and not isinstance(value, str | bytes) else None


def writer(blanks: Blanks, display: DisplayFormat, kind: str) -> Callable[[Any], str]:
    null_text, hidden, hides_zeros = blanks
    write = display.for_type(kind)
    if not (null_text or hidden or hides_zeros):
        return write

    def write_or_hide(value: Any) -> str:
        if value is None:
            return null_text
        is_zero = (type(value) in (int, float, Decimal) and value == 0) or value == datetime.min
        return (
            "" if (hides_zeros and is_zero) or (hidden and to_text(value, display.culture) == hidden) else write(value)
        )

    return write_or_hide
