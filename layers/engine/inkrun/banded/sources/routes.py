"""Ways from one table to another, along the template's relations."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from inkrun.banded.sources.dictionary import Link, Source
    from inkrun.banded.sources.tables import Tables
    from inkrun.frx.node import Node

_MOST_ROUTES = 32  # their number can grow with each table


class Step(NamedTuple):
    """Whenever `origin` goes to a row, `target` goes to the related one."""

    origin: Source
    target: Source
    link: Link

    def has_key(self, tables: Tables, origin_row: int) -> bool:
        """Whether a row's own key names the target."""
        return self.target is self.link.parent and tables.has_row(self.origin, origin_row)

    def row(self, tables: Tables, origin_row: int, is_orphan: bool = False) -> int:
        """`is_orphan`: the origin has no row because a key on the way to it is empty or wrong."""
        if self.target is self.link.child:
            return next(iter(tables.children(self.link, origin_row)), -1)
        parents = tables.table(self.target)
        if len(parents) == 1 and parents.name == tables.recipients:  # a burst's own row is never another
            return 0
        if tables.has_row(self.origin, origin_row):
            return tables.parent(self.link, origin_row)
        # With no child, a lone parent still heads the document, unless it is only there for another child's sake.
        is_anothers = is_orphan or (parents.name in tables.divided and len(tables.table(self.origin)) > 0)
        return 0 if len(parents) == 1 and not is_anothers else -1


Route = tuple[Step, ...]


def steps_up(links: Iterable[Link]) -> list[Step]:
    return [Step(link.child, link.parent, link) for link in links]


def steps_down(links: Iterable[Link]) -> list[Step]:
    return [Step(link.parent, link.child, link) for link in links]


def shortest(start: Source, target: Source, steps: Collection[Step], closed: Collection[Source] = ()) -> list[Route]:
    """None, the one, or several if the way is unclear. They pass through no source that is `closed`."""
    seen = {start, *closed}
    reached: dict[Source, list[Route]] = {start: [()]}
    while reached and target not in reached:
        before, reached = reached, {}
        for step in steps:
            if step.origin in before and step.target not in seen:
                routes = reached.setdefault(step.target, [])
                routes += [(*route, step) for route in before[step.origin]][: _MOST_ROUTES - len(routes)]
        seen.update(reached)
    return reached.get(target, [])


def supplied(routes: Iterable[Route], tables: Tables) -> list[Route]:
    return [route for route in routes if all(tables.has(step.origin) for step in route)]


def chooses_rows(link: Link, root: Node) -> bool:
    """Whether a band takes its rows from the parent's current one, which therefore cannot follow them."""
    key = f"[{link.parent.name}.{link.parent_columns[0].name}]".casefold()
    if (link.node.name and root.text("Relation") == link.node.name) or key in root.text("Filter").casefold():
        return True
    # Inside a list of its children, the parent is already the child's.
    is_childrens = root.text("DataSource").casefold() in (link.child.name.casefold(), link.child.node.name.casefold())
    return not is_childrens and any(chooses_rows(link, node) for node in root.children)
