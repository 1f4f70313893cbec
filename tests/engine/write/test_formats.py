import csv
import json
import subprocess
from datetime import datetime
from decimal import Decimal
from io import BytesIO, StringIO
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile
from zoneinfo import ZoneInfo

import openpyxl
import pytest
from playwright.sync_api import sync_playwright

from inkrun.errors import DataError
from inkrun.export import parse_export
from tests.support.documents import document, exported, pdf_text
from tests.support.reports import NOW, band, page, report, source, text

INVOICE = Path(__file__).parents[3] / "examples/invoice"
COLUMNS = {"Note": "String", "Amount": "Decimal", "Day": "DateTime", "Postcode": "String", "Reference": "Int64"}
FORMATS = {"Amount": {"Format": "Currency", "Format_UseLocale": True}, "Day": {"Format": "Date", "Format_Format": "d"}}
LIST = report(
    page(
        band("PageHeader", *(text(name, Left=120 * n, Width=120) for n, name in enumerate(COLUMNS))),
        band(
            "Data",
            *(
                text(f"[T.{name}]", Name=name, Left=120 * n, Width=120, **FORMATS.get(name, {}))
                for n, name in enumerate(COLUMNS)
            ),
            DataSource="T",
        ),
        width=600,
    ),
    dictionary=[source("T", **COLUMNS)],
)
HOSTILE = ["=1+1", "<script>alert(1)</script>", '{0} & "q"', "<r>x</r>", "a\vb", "@SUM(A1)", "-2+3"]


def rows(*notes, day="2026-03-31", amount="1234.50"):
    row = {"Amount": Decimal(amount), "Day": day, "Postcode": "01234", "Reference": 4000123412341237}
    return {"T": [{"Note": note, **row} for note in notes]}


def cells(content):
    return list(openpyxl.load_workbook(BytesIO(content)).active.iter_rows())


def invoice(format):
    return exported((INVOICE / "invoice.frx").read_bytes(), format, (INVOICE / "invoice.json").read_bytes())


def test_xlsx_has_real_numbers_and_dates_and_keeps_codes_as_text():
    header, row = cells(exported(LIST, "Xlsx", rows("a")))
    assert [cell.value for cell in header] == list(COLUMNS)
    assert [cell.value for cell in row] == ["a", 1234.5, datetime(2026, 3, 31), "01234", "4000123412341237"]
    assert "#,##0.00" in row[1].number_format


def test_xlsx_dates_are_in_the_reports_zone():
    made = document(LIST, rows("a", day="2026-03-31T23:30:00Z"), now=NOW.astimezone(ZoneInfo("Europe/Berlin")))
    assert cells(made.export(parse_export("Xlsx", {})).files[0])[1][2].value == datetime(2026, 4, 1, 1, 30)


def test_xlsx_keeps_spaces_and_what_looks_like_excels_own_escapes():
    sheet = ZipFile(BytesIO(exported(LIST, "Xlsx", rows(" a_x0041_ ")))).read("xl/worksheets/sheet1.xml")
    assert b'<t xml:space="preserve"> a_x005F_x0041_ </t>' in sheet
    assert b'<dimension ref="A1:E2"/>' in sheet


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_page_count_stays_in_its_band(encoding):
    footer = band("PageFooter", text("end"), text("[Page#]/[TotalPages#]", Left=100))
    template = report(page(band("Data", "[Row#]", RowCount=5), footer))
    in_xml = ElementTree.fromstring(exported(template, "Xml", Encoding=encoding))[1]
    in_json = json.loads(exported(template, "Json"))["pages"][1]["bands"]
    assert [[each.text for each in found] for found in in_xml] == [["5"], ["end", "2/2"]]
    assert [[each["text"] for each in found["objects"]] for found in in_json] == [["5"], ["end", "2/2"]]


def test_xlsx_text_stays_text():
    notes = [row[0] for row in cells(exported(LIST, "Xlsx", rows(*HOSTILE), DataOnly="true"))]
    assert {cell.data_type for cell in notes} == {"s"}
    assert [cell.value.rstrip("\u200b") for cell in notes] == [note.replace("\v", " ") for note in HOSTILE]


@pytest.mark.parametrize(("options", "headers"), [({}, 2), ({"Seamless": "true"}, 1), ({"DataOnly": "true"}, 0)])
def test_xlsx_page_headers(options, headers):
    notes = [row[0].value for row in cells(exported(LIST, "Xlsx", rows(*"abcdef"), **options))]
    assert (notes.count("Note"), [note for note in notes if note != "Note"]) == (headers, list("abcdef"))


def test_xlsx_merges_no_cell_of_a_long_list_for_the_sake_of_its_title():
    bands = band("ReportTitle", text("Title", Left=30, Width=40)), band("Data", "[T.Note]", DataSource="T")
    content = exported(report(page(*bands), dictionary=[source("T", Note="String")]), "Xlsx", rows(*"a" * 50))
    sheet = openpyxl.load_workbook(BytesIO(content)).active
    assert (list(sheet.merged_cells), sheet["A1"].value, sheet.max_column) == ([], "Title", 1)


def test_xlsx_can_give_each_page_a_sheet():
    assert openpyxl.load_workbook(BytesIO(exported(LIST, "Xlsx", rows(*"abcdef"), SplitPages="true"))).sheetnames == [
        "Page 1",
        "Page 2",
    ]


@pytest.mark.parametrize("format", ["Xlsx", "Csv", "Text", "Docx"])
def test_overlapping_texts_are_all_kept(format):
    content = exported(report(page(band("Data", text("one"), text("two"), text("three", Left=20, Top=5)))), format)
    if format in ("Xlsx", "Docx"):
        content = b"".join(ZipFile(BytesIO(content)).read(name) for name in ZipFile(BytesIO(content)).namelist())
    letters = content.replace(b"\n", b"").replace(b" ", b"")
    assert [word in letters for word in (b"one", b"two", b"three")] == [True] * 3


def test_csv_holds_no_formula_but_leaves_negative_amounts_alone():
    content = exported(LIST, "Csv", rows(*HOSTILE, " =1", amount="-5"), DataOnly="true", Separator=";")
    read = list(csv.reader(StringIO(content.decode()), delimiter=";"))
    assert [row[0] for row in read] == ["'=1+1", *HOSTILE[1:5], "'@SUM(A1)", "'-2+3", "' =1"]
    assert read[0][1:] == ["-$5.00", "3/31/2026", "01234", "4000123412341237"]


def test_csv_without_quotes_refuses_a_text_that_would_shift_the_columns():
    with pytest.raises(DataError, match="line 1 holds the separator"):
        exported(LIST, "Csv", rows("a"), DataOnly="true", NoQuotes="true")


def test_text_has_fixed_columns_and_the_chosen_bytes():
    content = exported(LIST, "Text", rows("Zürich", "a long note that must wrap"), Encoding="cp1252", LineEnds="CRLF")
    header, first, second, wrapped, end = content.split(b"\r\n")
    assert (first[:6], wrapped, end) == (b"Z\xfcrich", b"must wrap", b"")
    assert header.index(b"Amount") == first.index(b"$") == second.index(b"$")


def test_text_is_transliterated_only_on_request():
    with pytest.raises(DataError, match=r"line 2 holds 'ü' \(U\+00FC\), which ascii lacks"):
        exported(LIST, "Text", rows("Zürich"), Encoding="ascii")
    assert exported(LIST, "Text", rows("Zürich"), Encoding="ascii", Transliterate="true", DataOnly="true").startswith(
        b"Zurich "
    )


def test_json_has_texts_and_exact_values():
    (band,) = json.loads(exported(LIST, "Json", rows("a"), DataOnly="true"), parse_float=Decimal)["pages"][0]["bands"]
    assert band["objects"][:3] == [
        {"name": "Note", "text": "a"},
        {"name": "Amount", "text": "$1,234.50", "value": Decimal("1234.50")},
        {"name": "Day", "text": "3/31/2026", "value": "2026-03-31T00:00:00"},
    ]


def test_xml_and_svg_keep_text_as_text():
    root = ElementTree.fromstring(exported(LIST, "Xml", rows(*HOSTILE, "Łódź"), Encoding="latin-1"))
    assert [found.text for found in root.iterfind(".//object[@name='Note']")] == [
        *(n.replace("\v", " ") for n in HOSTILE),
        "Łódź",
    ]
    assert root.find(".//object[@name='Amount']").get("value") == "1234.50"
    assert '{0} & "q"' in ElementTree.fromstring(exported(LIST, "Svg", rows(*HOSTILE[2:4]))).itertext()


def test_html_shows_text_where_the_page_has_it_and_runs_nothing(program):
    link = text("click", Hyperlink_Value="javascript:alert(1)", Font="x';}</style><script>alert(1)</script>, 9pt")
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(
            executable_path=program("chromium-headless-shell"), args=["--disable-background-networking"]
        ).new_page()
        tab.set_content(exported(LIST, "Html", rows(*HOSTILE[:4])).decode())
        assert tab.locator("p, text").all_text_contents()[5::5] == HOSTILE[:4]
        paper, amount = tab.locator("section").bounding_box(), tab.get_by_text("$1,234.50").first.bounding_box()
        assert (amount["x"] - paper["x"], amount["y"] - paper["y"]) == (120, 20)
        tab.set_content(exported(report(page(band("Data", link))), "Html").decode())
        assert (tab.locator("script, a[href]").count(), tab.inner_text("section")) == (0, "click")


@pytest.mark.parametrize("extension", ["xlsx", "docx"])
def test_libreoffice_opens_the_invoice_on_one_page(extension, program, tmp_path):
    (tmp_path / f"invoice.{extension}").write_bytes(invoice(extension))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(
        [program("soffice"), profile, "--headless", "--convert-to", "pdf", f"invoice.{extension}"],
        cwd=tmp_path,
        check=True,
        capture_output=True,
    )
    shown = pdf_text(tmp_path / "invoice.pdf")
    assert [part in shown for part in ("Sample Café & Bakery", "April 15, 2026", "$4,017.57", "Page 1 of 1")] == [
        True
    ] * 4
