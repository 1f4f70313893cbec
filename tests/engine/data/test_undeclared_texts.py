"""Months, quantities and a ledger's sides in undeclared columns, in both template languages."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from inkrun.data import read_data
from inkrun.data.snapshot import load, save
from inkrun.documents import open_template
from inkrun.environment import Environment
from inkrun.errors import DataError, ReportError
from tests.support.languages import LANGUAGES, Listing, output_of, words
from tests.support.reports import band, element, page, report, source


def table(cells, column="A", **options):
    lines = "".join(f"x\t{cell}\n" for cell in cells.split("|"))
    return read_data(f"Name\t{column}\n{lines}".encode(), "T.tsv", options=options)


def printed(template, data):
    template = open_template(template.encode(), "t.txt") if isinstance(template, str) else template
    return words(output_of(template, data, {}, Environment("en-US")))


def in_order(language, cells, column="A", kind=""):
    listing = Listing("T", f"[T.{column}]|", f"{{{{ T.{column} }}}}|", sort=column)
    return printed(language({"T": {column: kind}}, [listing]), table(cells, column)).replace("| ", "|")[:-1]


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("A", "Mar-26|Apr-26|Dec-26"),
        ("A", "Nov-26|Dec-26|Jan-27"),
        ("A", "Dec-99|Mar-00|Jan-01"),
        ("A", "Mar 9|Mar 10|Apr 12"),
        ("A", "9-Mar|10-Mar"),
        ("Month", "Mar-26|Apr-26|Jan-27"),
        ("PayPeriod", "Mar '26|Apr '26|Jan '27"),
        ("A", "January|Feb|April|December"),
        ("A", "Januar|März|Mai|Dezember"),
        ("A", "9 kWh|10 kWh|100 KWH|1,200.5 kWh"),
        ("A", "1 day|2 days|10 days"),
        ("A", "9 m²|10 m²"),
        ("A", "45.50 CR|9.00|10.00"),
        # These are text.
        ("A", "April|Bob|February"),
        ("A", "10 High Street|9 High Street"),
        ("A", "10A|9A"),
        ("A", "100 L|42 L"),
        ("A", "10 kg|2 kg|500 g|750 ml"),
    ],
)
def test_the_order(language, column, cells):
    assert in_order(language, "|".join(reversed(cells.split("|"))), column) == cells


@pytest.mark.parametrize("language", LANGUAGES)
def test_months_that_may_be_days_in_another_order(language):
    with pytest.raises(ReportError, match=r"could be a month or a day.*name the column Month"):
        in_order(language, "Mar-26|Apr-26|Jan-27")
    assert in_order(language, "Mar-26|Apr-26|Jan-27", kind="String") == "Apr-26|Jan-27|Mar-26"


def test_the_first_and_last_month():
    data = table("Apr-26|Jan-27||Mar-26", "Month")
    assert printed("{{ T|map(attribute='Month')|min }} {{ (T|max(attribute='Month')).Month }}", data) == "Mar-26 Jan-27"
    assert printed("{{ T|selectattr('Month')|selectattr('Month', '>', 'Mar-26')|length }}", data) == "2"
    totals = [element("Total", Name=f, TotalType=f, Expression="[T.Month]", Evaluator="Rows") for f in ("Min", "Max")]
    bands = page(band("Data", Name="Rows", DataSource="T"), band("ReportSummary", "[Min] [Max]"))
    frx = report(bands, dictionary=[source("T", element("Column", Name="Month")), *totals])
    assert printed(open_template(frx, "t.frx"), data) == "Mar-26 Jan-27"


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("sign", ["<", "-"])
def test_two_units_do_not_meet(language, sign):
    template = language({"T": {"A": "", "B": ""}}, [Listing("T", f"[[T.A] {sign} [T.B]]", f"{{{{ T.A {sign} T.B }}}}")])
    with pytest.raises(ReportError, match="values in g meet values in kg"):
        printed(template, read_data(b"A,B\n2 kg,500 g\n3 kg,2 g\n", "T.csv"))


def test_two_currencies_are_two_groups():
    assert printed("{{ T|unique(attribute='A')|list|length }}", table("$5|$5.00|€5")) == "2"


def test_a_count_does_not_make_two_codes_equal():
    data = read_data(b'[{"Qty": "7", "Code": "7"}, {"Qty": "-", "Code": "A"}]', "T.json")
    assert printed("{{ T[0].Qty * 2 }} {{ T[0].Code == '007' }}", data) == "14 False"


def amounts(cells, **options):
    column = load(save(table(cells, **options))).tables[0].column("A", "System.Decimal")
    return " ".join(map(str, column))


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        ("45.50 CR|10.00", {}, "-45.50 10.00"),
        ("$1,045.50Dr.|$10.00|$0.00 Cr", {}, "-1045.50 10.00 0.00"),
        ("45.50 CR|10.00 DR|0.00", {"negative": "CR"}, "-45.50 10.00 0.00"),
        ("45.50 CR|10.00 DR", {"negative": "dr"}, "45.50 -10.00"),
        ("45.50 CR|10.00 CR", {"negative": "DR"}, "45.50 10.00"),
    ],
)
def test_a_ledgers_sides(cells, options, expected):
    assert amounts(cells, **options) == expected


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        ("45.50 CR|10.00 DR", {}, "set the data option negative=CR or negative=DR"),
        ("45.50 CR|10.00 CR|0.00", {}, "whose books"),
        ("45.50 CR|-10.00|5.00", {}, "whose books"),
        ("45.50 CR|10.00 DR|5.00", {"negative": "CR"}, "'5.00' has no CR or DR"),
        ("45.50 DR|5.00", {"negative": "CR"}, "'5.00' has no CR or DR"),
        ("-45.50 CR|5.00", {}, "two signs"),
        ("9 kg|10 kg|5 lbs", {}, "is in lb, but other values of the column are in kg"),
        ("$5 m", {}, "is not a number"),
    ],
)
def test_what_is_unclear_is_refused(cells, options, message):
    with pytest.raises(DataError, match=message):
        amounts(cells, **options)


@pytest.mark.parametrize(
    "amount", ["T[0].A|round", "T[0].A|abs", "(-(-T[0].A))", "T[0].A|int", "T[0].A|decimal", "T|sum('A')|round(1)|abs"]
)
def test_an_amount_keeps_its_currency(amount):
    data = table("€1,200.00|€0.00")
    assert printed(f"{{{{ {amount}|currency('EUR') }}}}", data) == "€1,200.00"
    with pytest.raises(ReportError, match="amounts in € would be printed as"):
        printed(f"{{{{ {amount}|currency }}}}", data)


def test_a_templates_own_number_has_a_point():
    rate = "{% macro rate() %}{{ 18.525 }}{% endmacro %}{{ T[0].Name }} {{ T[0].A * rate()|decimal }}"
    assert printed(rate, table("2,00 €|1.250,00 €", **{"decimal-mark": "comma"})) == "x 37.05000"
    with pytest.raises(ReportError, match="a text that the template made"):
        printed("{{ T[1].A|replace(',00 €', '')|decimal }}", table("2,00 €|1.250,00 €"))


def total(function, data, environment=None):
    one = element("Total", Name="X", TotalType=function, Expression="[T.A]", Evaluator="Rows")
    bands = page(band("Data", Name="Rows", DataSource="T"), band("ReportSummary", "[X]"))
    frx = report(bands, dictionary=[source("T", element("Column", Name="A")), one])
    return words(output_of(open_template(frx, "t.frx"), data, {}, environment or Environment("en-US")))


def test_a_total_reads_texts_with_the_data_options():
    assert total("Sum", table("1.250 €|2 €", **{"decimal-mark": "comma"})) == "1252"
    assert total("Sum", table("5.50 CR|2.00 DR", negative="DR")) == "3.5"


def test_min_and_max_in_the_hour_that_comes_twice():
    data = table("2026-10-25T02:45:00+02:00|2026-10-25T02:15:00+01:00")
    berlin = Environment("en-US", now=datetime(2026, 11, 1, tzinfo=ZoneInfo("Europe/Berlin")))
    assert ("2:45" in total("Min", data, berlin), "2:15" in total("Max", data, berlin)) == (True, True)


def test_an_frx_compares_and_joins_months():
    listing = Listing("T", '[[T.A] > "March"] [[T.A] + [T.Year]]', "")
    data = read_data(b"A,Year\nApril,2026\nFebruary,2027\n", "T.csv")
    assert printed(LANGUAGES[0]({"T": {"A": "", "Year": ""}}, [listing]), data) == "True April2026 False February2027"


@pytest.mark.parametrize("part", ["span.seconds", "span['seconds']", "[span]|sum('seconds')"])
def test_seconds_never_lose_a_sign_or_days(part):
    source = f"{{% set span = T[0].A * 1 %}}{{{{ {part} }}}}"
    assert printed(source, table("1:30")) == "5400"
    for cell in ("-1:30", "25:00"):
        with pytest.raises(ReportError, match=r"would lose the duration's .*\|hours"):
            printed(source, table(cell))


@pytest.mark.parametrize("cells", ["$9|$10", "9 kWh|10 kWh", "31-Dec-12|01-Jan-13", "March|April"])
def test_a_matrix_orders_its_headings_by_their_values(cells):
    matrix = element(
        "MatrixObject",
        element("MatrixColumns", element("Header", Expression="[T.A]", Totals=False)),
        element("MatrixCells", element("Cell", Expression="[T.A]", Function="Count")),
        *[element("TableColumn")] * 2,
        *[element("TableRow", *[element("TableCell")] * 2)] * 2,
        DataSource="T",
    )
    frx = report(page(band("Data", matrix)), dictionary=[source("T", element("Column", Name="A"))])
    data = table("|".join(reversed(cells.split("|"))))
    assert printed(open_template(frx, "t.frx"), data) == f",{cells.replace('|', ',')} ,1,1"
