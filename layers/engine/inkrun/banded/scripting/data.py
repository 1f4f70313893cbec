"""Data sources and their columns, as a script walks them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cmp_to_key, partial
from typing import TYPE_CHECKING, Any

from inkrun.banded.layout.cursors import Descent
from inkrun.banded.layout.ties import Ties
from inkrun.banded.scripting.row_filters import Parser, sort_key
from inkrun.banded.sources.routes import shortest, steps_down
from inkrun.csharp.arithmetic import compare
from inkrun.csharp.exposed import Exposed, Field
from inkrun.csharp.fragments import static_type
from inkrun.csharp.library.system import TypeName
from inkrun.csharp.members import alias
from inkrun.data.reach import Need

if TYPE_CHECKING:
    from inkrun.banded.layout.cursors import Cursor
    from inkrun.banded.layout.run import Run
    from inkrun.banded.sources import dictionary


class Column(Exposed):
    def __init__(self, run: Run, column: dictionary.Column) -> None:
        self.run, self.column = run, column

    def value(self) -> object:
        return self.run.column(f"{self.column.source.name}.{self.column.name}", keep_null=True)

    Name = ColumnName = Field("string", lambda shown: shown.column.supplied_as[0])
    Alias = Field("string", lambda shown: shown.column.name)
    DataType = Field("Type", lambda shown: TypeName(static_type(shown.column.data_type)))
    Value = Field("object", value)


class ColumnCollection(Exposed):
    def __init__(self, run: Run, source: dictionary.Source) -> None:
        self._columns = [Column(run, column) for column in source.in_order]

    def __len__(self) -> int:
        return len(self._columns)

    def __iter__(self) -> Iterator[Column]:
        return iter(self._columns)

    def __getitem__(self, key: int | str) -> Column | None:
        return self._columns[key] if isinstance(key, int) else self.FindByAlias(key)

    def FindByAlias(self, name: str) -> Column | None:
        return next((column for column in self._columns if column.Alias.casefold() == name.casefold()), None)

    def FindByName(self, name: str) -> Column | None:
        return next((column for column in self._columns if column.Name.casefold() == name.casefold()), None)

    def Contains(self, name: str) -> bool:
        return self.FindByAlias(name) is not None


class DataRow(Exposed):
    def __init__(self, source: DataSourceBase, row: int) -> None:
        self._source, self._row = source, row

    def __getitem__(self, key: Any) -> object:
        return self._source.run.on_row(self._source.source, self._row, lambda: self._source[key])

    def IsNull(self, key: Any) -> bool:
        return self[key] is None


class DataRowCollection(Exposed):
    """Every row of the table, whatever a band has filtered or sorted."""

    def __init__(self, source: DataSourceBase) -> None:
        self._source = source
        self._rows = range(len(source.run.tables.table(source.source)))

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[DataRow]:
        return map(self.__getitem__, self._rows)

    def __getitem__(self, index: int) -> DataRow:
        return DataRow(self._source, self._rows.index(index))


class DataSourceBase(Exposed):
    """Also its own DataTable."""

    def __init__(self, run: Run, source: dictionary.Source) -> None:
        self.run, self.source = run, source
        self.columns = ColumnCollection(run, source)
        self._furthest = 0

    @property
    def cursor(self) -> Cursor:
        self.run.tables.table(self.source)  # a source with no data is an error, not an empty one
        return self.run.cursor(self.source)

    def __getitem__(self, key: Any) -> object:
        if isinstance(key, str):
            return self.run.column(f"{self.source.name}.{key}", keep_null=True)
        return Column.value(self.columns[key] if type(key) is int else key)  # type: ignore[arg-type]

    def move(self, position: int) -> None:
        cursor = self.cursor
        cursor.move(position)
        if self._furthest < position <= len(cursor):
            # A script that walks a long table is not in an endless loop.
            self._furthest = position
            self.run.plan.context.budget.renew()

    def checked(self, member: str, *, is_narrowed: bool = False) -> DataSourceBase:
        """In a burst, a figure must not be set against a table of which only the recipient's rows are here."""
        plan, tables = self.run.plan, self.run.tables
        if tables.recipients and member in plan.weighed():
            tables.check_all_rows(Need.SCRIPT, self.source, None, None)
            listed = (source for page in plan.pages for band in page.bands for source in band.sources_walked)
            for owner in () if is_narrowed else listed:
                tables.check_share(self.source, owner)
        return self

    Name = Field("string", lambda shown: shown.source.node.name)
    Alias = Field("string", lambda shown: shown.source.name)
    Enabled = Field("bool", lambda shown: shown.source.node.flag("Enabled"), lambda shown, new: None)
    Columns = Field("ColumnCollection", lambda shown: shown.columns)
    RowCount = Field("int", lambda shown: len(shown.checked("RowCount", is_narrowed=True).cursor))
    HasMoreRows = Field("bool", lambda shown: shown.cursor.position < len(shown.cursor))
    CurrentRowNo = Field("int", lambda shown: shown.cursor.position, move)
    CurrentRow = Field(
        "DataRow", lambda shown: DataRow(shown, shown.run.rows[shown.source.index]) if shown.HasMoreRows else None
    )
    Table = Field("DataSourceBase", lambda shown: shown)
    Rows = Field("DataRowCollection", lambda shown: DataRowCollection(shown.checked("Rows")))

    def Init(self, *options: Any) -> None:
        """Takes the master source, a filter, both or neither."""
        master = next((option.cursor for option in options if isinstance(option, DataSourceBase)), None)
        text = next((option for option in options if isinstance(option, str)), "")
        filter = self.run.plan.cache.expression(text, self.source.name) if text.strip() else None
        if not master:
            self.checked("Init", is_narrowed=bool(filter))
        self.cursor.open(master, filter, descent=self._descent(master.source) if master and master.source else None)

    def _descent(self, master: dictionary.Source) -> Descent:
        """A master's grandchildren are its own, as in a band."""
        routes = shortest(master, self.source, steps_down(self.run.plan.dictionary.links))
        return Descent(Ties(descents=tuple(filter(None, routes))), None)

    def Select(self, filter: str | None = "", sort: str | None = "") -> list[DataRow]:
        self.checked("Rows", is_narrowed=bool(filter))
        context, rows = self.run.plan.context, list(DataRowCollection(self))
        context.budget.items(len(rows))
        if filter and filter.strip():
            test = Parser(filter, self._reader, context).test()
            rows = [row for row in rows if test(row) is True]
        order = cmp_to_key(partial(compare, locale=self.run.locale))
        for key in reversed(sort.split(",")) if sort and sort.strip() else ():
            name, descends = re.subn(r"(?i)\s+desc$", "", re.sub(r"(?i)\s+asc$", "", key.strip()))
            read = self._reader(name.strip("[]"))
            keys = {row: order(sort_key(read(row))) for row in rows}
            rows.sort(key=keys.__getitem__, reverse=bool(descends))
        return rows

    def Compute(self, expression: str, filter: str | None) -> object:
        self.checked("Compute", is_narrowed=bool(filter))
        return Parser(expression, self._reader, self.run.plan.context, aggregates=True).whole()(self.Select(filter))

    def _reader(self, name: str) -> Callable[[DataRow], object]:
        """A DataTable knows a column by its own name, not by its alias."""
        column = self.columns.FindByName(name) or name
        self[column]  # an unknown one is an error even where there are no rows
        known = self.columns.FindByName(name) or self.columns.FindByAlias(name)
        if known and known.column.data_type:
            return lambda row: row[column]

        def read(row: DataRow) -> object:
            value = self.run.tables.sameness.meant(row[column])
            return Decimal(value) if type(value) is int else value  # so that an average keeps its fraction

        return read

    def First(self) -> None:
        self.move(0)

    def Next(self) -> None:
        self.move(self.cursor.position + 1)

    def Prior(self) -> None:
        self.move(self.cursor.position - 1)

    def EnsureInit(self) -> None:
        """A source is always open."""

    Close = EnsureInit


alias("DataColumn", Column)
alias("TableDataSource BusinessObjectDataSource DataTable", DataSourceBase)


def data_source(run: Run, source: dictionary.Source | None) -> DataSourceBase | None:
    return run.state(source, lambda: DataSourceBase(run, source)) if source else None
