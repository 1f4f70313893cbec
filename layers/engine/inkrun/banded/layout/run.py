"""One run of a plan over its data: all that changes while a document is made.

Expressions, scripts and the rest of layout read it, and change it through its methods and those of its `Pager`.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from copy import deepcopy
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, TypeVar, cast

from inkrun.banded.layout import printing, rows
from inkrun.banded.layout.bands import Band, DataBand, Subreport
from inkrun.banded.layout.cursors import NO_ROW, Cursor, Descent
from inkrun.banded.layout.first_rows import Opening
from inkrun.banded.layout.pager import Pager
from inkrun.banded.layout.parts import Design, Part
from inkrun.banded.layout.session import Script, Session
from inkrun.banded.layout.text_code import in_cell, kinds_formatted
from inkrun.banded.layout.totals import Totals
from inkrun.banded.layout.waiting import Moment, Waiting
from inkrun.banded.sources.walking import follow
from inkrun.csharp.brackets import split_text
from inkrun.csharp.context import Work
from inkrun.errors import DataError
from inkrun.formats.general import to_text
from inkrun.prepared import Page, Prepared

if TYPE_CHECKING:
    from inkrun.banded.layout.expression import Expression
    from inkrun.banded.layout.plan import Plan
    from inkrun.banded.layout.ties import Ties
    from inkrun.banded.sources.dictionary import Link, Source
    from inkrun.banded.sources.routes import Route, Step
    from inkrun.banded.sources.tables import Tables
    from inkrun.environment import Environment
    from inkrun.formats.display import DisplayFormat
    from inkrun.frx.node import Node

T = TypeVar("T")
D = TypeVar("D", bound=Design)


@dataclass(eq=False, repr=False, slots=True)
class Counter:
    """A band's Row# and AbsRow#."""

    row: int = 0
    absolute_row: int = 0
    is_last: bool = False
    members: Sequence[int] = ()
    """The rows of the group that a group header is at, or those of a list with a header or footer."""

    def count(self, *, last: bool) -> None:
        self.row += 1
        self.absolute_row += 1
        self.is_last = last


class Run:
    """Also the `graphics.Context` of its drawings."""

    plan: Plan
    pager: Pager
    counter: Counter
    """Of the band that is printing."""
    now: datetime
    level: int
    hierarchy_row: str

    def __init__(
        self,
        plan: Plan,
        tables: Tables,
        parameters: Mapping[str, object],
        environment: Environment,
        keep_values: bool,
        also_reads: Iterable[Source] = (),
    ) -> None:
        """`also_reads` are the sources of an expression that is not the template's own."""
        self.plan = plan
        self.tables = self.columns = tables
        self._copies: dict[int, object] = {}
        self._supplied = parameters
        self.parameters = self._first_parameters()
        """The values that were supplied or set, by folded name."""
        self.environment = environment
        self.locale, self.font_folders = environment.locale, environment.font_folders
        self.now = environment.now.replace(tzinfo=None)
        self.work = Work(environment.now, self)
        self.keep_values = keep_values
        self.stencils = plan.cache.stencils
        info = plan.info
        self.prepared = Prepared(
            iter(()),
            environment.now,
            info.get("Name", ""),
            info.get("Author", ""),
            info.get("Description", ""),
            environment.locale,
            environment.font_folders,
        )
        self.rows = [0] * len(plan.dictionary.sources)
        """The current row of each source."""
        self.live: dict[Design, Part] = {}
        """The bands and pages that scripts reach, which keep their state from print to print."""
        self.printing: list[Band] = []
        """The live bands that are in the middle of a print."""
        self.script = Session()
        self._states: dict[object, object] = {}
        self.bookmark_pages: dict[str, int] = {}
        self.band: Band | None = None
        """The one being laid out."""
        self.showing: Band | None = None
        """The one being printed, by whichever path."""
        self.collector: printing.Collector | None = None
        self.level, self.indent, self.hierarchy_row = 1, 0.0, ""
        self.final_pass = True
        self._cursors: dict[object, Cursor] = {}
        self._files: dict[str, bytes] = {}
        self._warned: set[str] = set()
        self.opening: Opening | None = None
        """While a ReportPage prints its title and its first headers."""
        self._followed = {*plan.used_sources, *also_reads}
        """The sources that move to their first row when the source that they are nested in moves."""
        if plan.script:  # it may read any nested source, by a name that it computes
            for source in plan.dictionary.sources:
                with suppress(DataError):
                    if source.parent and tables.has(source):
                        self._followed.add(source)
        self._steps: dict[Source, list[Step]] = {}
        for route, step in plan.following.steps.items():
            if tables.has(step.origin) and tables.has(step.target):
                self._steps.setdefault(route[0].origin, []).append(step)
        self.lookups: dict[Source | None, Route] = {}
        """Those of the lists that are being gone through."""
        self._has_shown = False
        self._start_pass([])

    def _first_parameters(self) -> dict[str, object]:
        return {name: self.own_copy(value) for name, value in self._supplied.items()}

    def _start_pass(self, earlier_totals: list[int]) -> None:
        self.aborted = False
        self.counter = Counter()
        self.counters: defaultdict[Band, Counter] = defaultdict(Counter)
        self.totals = Totals(self)
        self.waiting = Waiting(self)
        self.prepared.outline.clear()
        self.prepared.bookmarks.clear()
        self.pager = Pager(self, earlier_totals)
        self._cursors.clear()
        for source in self.plan.dictionary.sources:
            if not source.parent and source not in self.plan.following.routes:
                self.go_to_row(source, 0)

    def prepare(self, warnings: Iterable[str]) -> Prepared:
        """Its pages are laid out as they are read. `warnings` are those known beforehand."""
        self.prepared.warnings += warnings
        self.prepared.pages = self.pages()
        return self.prepared

    def discard(self) -> None:
        """After its last page is written. Its parts refer back to it, and would wait for the garbage collector."""
        vars(self).clear()

    def pages(self) -> Iterator[Page]:
        """Between two pages, this thread may work on another document."""
        pages, number = self._pages(), 0
        while True:
            with self.plan.context.working_on(self.work):
                page = next(pages, None)
            if page is None:
                return
            yield page
            number += 1
            if self.environment.progress:
                self.environment.progress(number)

    def _pages(self) -> Iterator[Page]:
        plan = self.plan
        self._start_report()
        if plan.needs_first_pass:
            self.final_pass = False
            deque(self._pass(), maxlen=0)
            self.final_pass = True
            self._start_pass([section.count for section in self.pager.sections])
            if plan.script and not plan.double_pass:
                # The template did not ask for this pass, so its script must not remember it.
                self._copies.clear()
                self.parameters = self._first_parameters()
                self.live.clear()
                self._states.clear()
                self._start_report()
        for number, page in enumerate(self._pass(), 1):
            if plan.max_pages <= 0 or number <= plan.max_pages:
                yield page
        self.fire_handler(plan.report_events.get("FinishReport"), None)

    def start_script(self, script: Script | None) -> None:
        if script:
            self.script = script.session(self)
            self.script.start()

    def _start_report(self) -> None:
        self.start_script(self.plan.script)
        self.fire_handler(self.plan.report_events.get("StartReport"), None)

    def _pass(self) -> Iterator[Page]:
        pager = self.pager
        has_back_page = any(page.is_back_page for page in self.plan.pages)
        for page in self.plan.pages:
            part = self.live_part(page) if page.events or page in self.live else Part(page)
            if self.aborted or not part.visible or self.hides(page):
                continue
            self.totals.start_page()
            self.fire(part, "StartPage")
            self.opening = Opening(self, page)
            pager.start(self.latest(page))
            self.opening = None
            if "ManualBuild" in page.events:
                self.fire(part, "ManualBuild")
            else:
                for _ in rows.walk(self, page.bands):
                    if not has_back_page:
                        yield from pager.release()
            self.waiting.finished("Page")
            self.waiting.finished("ReportPage")
            pager.end()
            self.fire(part, "FinishPage")
        self.waiting.finished("Report")
        self._check_recipient()
        yield from pager.release(everything=True)

    def _check_recipient(self) -> None:
        """In a burst, a row that its band leaves out would be sent an empty page."""
        if not self.tables.recipients:
            return
        printed = [band for band, counter in self.counters.items() if counter.absolute_row]
        if any(band.kind == "DataBand" for band in printed):
            return
        pages = self.plan.pages
        shown = {source for page in pages for source in page.heading_reads}
        shown.update(*(read.sources for band in printed for read in band.expressions if read.label != band.label))
        shown.update(*(page.summary.sources_read for page in pages if page.summary))
        for source in (source for page in pages for band in page.bands for source in band.sources_walked):
            if (
                source not in shown
                and self.tables.has(source)
                and self.tables.table(source).name == self.tables.recipients
            ):
                if any("ManualBuild" in page.events for page in pages):
                    return
                raise DataError(
                    f"nothing prints for this row of {source.name}, as a Filter leaves it out, or it has no master or "
                    'details; take the row out of the data, or set PrintIfDetailEmpty="true" on its band'
                )
        if not self._has_shown:
            raise DataError(
                f"nothing prints for this row of {self.tables.recipients}, as no band has rows for it; "
                "take the row out of the data, or give the page a title that says so"
            )

    def abort(self) -> None:
        """No more rows print."""
        self.aborted = True

    def page_started(self) -> None:
        self.aborted |= 0 < self.plan.max_pages < self.pager.count
        if self.pager.design.events:
            self.fire(self.live_part(self.pager.design.origin), "CreatePage")

    # Bands

    def show(self, band: Band | None) -> None:
        if band:
            self._has_shown = True
            outer, self.counter = self.counter, self.counters[band.counted_as]
            around, self.showing = self.showing, band.origin
            printing.show(self, band.origin)
            self.counter, self.showing = outer, around

    def begin_layout(self, band: Band) -> None:
        self.band = band

    @contextmanager
    def counting(self, counter: Counter, band: Band | None = None) -> Iterator[None]:
        """Meanwhile Row# and AbsRow# are this counter's, and totals are read as by this band."""
        outer = self.counter, self.showing
        self.counter, self.showing = counter, band or self.showing
        yield
        self.counter, self.showing = outer

    @contextmanager
    def back_at(self, moment: Moment, *, with_rows: bool) -> Iterator[None]:
        """Meanwhile a text that has waited reads the totals of its own row or group."""
        rows, showing = self.rows.copy(), self.showing
        self.showing, self.totals.awaited = moment.band, moment.periods
        if with_rows:
            self.rows[:] = moment.rows
        yield
        self.rows[:], self.showing, self.totals.awaited = rows, showing, None

    @contextmanager
    def collecting(self, collector: printing.Collector) -> Iterator[None]:
        """Meanwhile bands go into another band, and not onto the page."""
        outer, self.collector = self.collector, collector
        yield
        self.collector = outer

    def set_hierarchy(self, level: int, indent: float, row: str) -> None:
        self.level, self.indent, self.hierarchy_row = level, indent, row

    def state(self, key: object, start: Callable[[], T]) -> T:
        """What an object gathers over the document, such as a matrix's data, under a key of its own."""
        if key not in self._states:
            self._states[key] = start()
        return cast("T", self._states[key])

    def run_subreport(self, subreport: Design) -> None:
        """To its end. No page is released meanwhile, since the next subreport starts on the same one."""
        if isinstance(subreport, Subreport):
            deque(rows.walk(self, subreport.bands), maxlen=0)

    def height_of(self, band: Band | None) -> float:
        """Of a band and its children, were they printed now."""
        height = 0.0
        for member in band.chain() if band else ():
            part = self.live.get(member) or member
            design = self.latest(member)
            if not part.visible or not self.pager.prints_on(design.print_on):
                continue
            if design.visible_if and not design.visible_if.counts_pages and design.visible_if(self) is False:
                continue
            grows = (part.can_grow or part.can_shrink) and member not in self.printing
            height += printing.measure(self, member) if grows else part.height
        return height

    def hides(self, design: Design) -> bool:
        """By its VisibleExpression. One that needs the page count hides nothing in the first pass."""
        test = design.visible_if
        return test is not None and (self.final_pass or not test.counts_pages) and test(self) is False

    def has_steady_height(self, band: Band) -> bool:
        """Whether `height_of` gives the same all down a column."""
        if band.has_events or band in self.live:
            return False
        return not band.reads_rows or not (band.can_grow or band.can_shrink or band.visible_if)

    def is_visible(self, band: Design) -> bool:
        return (self.live.get(band) or band).visible

    # What scripts reach

    def latest(self, design: D) -> D:
        """A band or page with the changes that scripts have made."""
        return self.live[design].design if design in self.live else design  # type: ignore[return-value]

    def live_part(self, design: Design) -> Part:
        if design not in self.live:
            self.live[design] = design.part()
            self.pager.forget_limit()
        return self.live[design]

    def part(self, name: str) -> Part | None:
        """The page, band or object of that name, which from now on lives through the run."""
        found = self.plan.named.get(name)
        if not found:
            return None
        holder, path = found
        part = self.live_part(holder)
        for index in path:
            part = part.children[index]
        return part

    def fire(self, part: Part, event: str) -> None:
        if event in part.design.events:
            self.fire_handler(part.design.events[event], part)

    def fire_handler(self, handler: str | None, sender: Part | None) -> None:
        if handler:
            self.script.fire(handler, sender)

    def column(self, name: str, *, keep_null: bool = False) -> object:
        return self.plan.cache.expression(f"[{name}]", keep_null=keep_null)(self)

    def parameter(self, name: str) -> object:
        """None if there is no such parameter."""
        folded = name.casefold()
        if folded in self.parameters:
            return self.parameters[folded]
        return self.column(name) if folded in self.plan.dictionary.parameters else None

    def set_parameter(self, name: str, value: object) -> None:
        self.parameters[name.casefold()] = value

    # Data

    def own_copy(self, value: object) -> object:
        """Code may change a nested list or object, which other documents share, so it gets this document's copy."""
        return deepcopy(value, self._copies) if isinstance(value, list | dict) else value

    def cursor(self, source: Source) -> Cursor:
        if source not in self._cursors:
            self._cursors[source] = Cursor(self, source)
        return self._cursors[source]

    def band_cursor(self, band: DataBand) -> Cursor:
        source = self.latest(band).source
        if source and self.tables.has(source):
            return self.cursor(source)
        if band not in self._cursors:
            self._cursors[band] = Cursor(self, None)
        return self._cursors[band]

    def go_to_row(self, source: Source, row: int) -> None:
        if not (source.nested or self._steps or self.lookups):
            self.rows[source.index] = row
            return
        self._put_on_row(source, row)
        follow(self.tables, self._steps.get(source, ()), self.rows, self.go_to_row)
        if self.lookups:
            follow(self.tables, self.lookups.get(source, ()), self.rows, self._put_on_row)

    def _put_on_row(self, source: Source, row: int) -> None:
        """Its nested sources move with it, and the tables that follow it do not."""
        self.rows[source.index] = row
        for nested in source.nested:
            if nested in self._followed:
                span = self.tables.span(nested, row)
                self.go_to_row(nested, span[0] if span else NO_ROW)
                if nested in self._cursors:
                    self._cursors[nested].order, self._cursors[nested].position = span, 0

    def listing(self, key: object, source: Source | None) -> AbstractContextManager[None]:
        """Meanwhile the tables that a band, matrix or chart looks up follow its rows. `key` is that of its ties."""
        ties = self.plan.ties.get(key)
        return self._tied(source, ties) if ties and source and self.tables.has(source) else nullcontext()

    @contextmanager
    def _tied(self, source: Source, ties: Ties) -> Iterator[None]:
        has, outer, cursor = self.tables.has, self.lookups, self.cursor(source)
        steps = tuple(step for step in ties.lookups if has(step.origin) and has(step.target))
        rows = {step.target: self.rows[step.target.index] for step in steps}
        order, position, own_row = cursor.order, cursor.position, self.rows[source.index]
        self.lookups = {source: steps}
        try:
            yield
        finally:
            self.lookups = outer
            for target, row in rows.items():
                self._put_on_row(target, row)
            if ties.is_inside_itself:
                cursor.order, cursor.position = order, position
                self.go_to_row(source, own_row)

    def descent(self, key: object) -> Descent | None:
        ties = self.plan.ties.get(key)
        if not (ties and (ties.descents or ties.detours or ties.forks or ties.ignores_master)):
            return None
        return Descent(ties, self.counters[ties.group].members if ties.group else None)

    def on_row(self, source: Source, row: int, read: Callable[[], T]) -> T:
        """Reads with a source on another row. Its cursor and its nested sources stay where they are."""
        current, self.rows[source.index] = self.rows[source.index], row
        try:
            return read()
        finally:
            self.rows[source.index] = current

    def on_parent_rows(self, links: Iterable[Link], evaluate: Callable[[Run], object]) -> object:
        """Evaluates with each relation's parent on the row that its child refers to."""
        saved = self.rows.copy()
        for link in links:
            self.rows[link.parent.index] = self.tables.parent(link, self.rows[link.child.index])
        try:
            return evaluate(self)
        finally:
            self.rows[:] = saved

    @contextmanager
    def trial(self) -> Iterator[None]:
        """Afterwards the sources, parameters and script's fields are as they were."""
        rows, fields, parameters, cursors = self.rows.copy(), self.work.fields, self.parameters, self._cursors.copy()
        places = [(cursor, cursor.order, cursor.position) for cursor in cursors.values()]
        self.parameters = parameters.copy()
        if fields:
            from inkrun.csharp.copies import copied

            self.work.fields = copied(fields, {})
        try:
            yield
        finally:
            self.rows[:], self.work.fields, self.parameters, self._cursors = rows, fields, parameters, cursors
            for cursor, order, position in places:
                cursor.order, cursor.position = order, position

    # graphics.Context

    def evaluate(self, expression: str, *, keep_null: bool = False) -> object:
        manner = {"keep_null": True} if keep_null else {}
        return self.plan.cache.expression(expression, "", **manner)(self) if expression.strip() else None

    def holds(self, condition: str) -> bool:
        return bool(self.plan.cache.expression(condition, "", is_test=True)(self))

    def held(self, expression: str) -> object:
        read = self.plan.cache.expression(expression, "")
        return self.tables.held(read.readings, read(self))

    def expand(self, node: Node, text: str) -> str:
        pieces = split_text(text, node.text("Brackets", "[,]"))
        count = sum(not isinstance(piece, str) for piece in pieces)
        formats = iter(self.plan.cache.formats(node, count))

        def shown(read: Expression, display: DisplayFormat) -> str:
            kinds = kinds_formatted(display, read, is_alone=len(pieces) == 1)
            value = in_cell(read, kinds, self, read(self)) if kinds else read(self)
            return (display.beside_amounts if count > 1 else display).text(value)

        return "".join(
            piece
            if isinstance(piece, str)
            else shown(self.plan.cache.expression(piece.text, node.label), next(formats))
            for piece in pieces
        )

    def to_text(self, value: object) -> str:
        return to_text(value, self.plan.context.culture)

    def each_row(self, source: str, filter: str = "") -> Iterator[None]:
        found = self.plan.cache.source(source)
        cursor = self.cursor(found)
        saved = cursor.order, cursor.position, self.rows[found.index]
        master = self.band.ancestry.master if self.band and not isinstance(self.band, DataBand) else self.band
        parent = self.band_cursor(master) if isinstance(master, DataBand) else None
        key = self.band and self.band.origin, found
        descent = self.descent(key)
        try:
            with self.listing(key, found):
                cursor.open(parent, self.plan.cache.expression(filter) if filter.strip() else None, descent=descent)
                for position in range(len(cursor)):
                    cursor.move(position)
                    yield
        finally:
            cursor.order, cursor.position = saved[:2]
            self.go_to_row(found, saved[2])

    def load(self, location: str) -> bytes:
        if location not in self._files:
            self._files[location] = self.environment.load(location)
        return self._files[location]

    def warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self.prepared.warnings.append(message)
