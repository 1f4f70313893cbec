"""What a template's code divides by and decides on, and the figures that it takes from a row's position."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from inkrun.banded.sources.dictionary import Dictionary
from inkrun.frx.node import Node

_TOKEN = re.compile(
    r"""//.*|(?s:/\*.*?(?:\*/|$))|'\\?.'|"(?:\\.|[^"\\])*"|\[[^\[\]"]*\]|\w+|[/<>=!]=|=>|[-+*/%(),;?:<>=&|{}]"""
)
_ASSIGNMENT = re.compile(r"\b(\w+)(?:\[[^;=]{0,200}?\]|\.Add(?=\())?\s*(?:[-+*]?=(?![=>])|(?<=\.Add))([^;]*)")
_GROWN = re.compile(r"\b(\w+)(?:\[[^;=]{0,200}?\])?\s*(?:[-+]=|\+\+|\.Add\(|=\s*\1\s*[-+])")
_STEP = re.compile(r"\b(\w+)\s*(?:[-+]=|=\s*\1\s*[-+])([^;]*)")
_FIGURE = re.compile(r"[\w)]\s*(?:\*|/(?!/)|[-+]=?\s*(?!1\b)\d)")
_COMMENT = re.compile(r"(?m)(?<=\))\s*//.*")  # between a method's head and its body
_FOR_HEAD = re.compile(r"\bfor\s*\([^;]*;[^;]*;[^)]*\)")
_METHOD = re.compile(r"[\w>\]?](?<!\bnew)\s+(?!(?:if|for|foreach|while|switch|using)\b)(\w+)\s*\([^()]*\)\s*(?:\{|=>)")
_RETURN = re.compile(r"\breturn\b([^;]*)")
_ROW_NUMBER = re.compile(r'\w+\.(?:Abs|Current)?RowNo\b|GetVariableValue\s*\(\s*"(?:Abs)?Row#"\s*\)')
_COLUMN = re.compile(r'GetColumnValue\w*\s*\(\s*"([^"]*)"\s*\)')
_BRACKETED = re.compile(r'\[([^\[\]"]*)\]')
_LIMIT = re.compile(r"\b(?:Math\.M(?:in|ax)|Minimum|Maximum)\s*\(([^;]*)")
_COMPARISONS = {"<", ">", "<=", ">=", "==", "!="}
_ARITHMETIC = {"*", "/", "-"}


class Flow:
    """Names are casefolded. A value is followed through calculated columns, parameters, variables and methods."""

    def __init__(self, expressions: Iterable[str], script: str, dictionary: Dictionary) -> None:
        self._code, self._script, self._dictionary = [*expressions, script], script, dictionary

    @cached_property
    def code(self) -> str:
        return "\n".join(self._code)

    def weighed(self) -> frozenset[str]:
        """The members of a data source whose answers a script sets other figures against."""
        if "GetDataSource" not in self.code:
            return frozenset()
        used = self.divisors | self.compared
        gathers = not used.isdisjoint(grown(_FOR_HEAD.sub("", self._script)))
        found = {
            "Init": gathers,
            "Rows": gathers,
            "Compute": "compute" in used,
            "RowCount": "rowcount" in self.divisors,
        }
        return frozenset(member for member, is_weighed in found.items() if is_weighed)

    @cached_property
    def divisors(self) -> set[str]:
        return self.divisors_in(*self._code)

    def divisors_in(self, *codes: str) -> set[str]:
        return self._made_of(name for code in codes if "/" in code for name, divides in _names(code) if divides)

    @cached_property
    def compared(self) -> set[str]:
        return self._made_of(name for code in self._code for name in (*_compared(code), *_limited(code)))

    def _made_of(self, names: Iterable[str]) -> set[str]:
        assigned: dict[str, list[str]] = {}
        for variable, code in _ASSIGNMENT.findall(self._script):
            assigned.setdefault(variable.casefold(), []).append(code)
        for method, body in self._methods.items():
            assigned.setdefault(method.casefold(), []).extend(_RETURN.findall(body))
        waiting, found = [*names], set[str]()
        for name in waiting:
            if name not in found:
                found.add(name)
                own = self._expression_of(name)
                waiting += (inner for code in (own, *assigned.get(name, ())) for inner, _ in _names(code))
                waiting += [own.strip().casefold()] * bool(own)  # a lone name needs no brackets
        return found

    def _expression_of(self, name: str) -> str:
        route, parameter = self._dictionary.route(name), self._dictionary.parameters.get(name)
        return route[0].expression if route else parameter.expression if parameter else ""

    def position_decides(self, code: str) -> bool:
        """Whether Row# enters a calculation with a column, or chooses between numbers."""
        inner = {
            name: own
            for name in self._made_of(_BRACKETED.findall(code.casefold()))
            if (own := self._expression_of(name))
        }
        written_out = _BRACKETED.sub(lambda name: f"({inner.get(name[1].casefold(), name[0])})", code)
        return any(map(_position_decides, (written_out, *inner.values())))

    def handlers(self, nodes: Iterable[Node]) -> str:
        """The code of their events, and of the methods that those call."""
        names = [value for node in nodes for key, value in node.attributes.items() if key.endswith("Event")]
        for name in names:
            names += set(_TOKEN.findall(self._methods.get(name, ""))).intersection(self._methods).difference(names)
        return "\n".join(self._methods.get(name, "") for name in names)

    @cached_property
    def _methods(self) -> dict[str, str]:
        _, *parts = _METHOD.split(_COMMENT.sub("", self._script))
        return dict(zip(parts[::2], parts[1::2], strict=True))


def grown(handlers: str) -> set[str]:
    """The variables that they add to."""
    return set(map(str.casefold, _GROWN.findall(handlers)))


def uses_balance(handlers: str, shown: Collection[str]) -> bool:
    """Whether a band uses what its handlers have left over from the rows before. A plain sum so far is no such use."""
    statements = re.split("([;{}])", handlers)
    for name in {name for name, _ in _STEP.findall(handlers)}:
        steps = {code: step for code in statements for variable, step in _STEP.findall(code) if variable == name}
        rest = " ".join((*(code for code in statements if code not in steps), *shown))
        is_sum = not any(re.search(rf"\b{name}\s*-", code) for code in steps)
        use = rf"(?:[-*/<>]|M(?:in|ax)\s*\([^;]*)\s*\b{name}\b|\b{name}\s*[-*/<>]" if is_sum else rf"\b{name}\b"
        is_counter, starts_again = set(map(str.strip, steps.values())) == {"1"}, re.search(rf"\b{name}\s*=(?!=)", rest)
        if re.search(use, rest) and not (is_counter or starts_again):
            return True
    return False


def remembers_row(handlers: str) -> bool:
    """Whether they calculate by what they kept of the row before: a variable that is compared before it is set."""
    if not _FIGURE.search(handlers):
        return False
    for found in _ASSIGNMENT.finditer(handlers):
        before = handlers[: found.start()]
        is_set = re.search(rf"\b{found[1]}\s*=(?!=)", before)
        if not is_set and found[1].casefold() in _compared(before):
            return True
    return False


def script_uses_position(handlers: str) -> bool:
    """Whether they calculate with a column, and read the row's number for more than stripes."""
    tokens = _TOKEN.findall(_COLUMN.sub(r"[\1]", _ROW_NUMBER.sub("[row#]", handlers)))
    return "[row#]" in tokens and "%" not in tokens and _has_column(tokens) and not _ARITHMETIC.isdisjoint(tokens)


def _position_decides(code: str) -> bool:
    """With text in it, `+` only joins."""
    tokens = _TOKEN.findall(code.casefold())
    if {"[row#]", "[absrow#]"}.isdisjoint(tokens):
        return False
    if any(token[0] in "\"'" for token in tokens):
        return _has_column(tokens) and not _ARITHMETIC.isdisjoint(tokens)
    is_serial = "+" in tokens and any(_is_name(token) and token not in ("[row#]", "[absrow#]", "1") for token in tokens)
    chooses = not {"iif", "?", "choose", "switch"}.isdisjoint(tokens)
    return _has_column(tokens) or ("%" not in tokens and (is_serial or chooses))


def _has_column(tokens: Iterable[str]) -> bool:
    return any(token[0] == "[" and "." in token for token in tokens)


def _is_name(token: str) -> bool:
    """A word, or a name in brackets or quotes."""
    return token[0] in '["_' or token[0].isalnum()


def _names(code: str) -> Iterator[tuple[str, bool]]:
    """Each with whether it is part of a divisor."""
    after_slash = [False]  # for each open parenthesis
    for token in _TOKEN.findall(code):
        if token == "(":
            after_slash.append(False)
        elif token == ")":
            after_slash = after_slash[:-1] or [False]
        elif _is_name(token):
            yield token.strip('[]" ').casefold(), any(after_slash)
        elif len(token) == 1 or token == "/=" or token in _COMPARISONS:
            after_slash[-1] = token[0] == "/"


def _compared(code: str) -> Iterator[str]:
    """The names in comparisons, apart from those with 0, which only ask whether there is anything."""
    clause: list[str] = []
    right: list[str] | None = None  # what has followed the comparison's sign
    for token in (*_TOKEN.findall(code), ";"):
        is_closed = token == ")" and right is not None and right.count("(") == right.count(")")
        if is_closed or token in ",;?:&|{}":
            if right not in (None, ["0"]):
                yield from (name.strip('[]" ').casefold() for name in filter(_is_name, [*clause, *(right or ())]))
            clause, right = [], None
        elif right is not None:
            right.append(token)
        elif token in _COMPARISONS:
            right = []
        else:
            clause.append(token)


def _limited(code: str) -> Iterator[str]:
    return (name for arguments in _LIMIT.findall(code) for name, _ in _names(arguments))
