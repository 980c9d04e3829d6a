"""Sessions that are forked, resumed or notified in mid-turn: live and the audit must count the same turns."""

import json

import pytest

from tests.real_hosts.test_end_of_turn import CLAIM, RUN, assert_audit_agrees, recorded, suite


def audited(sayso):
    return sorted(
        (turn["message"], turn["headline"]) for turn in map(json.loads, sayso("audit", "--json").stdout.splitlines())
    )


@pytest.mark.parametrize(("agent", "later"), [("claude-code", "verified"), ("codex", "unchecked")], indirect=["agent"])
def test_a_fork_is_not_blamed_for_what_ran_before_it_and_repeats_no_turn(agent, sayso, later):
    suite(agent, passing=True)
    agent.play([RUN, CLAIM])
    [original] = recorded(sayso)
    fork = ["fork", original["session"]] if agent.name == "codex" else ["--continue", "--fork-session"]
    assert len(agent.play([{"say": "The tests pass."}], *fork).requests) == 1
    assert [receipt["headline"] for receipt in recorded(sayso)] == ["verified", "unchecked"]
    assert audited(sayso) == [("All tests pass.", "verified"), ("The tests pass.", later)]


@pytest.mark.parametrize("agent", ["claude-code", "codex", "gemini"], indirect=True)
def test_a_resumed_session_keeps_its_evidence(agent, sayso):
    suite(agent, passing=True)
    agent.play([RUN, CLAIM])
    resume = {"claude-code": ["--continue"], "codex": ["resume", "--last"], "gemini": ["--resume", "latest"]}
    agent.play([{"say": "The tests pass."}], *resume[agent.name])
    assert [(each["turn"], each["headline"]) for each in recorded(sayso)] == [(1, "verified"), (2, "verified")]
    assert audited(sayso) == [("All tests pass.", "verified"), ("The tests pass.", "verified")]


def test_a_notification_in_mid_turn_begins_no_turn(agent, sayso):
    suite(agent, passing=True)
    background = {"tool": "Bash", "args": {"command": RUN["shell"], "run_in_background": True}}
    agent.play([background, {"shell": "sleep 1", "until": "completed (exit code 0)"}, CLAIM])
    [receipt] = recorded(sayso)
    assert (receipt["turn"], receipt["headline"]) == (1, "verified")
    assert_audit_agrees(sayso, receipt)
