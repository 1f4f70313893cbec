"""Filters that fail a burst's document where a list lacks rows that it needs. `uses` puts them in."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from inkrun.data.joins import Key
from inkrun.data.names import fold
from inkrun.data.reach import Need, Share
from inkrun.jinja.rows import Row, Rows, View, are_keys
from inkrun.jinja.short_lists.siblings import Siblings, listed


class _Sought(NamedTuple):
    """The cell whose value a list is searched for: a column of some rows of a table."""

    view: View
    rows: Sequence[int]
    column: str


def _sought(origin: object, column: str) -> _Sought | None:
    if isinstance(origin, Row | Rows):
        return _Sought(origin._view, [origin._index] if isinstance(origin, Row) else origin._indexes, column)
    return None


def _share_of(items: object) -> Share | None:
    data = items._view.views.data if type(items) is Rows else None
    return data if isinstance(data, Share) else None


def _is_whole_table(rows: Rows) -> bool:
    view = rows._view
    return not rows._under and len(rows) == len(view.table) and view.views.find(view.table.name) is view


def _key(view: View, column: str) -> Key:
    return Key((column,), view.declared_type(column))


def totalled(
    items: Any, use: str, owner: object, is_listed: bool, column: str = "", origin: object = None, its_column: str = ""
) -> Any:
    """`owner` is the loop's item that has the list, under which its total may be printed. Under a row that
    every recipient sees, that is only a footer if some loop lists the rows: `is_listed`.

    The list may go on to be narrowed to one value of `column`: that of the row `origin`, if the template shows it.
    """
    if (share := _share_of(items)) is None:
        return items
    view = items._view
    is_footer = (
        type(owner) is Row
        and view.table.name not in share.division.wanted_whole
        and (is_listed or owner._view.table.name in share.division.wholes)
    )
    if use == Need.TOTAL and (is_footer or not items._under):
        return items
    need = Need(use)
    if need is Need.SHARE:
        parent = owner if items._under else origin
        if type(parent) is Row:
            share.check_share(view.table, parent._view.table.name)
        elif column:
            share.check_share(view.table, view.table.name, column)
        return items
    if items._under:
        lacks = items._under[0].lacks_children(items._under[1], share)
    else:
        lacks = _is_whole_table(items) and _lacks_rows(view, share, need, column, _sought(origin, its_column))
    if lacks:
        raise share.partial_total(need, view.table)
    return items


def _lacks_rows(view: View, share: Share, need: Need, column: str, sought: _Sought | None) -> bool:
    if sought:
        for way in sought.view.ways:
            if way.ends[1].table == view.table.name and way.columns == (fold(sought.column), fold(column)):
                related = sought.view.relation(way, view)
                return way.is_down and any(related.lacks_children(row, share) for row in sought.rows)
        if sought.view is view and fold(column) != fold(sought.column):  # it looks for another row
            return share.lacks_rows(view.table, view.views.zone)
    if view.table.has_column(column):
        return share.lacks_rows(view.table, view.views.zone, _key(view, column))
    return not need.is_for_parents and share.lacks_rows(view.table, view.views.zone)


def searched(items: Any, column: str, origin: object, its_column: str) -> Any:
    """For a search by columns that no relation pairs."""
    if (share := _share_of(items)) is None or not _is_whole_table(items) or not (sought := _sought(origin, its_column)):
        return items
    view, other = items._view, sought.view
    if (
        not other.are_related(its_column, view, column)
        and view.table.has_column(column)
        and other.table.has_column(its_column)
    ):
        rows = other.part.whole.take([*map(other.part.row, sought.rows)])
        share.check_search(rows, _key(other, its_column), view.table, _key(view, column), view.views.zone)
    return items


def check_keys(items: Any, column: str, value: object, origin: object, its_column: str) -> None:
    """For selectattr, whose value may be a group's, or a list of keys."""
    share = _share_of(items)
    if share and share.division.cut_by and _is_whole_table(items) and not are_keys(items, column, origin, its_column):
        share.check_keys(items._view.table, column, value if isinstance(value, list | tuple) else [value])


def by_key(items: Any, table: Any, column: str, origin: Any, its_column: str) -> Any:
    """`items` were chosen from `table` by a key. If that goes up to a parent, its children may not all be here."""
    if (share := _share_of(table)) is None or type(items) is Siblings or not _is_whole_table(table):
        return items
    view, sought = table._view, _sought(origin, its_column)
    for way in view.ways:
        if (
            sought
            and not way.is_down
            and way.columns[0] == fold(column)
            and (parent := view.views.find(way.link.parent.table))
        ):
            ups = (up for up in sought.view.ways if not up.is_down and up.link.parent == way.link.parent)
            follows = [sought.view.follower(up, parent) for up in ups if up.columns[0] == fold(its_column)]
            found = [row for follow in follows for start in sought.rows for row in follow(start)]
            if (
                sought.view is parent
                and origin._is_above
                and fold(its_column) == fold(way.link.parent.keys[0].names[0])
            ):
                found += sought.rows
            if any(view.relation(way, parent).lacks_children(row, share) for row in found):
                return Siblings(list(items), share.partial_total(Need.SIBLINGS, view.table))
    return items


FILTERS = {"#totalled": totalled, "#sought": searched, "#by_key": by_key, "#listed": listed}
