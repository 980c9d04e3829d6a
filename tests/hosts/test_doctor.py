import json
import shutil
import subprocess
import sys

import pytest

from sayso.hosts import registry
from sayso.hosts.claude_code import setup
from sayso.hosts.wiring import CLIENT


@pytest.fixture
def wired(home):
    file = setup.wiring(home)
    file.add()
    return file


@pytest.fixture
def doctor(sayso):
    def run(state):
        done = sayso("doctor", "--json")
        found = [each for each in json.loads(done.stdout)["findings"] if each["state"] == state]
        return done.returncode, {each["subject"]: f"{each['detail']} {each['cure']}" for each in found}

    return run


def test_with_nothing_wired_it_says_to_run_init(sayso):
    done = sayso("doctor")
    assert done.returncode == 1
    assert "sayso init" in done.stdout


def test_every_hosts_line_is_fired_and_nothing_is_left_behind(doctor, home):
    names = [name for name in registry.NAMES if registry.hooks(name)]
    for name in names:
        registry.setup(name).wiring(home).add()
    working = doctor("ok")[1] | doctor("note")[1]
    assert all("recorded a test event" in working[name] for name in names if name != "codex")
    assert "not trusted" in doctor("problem")[1]["codex"]
    assert "codex" not in working
    assert not (home / ".sayso").exists()


def test_a_line_whose_python_is_gone_is_a_problem_that_init_cures(doctor, sayso, wired):
    wired.path.write_text(
        wired.path.read_text().replace(sys.executable, "/gone/python").replace(" sayso-hook", " gone-sayso-hook")
    )
    code, problems = doctor("problem")
    assert (code, list(problems)) == (1, ["claude-code"])
    assert "/gone/python" in problems["claude-code"]
    assert "sayso init claude-code" in problems["claude-code"]
    sayso("init", "claude-code")
    assert doctor("problem") == (0, {})


@pytest.mark.parametrize(
    ("change", "says"),
    [
        (lambda settings: settings["hooks"].pop("Stop"), "missing: Stop"),
        (lambda settings: settings.update(disableAllHooks=True), "disableAllHooks"),
    ],
)
def test_settings_that_keep_hooks_from_running(doctor, wired, change, says):
    settings = wired.settings()
    change(settings)
    wired.path.write_text(json.dumps(settings))
    code, problems = doctor("problem")
    assert code == 1
    assert says in problems["claude-code"]


def test_each_damaged_file_is_named_and_left_as_it_is(doctor, wired, home):
    files = {"store": "store.db", "key": "keys/signing.pem", "settings": "config.toml"}
    (home / ".sayso/keys").mkdir(parents=True)
    for name in files.values():
        (home / ".sayso" / name).write_text("damaged " * 99)
    code, problems = doctor("problem")
    assert (code, problems.keys()) == (1, files.keys())
    assert all(name in problems[subject] for subject, name in files.items())
    assert (home / ".sayso/store.db").read_text().startswith("damaged")


def test_garbage_given_to_a_hook_shows_as_a_gap(doctor, wired):
    subprocess.run(wired.line(), shell=True, input=b"garbage", check=True)
    code, notes = doctor("note")
    assert code == 0
    assert "could not be read" in notes["gaps"]


def test_a_pause_is_shown_and_does_not_pass_for_a_broken_line(doctor, sayso, wired):
    sayso("pause")
    code, notes = doctor("note")
    assert code == 0
    assert "sayso resume" in notes["pause"]


def test_nothing_is_ok_that_was_not_found(doctor, home, tmp_path, monkeypatch):
    (programs := tmp_path / "bin").mkdir()
    for name in ("sh", "git"):
        (programs / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(programs))
    for name in ("claude-code", "hermes"):
        registry.setup(name).wiring(home).add()
    assert doctor("ok")[1] == {}
    (programs / "claude").symlink_to(shutil.which("sh"))
    assert list(doctor("ok")[1]) == ["claude-code"]


def test_a_cursor_line_that_would_lose_a_here_document_is_a_problem_that_init_cures(doctor, sayso, home):
    file = registry.setup("cursor").wiring(home)
    hooks = {event: [{"command": f"{sys.executable} -I -S {CLIENT} cursor || true"}] for event in file.events}
    file.path.parent.mkdir()
    file.path.write_text(json.dumps({"version": 1, "hooks": hooks}))
    assert "here-document" in doctor("problem")[1]["cursor"]
    sayso("init", "cursor")
    assert doctor("problem") == (0, {})
