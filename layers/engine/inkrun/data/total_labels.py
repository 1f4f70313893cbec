"""The words with which people and spreadsheets label a row that sums up other rows."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal

_WORDS = (
    "total,totals,grand total,sum,summe,gesamt,gesamtsumme,gesamtergebnis,total général,totale,totaal,totalt,razem,"
    "итого,всего,合計,合计,総計,总计,합계,subtotal,sub-total,sub total,zwischensumme,sous-total,subtotaal,小計,小计"
)
LABELS = frozenset(
    spelt + colon
    for word in _WORDS.split(",")
    for spelt in (word, word.capitalize(), word.title(), word.upper())
    for colon in ("", ":")
)
# These label a total only if the row also holds a sum.
_WEAK_WORDS = (
    "ergebnis|carried forward|übertrag|(?:balance|amount) (?:due|payable|owing|owed|outstanding)|closing balance|"
    r"all(?: \w+)?$|whole \w+$|overall|nett?o?(?: amount)?$|"
    "gesamtbetrag|rechnungsbetrag|endbetrag|net à payer|result|résultat|итог|集計|汇总"
)
_SUM = "|".join([*map(re.escape, _WORDS.split(",")), _WEAK_WORDS])
names_a_sum = re.compile(rf"(?i)^(?:{_SUM})\b|\b(?:{_SUM}):?$").search
carries_a_sum = re.compile(
    r"(?i)(?:(?:balance|bal\.?) )?(?:c/f(?:wd)?|c/d|carried forward)\W?|closing balance"
).fullmatch
is_amount_due = re.compile(
    r"(?i)(?:grand |invoice )?total\W+(?:(?:inc|ex)(?:c?l(?:uding|usive)?)?\b.*|(?:due|payable|to pay)\W*)"
).fullmatch
"""With tax on top, it is no sum of the rows."""
is_trailer = re.compile(r"(?i)trailer(?: record)?|footer|trl|eof").fullmatch

Statistic = Callable[[Sequence[Decimal]], Decimal]


def mean(terms: Sequence[Decimal]) -> Decimal:
    return sum(terms, Decimal(0)) / len(terms)


def count(terms: Sequence[object]) -> Decimal:
    return Decimal(len(terms))


def _median(terms: Sequence[Decimal]) -> Decimal:
    return mean(sorted(terms)[(len(terms) - 1) // 2 : len(terms) // 2 + 1])


_STATISTICS: dict[str, Statistic] = {
    "averages?|avg|mean|durchschnitt|mittelwert|moyenne|promedio|gemiddelde|среднее|平均|ø": mean,
    r"count|headcount|(?:number|no\.?) of|anzahl|recuento|conteggio|aantal|количество": count,
    "median": _median,
    "minimum|lowest": min,
    "maximum|highest": max,
}
ALSO_NAMES: dict[str, Statistic] = {"max": max, "min": min, "media": mean, "média": mean, "nombre": count}
"""These count only as a whole label: "Media Markt" is a customer."""
_ANY = "|".join(_STATISTICS)


def is_statistic_alone(label: str) -> bool:
    return bool(re.fullmatch(rf"(?i)(?:(?:grand|overall) )?(?:{_ANY})\.?:?|(?:{'|'.join(ALSO_NAMES)})[.:]+", label))


def statistic_in(label: str) -> Statistic | None:
    """The one that a label such as "Average pay" starts or ends with."""
    for words, statistic in _STATISTICS.items():
        if re.search(rf"(?i)^(?:{words})\b|\b(?:{words})\.?:?$", label):
            return statistic
    return ALSO_NAMES.get(label.lower().rstrip(".:"))


def is_note(text: str) -> bool:
    """Such as "Count: 12", in one cell."""
    with_value = rf"(?:\w+ )?(?:{_ANY}|{_SUM}|rows|records)(?: \w+)? ?[:=] ?\W?\d[\d.,]*"
    return bool(re.fullmatch(rf"(?i){with_value}|\(?\d+ (?:rows|records)\)?", text))


def is_subtotal_of(group: str, label: str) -> bool:
    """As "North Total" and "Total for North" are of North."""
    if label.startswith(group):
        return bool(re.fullmatch(rf"(?i)[ :-]+(?:{_SUM}|{_ANY}):?", label.removeprefix(group)))
    rest = label.removesuffix(group)
    return rest != label and bool(re.fullmatch(rf"(?i)(?:{_SUM}|{_ANY})[ :-]+(?:(?:for|of) )?", rest))
