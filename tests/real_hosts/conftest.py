"""Runs real agent hosts offline, against a scripted model. Parametrise the `agent` fixture indirectly, by name.

The names are those of `sayso init`, and `codex-direct` for Codex with direct tools in place of code mode.
"""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

HERE = Path(__file__).parent
# Read now: the `home` fixture clears every SAYSO_ variable.
BIN = Path(os.environ.get("SAYSO_TEST_HOSTS") or HERE.parents[1] / ".hosts/node_modules/.bin").absolute()
PROGRAMS = {"claude-code": "claude", "codex": "codex", "gemini": "gemini"}
STYLES = {"codex-direct": ("codex", ("-m", "gpt-5.5"))}
HOST_ARGUMENTS = {"codex": ("--dangerously-bypass-hook-trust",)}  # nobody is there to approve the hooks


def pytest_collection_modifyitems(items):
    for item in items:
        if HERE in item.path.parents:
            item.add_marker(pytest.mark.real_host)


@cache
def namespaces_work():
    if not (shutil.which("unshare") and shutil.which("ip", path=os.environ["PATH"] + ":/usr/sbin:/sbin")):
        return False
    as_user = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
    command = ["unshare", *as_user, "--net", "--pid", "--mount-proc", "--kill-child", "true"]
    return subprocess.run(command, capture_output=True).returncode == 0


@dataclass
class Played:
    requests: list[dict]  # what the main agent's model was sent, one body for each of its replies
    output: str  # what the host printed

    def told(self, text):
        """How often the text stands in the last request, which holds the whole conversation."""
        return json.dumps(self.requests[-1], ensure_ascii=False).count(text)


@dataclass
class Agent:
    name: str
    home: Path
    project: Path
    scratch: Path
    arguments: tuple[str, ...] = ()  # given to the host in every session

    def play(self, steps, *host_arguments, env=None, prompt=None, sandbox=None):
        """Run one session to its end. Fails if the host did, or if it left a step unused."""
        options = [f"--{name}={value}" for name, value in {"prompt": prompt, "sandbox": sandbox}.items() if value]
        return self._drive(steps, options, [*self.arguments, *host_arguments], env)

    def command(self, *host_arguments, env=None):
        """Run one of the host's own commands, offline too, and return what it printed. Fails if it did."""
        return self._drive([], ["--only-my-args"], host_arguments, env).output

    def ask(self, messages, *host_arguments):
        """Speak JSON-RPC to one of the host's servers. Returns the last result."""
        output = self._drive([], ["--only-my-args", "--rpc", json.dumps(messages)], host_arguments, None).output
        return json.loads(output.splitlines()[-1])["result"]

    def _drive(self, steps, options, host_arguments, env):
        script, requests = self.scratch / "script.json", self.scratch / "requests.jsonl"
        script.write_text(json.dumps(steps))
        passed = {name: os.environ[name] for name in ("SAYSO_HOME", "SAYSO_WORKER_IDLE")} | (env or {})
        command = [sys.executable, HERE / "drive/drive.py", "--host", self.name, "--bin", BIN / PROGRAMS[self.name]]
        command += ["--home", self.home, "--cwd", self.project, "--requests", requests, *options]
        command += [f"--env={name}={value}" for name, value in passed.items()]
        command += [script, "--", *host_arguments]
        # The driver refuses to give the host its own HOME, which in a test is the scratch one.
        own = {"PATH": os.environ["PATH"], "HOME": str(self.scratch)}
        done = subprocess.run(command, env=own, capture_output=True, text=True, timeout=240)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        sent = map(json.loads, requests.read_text().splitlines())
        return Played([request["body"] for request in sent if request["agent"] == "main"], done.stderr)


@pytest.fixture
def unwired(home, repo, tmp_path):
    """Makes a real host, by name, with `repo` as its project and no sayso in its settings."""

    def make(style):
        name, arguments = STYLES.get(style, (style, ()))
        if not (BIN / PROGRAMS[name]).exists():
            pytest.skip(f"{PROGRAMS[name]} is not in {BIN}; `make test-hosts` installs it")
        if not namespaces_work():
            pytest.skip("the offline driver needs Linux with `unshare`, `ip` and leave to make namespaces")
        return Agent(name, home, repo, tmp_path, (*HOST_ARGUMENTS.get(name, ()), *arguments))

    return make


@pytest.fixture
def agent(request, unwired, sayso):
    """A real host with sayso wired in."""
    host = unwired(getattr(request, "param", "claude-code"))
    wired = sayso("init", host.name)
    assert wired.returncode == 0, wired.stderr
    return host
