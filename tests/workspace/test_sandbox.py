"""`status` and `gate` where sayso's home cannot be written. Modes would not stop root, so it lies under a device."""

import json
import os
import sys

import pytest


@pytest.fixture(autouse=True)
def sandbox(repo, git, monkeypatch):
    command = json.dumps([sys.executable, "-B", "-c", "import app; assert app.x == 1"])
    (repo / "sayso.toml").write_text(f"[checks.unit]\ncommand = {command}\nrequired = true\n")
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "Declare a check")
    monkeypatch.setenv("SAYSO_HOME", f"{os.devnull}/.sayso")


def test_status_answers(sayso, repo, git):
    found = json.loads(sayso("status", "--json", cwd=repo).stdout)
    assert (found["tree"], found["checks"][0]["state"]) == (git(repo, "rev-parse", "HEAD^{tree}"), "not-run")


@pytest.mark.parametrize(("text", "code"), [("x = 1  # still\n", 0), ("x = 2\n", 1)])
def test_the_gate_gives_its_verdict_and_says_that_it_kept_nothing(sayso, repo, text, code):
    (repo / "app.py").write_text(text)
    done = sayso("gate", "--base", "main", "--json", cwd=repo)
    assert (done.returncode, "could not keep this receipt" in done.stderr) == (code, True)
    assert "unsealed" in json.loads(done.stdout)["capture"]["key_custody"]


def test_a_key_that_was_given_must_still_work(sayso, repo):
    done = sayso("gate", "--base", "main", "--key-file", "absent.pem", cwd=repo)
    assert (done.returncode, "absent.pem" in done.stderr) == (2, True)
