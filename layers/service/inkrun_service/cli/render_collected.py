"""`inkrun render --each --collect`: the documents of all rows as one PDF or one zip."""

import argparse
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from inkrun.burst import Burst
from inkrun.burst.collecting import select, write_zip
from inkrun.burst.rows import fails_alone, row_failure
from inkrun.documents import DocumentSource
from inkrun.environment import Environment
from inkrun.errors import OptionError, ReportError
from inkrun.export import Export, Output
from inkrun.export.joined import check_joined, joined_options, lock_of
from inkrun.finish.joining.model import Pile
from inkrun.finish.joining.reading import take_apart
from inkrun.finish.joining.writing import Joiner
from inkrun.notes import merged
from inkrun.placeholders import Placeholders, names_in
from inkrun_service.cli.outputs import Result, save
from inkrun_service.cli.progress import progress_bar
from inkrun_service.cli.render_each import notes_on, on_every_core, paths_of

_BATCH = 50  # rows


class _Batch(NamedTuple):
    pile: Pile
    members: list[tuple[str, bytes]]
    result: Result


def render_collected(burst: Burst, export: Export, environment: Environment, args: argparse.Namespace) -> Result:
    """A row that fails is left out, and named."""
    whole = DocumentSource(environment, Placeholders(dict(args.param), environment))
    is_zip = args.out.lower().endswith(".zip")
    path = Path(whole.placeholders.file_name(args.out, "--out"))
    rows, unordered = select(burst, None, args.order_by, environment.locale)
    failures, pages, out = [*unordered.values()], 0, BytesIO()
    warnings = burst.warnings
    if is_zip:
        names = {row: Path(f"{args.template.stem}-{row + 1}.{export.extension}") for row in rows}
        names, unnamed = paths_of(burst, args.names, "--names") if args.names else (names, [])
        rows, failures = [row for row in rows if row in names], failures + unnamed
    else:
        joiner = _joiner(out, export, whole, duplex=args.duplex)
        export = export._replace(finishing=())

    def render(places: range) -> _Batch:
        batch = _Batch(Pile(), [], Result([], 0, [], []))
        made = 0
        for place in places:
            try:
                output = burst.document(rows[place]).export(export)
                if is_zip:
                    batch.members.extend(zip(output.names(names[rows[place]]), output.files, strict=True))
                else:
                    take_apart(output.files[0], place, batch.pile)
            except ReportError as error:
                if not fails_alone(error):
                    raise
                batch.result.failures.append(row_failure(rows[place], error))
            else:
                made += output.pages
                batch.result.warnings.extend(output.warnings)
        return batch._replace(result=batch.result._replace(pages=made))

    def batches() -> Iterator[_Batch]:
        nonlocal pages
        ranges = [range(len(rows))[start : start + _BATCH] for start in range(0, len(rows), _BATCH)]
        with progress_bar("documents", len(rows)) as report:
            for places, batch in zip(ranges, on_every_core(render, ranges, 1), strict=True):
                pages += batch.result.pages
                failures.extend(batch.result.failures)
                warnings[:] = merged([*warnings, *batch.result.warnings])
                report(places.stop)
                yield batch

    if is_zip:
        write_zip(out, (member for batch in batches() for member in batch.members), environment.now)
    else:
        for batch in batches():
            joiner.add(batch.pile)
        pages = joiner.finish()
    if len(failures) >= len(burst.rows):
        return Result([], 0, notes_on(burst), failures)
    return save(Output([out.getvalue()], pages, warnings), path)._replace(failures=failures)


def _joiner(out: BytesIO, export: Export, whole: DocumentSource, *, duplex: bool) -> Joiner:
    check_joined(export)
    lock = lock_of(export)
    if lock and any("." in name for name in names_in(lock.user_password, lock.owner_password)):
        raise OptionError("one PDF cannot have a password for each row; give one for the whole file, or collect a .zip")
    return Joiner(out, joined_options(export, whole), whole.environment.now, duplex=duplex)
