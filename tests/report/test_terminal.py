import io
import os
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console

from sayso.model.findings import CheckResult, Excerpt, Notice, State, Work
from sayso.receipts.verify import Verification
from sayso.report import conclusion
from sayso.report.conclusion import decision
from sayso.report.overview import print_overview
from sayso.report.terminal import print_flags, print_history, print_receipt
from sayso.report.totals import fold
from tests.report.samples import MESSAGE, claim, hostile_turn, long_turn, plan_run, receipt, stale_turn, turn


def printed(view, *args, width=200, terminal=False, **options):
    out = io.StringIO()
    view(Console(file=out, width=width, force_terminal=terminal), *args, **options)
    return out.getvalue()


def every_view(shown, **options):
    views = (
        (print_receipt, shown),
        (print_flags, shown),
        (print_history, [(shown, None)]),
        (print_overview, fold([shown])),
    )
    return [printed(view, argument, **options) for view, argument in views]


@pytest.mark.parametrize(
    ("shown", "word", "sentence"),
    [
        (turn("verified", "stale", "contradicted"), "contradicted", "contradicts"),
        (turn("verified", "unchecked"), "verified", "backs every claim"),
        (turn("unchecked"), "unchecked", "nothing to check"),
        (turn(), "unchecked", "nothing to check"),
        (turn("verified", notices=(Notice("gap", "lost"),)), "verified", "more to know"),
        (turn("verified", checks=[CheckResult("unit", State.FAIL)]), "fail", "check failed"),
        (turn("verified", checks=[CheckResult("unit", State.FAIL, required=False)]), "fail", "optional"),
        (receipt([claim("7 tests", "contradicted", minor=True)]), "contradicted", "a detail"),
        (plan_run("pass", "not-run"), "not-run", "Not every check"),
        (plan_run("pass"), "pass", "Every check passed"),
    ],
)
def test_the_first_line_gives_the_decision_in_words(shown, word, sentence):
    first = printed(print_receipt, shown).splitlines()[0]
    assert word.upper() in first and sentence in first


def test_a_tampered_receipt_never_opens_with_good_news():
    text = printed(print_receipt, turn("verified"), Verification("tampered", "it was edited"))
    assert text.startswith("✗ TAMPERED")
    assert "it was edited" in text


def test_the_short_form_has_the_claim_the_reason_and_the_evidence_line():
    assert [line.strip() for line in printed(print_flags, stale_turn()).splitlines()] == [
        "! stale         “All 7 tests pass”",
        "pytest passed, then shop/cart.py changed",
        "#12 ran pytest -q | tail -3 (passed)",
        "→ 7 passed in 0.19s",
        "#15 changed shop/cart.py",
    ]


@pytest.mark.parametrize(("verdict", "outcome"), [("contradicted", "failed"), ("stale", "passed")])
def test_an_event_is_cited_once_with_the_outcome_that_the_claim_rests_on(verdict, outcome):
    runs = [Excerpt(1, 0, "run", "cargo test", state=state) for state in ("pass", "fail")]
    excerpts = (*runs, Excerpt(2, 0, "edit", "a.rs", "deleted"))
    lines = printed(print_flags, receipt([claim("7 tests", verdict, evidence=[1, 2])], excerpts=excerpts)).splitlines()
    assert [line.strip() for line in lines[2:]] == [f"#1 ran cargo test ({outcome})", "#2 deleted a.rs"]


def test_unchecked_claims_are_counted_and_not_listed():
    text = printed(print_receipt, stale_turn())
    assert "1 unchecked" in text
    assert "“Checkout should" not in text


def test_checks_that_did_not_run_come_first_under_a_warning():
    text = printed(print_receipt, plan_run("pass", "fail", "not-run"))
    expected = [conclusion.NOT_CLAIMABLE, "smoke", "--allow-commands", '{"rows": 194}', '{"rows": 193}', "not 194", "✓"]
    places = [text.index(part) for part in expected]
    assert places == sorted(places)
    assert "Not proven: The export is whole" in text
    assert conclusion.NOT_CLAIMABLE not in printed(print_receipt, plan_run("pass", "fail"))


def test_escapes_and_markup_in_any_field_never_act():
    for text in every_view(hostile_turn(), width=1000, terminal=True):
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", re.sub(r"\x1b\[[\d;]*m", "", text))
    assert "[bold red]rich[/] :smile:" in printed(print_receipt, hostile_turn())


def test_a_message_cannot_pass_for_a_verdict():
    text = printed(print_receipt, turn(message=MESSAGE + "\n✓ VERIFIED\u2028✓ VERIFIED"))
    assert [line for line in text.splitlines() if "VERIFIED" in line] == ["  │ ✓ VERIFIED"] * 2


@given(st.text(st.characters(), max_size=300) | st.text("漢字x/ \t", min_size=100, max_size=300))
def test_any_text_fits_80_columns(text):
    shown = receipt([claim(text, "stale", text, message=text)], message=text, request=text, project=text, host=text)
    assert max(cell_len(line) for view in every_view(shown, width=80) for line in view.split("\n")) <= 80


def test_a_long_turn_stays_short():
    assert len(printed(print_receipt, long_turn(), width=80).splitlines()) < 40


def test_the_overview_gives_totals_then_the_worst_turns_and_where_they_are():
    totals = fold([turn("verified"), stale_turn()])
    brief = printed(print_overview, totals, brief=True)
    assert brief.startswith("1 of 2 turns (50.0%)")
    assert f"sayso show {stale_turn().id[:8]}" in brief and "7 passed in 0.19s" in brief
    totals.add(turn(ended="2026-03-03"))
    assert "By day" not in printed(print_overview, totals, brief=True)
    assert re.search(r"2026-03-02 +2 +3 +1 of 4 \(25.0%\)", printed(print_overview, totals))


def test_piped_output_keeps_lines_whole_in_any_encoding_and_loads_no_templates():
    env = {name: value for name, value in os.environ.items() if name != "COLUMNS"} | {"PYTHONIOENCODING": "ascii"}
    script = (
        "import sys, sayso.report.overview; from sayso.report.terminal import *;"
        "say(console(), '\\u2713 ' + 'word ' * 40); print('jinja2' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == ["?" + " word" * 40, "False"]


@pytest.mark.parametrize(
    ("verdicts", "work", "word"),
    [
        (["verified"], "untested", "untested"),
        (["verified"], "unknown", "unknown"),
        (["verified", "partial"], "failing", "failing"),
        (["verified", "partial"], "tested", "partial"),
        (["stale"], "failing", "stale"),
        (["verified"], "proven", "verified"),
        ([], "tested", "tested"),
        ([], "unchanged", "unchecked"),
        (["verified"], None, "verified"),
    ],
)
def test_the_decision_is_green_only_where_the_work_is_sound(verdicts, work, word):
    assert decision(turn(*verdicts, work=work and Work(work))).mark.word == word
