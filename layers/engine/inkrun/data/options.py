"""The options that settle what a data file leaves ambiguous."""

import codecs
from collections.abc import Mapping
from typing import NamedTuple

from inkrun.errors import OptionError, did_you_mean

FORMATS = ("json", "csv", "xml", "xlsx")
_MARK_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
_MARK_NAMES |= {"point": ".", "dot": "."}


class ReadOptions(NamedTuple):
    format: str = ""
    encoding: str = ""
    separator: str = ""
    decimal_mark: str = ""
    date_order: str = ""
    header_row: int | None = None
    """Counted from 1; 0 says that there is no header."""
    footer_rows: int | None = None
    short_lines: str = ""
    """With "empty", the values that a line lacks are its last ones, and are empty."""
    quotes: str = ""
    """Whether a quote is a character like any other ("literal") or encloses a value ("csv")."""
    totals: str = ""
    """Whether to "skip" or "keep" the rows that add up others."""
    table: str = ""
    """The one sheet, JSON member or XML table to read."""
    negative: str = ""
    """Which side of a ledger is, CR or DR."""

    @classmethod
    def parse(cls, given: Mapping[str, str]) -> "ReadOptions":
        fields = {field.replace("_", ""): field for field in cls._fields}
        values = {}
        for key, value in given.items():
            field = fields.get(key.lower().replace("-", "").replace("_", ""))
            if field is None:
                names = [field.replace("_", "-") for field in cls._fields]
                hint = did_you_mean(key, names) or f"; the options are {', '.join(names)}"
                raise OptionError(f"unknown data option {key!r}{hint}")
            values[field] = _MARK_NAMES.get(value.lower(), value) if field in ("separator", "decimal_mark") else value
        separator = values.get("separator", "")
        if len(separator) > 1 or separator in ('"', "\r", "\n"):
            raise OptionError(f"data option separator must be one character or the word tab, not {separator!r}")
        return cls(
            format=_choice(values, "format", FORMATS),
            encoding=_encoding(values.get("encoding", "")),
            separator=separator,
            decimal_mark=_choice(values, "decimal_mark", (".", ",")),
            date_order=_choice(values, "date_order", ("dmy", "mdy", "ymd")),
            header_row=_count(values, "header_row"),
            footer_rows=_count(values, "footer_rows"),
            short_lines=_choice(values, "short_lines", ("empty",)),
            quotes=_choice(values, "quotes", ("literal", "csv")),
            totals=_choice(values, "totals", ("skip", "keep")),
            table=values.get("table", ""),
            negative=_choice(values, "negative", ("cr", "dr")).upper(),
        )


def _choice(values: Mapping[str, str], field: str, allowed: tuple[str, ...]) -> str:
    value = values.get(field, "").lower()
    if value and value not in allowed:
        raise OptionError(f"data option {field.replace('_', '-')} must be {' or '.join(map(repr, allowed))}")
    return value


def _count(values: Mapping[str, str], field: str) -> int | None:
    if field not in values:
        return None
    if not values[field].isdecimal() or len(values[field]) > 9:
        raise OptionError(f"data option {field.replace('_', '-')} must be a whole number, not {values[field]!r}")
    return int(values[field])


def _encoding(name: str) -> str:
    try:
        "".encode(name or "utf-8")  # refuses codecs that are not text encodings, such as zlib
        return name and codecs.lookup(name).name
    except (LookupError, ValueError):
        raise OptionError(f"data option encoding: {name!r} is unknown; try utf-8, windows-1252 or utf-16") from None
