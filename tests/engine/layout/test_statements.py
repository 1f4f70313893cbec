"""On each page of a statement, what is carried forward is what was brought forward plus the amounts printed there."""

import random
from collections import Counter

import pytest

from inkrun.errors import TemplateError
from tests.support.reports import band, element, lines, page, printed, report, source, text

ACCOUNTS, ROWS = source("A", No="String"), source("T", No="String", Memo="String", N="Int32", Fee="Int32")
RELATION = element(
    "Relation", Name="Own", ParentDataSource="A", ChildDataSource="T", ParentColumns="No", ChildColumns="No"
)


def totals(print_on):
    return [
        element("Total", Name=f"Sum{name}", Expression=f"[T.{name}]", Evaluator="Row", PrintOn=print_on)
        for name in ("N", "Fee")
    ]


def balance(word, account="A"):
    return text(f"{word} [{account}.No] [[SumN] + [SumFee]]", Width=150)


def table(*cells, **attributes):
    rows = (element("TableRow", element("TableCell", Text=cell), Height=20) for cell in cells)
    size = {"Width": 80, "Height": 20 * len(cells)}
    return element("TableObject", element("TableColumn", Width=80), *rows, **size, **attributes)


class Statement:
    """A template by chance. Its accounts are the rows of a master, or groups."""

    def __init__(self, chance):
        self.chance = chance
        self.is_grouped = chance.random() < 0.4
        self.key = "T" if self.is_grouped else "A"
        self.edge = chance.choice(["Page", "Page", "Column", "repeated"])
        self.way = "plain" if self.is_grouped else chance.choice(["plain", "plain", "beneath", "on parent", "beside"])
        self.more_pages = []

    def some(self, *names):
        return {name: True for name in names if self.chance.random() < 0.3}

    def words(self, kind, *children, name="", **attributes):
        count = self.chance.choice([0, 1, 1, 1, 3])
        words = [text(f"of [{self.key}.No]", Top=20 * at) for at in range(count)]
        return band(kind, *words, *children, Name=name, Height=20 * count, **self.some("CanBreak"), **attributes)

    def row(self, *children):
        def amounts(place):
            for at, name in enumerate(("N", "Fee")):
                amount, left = f"+ [T.No] [T.{name}]", 110 + 45 * at
                if places[name] == place == "table":
                    yield table("x", "x", amount, "x", Left=left)
                elif places[name] == place:
                    yield text(amount, Left=left, Top=20 * (place in ("bottom", "child")), Width=45)

        places = {name: self.chance.choice(["top", "top", "bottom", "child", "table"]) for name in ("N", "Fee")}
        memo = text("[T.Memo]", CanGrow=True)
        if "child" in places.values() or self.chance.random() < 0.3:
            child = band("Child", memo, *amounts("child"), CanGrow=True, **self.some("CanBreak"))
            children = (*children, child)
        objects = (memo, *amounts("top"), *amounts("bottom"), *amounts("table"))
        options = {"CanBreak": self.chance.random() < 0.7, **self.some("KeepChild", "KeepTogether")}
        return band("Data", *objects, *children, Name="Row", DataSource="T", CanGrow=True, **options)

    def list_of_rows(self):
        header = self.words("DataHeader", name="Head", **self.some("KeepWithData"))
        return self.row(header, self.words("DataFooter", name="Foot", **self.some("KeepWithData")))

    def accounts(self):
        repeated = []
        if self.edge == "repeated":
            head = text(f"brought [{self.key}.No] [[SumN] + [SumFee]]", Width=150, PrintOn="RepeatedBand")
            foot = text(f"carried [{self.key}.No] [[SumN] + [SumFee]]", Width=150, PrintOn="RepeatedBand")
            repeated = [
                band(f"Data{kind}", one, RepeatOnEveryPage=True) for kind, one in (("Header", head), ("Footer", foot))
            ]
        if self.is_grouped:
            slip = self.words("GroupFooter", self.words("Child"), name="End", **self.some("KeepWithData"))
            options = self.some("KeepTogether", "KeepWithData", "StartNewPage")
            inner = (self.list_of_rows(), slip, *repeated)
            return self.words("GroupHeader", *inner, name="Account", Condition="[T.No]", **options)
        rows = self.list_of_rows()
        if self.way != "plain":
            lists = [rows]
            if self.way == "beside":
                lists.insert(self.chance.randrange(2), band("Data", "note", RowCount=self.chance.randint(1, 12)))
            self.more_pages = [page(one, Name=f"Sub{at}") for at, one in enumerate(lists)]
            holders = [
                element("SubreportObject", Width=200, Height=20, ReportPage=f"Sub{at}", PrintOnParent=self.on_parent)
                for at in range(len(lists))
            ]
            rows = band("Data", *holders, CanGrow=True, CanBreak=True)
        slip = self.words("Data", self.words("Child"), name="End", **self.some("KeepChild"))
        options = self.some("KeepDetail", "KeepTogether", "StartNewPage")
        inner = (rows, slip, *repeated)
        return self.words("Data", *inner, name="Account", DataSource="A", PrintIfDetailEmpty=True, **options)

    @property
    def on_parent(self):
        return self.way == "on parent"

    def template(self):
        chance, bands = self.chance, [self.accounts(), self.words("ReportSummary")]
        if self.edge != "repeated":
            bands += [band(f"{self.edge}Header", balance("brought", self.key))]
            bands += [band(f"{self.edge}Footer", balance("carried", self.key))]
        columns = {"Columns_Count": 2, "Columns_Width": 79.4, "Columns_Positions": "0,79.4"}
        sheet = page(*bands, height=chance.randint(150, 330), width=600, **(columns if chance.random() < 0.25 else {}))
        print_on = chance.choice(["Foot", "Foot", "Head", "Account", *["End"] * self.is_grouped])
        sources = [ROWS] if self.is_grouped else [ACCOUNTS, ROWS, RELATION]
        return report(sheet, *self.more_pages, dictionary=[*sources, *totals(print_on)])

    def data(self):
        chance, names = self.chance, "abcd"[: self.chance.randint(1, 4)]
        rows = [
            {"No": name, "Memo": "\n".join("m" * chance.choice([1, 1, 2, 5, 16])), "N": chance.randint(1, 99), "Fee": 1}
            for name in names
            for _ in range(chance.randint(name == "a", 5))
        ]
        return {"A": [{"No": name} for name in names], "T": rows}


def faults(seed):
    statement = Statement(random.Random(seed))
    template, data, sums = statement.template(), statement.data(), Counter()
    for number, texts in enumerate(printed(template, data), 1):
        columns = [texts] if statement.edge == "Page" else [[t for t in texts if (t.x > 299) == n] for n in range(2)]
        for column in columns:
            said = [one.text.split() for one in column]
            before = sums.copy()
            for _, account, amount in (one for one in said if one[:1] == ["+"]):
                sums[account] += int(amount)
            for word, account, figure in (one for one in said if one[:1] in (["brought"], ["carried"])):
                if int(figure) != (right := (before if word == "brought" else sums)[account]):
                    yield f"page {number}: {word} {figure} for {account}, and not {right}"
    assert sums.total() == sum(row["N"] + row["Fee"] for row in data["T"])


@pytest.mark.parametrize("first", range(0, 150, 30))
def test_what_is_carried_is_what_was_brought_and_printed(first):
    assert {seed: found for seed in range(first, first + 30) if (found := list(faults(seed)))} == {}


TWO_ROWS = {"T": [{"No": "a", "Memo": "m\nm\nm\nm", "N": 5, "Fee": 0}, {"No": "a", "Memo": "m", "N": 7, "Fee": 0}]}


@pytest.mark.parametrize(("content", "carried"), [("[T.N] [T.Memo]", "5"), ("[T.Memo] [T.N]", "0"), ("[T.Memo]", "5")])
def test_a_broken_text_counts_where_its_amount_is_or_else_where_it_starts(content, carried):
    row = band("Data", text(content, CanGrow=True), Name="Row", DataSource="T", CanGrow=True, CanBreak=True)
    template = report(page(row, band("PageFooter", "[SumN]"), height=60), dictionary=[ROWS, *totals("")])
    assert lines(template, TWO_ROWS)[0].split()[-1] == carried


def test_a_child_band_has_its_row_in_the_total_though_the_page_before_has_not():
    row = band("Data", "row", band("Child", "[T.N] makes [SumN]"), Name="Row", DataSource="T")
    template = report(page(row, band("PageFooter", "[SumN]"), height=80), dictionary=[ROWS, *totals("")])
    assert lines(template, TWO_ROWS) == ["row 5 makes 5 row 5", "7 makes 12 12"]


def test_a_footer_that_cannot_count_all_the_subreports_beside_each_other_is_refused():
    holder = band("Data", *(element("SubreportObject", Height=20, ReportPage=name) for name in ("Notes", "Rows")))
    lists = page(band("Data", RowCount=5), Name="Notes"), page(band("Data", Name="Row", DataSource="T"), Name="Rows")
    foot = band("PageFooter", "[SumN]", OutlineExpression="[Page]")
    with pytest.raises(TemplateError, match="take that off the band"):
        lines(report(page(holder, foot), *lists, dictionary=[ROWS, *totals("")]), TWO_ROWS)
