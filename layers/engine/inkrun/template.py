"""The protocol that every template language implements."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from inkrun.csharp.missing import Missing
    from inkrun.data import DataSet, Relation
    from inkrun.data.joins import Link
    from inkrun.environment import Environment, Script
    from inkrun.export import Export, Output


class Query(NamedTuple):
    """Where a template's own connection would get a table."""

    connection: str
    table: str
    select_command: str = ""
    parameters: tuple[tuple[str, str, str], ...] = ()
    """Each command parameter's name, expression and default value."""


def connection_advice(connection: str) -> str:
    """The end of a message about a table that nobody supplied."""
    return connection and (
        f" (it belongs to the connection {connection}, whose string in the template is not used: "
        f"supply the table, or store a data source named {connection}, which serves a task that gives no data)"
    )


@dataclass(frozen=True, repr=False)
class TableNeed:
    name: str
    """As expressions and placeholders spell it."""
    supplied_as: tuple[str, ...]
    """The names under which data may supply it, best first."""
    columns: Mapping[str, str]
    """Each declared column's .NET type name."""
    used: bool
    """Whether a band, total, expression or script reads it."""
    query: Query | None = None
    own_columns: frozenset[str] = frozenset()
    """The casefolded names that only the template can read: aliases and calculated columns."""
    is_read: bool = True
    """False if it is `used` only by a declaration, such as a relation that may lead through it."""


class Advice(NamedTuple):
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """How the template could do better. Nothing is wrong."""


@dataclass(frozen=True, repr=False)
class Needs:
    """What a template asks for, and what inkrun cannot do for it. `inkrun check` prints this."""

    tables: tuple[TableNeed, ...] = ()
    relations: tuple[Relation, ...] = ()
    """Between tables, by their `TableNeed.name`."""
    links: tuple[Link, ...] = ()
    """Every relation, also of a nested table, with its keys' types."""
    nestings: tuple[tuple[str, ...], ...] = ()
    """For each place that lists a table, the tables that are listed around it, and then that one."""
    parameters: Mapping[str, str] = field(default_factory=dict)
    """Each parameter's .NET type name."""
    fonts: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    """The pictures and style sheets outside the template that it names, whatever the data."""
    problems: tuple[str, ...] = ()
    """Each would fail a render."""
    undeclared: Mapping[str, str] = field(default_factory=dict)
    """Columns and parameters that are used but not declared, each with what fails unless the render supplies it."""
    warnings: tuple[str, ...] = ()
    info: Mapping[str, str] = field(default_factory=dict)
    """Name, Author, Description and the other ReportInfo fields."""
    has_pages: bool = True
    """False for one that spells out a text or XML file."""
    scripts: tuple[Script, ...] = ()
    """Those of the application's files that it uses."""
    missing: tuple[Missing, ...] = ()
    """The types and members that its code asks for, and that no script has."""
    advise: Callable[[Environment], Advice] | None = field(default=None, compare=False)
    """What takes too long to find out for every render."""


def as_declared(data: DataSet, needs: Needs) -> DataSet:
    """A column that is declared String says nothing about how the others spell their numbers and dates."""
    for need in needs.tables:
        texts = [name for name, kind in need.columns.items() if kind.endswith("String")]
        if texts and (table := data.find(*need.supplied_as)) and (own := table.with_texts(texts)) is not table:
            data = data.replace([own])
    return data


class Binding(Protocol):
    """A template with its data and parameters."""

    def evaluator(self, expression: str, first_row_of: str | None) -> Callable[[], object]:
        """Compile a placeholder's expression, with that table on its first row. Raises if a name is unknown."""
        ...

    def begin(self, export: Export) -> None:
        """May do the first part of the next `export` now."""
        ...

    def export(self, export: Export) -> Output:
        """Makes the file. `documents` then runs the finishing steps on it."""
        ...


class Template(Protocol):
    """Read and compiled once, and bound any number of times: a burst binds once a row, so binding must be cheap."""

    @property
    def needs(self) -> Needs: ...

    def bind(self, data: DataSet, parameters: Mapping[str, str], environment: Environment) -> Binding: ...
