"""FastReport's built-in functions. IIf and IsNull are in the translator, since they need their arguments as code."""

from collections.abc import Callable
from datetime import date, datetime
from typing import Any

from inkrun.csharp.context import Context
from inkrun.csharp.conversions import as_char, as_date, as_integer, cannot_convert
from inkrun.csharp.library import dates, text
from inkrun.csharp.library.primitives import CONVERSIONS, CONVERT, MATH, to_boolean, to_string
from inkrun.csharp.members import TYPES, define
from inkrun.formats import instants

_DATE_FORMATS = {"longdate": "D", "shortdate": "d", "longtime": "T", "shorttime": "HH:mm"}
_ROMAN = {"M": 1000, "CM": 900, "D": 500, "CD": 400, "C": 100, "XC": 90, "L": 50, "XL": 40}
_ROMAN |= {"X": 10, "IX": 9, "V": 5, "IV": 4, "I": 1}
_WORD_LANGUAGES = ("", "EnGb", "In", "De", "Nl", "Fr", "Es", "Sp", "Ru", "Ukr", "Pl", "Cn", "Persian")


def _format_date(context: Context, moment: datetime, pattern: str | None = None) -> str:
    if pattern is None:
        pattern = "T" if moment.date() == date.min else "d" if moment == dates.midnight(moment) else "G"
    return to_string(moment, context, _DATE_FORMATS.get(pattern.lower().replace(" ", ""), pattern))


def _of_date(read: Callable[[datetime], object]) -> Callable[[Any], object]:
    return lambda moment: read(as_date(moment))


def _number_format(letter: str) -> Callable[..., str]:
    def write(context: Context, value: object, digits: int | None = None) -> str:
        return to_string(value, context, letter if digits is None else f"{letter}{digits}")

    return write


def _substring(source: str | None, start: int, length: int | None = None) -> str:
    """Unlike String.Substring, this stops at the end of the text."""
    rest = (source or "")[text.span(max(start, 0), start, None).start :]
    return rest if length is None else rest[text.span(max(length, 0), 0, length)]


def _roman(context: Context, value: object) -> str:
    number, numeral = CONVERSIONS["int"](context, value), ""
    if not 0 <= number < 4000:
        raise ValueError(f"ToRoman takes a number from 0 to 3999, not {number}")
    for letters, worth in _ROMAN.items():
        count, number = divmod(number, worth)
        numeral += letters * count
    return numeral


def _letters(alphabet: str) -> Callable[..., str]:
    """Counts from 0: a, b, ... z, aa, ab."""

    def spell(context: Context, value: object, is_upper: bool = False) -> str:
        number, letters = CONVERSIONS["int"](context, value) + 1, ""
        while number > 0:
            number, index = divmod(number - 1, len(alphabet))
            letters = alphabet[index] + letters
        return letters.upper() if is_upper else letters

    return spell


def _words(language: str) -> Callable[..., str]:
    def spell(context: Context, value: object, *options: Any) -> str:
        from inkrun.formats.words import to_words

        return to_words(language, CONVERSIONS["decimal"](context, value), options)

    return spell


def _of_cell(name: str) -> Callable[[Any], object]:
    def aggregate(cell: Any) -> object:
        if not hasattr(cell, "aggregate"):
            raise cannot_convert(cell, f"the table cell that {name} takes")
        return cell.aggregate(name)

    return aggregate


def _choose(index: object, *choices: object) -> object:
    return choices[position - 1] if 0 < (position := as_integer(index)) <= len(choices) else None


def _switch(*pairs: object) -> object:
    return next((value for test, value in zip(pairs[::2], pairs[1::2], strict=False) if to_boolean(test)), None)


def _static(add: Callable[[datetime, Context, Any], datetime]) -> Callable[[Context, datetime, Any], datetime]:
    return lambda context, moment, count: add(moment, context, count)


define(
    "StdFunctions",
    {
        **MATH,
        **CONVERT,
        **{f"static {signature}": function for signature, function in dates.ADDING.items()},
        **{f"static {signature}": _static(function) for signature, function in dates.ADDING_TIME.items()},
        **{f"static {signature}()": _of_date(function) for signature, function in dates.FIELDS.items()},
        **{f"static string ToWords{language}()": _words(language) for language in _WORD_LANGUAGES},
        **{f"static Variant {name}()": _of_cell(name) for name in ("Sum", "Min", "Max", "Avg", "Count")},
        "static N Maximum()": MATH["static N Max()"],
        "static N Minimum()": MATH["static N Min()"],
        "static int Asc()": lambda character: ord(character[0]),
        "static char Chr()": as_char,
        "static int Length()": lambda source: len(source or ""),
        "static bool Contains()": lambda source, wanted: (
            None not in (source, wanted) and str.__contains__(source, wanted)
        ),
        "static string LowerCase()": lambda context, source: text.local_lower(source or "", context),
        "static string UpperCase()": lambda context, source: text.local_upper(source or "", context),
        "static string TitleCase()": lambda source: text.title_case(source or ""),
        "static string Trim()": lambda source: str.strip(source or ""),
        "static string Substring()": _substring,
        "static string PadLeft()": lambda context, source, *how: (
            "" if source is None else text.pad_left(source, context, *how)
        ),
        "static string PadRight()": lambda context, source, *how: (
            "" if source is None else text.pad_right(source, context, *how)
        ),
        "static string Insert()": lambda context, source, at, new: (
            "" if source is None else text.insert(source, context, at, new)
        ),
        "static string Remove()": lambda source, *where: "" if source is None else text.remove(source, *where),
        "static string Replace()": lambda context, source, old, new: text.replace(source or "", context, old, new),
        "static TimeSpan DateDiff()": lambda context, later, earlier: instants.between(
            as_date(later), as_date(earlier), context.now.tzinfo
        ),
        "static DateTime DateSerial()": lambda year, month, day: datetime(year, month, day),
        "static string DayOfWeek()": lambda context, moment: to_string(as_date(moment), context, "dddd"),
        "static string MonthName()": lambda context, month: to_string(datetime(2000, month, 1), context, "MMMM"),
        "static int DaysInMonth()": dates.days_in_month,
        "static int WeekOfYear()": lambda context, moment: dates.week_of_year(
            as_date(moment), context.culture.first_weekday, context.culture.first_week_days
        ),
        "static string Format()": text.format_text,
        "static string FormatCurrency()": _number_format("C"),
        "static string FormatNumber()": _number_format("N"),
        "static string FormatPercent()": _number_format("P"),
        "static string FormatDateTime()": _format_date,
        "static string ToRoman()": _roman,
        "static string ToLetters()": _letters("abcdefghijklmnopqrstuvwxyz"),
        "static string ToLettersRu()": _letters("абвгдеёжзийклмнопрстуфхцчшщъыьэюя"),
        "static object Choose()": _choose,
        "static object Switch()": _switch,
        "static object IfNull()": lambda value, default: default if value is None else value,
    },
)
FUNCTIONS = TYPES["StdFunctions"]
