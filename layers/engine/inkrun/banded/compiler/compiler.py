"""Compiles a template for one locale and set of fonts: its pages, bands and objects, and all that is wrong with it.

`Compiling` says what the methods that designs call are for. Once the plan is made, only its `PlanCache` calls them, and
they note nothing more.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import cache, cached_property, partial
from types import MappingProxyType
from typing import TYPE_CHECKING, TypeVar

from inkrun import graphics
from inkrun.banded.compiler import dialogs
from inkrun.banded.compiler.currencies import note_currencies
from inkrun.banded.compiler.edge_totals import prepare_edges
from inkrun.banded.compiler.flow import Flow
from inkrun.banded.compiler.last_page import LastPage
from inkrun.banded.compiler.misread_totals import MisreadTotals
from inkrun.banded.compiler.scope import Scope
from inkrun.banded.compiler.total_scopes import TotalScopes
from inkrun.banded.compiler.whole_lists import needed_whole
from inkrun.banded.layout.bands import (
    Ancestry,
    Band,
    DataBand,
    GroupBand,
    ReportPage,
    Subreport,
    flow_bands,
    is_band,
    misplaced,
)
from inkrun.banded.layout.cache import PlanCache
from inkrun.banded.layout.container import ContainerDesign
from inkrun.banded.layout.control_filters import ControlFilter
from inkrun.banded.layout.drawings import DrawingDesign
from inkrun.banded.layout.expression import Expression
from inkrun.banded.layout.parts import Design
from inkrun.banded.layout.plan import Plan
from inkrun.banded.layout.text import TextDesign
from inkrun.banded.layout.ties import Tying
from inkrun.banded.sources.dictionary import Dictionary, Link, Source
from inkrun.banded.sources.following import Following
from inkrun.csharp.context import LOADING, Context
from inkrun.errors import TemplateError, did_you_mean
from inkrun.formats.culture import culture
from inkrun.formats.display import KINDS, DisplayFormat, display_format
from inkrun.frx.looks import restyled
from inkrun.frx.node import Node
from inkrun.frx.proofreading import Proofreader

if TYPE_CHECKING:
    import tree_sitter

    from inkrun.banded.layout.compiling import RowHook
    from inkrun.banded.layout.totals import Total
    from inkrun.banded.scripting.script import CompiledScript
    from inkrun.csharp.application import Application
    from inkrun.csharp.members import Type
    from inkrun.csharp.missing import Missing
    from inkrun.environment import Script

K = TypeVar("K")
T = TypeVar("T")
_DESIGNS: dict[str, type[Design]] = {
    "TextObject": TextDesign,
    "TableCell": TextDesign,
    "ContainerObject": ContainerDesign,
    "SubreportObject": Subreport,
    **dict.fromkeys(graphics.TAGS, DrawingDesign),
}
_GRIDS = ("TableObject", "MatrixObject")
_NOT_OBJECTS = ("Sort", "Highlight", "Formats")
_REFUSED = {"MapObject": "maps", "AdvMatrixObject": "advanced matrices"}
_EVENTS = (
    *("BeforePrint", "AfterPrint", "AfterData", "BeforeLayout", "AfterLayout", "ManualBuild"),
    *("StartPage", "FinishPage", "CreatePage", "StartReport", "FinishReport", "ModifyResult", "AfterTotals"),
)
_DECLARED_IN_SCRIPT = re.compile(r"[\w>\]?,]\s+(\w+)\s*(?=[(=;{,])")
_LACKED = re.compile(r"(?:unknown name|unknown function|the type|has no member) (?:\w+\.)*(\w+)")
_MOST_EXPRESSIONS = 20_000
_MOST_SUBREPORTS = 2000
_DEEPEST_SUBREPORT = 20


def compile_template(root: Node, locale: str, font_folders: tuple[str, ...], scripts: tuple[Script, ...] = ()) -> Plan:
    with LOADING:
        return Compiler(root, locale, font_folders, scripts).plan()


class Compiler:
    def __init__(self, root: Node, locale: str, font_folders: tuple[str, ...], scripts: tuple[Script, ...]) -> None:
        proofread = Proofreader(root)
        self.root = root = proofread.root
        self.context = Context(culture(locale), datetime.min)
        self.cache = PlanCache(self, font_folders)
        self.problems = list(dict.fromkeys(proofread.problems))
        self._notes = proofread.notes
        self.warnings = proofread.warnings
        self.styles: Mapping[str, Node] = {style.name: style for style in root.listed("Styles") if style.name}
        self.dictionary = Dictionary(root.child("Dictionary"))
        self.scope = Scope(root, self.dictionary, self.context)
        self.scope.script_words = self._note_words
        self._bands: list[Band] = []
        self.named: dict[str, tuple[Design, tuple[int, ...]]] = {}
        self.touched: set[str] = set()
        self.row_reads = 0
        self.expressions_met: list[Expression] = []
        self.reads_anything = False
        self._counts_pages = False
        self._expressions: dict[tuple[object, ...], Expression] = {}
        self._formats: dict[tuple[object, ...], DisplayFormat] = {}
        self._row_hooks: dict[str, list[RowHook]] = {}
        self._open_subreports: list[str] = []
        self._subreport_count = 0
        script = root.child("ScriptText")
        self.script_text = script.content if script else root.text("ScriptText")
        self.script: CompiledScript | None = None
        self.context.identifier = lambda name: self._loaded_script().identifier(name) if self._is_object(name) else None
        self.context.program = lambda: self._loaded_script().program if self._script_names else None
        self.application: Application | None = None
        if scripts:
            from inkrun.csharp.application import application_of

            self.application = application_of(scripts)
        self._application_names = self.application.names if self.application else frozenset()
        self.context.program_with = lambda name: (
            self._loaded_script().program if name in self._application_names else None
        )
        self._refused: list[tuple[tree_sitter.Node, Type | None]] = []
        self.context.on_refused = lambda node, owner: self._refused.append((node, owner))
        self.control_filters: dict[Source, list[ControlFilter]] = {}

    def plan(self) -> Plan:
        """Call it once."""
        root, scope = self.root, self.scope
        self._add_controls()
        report_events = self._attempt(partial(self.events, root)) or {}
        pages = self._compile_pages()
        self._check_totals()
        loaded = self.script.program.declared.values() if self.script else ()
        scripts = tuple(dict.fromkeys(script for declared in loaded for script in declared.scripts))
        script_text = "\n".join([self.script_text, *(script.text for script in scripts)])
        script = script_text.casefold()
        missing = self._missing()
        following = self._following(script)
        tying = Tying(self.dictionary, following, scope.totals)
        for page in pages if not self.problems else ():
            self._attempt(partial(tying.add_page, page))
        totals_of: dict[str, list[Total]] = {}
        total_scopes = TotalScopes((), (), script) if self.problems else TotalScopes(pages, self._bands, script)
        for total in scope.totals:
            total_scopes.place(total)
            for name in {total.evaluator, total.print_on, *(loop.name for loop in total.loops or ())}:
                totals_of.setdefault(name, []).append(total)
        flow = Flow(scope.code, script_text, self.dictionary)
        if scope.totals and not self.problems:
            prepare_edges(total_scopes)
            MisreadTotals(total_scopes, script_text, flow).settle(scope.totals, self)
        self._close(pages, following)
        note_currencies(design for band in self._bands for design in band.walk())
        last_page = LastPage(root)
        # DoublePass is mostly set for the page count alone, and a macro gives that in one pass.
        counts_first = self._counts_pages or last_page.is_asked_for or (root.flag("DoublePass") and bool(self.script))
        return Plan(
            context=self.context,
            cache=self.cache,
            problems=tuple(self._advised(problem, missing) for problem in self.problems),
            warnings=(*self.warnings, *last_page.warnings),
            notes=tuple(self._notes),
            doubts=_frozen(
                {
                    one: self._advised(why, missing)
                    for one, why in scope.doubts.items()
                    if f'"{one.name.casefold()}"' not in script
                }
            ),
            info=_frozen(root.view("ReportInfo.").attributes),
            converts_nulls=root.flag("ConvertNulls", True),
            double_pass=root.flag("DoublePass"),
            needs_first_pass=counts_first,
            knows_last_page=last_page.is_known,
            only_page=last_page.only_page,
            first_page_number=root.integer("InitialPageNumber", 1),
            max_pages=root.integer("MaxPages"),
            copy_name=next(iter(root.text("PrintSettings.CopyNames").splitlines()), ""),
            styles=_frozen(self.styles),
            pages=tuple(pages),
            bands=_frozen({band.name: band for band in reversed(self._bands)}),
            named=_frozen(self.named),
            totals=tuple(scope.totals),
            totals_of=_frozen(totals_of),
            whole_lists=cache(partial(needed_whole, total_scopes, scope.totals, flow)),
            alone=tuple(one for one in self.dictionary.sources if one in tying.alone or following.is_unrelated(one)),
            searches=tuple(tying.searches),
            added_up=self._added_up(total_scopes),
            dictionary=self.dictionary,
            parameters=tuple(self.dictionary.parameters.values()),
            readings=tuple(scope.readings.values()),
            used_sources=tuple(source for source in self.dictionary.sources if source.used),
            following=following,
            route_checks=tying.checks(root, scope.readings.values(), script),
            ties=_frozen(tying.ties),
            control_filters=_frozen(self.control_filters),
            script=self.script,
            script_text=script_text,
            weighed=cache(flow.weighed),
            counts_details="GetDataSource" in flow.code and "RowCount" in flow.code,
            scripts=scripts,
            missing=missing,
            report_events=_frozen(report_events),
            touched=frozenset(self.touched),
            reads_anything=self.reads_anything,
        )

    def _add_controls(self) -> None:
        for control in dialogs.controls(self.root):
            parameters = dialogs.parameters_of(control)
            self.dictionary.parameters.update({parameter.name.casefold(): parameter for parameter in parameters})
            column = self.column(control, "DataColumn") if control.flag("AutoFilter", True) else None
            if column and column.column:
                parameters[0].used = True
                found = ControlFilter(control, parameters[0], column)
                self.control_filters.setdefault(column.column.source, []).append(found)
            elif column:
                self.refuse(f"{control.label}: a control cannot filter by the calculated column {column.text}")

    def _compile_pages(self) -> list[ReportPage]:
        if self.root.text("ScriptLanguage", "CSharp") != "CSharp":
            self.refuse("the template's ScriptLanguage is Visual Basic, which inkrun cannot run; it runs C#")
            return []
        subreports = {node.text("ReportPage") for node in self.root.walk() if node.tag == "SubreportObject"} - {""}
        for problem in misplaced(self.root):
            self.refuse(problem)
        pages = []
        for node in self.root.all("ReportPage"):
            never_shown = node.text("Visible").lower() == "false" and "VisibleExpression" not in node
            if node.name not in subreports and not (never_shown and node.name not in self.script_text):
                try:
                    pages.append(ReportPage(node, self))
                except TemplateError as error:
                    self.refuse(str(error))
        if not pages and not self.problems:
            self.refuse("the template has no page to print")
        return pages

    def _check_totals(self) -> None:
        scope = self.scope
        bands = {node.name for node in self.root.walk() if is_band(node)}
        for total in scope.totals:
            if total.evaluator not in {*bands, "", "null"} and not total.of_total:
                self.refuse(f"total {total.node.name}: it adds up no rows; name a data band as its Evaluator")
        if self.script:  # it may read any total, by a name that it computes
            for total in scope.declared_totals.values():
                self._attempt(partial(scope.use_total, total))

    def _added_up(self, scopes: TotalScopes) -> frozenset[Source]:
        feeders = (scopes.feeder(total) for total in self.scope.totals if total.kind in ("Sum", "Avg", "Count"))
        lists = [loop.node for feeder in feeders if feeder for loop in feeder.loops]
        lists += (node for node in self.root.walk() if "DataSource" in node and not is_band(node))
        return frozenset(filter(None, (self.dictionary.source(node.text("DataSource")) for node in lists)))

    def _close(self, pages: list[ReportPage], following: Following) -> None:
        self.scope.is_open = False
        if self.script:
            self.script.program.close()
        for page in pages:
            page.heading_reads = following.with_origins(page.heading_reads)
            page.foot_reads = following.with_origins(page.foot_reads)
        scripted = {self.named[name][0] for name in self.touched & self.named.keys()}
        for band in () if self.problems else self._bands:
            band.finish(self.context, following, is_scripted=band in scripted)

    def _following(self, script: str) -> Following:
        controls = {control.label for control in dialogs.controls(self.root)}
        printed = [reading for reading in self.scope.readings.values() if reading.label not in controls]
        return Following(self.root, self.dictionary, printed, script)

    def refuse(self, problem: str) -> None:
        if not self.scope.is_open:
            raise TemplateError(problem)
        if problem not in self.problems:
            self.problems.append(problem)

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def _attempt(self, action: Callable[[], T]) -> T | None:
        try:
            return action()
        except TemplateError as error:
            self.refuse(str(error))
            return None

    # Objects

    def objects(self, parent: Node) -> tuple[Design, ...]:
        nodes = (node for node in parent.children if not is_band(node) and node.tag not in _NOT_OBJECTS)
        return tuple(filter(None, (self._attempt(partial(self.design, node)) for node in nodes)))

    def design(self, node: Node) -> Design:
        node = self.tidied(node)
        if node.tag in _GRIDS:
            from inkrun.banded import grids

            return grids.design(node, self)
        if node.tag == "PictureObject":
            from inkrun.banded.layout.pictures import PictureDesign

            return PictureDesign(node, self)
        if node.tag not in _DESIGNS:
            kind = _REFUSED.get(node.tag, f"objects of type {node.tag}")
            raise TemplateError(f"{node.label}: inkrun cannot draw {kind} ({node.tag}); remove it from the template")
        return _DESIGNS[node.tag](node, self)

    def tidied(self, node: Node) -> Node:
        """Also warns of looks that are printed in a simpler way."""
        if node.flag("TextOutline.Enabled"):
            self.warn(f"{node.label}: TextOutline is not drawn")
        if node.tag == "PictureObject" and node.text("Shape") not in ("", "Rectangle"):
            self.warn(f"{node.label}: the picture is not cut to its Shape")
        if node.text("TextFill") not in ("", "Solid"):
            self.warn(f"{node.label}: letters have one colour, so its {node.text('TextFill')} TextFill prints as solid")
        if style := self.styles.get(node.text("Style")):
            node = restyled(node, style)
        return node

    def register(self, holder: Band | ReportPage) -> None:
        def add(design: Design, path: tuple[int, ...]) -> None:
            self.named.setdefault(design.name, (holder, path))
            for index, child in enumerate(design.children):
                add(child, (*path, index))

        add(holder, ())
        if isinstance(holder, Band):
            self._bands.append(holder)

    def subreport(self, node: Node, ancestry: Ancestry) -> tuple[DataBand | GroupBand, ...]:
        name = node.text("ReportPage")
        page = next((page for page in self.root.all("ReportPage") if name and page.name == name), None)
        if page is None and name not in ("", "null"):
            known = did_you_mean(name, [page.name for page in self.root.all("ReportPage")])
            raise TemplateError(f"{node.label}: there is no page {name}{known or '; add it, or remove the subreport'}")
        if page is None:
            self.warn(f"{node.label}: the subreport has no page, and prints nothing")
            return ()
        self._subreport_count += 1
        if name in self._open_subreports:
            raise TemplateError(f"{node.label}: the subreport holds itself")
        if len(self._open_subreports) >= _DEEPEST_SUBREPORT or self._subreport_count > _MOST_SUBREPORTS:
            raise TemplateError(f"{node.label}: over {_MOST_SUBREPORTS} subreports, or {_DEEPEST_SUBREPORT} deep")
        self._open_subreports.append(name)
        try:
            return flow_bands(page, self, ancestry._replace(parent=None, in_subreport=True))
        finally:
            self._open_subreports.pop()

    def formats(self, node: Node, count: int) -> list[DisplayFormat]:
        """The nth serves the nth expression, and the first serves any beyond the list."""
        given = [(entry.tag, entry.attributes) for entry in node.listed("Formats")]
        given = given or [(node.text("Format") or "General", node.view("Format.").attributes)]
        formats = []
        for kind, attributes in given:
            key = (kind, *attributes.items())
            if key not in self._formats:
                if kind.removesuffix("Format") not in KINDS:
                    raise TemplateError(f"{node.label}: {kind[:40]} is not a kind of format{did_you_mean(kind, KINDS)}")
                try:
                    self._formats[key] = display_format(kind, attributes, self.context.culture)
                except TemplateError as error:
                    raise TemplateError(f"{node.label}: {error}") from None
            formats.append(self._formats[key])
        return [formats[index if index < len(formats) else 0] for index in range(count)]

    # Expressions and data

    def expression(self, text: str, label: str, **manner: bool) -> Expression:
        key = (text, label, *manner.items())
        expression = self._expressions.get(key)
        if expression is None:
            if len(self._expressions) >= _MOST_EXPRESSIONS:
                self._expressions.clear()
            expression = self._expressions[key] = self.scope.compile(text, label, **manner)
        if self.scope.is_open:
            self.row_reads += expression.reads_rows
            self.expressions_met.append(expression)
            self._counts_pages |= expression.counts_pages
        return expression

    def checked(self, text: str, label: str, **manner: bool) -> Expression | None:
        return self._attempt(lambda: self.expression(text, label, **manner)) if text.strip() else None

    def optional(self, node: Node, key: str) -> Expression | None:
        text = node.attributes.get(key)
        is_test = key in ("Filter", "VisibleExpression", "ExportableExpression")
        return self.checked(text, node.label, is_test=is_test) if text else None

    def column(self, node: Node, key: str) -> Expression | None:
        name = node.text(key).strip().removeprefix("[").removesuffix("]")
        return self.checked(f"[{name}]", node.label, keep_null=True) if name else None

    def source(self, name: str, label: str = "") -> Source:
        source = self.dictionary.source(name)
        if source is None:
            known = did_you_mean(name, [source.name for source in self.dictionary.sources])
            raise TemplateError(f"{label}{': ' * bool(label)}there is no data source {name}{known}")
        self.use(source)
        return source

    def band_source(self, node: Node) -> Source | None:
        name = node.text("DataSource")
        if name in ("", "null"):
            return None
        if not self.dictionary.source(name) and self.scope.is_open:
            self.dictionary.declare_source(name)
        return self.source(name, node.label)

    def relation(self, master: Source | None, source: Source | None, name: str) -> Link | None:
        link = self.dictionary.link(master, source, name)
        if link:
            self.use(link.parent)
        return link

    def row_hooks(self, band: str) -> list[RowHook]:
        return self._row_hooks.setdefault(band, [])

    # The script

    def events(self, node: Node) -> dict[str, str]:
        if not self.script_text:
            return {}
        named = {event: handler for event in _EVENTS if (handler := node.text(f"{event}Event")) in self._script_names}
        return {event: handler for event, handler in named.items() if self._loaded_script().defines(handler)}

    @cached_property
    def _script_names(self) -> set[str]:
        return set(_DECLARED_IN_SCRIPT.findall(self.script_text)) - {"System", "FastReport", "ReportScript"}

    @cached_property
    def _object_names(self) -> set[str]:
        return {node.name for page in self.root.children if page.tag.endswith("Page") for node in page.walk()} - {""}

    def _is_object(self, name: str) -> bool:
        return name in ("Report", "Engine") or name in self._object_names

    def _note_words(self, words: set[str]) -> bool:
        self.touched |= words & self._object_names
        return any(map(self._is_object, words)) or bool(words & self._script_names or words & self._application_names)

    def _loaded_script(self) -> CompiledScript:
        """Scripting is imported only when a handler or an expression needs it. It takes over the context's hooks."""
        if self.script is None:
            from inkrun.banded.scripting.script import CompiledScript

            self.context.identifier, self.context.program = lambda name: None, lambda: None
            self.script = CompiledScript(self.root, self)
            if not self.scope.is_open:
                self.script.program.close()
        return self.script

    def _missing(self) -> tuple[Missing, ...]:
        """Call it once."""
        self.context.on_refused = lambda node, owner: None
        if not self._refused:
            return ()
        from inkrun.csharp.missing import missing_in

        return missing_in(self._refused, self.context)

    def _advised(self, problem: str, missing: tuple[Missing, ...]) -> str:
        names = {word for one in missing for word in (*one.owner.split("."), one.member)}
        lacked = _LACKED.search(problem)
        if not lacked or lacked[1] not in names:
            return problem
        joint = " Or " if problem.endswith("?") else "; "
        if self.application and self.application.faults:
            return f"{problem}{joint}it may be in a file that cannot be read: {self.application.faults[0]}"
        return f"{problem}{joint}if it is your application's, supply its C# as a script (check gives a skeleton)"

    def use(self, source: Source | None) -> None:
        if source and self.scope.is_open:
            source.use()

    def use_parameter(self, name: str) -> None:
        if parameter := self.dictionary.parameters.get(name.casefold()):
            parameter.used |= self.scope.is_open


def _frozen(mapping: Mapping[K, T]) -> Mapping[K, T]:
    return MappingProxyType(dict(mapping))
