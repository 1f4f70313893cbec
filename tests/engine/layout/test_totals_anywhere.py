"""A total that is read on any band of any report is that of its own row or group, or the report is refused."""

import random
import re
from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal

import pytest

from inkrun.errors import TemplateError
from tests.support.reports import band, element, page, printed, report, source, text

PARENTS = {"Orders": "Buyers", "Lines": "Orders", "Payments": "Buyers"}
TABLES = ("Buyers", *PARENTS)
COMBINE = {
    "Sum": sum,
    "Count": len,
    "Min": lambda values: min(values, default=0),
    "Max": lambda values: max(values, default=0),
    "Avg": lambda values: Decimal(sum(values)) / max(len(values), 1),
    "CountDistinct": lambda values: len(set(values)),
}


@dataclass
class Loop:
    """A list, or its groups."""

    table: str
    is_group: bool
    inner: list["Loop"] = field(default_factory=list)
    filters: bool = False

    @property
    def name(self):
        return f"{self.table}{'Group' if self.is_group else 'Row'}"


def some_list(chance, table):
    details = [child for child, parent in PARENTS.items() if parent == table and chance.random() < 0.7]
    chance.shuffle(details)
    rows = Loop(table, False, [some_list(chance, child) for child in details], chance.random() < 0.2)
    return Loop(table, True, [rows], rows.filters) if chance.random() < 0.35 else rows


def some_data(chance):
    data = {"Buyers": [{"Id": at, "Up": 0} for at in range(chance.randint(1, 4))]}
    for table, parent in PARENTS.items():
        ups = [row["Id"] for row in data[parent] for _ in range(chance.randint(row["Id"] == 0, 3))]
        chance.shuffle(ups)
        data[table] = [{"Id": at, "Up": up} for at, up in enumerate(ups)]
    for rows in data.values():
        for row in rows:
            row.update(N=chance.randint(1, 9) * 20, Kind=chance.randint(1, 2), Open=chance.random() < 0.7)
    return data


class Case:
    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        self.top, self.data = some_list(chance, "Buyers"), some_data(chance)
        self.loops = {}
        """Of each band, outermost first."""
        self.looks = chance.random()
        self.evaluator = self.print_on = self.reader = self.process_at = ""
        self.template()
        self.evaluator = chance.choice([name for name in self.loops if name.endswith("Row")])
        around = self.loops[self.evaluator][:-1]
        homes = [name for name, loops in self.loops.items() if loops == around[: len(loops)]]
        self.print_on = chance.choice([*homes, ""])
        self.reader = chance.choice([*self.loops, *homes])
        self.process_at = chance.choice(["", "", "", "DataFinished", "GroupFinished", "ReportFinished"])
        self.kind = chance.choice([*COMBINE, "Sum", "Sum"])
        self.condition = chance.random() < 0.2

    def band(self, kind, name, loops, *children, flags=(), **attributes):
        look = random.Random(f"{self.looks} {name}")
        self.loops[name] = loops
        if not name.endswith("Child") and look.random() < 0.3:
            children += (self.band("Child", f"{name}Child", loops),)
        shown = [text(f"at {name}")]
        if name == self.reader:
            waits = {"ProcessAt": self.process_at} if self.process_at else {}
            shown += [text("[It]", Left=200, Format="Number", Format_UseLocale=True, **waits)]
        on = {flag: True for flag in (*flags, "KeepChild") if look.random() < 0.2}
        return band(kind, *shown, *children, Name=name, **on, **attributes)

    def list(self, loop, around, pages):
        look, name, loops = random.Random(f"{self.looks} {loop.name} list"), loop.name, (*around, loop.name)
        edges = [
            self.band(f"Data{edge}", f"{name}{edge}", around, flags=["KeepWithData"])
            for edge in ("Header", "Footer")
            if look.random() < 0.6
        ]
        inner = [self.list(one, loops, pages) for one in loop.inner]
        if loop.is_group:
            foot = self.band("GroupFooter", f"{name}End", loops, flags=["KeepWithData"])
            flags = ["KeepTogether", "KeepWithData", "StartNewPage"]
            own = self.band(
                "GroupHeader", name, loops, *inner, foot, *edges, flags=flags, Condition=f"[{loop.table}.Kind]"
            )
        else:
            chosen = {"Filter": f"[{loop.table}.Open]"} if loop.filters else {}
            flags = ["KeepTogether", "KeepDetail", "StartNewPage", "PrintIfDetailEmpty"]
            own = self.band("Data", name, loops, *edges, *inner, flags=flags, DataSource=loop.table, **chosen)
        if around[-1:] and around[-1].endswith("Row") and look.random() < 0.25:
            pages.append(page(own, Name=f"{name}Page"))
            inside = look.random() < 0.5
            holder = element("SubreportObject", Width=300, Height=20, ReportPage=f"{name}Page", PrintOnParent=inside)
            return band("Data", holder, CanGrow=True, CanBreak=True)
        return own

    def template(self):
        look, pages = random.Random(self.looks), []
        bands = self.band("ReportTitle", "Title", ()), self.list(self.top, (), pages)
        sheet = page(*bands, self.band("ReportSummary", "Summary", ()), height=look.choice([120, 200, 2000]))
        dictionary = [
            source(table, Id="Int32", Up="Int32", N="Int32", Kind="Int32", Open="Boolean") for table in TABLES
        ]
        for child, parent in PARENTS.items():
            ends = {"ParentDataSource": parent, "ChildDataSource": child, "ParentColumns": "Id", "ChildColumns": "Up"}
            dictionary.append(element("Relation", Name=child + parent, **ends))
        if self.evaluator:
            table = self.evaluator.removesuffix("Row")
            settings = {"EvaluateCondition": f"[{table}.N] > 80"} if self.condition else {}
            settings |= {"Evaluator": self.evaluator, "PrintOn": self.print_on, "TotalType": self.kind}
            dictionary.append(element("Total", Name="It", Expression=f"[{table}.N]", **settings))
            marks = {name: f"[{name.removesuffix('Row')}.Id]" for name in self.loops if name.endswith("Row")}
            for name, mark in marks.items():
                sheet, *pages = (one.replace(f'"at {name}"', f'"at {name} {mark}"') for one in (sheet, *pages))
        return report(sheet, *pages, dictionary=dictionary, DoublePass=look.random() < 0.1)

    def pages(self):
        """With the cure that a refusal names."""
        try:
            return printed(self.template(), self.data)
        except TemplateError as error:
            cure = re.search(r'set ProcessAt="(\w+)"', str(error))
            if not cure:
                return None
            assert cure[1] != self.process_at
            self.process_at = cure[1]
            return self.pages()


def figures(case, pages):
    """What the rows add and what the reader shows, each with the turn of the total's own row or group."""
    turns, added, read = Counter(), [], []
    own = case.loops.get(case.print_on, ())[-1:]
    for one in (one for texts in pages for one in sorted(texts, key=lambda one: (one.y, one.x))):
        word, name, *row = *one.text.split(), "", ""
        turns[name] += 1
        turn = sum(turns[name] for name in own)
        if word != "at":
            read.append((turn, len(added) - (case.reader == case.evaluator), Decimal(word.replace(",", "") or 0)))
        elif name == case.evaluator:
            value = case.data[name.removesuffix("Row")][int(row[0])]["N"]
            added.append((turn, value if value > 80 or not case.condition else None))
    return added, read


def is_checked(seed):
    """False if the report is refused, or if it waits among the rows or for the first list that ends."""
    case = Case(seed)
    pages = case.pages()
    stretch, own = case.loops.get(case.print_on, ()), case.loops[case.reader]
    is_outside = own[: len(stretch)] != stretch
    is_among_rows = not is_outside and own != stretch and own[len(stretch)] in case.loops[case.evaluator]
    if not pages or (
        case.process_at in ("DataFinished", "GroupFinished") and (is_among_rows or (is_outside and not own))
    ):
        return False
    added, read = figures(case, pages)
    for turn, count, figure in read:
        rows = added[:count] if is_among_rows and not case.process_at else added
        values = [value for at, value in rows if value and (at == turn or is_outside)]
        assert figure == round(Decimal(COMBINE[case.kind](values)), 2), f"seed {seed}"
    return bool(read)


@pytest.mark.parametrize("first", range(0, 600, 100))
def test_a_total_is_right_wherever_it_prints(first):
    assert sum(map(is_checked, range(first, first + 100))) > 50
