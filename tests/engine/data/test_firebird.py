"""Against a real Firebird 3."""

import struct
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import pytest
from firebirdsql import consts
from firebirdsql.xsqlvar import XSQLVAR

from inkrun.data.database import open_database
from inkrun.data.databases.firebird import Firebird
from inkrun.data.sources import Source, Wanted, read_source, source_structure
from inkrun.errors import DataError, LimitError
from tests.support import more_databases
from tests.support.more_databases import IN_BERLIN, PASSWORD, query, row

SETUP = [
    "CREATE TABLE staff (id integer, name varchar(40), pay numeric(10,2), hired date, zip char(8))",
    "INSERT INTO staff VALUES (1, 'Zoë O''Neil', 1234.50, '2020-03-07', '01234')",
    "INSERT INTO staff VALUES (2, 'Łukasz', 0.10, NULL, NULL)",
    "CREATE TABLE old (name varchar(9) CHARACTER SET NONE)",
    "INSERT INTO old VALUES (x'66FC72')",
    "CREATE SEQUENCE numbers",
    "CREATE PROCEDURE wipe RETURNS (n integer) AS BEGIN DELETE FROM staff; n = 1; SUSPEND; END",
    "CREATE PROCEDURE endless RETURNS (n integer) AS BEGIN n = 1; WHILE (1 = 1) DO SUSPEND; END",
]


@pytest.fixture(scope="module")
def server(program):
    with more_databases.firebird(program) as running:
        for statement in SETUP:
            running.execute(statement)
        yield running


@pytest.mark.parametrize(
    "spelling",
    [
        "DataSource=db;Port={port};Database=pay;User=reports;Dialect=3;Charset=UTF8;ServerType=0",
        "data source=db;port number={port};initial catalog=pay;user id=reports;character set=NONE",
        "DataSource=other;Database=db/{port}:pay;User=reports;WireCrypt=Required",
        "Database=inet://db:{port}/pay;User=reports",
    ],
)
def test_the_vendors_connection_strings_reach_the_checked_address(server, spelling):
    access = IN_BERLIN._replace(resolve=lambda host, port: {("db", server.port): "127.0.0.1"}[host, port])
    source = Source("firebirddb", f'{spelling.format(port=server.port)};Password="{PASSWORD}"')
    people = read_source(source, [Wanted("People", '"Staff"')], access).require("People")
    assert people.column("Name") == ["Zoë O'Neil", "Łukasz"] and people.column("Zip") == ["01234", None]
    assert [*map(str, people.column("Pay"))] == ["1234.50", "0.10"]


def test_every_type(server):
    expected = {
        "CAST(-7 AS smallint)": -7,
        "9223372036854775807": 2**63 - 1,
        "CAST(0.1 AS float)": 0.1,
        "CAST(0.1 AS double precision)": 0.1,
        "CAST(-12.3 AS decimal(18,4))": Decimal("-12.3000"),
        "TRUE": True,
        "DATE '0001-01-01'": datetime.min,
        "TIMESTAMP '2026-03-29 02:30:00.1234'": datetime(2026, 3, 29, 2, 30, 0, 123400),
        "TIME '23:59:01'": timedelta(0, 86341),
        "CAST('ü' AS blob sub_type text)": "ü",
        "CAST('' AS blob sub_type text)": "",
        "CAST(x'FF00' AS blob)": b"\xff\0",
        "CAST(x'FF20' AS char(2) CHARACTER SET OCTETS)": b"\xff ",
        "CAST(NULL AS integer)": None,
    }
    assert row(server, f"SELECT {', '.join(expected)} FROM rdb$database") == [*map(repr, expected.values())]
    uuid = "61f0c404-5cb3-11e7-907b-a6006ad3dba0"
    table = query(server, f"SELECT CHAR_TO_UUID('{uuid}') u FROM rdb$database")
    assert table.column("u", "System.Guid") == [uuid]


def test_the_types_that_came_with_firebird_4_from_their_bytes():
    def read(kind, raw):
        column = XSQLVAR(bytes.decode)
        column.sqltype = kind
        return Firebird("FirebirdDB", "", IN_BERLIN)._reader(column)(raw)

    noon, an_offset = struct.pack(">I", 12 * 3600 * 10_000), struct.pack(">I", 1439 + 330)
    day = struct.pack(">i", (date(2026, 7, 1) - date(1858, 11, 17)).days)
    assert read(consts.SQL_TYPE_TIMESTAMP_TZ, day + noon + an_offset) == datetime(2026, 7, 1, 12, tzinfo=UTC)
    assert read(consts.SQL_TYPE_TIME_TZ, noon + an_offset) == time(13)
    assert "not a number" in str(read(consts.SQL_TYPE_DEC64, bytes([0x7C, *bytes(7)])))


def test_text_with_no_character_set_needs_the_connections(server):
    assert query(server, "SELECT name FROM old", extra="Charset=WIN1252").column("name") == ["für"]
    with pytest.raises(DataError, match="Charset=WIN1252"):
        query(server, "SELECT name FROM old").column("name")


@pytest.mark.parametrize(
    ("where", "parameters", "ids"),
    [
        ("name = @Name", {"@name": "Zoë O'Neil"}, [1]),
        ("name = @name AND q'{it's @a}' <> ''", {"name": "x' OR '1'='1"}, []),
        ("(@id IS NULL OR id = @id) ORDER BY id", {"id": None}, [1, 2]),
        ("(@id IS NULL OR id = :id)", {"id": 2}, [2]),
        ("pay >= @pay", {"pay": Decimal("1234.504")}, []),
        ("pay < @pay", {"pay": 0.104}, [2]),
        ("id = @id", {"id": Decimal("1.2")}, []),
        ("pay * @rate = 240.7275", {"rate": Decimal("0.195")}, [1]),
        ("hired < @noon", {"noon": datetime(2020, 3, 7, 12)}, [1]),
        ("hired >= @day AND pay > ?;", {"pay": Decimal("1234.49"), "day": datetime(2020, 3, 7)}, [1]),
    ],
)
def test_parameters_are_bound(server, where, parameters, ids):
    assert query(server, f"SELECT id FROM staff WHERE {where}", parameters).column("id") == ids


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("DELETE FROM staff", "only reads"),
        ("SELECT n FROM wipe", "read-only transaction"),
        ("SELECT GEN_ID(numbers, 1) FROM staff", "GEN_ID"),
        ("SELECT NEXT /**/ VALUE FOR numbers FROM staff", "NEXT VALUE FOR"),
    ],
)
def test_nothing_is_written(server, command, message):
    with pytest.raises(DataError, match=message):
        query(server, command)
    assert server.execute("SELECT COUNT(*), GEN_ID(numbers, 0) FROM staff") == [(2, 0)]


@pytest.mark.parametrize("clock", ["CURRENT_DATE", "CAST('today' AS date)", "LOCALTIMESTAMP"])
def test_the_servers_clock_is_read_only_in_the_reports_zone(server, clock):
    command, here = f"SELECT {clock} c FROM rdb$database", datetime.now().astimezone()
    assert len(query(server, command, access=IN_BERLIN._replace(now=here))) == 1
    elsewhere = IN_BERLIN._replace(now=here.astimezone(timezone(here.utcoffset() + timedelta(hours=1))))
    with pytest.raises(DataError, match="in another zone than the report's; pass the day"):
        query(server, command, access=elsewhere)


def test_all_tables_are_of_one_moment(server):
    count = Wanted("T", "", "SELECT COUNT(*) n FROM old")
    with open_database(server.kind, server.connection_string(), IN_BERLIN) as database:
        before = database.read(count).column("n")
        server.execute("INSERT INTO old VALUES ('new')")
        assert database.read(count).column("n") == before
    server.execute("DELETE FROM old WHERE name = 'new'")


def test_limits_faults_and_structure(server):
    with pytest.raises(LimitError, match="more than 10 rows"):
        query(server, "SELECT n FROM endless", access=IN_BERLIN._replace(max_rows=10))
    with pytest.raises(LimitError, match=r"longer than 0\.1 seconds"):
        query(server, "SELECT COUNT(*) FROM endless", access=IN_BERLIN._replace(timeout=0.1))
    with pytest.raises(DataError, match="cannot connect to FirebirdDB: Your user name and password"):
        query(server, "SELECT 1 FROM staff", password="wrong")
    structure = source_structure(Source(server.kind, server.connection_string()), IN_BERLIN)
    assert (
        'Name="PAY" DataType="System.Decimal"' in structure and 'Name="HIRED" DataType="System.DateTime"' in structure
    )
