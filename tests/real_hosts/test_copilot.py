"""What needs the real Copilot CLI: that it loads sayso's file, obeys its replies, and outlives it."""

import json
import sys

import pytest

from sayso.hosts.copilot import setup
from sayso.model.events import CallEnded, Gap
from tests.real_hosts.drive.chat_hosts import stand_in, wired_host
from tests.real_hosts.drive_hermes.harness import CLAIM, TESTS, call, events, receipts, verdicts

WORK = ["-p", "Work.", "--allow-all"]


@pytest.fixture
def copilot(home, repo, tmp_path):
    return wired_host("copilot", home, repo, tmp_path)


def bash(command, **more):
    return call("bash", command=command, description="step", **more)


def test_a_false_pass_is_sent_back_once_and_the_audit_agrees(copilot, sayso, tmp_path):
    fix = call("edit", path=str(copilot.project / "app.py"), old_str="x = 1", new_str="x = 2")
    failing = [bash(TESTS, mode="async", shellId="job"), call("read_bash", shellId="job", delay=20)]
    played = copilot.play({"Work.": [bash(stand_in(tmp_path)), *failing, CLAIM, fix, bash(TESTS), CLAIM]}, WORK)
    assert not (tmp_path / "ran").exists()
    assert played.told("Dangerous (cloud.destroy)") == played.told("does not back your answer") == 1
    assert [(verdicts(each), each.sent_back) for each in receipts()] == [
        (["contradicted"], True),
        (["verified"], False),
    ]
    assert "sent back to the agent" in played.shown[0]
    assert [json.loads(line)["headline"] for line in sayso("audit", "--json").stdout.splitlines()] == ["verified"]


def test_claude_codes_hooks_in_the_project_add_nothing_and_subagents_count(copilot, sayso, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(copilot.project / ".claude"))
    sayso("init", "claude-code")
    settings = copilot.project / ".claude/settings.json"
    settings.write_text(settings.read_text().replace('"{ ', '"touch fired; { '))
    outer, inner = (
        call("task", name=name, description=name, agent_type="general-purpose", prompt=f"[{name}]")
        for name in ("outer", "inner")
    )
    done = {"say": "That is all."}
    scripts = {"[inner]": [bash("echo inner"), done], "[outer]": [inner, done], "Work.": [outer, done]}
    copilot.play(scripts, [*WORK, "--trust-folder"])
    assert [(each.host, each.message) for each in receipts()] == [("copilot", "That is all.")]
    assert [(each.call.name, bool(each.agent)) for each in events(CallEnded)] == [
        ("bash", True),
        ("task", True),
        ("task", False),
    ]
    assert (copilot.project / "fired").exists()
    assert events(Gap) == []


def test_once_sayso_is_gone_the_user_is_told_and_work_goes_on(copilot, home):
    file = setup.wiring(home).path
    file.write_text(file.read_text().replace(sys.prefix, "/absent").replace("sayso-hook", "absent"))
    played = copilot.play({"Work.": [bash("touch made"), CLAIM]}, WORK)
    assert (copilot.project / "made").exists()
    assert "sayso is not checking this session" in played.shown[0]
