"""A script gets the rows and totals of the row that is printing, and in a burst no share of too few rows."""

from xml.sax.saxutils import escape

import pytest

import inkrun
from tests.support.reports import band, element, page, report, source, text

DATA = {
    "Holders": [{"Id": 1, "Club": "a", "N": 10}, {"Id": 2, "Club": "a", "N": 30}, {"Id": 3, "Club": "b", "N": 60}],
    "Holdings": [{"Id": 1, "Up": 1, "N": 100}, {"Id": 2, "Up": 1, "N": 300}, {"Id": 3, "Up": 2, "N": 50}],
    "Trades": [{"Up": 1, "N": 5}, {"Up": 2, "N": 6}, {"Up": 3, "N": 7}],
    "Fees": [{"Up": 1, "N": 1}, {"Up": 1, "N": 2}, {"Up": 3, "N": 4}],
}
ENDS = {"ParentColumns": "Id", "ChildColumns": "Up"}
DICTIONARY = [
    source("Holders", Id="Int32", Club="String", N="Int32"),
    source("Holdings", Id="Int32", Up="Int32", N="Int32"),
    *(source(name, Up="Int32", N="Int32") for name in ("Trades", "Fees")),
    *(
        element("Relation", Name=child + parent, ParentDataSource=parent, ChildDataSource=child, **ENDS)
        for parent, child in (("Holders", "Holdings"), ("Holdings", "Trades"), ("Holders", "Fees"))
    ),
]
HOLDINGS = band("Data", band("DataFooter", Name="Foot"), Name="Rows", DataSource="Holdings")
VALUE = '[Report.GetTotalValue("Value")]'
ADD = """int Add(string name, string master) {
    var rows = Report.GetDataSource(name); int sum = 0;
    if (master == "") rows.Init(); else rows.Init(Report.GetDataSource(master));
    while (rows.HasMoreRows) { sum += (int)rows["N"]; rows.Next(); }
    return sum;
}"""


def holders(*inside):
    return band("Data", *inside, Name="Holder", DataSource="Holders", PrintIfDetailEmpty=True)


@pytest.fixture
def words(tmp_path):
    def of(*bands, script="", print_on="Foot", pages=(), each=False, **settings):
        total = element("Total", Name="Value", Expression="[Holdings.N]", Evaluator="Rows", PrintOn=print_on)
        code = element("ScriptText", escape(f"namespace FastReport {{ public class ReportScript {{ {script} }} }}"))
        dictionary = [*DICTIONARY, *[total] * (HOLDINGS in "".join(bands))]
        content = report(code, page(*bands, height=900), *pages, dictionary=dictionary, **settings)
        (tmp_path / "t.frx").write_bytes(content)
        template = inkrun.Template(tmp_path / "t.frx")
        if each:
            documents = [document for _, document in template.each("Holders", data=DATA, format="text")]
        else:
            documents = [template.render(data=DATA, format="text")]
        return " ".join(word for document in documents for word in document.content.decode("utf-8-sig").split())

    return of


@pytest.mark.parametrize("each", [False, True])
def test_a_script_gets_a_total_that_has_ended_in_its_row(words, each):
    assert words(holders(HOLDINGS, band("Data", VALUE)), each=each) == "400 50 0"


def test_a_script_gets_no_total_before_its_rows_unless_its_text_waits(words):
    with pytest.raises(inkrun.Error, match="Value is read before its rows are added up; read it on its PrintOn"):
        words(holders(VALUE, HOLDINGS))
    assert words(holders(text(VALUE, ProcessAt="DataFinished"), HOLDINGS)) == "400 50 0"


def test_a_filter_reads_no_total_that_has_ended(words):
    bands = holders(HOLDINGS, band("Data", "[Fees.N]", DataSource="Fees", Filter="[Value] < 200"))
    with pytest.raises(inkrun.Error, match='starts again after Foot, so it is 0 here; set PrintOn="Holder"'):
        words(bands)
    assert words(bands.replace(' PrintIfDetailEmpty="true"', ""), print_on="Holder") == "4"


def test_a_filter_reads_no_total_of_its_own_list(words):
    with pytest.raises(inkrun.Error, match="Holder: it chooses its rows before total Value has added them up"):
        words(band("Data", HOLDINGS, Name="Holder", DataSource="Holders", Filter="[Holders.N] > [Value]"), print_on="")


@pytest.mark.parametrize("each", [False, True])
def test_a_script_that_names_a_master_gets_only_its_grandchildren(words, each):
    assert words(holders('[Add("Trades", "Holders")]'), script=ADD, each=each) == "11 7 0"


@pytest.mark.parametrize("in_subreport", [False, True])
def test_a_count_of_details_is_the_masters_own(words, in_subreport):
    fees = band("Data", DataSource="Fees")
    holder = element("SubreportObject", ReportPage="Sub", Top=20, Width=100, Height=1)
    bands = holders('[Report.GetDataSource("Fees").RowCount]', holder if in_subreport else fees)
    assert words(bands, pages=[page(fees, Name="Sub")] * in_subreport) == "2 0 1"


@pytest.mark.parametrize(
    ("figure", "expected"),
    [
        ('100 * [Holders.N] / Add("Holders", "")', "10 30 60"),
        ('90 / Report.GetDataSource("Holders").RowCount', "30 30 30"),
        ('100 * [Holders.N] / (int)Report.GetDataSource("Holders").Table.Compute("Max(N)", "")', "16 50 100"),
        ('900 / Add("Holdings", "")', "2 2 2"),
    ],
)
def test_in_a_burst_a_script_divides_by_no_figure_of_the_recipients_rows_alone(words, figure, expected):
    script = f"int all; void Start(object sender, System.EventArgs e) {{ all = {figure.partition('/ ')[2]}; }} {ADD}"
    settings = {"script": script, "StartReportEvent": "Start"}
    bands = holders(f"[{figure.partition('/ ')[0]}/ all]")
    assert words(bands, **settings) == expected
    with pytest.raises(inkrun.Error, match="would leave out the rows"):
        words(bands, each=True, **settings)


def test_a_recipient_of_whom_only_the_group_prints_gets_no_document(words):
    rows = band("Data", "[Holders.N]", HOLDINGS, DataSource="Holders")
    with pytest.raises(inkrun.Error, match="nothing prints for this row of Holders"):
        words(band("GroupHeader", "club", rows, Condition="[Holders.Club]"), each=True)
    assert words(band("GroupHeader", "[Holders.Id]", rows, Condition="[Holders.Id]"), each=True) == "1 10 2 30 3"
