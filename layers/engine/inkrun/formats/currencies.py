"""Currencies: their decimals, the signs that stand for them, and amounts in one other than the locale's own."""

import re
from functools import lru_cache
from unicodedata import normalize

from inkrun.errors import DataError
from inkrun.formats.culture import Culture, NumberStyle

# ISO 4217's minor units, where the locale data has none because cash has none.
_MINOR_UNITS = {"IQD": 3} | dict.fromkeys(
    "AFN ALL COP HUF IDR IRR KPW LAK LBP MGA MMK PKR RSD SOS SYP YER".split(),  # noqa: SIM905
    2,
)
_CODES = {"€": "EUR", "EURO": "EUR", "EUROS": "EUR", "US$": "USD", "RMB": "CNY", "元": "CNY", "円": "JPY"}
_CODES |= {"FR": "CHF", "SFR": "CHF", "ZŁ": "PLN", "KČ": "CZK"}

CENTS = frozenset({"p", "pence", "c", "ct", "¢", "cents"})
"""An amount in one of these is in no currency's own unit."""


def minor_units(code: str) -> int:
    from babel.core import get_global

    return int(_MINOR_UNITS.get(code) or get_global("currency_fractions").get(code, (2,))[0])


def code_of(sign: str) -> str:
    """The ISO code that a word is, or the only one that it stands for; otherwise nothing."""
    if re.fullmatch("[A-Z]{3}", sign):
        from babel.core import get_global

        if sign in get_global("all_currencies"):
            return sign
    return _CODES.get(sign.upper().rstrip("."), "")


@lru_cache(maxsize=256)
def stands_for(sign: str, code: str) -> bool:
    """In English, or in a country that has the currency. $ is any dollar or peso."""
    from babel.core import Locale, get_global

    if code_of(sign) == code or (sign == "$" and re.search("Dollar|Peso", Locale("en").currencies.get(code, ""))):
        return True
    likely, countries = get_global("likely_subtags"), get_global("all_currencies").get(code, ())
    locales = ("en", *(likely.get(f"und_{country}", f"en_{country}") for country in countries))
    return any(_bare(sign) in _symbol_in(locale, code) for locale in locales)


def may_be_one(sign: str, other: str) -> bool:
    """Whether two signs or codes can mean the same currency."""
    if not CENTS.isdisjoint((sign.lower(), other.lower())):
        return sign == other
    code, other_code = code_of(sign), code_of(other)
    if code and other_code:
        return code == other_code
    if code or other_code:
        return stands_for(other, code) if code else stands_for(sign, other_code)
    return _bare(sign) in _bare(other) or _bare(other) in _bare(sign)


def _bare(sign: str) -> str:
    return normalize("NFKC", sign).strip(". ")


def _symbol_in(locale: str, code: str) -> str:
    from babel.core import Locale, UnknownLocaleError

    try:
        return _bare(Locale.parse(locale).currency_symbols.get(code, ""))
    except UnknownLocaleError:
        return ""


def currency_style(culture: Culture, symbol: str | None, digits: int | None) -> NumberStyle:
    """`symbol` may be an ISO 4217 code, which brings the locale's symbol for it, and the currency's decimals."""
    style = culture.currency
    if symbol and re.fullmatch("[A-Z]{3}|[a-z]{3}", code := symbol.strip()):
        from babel.core import Locale, get_global

        if code.upper() in get_global("all_currencies"):
            code = code.upper()
            symbol = Locale.parse(culture.name or "en", sep="-").currency_symbols.get(code, code)
            style = style._replace(digits=minor_units(code))
            positive, negative = (_spaced(pattern, symbol) for pattern in (style.positive, style.negative))
            style = style._replace(positive=positive, negative=negative)
        elif code.isupper() and digits is None:
            raise DataError(f"{code} is no ISO 4217 currency code; correct it, or give its decimals, as in digits=2")
    return style._replace(
        symbol=style.symbol if symbol is None else symbol, digits=style.digits if digits is None else digits
    )


def _spaced(pattern: str, symbol: str) -> str:
    """Letters do not touch the digits: KWD 5.000, but $5.00."""
    if symbol[-1].isalpha():
        pattern = pattern.replace("$n", "$ n")
    return pattern.replace("n$", "n $") if symbol[0].isalpha() else pattern
