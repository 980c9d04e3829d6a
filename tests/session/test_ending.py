"""The one line that the user gets at the end of a turn."""

import re
import sys

import pytest

from sayso.model.events import Session
from sayso.session import gaps
from sayso.session.draft import check_draft

SUITE = (
    "import unittest, app\n\nclass T(unittest.TestCase):\n    def test_x(self):\n        self.assertLess(app.x, 9)\n"
)
TESTS = f"{sys.executable} -B -m unittest"


@pytest.fixture
def agent(begin):
    return begin(None, {"test_app.py": SUITE}, warm=True)


def line(ending):
    return re.sub(r" \(sayso show \w+\)", "", ending.to_user).partition("\n")[0]


def test_a_turn_that_changed_no_code_and_claimed_nothing_gets_no_line(agent):
    agent.writes("NOTES.md", "A note.\n")
    assert agent.says("It is in the notes.").to_user == ""


def test_an_edit_with_nothing_run_is_not_green_and_is_not_sent_back(agent):
    agent.writes()
    ending = agent.says("I changed `app.py`. The bug is fixed.")
    assert (line(ending), ending.to_agent) == ("sayso: app.py changed, no test since", "")
    assert (ending.receipt.headline, ending.receipt.claimable) == ("unchecked", False)


def test_a_tested_edit_states_the_facts(agent):
    agent.writes(text="x = 2\n")
    agent.runs(TESTS)
    assert line(agent.says("All tests pass.")) == "sayso: 1 test passed on the final code; 1 claim verified"


def test_a_send_back_that_fixed_nothing_still_tells_the_user(agent):
    agent.writes(text="x = 10\n")
    agent.runs(TESTS)
    assert agent.says("All tests pass.").to_agent
    ending = agent.says("Sorry about that.")
    assert (ending.to_agent, ending.receipt.work) == ("", "failing")
    assert "fails on the final code" in line(ending)


def test_that_a_project_has_no_tests_is_said_once_a_session(begin):
    agent = begin(None, warm=True)
    lines = []
    for _ in range(2):
        agent.asked()
        agent.writes()
        lines.append(line(agent.says()))
    assert lines == ["sayso: app.py changed; this project has no tests that sayso can find", ""]


def test_a_change_by_someone_else_is_told_to_the_user_and_sends_no_agent_back(agent):
    agent.runs(TESTS)
    (agent.root / "app.py").write_text("x = 3\n")
    ending = agent.says("All tests pass.")
    assert (ending.receipt.headline, ending.to_agent) == ("stale", "")
    assert "app.py" in ending.to_user


def test_checking_a_draft_leaves_a_gap_for_the_turn_to_find(agent):
    agent.runs(TESTS)
    session = Session("claude-code", agent.session, str(agent.root))
    gaps.mark(session, "a hook failed")
    assert [claim.verdict for claim in check_draft("All tests pass.", agent.root).claims] == ["unchecked"]
    assert gaps.marked(session)
