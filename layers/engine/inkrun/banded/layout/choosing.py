"""Which rows a band has, and in what order."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from inkrun.banded.layout.bands import DataBand, GroupBand, SortKey
from inkrun.banded.layout.cursors import NO_ROW

if TYPE_CHECKING:
    from inkrun.banded.layout.cursors import Cursor
    from inkrun.banded.layout.run import Run


def open_rows(run: Run, band: DataBand, first_sort: Iterable[SortKey] = ()) -> Cursor:
    now, master = run.latest(band), band.ancestry.master
    cursor = run.band_cursor(band)
    if not cursor.source:
        cursor.order = range(now.row_count)
    cursor.open(
        run.band_cursor(master) if master else None,
        now.filter,
        now.sort,
        groups=first_sort,
        relation=band.relation if now.source is band.source else None,
        descent=run.descent(band) if now.source is band.source else None,
        all_master_rows=master is not None and master.collect_child_rows,
    )
    if not cursor.order and band.below:
        _clear_below(run, band)
    return cursor


def _clear_below(run: Run, band: DataBand) -> None:
    """A list with no rows has no details, so their tables must not stay on those of the list before."""
    sources, master = set(band.sources_walked), band.ancestry.master
    while master:
        sources, master = sources - {master.source}, master.ancestry.master
    links = run.plan.dictionary.links
    for source in sorted(sources, key=lambda source: source.index):
        if any(link.child is source and link.parent in sources for link in links):
            run.go_to_row(source, NO_ROW)


def open_groups(run: Run, outermost: GroupBand) -> Cursor:
    assert outermost.data
    sort = [
        SortKey(level.condition, level.sort_order == "Descending")
        for level in map(run.latest, outermost.levels())
        if level.condition and level.sort_order != "None"
    ]
    return open_rows(run, outermost.data, sort)


def tree_of(
    run: Run, band: DataBand, cursor: Cursor, positions: range
) -> tuple[list[str], dict[str | None, list[int]]]:
    """Each position's id, and each id's children. The roots are those of None."""
    assert band.id_column and band.parent_id_column
    ids, parents = (list(map(run.to_text, cursor.values(key))) for key in (band.id_column, band.parent_id_column))
    positions = positions[: len(ids)]
    known = {ids[position] for position in positions} - {""}
    children: dict[str | None, list[int]] = {}
    for position in positions:
        parent = parents[position]
        children.setdefault(parent if parent in known and parent != ids[position] else None, []).append(position)
    return ids, children


def has_details(run: Run, band: DataBand) -> bool:
    return run.latest(band).print_if_detail_empty or not band.details or any(_has_rows(run, d) for d in band.details)


def _has_rows(run: Run, detail: DataBand | GroupBand) -> bool:
    band = detail.data if isinstance(detail, GroupBand) else detail
    if not band:
        return False
    if band.filter and band.filter.totals:  # they are still those of the row before
        return True
    cursor = run.band_cursor(band)
    saved = cursor.order, cursor.position
    with run.listing(band, band.source):
        open_rows(run, band)
        found = not cursor.order and run.latest(band).print_if_source_empty
        for position in range(len(cursor)):
            cursor.move(position)
            if found := has_details(run, band):
                break
    # A master that lists the same table shares the cursor, and needs its row back.
    master = band.ancestry.master
    while master and master.source is not band.source:
        master = master.ancestry.master
    if master:
        cursor.order = saved[0]
        cursor.move(saved[1])
    return found
