"""Text in an SVG prints whole, or stays hidden, and a barcode that prints can be scanned."""

import io

import pytest
from PIL import Image

from inkrun.errors import TemplateError
from tests.engine.jinja.test_html_engines import CODE, FAST, export, scanned, texts

SVG = "<svg xmlns='http://www.w3.org/2000/svg' width='90' height='30' viewBox='0 0 180 60'>{}</svg>".format
FIGURE = "<text y='40' font-size='24' {}>9,100.00</text>".format
BLUR = "<filter id='Soft'><feGaussianBlur stdDeviation='4'/>{}</filter>".format


@pytest.mark.parametrize("engine", ["weasyprint", FAST])
@pytest.mark.parametrize("place", ["x='120'", "x='80' text-anchor='end'", "transform='translate(0 30)'", "x='200'"])
def test_text_that_the_edge_of_its_drawing_cuts_fails(engine, place):
    with pytest.raises(TemplateError, match=r"is cut by the edge of its <svg>|is not on any page"):
        export(engine, "<p style='margin: 9mm'>" + SVG(FIGURE(place)))


def test_a_drawing_from_a_file_is_checked_too():
    with pytest.raises(TemplateError, match="is cut by the edge"):
        export("weasyprint", "<img src=a.svg style='opacity: .9'>", {"a.svg": SVG(FIGURE("x='120'"))})


@pytest.mark.parametrize(
    "html",
    [
        SVG(BLUR("") + FIGURE("filter='url(#Soft)'")),
        SVG("<g style='filter: blur(3px)'>" + FIGURE("") + "</g>"),
        "<style>text { filter: url(#Soft) }</style>" + SVG(BLUR("") + FIGURE("")),
    ],
)
def test_blurred_text_in_a_drawing_is_refused(html):
    with pytest.raises(TemplateError, match="may hide text or a picture of <svg>"):
        export("weasyprint", html)


@pytest.mark.parametrize(
    "html",
    [
        SVG(BLUR("<feMerge><feMergeNode/><feMergeNode in='SourceGraphic'/></feMerge>") + FIGURE("filter='url(#Soft)'")),
        SVG(BLUR("") + "<rect width='180' height='60' filter='url(#Soft)'/>" + FIGURE("fill='white'")),
        "<div style='transform: rotate(9deg); opacity: .9'>" + SVG(FIGURE("x='180' text-anchor='end'")),
        "<style>.a { display: none } .b { visibility: hidden }</style>"
        + SVG(FIGURE("") + "<text class=a y=20>secret</text><g class=b><text y=20>secret</text></g>"),
    ],
)
def test_a_drawing_prints_what_a_browser_shows(html):
    assert texts(export("weasyprint", html)) == ["9,100.00"]


def stamped(style, content="PAID", hole=(0, 0, 0, 0)):
    frame = Image.new("RGBA", (40, 40), "blue")
    frame.paste((0, 0, 0, 0), hole)
    frame.save(out := io.BytesIO(), "PNG")
    css = f"svg {{ width: 120px; height: 120px }} div {{ position: absolute; top: 40px; font-size: 50px; {style} }}"
    return export("weasyprint", f"<style>{css}</style>{CODE}<div>{content}</div>", {"a.png": out.getvalue()})


FRAME = "top: -12px; left: -12px", "<img src=a.png width=160>"


@pytest.mark.parametrize(
    "stamp",
    [
        ["color: red; transform: rotate(-20deg)"],
        ["color: #ddd"],
        ["opacity: .5"],
        ["border: 6px solid; width: 99px; transform: rotate(45deg)", ""],
        ["font-size: 200px; top: -50px; left: -80px; transform: rotate(-20deg)"],
        [*FRAME, (9, 9, 31, 31)],
    ],
)
def test_a_stamp_that_would_stop_a_scan_fails(stamp):
    with pytest.raises(TemplateError, match=r"could not be scanned.*opacity of 0\.3"):
        stamped(*stamp)


@pytest.mark.parametrize(
    "stamp",
    [
        ["opacity: .3; transform: rotate(-20deg)"],
        ["z-index: -1; transform: rotate(-20deg)"],
        ["top: 110px; left: 80px; transform: rotate(-45deg)"],
        [*FRAME, (2, 2, 38, 38)],
    ],
)
def test_a_barcode_scans_under_any_other(stamp):
    assert scanned(stamped(*stamp)) == ["https://example.com/pay/123"]
