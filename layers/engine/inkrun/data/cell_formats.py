"""What a workbook's number formats add to a value: an identifier's zeros and letters, a unit, or last zeros."""

import re
from collections.abc import Callable
from datetime import timedelta
from decimal import Decimal
from functools import partial
from operator import eq, ge, gt, le, lt, ne
from typing import Any, TypeVar
from xml.etree.ElementTree import fromstring

from inkrun.data.cell_units import Unit, unit_of
from inkrun.data.numbers import is_currency

Shown = Callable[[Any], object]
T = TypeVar("T")

_BUILT_IN = dict.fromkeys(("2", "4", "39", "40", "43"), "0.00")
_BUILT_IN |= dict.fromkeys(("5", "6", "42"), "$#,##0") | dict.fromkeys(("7", "8", "44"), "$0.00")
_BUILT_IN |= dict.fromkeys(("20", "21"), "h:mm") | dict.fromkeys(("45", "47"), "mm:ss") | {"9": "0%", "10": "0%"}
_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|(?i:General)|.', re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+(?:\.\d+)?)\]")
_COMPARISONS = {"<=": le, ">=": ge, "<>": ne, "<": lt, ">": gt, "=": eq}
_DIGITS = ("0", "#", "?")
_LOCAL_MONEY = re.compile(r"R|R[sp]\.?|RM|Ft|lei|K[sS]h")
_MOST_DECIMALS = 30
_LONGEST_DURATION = 10_000  # days; a larger number is a date


def shown_by_style(styles_part: bytes) -> dict[bytes, Shown]:
    """By a cell's `s` attribute, for the styles that show more than the bare value."""
    return _by_style(styles_part, _shown)


def unit_by_style(styles_part: bytes) -> dict[bytes, Unit]:
    return _by_style(styles_part, _unit)


def duration_styles(styles_part: bytes) -> set[bytes]:
    return set(_by_style(styles_part, _is_for_durations))


def mask_prefixes(styles_part: bytes) -> tuple[str, ...]:
    """The words that masks put before a number's digits."""
    return tuple(dict.fromkeys(_by_style(styles_part, _prefix).values()))


def _by_style(styles_part: bytes, read: Callable[[str], T | None]) -> dict[bytes, T]:
    styles = fromstring(styles_part)
    codes = _BUILT_IN | {
        code.get("numFmtId", ""): code.get("formatCode", "") for code in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    shown = {number: read(code) for number, code in codes.items()}
    by_style = enumerate(shown.get(style.get("numFmtId", "")) for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {b"%d" % style: show for style, show in by_style if show}


def _sections(code: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        sections.append([]) if token == ";" else sections[-1].append("0" if token.lower() == "general" else token)
    return sections


def _section_for(sections: list[list[str]], number: int) -> list[str]:
    """For a number that is not negative."""
    for tokens in sections:
        condition = _CONDITION.search("".join(tokens))
        if condition is None or _COMPARISONS[condition[1]](number, Decimal(condition[2])):
            break
    return tokens


def _words(tokens: list[str]) -> str:
    return "".join(token[2:-1].partition("-")[0] if token[:2] == "[$" else _literal(token) for token in tokens)


def _unit(code: str) -> Unit | None:
    tokens = _section_for(_sections(code), 1)
    if not (places := [at for at, token in enumerate(tokens) if token in _DIGITS]):
        return None
    before, after = tokens[: places[0]], tokens[places[-1] + 1 :]
    locale = re.search(r"\[\$[^-\]]+-([^\]]+)", code)
    # Excel multiplies by 100 for a bare percent sign, and not for a quoted one.
    words = _words(after) if "%" in tokens else _words(after).replace("%", " % points")
    return unit_of(_words(before), words, locale[1] if locale else "", is_scaled=after[:1] == [","])


def _prefix(code: str) -> str | None:
    shown = _shown(code)
    text = shown(1) if shown else None
    found = re.fullmatch(r"(\D*[^\W\d]\D*|#\s*)0*1", text) if type(text) is str else None
    return found[1] if found else None


def _is_for_durations(code: str) -> bool:
    """h:mm and d "days", but no format with a year, a name or a half of the day."""
    tokens = _sections(code)[0]
    letters = "".join(token for token in tokens if len(token) == 1).lower()
    counts_days = "d" in letters and "m" not in letters and any(token[0] == '"' for token in tokens)
    return bool(counts_days or re.search("[hs]", letters)) and not re.search("y|ddd|mmm|/|[0#]e", letters)


def duration(days: float) -> timedelta | None:
    """36 hours under h:mm would otherwise be noon on a sheet's first day."""
    return timedelta(milliseconds=round(days * 86_400_000)) if abs(days) < _LONGEST_DURATION else None


def _shown(code: str) -> Shown | None:
    sections = _sections(code)
    for_text = sections.pop() if "@" in sections[-1] else []
    for_numbers = _shown_number(sections) if sections else None
    if _words(for_text).strip() in ("", "@"):
        return for_numbers
    if not sections:
        return partial(_in_text, for_text)
    return lambda value: (
        _in_text(for_text, value) if type(value) is str else for_numbers(value) if for_numbers else value
    )


def _shown_number(sections: list[list[str]]) -> Shown | None:
    first, is_conditional = sections[0], len(sections) > 1 and _CONDITION.search("".join(sections[0]))
    if _is_mask(first) or (_is_mask(sections[1]) if is_conditional else len(sections) == 1 and _is_prefixed(first)):
        return partial(_masked, sections)
    bare = "".join(token for token in first if len(token) == 1)
    decimals = re.fullmatch(r"[^.Ee]*\.(0+)[#?]*[^,Ee]*", bare)
    if decimals is None or "%" in bare:
        return None
    is_code = len(sections) == 1 and re.fullmatch(r"0+\.0+", _words(first))
    return partial(_padded, min(len(decimals[1]), _MOST_DECIMALS), bare.index(".") if is_code else 1)


def _in_text(tokens: list[str], value: object) -> object:
    return "".join(str(value) if token == "@" else _literal(token) for token in tokens).strip() if value != "" else ""


def _literal(token: str) -> str:
    return {'"': token[1:-1], "\\": token[1:], "_": "", "*": "", "[": ""}.get(token[0], token)


def _is_mask(tokens: list[str]) -> bool:
    """00000, 000-00-0000 and "INV-"0 spell identifiers; # ##0 and 0 "kg" spell amounts."""
    if any(len(token) == 1 and token in ".,%/@EeDdMmYyHhSs" for token in tokens):
        return False
    shape = "".join(token if token in _DIGITS else re.sub("[0#?]", "x", _literal(token)) for token in tokens).strip()
    parts = re.fullmatch(r"([^0#?]*)([0#?](?:.*[0#?])?)([^0#?]*)", shape)
    if parts is None or re.fullmatch(r"#+(?:[\s.,'’]###)*[\s.,'’]##[0#]", parts[2]):
        return False
    before, digits, after = parts.groups()
    has_unit = after and (" " in after or digits.count("0") < 4)
    is_amount = has_unit or re.search("[$€£¥]", "".join(tokens).replace("[$-", ""))
    is_long = digits.count("0") > 1 or (len(before) > 1 and before.endswith(("-", "/")))
    return bool(re.search("[^0#?]", digits) or (is_long and not is_amount))


def _is_prefixed(tokens: list[str]) -> bool:
    """Letters or a plus before bare digits, as in "HLCU"0, spell an identifier, unless they are a currency."""
    at = next((at for at, token in enumerate(tokens) if token in _DIGITS), 0)
    prefix = "".join(map(_literal, tokens[:at])).strip()
    if not re.fullmatch(r"[+#]|\w[^$€£¥]*", prefix) or not set(tokens[at:]) <= set(_DIGITS):
        return False
    return not (is_currency(prefix) or _LOCAL_MONEY.fullmatch(prefix))


def _masked(sections: list[list[str]], number: int | Decimal) -> object:
    if type(number) is not int or number < 0:
        return number
    tokens = _section_for(sections, number)
    if not (places := [at for at, token in enumerate(tokens) if token in _DIGITS]) or "." in tokens:
        return number
    pieces, digits = list(map(_literal, tokens)), str(number)
    for at in reversed(places):  # from the right; the first place takes all that are left
        taken = digits if at == places[0] else digits[-1:]
        pieces[at], digits = taken or "0" * (tokens[at] == "0"), digits[:-1]
    return "".join(pieces).strip()


def _padded(decimals: int, wholes: int, number: int | Decimal | str) -> object:
    """12.1 is 12.10 under 0.00, and the text 0012.10 under 0000.00. Hidden digits are kept, as in Excel's own sums."""
    if isinstance(number, str):
        return number
    padded = Decimal(f"{Decimal(number):.{decimals}f}")
    if padded != number:
        return number
    return f"{padded:0{wholes + 1 + decimals}f}" if wholes > 1 and 0 <= padded < 10 ** (wholes - 1) else padded
