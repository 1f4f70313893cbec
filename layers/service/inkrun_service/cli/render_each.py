"""`inkrun render --each`: a file a row, on every core."""

import gc
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, starmap
from pathlib import Path
from typing import Any, TypeVar

from inkrun.burst import Burst
from inkrun.burst.rows import Names, fails_alone, named_rows, row_failure
from inkrun.errors import OptionError, ReportError
from inkrun.export import Export, Output
from inkrun.notes import merged
from inkrun_service.cli.outputs import Result, save
from inkrun_service.cli.progress import progress_bar

_BATCH = 100  # rows; fewer than two batches are not worth another process
_GROUP, _SMALL_BYTES = 50, 1024 * 1024
_OBJECTS_A_COLLECTION = 20_000


T = TypeVar("T")
R = TypeVar("R")

_work: Callable[[Any], Any]  # inherited by forked workers, since a compiled template cannot be pickled


def render_each(burst: Burst, export: Export, out: str) -> Result:
    """A row that fails does so alone. Every name is settled first, so that no file overwrites another."""
    with _collecting_often():
        paths, failures = paths_of(burst, out)
    render, rows = partial(_render_rows, burst, export, paths), list(paths)
    groups = [rows[:1], *(rows[at : at + _GROUP] for at in range(1, len(rows), _GROUP))]
    files, pages, warnings = [], 0, notes_on(burst)
    with progress_bar("documents", len(paths)) as report:
        for done, result in enumerate(chain.from_iterable(on_every_core(render, groups, _BATCH // _GROUP)), 1):
            files += result.files
            pages += result.pages
            warnings += result.warnings
            failures += result.failures
            report(done)
    return Result(files, pages, merged(warnings), failures)


def notes_on(burst: Burst) -> list[str]:
    why = "no row meets --where" if len(burst) else "the table has no rows"
    return burst.warnings if burst.rows else [f"{why}, so no file was made"]


def paths_of(burst: Burst, out: str, option: str = "--out") -> tuple[dict[int, Path], list[str]]:
    paths: dict[int, Path] = {}
    failures = []
    names = Names()
    for row, _, name, failure in named_rows(burst, lambda placeholders, row: placeholders.file_name(out, option)):
        if failure:
            failures.append(failure)
        elif collision := names.take(str(paths.setdefault(row, Path(name))), row):
            raise OptionError(
                f"{collision.rows} would both be written to {collision.name}; put a unique column in {option}"
            )
    return paths, failures


def on_every_core(work: Callable[[T], R], items: Sequence[T], at_once: int = _BATCH) -> Iterator[R]:
    """In their order."""
    global _work
    _work = work
    yield from map(work, items[:1])  # loads the fonts and fills the caches once, for all workers
    with _collecting_often():
        workers = min(_cores(), len(items) // at_once)
        # Saxon, which checks e-invoices, has threads of its own, and crashes in a forked process.
        if workers < 2 or not hasattr(os, "fork") or "saxonche" in sys.modules:
            yield from map(work, items[1:])
            return
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        with ProcessPoolExecutor(workers, get_context("fork")) as pool:
            yield from pool.map(_do, items[1:], chunksize=at_once)


def _do(item: object) -> Any:
    return _work(item)


def _cores() -> int:
    """Those that this process may use, which in a container can be few of the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _collecting_often() -> Iterator[None]:
    """Each document leaves cycles. Freed soon, their memory is used again while it is still in the CPU's cache."""
    thresholds = gc.get_threshold()
    gc.freeze()
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        gc.unfreeze()


def _render_rows(burst: Burst, export: Export, paths: dict[int, Path], rows: list[int]) -> list[Result]:
    """Small files are saved several at a time, since the file system pushes the engine out of the CPU's cache."""
    results: list[Result] = []
    unsaved: list[tuple[Output, Path]] = []
    for row, document in burst.begun(rows, export):
        try:
            output = (document or burst.document(row)).export(export)
        except ReportError as error:
            if not fails_alone(error):
                raise
            stale = f" ({paths[row]} is from before this run)" * paths[row].exists()
            results.append(Result([], 0, [], [row_failure(row, error) + stale]))
            continue
        unsaved.append((output, paths[row]))
        if sum(map(len, output.files)) > _SMALL_BYTES:
            results += starmap(save, unsaved)
            unsaved.clear()
    return [*results, *starmap(save, unsaved)]
