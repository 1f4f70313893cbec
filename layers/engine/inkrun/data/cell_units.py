"""The words that a workbook's formats show around numbers. A column has one currency or unit, as in a CSV file."""

import re
from functools import lru_cache
from locale import windows_locale
from typing import NamedTuple
from unicodedata import category, normalize

from inkrun.formats.currencies import code_of, stands_for

_WORD = re.compile(r"[^-\s()+.,:/]+")
_MAGNITUDE = re.compile(
    r"(?i)(?:[kmbt]|[mb]n|mm|mio|mrd|tsd|thousands?|millions?|billions?|[千万萬百億亿]+)(?=$|[$€£¥円元]|eur|usd|chf)"
    r"|(?<=[$€£¥])[kmb]$"
)
_SIGNS = {"EUR": "€", "USD": "$", "GBP": "£", "JPY": "¥"}


class Unit(NamedTuple):
    words: tuple[str, ...]
    code: str
    """The currency, where a word or the format's country settles it."""
    is_minus: bool
    """It shows a positive number as a negative one."""

    @property
    def shown(self) -> str:
        return _SIGNS.get(self.code) or " ".join(self.words)

    def __str__(self) -> str:
        text = " ".join(self.words)
        return text if not self.code or any(map(code_of, self.words)) else f"{text} ({self.code})"


def unit_of(before: str, after: str, locale: str, *, is_scaled: bool) -> Unit | None:
    """`locale` is Excel's number or name for it. The K of a scaled number is no unit: the cell holds it whole."""
    words = _WORD.findall(normalize("NFKC", f"{before} {after}"))
    words = [word for word in (_MAGNITUDE.sub("", word) if is_scaled else word for word in words) if _counts(word)]
    code = next(filter(None, map(code_of, words)), "")
    if words and not code and (local := _currency_in(locale)) and any(stands_for(word, local) for word in words):
        code = local
    is_bracketed = re.search(r"\(\W*$", before) and ")" in after
    is_minus = bool(is_bracketed or re.search(r"(?<!\w)[-−–]", before) or re.fullmatch(r"\s*[-−–]\s*", after))
    return Unit(tuple(words), code, is_minus) if words or is_minus else None


def _counts(word: str) -> bool:
    """Arrows, bullets and direction marks are only looks."""
    return any(letter.isalpha() or letter in "%‰°'\"′" or category(letter) == "Sc" for letter in word)


def _currency_in(locale: str) -> str:
    name = windows_locale.get(int(locale, 16) & 0xFFFF, "") if re.fullmatch("[0-9A-Fa-f]+", locale) else locale
    if not (country := re.search("[-_]([A-Z]{2})$", name)):
        return ""
    from inkrun.formats.cldr import currency_of

    return currency_of(country[1])


@lru_cache(maxsize=256)
def are_alike(one: Unit, other: Unit) -> bool:
    """$ may be CAD, and kg is KGS."""
    if one.code and other.code and one.code != other.code:
        return False
    return any(_besides(one, code) == _besides(other, code) for code in ("", one.code or other.code))


def _besides(unit: Unit, code: str) -> set[str]:
    words = (word.casefold() for word in unit.words if not (code and stands_for(word, code)))
    return {word.removesuffix("s") if len(word) > 2 else word for word in words}
