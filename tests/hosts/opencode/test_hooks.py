import json

import pytest

from sayso.errors import SaysoError
from sayso.hosts.opencode import hooks, setup
from sayso.model.events import Answered, CallEnded, CallStarted, Prompted, SessionStarted
from sayso.model.replies import MARK, Action, Reply
from tests.hosts.recorded import ended, only, outcome, rows, texts

PAYLOADS = rows("opencode", "tour.hooks")
BASH = {"tool_name": "bash", "state": {"status": "completed", "output": "long", "metadata": {"exit": 1}}}


def read(name, **fields):
    return hooks.read_payload(json.dumps({"session_id": "s", **fields, "hook_event_name": name}).encode(), {})


def replied(reply, name, **fields):
    return json.loads(hooks.write_reply(reply, read(name, **fields), b"") or "{}").get("hookSpecificOutput")


def said(text, **info):
    return {"info": {"role": "assistant", "finish": "stop", **info}, "parts": [{"type": "text", "text": text}]}


def test_what_the_plugin_sent_in_a_recorded_session():
    deliveries = [read(each["hook_event_name"], **each) for each in PAYLOADS]
    assert len({each.session for each in deliveries}) == 1
    events = [event for each in deliveries for event in each.events]
    assert (events[0], texts(Prompted, events)) == (SessionStarted(), ["Work."])
    assert events[-1] == Answered("All tests pass.", "mock-model", 1100)
    assert {each.call.id for each in only(CallStarted, events)} == {each.call.id for each in only(CallEnded, events)}
    outcomes = [outcome(ended(events, words)) for words in ("unittest", "sleep", "missing.py")]
    assert outcomes == [("failed", 1), ("stopped", None), ("failed", None)]
    assert [each.call.command for each in only(CallEnded, events) if each.agent] == ["echo from-child"]
    assert not deliveries[-1].can_send_back


@pytest.mark.parametrize(
    "info", [{"finish": "tool-calls"}, {"finish": None}, {"error": {"name": "MessageAbortedError"}}, {"summary": True}]
)
def test_text_that_ends_no_turn_is_no_answer(info):
    assert read("Stop", messages=[said("All tests pass.", **info)]) is None


def test_a_send_back_does_not_return_as_a_prompt():
    delivery = read("Stop", messages=[said("Done.")])
    reason = json.loads(hooks.write_reply(Reply(Action.SEND_BACK, "why"), delivery, b""))["reason"]
    assert delivery.can_send_back
    assert read("UserPromptSubmit", messages=[said(reason, role="user")]) is None


def test_passing_says_nothing_and_asking_refuses():
    assert replied(Reply(), "PreToolUse", tool_name="bash") is None
    assert replied(Reply(Action.ASK, "why"), "PreToolUse", tool_name="bash")["permissionDecision"] == "deny"


def test_advice_waits_for_a_result_that_can_carry_it():
    answer = replied(Reply(context="advice", output="short"), "PostToolUse", **BASH)
    assert (answer["additionalContext"], answer["updatedToolOutput"]) == (f"{MARK} advice", "short")
    assert not read("PostToolUse", tool_name="read", state={"status": "error", "error": "no"}).can_inform


def test_the_plugin_is_one_file_that_init_renews_and_remove_deletes(home):
    file = setup.wiring(home)
    assert (file.add().action, file.add().action) == ("created", "unchanged")
    assert file.path == home / ".config/opencode/plugins/sayso.js"
    file.path.write_text(file.path.read_text().replace("client.py", "old/client.py"))
    assert file.installed().elsewhere
    assert (file.add().action, file.installed().elsewhere) == ("updated", False)
    assert (file.remove().action, list(file.path.parent.iterdir())) == ("deleted", [])


def test_a_plugin_of_that_name_by_someone_else_is_left_alone(home):
    file = setup.wiring(home)
    file.path.parent.mkdir(parents=True)
    file.path.write_text("// mine")
    with pytest.raises(SaysoError, match="not written by sayso"):
        file.add()
    assert (file.remove().action, file.path.read_text()) == ("unchanged", "// mine")


def test_doctor_knows_the_switch(home, monkeypatch):
    monkeypatch.setenv("OPENCODE_PURE", "1")
    assert "OPENCODE_PURE" in setup.problems(home)[0].cause
