"""Totals in the headers and footers of pages that side-by-side subreports share.

The first subreport to leave a page prints its foot, before the others have put their rows on it. So when all have
ended, the rows are counted again page by page, and those bands are printed again.
"""

from __future__ import annotations

from collections import deque
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from inkrun.banded.layout.text import TextDesign
from inkrun.errors import TemplateError

if TYPE_CHECKING:
    from inkrun.banded.layout.bands import Band
    from inkrun.banded.layout.pages import OpenPage
    from inkrun.banded.layout.run import Run
    from inkrun.prepared import Placed

# In a column's order. Its rows come at 0.
_STEPS = {"PageHeaderBand": -2, "ColumnHeaderBand": -1, "ColumnFooterBand": 1, "PageFooterBand": 2}
_ON_THIS_PAGE = ("Default", "PageFinished", "ColumnFinished")


class Frame(NamedTuple):
    """A header or footer of a page or column, or a repeated one, as it first printed."""

    band: Band
    page: OpenPage
    column: int
    x: float
    y: float
    rows: list[int]
    pieces: list[Placed]
    figures: list[object]


class Frames:
    def __init__(self, run: Run, repeated: list[Band]) -> None:
        """`repeated` are the headers and footers of the lists around the subreports."""
        self._run, self._repeated = run, repeated
        self._start = run.totals.checkpoint()
        self._frames: dict[tuple[int, int, float, int], Frame] = {}

    def show(self, band: Band) -> None:
        run, pager = self._run, self._run.pager
        if band.kind in _STEPS:
            step: tuple[float, int] = _STEPS[band.kind], 0
        elif band not in self._repeated:
            run.show(band)
            return
        elif band.kind.endswith("HeaderBand"):
            step = -0.5, self._repeated.index(band)
        else:  # it is beneath the rows of each subreport
            step = 0.5, len(self._frames)
        page = pager.page
        column = len(pager.paper.columns) if band.kind == "PageFooterBand" else pager.column
        frame = Frame(band, page, pager.column, pager.x, pager.y, run.rows.copy(), [], self._figures(band))
        count, own = len(page.bands), run.totals.checkpoint()
        run.show(band)
        run.totals.forget(own)
        if self._frames.setdefault((page.index, column, *step), frame) is frame:
            frame.pieces.extend(page.bands[count:])
        else:
            del page.bands[count:]

    def recount(self) -> None:
        totals = self._run.totals
        if not self._frames:
            totals.release(self._start)
            return
        changes = deque(sorted(totals.undo(self._start), key=attrgetter("place")))
        for place, frame in sorted(self._frames.items()):
            while changes and (*changes[0].place, 0) < place:
                totals.redo([changes.popleft()])
            if frame.pieces and all(map(self._can_print_again, frame.band.chain())):
                bands = frame.page.bands
                at = next(at for at, piece in enumerate(bands) if piece is frame.pieces[0])
                bands[at : at + len(frame.pieces)] = self._run.pager.show_again(frame)
            elif frame.pieces and frame.figures != self._figures(frame.band):
                raise TemplateError(
                    f"{frame.band.label}: its total would lack rows of subreports that are side by side, as the band "
                    "has a script event, a script's value, a subreport, an outline entry or ProcessAt; "
                    'take that off the band, or set PrintOnParent="true" on the subreports'
                )
            else:
                for band in frame.band.chain():
                    totals.printed(band)
        totals.redo(changes)

    def _figures(self, band: Band) -> list[object]:
        """The totals that its texts would show now."""
        run, figures = self._run, []
        for member in band.chain():
            texts = [one for one in member.walk() if isinstance(one, TextDesign) and one.process_at in _ON_THIS_PAGE]
            with run.counting(run.counter, member):
                figures += [
                    run.totals.value(total) for text in texts for one in text.expressions for total in one.totals
                ]
        return figures

    def _can_print_again(self, band: Band) -> bool:
        """Not if it shows or changes a script's state, which has moved on, or has texts that wait."""
        if band.has_events or band in self._run.live or band.subreports or band.outline:
            return False
        texts = [member for member in band.walk() if isinstance(member, TextDesign)]
        expressions = [one for text in texts for one in (*text.expressions, *(test for test, _ in text.highlights))]
        return all(text.process_at == "Default" for text in texts) and all(one.is_pure for one in expressions)
