"""What outgrows its band or page may fill blank paper, but prints over no other text."""

import random
from itertools import combinations

import pypdfium2
import pytest

from inkrun.text.fitting import FitError
from tests.engine.documents.test_fitting import WORDS, field, inside, listed, made, readable
from tests.support.reports import band, element, page, report, source, text

GROWS = field(Width=100, CanGrow=True)
T = [source("T", A="String")]


def overprinted(output):
    layer = pypdfium2.PdfDocument(output.files[0])[0].get_textpage()
    boxes = [layer.get_charbox(n) for n in range(layer.count_chars()) if layer.get_text_range(n, 1).isalnum()]
    return any(
        min(a[2], b[2]) - max(a[0], b[0]) > 1.5 and min(a[3], b[3]) - max(a[1], b[1]) > 1.5
        for a, b in combinations(boxes, 2)
    )


@pytest.mark.parametrize(
    "template",
    [
        listed(GROWS, Height=20),
        listed(GROWS, text("[Page]", Left=300), Height=20),
        listed(field(Width=100, CanGrow=True, Clip=False), Height=20),
        listed(field(Width=100, CanGrow=True, Duplicates="Hide"), Height=20),
        listed(GROWS, Height=20, Columns_Count=2, Columns_Layout="DownThenAcross"),
        listed(element("ContainerObject", GROWS, Width=300, Height=20, CanGrow=True), Height=20),
    ],
    ids=["plain", "page number", "unclipped", "duplicates", "columns", "container"],
)
def test_words_end_above_the_next_row_with_a_warning(template):
    output = made(template, WORDS, "next", "third", "last")
    assert not overprinted(output)
    assert inside(output.files[0], 100, 0, 200, 40).split()[:4] == ["the", "quick", "brown", "next"]
    assert any("set CanGrow on DataBand" in warning for warning in output.warnings)
    assert all("its band" in warning or "on DataBand" in warning for warning in output.warnings)
    assert any("Field" in warning and '"fox jumps' in warning for warning in output.warnings)


def test_a_figure_is_set_smaller_and_stays_whole():
    output = made(listed(GROWS, Height=20), "Total due now: 1,250.00", "next")
    assert inside(output.files[0], 100, 0, 200, 22).split() == ["Total", "due", "now:", "1,250.00"]


@pytest.mark.parametrize("after", [[], [""]])
def test_blank_paper_beneath_is_used(after):
    output = made(listed(GROWS, text("label", Width=90), Height=20), WORDS, *after)
    assert WORDS in " ".join(readable(output).split()) and not output.warnings


def test_a_format_without_boxes_keeps_every_word():
    assert WORDS in readable(made(listed(GROWS, Height=20), WORDS, "next", format="Csv"))


def test_a_text_ends_above_a_page_count():
    footer = band("PageFooter", field("[PageNofM]", Width=100))
    rows = band("Data", GROWS, DataSource="T")
    assert not overprinted(made(report(page(rows, footer, height=60), dictionary=T), WORDS))


def test_a_text_that_is_pushed_onto_the_next_row_fails():
    rows = listed(GROWS, field("Springfield", Name="City", Top=20, Width=100))
    with pytest.raises(FitError, match=r"City.* would print over what follows it; set CanGrow on"):
        made(rows, "the quick brown fox jumps", "next")


def test_what_is_taller_than_the_page_fails_if_it_meets_the_footer():
    def with_footer(left):
        tall = field(Width=20, Height=95, Angle=90, WordWrap=False)
        bands = band("Data", tall, DataSource="T", Height=95), band("PageFooter", text("foot", Left=left))
        return report(page(*bands), dictionary=T)

    with pytest.raises(FitError, match="taller than the page, and would print over"):
        made(with_footer(100), "turned words")
    assert "runs into the footer" in made(with_footer(200), "turned words").warnings[0]


@pytest.mark.parametrize("seed", range(20))
def test_no_rows_print_over_each_other(seed):
    chance = random.Random(seed)
    rows = listed(field(Width=chance.randrange(70, 200), CanGrow=True), Height=chance.randrange(20, 45), height=400)
    values = [" ".join(WORDS.split()[: chance.randrange(17)]) for _ in range(6)]
    assert not overprinted(made(rows, *values))


def test_a_table_row_that_is_taller_than_the_page_fails_if_it_meets_the_footer():
    cell = element("TableCell", field("low words", Left=0, Top=80, Width=90))
    rows = element("TableColumn", Width=100), element("TableRow", cell, Height=99)
    table = element("TableObject", *rows, Name="Grid", Width=100, Height=99, ManualBuildEvent="Build")
    script = element(
        "ScriptText",
        "namespace FastReport { public class ReportScript { void Build(object sender, EventArgs e)"
        " { Grid.PrintRow(0); Grid.PrintColumns(); } } }",
    )
    with pytest.raises(FitError, match=r"a row of .*Grid.* is taller than the page, and would print over"):
        made(report(script, page(band("Data", table, Height=99), band("PageFooter", "foot")), dictionary=T), "")
