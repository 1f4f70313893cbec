"""In an .frx, undeclared columns give the figures and decisions of declared ones, or an error that names the cure."""

import csv
import io
import json
import os
import random
import re
from collections import Counter
from datetime import datetime, timedelta
from decimal import Decimal

import pytest
import xlsxwriter

from inkrun.banded.template import FrxTemplate
from inkrun.data import read_data
from inkrun.environment import Environment
from inkrun.errors import ReportError
from inkrun.prepared import Text, filled_items
from tests.support.reports import NOW, band, element, page, report, source, text

SEEDS = int(os.environ.get("INKRUN_TEST_SEEDS", "25"))
TYPES = {"N": "Int32", "A": "Decimal", "B": "Decimal", "D": "DateTime", "E": "DateTime", "S": "TimeSpan"}
TYPES |= {"U": "TimeSpan", "F": "Boolean", "G": "Boolean", "W": "String"}
VALUES = {
    "Int32": lambda r: r.choice([0, 1, 2, 3, r.randint(-5, 40)]),
    "Decimal": lambda r: Decimal(r.choice([0, 200, 900, 1000, r.randint(-5000, 300_000)])) / 100,
    "DateTime": lambda r: datetime(2026, 1, 13) + timedelta(r.choice([0, 1, r.randint(-400, 400)])),
    "TimeSpan": lambda r: timedelta(minutes=r.choice([0, 30, 600, r.randint(0, 1400)])),
    "Boolean": lambda r: r.random() < 0.5,
    "String": lambda r: r.choice(["ash", "elm", "oak"]),
}
# The first is what JSON and workbooks write as a value of their own.
SPELLINGS = {
    "Int32": [str],
    "Decimal": [str, "{:.2f}".format, "£{:,.2f}".format, lambda v: f"({-v:.2f})" if v < 0 else f"{v:,.2f}"],
    "DateTime": ["{:%Y-%m-%d}".format, "{:%d/%m/%Y}".format, "{:%d-%b-%y}".format],
    "TimeSpan": [str, lambda v: str(v)[:-3]],
    "Boolean": [str, lambda v: "yes" if v else "no", lambda v: str(int(v)), lambda v: "x" * v],
    "String": [str],
}
# n is a number, d a date, s a duration, b a truth and t a text. A capital never passes a cell on as it was saved.
FORMS = {
    "N": """<n> + <n>; <n> - <n>; <n> * <n>; <n> / <n>; <n> / 4; <n> % 3; -<n>; <n> * 0.5; (decimal)<n>; (int)<n>
        (double)<n>; ToDecimal(<n>); Convert.ToInt32(<n>); Convert.ToDouble(<n>); Round(<n>, 1); Math.Floor(<n>)
        Math.Round(<n>, MidpointRounding.AwayFromZero); Ceiling(<n>); Truncate(<n>); Abs(<n>); Math.Max(<n>, <n>)
        Minimum(<n>, <n>); Math.Sign(<n>); Math.Pow(<n>, 2); <d>.Year; Month(<d>); <d>.Day; <s>.TotalHours
        <s>.Minutes; DateDiff(<d>, <d>).Days; [T.W].Length; Length([T.W]); ToInt32(<B>); <d>.CompareTo(<d>)""",
    "n": "[T.N]; [T.A]; [T.B]; [T.A]; 2; 9.5m; IIf(<b>, <n>, <n>); (<b> ? <n> : <n>); Switch(<b>, <n>, true, <n>)"
    "; Choose(2, <n>, <n>); (<n> ?? 0); IfNull(<n>, 0); [T.Same]; [T.Typed]; [Again]",
    "D": "<d>.AddDays(<n>); AddMonths(<d>, [T.N]); <d> + <s>; <d>.Date; ToDateTime(<d>); (DateTime)<d>",
    "d": "[T.D]; [T.E]; new DateTime(2026, 1, 14); IIf(<b>, <d>, <d>)",
    "S": "<s> + <s>; <s> - <s>; <d> - <d>; -<s>; <s>.Add(<s>); TimeSpan.FromMinutes(<n>); (TimeSpan)<s>",
    "s": "[T.S]; [T.U]; TimeSpan.FromHours(8); (<b> ? <s> : <s>)",
    "B": """<n> < <n>; <n> >= <n>; <n> == <n>; <n> != <n>; <d> < <d>; <d> >= <d>; <d> == <d>; <s> > <s>; <s> == <s>
        <s> <= <s>; <b> && <b>; <b> || <b>; !<b>; <b> == true; <b> != false; <b> == <b>; (bool)<b>; ToBoolean(<b>)
        [T.W] == ""; [T.W] != "elm"; [T.W].StartsWith("e"); String.IsNullOrEmpty([T.W]); <d> == DateTime.MinValue
        <n>.Equals(<n>); new[] {0m, 9m}.Contains(<n>); IsNull("T.D") || [T.D].AddDays(30) > [T.E]""",
    "b": "[T.F]; [T.G]",
    "T": """"is " + <N>; [T.W] + <N>; [T.W] + [T.W]; ToWords(<n>); FormatNumber(<n>, 2); FormatPercent(<n>)
        Format("{0:N1}", <n>); <n>.ToString("0.00"); $"{<n>:F1}"; <s>.ToString("hh"); [T.W].ToUpper()
        FormatDateTime(<D>, "yyyy-MM-dd"); IIf(<b>, "y", "n")""",
}
IN_SCRIPTS = [
    *("(decimal)[T.A] - (decimal)[T.B]", "Convert.ToDecimal([T.A]) * (int)[T.N]", "Convert.ToDouble([T.B]) / 2"),
    *("(DateTime)[T.D] > Convert.ToDateTime([T.E])", "((TimeSpan)[T.S]).TotalHours", "((string)[T.W]).Length"),
    *(
        "(bool)[T.F] && Convert.ToBoolean([T.G])",
        'String.Format("{0:N1}", [T.A])',
        'Convert.ToDecimal(T().Rows[0]["A"])',
    ),
    *(f'T().Select("{test}").Length' for test in ("A > B", "A > 9.5", "F", "F = true", "NOT F OR G", "D < E", "S > U")),
    *(f'T().Compute("{total}", "")' for total in ("Sum(A)", "Avg(B)", "Max(A)", "Min(D)", "Max(S)", "Count(A)")),
    'T().Select("", "A DESC")[0]["Name"]',
]
CURE = re.compile(r"declare|test IsNull|set the data option|is used as bool; ")


def expression(chance, kind, depth):
    if kind.islower() and depth > 0 and chance.random() < 0.4:
        kind = kind.upper()
    forms = [form.strip() for form in re.split("[;\n]", FORMS[kind])]
    form = chance.choice([one for one in forms if depth > 0 or kind.isupper() or "<" not in one])
    code = re.sub(r"<(\w)>", lambda hole: expression(chance, hole[1], depth - 1), form)
    return f"({code})" if kind.isupper() else code


def table(chance):
    how, count, columns = chance.choice(["csv", "json", "xlsx"]), chance.randint(2, 5), {}
    for name, kind in TYPES.items():
        spell, gaps = chance.choice(SPELLINGS[kind]), chance.choice([0, 0.3, 0.3, 0.6])
        own = {"csv": (), "json": ("Int32", "Decimal", "Boolean"), "xlsx": ("Int32", "Decimal", "Boolean", "DateTime")}
        is_own = spell is SPELLINGS[kind][0] and kind in own[how]
        blanks = [None] if kind == "String" else [None, None, "", "NULL", "-"]
        cells = [value if is_own else spell(value) for value in (VALUES[kind](chance) for _ in range(count))]
        kept = chance.randrange(count)  # a column with no value at all does not show its type
        columns[name] = [
            chance.choice(blanks) if chance.random() < gaps and n != kept else cell for n, cell in enumerate(cells)
        ]
    rows = [["Name", *columns], *([f"r{n}", *row] for n, row in enumerate(zip(*columns.values(), strict=True)))]
    if how == "json":
        content = json.dumps([dict(zip(rows[0], row, strict=True)) for row in rows[1:]], default=float).encode()
    elif how == "csv":
        csv.writer(lines := io.StringIO(), delimiter=chance.choice(",;")).writerows(rows)
        content = lines.getvalue().encode()
    else:
        with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True, "default_date_format": "d-mmm-yy"}) as book:
            sheet = book.add_worksheet("T")
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        content = file.getvalue()
    options = {"totals": "keep", "date-order": "dmy", **({} if how == "json" else {"footer-rows": "0"})}
    return rows, read_data(content, f"T.{how}", options=options)


def listing(*parts, **attributes):
    return band("Data", *parts or ["[T.Name]"], Name="Rows", DataSource="T", **attributes)


def use(chance):
    """Bands, totals and calculated columns that use an expression, and perhaps a script."""

    def some(kinds):
        return expression(chance, chance.choice(kinds), chance.randint(0, 2))

    match chance.choice(
        ["text"] * 5 + ["filter", "sort", "group", "total", "total", "look", "column", "matrix", "script"]
    ):
        case "text":
            return [listing(f"[{some('NNNDSBBTT')}]")], [], []
        case "filter":
            return [listing(Filter=some("Bb"))], [], []
        case "sort":
            return [listing("[T.Name]", element("Sort", element("Sort", Expression=some("NDSB"))))], [], []
        case "group":
            return [band("GroupHeader", "group", listing(), Condition=some("NDSB"))], [], []
        case "total":
            function = chance.choice(["Sum", "Min", "Max", "Avg", "Count", "CountDistinct"])
            term = {"Expression": some("nnNs"), "EvaluateCondition": chance.choice(["", some("Bb")])}
            total = element("Total", Name="X", TotalType=function, Evaluator="Rows", **term)
            return [listing(), band("ReportSummary", "[X]")], [total], []
        case "look":
            test = chance.choice([some("Bb"), "Value <= 0", "Value == 0", "Value > 9.5"])
            hiding = element("Highlight", element("Condition", Expression=test, Visible=False))
            shown = text("[T.A]", hiding, Format="Custom", Format_Format="'x'", NullValue="x", Name="Shown")
            return [listing("[T.Name]", shown, text("y", VisibleExpression=some("Bb")))], [], []
        case "script":
            code = re.sub(r"\[(T\.\w)\]", r'Report.GetColumnValue("\1")', chance.choice(IN_SCRIPTS))
            members = f'DataTable T() => Report.GetDataSource("T").Table; object Figure() => {code};'
            return [listing("[Figure()]")], [], [], f"public class ReportScript {{ {members} }}"
        case "column":
            kind, declared = chance.choice([("N", {}), ("B", {}), ("n", {"DataType": "System.Decimal"})])
            return [listing("[T.X]")], [], [element("Column", Name="X", Expression=some(kind), **declared)]
    cell = element("Cell", Expression=some("N"), Function=chance.choice(["Sum", "Min", "Max", "Avg"]))
    parts = (
        element("MatrixColumns", element("Header", Expression=some("B"), Totals=False)),
        element("MatrixRows", element("Header", Expression=some("N"), Totals=False)),
        element("MatrixCells", cell),
        *[element("TableColumn", Width=150)] * 2,
        *[element("TableRow", *[element("TableCell")] * 2, Height=20)] * 2,
    )
    return [band("Data", element("MatrixObject", *parts, Name="Sums", DataSource="T"), Height=40)], [], []


def outcome(data, types, bands, totals, columns, script=""):
    calculated = (
        element("Column", Name="Same", Expression="[T.B]"),
        element("Column", Name="Typed", Expression="[T.A]", DataType="System.Decimal"),
    )
    plain = (element("Column", Name=name) for name in ("Name", *TYPES) if name not in types)
    dictionary = [source("T", *plain, *calculated, *columns, **types), *totals]
    dictionary.append(element("Parameter", Name="Again", Expression="[T.A]"))
    try:
        template = FrxTemplate(report(page(*bands, height=900, width=900), dictionary=dictionary, ScriptText=script))
        pages = template.bind(data, {}, Environment("en-GB", now=NOW)).prepare().whole_pages()
        texts = [one.text for sheet in pages for at in sheet.bands for one in filled_items(at) if type(one) is Text]
    except ReportError as error:
        return error
    return [re.sub(r"-?\d+(\.\d+)?", lambda number: f"{float(number[0]) + 0:.10g}", one) for one in texts]


def differences(seed, count):
    chance = random.Random(seed)
    try:
        rows, data = table(chance)
    except ReportError:
        return  # such as 0,10, which may be one number
    for _ in range(20):
        parts = use(chance)
        if isinstance(declared := outcome(data, TYPES, *parts), ReportError):
            continue  # such as a division by zero
        some = {name: kind for name, kind in TYPES.items() if chance.random() < 0.5}
        given = outcome(data, chance.choice([{}, {}, some]), *parts)
        count[isinstance(given, ReportError)] += 1
        if not (CURE.search(str(given)) if isinstance(given, ReportError) else given == declared):
            yield parts, rows, declared, given


def test_each_figure_and_decision_is_the_declared_one():
    failed = Counter()
    assert [found for seed in range(SEEDS) for found in differences(seed, failed)][:1] == []
    assert failed[False] > 6 * failed[True] and failed[False] > 12 * SEEDS


def shown(content, code, **types):
    data = read_data(content.encode(), "T.csv", options={"footer-rows": "0"})
    plain = (element("Column", Name=name) for name in "AB" if name not in types)
    template = FrxTemplate(report(page(listing(f"[{code}]")), dictionary=[source("T", *plain, **types)]))
    pages = template.bind(data, {}, Environment("en-GB", now=NOW)).prepare().whole_pages()
    return [one.text for sheet in pages for at in sheet.bands for one in filled_items(at)]


@pytest.mark.parametrize("blank", ["", "NULL", "-"])
@pytest.mark.parametrize(
    "code", ["[T.A] + [T.B]", "[T.B] + [T.B] + [T.A]", "[T.A] - [T.B] * [T.B]", "Abs([T.B]) + [T.A]"]
)
def test_a_column_with_no_value_at_all_is_zero_beside_an_amount(blank, code):
    assert shown(f"A,B\n£5.00,{blank}\n£7.50,{blank}\n", code) == ["5.00", "7.50"]


def test_beside_words_an_empty_cell_stays_blank():
    assert shown("A,B\nElm Road,12\nAsh Lane,\n", "[T.A] + [T.B]") == ["Elm Road12", "Ash Lane"]
    assert shown("A,B\nElm Road,12\nAsh Lane,\n", '$"{[T.A]}{[T.B]}"') == ["Elm Road12", "Ash Lane"]


def test_a_null_that_the_template_writes_stays_null():
    assert shown("A,B\n1.5,2.5\n3.5,\n", "IIf([T.A] > 2, null, [T.B]) + 1") == ["3.5", ""]


def test_whole_numbers_divide_only_where_no_fraction_is_at_stake():
    content = "A,B\n100,4\n85,5\n"
    assert shown(content, "[T.A] / [T.B]") == ["25", "17"]
    assert shown(content, "[T.A] / 2.0") == shown(content, "[T.A] / 2", A="Decimal") == ["50", "42.5"]
    with pytest.raises(ReportError, match=r"T\.A has whole numbers .* declare the column as System\.Decimal"):
        shown(content, "[T.A] / 2")


@pytest.mark.parametrize(
    "code", ["[T.A] - [T.B]", "DateDiff([T.A], [T.B])", "[T.B].AddDays(30)", "FormatDateTime([T.B])"]
)
def test_no_days_are_counted_from_an_empty_date(code):
    with pytest.raises(ReportError, match=r'T\.B: an empty date .* IsNull\("T\.B"\)'):
        shown("A,B\n2026-03-01,2026-02-01\n2026-03-02,\n", code)


def test_digits_serve_as_a_text():
    content = "A,B\n12345,1.5\n,2.5\n"
    assert shown(content, "[T.A].PadLeft(6, '0') + Substring([T.A], 1, 2)") == ["01234523", "000000"]
    with pytest.raises(ReportError, match=r"declare its column as System\.String"):
        shown(content, "Length([T.B])")


def test_a_code_among_numbers_is_named_with_its_row_and_the_cure():
    with pytest.raises(ReportError, match=r"table T, row 3, column A: 'A12' is not a number; .* as String"):
        shown("A,B\n1.1,a\n1.10,b\nA12,c\n", "[T.A] > 1")


def test_an_amount_with_both_marks_shows_what_a_comma_is_in_other_columns():
    assert shown('A,B\n"1,204","£1,200.00"\n', "[T.A] + 1") == ["1205"]
    for other in ("1.5", '"1.200,00"'):
        with pytest.raises(ReportError, match="decimal-mark"):
            shown(f'A,B\n"1,204",{other}\n', "[T.A] + 1")
