"""Date arithmetic, as a task's expressions have it. A null stays a null."""

from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from inkrun.errors import DataError, TemplateError
from inkrun.formats import periods
from inkrun.jinja.rendering import rendering

SPAN_PARTS = ("days", "seconds")


def _changed(value: Any, change: Callable[[datetime], datetime]) -> datetime | None:
    if (moment := rendering.get().values.typed(value, "DateTime")) is None:
        return None
    try:
        return change(moment)
    except (OverflowError, ValueError):
        raise DataError("the date would lie outside the years 1 to 9999") from None


def _whole(count: Any, unit: str) -> int:
    number: Decimal | None = rendering.get().values.typed(count, "Decimal")
    if number is None:
        raise DataError(f"the number of {unit} is empty; give it a default, as in row.Terms|default(30)")
    if number != int(number):
        raise DataError(f"add_{unit} takes a whole number, not {number}")
    return int(number)


def add_days(value: Any, days: Any) -> datetime | None:
    return _changed(value, lambda moment: moment + timedelta(_whole(days, "days")))


def add_months(value: Any, months: Any) -> datetime | None:
    return _changed(value, lambda moment: periods.add_months(moment, _whole(months, "months")))


def hours(value: Any) -> Decimal | None:
    """Of a duration. A number could be anything, such as the 1015 that 1745 minus 0730 gives."""
    amount = rendering.get().values.amount(value)
    if type(amount) is timedelta:
        return Decimal(amount // timedelta(microseconds=1)) / 3_600_000_000
    if amount:
        raise DataError(f"|hours takes a duration, but got the number {amount}; write times as 7:30, or leave it out")
    return None if amount is None else Decimal(0)


def span_part(span: timedelta, name: str) -> int:
    """Python makes an hour ago -1 days and 82,800 seconds, and leaves the days out of the seconds."""
    if name == "days":
        return -abs(span).days if span.days < 0 else span.days
    if span.days:
        raise TemplateError(
            f".seconds would lose the duration's {'sign' if span.days < 0 else 'days'}; "
            'use |hours to calculate, or |time("H:mm") to print'
        )
    return span.seconds


def _edge(find: Callable[[str, datetime, int], datetime]) -> Callable[[Any, str], datetime | None]:
    def edge(value: Any, period: str) -> datetime | None:
        if (name := str(period).lower()) not in periods.PERIODS:
            raise TemplateError(f"{find.__name__} takes one of {', '.join(periods.PERIODS)}, not {str(period)[:40]!r}")
        return _changed(value, lambda moment: find(name, moment, rendering.get().culture.first_weekday))

    return edge


DATE_FILTERS: dict[str, Callable[..., Any]] = {
    "add_days": add_days,
    "add_months": add_months,
    "hours": hours,
    "start_of": _edge(periods.start_of),
    "end_of": _edge(periods.end_of),
}
