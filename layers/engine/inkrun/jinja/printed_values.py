"""For a workbook: which text of a page is a number or a date, so that no cell's type is guessed from its looks.

A mark goes in front of each such text. The template's own expressions never see one, so they work as for a PDF.
"""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from markupsafe import Markup

from inkrun.data.numerals import places
from inkrun.formats.excel import between

START, END = "\ufdd0", "\ufdd1"  # Unicode keeps these for a program's own use
MARK = re.compile(f"{START}([0-9]{{0,9}}){END}")
_plain_number = re.compile(r"-?(0|[1-9][0-9,]{0,20})(\.(?P<decimals>[0-9]{1,15}))?").fullmatch
_around_digits = re.compile(r"(\D*)(\d(?:[\d.,'’\s]*\d)?)(\D*)").fullmatch


class PrintedValue(NamedTuple):
    text: str
    value: object
    code: str = ""
    """An Excel format."""


class PrintedValues:
    def __init__(self) -> None:
        self._values: list[PrintedValue] = []
        self._formatted: dict[int, PrintedValue] = {}
        """By the identity of a filter's result."""
        self._captured: dict[str, str] = {}
        """What a macro or a set block gave, and the same with its marks."""

    def find(self, number: str) -> PrintedValue | None:
        return self._values[int(number)] if number and int(number) < len(self._values) else None

    def formatted(self, text: str, value: object, code: str | None) -> None:
        if value is not None:
            self._formatted[id(text)] = PrintedValue(text, value, code or "")

    def saved(self, text: str, amount: Decimal | None) -> None:
        """A cell such as (3) or $1,200.00, with a format that shows it as it was saved."""
        if amount is None or not (found := _around_digits(text.strip())):
            return
        before, digits, after = found.groups()
        decimals = places(amount) - 2 * ("%" in after)
        is_grouped = len(re.findall(r"\D", digits)) > bool(decimals)
        code = ("#,##0" if is_grouped else "0") + ("." + "0" * decimals) * bool(decimals) + "%" * ("%" in after)
        code = between(before, code, after.replace("%", ""))
        self.formatted(text, amount, f"General;{code}" if amount < 0 else code)

    def saved_duration(self, text: str, span: timedelta | None) -> None:
        """A cell such as 0:41 or 5:00 PM."""
        seconds = ":ss" * (text.count(":") > 1)
        self.formatted(text, span, f"h:mm{seconds} AM/PM" if "m" in text.lower() else f"[h]:mm{seconds}")

    def interpolated(self, text: str, value: object) -> None:
        """A number through one of Python's patterns, such as %.2f, if that gives it rounded and no more."""
        if isinstance(value, int | Decimal) and type(value) is not bool and (found := _plain_number(text)):
            decimals = found["decimals"] or ""
            if abs(Decimal(text.replace(",", "")) - value) <= Decimal("0.5").scaleb(-len(decimals)):
                code = ("#,##0" if "," in text else "0") + "." * bool(decimals) + "0" * len(decimals)
                self.formatted(text, Decimal(value), code)

    def marked(self, value: object, text: str) -> str:
        """`text` is how the value prints."""
        if type(value) in (int, Decimal, float, datetime, timedelta):
            found: PrintedValue | None = PrintedValue(text, value)
        elif len(text) == 1:  # Python has one object for all of these, cells too
            found = self._formatted.pop(id(value), None)
        else:
            found = self._formatted.get(id(value))
        if found:
            self._values.append(found)
            return f"{START}{len(self._values) - 1}{END}" + text
        looks_captured = not isinstance(value, Markup) and text.strip() in self._captured
        return START + END + text if looks_captured else text

    def captured(self, pieces: Iterable[str]) -> str:
        marked = "".join(map(self.with_marks, pieces))
        text = MARK.sub("", marked)
        if text != marked:
            self._captured[text.strip()] = marked.strip()
        else:
            self._captured.pop(text.strip(), None)
        return text

    def with_marks(self, piece: str) -> str:
        """A piece of output, which gets its marks back if it was captured."""
        marked = self._captured.get(inner := str.strip(piece))
        return piece if marked is None else str.replace(piece, inner, marked, 1)
