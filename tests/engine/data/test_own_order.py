"""Undeclared dates, times and measures are put in their true order or in none, and real text in the alphabet's."""

import pytest

from inkrun.documents import open_template
from inkrun.errors import ReportError
from tests.engine.data.test_undeclared_texts import in_order, printed, table
from tests.support.languages import LANGUAGES
from tests.support.reports import band, element, page, report, source

UNREAD = [
    "08:45 02/10/2026|21:15 28/09/2026",
    "02/10/2026 08h45|28/09/2026 21h15",
    "w/c 05/10/2026|w/c 28/09/2026",
    "Mon 5 Oct|Mon 28 Sep",
    "9am-5pm|11am-7pm",
    "9:00-17:00|11:00-19:00",
    "9 mi|45 mi|120 miles",
    "9 km|45 km|800 m",
    "1y 2m|0y 11m|1y 10m",
    "500 g|2 kg",
    "45 mins|1 hour 5 mins|2 hours 1 min",
    "5 ft 10 in|5 ft 9 in",
    "£95/wk|£400/month",
    "95 mph|101 mph|broken",
]
NO_ORDER = r"T\.A.* looks like a date, a time or a measure.*declare it String"


def frx(*bands, totals=()):
    return open_template(report(page(*bands), dictionary=[source("T", element("Column", Name="A")), *totals]), "t.frx")


def largest():
    total = element("Total", Name="Max", TotalType="Max", Expression="[T.A]", Evaluator="Rows")
    return frx(band("Data", Name="Rows", DataSource="T"), band("ReportSummary", "[Max]"), totals=[total])


def from_on(bound):
    jinja = f"{{{{ T|selectattr('A', '>=', '{bound}')|join(' ', 'A') }}}}"
    return jinja, frx(band("Data", "[T.A]", DataSource="T", Filter=f'[T.A] >= "{bound}"'))


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("A", "28/09/2026 at 21:15|02/10/2026 at 08:45|13/10/2026 at 1pm"),
        ("A", "28.09.2026 21.15|02.10.2026 08.45"),
        ("A", "28/09/2026 2115|02/10/2026 0845"),
        ("A", "12am|9am|10.30am|2pm|11.15 p.m."),
        ("A", "45m|1h 20m|2h|10h 5m"),
        ("A", "45 mph|95 mph|101 mph"),
        ("A", "£95/wk|£120/wk|£1,200.50/wk"),
        ("A", "9.5 L|45.2 L|101.0 L"),
        ("A", "9m|10m"),
        ("A", "1 night|2 nights|10 nights"),
        ("A", "9.5% vol|12% vol|14.5% vol"),
        ("A", "£95.00 + VAT|£120.00 + VAT|£1200.00 + VAT"),
        ("A", "7 days EOM|30 days EOM|120 days EOM"),
        # These are text.
        ("A", "100% cotton|100% cotton|100% wool"),
        ("A", "10 Broadway|9 Broadway"),
        ("A", "1 May Street|12 June Road|2 March Lane"),
        ("A", "12 pack cola|6 pack cola"),
        ("A", "12 rolls|2 loaves|6 eggs"),
        ("A", "12B|7B"),
        ("A", "12a|7a|7b"),
        ("A", "2025-Q4|2026-Q1"),
        ("A", "2026-W05|2026-W10"),
        ("A", "10x20|9x12"),
        ("A", "10/12|14/16|8/10"),
        ("Size", "2 kg|500 g"),
        ("A", "(020) 7946 0958|020-7946-0001"),
        ("A", "01.42.68.53.00|06.12.34.56.78"),
        ("A", "1.10.0|1.2.3|2.0.1"),
        ("Version", "1.10.12|1.11.10"),
        ("SortCode", "04-10-04|20-11-12|30-01-15"),
        ("A", "06:00-14:00|14:00-22:00"),
        ("A", "Invoice 02/10/2026|Invoice 28/09/2026"),
        ("A", "INV-2026-10-01|INV-2026-10-02"),
        ("A", "John 3:16|Mark 1:15"),
    ],
)
def test_the_order(language, column, cells):
    assert in_order(language, "|".join(reversed(cells.split("|"))), column) == cells


@pytest.mark.parametrize("cells", UNREAD)
def test_what_cannot_be_read_has_no_order(cells):
    for language in LANGUAGES:
        with pytest.raises(ReportError, match=NO_ORDER):
            in_order(language, cells)
        assert sorted(in_order(language, cells, kind="String").split("|")) == sorted(cells.split("|"))
    for template in ("{{ T|map(attribute='A')|max }}", largest(), *from_on("2026-10-01")):
        with pytest.raises(ReportError, match=NO_ORDER):
            printed(template, table(cells))


@pytest.mark.parametrize("cells", UNREAD)
def test_it_still_prints_groups_and_is_equal(cells):
    data, texts = table(f"{cells}|{cells}"), cells.split("|")
    grouped = frx(band("GroupHeader", "[T.A]|", band("Data", DataSource="T"), Condition="[T.A]"))
    for template in ("{% for a, rows in T|groupby('A') %}{{ a }}| {% endfor %}", grouped):
        assert sorted(printed(template, data)[:-1].split("| ")) == sorted(texts)
    assert printed(f"{{{{ T|selectattr('A')|selectattr('A', '==', '{texts[0]}')|length }}}}", data) == "2"


@pytest.mark.parametrize(
    ("cells", "bound", "kept"),
    [
        ("02/10/2026 at 08:45|28/09/2026 at 21:15", "2026-10-01", "02/10/2026 at 08:45"),
        ("9am|11pm|2pm", "22:00", "11pm"),
        ("95 mph|45 mph|101 mph", "100 mph", "101 mph"),
        ("£95/wk|£120/wk", "100", "£120/wk"),
    ],
)
def test_a_filter_and_the_largest(cells, bound, kept):
    for template in (*from_on(bound), "{{ T|map(attribute='A')|max }}"):
        assert printed(template, table(cells)) == kept


def test_a_total_finds_the_largest_measure():
    assert printed(largest(), table("95 mph||101 mph")) == "101 mph"


def test_an_empty_cell_among_measures():
    data = table("95 mph||101 mph")
    assert printed(from_on("95 mph")[1], data) == "95 mph 101 mph"
    row = band("Data", """[[T.A] + "!"] [[T.A] == ""] [IIf([T.A] != "", [T.A], "none")]""", DataSource="T")
    assert printed(frx(row), data) == "95 mph! False 95 mph ! True none 101 mph! False 101 mph"


def test_a_measure_is_not_compared_with_another_unit():
    for template in from_on("100 kph"):
        with pytest.raises(ReportError, match="write both alike"):
            printed(template, table("95 mph|101 mph"))


def test_the_end_of_a_day_is_the_start_of_the_next():
    assert printed("{{ T[0].A|date('s') }}", table("31/10/2026 24:00|30/10/2026 12:00")) == "2026-11-01T00:00:00"
