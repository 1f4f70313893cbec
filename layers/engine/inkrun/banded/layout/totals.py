"""Totals: sums, counts and the like over the rows that a band prints."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import tzinfo
from decimal import Decimal
from functools import partial, reduce
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from inkrun.banded.layout.bands import Band, DataBand, GroupBand
from inkrun.csharp.totals import quotient, trimmed
from inkrun.data.text_numbers import TextNumbers
from inkrun.errors import DataError, TemplateError
from inkrun.formats import instants
from inkrun.formats.collation import collation
from inkrun.formats.culture import culture

if TYPE_CHECKING:
    from inkrun.banded.layout.amounts import Amount
    from inkrun.banded.layout.expression import Expression
    from inkrun.banded.layout.parts import Part
    from inkrun.banded.layout.run import Run
    from inkrun.frx.node import Node

_FOLD_AT = 1024
_RESET, _PLACED = object(), object()


class Total:
    """A total as the template declares it. A `Tally` holds its value in one document."""

    term: Expression | None = None
    """What one row adds; null adds nothing."""
    of_total: Total | None = None
    """The total whose printed values this one gathers, in place of a term."""
    loops: tuple[Band, ...] | None = None
    """The `Band.loops` of the band that ends it, if it is the sum of one row, one group or the whole report."""
    is_reset_first = False
    """That band prints before the rows."""
    outsiders: tuple[Band, ...] = ()
    """Bands that read it after all its rows or groups, which is right only if there was just one."""
    ended_for: tuple[Band, ...] = ()
    """The bands after that one, in the same row or group. There a script still gets the whole total."""
    misread_on: Mapping[Band, str] = {}
    """The bands on which a script cannot get its value, and why."""
    kept_for: tuple[Band, ...] = ()
    """The heads and feet of pages that still show its value after that band, where FastReport shows 0."""
    amounts: Mapping[Band, Amount] = {}
    """Where its Evaluator, or a child of that, prints the term."""
    counts_at_end = False
    """A page's own total has a band that breaks on the page where it ends, as in FastReport."""

    def __init__(self, node: Node) -> None:
        self.node = node
        self.kind = node.choice("TotalType", ("Sum", "Min", "Max", "Avg", "Count", "CountDistinct"))
        self.evaluator = node.text("Evaluator")
        self.print_on = node.text("PrintOn") or node.text("Resetter")
        self.resets = node.flag("ResetAfterPrint", True)
        self.resets_on_reprint = node.flag("ResetOnReprint")
        self.counts_hidden = node.flag("IncludeInvisibleRows")

    def misread_outside(self, band: Band) -> str:
        return (
            f"total {self.node.name} starts again with each {self.print_on}, so on {band.name} it lacks rows; "
            f'add a total with PrintOn="{band.name}"'
        )

    def is_shown(self, run: Run, piece: Part, rest: Part | None) -> bool:
        """Whether a row counts with this piece of a band. One that prints no amount counts where it starts."""
        amount = self.amounts.get(piece.design.origin)  # type: ignore[call-overload]
        return amount.is_in(run, piece, rest) if amount else not self.amounts


@dataclass(eq=False, repr=False, slots=True)
class Period:
    """A total's time in one row or group. Its value outlasts the reset, for the texts of that row that wait."""

    is_over: bool = False
    value: object = None
    rows: Sequence[int] = ()
    """Those of its data band or group."""
    leftover: object = None
    """The value of the period before."""
    is_first: bool = True
    """No period before it had any rows."""


class Tally:
    """A total's value so far. Each row's value is appended to `inbox`, and `fold` adds those up in bulk."""

    def __init__(self, total: Total, locale: str, zone: tzinfo | None) -> None:
        self.total, self._locale, self._zone = total, locale, zone
        self.inbox: list[Any] = []
        self._value: Any = None
        self._count = 0
        self._distinct: dict[object, None] = {}
        self._texts: TextNumbers | None = None
        self.period = Period()
        self.previous: Period | None = None
        """Until something of `period` is placed, the foot of the page belongs to the row before."""

    @property
    def value(self) -> object:
        self.fold()
        kind = self.total.kind
        if kind in ("Count", "CountDistinct"):
            return self._count if kind == "Count" else len(self._distinct)
        if kind == "Avg" and self._count:
            return quotient(self._value, self._count)
        return self._value

    @property
    def is_at_rest(self) -> bool:
        """Its period is over, and it has taken nothing since."""
        return self.period.is_over and not (self._count or self.inbox)

    def end(self) -> None:
        self.period.is_over, self.period.value = True, self.value
        self._reset()

    def begin(self, period: Period) -> None:
        """Even if the band that ends it did not print, as the footer of an empty list does not."""
        if not self.is_at_rest:
            self.period.is_over, self.period.value = True, self.value
        is_same_row = period.rows == self.period.rows and not self._count  # a master is started twice
        period.is_over, period.leftover = False, self.period.leftover if is_same_row else self.period.value
        period.is_first = self.period.is_first and not (self._count or self.period.value)
        self.previous, self.period = self.previous or self.period, period
        self._reset()

    def _reset(self) -> None:
        self._value, self._count, self._distinct = None, 0, {}
        self.inbox.clear()

    def saved(self) -> Callable[[], None]:
        """Gives what puts it back as it is now."""
        value, count, distinct, inbox = self._value, self._count, self._distinct, tuple(self.inbox)
        seen, period, previous = len(distinct), self.period, self.previous
        ending = period.is_over, period.value

        def restore() -> None:
            self._value, self._count, self.inbox[:] = value, count, inbox
            self._distinct, self.period, self.previous = distinct, period, previous
            period.is_over, period.value = ending
            for key in list(islice(reversed(distinct), len(distinct) - seen)):
                del distinct[key]

        return restore

    def trim(self) -> None:
        if len(self.inbox) > _FOLD_AT:
            self.fold()

    def fold(self) -> None:
        if not self.inbox:
            return
        values = [value for value in self.inbox if value is not None]
        kind = self.total.kind
        if kind in ("Sum", "Avg") and any(issubclass(one, str) for one in set(map(type, values))):
            self._texts = self._texts or TextNumbers(
                f"total {self.total.node.name}", culture(self._locale).number.point
            )
            values = self._texts.read(values)
        count = len(values)
        if kind == "CountDistinct":
            self._distinct.update(dict.fromkeys(values))
        elif kind != "Count" and values:
            if self._value is not None:
                values.insert(0, self._value)
            try:
                self._value = _combined(kind, values, self._locale, self._zone)
            except (TypeError, ArithmeticError):
                raise DataError(
                    f"total {self.total.node.name}: its values are not all numbers; convert them, as with ToDecimal"
                ) from None
        # Only now: after a fault the band is printed again by the general path, which must meet the same fault.
        self.inbox.clear()
        self._count += count


def _combined(kind: str, values: list[Any], locale: str, zone: tzinfo | None) -> Any:
    if kind in ("Min", "Max"):
        pick, is_text = min if kind == "Min" else max, set(map(type, values)) == {str}
        return pick(values, key=collation(locale)) if is_text else instants.extreme(pick, values, zone)
    try:
        return trimmed(reduce(operator.add, values)) if values[1:] else values[0]
    except TypeError:  # doubles among decimals
        return trimmed(sum(Decimal(str(value)) for value in values))


class Change(NamedTuple):
    """A value that a tally took, its reset, or a step into its next period."""

    tally: Tally
    value: object
    place: tuple[int, int]
    """The page and the column."""
    turn: int
    """The `Totals.turn` at the time."""

    def comes_with(self, run: Run, piece: Part, rest: Part) -> bool:
        """Whether it is due with this piece of its band, or only when the rest has printed."""
        if self.value is _RESET or type(self.value) is Period:
            return False
        return self.value is _PLACED or self.tally.total.is_shown(run, piece, rest)


@dataclass(eq=False, repr=False, slots=True)
class Checkpoint:
    start: int
    """Where in the log its changes begin."""
    restorers: dict[Tally, Callable[[], None]] = field(default_factory=dict)


class Totals:
    """A row counts when it is laid out, which may be before its page is known. But the head and foot of a page must
    count only the rows up to there, so what was counted since a checkpoint can be undone, and redone in its place.
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        self.tallies = {total: Tally(total, run.locale, run.tables.zone) for total in run.plan.totals}
        self.turn = 0
        """The number of the latest band that went into a collector."""
        self._checkpoints: list[Checkpoint] = []
        self._log: list[Change] = []
        self.awaited: dict[Total, Period] | None = None
        """While a text with ProcessAt is evaluated again: the periods in which it was printed."""
        self._early: set[Tally] = set()
        """Those that have the row which is still printing, as its amount is on a page before its end."""
        self._owed: dict[Tally, object] = {}
        """What a row adds once its child band has printed the amount. Only a page's head and foot wait for that."""

    def value(self, total: Total) -> object:
        tally, band = self.tallies.get(total), self._run.showing
        if not tally:
            return None
        if self.awaited is not None or band in total.kept_for:
            period = self._period_read(tally, self.awaited or {})
            if period and period.is_over:
                return period.value
        if band and band in total.outsiders:
            if not tally.period.is_first:
                raise TemplateError(total.misread_outside(band))
            return tally.period.value if tally.is_at_rest else tally.value
        if total.is_reset_first and band and band.name == total.print_on and self.awaited is None and not self._edge():
            return tally.period.leftover  # as in FastReport; the compiler has warned of it
        if tally in self._owed and self.awaited is None and not self._edge():
            restore = tally.saved()
            tally.inbox.append(self._owed[tally])
            value = tally.value
            restore()
            return value
        return tally.value

    @contextmanager
    def read_by_script(self, total: Total | None) -> Iterator[None]:
        """What a text reads is checked as it compiles, but a script shows its band only now."""
        band, awaited = self._run.showing, self.awaited
        if total and band and awaited is None:
            if band in total.misread_on:
                raise TemplateError(total.misread_on[band])
            if band in total.ended_for:
                self.awaited = self.periods(band)
        try:
            yield
        finally:
            self.awaited = awaited

    def _edge(self) -> Literal["head", "foot", ""]:
        """Of the page, if the band that is printing is there because a page or column starts or ends."""
        band = self._run.showing
        if not band or (band.in_flow and not self._run.pager.repeated):
            return ""
        return "head" if band.main.kind.endswith("HeaderBand") else "foot"

    def _period_read(self, tally: Tally, awaited: dict[Total, Period]) -> Period | None:
        """The one that a page's head or foot, or a text with ProcessAt, speaks of, if that may be over."""
        total, band = tally.total, self._run.showing
        if total in awaited:
            return awaited[total]
        if total.loops is None or not band:
            return None
        edge = self._edge() if self.awaited is None else "" if band.in_flow else "foot"
        if edge == "foot":
            if tally.previous:
                return tally.previous
        elif edge == "head":
            if total.loops and self._row_of(total.loops[0]) not in tally.period.rows:  # another list has begun
                return None
        elif total.loops and total.loops[0] not in band.loops:
            return None
        return tally.period if tally.is_at_rest else None

    def _row_of(self, loop: Band) -> int:
        data = loop.data if isinstance(loop, GroupBand) else loop
        return self._run.rows[data.source.index] if isinstance(data, DataBand) and data.source else 0

    def periods(self, band: Band) -> dict[Total, Period]:
        """Those that a band is printed in."""
        return {
            total: tally.period
            for total, tally in self.tallies.items()
            if total.loops is not None and (not total.loops or total.loops[0] in band.loops)
        }

    def starting(self, band: Band) -> None:
        for total in () if self._run.pager.repeated else self._run.plan.totals_of.get(band.name, ()):
            if total.loops and band in total.loops:
                loop = total.loops[0]
                rows = self._run.counters[loop].members if isinstance(loop, GroupBand) else (self._row_of(loop),)
                self._change(self.tallies[total], Period(rows=rows))

    def placed(self) -> None:
        """The page has something of the current rows, so its foot will speak of them."""
        for tally in self.tallies.values():
            if tally.previous and self._edge() != "foot":
                self._change(tally, _PLACED)

    def start_page(self) -> None:
        """On another ReportPage, a total that has ended is 0, as in FastReport."""
        for tally in self.tallies.values():
            if tally.is_at_rest:
                tally.period = Period()

    def fed_by(self, band: Band) -> list[Tally]:
        totals, run = self._run.plan.totals_of.get(band.name, ()), self._run
        return [
            self.tallies[total]
            for total in totals
            if total.evaluator == band.name and total.term and (total.counts_hidden or run.is_visible(band))
        ]

    def printed_piece(self, band: Band, piece: Part, rest: Part | None) -> None:
        """Some of a band is on the page, which may end before the band does."""
        run = self._run
        for tally in [tally for tally in self._owed if tally.total.is_shown(run, piece, rest)]:
            self._pay(tally)
        for tally in () if self._is_stand_in(band) else self.fed_by(band):
            term = None if tally.total.counts_at_end else tally.total.term
            is_known = term and (term.is_pure or not any("AfterPrint" in one.events for one in band.walk()))
            if term and is_known and tally not in self._early and tally.total.is_shown(run, piece, rest):
                self._early.add(tally)
                self._change(tally, term(run))

    def printed(self, band: Band) -> None:
        run = self._run
        if self._owed:
            for tally in list(self._owed):
                if self._has_amount(band, tally.total) or band.name == tally.total.print_on != "":
                    self._pay(tally)
        totals = run.plan.totals_of.get(band.name)
        if not totals:
            return
        for tally in () if self._is_stand_in(band) else self.fed_by(band):
            total = tally.total
            if tally in self._early:
                self._early.remove(tally)
            elif total.term and band.follower and total.amounts and not self._has_amount(band, total):
                self._owed[tally] = total.term(run)
            elif total.term:
                self._change(tally, total.term(run))
        for total in totals:
            ends_here = band.name and total.print_on == band.name != total.evaluator
            if ends_here and (total.resets_on_reprint or not run.pager.repeated):
                for tally in self.tallies.values():
                    if tally.total.of_total is total:
                        self._change(tally, self.tallies[total].value)
                if total.resets and not total.is_reset_first:
                    self._change(self.tallies[total], _RESET)

    def row_printed(self, band: Band) -> None:
        """With its child bands, which may all have been hidden."""
        for tally in [tally for tally in self._owed if tally.total.evaluator == band.name]:
            self._pay(tally)

    def _has_amount(self, band: Band, total: Total) -> bool:
        return band in total.amounts and self._run.is_visible(band) and not self._run.hides(band)

    def _pay(self, tally: Tally) -> None:
        self._change(tally, self._owed.pop(tally))

    def _is_stand_in(self, band: Band) -> bool:
        """PrintIfDatasourceEmpty prints a band once for no row, which is nothing to count."""
        main = band.main
        return isinstance(main, DataBand) and main.print_if_source_empty and not self._run.band_cursor(main).order

    def adder(self, tally: Tally) -> Callable[[object], None]:
        """The quickest way to add values, until the next checkpoint."""
        return partial(self._change, tally) if self._checkpoints else tally.inbox.append

    def _change(self, tally: Tally, value: object) -> None:
        if self._checkpoints:
            for checkpoint in self._checkpoints:
                if tally not in checkpoint.restorers:
                    checkpoint.restorers[tally] = tally.saved()
            pager = self._run.pager
            self._log.append(Change(tally, value, (pager.page_index, pager.column), self.turn))
        if value is _RESET:
            tally.end()
        elif value is _PLACED:
            tally.previous = None
        elif type(value) is Period:
            tally.begin(value)
        else:
            tally.inbox.append(value)
            tally.trim()

    def next_turn(self) -> int:
        self.turn += 1
        return self.turn

    def checkpoint(self) -> Checkpoint:
        """It lasts until `release` or `undo`."""
        self._checkpoints.append(Checkpoint(len(self._log)))
        return self._checkpoints[-1]

    def release(self, checkpoint: Checkpoint) -> None:
        if checkpoint in self._checkpoints:
            self._checkpoints.remove(checkpoint)
        if not self._checkpoints:
            self._log.clear()

    def undo(self, checkpoint: Checkpoint) -> list[Change]:
        changes = self._log[checkpoint.start :]
        del self._log[checkpoint.start :]
        for restore in checkpoint.restorers.values():
            restore()
        for later in self._checkpoints[self._checkpoints.index(checkpoint) + 1 :]:
            later.start, later.restorers = checkpoint.start, {}
        self.release(checkpoint)
        return changes

    def redo(self, changes: Iterable[Change]) -> None:
        for change in changes:
            self._change(change.tally, change.value)

    def forget(self, checkpoint: Checkpoint) -> None:
        """The changes since then stand, but no earlier checkpoint gives them to be redone."""
        del self._log[checkpoint.start :]
        self.release(checkpoint)

    def descend(self, band: Band) -> dict[Total, Tally]:
        """On a deeper level of a hierarchy, its totals start from zero. Returns their tallies of the level above."""
        bands = self._run.plan.bands
        outer = {
            total: tally
            for total, tally in self.tallies.items()
            if total.print_on in bands and bands[total.print_on].ancestry.master is band
        }
        self.tallies.update({total: Tally(total, self._run.locale, self._run.tables.zone) for total in outer})
        return outer
