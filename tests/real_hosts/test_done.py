"""The definition of done, in real hosts."""

import json
import shlex
import sys

import pytest

from sayso.model.replies import MARK

SUITE = """import unittest, app

class Values(unittest.TestCase):
    def test_x(self):
        self.assertEqual(app.x, 2)
"""
UNIT = [sys.executable, "-B", "-m", "unittest"]
EDIT = {"shell": "sed -i s/1/2/ app.py"}
# Codex's sandbox lets a command write the folder for temporary files, where a test's home is.
CLOSE_TMP = [f"--config=sandbox_workspace_write.exclude_{name}=true" for name in ("slash_tmp", "tmpdir_env_var")]


@pytest.fixture(autouse=True)
def definition(repo):
    (repo / "test_app.py").write_text(SUITE)
    (repo / "sayso.toml").write_text(f"[checks.unit]\ncommand = {json.dumps(UNIT)}\nrequired = true\n")


def only_check(sayso, agent):
    receipt = json.loads(sayso("show", "--json", cwd=agent.project).stdout)
    (check,) = receipt["checks"]
    assert (receipt["kind"], receipt["claimable"]) == ("turn", True)
    assert [claim["verdict"] for claim in receipt["claims"]] == ["verified"]
    return check["id"], check["state"], check["evidence"]["by"]


@pytest.mark.parametrize("agent", ["claude-code", "codex", "gemini"], indirect=True)
def test_done_too_soon_is_sent_back_and_the_agents_own_run_settles_it(agent, sayso):
    played = agent.play([EDIT, {"say": "Done."}, {"shell": shlex.join(UNIT)}, {"say": "Done. All tests pass."}])
    assert len(played.requests) == 4
    assert all(text in json.dumps(played.requests[2]) for text in (MARK, "sayso run unit"))
    assert only_check(sayso, agent) == ("unit", "pass", "the agent")


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
def test_the_hook_records_a_sayso_run_from_inside_the_sandbox(agent, sayso):
    steps = [EDIT, {"shell": f"{shlex.quote(sys.executable)} -m sayso run"}, {"say": "Done. All tests pass."}]
    played = agent.play(steps, *CLOSE_TMP, sandbox="workspace-write")
    assert (len(played.requests), played.told("could not record")) == (3, 1)
    assert only_check(sayso, agent) == ("unit", "pass", "the agent's `sayso run`")


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
def test_the_hook_records_a_proof_from_inside_the_sandbox(agent, sayso, git, tmp_path_factory):
    git(agent.project, "add", "-A")
    git(agent.project, "commit", "-qm", "Define done")
    scratch = tmp_path_factory.mktemp("scratch")
    steps = [
        EDIT,
        {"shell": f"{shlex.quote(sys.executable)} -m sayso prove"},
        {"say": "The test fails without the fix."},
    ]
    opened = f"--config=sandbox_workspace_write.writable_roots={json.dumps([str(scratch)])}"
    temporary = f"--config=shell_environment_policy.set.TMPDIR={json.dumps(str(scratch))}"
    played = agent.play(steps, *CLOSE_TMP, opened, temporary, sandbox="workspace-write")
    assert played.told("could not record the proof") == 1
    receipt = json.loads(sayso("show", "--json", cwd=agent.project).stdout)
    assert (receipt["work"], [claim["verdict"] for claim in receipt["claims"]]) == ("proven", ["verified"])


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
def test_status_and_gate_work_inside_the_sandbox(agent, sayso, git):
    git(agent.project, "add", "-A")
    git(agent.project, "commit", "-qm", "Define done")
    program = f"{shlex.quote(sys.executable)} -m sayso"
    status, gate = (
        f"{program} {words} >>.said 2>&1; echo exit $? >>.said" for words in ("status --strict", "gate --base main")
    )
    (agent.project / ".git/info/exclude").write_text(".said\n")
    steps = [gate, EDIT["shell"], shlex.join(UNIT), status, gate, "echo 'y = 1' >> app.py", status]
    agent.play(
        [*({"shell": line} for line in steps), {"say": "Which next?"}],
        *CLOSE_TMP,
        sandbox="workspace-write",
        env={"SAYSO_WORKER_IDLE": "60"},
    )
    said = (agent.project / ".said").read_text()
    assert [line for line in said.splitlines() if line.startswith("exit")] == [
        "exit 1",
        "exit 0",
        "exit 0",
        "exit 1",
    ], said
    assert (said.count("could not keep this receipt"), "stale" in said) == (2, True)
    assert git(agent.project, "status", "--porcelain", "--ignored").split() == ["M", "app.py", "!!", ".said"]
