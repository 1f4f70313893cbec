"""What a name in a task means: a parameter, the date, or a column of the rows that one document or one run has."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from typing import TYPE_CHECKING, NamedTuple

from inkrun.data import convert_parameter
from inkrun.data.dressed import dressed
from inkrun.data.joins import key_type
from inkrun.data.names import find_name, fold
from inkrun.data.parameters import needs_a_value
from inkrun.data.reach import Share
from inkrun.errors import DataError, TemplateError, did_you_mean
from inkrun.template import TableNeed

if TYPE_CHECKING:
    from inkrun.data import DataSet, Table
    from inkrun.environment import Environment
    from inkrun.template import Template

AS_SPELT = "as spelt"
"""In place of a type: a cell that only looks like a number, such as the code 4.10, is to stay as it is."""


class Bound(NamedTuple):
    """The document that a scope describes. `row_of` is the table of a burst."""

    template: Template
    data: DataSet
    row_of: TableNeed | None
    rest: Callable[[], DataSet] | None = None
    """Gives the whole document's data, where `data` has only the row. Most names need no more."""


class Column(NamedTuple):
    need: TableNeed
    table: Table
    name: str
    is_supplied: bool
    """Otherwise only the template can read it: an alias, a calculated column, or a path through a relation."""


class Scope:
    """A name that can never resolve raises TemplateError; one that fails for these rows raises DataError."""

    def __init__(self, parameters: Mapping[str, str], environment: Environment, bound: Bound | None = None) -> None:
        self.parameters, self.environment, self.bound = parameters, environment, bound
        self.totals: dict[object, object] = {}
        """Those that were worked out, so that one inside another is not worked out again for each row."""
        self.wants_values = False
        """In a check, outside its totals: an empty cell is no 0, since a missing control total proves nothing."""
        self._columns: dict[str, Column | None] = {}
        self._whole: DataSet | None = None
        self._cursor: tuple[Table, int] | None = None

    def known(self) -> list[str]:
        return ["Date", *self.parameters, *(self.bound.template.needs.parameters if self.bound else ())]

    def knows(self, name: str) -> bool:
        """Whether it is a parameter or the date."""
        return name.casefold() in map(str.casefold, self.known())

    def needs_a_value(self, name: str) -> bool:
        """Whether the template declares it as a parameter for which any stand-in would look real."""
        return (declared := self._declared(name)) is not None and needs_a_value(declared[1])

    def value(self, name: str, used_as: str | None = None) -> object:
        """None for a null. Text that nothing has typed is read as if it were declared `used_as`."""
        if (column := self.column(name)) is None:
            value = self._parameter(name)
            if type(value) is str and used_as not in (None, AS_SPELT):
                return convert_parameter(name, value, used_as, self.environment.now.tzinfo)
            return value
        table = column.table
        at_cursor = self._cursor is not None and self._cursor[0] is table
        if len(table) > 1 and not at_cursor:
            raise DataError(f"[{name}] could mean any of this document's {len(table)} rows of {column.need.name}")
        if not len(table):
            return None
        if not at_cursor and isinstance(self._whole, Share):
            self._whole.check_way_to(table, "choose the row in a total, such as Max(IIf(...))")
        row = self._cursor[1] if self._cursor and at_cursor else 0
        if not column.is_supplied:
            return self._ask_template(name, self._data.on_row(table, row) if at_cursor else self._data)
        kind = self.type_of(column, used_as)
        if not kind and (amounts := dressed(table, column.name)):
            return amounts.cells[row]
        return table.column(column.name, kind, self.environment.now.tzinfo)[row]

    def type_of(self, column: Column, used_as: str | None) -> str | None:
        """None if the data's own type holds."""
        need, table, name, _ = column
        if declared := need.columns.get(find_name(name, need.columns) or ""):
            return declared
        if used_as == AS_SPELT:
            return key_type(table, name)
        return used_as if used_as == "String" or (used_as and table.column_type(name) == "System.String") else None

    def column(self, name: str) -> Column | None:
        """None for a parameter or the date."""
        if name not in self._columns:
            self._columns[name] = None if self.knows(name) else self._find(name)
        return self._columns[name]

    def first_value(self, name: str) -> object:
        """Of a column, whichever rows a total will choose."""
        column = self.column(name)
        assert column
        return next((row.value(name) for row in self._on_rows(column.table)), None)

    def rows(self, names: Iterable[str]) -> Iterator[Scope]:
        """This scope on each row of the table that a total's names run over. Any other that they read has one row."""
        columns = [found for name in names if (found := self.column(name))]
        tables = list({id(found.table): found.table for found in columns}.values())
        if not tables:
            raise TemplateError("a total needs a column, as in Count([Lines.Id])")
        listed = [table for table in tables if len(table) > 1]
        if listed[1:]:
            raise DataError(
                f"a total runs over one table, but {listed[0].name} and {listed[1].name} have many rows; "
                "give each table its own total, as in Sum([Lines.Amount]) - Sum([Payments.Amount]), "
                "or read a parent through its child, as in [Lines.Products.Price]"
            )
        table = listed[0] if listed else min(tables, key=len)
        self._check_whose(table, columns)
        return self._on_rows(table)

    def _on_rows(self, table: Table) -> Iterator[Scope]:
        on_row = copy(self)
        on_row.wants_values = False
        for row in range(len(table)):
            on_row._cursor = table, row
            yield on_row

    def _check_whose(self, table: Table, read: list[Column]) -> None:
        """In a burst, it must be clear which rows a total means. One that reads their key chooses for itself."""
        if not isinstance(share := self._data, Share):
            return
        recipients, columns = share.division.recipients, [found.name for found in read if found.table is table]
        if all(found.table.name == recipients and found.is_supplied for found in read):
            raise TemplateError(
                f"a total over {recipients} would have only this document's row; write [{recipients}.{columns[0]}] "
                "for that, or supply the total of all as a column or a computed parameter"
            )
        if all(found.table.name != recipients for found in read):
            share.check_way_to(table, f"choose the rows in the total with IIf, by comparing a key with {recipients}'s")
        if len(table) > 1 and (link := share.division.beside.get(table.name)):
            own, parents = (end.keys[0].names[0] for end in (link.child, link.parent))
            if set(map(fold, link.child.keys[0].names)).isdisjoint(map(fold, columns)):
                raise TemplateError(
                    f"a total over {table.name} could mean all its rows, or those of this row of {link.parent.table}; "
                    f"choose them, as in Sum(IIf([{table.name}.{own}] == [{link.parent.table}.{parents}], "
                    f"[{table.name}.{columns[0]}], 0))"
                )

    @property
    def _data(self) -> DataSet:
        assert self.bound
        self._whole = self._whole or (self.bound.rest() if self.bound.rest else self.bound.data)
        return self._whole

    def _declared(self, name: str) -> tuple[str, str] | None:
        types = self.bound.template.needs.parameters if self.bound else {}
        return next((one for one in types.items() if one[0].casefold() == name.casefold()), None)

    def _parameter(self, name: str) -> object:
        if declared := self._declared(name):
            return self._ask_template(declared[0], self._data)
        for supplied, value in self.parameters.items():
            if supplied.casefold() == name.casefold():
                return value
        return self.environment.now.replace(tzinfo=None)

    def _ask_template(self, name: str, data: DataSet) -> object:
        assert self.bound
        return self.bound.template.bind(data, self.parameters, self.environment).evaluator(f"[{name}]", None)()

    def _find(self, name: str) -> Column:
        bound = self.bound
        if "." not in name:
            raise TemplateError(f"[{name}] is not a parameter or a column{did_you_mean(name, self.known())}")
        if bound is None:
            raise needs_each(name)
        for need, table in self._tables(name):
            column = name[len(_prefix(name, need) or "") + 1 :]
            if inner := _list_in(table, column):
                return inner
            if table.has_column(column) and column.casefold() not in need.own_columns:
                return Column(need, table, column, is_supplied=True)
            if need not in bound.template.needs.tables:
                raise TemplateError(f"{need.name} has no column {column}{did_you_mean(column, table.column_names)}")
            return Column(need, table, column, is_supplied=False)
        if inner := next(filter(None, (_list_in(table, name) for table in self._data.tables)), None):
            return inner
        if bound.row_of:
            raise TemplateError(f"[{name}] is not a column of {bound.row_of.name}, or of a table related to it")
        table_name, tables = name.partition(".")[0], [table.name for table in self._data.tables]
        raise TemplateError(f"[{name}]: the data has no table {table_name}{did_you_mean(table_name, tables)}")

    def _tables(self, name: str) -> Iterator[tuple[TableNeed, Table]]:
        """Those that the name may be a column of, best first."""
        assert self.bound
        template, data, row_of, _ = self.bound
        if row_of and _prefix(name, row_of) and (table := data.find(*row_of.supplied_as)):
            yield row_of, table
        for need in (*template.needs.tables, *map(_undeclared, self._data.tables)):
            if _prefix(name, need) and (table := self._data.find(*need.supplied_as)):
                yield need, table


def needs_each(name: str) -> TemplateError:
    return TemplateError(f"[{name}] is not a parameter, and a column can be used only with `each`")


def _undeclared(table: Table) -> TableNeed:
    return TableNeed(table.name, (table.name,), {}, used=False)


def _prefix(name: str, need: TableNeed) -> str | None:
    return next((n for n in (need.name, *need.supplied_as) if name.casefold().startswith(f"{n.casefold()}.")), None)


def _list_in(table: Table, path: str) -> Column | None:
    """For Lines.Amount, where each row of the table holds a list of Lines."""
    head, _, rest = path.partition(".")
    if not rest or not find_name(head, table.column_names) or table.column_type(head) != "System.Object":
        return None
    inner = table.derived(("list", head.casefold()), lambda: table.nested(head).table)
    if len(inner) == len(table) and not any(type(cell) is list for cell in table.column(head)):
        return None
    return _list_in(inner, rest) or (Column(_undeclared(inner), inner, rest, True) if inner.has_column(rest) else None)
