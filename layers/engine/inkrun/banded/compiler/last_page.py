"""What a template's PrintOn needs to know of the last page, which takes a first pass to find."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from inkrun.banded.layout.parts import BY_PARITY, EVERY_PAGE

if TYPE_CHECKING:
    from inkrun.frx.node import Node


class LastPage:
    def __init__(self, root: Node) -> None:
        nodes = (node for node in root.walk() if node.tag != "Total")
        self._rules = [(node, pages) for node in nodes if (pages := node.flags("PrintOn", EVERY_PAGE)) != EVERY_PAGE]
        self._has_two_passes = root.flag("DoublePass")
        waiting = [
            node
            for node, pages in self._rules
            if not pages & BY_PARITY and ("LastPage" in pages or pages - {"RepeatedBand"} == {"SinglePage"})
        ]
        has_figures = not all(map(_is_only_words, waiting))
        self.is_known = self._has_two_passes or has_figures
        """Without DoublePass FastReport has no last page. That is kept only where no more than fixed words are lost."""
        self.warnings = [
            f'{node.label}: no page counts as the last, so it is left out; set DoublePass="true" on the report'
            for node in waiting
            if not self.is_known and "LastPage" in node.flags("PrintOn")
        ]

    @property
    def is_asked_for(self) -> bool:
        return self.is_known and any(
            ("LastPage" in pages) != (pages >= BY_PARITY) or "SinglePage" not in pages for _, pages in self._rules
        )

    @property
    def only_page(self) -> frozenset[str]:
        """The ends that a document's only page counts as, unless the template has something else for that page."""
        if any(pages == {"SinglePage"} for _, pages in self._rules):
            return frozenset() if self._has_two_passes else frozenset({"FirstPage"})
        return frozenset({"LastPage"} if self._has_two_passes else {"FirstPage", "LastPage"})


def _is_only_words(holder: Node) -> bool:
    objects = (node for node in holder.walk() if node.tag.endswith(("Object", "Gauge")))
    return all(node.tag == "TextObject" and not re.search(r"[\[\d]", node.text("Text")) for node in objects)
