"""A title or header prints before the bands that choose the rows, yet speaks of the first row that they will print."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from inkrun.banded.layout.bands import Band, DataBand, GroupBand, ReportPage
from inkrun.banded.layout.choosing import has_details, open_groups, open_rows, tree_of
from inkrun.banded.layout.cursors import NO_ROW, Cursor
from inkrun.banded.layout.fast_path import FAILURES

if TYPE_CHECKING:
    from inkrun.banded.layout.run import Run
    from inkrun.banded.sources.dictionary import Source

Rows = dict["Source", int]


class Opening:
    """Keeps each source on its first row to print, while a ReportPage prints its title and first headers."""

    def __init__(self, run: Run, page: ReportPage) -> None:
        self._run = run
        pages = run.plan.pages
        at = pages.index(page)
        # A cover page speaks of the rows that follow it; a closing page, of those that have printed.
        done = {source for earlier in pages[:at] for band in earlier.bands for source in band.sources_walked}
        own = {source for band in page.bands for source in band.sources_walked}
        scripted = run.plan.script and any(band.has_events or band.reads_rows for band in page.heading)
        self._wanted = set(run.plan.dictionary.sources if scripted else page.heading_reads) - (done - own)
        self._pages = [one for one in pages[at:] if one is page or run.is_visible(one)]
        self._rows: Rows = {}
        self._settings: object = None

    def before(self, band: Band) -> None:
        """A subreport in the title may have moved on, so each band starts from the first rows."""
        if not self.look_again(band) and _is_heading(band):
            _go_to(self._run, self._rows)

    def look_again(self, band: Band) -> bool:
        """Finds the first rows again if a script has changed a filter, sort or parameter. True if they differ."""
        run = self._run
        if not self._wanted or not _is_heading(band):
            return False
        bands = [band for page in self._pages for band in page.bands]
        live = [(part.design, part.visible) for one, part in run.live.items() if isinstance(one, DataBand | GroupBand)]
        if self._settings == (settings := (live, run.parameters.copy(), run.work.fields.copy())):
            return False
        rows, self._settings = _first_rows(run, bands, self._wanted), settings
        rows |= self._parents_of(rows)
        if rows != self._rows:
            self._rows = rows
            _go_to(run, rows)
            return True
        return False

    def _parents_of(self, rows: Rows) -> Rows:
        """What the page's first row looks up in other tables. Its list does so only while it prints."""
        run, bands = self._run, self._pages[0].bands
        parents: Rows = {}
        for band in reversed(bands):
            data = band.data if isinstance(band, GroupBand) else band
            if data and data.source and data in run.plan.ties and rows.get(data.source, NO_ROW) != NO_ROW:
                with run.trial(), run.listing(data, data.source):
                    run.go_to_row(data.source, rows[data.source])
                    parents |= {step.target: run.rows[step.target.index] for step in run.lookups[data.source]}
        return {source: row for source, row in parents.items() if not any(source in b.sources_walked for b in bands)}


def look_into(run: Run, band: DataBand) -> None:
    """Goes to the first details of a master's row, so that it and its page do not show those of the row before."""
    page = run.pager.design
    if wanted := band.details_read | ((page.heading_reads | page.foot_reads) & (band.sources_walked - {band.source})):
        rows = _first_rows(run, band.below, wanted)
        _go_to(run, {source: row for source, row in rows.items() if source is not band.source})


def _is_heading(band: Band) -> bool:
    return band.main.kind in ("ReportTitleBand", "PageHeaderBand", "ColumnHeaderBand", "OverlayBand")


def _go_to(run: Run, rows: Rows) -> None:
    for source, row in rows.items():
        run.go_to_row(source, row)


def _first_rows(run: Run, bands: Iterable[DataBand | GroupBand], wanted: Collection[Source]) -> Rows:
    rows: Rows = {}
    # A filter may need what is only set later. If it is broken, its own band will say so.
    with run.trial(), suppress(*FAILURES):
        _find(run, bands, wanted, rows)
    return rows


def _find(run: Run, bands: Iterable[DataBand | GroupBand], wanted: Collection[Source], rows: Rows) -> None:
    """Adds to `rows`. A table's first row is that of the first list that has any, and hidden lists come last."""

    def prints_nothing(band: DataBand | GroupBand) -> bool:
        data = band.data if isinstance(band, GroupBand) else band
        return not run.is_visible(band) and not (data and (run.is_visible(data) or data.details))

    for band in sorted(bands, key=prints_nothing):
        data = band.data if isinstance(band, GroupBand) else band
        missing = [source for source in band.sources_walked if rows.get(source, NO_ROW) == NO_ROW]
        if not data or not any(source in wanted for source in missing):
            continue
        with run.listing(data, data.source):
            cursor = open_groups(run, band) if isinstance(band, GroupBand) else open_rows(run, band)
            cursor.move(_first_position(run, data, cursor))
            if cursor.source and rows.get(cursor.source, NO_ROW) == NO_ROW:
                rows[cursor.source] = run.rows[cursor.source.index]
            _find(run, data.below, wanted, rows)


def _first_position(run: Run, band: DataBand, cursor: Cursor) -> int:
    positions = range(len(cursor))[: run.latest(band).max_rows or None]
    if band.id_column and band.parent_id_column:
        return tree_of(run, band, cursor, positions)[1].get(None, [0])[0]
    for position in positions:
        cursor.move(position)
        if has_details(run, band) and (band.details or band.child or not run.hides(run.latest(band))):
            return position
    return 0
