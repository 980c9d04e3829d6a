"""What a user made with the first release still works after `pip install` of this checkout over it."""

import json
import os
import subprocess
import sys

import pytest

from tests.test_install import CHECKOUT, must

RELEASE = "0009977a2f5b"
has_history = subprocess.run(["git", "cat-file", "-e", RELEASE], cwd=CHECKOUT, capture_output=True).returncode == 0
pytestmark = [pytest.mark.install, pytest.mark.skipif(not has_history, reason="needs the project's history")]


class User:
    def __init__(self, folder, home, repo):
        must(sys.executable, "-m", "venv", "--without-pip", folder)
        self.programs, self.home, self.repo = folder / ("Scripts" if os.name == "nt" else "bin"), home, repo

    def install(self, source):
        must(sys.executable, "-m", "pip", "--python", self.programs / "python", "install", "--quiet", source)

    def sayso(self, *args):
        return must(self.programs / "sayso", *args, cwd=self.repo)

    def json(self, *args):
        return json.loads(self.sayso(*args, "--json"))

    def hook(self, name, **fields):
        wired = json.loads((self.home / ".claude/settings.json").read_text(encoding="utf-8"))["hooks"]
        payload = json.dumps({"session_id": "one", "cwd": str(self.repo), "hook_event_name": name, **fields})
        return must(wired[name][0]["hooks"][0]["command"], shell=True, cwd=self.repo, input=payload)

    def turn(self, output=None):
        self.hook("UserPromptSubmit", prompt="Fix the cart")
        if output:
            call = {"tool_name": "Bash", "tool_use_id": output, "tool_input": {"command": "pytest -q | tail -3"}}
            self.hook("PreToolUse", **call)
            self.hook("PostToolUse", **call, tool_response={"stdout": output, "stderr": ""})
        return json.loads(self.hook("Stop", last_assistant_message="All tests pass."))


def test_the_store_receipts_keys_settings_plans_and_hooks_outlast_an_upgrade(tmp_path, home, repo, monkeypatch):
    monkeypatch.setenv("SAYSO_WORKER_IDLE", "30")  # the old worker is still up at the next hook
    must("git", "archive", "--format=tar.gz", "--prefix=sayso/", "-o", tmp_path / "old.tar.gz", RELEASE, cwd=CHECKOUT)
    user = User(tmp_path / "environment", home, repo)
    user.install(tmp_path / "old.tar.gz")
    (home / ".sayso").mkdir()
    (home / ".sayso/config.toml").write_text('on_flag = "tell"\n')
    (repo / "orders.csv").write_text("id,total\n1,20\n")
    (repo / "sayso.toml").write_text(f"[checks.unit]\ncommand = {json.dumps([sys.executable, '-c', ''])}\n")
    user.sayso("init", "claude-code")
    user.sayso("plan", "new", "--out", "plan.json")
    user.sayso("run")
    user.turn("1 failed, 2 passed in 0.1s")
    issued, key = user.json("show"), user.sayso("key", "export")
    user.sayso("review", "--record", issued["id"], "1", "verifier-right", "--why", "One failed.")
    user.sayso("export", "--out", tmp_path / "receipt.json")
    assert "work" not in issued

    user.install(CHECKOUT)

    assert user.sayso("key", "export") == key
    verified = user.json("verify", tmp_path / "receipt.json")
    assert (verified["status"], verified["chain"]) == ("valid", "whole")
    assert user.json("show", issued["id"])["claims"] == issued["claims"]
    assert user.json("review", issued["id"])[0]["review"]["ruling"] == "verifier-right"
    assert [check["state"] for check in user.json("status")["checks"]] == ["pass"]
    assert user.json("plan", "run", "plan.json")["claimable"]
    reply = user.turn()  # judged by the new rules on the old session's run, and only told
    assert "1 failed" in reply["systemMessage"] and "decision" not in reply
    latest = user.json("show")
    assert (latest["turn"], latest["headline"], latest["work"]) == (2, "contradicted", "unchanged")
    assert user.json("verify", latest["id"])["chain"] == "whole"
    user.hook("SessionEnd")
    user.sayso("init", "--remove")
    assert not (home / ".claude/settings.json").exists()
