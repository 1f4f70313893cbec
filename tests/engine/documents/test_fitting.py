"""Part of a number reads as another number, so none is cut. Words may be, with a warning."""

import random
import re
import zipfile
from io import BytesIO

import openpyxl
import pypdfium2
import pytest

from inkrun.documents import PreparedDocument
from inkrun.environment import Environment
from inkrun.export import parse_export
from inkrun.text.fitting import FitError
from tests.support.documents import document, exported, pdf_picture, pdf_text
from tests.support.reports import NOW, band, element, page, report, source, text

WORDS = "the quick brown fox jumps over the lazy dog and runs far away into the woods"
VISUAL = ["Pdf", "Image", "Html", "Svg", "Docx", "Odt", "Richtext", "Pptx", "Zpl"]


def listed(*objects, height=200, **attributes):
    rows = band("Data", *objects, **{"DataSource": "T", "Height": 40, **attributes})
    return report(page(rows, height=height), dictionary=[source("T", A="String")])


def field(content="[T.A]", **attributes):
    return text(content, **{"Name": "Field", "Left": 100, "Width": 60, **attributes})


def made(template, *values, format="Pdf", **options):
    return document(template, {"T": [{"A": value} for value in values]}).export(parse_export(format, options))


def readable(output):
    content = output.files[0]
    if content.startswith(b"PK"):
        package = zipfile.ZipFile(BytesIO(content))
        return "".join(package.read(name).decode() for name in package.namelist() if name.endswith(".xml"))
    return pdf_text(content) if content.startswith(b"%PDF") else content.decode()


def inside(content, left, top, right, bottom):
    """The characters whose ink lies in this rectangle, and the PDF's line breaks."""
    sheet = pypdfium2.PdfDocument(content)[0]
    letters, shown = sheet.get_textpage(), ""
    for n in range(letters.count_chars()):
        x1, y1, x2, y2 = (edge / 0.75 for edge in letters.get_charbox(n))
        y1, y2 = (sheet.get_height() / 0.75 - y for y in (y2, y1))
        character = letters.get_text_range(n, 1).replace("\ufffe", "-\n").replace("\x02", "-\n")
        if character.isspace() or (left <= x1 and x2 <= right and top <= y1 and y2 <= bottom):
            shown += character
    return shown


@pytest.mark.parametrize(
    "attributes",
    [
        {},
        {"Height": 40},
        {"WordWrap": False, "HorzAlign": "Right"},
        {"WordWrap": False, "Trimming": "EllipsisCharacter"},
        {"TextRenderType": "HtmlTags", "content": '<font size="11">[T.A]</font>'},
        {"RightToLeft": True},
    ],
    ids=str,
)
def test_an_amount_is_set_smaller_on_one_line_inside_its_box(attributes):
    output = made(listed(field(**attributes)), "12.50", "12,345,678.90")
    assert inside(output.files[0], 101, 0, 159, 80).split() == ["12.50", "12,345,678.90"]
    assert not output.warnings


@pytest.mark.parametrize("wrap", [True, False])
@pytest.mark.parametrize(
    "value",
    ["Total due: $1,250,000.75", "GB29 NWBK 6016 1331 9268 19", "Payable by 15 September", "Balance 1,250.00 CR"],
)
def test_a_figure_with_a_label_is_whole(value, wrap):
    output = made(listed(field(Width=110, WordWrap=wrap)), value)
    assert inside(output.files[0], 101, 0, 209, 24).split() == value.split()


def test_no_figure_is_ever_cut():
    dice, outcomes = random.Random(12), []
    for _ in range(200):
        figure = dice.choice(
            [
                f"${dice.random() * 10 ** dice.randint(1, 9):,.2f}",
                "31.12.2027",
                "DE89 3704 0044 0532 0130 00",
                "A7/0815",
            ]
        )
        before, after = (" ".join(dice.sample(WORDS.split(), dice.choice([0, 0, 1, 2]))) for _ in range(2))
        width, height, left = dice.randint(20, 160), dice.randint(16, 70), dice.choice([100, 100, -15, 350])
        tags, angle = dice.random() < 0.3, dice.choice([0, 0, 0, 90, 180, 270, 30])
        box = field(
            '<b><font size="12">[T.A]</font></b>' if tags else "[T.A]",
            Left=left,
            Top=50,
            Width=width,
            Height=height,
            TextRenderType="HtmlTags" if tags else "Default",
            WordWrap=dice.random() < 0.6,
            Angle=angle,
            HorzAlign=dice.choice(["Left", "Center", "Right", "Justify"]),
            VertAlign=dice.choice(["Top", "Center", "Bottom"]),
            Trimming=dice.choice(["None", "None", "Word", "EllipsisCharacter", "EllipsisPath"]),
            FontWidthRatio=dice.choice([1, 1, 1.3]),
        )
        try:
            output = made(listed(box, Height=150), f"{before} {figure} {after}".strip())
        except FitError:
            outcomes.append("refused")
            continue
        outcomes.append("printed")
        spare = 400 if angle % 90 else 4 if angle % 180 else 1  # slanting text is not clipped
        box_left, box_right = max(left - spare, -1), min(left + width + spare, 401)
        shown = inside(output.files[0], box_left, max(46 - spare, -1), box_right, min(54 + height + spare, 201))
        assert sorted(re.findall(r"\d", shown)) == sorted(re.findall(r"\d", figure)), (box, before, figure, after)
    assert outcomes.count("printed") > 100 and "refused" in outcomes


@pytest.mark.parametrize("format", VISUAL)
def test_past_half_its_size_the_document_fails(format):
    with pytest.raises(FitError, match=r'Field, row 2 of page 1: "123,456,789.12" would be cut .* enlarge its box'):
        made(listed(field(Width=30)), "1", "123,456,789.12", format=format)


@pytest.mark.parametrize(
    ("format", "size"), [("Html", 'font-size="8.67"'), ("Svg", 'font-size="8.67"'), ("Docx", '<w:sz w:val="13"/>')]
)
def test_other_formats_set_only_that_amount_smaller(format, size):
    shown = readable(made(listed(field()), "12.50", "12,345,678.90", format=format))
    assert shown.index("12.50") < shown.index(size) < shown.index("12,345,678.90")


def test_a_spreadsheet_shows_figures_whole_in_a_narrow_column(tmp_path):
    amount = field("[123456789.12m]", Name="Amount", Left=0, Format="Number")
    (tmp_path / "a.xlsx").write_bytes(
        made(listed(amount, field(), Height=20), "Due 31.12.2027", format="Xlsx").files[0]
    )
    cells = [cell for cell in openpyxl.load_workbook(tmp_path / "a.xlsx").active[1] if cell.value]
    assert [(cell.alignment.shrink_to_fit, cell.alignment.wrap_text) for cell in cells] == [(True, None)] * 2


def test_formats_without_boxes_keep_the_whole_text():
    assert readable(made(listed(field(Width=30)), "123456789.12", format="Csv")).strip() == "123456789.12"


def test_a_prepared_report_is_fitted_when_it_is_exported():
    saved = made(listed(field(Width=30)), "123,456,789.12", format="Fpx").files[0]
    with pytest.raises(FitError, match="Field"):
        PreparedDocument(saved, {}, Environment(now=NOW)).export(parse_export("Pdf", {}))


def test_a_fixed_text_a_page_count_and_a_cell_are_fitted_too():
    cell = element("TableRow", element("TableCell", Text="[T.A]"), Height=18)
    table = element("TableObject", element("TableColumn", Width=60), cell, Left=200, Height=18)
    objects = field("Tel 030 1234567", Left=0), field("Page [Page#] of [TotalPages#]"), table
    shown = inside(made(listed(*objects), "12,345,678.90").files[0], 0, 0, 260, 24)
    assert sorted(shown.split()) == sorted(["Tel", "030", "1234567", "Page", "1", "of", "1", "12,345,678.90"])


@pytest.mark.parametrize("format", ["Pdf", "Html", "Svg"])
def test_words_end_at_a_whole_line_with_a_warning(format):
    output = made(listed(field(Width=100, Height=38)), "short", WORDS, format=format)
    assert "jumps" in readable(output) and "lazy" not in readable(output)
    (warning,) = output.warnings
    assert re.match(r'Field, row 2 of page 1: "the lazy dog .*" does not fit.* CanGrow', warning)


def test_only_the_first_rows_are_named():
    warnings = made(listed(field(), height=1000), *(f"{WORDS[:20]} {word}" for word in set(WORDS.split()))).warnings
    assert len(warnings) == 6 and warnings[-1] == "Field: more of its texts are cut off"


@pytest.mark.parametrize("wrap", [True, False])
def test_trimming_cuts_words_quietly_and_never_within_a_figure(wrap):
    box = field(Left=0, Width=120, Trimming="EllipsisCharacter", WordWrap=wrap)
    output = made(listed(box), WORDS, f"paid to 1234 5678 9012 {WORDS * 4} 77")
    assert not output.warnings and "paid to" in readable(output) and not re.search(r"\d", readable(output))


def test_a_figure_far_into_a_fixed_box_fails_the_document():
    with pytest.raises(FitError, match="set CanGrow on both it and its band, or Trimming"):
        made(listed(field()), f"{WORDS * 2} 1,200.00")


def test_an_amount_whose_box_hangs_off_the_paper_moves_onto_it():
    output = made(listed(field(Left=340, Width=100, HorzAlign="Right")), "1,234.50")
    assert inside(output.files[0], 340, 0, 400, 20) == "1,234.50"
    with pytest.raises(FitError, match="runs off the paper"):
        made(listed(field(Left=390, Width=100)), "1,234.50")


def test_a_text_that_outgrows_its_band_loses_no_figure_under_the_next_row():
    rows = listed(field(Width=100, CanGrow=True), Height=20, Fill_Color="Silver")
    output = made(rows, "Total due now: 1,250.00", "next")
    assert inside(output.files[0], 100, 0, 200, 22).split() == ["Total", "due", "now:", "1,250.00"]
    assert "Field, row 1" in made(rows, WORDS, "next").warnings[-1]


def test_a_barcode_that_hangs_off_the_paper_fails():
    with pytest.raises(FitError, match="would not scan"):
        made(listed(element("BarcodeObject", Left=350, Height=40, Text="1234567890", Barcode="Code128")), "")


@pytest.mark.parametrize("format", ["Pdf", "Html", "Svg", "Docx", "Xlsx", "Csv", "Json", "Xml", "Text"])
def test_text_with_no_width_or_off_the_page_is_not_in_the_file(format):
    cells = element("TableRow", *(element("TableCell", Text=said) for said in ("shown", "secret")), Height=20)
    table = element("TableObject", *(element("TableColumn", Width=width) for width in (90, 0)), cells)
    hidden = (
        field(Width=0),
        field(Left=500, Name="Far"),
        field("secret", Left=-900, Name="Parked"),
        field(Top=900, Name="Low"),
    )
    shown = readable(made(listed(table, *hidden), "secret", format=format))
    assert "shown" in shown and "secret" not in shown


def test_a_band_that_cannot_break_fails_where_its_text_would_leave_the_page():
    tall = field(Angle=90, CanGrow=True, WordWrap=False)
    with pytest.raises(FitError, match=r"Field.* runs off the foot of the page"):
        made(listed(tall, CanGrow=True), WORDS)
    assert WORDS in readable(made(listed(tall, CanGrow=True), WORDS, format="Csv"))


def test_a_single_line_is_whole_in_a_box_that_is_too_low():
    def ink(height):
        return pdf_picture(exported(report(page(band("Data", field("1,5", Top=20, Height=height)))))).tobytes()

    assert ink(6) == ink(20)


def test_cellular_text_loses_no_digit():
    cells = element("CellularTextObject", Name="Cells", Width=120, Height=30, Text="[T.A]")
    with pytest.raises(FitError, match=r"Cells: .* would be cut off in row 2"):
        made(listed(cells), "1234", "12345")
    assert made(listed(cells), "ab", "abcd efg").warnings[0].startswith('Cells, row 2: "efg" does not fit')


def test_rich_text_is_set_smaller_to_lose_no_digit():
    rich = element("RichObject", Name="Rich", Width=200, Height=30, Text=r"{\rtf1\fs20 Dear all\par here is\par [T.A]}")
    assert readable(made(listed(rich), "1,250.00")) == "Dear all here is 1,250.00"
    assert made(listed(rich), "nothing").warnings[0].startswith('Rich, row 1: "nothing" does not fit')
    with pytest.raises(FitError, match="Rich"):
        made(listed(rich), f"{WORDS * 5} 1,250.00")
