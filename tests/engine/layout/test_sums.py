"""The digits of totals, and totals over text."""

import pytest

from inkrun.errors import DataError
from tests.support.reports import band, element, lines, page, report, source, text


def total(values, kind="String", function="Sum", row="", **environment):
    dictionary = [
        source("T", A=kind),
        element("Total", Name="Sum", Expression="[T.A]", Evaluator="Rows", TotalType=function),
    ]
    bands = band("Data", *filter(None, [row]), Name="Rows", DataSource="T"), band("ReportSummary", "[Sum]")
    template = report(page(*bands, height=400), dictionary=dictionary)
    return lines(template, {"T": [{"A": value} for value in values]}, **environment)[0]


def matrix(values, function="Sum"):
    parts = (
        element("MatrixColumns", element("Header", Totals=False)),
        element("MatrixRows", element("Header", Totals=False)),
        element("MatrixCells", element("Cell", Expression="[T.A]", Function=function)),
        *[element("TableColumn", Width=150)] * 2,
        *[element("TableRow", *[element("TableCell")] * 2, Height=20)] * 2,
    )
    holder = band("Data", element("MatrixObject", *parts, Name="Sums", DataSource="T"), Height=40)
    template = report(page(holder), dictionary=[source("T", A="String")])
    return lines(template, {"T": [{"A": value} for value in values]})[0].strip()


@pytest.mark.parametrize("add", [total, matrix])
@pytest.mark.parametrize(
    ("values", "printed"),
    [(["1,200.50", "799.75"], "2000.25"), (["1.200,50", "", "0,25"], "1200.75"), (["$5.00", "($1.50)"], "3.5")],
)
def test_numbers_in_text_are_added(add, values, printed):
    assert add(values) == printed
    assert add(["1,200.50", "799.50"], function="Avg") == "1000"


@pytest.mark.parametrize("add", [total, matrix])
@pytest.mark.parametrize("values", [["12", "twelve"], ["1,200", "3"], ["1,200.50", "1.200,50"], ["1", "NaN"]])
def test_text_that_is_no_clear_number_fails_the_sum(add, values):
    with pytest.raises(DataError, match=r"Sums?: cannot add up text.*declare the column as System.Decimal"):
        add(values)


def test_a_running_total_fails_when_a_later_text_changes_what_an_earlier_one_meant():
    with pytest.raises(DataError, match=r"'1\.200' could hold thousands"):
        total(["1.200", "3,50"], row="[Sum]")


def test_a_point_before_three_digits_is_in_doubt_where_it_marks_thousands():
    with pytest.raises(DataError, match="could hold thousands"):
        total(["1.200", "3"], locale="de-DE")


def test_large_totals_keep_every_cent():
    amounts = ["123456789012345678.10", "0.01"]

    assert total(amounts, "Decimal") == "123456789012345678.11"
    assert total(amounts, "Decimal", "Avg") == "61728394506172839.055"


def test_one_row_keeps_its_zeros_as_in_fastreport():
    assert total(["12.500"], "Decimal") == "12.500"
    assert total(["12.500", "1.000"], "Decimal") == "13.5"


@pytest.mark.parametrize(
    ("kind", "value", "printed"),
    [("DateTime", "2026-01-05", "<>"), ("", "2026-01-05", "<>"), ("String", "a", "<>"), ("Decimal", 5, "<0>")],
)
@pytest.mark.parametrize("function", ["Min", "Max"])
def test_the_first_of_no_dates_or_texts_is_blank(function, kind, value, printed):
    dictionary = [
        source("T", A=kind),
        element("Total", Name="End", Expression="[T.A]", Evaluator="Rows", TotalType=function),
    ]
    bands = band("Data", Name="Rows", DataSource="T", Filter="1 == 2"), band("ReportSummary", "<[End]>")
    assert lines(report(page(*bands), dictionary=dictionary), {"T": [{"A": value}]}) == [printed]


@pytest.mark.parametrize("kind", ["Sum", "Avg", "Max"])
@pytest.mark.parametrize("declared", [{"Span": "TimeSpan"}, {}])
def test_durations_of_no_rows_add_up_to_no_time(kind, declared):
    total = element("Total", Name="Time", Expression="[T.Span]", Evaluator="Rows", TotalType=kind)
    rows = band("Data", Name="Rows", DataSource="T", Filter="false")
    end = band("ReportSummary", text("[Time]", Format="Time", Format_Format="H:mm"))
    template = report(page(rows, end), dictionary=[source("T", **declared), total])
    assert lines(template, {"T": [{"Span": "1:30"}]}) == ["0:00"]
