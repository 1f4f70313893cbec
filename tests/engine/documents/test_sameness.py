"""Which cells are the same: a relation's keys, identifiers that look like fractions, and amounts."""

import random

import pytest

import inkrun
from inkrun.data import read_data
from inkrun.documents import open_template
from inkrun.environment import Environment
from tests.support.languages import output_of
from tests.support.reports import band, element, lines, page, report, source, text

RELATION = "{% relation P.Id = L.PId %}"
WAYS = [
    "p.L|sum('A')",
    "L|selectattr('PId', 'eq', p.Id)|sum('A')",
    "L|selectattr('PId', 'in', [p.Id])|reject('none')|selectattr('PId', 'ne', none)|sum('A')",
    "(L|sum('A')) - (L|rejectattr('PId', 'eq', p.Id)|sum('A'))",
]
LOOPS = [
    "{% for l in L if l.PId == p.Id %}{{ l.A }}{% endfor %}",
    "{% for l in L %}{% if not p['Id'] != l['PId'] %}{{ l.A }}{% endif %}{% endfor %}",
    "{% set id = p.Id %}{% for l in L %}{% if l.PId in [id] %}{{ l.A }}{% endif %}{% endfor %}",
]


def csv(header, *rows):
    return inkrun.DataFile("\n".join([header, *rows]).encode(), "t.csv")


def people(ids, references, names=("Id", "PId")):
    """Each line has the next power of two."""
    lines = (f"{key},{2**at}" for at, key in enumerate(references))
    return {"P": csv(f"{names[0]},N", *(f"{key},n" for key in ids)), "L": csv(f"{names[1]},A", *lines)}


def jinja(template):
    return inkrun.Template(template.encode(), name="t.txt")


def printed(template, data, **more):
    opened = jinja(template) if isinstance(template, str) else inkrun.Template(template)
    content = opened.render(data, format="Text" if isinstance(template, str) else "Csv", **more).content
    return " ".join(content.decode("utf-8-sig").replace('"', "").replace(",", " ").split())


def for_each(body):
    return f"{{% for p in P %}}{body};{{% endfor %}}"


@pytest.mark.parametrize("seed", range(60))
def test_every_way_to_match_a_relations_keys_agrees_with_the_relation_and_the_burst(seed):
    chance = random.Random(seed)
    kinds = chance.choice([("", ""), ("", ""), ("Int32", ""), ("", "Int32"), ("String", ""), ("", "String")])
    spellings = ["2", "2.0", "02", "3", "3.00"] + ["2.5", "2.50"] * ("Int32" not in kinds)
    ids = ["1", chance.choice(spellings[:3]), chance.choice(spellings[3:])]
    data = people(ids, ["1", *chance.sample(spellings, chance.randint(1, 3))])
    if chance.random() < 0.4:
        data["P"] = [{"Id": number} for number in (1, 2, 3)]
    tags = RELATION + "".join(
        f'{{% table {column}="{kind}" %}}' for column, kind in zip(("P Id", "L PId"), kinds, strict=True) if kind
    )
    for ways in ([f"{{{{ {way} }}}}" for way in WAYS], ["{{ p.L|join(attribute='A') }}", *LOOPS]):
        whole = printed(tags + for_each(ways[0]), data)
        for way in ways:
            assert printed(tags + for_each(way), data) == whole, way
            assert "".join(one.content.decode() for _, one in jinja(tags + for_each(way)).each("P", data)) == whole


def test_keys_that_a_declared_type_has_made_alike_are_refused():
    tags = RELATION + '{% table P Id="String" %}{% table L PId="Int32" %}'
    assert printed(tags + for_each(LOOPS[0]), people(["1", "2"], ["1", "02"])) == "1;;"
    with pytest.raises(inkrun.DataError, match="declare one type for both columns"):
        printed(tags + for_each(LOOPS[0]), people(["1", "2"], ["1", "2", "02"]))


def test_a_key_that_is_spelt_otherwise_matches_nowhere():
    data = people(["1", "2"], ["1", "2.0"])
    assert printed(RELATION + for_each(f"{{{{ {WAYS[1]} }}}}"), data) == "1;0;"
    assert printed(RELATION + for_each("{{ p.Id in L|map(attribute='PId') }}"), data) == "True;False;"


@pytest.mark.parametrize("way", [f"{{{{ {WAYS[1]} or '' }}}}", *LOOPS[:2]])
@pytest.mark.parametrize(("key", "reference"), [("1", "1"), ("AB", "AB  ")])
def test_empty_keys_relate_nothing_and_padding_does_not_count(way, key, reference):
    data = {"P": [{"Id": key}, {"Id": None}], "L": [{"PId": reference, "A": 1}, {"PId": None, "A": 2}]}
    assert printed(RELATION + for_each(way), data) == "1;;"


def test_keys_that_differ_in_case_are_two_groups():
    data = people(["aB", "Ab"], ["aB", "Ab"])
    assert printed(RELATION + "{{ L|groupby('PId')|length }} {{ L|unique(attribute='PId')|length }}", data) == "2 2"


CODES = people(["12.1", "12.10"], ["12.1", "12.10", "12.1"])
AS_JSON = b'{"P":[{"Id":12.1},{"Id":12.10}],"L":[{"PId":12.1,"A":1},{"PId":12.10,"A":2},{"PId":12.1,"A":4}]}'
SOURCES = [CODES, AS_JSON, CODES | {"P": [{"Id": "12.1"}, {"Id": "12.10"}]}]


@pytest.mark.parametrize("data", SOURCES)
@pytest.mark.parametrize(
    ("template", "expected"),
    [
        *((for_each(f"{{{{ {way} }}}}"), "5;2;") for way in WAYS[1:]),
        *((for_each(loop), "14;2;") for loop in LOOPS),
        (RELATION + for_each("{{ p.L|sum('A') }}"), "5;2;"),
        ("{% for id, own in L|groupby('PId') %}{{ id }}={{ own|sum('A') }} {% endfor %}", "12.1=5 12.10=2"),
        ("{{ L|map(attribute='PId')|unique|join(' ') }}", "12.1 12.10"),
        ("{% for l in L|sort(attribute='PId') if true %}{{ loop.changed(l.PId)|int }}{% endfor %}", "101"),
        ("{{ L|selectattr('PId', 'eq', '12.10')|sum('A') }}", "2"),
        ("{% for l in L %}{{ {'12.1': 'a', '12.10': 'b'}[l.PId] }}{% endfor %}", "aba"),
    ],
)
def test_identifiers_are_the_same_only_as_they_are_spelt(template, expected, data):
    assert printed(template, data) == expected


def test_a_column_that_counts_on_from_9_to_10_holds_identifiers_under_any_name():
    ids = [f"12.{number}" for number in range(1, 11)]
    assert printed("{{ L|groupby('X')|length }}", people([], ids, ("X", "X"))) == "10"


@pytest.mark.parametrize(
    ("names", "more"),
    [(("Total", "AmountPaid"), []), (("Paid", "X"), []), (("X", "Y"), ["-3.5"]), (("X", "Y"), ["3.00"])],
)
def test_amounts_are_the_same_by_their_value(names, more):
    data = people(["12.1", *more], ["12.1", "12.10", *more], names)
    template = f"{{{{ L|selectattr('{names[1]}', 'eq', P[0].{names[0]})|sum('{names[1]}') }}}}"
    assert printed(template, data) == "24.20"
    if names[1] != "X":
        assert printed(f"{{{{ L|groupby('{names[1]}')|length }}}}", data) == str(1 + len(more))


def test_columns_of_any_name_add_up_and_compare_with_a_number():
    data = people(["12.1", "3.25"], ["12.1", "12.10"], ("X", "Y"))
    assert (
        printed("{{ L|sum('Y') }} {{ L|selectattr('Y', 'eq', 12.1)|length }} {{ L[1].Y > 12 }}", data) == "24.20 2 True"
    )
    assert printed("{{ P[0].X == L[0].Y }}", people(["12.1", "3.25"], ["12.10", "3.20"], ("X", "Y"))) == "True"
    assert printed(for_each(LOOPS[0]), people(["1", "2"], ["1.0", "2.0"])) == "1;2;"


@pytest.mark.parametrize(
    ("template", "data"),
    [
        ("{{ L|groupby('Y')|length }}", people([], ["12.1", "12.10"], ("X", "Y"))),
        ("{{ P[0].X == L[0].Y }}", people(["12.1"], ["12.10", "12.2"], ("X", "Y"))),
        (for_each(LOOPS[0]), people(["12.1"], ["12.10"])),
        ("{{ L|selectattr('PId', 'eq', 12.10)|length }}", CODES),
    ],
)
def test_what_is_unclear_is_refused_until_it_is_declared(template, data):
    with pytest.raises(inkrun.DataError, match="declare the column as String if it holds identifiers"):
        printed(template, data)
    column = "Y" if "Y" in template else "PId"
    assert printed(f'{{% table L {column}="Decimal" %}}{{{{ L[-1].{column} > 12 }}}}', data) == "True"


def frx(*bands, kind="", more=()):
    def table(name, key):
        return source(name, **{key: kind}) if kind else source(name, element("Column", Name=key))

    sources = [
        table("P", "Id"),
        table("L", "PId").replace("</Table", '<Column Name="A" DataType="System.Int32"/></Table'),
    ]
    return report(page(*bands, height=900), dictionary=[*sources, *more])


def filtered(condition="[L.PId] == [P.Id]"):
    return band("Data", "[P.Id]", band("Data", "[L.A]", DataSource="L", Filter=condition), DataSource="P")


GROUPS = band("GroupHeader", "[L.PId]", band("Data", "[L.A]", DataSource="L"), Condition="[L.PId]")


@pytest.mark.parametrize("data", SOURCES)
def test_a_band_keeps_identifiers_apart(data):
    for bands in (filtered(), filtered("!([P.Id] != [L.PId])"), GROUPS):
        assert printed(frx(bands), data) == "12.1 1 4 12.10 2"
    total = element("Total", Name="T", TotalType="CountDistinct", Expression="[L.PId]", Evaluator="D")
    assert printed(frx(band("Data", DataSource="L", Name="D"), band("ReportSummary", "[T]"), more=[total]), data) == "2"


def test_a_column_that_is_declared_a_number_is_one():
    assert printed(frx(GROUPS, kind="Decimal"), CODES) == "12.1 1 2 4"


def test_a_matrix_keeps_identifiers_apart():
    cells = [element("TableRow", *[element("TableCell")] * 2) for _ in range(2)]
    matrix = element(
        "MatrixObject",
        element("MatrixColumns"),
        element("MatrixRows", element("Header", Expression="[L.PId]", Totals=False)),
        element("MatrixCells", element("Cell", Expression="[L.A]")),
        *[element("TableColumn")] * 2,
        *cells,
        DataSource="L",
    )
    assert printed(frx(band("ReportTitle", matrix)), CODES).endswith("12.1 5 12.10 2")


def test_a_new_template_declares_identifiers_as_text():
    structure = read_data(b"Id,Amount\n12.1,12.1\n12.10,12.10\n", "T.csv").structure()
    assert 'Name="Id" DataType="System.String"' in structure
    assert 'Name="Amount" DataType="System.Decimal"' in structure


LINK = element(
    "Relation",
    Name="R",
    ParentDataSource="P",
    ChildDataSource="L",
    ParentColumns="Id",
    ChildColumns="PId",
    Enabled=True,
)
ORPHANS = people(["1", "2"], ["1", "9", "2", ""])


@pytest.mark.parametrize(
    "template",
    [
        *(jinja(RELATION + for_each(body)) for body in ("{{ p.L|sum('A') }}", f"{{{{ {WAYS[1]} }}}}", *LOOPS)),
        inkrun.Template(
            frx(band("Data", text("[P.Id]"), band("Data", "[L.A]", DataSource="L"), DataSource="P"), more=[LINK])
        ),
        inkrun.Template(frx(filtered(), more=[LINK])),
    ],
)
def test_children_without_a_parent_are_named(template):
    assert template.render(ORPHANS).warnings == ["no row of P lists rows 2, 4 of L, for want of a matching PId"]
    assert template.render(people(["1", "2"], ["1"])).warnings == []
    note = "no document lists rows 2, 4 of L, for want of a related row in P"
    assert [document.warnings for _, document in template.each("P", ORPHANS)] == [[note]] * 2


def test_children_that_are_listed_on_their_own_are_not_lost():
    warnings = jinja(RELATION + "{% for l in L %}{{ l.A }}{{ l.P.N }}{% endfor %}").render(ORPHANS).warnings
    assert warnings == ["P.N is blank, since the PId '9' in row 2 of L matches no row of P"]


def test_an_untyped_amount_with_a_sign_is_not_quietly_unequal_to_a_number():
    def settled(*cells):
        rows = band("Data", "[T.Due]", DataSource="T", Filter="[T.Due] == 0")
        untyped = element("TableDataSource", element("Column", Name="Due"), Name="T", Enabled=True)
        return lines(report(page(rows), dictionary=[untyped]), {"T": [{"Due": cell} for cell in cells]})

    assert settled("A12", "0") == ["0"]
    assert settled("$120.00", "$0.00") == ["$0.00"]
    with pytest.raises(inkrun.Error, match=r"declare its column as System\.Decimal"):
        settled("open", "void", "$0.00")


def test_a_quoted_identifier_does_not_match_its_twin_in_a_column_that_could_be_either():
    data = read_data(b"Matter,Fee\n1001.1,100\n1001.10,750\n1001.2,40\n", "T.csv")
    template = open_template(b"{{ T|selectattr('Matter', 'eq', '1001.10')|sum('Fee') }}", "t.txt")
    with pytest.raises(inkrun.Error, match="declare the column as String if it holds identifiers"):
        output_of(template, data, {}, Environment())
