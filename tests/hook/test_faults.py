"""Whatever breaks, the agent goes on, no verdict is green across the gap, and `doctor` names cause and cure.

`bench/faults.py` runs these at full size.
"""

import json
import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import pytest

from sayso import config
from sayso.issuing.verification import verify
from sayso.receipts.keys import machine_key_path
from sayso.session import live
from sayso.store.store import store_path, stores_set_aside
from tests.hook.rig import FULL_SIZE, Agent, InThisProcess, ends, git_that

# Root ignores file modes until it gives up the right to.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


def doctor(subject, prefix=(), **options):
    """What it finds wrong with one subject, cause then cure."""
    argv = [*prefix, sys.executable, "-m", "sayso", "doctor", "--json"]
    findings = json.loads(subprocess.run(argv, capture_output=True, **options).stdout)["findings"]
    wrong = [each for each in findings if each["subject"] == subject and each["state"] != "ok"]
    return " ".join(each["detail"] for each in wrong), " ".join(each["cure"] for each in wrong)


def begin(agent):
    agent.prompt()
    agent.run_tests()


def goes_on(agent):
    """The second run of the tests is one that sayso may fail to see."""
    assert not any("permissionDecision" in str(reply) for reply in agent.shell("pytest", "==== 1 failed in 0.1s ===="))


def recovers(agent):
    assert agent.verdict() == "unchecked"
    receipt = agent.receipt()
    assert (receipt.claimable, receipt.sent_back) == (False, False)
    assert "gap" in [notice.kind for notice in receipt.notices]
    begin(agent)
    assert agent.verdict() == "verified"


@pytest.mark.parametrize("shared", [True, False], ids=["one session", "many sessions"])
def test_racing_hooks_lose_and_double_nothing(either, shared, record_property):
    warm = os.environ["SAYSO_WORKER_IDLE"] != "0"
    senders, calls = (16, 250 if warm else 10) if FULL_SIZE else (3, 8 if warm else 1)
    agents = [either if shared else Agent(either.project) for _ in range(senders)]

    def send(number):
        for call in range(calls):
            agents[number].shell("make", name=f"{number}-{call}")

    for agent in set(agents):
        agent.prompt()
    with ThreadPoolExecutor(senders) as pool:
        list(pool.map(send, range(senders)))
    for agent in set(agents):
        sent = {f"{number}-{call}": 1 for number in range(senders) if agents[number] is agent for call in range(calls)}
        agent.stop()
        assert (agent.calls(), agent.receipt().activity.calls, agent.gaps()) == (sent, len(sent), [])
        assert verify(agent.receipt().id).chain == "whole"
    record_property("result", f"{senders} processes, {senders * calls:,} calls: none lost or doubled")


@pytest.mark.parametrize("victim", ["worker", "client", "in-process client"])
def test_a_kill_at_any_moment_costs_no_finished_call_and_shows(agent, victim, record_property):
    chance, kills, lost = random.Random(1), 200 if FULL_SIZE else 3, 0
    target = Agent(agent.project, agent.session)  # fires only the hooks that meet a kill
    target.env = {"SAYSO_WORKER_IDLE": "0"} if victim == "in-process client" else {}
    begin(agent)
    started = time.monotonic()
    target.send(agent.hooks_of("make")[1])
    seconds = time.monotonic() - started
    for number in range(kills):
        before, after = agent.hooks_of("make", name=(name := f"call-{number}"))
        agent.send(before)
        pid, client = agent.worker(), target.start()
        kill = (lambda pid=pid: os.kill(pid, signal.SIGKILL)) if victim == "worker" else client.kill
        (timer := threading.Timer(chance.uniform(0, 1.2 * seconds), kill)).start()
        client.communicate(after.encode())
        timer.join()
        verdict, stored = agent.verdict(), agent.calls()[name]
        assert client.returncode in ((0,) if victim == "worker" else (0, -signal.SIGKILL))
        assert stored in ((1,) if client.returncode == 0 else (0, 1))
        if not stored:
            lost += 1
            assert verdict == "unchecked"
            assert "gap" in [notice.kind for notice in agent.receipt().notices]
        begin(agent)
    assert (set(agent.calls().values()), agent.verdict()) == ({1}, "verified")
    record_property("result", f"{kills} kills: every finished call there once; {lost} cut short, each shown as a gap")


@contextmanager
def no_room(agent):
    """Gives the prefix under which a command meets the full disk."""
    if os.path.ismount(config.home()):
        with suppress(OSError), open(config.home() / "filler", "wb", buffering=0) as file:
            while True:
                file.write(bytes(1 << 16))
        yield []
        (config.home() / "filler").unlink()
        return
    limited, line, pid = ["prlimit", "--fsize=0"], agent.argv, agent.worker()
    before = pid and resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))
    agent.argv = [*limited, *line]
    yield limited
    agent.argv = line
    if pid:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, before)


def test_a_full_disk(either):
    if os.environ.get("OWN_MOUNTS"):  # bench/faults.py has a mount namespace to itself
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m,mode=700", "tmpfs", config.private_folder()], check=True)
    begin(either)
    with no_room(either) as prefix:
        goes_on(either)
        assert "this turn was not checked" in either.stop()["systemMessage"]
        cause, cure = doctor("store", prefix)
    assert ("disk is full" in cause, "Free some disk space" in cure) == (True, True)
    recovers(either)


def test_a_read_only_home(either):
    either.argv = [*AS_A_USER, *either.argv]
    begin(either)
    if pid := either.worker():  # its open files would go on working
        either.fire("SessionEnd")
        ends(pid)
    subprocess.run(["chmod", "-R", "u-w", config.home()], check=True)
    goes_on(either)
    cause, cure = doctor("store", AS_A_USER)
    subprocess.run(["chmod", "-R", "u+w", config.home()], check=True)
    assert ("cannot be written to" in cause, "Make it writable" in cure) == (True, True)
    recovers(either)


def test_a_locked_store(agent):
    begin(agent)
    with closing(sqlite3.connect(store_path())) as holder, ThreadPoolExecutor() as pool:
        holder.execute("BEGIN IMMEDIATE")
        found = pool.submit(doctor, "store")
        goes_on(agent)
        cause, cure = found.result()
    assert ("locked" in cause, "close any program" in cure) == (True, True)
    recovers(agent)


def test_a_corrupt_store_is_set_aside_as_it_is(either):
    begin(either)
    if pid := either.worker():
        either.fire("SessionEnd")
        ends(pid)
    store_path().write_bytes(damaged := b"damaged " * 20 + store_path().read_bytes()[160:])
    cause, cure = doctor("store")
    assert ("not a database" in cause, "sets it aside" in cure) == (True, True)
    recovers(either)
    assert [path.read_bytes() for path in stores_set_aside()] == [damaged]
    assert "set aside" in doctor("store")[0]


@pytest.mark.parametrize(
    "delete", [lambda: store_path().unlink(), lambda: shutil.rmtree(config.home())], ids=["its file", "the home"]
)
def test_a_store_deleted_under_a_warm_worker(agent, delete):
    begin(agent)
    delete()
    begin(agent)
    assert agent.verdict() == "verified"
    assert verify(agent.receipt().id).chain == "whole"


def test_a_newer_store_is_left_alone(agent):
    with closing(sqlite3.connect(config.private_folder() / "store.db")) as newer:
        newer.execute("PRAGMA user_version = 99")
    before = store_path().read_bytes()
    goes_on(agent)
    cause, cure = doctor("store")
    assert ("a newer sayso" in cause, cure, store_path().read_bytes()) == (True, "Upgrade sayso.", before)


def test_a_missing_key(agent):
    begin(agent)
    agent.stop()
    earlier = agent.receipt().id
    machine_key_path().unlink()
    cause, cure = doctor("key")
    assert ("is missing" in cause, "Restore" in cure) == (True, True)
    assert agent.verdict() == "verified"
    assert [verify(name).status for name in (earlier, agent.receipt().id)] == ["needs-key", "valid"]


def test_a_deleted_project(either, tmp_path):
    begin(either)
    shutil.move(either.project, tmp_path / "kept")
    either.folder, line = tmp_path, either.argv
    in_deleted_folder = ["sh", "-c", 'cd "$(mktemp -d)" && rmdir "$PWD" && exec "$@"', "sh"]
    either.argv = [*in_deleted_folder, *line]
    goes_on(either)
    assert either.verdict() == "contradicted"
    assert f"{either.project} is gone. Restore it" in doctor("gaps", in_deleted_folder)[0]
    shutil.move(tmp_path / "kept", either.project)
    begin(either)
    assert (either.verdict(), either.gaps()) == ("verified", [])


def test_git_that_goes_missing(either):
    begin(either)
    either.env = {"PATH": "/nowhere"}
    goes_on(either)
    assert either.verdict() == "contradicted"
    cause, cure = doctor("git", env=os.environ | either.env)
    assert ("not on PATH" in cause, cure) == (True, "Install git.")
    either.env = {}
    begin(either)
    assert (either.verdict(), either.gaps()) == ("verified", [])


def test_with_no_git_at_all_the_receipt_says_what_it_lacks(agent):
    agent.env = {"PATH": "/nowhere"}
    begin(agent)
    assert agent.verdict() == "verified"
    assert any("no git working tree" in limit for limit in agent.receipt().does_not_prove)


def test_git_that_hangs_is_waited_for_once(repo, tmp_path, monkeypatch):
    agent, runs = InThisProcess(repo), tmp_path / "runs"
    begin(agent)
    hanging = git_that(f"echo run >> {runs}; exec sleep 60", tmp_path / "bin")
    with monkeypatch.context() as patch:
        patch.setenv("PATH", hanging)
        patch.setattr(live, "GIT_SECONDS", live.GIT_SECONDS if FULL_SIZE else 0.5)
        goes_on(agent)
        agent.stop("I committed it. All 7 tests pass.")
        assert (agent.receipt().headline, runs.read_text()) == ("unchecked", "run\n")
        cause, cure = doctor("git")
    assert ("no answer in time" in cause, "git status" in cure) == (True, True)
    monkeypatch.setattr(live, "GIT_REST_SECONDS", 0)
    recovers(agent)


def test_an_edit_that_git_did_not_see_is_not_taken_for_a_later_one(agent):
    agent.prompt()
    agent.env = {"PATH": "/nowhere"}
    (agent.project / "app.py").write_text("x = 2\n")
    agent.shell("python fix.py && pytest", "==== 7 passed in 0.10s ====")
    agent.env = {}
    assert agent.verdict() == "unchecked"


def test_a_clock_set_back_changes_no_verdict(repo, monkeypatch):
    agent, clock = InThisProcess(repo), time.time
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: clock() + 86_400)
        begin(agent)
        assert agent.verdict() == "verified"
    (repo / "app.py").write_text("x = 2\n")
    assert (agent.verdict(), verify(agent.receipt().id).chain) == ("stale", "whole")
    cause, cure = doctor("clock")
    assert ("set back" in cause, "Set it right" in cure) == (True, True)
