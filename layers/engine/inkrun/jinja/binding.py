"""A Jinja template with its data: renders it, and exports the result."""

from __future__ import annotations

import codecs
import decimal
import re
from collections.abc import Callable, Mapping
from functools import cached_property
from traceback import walk_tb
from typing import TYPE_CHECKING, Any

from jinja2 import StrictUndefined, TemplateNotFound

from inkrun.data import DataSet
from inkrun.data.names import find_name
from inkrun.data.parameters import Parameters, needs_a_value
from inkrun.data.reach import Share
from inkrun.environment import Environment
from inkrun.errors import DataError, LimitError, OptionError, ReportError, TemplateError, did_you_mean
from inkrun.export import Export, Output
from inkrun.formats.culture import culture
from inkrun.jinja import csv_cells, engines, figure_marks, page_margins, styles
from inkrun.jinja.budget import Budget, within_limit
from inkrun.jinja.plain_text import check_xml, encoded
from inkrun.jinja.printed_values import PrintedValues
from inkrun.jinja.rendering import Rendering, rendering
from inkrun.jinja.rows import Views
from inkrun.jinja.turns import Turns
from inkrun.jinja.unset import Unset
from inkrun.jinja.values import Values
from inkrun.write.encoding import LINE_ENDS, Alphabet
from inkrun.write.options import ImageOptions, PdfOptions, TextOptions

if TYPE_CHECKING:
    from inkrun.jinja.mail import MailBody
    from inkrun.jinja.template import JinjaTemplate

BUILT_IN_NAMES = {"now", "Date", "locale", "tables"}
_FORMATS = {"html": ("Pdf", "Html", "Image", "Xlsx"), "txt": ("Text", "Csv"), "xml": ("Xml", "Text"), "json": ("Text",)}
_ARITHMETIC = decimal.Context(prec=29, rounding=decimal.ROUND_HALF_UP, Emax=999, Emin=-999)


class JinjaBinding:
    def __init__(self, template: JinjaTemplate, data: DataSet, parameters: Mapping[str, str], environment: Environment):
        self._template = template
        self._data = data
        self._environment = environment
        self._parameters = Parameters(template.parameters, parameters, environment)
        self._warnings: list[str] = []

    def evaluator(self, expression: str, first_row_of: str | None) -> Callable[[], object]:
        """A placeholder's [Name] or [Table.Column]. `Placeholders` does the arithmetic around them."""
        head, *path = expression.strip().removeprefix("[").removesuffix("]").split(".")
        value = self._value(head)
        if isinstance(value, StrictUndefined) and not path and find_name(head, self._template.needs.parameters):
            value = None
        for name in path:
            if value is not None and not isinstance(value, StrictUndefined):
                value = self._template.compiled.environment.getattr(value, name)
        if isinstance(value, StrictUndefined):
            raise TemplateError(value._undefined_message)
        return lambda: value

    def begin(self, export: Export) -> None:
        """Its documents take too long to gain by that."""

    def export(self, export: Export) -> Output:
        kind, options = self._template.output, export.options
        if export.format.name not in _FORMATS[kind]:
            raise OptionError(
                f".{kind} templates make {' or '.join(_FORMATS[kind])}; {export.format.name} needs an .frx template"
                + (" or an .html one" if export.format.name in _FORMATS["html"] else "")
            )
        if kind != "html" or export.format.name in ("Html", "Xlsx"):
            export.require_only("encoding", "line_ends", "transliterate", "page_breaks", made_by=f".{kind}")
        if kind != "html":
            encoding = getattr(options, "encoding", "") if options != export.format.defaults else ""
            text_options = options if isinstance(options, TextOptions) else TextOptions(encoding)
            return self._output([self._text(text_options, is_csv=export.format.name == "Csv")], 1)
        from inkrun.jinja.resources import Resources, self_contained

        resources = Resources(self._template.bundle, self._environment.load)
        if export.format.name == "Xlsx":
            from inkrun.jinja.workbook import workbook

            page = self._render(Alphabet(), printed=(values := PrintedValues()))
            return self._output([workbook(page, values, resources, self._environment.now)], 1)
        has_margins = export.format.name != "Html" and self._template.settings["engine"] == "weasyprint"
        signs: set[str] = set()
        page = self._render(Alphabet(), turns=(turns := Turns() if has_margins else None), signs=signs)
        if turns:
            page = turns.written_into(page, lambda again: self._render(Alphabet(), turns=again))
        page = styles.with_css_escapes(page)
        if export.format.name == "Html":
            page = figure_marks.marked(page)
            # The mark outranks any charset that the page declares, or fails to.
            is_declared = page.isascii() or re.search(r"""(?i)charset=["']?utf-8""", page[:1000])
            return self._output([self_contained(page, resources).encode("utf-8" if is_declared else "utf-8-sig")], 1)
        engines.check_size(page)
        page_margins.check(page, self._template.page_rules)
        pdf_options = options if isinstance(options, PdfOptions) else PdfOptions()
        export = export._replace(options=pdf_options)
        printed = self._template.printer.print(page, resources, export, self._environment, "|".join(sorted(signs)))
        self._warnings += printed.warnings
        if isinstance(options, ImageOptions):
            from inkrun.write.image import pictures_of

            return self._output(list(pictures_of(printed.files[0], options)), printed.pages)
        return self._output(printed.files, printed.pages)

    def mail_body(self) -> MailBody:
        from inkrun.jinja.mail import mail_body
        from inkrun.jinja.resources import Resources

        if self._template.output != "html":
            raise TemplateError(f"{self._template.bundle.main} is not HTML, so it cannot be an email's body")
        resources = Resources(self._template.bundle, self._environment.load)
        page = styles.with_css_escapes(self._render(Alphabet()))
        return mail_body(page, resources, self._environment, list(dict.fromkeys(self._warnings)))

    def _output(self, files: list[bytes], pages: int) -> Output:
        if self._environment.progress:
            self._environment.progress(pages)
        return Output(files, pages, list(dict.fromkeys(self._warnings)))

    def _text(self, options: TextOptions, *, is_csv: bool) -> bytes:
        settings = self._template.settings
        alphabet = Alphabet(
            options.encoding or settings["encoding"], options.transliterate or settings["transliterate"]
        )
        text = self._render(alphabet, is_csv=is_csv)
        if self._template.output == "xml":
            check_xml(text)
            _check_declared_encoding(text, alphabet.encoding)
        text = alphabet.fitted(text, same_length=self._template.output == "txt" and self._template.pads_by_hand)
        return encoded(text, alphabet, LINE_ENDS[options.line_ends or settings["line_ends"]], settings["line_length"])

    def _render(
        self,
        alphabet: Alphabet,
        *,
        is_csv: bool = False,
        printed: PrintedValues | None = None,
        turns: Turns | None = None,
        signs: set[str] | None = None,
    ) -> str:
        values = {name: self._value(name) for name in self._template.names}
        self._check_ways()
        declared = self._template.declared.parameters
        unset = [
            own
            for name in values
            if values[name] is None or type(values[name]) is Unset
            if (own := find_name(name, declared))
        ]
        self._warnings += self._parameters.check(unset, lambda name: find_name(name, values) is not None)
        local, is_for_programs = culture(self._environment.locale), self._template.output in ("xml", "json")
        views = self._views
        state = Rendering(
            local, alphabet, Budget(), views.values, views.sameness, views.cells, {}, is_csv, is_for_programs
        )
        token = rendering.set(state._replace(font_folders=self._environment.font_folders, printed=printed, signs=signs))
        try:
            with decimal.localcontext(_ARITHMETIC):
                pieces = self._template.compiled.generate(values)
                pieces = map(printed.with_marks, pieces) if printed else pieces
                pieces = turns.noted(pieces) if turns else pieces
                text = "".join(within_limit(csv_cells.checked(pieces) if is_csv else pieces))
        except Exception as error:  # a template can make Python raise anything
            raise _located(error, self._template.bundle.main) from None
        finally:
            rendering.reset(token)
        self._warnings += self._views.values.take_notes()
        self._warnings += self._views.blanks.values()
        self._warnings += self._views.orphans_notes(self._template.needs.nestings)
        return text

    @cached_property
    def _views(self) -> Views:
        template = self._template
        zone, locale = self._environment.now.tzinfo, self._environment.locale
        values = Values(zone, locale, keeps_percent_signs=template.output == "json")
        return Views(
            self._data, template.declared.tables, template.declared.relations, values, template.settings["line_breaks"]
        )

    def _check_ways(self) -> None:
        if isinstance(share := self._data, Share) and share.division.unclear:
            for table in filter(None, map(share.find, sorted(self._template.listed_alone))):
                share.check_way_to(table, "list them under their parent, or choose them by a key with selectattr")

    def _value(self, name: str) -> Any:
        """A parameter, a table, a member of the data's outermost object or a built-in name, in that order."""
        types, given = self._template.needs.parameters, self._parameters.values
        own_name = find_name(name, types)
        supplied = find_name((own_name or name).casefold(), given)
        if supplied and given[supplied] is not None:
            value = self._views.on_one_line(given[supplied], f"parameter {name}")
            self._views.values.add_parameter(own_name or name, value)
            return value
        if view := self._views.find(name):
            return view.rows()
        records = [self._views.find(table.name) for table in self._data.tables if table.is_record]
        for record in records:
            if record and find_name(name, record.table.column_names):
                return record.rows()[name]
        if own_name in self._template.declared.parameters:
            return Unset(own_name) if own_name and needs_a_value(types[own_name]) else None
        match name:
            case "now" | "Date":
                return self._environment.now.replace(tzinfo=None)
            case "locale":
                return self._environment.locale
            case "tables":
                return {
                    table.name: view.rows() for table in self._data.tables if (view := self._views.find(table.name))
                }
        known = [*given, *(table.name for table in self._data.tables)]
        known += [column for record in records if record for column in record.table.column_names]
        return StrictUndefined(f"there is no table or parameter {name}{did_you_mean(name, known)}", name=name)


def _check_declared_encoding(text: str, encoding: str) -> None:
    declared = re.match(r"""<\?xml[^>]*encoding=["']([-\w]+)""", text)
    try:
        named, used = (codecs.lookup(name).name for name in (declared[1] if declared else "utf-8", encoding))
    except LookupError as error:
        raise TemplateError(f"the XML declares an {error}") from None
    if used not in (named, "ascii", f"{named}-sig"):
        raise TemplateError(f"the XML declares the encoding {named}, but would be written in {used}; make them agree")


def _located(error: Exception, main: str) -> ReportError:
    frames = [(frame.f_code.co_filename, line) for frame, line in walk_tb(error.__traceback__)]
    places = [f"{name.removeprefix('template:')}, line {line}" for name, line in frames if name.startswith("template:")]
    place = places[-1] if places else main
    if isinstance(error, ReportError):
        return type(error)(f"{place}: {error}")
    if isinstance(error, RecursionError | MemoryError):
        return LimitError(f"{place}: the template runs out of depth or memory; look for a macro that calls itself")
    if isinstance(error, TemplateNotFound):
        return TemplateError(f"{place}: the template's zip has no file {error.name}")
    if isinstance(error, ZeroDivisionError):
        return DataError(f"{place}: division by zero")
    if isinstance(error, decimal.DecimalException):
        return DataError(f"{place}: the arithmetic has no result, or one that is out of range")
    if isinstance(error, TypeError) and "NoneType" in str(error):
        return DataError(f"{place}: a value is empty; give it a default, as in (row.Bonus or 0)")
    if isinstance(error, TypeError) and re.search(r"for [-+]: 'datetime.datetime' and '(int|decimal)", str(error)):
        return TemplateError(f"{place}: a date moves by a duration, not a number; for 30 days write |add_days(30)")
    if isinstance(error, TypeError) and "timedelta" in str(error) and re.search("'int'|Decimal", str(error)):
        return TemplateError(f"{place}: a duration is no number; make it one with |hours or .days")
    return TemplateError(f"{place}: {error}")
