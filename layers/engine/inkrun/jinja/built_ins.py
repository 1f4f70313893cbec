"""Jinja's own filters and tests, made to follow our rules for nulls, decimals and the budget."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import partial, wraps
from typing import Any

from jinja2 import Environment, StrictUndefined, Undefined, nodes, pass_eval_context
from jinja2.environment import TemplateModule
from jinja2.filters import make_attrgetter

from inkrun.jinja import budget, csv_cells, json_text, operators
from inkrun.jinja.as_text import characters, concat, for_json, interpolated, plain
from inkrun.jinja.interpolation import percent
from inkrun.jinja.lists import LIST_FILTERS
from inkrun.jinja.rendering import rendering
from inkrun.jinja.short_lists.siblings import Siblings, through
from inkrun.jinja.unset import Unset

_GROWING_FILTERS = ("center", "indent", "batch", "slice", "replace", "join", "tojson")
_TEXT_FILTERS = (
    *("capitalize", "center", "e", "escape", "forceescape", "indent", "lower", "replace", "safe", "striptags"),
    *("title", "trim", "truncate", "upper", "urlencode", "urlize", "wordcount", "wordwrap"),
)
_PASSING_FILTERS = ("list", "map", "reject", "rejectattr", "reverse", "select", "selectattr", "sort", "unique")


def adapt(environment: Environment, kind: str) -> None:
    filters = environment.filters
    # A step may run twice, and must make the same document.
    del environment.globals["lipsum"], filters["random"], filters["pprint"]
    filters |= {name: _of_text(filters[name]) for name in _TEXT_FILTERS}
    filters["join"] = _of_texts(filters["join"])
    filters |= {name: _within_budget(name, filters[name]) for name in _GROWING_FILTERS}
    filters |= {"length": _length, "count": _length, "default": _default, "d": _default, "format": _percent_format}
    filters |= LIST_FILTERS | {"attr": environment.getattr}
    filters |= {name: _passing_siblings(filters[name]) for name in _PASSING_FILTERS}
    if kind == "json":
        filters |= dict.fromkeys(("e", "escape"), _of_text(json_text.escaped))
    environment.tests |= {"none": _is_none, **operators.TESTS}
    environment.policies["json.dumps_function"] = partial(json.dumps, default=for_json)


def _value_position(function: Callable[..., Any]) -> int:
    """Jinja passes some filters its context before the value."""
    return 1 if hasattr(function, "jinja_pass_arg") else 0


def _of_text(function: Callable[..., Any]) -> Callable[..., Any]:
    """Jinja's own would print a null as None."""
    first = _value_position(function)

    @wraps(function)
    def given_text(*arguments: Any, **named: Any) -> Any:
        value, *rest = arguments[first:]
        if not isinstance(value, str | Mapping | list | TemplateModule):
            value = plain(value)
        elif type(value) is dict:
            value = {key: plain(one) for key, one in value.items()}
        if function.__name__ == "do_replace":
            rest[:2] = map(plain, rest[:2])
        return function(*arguments[:first], value, *rest, **named)

    return given_text


def _of_texts(join: Callable[..., str]) -> Callable[..., str]:
    @pass_eval_context
    def joined(context: nodes.EvalContext, items: Any, d: str = "", attribute: str | int | None = None) -> str:
        items = rendering.get().cells.listed(items)
        if attribute is not None:
            items = map(make_attrgetter(context.environment, attribute), items)
        if rendering.get().is_csv:
            return concat([part for item in items for part in (str(d), csv_cells.as_piece(plain(item)))][1:])
        return join(context, map(plain, items), d)

    return joined


def _within_budget(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    first = _value_position(function)

    @wraps(function)
    def checked(*arguments: Any, **named: Any) -> Any:
        budget.check_call(name, arguments[first], (*arguments[first + 1 :], *named.values()))
        return function(*arguments, **named)

    return checked


def _passing_siblings(function: Callable[..., Any]) -> Callable[..., Any]:
    first = _value_position(function)

    @wraps(function)
    def passed(*arguments: Any, **named: Any) -> Any:
        if type(given := arguments[first]) is not Siblings:
            return function(*arguments, **named)
        return through(given, lambda items: function(*arguments[:first], items, *arguments[first + 1 :], **named))

    return passed


def _length(value: Any) -> int:
    return len(characters(value))


def _default(value: Any, default_value: Any = "", boolean: bool = False) -> Any:
    """A null too, since a member that one row lacks is a null there. Beside a number, so is empty text."""
    is_null = operators.is_empty(value) if type(default_value) in (int, Decimal) else value is None
    is_missing = is_null or isinstance(value, Undefined) or (boolean and not operators.bare_zero(value))
    return default_value if is_missing else value


def _percent_format(pattern: str, *values: Any, **named: Any) -> str:
    budget.check_call("%", pattern, values)
    return interpolated(percent(pattern, named or values), values)


def _is_none(value: Any) -> bool:
    if isinstance(value, StrictUndefined) and type(value) is not Unset:
        value._fail_with_undefined_error()
    return value is None or type(value) is Unset
