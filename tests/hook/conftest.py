import os
import signal
import sys
from contextlib import suppress

import pytest

from sayso.session import workers
from tests.hook.rig import Agent

collect_ignore_glob = [] if sys.platform == "linux" else ["test_*.py"]  # they look at processes through /proc


@pytest.fixture(autouse=True)
def with_workers(home, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("SAYSO_WORKER_IDLE", "60")
    monkeypatch.setenv("TMPDIR", str(tmp_path_factory.mktemp("temporary")))
    yield
    for card in workers.live():
        with suppress(ProcessLookupError):
            os.kill(card.pid, signal.SIGKILL)


@pytest.fixture
def agent(repo):
    return Agent(repo)


@pytest.fixture(params=["worker", "in-process"])
def either(request, agent, monkeypatch):
    """An agent served in each of the two ways."""
    if request.param == "in-process":
        monkeypatch.setenv("SAYSO_WORKER_IDLE", "0")
    return agent
