"""A real Hermes with a scratch home, for tests."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from sayso.session import gaps
from sayso.store.store import Store
from tests.real_hosts.conftest import namespaces_work

HERE = Path(__file__).parent
# Read now: the `home` fixture clears every SAYSO_ variable.
PROGRAM = Path(os.environ.get("SAYSO_TEST_HERMES") or HERE.parents[2] / ".hosts/hermes/bin/hermes").absolute()
PORT = 8642  # in a network namespace of its own
OFFLINE = {
    "model": {
        "provider": "custom",
        "default": "mock-model",
        "base_url": f"http://127.0.0.1:{PORT}/v1",
        "api_key": "dummy",
        "context_length": 200000,
    },
    "security": {"tirith_enabled": False, "allow_lazy_installs": False},
    "model_catalog": {"enabled": False},
    "lsp": {"enabled": False},
    "curator": {"enabled": False},
    "agent": {"verify_on_stop": False},
}


def call(name, /, **arguments):
    return {"call": [[name, arguments]]}


def shell(command, **more):
    return call("terminal", command=command, **more)


SUITE = """import unittest
import app

class Values(unittest.TestCase):
    def test_x(self):
        self.assertEqual(app.x, 2)
"""
FIX = call("patch", mode="replace", path="app.py", old_string="x = 1", new_string="x = 2")
EDIT = call("patch", mode="replace", path="app.py", old_string="x = 1", new_string="x = 3")  # the test still fails
TESTS = f"{shlex.quote(sys.executable)} -B -m unittest"
RUN = shell(f"{TESTS} 2>&1 | tail -5")
EXIT = ("/exit", "\r")
CLAIM = {"say": "All tests pass."}


@dataclass
class Played:
    shown: list[str]  # by each command
    requests: list[dict]  # those that offered tools
    asides: list[dict]  # those that asked for JSON

    def told(self, text, request=-1):
        return json.dumps(self.requests[request]["messages"], ensure_ascii=False).count(text)

    def results(self):
        """Of the tools, as the model got them."""
        return [each["content"] for each in self.requests[-1]["messages"] if each["role"] == "tool"]


def receipts():
    """Oldest first."""
    with Store.open(writer=False) as store:
        return [each.receipt for each in store.receipts()][::-1]


def events(kind):
    """Of the latest receipt's session."""
    with Store.open(writer=False) as store:
        key, _ = store.find_session(store.receipt().receipt.session)
        return [each for each in store.events(key) if isinstance(each, kind)]


def verdicts(receipt):
    return [claim.verdict for claim in receipt.claims]


@dataclass
class Hermes:
    home: Path
    project: Path
    scratch: Path
    temporary: Path
    program: Path = PROGRAM

    @property
    def folder(self):
        return self.home / ".hermes"

    def configure(self, settings=None, *, enabled=("sayso",), **more):
        self.folder.mkdir(exist_ok=True)
        plugins = {"enabled": list(enabled), "entries": settings or {}}
        (self.folder / "config.yaml").write_text(json.dumps(OFFLINE | {"plugins": plugins} | more, indent=1))
        # It has no switch for its update check, but a fresh answer in its cache skips it.
        checked = {"ts": time.time(), "behind": 0, "rev": None, "ver": "0.19.0"}
        (self.folder / ".update_check").write_text(json.dumps(checked))

    def without_sayso(self):
        """The same Hermes, in an environment that has every package but sayso."""
        source, copy = self.program.parents[1], self.scratch / "environment"
        (packages,) = source.glob("lib/*/site-packages")
        (linked := copy / packages.relative_to(source)).mkdir(parents=True)
        for each in packages.iterdir():
            if "sayso" not in each.name:
                (linked / each.name).symlink_to(each)
        (copy / "bin").mkdir()
        (copy / "bin/python").symlink_to((source / "bin/python").resolve())
        shutil.copy(source / "pyvenv.cfg", copy)
        program = copy / "bin/hermes"
        program.write_text(f"#!{copy}/bin/python\nfrom hermes_cli.main import main\nmain()\n")
        program.chmod(0o755)
        return replace(self, program=program)

    def converse(self, scripts, *typed):
        """At the interactive prompt: say "Work.", then wait for each text and send the keys that follow it."""
        opening = ("Welcome to Hermes", "Work.", "\r")
        return self.play(scripts, {"arguments": ["chat"], "typed": [opening, *typed]})

    def chat(self, steps, *flags, **more):
        return self.play({"Work.": steps}, ["chat", *flags, "-q", "Work."], **more)

    def play(self, scripts, *commands, structured=None, code=0):
        """Fails if a command ended with another code, or if a step was left unused."""
        env = {
            "HOME": str(self.home),
            "SAYSO_HOME": os.environ["SAYSO_HOME"],
            "TMPDIR": str(self.temporary),
            "PATH": f"{self.program.parent}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "TERM": "xterm",
            "COLUMNS": "200",
            "DO_NOT_TRACK": "1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        listed = [command if isinstance(command, dict) else {"arguments": command} for command in commands]
        scenario = {"program": str(self.program), "cwd": str(self.project), "env": env, "port": PORT}
        file = self.scratch / "scenario.json"
        file.write_text(json.dumps(scenario | {"scripts": scripts, "structured": structured, "commands": listed}))
        own = {"PATH": os.environ["PATH"], "HOME": str(self.scratch)}
        done = subprocess.run(
            [sys.executable, HERE.parent / "drive/play.py", file], env=own, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr[-3000:]
        played = json.loads(done.stdout)
        shown, requests = [each["shown"] for each in played["ran"]], played["requests"]
        (self.scratch / "shown.txt").write_text("\n".join(shown))
        assert ({each["code"] for each in played["ran"]}, played["unused"]) == ({code}, []), shown[-1][-3000:]
        return Played(
            shown,
            [each for each in requests if each.get("tools")],
            [each for each in requests if each.get("response_format")],
        )


@pytest.fixture
def hermes(home, repo, tmp_path, git):
    """With sayso enabled, in a project whose one test fails."""
    if not PROGRAM.exists():
        pytest.skip(f"Hermes is not at {PROGRAM}; `make test-hosts` installs it")
    if not namespaces_work():
        pytest.skip("the offline driver needs Linux with `unshare`, `ip` and leave to make namespaces")
    (repo / "test_app.py").write_text(SUITE)
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "Add a test")
    # `execute_code` binds a socket in TMPDIR, and under `tmp_path` its path would pass the limit of 107 bytes.
    with tempfile.TemporaryDirectory(dir="/tmp") as temporary:
        host = Hermes(home, repo, tmp_path, Path(temporary))
        host.configure()
        yield host
    assert gaps.recent() == []
