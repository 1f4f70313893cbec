"""HTML to PDF, through WeasyPrint. What it would only log and leave out fails the document here."""

import io
import logging
import threading
from hashlib import md5
from typing import Any
from urllib.request import url2pathname

from inkrun.environment import Environment
from inkrun.errors import LimitError, TemplateError
from inkrun.export import Export, Output
from inkrun.jinja import engines, weasy
from inkrun.jinja.resources import BASE_URL, Resources, runs_or_opens
from inkrun.text.fonts import FontError
from inkrun.write.options import PdfOptions
from inkrun.write.xmp import descriptions

with weasy.importing():
    import weasyprint
    from weasyprint.urls import URLFetcher, URLFetcherResponse

    from inkrun.jinja import tagged
    from inkrun.jinja.embedding import EmbeddedFonts
    from inkrun.jinja.fonts import Fonts, is_installed_font
    from inkrun.jinja.paged import OtherFontsLoaded, lay_out, legibility, redactions, scanning
    from inkrun.jinja.paged.sheets import Sheets

_LOST_CONTENT = (
    "Failed to load",
    "Failed to render",
    "Font-face",
    "This row has more",
    "Malformed",
    "Unsupported stylesheet",
    "Content discarded",
    "Unable to compute content",
    "Only strings are allowed for content",
    '"string(',
    '"element(',
    "Unknown image mode",
    "Unknown bitmap metrics",
    "Unknown subglyph",
    "Unsupported bitmap glyph",
    "Unsupported subglyph",
    "Please install HarfBuzz version",  # for colour emoji
)
_MOST_WARNINGS = 10
_MOST_CHARACTERS = 10
_TURN = threading.RLock()  # WeasyPrint does not promise to be safe on threads


class WeasyPrinter:
    """Keeps a template's fonts and style sheets between its documents: they can take longer than a page does."""

    def __init__(self) -> None:
        self._kept = threading.local()

    def print(
        self, page: str, resources: Resources, export: Export, environment: Environment, signs: str = ""
    ) -> Output:
        options = export.options
        assert isinstance(options, PdfOptions)
        # Fonts that a style sheet loaded stay in the configuration, so it serves only those who load the same files.
        owner = environment.font_folders, environment.load
        kept_for, sheets = vars(self._kept).pop("sheets", (None, None))
        if kept_for != owner:
            sheets = Sheets(Fonts(environment.font_folders))
        fetcher = _Fetcher(resources)
        settings = _settings(options, page, environment)
        complaints: list[logging.LogRecord] = []
        with _TURN, weasy.COMPLAINTS.heard_by(complaints.append), weasy.PROGRESS.heard_by(_count_page):
            try:
                html = weasyprint.HTML(string=page, base_url=BASE_URL, url_fetcher=fetcher)
                if options.tagged:
                    tagged.describe_pictures(html.etree_element)
                try:
                    document, changes = lay_out(html, sheets, settings, signs)
                except OtherFontsLoaded:
                    sheets = Sheets(Fonts(environment.font_folders))
                    document, changes = lay_out(html, sheets, settings, signs)
                pages = [document.pages[index] for index in export.pages.among(len(document.pages))]
                for sheet in pages:
                    sheet.links = [link for link in sheet.links if link[0] != "external" or not runs_or_opens(link[1])]
                _describe(document, options, environment)
                document = _with_pages(document, pages)
                if options.tagged:
                    pdf = _write_tagged(document, html, settings)
                else:
                    pdf = document.write_pdf(finisher=_list_attachments_once, **settings)
            except RecursionError:
                raise LimitError("the HTML is nested too deeply, or a style sheet imports itself") from None
        if fetcher.faults:
            raise fetcher.faults[0]
        messages = [record.getMessage() for record in complaints]
        redactions.check(pages, messages)
        warnings = changes[:_MOST_WARNINGS] + _warnings(complaints) + sheets.fonts.substitutions(pages)
        with _TURN, weasy.COMPLAINTS.heard_by(lambda repeated: None):
            scanning.check(pages, lambda some: _with_pages(document, some).write_pdf())
        legibility.check(pages, pdf, messages)
        sheets.end_document(complaints)
        self._kept.sheets = owner, sheets
        return Output([pdf], len(pages), warnings)


class _Fetcher(URLFetcher):  # type: ignore[misc]
    def __init__(self, resources: Resources) -> None:
        super().__init__(allowed_protocols=set())
        self._resources = resources
        self.faults: list[Exception] = []

    def fetch(self, url: str, headers: Any = None) -> Any:
        try:
            if url.startswith("file://") and is_installed_font(path := url2pathname(url.removeprefix("file://"))):
                with open(path, "rb") as font:  # src: local(...)
                    return URLFetcherResponse(BASE_URL, font.read())
            content, media_type = self._resources.read(url)
        except Exception as error:
            self.faults.append(error)
            raise
        return URLFetcherResponse(url, content, {"Content-Type": media_type or "text/css"})


def _settings(options: PdfOptions, page: str, environment: Environment) -> dict[str, Any]:
    now = environment.now
    styles = "" if options.outline else "* { bookmark-level: none !important }"
    if not options.background:
        styles += "@page { background: none !important } html, body { background: none !important }"
    return {
        "presentational_hints": True,
        "pdf_variant": None if options.pdf_compliance == "None" else f"pdf/a-{options.pdf_compliance[-2:]}",
        "pdf_identifier": md5(f"{now}{page}".encode(), usedforsecurity=False).hexdigest().encode(),
        "jpeg_quality": options.jpeg_quality if options.jpeg_compression else None,
        "stylesheets": [weasyprint.CSS(string=styles)] if styles else None,
        "attachments": [
            weasyprint.Attachment(
                file_obj=io.BytesIO(attachment.content),
                name=attachment.name,
                description=attachment.description,
                relationship=attachment.relationship,
                created=now,
                modified=now,
            )
            for attachment in options.attachments
        ],
    }


def _describe(document: Any, options: PdfOptions, environment: Environment) -> None:
    metadata = document.metadata
    fields = options.properties(metadata.title or "", subject=metadata.description or "")
    metadata.title, metadata.description = fields.get("Title"), fields.get("Subject")
    metadata.generator = fields.get("Creator", metadata.generator)
    metadata.authors = [fields["Author"]] if "Author" in fields else metadata.authors
    metadata.keywords = [fields["Keywords"]] if "Keywords" in fields else metadata.keywords
    metadata.created = metadata.created or environment.now.isoformat(timespec="seconds")
    metadata.lang = metadata.lang or environment.locale
    if more := descriptions(options).encode():
        # WeasyPrint's `xmp_metadata` would add a second rdf:RDF, and readers look only at the first.
        own = metadata.generate_rdf_metadata
        metadata.generate_rdf_metadata = lambda *given: own(*given).replace(b"</rdf:RDF>", more + b"</rdf:RDF>")


def _with_pages(document: Any, pages: list[Any]) -> Any:
    document = document.copy(pages)
    document.fonts = EmbeddedFonts()
    return document


def _write_tagged(document: Any, html: Any, settings: dict[str, Any]) -> bytes:
    def finish(document: Any, pdf: Any) -> None:
        _list_attachments_once(document, pdf)
        tagged.finish(document, pdf)

    document.metadata.title = (document.metadata.title or "").strip() or tagged.title_of(html.etree_element)
    with tagged.failures_named():
        pdf: bytes = document.write_pdf(finisher=finish, pdf_tags=True, **settings)
    return pdf


def _list_attachments_once(document: Any, pdf: Any) -> None:
    """WeasyPrint names each twice among PDF/A's associated files, so a reader would find two invoices."""
    if "AF" in pdf.catalog:
        pdf.catalog["AF"][:] = dict.fromkeys(pdf.catalog["AF"])


def _count_page(record: logging.LogRecord) -> None:
    if str(record.msg).endswith("Page %d") and isinstance(record.args, tuple) and isinstance(record.args[0], int):
        engines.check_pages(record.args[0])


def _warnings(complaints: list[logging.LogRecord]) -> list[str]:
    """Raises for those that mean that something is missing from the page."""
    missing = dict.fromkeys(record.args for record in complaints if str(record.msg).startswith(".notdef"))
    if missing:
        letters = ", ".join("{} (U+{:04X})".format(*found or ()) for found in list(missing)[:_MOST_CHARACTERS])
        raise FontError(f"no font has {letters}; add a font that does, or pip install 'inkrun[fonts]'")
    messages = list(dict.fromkeys(record.getMessage().replace(BASE_URL, "")[:300] for record in complaints))
    for message in messages:
        if message.startswith(_LOST_CONTENT):
            raise TemplateError(message.partition(": UnidentifiedImageError")[0])
    return [f"HTML: {message}" for message in messages if not message.startswith("Using fontTools")][:_MOST_WARNINGS]
