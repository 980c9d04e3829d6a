"""What a user does first, with nothing that one system lacks."""

import json
import sys
from pathlib import Path

import pytest

from sayso.hosts import registry
from tests.auditing.transcripts import transcript
from tests.hook.rig import Agent

HOSTS = [name for name in registry.NAMES if name != "hermes"]


def out(done, exits=0):
    assert done.returncode == exits, done.stdout + done.stderr
    return done.stdout


def test_init_wires_every_host_and_leaves_the_settings_as_it_found_them(sayso, home):
    settings = home / ".claude/settings.json"
    settings.parent.mkdir()
    settings.write_bytes(before := '{\r\n  "name": "José ✓"\r\n}\r\n'.encode())
    out(sayso("init", *HOSTS))
    assert [name for name in HOSTS if not registry.setup(name).wiring(home).installed().wired] == []
    out(sayso("init", "--remove"))
    assert [name for name in HOSTS if registry.setup(name).wiring(home).installed().wired] == []
    assert settings.read_bytes() == before


def test_a_false_claim_is_sent_back_and_its_receipt_verifies(sayso, project):
    agent = Agent(project)
    agent.fire("UserPromptSubmit", prompt="Fix the café ✓")
    agent.shell("pytest -q | tail -3", "1 failed, 2 passed in 0.1s")
    assert "1 failed" in agent.stop("All tests pass ✓")["reason"]
    assert agent.gaps() == []
    assert "contradicted" in out(sayso("show", cwd=project))
    for name in ("receipt.json", "receipt.html"):
        out(sayso("export", "--out", name, cwd=project))
    assert "All tests pass ✓" in (project / "receipt.html").read_text(encoding="utf-8")
    verified = json.loads(out(sayso("verify", "receipt.json", "--json", cwd=project)))
    assert (verified["status"], verified["chain"]) == ("valid", "whole")


def test_git_shows_an_edit_that_a_command_made_after_the_tests(warm, project):
    warm.prompt()
    warm.run_tests()
    assert warm.verdict() == "verified"
    warm.prompt()
    before, after = warm.hooks_of("python generate.py")
    warm.send(before)
    (project / "src/cart.py").write_text("total = 22\n")
    warm.send(after)
    assert "src/cart.py" in json.dumps(warm.stop())
    assert (warm.receipt().headline, warm.gaps()) == ("stale", [])


def test_the_guard_knows_the_only_copy_by_a_path_as_this_system_writes_it(project):
    agent = Agent(project)

    def decision(name):
        reply = agent.send(agent.hooks_of(f'rm -rf "{project / name}"')[0])
        return reply.get("hookSpecificOutput", {}).get("permissionDecision")

    (project / "drafts").mkdir()
    (project / "drafts/ideas.py").write_text("kept = 'nowhere else'\n")
    agent.prompt()
    assert decision("src") is None
    assert decision("drafts") in ("ask", "deny")


@pytest.mark.parametrize("jobs", [1, 2])
def test_audit_reads_what_a_host_left_in_the_home(sayso, home, jobs):
    for verdict in ("verified", "contradicted"):
        transcript(home / f".claude/projects/C--shop/{verdict}.jsonl", verdict)
    lines = out(sayso("audit", "--json", "--jobs", jobs)).splitlines()
    assert sorted(json.loads(line)["headline"] for line in lines) == ["contradicted", "verified"]


def test_a_drafted_plan_passes_until_its_file_goes(sayso, project):
    (project / "orders.csv").write_bytes(b"id,total\r\n1,20\r\n")
    out(sayso("plan", "new", "--out", "plan.json", cwd=project))
    run = ("plan", "run", "plan.json", "--target", "local", "--json")
    assert json.loads(out(sayso(*run, cwd=project)))["claimable"]
    (project / "orders.csv").unlink()
    assert not json.loads(out(sayso(*run, cwd=project), exits=1))["claimable"]


def test_the_gate_follows_a_declared_check(sayso, project, git):
    argv = [Path(sys.executable).as_posix(), "-B", "-c", "import src.cart as c; assert c.total == 1"]
    (project / "sayso.toml").write_text(f"[checks.unit]\ncommand = {json.dumps(argv)}\nrequired = true\n")
    git(project, "add", "-A")
    git(project, "commit", "-qm", "Declare a check")
    out(sayso("gate", "--base", "HEAD", cwd=project))
    (project / "src/cart.py").write_text("total = 22\n")
    out(sayso("gate", "--base", "HEAD", cwd=project), exits=1)
