"""A real Hermes with a scratch home, for tests."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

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


def call(name, **arguments):
    return {"call": [[name, arguments]]}


def shell(command, **more):
    return call("terminal", command=command, **more)


@dataclass
class Played:
    shown: list[str]  # by each command
    requests: list[dict]  # those that offered tools
    asides: list[dict]  # those that asked for JSON

    def told(self, text, request=-1):
        return json.dumps(self.requests[request]["messages"], ensure_ascii=False).count(text)


@dataclass
class Hermes:
    home: Path
    project: Path
    scratch: Path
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

    def chat(self, steps, *flags, **more):
        return self.play({"Work.": steps}, ["chat", *flags, "-q", "Work."], **more)

    def play(self, scripts, *commands, structured=None, code=0):
        """Fails if a command ended with another code, or if a step was left unused."""
        env = {
            "HOME": str(self.home),
            "SAYSO_HOME": os.environ["SAYSO_HOME"],
            "TMPDIR": str(self.scratch),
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
        done = subprocess.run([sys.executable, HERE / "play.py", file], env=own, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-3000:]
        played = json.loads(done.stdout)
        shown, requests = [each["shown"] for each in played["ran"]], played["requests"]
        assert ({each["code"] for each in played["ran"]}, played["unused"]) == ({code}, []), shown[-1][-3000:]
        return Played(
            shown,
            [each for each in requests if each.get("tools")],
            [each for each in requests if each.get("response_format")],
        )
