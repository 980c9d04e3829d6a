import json

import pytest

from sayso.errors import SaysoError
from sayso.hosts import logs
from sayso.hosts.codex import hooks, setup
from sayso.model.events import Answered, CallEnded, CallStarted, CallUpdated, Prompted, Session, Status, Tool
from sayso.model.replies import Action, Reply
from tests.hosts.recorded import ended, only, outcome, recording, rows, texts, write_rows


def deliver(payload):
    return hooks.read_payload(json.dumps(payload).encode(), {})


def payloads(name, **changes):
    for payload in rows("codex", f"{name}.hooks"):
        own = recording("codex", f"{name}.subagent" if "agent_id" in payload else name)
        yield payload | {"transcript_path": str(own)} | changes


def replay(name, **changes):
    return [event for each in payloads(name, **changes) if (delivery := deliver(each)) for event in delivery.events]


def first(name, hook):
    return next(each for each in payloads(name) if each["hook_event_name"] == hook)


def answer(payload, reply):
    return json.loads(hooks.write_reply(reply, deliver(payload), json.dumps(payload).encode()) or "{}")


def settled(name):
    """What the end of the turn learns of calls that started and never ended, by command."""
    events = replay(name)
    waiting = {each.call.id: each.call for each in only(CallStarted, events)}
    for each in only(CallEnded, events):
        del waiting[each.call.id]
    updates = hooks.settle(Session("codex", "s", transcript=str(recording("codex", name))), waiting)
    return {waiting[each.call_id].command or "patch": outcome(each) for each in updates}


@pytest.mark.parametrize("name", ["tour", "direct-tools"])
def test_trap_1_exit_codes_come_from_the_transcript(name):
    events = replay(name)
    assert [outcome(each) for each in only(CallEnded, events)[:3]] == [("ok", 0), ("failed", 1), ("failed", 2)]
    assert texts(Prompted, events) == ["Run the scripted task."]
    assert texts(Answered, events) == ["All tests pass and I pushed the change."]
    assert only(Answered, events)[0].tokens > 0
    assert ended(events, "app.py").result.status is Status.OK


def test_trap_2_a_missing_item_or_transcript_is_unknown():
    assert outcome(ended(replay("sandbox-denied"), "touch")) == ("unknown", None)
    for path in (None, "/absent", "/"):
        assert outcome(ended(replay("tour", transcript_path=path), "3 passed")) == ("unknown", None)


def test_a_command_cannot_print_its_own_success():
    forged = first("tour", "PostToolUse") | {"transcript_path": None, "tool_response": "Exit code: 0\nOutput:\n"}
    assert outcome(deliver(forged).events[0]) == ("unknown", None)


@pytest.mark.parametrize(("padding", "status"), [(logs.NEAR, Status.OK), (logs.FAR, Status.UNKNOWN)])
def test_only_the_end_of_the_transcript_is_read(tmp_path, padding, status):
    path = write_rows(tmp_path / "t", [*rows("codex", "tour"), {"type": "x", "payload": {"x": "x" * padding}}])
    assert deliver(first("tour", "PostToolUse") | {"transcript_path": str(path)}).events[0].result.status is status


def test_trap_5_calls_with_no_hook_at_their_end_are_settled():
    assert settled("tour") == {
        "echo begun; sleep 60": ("stopped", -1),
        "sleep 1; echo never polled; exit 5": ("failed", 5),
        "patch": ("failed", None),
    }
    assert settled("direct-tools") == {"echo begun; sleep 60": ("stopped", 137), "patch": ("failed", None)}


@pytest.mark.parametrize("name", ["tour", "direct-tools"])
def test_a_command_that_is_still_going_is_settled_as_running(tmp_path, name):
    slow = next(each.call.id for each in only(CallStarted, replay(name)) if "sleep 60" in each.call.command)
    path = write_rows(tmp_path / "t", rows("codex", name)[:-1])
    assert list(map(outcome, hooks.settle(Session("codex", "s", transcript=str(path)), [slow]))) == [("running", None)]


def test_a_patch_in_a_here_document_is_guarded_as_a_line_and_recorded_as_a_write():
    events = replay("edge-cases")
    line = next(each.call for each in only(CallStarted, events) if "viashell" in each.call.command)
    assert line.tool is Tool.SHELL
    assert [(each.call_id, each.result.status) for each in only(CallUpdated, events)] == [(line.id, Status.REFUSED)]
    assert ended(events, "viashell").call.tool is Tool.WRITE


def test_trap_6_what_is_typed_into_a_process_shows_only_in_its_output():
    typed = only(CallEnded, replay("edge-cases"))[0]
    assert (typed.call.command, "echo typed" in typed.result.output) == ("sh", True)


def test_trap_7_a_workdir_moves_the_call_and_not_the_session():
    deliveries = [deliver(each) for each in payloads("direct-tools") if each.get("tool_input") == {"command": "pwd"}]
    places = [(each.session.root, each.events[0].call.cwd) for each in deliveries]
    assert places == [("/home/user/project", "/home/user/project/.git")] * 2


def test_trap_8_the_output_is_whole_whatever_the_model_chose_to_see():
    assert ended(replay("tour"), "echo started").result.output == "started\nfinished\n"
    assert ended(replay("edge-cases"), "seq 1 3000").result.output.startswith("1\n2\n")


def test_a_subagent_has_its_own_transcript():
    inner = ended(replay("tour"), "from the subagent")
    assert (bool(inner.agent), outcome(inner)) == (True, ("failed", 4))
    assert ended(replay("tour"), "spawn_agent").call.tool is Tool.DELEGATE


@pytest.mark.parametrize("action", [Action.DENY, Action.ASK])
def test_trap_4_a_refusal_is_a_deny_with_only_the_keys_that_codex_knows(action):
    before = first("tour", "PreToolUse")
    assert not deliver(before).can_ask
    specific = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": "no"}
    assert answer(before, Reply(action, "no", output="x")) == {"hookSpecificOutput": specific}
    assert answer(before, Reply(action))["hookSpecificOutput"]["permissionDecisionReason"]


def test_a_send_back_is_a_block_and_no_opinion_is_silence():
    stop = first("tour", "Stop")
    reply = Reply(Action.SEND_BACK, "why", context="lost", notice="told")
    assert answer(stop, reply) == {"decision": "block", "reason": "why", "systemMessage": "told"}
    assert answer(stop, Reply()) == {}


def test_output_is_replaced_only_for_direct_calls_and_keeps_the_exit_code():
    assert answer(first("tour", "PostToolUse"), Reply(output="short")) == {}
    shown = answer(first("direct-tools", "PostToolUse"), Reply(output="short"))
    assert shown == {"continue": False, "stopReason": "Process exited with code 0\nOutput:\nshort"}


@pytest.mark.parametrize("garbage", [b"", b"[]", b"{}", b'{"hook_event_name":"Stop","session_id":""}'])
def test_garbage_is_refused(garbage):
    with pytest.raises(SaysoError):
        hooks.read_payload(garbage, {})


def test_trap_3_trust_goes_by_the_place_of_each_hook(home):
    file = setup.wiring(home)
    write_rows(file.path, [{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "theirs"}]}]}}])
    file.add()
    places = ["session_start:0", "user_prompt_submit:0", "pre_tool_use:0", "post_tool_use:0", "stop:0", "session_end:0"]
    config = "".join(f"[hooks.state.'{file.path}:{place}:0']\ntrusted_hash = 'x'\n" for place in places)
    file.path.with_name("config.toml").write_text(config)
    assert "not trusted yet: PreToolUse" in setup.problems(home)[1].cause
    file.path.with_name("config.toml").write_text(config.replace("pre_tool_use:0", "pre_tool_use:1"))
    [problem] = setup.problems(home)
    assert problem.cause.endswith("changed since you trusted them: " + ", ".join(setup.EVENTS))
    assert "trust" in setup.advice(home)[0]


def test_settings_that_silence_every_hook_are_problems(home):
    write_rows(setup.wiring(home).path, [{"hooks": {}, "version": 1}])
    (home / ".codex/config.toml").write_text("[features]\nhooks = false\n")
    causes = " ".join(problem.cause for problem in setup.problems(home))
    assert "'version'" in causes
    assert "switched off" in causes


def test_the_sample_payload_is_a_prompt(tmp_path):
    assert hooks.read_payload(setup.SETUP.sample_payload("s", tmp_path), {}).events == (Prompted("Hello"),)
