import json
import os

import pytest

from sayso.hosts import registry
from sayso.hosts.claude_code.setup import EVENTS
from sayso.hosts.wiring import hook_line


@pytest.fixture(autouse=True)
def no_agents_on_the_path(monkeypatch):
    monkeypatch.setenv("PATH", os.devnull)


def actions(done):
    return {host["host"]: host["action"] for host in json.loads(done.stdout)["hosts"]}


def test_a_named_host_is_wired_even_when_it_is_absent(sayso, home):
    done = sayso("init", "claude-code")
    assert done.returncode == 0
    assert "sayso doctor" in done.stdout
    hooks = json.loads((home / ".claude/settings.json").read_text())["hooks"]
    assert hooks.keys() == EVENTS.keys()
    assert hooks["Stop"][0]["hooks"][0]["command"] == hook_line("claude-code")


def test_a_bare_init_wires_each_host_present_and_remove_restores_each(sayso, home):
    (home / ".cursor").mkdir()
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text('{ "model":"x" }')
    assert actions(sayso("init", "--json")) == {"claude-code": "updated", "cursor": "created"}
    assert "Cursor (partly tested): already wired" in sayso("init").stdout
    assert actions(sayso("init", "--remove", "--json")) == {"claude-code": "restored", "cursor": "deleted"}
    assert [path.read_text() for path in home.glob(".c*/*")] == ['{ "model":"x" }']


def test_a_dry_run_shows_the_lines_and_makes_nothing(sayso, home):
    done = sayso("init", "Claude Code", "--dry-run")
    assert f"+ Stop: {hook_line('claude-code')}" in done.stdout
    assert not (home / ".claude").exists()


def test_a_broken_file_stops_only_its_own_host(sayso, home):
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text("{oops")
    done = sayso("init", "claude-code", "cursor", "--json")
    assert (done.returncode, actions(done)) == (2, {"claude-code": "failed", "cursor": "created"})
    assert "settings.json cannot be parsed" in done.stderr
    assert (home / ".claude/settings.json").read_text() == "{oops"


@pytest.mark.parametrize(("hosts", "says"), [([], "no coding agent was found"), (["cursor", "vim"], "'vim' is not")])
def test_with_no_host_to_wire_the_choices_are_named(sayso, home, hosts, says):
    done = sayso("init", *hosts)
    assert done.returncode == 2
    assert says in done.stderr
    assert "claude-code" in done.stderr
    assert not (home / ".cursor").exists()


def test_a_moved_folder_is_honoured(sayso, home, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    sayso("init", "claude-code")
    assert (tmp_path / "settings.json").exists()
    assert tmp_path / "settings.json" in registry.hook_files(home)
