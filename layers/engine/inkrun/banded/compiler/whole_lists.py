"""Finds what a template needs all of a list's rows for, so that a burst can fail where it has left some out."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from inkrun.banded.compiler.flow import grown, remembers_row, script_uses_position, uses_balance
from inkrun.banded.layout.apportioning import WholeList, WholeShare, WholeTotal
from inkrun.banded.layout.bands import Band, DataBand
from inkrun.banded.layout.text import TextDesign
from inkrun.data.reach import Need

if TYPE_CHECKING:
    from inkrun.banded.compiler.flow import Flow
    from inkrun.banded.compiler.total_scopes import TotalScopes
    from inkrun.banded.layout.expression import Expression
    from inkrun.banded.layout.totals import Total

_SIGN = re.compile(r"[\d\])]\s*([-+*/])\s*[(\[]")


def needed_whole(scopes: TotalScopes, totals: Sequence[Total], flow: Flow) -> list[WholeTotal | WholeList | WholeShare]:
    uses = dict.fromkeys(_uses(scopes.bands, totals, flow))
    fed = [
        WholeTotal(total, feeder, need, reader)
        for total, need, reader in uses
        if (feeder := scopes.feeder(total.of_total or total))
    ]
    return [*fed, *_lists(scopes.bands, flow), *_balances(scopes), *_shares(scopes, totals, flow)]


def _uses(bands: Sequence[Band], totals: Sequence[Total], flow: Flow) -> Iterator[tuple[Total, Need, Band | None]]:
    for total in totals:
        if (name := total.node.name.casefold()) in flow.divisors:
            yield total, Need.DIVISOR, None
        elif total.loops and name in flow.compared:
            yield total, Need.DECISION, None
        elif total.loops:
            yield total, Need.TOTAL, None
    for band in bands:
        if band.loops:
            yield from ((total, Need.IN_ROW, band) for one in _awaited(band) for total in one.totals)


def _awaited(band: Band) -> list[Expression]:
    """The expressions and highlights of its texts that have ProcessAt."""
    texts = (text for text in band.walk() if isinstance(text, TextDesign) and text.process_at != "Default")
    return [one for text in texts for one in (*text.expressions, *(test for test, _ in text.highlights))]


def _lists(bands: Sequence[Band], flow: Flow) -> Iterator[WholeList]:
    for band in bands:
        if isinstance(main := band.main, DataBand):
            designs = list(band.walk())
            handlers = flow.handlers(one.node for one in (band, *designs))
            shown = [one.text for text in designs if isinstance(text, TextDesign) for one in text.expressions]
            if any(map(flow.position_decides, shown)) or script_uses_position(handlers) or remembers_row(handlers):
                yield WholeList(main, Need.POSITION)
            elif uses_balance(handlers, shown):
                yield WholeList(main, Need.RUNNING)
            elif grown(handlers) & flow.divisors:
                yield WholeList(main, Need.DIVISOR)
            elif grown(handlers) & flow.compared and main.loops[1:]:
                yield WholeList(main, Need.DECISION)


def _balances(scopes: TotalScopes) -> Iterator[WholeList | WholeTotal]:
    """Sums and counts that are read among their own rows, or set off against a figure of their own parent."""
    for band in scopes.bands:
        for one, total in ((read, total) for read in band.expressions for total in read.totals):
            feeder = scopes.feeder(total)
            if not isinstance(feeder, DataBand) or total.kind not in ("Sum", "Count", "CountDistinct"):
                continue
            signs = set(_SIGN.findall(one.text))
            offsets = {"+", "-"} if total.kind == "Sum" else {"+", "-", "/"}  # a sum's share is the recipient's own
            if feeder not in band.loops:
                if total.loops and one.sources and signs & offsets:
                    yield WholeTotal(total, feeder, Need.REMAINDER, None)
            elif "-" in signs or (signs and one.sources - {feeder.source}):  # and not a plain sum so far
                yield WholeList(feeder, Need.RUNNING)


def _shares(scopes: TotalScopes, totals: Sequence[Total], flow: Flow) -> Iterator[WholeShare]:
    """A list that has a total for each row or group, in which its grand total divides or is waited for."""
    for band in scopes.bands:
        awaited = _awaited(band)
        for one, whole in ((read, total) for read in band.expressions for total in read.totals if not total.loops):
            feeder = scopes.feeder(whole)
            source = feeder.source if isinstance(feeder, DataBand) else None
            if source and (one in awaited or whole.node.name.casefold() in flow.divisors_in(one.text)):
                parts = (part for part in totals if part in one.totals or scopes.feeder(part) is feeder)
                loops = {part.loops[0] for part in parts if part.loops}
                yield from (WholeShare(loop, source) for loop in band.loops if loop in loops)
