"""The tags with which a template describes its data and its output: table, relation, parameter and output."""

import re
from dataclasses import dataclass, field
from typing import Any

from jinja2 import nodes
from jinja2.ext import Extension
from jinja2.parser import Parser

from inkrun.data import Relation, type_name
from inkrun.errors import did_you_mean

_OUTPUT_SETTINGS: dict[str, type | tuple[str, ...]] = {
    "engine": ("weasyprint", "plutoprint"),
    "encoding": str,
    "line_ends": ("LF", "CRLF", "CR"),
    "transliterate": bool,
    "line_length": int,
    "line_breaks": ("refuse", "space", "keep"),
}
_INSIDE = r"(?s:(?!%\}).)*+"
_COMMENT = r"\{#(?:(?!#\}).)*+#\}"
_SILENT = rf"(?:\{{%\s*(?:table|relation|parameter|output|assert)\b{_INSIDE}%\}}|{_COMMENT})"


def without_empty_lines(source: str, tags: str) -> str:
    """A line of silent tags and comments, whose last tag is one of `tags`, leaves no empty line.

    Its line end moves inside that tag, so that lines keep their numbers.
    """

    def joined(line: re.Match[str]) -> str:
        before, after = ("".join(re.findall(_SILENT, line[side])) for side in ("before", "after"))
        return f"{before}{line['tag']}{line['end']}%}}{after}"

    last = rf"(?P<tag>\{{%\s*(?:{tags})\b{_INSIDE})(?<!-)%\}}"
    others = rf"(?P<before>(?:[ \t]*{_SILENT})*)[ \t]*{last}(?P<after>(?:[ \t]*{_COMMENT})*)"
    return re.sub(rf"(?m)^{others}[ \t]*(?P<end>\r\n|\n|\r)", joined, source)


@dataclass
class Declared:
    tables: dict[str, dict[str, str]] = field(default_factory=dict)
    relations: dict[Relation, None] = field(default_factory=dict)
    parameters: dict[str, str] = field(default_factory=dict)
    defaults: dict[str, str] = field(default_factory=dict)
    output: dict[str, Any] = field(default_factory=dict)


class Declarations(Extension):
    tags = {"table", "relation", "parameter", "output"}  # noqa: RUF012 (Jinja's own attribute)

    def __init__(self, environment: Any) -> None:
        super().__init__(environment)
        self.declared = Declared()

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        return without_empty_lines(source, "table|relation|parameter|output")

    def parse(self, parser: Parser) -> list[nodes.Node]:
        tag = next(parser.stream).value
        {"table": self._table, "relation": self._relation, "parameter": self._parameter, "output": self._output}[tag](
            parser
        )
        return []

    def _table(self, parser: Parser) -> None:
        """{% table Lines Amount="Decimal", Code="String" %}"""
        columns = self.declared.tables.setdefault(_dotted_name(parser), {})
        columns |= {column: _data_type(parser, given) for column, given in _settings(parser).items()}

    def _relation(self, parser: Parser) -> None:
        """{% relation Employees.Id = Lines.EmployeeId %}, with further pairs of columns after commas."""
        pairs: list[tuple[tuple[str, ...], tuple[str, ...]]] = []
        while not pairs or parser.stream.skip_if("comma"):
            parent = _dotted_name(parser).rpartition(".")
            parser.stream.expect("assign")
            pairs.append((parent, _dotted_name(parser).rpartition(".")))
        tables = {(parent[0], child[0]) for parent, child in pairs}
        if len(tables) > 1 or not all(*tables):
            parser.fail("write a relation as {% relation Employees.Id = Lines.EmployeeId %}")
        parents, children = (tuple(side[2] for side in sides) for sides in zip(*pairs, strict=True))
        self.declared.relations[Relation(*tables.pop(), parents, children)] = None

    def _parameter(self, parser: Parser) -> None:
        """{% parameter PayDay type="DateTime", default="2026-01-31" %}"""
        name = _dotted_name(parser)
        settings = _settings(parser)
        self.declared.parameters[name] = _data_type(parser, settings.pop("type", "String"))
        if "default" in settings:
            self.declared.defaults[name] = str(settings.pop("default"))
        if settings:
            parser.fail(f"a parameter takes type and default, not {next(iter(settings))}")

    def _output(self, parser: Parser) -> None:
        """{% output encoding="ascii", line_ends="CRLF", transliterate=true %}"""
        for key, value in _settings(parser).items():
            allowed = _OUTPUT_SETTINGS.get(key)
            if allowed is None:
                parser.fail(f"output has no setting {key}{did_you_mean(key, _OUTPUT_SETTINGS)}")
            if isinstance(allowed, tuple) and value not in allowed:
                parser.fail(f"output's {key} must be one of {', '.join(allowed)}")
            if isinstance(allowed, type) and type(value) is not allowed:
                parser.fail(f"output's {key} cannot be {value!r}")
            if key == "encoding" and not _is_encoding(value):
                parser.fail(f"{value!r} is no encoding; try ascii, utf-8 or windows-1252")
            self.declared.output[key] = value


def _is_encoding(name: str) -> bool:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        return False
    return True


def _dotted_name(parser: Parser) -> str:
    parts: list[str] = []
    while not parts or parser.stream.skip_if("dot"):
        parts.append((parser.stream.next_if("string") or parser.stream.expect("name")).value)
    return ".".join(parts)


def _settings(parser: Parser) -> dict[str, Any]:
    settings = {}
    while parser.stream.current.type != "block_end":
        key = _dotted_name(parser)
        parser.stream.expect("assign")
        value = parser.parse_primary()
        if not isinstance(value, nodes.Const):
            parser.fail(f"{key} must be a text in quotes, a number, true or false")
        settings[key] = value.value
        parser.stream.skip_if("comma")
    return settings


def _data_type(parser: Parser, given: object) -> str:
    name = type_name(str(given))
    if name is None:
        parser.fail(f"{given} is no type; use String, Int32, Int64, Decimal, Boolean, DateTime, TimeSpan or Byte[]")
    return f"System.{name}"
