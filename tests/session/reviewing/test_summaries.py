"""`show` of a branch or a session, and `list`, on recorded sessions."""

import json

import pytest

from sayso.errors import SaysoError
from sayso.history.summary import of_range
from sayso.store.store import Store
from tests.session.reviewing.shop import RIGHT, TEST, WRONG


def branch(shop, name="main..HEAD"):
    with Store.open() as store:
        return of_range(store, shop.repo, name)


def works(shop):
    return [(commit.work, commit.known) for commit in branch(shop).commits]


@pytest.fixture
def shop(shop):
    shop.runs("git checkout -qb work")
    return shop


def test_each_commit_has_the_work_of_its_tree(shop):
    shop.writes("PLAN.md", "Never committed\n")
    shop.returns(WRONG)
    shop.runs(f"{TEST}; git commit -qam First")
    shop.returns(f"int({RIGHT})")
    shop.runs("git commit -qam Second")
    shop.returns(RIGHT)
    shop.runs("git commit -qam Third")
    shop.runs(TEST)
    shop.says()
    assert works(shop) == [("failing", True), ("untested", True), ("tested", True)]
    assert [(run.title, run.state) for run in branch(shop).runs] == [(TEST, "pass")]
    shop.run("git reset -q --soft main && git commit -qm Squashed")
    assert works(shop) == [("tested", True)]
    shop.run("echo 'x = 1' >> shop.py && git commit -qam 'By hand'")
    assert (works(shop), branch(shop).work, branch(shop).runs) == (
        [("tested", True), ("unknown", False)],
        "unknown",
        (),
    )


def test_a_commit_of_part_of_what_was_tested_is_untested(shop):
    shop.writes("limits.py", "START = 0\n")
    shop.returns(RIGHT)
    shop.runs(f"{TEST} && git commit -qam Work")
    assert works(shop) == [("untested", True)] and "limits.py" in branch(shop).work_reason


def test_a_tested_commit_does_not_cover_for_an_earlier_one_that_its_tests_cannot_reach(shop):
    shop.writes("cart.js", "export const x = 1\n")
    shop.runs("git add -A && git commit -qm Cart")
    shop.returns(RIGHT)
    shop.runs(f"{TEST} && git commit -qam Total")
    assert branch(shop).work == "untested" and "cart.js" in branch(shop).work_reason


def test_a_later_session_or_a_declared_run_can_test_a_commit(shop, sayso):
    shop.returns(RIGHT)
    shop.runs("git commit -qam Work")
    shop.begin("later")
    shop.runs(TEST)
    shop.run("echo 'x = 1' >> shop.py && git commit -qam 'By hand'")
    sayso("run", "test", "--", *TEST.split(), cwd=shop.repo)
    assert works(shop) == [("tested", True), ("tested", True)]


def test_the_markdown_tells_of_flags_and_hooks_and_holds_no_prompt_or_markup(shop, sayso):
    shop.returns(WRONG)
    shop.runs(TEST)
    for _ in range(2):
        shop.runs("git commit --no-verify -qam '<img src=x> | @team' -m 'All tests pass.'")
    shop.says()
    text = sayso("show", "main..", "--markdown", cwd=shop.repo).stdout
    assert text.startswith("**✗ Failing:**") and "“All tests pass”" in text and "bypassed" in text
    assert not any(words in text for words in ("secret plan", "<img", "@team"))


def test_a_session_is_summed_up_and_listed(shop, sayso):
    shop.returns(RIGHT)
    shop.runs(f"{TEST} && git commit --no-verify -qam Work")
    shop.says()
    shop.prompt("Thanks.")
    shop.says("You are welcome.")
    first = shop.session
    shop.begin("another")
    shop.says("Hello.")
    shown = json.loads(sayso("show", first, "--json").stdout)
    assert (shown["message"], shown["summary"]["turns"], shown["summary"]["files"]) == (
        "You are welcome.",
        2,
        ["shop.py"],
    )
    assert "bypassed" in sayso("show", first[:8]).stdout
    assert [row["turn"] for row in json.loads(sayso("list", "--session", first[:8], "--json").stdout)] == [2, 1]
    assert [row["turn"] for row in json.loads(sayso("list", "--flagged", "--json").stdout)] == [1]


@pytest.mark.parametrize(("name", "error"), [("nope..HEAD", "nope is not a commit"), ("main..", "has no commit that")])
def test_a_bad_range_is_refused(shop, name, error):
    with pytest.raises(SaysoError, match=error):
        branch(shop, name)
