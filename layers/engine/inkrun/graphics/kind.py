"""What a kind of drawing implements, and what it may ask of the report around it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple, Protocol

from inkrun.csharp.brackets import Expression, split_text

if TYPE_CHECKING:
    from inkrun.frx.node import Node
    from inkrun.prepared import Item


class Context(Protocol):
    """The report around an object."""

    def evaluate(self, expression: str, *, keep_null: bool = False) -> object: ...

    def holds(self, condition: str) -> bool: ...

    def held(self, expression: str) -> object:
        """Its value, or the amount or date in it if that is an undeclared cell's text."""
        ...

    def expand(self, node: Node, text: str) -> str:
        """The text with its bracketed expressions filled in, by the node's Brackets and Format."""
        ...

    def to_text(self, value: object) -> str:
        """As C#'s ToString would, in the report's locale."""
        ...

    def each_row(self, source: str, filter: str = "") -> Iterator[None]:
        """Step through a data source's rows (those related to the current row of its master), then go back."""
        ...

    def load(self, location: str) -> bytes: ...

    def warn(self, message: str) -> None: ...

    @property
    def locale(self) -> str: ...

    @property
    def font_folders(self) -> tuple[str, ...]: ...


def _as_designed(node: Node, width: float, height: float, context: Context) -> tuple[float, float]:
    return width, height


class Kind(NamedTuple):
    """The functions of these names in `inkrun.graphics` say what each does. Only `draw` is required."""

    draw: Callable[[Node, float, float, Context], list[Item]]
    expressions: Callable[[Node], list[str]] = lambda node: []
    is_hidden: Callable[[Node, Context], bool] = lambda node, context: False
    natural_size: Callable[[Node, float, float, Context], tuple[float, float]] = _as_designed
    shown_value: Callable[[Node, Context], bool | str | None] = lambda node, context: None


def bound_value(node: Node, context: Context, unbound: object, *, keep_null: bool = False) -> object:
    """What the object's DataColumn or Expression gives, or `unbound` if it has neither."""
    if column := node.text("DataColumn"):
        return context.evaluate(f"[{column}]", keep_null=keep_null)
    if expression := node.text("Expression"):
        return context.evaluate(expression, keep_null=keep_null)
    return unbound


def bound_text(node: Node, context: Context, unbound: str) -> str:
    value = bound_value(node, context, unbound, keep_null=True)  # a barcode of 0 would scan as a real one
    return value if isinstance(value, str) else context.to_text(value)


def cut_off(node: Node, context: Context, text: str) -> None:
    """Says that the end of its text has no room. Raises FitError if there is a figure in it."""
    from inkrun.text.fitting import FitError, has_figure, quoted

    row = context.evaluate("[Row#]")
    place, cure = f", row {row}" if row else "", "enlarge the object, or set CanGrow on both it and its band"
    if has_figure(text):
        raise FitError(f"{node.label}: {quoted(text)} would be cut off{place.replace(',', ' in')}; {cure}")
    if text.strip() and node.text("Trimming", "None") == "None":
        context.warn(f"{node.label}{place}: {quoted(text)} does not fit, and is cut off; {cure}")


def bracketed(node: Node, text: str) -> list[str]:
    """The expressions in a text, between the node's Brackets."""
    return [part.text for part in split_text(text, node.text("Brackets", "[,]")) if isinstance(part, Expression)]
