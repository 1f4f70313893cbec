"""A whole table's values, column by column, as a reader found them; and the conversions made of them so far."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import tzinfo
from functools import cached_property
from itertools import chain, islice, repeat
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar, cast

from inkrun import limits
from inkrun.data.convert import WHOLE_TYPES, WithFaults, convert
from inkrun.data.dates import order_of, refute_order
from inkrun.data.infer import infer_type
from inkrun.data.lost_digits import with_lost_digits
from inkrun.data.names import find_name, fold, is_respelling, suggestion
from inkrun.data.numbers import currency_among, is_currency, is_number, marks_of, negative_side
from inkrun.data.numerals import Holds, Numerals, named_as
from inkrun.data.spelling import BLANKS, UNKNOWNS, BadValue, Spelling
from inkrun.errors import DataError, LimitError
from inkrun.formats.currencies import CENTS

ITEM = "Value"
"""The one column of a list of plain values."""
MAX_COLUMNS = 16_384
MAX_CELLS = limits.DATA_BYTES // 8  # ragged rows can make far more cells than the file has bytes
MOSTLY_EMPTY_CELLS = 10_000_000  # past this, one cell in _CELLS_A_VALUE must be there
_CELLS_A_VALUE = 100
_BATCH = 2048
_SAMPLE = 50
_SHARED_TEXTS = 5000
_is_numeral = re.compile(r"[-\d.,/]+").fullmatch
_is_list = re.compile(r"\d+(?:,\d+)*").fullmatch
_is_long_list = re.compile(r"\d+(?:,\d+)+,\d\d?").fullmatch
_has_both_marks = re.compile(r"\d,\d{3}\.\d").search

T = TypeVar("T")


class Origin(NamedTuple):
    """What a reader knows about how its source spells values."""

    all_text: bool = False
    decimal_mark: str = ""
    date_order: str = ""
    point_is_usual: bool = True
    is_record: bool = False
    """The table is a document's outermost object, not one of the lists in it."""
    other_names: tuple[str, ...] = ()
    """What else the table answers to, such as its sheet's name or the element around its rows."""
    partial_members: tuple[str, ...] = ()
    """The members that some rows lack."""
    currencies: tuple[tuple[str, str], ...] = ()
    """Each column whose cell formats show a currency or a unit, and that one."""
    prefixes: tuple[str, ...] = ()
    """The words that cell formats have put before numbers, as in Week 3."""
    is_xml: bool = False
    negative: str = ""
    comma_is_usual: bool = False
    """As between semicolons, which spreadsheets write where the comma is the decimal mark."""


class Converted(NamedTuple):
    values: list[Any]
    """With a BadValue in the place of each cell that does not fit."""
    faults: dict[int, str]
    """The message for each of those, by row."""


class Columns:
    def __init__(
        self,
        name: str,
        values: dict[str, list[Any]],
        length: int,
        origin: Origin,
        types: Mapping[str, str] | None = None,
        codes: frozenset[str] = frozenset(),
    ) -> None:
        self.name = name
        self.values = values
        self.length = length
        self.origin = origin
        self.types = dict(types or {})
        """The types that the source itself declares."""
        self._codes = codes
        """The columns that only look like numbers or dates, as a template's declarations show."""
        self._inferred: dict[str, str] = {}
        self._converted: dict[tuple[str, str | None, tzinfo], Converted] = {}
        self._keys: dict[tuple[str, str, tzinfo], list[Any]] = {}
        self._spellings: dict[str, Spelling] = {}
        self._source_types: dict[str, str | None] = {}
        self._indexes: dict[object, Any] = {}
        self._objects: dict[str, Columns] = {}
        self._lists: dict[str, tuple[Columns, list[range]]] = {}

    def with_texts(self, declared: Collection[str]) -> Columns:
        """These columns for a template that declares some of them String, whose 14,15 then proves no decimal mark."""
        folded = set(map(fold, declared))
        names = (name for name in self.values if fold(name) in folded and named_as(name) is not Holds.AMOUNTS)
        codes = self._codes.union(name for name in names if self.shows(name, _look_like_proof))
        if codes == self._codes:
            return self
        return self._indexed(
            codes, lambda: Columns(self.name, self.values, self.length, self.origin, self.types, codes)
        )

    def locate(self, path: str) -> tuple[Columns, str] | None:
        """The columns that hold a name or dotted path, and its name among them."""
        if (name := find_name(path, self.values)) is not None:
            return self, name
        if not self.values:  # no rows, or only null objects: nothing says which columns there would be
            return Columns(self.name, {path: [None] * self.length}, self.length, self.origin), path
        head, _, rest = path.partition(".")
        if rest and (name := find_name(head, self.values)) is not None:
            return self._members(name).locate(rest)
        # FastReport's JSON connection calls each element of an array "item", and numbers them in "index".
        if head == "item":
            return self.locate(rest or ITEM)
        if path == "index":
            return Columns(self.name, {path: list(range(self.length))}, self.length, self.origin), path
        return None

    def converted(self, path: str, target: str | None, zone: tzinfo) -> Converted:
        key = path, target, zone
        if key not in self._converted:
            holder, name = self._require(path)
            values = holder._convert(name, target, zone)
            bad = [row for row, v in enumerate(values) if type(v) is BadValue] if type(values) is WithFaults else ()
            faults = {row: f"table {holder.name}, row {row + 1}, column {name}: {values[row]}" for row in bad}
            self._converted[key] = Converted(values, faults)
        return self._converted[key]

    def keys(self, path: str, target: str, zone: tzinfo) -> list[Any]:
        if (path, target, zone) not in self._keys:
            keys = self.converted(path, target, zone).values
            if target in ("String", "Char", "Guid"):
                # NA may be Namibia, but not among numbers. As in SQL, the spaces that pad a key do not count.
                blanks = ("", "null", "\\n") if self.type_of(path) == "String" else BLANKS
                spelt = str.lower if target == "Guid" else str
                keys = [
                    key if type(key) is not str else None if key.strip().lower() in blanks else spelt(key.rstrip(" "))
                    for key in keys
                ]
            elif self.source_type(path) is None:  # a dash is 0 as an amount, but it is not the key 0
                texts = self.keys(path, "String", zone)
                keys = [None if text is None or text in BLANKS else key for key, text in zip(keys, texts, strict=True)]
            self._keys[path, target, zone] = keys
        return self._keys[path, target, zone]

    def keys_by_cell(self, path: str, read_as: str | None, target: str, zone: tzinfo) -> dict[object, set[object]]:
        """By each cell's identity, or by a whole number in a tuple, since Python shares those."""

        def index() -> dict[object, set[object]]:
            found: dict[object, set[object]] = {}
            for cell, key in zip(
                self.converted(path, read_as, zone).values, self.keys(path, target, zone), strict=True
            ):
                if key is not None:
                    found.setdefault((cell,) if isinstance(cell, int) else id(cell), set()).add(key)
            return found

        return self._indexed(("keys", path, read_as, target, zone), index)

    def cell_ids(self, path: str, read_as: str | None, zone: tzinfo) -> set[int]:
        cells = self.converted(path, read_as, zone).values
        return self._indexed(("ids", path, read_as, zone), lambda: set(map(id, cells)))

    def numerals(self, path: str, zone: tzinfo) -> Numerals:
        def read() -> Numerals:
            numbers = self.converted(path, None if self.type_of(path) == "Decimal" else "Decimal", zone).values
            return Numerals(path, numbers, is_typed=self.source_type(path) is not None)

        return self._indexed(("numerals", path), read)

    def currency(self, path: str) -> str:
        """The sign or code that the column's formats show, or else that its first texts have."""

        def find() -> str:
            holder, name = self._require(path)
            shown = dict(holder.origin.currencies).get(name, "")
            texts = [cell for cell in holder.values[name][:_SAMPLE] if type(cell) is str]
            return shown if is_currency(shown) or shown.lower() in CENTS else currency_among(texts)

        return self._indexed(("currency", path), find)

    def _indexed(self, key: object, make: Callable[[], T]) -> T:
        if key not in self._indexes:
            self._indexes.setdefault(key, make())
        return cast("T", self._indexes[key])

    def source_type(self, path: str) -> str | None:
        """The type that the source itself gives a column. None for text, which may only look like something else."""
        if path not in self._source_types:
            holder, name = self._require(path)
            kind = self.type_of(path)
            is_own = name in holder.types or (str not in map(type, holder.values[name]) and kind != "Object")
            self._source_types[path] = kind if is_own and kind != "String" else None
        return self._source_types[path]

    def shows(self, path: str, test: Callable[[list[Any]], T]) -> T:
        def judge() -> T:
            holder, name = self._require(path)
            return test(holder.values[name])

        return self._indexed((path, test), judge)

    def value_of(self, path: str, text: str, target: str, zone: tzinfo) -> Any:
        def index() -> dict[object, Any]:
            texts, values = (self.converted(path, kind, zone).values for kind in ("String", target))
            return dict(zip(texts, values, strict=True))

        values = self._indexed(("values", path, target, zone), index)
        return values[text] if text in values else convert([text], target, self.spelling(path), zone)[0]

    def spelling(self, path: str) -> Spelling:
        """How one text of a column is read: by the options, or else as all of them prove."""
        if path not in self._spellings:
            holder, name = self._require(path)
            given = holder._given_spelling(name)
            texts = dict.fromkeys(value for value in holder.values[name] if type(value) is str)
            marks = [given.decimal_mark] if given.decimal_mark else marks_of(texts)
            self._spellings[path] = Spelling(
                marks[0] if len(marks) == 1 else "",
                given.date_order or order_of(texts),
                lambda: "" if marks else given.usual_mark(),
                given.negative or negative_side(texts),
                given.is_refuted,
                lambda: not marks and given.groups_by_comma(),
            )
        return self._spellings[path]

    def type_of(self, path: str) -> str:
        if path not in self._inferred:
            holder, name = self._require(path)
            kind = holder.types.get(name) or infer_type(holder.values[name], all_text=self.origin.all_text)
            keeps_text = kind == "Decimal" and holder._may_hold_lists(name) and not holder._has_decimal_commas
            self._inferred[path] = "String" if keeps_text else kind
        return self._inferred[path]

    def nested(self, path: str) -> tuple[Columns, list[range]]:
        """The rows of every list in a column, and each parent row's span of them. A lone value is a list of one."""
        if path not in self._lists:
            holder, name = self._require(path)
            rows: list[Any] = []
            spans = []
            for value in holder.values[name]:
                start = len(rows)
                rows += self._items(value)
                spans.append(range(start, len(rows)))
            self._lists[path] = from_rows(f"{self.name}.{path}", rows, self.origin._replace(is_record=False)), spans
        return self._lists[path]

    def _items(self, value: Any) -> Sequence[Any]:
        # XML wraps a list in an element of its own: <lines><line/><line/></lines>.
        if self.origin.all_text and type(value) is dict and len(value) == 1:
            (inner,) = value.values()
            value = inner if isinstance(inner, list | dict) else value
        return value if type(value) is list else () if value is None or value == "" else (value,)

    def _members(self, name: str) -> Columns:
        if name not in self._objects:
            self._objects[name] = members = from_rows(f"{self.name}.{name}", self.values[name], self.origin)
            for row, cell in enumerate(self._cells(name)):
                # In XML, text alone is an element that has none of its attributes.
                if (
                    type(cell) is not dict
                    and cell not in (None, "")
                    and not (self.origin.all_text and type(cell) is str)
                ):
                    fault = cell if type(cell) is BadValue else BadValue(None, f"{name} is not one object in this row")
                    for member, column in members.values.items():
                        column[row] = column[row] if member == ITEM else fault
        return self._objects[name]

    def _require(self, path: str) -> tuple[Columns, str]:
        if found := self.locate(path):
            return found
        head, _, rest = path.partition(".")
        if rest and (name := find_name(head, self.values)) is not None:
            return self._members(name)._require(rest)
        raise DataError(f"the data for {self.name} has no column {path}{suggestion(path, self.values)}")

    def _cells(self, name: str) -> list[Any]:
        """A column, in which a row that has the member under another spelling has a fault rather than a null."""
        cells = self.values[name]
        partial = self.origin.partial_members
        for other in partial if name in partial and name not in self.types else ():
            if other != name and is_respelling(name, other):
                pairs = list(zip(cells, self.values[other], strict=True))
                if fold(name) == fold(other) or all(own is None or theirs is None for own, theirs in pairs):
                    fault = BadValue(
                        None,
                        f"the row has {other} instead; spell it one way, or if they differ give every row a {name}, "
                        "which may be null",
                    )
                    cells = [fault if own is None and theirs is not None else own for own, theirs in pairs]
        return cells

    def _convert(self, name: str, declared: str | None, zone: tzinfo) -> list[Any]:
        cells, target = self._cells(name), declared or self.type_of(name)
        if target == "Object":
            return WithFaults(cells)
        if self.origin.all_text and not {dict, list}.isdisjoint(map(type, cells)):
            cells = list(map(_element_text, cells))
        if self.origin.all_text:
            cells = with_lost_digits(name, cells, target)
        if target in ("Decimal", "Double", "Single", *WHOLE_TYPES):
            for prefix in self.origin.prefixes:
                cells = _without_prefix(cells, prefix)
        values = convert(cells, target, self._given_spelling(name), zone)
        if declared or name in self.types or type(values) is not WithFaults:
            return values
        # Nothing says that this column must hold amounts, so n/a prints as it is. Calculating with it fails.
        return WithFaults(
            cell if type(value) is BadValue and type(cell) is str and cell.strip().lower() in UNKNOWNS else value
            for cell, value in zip(cells, values, strict=True)
        )

    def _given_spelling(self, name: str) -> Spelling:
        origin = self.origin
        if self.types.get(name, "String") != "String":
            return Spelling(".", origin.date_order, negative=origin.negative)
        return Spelling(
            origin.decimal_mark,
            origin.date_order,
            self._usual_mark,
            origin.negative,
            self._refutes,
            lambda: self._groups_by_comma,
        )

    @cached_property
    def _groups_by_comma(self) -> bool:
        texts = (text for name in self._witnesses for text in self._texts(name))
        return self._proven_marks == {"."} and any(_has_both_marks(text) and is_number(text) for text in texts)

    def _usual_mark(self) -> str:
        """By the source's kind, unless its columns show the other mark."""
        if self.origin.comma_is_usual:
            return "," if self._proven_marks == {","} else ""
        return "." if self.origin.point_is_usual and "," not in self._proven_marks else ""

    def _refutes(self, setting: str) -> bool:
        if setting == self.origin.decimal_mark:
            return bool(self._proven_marks) and setting not in self._proven_marks
        return setting == self.origin.date_order and self._refutes_order

    @cached_property
    def _refutes_order(self) -> bool:
        return refute_order(set().union(*map(self._texts, self._witnesses)), self.origin.date_order)

    @cached_property
    def _proven_marks(self) -> set[str]:
        """What may be lists counts only if nothing else speaks for the point."""
        sure: set[str] = set()
        has_lists = False
        for name in self._witnesses:
            texts = [text for text in self._texts(name) if "," in text or "." in text]
            if any(map(_is_long_list, texts)):
                continue
            if not self.origin.comma_is_usual and self._may_hold_lists(name):
                has_lists = True
            else:
                sure.update(marks_of(texts))
        return sure or ({","} if has_lists and not self.origin.decimal_mark else set())

    @property
    def _has_decimal_commas(self) -> bool:
        if self.origin.decimal_mark:
            return self.origin.decimal_mark == ","
        return self.origin.comma_is_usual and self._proven_marks <= {","}

    @property
    def _witnesses(self) -> list[str]:
        return [name for name in self.values if name not in self._codes and named_as(name) is not Holds.CODES]

    def _texts(self, name: str) -> set[str]:
        return set(filter(str.__instancecheck__, self.values[name]))

    def _may_hold_lists(self, name: str) -> bool:
        """Such as the teeth 14,15."""
        return name not in self.types and named_as(name) is not Holds.AMOUNTS and self.shows(name, _look_like_lists)


def _look_like_lists(cells: list[Any]) -> bool:
    texts = (text for text in filter(str.__instancecheck__, cells) if text.lower() not in BLANKS)
    return all(map(_is_list, texts)) and "," in marks_of(set(filter(str.__instancecheck__, cells)))


def _look_like_proof(cells: list[Any]) -> bool:
    texts = [cell for cell in cells[:_SAMPLE] if type(cell) is str and cell.lower() not in BLANKS]
    return all(map(_is_numeral, texts)) and not all(map(str.isdecimal, texts))


def _element_text(cell: Any) -> Any:
    """5 for <Pay currency="EUR">5</Pay>."""
    if type(cell) is list:
        return BadValue(None, f"the element is there {len(cell)} times; read it as a list, whose column is {ITEM}")
    if type(cell) is dict:
        return cell.get(ITEM, BadValue(None, "the element has no text of its own; name one of its members"))
    return cell


def _without_prefix(cells: list[Any], prefix: str) -> list[Any]:
    """Only if all have it: A1 and B1 are not one number."""
    texts = {cell for cell in cells if type(cell) is str and cell.lower() not in BLANKS}
    if not texts or not all(text.startswith(prefix) and text[len(prefix) :].isdecimal() for text in texts):
        return cells
    return [int(cell[len(prefix) :]) if type(cell) is str and cell in texts else cell for cell in cells]


def from_rows(name: str, rows: Iterable[Any], origin: Origin, types: Mapping[str, str] | None = None) -> Columns:
    """Columns from objects that may each lack some members. Only a batch of rows is held at a time."""
    values: dict[str, list[Any]] = {column: [] for column in types or ()}
    shared: dict[str, dict[str, str]] = {}
    partial: set[str] = set()
    length = filled = 0
    remaining = iter(rows)
    while batch := list(islice(remaining, _BATCH)):
        if set(map(type, batch)) != {dict}:
            batch = [row if type(row) is dict else {} if row is None or row == "" else {ITEM: row} for row in batch]
        if alike := _alike(batch, values):
            check_size(name, len(values), length + len(batch))
            for (column, cells), found in zip(values.items(), alike, strict=True):
                cells += share_texts(found, shared.setdefault(column, {}))
            length, filled = length + len(batch), filled + len(batch) * len(values)
            continue
        names = set().union(*batch)
        check_size(name, len(values.keys() | names), length + len(batch))
        if not names.issubset(values):
            for column in dict.fromkeys(chain.from_iterable(batch)):
                if column not in values:
                    values[column] = [None] * length
                    partial.update([column] if length else ())
        partial |= values.keys() - names
        filled += sum(map(len, batch))
        if len(values) * (length + len(batch)) > max(MOSTLY_EMPTY_CELLS, filled * _CELLS_A_VALUE):
            raise LimitError(
                f"table {name} has {len(values):,} columns, but each row has few of them; give them the same members"
            )
        for column, cells in values.items():
            try:
                found = list(map(itemgetter(column), batch)) if column in names else [None] * len(batch)
            except KeyError:
                found = list(map(dict.get, batch, repeat(column)))
                partial.add(column)
            cells += share_texts(found, shared.setdefault(column, {}))
        length += len(batch)
    values = _join_spellings(values, partial)
    origin = origin._replace(partial_members=tuple(filter(partial.__contains__, values)))
    return Columns(name, values, length, origin, types)


def _alike(batch: list[Any], names: Collection[str]) -> list[list[Any]]:
    """The batch's columns if each row has just these members, as is usual; otherwise none."""
    with suppress(KeyError):
        if set(map(len, batch)) == {len(names)}:
            return [list(map(itemgetter(name), batch)) for name in names]
    return []


def share_texts(cells: Sequence[Any], seen: dict[str, str]) -> Iterable[Any]:
    """Keeps one copy of each text, for as long as the column has few different ones."""
    if len(seen) < _SHARED_TEXTS and set(map(type, cells)) == {str}:
        return map(seen.setdefault, cells, cells)
    return cells


def check_size(name: str, columns: int, rows: int) -> None:
    if columns > MAX_COLUMNS or columns * rows > MAX_CELLS:
        raise LimitError(f"table {name} has more than {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells")


def _join_spellings(values: dict[str, list[Any]], partial: set[str]) -> dict[str, list[Any]]:
    """Members that differ only in letter case, spaces and underscores, and never share a row, are one column."""
    first: dict[str, str] = {}
    for name in [name for name in values if name in partial]:
        kept = first.setdefault(fold(name), name)
        if kept != name:
            pairs = list(zip(values[kept], values[name], strict=True))
            if all(a is None or b is None for a, b in pairs):
                values[kept] = [b if a is None else a for a, b in pairs]
                del values[name]
    return values
