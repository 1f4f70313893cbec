import re
from base64 import b64encode
from io import BytesIO

import openpyxl
import pytest
from PIL import Image

from inkrun.errors import DataError, TemplateError
from tests.support.documents import exported, pdf_picture, pdf_text
from tests.support.reports import band, element, lines, page, report, source

RED, BLUE, WHITE = (255, 0, 0), (0, 0, 255), (255, 255, 255)
SALES = {
    "Sales": [
        {"Who": who, "Year": year, "Sum": amount}
        for who, year, amount in [("Bob", 1, 10), ("Ann", 1, 20), ("Ann", 2, 10), ("Cy", 2, 1)]
    ]
}


def alone(tag, *children, **attributes):
    drawing = element(tag, *children, **{"Name": "Drawing", "Width": 100, "Height": 100, **attributes})
    declared = [source("Sales", Who="String", Year="Int32", Sum="Decimal")]
    return report(page(band("Data", drawing, Height=100, CanGrow=True, CanBreak=True), height=300), dictionary=declared)


def colors_at(template, *points, tables=None):
    picture = pdf_picture(exported(template, tables=tables))
    return [picture.getpixel(point) for point in points]


def encoded(content):
    return b64encode(content.encode()).decode()


@pytest.mark.parametrize(
    ("shape", "corners"),
    [("Rectangle", [RED, RED]), ("Ellipse", [WHITE, WHITE]), ("Diamond", [WHITE, WHITE]), ("Triangle", [WHITE, RED])],
)
def test_shapes(shape, corners):
    assert colors_at(alone("ShapeObject", Shape=shape, Fill_Color="Red"), (50, 50), (8, 5), (8, 95)) == [RED, *corners]


@pytest.mark.parametrize(("diagonal", "shown"), [(True, [RED, WHITE]), (False, [WHITE, RED])])
def test_a_line_is_level_unless_it_is_diagonal(diagonal, shown):
    line = alone("LineObject", Top=10, Height=80, Diagonal=diagonal, Border_Color="Red", Border_Width=6)
    assert colors_at(line, (50, 50), (50, 10)) == shown


@pytest.mark.parametrize("points", [{"PolyPoints_v2": "0/0|90/0|0/90"}, {"PolyPoints": r"0\0\0|90,0\0\1|0\90\1"}])
def test_polygons_in_both_spellings(points):
    assert colors_at(
        alone("PolygonObject", Fill_Color="Red", **points).replace(b".v2", b"_v2"), (20, 20), (70, 70)
    ) == [RED, WHITE]


@pytest.mark.parametrize(("expression", "shown"), [("1 < 2", RED), ("1 > 2", WHITE)])
def test_a_check_box_follows_its_expression(expression, shown):
    assert colors_at(
        alone("CheckBoxObject", Expression=expression, CheckedSymbol="Fill", CheckColor="Red"), (50, 50)
    ) == [shown]


def test_a_flipped_texture_mirrors_every_other_copy():
    picture, png = Image.new("RGB", (40, 40), RED), BytesIO()
    picture.paste(BLUE, (20, 0, 40, 40))
    picture.save(png, "PNG")
    fill = {"Fill_ImageData": b64encode(png.getvalue()).decode(), "Fill_ImageWidth": 40, "Fill_ImageHeight": 40}
    template = alone("ShapeObject", Fill="Texture", Fill_WrapMode="TileFlipX", **fill)
    assert colors_at(template, *((x, 20) for x in (10, 30, 50, 70, 90))) == [RED, BLUE, BLUE, RED, RED]


def test_a_hatch_covers_its_share():
    picture = pdf_picture(exported(alone("ShapeObject", Fill="Hatch", Fill_Style="Percent25")), 384).convert("L")
    assert picture.crop((32, 32, 352, 352)).resize((1, 1), Image.Resampling.BOX).getpixel((0, 0)) == pytest.approx(
        191, abs=25
    )


def test_a_progress_gauge_shows_its_share():
    gauge = alone("SimpleProgressGauge", Width=200, Maximum=50, Expression="10", Pointer_Fill_Color="Red")
    assert colors_at(gauge, (35, 20), (45, 20)) == [RED, WHITE]
    assert pdf_text(exported(gauge)) == "20%"


@pytest.mark.parametrize("tag", ["LinearGauge", "SimpleGauge", "RadialGauge"])
def test_a_gauges_pointer_moves_and_stops_at_the_end_of_its_scale(tag):
    low, full, beyond = (pdf_picture(exported(alone(tag, Width=150, Value=value))).tobytes() for value in (5, 100, 900))
    assert low != full == beyond


def test_cellular_text_wraps_by_word_a_letter_a_cell():
    cells = alone("CellularTextObject", Text="AB [1 + 1]CD", CellWidth=25, CellHeight=25, Height=50)
    rows = openpyxl.load_workbook(BytesIO(exported(cells, "Xlsx"))).active.values
    assert [[letter for letter in row if letter] for row in rows if any(row)] == [["A", "B"], ["2", "C", "D"]]


def test_a_zip_code_is_never_cut():
    with pytest.raises(DataError, match="does not fit in 6 digits"):
        exported(alone("ZipCodeObject", Text="1234567"))


def chart(kind, look="", **binding):
    data = (
        f'<Chart PaletteCustomColors="Red; Blue"><Series><Series Name="S" ChartType="{kind}" {look}/></Series></Chart>'
    )
    series = element("MSChartSeries", XValue="[Sales.Who]", YValue1="[Sales.Sum]", GroupBy="XValue", **binding)
    return alone("MSChartObject", series, Width=380, ChartData=encoded(data), DataSource="Sales")


@pytest.mark.parametrize(
    "kind", ["Column", "Bar", "StackedColumn", "Line", "Spline", "Area", "Point", "Pie", "Doughnut"]
)
def test_a_chart_groups_its_rows_and_labels_them(kind):
    content = exported(chart(kind, 'Label="#VALX=#VALY{C}" CustomProperties="PieLabelStyle=Outside"'), tables=SALES)
    assert {"Ann=$30.00", "Bob=$10.00", "Cy=$1.00"} <= set(pdf_text(content).split())
    assert RED in dict(map(reversed, pdf_picture(content, 288).getcolors(100_000)))


def test_columns_are_as_tall_as_their_values():
    picture = pdf_picture(exported(chart("Column"), tables=SALES), 288)
    ann, bob = ([picture.getpixel((x * 3, y)) for y in range(300)].count(RED) for x in (110, 215))
    assert ann / bob == pytest.approx(3, abs=0.15)


def test_small_values_are_collected():
    template = chart("Pie", 'Label="#VALX=#VALY"', Collect="TopN", CollectValue=1, CollectedItemText="Rest")
    assert pdf_text(exported(template, tables=SALES)).split() == ["Ann=30", "Rest=11"]


def test_another_kind_of_chart_is_refused_by_name():
    with pytest.raises(TemplateError, match="Drawing: inkrun cannot draw Radar charts"):
        exported(chart("Radar"), tables=SALES)


def svg(body):
    return alone(
        "SVGObject", SvgData=encoded(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 2">{body}</svg>')
    )


def test_an_svg_fills_its_box():
    assert colors_at(svg('<rect x="1" width="1" height="2" fill="red"/>'), (25, 50), (75, 50)) == [WHITE, RED]


def test_an_svg_cannot_read_a_file(tmp_path):
    Image.new("RGB", (2, 2), RED).save(tmp_path / "private.png")
    with pytest.raises(TemplateError, match="it refers to"):
        exported(svg(f'<image href="{tmp_path}/private.png" width="2" height="2"/>'))


def rich(body, **attributes):
    header = (
        r"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}{\f1\fcharset204 Arial;}}{\colortbl;\red255\green0\blue0;}\fs20 "
    )
    return alone("RichObject", Text=header + body + "}", Width=300, **attributes)


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (r"Caf\'e9 \f1\'c4\'e0\f0  \u8364? \{x\}\par", "Café Да € {x}"),
        (r"{\*\generator Word;}{\info{\title no}}Dear \b [1 \b0 + 1]!", "Dear 2!"),
        (r'["<b>" + "&amp;"]', "<b>&amp;"),
        (r"\trowd\cellx1500\cellx3000\intbl one\cell two\cell\row\pard after\par", "one two after"),
    ],
)
def test_rich_text_reads(body, text):
    assert pdf_text(exported(rich(body))) == text


def test_rich_text_keeps_its_colours():
    assert RED in dict(map(reversed, pdf_picture(exported(rich(r"\cf1\b\fs60 III"))).getcolors(100_000)))


def test_long_rich_text_breaks_across_pages_and_loses_no_line():
    template = rich("".join(rf"line{n}\par " for n in range(60)), CanGrow=True, CanBreak=True)
    assert len(lines(template)) > 2
    assert pdf_text(exported(template)).split() == [f"line{n}" for n in range(60)]


def test_a_chart_reads_undeclared_cells_by_their_values():
    cells = [("March", "$3.00", "Yes"), ("April", "$9.00", "No"), ("January", "$1,200.00", "Yes"), ("May", "$5", "Yes")]
    tables = {"Sales": [dict(zip(("Who", "Sum", "Paid"), row, strict=True)) for row in cells]}
    template = chart("Pie", 'Label="#VALX=#VALY" CustomProperties="PieLabelStyle=Outside"', Filter="[Sales.Paid]")
    undeclared = re.sub(b"<Column .*?</Column>", b"", template)
    words = pdf_text(exported(undeclared, tables=tables)).split()
    assert sorted(words) == ["January=1200", "March=3", "May=5"]
