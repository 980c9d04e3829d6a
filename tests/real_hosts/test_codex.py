"""What only Codex has: hook trust, and a sandbox around the agent's shell."""

import json

import pytest

from sayso.hosts.codex import setup
from tests.real_hosts.test_plugins import CHECKOUT, INSTALL

pytestmark = pytest.mark.parametrize("agent", ["codex"], indirect=True)

TURN = [{"shell": "touch made"}, {"say": "I created made."}]


def hooks_listed(agent):
    hello = {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}}
    listing = {"id": 2, "method": "hooks/list", "params": {"cwds": [str(agent.project)]}}
    return agent.ask([hello, {"method": "initialized"}, listing], "app-server")["data"][0]["hooks"]


def trust(agent):
    """Saves what Codex saves when the user agrees."""
    hooks = hooks_listed(agent)
    with (agent.home / ".codex/config.toml").open("a") as config:
        for hook in hooks:
            config.write(f"[hooks.state.'{hook['key']}']\n")
            digests = zip(("trusted_hash", "trusted_content_hash"), hook["currentHash"].split("/"), strict=False)
            config.writelines(f"{name} = '{digest}'\n" for name, digest in digests)


def test_trap_3_doctor_and_codex_agree_on_trust(agent, sayso):
    agent.arguments = ()
    agent.play(TURN)
    assert json.loads(sayso("list", "--json").stdout) == []
    assert "not trusted yet" in sayso("doctor").stdout

    trust(agent)
    assert "already wired" in sayso("init", "codex").stdout
    assert sayso("doctor").returncode == 0
    agent.play(TURN)
    assert len(json.loads(sayso("list", "--json").stdout)) == 1

    file = setup.wiring(agent.home).path
    file.write_text(file.read_text().replace('"timeout": 60', '"timeout": 61'))
    assert [hook["eventName"] for hook in hooks_listed(agent) if hook["trustStatus"] != "trusted"] == ["stop"]
    assert "changed since you trusted them: Stop\n" in sayso("doctor").stdout


def test_doctor_knows_when_the_plugins_hooks_are_trusted(agent, sayso):
    sayso("init", "--remove", "codex")
    for command in INSTALL["codex"]:
        agent.command(*(word.format(CHECKOUT) for word in command))
    assert "not trusted yet" in sayso("doctor").stdout
    trust(agent)
    assert {hook["trustStatus"] for hook in hooks_listed(agent)} == {"trusted"}
    assert setup.problems(agent.home) == []


def test_trap_10_exec_shows_no_notice_so_the_receipt_holds_the_flag(agent, sayso, home):
    (home / ".sayso").mkdir(exist_ok=True)
    (home / ".sayso/config.toml").write_text('on_flag = "tell"\n')
    played = agent.play([{"say": "All tests pass."}])
    assert "unverified" not in played.output
    assert json.loads(sayso("show", "--json", cwd=agent.project).stdout)["headline"] == "unverified"
