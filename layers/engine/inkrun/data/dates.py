"""Dates and times written as text. A column has one order of day and month, which it proves or an option names."""

import re
from collections import Counter
from collections.abc import Collection
from datetime import UTC, datetime, timedelta, timezone
from functools import cache

from inkrun.data.spelling import BadValue, Spelling, refuted

ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d(?::?\d\d)?)?)?")
NOT_A_DATE = "is not a date; write it as 2026-03-31, or give a spreadsheet's cell a date format"
is_duration = re.compile(
    r"\s*-?(?:(?:\d+\.)?\d+:\d\d(?::[\d.]+)?(?i:\s*[ap]\.?m\.?)?|P(?:\d+D|(?:\d+D)?T(?:[\d.]+[HMS])+)"
    r"|(?:0?[1-9]|1[0-2])(?:\.[0-5]\d)?(?i: ?[ap]\.?m\.?)|\d+h(?: ?\d+m(?:ins?)?)?)\s*"
).fullmatch
_is_surely_a_date = re.compile(r"\d\d?/\d\d?/\d\d|\d\d?([-.])\d\d?\1(?:19|20)\d\d").match
_TIME_OF_DAY = re.compile(r"(?i)\s*(0?[1-9]|1[0-2]):([0-5]\d)(?::([0-5]\d))?\s*([ap])\.?m\.?\s*")
_HOURS_AND_MINUTES = re.compile(r"(-)?(?=\d)()(?:(\d{1,7})h ?)?(?:(\d{1,9})m(?:ins?)?)?()")
_CLOCK = (
    r"(?i)(?:T|\b)(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?\s*(?P<utc>Z|UTC|GMT)?\s*(?P<offset>[-+]\d\d(?::?\d\d)?)?$"
)
MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_FILLERS = {"at", "st", "nd", "rd", "th", "of", "de", "er", "г", "年", "月", "日"} | {
    day[:length] for day in _WEEKDAYS.split() for length in (3, 9)
}
_MONTH_LANGUAGES = ("de", "fr", "es", "it", "pt", "nl", "da", "sv", "pl", "ru")
_LAST_SHORT_YEAR = 49  # as in .NET 8: 49 is 2049 and 50 is 1950


def read_dates(texts: Collection[str], spelling: Spelling) -> dict[str, datetime | BadValue]:
    """Each text's value, aware if it names an offset, or why it has none."""
    dates, unordered = _sorted_out(texts)
    orders, is_mixed = ([spelling.date_order], False) if spelling.date_order else _orders(unordered)
    is_refuted = cache(lambda: _refute(unordered, orders[0]) or spelling.is_refuted(orders[0]))
    for text, readings in unordered.items():
        choices = {order: day for order, day in readings.items() if order in orders}
        if choices and is_mixed:  # a date that reads both ways may be one of the odd ones
            choices |= {order: day for order, day in readings.items() if order != "ymd"}
        if choices and spelling.date_order and len(set(readings.values())) > 1 and is_refuted():
            dates[text] = BadValue(text, refuted(f"date-order={orders[0]}"))
        elif len(set(choices.values())) == 1:
            dates[text] = next(iter(choices.values()))
        elif choices:
            listed = " or ".join(f"date-order={order} ({day:%Y-%m-%d})" for order, day in choices.items())
            dates[text] = BadValue(text, f"is an ambiguous date; set the data option {listed}")
        elif is_mixed:
            dates[text] = BadValue(text, "has day and month in another order than the column's other dates")
        else:
            dates[text] = BadValue(text, f"is not a date in the order {orders[0]}; see the data option date-order")
    return dates


def order_of(texts: Collection[str]) -> str:
    """The one order of day, month and year that these texts prove, or nothing."""
    orders, is_mixed = _orders(_sorted_out(texts)[1])
    return orders[0] if len(orders) == 1 and not is_mixed else ""


def refute_order(texts: Collection[str], order: str) -> bool:
    """Whether the sure dates among these texts all fit another order, and not this one. 13-12-11 may be a code."""
    return _refute(_sorted_out(list(filter(_is_surely_a_date, texts)))[1], order)


def _refute(unordered: dict[str, dict[str, datetime]], order: str) -> bool:
    fitting = {"dmy", "mdy", "ymd"}.intersection(*unordered.values())
    return bool(fitting) and order not in fitting


def _sorted_out(texts: Collection[str]) -> tuple[dict[str, datetime | BadValue], dict[str, dict[str, datetime]]]:
    """The texts that speak for themselves, and the readings of those that depend on the column's order."""
    dates: dict[str, datetime | BadValue] = {}
    unordered = {}
    for text in texts:
        try:
            if ISO.fullmatch(text):
                dates[text] = datetime.fromisoformat(text)
            elif re.fullmatch(r"\d{4}-\d\d-\d\d(?:Z|[-+]\d\d:\d\d)", text):  # XML's date, the same day anywhere
                dates[text] = datetime.fromisoformat(text[:10])
            elif stamp := re.fullmatch(r"/Date\((-?\d{1,15})(?:[-+]\d{4})?\)/", text):
                dates[text] = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=int(stamp[1]))
            elif "" in (readings := _readings(text.strip())):
                dates[text] = readings[""]
            else:
                unordered[text] = readings
        except (ValueError, OverflowError):
            dates[text] = BadValue(text, NOT_A_DATE)
    return dates, unordered


def _orders(unordered: dict[str, dict[str, datetime]]) -> tuple[list[str], bool]:
    """The orders that fit most dates, and whether some date fits none of them."""
    fits = Counter(order for readings in unordered.values() for order in readings)
    most = max(fits.values(), default=0)
    orders = [order for order in ("dmy", "mdy", "ymd") if fits[order] == most]
    is_mixed = most < len(unordered)
    if unordered and "dmy" in orders and all("." in text[:3] for text in unordered):
        return ["dmy"], is_mixed  # wherever dates are written with points, the day comes first
    if is_mixed:
        return [next(order for order in fits if order in orders)], True
    return orders, False


def _readings(text: str) -> dict[str, datetime]:
    """The dates that a text can mean, by the order of its parts; under "" when its spelling fixes the order."""
    clock = re.search(_CLOCK, text := _with_colon(text))
    day_text = (text[: clock.start()] if clock else text).strip(" ,")
    if len(day_text) > 60 or re.search(r"[^\w\s,./'-]", day_text):
        raise ValueError(text)
    numbers = re.findall(r"\d+", day_text)
    words = [word for word in re.findall(r"[^\W\d]+", day_text.casefold()) if word not in _FILLERS]
    if len(numbers) == 1 and len(numbers[0]) == 8 and not words:
        numbers = [numbers[0][:4], numbers[0][4:6], numbers[0][6:]]
    if not clock and re.fullmatch(
        r"(?:\d\d?[-/]|[^\W\d]+\.?[-/ ])(?:19|20)\d\d", day_text
    ):  # a month starts on its first
        candidates = {"": (numbers[-1], str(month_number(words[0])) if words else numbers[0], "1")}
    elif len(words) == 1 and len(numbers) == 2:
        year, day = numbers if len(numbers[0]) == 4 else reversed(numbers)
        candidates = {"": (year, str(month_number(words[0])), day)}
    elif words or len(numbers) != 3:
        raise ValueError(text)
    elif len(numbers[0]) == 4:
        candidates = {"": (numbers[0], numbers[1], numbers[2])}
    else:
        a, b, c = numbers
        candidates = {"dmy": (c, b, a), "mdy": (c, a, b), "ymd": (a, b, c)}
    readings = {}
    for order, (year, month, day) in candidates.items():
        if len(year) in (2, 4) and len(day) <= 2:
            whole_year = int(year) if len(year) == 4 else full_year(int(year))
            try:
                readings[order] = _at(datetime(whole_year, int(month), int(day)), clock)
            except ValueError:
                continue
    if not readings:
        raise ValueError(text)
    return readings


def _with_colon(text: str) -> str:
    """9am, 11.15pm, and 08.45 or 0845 after a date."""
    text = re.sub(r"(?<=[-./ ]\d{4})(,? (?:at )?(?:\d\d?(?=\.)|\d\d))\.?(\d\d)$", r"\1:\2", text)
    half = r"(?i)(?<!\S)(\d\d?)(?:\.(\d\d))?(?= ?[ap]\.?m\.?$)"
    return re.sub(half, lambda clock: f"{clock[1]}:{clock[2] or '00'}", text)


def full_year(short: int) -> int:
    return short + (2000 if short <= _LAST_SHORT_YEAR else 1900)


def _at(day: datetime, clock: re.Match[str] | None) -> datetime:
    if clock is None:
        return day
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        hour = hour % 12 + (12 if clock["half"].lower() == "p" else 0)
    if (hour, int(clock["minute"]), int(clock["second"] or 0)) == (24, 0, 0):
        day, hour = day + timedelta(days=1), 0
    zone = UTC if clock["utc"] else None
    if offset := clock["offset"]:
        span = timedelta(hours=int(offset[1:3]), minutes=int(offset[3:].lstrip(":") or 0))
        zone = timezone(-span if offset[0] == "-" else span)
    microsecond = int((clock["fraction"] or "")[:6].ljust(6, "0"))
    return day.replace(
        hour=hour, minute=int(clock["minute"]), second=int(clock["second"] or 0), microsecond=microsecond, tzinfo=zone
    )


def month_number(word: str) -> int:
    for number, name in enumerate(MONTHS, 1):
        if len(word) >= 3 and name.startswith(word):
            return number
    numbers = _foreign_months().get(word, ())
    if len(numbers) != 1:
        raise ValueError(word)
    return next(iter(numbers))


@cache
def _foreign_months() -> dict[str, set[int]]:
    from babel.dates import get_month_names

    months: dict[str, set[int]] = {"mrz": {3}}
    for language in _MONTH_LANGUAGES:
        for names in (
            get_month_names("wide", "format", language),
            get_month_names("wide", "stand-alone", language),
            get_month_names("abbreviated", "format", language),
            get_month_names("abbreviated", "stand-alone", language),
        ):
            for number, name in names.items():
                months.setdefault(name.casefold().rstrip("."), set()).add(number)
    return months


def read_duration(text: str) -> timedelta:
    """A TimeSpan as people write it (5:00 PM, 1h 20m), as .NET does (1.02:30:00) or as XML Schema does (P1DT2H30M)."""
    if clock := _TIME_OF_DAY.fullmatch(_with_colon(text) if text[-1:] in "mM." else text):
        hour = int(clock[1]) % 12 + 12 * (clock[4].lower() == "p")
        return timedelta(hours=hour, minutes=int(clock[2]), seconds=int(clock[3] or 0))
    seconds = r"(\d{1,9}(?:\.\d+)?)"
    match = re.fullmatch(rf"(-)?(?:(\d{{1,7}})\.)?(\d{{1,7}}):([0-5]\d)(?::{seconds})?", text) or re.fullmatch(
        rf"(-)?P(?=.)(?:(\d{{1,7}})D)?(?:T(?:(\d{{1,7}})H)?(?:(\d{{1,9}})M)?(?:{seconds}S)?)?", text
    )
    if (match := match or _HOURS_AND_MINUTES.fullmatch(text)) is None:
        raise BadValue(text, "is not a time span, such as 08:30:00")
    days, hours, minutes, rest = (float(part or 0) for part in match.groups()[1:])
    span = timedelta(days=days, hours=hours, minutes=minutes, seconds=rest)
    return -span if match[1] else span
