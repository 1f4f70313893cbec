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
from typing import TYPE_CHECKING, Any

from inkrun.csharp import arithmetic
from inkrun.data import convert_value
from inkrun.data.dressed import cell_as, held_as, home_of
from inkrun.data.keys import KeyColumn
from inkrun.data.numbers import is_number
from inkrun.errors import DataError
from inkrun.formats.general import SavedText

if TYPE_CHECKING:
    from inkrun.banded.layout.run import Run
    from inkrun.banded.sources.tables import Reading

_is_bare = re.compile(r"[\w.+ -]*").fullmatch  # as a code may be, unlike $0.00 or 1,200
_TIMES = {datetime: "DateTime", timedelta: "TimeSpan"}
_HELD = ("Decimal", *_TIMES.values())
_ZEROS = {int: 0, float: 0, Decimal: 0, timedelta: timedelta()}


def in_cell(readings: Iterable[Reading], run: Run, value: object) -> object:
    return run.tables.held(readings, value)


def read_as(readings: Iterable[Reading], kind: str, function: str, run: Run, value: object) -> object:
    if kind == "Boolean" and (value is None or type(value) in (int, Decimal)):
        return bool(value)
    if type(value) is not str:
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


def _to_format(text: str, columns: list[KeyColumn], kinds: Collection[str], run: Run, currency: str) -> object:
    if currency and (home := home_of(text, columns)):
        home.table.check_currency(home.name, [currency])
    return held_as(text, columns, kinds, run.tables.zone)


def compared(readings: Iterable[Reading], sign: str, run: Run, left: object, right: object) -> Sequence[object]:
    if str in (type(left), type(right)) and not (sign in ("==", "!=") and type(left) is type(right)):
        left, right = _as_times(run, run.tables.held(readings, left), run.tables.held(readings, right))
    return _with_zeros(readings, run, left, right, sign)


def _as_times(run: Run, *sides: object) -> Sequence[object]:
    """Beside a duration or a date, a text such as "0:30" is one too."""
    kind = next((name for side in sides for known, name in _TIMES.items() if isinstance(side, known)), "")
    return [convert_value(side, kind, run.tables.zone) if kind and type(side) is str else side for side in sides]


def calculated(readings: Iterable[Reading], sign: str, run: Run, left: object, right: object) -> object:
    """`$120` + 15 is 135, but beside words an amount stays as it is written."""
    if str in (type(left), type(right)):
        held = run.tables.held(readings, left), run.tables.held(readings, right)
        left, right = (left, right) if any(isinstance(one, str) for one in held) else held
    return arithmetic.calculate(run.plan.context, sign, *_with_zeros(readings, run, left, right, sign))


def identity(run: Run, value: object) -> object:
    return run.tables.sameness.identity(value)


def are_equal(readings: Iterable[Reading], run: Run, left: Any, right: Any) -> bool:
    """`==`, where a column has no declared type. One table's codes may be read as text, and another's as numbers."""
    sameness = run.tables.sameness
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
    left, right = _with_zeros(readings, run, left, right, "==")
    kinds = {type(left), type(right)}
    if kinds in ({str, int}, {str, Decimal}):
        text = left if type(left) is str else right
        if not _is_bare(text) and is_number(text):
            raise DataError(f"the text {text[:40]!r} is compared with a number; declare its column as System.Decimal")
        return str(left) == str(right)
    return arithmetic.equal(left, right) and (Decimal not in kinds or sameness.stay_equal(left, right))


def _with_zeros(readings: Iterable[Reading], run: Run, left: object, right: object, sign: str) -> Sequence[object]:
    """Beside a number or a duration, an empty cell is 0, as in a declared column. The result says how many are."""
    if left is not None and right is not None:
        return left, right
    other = right if left is None else left
    if (zero := _ZEROS.get(type(other))) is None or (type(other) is timedelta and sign in "*/"):
        return left, right
    for note in run.tables.empty_cells_notes(readings, run.rows):
        run.warn(note)
    return zero if left is None else left, zero if right is None else right
