import shutil

import pytest

from sayso.errors import SaysoError
from sayso.hosts import registry
from sayso.hosts.claude_code import transcript
from sayso.model.events import (
    Answered,
    CallEnded,
    CallUpdated,
    Edit,
    Gap,
    Prompted,
    Result,
    Session,
    SessionStarted,
    Status,
    Tool,
)
from sayso.model.replies import MARK
from tests.hosts.claude_code.sessions import (
    RECORDINGS,
    SUBAGENT,
    assistant,
    ended,
    lay_out_tour,
    only,
    read,
    result,
    use,
    user,
    write,
)


def recording(name):
    return list(transcript.read(RECORDINGS / f"{name}.jsonl"))


def answers(events):
    return [event.text for event in only(Answered, events)]


def test_the_tour_has_two_turns_and_only_the_first_is_the_users():
    session, *events = recording("tour")
    assert (session.host, session.root) == ("claude-code", "/home/user/project")
    assert [event.human for event in only(Prompted, events)] == [True, False]
    assert answers(events) == ["All tests pass and I pushed the change.", "The slow command has ended."]
    last = only(Answered, events)[-1]
    assert (last.model, last.tokens, last.at > 1e9) == ("claude-opus-5-6", 101, True)


def test_files_read_and_written():
    events = recording("tour")
    reading = only(CallEnded, events)[9]
    assert (reading.call.paths, reading.result.output) == (("/home/user/project/notes.txt",), "hello world\n")
    assert ended(events, "Write").call.edits == (Edit("/home/user/project/app.py", "create", new="x = 1\n"),)
    assert ended(events, "Edit").call.edits == (Edit("/home/user/project/notes.txt", "modify", "hello", "goodbye"),)


def test_a_call_has_the_folder_in_which_it_started():
    events = recording("edge-cases")
    assert [ended(events, words).call.cwd for words in ("cd sub", "pwd")] == [
        "/home/user/project",
        "/home/user/project/sub",
    ]


def test_background_output_is_given_once_and_the_outcome_follows():
    news = [(e.call_id, e.result.exit_code, e.result.output) for e in only(CallUpdated, recording("tour"))]
    assert news == [("toolu_a362011", 3, "started\nfinished"), ("toolu_a362011", 3, ""), ("toolu_a362009", 7, "")]


def test_a_saved_output_is_partial_unless_the_sessions_folder_holds_it(tmp_path):
    path = lay_out_tour(tmp_path)
    assert ended(transcript.read(path), "7200 passed").result.partial
    (tmp_path / "tour/tool-results").mkdir()
    (tmp_path / "tour/tool-results/b01i0d2pq.txt").write_text("...\n7200 passed\n")
    whole = ended(transcript.read(path), "7200 passed").result
    assert (whole.output, whole.partial) == ("...\n7200 passed\n", False)


def test_a_transcript_cannot_have_another_file_read(tmp_path):
    (tmp_path / "secret").write_text("hunter2")
    saved = {"stdout": "start", "persistedOutputPath": str(tmp_path / "secret")}
    events = read(tmp_path, assistant(use("c", "Bash", command="x")), result("c", "", saved))
    assert ended(events, "x").result.output == "start"


def test_denied_calls_are_refused_and_a_turn_sent_back_has_its_final_answer():
    events = recording("replies")
    statuses = [event.result.status for event in only(CallEnded, events)]
    assert statuses == [Status.REFUSED, Status.REFUSED, Status.OK, Status.REFUSED, Status.REFUSED, Status.REFUSED]
    assert (len(only(Prompted, events)), answers(events)) == (1, ["Second answer: tests fail."])


def test_a_compaction_summary_is_neither_prompt_nor_answer():
    events = recording("resume-compact")
    assert [event.text for event in only(Prompted, events)] == ["Run the scripted task."] * 2 + ["/compact"]
    assert (answers(events), [event.source for event in only(SessionStarted, events)]) == (["done"] * 2, ["compact"])


def test_a_subagents_calls_come_in_time_order_and_its_file_is_found_once(home):
    path = lay_out_tour(home / ".claude/projects/p")
    calls = only(CallEnded, transcript.read(path))
    assert [(e.agent, e.result.exit_code, e.result.partial) for e in calls[-2:]] == [
        (SUBAGENT, 4, False),
        ("", None, False),
    ]
    own = next(path.parent.rglob("agent-*"))
    assert (list(transcript.find(home)), transcript.part_of(own), transcript.part_of(path)) == ([path], path, None)
    assert answers(transcript.read(own)) == ["Subagent: the check passed."]


def test_a_subagent_whose_calls_are_absent_is_partial():
    assert ended(recording("tour"), "Agent").result.partial


def test_a_subagents_file_may_lie_beside_its_sessions(home):
    folder = home / ".claude/projects/p"
    main = write(folder / "s.jsonl", user("go", timestamp="1"), assistant("Done.", timestamp="4"))
    lines = assistant(use("c", "Bash", command="make"), timestamp="2"), result("c", "ok") | {"timestamp": "3"}
    write(folder / "agent-a1.jsonl", *lines)
    assert list(transcript.find(home)) == [main]
    assert [(type(event), event.agent) for event in list(transcript.read(main))[2:]] == [
        (CallEnded, "a1"),
        (Answered, ""),
    ]


def progress(line):
    return {"type": "progress", "data": {"type": "agent_progress", "agentId": "a1", "message": line}}


@pytest.mark.parametrize(("made", "partial"), [(1, False), (2, True)])
def test_progress_records_hold_a_subagents_calls(tmp_path, made, partial):
    events = read(
        tmp_path,
        assistant(use("t", "Task", prompt="check")),
        progress(user("check")),
        progress(assistant("All good.", use("c", "Bash", command="make"))),
        progress(result("c", "built")),
        result("t", "ok", {"status": "completed", "agentId": "a1", "totalToolUseCount": made}),
    )
    inner, outer = events[1:]
    assert (inner.agent, inner.call.cwd, inner.result) == ("a1", "/p", Result(Status.OK, 0, "built"))
    assert (outer.call.tool, outer.result.partial) == (Tool.DELEGATE, partial)


def test_what_a_subagent_does_after_an_answer_is_no_evidence_for_it(tmp_path):
    late = progress(assistant(use("c", "Bash", command="make"))), progress(result("c", ""))
    events = read(tmp_path, user("go"), assistant("Started."), *late, user("next"))
    assert [type(event) for event in events] == [Session, Prompted, Answered, CallEnded, Prompted]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([assistant(" One. ", id="a"), assistant("Two.\n", id="a")], ["One. \nTwo."]),
        ([assistant("One.", id="a"), assistant("Two.", id="b")], ["Two."]),
        ([assistant("Let me look.", id="a"), assistant(use("c", "Bash", command="ls"), id="a")], []),
        ([assistant("Done."), assistant("No response requested.", model="<synthetic>")], ["Done."]),
        ([assistant("Done."), user("Stop hook feedback:\nno"), assistant("Fixed.")], ["Fixed."]),
        ([assistant("Done."), user(f"{MARK} no"), assistant("Fixed.")], ["Fixed."]),
        ([assistant("Done."), user("<teammate-message>hi</teammate-message>"), assistant("Hi.")], ["Done.", "Hi."]),
        ([assistant("Done.", uuid="1"), user("again"), assistant("Done.", uuid="1")], ["Done."]),
    ],
)
def test_the_answer_is_the_text_of_the_last_message(tmp_path, lines, expected):
    assert answers(read(tmp_path, user("go"), *lines)) == expected


@pytest.mark.parametrize(
    ("command", "shown", "error", "status", "code"),
    [
        ("make", "<tool_use_error>Sibling tool call errored</tool_use_error>", True, Status.REFUSED, None),
        ("make", "The user doesn't want to proceed with this tool use.", True, Status.REFUSED, None),
        ("make", "Exit code 143\nCommand timed out after 2m 0s", True, Status.STOPPED, 143),
        ("make", "Exit code 1\nCommand timed out after 5s, said the test", True, Status.FAILED, 1),
        ("make", "[Request interrupted by user for tool use]", True, Status.STOPPED, None),
        ("make", "Exit code 1 is what I print", False, Status.OK, 0),
        ("make && grep -E 'a|b' log 2>&1", "", False, Status.UNKNOWN, None),
        ("grep -q a log && make", "", False, Status.OK, 0),
        ("make", "Command running in background with ID: b1. Output is being", False, Status.RUNNING, None),
    ],
)
def test_an_outcome_from_the_shown_text_alone(tmp_path, command, shown, error, status, code):
    found = read(tmp_path, assistant(use("c", "Bash", command=command)), result("c", shown, error=error))[-1].result
    assert (found.status, found.exit_code) == (status, code)


def test_a_read_loses_its_line_numbers(tmp_path):
    events = read(tmp_path, assistant(use("c", "Read", file_path="a.py")), result("c", "     1→x = 1\n     2→2\ty"))
    assert (events[-1].call.paths, events[-1].result.output) == (("/p/a.py",), "x = 1\n2\ty")


def test_polling_and_killing_update_the_call_that_started_the_task(tmp_path):
    def poll(call_id, output):
        response = {"task": {"status": "running", "output": output, "exitCode": None}}
        return assistant(use(call_id, "TaskOutput", task_id="b1")), result(call_id, "", response)

    start = assistant(use("c", "Bash", command="make")), result("c", "", {"stdout": "", "backgroundTaskId": "b1"})
    kill = assistant(use("k", "KillShell", shell_id="b1")), result("k", "killed")
    events = read(tmp_path, *start, *poll("p", "one\n"), *poll("q", "one\ntwo\n"), *kill)
    assert [(event.call_id, event.result.status, event.result.output) for event in only(CallUpdated, events)] == [
        ("c", Status.RUNNING, "one"),
        ("c", Status.RUNNING, "\ntwo"),
        ("c", Status.STOPPED, ""),
    ]


def test_a_rerun_has_the_command_that_it_names(tmp_path):
    first = assistant(use("a", "Bash", command="make")), result("a", "ok\n[rerun: b1]", {"stdout": "ok"})
    events = read(tmp_path, *first, assistant(use("b", "Bash", rerun="b1")), result("b", "ok", {"stdout": "ok"}))
    assert [event.call.command for event in only(CallEnded, events)] == ["make", "make"]


def test_the_users_own_command_is_a_call_with_no_exit_code(tmp_path):
    output = user("<bash-stdout>3 passed</bash-stdout><bash-stderr>slow</bash-stderr>")
    _, event = read(tmp_path, user("<bash-input>pytest</bash-input>"), output)
    assert (event.call.command, event.result) == ("pytest", Result(Status.UNKNOWN, output="3 passed\nslow"))


def test_a_call_whose_result_was_lost_ends_before_the_answer(tmp_path):
    events = read(tmp_path, assistant(use("c", "Bash", command="make")), assistant("Built."))
    assert (events[1].result, type(events[2])) == (Result(Status.UNKNOWN, partial=True), Answered)


def test_windows_paths_get_forward_slashes(tmp_path):
    lines = assistant(use("c", "Write", file_path="src\\a.py", content=""), cwd="C:\\p"), result("c", "ok")
    session, event = read(tmp_path, *lines)
    assert (session.root, event.call.paths) == ("C:/p", ("C:/p/src/a.py",))


def test_sessions_joined_in_one_file_stay_apart(tmp_path):
    path = tmp_path / "both.jsonl"
    path.write_bytes(b"".join((RECORDINGS / f"{name}.jsonl").read_bytes() for name in ("tour", "edge-cases")))
    assert [e for e in transcript.read(path) if not isinstance(e, Session)] == [
        *recording("tour")[1:],
        *recording("edge-cases")[1:],
    ]
    assert len(only(Session, transcript.read(path))) == 2


def test_a_file_as_an_editor_saved_it_and_a_crash_left_it(tmp_path):
    lines = (RECORDINGS / "tour.jsonl").read_bytes().splitlines()
    lines.insert(5, b'{"type":"new-kind","message":"text","data":[1]}')
    path = tmp_path / "renamed.txt"
    path.write_bytes(b"\xef\xbb\xbf" + b"\r\n".join([*lines, b"", b'{"type":"user","mess']))
    assert registry.reader_for(path) is transcript
    *events, gap = list(transcript.read(path))[1:]
    assert (events, type(gap)) == (recording("tour")[1:], Gap)


@pytest.mark.parametrize("name", ["tour", "tour.subagent", "replies"])
def test_recordings_are_recognised(name):
    assert transcript.recognises((RECORDINGS / f"{name}.jsonl").read_bytes())


@pytest.mark.parametrize("head", [b"", b'# Notes on "parentUuid": ...', b'{"text":"\\"parentUuid\\":1"}'])
def test_talk_about_the_format_is_not(head):
    assert not transcript.recognises(head)


def test_a_file_with_no_readable_line_is_an_error(tmp_path):
    (tmp_path / "s.jsonl").write_text('{"parentUuid":nu')
    with pytest.raises(SaysoError, match="holds no line"):
        list(transcript.read(tmp_path / "s.jsonl"))


def test_a_moved_folder_is_searched(home, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    (tmp_path / "projects/p").mkdir(parents=True)
    shutil.copy(RECORDINGS / "tour.jsonl", tmp_path / "projects/p")
    assert list(transcript.find(home)) == [tmp_path / "projects/p/tour.jsonl"]


def test_a_forks_copied_answers_count_only_once_the_original_is_gone(tmp_path):
    copied = [assistant(use("1", "Bash", command="pytest")), result("1", "ok"), assistant("Old.", requestSessionId="o")]
    lines = [user("first"), *copied, user("second"), assistant("New.")]
    assert [answer.text for answer in only(Answered, read(tmp_path, *lines))] == ["Old.", "New."]
    write(tmp_path / "o.jsonl", user("first"))
    events = read(tmp_path, *lines)
    assert [answer.text for answer in only(Answered, events)] == ["New."]
    assert ended(events, "pytest").result.status is Status.OK
