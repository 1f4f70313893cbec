"""A child of two parents that share a key."""

import pytest

from inkrun.errors import DataError
from tests.support.reports import band, element, lines, page, prepare, report, source

RELATION = element("Relation", ParentDataSource="P", ChildDataSource="C", ParentColumns="Id", ChildColumns="P")
SUM = element("Total", Name="Sum", Expression="[C.N]", Evaluator="Rows", PrintOn="Foot")


def bills(*footer, relation=RELATION, **attributes):
    rows = band("Data", "[C.N]", band("DataFooter", *footer, Name="Foot"), Name="Rows", DataSource="C", **attributes)
    sources = [source("P", Id="Int32"), source("C", P="Int32", N="Int32"), relation, SUM]
    return report(page(band("Data", rows, DataSource="P"), height=400), dictionary=sources)


def data(*keys):
    return {"P": [{"Id": key} for key in keys], "C": [{"P": 1, "N": 5}]}


@pytest.mark.parametrize(
    ("template", "keys"), [(bills(), (1, 1)), (bills(), (1, 1, 2, *range(2, 30))), (bills("[Sum]"), (1, 1, 2, 2))]
)
def test_a_stray_twin_or_one_whose_rows_are_added_up_fails(template, keys):
    with pytest.raises(DataError, match=r"rows 1 and 2 of P have the same Id.*by a Filter"):
        lines(template, data(*keys))


def test_a_plain_list_may_relate_many_rows_to_many():
    prepared = prepare(bills(), data(1, 1, 2, 2))
    list(prepared.pages)
    [warning] = prepared.warnings
    assert warning.startswith("a row of C is listed more than once")


def test_a_filter_lists_a_row_under_each_parent():
    assert lines(bills("=[Sum]", relation="", Filter="[C.P] == [P.Id]"), data(1, 1)) == ["5 =5 5 =5"]
