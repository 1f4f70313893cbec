"""The Unicode bidirectional algorithm (UAX #9), on top of python-bidi.

Left to itself it prints 2026-12-02 as 02-12-2026 after an Arabic word, so figures are kept whole first.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple, TypeVar

from inkrun.text.memo import Memo

T = TypeVar("T")

_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_STRONG = {"L": "L", "R": "R", "EN": "R", "AN": "R"}
# One character for each common class. Texts with the same pattern of classes are then resolved once.
_EXAMPLES = {"": "a", "L": "a", "R": "\u05d0", "AL": "\u0627", "EN": "0", "AN": "\u0660", "WS": " "}
_REPEATS = re.compile("a[a ]*a|\u05d0[\u05d0 ]*\u05d0|\u0627[\u0627 ]*\u0627|0+|\u0660+|.", re.DOTALL)
_RIGHT_TO_LEFT = re.compile("[\u05d0\u0627\u0660\u202b\u202e\u2067]")
_classes: dict[int, str] = Memo(lambda code: _EXAMPLES.get(unicodedata.bidirectional(chr(code)), chr(code)))
# The library predates isolates, so they are read as embeddings.
_KNOWN = {"LRI": "LRE", "RLI": "RLE", "FSI": "BN", "PDI": "PDF", "B": "WS"}

# These read a text's classes, in which "a" stands for any letter that runs left to right, and "0" for a digit.
_LETTER, _DIGIT, _CURRENCY = "[\u05d0\u0627]", "[0\u0660]", "[$¢-¥\u20a0-\u20bf]"
_WORD = f"{_DIGIT}[a0\u0660]*+(?:[-/.,:'’\xa0\u202f\u066b\u066c\u2010-\u2013][a0\u0660]++)*+"
_AREA_CODE = rf"\({_DIGIT}++\)"
_NEXT_GROUP = f"(?={_DIGIT}|{_AREA_CODE})(?!{_DIGIT}{{1,2}}[.,:]{_DIGIT})"  # not a price or a time
_GROUP = f"(?:{_AREA_CODE} ?|{_DIGIT}++(?:[-/]{_DIGIT}++)? ){_NEXT_GROUP}"
_FIGURE = (
    rf"(?<![a0\u0660])(?P<sign>(?<!{_LETTER})(?:[-+\u2212](?:{_CURRENCY}[ \xa0]?)?|{_CURRENCY}[ \xa0]?-))?"
    rf"(?P<body>00? a{{3,9}},? 0000(?!0)|(?:{_GROUP}){{0,12}}{_WORD})(?(sign)%?)"
)
_NUMBER = f"{_DIGIT}++(?:[.,:/\xa0\u202f\u066b\u066c]{_DIGIT}++)*+"
_PHRASE = "[\u05d0\u0627\u0660][^a]*"  # Arabic digits turn what is between them, as letters do
_ARABIC_GAP = "(?<=[\u0660-\u0669])[ -]"  # in the text itself
_LONGEST = 60  # characters of a figure
_HOUSE_NUMBER = f"(?<={_LETTER}) {_DIGIT}{{1,4}}(?:[,.)]?$|, )"


class Figure(NamedTuple):
    """A stretch that must run left to right, where Unicode's rules would turn it round."""

    start: int
    end: int
    ends_phrase: bool
    """It belongs to the left-to-right line, and not to the right-to-left words before it."""


def figures(text: str, base: int, is_declared: bool) -> list[Figure]:
    """Those of a paragraph at this level. Where it is declared right to left, a sign stays at its number's right."""
    classes, found = text.translate(_classes), []
    has_own_words = not base and any(kind == "a" and one.isalpha() for kind, one in zip(classes, text, strict=True))
    pattern = re.compile(_FIGURE)
    for start, end in [(0, len(text))] if base else [phrase.span() for phrase in re.finditer(_PHRASE, classes)]:
        # A figure that starts in the phrase may end after it, as in 15 March 2026.
        inside = [one for one in pattern.finditer(classes, start, end + _LONGEST) if one.start("body") < end]
        if inside and has_own_words and not re.search(_LETTER, classes[inside[0].start() : end]):
            if re.compile(_HOUSE_NUMBER).match(classes, inside[0].start() - 1):
                del inside[0]
            found += [Figure(*one.span(), True) for one in inside]
            continue
        for one in inside:
            has_groups = not re.fullmatch(_NUMBER, one["body"])
            if has_groups or (one["sign"] and not is_declared):
                found.append(Figure(*one.span(), False))
    return found


def marks(text: str, right_to_left: bool) -> dict[int, str]:
    """The invisible marks that keep figures whole in a reader that orders lines itself, by the index of each."""
    found: dict[int, str] = {}
    if not right_to_left and (text.isascii() or not _RIGHT_TO_LEFT.search(text.translate(_classes))):
        return found
    # Right-to-left marks around the embedding hold the phrase together in a left-to-right line.
    before, after = ("\u202a", "\u202c") if right_to_left else ("\u200f\u202a", "\u202c\u200f")
    for line in re.finditer("[^\n\v\f\x85\u2028\u2029]+", text):
        for start, end, ends_phrase in figures(line[0], right_to_left, right_to_left):
            start, end = line.start() + start, line.start() + end
            found[start] = found.get(start, "") + ("\u200e" if ends_phrase else before)
            found |= {gap.start(): "\u200e" for gap in re.compile(_ARABIC_GAP).finditer(text, start, end)}
            if not ends_phrase:
                found[end] = after
    return found


def with_marks(text: str, found: dict[int, str], start: int = 0, end: int | None = None) -> str:
    """A stretch of the text, with the marks that lie in it."""
    end = len(text) if end is None else end
    if not found:
        return text[start:end]
    last = found.get(end, "") if end == len(text) else ""
    return "".join([found.get(at, "") + text[at] for at in range(start, end)]) + last


def _with_whole_figures(text: str, classes: str, right_to_left: bool) -> str:
    """The classes, with each figure as one number, or as one word of the line."""
    first = re.search(f"a|{_LETTER}", classes)
    changed = list(classes)
    for start, end, ends_phrase in figures(text, right_to_left or bool(first and first[0] != "a"), right_to_left):
        changed[start:end] = ("a" if ends_phrase or "a" in classes[start:end] else "0") * (end - start)
    return "".join(changed)


def bidi_levels(text: str, right_to_left: bool) -> tuple[int, Sequence[int]]:
    """The paragraph's level and each character's; odd levels run right to left. No levels if none does."""
    classes = text.translate(_classes)
    if not text or not (right_to_left or _RIGHT_TO_LEFT.search(classes)):
        return int(right_to_left), ()
    if "0" in classes or "\u0660" in classes:
        classes = _with_whole_figures(text, classes, right_to_left)
    repeats = _REPEATS.findall(classes)
    base, resolved = _resolve("".join([repeat[0] for repeat in repeats]), right_to_left)
    levels: list[int] = []
    for repeat, level in zip(repeats, resolved, strict=True):
        levels += [level] * len(repeat)
    return base, levels


@lru_cache(maxsize=1024)
def _resolve(text: str, right_to_left: bool) -> tuple[int, list[int]]:
    from bidi import algorithm

    kinds = [_KNOWN.get(kind, kind) for kind in map(unicodedata.bidirectional, text)]
    base = int(right_to_left or next((kind != "L" for kind in kinds if kind in ("L", "R", "AL")), False))
    characters: list[dict[str, Any]] = [
        {"ch": character, "level": base, "type": kind, "orig": kind}
        for character, kind in zip(text, kinds, strict=True)
    ]
    storage = algorithm.get_empty_storage()
    storage.update(base_level=base, base_dir="LR"[base], chars=list(characters))
    algorithm.explicit_embed_and_overrides(storage, False)
    algorithm.resolve_weak_types(storage, False)
    _pair_brackets(storage["chars"], "LR"[base])
    algorithm.resolve_neutral_types(storage, False)
    algorithm.resolve_implicit_levels(storage, False)
    levels: list[int] = []
    for each in characters:
        joins_previous = each["orig"] == "BN" and levels
        levels.append(levels[-1] if joins_previous else base if each["orig"] == "S" else each["level"])
    return base, levels


def _pair_brackets(characters: list[dict[str, Any]], base: str) -> None:
    """Rule N0 of UAX #9, which the library lacks: both brackets of a pair take one direction, as in "شركة ABC (UK)"."""
    opened: list[tuple[str, dict[str, Any], str, set[str]]] = []
    latest = base
    for each in characters:
        if strong := _STRONG.get(each["type"]):
            latest = strong
            for *_, inside in opened:
                inside.add(strong)
        elif each["ch"] in _BRACKETS and len(opened) < 63:
            opened.append((_BRACKETS[each["ch"]], each, latest, set()))
        elif opened and each["ch"] == opened[-1][0]:
            _, opening, before, inside = opened.pop()
            if inside:
                latest = opening["type"] = each["type"] = base if base in inside else before


def visual_order(pieces: list[tuple[int, T]]) -> list[T]:
    """Puts (level, piece) pairs from reading order into left-to-right order."""
    if len(pieces) == 1:
        return [pieces[0][1]]
    for floor in range(max((level for level, _ in pieces), default=0), 0, -1):
        groups = groupby(pieces, lambda pair: pair[0] >= floor)  # noqa: B023
        pieces = [pair for turned, group in groups for pair in (reversed(list(group)) if turned else group)]
    return [piece for _, piece in pieces]
