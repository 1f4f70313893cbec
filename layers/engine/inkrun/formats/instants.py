"""A date that came with an offset is an instant. It prints as the report's local time, but counts across clock changes.

Dates here have no zone, so an instant is marked by `fold`, which Python ignores outside the hour that comes twice.
Every time in that hour counts as one. Midnight stands for its whole day, so that days stay whole.
"""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, time, timedelta, tzinfo
from typing import Any

_DAY = timedelta(1)


def local(moment: datetime, zone: tzinfo) -> datetime:
    """Of one that has an offset."""
    here = moment.astimezone(zone).replace(tzinfo=None)
    is_fixed = zone.utcoffset(None) is not None
    return here if is_fixed or here.fold or _comes_twice(here, zone) else here.replace(fold=1)


def between(later: datetime, earlier: datetime, zone: tzinfo | None) -> timedelta:
    if _is_instant(later, zone) and _is_instant(earlier, zone) and not later.time() == earlier.time() == time():
        return _in_utc(later, zone) - _in_utc(earlier, zone)
    return later - earlier


def after(moment: datetime, span: timedelta, zone: tzinfo | None) -> datetime:
    if zone and _is_instant(moment, zone) and (span % _DAY or moment.time() != time()):
        return local((_in_utc(moment, zone) + span).replace(tzinfo=UTC), zone)
    return moment + span


def calculate(sign: str, moment: datetime, other: datetime | timedelta, zone: tzinfo | None) -> datetime | timedelta:
    """For + and -."""
    if isinstance(other, timedelta):
        return after(moment, other if sign == "+" else -other, zone)
    return between(moment, other, zone)


def is_calculation(sign: str, left: object, right: object) -> bool:
    return type(left) is datetime and (sign, type(right)) in (("+", timedelta), ("-", timedelta), ("-", datetime))


def in_order(values: Sequence[Any], zone: tzinfo | None) -> Sequence[Any]:
    """Keys that sort them as they happened."""
    moments = [value for value in values if type(value) is datetime]
    if any(moment.fold for moment in moments) and all(_is_instant(moment, zone) for moment in moments):
        return [_in_utc(value, zone) if type(value) is datetime else value for value in values]
    return values


def extreme(pick: Callable[..., int], values: Sequence[Any], zone: tzinfo | None) -> Any:
    """`min` or `max`, as they happened."""
    return values[pick(range(len(values)), key=in_order(values, zone).__getitem__)]


def _is_instant(moment: datetime, zone: tzinfo | None) -> bool:
    return (
        type(moment) is datetime
        and datetime.min.year < moment.year < datetime.max.year
        and (bool(moment.fold) or _comes_twice(moment, zone))
    )


def _comes_twice(moment: datetime, zone: tzinfo | None) -> bool:
    """For one whose `fold` is 0."""
    return _offset(moment, zone) > _offset(moment.replace(fold=1), zone)


def _in_utc(moment: datetime, zone: tzinfo | None) -> datetime:
    return moment - _offset(moment, zone)


def _offset(moment: datetime, zone: tzinfo | None) -> timedelta:
    return (zone and zone.utcoffset(moment)) or timedelta()
