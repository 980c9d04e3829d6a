import json
import signal
import subprocess
import sys

import pytest

SAYSO = (sys.executable, "-m", "sayso")


def states(done):
    return {check["id"]: check["state"] for check in json.loads(done.stdout)["checks"]}


def test_all_checks_run_past_a_failure_and_only_required_ones_gate(repo, sayso):
    (repo / ".proofrun.yml").write_text("checks:\n  b: {command: [echo, hi], required: true}\n  a: {command: [false]}")
    assert sayso("status", "--strict", cwd=repo).returncode == 1
    done = sayso("run", "--json", cwd=repo)
    assert (done.returncode, states(done), "hi\n" in done.stderr) == (1, {"a": "fail", "b": "pass"}, True)
    assert sayso("status", "--strict", cwd=repo).returncode == 0
    (repo / "new\x1b[2J.py").write_text("")
    shown = sayso("status", "-v", cwd=repo)
    assert (shown.returncode, "passed, then new" in shown.stdout, "\x1b" in shown.stdout) == (0, True, False)


def test_what_follows_the_dashes_is_the_command_and_no_shell_reads_it(repo, sayso):
    done = sayso("run", "say", "--timeout", "30", "--", "echo", "$HOME", "--json", "--", cwd=repo)
    assert done.returncode == 0
    assert done.stdout.startswith("$HOME --json --\nsay: pass (exit 0, ")


def test_what_cannot_be_done_exits_2(repo, sayso, tmp_path):
    for done, cause in ((sayso("status", cwd=tmp_path), "not in a git"), (sayso("run", cwd=repo), "No check is")):
        assert (done.returncode, cause in done.stderr) == (2, True)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, arguments do not follow the locale")
def test_an_argument_that_the_locale_cannot_spell_is_not_run(repo, sayso, monkeypatch):
    (repo / "sayso.toml").write_bytes('[checks.unit]\rcommand = ["echo", "café"]\r'.encode())
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    done = sayso("run", cwd=repo)
    assert (done.returncode, "Use a UTF-8 locale" in done.stdout) == (1, True)


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_no_pass_behind(repo, sayso, tmp_path, interruption, request):
    # Run as a background job, the tests ignore Ctrl-C, and so would their children.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    argv = ("run", "unit", "--", "sh", "-c", "echo on; test -e ../slow && sleep 60; true")
    assert sayso(*argv, cwd=repo).returncode == 0
    (tmp_path / "slow").touch()
    with subprocess.Popen([*SAYSO, *argv], cwd=repo, stdout=subprocess.PIPE) as running:
        running.stdout.readline()
        running.send_signal(interruption)
        assert running.wait(30) == 2
    assert states(sayso("status", "--json", cwd=repo)) == {"unit": "not-run"}


def test_concurrent_runs_lose_nothing(repo, sayso):
    runs = [subprocess.Popen([*SAYSO, "run", name, "--", "true"], cwd=repo) for name in "abcd"]
    assert [one.wait() for one in runs] == [0] * 4
    assert states(sayso("status", "--json", cwd=repo)) == dict.fromkeys("abcd", "pass")


def test_status_imports_nothing_heavy(repo, sayso):
    sayso("status", cwd=repo)
    done = subprocess.run([sys.executable, "-v", *SAYSO[1:], "status"], cwd=repo, capture_output=True, text=True)
    assert "import 'msgspec'" in done.stderr
    heavy = ("rich", "jinja2", "filelock", "ruamel.yaml", "xml.etree", "tree_sitter", "sayso.evidence")
    assert [name for name in heavy if f"import '{name}'" in done.stderr] == []
