"""A burst as one file: which rows it holds, in what order, and how a zip of them is written."""

from __future__ import annotations

import zipfile
from collections.abc import Iterable
from datetime import datetime, timedelta
from decimal import Decimal
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from inkrun.burst.rows import row_failure
from inkrun.data.own_order import OwnOrder
from inkrun.errors import DataError
from inkrun.expressions import check_syntax, require_names
from inkrun.formats.collation import SortKey, collation

if TYPE_CHECKING:
    from inkrun.burst import Burst

_FIRST_ZIP_YEAR = 1980


class Selection(NamedTuple):
    rows: list[int]
    failures: dict[int, str]
    """The rows for which `when` or `orderBy` cannot be worked out."""


def select(burst: Burst, when: str | None, order_by: str | None, locale: str) -> Selection:
    """Empty values come first, and equal ones keep the order of the data."""
    from inkrun.expressions.values import order_of

    keys: dict[int, tuple[int, Any]] = {}
    names = check_syntax(order_by, "orderBy") if order_by else ()
    column = next((name for name in names if f"[{name}]" == (order_by or "").strip()), None)
    amounts: dict[int, tuple[int, Any]] = {}  # for as long as each text of that column spells one
    failures, text_key = {}, collation(locale)
    for row in burst.rows:
        placeholders = burst.placeholders(row)
        for text, field in ((when, "when"), (order_by, "orderBy")) if row == burst.rows[0] else ():
            if text:
                require_names(text, placeholders.scope, field)
        try:
            if not when or placeholders.holds(when, "when"):
                value = placeholders.value(order_by, "orderBy") if order_by else None
                keys[row] = _sort_key(value, text_key)
                if column and value and isinstance(value, str):
                    amounts[row] = _sort_key(amount := order_of(placeholders.scope, column, value), text_key)
                    column = None if amount is None else column
        except DataError as error:
            failures[row] = row_failure(row, error)
    keys |= amounts if column else {}
    return Selection(sorted(keys, key=keys.__getitem__), failures)


def _sort_key(value: object, text_key: SortKey) -> tuple[int, Any]:
    if value is None or value == "":
        return 0, 0
    if isinstance(value, int | float | Decimal | timedelta | OwnOrder):
        return 1, value
    if isinstance(value, datetime):
        return 2, value.replace(tzinfo=None)
    return 3, text_key(str(value))


def write_zip(out: IO[bytes], members: Iterable[tuple[str, bytes]], created: datetime) -> None:
    moment = created.replace(year=_FIRST_ZIP_YEAR) if created.year < _FIRST_ZIP_YEAR else created
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in members:
            info = zipfile.ZipInfo(name, moment.timetuple()[:6])
            info.external_attr = 0o100644 << 16
            archive.writestr(info, content, zipfile.ZIP_DEFLATED, 1)
