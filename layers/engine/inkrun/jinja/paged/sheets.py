"""Parses a template's style sheets once, for as long as its documents have the same ones."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from weasyprint.css import StyleFor, find_stylesheets
from weasyprint.css.counters import CounterStyle
from weasyprint.css.targets import TargetCollector
from weasyprint.images import get_image_from_uri
from weasyprint.layout import LayoutContext
from weasyprint.logger import LOGGER
from weasyprint.urls import URLFetcher, URLFetcherResponse

from inkrun.jinja import weasy
from inkrun.jinja.fonts import Fonts
from inkrun.jinja.paged.media import Paper, sheet_elements

_MOST_KEPT = 4
_ATTRIBUTES = ("href", "rel", "media", "type")


class _Parsed(NamedTuple):
    """The sheets, and all else that parsing them read or did."""

    sheets: list[Any]
    counters: dict[str, Any]
    profiles: dict[str, Any]
    files: dict[str, bytes]
    faces: frozenset[str]
    answers: dict[str, bool | None]
    complaints: list[logging.LogRecord]


class Sheets:
    """Belongs to one `Fonts`, into which the sheets load their @font-face rules."""

    def __init__(self, fonts: Fonts) -> None:
        self.fonts = fonts
        self._kept: dict[object, _Parsed] = {}

    def layout_context(self, html: Any, paper: Paper, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        """WeasyPrint's context for one layout, and the colour profiles."""
        parsed = self._parsed(html, paper)
        for record in parsed.complaints:
            LOGGER.handle(record)
        self.fonts.asked_faces |= parsed.faces
        paper.answers |= parsed.answers
        cascade = [
            *((sheet, "user agent", None) for sheet in html._ua_stylesheets(False)),
            *((sheet, "author", (0, 0, 0)) for sheet in html._ph_stylesheets()),
            *((sheet, "author", None) for sheet in parsed.sheets),
            *((sheet, "user", None) for sheet in options["stylesheets"]),
        ]
        targets = TargetCollector()
        styles = StyleFor(html, cascade, True, self.fonts, targets)
        pictures = partial(get_image_from_uri, cache=options["cache"], url_fetcher=html.url_fetcher, options=options)
        context = LayoutContext(styles, pictures, self.fonts, CounterStyle(parsed.counters), targets)
        return context, dict(parsed.profiles)

    def end_document(self, complaints: Sequence[logging.LogRecord]) -> None:
        """WeasyPrint warns only once of a rule that a variable spoils, so such sheets are parsed again next time."""
        known = {id(record) for parsed in self._kept.values() for record in parsed.complaints}
        if any(id(record) not in known and str(record.msg).startswith("Ignored") for record in complaints):
            self._kept.clear()

    def _parsed(self, html: Any, paper: Paper) -> _Parsed:
        written = tuple(
            (one.tag, one.text, *(one.get(name, "") for name in _ATTRIBUTES)) for one in sheet_elements(html)
        )
        key = html.base_url, paper.size, written
        kept = self._kept.get(key)
        if kept and all(html.url_fetcher.fetch(url).read() == content for url, content in kept.files.items()):
            return kept
        if len(self._kept) >= _MOST_KEPT:
            self._kept.clear()
        self._kept[key] = parsed = self._parse(html, paper)
        return parsed

    def _parse(self, html: Any, paper: Paper) -> _Parsed:
        counters = CounterStyle({name: style for sheet in html._ua_counter_style() for name, style in sheet.items()})
        profiles: dict[str, Any] = {}
        complaints: list[logging.LogRecord] = []
        recorder = _Recorder(html.url_fetcher)
        with weasy.COMPLAINTS.heard_by(complaints.append), paper.answering(html, recorder) as fetcher:
            given = html.wrapper_element, html.media_type, fetcher, html.base_url
            sheets = list(find_stylesheets(*given, self.fonts, counters, profiles, [], []))
        faces = frozenset(self.fonts.asked_faces)
        return _Parsed(sheets, counters, profiles, recorder.files, faces, dict(paper.answers), complaints)


class _Recorder(URLFetcher):  # type: ignore[misc]
    def __init__(self, fetcher: Any) -> None:
        super().__init__(allowed_protocols=set())
        self._fetcher = fetcher
        self.files: dict[str, bytes] = {}

    def fetch(self, url: str, headers: Any = None) -> Any:
        response = self._fetcher.fetch(url)
        self.files[url] = response.read()
        return URLFetcherResponse(response.url, self.files[url], response.headers)
