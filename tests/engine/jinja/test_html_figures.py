"""In HTML, as in an .frx, a right-to-left name does not turn round the figure after it."""

import pypdfium2
import pytest

from tests.engine.documents.test_fitting import field, listed, made
from tests.engine.jinja.test_html import export
from tests.engine.jinja.test_mail_body import body

NAME = "محمد علي"


@pytest.mark.parametrize("figure", ["2026-12-02", "+44 20 7946 0102", "-125.50", "٠٥٠ ١٢٣ ٤٥٦٧"])
@pytest.mark.parametrize("line", ["<p>Student: {} {}", "<p>Student: <b>{}</b> {}", "<p>{} {}"])
def test_a_pdf_has_the_figure_in_its_own_order_and_no_mark(line, figure):
    layer = pypdfium2.PdfDocument(export(line.format(NAME, figure)).files[0])[0].get_textpage()
    placed = sorted((layer.get_charbox(n)[0], layer.get_text_range(n, 1)) for n in range(layer.count_chars()))
    shown = "".join(character for _, character in placed)
    assert figure.replace(" ", "") in shown.replace(" ", "") and shown.isprintable()


def test_a_page_for_a_reader_has_marks_only_in_its_text():
    line = f"O&#39;Brien and {NAME} -125.50"
    mail = body(f'<title>{line}</title><p title="a > {line}">{line}<p>Total 5')
    assert mail.html.count("\u200e") == 1 and f"{NAME} \u200e-125.50</p>" in mail.html
    assert "-125.50" in mail.text and "\u200e" not in mail.text


def test_the_html_export_of_either_language_has_the_mark():
    for output in (
        export(f"<p>Due: {NAME} -125.50", format="Html"),
        made(listed(field(f"Due: {NAME} [T.A]", Width=250)), "-125.50", format="Html"),
    ):
        assert f"{NAME} \u200e-125.50" in output.files[0].decode()
