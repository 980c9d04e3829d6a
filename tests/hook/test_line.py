"""The installed hook line, on the ways in which hosts run it and installations come apart."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sayso.config import switch
from sayso.hook import courier
from sayso.hosts import wiring
from sayso.hosts.claude_code import setup
from sayso.model.events import Prompted
from tests.hook.rig import Agent

BASE_PYTHON = os.path.realpath(sys.executable)
THIS_VERSION = f"python3.{sys.version_info.minor}"
LIBRARIES = Path(sysconfig.get_path("purelib"))


@pytest.fixture
def agent(repo, monkeypatch):
    monkeypatch.setenv("SAYSO_WORKER_IDLE", "0")
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    return Agent(repo)


def fire(agent, line, event, **fields):
    agent.argv = ["sh", "-c", line]
    return agent.fire(event, **fields)


def prompts(agent):
    return [event.text for event in agent.events() if isinstance(event, Prompted)]


def installed_in(packages, *, whole=True):
    """A copy of sayso in a folder of packages, and its client."""
    shutil.copytree(wiring.CLIENT.parents[1], packages / "sayso")
    for library in LIBRARIES.iterdir() if whole else ():
        if "sayso" not in library.name:
            (packages / library.name).symlink_to(library)
    return packages / "sayso/hook/client.py"


def released_line(python, client):
    return f"{python} -I -S {client} claude-code 2>/dev/null || true"


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def test_the_payload_may_come_in_an_appended_heredoc(agent, home):
    payload = agent.payload("UserPromptSubmit", prompt="Fix the cart.")
    line = f"{setup.wiring(home).line()} <<'END'\n{payload}\nEND"
    subprocess.run(["sh", "-c", line], stdin=subprocess.DEVNULL, check=True)
    assert prompts(agent) == ["Fix the cart."]


def test_the_client_does_not_wait_for_the_end_of_its_input(agent):
    with agent.start() as process:
        process.stdin.write(agent.payload("UserPromptSubmit", prompt='a "}" \\').encode())
        process.stdin.flush()
        assert process.wait(60) == 0
    assert prompts(agent) == ['a "}" \\']


TEXTS = st.text('{}"\\a\né', max_size=6)
VALUES = st.recursive(TEXTS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.dictionaries(TEXTS, VALUES, max_size=3), st.integers(1, 9))
def test_a_payload_is_whole_at_its_last_byte_however_it_is_divided(value, size):
    payload = json.dumps(value).encode()
    pieces = [*(payload[at : at + size] for at in range(0, len(payload), size)), b"never read"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(courier.os, "read", lambda *_: pieces.pop(0))
        read = courier.Input().read(1 << 20)
    assert read == payload


def test_a_moved_environment_is_found_on_the_path_or_else_told_as_a_session_starts(agent, home, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", "/moved/bin/python")
        first, later = (setup.wiring(home).line(event) for event in ("SessionStart", "Stop"))
    assert "not checking this session" in fire(agent, first, "SessionStart")["systemMessage"]
    assert fire(agent, later, "UserPromptSubmit", prompt="Unseen.") == {}
    script(home / "bin/sayso-hook", f"""exec {sys.executable} -c 'from sayso.hook.courier import main; main()' "$@\"""")
    agent.env["PATH"] = f"{home}/bin:{os.environ['PATH']}"
    assert fire(agent, first, "SessionStart") == {}
    fire(agent, later, "UserPromptSubmit", prompt="Seen.")
    assert prompts(agent) == ["Seen."]


@pytest.mark.parametrize("idle", ["0", "5"], ids=["in-process", "by a worker"])
def test_an_install_for_the_user_alone_is_found(agent, home, idle):
    line = released_line(BASE_PYTHON, installed_in(home / f".local/lib/{THIS_VERSION}/site-packages"))
    agent.env["SAYSO_WORKER_IDLE"] = idle
    fire(agent, line, "UserPromptSubmit", prompt="Seen.")
    assert (prompts(agent), bool(agent.worker())) == (["Seen."], idle != "0")
    fire(agent, line, "SessionEnd")


def test_after_a_new_python_the_old_one_is_used_while_it_is_there_and_then_the_user_is_told(agent, home):
    line = released_line(BASE_PYTHON, installed_in(home / "env/lib/python3.2/site-packages", whole=False))
    script(home / "bin/python3.2", """cat >/dev/null; echo '{"by": "the old one"}'""")
    assert "cannot load it" in fire(agent, line, "SessionStart")["systemMessage"]
    assert fire(agent, line, "UserPromptSubmit", prompt='"SessionStart"') == {}
    agent.env["PATH"] = f"{home}/bin:{os.environ['PATH']}"
    assert fire(agent, line, "SessionStart") == {"by": "the old one"}


def test_a_pause_is_told_as_a_session_starts(agent):
    switch.pause(None)
    assert "sayso resume" in agent.fire("SessionStart", source="startup")["systemMessage"]
    assert agent.prompt() == agent.fire("SessionStart", source="compact") == {}


def test_a_store_that_cannot_be_used_is_told_as_a_session_starts(agent, home):
    (home / ".sayso").write_text("no folder")
    assert "sayso: " in agent.fire("SessionStart", source="startup")["systemMessage"]
