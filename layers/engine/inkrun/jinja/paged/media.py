"""The conditions of `@media` and `@supports`. WeasyPrint knows only `print` and `screen`.

They are answered in the style sheets' text, before it reads them, so that nothing changes for its other users.
"""

import operator
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import cssselect2  # type: ignore[import-untyped]
import tinycss2  # type: ignore[import-untyped]
from weasyprint.css.tokens import InvalidValues, remove_whitespace
from weasyprint.css.validation.expanders import EXPANDERS
from weasyprint.css.validation.properties import validate_non_shorthand
from weasyprint.urls import URLFetcher, URLFetcherResponse

from inkrun.errors import TemplateError
from inkrun.jinja.paged import concealed
from inkrun.jinja.paged.areas import PX_PER_POINT
from inkrun.jinja.resources import BASE_URL

_A4 = 794, 1123  # WeasyPrint's default paper
_STATES = {
    **dict.fromkeys(("hover", "any-hover", "pointer", "any-pointer", "forced-colors", "scripting"), "none"),
    **dict.fromkeys(("prefers-reduced-motion", "prefers-contrast"), "no-preference"),
    "prefers-color-scheme": "light",
}
_PIXELS = {"px": 1, "em": 16, "rem": 16, "pt": PX_PER_POINT, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "": 0}
_TESTS = {"min-": operator.ge, "max-": operator.le, ">=": operator.ge, "<=": operator.le}
_TESTS |= {">": operator.gt, "<": operator.lt}
_SIZE = re.compile(rf"\((min-|max-)?(width|height)(:|[<>]=?)(\d*\.?\d+)({'|'.join(_PIXELS)})\)")
_STATE = re.compile(r"\(([-a-z]+):([-a-z]+)\)")
_CONDITIONAL = ("media", "container", "scope")
_RARE_PSEUDO = r"::(?!before|after)|:(?:-webkit-|user-|popover|modal|autofill|open)"
_NEEDS_WORK = rf"(?i)@({'|'.join(_CONDITIONAL)}|supports|import)\b|{concealed.HINT}|{_RARE_PSEUDO}"


def sheet_elements(html: Any) -> list[Any]:
    return [element for element in html.etree_element.iter() if element.tag in ("style", "link")]


class Paper:
    """Answers media queries. The size is A4 until a layout shows otherwise, since the sheets themselves set it."""

    def __init__(self) -> None:
        self.size = _A4
        self.answers: dict[str, bool | None] = {}

    def resize(self, width: float, height: float) -> bool:
        """Returns whether the new size changes an answer."""
        self.size = round(width), round(height)
        return any(self._any_holds(queries) != answer for queries, answer in self.answers.items())

    @contextmanager
    def answering(self, html: Any, fetcher: Any) -> Iterator[Any]:
        """Inside, the page's sheets hold only the rules that apply. Yields a fetcher that does so for linked ones."""
        sheets = sheet_elements(html)
        written = [(sheet.text, sheet.get("media", "")) for sheet in sheets]
        try:
            for sheet, (text, queries) in zip(sheets, written, strict=True):
                if text and re.search(_NEEDS_WORK, text):
                    sheet.text = self.rewritten(text)
                if queries.strip():
                    sheet.set("media", "all" if self._answer(queries) else "none")
            yield _Fetcher(fetcher, self)
        finally:
            for sheet, (text, queries) in zip(sheets, written, strict=True):
                sheet.text, sheet.attrib["media"] = text, queries

    def rewritten(self, sheet: str) -> str:
        return self._applied(tinycss2.parse_component_value_list(concealed.translated(sheet)))

    def _applied(self, tokens: list[Any]) -> str:
        """A rule whose condition is not understood stays as it is, for WeasyPrint to report."""
        parts, start = [], 0
        for end, token in enumerate(tokens):
            if token.type == "{} block" or token == ";":
                parts.append(self._rule(tokens[start:end], token))
                start = end + 1
        return "".join(parts) + str(tinycss2.serialize(tokens[start:]))

    def _rule(self, prelude: list[Any], end: Any) -> str:
        head, *condition = remove_whitespace(prelude) or [end]
        keyword = head.lower_value if head.type == "at-keyword" else ""
        written: str = tinycss2.serialize(prelude)
        if end == ";":
            return self._import(prelude, condition[1:]) if keyword == "import" else f"{written};"
        body, holds = self._applied(end.content), None
        if keyword == "media":
            holds = self._answer(" ".join(token.serialize() for token in condition))
        elif keyword == "supports":
            holds = _is_supported(condition)
        if holds is None:
            if keyword in _CONDITIONAL and _changes_content(end.content):
                raise TemplateError(
                    f"{' '.join(written.split())[:80]} shows or hides content, and cannot be answered for a PDF; "
                    "take the condition away, or use @media with a width"
                )
            if not keyword and re.search(_RARE_PSEUDO, written) and not re.search("-moz-|-ms-", written):
                return _one_by_one(prelude, body)
            return f"{written}{{{body}}}"
        if not holds:
            return "\n" * (written + body).count("\n")  # for the line numbers in warnings
        last = remove_whitespace(end.content)[-1:]
        is_closed = not last or last[0].type == "{} block" or last[0] == ";"
        return "\n" * written.count("\n") + body + ("" if is_closed else ";")

    def _import(self, prelude: list[Any], after_url: list[Any]) -> str:
        queries = [token for token in after_url if token.type != "function" and token.serialize() != "layer"]
        holds = self._answer(" ".join(token.serialize() for token in queries))
        if holds is False:
            return ""
        return f"{tinycss2.serialize(token for token in prelude if not (holds and token in queries))};"

    def _answer(self, queries: str) -> bool | None:
        self.answers[queries] = self._any_holds(queries)
        return self.answers[queries]

    def _any_holds(self, queries: str) -> bool | None:
        answers = [self._holds(query) for query in queries.lower().split(",")]
        return True if True in answers else None if None in answers else False

    def _holds(self, query: str) -> bool | None:
        query = query.strip().removeprefix("only ")
        answers = [self._term("".join(term.split())) for term in re.split(r"\band\b", query.removeprefix("not "))]
        if False not in answers and None in answers:
            return None
        return all(answers) != query.startswith("not ")

    def _term(self, term: str) -> bool | None:
        width, height = self.size
        if term in ("", "all", "print", "screen", "(color)"):
            return term != "screen"
        if (size := _SIZE.fullmatch(term)) and (test := _TESTS.get(size[1] or size[3])):
            return bool(test(width if size[2] == "width" else height, float(size[4]) * _PIXELS[size[5]]))
        states = _STATES | {"orientation": "landscape" if width > height else "portrait"}
        state = _STATE.fullmatch(term)
        return states[state[1]] == state[2] if state and state[1] in states else None


class _Fetcher(URLFetcher):  # type: ignore[misc]
    def __init__(self, fetcher: Any, paper: Paper) -> None:
        super().__init__(allowed_protocols=set())
        self._fetcher, self._paper = fetcher, paper

    def fetch(self, url: str, headers: Any = None) -> Any:
        response = self._fetcher.fetch(url)
        if response.content_type != "text/css":
            return response
        content = response.read()
        if b"\0" in content or not re.search(_NEEDS_WORK.encode(), content):  # a font may have no type either
            return URLFetcherResponse(response.url, content, response.headers)
        text, _ = tinycss2.bytes.decode_stylesheet_bytes(content, response.charset)
        return URLFetcherResponse(response.url, self._paper.rewritten(text), {"Content-Type": "text/css"})


def _one_by_one(selectors: list[Any], body: str) -> str:
    """WeasyPrint drops a whole rule, even one that hides something, for one selector that only browsers know."""
    copy = " ".join(body.splitlines())  # for the line numbers in warnings
    return "".join(f"{{{copy}}}" if token == "," else token.serialize() for token in selectors) + f"{{{body}}}"


def _changes_content(block: list[Any]) -> bool:
    """Whether a page would say something else without these rules, and not only look different."""
    for token in tinycss2.parse_blocks_contents(block, skip_comments=True, skip_whitespace=True):
        if token.type == "declaration":
            value = tinycss2.serialize(token.value).strip().lower()
            if token.lower_name in ("display", "visibility") or (token.lower_name == "content" and value.strip("'\" ")):
                return True
        elif _changes_content(getattr(token, "content", None) or []):
            return True
    return False


def _is_supported(tokens: list[Any]) -> bool:
    """By what WeasyPrint can do, so that a style sheet's fallback applies where it cannot."""
    words = [token.lower_value if token.type == "ident" else "" for token in tokens]
    if len(tokens) > 1 and tokens[1] == ":":
        return _is_valid(words[0], tokens[2:])
    if words[:1] == ["not"]:
        return not _is_supported(tokens[1:])
    if len(tokens) != 1:
        answers = [_is_supported([token]) for token in tokens[::2]]
        return all(answers) if "and" in words else any(answers)
    if tokens[0].type == "function" and tokens[0].lower_name == "selector":
        try:
            return bool(cssselect2.compile_selector_list(tokens[0].arguments))
        except cssselect2.SelectorError:
            return False
    return tokens[0].type == "() block" and _is_supported(list(remove_whitespace(tokens[0].content)))


def _is_valid(name: str, value: list[Any]) -> bool:
    try:
        return bool(value and list(EXPANDERS.get(name, validate_non_shorthand)(value, name, BASE_URL)))
    except InvalidValues:
        return False
