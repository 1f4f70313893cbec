"""Where each turn of a loop has pages of its own, what it puts in the margins or fixes in place stays on those pages.

In CSS a running element or a named string lasts until the next of its name, and a fixed box is on every page. So a
person who has no bank details would get another's.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple
from xml.etree.ElementTree import tostring

from weasyprint.formatting_structure import boxes
from weasyprint.layout.background import layout_box_backgrounds
from weasyprint.layout.page import make_margin_boxes

from inkrun.errors import TemplateError
from inkrun.jinja.page_margins import OWN_HEADERS, margin_texts
from inkrun.jinja.paged.content import Content, is_fixed, is_visible, unwrapped
from inkrun.jinja.turns import ATTRIBUTE, UNKNOWN, Turn, turns_of


class _Setting(NamedTuple):
    """A running element, or a value of a named string."""

    page: int
    element: Any
    value: Any


class _Rows:
    """The pages of each turn, for the loops whose turns share none. Pages count from 1."""

    def __init__(self, pages: Sequence[Any], content: Content) -> None:
        self._pages, self._content = pages, content

    @cached_property
    def spans(self) -> dict[Turn, range]:
        spans: dict[Turn, range] = {}
        for number, page in enumerate(self._pages, 1):
            for element in {one.get(ATTRIBUTE): one for one in _in_flow(page.children[0], self._content)}.values():
                for turn in turns_of(element):
                    spans[turn] = range(spans[turn].start if turn in spans else number, number + 1)
        apart: dict[int, bool] = {}
        for one, other in pairwise(sorted(spans)):
            if one[:2] == other[:2]:
                apart[one.loop] = apart.get(one.loop, True) and spans[one].stop <= spans[other].start
        return {turn: span for turn, span in spans.items() if apart.get(turn.loop)}

    @cached_property
    def _loops(self) -> set[int]:
        return {turn.loop for turn in self.spans}

    def owner(self, element: Any) -> Turn | None:
        return next((turn for turn in reversed(turns_of(element)) if turn.loop in self._loops), None)

    def are_alike(self, made: dict[Turn, list[str]]) -> bool:
        """Whether every turn of these loops made the same thing. Then it belongs on all pages."""
        loops = {turn.loop for turn in made}
        return len({tuple(made.get(turn, ())) for turn in self.spans if turn.loop in loops}) == 1


def confine(root: Any, pages: Sequence[Any], content: Content, context: Any) -> None:
    if len(pages) > 1 and UNKNOWN in root.attrib:
        _refuse_any(root, pages, context)
    if len(pages) > 1 and root.find(f".//*[@{ATTRIBUTE}]") is not None:
        rows = _Rows(pages, content)
        _check_page_rules(root, rows)
        _confine_fixed_boxes(pages, rows)
        _confine_margins(pages, rows, context)


def _refuse_any(root: Any, pages: Sequence[Any], context: Any) -> None:
    """The turns could not be told apart, so any header or footer might be one row's own."""
    has_texts = any(_page_texts(sheet) for sheet in root.iterfind("body//style"))
    if has_texts or _settings(pages, context) or any(page.fixed_boxes for page in pages):
        raise TemplateError(
            "the template cuts or tests the HTML that a loop wrote in a macro or a block, so one row's header or "
            "footer could print on another's pages; print that HTML as it is, or move the loop outside"
        )


def _in_flow(box: Any, content: Content) -> Iterator[Any]:
    """The elements whose text or picture is on the page."""
    box = unwrapped(box)
    if is_fixed(box) or box.is_running() or content.hides(box):
        return
    if isinstance(box, boxes.ReplacedBox | boxes.TextBox) and is_visible(box):
        yield box.element
    for child in box.children:
        yield from _in_flow(child, content)


def _written(element: Any) -> str:
    """To compare it with other turns'. A class or a value may be all that differs, but an `id` only numbers them."""
    attributes = sorted(pair for pair in element.items() if pair[0] not in ("id", ATTRIBUTE))
    inside = "".join(tostring(child, "unicode") for child in element)
    return re.sub(f' {ATTRIBUTE}="[^"]*"', "", f"{attributes}{element.text}{inside}")


def _page_texts(sheet: Any) -> list[str]:
    """The texts and pictures that a <style> puts in the margins, but for those of named pages."""
    if "@page" not in (sheet.text or "").lower():
        return []
    return [
        f"{pages} {margin} {text}"
        for pages, margin, text in margin_texts(sheet.text)
        if pages[:1] in ("", ":") and re.search(r'(?i)"|url\(', text)
    ]


def _check_page_rules(root: Any, rows: _Rows) -> None:
    made: dict[Turn, list[str]] = defaultdict(list)
    for sheet in root.iterfind(f".//style[@{ATTRIBUTE}]"):
        if (texts := _page_texts(sheet)) and (turn := rows.owner(sheet)):
            made[turn] += texts
    if made and not rows.are_alike(made):
        raise TemplateError(
            f"only some rows have an @page rule's text, and it would print on every page; {OWN_HEADERS}"
        )


def _confine_fixed_boxes(pages: Sequence[Any], rows: _Rows) -> None:
    owners = {box.element: rows.owner(box.element) for page in pages for box in page.fixed_boxes}
    made = defaultdict(list)
    for element, turn in owners.items():
        if turn:
            made[turn].append(_written(element))
    if not made or rows.are_alike(made):
        return
    for number, page in enumerate(pages, 1):
        own = {box.element for box in page.fixed_boxes}
        others = {element for element, turn in owners.items() if turn and number not in rows.spans.get(turn, ())}
        # One that ends a turn may have been laid out on the next turn's page, deep in its tree.
        for parent in list(page.children[0].descendants()) if own & others else page.children[:1]:
            if isinstance(parent, boxes.ParentBox):
                parent.children = [child for child in parent.children if child.element not in others]


def _confine_margins(pages: Sequence[Any], rows: _Rows, context: Any) -> None:
    names: dict[tuple[bool, str], _Name] = {}
    for key, settings in _settings(pages, context).items():
        if any(rows.owner(setting.element) for setting in settings):
            names[key] = _Name(settings, rows)
    if not names:
        return
    by_css = context.get_string_or_element_for

    def value_for(store: Any, page: Any, name: str, keyword: str) -> Any:
        known = names.get((store is context.string_set, name))
        if known is None or keyword == "all-once":
            return by_css(store, page, name, keyword)
        return by_css({name: known.seen_from(context.current_page, keyword)}, page, name, keyword)

    context.get_string_or_element_for = value_for
    for context.current_page, page in enumerate(pages, 1):
        margins = list(make_margin_boxes(context, page, context.page_maker[context.current_page][3]))
        for margin in margins:
            layout_box_backgrounds(page, margin, context.get_image_from_uri)
        page.children = (*(child for child in page.children if not isinstance(child, boxes.MarginBox)), *margins)


def _settings(pages: Sequence[Any], context: Any) -> dict[tuple[bool, str], list[_Setting]]:
    """The key is whether it is a named string, as against a running element, and its name."""
    found: dict[tuple[bool, str], list[_Setting]] = defaultdict(list)
    for name, by_page in context.running_elements.items():
        for number in sorted(by_page):
            found[False, name] += [_Setting(number, box.element, box) for box in by_page[number] or ()]
    for number, page in enumerate(pages if any(context.string_set.values()) else (), 1):
        for box in page.children[0].descendants():
            for name, text in box.string_set or ():
                found[True, name].append(_Setting(number, box.element, text))
    return found


class _Name:
    """The settings of one name, by the turns that own them."""

    def __init__(self, settings: list[_Setting], rows: _Rows) -> None:
        self._shared: list[_Setting] = []
        owned: dict[Turn, list[_Setting]] = defaultdict(list)
        for setting in settings:
            if (turn := rows.owner(setting.element)) is None:
                self._shared.append(setting)
            elif span := rows.spans.get(turn):  # beside a page break, it may have fallen on a neighbour's page
                owned[turn].append(setting._replace(page=min(max(setting.page, span[0]), span[-1])))
        said = {
            turn: list(dict.fromkeys(one.value if isinstance(one.value, str) else _written(one.element) for one in own))
            for turn, own in owned.items()
        }
        if owned and rows.are_alike(said):
            self._shared += [own[-1] for own in owned.values()]
        self._owned: dict[int, list[tuple[int, list[_Setting]]]] = defaultdict(list)
        """For each page, the first page and the settings of each turn that it is in, the innermost first."""
        for turn in sorted(owned, key=lambda turn: -turn.number):
            for number in rows.spans[turn]:
                self._owned[number].append((rows.spans[turn].start, owned[turn]))

    def seen_from(self, page: int, keyword: str) -> dict[int, list[Any]]:
        """The values that this page may use, by their pages, which is the form that WeasyPrint looks them up in.

        A turn's only setting holds from its first page, however late it comes.
        """
        chosen = self._shared
        for first, own in self._owned[page]:
            if own[0].page <= page:
                chosen = own
                break
            if keyword in ("first", "last") and all(one.element is own[0].element for one in own):
                chosen = [own[0]._replace(page=first)]
                break
        values = defaultdict(list)
        for setting in chosen:
            values[setting.page].append(setting.value)
        return values
