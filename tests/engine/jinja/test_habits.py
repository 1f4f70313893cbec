"""What a web developer writes out of habit gives the right value, or is refused."""

from xml.etree import ElementTree

import pytest

from inkrun.data import DataSet, read_data
from inkrun.documents import open_template
from inkrun.environment import Environment
from inkrun.errors import DataError, TemplateError
from tests.support.languages import output_of

CSV = """Id,Paid,Active,Land,Pay,Born,Bonus
1,no,FALSE,NO,"1,000.005",07/03/1990,
2,yes,TRUE,SE,tbc,25/12/1985,5
3,No,yes,DK,8,oops,
"""
DATA = read_data(CSV.encode(), "T.csv")


def output(source, name="t.txt", data=DATA, **parameters):
    return output_of(open_template(source.encode(), name), data, parameters, Environment("en-US")).files[0].decode()


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("{% for r in T %}{% if r.Paid %}paid{% else %}open{% endif %} {% endfor %}", "open paid open "),
        ("{% for r in T if r.Id and not r.Active %}{{ r.Id }}{% endfor %}", "1"),
        ("{% for r in T if r.Paid or r.Active %}{{ r.Id }}{% endfor %}", "23"),
        ("{{ T|selectattr('Paid')|join('', 'Id') }} {{ T|rejectattr('Paid')|join('', 'Id') }}", "2 13"),
        ("{{ T|selectattr('Paid', 'false')|join('', 'Id') }} {{ T[1].Active is true }}", "13 True"),
        ("{% if T[0].Land %}<{{ T[0].Land|lower }}>{% endif %}{{ T[0].Land or '-' }}", "<no>NO"),
        ("{% if T[0].Id and T[0].Land %}{{ T[0].Land }}{% endif %}", "NO"),
        ("{{ 'unknown' if not T[0].Land else T[0].Land }}", "NO"),
        ("{% table T Land='String' %}{{ T|selectattr('Land')|list|length }}", "3"),
        ("{% for r in T %}{{ r.Id }}{{ ',' if not loop.last }}{% endfor %}{{ ('a' if false)|upper }}", "1,2,3"),
        ("{{ 12|fixed(6, fill='0') }} {{ '{:04}'.format(T[2].Pay) }}", "000012 0008"),
        ("{{ '%.2f'|format(T[0].Pay) }} {{ '{:,.2f}'.format(T[0].Pay) }}", "1000.01 1,000.01"),
        ("{{ '%03d %s' % (T[2].Pay, T[1].Pay) }} {{ '{:>4}|{:.2}'.format(T[1].Pay, T[1].Pay) }}", "008 tbc  tbc|tb"),
        ("{{ T[0].Bonus|default('-')|currency }} {{ (T[0].Bonus or '-')|number }} {{ '0'|number }}", "- - 0.00"),
        ("{{ T|map(attribute='Bonus', default=0)|join }}", "050"),
        ("{{ -7.0 // 2 }} {{ -7.0 % 3 }} {{ 7 // -2.0 }} {{ -6.0 // 2 }}", "-4 2.0 -4 -3"),
        ("{{ -0.001|round(2) }} {{ -5.5 * 0 }}", "0.00 0.0"),
        ("{{ {'a': T[0].Bonus}|urlencode }}{{ 'x'|replace('x', T[0].Bonus) }}", "a="),
        ("{{ {'1': 'one'}[T[0].Id] }} {{ {8: 'eight'}.get(T[2].Pay, 'other') }} {{ {}.get(1, 2) }}", "one eight 2"),
        ("{{ T[0].Born.year }} {{ T[2].Pay is even }} {{ 3 is odd }} {{ 9 is divisibleby 3 }}", "1990 True True True"),
        ("{{ [1.5, T[0].Bonus]|tojson }} {{ 1234.5|number('2') }}", "[1.5, null] 1,234.50"),
        ("{{ T[0].Born|date(\"d 'de' MMMM, HH:mm tt\") }}", "7 de March, 00:00 AM"),
        ("{{ T[0].Born|date('yyyyMMddTHHmmss') }} {{ T[0].Born|date('Y') }}", "19900307T000000 March 1990"),
        ("{% set c = '' %}{% for r in T %}{% if r.Paid %}{% set c = '*' %}{% endif %}{{ c }}.{% endfor %}", ".*.."),
        ("{% set n = 0 %}{% for r in T %}{% set n = r.Id %}{% set n = n + 1 %}{{ n }}{% endfor %}", "234"),
    ],
)
def test_the_value(source, text):
    assert output(source) == text


@pytest.mark.parametrize("no", ["false", "no", "N", "0"])
def test_a_parameter_that_says_no(no):
    assert output("{{ 'draft' if Draft else 'final' }}", Draft=no) == "final"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        *(
            (f"{{{{ now|date('{pattern}') }}}}", "not a .NET date pattern")
            for pattern in ("YYYY-MM-DD", "yyyy-mm-dd", "d/m/Y", "HH:MM", "short", "EEEE, d", "h:mm a", "%d.%m.")
        ),
        *(
            (f"{{{{ now|date('{pattern}') }}}}", "the same in every language")
            for pattern in ("TT.MM.JJJJ", "jj/MM/aaaa", "gg/MM/yyyy", "dd.MM.ÅÅÅÅ", "ДД.ММ.ГГГГ", "T.M.yy", "dd-MM-jj")
        ),
        *(
            (f"{{{{ 1|number('{pattern}') }}}}", "not a .NET number pattern")
            for pattern in ("%.2f", "%.0f", ",.0f", "{:,.2f}", "#.##0,00", "%05d")
        ),
        *(
            (f'{{{{ 1|number("{pattern}") }}}}', "whose comma and point the locale replaces")
            for pattern in ("0,00", "0,0", "# ##0,00", "0,## kg", "#,00", "#.##0", "#'##0.00", "0,0%")
        ),
        ("{{ 1|currency(2) }}", "2 is no currency"),
        ("{{ 1|currency('de-DE') }}", "de-DE is no currency"),
        ("{{ '%.2f'|format(T[1].Pay) }}", "row 2, column Pay: 'tbc' is not a number"),
        ("{{ '{:.2f}'.format(T[0].Bonus) }}", "a value is empty"),
        ("{{ T|selectattr('Bonsu', 'none')|list|length }}", "did you mean Bonus"),
        ("{{ T|map(attribute='Bonus')|list }}", "cannot be printed"),
        ("{% set t = 0 %}{% for r in T %}{% set t = t + r.Id %}{% endfor %}{{ t }}", "namespace"),
        ("{% set t = T[0].Id %}{% for r in T %}{% set t = t - r.Id %}{{ t }}{% endfor %}", "namespace"),
        (
            "{% set f = false %}{% for r in T %}{% if r.Paid %}{% set f = 1 %}{% endif %}{% endfor %}{{ f }}",
            "forgotten",
        ),
    ],
)
def test_refusals(source, message):
    with pytest.raises((DataError, TemplateError), match=message):
        output(source)


@pytest.mark.parametrize("name", ["O'Neil & Co", "a]]><b/>", "]>"])
def test_a_value_in_cdata_is_read_back_as_it_was(name):
    source = "<a><b><![CDATA[]{{ T.Name }}]]></b><c>{{ T.Name }}</c></a>"
    root = ElementTree.fromstring(output(source, "t.xml", DataSet.from_json({"T": [{"Name": name}]})))
    assert [child.text for child in root] == [f"]{name}", name]


def test_a_value_among_tags_in_cdata_stays_escaped():
    assert "<p>&lt;</p>" in output("<a><![CDATA[<p>{{ '<' }}</p>]]></a>", "t.xml")


def test_an_imported_name_is_no_parameter():
    source = b"{% import 'm' as m %}{% from 'm' import a as b %}{% block x %}{{ m.a() }}{{ b() }}{% endblock %}"
    assert not open_template(source, "t.txt").needs.parameters
