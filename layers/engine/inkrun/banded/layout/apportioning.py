"""Totals that need all their rows. In a burst, one that would lack other recipients' rows fails the document."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

from inkrun.banded.layout.bands import Band, DataBand, GroupBand
from inkrun.data.reach import Need

if TYPE_CHECKING:
    from inkrun.banded.layout.totals import Total
    from inkrun.banded.sources.dictionary import Source
    from inkrun.banded.sources.tables import Tables


class WholeTotal(NamedTuple):
    total: Total
    feeder: Band
    need: Need
    reader: Band | None
    """The band in which a text waits for it."""

    def check(self, tables: Tables) -> None:
        if self.need is Need.TOTAL and not tables.wanted_whole:
            return
        scope, lists = self.total.loops or (), _lists(self.feeder)
        if self.reader and not any(_is_among(band, [tables.recipients], tables) for band in _lists(self.reader)):
            return
        if not scope and lists and lists[0].source and tables.is_below_recipient(lists[0].source):
            return  # the grand total of the recipient's own rows
        what = f"{self.total.node.name}: {self.need}"
        group = scope[0].condition if scope and isinstance(scope[0], GroupBand) else None
        for band in lists:
            is_exempt = self.need is Need.TOTAL and not _is_among(band, tables.wanted_whole, tables)
            if band.source and band not in scope and not is_exempt:
                tables.check_all_rows(what, band.source, band.relation, group.lone_column if group else None)


class WholeList(NamedTuple):
    """A band whose Row# decides a figure, or whose script adds its rows up."""

    band: DataBand
    need: Need

    def check(self, tables: Tables) -> None:
        if source := self.band.source:
            loops = self.band.loops
            group = loops[1].condition if loops[1:] and isinstance(loops[1], GroupBand) else None
            tables.check_all_rows(self.need, source, self.band.relation, group.lone_column if group else None)


class WholeShare(NamedTuple):
    """The total of a row or a group stands beside the grand total of a list."""

    loop: Band
    source: Source

    def check(self, tables: Tables) -> None:
        if isinstance(self.loop, DataBand) and self.loop.source:
            tables.check_share(self.source, self.loop.source)
        elif isinstance(self.loop, GroupBand) and self.loop.condition and (reading := self.loop.condition.lone_column):
            tables.check_share(self.source, reading.column.source, reading.column.supplied_as[0])


def _lists(band: Band) -> list[DataBand]:
    return [loop for loop in band.loops if isinstance(loop, DataBand)]


def _is_among(band: DataBand, names: Collection[str], tables: Tables) -> bool:
    return band.source is not None and tables.has(band.source) and tables.table(band.source).name in names
