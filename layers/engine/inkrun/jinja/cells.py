"""What a template's value was in the data. A cell is known by its identity, so other values cost nothing."""

from collections.abc import Iterable
from datetime import datetime, tzinfo
from decimal import Decimal
from typing import Any

from inkrun.data.keys import KeyColumn
from inkrun.errors import DataError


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

    def check_currency(self, value: object, symbol: str) -> None:
        for table, name, kind in self._money:
            # Python has one object for each small whole number and each lone character.
            is_shared = -5 <= value <= 256 if type(value) is int else type(value) is str and len(value) < 2
            if not is_shared and table.has_cell(name, kind, self._zone, value):
                table.check_currency(name, [symbol])
