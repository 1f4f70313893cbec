"""Prepares and exports: one document, or one for each row of a batch."""

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import PurePath

from msgspec.structs import replace

from inkrun.burst import locale_in
from inkrun.burst.rows import fails_alone, row_failure
from inkrun.documents import Document, PreparedDocument, has_no_rows
from inkrun.errors import ReportError
from inkrun.export import Export, Output
from inkrun.notes import merged
from inkrun.placeholders import Bound, Placeholders
from inkrun_service.errors import NotFoundError, ServiceError
from inkrun_service.execution.ledger.model import row_of
from inkrun_service.execution.model import output_id
from inkrun_service.execution.queue.model import JobPosition, Result, spans_of
from inkrun_service.execution.runs.views import MOST_WARNINGS
from inkrun_service.files.model import FileVersion, NewOutput
from inkrun_service.files.outputs import Outputs
from inkrun_service.monitoring import unexpected
from inkrun_service.steps.context import JobContext, RenderedRow
from inkrun_service.steps.identity import Identities, with_e_invoices
from inkrun_service.steps.mail_parts import MailMaker
from inkrun_service.steps.naming import Naming, one_file
from inkrun_service.steps.render_inputs import AssetLoader, inputs_of
from inkrun_service.steps.routing import Router, unrouted_warning
from inkrun_service.tasks.model import WithTemplate

STORED_TOGETHER = 50  # documents, or fewer if they are large
STORED_BYTES = 16_000_000
MESSAGE_LENGTH = 2000


class Render:
    def __init__(self, job: JobContext) -> None:
        self._job = job
        self._outputs = Outputs(job.s)
        self._naming = Naming(job, job.position.step)
        root = job.root
        self._inputs = inputs_of(job, root) if isinstance(root, WithTemplate) else None
        self._assets = self._inputs.assets if self._inputs else AssetLoader(job, job.source)
        self._router = Router(job)
        self._batches = job.batches if job.is_burst else None
        is_for_ledger = job.is_burst and job.position.step == job.top and any(step.sends for step in job.run.steps)
        self._identities = Identities(job, self._inputs) if self._inputs and is_for_ledger else None
        self._unstored: list[tuple[RenderedRow, str, NewOutput, bytes]] = []
        self._warnings: list[str] = []
        self._mail = MailMaker(job, self._naming, self._inputs)
        self._ahead: Iterator[tuple[int, Document | None]] = iter(())

    def __call__(self) -> Result:
        job, root, inputs = self._job, self._job.root, self._inputs
        if not self._batches and job.position.step == job.top:
            if (
                inputs
                and isinstance(root, WithTemplate)
                and root.skip_if_empty
                and has_no_rows(inputs.template, inputs.data)
            ):
                return Result(outcome="skipped")
            self._outputs.mark(output_id(job.run.id, job.top), "InProcess")
        rendered = []
        earlier = self._rendered_earlier()
        sources = list(self._sources())
        job.progress.total = len(sources)
        if job.run.only and {*map(row_of, job.run.only)}.isdisjoint(source.row for source in sources):
            return Result(outcome="cancelled" if job.run.was_cancelled else "stopped", progress=job.progress)
        if inputs and self._batches and job.position.step == job.top and not (earlier or self._naming.step.when):
            self._ahead = inputs.burst.begun((source.row for source in sources), self._naming.export)
        for source in sources:
            if (
                self._batches
                and not self._unstored
                and (run := job.current_run())
                and (run.cancelled or run.is_stopped)
            ):
                return Result(outcome="cancelled" if run.cancelled else "stopped", progress=job.progress)
            rendered.append(earlier.get(source.row) or self._row(source))
            if self._batches and rendered[-1].is_made:
                job.progress.documents += 1
                job.progress.pages += rendered[-1].pages
            if len(self._unstored) >= STORED_TOGETHER or sum(len(file[3]) for file in self._unstored) > STORED_BYTES:
                self._store()
            job.report()
        self._store()
        following = [JobPosition(job.position.batch, child).id for child in job.children(job.position.step)]
        if following:
            rendered = job.hand_on(rendered)
        job.progress.documents = sum(row.is_made for row in rendered)
        job.progress.pages = sum(row.pages for row in rendered)
        unrouted = [row.row for row in rendered if row.is_unrouted and job.steps[job.position.step][1] is None]
        warnings = [*([unrouted_warning(unrouted)] if unrouted else ()), *merged(self._warnings)]
        errors = [row.error for row in rendered if row.error]
        return Result(
            outcome="failed" if errors else "succeeded",
            error=errors[0] if errors else None,
            following=following,
            progress=job.progress,
            made_rows=spans_of(row.row for row in rendered if row.files),
            warnings=warnings[:MOST_WARNINGS],
        )

    def _rendered_earlier(self) -> dict[int, RenderedRow]:
        """A retry makes only the rows that failed, and leaves what others may already have been sent as it is."""
        if self._batches and self._job.run.retried > 1:
            with suppress(NotFoundError):
                return {
                    rendered.row: rendered
                    for rendered in self._job.handed_on(self._job.position.step)
                    if not rendered.error
                }
        return {}

    def _sources(self) -> Iterator[RenderedRow]:
        """Each row, with the report that it is exported from, if any."""
        job = self._job
        if (parent := job.steps[job.position.step][1]) is not None:
            yield from job.handed_on(parent)
        elif self._inputs and self._batches:
            rows, picked = self._inputs.burst.rows, self._inputs.picked
            start, end = (bisect_left(rows, (job.position.batch + n) * self._batches["size"]) for n in (0, 1))
            yield from (
                RenderedRow(row, served=picked.served.get(row, []) if picked else []) for row in rows[start:end]
            )
        else:
            yield RenderedRow(0, [] if self._inputs else [job.source])

    def _row(self, source: RenderedRow) -> RenderedRow:
        rendered, number = replace(source, files=[], pages=0, addressed={}, mail={}), self._job.position.step
        try:
            if self._identities:
                rendered.identity = self._identities.of(source.row)
            placeholders = self._placeholders(source.row)
            if not self._batches and self._job.steps[number][1] is None:
                self._router.require_names(number, placeholders)
            if not self._router.takes(number, placeholders):
                return replace(rendered, is_skipped=True, error=None)
            if self._batches and self._job.steps[number][1] is None:
                rendered.is_unrouted = not self._router.is_routed(number, placeholders)
            rendered.addressed = self._naming.addressed(placeholders)
            if not rendered.error:
                rendered = with_e_invoices(rendered, self._naming, placeholders, self._assets)
                name = self._naming.name(placeholders, source.row)
                begun = next((document for row, document in self._ahead if row == source.row), None)
                output = self._export(source, placeholders, self._naming.export, begun)
                warnings = self._mail.make(rendered, name, placeholders, partial(self._export, source, placeholders))
                self._keep(rendered, name, output._replace(warnings=[*output.warnings, *warnings]), source)
        except ReportError as error:
            if not self._batches or not fails_alone(error):
                raise
            rendered.error = row_failure(source.row, error)[:MESSAGE_LENGTH]
        except (ServiceError, MemoryError, OSError):
            raise
        except Exception as error:
            if not self._batches:
                raise
            rendered.error = row_failure(source.row, unexpected(error, self._job.run.id))
        return rendered

    def _placeholders(self, row: int) -> Placeholders:
        inputs = self._inputs
        if inputs is None:
            return Placeholders({}, self._assets.environment(self._naming.step.fixed_locale or self._job.task.locale))
        if self._batches:
            return inputs.burst.placeholders(row)
        return Placeholders(self._job.parameters, inputs.environment, Bound(inputs.template, inputs.data, None))

    def _export(
        self, source: RenderedRow, placeholders: Placeholders, export: Export, begun: Document | None = None
    ) -> Output:
        inputs = self._inputs
        if inputs and self._batches and not source.files:
            return (begun or inputs.burst.document(source.row)).export(export)
        own = self._naming.step.locale
        locale = locale_in(own, placeholders) if own else placeholders.scope.environment.locale
        environment = self._assets.environment(locale, None if self._batches else self._on_page)
        if inputs and not source.files:
            return Document(inputs.template, inputs.data, self._job.parameters, environment).export(export)
        report = PreparedDocument(self._outputs.read(source.files[0]), self._job.parameters, environment)
        report.placeholders = placeholders  # a password may come from the row that the report was prepared from
        return report.export(export)

    def _on_page(self, pages: int) -> None:
        self._job.progress.pages = pages
        self._job.report()

    def _keep(self, rendered: RenderedRow, name: str, output: Output, source: RenderedRow) -> None:
        job, step, origin = self._job, self._naming.step, self._job.run.origin
        rendered.pages = output.pages
        self._warnings += dict.fromkeys(warning[:MESSAGE_LENGTH] for warning in output.warnings)
        name, content = one_file(name, output)
        stored_name = name
        if self._batches and job.position.step in self._batches["numbered"]:
            stored_name = f"{PurePath(name).stem}-{rendered.row + 1}{PurePath(name).suffix}"
        new = NewOutput(
            id=output_id(job.run.id, job.position.step, rendered.row),
            kind=step.output_kind,
            name=stored_name,
            folder_id=step.output.folder_id or job.run.id,
            workspace_id=origin.workspace_id,
            user_id=origin.user_id,
            run_id=job.run.id,
            task_id=origin.task_id,
            template_id=_stored_id(job.source) if self._inputs else None,
            report_id=_stored_id(source.files[0]) if source.files else None,
            format=None if step.output_kind == "Report" else self._naming.export.format.name,
            row=rendered.row,
        )
        self._unstored.append((rendered, name, new, content))

    def _store(self) -> None:
        self._mail.store()
        versions = self._outputs.store_many([(new, content) for _, _, new, content in self._unstored])
        for (rendered, name, _, _), version in zip(self._unstored, versions, strict=True):
            rendered.files = [replace(version, name=name)]
        self._unstored.clear()


def _stored_id(file: FileVersion) -> str | None:
    """A file that came in the request has no id that a client could use."""
    return file.file_id if file.folder_id else None
