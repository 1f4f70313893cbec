"""Neither a row with no details, nor one with no parent, nor a group shows what belongs to another."""

import pytest

import inkrun
from tests.engine.layout.test_tables_listed_elsewhere import DATA, DICTIONARY, each, matrix, pages, relation, rows
from tests.support.reports import band, element, lines, page, report, source, text


def total(name, evaluator, print_on, **attributes):
    return element("Total", Name=name, Expression="[Orders.No]", Evaluator=evaluator, PrintOn=print_on, **attributes)


def with_subreport(bands, *inner):
    return report(page(*bands, height=900), page(*inner, Name="Sub"), dictionary=DICTIONARY)


SUBREPORT = element("SubreportObject", ReportPage="Sub", Width=100, Height=20)


def test_a_text_of_a_row_with_no_details_does_not_wait_for_the_next_row():
    data = {**DATA, "Buyers": rows("Id Name", (1, "Al"), (3, "Cy"), (2, "Bo"))}
    orders = each("Orders", band("DataFooter", Name="Foot"), Name="Order")
    buyers = each("Buyers", text("[Buyers.Name]:[Sum]", ProcessAt="DataFinished"), orders, Name="Buyer")
    assert lines(pages([buyers], more=[total("Sum", "Order", "Foot")]), data) == ["Al:11 Cy:0 Bo:22"]


def test_the_row_printed_for_an_empty_source_is_in_no_total():
    orders = each("Orders", band("DataFooter", "[Count]", Name="Foot"), Name="Order", PrintIfDatasourceEmpty=True)
    totals = [total("Count", "Order", "Foot", TotalType="Count"), total("Least", "Order", "End", TotalType="Min")]
    template = pages([each("Buyers", orders), band("ReportSummary", "[Least]", Name="End")], more=totals)
    assert lines(template, DATA) == ["1 2 0 10"]


@pytest.mark.parametrize(
    ("header", "footer", "expected"),
    [([SUBREPORT], [], "2 #11 1 4 #10 #12"), ([], [SUBREPORT], "#11 2 #10 #12 1 4")],
    ids=["header", "footer"],
)
def test_a_subreport_on_a_group_has_the_children_of_the_groups_rows(header, footer, expected):
    inside = each("Orders", "#[Orders.No]"), band("GroupFooter", *footer)
    group = band("GroupHeader", *header, *inside, Condition="[Orders.Buyer]")
    assert lines(with_subreport([group], each("Lines", "[Lines.Count]")), DATA) == [expected]


def test_a_matrix_on_an_outer_group_has_the_grandchildren_of_its_rows():
    inner = band("GroupHeader", each("Buyers", "[Buyers.Name]"), Condition="[Buyers.Id]")
    footer = band("GroupFooter", matrix("Lines", "[Lines.Item]", "[Lines.Count]"), Height=80)
    template = pages([band("GroupHeader", inner, footer, Condition="[Buyers.Id] > 1")])
    assert [one.split() for one in lines(template, DATA)] == [["Al", "a", "2", "Bo", "Cy", "a", "4", "b", "1"]]


@pytest.mark.parametrize("key", [None, 9])
def test_in_a_burst_a_row_with_no_parent_does_not_get_the_grandparent_of_another(key):
    dictionary = [
        source("Doctors", Id="Int32"),
        source("Visits", Doctor="Int32", Patient="Int32"),
        source("Patients", Id="Int32", Name="String", Insurer="Int32"),
        source("Insurers", Id="Int32", Name="String"),
        relation("Doctors", "Visits", "Id", "Doctor"),
        relation("Patients", "Visits", "Id", "Patient"),
        relation("Insurers", "Patients", "Id", "Insurer"),
    ]
    data = {
        "Doctors": rows("Id", (1,)),
        "Visits": rows("Doctor Patient", (1, 1), (1, key)),
        "Patients": rows("Id Name Insurer", (1, "Al", 1), (2, "Bo", 2)),
        "Insurers": rows("Id Name", (1, "One"), (2, "Two")),
    }
    visits = each("Visits", "([Patients.Name]/[Insurers.Name])")
    template = inkrun.Template(report(page(each("Doctors", visits)), dictionary=dictionary))
    [(_, document)] = template.each("Doctors", data=data, format="Text")
    assert document.content.decode("utf-8-sig").split() == ["(Al/One)", "(/)"]


@pytest.mark.parametrize("edge", ["DataHeader", "DataFooter"])
@pytest.mark.parametrize(("only", "expected"), [("", "Al 2 Bo 1 4 Cy"), ("[Orders.No] != 10", "Al 2 Bo 4 Cy")])
def test_a_subreport_on_a_lists_header_or_footer_has_the_children_of_all_its_rows(edge, only, expected):
    buyers = each("Buyers", "[Buyers.Name]", each("Orders", band(edge, SUBREPORT), Filter=only))
    assert lines(with_subreport([buyers], each("Lines", "[Lines.Count]")), DATA) == [expected]


def test_a_list_of_all_parents_under_a_master_brings_in_no_other_masters_rows():
    def template(only):
        return pages([each("Orders", "#[Orders.No]", each("Items", each("Lines", "[Lines.Count]", Filter=only)))])

    with pytest.raises(inkrun.Error, match=r"Lines would print for a row of Orders.*\[Lines.No\] == \[Orders.No\]"):
        lines(template(""), DATA)
    assert lines(template("[Lines.No] == [Orders.No]"), DATA) == ["#10 1 #11 2 #12 4"]


def test_a_subreport_below_all_groups_has_the_children_of_the_whole_list():
    orders = each("Orders", Filter="[Orders.No] != 10")
    groups = band("GroupHeader", orders, band("DataFooter", SUBREPORT), Condition="[Orders.Buyer]")
    assert lines(with_subreport([groups], each("Lines", "[Lines.Count]")), DATA) == ["2 4"]
