"""DateTime and TimeSpan."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from operator import attrgetter
from typing import Any

from inkrun.csharp import arithmetic
from inkrun.csharp.context import Context
from inkrun.csharp.conversions import as_double
from inkrun.csharp.enums import Enum
from inkrun.csharp.fragments import LocalTime, UtcTime
from inkrun.csharp.library.primitives import CONVERSIONS, culture_among, to_string, trying
from inkrun.csharp.members import define
from inkrun.formats import instants
from inkrun.formats.periods import add_months
from inkrun.formats.periods import days_in_month as days_in_month

DAY_OF_WEEK = Enum.of("DayOfWeek", "Sunday Monday Tuesday Wednesday Thursday Friday Saturday")
_KIND = Enum.of("DateTimeKind", "Unspecified Utc Local")
_KINDS = (datetime, UtcTime, LocalTime)
_UNITS = ("Days", "Hours", "Minutes", "Seconds", "Milliseconds")
_OLE_EPOCH = datetime(1899, 12, 30)
_MICROSECOND = timedelta(microseconds=1)


def midnight(moment: datetime) -> datetime:
    return type(moment)(moment.year, moment.month, moment.day)


def _as_kind(moment: datetime, kind: type[datetime]) -> datetime:
    return kind.combine(moment.date(), moment.time())


def _to_local(moment: datetime, context: Context) -> datetime:
    """As in .NET, a time of no stated kind is taken to be in UTC."""
    if type(moment) is LocalTime:
        return moment
    return _as_kind(moment.replace(tzinfo=UTC).astimezone(context.now.tzinfo), LocalTime)


def _to_utc(moment: datetime, context: Context) -> datetime:
    if type(moment) is UtcTime:
        return moment
    return _as_kind(moment.replace(tzinfo=context.now.tzinfo).astimezone(UTC), UtcTime)


def week_of_year(moment: datetime, first_weekday: int, least_days: int) -> int:
    """Week 1 is the first with `least_days` in the year. Unlike ISO's, the last days of a year never belong to it."""
    new_year = datetime(moment.year, 1, 1)
    lead = (new_year.weekday() - first_weekday) % 7
    week = ((moment - new_year).days + lead) // 7 + (7 - lead >= least_days)
    return week or week_of_year(new_year - timedelta(1), first_weekday, least_days)


def _span_of(unit: str) -> Callable[[Any], timedelta]:
    return lambda count: timedelta(**{unit.lower(): as_double(count)})


def _adding(unit: str) -> Callable[[datetime, Context, Any], datetime]:
    span = _span_of(unit)
    return lambda moment, context, count: instants.after(moment, span(count), context.now.tzinfo)


def _total(unit: str) -> Callable[[timedelta], float]:
    one = _span_of(unit)(1)
    return lambda span: span / one


def _component(unit: str, modulus: int) -> Callable[[timedelta], int]:
    one = _span_of(unit)(1)
    return lambda span: abs(span) // one % modulus * (-1 if span.days < 0 else 1)


def _formatted(pattern: str) -> Callable[[datetime, Context], str]:
    return lambda moment, context: to_string(moment, context, pattern)


def _new_date(*fields: Any) -> datetime:
    numbers = [field for field in fields if type(field) is int]
    if len(numbers) == 1:
        return datetime.min + numbers[0] // 10 * _MICROSECOND
    year, month, day, hour, minute, second, millisecond = [*numbers, 0, 0, 0, 0][:7]
    return datetime(year, month, day, hour, minute, second, millisecond * 1000)


def _new_span(*fields: int) -> timedelta:
    if len(fields) == 1:
        return int(fields[0]) // 10 * _MICROSECOND
    units = _UNITS[1:] if len(fields) == 3 else _UNITS
    return timedelta(**{unit.lower(): count for unit, count in zip(units, fields, strict=False)})


def _parse_exact(context: Context, text: str, patterns: Any, *options: Any) -> datetime:
    from inkrun.formats.parsing import parse_exact

    listed = patterns if isinstance(patterns, list) else [patterns]
    return parse_exact(text, listed, culture_among(options, context), context.now)


def _parse_span(context: Context, text: str, *options: Any) -> timedelta:
    match = re.fullmatch(r"(-?)(?:(\d+)(?:[.:](?=\d+:\d+:)|\.|$))?(?:(\d+):(\d+)(?::(\d+(?:\.\d+)?))?)?", text.strip())
    if not match or not (match[2] or match[3]):
        raise ValueError(f"{text[:40]!r} is not a time span such as 1.02:30:00")
    days, hours, minutes, seconds = (float(part or 0) for part in match.groups()[1:])
    return timedelta(days, seconds, minutes=minutes, hours=hours) * (-1 if match[1] else 1)


ADDING_TIME = {f"DateTime Add{unit}()": _adding(unit) for unit in _UNITS[1:]}
ADDING: dict[str, Callable[[datetime, Any], datetime]] = {
    "DateTime AddDays()": lambda moment, days: moment + timedelta(as_double(days)),
    "DateTime AddMonths()": add_months,
    "DateTime AddYears()": lambda moment, years: add_months(moment, 12 * int(years)),
}
FIELDS: dict[str, Callable[[datetime], int]] = {
    **{f"int {name}": attrgetter(name.lower()) for name in ("Year", "Month", "Day", "Hour", "Minute", "Second")},
    "int DayOfYear": lambda moment: moment.timetuple().tm_yday,
}
define(
    "DateTime DateTimeOffset",  # data that has an offset arrives in the report's zone
    {
        **ADDING,
        **ADDING_TIME,
        **FIELDS,
        "int Millisecond": lambda moment: moment.microsecond // 1000,
        "long Ticks": lambda moment: (moment - datetime.min) // _MICROSECOND * 10,
        "DateTime Date": midnight,
        "DateTime DateTime": lambda moment: moment,
        "DateTime LocalDateTime": lambda moment: moment,
        "TimeSpan TimeOfDay": lambda moment: moment - midnight(moment),
        "DayOfWeek DayOfWeek": lambda moment: DAY_OF_WEEK.numbered(moment.isoweekday() % 7),
        "DateTime Add()": lambda moment, context, span: instants.after(moment, span, context.now.tzinfo),
        "DateTime AddTicks()": lambda moment, ticks: moment + _new_span(ticks),
        "object Subtract()": lambda moment, context, other: instants.calculate("-", moment, other, context.now.tzinfo),
        "DateTimeKind Kind": lambda moment: _KIND.numbered(_KINDS.index(type(moment))),
        "DateTime ToLocalTime()": _to_local,
        "DateTime ToUniversalTime()": _to_utc,
        "double ToOADate()": lambda moment: (moment - _OLE_EPOCH) / timedelta(1),
        "string ToShortDateString()": _formatted("d"),
        "string ToLongDateString()": _formatted("D"),
        "string ToShortTimeString()": _formatted("t"),
        "string ToLongTimeString()": _formatted("T"),
        "static DateTime new()": _new_date,
        "static DateTime Now": lambda context: _as_kind(context.now, LocalTime),
        "static DateTime UtcNow": lambda context: _as_kind(context.now.astimezone(UTC), UtcTime),
        "static DateTime Today": lambda context: midnight(_as_kind(context.now, LocalTime)),
        "static DateTime MinValue": datetime.min,
        "static DateTime MaxValue": datetime.max,
        "static DateTime FromOADate()": lambda days: _OLE_EPOCH + timedelta(as_double(days)),
        "static DateTime SpecifyKind()": lambda moment, kind: _as_kind(moment, _KINDS[int(kind)]),
        "static int DaysInMonth()": days_in_month,
        "static bool IsLeapYear()": lambda year: days_in_month(year, 2) == 29,
        "static int Compare()": arithmetic.compare,
        "static bool Equals()": arithmetic.equal,
        "static DateTime Parse()": CONVERSIONS["DateTime"],
        "static bool TryParse()": trying(CONVERSIONS["DateTime"]),
        "static DateTime ParseExact()": _parse_exact,
        "static bool TryParseExact()": trying(_parse_exact),
    },
    datetime,
)
define(
    "TimeSpan",
    {
        **{f"int {unit}": _component(unit, size) for unit, size in zip(_UNITS, (10**9, 24, 60, 60, 1000), strict=True)},
        **{f"double Total{unit}": _total(unit) for unit in _UNITS},
        **{f"static TimeSpan From{unit}()": _span_of(unit) for unit in _UNITS},
        "long Ticks": lambda span: span // _MICROSECOND * 10,
        "TimeSpan Add()": lambda span, other: span + other,
        "TimeSpan Subtract()": lambda span, other: span - other,
        "TimeSpan Negate()": lambda span: -span,
        "TimeSpan Duration()": abs,
        "static TimeSpan new()": _new_span,
        "static TimeSpan FromTicks()": _new_span,
        "static TimeSpan Zero": timedelta(0),
        "static int Compare()": arithmetic.compare,
        "static TimeSpan Parse()": _parse_span,
        "static bool TryParse()": trying(_parse_span),
    },
    timedelta,
)
