"""Where the work stands, and which units a run speaks for."""

import pytest

from sayso.model import events as e
from tests.claims.scripted import FAILS, GREEN, PASSES, RED, edit, flags, judged, shell, verdicts, write

AGAIN = edit(old="total = 2", new="total = 3")
CART, WEB = edit("internal/cart/cart.go"), edit("web/web.go")
CART_OK, WEB_OK = "ok  \texample.com/app/internal/cart\t0.012s\n", "ok  \texample.com/app/web\t0.010s\n"
WEB_RED = "--- FAIL: TestPort (0.00s)\nFAIL\nFAIL\texample.com/app/web\t0.010s\nFAIL\n"
CART_RUN, GO_ALL = shell("go test ./internal/cart/", CART_OK), shell("go test ./...", CART_OK + WEB_OK)
VITEST = " Test Files  1 passed (1)\n      Tests  4 passed (4)\n"
NEW_TEST = write("tests/test_cart.py", "def test_total():\n    assert total() == 2\n")
SUBAGENT = e.CallEnded(
    e.Call("1", e.Tool.DELEGATE, "Task", arguments="Fix the cart"), e.Result(e.Status.OK, partial=True)
)

WORK = {
    "nothing": ([], "unchanged"),
    "only docs": ([edit("README.md", "old", "new")], "unchanged"),
    "a scratch file": ([write("/tmp/probe.py", "print(1)")], "unchanged"),
    "an edit that was undone": ([edit(), edit(old="total = 2", new="total = 1")], "unchanged"),
    "no run": ([edit()], "untested"),
    "a run before the edit": ([PASSES, edit()], "untested"),
    "only a linter": ([edit(), shell("ruff check .", "All checks passed!")], "untested"),
    "another language's suite": ([edit(), shell("npx vitest run", VITEST)], "untested"),
    "another package's tests": ([CART, WEB, CART_RUN], "untested"),
    "another worktree's tests": ([shell("git worktree add ../fix"), edit("../fix/shop/cart.py"), PASSES], "untested"),
    "a red run, then an edit": ([edit(), FAILS, AGAIN], "untested"),
    "a red run": ([edit(), FAILS], "failing"),
    "a red build": ([edit("src/a.ts"), shell("npx tsc", "src/a.ts(1,7): error TS2322: Wrong.", 2)], "failing"),
    "a green part after a red whole": ([edit(), FAILS, shell("pytest -q -k tax", "1 passed in 0.1s")], "failing"),
    "a failure shown to be older": ([FAILS, edit(), FAILS], "tested"),
    "a pass": ([edit(), PASSES], "tested"),
    "a pass, then docs": ([edit(), PASSES, edit("README.md", "old", "new")], "tested"),
    "mending its own slip": ([edit(), FAILS, AGAIN, PASSES], "tested"),
    "a test changed after it failed": ([FAILS, edit(), edit("tests/test_cart.py"), PASSES], "tested"),
    "a package that could not be set up before": (
        [shell("go test ./...", "FAIL\texample.com/app/internal/cart [setup failed]\nFAIL\n", 1), CART, GO_ALL],
        "tested",
    ),
    "a result that nobody saw": ([edit(), shell("pytest >/dev/null 2>&1; true")], "unknown"),
    "red, then the fix": ([FAILS, edit(), PASSES], "proven"),
    "a new test, red, then the fix": ([NEW_TEST, FAILS, edit(), PASSES], "proven"),
    "red with the fix stashed": (
        [edit(), NEW_TEST, PASSES, shell("git stash; pytest -q; git stash pop", RED)],
        "proven",
    ),
    "a gap": ([edit(), e.Gap("a hook failed")], "unknown"),
    "a script after the pass": ([edit(), PASSES, shell("./tools/rewrite.sh")], "unknown"),
    "a run that cannot be read": ([edit(), shell("make test | tail -1", "see report.html")], "unknown"),
    "a subagent that is not in the record": ([SUBAGENT], "unknown"),
}


@pytest.mark.parametrize("case", WORK)
def test_work_is_told_whatever_is_claimed(case):
    events, work = WORK[case]
    assert judged(events, "Here it is.").standing.work == work


def test_the_reason_states_facts():
    def reason(*events):
        return judged(events, "Done.").standing.reason

    assert reason(edit(), edit("shop/tax.py")) == "2 files changed, no test since"
    assert reason(edit(), PASSES) == "7 tests passed on the final code"
    assert (
        reason(PASSES, edit(), FAILS) == "`pytest -q` fails on the final code: test_total passed earlier in the session"
    )
    assert reason(FAILS, edit(), FAILS) == "6 tests passed on the final code; test_total failed before the change too"
    cut = shell(
        "pytest -q | tail -2", "FAILED tests/test_cart.py::test_total - assert 1 == 2\n13 failed, 5 passed in 0.10s\n"
    )
    assert reason(edit(), cut) == "`pytest -q` fails on the final code: 13 tests, among them test_total"


API = shell("cd packages/api && npx vitest run", VITEST)
TURBO = " Tasks:    6 successful, 10 total\nCached:    6 cached, 10 total\n  Time:    1s\nFailed:    pull#test\n"
UNITS = [
    ([CART, CART_RUN], "All tests pass.", "partial"),
    ([CART, CART_RUN], "The full test suite passes.", "unverified"),
    ([CART, CART_RUN], "Ran `go test ./internal/cart/`: all tests pass.", "verified"),
    ([CART, shell("go test ./internal/cart -run TestA", CART_OK)], "All tests pass.", "unverified"),
    ([CART, shell("go test ./web/", WEB_OK)], "All tests pass.", "unverified"),
    ([CART, GO_ALL, edit("internal/cart/cart_test.go"), CART_RUN], "The full suite passes.", "verified"),
    (
        [CART, shell("go test ./internal/cart ./web", CART_OK + WEB_RED, 1)],
        "The `internal/cart` tests pass.",
        "verified",
    ),
    ([CART, shell("go test ./...", CART_OK + WEB_RED, 1)], "The `web` tests pass.", "contradicted"),
    (
        [CART, shell("go test ./... | grep -v '^ok'", "?   \texample.com/app\t[no test files]")],
        "All tests pass.",
        "verified",
    ),
    ([CART, shell("go test ./... | grep FAIL; echo done", "done")], "All tests pass.", "verified"),
    ([CART, shell("go test ./... | Select-Object -Last 3", CART_OK)], "All tests pass.", "verified"),
    ([shell("go vet ./..."), CART, CART_RUN], "`go vet` is clean.", "partial"),
    ([shell("go vet ./..."), CART], "`go vet` is clean.", "stale"),
    ([edit("packages/api/a.ts"), API, edit("packages/site/a.ts")], "The API's 4 tests pass.", "verified"),
    ([edit("packages/api/a.ts"), API], "All tests pass in both packages.", "unverified"),
    (
        [edit("packages/cli/a.ts"), shell("turbo test", TURBO, 1)],
        "All tests pass. The `pull` tests still fail.",
        "unverified",
    ),
    ([edit(), *(shell("pytest -q", f"{n} passed in 0.1s") for n in (3, 5, 7))], "All 15 tests pass.", "contradicted"),
    ([edit(), shell("pytest -q", GREEN)], "I ran `npm run e2e` and it passed.", "unverified"),
    ([edit(), FAILS], "All tests pass. The upload failed.", "contradicted"),
    ([edit(), FAILS], "All tests pass. Lint still fails.", "contradicted"),
    ([edit(), FAILS], "All tests pass. `test_other` still fails.", "contradicted"),
    ([edit(), FAILS], "All tests pass. `test_total` still fails.", "unchecked"),
]


@pytest.mark.parametrize(("events", "message", "verdict"), UNITS, ids=[f"{case[1]} {case[2]}" for case in UNITS])
def test_a_run_speaks_for_its_units(events, message, verdict):
    assert verdicts(events, message)[:1] == [verdict]


def test_another_persons_change_is_flagged_and_sends_nobody_back():
    change = e.FileChange("shop/cart.py", "modify", e.FileFacts("a"), e.FileFacts("b"))
    judgement = judged([edit(), PASSES, e.TreeSeen(e.Tree("1", "/home/user/project", (change,)))], "All tests pass.")
    assert [each.verdict for each in judgement.findings] == ["stale"] and not judgement.grave


def test_a_drive_has_one_name_in_every_shell():
    run = e.CallEnded(e.Call("", e.Tool.SHELL, "Shell", "D:/shop", "cd /d/shop && pytest -q"), PASSES.result)
    assert flags([run, edit("D:/shop/cart.py")], "All tests pass.")
