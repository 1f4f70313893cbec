"""The filters that add up, order, group and choose a list's items."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import timedelta
from decimal import Decimal
from functools import partial
from operator import not_
from typing import Any, NamedTuple

from jinja2 import Environment, Undefined, pass_context, pass_environment
from jinja2.filters import make_attrgetter, select_or_reject, sync_do_map
from jinja2.runtime import Context

from inkrun.errors import DataError, TemplateError
from inkrun.jinja.operators import TESTS, among, equal, exact_sum, is_empty
from inkrun.jinja.rendering import rendering
from inkrun.jinja.rows import Rows, are_keys, table_of
from inkrun.jinja.short_lists.checks import check_keys

Attribute = str | int | None


class ItemGroup(NamedTuple):
    grouper: Any
    list: list[Any]


def _read(environment: Environment, items: list[Any], attribute: Attribute) -> list[Any]:
    return items if attribute is None else list(map(make_attrgetter(environment, attribute), items))


def _listed(items: Iterable[Any] | None) -> list[Any]:
    return list(rendering.get().cells.listed(items))


@pass_environment
def total(environment: Environment, items: Iterable[Any], attribute: Attribute = None, start: Any = 0) -> Any:
    if type(items) is Rows:
        items.check_key(attribute)
    values, items = rendering.get().values, _listed(items)
    amounts = _read(environment, items, attribute)
    if isinstance(start, list):
        return [*start, *(item for inner in amounts for item in _listed(inner))]
    first = next(filter(None, amounts), None)
    if not {int, Decimal}.issuperset(map(type, amounts)):
        amounts = [
            amount
            for value in amounts
            if (amount := value if type(value) in (int, Decimal) else values.amount(value)) is not None
        ]
        place = f"{table}.{attribute}" if (table := table_of(items[0])) else "a list in a sum"
        values.count_nulls(len(items) - len(amounts), place)
        if timedelta in map(type, amounts):
            if any(amount and type(amount) is not timedelta for amount in amounts):
                raise DataError("a sum has both durations and numbers; write every duration as 7:30")
            return sum(filter(None, amounts), start or timedelta())
    return rendering.get().cells.alike(exact_sum(sum(amounts, start)), first)


def _keys(values: list[Any], case_sensitive: bool, *, are_groups: bool = False) -> list[Any]:
    if case_sensitive:
        return [
            (value is not None, value) for value in rendering.get().values.comparable(values, are_groups=are_groups)
        ]
    return rendering.get().values.order_keys(values, are_groups=are_groups)


def _by(keys: list[Any], items: list[Any], *, reverse: bool = False) -> list[Any]:
    return [items[index] for index in sorted(range(len(items)), key=keys.__getitem__, reverse=reverse)]


@pass_environment
def sort(
    environment: Environment,
    items: Iterable[Any],
    reverse: bool = False,
    case_sensitive: bool = False,
    attribute: Attribute = None,
) -> list[Any]:
    items = _listed(items)
    attributes = [name.strip() for name in attribute.split(",")] if isinstance(attribute, str) else [attribute]
    columns = []
    for one in attributes:
        cells = _read(environment, items, one)
        columns.append(keys := _keys(cells, case_sensitive))
        if ties := rendering.get().sameness.tie_breaks(cells, [value for _, value in keys]):
            columns.append(ties)
    return _by(list(zip(*columns, strict=True)), items, reverse=reverse)


def dictsort(
    mapping: Mapping[Any, Any], case_sensitive: bool = False, by: str = "key", reverse: bool = False
) -> list[Any]:
    if by not in ("key", "value"):
        raise TemplateError(f'dictsort sorts by "key" or "value", not {by!r}')
    pairs = list(mapping.items())
    return _by(_keys([pair[by == "value"] for pair in pairs], case_sensitive), pairs, reverse=reverse)


def _extreme(
    pick: Callable[..., int],
    environment: Environment,
    items: Iterable[Any],
    case_sensitive: bool = False,
    attribute: Attribute = None,
) -> Any:
    """Nulls are skipped, unless there is nothing else."""
    if not (items := _listed(items)):
        return environment.undefined("min or max has an empty list; give it a |default")
    keys = _keys(_read(environment, items, attribute), case_sensitive)
    present = [index for index, key in enumerate(keys) if key[0]]
    return items[pick(present, key=keys.__getitem__) if present else 0]


@pass_environment
def groupby(
    environment: Environment,
    items: Iterable[Any],
    attribute: str | int,
    default: Any = None,
    case_sensitive: bool = False,
) -> list[ItemGroup]:
    items, groups = _listed(items), dict[Any, ItemGroup]()
    values = _read(environment, items, attribute)
    if default is not None:
        values = [default if value is None or isinstance(value, Undefined) else value for value in values]
    for item, value, alike in zip(items, values, _identities(values, case_sensitive), strict=True):
        groups.setdefault(alike, ItemGroup(value, [])).list.append(item)
    # A default such as "none yet" stands for the nulls, and sorts where they do.
    groupers = [
        None if group.grouper is default and _stands_out(default, groups) else group.grouper
        for group in groups.values()
    ]
    return _by(_keys(groupers, case_sensitive, are_groups=True), list(groups.values()))


@pass_environment
def unique(
    environment: Environment, items: Iterable[Any], case_sensitive: bool = False, attribute: Attribute = None
) -> Iterator[Any]:
    items, first = _listed(items), dict[Any, Any]()
    for item, alike in zip(items, _identities(_read(environment, items, attribute), case_sensitive), strict=True):
        first.setdefault(alike, item)
    return iter(first.values())


def _identities(values: list[Any], case_sensitive: bool) -> list[Any]:
    """Equal for the values of one group. A relation's keys count as it counts them: aB is not Ab."""
    sameness = rendering.get().sameness
    if sameness.is_key(next((value for value in values if type(value) is str and len(value) > 1), None)):
        values = [value.rstrip(" ") if type(value) is str else value for value in values]
    elif not case_sensitive:
        return [value.lower() if isinstance(value, str) else value for value in sameness.identities(values)]
    return sameness.identities(values)


def _stands_out(default: Any, others: Iterable[Any]) -> bool:
    return isinstance(default, str) and not all(isinstance(other, str) for other in others)


def _searched(items: Any, column: str, origin: object) -> Any:
    return items.searched_by(column, origin) if type(items) is Rows else items


@pass_context
def selectattr(
    context: Context, items: Any, *arguments: Any, origin: tuple[Any, Any] = (None, ""), **named: Any
) -> Iterator[Any]:
    """Choosing rows by a relation's key follows that relation. `origin` is the row and column of the value sought."""
    if len(arguments) == 3 and TESTS.get(arguments[1]) in (equal, among):
        check_keys(items, (str(arguments[0]), *origin), arguments[2])
        items = _searched(items, str(arguments[0]), origin[0])
        if is_empty(arguments[2]):
            items = [item for item in _listed(items) if not are_keys(item, arguments[0], *origin)]
    return _chosen(bool, True, context, items, *arguments, **named)


def _chosen(
    keeps: Callable[[Any], bool], by_attribute: bool, context: Context, items: Any, *arguments: Any, **named: Any
) -> Iterator[Any]:
    if len(arguments) == by_attribute:  # no test is named
        arguments += ("#condition",)
    return select_or_reject(context, items, arguments, named, keeps, by_attribute)


@pass_context
def mapped(context: Context, items: Any, *arguments: Any, **named: Any) -> Iterator[Any]:
    """Its default replaces a null too."""
    if type(items) is Rows:
        items.check_key(named.get("attribute"))
    results = sync_do_map(context, rendering.get().cells.listed(items), *arguments, **named)
    if arguments or "default" not in named:
        return iter(results)
    return (named["default"] if result is None else result for result in results)


LIST_FILTERS: dict[str, Callable[..., Any]] = {
    "sum": total,
    "sort": sort,
    "dictsort": dictsort,
    "min": pass_environment(partial(_extreme, min)),
    "max": pass_environment(partial(_extreme, max)),
    "groupby": groupby,
    "unique": unique,
    "selectattr": selectattr,
    "rejectattr": pass_context(partial(_chosen, not_, True)),
    "select": pass_context(partial(_chosen, bool, False)),
    "reject": pass_context(partial(_chosen, not_, False)),
    "map": mapped,
    "#searched": _searched,
}
