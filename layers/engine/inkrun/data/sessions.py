"""What differs between databases during a read: the report's zone, parameters, and the driver's own kinds of value."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from functools import cached_property
from types import NoneType
from typing import Any

import sqlalchemy
from sqlalchemy.exc import OperationalError

from inkrun.data.convert import convert_value
from inkrun.data.sources import Access
from inkrun.data.spelling import BadValue
from inkrun.data.sql import check_clock, uses_of
from inkrun.errors import DataError

Cells = Sequence[Any]
Values = dict[str, object]

_PLAIN = {NoneType, str, bool, int, float, Decimal, bytes, date, datetime, time, timedelta, BadValue}
_MYSQL_TIMESTAMP, _MYSQL_BIT, _MYSQL_DATES = 7, 16, (7, 10, 12, 14)
_MYSQL_UNKNOWN_ZONE = 1298
_FIRST_OWN_OID = 16_384


def plain(value: Any, inner: Callable[[Any], Any]) -> Any:
    """As a kind that a table holds. `inner` does the same for what a list or an object holds."""
    if type(value) is Decimal and not value.is_finite():
        return BadValue(str(value), "is not a number")
    if type(value) in _PLAIN:
        return value
    if isinstance(value, list | tuple):
        return list(map(inner, value))
    if isinstance(value, dict):
        return {str(key): inner(item) for key, item in value.items()}
    return bytes(value) if isinstance(value, memoryview | bytearray) else str(value)


class Session:
    def __init__(self, connection: sqlalchemy.Connection, settings: Mapping[str, str], access: Access) -> None:
        self._connection = connection
        self._driver: Any = connection.connection.driver_connection
        self._now, self._zone = access.now, access.now.tzinfo or UTC
        self._begin(settings, access)

    def bind(self, command: str, values: Values) -> tuple[str, Values]:
        """The command and values of `bind_command`, so that a date among them means one in the report's zone."""
        return command, values

    def cells(self, cells: Cells, description: Sequence[Any]) -> Cells:
        """Some of a column's values, as the kinds that a table holds. `description` is the DB-API's."""
        kinds = set(map(type, cells))
        numbers = cells if kinds == {Decimal} else (c for c in cells if type(c) is Decimal)
        if kinds <= _PLAIN and (Decimal not in kinds or all(map(Decimal.is_finite, numbers))):
            return cells
        return list(map(self._plain, cells))

    def _begin(self, settings: Mapping[str, str], access: Access) -> None:
        pass

    def _plain(self, value: Any) -> Any:
        return plain(value, self._plain)

    def _columns_of_type(self, command: str, data_type: str) -> tuple[set[str], set[str]]:
        """Of the tables that a command names: the columns of this type, and the names that others have too."""
        query = sqlalchemy.text(
            "SELECT COLUMN_NAME, DATA_TYPE FROM INFORMATION_SCHEMA.COLUMNS WHERE TABLE_NAME IN :names"
        ).bindparams(sqlalchemy.bindparam("names", expanding=True))
        names = {*re.findall(r"[^\W\d][\w$]*", command), *re.findall(r'[`"\[]([^`"\]]+)', command)}
        found = self._connection.execute(query, {"names": sorted(names)}).all()
        typed = {name.lower() for name, kind in found if kind == data_type}
        return typed, typed & {name.lower() for name, kind in found if kind != data_type}


class PostgresSession(Session):
    def _begin(self, settings: Mapping[str, str], access: Access) -> None:
        from inkrun.data.postgres_types import register

        # For this transaction only: behind a pooler, the next one on this connection is another client's.
        local = {
            "statement_timeout": str(math.ceil(access.timeout * 1000)),
            "TimeZone": getattr(self._zone, "key", None) or _posix_zone(self._now),
            "DateStyle": "ISO",
            "IntervalStyle": "postgres",
            "extra_float_digits": "1",
        }
        if search_path := settings.get("searchpath"):
            local["search_path"] = search_path
        calls = ", ".join(f"set_config('{name}', :{name}, true)" for name in local)
        self._connection.execute(sqlalchemy.text(f"SELECT {calls}"), local)
        register(self._driver, self._now)

    def cells(self, cells: Cells, description: Sequence[Any]) -> Cells:
        if description[1] >= _FIRST_OWN_OID and description[1] in self._array_types:
            from inkrun.data.postgres_types import read_array

            cells = [read_array(self._driver, cell) if type(cell) is str else cell for cell in cells]
        return super().cells(cells, description)

    def _plain(self, value: Any) -> Any:
        if isinstance(value, int) and type(value) not in _PLAIN:  # Money
            return Decimal(value).scaleb(-self._money_scale)
        return super()._plain(value)

    @cached_property
    def _money_scale(self) -> int:
        return int(self._connection.exec_driver_sql("SELECT scale(0::money::numeric)").scalar_one())

    @cached_property
    def _array_types(self) -> set[int]:
        return set(self._connection.exec_driver_sql("SELECT oid FROM pg_type WHERE typcategory = 'A'").scalars())


class MySqlSession(Session):
    """A server knows zones by name only once its zone tables are loaded. Without them it gets a fixed offset."""

    _offset: timezone | None = None

    def _begin(self, settings: Mapping[str, str], access: Access) -> None:
        name = getattr(self._zone, "key", None)
        try:
            if name:
                self._connection.exec_driver_sql("SET time_zone = %s", (name,))
                return
        except OperationalError as error:
            if not error.orig or error.orig.args[0] != _MYSQL_UNKNOWN_ZONE:
                raise
        self._use_offset_at(self._now)

    def bind(self, command: str, values: Values) -> tuple[str, Values]:
        if self._offset is None or not self._clocks_change(self._now, self._now + timedelta(366)):
            return command, values
        dates = {key: value.replace(tzinfo=self._zone) for key, value in values.items() if type(value) is datetime}
        compared, other_use = uses_of(command, *self._columns_of_type(command, "timestamp"))
        if other_use and (len(dates) < 2 or self._clocks_change(min(dates.values()), max(dates.values()))):
            raise DataError(
                f"its SelectCommand calculates with the TIMESTAMP column {other_use}, but the server does not know "
                f"when the clocks change in {self._zone}; load its zone tables with mysql_tzinfo_to_sql, "
                "or compare the column itself with a date parameter"
            )
        offset = self._use_offset_at(min(dates.values()) if other_use else self._now)
        # The first and last days mean "no limit", and cannot be moved.
        moved = (key for key in compared & dates.keys() if 1 < dates[key].year < 9999)
        return command, values | {key: dates[key].astimezone(offset).replace(tzinfo=None) for key in moved}

    def cells(self, cells: Cells, description: Sequence[Any]) -> Cells:
        kind, width = description[1], description[3]
        if kind == _MYSQL_BIT:
            numbers = (int.from_bytes(cell) if type(cell) is bytes else cell for cell in cells)
            return [bool(number) if width == 1 and number is not None else number for number in numbers]
        if kind in _MYSQL_DATES and str in map(type, cells):  # the driver leaves a date that is none as text
            cells = [_mysql_non_date(cell) if type(cell) is str else cell for cell in cells]
        if kind == _MYSQL_TIMESTAMP and self._offset:
            cells = [cell.replace(tzinfo=self._offset) if type(cell) is datetime else cell for cell in cells]
        return super().cells(cells, description)

    def _use_offset_at(self, moment: datetime) -> timezone:
        self._connection.exec_driver_sql("SET time_zone = %s", (offset_text(moment),))
        self._offset = timezone(moment.utcoffset() or timedelta(0))
        return self._offset

    def _clocks_change(self, start: datetime, end: datetime) -> bool:
        days = range(0, min((end - start).days, 366), 7)
        return any((start + timedelta(day)).utcoffset() != end.utcoffset() for day in [0, *days])


class SqlServerSession(Session):
    """It has no zone for a session, and takes a date without an offset for UTC beside a datetimeoffset."""

    def bind(self, command: str, values: Values) -> tuple[str, Values]:
        dates = {key: value for key, value in values.items() if type(value) is datetime and 1 < value.year < 9999}
        if not dates or self._zone is UTC:
            return command, values
        compared, _ = uses_of(command, *self._columns_of_type(command, "datetimeoffset"))
        return command, values | {key: dates[key].replace(tzinfo=self._zone) for key in compared & dates.keys()}


class SqliteSession(Session):
    """It keeps dates as text, in which 2026-03-01 comes before 2026-03-01 00:00:00, and money as floats."""

    def _begin(self, settings: Mapping[str, str], access: Access) -> None:
        self._driver.create_collation("moment", self._compare)

    def bind(self, command: str, values: Values) -> tuple[str, Values]:
        here = self._now.astimezone().utcoffset()
        check_clock(command, "SQLite", self._now, lambda clock: here if "'localtime'" in clock else timedelta(0))
        bound = dict(values)
        for key, value in values.items():
            if isinstance(value, date):
                command = re.sub(rf" :{key}\b", r"\g<0> COLLATE moment", command)
            if isinstance(value, date | timedelta | Decimal):
                spelt = convert_value(value, "String") if isinstance(value, timedelta) else str(value)
                bound[key] = float(value) if isinstance(value, Decimal) else spelt
        return command, bound

    def cells(self, cells: Cells, description: Sequence[Any]) -> Cells:
        return super().cells([Decimal(f"{c:.15g}") if type(c) is float else c for c in cells], description)

    def _compare(self, *texts: str) -> int:
        pair: list[Any]
        try:
            moments = map(datetime.fromisoformat, texts)
            pair = [
                moment.astimezone(self._zone).replace(tzinfo=None) if moment.tzinfo else moment for moment in moments
            ]
        except (ValueError, OverflowError):
            pair = list(texts)
        return int(pair[0] > pair[1]) - int(pair[0] < pair[1])


SESSIONS: dict[str, Callable[[sqlalchemy.Connection, Mapping[str, str], Access], Session]] = {
    "Postgres": PostgresSession,
    "MySQL": MySqlSession,
    "MSSQL": SqlServerSession,
    "SQLite": SqliteSession,
}


def offset_text(moment: datetime) -> str:
    return f"{moment:%z}"[:3] + ":" + f"{moment:%z}"[3:5]


def _posix_zone(moment: datetime) -> str:
    """POSIX counts hours west of Greenwich."""
    offset = offset_text(moment)
    return f"<{offset.replace(':', '')}>{'-' if offset[0] == '+' else '+'}{offset[1:]}" if moment.utcoffset() else "UTC"


def _mysql_non_date(text: str) -> BadValue | None:
    return None if text.startswith("0000-00-00") else BadValue(text, "is not a date")
