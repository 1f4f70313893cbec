"""What an expression's operators and functions make of the cells of columns that have no declared type.

`readings` are the columns that the expression reads. A cell is a text or a null until an operator needs its value.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from inkrun.csharp import arithmetic
from inkrun.data import convert_value
from inkrun.data.convert import WHOLE_TYPES
from inkrun.data.dressed import cell_as, held_as, home_of
from inkrun.data.keys import KeyColumn
from inkrun.data.numbers import is_number
from inkrun.data.spelling import DASHES, NULLS, is_in_doubt
from inkrun.errors import DataError
from inkrun.formats.general import SavedText
from inkrun.notes import nulls_note

if TYPE_CHECKING:
    from inkrun.banded.layout.run import Run
    from inkrun.banded.sources.tables import Reading

_is_bare = re.compile(r"[\w.+ -]*").fullmatch  # as a code may be, unlike $0.00 or 1,200
_needs_a_day = re.compile(r"Add\w*|Subtract|DateDiff|FormatDateTime|To\w+String").fullmatch
_TIMES = {datetime: "DateTime", timedelta: "TimeSpan"}
_HELD = ("Decimal", *_TIMES.values())
_KINDS = {**_TIMES, int: "Int32", float: "Double", Decimal: "Decimal", bool: "Boolean", str: "String"}
_DEFAULTS: dict[str, object] = {
    **dict.fromkeys(WHOLE_TYPES, 0),
    **dict.fromkeys(("Double", "Single"), 0.0),
    "Decimal": Decimal(0),
    "Boolean": False,
    "TimeSpan": timedelta(),
    "DateTime": datetime.min,
}
_NO_VALUES = NULLS | DASHES


class Blank(NamedTuple):
    """An empty cell or a dash, on its way to an operator, which needs to know its column."""

    reading: Reading
    cell: str | None


def marked(reading: Reading, cell: object) -> object:
    is_blank = cell is None or (type(cell) is str and cell.lower() in _NO_VALUES)
    return Blank(reading, cell) if is_blank else cell  # type: ignore[arg-type]


def marked_among(readings: Iterable[Reading], run: Run, value: object) -> object:
    """For a highlight's Value, which may be the cell of any column that its text reads."""
    own = next((one for one in readings if run.tables[one][run.rows[one.source.index]] is value), None)
    return marked(own, value) if own else value


def unmarked(value: object) -> object:
    return value.cell if type(value) is Blank else value


def _kind(run: Run, value: object) -> str:
    """Nothing for a column that has no value to show it."""
    if type(value) is Blank:
        return run.tables.kind(value.reading)
    return _KINDS.get(type(value)) or next((name for known, name in _KINDS.items() if isinstance(value, known)), "")


def _filled(run: Run, value: object, otherwise: str = "", *, needs_a_day: bool = False) -> object:
    """What a declared column has for a blank. `otherwise` is the type that its place suggests."""
    if type(value) is not Blank:
        return value
    (reading, cell), kind = value, _kind(run, value) or otherwise
    if kind not in _DEFAULTS:
        return (cell or "") if kind == "String" else None
    name = f"{reading.column.source.name}.{reading.column.name}"
    if kind == "DateTime" and needs_a_day:
        raise DataError(f'{name}: an empty date is used as a day; test IsNull("{name}") first')
    if kind != "Boolean" and (cell not in DASHES or kind == "DateTime") and (count := run.tables.count_empty(reading)):
        run.warn(nulls_note(count, name, "1/1/0001" if kind == "DateTime" else "0"))
    return _DEFAULTS[kind]


def _both_filled(run: Run, left: object, right: object, sign: str) -> Sequence[object]:
    """A column with no values takes the type that suits the other side. Beside words, a blank stays as it is."""

    def filled(value: object, other: object) -> object:
        kind = _kind(run, other)
        if type(value) is Blank and kind == "String" and sign in ("+", "==", "!="):
            return value.cell or ""
        if sign in ("*", "/", "%") or not kind:
            kind = "Decimal"
        return _filled(run, value, kind, needs_a_day=sign in ("+", "-"))

    return (filled(left, right), filled(right, left)) if Blank in (type(left), type(right)) else (left, right)


def in_cell(readings: Iterable[Reading], run: Run, value: object) -> object:
    """What a total takes. The first day of year 1 is nobody's earliest date, so an empty one is left out."""
    if type(value) is Blank:
        return None if _kind(run, value) == "DateTime" else _filled(run, value)
    return run.tables.held(readings, value)


def read_as(readings: Iterable[Reading], kind: str, function: str, run: Run, value: object) -> object:
    if type(value) is Blank:
        return _blank_as(value, kind, function, run)
    if kind == "Boolean" and (value is None or type(value) in (int, Decimal)):
        return bool(value)
    if kind == "String" and type(value) is int:  # a code such as a postcode, whose digits are as they were saved
        return str(value)
    if kind == "String" and isinstance(value, Decimal | datetime | bool):
        raise DataError(
            f"a {_kind(run, value)} is used as a text; declare its column as System.String, or use ToString"
        )
    if type(value) is not str or kind in ("String", "Choice"):
        return value
    if not kind:
        return run.tables.held(readings, value)
    columns = run.tables.untyped(readings)
    if kind == "Pattern":
        return SavedText(value, partial(_to_format, value, columns, _HELD, run)) if home_of(value, columns) else value
    if function.startswith("Format"):
        currency = run.plan.context.culture.currency.symbol if function == "FormatCurrency" else ""
        return _to_format(value, columns, _HELD if kind == "Decimal" else [kind], run, currency)
    typed = cell_as(value, columns, kind, run.tables.zone)
    return False if typed is None and kind == "Boolean" else typed


def _blank_as(blank: Blank, kind: str, function: str, run: Run) -> object:
    own = _kind(run, blank)
    if kind == "Boolean":
        return False
    if kind == "String" or (kind == "Pattern" and own in ("DateTime", "Boolean")):
        return blank.cell or ""
    if kind == "Pattern":
        return SavedText(blank.cell or "", lambda currency: _filled(run, blank, "String"))
    if kind == "Choice" and own in ("DateTime", "Boolean", ""):
        return blank.cell
    if own in ("String", "Boolean") and kind in _HELD:  # the function says what the column holds
        return _DEFAULTS[kind]
    return _filled(run, blank, kind or "Decimal", needs_a_day=bool(_needs_a_day(function)))


def in_script(kind: str, function: str, run: Run, value: object) -> object:
    """A script's variable may hold a cell of any column that was read. Its own conversion refuses a word."""
    try:
        return read_as(run.tables, kind, function, run, value)
    except DataError as error:
        if is_in_doubt(error):
            raise
        return value


def without_null(run: Run, value: object) -> object:
    """What `GetColumnValue` gives."""
    return _filled(run, value) if type(value) is Blank else value


def _to_format(text: str, columns: list[KeyColumn], kinds: Collection[str], run: Run, currency: str) -> object:
    if currency and (home := home_of(text, columns)):
        home.table.check_currency(home.name, [currency])
    return held_as(text, columns, kinds, run.tables.zone)


def compared(readings: Iterable[Reading], sign: str, run: Run, left: object, right: object) -> Sequence[object]:
    if str in (type(left), type(right)) and not (sign in ("==", "!=") and type(left) is type(right)):
        left, right = _as_times(run, run.tables.held(readings, left), run.tables.held(readings, right))
    return _both_filled(run, left, right, sign)


def _as_times(run: Run, *sides: object) -> Sequence[object]:
    """Beside a duration or a date, a text such as "0:30" is one too."""
    kind = next((kind for side in sides if (kind := _kind(run, side)) in _TIMES.values()), "")
    return [convert_value(side, kind, run.tables.zone) if kind and type(side) is str else side for side in sides]


def calculated(readings: Iterable[Reading], sign: str, run: Run, left: object, right: object) -> object:
    """`$120` + 15 is 135, but beside words an amount stays as it is written."""
    if str in (type(left), type(right)):
        held = run.tables.held(readings, left), run.tables.held(readings, right)
        left, right = (left, right) if any(_kind(run, one) == "String" for one in held) else held
    if sign == "+" and type(left) is type(right) is Blank and not (_kind(run, left) or _kind(run, right)):
        return left  # they may be two texts as well as two amounts
    left, right = _both_filled(run, left, right, sign.removeprefix("total"))
    return arithmetic.calculate(run.plan.context, sign, left, right)


def divided(readings: Iterable[Reading], operands: Iterable[Reading], run: Run, left: Any, right: Any) -> object:
    """Amounts that happen to be whole must not lose their cents, nor a count of minutes gain a fraction."""
    quotient = calculated(readings, "/", run, left, right)
    if type(quotient) is type(left) is int and left % right:
        for one in filter(run.tables.only_looks_whole, operands):
            raise DataError(
                f"{one.column.source.name}.{one.column.name} has whole numbers and no declared type, so a division "
                "may keep its fraction or drop it; declare the column as System.Decimal to keep it, or System.Int32"
            )
    return quotient


def identity(run: Run, value: object) -> object:
    if type(value) is Blank:
        return in_cell((), run, value)
    with suppress(DataError):  # however it is read, it is the same as itself
        if type(value) is str and (meant := run.tables.sameness.meant(value)) in (0, timedelta()):
            return meant  # as an empty cell is
    return run.tables.sameness.identity(value)


def cells_are_equal(readings: Iterable[Reading], sides: Sequence[Reading], run: Run, left: Any, right: Any) -> bool:
    """`==` between two columns, which may spell their flags in different ways."""
    kinds = set(map(run.tables.kind, sides))
    if "Boolean" in kinds and kinds <= {"Boolean", "Int32", "Decimal", ""}:
        left, right = (read_as(readings, "Boolean", "", run, one) for one in (left, right))
    return are_equal(readings, run, left, right)


def are_equal(readings: Iterable[Reading], run: Run, left: Any, right: Any) -> bool:
    """`==`, where a column has no declared type. One table's codes may be read as text, and another's as numbers."""
    sameness = run.tables.sameness
    if Blank in (type(left), type(right)):
        if bool in (type(left), type(right)):
            return read_as(readings, "Boolean", "", run, left) == read_as(readings, "Boolean", "", run, right)
        left, right = _both_filled(run, sameness.meant(left), sameness.meant(right), "==")
    if sameness.odd_keys and (match := sameness.keys_match(left, right)) is not None:
        return match
    kinds = {type(left), type(right)}
    if kinds == {str}:
        return left == right or sameness.texts_match(left, right)
    if kinds in ({bool, str}, {bool, int}, {bool, Decimal}):
        return read_as(readings, "Boolean", "", run, left) == read_as(readings, "Boolean", "", run, right)
    if str in kinds:
        left, right = map(sameness.meant, (left, right))
        with suppress(DataError):  # a word is simply not equal to a time
            left, right = _as_times(run, left, right) if left != "" != right else (left, right)
    kinds = {type(left), type(right)}
    if kinds in ({str, int}, {str, Decimal}):
        text = left if type(left) is str else right
        if not _is_bare(text) and is_number(text):
            raise DataError(f"the text {text[:40]!r} is compared with a number; declare its column as System.Decimal")
        return str(left) == str(right)
    return arithmetic.equal(left, right) and (Decimal not in kinds or sameness.stay_equal(left, right))
