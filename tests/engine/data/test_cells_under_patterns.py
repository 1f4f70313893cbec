"""Where an undeclared cell meets a pattern, a member, a highlight or a check box, its value counts."""

import io
from datetime import time

import pytest
import xlsxwriter

from inkrun.data import read_data
from inkrun.documents import open_template
from inkrun.environment import Environment
from inkrun.errors import ReportError
from tests.support.languages import output_of, words
from tests.support.reports import band, element, page, report, source, text


def column(cells):
    return read_data("".join(f"x\t{cell}\n" for cell in ["A", *cells.split("|")]).encode(), "T.tsv")


def sheet(*rows):
    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        cells, clock = book.add_worksheet("T"), book.add_format({"num_format": "h:mm"})
        for y, row in enumerate([("A", "B"), *rows]):
            for x, cell in enumerate(row):
                cells.write(y, x, cell, clock if type(cell) is time else None)
    return read_data(content.getvalue(), "T.xlsx")


def frx(data, shown, **types):
    rows = band("Data", shown, DataSource="T")
    template = open_template(report(page(rows, height=2000), dictionary=[source("T", **types)]), "t.frx")
    return words(output_of(template, data, {}, Environment("en-US")))


def value(data, expression, **settings):
    return frx(data, text(f"[{expression}]", Width=400, **settings))


def jinja(data, body):
    template = open_template(f"{{% for r in T %}}{body} {{% endfor %}}".encode(), "t.txt")
    return words(output_of(template, data, {}, Environment("en-US")))


@pytest.mark.parametrize(
    "settings",
    [{"Format": kind} for kind in ("Currency", "Number", "Percent")]
    + [{"Format": "Custom", "Format_Format": pattern} for pattern in ("C", "N2", "0.00", "#,##0.00 hrs", "$0")],
)
@pytest.mark.parametrize(
    ("expression", "cure"), [("[T.A] * 12.21m", "TotalHours"), ("Date", "dd/MM/yyyy"), ("1 > 0", "IIf")]
)
def test_a_numbers_format_refuses_what_is_no_number(settings, expression, cure):
    with pytest.raises(ReportError, match=cure):
        value(column("0:50"), expression, **settings)


@pytest.mark.parametrize(
    "call",
    [
        "FormatCurrency(X)",
        "FormatNumber(X, 1)",
        "FormatPercent(X)",
        'Format("{0:C}", X)',
        '$"{X:N2}"',
        'X.ToString("0.00")',
    ],
)
@pytest.mark.parametrize("span", ["[T.A]", "([T.A] * 2)"])
def test_so_does_a_function(call, span):
    with pytest.raises(ReportError, match="TotalHours"):
        value(column("0:50"), call.replace("X", span))


@pytest.mark.parametrize(
    ("cells", "expression", "true"),
    [
        ("62.5%", 'Format("{0:P2} {0}", [T.A])', "62.50% 62.5%"),
        ("$1,234.5", 'String.Format("{0:C} {0,9}", [T.A])', "$1,234.50 $1,234.5"),
        ("$5|n/a|$6", 'Format("{0:N1}", [T.A])', "5.0 n/a 6.0"),
        ("(12.00)", '$"{[T.A]} {[T.A]:N1}"', "(12.00) -12.0"),
        ("(12.00)", '[T.A].ToString() + " " + [T.A].ToString("N1")', "(12.00) -12.0"),
        ("$12", "ToWords([T.A]).Substring(0, 6)", "Twelve"),
        ("31-Dec-12", 'Format("{0:yyyy-MM-dd}", [T.A])', "2012-12-31"),
        ("31-Dec-12", '[T.A].AddDays(1).Year + " " + [T.A].Length', "2013 9"),
        ("31-Dec-12", "[T.A].Add(TimeSpan.FromDays(2)).Day", "2"),
        ("0:45|37:30", "[T.A].TotalMinutes", "45 2250"),
        ("0:45|0:20|10:00", '[T.A] > "0:30"', "True False True"),
        ("0:45|0:20|10:00", '"9:00" >= [T.A]', "True True False"),
        ("2026-02-28|2026-03-01", '[T.A] >= "2026-03-01"', "False True"),
        ("2026-02-28|2026-03-01", '[T.A] == "2026-03-01"', "False True"),
    ],
)
def test_a_cell_goes_by_its_value(cells, expression, true):
    assert value(column(cells), expression) == true


def test_a_pattern_does_not_change_a_cells_currency():
    with pytest.raises(ReportError, match="amounts in £ would be printed as"):
        value(column("£12.21"), 'Format("{0:C}", [T.A])')


@pytest.mark.parametrize(
    ("cells", "hides", "left"),
    [
        ("$90.00|$1,200.00", "Value > 100", "$90.00"),
        ("$0.00|(5.00)|$7.00", "Value == 0 || Value < 0", "$7.00"),
        ("$90.00|$1,200.00", 'Value == "$90.00"', "$1,200.00"),
        ("9:00|10:00", 'Value > "9:30"', "9:00"),
        ("9:00|10:00", "Value.TotalHours < 9.5", "10:00"),
    ],
)
def test_a_highlight_goes_by_the_value(cells, hides, left):
    highlight = element("Highlight", element("Condition", Expression=hides, Visible=False))
    assert frx(column(cells), text("[T.A]", highlight)) == left


@pytest.mark.parametrize(
    "data", [column("1:30|1.30|0:45"), column("1.5|2.5|0:45"), sheet([time(1, 30), 1], [0.0625, 1])]
)
@pytest.mark.parametrize("use", ["r.A|hours", "r.A * 2", "r.A|abs"])
def test_a_bare_number_among_durations_fails(data, use):
    with pytest.raises(ReportError, match="is not a time span"):
        jinja(data, f"{{{{ {use} }}}}")


def test_a_zero_is_hours_and_any_other_number_is_not():
    assert jinja(column("1:30|0|0:45"), "{{ r.A|hours }}") == "1.5 0 0.75"
    with pytest.raises(ReportError, match="takes a duration, but got the number 1015"):
        jinja(column("0730"), "{{ (1745 - r.A)|hours }}")


@pytest.mark.parametrize("end", [time(11), "11:00"])
def test_a_time_typed_as_text_among_real_ones(end):
    data = sheet([time(9), time(10)], ["9:30", end], [time(22), time(23)])
    assert jinja(data, "{{ (r.B - r.A)|hours }}") == value(data, "([T.B] - [T.A]).TotalHours") == "1 1.5 1"


@pytest.mark.parametrize("data", [column("Yes|No|pending"), sheet([True, 1], [False, 1], ["pending", 1])])
def test_a_free_word_among_flags_fails_unless_it_is_printed(data):
    with pytest.raises(ReportError, match="'pending' is neither true nor false"):
        jinja(data, "{% if r.A %}paid{% endif %}")
    assert jinja(data, "{% if r.A %}{{ r.A }}{% endif %}").endswith("pending")


@pytest.mark.parametrize(("cells", "true"), [("late|no|call first", "1 0 1"), ("NO|SI|DE", "1 1 1")])
def test_a_column_of_words_is_none_of_flags(cells, true):
    assert jinja(column(cells), "{{ 1 if r.A else 0 }}") == true


@pytest.mark.parametrize("binding", [{"DataColumn": "T.A"}, {"Expression": "[T.A]"}])
def test_a_check_box_reads_flags_as_a_condition_does(binding):
    box = element("CheckBoxObject", Name="Box", Width=20, Height=20, **binding)
    assert frx(column("✓|x|"), box) == "True False False"
    assert frx(column("x|"), box) == "True False"
    assert frx(column("yes|no|"), box, A="String") == "True False False"
    for types in ({}, {"A": "String"}):
        with pytest.raises(ReportError, match=r"Box: .*n/a"):
            frx(column("yes|n/a"), box, **types)


@pytest.mark.parametrize(
    "line",
    [
        '{% output encoding="ascii" %}{% table T A="String" %}',
        ' {% table T A="String" %} {% parameter P default="1" %} {# why #}',
        '{# why #}{% assert true, "no" %} {% table T\nA="String" %}',
        '{% table T A="String" %}{% assert true, "no" %}',
    ],
)
@pytest.mark.parametrize("rest", ["H", "\nH"])
def test_a_line_of_declarations_leaves_nothing(line, rest):
    template = open_template(f"{line}\n{rest}".encode(), "t.txt")
    assert output_of(template, column("a"), {}, Environment("en-US")).files[0].decode() == rest


def test_one_format_serves_an_amount_beside_a_date_and_a_duration():
    shown = text("[T.A] [new DateTime(2026, 3, 1)] [2.5m]", Format="Currency", Width=400)
    assert frx(column("0:50"), shown, A="TimeSpan") == "00:50:00 3/1/2026 12:00:00 AM $2.50"


def test_an_undeclared_duration_alone_is_no_amount():
    with pytest.raises(ReportError, match="TotalHours"):
        value(column("0:50"), "T.A", Format="Currency")


def test_pence_do_not_print_as_a_currency_until_they_are_divided():
    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        book.add_worksheet("T").write_column(0, 0, ["A", 45, 80], book.add_format({"num_format": '0"p"'}))
    data = read_data(content.getvalue(), "T.xlsx")
    for shown in (lambda: jinja(data, "{{ r.A|currency }}"), lambda: value(data, "T.A", Format="Currency")):
        with pytest.raises(ReportError, match="amounts in p would be printed as"):
            shown()
    assert jinja(data, "{{ (r.A / 100)|currency }}") == "$0.45 $0.80"
