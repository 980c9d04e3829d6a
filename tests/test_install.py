"""sayso as a user installs it: with no extras, away from the checkout, in an empty home."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from sayso.cli import VERBS
from tests.auditing.transcripts import transcript

pytestmark = pytest.mark.install
CHECKOUT = Path(__file__).parents[1]


def must(*argv, **options):
    done = subprocess.run(argv, capture_output=True, encoding="utf-8", timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A folder with the source archive, and the wheel that was built from it."""
    folder = tmp_path_factory.mktemp("dist")
    must(sys.executable, "-m", "build", "--outdir", folder, CHECKOUT)
    return folder


def wheel(built):
    return next(built.glob("*.whl"))


def git_url(built):
    """A repository of its own, since the checkout's last commit need not be the code under test."""
    shutil.unpack_archive(next(built.glob("*.tar.gz")), built / "source")
    (source,) = (built / "source").iterdir()
    (source / "PKG-INFO").unlink()
    alone = {"PATH": os.environ["PATH"], "HOME": str(built)}
    for step in ("init -q", "add -A", "-c user.name=User -c user.email=user@example.com commit -qm Start"):
        must("git", *step.split(), cwd=source, env=alone)
    return f"git+{source.as_uri()}"


@pytest.fixture(scope="module", params=[wheel, git_url])
def programs(request, built, tmp_path_factory):
    """The programs of a new environment, whose path needs quoting in a hook line."""
    folder = tmp_path_factory.mktemp("installed") / "José's tools"
    must(sys.executable, "-m", "venv", "--without-pip", folder)
    programs = folder / ("Scripts" if os.name == "nt" else "bin")
    must(sys.executable, "-m", "pip", "--python", programs / "python", "install", "--quiet", request.param(built))
    return programs


@pytest.fixture
def sayso(programs, repo, monkeypatch):
    monkeypatch.delenv("SAYSO_HOME")  # the default lies in the scratch home
    monkeypatch.delenv("PYTHONPATH", raising=False)

    def run(*args, exits=0):
        argv = [programs / "sayso", *args]
        done = subprocess.run(argv, cwd=repo, input="", capture_output=True, encoding="utf-8", timeout=120)
        assert done.returncode == exits, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def test_the_wheel_holds_every_file_of_the_package(built):
    source = CHECKOUT / "src"
    files = (path for path in (source / "sayso").rglob("*") if path.is_file() and path.suffix != ".pyc")
    with zipfile.ZipFile(wheel(built)) as archive:
        packed = {name for name in archive.namelist() if name.startswith("sayso/")}
    assert packed == {path.relative_to(source).as_posix() for path in files}
    assert {"sayso/py.typed", "sayso/report/templates/page.css", "sayso/skills/sayso-setup/SKILL.md"} <= packed


def test_every_module_and_public_name_loads_without_the_extras(programs, tmp_path):
    script = """
import importlib, pkgutil, sayso
from sayso import *
print(sayso.__file__)
for module in pkgutil.walk_packages(sayso.__path__, "sayso."):
    apart = ("sayso.__main__", "sayso.auditing.cluster", "sayso.plugins.mcp", "sayso.hook.named_pipe")
    if module.name not in apart and ".injected." not in module.name:  # that one runs in the project under test
        importlib.import_module(module.name)
"""
    found = must(programs / "python", "-I", "-c", script, cwd=tmp_path)
    assert Path(found.strip()).is_relative_to(programs.parent)


def test_every_command_explains_itself(sayso):
    for verb in (verb for section in VERBS.values() for verb in section):
        assert sayso(verb, "--help").startswith(f"Usage: sayso {verb}")


def test_the_demo_runs_and_leaves_the_home_alone(sayso, home):
    assert "tampered" in sayso("demo")
    assert [path.name for path in home.iterdir()] == [".gitconfig"]


def test_audit_finds_what_a_host_left_in_the_home(sayso, home, repo):
    transcript(home / ".claude/projects/shop/one.jsonl", "verified", "contradicted")
    assert [json.loads(line)["headline"] for line in sayso("audit", "--json").splitlines()] == [
        "verified",
        "contradicted",
    ]
    sayso("audit", "--out", "audit.html")
    assert "All tests pass" in (repo / "audit.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("idle", ["0", "5"], ids=["in-process", "worker"])
def test_a_false_claim_goes_from_the_hook_line_to_a_verified_receipt(sayso, home, repo, monkeypatch, idle):
    monkeypatch.setenv("SAYSO_WORKER_IDLE", idle)
    sayso("init", "claude-code")
    wired = json.loads((home / ".claude/settings.json").read_text(encoding="utf-8"))["hooks"]

    def hook(name, **fields):
        payload = {"session_id": "one", "cwd": str(repo), "hook_event_name": name, **fields}
        return must(wired[name][0]["hooks"][0]["command"], shell=True, cwd=repo, input=json.dumps(payload))

    call = {"tool_name": "Bash", "tool_use_id": "call", "tool_input": {"command": "pytest -q | tail -3"}}
    hook("UserPromptSubmit", prompt="Fix the cart")
    hook("PreToolUse", **call)
    hook("PostToolUse", **call, tool_response={"stdout": "1 failed, 2 passed in 0.1s", "stderr": ""})
    assert "1 failed" in hook("Stop", last_assistant_message="All tests pass.")
    hook("SessionEnd")

    assert "All tests pass" in sayso("list", "--flagged")
    assert "contradicted" in sayso("show")
    sayso("export", "--out", "receipt.html")
    assert "1 failed, 2 passed" in (repo / "receipt.html").read_text(encoding="utf-8")
    sayso("export", "--out", "receipt.json")
    verified = json.loads(sayso("verify", "receipt.json", "--json"))
    assert (verified["status"], verified["chain"]) == ("valid", "whole")
    sayso("doctor")
    sayso("init", "--remove")
    assert not (home / ".claude/settings.json").exists()


def test_a_drafted_plan_passes(sayso, repo):
    (repo / "orders.csv").write_text("id,total\n1,20\n")
    sayso("plan", "new", "--out", "plan.json")
    assert json.loads(sayso("plan", "run", "plan.json", "--target", "local", "--json"))["claimable"]


def test_a_missing_extra_gives_one_line_that_installs_it_in_the_right_place(sayso, programs, home, repo, monkeypatch):
    check = {"id": "a", "type": "postgres_query", "proves": "p", "connection_var": "DB", "query": "select 1"}
    plan = {"name": "n", "target_kind": "k", "allowed_origins": [], "does_not_prove": ["x"]}
    (repo / "plan.json").write_text(json.dumps(plan | {"checks": [check | {"expect": {"rows": 1}}]}))
    monkeypatch.setenv("DB", f"host={repo}")
    ran = sayso("plan", "run", "plan.json", "--target", "local", "--connection-var", "DB", "--json", exits=2)
    transcript(home / ".claude/projects/shop/one.jsonl", "verified")
    hints = {
        "mcp": sayso("mcp", exits=2),
        "cluster": sayso("audit", "--cluster", "inproc://", "--json", exits=2),
        "postgres": json.loads(ran)["checks"][0]["reason"],
    }
    for extra, hint in hints.items():
        (line,) = hint.splitlines()
        assert f"pip install 'sayso[{extra}]'" in line
        assert str(programs.parent.parent) in line
