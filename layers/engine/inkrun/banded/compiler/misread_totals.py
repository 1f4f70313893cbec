"""Objects that read a total where it cannot have its value. FastReport prints 0 there, or the sum of the row before."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from inkrun.banded.compiler.total_reads import expressions_of, is_among_words, totals_read
from inkrun.banded.layout.bands import Band, DataBand, GroupBand
from inkrun.banded.layout.text import TextDesign

if TYPE_CHECKING:
    from inkrun.banded.compiler.flow import Flow
    from inkrun.banded.compiler.total_scopes import TotalScopes
    from inkrun.banded.layout.compiling import Compiling
    from inkrun.banded.layout.expression import Expression
    from inkrun.banded.layout.parts import Design
    from inkrun.banded.layout.totals import Total

_ENDED = "PageFinished"
"""The wait after which a text gets the value with which its total has ended."""
_FIRST_PAGE = {"FirstPage", "SinglePage"}


class _Fault(NamedTuple):
    why: str
    process_at: str = ""
    """That which cures it, if any does."""


class MisreadTotals:
    def __init__(self, scopes: TotalScopes, script: str, flow: Flow) -> None:
        self._scopes, self._script, self._flow = scopes, script, flow
        self._order = scopes.order

    def settle(self, totals: Iterable[Total], compiler: Compiling) -> None:
        """A text of totals alone waits for them, and any other use is refused.

        A bare total among words is only warned of, which keeps FastReport's results for those.
        """
        shown = {total for band in self._order for _, _, total in totals_read(band)}
        for total in totals:
            self._check_feeding(total, compiler, is_read=total in shown)
            if "GetTotalValue" in self._flow.code:
                self._note_for_scripts(total)
        for band in self._order:
            self._check_choosing(band, compiler)
            for design in band.walk() if band.visible else ():
                read = (total for one in expressions_of(design) for total in one.totals)
                faults = {total: fault for total in read if (fault := self._fault(band, design, total))}
                if faults and not (design.events or f"{design.name}.Text" in self._script):
                    self._settle(band, design, faults, compiler)

    def _note_for_scripts(self, total: Total) -> None:
        """A band with a text that waits is left out, as that text is first worked out too early."""
        bands = (band for band in self._order if all(_waits_for(one) == "Default" for one in band.walk()))
        faults = {band: fault for band in bands if (fault := self._fault(band, band, total))}
        total.ended_for = tuple(band for band, fault in faults.items() if fault.process_at == _ENDED)
        cure = "; read it on its PrintOn band, or in a text with ProcessAt"
        total.misread_on = {
            band: fault.why + cure * bool(fault.process_at)
            for band, fault in faults.items()
            if fault.process_at != _ENDED
        }

    def _check_choosing(self, band: Band, compiler: Compiling) -> None:
        """A list's Filter, Sort and groups are worked out before any of its rows print."""
        keys = [band.filter, *(key.expression for key in band.sort)] if isinstance(band, DataBand) else []
        keys += [band.condition] if isinstance(band, GroupBand) else []
        for total in {total for key in keys if key for total in key.totals}:
            name, feeder, fault = total.node.name, self._scopes.feeder(total), self._fault(band, band, total)
            if feeder and band in feeder.loops and set(band.loops[1:]).issubset(total.loops or ()):
                cure = "supply that figure as a column or a parameter"
                compiler.refuse(f"{band.name}: it chooses its rows before total {name} has added them up; {cure}")
            elif fault:
                master = f'; set PrintOn="{total.loops[0].name}" on it' if total.loops else "; clear its PrintOn"
                compiler.refuse(f"{band.name}: {fault.why}" + master * (fault.process_at == _ENDED))

    def _check_feeding(self, total: Total, compiler: Compiling, *, is_read: bool) -> None:
        """Its Expression is read as its Evaluator prints, which is before that band's details do."""
        name, feeder = total.node.name, self._scopes.feeder(total)
        if (inner := total.of_total) and inner.is_reset_first and is_read:
            cure = f"set the PrintOn of {inner.node.name} to a footer"
            compiler.refuse(f"total {name} takes {inner.node.name} before its rows are added up; {cure}")
        if not (total.term and feeder and feeder in self._order):
            return
        if is_read and not (feeder.visible or total.counts_hidden or self._may_be_shown(feeder)):
            compiler.refuse(
                f'total {name} adds up no rows, as {feeder.name} is hidden; set IncludeInvisibleRows="true"'
            )
        for inner in total.term.totals:
            if inner is not total and (fault := self._fault(feeder, feeder, inner)):
                cure = f'; set Evaluator="{inner.print_on}" on {name}' * bool(fault.process_at)
                compiler.refuse(f"total {name}: {fault.why}{cure}")
            elif self._is_above(feeder, inner):
                compiler.refuse(f"total {name}: {_too_early(inner, feeder)}, and make that the Evaluator of {name}")

    def _divides_too_early(self, band: Band, design: Design, total: Total) -> bool:
        """A share of the total so far means nothing, unless both totals run, as in a running average."""
        feeder, stretch = self._scopes.feeder(total), total.loops or ()
        inside = set(band.loops).difference(stretch)
        if not feeder or inside.isdisjoint(feeder.loops) or (total.loops is None and self._scopes.home(total)):
            return False
        waits_for = _waits_for(design)
        is_too_short = waits_for == "GroupFinished" != _finished(stretch) and any(
            isinstance(one, GroupBand) for one in inside
        )
        return (waits_for == "Default" or is_too_short) and any(
            total.node.name.casefold() in self._flow.divisors_in(one.text)
            and not any(other is not total and other.loops == total.loops for other in one.totals)
            for one in (design.expressions if isinstance(design, TextDesign) else ())
            if total in one.totals
        )

    def _is_above(self, band: Band, total: Total) -> bool:
        """Whether each row of that band prints before the details that the total adds up."""
        feeder = self._scopes.feeder(total)
        return feeder is not None and isinstance(band.main, DataBand) and band.main in feeder.loops[1:]

    def _settle(self, band: Band, design: Design, faults: dict[Total, _Fault], compiler: Compiling) -> None:
        why, when = max(faults.values(), key=lambda fault: fault.process_at == "ReportFinished")
        misread = [one for one in expressions_of(design) if faults.keys() & one.totals]
        if not (isinstance(design, TextDesign) and all(one in design.expressions for one in misread)):
            compiler.refuse(f"{design.label}: {why}" + "; read it on the band that is its PrintOn" * bool(when))
            return
        problem = f"{design.label}: {why}" + f'; set ProcessAt="{when}" on the text' * bool(when)
        if all(is_among_words(design, one) for one in misread):
            compiler.warn(problem)
        elif when and all(self._may_wait(band, one, faults, when) for one in design.expressions):
            design.read(design.node.changed({"ProcessAt": when}), compiler)
        else:
            compiler.refuse(problem)

    def _may_wait(self, band: Band, expression: Expression, faults: dict[Total, _Fault], when: str) -> bool:
        """Later, a column or a page's number may be another, and an opening balance would be the closing one."""
        if expression.sources or not (expression.totals and expression.is_pure):
            return False
        return all(
            faults[total].process_at == when and not self._is_running(total)
            if total in faults
            else total.loops == band.loops
            for total in expression.totals
        )

    def _may_be_shown(self, band: Band) -> bool:
        return f"{band.name}.Visible" in self._script or f'"{band.name}"' in self._script or bool(band.events)

    def _is_running(self, total: Total) -> bool:
        feeder = self._scopes.feeder(total)
        return not total.resets or any(total in one.totals for one in (feeder.expressions if feeder else ()))

    def _fault(self, band: Band, design: Design, total: Total) -> _Fault | None:
        name, feeder, home = total.node.name, self._scopes.feeder(total), self._scopes.home(total)
        if not total.of_total and total.evaluator in ("", "null"):
            return _Fault(f"total {name} adds up no rows; name a data band as its Evaluator")
        if not (total.of_total or total.term):
            return _Fault(f"total {name} has nothing to add up; give it an Expression")
        if not home and total.resets and total.print_on not in ("", "null") and band.loops and band is not feeder:
            return _Fault(f"total {name} never starts again, as no band {total.print_on} prints; correct its PrintOn")
        if self._divides_too_early(band, design, total):
            return _Fault(f"total {name} divides before all its rows are added up", _finished(total.loops or ()))
        if not (feeder and self._scopes.follows_template):
            return None
        stretch = total.loops if home and total.resets else ()
        waits_for = _waits_for(design)
        opens = band.main.kind == "PageHeaderBand" and band.print_on & design.print_on <= _FIRST_PAGE
        is_carried = band.main.repeat_on_every_page or not (band.in_flow or opens)
        if stretch is None or (is_carried and waits_for == "Default"):
            return None
        if not set(stretch).issubset(band.loops):
            return None if is_carried else self._fault_outside(band, waits_for, total, feeder)
        if waits_for == "Default":
            return self._fault_inside(band, total, stretch, feeder)
        if not is_carried and not self._is_running(total) and self._waits_too_little(band, design, stretch, feeder):
            return _Fault(f"total {name} is read before its rows are added up, even at {waits_for}", "ReportFinished")
        return None

    def _waits_too_little(self, band: Band, design: Design, stretch: Sequence[Band], feeder: Band) -> bool:
        """It is above all the rows of the stretch, and waits for the end of another list or group."""
        is_above = {loop for loop in band.loops if loop in feeder.loops} == set(stretch)
        too_short = {"DataFinished", "GroupFinished"}.difference(_long_enough(band, stretch, feeder))
        return is_above and self._scopes.is_before(band, feeder) and _waits_for(design) in too_short

    def _fault_outside(self, band: Band, waits_for: str, total: Total, feeder: Band) -> _Fault | None:
        """The band is not in the row or group that the total belongs to. A title or summary may have the only one's."""
        is_early = waits_for == "Default" and not (total.is_reset_first and self._scopes.is_before(feeder, band))
        if is_early or (band.loops and waits_for in ("Default", "DataFinished", "GroupFinished", "ReportFinished")):
            return _Fault(total.misread_outside(band))
        if waits_for in ("Default", "ReportFinished"):
            total.outsiders += (band,)
        return None

    def _fault_inside(self, band: Band, total: Total, stretch: Sequence[Band], feeder: Band) -> _Fault | None:
        """The band is in the row or group that the total belongs to."""
        name, home = total.node.name, self._scopes.home(total)
        inside = [loop for loop in band.loops if loop not in stretch]
        if stretch and inside == [band.main] and isinstance(stretch[0], GroupBand) and self._is_above(band, total):
            return _Fault(_too_early(total, band))  # in a group of one row it is always 0
        if not set(inside).isdisjoint(feeder.loops):  # it is a balance brought forward
            return None
        if self._scopes.is_before(band, feeder):
            why = f"total {name} is read before its rows are added up"
            if stretch and inside:
                return _Fault(f"{why}; move {feeder.name} above {inside[-1].name}")
            is_enough = _finished(stretch) in _long_enough(band, stretch, feeder)
            return _Fault(why, _finished(stretch) if is_enough else "ReportFinished")
        if not (home and total.resets) or total.is_reset_first or not self._scopes.is_before(home, band):
            return None
        why = f"total {name} starts again after {home.name}, so it is 0 here"
        if band.loops or band.ancestry.paper is home.ancestry.paper:
            return _Fault(why, _ENDED)
        return _Fault(f'{why}; set ResetAfterPrint="false" on it')


def _waits_for(design: Design) -> str:
    return design.process_at if isinstance(design, TextDesign) else "Default"


def _finished(stretch: Sequence[Band]) -> str:
    """The ProcessAt that waits for its end."""
    return "ReportFinished" if not stretch else "GroupFinished" if isinstance(stretch[0], GroupBand) else "DataFinished"


def _long_enough(band: Band, stretch: Sequence[Band], feeder: Band) -> Iterator[str]:
    """The values of ProcessAt with which a text on that band waits for all the stretch's rows of the feeder."""
    main = band.main
    group = next((loop for loop in band.loops if isinstance(loop, GroupBand)), None)
    is_its_row = isinstance(main, DataBand) and main in stretch
    outermost = next((loop for loop in reversed(feeder.loops) if loop not in stretch), None)
    heads_them = main.kind == "DataHeaderBand" and isinstance(outermost, DataBand) and main.ancestry.parent is outermost
    if group in stretch or (is_its_row and not group):
        yield "GroupFinished"
    if is_its_row or heads_them:
        yield "DataFinished"


def _too_early(total: Total, master: Band) -> str:
    return (
        f"total {total.node.name} is read before the details of {master.name}'s row are added up; "
        "set its PrintOn to their DataFooterBand"
    )
