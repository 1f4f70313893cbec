"""Excel saves a long identifier in a CSV file as 1.76123E+11, and its last digits are gone."""

import re
from typing import Any

from inkrun.data.convert import WHOLE_TYPES
from inkrun.data.numerals import Holds, named_as
from inkrun.data.spelling import BadValue

_shortened = re.compile(r"[1-9](?:[.,](\d+))?E\+([1-9]\d)").fullmatch
_is_long = re.compile(r"\d{8,}").fullmatch
_COMPLAINT = "is a long number that a spreadsheet has shortened; export the file again, with this column as text"


def with_lost_digits(name: str, cells: list[Any], target: str) -> list[Any]:
    """With a bad value for each such cell, in a column of whole numbers or of identifiers."""
    if target not in ("String", *WHOLE_TYPES) or "E+" not in "".join(filter(str.__instancecheck__, cells)):
        return cells
    texts = {cell for cell in cells if type(cell) is str}
    are_codes = named_as(name) is Holds.CODES or any(map(_is_long, texts))
    lost = {
        text: BadValue(text, _COMPLAINT)
        for text in texts
        if (found := _shortened(text))
        and len(found[1] or "") < int(found[2])
        and (are_codes or (found[1] and target != "String"))
    }
    return [lost.get(cell, cell) if type(cell) is str else cell for cell in cells]
