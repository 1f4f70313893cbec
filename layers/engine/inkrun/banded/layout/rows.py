"""Walking the data: which bands print for which rows, through details, groups and hierarchies.

The walkers are generators that yield nothing but the chance to hand finished pages to the writer.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import TYPE_CHECKING, Any

from inkrun import limits
from inkrun.banded.layout.bands import Band, DataBand, GroupBand
from inkrun.banded.layout.choosing import has_details, open_groups, open_rows, tree_of
from inkrun.banded.layout.fast_path import FAILURES
from inkrun.banded.layout.first_rows import look_into
from inkrun.banded.layout.keeping import keep_with_footers, keeps_first_row, kept_footers
from inkrun.errors import DataError, LimitError
from inkrun.graphics.styles import EPSILON

if TYPE_CHECKING:
    from inkrun.banded.layout.cursors import Cursor
    from inkrun.banded.layout.run import Run

Steps = Iterator[None]


def walk(run: Run, bands: Iterable[DataBand | GroupBand]) -> Steps:
    for band in bands:
        if run.aborted:
            return
        data = band.data if isinstance(band, GroupBand) else band
        with run.listing(data, data.source if data else None):
            if isinstance(band, GroupBand):
                yield from _walk_groups(run, band)
            else:
                cursor, now = open_rows(run, band), run.latest(band)
                count = len(cursor) or int(now.print_if_source_empty)
                yield from _walk_rows(run, band, cursor, range(min(count, 1) if now.collect_child_rows else count))


def _walk_rows(run: Run, band: DataBand, cursor: Cursor, positions: range, group: GroupBand | None = None) -> Steps:
    now, pager, counter = run.latest(band), run.pager, run.counters[band]
    if now.max_rows > 0:
        positions = positions[: now.max_rows]
    if not group and (band.header or band.footer):  # only they need the copy
        counter.members = cursor.order[positions.start : positions.stop]
    if band.id_column and band.parent_id_column:
        yield from _walk_tree(run, band, cursor, positions)
        return
    keep_first, keep_last = keeps_first_row(run, band, group), bool(kept_footers(run, band))
    counter.row = 0
    order, position, last = cursor.order, positions.start, positions.stop - 1
    printed = None
    while position <= last and not run.aborted:
        if counter.row and position < last and band.only_places_rows and band not in run.live:
            cursor.order = order
            position = _place_plain_rows(run, band, cursor, position, last)
        cursor.order = order  # a detail or a script may have opened the same source
        cursor.move(position)
        if not band.details or has_details(run, band):
            if band.below:
                look_into(run, band)
                if run.plan.counts_details:
                    _open_details(run, band)
            first, printed = not counter.row, position
            counter.count(last=position == last)
            if band.below or band.child:  # before a keep, which would take the start back from the next page's head
                run.totals.starting(band)
            if now.keep_detail or (first and (keep_first or now.keep_together)):
                pager.start_keep_from(counter, now)
            if first:
                _show_header(run, band)
            keeps_footers = keep_last and position == last and not band.details
            if keeps_footers:
                pager.start_keep_from(counter, now)
            levels = pager.outline_depth
            for hook in band.row_hooks:
                hook(run, first)
            if now.columns > 1:
                from inkrun.banded.layout.band_columns import show_in_columns

                yield from show_in_columns(run, band, cursor, range(position, last + 1))
                printed = position = last
            else:
                if now.reset_page_number and (now.first_row_starts_new_page or not first):
                    pager.reset_page_number()
                run.show(band)
            if first and keep_first and not (keep_last and len(positions) == 1):
                pager.end_keep()
            if keeps_footers:
                keep_with_footers(run, band)
            for detail in band.details:
                if cursor.order is not order:  # an earlier detail listed the same source
                    cursor.order = order
                    cursor.move(position)
                yield from walk(run, [detail])
            if band.below:
                run.waiting.row_finished(band)
            pager.close_outline(levels)
            if now.keep_detail:
                pager.end_keep()
            if pager.has_finished_pages:
                yield
        position += 1
    cursor.order = order
    cursor.move(max(last, 0) if printed is None else printed)
    _show_fillers(run, band, len(positions), is_empty=not order)
    if printed is not None:
        run.waiting.finished("Data", band)
        _show_footer(run, band)
        if now.keep_together or keep_last:
            pager.end_keep()


def _place_plain_rows(run: Run, band: DataBand, cursor: Cursor, position: int, stop: int) -> int:
    """The inner loop of a long list. Returns the first position that needs more than placing a known stencil.

    For speed it sets the current row and adds to the page directly, and tells the pager once, at the end.
    """
    pager, counter, fast_path = run.pager, run.counters[band], band.fast_path
    limit = pager.steady_limit
    if run.lookups.get(cursor.source):
        return position
    if limit is None or not fast_path or not cursor.source or run.collector or run.indent or pager.closing:
        return position
    evaluate, has_gaps, place = fast_path.evaluate, fast_path.has_gaps, pager.page.bands.append
    stencils: dict[object, Any] = fast_path.layouts if has_gaps else fast_path.stencils
    tallies = run.totals.fed_by(band)
    feeds = [(run.totals.adder(tally), tally.total.term.function) for tally in tallies if tally.total.term]
    if any(not tally.total.term or not tally.total.term.is_pure for tally in tallies):
        return position
    rows, source, order = run.rows, cursor.source.index, cursor.order
    x, y = pager.corner()
    margin = y - pager.y
    limit += margin + EPSILON
    before, absolute_before = counter.row - position + 1, counter.absolute_row - position + 1
    first = position
    with run.counting(counter, band):
        while position < stop:
            rows[source] = order[position]
            counter.row, counter.absolute_row = before + position, absolute_before + position
            try:
                facts, texts, values = evaluate(run)
                stencil = stencils[facts]
            except FAILURES:
                break
            if y + stencil.height > limit:
                break
            if not has_gaps:
                place((stencil, x, y, texts, values))
            elif pieces := stencil.filled(run, x, y, texts, values):
                pager.page.bands.extend(pieces)
            else:
                break
            y += stencil.height
            try:
                for add, term in feeds:
                    add(term(run))
            except FAILURES:
                run.totals.printed(band)  # fails again, by name
                raise
            position += 1
    counter.row, counter.absolute_row = before + position - 1, absolute_before + position - 1
    if position > first:
        rows[source] = order[position - 1]
    pager.placed_rows(position - first, y - margin, may_have_marks=has_gaps)
    for tally in tallies:
        tally.trim()
    return position


def _open_details(run: Run, band: DataBand) -> None:
    """So that a script which counts their rows does not get those of the row before."""
    around = {loop.source for loop in band.loops if isinstance(loop, DataBand)}
    for detail in reversed(band.below):
        data = detail.data if isinstance(detail, GroupBand) else detail
        if data and data.source and data.source not in around:
            with run.listing(data, data.source), suppress(*FAILURES):  # its own band will say what is wrong
                open_rows(run, data)


def _show_header(run: Run, band: Band) -> None:
    run.show(band.header)
    run.pager.start_reprint(band.header)
    run.pager.start_reprint(band.footer)


def _show_footer(run: Run, band: Band) -> None:
    run.pager.stop_reprint(band.footer)
    run.show(band.footer)
    run.pager.stop_reprint(band.header)


def _show_fillers(run: Run, band: DataBand, count: int, *, is_empty: bool) -> None:
    if not band.child:
        return
    counter = run.counters[band.child]
    for number in range(count + 1, run.latest(band.child).complete_to + 1):
        counter.row = counter.absolute_row = number
        run.show(band.child)
    if band.child.if_empty and is_empty:
        run.show(band.child)


def _walk_groups(run: Run, outermost: GroupBand) -> Steps:
    if not outermost.data:
        return
    for group in outermost.levels():
        run.counters[group].absolute_row = 0
    cursor = open_groups(run, outermost)
    run.counters[outermost.data].members = cursor.order
    if cursor.order:
        keys = [cursor.groups(level.condition) for level in map(run.latest, outermost.levels()) if level.condition]
        yield from _walk_level(run, outermost, cursor, range(len(cursor)), keys)


def _walk_level(run: Run, group: GroupBand, cursor: Cursor, positions: range, keys: list[list[Any]]) -> Steps:
    pager, counter, footer = run.pager, run.counters[group], group.group_footer
    order, start = cursor.order, positions.start
    counter.row = 0
    cursor.move(start)
    _show_header(run, group)
    for _, same in groupby(keys[0][start : positions.stop]):
        if run.aborted:
            break
        members = range(start, start + len(list(same)))
        start, now, levels = members.stop, run.latest(group), pager.outline_depth
        cursor.order = order
        cursor.move(members.start)
        counter.members = order[members.start : members.stop]
        if group.data and group.data.below:
            look_into(run, group.data)
        counter.count(last=start == positions.stop)
        if now.reset_page_number and (now.first_row_starts_new_page or counter.row > 1):
            pager.reset_page_number()
        run.totals.starting(group)  # as for a row, before a keep
        if now.keep_together:
            pager.start_keep_from(counter, now)
        if now.keep_with_data:
            pager.start_keep()
        run.show(group)
        pager.start_reprint(group)
        pager.start_reprint(footer)
        if isinstance(group.inner, GroupBand):
            yield from _walk_level(run, group.inner, cursor, members, keys[1:])
        elif group.inner:
            yield from _walk_rows(run, group.inner, cursor, members, group)
        run.waiting.finished("Group", group)
        if footer:
            run.counters[footer].count(last=counter.is_last)
            pager.stop_reprint(footer)
            run.show(footer)
        pager.stop_reprint(group)
        pager.close_outline(levels)
        if now.keep_together or (footer and footer.keep_with_data):
            pager.end_keep()
    _show_footer(run, group)


def _walk_tree(run: Run, band: DataBand, cursor: Cursor, positions: range) -> Steps:
    ids, children = tree_of(run, band, cursor, positions)
    counter, order = run.counters[band], cursor.order

    def walk_level(members: list[int], level: int, numbering: str) -> Steps:
        if level > limits.NESTING:
            raise LimitError(f"{band.label}: the hierarchy is more than {limits.NESTING} levels deep")
        saved = run.level, run.indent, run.hierarchy_row
        outer_totals = run.totals.descend(band) if level > 1 else {}
        run.set_hierarchy(level, run.latest(band).indent * (level - 1), run.hierarchy_row)
        run.show(band.header)
        for number, position in enumerate(members, 1):
            cursor.order = order
            cursor.move(position)
            counter.count(last=number == len(members))
            counter.row, levels = number, run.pager.outline_depth
            run.set_hierarchy(run.level, run.indent, f"{numbering}{number}")
            run.show(band)
            yield from walk(run, band.details)
            if band.below:
                run.waiting.row_finished(band)
            if below := children.pop(ids[position], None):
                yield from walk_level(below, level + 1, f"{run.hierarchy_row}.")
            run.pager.close_outline(levels)
            yield
        run.show(band.footer)
        run.totals.tallies.update(outer_totals)
        run.set_hierarchy(*saved)

    if None in children:
        yield from walk_level(children.pop(None), 1, "")
    if children:
        raise DataError(f"{band.label}: the row with id {next(iter(children))} is its own ancestor")
