import sqlite3
import sys
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from inkrun.data import DataSet
from inkrun.data.drivers import DRIVERS, tls_mode
from inkrun.data.sessions import SqlServerSession
from inkrun.data.sources import (
    Access,
    Source,
    SourceUnavailable,
    Wanted,
    read_source,
    source_from_url,
    source_structure,
)
from inkrun.data.sql import bind_command
from inkrun.environment import no_files
from inkrun.errors import DataError, LimitError
from tests.support import databases

LOOPBACK = Access(no_files, lambda host, port: "127.0.0.1")
BERLIN = ZoneInfo("Europe/Berlin")
IN_BERLIN = LOOPBACK._replace(now=datetime(2026, 12, 15, tzinfo=BERLIN))
SETUP = [
    "CREATE TABLE staff (id integer, name varchar(40), pay decimal(10,2), hired date, zip varchar(5))",
    "INSERT INTO staff VALUES (1, 'Zoë O''Neil', 1234.50, '2020-03-07', '01234'), (2, 'Łukasz', 0.10, NULL, NULL)",
    "CREATE VIEW well_paid AS SELECT name FROM staff WHERE pay > 100",
]


def started(start, program):
    with start(program) as running:
        for statement in SETUP:
            running.execute(statement)
        yield running


@pytest.fixture(scope="module")
def postgres(program):
    yield from started(databases.postgres, program)


@pytest.fixture(scope="module")
def mariadb(program):
    yield from started(databases.mariadb, program)


@pytest.fixture(params=["postgres", "mariadb"])
def server(request):
    return request.getfixturevalue(request.param)


def query(server, sql, parameters=None, access=LOOPBACK, **connection):
    source = Source(server.kind, server.connection_string(**connection))
    return read_source(source, [Wanted("T", "", sql, parameters or {})], access).require("T")


def test_tables_arrive_with_exact_values_and_survive_a_snapshot(server):
    wanted = [Wanted("People", '"dbo"."Staff"'), Wanted("WellPaid")]
    data = read_source(Source(server.kind, server.connection_string()), wanted, LOOPBACK)
    people = DataSet.from_bytes(data.to_bytes()).require("People")
    assert people.column("Name") == ["Zoë O'Neil", "Łukasz"]
    assert list(map(str, people.column("Pay"))) == ["1234.50", "0.10"]
    assert people.column("Hired") == [datetime(2020, 3, 7), None]
    assert people.column("Zip") == ["01234", None]
    assert len(data.require("WellPaid")) == 1


@pytest.mark.parametrize(
    ("where", "parameters", "ids"),
    [
        ("name = @Name", {"@name": "Zoë O'Neil"}, [1]),
        ("name = @name", {"name": "x' OR '1'='1"}, []),
        ("name = @name", {"name": "\\' OR 1=1 -- "}, []),
        ("name LIKE 'Z%' AND '@a :b 50%' LIKE '%:b%' -- @c", {}, [1]),
        ("name LIKE 'Z%' AND id=:id;", {"id": 1}, [1]),
        ("(@id IS NULL OR id = @id) ORDER BY id", {"id": None}, [1, 2]),
        ("(@id IS NULL OR id = @id)", {"id": 2}, [2]),
        ("hired >= @day AND pay > @pay", {"day": datetime(2020, 3, 7), "pay": Decimal("1234.49")}, [1]),
    ],
)
def test_parameters_are_bound(server, where, parameters, ids):
    assert query(server, f"SELECT id FROM staff WHERE {where}", parameters).column("id") == ids


def test_an_undeclared_parameter_is_an_error_not_every_row(server):
    with pytest.raises(DataError, match="uses @id, but has no such CommandParameter"):
        query(server, "SELECT * FROM staff WHERE id = @id")


def test_nothing_is_written_even_by_a_login_that_may(server):
    server.execute(
        "CREATE FUNCTION wipe() RETURNS integer "
        + (
            "LANGUAGE sql AS 'DELETE FROM staff; SELECT 1'"
            if server.kind == "Postgres"
            else "BEGIN DELETE FROM staff; RETURN 1; END"
        )
    )
    for sql in ("DELETE FROM staff", "SELECT 1; COMMIT; DROP TABLE staff", "SELECT * INTO copy FROM staff"):
        with pytest.raises(DataError, match="only reads"):
            query(server, sql)
    with pytest.raises(DataError, match=r"(?i)read.only"):
        query(server, "SELECT wipe()")
    assert server.execute("SELECT count(*) FROM staff") == [(2,)]


def test_time_and_row_limits(server):
    sleep = "pg_sleep" if server.kind == "Postgres" else "sleep"
    with pytest.raises(LimitError, match=r"longer than 0\.3 seconds"):
        query(server, f"SELECT {sleep}(100)", access=LOOPBACK._replace(timeout=0.3))
    endless = "generate_series(1, 10000000000)" if server.kind == "Postgres" else "seq FROM seq_1_to_10000000000"
    with pytest.raises(LimitError, match="more than 10 rows"):
        query(server, f"SELECT {endless}", access=LOOPBACK._replace(max_rows=10))


def test_a_join_numbers_repeated_names_and_no_rows_keep_their_columns(server):
    table = query(server, "SELECT a.id, b.id FROM staff a, staff b WHERE 1 = 0")
    assert (table.column_names, len(table)) == (("id", "id1"), 0)


def test_faults_name_the_cause_and_never_the_password(server):
    with pytest.raises(DataError, match=r"(?i)password") as refused:
        query(server, "SELECT 1", password="wr0ng-one")
    assert "wr0ng" not in str(refused.value) and not isinstance(refused.value, SourceUnavailable)
    with pytest.raises(DataError, match=r"table T: .*nme"):
        query(server, "SELECT nme FROM staff")
    source = Source(server.kind, server.connection_string())
    with pytest.raises(DataError, match="no table staf; did you mean staff"):
        read_source(source, [Wanted("staf")], LOOPBACK)
    assert read_source(source, [Wanted("staf")], LOOPBACK, skip_missing=True).tables == ()
    with pytest.raises(SourceUnavailable):
        query(server._replace(port=databases.free_port()), "SELECT 1")


def test_only_the_checked_address_is_dialled(server):
    def refuse(host, port):
        raise DataError(f"{host}:{port} is not allowed")

    with pytest.raises(DataError, match=f"127.0.0.1:{server.port} is not allowed"):
        query(server, "SELECT 1", access=LOOPBACK._replace(resolve=refuse))
    # The server does not listen on 127.0.0.2.
    assert len(query(server, "SELECT 1", host="127.0.0.2")) == 1


def test_tls_follows_the_connection_string(server):
    access = LOOPBACK._replace(load={"ca.pem": server.authority}.__getitem__)
    cipher = (
        "SELECT cipher AS c FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
        if server.kind == "Postgres"
        else "SELECT variable_value AS c FROM information_schema.session_status WHERE variable_name = 'Ssl_cipher'"
    )

    def encrypted(extra, host="localhost"):
        return bool(query(server, cipher, access=access, extra=extra, host=host).column("c")[0])

    assert encrypted("") and encrypted("SslMode=Require") and not encrypted("SslMode=Disable")
    assert encrypted("SSL Mode=VerifyFull;Root Certificate=ca.pem")
    for extra, host in [("SslMode=VerifyFull", "localhost"), ("SslMode=VerifyFull;SslCa=ca.pem", "127.0.0.1")]:
        with pytest.raises(DataError, match="certificate"):
            encrypted(extra, host)


def test_structure(server):
    source = Source(server.kind, server.connection_string())
    structure = source_structure(source, LOOPBACK, [Wanted("Sums", "", "SELECT sum(pay) AS total FROM staff")])
    for expected in ('Name="well_paid"', '"pay" DataType="System.Decimal"', '"hired" DataType="System.DateTime"'):
        assert expected in structure
    assert '"total" DataType="System.Decimal"' in structure


@pytest.mark.parametrize(
    ("settings", "address", "mode"),
    [
        ({}, "10.0.0.5", "prefer"),
        ({}, "93.184.216.34", "verify-full"),
        ({"encrypt": "True"}, "10.0.0.5", "verify-full"),
        ({"encrypt": "True", "trustservercertificate": "True"}, "10.0.0.5", "require"),
        ({"sslmode": "VerifyFull", "trustservercertificate": "True"}, "10.0.0.5", "verify-full"),
    ],
)
def test_tls_modes(settings, address, mode):
    assert tls_mode(settings, address) == mode


def test_sqlite_is_read_only_where_local_files_are_allowed(tmp_path):
    path = tmp_path / "pay; 100%.db"
    connection = sqlite3.connect(path)
    connection.executescript(";".join(SETUP))
    connection.close()
    source = source_from_url(str(path))
    with pytest.raises(DataError, match="only on the command line"):
        read_source(source, [Wanted("staff")], LOOPBACK)
    local = LOOPBACK._replace(local_files=True)
    wanted = Wanted("T", "", "SELECT * FROM staff WHERE pay > @least", {"least": Decimal(1)})
    table = read_source(source, [wanted], local).require("T")
    assert (table.column("pay"), table.column("hired")) == ([Decimal("1234.5")], [datetime(2020, 3, 7)])
    with pytest.raises(DataError, match="readonly"):
        read_source(source, [Wanted("T", "", "WITH x AS (SELECT 1) DELETE FROM staff")], local)
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"
    with pytest.raises(LimitError):
        read_source(source, [Wanted("T", "", endless)], local._replace(timeout=0.1))


@pytest.mark.parametrize(
    "command",
    [
        "SELECT 1 DELETE FROM t",
        "SELECT 1COMMIT",
        "select * into x from t",
        "SELECT 1 /* /* */ ' */ DROP TABLE t --'",
        "EXEC p",
        "p 1",
    ],
)
def test_sql_server_commands_that_could_write_are_refused(command):
    with pytest.raises(DataError, match="SelectCommand"):
        bind_command(command, {}, "MSSQL")


def test_sql_server_keeps_its_variables_and_quoted_names():
    command = "DECLARE @n int = @Year; SELECT [Update], @@VERSION, N'@Year' FROM t WHERE y = @n"
    assert bind_command(command, {"year": 2026}, "MSSQL") == (command.replace("= @Year", "=  :p0 "), {"p0": 2026})
    assert bind_command("EXEC report @y", {"y": 1}, "MSSQL", allow_procedures=True)[1] == {"p0": 1}


def test_sql_server_that_is_down_may_be_retried():
    source = Source("MSSQL", f"Data Source=tcp:127.0.0.1,{databases.free_port()};User ID=sa;Password=hunter2")
    with pytest.raises(SourceUnavailable, match="cannot connect to MSSQL"):
        read_source(source, [Wanted("T")], LOOPBACK)


def test_a_missing_driver_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pymysql", None)
    with pytest.raises(DataError, match=r"inkrun\[mysql\]"):
        read_source(Source("MySQL", "Server=127.0.0.1;Uid=a"), [], LOOPBACK)


def stored(table):
    return DataSet.from_bytes(DataSet([table]).to_bytes()).require(table.name)


def values_of(table):
    return [stored(table).column(name, None, BERLIN)[0] for name in table.column_names]


def test_postgres_types(postgres):
    postgres.execute("CREATE TYPE mood AS ENUM ('up', 'so so')")
    expected = {
        "'infinity'::date": datetime.max,
        "'-infinity'::timestamptz": datetime.min,
        "'2026-07-01 10:00:00.5+00'::timestamptz": datetime(2026, 7, 1, 12, 0, 0, 500_000, fold=1),
        "'1890-01-01 12:00'::timestamptz": datetime(1890, 1, 1, 12, fold=1),
        "'24:00'::time": timedelta(1),
        "'08:30+00'::timetz": timedelta(hours=9.5),
        "'1 day 13:30'::interval": timedelta(hours=37.5),
        "'-90 minutes'::interval": timedelta(minutes=-90),
        "'14 months'::interval": "1 year 2 mons",
        "(-1234.5)::numeric::money": Decimal("-1234.50"),
        "ARRAY[1::money]": [Decimal("1.00")],
        "B'0'": False,
        "B'0101'": "0101",
        "0.1::real": 0.1,
        "'Infinity'::float8": float("inf"),
        "ARRAY['up', 'so so']::mood[]": ["up", "so so"],
        "'up'::mood": "up",
        "ARRAY[[1, NULL], [3, 4]]": [[1, None], [3, 4]],
        """'{"a": [1.10]}'::jsonb""": {"a": [Decimal("1.10")]},
        "'00000000-0000-0000-0000-00000000000A'::uuid": "00000000-0000-0000-0000-00000000000a",
        "daterange('2026-01-01', 'infinity')": "[2026-01-01,infinity)",
        "int4multirange(int4range(1, 3))": "{[1,3)}",
        "'10.0.0.1'::inet": "10.0.0.1",
        "'\\x01'::bytea": b"\1",
        "point(1, 2)": "(1,2)",
        "ROW(1, 'a')": ["1", "a"],
    }
    postgres.execute("ALTER ROLE reports SET DateStyle = 'SQL, DMY'; ALTER ROLE reports SET IntervalStyle = iso_8601")
    try:
        table = query(postgres, f"SELECT {', '.join(expected)}", access=IN_BERLIN)
    finally:
        postgres.execute("ALTER ROLE reports RESET ALL")
    assert list(map(repr, values_of(table))) == list(map(repr, expected.values()))


@pytest.mark.parametrize("values", ["(1.5), ('NaN')", "(1.5), ('-Infinity')", "(date '2026-01-01'), ('0044-03-15 BC')"])
def test_a_postgres_value_that_we_cannot_hold_fails_its_own_row(postgres, values):
    table = stored(query(postgres, f"SELECT * FROM (VALUES {values}) AS t(v)"))
    assert table.take([0]).column("v")[0]
    with pytest.raises(DataError, match="row 2, column v"):
        table.column("v")


def test_mysql_types(mariadb):
    expected = {
        "bit(1)": ("0", False),
        "BIT(1)": ("1", True),
        "bit(12)": ("258", 258),
        "date": ("'0000-00-00'", None),
        "datetime": ("'0000-00-00 00:00:00'", None),
        "timestamp NULL": ("'2026-07-01 10:00'", datetime(2026, 7, 1, 12, fold=1)),
        "time": ("'-838:00:00'", timedelta(hours=-838)),
        "bigint unsigned": (str(2**64 - 1), Decimal(2**64 - 1)),
        "int unsigned": (str(2**32 - 1), 2**32 - 1),
        "year": ("2026", 2026),
        "set('a','b')": ("'a,b'", "a,b"),
        "json": ("'[1]'", "[1]"),
        "float": ("0.1", 0.1),
        "binary(16)": ("x'0a'", b"\n" + bytes(15)),
    }
    mariadb.execute("SET sql_mode = '', time_zone = '+00:00'")
    mariadb.execute(f"CREATE TABLE kinds ({', '.join(f'c{n} {kind}' for n, kind in enumerate(expected))})")
    mariadb.execute(f"INSERT INTO kinds VALUES ({', '.join(literal for literal, _ in expected.values())})")
    table = query(mariadb, "SELECT * FROM kinds", access=IN_BERLIN)
    assert list(map(repr, values_of(table))) == [repr(value) for _, value in expected.values()]
    assert table.column("c13", "Guid") == ["0a000000-0000-0000-0000-000000000000"]
    structure = source_structure(Source("MySQL", mariadb.connection_string()), LOOPBACK)
    for name, kind in (("c0", "Boolean"), ("c2", "UInt64"), ("c7", "UInt64"), ("c8", "Int64")):
        assert f'"{name}" DataType="System.{kind}"' in structure
    mariadb.execute("UPDATE kinds SET c3 = '2026-03-00'")
    with pytest.raises(DataError, match="'2026-03-00' is not a date"):
        query(mariadb, "SELECT c3 FROM kinds").column("c3")


# In Berlin, half an hour each side of March's start and end, between which the clocks change.
PAID = ["2026-02-28 22:30", "2026-02-28 23:30", "2026-03-31 21:30", "2026-03-31 22:30"]
MARCH = {"From": datetime(2026, 3, 1), "To": datetime(2026, 4, 1)}
IN_MARCH = [datetime(2026, 3, 1, 0, 30), datetime(2026, 3, 31, 23, 30)]


@pytest.fixture
def payments(server):
    is_postgres = server.kind == "Postgres"
    server.execute("SET TIME ZONE 'UTC'" if is_postgres else "SET time_zone = '+00:00'")
    columns = "at timestamptz, wall timestamp" if is_postgres else "at timestamp, wall datetime"
    server.execute(f"CREATE TABLE paid ({columns})")
    server.execute("INSERT INTO paid VALUES " + ", ".join(f"('{moment}', '{moment}')" for moment in PAID))
    yield server
    server.execute("DROP TABLE paid")


def march(server, where, parameters=MARCH):
    return query(server, f"SELECT at FROM paid p WHERE {where} ORDER BY at", parameters, IN_BERLIN).column(
        "at", None, BERLIN
    )


def test_a_query_means_dates_in_the_reports_zone(payments):
    for where in ("at >= @From AND at < @To", "p.at BETWEEN @From AND @To", "@From <= at AND @To > p.at"):
        assert march(payments, where) == IN_MARCH
    assert len(march(payments, "wall >= @To", {"To": datetime(2026, 3, 31, 22)})) == 1
    day = {"From": datetime(2026, 3, 31), "To": datetime(2026, 3, 31)}
    assert march(payments, "DATE(at) BETWEEN @From AND @To", day) == IN_MARCH[1:]
    east = LOOPBACK._replace(now=datetime(2026, 1, 1, tzinfo=timezone(timedelta(hours=5.5))))
    assert query(payments, "SELECT DATE(MIN(at)) AS d FROM paid", access=east).column("d") == [MARCH["From"]]


@pytest.mark.parametrize("server", ["mariadb"], indirect=True)
def test_mysql_needs_its_zone_tables_to_calculate_across_a_clock_change(payments):
    where = "DATE(at) >= @From AND DATE(at) < @To"
    with pytest.raises(DataError, match=r"TIMESTAMP column at.*Europe/Berlin.*mysql_tzinfo_to_sql"):
        march(payments, where)
    for statement in (
        "time_zone VALUES (1, 'N')",
        "time_zone_name VALUES ('Europe/Berlin', 1)",
        "time_zone_transition_type VALUES (1, 0, 3600, 0, 'CET'), (1, 1, 7200, 1, 'CEST')",
        "time_zone_transition VALUES (1, 0, 0), (1, 1774746000, 1), (1, 1792890000, 0)",
    ):
        payments.execute(f"INSERT INTO mysql.{statement}")
    assert march(payments, where) == IN_MARCH


def test_sqlite_compares_dates_however_they_are_spelt(tmp_path):
    spelt = ["2026-02-28 23:59", "2026-03-01", "2026-02-28T23:30:00Z", "2026-04-01T00:00:00", "2026-03-31 22:30+00:00"]
    connection = sqlite3.connect(tmp_path / "t.db")
    connection.execute("CREATE TABLE paid (at date, pay real)")
    connection.executemany("INSERT INTO paid VALUES (?, 9e999)", zip(spelt))
    connection.commit()
    connection.close()
    wanted = Wanted("T", "", "SELECT rowid AS n, pay FROM paid WHERE at BETWEEN @From AND @To", MARCH)
    table = read_source(source_from_url(str(tmp_path / "t.db")), [wanted], IN_BERLIN._replace(local_files=True)).tables[
        0
    ]
    assert table.column("n") == [2, 3, 4]
    with pytest.raises(DataError, match="'Infinity' is not a number"):
        table.column("pay")


def test_sqlites_clock_is_read_only_in_the_reports_zone(tmp_path):
    sqlite3.connect(tmp_path / "t.db").execute("CREATE TABLE t (a)").connection.close()

    def read(value, access):
        wanted = Wanted("T", "", f"SELECT {value} AS v")
        return read_source(source_from_url(str(tmp_path / "t.db")), [wanted], access._replace(local_files=True))

    for clock in ("date('now', '-1 day')", "CURRENT_DATE", "date()", "strftime('%Y-%m', 'NOW')", "julianday('now')"):
        assert len(read(clock, LOOPBACK).require("T")) == 1
        with pytest.raises(DataError, match="in another zone than the report's; pass the day"):
            read(clock, IN_BERLIN)
    for value in ("'now'", "strftime('%s', 'now')", "date('2026-01-01') /* date('now') */", "'current_date'"):
        assert len(read(value, IN_BERLIN).require("T")) == 1
    here = LOOPBACK._replace(now=datetime.now().astimezone())
    assert len(read("date('now', 'localtime')", here).require("T")) == 1


def test_sql_server_gets_an_offset_only_beside_a_datetimeoffset():
    catalog = SimpleNamespace(all=lambda: [("At", "datetimeoffset"), ("Wall", "datetime2")])
    connection = SimpleNamespace(connection=SimpleNamespace(driver_connection=None), execute=lambda *_: catalog)
    bound = bind_command("SELECT * FROM [Paid] p WHERE p.[At] >= @To AND Wall < @To", MARCH, "MSSQL")
    _, values = SqlServerSession(connection, {}, IN_BERLIN).bind(*bound)
    assert [value.isoformat() for value in values.values()] == ["2026-04-01T00:00:00+02:00", "2026-04-01T00:00:00"]


@pytest.mark.parametrize(
    ("host", "user", "encrypt", "dialled"),
    [
        ("pay.database.windows.net", "ada", "true", ("pay.database.windows.net", "ada")),
        ("pay.database.windows.net", "ada", "false", ("127.0.0.1", "ada@pay")),
        ("pay.privatelink.database.windows.net", "ada@example.com", "false", ("127.0.0.1", "ada@example.com@pay")),
        ("pay.database.windows.net", "ada@Pay", "false", ("127.0.0.1", "ada@Pay")),
        ("db.example.com", "ada", "false", ("127.0.0.1", "ada")),
    ],
)
def test_azure_sql_is_always_told_the_servers_name(monkeypatch, host, user, encrypt, dialled):
    monkeypatch.setattr("pymssql.connect", lambda **login: (login["server"], login["user"]))
    assert DRIVERS["MSSQL"].connect({"server": host, "userid": user, "encrypt": encrypt}, LOOPBACK) == dialled


def test_nothing_outlives_a_read_behind_pgbouncer(postgres, program):
    state = (
        "SELECT pg_backend_pid(), (SELECT count(*) FROM pg_prepared_statements), "
        "array_agg(name || setting ORDER BY name) FROM pg_settings"
    )
    ours = "SELECT current_setting('transaction_read_only') || current_setting('transaction_isolation') AS mode"
    with databases.pgbouncer(program, postgres) as pooler:
        before = pooler.execute(state)
        source = Source("Postgres", pooler.connection_string("Search Path=public,other"))
        wanted = [Wanted(f"T{n}", "public.staff") for n in range(8)] + [Wanted("Ours", "", ours)]
        assert read_source(source, wanted, IN_BERLIN).require("Ours").column("mode") == ["onrepeatable read"]
        assert pooler.execute(state) == before
        pooler.execute("CREATE TABLE still_writable (id integer)")
