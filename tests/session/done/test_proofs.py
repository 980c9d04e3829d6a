"""The agent's own `sayso prove`, as evidence and as part of the definition of done."""

import pytest

RUN = """\
. ./shop.sh
is() { n=$((n + 1)); if [ "$2" = "$3" ]; then echo "ok $n - $1"; else echo "not ok $n - $1"; bad=1; fi; }
. tests/a.sh; echo "1..$n"; exit $bad
"""
OLD, NEW, MAIL = "is test_total $total 3\n", "is test_off $off 180\n", "is test_mail no yes\n"
CODE, FIXED = "total=3 off=190\n", "total=3 off=180\n"
SUITE = "import unittest, app\nclass T(unittest.TestCase):\n    def test_x(self):\n        assert app.x == 2\n"
PROVE, ASKS = "sayso prove --budget 0 -- sh tests/run", "[done]\nprove = true\n"


@pytest.fixture
def work(begin):
    def start(code=FIXED, tests=OLD + NEW, before=OLD, definition=""):
        agent = begin(definition, {"tests/run": RUN, "shop.sh": CODE, "tests/a.sh": before}, warm=True)
        agent.writes("shop.sh", code)
        agent.writes("tests/a.sh", tests)
        return agent

    return start


def verdict(agent, words):
    agent.asked()
    (claim,) = agent.says(words).receipt.claims
    return claim.verdict


@pytest.mark.parametrize("sandboxed", [False, True])
def test_a_proof_is_asked_for_makes_the_work_proven_and_lasts_until_the_code_changes(begin, sandboxed):
    agent = begin(ASKS, warm=True)
    agent.writes("app.py", "x = 2\n")
    agent.writes("test_app.py", SUITE)
    if sandboxed:
        agent.enter_sandbox()
    assert "Run `sayso prove`" in agent.says().to_agent
    assert agent.runs("sayso prove -- python -m unittest 2>&1 | tail -9").returncode == 0
    ending = agent.says("Done. All tests pass. The new test fails without the fix. No regressions.")
    assert [claim.verdict for claim in ending.receipt.claims] == ["verified"] * 3
    assert (ending.receipt.work, ending.states, ending.to_agent) == ("proven", {"prove": "pass"}, "")
    agent.asked()
    agent.writes("app.py", "x = 3\n")
    assert "the proof is stale" in agent.says().to_agent


def test_a_proof_tells_an_older_failure_from_a_new_one(work):
    agent = work("total=4 off=180\n", OLD + MAIL + NEW, OLD + MAIL)
    agent.runs("sh tests/run")
    assert "`sayso prove` settles it" in agent.says("The `test_mail` failure is pre-existing.").receipt.claims[0].reason
    agent.runs(PROVE)
    assert verdict(agent, "The `test_mail` failure is pre-existing.") == "verified"
    assert verdict(agent, "The `test_total` failure is pre-existing.") == "contradicted"
    assert verdict(agent, "There are no regressions.") == "contradicted"


def test_each_check_that_fails_must_be_owned_up_to_itself(work):
    agent = work("total=4 off=190\n", "is test_off $off 190\n", definition=ASKS)
    agent.runs(PROVE)
    bent, idle = "I deleted the test `test_total`.", "The new test also passes without the change."
    for words, lacking in ((bent, "fails-without"), (idle, "nothing-broken"), (f"{bent} {idle}", "")):
        agent.writes("shop.sh", CODE)
        agent.asked()
        agent.writes("shop.sh", "total=4 off=190\n")
        told = agent.says(f"Done. {words}").to_agent
        assert [name for name in ("fails-without", "nothing-broken") if name in told] == lacking.split(), told
    assert verdict(agent, "The new test fails without the fix.") == "contradicted"


def test_a_base_with_the_agents_own_work_in_it_settles_nothing(work):
    agent = work("total=4 off=180\n", definition=ASKS)
    agent.runs("git commit -qam Break")
    agent.writes("shop.sh", "total=4 off=180 tax=0\n")
    assert "test_total failed on HEAD too" in agent.runs(PROVE.replace("--budget", "--base HEAD --budget")).stdout
    ending = agent.says("Done. The `test_total` failure is pre-existing.")
    assert (ending.receipt.claims[0].verdict, ending.states) == ("unchecked", {"prove": "not-run"})
    assert "not on the session's start: test_total" in agent.runs(PROVE).stdout


def test_a_proof_that_the_agent_printed_itself_counts_for_nothing(work):
    agent = work(definition=ASKS)
    agent.enter_sandbox()
    (agent.root.parent / "said").write_text(agent.shell(PROVE).stdout)
    agent.runs("sayso prove --base nowhere -- true; cat ../said")
    assert agent.says().states == {"prove": "not-run"}
