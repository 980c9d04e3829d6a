import json
import os
import shutil
import subprocess

import pytest

from sayso.session import workers
from tests.hook.rig import Agent, eventually


@pytest.fixture
def project(tmp_path, git):
    """A repository whose path needs quoting and is not ASCII."""
    folder = tmp_path.resolve() / "José's shop"
    (folder / "src").mkdir(parents=True)
    (folder / "src/cart.py").write_text("total = 1\n")
    for step in ("init -q", "add -A", "commit -qm Start"):
        git(folder, *step.split())
    return folder


@pytest.fixture
def warm(project, monkeypatch):
    """An agent whose hooks go to a worker."""
    monkeypatch.setenv("SAYSO_WORKER_IDLE", "60")
    yield Agent(project)
    for card in workers.live():
        Agent(project, card.session).fire("SessionEnd")
    eventually(lambda: not workers.live())


@pytest.fixture
def powershell():
    """Run a script as hosts do, and return the JSON that it printed."""
    program = shutil.which("powershell" if os.name == "nt" else "pwsh")
    if not program or "WINEPREFIX" in os.environ:  # Wine's does nothing
        pytest.skip("no working PowerShell is installed (conda-forge has one for Linux)")

    def run(script, stdin=""):
        argv = [program, "-NoProfile", "-NonInteractive", "-Command", script]
        quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
        done = subprocess.run(argv, input=stdin.encode(), capture_output=True, env=os.environ | quiet, timeout=120)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout.strip() or "{}")

    return run
