"""The way into the engine: open a template, give it data, and export documents."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from inkrun import limits
from inkrun.environment import Environment, Script, no_files
from inkrun.errors import LimitError, TemplateError
from inkrun.export import Export, Output, parse_export
from inkrun.finish import finish
from inkrun.languages import language_of
from inkrun.placeholders import Bound, Placeholders
from inkrun.template import as_declared
from inkrun.write.options import PdfOptions

if TYPE_CHECKING:
    from inkrun.data import DataSet
    from inkrun.jinja.mail import MailBody
    from inkrun.template import TableNeed, Template


def open_template(
    content: bytes, file_name: str, load: Callable[[str], bytes] = no_files, scripts: Iterable[Script] = ()
) -> Template:
    """Read a template. Keep the result: it is compiled once and serves any number of documents."""
    if len(content) > limits.TEMPLATE_BYTES:
        raise LimitError(f"{file_name} is over the limit of {limits.TEMPLATE_BYTES // limits.MIB} MiB for a template")
    scripts = tuple(sorted(set(scripts)))
    check_scripts([len(script.content) for script in scripts])
    return language_of(file_name).open(content, file_name, load, scripts)


def check_scripts(sizes: Sequence[int]) -> None:
    if len(sizes) > limits.SCRIPT_FILES or sum(sizes) > limits.SCRIPT_BYTES:
        raise LimitError(
            f"the scripts are over the limit of {limits.SCRIPT_FILES} files or {limits.SCRIPT_BYTES // limits.MIB} MiB "
            "in all; keep only the files that templates call"
        )


def has_no_rows(template: Template, data: DataSet) -> bool:
    """Whether the template reads tables, and every one of them is supplied and empty."""
    tables = [data.find(*need.supplied_as) for need in template.needs.tables if need.used]
    supplied = [table for table in tables if table is not None]
    return bool(supplied) and not any(map(len, supplied))


class Document:
    """A template with its data. `row_of` is the table of a burst, whose one row placeholders may read."""

    def __init__(
        self,
        template: Template,
        data: DataSet,
        parameters: Mapping[str, str],
        environment: Environment,
        row_of: TableNeed | None = None,
    ) -> None:
        self.environment = environment
        self._template = template
        data = data if row_of else as_declared(data, template.needs)  # a burst has done that
        self._bind = partial(template.bind, data, parameters)
        self._binding = self._bind(environment)
        self.placeholders = Placeholders(parameters, environment, Bound(template, data, row_of))

    def begin(self, export: Export) -> None:
        """Small documents are faster if several are begun, and then exported: each stage stays in the CPU's cache."""
        self._binding.begin(export)

    def export(self, export: Export) -> Output:
        source = DocumentSource(self.environment, self.placeholders)
        return _finished(self._write, export, source, has_pages=self._template.needs.has_pages)

    def mail_body(self) -> MailBody:
        from inkrun.jinja.binding import JinjaBinding

        if not isinstance(self._binding, JinjaBinding):
            raise TemplateError("an email's body is made from an .html template")
        return self._binding.mail_body()

    def _write(self, export: Export, environment: Environment) -> Output:
        return (self._binding if environment is self.environment else self._bind(environment)).export(export)


class PreparedDocument:
    """An .fpx file. Its placeholders know only parameters and the date."""

    def __init__(self, content: bytes, parameters: Mapping[str, str], environment: Environment) -> None:
        self._content = content
        self.environment = environment
        self.placeholders = Placeholders(parameters, environment)

    def export(self, export: Export) -> Output:
        return _finished(self._write, export, DocumentSource(self.environment, self.placeholders))

    def _write(self, export: Export, environment: Environment) -> Output:
        from inkrun.export.pages import export_pages
        from inkrun.fpx import read_fpx

        prepared = read_fpx(self._content, environment, keep_values=export.format.needs_values)
        return export_pages(prepared, export, may_stop=False)


@dataclass
class DocumentSource:
    """A document as the finishing steps of one export see it."""

    environment: Environment
    placeholders: Placeholders
    warnings: list[str] = field(default_factory=list)

    def fill(self, file_name: str) -> bytes:
        from inkrun.jinja.companion import fill

        filled = fill(file_name, self.placeholders.scope, self.environment)
        self.warnings += filled.warnings
        if unseen := filled.parameters - self.environment.used_elsewhere:
            self.environment = replace(self.environment, used_elsewhere=self.environment.used_elsewhere | unseen)
        return filled.content


def _finished(
    write: Callable[[Export, Environment], Output], export: Export, source: DocumentSource, *, has_pages: bool = True
) -> Output:
    """Every file takes this way, so no language can leave out a step such as locking."""
    if isinstance(export.options, PdfOptions):
        export = export._replace(options=export.options.with_properties_filled(source.placeholders.prose))
    if not export.finishing:
        return write(export, source.environment)
    steps, options = tuple(step.filled(source) for step in export.finishing), export.options
    steps = tuple(step.after(steps[:number]) for number, step in enumerate(steps))
    for step in steps:
        if (whole := step.instead_of_writing(options)) is not None:
            # The template runs all the same, since its assertions and filters say whether there may be a document.
            unsent = write(parse_export("Pdf" if has_pages else "Text", {}), source.environment)
            if has_pages:
                step.inspect_unsent(unsent.files[0])
            output = Output([whole], 1, [], step)
            break
        options = step.before_writing(options)
    else:
        output = write(export._replace(options=options, finishing=steps), source.environment)
    remaining = [step for step in steps if step is not output.applied]
    files = [finish(file, remaining, source) for file in output.files]
    return Output(files, output.pages, list(dict.fromkeys([*output.warnings, *source.warnings])))
