"""ClickHouse's types, from their text in its format TabSeparated."""

import json
import re
from collections import deque
from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta, tzinfo
from decimal import Context, Decimal
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from inkrun.data.spelling import BadValue

_ESCAPES = {bytes([letter]): bytes([byte]) for letter, byte in zip(b"0abfnrtv", b"\0\a\b\f\n\r\t\v", strict=True)}
_ESCAPE = re.compile(rb"\\(.)", re.DOTALL)
_TOKEN = re.compile(rb"'(?:[^'\\]|\\.)*+'|[\[\](){}]|[^\[\](){},:']+", re.DOTALL)
_TYPE_TOKEN = re.compile(r"'(?:[^'\\]|\\.)*+'|`(?:[^`\\]|\\.)*+`|.", re.DOTALL)
_WRAPPERS = ("Nullable", "LowCardinality", "SimpleAggregateFunction")
_SHAPES = {
    "Point": "Tuple(Float64, Float64)",
    **dict.fromkeys(("Ring", "LineString"), "Array(Point)"),
    **dict.fromkeys(("Polygon", "MultiLineString"), "Array(Ring)"),
    "MultiPolygon": "Array(Polygon)",
}
_NESTED = ("Array", "Tuple", "Map", "Nested")
_WHOLE = re.compile(r"U?Int(\d+)|Interval\w+")
_FLOATS = ("Float32", "Float64", "BFloat16")
_SECONDS = {"Nanosecond": 1e-9, "Microsecond": 1e-6, "Millisecond": 1e-3, "Second": 1, "Minute": 60, "Hour": 3600}
_SECONDS |= {"Day": 86_400, "Week": 604_800}
_WIDE = Context(prec=80)
_Reader = Callable[[bytes], object]


def unescaped(text: bytes) -> bytes:
    return _ESCAPE.sub(lambda found: _ESCAPES.get(found[1], found[1]), text) if b"\\" in text else text


def base_type(kind: str) -> tuple[str, list[str]]:
    """Its name and arguments, without what does not change its values."""
    name, _, rest = _SHAPES.get(kind, kind).partition("(")
    arguments, depth = [""], 0
    for token in _TYPE_TOKEN.findall(rest[:-1]):
        depth += (token == "(") - (token == ")")
        if token == "," and not depth:
            arguments.append("")
        else:
            arguments[-1] += token
    arguments = [argument.strip() for argument in arguments if argument]
    return base_type(arguments[-1]) if name in _WRAPPERS and arguments else (name.strip(), arguments)


def zone_of(arguments: list[str]) -> str:
    """That of a DateTime, if it states one."""
    return next((argument.strip("'") for argument in arguments if argument.startswith("'")), "")


def dot_net_type(kind: str) -> str:
    name, _ = base_type(kind)
    if (whole := _WHOLE.fullmatch(name)) and whole[1]:
        bits = int(whole[1]) + name.startswith("U")
        return "Int32" if bits <= 32 else "Int64" if bits <= 64 else "Decimal"
    starts = {"Decimal": "Decimal", _FLOATS: "Double", "Date": "DateTime", "Time": "TimeSpan", "Bool": "Boolean"}
    starts |= {"UUID": "Guid", (*_NESTED, "JSON"): "Object"}
    return next((given for start, given in starts.items() if name.startswith(start)), "String")  # type: ignore[arg-type]


class Readers:
    def __init__(self, server_zone: tzinfo, report_zone: tzinfo) -> None:
        self._server_zone, self._report_zone = server_zone, report_zone

    def column(self, kind: str, cells: Sequence[bytes]) -> list[Any]:
        if base_type(kind)[0] in _NESTED:
            nested = self._nested(kind)
            return [None if cell == b"\\N" else nested(deque(_TOKEN.findall(cell))) for cell in cells]
        read = self._plain(kind)
        values = {cell: None if cell == b"\\N" else read(unescaped(cell)) for cell in set(cells)}
        return [*map(values.__getitem__, cells)]

    def _nested(self, kind: str) -> Callable[[deque[bytes]], Any]:
        """Takes one value from the front of its tokens."""
        name, arguments = base_type(kind)
        if name == "Nested":
            return self._nested(f"Array(Tuple({', '.join(arguments)}))")
        if name not in _NESTED:
            return partial(_inner_value, self._plain(kind))
        labels = [re.match(r"(?:(`.*?`|\w+)\s+)?(.*)", argument, re.DOTALL) for argument in arguments]
        readers = [self._nested(label[2]) for label in labels if label]
        # Members with no names are called as .NET calls those of a tuple.
        names = [(label[1] or f"Item{n}").strip("`") for n, label in enumerate(labels, 1) if label]

        def read(tokens: deque[bytes]) -> Any:
            if tokens.popleft() == b"NULL":
                return None
            items = []
            while tokens[0] not in (b"]", b")", b"}"):
                items.append([reader(tokens) for reader in readers])
            tokens.popleft()
            if name == "Tuple":
                return dict(zip(names, items[0], strict=True)) if items else {}
            return {str(key): value for key, value in items} if name == "Map" else [item for (item,) in items]

        return read

    def _plain(self, kind: str) -> _Reader:
        name, arguments = base_type(kind)
        if name.startswith("Interval"):
            unit = name.removeprefix("Interval")  # a month has no fixed length
            return lambda t: timedelta(0, int(t) * _SECONDS[unit]) if unit in _SECONDS else f"{int(t)} {unit.lower()}"
        if _WHOLE.fullmatch(name):
            return int
        if name.startswith("Decimal"):  # later servers leave out the zeros at the end
            step = Decimal(1).scaleb(-int(arguments[-1]))
            return lambda text: Decimal(text.decode()).quantize(step, context=_WIDE)
        if name.startswith("DateTime"):
            return partial(self._moment, ZoneInfo(stated) if (stated := zone_of(arguments)) else self._server_zone)
        readers: dict[str, _Reader] = {
            **dict.fromkeys(_FLOATS, float),
            **dict.fromkeys(("Date", "Date32"), _day),
            **dict.fromkeys(("Time", "Time64"), _duration),
            **dict.fromkeys(("JSON", "Object"), partial(json.loads, parse_float=Decimal)),
            "Bool": lambda text: text in (b"true", b"1"),
            "FixedString": lambda text: padded if isinstance(padded := _text(text.rstrip(b"\0")), str) else text,
            "AggregateFunction": lambda text: BadValue(None, "is an aggregate's state; select it with ...Merge()"),
        }
        return readers.get(name, _text)

    def _moment(self, zone: tzinfo, text: bytes) -> object:
        if text.startswith(b"0000"):
            return None
        moment = datetime.fromisoformat(text.decode())
        if moment.tzinfo:
            return moment
        first, second = (moment.replace(tzinfo=zone, fold=fold).astimezone(self._report_zone) for fold in (0, 1))
        if first.replace(tzinfo=None) != second.replace(tzinfo=None):
            return BadValue(str(moment), f"comes twice in {zone}; select it as toTimeZone(column, 'UTC')")
        return first


def _inner_value(read: _Reader, tokens: deque[bytes]) -> object:
    token = tokens.popleft()
    if token in (b"[", b"(", b"{"):  # of a Variant or Dynamic, whose type the answer does not give
        depth = 1
        while depth:
            token = tokens.popleft()
            depth += (token in (b"[", b"(", b"{")) - (token in (b"]", b")", b"}"))
        return BadValue(None, "has no fixed type; CAST it to one")
    return None if token == b"NULL" else read(unescaped(token[1:-1]) if token.startswith(b"'") else token)


def _text(text: bytes) -> str | bytes:
    """ClickHouse's String is its binary type too."""
    try:
        return text.decode()
    except UnicodeDecodeError:
        return text


def _day(text: bytes) -> date | None:
    return None if text.startswith(b"0000") else date.fromisoformat(text.decode())


def _duration(text: bytes) -> timedelta:
    hours, minutes, seconds = map(float, text.lstrip(b"-").split(b":"))
    return timedelta(hours=hours, minutes=minutes, seconds=seconds) * (-1 if text.startswith(b"-") else 1)
