"""MatrixObject: gathers its data into a pivot, and prints the pivot with the cells of its template.

The template has the result's shape with one heading a dimension. Along each axis come the other axis's headings, the
tracks for a leaf, and then those for each total, the innermost first.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from inkrun.banded.grids.grid import BLANK, GridCell, check_size
from inkrun.banded.grids.pivot import Dimension, Heading, Measure, Pivot
from inkrun.banded.grids.printing import OWN_TEXT, print_cell, print_track
from inkrun.banded.grids.table import Result, TableDesign, TablePart, spans_of
from inkrun.data.own_order import OwnOrder, for_grouping
from inkrun.data.reach import Need
from inkrun.errors import TemplateError
from inkrun.formats.collation import collation

if TYPE_CHECKING:
    from inkrun.banded.layout.compiling import Compiling
    from inkrun.banded.layout.run import Run
    from inkrun.banded.layout.sheet import Sheet
    from inkrun.banded.layout.text import TextDesign
    from inkrun.frx.node import Node

_MOST_SHARED_CELLS = 100_000


class _Side(NamedTuple):
    """The template's shape for the column headings, or for the row headings."""

    is_rows: bool
    first_level: int
    """The track across the axis that the outermost headings are in: 1 under a title."""
    levels: int
    measures: int
    """How many tracks each leaf takes."""
    start: int
    """The first track of the body."""
    totals: dict[int, int]
    """The first track of each level's total."""

    @property
    def depth(self) -> int:
        return self.first_level + self.levels + (self.measures > 1)

    def track(self, heading: Heading) -> int:
        return self.totals.get(len(heading.values) - 1, self.start) if heading.is_total else self.start

    def place(self, along: int, across: int) -> tuple[int, int]:
        return (across, along) if self.is_rows else (along, across)


def _sides(node: Node, columns: list[Dimension], rows: list[Dimension], measures: int) -> tuple[_Side, _Side]:
    beside = node.flag("CellsSideBySide")
    across = _Side(False, node.flag("ShowTitle"), len(columns) or 1, measures if beside else 1, 0, {})
    down = _Side(True, 0, len(rows) or 1, 1 if beside else measures, 0, {})

    def placed(side: _Side, dimensions: list[Dimension], start: int) -> _Side:
        levels = [level for level, dimension in enumerate(dimensions) if dimension.totals]
        totals = {level: start + side.measures * count for count, level in enumerate(reversed(levels), 1)}
        return side._replace(start=start, totals=totals)

    return placed(across, columns, down.depth), placed(down, rows, across.depth)


@dataclass(slots=True)
class MatrixState:
    """A matrix's data through one run, and the place that it is printing."""

    pivot: Pivot
    is_used_up: bool = True
    column_values: tuple[object, ...] | None = None
    row_values: tuple[object, ...] | None = None
    column_index: int = 0
    row_index: int = 0


class MatrixDesign(TableDesign):
    def __init__(self, node: Node, compiler: Compiling) -> None:
        self.columns = [Dimension.read(header) for header in node.listed("MatrixColumns")]
        self.rows = [Dimension.read(header) for header in node.listed("MatrixRows")]
        self.measures = [Measure.read(cell) for cell in node.listed("MatrixCells")]
        if not self.measures or not (self.columns or self.rows):
            raise TemplateError(f"{node.label}: a matrix needs a column or a row, and a cell; add them in the designer")
        self.across, self.down = _sides(node, self.columns, self.rows, len(self.measures))
        width, height = (side.start + side.measures * (1 + len(side.totals)) for side in (self.across, self.down))
        if len(node.all("TableColumn")) < width or len(node.all("TableRow")) < height:
            raise TemplateError(f"{node.label}: its dimensions need {width} columns and {height} rows of cells")
        super().__init__(
            node.changed({"FixedColumns": str(self.across.start), "FixedRows": str(self.down.start)}), compiler
        )
        # Without a data source, a script supplies the values and the expressions are only labels.
        for dimension in (*self.columns, *self.rows) if self.source else ():
            compiler.checked(dimension.expression, self.label)
        for measure in self.measures:
            if self.source or measure.function == "Custom":
                compiler.checked(measure.expression, self.label)
        self.footer_of, self.is_on_outer_footer = _summed_band(compiler.root, node)
        if self.footer_of:
            compiler.row_hooks(self.footer_of).append(self._gather_row)

    def read(self, node: Node, compiler: Compiling) -> None:
        super().read(node, compiler)
        self.is_generated = True
        self.source = compiler.band_source(node)
        self.filter = compiler.optional(node, "Filter")

    def shows_value_at(self, x: int, y: int) -> bool:
        across, down = self.across, self.down
        is_column_heading = x == across.start and 0 <= y - across.first_level < across.levels
        return is_column_heading or (y == down.start and x < down.levels) or (x >= across.start and y >= down.start)

    def part(self) -> MatrixPart:
        return MatrixPart(self)

    def state(self, run: Run) -> MatrixState:
        def start() -> MatrixState:
            # Copies, since a script may change them.
            columns, rows = ([replace(each) for each in own] for own in (self.columns, self.rows))
            measures = [replace(each) for each in self.measures]
            return MatrixState(Pivot(self.label, columns, rows, measures, run.plan.context))

        return run.state(self.origin, start)

    def gather(self, run: Run, positions: range | None = None) -> None:
        """The current row, or those at these positions of the source's cursor."""
        source, pivot = self.source, self.state(run).pivot
        assert source

        def reader(text: str, function: str = "CountDistinct") -> Any:
            if not text.strip():
                return lambda _: None
            read, identity = self.cache.expression(text, self.label), run.tables.sameness.identity
            if read.reads_untyped and function in ("Min", "Max", "Sum", "Avg"):
                return lambda run: run.tables.held(read.readings, read(run))
            return (lambda run: identity(read(run))) if read.reads_untyped and function == "CountDistinct" else read

        columns, rows = ([reader(each.expression) for each in axis.dimensions] for axis in (pivot.columns, pivot.rows))
        values = [
            (lambda _: 0) if each.function == "Custom" else reader(each.expression, each.function)
            for each in pivot.measures
        ]
        cursor = run.cursor(source)
        for position in [None] if positions is None else positions:
            if position is not None:
                cursor.move(position)
            address = [read(run) for read in columns], [read(run) for read in rows]
            pivot.add(*address, [read(run) for read in values], run.rows[source.index])

    def _gather_row(self, run: Run, first: bool) -> None:
        state = self.state(run)
        # The band starts over in each innermost group, but an outer group's footer sums them all.
        if first and (state.is_used_up or not self.is_on_outer_footer):
            state.pivot.clear()
            if "ManualBuild" in self.events and (part := run.part(self.name)):
                run.fire(part, "ManualBuild")
        state.is_used_up = False
        part = run.part(self.name) if self.name in run.plan.touched else None
        matches = part.design.filter if isinstance(part, MatrixPart) else self.filter
        if not matches or matches(run) is True:
            self.gather(run)


def _summed_band(root: Node, matrix: Node) -> tuple[str, bool]:
    """The data band whose rows a matrix on its footer shows, if any, and whether there are groups in between."""
    for holder in root.walk():
        footer = holder.child("GroupFooterBand") if holder.tag == "GroupHeaderBand" else holder.child("DataFooterBand")
        if footer and any(node.tag == matrix.tag and node.name == matrix.name for node in footer.walk()):
            band: Node | None = holder
            while band and band.tag != "DataBand":
                band = band.child("GroupHeaderBand") or band.child("DataBand")
            if band and band.text("DataSource") == matrix.text("DataSource") != "":
                return band.name, band is not holder and band not in holder.children
    return "", False


class MatrixPart(TablePart):
    design: MatrixDesign

    def generate(self, run: Run, result: Result) -> None:
        design = self.design
        state, source = design.state(run), design.source
        cursor = run.cursor(source) if source else None
        saved = (cursor.order, cursor.position, run.rows[source.index]) if cursor and source else None
        key = run.band and run.band.origin, source
        if source and any(measure.percent != "None" for measure in state.pivot.measures):
            link = ties.descents[0][-1].link if (ties := run.plan.ties.get(key)) and ties.descents else None
            run.tables.check_all_rows(f"{design.label}: {Need.PERCENTAGES}", source, link, None)
        with run.listing(key, source):
            if not design.footer_of:
                state.pivot.clear()
                run.fire(self, "ManualBuild")
                if cursor:
                    cursor.open(None, self.design.filter, descent=run.descent(key))
                    design.gather(run, range(len(cursor)))
            elif state.is_used_up:
                state.pivot.clear()
            if not state.pivot.is_empty or design.node.flag("PrintIfEmpty", True):
                _Printer(run, self, state, result).print()
        if cursor and source and saved:
            cursor.order, cursor.position, row = saved
            run.go_to_row(source, row)

    def finished(self, run: Run) -> Result:
        if self.flows and not run.pager.repeated:
            self.design.state(run).is_used_up = True
        return super().finished(run)

    def paint(self, run: Run, sheet: Sheet, x: float, y: float) -> None:
        if not self.flows and not run.pager.repeated:
            self.design.state(run).is_used_up = True
        super().paint(run, sheet, x, y)


class _Printer:
    def __init__(self, run: Run, matrix: MatrixPart, state: MatrixState, result: Result) -> None:
        self._run, self._matrix, self._state, self._grid = run, matrix, state, result.grid
        self._design = matrix.design
        self._splits_rows = matrix.design.node.flag("SplitRows")

    def _heading_key(self, dimension: Dimension, value: object) -> tuple[Any, ...]:
        if type(value) is str and self._design.source and dimension.expression.strip():
            read = self._design.cache.expression(dimension.expression, self._design.label)
            value = for_grouping(self._run.tables.held(read.readings, value))
        is_text = isinstance(value, str) and not isinstance(value, OwnOrder)
        return (0,) if value is None else (1, collation(self._run.locale)(str(value)) if is_text else value)

    def print(self) -> None:
        run, design, grid, pivot = self._run, self._design, self._grid, self._state.pivot
        if pivot.is_empty:
            nothing = ([None] * len(each) for each in (pivot.columns.dimensions, pivot.rows.dimensions, pivot.measures))
            pivot.add(next(nothing), next(nothing), next(nothing), -1)
        pivot.sum_up(self._heading_key, lambda text: design.cache.expression(text, design.label)(run))
        columns, rows = list(pivot.columns.root.leaves()), list(pivot.rows.root.leaves())
        check_size(grid.name, len(columns) * design.across.measures, len(rows) * design.down.measures)
        for side, leaves, templates, tracks in (
            (design.across, columns, self._matrix.columns, grid.columns),
            (design.down, rows, self._matrix.rows, grid.rows),
        ):
            body = (side.track(leaf) + offset for leaf in leaves for offset in range(side.measures))
            tracks += [print_track(run, templates[index]) for index in (*range(side.start), *body)]
        grid.cells += [[BLANK] * len(grid.columns) for _ in grid.rows]
        if design.across.measures > 1 and design.node.flag("KeepCellsSideBySide"):
            for column in grid.columns[design.across.start :: design.across.measures]:
                column.keep = design.across.measures
        for side, axis in ((design.across, pivot.columns), (design.down, pivot.rows)):
            self._state.column_values = self._state.row_values = None
            self._headings(side, axis.dimensions, axis.root, side.start, [0] * side.levels)
        self._corner()
        run.fire(self._matrix, "AfterTotals")
        self._body(columns, rows)

    def _put(self, x: int, y: int, template: tuple[int, int], value: object = OWN_TEXT, even: bool = False) -> GridCell:
        cell = self._grid.cells[y][x] = GridCell(print_cell(self._run, self._matrix.cell(*template), value, even=even))
        return cell

    def _headings(self, side: _Side, dimensions: list[Dimension], parent: Heading, at: int, counts: list[int]) -> int:
        """Prints those under `parent`, from the track `at`. Returns the track after them.

        `counts` has the headings printed so far on each level, for even styles.
        """
        run, state, source, level = self._run, self._state, self._design.source, len(parent.values)
        lane = side.first_level + level
        for heading in parent.shown:
            start = at
            if heading.shown:
                at = self._headings(side, dimensions, heading, at, counts)
            else:
                at += side.measures
            if side.is_rows:
                state.row_values = heading.values
            else:
                state.column_values = heading.values
            if source:
                run.go_to_row(source, heading.data_row)
            track, value = side.track(heading), OWN_TEXT if heading.is_total else heading.values[-1]
            split = side.is_rows and self._splits_rows
            for first in range(start, at) if split else (start,):
                cell = self._put(*side.place(first, lane), side.place(track, lane), value, counts[level] % 2 == 1)
                cell.across, cell.down = side.place(
                    1 if split else at - start, side.levels - level if heading.is_total else 1
                )
            for deeper in range(level, side.levels if heading.is_total else level + 1):
                counts[deeper] += 1
            if not heading.shown and side.measures > 1:
                for offset in range(side.measures):
                    self._put(*side.place(start + offset, side.depth - 1), side.place(track + offset, side.depth - 1))
            if dimensions[level].page_break and not heading.is_total and start > side.start:
                (self._grid.rows if side.is_rows else self._grid.columns)[start].page_break = True
        return at

    def _corner(self) -> None:
        width, height, top = self._design.across.start, self._design.down.start, self._design.across.first_level
        if top:
            self._put(width, 0, (width, 0)).across = len(self._grid.columns) - width
            self._put(0, 0, (0, 0)).across = width
        for y in range(top, height):
            for x in range(width):
                cell, (across, down) = self._put(x, y, (x, y)), spans_of(self._matrix.cell(x, y).design)
                cell.across, cell.down = min(across, width - x), min(down, height - y)

    def _body(self, columns: list[Heading], rows: list[Heading]) -> None:
        run, state, matrix, pivot = self._run, self._state, self._matrix, self._state.pivot
        across, down, cells = self._design.across, self._design.down, self._grid.cells
        by_rows = self._design.node.choice("MatrixEvenStylePriority", ("Rows", "Columns")) == "Rows"
        count = len(pivot.measures)
        offsets = [(measure, 0) if across.measures > 1 else (0, measure) for measure in range(count)]
        nothing = [None] * count
        tracks = [across.track(column) for column in columns]
        # A cell that nothing but its value can change is printed once for each different value.
        plain = {
            (x, y)
            for y in range(len(matrix.rows))
            for x in range(len(matrix.columns))
            if _depends_only_on_its_value(matrix.cell(x, y).design)
        }
        shared: dict[tuple[object, ...], GridCell] = {}
        for state.row_index, row in enumerate(rows):
            results, top, y = (
                pivot.results.get(row.index, {}),
                down.track(row),
                down.start + state.row_index * down.measures,
            )
            state.row_values = row.values
            for index, column in enumerate(columns):
                values, x = results.get(column.index, nothing), across.start + index * across.measures
                even = (state.row_index if by_rows else index) % 2 == 1
                for value, (right, below) in zip(values, offsets, strict=True):
                    template = tracks[index] + right, top + below
                    key = (template, even, value if value is None else repr(value))
                    cell = shared.get(key)
                    if cell is None:
                        state.column_index, state.column_values, pivot.current = index, column.values, values
                        cell = GridCell(print_cell(run, matrix.cell(*template), value, even=even))
                        if template in plain and len(shared) < _MOST_SHARED_CELLS:
                            cell.shared, shared[key] = True, cell
                    cells[y + below][x + right] = cell


def _depends_only_on_its_value(cell: TextDesign) -> bool:
    return cell.is_plain and not (cell.highlights or cell.children or cell.conditional)
