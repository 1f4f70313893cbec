"""However people save a table, an everyday operation on its undeclared columns gives the true result, or an error."""

import csv
import io
import json
import random
import re
from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from functools import cache
from typing import NamedTuple
from xml.sax.saxutils import escape

import pytest
import xlsxwriter

from inkrun.data import read_data
from inkrun.documents import open_template
from inkrun.environment import Environment
from inkrun.errors import ReportError
from tests.support.languages import output_of, words
from tests.support.reports import band, element, page, report, source, text

SEEDS = range(5)
FLAGS = """t/f Yes/No Y/N TRUE/FALSE on/off x/ ☑/☐ -1/0 1.0/0.0 WAAR/ONWAAR SAND/FALSK tak/nie sim/não ano/ne
PRAWDA/FAŁSZ PRAVDA/NEPRAVDA TOSI/EPÄTOSI IGAZ/HAMIS igen/nem da/nu kyllä/ei ναι/όχι
Yes/NULL t/\\N Y/None"""


def german(number):
    return number.translate(str.maketrans(",.", ".,"))


def signed(positive, negative):
    return lambda v: (negative if v < 0 else positive).format(abs(v))


def clock(span, pattern):
    return "-" * (span.days < 0) + pattern.format(*divmod(abs(span) // timedelta(minutes=1), 60))


class Kind(NamedTuple):
    make: Callable
    spellings: dict
    cell_formats: list
    dash: object = None
    """What a lone - is."""


KINDS = {
    "money": Kind(
        lambda r: Decimal(r.choice([0, *[r.randint(-(10**n) // 3, 10**n) for n in (3, 4, 6, 7)], 900, 1000])) / 100,
        {
            "plain": "{:.2f}".format,
            "grouped": "{:,.2f}".format,
            "dollars": signed("${:,.2f}", "-${:,.2f}"),
            "loose dollars": lambda v: signed("${:,f}", "$-{:,f}")(v.normalize()),
            "brackets": signed("{:,.2f}", "({:,.2f})"),
            "accounting": lambda v: signed("$ {:,.2f}", "$ ({:,.2f})")(v) if v else "$ -",
            "minus last": signed("{:.2f}", "{:.2f}-"),
            "credit": signed("{:,.2f}", "{:,.2f} CR"),
            "overdrawn": signed("{:,.2f}", "{:,.2f}Dr"),
            "plus": "{:+.2f}".format,
            "german": lambda v: german(f"{v:,.2f}"),
            "euros": lambda v: german(f"{v:,.2f} €"),
            "french": lambda v: german(f"{v:,.2f}").replace(".", "\u202f"),
            "swiss": lambda v: f"CHF {v:,.2f}".replace(",", "'"),
        },
        ["0.00", '"$"#,##0.00_);("$"#,##0.00)', '#,##0.00 "€"', "General"],
        Decimal(0),
    ),
    "count": Kind(
        lambda r: Decimal(r.choice([0, 9, 10, r.randint(1, 99), r.randint(100, 20_000)])),
        {"plain": str, "grouped": "{:,}".format, "spaced": lambda v: f"{v:,}".replace(",", " ")},
        ["0", "#,##0"],
        Decimal(0),
    ),
    # Kept apart from money, since the texts 0.6 and 0.60 may be two identifiers.
    "measure": Kind(
        lambda r: Decimal(r.choice([0, 900, 1000, r.randint(-500, 50_000)])) / 100,
        {"short": lambda v: f"{v.normalize():f}"},
        ["General"],
        Decimal(0),
    ),
    "energy": Kind(
        lambda r: Decimal(r.choice([0, 9, 10, r.randint(100, 20_000)])) + r.choice([0, Decimal("0.5")]),
        {"spaced": "{:,.1f} kWh".format, "close": "{}kWh".format, "german": lambda v: german(f"{v:,.1f} kWh")},
        ['0.0 "kWh"'],
        Decimal(0),
    ),
    # Mostly whole, so that often nothing in their own column shows the decimal mark.
    "thousands": Kind(
        lambda r: Decimal(r.choice([980, "12.5", r.randint(1000, 9999)])),
        {"euros": lambda v: german(f"{v:,} €"), "dollars": "${:,}".format, "with cents": lambda v: german(f"{v:,.2f}")},
        ["#,##0"],
        Decimal(0),
    ),
    "flag": Kind(
        lambda r: r.random() < 0.5,
        {pair: lambda v, pair=pair: pair.split("/")[not v] for pair in FLAGS.split()},
        ["General"],
        False,
    ),
    "share": Kind(
        lambda r: Decimal(r.choice([0, 90, 100, r.randint(-200, 1500)])) / 1000,
        {"point": "{:.1%}".format, "comma": lambda v: german(f"{v:.1%}"), "spaced": lambda v: f"{v * 100:.1f} %"},
        ["0.0%"],
        Decimal(0),
    ),
    "date": Kind(
        lambda r: datetime(2012, 12, 31) + timedelta(r.choice([0, r.randint(-9, 9), r.randint(-500, 500)])),
        {
            pattern: pattern.format
            for pattern in (
                *("{:%Y-%m-%d}", "{:%d-%b-%y}", "{:%d.%m.%Y}", "{:%d.%m.%y}", "{:%m/%d/%Y}", "{:%d/%m/%y}"),
                *("{0.month}/{0.day}/{0.year}", "{0:%B} {0.day}, {0.year}", "{:%a, %d %b %Y}", "{:%d-%m-%Y %H:%M}"),
                *("{:%Y/%m/%d}", "{:%d%b%Y}", "{:%b %d, %y}"),
                *("{:%d/%m/%Y at %H:%M}", "{:%d.%m.%Y %H.%M}", "{:%d/%m/%Y %H%M}", "{:%d %b %Y %I%p}"),
            )
        },
        ["yyyy-mm-dd", "d-mmm-yy"],
    ),
    "span": Kind(
        lambda r: timedelta(minutes=r.choice([0, 450, 600, r.randint(-90, 700), r.randint(0, 3000)])),
        {p: lambda v, p=p: clock(v, p) for p in ("{}:{:02}", "{:02}:{:02}", "{}:{:02}:00", "PT{}H{}M", "{}h {}m")},
        ["[h]:mm"],
        timedelta(0),
    ),
}
LIMITS = {Decimal: Decimal("9.5"), datetime: datetime(2013, 1, 2), timedelta: timedelta(hours=8)}


class Case(NamedTuple):
    """Column A may have gaps. B has none, and may be spelt otherwise."""

    a: list
    b: list
    rows: list
    data: object


def saved(rows, how, cell_format):
    names = ["Name", "A", "B"]
    if how == "json":
        return json.dumps([dict(zip(names, row, strict=True)) for row in rows]).encode(), "T.json"
    if how == "xml":
        lines = ("".join(f"<{n}>{escape(c)}</{n}>" for n, c in zip(names, row, strict=True)) for row in rows)
        return f"<All><T>{'</T><T>'.join(lines)}</T></All>".encode(), "T.xml"
    if how in ("cells", "text cells"):
        with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
            sheet, look = book.add_worksheet("T"), book.add_format({"num_format": cell_format})
            for number, row in enumerate([names, *rows]):
                sheet.write_row(number, 0, row, look if how == "cells" else None)
        return content.getvalue(), "T.xlsx"
    csv.writer(lines := io.StringIO(), delimiter=how).writerows([names, *rows])
    return lines.getvalue().encode(), "T.csv"


def currency(cell):
    return "".join(re.findall("[$€]|CHF", cell))


def case(chance, kind, spell):
    count, how = chance.randint(2, 7), chance.choice([",", ";", "\t", "json", "xml", "cells", "text cells"])
    a, b = ([kind.make(chance) for _ in range(count)] for _ in "ab")
    b[0] = a[0]
    alike = [one for one in kind.spellings.values() if currency(one(a[0])) in ("", currency(spell(a[0])))]
    other = chance.choice([spell, chance.choice(alike)])
    if how == "cells":
        spell = other = lambda v: v
    rows = [[f"r{n}", spell(a[n]), other(b[n])] for n in range(count)]
    for n in range(1, count):
        if chance.random() < 0.15:
            rows[n][1], a[n] = chance.choice([("", None), ("-", kind.dash)])
    return Case(a, b, rows, read_data(*saved(rows, how, chance.choice(kind.cell_formats)), options={"totals": "keep"}))


def present(values):
    return [value for value in values if value is not None]


def with_zeros(c):
    """As an .frx's total takes them."""
    return present(c.a) if type(c.b[0]) is datetime else [c.b[0] * 0 if a is None else a for a in c.a]


def order(c):
    return sorted(range(len(c.a)), key=lambda n: (c.a[n] is not None, c.b[0] if c.a[n] is None else c.a[n]))


def each(find):
    """Nothing is asked about a row whose A is empty."""
    return lambda c: [... if a is None else find(a, b) for a, b in zip(c.a, c.b, strict=True)]


def half_up(number):
    return number.quantize(Decimal("0.1"), ROUND_HALF_UP)


def in_rows(expression):
    return f"{{% for r in T %}}{{{{ '?' if r.Name in gaps else {expression} }}}} {{% endfor %}}"


def frx(*bands, totals=()):
    columns = source("T", *(element("Column", Name=name) for name in ("Name", "A", "B")))
    return report(page(*bands, height=2000), dictionary=[columns, *totals])


def listing(content, *more):
    return band("Data", text(content, Width=400), *more, Name="Rows", DataSource="T")


def frx_rows(expression):
    return frx(listing(f"[{expression}]"))


def frx_total(function, content="[X]"):
    total = element("Total", Name="X", TotalType=function, Expression="[T.A]", Evaluator="Rows")
    return frx(listing(" "), band("ReportSummary", text(content, Width=400)), totals=[total])


NUMBERS, DATES, SPANS = (Decimal,), (datetime,), (timedelta,)
ANY = NUMBERS + DATES + SPANS
BY_A = element("Sort", element("Sort", Expression="[T.A]"))
# What it is for, the true result, and the operation in Jinja and in an .frx.
OPERATIONS = {
    "sum": (NUMBERS, lambda c: [sum(present(c.a))], "{{ T|sum('A') }}", frx_total("Sum")),
    "sum of spans": (SPANS, lambda c: [sum(present(c.a), timedelta())], "{{ T|sum('A') }}", frx_total("Sum")),
    "min": (ANY, lambda c: [min(present(c.a))], "{{ T|map(attribute='A')|min|AS }}", None),
    "min of a total": (ANY, lambda c: [min(with_zeros(c))], None, frx_total("Min")),
    "max": (ANY, lambda c: [max(present(c.a))], "{{ (T|max(attribute='A')).A|AS }}", None),
    "max of a total": (ANY, lambda c: [max(with_zeros(c))], None, frx_total("Max")),
    "sort": (
        ANY,
        lambda c: [f"r{n}" for n in order(c)],
        "{{ T|sort(attribute='A')|join(' ', 'Name') }}",
        frx(listing("[T.Name]", BY_A)),
    ),
    "group": (
        ANY,
        lambda c: [Decimal(size) for size in Counter(c.a[n] for n in order(c)).values()],
        "{% for g in T|groupby('A') %}{{ g.list|length }} {% endfor %}",
        frx(
            band("GroupHeader", listing(" "), band("GroupFooter", "[N]", Name="Foot"), Condition="[T.A]"),
            totals=[element("Total", Name="N", TotalType="Count", Evaluator="Rows", PrintOn="Foot")],
        ),
    ),
    "unique": (
        ANY,
        lambda c: [Decimal(len(set(present(c.a))))],
        "{{ T|map(attribute='A')|reject('none')|unique|length }}",
        None,
    ),
    "distinct": (ANY, lambda c: [Decimal(len(set(with_zeros(c))))], None, frx_total("CountDistinct")),
    "over a number": (NUMBERS, each(lambda a, b: a > LIMITS[Decimal]), "r.A > 9.5", "[T.A] > 9.5m"),
    "is a number": (NUMBERS, each(lambda a, b: a == 10), "r.A == 10", "[T.A] == 10"),
    "is zero": (NUMBERS, each(lambda a, b: a == 0), "r.A == 0", "[T.A] == 0"),
    "after a day": (
        DATES,
        each(lambda a, b: a > LIMITS[datetime]),
        "r.A > '2013-01-02'",
        "[T.A] > new DateTime(2013, 1, 2)",
    ),
    "is a day": (
        DATES,
        each(lambda a, b: a == datetime(2012, 12, 31)),
        "r.A == '2012-12-31'",
        "[T.A] == new DateTime(2012, 12, 31)",
    ),
    "over a span": (SPANS, each(lambda a, b: a > LIMITS[timedelta]), "r.A > '8:00'", "[T.A] > TimeSpan.FromHours(8)"),
    "is a span": (
        SPANS,
        each(lambda a, b: a == timedelta(hours=10)),
        "r.A == '10:00'",
        "[T.A] == TimeSpan.FromHours(10)",
    ),
    "less": (ANY, each(lambda a, b: a < b), "r.A < r.B", "[T.A] < [T.B]"),
    "equal": (ANY, each(lambda a, b: a == b), "r.A == r.B", "[T.A] == [T.B]"),
    "plus": (NUMBERS + SPANS, each(lambda a, b: a + b), "r.A + r.B", "[T.A] + [T.B]"),
    "plus one": (NUMBERS, each(lambda a, b: a + 1), "r.A + 1", "[T.A] + 1"),
    "minus": (ANY, each(lambda a, b: a - b), "r.A - r.B", "[T.A] - [T.B]"),
    "times": (NUMBERS + SPANS, each(lambda a, b: a * 2), "r.A * 2", "[T.A] * 2"),
    "product": (NUMBERS, each(lambda a, b: a * b), "r.A * r.B", "[T.A] * [T.B]"),
    "negated": (NUMBERS + SPANS, each(lambda a, b: -a), "-r.A", "-[T.A]"),
    "truth": (NUMBERS + DATES, each(lambda a, b: bool(a)), "(true if r.A else false)", None),
    "flag": ((bool,), each(lambda a, b: a), "(true if r.A else false)", "IIf([T.A], true, false)"),
    "either": ((bool,), each(lambda a, b: a or b), "(true if [r.A or r.B][0] else false)", "[T.A] || [T.B]"),
    "flagged": (
        (bool,),
        lambda c: [f"r{n}" for n, a in enumerate(c.a) if a],
        "{{ T|selectattr('A')|join(' ', 'Name') }}",
        frx(band("Data", text("[T.Name]"), DataSource="T", Filter="[T.A]")),
    ),
    "converted": (NUMBERS, each(lambda a, b: a), "r.A|decimal", "ToDecimal([T.A])"),
    "formatted": (
        NUMBERS,
        each(lambda a, b: half_up(a)),
        "r.A|number('0.0')",
        'FormatNumber([T.A], 1).Replace(",", "")',
    ),
    "in a format string": (NUMBERS, each(lambda a, b: half_up(a)), "r.A|number('0.0')", 'Format("{0:0.0}", [T.A])'),
    "over a span's text": (SPANS, each(lambda a, b: a > LIMITS[timedelta]), "r.A > '8:00'", '[T.A] > "8:00"'),
    "minutes": (
        SPANS,
        each(lambda a, b: Decimal(a // timedelta(minutes=1))),
        "(r.A|hours * 60)|round",
        "Round([T.A].TotalMinutes)",
    ),
    "year": (DATES, each(lambda a, b: Decimal(a.year)), "r.A.year", "[T.A].Year"),
    "as a day": (DATES, each(lambda a, b: a), "r.A|AS", "ToDateTime([T.A])"),
    "round": (NUMBERS, each(lambda a, b: half_up(a)), "r.A|round(1)", None),
    "floor": (NUMBERS, each(lambda a, b: Decimal(a.__floor__())), "r.A|round(0, 'floor')", "Floor([T.A])"),
    "abs": (NUMBERS + SPANS, each(lambda a, b: abs(a)), "r.A|abs", "Abs([T.A])"),
    "int": (NUMBERS, each(lambda a, b: Decimal(int(a))), "r.A|int", "Truncate(ToDecimal([T.A]))"),
    "days": (DATES, each(lambda a, b: Decimal((a - b).days)), "(r.A - r.B).days", "DateDiff([T.A], [T.B]).Days"),
    "month": (DATES, each(lambda a, b: Decimal(a.month)), "r.A.month", "Month([T.A])"),
}
AS = {bool: "", Decimal: "decimal", datetime: "date('M/d/yyyy')", timedelta: "time('H:mm')"}


@cache
def template(name, language, kind):
    _, _, jinja, banded = OPERATIONS[name]
    if language == "frx":
        return banded and open_template(banded if type(banded) is bytes else frx_rows(banded), "t.frx")
    if not jinja:
        return None
    return open_template((jinja if "{" in jinja else in_rows(jinja)).replace("|AS", f"|{AS[kind]}").encode(), "t.txt")


def read(word, true):
    """A printed result, as the kind of value that it should be."""
    try:
        if type(true) is timedelta:
            head, minutes, *_ = word.lstrip("-").split(":")
            days, _, hours = head.rpartition(".")
            span = timedelta(days=int(days or 0), hours=int(hours), minutes=int(minutes))
            return -span if word[0] == "-" else span
        if type(true) is datetime:
            return datetime.strptime(word, "%m/%d/%Y")
        return {"True": True, "False": False}[word] if type(true) is bool else type(true)(word)
    except (ValueError, ArithmeticError, KeyError):
        return word


def outcomes(c):
    """For each operation and language: None for an error, or else what it gave and what is true."""
    kind, gaps = type(c.b[0]), " ".join(f"r{n}" for n, a in enumerate(c.a) if a is None)
    for name, (kinds, find, jinja, _) in OPERATIONS.items():
        for language in ("jinja", "frx") if kind in kinds else ():
            if not (compiled := template(name, language, kind)):
                continue
            parameters = {"gaps": gaps} if language == "jinja" and "{" not in jinja else {}
            try:
                given = words(output_of(compiled, c.data, parameters, Environment("en-US")))
            except ReportError:
                yield name, language, None
                continue
            yield name, language, (given.replace(" 12:00:00 AM", "").replace("'", "").split(), find(c))


def agree(given, true):
    if len(given) != len(true):
        true = [one for one in true if one is not ...]
    return len(given) == len(true) and all(t is ... or read(g, t) == t for g, t in zip(given, true, strict=True))


@pytest.mark.parametrize("kind", KINDS)
def test_each_result_is_true_or_an_error(kind):
    answered = Counter()
    for seed in SEEDS:
        for spelling, spell in KINDS[kind].spellings.items():
            table = case(random.Random(f"{seed} {kind} {spelling}"), KINDS[kind], spell)
            for name, language, outcome in outcomes(table):
                assert outcome is None or agree(*outcome), (name, language, table.rows, outcome)
                answered[outcome is not None] += 1
    assert answered[True] > 2 * answered[False]
