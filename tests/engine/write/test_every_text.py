"""However objects lie on and over each other, each format has every text of the page, once."""

import io
import random
import re
import zipfile
from collections import Counter
from itertools import count

import openpyxl
import pytest

from inkrun.export import parse_export
from tests.support.documents import document
from tests.support.reports import band, element, page, printed, report, text

WORD = re.compile(r"w\d+x")
PARTS = {"Docx": "word/document.xml", "Odt": "content.xml", "Ods": "content.xml", "Pptx": "ppt/slides/slide"}
FORMATS = [
    *((name, {}) for name in (*PARTS, "Xlsx", "Richtext", "Html", "Svg", "Csv", "Text", "Json", "Xml")),
    *((name, {"DataOnly": "true"}) for name in ("Xlsx", "Ods", "Csv", "Text")),
]


def some_template(chance):
    numbers = count()

    def place():
        step = chance.choice([1, 7, 20])
        return {
            "Left": chance.randrange(0, 200, step),
            "Top": chance.randrange(0, 40, step),
            "Width": chance.choice([70, 71, 100, 190]),
            "Height": chance.choice([17, 20, 21, 40]),
        }

    def some_object():
        kind, word = chance.random(), f"w{next(numbers)}x"
        if kind < 0.1:
            return element("ShapeObject", Fill_Color=chance.choice(["Transparent", "Yellow"]), **place())
        if kind < 0.2:
            return element("LineObject", **place() | {"Height": 0})
        if kind < 0.3:
            return text("", Border_Lines="All", **place())
        if kind < 0.4:
            cells = [element("TableCell", Text=one) for one in (word, f"w{next(numbers)}x")]
            columns = element("TableColumn", Width=70) * 2
            return element("TableObject", columns, element("TableRow", *cells, Height=20), **place() | {"Width": 140})
        looks = chance.choice([{}, {}, {"HorzAlign": "Right"}, {"Fill_Color": "Silver"}, {"CanGrow": True}])
        return text(word, **place(), **looks)

    def some_band(**settings):
        objects = [some_object() for _ in range(chance.randint(1, 6))]
        return band("Data", *objects, Height=80, **settings)

    bands = [some_band(RowCount=chance.randint(1, 3)) for _ in range(chance.randint(1, 3))]
    columns = {"Columns_Count": 2, "Columns_Width": 105.8, "Columns_Positions": "0,105.8"}
    return report(page(*bands, width=800, height=250, **(columns if chance.random() < 0.3 else {})))


def words_in(format, files):
    if format == "Xlsx":
        book = openpyxl.load_workbook(io.BytesIO(files[0]))
        return " ".join(str(cell) for sheet in book for row in sheet.values for cell in row)
    if format in PARTS:
        with zipfile.ZipFile(io.BytesIO(files[0])) as package:
            return "".join(package.read(name).decode() for name in package.namelist() if name.startswith(PARTS[format]))
    return b"".join(files).decode()


def check(seed):
    template = some_template(random.Random(seed))
    expected = Counter(one.text for texts in printed(template) for one in texts if one.text)
    for format, options in FORMATS:
        found = Counter(WORD.findall(words_in(format, document(template).export(parse_export(format, options)).files)))
        assert found == expected, f"seed {seed}, {format} {options}: {found - expected} {expected - found}"


@pytest.mark.parametrize("seed", range(25))
def test_each_format_has_every_text_once(seed):
    check(seed)
