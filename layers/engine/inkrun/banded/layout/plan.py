"""A compiled template: all that layout knows of it. Documents and threads share one, and none of them changes it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from inkrun.banded.layout.apportioning import WholeList, WholeShare, WholeTotal
    from inkrun.banded.layout.bands import Band, ReportPage
    from inkrun.banded.layout.cache import PlanCache
    from inkrun.banded.layout.control_filters import ControlFilter
    from inkrun.banded.layout.parts import Design
    from inkrun.banded.layout.session import Script
    from inkrun.banded.layout.ties import Ties
    from inkrun.banded.layout.totals import Total
    from inkrun.banded.sources.dictionary import Dictionary, Parameter, Source
    from inkrun.banded.sources.filters import Search
    from inkrun.banded.sources.following import Following
    from inkrun.banded.sources.route_checks import RouteChecks
    from inkrun.banded.sources.tables import Reading
    from inkrun.csharp.context import Context
    from inkrun.csharp.missing import Missing
    from inkrun.environment import Script as ScriptFile
    from inkrun.frx.node import Node


class Plan(NamedTuple):
    """For one locale and set of fonts."""

    context: Context
    cache: PlanCache

    problems: tuple[str, ...]
    """With any, no document can be made."""
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    """For `check` only."""
    doubts: Mapping[Parameter, str]
    """Names that nothing declares, each with the error to give unless it is supplied as a parameter."""

    info: Mapping[str, str]
    converts_nulls: bool
    double_pass: bool
    needs_first_pass: bool
    knows_last_page: bool
    only_page: frozenset[str]
    """Which of FirstPage and LastPage a document's only page counts as."""
    first_page_number: int
    max_pages: int
    copy_name: str
    styles: Mapping[str, Node]

    pages: tuple[ReportPage, ...]
    bands: Mapping[str, Band]
    named: Mapping[str, tuple[Design, tuple[int, ...]]]
    """Each name's page or band, and the way down to it through `children`."""
    totals: tuple[Total, ...]
    totals_of: Mapping[str, Sequence[Total]]
    """By the name of a band that feeds or prints them."""
    whole_lists: Callable[[], Sequence[WholeTotal | WholeList | WholeShare]]
    """Only a burst asks for them."""
    alone: tuple[Source, ...]
    """Those whose rows are taken as they come, with no relation or filter to choose them."""
    searches: tuple[Search, ...]
    added_up: frozenset[Source]
    """Those whose rows enter a sum, an average, a count, a matrix or a chart."""

    dictionary: Dictionary
    parameters: tuple[Parameter, ...]
    readings: tuple[Reading, ...]
    used_sources: tuple[Source, ...]
    following: Following
    route_checks: RouteChecks
    ties: Mapping[object, Ties]
    """By a data band, or by the band and source of a matrix or chart. Most have none."""
    control_filters: Mapping[Source, Sequence[ControlFilter]]

    script: Script | None
    script_text: str
    """Its own, and that of `scripts`."""
    weighed: Callable[[], frozenset[str]]
    """The members of a data source for which a burst must have all its rows."""
    counts_details: bool
    """Its code may ask how many rows a list has, before that list prints."""
    scripts: tuple[ScriptFile, ...]
    """Those of the application's files that its code leads to."""
    missing: tuple[Missing, ...]
    report_events: Mapping[str, str]
    touched: frozenset[str]
    """The objects that expressions or the script name."""
    reads_anything: bool
    """The script computes the names that it reads, so a burst must assume that it reads any."""
