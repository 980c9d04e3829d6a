"""The lines that `init` writes on Windows, handed to PowerShell in the way of each host."""

import json
import os
import shutil
import sys

import pytest

from sayso.hosts import registry, wiring
from sayso.hosts.claude_code import setup as claude_code
from sayso.model.events import Prompted
from sayso.setup import doctor
from sayso.store.store import Store

PROMPT = "Fix the café ✓"
EXIT = "; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }"


def on_standard_input(line, payload, folder):
    return line + EXIT, payload


def from_a_here_string(line, payload, folder):
    return f"@'\n{json.dumps(json.loads(payload))}\n'@ | & {line}{EXIT}", ""


def from_a_file(line, payload, folder):
    (folder / "payload.json").write_text(payload, encoding="utf-8")
    read = f"Get-Content -LiteralPath '{folder / 'payload.json'}' -Raw -Encoding UTF8"
    return f"$OutputEncoding = [Text.Encoding]::UTF8; {read} | & {{ $input | & {line} }}{EXIT}", ""


@pytest.fixture(autouse=True)
def windows_without_git_bash(monkeypatch):
    for module in (wiring, claude_code, doctor):
        monkeypatch.setattr(module, "on_windows", lambda: True)
    monkeypatch.setattr(claude_code, "git_bash", lambda: None)


@pytest.mark.parametrize(
    ("host", "handed"),
    [
        *((host, on_standard_input) for host in ("claude-code", "codex", "gemini", "copilot", "opencode")),
        ("cursor", from_a_here_string),
        ("cursor", from_a_file),
    ],
)
def test_a_prompt_reaches_the_record(powershell, home, repo, tmp_path, host, handed):
    setup = registry.setup(host)
    setup.wiring(home).add()
    payload = setup.sample_payload("one", repo).decode().replace("Hello", PROMPT)
    powershell(*handed(setup.wiring(home).installed().lines[0], payload, tmp_path))
    with Store.open(writer=False) as store:
        events = store.events(store.find_session("one")[0])
        assert [event.text for event in events if isinstance(event, Prompted)] == [PROMPT]


@pytest.mark.parametrize(("shell", "handed"), [("powershell", on_standard_input), ("piped", from_a_here_string)])
@pytest.mark.parametrize("gone", [None, "python", "sayso"])
def test_the_line_survives_any_path_and_says_when_sayso_is_gone(powershell, tmp_path, monkeypatch, shell, handed, gone):
    client = tmp_path / "it's O’Brien’s $HOME; a `b" / "client.py"
    client.parent.mkdir()
    if gone != "sayso":
        client.write_text("import sys; print(sys.stdin.read())")
    monkeypatch.setattr(wiring, "CLIENT", client)
    if gone == "python":
        monkeypatch.setattr(sys, "executable", str(tmp_path / "python.exe"))
    line = wiring.hook_line("codex", shell, otherwise='{"it\'s": "gone"}')
    assert powershell(*handed(line, '{"a": 1}', tmp_path)) == ({"it's": "gone"} if gone else {"a": 1})


def test_doctor_finds_a_cursor_line_that_cannot_follow_a_pipe(powershell, home, monkeypatch):
    if os.name != "nt":
        (home / "powershell").write_text(f'#!/bin/sh\nexec "{shutil.which("pwsh")}" "$@"\n')
        (home / "powershell").chmod(0o755)
        monkeypatch.setenv("PATH", f"{home}{os.pathsep}{os.environ['PATH']}")
        monkeypatch.setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")

    def problems():
        return [
            each.detail for each in doctor.diagnose().findings if (each.subject, each.state) == ("cursor", "problem")
        ]

    file = registry.setup("cursor").wiring(home)
    file.path.parent.mkdir()
    entry = [{"command": wiring.hook_line("cursor", "powershell")}]
    file.path.write_text(json.dumps({"version": 1, "hooks": dict.fromkeys(file.events, entry)}))
    assert "pipes into it" in problems()[0]
    file.add()
    assert problems() == []


def test_claude_code_is_told_the_shell_only_while_the_line_is_powershell(home, monkeypatch):
    def wired(bash):
        monkeypatch.setattr(claude_code, "git_bash", lambda: bash)
        claude_code.wiring(home).add()
        (group,) = claude_code.wiring(home).settings()["hooks"]["Stop"]
        (handler,) = group["hooks"]
        return handler.get("shell"), handler["command"].split()[0], handler["timeout"]

    assert wired(None) == ("powershell", "try", 60)
    assert wired("bash.exe") == (None, "{", 60)
    assert wired(None) == ("powershell", "try", 60)


@pytest.mark.parametrize("git", ["cmd/git.exe", "mingw64/bin/git.exe"])
def test_git_bash_is_found_from_git(tmp_path, monkeypatch, git):
    monkeypatch.setenv("PROGRAMFILES", str(tmp_path))
    monkeypatch.setattr(shutil, "which", lambda _: str(tmp_path / "Portable" / git))
    assert wiring.git_bash() is None
    (tmp_path / "Portable/bin").mkdir(parents=True)
    (tmp_path / "Portable/bin/bash.exe").touch()
    assert wiring.git_bash() == str(tmp_path / "Portable/bin/bash.exe")
