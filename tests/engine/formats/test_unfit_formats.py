"""A format never shows a value as another."""

import io
from datetime import datetime, timedelta
from decimal import Decimal

import openpyxl
import pytest

from inkrun.errors import TemplateError
from inkrun.formats.culture import culture
from inkrun.formats.display import display_format
from tests.support.documents import exported
from tests.support.reports import band, page, report, text

DAY = datetime(2026, 3, 1)


def shown(kind, pattern, value):
    return display_format(kind, {"Format": pattern}, culture("en-US")).text(value)


@pytest.mark.parametrize(
    ("kind", "pattern", "hours", "expected"),
    [
        ("Time", r"hh\:mm", 26.5, "26:30"),
        ("Time", r"d\.hh\:mm", 26.5, "1.02:30"),
        ("Time", r"hh\:mm", -1.5, "-01:30"),
        ("Custom", r"hh\:mm", -26.5, "-26:30"),
        ("Custom", r"d\.hh\:mm", -26.5, "-1.02:30"),
    ],
)
def test_a_duration_keeps_its_days_and_sign(kind, pattern, hours, expected):
    assert shown(kind, pattern, timedelta(hours=hours)) == expected


@pytest.mark.parametrize(
    ("pattern", "value"),
    [("dd.MM.yyyy", Decimal("1234.5")), ("HH:mm", 830), ("N2", DAY), ("#,##0.00", DAY), ("DD/MM/YYYY", DAY)],
)
def test_a_pattern_that_would_print_its_own_letters_is_refused(pattern, value):
    with pytest.raises(TemplateError, match="is not a format for a"):
        shown("Custom", pattern, value)


def test_letters_beside_a_fitting_pattern_print():
    assert shown("Custom", "0 mm", 5) == "5 mm"
    assert shown("Custom", "'DD' dd", DAY) == "DD 01"


def test_a_workbook_does_not_show_a_number_as_a_date():
    book = exported(report(page(band("Data", text("[20260301]", Format="Date")))), "Xlsx")
    assert [cell.value for cell in openpyxl.load_workbook(io.BytesIO(book)).active["A"]] == [20260301]
