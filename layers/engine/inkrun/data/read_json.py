"""JSON: an object whose members are tables, a bare array of rows, one record, or a record on each line."""

import re
from collections.abc import Callable, Iterator
from decimal import Clamped, Context, DecimalException, Overflow, Rounded, Subnormal
from itertools import chain
from typing import Any

import msgspec
from msgspec import Raw

from inkrun import limits
from inkrun.data.columns import Origin, from_rows
from inkrun.data.dataset import DataSet
from inkrun.data.decoding import decode
from inkrun.data.names import find_name, suggestion
from inkrun.data.options import ReadOptions
from inkrun.data.spelling import BadValue
from inkrun.data.table import Table
from inkrun.errors import DataError, LimitError

_BATCH = 2048
_KEY = re.compile(rb'\s*[{,]\s*"(?:[^"\\]|\\.)*+"\s*:\s*')


# Printing 1e999999999 would take minutes.
_FRACTIONS = Context(prec=1000, Emin=-399, Emax=399, traps=[Clamped, Overflow, Rounded, Subnormal])
_VALUES = msgspec.json.Decoder(float_hook=_FRACTIONS.create_decimal)
_OUTLINE: msgspec.json.Decoder[dict[str, Raw] | list[Raw]] = msgspec.json.Decoder(dict[str, Raw] | list[Raw])


def read_json(content: bytes, stem: str, name: str | None, options: ReadOptions, *, whole: bool = False) -> DataSet:
    """With `whole`, an outer object is always also a table of one row, as FastReport's JSON connection sees it."""
    if options.encoding or content[:1] not in b"[{" or b"\0" in content[:2]:
        content = decode(content, options.encoding).encode()
    origin = Origin(decimal_mark=options.decimal_mark, date_order=options.date_order, negative=options.negative)
    try:
        outline = _outline(content)
        if isinstance(outline, list):
            return DataSet([_table(name or stem, outline, origin)])
        _check_outer_keys(content, outline)
        if options.table:
            member = find_name(options.table, outline)
            if member is None:
                raise DataError(f"there is no member {options.table}{suggestion(options.table, outline)}")
            return DataSet([_table(name or member, _elements(outline[member]), origin)])
        nested = {member: raw for member, raw in outline.items() if _first_byte(raw) in b"[{"}
        record = origin._replace(is_record=True)
        if name and not whole and find_name(name, nested) is None:
            if len(outline) == len(nested) == 1:
                return DataSet([_table(name, _elements(*nested.values()), origin)])
            return DataSet([_table(name, [Raw(content)], record)])
        tables = [_table(member, _elements(raw), origin) for member, raw in nested.items()]
        # The plain members are one more table. It holds none of the lists, so it is safe to share in a burst.
        members = {member: raw for member, raw in outline.items() if whole or member not in nested}
        if members:
            title = stem if find_name(stem, nested) is None else f"{stem} record"
            tables.append(_table(title, [Raw(msgspec.json.encode(members))], record))
        return DataSet(tables)
    except msgspec.ValidationError as error:
        raise DataError(f"the JSON must be an object or an array, with numbers in range: {error}") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        decode(content, "")  # a wrong encoding has a better message
        raise DataError(_explain(error, content)) from None
    except DecimalException:
        raise DataError("the JSON holds a number that is out of range") from None
    except RecursionError:
        raise _too_deep() from None


def _outline(content: bytes) -> dict[str, Raw] | list[Raw]:
    """The outer members or elements, checked but not yet decoded."""
    try:
        return _OUTLINE.decode(content)
    except msgspec.DecodeError as error:
        if "trailing characters" not in str(error) or not re.match(rb"\s*\{[^\n]*\}\s*\n\s*\{", content):
            raise
    return msgspec.json.Decoder(Raw).decode_lines(content)


def _check_outer_keys(content: bytes, outline: dict[str, Raw]) -> None:
    """Unless a key is repeated, the members that were kept follow one another and fill the document."""
    at = 0
    for raw in outline.values():
        key = _KEY.match(content, at)
        if key is None or not content.startswith(memoryview(raw), key.end()):
            break
        at = key.end() + len(raw)
    else:
        if not _KEY.match(content, at):
            return
    for name, value in _with_repeats(content, str).items():
        if type(value) is BadValue:
            raise DataError(f"the JSON has {name} twice, with different values; join them, or rename one")


def _with_repeats(content: bytes, fraction: Callable[[str], object]) -> Any:
    """The slow reading, which sees a repeated key."""
    import json

    return json.loads(content, parse_float=fraction, object_pairs_hook=_members)


def _first_byte(raw: Raw) -> int:
    return memoryview(raw)[0]


def _elements(raw: Raw) -> list[Raw]:
    return msgspec.json.decode(raw, type=list[Raw]) if _first_byte(raw) in b"[" else [raw]


def _table(name: str, rows: list[Raw], origin: Origin) -> Table:
    def batches() -> Iterator[list[Any]]:
        for start in range(0, len(rows), _BATCH):
            batch = rows[start : start + _BATCH]
            text = b"[%b]" % b",".join(batch)
            values = _VALUES.decode(text)
            keys = text.count(b'":') or len(re.findall(rb'"\s*:', text))
            is_flat = keys == _count_members(values)
            may_be_deep = not is_flat or text.find(b"[", 1) > 0
            if may_be_deep and text.count(b"{") + text.count(b"[") - len(batch) >= limits.NESTING:
                _check_depth(values)
            # msgspec keeps a repeated key's last value without a word. Then the text has more keys than the values.
            if not is_flat and keys != msgspec.json.encode(values).count(b'":'):
                values = _with_repeats(text, _FRACTIONS.create_decimal)
            yield values

    return Table(from_rows(name, chain.from_iterable(batches()), origin))


def _count_members(rows: list[Any]) -> int:
    try:
        return sum(map(dict.__len__, rows))
    except TypeError:  # some row is no object
        return -1


def _members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for name, value in pairs:
        if members.setdefault(name, value) != value:
            members[name] = BadValue(None, f"the object has {name} twice, with different values; remove one")
    return members


def _check_depth(level: list[Any]) -> None:
    for _ in range(limits.NESTING):
        inner = (value.values() if type(value) is dict else value for value in level if type(value) in (dict, list))
        if not (level := list(chain.from_iterable(inner))):
            return
    raise _too_deep()


def _too_deep() -> LimitError:
    return LimitError(f"the JSON is nested more than {limits.NESTING} deep")


def _explain(error: Exception, content: bytes) -> str:
    place = re.fullmatch(r"JSON is malformed: (.*) \(byte (\d+)\)", str(error))
    if place is None:
        return f"the JSON is incomplete or malformed: {error}"
    at = int(place[2])
    line = content.count(b"\n", 0, at) + 1
    near = content[max(at - 20, 0) : at + 20].decode(errors="replace")
    return f"line {line} is not valid JSON: {place[1]} near {' '.join(near.split())!r}"
