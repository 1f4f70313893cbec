"""Reads a PDF back, to find text that is missing, cut at the page's edge, or under something else."""

from __future__ import annotations

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from ctypes import c_double, c_int, c_uint
from itertools import islice
from math import isclose
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from inkrun.jinja import covers, read_back
from inkrun.jinja.pluto import backdrops, figures
from inkrun.jinja.pluto.page import Page
from inkrun.jinja.pluto.sheets import margin_texts
from inkrun.jinja.read_back import Area, words_at
from inkrun.jinja.shades import is_alike
from inkrun.text.fonts import FontError
from inkrun.write.pdfium import IN_USE

Size = tuple[float, float]

_SLACK = 1.0  # about the blank at the side of a letter
_THIN = 2.5  # a rule, or the corner of a box that only touches a line of text
_BOX_SEGMENTS = 18  # a box with round corners has no more; a ring or a barcode has
# PDFium marks a hyphen at the end of a line. Others are invisible, or share a glyph.
_PLAIN = str.maketrans(
    dict.fromkeys("\x02\ufffe\u2010\u2011", "-") | dict.fromkeys("\xad\u200b\u200c\u200d\u200e\u2060\ufeff")
)
_NOT_PLAIN = re.compile("[\x02\xad\u200b-\u2011\u2060\ufeff\ufffe]")
_STREAM = re.compile(rb"/Filter /FlateDecode\n>>\nstream\n")
_STEP_BACK = re.compile(rb"[)>]([3-9]\d\d|\d{4,})[(<]")  # thousandths of an em, and far more than kerning


class Loss(NamedTuple):
    text: str
    fate: str
    cure: str = "give it more room or let it wrap"
    page: int = 0

    def __str__(self) -> str:
        where = f" on page {self.page}" if self.page else ""
        return f'"{" ".join(self.text.split())[:60]}"{where} {self.fate}' if self.text else self.fate


SPLIT_FIGURE = Loss("", "a line ends inside an amount or a date")
_WIDER = "make the barcode's column wider or the barcode smaller"
_SQUASHED = Loss("", "a picture is larger than the page, and would be squashed", "give it `object-fit: contain`")


def first_loss(pdf: bytes, page: Page, drawn: str, largest_picture: Size) -> Loss | None:
    """`drawn` is the text of the page's drawings. Raises for a character that no font has."""
    (width, height), (top, right, bottom, left) = page.styles.size, page.styles.margins.values()
    content, paper = (left, bottom, width - right, height - top), (0.0, 0.0, width, height)
    by_letter = _steps_back(pdf)
    texts, losses, unbacked, unseen = [], [], [], list[Loss]()
    with IN_USE, closing(pypdfium2.PdfDocument(pdf)) as document:
        for number in range(len(document)):
            with closing(document[number]) as sheet, closing(sheet.get_textpage()) as text:
                areas = _runs(text)
                if (by_letter or any(_overprints(areas))) and (hit := next(_overprints(_letters(text)), None)):
                    losses.append(Loss(words_at(text, hit), "lies over other text"))
                outside = [area for area in areas if not _holds(content, area)]
                if cut := next((one for one in outside if _overlap(content, one) or not _holds(paper, one)), None):
                    losses.append(Loss(words_at(text, cut), "runs past the edge of the page or of its margin"))
                light = []
                if page.can_cover or page.has_light_text:
                    layers = covers.Layers(sheet)
                    if page.has_pictures:
                        losses += _spoilt_pictures(layers.items, text, content, page, largest_picture)
                    for letter, fate in islice(layers.hidden_letters(text), 1):
                        unseen.append(Loss(read_back.words_around(text, letter), *fate, number + 1))
                    light = backdrops.unbacked_words(layers.items, text) if page.has_light_text or drawn.strip() else []
                unbacked += light if page.has_light_text else []
                if light or page.has_blacked_out_text:
                    unseen += _unseen(sheet, text, page, number + 1)
                if drawn.strip():
                    losses += _clipped(sheet, text)
                inside, margins = _texts(text, content, outside)
                texts.append(inside)
                wanted = margin_texts(page.styles.margin_boxes, is_first=not number)
                _require_glyphs(margins, "".join(wanted))
                losses += _missing_from_margins(wanted, margins)
    found, whole = "\n".join(texts), " ".join([page.text, drawn, *page.added_texts])
    _require_glyphs(found, whole)
    if page.may_split_figures and figures.is_any_split(page.text, found, page.signs):
        return SPLIT_FIGURE
    if unbacked:
        losses += _out_of_their_boxes(unbacked, page)
    return next(iter(losses + unseen), None) or _missing(whole, page.repeated, found, len(texts))


def off_the_page(surroundings: bytes) -> Loss | None:
    """In a print of what lies left of the page and above it. A box that reaches the page may begin out there."""
    with IN_USE, closing(pypdfium2.PdfDocument(surroundings)) as document:
        for number, where in enumerate(("left of", "above")):
            with closing(document[number]) as sheet:
                for item in sheet.get_objects(max_depth=1):
                    _, bottom, right, _ = item.get_bounds()
                    if bottom > _SLACK if number else right < sheet.get_width() - _SLACK:
                        what = "a text" if item.type == raw.FPDF_PAGEOBJ_TEXT else "a picture or a box"
                        return Loss("", f"{what} lies {where} the page")
    return None


def _out_of_their_boxes(unbacked: Sequence[str], page: Page) -> Iterator[Loss]:
    """Not the words that never had a dark box around them."""
    boxed, loose = map(_run_together, page.texts_by_box())
    if boxed:
        boxed += _run_together("".join(page.added_texts))
    counts = _words(" ".join(unbacked))
    lost = [one for one in unbacked for word in _words(one) if word in boxed and counts[word] > loose.count(word)]
    if lost:
        yield Loss(
            " ".join(lost),
            "is light text that runs out of its dark box, and could not be read",
            "give the box `min-height` in place of `height`, make it wider or let the text wrap",
        )


def _is_squashed(picture: Any, area: Area, largest: Size) -> bool:
    """Held to the size of the page on one side, while the template set the other."""
    width, height = area[2] - area[0], area[3] - area[1]
    if min(abs(width - largest[0]), abs(height - largest[1])) > 0.07:
        return False
    raw.FPDFImageObj_GetImagePixelSize(picture, across := c_uint(), down := c_uint())
    return not isclose(width * down.value, height * across.value, rel_tol=0.05)


def _steps_back(pdf: bytes) -> bool:
    """Cairo joins texts on one line into one run, even where the second begins inside the first."""
    view = memoryview(pdf)
    streams = (view[found.end() : pdf.find(b"endstream", found.end())] for found in _STREAM.finditer(pdf))
    return any(_STEP_BACK.search(zlib.decompressobj().decompress(stream)) for stream in streams)


def _runs(text: Any) -> list[Area]:
    handle, get, areas = text.raw, raw.FPDFText_GetRect, []
    left, top, right, bottom = c_double(), c_double(), c_double(), c_double()
    for index in range(text.count_rects()):
        get(handle, index, left, top, right, bottom)
        areas.append((left.value, bottom.value, right.value, top.value))
    return areas


def _letters(text: Any) -> list[Area]:
    letters = (index for index in range(text.count_chars()) if chr(raw.FPDFText_GetUnicode(text, index)).isalnum())
    return list(map(text.get_charbox, letters))


def _overprints(areas: Sequence[Area]) -> Iterator[Area]:
    """By their middles, since a tail may pass an accent on the next line."""
    cores = sorted(
        (bottom + (top - bottom) * 0.15, top - (top - bottom) * 0.15, left + _SLACK / 2, right - _SLACK / 2)
        for left, bottom, right, top in areas
    )
    count = len(cores)
    for index, (bottom, top, left, right) in enumerate(cores, 1):
        while index < count and (other := cores[index])[0] < top:
            if other[2] < right and left < other[3]:
                yield left, bottom, right, top
            index += 1


def _spoilt_pictures(
    items: Sequence[covers.Item], text: Any, content: Area, page: Page, largest_picture: Size
) -> Iterator[Loss]:
    """Barcodes with something over them, and pictures that the page cuts or squashes."""
    printed: list[Area] = []
    bars: list[Area] = []
    is_on_white = False
    fill, stroke, colour = c_int(), c_int(), [c_uint() for _ in "rgba"]
    for item, kind, area, _ in items:
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            printed.append(area)
            continue
        is_box = is_picture = kind == raw.FPDF_PAGEOBJ_IMAGE
        is_code = False
        if kind == raw.FPDF_PAGEOBJ_PATH:
            raw.FPDFPath_GetDrawMode(item, fill, stroke)
            raw.FPDFPageObj_GetFillColor(item, *colour)
            segments = raw.FPDFPath_CountSegments(item) if fill.value and colour[3].value == 255 else 0
            is_box, is_picture = 0 < segments <= _BOX_SEGMENTS, segments > 2 * _BOX_SEGMENTS
            if page.has_barcodes:  # each is a white box, and then one black path
                shade = colour[0].value + colour[1].value + colour[2].value
                is_code, is_on_white = is_on_white and is_picture and not shade, is_box and shade == 3 * 255
        if (is_box or is_picture) and any(_overlap(_seen(item, area), code, 0.1) for code in _near(area, bars)):
            yield Loss("", "a picture, a box or another barcode lies over a barcode", _WIDER)
        if is_code:
            bars.append(area)
        if not _overlap(area, content, _THIN):
            continue
        if kind == raw.FPDF_PAGEOBJ_IMAGE and page.pictures and _is_squashed(item, area, largest_picture):
            yield _SQUASHED
        is_cropped = kind == raw.FPDF_PAGEOBJ_IMAGE and page.crops_pictures
        if is_picture and page.has_pictures and not is_cropped and not _holds(content, area):
            yield Loss("", "a picture runs past the edge of the page")
    for left, bottom, right, top in bars:
        label = (top - bottom) * 0.3 * page.has_labelled_barcodes  # it may stand among the ends of the bars
        code = left, bottom + label, right, top - label
        over = (one for one in _near(code, printed) if _overlap(one, code))
        yield from (Loss(words_at(text, one), "lies over a barcode", _WIDER) for one in over)


def _near(area: Area, others: Sequence[Area]) -> list[Area]:
    left, bottom, right, top = area
    return [one for one in others if one[1] < top and one[3] > bottom and one[0] < right and one[2] > left]


def _seen(item: Any, area: Area) -> Area:
    for left, bottom, right, top in read_back.clips(item):
        area = max(area[0], left), max(area[1], bottom), min(area[2], right), min(area[3], top)
    return area


def _unseen(sheet: Any, text: Any, page: Page, number: int) -> Iterator[Loss]:
    def is_doubtful(letter: Area, shade: float) -> bool:
        return page.has_blacked_out_text or is_alike(shade, 1)

    if (letter := read_back.first_unseen(sheet, text, is_doubtful)) is not None:
        yield Loss(read_back.words_around(text, letter), *read_back.UNSEEN, number)


def _clipped(sheet: Any, text: Any) -> Iterator[Loss]:
    return (Loss(words_at(text, area), *read_back.CUT) for area, _ in read_back.cut_texts(sheet))


def _texts(text: Any, content: Area, outside: Sequence[Area]) -> tuple[str, str]:
    """That of the page's content, and that of its margins."""
    if not outside:
        return text.get_text_range(), ""
    return text.get_text_bounded(*content), " ".join(text.get_text_bounded(*area) for area in outside)


def _missing(text: str, repeated: Iterable[str], found: str, pages: int) -> Loss | None:
    """Words are counted, since the order of painting is not that of the HTML."""
    wanted, printed = _words(text), _words(found)
    missing = wanted - printed
    if not missing:
        return None
    # Those that were broken over lines, or that run on into the next element, must be among the letters left over.
    spare = printed - wanted
    for heading in filter(None, map(_words, repeated)):
        repeats = min(pages - 1, *(spare[word] // count for word, count in heading.items()))
        spare -= Counter({word: count * repeats for word, count in heading.items()})
    lacking = Counter("".join(missing.elements())) - Counter("".join(spare.elements()))
    if not lacking:
        return None
    left_over = "".join(spare)
    likely = sorted(missing, key=lambda word: (word in left_over, lacking.keys().isdisjoint(word)))[0]
    return Loss(next((word for word in text.split() if likely in _words(word)), likely), "is not on any page")


def _missing_from_margins(wanted: Sequence[str], margins: str) -> Iterator[Loss]:
    letters = Counter(re.sub(r"\d", "0", "".join(_words(margins).elements())))
    for text in wanted:
        own = Counter(re.sub(r"\d", "0", "".join(_words(text).elements())))
        if own.total() > letters.total() or (own - letters).keys() - {"0"}:
            yield Loss(text, "does not fit in the page's margin")
        letters -= own


def _words(text: str) -> Counter[str]:
    return Counter(_plain(text).split())


def _run_together(text: str) -> str:
    return "".join(_plain(text).split())


def _plain(text: str) -> str:
    text = text.translate(_PLAIN) if _NOT_PLAIN.search(text) else text
    return unicodedata.normalize("NFKC", text).upper().replace("İ", "I")  # as Turkish writes it


def _require_glyphs(found: str, wanted: str) -> None:
    if "\ufffd" in found:
        printed = set("".join(_words(found)))
        absent = [one for one in dict.fromkeys(wanted) if not printed.issuperset("".join(_words(one)))]
        letters = ", ".join(f"{one} (U+{ord(one):04X})" for one in absent[:10]) or "a character of the CSS or a drawing"
        raise FontError(f"no font has {letters}; name a font that does in font-family, or pip install 'inkrun[fonts]'")


def _holds(outer: Area, inner: Area) -> bool:
    is_across = inner[0] >= outer[0] - 2 * _SLACK and inner[2] <= outer[2] + 2 * _SLACK  # an italic letter leans out
    return is_across and inner[1] >= outer[1] - _SLACK and inner[3] <= outer[3] + _SLACK


def _overlap(one: Area, other: Area, least: float = _SLACK) -> bool:
    across = min(one[2], other[2]) - max(one[0], other[0])
    return across > least and min(one[3], other[3]) - max(one[1], other[1]) > least
