"""A culture from Babel's copy of the Unicode locale data, with the changes that .NET makes to it."""

import re
from typing import Any

from babel.core import Locale, UnknownLocaleError, get_global

from inkrun.errors import OptionError
from inkrun.formats.culture import Culture, NumberStyle

# Fonts often lack the narrow no-break space and the direction marks, and Windows uses neither.
_PLAIN = str.maketrans({"\u202f": "\xa0", "\u200e": None, "\u200f": None, "\u061c": None})
_FIELD = re.compile(r"'[^']*'|([A-Za-z])\1*")
_BUDDHIST_YEARS = 543


def load_culture(name: str) -> Culture:
    try:
        locale = Locale.parse(name, sep="-")
    except (UnknownLocaleError, ValueError) as error:
        raise OptionError(f"unknown locale {name[:40]!r}; use a name such as en-US or de-DE") from error
    symbols = locale.number_symbols["latn"]
    money = {
        **symbols,
        **{mark: symbols.get(f"currency{mark.title()}", symbols[mark]) for mark in ("decimal", "group")},
    }
    likely = get_global("likely_subtags").get(locale.language, "") if not locale.territory else ""
    currency = currency_of(locale.territory or likely.rpartition("_")[2])
    currency_digits = get_global("currency_fractions").get(currency, (2,))[0]
    currency_symbol = locale.currency_symbols.get(currency, currency)
    short_date, short_time = _pattern(locale.date_formats["short"]), _pattern(locale.time_formats["short"])
    months, days, skeletons = locale.months, locale.days["stand-alone"], locale.datetime_skeletons
    periods = locale.day_periods["format"]["abbreviated"]
    thai = locale.language == "th"
    loaded = Culture(
        name=name,
        number=_style(locale.decimal_formats[None], symbols, "", 2),
        currency=_style(locale.currency_formats["standard"], money, currency_symbol, currency_digits),
        percent=_style(locale.percent_formats[None], symbols, symbols["percentSign"], 2),
        months=_names(months["stand-alone"]["wide"]),
        short_months=_names(months["stand-alone"]["abbreviated"]),
        genitive_months=_names(months["format"]["wide"]),
        short_genitive_months=_names(months["format"]["abbreviated"]),
        days=_names(days["wide"]),
        short_days=_names(days["abbreviated"]),
        am=periods.get("am", "AM").translate(_PLAIN),
        pm=periods.get("pm", "PM").translate(_PLAIN),
        era="พ.ศ." if thai else locale.eras["abbreviated"][1],
        date_separator=_date_separator(short_date),
        time_separator="." if "H.m" in short_time or "h.m" in short_time else ":",
        short_date=short_date,
        long_date=_pattern(locale.date_formats["full"]),
        short_time=short_time,
        long_time=_pattern(locale.time_formats["medium"]),
        month_day=_pattern(skeletons["MMMMd"]),
        year_month=_pattern(skeletons["yMMMM"]),
        year_offset=_BUDDHIST_YEARS if thai else 0,
        first_weekday=locale.first_week_day,
        first_week_days=locale.min_week_days,
    )
    return _persian(loaded) if locale.language == "fa" and locale.territory in (None, "IR") else loaded


def _persian(gregorian: Culture) -> Culture:
    from inkrun.formats.persian import MONTHS

    return gregorian._replace(
        months=MONTHS,
        short_months=MONTHS,
        genitive_months=MONTHS,
        short_genitive_months=MONTHS,
        era="ه.ش",
        has_persian_calendar=True,
    )


def currency_of(territory: str) -> str:
    history = get_global("territory_currencies").get(territory, ())
    return next((code for code, _, end, is_tender in history if is_tender and end is None), "¤")


def _names(by_number: Any) -> tuple[str, ...]:
    return tuple(by_number[number] for number in sorted(by_number))


def _style(pattern: Any, symbols: Any, symbol: str, digits: int) -> NumberStyle:
    positive, negative = (
        re.sub("[¤%]", "$", f"{before}n{after}").translate(_PLAIN).replace("\xa0", " ")
        for before, after in zip(pattern.prefix, pattern.suffix, strict=True)
    )
    first, rest = pattern.grouping
    return NumberStyle(
        point=symbols["decimal"],
        group=symbols["group"].translate(_PLAIN),
        sizes=(first,) if first == rest else (first, rest),
        digits=digits,
        positive=positive,
        negative=negative,
        symbol=symbol.translate(_PLAIN),
        minus=symbols["minusSign"].translate(_PLAIN),
    )


def _pattern(cldr: Any) -> str:
    """A date or time pattern in .NET's letters. Years always have four digits."""

    def field(match: re.Match[str]) -> str:
        run = match[0]
        match match[1]:
            case "y":
                return "yyyy"
            case "E" | "c" | "e":
                return "dddd" if len(run) > 3 else "ddd"
            case "a" | "B" | "b":
                return "tt"
            case "G":
                return "g"
        return run.translate(str.maketrans("LKk", "MhH")) if match[1] else run

    return _FIELD.sub(field, cldr.pattern.replace("\u202f", " ").translate(_PLAIN))


def _date_separator(pattern: str) -> str:
    between = re.search(r"[dMy]([^A-Za-z]+)[dMy]", pattern)
    return between[1].replace("'", "") if between else "/"
