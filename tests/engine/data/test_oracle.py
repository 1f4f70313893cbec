"""No Oracle server can be had here. The real driver meets a listener that redirects; the rest meets a stand-in."""

import array
import socket
import struct
import threading
from contextlib import nullcontext
from datetime import datetime
from decimal import Decimal
from types import SimpleNamespace

import oracledb
import pytest

from inkrun.data.sources import Source, SourceUnavailable, Wanted, read_source
from inkrun.errors import DataError
from tests.support.more_databases import BERLIN, IN_BERLIN

LOGIN = ";User Id=reports;Password=secret"


def test_a_listeners_redirect_goes_through_the_guard():
    asked = []

    def resolve(host, port):
        asked.append(port)
        if port != listener.getsockname()[1]:
            raise DataError("the guard refuses it")
        return "127.0.0.1"

    def redirect():
        target = b"(ADDRESS=(PROTOCOL=tcp)(HOST=127.0.0.2)(PORT=%d))\0(DESCRIPTION=)" % inner.getsockname()[1]
        with listener.accept()[0] as client:
            client.recv(4096)
            client.sendall(struct.pack(">HHBBHH", 10, 0, 5, 0, 0, len(target)))  # TNS: a redirect, and then its data
            client.sendall(struct.pack(">HHBBHH", 10 + len(target), 0, 6, 0, 0, 0) + target)
            client.recv(4096)

    with socket.create_server(("127.0.0.1", 0)) as listener, socket.create_server(("127.0.0.2", 0)) as inner:
        listener.settimeout(20)
        (thread := threading.Thread(target=redirect, daemon=True)).start()
        source = Source("OracleDB", f"Data Source=127.0.0.1:{listener.getsockname()[1]}/pay{LOGIN}")
        with pytest.raises(DataError, match="the guard refuses it"):
            read_source(source, [], IN_BERLIN._replace(resolve=resolve))
        assert asked == [listener.getsockname()[1], inner.getsockname()[1]]
        thread.join(1)


def test_a_listener_that_never_answers_is_given_up():
    with socket.create_server(("127.0.0.1", 0)) as listener, pytest.raises(SourceUnavailable):
        source = Source("OracleDB", f"Data Source=127.0.0.1:{listener.getsockname()[1]}/pay{LOGIN}")
        read_source(source, [], IN_BERLIN._replace(timeout=0.2))


@pytest.fixture
def oracle(monkeypatch):
    """Notes what it is sent, and answers any query with its `description` and `rows`."""
    fake = SimpleNamespace(sent=[], description=[], rows=[], parse=id, setinputsizes=dict, close=list)
    fake.cursor = lambda: nullcontext(fake)
    fake.execute = lambda command, values=None, **_: fake.sent.append((" ".join(command.split()), values))
    fake.fetchmany = lambda: [fake.rows.pop()] if fake.rows else []
    monkeypatch.setattr(oracledb, "connect", lambda **login: setattr(fake, "login", login) or fake)
    return fake


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("db/pay", ("tcp", "db", 1521, "pay", None)),
        ("//db:1600/pay.example:dedicated", ("tcp", "db", 1600, "pay.example", None)),
        ("tcps://db:2484/pay", ("tcps", "db", 2484, "pay", None)),
        ("db:1521:XE", ("tcp", "db", 1521, None, "XE")),
        (
            "(DESCRIPTION = (ADDRESS=(PROTOCOL=TCP)(HOST = db)(PORT=1600))(CONNECT_DATA=(SERVICE_NAME=pay)))",
            ("tcp", "db", 1600, "pay", None),
        ),
    ],
)
def test_the_vendors_data_sources(oracle, source, expected):
    read_source(Source("OracleDB", f"Data Source={source}{LOGIN}"), [], IN_BERLIN)
    assert tuple(map(oracle.login.get, ("protocol", "host", "port", "service_name", "sid"))) == expected
    assert [sent for sent, _ in oracle.sent] == [
        "ALTER SESSION SET TIME_ZONE = 'Europe/Berlin'",
        "SET TRANSACTION READ ONLY",
    ]


def test_values_and_parameters(oracle):
    columns = [
        ("NUMBER", 9, 0, Decimal(7), 7),
        ("NUMBER", 10, 2, Decimal("1234.5"), Decimal("1234.50")),
        ("NUMBER", 0, -127, Decimal("0.125"), Decimal("0.125")),
        ("NUMBER", 126, -127, Decimal("0.5"), Decimal("0.5")),
        ("NUMBER", 9, 2, None, None),
        ("BINARY_FLOAT", 0, 0, 0.10000000149011612, 0.1),
        ("TIMESTAMP_TZ", 0, 6, datetime(2026, 7, 1, 12), datetime(2026, 7, 1, 14, fold=1)),
        ("INTERVAL_YM", 2, 0, oracledb.IntervalYM(1, 2), "1 years 2 months"),
        ("VECTOR", 0, 0, array.array("b", [1, 2]), [1, 2]),
        ("JSON", 0, 0, {"id": oracledb.JsonId(b"1")}, {"id": b"1"}),
    ]
    oracle.description = [
        SimpleNamespace(name=f"C{n}", type_code=getattr(oracledb, f"DB_TYPE_{kind}"), precision=precision, scale=scale)
        for n, (kind, precision, scale, *_) in enumerate(columns)
    ]
    oracle.rows = [[column[3] for column in columns]]
    want = Wanted("T", "", "SELECT q'[it's :a]' FROM staff@hq WHERE id = :Id;", {"id": 7})
    table = read_source(Source("OracleDB", f"Data Source=db/pay{LOGIN}"), [want], IN_BERLIN).require("T")
    values = [table.column(name, None, BERLIN)[0] for name in table.column_names]
    assert repr(values) == repr([column[4] for column in columns])
    command, bound = oracle.sent[-1]
    assert 'SYS_EXTRACT_UTC("C6") "C6"' in command and bound == {"p0": 7}
    assert command.endswith("FROM ( SELECT q'[it's :a]' FROM staff@hq WHERE id = :p0 )")


@pytest.mark.parametrize(
    ("source", "command", "message"),
    [("PAYROLL", "SELECT 1", "tnsnames.ora is not read"), ("db/pay", "SELECT numbers.NEXTVAL FROM dual", "NEXTVAL")],
)
def test_refusals(oracle, source, command, message):
    with pytest.raises(DataError, match=message):
        read_source(Source("OracleDB", f"Data Source={source}{LOGIN}"), [Wanted("T", "", command)], IN_BERLIN)
