"""A total belongs to one row or group, wherever and whenever that row prints it."""

import pytest

from inkrun.errors import DataError
from tests.engine.layout.test_own_rows import total
from tests.engine.layout.test_tables_listed_elsewhere import DATA, DICTIONARY, each, pages, rows
from tests.support.reports import band, lines, page, prepare, report, text

SUM = total("Sum", "Order", "Foot")
CHILDLESS_BETWEEN = {**DATA, "Buyers": rows("Id Name", (1, "Al"), (3, "Cy"), (2, "Bo"))}


def buyers(*children, footer=(), after=(), **attributes):
    orders = each("Orders", band("DataFooter", *footer, Name="Foot"), Name="Order")
    return each("Buyers", *children, orders, *after, Name="Buyer", **attributes)


@pytest.mark.parametrize("when", ["Data", "Group", "Column", "Page", "ReportPage", "Report"])
@pytest.mark.parametrize("kept", [False, True])
def test_a_text_that_waits_keeps_its_row_and_that_rows_total(when, kept):
    master = buyers(text("[Buyers.Name]:[Sum]", ProcessAt=f"{when}Finished"), KeepDetail=kept)
    assert lines(pages([master], more=[SUM]), CHILDLESS_BETWEEN) == ["Al:11 Cy:0 Bo:22"]


@pytest.mark.parametrize("height", range(90, 200, 20))
def test_a_kept_row_that_moves_keeps_its_total(height):
    master = buyers(text("[Buyers.Name]:[Sum]", ProcessAt="ReportFinished"), KeepDetail=True)
    template = report(page(master, band("PageFooter"), height=height), dictionary=[*DICTIONARY, SUM])
    assert " ".join(lines(template, CHILDLESS_BETWEEN)).split() == ["Al:11", "Cy:0", "Bo:22"]


def test_a_row_shows_its_share_of_the_grand_total():
    share = text("[Buyers.Name]:[Sum]/[All]", ProcessAt="ReportFinished")
    template = pages([buyers(share), band("ReportSummary", Name="End")], more=[SUM, total("All", "Order", "End")])
    assert lines(template, DATA) == ["Al:11/33 Bo:22/33 Cy:0/33"]


@pytest.mark.parametrize(("kind", "when"), [("Page", "Page"), ("Page", "Column"), ("Column", "Column")])
def test_a_footer_does_not_wait_for_the_end_of_the_next_page(kind, when):
    foot = band(f"{kind}Footer", text("[Buyers.Name]", ProcessAt=f"{when}Finished"), Name="End")
    assert lines(pages([buyers(StartNewPage=True), foot]), CHILDLESS_BETWEEN) == ["Al", "Cy", "Bo"]


def test_a_footer_that_does_not_print_passes_no_total_to_the_next_row():
    late = each("Orders", band("DataFooter", "[Buyers.Name]:[Sum]", Name="Foot"), Filter="[Orders.No] == 12")
    assert lines(pages([each("Buyers", each("Orders", Name="Order"), late)], more=[SUM]), DATA) == ["Bo:22"]


def test_a_total_above_a_rows_details_waits_for_them():
    assert lines(pages([buyers("[Sum]")], more=[SUM]), DATA) == ["11 22 0"]


@pytest.mark.parametrize("key", [None, 99])
def test_a_lone_grandparent_is_not_that_of_an_orphan(key):
    data = {
        "Buyers": rows("Id Name", (1, "Al")),
        "Orders": rows("No Buyer ShipTo", (10, 1, 1), (11, 1, 1)),
        "Lines": rows("No Item Count", (11, "a", 1), (key, "a", 2), (10, "a", 3)),
    }
    listed = each("Lines", "[Lines.Count]:[Buyers.Name]")
    assert lines(pages([listed]), data) == ["1:Al 2: 3:Al"]
    assert lines(pages([listed], [each("Buyers", "[Buyers.Id]")]), data) == ["1:Al 2: 3:Al", "1"]


def test_each_line_has_the_buyer_of_its_own_order():
    assert lines(pages([each("Lines", "[Orders.No]:[Buyers.Name]")]), DATA) == ["10:Bo 11:Al 12:Bo"]


def test_parents_that_share_a_key_are_refused_where_they_differ():
    data = {**DATA, "Items": [*DATA["Items"], {"Code": "a", "Name": "apple", "Price": 2}]}
    assert lines(pages([each("Lines", "[Items.Name]")]), data) == ["bean apple apple"]
    with pytest.raises(DataError, match=r"Items\.Price has several values, since rows 1 and 3 of Items"):
        prepare(pages([each("Lines", "[Items.Price]")]), data)
