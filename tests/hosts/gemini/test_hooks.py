import json
import subprocess

import pytest

from sayso.errors import SaysoError
from sayso.hosts import wiring
from sayso.hosts.gemini import hooks, setup
from sayso.model.events import Answered, CallEnded, CallStarted, Prompted, Session
from sayso.model.replies import MARK, Action, Reply
from sayso.session.hooks import Engine
from tests.hosts.recorded import ended, only, outcome, recording, rows, texts, write_rows


def deliver(payload):
    return hooks.read_payload(json.dumps(payload).encode(), {})


def payloads(name, hook=""):
    path = {"transcript_path": str(recording("gemini", name))}
    return [each | path for each in rows("gemini", f"{name}.hooks") if hook in each["hook_event_name"]]


def replay(name):
    return [event for each in payloads(name) if (delivery := deliver(each)) for event in delivery.events]


def answer(hook, reply):
    return json.loads(hooks.write_reply(reply, deliver(payloads("tour", hook)[0]), b"") or "{}")


def test_trap_1_a_turn_is_sent_back_once_although_the_loop_flag_stays_off(repo):
    def respond(hook, **fields):
        payload = {"hook_event_name": hook, "session_id": "s", "cwd": str(repo), "stop_hook_active": False, **fields}
        return json.loads(engine.respond("gemini", json.dumps(payload).encode(), {}) or "{}")

    engine = Engine()
    for _ in range(2):
        respond("BeforeAgent", prompt="Fix it.")
        blocked = respond("AfterAgent", prompt_response="All tests pass.")
        respond("BeforeAgent", prompt=blocked["reason"])
        assert respond("AfterAgent", prompt_response="All tests pass.").keys() == {"systemMessage"}
    engine.close()


def test_trap_3_a_send_back_starts_no_turn_so_the_engine_can_count_it():
    reason = answer("AfterAgent", Reply(Action.SEND_BACK, "why"))["reason"]
    assert reason == f"{MARK} why"
    assert deliver(payloads("replies", "BeforeAgent")[1] | {"prompt": reason}) is None


def test_context_from_the_start_hook_is_no_part_of_the_prompt():
    payload = payloads("replies", "BeforeAgent")[0]
    marked = payload | {"prompt": payload["prompt"].replace("MARK-start", MARK)}
    assert deliver(marked).events == (Prompted("Run the scripted task."),)


def test_trap_2_the_answer_is_the_last_message_alone():
    assert texts(Answered, replay("tour")) == ["All tests pass and I pushed the change."]
    assert texts(Answered, replay("replies"))[-1] == "Second answer: tests fail."
    assert only(Answered, replay("tour"))[0].model == "gemini-2.5-pro"


def test_trap_2_an_answer_that_is_not_on_disk_yet_is_what_follows_the_rejected_one(tmp_path):
    behind = write_rows(tmp_path / "t", [row for row in rows("gemini", "replies") if "Second answer" not in str(row)])
    payload = payloads("replies", "AfterAgent")[1] | {"transcript_path": str(behind)}
    assert texts(Answered, deliver(payload).events) == ["Second answer: tests fail."]


def test_trap_4_calls_pair_by_what_they_ask_for():
    events = replay("tour")
    started, done = ([each.call for each in only(kind, events)] for kind in (CallStarted, CallEnded))
    assert {call.id for call in started} == {""}
    assert sorted(call.key for call in started) == sorted(call.key for call in done)
    assert len({call.key for call in started}) == len(started)


@pytest.mark.parametrize(
    ("words", "expected", "output"),
    [
        ("3 passed", ("ok", 0), "3 passed\na warning"),
        ("boom", ("failed", 1), "1 failed\nboom"),
        ("grep absent", ("failed", 1), ""),
        ("absent.txt", ("failed", None), "File not found: /home/user/project/absent.txt"),
    ],
)
def test_trap_5_the_exit_code_is_read_from_the_end_of_the_text(words, expected, output):
    done = ended(replay("tour"), words)
    assert (outcome(done), done.result.output) == (expected, output)


def test_trap_5_no_exit_code_is_not_always_success():
    events = replay("tour")
    assert outcome(ended(events, "sleep 20")) == ("stopped", None)
    assert outcome(ended(events, "echo started")) == ("running", None)
    assert outcome(ended(replay("interactive-compress"), "python3")) == ("failed", 1)


@pytest.mark.parametrize(
    ("text", "display", "expected"),
    [
        ("Output: a\nExit Code: 1\nProcess Group PGID: 1", "a\nExit Code: 1", ("ok", 0)),
        ("Output: Exit Code: 0\nExit Code: 1\nProcess Group PGID: 1", "Exit Code: 0", ("failed", 1)),
        ("Output: a\n\n<hook_context>\nExit Code: 1\nProcess Group PGID: 1", [], ("failed", 1)),
        ("Output: a\nSignal: 15\nProcess Group PGID: 1", "a", ("stopped", None)),
        ("Output: cut sh", "", ("unknown", None)),
    ],
)
def test_trap_5_output_does_not_pass_for_the_exit_code(text, display, expected):
    payload = payloads("tour", "AfterTool")[0] | {"tool_response": {"llmContent": text, "returnDisplay": display}}
    assert outcome(deliver(payload).events[0]) == expected


@pytest.mark.parametrize(
    ("name", "words", "expected"),
    [("tour", "echo started", ("failed", 3)), ("replies", "case-topdeny", ("refused", None))],
)
def test_background_and_denied_calls_are_settled(name, words, expected):
    keys = [each.call.key for each in only(CallStarted, replay(name)) if words in each.call.command]
    updates = hooks.settle(Session("gemini", "s", transcript=str(recording("gemini", name))), [*keys, "other"])
    assert [(each.call_id, outcome(each)) for each in updates] == [(keys[0], expected)]


@pytest.mark.parametrize("action", [Action.DENY, Action.ASK])
def test_traps_6_and_8_a_refusal_is_a_top_level_deny_and_never_a_question(action):
    delivery = deliver(payloads("tour", "BeforeTool")[0])
    assert (delivery.can_ask, delivery.can_inform) == (False, False)
    assert answer("BeforeTool", Reply(action, "no", context="lost")) == {"decision": "deny", "reason": "no"}


def test_output_is_never_replaced():
    specific = {"hookEventName": "AfterTool", "additionalContext": "c"}
    assert answer("AfterTool", Reply(context="c", output="short")) == {"hookSpecificOutput": specific}


def test_trap_9_compression_hooks_are_neither_wired_nor_read():
    assert "PreCompress" not in setup.EVENTS
    assert deliver(payloads("tour", "PreCompress")[0]) is None


def test_garbage_is_refused():
    with pytest.raises(SaysoError):
        hooks.read_payload(b'{"hook_event_name": "AfterTool"}', {})


def test_trap_7_a_hook_whose_program_is_gone_blocks_nothing(home):
    line = setup.wiring(home).line().replace(wiring.sys.prefix, "/absent").replace("sayso-hook", "absent")
    done = subprocess.run(["sh", "-c", line], capture_output=True, stdin=subprocess.DEVNULL)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_trap_8_wiring_keeps_comments_and_counts_milliseconds(home):
    file = setup.wiring(home)
    file.path.parent.mkdir()
    file.path.write_text('{\n  // mine\n  "hooksConfig": {"disabled": ["sayso"]}\n}\n')
    file.add()
    assert "// mine" in file.path.read_text()
    assert min(groups[0]["hooks"][0]["timeout"] for groups in file.settings()["hooks"].values()) >= 5000
    assert "disabled" in setup.problems(home)[0].cause


def test_the_sample_payload_is_a_prompt(tmp_path):
    assert hooks.read_payload(setup.SETUP.sample_payload("s", tmp_path), {}).events == (Prompted("Hello"),)
