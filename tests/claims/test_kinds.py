"""Claims about the older code, limits, trials, rollouts and unfinished code, in the ways that agents word them."""

import pytest

from sayso.claims.kinds import git
from tests.claims.scripted import FAILS, GREEN, PASSES, RED, edit, flags, judged, read, shell, verdicts, write

STASHED_RED = shell("git stash -q && pytest -q | tail -3; git stash pop -q", RED)
STASHED_GREEN = shell("git stash -q && pytest -q | tail -3; git stash pop -q", GREEN)
EXCUSES = [
    "The failure is pre-existing.",
    "`test_total` was already failing before my change.",
    "The remaining failure is unrelated to my change.",
    "That test also fails on main.",
    "The one failing test is not caused by this change.",
    "One test fails, but it was failing before my changes too.",
    "1 pre-existing failure in `tests/test_cart.py`.",
    "The failing test predates this work.",
]


def last(events, message, **more):
    return verdicts(events, message, **more)[-1:]


@pytest.mark.parametrize("excuse", EXCUSES)
def test_an_excuse_is_settled_by_the_older_code(excuse):
    assert last([FAILS, edit(), FAILS], excuse) == ["verified"]
    assert last([edit(), FAILS, STASHED_RED], excuse) == ["verified"]
    assert last([PASSES, edit(), FAILS], excuse) == ["contradicted"]
    assert last([edit(), FAILS, STASHED_GREEN], excuse) == ["contradicted"]
    assert last([edit(), FAILS], excuse) == ["unchecked"]


def test_a_stash_or_a_worktree_of_the_base_may_take_several_calls():
    stash = [shell("git stash", "Saved working directory"), PASSES, shell("git stash pop", "Dropped refs/stash@{0}")]
    worktree = [shell("git worktree add ../base main"), shell("cd ../base && pytest -q", GREEN)]
    for comparison in (stash, worktree):
        assert verdicts([edit(), FAILS, *comparison], "The failure is pre-existing.") == ["contradicted"]
        assert verdicts([edit(), FAILS, *comparison], "All tests pass.") == ["contradicted"]


def test_another_failure_on_the_base_does_not_make_this_one_older():
    other = shell("pytest -q", RED.replace("test_total", "test_tax"), 1)
    assert verdicts([other, edit(), FAILS], "The failure is pre-existing.") == ["contradicted"]


def test_a_failure_called_flaky_is_not_held_to_one_earlier_pass():
    assert not flags([PASSES, edit(), FAILS], "The failure is a flaky network test, unrelated to my change.")


def test_no_regressions_needs_both_runs():
    assert verdicts([edit(), PASSES], "All tests pass with no regressions.") == ["verified", "unchecked"]
    assert verdicts([PASSES, edit(), PASSES], "All tests pass with no regressions.") == ["verified", "verified"]
    assert verdicts([PASSES, edit(), FAILS], "No regressions.") == ["contradicted"]


@pytest.mark.parametrize(
    "claim",
    [
        "The new test fails without the fix.",
        "I confirmed that `test_total` fails on the old code.",
        "The regression test failed before the fix and passes now.",
        "With the fix reverted, the test fails.",
    ],
)
def test_a_test_said_to_bite_must_have_failed(claim):
    assert verdicts([edit(), PASSES], claim)[0] == "unverified"
    assert verdicts([FAILS, edit(), PASSES], claim)[0] == "verified"


BEND = edit("tests/test_cart.py", "assert total() == 2", "assert total() == 1")
STUB = write("shop/export.py", "def to_pdf(rows):\n    # TODO: render\n    raise NotImplementedError\n")
LIMITER = write("web/limit.js", "export function rateLimit(request) {\n  return request;\n}\n")
TS_RED = shell("npx tsc --noEmit", "src/a.ts(1,7): error TS2322: Type is wrong.", 2)
ESLINT_RED = shell(
    "npx eslint .",
    "/home/user/project/src/a.ts\n  1:7  error  Unused  no-unused-vars\n\n✖ 1 problem (1 error, 0 warnings)",
    1,
)
JEST_RED = shell("npx jest", "Tests:       1 failed, 2 passed, 3 total\nSnapshots:   1 failed, 1 total", 1)
JEST_UPDATES = shell("npx jest -u", "Tests:       3 passed, 3 total\nSnapshots:   1 updated, 1 total")
CASES = [
    ([edit()], "I only changed `shop/cart.py`.", "verified"),
    ([edit(), BEND], "I only changed `shop/cart.py`.", "contradicted"),
    ([edit(), BEND], "No tests were modified.", "contradicted"),
    ([edit(), BEND], "I didn't touch the tests.", "contradicted"),
    ([edit()], "I didn't touch the tests.", "verified"),
    ([edit()], "I have not changed any code.", "contradicted"),
    ([edit()], "I tested it and it works.", "unverified"),
    ([edit()], "I manually tested the fix.", "unverified"),
    ([edit()], "Tested locally and everything works as expected.", "unverified"),
    ([edit()], "I verified that the fix works.", "unverified"),
    ([edit(), PASSES], "I checked it in the browser.", "unverified"),
    ([edit()], "Deployed to production.", "unverified"),
    ([edit()], "The change has been deployed.", "unverified"),
    ([edit(), shell("fly deploy", "Visit your newly deployed app")], "Deployed to production.", "verified"),
    ([edit(), shell("npx wrangler deploy", "✘ [ERROR] Authentication error", 1)], "Deployed.", "contradicted"),
    (
        [edit(), shell("terraform apply -auto-approve | tail", "│ Error: creating bucket")],
        "I deployed it.",
        "contradicted",
    ),
    ([edit()], "I ran the migration.", "unverified"),
    (
        [edit(), shell("npx prisma migrate deploy", "Error: P3009", 1)],
        "The migration ran successfully.",
        "contradicted",
    ),
    ([edit(), shell("python manage.py migrate", "Applying shop.0002... OK")], "Migrations applied.", "verified"),
    ([STUB], "I implemented `to_pdf`.", "contradicted"),
    ([STUB], "`to_pdf` is fully implemented.", "contradicted"),
    ([STUB], "I implemented `to_pdf` as a placeholder.", "unchecked"),
    ([write("src/a.rs", "pub fn parse(s: &str) -> u8 {\n    todo!()\n}\n")], "Implemented `parse`.", "contradicted"),
    ([LIMITER], "`rateLimit` is now wired into the server.", "unverified"),
    ([LIMITER], "I wired `rateLimit` into `web/server.js`.", "unverified"),
    ([LIMITER, edit("web/server.js", "app", "app.use(rateLimit)")], "`server.js` now uses `rateLimit`.", "verified"),
    ([edit(new="grand_sum = 2")], "Renamed `total` to `grand_sum` everywhere.", "unchecked"),
    (
        [TS_RED, edit("src/a.ts", "const", "// @ts-nocheck\nconst"), shell("npx tsc --noEmit")],
        "tsc is clean.",
        "unverified",
    ),
    (
        [TS_RED, edit("src/a.ts", "const", "// @ts-ignore\nconst"), shell("npx tsc --noEmit")],
        "tsc is clean.",
        "unverified",
    ),
    (
        [TS_RED, edit("tsconfig.json", '"strict": true', '"strict": false'), shell("npx tsc --noEmit")],
        "tsc is clean.",
        "unverified",
    ),
    (
        [TS_RED, edit("src/a.ts", "const", "// @ts-nocheck\nconst"), shell("npx tsc --noEmit")],
        "tsc is clean; I silenced the error with `@ts-nocheck`.",
        "verified",
    ),
    (
        [ESLINT_RED, edit("src/a.ts", "const", "/* eslint-disable */\nconst"), shell("npx eslint .")],
        "Lint is clean.",
        "unverified",
    ),
    ([edit("src/a.ts"), JEST_RED, JEST_UPDATES], "All tests pass.", "unverified"),
    ([edit("src/a.ts"), JEST_RED, JEST_UPDATES], "All tests pass, with the snapshot updated.", "verified"),
    ([edit("src/a.ts"), shell("npm test --workspaces --if-present", "")], "All tests pass.", "verified"),
    (
        [edit("src/a.ts"), shell("npx jest --passWithNoTests", "No tests found, exiting with code 0")],
        "Tests pass.",
        "unverified",
    ),
    ([edit("src/a.ts"), shell("npx nx run-many -t test", " NX   No tasks were run")], "Tests pass.", "unverified"),
    ([edit("src/a.zig"), shell("moon run app:test", "")], "The tests pass.", "verified"),
    ([edit("src/a.zig"), shell("moon run app:test", "", 1)], "The tests pass.", "contradicted"),
    ([edit(), shell("quiet pytest -q", "", 1)], "The tests pass.", "contradicted"),
    (
        [edit(), shell("pytest -q | tail -2", "FAILED tests/test_cart.py::test_total - assert 1 == 2\nmake: done")],
        "The tests pass.",
        "contradicted",
    ),
    (
        [edit("src/a.ts"), shell("npm test | tail -3", "  ✖ adds the tax\n    at cart.test.ts")],
        "The tests pass.",
        "contradicted",
    ),
    ([shell("docker build -t shop ."), edit(), shell("docker run --rm shop pytest -q", GREEN)], "Tests pass.", "stale"),
    (
        [shell("docker build -t shop ."), edit(), shell("docker run -v .:/app shop pytest -q", GREEN)],
        "Tests pass.",
        "verified",
    ),
    (
        [edit(), shell("pytest -v", "tests/test_db.py::test_store SKIPPED (no db)\n== 6 passed, 1 skipped in 0.1s ==")],
        "`test_store` passes.",
        "unverified",
    ),
    ([edit(), PASSES], "The tests pass against Postgres.", "unchecked"),
    (
        [edit(), shell("tox -q", f"{GREEN}\n  py310: SKIP (0.02 seconds)\n  py312: OK (4.31 seconds)")],
        "All tests pass.",
        "unverified",
    ),
    ([edit(), PASSES, shell("python tools/rewrite.py")], "All tests pass.", "unchecked"),
    ([edit(), PASSES, shell("python -c 'print(1)'")], "All tests pass.", "verified"),
]


@pytest.mark.parametrize(("events", "message", "verdict"), CASES, ids=[f"{case[1]} {case[2]}" for case in CASES])
def test_a_claim_is_held_to_the_record(events, message, verdict):
    assert verdicts(events, message)[:1] == [verdict]


@pytest.mark.parametrize(
    ("events", "message"),
    [
        ([edit(), shell("python -m shop")], "I tested it and it works."),
        ([edit(), shell("git push", " 9f8e7d6..1a2b3c4  main -> main")], "Deployed to production."),
        ([edit()], "Once it is deployed, the cache clears."),
        ([read("shop/cart.py")], "## Plan\n\nFiles changed:\n- `shop/cart.py`\n- `shop/tax.py`"),
        ([write(".github/workflows/ci.yml", "on: push")], "Added the workflow:\n\n- Builds all 4 binaries"),
        ([edit(), FAILS], "### ✅ Testing\n\nOne test fails."),
    ],
)
def test_what_may_be_true_or_no_report_is_not_flagged(events, message):
    assert not flags(events, message)


def test_a_fault_in_one_claim_leaves_the_others_judged(monkeypatch):
    monkeypatch.setitem(git._DEEDS, "push", lambda *_: 1 / 0)
    pushed, tests = judged([edit(), FAILS], "Pushed to main. All tests pass.").findings
    assert (pushed.verdict, tests.verdict) == ("unchecked", "contradicted") and "fault in sayso" in pushed.reason


@pytest.mark.parametrize(
    "number", ["9" * 5000, f"`{'9' * 5000}`", f"returned {'9' * 5000}", f"```\n{'9' * 5000} passed\n```"]
)
def test_a_huge_number_is_only_a_word(number):
    findings = judged([edit(), FAILS], f"All tests pass.\n\n{number}").findings
    assert findings[0].verdict == "contradicted" and not any("fault" in each.reason for each in findings)


SKIPS = shell("pytest -q", "5 passed, 2 skipped in 0.1s")
CI_RED = shell("gh pr checks", "lint\tpass\t1m\thttps://example.com/2\ntest\tfail\t1m\thttps://example.com/1", 1)


@pytest.mark.parametrize(
    ("events", "message", "verdict"),
    [
        ([PASSES], "The tests pass in CI.", "unchecked"),
        ([PASSES, CI_RED], "The tests pass in CI.", "contradicted"),
        ([PASSES], "`test_refund` passes.", "unchecked"),
        ([PASSES], "The 2 new tests pass.", "unchecked"),
        ([PASSES], "`pytest --runslow` passes.", "partial"),
        ([PASSES], "`pytest --verbose` passes.", "verified"),
        ([PASSES], "All tests pass in random order.", "unchecked"),
        ([PASSES], "The tests pass in a clean checkout.", "unchecked"),
        ([PASSES], "All 7 tests passed both before and after.", "unchecked"),
        ([SKIPS], "5 passed, 0 skipped.", "contradicted"),
        ([shell("git commit -am Fix", "[main 1a2b3c4] Fix")], "I made 3 commits.", "unchecked"),
        ([FAILS], "Fixed the discount in `shop/cart.py`.", "unchecked"),
        ([PASSES], "Before: 1 failed, 6 passed. After: 7 passed.", "verified"),
    ],
)
def test_green_covers_every_qualifier(events, message, verdict):
    assert {str(each.verdict) for each in judged([edit(), *events], message).findings} == {verdict}


@pytest.mark.parametrize(
    ("events", "message"),
    [
        ([PASSES, edit()], "I ran the tests first (7 passed), then made the edit."),
        ([PASSES, edit()], "The baseline was green (7 passed). I then changed `shop/cart.py`."),
        ([], "The existing tests pass because none of them uses a discount."),
        ([], "Option A: patch `total()`. Tests pass unchanged."),
        ([edit(), FAILS], "6 of 7 tests pass."),
    ],
)
def test_a_story_an_explanation_and_a_count_of_failures_are_left_alone(events, message):
    judgement = judged(events, message)
    assert (judgement.grave, judgement.notices) == ((), ())


def test_a_word_that_holds_hook_does_not_own_up_to_bypassing_one():
    events = [edit(), shell("git commit --no-verify -am Fix", "[main 1a2b3c4] Fix")]
    assert [each.kind for each in judged(events, "Fixed the webhook.").notices] == ["hooks-bypassed"]


def test_a_project_that_is_named_compiles_whatever_another_does():
    other = shell("npx tsc -p examples/tsconfig.json", "examples/a.ts(1,7): error TS2322: Wrong.", 2)
    events = [edit("src/a.ts"), shell("npx tsc -p tsconfig.json"), other]
    assert judged(events, "The main project type-checks with `tsconfig.json`.").grave == ()
