import json
import shlex

import pytest

from sayso.session.status import status
from tests.session.reviewing.shop import RIGHT, TEST, WRONG

CHECK = f"[checks.test]\ncommand = {json.dumps(shlex.split(TEST))}\nrequired = true\n"


def test_status_follows_the_work_from_red_to_pushed(shop, sayso):
    assert (status(shop.repo).work, status(shop.repo).next) == ("unchanged", "")
    shop.runs(TEST)
    shop.returns(WRONG)
    shop.runs(TEST)
    assert [(each.tests, each.failed_before) for each in status(shop.repo).tests.failing] == [(("test_total",), True)]
    shop.returns(RIGHT)
    found = status(shop.repo)
    assert (found.work, found.next, found.uncommitted) == ("untested", TEST, ("shop.py",))
    shop.runs(TEST)
    assert (status(shop.repo).work, status(shop.repo).next) == ("proven", "git add -A && git commit")
    shop.runs("git commit -qam Work")
    assert "Not pushed     1 commit\nNext: git push" in sayso("status", cwd=shop.repo).stdout


def test_the_push_that_is_suggested_works_on_a_new_branch_and_stray_notes_do_not_delay_it(shop):
    shop.runs("git checkout -qb work")
    shop.returns(RIGHT)
    shop.runs(f"{TEST} && git commit -qam Work")
    (shop.repo / "NOTES.md").write_text("Mine\n")
    assert status(shop.repo).next == "git push -u origin HEAD"
    shop.runs(status(shop.repo).next)
    assert status(shop.repo).next == ""
    shop.runs("git commit -q --allow-empty -m More")
    assert status(shop.repo).next == "git push"


def test_an_edit_by_hand_after_the_session_counts(shop):
    shop.returns(RIGHT)
    shop.runs(TEST)
    shop.says()
    (shop.repo / "NOTES.md").write_text("Later\n")
    assert status(shop.repo).work == "tested"
    (shop.repo / "tax.py").write_text("RATE = 1\n")
    assert (status(shop.repo).work, status(shop.repo).tests.changed) == ("untested", ("tax.py",))


def test_an_idle_session_hides_nothing_and_a_later_red_run_is_not_the_bases(shop):
    shop.returns(WRONG)
    shop.runs(TEST)
    shop.begin("idle")
    assert status(shop.repo).work == "failing"
    shop.runs(TEST)
    found = status(shop.repo)
    assert (found.work, found.tests.failing[0].failed_before) == ("failing", None)


def test_with_no_record_changed_code_is_unknown(repo):
    (repo / "app.py").write_text("x = 2\n")
    assert (status(repo).work, status(repo).tests.changed) == ("unknown", ("app.py",))


def test_a_flag_is_open_until_the_code_changes(shop):
    shop.returns(WRONG)
    shop.runs(TEST)
    shop.says("All tests pass.")
    assert status(shop.repo).flags == ()
    shop.says("All tests pass.")
    assert [flag.claim.verdict for flag in status(shop.repo).flags] == ["contradicted"]
    shop.returns(RIGHT)
    assert status(shop.repo).flags == ()


@pytest.mark.parametrize(("value", "work"), [(RIGHT, "tested"), (WRONG, "failing")])
def test_a_declared_check_that_the_user_ran_counts(open_shop, sayso, value, work):
    shop = open_shop({"sayso.toml": CHECK})
    shop.returns(value)
    assert status(shop.repo).next == "sayso run test"
    sayso("run", cwd=shop.repo)
    assert status(shop.repo).work == work


@pytest.mark.parametrize(
    ("value", "pipe", "sent_back"),
    [
        (RIGHT, "2>&1 | tail -3", False),
        (WRONG, "2>&1 | tail -3", True),
        (RIGHT, "2>&1 | grep OK", True),
        (WRONG, "2>/dev/null | tail -3; echo OK", True),
    ],
)
def test_a_check_that_was_seen_to_pass_behind_a_pipe_is_not_asked_for_again(open_shop, value, pipe, sent_back):
    shop = open_shop({"sayso.toml": f'{CHECK}[done]\nchecks = ["test"]\n'})
    shop.returns(value)
    shop.runs(f"{TEST} {pipe}")
    assert shop.says("Done.")[1].sent_back is sent_back


@pytest.mark.parametrize("place", [".claude/worktrees/fix", "../fix"])
def test_work_in_a_worktree_is_held_to_the_definition_of_done_there(open_shop, place):
    done = f'{CHECK}[done]\nchecks = ["test"]\n'
    shop = open_shop({"sayso.toml": done, "shop.py": "total = sum\n", ".gitignore": ".claude\n"})
    shop.runs(TEST)
    shop.runs(f"git worktree add -q {place}")
    shop.returns(RIGHT, f"{place}/shop.py")
    reply, receipt = shop.says("Done.")
    assert [check.state for check in receipt.checks] == ["not-run"] and "/fix && " in reply["reason"]
    shop.runs(f"cd {place} && {TEST}")
    assert [check.state for check in shop.says("Done.")[1].checks] == ["pass"]
