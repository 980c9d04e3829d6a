import json

import pytest

from sayso.errors import SaysoError
from sayso.hosts import registry
from sayso.hosts.gemini import transcript
from sayso.model.events import Answered, CallEnded, CallUpdated, Edit, Gap, Prompted, Tool
from sayso.model.replies import MARK
from tests.hosts.recorded import ended, only, outcome, recording, rows, texts, write_rows


def read(name):
    return list(transcript.read(recording("gemini", name)))


def used(name, args, output, status="success"):
    result = [{"functionResponse": {"response": {"output": output}}}]
    return {
        "type": "gemini",
        "content": "",
        "toolCalls": [{"name": name, "args": args, "status": status, "result": result}],
    }


def document(*messages, indent=2):
    return json.dumps({"sessionId": "s", "projectHash": "h", "messages": messages}, indent=indent)


def test_a_session_in_its_folder_has_its_root_and_its_subagent(home):
    project, session = home / ".gemini/tmp/project", rows("gemini", "tour")[0]["sessionId"]
    agent = rows("gemini", "tour.subagent")[0]["sessionId"]
    main = write_rows(project / f"chats/session-2026-{session[:8]}.jsonl", rows("gemini", "tour"))
    child = write_rows(project / f"chats/{session}/{agent}.jsonl", rows("gemini", "tour.subagent"))
    (project / ".project_root").write_text("/home/user/project\n")
    events = list(transcript.read(main))
    assert (list(transcript.find(home)), transcript.part_of(child), transcript.part_of(main)) == ([main], main, None)
    assert registry.reader_for(main) is transcript
    assert texts(Prompted | Answered, events) == ["Run the scripted task.", "All tests pass and I pushed the change."]
    assert ended(events, "app.py").call.edits == (Edit("/home/user/project/app.py", "create", new="x = 1\n"),)
    assert (ended(events, "from the subagent").agent, ended(events, "invoke_agent").result.partial) == (agent, False)


def test_a_subagent_whose_file_is_absent_is_partial():
    delegated = ended(read("tour"), "invoke_agent")
    assert (delegated.call.tool, delegated.result.partial) == (Tool.DELEGATE, True)


def test_each_call_ends_once_and_success_is_not_believed():
    events = read("tour")
    assert [outcome(each) for each in only(CallEnded, events)[:6]] == [
        *[("ok", 0), ("failed", 1), ("failed", 2), ("failed", 1)],
        *[("stopped", None), ("running", None)],
    ]
    assert ended(events, "7200 passed").result.output.endswith("report\n7200 passed")
    assert ended(events, "7200 passed").result.log.endswith(".txt")
    assert [(each.call_id, outcome(each)) for each in only(CallUpdated, events)] == [
        (ended(events, "echo started").call.id, news) for news in (("running", None), ("failed", 3))
    ]


def test_compression_and_resuming_repeat_no_turn():
    turns = ["go", "First done.", "again", "Second done.", "more", "Third done."]
    assert texts(Prompted | Answered, read("interactive-compress")) == turns
    assert texts(Prompted | Answered, read("resume")) == ["Run the scripted task.", "done"] * 2


def test_a_turn_that_was_sent_back_has_its_last_answer(tmp_path):
    (tmp_path / "t").write_text(recording("gemini", "replies").read_text().replace("MARK-stop", MARK))
    events = list(transcript.read(tmp_path / "t"))
    assert texts(Prompted | Answered, events) == ["Run the scripted task.", "Second answer: tests fail."]
    assert outcome(ended(events, "case-exit127")) == ("refused", None)
    assert ended(events, "case-postcontext").result.output == "case-postcontext"


@pytest.mark.parametrize("indent", [2, None])
@pytest.mark.parametrize(
    ("code", "signal", "expected"),
    [
        ("0", "0", ("ok", 0)),
        ("1", "(none)", ("failed", 1)),
        ("(none)", "15", ("stopped", None)),
        ("(none)", "(none)", ("unknown", None)),
    ],
)
def test_an_older_document_with_windows_paths(tmp_path, indent, code, signal, expected):
    said = f"Command: dir\nDirectory: (root)\nOutput: a\nb\nError: (none)\nExit Code: {code}\nSignal: {signal}"
    text = document(
        used("write_file", {"file_path": "src\\a.py"}, "Successfully overwrote file: C:\\p\\src\\a.py."),
        used("run_shell_command", {"command": "dir", "dir_path": "src"}, said + "\nProcess Group PGID: 1"),
        indent=indent,
    )
    (tmp_path / "t").write_text(text, encoding="utf-8-sig", newline="\r\n")
    write, shell = only(CallEnded, transcript.read(tmp_path / "t"))
    assert (write.call.paths, shell.call.cwd) == (("C:/p/src/a.py",), "C:/p/src")
    assert (outcome(shell), shell.result.output) == (expected, "a\nb")


def test_a_damaged_document_keeps_its_whole_messages(tmp_path):
    turn = [
        {"type": "user", "content": "go\ud83d"},
        {"type": "gemini", "tokens": 1},
        {"type": "gemini", "content": "ok"},
    ]
    (tmp_path / "t").write_text(document(*turn, {"type": "user", "content": "lost"})[:-20])
    events = list(transcript.read(tmp_path / "t"))
    assert (texts(Prompted | Answered, events), len(only(Gap, events))) == (["go\ufffd", "ok"], 2)


@pytest.mark.parametrize("text", ['{"projectHash":', '{\n  "projectHash":'])
def test_a_file_with_nothing_to_read_is_named(tmp_path, text):
    (tmp_path / "bad").write_text(text)
    with pytest.raises(SaysoError, match="bad"):
        list(transcript.read(tmp_path / "bad"))
