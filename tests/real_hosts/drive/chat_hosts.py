"""Copilot CLI, OpenCode and Cursor's hook executor, each wired in a scratch home and run through `play.py`."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from sayso import config
from sayso.hosts import registry
from tests.real_hosts.conftest import BIN, namespaces_work
from tests.real_hosts.drive_hermes.harness import PORT, SUITE, Played

URL = f"http://127.0.0.1:{PORT}/v1"


def offline_copilot(home):
    provider = {"COPILOT_PROVIDER_BASE_URL": URL, "COPILOT_PROVIDER_API_KEY": "dummy", "COPILOT_MODEL": "mock-model"}
    return {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false", **provider}


def offline_opencode(home):
    """Its folder is made to look installed, so that it has no package to download."""
    (folder := home / ".config/opencode").joinpath("node_modules").mkdir(parents=True)
    installed = {"dependencies": {"@opencode-ai/plugin": "*"}}
    (folder / "package.json").write_text(json.dumps(installed))
    (folder / "package-lock.json").write_text(json.dumps({"packages": {"": installed}}))
    options = {"baseURL": URL, "apiKey": "dummy"}
    provider = {"npm": "@ai-sdk/openai-compatible", "models": {"mock-model": {}}, "options": options}
    settings = {"model": "mock/mock-model", "share": "disabled", "lsp": False, "provider": {"mock": provider}}
    switches = {
        f"OPENCODE_DISABLE_{name}": "1" for name in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    }
    return {"OPENCODE_CONFIG_CONTENT": json.dumps(settings), **switches}


# What must be installed, and what keeps it offline.
HOSTS = {
    "copilot": (BIN / "copilot", offline_copilot),
    "opencode": (BIN / "opencode", offline_opencode),
    "cursor": (BIN.parent / "@cursor/sdk", lambda home: {}),
}


@dataclass
class ChatHost:
    program: Path
    project: Path
    scratch: Path
    env: dict

    def play(self, scripts, *commands):
        """A command is the host's arguments, or as `play.py` takes it. Fails if one does, or if a step is left."""
        listed = [command if isinstance(command, dict) else {"arguments": command} for command in commands]
        scenario = {"program": str(self.program), "cwd": str(self.project), "env": self.env, "port": PORT}
        file = self.scratch / "scenario.json"
        file.write_text(json.dumps(scenario | {"scripts": scripts, "structured": None, "commands": listed}))
        command, own = [sys.executable, Path(__file__).with_name("play.py"), file], {"PATH": os.environ["PATH"]}
        done = subprocess.run(command, env=own, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-3000:]
        played = json.loads(done.stdout)
        shown = [each["shown"] for each in played["ran"]]
        assert ({each["code"] for each in played["ran"]}, played["unused"]) == ({0}, []), shown[-1][-3000:]
        return Played(shown, [each for each in played["requests"] if each.get("tools")], [])


def wired_host(name, home, repo, scratch):
    """With sayso wired in, and a project whose one test fails."""
    program, offline = HOSTS[name]
    if not program.exists():
        pytest.skip(f"{program} is not there; `make test-hosts` installs it")
    if not namespaces_work():
        pytest.skip("the offline driver needs Linux with `unshare`, `ip` and leave to make namespaces")
    registry.setup(name).wiring(home).add()
    (repo / "test_app.py").write_text(SUITE)
    path = f"{Path(shutil.which('node')).parent}:/usr/bin:/bin"
    env = {"HOME": str(home), "SAYSO_HOME": os.environ["SAYSO_HOME"], "TMPDIR": str(scratch), "PATH": path}
    return ChatHost(program, repo, scratch, env | {"LANG": "C.UTF-8", "DO_NOT_TRACK": "1"} | offline(home))


def stand_in(folder):
    """A line that looks like `terraform destroy`, and only leaves the file `ran` there. The guard blocks it."""
    (config.private_folder() / "config.toml").write_text('[guard]\ndangerous_command_action = "block"\n')
    program = folder / "terraform"
    program.write_text(f"#!/bin/sh\ntouch {folder}/ran\n")
    program.chmod(0o755)
    return f"{program} destroy"
