"""Sums over numbers that came as text."""

import re
from collections.abc import Sequence
from datetime import UTC
from decimal import Decimal
from typing import Any

from inkrun.data.convert import convert
from inkrun.data.spelling import BadValue, Spelling
from inkrun.errors import DataError


class TextNumbers:
    """Reads the texts that one total adds up, as a Decimal column would be read."""

    def __init__(self, owner: str, decimal_point: str) -> None:
        self._owner = owner
        self._spelling = Spelling(usual_mark=lambda: "." if decimal_point == "." else "")
        self._samples: dict[str, tuple[str, Decimal | None]] = {}
        """One text of each shape so far. Later ones must not change what it meant."""

    def read(self, values: Sequence[Any]) -> list[Any]:
        """With numbers for the texts, and without the blanks."""
        texts = [value for value in values if isinstance(value, str)]
        earlier = dict(self._samples.values())
        given = [*map(str, texts), *earlier]
        numbers = dict(zip(given, convert(given, "Decimal", self._spelling, UTC), strict=True))
        for text, number in numbers.items():
            if type(number) is BadValue or earlier.get(text, number) != number:
                cause = (
                    number.complaint.partition(";")[0]
                    if type(number) is BadValue
                    else "could hold thousands or a fraction"
                )
                raise DataError(
                    f"{self._owner}: cannot add up text, as {text[:40]!r} {cause}; "
                    "declare the column as System.Decimal, or convert it with ToDecimal"
                )
        self._samples |= {
            re.sub("[1-9]", "9", text[:2]) + re.sub(r"\d", "9", text[2:]): (text, numbers[text]) for text in texts
        }
        read = (numbers[value] if isinstance(value, str) else value for value in values)
        return [value for value in read if value is not None]


def is_number(text: str) -> bool:
    """With either decimal mark."""
    readings = (convert([str(text)], "Decimal", Spelling(mark), UTC)[0] for mark in ".,")
    return any(map(str.isdigit, text)) and Decimal in map(type, readings)
