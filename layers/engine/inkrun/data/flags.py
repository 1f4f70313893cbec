"""Yes and no, as people and programs write them; and what a cell of an undeclared column means in a condition."""

import re
from collections.abc import Collection
from typing import Any

from inkrun.data.spelling import BLANKS, DASHES, NULLS, UNKNOWNS, BadValue

# Each language's answers, and then the TRUE and FALSE of its spreadsheets.
_WORDS = {
    "true t yes y on ok checked enabled 1 -1 1.0": "false f no n off unchecked disabled 0 0.0",
    "ja j wahr waar sand sann sant já": "nein nee nej nei falsch onwaar falsk falskt usann",
    "oui o vrai sí si sì s sim verdadero verdadeiro vero v": "non faux não nao falso",
    "tak prawda ano áno pravda da taip jā": "nie fałsz ne nepravda nē",
    "kyllä tosi jah igen igaz adevărat evet doğru ya": "ei epätosi nem hamis nu fals hayır hayir yanlış yanliş tidak",
    "да так истина ναι ναί αληθές αληθες": "нет не ні ложь όχι οχι ψευδές ψευδες",
    "はい 是 예 כן نعم": "いいえ 否 아니요 아니오 לא لا",
    "x × ☒ ☑ ✓ ✔ ✅ √": "☐ □ ✗ ✘ ❌",
}
TRUTHS = {word: truth for pair in _WORDS.items() for truth in (True, False) for word in pair[not truth].split()}
_CROSSES, _TICKS = frozenset("x×☒"), frozenset("☑✓✔✅√")
_NOES = frozenset(word for word, truth in TRUTHS.items() if not truth)
_ALSO_NAMES = frozenset({"f", "ne", "nu", "ei", "nie", "nem", "off", "disabled", "не", "□"})
"""These say no only in a column of flags."""
_ALSO_CODES = frozenset({"t", "s", "o", "v", "x", "si", "da", "on", "a", "d"})
"""These may say yes, but do not prove a column of flags."""
_NO_ANSWERS = UNKNOWNS | {"?", "unknown", "tbd", "tbc", "k.a."}
_MAY_NOT_HOLD = _NOES | _CROSSES | BLANKS | _NO_ANSWERS | {"o"}
_names_a_place = re.compile(
    r"(?i)countr|ctry|cntry|land\b|land_?[ck]|nation|pays|pa[ií]s|lang|locale|provinc|^(cc|iso2?|state|prov|region)$"
).search
_is_words = re.compile(r"[^\W\d]\D*").fullmatch
NO_FLAG = "is neither true nor false"


def word_of(text: str) -> str:
    return text.strip().lower().removesuffix("\N{VARIATION SELECTOR-16}")


def read_flags(texts: Collection[str]) -> dict[str, bool | BadValue]:
    """A cross says yes, but no beside ticks. An O is oui, but beside crosses it could be either."""
    words = set(map(word_of, texts))
    truths = TRUTHS if _TICKS.isdisjoint(words) else TRUTHS | dict.fromkeys(_CROSSES, False)
    known = words & truths.keys() if _CROSSES.isdisjoint(words) else (words & truths.keys()) - {"o"}
    return {text: truths[word_of(text)] if word_of(text) in known else BadValue(text, NO_FLAG) for text in texts}


def may_not_hold(text: str) -> bool:
    """Any other text is true, or else has no place in its column of flags."""
    return word_of(text) in _MAY_NOT_HOLD


def holds_alone(text: str, name: str = "") -> bool:
    """For a text that has no column: a parameter of that name, or one that a template made."""
    word = word_of(text)
    if not name:
        return word not in _NOES or word in _ALSO_NAMES
    return word not in NULLS and (word not in _NOES or text == "F" or (len(word) == 2 and bool(_names_a_place(name))))


class Answers:
    """What the texts of one undeclared column mean in a condition."""

    def __init__(self, name: str, cells: list[Any]) -> None:
        texts = {str(cell) for cell in cells if isinstance(cell, str | bool)}
        words = set(map(word_of, texts)) - BLANKS - _NO_ANSWERS
        known, others = words & TRUTHS.keys(), words - TRUTHS.keys()
        self.says_yes = bool(known - _NOES - _ALSO_CODES)
        has_codes = any(len(word) <= 2 and word.isalpha() for word in others - _ALSO_CODES)
        is_place = bool(_names_a_place(name)) and any(len(word) == 2 for word in words or {"na"})
        is_female = "F" in texts and words.isdisjoint("tv")
        self._are_codes = not self.says_yes and (has_codes or is_place or is_female)
        has_both = bool(known & _NOES and known - _NOES)
        self.are_flags = not self._are_codes and (not others or (has_both and len(others) <= len(known)))
        self.are_only_flags = self.are_flags and (self.says_yes or words <= {"x", "no", "false"})
        """Unlike S and N, they could not be codes as well."""
        self._flags = read_flags(known)

    def truth(self, text: str, *, among_values: bool) -> bool | BadValue:
        """`among_values`: the column's other cells are numbers, dates or Booleans."""
        word = word_of(text)
        if not may_not_hold(text):
            is_stray = self.are_flags and self.says_yes and word not in TRUTHS and _is_words(word)
            return BadValue(text, NO_FLAG) if is_stray else True
        if word in NULLS or word in DASHES:
            return False
        if word in _NO_ANSWERS:
            is_asked = among_values or (self.are_flags and (bool(self._flags) or word != "na"))  # NA is a region too
            return BadValue(text, NO_FLAG) if is_asked else word == "na" or word not in UNKNOWNS
        if self.are_flags:
            return BadValue(text, NO_FLAG) if type(flag := self._flags[word]) is BadValue else flag
        return holds_alone(text) or (self._are_codes and len(word) <= 2 and word.isalpha())
