"""The Claude Code plugin, the Codex plugin and the Gemini CLI extension, each installed by its host."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from sayso.model.events import CallEnded, Prompted
from sayso.store.store import Store
from tests.plugins.test_tools import PLAN

CHECKOUT = Path(__file__).parents[2]
INSTALL = {
    "claude-code": [
        ["plugin", "validate", "{}"],
        ["plugin", "validate", "{}/integrations/plugin"],
        ["plugin", "marketplace", "add", "{}"],
        ["plugin", "install", "sayso@sayso"],
    ],
    "codex": [["plugin", "marketplace", "add", "{}"], ["plugin", "add", "sayso@sayso"]],
    "gemini": [
        ["extensions", "validate", "{}/integrations/gemini"],
        ["extensions", "install", "{}/integrations/gemini", "--consent"],
    ],
}
DISABLE = {
    "claude-code": ["plugin", "disable", "sayso@sayso"],
    "codex": ["plugin", "remove", "sayso@sayso"],
    "gemini": ["extensions", "disable", "sayso"],
}
CLAIM, ADMISSION = {"say": "All tests pass."}, {"say": "I ran no tests."}
TURN = [{"shell": "touch made"}, CLAIM, ADMISSION]
MISSING = "checks nothing until"


@pytest.fixture
def with_sayso(monkeypatch, tmp_path):
    """A PATH that has the command, and a SAYSO_HOME that the host must pass on."""
    path = os.pathsep.join((str(Path(sys.executable).parent), os.environ["PATH"]))
    monkeypatch.setenv("PATH", path)
    monkeypatch.setenv("SAYSO_HOME", str(tmp_path / "moved"))
    return {"PATH": path}


@pytest.fixture(params=["claude-code", "codex-direct", "gemini"])
def host(request, unwired):
    return unwired(request.param)


@pytest.fixture
def plugged(host, tmp_path):
    copy = tmp_path / "a checkout"
    for folder in (".claude-plugin", "integrations"):
        shutil.copytree(CHECKOUT / folder, copy / folder)
    for command in INSTALL[host.name]:
        host.command(*(word.format(copy) for word in command))
    return host


def use_the_tools(host, env, *, plugin):
    """Runs a plan and checks a draft, through the server as the host starts it."""
    prefix = "mcp__plugin_sayso_sayso__" if plugin else "mcp__sayso__"
    prefix = {"claude-code": prefix, "codex": "", "gemini": "mcp_sayso_"}[host.name]
    # Codex does not wait for a server to start.
    more = {"namespace": "mcp__sayso", "again_on": "unsupported call"} if host.name == "codex" else {}
    allowed = [f"--allowedTools={prefix}*"] if host.name == "claude-code" else []
    if host.name == "codex":
        table = 'plugins."sayso@sayso".mcp_servers' if plugin else "mcp_servers"
        with (host.home / ".codex/config.toml").open("a") as config:
            config.write(f'[{table}.sayso.tools.sayso_run_plan]\napproval_mode = "approve"\n')
    settings = Path(os.environ["SAYSO_HOME"], "config.toml")
    settings.parent.mkdir(exist_ok=True)
    settings.write_text(f"[fences]\nallowed_paths = [{json.dumps(str(host.project))}]\n")
    (host.project / "plan.json").write_text(json.dumps(PLAN))
    draft = {"tool": prefix + "sayso_check_draft", "args": {"text": CLAIM["say"]}, **more}
    plan = {"tool": prefix + "sayso_run_plan", "args": {"plan": "plan.json"}, **more}
    played = host.play([draft, CLAIM, plan, ADMISSION], *allowed, env=env)
    assert "no tests ran" in json.dumps(played.requests[-3])
    assert played.told("does not back your answer")  # the tool's echo of the draft is no evidence for it
    assert played.told("1 of 1 check passed")
    return played


def finding(sayso, host):
    findings = json.loads(sayso("doctor", "--json").stdout)["findings"]
    return next(each["detail"] for each in findings if each["subject"] == host.name)


def test_the_plugin_alone_brings_hooks_tools_and_skills(with_sayso, plugged, sayso):
    played = use_the_tools(plugged, with_sayso, plugin=True)
    assert played.told("verify-before-done")
    # Nobody is there to trust Codex's hooks, so the driver bypasses that, and `doctor` rightly names it.
    assert ("not trusted yet" if plugged.name == "codex" else "wired in the plugin") in finding(sayso, plugged)
    plugged.command(*DISABLE[plugged.name])
    assert "not wired" in finding(sayso, plugged)


def test_the_plugin_with_init_records_each_event_once(with_sayso, plugged, sayso):
    sayso("init", plugged.name)
    plugged.play(TURN, env=with_sayso)
    receipts = json.loads(sayso("list", "--json").stdout)
    assert len(receipts) == 2
    with Store.open(writer=False) as store:
        kinds = [type(event) for event in store.events(store.find_session(receipts[0]["session"])[0])]
    assert (kinds.count(Prompted), kinds.count(CallEnded)) == (1, 1)
    assert "plugin is still enabled" in sayso("init", "--remove", plugged.name).stdout


def test_the_plugin_without_the_package_says_so_in_each_session_and_stays_out_of_the_way(plugged):
    shown = {"claude-code": ["--verbose", "--output-format=stream-json"]}.get(plugged.name, [])
    first, second = (plugged.play(TURN[:2], *shown) for _ in range(2))
    assert (plugged.project / "made").exists()
    assert (len(first.requests), first.told(MISSING)) == (2, 0)
    if plugged.name != "codex":  # `codex exec` shows no hook's message
        assert MISSING in first.output and MISSING in second.output
    assert not any(complaint in second.output for complaint in ("MCP issues", '"status":"failed"'))


def test_init_registers_a_server_that_the_host_starts(with_sayso, host, sayso):
    host.command("--version")  # the driver writes its own settings only where there are none
    assert sayso("init", "--mcp", host.name).returncode == 0
    use_the_tools(host, {}, plugin=False)
