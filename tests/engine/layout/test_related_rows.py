"""A band that reads another table gets the row that belongs to its own, or the document fails."""

import pytest

from inkrun.burst import Burst
from inkrun.data import DataSet
from inkrun.documents import open_template
from inkrun.environment import Environment
from inkrun.errors import DataError, TemplateError
from inkrun.export import parse_export
from tests.support.reports import band, element, lines, page, prepare, report, source, text

DICTIONARY = [
    source("Teams", Id="Int32", Name="String"),
    source("People", Team="Int32", Name="String", Left="DateTime"),
    element("Relation", ParentDataSource="Teams", ChildDataSource="People", ParentColumns="Id", ChildColumns="Team"),
]
TEAMS = [{"Id": 1, "Name": "red"}, {"Id": 2, "Name": "blue"}, {"Id": 3, "Name": "green"}]
PEOPLE = [{"Team": team, "Name": name, "Left": None} for team, name in ((3, "Cy"), (9, "Bo"), (1, "Al"))]
DATA = {"Teams": TEAMS, "People": PEOPLE}


def template(*bands):
    return report(page(*bands, height=900), dictionary=DICTIONARY)


def test_a_parent_follows_its_child():
    listing = band("Data", "[People.Name]:[Teams.Name]", DataSource="People")
    assert lines(template(listing), {**DATA, "People": PEOPLE * 3}) == [" ".join(["Cy:green Bo: Al:red"] * 3)]


def test_a_filter_and_a_title_see_the_parent():
    listing = band("Data", "[People.Name]", DataSource="People", Filter='[Teams.Name] == "red"')
    assert lines(template(band("ReportTitle", "[Teams.Name]"), listing), DATA) == ["red Al"]


def test_an_only_child_follows_its_parent_and_several_are_refused():
    listing = template(band("Data", "[Teams.Name]:[People.Name]", DataSource="Teams"))
    assert lines(listing, DATA) == ["red:Al blue: green:Cy"]
    with pytest.raises(TemplateError, match="only the first of the 2 rows of People would print"):
        prepare(listing, {**DATA, "People": [*PEOPLE, {"Team": 1, "Name": "Di"}]})


def test_a_master_sees_its_own_first_detail():
    detail = band("Data", "-", DataSource="People")
    master = band("Data", "[Teams.Name]:[People.Name]", detail, DataSource="Teams", PrintIfDetailEmpty=True)
    assert lines(template(master), DATA) == ["red:Al - blue: green:Cy -"]


def test_a_recipient_whose_row_does_not_print_gets_no_blank_document():
    master = band("Data", "[Teams.Name]", band("Data", "[People.Name]", DataSource="People"), DataSource="Teams")
    burst = Burst(open_template(template(master), "t.frx"), DataSet.from_json(DATA), {}, Environment(), "Teams")
    assert burst.document(0).export(parse_export("Csv", {})).files[0].split() == [b"red", b"Al"]
    with pytest.raises(DataError, match=r"nothing prints for this row of Teams.*PrintIfDetailEmpty"):
        burst.document(1).export(parse_export("Csv", {}))


def test_null_dates_are_counted():
    listing = template(band("Data", text("[People.Left]", Format="Date"), DataSource="People"))
    assert prepare(listing, DATA).warnings == ["3 empty values of People.Left read as 1/1/0001"]


@pytest.mark.parametrize("is_listed", [False, True], ids=["no band lists it", "another band lists it"])
@pytest.mark.parametrize(
    "filter", ["[Teams.Id] == 1", "[Teams.Id] == [Asked.Team]", '[People.Name] != "" && [Teams.Id] < 2']
)
def test_a_filter_on_the_parents_key_sees_each_rows_own_parent(filter, is_listed):
    asked = element("Parameter", element("Parameter", Name="Team", DataType="System.Int32"), Name="Asked")
    teams = [band("Data", "-", DataSource="Teams")] * is_listed
    people = band("Data", "[People.Name]:[Teams.Name]", DataSource="People", Filter=filter)
    listing = report(page(*teams, people, height=900), dictionary=[*DICTIONARY, asked])
    data = {**DATA, "People": [PEOPLE[0], PEOPLE[2]]}
    assert lines(listing, data, {"Asked.Team": "1"}) == ["- - - " * is_listed + "Al:red"]


def test_a_parent_follows_in_a_scripts_loop_and_on_a_cover_page():
    loop = """var people = Report.GetDataSource("People");
        for (people.Init(); people.HasMoreRows; people.Next()) All.Text += Report.GetColumnValue("Teams.Name") + ";";"""
    script = "namespace FastReport { public class ReportScript { void Fill(object s, EventArgs e) { LOOP } } }"
    title = band("ReportTitle", text("", Name="All", Width=400), BeforePrintEvent="Fill")
    scripted = report(element("ScriptText", script.replace("LOOP", loop)), page(title), dictionary=DICTIONARY)
    assert lines(scripted, DATA) == ["green;;red;"]
    pages = page(band("ReportTitle", "[Teams.Name]")), page(band("Data", "[People.Name]", DataSource="People"))
    assert lines(report(*pages, dictionary=DICTIONARY), DATA) == ["green", "Cy Bo Al"]
