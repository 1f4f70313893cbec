"""An Excel workbook: each visible sheet is a table."""

import io
import posixpath
import re
from collections.abc import Collection, Iterator
from datetime import date, time
from decimal import Decimal
from functools import cache, partial, reduce
from itertools import takewhile
from typing import Any
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from inkrun import limits
from inkrun.data.archive import UNREADABLE, open_zip
from inkrun.data.cell_formats import Shown, duration, duration_styles, mask_prefixes, shown_by_style, unit_by_style
from inkrun.data.cell_units import Unit, are_alike
from inkrun.data.columns import Origin
from inkrun.data.dataset import DataSet
from inkrun.data.grid import read_grid
from inkrun.data.names import find_name, suggestion
from inkrun.data.numbers import NO_PERCENTAGE
from inkrun.data.numerals import Holds, named_as
from inkrun.data.options import ReadOptions
from inkrun.data.sheet_marks import Marks, sheet_marks
from inkrun.data.spelling import BadValue
from inkrun.data.table import Table
from inkrun.errors import DataError, LimitError

MAX_SHEET_CELLS = 30_000_000  # calamine holds the whole rectangle, empty cells too
_UNCALCULATED_CELL = re.compile(rb'<c r="(\w+)"(?![^>]* t="str")[^>]*><f[^>]*>(?:[^<]*</f>)?(?:<v ?/>|<v></v>)?</c>')
_NUMBER = re.compile(rb"[^>]*>(?:<f[^>]*>(?:[^<]*</f>)?)?<v>(-?[\d.]+(?:[Ee][-+]?\d+)?)</v>")
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>]*+(?<!/)>')


def read_xlsx(content: bytes, stem: str, name: str | None, options: ReadOptions) -> DataSet:
    try:
        archive = open_zip(content, limits.UNPACKED_BYTES)
        if archive.testzip():  # a member longer than it says fails here, before calamine unpacks all of it
            raise DataError("the workbook is damaged")
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        parts = _sheet_parts(archive)
        styles = archive.read("xl/styles.xml") if "xl/styles.xml" in archive.namelist() else b"<styleSheet/>"
        formats, units, durations = shown_by_style(styles), unit_by_style(styles), duration_styles(styles)
        origin = Origin(
            False,
            options.decimal_mark,
            options.date_order,
            point_is_usual=False,
            prefixes=mask_prefixes(styles),
            negative=options.negative,
        )
        sheets = {}
        for sheet in _sheet_names(workbook, name, options.table):
            markup = _as_excel_writes(archive.read(parts[sheet]))
            _check_cells(sheet, markup)
            cells = workbook.get_sheet_by_name(sheet, load_merged_cells=True)
            if rows := cells.to_python(skip_empty_area=False, preserve_errors=True):
                rows = [list(map(_cell, row)) for row in rows]
                _apply_formats(rows, markup, formats, durations)
                _fill_merged(rows, cells.merged_cell_ranges)
                marks = sheet_marks(markup, rows, _excel_tables(archive, parts[sheet]))
                _check_signs(rows, markup, units, marks)
                sheets[sheet] = rows, marks, _settle_units(rows, markup, units), origin
    except (*UNREADABLE, CalamineError, KeyError, SyntaxError):
        raise DataError("this is not an .xlsx workbook, or it is damaged or has a password") from None
    if not sheets:
        raise DataError("the workbook is empty")
    if len(sheets) == 1:  # it is often still called Sheet1
        return DataSet(_table(sheet, *read, options).renamed(name or stem or sheet) for sheet, read in sheets.items())
    if name:
        raise DataError(f"it has the sheets {', '.join(sheets)}; say which is {name} with the data option table")
    return DataSet(_table(sheet, *read, options) for sheet, read in sheets.items())


def _sheet_names(workbook: CalamineWorkbook, name: str | None, wanted: str) -> list[str]:
    sheets = {sheet.name: sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet}
    if found := find_name(wanted or name or "", sheets):
        return [found]
    if wanted:
        raise DataError(f"there is no sheet {wanted}{suggestion(wanted, sheets)}")
    return [title for title, sheet in sheets.items() if sheet.visible == SheetVisibleEnum.Visible]


def _sheet_parts(archive: ZipFile) -> dict[str, str]:
    """Each sheet's file in the archive."""
    links = {link.get("Id"): link.get("Target", "") for link in fromstring(archive.read("xl/_rels/workbook.xml.rels"))}
    parts = {}
    for sheet in fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet"):
        target = links[next((value for key, value in sheet.items() if key.endswith("}id")), None)]
        parts[sheet.get("name", "")] = target[1:] if target.startswith("/") else f"xl/{target}"
    return parts


def _excel_tables(archive: ZipFile, sheet_part: str) -> Iterator[dict[str, str]]:
    """The attributes of each range that the sheet formats as a table."""
    folder, name = posixpath.split(sheet_part)
    if (links := f"{folder}/_rels/{name}.rels") in archive.namelist():
        for link in fromstring(archive.read(links)):
            if link.get("Type", "").endswith("/table"):
                part = posixpath.normpath(posixpath.join(folder, link.get("Target", "")))
                yield fromstring(archive.read(part.lstrip("/"))).attrib


def _as_excel_writes(markup: bytes) -> bytes:
    """Without the prefixes that .NET's OpenXML SDK adds, and with each cell's reference as its first attribute."""
    if b":sheetData" in markup:
        markup = re.sub(rb"<(/?)\w+:", rb"<\1", markup)
    return re.sub(rb'<c( (?!r=)[^>]*?)( r="\w+")', rb"<c\2\1", markup)


def _check_cells(sheet: str, markup: bytes) -> None:
    """calamine reads a formula that was never calculated as an empty cell, and allocates for a stray one."""
    if b"<f" in markup and (cell := _UNCALCULATED_CELL.search(markup)):
        raise DataError(
            f"sheet {sheet}, cell {cell[1].decode()} has a formula but no result; open the workbook and save it again"
        )
    letters, numbers = {b"A"}, {b"0"}
    for cell in _FILLED_CELL.finditer(markup):
        letters.add(cell[1])
        numbers.add(cell[2])
    width, height = max(map(_column_number, letters)), max(map(int, numbers))
    if width * height > MAX_SHEET_CELLS:
        raise LimitError(
            f"sheet {sheet} spans more than {MAX_SHEET_CELLS:,} cells; delete stray cells far from the table"
        )


def _fill_merged(rows: list[list[Any]], ranges: list[tuple[tuple[int, int], tuple[int, int]]]) -> None:
    """A label, date or identifier merged down several rows belongs to each. An amount would be added up again."""
    holds = cache(partial(_holds, rows))
    for (top, left), (bottom, right) in ranges:
        if left != right or top >= len(rows) or left >= len(rows[top]):
            continue
        value = rows[top][left]
        if type(value) in (int, Decimal) and holds(left) is None:
            value = BadValue(
                value, "is merged down from above, and could be each row's label or one amount; unmerge it"
            )
        elif not (isinstance(value, str | date) or holds(left) is Holds.CODES):
            continue
        for row in rows[top + 1 : bottom + 1]:
            row[left] = value


def _holds(rows: list[list[Any]], left: int) -> Holds | None:
    """By the text above a column's numbers, or else by their decimals."""
    cells = [row[left] for row in rows if left < len(row) and row[left] != ""]
    names = [*takewhile(lambda cell: isinstance(cell, str), cells)]
    return (named_as(names[-1]) if names else None) or (Holds.AMOUNTS if Decimal in map(type, cells) else None)


@cache
def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: number * 26 + letter - 64, letters, 0)


def _styled(
    rows: list[list[Any]], markup: bytes, styles: Collection[bytes]
) -> Iterator[tuple[list[Any], int, re.Match[bytes]]]:
    """The row, column and tag of each cell that has one of these styles."""
    styled = rb'<c r="([A-Z]{1,3})(\d+)"[^>]*? s="(?P<style>%b)"' % b"|".join(styles)
    for cell in re.finditer(styled, markup) if styles else ():
        top, left = int(cell[2]) - 1, _column_number(cell[1]) - 1
        # A styled cell that is empty may lie outside the rows.
        if top < len(rows) and left < len(rows[top]):
            yield rows[top], left, cell


def _apply_formats(rows: list[list[Any]], markup: bytes, formats: dict[bytes, Shown], durations: set[bytes]) -> None:
    for row, left, cell in _styled(rows, markup, formats):
        if type(row[left]) in (int, Decimal, str):
            row[left] = formats[cell["style"]](row[left])
    for row, left, cell in _styled(rows, markup, durations):
        if isinstance(row[left], date | time) and (days := _NUMBER.match(markup, cell.end())):
            row[left] = row[left] if (span := duration(float(days[1]))) is None else span


def _is_amount(value: object) -> bool:
    return type(value) in (int, Decimal) and bool(value)


def _check_signs(rows: list[list[Any]], markup: bytes, units: dict[bytes, Unit], marks: Marks) -> None:
    """A format may show a whole column as deductions. In only some cells, nothing says whether its minus counts."""
    columns: dict[int, list[list[Any]]] = {}
    for row, left, _ in _styled(rows, markup, [style for style, unit in units.items() if unit.is_minus]):
        if _is_amount(row[left]) and row[left] > 0:
            columns.setdefault(left, []).append(row)
    totals = marks.certain | marks.likely
    complaint = (
        "is shown as negative by its format, unlike other values of the column; "
        "enter it as a negative number, or give the column one format"
    )
    for left, found in columns.items():
        shown = set(map(id, found))
        if any(_is_amount(row[left]) and id(row) not in shown for n, row in enumerate(rows, 1) if n not in totals):
            for row in found:
                row[left] = BadValue(row[left], complaint)


def _settle_units(rows: list[list[Any]], markup: bytes, units: dict[bytes, Unit]) -> list[tuple[int, str]]:
    """Each column's currency or unit. It has only one, so a cell in another becomes a bad one."""
    settled = []
    columns: dict[int, dict[Unit, list[list[Any]]]] = {}
    for row, left, cell in _styled(rows, markup, [style for style, unit in units.items() if unit.words]):
        if _is_amount(row[left]):
            columns.setdefault(left, {}).setdefault(units[cell["style"]], []).append(row)
    for left, found in columns.items():
        usual: list[Unit] = []
        for unit in sorted(found, key=lambda unit: -len(found[unit])):
            if (other := next((other for other in usual if not are_alike(unit, other)), None)) is None:
                usual.append(unit)
                continue
            complaint = (
                f"is shown in {unit}, but other values of the column are in {other}; "
                "give the column one format, and put what differs in a column of its own"
            )
            for row in found[unit]:
                row[left] = BadValue(row[left], complaint)
        if usual[0].words == ("%",):
            _refuse_bare(rows, left, [row for same in found.values() for row in same])
        settled.append((left, usual[0].shown))
    return settled


def _refuse_bare(rows: list[list[Any]], left: int, percentages: list[list[Any]]) -> None:
    """15 among percentages would be 1500%. The first row may have a year as the column's name."""
    shown = set(map(id, percentages))
    for row in rows[1:]:
        if id(row) not in shown and left < len(row) and _is_amount(row[left]) and abs(row[left]) >= 1:
            row[left] = BadValue(row[left], NO_PERCENTAGE)


def _table(
    sheet: str, rows: list[list[Any]], marks: Marks, units: list[tuple[int, str]], origin: Origin, options: ReadOptions
) -> Table:
    origin = origin._replace(other_names=(sheet,))
    try:
        return Table(read_grid(sheet, enumerate(rows, 1), origin, options, marks, units))
    except DataError as error:
        raise DataError(f"sheet {sheet}: {error}") from None


def _cell(value: Any) -> Any:
    kind = type(value)
    if kind is float:
        if 1e15 <= value < 1e25 and not (value < 2**53 and value % 10):
            return BadValue(int(value), "has more than the 15 digits that Excel keeps; enter it as text")
        # Excel shows 15 digits, so its 0.1 + 0.2 is 0.3.
        return int(value) if value.is_integer() else Decimal(f"{value:.15g}")
    if kind is CellError:
        return BadValue(value.value, "is a formula's error; correct it in the workbook")
    return value.strip(" \u00a0") if kind is str else value
