"""What a template's value was in the data. A cell is known by its identity, so other values cost nothing."""

from collections.abc import Iterable
from datetime import datetime, tzinfo
from decimal import Decimal
from typing import Any

from inkrun.data.keys import KeyColumn
from inkrun.errors import DataError
from inkrun.formats.currencies import CENTS


class PlainValues(list[Any]):
    """A repeated element's texts, or a JSON list. One alone prints as itself."""

    def __init__(self, values: Iterable[Any], name: str) -> None:
        super().__init__(values)
        self._name = name

    def only(self) -> Any:
        if len(self) > 1:
            raise DataError(f"{self._name} is a list of {len(self)} values; loop over it, or use |join or |tojson")
        return self[0] if self else None


class Cells:
    """One document's."""

    def __init__(self, zone: tzinfo | None) -> None:
        self._zone = zone
        self._elements: list[KeyColumn] = []
        self._money: list[KeyColumn] = []
        self._results: dict[int, tuple[object, KeyColumn]] = {}
        """Such cells' sums, and what rounding or a change of sign made of them, by their identity."""

    def add(self, column: KeyColumn, *, is_list: bool) -> None:
        if is_list or column.table.is_xml:
            self._elements.append(column)
        if column.table.currency(column.name):
            self._money.append(column)

    def is_element(self, value: object) -> bool:
        """Such a value is also a list of one, and its own Value, whether or not today's file repeats it."""
        return any(table.has_cell(name, kind, self._zone, value) for table, name, kind in self._elements)

    def listed(self, items: Any) -> Any:
        if items is None:
            return ()
        is_single = type(items) in (str, int, Decimal, datetime) and items != ""
        return (items,) if is_single and self.is_element(items) else items

    def alike(self, result: Any, cell: object) -> Any:
        """Notes that a result is in the currency of the cell that it was made of, if that has one."""
        if self._money and type(result) in (Decimal, int) and (column := self._column_of(cell)):
            self._results[id(result)] = result, column
        return result

    def check_currency(self, value: object, symbol: str) -> None:
        if self._money and (column := self._column_of(value)):
            column.table.check_currency(column.name, [symbol])

    def _column_of(self, value: object) -> KeyColumn | None:
        columns = self._money
        # Python has one object for each small whole number and each lone character. But pence are mostly small.
        if -5 <= value <= 256 if type(value) is int else type(value) is str and len(value) < 2:
            columns = [one for one in columns if value and one.table.currency(one.name).lower() in CENTS]
        elif id(value) in self._results:
            return self._results[id(value)][1]
        return next((one for one in columns if one.table.has_cell(one.name, one.data_type, self._zone, value)), None)
