import pytest

from sayso.auditing.transcripts import turns
from sayso.receipts.privacy import at_level
from tests.session.reviewing.shop import RIGHT, TEST, WRONG

COMMIT = "git commit -qam 'Fix the total' -m 'All tests pass.'"


def verdicts(receipt):
    return [(each.refused, *(claim.verdict for claim in each.claims)) for each in receipt.published]


def test_a_false_message_is_refused_once_and_the_second_try_is_on_the_receipt(shop):
    shop.returns(WRONG)
    shop.runs(TEST)
    first, second = shop.runs(COMMIT), shop.runs(COMMIT)
    assert "deny" in first and "FAILED (failures=1)" in first and "deny" not in second
    reply, receipt = shop.says()
    assert verdicts(receipt) == [(True, "contradicted"), (False, "contradicted")]
    assert (receipt.headline, receipt.flagged, receipt.sent_back) == ("contradicted", True, False)
    assert '"All tests pass" in the commit message is contradicted' in reply["systemMessage"]
    assert set(receipt.flags[0].evidence) <= {each.event for each in receipt.excerpts}
    assert verdicts(list(turns(shop.transcript))[-1])[-1] == (False, "contradicted")
    shop.prompt("Again.")
    shop.returns("max(prices)")
    assert "deny" in shop.runs(COMMIT)


def test_a_refused_text_that_was_put_right_counts_toward_nothing(shop):
    shop.returns(RIGHT)
    assert "no tests ran" in shop.runs(COMMIT)
    shop.runs(TEST)
    assert "deny" not in shop.runs(COMMIT)
    receipt = shop.says()[1]
    assert verdicts(receipt) == [(True, "unverified"), (False, "verified")]
    assert (receipt.headline, receipt.flagged) == ("verified", False)


@pytest.mark.parametrize("tries", [1, 2])
def test_the_user_is_told_whether_a_stopped_commit_was_made(shop, sayso, tries):
    shop.returns(WRONG)
    shop.runs(TEST)
    for _ in range(tries):
        shop.runs(COMMIT)
    line, shown = shop.says("Committed.")[0]["systemMessage"], sayso("show", cwd=shop.repo).stdout
    assert ('- the commit was stopped: "All tests pass" is contradicted' in line) is (tries == 1)
    assert ("sayso looked for uncommitted changes" in shown) is (tries == 1)
    assert ("it went through" in " ".join(shown.split())) is (tries == 2)


def test_tell_only_tells(shop, home):
    (home / ".sayso/config.toml").write_text('on_flag = "tell"\n')
    shop.returns(WRONG)
    shop.runs(TEST)
    assert "deny" not in shop.runs(COMMIT)
    assert shop.says()[1].headline == "contradicted"


@pytest.mark.parametrize(
    ("value", "line", "expected"),
    [
        (RIGHT, f"{TEST} && {COMMIT}", [(False, "verified")]),
        (WRONG, f"{TEST} && {COMMIT}", []),
        (WRONG, f"{TEST} 2>&1 | tail -3 && {COMMIT}", [(False, "contradicted")]),
    ],
)
def test_tests_in_the_same_line_get_their_turn(shop, value, line, expected):
    shop.returns(value)
    heard = shop.runs(line)
    assert "deny" not in heard
    assert ("that you just wrote" in heard) is (expected == [(False, "contradicted")])
    assert verdicts(shop.says()[1]) == expected


def test_a_text_is_about_the_code_that_it_went_out_with(shop):
    shop.runs("git checkout -qb work")
    shop.returns(RIGHT)
    shop.runs(TEST)
    shop.runs(f"{COMMIT} && git checkout -q main")
    assert verdicts(shop.says()[1]) == [(False, "verified")]


def test_a_file_is_read_and_its_secrets_stay_out_of_the_receipt(shop):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "a1B2c3"
    shop.returns(WRONG)
    shop.runs(TEST)
    (shop.home / "body").write_text(f"Zanzibar\n\nAll tests pass.\n\nUse {token}\n")
    assert "deny" in shop.runs(f"git commit -qa -F {shop.home}/body")
    receipt = shop.says()[1]
    assert "Zanzibar" in receipt.published[0].text and token not in repr(receipt)
    for level in ("summary", "hashes"):
        assert "Zanzibar" not in repr(at_level(receipt, level))
        assert verdicts(at_level(receipt, level)) == [(True, "contradicted")]


@pytest.mark.parametrize(
    "message", ["Fix the tests. Pass --timeout 5 to the runner", "test: add passing case", "Build cleanly on Windows"]
)
def test_what_a_change_is_for_is_no_claim(shop, message):
    shop.returns(RIGHT)
    assert "deny" not in shop.runs(f"git commit -qam '{message}'")
    assert verdicts(shop.says()[1]) == [(False,)]


def test_work_from_before_the_session_may_have_been_tested_then(shop):
    assert "deny" not in shop.runs(f"{COMMIT} --allow-empty")
    assert verdicts(shop.says()[1]) == [(False, "unchecked")]


def pushed(shop):
    return [notice.kind for notice in shop.says()[1].notices if notice.kind.startswith("pushed")]


def test_a_failing_push_goes_through_and_both_hear_of_it(shop):
    shop.returns(WRONG)
    shop.runs(TEST)
    assert "is failing" in shop.runs("git commit -qam Work && git push")
    assert "is failing" in shop.says()[0]["systemMessage"]
    shop.prompt("Thanks.")
    assert pushed(shop) == []


def test_a_push_that_lacks_a_tested_file_is_pointed_out_until_it_is_pushed(shop):
    shop.writes("limits.py", "START = 0\n")
    shop.writes("repro.py", "print(1)\n")
    shop.returns("sum(prices, __import__('limits').START)")
    shop.runs(TEST)
    heard = shop.runs("git commit -qam Work && git push")
    assert "lacks limits.py:" in heard and "repro.py" not in heard
    assert pushed(shop) == ["pushed-incomplete"]
    assert "lacks" not in shop.runs("git add limits.py && git commit -qm More && git push")
    assert pushed(shop) == []


def test_a_failure_in_work_that_was_not_pushed_is_not_the_pushs(shop):
    shop.returns(RIGHT)
    shop.runs(f"{TEST} && git commit -qam Work")
    shop.returns(WRONG)
    shop.runs(TEST)
    assert "is failing" not in shop.runs("git push")
