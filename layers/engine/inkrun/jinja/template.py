"""A Jinja template, read and compiled once."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from functools import cached_property
from html import unescape
from typing import Any, cast
from urllib.parse import urljoin

from jinja2 import FunctionLoader, TemplateSyntaxError, meta, nodes

from inkrun.data import DataSet
from inkrun.data.names import find_name
from inkrun.data.parameters import Parameter
from inkrun.environment import Environment
from inkrun.errors import LimitError, TemplateError
from inkrun.jinja import engines, usage
from inkrun.jinja.assertions import Assertions
from inkrun.jinja.binding import BUILT_IN_NAMES, JinjaBinding
from inkrun.jinja.bundle import open_bundle
from inkrun.jinja.declarations import Declarations
from inkrun.jinja.filters import FILTERS
from inkrun.jinja.resources import BASE_URL, location_of
from inkrun.jinja.rows import link_of
from inkrun.jinja.sandbox import Sandbox
from inkrun.jinja.short_lists.uses import listed_alone
from inkrun.template import Advice, Needs, TableNeed
from inkrun.write.encoding import LINE_ENDS

_TEMPLATE_FILE = re.compile(r"(?i)\.(html?|txt|xml|jinja2?|j2)$")
# Comments are passed over, and so is any reference that holds a tag of Jinja's.
_FILE_REFERENCE = re.compile(
    r"""(?is)<!--.*?(?:-->|$)|\{#.*?(?:#\}|$)|/\*.*?(?:\*/|$)"""
    r"""|<(?:img\b[^<>]*?\ssrc|link\b(?=[^<>]*stylesheet)[^<>]*?\shref)=["'](?P<tag>[^"'{#\[]+)["']"""
    r"""|\burl\(["']?(?P<css>[^"'{#()\[]+)["']?\)"""
)


class JinjaTemplate:
    def __init__(self, content: bytes, file_name: str) -> None:
        self.file = content, file_name
        self.bundle = open_bundle(content, file_name)
        self.output = self.bundle.kind
        """html, txt or xml."""
        sandbox = Sandbox(FunctionLoader(self._source), self.output)
        sandbox.add_extension(Assertions)
        sandbox.filters |= FILTERS
        sandbox.globals["barcode"] = FILTERS["barcode"]
        self.declared = cast(Declarations, sandbox.extensions[Declarations.identifier]).declared
        try:
            self._trees = trees = self._parse(sandbox)
            unknown = [meta.find_undeclared_variables(tree) for tree in trees]
            self.compiled = sandbox.get_template(self.bundle.main)
        except TemplateSyntaxError as error:
            raise TemplateError(f"{error.name or self.bundle.main}, line {error.lineno}: {error.message}") from None
        except ValueError:  # from int(), in Jinja's lexer
            raise TemplateError(f"{self.bundle.main} holds a number that is too long") from None
        except (RecursionError, SyntaxError):
            raise LimitError(f"{self.bundle.main}: its tags or expressions are nested too deeply") from None
        if "engine" in self.declared.output and self.output != "html":
            raise TemplateError(f"{self.bundle.main} is not HTML, so its output has no engine")
        self.names = sorted(set().union(*unknown))
        """Every name that the data, a parameter or an including file must supply."""
        self.pads_by_hand = any(map(usage.pads_by_hand, trees))
        self.page_rules = sum(self.bundle.source(name).count("@page") for name in self._files_used)
        self.needs = self._needs(trees)
        self.parameters = [
            Parameter(name, self.declared.parameters.get(name, ""), self.declared.defaults.get(name))
            for name in self.needs.parameters
        ]

    def bind(self, data: DataSet, parameters: Mapping[str, str], environment: Environment) -> JinjaBinding:
        return JinjaBinding(self, data, parameters, environment)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The output tag's settings, over what the file itself shows: its line ends and its XML declaration."""
        source = self.bundle.source(self.bundle.main)
        line_end = re.search("\r\n|\r|\n", source)
        declared = re.search(r"""<\?xml[^>]*encoding=["']([-\w]+)""", source) if self.output == "xml" else None
        return {
            "engine": "weasyprint",
            "encoding": declared[1] if declared else "utf-8",
            "line_ends": next((name for name, end in LINE_ENDS.items() if line_end and end == line_end[0]), "LF"),
            "transliterate": False,
            "line_length": None,
            "line_breaks": "refuse" if self.output == "txt" else "keep",
        } | self.declared.output

    @cached_property
    def listed_alone(self) -> set[str]:
        return listed_alone(self._trees)

    @cached_property
    def printer(self) -> engines.Printer:
        return engines.printer_for(self.settings["engine"])

    def _source(self, name: str) -> tuple[str, str, None] | None:
        name = posixpath.normpath(name)
        # The file name marks the template's own frames in a traceback.
        return (self.bundle.source(name), f"template:{name}", None) if name in self.bundle.files else None

    def _parse(self, sandbox: Sandbox) -> list[nodes.Template]:
        """The main file, and all that it can include."""
        trees = []
        self._files_used = names = [self.bundle.main]
        for name in names:
            tree = sandbox.parse(self.bundle.source(name), name)
            trees.append(tree)
            sandbox.trees[name] = tree
            if lost := usage.lost_assignment(tree.body):
                raise TemplateError(
                    f"{name}, line {lost.lineno}: what a loop sets is forgotten after each turn; add up with |sum, "
                    "or use {% set ns = namespace(total=0) %} and {% set ns.total = ... %}"
                )
            for referenced in meta.find_referenced_templates(tree):
                found = (
                    [posixpath.normpath(referenced)] if referenced else filter(_TEMPLATE_FILE.search, self.bundle.files)
                )
                names += [other for other in found if other in self.bundle.files and other not in names]
        return trees

    def _needs(self, trees: list[nodes.Template]) -> Needs:
        declared = self.declared
        own = set().union(*map(usage.names_it_defines, trees))
        names = sorted(set(self.names) - own - BUILT_IN_NAMES - declared.parameters.keys())
        as_tables = set().union(*map(usage.names_used_as_tables, trees))
        related = [name for relation in declared.relations for name in (relation.parent, relation.child)]
        tables: list[str] = []
        for name in (*related, *declared.tables, *(name for name in names if name in as_tables)):
            if "." not in name and not find_name(name, tables):
                tables.append(name)
        parameters = dict(declared.parameters)
        for name in names:
            if not find_name(name, tables) and not find_name(name, parameters):
                parameters[name] = "System.String"
        read = set(self.names).union(*map(usage.member_names, trees))
        return Needs(
            tables=tuple(
                TableNeed(
                    name,
                    (name,),
                    declared.tables.get(find_name(name, declared.tables) or "", {}),
                    used=True,
                    is_read="tables" in self.names or find_name(name, read) is not None,
                )
                for name in tables
            ),
            relations=tuple(
                relation._replace(
                    parent=find_name(relation.parent, tables) or "", child=find_name(relation.child, tables) or ""
                )
                for relation in declared.relations
            ),
            links=tuple(link_of(relation, declared.tables) for relation in declared.relations),
            nestings=tuple(dict.fromkeys(nesting for tree in trees for nesting in usage.nestings(tree))),
            parameters=parameters,
            files=self._files_named() if self.output == "html" else (),
            has_pages=self.output == "html",
            advise=self._advise
            if self.output == "html" and self.declared.output.get("engine") != "weasyprint"
            else None,
        )

    def _advise(self, environment: Environment) -> Advice:
        from inkrun.jinja.pluto.review import advice

        return advice(self.bundle, self._files_used, self.declared.output.get("engine"), environment.load)

    def _files_named(self) -> tuple[str, ...]:
        source = self.bundle.source(self.bundle.main)
        if re.search(r"(?i)<base\s", source):
            return ()
        written = (match["tag"] or match["css"] for match in _FILE_REFERENCE.finditer(source))
        locations = (location_of(urljoin(BASE_URL, unescape(one))) for one in written if one)
        return tuple(dict.fromkeys(one for one in locations if one.lstrip("/") not in self.bundle.files))
