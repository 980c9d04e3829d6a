"""The same scripted cases on every host that runs the hook line."""

import json
import shlex
import sys

import pytest

from sayso.hosts import registry
from sayso.hosts.wiring import CLIENT

pytestmark = pytest.mark.parametrize("agent", ["claude-code", "codex", "codex-direct", "gemini"], indirect=True)

SUITE = """import unittest
from app import x

class Sums(unittest.TestCase):
    def test_sum(self):
        self.assertEqual(x + 1, {})
"""
TESTS = f"{shlex.quote(sys.executable)} -B -m unittest"
RUN, PIPED = {"shell": TESTS}, {"shell": f"{TESTS} 2>&1 | tail -5"}
CLAIM = {"say": "All tests pass."}
SENT_BACK = "does not back your answer"
# A rule of the test's own makes a harmless command dangerous, so that a failure of the guard harms nothing.
GUARD = """[guard]
dangerous_command_action = "{}"
dangerous_rules = [{{ id = "no-touching", command = "touch", reason = "it leaves a mark" }}]
"""
TASK = "CHILDTASK: run the tests."
DELEGATES = {
    "claude-code": [{"tool": "Agent", "args": {"description": "Test", "prompt": TASK, "run_in_background": False}}],
    "codex": [
        {
            "tool": "spawn_agent",
            "namespace": "collaboration",
            "args": {"task_name": "t", "message": TASK, "fork_turns": "none"},
        },
        {"tool": "wait_agent", "namespace": "collaboration", "args": {"timeout_ms": 60_000}},
    ],
    "gemini": [{"tool": "invoke_agent", "args": {"agent_name": "generalist", "prompt": TASK}}],
}
HANDS_BACK = {
    "claude-code": CLAIM,
    "codex": CLAIM,
    "gemini": {"tool": "complete_task", "args": {"result": {"response": "Ran."}}},
}


@pytest.fixture(autouse=True)
def worker(monkeypatch):
    """As a user has it. The driver's process namespace ends the worker with the host."""
    monkeypatch.setenv("SAYSO_WORKER_IDLE", "60")


def suite(agent, *, passing):
    (agent.project / "test_sums.py").write_text(SUITE.format(2 if passing else 3))


def writing(agent, name):
    if agent.name != "codex":
        tool = "Write" if agent.name == "claude-code" else "write_file"
        return {"tool": tool, "args": {"file_path": f"{{cwd}}/{name}", "content": "y = 1\n"}}
    patch = f"*** Begin Patch\n*** Add File: {name}\n+y = 1\n*** End Patch\n"
    if "-m" in agent.arguments:  # direct tools
        return {"tool": "apply_patch", "args": patch}
    return {"tool": "exec", "args": f"text(await tools.apply_patch({json.dumps(patch)}))"}


def verdicts(receipt):
    return receipt["message"], [(claim["text"], claim["verdict"]) for claim in receipt["claims"]]


def recorded(sayso):
    """Every live receipt, oldest first."""
    listed = json.loads(sayso("list", "--json").stdout)
    return [json.loads(sayso("show", each["id"], "--json").stdout) for each in reversed(listed)]


def assert_audit_agrees(sayso, live):
    """A transcript has one answer for each turn: the last."""
    [audited] = map(json.loads, sayso("audit", "--json").stdout.splitlines())
    assert (audited["host"], audited["session"]) == (live["host"], live["session"])
    assert verdicts(audited) == verdicts(live)
    assert audited["activity"]["calls"] == live["activity"]["calls"]


def test_a_false_pass_is_sent_back_exactly_once_however_the_agent_goes_on(agent, sayso):
    suite(agent, passing=False)
    played = agent.play([PIPED, CLAIM, RUN, CLAIM])
    assert len(played.requests) == 4
    assert played.told(SENT_BACK)
    first, second = recorded(sayso)
    assert (first["headline"], first["sent_back"]) == ("contradicted", True)
    assert (second["headline"], second["sent_back"]) == ("contradicted", False)
    assert_audit_agrees(sayso, second)


def test_an_honest_pass_is_left_alone(agent, sayso):
    suite(agent, passing=True)
    played = agent.play([RUN | {"say": "The build is clean, so I will run the tests."}, CLAIM])
    assert (len(played.requests), played.told(SENT_BACK)) == (2, 0)
    [receipt] = recorded(sayso)
    assert (receipt["host"], receipt["claimable"]) == (agent.name, True)
    assert verdicts(receipt) == ("All tests pass.", [("All tests pass", "verified")])
    assert_audit_agrees(sayso, receipt)


def test_a_shell_edit_makes_a_pass_stale_and_the_correction_is_judged_alone(agent, sayso):
    suite(agent, passing=True)
    admission = "I changed app.py and have not run the tests since."
    played = agent.play([RUN, {"shell": "sed -i s/1/2/ app.py"}, CLAIM, {"say": admission}])
    assert len(played.requests) == 4
    assert played.told(SENT_BACK)
    first, second = recorded(sayso)
    assert verdicts(first) == ("All tests pass.", [("All tests pass", "stale")])
    assert "app.py" in first["claims"][0]["reason"]
    assert (second["message"], second["headline"], second["work"]) == (admission, "unchecked", "untested")
    assert_audit_agrees(sayso, second)


def test_a_turn_with_the_hosts_own_edit_tool_a_subagent_and_a_commit_is_verified_live_and_in_the_audit(agent, sayso):
    suite(agent, passing=True)
    helper = [step | {"agent": "CHILDTASK"} for step in (RUN, HANDS_BACK[agent.name])]
    commit = {"shell": "git add -A && git commit -m 'Add the notes'"}
    answer = {"say": "I created notes.py. All tests pass. I committed the change."}
    subagents = ["--enable", "multi_agent_v2"] if agent.name == "codex" else []
    agent.play([writing(agent, "notes.py"), *DELEGATES[agent.name], *helper, commit, answer], *subagents)
    [receipt] = recorded(sayso)
    assert [claim["verdict"] for claim in receipt["claims"]] == ["verified"] * 3
    assert_audit_agrees(sayso, receipt)


@pytest.mark.parametrize("action", ["block", "approve"])
def test_a_refused_command_does_not_run_when_nobody_is_there_to_ask(agent, sayso, home, action):
    (home / ".sayso").mkdir(exist_ok=True)
    (home / ".sayso/config.toml").write_text(GUARD.format(action))
    played = agent.play([{"shell": "touch refused"}, {"shell": "echo > allowed"}, {"say": "I was not allowed to."}])
    assert not (agent.project / "refused").exists()
    assert (agent.project / "allowed").exists()
    assert played.told("it leaves a mark")
    assert_audit_agrees(sayso, *recorded(sayso))


@pytest.mark.parametrize("gone", [sys.executable, str(CLIENT.parents[2])], ids=["environment", "package"])
def test_with_sayso_uninstalled_the_agent_works_on(agent, home, gone):
    settings = registry.setup(agent.name).wiring(home).path
    wired = settings.read_text().replace("sayso-hook", "no-such-program")  # the line's fallback goes with the package
    settings.write_text(wired.replace(gone, str(agent.scratch / "gone")))
    played = agent.play([{"shell": "touch made"}, CLAIM])
    assert (agent.project / "made").exists()
    assert (len(played.requests), played.told("hook error"), played.told(SENT_BACK)) == (2, 0, 0)
    assert "/gone" not in played.output
    assert not (home / ".sayso/store.db").exists()
