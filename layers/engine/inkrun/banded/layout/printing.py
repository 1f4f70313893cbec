"""Printing one band: its events, its layout, the page break that it may need, its subreports and its child."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from inkrun import limits
from inkrun.banded.layout.bands import Band, BandPart, Subreport
from inkrun.banded.layout.container import Container
from inkrun.banded.layout.fast_path import FAILURES, Evaluated, FastPath
from inkrun.banded.layout.marks import Overhang
from inkrun.banded.layout.parts import Part
from inkrun.banded.layout.sheet import Sheet
from inkrun.errors import LimitError
from inkrun.graphics.styles import EPSILON
from inkrun.prepared import Placed

if TYPE_CHECKING:
    from inkrun.banded.layout.run import Run
    from inkrun.banded.layout.totals import Change

_CHILDREN_PER_SLICE = 300
_LOOK_AND_RULES = ("Fill", "Border", "OutlineExpression", "VisibleExpression", "Hyperlink", "Bookmark")


@dataclass(eq=False, repr=False, slots=True)
class Collector:
    """Takes bands in place of the page: those of a subreport that prints on its parent, or of a row of columns."""

    parent: Container
    x: float
    y: float


Uncounted = dict[int, list["Change"]]
"""What collected bands add to the totals once they reach a page, by their turns."""


@contextmanager
def counted_later(run: Run, uncounted: Uncounted) -> Iterator[None]:
    """What the bands that are collected meanwhile add to the totals is taken back, and put in `uncounted`."""
    if run.collector:
        yield
        return
    totals = run.totals
    turn, checkpoint = totals.turn, totals.checkpoint()
    yield
    for change in totals.undo(checkpoint):
        uncounted.setdefault(change.turn, []).append(change)
    _count(run, uncounted, [turn])


def _count(run: Run, uncounted: Uncounted, turns: list[int]) -> None:
    for turn in sorted(turns):
        run.totals.redo(uncounted.pop(turn, ()))


def show(run: Run, band: Band) -> None:
    """For `Run.show`."""
    pager, now = run.pager, run.latest(band) if run.live else band
    keeps_child = band.follower is not None and now.keep_child
    if run.opening and band.main is band:
        run.opening.before(band)
    if keeps_child and band.kind == "ReportSummaryBand" and pager.design.column_footer:
        # The column's footer prints just above it, and must not move with it.
        keeps_child = False
        height = run.height_of(band) + run.height_of(pager.design.column_footer)
        if not pager.is_at_top and pager.free_space + EPSILON < height <= pager.foot:
            pager.end_column()
    has_totals = band.name in run.plan.totals_of
    if has_totals:
        run.totals.starting(band)
    for _ in range(now.times):
        pager.count_band(band)
        if keeps_child:
            pager.start_keep()
        if now.start_new_page and _starts_new_page(run, now):
            pager.end_column()
        levels = pager.outline_depth
        subreports = [] if _print_by_fast_path(run, band) else _print(run, band)
        if pager.outline_depth > levels and band.kind not in ("DataBand", "GroupHeaderBand"):
            pager.close_outline(levels)
        if has_totals or band.main is not band:
            run.totals.printed(band)
        if subreports:
            _run_beside(run, subreports)
        if band.follower:
            run.show(band.follower)
            run.totals.row_printed(band)
        if keeps_child:
            pager.end_keep()


def _starts_new_page(run: Run, band: Band) -> bool:
    if run.collector or run.pager.repeated or not band.in_flow:
        return False
    return run.counter.row != 1 or band.first_row_starts_new_page


def _print_by_fast_path(run: Run, band: Band) -> bool:
    """False when the band needs the general path after all."""
    if not band.fast_path or band in run.live or run.collector or (run.indent and band.in_flow):
        return False
    try:
        facts, texts, values = band.fast_path.evaluate(run)
    except FAILURES:
        return False
    stencil = band.fast_path.stencils.get(facts)
    if stencil is None:
        if band.fast_path.has_gaps or facts in band.fast_path.layouts:
            return _print_with_gaps(run, band, band.fast_path, (facts, texts, values))
        sheet = _drawn_for_reuse(run, band)
        if sheet.has_overhang:
            band.fast_path.learn_layout(facts, sheet)
            return _print_with_gaps(run, band, band.fast_path, (facts, texts, values))
        stencil = band.fast_path.learn(facts, sheet)
        if stencil is None:
            return False
    if not _fits(run, band, stencil.height):
        # A band that may have to break needs its parts, and these texts were evaluated before the page turned.
        if band.can_break or stencil.height > run.pager.paper.inner_height / 2 or run.pager.is_at_top:
            return False
        run.pager.end_column()
        if not _fits(run, band, stencil.height):
            part = band.part()
            _lay_out(run, part)
            _flow_down(run, part, {}, moved=True)
            return True
    _prepare_place(run, band, stencil.height)
    _place(run, band, stencil.height, [(stencil, 0.0, 0.0, texts, values)])
    return True


def _print_with_gaps(run: Run, band: Band, fast_path: FastPath, evaluated: Evaluated) -> bool:
    facts, texts, values = evaluated
    layout = fast_path.layouts.get(facts) or fast_path.learn_layout(facts, _drawn_for_reuse(run, band))
    if not _fits(run, band, layout.height) or (pieces := layout.filled(run, 0.0, 0.0, texts, values)) is None:
        return False
    _prepare_place(run, band, layout.height)
    _place(run, band, layout.height, pieces)
    return True


def _drawn_for_reuse(run: Run, band: Band) -> Sheet:
    part = band.part()
    _lay_out(run, part)
    return _drawn(run, part, leaves_gaps=True)


def _print(run: Run, band: Band) -> list[Part]:
    """Returns the subreports that are to run beside it."""
    part, saved = _begin(run, band)
    if saved and run.opening:
        run.opening.look_again(band)
    subreports = []
    flowing = []
    if part.visible and not run.hides(part.design):
        uncounted: Uncounted = {}
        with counted_later(run, uncounted) if band.subreports else nullcontext():
            _lay_out(run, part)
        if band.subreports:
            subreports = [child.copy() for child in _subreports(run, part, on_parent=False)]
        flowing = [child for child in part.children if child.flows and child.is_printed(run)]
        if run.collector:
            _collect(run, part.copy() if saved else part)
        elif breaks := [child.top for child in part.children if child.design.page_break]:
            for number, piece in enumerate(part.sliced(breaks)):
                if number:
                    run.pager.end_column()
                _flow_down(run, piece, uncounted, first=not number)
                run.totals.printed_piece(band, piece, None)
        elif len(part.children) > _CHILDREN_PER_SLICE:
            # Each break looks at all that is left, so a long subreport goes a slice at a time.
            for number, piece in enumerate(part.sliced(part.gaps(_CHILDREN_PER_SLICE))):
                _flow_down(run, piece, uncounted, moved=number > 0, first=not number)
                run.totals.printed_piece(band, piece, None)
        else:
            _flow_down(run, part, uncounted)
        _count(run, uncounted, list(uncounted))
    _end(run, part, saved, flowing)
    return subreports


def measure(run: Run, band: Band) -> float:
    """The height that a band would have now. As in FastReport, its events fire."""
    if band.fast_path and band not in run.live:
        try:
            if stencil := band.fast_path.stencils.get(band.fast_path.evaluate(run)[0]):
                return stencil.height
        except FAILURES:
            pass
    part, saved = _begin(run, band)
    if part.visible:
        _lay_out(run, part)
    height = round(part.height, 2)
    _end(run, part, saved, [])
    return height


def _begin(run: Run, band: Band) -> tuple[BandPart, list[tuple[Part, dict[str, Any]]]]:
    if not band.has_events and band not in run.live:
        return band.part(), []
    part = run.live_part(band)
    assert isinstance(part, BandPart)
    if len(run.printing) >= limits.NESTING // 4:
        raise LimitError(f"{band.label}: the script shows bands inside each other without end")
    run.printing.append(band)
    saved = []
    # Each is saved just before its own event, so what the band's event does to an object lasts.
    for member in part.walk():
        saved.append((member, member.save()))
        if member.design.events:
            run.fire(member, "BeforePrint")
    return part, saved


def _end(run: Run, part: BandPart, saved: list[tuple[Part, dict[str, Any]]], flowing: list[Part]) -> None:
    if saved:
        run.fire(part, "AfterPrint")
    if flowing:
        flowing[0].flow(run, flowing)
    for member, state in saved:
        if member is not part and member.design.events:
            run.fire(member, "AfterPrint")
        member.restore(state)
    if saved:
        run.printing.pop()


def _lay_out(run: Run, part: BandPart) -> None:
    band = part.design
    if band.has_even_styles and run.counters[band.counted_as].row % 2 == 0:
        for member in part.walk():
            member.design = member.design.on_even_row()
    run.begin_layout(band)
    part.fetch(run)
    if band.events:
        run.fire(part, "AfterData")
    for subreport in _subreports(run, part, on_parent=True) if band.subreports else ():
        with run.collecting(Collector(part, subreport.left, subreport.top)):
            run.run_subreport(subreport.design)
    part.fit(run)
    # A table that prints its own bands takes over from its top down.
    if tops := [child.top for child in part.children if child.flows and child.visible]:
        part.height = max(min(tops), 0.0)
    part.span(band.full_width - (run.indent if band.in_flow else 0.0))


def _subreports(run: Run, part: BandPart, *, on_parent: bool) -> list[Part]:
    return [
        child
        for child in part.children
        if isinstance(child.design, Subreport) and child.design.on_parent == on_parent and child.is_printed(run)
    ]


def _run_beside(run: Run, subreports: list[Part]) -> None:
    """Each starts at the same place. The report goes on beneath the longest."""
    if collector := run.collector:
        ends = []
        for subreport in subreports:
            own = Collector(collector.parent, collector.x + subreport.left, collector.y - subreport.height)
            with run.collecting(own):
                run.run_subreport(subreport.design)
            ends.append(own.y)
        collector.y = max(ends)
        return
    pager = run.pager
    start, spots = pager.spot(), []
    with pager.side_by_side() if len(subreports) > 1 else nullcontext():
        for subreport in subreports:
            pager.go_to(start.page_index, start.column, start.y - subreport.height)
            with pager.shifted(subreport.left):
                run.run_subreport(subreport.design)
            spots.append(pager.spot())
        furthest = max(spots)
        pager.go_to(furthest.page_index, furthest.column, max(furthest.y, 0.0))


def _collect(run: Run, part: BandPart) -> None:
    collector = run.collector
    if collector and part.is_printed(run):
        part.left, part.top, part.height = collector.x + run.indent, collector.y, round(part.height, 2)
        for member in part.walk():
            member.settle(run)
        part.turn = run.totals.next_turn()
        if part.height:
            run.totals.placed()
        collector.parent.children.append(part)
        collector.y += part.height
        _add_outline(run, part.design)


def holder_for(band: Band) -> BandPart:
    """A band without a look of its own, to collect a row of columns in."""
    holder = band.changed({}, without=_LOOK_AND_RULES).part()
    holder.children, holder.width, holder.height = [], band.ancestry.paper.inner_width, 0.0
    return holder


def show_holder(run: Run, holder: BandPart, uncounted: Uncounted) -> None:
    holder.height = max((child.top + child.height for child in holder.children), default=0.0)
    if run.collector:
        _collect(run, holder)
    else:
        _flow_down(run, holder, uncounted)
        _count(run, uncounted, list(uncounted))


def _fits(run: Run, band: Band, height: float) -> bool:
    return not band.in_flow or run.pager.closing or height <= run.pager.free_space + EPSILON


def _flow_down(run: Run, part: BandPart, uncounted: Uncounted, *, moved: bool = False, first: bool = True) -> None:
    """Put a band on the page, or on the next, or across as many as it takes."""
    pager, band = run.pager, part.design
    if not part.visible:
        return
    while not _fits(run, band, round(part.height, 2)):
        room = pager.free_space
        # A first row that no page could hold starts where it is, and leaves no page empty.
        hopeless = run.counter.absolute_row == 1 and part.height > pager.foot
        is_roomiest = pager.is_at_top and (moved or _gains_nothing_by_moving(run, part))
        may_break = (band.can_break or moved or hopeless or is_roomiest) and not pager.keep_can_move
        halves = part.split(run, room) if may_break else None
        is_stuck = may_break and not (halves and halves[0].children)
        # An object that no page could hold has to be broken anyway, so it starts here.
        starting = (child for child in part.children if child.visible and child.top < room)
        if is_stuck and (is_roomiest or any(child.height > pager.foot for child in starting)):
            forced = part.split(run, room, force=True)
            if forced and (forced[0].children or not halves):
                halves = forced
            elif is_roomiest and not halves:
                run.warn(
                    f"{band.label} is taller than the page and cannot be broken, so it runs into the footer or margin"
                )
                pager.mark(overhang := Overhang.of_page(band.label, room))
                _put(run, part, first, uncounted)
                pager.mark(overhang)
                return
        if halves and halves[1].children and not halves[0].children:
            # As in FastReport, a blank strip is neither printed nor carried over.
            halves[1].bookmark, part = part.bookmark, halves[1]
            if is_roomiest:
                continue
        elif halves:
            head, part = halves
            _put(run, head, first, uncounted, rest=part)
            if run.showing is band.origin:  # or else it only holds a row of columns
                run.totals.printed_piece(band.origin, head, part)
            pager.end_keep()
            first = False
        pager.end_column()
        moved = True
    _put(run, part, first, uncounted)


def _gains_nothing_by_moving(run: Run, part: BandPart) -> bool:
    """For a band at the top of a column: its objects would not fit in the next one either."""
    pager, header = run.pager, run.pager.design.header
    room = pager.foot if header and header.varies else pager.free_space
    return any(child.visible and child.top + child.height > room + EPSILON for child in part.children)


def _put(run: Run, part: BandPart, first: bool, uncounted: Uncounted, rest: BandPart | None = None) -> None:
    if part.is_printed(run):
        height = round(part.height, 2)
        _prepare_place(run, part.design, height)
        pieces = _drawn(run, part).finish() if part.is_exported(run) else []
        _place(run, part.design, height, pieces, outlined=first)
    if uncounted:
        _count_collected(run, uncounted, part, rest)


def _count_collected(run: Run, uncounted: Uncounted, part: BandPart, rest: BandPart | None) -> None:
    """The bands that it holds, of which the last may go on in `rest`."""
    members = {member.turn: member for member in part.walk() if member.turn in uncounted and member.turn}
    broken = {member.turn: member for member in rest.walk() if member.turn in members} if rest else {}
    for turn in sorted(members):
        for change in uncounted.pop(turn):
            if turn in broken and not change.comes_with(run, members[turn], broken[turn]):
                uncounted.setdefault(turn, []).append(change)
            else:
                run.totals.redo([change])


def _drawn(run: Run, part: BandPart, *, leaves_gaps: bool = False) -> Sheet:
    sheet = Sheet(run, part.design.kind, part.design.name, part.width, round(part.height, 2), leaves_gaps=leaves_gaps)
    part.draw(run, sheet, 0.0, 0.0)
    return sheet


def _prepare_place(run: Run, band: Band, height: float) -> None:
    """Print what comes just before a band that is known to fit, and move down to where it goes."""
    pager = run.pager
    if band.kind == "ReportSummaryBand":
        pager.before_summary(band)
    if pager.paper.unlimited_height:
        return
    if (filler := band.child) and filler.fills_space:
        while pager.free_space - (0.0 if pager.repeated else height) - filler.height >= -EPSILON:
            before = pager.page_index, pager.y
            run.show(filler)
            if pager.page_index != before[0] or pager.y <= before[1]:
                break
    if band.kind == "PageFooterBand":
        pager.move_to(pager.x, pager.paper.inner_height - height - run.height_of(band.follower))
    elif band.print_on_bottom:
        foot = pager.foot + (run.height_of(band.origin) if band.kind == "ColumnFooterBand" else 0.0)
        top = foot - height - (0.0 if band.kind == "ChildBand" else run.height_of(band.follower))
        pager.move_to(pager.x, max(pager.y, top))


def _place(run: Run, band: Band, height: float, pieces: list[Placed], *, outlined: bool = True) -> None:
    pager = run.pager
    if band.of_page:
        key = band.origin if band.kind == "ChildBand" else band.kind
        if key in pager.page.page_bands and band.times == 1:
            pieces = []
        pager.page.page_bands.add(key)
    if outlined and band.outline:
        _add_outline(run, band)
    pager.place_all(pieces, run.indent if band.in_flow else 0.0)
    if band.main.kind != "OverlayBand":
        pager.advance(height)


def _add_outline(run: Run, band: Band) -> None:
    if band.outline and not run.pager.repeated:
        run.pager.add_outline(run.to_text(band.outline(run)))
