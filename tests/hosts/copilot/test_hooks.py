import json
import subprocess
from contextlib import closing

import pytest

from sayso.errors import SaysoError
from sayso.hosts import registry
from sayso.hosts.claude_code import hooks as claude_code
from sayso.hosts.copilot import hooks, setup
from sayso.model.events import Answered, CallEnded, CallStarted, Prompted, SessionStarted
from sayso.model.replies import MARK, Action, Reply
from sayso.session.hooks import Engine
from tests.hosts.recorded import ended, only, outcome, rows, write_rows

PAYLOADS, LOG = rows("copilot", "tour.hooks"), rows("copilot", "tour")
SESSION = PAYLOADS[0]["sessionId"]
STOPS = [each for each in PAYLOADS if "stopReason" in each and "agentId" not in each]
BASH = {"toolName": "bash", "toolArgs": {"command": "pytest"}}


@pytest.fixture(autouse=True)
def log(home, monkeypatch):
    monkeypatch.setattr(hooks, "WAIT_SECONDS", 0.01)
    return write_rows(home / ".copilot/session-state" / SESSION / "events.jsonl", LOG)


def sent(**fields):
    return json.dumps({"sessionId": SESSION, "cwd": "/p", **fields, "transcriptPath": None}).encode()


def read(**fields):
    return hooks.read_payload(sent(**fields), {})


def shown(text):
    return BASH | {"toolResult": {"resultType": "success", "textResultForLlm": text}}


def replied(reply, **fields):
    return [json.loads(line) for line in hooks.write_reply(reply, read(**fields), sent(**fields)).splitlines()]


def written_until(stop):
    at = next(n for n, row in enumerate(LOG) if row["data"].get("input", {}).get("timestamp") == stop["timestamp"])
    return LOG[: at + 1]


def test_each_recorded_payload_is_known_by_its_fields_and_belongs_to_the_one_session():
    deliveries = [each for payload in PAYLOADS if (each := read(**payload))]
    assert {each.hook for each in deliveries} == setup.EVENTS.keys() - {"preCompact"}
    assert {each.session.id for each in deliveries} == {SESSION}
    events = [event for each in deliveries for event in each.events]
    assert [(each.text[:5], each.human) for each in only(Prompted, events)] == [("Work.", True), ("<syst", False)]
    assert len(only(Answered, events)) == len(STOPS)
    assert {each.call.key for each in only(CallEnded, events)} < {each.call.key for each in only(CallStarted, events)}
    assert [each.call.command for each in only(CallEnded, events) if each.agent] == ["echo from-child"]
    assert (outcome(ended(events, "unittest")), outcome(ended(events, "app.pyx"))) == (("failed", 1), ("failed", None))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ok\n<shellId: 1 completed with exit code 0>", ("ok", 0)),
        ("<shellId: 1 completed with exit code 0>\n<shellId: 1 completed with exit code 2>", ("failed", 2)),
        (
            "<shellId: 1 completed with exit code 0>\n<command with shellId: 1 is still running after 30 seconds.>",
            ("running", None),
        ),
        ("<command started in detached background with shellId: d>", ("running", None)),
        ("<shellId: 1 completed with exit code 0>\nin a form that is new", ("unknown", None)),
    ],
)
def test_only_the_last_line_says_how_a_command_ended(text, expected):
    assert outcome(read(**shown(text)).events[0]) == expected


@pytest.mark.parametrize(("name", "is_read"), [("1-copilot-tool-output-2.txt", True), ("secret.txt", False)])
def test_a_long_output_is_read_from_the_hosts_own_file_and_no_other(tmp_path, name, is_read):
    (tmp_path / name).write_text("start\n3 passed\n")
    text = f"Output too large to read at once (99 KB). Saved to: {tmp_path / name}\nstart\n"
    result = read(**shown(f"{text}<shellId: 1 completed with exit code 0>")).events[0].result
    assert ("3 passed" in result.output) == is_read


def test_the_answer_is_that_of_the_turn_that_stops(log):
    for stop, text in zip(STOPS, ["All tests pass.", "All tests pass.", "The job failed."], strict=True):
        write_rows(log, written_until(stop))
        assert read(**stop).events[0].text == text
    assert [read(**stop).can_send_back for stop in STOPS] == [True, False, True]


def test_an_answer_that_is_late_is_waited_for(log, monkeypatch):
    write_rows(log, written_until(STOPS[1]))
    monkeypatch.setattr(hooks, "WAIT_SECONDS", 60)
    monkeypatch.setattr(hooks.time, "sleep", lambda _: write_rows(log, LOG))
    assert read(**STOPS[2]).events[0].text == "The job failed."


def test_an_earlier_turns_answer_never_stands_in(log):
    write_rows(log, written_until(STOPS[1]))
    with pytest.raises(SaysoError, match="had not written"):
        read(**STOPS[2])


def test_calls_that_no_hook_ended_are_settled_from_the_transcript():
    keys = [
        read(toolName="bash", toolArgs={"command": line}).events[0].call.key
        for line in ("rmdir sub", "echo a; sleep 30", "sleep 2; echo late; exit 4")
    ]
    updates = hooks.settle(read(prompt="x").session, keys)
    assert [outcome(each) for each in updates] == [("refused", None), ("stopped", None), ("failed", 4)]


def test_a_subagents_subagent_is_traced_to_the_session():
    child = next(each["agentId"] for each in PAYLOADS if "agentId" in each)
    delivery = read(**BASH, sessionId="grandchild", parentAgentId=child)
    assert (delivery.session.id, delivery.events[0].agent) == (SESSION, "grandchild")


@pytest.mark.parametrize(("fields", "source"), [({"source": "resume"}, "resume"), ({"trigger": "auto"}, "compact")])
def test_a_session_that_goes_on(fields, source):
    assert read(**fields).events == (SessionStarted(source),)


def test_passing_says_nothing_and_asking_refuses():
    assert replied(Reply(), **BASH) == []
    assert replied(Reply(Action.ASK, "why"), **BASH) == [
        {"permissionDecision": "deny", "permissionDecisionReason": "why"}
    ]


def test_a_send_back_tells_the_user_first_and_does_not_return_as_a_prompt():
    notice, answer = replied(Reply(Action.SEND_BACK, "why", notice="told"), **STOPS[0])
    assert (notice, answer) == ({"type": "progress", "message": "told"}, {"decision": "block", "reason": f"{MARK} why"})
    assert read(prompt=answer["reason"]) is None


def test_a_shortened_output_keeps_its_exit_code():
    (answer,) = replied(Reply(output="short"), **shown("long\n<shellId: 1 completed with exit code 3>"))
    assert answer["modifiedResult"]["textResultForLlm"] == "short\n<shellId: 1 completed with exit code 3>"


@pytest.mark.parametrize("is_wired", [True, False])
def test_a_payload_in_claude_codes_form_is_not_recorded(home, is_wired):
    if is_wired:
        setup.wiring(home).add()
    with closing(Engine()) as engine:
        for payload in rows("copilot", "claude-form/hooks"):
            assert engine.respond("claude-code", json.dumps(payload).encode(), {}) == ""
    assert not (home / ".sayso").exists()


def test_claude_code_may_send_a_timestamp_too():
    payload = {"hook_event_name": "Stop", "session_id": "s", "timestamp": "now", "transcript_path": "/p/s.jsonl"}
    assert registry.hooks_for("claude-code", json.dumps(payload).encode()) is claude_code


def test_the_hooks_are_one_file_whose_line_exits_0_on_garbage(sayso, home):
    theirs = write_rows(home / ".copilot/hooks/theirs.json", [{"version": 1}])
    sayso("init", "copilot")
    hook = json.loads((theirs.parent / "sayso.json").read_text())["hooks"]["preToolUse"][0]
    assert subprocess.run(hook["command"], shell=True, input=b"garbage", capture_output=True, check=True).stdout == b""
    sayso("init", "--remove", "copilot")
    assert list(theirs.parent.iterdir()) == [theirs]
