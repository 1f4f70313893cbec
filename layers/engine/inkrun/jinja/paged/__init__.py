"""Lays HTML out as pages, with all of its content on them.

WeasyPrint drops or clips what does not fit, and says nothing. So each layout is checked (`losses`), and where content
was lost the styles at fault are lifted (`repairs`) and the layout runs again. These modules use WeasyPrint's boxes,
which are not its public API: its version is pinned.
"""

from __future__ import annotations

import re
from typing import Any

import weasyprint
from weasyprint.document import Document, Page
from weasyprint.formatting_structure.build import build_formatting_structure
from weasyprint.html import get_html_metadata, parse_integer
from weasyprint.layout import layout_document
from weasyprint.pdf import VARIANTS
from weasyprint.pdf.metadata import DocumentMetadata

from inkrun.errors import TemplateError
from inkrun.jinja import turns
from inkrun.jinja.engines import JOINED, SIGN_BEFORE_CURRENCY
from inkrun.jinja.paged import barcodes, concealed, direction, floats, media, own_pages, unprintable
from inkrun.jinja.paged.content import Content
from inkrun.jinja.paged.losses import Inspection
from inkrun.jinja.paged.repairs import Repairs, explained
from inkrun.jinja.paged.sheets import Sheets

_MOST_LAYOUTS = 8
_DEFAULT_STYLES = weasyprint.CSS(string="tr { break-inside: avoid }" + concealed.STYLES)


class OtherFontsLoaded(Exception):
    """The `Fonts` hold an earlier document's @font-face rules. Try again with new ones."""


def lay_out(html: Any, sheets: Sheets, settings: dict[str, Any], signs: str) -> tuple[Any, list[str]]:
    """WeasyPrint's document, and a warning for each change of looks that it took to print everything."""
    options = weasyprint.DEFAULT_OPTIONS | settings
    options |= {"stylesheets": [_DEFAULT_STYLES, *(options["stylesheets"] or ())], "cache": {}}
    if options["pdf_variant"]:
        options |= {key: value for key, value in VARIANTS[options["pdf_variant"]][1].items() if options[key] is None}
    turns.spread(html.etree_element)
    concealed.prepare(html.etree_element)
    _number_reversed_lists(html.etree_element)
    _keep_signs_with_amounts(html.etree_element, signs)
    fonts, repairs, paper = sheets.fonts, Repairs(), media.Paper()
    fonts.begin_document()
    for attempt in range(1, _MOST_LAYOUTS + 1):
        context, profiles = sheets.layout_context(html, paper, options)
        if fonts.holds_other_faces:
            raise OtherFontsLoaded
        with concealed.left_out(html.etree_element, context.style_for):
            root = build_formatting_structure(
                html.etree_element,
                context.style_for,
                context.get_image_from_uri,
                html.base_url,
                context.target_collector,
                context.counter_style,
                context.footnotes,
            )
        roots = root, *context.footnotes
        for each in roots:
            fonts.choose(each)
            floats.contain(each)
        repairs.shrink(root)
        content = Content(roots)
        barcodes.hold(content)
        floats.lower_pictures(content)
        warnings = unprintable.check(html.etree_element, content.shown)
        unprintable.check_columns(html.etree_element, content.shown, context.style_for)
        pages, page_boxes = [], list(layout_document(html, root, context))
        own_pages.confine(html.etree_element, page_boxes, content, context)
        for page_box in page_boxes:
            if content.has_right_to_left:
                direction.reorder(page_box, context)
            pages.append(Page(page_box))
        if attempt == 1 and paper.resize(pages[0].width, pages[0].height):
            continue
        inspection = Inspection(content, [page._page_box for page in pages], context)
        if attempt < _MOST_LAYOUTS and repairs.mend(inspection):
            continue
        if inspection.losses:
            raise TemplateError(explained(inspection.losses[0]))
        break
    metadata = DocumentMetadata(**get_html_metadata(html))
    document = Document(pages, metadata, html.url_fetcher, fonts, profiles, options["output_intent"])
    document._html = html
    return document, warnings + repairs.warnings()


def _number_reversed_lists(root: Any) -> None:
    """WeasyPrint would count them upwards."""
    for listing in root.iterfind(".//ol[@reversed]"):
        items = listing.findall("li")
        number = _whole(listing.get("start"), len(items))
        for item in items:
            number = _whole(item.get("value"), number)
            item.set("value", str(number))
            number -= 1


def _keep_signs_with_amounts(root: Any, signs: str) -> None:
    def joined(text: str) -> str:
        """Uses a word joiner, since a no-break space would show in text that is copied out of the PDF."""
        text = SIGN_BEFORE_CURRENCY.sub(JOINED, text)
        return re.sub(signs, lambda sign: sign[0].replace(" ", " \u2060"), text) if signs else text

    for element in root.iter():
        if not isinstance(element.tag, str) or element.tag.startswith("{"):  # a comment, or SVG
            continue
        if element.text and element.tag not in ("style", "script", "title", "textarea", "option"):
            element.text = joined(element.text)
        for child in element:
            child.tail = child.tail and joined(child.tail)


def _whole(attribute: str | None, default: int) -> int:
    number = parse_integer(attribute or "")
    return default if number is None else int(number)
