"""Light text stays on the dark box that makes it readable, or the document fails."""

import pypdfium2
import pytest

from inkrun.errors import TemplateError
from tests.engine.jinja.test_html_engines import FAST, drawn, export, picture, texts

DARK = "background: #123; color: #fff"
LINES = "Net pay<br>for Ada<br>1234.50"
RUNNING_OUT = [
    f"<div style='{DARK}; height: 8mm'>{LINES}</div>",
    f"<div style='{DARK}; max-height: 8mm; border-radius: 2mm'>{LINES}</div>",
    f"<div style='border: 1px solid; height: 50mm'><div style='{DARK}; height: 8mm'>{LINES}</div></div>",
    f"<div style='background: navy; height: 8mm'><div><b style='color: yellow'>{LINES}</b></div></div>",
    f"<div style='{DARK}'><div style='height: 8mm'>{LINES}</div></div>",
    f"<div style='{DARK}; padding: 1mm'><div style='float: left'>{LINES}</div></div>",
    f"<div style='{DARK}; width: 20mm; white-space: nowrap'>Net pay for Ada 1234.50</div>",
    f"<div style='{DARK}; width: 30mm'><div style='width: 45mm; text-align: right'>1234.50</div></div>",
    f"<body style='background: navy'><div style='background: #fff; height: 5cm'><p style='{DARK}; height: 8mm'>{LINES}",
    f"<style>p::after {{ content: '1234.50'; display: block }}</style><p style='{DARK}; height: 8mm'>Net<br>pay",
]
READABLE_OR_MEANT = [
    "<p style='color: #ccc'>1234.50<b style='color: white'>...</b><p style='color: #eee; font-size: 40px'>COPY",
    "<p>1234.50<b style='color: white; font-size: 1px'>sign1</b>",
    f"<p style='{DARK}; border-radius: 3mm; border: 1px solid red; line-height: 1'>Ångström 1234.50",
    f"<p>Pay <span style='{DARK}'>1234.50</span> or <span style='{DARK}'>less</span>",
    f"<body style='background: navy'><div style='{DARK}; height: 8mm'>{LINES}</div>",
    f"<div style='background: navy; height: 50mm'><div style='{DARK}; height: 8mm'>{LINES}</div></div>",
    f"<table><tr style='{DARK}'><td rowspan=2>{LINES}<td>a<tr><td>b</table>",
    "<p style='background: url(red.png); color: white'>1234.50",
    f"<div style='background: #eee; height: 8mm'>{LINES}</div>",
]


@pytest.mark.parametrize("html", RUNNING_OUT)
def test_weasyprint_keeps_light_text_on_its_box(html):
    output = export("weasyprint", html)
    page, image = pypdfium2.PdfDocument(output.files[0])[0], drawn(output, 3).convert("L")
    layer, height = page.get_textpage(), page.get_height()
    assert "1234.50" in texts(output)[0]
    for index in range(layer.count_chars()):
        if layer.get_text_range(index, 1).isalnum():
            left, bottom, right, top = layer.get_charbox(index)
            assert image.crop((3 * left, 3 * (height - top), 3 * right, 3 * (height - bottom))).getextrema()[0] < 99


def test_light_text_that_is_placed_off_its_box_fails():
    with pytest.raises(TemplateError, match=r"<b> is light and runs out of the background of <div>.*large enough"):
        export("weasyprint", f"<div style='{DARK}'>Pay <b style='position: relative; top: 20mm'>1234.50</b></div>")


@pytest.mark.parametrize("engine", ["weasyprint", FAST])
@pytest.mark.parametrize(
    "html",
    [
        f"<style>p {{ {DARK} }} @media print {{ p {{ background: none }} }}</style><p>1234.50",
        "<p style='background: #f8f9fa; color: white'>1234.50",
        "Pay <span style='background: #000; color: #000'>1234.50</span>",
        "<svg width=99 height=30><text y=20 fill=white>1234.50</text></svg>",
    ],
)
def test_text_in_the_colour_of_its_background_fails(engine, html):
    with pytest.raises(TemplateError, match=r"cannot be seen, since it has the colour.*font-size: 1px"):
        export(engine, html)


@pytest.mark.parametrize("cover", ["<div style='background: black; %s'></div>", "<img src=a.png style='%s'>"])
def test_text_under_a_solid_cover_fails(cover):
    html, place = f"<p>Pay 1234.50</p>{cover}", "position: absolute; top: 0; left: 40px; width: 80px; height: 50px"
    with pytest.raises(TemplateError, match=r"<p> lies under a picture or another box"):
        export("weasyprint", html % place, {"a.png": picture()})
    assert texts(export("weasyprint", html % f"{place}; opacity: .5", {"a.png": picture()})) == ["Pay 1234.50"]


def test_white_text_may_be_placed_on_a_picture():
    html = (
        "<style>@page { bleed: 9mm }</style><img src=a.png width=80><b style='position: absolute; color: #fff; %s'>12"
    )
    assert texts(export("weasyprint", html % "left: 9px; top: 9px", {"a.png": picture()})) == ["12"]
    with pytest.raises(TemplateError, match="<b> cannot be seen"):
        export("weasyprint", html % "left: 99px; top: 9px", {"a.png": picture()})


@pytest.mark.parametrize("html", RUNNING_OUT)
def test_the_fast_engine_names_light_text_that_left_its_box(html):
    with pytest.raises(TemplateError, match=r'1234\.50" is light text that runs out of its dark box.*min-height'):
        export(FAST, html)


@pytest.mark.parametrize("engine", ["weasyprint", FAST])
@pytest.mark.parametrize("html", READABLE_OR_MEANT)
def test_other_light_text_is_left_alone(engine, html):
    output = export(engine, html, {"red.png": picture()})
    assert "1234.50" in texts(output)[0]
    assert not output.warnings


def test_the_fast_engine_ends_no_line_at_a_soft_hyphen():
    output = export(FAST, "<p style='width: 22mm'>Die Lohn&shy;steuer&shy;bescheinigung")
    assert texts(output) == ["Die Lohnsteuerbescheinigung"]
