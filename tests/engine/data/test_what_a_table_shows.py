"""Flags, decimal marks, date orders and headers, which a cell leaves open and its column or table settles."""

import pytest

from inkrun.burst import Burst
from inkrun.burst.collecting import select
from inkrun.data import read_data
from inkrun.documents import open_template
from inkrun.environment import Environment
from inkrun.errors import DataError
from inkrun.expressions import evaluate, holds
from inkrun.scope import Bound, Scope
from tests.engine.data.test_true_values import saved
from tests.support.languages import LANGUAGES, Listing, exported, output_of, words
from tests.support.reports import band, element, page, report, source, text

TEETH = 'Teeth,Gold\n"14,15",2.125\n30,1.850\n"2,3",3.040\n'
TEETH_AND_PRICES = 'Teeth,Gold,Price\n"14,15",2.125,189.50\n30,1.850,95.00\n"2,3",3.040,210.25\n'


def csv(content, **options):
    return read_data(content.encode(), "T.csv", options={"totals": "keep", **options})


def column(cells, name="A"):
    return csv(f"Name\t{name}\n" + "".join(f"r{n}\t{cell}\n" for n, cell in enumerate(cells.split("|"))))


def printed(template, data, locale="en-US"):
    template = open_template(template.encode(), "t.txt") if isinstance(template, str) else template
    return words(output_of(template, data, {}, Environment(locale)))


def frx(*objects, **settings):
    columns = source("T", element("Column", Name="Name"), element("Column", Name="A"))
    return open_template(
        report(page(band("Data", *objects, DataSource="T", **settings)), dictionary=[columns]), "t.frx"
    )


def scopes(data):
    template, table = open_template(b"", "t.txt"), data.find("T")
    return [Scope({}, Environment(), Bound(template, data.on_row(table, row), None)) for row in range(len(table))]


def in_jinja(data, name="A"):
    return printed(f"{{% for r in T %}}{{{{ 1 if r.{name} else 0 }}}}{{% endfor %}}", data)


def chosen(template):
    return lambda data: "".join(str(int(f"r{n}" in printed(template, data))) for n in range(len(data.find("T"))))


TESTS = {
    "if": in_jinja,
    "declared": chosen('{% table T A="Boolean" %}{{ T|selectattr("A")|join(" ", "Name") }}'),
    "Filter": chosen(frx(text("[T.Name]"), Filter="[T.A]")),
    "== true": chosen(frx(text("[T.Name]"), Filter="[T.A] == true")),
    "Visible": chosen(frx(text("[T.Name]", VisibleExpression="[T.A]"))),
    "where": lambda data: "".join(str(int(holds("[T.A]", scope, "where"))) for scope in scopes(data)),
}


@pytest.mark.parametrize("test", TESTS)
@pytest.mark.parametrize(
    "cells",
    ["t|f|\\N|f", "Yes|No|NULL|None", "Y|N|-|", "WAAR|ONWAAR||-", "ANO|NE|NULL|NE", "✓|x||✗", "-1|0|NULL|", "x|||-"],
)
def test_a_flag(test, cells):
    assert TESTS[test](column(cells)) == "1000"


@pytest.mark.parametrize("test", TESTS)
@pytest.mark.parametrize("cells", ["Yes|No|n/a", "t|f|NA", "1|0|n/a", "true|false|#N/A", "Y|N|?", "x||N/A"])
def test_a_flag_that_is_not_known_fails(test, cells):
    with pytest.raises(DataError):
        TESTS[test](column(cells))


@pytest.mark.parametrize(
    ("name", "cells", "truths"),
    [
        ("Allergy", "Nuts|None|NULL|-|n/a|Ei", "100001"),
        ("Surname", "Nie|Sim|Li|Wu|Zhang", "11111"),
        ("Sex", "F|F", "11"),
        ("Day", "M|T|W|F", "1111"),
        ("State", "NE|NE", "11"),
        ("Home", "NE|IA", "11"),
        ("Country", "NO|SI|NA", "111"),
        ("Bio", "ne|ne", "00"),
        ("Bio", "ano|ne", "10"),
    ],
)
def test_jinja_tells_words_from_flags(name, cells, truths):
    assert in_jinja(column(cells, name), name) == truths


def test_a_flag_prints_as_it_was_saved():
    template = "{% for r in T %}{% if r.A %}{{ r.A }}{% endif %} {{ r.A or '-' }} {% endfor %}"
    assert printed(template, column("No|n/a|")) == "No No n/a n/a -"


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (csv(TEETH_AND_PRICES), ""),
        (
            csv(
                TEETH_AND_PRICES.replace(",", "\t").replace("14\t", "14,").replace("2\t3", "2,3"),
                **{"decimal-mark": "point"},
            ),
            "",
        ),
        (csv(TEETH), "String"),
        (csv(TEETH, **{"decimal-mark": "point"}), ""),
    ],
)
def test_lists_print_as_saved_and_cast_no_doubt(language, data, kind):
    listing = Listing("T", "[T.Teeth] [[T.Gold] * 2]", "{{ T.Teeth }} {{ T.Gold * 2 }}")
    template = language({"T": {"Teeth": kind, "Gold": "Decimal"}}, [listing])
    assert printed(template, data) == "14,15 4.250 30 3.700 2,3 6.080"


def test_a_declared_list_casts_no_doubt_in_a_burst_but_does_in_the_next_template():
    data, template = csv(TEETH), open_template(b'{% table T Teeth="String" %}{{ T.Gold * 2 }}', "t.txt")
    assert words(exported(Burst(template, data, {}, Environment(), "T").document(0))) == "4.250"
    with pytest.raises(DataError, match="thousands or a fraction"):
        printed("{{ T|sum('Gold') }}", data)


def test_lists_in_a_workbook_print_as_saved():
    data = read_data(*saved([["a", "14,15", 1], ["b", 30, 5], ["c", "2,3", 2]], "text cells", "General"))
    assert printed("{{ T|join(' ', 'A') }}", data) == "14,15 30 2,3"


@pytest.mark.parametrize(
    ("content", "options", "total"),
    [
        ("A;Fat\n1.774;4,12\n2.315;3,98", {}, "4089"),
        ("A;Fat\n1,774;4,12\n2,315;3,98", {}, "4.089"),
        ("A;Fat;Rate\n1.774;4,12;0.5\n2.315;3,98;0.7", {"decimal-mark": "comma"}, "4089"),
        ("A;Version\n1.774;1.5\n2.315;1.7", {"decimal-mark": "comma"}, "4089"),
        ('A,B\n"4,12",a\n"3,98",b', {}, "8.10"),
        ("A,B\n$1.259,a\n$3.50,b", {}, "4.759"),
        ("A,B\n$1.259,a\n$3,b", {"decimal-mark": "point"}, "4.259"),
        ("A;Fat;Rate\n1.774;4,12;0.5\n2.315;3,98;0.7", {}, "thousands or a fraction"),
        ("A\tTeeth\n1.774\t14,15\n2.315\t2,3", {}, "thousands or a fraction"),
        ("A,B\n1.250 €,a\n980 €,b", {}, "thousands or a fraction"),
        ("A,Moisture\n24.380,14.5\n8.005,13.2", {"decimal-mark": "comma"}, "contradict decimal-mark=comma"),
        ("A;Fat\n1.774;4,12\n2.315;3,98", {"decimal-mark": "point"}, "contradict decimal-mark=point"),
    ],
)
def test_the_decimal_mark(content, options, total):
    try:
        assert printed("{{ T|sum('A') }}", csv(content + "\n", **options)) == total
    except DataError as error:
        assert " " in total and total in str(error)


def test_an_order_of_dates_that_the_table_contradicts_fails_the_doubtful_ones():
    content = "A,B,Code\n01/02/2026,12/31/2026,13-12-11\n03/03/2026,01/02/2026,21-11-12\n"
    table = csv(content, **{"date-order": "dmy"}).find("T")
    assert [*table.faults("A")] == [0]
    assert "contradict date-order=dmy" in table.faults("B")[1]
    assert csv(content, **{"date-order": "mdy"}).find("T").column("A")[0].month == 1


@pytest.mark.parametrize("second", ["Member;Fat;Kg", "MEMBER;KG", "Member;Kg;Fat;Protein", "Day;Member;Kg;Fat"])
def test_a_second_header_that_differs_fails_the_file(second):
    with pytest.raises(DataError, match="line 4 is a second header"):
        csv(f"Member;Kg;Fat\n101;1250;4,1\n102;900;4,0\n{second}\n103;700;4,2\n")


@pytest.mark.parametrize("second", ["Member;Kg", "MEMBER;kg;", "\ufeffMember;Kg"])
def test_a_second_header_that_is_the_same_is_left_out(second):
    assert csv(f"Member;Kg\n101;1250\n{second}\nMember;700\n").find("T").column("Kg") == [1250, 700]


@pytest.mark.parametrize(
    ("cells", "content", "settings", "expected"),
    [
        ("08.01.13|31.01.13", "[ToDateTime([T.A]).Month]", {}, "1 1"),
        ("08.01.13|31.01.13", "[DateTime.Parse([T.A]).Day]", {}, "8 31"),
        ("08.01.13|31.01.13", "[DateDiff([T.A], DateSerial(2013, 1, 1)).Days]", {}, "7 30"),
        ("08.01.13|31.01.13", "[T.A]", {"Format": "Date"}, "1/8/2013 1/31/2013"),
        ("1.250 €|2,50 €", "[ToDecimal([T.A])] [Convert.ToDouble([T.A])]", {}, "1250 1250 2.50 2.5"),
        ("$1,250|($2.5)|waived", "[FormatCurrency([T.A])]", {}, "$1,250.00 -$2.50 waived"),
        ("$1,250|$2.5|waived", "[T.A]", {"Format": "Number"}, "1,250.00 2.50 waived"),
        ("007|012", "[T.A]", {"Format": "Number"}, "007 012"),
    ],
)
def test_an_frx_reads_an_undeclared_cell_as_its_column_does(cells, content, settings, expected):
    assert printed(frx(text(content, Width=400, **settings)), column(cells)) == expected


@pytest.mark.parametrize("box", [text("[FormatCurrency([T.A])]"), text("[T.A]", Format="Currency")])
def test_undeclared_euros_are_not_printed_as_dollars(box):
    with pytest.raises(DataError, match=r"amounts in € would be printed as \$"):
        printed(frx(box), column("2,50 €|3,00 €"))


def test_a_task_orders_months_by_the_calendar():
    data = column("January|April|Feb")
    assert [holds('[T.A] < "March"', scope, "where") for scope in scopes(data)] == [True, False, True]
    whole = Scope({}, Environment(), Bound(open_template(b"", "t.txt"), data, None))
    assert [evaluate(f"{pick}([T.A])", whole, "check") for pick in ("Min", "Max")] == ["January", "April"]
    burst = Burst(open_template(b"{{ T.A }}", "t.txt"), data, {}, Environment(), "T")
    assert select(burst, None, "[T.A]", "en-US").rows == [0, 2, 1]
