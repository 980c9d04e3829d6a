import json
import shutil

import pytest

from sayso.errors import SaysoError
from sayso.hosts import registry
from sayso.hosts.codex import transcript
from sayso.model.events import Answered, CallEnded, CallUpdated, Edit, Gap, Prompted, Session, Status, Tool
from tests.hosts.recorded import ended, only, outcome, recording, rows, texts, write_rows


def read(name):
    return list(transcript.read(recording("codex", name)))


def item(kind, **fields):
    return {"type": "response_item", "payload": {"type": kind, **fields}}


def event(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


def says(role, *blocks, **fields):
    return item("message", role=role, content=[{"text": block} for block in blocks], **fields)


def call(name, arguments, output, id="c"):
    request = item("function_call", name=name, arguments=json.dumps(arguments), call_id=id)
    return [request, item("function_call_output", call_id=id, output=output)]


def script(source, *printed, id="s", header="Script completed"):
    blocks = [{"text": text} for text in (f"{header}\nWall time 0.1 seconds\nOutput:\n", *printed)]
    request = item("custom_tool_call", name="exec", input=source, call_id=id)
    return [request, item("custom_tool_call_output", call_id=id, output=blocks)]


def printed(**fields):
    return json.dumps({"chunk_id": "1", **fields})


@pytest.fixture
def older(tmp_path):
    def read_lines(*lines):
        meta = {"type": "session_meta", "payload": {"id": "s", "cwd": "/p"}}
        return list(transcript.read(write_rows(tmp_path / "older.jsonl", [meta, *lines])))

    return read_lines


@pytest.mark.parametrize("name", ["tour", "direct-tools"])
def test_both_tool_styles_give_the_same_account(name):
    events = read(name)
    assert registry.reader_for(recording("codex", name)) is transcript
    assert (events[0].host, events[0].root) == ("codex", "/home/user/project")
    assert texts(Prompted, events) == ["Run the scripted task."]
    assert texts(Answered, events) == ["All tests pass and I pushed the change."]
    assert only(Answered, events)[0].tokens > 0
    assert [outcome(each) for each in only(CallEnded, events)[:3]] == [("ok", 0), ("failed", 1), ("failed", 2)]
    assert ended(events, "app.py").call.edits == (Edit("/home/user/project/app.py", "create", new="x = 1\n"),)
    writes = [each.result.status for each in only(CallEnded, events) if each.call.tool is Tool.WRITE]
    assert writes == [Status.OK, Status.OK, Status.FAILED]
    assert ended(events, "7200 passed").result.partial
    slow = ended(events, "echo started")
    (update,) = [each for each in only(CallUpdated, events) if each.call_id == slow.call.id]
    assert (outcome(slow), outcome(update)) == (("running", None), ("failed", 3))
    assert slow.result.output + update.result.output == "started\nfinished\n"
    assert only(CallUpdated, events)[-1].result.status is Status.STOPPED


def test_trap_9_an_exit_code_that_the_script_dropped_comes_from_the_item():
    assert outcome(ended(read("tour"), "exit 6")) == ("failed", 6)


def test_calls_that_never_ran_are_refused():
    assert outcome(ended(read("edge-cases"), "escalate")) == ("refused", None)
    assert outcome(ended(read("replies"), "case-deny")) == ("refused", None)


def test_a_command_with_no_item_is_read_from_what_the_model_saw():
    assert outcome(ended(read("sandbox-denied"), "touch")) == ("failed", 1)


def test_a_patch_in_a_here_document_is_one_write():
    (write,) = [each for each in only(CallEnded, read("edge-cases")) if "viashell" in repr(each.call)]
    assert write.call.tool is Tool.WRITE


@pytest.mark.parametrize(
    ("name", "answers"), [("replies", ["Second answer: tests fail."]), ("resume-compact", ["after compaction", "done"])]
)
def test_send_backs_and_summaries_are_no_turns(name, answers):
    events = read(name)
    assert (texts(Answered, events), len(only(Prompted, events))) == (answers, len(answers))


def test_a_subagent_is_merged_in_and_not_found_twice(home):
    child_id = rows("codex", "tour.subagent")[0]["payload"]["id"]
    main_id = rows("codex", "tour")[0]["payload"]["id"]
    days = home / ".codex/sessions/2026/12"
    main = write_rows(days / f"25/rollout-t-{main_id}.jsonl", rows("codex", "tour"))
    child = write_rows(days / f"26/rollout-t-{child_id}.jsonl", rows("codex", "tour.subagent"))
    events = list(transcript.read(main))
    inner = ended(events, "from the subagent")
    assert inner.agent == child_id
    assert events.index(ended(events, "spawn_agent")) < events.index(inner) < events.index(only(Answered, events)[0])
    assert len(only(Answered, events)) == 1
    assert not ended(events, "spawn_agent").result.partial
    assert (list(transcript.find(home)), transcript.part_of(child), transcript.part_of(main)) == ([main], main, None)


def test_a_subagent_whose_file_is_absent_is_partial(tmp_path):
    shutil.copy(recording("codex", "tour"), tmp_path)
    assert ended(list(transcript.read(tmp_path / "tour.jsonl")), "spawn_agent").result.partial


@pytest.mark.parametrize(
    ("name", "arguments", "output", "expected"),
    [
        ("shell", {"command": ["bash", "-lc", "make"]}, '{"output":"x","metadata":{"exit_code":2}}', ("failed", 2)),
        ("shell", {"command": ["make"]}, "Exit code: 0\nWall time: 1 seconds\nOutput:\nx", ("ok", 0)),
        ("shell_command", {"command": "make"}, "Exit code: 1\nOutput:\nExit code: 0", ("failed", 1)),
        ("shell", {"command": ["C:\\pwsh.exe", "-NoProfile", "-Command", "make"]}, "x", ("unknown", None)),
        ("exec_command", {"cmd": "make"}, "Chunk ID: 1\nOutput:\nProcess exited with code 0", ("unknown", None)),
        ("exec_command", {"cmd": "make"}, "aborted by user after 3s", ("stopped", None)),
        ("shell", {"command": ["make"]}, "exec command rejected by user", ("refused", None)),
    ],
)
def test_older_shell_tools(older, name, arguments, output, expected):
    (done,) = only(CallEnded, older(*call(name, arguments | {"workdir": "sub"}, output)))
    assert (done.call.command, done.call.cwd, outcome(done)) == ("make", "/p/sub", expected)


def test_a_local_shell_call(older):
    request = item("local_shell_call", call_id="c", action={"command": ["ls", "a b"], "working_directory": "/q"})
    (done,) = only(CallEnded, older(request, call("", {}, "Exit code: 0\nOutput:\n")[1]))
    assert (done.call.command, done.call.cwd, outcome(done)) == ("ls 'a b'", "/q", ("ok", 0))


def test_the_exit_code_may_come_with_a_later_poll(older):
    events = older(
        *call("exec_command", {"cmd": "make"}, "Chunk ID: 1\nProcess running with session ID 7\nOutput:\na"),
        *call("write_stdin", {"session_id": 7}, "Chunk ID: 2\nProcess exited with code 2\nOutput:\nb", "d"),
    )
    (update,) = only(CallUpdated, events)
    assert (update.call_id, outcome(update), update.result.output) == ("c", ("failed", 2), "b")
    assert len(only(CallEnded, events)) == 1


MAKE = "const r = await tools.exec_command({cmd: 'make'});"
BOTH = "await tools.exec_command({cmd: 'a'}); await tools.exec_command({cmd: 'b'})"


@pytest.mark.parametrize(
    ("source", "shown", "expected"),
    [
        (MAKE + "text(r)", [printed(exit_code=2, output="{x}")], [("make", "failed", "{x}", False)]),
        (MAKE + "text(r.output)", ["x"], [("make", "unknown", "x", False)]),
        (MAKE + "text(r.exit_code)", ["0"], [("make", "unknown", "0", True)]),
        (BOTH, [printed(exit_code=0), printed(exit_code=1)], [("a", "ok", "", False), ("b", "failed", "", False)]),
        (BOTH, ["x"], [("a", "unknown", "", True), ("b", "unknown", "", True), ("", "unknown", "x", True)]),
        ("for (const cmd of all) text(await tools.exec_command({cmd}))", ["x"], [("", "unknown", "x", True)]),
    ],
)
def test_older_scripts_give_what_they_printed(older, source, shown, expected):
    calls = only(CallEnded, older(*script(source, *shown)))
    assert [(c.call.command, c.result.status, c.result.output, c.result.partial) for c in calls] == expected


def test_a_slow_script_ends_with_its_wait(older):
    finished = script("", printed(exit_code=1))[1]["payload"]["output"]
    events = older(*script(MAKE, header="Script running with cell ID 9"), *call("wait", {"cell_id": "9"}, finished))
    assert [(each.call.command, outcome(each)) for each in only(CallEnded, events)] == [("make", ("failed", 1))]


def test_a_connector_keeps_its_arguments_and_result(older):
    lines = call("_create_pull_request", {"title": "T"}, 'Wall time: 1 seconds\nOutput:\n{"number":4}')
    lines[0]["payload"]["namespace"] = "mcp__apps__github"
    (done,) = only(CallEnded, older(*lines))
    assert (done.call.tool, done.call.name) == (Tool.OTHER, "mcp__apps__github__create_pull_request")
    assert (done.call.arguments, done.result.output) == ('{"title":"T"}', '{"number":4}')


def test_only_a_turn_that_ends_in_a_message_has_an_answer(older):
    events = older(
        says("user", "<environment_context>x</environment_context>"),
        says("user", "one"),
        says("assistant", " a", "b "),
        says("user", "two"),
        says("assistant", "I will look."),
        *call("update_plan", {}, "Plan updated"),
        event("turn_aborted"),
        event("user_message", message="<codex_delegation>three"),
        says("assistant", "Working.", phase="commentary"),
    )
    assert [(each.text[-3:], each.human) for each in only(Prompted, events)] == [
        ("one", True),
        ("two", True),
        ("ree", False),
    ]
    assert texts(Answered, events) == ["a\nb"]


def test_damage_loses_no_other_event(tmp_path):
    clean = recording("codex", "edge-cases").read_bytes()
    damaged = clean.replace(b"\n", b'\r\n{"type":"new","payload":[1]}\r\n\0\0').replace(b'"go"', b'"go\\ud83d"')
    path = tmp_path / "damaged"
    path.write_bytes(b"\xef\xbb\xbf" + damaged + b'{"type":"response_it')
    events = list(transcript.read(path))
    assert registry.reader_for(path) is transcript
    assert len(only(Gap, events)) == 1
    assert texts(Prompted, events) == ["go\ufffd"]
    assert only(CallEnded | Answered, events) == only(CallEnded | Answered, read("edge-cases"))
    assert len(only(Session, events)) == 1


def test_a_file_with_nothing_to_read_is_named(tmp_path):
    (tmp_path / "bad").write_text('{"type":"session_meta","payload"')
    with pytest.raises(SaysoError, match="bad holds no record"):
        list(transcript.read(tmp_path / "bad"))
