"""A script's `Report` and `Engine`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from inkrun.banded.layout.bands import Band, ReportPage
from inkrun.banded.layout.marks import Bookmark
from inkrun.banded.scripting.attributes import Attributes, having
from inkrun.banded.scripting.data import DataSourceBase, data_source
from inkrun.banded.scripting.objects import ReportObject, length
from inkrun.csharp.conversions import cannot_convert
from inkrun.csharp.exposed import Exposed, Field
from inkrun.csharp.fragments import null_value, static_type
from inkrun.csharp.members import alias, define
from inkrun.data.parameters import needs_a_value, not_set
from inkrun.errors import TemplateError

if TYPE_CHECKING:
    from inkrun.banded.layout.pager import Pager
    from inkrun.banded.layout.parts import Part
    from inkrun.banded.layout.run import Run

# There is no one to show a message to, and FastReport's server edition goes on without.
define("MessageBox", {"static object Show()": lambda *texts: None})


class ReportInfo(Exposed):
    def __init__(self, run: Run) -> None:
        self.run = run


def _info(key: str, printed_as: str) -> Field:
    def read(info: ReportInfo) -> object:
        return getattr(info.run.prepared, printed_as) if printed_as else info.run.plan.info.get(key, "")

    return Field(
        "string", read, (lambda info, new: setattr(info.run.prepared, printed_as, new or "")) if printed_as else None
    )


_PRINTED = {"Name": "title", "Author": "author", "Description": "description"}
for _key in (*_PRINTED, "Version", "CreatorVersion", "Tag"):
    setattr(ReportInfo, _key, _info(_key, _PRINTED.get(_key, "")))


@having(Printer="", Copies=1, Collate=True, ShowDialog=True, PageNumbers="", PrintToFile=False, PrintToFileName="")
class PrintSettings(Attributes):
    """They are for a printer, and change nothing in a file."""


class Parameter(Exposed):
    def __init__(self, report: Report, name: str) -> None:
        self.report, self.name = report, name

    Name = FullName = Field("string", lambda shown: shown.name)
    AsString = Field("string", lambda shown: shown.report.run.to_text(shown.Value))
    Value = Field(
        "object",
        lambda shown: shown.report.run.parameter(shown.name),
        lambda shown, new: shown.report.SetParameterValue(shown.name, new),
    )


class ParameterCollection(Exposed):
    def __init__(self, report: Report) -> None:
        self._report = report
        self._all = [Parameter(report, each.name) for each in report.run.plan.dictionary.parameters.values()]

    def __len__(self) -> int:
        return len(self._all)

    def __iter__(self) -> Iterator[Parameter]:
        return iter(self._all)

    def __getitem__(self, index: int) -> Parameter:
        return self._all[index]

    def FindByName(self, name: str) -> Parameter | None:
        return self._report.GetParameter(name)


class Report(Exposed):
    """Also its own Dictionary."""

    def __init__(self, run: Run) -> None:
        self.run = run

    ReportInfo = Field("ReportInfo", lambda report: ReportInfo(report.run))
    Engine = Field("Engine", lambda report: report.FindObject("Engine"))
    Report = Dictionary = Field("Report", lambda report: report)
    PrintSettings = Field("PrintSettings", lambda report: PrintSettings())
    Parameters = Field("ParameterCollection", ParameterCollection)
    PreparedPages = Field("List<object>", lambda report: [None] * report.run.pager.count)
    DoublePass = Field("bool", lambda report: report.run.plan.double_pass)
    FileName = Name = Field("string", lambda report: "")
    Pages = Field("List<object>", lambda report: [report.FindObject(page.name) for page in report.run.plan.pages])
    AllObjects = Field(
        "List<object>", lambda report: list(filter(None, map(report.FindObject, report.run.script.names())))
    )

    def GetColumnValue(self, name: str) -> object:
        return self.run.column(name)

    def GetColumnValueNullable(self, name: str) -> object:
        return self.run.column(name, keep_null=True)

    def GetVariableValue(self, name: str) -> object:
        return self.run.column(name)

    def GetTotalValue(self, name: str) -> Variant:
        return self._total(name, keep_null=False)

    def GetTotalValueNullable(self, name: str) -> Variant:
        return self._total(name, keep_null=True)

    def _total(self, name: str, *, keep_null: bool) -> Variant:
        read = self.run.plan.cache.expression(f"[{name}]", keep_null=keep_null)
        with self.run.totals.read_by_script(next(iter(read.totals), None)):
            return read(self.run)

    def GetParameterValue(self, name: str) -> object:
        value, declared = self.run.parameter(name), self.run.plan.dictionary.parameters.get(name.casefold())
        if value is None and declared and needs_a_value(declared.data_type) and not self._counts_in(name):
            raise not_set(declared.name)
        if value is None and declared and self.run.plan.converts_nulls:
            return null_value(static_type(declared.data_type or "System.String"))
        return value

    def _counts_in(self, name: str) -> bool:
        """Whether the script sets it from its own value, as a counter that starts at 0."""
        own = rf'ParameterValue\s*\(\s*"{re.escape(name)}"'
        return re.search(f"Set{own}[^;]*Get{own}", self.run.plan.script_text, re.IGNORECASE) is not None

    def SetParameterValue(self, name: str, value: object) -> None:
        self.run.set_parameter(name, value)

    def GetParameter(self, name: str) -> Parameter | None:
        known = name.casefold() in self.run.plan.dictionary.parameters or name.casefold() in self.run.parameters
        return Parameter(self, name) if known else None

    def GetDataSource(self, name: str) -> DataSourceBase | None:
        return data_source(self.run, self.run.plan.dictionary.source(name))

    FindByAlias = GetDataSource

    def FindObject(self, name: str) -> object:
        return self.run.script.find(name)

    def IsNull(self, name: str) -> bool:
        return self.run.column(name, keep_null=True) is None

    def Calc(self, expression: str) -> object:
        return self.run.evaluate(expression)

    def Abort(self) -> None:
        self.run.abort()

    def Refresh(self) -> None:
        """It redraws a preview."""


Variant = object


def _set_x(engine: Engine, x: float) -> None:
    engine.run.pager.move_to(length(x), engine.run.pager.y)


def _set_y(engine: Engine, y: float) -> None:
    engine.run.pager.move_to(engine.run.pager.x, length(y))


class Engine(Exposed):
    def __init__(self, run: Run) -> None:
        self.run = run
        self.starting: Part | None = None
        """The page whose event came last. Its size can be asked before it has a sheet."""

    @property
    def page(self) -> ReportPage:
        if self.starting and isinstance(self.starting.design, ReportPage) and not self.run.pager.count:
            return self.starting.design
        return self.run.pager.design if self.run.pager.count else self.run.plan.pages[0]

    @property
    def pager(self) -> Pager:
        if not self.run.pager.count:
            raise TemplateError("no page has begun yet; move this use of Engine to a band's event, or to ManualBuild")
        return self.run.pager

    def _height_of(self, band: str) -> float:
        return self.run.height_of(getattr(self.pager.design, band))

    def _page_height(self) -> float:
        paper = self.page.paper
        _, top, _, bottom = paper.margins_of(0)
        return float(paper.height - top - bottom)

    CurX = Field("float", lambda engine: engine.run.pager.x, _set_x)
    CurY = Field("float", lambda engine: engine.run.pager.y, _set_y)
    CurColumn = Field("int", lambda engine: engine.run.pager.column)
    CurPage = Field("int", lambda engine: engine.run.pager.page_index)
    FreeSpace = Field("float", lambda engine: engine.pager.free_space)
    PageWidth = Field("float", lambda engine: engine.page.paper.inner_width)
    PageHeight = Field("float", _page_height)
    PageFooterHeight = Field("float", lambda engine: engine._height_of("footer"))
    ColumnFooterHeight = Field("float", lambda engine: engine._height_of("column_footer"))
    PageNo = Field("int", lambda engine: engine.run.pager.page_number)
    TotalPages = Field("int", lambda engine: engine.run.pager.total_pages)
    RowNo = Field("int", lambda engine: engine.run.counter.row)
    AbsRowNo = Field("int", lambda engine: engine.run.counter.absolute_row)
    HierarchyLevel = Field("int", lambda engine: engine.run.level)
    HierarchyRowNo = Field("string", lambda engine: engine.run.hierarchy_row)
    Date = Field("DateTime", lambda engine: engine.run.now)
    FinalPass = Field("bool", lambda engine: engine.run.final_pass or not engine.run.plan.double_pass)
    FirstPass = Field("bool", lambda engine: not (engine.run.plan.double_pass and engine.run.final_pass))
    IsKeeping = Field("bool", lambda engine: engine.run.pager.is_keeping)

    def ShowBand(self, band: object) -> None:
        if band is not None:
            design = band.part.design if isinstance(band, ReportObject) else None
            if not isinstance(design, Band):
                raise cannot_convert(band, "a band")
            self.pager.forget_limit()
            self.run.show(design)

    def StartNewPage(self) -> None:
        self.pager.end_page()

    def StartNewColumn(self) -> None:
        self.pager.end_column()

    NewPage, NewColumn = StartNewPage, StartNewColumn

    def StartKeep(self) -> None:
        self.pager.start_keep()

    def EndKeep(self) -> None:
        self.pager.end_keep()

    def ResetLogicalPageNumber(self) -> None:
        self.pager.reset_page_number()

    def AddOutline(self, title: str) -> None:
        self.pager.add_outline(title or "")

    def OutlineUp(self) -> None:
        self.run.pager.close_outline(max(self.run.pager.outline_depth - 1, 1))

    def OutlineRoot(self) -> None:
        self.run.pager.close_outline(1)

    def AddBookmark(self, name: str) -> None:
        self.pager.mark(Bookmark(name or ""))

    def GetBookmarkPage(self, name: str) -> int:
        return self.run.bookmark_pages.get(name, 0)

    def ProcessObject(self, text: ReportObject) -> None:
        self.run.waiting.process(text.part.design.origin)


alias("ReportEngine", Engine)
