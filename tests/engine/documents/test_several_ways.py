"""Where two equally short ways lead down to a table, a list of it needs them to agree, or must choose one."""

import pytest

from inkrun.burst import Burst
from inkrun.data import DataSet
from inkrun.documents import open_template
from inkrun.environment import Environment
from inkrun.errors import DataError, TemplateError
from tests.support.languages import Listing, exported, frx, output_of, words
from tests.support.reports import band, element, page, report, source

RELATIONS = [
    ("Owners.Id", "Pets.Owner"),
    ("Owners.Id", "Bills.Payer"),
    ("Pets.Id", "Lines.Pet"),
    ("Bills.Id", "Lines.Bill"),
]
UNCLEAR = "a row of Owners has some Lines by way of Pets.Owner and Lines.Pet, and others by way of Bills.Payer and"


def clinic(second_bill):
    """Bob's pet is on his own bill, or on Ann's. Cy's is always on Cy's."""
    lines = [(1, 1, 40), (2, second_bill, 900), (3, 3, 5)]
    return DataSet.from_json(
        {
            "Owners": [{"Id": n, "Name": name} for n, name in enumerate(("Ann", "Bob", "Cy"), 1)],
            "Pets": [{"Id": n, "Owner": n} for n in (1, 2, 3)],
            "Bills": [{"Id": n, "Payer": n} for n in (1, 2, 3)],
            "Lines": [{"Pet": pet, "Bill": bill, "Amount": amount} for pet, bill, amount in lines],
        }
    )


def in_jinja(text):
    tags = "".join(f"{{% relation {parent} = {child} %}}" for parent, child in RELATIONS)
    return open_template((tags + text).encode(), "t.txt")


def in_frx(*listings):
    columns = {table.name: dict.fromkeys(table.column_names, "") for table in clinic(1).tables}
    return frx(columns, listings, RELATIONS)


LINES = Listing("Lines", "[Lines.Amount]", "")


def by_owner(template, data):
    return Burst(template, data, {}, Environment(), "Owners")


ALONE = [
    "{{ Lines|sum('Amount') }}",
    "{% for line in Lines|sort(attribute='Amount') %}{{ line.Amount }}{% endfor %}",
    "{% set all = Lines %}{{ (all|first).Amount }}",
    "{{ Lines.Amount }}",
]


@pytest.mark.parametrize(
    "template", [*map(in_jinja, ALONE), in_frx(LINES), in_frx(Listing("Owners", "", "", (LINES,)))]
)
def test_a_table_on_its_own_fails_the_documents_in_which_the_ways_differ(template):
    assert words(exported(by_owner(template, clinic(2)).document(1))) == "900"
    burst = by_owner(template, clinic(1))
    for row in (0, 1):
        with pytest.raises(DataError, match=UNCLEAR):
            exported(burst.document(row))
    assert words(exported(burst.document(2))) == "5"


CHOSEN = [
    "{% for bill in Bills %}{% for line in bill.Lines %}{{ line.Amount }} {% endfor %}{% endfor %}",
    "{% for line in Lines if line.Bill == Bills.Id %}{{ line.Amount }} {% endfor %}",
    "{% set own = Lines|selectattr('Bill', 'eq', Bills.Id) %}{{ own|join(' ', 'Amount') }}",
]


@pytest.mark.parametrize("template", [*map(in_jinja, CHOSEN), in_frx(Listing("Bills", "", "", (LINES,)))])
def test_a_template_may_choose_the_way(template):
    burst = by_owner(template, clinic(1))
    assert [words(exported(burst.document(row))) for row in range(3)] == ["40 900", "", "5"]


def test_a_master_lists_its_grandchildren_only_while_the_ways_agree():
    template = in_frx(Listing("Owners", "[Owners.Name]", "", (LINES,)))
    assert words(output_of(template, clinic(2), {}, Environment())) == "Ann 40 Bob 900 Cy 5"
    with pytest.raises(DataError, match=UNCLEAR):
        output_of(template, clinic(1), {}, Environment())


@pytest.mark.parametrize("between", ["", "[Pets.Id] [Bills.Id]"])
def test_a_line_must_say_which_way_leads_up_to_its_owner(between):
    with pytest.raises(TemplateError, match=r"several relations lead there; name one, as in \[Lines\.") as refusal:
        output_of(in_frx(Listing("Lines", f"[Owners.Name] {between}", "")), clinic(1), {}, Environment())
    paths = str(refusal.value).partition("as in ")[2]
    named = output_of(in_frx(Listing("Lines", paths, "")), clinic(1), {}, Environment())
    assert words(named) == "Ann or Ann Bob or Ann Cy or Cy"


@pytest.mark.parametrize("masters", [("Clients.Id", "Rates.Client"), ("Rates.Code", "Clients.Rate")])
def test_a_line_whose_own_key_differs_from_its_masters_must_name_the_way(masters):
    def bill(text, code):
        data = {
            "Clients": [{"Id": 1, "Rate": "night"}],
            "Rates": [{"Code": "day", "Client": None, "Price": 20}, {"Code": "night", "Client": 1, "Price": 35}],
            "Shifts": [{"Client": 1, "Rate": code}, {"Client": 1, "Rate": "night"}],
        }
        columns = {name: dict.fromkeys(rows[0], "") for name, rows in data.items()}
        listing = Listing("Clients", "", "", (Listing("Shifts", text, ""),))
        template = frx(columns, [listing], [("Clients.Id", "Shifts.Client"), ("Rates.Code", "Shifts.Rate"), masters])
        return words(output_of(template, DataSet.from_json(data), {}, Environment()))

    assert bill("[Rates.Price]", "night") == "35 35"
    assert bill("[Shifts.Rates.Price]", "day") == "20 35"
    with pytest.raises(TemplateError, match=r"several relations lead there; name one, as in \[Shifts\."):
        bill("[Rates.Price]", "day")


def test_a_placeholder_must_choose_the_way_too():
    burst = by_owner(in_jinja("{{ Owners.Name }}"), clinic(1))
    for text in ("[Sum([Lines.Amount])]", "[Lines.Amount]"):
        with pytest.raises(DataError, match=UNCLEAR):
            burst.placeholders(1).prose(text, "subject")
    chosen = "[Sum(IIf([Lines.Bills.Payer] == [Owners.Id], [Lines.Amount], 0))]"
    assert [burst.placeholders(row).prose(chosen, "subject") for row in range(3)] == ["940", "0", "5"]


# Transfers have two keys to members, and a joint account has two holders.

BANK = DataSet.from_json(
    {
        "Members": [{"No": 1, "Name": "Ann"}, {"No": 2, "Name": "Bob"}],
        "Transfers": [{"Ref": "X1", "From": 1, "To": 2}, {"Ref": "X2", "From": 2, "To": 1}],
        "Holders": [{"Member": 1, "Account": "a"}, {"Member": 2, "Account": "b"}],
        "Accounts": [{"Id": "a"}, {"Id": "b"}],
        "Entries": [{"Account": "a", "Text": "salary"}, {"Account": "b", "Text": "clinic"}],
    }
)
OUT, IN = ("Members.No", "Transfers.From"), ("Members.No", "Transfers.To")
JOINT = [("Members.No", "Holders.Member"), ("Accounts.Id", "Holders.Account"), ("Accounts.Id", "Entries.Account")]


def bank_frx(relations, *bands, **settings):
    dictionary = [source(table.name, **dict.fromkeys(table.column_names, "String")) for table in BANK.tables]
    for parent, child in relations:
        ends = zip(
            ("ParentDataSource", "ParentColumns", "ChildDataSource", "ChildColumns"),
            f"{parent}.{child}".split("."),
            strict=True,
        )
        dictionary.append(element("Relation", Name=child.replace(".", ""), **dict(ends)))
    return open_template(
        report(page(band("Data", "[Members.Name]", *bands, DataSource="Members")), dictionary=dictionary, **settings),
        "t.frx",
    )


def bank_jinja(relations, text):
    tags = "".join(f"{{% relation {parent} = {child} %}}" for parent, child in relations)
    return open_template(f"{tags}{{% for m in Members %}}{{{{ m.Name }}}} {text} {{% endfor %}}".encode(), "t.txt")


def transfers(condition, **more):
    return band("Data", "[Transfers.Ref]", DataSource="Transfers", Filter=condition, **more)


def statements(template, shared=()):
    burst = Burst(template, BANK, {}, Environment(), "Members", shared)
    return " ".join(words(exported(burst.document(row))) for row in range(len(burst)))


def whole(template, data=BANK):
    return words(output_of(template, data, {}, Environment()))


@pytest.mark.parametrize(
    ("spell", "body", "expected"),
    [
        (bank_jinja, "{{ Transfers|selectattr('To', 'eq', m.No)|join(' ', 'Ref') }}", "Ann X2 Bob X1"),
        (
            bank_jinja,
            "{% for t in Transfers if t.From == m.No or t.To == m.No %}{{ t.Ref }} {% endfor %}",
            "Ann X1 X2 Bob X1 X2",
        ),
        (
            bank_jinja,
            "{% for t in Transfers if m.No in [t.From, t.To] %}{{ t.Ref }} {% endfor %}",
            "Ann X1 X2 Bob X1 X2",
        ),
        (
            bank_jinja,
            "{% for t in Transfers if t.From == m.No %}"
            "{{ Members|selectattr('No', 'eq', t.To)|join('', 'Name') }}{% endfor %}",
            "Ann Bob Bob Ann",
        ),
        (
            bank_frx,
            transfers("[Transfers.From] == [Members.No] || [Members.No] == [Transfers.To]"),
            "Ann X1 X2 Bob X1 X2",
        ),
    ],
)
def test_a_burst_needs_a_relation_for_a_second_key(spell, body, expected):
    assert whole(spell([OUT], body)) == whole(spell([OUT, IN], body)) == statements(spell([OUT, IN], body)) == expected
    with pytest.raises(DataError, match=r"declare a relation from Members\.No to Transfers\.To"):
        statements(spell([OUT], body))


def test_a_second_key_may_narrow_the_recipients_own_rows():
    template = bank_jinja([OUT], "{% for t in Transfers if t.From == m.No and t.To == m.No %}{{ t.Ref }}{% endfor %}")
    assert statements(template) == whole(template) == "Ann Bob"


def test_a_band_that_filters_by_the_second_key_must_name_its_relation():
    with pytest.raises(TemplateError, match="compares To with its master's key, but it has only the rows whose From"):
        whole(bank_frx([OUT, IN], transfers("[Transfers.To] == [Members.No]")))
    template = bank_frx([OUT, IN], transfers("[Transfers.To] == [Members.No]", Relation="TransfersTo"))
    assert whole(template) == statements(template) == "Ann X2 Bob X1"


@pytest.mark.parametrize(
    ("heading", "table", "text", "expected"),
    [
        ("[Accounts.Id]", "Entries", "[Entries.Text]", "salary clinic"),
        ("", "Entries", "[Entries.Text]", "salary clinic"),
        ("", "Accounts", "[Accounts.Id]", "a b"),
    ],
)
def test_a_list_that_hangs_on_a_masters_parent_must_choose_its_rows(heading, table, text, expected):
    def holdings(**choice):
        inner = band("Data", text, DataSource=table, **choice)
        return bank_frx(JOINT, band("Data", heading, inner, DataSource="Holders"))

    with pytest.raises(
        DataError, match=f"rows of {table} would print for a row of Holders that they do not"
    ) as refusal:
        whole(holdings())
    cured = holdings(Filter=str(refusal.value).partition("the Filter ")[2].partition(",")[0])
    assert whole(cured) == statements(cured, ["Entries"])
    assert [word for word in whole(cured).split() if word in expected.split()] == expected.split()


@pytest.mark.parametrize("relations", [JOINT, [JOINT[0], ("Holders.Account", "Accounts.Id"), JOINT[2]]])
def test_a_filter_that_compares_no_key_lets_no_others_rows_through(relations):
    def holdings(condition):
        entries = band("Data", "[Holders.Account] [Entries.Text]", DataSource="Entries", Filter=condition)
        return bank_frx(relations, band("Data", entries, DataSource="Holders"))

    is_long = "[Entries.Text].Length > [Holders.Account].Length"
    assert whole(holdings(f"{is_long} && [Entries.Account] == [Holders.Account]")) == "Ann a salary Bob b clinic"
    with pytest.raises(DataError, match="rows of Entries would print for a row of Holders"):
        whole(holdings(is_long))


def entries_by(key):
    entries = band("Data", "[Entries.Text]", DataSource="Entries", Filter=f"[Entries.Account] == [{key}]")
    return bank_frx(JOINT, band("Data", entries, DataSource="Holders"))


@pytest.mark.parametrize(
    "template",
    [
        entries_by("Holders.Account"),
        entries_by("Accounts.Id"),
        bank_jinja(
            JOINT, "{% for h in m.Holders %}{% for e in h.Accounts.Entries %}{{ e.Text }}{% endfor %}{% endfor %}"
        ),
    ],
)
def test_a_key_that_matches_no_parent_has_none_of_its_children(template):
    assert whole(template) == "Ann salary Bob clinic"
    mistyped = BANK.replace(
        DataSet.from_json({"Holders": [{"Member": 1, "Account": "a"}, {"Member": 2, "Account": "bb"}]}).tables
    )
    with pytest.raises(DataError, match="the Account 'bb' in row 2 of Holders matches no row of Accounts"):
        whole(template, mistyped)


@pytest.mark.parametrize(
    "code", ['Report.GetDataSource("Accounts").RowCount.ToString()', 'Report.GetDataSource("Transfers").Next()']
)
def test_a_script_that_asks_for_a_table_leaves_the_relations_on(code):
    script = f"namespace FastReport {{ public class ReportScript {{ void Unused() {{ {code}; }} }} }}"
    assert (
        whole(bank_frx(JOINT, band("Data", "[Accounts.Id]", DataSource="Holders"), ScriptText=script)) == "Ann a Bob b"
    )


def test_a_parents_rows_that_are_sought_by_another_column_must_be_shared():
    data = {"Sales": [{"Rate": 1, "Cover": "car"}, {"Rate": 2, "Cover": "car"}]}
    data["Rates"] = [{"Id": 1, "Cover": "car", "Price": 500}, {"Id": 2, "Cover": "car", "Price": 400}]
    text = b"{% relation Rates.Id = Sales.Rate %}"
    text += b"{{ Rates|selectattr('Cover', 'eq', Sales.Cover)|map(attribute='Price')|min }}"

    def cheapest(shared):
        burst = Burst(open_template(text, "t.txt"), DataSet.from_json(data), {}, Environment(), "Sales", shared)
        return words(exported(burst.document(0)))

    assert cheapest(["Rates"]) == "400"
    with pytest.raises(DataError, match="keeps such rows of Rates from the document; share it"):
        cheapest([])


CHARITY = {
    "Donors": [{"Id": 1, "Name": "Ann"}, {"Id": 2, "Name": "Bob"}, {"Id": 3, "Name": "Cy"}],
    "Funds": [{"Id": "F"}],
    "Pledges": [{"Id": "P1", "Fund": "F", "Donor": 1}, {"Id": "P2", "Fund": "F", "Donor": 3}],
    "Gifts": [
        {"Fund": "F", "Donor": 2, "Pledge": "P1", "Sum": 50},
        {"Fund": "F", "Donor": 1, "Pledge": None, "Sum": 7},
    ],
}
GIVING = [(f"{parent}s.Id", f"{child}.{parent}") for parent in ("Fund", "Donor") for child in ("Gifts", "Pledges")]
GIVING.append(("Pledges.Id", "Gifts.Pledge"))


@pytest.mark.parametrize("order", [1, -1])
def test_a_master_has_its_own_parent_though_its_details_table_is_listed_beside_it(order):
    gifts = Listing("Gifts", "[Donors.Name] [Gifts.Sum]", "")
    pledges = Listing("Pledges", "[Pledges.Id] [Donors.Name]", "", (Listing("Gifts", "[Gifts.Sum]", ""),))
    columns = {name: dict.fromkeys(rows[0], "") for name, rows in CHARITY.items()}
    template = frx(columns, [Listing("Funds", "", "", (gifts, pledges)[::order])], GIVING)
    assert whole(template, DataSet.from_json(CHARITY)) == " ".join(["Bob 50 Ann 7", "P1 Ann 50 P2 Cy"][::order])


def fund_total_in_frx():
    dictionary = [source(name, **dict.fromkeys(rows[0], "String")) for name, rows in CHARITY.items()]
    for parent in ("Fund", "Donor"):
        ends = {"ParentDataSource": f"{parent}s", "ParentColumns": "Id", "ChildColumns": parent}
        dictionary.append(element("Relation", ChildDataSource="Gifts", **ends))
    dictionary.append(element("Total", Name="Raised", Expression="[Gifts.Sum]", Evaluator="Rows", PrintOn="Foot"))
    gifts = band("Data", band("DataFooter", "[Raised]", Name="Foot"), Name="Rows", DataSource="Gifts")
    return open_template(report(page(band("Data", gifts, DataSource="Funds")), dictionary=dictionary), "t.frx")


@pytest.mark.parametrize(
    "template",
    [
        fund_total_in_frx(),
        open_template(
            b"{% relation Funds.Id = Gifts.Fund %}{% relation Donors.Id = Gifts.Donor %}"
            b"{% for f in Funds %}{{ f.Gifts|sum('Sum') }}{% endfor %}",
            "t.txt",
        ),
    ],
)
def test_a_parents_total_is_the_recipients_own_unless_its_table_was_meant_to_be_shared(template):
    def anns(shared):
        return words(
            exported(Burst(template, DataSet.from_json(CHARITY), {}, Environment(), "Donors", shared).document(0))
        )

    assert anns([]) == "7"
    with pytest.raises(DataError, match="would leave out the rows of Gifts"):
        anns(["Gifts"])


CLUB = {
    "Coaches": [{"Id": "Lena"}, {"Id": "Karl"}],
    "Courses": [{"Id": "judo", "Coach": "Lena"}, {"Id": "swim", "Coach": "Karl"}],
    "Sessions": [
        {"Coach": "Lena", "Course": "judo"},
        {"Coach": "Lena", "Course": "swim"},
        {"Coach": "Karl", "Course": "swim"},
    ],
    "Bookings": [{"Course": "judo"}, {"Course": "swim"}, {"Course": "swim"}],
}
COACHING = [("Coaches.Id", "Courses.Coach"), ("Coaches.Id", "Sessions.Coach")]
COACHING += [("Courses.Id", "Sessions.Course"), ("Courses.Id", "Bookings.Course")]


def slips(text, relations=COACHING, shared=(), each="Coaches"):
    tags = "".join(f"{{% relation {parent} = {child} %}}" for parent, child in relations)
    burst = Burst(
        open_template((tags + text).encode(), "t.txt"), DataSet.from_json(CLUB), {}, Environment(), each, shared
    )
    return lambda row: words(exported(burst.document(row)))


@pytest.mark.parametrize(
    "text",
    [
        "{% for key, rows in Sessions|groupby('Course') %}"
        "{{ Bookings|selectattr('Course', 'eq', key)|length }}{% endfor %}",
        "{{ Bookings|selectattr('Course', 'in', Sessions|map(attribute='Course')|list)|length }}",
        "{% for s in Sessions %}"
        "{% for b in Bookings if b.Course == s.Course %}{{ 2 if loop.first }}{% endfor %}{% endfor %}",
    ],
)
def test_a_stand_in_fails_where_the_rows_of_anothers_course_are_sought(text):
    assert slips(text)(1) == "2"
    with pytest.raises(DataError, match="would leave out the rows of Bookings"):
        slips(text)(0)


def test_a_list_for_all_must_not_be_cut_by_a_relation():
    text = "{% for k in Courses %}{{ k.Id }} {{ Sessions|selectattr('Course', 'eq', k.Id)|length }} {% endfor %}"
    assert slips(text, COACHING[1:3], ["Courses"])(0) == "judo 1 swim 1"
    with pytest.raises(DataError, match="Courses is shared, but its relation to Coaches cuts it"):
        slips(text, shared=["Courses"])(0)


def test_a_shared_rows_count_must_be_of_what_the_document_lists():
    listed = "{% for k in Courses %}{% for s in k.Sessions %}x{% endfor %}{{ k.Sessions|length }} {% endfor %}"
    assert slips(listed, COACHING[1:3], ["Courses"])(1) == "0 x1"
    with pytest.raises(DataError, match="would leave out the rows of Sessions"):
        slips("{% for k in Courses %}{{ 10 - k.Sessions|length }}{% endfor %}", COACHING[1:3], ["Courses"])(1)


def test_lists_are_joined_by_sum_and_a_rows_column_is_read_by_attr():
    text = "{{ Courses|map(attribute='Bookings')|sum(start=[])|length }} {{ Courses|first|attr('Id') }}"
    assert slips(text)(1) == "2 swim"


@pytest.mark.parametrize(
    "template",
    [
        entries_by("Holders.Account"),
        entries_by("Accounts.Id"),
        bank_jinja(
            JOINT, "{% for h in m.Holders %}{{ Entries|selectattr('Account', 'eq', h.Account)|length }}{% endfor %}"
        ),
    ],
)
def test_a_shared_child_that_belongs_to_no_parent_is_named(template):
    entries = [{"Account": "a", "Text": "salary"}, {"Account": "x", "Text": "lost"}]
    data = BANK.replace(DataSet.from_json({"Entries": entries}).tables)
    warning = "no row of Accounts lists row 2 of Entries, for want of a matching Account"
    assert warning in output_of(template, data, {}, Environment()).warnings
    assert warning in Burst(template, data, {}, Environment(), "Members", ["Entries"]).warnings
