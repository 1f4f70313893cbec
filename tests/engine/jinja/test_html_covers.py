"""No picture or box hides a letter, and text flows round a float wherever a browser's would."""

import io
import os
import random

import pypdfium2
import pytest
from PIL import Image, ImageChops, ImageDraw
from pypdf import PdfWriter
from pypdf.generic import ContentStream

from inkrun.errors import TemplateError
from tests.engine.jinja.test_html_engines import FAST, export

ENGINES = ["weasyprint", FAST]
SEEDS = int(os.environ.get("INKRUN_COVER_SEEDS", "20"))


def png(colour, draw=lambda pen: None):
    image, out = Image.new("RGBA", (80, 80), colour), io.BytesIO()
    draw(ImageDraw.Draw(image))
    image.save(out, "PNG")
    return out.getvalue()


FILES = {
    **{f"{colour}.png": png(colour) for colour in ("red", "black", "white", "gold")},
    "faint.png": png((255, 0, 0, 90)),
    "frame.png": png(0, lambda pen: pen.rectangle((0, 0, 79, 79), outline="red", width=4)),
    "signed.png": png(0, lambda pen: pen.line([(0, 70), (20, 0), (40, 70), (60, 0), (79, 70)], "navy", 2)),
}


def printed(engine, html):
    return export(engine, html, FILES).files[0]


def words(pdf):
    return " ".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(pdf)).split()


BADGE = "<img src=red.png style='float: left; width: 20mm'><h3>Name</h3><p>Balance 410.00</p>"
RUNNING = "<style>@page { margin-top: 35mm; @top-left { content: element(h); width: 85mm } }</style>"


@pytest.mark.parametrize(
    "html",
    [
        "<div style='display: flex'><div style='width: 80mm'>%s</div></div>",
        "<div style='display: flex; flex-wrap: wrap'><div style='width: 80mm; height: 30mm'>%s</div></div>",
        "<div style='display: flex; flex-direction: column'><div><section>%s</section></div></div>",
        "<div style='display: inline-flex'><span style='width: 80mm'>%s</span></div>",
        "<ul style='display: flex; padding: 0'><li style='flex: 1; list-style: none'>%s</ul>",
        "<div style='display: grid'><div>%s</div></div>",
        "<div style='display: grid'><div style='display: flex'><div style='flex: 1'>%s</div></div></div>",
        "<div style='display: inline-block; width: 80mm'>%s</div>",
        "<table width=100%%><tr><td>%s</table>",
        "<div style='columns: 1'>%s</div>",
        "<div style='display: flex'><div style='columns: 1; flex: 1'>%s</div></div>",
        "<div style='position: absolute; width: 80mm'>%s</div>",
        RUNNING + "<div style='position: running(h)'>%s</div>",
        RUNNING + "<div style='position: running(h); display: flex'><div style='flex: 1'>%s</div></div>",
    ],
)
def test_text_flows_round_a_float(html):
    page = pypdfium2.PdfDocument(printed("weasyprint", html % BADGE))[0]
    (photo,), text = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]), page.get_textpage()
    _, foot, edge, _ = photo.get_bounds()
    for word in "Name", "Balance":
        left, _, _, top = text.get_charbox(text.get_text_range().index(word))
        assert edge <= left < edge + 5 and top > foot


@pytest.mark.parametrize("display", ["flex; flex-direction: column", "grid"])
def test_an_item_is_as_tall_as_its_float(display):
    pdf = printed("weasyprint", f"<div style='display: {display}'><div>{BADGE}</div><div>Next</div></div>")
    page = pypdfium2.PdfDocument(pdf)[0]
    (photo,), text = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]), page.get_textpage()
    assert text.get_charbox(text.get_text_range().index("Next"))[3] < photo.get_bounds()[1]


def beside(thing, width=62):
    """`thing` begins that many px into "Pay 1234.58", which is 75 px wide, on the second page."""
    return (
        "<p style='break-after: page'>First</p><table style='table-layout: fixed; width: 200px; border-spacing: 0'>"
        f"<tr><td style='width: {width}px; padding: 0; white-space: nowrap'>Pay 1234.58<td style='padding: 0'>{thing}"
    )


BOX = "<div style='display: inline-block; vertical-align: top; width: 40px; height: 40px; background: %s'></div>"


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("width", [30, 69])
@pytest.mark.parametrize(
    "thing",
    [
        "<img src=red.png>",
        "<img src=white.png>",
        "{{ 'x'|barcode('QR Code') }}",
        BOX % "gold",
        BOX % "url(red.png)",
        "<span style='background: gold; padding: 0 20px'></span>",
        "<div style='height: 40px; background: black'></div>",
        "<img src=black.png style='float: left'>",
    ],
)
def test_a_digit_that_is_partly_hidden_fails_with_its_words_and_page(engine, thing, width):
    with pytest.raises(TemplateError, match=r'"Pay 1234.58" on page 2 .*(lies under|cannot be seen)|over a barcode'):
        printed(engine, beside(thing, width))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    "html",
    [
        beside("<img src=red.png>", 75),
        beside("<img src=faint.png>"),
        beside("<img src=signed.png>", 10),
        beside("<img src=gold.png style='float: left'>"),
        beside(BOX % "rgba(255, 0, 0, .3)"),
        "<p style='background: url(gold.png); float: left'>Pay 1234.58",
        "<p style='background: url(black.png); color: white; float: left'>Pay 1234.58",
        "<p><s>Pay</s> <u>1234.58</u> <img src=red.png>",
        "<p style='line-height: 1; margin: 0'>Pay 1234.58</p><img src=red.png style='display: block'>",
    ],
)
def test_text_that_can_be_read_prints(engine, html):
    assert words(printed(engine, html))[-2:] == ["Pay", "1234.58"]


OVER = "position: absolute; left: 0; top: 0"


@pytest.mark.parametrize(
    "html",
    [
        f"<div style='{OVER}; font-size: 40px'>Toledo</div><img src=red.png style='{OVER}; left: 100px'>",
        f"<p style='{OVER}'>-925.50</p><img src=white.png style='{OVER}; left: -75px'>",
        f"<table><thead><tr><td>Amount<tbody><tr><td></table><img src=red.png style='{OVER}; left: 40px'>",
        f"<p style='position: fixed'>Account 1234</p><img src=red.png style='{OVER}; left: 60px'>",
        f"<div style='opacity: .95'>Pay 1234.58<img src=red.png style='{OVER}; left: 76px'></div>",
        f"<svg width=99 height=30><text y=20>1234.58</text></svg><img src=red.png style='{OVER}; left: 50px'>",
        f"<p>Pay 1234.58</p><img src=red.png style='{OVER}; left: 70px; transform: rotate(20deg)'>",
        f"<style>@page {{ bleed: 9mm }}</style><p>Pay 1234.58</p><img src=red.png style='{OVER}; left: 76px'>",
    ],
)
def test_a_placed_picture_may_not_hide_part_of_a_text(html):
    with pytest.raises(TemplateError, match=r"on page 1 in <\w+> lies under a picture"):
        printed("weasyprint", html)


@pytest.mark.parametrize(
    "html",
    [
        f"<img src=frame.png style='{OVER}; left: -20px; top: -20px; width: 200px'>",
        "<img src=gold.png style='display: block; margin-top: 0'><p style='margin-top: -40px'>Paid",
        f"<img src=red.png style='{OVER}; opacity: .4'>",
        f"<img src=gold.png style='{OVER}; z-index: -1'>",
        f"<div style='{OVER}; width: 50px; height: 22px; border: 1px solid'></div>",
        f"<b style='{OVER}; top: 40px; font-size: 60px; color: #ddd; z-index: -1'>DRAFT</b><img src=red.png>",
        "<p style='position: fixed; bottom: 0'>Footer</p>"
        "<div style='position: absolute; bottom: 0; width: 100%; height: 50px; background: gold'></div>",
    ],
)
def test_stamps_frames_and_watermarks_print(html):
    assert "1234.58" in words(printed("weasyprint", f"<p>Pay 1234.58</p>{html}"))


DRAFT = "<svg xmlns='http://www.w3.org/2000/svg' width='300' height='99'><text y='60' font-size='70'>DRAFT</text></svg>"


@pytest.mark.parametrize(
    "watermark",
    [
        "<b style='position: fixed; top: 20px; font-size: 60px; z-index: -1; transform: rotate(-20deg)'>DRAFT</b>",
        f"<div style='{OVER}; z-index: -1'>{DRAFT}</div>",
        f'<style>body {{ background: url("data:image/svg+xml,{DRAFT}") no-repeat }}</style>',
    ],
)
def test_a_table_may_hide_a_watermark(watermark):
    rows = "<tr><td style='background: gold'>Pay for the month 1234.58" * 6
    assert words(printed("weasyprint", f"{watermark}<table>{rows}</table>")).count("1234.58") == 6


def test_placed_text_is_in_front_of_a_picture_that_follows_it():
    pdf = printed("weasyprint", "<b style='position: absolute'>Title</b><img src=gold.png>")
    assert words(pdf) == ["Title"] and not list(spoilt_letters(pdf))


def random_layout(rng, engine):
    """The HTML of a few cards or rows, and their words."""
    said, pick, is_full = [], rng.choice, engine != FAST

    def text():
        said.extend(
            new := [pick(["Ab", "Name", "Fernandez", ""]) + str(rng.randrange(10**5)) for _ in range(pick([1, 2, 7]))]
        )
        style = pick(["", "", "", "white-space: nowrap", "font-size: 20px", "height: 16px", "width: 40px"])
        return f"<div style='{style}'>{' '.join(new)}</div>"

    def thing():
        colour, size = pick(["red", "black", "white", "gold"]), f"width: {pick([20, 45, 70])}px; height: 40px"
        placed = f"position: absolute; {pick(['left', 'right'])}: {rng.randrange(90)}px; top: {rng.randrange(60)}px"
        place = pick(["float: left", "float: right", "display: inline-block", "display: block", *[placed] * is_full])
        if rng.random() < 0.6:
            return f"<img src={colour}.png style='{size}; {place}'>"
        return f"<div style='{size}; {place}; background: {colour}'></div>"

    def inside():
        return "".join(part() for part in rng.sample([text, thing, pick([text, thing, str])], 3))

    if rng.random() < 0.3:
        rows = "".join(f"<tr><td>{pick([text, inside])()}<td>{pick([thing, inside])()}" for _ in range(2))
        return f"<table style='width: 100%; table-layout: {pick(['auto', 'fixed'])}'>{rows}</table>", said
    grids = ["display: grid; grid-template-columns: 1fr 1fr", "columns: 2"] * is_full
    holder = pick(
        ["", "display: flex", "display: flex; flex-wrap: wrap", "display: flex; flex-direction: column", *grids]
    )
    card = [
        pick(["", "width: 140px", "width: 280px"]),
        pick(["", "", "height: 50px", "height: 110px"]),
        pick(["", "", "float: left", "display: inline-block", *["overflow: hidden"] * is_full]),
        pick(["", "background: lightblue"]),
        "position: relative" * is_full * pick([0, 1, 1]),
    ]
    cards = "".join(f"<div style='{'; '.join(filter(None, card))}'>{inside()}</div>" for _ in range(3))
    return f"<div style='{holder}'>{cards}</div>", said


def without(pdf, operators):
    writer, out = PdfWriter(clone_from=io.BytesIO(pdf)), io.BytesIO()
    for page in writer.pages:
        content = ContentStream(page.get_contents(), writer)
        content.operations = [([], b"n") if one[1] in operators else one for one in content.operations]
        page.replace_contents(content)
    writer.write(out)
    return out.getvalue()


def spoilt_letters(pdf):
    """Those with half of their ink missing: it makes no difference to the page there whether the text is drawn."""
    prints = pdf, without(pdf, {b"Tj", b"TJ"}), without(pdf, {b"Do", b"f", b"f*"})
    for pages in zip(*map(pypdfium2.PdfDocument, prints), strict=True):
        whole, textless, bare = (page.render(3).to_pil().convert("L") for page in pages)
        ink = bare.point(lambda level: 255 * (level < 100))
        seen = ImageChops.multiply(ink, ImageChops.difference(whole, textless).point(lambda level: 255 * (level > 20)))
        text, height = pages[0].get_textpage(), pages[0].get_height()
        for index in range(text.count_chars()):
            left, bottom, right, top = text.get_charbox(index)
            spot = [3 * side for side in (left, height - top, right, height - bottom)]
            shown, wanted = (one.crop(spot).histogram()[255] for one in (seen, ink))
            if (letter := text.get_text_range(index, 1)).isalnum() and shown <= wanted / 2:
                yield letter


def test_the_oracle_sees_a_hidden_letter():
    watermark = f"<b style='{OVER}; z-index: -1; font-size: 40px'>DRAFT</b>"
    pdf = printed("weasyprint", f"{watermark}<img src=red.png style='{OVER}; left: 83px'>")
    assert "".join(spoilt_letters(pdf)) == "FT"


@pytest.mark.parametrize("engine", ENGINES)
def test_random_layouts_show_every_word_whole_or_fail(engine):
    printable, wrong = 0, []
    for seed in range(SEEDS):
        html, said = random_layout(random.Random(seed), engine)
        try:
            pdf = printed(engine, html)
        except TemplateError:
            continue
        printable += 1
        found = "".join(words(pdf))
        if lost := [*spoilt_letters(pdf), *(word for word in said if word not in found)]:
            wrong.append((seed, "".join(lost)))
    assert not wrong
    assert printable > SEEDS / 3
