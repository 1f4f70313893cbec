"""Which row or group each total belongs to."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from inkrun.banded.layout.bands import Band, DataBand, GroupBand, ReportPage
from inkrun.banded.layout.totals import Total

_LOOPS = ("DataBand", "GroupHeaderBand")


class TotalScopes:
    def __init__(self, pages: Sequence[ReportPage], bands: Sequence[Band], script: str) -> None:
        """`script` is in lower case."""
        self._script = script
        self.bands = bands
        self.order = {band: at for at, band in enumerate(band for page in pages for band in _of_page(page))}
        """Of the bands that print."""
        self.follows_template = "showband" not in script
        """Or else a script decides what follows what."""
        self._named = {band.name: band for band in reversed(bands) if band.name}
        self._hosts: dict[Band, Band] = {one: band for band in bands for sub in band.subreports for one in sub.bands}
        for band in bands:
            band.loops = self._loops(band)

    def _loops(self, band: Band) -> tuple[Band, ...]:
        main = band.main
        parent = main.ancestry.parent
        if main.kind in _LOOPS:
            around = self._hosts.get(main, parent)
            return (*([] if self._prints_once(main) else [main]), *(self._loops(around) if around else ()))
        loops = self._loops(parent) if parent else ()
        return loops if main.kind == "GroupFooterBand" else tuple(loop for loop in loops if loop is not parent)

    def _prints_once(self, band: Band) -> bool:
        """As one that only holds a subreport does."""
        is_plain = isinstance(band, DataBand) and not band.source and band.row_count == 1
        return is_plain and not (band.name and band.name.casefold() in self._script)

    def feeder(self, total: Total) -> Band | None:
        return self._named.get(total.of_total.print_on if total.of_total else total.evaluator)

    def home(self, total: Total) -> Band | None:
        return self._named.get(total.print_on)

    def place(self, total: Total) -> None:
        home, feeder = self.home(total), self.feeder(total)
        if not (home and feeder and total.resets and self.follows_template) or home is feeder:
            return
        if total.resets_on_reprint and home.main.repeat_on_every_page:  # it is a page's total
            return
        if home.in_flow and (not home.loops or home.loops[0] in feeder.loops):
            total.loops, total.is_reset_first = home.loops, self.is_before(home, feeder)

    def is_before(self, band: Band, other: Band) -> bool:
        return self.order.get(band, 0) < self.order.get(other, 0)


def _of_page(page: ReportPage) -> Iterator[Band]:
    first = (page.overlay, page.title, page.header, page.column_header)
    return _in_order((*first, *page.bands, page.summary, page.column_footer, page.footer))


def _in_order(bands: Iterable[Band | None]) -> Iterator[Band]:
    """As they print."""
    for band in filter(None, bands):
        yield from _in_order([band.header])
        inside = [one for sub in band.subreports if sub.on_parent for one in sub.bands]
        after = [one for sub in band.subreports if not sub.on_parent for one in sub.bands]
        yield from (*_in_order(inside), band, *_in_order([*after, band.child]))
        if isinstance(band, GroupBand):
            yield from _in_order([band.inner, band.group_footer])
        yield from _in_order([*(band.details if isinstance(band, DataBand) else ()), band.footer])
