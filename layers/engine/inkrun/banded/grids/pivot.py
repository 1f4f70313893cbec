"""A matrix's numbers: values filed under row and column headings, then sorted, totalled and aggregated.

Only the crossings that hold a value are ever visited, so a sparse matrix costs what its data does.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from inkrun.banded.grids.aggregates import FUNCTIONS, aggregate, ratio
from inkrun.csharp.context import Context
from inkrun.data.sameness import value_of
from inkrun.errors import TemplateError
from inkrun.frx.node import Node

_ALL = -2  # the address of an axis's grand total, which percentages need even when it is not shown


@dataclass(slots=True)
class Dimension:
    expression: str = ""
    sort: str = "Ascending"
    totals: bool = False
    totals_first: bool = False
    page_break: bool = False
    suppress_totals: bool = False

    @classmethod
    def read(cls, node: Node) -> Dimension:
        sort = node.choice("Sort", ("Ascending", "Descending", "None"))
        flags = (node.flag(key) for key in ("TotalsFirst", "PageBreak", "SuppressTotals"))
        return cls(node.text("Expression"), sort, node.flag("Totals", True), *flags)


@dataclass(slots=True)
class Measure:
    expression: str
    function: str
    percent: str

    @classmethod
    def read(cls, node: Node) -> Measure:
        percent = node.choice("Percent", ("None", "ColumnTotal", "RowTotal", "GrandTotal"))
        return cls(node.text("Expression"), node.choice("Function", (*FUNCTIONS, "Custom")), percent)


@dataclass(eq=False, slots=True)
class Heading:
    values: tuple[object, ...]
    """From the outermost dimension to its own. A total repeats its parent's."""
    data_row: int
    """The data source's row where it was first met."""
    index: int = -1
    """A leaf's or a total's address."""
    is_total: bool = False
    children: dict[object, Heading] = field(default_factory=dict)
    shown: list[Heading] = field(default_factory=list)
    """Its children and their total, in order."""

    def leaves(self) -> Iterator[Heading]:
        below = self.shown or self.children.values()
        if not below:
            yield self
        for heading in below:
            yield from heading.leaves()


class Axis:
    def __init__(self, dimensions: list[Dimension]) -> None:
        self.dimensions = dimensions or [Dimension()]
        self.root = Heading((), 0)
        self._count = 0

    def find(self, address: Sequence[object], data_row: int | None = None) -> Heading | None:
        """With a data row, headings are made as needed."""
        heading = self.root
        for value in address:
            child = heading.children.get(value)
            if child is None:
                if data_row is None:
                    return None
                child = heading.children[value] = Heading((*heading.values, value_of(value)), data_row)
                if len(child.values) == len(self.dimensions):
                    child.index = self._next_index()
            heading = child
        return heading

    def remove(self, address: Sequence[object]) -> None:
        parent = self.find(address[:-1])
        if parent and (gone := parent.children.pop(address[-1], None)) in parent.shown:
            parent.shown.remove(gone)

    def arrange(
        self, sort_key: Callable[[Dimension, object], Any], with_all: bool
    ) -> dict[int, tuple[int, tuple[int, ...]]]:
        """Sorts and adds totals. Gives each leaf's position, and the addresses that its values count towards."""
        counted: dict[int, tuple[int, tuple[int, ...]]] = {}

        def visit(heading: Heading, totals: tuple[int, ...]) -> None:
            if len(heading.values) == len(self.dimensions):
                counted[heading.index] = len(counted), (heading.index, *totals)
                return
            dimension, children = self.dimensions[len(heading.values)], list(heading.children.values())
            if dimension.sort != "None":
                children.sort(
                    key=lambda child: sort_key(dimension, child.values[-1]), reverse=dimension.sort == "Descending"
                )
            heading.shown = children
            heading.data_row = next((child.data_row for child in heading.children.values()), heading.data_row)
            if dimension.totals and (len(children) > 1 or not dimension.suppress_totals):
                values = (*heading.values, heading.values[-1] if heading.values else None)
                total = Heading(values, heading.data_row, self._next_index(), is_total=True)
                heading.shown = [total, *children] if dimension.totals_first else [*children, total]
                totals = (*totals, total.index)
            for child in children:
                visit(child, totals)

        visit(self.root, (_ALL,) if with_all else ())
        return counted

    def _next_index(self) -> int:
        self._count += 1
        return self._count - 1


class Pivot:
    def __init__(
        self, name: str, columns: list[Dimension], rows: list[Dimension], measures: list[Measure], context: Context
    ) -> None:
        self.name, self.measures, self._context = name, measures, context
        self.columns, self.rows = Axis(columns), Axis(rows)
        self.current: Sequence[object] = [None] * len(measures)
        """The values of the crossing that is being worked out or printed."""
        self.results: dict[int, dict[int, list[object]]] = {}
        """By row address, then column address."""
        self.is_summed = False
        self._facts: dict[tuple[int, int], list[list[object]]] = {}

    def clear(self) -> None:
        self.columns, self.rows = Axis(self.columns.dimensions), Axis(self.rows.dimensions)
        self.results, self._facts, self.is_summed = {}, {}, False

    @property
    def is_empty(self) -> bool:
        return not self._facts

    def add(self, columns: Sequence[object], rows: Sequence[object], values: Sequence[object], data_row: int) -> None:
        if len(values) != len(self.measures):
            raise TemplateError(f"{self.name}: give {len(self.measures)} cell values, not {len(values)}")
        crossing = self._leaf(self.rows, rows, data_row), self._leaf(self.columns, columns, data_row)
        lists = self._facts.get(crossing) or self._facts.setdefault(crossing, [[] for _ in values])
        for listed, value in zip(lists, values, strict=True):
            if value is not None:
                listed.append(value)

    def _leaf(self, axis: Axis, address: Sequence[object], data_row: int) -> int:
        try:
            heading = axis.find(address or (None,), data_row)
        except TypeError:
            raise TemplateError(f"{self.name}: a heading must be a text, number or date") from None
        if heading is None or heading.index < 0:
            raise TemplateError(f"{self.name}: give {len(axis.dimensions)} heading values, not {len(address)}")
        return heading.index

    def get(self, column: int, row: int, measure: int) -> object:
        if self.is_summed:
            values = self.results.get(row, {}).get(column)
            return values[measure] if values else None
        lists = self._facts.get((row, column))
        return self._aggregate(lists[measure], self.measures[measure]) if lists else None

    def set(self, column: int, row: int, value: object) -> None:
        """Replaces the first measure."""
        if self.is_summed:
            self.results.setdefault(row, {}).setdefault(column, [None] * len(self.measures))[0] = value
        else:
            self._facts.setdefault((row, column), [[] for _ in self.measures])[0] = [] if value is None else [value]

    def sum_up(self, sort_key: Callable[[Dimension, object], Any], evaluate: Callable[[str], object]) -> None:
        """`evaluate` works out a custom function, which may read `current`."""
        has_shares = any(measure.percent != "None" for measure in self.measures)
        try:
            rows, columns = self.rows.arrange(sort_key, has_shares), self.columns.arrange(sort_key, has_shares)
        except TypeError:
            raise TemplateError(f"{self.name}: headings of different types cannot be sorted") from None
        self.results = {}
        gathered: dict[tuple[int, int], list[list[object]]] = {}
        crossings = [(row, column) for row, column in self._facts if row in rows and column in columns]
        for row, column in sorted(crossings, key=lambda at: (rows[at[0]][0], columns[at[1]][0])):
            for target in ((down, across) for down in rows[row][1] for across in columns[column][1]):
                lists = gathered.get(target) or gathered.setdefault(target, [[] for _ in self.measures])
                for listed, values in zip(lists, self._facts[row, column], strict=True):
                    listed += values
        for (row, column), lists in gathered.items():
            self.current = results = list(map(self._aggregate, lists, self.measures))
            for index, measure in enumerate(self.measures):
                if measure.function == "Custom" and lists[index]:
                    results[index] = evaluate(measure.expression)
            self.results.setdefault(row, {})[column] = results
        for index, measure in enumerate(self.measures):
            if measure.percent != "None":
                self._make_shares(index, measure.percent)
        self.is_summed = True

    def _aggregate(self, values: list[object], measure: Measure) -> object:
        if not values or measure.function == "Custom":
            return None
        return aggregate(measure.function, values, self.name, self._context)

    def _make_shares(self, index: int, percent: str) -> None:
        """ColumnTotal divides by the value in the total column, and RowTotal by the one in the total row."""
        wholes = {
            (row, column): values[index]
            for row, crossings in self.results.items()
            for column, values in crossings.items()
        }
        for (row, column), part in wholes.items():
            whole = wholes.get((row if percent == "ColumnTotal" else _ALL, column if percent == "RowTotal" else _ALL))
            try:
                self.results[row][column][index] = None if part is None else ratio(part, whole)
            except TypeError:
                raise TemplateError(f"{self.name}: a Percent cell must hold numbers") from None
