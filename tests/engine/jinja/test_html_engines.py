"""What holds for both HTML engines, and what the fast one refuses."""

import io
import json
import random
import re
import zipfile
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import pypdfium2
import pytest
import zxingcpp
from PIL import Image
from pypdf import PdfReader

from inkrun.data import DataSet
from inkrun.documents import Document, open_template
from inkrun.documents.findings import findings_of
from inkrun.environment import Environment
from inkrun.errors import LimitError, OptionError, ReportError, TemplateError
from inkrun.export import parse_export
from inkrun.text.catalog import wheel_shelf
from tests.support import invoices

SMALL = "<style>@page { size: 105mm 148mm; margin: 10mm } html { font: 10pt Arial }</style>"
FAST = "plutoprint"


@pytest.fixture(params=["weasyprint", FAST])
def engine(request):
    return request.param


def template_of(engine, html, files=()):
    tag = f'{{% output engine="{engine}" %}}' if engine else ""
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for name, content in {"index.html": tag + SMALL + html, **dict(files)}.items():
            archive.writestr(name, content)
    return open_template(out.getvalue(), "t.zip")


def export(engine, html, files=(), data=None, environment=None, format="Pdf", **options):
    template = template_of(engine, html, files) if isinstance(html, str) else html
    document = Document(template, DataSet.from_json(data or {}), {}, environment or Environment())
    return document.export(parse_export(format, options))


def texts(output, password=None):
    document = pypdfium2.PdfDocument(output.files[0], password)
    return [" ".join(page.get_textpage().get_text_range().split()) for page in document]


def drawn(output, scale=1):
    return pypdfium2.PdfDocument(output.files[0])[0].render(scale=scale).to_pil().convert("RGB")


def has_colour(output, colour):
    return colour in {found for _, found in drawn(output).getcolors(1 << 20)}


def picture(kind="PNG"):
    Image.new("RGB", (16, 16), "red").save(out := io.BytesIO(), kind)
    return out.getvalue()


def numbered(count, form):
    return "".join(form.format(number) for number in range(count))


def serving(files):
    def load(location):
        if location not in files:
            raise TemplateError(f"{location} is not allowed")
        return files[location]

    return Environment(load=load)


def test_a_long_table_repeats_its_heading_and_numbers_its_pages(engine):
    output = export(
        engine,
        '<style>@page { @bottom-right { content: "Page " counter(page) " of " counter(pages) } }</style>'
        f"<table><thead><tr><th>Item<th>Amount<tbody>{numbered(40, '<tr><td>r{0}<td>{0}.50')}</table>",
    )
    first, second = texts(output)
    assert (output.pages, output.warnings) == (2, [])
    assert "Item Amount" in first and "Page 1 of 2" in first and "Item Amount" in second and "Page 2 of 2" in second
    assert re.findall(r"r(\d+) \1\.50", first + " " + second) == list(map(str, range(40)))


def test_a_row_stays_on_one_page(engine):
    output = export(engine, "<div style='height: 440px'>top</div><table><tr><td>one<br>two<br>three</table>")
    assert texts(output) == ["top", "one two three"]


@pytest.mark.parametrize(
    ("rule", "size"),
    [
        ("size: A5 landscape", (595, 420)),
        ("size: letter", (612, 792)),
        ("size: 4in 6in; margin: 1in 0 2in", (288, 432)),
    ],
)
def test_the_paper_is_as_the_template_says(engine, rule, size):
    output = export(engine, f"<style>@page {{ {rule} }}</style>x")
    assert tuple(map(round, pypdfium2.PdfDocument(output.files[0])[0].get_size())) == size


def test_the_margins_take_their_looks_from_the_page_and_the_first_may_differ(engine):
    css = "@page { @top-left { content: 'HEAD' } font: 18pt Arial; color: #00f } p { break-before: page }"
    output = export(engine, f"<style>{css}</style>a<p>b")
    assert texts(output) == ["a HEAD", "b HEAD"] and has_colour(output, (0, 0, 255))
    output = export(engine, f"<style>{css} @page :first {{ @top-left {{ content: none }} }}</style>a<p>b")
    assert texts(output) == ["a", "b HEAD"]


def test_data_stays_text(engine):
    name = '<b>Zoë</b> "Ωμέγα" Привет </style> &amp;'
    html = '<style>@page { @top-left { content: "{{ Name }}"; font-size: 6pt } }</style><p>{{ Name }}'
    assert texts(export(engine, html, data={"Name": name})) == [f"{name} {name}"]


def test_styles_follow_the_cascade(engine):
    files = {
        "css/a.css": "@import 'b.css'; .no { display: none } p.yes { display: block } @media screen { p { top: 0 } }",
        "css/b.css": ":root { --ink: #00f } i::before { content: 'Für ' } b { background: var(--ink) }",
    }
    html = "<link rel=stylesheet href=css/a.css><p class='no yes'><i>Ada</i> <b>L</b><button class=no>Print</button>"
    output = export(
        engine, html + "<title>no</title><!-- no --><p hidden>no<p class=yes style='display: none'>no", files
    )
    assert texts(output) == ["Für Ada L"] and has_colour(output, (0, 0, 255))


RED = '<svg xmlns="http://www.w3.org/2000/svg" width="20" height="20"><rect width="20" height="20" fill="red"/></svg>'
STOPS = '<stop stop-color="red"/><stop offset="1" stop-color="red"/>'
GRADIENT = RED.replace('"red"/>', f'"url(#g)"/><defs><linearGradient id="g">{STOPS}</linearGradient></defs>')


@pytest.mark.parametrize(
    "html",
    [
        "<img src='https://example.com/a.png'>",
        "<img src='my%20logo.svg'>",
        f"<img src='data:image/png;base64,{b64encode(picture()).decode()}'>",
        "<div style='height: 20px; background: url(\"https://example.com/a.png\")'></div>",
        "<link rel=stylesheet href='https://example.com/a.css'><p>x",
    ],
    ids=["web", "drawing", "data", "background", "from a sheet"],
)
def test_pictures_come_through_our_own_loader(engine, html):
    files = {"https://example.com/a.png": picture(), "my logo.svg": GRADIENT.encode()}
    files["https://example.com/a.css"] = b"p { background: url(a.png) }"
    assert has_colour(export(engine, html, environment=serving(files)), (255, 0, 0))


@pytest.mark.parametrize(
    "html",
    [
        "<img src='{}'>",
        "<link rel=stylesheet href='{}'>",
        "<style>@import url({});</style>",
        "<p style='background: url({})'>x",
        "<style>@font-face {{ font-family: F; src: url({}) }} p {{ font-family: F }}</style><p>x",
        "<svg width=9 height=9><image href='{}' width=9 height=9 /></svg>",
        "<img src=outer.svg>",
    ],
)
def test_a_file_that_the_loader_does_not_give_fails_the_document(engine, html, tmp_path):
    (path := tmp_path / "a.png").write_bytes(picture())
    outer = RED.replace("<rect", f'<image href="{path.as_uri()}" width="9" height="9"/><rect')
    with pytest.raises(TemplateError, match=r"cannot load file:|cannot print <image>"):
        export(engine, html.format(path.as_uri()), {"outer.svg": outer})


@pytest.mark.parametrize(
    "html", ["<img src=a.png>", "<style>@font-face { font-family: F; src: url(a.png) }</style><p style='font: 9pt F'>x"]
)
def test_a_damaged_file_fails_the_document(engine, html):
    with pytest.raises(ReportError):
        export(engine, html, {"a.png": b"neither picture nor font"})


def test_fonts_come_from_a_style_sheet_or_from_the_users_folder(engine, tmp_path):
    from fontTools.subset import Subsetter
    from fontTools.ttLib import TTFont

    font, subsetter = TTFont(wheel_shelf().family("arimo")[0].file.path), Subsetter()
    subsetter.populate(text="abc ")
    subsetter.subset(font)
    font["name"].removeNames(nameID=16)
    for number in 1, 4, 6:
        font["name"].setName("Housefont", number, 3, 1, 0x409)
    font["hmtx"].metrics = {name: (2048, bearing) for name, (_, bearing) in font["hmtx"].metrics.items()}
    del font["HVAR"]
    font.save(tmp_path / "house.ttf")
    face = "<style>@font-face { font-family: Mine; src: url(f.ttf) }</style><p style='font: 20pt Mine'>aaaaab"
    for output in (
        export(engine, face, {"f.ttf": Path(tmp_path / "house.ttf").read_bytes()}),
        export(
            engine, "<p style='font: 20pt Housefont'>aaaaab", environment=Environment(font_folders=(str(tmp_path),))
        ),
    ):
        text = pypdfium2.PdfDocument(output.files[0])[0].get_textpage()
        assert text.get_charbox(text.count_chars() - 1)[0] - text.get_charbox(0)[0] == pytest.approx(100, abs=2)
        assert not output.warnings


def test_a_missing_font_is_a_warning_and_a_missing_glyph_or_barcode_font_an_error(engine):
    assert export(engine, "<p style='font-family: Nowhere'>x").warnings == [
        "font Nowhere is not installed, so another was used"
    ]
    with pytest.raises(ReportError, match=r"no font has .*U\+2B74"):
        export(engine, "a \u2b74 b")
    with pytest.raises(ReportError, match="Libre Barcode 39"):
        export(engine, "<p style='font-family: \"Libre Barcode 39\", Arial'>*1*")


def test_a_wide_table_is_set_smaller(engine):
    output = export(engine, f"<table><tr>{numbered(10, '<td>1234.{0}')}</table>")
    assert texts(output) == [numbered(10, " 1234.{0}").strip()] and len(output.warnings) == 1
    with pytest.raises(TemplateError):
        export(engine, f"<table><tr>{numbered(40, '<td>1234.{0}')}</table>")


def lines(output):
    return pypdfium2.PdfDocument(output.files[0])[0].get_textpage().get_text_range().replace("\xa0", " ").splitlines()


@pytest.mark.parametrize("figure", ["-$10.50", "-CHF 1,234.50", "CHF-1'234.50", "-R$\xa01.234,50", "2026-03-31"])
def test_a_date_or_an_amount_with_its_minus_stays_on_one_line(engine, figure):
    html = "".join(f"<p style='width: {width}px'>aaaaaa {figure}" for width in range(55, 130, 8))
    found = lines(export(engine, f"<style>p {{ margin: 0 }}</style>{html}"))
    assert [line.removeprefix("aaaaaa").strip() for line in found if line != "aaaaaa"] == [
        figure.replace("\xa0", " ")
    ] * 10


NARROW = "<table><tr><td style='width: 100%'>Refund<td>{{ -1234.5|currency('CHF') }}</table>"


def test_keeping_figures_whole_changes_nothing_else():
    page = (
        "<style>div { display: flex; gap: 9px } div > * { padding: 5px } * { font-size: 98% } b { color: red }</style>"
        "<div>a &lt;i> 2026-03-31 b <b>CHF-5</b></div>"
    )
    plain, kept = (export(FAST, page + one) for one in (NARROW.replace("<td>", "<td nowrap>"), NARROW))
    assert lines(kept) == lines(plain)
    letters = [pypdfium2.PdfDocument(one.files[0])[0].get_textpage() for one in (plain, kept)]
    for index in range(letters[0].count_chars()):
        assert letters[1].get_charbox(index) == pytest.approx(letters[0].get_charbox(index), abs=0.2)


def test_a_rule_that_whole_figures_would_change_is_refused():
    with pytest.raises(TemplateError, match="beside the rule `b:first-child`"):
        export(FAST, "<style>b:first-child { color: red }</style><p>2026-03-31 <b>due</b>" + NARROW)


CODE = "{{ 'https://example.com/pay/123'|barcode }}"
WORDY = f"<p>{'Pay by scanning the code on the right. ' * 6}</p>"
BESIDE = {
    "flex": f"<div style='display: flex'>{WORDY}{CODE}</div>",
    "in a flex item": f"<div style='display: flex'>{WORDY}<div>{CODE}</div></div>",
    "column": f"<div style='display: flex; flex-direction: column; max-height: 30mm'>{WORDY}{CODE}</div>",
    "cell": f"<table><tr><td style='width: 100%'>{WORDY}<td>{CODE}</table>",
}


def code_width(output):
    (found,) = zxingcpp.read_barcodes(drawn(output, 4))
    return found.position.top_right.x - found.position.top_left.x


@pytest.mark.parametrize("place", BESIDE)
@pytest.mark.parametrize("size", ["", "width: 25mm; height: 25mm", "width: 25mm; height: auto; max-width: 100%"])
def test_a_barcode_is_not_squeezed_by_its_neighbours(engine, place, size):
    css = f"<style>svg {{ {size or 'max-width: 100%'} }}</style>"
    output = export(engine, css + BESIDE[place])
    assert code_width(output) == pytest.approx(code_width(export(engine, css + CODE)), abs=3)
    assert not any("of its size" in warning for warning in output.warnings)


def test_a_barcode_takes_the_width_of_a_box_that_has_one(engine):
    box = f"<div style='width: 12mm'>{CODE}</div>"
    css = "<style>svg { width: 100%; height: auto }</style>"
    in_cell = export(engine, f"{css}<table><tr><td>{WORDY}<td>{box}</table>")
    assert code_width(in_cell) == pytest.approx(code_width(export(engine, css + box)), abs=3)


def test_a_barcode_never_lies_under_the_text_of_the_next_fixed_column(engine):
    css = "<style>svg { width: 25mm; height: 25mm; max-width: 100% } table { table-layout: fixed; width: 100% }</style>"
    with pytest.raises(TemplateError, match=r"over a barcode|wider than its column"):
        export(engine, f"{css}<table><tr><td style='width: 10%'>{CODE}<td>{WORDY}</table>")
    labelled = "{{ '400638133393'|barcode('EAN13', show_text=true) }}"
    assert not export(engine, f"{css}<table><tr><td>{CODE}<td>{labelled}<td>Pay here</table>").warnings


BARS = "{{ 'SKU-1001'|barcode('Code128') }}"
COLUMNS = (
    "<style>table { table-layout: fixed; width: 100%; border-collapse: collapse } td { border: 1px solid }</style>"
)
PHOTO = f"<img src='data:image/png;base64,{b64encode(picture()).decode()}' style='width: 20mm; height: 20mm'>"


def scanned(output):
    return sorted(code.text for code in zxingcpp.read_barcodes(drawn(output, 6)))


@pytest.mark.parametrize("size", ["", "height: 15mm"])
@pytest.mark.parametrize("row", ["{0}<td>{1}", "{0}<td>{2}", "{0}<td>12.50", "<td>Widget{0}"])
def test_a_barcode_with_no_width_takes_the_room_of_its_fixed_column(engine, row, size):
    cells = row.format(f"<td style='width: 30mm'>{BARS}", PHOTO, CODE)
    output = export(engine, f"{COLUMNS}<style>svg {{ {size} }}</style><table><tr>{cells}</table>")
    assert "SKU-1001" in scanned(output) and len(scanned(output)) == 1 + (CODE in cells)
    assert output.warnings == []


@pytest.mark.parametrize(("column", "size"), [(30, "width: 50mm"), (8, "")])
@pytest.mark.parametrize("neighbour", [PHOTO, CODE], ids=["picture", "barcode"])
def test_a_barcode_that_cannot_fit_is_never_covered_by_the_next_column(engine, neighbour, column, size):
    css = f"{COLUMNS}<style>td:first-child {{ width: {column}mm }} td:first-child svg {{ {size} }}</style>"
    with pytest.raises(TemplateError, match="column wider"):
        export(engine, f"{css}<table><tr><td>{BARS}<td>{neighbour}</table>")


def test_a_barcode_that_spills_from_any_box_is_never_covered(engine):
    box = "<div style='display: inline-block; width: 20mm; vertical-align: top'>"
    with pytest.raises(TemplateError, match=r"over a barcode|could not be scanned"):
        export(engine, f"{box}{BARS}</div>{box}{PHOTO}</div>")


def test_a_barcode_keeps_its_size_in_a_table_inside_a_fixed_one(engine):
    output = export(
        engine,
        f"{COLUMNS}<table><tr><td>{BESIDE['cell'].replace('<table', '<table id=a')}</table>"
        "<style>#a { table-layout: auto }</style>",
    )
    assert code_width(output) == pytest.approx(code_width(export(engine, CODE)), abs=3)


@pytest.mark.parametrize(
    "cover",
    [PHOTO, "Paid in full<br>on Monday<br>by card", "<div style='position: relative; height: 20mm; background: red'>"],
    ids=["picture", "text", "box"],
)
def test_nothing_may_be_placed_over_a_barcode(cover):
    with pytest.raises(TemplateError, match=r"could not be scanned|would be covered"):
        export("weasyprint", f"{CODE}<div style='position: absolute; top: 10px; width: 30mm'>{cover}</div>")


def test_a_placed_barcode_may_not_run_off_the_paper():
    with pytest.raises(TemplateError, match=r"the barcode .* runs past the edge of the paper"):
        export("weasyprint", f"<div style='position: fixed; top: -18mm'>{CODE}</div>")


def test_a_barcode_may_have_a_picture_behind_it_and_a_logo_in_its_middle():
    css = "<style>body { margin: 0 } img, svg { position: absolute } svg { width: 46mm; height: 46mm }</style>"
    logo = PHOTO.replace("20mm", "7mm").replace("style='", "style='left: 19.5mm; top: 19.5mm; ")
    corrected = CODE.replace("barcode", "barcode(ErrorCorrection='M')")
    assert scanned(export("weasyprint", css + PHOTO + corrected + logo)) == ["https://example.com/pay/123"]
    with pytest.raises(TemplateError, match="could not be scanned"):
        export("weasyprint", css + CODE + logo)


@pytest.mark.parametrize("end", ["", "div::after { content: ''; display: block; clear: both }"])
def test_a_float_stays_with_the_box_that_must_not_break(engine, end):
    css = "div { clear: both; break-inside: avoid } svg { float: right; width: 19mm; height: 19mm; margin: 2mm }"
    rows = "{% for n in range(12) %}<div>{{ ('R' ~ n)|barcode }}R{{ n }}</div>{% endfor %}"
    output = export(engine, f"<style>{css}{end}</style>{rows}")
    for page, text in zip(pypdfium2.PdfDocument(output.files[0]), texts(output), strict=True):
        codes = zxingcpp.read_barcodes(page.render(scale=3).to_pil())
        assert sorted(code.text for code in codes) == sorted(text.split())


def test_latin_ligatures_print(engine):
    html = "<style>p::after { content: ' ﬁnal' }</style><p>ﬁne &#xfb02;at oﬀer oﬃce</p>"
    assert texts(export(engine, html))[0].replace(" ", "") == "fineflatofferofficefinal"


@pytest.mark.parametrize(
    ("given", "amount"),
    [
        ("1444.36|currency(locale='de-DE')", "1.444,36 €"),
        ("-444.36|currency(locale='fr-FR')", "-444,36 €"),
        ("-444.36|currency(locale='nl-NL')", "€ -444,36"),
        ("444.36|currency(locale='pl-PL')", "444,36 zł"),
        ("444.36|currency('CHF')", "CHF 444.36"),
    ],
)
def test_an_amount_stays_with_its_currency_sign(engine, given, amount):
    html = f"<div style='width: 15mm'>{{{{ {given} }}}} {{{{ {given} }}}}</div>"
    text = PdfReader(io.BytesIO(export(engine, html).files[0])).pages[0].extract_text()
    assert [line.strip(" ") for line in text.splitlines()] == [amount] * 2
    assert f">{amount} {amount}<" in export(engine, html, format="Html").files[0].decode()


def test_two_barcodes_give_no_warning(engine):
    assert export(engine, CODE * 2).warnings == []


def grouped(before, size):
    head = "<thead><tr><th rowspan=2>Group<th>Item<tr><th>No</thead>"
    rows = f"<tr><td rowspan={size}>Fruit{numbered(size, '<td>f{0}<tr>')}<td>end<td>end"
    return f"<table>{head}{'<tr><td>x<td>y' * before}{rows}</table>"


@pytest.mark.parametrize("before", range(17, 25))
def test_rows_that_a_cell_spans_stay_on_one_page_of_the_fast_engine(before):
    assert sum("Fruit f0 f1 f2 f3" in page for page in texts(export(FAST, grouped(before, 4)))) == 1


def test_the_fast_engine_refuses_a_cell_that_spans_pages():
    with pytest.raises(TemplateError, match='"Fruit" is in a cell with `rowspan` that crosses a page break'):
        export(FAST, grouped(2, 40))


@pytest.mark.parametrize(
    ("html", "name"),
    [("<ol type=a><li>a</ol>", "<ol type"), ("<q>a</q>", "<q>"), ("<p style='visibility: hidden'>a", "visibility")],
)
def test_the_fast_engine_names_what_it_would_print_wrongly(html, name):
    with pytest.raises(TemplateError, match=name):
        export(FAST, html)


def test_barcodes_scan_and_charts_have_their_labels(engine):
    html = (
        "<style>svg { width: 300px; height: 150px }</style>{{ 'A-17'|barcode }}{{ Sales|chart('bar', x='R', y='N') }}"
    )
    output = export(engine, html, data={"Sales": [{"R": "North", "N": 3}, {"R": "South", "N": 5}]})
    assert [code.text for code in zxingcpp.read_barcodes(drawn(output, 2))] == ["A-17"]
    assert "North" in texts(output)[0].replace(" ", "")


def test_links_lead_only_to_safe_addresses(engine):
    output = export(
        engine, "<a href='javascript:x()'>a</a> <a href='file:///a'>b</a> <a href='mailto:a@b.example'>c</a>"
    )
    links = PdfReader(io.BytesIO(output.files[0])).pages[0]["/Annots"]
    assert {link.get_object()["/A"]["/URI"] for link in links} == {"mailto:a@b.example"}


def test_parameters_and_finishing_steps_apply(engine):
    html = "<title>Own</title><meta name=author content=Ada><p>one<p style='break-before: page'>two"
    parameters = {"UserPassword": "pw", "Attachments": "a.csv", "Subject": "Pay", "PageNumbers": "2"}
    output = export(engine, html, environment=serving({"a.csv": b"1,2"}), **parameters)
    assert (texts(output, "pw"), output.pages) == (["two"], 1)
    reader = PdfReader(io.BytesIO(output.files[0]), password="pw")
    assert reader.is_encrypted and dict(reader.attachments) == {"a.csv": [b"1,2"]}
    assert (reader.metadata.title, reader.metadata.author, reader.metadata.subject) == ("Own", "Ada", "Pay")
    assert [file[:4] for file in export(engine, html, format="Image").files] == [b"\x89PNG"] * 2


def test_documents_do_not_depend_on_each_other_or_on_threads(engine):
    html = "<style>b { color: {{ Ink }} }</style><b>{{ Ink }}</b>"
    template, environment = template_of(engine, html), Environment(now=datetime(2026, 3, 31, tzinfo=UTC))

    def made(ink, template=template):
        return export(engine, template, data={"Ink": ink}, environment=environment).files[0]

    with ThreadPoolExecutor(2) as pool:
        files = list(pool.map(made, ["red", "blue"] * 2))
    assert files == [made("red", html), made("blue", html)] * 2 and files[0] != files[1]


def test_a_style_sheet_that_changes_is_read_again(engine):
    template, files = template_of(engine, "<link rel=stylesheet href=a.css><p>x"), {"a.css": b"@import 'b.css';"}
    environment = serving(files)
    for sign in "aab":
        files["b.css"] = b"p::after { content: '%b' }" % sign.encode()
        assert texts(export(engine, template, environment=environment)) == [f"x{sign}"]


@pytest.mark.parametrize("rule", ["p { colour: red }", "p { --a: 5px; color: var(--a) }"])
def test_weasyprint_parses_a_sheet_once_and_warns_in_every_document(rule, monkeypatch):
    from inkrun.jinja.paged import sheets

    parsed, find = [], sheets.find_stylesheets
    monkeypatch.setattr(sheets, "find_stylesheets", lambda *given: parsed.append(1) or find(*given))
    narrow = "@media (max-width: 500px) { p::after { content: '!' } }"
    template, environment = template_of(None, f"<style>{rule} {narrow}</style><p>x"), Environment()
    outputs = [export(None, template, environment=environment) for _ in range(3)]
    assert [(texts(output), len(output.warnings)) for output in outputs] == [(["x!"], 1)] * 3
    assert len(parsed) == (6 if "var" in rule else 2)  # for A4, and then for its own paper


def test_limits_hold(engine, monkeypatch):
    with pytest.raises(LimitError, match="nested too deeply"):
        export(engine, "<div>" * 1500)
    monkeypatch.setattr("inkrun.jinja.engines.MOST_PAGES", 2)
    with pytest.raises(LimitError, match="2 pages"):
        export(engine, "<p style='break-after: page'>x" * 3)


@pytest.mark.parametrize(
    ("html", "named"),
    [
        ("<p style='display: grid'>x", "`display: grid`"),
        ("<style>p { position: running(head) }</style>", "`position: running(head)`"),
        ("<style>p { overflow: hidden }</style>", "`overflow: hidden`"),
        ("<style>p { margin-left: -5px }</style>", "`margin-left: -5px`"),
        ("<style>p { width: calc(100% - 5px) }</style>", "calc(100% - 5px)"),
        ("<style>p { background: linear-gradient(red, blue) }</style>", "linear-gradient"),
        ("<style>:root { --a: oklch(0.5 0.1 20) } p { color: var(--a) }</style>", "`color: oklch("),
        ("<style>p { --a: red }</style>", "`--a`"),
        ("<style>:root { --a: var(--a) } p { color: var(--a) }</style>", "`var(--a)`"),
        ("<style>p { colour: red }</style>", "`colour: red`"),
        ("<style>p { border: 1px 2px }</style>", "`border: 1px 2px`"),
        ("<style>p { b { color: red } }</style>", "nested rule b"),
        ("<style>p:has(b) { color: red }</style>", "`p:has(b)`"),
        ("<style>p::after { content: counter(pages) }</style>", "counter(pages)"),
        ("<style>@page { @top-left { content: string(name) } }</style>", "string(name)"),
        ("<style>@page :first { margin: 5cm }</style>", "`@page :first`"),
        ("<style>@page wide { size: A3 }</style>", "`@page wide`"),
        ("<style>@media (min-width: 5px) { p { color: red } }</style>", "`@media (min-width: 5px)`"),
        ("<style>@layer a { p { color: red } }</style>", "`@layer a`"),
        ("<style>tr { break-before: page }</style><table><tr><td>x</table>", "a page break on <tr>"),
        ("<style>table { caption-side: bottom }</style>", "`caption-side: bottom`"),
        ("<input value=5>", "<input>"),
        ("<script>1</script>", "<script>"),
        ("<ol reversed><li>x</ol>", "<ol reversed"),
        ("<table align=center></table>", "<table align"),
        ("<p dir=rtl>x", '<p dir="rtl">'),
        ("<svg><filter/></svg>", "<filter>"),
        ("<svg><use href='a.svg#b'/></svg>", "<use href"),
        ("<p style='font-family: Wingdings'>ü", "the font Wingdings"),
        ("مرحبا", "U+0645"),
        ("人民", "U+4EBA"),
        ("<img src=a.svg>", "a.svg: PlutoPrint cannot print <img>"),
        ("<img src=a.ico>", "a.ico: PlutoPrint cannot print this kind of picture"),
    ],
)
def test_the_fast_engine_refuses_by_name(html, named):
    with pytest.raises(TemplateError, match=re.escape(named)) as caught:
        export(FAST, html, {"a.ico": picture("ICO"), "a.svg": "<svg><title><img src=b.png></title></svg>"})
    assert 'take engine="plutoprint" out' in str(caught.value)


@pytest.mark.parametrize(
    "parameter", [{"PdfCompliance": "PdfA_2b"}, {"Tagged": "true"}, {"JpegCompression": "true"}], ids=str
)
def test_the_fast_engine_refuses_kinds_of_pdf_that_it_cannot_make(parameter):
    with pytest.raises(OptionError, match=f"PlutoPrint cannot make .*{next(iter(parameter))}"):
        export(FAST, "x", **parameter)


def test_the_fast_engine_refuses_an_e_invoice():
    environment = serving({"fields.json": json.dumps(invoices.fields()).encode()})
    with pytest.raises(OptionError, match=r"PlutoPrint cannot make an e-invoice \(EInvoice\)"):
        export(FAST, "x", environment=environment, EInvoice="fields.json")


FIXED = "<table style='table-layout: fixed; width: 120px'>"
TALL = "<div style='display: inline-block'>{}</div>"


@pytest.mark.parametrize(
    ("html", "fate"),
    [
        ("<div style='height: 20px'>a1<br>b2<br>c3</div><p>under", "lies over other text"),
        (f"{FIXED}<tr><td>123456789<td>55.00</table>", "lies over other text"),
        (f"{FIXED}<tr><td>123456789<td><b>55.00</table>", "lies over other text"),
        (
            "<div style='display: flex'><p style='width: 30px; min-width: 0'>1234567890"
            "<p style='flex: 1; background: red'>",
            '"1234567890" on page 1 lies under a picture or another box',
        ),
        (TALL.format(numbered(40, "l{0}<br>")), "runs past the edge"),
        (TALL.format("<div style='height: 450px'></div>{{ 'x'|barcode }}"), "a picture runs past the edge"),
        (TALL.format("<div style='height: 450px'></div><img src=a.png height=90>"), "a picture runs past the edge"),
        ("<p style='float: right; white-space: nowrap'><b>1.00</b>" + " word" * 16, "runs past the edge"),
        ("<p style='float: right; width: 900px'>17.50", '"17.50" is not on any page'),
        (
            "<style>@page { @top-left { content: counter(page) } }</style><p style='float: right; width: 900px'>1",
            '"1" is not on any page',
        ),
        ("<style>@page { margin: 0; @top-left { content: 'Total 5' } }</style>x", '"Total 5" does not fit'),
    ],
)
def test_the_fast_engine_fails_a_document_that_lost_content(html, fate):
    with pytest.raises(TemplateError, match=re.escape(fate)):
        export(FAST, html, {"a.png": picture()})


def test_whatever_the_fast_engine_passes_shows_every_figure():
    """Each figure has its own colour, and must leave as much ink on the pages as it does when it stands alone."""
    chance, passed = random.Random(19), 0
    styles = ["", "", "float: left", "float: right", "display: flex", "display: inline-block", "height: 12px"]
    styles += ["width: 20px", "width: 500px", "background: #eee", "padding-top: 230px", "white-space: nowrap"]
    inks = [(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 0, 255)]

    def ink_of(output):
        pages = (page.render(scale=2).to_pil().convert("RGB") for page in pypdfium2.PdfDocument(output.files[0]))
        counts = [(count, colour) for page in pages for count, colour in page.getcolors(1 << 20)]
        return [sum(count for count, colour in counts if colour == ink) for ink in inks]

    figures = [f"<b style='color: rgb{ink}; font-size: 30px'>{1111 * (n + 2)}</b>" for n, ink in enumerate(inks)]
    whole = ink_of(export(FAST, "<br>".join(figures)))
    for _ in range(40):
        html = "".join(
            f"<div style='{chance.choice(styles)};{chance.choice(styles)}'>{figure}{chance.choice(['</div>', ''])}"
            for figure in figures
        )
        try:
            output = export(FAST, html)
        except TemplateError:
            continue
        if not output.warnings:
            passed += 1
            assert ink_of(output) == pytest.approx(whole, rel=0.12), html
    assert passed >= 10


def test_check_says_when_the_fast_engine_would_do_and_when_it_will_not():
    plain = """<style>:root { --ink: {{ Ink }} }
        p:first-child { color: var(--ink); margin: {% if N %}0{% else %}auto{% endif %} }
        @page { @top-left { content: "For {{ Name }}" } }</style><td colspan='{{ N }}'>{% include 'part.html' %}"""

    def found(engine, part):
        findings = findings_of(template_of(engine, plain, {"part.html": part}), Environment())
        return findings.get("notes", []), findings["problems"] + findings["warnings"]

    (note,), problems = found(None, '<p style="width: {{ N }}%">{{ N }}')
    assert '{% output engine="plutoprint" %}' in note and not problems
    grid = '{% if N %}<p style="width: {{ N }}%; display: grid">{% endif %}'
    assert found(None, grid) == found("weasyprint", "x") == found(FAST, "x") == ([], [])
    assert "`display: grid`" in found(FAST, grid)[1][0]


def test_only_html_has_an_engine():
    with pytest.raises(TemplateError, match="not HTML"):
        open_template(b'{% output engine="plutoprint" %}x', "t.txt")
    with pytest.raises(TemplateError, match="one of weasyprint, plutoprint"):
        template_of("chromium", "x")
