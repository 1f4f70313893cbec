"""What a design asks of the compiler while it is made. No design keeps the compiler."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from inkrun.banded.layout.bands import Ancestry, Band, DataBand, GroupBand, ReportPage
    from inkrun.banded.layout.cache import PlanCache
    from inkrun.banded.layout.expression import Expression
    from inkrun.banded.layout.parts import Design
    from inkrun.banded.layout.run import Run
    from inkrun.banded.layout.session import Script
    from inkrun.banded.sources.dictionary import Link, Source
    from inkrun.csharp.context import Context
    from inkrun.formats.display import DisplayFormat
    from inkrun.frx.node import Node

RowHook = Callable[["Run", bool], None]
"""Called as each row of a data band is about to print, with whether the row is the first."""


class Compiling(Protocol):
    root: Node
    context: Context
    cache: PlanCache
    styles: Mapping[str, Node]
    row_reads: int
    """Counts the expressions met so far that change from row to row."""

    @property
    def expressions_met(self) -> Sequence[Expression]:
        """So far, in order."""

    @property
    def script(self) -> Script | None:
        """None until a handler or an expression needs it."""

    def refuse(self, problem: str) -> None: ...

    def warn(self, warning: str) -> None: ...

    def design(self, node: Node) -> Design: ...

    def objects(self, parent: Node) -> tuple[Design, ...]:
        """The designs of those of its children that are objects."""

    def tidied(self, node: Node) -> Node:
        """With its Style applied."""

    def register(self, holder: Band | ReportPage) -> None:
        """Makes it and its objects known by name."""

    def subreport(self, node: Node, ancestry: Ancestry) -> tuple[DataBand | GroupBand, ...]: ...

    def formats(self, node: Node, count: int) -> list[DisplayFormat]:
        """One for each of an object's expressions."""

    def events(self, node: Node) -> dict[str, str]:
        """Each event's handler. One that the script does not define is left out."""

    def expression(self, text: str, label: str, **manner: bool) -> Expression:
        """Raises TemplateError. `manner` is as for `Scope.compile`."""

    def checked(self, text: str, label: str, **manner: bool) -> Expression | None:
        """None if it is empty, or broken and now among the template's problems."""

    def optional(self, node: Node, key: str) -> Expression | None:
        """An attribute that holds an expression."""

    def column(self, node: Node, key: str) -> Expression | None:
        """An attribute that names a column."""

    def source(self, name: str, label: str = "") -> Source: ...

    def band_source(self, node: Node) -> Source | None: ...

    def relation(self, master: Source | None, source: Source | None, name: str) -> Link | None: ...

    def row_hooks(self, band: str) -> list[RowHook]:
        """The band's own list, to which an object on its footer may add."""
