"""A header that a loop writes for each row must not print on another row's pages."""

import random
import re
from pathlib import Path

import pytest

from inkrun.errors import TemplateError
from tests.engine.jinja.test_html_engines import FAST, export, texts

ANN, BOB = {"Name": "Ann"}, {"Name": "Bob"}
MARGIN = '<style>@page { @top-left { content: "For {{ t.Name }}" } }</style>'
FIXED = '<div style="position: fixed; bottom: 0">For {{ t.Name }}</div>'


def statements(header, rows, engine="weasyprint"):
    html = "{% for t in T %}" + header + '<p style="page: p{{ loop.index }}">owes</p>{% endfor %}'
    return texts(export(engine, html, data={"T": rows}))


@pytest.mark.parametrize(
    ("header", "engine", "cause"),
    [
        (MARGIN, "weasyprint", "different texts in @top-left"),
        (MARGIN, FAST, "different texts in @top-left"),
        (MARGIN.replace("@page", "@media print { @page").replace("</", "}</"), "weasyprint", "different texts"),
    ],
)
def test_different_headers_in_one_place_are_refused(header, engine, cause):
    with pytest.raises(TemplateError, match=cause):
        statements(header, [ANN, BOB], engine)


@pytest.mark.parametrize("header", [MARGIN, FIXED])
def test_the_same_header_may_repeat(header):
    assert {"For Ann" in page for page in statements(header, [ANN, ANN])} == {True}


def test_fixed_boxes_of_rows_that_share_a_page_are_refused():
    with pytest.raises(TemplateError, match="position: fixed prints on every page"):
        export("weasyprint", "{% for t in T %}" + FIXED + "<p>owes{% endfor %}", data={"T": [ANN, BOB]})


def test_named_pages_have_their_own_headers():
    header = MARGIN.replace("@page", "@page p{{ loop.index }}")
    pages = statements(header, [ANN, BOB])
    assert [("Ann" in page, "Bob" in page) for page in pages] == [(True, False), (False, True)]


def test_a_written_rule_may_override_another():
    html = "{% set t = T[0] %}" + MARGIN + MARGIN.replace("For", "To") + "owes"
    assert "To Ann" in texts(export("weasyprint", html, data={"T": [ANN]}))[0]


ROOM = "<style>@page { @bottom-left { content: %s } } section, .new { break-before: page } %s</style>"
RUNNING = ROOM % ("element(bank)", ".bank { position: running(bank) }")
STRING = ROOM % ("string(bank)", ".bank { string-set: bank content(); height: 0; visibility: hidden }")
PINNED = ROOM % ("none", ".bank { position: fixed; bottom: 0 }")
BANK = "{% if t.Bank %}<div class=bank>{{ t.Bank }}</div>{% endif %}"
BODY = "<h1>{{ t.Name }}</h1>{% for n in range(t.More) %}<p class=new>more</p>{% endfor %}"
BREAK = "<div style='break-after: page'></div>"
TURNS = {
    "first": f"<section>{BANK}{BODY}</section>",
    "last": f"<section>{BODY}{BANK}</section>",
    "before": f"{BANK}<section>{BODY}</section>",
    "after": f"<section>{BODY}</section>{BANK}",
    "flat": f"{BANK}{BODY}{BREAK}",
    "flat, after the break": f"{BODY}{BREAK}{BANK}",
    "whole pages": f"<html><body><section>{BODY}{BANK}</section></body></html>",
    "macro": "{% macro stub(t) %}" + f"<section>{BODY}{BANK}</section>" + "{% endmacro %}{{ stub(t) }}",
    "not the last": BODY + BANK + "{% if not loop.last %}" + BREAK + "{% endif %}",
}


def margins(html, rows):
    """What each page has of the words that end in a digit."""
    return [" ".join(re.findall(r"[a-z]+\d", page)) for page in texts(export("weasyprint", html, data={"T": rows}))]


def people(*banks, more=0):
    return [{"Name": "Name", "Bank": bank, "More": more} for bank in banks]


def loop(turn):
    return "{% for t in T %}" + turn + "{% endfor %}"


@pytest.mark.parametrize("style", [RUNNING, STRING, PINNED], ids=["running", "string", "fixed"])
@pytest.mark.parametrize("turn", TURNS)
@pytest.mark.parametrize("seed", range(3))
def test_each_page_has_its_own_persons_footer_or_none(style, turn, seed):
    chance = random.Random(f"{seed}{turn}")
    rows = [
        {"Name": "Name", "Bank": f"bank{n}" if (n == 0, n == 1, chance.random() < 0.6)[seed] else "", "More": more}
        for n, more in enumerate(chance.choices(range(3), k=4))
    ]
    found, wanted = (
        margins(style + loop(TURNS[turn]), rows),
        [row["Bank"] for row in rows for _ in range(row["More"] + 1)],
    )
    if style is STRING and turn == "before" and rows[0]["Bank"]:
        wanted.insert(0, "")  # the unseen <div> has a page before the first section
    assert found[: len(wanted)] == wanted
    assert not any(found[len(wanted) :])


@pytest.mark.parametrize("style", [RUNNING, STRING], ids=["running", "string"])
@pytest.mark.parametrize(
    ("html", "wanted"),
    [
        ("<div class=bank>all1</div>" + loop(BODY + BREAK), ["all1"] * 3),
        ("<section><div class=bank>all1</div>one</section><section>two</section>", ["all1"] * 2),
        (loop("{% if loop.first %}<div class=bank>all1</div>{% endif %}" + BODY + BREAK) + "end", ["all1"] * 4),
        (loop("{% if loop.index == 1 %}<div class=bank>all1</div>{% endif %}" + BODY + BREAK), ["all1"] * 3),
        ("{% for t in T[:1] %}<p>to</p>" + BANK + "{% endfor %}" + loop(BODY + BREAK), ["a1"] * 3),
        (loop("<div class=bank>all1</div>" + BODY + BREAK) + "end", ["all1"] * 4),
        ("<div class=bank>all1</div>" + loop(BANK + BODY + BREAK) + "end", ["a1", "all1", "c3", "all1"]),
        (loop(BANK + BODY + BREAK) + "end", ["a1", "", "c3", ""]),
        (loop(BANK + "<p>row</p>") + BREAK + "end", ["a1", "c3"]),
    ],
    ids=["once", "no loop", "first", "index", "one turn", "alike", "default", "summary", "one page"],
)
def test_what_is_set_for_all_carries_on(style, html, wanted):
    assert margins(style + html, people("a1", "", "c3")) == wanted


@pytest.mark.parametrize(
    "html",
    [
        "{% for bank, rows in T|groupby('Bank') %}<div class=bank>{{ bank }}</div>"
        "{% for t in rows %}" + BODY + BREAK + "{% endfor %}{% endfor %}",
        loop("{% if loop.changed(t.Bank) %}" + BANK + "{% endif %}" + BODY + BREAK),
        "{% set ns = namespace(last='') %}"
        + loop("{% if t.Bank != ns.last %}" + BANK + "{% endif %}{% set ns.last = t.Bank %}" + BODY + BREAK),
    ],
    ids=["nested", "changed", "namespace"],
)
def test_a_chapters_title_carries_over_its_pages(html):
    assert margins(STRING + html, people("a1", "a1", "b2", "b2", more=1)) == ["a1"] * 4 + ["b2"] * 4


def test_a_group_does_not_get_the_footer_of_the_group_before():
    html = loop("{% if loop.changed(t.Bank) %}" + BANK + "{% endif %}" + BODY + BREAK)
    assert margins(RUNNING + html, people("a1", "a1", "", "")) == ["a1", "a1", "", ""]


def test_headings_change_within_a_persons_pages():
    turn = (
        "<section>name<p class=new>x<div class=bank>{{ t.Bank }}</div><p class=new>y<div class=bank>z9</div></section>"
    )
    assert margins(STRING + loop(turn), people("a1", "b2")) == ["", "a1", "z9", "", "b2", "z9"]


def test_the_value_at_the_start_of_a_page_is_never_the_row_befores():
    html = STRING.replace("(bank)", "(bank, start)") + loop(TURNS["first"].replace("<section>", "<section><p>to</p>"))
    assert margins(html, people("a1", "b2", more=1)) == ["", "a1", "", "b2"]


def test_the_manuals_statement_brings_forward_what_it_carried():
    manual = (Path(__file__).parents[3] / "docs/html-templates.md").read_text("utf-8")
    [recipe] = [block for block in re.findall(r"(?s)```html\n(.*?)```", manual) if "Brought forward" in block]
    accounts = [
        {"Name": name, "Opening": opening, "Lines": [{"Text": "paid", "Amount": 1}] * count}
        for name, opening, count in (("Ann", 100, 20), ("Bob", 200, 0), ("Cy", 300, 12))
    ]
    pages = texts(export("weasyprint", "<style>@page { size: 15cm 9cm }</style>" + recipe, data={"Accounts": accounts}))
    assert len(pages) > 4
    balance = 0
    for page in pages:
        balance = next((account["Opening"] for account in accounts if account["Name"] in page), balance)
        assert re.findall(r"Brought forward (\d+)", page) == [str(balance)]
        balance += page.count("paid")
        assert re.findall(r"Carried forward (\d+)", page) == [str(balance)]


OWN_TEXT = '{% if t.Bank %}@bottom-left { content: "{{ t.Bank }}" }{% endif %}'
DOT = "data:image/gif;base64,R0lGODlhAQABAIAAAAAAAP///ywAAAAAAQABAAACAkQBADs="
OWN_PICTURE = OWN_TEXT.replace('"{{ t.Bank }}"', f"url({DOT})")
COMMON_TEXT = '@top-left { content: "Acme" }'


@pytest.mark.parametrize(
    "sheet",
    [
        pytest.param("{% if t.Bank %}" + MARGIN + "{% endif %}", id="the whole sheet"),
        pytest.param(f"<style>@page {{ {COMMON_TEXT} {OWN_TEXT} }}</style>", id="a second margin"),
        pytest.param(f"<style>@page {{ {COMMON_TEXT} }} @page {{ {OWN_TEXT} }}</style>", id="a second rule"),
        pytest.param(f"<style>@page {{ {OWN_PICTURE} }}</style>", id="a picture"),
    ],
)
def test_a_page_rule_that_only_one_row_has_is_refused(sheet):
    with pytest.raises(TemplateError, match="only some rows have an @page"):
        margins(loop(sheet + BODY + BREAK), people("a1", ""))


@pytest.mark.parametrize(
    "box",
    [
        pytest.param("<div class='bank {{ t.Bank }}'></div>", id="class"),
        pytest.param("<div class=bank data-text='{{ t.Bank }}'></div>", id="attribute"),
        pytest.param("<input class=bank value='{{ t.Bank }}'>", id="value"),
    ],
)
def test_fixed_boxes_that_differ_only_in_an_attribute_stay_on_their_own_pages(box):
    style = """<style>
        .paid1::after { content: "paid1" } .due2::after { content: "due2" }
        [data-text]::after { content: attr(data-text) } .due2, [data-text=due2], [value=due2] { right: 0 }
    </style>"""
    html = PINNED + style + loop(f"<section>{box}{BODY}</section>")
    assert margins(html, people("paid1", "due2")) == ["paid1", "due2"]


def test_fixed_boxes_that_differ_only_in_their_ids_are_on_every_page():
    turn = "<section><div class=bank id='n{{ loop.index }}'>all1</div>" + BODY + "</section>"
    pages = margins(PINNED + loop(turn) + "<section>Summary</section>", people("", ""))
    assert ["all1" in page for page in pages] == [True] * 3


def test_a_loop_inside_a_tag_or_a_raw_text_leaves_it_as_it_is():
    html = RUNNING + loop(
        "<textarea><b>x1</textarea><p title='a>b <i>' class='" + loop("c ") + "'>y2<svg><title/></svg>"
    )
    assert sorted(margins(html, people("a1"))[0].split()) == ["x1", "y2"]
    assert b"_turns" not in export("weasyprint", html, data={"T": people("a1")}, format="Html").files[0]


STUBS = loop(TURNS["last"])
HELD_BACK = {
    "macro": "{% macro all() %}" + STUBS + "{% endmacro %}{{ all() }}",
    "call": "{% macro frame() %}<main>{{ caller() }}</main>{% endmacro %}{% call frame() %}" + STUBS + "{% endcall %}",
    "caller": "{% macro each() %}" + loop("{{ caller(t) }}") + "{% endmacro %}"
    "{% call(t) each() %}" + TURNS["last"] + "{% endcall %}",
    "filter": "{% filter trim|lower %} " + STUBS + " {% endfilter %}",
    "set": "{% set all %}" + STUBS + "{% endset %}{% if all|trim %}{{ all|replace('Name', 'N') }}{% endif %}",
    "block": "{% if false %}{% block all %}" + STUBS + "{% endblock %}{% endif %}{{ self.all() }}",
    "value": "{% macro two() %}{% for t in T[:2] %}1{% endfor %}{% endmacro %}"
    "{% if two()|decimal == 11 %}" + STUBS + "{% endif %}",
}


@pytest.mark.parametrize("style", [RUNNING, STRING, PINNED], ids=["running", "string", "fixed"])
@pytest.mark.parametrize("place", HELD_BACK)
def test_a_loop_in_a_macro_or_a_block_keeps_its_footers_apart(style, place):
    assert margins(style + HELD_BACK[place], people("a1", "", "c3", more=1)) == ["a1", "a1", "", "", "c3", "c3"]


def test_a_loop_whose_html_is_tested_fails_only_where_a_footer_could_stray():
    html = "{% set all %}" + STUBS + "{% endset %}{% if all.endswith('>') %}{{ all }}{% endif %}"
    with pytest.raises(TemplateError, match="move the loop outside"):
        margins(RUNNING + html, people("a1", ""))
    assert margins(RUNNING + html, people("", "")) == ["", ""]
