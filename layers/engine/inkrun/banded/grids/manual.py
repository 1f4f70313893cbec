"""A table that a script builds with PrintRow and PrintColumn.

Whichever it calls first adds a line to the result; the other then fills that line's cells, one a call.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from inkrun.banded.grids.aggregates import aggregate
from inkrun.banded.grids.grid import BLANK, Grid, GridCell, check_size
from inkrun.banded.grids.printing import print_cell, print_track
from inkrun.banded.grids.table import spans_of
from inkrun.errors import TemplateError

if TYPE_CHECKING:
    from inkrun.banded.grids.table import TablePart
    from inkrun.banded.grids.tracks import Track
    from inkrun.banded.layout.parts import Design
    from inkrun.banded.layout.run import Run

COLUMNS, ROWS = 0, 1


@dataclass(slots=True)
class _OpenSpan:
    """A spanned cell grows while the template's tracks that it spans are printed, until they start over."""

    cell: GridCell
    axis: int
    first: int
    last: int
    position: int
    """Within its line."""
    is_complete: bool = False

    def extend(self, track: int) -> bool:
        self.is_complete |= track == self.last
        if not self.first <= track <= self.last or (self.is_complete and track == self.first):
            return False
        if self.axis == ROWS:
            self.cell.down += 1
        else:
            self.cell.across += 1
        return True

    @property
    def positions(self) -> range:
        return range(self.position, self.position + (self.cell.across if self.axis == ROWS else self.cell.down))


class Builder:
    def __init__(self, run: Run, table: TablePart, grid: Grid) -> None:
        self._run, self._table, self._grid = run, table, grid
        self._templates = table.columns, table.rows
        self._auto_spans = table.design.node.flag("ManualBuildAutoSpans", True)
        self._outer: int | None = None
        self._source = [0, 0]
        self._target = [-1, -1]
        self._over_lines: list[_OpenSpan] = []
        self._in_line: _OpenSpan | None = None
        self._covered: set[int] = set()
        self.page_break = False

    def count(self, axis: int) -> int:
        return len(self._templates[axis])

    def print(self, axis: int, index: int) -> None:
        grid = self._grid
        if not 0 <= index < self.count(axis):
            kind = ("column", "row")[axis]
            raise TemplateError(f"{grid.name} has no {kind} {index}; its {self.count(axis)} are numbered from 0")
        if self._outer is None:
            self._outer = axis
        tracks = (grid.columns, grid.rows)[axis]
        self._source[axis] = index
        at = self._target[axis] = len(tracks) if axis == self._outer else min(self._target[axis] + 1, len(tracks))
        if at == len(tracks):
            tracks.append(print_track(self._run, self._templates[axis][index]))
            grid.cells += [[]] if axis == ROWS else []
            check_size(grid.name, len(grid.columns), len(grid.rows))
        tracks[at].page_break |= self.page_break
        self.page_break = False
        if axis == self._outer:
            self._target[1 - axis], self._in_line = -1, None
            self._over_lines = [span for span in self._over_lines if span.extend(index)]
            self._covered = {position for span in self._over_lines for position in span.positions}
        else:
            self._print_cell(axis)

    def _print_cell(self, inner: int) -> None:
        source, (x, y), position = self._source, self._target, self._target[inner]
        if self._in_line and self._in_line.extend(source[inner]):
            return
        self._in_line = None
        if position in self._covered:
            return
        template = self._table.cell(*source)
        spans = spans_of(template.design)
        cell = GridCell(print_cell(self._run, template))
        row = self._grid.cells[y]
        row += [BLANK] * (x + 1 - len(row))
        row[x] = cell
        if not self._auto_spans:
            cell.across, cell.down = spans
            return
        for axis in (COLUMNS, ROWS):
            if spans[axis] > 1:
                span = _OpenSpan(cell, axis, source[axis], source[axis] + spans[axis] - 1, position)
                if axis == inner:
                    self._in_line = span
                else:
                    self._over_lines.append(span)

    def aggregate(self, function: str, of: Design) -> object:
        """Over the prints of a cell above and to the left, back to the last print of the row or column at hand."""
        grid, (x, y) = self._grid, self._target
        if min(x, y) < 0:
            raise TemplateError(f"{grid.name}: {function} of a cell can be taken only in a cell that is being printed")
        rows = self._templates[ROWS]
        in_row = any(cell.design.origin is of for cell in rows[self._source[ROWS]].children)
        in_column = any(row.children[self._source[COLUMNS]].design.origin is of for row in rows)
        across = [x] if in_column else list(_back_from(grid.columns, x))
        values = [
            part.value
            for row in ([y] if in_row else _back_from(grid.rows, y))
            for column in across
            if column < len(grid.cells[row]) and (part := grid.cells[row][column].part)
            if part.design.origin is of and part.value is not None
        ]
        if not values:
            return None if function in ("Min", "Max") else 0
        return aggregate(function, values[::-1], grid.name, self._run.plan.context)


def open_builders(run: Run) -> list[Builder]:
    """Of the tables whose ManualBuild is running, the innermost last."""
    return run.state(Builder, list)


def _back_from(tracks: list[Track], start: int) -> Iterator[int]:
    yield start
    for index in range(start - 1, -1, -1):
        if tracks[index].design.origin is tracks[start].design.origin:
            return
        yield index
