"""Firebird, in one read-only snapshot."""

import re
import struct
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any

import firebirdsql
from firebirdsql import consts

from inkrun.data.connection_string import HOST_KEYS, first
from inkrun.data.databases.base import BATCH, SAMPLE_ROWS, Batch, Database, select_all, single
from inkrun.data.drivers import login_for
from inkrun.data.sessions import offset_text
from inkrun.data.sources import Wanted
from inkrun.data.spelling import BadValue
from inkrun.data.sql import check_clock
from inkrun.data.table import Table
from inkrun.errors import DataError

_SNAPSHOT = bytes([consts.isc_tpb_version3, consts.isc_tpb_read, consts.isc_tpb_wait, consts.isc_tpb_concurrency])
_DAY_ZERO = datetime(1858, 11, 17, tzinfo=UTC)
_OCTETS, _TEXT_BLOB = 1, 1
_MOST_DIGITS = 18
_TEXTS = (consts.SQL_TYPE_TEXT, consts.SQL_TYPE_VARYING)
_WHOLES = {
    consts.SQL_TYPE_SHORT: "Int16",
    consts.SQL_TYPE_LONG: "Int32",
    consts.SQL_TYPE_INT64: "Int64",
    consts.SQL_TYPE_INT128: "Decimal",
}
_OTHERS = {
    **dict.fromkeys((consts.SQL_TYPE_FLOAT, consts.SQL_TYPE_DOUBLE), "Double"),
    **dict.fromkeys((consts.SQL_TYPE_DEC64, consts.SQL_TYPE_DEC128, consts.SQL_TYPE_DEC_FIXED), "Decimal"),
    **dict.fromkeys((consts.SQL_TYPE_DATE, consts.SQL_TYPE_TIMESTAMP, consts.SQL_TYPE_TIMESTAMP_TZ), "DateTime"),
    **dict.fromkeys((consts.SQL_TYPE_TIME, consts.SQL_TYPE_TIME_TZ), "TimeSpan"),
    consts.SQL_TYPE_BOOLEAN: "Boolean",
    consts.SQL_TYPE_ARRAY: "Object",
}
# Database may name the server too: inet://host:3050/path, //host/path or host/3050:path. One letter is a drive.
_SERVERS = (
    re.compile(r"(?:inet[46]?:)?//(?P<host>\[[^\]]+\]|[^:/]+)(?::(?P<port>\d+))?/(?P<database>.+)"),
    re.compile(r"(?P<host>\[[^\]]+\]|[\w.-]{2,})(?:/(?P<port>\d+))?:(?P<database>.+)"),
)
_CHARSET_ADVICE = "is not text in the connection's character set; name that, as in Charset=WIN1252"


class Firebird(Database):
    faults = (firebirdsql.Error, OSError)
    _connection: Any = None

    def connect(self) -> None:
        settings = _with_server(self.settings)
        wire_crypt = {"required": "require", "disabled": "disable"}.get(settings.get("wirecrypt", "").lower(), "")
        login = login_for({"sslmode": wire_crypt} | settings, self.access, 3050)
        if not login.database:
            raise DataError("the connection string needs a Database: its alias, or its path on the server")
        charset = (first(settings, "charset", "characterset") or "NONE").upper().replace("NONE", "UTF8")
        try:
            "".encode(consts.charset_map.get(charset) or charset)
        except LookupError:
            raise DataError("the connection string's Charset is unknown; use one such as UTF8 or WIN1252") from None
        password: Any = login.password if login.password.isascii() else login.password.encode()  # whatever the charset
        self._connection = firebirdsql.connect(
            host=login.address,
            port=login.port,
            database=login.database,
            user=login.user,
            password=password,
            role=first(settings, "role", "rolename") or None,
            charset=charset,
            timeout=self.access.timeout + 1,
            wire_crypt=login.tls != "disable",
            timezone=getattr(self.zone, "key", None) or offset_text(self.access.now),  # Firebird 3 ignores it
            readonly=True,
        )
        if login.tls not in ("disable", "prefer") and not self._connection.sock.read_translator:
            raise DataError("the server does not encrypt; set its WireCrypt, or add WireCrypt=Disabled to accept that")
        self._cursor = self._connection.cursor()
        transaction = self._cursor.transaction  # the driver's own read-only kind sees what others commit meanwhile
        transaction.transaction_parameter_block = {self._connection.isolation_level: _SNAPSHOT}

    def close(self) -> None:
        """The server rolls back, and stops a query that still runs. The driver's `close` would wait for that."""
        if self._connection and self._connection.sock:
            self._connection.sock.close()
            self._connection.sock = None

    def tables_in(self, schema: str | None) -> list[str]:
        self._cursor.execute("SELECT RDB$RELATION_NAME FROM RDB$RELATIONS WHERE COALESCE(RDB$SYSTEM_FLAG, 0) = 0")
        return sorted(name for (name,) in self._cursor.fetchall())

    def declared(self) -> dict[str, dict[str, str]]:
        found = {}
        for name in self.own_tables:
            with suppress(firebirdsql.OperationalError):  # the login may not read it
                columns = self._cursor.prep(select_all((None, name))).stmt.xsqlda
                found[name] = {column.aliasname: f"System.{_dot_net_type(column)}" for column in columns}
        return found

    def table(self, want: Wanted, sample: bool) -> Table:
        is_query = want.select_command.strip()
        command, values = self._command(want) if is_query else (select_all(self.place_of(want)), {})
        try:
            statement = self._cursor.prep(command)
            columns = statement.stmt.xsqlda
            for column in columns:
                column.value = self._reader(column)
            self._cursor.execute(statement, [*map(_parameter, values.values())])
            return self.collect(want.name, [column.aliasname for column in columns], self._batches(sample), sample)
        except UnicodeError:
            raise DataError(f"a value {_CHARSET_ADVICE}") from None

    def _command(self, want: Wanted) -> tuple[str, dict[str, object]]:
        command, values = self.bound(want, lambda *_: "?")
        check_clock(command, self.kind, datetime.now(self.zone), lambda _: self._offset)
        return self.bound(want, lambda key, _: _marker(values[key]))

    @cached_property
    def _offset(self) -> timedelta:
        """Of the server's clock, to the nearest quarter of an hour. Firebird 3 has no zone for a session."""
        self._cursor.execute("SELECT CAST('now' AS TIMESTAMP) FROM RDB$DATABASE")
        ((clock,),) = self._cursor.fetchall()
        return timedelta(minutes=15 * round((clock.replace(tzinfo=UTC) - datetime.now(UTC)) / timedelta(minutes=15)))

    def _batches(self, sample: bool) -> Iterator[Batch]:
        while rows := self._cursor.fetchmany(SAMPLE_ROWS if sample else BATCH):
            yield [*zip(*rows, strict=True)]

    def _reader(self, column: Any) -> Callable[[Any], object]:
        """From a value's bytes. The driver's own takes binary for text, and fails on a zone that is an offset."""
        usual: Callable[[Any], Any] = column.value

        def text(raw: Any) -> object:
            try:
                return usual(raw)
            except UnicodeDecodeError:
                return BadValue(None, _CHARSET_ADVICE)

        def moment(days: int, ticks: int) -> datetime:
            return _DAY_ZERO + timedelta(days, microseconds=ticks * 100)

        def time_in_zone(raw: Any) -> object:
            today = (self.access.now - _DAY_ZERO).days
            return moment(today, *struct.unpack_from(">I", raw)).astimezone(self.zone).time()

        def decimal_float(raw: Any) -> object:
            return number if (number := usual(raw)).is_finite() else BadValue(str(number), "is not a number")

        readers: dict[int, Callable[[Any], object]] = {
            **dict.fromkeys(_TEXTS, bytes if _is_binary(column) else text),
            **dict.fromkeys((consts.SQL_TYPE_DEC64, consts.SQL_TYPE_DEC128), decimal_float),
            consts.SQL_TYPE_FLOAT: lambda raw: single(usual(raw)),
            consts.SQL_TYPE_TIMESTAMP_TZ: lambda raw: moment(*struct.unpack_from(">iI", raw)),
            consts.SQL_TYPE_TIME_TZ: time_in_zone,
        }
        return readers.get(column.sqltype, usual)


def _with_server(settings: Mapping[str, str]) -> dict[str, str]:
    database = first(settings, "database", "initialcatalog")
    named = next(filter(None, (pattern.fullmatch(database) for pattern in _SERVERS)), None)
    own = {"port": settings["portnumber"]} if "portnumber" in settings else {}
    if named is None:
        return own | dict(settings)
    others = {key: value for key, value in settings.items() if key not in HOST_KEYS}
    return own | others | {key: value for key, value in named.groupdict().items() if value}


def _marker(value: object) -> str:
    """A bare one takes the type of what it is compared with, which would round off a fraction or a time of day."""
    if isinstance(value, datetime) and value.time() != datetime.min.time():
        return "CAST(? AS TIMESTAMP)"
    if isinstance(value, float) and not value.is_integer():
        return "CAST(? AS DOUBLE PRECISION)"
    if isinstance(value, Decimal):
        _, digits, exponent = value.as_tuple()
        if isinstance(exponent, int) and exponent < 0 and max(len(digits), -exponent) <= _MOST_DIGITS:
            return f"CAST(? AS NUMERIC({_MOST_DIGITS}, {-exponent}))"
    return "?"


def _parameter(value: object) -> object:
    """The driver would cut a long number to 64 bits, and send a duration's `repr`. The server converts text exactly."""
    if isinstance(value, timedelta):
        if value.days:
            raise DataError("Firebird has no durations of a day or more; give the parameter as a number")
        return (datetime.min + value).time()
    is_long = isinstance(value, int | Decimal) and len(Decimal(value).as_tuple().digits) > _MOST_DIGITS
    return f"{Decimal(str(value)):f}" if is_long else value


def _is_binary(column: Any) -> bool:
    if column.sqltype == consts.SQL_TYPE_BLOB:
        return bool(column.sqlsubtype != _TEXT_BLOB)
    return column.sqltype in _TEXTS and column.sqlsubtype & 0xFF == _OCTETS


def _dot_net_type(column: Any) -> str:
    if column.sqltype in _WHOLES:
        return "Decimal" if column.sqlscale else _WHOLES[column.sqltype]
    if _is_binary(column):
        return "Guid" if column.sqltype == consts.SQL_TYPE_TEXT and column.sqllen == 16 else "Byte[]"
    return _OTHERS.get(column.sqltype, "String")
