"""What `make fuzz` has found. The long inputs once took quadratic time, and at this size would not have ended."""

import sqlite3
from contextlib import closing

import pytest

from sayso import audit, config
from sayso.checks.declared import project
from sayso.checks.plans.load import load_plan
from sayso.errors import SaysoError
from sayso.evidence.completions import Completion, completions
from sayso.evidence.runners import recognise
from sayso.evidence.shell.parse import parse
from sayso.guard.dangerous import Place, assess
from sayso.hosts.hermes.config_file import ConfigFile
from sayso.hosts.jsonc import JsonText
from sayso.model.events import Result, Status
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
