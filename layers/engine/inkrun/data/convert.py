"""Turns a column's values, as a reader found them, into the .NET type that a template declares."""

import re
from binascii import a2b_base64, b2a_base64
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from decimal import Decimal
from functools import lru_cache
from types import NoneType
from typing import Any, NoReturn

from inkrun.data.dates import NOT_A_DATE, read_dates, read_duration
from inkrun.data.flags import NO_FLAG, TRUTHS, read_flags
from inkrun.data.numbers import read_numbers
from inkrun.data.spelling import BLANKS, DASHES, NULLS, BadValue, Spelling
from inkrun.errors import DataError
from inkrun.formats import instants

WHOLE_TYPES = ("Byte", "SByte", "Int16", "UInt16", "Int32", "UInt32", "Int64", "UInt64")
_PLAIN = Spelling()
_SHORT_WHOLE = re.compile("-?[0-9]{1,18}")
_LARGEST_EXPONENT = 308  # a Double's; 1e999999999 would take minutes to print


class WithFaults(list[Any]):
    """Values among which there may be a BadValue. Other lists need no search for one."""


@lru_cache(maxsize=512)
def type_name(data_type: str | None) -> str | None:
    """The plain name of a DataType, such as Int32 for a nullable System.Int32. None for an application's own type."""
    match = re.match(r"(?:System\.Nullable`1\[+)?(?:System\.)?(\w+(?:\[\])?)(?:$|[,\]])", data_type or "")
    return match[1] if match and match[1] in _TYPES else None


def convert(values: list[Any], target: str, spelling: Spelling, zone: tzinfo) -> list[Any]:
    """The values as `target`, which is a `type_name`, in a `WithFaults` if some may not fit.

    May return the list that it was given.
    """
    ready, convert_one = _TYPES[target]
    kinds = set(map(type, values)) - {NoneType}
    if kinds <= {ready} and ready is not datetime:
        return values

    def checked(value: Any, spelt: object) -> Any:
        if type(value) is BadValue:
            return "" if value.is_empty_text and ready is str else value
        try:
            return None if value is None else convert_one(value, zone)
        except BadValue as bad:
            return BadValue(None if bad.value is None else spelt, bad.complaint)

    if str not in kinds or ready is str:
        if BadValue not in kinds:
            with suppress(BadValue):
                return [None if value is None else convert_one(value, zone) for value in values]
        return WithFaults(map(checked, values, values))
    # Columns repeat their values, so each different text is read once.
    only_text = kinds == {str}
    distinct = dict.fromkeys(values if only_text else (value for value in values if type(value) is str))
    texts = []
    for text in distinct:
        if text is not None:
            if (word := text.strip().lower()) in BLANKS:
                distinct[text] = _blank(text, word, ready)
            else:
                texts.append(text)
    if ready is int and all(map(_SHORT_WHOLE.fullmatch, texts)):
        distinct.update(zip(texts, map(int, texts), strict=True))
    else:
        for text, value in _read_texts(texts, ready, spelling).items():
            is_ready = ready is Decimal and type(value) is Decimal and abs(value.adjusted()) <= _LARGEST_EXPONENT
            distinct[text] = value if is_ready or type(value) is BadValue else checked(value, text)
    if only_text:
        return (WithFaults if BadValue in map(type, distinct.values()) else list)(map(distinct.__getitem__, values))
    return WithFaults(distinct[value] if type(value) is str else checked(value, value) for value in values)


def convert_value(value: object, data_type: str | None, zone: tzinfo | None = UTC, spelling: Spelling = _PLAIN) -> Any:
    """One value, as a column declared `data_type` would have it. An application's own type leaves it as it is."""
    target = type_name(data_type)
    result = convert([value], target, spelling, zone or UTC)[0] if target else value
    if type(result) is BadValue:
        raise DataError(str(result))
    return result


def convert_parameter(
    name: str, text: object, data_type: str | None, zone: tzinfo | None = UTC, spelling: Spelling = _PLAIN
) -> Any:
    """A report parameter's value as its declared type."""
    try:
        return convert_value(text, data_type, zone, spelling)
    except DataError as error:
        cause, advice, _ = str(error).rpartition("; ")
        fault = f"{cause}; write dates as 2026-03-31 and numbers as 1234.5" if advice else error
        raise DataError(f"parameter {name}: {fault}") from None


def _blank(text: str, word: str, ready: type) -> object:
    if word in NULLS or ready in (datetime, bytes):
        return None
    if word in DASHES:
        return ready()
    return BadValue(text, "says that the value is not known; write the value, or leave the cell empty if there is none")


def _read_texts(texts: Collection[str], ready: type, spelling: Spelling) -> Mapping[str, object]:
    if ready in (int, float, Decimal):
        return read_numbers(texts, spelling)
    if ready is datetime:
        return read_dates(texts, spelling)
    return read_flags(texts) if ready is bool else {text: text for text in texts}


def _text(value: Any, zone: tzinfo) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Decimal | float):
        return format(_decimal(value, zone), "f")
    if isinstance(value, timedelta):  # hours that go on counting past a day, as a timesheet has them
        hours, rest = divmod(abs(value), timedelta(hours=1))
        return f"{'-' * (value.days < 0)}{hours:02}{str(rest)[1:]}"
    if isinstance(value, datetime):
        return _moment(value, zone).isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, bytes):
        return b2a_base64(value, newline=False).decode()
    if isinstance(value, dict | list):
        import msgspec

        return msgspec.json.Encoder(enc_hook=_refuse, decimal_format="number").encode(value).decode()
    return str(value)


def _refuse(inner: BadValue) -> NoReturn:
    raise BadValue(None, f"holds a value that cannot be read: {inner}")


def _guid(value: Any, zone: tzinfo) -> str:
    if isinstance(value, bytes) and len(value) == 16:  # a BINARY(16) column
        from uuid import UUID

        return str(UUID(bytes=value))
    return _text(value, zone)


def _decimal(value: Any, zone: tzinfo) -> Decimal:
    if type(value) is int:
        return Decimal(value)
    if type(value) is timedelta:
        raise BadValue(
            value, "is a duration, not a number; declare it System.TimeSpan, and calculate with TotalHours or |hours"
        )
    number = Decimal(repr(value).removesuffix(".0")) if type(value) is float else value
    if not isinstance(number, Decimal) or not number.is_finite():
        raise BadValue(value, "is not a number")
    if abs(number.adjusted()) > _LARGEST_EXPONENT:
        raise BadValue(value, "is out of range")
    return number


def _whole(value: Any, zone: tzinfo) -> int:
    if isinstance(value, int):
        return int(value)
    number = _decimal(value, zone)
    if number != int(number):
        raise BadValue(value, "is not a whole number, as the template declares; declare the column as System.Decimal")
    return int(number)


def _double(value: Any, zone: tzinfo) -> float:
    return value if type(value) is float else float(_decimal(value, zone))


def _truth(value: Any, zone: tzinfo) -> bool:
    if value in (b"\0", b"\1"):  # MySQL's BIT
        return bool(value[0])
    truth = TRUTHS.get(str(value).strip().lower())
    if truth is None:
        raise BadValue(value, NO_FLAG)
    return truth


def _moment(value: Any, zone: tzinfo) -> datetime:
    if isinstance(value, datetime):
        try:
            return instants.local(value, zone) if value.tzinfo else value
        except OverflowError:  # DateTime.MinValue, saved with an offset
            return value.replace(tzinfo=None)
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day)
    if isinstance(value, time):
        return datetime.combine(date.min, value, None)
    if isinstance(value, timedelta):
        if value.days == 0:  # MySQL's TIME is both a time of day and a duration
            return datetime.min + value
        raise BadValue(_text(value, zone), "is a duration, not a date; declare the column as System.TimeSpan")
    raise BadValue(value, NOT_A_DATE)


def _span(value: Any, zone: tzinfo) -> timedelta:
    if isinstance(value, time):
        return _moment(value, zone) - datetime.min
    return value if isinstance(value, timedelta) else read_duration(str(value).strip())


def _binary(value: Any, zone: tzinfo) -> bytes:
    try:
        if isinstance(value, str):
            encoded = value.partition(",")[2] if value.startswith("data:") else value
            return a2b_base64("".join(encoded.split()), strict_mode=True)
        if isinstance(value, bytes | list):
            return bytes(value)
    except (ValueError, TypeError):
        pass
    raise BadValue(value, "is not base64, as a binary column must be")


_TYPES: dict[str, tuple[type, Callable[[Any, tzinfo], object]]] = {
    **dict.fromkeys(("String", "Char"), (str, _text)),
    "Guid": (str, _guid),
    **dict.fromkeys(WHOLE_TYPES, (int, _whole)),
    **dict.fromkeys(("Double", "Single"), (float, _double)),
    **dict.fromkeys(("DateTime", "DateTimeOffset", "DateOnly"), (datetime, _moment)),
    **dict.fromkeys(("TimeSpan", "TimeOnly"), (timedelta, _span)),
    "Decimal": (Decimal, _decimal),
    "Boolean": (bool, _truth),
    "Byte[]": (bytes, _binary),
}
