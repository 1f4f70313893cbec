"""The rules that both template languages keep. A case spells its template once for each."""

from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from zoneinfo import ZoneInfo

import pytest

from inkrun.burst import Burst
from inkrun.data import DataSet, read_data
from inkrun.documents import Document, open_template
from inkrun.documents.queries import command_values, wanted_tables
from inkrun.environment import Environment
from inkrun.errors import DataError, ReportError
from tests.support.languages import LANGUAGES, Listing, exported, output_of, words
from tests.support.languages import frx as in_frx
from tests.support.reports import band, element, page, report, source

NOW = datetime(2026, 3, 15, 10, 30, tzinfo=ZoneInfo("Europe/Berlin"))
ONE_ROW = DataSet.from_json({"T": [{"Pay": 10}]})


@pytest.fixture(params=LANGUAGES)
def language(request):
    return request.param


def printed(template, data=ONE_ROW, parameters=None, locale="en-US"):
    return words(output_of(template, data, parameters or {}, Environment(locale, NOW)))


# Parameters


def with_parameter(language, frx, jinja, kind="Decimal", default=None):
    return language({"T": {"Pay": "Decimal"}}, [Listing("T", frx, jinja)], parameters={"UnitRate": (kind, default)})


TIMES_RATE = "[[T.Pay] * [UnitRate]]", "{{ T.Pay * UnitRate }}"
RATE = "<[UnitRate]>", "<{{ UnitRate }}>"


@pytest.mark.parametrize(
    ("supplied", "text"), [({}, "2.0"), ({"UnitRate": "0.5"}, "5.0"), ({"unit_rate": "0.5"}, "5.0")]
)
def test_a_parameter_has_its_type_and_default_however_it_is_spelt(language, supplied, text):
    assert printed(with_parameter(language, *TIMES_RATE, default="0.2"), parameters=supplied) == text


@pytest.mark.parametrize("supplied", [{}, {"UnitRate": ""}])
@pytest.mark.parametrize(
    ("kind", "frx", "jinja"),
    [
        ("Decimal", *TIMES_RATE),
        ("Int32", "[1 + [UnitRate]]", "{{ 1 + UnitRate }}"),
        ("Int32", "[1 / [UnitRate]]", "{{ 1 / UnitRate }}"),
        ("Decimal", "[[T.Pay] > [UnitRate]]", "{{ T.Pay > UnitRate }}"),
        ("Decimal", "[[T.Pay] == [UnitRate]]", "{{ T.Pay == UnitRate }}"),
        ("DateTime", "[Year([UnitRate])]", "{{ UnitRate.year }}"),
        ("DateTime", "[[Date] > [UnitRate]]", "{{ now > UnitRate }}"),
    ],
)
def test_an_unset_number_or_date_fails_a_calculation_by_name(language, supplied, kind, frx, jinja):
    with pytest.raises(DataError, match=r"parameter UnitRate is not set.*supply it"):
        printed(with_parameter(language, frx, jinja, kind), parameters=supplied)


@pytest.mark.parametrize("kind", ["Decimal", "DateTime", "String"])
def test_an_unset_parameter_prints_blank_with_a_warning(language, kind):
    output = output_of(with_parameter(language, *RATE, kind), ONE_ROW, {}, Environment())
    assert (words(output), output.warnings) == ("<>", ["parameter UnitRate is not set, so it prints blank"])


def test_a_template_can_test_for_an_unset_parameter(language):
    frx, jinja = '[IsNull("UnitRate") ? 7 : [UnitRate]]', "{{ 7 if UnitRate is none else UnitRate }}"
    assert printed(with_parameter(language, frx, jinja)) == "7"


@pytest.mark.parametrize(
    ("default", "supplied", "message"),
    [
        (None, {"UnitRte": "1"}, "no parameter UnitRte; did you mean UnitRate"),
        ("0.2", {"UnitRte": "1"}, "no parameter UnitRte; did you mean UnitRate"),
        (None, {"Month": "1"}, "no parameter Month; the template's UnitRate is not set"),
        (None, {"UnitRate": "1", "unitrate": "2"}, "UnitRate is supplied twice"),
        (None, {"UnitRate": "lots"}, "parameter UnitRate: 'lots' is not a number"),
    ],
)
def test_a_mistake_in_parameters_is_refused(language, default, supplied, message):
    with pytest.raises(DataError, match=message):
        printed(with_parameter(language, *RATE, default=default), parameters=supplied)


def test_a_stray_parameter_is_a_warning(language):
    output = output_of(with_parameter(language, *RATE, default="1"), ONE_ROW, {"Month": "May"}, Environment())
    assert output.warnings == ["parameter Month is not used by the template"]


@pytest.mark.parametrize(
    ("default", "supplied", "stored", "value"),
    [
        ("0.2", {}, {"@UnitRate": "9"}, Decimal("0.2")),
        ("0.2", {"unitrate": "0.5"}, {}, Decimal("0.5")),
        (None, {}, {"@UnitRate": "9"}, "9"),
    ],
)
def test_a_stored_query_takes_the_value_that_prints(language, default, supplied, stored, value):
    template = with_parameter(language, *RATE, default=default)
    values = command_values(template, supplied | {"Town": "Oslo"}, Environment(), "select @UnitRate, @town", stored)
    assert values == {"unitrate": value, "town": "Oslo"}


def test_an_unset_number_fails_a_query_unless_it_tests_for_null(language):
    template = with_parameter(language, *RATE)
    with pytest.raises(DataError, match="parameter UnitRate is not set"):
        command_values(template, {}, Environment(), "select 1 where 2 > @UnitRate", {})
    assert command_values(template, {}, Environment(), "select 1 where @UnitRate IS NULL", {}) == {"unitrate": None}


@pytest.mark.parametrize(
    ("given", "message"),
    [({"Expression": "[Least]"}, "parameter Least is not set"), ({}, "CommandParameter Least has no value")],
)
def test_an_unset_number_fails_a_templates_own_query_unless_it_tests_for_null(given, message):
    def asked(command):
        table = element(
            "TableDataSource", element("CommandParameter", Name="Least", **given), Name="T", SelectCommand=command
        )
        declared = (
            element("SQLiteDataConnection", table, Name="Db"),
            element("Parameter", Name="Least", DataType="System.Int32"),
        )
        template = open_template(report(page(band("Data", "x", DataSource="T")), dictionary=declared), "t.frx")
        return wanted_tables(template, {}, Environment())[0].parameters

    assert asked("select 1 where 2 > coalesce(@Least, 0)") == {"Least": None}
    with pytest.raises(ReportError, match=message):
        asked("select 1 where 2 > @Least")


def test_a_placeholder_reads_an_alias_as_the_template_does():
    columns = element("Column", Name="Email", Alias="Work"), element("Column", Name="Private", Alias="Email")
    template = open_template(
        report(page(band("Data", "x", DataSource="T")), dictionary=[source("T", *columns)]), "t.frx"
    )
    data = DataSet.from_json({"T": [{"Email": "office", "Private": "home"}]})
    assert Burst(template, data, {}, Environment(), "T").placeholders(0).required("[T.Email]", "to") == "home"


def test_an_unset_number_fails_a_placeholders_calculation(language):
    placeholders = Document(with_parameter(language, *RATE), ONE_ROW, {}, Environment()).placeholders
    assert placeholders.prose("<[UnitRate]>", "subject") == "<>"
    with pytest.raises(DataError, match="subject: parameter UnitRate is not set"):
        placeholders.prose("[[UnitRate] * 2]", "subject")


# Types, nulls and missing values. The .frx declares the column's type; the Jinja template leaves it to its filters.


def column(*cells, **options):
    lines = "".join(f"{number};{cell}\n" for number, cell in enumerate(cells, 1))
    return read_data(f"N;V\n{lines}".encode(), "T.csv", options={"separator": ";", **options})


def of_column(language, kind, frx, jinja, sort=""):
    return language(
        {"T": {"N": "Int32", "V": kind if language is in_frx else ""}}, [Listing("T", frx, jinja, sort=sort)]
    )


TWICE = '[Format("{0:N2}", [T.V] * 2)]', "{{ (T.V * 2)|number }}"
AMOUNT = '[Format("{0:N2}", [T.V])]', "{{ T.V|number }}"
DAY = '[FormatDateTime([T.V], "yyyy-MM-dd HH:mm")]', "{{ T.V|date('yyyy-MM-dd HH:mm') }}"


@pytest.mark.parametrize(
    ("kind", "spelt", "data", "text"),
    [
        ("Decimal", AMOUNT, column("2.500 €", "7 €", **{"decimal-mark": "comma"}), "2,500.00 7.00"),
        ("Decimal", AMOUNT, column("2.500 €", "7,25 €"), "2,500.00 7.25"),
        ("Decimal", AMOUNT, column("$2.500", "(7.25)"), "2.50 -7.25"),
        ("Decimal", TWICE, column("$4", "-", "$1,000.50"), "8.00 0.00 2,001.00"),
        ("Decimal", TWICE, DataSet.from_json({"T": [{"N": 1, "V": "5"}]}), "10.00"),
        ("Decimal", ("[[T.V] > 20]", "{{ T.V > 20 }}"), column("$100", "$3"), "True False"),
        ("Decimal", ("[[T.V] == 3]", "{{ T.V == 3 }}"), column("$100", "$3"), "False True"),
        ("Decimal", ("[-[T.V] - 1]", "{{ -T.V - 1 }}"), column("$3"), "-4"),
        ("DateTime", DAY, column("03.04.26", **{"date-order": "dmy"}), "2026-04-03 00:00"),
        ("DateTime", DAY, DataSet.from_json({"T": [{"N": 1, "V": v} for v in ("3/4/2026", "31/5/2026")]}),
         "2026-04-03 00:00 2026-05-31 00:00"),
        ("DateTime", DAY, column("2026-03-31T23:30:00Z"), "2026-04-01 01:30"),
        ("DateTime", DAY, column("2026-03-31T23:30:00Z", "1 May 2026"), "2026-04-01 01:30 2026-05-01 00:00"),
    ],
)  # fmt: skip
def test_a_cell_is_read_as_a_declared_column_reads_it(language, kind, spelt, data, text):
    assert printed(of_column(language, kind, *spelt), data) == text


@pytest.mark.parametrize("spelt", [TWICE, AMOUNT, ("[[T.V] > 2]", "{{ T.V > 2 }}")])
@pytest.mark.parametrize("cell", ["n/a", "tbc"])
def test_a_missing_amount_is_not_0(language, spelt, cell):
    with pytest.raises(DataError, match=f"row 2, column V: '{cell}'"):
        printed(of_column(language, "Decimal", *spelt), column("5", cell))


def test_an_unclear_amount_is_refused(language):
    with pytest.raises(DataError, match="decimal-mark"):
        printed(of_column(language, "Decimal", *AMOUNT), column("1,250 €"))


def test_a_null_text_prints_as_nothing(language):
    template = of_column(language, "String", "<[UpperCase([T.V])]>", "<{{ T.V|upper }}>")
    assert printed(template, DataSet.from_json({"T": [{"N": 1, "V": None}]})) == "<>"


def test_a_parameter_is_read_in_the_reports_zone(language):
    spelt = '[FormatDateTime([UnitRate], "d HH:mm")]', "{{ UnitRate|date('d HH:mm') }}"
    template = with_parameter(language, *spelt, "DateTime" if language is in_frx else "String")
    assert printed(template, parameters={"UnitRate": "2026-03-31T23:30:00Z"}) == "1 01:30"


@pytest.mark.parametrize(
    ("placeholder", "data", "text"),
    [
        ('[FormatDateTime([T.V], "ddMM")]', column("03.04.26", **{"date-order": "dmy"}), "0304"),
        ("[[T.V] * 2]", column("1.250 €", **{"decimal-mark": "comma"}), "2500"),
        ("[T.V]", column("1.250", **{"decimal-mark": "comma"}), "1.250"),
        ("[T.V]", column("2026-03-31T23:30:00Z"), "2026-04-01 01:30"),
    ],
)
def test_a_placeholder_reads_a_cell_by_the_datas_options(language, placeholder, data, text):
    burst = Burst(of_column(language, "", "x", "x"), data, {}, Environment(now=NOW), "T")
    assert burst.placeholders(0).required(placeholder, "to") == text


# Sorting


@pytest.mark.parametrize(
    ("kind", "locale", "cells", "order"),
    [
        ("String", "de-DE", ["Zoe", "Öz", None, "anna", "Emil", "Éa"], "3 4 6 5 2 1"),
        ("String", "sv-SE", ["Zoe", "Öz", "Åsa", "anna"], "4 1 3 2"),
        ("String", "zh-CN", ["赵", "白", "林"], "2 3 1"),
        ("Decimal", "en-US", ["$100.00", "$9.50", None, "$20.00"], "3 2 4 1"),
        ("Decimal", "en-US", [5, None, 2, 5], "2 3 1 4"),
        ("DateTime", "en-US", ["31.01.2026", "01.02.2026", "15.12.2025"], "3 1 2"),
    ],
)
def test_rows_sort_by_their_type_and_the_locale_with_nulls_first(language, kind, locale, cells, order):
    data = DataSet.from_json({"T": [{"N": number, "V": cell} for number, cell in enumerate(cells, 1)]})
    assert printed(of_column(language, kind, "[T.N]", "{{ T.N }}", sort="V"), data, locale=locale) == order


# Isolation


def test_threads_that_share_a_template_each_get_their_own_document(language):
    template = with_parameter(language, *TIMES_RATE)

    def made(number):
        return printed(template, DataSet.from_json({"T": [{"Pay": number}]}), {"UnitRate": str(number)})

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(made, range(100))) == [str(number**2) for number in range(100)]


# Keys


ITEMS = "No,Title,Vat,Since,Taxed\n0010,Flour,19,2026-01-02,true\n0020,Salt,7,2026-01-03,false\n"
RELATIONS = [("Buyers.Id", "Lines.Buyer"), ("Items.No", "Lines.Item")]


def shop(buyers, lines, items=ITEMS):
    files = {"Buyers": f"Id,Name\n{buyers}", "Lines": f"Buyer,Item\n{lines}", "Items": items}
    return DataSet([read_data(text.encode(), f"{name}.csv").tables[0] for name, text in files.items()])


def bills(language, column):
    items = {"No": "String", "Title": "String", "Vat": "Decimal", "Since": "DateTime", "Taxed": "Boolean"}
    tables = {"Buyers": {"Id": "", "Name": ""}, "Lines": {"Buyer": "", "Item": "String"}, "Items": items}
    line = Listing("Lines", f"<[Items.{column}]>", f"<{{{{ Lines.Items.{column} }}}}>")
    return language(tables, [Listing("Buyers", "[Buyers.Name]", "{{ Buyers.Name }}", (line,))], RELATIONS)


def in_jinja(body):
    return open_template(("".join(f"{{% relation {a} = {b} %}}" for a, b in RELATIONS) + body).encode(), "t.txt")


@pytest.mark.parametrize("column", ["Vat", "Since", "Taxed"])
def test_a_key_that_matches_no_row_gives_no_number_date_or_flag(language, column):
    cause = f"Items.{column} has no value, since the Item '10' in row 2 of Lines matches no row of Items"
    with pytest.raises(DataError, match=cause):
        printed(bills(language, column), shop("1,Ann\n", "1,0010\n1,10\n"))


def test_a_key_that_matches_no_row_gives_a_blank_text_and_is_named(language):
    output = output_of(bills(language, "Title"), shop("1,Ann\n", "1,0010\n1,10\n"), {}, Environment())
    assert words(output) == "Ann <Flour> <>"
    assert output.warnings == ["Items.Title is blank, since the Item '10' in row 2 of Lines matches no row of Items"]


def test_an_empty_key_gives_a_null(language):
    assert printed(bills(language, "Vat"), shop("1,Ann\n", "1,0010\n1,\n")) in ("Ann <19> <>", "Ann <19> <0>")


def test_in_a_burst_a_key_that_matches_no_row_fails_only_its_document(language):
    burst = Burst(bills(language, "Vat"), shop("1,Ann\n2,Bob\n", "1,10\n2,0020\n"), {}, Environment(), "Buyers")
    with pytest.raises(DataError, match="Vat has no value, since the Item '10'"):
        exported(burst.document(0))
    assert words(exported(burst.document(1))) == "Bob <7>"


@pytest.mark.parametrize("items", [ITEMS, "No,Vat\n0010,19%\n"])
@pytest.mark.parametrize(
    "body",
    [
        "{% for line in Lines if line.Items.Vat %}{% endfor %}",
        "{{ Lines|selectattr('Items.Vat', 'eq', 19)|length }}",
        "{{ Lines|groupby('Items.Vat')|length }}",
        "{{ Lines|sum('Items.Vat') }}",
        "{{ Lines[1].Items|sum('Vat') }}",
        "{{ Lines[1].Items|map(attribute='Vat')|sum }}",
        "{{ Lines[1].Items.Vat|number }}",
    ],
)
def test_jinja_reads_no_undeclared_number_through_a_key_that_matches_no_row(body, items):
    with pytest.raises(DataError, match="Vat has no value"):
        printed(in_jinja(body), shop("1,Ann\n", "1,0010\n1,10\n", items))


def test_jinja_can_test_whether_a_key_matches():
    template = in_jinja("{% for line in Lines %}{{ line.Items.Vat if line.Items else 'none' }} {% endfor %}")
    assert printed(template, shop("1,Ann\n", "1,0010\n1,10\n")) == "19 none"


def test_a_child_under_two_parents_that_share_a_key_fails(language):
    template, data = bills(language, "Vat"), shop("1,Ann\n2,Cy\n1,Bob\n", "1,0010\n")
    with pytest.raises(DataError, match="rows 1 and 3 of Buyers have the same Id"):
        printed(template, data)


def test_parents_may_share_a_key_that_no_child_has(language):
    output = output_of(bills(language, "Vat"), shop("1,Ann\n2,Cy\n1,Bob\n", "2,0010\n"), {}, Environment())
    assert (words(output), output.warnings) == ("Ann Cy <19> Bob", [])


@pytest.mark.parametrize(
    "figure",
    [
        "buyer.Lines|sum('Items.Vat')",
        "buyer.Lines.Item",
        "Lines|selectattr('Buyer', 'eq', buyer.Id)|sum('Items.Vat')",
    ],
)
def test_jinja_refuses_a_shared_key_only_if_both_parents_use_the_child(figure):
    data = shop("1,Ann\n1,Bob\n", "1,0010\n")
    with pytest.raises(DataError, match="rows 1 and 2 of Buyers have the same Id"):
        printed(in_jinja(f"{{% for buyer in Buyers %}}{{{{ {figure} }}}}{{% endfor %}}"), data)
    only_bob = in_jinja(f"{{% for buyer in Buyers[1:] %}}{{{{ {figure} }}}}{{% endfor %}}")
    assert printed(only_bob, data) == ("19" if "sum" in figure else "0010")


def test_jinja_refuses_a_shared_key_in_a_loop_that_compares_keys():
    loops = "{% for b in Buyers %}{% for x in Lines if x.Buyer == b.Id %}{{ b.Name }} {% endfor %}{% endfor %}"
    assert printed(in_jinja(loops), shop("1,Ann\n2,Bob\n", "1,0010\n2,0010\n")) == "Ann Bob"
    with pytest.raises(DataError, match="rows 1 and 2 of Buyers have the same Id"):
        printed(in_jinja(loops), shop("1,Ann\n1,Bob\n", "1,0010\n"))


# Clock changes


def shifts(*rows):
    return read_data("\n".join(["Start,End", *rows]).encode(), "T.csv")


def of_shifts(language, frx, jinja, sort=""):
    return language({"T": {"Start": "DateTime", "End": "DateTime"}}, [Listing("T", frx, jinja, sort=sort)])


@pytest.mark.parametrize(
    ("row", "hours"),
    [
        ("2026-03-28T22:00+01:00,2026-03-29T06:00+02:00", "7"),
        ("2026-10-24T20:00Z,2026-10-25T05:00Z", "9"),
        ("2026-10-25T00:30Z,2026-10-25T01:30Z", "1"),
        ("2026-03-28T22:00,2026-03-29T06:00", "8"),
        ("2026-03-29T00:00+01:00,2026-03-30T00:00+02:00", "24"),
    ],
)
@pytest.mark.parametrize(
    "span", ["([T.End] - [T.Start])", "[T.End].Subtract([T.Start])", "DateDiff([T.End], [T.Start])"]
)
def test_the_time_between_dates_with_offsets_is_what_really_passed(language, span, row, hours):
    template = of_shifts(language, f"[{span}.TotalHours]", "{{ ((T.End - T.Start).total_seconds() / 3600)|int }}")
    assert printed(template, shifts(row)) == hours


@pytest.mark.parametrize(
    "later", ["[T.Start].AddHours(7)", "AddHours([T.Start], 7)", "([T.Start] + TimeSpan.FromHours(7))"]
)
def test_hours_are_added_across_a_clock_change_and_days_by_the_calendar(language, later):
    template = of_shifts(
        language,
        f"[{later}.Hour] [[T.Start].AddDays(1).Hour]",
        '{{ (T.Start + "7:00").hour }} {{ (T.Start|add_days(1)).hour }}',
    )
    assert printed(template, shifts("2026-03-28T22:00+01:00,2026-03-29")) == "6 22"


def test_times_in_the_hour_that_comes_twice_keep_their_order(language):
    template = of_shifts(
        language, "[[T.Start].Minute] [[T.Start] < [T.End]]", "{{ T.Start.minute }} {{ T.Start < T.End }}", "Start"
    )
    data = shifts("2026-10-25T01:10Z,2026-10-25T00:55Z", "2026-10-25T00:50Z,2026-10-25T01:05Z")
    assert printed(template, data) == "50 True 10 False"


def test_an_empty_cell_among_undeclared_amounts_is_null(language):
    listing = Listing("T", '[IsNull("T.Pay")]', "{{ T.Pay is none }}")
    data = read_data(b"Id,Pay\n1,(5.00)\n2,\n3,+3.00\n", "T.csv")
    assert printed(language({"T": {"Pay": ""}}, [listing]), data) == "False True False"


def of_limits(language, frx, jinja, sort=""):
    return language({"T": {"Claim": "", "Limit": ""}}, [Listing("T", frx, jinja, sort=sort)])


def limits(*rows):
    return read_data("\n".join(["Claim\tLimit", *rows]).encode(), "T.tsv")


IS_OVER = "[[T.Claim] > [T.Limit]]", "{{ T.Claim > T.Limit }}"


@pytest.mark.parametrize(
    "rows",
    [
        ("£12,500.00\t£9,000.00", "£950.00\t£10,000.00"),
        ("02/2026\t12/2025", "11/2025\t01/2026"),
        ("April 2026\tMarch 2026", "May 2025\tJanuary 2026"),
        ("5:00 PM\t9:00 AM", "11:00 AM\t12:30 PM"),
        ("12:30\t9:00", "9:50\t10:00"),
        ("13/02/2026\t30/01/2026", "14/01/2026\t01/02/2026"),
    ],
)
def test_undeclared_amounts_and_dates_are_ordered_by_their_values(language, rows):
    assert printed(of_limits(language, *IS_OVER), limits(*rows)) == "True False"
    assert printed(of_limits(language, *IS_OVER, sort="Claim"), limits(*rows)) == "False True"


@pytest.mark.parametrize(("limit", "cause"), [("£9,000", "thousands or a fraction"), ("Nil", "is not a number")])
def test_an_undeclared_amount_that_cannot_be_read_is_not_ordered_as_text(language, limit, cause):
    with pytest.raises(DataError, match=cause):
        printed(of_limits(language, *IS_OVER), limits(f"£950.00\t{limit}", "£1.00\t£5", "£1.00\t£6"))


def test_the_largest_of_undeclared_amounts_is_that_by_value():
    total = element("Total", Name="Most", TotalType="Max", Expression="[T.Limit]", Evaluator="Rows")
    bands = page(band("Data", Name="Rows", DataSource="T"), band("ReportSummary", "[Most]"))
    template = open_template(report(bands, dictionary=[total]), "t.frx")
    assert Decimal(printed(template, limits("a\t£9,000.00", "b\t£10,000.00"))) == 10_000


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (("$1,200.00\t$1200", "$5.50\t$6", "$5.50\t€5.50"), "True False False"),
        (("1-Mar-26\t2026-03-01", "02-Mar-26\t2026-03-01"), "True False"),
        (("12.1\t12.10", "12.2\t12.2", "A\tB"), "False True False"),
    ],
)
def test_undeclared_amounts_and_dates_are_equal_by_their_values(language, rows, expected):
    assert (
        printed(of_limits(language, "[[T.Claim] == [T.Limit]]", "{{ T.Claim == T.Limit }}"), limits(*rows)) == expected
    )
    burst = Burst(of_limits(language, "a", "a"), limits(*rows), {}, Environment(), "T")
    burst.pick("[T.Claim] == [T.Limit]")
    assert [row in burst.rows for row in range(len(rows))] == [word == "True" for word in expected.split()]


def test_two_spellings_of_an_amount_are_one_group():
    data = limits("$120\ta", "$95.50\tb", "$120.00\tc")
    groups = band("GroupHeader", "[T.Claim]", band("Data", "[T.Limit]", DataSource="T"), Condition="[T.Claim]")
    source = "{% for g in T|groupby('Claim') %}{{ g.grouper }} {{ g.list|join(' ', 'Limit') }} {% endfor %}"
    for template in (open_template(report(page(groups)), "t.frx"), open_template(source.encode(), "t.txt")):
        assert printed(template, data) == "$95.50 b $120 a c"


def test_an_undeclared_amount_is_added_to_a_number_and_joined_to_words():
    template = of_limits(in_frx, "[[T.Claim] + [T.Limit]]", "")
    assert printed(template, limits("$120\t15", "$95.50\t5")) == "135 100.50"
    assert printed(template, limits("$120\ta", "$95.50\tb")) == "$120a $95.50b"


@pytest.mark.parametrize("kind", ["Decimal", ""])
def test_time_times_a_rate_keeps_its_half_cent(language, kind):
    listing = Listing(
        "T",
        "[Math.Round((decimal)([T.Time].TotalHours * [T.Rate]), 2, MidpointRounding.AwayFromZero)]",
        "{{ (T.Time|hours * T.Rate)|round(2) }}",
    )
    cases = [(minutes, Decimal(cents) / 100) for minutes in range(10, 200, 10) for cents in (4995, 5997, 8001)]
    data = read_data(
        "\n".join(["Time,Rate", *(f"{m // 60}:{m % 60:02},{rate}" for m, rate in cases)]).encode(), "T.csv"
    )
    expected = [(minutes * rate / 60).quantize(Decimal("0.01"), ROUND_HALF_UP) for minutes, rate in cases]
    template = language({"T": {"Time": "TimeSpan", "Rate": kind}}, [listing])
    assert [*map(Decimal, printed(template, data).split())] == expected


@pytest.mark.parametrize("price", ["12,99", "12,99 €", "1.012,99 €", "12,5%"])
def test_a_decimal_comma_in_another_column_puts_a_point_in_doubt(language, price):
    template = language({"T": {"Qty": "Decimal"}}, [Listing("T", "[T.Qty]", "{{ T.Qty }}")])
    with pytest.raises(DataError, match="could hold thousands or a fraction"):
        printed(template, read_data(f'Qty,Price\n1.200,"{price}"\n950,"{price}"\n'.encode(), "T.csv"))


@pytest.mark.parametrize("total", ["T|sum('Claim')", "T|map(attribute='Claim')|sum"])
def test_a_sum_of_euros_is_not_printed_as_pounds(total):
    def shown(ending):
        template = open_template(f"{{{{ ({total}{ending} }}}}".encode(), "t.txt")
        return printed(template, limits("€120.00\ta", "€15.50\tb"), locale="en-GB")

    assert (shown(")|currency('EUR')"), shown(" * 2)|currency")) == ("€135.50", "£271.00")
    with pytest.raises(DataError, match="would be printed as £"):
        shown(")|currency")


@pytest.mark.parametrize(
    ("start", "end"),
    [("17:00", "18:30"), ("5:00 PM", "18:30"), ("12:15 AM", "1:45"), ("31-Dec-26 17:00", "18:30")],
)
def test_jinja_adds_undeclared_times(start, end):
    source = b"{{ (T.Claim + T.Limit)|time('H:mm') }} {{ (T.Claim + '1:30')|time('H:mm') }} {{ 'at ' + T.Limit }}"
    assert printed(open_template(source, "t.txt"), limits(f"{start}\t1:30")) == f"{end} {end} at 1:30"


def test_a_span_has_as_many_whole_days_either_way_round(language):
    template = of_shifts(language, "[([T.End] - [T.Start]).Days]", "{{ (T.End - T.Start).days }}")
    data = shifts("2026-12-31T09:00,2026-12-31", "2026-12-31,2026-12-25T14:30", "2026-12-25T14:30,2026-12-31")
    assert printed(template, data) == "0 -5 5"
