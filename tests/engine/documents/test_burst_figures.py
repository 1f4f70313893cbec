"""Any figure in a member's document is the one that she has in the whole report, or the document fails."""

import random

import pytest

import inkrun

RELATIONS = """{% relation Regions.Code = Members.Region %}{% relation Members.No = Milk.Member %}\
{% relation Milk.Id = Tests.Delivery %}{% relation Tanks.Code = Milk.Tank %}"""
OWN_MILK = ["m.Milk", 'Milk|selectattr("Member", "eq", m.No)']
LISTS = [
    *OWN_MILK * 3,
    *["Milk", "Tests", "Members", "Regions", "Tanks", 'tables["Milk"]', "m.Regions.Members", "m.Regions"],
    'Members|selectattr("Region", "eq", m.Region)',
    'Members|rejectattr("No", "eq", m.No)',
    'Milk|rejectattr("Member", "eq", m.No)',
    'Milk|selectattr("Member", "ne", m.No)',
    'Milk|selectattr("Members.Region", "eq", m.Region)',
    'Milk|selectattr("Tank", "eq", m.Milk[0].Tank)',
    'Milk|selectattr("Tank", "eq", "t1")',
    'Members|selectattr("Region", "eq", "north")',
    'Milk|selectattr("Member", "eq", 1)',
    "m.Milk[0].Tests",
    "m.Milk[0].Tanks.Milk",
]
CHOICES = ["", "", "", "|list", '|selectattr("N", "gt", 2)', '|selectattr("N", "ge", m.N)', '|sort(attribute="N")']
FIGURES = [
    '{}|sum("N")',
    '{}|sum(attribute="N")',
    '{}|map(attribute="N")|sum',
    '{}|map(attribute="N")|max|default(0)',
    '({}|max(attribute="N")).N|default(0)',
    '({}|sort(attribute="N")|last).N|default(0)',
    '({}|map(attribute="N")|sort(reverse=true))[0]|default(0)',
    '({}|sort(attribute="N"))[:2]|sum("N")',
    '{0}|sum("N") / ({0}|length or 1)',
    "added({})",
    '({}|map(attribute="N")|list + [7]).index(7)',
    "counted({})",
    '{}|map(attribute="N")|unique|list|length',
    '{}|groupby("N")|length',
    '1 if 7 in {}|map(attribute="N") else 0',
    '1 if {}|selectattr("N", "eq", 7) else 0',
    '{}|map(attribute="N")|list|max|default(0)',
    '({}|groupby("N")|last).grouper',
    "{}|batch(2)|list|length",
]
CALCULATIONS = ["{}", "{} - {}", "100 * {} / ({} + 1)", "100 / ({} + 1) * {}", "5 if {} > {} else 7", "[{}, {}]|min"]
ADDED = """{% macro added(rows) %}{% set ns = namespace(n=0) %}{% for row in rows %}{% set ns.n = ns.n + row.N %}\
{% endfor %}{{ ns.n }}{% endmacro %}{% macro counted(rows) %}{{ rows|selectattr("N", "gt", 0)|length }}{% endmacro %}"""
LOOPS = [
    "{%% for m in Members %%}%s {%% endfor %%}",
    '{%% for m in Members|sort(attribute="No") if m.N %%}%s {%% endfor %%}',
    "{%% for r in Regions %%}{%% for m in r.Members %%}%s {%% endfor %%}{%% endfor %%}",
    '{%% for g in Members|groupby("Region") %%}{%% for m in g.list %%}%s {%% endfor %%}{%% endfor %%}',
    '{%% for g in Milk|groupby("Member") %%}{%% set m = g.list[0].Members[0] %%}%s {%% endfor %%}',
    "{%% macro page(m) %%}%s {%% endmacro %%}{%% for one in Members %%}{{ page(one) }}{%% endfor %%}",
]


def some_data(chance):
    def rows(*some):
        return [row | {"N": chance.randint(1, 9)} for row in some]

    milk = [{"Id": at, "Member": at % 4 + 1, "Tank": chance.choice(["t1", "t2"])} for at in range(9)]
    return {
        "Regions": rows({"Code": "north"}, {"Code": "south"}),
        "Tanks": rows({"Code": "t1"}, {"Code": "t2"}),
        "Members": rows(*({"No": at + 1, "Region": ("north", "south")[at // 2]} for at in range(4))),
        "Milk": rows(*milk),
        "Tests": rows(*({"Delivery": at % 9} for at in range(12))),
    }


def some_template(chance):
    before = []

    def kept(code):
        """Or in a variable, which is set before the loop where it can be."""
        if chance.random() < 0.7:
            return f"({code})"
        before.append(f"{{% set v{len(before)} = {code} %}}")
        return f"v{len(before) - 1}"

    def figure():
        rows = kept(chance.choice(LISTS) + chance.choice(CHOICES))
        return kept(f"({chance.choice(FIGURES).format(rows)})|decimal")

    calculation = chance.choice(CALCULATIONS)
    calculation = calculation.format(*(figure() for _ in range(calculation.count("{}"))))
    count = next((at for at, code in enumerate(before) if "m." in code), len(before))
    body = "".join(before[count:]) + f"{{{{ m.Milk[0].Tests|length }}}}:{{{{ {calculation} }}}}"
    return ADDED + "".join(before[:count]) + chance.choice(LOOPS) % body


def documents_made(seed, folder):
    chance = random.Random(seed)
    source, data = some_template(chance), some_data(chance)
    (folder / "t.txt").write_text(RELATIONS + source)
    template, made = inkrun.Template(folder / "t.txt"), 0
    try:
        whole = template.render(data=data).content.decode().split()
    except inkrun.Error:  # it picks from an empty list
        return 0
    for at, expected in enumerate(whole):
        members = data["Members"][at:] + data["Members"][:at]
        try:
            _, document = next(iter(template.each("Members", data=data | {"Members": members})))
        except inkrun.Error:
            continue
        assert document.content.decode().strip() == expected, f"seed {seed}: {source.removeprefix(ADDED)}"
        made += 1
    return made


@pytest.mark.parametrize("first", range(0, 300, 100))
def test_a_figure_is_that_of_the_whole_report(first, tmp_path):
    assert sum(documents_made(seed, tmp_path) for seed in range(first, first + 100)) > 30
