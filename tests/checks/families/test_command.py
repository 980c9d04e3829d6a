import shlex
import sys

import pytest

from sayso.checks.families import command
from sayso.checks.fences import CommandLine, Fences

OPEN = CommandLine(allow_commands=True)


def python(code, *words):
    return {"type": "command_exit", "command": " ".join([shlex.join([sys.executable, "-S", "-c", code]), *words])}


MARK = python("open('ran', 'a').write('x'); print('start' + '.' * 9000); print('7 passed')")


@pytest.mark.parametrize(
    ("fences", "advice"),
    [
        (CommandLine(), "--allow-commands"),
        (Fences(), "`allowed_commands`"),
        (Fences(allowed_commands=(MARK["command"][:-3], sys.executable)), "`allowed_commands`"),
    ],
)
def test_a_command_needs_the_operators_key(run, tmp_path, fences, advice):
    (result,) = run(MARK, fences=fences, allowed_paths=[])
    assert (result.state, advice in result.reason, (tmp_path / "ran").exists()) == ("not-run", True, False)


def test_the_exact_string_opens_it_for_an_agent(run):
    assert run(MARK, fences=Fences(allowed_commands=(MARK["command"],)), allowed_paths=[])[0].state == "pass"


def test_it_runs_once_and_each_check_applies_its_own_tests(run, tmp_path):
    results = run(
        MARK | {"expect_exit": 1}, MARK | {"stdout_contains": "start"}, MARK | {"stdout_contains": "8"}, fences=OPEN
    )
    assert [each.state for each in results] == ["fail", "pass", "fail"]
    assert [each.evidence["reused_from_cache"] for each in results] == [False, True, True]
    assert (len(results[0].evidence["stdout_tail"]), (tmp_path / "ran").read_text()) == (4000, "x")


def test_there_is_no_shell(run, tmp_path):
    (result,) = run(python("import sys; print(sys.argv[1:])", "$HOME", ">", "out"), fences=OPEN)
    assert "['$HOME', '>', 'out']" in result.evidence["stdout_tail"]
    assert not (tmp_path / "out").exists()


def test_the_child_sees_only_the_variables_that_the_operator_lists(run, monkeypatch):
    monkeypatch.setenv("REGION", "north")
    reads = python("import os; print(os.environ.get('REGION'))") | {"stdout_contains": "north"}
    assert run(reads, fences=OPEN)[0].state == "fail"
    assert run(reads, fences=CommandLine(allow_commands=True, env_vars=("REGION",)))[0].state == "pass"


def test_a_timeout_fails_and_what_cannot_start_is_not_run(run):
    slow = python("import time; time.sleep(60)") | {"timeout": 0.1}
    others = [{"type": "command_exit", "command": text} for text in ("./no-such-program", "echo 'open", " ")]
    assert [each.state for each in run(slow, *others, fences=OPEN)] == ["fail", "not-run", "not-run", "not-run"]


def test_extracting_never_alters_the_outcome(run):
    extract = [{"regex": r"^(\d+) passed", "name": "passed"}, {"regex": "("}, {"regex": "absent", "name": "other"}]
    (result,) = run(MARK | {"extract": extract}, fences=OPEN)
    assert (result.state, result.evidence["extracted"]) == ("pass", {"passed": "7"})
    assert "other: no match" in result.evidence["extract_error"]


def test_a_pattern_that_backtracks_is_stopped(run, monkeypatch):
    monkeypatch.setattr(command, "EXTRACT_SECONDS", 0.2)
    (result,) = run(MARK | {"extract": {"regex": r"(\.+)+x"}}, fences=OPEN)
    assert (result.state, "did not end" in result.evidence["extract_error"]) == ("pass", True)
