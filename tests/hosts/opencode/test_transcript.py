import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.errors import SaysoError
from sayso.hosts import registry
from sayso.hosts.opencode import transcript
from sayso.model.events import Answered, CallEnded, Edit, Gap, Prompted
from sayso.model.replies import MARK
from tests.hosts.recorded import ended, only, outcome, recording, rows, texts

EXPORT = recording("opencode", "export").with_suffix(".json")
SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE `account` (access_token);
CREATE TABLE `session` (id, parent_id, directory, time_created);
CREATE TABLE `message` (id, session_id, time_created, data);
CREATE TABLE `part` (id, message_id, data);
"""


@pytest.fixture
def database(home):
    """Held open, as OpenCode would, so that all of it is still in the log."""
    (folder := home / ".local/share/opencode").mkdir(parents=True)
    with closing(sqlite3.connect(folder / "opencode.db", isolation_level=None)) as connection:
        connection.executescript(SCHEMA)
        for each in rows("opencode", "tour"):
            values = [json.dumps(value) if isinstance(value, dict) else value for value in each["row"].values()]
            connection.execute(f"INSERT INTO {each['table']} VALUES ({','.join('?' * len(values))})", values)
        yield folder / "opencode.db", connection


def read(path):
    return list(registry.reader_for(path).read(path))


def end(name, given=None, **state):
    call = transcript.WORDS.call("c", name, given or {}, "/p")
    return transcript.ended(call, transcript.ToolState(**{"status": "completed", **state}))


@pytest.mark.parametrize("is_export", [True, False])
def test_a_recorded_session(database, is_export):
    session, *events = read(EXPORT if is_export else database[0])
    assert (session.host, session.root) == ("opencode", "/home/user/project")
    assert (texts(Prompted, events), texts(Answered, events)) == (["Work."], ["All tests pass."])
    outcomes = [outcome(ended(events, words)) for words in ("unittest", "sleep", "missing.py")]
    assert outcomes == [("failed", 1), ("stopped", None), ("failed", None)]
    assert ended(events, "app.py").result.output == "x = 1"
    assert ended(events, "notes.md").call.edits[0].action == "create"
    assert ended(events, "task").result.partial == is_export  # an export leaves subagents out
    assert [each.call.command for each in only(CallEnded, events) if each.agent] == ["echo from-child"] * (
        not is_export
    )


def test_only_the_three_tables_of_sessions_are_read(database, monkeypatch):
    seen, connect = set(), sqlite3.connect

    def watched(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_authorizer(lambda action, name, *_: (action == sqlite3.SQLITE_READ and seen.add(name)) or 0)
        return connection

    monkeypatch.setattr(sqlite3, "connect", watched)
    read(database[0])
    assert seen == {"sqlite_master", "session", "message", "part"}


def test_audit_finds_the_database(database, sayso):
    receipt = json.loads(sayso("audit", "--json").stdout)
    assert (receipt["host"], receipt["headline"]) == ("opencode", "verified")


def test_a_damaged_message_is_a_gap(database):
    database[1].execute("UPDATE part SET data = '{oops' WHERE data LIKE '%sleep 5%'")
    events = read(database[0])
    assert (len(only(Gap, events)), texts(Answered, events)) == (1, ["All tests pass."])


def test_an_export_that_is_cut_off_is_a_clear_error(tmp_path):
    (path := tmp_path / "export.jsonl").write_bytes(EXPORT.read_bytes()[:2000])
    with pytest.raises(SaysoError, match="cannot be read as OpenCode's"):
        read(path)


@pytest.mark.parametrize(
    ("state", "status"),
    [
        ({"status": "error", "error": f"{MARK} Dangerous"}, "refused"),
        ({"status": "error", "error": "The user rejected permission to use this specific tool call."}, "refused"),
        ({"status": "error", "error": "Tool execution aborted"}, "stopped"),
        ({"status": "running"}, "unknown"),
        ({"output": "1 passed"}, "unknown"),
    ],
)
def test_a_command_with_no_exit_code_is_no_success(state, status):
    assert outcome(end("bash", **state)) == (status, None)


def test_a_patch_and_a_folder():
    patch = "*** Begin Patch\n*** Delete File: a.py\n*** End Patch"
    assert end("apply_patch", {"patchText": patch}).call.edits == (Edit("/p/a.py", "delete"),)
    assert end("bash", {"command": "ls", "workdir": "sub"}).call.cwd == "/p/sub"


def test_of_a_question_only_the_users_answers_are_kept():
    assert end("question", output='"Delete it?"="No"', metadata={"answers": [["No"]]}).result.output == "No"


@given(st.text(), st.integers(0, 255))
def test_saysos_own_advice_is_never_evidence(output, code):
    result = end("bash", output=f"{output}\n\n{MARK} 9 passed", metadata={"exit": code}).result
    assert (result.exit_code, result.output) == (code, output)
