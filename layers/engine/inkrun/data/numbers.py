"""Numbers written as text. A column has one decimal mark and one negative side, which it proves or an option names."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from functools import cache
from unicodedata import normalize

from inkrun.data.spelling import BadValue, Spelling, refuted
from inkrun.formats.currencies import code_of

PLAIN = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?")
CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₽₩₺₪₴฿]|EUR|USD|GBP|CHF|JPY|CAD|AUD|SEK|NOK|DKK|PLN|CZK|INR|BRL|RUB|kr\.?|zł|Kč)"
# A unit of one letter needs its space and its small letter: 5m may be millions, and 42 L a jacket.
_UNIT = (
    r"(?i:[kmg]?wh|[km]w|kva|[mk]gs?|lbs?|oz|tons?|tonnes?|[mck]m|mi|miles?|ft|m[23]|sq ?ft|sqm|ha|ml|litres?|liters?"
    r"|gal|[kmgt]b|hrs?|hours?|mins?|minutes?|days?|weeks?|months?|years?|pcs?|pieces?|units?|stk|std)|(?<=\s)[ghlmt]"
)
_DRESSED = (
    rf"(?P<open>\()?(?P<sign>[-+])?\s*(?P<before>{CURRENCY})?\s*(?P<inner>[-(])?\s*"
    r"(?P<digits>[.,]?\d(?:[\d.,'’\s]{0,60}\d)?[.,]?)(?P<exponent>[eE][-+]?\d{1,3})?"
    rf"\s*(?P<after>{CURRENCY}|%)?(?P<unit>{_UNIT})?\s*(?P<end>[-)])?(?P<side>(?i:[cd]r))?(?(side)\.?)"
)
_THOUSANDS_OR_FRACTION = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_DRESSED_DASH = rf"{CURRENCY}\s*[-–—]|[-–—]\s*{CURRENCY}"  # 0 in Excel's Accounting format
_DASH_FOR_CENTS = r"(?<=\d[.,])[-—]{1,2}(?![-\d])"  # 50,- is a whole 50, and no minus
_AMBIGUOUS = "could hold thousands or a fraction; set the data option decimal-mark=point or decimal-mark=comma"
_WHOSE_BOOKS = (
    "is positive or negative, depending on whose books these are; set the data option negative=CR or negative=DR"
)
NO_PERCENTAGE = "has no % sign, but other values of the column do; write it as they are"
_OTHER = {".": ",", ",": "."}
_NAMES = {".": "point", ",": "comma"}


def read_numbers(texts: Collection[str], spelling: Spelling) -> Mapping[str, Decimal | BadValue]:
    """Each text's value, or why it has none."""
    if (
        spelling.decimal_mark != ","
        and all(map(PLAIN.fullmatch, texts))
        and (
            any(proven_mark(text) for text in texts if "." in text)
            or not any("." in text for text in texts)
            or (not spelling.is_refuted(".") if spelling.decimal_mark else spelling.usual_mark() == ".")
        )
    ):
        return dict(zip(texts, map(Decimal, texts), strict=True))
    parts = _parts(texts)
    marks = [spelling.decimal_mark] if spelling.decimal_mark else _proven_marks(parts.values())
    units = Counter(filter(None, map(_unit, parts.values())))
    usual_unit = units.most_common(1)[0][0] if units else ""
    usual_mark, groups_by_comma = cache(spelling.usual_mark), cache(spelling.groups_by_comma)
    is_refuted = cache(lambda: marks[0] not in _proven_marks(parts.values()) and spelling.is_refuted(marks[0]))
    sides = _sides(parts.values())
    negative = spelling.negative or _negative_among(sides)
    needs_side = not sides <= {"", "-", negative}

    def read(text: str) -> Decimal | BadValue:
        if (match := parts.get(text)) is None:
            return Decimal(0) if is_dressed_dash(text) else BadValue(text, "is not a number")
        if (unit := _unit(match)) and unit != usual_unit:
            return BadValue(text, f"is in {unit}, but other values of the column are in {usual_unit}")
        digits, mark = match["digits"], marks[0] if marks else "."
        if _THOUSANDS_OR_FRACTION.fullmatch(digits):
            if spelling.decimal_mark and is_refuted():
                return BadValue(text, refuted(f"decimal-mark={_NAMES[mark]}"))
            is_shown = len(marks) == 1 or (not marks and "," in digits and groups_by_comma())
            mark = mark if is_shown else "" if marks else usual_mark()
            # A point is only usual, and money seldom has three decimals.
            if not mark or (mark == "." and not is_shown and ("," in digits or is_currency(usual_unit))):
                return BadValue(text, _AMBIGUOUS)
        if (number := _number(match, mark)) is not None:
            if number and (side := _side(match)) in ("CR", "DR"):
                return BadValue(text, _WHOSE_BOOKS) if not negative else -number if side == negative else number
            if number and needs_side and negative:
                return BadValue(text, "has no CR or DR, but other values of the column do; write it as they are")
            return BadValue(text, NO_PERCENTAGE) if usual_unit == "%" and not unit and abs(number) >= 1 else number
        if match["side"] and _signs(match):
            return BadValue(text, "has two signs; keep one of them")
        if len(marks) > 1 and _number(match, marks[1]) is not None:
            return BadValue(text, f"has a decimal {_NAMES[marks[1]]}, but other values of the column do not")
        return BadValue(text, f"is not a number with a decimal {_NAMES[mark]}; see the data option decimal-mark")

    return {text: read(text) for text in texts}


def is_number(text: str) -> bool:
    return bool(_parts([text]))


def is_currency(sign: str) -> bool:
    return bool(re.fullmatch(CURRENCY, sign) or code_of(sign))


def currency_among(texts: Collection[str]) -> str:
    """The commonest sign or code beside these numbers, or nothing."""
    if not re.search(CURRENCY, " ".join(texts)):
        return ""
    signs = [sign for match in _parts(texts).values() if is_currency(sign := match["before"] or match["after"] or "")]
    return max(signs, key=signs.count, default="")


def units_among(texts: Collection[str]) -> set[str]:
    """Such as kg. A currency is none."""
    return {_unit(match) for match in _parts(texts).values() if match["unit"]}


def negative_side(texts: Collection[str]) -> str:
    """CR or DR, if that is the only sign that these texts have, and some amounts are without it."""
    return _negative_among(_sides(_parts(texts).values()))


def is_dressed_dash(text: str) -> bool:
    return bool(re.fullmatch(_DRESSED_DASH, text.strip()))


def marks_of(texts: Collection[str]) -> list[str]:
    """The decimal marks that these texts prove, the commonest first."""
    return _proven_marks(_parts(texts).values())


def proven_mark(digits: str) -> str:
    """The decimal mark that these digits and marks must have been written with, or nothing."""
    last = max(digits.rfind("."), digits.rfind(","))
    if last < 0 or _THOUSANDS_OR_FRACTION.fullmatch(digits):
        return ""
    mark = digits[last]
    return _OTHER[mark] if digits.count(mark) > 1 else mark


def _parts(texts: Collection[str]) -> dict[str, re.Match[str]]:
    """Of those texts that look like a number."""
    dressed, no_cents = re.compile(_DRESSED), re.compile(_DASH_FOR_CENTS)
    parts = {}
    for text in texts:
        plain = normalize("NFKC", text).strip().replace("−", "-").replace("–", "-")
        match = dressed.fullmatch(no_cents.sub("", plain) if "-" in plain or "—" in plain else plain)
        if not match or re.search("(?<!m)[²³¹⁰-₉]", text) or ("(" in text) != (")" in text):
            continue
        if not (match["unit"] and (match["before"] or match["after"])):  # $5 m
            parts[text] = match
    return parts


def _unit(match: re.Match[str]) -> str:
    return match["before"] or match["after"] or (match["unit"] or "").lower().removesuffix("s")


def _signs(match: re.Match[str]) -> list[str]:
    return [sign for sign in match.group("open", "sign", "inner", "end") if sign in ("-", "(")]


def _side(match: re.Match[str]) -> str:
    return match["side"].upper() if match["side"] else "-" if _signs(match) else ""


def _sides(numbers: Collection[re.Match[str]]) -> set[str]:
    """A zero is on neither."""
    if not any(match["side"] for match in numbers):
        return set()
    return {_side(match) for match in numbers if match["digits"].strip("0.,")}


def _negative_among(sides: set[str]) -> str:
    return max(sides) if sides in ({"", "CR"}, {"", "DR"}) else ""


def _proven_marks(numbers: Iterable[re.Match[str]]) -> list[str]:
    digits = (match["digits"] for match in numbers)
    proofs = Counter(mark for text in digits if (mark := proven_mark(text)) and _shape(mark).fullmatch(text))
    return [mark for mark, _ in proofs.most_common()]


@cache
def _shape(mark: str) -> re.Pattern[str]:
    group = rf"[{_OTHER[mark]}'’\s]"
    return re.compile(rf"(\d*|[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}})(?:[{mark}](\d*))?")


def _number(match: re.Match[str], mark: str) -> Decimal | None:
    digits = _shape(mark).fullmatch(match["digits"])
    signs = _signs(match)
    if digits is None or len(signs) + bool(match["side"]) > 1:
        return None
    whole = re.sub(r"\D", "", digits[1]) or "0"
    number = Decimal(f"{'-' if signs else ''}{whole}.{digits[2] or ''}{match['exponent'] or ''}")
    return number.scaleb(-2) if match["after"] == "%" else number
