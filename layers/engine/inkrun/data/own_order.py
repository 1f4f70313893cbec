"""Texts that the alphabet would put in a wrong order: measures such as 95 mph, and dates in a spelling of their own."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from decimal import Decimal
from typing import Any

from inkrun.data.dates import MONTHS
from inkrun.data.numbers import CURRENCY, read_numbers, units_among
from inkrun.data.spelling import BLANKS, Spelling
from inkrun.errors import DataError

_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in (*MONTHS, "sept"))
_WEEKDAY = r"(?:mon|tues?|wed|thur?s?|fri|sat|sun|[a-z]{3,7}(?:day|tag|dag|di))"
_DATE = (
    r"(?<![\d./-])(?:\d\d?[-/.]\d\d?[-/.](?:19|20)\d\d|(?:19|20)\d\d[-/.]\d\d?[-/.]\d\d?|\d\d?/\d\d?/\d\d)(?![\d.]\d)"
    rf"|\b\d\d?(?:st|nd|rd|th)?[-. ]*(?:{_MONTH})\b|\b(?:{_MONTH})\.? \d|\b{_WEEKDAY}\W+\d\d?[/.]\d"
)
_HALF = r"\d ?[ap]\.?m\b"
_has_date = re.compile(f"(?i){_DATE}").search
_has_clock = re.compile(r"(?i)(?<!\w)\d\d?(?:[:h][0-5]\d\b|(?:\.\d\d)? ?(?:[ap]\.?m|uhr|o'clock)\b)").search
_has_half = re.compile(f"(?i){_HALF}").search
_is_time_word = re.compile(
    rf"(?i){_MONTH}|{_WEEKDAY}|[a-z]|st|nd|rd|th|[ap]m|at|on|of|to|from|um|à|le|hrs|uhr|clock|noon|midnight|days?"
    r"|week|ending|commencing|mo|di|mi|do|fr|sa|so|utc|(?-i:[A-Z]{2,3}T)"
).fullmatch
_starts_with_largest = re.compile(r"\d{4}-\d\d-\d\d|\d\d[:h]\d\d").match
_words = re.compile(r"[^\W\d]+").findall
_figure_and_words = re.compile(
    rf"(?P<figure>[-+]?(?P<sign>{CURRENCY})? ?\d(?:[\d.,]*\d)?)"
    r"(?P<words> ?(?:sq\.? |fl\.? |per |an? )?/?[^\W\d]+[23²³]?\.?(?:(?: ?/ ?| per )\w+)?| ?°[CF]?|[\"″]"
    # Any words may follow a percentage, a price, or a unit of time: 12% vol, £95 + VAT, 30 days EOM.
    r"| ?% ?[^\W\d].*|(?(sign) ?[+(]? ?[^\W\d].*| (?:days?|weeks?|months?|years?) \D+))"
).fullmatch
_is_run_of_measures = re.compile(r"(?:\d+(?:[.,]\d+)* ?[^\W\d]+(?:/\w+)?\.?,? ?)+|\d+' ?\d+\"?").fullmatch
_is_other_unit = re.compile(
    r"[dghmswy]|(?:sec|second|wk|mo|mth|yr|yd|yard|gram|kilo|ltr|(?:kilo|centi|milli)?met(?:re|er)|kilogram)s?"
    r"|ms|in|inch(?:es)?|feet|foot|stone|cl|mph|kph|kmh"
).fullmatch
_names_sizes = re.compile(r"(?i)size|pack|variant").search
_WEIGHTS, _VOLUMES = {"g", "kg", "oz", "lb"}, {"ml", "cl", "l"}
_BYTES = {"kb", "mb", "gb", "tb"}


class OwnOrder(str):
    """It prints as its text, but does not go by the alphabet."""

    __slots__ = ()

    def __lt__(self, other: str) -> bool:
        return self._order(other) < 0

    def __gt__(self, other: str) -> bool:
        return self._order(other) > 0

    def __le__(self, other: str) -> bool:
        return self._order(other) <= 0

    def __ge__(self, other: str) -> bool:
        return self._order(other) >= 0

    def _order(self, other: str) -> int | Decimal:
        raise NotImplementedError


class _Measure(OwnOrder):
    __slots__ = ("number",)
    number: Decimal

    def _order(self, other: str) -> Decimal:
        text = str(other).strip()
        if re.fullmatch(r"-?\d+(?:\.\d+)?", text):
            return self.number - Decimal(text)
        if _unit_of(text) == _unit_of(self.strip()):
            number = other.number if type(other) is _Measure else _numbers([text], Spelling())[text]
            if isinstance(number, Decimal):
                return self.number - number
        raise _unlike(self, text)


class _Bound(OwnOrder):
    """What a measure is compared with."""

    __slots__ = ()

    def _order(self, other: str) -> Decimal:
        if type(other) is not _Measure:
            raise _unlike(self, other)
        return -other._order(self)


class _Unread(OwnOrder):
    __slots__ = ("column",)
    column: str

    def _order(self, other: str) -> int:
        raise DataError(
            f"{self.column}: {str(self)[:60]!r} looks like a date, a time or a measure, which the alphabet would put "
            "in a wrong order; write the column as 2026-03-31 08:45, as 8:45 or as numbers in one unit, "
            "or declare it String to order it as text"
        )


def for_grouping(value: Any) -> Any:
    """Groups need only some order."""
    return str(value) if type(value) is _Unread else value


def look_like_times(sample: Sequence[str]) -> bool:
    """Dates or times of day, unless they run from the largest part down, as the alphabet then has it right."""
    times = [text for text in sample if (_has_date(text) or _has_clock(text)) and all(map(_is_time_word, _words(text)))]
    if 2 * len(times) <= len(sample):
        return False
    is_even = len({re.sub(r"\d", "0", text) for text in times}) == 1
    return not is_even or any(
        not _starts_with_largest(text) or _has_half(text) or _has_date(text[5:]) for text in times
    )


def look_like_measures(name: str, sample: Sequence[str]) -> bool:
    """Most have one unit, or units that we know. A product's sizes, such as 500 g beside 750 ml, are labels."""
    if len({text.partition("%")[:2] for text in sample}) == 1 and "%" in sample[0]:
        return False  # as in 100% cotton beside 100% wool
    units = Counter(filter(None, map(_unit_of, sample)))
    if 2 * max(units.values(), default=0) > len(sample) and len(units) == 1:
        return True
    words = {word.lower() for text in sample for word in _words(text)}
    if (_names_sizes(name) and not words & _BYTES) or (words & _WEIGHTS and words & _VOLUMES):
        return False
    return 2 * max(sum(map(_has_known_units, sample)), *units.values(), 0) > len(sample)


def reader(label: str, texts: Collection[str], spelling: Spelling) -> Callable[[str], OwnOrder | None]:
    """For such a column. It has an order only if each text is a number with the same words."""
    filled = {text.strip() for text in texts if text.strip().lower() not in BLANKS}
    units = set(map(_unit_of, filled))
    numbers = _numbers(filled, spelling) if len(units) == 1 and all(units) else {}
    has_order = all(isinstance(number, Decimal) for number in numbers.values())

    def read(text: str) -> OwnOrder | None:
        if text.strip().lower() in BLANKS:
            return None
        if has_order and numbers and text.strip() not in numbers:  # the template's own
            return _Bound(text)
        if has_order and numbers:
            measure = _Measure(text)
            measure.number = numbers[text.strip()]
            return measure
        unread = _Unread(text)
        unread.column = label
        return unread

    return read


def _unlike(text: str, other: str) -> DataError:
    return DataError(f"{text[:60]!r} cannot be put in order with {other[:60]!r}; write both alike")


def _numbers(texts: Collection[str], spelling: Spelling) -> dict[str, Any]:
    figures = {text: found["figure"] for text in texts if (found := _figure_and_words(text))}
    numbers = read_numbers(set(figures.values()), spelling)
    return {text: numbers[figure] for text, figure in figures.items()}


def _unit_of(text: str) -> str:
    """What stands around a lone number, unless that makes it a code, as 7B, or an address, as 9 Broadway."""
    if not (found := _figure_and_words(text)) or _has_clock(text) or _has_date(text):
        return ""
    words = found["words"].strip()
    is_code = re.fullmatch(r"[A-Zabcef]|st|nd|rd|th|[A-Z][a-z]{3,}", words) or re.fullmatch("[A-Z]+", found["words"])
    if is_code and found["figure"].isdecimal() and not (words[1:] and _is_unit(words)):
        return ""
    return (found["sign"] or "") + " " + re.sub(r"(?<=\w\w)s$", "", words.lower())


def _has_known_units(text: str) -> bool:
    if (found := _figure_and_words(text)) and found["sign"]:
        return True
    units = _words(text.partition("/")[0])
    return bool(_is_run_of_measures(text)) and all(_is_unit(one) and (one[1:] or one.islower()) for one in units)


def _is_unit(word: str) -> bool:
    return bool(_is_other_unit(word.lower()) or units_among([f"1 {word}"]))
