"""Which row or group each total belongs to."""

from __future__ import annotations

from collections.abc import Sequence

from inkrun.banded.layout.bands import Band
from inkrun.banded.layout.totals import Total

_LOOPS = ("DataBand", "GroupHeaderBand")


class TotalScopes:
    def __init__(self, bands: Sequence[Band], *, follows_template: bool) -> None:
        self.bands = bands
        self.follows_template = follows_template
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
            return (main, *(self._loops(around) if around else ()))
        return self._loops(parent)[main.kind != "GroupFooterBand" :] if parent else ()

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

    def is_before(self, band: Band, feeder: Band) -> bool:
        """Whether it heads the list that the feeder is in."""
        main = band.main
        hosts = [self._hosts[loop] for loop in feeder.loops if loop in self._hosts]
        if any(band in host.chain() and (band is not host or _prints_inside(host)) for host in hosts):
            return False
        if main.kind == "ReportTitleBand":
            return main.ancestry.paper is feeder.ancestry.paper
        if main.kind == "DataHeaderBand":
            return main.ancestry.parent in feeder.loops
        return main is not feeder.main and main in feeder.loops


def _prints_inside(host: Band) -> bool:
    return any(subreport.on_parent for subreport in host.subreports)
