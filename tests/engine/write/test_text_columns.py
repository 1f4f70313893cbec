"""In fixed-width text, neighbours never run together."""

import random

from tests.support.documents import exported
from tests.support.reports import band, page, report, source, text


def written(aligns, *rows, total=""):
    names = "ABC"[: len(aligns)]
    cells = [text(f"[T.{names[n]}]", Left=60 * n, Width=60, HorzAlign=align) for n, align in enumerate(aligns)]
    summary = band("ReportSummary", text(total, Left=60, Width=60, HorzAlign="Right"))
    template = report(
        page(band("Data", *cells, DataSource="T"), summary, height=900),
        dictionary=[source("T", **dict.fromkeys(names, "String"))],
    )
    return exported(template, "Text", {"T": [dict(zip(names, row, strict=True)) for row in rows]}).decode().splitlines()


def test_a_right_aligned_figure_is_parted_from_the_next_and_lines_up_with_its_total():
    lines = written(["Left", "Right", "Left"], ("Ann", "7", "12"), ("Bo", "71", "2"), total="78")
    assert lines == ["Ann             7 12", "Bo             71 2", "               78"]


def test_no_two_figures_are_joined():
    rng = random.Random(2)
    for _ in range(30):
        rows = [[str(rng.randrange(10 ** rng.randint(1, 12))) for _ in range(3)] for _ in range(10)]
        lines = written(rng.choices(["Left", "Right", "Center"], k=3), *rows)
        assert " ".join(lines).split() == [figure for row in rows for figure in row]


def test_a_joiner_stays_in_its_word_and_takes_no_column():
    lines = written(["Left", "Left"], ("علی\u200cرضا", "1"), ("\u200eAn\xadn", "2"))
    assert lines[:2] == ["علی\u200cرضا   1", "Ann      2"]
