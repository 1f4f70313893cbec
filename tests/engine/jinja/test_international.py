"""Zones, country codes, signs and names, as a billing office in several countries meets them."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from inkrun.data import DataSet, read_data
from inkrun.documents import open_template
from inkrun.environment import Environment
from inkrun.errors import DataError, TemplateError
from tests.engine.jinja.test_html import export, pages
from tests.support.languages import output_of

CSV = """Id,To,Country,Paid,Sent,Bezahlt,Zip,Account,Limit,At
1,NO,NO,NO,no,nein,10115,,(300.00),2026-10-25T00:30:00Z
2,SE,NO,YES,pending,ja,80331,0042,5,2026-10-25T01:30:00Z
"""
DATA = read_data(CSV.encode(), "T.csv")
OSLO = Environment("en-US", now=datetime(2026, 4, 1, 1, 30, tzinfo=ZoneInfo("Europe/Oslo")))


def output(source, data=DATA, **parameters):
    return output_of(open_template(source.encode(), "t.txt"), data, parameters, OSLO)


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("now|date('u')", "2026-03-31 23:30:00Z"),
        ("now|date('R')", "Tue, 31 Mar 2026 23:30:00 GMT"),
        ("now|date('U')", "Tuesday, March 31, 2026 11:30:00 PM"),
        ("now|date('yyyy-MM-ddTHH:mm:ssZ')", "2026-03-31T23:30:00Z"),
        ("now|time(\"HH:mm 'UTC'\")", "23:30 UTC"),
        ("now|time(\"HH:mm 'GMT'zzz\")", "01:30 GMT+02:00"),
        ("now|time(\"HH:mm 'Zurich'\")", "01:30 Zurich"),
        ("now|date('yyyy-MM-ddTHH:mmK')", "2026-04-01T01:30+02:00"),
        ("now.strftime('%d %H:%MZ') ~ now.strftime(' %H%z') ~ now.strftime(' %H')", "31 23:30Z 01+0200 01"),
        ("now.timestamp()|int", "1774999800"),
        ("T|map(attribute='At')|map('time', 'HH:mmZ')|join(' ')", "00:30Z 01:30Z"),
        ("T|map(attribute='At')|map('time', 'HH:mmzzz')|join(' ')", "02:30+02:00 02:30+01:00"),
        ("now + '30.00:00'", "2026-05-01T01:30:00"),
        ("T|selectattr('To')|join('', 'Id') ~ T|selectattr('Country')|join('', 'Id')", "1212"),
        ("[T[0].Zip, T[0].To]|select|join(' ')", "10115 NO"),
        ("T|selectattr('Paid')|join('', 'Id') ~ T|selectattr('Sent')|join('', 'Id')", "22"),
        ("T|selectattr('Bezahlt')|join('', 'Id')", "2"),
        ("(-10.5)|number(locale='sv-SE')|fixed(8, fill='0')", "\N{MINUS SIGN}0010,50"),
        ("1234|number(0, locale='de-DE')|currency", "$1,234.00"),
        ("1.234|number(3, locale='de-DE')|decimal", "1.234"),
        ("T[0].Zip[:2] ~ T[0].Zip|length ~ T[0].Zip.startswith('1') ~ T[0].At[:4]", "105True2026"),
        ("T[9]|default('none')", "none"),
        ("(['2:20'] * 3)|map('hours')|sum", "7"),
        ("(['6:40'] * 6)|map('hours')|sum > 40", "False"),
        ("'0:50'|hours + '2:20'|hours + '1:20'|hours >= 4.5", "True"),
        ("(1 / 3 + 1 / 3)|round(12) ~ ' ' ~ (22 / 3 - 1 / 3 - 7)", "0.666666666667 0"),
        ("('7:30'|hours * 20) ~ ' ' ~ '-0:45'|hours ~ ' ' ~ 0|hours", "150.0 -0.75 0"),
    ],
)
def test_the_value(expression, text):
    assert output(f"{{{{ {expression} }}}}").files[0].decode() == text


def test_a_code_is_judged_by_the_rows_that_the_document_lacks_too():
    first = DataSet([DATA.find("T").take([0])])
    source = "{{ 1 if T.To else 0 }}{{ 1 if T.Paid else 0 }}{{ 1 if Country else 0 }}{{ 1 if Draft else 0 }}"
    assert output(source, first, Country="NO", Draft="no").files[0] == b"1010"


@pytest.mark.parametrize(
    ("others", "declared", "is_true"),
    [
        ("SE", "", True),
        ("S", "String", True),
        ("S", "", False),
        ("Y", "String", False),
        ("J", "", False),
        ("", "", False),
    ],
)
def test_the_letter_n_is_true_as_a_code_and_false_as_an_answer(others, declared, is_true):
    data = DataSet.from_json({"T": [{"Area": area, "Paid": "N"} for area in f"N{others}"]})
    source = f'{{% table T Area="{declared}" %}}' * bool(declared)
    source += "{{ 1 if T[0].Area else 0 }} {{ 1 if T[0].Paid else 0 }} {{ T|selectattr('Area', 'eq', 'N')|length }}"
    assert output(source, data).files[0].decode() == f"{is_true:d} 0 1"


@pytest.mark.parametrize(
    ("cells", "expected"), [("tf", "t1 f0 "), ("TF", "T1 F0 "), ("ff", "f0 f0 "), ("MF", "M1 F1 "), ("FF", "F1 F1 ")]
)
def test_the_letter_f_is_false_among_flags(cells, expected):
    data = DataSet.from_json({"T": [{"Aid": cell} for cell in cells]})
    source = "{% for t in T %}{{ t.Aid }}{{ 1 if t.Aid else 0 }} {% endfor %}"
    assert output(source, data).files[0].decode() == expected


def test_an_empty_text_that_becomes_zeros_is_counted():
    result = output("{{ T[0].Account|fixed(4, fill='0') }}{{ ''|fixed(2, fill='0') }}")
    assert result.files[0] == b"000000"
    assert result.warnings == ["1 empty value of a field that is filled with zeros read as 0"]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("T[0].Limit|fixed(10, fill='0')", "would hide its sign"),
        ("T[9].Id", r"T has no row \[9\]: it has 2"),
        ("now + 30", "for 30 days write"),
        ("now - now > 8", r"make it one with \|hours"),
    ],
)
def test_refusals(expression, message):
    with pytest.raises((DataError, TemplateError), match=message):
        output(f"{{{{ {expression} }}}}")


@pytest.mark.parametrize("name", ["Ås & Sønn", "O'Neil 5\" <b> </style>", "A\\1 &amp; B\\", "Two\nlines"])
def test_a_name_in_a_style_sheet_prints_as_it_is(name):
    files = {
        "base.html": "<style>/* it's */ {% block css %}{% endblock %}</style><p>{{ Name }}",
        "index.html": "{% extends 'base.html' %}"
        "{% block css %}@page { @top-left { content: '\\41 : {{ Name }}' } }{% endblock %}",
    }
    assert sorted(pages(export(files, data={"Name": name}))[0].split()) == sorted(f"A: {name} {name}".split())


def test_a_minus_stays_on_the_line_of_its_amount():
    source = "<p style='width: 1px'>{{ (-10.5)|currency }}<br>{{ (-3)|currency('CHF') }}"
    assert pages(export(source))[0].splitlines() == ["-$10.50", "-CHF 3.00"]


def test_a_stray_apostrophe_spoils_only_its_own_rule():
    source = "<style>i { color: don't\n }\nb::after { content: 'b' }\np::after { content: 'c' }</style><p>a<b></b>"
    assert pages(export(source))[0] == "abc"
