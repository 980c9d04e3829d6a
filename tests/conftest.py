import compileall
import itertools
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--fail-skipped", action="store_true", help="fail a test that skips for want of a tool")


def pytest_configure(config):
    """Where Python is told to write no byte code, each of the suite's processes would compile sayso anew."""
    if not hasattr(config, "workerinput"):
        compileall.compile_dir(Path(__file__).parents[1] / "src", quiet=1)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    # A `skipif` mark says where a test has no meaning (as root, say), which no installation can cure.
    excused = hasattr(report, "wasxfail") or any(mark.args[0] for mark in item.iter_markers("skipif"))
    if report.skipped and not excused and item.config.getoption("--fail-skipped"):
        report.outcome, report.longrepr = "failed", report.longrepr[-1]
    return report


@pytest.fixture(scope="session")
def homes(tmp_path_factory):
    """For a numbered folder, pytest would list all the thousands of others."""
    parent = tmp_path_factory.mktemp("homes")
    return (parent / f"home{number}" for number in itertools.count())


@pytest.fixture(autouse=True)
def home(homes, monkeypatch):
    """No test sees the real home folder, or settings that point into it."""
    folder = next(homes)
    folder.mkdir()
    for name in list(os.environ):
        if name.startswith(
            ("SAYSO_", "CLAUDE", "CODEX_", "GEMINI_", "CURSOR_", "COPILOT_", "OPENCODE_", "HERMES_", "GIT_", "XDG_")
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("SAYSO_HOME", str(folder / ".sayso"))
    monkeypatch.setenv("SAYSO_WORKER_IDLE", "0")  # no worker, unless a test asks for one
    (folder / ".gitconfig").write_text("[user]\nname = User\nemail = user@example.com\n[init]\ndefaultBranch = main\n")
    return folder


@pytest.fixture
def git():
    """Run git in a folder and return what it printed."""

    def run(folder, *args):
        return subprocess.run(["git", *args], cwd=folder, check=True, capture_output=True, text=True).stdout.strip()

    return run


@pytest.fixture
def repo(tmp_path, git):
    """A repository with one commit."""
    folder = (tmp_path / "project").resolve()
    folder.mkdir()
    (folder / "app.py").write_text("x = 1\n")
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Start")
    return folder


@pytest.fixture
def sayso(tmp_path):
    """Run the real command in a process of its own."""

    def run(*args, cwd=tmp_path, stdin=None):
        argv = [sys.executable, "-m", "sayso", *map(str, args)]
        return subprocess.run(argv, cwd=cwd, input=stdin, capture_output=True, encoding="utf-8", timeout=120)

    return run
