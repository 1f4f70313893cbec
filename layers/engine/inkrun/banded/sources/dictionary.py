"""What a template's <Dictionary> declares: data sources, columns, relations, parameters and totals."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from inkrun.frx.node import Node


@dataclass(eq=False, repr=False)
class Column:
    source: Source
    name: str
    """Its alias, after those of the columns that it is nested in."""
    supplied_as: tuple[str, ...]
    data_type: str = ""
    expression: str = ""
    """Empty unless it is a calculated column."""
    printed_in: frozenset[str] = frozenset()
    """The symbols of the Currency formats that print it as it is."""

    @property
    def is_loosely_typed(self) -> bool:
        """The designer saves Int32 for a business object's type that it cannot load, such as a nullable date."""
        return self.data_type == "System.Int32" and self.source.node.tag == "BusinessObjectDataSource"


@dataclass(eq=False, repr=False)
class Source:
    index: int
    node: Node
    name: str
    """As expressions spell it."""
    supplied_as: tuple[str, ...]
    """The names under which data may supply it, best first. For a nested source, those are columns of its parent."""
    parent: Source | None = None
    connection: str = ""
    declared: bool = True
    used: bool = False
    is_read: bool = False
    """Whether an expression reads one of its columns. It is `used` also if a band only lists it."""
    columns: dict[str, Column] = field(default_factory=dict)
    """By folded name. Where a name is repeated it is the last, as in FastReport."""
    in_order: list[Column] = field(default_factory=list)
    """Every column, as declared."""
    nested: list[Source] = field(default_factory=list)

    def use(self) -> None:
        for source in self.lineage():
            source.used = True

    def lineage(self) -> Iterator[Source]:
        yield self
        if self.parent:
            yield from self.parent.lineage()


@dataclass(eq=False, repr=False)
class Link:
    """A relation."""

    node: Node
    parent: Source
    child: Source
    parent_columns: tuple[Column, ...]
    child_columns: tuple[Column, ...]


@dataclass(eq=False, repr=False)
class Parameter:
    name: str
    data_type: str = ""
    expression: str = ""
    default: str = ""
    declared: bool = True
    used: bool = False
    of_control: bool = False
    short_name: str = ""
    """Another name under which it may be supplied."""


class Route(NamedTuple):
    """A column, and the relations that lead to it from the source that was named."""

    column: Column
    links: tuple[Link, ...] = ()


class Dictionary:
    def __init__(self, node: Node | None) -> None:
        self.sources: list[Source] = []
        self.links: list[Link] = []
        self.parameters: dict[str, Parameter] = {}
        """By folded name, like `totals`."""
        self.totals: dict[str, Node] = {}
        self._by_alias: dict[str, Source] = {}
        self._by_name: dict[str, Source] = {}
        children = node.children if node else ()
        for child in children:
            if child.tag.endswith("Connection"):
                for table in filter(_is_source, child.children):
                    self._add_source(table, connection=child.name)
            elif _is_source(child):
                self._add_source(child)
            elif child.tag == "Parameter":
                self._add_parameter(child, "")
            elif child.tag == "Total":
                self.totals.setdefault(child.name.casefold(), child)
        for child in children:
            if child.tag == "Relation":
                self._add_link(child)

    def source(self, name: str) -> Source | None:
        """As a band names it."""
        return self._by_name.get(name.casefold()) or self._by_alias.get(name.casefold())

    def link(self, parent: Source | None, child: Source | None, name: str = "") -> Link | None:
        links = [link for link in self.links if link.child is child]
        named = (link for link in links if name and link.node.name == name)
        return next(named, None) or next((link for link in links if link.parent is parent), None)

    def route(self, name: str, *, declare: bool = False) -> Route | None:
        """Resolve `Source.Column` or `Source.Parent.Column`. With `declare`, whatever is unknown is taken on trust."""
        for head, rest in reversed(list(_cuts(name))):
            source = self._by_alias.get(head.casefold()) or self._by_name.get(head.casefold())
            if source and (route := self._route_from(source, rest, (), declare)):
                return route
        if declare and "." in name:
            head, _, rest = name.partition(".")
            return Route(self._column(self.declare_source(head), rest))
        return None

    def _route_from(self, source: Source, name: str, links: tuple[Link, ...], declare: bool) -> Route | None:
        if column := source.columns.get(name.strip().casefold()):
            if column.name != name:  # another may differ from it only in case or spaces
                column = next((other for other in reversed(source.in_order) if other.name == name), column)
            return Route(column, links)
        for head, rest in _cuts(name):
            for link in self.links:
                aliases = (link.parent.name, link.node.text("Alias") or link.node.name)
                if link.child is source and head.casefold() in map(str.casefold, aliases):
                    return self._route_from(link.parent, rest, (*links, link), declare)
        return Route(self._column(source, name), links) if declare else None

    def names(self) -> Iterator[str]:
        yield from (f"{source.name}.{column.name}" for source in self.sources for column in source.columns.values())
        yield from (parameter.name for parameter in self.parameters.values())
        yield from (total.name for total in self.totals.values())

    def declare_source(self, name: str) -> Source:
        """One that the application was to register."""
        source = self._add_source(Node("TableDataSource", {"Name": name}))
        source.declared = False
        return source

    def declare_parameter(self, name: str) -> Parameter:
        return self.parameters.setdefault(name.casefold(), Parameter(name, declared=False))

    def _add_source(
        self, node: Node, parent: Source | None = None, aliases: str = "", path: str = "", connection: str = ""
    ) -> Source:
        alias, reference = node.text("Alias") or node.name, node.text("ReferenceName")
        if parent:
            name, supplied_as = f"{parent.name}.{aliases}{alias}", _paths(node, path, parent.node)
        else:
            names = (node.name, alias, reference, reference.rpartition(".")[2], node.text("TableName"))
            name, supplied_as = alias, tuple(dict.fromkeys(filter(None, names)))
        source = Source(len(self.sources), node, name, supplied_as, parent, connection)
        self.sources.append(source)
        self._by_alias.setdefault(name.casefold(), source)
        self._by_name.setdefault(node.name.casefold(), source)
        if parent:
            parent.nested.append(source)
        self._add_columns(source, node, "", "")
        return source

    def _add_columns(self, source: Source, node: Node, aliases: str, path: str) -> None:
        for child in node.children:
            if _is_source(child):
                self._add_source(child, source, aliases, path)
            elif child.tag == "Column":
                name, paths = aliases + (child.text("Alias") or child.name), _paths(child, path, source.node)
                expression = (child.text("Expression").strip() or "null") if child.flag("Calculated") else ""
                column = Column(source, name, paths, child.text("DataType"), expression)
                source.columns[name.strip().casefold()] = column
                source.in_order.append(column)
                self._add_columns(source, child, f"{name}.", f"{paths[0]}.")

    def _column(self, source: Source, name: str) -> Column:
        """By its alias or its own name, declared or not."""
        folded = name.casefold()
        found = [
            *(column for column in source.in_order if column.name == name),
            *(column for column in source.in_order if column.name.casefold() == folded),
            *(column for column in source.in_order if folded in map(str.casefold, column.supplied_as)),
        ]
        return found[0] if found else Column(source, name, (name,))

    def _add_parameter(self, node: Node, prefix: str) -> None:
        name = prefix + node.name
        expression = node.text("Expression").strip()
        if expression == name or f"[{name}]" in expression:  # it stands for the value that is supplied
            expression = ""
        parameter = Parameter(name, node.text("DataType"), expression, node.text("AsString"))
        self.parameters.setdefault(name.casefold(), parameter)
        for child in node.all("Parameter"):
            self._add_parameter(child, f"{name}.")

    def _add_link(self, node: Node) -> None:
        parent, child = self.source(node.text("ParentDataSource")), self.source(node.text("ChildDataSource"))
        if parent and child:
            parent_columns, child_columns = (
                tuple(self._column(source, name) for name in node.text(key).splitlines() if name)
                for source, key in ((parent, "ParentColumns"), (child, "ChildColumns"))
            )
            if not parent_columns or len(parent_columns) != len(child_columns):
                raise node.invalid("ChildColumns", "as many columns as ParentColumns")
            self.links.append(Link(node, parent, child, parent_columns, child_columns))


def _is_source(node: Node) -> bool:
    return node.tag.endswith("DataSource")


def _paths(node: Node, prefix: str, source: Node) -> tuple[str, ...]:
    """In a table, PropName is only what the designer first called the column, and several may share it."""
    names = ("" if source.tag == "TableDataSource" else node.text("PropName"), node.name, node.text("Alias"))
    return tuple(dict.fromkeys(prefix + name for name in names if name)) or (prefix,)


def _cuts(name: str) -> Iterator[tuple[str, str]]:
    """Each way to part a name at a dot."""
    return ((name[:at], name[at + 1 :]) for at, character in enumerate(name) if character == ".")
