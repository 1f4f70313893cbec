import json
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from inkrun_service.cli.main import main
from tests.support.documents import pdf_text
from tests.support.reports import band, element, page, report, source

EXAMPLES = Path(__file__).parents[3] / "examples"
INVOICE = [str(EXAMPLES / "invoice/invoice.frx"), "--data", str(EXAMPLES / "invoice/invoice.json")]
STUBS = [str(EXAMPLES / "payroll/paystub.frx"), "--data", str(EXAMPLES / "payroll/payroll.json")]
NAMES = report(page(band("Data", "[T.Name]", DataSource="T")), dictionary=[source("T", Name="String")])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("names.frx").write_bytes(NAMES)
    return tmp_path


def written():
    return sorted(str(path) for path in Path("out").rglob("*") if path.is_file())


def test_the_invoice_adds_up_and_its_pdf_is_sound(program):
    assert main(["render", *INVOICE, "-o", "out/a.pdf"]) == 0
    assert "Total due $4,017.57" in pdf_text("out/a.pdf")
    subprocess.run([program("qpdf"), "--check", "out/a.pdf"], check=True, capture_output=True)


def test_a_prepared_report_exports_as_its_template_does():
    assert main(["render", *INVOICE, "-o", "a.fpx"]) == main(["render", "a.fpx", "-o", "a.pdf"]) == 0
    assert "Total due $4,017.57" in pdf_text("a.pdf")


def test_the_clock_and_zone_come_from_the_environment_and_fix_the_bytes(monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1774999800")  # 31 March 2026, 23:30 UTC
    monkeypatch.setenv("TZ", "Europe/Berlin")
    main(["render", *STUBS, "-o", "out/[Period] [Date].pdf"])
    main(["render", *STUBS, "-o", "again.pdf"])
    assert Path("out/April 2026 2026-04-01.pdf").read_bytes() == Path("again.pdf").read_bytes()


def test_several_pictures_are_numbered_and_one_keeps_its_name():
    main(["render", *STUBS, "-o", "out/stub.jpg"])
    main(["render", *INVOICE, "-o", "out/invoice.png"])
    assert written() == ["out/invoice.png", "out/stub-1.jpg", "out/stub-2.jpg", "out/stub-3.jpg"]
    assert Image.open("out/stub-1.jpg").format == "JPEG"


def test_a_large_burst_gives_each_row_its_own_file_and_a_bad_row_fails_alone():
    Path("T.csv").write_text("Name,Other\n" + "".join(f"n{n},1\n" for n in range(250)) + ",1\n")
    command = [Path(sys.executable).with_name("inkrun"), "render", "names.frx", "--data", "T.csv", "--each", "T"]
    done = subprocess.run([*command, "-o", "out/[T.Name].pdf"], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (1, "inkrun: row 251: --out: [T.Name] is empty\n")
    assert {name: pdf_text(name) for name in written()} == {f"out/n{n}.pdf": f"n{n}" for n in range(250)}


def test_two_rows_with_one_file_name_write_nothing(capsys):
    Path("T.csv").write_text("Name\nAnn\nBob\nann\n")
    assert main(["render", "names.frx", "--data", "T.csv", "--each", "T", "-o", "out/[T.Name].pdf"]) == 1
    assert "rows 1 and 3 would both be written" in capsys.readouterr().err
    assert written() == []


def test_a_templates_query_runs_on_a_database_with_its_parameter_bound():
    with sqlite3.connect("staff.db") as database:
        database.executescript("create table people (name, team); insert into people values ('Ann', 'a'), ('Bob', 'b')")
    table = element(
        "TableDataSource",
        element("Column", Name="name", DataType="System.String"),
        element("CommandParameter", Name="team", Expression="[Team]"),
        Name="Table",
        Alias="T",
        Enabled=True,
        SelectCommand="select name from people where team = @team",
    )
    declared = [element("MsSqlDataConnection", table, Name="Staff"), element("Parameter", Name="Team")]
    Path("query.frx").write_bytes(report(page(band("Data", "[T.name]", DataSource="Table")), dictionary=declared))
    for team, names in [("b", "Bob"), ("' or 1=1 --", "")]:
        assert main(["render", "query.frx", "--data", "staff.db", "--param", f"Team={team}", "-o", "a.pdf"]) == 0
        assert pdf_text("a.pdf") == names


def test_a_template_loads_pictures_only_from_the_folders_it_is_given(capsys):
    Path("templates").mkdir()
    Image.new("RGB", (2, 2)).save("logo.png")
    picture = element("PictureObject", Width=9, Height=9, ImageLocation="../logo.png")
    Path("templates/a.frx").write_bytes(report(page(band("Data", picture))))
    assert main(["render", "templates/a.frx", "-o", "a.pdf"]) == 1
    assert "cannot find ../logo.png" in capsys.readouterr().err
    assert main(["render", "templates/a.frx", "--assets", ".", "-o", "a.pdf"]) == 0


@pytest.mark.parametrize(
    ("template", "data", "out", "message"),
    [
        (b"<Report><ReportPage></Report>", "Name\nAnn", "a.pdf", "line 1"),
        (NAMES.replace(b"[T.Name]", b"[T.Nmae]"), "Name\nAnn", "a.pdf", "did you mean"),
        (NAMES, "Other\nAnn", "a.pdf", "no column Name"),
        (NAMES, None, "a.pdf", "T.csv: No such file"),
        (NAMES, "Name\nAnn", "a.xps", "does not make .xps files"),
    ],
)
def test_bad_input_gives_one_line_and_leaves_the_old_file(template, data, out, message, capsys):
    Path("names.frx").write_bytes(template)
    Path(out).write_text("old")
    if data:
        Path("T.csv").write_text(data)
    assert main(["render", "names.frx", "--data", "T.csv", "-o", out]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert Path(out).read_text() == "old"


def test_check_lists_what_a_template_needs(capsys):
    assert main(["check", *STUBS, "--each", "Employees", "--json"]) == 0
    (found,) = json.loads(capsys.readouterr().out)
    assert [table["name"] for table in found["tables"]] == ["Employees", "Lines"]
    assert found["parameters"] == {"Period": "String"}


def test_check_names_the_lines_that_are_in_no_document_of_a_burst(capsys):
    data = json.loads(Path(STUBS[2]).read_text())
    data["Lines"].append(data["Lines"][0] | {"EmployeeId": 987})
    Path("stray.json").write_text(json.dumps(data))
    assert main(["check", STUBS[0], "--data", "stray.json", "--each", "Employees", "--json"]) == 0
    (found,) = json.loads(capsys.readouterr().out)
    assert ["of Lines" in warning for warning in found["warnings"]] == [True]


def test_a_bursts_warning_counts_the_nulls_of_all_its_documents(capsys):
    Path("t.txt").write_text('{% relation T.Id = L.Id %}{{ L|sum("Pay") }}')
    Path("T.csv").write_text("Id\na\nb\nc\n")
    Path("L.csv").write_text("Id,Pay\na,\nb,\nc,\nc,\nc,5\n")
    assert main(["render", "t.txt", "--data", "T.csv", "--data", "L.csv", "--each", "T", "-o", "[T.Id].txt"]) == 0
    assert capsys.readouterr().err.splitlines() == ["warning: 4 empty values of L.Pay read as 0"]


def test_check_takes_a_folder(capsys):
    Path("map.frx").write_bytes(report(page(band("Data", element("MapObject", Name="Map1")))))
    assert main(["check", "."]) == 1
    refused, accepted, summary = capsys.readouterr().out.splitlines()
    assert refused.startswith("map.frx: Map1")
    assert (accepted, summary) == ("names.frx: ok", "1 of 2 templates are supported")


def test_check_agrees_with_render_about_names_that_only_the_caller_supplies(capsys):
    bands = band("Data", "[T.Name] [T.Town] [Period]", DataSource="T")
    Path("more.frx").write_bytes(report(page(bands), dictionary=[source("T", Name="String")]))
    Path("full.json").write_text('{"T": [{"Name": "Ann", "Town": "Ely"}]}')
    Path("short.json").write_text('{"T": [{"Name": "Ann"}]}')
    for data, parameters, status in (("full", ["--param", "Period=May"], 0), ("full", [], 1), ("short", [], 1)):
        given = ["more.frx", "--data", f"{data}.json", *parameters]
        assert (main(["check", *given]), main(["render", *given, "-o", "out/a.pdf"])) == (status, status)
    capsys.readouterr()
    assert main(["check", "more.frx", "--param", "Period=May", "--json"]) == 1
    (problem,) = json.loads(capsys.readouterr().out)[0]["problems"]
    assert "[T.Town]" in problem


@pytest.mark.parametrize(
    ("zone", "arguments", "message"),
    [
        ("UTC", ["-o", "./T.csv"], "would replace the input T.csv"),
        ("UTC", ["--option", "UserPassword=", "-o", "a.pdf"], "would not be locked"),
        ("Europe/Berln", ["-o", "a.pdf"], "no time zone"),
    ],
)
def test_a_slip_on_the_command_line_writes_nothing(zone, arguments, message, capsys, monkeypatch):
    monkeypatch.setenv("TZ", zone)
    Path("T.csv").write_text("Name\nAnn")
    assert main(["render", "names.frx", "--data", "T=T.csv", *arguments]) == 1
    assert message in capsys.readouterr().err
    assert (Path("T.csv").read_text(), Path("a.pdf").exists()) == ("Name\nAnn", False)


@pytest.mark.parametrize("file", ["milk.csv", "Milk", "in/milk.csv"])
def test_a_data_option_can_be_for_one_file(file, capsys):
    Path("in").mkdir()
    Path("in/milk.csv").write_text("No;Kg\n1;1.774\n")
    Path("grain.csv").write_text("No;Tonnes\n1;24.380\n")
    Path("t.txt").write_text("{{ Milk.Kg }} {{ Grain.Tonnes }}")
    command = ["render", "t.txt", "--data", "in/milk.csv", "--data", "grain.csv", "-o", "o.txt"]
    assert main([*command, "--data-option", f"{file}:decimal-mark=comma", "--data-option", "decimal-mark=point"]) == 0
    assert Path("o.txt").read_text() == "1774 24.380"
    assert main([*command, "--data-option", "mlik:decimal-mark=comma"]) != 0
    assert "no --data file is called mlik" in capsys.readouterr().err


def test_a_row_that_fails_names_the_older_file_in_its_place(capsys):
    Path("t.txt").write_text("{{ T.Pay * 2 }}")
    command = ["render", "t.txt", "--data", "T.csv", "--each", "T", "-o", "out/[T.Id].txt"]
    Path("T.csv").write_text("Id,Pay\na,1\nb,2\n")
    assert main(command) == 0
    Path("T.csv").write_text("Id,Pay\na,1\nb,n/a\nc,n/a\n")
    assert main(command) == 1
    assert ["from before this run" in line for line in capsys.readouterr().err.splitlines()] == [True, False]
