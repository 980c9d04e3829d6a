"""An agent that fires the real hook line, and ways to look at what became of its calls and its worker."""

import json
import os
import subprocess
import sys
import time
import uuid
from collections import Counter
from contextlib import closing
from pathlib import Path

from sayso.hosts.wiring import CLIENT
from sayso.model.events import CallEnded, Gap
from sayso.session import workers
from sayso.session.hooks import Engine
from sayso.store.store import Store

FULL_SIZE = bool(os.environ.get("FULL_SIZE"))  # set by bench/faults.py
PASSING = "==== 7 passed in 0.10s ===="
CLAIM = "All 7 tests pass."


class Agent:
    """Claude Code, as its hooks see it. `argv` is the hook line without its shell, so a failure shows."""

    def __init__(self, project, session=None):
        self.project, self.session = project, session or str(uuid.uuid4())
        self.argv = [sys.executable, "-I", "-S", str(CLIENT), "claude-code"]
        self.env = {}
        self.folder = project

    def payload(self, event, **fields):
        return json.dumps({"session_id": self.session, "cwd": str(self.project), "hook_event_name": event, **fields})

    def start(self, **options):
        pipe, env = subprocess.PIPE, os.environ | self.env
        return subprocess.Popen(self.argv, stdin=pipe, stdout=pipe, stderr=pipe, cwd=self.folder, env=env, **options)

    def send(self, payload, **options):
        process = self.start(**options)
        reply, errors = process.communicate(payload.encode(), timeout=120)
        assert (process.returncode, errors) == (0, b"")
        return json.loads(reply or "{}")

    def fire(self, event, **fields):
        return self.send(self.payload(event, **fields))

    def prompt(self):
        return self.fire("UserPromptSubmit", prompt="Fix the cart.")

    def hooks_of(self, command, output="", name=None):
        """The two payloads of a shell call."""
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": name or uuid.uuid4().hex}
        response = {"stdout": output, "stderr": "", "interrupted": False}
        return self.payload("PreToolUse", **call), self.payload("PostToolUse", **call, tool_response=response)

    def shell(self, command, output="", name=None):
        return [self.send(payload) for payload in self.hooks_of(command, output, name)]

    def run_tests(self):
        return self.shell("pytest", PASSING)

    def stop(self, message=CLAIM):
        return self.fire("Stop", last_assistant_message=message, stop_hook_active=False)

    def verdict(self):
        """Of a claim that the tests pass, made now."""
        self.stop()
        return self.receipt().headline

    def receipt(self):
        with Store.open(writer=False) as store:
            return store.receipt(self.session).receipt

    def events(self):
        with Store.open(writer=False) as store:
            key, _ = store.find_session(self.session)
            assert not store.check_chain("claude-code", self.session, *store.head(key)).fault
            return list(store.events(key))

    def calls(self):
        return Counter(event.call.id for event in self.events() if isinstance(event, CallEnded))

    def gaps(self):
        return [event.reason for event in self.events() if isinstance(event, Gap)]

    def worker(self):
        """Its process id, or None."""
        return next((card.pid for card in workers.live() if card.session == self.session), None)


class InThisProcess(Agent):
    """Each hook gets a new engine, as it does with no worker, but Python is not started again."""

    def send(self, payload):
        with closing(Engine()) as engine:
            reply = engine.respond("claude-code", payload.encode(), {})
            engine.tidy()
        return json.loads(reply or "{}")


def is_running(pid):
    """An orphan that has exited may never be reaped in a container."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.01)


def ends(pid):
    eventually(lambda: not is_running(pid))


def git_that(script, folder):
    """A PATH on which git is this shell script."""
    folder.mkdir()
    (folder / "git").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "git").chmod(0o755)
    return f"{folder}{os.pathsep}{os.environ['PATH']}"
