"""A compiled expression, and what layout needs to know about it."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from inkrun.csharp.faults import FAULTS, explain

if TYPE_CHECKING:
    from inkrun.banded.layout.run import Run
    from inkrun.banded.layout.totals import Total
    from inkrun.banded.sources.dictionary import Source
    from inkrun.banded.sources.tables import Reading
    from inkrun.csharp.context import Context


class Traits:
    """What an expression turned out to read."""

    reads_rows = False
    sources: frozenset[Source] = frozenset()
    """Those whose current row it reads."""
    readings: tuple[Reading, ...] = ()
    totals: tuple[Total, ...] = ()
    counts_pages = False
    has_macros = False
    is_pure = True
    """It runs no script and reads no object, so it may be evaluated twice, or early."""
    column: Reading | None = None
    """When it is just a column."""
    is_name = False
    """It is just a name, such as a column's or a parameter's."""

    @property
    def reads_untyped(self) -> bool:
        """Whether it may give a number that only looks like one, such as the identifier 12.10."""
        return any(reading.is_untyped for reading in self.readings)

    def absorb(self, inner: Traits) -> None:
        self.reads_rows |= inner.reads_rows
        self.sources |= inner.sources
        self.readings = tuple(dict.fromkeys((*self.readings, *inner.readings)))
        self.totals = tuple(dict.fromkeys((*self.totals, *inner.totals)))
        self.counts_pages |= inner.counts_pages
        self.is_pure &= inner.is_pure


class Expression(Traits):
    node: ast.expr
    """Reads the variables `run` and, in a highlight, `value`."""
    type: str
    equality: tuple[Reading, Reading] | None = None
    """Two columns whose current values are equal whenever it is true."""

    function: Callable[..., Any]
    """`node` as a function, whose faults are not explained. One in a text has none: it is part of that text's code."""

    def __init__(self, text: str, label: str) -> None:
        self.text, self.label = text, label

    def __call__(self, run: Run, *value: object) -> Any:
        try:
            return self.function(run, *value)
        except FAULTS as error:
            raise explain(error, self.label or f"[{self.text}]") from error

    @property
    def lone_column(self) -> Reading | None:
        """When it is just a column, declared or not."""
        name = self.text.strip().removeprefix("[").removesuffix("]").casefold()
        named = (one for one in self.readings if name == f"{one.source.name}.{one.column.name}".casefold())
        return self.column or next(named, None)

    @property
    def is_text(self) -> bool:
        """Whether it always gives a string."""
        return self.column is not None and self.column.null == ""


def function_of(
    context: Context, parameters: Sequence[str], body: ast.expr | list[ast.stmt], label: str
) -> Callable[..., Any]:
    """Code that is too much for Python's own compiler fails by the name of its object."""
    try:
        return context.function(parameters, body)
    except (RecursionError, MemoryError) as error:
        raise explain(error, label) from error
