import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from sayso.report.conclusion import NOT_CLAIMABLE
from sayso.report.markdown import escape, receipt_markdown
from sayso.report.wording import one_line
from tests.report.samples import hostile_turn, plan_run, stale_turn, turn

READER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"\\`*_[]()<>!#|~&$@:-+=.; \n\t1a", "&amp;", "http://a.b", "www.", "---", "1. ", "<b>", "    "]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join).filter(str.strip))
def test_escaped_text_reads_back_as_itself_in_a_paragraph_and_in_a_cell(text):
    for document in (escape(text), f"| {escape(text)} |\n| --- |"):
        tokens = READER.parse(document)
        assert tokens[0].type == ("table_open" if "\n" in document else "paragraph_open")
        (inline,) = [token for token in tokens if token.type == "inline"]
        assert {child.type for child in inline.children} == {"text"}
        assert "".join(child.content for child in inline.children).replace("\u200b", "") == one_line(text)


@pytest.mark.parametrize("text", ["@octocat", "#12", "GH-12", "https://a.example", "www.a.example", "a@b.co", ":+1:"])
def test_what_a_forge_would_link_is_broken_up(text):
    assert text not in READER.renderInline(escape(text))


def test_markup_in_any_field_stays_text():
    html = READER.render(receipt_markdown(hostile_turn()))
    ours = {"h3", "p", "strong", "table", "thead", "tbody", "tr", "th", "td", "br", "sub", "ul", "li"}
    assert set(re.findall(r"<(\w+)", html)) <= ours
    assert "@octocat" not in html and "\x1b" not in html


def test_flags_come_first_with_their_evidence():
    rows = [line for line in receipt_markdown(stale_turn()).splitlines() if line.startswith("|")][2:]
    assert len(rows) == 3
    assert "stale" in rows[0] and "7 passed in 0.19s" in rows[0]


def test_a_plan_names_what_did_not_run_and_its_limits():
    text = receipt_markdown(plan_run("pass", "not-run"))
    assert text.index(NOT_CLAIMABLE) < text.index("| smoke |") < text.index("| up |") < text.index("rows are true")


def test_many_claims_are_cut_and_counted():
    text = receipt_markdown(turn(*["verified"] * 500, "contradicted"))
    assert "And 461 more." in text and "&nbsp;contradicted" in text
