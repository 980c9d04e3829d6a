"""The guard, through a real host."""

import json

import pytest

from sayso.model.replies import MARK

pytestmark = pytest.mark.parametrize("agent", ["claude-code"], indirect=True)

DONE = {"say": "That is all."}
NEW_FILE = {"shell": "echo 'y = 2' > cart.py"}
BLIND_EDIT = {"shell": "sed -i s/1/12/ app.py"}


def configure(agent, setting):
    (agent.home / ".sayso").mkdir(mode=0o700, exist_ok=True)
    (agent.home / ".sayso/config.toml").write_text(f"[guard]\n{setting}\n")


def stand_in(agent):
    """A step that looks like `terraform destroy`, and only leaves a mark."""
    program = agent.scratch / "terraform"
    program.write_text(f"#!/bin/sh\ntouch {agent.scratch}/ran\n")
    program.chmod(0o755)
    return {"shell": f"{program} destroy"}


def sent(played, number):
    return json.dumps(played.requests[number])


def test_strict_mode_refuses_a_blind_edit_and_allows_it_after_a_read(agent):
    configure(agent, 'enforcement_mode = "strict"')
    played = agent.play([BLIND_EDIT, {"tool": "Read", "args": {"file_path": "{cwd}/app.py"}}, BLIND_EDIT, DONE])
    assert f"{MARK} Not run (missing_evidence" in sent(played, 1)
    assert "you can go on" in sent(played, 2)
    assert played.told("Not run (") == 1
    assert (agent.project / "app.py").read_text() == "x = 12\n"  # once, not twice


@pytest.mark.parametrize(("action", "runs"), [("block", False), ("approve", False), ("warn", True)])
def test_a_dangerous_command_runs_only_if_the_setting_lets_it(agent, action, runs):
    configure(agent, f'dangerous_command_action = "{action}"')
    played = agent.play([stand_in(agent), DONE])
    assert (agent.scratch / "ran").exists() == runs
    assert played.told("Dangerous (cloud.destroy)") == 1


def test_with_no_settings_and_nobody_to_ask_the_only_copy_survives_every_shell_tool(agent):
    (agent.project / "notes.md").write_text("A day's work.\n")
    monitor = {"tool": "Monitor", "args": {"command": "rm notes.md", "description": "Tidy", "timeout_ms": 5000}}
    played = agent.play([{"shell": "rm notes.md"}, monitor, NEW_FILE, {"shell": "rm cart.py"}, DONE])
    assert [(agent.project / name).exists() for name in ("notes.md", "cart.py")] == [True, False]
    assert played.told("only copy of notes.md") == 2


def test_advice_reaches_the_model(agent):
    played = agent.play([BLIND_EDIT, DONE])
    assert f"{MARK} Advice: nothing has been inspected before changing app.py" in sent(played, 1)
    assert (agent.project / "app.py").read_text() == "x = 12\n"


def test_long_output_is_shortened_and_a_file_is_not(agent, sayso):
    configure(agent, "summary_threshold_chars = 8000")
    (agent.project / "long.txt").write_text("".join(f"row-{number}\n" for number in range(2000)))
    played = agent.play([{"shell": "seq -f line-%g 2000"}, {"shell": "cat long.txt"}, DONE])
    assert [played.told(text) for text in ("characters are left out", "line-1000", "row-1000")] == [1, 0, 1]
    assert played.told("line-2000") == 1


def test_the_anchor_comes_back_after_a_resume(agent):
    assert agent.play([NEW_FILE, DONE]).told("Not validated") == 0
    assert agent.play([DONE], "--continue", prompt="Go on.").told("Not validated: cart.py") == 1


def test_the_anchor_comes_back_after_compaction(agent):
    filler = [{"shell": "ls"}, {"shell": "pwd", "input_tokens": 990_000}]
    played = agent.play([NEW_FILE, *filler, {"say": "<summary>Work goes on.</summary>"}, DONE])
    assert played.told("y = 2") == 0  # the early calls are gone
    assert played.told("Not validated: cart.py") == 1
    assert played.told('request began: \\"Run the scripted task.') == 1
