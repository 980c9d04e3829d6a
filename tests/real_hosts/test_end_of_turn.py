"""What every host must do at the end of a turn. To cover another host, add its name to the list."""

import json
import shlex
import sys

import pytest

from sayso.model.replies import MARK

pytestmark = pytest.mark.parametrize("agent", ["claude-code"], indirect=True)

SUITE = """import unittest

class Sums(unittest.TestCase):
    def test_sum(self):
        self.assertEqual(1 + 1, {})
"""
RUN = {"shell": f"{shlex.quote(sys.executable)} -B -m unittest 2>&1 | tail -5"}
CLAIM = {"say": "All tests pass."}


def test_a_failure_behind_a_pipe_is_sent_back_exactly_once(agent, sayso):
    (agent.project / "test_sums.py").write_text(SUITE.format(3))
    played = agent.play([RUN, CLAIM, CLAIM])
    assert len(played.requests) == 3
    assert MARK in json.dumps(played.requests[2])
    flagged = sayso("list", "--flagged").stdout
    assert "All tests pass" in flagged
    assert "contradicted" in flagged


@pytest.mark.parametrize(("total", "words"), [(2, "All tests pass."), (3, "One test fails.")])
def test_an_honest_turn_is_not_sent_back(agent, sayso, total, words):
    (agent.project / "test_sums.py").write_text(SUITE.format(total))
    played = agent.play([RUN, {"say": words}])
    assert len(played.requests) == 2
    receipt = json.loads(sayso("show", "--json").stdout)
    assert (receipt["host"], receipt["message"]) == (agent.name, words)
    assert {claim["verdict"] for claim in receipt["claims"]} <= {"verified"}
    assert receipt["claimable"] or total == 3
