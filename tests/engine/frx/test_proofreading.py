"""Misspelt attributes, values and elements."""

import random

import pytest

from inkrun.banded.template import FrxTemplate
from inkrun.documents.findings import findings_of
from inkrun.environment import Environment
from inkrun.errors import TemplateError
from inkrun.frx.node import Node
from inkrun.frx.proofreading import Proofreader
from inkrun.frx.vocabulary import ATTRIBUTES
from tests.support.reports import NOW, band, element, lines, page, prepare, printed, report, source, text


def with_band(*children, dictionary=(), **attributes):
    return report(page(band("Data", "x", *children, Name="Rows", **attributes)), dictionary=dictionary)


@pytest.mark.parametrize(
    ("template", "advice"),
    [
        (with_band(Filtr="false"), "Rows: there is no attribute Filtr; did you mean Filter?"),
        (with_band(filter="false"), "did you mean Filter?"),
        (with_band(FilterExpression="false"), "did you mean Filter?"),
        (with_band(Hidden=True), "did you mean Visible?"),
        (with_band(Sort="[T.A]"), "put <Sort>"),
        (with_band(text("x", Txet="y")), "did you mean Text?"),
        (with_band(text("x", Format_DecimalDigit=0)), "did you mean Format.DecimalDigits?"),
        (with_band(text("x", Border_TopLine_Colour="Red")), "did you mean Border.TopLine.Color?"),
        (with_band(text("x", BorderLines="All")), "did you mean Border.Lines?"),
        (with_band(text("x", Fromat_Format="d")), "did you mean Format.Format?"),
        (with_band(element("Sort", element("Sort", Expression="1", Decending=True))), "did you mean Descending?"),
        (with_band(text("x", PrintOn="FirstPage, LastPag")), "did you mean LastPage?"),
        (with_band(text("x", Format="N2")), "Format is 'N2', but should be one of General"),
        (with_band(text("x", Format="Curency")), "did you mean Currency?"),
        (with_band(text("x", HorzAlign="Rigth")), "did you mean Right?"),
        (with_band(text("x", Format="Number", Format_UseLocale="yes")), "should be one of true, false"),
        (with_band(Visible="no"), "should be true or false"),
        (with_band(dictionary=[element("Relaton")]), "did you mean Relation?"),
        (with_band(dictionary=[element("Total", Name="S", Evaluater="Rows")]), "did you mean Evaluator?"),
        (with_band(dictionary=[element("Total", Name="S", Evaluator="Rosw")]), "did you mean Rows?"),
        (with_band("[S]", dictionary=[element("Total", Name="S", Evaluator="Gone")]), "name a data band"),
        (with_band(dictionary=[source("People"), element("Relation", ParentDataSource="Peple")]), "mean People?"),
        (with_band(element("SubreportObject", ReportPage="Gone")), "there is no page Gone"),
        (report(page(band("GroupHeader", Filter="false"))), "put it on the group's DataBand"),
        (report(page(LinkToPage_ReportPath="terms.frx")), "copy the linked page"),
        (
            report(
                page(band("Data", BeforePrintEvent="HideRwo")),
                ScriptText="class ReportScript { void HideRow(object s, EventArgs e) {} }",
            ),
            "did you mean HideRow?",
        ),
        (report(page(), DoublePas=True), "did you mean DoublePass?"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_slip_is_refused_with_its_cure(template, advice):
    with pytest.raises(TemplateError) as refusal:
        prepare(template)

    assert advice in str(refusal.value)


def test_check_names_other_unknown_attributes_and_a_render_passes_them():
    template = with_band(text("y", Top=20, Reviewer="Ada", ShowMarkers=True, Wysiwyg=True), Guides="0,20")

    assert findings_of(FrxTemplate(template), Environment(now=NOW))["warnings"] == [
        "TextObject: Reviewer is not a known attribute of a TextObject",
        "TextObject: ShowMarkers is not a known attribute of a TextObject",
    ]
    assert lines(template) == ["x y"]
    assert not prepare(template).warnings


def test_fastreports_own_names_are_never_near_misses_wherever_they_stand():
    every = dict.fromkeys(set().union(*ATTRIBUTES.values()) - {"Sort", "SortBy", "Filter"}, "")

    assert [
        problem for tag in ATTRIBUTES for problem in Proofreader(Node("Report", {}, (Node(tag, every),))).problems
    ] == []


def test_any_one_slip_of_the_finger_in_a_bands_attribute_is_refused():
    chance = random.Random(12)
    for name in sorted(name for name in ATTRIBUTES["DataBand"] if len(name) > 4):
        at = chance.randrange(len(name) - 1)
        before, one, two, after = name[:at], name[at], name[at + 1], name[at + 2 :]
        for slip in {before + middle + after for middle in (two, two + one, one * 2 + two, "q" + two)} - {name}:
            if not any(slip in known for known in ATTRIBUTES.values()):
                assert Proofreader(Node("Report", {}, (Node("DataBand", {slip: "1"}),))).problems, slip


def test_other_spellings_that_fastreport_reads_are_read():
    shown = element("TextObject", x="a", l=5, w=50, h=20, FillColor="Red", Border_Lines="left, TOP")

    [[one]] = printed(report(page(band("Data", shown))))

    assert one[:5] == ("a", 5, 0, 50, 20)
    assert one.item.fill[:3] == (255, 0, 0)
    assert list(map(bool, one.item.border)) == [True, True, False, False]


def test_a_band_whose_misnamed_source_would_lose_rows_fails():
    template = with_band("[Items.Name]", DataSource="Goods", dictionary=[source("Items", Name="String")])

    with pytest.raises(TemplateError, match='set DataSource="Items" on that band'):
        prepare(template, {"Items": [{"Name": "a"}, {"Name": "b"}]})


@pytest.mark.parametrize(
    "template",
    [
        report(page(band("ReportSummary", "a"), band("ReportSummary", "b"))),
        with_band(band("Child", "a"), band("Child", "b")),
        report(page(band("GroupHeader", band("Data", "a"), band("Data", "b"), Condition="1"))),
    ],
)
def test_a_second_band_where_only_one_prints_is_refused(template):
    with pytest.raises(TemplateError, match="only one would print"):
        prepare(template)


def with_handler(name, code):
    script = f"public class ReportScript {{ void {name}(object sender, EventArgs e) {{ {code} }} }}"
    rows = band("Data", "x", Name="Rows", BeforePrintEvent="Rows_BeforePrint")
    return report(element("ScriptText", script), page(rows))


@pytest.mark.parametrize("name", ["Data7_BeforePrint", "Rows_BeforePrint_1"])
def test_a_missing_handler_is_refused_if_code_for_that_event_is_left_unattached(name):
    with pytest.raises(TemplateError, match=f"nothing runs the script's {name}"):
        prepare(with_handler(name, "Rows.Visible = false;"))


def test_check_names_a_handler_that_was_deleted():
    template = with_handler("Data7_BeforePrint", "")

    assert FrxTemplate(template).needs.warnings == ("Rows: its BeforePrintEvent Rows_BeforePrint does not exist",)
    assert lines(template) == ["x"]
