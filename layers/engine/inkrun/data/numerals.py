"""What a whole column shows about its numbers: 12.1 and 12.10 are one amount, but two identifiers."""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from enum import Enum
from functools import cached_property, lru_cache
from typing import Any

from inkrun.data.names import words_of

_CODE_ENDING = re.compile(
    r"(?:\b(?:\w{0,8}id(?<!paid)(?<!bid)|no|num|n[uú]m[eé]ro|number|c[oó]digo|key|ref|reference|identifier|sku|wbs)"
    r"|nr|nummer|code|\b(?:version|section|chapter|clause|paragraph))$|^id\b"
)
_AMOUNT_WORDS = frozenset(
    "amount amt total subtotal sum price cost costs rate qty quantity hours days net gross tax vat fee fees charge "  # noqa: SIM905
    "pay paid payment due salary wage bonus balance debit credit discount percent pct weight value score budget actual "
    "sales revenue betrag preis summe menge stunden netto brutto saldo montant prix importe precio".split()
)
_NAMED_BY_A_CODE = frozenset(
    "employee person member customer client supplier vendor account order invoice contract policy project task "  # noqa: SIM905
    "department position pos article product room folio konto kunde kostenstelle".split()
)


class Holds(Enum):
    CODES = "identifiers"
    AMOUNTS = "amounts"
    EITHER = "numbers that are written evenly, as either may be"
    UNCLEAR = "numbers such as 12.2 and 12.10, of which only some have a zero at the end"


@lru_cache(maxsize=1024)
def named_as(column: str) -> Holds | None:
    words = words_of(column.rpartition(".")[2] or column)
    if column.endswith("#") or _CODE_ENDING.search(" ".join(words)):
        return Holds.CODES
    if not _AMOUNT_WORDS.isdisjoint(words):
        return Holds.AMOUNTS
    return Holds.CODES if len(words) == 1 and words[0] in _NAMED_BY_A_CODE else None


def places(number: int | Decimal) -> int:
    """How many decimals it was written with."""
    return 0 if isinstance(number, int) else max(0, -int(number.as_tuple().exponent))


class Numerals:
    """The numbers of one column, as they were written."""

    def __init__(self, name: str, numbers: Sequence[Any], *, is_typed: bool) -> None:
        """`is_typed`: the source itself says that they are numbers."""
        self._name, self._is_typed = name, is_typed
        self._spelt = {f"{one:f}" for one in numbers if type(one) is Decimal}

    @cached_property
    def twins(self) -> frozenset[Decimal]:
        """Those that it writes in more than one way."""
        shortest = Counter(text.rstrip("0").removesuffix(".") if "." in text else text for text in self._spelt)
        return frozenset(Decimal(text) for text, spellings in shortest.items() if spellings > 1)

    @cached_property
    def holds(self) -> Holds:
        if named := named_as(self._name):
            return named
        if self._is_typed or any(text[0] == "-" or ".00" in text for text in self._spelt):
            return Holds.AMOUNTS
        fractions = [text.partition(".")[2] for text in self._spelt if "." in text]
        if len(set(map(len, fractions))) < 2 or not any(one[-1] == "0" and one != "0" for one in fractions):
            return Holds.EITHER
        # Codes count on from 12.9 to 12.10, and have no 12.05.
        wholes = (int(twin) for twin in self.twins)
        counts_on = any(all(f"{whole}.{part}" in self._spelt for part in range(1, 11)) for whole in wholes)
        return Holds.CODES if counts_on and not any(one[0] == "0" for one in fractions) else Holds.UNCLEAR
