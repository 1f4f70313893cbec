"""An @page rule holds for the whole document. Written once for each row, the last row's would head every page."""

from collections.abc import Iterator
from typing import Any

from inkrun.errors import TemplateError
from inkrun.jinja.styles import sheets_of

OWN_HEADERS = "make a document for each row with `each`, or give each part its own text with string-set and string()"


def check(page: str, rules_written: int) -> None:
    """Rules that are each written out may override one another on purpose."""
    if page.count("@page") <= rules_written:
        return
    seen: dict[tuple[str, str], str] = {}
    for sheet in sheets_of(page):
        for pages, margin, text in margin_texts(sheet):
            if seen.setdefault((pages, margin), text) != text:
                raise TemplateError(
                    f"an @page rule is repeated with different texts in @{margin}, "
                    f"and the last would print on every page; {OWN_HEADERS}"
                )


def margin_texts(sheet: str) -> Iterator[tuple[str, str, str]]:
    """Each page selector, margin and `content`."""
    import tinycss2  # type: ignore[import-untyped]

    return _texts(tinycss2.parse_stylesheet(sheet))


def _texts(rules: list[Any], pages: str | None = None, margin: str = "") -> Iterator[tuple[str, str, str]]:
    import tinycss2

    for rule in rules:
        if rule.type == "declaration" and rule.lower_name == "content" and pages is not None:
            yield pages, margin, tinycss2.serialize(rule.value).strip()
        elif rule.type == "at-rule" and rule.content:
            inner = tinycss2.parse_blocks_contents(rule.content)
            if rule.lower_at_keyword == "page":
                yield from _texts(inner, tinycss2.serialize(rule.prelude).strip())
            else:
                yield from _texts(inner, pages, rule.lower_at_keyword)
