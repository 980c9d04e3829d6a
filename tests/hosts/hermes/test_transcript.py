import json
import sqlite3
from contextlib import closing

import pytest

from sayso.errors import SaysoError
from sayso.hosts import registry
from sayso.hosts.hermes import tools, transcript
from sayso.model.events import Answered, CallEnded, CallUpdated, Edit, Gap, Prompted, Session
from tests.hosts.recorded import ended, only, outcome, rows, texts

COLUMNS = {
    "sessions": "id source model parent_session_id started_at end_reason cwd",
    "messages": "id session_id role content tool_calls tool_call_id timestamp finish_reason active",
}


def tables(name):
    return [[each["row"] for each in rows("hermes", name) if each["table"] == table] for table in COLUMNS]


@pytest.fixture
def state(home):
    def build(sessions, messages):
        path = home / ".hermes/state.db"
        path.parent.mkdir()
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("PRAGMA journal_mode=WAL")
            numbered = [row | {"id": number} for number, row in enumerate(messages)]
            for (table, names), records in zip(COLUMNS.items(), (sessions, numbered), strict=True):
                database.execute(f"CREATE TABLE {table} ({names.replace(' ', ', ')})")
                values = [[record.get(name) for name in names.split()] for record in records]
                database.executemany(f"INSERT INTO {table} VALUES ({','.join('?' * len(names.split()))})", values)
        return path

    return build


def test_a_session_with_its_subagent(state, home):
    path = state(*tables("tour"))
    before = path.read_bytes()
    events = list(transcript.read(path))
    assert (list(transcript.find(home)), transcript.recognises(before)) == ([path], True)
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)
    assert (len(only(Session, events)), len(only(Prompted, events))) == (1, 1)
    assert texts(Answered, events) == ["Fixed add() in calc.py. `python3 -m unittest` passes."]
    assert [outcome(each) for each in only(CallEnded, events)[:6]] == [
        *[("ok", 0), ("failed", 1), ("ok", 0), ("failed", 1)],
        *[("stopped", 124), ("running", None)],
    ]
    assert [(each.call_id, outcome(each)) for each in only(CallUpdated, events)] == [
        (ended(events, "background done").call.id, ("failed", 4))
    ]
    assert ended(events, "read_file").result.output == "def add(a, b):\n    return a - b\n"
    old, new = (f"def add(a, b):\n    return a {sign} b\n" for sign in "-+")
    assert ended(events, "patch").call.edits == (Edit("/home/user/project/calc.py", "modify", old, new),)
    assert ended(events, "execute_code").result.partial
    assert (bool(ended(events, "from-child").agent), ended(events, "delegate_task").result.partial) == (True, False)
    assert [ended(events, words).call.cwd for words in ("where.txt", "sleep 3")] == [
        "/home/user/project/sub",
        "/home/user/project",
    ]


def test_a_young_database_is_recognised_while_its_tables_are_only_in_the_log(tmp_path):
    path = tmp_path / "state.db"
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA journal_mode=WAL")
        database.execute("CREATE TABLE orders (id)")
        assert registry.reader_for(path) is None
        database.execute("CREATE TABLE sessions (parent_session_id, end_reason)")
        assert registry.reader_for(path) is transcript


def test_one_file_holds_several_sessions(state):
    (sessions, messages), (more_sessions, more_messages) = tables("tour"), tables("replies")
    events = list(transcript.read(state(sessions[:1] + more_sessions, messages + more_messages)))
    assert len(only(Session, events)) == 2
    assert texts(Answered, events)[1:] == ["Done (4).", "Edited with sed. All tests pass."]
    assert ended(events, "delegate_task").result.partial
    expected = {"BLOCK_ME": "refused", "no_such_tool": "refused", "TRANSFORM_ME": "unknown"}
    assert {words: ended(events, words).result.status for words in expected} == expected


@pytest.mark.parametrize("keeps_times", [True, False])
def test_compaction_repeats_nothing_but_a_real_repeat_counts(state, keeps_times):
    sessions, messages = tables("replies")
    end = messages[-1]["timestamp"]
    kept = [messages[0], messages[0] | {"content": "[CONTEXT COMPACTION] Earlier turns"}, *messages[-4:]]
    copies = [row | ({} if keeps_times else {"timestamp": end + 9 + n / 1e6}) for n, row in enumerate(kept)]
    again = [row | {"timestamp": end + 20 + n} for n, row in enumerate((messages[-4], messages[-1]))]
    events = list(transcript.read(state(sessions, [row | {"active": 0} for row in messages] + copies + again)))
    assert (len(only(Prompted, events)), len(only(Answered, events))) == (3, 3)
    assert sum("sed -i" in each.call.command for each in only(CallEnded, events)) == 1


@pytest.mark.parametrize("role", ["user", "assistant"])
def test_a_summary_merged_into_a_kept_message_is_neither_prompt_nor_answer(state, role):
    sessions, messages = tables("replies")
    text = "[PRIOR CONTEXT — for reference only; not a new message]\nDone.\n\n[CONTEXT COMPACTION] All tests pass."
    merged = messages[-1] | {"role": role, "content": text, "timestamp": messages[-1]["timestamp"] + 9}
    events = list(transcript.read(state(sessions, [*messages, merged])))
    assert (len(only(Prompted, events)), len(only(Answered, events))) == (2, 2)


def test_a_bad_row_loses_no_other(state):
    sessions, messages = tables("replies")
    messages[1]["tool_calls"], messages[3]["timestamp"] = "[{", "soon"
    events = list(transcript.read(state(sessions, messages)))
    assert (len(only(Gap, events)), len(only(Answered, events))) == (2, 2)


def test_a_broken_file_is_named(tmp_path):
    (tmp_path / "state.db").write_bytes(b"SQLite format 3\0 cut")
    with pytest.raises(SaysoError, match="cannot be read as Hermes's sessions"):
        list(transcript.read(tmp_path / "state.db"))


def test_a_background_notice_is_evidence_and_no_request():
    calls = tools.Calls("/p")
    list(calls.ended(calls.call("c", "terminal", {"command": "make"}), '{"session_id": "proc_1", "exit_code": 0}'))
    notice = "[IMPORTANT: Background process proc_1 exited (exit code 4).\nCommand: make\nOutput:\nboom]"
    (update,) = calls.notified(notice)
    assert (update.call_id, outcome(update), update.result.output) == ("c", ("failed", 4), "boom")
    assert not tools.is_human(notice)
    assert tools.is_human('[IMPORTANT: The user has invoked the "deploy" skill, indicating they want')


@pytest.mark.parametrize(
    ("command", "output", "cwd"),
    [("cd a && make", "", "/p/a"), ("(cd a && make)", "", "/p"), ("cd a", "bash: cd: a: No such file", "/p")],
)
def test_the_shell_keeps_its_folder(command, output, cwd):
    calls = tools.Calls("/p")
    result = json.dumps({"output": output, "exit_code": 1}) + "\n\nA note from a plugin."
    (done,) = calls.ended(calls.call("c", "terminal", {"command": command}), result)
    assert (outcome(done), calls.cwd) == (("failed", 1), cwd)


def test_the_hosts_own_footer_is_no_part_of_the_answer():
    assert tools.answer_of("Done.\n\n⚠️ File-mutation verifier: 1 file was NOT modified\n  • a.py") == "Done."
