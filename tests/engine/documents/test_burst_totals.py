"""A burst keeps other recipients' rows out, so a figure that needs them fails the document."""

import io
import zipfile

import pytest

import inkrun
from inkrun.burst import Burst
from inkrun.data import DataSet
from inkrun.documents import open_template
from inkrun.environment import Environment
from inkrun.errors import DataError, TemplateError

DATA = {
    "Buildings": [{"Code": "A", "Cost": 1000}, {"Code": "B", "Cost": 600}],
    "Tenants": [
        {"Id": "a1", "Building": "A", "Area": 25, "Phone": "p1"},
        {"Id": "a2", "Building": "A", "Area": 75, "Phone": "p2"},
        {"Id": "b1", "Building": "B", "Area": 40, "Phone": "p3"},
    ],
    "Meters": [{"Tenant": tenant, "Use": use} for tenant, use in (("a1", 1), ("a1", 3), ("a2", 4), ("b1", 2))],
    "Costs": [{"Building": "A", "Amount": 700}, {"Building": "A", "Amount": 300}, {"Building": "B", "Amount": 600}],
}
RELATIONS = """{% relation Buildings.Code = Tenants.Building %}{% relation Tenants.Id = Meters.Tenant %}\
{% relation Buildings.Code = Costs.Building %}"""
LACKS = "would leave out the rows of Tenants.*a column of the parent row"


def burst(content, name="t.txt", shared=()):
    return Burst(open_template(content, name), DataSet.from_json(DATA), {}, Environment(), "Tenants", shared)


def words(document):
    return " ".join(document.content.decode("utf-8-sig").split())


@pytest.fixture
def printed(tmp_path):
    """One tenant's document, or the whole report."""

    def text(source, tenant=None, name="t.txt", shared=()):
        content = source if isinstance(source, bytes) else (RELATIONS * (name == "t.txt") + source).encode()
        (tmp_path / name).write_bytes(content)
        template = inkrun.Template(tmp_path / name)
        if tenant is None:
            return words(template.render(data=DATA, format="text"))
        data = DATA | {"Tenants": sorted(DATA["Tenants"], key=lambda row: row["Id"] != tenant)}
        return words(next(iter(template.each("Tenants", data=data, format="text", shared=shared)))[1])

    return text


def each(body):
    return f"{{% for t in Tenants %}}{body} {{% endfor %}}"


def ranked(body):
    return f"{{% for b in Buildings %}}{{% for t in b.Tenants %}}{body} {{% endfor %}}{{% endfor %}}"


def per_building(body):
    return f"{{% for b in Buildings %}}{body} {{% endfor %}}"


@pytest.mark.parametrize(
    ("source", "alone"),
    [
        (per_building("{{ 8 if b.Tenants|length > 1 else 10 }}"), "10"),
        (per_building("{% set n = b.Tenants|length %}{{ [10, 8][n - 1] }}"), "10"),
        (per_building('{{ 8 if b.Tenants|sum("Area") is gt 50 else 10 }}'), "10"),
        (per_building('{{ (b.Tenants|sort(attribute="Area")|last).Id }}'), "b1"),
        (per_building("{{ b.Tenants[0].Id }}"), "b1"),
        (per_building('{{ [b.Tenants|sum("Area") - 30, 0]|max }}'), "10"),
        (
            per_building(
                "{% set ns = namespace(a=0) %}{% for t in b.Tenants %}{% set ns.a = ns.a + t.Area %}{% endfor %}"
                "{{ 8 if ns.a > 50 else 10 }}"
            ),
            "10",
        ),
        (per_building('{{ 1 if "b1" in b.Tenants|map(attribute="Id") }}'), "1"),
        (per_building('{{ 8 if Tenants|selectattr("Building", "eq", b.Code)|length > 1 else 10 }}'), "10"),
        ('{% for g in Tenants|groupby("Building") %}{{ 8 if g.list|length > 1 else 10 }}{% endfor %}', "10"),
        (each('{% set key = t.Building %}{{ Tenants|selectattr("Building", "eq", key)|sum("Area") }}'), "40"),
        (
            "{% macro rent(row, n) %}{{ row.Area if n == 1 else row.Area * 2 }}{% endmacro %}"
            + ranked("{{ rent(t, loop.index) }}"),
            "40",
        ),
        (
            "{% macro rent(row, at) %}{{ row.Area * at.index }}{% endmacro %}" + ranked("{{ rent(t, at=loop) }}"),
            "40",
        ),
        (each('{{ 8 if t.Buildings.Tenants|selectattr("Area", "gt", t.Area)|list else 10 }}'), "10"),
        (each('{{ (t.Buildings.Tenants|sort(attribute="Area")|last).Id }}'), "b1"),
        (each("{{ t.Buildings.Tenants[0].Id }}"), "b1"),
        (each("{{ 1 if t.Buildings.Tenants }}"), "1"),
        (each('{{ 1 if "b1" in t.Buildings.Tenants|map(attribute="Id") }}'), "1"),
        (each('{{ t.Buildings.Tenants|join(",", "Id") }}'), "b1"),
        (each("{% for b in t.Buildings %}{{ b.Tenants|length }}{% endfor %}"), "1"),
        (each("{% for o in t.Buildings.Tenants if o.Area > t.Area %}8{% else %}10{% endfor %}"), "10"),
        (each("{% for o in Tenants if o.Building == t.Building %}{{ loop.length }}{% endfor %}"), "1"),
        (each('{{ (Tenants|sort(attribute="Id")|selectattr("Building", "eq", t.Buildings.Code)|first).Id }}'), "b1"),
        (ranked("{{ t.Area if loop.first else t.Area * 2 }}"), "40"),
        (ranked("{{ t.Area if loop.first else 0 }}"), "40"),
        (ranked("{% set rate = [1, 2][loop.index0] %}{{ t.Area * rate }}"), "40"),
        (ranked("{% if loop.index > 1 %}{{ t.Area / 2 }}{% else %}{{ t.Area }}{% endif %}"), "40"),
        (each('{{ t.Buildings.Cost * t.Area / t.Buildings.Tenants|sum("Area") }}'), "600"),
        (each('{{ t.Buildings.Tenants|sum("Area") }}'), "40"),
        (each('{{ t.Buildings.Tenants|map(attribute="Area")|max }}'), "40"),
        (each("{{ (t.Buildings|first).Tenants|length }}"), "1"),
        (each("{% set b = t.Buildings %}{% set all = b.Tenants|list %}{{ all|count }}"), "1"),
        (each('{{ 600 / Tenants|selectattr("Building", "eq", t.Building)|list|length }}'), "600"),
        (each('{{ Tenants|selectattr("Building", "eq", t.Building)|sum("Area") }}'), "40"),
        ('{{ Buildings.Tenants|sum("Area") }}', "40"),
        ("{% macro n(b) %}{{ b.Tenants|length }}{% endmacro %}" + each("{{ n(t.Buildings) }}"), "1"),
        ('{% for b in Buildings %}{% set a = b.Tenants|sum("Area") %}{{ 80 / (a or 1) }}{% endfor %}', "2"),
        ("{% for b in Buildings %}{% for t in b.Tenants %}{{ 6 / loop.length }}{% endfor %}{% endfor %}", "6"),
        (
            "{% macro part(n) %}{{ 6 // n }}{% endmacro %}"
            "{% for b in Buildings %}{{ part(b.Tenants|count) }}{% endfor %}",
            "6",
        ),
        (
            "{% set ns = namespace(a=0) %}{% for o in Buildings.Tenants %}{% set ns.a = ns.a + o.Area %}{% endfor %}"
            "{{ 80 / ns.a }}",
            "2",
        ),
    ],
)
def test_a_jinja_total_that_needs_the_others_fails_unless_there_are_none(printed, source, alone):
    with pytest.raises(inkrun.Error, match=LACKS):
        printed(source, "a1")
    assert printed(source, "b1") == alone


@pytest.mark.parametrize(
    "source",
    [
        '{% set areas = Tenants|map(attribute="Area")|list %}{{ 100 / areas|sum }}',
        '{% for g in Tenants|groupby("Building") %}{{ 100 / g.list|sum("Area") }}{% endfor %}',
        '{% for b, all in Tenants|groupby("Building") %}{% with n = all|length %}{{ 1 / n }}{% endwith %}{% endfor %}',
        each('{{ "largest" if t.Area == Tenants|map(attribute="Area")|max }}'),
        '{% set most = Tenants|max(attribute="Area") %}' + each("{{ most.Area - t.Area }}"),
        '{% set top = Tenants|sort(attribute="Area")|last %}' + each('{{ "largest" if t.Id == top.Id }}'),
        each('{{ Tenants|selectattr("Area", "gt", t.Area)|length + 1 }}'),
        '{{ Tenants|selectattr("Area", "gt", Tenants.Area)|length + 1 }}',
        '{% set t = Tenants|first %}{{ "not largest" if Tenants|selectattr("Area", "gt", t.Area) }}',
        each(
            "{% set ns = namespace(rank=1) %}{% for o in Tenants %}{% if o.Area > t.Area %}"
            "{% set ns.rank = ns.rank + 1 %}{% endif %}{% endfor %}{{ ns.rank }}"
        ),
    ],
)
def test_the_bursts_own_table_cannot_divide_or_rank(printed, source):
    with pytest.raises(inkrun.Error, match=LACKS):
        printed(source, "a1")


def test_siblings_are_missed_under_a_child_of_the_bursts_row(tmp_path):
    source = b"""{% relation Families.No = Pupils.Family %}{% relation Classes.Code = Pupils.Class %}
    {% for p in Pupils %}{{ Pupils|selectattr("Family", "eq", p.Family)|list|length }} {% endfor %}"""
    pupils = [{"Family": family, "Class": code} for family, code in ("xa", "xb", "yc", "yc")]
    data = {"Families": [{"No": "x"}, {"No": "y"}], "Classes": [{"Code": code} for code in "cab"], "Pupils": pupils}
    (tmp_path / "t.txt").write_bytes(source)
    documents = iter(inkrun.Template(tmp_path / "t.txt").each("Classes", data=data))
    assert words(next(documents)[1]) == "2 2"
    with pytest.raises(inkrun.Error, match="would leave out the rows of Pupils"):
        next(documents)


def test_a_row_may_look_up_another_of_its_table_only_by_a_relation(tmp_path):
    staff = [{"Id": "ann", "Boss": None}, {"Id": "bob", "Boss": "ann"}, {"Id": "cy", "Boss": "ann"}]
    source = """{% for e in Staff %}{{ Staff|selectattr("Id", "eq", e.Boss)|map(attribute="Id")|first|default("none") }}
    {{ Staff|selectattr("Boss", "eq", e.Id)|length }}{% endfor %}"""

    def documents(relation):
        (tmp_path / "t.txt").write_text(relation + source)
        return [words(one) for _, one in inkrun.Template(tmp_path / "t.txt").each("Staff", data={"Staff": staff})]

    assert documents("{% relation Staff.Id = Staff.Boss %}") == ["none 2", "ann 0", "ann 0"]
    with pytest.raises(inkrun.Error, match="would leave out the rows of Staff"):
        documents("")


def test_a_divisor_is_followed_into_another_file(printed):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as files:
        files.writestr("index.txt", RELATIONS + '{% import "parts/m.txt" as m %}{{ m.part(Tenants|length) }}')
        files.writestr("parts/m.txt", "{% macro part(n) %}{{ 6 / n }}{% endmacro %}")
    assert printed(content.getvalue(), name="t.zip") == "2"
    with pytest.raises(inkrun.Error, match=LACKS):
        printed(content.getvalue(), "a1", "t.zip")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            each('{% for o in t.Buildings.Tenants|sort(attribute="Area")|selectattr("Area") %}{{ o.Id }}{% endfor %}'),
            "a1",
        ),
        (each("{% set all = t.Buildings.Tenants %}{% for o in all if o.Area %}{{ o.Id }}{% endfor %}"), "a1"),
        (each('{% for o in Tenants|selectattr("Building", "eq", t.Building) %}{{ o.Id }}{% endfor %}'), "a1"),
        (ranked('{{ loop.index }}. {{ t.Area * 2 }}{{ "," if not loop.last }}'), "1. 50"),
        (ranked("{% if loop.first %}{{ b.Code }} {{ t.Building }} {% endif %}{{ t.Area }}"), "A A 25"),
        (ranked("{% if loop.index is odd %}x{{ t.Area * 2 }}{% else %}y{{ t.Area * 2 }}{% endif %}"), "x50"),
        (ranked('{{ t.Id + ("" if loop.last else ",") }} {{ loop.index * 10 }}'), "a1 10"),
        (each("{% for m in t.Meters %}{{ m.Use * loop.index }} {% endfor %}"), "1 6"),
        (per_building('{{ "let" if b.Tenants|length > 0 }} {{ b.Tenants|join(",", "Id") }}'), "let a1"),
        ('{{ "many" if Tenants|length > 1 else "one" }} {{ Tenants[0].Id }} {{ (Tenants|first).Id }}', "one a1 a1"),
        ('{% for g in Tenants|groupby("Building") %}{{ g.list[0].Building }}{% endfor %}', "A"),
        (each('{{ loop.index }} of {{ Tenants|length }}{{ "," if loop.index < Tenants|length }}'), "1 of 1"),
        (each('{{ Tenants|selectattr("Id", "eq", t.Id)|sum("Area") }}'), "25"),
        (each('{{ "most" if t.Meters|length > 1 and t.Meters[1].Use == t.Meters|map(attribute="Use")|max }}'), "most"),
        (
            "{% macro twice(n) %}{{ n * 2 }}{% endmacro %}"
            + each("{{ t.Area - twice(1)|int }}")
            + '{{ twice(Tenants|sum("Area")) }}',
            "23 50",
        ),
        (
            each('{% set total = t.Meters|sum("Use") %}{{ t.Area / total }}')
            + '{% set total = Tenants|sum("Area") %}{{ total }}',
            "6.25 25",
        ),
        (
            "{% set ns = namespace(last=none) %}{% for t in Tenants %}"
            "{{ t.Building if not ns.last or t.Building != ns.last.Building }}{% set ns.last = t %}{% endfor %}",
            "A",
        ),
        (
            "{% macro line(row, n) %}{{ n }}. {{ row.Area * 2 }}{% endmacro %}" + ranked("{{ line(t, loop.index) }}"),
            "1. 50",
        ),
        (
            "{% set ns = namespace(left=0) %}"
            + each("{% set ns.left = ns.left - t.Area %}")
            + "{{ 1 if ns.left < -9 }}",
            "1",
        ),
        ('{{ Tenants|sum("Area") }} {{ Tenants|length }} {{ Tenants|sum("Area") / 5 }}', "25 1 5"),
        ('{% for b in Buildings %}{% set all = b.Tenants %}{{ all|sum("Area") }}{% endfor %}', "25"),
        ('{% for b in Buildings %}{{ Tenants|selectattr("Building", "eq", b.Code)|sum("Area") }}{% endfor %}', "25"),
        (each('{% for m in t.Meters %}{{ m.Use / t.Meters|sum("Use") }} {% endfor %}'), "0.25 0.75"),
        (
            '{% for m in Meters %}{{ m.Use / Meters|sum("Use") }} {{ m.Tenants.Meters|length }} {% endfor %}',
            "0.25 2 0.75 2",
        ),
        (
            each(
                "{% set ns = namespace(n=0) %}{% for m in t.Meters %}{% set ns.n = ns.n + m.Use %}{% endfor %}"
                "{{ 8 / ns.n }}"
            ),
            "2",
        ),
    ],
)
def test_a_jinja_total_of_what_the_document_lists_prints(printed, source, expected):
    assert printed(source, "a1") == expected


def frx(text, at="DataFinished", *, group="", inner="", footer="[Area]", script="", summary=""):
    def box(name, words, more=""):
        return f'<TextObject Name="{name}" Width="600" Height="20" Text="{words}" {more}/>'

    meters = f"""<DataBand Name="M" Height="20" DataSource="Meters">{box("Z", inner, 'ProcessAt="DataFinished"')}
        <DataFooterBand Name="MF" Height="1"/></DataBand>"""
    event = 'BeforePrintEvent="OnRow"' * ("OnRow" in script)
    meters *= bool(script) or "Use]" in text + inner + footer  # a master's text would wait only for its own details
    tenants = (
        f'<DataBand Name="T" Height="20" DataSource="Tenants" {event}>{box("X", text, f"ProcessAt={at!r}")}{meters}'
    )
    bands = (
        f"""<GroupHeaderBand Name="G" Height="1" Condition="{group}">{tenants}</DataBand>
        <GroupFooterBand Name="F" Height="20">{box("Y", footer)}</GroupFooterBand></GroupHeaderBand>"""
        if group
        else f"""<DataBand Name="B" Height="1" DataSource="Buildings">{tenants}
        <DataFooterBand Name="F" Height="20">{box("Y", footer)}</DataFooterBand></DataBand></DataBand>"""
    )
    return f"""<Report><ScriptText>{script}</ScriptText><Dictionary>
      <TableDataSource Name="Buildings" Enabled="true"><Column Name="Code" DataType="System.String"/>
        <Column Name="Cost" DataType="System.Decimal"/></TableDataSource>
      <TableDataSource Name="Tenants" Enabled="true"><Column Name="Id" DataType="System.String"/>
        <Column Name="Building" DataType="System.String"/><Column Name="Area" DataType="System.Decimal"/>
        <Column Name="All" DataType="System.Decimal" Calculated="true" Expression="[Area] + 0"/>
        <Column Name="Rank" DataType="System.Int32" Calculated="true" Expression="[Row#]"/></TableDataSource>
      <TableDataSource Name="Meters" Enabled="true"><Column Name="Tenant" DataType="System.String"/>
        <Column Name="Use" DataType="System.Decimal"/></TableDataSource>
      <Relation Name="R" ParentDataSource="Buildings" ChildDataSource="Tenants" ParentColumns="Code"
        ChildColumns="Building" Enabled="true"/>
      <Relation Name="S" ParentDataSource="Tenants" ChildDataSource="Meters" ParentColumns="Id"
        ChildColumns="Tenant" Enabled="true"/>
      <Total Name="Area" Expression="[Tenants.Area]" Evaluator="T" PrintOn="F"/>
      <Total Name="OwnUse" Expression="[Meters.Use]" Evaluator="M" PrintOn="MF"/>
      <Total Name="HouseUse" Expression="[Meters.Use]" Evaluator="M" PrintOn="F"/>
      <Total Name="AllUse" Expression="[Meters.Use]" Evaluator="M"/>
    </Dictionary><ReportPage Name="P">{bands}{summary}</ReportPage></Report>""".encode()


SHARE = "[[Buildings.Cost] * [Tenants.Area] / [Area]]"
SCRIPT = """namespace FastReport { public class ReportScript {
  decimal Part() { decimal all = (decimal)Report.GetTotalValue("Area"); return 80 / all; } } }"""


def on_row(code):
    return f"""namespace FastReport {{ public class ReportScript {{ decimal kept;
      void OnRow(object sender, EventArgs e) {{ decimal area = (decimal)Report.GetColumnValue("Tenants.Area"); {code} }}
    }} }}"""


@pytest.mark.parametrize(
    ("template", "whole", "alone"),
    [
        (frx(SHARE), "250 750 100 600 40", "600 40"),
        (frx(SHARE, "GroupFinished", group="[Tenants.Building]"), "250 750 100 600 40", "600 40"),
        (frx("[IIf([Row#] > 1, [Tenants.Area] * 2, [Tenants.Area])]", "Default"), "25 150 100 40 40", "40 40"),
        (frx("[Area]"), "100 100 100 40 40", "40 40"),
        (frx("", footer="[200 / ToDecimal([Tenants.All])]"), "2 5", "5"),
        (frx("", footer="[8 / [HouseUse]]"), "1 4", "4"),
        (frx("", footer="[Part()]", script=SCRIPT), "0.8 2", "2"),
        (frx("", footer="[IIf([Area] > 50, 8, 10)]"), "8 10", "10"),
        (frx("", footer="[Math.Min((decimal)[Area], 50m)]"), "50 40", "40"),
        (frx("", footer="[kept > 50 ? 8 : 10]", script=on_row("kept += area;")), "8 8", "10"),
        (frx("[[Tenants.Area] * [Tenants.Rank]]", "Default", footer=""), "25 150 40", "40"),
        (frx("", footer="[1400 / kept]", script=on_row("kept += area;")), "14 10", "35"),
        (frx("[kept]", "Default", footer="", script=on_row("kept = area * Engine.RowNo;")), "25 150 40", "40"),
    ],
)
def test_an_frx_total_that_needs_the_others_fails_unless_there_are_none(printed, template, whole, alone):
    assert printed(template, name="t.frx") == whole
    with pytest.raises(inkrun.Error, match=LACKS):
        printed(template, "a1", "t.frx")
    assert printed(template, "b1", "t.frx") == alone


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (frx("[Row#] [[Row#] + &quot;.&quot; + [Tenants.Id]] [[Row#] * 10]", "Default"), "1 1.a1 10 25"),
        (frx("[Tenants.Id]", footer="[[Area] / 5]"), "a1 5"),
        (frx("[Tenants.Rank]", "Default", footer="[IIf([Area] > 0, [Area], 7)]"), "1 25"),
        (frx("", footer="[kept / 5]", script=on_row("kept += area;")), "5"),
        (frx("[kept]", "Default", footer="", script=on_row("if (Engine.RowNo % 2 == 1) kept = area * 2;")), "50"),
        (frx("[OwnUse]", inner="[[Meters.Use] / [OwnUse]]"), "4 0.25 0.75 25"),
        (frx("", inner="[[Meters.Use] / [AllUse]]"), "0.25 0.75 25"),
        (frx("", group="[Tenants.Id]", footer="[8 / [HouseUse]]"), "2"),
    ],
)
def test_an_frx_total_of_what_the_document_lists_prints(printed, template, expected):
    assert printed(template, "a1", "t.frx") == expected


def test_a_matrix_of_percentages_needs_all_its_rows(printed):
    row = f'<TableRow Height="20">{"<TableCell/>" * 2}</TableRow>'
    template = frx(
        "",
        footer="",
        summary=f"""<ReportSummaryBand Name="S" Height="60">
      <MatrixObject Name="Shares" DataSource="Tenants"><MatrixRows><Header Expression="[Tenants.Id]" Totals="false"/>
      </MatrixRows><MatrixCells><Cell Expression="[Tenants.Area]" Percent="GrandTotal"/></MatrixCells>
      {'<TableColumn Width="200"/>' * 2}{row * 2}</MatrixObject></ReportSummaryBand>""",
    )
    assert printed(template, name="t.frx").startswith("a1 0.178")
    with pytest.raises(inkrun.Error, match=f"Shares: a matrix's percentages {LACKS}"):
        printed(template, "a1", "t.frx")


@pytest.mark.parametrize("at", ["Report", "ReportPage", "Page", "Column", "Data", "Group"])
def test_a_text_that_waits_fails_only_for_its_last_value(printed, at):
    assert "x0" not in printed(frx("x[16 / [AllUse]]", f"{at}Finished"), name="t.frx")
    with pytest.raises(inkrun.Error, match=r"X.*division by zero"):
        printed(frx("[16 / ([AllUse] * 0)]", f"{at}Finished"), name="t.frx")


def test_a_parents_other_table_must_be_shared(printed):
    source = each('{{ t.Buildings.Costs|sum("Amount") }} {{ 1600 / Costs|sum("Amount") }}')
    with pytest.raises(DataError, match=r"Costs is reached from Tenants only through Buildings.*--shared"):
        burst((RELATIONS + source).encode())
    assert printed(source, "a1", shared=["Costs"]) == "1000 1"


def test_a_tasks_total_over_a_parents_shared_table_must_choose_its_rows():
    documents = burst(RELATIONS.encode(), shared=["Costs"])
    with pytest.raises(TemplateError, match=r"could mean all its rows.*IIf\(\[Costs.Building\] == \[Buildings.Code\]"):
        documents.pick("Sum([Costs.Amount]) > 700")
    documents.pick("Sum(IIf([Costs.Building] == [Buildings.Code], [Costs.Amount], 0)) > 700")
    assert documents.rows == [0, 1]


@pytest.mark.parametrize("where", ["[Tenants.Area] > Avg([Tenants.Area])", "Count([Tenants.Id]) > 1"])
def test_a_tasks_total_over_the_bursts_own_table_is_refused(where):
    with pytest.raises(TemplateError, match="a total over Tenants would have only this document's row"):
        burst(RELATIONS.encode()).pick(where)


@pytest.mark.parametrize(
    ("template", "name"),
    [
        (each('{{ t.Meters|sum("Use") / Meters|sum("Use") }}'), "t.txt"),
        ('{% for g in Meters|groupby("Tenant") %}{{ g.list|sum("Use") / Meters|sum("Use") }} {% endfor %}', "t.txt"),
        (frx("[[OwnUse] / [AllUse]]", "ReportFinished", footer=""), "t.frx"),
    ],
)
def test_a_recipients_share_of_the_grand_total_is_not_a_hundred_percent(printed, template, name):
    assert printed(template, name=name) == "0.4 0.4 0.2"
    with pytest.raises(inkrun.Error, match="own figures would leave out the rows of Meters"):
        printed(template, "a1", name)


OWN, ALL = 't.Meters|sum("Use")', 'Meters|sum("Use")'
KEPT = "{% set ns = namespace(all=0) %}{% for m in Meters %}{% set ns.all = ns.all + m.Use %}{% endfor %}"


@pytest.mark.parametrize(
    "template",
    [
        each(f"{{{{ 100 / {ALL} * {OWN} }}}}"),
        f"{{% set rate = 100 / {ALL} %}}" + each(f"{{{{ {OWN} * rate }}}}"),
        each(f"{{{{ {OWN} }}}} of {{{{ {ALL} }}}}"),
        each(f"{{{{ 'bonus' if {OWN} >= {ALL} / 3 }}}}"),
        each(f"{{% for m in t.Meters %}}{{{{ m.Use / {ALL} }}}}{{% endfor %}}"),
        each(f"{{% for m in Meters if m.Tenant == t.Id %}}{{{{ m.Use / {ALL} }}}}{{% endfor %}}"),
        each("{% for m in t.Meters %}{{ m.Use == Meters|map(attribute='Use')|max }}{% endfor %}"),
        each("{% for m in t.Meters %}{{ m == Meters|sort(attribute='Use')|last }}{% endfor %}"),
        each("{{ t.Meters|length }} of {{ Meters|selectattr('Use', 'gt', 0)|length }}"),
        each("{{ t.Area }} of {{ Tenants|sum('Area') }}"),
        each("{{ t.Buildings.Cost }} of {{ Buildings|sum('Cost') }}"),
        KEPT + each(f"{{{{ {OWN} / ns.all }}}}"),
        f"{{% macro share(t) %}}{{{{ {OWN} }}}} of {{{{ {ALL} }}}}{{% endmacro %}}" + each("{{ share(t) }}"),
        f"{{{{ Tenants[0].Meters|sum('Use') - {ALL} }}}}",
        frx("[[OwnUse] - [AllUse]]", "ReportFinished", footer=""),
        frx("[OwnUse] of [AllUse]", "ReportFinished", footer=""),
    ],
)
def test_a_grand_total_beside_the_recipients_figures_is_not_their_own(printed, template):
    name = "t.frx" if isinstance(template, bytes) else "t.txt"
    assert printed(template, name=name)
    with pytest.raises(inkrun.Error, match="grand total beside the recipient's own figures would leave out"):
        printed(template, "a1", name)


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (each(f"{{% for m in Meters %}}{{{{ m.Use / {ALL} }}}} {{% endfor %}}"), "0.25 0.75"),
        (each(f"{{{{ {OWN} }}}}") + f"{{{{ {ALL} }}}}", "4 4"),
        (
            '{% macro sum(rows) %}{{ rows|sum("Use") }}{% endmacro %}'
            + each("{{ sum(t.Meters) }}")
            + "{{ sum(Meters) }}",
            "4 4",
        ),
        (each('{{ t.Buildings|sum("Cost") }}'), "1000"),
        (each("{{ loop.index }} of {{ Tenants|length }}"), "1 of 1"),
        (each(f"{{{{ {OWN} }}}} {{{{ Meters|selectattr('Tenant', 'eq', t.Id)|sum('Use') }}}}"), "4 4"),
        (f"{{% for m in Tenants.Meters %}}{{{{ m.Use / {ALL} }}}} {{% endfor %}}", "0.25 0.75"),
    ],
)
def test_a_template_for_one_recipient_has_her_totals(printed, template, expected):
    assert printed(template, "a1") == expected


LEFT = "{% set ns = namespace(left=90) %}"
USED_UP = """int left = 90, due;
    void OnRow(object sender, EventArgs e) {
      due = Math.Min(left, (int)Report.GetColumnValue("Tenants.Area")); left -= due;
    }"""


@pytest.mark.parametrize(
    "template",
    [
        ranked('{{ b.Cost - b.Tenants|selectattr("Id", "eq", "a2")|sum("Area") }}'),
        ranked('{{ t.Area }} of {{ b.Tenants|sum("Area") }}'),
        per_building('{% for t in b.Tenants %}{{ t.Id }} {% endfor %}{{ b.Cost - b.Tenants|sum("Area") }}'),
        LEFT + each("{% set ns.left = ns.left + t.Area %}{{ ns.left }}"),
        LEFT.replace("90", "0") + each("{{ 90 - ns.left }}{% set ns.left = ns.left + t.Area %}"),
        LEFT + ranked("{{ ns.left }}{% set ns.left = ns.left - t.Area %}"),
        LEFT + each("{% set due = [t.Area, ns.left]|min %}{% set ns.left = ns.left - due %}{{ due }}"),
        frx("[[Buildings.Cost] - [Area]]", "Default"),
        frx("[Tenants.Id]", "Default", footer="[[Buildings.Cost] - [Area]]"),
        frx("[due]", "Default", script=f"namespace FastReport {{ public class ReportScript {{ {USED_UP} }} }}"),
    ],
)
def test_what_is_left_for_a_recipient_needs_the_rows_of_the_others(printed, template):
    name = "t.frx" if isinstance(template, bytes) else "t.txt"
    assert printed(template, name=name)
    with pytest.raises(inkrun.Error, match=LACKS):
        printed(template, "a1", name)


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (LEFT + each("{% for m in t.Meters %}{% set ns.left = ns.left - m.Use %}{{ ns.left }} {% endfor %}"), "89 86"),
        (LEFT + each("{% set ns.left = ns.left - t.Area %}") + "{{ ns.left }}", "65"),
        (LEFT.replace("90", "0") + each("{% set ns.left = ns.left + t.Area %}{{ ns.left }}"), "25"),
        (LEFT + each("{% set ns.left = ns.left + 1 %}{{ ns.left }}"), "91"),
        (each('{{ t.Area - t.Meters|sum("Use") }}'), "21"),
    ],
)
def test_a_balance_of_the_recipients_own_rows_prints(printed, template, expected):
    assert printed(template, "a1") == expected


REMEMBERS = """string last; int due;
    void OnRow(object sender, EventArgs e) {
      string building = (string)Report.GetColumnValue("Tenants.Building");
      due = building == last ? 100 * 9 / 10 : 100; last = building;
    }"""


@pytest.mark.parametrize(
    "template",
    [
        each("{{ t.Area if loop.changed(t.Building) else t.Area * 0.9 }}"),
        each("{{ t.Area }}{% if loop.changed(t.Building) %} due {{ t.Area + 25 }}{% endif %}"),
        each("{{ t.Id }}{% for s in t.Buildings.Tenants if s.Area > t.Area %} discount{% endfor %}"),
        each("{{ t.Id }}{% for s in t.Buildings.Tenants %}{{ ' discount' if s.Area > t.Area }}{% endfor %}"),
        each("PAY-{{ loop.index|number('0000') }}"),
        ranked("{{ 30 if loop.length > 1 else 50 }}"),
        ranked("{{ t.Id }}{% if loop.length == 1 %} allowance{% endif %}"),
        each("INV{{ 1000 + loop.index }}"),
        frx("[1000 + [Row#]]", "Default"),
        frx("[due]", "Default", script=f"namespace FastReport {{ public class ReportScript {{ {REMEMBERS} }} }}"),
        frx("[Tenants.Id]", "Default", footer="[[Buildings.Cost] - [Area]]").replace(
            b'Total Name="Area"', b'Total TotalType="Count" Name="Area"'
        ),
    ],
)
def test_a_figure_that_depends_on_the_rows_before_needs_them(printed, template):
    name = "t.frx" if isinstance(template, bytes) else "t.txt"
    assert printed(template, name=name)
    with pytest.raises(inkrun.Error, match=LACKS):
        printed(template, "a1", name)


def test_a_heading_at_each_change_prints(printed):
    assert printed(each("{% if loop.changed(t.Building) %}{{ t.Building }}: {% endif %}{{ t.Area }}"), "a2") == "A: 75"


def test_a_group_by_an_undeclared_key_of_the_recipient_lacks_no_rows(printed):
    template = frx("[Tenants.Id]", "Default", group="[Tenants.Phone]", footer="[[Tenants.Area] + [Area]]")
    assert printed(template, "a1", "t.frx") == "a1 50"
