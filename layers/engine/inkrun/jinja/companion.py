"""A Jinja file that is filled from another template's data, as an e-invoice is beside its pages."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from inkrun.data import DataSet, Relation, type_name
from inkrun.data.names import find_name
from inkrun.export import parse_export
from inkrun.jinja.as_text import plain
from inkrun.jinja.template import JinjaTemplate
from inkrun.template import Needs

if TYPE_CHECKING:
    from inkrun.environment import Environment
    from inkrun.scope import Scope
    from inkrun.template import Template


class Filled(NamedTuple):
    content: bytes
    warnings: list[str]
    parameters: frozenset[str]
    """The casefolded names of the supplied ones that it read."""


class _Inherited(NamedTuple):
    """What the main template declares, by the names that the data has. Both must read a value the same way."""

    types: tuple[tuple[str, str, str], ...] = ()
    """A table, a column and its type."""
    relations: tuple[Relation, ...] = ()


def fill(file_name: str, scope: Scope, environment: Environment) -> Filled:
    """A report that was read from a file has no data, so there only parameters are known."""
    data = rows_of(scope)
    template = _opened(environment.load(file_name), file_name, _inherited(_needs_of(scope), data))
    parameters = parameters_for(template, scope, data)
    output = template.bind(data, parameters, replace(environment, progress=None)).export(parse_export("Text", {}))
    supplied = (name.casefold() for name in scope.parameters if find_name(name, template.needs.parameters))
    return Filled(output.files[0], output.warnings, frozenset(supplied))


def rows_of(scope: Scope) -> DataSet:
    bound = scope.bound
    return (bound.rest() if bound.rest else bound.data) if bound else DataSet()


def inheriting(template: Template, scope: Scope, data: DataSet) -> Template:
    """A Jinja template with the main one's types and relations. An .frx declares its own."""
    if not isinstance(template, JinjaTemplate):
        return template
    return _opened(*template.file, _inherited(_needs_of(scope), data))


def parameters_for(template: Template, scope: Scope, data: DataSet) -> dict[str, str]:
    """Those that it reads, by casefolded name, as the main template has them: with its defaults."""
    needs, read = _needs_of(scope), template.needs.parameters
    supplied = [name for name in scope.parameters if find_name(name, read)]
    in_data = [name for table in data.tables for name in (table.name, *(table.column_names if table.is_record else ()))]
    with_defaults = [name for name in needs.parameters if find_name(name, read) and not find_name(name, in_data)]
    values = {name.casefold(): scope.value(name) for name in (*supplied, *with_defaults)}
    return {name: plain(value) for name, value in values.items() if value is not None}


def _needs_of(scope: Scope) -> Needs:
    return scope.bound.template.needs if scope.bound else Needs()


@lru_cache(maxsize=32)
def _opened(content: bytes, file_name: str, inherited: _Inherited) -> JinjaTemplate:
    template = JinjaTemplate(content, file_name)
    declared = template.declared
    for table, column, data_type in inherited.types:
        columns = declared.tables.setdefault(find_name(table, declared.tables) or table, {})
        columns.setdefault(find_name(column, columns) or column, data_type)
    declared.relations |= dict.fromkeys(inherited.relations)
    return template


def _inherited(needs: Needs, data: DataSet) -> _Inherited:
    tables = {need.name: table for need in needs.tables if (table := data.find(*need.supplied_as)) is not None}
    types = (
        (tables[need.name].name, column, data_type)
        for need in needs.tables
        if need.name in tables
        for column, data_type in need.columns.items()
        if type_name(data_type)
    )

    def has(table: str, columns: tuple[str, ...]) -> bool:
        return table in tables and all(map(tables[table].has_column, columns))

    relations = (
        one._replace(parent=tables[one.parent].name, child=tables[one.child].name)
        for one in needs.relations
        if has(one.parent, one.parent_columns) and has(one.child, one.child_columns)
    )
    return _Inherited(tuple(types), tuple(relations))
