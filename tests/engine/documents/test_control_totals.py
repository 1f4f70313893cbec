"""A control total that is missing proves nothing, and amounts are ordered as amounts however they are spelt."""

import pytest

from inkrun.burst import Burst
from inkrun.burst.collecting import select
from inkrun.data import DataSet, read_data
from inkrun.documents import open_template
from inkrun.environment import Environment
from inkrun.errors import DataError
from inkrun.expressions.checks import require_checks
from inkrun.placeholders import Placeholders
from inkrun.scope import Bound

TEMPLATE = open_template(b"{{ Lines|length }}", "lines.txt")


def tables(**files):
    return DataSet.merge([read_data(text.encode(), f"{name}.csv", None, {}) for name, text in files.items()])


def check(condition, control):
    data = tables(Lines="Id,Amount\n1,\n2,0", Control=f"Id,Total,Note\n{control}")
    require_checks([(condition, "")], Placeholders({}, Environment(), Bound(TEMPLATE, data, None)))


@pytest.mark.parametrize("control", ["", "1,,x"])
@pytest.mark.parametrize(
    "condition",
    [
        "Sum([Lines.Amount]) == [Control.Total]",
        "[Control.Total] <= 5",
        "[Control.Total] * 2 == 0",
        "[Control.Total] < [Date]",
    ],
)
def test_a_missing_control_total_fails(condition, control):
    with pytest.raises(DataError, match=r"\[Control.Total\] (is empty|has no value)"):
        check(condition, control)


@pytest.mark.parametrize(
    "condition",
    ["([Control.Total] ?? 0) == 0", "IsNull([Control.Total])", '[Control.Note] == ""', "Sum([Lines.Amount] * 2) == 0"],
)
def test_a_check_may_say_that_a_cell_can_be_empty(condition):
    check(condition, "1,,")


@pytest.mark.parametrize(
    ("cells", "rows"),
    [(['"1,200.00"', "(5.00)", "", "90"], [2, 1, 3, 0]), (["9", "A1", "10"], [2, 0, 1]), (["9", "010"], [1, 0])],
)
def test_the_order_of_a_column_of_text(cells, rows):
    data = tables(Lines="Id,Due\n" + "\n".join(f"{n},{cell}" for n, cell in enumerate(cells)))
    burst = Burst(TEMPLATE, data, {}, Environment(), "Lines")
    assert select(burst, None, "[Lines.Due]", "en-US").rows == rows


def lines(cells):
    return Burst(TEMPLATE, tables(Lines="Id,Due\n" + "".join(f"1,{c}\n" for c in cells)), {}, Environment(), "Lines")


@pytest.mark.parametrize("cells", [("10:00", "9:00"), ("2pm", "9am"), ("101 mph", "95 mph")])
def test_times_and_measures_are_ordered_and_chosen_by_value(cells):
    assert select(lines(cells), None, "[Lines.Due]", "en-US").rows == [1, 0]
    assert select(lines(cells), f'[Lines.Due] > "{cells[1]}"', None, "en-US").rows == [0]


def test_dates_that_cannot_be_read_are_neither_ordered_nor_chosen():
    burst = lines(["08:45 02/10/2026", "21:15 28/09/2026"])
    assert len(select(burst, '[Lines.Due] >= "2026-10-01"', None, "en-US").failures) == 2
    with pytest.raises(DataError, match="declare it String"):
        select(burst, None, "[Lines.Due]", "en-US")
