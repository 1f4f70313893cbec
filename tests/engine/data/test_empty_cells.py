"""In an .frx, an empty cell calculates alike whether its column is declared or not."""

import pytest

from inkrun.data import read_data
from inkrun.documents import Document, open_template
from inkrun.environment import Environment
from inkrun.export import parse_export
from tests.support.reports import band, element, page, report, source, text

FILES = {
    "plain": ("T.csv", "A,B\n1200.00,200.00\n85.00,\n"),
    "dressed": ("T.csv", "A,B\n£1200.00,£200.00\n£85.00,\n"),
    "marked": ("T.csv", "A,B\n£1200.00,£200.00\n£85.00,NULL\n"),
    "JSON": ("T.json", '[{"A": 1200.00, "B": 200.00}, {"A": 85.00, "B": null}]'),
}


def output(file, expression, **types):
    rows = band("Data", text(f"[{expression}]", Format="Number"), Name="Rows", DataSource="T")
    total = element("Total", Name="Due", Expression="[T.A] - [T.B]", Evaluator="Rows")
    content = report(page(rows, band("ReportSummary", "[Due]")), dictionary=[source("T", **types), total])
    name, data = FILES[file]
    document = Document(open_template(content, "t.frx"), read_data(data.encode(), name), {}, Environment())
    made = document.export(parse_export("Text", {}))
    return made.files[0].decode("utf-8-sig").split(), made.warnings


@pytest.mark.parametrize("file", FILES)
@pytest.mark.parametrize(
    "expression",
    [
        "[T.A] - [T.B]",
        "[T.B] + [T.A] * 2",
        "([T.B] + [T.B]) * 2 + 1",
        "IIf([T.B] < [T.A], 1, 2)",
        "IIf([T.B] <= 0, 1, 2)",
        "IIf([T.B] == 0, 1, 2)",
        "IIf([T.B] != 0, 1, 2)",
    ],
)
def test_an_empty_cell_is_zero_and_is_counted(file, expression):
    words, warnings = output(file, expression)
    assert (words, warnings) == output(file, expression, A="Decimal", B="Decimal")
    assert words[-1] == "1085" and list(warnings) == ["1 empty value of T.B read as 0"]


def test_it_can_still_be_told_from_zero():
    assert output("plain", "IIf([T.B] == null, 1, 2)")[0][:2] == ["2.00", "1.00"]
