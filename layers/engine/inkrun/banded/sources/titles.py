"""A title must not name one customer above the orders of all."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from inkrun.banded.sources.walking import take_step
from inkrun.errors import TemplateError

if TYPE_CHECKING:
    from inkrun.banded.sources.dictionary import Dictionary
    from inkrun.banded.sources.following import Following
    from inkrun.banded.sources.routes import Step
    from inkrun.banded.sources.tables import Reading, Tables
    from inkrun.frx.node import Node


class ParentInTitle(NamedTuple):
    """A title shows a column of a parent, and the page lists all rows of the child."""

    label: str
    reading: Reading
    step: Step

    def check(self, tables: Tables) -> None:
        parent, child = self.step.target, self.step.origin
        rows = {take_step(tables, self.step, row) for row in range(len(tables.table(child)))} - {-1}
        if len({tables[self.reading][row] for row in rows}) > 1:
            raise TemplateError(
                f"{self.label}: the title would show one row of {parent.name} above the {child.name} of all "
                f"{len(rows)}; make one document for each row of {parent.name}, or list {child.name} inside a list of "
                f"{parent.name}"
            )


def parents_in_titles(root: Node, dictionary: Dictionary, following: Following, script: str) -> Iterator[ParentInTitle]:
    steps = [step for route, step in following.steps.items() if len(route) == 1 and step.is_up]
    # A dialog or a script may leave only the rows of one parent.
    if not steps or root.child("DialogPage") or re.search("(?i)filter|maxrows", script):
        return
    for page in root.all("ReportPage"):
        bands = (band for band in _outermost_lists(page) if not (band.text("Filter") or band.text("MaxRows")))
        listed_whole = {dictionary.source(band.text("DataSource")) for band in bands}
        for node in (node for title in page.all("ReportTitleBand") for node in _outside_lists(title)):
            for step in (step for step in steps if step.origin in listed_whole):
                for reading in following.unlisted.get(step.target, ()):
                    is_shown = f"[{step.target.name}.{reading.column.name}]".casefold() in node.text("Text").casefold()
                    # The first row's date may well be meant, as the start of a period.
                    if is_shown and reading.column.data_type != "System.DateTime":
                        yield ParentInTitle(node.label, reading, step)


def _outermost_lists(holder: Node) -> Iterator[Node]:
    yield from holder.all("DataBand")
    for group in holder.all("GroupHeaderBand"):
        yield from _outermost_lists(group)


def _outside_lists(node: Node) -> Iterator[Node]:
    """It and its objects, without matrices and charts, which go through rows of their own."""
    if not node.text("DataSource"):
        yield node
        for child in node.children:
            yield from _outside_lists(child)
