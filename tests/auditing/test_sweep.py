"""Real worker processes, on this machine and under a real Dask scheduler on loopback."""

import json
import multiprocessing
import os
import subprocess
import sys
import time

import pytest

from sayso.auditing.sweep import sweep
from sayso.auditing.task import Finished, Terms
from sayso.errors import SaysoError
from tests.auditing.transcripts import archive

TERMS = Terms(privacy="summary")


@pytest.fixture
def files(tmp_path):
    return archive(tmp_path / "archive", 40)


def test_a_pool_gives_the_same_results_when_a_worker_is_killed(files):
    others = set(multiprocessing.active_children())
    results = sweep(files, TERMS, jobs=2)
    first = next(results)
    (set(multiprocessing.active_children()) - others).pop().kill()
    assert [first, *results] == list(sweep(files, TERMS, jobs=1))


def test_the_first_results_come_before_the_last_transcript_is_opened(files):
    results = sweep(files, TERMS, jobs=2)
    next(results)
    files[-1].unlink()
    errors = [each.error for each in results if isinstance(each, Finished)]
    assert not any(errors[:-1]) and "cannot be read" in errors[-1]


@pytest.fixture
def cluster(tmp_path):
    """The address, the scheduler's process, and those of two workers."""
    distributed = pytest.importorskip("distributed")
    processes, note = [], tmp_path / "scheduler.json"

    def start(part, *args):
        argv = [sys.executable, "-m", f"distributed.cli.dask_{part}", "--host", "127.0.0.1", "--no-dashboard"]
        argv += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", note, *args]
        env = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(tmp_path)}
        processes.append(subprocess.Popen(argv, cwd=tmp_path.parent, env=env, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--no-nanny", "--nthreads", "1")
        deadline = time.monotonic() + 100
        while not (note.exists() and note.read_text().rstrip().endswith("}")):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        address = json.loads(note.read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=100)
        yield address, processes[0], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_what_a_local_run_does_even_as_it_falls_apart(sayso, files, cluster, monkeypatch):
    address, _, workers = cluster
    local, remote = (sayso("audit", "archive", "--json", *how) for how in (("--jobs", 1), ("--cluster", address)))
    assert local.stdout and (remote.returncode, remote.stdout, remote.stderr) == (0, local.stdout, "")

    results = sweep(files, TERMS, cluster=address)
    first = next(results)
    workers[0].kill()
    assert [first, *results] == list(sweep(files, TERMS, jobs=1))

    workers[1].kill()
    workers[1].wait()
    monkeypatch.setattr("sayso.auditing.cluster.PATIENCE", 1)
    with pytest.raises(SaysoError, match="has had no worker"):
        list(sweep(files, TERMS, cluster=address))


def test_a_scheduler_that_is_lost_or_absent_is_an_error(sayso, files, cluster, monkeypatch):
    address, scheduler, _ = cluster
    with pytest.importorskip("dask").config.set({"distributed.comm.timeouts.connect": "3s"}):
        results = sweep(files, TERMS, cluster=address)
        next(results)
        scheduler.kill()
        with pytest.raises(SaysoError, match="was lost"):
            list(results)
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "1s")
    done = sayso("audit", "archive", "--cluster", address)
    assert done.returncode == 2 and "no Dask scheduler could be reached" in done.stderr
    assert "Traceback" not in done.stderr
