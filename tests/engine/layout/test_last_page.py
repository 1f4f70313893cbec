"""What is for the last page prints there, with or without DoublePass."""

import pytest

from tests.support.reports import band, lines, page, prepare, report, text


def slip(rows, *feet, **attributes):
    head = band("PageHeader", text("first", PrintOn="FirstPage"))
    return report(page(head, band("Data", RowCount=rows), band("PageFooter", *feet), height=80), **attributes)


PAY = text("pay [2 * 3]", PrintOn="LastPage")
MORE = text("more", PrintOn="FirstPage, OddPages, EvenPages")


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (slip(6, PAY, MORE), ["first more", "more", "pay 6"]),
        (slip(6, PAY, InitialPageNumber=5), ["first", "", "pay 6"]),
        (slip(1, PAY, MORE), ["first pay 6"]),
        (slip(1, PAY, DoublePass=True), ["pay 6"]),
        (slip(1, PAY, text("alone", PrintOn="SinglePage")), ["first alone"]),
        (slip(6, text("No. 1", PrintOn="FirstPage, LastPage, SinglePage")), ["first No. 1", "", "No. 1"]),
    ],
)
def test_the_last_page_is_found(template, expected):
    assert lines(template) == expected


def test_each_run_of_page_numbers_has_its_last_page():
    invoices = band("Data", band("Data", RowCount=4), RowCount=2, StartNewPage=True, ResetPageNumber=True)
    assert lines(report(page(invoices, band("PageFooter", PAY), height=80))) == ["", "pay 6", "", "pay 6"]


def test_fixed_words_alone_ask_for_no_second_pass_but_have_a_warning():
    [warning] = prepare(slip(6, text("Thank you", PrintOn="LastPage"))).warnings
    assert 'set DoublePass="true"' in warning
