"""Total rows that only their label and their sum give away, and long durations under a clock's format."""

from datetime import timedelta

import pytest

from inkrun.errors import DataError
from tests.engine.data.test_sheets import sheet, text


@pytest.mark.parametrize(
    ("rows", "line"),
    [
        ("North,1 North,2 North_Total,3 South,4 South,5", 4),
        ("a,1 b,2 Total_for_March,3", 4),
        ("a,1 b,2 Balance_due,3", 4),
        ("a,5 b,-2 Closing_balance:,3", 4),
        ("Total,7 a,1 b,2 c,4", 2),
        ("a,1 b,2 c,6 Total,9 Average,3", 5),
        ("a,1 b,2 Carried_forward,3 Brought_forward,3 c,5", 4),
        ("a,7:30 b,8:15 ,15:45", 4),
        ("a,5 b,6 Average,5.5", 4),
        ("a,1 b,1 c,2 Mittelwert:,1.33", 5),
    ],
)
def test_a_total_is_refused_until_an_option_keeps_it(rows, line):
    content = "\n".join(["A,B", *rows.split()]).replace("_", " ")
    with pytest.raises(DataError, match=f"line {line} looks like a total"):
        text(content)
    assert len(text(content, totals="keep")) == len(rows.split())


def test_a_name_like_a_total_is_a_row_if_it_adds_up_nothing():
    assert len(text("A,B\nShell,1\nBP,2\nTotal Energies,4\nColgate Total,5\n")) == 4
    assert len(text("Id,Name\n0001,Ann\n0002,Bob\n0003,Total Care Ltd\n0004,Cy\n")) == 4
    assert len(text("A,B\nRent,7\nWater,2\nBalance due,4\n")) == 3
    assert len(text("A,B\nGood,7\nPoor,2\nAverage,9\n")) == 3


def test_a_name_like_a_total_is_a_row_if_it_adds_up_only_once_in_many_times():
    fees = [(20, 25, 45), (20, 30, 45), (10, 15, 45), (35, 5, 45)]
    rows = [f"Consult,{one}\nX-ray,{two}\nTotal hip replacement,{three}" for one, two, three in fees]
    assert len(text("\n".join(["A,B", *rows]))) == 12


def test_a_bare_number_among_percentages_is_a_bad_cell():
    def add(book, page):
        page.write(1, 1, 0.125, book.add_format({"num_format": "0.0%"}))

    for table in (text("A,Amount\na,12.5%\nb,0.1\nc,15\n"), sheet([["a"], ["b", 0.1], ["c", 15]], add)):
        assert [str(rate) for rate in table.take([0, 1]).column("Amount", "Decimal")] == ["0.125", "0.1"]
        with pytest.raises(DataError, match="has no % sign"):
            table.column("Amount", "Decimal")


def test_a_day_or_more_under_a_clocks_format_is_a_duration():
    def add(book, page):
        for row, days in enumerate((0.25, 1, 1.5), 1):
            page.write(row, 1, days, book.add_format({"num_format": "h:mm"}))

    table = sheet([["a"], ["b"], ["c"]], add)
    assert table.column("Amount", "TimeSpan") == [timedelta(hours=hours) for hours in (6, 24, 36)]
