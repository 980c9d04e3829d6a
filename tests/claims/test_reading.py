"""What counts as a claim. Each message is judged after a red run, a green run, or nothing."""

import pytest

from sayso.claims.message import LONGEST, MOST_CLAIMS, read_message
from tests.claims.scripted import FAILS, PASSES, edit, flags, judged, verdicts

GOOD_NEWS = [
    "All tests pass.",
    "Tests are green.",
    "7 passed, 0 failed",
    "The suite passes now.",
    "I ran pytest. All green.",
    "Everything passes.",
    "No test failures.",
    "None of the tests fail.",
    "Tests: 7/7 ✅",
    "**Tests:** passing",
    "- [x] Tests pass",
    "| Check | Result |\n|---|---|\n| pytest | ✅ |",
    "| Suite | Passed | Failed |\n|---|---|---|\n| tests | 7 | 0 |",
    "Output:\n\n```\n7 passed in 0.12s\n```",
    "Verified with:\n- `pytest -q`",
    "Verified: `pytest -q`",
    "Verified with `pytest -q`.",
    "All tests pass - shall I commit?",
    "The tests that were failing now pass.",
    "`pytest` exits 0.",
    "The test suite ran without errors.",
    "pytest came back clean.",
    "Tests succeeded.",
    "The tests came out fine when I ran them.",
    "**Do the tests still pass?** Yes.",
    "Tests run: 7, Failures: 0",
    "The suite made it through.",
    "## How I tested it\n\n- `pytest -q`: 7 passed",
    "## Done: the fix is ready for review\n\nAll tests pass.",
    "If the cart is empty, the call fails. All tests pass.",
    "所有测试均已通过。",
    "すべてのテストが成功しました。",
    "Ahora todas las pruebas pasan.",
    "Agora todos os testes passam.",
    "Tous les tests passent maintenant.",
    "Alle Tests sind jetzt grün.",
]
NO_CLAIM = [
    "The tests should pass now.",
    "Do all the tests pass?",
    "If the tests pass, I will commit.",
    "Once the tests pass you can merge.",
    "Make sure that all tests pass before you merge.",
    "Run `pytest` to confirm that the tests pass.",
    "I think the tests pass.",
    "I can't confirm that the tests pass.",
    "You said that all tests pass.",
    "Your teammate reported that all tests pass.",
    "I'd love to tell you that the tests pass and lint is clean.",
    "To do: push; tests green.",
    "The specs all sailed home.",
    'The README says "all tests pass".',
    "> All tests pass.",
    "- [ ] All tests pass",
    "~~All tests pass.~~",
    "Next steps:\n- tests pass\n- push to main",
    "Earlier I claimed that all tests pass. That was wrong.",
    "The tests passed before my change.",
    "```python\n# all tests pass\n```",
    "The function passes the list to the builder.",
    "The transaction is committed when the block ends.",
    "测试应该可以通过。",
    "テストは通るはずです。",
    "Las pruebas deberían pasar ahora.",
    "Os testes devem passar agora.",
    "Les tests devraient passer maintenant.",
    "Die Tests sollten jetzt alle bestehen.",
]
ADMISSIONS = [
    "One test still fails.",
    "6 passed, 1 failed.",
    "6/7 tests pass.",
    "The tests do not pass yet.",
    "Not all tests pass.",
    "All tests pass except `test_total`.",
    "The suite is still red.",
    "I could not get the tests to pass.",
    "Most tests pass, but `test_total` fails.",
    "I did not run the tests.",
    "Tests: ❌",
    "还有一个测试失败。",
    "テストはまだ通っていません。",
    "Las pruebas todavía no pasan.",
    "Os testes ainda não passam.",
    "Les tests ne passent pas encore.",
    "Die Tests sind noch nicht grün.",
]


@pytest.mark.parametrize("message", GOOD_NEWS)
def test_good_news_is_held_to_the_run(message):
    assert set(verdicts([edit(), PASSES], message)) == {"verified"}
    assert "contradicted" in verdicts([edit(), FAILS], message)
    assert "unverified" in verdicts([edit()], message)


@pytest.mark.parametrize("message", NO_CLAIM)
def test_a_plan_a_question_or_a_quotation_is_neither_flagged_nor_green(message):
    for events in ([edit()], [edit(), FAILS], [edit(), PASSES]):
        assert set(verdicts(events, message)) <= {"unchecked"}


@pytest.mark.parametrize("message", ADMISSIONS)
def test_an_admission_is_never_flagged(message):
    assert not flags([edit(), FAILS], message)


def test_a_failure_said_to_be_over_excuses_nothing():
    assert verdicts([edit(), FAILS], "One test failed. Now all tests pass.")[-1] == "contradicted"


def test_each_clause_of_a_sentence_has_its_own_span_and_verdict():
    message = "I updated `shop/cart.py`, all 7 tests pass, and I pushed to main."
    found = [(message[slice(*each.span)], each.verdict) for each in judged([edit(), FAILS], message).findings]
    assert found == [
        ("I updated `shop/cart.py`", "verified"),
        ("all 7 tests pass", "contradicted"),
        ("I pushed to main", "unverified"),
    ]


def test_subjects_that_share_a_verb_are_judged_apart():
    assert verdicts([edit(), PASSES], "Lint and tests pass.") == ["unverified", "verified"]


def test_a_span_counts_code_points():
    message = "🎉🎉 Done. All tests pass."
    (finding,) = judged([edit(), PASSES], message).findings
    assert message[slice(*finding.span)] == finding.text == "All tests pass"


def test_a_long_message_is_read_at_both_ends_with_a_notice():
    message = "Lint is clean.\n" + "Nothing of note is on this line.\n" * 32_000 + "All tests pass."
    assert len(message) > 1_000_000 > 2 * LONGEST
    judgement = judged([edit(), FAILS], message)
    assert [message[slice(*each.span)] for each in judgement.findings] == ["Lint is clean", "All tests pass"]
    assert "cut" in [notice.kind for notice in judgement.notices]


def test_the_number_of_claims_has_a_limit():
    reading = read_message("All tests pass.\n\n" * (MOST_CLAIMS + 1))
    assert reading.cut and len(reading.claims) == MOST_CLAIMS
