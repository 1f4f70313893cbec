"""Totals in the heads and feet of pages: which outlast their end there, and on which page a row counts."""

from __future__ import annotations

from typing import TYPE_CHECKING

from inkrun.banded.compiler.total_reads import is_among_words, totals_read
from inkrun.banded.layout.amounts import amounts_of

if TYPE_CHECKING:
    from inkrun.banded.compiler.total_scopes import TotalScopes
    from inkrun.banded.layout.bands import Band


def prepare_edges(scopes: TotalScopes) -> None:
    _keep_totals_for([band for band in scopes.order if _is_at_edge(band)])
    for total in {total for band in scopes.order for _, _, total in totals_read(band)}:
        for one in (total, total.of_total):
            if one and one.term and (feeder := scopes.feeder(one)):
                one.amounts = amounts_of(one.term, feeder)
                one.counts_at_end = bool(one.resets and (home := scopes.home(one)) and not home.in_flow)


def _is_at_edge(band: Band) -> bool:
    main = band.main
    return main.kind.endswith(("HeaderBand", "FooterBand")) and (not band.in_flow or main.repeat_on_every_page)


def _keep_totals_for(edges: list[Band]) -> None:
    """Unless a band relies on their 0, to hide what is carried forward once nothing is."""
    for band in edges:
        reads = totals_read(band)
        tested = {total for design, one, total in reads if one is design.visible_if or design.node.flag("HideZeros")}
        for total in {total for design, one, total in reads if not is_among_words(design, one)} - tested:
            total.kept_for += (band,)
    for header in (band for band in edges if band.main.kind.endswith("HeaderBand")):
        for total in {total for _, _, total in totals_read(header)}:  # what a foot carries, a head brings forward
            if any(band.main.kind.endswith("FooterBand") for band in total.kept_for):
                total.kept_for += (header,)
