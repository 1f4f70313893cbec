"""How a template's tables hang together: its relations, and which tables it lists inside which."""

from collections.abc import Iterator
from functools import lru_cache

from inkrun.banded.sources.dictionary import Column, Dictionary, Link
from inkrun.banded.sources.routes import shortest, steps_down
from inkrun.data import joins
from inkrun.frx.node import Node


def as_key(column: Column) -> joins.Key:
    return joins.Key(column.supplied_as, None if column.is_loosely_typed else column.data_type)


@lru_cache(maxsize=256)  # a burst asks for each of its rows
def as_link(link: Link) -> joins.Link:
    return joins.Link(
        joins.End(link.parent.name, tuple(map(as_key, link.parent_columns))),
        joins.End(link.child.name, tuple(map(as_key, link.child_columns))),
    )


def nestings(root: Node, dictionary: Dictionary, script: str) -> tuple[tuple[str, ...], ...]:
    pages = {page.name: page for page in root.all("ReportPage")}
    shown_inside = {node.text("ReportPage") for node in root.walk() if node.tag == "SubreportObject"}
    seen = set()

    def within(node: Node, outer: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
        if source := dictionary.source(node.text("DataSource")):
            outer = (*outer, source.name)
            yield outer
        children = node.children
        if node.tag == "SubreportObject" and (name := node.text("ReportPage")) in pages and name not in seen:
            seen.add(name)
            children = pages[name].children
        for child in children:
            yield from within(child, outer)

    outermost = (page for page in root.all("ReportPage") if not page.name or page.name not in shown_inside)
    in_bands = (nesting for page in outermost for nesting in within(page, ()))
    in_script = (
        (source.name,)
        for source in dictionary.sources
        if any(f'"{name}"'.casefold() in script.casefold() for name in (source.name, source.node.name))
    )
    return tuple(dict.fromkeys((*in_bands, *in_script)))


def listed_under(root: Node, dictionary: Dictionary) -> Iterator[Link]:
    """The relations that lead down from a master to a list inside it."""
    down, by_name = steps_down(dictionary.links), {source.name: source for source in dictionary.sources}
    for nesting in nestings(root, dictionary, "") if down else ():
        *masters, listed = (by_name[name] for name in nesting)
        routes = (route for master in reversed(masters) for route in shortest(master, listed, down))
        yield from (step.link for step in next(routes, ()))
