"""What can be read about runs: their lists, steps and deliveries, the queue, and recent figures."""

from __future__ import annotations

import builtins
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, takewhile
from typing import Generic, NamedTuple, TypeVar

import msgspec

from inkrun.notes import merged
from inkrun_service.execution.ledger.blocks import partitions_of, read_deliveries, scan_ledger
from inkrun_service.execution.ledger.ledger import Ledger
from inkrun_service.execution.ledger.model import (
    Delivery,
    State,
    as_delivery,
    recipient_partition,
)
from inkrun_service.execution.ledger.search import Search, batches_in, lines_of
from inkrun_service.execution.ledger.views import ALL, Choice, Shown, shown
from inkrun_service.execution.model import Run, Status, StepState, Tally, output_id
from inkrun_service.execution.queue.model import (
    SPLIT,
    TOGETHER,
    Job,
    JobPosition,
    Progress,
    Result,
    as_job,
    job_key,
    job_ref,
)
from inkrun_service.execution.queue.queue import DELAYED, LEASES, Queue, lane_partition
from inkrun_service.execution.runs.events import Events, events_of
from inkrun_service.execution.store import list_partition, read_run, run_key
from inkrun_service.ports import LANES, WORKER_KINDS, Lane, RunPorts

T = TypeVar("T")

MOST_COUNTED = 10_000
COUNTED_BLOCKS = 2
MOST_OUTPUT_IDS = 1000
MOST_WARNINGS = 50
SEARCH_SECONDS = 10

_known_id = lru_cache(4 * MOST_OUTPUT_IDS)(output_id)  # an open run is asked for every second


class Page(NamedTuple, Generic[T]):
    items: list[T]
    total: int


class QueuedJob(NamedTuple):
    run: Run
    label: str
    lane: Lane
    state: str
    """running, waiting or delayed."""
    since: float
    progress: Progress


class Minute(NamedTuple):
    start: float
    counts: dict[str, int]
    """Of the runs that ended in it: `runs`, each status, `documents`, `pages`, each delivery state, and the sums
    `waited_ms` (before a worker began) and `took_ms` (from then on). A name that is absent is 0."""


def figures_partition(workspace_id: str) -> str:
    return f"figures#{workspace_id}"


class RunViews:
    def __init__(self, ports: RunPorts) -> None:
        self._s = ports

    def get(self, run_id: str) -> Run:
        return read_run(self._s, run_id)[0]

    def list(
        self,
        workspace_id: str,
        *,
        task_id: str | None = None,
        status: Status | None = None,
        skip: int = 0,
        take: int = 10,
    ) -> Page[Run]:
        """Newest first. With `task_id`, that task's history. The total stops at 10,000 past `skip`."""
        partition = list_partition(workspace_id, task_id, status)
        rows = self._s.records.query(partition, descending=True, skip=skip, limit=take)
        runs = self._runs([row.key.sort.partition("#")[2] for row in rows])
        return Page(runs, self._s.records.count(partition, most=skip + MOST_COUNTED))

    def steps(self, run: Run) -> builtins.list[StepState]:
        return step_states(run, Queue(self._s).jobs(run.id))

    def deliveries(
        self,
        run_id: str,
        *,
        state: State | None = None,
        failed_copies: bool = False,
        repeats: bool = False,
        unrouted: bool = False,
        recipient: str = "",
        search: str = "",
        opens: bool = True,
        after: str = "",
        skip: int = 0,
        take: int = 10,
    ) -> Page[Shown]:
        """In row order. Unless the caller `opens` the run, `search` does not look at its rows' names and keys.

        `after` is a delivery's id. The total then stops one past the page, so that paging reads each delivery once.
        """
        run, choice = (
            self.get(run_id),
            Choice(state, failed_copies, repeats, Search(search, recipient), opens, unrouted),
        )
        if choice.search and not (choice.is_by_state or after):
            ids = self._found(run, choice)
            return Page([shown(one, run) for one in read_deliveries(self._s, ids[skip : skip + take])], len(ids))
        most, counted = skip + take + 1 if after else None, 0
        if not (after or choice.search or failed_copies or repeats or unrouted):
            if len(partitions := partitions_of(self._s, run_id)) > COUNTED_BLOCKS:
                most = min(skip + take, counted := self._tally(run, state))
            elif not state:
                most, counted = skip + take, sum(map(self._s.records.count, partitions))
        page, total = [], 0
        for total, one in enumerate(islice(self.ledger(run, choice, after, min(most or 2000, 2000)), most), 1):
            if skip < total <= skip + take:
                page.append(one)
        return Page(page, max(total, counted))

    def ledger(self, run: Run, choice: Choice = ALL, after: str = "", page: int = 2000) -> Iterator[Shown]:
        """In row order, read as they are asked for."""
        if choice.search:
            deliveries = read_deliveries(self._s, [id for id in self._found(run, choice) if id > after])
        else:
            deliveries = map(as_delivery, scan_ledger(self._s, run.id, after, page))
        return filter(choice.admits, (shown(delivery, run) for delivery in deliveries))

    def _tally(self, run: Run, state: State | None) -> int:
        """What the jobs or the run's end have counted, so that an open page need not read a long ledger."""
        jobs = Queue(self._s).jobs(run.id) if run.is_active else []
        own = run.shown(job.result.progress.deliveries for job in jobs if not job.is_alert) or run.deliveries
        last = max(run.generation, run.summaries or 0)  # an alert's row is its generation, and a summary's its number
        first_rows = takewhile(lambda one: one.delivery.row <= last, self.ledger(run, page=20))
        counts = Counter(own) + Counter(one.state for one in first_rows if one.delivery.is_alert)
        return counts[state] if state else counts.total()

    def _found(self, run: Run, choice: Choice) -> builtins.list[str]:
        return sorted({*choice.search.among(lines_of(self._s, run), opens=choice.opens)})

    def delivery(self, run: Run, delivery_id: str) -> Delivery:
        return Ledger(self._s, run).read(delivery_id).delivery

    def events(self, run: Run, skip_downloads: int = 0) -> Events:
        return events_of(self._s, run, skip_downloads)

    def search(
        self, workspace_id: str, words: str, opens: Callable[[Run], bool | None], *, skip: int = 0, take: int = 10
    ) -> tuple[Page[Shown], bool]:
        """Newest run first, and whether time ran out before the oldest. The total stops one past the page.

        `opens` is None for a run that is not to be searched.
        """
        search, deadline, is_partial = Search(words), time.monotonic() + SEARCH_SECONDS, False
        runs: dict[str, builtins.list[Run]] = {}
        found: dict[str, Run] = {}
        for run_id, lines in batches_in(self._s, workspace_id):
            if run_id not in runs and any(search.among(lines, opens=True)):
                runs[run_id] = self._runs([run_id])
            for run in runs.get(run_id, ()):
                if (is_open := opens(run)) is not None:
                    found |= dict.fromkeys(search.among(lines, opens=is_open), run)
            if len(found) > skip + take or (is_partial := time.monotonic() > deadline):
                break
        deliveries = read_deliveries(self._s, [*found][skip : skip + take])
        return Page([shown(one, found[one.id]) for one in deliveries], min(len(found), skip + take + 1)), is_partial

    def deliveries_to(self, workspace_id: str, address: str, *, skip: int = 0, take: int = 10) -> Page[Shown]:
        """Every run's emails to one whole address, newest first, each with the state that it has for that address."""
        partition = recipient_partition(workspace_id, address)
        rows = self._s.records.query(partition, descending=True, skip=skip, limit=take)
        deliveries = [*read_deliveries(self._s, [row.key.sort.partition("#")[2] for row in rows])]
        runs = {run.id: run for run in self._runs([*{one.run_id for one in deliveries}])}
        found = [shown(one, run, address) for one in deliveries if (run := runs.get(one.run_id))]
        return Page(found, self._s.records.count(partition))

    def queue(self, workspace_id: str, *, take: int = 100) -> Page[QueuedJob]:
        """Running jobs, then waiting ones in the order they will run, then those that wait to try again."""
        lanes = [lane_partition(lane, kind) for lane in LANES for kind in WORKER_KINDS]
        rows = [
            row
            for partitions in ([LEASES], lanes, [DELAYED])
            for row in sorted(
                (row for partition in partitions for row in islice(self._s.records.scan(partition), MOST_COUNTED)),
                key=lambda row: row.key.sort,
            )
            if row.data["workspace"] == workspace_id
        ]
        keys = dict.fromkeys(job_key(*row.data["job"]) for row in rows[:take])
        jobs = [job for job in map(as_job, self._s.records.get_many([*keys])) if job.state != "ended"]
        runs = {run.id: run for run in self._runs([*{job.run for job in jobs}])}
        listed = [
            QueuedJob(run, job_ref(run, job.id).label, job.lane, job.state, job.since, job.result.progress)
            for job in jobs
            if (run := runs.get(job.run))
        ]
        return Page(listed, len(rows))

    def recent(self, workspace_id: str, minutes: int = 60) -> builtins.list[Minute]:
        """Oldest first, up to two days back. A minute in which no run ended is left out."""
        first = int(self._s.clock() // 60) - minutes
        rows = self._s.records.scan(figures_partition(workspace_id), after=f"{first:010}")
        return [Minute(int(row.key.sort) * 60, row.data) for row in rows]

    def _runs(self, run_ids: Sequence[str]) -> builtins.list[Run]:
        records = self._s.records.get_many([run_key(run_id) for run_id in run_ids])
        return [msgspec.convert(record.data, Run, str_keys=True) for record in records]


def _rows(run: Run, steps: Sequence[StepState]) -> list[tuple[StepState, int]] | None:
    """Each sending step and its rows. None until a burst's are counted."""
    found = []
    for step in (step for step in steps if step.info.sends):
        if run.has_rows(step.number) and step.total is None:
            return None
        parent = steps[step.info.parent or 0]
        is_skipped = run.status == "Skipped" or (parent.status == "Skipped" and parent.started)
        found.append((step, step.total or 0 if run.has_rows(step.number) else int(not is_skipped)))
    return None if run.is_burst and steps[0].total is None else found


def total_deliveries(run: Run, steps: Sequence[StepState]) -> int | None:
    rows = _rows(run, steps)
    if rows is None:
        return None
    not_collected = sum(sum(step.deliveries.values()) for step in steps if step.info.gathers)
    # Release 0.1.0 did not store the parts.
    return not_collected + sum(max(count * step.info.parts, sum(step.deliveries.values())) for step, count in rows)


def _unentered(run: Run, steps: Sequence[StepState]) -> int:
    """The deliveries of an ended run whose rows it never reached."""
    sending = _rows(run, steps) or ()
    return sum(max(rows - run.tallies.get(step.number, Tally()).rows, 0) * step.info.parts for step, rows in sending)


def retry_count(run: Run, steps: Sequence[StepState]) -> int | None:
    """How many deliveries a retry would try. None if the run cannot be retried, or its rows were never counted."""
    if run.status != "Failed" or run.expired or _rows(run, steps) is None:
        return None
    return 0 if run.hold or run.rehearse else run.marks["retryable"] + _unentered(run, steps)


def _output_ids(run: Run, step: int, results: Iterable[Result]) -> Iterator[str]:
    for result in results:
        yield from result.output_ids
        yield from (_known_id(run.id, step, row) for span in result.made_rows for row in range(*span))


def step_states(run: Run, jobs: Iterable[Job]) -> list[StepState]:
    by_step: list[list[Job]] = [[] for _ in run.steps]
    totals: dict[int, int | None] = {}
    for job in jobs:
        if job.id == SPLIT:
            totals = {0: job.result.progress.total, **dict(job.result.totals)}
        if not job.is_alert and job.id != TOGETHER:
            by_step[JobPosition.of(job.id).step].append(job)
    states: list[StepState] = []
    for number, (info, own) in enumerate(zip(run.steps, by_step, strict=True)):
        results = [job.result for job in own]
        # Once the run has ended the ledger knows better than the jobs: it learns of bounces and late answers.
        tally = None if run.is_active else run.tallies.get(number)
        errors = [result.error for result in results if not (tally and result.progress.deliveries)]
        counts = [tally.states] if tally else [result.progress.deliveries for result in results]
        total = totals.get(run.top_of(number)) if run.has_rows(number) else None
        rows = total if run.has_rows(number) else 1
        if run.is_active and info.sends and rows:  # those that are yet to be made count too
            counts.append({"pending": max(rows * info.parts - sum(sum(count.values()) for count in counts), 0)})
        status = _status(run, own, tally, None if info.parent is None else states[info.parent])
        if run.is_active and info.gathers and own and not any(_has_gathered(job, run) for job in own):
            status = "InQueue" if status == "InQueue" else "InProcess"
        is_idle = info.parent is not None and not info.gathers and not any(one.progress.documents for one in results)
        if status == "Success" and (run.shown(counts).keys() == {"skipped"} if info.sends else is_idle):
            status = "Skipped"  # its `when` took no row
        started = min((job.started for job in own if job.started), default=None)
        is_over = started and status not in ("InQueue", "InProcess", "Held")
        states.append(
            StepState(
                number=number,
                info=info,
                status=status,
                started=started,
                ended=max(job.since for job in own) if is_over else None,
                error=next(filter(None, [run.stopped.get(number), *errors, tally.fault if tally else None]), None),
                output_ids=[*islice(_output_ids(run, number, results), MOST_OUTPUT_IDS)],
                warnings=merged(text for result in results for text in result.warnings)[:MOST_WARNINGS],
                documents=sum(result.progress.documents for result in results),
                pages=sum(result.progress.pages for result in results),
                deliveries=run.shown(counts),
                total=total,
                answer=next((result.answer for result in results if result.answer is not None), None),
            )
        )
    return states


def _has_gathered(job: Job, run: Run) -> bool:
    return job.id == JobPosition.of(job.id).gatherer and job.state == "ended" and job.generation == run.generation


def _status(run: Run, jobs: Sequence[Job], tally: Tally | None, parent: StepState | None) -> Status:
    current = [job for job in jobs if job.generation == run.generation]
    if run.is_active:
        if not any(job.claims for job in current):
            return "InQueue"
        more_to_come = (parent and parent.status in ("InQueue", "InProcess")) or [job.id for job in current] == [SPLIT]
        if more_to_come or any(job.state != "ended" for job in current):
            return "InProcess"
    outcomes = {
        job.result.outcome if job.state == "ended" else "cancelled"
        for job in current
        if not (tally and job.result.outcome == "failed" and job.result.progress.deliveries)
    }
    if tally and not tally.marked["queued"]:  # each was released or cancelled by itself
        outcomes.discard("held")
        if tally.states.keys() == {"cancelled"}:
            outcomes.add("cancelled")
    if tally and not outcomes & {"held", "cancelled"}:
        outcomes.add("failed" if tally.is_faulty else "cancelled" if tally.states.get("pending") else "succeeded")
    if outcomes & {"failed", "stopped"}:
        return "Failed"
    if "cancelled" in outcomes or (run.cancelled and outcomes <= {"held"}):
        return "Cancelled"
    if "held" in outcomes:
        return "Held"
    return "Skipped" if outcomes <= {"skipped"} or "skipped" in outcomes else "Success"
