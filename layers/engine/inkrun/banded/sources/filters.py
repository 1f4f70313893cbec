"""What a band's Filter and Relation say about relations. A Filter may do the work of one, or take its place."""

import re
from collections.abc import Iterable, Iterator
from itertools import permutations
from typing import NamedTuple

from inkrun.banded.sources.dictionary import Column, Dictionary, Link, Source
from inkrun.banded.sources.routes import Route
from inkrun.errors import TemplateError
from inkrun.frx.node import Node

_NAME = re.compile(r"\[([^\[\]]+)\]")
_EQUALITY = re.compile(r"\[([^\[\]]+)\]\s*==\s*\[([^\[\]]+)\]")


class Search(NamedTuple):
    """A Filter has `own == other`: it looks for another table's value among its band's rows."""

    own: Column
    other: Column
    through: Link | None
    """If both are keys to one parent, the relation from `other` to it."""


def searches(node: Node, source: Source, dictionary: Dictionary) -> Iterator[Search]:
    for names in _EQUALITY.findall(node.text("Filter")):
        for own, other in permutations(map(dictionary.route, names)):
            if (
                own
                and other
                and not (own.links or other.links)
                and own.column.source is source is not other.column.source
            ):
                yield Search(own.column, other.column, _shared_parent(own.column, other.column, dictionary.links))


def _shared_parent(own: Column, other: Column, links: list[Link]) -> Link | None:
    parents = [link.parent_columns for link in links if link.child_columns == (own,)]
    return next((link for link in links if link.child_columns == (other,) and link.parent_columns in parents), None)


def spelt_out(found: Iterable[Search], links: Iterable[Link]) -> list[Link]:
    """The relations whose children these filters list under their parents."""
    pairs = [((one.own,), one.through.parent_columns if one.through else (one.other,)) for one in found]
    return [link for link in links if (link.child_columns, link.parent_columns) in pairs]


def replaces(relation: Link, found: list[Search], node: Node) -> bool:
    """Whether a Filter takes the place of the relation that its band would follow, by comparing a second key too."""
    keys = [search.own for search in found if search.other is relation.parent_columns[0]]
    if not (second := [key for key in keys if key is not relation.child_columns[0]]):
        return False
    if len(second) == len(keys):
        raise TemplateError(
            f"{node.label}: its Filter compares {second[0].name} with its master's key, but it has only the rows whose "
            f"{relation.child_columns[0].name} is that key; set its Relation to the one that is meant"
        )
    return True


def chooses_rows(link: Link, node: Node, dictionary: Dictionary) -> bool:
    """Whether a band takes its rows from the parent's current one. The parent cannot then follow those rows."""
    if (link.node.name and node.text("Relation") == link.node.name) or _joins_by_key(link, node, dictionary):
        return True
    # Inside a list of its children the parent has already followed one, and other bands may go by it.
    is_childrens = node.text("DataSource").casefold() in (link.child.name.casefold(), link.child.node.name.casefold())
    return not is_childrens and any(chooses_rows(link, inner, dictionary) for inner in node.children)


def moves_named_parent(route: Route, node: Node, dictionary: Dictionary) -> bool:
    """Whether it leads from a list to the parent that its Relation takes its rows from, which must stay on its row."""
    return any(
        link.node.name in {inner.text("Relation") for inner in node.walk()} and chooses_rows(link, node, dictionary)
        for link in dictionary.links
        if link.node.name and link.child is route[0].origin and any(step.target is link.parent for step in route)
    )


def _joins_by_key(link: Link, node: Node, dictionary: Dictionary) -> bool:
    """Whether a Filter tests the parent's key against another table. `[Teams.Id] == 2` asks about a row's own team."""
    parent = f"{link.parent.name}.".casefold()
    key = parent + link.parent_columns[0].name.casefold()
    for condition in re.split(r"&&|\|\|", node.text("Filter").casefold()):
        names = _NAME.findall(condition)
        columns = (name for name in names if "." in name and name not in dictionary.parameters)
        if key in names and any(not name.startswith(parent) for name in columns):
            return True
    return False
