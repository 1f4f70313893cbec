"""An .frx template: read once, compiled once for each locale, and bound to data any number of times."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from itertools import chain, islice
from typing import TYPE_CHECKING

from inkrun.banded.compiler.compiler import compile_template
from inkrun.banded.layout.run import Run
from inkrun.banded.sources import shape
from inkrun.banded.sources.tables import Tables
from inkrun.csharp.context import LOADING
from inkrun.data import DataSet, Relation
from inkrun.data.parameters import Parameter, Parameters
from inkrun.environment import Environment, Script, no_files
from inkrun.errors import TemplateError
from inkrun.frx.inheritance import with_base
from inkrun.frx.reader import read
from inkrun.graphics import styles
from inkrun.template import Needs, Query, TableNeed

if TYPE_CHECKING:
    from inkrun.banded.layout.plan import Plan
    from inkrun.banded.sources.dictionary import Source
    from inkrun.export import Export, Output
    from inkrun.prepared import Prepared

_OTHER_PICTURE_SOURCES = ("Image", "SvgData", "DataColumn", "ImageSourceExpression")

_MOST_PLANS = 16


class FrxTemplate:
    def __init__(
        self, content: bytes, load: Callable[[str], bytes] = no_files, scripts: tuple[Script, ...] = ()
    ) -> None:
        """`load` fetches a base report."""
        root = read(content)
        if root.tag.lower() not in ("report", "inherited"):
            raise TemplateError(f"the template starts with <{root.tag[:40]}>, where an .frx template has <Report>")
        self._root = with_base(root, load)
        self._scripts = scripts
        self._plans: dict[tuple[str, tuple[str, ...]], Plan] = {}

    def _plan(self, locale: str, font_folders: tuple[str, ...]) -> Plan:
        key = locale, font_folders
        if plan := self._plans.get(key):
            return plan
        with LOADING:
            if key not in self._plans:
                if len(self._plans) >= _MOST_PLANS:
                    self._plans.clear()
                self._plans[key] = compile_template(self._root, locale, font_folders, self._scripts)
            return self._plans[key]

    @cached_property
    def needs(self) -> Needs:
        plan = self._plan(*next(iter(self._plans.copy()), ("en-US", ())))
        dictionary = plan.dictionary
        declares_tables = any(source.declared for source in dictionary.sources)
        doubts = {
            f"{reading.column.source.name}.{reading.column.name}": reading.doubt
            for reading in plan.readings
            if reading.doubt and (reading.column.source.columns or (declares_tables and not reading.source.declared))
        }
        fonts = (
            styles.font(node).family
            for page in self._root.all("ReportPage")
            for node in page.walk()
            if "Font" in node or node.tag in ("TextObject", "TableCell")
        )
        locations = (
            node.text("ImageLocation").strip()
            for node in self._root.walk()
            if "ImageLocation" in node and not any(map(node.text, _OTHER_PICTURE_SOURCES))
        )
        return Needs(
            tables=tuple(_need(source, plan) for source in dictionary.sources if not source.parent),
            relations=tuple(
                Relation(
                    link.parent.name,
                    link.child.name,
                    tuple(column.supplied_as[0] for column in link.parent_columns),
                    tuple(column.supplied_as[0] for column in link.child_columns),
                    link.node.name,
                )
                for link in dictionary.links
                if not link.parent.parent and not link.child.parent
            ),
            links=tuple(map(shape.as_link, dictionary.links)),
            nestings=shape.nestings(self._root, dictionary, plan.script_text),
            parameters={
                parameter.name: parameter.data_type or "System.String"
                for parameter in plan.parameters
                if parameter.used or not parameter.of_control
            },
            fonts=tuple(dict.fromkeys(fonts)),
            files=tuple(dict.fromkeys(location for location in locations if location and "[" not in location)),
            problems=plan.problems,
            undeclared=doubts | {parameter.name: doubt for parameter, doubt in plan.doubts.items()},
            warnings=(*plan.warnings, *plan.notes),
            info=dict(plan.info),
            scripts=plan.scripts,
            missing=plan.missing,
        )

    def bind(self, data: DataSet, parameters: Mapping[str, str], environment: Environment) -> FrxBinding:
        return FrxBinding(self._plan(environment.locale, environment.font_folders), data, parameters, environment)


def _need(source: Source, plan: Plan) -> TableNeed:
    node, query = source.node, None
    if source.connection and not node.text("TableData"):
        parameters = tuple(
            (parameter.name, parameter.text("Expression"), parameter.text("DefaultValue"))
            for parameter in node.all("CommandParameter")
        )
        query = Query(source.connection, node.text("TableName") or node.name, node.text("SelectCommand"), parameters)
    columns = [column for column in source.in_order if not column.expression]
    columns += (reading.column for reading in plan.readings if reading.column.source is source and reading.doubt)
    types = {column.supplied_as[0]: column.data_type for column in columns}
    script = plan.script_text.casefold()
    in_script = any(f"{mark}{name}".casefold() in script for mark in '"[' for name in (source.name, node.name))
    own = frozenset(
        name
        for name, column in source.columns.items()
        if column.expression or column.is_loosely_typed or name != column.supplied_as[0].casefold()
    )
    used = source.used or in_script or plan.reads_anything
    return TableNeed(source.name, source.supplied_as, types, used, query, own)


class FrxBinding:
    def __init__(self, plan: Plan, data: DataSet, parameters: Mapping[str, str], environment: Environment) -> None:
        if plan.problems:
            more = len(plan.problems) - 1
            raise TemplateError(plan.problems[0] + (f" (and {more} more: see inkrun check)" if more else ""))
        self._plan, self._environment = plan, environment
        self._tables = Tables(data, environment.now.tzinfo, plan.cache.stored_tables, plan.dictionary.links)
        declared = (Parameter(one.name, one.data_type, one.default or None, one.short_name) for one in plan.parameters)
        self._parameters = Parameters(declared, parameters, environment)
        self._begun: dict[bool, Run] = {}
        """By whether it keeps its texts' values."""

    def evaluator(self, expression: str, first_row_of: str | None) -> Callable[[], object]:
        plan = self._plan
        compiled = plan.cache.expression(expression, keep_null=True)
        run = self._run(keep_values=False, also_reads=compiled.sources)
        is_ready = compiled.is_pure

        def evaluate() -> object:
            nonlocal is_ready
            with plan.context.working_on(run.work):
                if not is_ready:
                    run.start_script(plan.cache.script())
                    is_ready = True
                return compiled(run)

        return evaluate

    def begin(self, export: Export) -> None:
        """Lays out the first page, which every export needs."""
        warnings, run = self._check(), self._run(export.format.needs_values)
        prepared = run.prepare(warnings)
        prepared.pages = chain([*islice(prepared.pages, 1)], prepared.pages)
        self._begun[export.format.needs_values] = run

    def export(self, export: Export) -> Output:
        from inkrun.export.pages import export_pages

        if export.format.needs_values not in self._begun:
            self.begin(export)
        run = self._begun.pop(export.format.needs_values)
        output = export_pages(run.prepared, export, may_stop=True)
        run.discard()
        return output

    def prepare(self, *, keep_values: bool = False) -> Prepared:
        warnings = self._check()
        return self._run(keep_values).prepare(warnings)

    def _check(self) -> list[str]:
        return [*self._plan.warnings, *self._check_parameters(), *self._check_data()]

    def _run(self, keep_values: bool, also_reads: Iterable[Source] = ()) -> Run:
        return Run(self._plan, self._tables, self._parameters.values, self._environment, keep_values, also_reads)

    def _check_data(self) -> list[str]:
        """Whatever the data lacks is an error before the first page, even if only a later one would read it."""
        tables, warnings, unbound = self._tables, [], []
        for reading in self._plan.readings:
            if reading.doubt and not reading.column.source.declared and not self._plan.dictionary.sources[0].declared:
                tables.table(reading.column.source)
            tables[reading]
        warnings += tables.nulls_notes(self._plan.readings)
        for source in self._plan.used_sources:
            if source.declared or source.is_read:
                tables.table(source)
            elif not tables.has(source):
                unbound.append(source.name)
        tables.check(self._plan.dictionary.links)
        tables.check_choices(self._plan.alone, self._plan.searches)
        for whole in self._plan.whole_lists() if tables.recipients else ():
            whole.check(tables)
        warnings += self._plan.route_checks.check(tables, unbound)
        return [
            *(f"a band names data source {name}, which is not declared; it prints once" for name in unbound),
            *warnings,
        ]

    def _check_parameters(self) -> list[str]:
        plan = self._plan
        for parameter, doubt in plan.doubts.items():
            if parameter.name.casefold() not in self._parameters.values:
                raise TemplateError(doubt)
        script = plan.script_text.casefold()
        expected = [
            parameter.name
            for parameter in plan.parameters
            if parameter.used and not (parameter.expression or parameter.of_control or "setparametervalue" in script)
        ]
        return self._parameters.check(expected, lambda name: f'"{name.casefold()}"' in script)
