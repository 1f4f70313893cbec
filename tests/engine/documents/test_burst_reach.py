"""A burst's document has what its row has in the whole report, and nothing of a parent's other children."""

import random
import re
from contextlib import suppress

import pytest

from inkrun.burst import Burst
from inkrun.data import DataSet, read_data
from inkrun.documents import open_template
from inkrun.environment import Environment
from inkrun.errors import DataError, TemplateError
from tests.support.languages import LANGUAGES, Listing, exported, frx, jinja, output_of, words
from tests.support.reports import band, element, page, report, source


@pytest.fixture(params=LANGUAGES)
def language(request):
    return request.param


def documents(template, data, each, shared=(), fault=DataError):
    """Each row's words, or its fault."""
    burst, made = Burst(template, data, {}, Environment(), each, shared), []
    for row in range(len(burst)):
        try:
            made.append(words(exported(burst.document(row))))
        except fault as error:
            made.append(error)
    return made


def whole(template, data):
    return words(output_of(template, data, {}, Environment()))


class Schema:
    """Random tables, among which any one may refer to any other or to itself, even twice. T0 has the recipients."""

    def __init__(self, seed):
        self.random = chance = random.Random(seed)
        names = [f"T{n}" for n in range(chance.randint(1, 5))]
        pairs = [chance.sample([name, chance.choice(names[:n])], 2) for n, name in enumerate(names) if n]
        pairs += [chance.choices(names, k=2) for _ in range(chance.randint(0, 4))]
        self.relations = [(parent, child, f"K{n}") for n, (parent, child) in enumerate(pairs)]
        self.rows = {
            name: [{"Id": n + 1, "Name": f"{name}r{n}"} for n in range(chance.randint(2, 5))] for name in names
        }
        for parent, child, key in self.relations:
            ids = [row["Id"] for row in self.rows[parent]]
            for n, row in enumerate(self.rows[child]):
                row[key] = chance.choice([*ids, None, 99] if n else ids)

    def walk(self, table, depth=3):
        """A table, some chains of lookups from it, and some of its details with the relations that lead to them."""
        chance, lookups = self.random, []
        for _ in range(chance.randint(0, 2)):
            chain, at = [], table
            while len(chain) < 2 and (ways := [way for way in self.relations if way[1] == at]):
                chain.append(chance.choice(ways))
                at = chain[-1][0]
                lookups.append(chain.copy())
        details = [way for way in self.relations if way[0] == table and depth and chance.random() < 0.7]
        return table, lookups, [(way, self.walk(way[1], depth - 1)) for way in details[:2]]

    def expected(self, walk, row):
        _, lookups, details = walk
        yield row["Name"] + "".join(f"/{self.look_up(row, chain)}" for chain in lookups)
        for (_, child, key), inner in details:
            for one in self.rows[child]:
                if one[key] == row["Id"]:
                    yield from self.expected(inner, one)

    def look_up(self, row, chain):
        for parent, _, key in chain:
            row = row and next((one for one in self.rows[parent] if one["Id"] == row[key]), None)
        return row["Name"] if row else ""

    def frx(self, walk, around, unlisted=()):
        """Each band also reads those `unlisted` tables that a relation leads to from its own."""

        def data_band(walk, **relation):
            table, lookups, details = walk
            paths = [[], *([key for _, _, key in chain] for chain in lookups)]
            line = "/".join(f"[{'.'.join([table, *path])}.Name]" for path in paths)
            line += "".join(f"/[{p}.Name]" for p, c, _ in self.relations if c == table and p in unlisted)
            inner = [data_band(one, Relation=way[2]) for way, one in details]
            return band("Data", element("TextObject", Text=line, Width=900, Height=20), *inner, DataSource=table,
                        PrintIfDetailEmpty=True, **relation)  # fmt: skip

        bands = data_band(walk)
        if around:
            bands = band("Data", data_band(walk, Relation=around[2]), DataSource=around[0])
        return self.template(bands)

    def template(self, bands):
        dictionary = [
            source(name, **{column: "String" if column == "Name" else "Int32" for column in rows[0]})
            for name, rows in self.rows.items()
        ] + [
            element("Relation", Name=key, ParentDataSource=p, ChildDataSource=c, ParentColumns="Id", ChildColumns=key)
            for p, c, key in self.relations
        ]
        return open_template(report(page(bands, width=900, height=9000), dictionary=dictionary), "t.frx")

    def jinja(self, walk, around):
        def related(row, way, *, down):
            parent, child, key = way
            if parent != child and sum({p, c} == {parent, child} for p, c, _ in self.relations) == 1:
                return f"{row}.{child if down else parent}"
            if down:
                return f"{child}|selectattr('{key}', 'eq', {row}.Id)"
            return f"{parent}|selectattr('Id', 'eq', {row}.{key})"

        def look_up(row, chain):
            if not chain:
                return f"{{{{ {row}.Name }}}}"
            inner = look_up(f"{row}u", chain[1:])
            return f"{{% for {row}u in {related(row, chain[0], down=False)} %}}{inner}{{% endfor %}}"

        def loop(walk, row, rows):
            line = "/".join(look_up(row, chain) for chain in [[], *walk[1]])
            inner = "".join(loop(one, f"{row}d", related(row, way, down=True)) for way, one in walk[2])
            return f"{{% for {row} in {rows} %}}{line} {inner}{{% endfor %}}"

        text = loop(walk, "r", "T0")
        if around:
            text = f"{{% for p in {around[0]} %}}{loop(walk, 'r', related('p', around, down=True))}{{% endfor %}}"
        tags = "".join(f"{{% relation {p}.Id = {c}.{key} %}}" for p, c, key in self.relations)
        return open_template((tags + text).encode(), "t.txt")


@pytest.mark.parametrize("spell", [Schema.frx, Schema.jinja])
def test_a_document_is_its_rows_part_of_the_whole_report(spell):
    compared = 0
    for seed in range(120):
        schema = Schema(seed)
        walk, data = schema.walk("T0"), DataSet.from_json(schema.rows)
        # Half of the reports group the recipients under a parent, whose other children must stay out.
        above = [way for way in schema.relations if way[1] == "T0" != way[0]]
        around = above[0] if above and seed % 2 else None
        template, rows = spell(schema, walk, around), schema.rows["T0"]
        parts = [" ".join(schema.expected(walk, row)) for row in rows]
        ids = [row["Id"] for row in schema.rows[around[0]]] if around else [None]
        groups = [row[around[2]] if around else None for row in rows]
        in_order = [part for id in ids for part, group in zip(parts, groups, strict=True) if group == id]
        assert whole(template, data) == " ".join(in_order), seed
        # Sharing a table must not widen what a row reaches, and lets those through that hang from a parent only.
        made = documents(template, data, "T0", [name for name in schema.rows if name != "T0" and seed % 3 == 0]
                         or unrelated(template, data))  # fmt: skip
        made = list(map(blank_if_refused, made))
        assert made == [part * (group in ids) for part, group in zip(parts, groups, strict=True)], seed
        compared += len(made)
    assert compared > 300


def test_a_table_that_no_band_lists_reads_in_a_document_as_in_the_whole_report():
    def tables(walk):
        return [walk[0], *(table for _, inner in walk[2] for table in tables(inner))]

    compared = 0
    for seed in range(600):
        schema = Schema(seed)
        walk, data = schema.walk("T0", 2), DataSet.from_json(schema.rows)
        if len({*tables(walk)}) < len(tables(walk)):  # a table that is listed inside itself has no one current row
            continue
        template = schema.frx(walk, None, schema.rows.keys() - tables(walk))
        try:
            everything = whole(template, data)
        except TemplateError:  # several relations lead to a table, so none picks its row
            continue
        assert " ".join(documents(template, data, "T0", unrelated(template, data))) == everything, seed
        compared += everything != whole(schema.frx(walk, None), data)
    assert compared > 30


def blank_if_refused(made):
    """An .frx fails a row that prints nothing."""
    return "" if str(made).startswith("nothing prints for this row") else made


def unrelated(template, data):
    shared = []
    while True:
        try:
            Burst(template, data, {}, Environment(), "T0", shared)
        except DataError as error:
            shared.append(re.match(r"table (\w+) is (not related|reached from)", str(error))[1])
        else:
            return shared


STAFF = {
    "Teams": [{"Id": 10, "Name": "red", "Head": 1}],
    "People": [{"Id": 1, "Name": "Ann", "Team": 10}, {"Id": 2, "Name": "Bob", "Team": 10}],
    "Lines": [{"Person": 1, "Checker": 2, "Pay": 100}, {"Person": 2, "Checker": 1, "Pay": 200}],
}
COLUMNS = {name: dict.fromkeys(rows[0], "") for name, rows in STAFF.items()}
PAY = Listing("Lines", "[Lines.Pay]", "{{ Lines.Pay }}")
PERSON = Listing("People", "[People.Name]", "{{ People.Name }}", (PAY,))
OWN_LINES, OWN_TEAM, HEAD = ("People.Id", "Lines.Person"), ("Teams.Id", "People.Team"), ("People.Id", "Teams.Head")


def test_a_teams_head_does_not_get_the_teams_pay():
    template = frx(COLUMNS, [Listing("Teams", "[Teams.Name]", "", (PERSON,))], [OWN_LINES, OWN_TEAM, HEAD])
    assert documents(template, DataSet.from_json(STAFF), "People") == ["red Ann 100", "red Bob 200"]


def test_a_parent_that_is_also_a_child_is_the_rows_own_where_one_row_is_read():
    template = jinja({}, [Listing("People", "", "{{ Teams.Name }}")], [OWN_TEAM, HEAD])
    assert documents(template, DataSet.from_json(STAFF), "People") == ["red", "red"]


@pytest.mark.parametrize(
    ("rows", "texts"),
    [
        ("People.Teams.People", ["Ann", "Bob"]),
        ("People|selectattr('Team', 'eq', People.Team)", ["Ann", "Bob"]),
        ("People|selectattr('Id', 'eq', Lines.Checker)", ["Bob", "Ann"]),
        ("People|selectattr('Id', 'gt', 0)", ["Ann", "Bob"]),
    ],
)
def test_a_lookup_does_not_put_a_colleague_among_the_rows(rows, texts):
    checks = [{"Line": 1, "By": 2}, {"Line": 2, "By": 1}]
    data = DataSet.from_json({**STAFF, "Checks": checks})
    tags = "{% relation People.Id = Checks.Line %}{% relation Teams.Id = People.Team %}"
    tags += "{% relation Checks.Line = Lines.Person %}{% relation People.Id = Lines.Checker %}"
    text = f"{tags}{{% for p in {rows.replace('Lines', 'Checks.Lines')} %}}{{{{ p.Name }}}} {{% endfor %}}"
    assert documents(open_template(text.encode(), "t.txt"), data, "People") == texts


@pytest.mark.parametrize(
    "loop",
    [
        "{% for p in People if p.Id == line.Checker %}{{ p.Name }}{% endfor %}",
        "{% for p in People %} {% if p.Name and line.Checker == p.Id %}{{ p.Name }}{% endif %} {% endfor %}",
        "{% set id = line.Checker %}{{ (People|selectattr('Id', 'eq', id)|first).Name }}",
        "{{ People|selectattr('Id', 'in', [line.Checker])|join('', 'Name') }}",
    ],
)
def test_a_jinja_template_may_spell_a_lookup_itself(loop):
    tags = "{% relation People.Id = Lines.Person %}{% relation People.Id = Lines.Checker %}"
    text = f"{tags}{{% for line in Lines if line.Person == People.Id %}}{loop}{{% endfor %}}"
    assert documents(open_template(text.encode(), "t.txt"), DataSet.from_json(STAFF), "People") == ["Bob", "Ann"]


def test_a_row_that_was_looked_up_does_not_lead_down_to_its_own_pay():
    people = [{"Id": 1, "Boss": None}, {"Id": 2, "Boss": 1}]
    text = "{% relation People.Id = Lines.Person %}{% relation People.Id = People.Boss %}"
    text += "{% for boss in People|selectattr('Id', 'eq', People.Boss) %}boss {{ boss.Id }} {{ boss.Lines|length }}"
    template = open_template(f"{text}{{% endfor %}}".encode(), "t.txt")
    assert documents(template, DataSet.from_json({**STAFF, "People": people}), "People") == ["", "boss 1 0"]


def test_a_filter_that_spells_a_relation_follows_it():
    roles = [source("People", Id="Int32", Name="String"), source("Lines", Person="Int32", Checker="Int32")]
    roles += [source("Notes", Person="Int32", By="Int32")]
    for parent, child, key in (("People", "Lines", "Person"), ("People", "Notes", "By")):
        ends = {"ParentDataSource": parent, "ChildDataSource": child, "ParentColumns": "Id", "ChildColumns": key}
        roles.append(element("Relation", Name=key, **ends))
    ends = {"ParentDataSource": "People", "ChildDataSource": "Notes", "ParentColumns": "Id", "ChildColumns": "Person"}
    author = band("Data", "[People.Name]", DataSource="People", Filter="[People.Id] == [Notes.By]")
    layout = page(band("Data", author, DataSource="Notes", Filter="[Notes.Person] == [People.Id]"))
    template = open_template(report(layout, dictionary=[*roles, element("Relation", Name="For", **ends)]), "t.frx")
    data = DataSet.from_json({**STAFF, "Notes": [{"Person": 1, "By": 2}, {"Person": 2, "By": 1}]})
    assert documents(template, data, "People") == ["Bob", "Ann"]


def test_a_row_that_is_reached_brings_its_nested_rows():
    people = [{"Id": 1, "Boss": None, "Skills": [{"Name": "a"}]}, {"Id": 2, "Boss": 1, "Skills": [{"Name": "b"}]}]
    skills = element("BusinessObjectDataSource", element("Column", Name="Name"), Name="Skills")
    ends = {"ParentDataSource": "People", "ChildDataSource": "People", "ParentColumns": "Id", "ChildColumns": "Boss"}
    dictionary = [source("People", skills, Id="Int32", Boss="Int32"), element("Relation", Name="R", **ends)]
    staff = band("Data", band("Data", "[People.Skills.Name]", DataSource="Skills"), DataSource="People")
    in_frx = open_template(report(page(band("Data", staff, DataSource="People")), dictionary=dictionary), "t.frx")
    in_jinja = b"{% relation People.Id = People.Boss %}{% for p in People.People %}{{ p.Skills.Name }}{% endfor %}"
    for template in (in_frx, open_template(in_jinja, "t.txt")):
        made = documents(template, DataSet.from_json({"People": people}), "People")
        assert list(map(blank_if_refused, made)) == ["b", ""]


# Keys


def files(**texts):
    return DataSet.merge(read_data(text.encode(), f"{name}.csv") for name, text in texts.items())


def stubs(language, **types):
    columns = {"People": {"Id": types.get("key", ""), "Name": ""}, "Lines": {"Person": "", "Pay": types.get("pay", "")}}
    return language(columns, [PERSON], [OWN_LINES])


@pytest.mark.parametrize(
    ("one", "other"), [("4.1", "4.10"), ("7", "007"), ("1.000", "1"), ("2026-01-02", "2026-1-2"), ("true", "True")]
)
def test_keys_that_are_spelt_differently_differ(language, one, other):
    data = files(People=f"Id,Name\n{one},Ann\n{other},Bob\n", Lines=f"Person,Pay\n{other},2\n{one},1\n")
    assert whole(stubs(language), data) == "Ann 1 Bob 2"
    assert documents(stubs(language), data, "People") == ["Ann 1", "Bob 2"]


def test_a_declared_type_makes_two_spellings_one_key(language):
    data = files(People="Id,Name\n007,Ann\n", Lines="Person,Pay\n7,1\n")
    assert documents(stubs(language, key="Int32"), data, "People") == [whole(stubs(language, key="Int32"), data)]


def test_children_of_which_none_finds_a_parent_fail_the_whole(language):
    data = files(People="Id,Name\n007,Ann\n008,Bob\n", Lines="Person,Pay\n7,1\n8,2\n")
    for make in (whole, lambda *given: documents(*given, "People")):
        with pytest.raises(DataError, match=r"no row of Lines finds its row of People.*'7'.*'007'; spell"):
            make(stubs(language), data)


@pytest.mark.parametrize(
    ("lines", "made"), [("2,5\n9,6\n", ["Ann", "Bob 5"]), (",5\n", ["Ann", "Bob"]), ("", ["Ann", "Bob"])]
)
def test_some_orphans_or_no_keys_are_no_fault(language, lines, made):
    data = files(People="Id,Name\n1,Ann\n2,Bob\n", Lines=f"Person,Pay\n{lines}")
    assert documents(stubs(language), data, "People") == made


# Bad cells


def test_a_bad_cell_fails_its_own_row_and_is_quoted_to_no_other(language):
    data = files(People="Id,Name\n1,Ann\n2,Bob\n3,Cy\nx4,Di\n", Lines="Person,Pay\n1,5\n2,secret\n3,other\n")
    ann, bob, cy, di = map(str, documents(stubs(language, key="Int32", pay="Decimal"), data, "People"))
    assert ann == "Ann 5"
    assert "row 2, column Pay: 'secret'" in bob
    assert "'other'" in cy
    assert "secret" not in cy + di
    assert "row 4, column Id: 'x4'" in di


def test_a_child_whose_key_cannot_be_read_stops_the_burst(language):
    data = files(People="Id,Name\n1,Ann\n2,Bob\n", Lines="Person,Pay\n1,5\n2?,6\n")
    with pytest.raises(DataError, match="table Lines, row 2, column Person"):
        Burst(stubs(language, key="Int32"), data, {}, Environment(), "People")


def test_a_bad_cell_that_does_not_print_spares_the_boss(language):
    staff = Listing("People", "[People.Name]", "{{ People.Name }}")
    boss = Listing("People", "[People.Pay]", "{{ People.Pay }}", (staff,))
    columns = {"People": {"Id": "", "Boss": "", "Name": "", "Pay": "Decimal"}}
    data = files(People="Id,Boss,Name,Pay\n1,,Ann,5\n2,1,Bob,tbc\n")
    ann, bob = documents(language(columns, [boss], [("People.Id", "People.Boss")]), data, "People")
    assert ann == "5 Bob"
    assert "'tbc'" in str(bob)


def test_a_rows_fault_waits_until_a_placeholder_needs_its_relations(language):
    data = files(People="Id,Name\n1,Ann\n1,Bob\n", Lines="Person,Pay\n1,5\n")
    placeholders = Burst(stubs(language), data, {}, Environment(), "People").placeholders(0)
    assert placeholders.required("[People.Name]", "to") == "Ann"
    with pytest.raises(DataError, match="rows 1 and 2 of People have the same Id"):
        placeholders.required("[Lines.Pay]", "to")


def test_a_short_name_reads_the_rows_own_parent_or_is_refused():
    def tables(walk):
        return {walk[0]}.union(*(tables(inner) for _, inner in walk[2]))

    def parents(schema, walk, masters):
        """Those that one key of its table names, and that no band around or inside it is on a row of."""
        ways = [way for way in schema.relations if way[1] == walk[0] and way[0] not in {*masters, *tables(walk)}]
        return [way for way in ways if sum(other[0] == way[0] for other in ways) == 1]

    def data_band(schema, walk, masters=(), **relation):
        line = "/".join(f"[{table}.Name]" for table in (walk[0], *(way[0] for way in parents(schema, walk, masters))))
        inner = [data_band(schema, one, (*masters, walk[0]), Relation=way[2]) for way, one in walk[2]]
        text = element("TextObject", Text=line, Width=900, Height=20)
        return band("Data", text, *inner, DataSource=walk[0], PrintIfDetailEmpty=True, **relation)

    def expected(schema, walk, row, masters=()):
        yield "/".join([row["Name"], *(schema.look_up(row, [way]) for way in parents(schema, walk, masters))])
        for (_, child, key), inner in walk[2]:
            for one in (one for one in schema.rows[child] if one[key] == row["Id"]):
                yield from expected(schema, inner, one, (*masters, walk[0]))

    compared = 0
    for seed in (*range(300), 644, 1200, 2679):
        schema = Schema(seed)
        walk, data = schema.walk("T0"), DataSet.from_json(schema.rows)
        template = schema.template(data_band(schema, walk))
        parts = [" ".join(expected(schema, walk, row)) for row in schema.rows["T0"]]
        with suppress(TemplateError):
            assert whole(template, data) == " ".join(parts), seed
            compared += any("/" in part for part in parts)
        for row, made in enumerate(documents(template, data, "T0", unrelated(template, data), TemplateError)):
            assert isinstance(made, TemplateError) or made == parts[row], seed
    assert compared > 60
