"""What a browser keeps from view is not in the PDF. The results are Chromium's, with scripts off."""

import io

import openpyxl
import pytest

from inkrun.environment import Environment
from inkrun.errors import TemplateError
from inkrun.jinja.mail import mail_body
from inkrun.jinja.resources import Resources
from tests.engine.jinja.test_html_engines import CODE, FAST, export, picture, template_of, texts

CLOSED = "<details><summary>shown</summary>secret<p>secret</p><summary>secret</summary></details>"
BOTH = [
    "<dialog>secret</dialog>shown",
    "<div popover>secret</div>shown",
    "<template><p>secret</p></template>shown",
    "<table><tr hidden><td style='visibility: visible'>secret<tr><td hidden>secret<td>shown</table>",
    "<p hidden=until-found>secret</p>shown",
]
FULL = [
    CLOSED,
    f"<details open><summary></summary>{CLOSED}</details>",
    "<details open><summary></summary>shown</details>",
    f"<style>details > * {{ display: block !important }}</style>{CLOSED}",
    "<style>@media print { ::details-content { content-visibility: visible } }</style>"
    "<details><summary></summary>shown</details>",
    "<details><summary>shown</summary><canvas></canvas></details>",
    "<template style='display: block'>secret</template>shown",
    "<p hidden=until-found style='display: block'>secret</p>shown",
    "<div popover style='display: block'>shown</div>",
    "<style>tr { display: table-row }</style><table><tr hidden><td>shown</table>",
    "<div style='content-visibility: hidden'>secret<p>secret</p></div>shown",
    "<style>p { content-visibility: hidden } .on { content-visibility: auto }</style><p>secret<p class=on>shown",
    "<input type=hidden value=secret><input hidden value=secret><input type=file value=secret><input value=shown>",
    "<style>p, ::backdrop, a:user-invalid { display: none }</style><p>secret</p>shown",
    "<p style='max-height: 0; overflow-y: hidden'>secret<p style='height: 0; overflow: clip'>secret</p>shown",
    "<style>p { height: 0; overflow-y: hidden } .on { overflow: visible }</style><p class=on>shown",
    "<p style='scale: 0'>secret<p style='scale: 0.9; overflow-x: auto'>shown",
    "<p style='opacity: 0'>secret<p style='max-height: 0; overflow: hidden'>secret</p>shown",
    "<div style='display: flex'><p style='width: 0; flex: 1; overflow-x: auto'>shown</div>",
    "<p style='width: 0; min-width: 100%; overflow-x: auto'>shown",
    "<audio>secret</audio>shown",
    "<noscript>shown</noscript>",
    "<select><option disabled>secret<option>shown</select>",
    "<select><optgroup><option>shown</optgroup><optgroup><option>secret</optgroup></select>",
    "<select><option>secret<option selected label=shown>secret</select>",
]


def words(engine, html, files=()):
    return "".join(texts(export(engine, html, files))).replace("˅", "").split()


@pytest.mark.parametrize(
    ("engine", "html"), [*(("weasyprint", html) for html in BOTH + FULL), *((FAST, html) for html in BOTH)]
)
def test_only_what_a_browser_shows_is_printed(engine, html):
    assert words(engine, html) == ["shown"]


def test_a_linked_style_sheet_may_hide_content():
    files = {"a.css": "p { content-visibility: hidden }"}
    assert words("weasyprint", "<link rel=stylesheet href=a.css><p>secret</p>shown", files) == ["shown"]


def test_a_style_sheet_in_closed_details_counts_in_every_layout():
    html = "<details><summary></summary><style>p { display: none }</style></details><p>secret</p>"
    assert words("weasyprint", f"{html}<div style='height: 4px; overflow: hidden'>shown</div>") == ["shown"]


@pytest.mark.parametrize("html", ["<input type=PASSWORD value=1234>", "<p style='-webkit-text-security: disc'>12<b>34"])
def test_a_password_is_masked(html):
    assert words("weasyprint", html) == ["••••"]


def test_the_fast_engine_refuses_details():
    with pytest.raises(TemplateError, match="<details>"):
        export(FAST, CLOSED)


@pytest.mark.parametrize("engine", ["weasyprint", FAST])
def test_a_shadow_root_is_refused(engine):
    with pytest.raises(TemplateError, match="shadowrootmode"):
        export(engine, "<div><template shadowrootmode=open>shown</template>secret</div>")


EVERYWHERE = [
    CLOSED,
    "<details open><summary></summary>shown</details>",
    "<dialog>secret</dialog><dialog open>shown</dialog>",
    "<div popover>secret</div><div popover style='display: block'>shown</div>",
    "<template>secret</template><p hidden>secret</p><audio>secret</audio>shown",
    "<style>p { content-visibility: hidden }</style><p>secret</p>shown",
    "<div style='visibility: hidden'>secret<b>secret</b><b style='visibility: visible'>shown</b></div>",
    "<div hidden><details>secret<p hidden>secret</details></div>shown",
]


def cells(html):
    sheet = openpyxl.load_workbook(io.BytesIO(export("", html, format="Xlsx").files[0])).active
    return list(next(sheet.values))


def mail_text(html):
    resources = Resources(template_of("", "").bundle, Environment().load)
    return mail_body(html, resources, Environment(), []).text


@pytest.mark.parametrize("html", EVERYWHERE)
def test_a_pdf_a_workbook_and_a_mails_text_leave_out_the_same(html):
    assert words("weasyprint", html) == cells(f"<table><td>{html}</table>") == [mail_text(html)] == ["shown"]


@pytest.mark.parametrize("style", ["visibility: hidden", "filter: blur(4px)", "clip-path: inset(50%)"])
def test_a_cell_that_shows_nothing_keeps_its_place(style):
    html = f"<table><td>a<td style='{style}'>77<td>{{{{ 5 }}}}</table>"
    assert cells(html) == ["a", None, 5]
    assert "77" not in mail_text(html)


@pytest.mark.parametrize(
    "style",
    [
        "filter: blur(4px)",
        "-webkit-filter: grayscale(1) BLUR(.3em) !important",
        "--by: blur(2px); filter: var(--by) var(--none,)",
        "filter: opacity(0%)",
        "clip-path: inset(100%)",
        "clip-path: inset(0 0 0 20px round 2px)",
        "clip-path: circle(0)",
        "clip-path: ellipse(10% 50% at right)",
        "clip-path: polygon(0 0, 10px 0, 10px 100%, 0 100%)",
        "clip-path: path('M0 0h1v1z')",
        "mask-image: linear-gradient(transparent, transparent)",
    ],
)
@pytest.mark.parametrize(
    "html",
    ['Pay <span style="%s">9,100.00</span>', "<style>.filter:first-child { %s }</style><div class=filter><p>9,100.00"],
)
def test_text_that_a_style_would_hide_is_refused(html, style):
    with pytest.raises(TemplateError, match=r"may hide text of <(span|div)"):
        export("weasyprint", html % style)


@pytest.mark.parametrize(
    "html",
    [
        "<link rel=stylesheet href=a.css><table><td>9,100.00</table>",
        "<p>9,100.00<div style='position: absolute; top: 0; width: 99px; height: 99px; backdrop-filter: blur(9px)'>",
        f"<div style='filter: blur(3px)'>{CODE}</div>",
    ],
)
def test_a_linked_blur_a_frosted_cover_and_a_blurred_barcode_are_refused(html):
    with pytest.raises(TemplateError, match="may hide text"):
        export("weasyprint", html, {"a.css": "td{filter:blur(3px)}"})


@pytest.mark.parametrize(
    "html",
    [
        "<div style='filter: blur(4px)'><img src=a.png></div>",
        "<div style='filter: blur(4px); height: 9px; background: url(a.png)'></div>",
        "<img src=a.png style='clip-path: inset(50%)'>",
        "<img src=a.png><div style='position: absolute; top: 0; width: 99px; height: 9mm; backdrop-filter: blur(9px)'>",
    ],
)
def test_a_picture_that_a_style_would_hide_is_refused(html):
    with pytest.raises(TemplateError, match="may hide a picture of"):
        export("weasyprint", html, {"a.png": picture()})


@pytest.mark.parametrize(
    "html",
    [
        "<img src=a.png style='clip-path: circle(50%)'>AB",
        "<img src=a.png style='filter: brightness(0) invert(1)'>AB",
        "<div style='filter: blur(9px); height: 9px; background: linear-gradient(red, blue)'></div>AB",
        "<div style='clip-path: circle(50%); width: 40px; line-height: 40px; text-align: center'>AB</div>",
        "<div style='clip-path: polygon(0 0, 100% 0, 90% 100%, 0 100%); padding: 9px'>AB</div>",
        "<div style='clip-path: inset(0 round 4px); filter: grayscale(1) blur(0) drop-shadow(0 0 2px red)'>AB</div>",
        "<style>.unused { filter: blur(2px) }</style>AB",
        "<p style='position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%)'></p>AB",
    ],
)
def test_an_effect_that_is_only_looks_is_a_warning(html):
    output = export("weasyprint", html, {"a.png": picture()})
    assert texts(output) == ["AB"] and "Ignored" in output.warnings[0]
