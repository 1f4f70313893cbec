"""Against a real MongoDB."""

from datetime import UTC, date, datetime
from decimal import Decimal
from urllib.parse import quote
from uuid import UUID

import bson
import pytest
from pymongo.synchronous.database import Database

from inkrun.data import DataSet
from inkrun.data.connection_string import mask, unmask
from inkrun.data.databases import mongodb
from inkrun.data.sources import Source, SourceUnavailable, Wanted, read_source, source_from_url, source_structure
from inkrun.errors import DataError, LimitError
from tests.support import more_databases
from tests.support.databases import free_port
from tests.support.more_databases import BERLIN, IN_BERLIN, PASSWORD

ID = UUID("61f0c404-5cb3-11e7-907b-a6006ad3dba0")
STAFF = [
    {"_id": 1, "name": "Zoë", "pay": bson.Decimal128("1234.50"), "paid": datetime(2026, 2, 28, 23, 30, tzinfo=UTC)}
    | {"home": {"zip": "01234"}, "lines": [{"hours": 7}, {"hours": 8}]},
    {"_id": 2, "name": "Łukasz", "pay": bson.Decimal128("0.10"), "paid": datetime(2026, 2, 28, 22, 30, tzinfo=UTC)},
]


@pytest.fixture(scope="module")
def server():
    with more_databases.mongodb() as running:
        running.execute.staff.insert_many(STAFF)
        yield running


def url(server, hosts="db:{}", options="", scheme="mongodb"):
    return f"{scheme}://reports:{quote(PASSWORD)}@{hosts.format(server.port)}/pay?authSource=admin&{options}"


def read(text, command="", parameters=None, table="Staff", access=IN_BERLIN):
    data = read_source(source_from_url(text), [Wanted("T", table, command, parameters or {})], access)
    return DataSet.from_bytes(data.to_bytes()).require("T")


def test_a_collection_is_a_table_with_fastreports_dotted_columns(server):
    staff = read(url(server, options="retryWrites=true&w=majority&replicaSet=set"))
    assert [*map(str, staff.column("Pay"))] == ["1234.50", "0.10"] and staff.column("home.zip") == ["01234", None]
    assert staff.column("paid", None, BERLIN) == [datetime(2026, 3, 1, 0, 30), datetime(2026, 2, 28, 23, 30)]
    assert staff.nested("lines").table.column("hours") == [7, 8]
    assert 'Name="pay" DataType="System.Decimal"' in source_structure(Source("MongoDB", url(server)), IN_BERLIN)


def test_every_type(server):
    expected = [
        (bson.ObjectId("0" * 23 + "1"), "0" * 23 + "1"),
        (bson.Int64(2**62), 2**62),
        (0.1, 0.1),
        (True, True),
        (None, None),
        (b"\xff", b"\xff"),
        (bson.Binary(b"\xff", 128), b"\xff"),
        (bson.Binary(ID.bytes, 4), str(ID)),
        (bson.Binary(ID.bytes_le, 3), str(ID)),
        (bson.Timestamp(86_400, 1), datetime(1970, 1, 2, 1, fold=1)),
        (bson.Regex("a+"), "a+"),
        (bson.Code("f()"), "f()"),
        (bson.DBRef("staff", 1), {"$ref": "staff", "$id": 1}),
    ]
    bad = [bson.Decimal128("NaN"), bson.DatetimeMS(2**60), bson.MaxKey(), bson.Binary(b"x", 6)]
    values = [*(stored for stored, _ in expected), *bad]
    server.execute.types.insert_one({f"c{number}": value for number, value in enumerate(values)})
    table = read(url(server), table="types")
    assert [repr(table.column(f"c{n}", None, BERLIN)[0]) for n in range(len(expected))] == [
        repr(value) for _, value in expected
    ]
    assert all(table.faults(f"c{number}") for number in range(len(expected), len(values)))


@pytest.mark.parametrize(
    ("command", "parameters", "ids"),
    [
        ('{"name": @Name, "mail": {"$ne": "a@b"}}', {"@name": "Zoë"}, [1]),
        ('{"name": @name}', {"name": '{"$ne": ""}'}, []),
        ('{"paid": {"$gte": @day}}', {"day": datetime(2026, 3, 1)}, [1]),
        ('{"paid": {"$lt": @day, "$gt": {"$date": "2020-01-01T00:00:00Z"}}}', {"day": date(2026, 3, 1)}, [2]),
        ('db.staff.find({"pay": @pay})', {"pay": Decimal("0.1")}, [2]),
        ('db.getCollection("staff").aggregate([{"$sort": {"_id": -1}}, {"$limit": @n}]);', {"n": 1}, [2]),
    ],
)
def test_a_filter_or_pipeline_takes_parameters_as_values(server, command, parameters, ids):
    assert read(url(server), command, parameters, "" if command[0] == "d" else "staff").column("_id") == ids


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ('[{"$out": "copy"}]', r"only read.*\$out"),
        (r'[{"\u0024merge": "copy"}]', r"only read.*\$merge"),
        ('{"$where": "true"}', "no JavaScript"),
        ('[{"$project": {"label": @text}}]', "could take it for code"),
        ('{"a": 1, "a": 2}', "twice"),
        ('{"a": @other}', "no such CommandParameter"),
        ("select * from staff", "not a filter or a pipeline"),
        ("db.staf.find({})", "no table staf; did you mean staff"),
    ],
)
def test_what_would_write_or_mislead_is_refused(server, command, message):
    with pytest.raises(DataError, match=message):
        read(url(server), command, {"text": "$pay"})
    assert "copy" not in server.execute.list_collection_names()


def test_every_member_goes_through_the_guard(server, monkeypatch):
    asked = []

    def resolve(host, port):
        asked.append(host)
        if host == "inner":
            raise DataError("inner is private")
        return "127.0.0.1"

    access = IN_BERLIN._replace(resolve=resolve, timeout=0.7)
    assert len(read(url(server, f"down:{free_port()},db:{{}}"), access=access)) == 2
    monkeypatch.setattr(Database, "command", lambda *_: {"secondary": True, "primary": "inner:1"})
    with pytest.raises(DataError, match="inner is private"):
        read(url(server), access=access)
    assert len(read(url(server, options="readPreference=secondaryPreferred"), access=access)) == 2
    assert asked == ["down", "db", "db", "inner", "db"]


def test_srv_means_tls_and_the_listed_servers(server, monkeypatch):
    listed = {"nodelist": [("localhost", server.port)], "options": {"authSource": "admin"}}
    monkeypatch.setattr(mongodb, "parse_uri", lambda *_, **__: listed)
    access = IN_BERLIN._replace(load=lambda _: server.authority, timeout=0.7)
    text = url(server, "cluster.test", "tlsCAFile=ca.pem", "mongodb+srv").replace("authSource=admin&", "")
    edited = Source("MongoDB", unmask(mask(text) + ";appName=x", text))
    assert len(read_source(edited, [Wanted("staff")], access).require("staff")) == 2
    with pytest.raises(DataError, match="certificate"):
        read(text.replace("tlsCAFile=ca.pem", ""), access=access)
    assert len(read(url(server, options="tls=true&tlsInsecure=true"))) == 2


def test_limits_and_faults(server):
    with pytest.raises(LimitError, match="more than 1 rows"):
        read(url(server), access=IN_BERLIN._replace(max_rows=1))
    with pytest.raises(DataError, match=r"Authentication failed\.$"):
        read(url(server).replace("s3cret", "wrong"))
    with pytest.raises(DataError, match="authMechanism must be"):
        read(url(server, options="authMechanism=GSSAPI"))
    with pytest.raises(SourceUnavailable):
        read(url(server, f"db:{free_port()}"), access=IN_BERLIN._replace(timeout=0.1))
