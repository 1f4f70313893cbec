"""Pages and columns: where the next band goes, and what prints when there is no room for it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from inkrun import limits
from inkrun.banded.layout.beside import Frame, Frames
from inkrun.banded.layout.marks import MARK, Bookmark, LooseText, Mark, placed_mark
from inkrun.banded.layout.pages import OpenPage, Section
from inkrun.banded.layout.parts import BY_PARITY, EVERY_PAGE
from inkrun.errors import LimitError
from inkrun.graphics.styles import EPSILON
from inkrun.prepared import Anchor, OutlineEntry, Page, Placed

if TYPE_CHECKING:
    from inkrun.banded.layout.bands import Band, ReportPage
    from inkrun.banded.layout.run import Counter, Run
    from inkrun.banded.layout.totals import Change, Checkpoint
    from inkrun.graphics.paper import Paper

_MOST_BANDS_ON_A_PAGE = 3_000_000


@dataclass(order=True, slots=True)
class Spot:
    page_index: int
    column: int
    y: float


class _Keep(NamedTuple):
    """Where a stretch of bands that must share a column began."""

    page: OpenPage
    start: int
    y: float
    reprints: tuple[Band, ...]
    rows: list[int]
    """The last that the page had before it."""
    first_rows: list[int]
    totals: Checkpoint
    spots: list[Spot]


class Pager:
    """The part of a `Run` that knows where on the paper it is. Only this module assigns to it.

    `x` and `y` run from the margins. `x` is the column's edge, and `origin` a subreport's offset from it.
    """

    page: OpenPage
    design: ReportPage
    paper: Paper
    page_index: int
    earlier_totals: list[int]

    def __init__(self, run: Run, earlier_totals: list[int]) -> None:
        self._run = run
        self.earlier_totals = earlier_totals
        """For each page of the first pass, its TotalPages: the count between two resets of the page number."""
        self.sections: list[Section] = []
        """For each page so far, the pages that are numbered with it."""
        self.x = self.y = self.origin = 0.0
        self.column = 0
        self.page_index = -1
        self.repeated = False
        """A header or footer is printing again because of a page break."""
        self.closing = False
        """Footers are printing into the room that was kept for them."""
        self._outline: list[list[OutlineEntry]] = [run.prepared.outline]
        """The entries of each open level."""
        self.outline_depth = 1
        self._open: list[OpenPage] = []
        self._section = Section()
        self._column_top = self._content_top = 0.0
        self._keep: _Keep | None = None
        self._reprints: dict[Band, float] = {}
        self._limit: float | None = None
        self._depth = self._bands_on_page = 0
        self._has_summary = False
        self._frames: Frames | None = None

    @property
    def count(self) -> int:
        return len(self.sections)

    @property
    def page_number(self) -> int:
        return (self.page.number if self.sections else 1) + self._run.plan.first_page_number - 1

    @property
    def total_pages(self) -> int:
        """0 in the first pass."""
        totals = self.earlier_totals
        return totals[min(self.page_index, len(totals) - 1)] + self._run.plan.first_page_number - 1 if totals else 0

    @property
    def is_keeping(self) -> bool:
        return self._keep is not None

    @property
    def is_at_top(self) -> bool:
        """Whether the column holds nothing but headers so far."""
        return self.y <= self._content_top + EPSILON

    @property
    def keep_can_move(self) -> bool:
        return self._keep is not None and self._keep.page is self.page and self._gains_by_moving(self._keep)

    @property
    def kept_from(self) -> float:
        return self._keep.y if self._keep else 0.0

    @property
    def has_finished_pages(self) -> bool:
        return self._open[0] is not self.page

    # Room

    @property
    def free_space(self) -> float:
        return (self.limit if self._limit is None else self._limit) - self.y

    @property
    def limit(self) -> float:
        """The lowest that a band may reach: the rest is kept for footers."""
        if self._limit is not None:
            return self._limit
        run, footers = self._run, [band for band in self._reprints if band.kind.endswith("FooterBand")]
        repeated, self.repeated = self.repeated, True
        reserved = sum(map(run.height_of, footers))
        self.repeated = repeated
        limit = self.foot - reserved
        footers += filter(None, (self.design.footer, self.design.column_footer))
        if all(run.has_steady_height(band) for footer in footers for band in footer.chain()):
            self._limit = limit
        return limit

    @property
    def steady_limit(self) -> float | None:
        """`limit`, if it is known to stay the same down the column. It may not, if a footer grows with the data."""
        return self._limit

    @property
    def foot(self) -> float:
        """Where the column's and the page's footers begin."""
        design, height_of = self.design, self._run.height_of
        return self.paper.inner_height - height_of(design.footer) - height_of(design.column_footer)

    def forget_limit(self) -> None:
        self._limit = None

    def prints_on(self, pages: frozenset[str]) -> bool:
        if pages == EVERY_PAGE:
            return True
        if self.repeated:
            return "RepeatedBand" in pages
        index, plan = self.page_index, self._run.plan
        first, last = (
            index == 0,
            plan.knows_last_page and self.page.number + plan.first_page_number - 1 == self.total_pages,
        )
        only_at_ends = not pages & BY_PARITY
        if first and last:
            return "SinglePage" in pages or (only_at_ends and bool(pages & plan.only_page))
        # FastReport counts from 0 here, so its first page is an even one.
        by_parity = ("OddPages" if index % 2 else "EvenPages") in pages
        if not first and not last:
            return by_parity
        return ("FirstPage" if first else "LastPage") in pages and (by_parity or only_at_ends)

    # Placing

    def corner(self) -> tuple[float, float]:
        """Where the next band goes, from the paper's corner."""
        left, top, _, _ = self.paper.margins_of(self.page_index)
        return left + self.origin + self.x, top + self.y

    def move_to(self, x: float, y: float) -> None:
        self.x, self.y = x, y

    def advance(self, height: float) -> None:
        self.y += height

    @contextmanager
    def shifted(self, distance: float) -> Iterator[None]:
        """Meanwhile bands print so much further to the right, as those of a subreport do."""
        origin = self.origin
        self.origin += distance
        yield
        self.origin = origin

    def count_band(self, band: Band) -> None:
        """Bands without height never fill a page, so their number has a limit."""
        self._bands_on_page += 1
        if self._bands_on_page > _MOST_BANDS_ON_A_PAGE:
            raise LimitError(f"{band.label}: a page passed the limit of {_MOST_BANDS_ON_A_PAGE:,} bands")

    def placed_rows(self, count: int, bottom: float, *, may_have_marks: bool) -> None:
        """So many rows were added straight to the page, and the data is on the last of them."""
        self.y = bottom
        self._bands_on_page += count
        self.page.has_marks |= may_have_marks
        if count:
            self.note_rows()

    def note_rows(self) -> None:
        """The data is on the last rows that this page has so far."""
        self.page.last_rows = self._run.rows.copy()
        self._run.totals.placed()

    def place_all(self, pieces: Iterable[Placed], x: float = 0.0) -> None:
        """What a `Sheet` gave, at `y`, which stays as it is."""
        left, top = self.corner()
        for stencil, right, down, texts, values in pieces:
            self.page.bands.append((stencil, left + x + right, top + down, texts, values))
            if stencil is MARK and values:
                self.page.has_marks = True
                self._note(values[0])
            elif stencil.height:
                self.note_rows()

    def mark(self, mark: Mark) -> None:
        self.place_all([placed_mark(mark)])

    def _note(self, mark: object) -> None:
        if isinstance(mark, Bookmark):
            self._run.bookmark_pages[mark.name] = self.page_index + 1
        elif isinstance(mark, LooseText) and mark.waiting:
            self._run.waiting.add(mark)

    def add_outline(self, title: str) -> None:
        """Later entries go under it, until `close_outline`."""
        entry = OutlineEntry(title, Anchor(self.page_index, self.y))
        self._outline[-1].append(entry)
        self._outline.append(entry.children)
        self.outline_depth += 1
        self.mark(entry)

    def close_outline(self, depth: int) -> None:
        """Back to an earlier `outline_depth`."""
        if depth < self.outline_depth:
            del self._outline[depth:]
            self.outline_depth = depth

    def release(self, *, everything: bool = False) -> Iterator[Page]:
        """Finishes the pages before the current one, for the writer. Nothing can be added to them afterwards."""
        count = len(self._open) if everything else self.page_index - self._open[0].index
        finished = self._open[:count]
        del self._open[:count]
        finished.reverse()
        while finished:
            yield finished.pop().finish(self._run)

    # Keeping together, and repeating

    def start_keep(self) -> None:
        if not self._keep and not self._run.collector:
            page, rows, totals = self.page, self._run.rows.copy(), self._run.totals.checkpoint()
            self._keep = _Keep(page, len(page.bands), self.y, tuple(self._reprints), page.last_rows, rows, totals, [])

    def start_keep_from(self, counter: Counter, band: Band) -> None:
        """Starts a keep, except on the very first row: moving that would leave the first page empty."""
        if counter.absolute_row != 1 or band.first_row_starts_new_page:
            self.start_keep()

    def end_keep(self) -> None:
        if self._keep and not self._run.collector:
            self._run.totals.release(self._keep.totals)
            self._keep = None

    def spot(self) -> Spot:
        """Where the next band goes. If it is among kept bands, it moves with them."""
        spot = Spot(self.page_index, self.column, self.y)
        if self._keep:
            self._keep.spots.append(spot)
        return spot

    def start_reprint(self, band: Band | None) -> None:
        if band and self._run.latest(band).repeat_on_every_page:
            self._reprints[band] = self.origin
            self._limit = None

    def stop_reprint(self, band: Band | None) -> None:
        if band in self._reprints:
            del self._reprints[band]
            self._limit = None

    def _reprint(self, kind: str, bands: Iterable[Band]) -> None:
        saved = self.origin, self.repeated, self.closing
        # Such a band never starts a page of its own, which would repeat it without end.
        self.repeated = self.closing = True
        for band in list(bands):
            if band.kind.endswith(kind) and band in self._reprints:
                self.origin = self._reprints[band]
                (self._frames or self._run).show(band)
        self.origin, self.repeated, self.closing = saved

    # Starting and ending

    def start(self, design: ReportPage) -> None:
        """Begin a ReportPage, up to where its data goes."""
        run = self._run
        self.design, self.paper = design, design.paper
        self._reprints.clear()
        self._has_summary = False
        self._limit = None
        self.x = self.y = 0.0
        self.column = 0
        if design.reset_page_number:
            self.reset_page_number()
        if self.sections:
            self.go_to_page(self.count - 1)
        continues = design.on_previous_page and bool(self.sections) and self.page.paper.has_size_of(design.paper)
        if continues:
            self.y = self.page.bottom
            self._add_page_outline()
            run.show(design.title)
        else:
            self._turn_page()
            if design.start_on_odd_page and self.page_index % 2:
                self._turn_page()
            self._add_page_outline()
            self._open_overlay()
            for band in (design.title, design.header)[:: 1 if design.title_before_header else -1]:
                run.show(band)
        self._start_column()
        self._content_top = 0.0 if design.title or continues else self.y

    def end(self) -> None:
        """Finish a ReportPage."""
        run, design = self._run, self.design
        run.waiting.finished("Column")
        run.show(design.summary or design.column_footer)
        self.end_keep()
        for what in ("Column", "Page", "ReportPage"):  # again, for the summary's own texts
            run.waiting.finished(what)
        self.close_page()
        self.close_outline(1)
        if design.is_back_page:
            self._interleave()

    def before_summary(self, summary: Band) -> None:
        """The last column's footer prints above the report summary."""
        if not self._has_summary:
            self._has_summary = True
            if self.design.column_footer or not summary.keep_child:
                self.end_keep()
            self._run.show(self.design.column_footer)

    def close_page(self) -> None:
        self.page.bottom = self.y
        self._show_foot()

    def _open_overlay(self) -> None:
        if not self.design.overlay_waits:
            self._show_outside(self.design.overlay)

    def _show_foot(self) -> None:
        with self._on_last_rows():
            if self.design.overlay_waits:
                bands, y = self.page.bands, self.y
                above, self.y = len(bands), 0.0
                self._show_outside(self.design.overlay)
                bands[:], self.y = bands[above:] + bands[:above], y
            self._show_outside(self.design.footer)

    def _on_last_rows(self) -> AbstractContextManager[None]:
        """The data has moved on to what did not fit, but a page's foot must speak of that page alone."""
        return self._on_rows(self.page.last_rows)

    @contextmanager
    def _on_rows(self, others: list[int]) -> Iterator[None]:
        rows = self._run.rows
        current = rows.copy()
        rows[:] = others or current
        yield
        rows[:] = current

    def _interleave(self) -> None:
        """A BackPage follows each page before it, and has that page's number."""
        *fronts, back = self._open
        if fronts:
            back.section.count -= 1
            backs = [replace(back, section=front.section, number=front.number) for front in fronts]
            self._open = [page for sheet in zip(fronts, backs, strict=True) for page in sheet]
            # A second pass asks by a page's index as it is laid out, when the fronts still follow one another.
            self.sections = [page.section for page in (*fronts, *backs)]
        for index, page in enumerate(self._open):
            page.index = index
        self.go_to_page(self.count - 1)

    def reset_page_number(self) -> None:
        """The next page is number 1."""
        self._section = Section()

    def end_column(self) -> None:
        run, keep = self._run, self._keep
        kept: list[Placed] = []
        counted: list[Change] = []
        kept_height, reprints, kept_rows = 0.0, tuple(self._reprints), self.page.last_rows
        if keep and keep.page is self.page and self._gains_by_moving(keep):
            kept, kept_height, reprints = keep.page.bands[keep.start :], self.y - keep.y, keep.reprints
            del keep.page.bands[keep.start :]
            self.y, self.page.last_rows = keep.y, keep.rows
            counted = run.totals.undo(keep.totals)
        left, top = self.corner()
        # What prints in between must neither start a keep of its own nor end this one.
        self._keep = None
        with self._on_last_rows():
            run.waiting.finished("Column")
            self._reprint("FooterBand", reversed(reprints))
            self._show_outside(self.design.column_footer)
        self.column += 1
        with self._on_rows(keep.first_rows) if keep and kept else nullcontext():
            if self.column >= len(self.paper.columns):
                self._next_page()
            self._start_column()
            self._reprint("HeaderBand", reprints)
        self._content_top = self.y
        self.place_all((stencil, x - left, y - top, texts, values) for stencil, x, y, texts, values in kept)
        if keep and kept:
            for spot in keep.spots:
                spot.page_index, spot.column, spot.y = self.page_index, self.column, spot.y + self.y - keep.y
            self.y, self.page.last_rows = self.y + kept_height, kept_rows
        run.totals.redo(counted)
        self._keep = keep
        self.end_keep()

    def _gains_by_moving(self, keep: _Keep) -> bool:
        """Whether to move kept bands to the next column. Not if they start this one, or would not fit there either."""
        height_of, design = self._run.height_of, self.design
        top = self._column_top if self.column + 1 < len(self.paper.columns) else height_of(design.header)
        repeated, self.repeated = self.repeated, True
        top += sum(height_of(band) for band in keep.reprints if band.kind.endswith("HeaderBand"))
        self.repeated = repeated
        top += height_of(design.column_header)
        return keep.y > self._content_top + EPSILON and top + self.y - keep.y <= self.limit + EPSILON

    def end_page(self) -> None:
        """Go to a new page, without the column's footers."""
        self.end_keep()
        self._next_page()
        self._start_column()
        self._reprint("HeaderBand", self._reprints)
        self._content_top = self.y

    def add_spill_page(self) -> None:
        """Go to a new last page, which is only for the far columns of a wide table."""
        self.go_to_page(self.count - 1)
        self.end_page()
        self.page.spill = True

    def go_to_page(self, index: int) -> None:
        """Back or forth among the pages begun since the current row did."""
        self.page = self._open[index - self._open[0].index]
        self.page_index = index
        self._limit = None

    def go_to(self, index: int, column: int, y: float) -> None:
        self.go_to_page(index)
        if column != self.column:
            self.column, self.x = column, self.paper.columns[column]
        self.y = y

    def _next_page(self) -> None:
        run, design = self._run, self.design
        self._depth += 1
        if self._depth > limits.NESTING // 4:
            raise LimitError(f"{design.label}: its headers and footers start new pages without end")
        with self._on_last_rows():
            run.waiting.finished("Page")
        if self.page_index == len(self.earlier_totals) - 1 and self.page_index == self.count - 1:
            # This pass is longer than the first, as when only the last page has a footer.
            self.earlier_totals = [*self.earlier_totals, 0]
            grown = min(self.page.number, len(self.earlier_totals) - 1) + 1
            self.earlier_totals[-grown:] = [grown] * grown
        self._show_foot()
        self.x = self.y = 0.0
        self.column = 0
        self._turn_page()
        self._open_overlay()
        self._show_outside(design.header)
        self._depth -= 1

    def _turn_page(self) -> None:
        while self.page_index + 1 < self.count and self._open[self.page_index + 1 - self._open[0].index].spill:
            self.page_index += 1
        if self.page_index + 1 == self.count:
            if self.count >= limits.PAGES:
                raise LimitError(f"the report passed the limit of {limits.PAGES:,} pages")
            self._section.count += 1
            self._open.append(OpenPage(self.paper, self.count, self._section, self._section.count))
            self.sections.append(self._section)
        self.go_to_page(self.page_index + 1)
        self._bands_on_page = 0
        self._run.page_started()

    def _start_column(self) -> None:
        if self.column == 0:
            self._column_top = self.y
        self.x, self.y = self.paper.columns[self.column], self._column_top
        self._limit = None
        self._show_outside(self.design.column_header)

    def _show_outside(self, band: Band | None) -> None:
        """Show a band of the page or column, which no subreport, hierarchy or repeat affects."""
        if band:
            saved = self.origin, self.repeated, self.x
            self.origin, self.repeated = 0.0, False
            self.x = 0.0 if band.of_page else self.x
            (self._frames or self._run).show(band)
            self.origin, self.repeated, self.x = saved

    @contextmanager
    def side_by_side(self) -> Iterator[None]:
        """Meanwhile subreports go down the same pages, one after another."""
        if self._frames or not self._run.totals.tallies:
            yield
            return
        frames = self._frames = Frames(self._run, list(self._reprints))
        yield
        self._frames = None
        frames.recount()

    def show_again(self, frame: Frame) -> list[Placed]:
        """What a header or footer would print now, where it printed before. No page changes."""
        rows, blank = self._run.rows, replace(frame.page, bands=[], page_bands=set())
        saved = self.page, self.page_index, self.column, self.x, self.y, self._keep, rows.copy()
        self.page, self.page_index, self.column, self._keep = blank, blank.index, frame.column, None
        self.x, self.y, rows[:] = frame.x, frame.y, frame.rows
        if frame.band.in_flow:
            self._reprint("Band", [frame.band])
        else:
            self._show_outside(frame.band)
        frame.page.has_marks |= blank.has_marks
        self.page, self.page_index, self.column, self.x, self.y, self._keep, rows[:] = saved
        self._limit = None
        return blank.bands

    def _add_page_outline(self) -> None:
        if self.design.outline:
            self.add_outline(self._run.to_text(self.design.outline(self._run)))
