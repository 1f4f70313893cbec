"""PlutoPrint gives a cell that spans rows the height that it would have without page breaks.

Across a break it ends too early, and its text may stand beside other rows. So such rows are printed once more, in
colours that show which pages they are on.
"""

from __future__ import annotations

from contextlib import closing
from ctypes import c_uint

import pypdfium2
from pypdfium2 import raw
from selectolax.lexbor import LexborHTMLParser, LexborNode

from inkrun.jinja.pluto.inspection import Loss
from inkrun.jinja.read_back import Area
from inkrun.write.pdfium import IN_USE

_ALPHA = 51  # which tells our colours from the template's
_THIN = 2.5  # points; a row that only touches the page


def coloured(html: str) -> tuple[str, list[str]]:
    """The page with a colour for each group of rows that cells span, and a text of each group."""
    tree = LexborHTMLParser(html)
    labels: list[str] = []
    for section in tree.css("tbody:has(> tr > [rowspan])"):
        left = 0
        for row in _children(section, "tr"):
            cells = _children(row, "td", "th")
            longest = max(cells, key=_rows, default=row)
            if not left and _rows(longest) > 1:
                labels.append(longest.text(separator=" "))
            elif not left:
                continue
            left = max(left, _rows(longest)) - 1
            colour = "background:rgba({},{},{},{})!important".format(*len(labels).to_bytes(3), _ALPHA / 255)
            for cell in cells:
                cell.attrs["style"] = f"{cell.attrs.sget('style')};{colour}"
    return tree.root.html or "" if tree.root else "", labels


def first_broken(pdf: bytes, labels: list[str], content: Area) -> Loss | None:
    """In the print of a `coloured` page."""
    pages: dict[int, int] = {}
    colour = [c_uint() for _ in "rgba"]
    with IN_USE, closing(pypdfium2.PdfDocument(pdf)) as document:
        for number in range(len(document)):
            with closing(document[number]) as sheet:
                for item in sheet.get_objects([raw.FPDF_PAGEOBJ_PATH]):
                    raw.FPDFPageObj_GetFillColor(item, *colour)
                    group = int.from_bytes(bytes(part.value for part in colour[:3]))
                    _, bottom, _, top = item.get_bounds()
                    is_seen = min(top, content[3]) - max(bottom, content[1]) > _THIN
                    is_ours = colour[3].value == _ALPHA and 0 < group <= len(labels)
                    if is_seen and is_ours and pages.setdefault(group, number) != number:
                        label = labels[group - 1].strip()
                        return Loss(
                            label,
                            f"{'is in ' * bool(label)}a cell with `rowspan` that crosses a page break",
                            "give each row a cell of its own, or the group a heading row",
                        )
    return None


def _children(node: LexborNode, *tags: str) -> list[LexborNode]:
    return [child for child in node.iter() if child.tag in tags and "display:none" not in child.attrs.sget("style")]


def _rows(cell: LexborNode) -> int:
    return int(cell.attrs.sget("rowspan") or 1)
