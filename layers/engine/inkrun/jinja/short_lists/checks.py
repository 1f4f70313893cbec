"""Filters that fail a burst's document where a list lacks rows that it needs. `uses` puts them in."""

from collections.abc import Callable, Iterator
from typing import Any

from inkrun.data.joins import Key
from inkrun.data.names import fold
from inkrun.data.reach import Need, Share
from inkrun.jinja.rows import Rows, Selection, View, Way, are_keys, selection_of, table_of
from inkrun.jinja.short_lists.grand_totals import GrandTotal
from inkrun.jinja.short_lists.siblings import Siblings, listed

Search = tuple[str, object, str]
"""A list goes on to be narrowed to one value of a column: that column, and the row and column that hold the value.

A part that the template does not show is empty.
"""


def _in_burst(items: object) -> tuple[Selection, Share] | None:
    """The rows of a list, and the document's share of the data. None for other values, and outside a burst."""
    if type(items) is Rows and (rows := selection_of(items)) and isinstance(share := rows.view.views.data, Share):
        return rows, share
    return None


def _key(view: View, column: str) -> Key:
    return Key((column,), view.declared_type(column))


def _lacks_children(rows: Selection, share: Share) -> bool:
    if not rows.under:
        return False
    related, parent = rows.under
    return related.lacks_children(parent, share)


def _totalled(items: Any, owner: object, is_listed: bool) -> Any:
    """A total of a row's children may cover only the recipient's, if it is the footer of their list.

    `owner` is the loop's item that has the list. Under a row that every recipient sees, the total is a footer only if
    some loop lists the rows: `is_listed`.
    """
    if found := _in_burst(items):
        rows, share = found
        table, parent, division = rows.view.table, table_of(owner), share.division
        is_footer = parent and table.name not in division.wanted_whole and (is_listed or parent in division.wholes)
        if not is_footer and _lacks_children(rows, share):
            raise share.partial_total(Need.TOTAL, table)
    return items


def _apportioned(items: Any, search: Search) -> Any:
    """For a total that meets the grand total of its table in a calculation."""
    if found := _in_burst(items):
        (rows, share), (column, origin, _) = found, search
        table, sought = rows.view.table, selection_of(origin)
        if rows.under:
            share.check_share(table, rows.under[0].link.parent.table)
        elif sought:
            share.check_share(table, sought.view.table.name)
        elif column:
            share.check_share(table, table.name, column)
    return items


def _beside(items: Any, *use: Any) -> Any:
    """For a `GrandTotal`. A child table means the recipient's rows, unless the template has another name for those."""
    if found := _in_burst(items):
        (rows, share), total = found, GrandTotal(*use)
        view, division = rows.view, share.division
        is_below, own = view.table.name in division.below, (division.recipients, *division.below)
        # Rows that are found by such a key are all here, or other checks find that they are not.
        keys = {key for pair in division.keys if pair[0] in own or not is_below for key in pair[1::2]}
        if rows.is_above or not rows.is_whole_table:
            means_all = not total.is_plain and _lacks_children(rows, share)
        else:
            means_all = total.has_own if is_below else not total.is_plain
        if means_all and keys.isdisjoint(total.chosen_by):
            for looped in filter(None, map(share.find, total.loop)):
                share.check_share(view.table, looped.name, total.loop_key)
    return items


def _needed(items: Any, use: str, search: Search) -> Any:
    """For every other `Need`, which takes all the rows that the search would find."""
    if found := _in_burst(items):
        (rows, share), need = found, Need(use)
        if _lacks_children(rows, share) or (rows.is_whole_table and _lacks_rows(rows.view, share, need, search)):
            raise share.partial_total(need, rows.view.table)
    return items


def _lacks_rows(view: View, share: Share, need: Need, search: Search) -> bool:
    column, origin, its_column = search
    if sought := selection_of(origin):
        for way in sought.view.ways:
            if way.ends[1].table == view.table.name and way.columns == (fold(its_column), fold(column)):
                related = sought.view.relation(way, view)
                return way.is_down and any(related.lacks_children(row, share) for row in sought.indexes)
        if sought.view is view and fold(column) != fold(its_column):  # it looks for another row
            return share.lacks_rows(view.table, view.views.zone)
    if view.table.has_column(column):
        return share.lacks_rows(view.table, view.views.zone, _key(view, column))
    return not need.is_for_parents and share.lacks_rows(view.table, view.views.zone)


def _searched(items: Any, search: Search) -> Any:
    """For a search by columns that no relation pairs."""
    column, origin, its_column = search
    if (found := _in_burst(items)) and (sought := selection_of(origin)):
        rows, share = found
        view, other = rows.view, sought.view
        if (
            rows.is_whole_table
            and not other.are_related(its_column, view, column)
            and view.table.has_column(column)
            and other.table.has_column(its_column)
        ):
            origins = other.part.whole.take([*map(other.part.row, sought.indexes)])
            share.check_search(origins, _key(other, its_column), view.table, _key(view, column), view.views.zone)
    return items


def check_keys(items: Any, search: Search, value: object) -> None:
    """For selectattr, whose value may be a group's, or a list of keys."""
    if found := _in_burst(items):
        rows, share = found
        if share.division.cut_by and rows.is_whole_table and not are_keys(items, *search):
            share.check_keys(rows.view.table, search[0], value if isinstance(value, list | tuple) else [value])


def _by_key(items: Any, table: Any, search: Search) -> Any:
    """`items` were chosen from `table` by a key. If that goes up to a parent, its children may not all be here."""
    column, origin, its_column = search
    if not (found := _in_burst(table)) or type(items) is Siblings or not (sought := selection_of(origin)):
        return items
    rows, share = found
    view = rows.view
    for way in view.ways if rows.is_whole_table else ():
        if not way.is_down and way.columns[0] == fold(column) and (parent := view.views.find(way.link.parent.table)):
            named = [*_parents_named(sought, its_column, way, parent)]
            if any(view.relation(way, parent).lacks_children(row, share) for row in named):
                return Siblings(list(items), share.partial_total(Need.SIBLINGS, view.table))
    return items


def _parents_named(sought: Selection, column: str, way: Way, parent: View) -> Iterator[int]:
    """The rows of `parent` whose key is in that column: as a child's key to them, or as their own."""
    for up in sought.view.ways:
        if not up.is_down and up.link.parent == way.link.parent and up.columns[0] == fold(column):
            follow = sought.view.follower(up, parent)
            yield from (row for start in sought.indexes for row in follow(start))
    if sought.view is parent and sought.is_above and fold(column) == fold(way.link.parent.keys[0].names[0]):
        yield from sought.indexes


FILTERS: dict[str, Callable[..., Any]] = {
    "#totalled": _totalled,
    "#apportioned": _apportioned,
    "#beside": _beside,
    "#needed": _needed,
    "#sought": _searched,
    "#by_key": _by_key,
    "#listed": listed,
}
