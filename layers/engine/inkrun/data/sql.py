"""Checks that a template's SelectCommand only reads, and turns its parameters into bound ones."""

import re
from collections.abc import Callable, Collection, Mapping
from datetime import datetime, timedelta
from functools import partial

from inkrun.errors import DataError

_STRING = r"'(?:[^']|'')*+'"
_NAME = r'"(?:[^"]|"")*+"'
_BLOCK_COMMENT = r"/\*(?!M?!)(?:(?!/\*).)*?\*/"  # not nested, and not MySQL's /*! which it runs
_LINE_COMMENT = r"--[^\r\n]*"
_ESCAPING = r"'(?:[^'\\]|\\.|'')*+'" + r'|"(?:[^"\\]|\\.|"")*+"'  # either quote, with backslashes
_Q_STRING = r"[nN]?[qQ]'(?:\[.*?\]|\(.*?\)|\{.*?\}|<.*?>|(?P<mark>[^\s\[({<]).*?(?P=mark))'"
_OPAQUE = {
    "FirebirdDB": rf"{_Q_STRING}|{_STRING}|{_NAME}",
    "OracleDB": rf'{_Q_STRING}|{_STRING}|{_NAME}|(?<=[\w"])@[\w.]+',  # the last is a database link
    "ClickHouse": rf"{_ESCAPING}|`(?:[^`\\]|\\.|``)*+`|\$(?P<tag>\w*)\$.*?\$(?P=tag)\$",
    "Postgres": rf"[eE]'(?:[^'\\]|\\.|'')*+'|{_STRING}|{_NAME}|\$(?P<tag>(?:[^\W\d]\w*)?)\$.*?\$(?P=tag)\$",
    "MySQL": rf"{_ESCAPING}|`[^`]*`|\\N",
    "MSSQL": rf"{_STRING}|{_NAME}|\[(?:[^\]]|\]\])*+\]",
    "SQLite": rf"{_STRING}|{_NAME}|`[^`]*`|\[[^\]]*\]",
}
_COMMENTS = {"MySQL": r"(?:--(?=\s)|\#)[^\n]*", "SQLite": r"--[^\n]*", "ClickHouse": r"(?:--|//|\#[ !])[^\n]*"}
_MARKER = r"[@:?][^\W\d]\w*|@\d\w*|\?"
# ClickHouse has the operator ?:, and its own marker, which states a type.
_MARKERS = {"ClickHouse": r"@\w+|\{\s*(?P<name>\w+)\s*:(?P<type>[\w\s(),/']+)\}"}
# What writes even in a read-only transaction, or adds rows that are not the query's.
_REFUSED = {"FirebirdDB": ("gen_id", "next value for"), "OracleDB": ("nextval",), "ClickHouse": ("with totals",)}
_READING = {"select", "with", "values", "table"}
_CALLING = {"call", "exec", "execute"}
# SQL Server has no read-only transaction, and needs no semicolon between statements, so each word counts.
_MSSQL_WRITING = (
    "alter backup begin bulk checkpoint commit create dbcc delete deny disable drop enable grant insert kill merge "
    "opendatasource openquery openrowset reconfigure restore revoke rollback shutdown truncate update updatetext "
    "writetext"
)
_COLON = re.compile(r"(?<=\\)(?=:[\w$]*+(?!:))|(?<![:\w$\\])(?=:[\w$]++(?!:))")  # what SQLAlchemy's text() would take
_COMPARISON = "(?:[<>!]=|<>|[<>=])"
_DATE_FUNCTIONS = r"(?:year|month|week|day|date|time)\w*|quarter|hour|last_day|to_days|extract|cast|convert|left"
_DATE_FUNCTIONS += (
    r"|to(?:date|startof|year|yyyy|month|monday|day|hour|quarter|week|iso|string)\w*|formatdatetime"  # ClickHouse
)
_NULL_TEST = re.compile(r"(?i)\s+is\s+(?:not\s+)?null\b")
# These servers' clocks do not follow a session's zone. Seconds since 1970 are the same in all.
_CLOCKS = {
    "FirebirdDB": r"\b(?:current_(?:date|time|timestamp)|localtime(?:stamp)?)\b|'(?:now|today|yesterday|tomorrow)'",
    "SQLite": r"\bcurrent_(?:date|time|timestamp)\b|\b(?:(?:date|time|datetime|julianday|timediff)\s*\("
    r"""|strftime\s*\(\s*'(?!%s')[^']*'\s*,?)\s*(?:\)|['"]now['"](?:\s*,\s*'[^']*')*\s*\)?)""",
}

Spelling = Callable[[str, str], str]
"""What a driver wants in the place of a parameter: from its key among the values, and the type that it states."""


def bind_command(
    command: str,
    parameters: Mapping[str, object],
    kind: str,
    *,
    allow_procedures: bool = False,
    spell: Spelling | None = None,
) -> tuple[str, dict[str, object]]:
    """The command, for SQLAlchemy's text() unless `spell` is given, and the values to bind to it."""
    tokens = re.compile(
        rf"(?P<comment>{_COMMENTS.get(kind, _LINE_COMMENT)}|{_BLOCK_COMMENT})|(?P<opaque>{_OPAQUE[kind]}|@@\w+|::)"
        rf"|(?P<parameter>{_MARKERS.get(kind, _MARKER)})"
        r"""|(?P<word>\d+(?:\.\d*)?(?:[eE]\d*)?|[\w$]+|;)|(?P<open>['"]|/\*)""",
        re.DOTALL,
    )
    by_name = {name.lstrip("@:?").casefold(): value for name, value in parameters.items()}
    positional = list(parameters.values())
    values: dict[str, object] = {}
    words = []
    parts = []
    at = 0
    escaped = str if spell else partial(_COLON.sub, r"\\")
    for token in tokens.finditer(command):
        if token["open"]:
            raise DataError("its SelectCommand has an unclosed quote, or a comment that is unclosed, nested or run")
        if token["word"]:
            words.append(token["word"].lower())
        if not (marker := token["parameter"]):
            continue
        key, stated = f"p{len(values)}", token.groupdict().get("type") or ""
        marker = f"@{token['name']}" if stated else marker
        if marker[1:].casefold() in by_name:
            values[key] = by_name[marker[1:].casefold()]
        elif marker == "?" and positional and kind != "Postgres":
            values[key] = positional.pop(0)
        elif marker[0] == "@" and kind != "MSSQL" and not re.search(rf"{re.escape(marker)}\s*:=", command):
            # Left alone it would be NULL in MySQL, and in PostgreSQL the absolute value of a column.
            raise DataError(f"its SelectCommand uses {marker}, but has no such CommandParameter")
        else:
            continue
        untyped = kind == "Postgres" and _NULL_TEST.match(command, token.end())
        spelt = spell(key, stated.strip()) if spell else f":{key}"
        parts += [escaped(command[at : token.start()]), f" CAST({spelt} AS text)" if untyped else f" {spelt} "]
        at = token.end()
    _require_reading(words, kind, allow_procedures)
    return "".join([*parts, escaped(command[at:])]).rstrip("; \t\r\n"), values


def check_clock(command: str, kind: str, now: datetime, offset_of: Callable[[str], timedelta | None]) -> None:
    """Refuses a query whose today is not the report's. `offset_of` gives the zone in which a clock is read."""
    tokens = rf"(?is){_COMMENTS.get(kind, _LINE_COMMENT)}|{_BLOCK_COMMENT}|(?P<clock>{_CLOCKS[kind]})|{_OPAQUE[kind]}"
    for token in re.finditer(tokens, command):
        if token["clock"] and offset_of(token["clock"].lower()) != now.utcoffset():
            raise DataError(
                f"its SelectCommand reads {token['clock']} in another zone than the report's; "
                "pass the day or the time as a parameter"
            )


def uses_of(command: str, columns: Collection[str], unclear: Collection[str] = ()) -> tuple[set[str], str]:
    """How a bound command uses these date columns, beyond returning them, sorting and joining.

    Gives the parameters that are compared with one directly, and the first column, if any, that is compared with
    something else or passed to a date function. A name in `unclear` may be another column's, so it is never direct.
    """
    if not columns:
        return set(), ""
    column = rf"""(?<![\w:'])(?:[\w`"\[\]]+\.)*[`"\[]?({"|".join(map(re.escape, columns))})(?![\w('])[`"\]]?"""
    marker = r":p\d+\b(?!\s*[-+](?!-))"
    compared: set[str] = set()

    def take_out(match: re.Match[str]) -> str:
        if next(filter(None, match.groups())).lower() in unclear:
            return match[0]
        compared.update(re.findall(r":(p\d+)", match[0]))
        return " "

    direct = (
        rf"{column}\s*(?:{_COMPARISON}\s*{marker}|(?:not\s+)?between\s+{marker}\s+and\s+{marker})"
        rf"|{marker}\s*{_COMPARISON}\s*{column}"
    )
    value = r"(?!(?:now|curdate|date_(?:sub|add)\(\s*(?:now|curdate))\()(?:['\d:]|\w+\()"
    other = re.search(
        rf"\b(?:{_DATE_FUNCTIONS})\s*\(\s*(?:\w+\s*(?:from\b|,)\s*)?{column}"
        rf"|{column}\s*(?:{_COMPARISON}|(?:not\s+)?between\b)\s*{value}|(?:'|:p\d+)\s*{_COMPARISON}\s*{column}",
        re.sub(direct, take_out, command, flags=re.IGNORECASE),
        re.IGNORECASE,
    )
    return compared, next(filter(None, other.groups())) if other else ""


def _require_reading(words: list[str], kind: str, allow_procedures: bool) -> None:
    while words and words[-1] == ";":
        words.pop()
    if kind == "MSSQL":
        words = [word for word in words if word != ";"]
    calls = _CALLING.intersection(words if kind == "MSSQL" else words[:1])
    if calls and not allow_procedures:
        raise DataError(
            "its SelectCommand calls a procedure, which could write; "
            "if the login can only read, add AllowProcedures=true to the connection string"
        )
    starts = _READING | _CALLING | ({"declare", "set"} if kind == "MSSQL" else set())
    refused = {";", "into", *(_MSSQL_WRITING.split() if kind == "MSSQL" else ())}
    found = [word for word in words if word in refused] or [
        word for word in words[:1] or ["nothing"] if word not in starts
    ]
    found += (phrase for phrase in _REFUSED.get(kind, ()) if f" {phrase} " in f" {' '.join(words)} ")
    if found:
        raise DataError(f"its SelectCommand must be one query that only reads, but it has {found[0].upper()}")
