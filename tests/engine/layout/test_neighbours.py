"""What grows with its data keeps clear of the neighbours that it was designed clear of."""

import random
from base64 import b64encode
from io import BytesIO
from itertools import combinations

import pytest
import zxingcpp
from PIL import Image

from inkrun.prepared import Group, Picture, filled_items
from inkrun.text.fitting import FitError
from tests.engine.documents.test_fitting import WORDS, field, inside, listed, made, readable
from tests.engine.layout.test_overhangs import overprinted
from tests.support.documents import pdf_picture
from tests.support.reports import band, element, page, prepare, report, source, text

LONG = "ST-2026-LON-B2-105"
WIDENS = field(Left=0, Width=100, AutoWidth=True, WordWrap=False)
GROWS = field(Left=0, Width=100, CanGrow=True)


def png(width, height):
    Image.new("RGB", (width, height)).save(out := BytesIO(), "PNG")
    return b64encode(out.getvalue()).decode()


def barcode(**attributes):
    usual = {"Name": "Code", "Width": 180, "Height": 50, "DataColumn": "T.A", "Barcode": "Code128"}
    return element("BarcodeObject", **usual | attributes)


def photo(**attributes):
    return element("PictureObject", **{"Name": "Photo", "Width": 60, "Height": 60, "Image": png(9, 9), **attributes})


def boxes(template, *values, kind=Group):
    prepared = prepare(template, {"T": [{"A": value} for value in values]})
    items = [item for sheet in prepared.whole_pages() for placed in sheet.bands for item in filled_items(placed)]
    return [tuple(round(length) for length in item[:4]) for item in items if type(item) is kind and item.width]


def scanned(output):
    return sorted(code.text for code in zxingcpp.read_barcodes(pdf_picture(output.files[0], 300)))


@pytest.mark.parametrize(
    "objects",
    [
        (barcode(), photo(Left=190)),
        (text("A name", Left=190), barcode()),
        (barcode(), element("LineObject", Left=190, Height=60)),
        (barcode(Left=200, HorzAlign="Right"), photo(Left=130)),
        (element("ContainerObject", barcode(), photo(Left=190), Width=400, Height=60),),
    ],
    ids=["under a photo", "over a name", "across a rule", "leftwards", "in a container"],
)
def test_a_barcode_is_narrowed_to_the_free_room_and_scans(objects):
    template = listed(*objects, Height=70, height=300)
    short, long, again = boxes(template, "ST-101", LONG, "ST-110")
    assert short == again == boxes(listed(objects[0] if "Right" in objects[0] else barcode(), Height=70), "ST-101")[0]
    assert 180 <= long[2] <= 182
    assert scanned(made(template, "ST-101", LONG)) == ["ST-101", LONG]


def test_a_barcode_in_a_row_of_labels_is_narrowed_too():
    template = listed(barcode(), photo(Left=190), Height=70, Columns_Count=2, Columns_Width=260)
    assert boxes(template, LONG)[0][2] == 180


def test_a_barcode_that_would_be_too_fine_fails():
    with pytest.raises(FitError, match=r"Code would run into Photo; .* give it more room"):
        made(listed(barcode(), photo(Left=190), Height=70), "ST-101", LONG * 2)


def test_a_square_code_keeps_its_shape_above_its_neighbour():
    code = barcode(Barcode="QR Code", Width=116, Height=116, ShowText=False)
    template = listed(code, photo(Top=120), Height=190)
    assert boxes(template, WORDS) == [(0, 0, 120, 120)]
    assert scanned(made(template, WORDS)) == [WORDS]


@pytest.mark.parametrize(
    "neighbour",
    [
        photo(Left=170),
        photo(Left=190, Visible=False),
        photo(Left=190, VisibleExpression="1 == 2"),
        text("", Left=190),
        text("far", Left=190, Width=200, HorzAlign="Right"),
    ],
    ids=["drawn so", "hidden", "hidden by its data", "empty", "out of reach"],
)
def test_a_barcode_keeps_its_size_where_it_spoils_nothing_new(neighbour):
    assert boxes(listed(barcode(), neighbour, Height=70), LONG) == boxes(listed(barcode(), Height=70), LONG)


def test_each_row_is_judged_by_its_own_neighbour():
    rows = band("Data", barcode(), text("[T.B]", Left=190), DataSource="T", Height=60)
    template = report(page(rows, height=300), dictionary=[source("T", A="String", B="String")])
    [sheet] = prepare(template, {"T": [{"A": LONG, "B": name} for name in ("", "Ann", "", "Bo")]}).whole_pages()
    widths = [item.width for placed in sheet.bands for item in filled_items(placed) if type(item) is Group]
    assert [width < 190 for width in widths] == [False, True, False, True]


@pytest.mark.parametrize("neighbour", [text("", Left=150, Fill_Color="Yellow"), text("Class", Left=150)])
def test_a_widened_text_ends_at_its_neighbour_with_a_warning(neighbour):
    output = made(listed(WIDENS, neighbour), WORDS)
    [warning] = output.warnings
    assert warning.startswith("Field, row 1") and "lazy dog" in warning


def test_a_widened_figure_is_set_smaller():
    output = made(listed(WIDENS, text("Class", Left=150)), "GB29 NWBK 6016 1331 9268 19")
    assert inside(output.files[0], 0, 0, 150, 40).strip() == "GB29 NWBK 6016 1331 9268 19"
    assert not output.warnings and not overprinted(output)


def test_a_widened_text_may_fill_the_blank_part_of_a_box():
    output = made(listed(WIDENS, text("end", Left=110, Width=280, HorzAlign="Right")), "the quick brown fox jumps")
    assert "fox jumps" in readable(output) and not output.warnings


def test_a_picture_of_its_own_size_is_scaled_to_the_room():
    own = element("PictureObject", Width=50, Height=50, SizeMode="AutoSize", DataColumn="T.A")
    assert boxes(listed(own, text("Name", Left=98), Height=70), png(200, 40), kind=Picture) == [(0, 10, 100, 20)]


def test_a_text_grows_only_down_to_what_does_not_shift():
    template = listed(GROWS, text("Signed", Name="Sign", Top=40, ShiftMode="Never"), Height=60, CanGrow=True)
    output = made(template, "short", WORDS)
    assert not overprinted(output)
    assert 'Field has room only down to Sign; set ShiftMode="Always" on Sign, or move it' in output.warnings
    assert not made(template, "two lines of a few words").warnings


def test_what_is_pushed_onto_something_that_does_not_shift_fails():
    objects = GROWS, text("Total", Name="Sum", Left=200, Top=20), photo(Left=200, Top=45, ShiftMode="Never")
    with pytest.raises(FitError, match='Sum would run into Photo; set ShiftMode="Always" on Photo'):
        made(listed(*objects, Height=110, CanGrow=True), "the quick brown fox jumps over the lazy dog")


def test_barcodes_side_by_side_never_meet():
    rng, printed = random.Random(5), 0
    for _ in range(40):
        codes = [
            barcode(Name=f"C{n}", Left=130 * n, Width=120, HorzAlign=rng.choice(["Left", "Right"])) for n in (1, 2)
        ]
        try:
            found = boxes(listed(*codes, Height=60), "".join(rng.choices("ABCDEFG", k=rng.randint(1, 16))))
        except FitError:
            continue
        printed += 1
        assert all(one[0] + one[2] <= other[0] for one, other in combinations(found, 2))
    assert printed > 20
