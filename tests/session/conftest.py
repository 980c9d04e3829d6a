"""A scripted agent. Its edits and commands really happen, and reach sayso as Claude Code's hook payloads."""

import itertools
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from sayso.session.hooks import Engine
from sayso.store.store import Store

UNIT = '[checks.unit]\ncommand = ["sh", "unit.sh"]\nrequired = true\n'
FILES = {"unit.sh": "echo >> ../runs; grep -q 'x = [0-9]' app.py\n", ".gitignore": "__pycache__\n"}


class Ending(NamedTuple):
    to_agent: str
    to_user: str
    receipt: object

    @property
    def states(self):
        return {check.id: check.state for check in self.receipt.checks}

    def notices(self, kind):
        return [notice.text for notice in self.receipt.notices if notice.kind == kind]


class Agent:
    def __init__(self, root, session, engine):
        """With no `engine`, each hook starts cold."""
        self.root, self.session, self.engine = root, session, engine
        self.env = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        self._numbers = itertools.count(1)
        self._sent_back = False
        self.hook("SessionStart", source="startup")
        self.asked()

    def hook(self, name, **fields):
        payload = {"hook_event_name": name, "session_id": self.session, "cwd": str(self.root), **fields}
        engine = self.engine or Engine()
        reply = engine.respond("claude-code", json.dumps(payload).encode(), {})
        if not self.engine:
            engine.close()
        return json.loads(reply or "{}")

    def asked(self, prompt="Change it."):
        self._sent_back = False
        return self.hook("UserPromptSubmit", prompt=prompt)

    def starts(self, tool, **given):
        call = {"tool_name": tool, "tool_input": given, "tool_use_id": f"call-{next(self._numbers)}"}
        self.hook("PreToolUse", **call)
        return call

    def writes(self, name="app.py", text=None):
        path, text = self.root / name, f"x = {next(self._numbers) + 1}\n" if text is None else text
        call = self.starts("Write", file_path=str(path), content=text)
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        self.hook("PostToolUse", **call, tool_response={"type": "update", "filePath": str(path)})

    def shell(self, line):
        """With no hook, as when the user types it."""
        merged = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.run(["bash", "-c", line], cwd=self.root, env=os.environ | self.env, timeout=60, **merged)

    def runs(self, line):
        call = self.starts("Bash", command=line)
        return self.ends(call, self.shell(line))

    def ends(self, call, done):
        if done.returncode:
            self.hook("PostToolUseFailure", **call, error=f"Exit code {done.returncode}\n{done.stdout}")
        else:
            self.hook("PostToolUse", **call, tool_response={"stdout": done.stdout, "stderr": "", "interrupted": False})
        return done

    def says(self, words="Done."):
        reply = self.hook("Stop", last_assistant_message=words, stop_hook_active=self._sent_back)
        self._sent_back = reply.get("decision") == "block"
        with Store.open() as store:
            receipt = next(iter(store.receipts(kind="turn", limit=1))).receipt
        assert (receipt.message, [each for each in receipt.notices if each.kind == "gap"]) == (words, [])
        return Ending(reply.get("reason", ""), reply.get("systemMessage", ""), receipt)

    def enter_sandbox(self):
        """Its own commands cannot write sayso's home, though hooks can. Modes would not stop root."""
        self.env["SAYSO_HOME"] = f"{os.devnull}/.sayso"

    @property
    def unit_runs(self):
        log = next(folder for folder in self.root.parents if (folder / "project").exists()) / "runs"
        return len(log.read_text()) if log.exists() else 0


@pytest.fixture
def begin(repo, git):
    """Commit a definition of done and some files, then start a session."""
    engines = []

    def start(definition=UNIT, files=None, *, warm=False, folder="."):
        for name, text in {**FILES, "sayso.toml": definition, **(files or {})}.items():
            if text is not None:
                (repo / name).parent.mkdir(exist_ok=True)
                (repo / name).write_text(text)
        git(repo, "add", "-A")
        git(repo, "commit", "-qm", "Define", "--allow-empty")
        engines.append(Engine() if warm else None)
        return Agent(repo / folder, f"session-{len(engines)}", engines[-1])

    yield start
    for engine in filter(None, engines):
        engine.close()


@pytest.fixture
def operator(home):
    """Write the operator's settings."""

    def sets(text):
        (home / ".sayso").mkdir(exist_ok=True)
        (home / ".sayso/config.toml").write_text(text)

    return sets
