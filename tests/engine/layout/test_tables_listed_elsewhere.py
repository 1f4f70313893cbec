"""A list reads the rows that belong to its own, whatever other bands list."""

import pytest

from inkrun.errors import DataError, TemplateError
from tests.support.reports import band, element, lines, page, prepare, report, source, text


def relation(parent, child, key, column):
    ends = {"ParentDataSource": parent, "ChildDataSource": child, "ParentColumns": key, "ChildColumns": column}
    return element("Relation", **ends)


def rows(names, *values):
    return [dict(zip(names.split(), row, strict=True)) for row in values]


DICTIONARY = [
    source("Buyers", Id="Int32", Name="String"),
    source("Orders", No="Int32", Buyer="Int32", ShipTo="Int32"),
    source("Lines", No="Int32", Item="String", Count="Int32"),
    source("Items", Code="String", Name="String", Price="Decimal"),
    relation("Buyers", "Orders", "Id", "Buyer"),
    relation("Orders", "Lines", "No", "No"),
    relation("Items", "Lines", "Code", "Item"),
]
DATA = {
    "Buyers": rows("Id Name", (1, "Al"), (2, "Bo"), (3, "Cy")),
    "Orders": rows("No Buyer ShipTo", (10, 2, 1), (11, 1, 1), (12, 2, 3)),
    "Lines": rows("No Item Count", (10, "b", 1), (11, "a", 2), (12, "a", 4)),
    "Items": rows("Code Name Price", ("a", "apple", 1), ("b", "bean", 10)),
}


def each(table, *children, **attributes):
    return band("Data", *children, DataSource=table, PrintIfDetailEmpty=True, **attributes)


def pages(*designs, more=()):
    return report(*(page(*bands, height=900) for bands in designs), dictionary=[*DICTIONARY, *more])


def matrix(table, heading, value):
    return element(
        "MatrixObject",
        element("MatrixColumns", element("Header", Totals=False)),
        element("MatrixRows", element("Header", Expression=heading, Totals=False)),
        element("MatrixCells", element("Cell", Expression=value)),
        *[element("TableColumn", Width=80)] * 2,
        *[element("TableRow", *[element("TableCell")] * 2, Height=20)] * 2,
        Name="Matrix",
        DataSource=table,
        Top=20,
    )


BUYERS, PRICES = each("Buyers", "[Buyers.Name]"), each("Items", "[Items.Price]")


def test_a_price_list_does_not_change_the_prices_of_lines():
    due = [element("Total", Name="Due", Expression="[Lines.Count] * [Items.Price]", Evaluator="Line")]
    invoice = each("Lines", "[Items.Name]", band("DataFooter", "[Due]"), Name="Line")
    assert lines(pages([invoice], [PRICES], more=due), DATA) == ["bean apple apple 16", "1 10"]
    assert lines(pages([PRICES, invoice], more=due), DATA) == ["1 10 bean apple apple 16"]


def test_a_mistyped_key_fails_only_where_a_number_is_read_through_it():
    data = {**DATA, "Lines": rows("No Item Count", (10, "b", 1), (10, "z", 1))}
    assert lines(pages([PRICES, each("Lines", "<[Items.Name]>")]), data) == ["1 10 <bean> <>"]
    with pytest.raises(DataError, match=r"Items\.Price has no value"):
        prepare(pages([PRICES, each("Lines", "[Items.Price]")]), data)


def test_a_filter_and_the_pages_own_bands_see_the_parent():
    orders = each("Orders", "[Orders.No]", Filter='[Buyers.Name] == "Bo"')
    second = [band("PageHeader", "[Buyers.Name]"), orders, band("PageFooter", "[Buyers.Name]")]
    assert lines(pages([BUYERS], second), DATA) == ["Al Bo Cy", "Bo 10 12 Bo"]


def test_two_relations_to_such_a_table_are_refused():
    template = pages([BUYERS, each("Orders", "[Buyers.Name]")], more=[relation("Buyers", "Orders", "Id", "ShipTo")])
    with pytest.raises(TemplateError, match=r"Buyers\.Name is read outside a list of Buyers, and several relations"):
        prepare(template, DATA)


def test_a_grandparent_follows_through_a_table_that_is_not_read():
    listing = each("Lines", "[Buyers.Name]")
    assert lines(pages([listing]), DATA) == ["Bo Al Bo"]
    assert lines(pages([BUYERS, listing]), DATA) == ["Al Bo Cy Bo Al Bo"]


def test_a_list_that_skips_a_level_has_only_its_masters_rows():
    assert lines(pages([each("Buyers", "[Buyers.Name]", each("Lines", "[Lines.Count]"))]), DATA) == ["Al 2 Bo 1 4 Cy"]


def test_a_filter_that_reads_the_master_chooses_the_rows_itself():
    below = each("Lines", "[Lines.Count]", Filter="[Lines.Count] == [Buyers.Id]")
    assert lines(pages([each("Buyers", "[Buyers.Name]", below)]), DATA) == ["Al 1 Bo 2 Cy"]


def test_a_matrix_has_only_its_masters_rows():
    master = each("Buyers", "[Buyers.Name]", matrix("Lines", "[Items.Name]", "[Lines.Count]"), Height=60)
    assert lines(pages([master]), DATA)[0].split() == ["Al", "apple", "2", "Bo", "apple", "4", "bean", "1", "Cy"]
    assert prepare(pages([master]), DATA).warnings == []


def test_a_matrix_under_the_whole_list_has_all_rows_by_their_own_parents():
    footer = band("DataFooter", matrix("Lines", "[Buyers.Name]", "[Lines.Count]"), Height=60)
    assert lines(pages([each("Buyers", "-", footer)]), DATA)[0].split() == ["-", "-", "-", "Al", "2", "Bo", "5"]


def test_a_master_with_no_details_shows_none_of_the_master_before():
    master = each("Buyers", "[Buyers.Name]", each("Orders", each("Lines")), StartNewPage=True)
    assert lines(pages([master, band("PageFooter", "<[Items.Name]>")]), DATA) == ["Al <apple>", "Bo <apple>", "Cy <>"]


def test_a_master_is_chosen_by_its_own_first_detail():
    master = each("Buyers", "[Buyers.Name]", each("Orders", "[Orders.No]"), Filter="[Orders.No] == 11")
    assert lines(pages([master]), DATA) == ["Al 11"]


def test_a_subreport_of_the_masters_table_gives_the_row_back():
    master = each("Buyers", element("SubreportObject", ReportPage="All"), band("Child", text("[Buyers.Name]")))
    template = report(page(master, height=900), page(each("Buyers", "-"), Name="All"), dictionary=DICTIONARY)
    assert lines(template, DATA) == ["- - - Al - - - Bo - - - Cy"]


def test_a_title_may_stand_above_a_list_that_reads_a_grandparent():
    assert lines(pages([band("ReportTitle", "Lines"), each("Lines", "[Buyers.Name]")]), DATA) == ["Lines Bo Al Bo"]


def test_a_parent_that_chooses_a_lists_rows_does_not_follow_them_by_another_relation():
    def named(name, column):
        ends = {"ParentDataSource": "Buyers", "ChildDataSource": "Orders", "ParentColumns": "Id"}
        return element("Relation", Name=name, ChildColumns=column, **ends)

    def template(*bands):
        orders = each("Orders", "[Orders.No]:[Buyers.Name]", Relation="Bought")
        dictionary = [*DICTIONARY[:2], named("Bought", "Buyer"), named("Gets", "ShipTo")]
        return report(page(*bands, orders, height=900), dictionary=dictionary)

    data = {**DATA, "Orders": rows("No Buyer ShipTo", (10, 3, 1), (11, 1, 3))}
    assert lines(template(BUYERS), data) == ["Al Bo Cy 10:Cy"]
    with pytest.raises(TemplateError, match="no band lists Buyers"):
        prepare(template(), data)
