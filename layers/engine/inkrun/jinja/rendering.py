"""The document that is being made. The compiled template is shared, so it cannot hold this."""

from contextvars import ContextVar
from typing import NamedTuple

from jinja2 import Template
from jinja2.environment import TemplateModule

from inkrun.data.sameness import Sameness
from inkrun.formats.culture import Culture
from inkrun.jinja.budget import Budget
from inkrun.jinja.cells import Cells
from inkrun.jinja.printed_values import PrintedValues
from inkrun.jinja.values import Values
from inkrun.write.encoding import Alphabet


class Rendering(NamedTuple):
    culture: Culture
    alphabet: Alphabet
    budget: Budget
    values: Values
    sameness: Sameness
    cells: Cells
    modules: dict[Template, TemplateModule]
    """The files that it has imported, with their variables."""
    is_csv: bool = False
    is_for_programs: bool = False
    """XML and JSON, whose numbers have one form in every locale."""
    font_folders: tuple[str, ...] = ()
    printed: PrintedValues | None = None
    """Only for a workbook."""
    signs: set[str] | None = None
    """Only for a PDF: a pattern for each currency sign that a space parts from its amounts."""


rendering: ContextVar[Rendering] = ContextVar("rendering")
