"""What `make fuzz` has found. The long inputs once took quadratic time, and at this size would not have ended."""

import sqlite3
import zipfile
from contextlib import closing

import pytest

from sayso import audit, config
from sayso.checks.declared import project
from sayso.checks.plans.load import load_plan
from sayso.checks.process import EndedProcess
from sayso.claims.judge import judge
from sayso.errors import SaysoError
from sayso.evidence.completions import Completion, completions
from sayso.evidence.publishing import words_of
from sayso.evidence.reading import read_call
from sayso.evidence.runners import Purpose, recognise
from sayso.evidence.shell.parse import parse
from sayso.evidence.source.differences import differing_lines
from sayso.evidence.timeline import Timeline
from sayso.evidence.units import scope_of
from sayso.guard.dangerous import Place, assess
from sayso.hosts.hermes.config_file import ConfigFile
from sayso.hosts.jsonc import JsonText
from sayso.hosts.packed import archived
from sayso.model.events import Call, Result, Status, Tool
from sayso.model.findings import Kind
from sayso.proof.results.reading import read_run
from sayso.proof.results.records import Cause
from sayso.proof.trees.written import written_tests
from sayso.store.redact import redact
from tests.hosts.recorded import recording

LONG = 900_000


@pytest.mark.parametrize("piece", ["|}$", "|.", "{)"])
def test_a_run_of_operators_is_refused_before_the_grammar_sees_it(piece):
    assert "5,000 operators" in parse("echo " + piece * 8000).problem


def test_the_end_of_a_long_chain_proves_all_of_it():
    line = parse("a && " * 990 + "pytest")
    assert set(completions(line, Result(Status.FAILED, 1), {990: False})[:-1]) == {Completion.SUCCEEDED}


def test_a_long_name_hides_no_danger():
    assert assess("gcloud sql instances delete " + "x" * LONG, Place())


def test_a_token_is_found_after_a_long_run_of_json_in_base64():
    run, token = "eyJhbGciOiJub25lIn0" * (LONG // 19), "eyJqd2siOiAgeyJhIjoxfX0.eyJhIjoxfQ.bWFkZXVw"
    assert redact(f"{run} {token}") == f"{run} [REDACTED]"


@pytest.mark.parametrize("part", ["a.", '"\\"" . ', "'a'."])
@pytest.mark.parametrize("form", ["{}z = 1", "[{}z]", "x = {{y = 1, {}z = 1}}"])
def test_a_key_of_very_many_parts_is_refused_in_every_toml_file(form, part, tmp_path):
    text = form.format(part * 30_000)
    for path in (tmp_path / "sayso.toml", config.private_folder() / "config.toml"):
        path.write_text(text)
    assert "nested too deeply" in config.load_settings()[1][0]
    for load in (lambda: project.load(tmp_path), lambda: load_plan(tmp_path / "sayso.toml")):
        with pytest.raises(SaysoError, match="nested too deeply"):
            load()


@pytest.mark.parametrize("bracket", ["{", "[ "])
def test_a_run_of_open_brackets_is_refused_in_every_yaml_file(bracket, tmp_path):
    path = tmp_path / ".proofrun.yml"
    path.write_text("a: " + bracket * 100_000)
    for load in (lambda: project.load(tmp_path), ConfigFile(path).settings):
        with pytest.raises(SaysoError, match="nested too deeply"):
            load()
    with pytest.raises(SaysoError, match="nested more than"):
        load_plan(path)


def test_a_guard_table_too_deep_to_pin_is_refused(tmp_path):
    (tmp_path / "sayso.toml").write_text("[guard]\nx = " + ("{" + "a." * 90 + "a = ") * 200 + "1" + "}" * 200)
    with pytest.raises(SaysoError, match="nested too deeply"):
        project.load(tmp_path)


def test_a_long_name_of_digits_is_no_runner():
    assert recognise(parse("seq" + "0" * LONG + "x").commands[0]) is None


def test_a_codex_script_with_a_long_first_line_loses_no_answer(tmp_path):
    text = recording("codex", "tour").read_text().replace("Script completed", "Script " + "x" * LONG + '", "": "', 1)
    (tmp_path / "long.jsonl").write_text(text)
    assert audit(tmp_path / "long.jsonl")[-1].message == audit(recording("codex", "tour"))[-1].message


@pytest.mark.parametrize("space", ["\xa0", "\x1e"])
def test_a_comment_that_ends_in_an_odd_space_stays_whole(space):
    document = JsonText(f"{{\n  // mine{space}\n}}")
    document.append(document.root, 1, "ours")
    document.delete(document.root, document.root.children[0])
    assert document.text == f"{{\n  // mine{space}\n}}"


def test_a_hermes_session_that_is_listed_many_times_is_read_once(tmp_path):
    with closing(sqlite3.connect(tmp_path / "state.db")) as database, database:
        database.execute("CREATE TABLE sessions (id, parent_session_id, started_at, end_reason)")
        database.execute("CREATE TABLE messages (id, session_id, role, content)")
        database.executemany("INSERT INTO sessions (id) VALUES (?)", [("s",)] * 50)
        database.execute("INSERT INTO messages VALUES (1, 's', 'user', 'Fix it'), (2, 's', 'assistant', 'Done.')")
    assert [turn.message for turn in audit(tmp_path / "state.db")] == ["Done."]


def shell(command):
    return Call("1", Tool.SHELL, "Bash", "/shop", command)


@pytest.mark.parametrize("before", range(4))
def test_a_line_that_is_cut_short_points_to_no_command_that_it_lacks(before):
    line = parse("a; " * before + 'b "$(c)"; ' * 2000)
    assert line.problem
    assert max(each.captured_by or 0 for each in line.commands) < len(line.commands)


def test_a_line_of_very_many_commits_gives_each_the_text_that_its_file_then_held():
    line = "".join(f"echo {number} > /tmp/m; git commit -F /tmp/m; " for number in range(450))
    assert [each.text for each in words_of(shell(line), lambda path: "")] == list(map(str, range(450)))


def test_a_line_of_very_many_scripts_is_read_to_its_end():
    executions = read_call(shell("npm test; " * 900), Result(Status.OK, 0), lambda path: False)
    assert executions[-1].runs


def test_a_long_name_of_a_test_file_is_the_scope_of_its_run():
    (execution,) = read_call(shell(f"pytest {'x' * 300_000}.py"), Result(Status.OK, 0), lambda path: False)
    assert scope_of(execution.runs[0])[0].path.startswith("xxx")


def test_a_zip_file_of_a_later_version_lists_nothing(tmp_path):
    member = zipfile.ZipInfo("a.jsonl")
    member.extract_version = 101
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr(member, "{}")
    assert list(archived(tmp_path / "a.zip")) == []


def test_very_many_packages_that_do_not_build_share_the_cause(tmp_path):
    text = "".join(f"FAIL\tshop/p{number} [build failed]\n" for number in range(5000))
    places = read_run(EndedProcess(1, text + "FAIL\n", "", False, 1.0, False), [], tmp_path).places
    assert (len(places), {each.cause for each in places.values()}) == (5000, {Cause.BUILD})


def test_files_of_a_few_lines_repeated_are_compared():
    old, new = ["a", "b"] * 1000, ["a", "c"] * 1000
    assert {at for _, now in differing_lines(old, new) for at in now} >= set(range(1, 2000, 2))


def test_a_file_of_tests_that_are_never_closed_is_read():
    text = "".join(f"it('is {number}', () => {{\n  expect(f()\n" for number in range(400))
    assert len(written_tests("a.test.js", "", text)[0]) == 400


@pytest.mark.parametrize("piece", ["ab?", "ab@", "$[", "3$."])
def test_a_line_that_the_grammar_reads_over_and_over_is_refused(piece):
    assert "a long part of it" in parse(piece * 100_000).problem


def test_a_sound_line_of_the_greatest_length_is_read():
    line = parse(f"echo {'a-long-word ' * 40_000}'{'text ' * 90_000}' && pytest")
    assert (line.problem, line.commands[-1].program) == ("", "pytest")


def test_a_task_runner_with_very_many_targets_is_read_to_the_last():
    assert recognise(parse("make " + "x " * 15_000 + "test").commands[0]).purposes == (Purpose.TESTS,)


def test_a_skipped_test_is_found_after_very_many_blank_lines():
    output = "2 passed in 1s\n--- a\n" + "\n" * 19_000 + "x\ntests/a.py::test_b SKIPPED\n"
    (execution,) = read_call(shell("pytest"), Result(Status.OK, 0, output), lambda path: False)
    assert execution.runs[0].skipped == ("tests/a.py::test_b",)


def test_a_path_that_is_given_many_times_is_one_unit():
    (execution,) = read_call(shell("pytest" + " tests/a.py" * 50), Result(Status.OK, 0), lambda path: False)
    assert len(scope_of(execution.runs[0])) == 1


def test_a_claim_is_found_after_a_sentence_of_very_many_admissions():
    text = "The build does" + " not succeed :" * 6000 + " not yet.\n\nI pushed the branch."
    assert judge(Timeline(), text).findings[-1].kind is Kind.GIT


def test_what_is_piped_as_a_password_is_taken_once():
    once = redact("echo a - " * 400 + "| docker login --password-stdin")
    assert once.endswith("echo [REDACTED] | docker login --password-stdin")
    assert redact(once) == once
