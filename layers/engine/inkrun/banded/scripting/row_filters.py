"""The small language of DataTable.Select and DataTable.Compute. A null makes a comparison unknown, as in SQL."""

import re
from collections.abc import Callable
from datetime import datetime
from decimal import Decimal
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from inkrun.csharp import arithmetic
from inkrun.csharp.context import Context
from inkrun.csharp.totals import quotient
from inkrun.data import convert_value
from inkrun.errors import TemplateError
from inkrun.formats.culture import INVARIANT
from inkrun.formats.parsing import parse_date

Term = Callable[[Any], Any]
"""Takes a row. In Compute it takes the list of rows."""

_TOKEN = re.compile(r"'(?:''|[^'])*+'|#[^#]*+#|\[[^\]]*+\]|`[^`]*+`|\d*\.\d+|\w+|<>|[<>]=|\S")
_COMPARISONS = {"=": (0,), "<>": (-1, 1), "<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}
_BINDING = {"or": 1, "and": 2, **dict.fromkeys((*_COMPARISONS, "like", "in", "is", "not"), 4)}
_BINDING |= {"+": 5, "-": 5, "*": 6, "/": 6, "%": 6}
_CONSTANTS = {"true": True, "false": False, "null": None}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "isnull": lambda value, other: other if value is None else value,
    "iif": lambda test, yes, no: yes if _truth(test) else no,
    "len": lambda text: None if text is None else len(text),
    "trim": lambda text: text and text.strip(),
    "substring": lambda text, start, length: text and text[start - 1 : start - 1 + length],
}
_AGGREGATES: dict[str, Callable[[list[Any]], Any]] = {
    "sum": sum,
    "avg": lambda values: arithmetic.divide(sum(values), len(values)),
    "min": lambda values: min(values, key=sort_key),
    "max": lambda values: max(values, key=sort_key),
    "count": len,
}
_MOST_TOKENS = 2000


def sort_key(value: Any) -> Any:
    """A DataTable takes no notice of letter case, or of spaces at the end."""
    return value.rstrip(" ").casefold() if isinstance(value, str) else value


class Parser:
    def __init__(self, text: str, column: Callable[[str], Term], context: Context, *, aggregates: bool = False) -> None:
        self._text, self._column, self._context, self._aggregates = text, column, context, aggregates
        self._tokens = ["", *reversed(_TOKEN.findall(text))]

    def whole(self) -> Term:
        if len(self._tokens) > _MOST_TOKENS:
            raise self._refusal("it is too long")
        term = self._term()
        self._expect("")
        return term

    def test(self) -> Term:
        return _applied(_truth, self.whole())

    def _refusal(self, cause: str) -> TemplateError:
        return TemplateError(f"cannot read the DataTable expression {self._text[:80]!r}: {cause}; use a loop or LINQ")

    def _takes(self, word: str) -> bool:
        found = self._tokens[-1].lower() == word
        del self._tokens[len(self._tokens) - (found and word != "") :]
        return found

    def _expect(self, word: str) -> None:
        if not self._takes(word):
            raise self._refusal(f"{self._tokens[-1] or 'its end'} is unexpected")

    def _term(self, tighter_than: int = 0) -> Term:
        left = self._operand()
        while (binding := _BINDING.get(sign := self._tokens[-1].lower(), 0)) > tighter_than:
            self._tokens.pop()
            if sign == "is":
                test = _is_not_null if self._takes("not") else _is_null
                self._expect("null")
                left = _applied(test, left)
            elif sign == "not":
                left = _applied(_negation, self._joined(left, "in" if self._takes("in") else self._like(), binding))
            else:
                left = self._joined(left, sign, binding)
        return left

    def _like(self) -> str:
        self._expect("like")
        return "like"

    def _joined(self, left: Term, sign: str, binding: int) -> Term:
        if sign == "in":
            return _applied(self._among, left, *self._arguments())
        return _applied(partial(self._binary, sign), left, self._term(binding))

    def _arguments(self) -> list[Term]:
        self._expect("(")
        terms = [self._term()]
        while self._takes(","):
            terms.append(self._term())
        self._expect(")")
        return terms

    def _operand(self) -> Term:
        if self._takes("not"):
            return _applied(_negation, self._term(_BINDING["and"]))
        if self._takes("-"):
            return _applied(partial(arithmetic.unary, "-"), self._operand())
        if self._takes("("):
            inner = self._term()
            self._expect(")")
            return inner
        token = self._tokens[-1]
        if not re.fullmatch(r"\w|...*", token, re.DOTALL):
            raise self._refusal(f"{token or 'its end'} is unexpected")
        word = self._tokens.pop().lower()
        if token[0] in "'#.0123456789" or word in _CONSTANTS:
            value = _CONSTANTS[word] if word in _CONSTANTS else self._literal(token)
            return lambda row: value
        if self._tokens[-1] != "(":
            if self._aggregates:
                raise self._refusal(f"{token} needs a function such as Sum")
            return self._column(token.strip("[]`"))
        if word in _FUNCTIONS:
            return _applied(_FUNCTIONS[word], *self._arguments())
        if word not in _AGGREGATES or not self._aggregates:
            raise self._refusal(f"inkrun has no function {token} here")
        self._aggregates = False
        of_row = self._operand()
        self._aggregates = True

        def aggregate(rows: list[Any]) -> Any:
            values = [value for value in map(of_row, rows) if value is not None]
            return _AGGREGATES[word](values) if values or word == "count" else None

        return aggregate

    def _literal(self, token: str) -> Any:
        if token[0] == "'":
            return token[1:-1].replace("''", "'")
        if token[0] == "#":
            return parse_date(token[1:-1], INVARIANT, self._context.now)
        return Decimal(token) if "." in token else int(token)

    def _among(self, value: Any, *others: Any) -> bool | None:
        return None if value is None else any(self._binary("=", value, other) for other in others)

    def _binary(self, sign: str, left: Any, right: Any) -> Any:
        if sign in ("and", "or"):
            left, right = _truth(left), _truth(right)
            if (decides := sign == "or") in (left, right):
                return decides
        if left is None or right is None:
            return None
        if sign in ("and", "or"):
            return sign == "and"
        if sign == "like":
            if len(re.findall("[%*]", re.sub(r"\[.\]", "_", right).strip("%*"))):
                raise self._refusal("a wildcard can stand only at the start or end of a pattern")
            pattern = re.sub(r"\[.\]|[%?]", lambda found: {"%": "*", "?": "[?]"}.get(found[0], found[0]), right)
            return fnmatchcase(sort_key(left), sort_key(pattern))
        if sign in _COMPARISONS:
            left, right = sort_key(self._as_kind_of(right, left)), sort_key(self._as_kind_of(left, right))
            if left is None or right is None:
                return None
            return arithmetic.compare(left, right, locale=self._context.culture.name) in _COMPARISONS[sign]
        if sign == "/" and type(left) is type(right) is int:
            return quotient(left, right)
        return arithmetic.calculate(self._context, sign, left, right)

    def _as_kind_of(self, other: Any, value: Any) -> Any:
        """Text that stands beside a number, date or truth is read as one."""
        if isinstance(other, bool) and type(value) is not bool:
            return _truth(value)
        if not isinstance(value, str) or isinstance(other, str):
            return value
        if isinstance(other, datetime):
            return parse_date(value, self._context.culture, self._context.now)
        return Decimal(value)


def _applied(function: Callable[..., Any], *terms: Term) -> Term:
    return lambda row: function(*(term(row) for term in terms))


def _truth(value: Any) -> Any:
    """An undeclared column's flag may be a text such as `yes`, or a number."""
    return value if value is None or type(value) is bool else convert_value(value, "Boolean")


def _negation(value: Any) -> bool | None:
    return None if (truth := _truth(value)) is None else not truth


def _is_null(value: Any) -> bool:
    return value is None


def _is_not_null(value: Any) -> bool:
    return value is not None
