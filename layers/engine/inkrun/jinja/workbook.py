"""An HTML template as a workbook: a sheet for each table."""

import re
import unicodedata
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from html.parser import HTMLParser
from typing import NamedTuple

import css_inline
from tinycss2.color3 import RGBA, parse_color  # type: ignore[import-untyped]

from inkrun.errors import LimitError, TemplateError
from inkrun.formats.currencies import code_of
from inkrun.formats.excel import between
from inkrun.jinja import unseen
from inkrun.jinja.mail import with_style_sheets
from inkrun.jinja.mail_text import LINES, PARAGRAPHS, UNSEEN, VOID
from inkrun.jinja.printed_values import MARK, START, PrintedValue, PrintedValues
from inkrun.jinja.resources import Resources
from inkrun.write.cells import MOST_COLUMNS, MOST_ROWS, number_code
from inkrun.write.xlsx_tables import Cell, Look, Table, workbook_of

MOST_SHEETS = 1000
MOST_SPANNED = 5_000_000
_MARKED_OUTSIDE_TEXT = re.compile(f"(?is)<style\\b.*?(?:</style|$)|<[^<>{START}]*+{START}[^<>]*+")
_SPACES = re.compile(r"[ \t\r\n\f]+")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_TABLE_PARTS = ("table", "thead", "tbody", "tfoot", "tr", "td", "th")
_SIDES = {"left": "left", "center": "center", "right": "right", "start": "left", "end": "right"}
_DIGITS = "0123456789+-"
_SHIFTS = {"sup": str.maketrans(_DIGITS, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻"), "sub": str.maketrans(_DIGITS, "₀₁₂₃₄₅₆₇₈₉₊₋")}
_MINUS = re.compile(r"^[-−–]\s*|[-−–]$")  # before the currency's sign, or after it
_is_unit = re.compile(r"\s*(?:%|(?P<code>[A-Z]{3}\s|\s[A-Z]{3}))?\s*").fullmatch


def workbook(page: str, values: PrintedValues, resources: Resources, created: datetime) -> bytes:
    page = _MARKED_OUTSIDE_TEXT.sub(lambda found: MARK.sub("", found[0]), page)
    try:
        # Besides the styles, this closes every element and puts each row in a section.
        page = css_inline.inline(with_style_sheets(page, resources), link_tags="remove", resolve_css_variables=True)
    except css_inline.InlineError as error:
        raise TemplateError(f"its styles cannot be read: {error}") from None
    reader = _Reader(values)
    reader.feed(unseen.left_out(page))
    reader.close()
    if not (tables := [table for found in reader.tables if (table := found.finished())]):
        raise TemplateError("the page has no <table> with text in it, so its workbook would be empty")
    if len(tables) > MOST_SHEETS:
        raise LimitError(f"the page has more than the limit of {MOST_SHEETS:,} tables for one workbook")
    return workbook_of(tables, _plain(reader.title), created)


class _Open(NamedTuple):
    tag: str
    look: Look
    words: list[str] | None
    """Where its text goes."""
    is_hidden: bool = False
    keeps_lines: bool = False
    shift: str = ""
    """sup or sub. A footnote's number must not run into the figure before it."""


@dataclass
class _Section:
    tag: str
    rows: list[list[Cell]] = field(default_factory=list)
    """Until the table is finished, a cell's column is not known."""
    has_data: bool = False
    heading_rows: int = 0
    """Those at its start that have only <th>."""


@dataclass
class _Found:
    heading: list[str]
    caption: list[str] = field(default_factory=list)
    sections: list[_Section] = field(default_factory=list)

    def finished(self) -> Table | None:
        sections = sorted(self.sections, key=lambda section: ("thead", "tbody", "tfoot").index(section.tag))
        rows = [row for section in sections for row in _placed(section.rows)]
        if not any(cell.text for row in rows for cell in row):
            return None
        if len(rows) > MOST_ROWS:
            raise LimitError(f"a table has more than a sheet's {MOST_ROWS:,} rows")
        heads, totals = (sum(len(one.rows) for one in sections if one.tag == tag) for tag in ("thead", "tfoot"))
        return Table(_plain(self.caption) or _plain(self.heading), rows, heads or sections[0].heading_rows, totals)


class _Reader(HTMLParser):
    def __init__(self, values: PrintedValues) -> None:
        super().__init__()
        self.tables: list[_Found] = []
        self.title: list[str] = []
        self._values = values
        self._open = [_Open("", Look(), None)]
        self._tables: list[_Found] = []
        self._spans: list[tuple[int, int]] = []
        self._heading: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given, outer = {name: value or "" for name, value in attrs}, self._open[-1]
        style = given.get("style", "")
        if tag == "title" and len(self._open) == 3:  # the head's, not an SVG's
            self._open.append(_Open(tag, outer.look, self.title))
        elif outer.is_hidden or tag in UNSEEN:
            self._open.append(_Open(tag, outer.look, None, True))
        elif tag in ("img", "svg"):
            self.handle_data(given.get("alt") or given.get("aria-label", ""))
            self._open.append(_Open(tag, outer.look, None, True))
        else:
            if outer.words is not None and (tag == "br" or tag in LINES or tag in PARAGRAPHS):
                outer.words.append("\n")
            look = _look(Look() if tag == "table" else outer.look, tag, style, given.get("align", ""))
            styles = unseen.declarations(style)
            keeps_lines = outer.keeps_lines or tag == "pre" or styles.get("white-space", "").startswith("pre")
            own = {"super": "sup", "sub": "sub"}.get(styles.get("vertical-align", ""), tag)
            shift = own if own in _SHIFTS and tag not in _TABLE_PARTS else outer.shift
            self._open.append(_Open(tag, look, self._begin(tag, given, outer.words), False, keeps_lines, shift))
        if tag in VOID:
            self._open.pop()

    def _begin(self, tag: str, given: dict[str, str], words: list[str] | None) -> list[str] | None:
        if tag == "table":
            self._tables.append(_Found(self._heading))
            self._heading = []
            if given.get("role") not in ("presentation", "none"):
                self.tables.append(self._tables[-1])
            return None
        if tag in _HEADINGS and words is None:
            self._heading = []
            return self._heading
        if not self._tables:
            return words
        table = self._tables[-1]
        if tag in ("thead", "tbody", "tfoot"):
            table.sections.append(_Section(tag))
        elif tag == "tr":
            table.sections[-1].rows.append([])
        elif tag in ("td", "th"):
            self._spans.append((_span(given.get("rowspan"), 65_534, 65_534), _span(given.get("colspan"), 1, 1000)))
            return []
        return table.caption if tag == "caption" else words

    def handle_endtag(self, tag: str) -> None:
        if tag != self._open[-1].tag:
            return
        closed = self._open.pop()
        if closed.is_hidden:
            return
        if tag == "table":
            self._tables.pop()
        elif tag in ("td", "th") and self._tables:
            section = self._tables[-1].sections[-1]
            cell = self._cell(closed.words or [], closed.look, *self._spans.pop())
            section.rows[-1].append(cell)
            section.has_data |= tag == "td" and bool(cell.text)
        elif tag == "tr" and self._tables:
            self._tables[-1].sections[-1].heading_rows += not self._tables[-1].sections[-1].has_data
        elif closed.words is not None and (tag in LINES or tag in PARAGRAPHS):
            closed.words.append("\n")

    def handle_data(self, data: str) -> None:
        if (inner := self._open[-1]).words is not None:
            if inner.shift:
                data = MARK.sub("", data).translate(_SHIFTS[inner.shift])
            inner.words.append(data if inner.keeps_lines else _SPACES.sub(" ", data))

    def _cell(self, words: list[str], look: Look, rows: int, columns: int) -> Cell:
        """It is a number or a date if one value is all of its text, but for its signs."""
        text, value, code = _tidied("".join(words)), None, ""
        if START in text and len(parts := MARK.split(text)) > 1:
            before, number, after, *more = parts
            found, text = None if more else self._values.find(number), _plain([text])
            if found and after.startswith(shown := _tidied(found.text)):
                after = after.removeprefix(shown)
                if not before and not after:
                    value, code = found.value, found.code
                elif not isinstance(found.value, datetime | timedelta):
                    value, code = _amount(before, found, after)
        is_lost = not look.bg_color and look.font_color and min(bytes.fromhex(look.font_color[1:])) > 200
        return Cell(0, text, look._replace(font_color="") if is_lost else look, value, code, rows, columns)


def _placed(rows: list[list[Cell]]) -> list[list[Cell]]:
    """Each cell in the first column that no cell from above covers. A span ends with its section."""
    free_from: dict[int, int] = {}
    spanned = 0
    for place, row in enumerate(rows):
        column = 0
        for index, cell in enumerate(row):
            while free_from.get(column, 0) > place:
                column += 1
            # Merged cells that overlap would make Excel call the file damaged.
            across = next((n for n in range(1, cell.columns) if free_from.get(column + n, 0) > place), cell.columns)
            down = min(cell.rows, len(rows) - place)
            if column + across > MOST_COLUMNS:
                raise LimitError(f"a table has more than a sheet's {MOST_COLUMNS:,} columns")
            if (spanned := spanned + across * down - 1) > MOST_SPANNED:
                raise LimitError(f"a table's spans cover more than the limit of {MOST_SPANNED:,} cells")
            if down > 1:
                free_from |= dict.fromkeys(range(column, column + across), place + down)
            row[index] = Cell(column, *cell[1:5], down, across)
            column += across
    return rows


def _span(text: str | None, for_zero: int, most: int) -> int:
    digits = re.match(r"\s*([0-9]{1,9})", text) if text else None
    return min(int(digits[1]) or for_zero, most) if digits else 1


def _tidied(text: str) -> str:
    if "\n" in text:
        return "\n".join(filter(None, map(_tidied, text.split("\n"))))
    return (_SPACES.sub(" ", text) if "  " in text else text).strip()


def _plain(words: list[str]) -> str:
    return _tidied(MARK.sub("", "".join(words)))


def _amount(before: str, found: PrintedValue, after: str) -> tuple[object, str]:
    """The value and format of a number with that around it. A minus or brackets make it a deduction."""
    if before.count("(") == after.count(")") == 1:
        if "%" in found.text + after or (not found.code and (before + found.text + after).strip("( )").isdigit()):
            return None, ""  # a share or a count, as an aside
        is_deduction, units = True, (before.replace("(", ""), after.replace(")", ""))
    else:
        unit, minuses = _MINUS.subn("", before, count=1)
        is_deduction, units = bool(minuses), (unit, after) if minuses else (before.removeprefix("+"), after)
    if not all(map(_is_affix, units)):
        return None, ""
    code = number_code(found.value, found.code)
    if not is_deduction:
        return found.value, between(before, code, after)
    if (
        not isinstance(found.value, int | float | Decimal) or found.value < 0
    ):  # with two signs, it is not plain what is meant
        return None, ""
    positive = re.split(r"(?<!\\);", code)[0]
    negative = between(before, positive, after)
    return 0 - found.value, f"{between(units[0], positive, units[1])};{negative};{negative}"


def _is_affix(text: str) -> bool:
    if unit := _is_unit(text):
        return not unit["code"] or code_of(text.strip()) == text.strip()
    return len(sign := text.strip()) == 1 and unicodedata.category(sign) == "Sc"


@lru_cache(maxsize=1024)
def _look(outer: Look, tag: str, style: str, align: str) -> Look:
    styles = unseen.declarations(style)
    weight = styles.get("font-weight") or ("bold" if tag == "th" else "")
    return Look(
        bold=weight in ("bold", "bolder", "600", "700", "800", "900") if weight else outer.bold,
        italic=styles["font-style"] != "normal" if "font-style" in styles else outer.italic,
        font_color=_color(styles.get("color", "")) or outer.font_color,
        bg_color=_color(styles.get("background-color") or styles.get("background", "")) or outer.bg_color,
        align=_SIDES.get(styles.get("text-align", align.lower()), outer.align),
    )


def _color(text: str) -> str:
    """As it looks on white."""
    if not isinstance(color := parse_color(text), RGBA) or not color.alpha:
        return ""
    return "#" + bytes(round(255 * (1 - (1 - min(max(part, 0), 1)) * color.alpha)) for part in color[:3]).hex()
