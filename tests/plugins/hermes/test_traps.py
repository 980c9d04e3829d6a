"""Each habit of Hermes that would fool a plugin which took its hooks at their word."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from sayso.model.replies import MARK
from sayso.session import gaps
from tests.plugins.hermes.conftest import Chat

PASSED, FAILED = "3 passed in 0.1s", "1 failed, 2 passed in 0.1s"
REVIEW = "Review the conversation above.\n\nYou can only call memory and skill management tools."
FORCED = "git push --force origin main"  # data: no test here runs a command


def test_status_ok_does_not_hide_a_failing_exit_code(chat):
    chat.run("make test", code=1, status="ok")
    assert chat.answer().startswith("sayso: 1 claim contradicted")


def test_a_turn_is_sent_back_once_and_each_answer_has_one_receipt(chat, receipts):
    chat.run("pytest", FAILED, 1)
    reply = chat.verify("All tests pass.")
    assert (reply["action"], reply["message"].startswith(MARK)) == ("continue", True)
    assert chat.verify("One test fails.") is None
    assert "answer" in chat.answer("One test fails.")
    assert [(each.message, each.sent_back) for each in receipts()] == [
        ("All tests pass.", True),
        ("One test fails.", False),
    ]


def test_a_turn_that_cannot_be_sent_back_is_told_of_once_at_the_next(chat, receipts):
    chat.run("pytest", FAILED, 1)
    chat.answer()
    assert [(each.headline, each.activity.tokens) for each in receipts()] == [("contradicted", 110)]
    assert "does not back your last answer" in chat.prompt()["context"]
    assert "does not back" not in str(chat.prompt())


@pytest.mark.parametrize("hermes_says_so", [True, False])
def test_the_hidden_review_is_no_turn(chat, chats, receipts, monkeypatch, hermes_says_so):
    chat.answer("Hello.")
    provenance = SimpleNamespace(is_background_review=lambda: hermes_says_so)
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "tools.skill_provenance", provenance)
        review = chats(task="review", prompt="Other words." if hermes_says_so else REVIEW)
        review.call("memory", {"action": "add"}, {"success": True})
        assert review.answer() == ""
    chat.prompt("Again.")
    chat.answer("Goodbye.")
    assert [(each.request, each.activity.calls) for each in receipts()] == [("Work.", 0), ("Again.", 0)]


def test_a_scripts_calls_belong_to_the_session_of_their_task_and_can_be_blocked(configure, chats):
    configure("dangerous_command_action: block")
    chat, other, nameless = chats("one", "task-1"), chats("two", "task-2"), {"session_id": "", "tool_call_id": ""}
    for output, code in ((FAILED, 1), (PASSED, 0)):
        assert chat.run("pytest", output, code, **nameless) is None
    assert chat.ask(FORCED, **nameless)["action"] == "block"
    assert chat.answer().startswith("sayso: 1 claim verified")
    assert other.answer().startswith("sayso: 1 claim unverified")


@pytest.mark.parametrize("poll", ["process", "process_manage", None])
def test_a_background_run_counts_only_once_its_outcome_is_known(chat, poll):
    chat.call("terminal", {"command": "pytest", "background": True}, {"session_id": "proc_1", "exit_code": 0})
    assert chat.answer().startswith("sayso: 1 claim unverified")
    if poll:
        chat.prompt()
        chat.call(poll, {"action": "wait", "session_id": "proc_1"}, {"exit_code": 0, "output": PASSED})
    else:
        chat.prompt(f"[IMPORTANT: Background process proc_1 completed normally (exit code 0).\nOutput:\n{PASSED}]")
    assert chat.answer().startswith("sayso: 1 claim verified")


def test_a_subagent_is_recorded_with_its_parent_and_neither_judged_nor_given_a_footer(chat, chats, ctx, receipts):
    ctx.hooks["subagent_start"](parent_session_id="one", child_session_id="child")
    child = chats("child", "its-task", "subagent")
    child.run("pytest", PASSED)
    assert (child.verify("The build passes."), child.answer("The build passes.")) == (None, "")
    assert chat.answer().startswith("sayso: 1 claim verified")
    assert [each.session for each in receipts()] == ["one"]


def test_a_footer_that_another_plugin_displaced_is_printed(chat, capsys):
    chat.answer()
    assert capsys.readouterr().out == ""
    chat.prompt()
    chat.fire("transform_llm_output", response_text="All tests pass.")
    chat.fire("post_llm_call", assistant_response="The other plugin's text.")
    assert capsys.readouterr().out.startswith("sayso: 1 claim unverified")


def test_with_nothing_to_say_the_transforms_are_left_to_other_plugins(chat):
    assert chat.run("ls", "app.py") is None
    assert chat.fire("transform_llm_output", response_text="Hello.") is None


def test_the_verifiers_paragraph_is_no_second_answer(chat, receipts):
    chat.verify("Hello.")
    chat.answer("Hello.\n\n⚠️ File-mutation verifier: 1 file(s) were NOT modified this turn\n  • app.py")
    assert [each.message for each in receipts()] == ["Hello."]


@pytest.mark.parametrize(
    ("attended", "bypassed", "action"),
    [(True, False, "approve"), (True, True, "block"), (False, False, "block"), (True, None, "block")],
)
def test_approve_asks_only_where_a_person_would_answer(configure, chats, monkeypatch, attended, bypassed, action):
    configure("dangerous_command_action: approve")
    approval = SimpleNamespace(_is_gateway_approval_context=lambda: attended)
    if bypassed is not None:  # else the function has moved, as in a newer Hermes it may
        approval.is_approval_bypass_active = lambda: bypassed
    monkeypatch.setitem(sys.modules, "tools.approval", approval)
    chat = chats()
    reply, other = chat.ask(FORCED), chat.ask(f"{FORCED} next")
    assert (reply["action"], "Dangerous" in reply["message"]) == (action, True)
    assert action == "block" or (FORCED in reply["message"] and reply["rule_key"] != other["rule_key"])


def test_a_turn_with_no_ending_loses_no_evidence_and_a_cancelled_run_is_no_pass(chat, receipts):
    chat.run("ruff check .", "All checks passed!")
    chat.call("terminal", {"command": "pytest"}, {"error": "Tool execution cancelled"}, "cancelled")
    chat.ask("sleep 100")
    chat.prompt("Go on.")
    chat.answer("Ruff is clean. All tests pass.")
    (receipt,) = receipts()
    assert (receipt.request, [claim.verdict for claim in receipt.claims]) == ("Go on.", ["verified", "unverified"])


def test_relative_paths_follow_the_shell(chat, receipts):
    chat.run("cd sub")
    chat.call("write_file", {"path": "a.txt", "content": "a"}, {"bytes_written": 1})
    chat.call("terminal", {"command": "ls", "workdir": "../other"}, {"output": "", "exit_code": 0})
    chat.call("write_file", {"path": "b.txt", "content": "b"}, {"bytes_written": 1})
    chat.answer("Hello.")
    assert [path.split("/")[-2:] for path in sorted(receipts()[0].activity.files_written)] == [
        ["other", "b.txt"],
        ["sub", "a.txt"],
    ]


def test_many_threads_and_sessions_lose_no_call(chats, receipts):
    with ThreadPoolExecutor(8) as pool:
        sessions = list(pool.map(chats, (f"session-{number}" for number in range(10))))
        calls = [(chat, f"cat {number}.txt") for number in range(4) for chat in sessions for _ in range(2)]
        list(pool.map(lambda call: call[0].run(call[1], "text"), calls))
        list(pool.map(lambda chat: chat.answer("Hello."), sessions))
    assert ([each.activity.calls for each in receipts()], gaps.recent()) == ([8] * 10, [])


def test_one_sessions_slow_hook_does_not_hold_up_anothers_guard(configure, chats, ctx):
    configure("dangerous_command_action: block", "llm_classifier_enabled: true", "llm_classifier_timeout: 8")
    asking, released = threading.Event(), threading.Event()

    def slow_model(**_):
        asking.set()
        released.wait()
        return SimpleNamespace(parsed={"decision": "allow"})

    ctx.llm.complete_structured = slow_model
    slow, other = chats("slow"), chats("other")
    slow.run("cat app.py", "x = 1")
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(slow.ask, "sed -i s/1/2/ app.py")
        assert asking.wait(30)
        reply, was_waiting = other.ask(FORCED), not waiting.done()
        released.set()
    assert (reply["action"], was_waiting) == ("block", True)


def test_the_anchor_comes_with_the_first_result_after_each_compaction(chat):
    results = []
    for text in ("Hello.", "[CONTEXT COMPACTION] One.", "[CONTEXT COMPACTION] One.", "[PRIOR CONTEXT] Two."):
        chat.fire("pre_api_request", conversation_history=[{"role": "user", "content": text}])
        results.append(chat.run(f"make step-{len(results)}") or "")
    assert ["request began" in each for each in results] == [False, True, False, True]


@pytest.mark.parametrize(("role", "anchored"), [("tool", False), ("assistant", True)])
def test_the_anchor_comes_with_the_prompt_after_a_compaction_between_turns(chat, role, anchored):
    history = [{"role": role, "content": "[CONTEXT COMPACTION] Work goes on."}]
    reply = chat.fire("pre_llm_call", user_message="Go on.", is_first_turn=False, conversation_history=history)
    assert ("request began" in str(reply)) == anchored


@pytest.mark.parametrize(("first", "verdict"), [(True, "unverified"), (False, "unchecked")])
def test_a_session_that_began_unseen_is_not_blamed_for_what_ran_before(ctx, receipts, first, verdict):
    chat = Chat(ctx, "old", "", "cli")
    chat.fire("pre_llm_call", user_message="Do they pass?", is_first_turn=first)
    chat.answer()
    assert receipts()[0].headline == verdict
