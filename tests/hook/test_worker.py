import json
import os
import select
import shutil
import signal
import stat
import subprocess
import sys
import sysconfig
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import sayso as package
from sayso import config
from sayso.hook import courier
from sayso.hosts.wiring import CLIENT
from sayso.session import workers
from tests.hook.rig import FULL_SIZE, Agent, ends, eventually, git_that, is_running


def courier_after(statement):
    """The hook line, with something about its Python changed first."""
    script = f"import sys; sys.path.insert(0, {str(CLIENT.parent)!r}); import courier; {statement}; courier.main()"
    return [sys.executable, "-I", "-S", "-c", script, "claude-code"]


def test_one_worker_serves_a_session_to_its_end(agent, sayso):
    agent.prompt()
    pid = agent.worker()
    agent.run_tests()
    assert (agent.verdict(), agent.gaps()) == ("verified", [])
    listed = json.loads(sayso("doctor", "--json").stdout)["workers"]
    assert [(each["pid"], each["session"]) for each in listed] == [(pid, agent.session)]
    agent.prompt()
    assert agent.gaps() == []  # the doctor's look is not taken for a lost hook
    agent.fire("SessionEnd")
    ends(pid)
    assert list(workers.folder().iterdir()) == []


def test_the_client_imports_next_to_nothing(agent):
    agent.prompt()
    agent.argv[1:1] = ["-X", "importtime"]
    imported = agent.start().communicate(agent.payload("UserPromptSubmit", prompt="Go on.").encode())[1]
    bare = subprocess.run([*agent.argv[:5], "-c", "pass"], capture_output=True).stderr
    names, always = ({line.split()[-1] for line in text.decode().splitlines()} for text in (imported, bare))
    assert names - always == {"courier", "_socket"}


def test_only_its_owner_can_reach_the_socket(agent):
    agent.send(agent.payload("UserPromptSubmit", prompt="Go."), umask=0)
    (socket,) = (path for path in workers.folder().iterdir() if path.is_socket())
    assert [stat.S_IMODE(path.stat().st_mode) for path in (socket, *socket.parents[:2])] == [0o600, 0o700, 0o700]


@pytest.mark.parametrize("flaw", ["open to others", "a link"])
def test_a_folder_that_others_could_reach_gets_no_socket(agent, tmp_path, flaw):
    config.private_folder()
    if flaw == "a link":
        (tmp_path / "elsewhere").mkdir(0o700)
        workers.folder().symlink_to(tmp_path / "elsewhere")
    else:
        workers.folder().mkdir()
        workers.folder().chmod(0o755)
    agent.shell("make", name="one")
    assert (agent.calls(), list(workers.folder().iterdir())) == ({"one": 1}, [])


def test_a_long_home_and_an_odd_session_id_still_get_a_worker(repo, home, monkeypatch):
    monkeypatch.setenv("SAYSO_HOME", str(home / ("ü long " * 20)))
    agent = Agent(repo, "../ a $(session)")
    agent.prompt()
    assert agent.worker()


def test_racing_starts_give_one_worker(agent):
    hooks = [agent.hooks_of("ls", name=f"call-{number}")[1] for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(agent.send, hooks))
    mark = agent.session.encode().hex().encode()
    found = subprocess.run(["grep", "-lsF", "-f", "-", *Path("/proc").glob("[0-9]*/cmdline")], input=mark, stdout=-1)
    assert found.stdout.decode().split() == [f"/proc/{agent.worker()}/cmdline"]
    assert (sorted(agent.calls().values()), agent.gaps()) == ([1] * 8, [])


def test_an_upgrade_is_served_by_a_new_worker(agent, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": str(tmp_path / "env")}))
    shutil.copytree(Path(package.__file__).parent, site / "sayso")
    (site / "dependencies.pth").write_text("\n".join(path for path in sys.path if path.endswith("-packages")))
    agent.argv = [str(tmp_path / "env/bin/python"), "-I", "-S", str(site / "sayso/hook/client.py"), "claude-code"]
    agent.run_tests()
    old = agent.worker()
    (site / "sayso/version.py").write_text('__version__ = "99.0.0.dev1"\n')
    assert (agent.verdict(), agent.receipt().inspector.version, agent.gaps()) == ("verified", "99.0.0.dev1", [])
    assert agent.worker() not in (old, None)
    ends(old)


def test_a_change_of_settings_counts_from_the_next_hook(agent):
    agent.prompt()
    assert agent.stop()["decision"] == "block"
    config.settings_path().write_text('on_flag = "tell"\n')
    agent.prompt()
    assert agent.stop().keys() == {"systemMessage"}


def test_a_pause_counts_from_the_next_hook_and_leaves_a_gap(agent, sayso):
    agent.shell("make", name="before")
    sayso("pause", cwd=agent.project)
    agent.shell("make", name="during")
    assert agent.stop() == {}
    sayso("resume", cwd=agent.project)
    agent.shell("make", name="after")
    assert (agent.calls(), agent.gaps()) == ({"before": 1, "after": 1}, ["sayso was paused"])


def test_it_holds_nothing_of_the_hosts(agent):
    theirs, inherited = os.pipe()
    agent.env = {"ANTHROPIC_API_KEY": "host-credential", "SAYSO_LENT": "lent-credential"}
    agent.send(agent.payload("UserPromptSubmit", prompt="Go."), pass_fds=[inherited])  # returns once its pipes close
    os.close(inherited)
    assert select.select([theirs], [], [], 0)[0]
    os.close(theirs)
    pid = agent.worker()
    assert os.getsid(pid) == pid
    eventually(lambda: os.readlink(f"/proc/{pid}/cwd") == "/")
    assert b"credential" not in Path(f"/proc/{pid}/environ").read_bytes()


def test_a_hook_lends_only_the_variables_that_the_operator_names(agent, tmp_path):
    config.private_folder()
    config.settings_path().write_text("[fences]\nenv_vars = ['DEPLOY_TOKEN']\n")
    seen = tmp_path / "seen"
    path = git_that(f'env > {seen}; exec {shutil.which("git")} "$@"', tmp_path / "bin")
    agent.env = {"PATH": path, "ANTHROPIC_API_KEY": "host-credential", "DEPLOY_TOKEN": "named-credential"}
    agent.prompt()
    assert [line for line in seen.read_text().splitlines() if "credential" in line] == ["DEPLOY_TOKEN=named-credential"]
    agent.env = {"PATH": path}
    agent.prompt()
    assert "credential" not in seen.read_text()


def test_it_leaves_when_idle(agent):
    agent.env = {"SAYSO_WORKER_IDLE": "0.2"}
    agent.run_tests()
    eventually(lambda: not any(workers.folder().iterdir()))
    assert (agent.verdict(), agent.gaps()) == ("verified", [])


def test_a_frozen_worker_is_passed_over_and_nothing_is_lost(agent):
    agent.prompt()
    frozen, line = agent.worker(), agent.argv
    os.kill(frozen, signal.SIGSTOP)
    try:
        agent.argv = line if FULL_SIZE else courier_after("courier.GREETING_SECONDS = 0.2")
        agent.send(agent.hooks_of("make", name="one")[1])
    finally:
        os.kill(frozen, signal.SIGCONT)
    ends(frozen)
    agent.argv = line
    agent.shell("make", name="two")
    assert (agent.calls(), agent.gaps()) == ({"one": 1, "two": 1}, [])


def test_a_worker_that_hangs_in_a_hook_is_ended_and_leaves_a_gap(agent, tmp_path):
    agent.run_tests()
    hung, line = agent.worker(), agent.argv
    agent.argv = line if FULL_SIZE else courier_after("courier.REPLY_SECONDS = 0.5")
    agent.env = {"PATH": git_that("kill -STOP $PPID", tmp_path / "bin")}
    assert agent.send(agent.hooks_of("make")[1]) == {}
    ends(hung)
    agent.argv, agent.env = line, {}
    assert agent.verdict() == "unchecked"
    assert "gave no answer" in agent.gaps()[0]


def test_a_worker_that_dies_in_a_hook_costs_no_call(agent, tmp_path):
    agent.prompt()
    pid = agent.worker()
    agent.env = {
        "PATH": git_that(f'[ $PPID = {pid} ] && kill -9 {pid}; exec {shutil.which("git")} "$@"', tmp_path / "bin")
    }
    agent.send(agent.hooks_of("make", name="one")[1])
    assert (is_running(pid), agent.calls()) == (False, {"one": 1})


@pytest.mark.parametrize("statement", ["del courier._socket.AF_UNIX", "courier._socket.AF_UNIX = 9999"])
def test_without_unix_sockets_hooks_are_served_in_process(agent, statement):
    agent.argv = courier_after(statement)
    agent.run_tests()
    assert (agent.verdict(), agent.worker()) == ("verified", None)


def test_gc_takes_a_killed_workers_socket_and_no_other(repo, sayso):
    killed, spared = Agent(repo), Agent(repo)
    killed.prompt()
    spared.prompt()
    os.kill(pid := killed.worker(), signal.SIGKILL)
    ends(pid)
    assert [json.loads(sayso("gc", "--json", *more).stdout)["sockets"] for more in (["--dry-run"], [])] == [1, 1]
    assert len(list(workers.folder().iterdir())) == 2
    assert spared.worker()


@pytest.mark.parametrize(
    ("payload", "session"),
    [
        (b'{"session_id": "s-1", "tool_input": {"session_id": "other"}}', "s-1"),
        (b'{"conversation_id":"c-1","session_id":"s-1"}', "c-1"),
        (b'{"prompt": "\\"session_id\\": \\"quoted\\"", "session_id": "s-1"}', "s-1"),
        (b'{"session_id": null}', ""),
        (b"", ""),
    ],
)
def test_the_session_is_found_without_reading_the_json(payload, session):
    assert courier.session_in(payload) == session
