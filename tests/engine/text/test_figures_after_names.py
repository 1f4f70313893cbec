"""An Arabic or Hebrew word does not turn round the figure that follows it."""

import random
import re

import pytest

from inkrun.text.direction import bidi_levels, marks, visual_order, with_marks
from tests.engine.documents.test_fitting import field, listed, made, readable

ARABIC, HEBREW = "محمد علي", "שרה כהן"
FIGURES = [
    *("2026-12-02", "+44 20 7946 0102", "(020) 7946-0102", "+1 (555) 123-4567", "15 March 2026", "12-AB-345"),
    *("-125.50", "-$1,250.00", "-12%", "1 250,00", "4000 1234 1234 1237", "٠٥٠ ١٢٣ ٤٥٦٧"),
]
MARKS = "[\u200e\u200f\u202a\u202c]"


def seen(text, right_to_left=False):
    """From left to right."""
    levels = bidi_levels(text, right_to_left)[1] or [0] * len(text)
    return "".join(visual_order(list(zip(levels, text, strict=True))))


@pytest.mark.parametrize("name", [ARABIC, HEBREW])
@pytest.mark.parametrize("figure", [*FIGURES, "$125.50", "125.50-", "(125.50)", "12 EUR", "#102", "100.00 / 200.00"])
def test_in_an_english_line_a_figure_follows_the_name_as_it_is_written(name, figure):
    for between in (" ", ", "):
        assert seen(f"Student: {name}{between}{figure}") == f"Student: {name[::-1]}{between}{figure}"


def test_a_figure_is_whole_wherever_it_stands():
    rng = random.Random(3)
    for _ in range(500):
        chosen = rng.sample(FIGURES, 2)
        words = [*chosen, *rng.choices([ARABIC, HEBREW, "paid"], k=3)]
        rng.shuffle(words)
        line = seen(rng.choice([", ", "; ", " | "]).join(["Due", *words][rng.randint(0, 1) :]))
        assert all(figure in line for figure in chosen), words


@pytest.mark.parametrize(
    ("text", "right_to_left", "order"),
    [
        ("At: אב 15, London", False, "At: 15 בא, London"),
        ("Note: אב 2026-12-02 גד.", False, "Note: דג 2026-12-02 בא."),
        ("Due: אב -1.50, גד -3.50", False, "Due: -3.50 דג ,-1.50 בא"),
        ("אב-15 גד", False, "דג 15-בא"),
        ("אב -125.50", True, "125.50- בא"),
        ("אב 3 25.50", True, "25.50 3 בא"),
        ("اب 50%", True, "%50 با"),
        ("اب 2026-12-02 10:30", True, "10:30 2026-12-02 با"),
        ("+44 20 7946 0102", True, "+44 20 7946 0102"),
    ],
)
def test_a_right_to_left_phrase_keeps_its_order(text, right_to_left, order):
    assert seen(text, right_to_left) == order


@pytest.mark.parametrize(
    "text", ["Due: אב -1.50", "Tel: ٠٥٠ ١٢٣-٤٥", "Note: اب 2026-12-02 اب.", "Due: אב -1.50, גד -3.50"]
)
def test_marks_give_a_plain_reader_the_same_order(text):
    from bidi.algorithm import get_display

    assert re.sub(MARKS, "", get_display(with_marks(text, marks(text, False)), base_dir="L")) == seen(text)


@pytest.mark.parametrize("format", ["Pdf", "Csv", "Text", "Json", "Xml", "Xlsx", "Docx", "Odt", "Pptx"])
def test_only_word_processors_and_slides_get_a_mark(format):
    shown = readable(made(listed(field(f"Due: {HEBREW} [T.A]", Width=250)), "-125.50", format=format))
    assert "-125.50" in shown
    assert re.findall(f"{MARKS}.{{7}}", shown) == ["\u200e-125.50"] * (format in ("Docx", "Odt", "Pptx"))
