"""Against a real ClickHouse 18, whose zone is New York's. Later types come as ClickHouse 26 wrote them."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pytest

from inkrun.data.databases.clickhouse_types import Readers
from inkrun.data.sources import Source, SourceUnavailable, Wanted, read_source, source_from_url, source_structure
from inkrun.errors import DataError, LimitError
from tests.support import more_databases
from tests.support.http_server import HttpServer
from tests.support.more_databases import IN_BERLIN, PASSWORD, query, row

SETUP = [
    "CREATE TABLE staff (id UInt32, name String, pay Decimal(10,2), hired Date, paid DateTime, "
    "twice MATERIALIZED id * 2) ENGINE = MergeTree ORDER BY id",
    r"INSERT INTO staff VALUES (1, 'Zoë O\'Neil\t\\', 1234.5, '2020-03-07', '2026-02-28 18:30:00'), "
    "(2, 'Łukasz', 0.1, '2021-01-01', '2026-02-28 17:30:00')",
]
NAME = "Zoë O'Neil\t\\"
MARCH = datetime(2026, 3, 1)


@pytest.fixture(scope="module")
def server(program):
    with more_databases.clickhouse(program) as running:
        for statement in SETUP:
            running.execute(statement)
        yield running


@pytest.mark.parametrize("user", ["reports", "viewer"])
def test_a_table_arrives_whole_and_in_the_reports_zone(server, user):
    text = f'Host=db;Protocol=http;Port={server.port};Database=pay;Username={user};Password="{PASSWORD}";Compress=True'
    people = read_source(Source("ClickHouse", text), [Wanted("People", "pay.Staff")], IN_BERLIN).require("People")
    assert people.column("Name") == [NAME, "Łukasz"] and people.column("Twice") == [2, 4]
    assert [*map(str, people.column("Pay"))] == ["1234.50", "0.10"]
    assert people.column("Paid", None, IN_BERLIN.now.tzinfo) == [
        datetime(2026, 3, 1, 0, 30),
        datetime(2026, 2, 28, 23, 30),
    ]


def test_every_type(server):
    expected = {
        "toInt8(-7)": -7,
        "toUInt64(18446744073709551615)": Decimal(2**64 - 1),
        "toFloat32(0.1)": 0.1,
        "-inf": float("-inf"),
        "toDecimal128('-12345678901234567890123456789.5', 3)": Decimal("-12345678901234567890123456789.500"),
        "toFixedString('ab', 4)": "ab",
        "unhex('FF000A')": b"\xff\0\n",
        r"'\\N'": "\\N",
        "NULL": None,
        "toDate(0)": None,
        "toDateTime('2026-07-01 12:00:00', 'Asia/Tokyo')": datetime(2026, 7, 1, 5, fold=1),
        "CAST('it, (is)' AS Enum8('it, (is)' = 1))": "it, (is)",
        "toUUID('61f0c404-5cb3-11e7-907b-a6006ad3dba0')": "61f0c404-5cb3-11e7-907b-a6006ad3dba0",
        "[['a,\\'b', 'NULL', NULL], []]": [["a,'b", "NULL", None], []],
        "[(1, toDate('2026-03-01'))]": [{"Item1": 1, "Item2": date(2026, 3, 1)}],
    }
    assert row(server, f"SELECT {', '.join(expected)}") == [*map(repr, expected.values())]
    with pytest.raises(DataError, match="comes twice in America/New_York"):
        query(server, "SELECT toDateTime('2026-11-01 01:30:00') AS t").column("t")
    assert query(server, "SELECT arrayJoin(['', 'a', '']) AS t").column("t") == ["", "a", ""]


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("Bool", b"true", True),
        ("Int256", b"-" + b"9" * 70, 1 - 10**70),
        ("Decimal(76, 2)", b"1" * 70 + b".5", Decimal("1" * 70 + ".50")),
        ("LowCardinality(Nullable(String))", b"\\N", None),
        ("Date32", b"1925-01-01", date(1925, 1, 1)),
        ("DateTime64(9, 'Asia/Tokyo')", b"2026-07-01T03:00:00.123456789Z", datetime(2026, 7, 1, 3, 0, 0, 123456, UTC)),
        ("Time64(3)", b"-100:30:00.500", -timedelta(hours=100.5, seconds=0.5)),
        ("IntervalDay", b"3", timedelta(3)),
        ("IntervalMonth", b"3", "3 month"),
        ("IPv6", b"::1", "::1"),
        ("Map(String, Array(Decimal(9, 2)))", b"{'a:':[1.5],'b':[]}", {"a:": [Decimal("1.50")], "b": []}),
        ("Tuple(`a b` UInt8, c Nullable(Bool))", b"(1,NULL)", {"a b": 1, "c": None}),
        ("Nested(a UInt8, b String)", b"[(1,'x')]", [{"a": 1, "b": "x"}]),
        ("Ring", b"[(1,2.5)]", [{"Item1": 1.0, "Item2": 2.5}]),
        ("SimpleAggregateFunction(sum, UInt64)", b"7", 7),
        ("JSON", b'{"a":1.10}', {"a": Decimal("1.10")}),
    ],
)
def test_later_types(kind, text, expected):
    assert repr(Readers(UTC, UTC).column(kind, [text])) == repr([expected])


@pytest.mark.parametrize(
    ("where", "parameters", "ids"),
    [
        ("name = @Name", {"name": NAME}, [1]),
        ("name = {name:String}", {"name": "\\' OR 1=1 -- "}, []),
        ("(id = 1 ? 5 :id) = 1-@n AND '@a' != ''", {"n": -1}, [2]),
        ("(@id IS NULL OR id = @id) ORDER BY id", {"id": None}, [1, 2]),
        ("pay > @pay;", {"pay": Decimal("1234.499")}, [1]),
        ("pay * 2 > @pay", {"pay": Decimal("0.25")}, [1]),
        ("pay * {rate:Decimal(18, 3)} > 240", {"rate": Decimal("0.195")}, [1]),
        ("hired = @day", {"day": datetime(2020, 3, 7)}, [1]),
        ("hired = {day:Date}", {"day": datetime(2020, 3, 7)}, [1]),
        ("paid >= @day", {"day": MARCH}, [1]),
        ("paid < @day", {"day": MARCH.date()}, [2]),
        ("toDate(paid, 'Europe/Berlin') = toDate(@day)", {"day": MARCH}, [1]),
    ],
)
def test_parameters_stay_values(server, where, parameters, ids):
    assert query(server, f"SELECT id FROM staff WHERE {where}", parameters).column("id") == ids


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("DROP TABLE staff", "only reads"),
        ("SELECT 1 SETTINGS readonly = 0", "readonly"),
        ("SELECT * FROM file('x', 'CSV', 'a String')", "readonly"),
        ("SELECT count() FROM staff GROUP BY id WITH TOTALS", "WITH TOTALS"),
        ("SELECT toDate(paid) FROM staff", r"paid in another zone.*toDate\(paid, 'Europe/Berlin'\)"),
        ("SELECT today()", "today in another zone"),
        ("SELECT id FROM staff WHERE hired + 1 > @day", "cannot compare a Date with a DateTime"),
        ("SELECT toString(throwIf(number = 300000)) FROM system.numbers", "ClickHouse answered: Code: 395"),
    ],
)
def test_what_would_write_or_give_a_wrong_result_is_refused(server, command, message):
    with pytest.raises(DataError, match=message):
        query(server, command, {"day": MARCH})


def test_limits_faults_and_structure(server):
    with pytest.raises(LimitError, match="more than 10 rows"):
        query(server, "SELECT number FROM system.numbers", access=IN_BERLIN._replace(max_rows=10))
    with pytest.raises(LimitError, match=r"longer than 0\.2 seconds"):
        query(server, "SELECT sleep(2)", access=IN_BERLIN._replace(timeout=0.2))
    with pytest.raises(DataError, match=r"cannot connect to ClickHouse: .*Wrong password"):
        query(server, "SELECT 1", password="wrong")
    structure = source_structure(Source(server.kind, server.connection_string()), IN_BERLIN)
    assert 'Name="id" DataType="System.Int64"' in structure and 'Name="pay" DataType="System.Decimal"' in structure


@pytest.mark.filterwarnings("ignore:Unverified HTTPS")
def test_https_checks_the_name_that_was_given(server):
    secure, access = server._replace(port=server.secure_port), IN_BERLIN._replace(load=lambda _: server.authority)
    assert query(secure, "SELECT 1 AS n", {}, access, host="localhost", extra="Protocol=https;SslCa=ca.pem").column("n")
    assert query(secure, "SELECT 1 AS n", {}, access, host="other", extra="SslMode=Require").column("n") == [1]
    for host, extra in (("other", "Protocol=https;SslCa=ca.pem"), ("localhost", "Protocol=https")):
        with pytest.raises(DataError, match="certificate"):
            query(secure, "SELECT 1", {}, access, host=host, extra=extra)


def test_another_web_server_is_neither_followed_nor_quoted():
    with HttpServer() as http:
        source = source_from_url(http.url.replace("http:", "clickhouse:"))
        http.answers = [(307, {"Location": "/on"}, b"private"), 503]
        with pytest.raises(DataError, match=r"ClickHouse: HTTP status 307; is this"):
            read_source(source, [], IN_BERLIN)
        with pytest.raises(SourceUnavailable):
            read_source(source, [], IN_BERLIN)
    assert len(http.received) == 2


@pytest.mark.parametrize("product", ["pay * @rate", "pay * (1 + @rate)", "multiply(pay, @rate)"])
def test_a_product_that_the_server_would_get_wrong_is_refused(server, product):
    with pytest.raises(DataError, match=r"multiplies decimals .* \{Rate:Decimal"):
        query(server, f"SELECT {product} AS tax FROM staff", {"rate": Decimal("0.195")})


def test_a_year_that_the_server_lacks_is_named(server):
    with pytest.raises(DataError, match="no year 1950; give the parameter a date from 1971"):
        query(server, "SELECT id FROM staff WHERE paid > @day", {"day": datetime(1950, 1, 1)})
