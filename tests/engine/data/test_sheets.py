"""What a workbook's marks and formats mean, and total rows and quotes in text files."""

import io
from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest
import xlsxwriter

from inkrun.data import DataSet, read_data
from inkrun.errors import DataError


def sheet(rows, change=lambda book, sheet: None, **options):
    """A cell given as (formula, result) is a formula."""
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True}) as book:
        page = book.add_worksheet()
        for top, row in enumerate([["Item", "Amount"], *rows]):
            for left, cell in enumerate(row):
                page.write_formula(top, left, cell[0], None, cell[1]) if type(cell) is tuple else page.write(
                    top, left, cell
                )
        change(book, page)
    return DataSet.from_bytes(read_data(out.getvalue(), "T.xlsx", None, options).to_bytes()).require("T")


def text(content, name="T.csv", **options):
    return read_data(content.encode(), name, None, options).require("T")


@pytest.mark.parametrize("label", ["Ergebnis", "集計", "Total", ""])
def test_an_excel_tables_totals_row_is_left_out(label):
    def add(book, page):
        columns = [
            {"header": "Item", "total_string": label},
            {"header": "Amount", "total_function": "average", "total_value": 15},
        ]
        page.add_table("A1:B4", {"total_row": True, "columns": columns})

    rows = [["a", 10], ["Total", 20]]  # an oil company
    assert sheet(rows, add).column("Amount") == sheet(rows, add, footer_rows="1").column("Amount") == [10, 20]
    assert sheet(rows, add, totals="keep").column("Amount") == [10, 20, 15]


def grouped(function):
    return [
        ["a", 1],
        ["a", 2],
        ["a Ergebnis", (f"={function}B2:B3)", 3)],
        ["b", 4],
        ["b Ergebnis", (f"={function}$B$5:$B$5)", 4)],
        ["Alles", (f"={function}B4,B6)", 7)],
    ]


def test_subtotal_rows_are_left_out():
    assert sheet(grouped("SUBTOTAL(9,")).column("Amount") == [1, 2, 4]


def test_a_row_that_sums_its_column_is_refused_until_an_option_decides():
    with pytest.raises(DataError, match=r"line 4 looks like a total.*totals=keep.*totals=skip"):
        sheet(grouped("SUM("))
    with pytest.raises(DataError, match=r"line 4 looks like a total.*footer-rows=1"):
        sheet(grouped("SUM(")[:3])
    assert sheet(grouped("SUM("), totals="skip").column("Amount") == [1, 2, 4]
    assert len(sheet(grouped("SUM("), totals="keep")) == 6


def test_formulas_in_a_row_of_data_are_no_marks():
    rows = [[(f"=SUBTOTAL(3,A$1:A{n})", n), (f"=SUM(A$2:A{n + 1})", 9)] for n in range(1, 6)]
    assert sheet(rows).column("Item") == [1, 2, 3, 4, 5]


def test_an_outline_marks_a_subtotal_that_is_only_a_value():
    def group(book, page):
        for row in (1, 2):
            page.set_row(row, options={"level": 1})

    assert sheet([["a", 1], ["b", 2], ["North", 3], ["c", 5]], group, totals="skip").column("Amount") == [1, 2, 5]
    assert len(sheet([["a", 1], ["b", 2], ["North", 4], ["c", 5]], group)) == 4


@pytest.mark.parametrize(
    ("lines", "number"),
    [
        ("a;x;1,5\nb;x;2\n;;3,5\n", 4),
        ("a;x;1\n合計;x;1\n", 3),
        ("a;x;1\nSubtotal;x;1\nb;y;2\n", 3),
        ("a;x;1\nTotal;;1\nb;y;2\n", 3),
    ],
)
def test_a_total_in_a_text_file_is_refused(lines, number):
    with pytest.raises(DataError, match=f"line {number} looks like a total"):
        text(f"Item;Group;Amount\n{lines}")
    assert len(text(f"Item;Group;Amount\n{lines}", totals="keep")) == lines.count("\n")


def test_a_whole_row_is_data_whatever_it_is_called_or_adds_up_to():
    assert len(text("Item,Amount,Note\nTotal,1,x\nb,2,y\nc,3,\n")) == 3


@pytest.mark.parametrize(
    ("code", "number", "shown"),
    [
        ("00000", 2134, "02134"),
        ("00000-0000", 21341234, "02134-1234"),
        ("000\\-00\\-0000", 1234567, "001-23-4567"),
        ("000\\.000\\.000\\-00", 1234567890, "012.345.678-90"),
        ("[<=99999]00000;00000\\-0000", 2134, "02134"),
        ("[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", 2125550100, "(212) 555-0100"),
        ('0#" "##" "##" "##" "##', 123456789, "01 23 45 67 89"),
        ('"INV-"0000', 7, "INV-0007"),
        ("[$-409]000;;", 12345, "12345"),
        ("0.00", 12.1, Decimal("12.10")),
        ('#,##0.00\\ "€"', 5, Decimal("5.00")),
        ("0.00", 1.005, Decimal("1.005")),
        ("0.00%", 0.5, Decimal("0.5")),
        ("#\\ ###\\ ##0", 1234, 1234),
        ('00" kg"', 5, 5),
        ('"$"#,##0', 5, 5),
        ("[h]:mm", 37.5 / 24, timedelta(hours=37.5)),
        ("[h]:mm", -1.5 / 24, timedelta(hours=-1.5)),
        ("[mm]:ss", 1.5 / 24, timedelta(minutes=90)),
        ("h:mm", 8.5 / 24, timedelta(hours=8.5)),
    ],
)
def test_a_format_says_what_a_cell_shows(code, number, shown):
    found = sheet([["a"]], lambda book, page: page.write("B2", number, book.add_format({"num_format": code})))
    assert repr(found.column("Amount")) == repr([shown])


def test_a_merged_date_belongs_to_each_of_its_rows():
    def merge(book, page):
        page.merge_range("A2:A3", date(2026, 3, 31), book.add_format({"num_format": 14}))

    assert sheet([["", 1], ["", 2]], merge).column("Item") == [datetime(2026, 3, 31)] * 2


def test_a_merged_number_is_in_each_row_if_it_is_an_identifier():
    def merged(name):
        def merge(book, page):
            page.write(0, 0, name)
            page.merge_range("A2:A3", 101)

        return sheet([["", 1], ["", 2]], merge).column(name)

    assert merged("Folio No") == merged("Room") == [101, 101]
    assert merged("Fee") == [101, None]
    with pytest.raises(DataError, match="row 2, column Box: 101 is merged down from above"):
        merged("Box")


def test_a_formulas_error_fails_its_own_row():
    found = sheet([["a", 1], ["b", ("=1/0", "#DIV/0!")]])
    assert found.take([0]).column("Amount") == [1]
    for data_type in (None, "String"):
        with pytest.raises(DataError, match="row 2, column Amount: '#DIV/0!' is a formula's error"):
            found.column("Amount", data_type)


@pytest.mark.parametrize(
    "names",
    [
        ['"Elm" board, oiled', "Nail"],
        ['"Grand valve', "Seal", 'Hose 3"', "Clip"],
        ['"Open', "Seal"],
        ['5" nail', 'a "b" c'],
    ],
)
@pytest.mark.parametrize("line", ["{}\t7\n", "7\t{}\n"])
def test_a_quote_between_tabs_may_be_only_a_character(names, line):
    assert text("".join(map(line.format, ["Name", *names])).replace("7", "N", 1), "T.tsv").column("Name") == names


def test_excel_quotes_values_between_tabs():
    content = 'N\tName\n1\t"two\nlines"\n2\t"5"" nail"\n3\t"a\tb"\n'
    assert text(content, "T.tsv").column("Name") == ["two\nlines", '5" nail', "a\tb"]


def test_an_option_says_that_quotes_are_literal():
    with pytest.raises(DataError, match="quotes=literal"):
        text('Name;N\n"Elm" board;1\n')
    assert text('Name;N\n"Elm" board;1\n', quotes="literal").column("Name") == ['"Elm" board']
