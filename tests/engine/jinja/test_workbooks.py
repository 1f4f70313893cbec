"""An HTML template's tables as a workbook."""

import random
from datetime import datetime, time, timedelta
from decimal import Decimal
from io import BytesIO

import openpyxl
import pytest

from inkrun.data import DataSet
from inkrun.documents import Document, open_template
from inkrun.environment import Environment
from inkrun.errors import ReportError
from inkrun.export import parse_export

ROW = {"Code": "7", "Qty": 7, "Amount": Decimal("-1234.567"), "Day": "2026-03-31", "Span": "37:45", "None": None}


def book(source, data=None, locale="en-US", files=None, **options):
    environment = Environment(locale=locale, load=(files or {}).__getitem__)
    template = open_template(('{% table T Code="String", Span="TimeSpan" %}' + source).encode(), "t.html")
    made = Document(template, DataSet.from_json({"T": data or [ROW]}), {}, environment)
    return openpyxl.load_workbook(BytesIO(made.export(parse_export("Xlsx", options)).files[0]))


def values(sheet):
    return [list(row) for row in sheet.iter_rows(values_only=True)]


@pytest.mark.parametrize(
    ("cell", "value", "code"),
    [
        ("{{ T.Qty }}", 7, "0"),
        ("{{ T.Code }}", "7", "General"),
        ("7", "7", "General"),
        ("{{ T.Qty }}<sup><b>1</b></sup>", "7¹", "General"),
        ("10<span style='vertical-align: super'>{{ T.Qty }}</span> CO<sub>2</sub>", "10⁷ CO₂", "General"),
        ("{{ T.Amount }}", -1234.567, "0.000"),
        ("<b> {{ T.Amount|number }} </b>", -1234.567, "#,##0.00"),
        ("{{ T.Qty|number(0) }}", 7, "#,##0"),
        ("{{ T.Qty|currency('EUR') }}", 7, "\\€#,##0.00"),
        ("{{ T.Qty|number }} CHF", 7, "#,##0.00 \\C\\H\\F"),
        ("${{ T.Qty }}", 7, "$0"),
        ("VAN {{ T.Qty }}", "VAN 7", "General"),
        ("{{ T.Qty }} OFF", "7 OFF", "General"),
        ("{{ 0.075|percent(1) }}", 0.075, "#,##0.0%"),
        ("{{ T.Day|date('dd.MM.yyyy') }}", datetime(2026, 3, 31), "dd.mm.yyyy"),
        ("{{ T.Day|add_days(1) }}", datetime(2026, 4, 1), "yyyy-mm-dd"),
        ("{{ T.Span|time('H:mm') }}", timedelta(hours=37, minutes=45), "[h]:mm"),
        ("{{ T.None|currency }}", None, "General"),
        ("{{ T.None|default('-')|currency }}", "-", "General"),
        ("{{ '%.2f'|format(T.Amount) }}", -1234.567, "0.00"),
        ("{{ '%.1f' % T.Qty }}", 7, "0.0"),
        ("{{ '{:,.2f}'.format(T.Amount) }}", -1234.567, "#,##0.00"),
        ("{{ '%05d' % T.Qty }}", "00007", "General"),
        ("{{ '1%d' % T.Qty }}", "17", "General"),
        ("{{ '\ufdd1\ufdd0' }}", "\ufdd1\ufdd0", "General"),
        ("-{{ T.Qty }}", -7, "0;-0;-0"),
        ("+{{ T.Qty }}", 7, "\\+0"),
        ("-{{ T.Qty|currency }}", -7, "$#,##0.00;-$#,##0.00;-$#,##0.00"),
        ("(<b>{{ T.Qty|currency }}</b>)", -7, "$#,##0.00;($#,##0.00);($#,##0.00)"),
        ("$({{ T.Qty|number(0) }})", -7, "$#,##0;$(#,##0);$(#,##0)"),
        ("&minus; ${{ T.Qty }}", -7, "$0;\\− $0;\\− $0"),
        ("-{{ 0|currency }}", 0, "$#,##0.00;-$#,##0.00;-$#,##0.00"),
        ("-{{ T.Amount|number }}", "--1,234.57", "General"),
        ("({{ T.Qty }})", "(7)", "General"),
        ("({{ 0.07|percent(0) }})", "(7%)", "General"),
        ("A-{{ T.Qty }}", "A-7", "General"),
        ("INV-{{ T.Qty }}", "INV-7", "General"),
        ("INV - {{ T.Qty }}", "INV - 7", "General"),
        ("INV{{ T.Qty }}", "INV7", "General"),
        ("{{ T.Qty }}{{ T.Qty }}", "77", "General"),
        ("{{ T.Qty }}0", "70", "General"),
        ("{{ 4000123412341237 }}", "4000123412341237", "General"),
        ("{{ '=1+1' }}", "=1+1", "General"),
        ("{{ '<b>&' }}<br>two<p>three", "<b>&\ntwo\nthree", "General"),
        ("{{ T.Code|barcode }}", "7", "General"),
        ("<span title='{{ T.Qty }}' hidden>x</span>{{ T.Qty }}", 7, "0"),
        ("{% macro m(n) %} {{ n|number(1) }} {% endmacro %}{{ m(T.Qty)|trim }}", 7, "#,##0.0"),
        ("{% macro m() %}<i>{{ caller() }}</i>{% endmacro %}{% call m() %}{{ T.Qty }}{% endcall %}", 7, "0"),
        ("{% set n %}{{ T.Qty }}{% endset %}{{ n|decimal * 2 + n|length }}", 15, "General"),
        ("{% set n %}{{ T.Qty }}{% endset %}{{ T.Code }}", "7", "General"),
    ],
)
def test_a_cell_has_the_type_of_the_value_that_it_prints(cell, value, code):
    found = book(f"<table><tr><td>first<td>{cell}</table>").active["B1"]
    assert (found.value, found.number_format.replace("\\.", "."), found.data_type != "f") == (value, code, True)


def test_a_number_is_the_same_in_any_locale():
    sheet = book("<table><tr><td>{{ T.Amount|currency }}<td>{{ 1234|number(0) }}", locale="de-DE").active
    assert values(sheet) == [[-1234.567, 1234]]


def test_each_table_is_a_sheet_with_its_caption_s_name():
    table = "<table>{}<tr><td>x</table>".format
    captions = [
        "Sales {{ 2026 }}",
        "sales 2026",
        "Q1/Q2: [draft]?",
        "A very long caption that goes on and on",
        "History",
    ]
    source = "".join(table(f"<caption>{caption}</caption>") for caption in captions)
    source += f"<h2>Costs</h2>{table('')}{table('')}<table role=presentation><tr><td>around {table('')}</table><table>"
    assert book(source).sheetnames == [
        *("Sales 2026", "sales 2026 2", "Q1 Q2 draft", "A very long caption that goes o", "History 2"),
        *("Costs", "Sheet7", "Sheet8"),
    ]


def test_a_heading_is_frozen_and_filters_the_rows_above_the_totals():
    sheet = book(
        """<link rel=stylesheet href=a.css><style>.secret { display: none }</style><table>
        <tfoot><tr><td colspan="{{ 1 + 1 }}">Total<td>{{ T|sum("Qty") }}</tfoot>
        <thead><tr><th rowspan=2>Code<th colspan=2>Figures<tr><th>Day<th>Qty<th class=secret>Cost</thead>
        {% for t in T %}<tr><td>{{ t.Code }}<td>{{ t.Day|date }}<td>{{ t.Qty }}<td class=secret>9{% endfor %}""",
        [ROW, ROW],
        files={"a.css": b"body { color: #eee } thead { background: #123456; color: white }"},
    ).active
    row = ["7", datetime(2026, 3, 31), 7]
    assert values(sheet) == [["Code", "Figures", None], [None, "Day", "Qty"], row, row, ["Total", None, 14]]
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("A3", "A2:C4")
    assert sorted(map(str, sheet.merged_cells.ranges)) == ["A1:A2", "A5:B5", "B1:C1"]
    assert (sheet["A1"].font.b, sheet["A1"].fill.fgColor.rgb, sheet["A1"].font.color.rgb) == (
        *(True, "FF123456", "FFFFFFFF"),
    )
    assert sheet["A3"].font.color.rgb != "FFEEEEEE"  # its dark page is not there


def test_any_spans_keep_every_text_and_never_overlap():
    dice = random.Random(7)
    cells = lambda row: "".join(  # noqa: E731
        f"<td rowspan={dice.randrange(4)} colspan={dice.randrange(4)}>r{row}c{n}" for n in range(3)
    )
    for sheet in book("".join(f"<table>{''.join(f'<tr>{cells(row)}' for row in range(4))}</table>" for _ in range(30))):
        covered = [cell for merged in sheet.merged_cells.ranges for cell in merged.cells]
        assert len(covered) == len(set(covered))
        assert len({text for row in values(sheet) for text in row if text}) == 12


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("<p>No table", {}, "no <table>"),
        ("<table><tr><td>x", {"DataOnly": "true"}, "DataOnly is not supported"),
        ("<table><tr>" + "<td colspan=1000>x" * 17, {}, "16,384 columns"),
        ("<table><tr><td>{{ 'x' * 40000 }}", {}, "32,767"),
    ],
)
def test_what_cannot_be_a_workbook_is_refused(source, options, message):
    with pytest.raises(ReportError, match=message):
        book(source, **options)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["5", "(3)", "10"], [(5, "0"), (-3, "General;(0)"), (10, "0")]),
        (["$1,200.50", "-$3.00", "waived"], [(1200.5, "$#,##0.00"), (-3, "General;-$0.00"), ("waived", "General")]),
        (["10,5%", "3%"], [(0.105, "0.0%"), (0.03, "0%")]),
        (["82", "736"], [("82", "General"), ("736", "General")]),
        (["+49 170 1234567"], [("+49 170 1234567", "General")]),
    ],
)
def test_an_undeclared_column_of_amounts(cells, expected):
    sheet = book("<table>{% for r in T %}<tr><td>{{ r.A }}{% endfor %}</table>", [{"A": cell} for cell in cells]).active
    assert [(cell.value, cell.number_format) for cell in sheet["A"]] == expected


def test_an_undeclared_duration_is_one():
    rows = [{"Code": "0:41", "Span": None, "Wait": "0:41", "At": "5:00 PM"}]
    sheet = book("<table><tr><td>{{ T.Wait }}<td>{{ T.At }}<td>{{ T.Code }}</table>", rows).active
    assert values(sheet) == [[timedelta(minutes=41), time(17), "0:41"]]
