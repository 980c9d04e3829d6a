"""Payloads here follow Cursor's documentation, public reports and what its executor sends. None is a recording."""

import json
from contextlib import closing

import msgspec
import pytest

from sayso.hosts import registry
from sayso.hosts.claude_code import hooks as claude_code
from sayso.hosts.cursor import hooks, setup
from sayso.model.events import Answered, Edit, Result, Said, Status
from sayso.model.replies import MARK, Action, Reply
from sayso.session.hooks import Engine

SHELL = {"tool_name": "Shell", "tool_input": {"command": "pytest"}, "tool_use_id": "t1"}
DOCUMENTED = """sessionStart sessionEnd beforeSubmitPrompt preToolUse postToolUse postToolUseFailure afterAgentResponse
    stop beforeShellExecution afterShellExecution beforeMCPExecution afterFileEdit beforeReadFile preCompact"""


def payload(hook, **fields):
    common = {"conversation_id": "c", "generation_id": "c", "cursor_version": "3.9", "workspace_roots": ["/p"]}
    common |= {"user_email": "someone@example.com", "transcript_path": None}
    return json.dumps({"hook_event_name": hook, **common, **fields}).encode()


def event(hook, **fields):
    return hooks.read_payload(payload(hook, **fields), {}).events[0]


def answer(hook, reply, **fields):
    sent = payload(hook, **fields)
    return json.loads(hooks.write_reply(reply, hooks.read_payload(sent, {}), sent))


@pytest.mark.parametrize(
    ("hook", "fields", "expected"),
    [
        ("postToolUse", {"tool_output": '{"exitCode":0,"stdout":"ok"}'}, Result(Status.OK, 0, "ok")),
        ("postToolUse", {"tool_output": '{"exitCode":2,"output":"no"}'}, Result(Status.FAILED, 2, "no")),
        ("postToolUse", {"tool_output": "plain"}, Result(Status.UNKNOWN, output="plain")),
        ("postToolUseFailure", {"error_message": "no"}, Result(Status.FAILED, output="no", partial=True)),
        ("postToolUseFailure", {"failure_type": "timeout"}, Result(Status.STOPPED, partial=True)),
        ("postToolUseFailure", {"failure_type": "permission_denied"}, Result(Status.REFUSED)),
    ],
)
def test_trap_1_a_failure_may_have_no_exit_code(hook, fields, expected):
    assert event(hook, **SHELL, **fields).result == expected


def test_trap_2_an_event_on_claude_codes_line_is_recorded_once(home):
    sent = payload("preToolUse", **SHELL)
    assert registry.hooks_for("claude-code", sent).read_payload(sent, {}).session.host == "cursor"
    setup.wiring(home).add()
    assert registry.hooks_for("claude-code", sent).read_payload(sent, {}) is None
    assert registry.hooks_for("cursor", sent).read_payload(sent, {}).session.host == "cursor"


def test_claude_code_may_speak_of_cursor():
    sent = json.dumps({"hook_event_name": "PreToolUse", "tool_input": {"cursor_version": 1}}).encode()
    assert registry.hooks_for("claude-code", sent) is claude_code


def test_trap_3_any_number_of_byte_order_marks():
    sent = b"\xef\xbb\xbf" * 2 + payload("sessionStart", workspace_roots=["/c:/p"]) + b"\r\n"
    assert registry.hooks_for("claude-code", sent).read_payload(sent, {}).session.root == "c:/p"


def test_trap_4_init_says_that_headless_turns_get_no_receipt(home):
    assert any("cursor-agent -p" in advice for advice in setup.advice(home))


def test_trap_5_only_documented_events_are_wired_in_a_flat_versioned_file(home):
    file = setup.wiring(home)
    file.add()
    settings = json.loads((home / ".cursor/hooks.json").read_text())
    assert settings["version"] == 1
    assert set(settings["hooks"]) <= set(DOCUMENTED.split())
    assert settings["hooks"]["stop"] == [{"command": file.line(), "timeout": 60}]
    assert file.remove().action == "deleted"


def test_trap_6_the_folder_may_be_missing():
    sent = payload("preToolUse", **SHELL, cwd="", workspace_roots=[])
    assert hooks.read_payload(sent, {}).session.root == ""
    assert hooks.read_payload(sent, {"CLAUDE_PROJECT_DIR": "/q"}).events[0].call.cwd == "/q"


@pytest.mark.parametrize("hook", ["beforeShellExecution", "afterShellExecution", "afterFileEdit"])
def test_trap_7_one_family_of_events_is_recorded(hook):
    assert hook not in setup.EVENTS
    assert hooks.read_payload(payload(hook, command="pytest"), {}) is None


def test_trap_8_transcripts_are_no_evidence(tmp_path):
    path = tmp_path / "c.jsonl"
    path.write_text('{"role":"assistant","message":{"content":[{"type":"text","text":"Tests pass."}]}}\n')
    assert registry.reader_for(path) is None


def test_trap_9_any_event_names_its_session():
    session = hooks.read_payload(payload("postToolUse", **SHELL), {}).session
    assert (session.id, session.root) == ("c", "/p")


def test_trap_10_no_output_is_shortened_and_no_address_kept():
    delivery = hooks.read_payload(payload("postToolUse", **SHELL, tool_output="{}"), {})
    assert not delivery.can_shorten
    assert b"someone" not in msgspec.json.encode(delivery)


def test_the_answer_comes_before_the_stop():
    assert event("afterAgentResponse", text="Done.") == Said("Done.")
    assert event("stop", status="completed", model="m") == Answered("", "m")
    assert hooks.read_payload(payload("stop", status="aborted"), {}) is None


def test_sending_back_neither_loops_nor_passes_for_the_user():
    message = answer("stop", Reply(Action.SEND_BACK, "why"))["followup_message"]
    assert message == f"{MARK}\nwhy"
    assert hooks.read_payload(payload("beforeSubmitPrompt", prompt=message), {}) is None
    assert not hooks.read_payload(payload("stop", loop_count=1), {}).can_send_back


def test_asking_is_not_enforced_so_it_denies_and_passing_never_allows():
    assert answer("preToolUse", Reply(Action.ASK, "why"), **SHELL)["permission"] == "deny"
    assert answer("preToolUse", Reply(), **SHELL) == {}


def test_the_anchor_waits_from_a_compaction_for_a_hook_that_can_carry_it(repo):
    def reply(hook, **fields):
        return engine.respond("cursor", payload(hook, workspace_roots=[str(repo)], **fields), {})

    with closing(Engine()) as engine:
        reply("beforeSubmitPrompt", prompt="Mend the cart.")
        assert ("preCompact" in setup.EVENTS, reply("preCompact")) == (True, "{}")
        assert "Mend the cart." in json.loads(reply("postToolUse", **SHELL))["additional_context"]


def test_a_write():
    call = event("preToolUse", tool_name="Write", tool_input={"file_path": "a.py", "content": "x"}).call
    assert call.edits == (Edit("/p/a.py", "write", new="x"),)


@pytest.mark.parametrize(("duration", "status"), [(30_000, Status.RUNNING), (900, Status.OK)])
def test_a_command_that_outlives_its_timeout_has_not_passed(duration, status):
    given = {"tool_name": "Shell", "tool_input": {"command": "pytest", "timeout": 30_000}, "duration": duration}
    told = {"hook_event_name": "postToolUse", "conversation_id": "c", "tool_output": '{"exitCode": 0}'}
    assert hooks.read_payload(json.dumps(given | told).encode(), {}).events[0].result.status is status


@pytest.mark.parametrize(("output", "status"), [("", Status.UNKNOWN), ("1 passed", Status.OK)])
def test_with_no_timeout_a_silent_exit_0_may_be_a_command_sent_straight_to_the_background(output, status):
    told = json.dumps({"output": output, "exitCode": 0})
    assert event("postToolUse", **SHELL, tool_output=told, duration=40).result.status is status


@pytest.mark.parametrize("started", [True, False])
def test_a_conversation_whose_start_was_not_seen_is_not_sent_back_for_what_came_before(repo, started):
    def fire(event, **fields):
        payload = {"hook_event_name": event, "conversation_id": "c", "workspace_roots": [str(repo)], **fields}
        return engine.respond("cursor", json.dumps(payload).encode(), {})

    with closing(Engine()) as engine:
        if started:
            fire("sessionStart")
        fire("beforeSubmitPrompt", prompt="Is it done?")
        fire("afterAgentResponse", text="I ran pytest, and all tests pass.")
        assert ("followup_message" in fire("stop")) == started
