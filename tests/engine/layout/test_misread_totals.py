"""A total that is read where it has no value yet, or no longer, is printed right or refused."""

import pytest

from inkrun.errors import TemplateError
from tests.support.reports import band, element, lines, page, prepare, report, source, text

DATA = {"T": [{"G": "a", "N": 1}, {"G": "a", "N": 2}, {"G": "b", "N": 4}]}
ROWS = band("Data", Name="Rows", DataSource="T", Height=1)
END = band("ReportSummary", Name="End")
TITLE = band("ReportTitle", "[Due]", Name="Top")


def due(*bands, before=(), after=(), height=300, **total):
    total = element("Total", **{"Name": "Due", "Expression": "[T.N]", "Evaluator": "Rows", **total})
    return report(*before, page(*bands, height=height), *after, dictionary=[source("T", G="String", N="Int32"), total])


def grouped(*header, footer=()):
    return band("GroupHeader", *header, ROWS, band("GroupFooter", *footer, Name="Foot"), Condition="[T.G]", Name="Head")


def in_a_cell(content):
    row = element("TableRow", element("TableCell", Text=content), Height=20)
    return element("TableObject", element("TableColumn", Width=100), row, Width=100, Height=20)


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (due(TITLE, ROWS, END, PrintOn="End"), ["7"]),
        (due(TITLE, ROWS, PrintOn="Top"), ["7"]),
        (due(TITLE, ROWS), ["7"]),
        (due(band("ReportTitle", text("Due [Due]", Format="Currency")), ROWS), ["Due $7.00"]),
        (due(band("ReportTitle", "Due [[Due] * 2]"), ROWS), ["Due 14"]),
        (due(band("ReportTitle", in_a_cell("[Due]")), ROWS), ["7"]),
        (due(ROWS, END, before=[page(TITLE)], PrintOn="End"), ["7", ""]),
        (due(band("PageHeader", "[Due]", PrintOn="FirstPage"), ROWS), ["7"]),
        (due(grouped("[Due]"), PrintOn="Foot"), ["3 4"]),
        (due(grouped("[Due]"), PrintOn="Head"), ["3 4"]),
        (due(grouped(footer=[band("Child", "[Due]")]), PrintOn="Foot"), ["3 4"]),
        (due(ROWS, band("ReportSummary", "[Due]", band("Child", "[Due]"), Name="End"), PrintOn="End"), ["7 7"]),
    ],
)
def test_a_text_of_totals_waits_for_them(template, expected):
    assert lines(template, DATA) == expected


def test_a_footer_keeps_the_total_that_ended_on_its_page():
    rows, foot = band("Data", Name="Rows", DataSource="T"), band("PageFooter", "[Due]")
    assert lines(due(rows, END, foot, height=60, PrintOn="End"), DATA) == ["3", "7"]
    hidden = band("PageFooter", text("[Due]", HideZeros=True))
    assert lines(due(rows, END, hidden, height=60, PrintOn="End"), DATA) == ["3", ""]
    bills = band("GroupHeader", rows, band("GroupFooter", Name="Foot"), Condition="[T.G]", StartNewPage=True)
    assert lines(due(bills, foot, PrintOn="Foot"), DATA) == ["3", "4"]


def test_a_balance_brought_forward_is_its_value_at_that_moment():
    assert lines(due(grouped("[Due]"), END, PrintOn="End"), DATA) == ["0 3"]
    rows = band("Data", Name="Rows", DataSource="T")
    assert lines(due(band("PageHeader", "[Due]"), rows, height=60), DATA) == ["0", "3"]


@pytest.mark.parametrize(
    ("template", "cure"),
    [
        (due(band("ReportTitle", "[T.G] [[Due] + 1]"), ROWS), 'set ProcessAt="ReportFinished"'),
        (due(TITLE, ROWS, ResetAfterPrint=False), 'set ProcessAt="ReportFinished"'),
        (due(TITLE, band("Data", "[Due]", Name="Rows", DataSource="T")), 'set ProcessAt="ReportFinished"'),
        (due(band("ReportTitle", text("PAID", VisibleExpression="[Due] == 0")), ROWS), "read it on the band"),
        (due(band("ReportTitle", element("BarcodeObject", Expression="[Due]")), ROWS), "read it on the band"),
        (due(grouped(), band("ReportSummary", "[Due]", Name="End"), PrintOn="Foot"), 'a total with PrintOn="End"'),
        (due(grouped(footer=["[Due]"]), PrintOn="Deleted"), "correct its PrintOn"),
        (due(ROWS, END, after=[page(TITLE)], PrintOn="End"), 'set ResetAfterPrint="false"'),
        (due(ROWS, band("PageFooter", "[Due]"), Evaluator=""), "name a data band as its Evaluator"),
        (due(ROWS, band("ReportSummary", "[Due]"), Expression=""), "give it an Expression"),
    ],
)
def test_any_other_use_is_refused_with_the_cure(template, cure):
    with pytest.raises(TemplateError, match=cure):
        prepare(template, DATA)


def test_a_total_of_a_hidden_band_must_count_hidden_rows():
    hidden, end = band("Data", Name="Rows", DataSource="T", Visible=False), band("ReportSummary", "All [Due]")
    assert lines(due(hidden, end, IncludeInvisibleRows=True), DATA) == ["All 7"]
    with pytest.raises(TemplateError, match='Rows is hidden; set IncludeInvisibleRows="true"'):
        prepare(due(hidden, end), DATA)


def test_a_total_inside_another_is_read_on_its_own_band():
    def with_fee(evaluator):
        totals = [
            element("Total", Name="Due", Expression="[T.N]", Evaluator="Rows", PrintOn="Foot"),
            element("Total", Name="All", Expression="[Due] + 10", Evaluator=evaluator),
        ]
        bands = page(grouped(), band("ReportSummary", "[All]"))
        return report(bands, dictionary=[source("T", G="String", N="Int32"), *totals])

    assert lines(with_fee("Foot"), DATA)[-1] == "27"
    with pytest.raises(
        TemplateError, match='All: total Due is read before its rows are added up; set Evaluator="Foot"'
    ):
        prepare(with_fee("Head"), DATA)


def test_a_bare_total_among_words_has_a_warning():
    [warning] = prepare(due(band("ReportTitle", "so far [Due]"), ROWS), DATA).warnings
    assert "total Due is read before its rows are added up" in warning


def beside(*first, row="", later=()):
    """Under each of two masters, one list and then the total's own."""
    dictionary = [source("T", G="String", N="Int32"), source("M", G="String"), source("U", G="String")]
    dictionary += (
        element("Relation", ParentDataSource="M", ChildDataSource=child, ParentColumns="G", ChildColumns="G")
        for child in "TU"
    )
    dictionary.append(element("Total", Name="Due", Expression="[T.N]", Evaluator="Rows", PrintOn="Foot"))
    own = band("Data", band("DataFooter", Name="Foot", Height=1), Name="Rows", DataSource="T", Height=1)
    other = band("Data", row, band("DataFooter", *first), Name="Others", DataSource="U")
    template = report(page(band("Data", other, own, *later, DataSource="M", Height=1)), dictionary=dictionary)
    return " ".join(lines(template, DATA | {name: [{"G": "a"}, {"G": "b"}] for name in "MU"})).split()


def test_a_total_is_read_in_a_list_beside_its_own():
    assert beside("[Due]") == ["3", "4"]
    assert beside(later=[band("Data", "[Due]", DataSource="U")]) == ["3", "4"]
    with pytest.raises(TemplateError, match="move Rows above Others"):
        beside(row="[Due]")


@pytest.mark.parametrize(("row", "summary"), [("", "[All]"), ("[Due]", "")])
def test_a_master_cannot_read_its_groups_total_of_details(row, summary):
    dictionary = [source("T", G="String", N="Int32"), source("M", G="String")]
    dictionary += [
        element("Relation", ParentDataSource="M", ChildDataSource="T", ParentColumns="G", ChildColumns="G"),
        element("Total", Name="Due", Expression="[T.N]", Evaluator="Rows", PrintOn="Foot"),
        element("Total", Name="All", Expression="[Due] * 2", Evaluator="Jobs"),
    ]
    jobs = band(
        "GroupHeader",
        band("Data", row, ROWS, Name="Jobs", DataSource="M"),
        band("GroupFooter", Name="Foot"),
        Condition="[M.G]",
    )
    with pytest.raises(TemplateError, match="Due is read before the details of Jobs's row are added up"):
        prepare(report(page(jobs, band("ReportSummary", summary)), dictionary=dictionary), DATA | {"M": [{"G": "a"}]})


def shares(*header, row=(), footer=()):
    totals = [
        element("Total", Name="Due", Expression="[T.N]", Evaluator="Rows", PrintOn="Foot"),
        element("Total", Name="All", Expression="[T.N]", Evaluator="Rows", PrintOn="End"),
        element("Total", Name="Many", TotalType="Count", Evaluator="Rows", PrintOn="End"),
    ]
    rows = band("Data", *row, Name="Rows", DataSource="T")
    groups = band("GroupHeader", *header, rows, band("GroupFooter", *footer, Name="Foot"), Condition="[T.G]")
    return report(page(groups, END, height=900), dictionary=[source("T", G="String", N="Int32"), *totals])


SHARE, ROWS_SHARE = "[70 * [Due] / [All]]", "[[All] == 0 ? 0 : 70 * [T.N] / [All]]"


def test_a_share_waits_for_the_grand_total_and_a_running_average_does_not():
    assert lines(shares(footer=[SHARE]), DATA) == ["30 40"]
    for when in ("GroupFinished", "ReportFinished"):
        assert lines(shares(text(SHARE, ProcessAt=when)), DATA) == ["30 40"]
    assert lines(shares(row=[text(ROWS_SHARE, ProcessAt="ReportFinished")]), DATA) == ["10 20 40"]
    assert lines(shares(footer=["[6 * [All] / [Many]]"]), DATA) == ["9 14"]


@pytest.mark.parametrize("template", [shares(SHARE), shares(row=[ROWS_SHARE])])
def test_a_share_that_cannot_wait_by_itself_is_told_to_wait_for_the_report(template):
    with pytest.raises(
        TemplateError, match='All divides before all its rows are added up; set ProcessAt="ReportFinished"'
    ):
        prepare(template, DATA)
