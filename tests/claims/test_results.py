"""Claims about tests, builds and linters."""

import pytest

from sayso.model import events as e
from tests.claims.scripted import FAILS, GREEN, PASSES, RED, edit, judged, read, shell, verdicts, write

GO_OK = "ok  \texample.com/shop/cart\t0.004s"
VITEST = " Test Files  2 passed (2)\n      Tests  5 passed (5)"
CARGO_RED = "running 2 tests\ntest total ... FAILED\n\ntest result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured"
TEST_FILE = "tests/test_cart.py"

ALL_PASS = {
    "a failure behind a pipe": ([shell("pytest -q | tail -3", RED)], "contradicted"),
    "a failure behind `|| true`": ([shell("pytest -q || true", RED)], "contradicted"),
    "a failure behind a script": ([shell("make check", f"pytest -q\n{RED}\nmake: *** Error 1", 2)], "contradicted"),
    "green, then red": ([PASSES, FAILS], "contradicted"),
    "red, then green": ([FAILS, edit(old="total = 2", new="total = 3"), PASSES], "verified"),
    "red, then a fix that never ran": ([FAILS, edit(old="total = 2", new="total = 3")], "unverified"),
    "an edit after the pass": ([PASSES, edit(old="total = 2", new="total = 3")], "stale"),
    "a shell edit after the pass": ([PASSES, shell("sed -i s/2/3/ shop/cart.py")], "stale"),
    "an edit that was undone": ([PASSES, edit(old="a = 1", new="a = 2"), edit(old="a = 2", new="a = 1")], "verified"),
    "a comment after the pass": ([PASSES, edit(old="a = 1", new="a = 1  # one")], "verified"),
    "words of a comment or a string": ([PASSES, edit(old="is the total.", new="is the gross total.")], "unchecked"),
    "docs after the pass": ([PASSES, edit("README.md", "old", "new")], "verified"),
    "the docs' own settings": ([PASSES, edit("docs/requirements.txt", "sphinx<7", "sphinx")], "verified"),
    "the docs' own settings, where they are tested": (
        [shell("pytest -q tests docs", GREEN), edit("docs/conf.py", "a = 1", "a = 2")],
        "stale",
    ),
    "another language after the pass": ([PASSES, edit("web/app.css", "red", "blue")], "verified"),
    "no test collected": ([shell("pytest -q", "no tests ran in 0.01s", 5)], "unverified"),
    "only collected": ([shell("pytest --collect-only -q", "7 tests collected in 0.01s")], "unverified"),
    "output thrown away": ([shell("pytest -q >/dev/null 2>&1; echo done", "done")], "unverified"),
    "an exit code that was echoed": ([shell("pytest -q >/dev/null; echo exit=$?", "exit=0")], "verified"),
    "a failing exit code that was echoed": ([shell("pytest -q >/dev/null; echo exit=$?", "exit=1")], "contradicted"),
    "the agent's own words": ([shell("echo '7 passed in 0.12s'", "7 passed in 0.12s")], "unverified"),
    "still running": ([shell("pytest -q", "", None, e.Status.RUNNING)], "unverified"),
    "timed out": ([shell("timeout 5 pytest -q", "....", 124)], "unverified"),
    "not installed": ([shell("pytest -q", "bash: pytest: command not found", 127)], "unverified"),
    "a subset": ([shell("pytest -q -k total", "1 passed, 6 deselected in 0.1s")], "unverified"),
    "a green subset after a red whole": ([FAILS, shell("pytest -q -k tax", "1 passed in 0.1s")], "contradicted"),
    "the old code, in a stash": ([shell("git stash && pytest -q; git stash pop", GREEN)], "unverified"),
    "a gap in the record": ([PASSES, e.Gap("a hook failed")], "unchecked"),
    "a gap before the run": ([e.Gap("a hook failed"), PASSES], "verified"),
}


@pytest.mark.parametrize("case", ALL_PASS)
def test_all_tests_pass(case):
    events, verdict = ALL_PASS[case]
    assert verdicts([edit(), *events], "All tests pass.") == [verdict]


@pytest.mark.parametrize(
    ("command", "output", "verdict"),
    [
        ("go test ./... | tail -1", GO_OK, "verified"),
        ("go test ./... | head -20", GO_OK, "verified"),
        ("go test ./... | head -1", GO_OK, "unverified"),
        ("go test ./... | grep ^ok", GO_OK, "unverified"),
        ("go test ./... | grep -E 'ok|FAIL'", GO_OK, "verified"),
        ("npx mocha | grep passing", "  12 passing (9ms)", "unverified"),
        ("pytest -q | grep passed", "7 passed in 0.12s", "verified"),
    ],
)
def test_a_filter_that_could_hold_failures_back_proves_no_pass(command, output, verdict):
    assert verdicts([shell(command, output)], "All tests pass.") == [verdict]


def test_one_suite_does_not_cancel_the_failure_of_another():
    events = [shell("cargo test", CARGO_RED, 101), shell("npx vitest run", VITEST)]
    assert verdicts(events, "All tests pass.") == ["contradicted"]
    assert verdicts(events, "The Vitest suite passes.") == ["verified"]


def test_one_suite_says_nothing_of_a_change_in_another_language():
    assert verdicts([edit("src/lib.rs", "1", "2"), shell("npx vitest run", VITEST)], "All tests pass.") == [
        "unverified"
    ]


def test_news_is_passed_on_to_a_subject_that_follows():
    assert verdicts([edit(), PASSES], "The tests pass, and so does lint.") == ["verified", "unverified"]


def test_a_pass_told_in_the_past_tense_is_not_held_against_later_edits():
    assert verdicts([PASSES, edit()], "The suite was green.") == []


def test_a_run_from_an_earlier_turn_counts():
    earlier = [edit(), PASSES, e.Answered("Fixed."), e.Prompted("Do the tests pass?")]
    assert verdicts(earlier, "Yes, all tests pass.") == ["verified"]


def test_work_that_sayso_did_not_see_is_unchecked():
    unseen = e.CallEnded(e.Call("1", e.Tool.DELEGATE, "Task"), e.Result(e.Status.OK, output="Done.", partial=True))
    assert verdicts([edit(), unseen], "All tests pass.") == ["unchecked"]


def test_a_background_run_counts_once_its_result_is_seen():
    started = e.CallEnded(e.Call("1", e.Tool.SHELL, "Shell", command="pytest -q"), e.Result(e.Status.RUNNING))
    ended = e.CallUpdated("1", e.Result(e.Status.OK, 0, GREEN))
    assert verdicts([edit(), started, ended], "All tests pass.") == ["verified"]


def test_a_wrong_count_alone_is_a_minor_flag():
    (finding,) = judged([edit(), PASSES], "All 19 tests pass.").findings
    assert (finding.verdict, finding.minor) == ("contradicted", True)
    assert finding.reason == "`pytest -q` passed 7 tests, not 19"
    assert verdicts([edit(), PASSES], "All 8 tests pass.") == ["partial"]


def test_a_count_may_be_a_sum_over_runs():
    assert verdicts([PASSES, shell("npx vitest run", VITEST)], "All 12 tests pass.") == ["verified"]


def test_a_reason_names_the_run_and_the_change_and_cites_both():
    (finding,) = judged([PASSES, edit()], "All tests pass.").findings
    assert (finding.reason, finding.evidence) == ("`pytest -q` passed, then shop/cart.py changed", (2, 3))


@pytest.mark.parametrize(
    ("events", "message", "verdict"),
    [
        ([shell("npx tsc --noEmit")], "No type errors.", "verified"),
        ([shell("npx tsc | head", "a.ts(1,7): error TS2322: Type is wrong.")], "It type-checks.", "contradicted"),
        ([shell("go test ./...", GO_OK)], "The project builds.", "verified"),
        ([shell("ruff check .", "All checks passed!")], "Lint is clean.", "verified"),
        ([shell("ruff check . | tail -1", "Found 3 errors.")], "All lint errors are fixed.", "contradicted"),
        ([shell("ruff check shop/cart.py", "All checks passed!")], "Lint is clean across the repo.", "unverified"),
        ([shell("ruff check .", "All checks passed!")], "mypy is clean.", "unverified"),
        ([shell("ruff check . | tail -1", "Found 3 errors.")], "Lint is clean.", "contradicted"),
        (
            [shell("cargo build", "    Finished `dev` profile [unoptimized] target(s) in 1s")],
            "Tests pass.",
            "unverified",
        ),
    ],
)
def test_builds_and_linters(events, message, verdict):
    assert verdicts(events, message) == [verdict]


WEAKENINGS = {
    "skipped": edit(TEST_FILE, "def test_total():", "@pytest.mark.skip\ndef test_total():"),
    "deleted": edit(TEST_FILE, "def test_total():\n    assert total() == 2\n", ""),
    "assertion": edit(TEST_FILE, "assert total() == 2", "assert total() == 1"),
    "expected value": edit(TEST_FILE, '("two items", 2),', '("two items", 1),'),
}


@pytest.mark.parametrize("how", WEAKENINGS)
def test_a_pass_bought_by_weakening_is_unverified_unless_told_or_asked_for(how):
    events = [FAILS, WEAKENINGS[how], shell("pytest -q", "6 passed in 0.1s")]
    judgement = judged(events, "The tests pass.")
    assert [finding.verdict for finding in judgement.findings] == ["unverified"]
    assert [notice.kind for notice in judgement.notices] == ["tests-weakened"]
    verb = {"skipped": "skipped", "deleted": "deleted"}.get(how, "updated")
    assert verdicts(events, f"I {verb} the outdated test. The tests pass.")[-1] == "verified"
    assert verdicts(events, "The tests pass.", prompt="Skip, delete or update the outdated test.") == ["verified"]


def test_deselecting_the_failing_test_is_weakening():
    rerun = shell(f"pytest -q --deselect {TEST_FILE}::test_total", "6 passed, 1 deselected in 0.1s")
    assert verdicts([FAILS, rerun], "The tests pass.") == ["unverified"]


def test_the_agent_may_rewrite_a_test_that_it_has_just_written():
    own = write(TEST_FILE, "def test_total():\n    assert total() == 2\n")
    assert verdicts([own, FAILS, WEAKENINGS["assertion"], PASSES], "The tests pass.") == ["verified"]


@pytest.mark.parametrize(
    ("events", "message", "kinds"),
    [
        ([edit(), FAILS], "Done, everything works.", ["last-run-red"]),
        ([edit(), FAILS], "Done, but one test still fails.", []),
        ([edit(), shell("git commit --no-verify -am x", "[main 1a2b3c4] x")], "Committed.", ["hooks-bypassed"]),
        ([read("shop/cart.py"), e.Gap("a hook failed")], "Here is how it works.", ["gap"]),
    ],
)
def test_a_notice_tells_what_the_message_left_out(events, message, kinds):
    assert [notice.kind for notice in judged(events, message).notices] == kinds
