"""How a value becomes text in each kind of output, and how the pieces are joined."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from jinja2 import Undefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from inkrun.data import convert_value
from inkrun.errors import TemplateError
from inkrun.jinja import budget, csv_cells, json_text, styles, turns
from inkrun.jinja.cells import PlainValues
from inkrun.jinja.rendering import rendering
from inkrun.jinja.rows import Row, Rows
from inkrun.jinja.values import Literal

_CDATA_END = re.compile(r"(^\]?|\]\])>")  # the piece before a value may end in brackets


def plain(value: Any) -> str:
    """A value without a filter. It is the same in every locale, since it may be part of a style or a bank file."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, Decimal):
        budget.check_length(abs(value.adjusted()))
        return format(value or value.copy_abs(), "f")
    if isinstance(value, datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, timedelta):
        return str(convert_value(value, "String"))
    if type(value) is PlainValues:
        return plain(value.only())
    is_list = type(value) is list and not all(isinstance(item, str | int) for item in value)
    if is_list or isinstance(value, bytes | Iterator) or (callable(value) and not isinstance(value, Undefined)):
        raise TemplateError("this value cannot be printed: a picture needs |picture, a list |join, and a method ()")
    return str(value)


def characters(value: Any) -> Any:
    """A column of postcodes is read as numbers, and one of ISO dates as dates, but a template may cut them as text."""
    return plain(value) if value is None or type(value) in (int, Decimal, datetime) else value


def no_float(value: Any) -> Any:
    return Decimal(repr(value)) if type(value) is float else value


@pass_context
def _printed(context: Context, value: Any) -> str:
    value = value.only() if type(value) is PlainValues else value
    text = plain(value)
    if printed := rendering.get().printed:
        if type(value) is str:
            printed.saved(value, rendering.get().values.saved_amount(value))
            printed.saved_duration(value, rendering.get().values.saved_duration(value))
        text = printed.marked(value, text)
    return (
        styles.escaped(text) if "\\" in text and type(text) in (str, Literal) and context.eval_ctx.autoescape else text
    )


@pass_context
def _printed_in_text(context: Context, value: Any) -> str:
    value = value.only() if type(value) is PlainValues else value
    return csv_cells.Printed(value) if type(value) in (str, Literal) else plain(value)


@pass_context
def _printed_in_json(context: Context, value: Any) -> str:
    if rendering.get().values.is_percentage(value):
        return json_text.escaped(f"{plain(no_float(value).scaleb(2))}%")
    return json_text.escaped(plain(value))


@pass_context
def _printed_in_xml(context: Context, value: Any) -> str:
    value = value.only() if type(value) is PlainValues else value
    text = str(value).lower() if type(value) is bool else plain(value)
    # Before escaping, since a curly quote becomes a straight one.
    return rendering.get().alphabet.fitted(text) if type(text) in (str, Literal) else text


def finalizer(kind: str) -> Callable[[Context, Any], str]:
    """What prints `{{ value }}`."""
    return {"xml": _printed_in_xml, "txt": _printed_in_text, "json": _printed_in_json}.get(kind, _printed)


@pass_context
def in_cdata(context: Context, value: Any) -> str:
    """Entities mean nothing in a CDATA section, so only its end is escaped."""
    text = _printed_in_xml(context, value)
    return text if isinstance(text, Markup) else Markup(_CDATA_END.sub(r"\1]]><![CDATA[>", text))


def for_json(value: Any) -> Any:
    if type(value) is Decimal:
        if Decimal(repr(float(value))) != value:
            raise TemplateError(f"{value} has too many digits for tojson; round it, or make it text with |string")
        return float(value)
    if type(value) is Row:
        return {name: value[name] for name in value}
    return list(value) if type(value) is Rows else plain(value)


def interpolated(text: str, values: Sequence[Any]) -> str:
    """Tells a workbook which value a pattern such as %.2f has printed."""
    if len(values) == 1 and (printed := rendering.get().printed):
        printed.interpolated(text, values[0])
    return text


def concat(parts: Iterable[str]) -> str:
    if printed := rendering.get().printed:
        return printed.captured(budget.within_limit(parts))
    if rendering.get().is_csv:
        return csv_cells.joined(budget.within_limit(parts))
    return turns.captured("".join(budget.within_limit(parts)))
