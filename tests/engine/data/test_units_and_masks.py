"""What a cell shows beside its digits, and what an XML element holds, in both template languages."""

import io
from decimal import Decimal

import pytest
import xlsxwriter
from iso4217 import Currency

import inkrun
from inkrun.formats.currencies import minor_units

EACH = "{%% for r in L %%}%s|{%% endfor %%}"


def workbook(*cells):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["N", "A"])
        for row, (value, code) in enumerate(cells, 1):
            sheet.write(row, 0, f"n{row}")
            sheet.write(row, 1, value, book.add_format({"num_format": code}))
    return inkrun.DataFile(out.getvalue(), "L.xlsx")


def amounts(*codes):
    return workbook(*((100 + 250 * at, code) for at, code in enumerate(codes)))


def csv(*cells, name="A"):
    return inkrun.DataFile("".join(f"n,{cell}\n" for cell in (name, *cells)).replace("n", "N", 1).encode(), "L.csv")


def xml(*rows):
    return inkrun.DataFile(f"<L>{''.join(f'<S>{row}</S>' for row in rows)}</L>".encode(), "L.xml")


def jinja(template, data, **settings):
    template = '{% output line_breaks="keep" %}' + template
    return inkrun.Template(template.encode(), name="t.txt").render({"L": data}, **settings).content.decode()


def frx(data, kind, text="[L.A]", look="", **settings):
    template = (
        f'<Report><Dictionary><TableDataSource Name="L" Enabled="true"><Column Name="A" DataType="System.{kind}"/>'
        '</TableDataSource></Dictionary><ReportPage Name="P"><DataBand Name="D" Width="700" Height="40" DataSource="L">'
        f'<TextObject Name="T" Width="700" Height="40" Text="{text}" {look}/></DataBand></ReportPage></Report>'
    )
    document = inkrun.Template(template.encode(), name="t.frx").render({"L": data}, format="csv", **settings)
    return document.content.decode("utf-8-sig").replace('"', "").split("\r\n")[:-1]


@pytest.mark.parametrize(
    "codes",
    [
        ('0.00" USD"', '0.00" RMB"'),
        ("[$€-407] 0.00", '0.00" RMB"'),
        ('0" Ft"', '0" zł"'),
        ('0"円"', '0"元"'),
        ("[$¥-411]0", "[$¥-804]0.00"),
        ("[$$-409]0", "[$$-1009]0"),
        ("[$$-en-US]0", "[$$-en-AU]0"),
        ('"$"0', '"$"0', "[$$-409]0", "[$$-1009]0"),
        ("[$kr-414] 0.00", "[$kr-41D] 0.00"),
        ('0.0" KGS"', '0.0" LBS"'),
        ('General" m²"', 'General" m³"'),
        ('0" T€"', '0" €"'),
        ('"€"0" CR"', '"€"0" DR"'),
        ("0%", '0" €"'),
        ("0%", '0"%"'),
    ],
)
def test_different_units_do_not_add_up(codes):
    with pytest.raises(inkrun.Error, match="but other values of the column are in"):
        jinja('{{ L|sum("A") }}', amounts(*codes))


@pytest.mark.parametrize(
    ("one", "other", "shown"),
    [
        ("#,##0.00", "#,##0.00 €", "€"),
        ("[$€-407]0", "0 [$€-40C];[Red]-0 [$€-40C]", "€"),
        ('0" Euro"', '_-* #,##0.00\\ "€"_-;\\-* #,##0.00\\ "€"_-;_-* "-"??\\ "€"_-;_-@_-', "€"),
        ('0" CAD"', "[$$-1009]0", "CAD"),
        ('"$"0" USD"', '"$"#,##0_);[Red]\\("$"#,##0\\)', "$"),
        ('0" zł"', "0 [$zł-415]", "zł"),
        ("[$kr-414] 0", '0" kr."', "kr"),
        ('"￥"0.00', '0"元"', "¥"),
        ('0" KGS"', '0.0" kg"', "KGS"),
        ('"$"0,"K"', '"$"0.0,,"M"', "$"),
        ("0.0,", "# ?/8", ""),
        ("[Red][<0]\\(0\\);0", "+0;-0", ""),
        ("\\(0.00\\)", '"-"0', ""),
        ('"CHF "0', '"Fr. "General', "CHF"),
    ],
)
def test_one_unit_may_be_shown_in_several_ways(one, other, shown):
    assert jinja('{{ L|sum("A")|int }} {{ L|shown_currency("A") }}', amounts(one, other)) == f"450 {shown}"


@pytest.mark.parametrize("code", ['"-"0"°C"', "-#,##0.00", "\\(#,##0.00\\)", '0.00"-"', '"€ -"0'])
def test_a_minus_that_only_some_formats_add_is_refused(code):
    with pytest.raises(inkrun.Error, match=r"row 1, column A: 100\S* is shown as negative"):
        frx(amounts(code, "General"), "Decimal")


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (303.89, "0000.00", "0303.89"),
        (8471.3, "0000.00", "8471.30"),
        (12345, '"HLCU"0', "HLCU12345"),
        (12345, '"HLCU"General', "HLCU12345"),
        ("12345", '"HLCU"@', "HLCU12345"),
        ("12345", '0;-0;0;"HLCU"@', "HLCU12345"),
        ("12345", "00000000", "12345"),
        (4940123456, '"+"0', "+4940123456"),
        (123, '00000"-A"', "00123-A"),
    ],
)
def test_an_identifier_keeps_its_mask(value, code, shown):
    data = workbook((value, code))
    assert (jinja("{{ L.A }}", data), frx(data, "String")) == (shown, [shown])


def test_a_masked_number_is_still_a_number():
    assert frx(amounts('"Week "0', '"Week "0'), "Int32") == ["100", "350"]
    assert jinja('{{ L|sum("A") }}', amounts("0000.00", "0000.00")) == "450.00"
    with pytest.raises(inkrun.Error, match="'A100' is not a number"):
        frx(amounts('"A"0', '"B"0'), "Int32")


@pytest.mark.parametrize("code", ['d"d "hh:mm', "dd:hh:mm", 'd "days" h "hrs"', 'd "days"', "h:mm", "mm:ss"])
def test_a_duration_keeps_its_days(code):
    data = workbook((1.5, code), (0.25, code), (60.5, code))
    assert jinja(EACH % '{{ r.A|time("H:mm") }}', data) == "36:00|6:00|1452:00|"


def test_a_date_under_a_format_without_a_year_is_a_date():
    assert jinja("{{ L.A }}", workbook((46082.5, "dd hh:mm"))) == "2026-03-01T12:00:00"


def test_a_currency_has_its_iso_decimals():
    known = [one for one in Currency if one.exponent is not None]
    assert {one.code: minor_units(one.code) for one in known} == {one.code: one.exponent for one in known}
    assert jinja('{{ L.A|currency("HUF") }}', csv("10.50")) == "HUF 10.50"
    assert jinja('{{ L.A|currency("HUF") }}', csv("10.50"), locale="hu-HU") == "10,50 Ft"


@pytest.mark.parametrize("data", [csv("USD 12.50"), workbook((12.5, "[$$-409]0.00"))])
def test_an_amount_is_not_printed_in_another_currency(data):
    fault = r"column A: amounts in (USD|\$) would be printed as (€|EUR)"
    for declaration in ("", '{% table L A="Decimal" %}'):
        with pytest.raises(inkrun.Error, match=fault):
            jinja(declaration + '{{ L.A|currency("EUR") }}', data)
    with pytest.raises(inkrun.Error, match=fault):
        frx(data, "Decimal", look='Format="Currency"', locale="de-DE")
    assert jinja('{{ L.A|currency }} {{ (L.A * 2)|currency("EUR") }}', data) == "$12.50 €25.00"
    assert frx(data, "Decimal", "[[L.A] * 2]", 'Format="Currency"', locale="de-DE") == ["25,00 €"]


@pytest.mark.parametrize(("cell", "code"), [("$5", "MXN"), ("$5", "PHP"), ("$5", "CA$"), ("5 kr", "SEK"), ("€5", "")])
def test_a_sign_stands_for_each_of_its_currencies(cell, code):
    assert "5.00" in jinja(f'{{{{ L.A|currency("{code}") }}}}', csv(cell))


@pytest.mark.parametrize(
    ("inner", "text"),
    [("a<br/>b", "a\nb"), ("a<p>b</p><p>c</p>", "a\nb\nc"), ("<b>a</b> and <b>b</b>", "a and b")],
)
def test_an_elements_text_keeps_its_lines(inner, text):
    assert jinja("{{ L[0].A.Value }}", xml(f"<A>{inner}</A>", "<A>x</A>")) == text


def test_a_repeated_element_is_not_printed_as_one():
    data = xml("<A>A1</A><A>B1</A>", "<A>A2</A>")
    assert jinja("{{ L[1].A }}", data) == "A2"
    with pytest.raises(inkrun.Error, match="is a list of 2 values"):
        jinja("{{ L[0].A }}", data)
    for kind in ("String", "Object"):
        with pytest.raises(inkrun.Error, match="row 1, column A: the element is there 2 times"):
            frx(data, kind)


@pytest.mark.parametrize(("last", "printed"), [("<A>CD</A>", "CD"), ("<A>CD</A><A>EF</A>", "CD,EF")])
@pytest.mark.parametrize(
    "listing",
    [
        "{% for a in r.A %}{{ a.Value }}{{ ',' if not loop.last }}{% endfor %}",
        "{{ r.A|join(',') }}",
        "{{ r.A|join(',', attribute='Value') }}",
        "{{ r.A|map(attribute='Value')|join(',') }}",
    ],
)
def test_one_element_is_a_list_of_one(listing, last, printed):
    assert jinja(EACH % listing, xml("<A>AB</A>", last)) == f"AB|{printed}|"


@pytest.mark.parametrize("first", ["<A>5</A>", '<A unit="kg">5</A>'])
def test_an_elements_text_is_its_value(first):
    assert jinja(EACH % "{{ r.A.Value }}", xml(first, "<A>800</A>")) == "5|800|"
    assert frx(xml(first, "<A>800</A>"), "Object") == ["5", "800"]


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (csv("1.76123E+11"), "Int64"),
        (csv("1.76123E+11", "17612345678"), "String"),
        (csv("4E+15", "17612345678"), "Int64"),
    ],
)
def test_an_identifier_that_a_spreadsheet_shortened_is_refused(data, kind):
    with pytest.raises(inkrun.Error, match="a spreadsheet has shortened"):
        frx(data, kind)


def test_lost_digits_are_told_from_a_measurement():
    with pytest.raises(inkrun.Error, match="a spreadsheet has shortened"):
        jinja("{{ L.OrderNo }}", csv("1.76123E+11", name="OrderNo"))
    with pytest.raises(inkrun.Error, match="the 15 digits that Excel keeps"):
        jinja("{{ L.A }}", workbook((3.4012345e17, "0")))
    assert Decimal(jinja('{{ L|sum("A") }}', csv("1.5E+11", "1E-3"))) == Decimal("150000000000.001")
    assert frx(csv("1.5E+06", "1E+12"), "Int64") == ["1500000", "1000000000000"]


@pytest.mark.parametrize(
    ("cell", "filtered", "fault"),
    [
        ("2027-01-01", 'date("yyyy-ww")', "no letter for a week"),
        ("2027-01-01", "date(\"yyyy 'Q'Q\")", "no letter for a week or a quarter"),
        ("15/03/2569", 'date(locale="th-TH")', "2569 is already in the locale's calendar"),
        ("1405/01/15", 'date(locale="fa-IR")', "1405 is already in the locale's calendar"),
        ("P1M", "time", "a duration in days and hours"),
        ("2 days", "time", "a duration in days and hours"),
    ],
)
def test_a_date_that_would_print_wrongly_is_refused(cell, filtered, fault):
    with pytest.raises(inkrun.Error, match=fault):
        jinja(f"{{{{ L.A|{filtered} }}}}", csv(cell))
