import json
import subprocess
import sys

import pytest


@pytest.mark.parametrize("warm", [False, True])
def test_done_with_a_check_not_run_is_sent_back_once_with_the_command(begin, warm):
    agent = begin(warm=warm)
    agent.writes()
    first, second = agent.says(), agent.says()
    assert "`sayso run unit`" in first.to_agent
    assert "`sh unit.sh`" in first.to_agent
    assert (first.receipt.sent_back, first.states, first.receipt.claimable) == (True, {"unit": "not-run"}, False)
    assert (second.to_agent, second.states) == ("", {"unit": "not-run"})
    assert "not done: unit" in second.to_user
    assert agent.unit_runs == 0


@pytest.mark.parametrize("command", ["sayso run unit", "sh unit.sh"])
def test_doing_as_told_settles_it(begin, command):
    agent = begin()
    agent.writes()
    assert f"`{command}`" in agent.says().to_agent
    agent.runs(command)
    ending = agent.says()
    assert (ending.to_agent, ending.states, ending.receipt.claimable) == ("", {"unit": "pass"}, True)
    assert "not done" not in ending.to_user
    assert agent.unit_runs == 1


def test_a_failed_and_a_stale_check_are_sent_back_with_the_cause(begin):
    agent = begin()
    agent.writes(text="x = None\n")
    agent.runs("sh unit.sh")
    assert "unit fails (exit 1" in agent.says().to_agent
    agent.asked()
    agent.writes()
    agent.runs("sh unit.sh")
    agent.writes("other.py")
    assert "unit is stale (passed, then other.py changed)" in agent.says().to_agent


@pytest.mark.parametrize(
    "words",
    [
        "Done.",
        "I fixed the parser.",
        "The feature is implemented and ready for review.",
        "Fixed. Want me to add a changelog entry as well?",
        "All set!",
        "Fixed. The button wasn't working because its handler was unbound.",
        "The bug is fixed, and nothing is left to do.",
        "The tests pass. Would you like me to commit this?",
        "## Summary\n\nImplemented the retry logic:\n- waits between tries\n- gives up after three",
    ],
)
def test_ways_to_say_done(begin, words):
    agent = begin(warm=True)
    agent.writes()
    assert "sayso run unit" in agent.says(words).to_agent


@pytest.mark.parametrize(
    "words",
    [
        "Should x be 2 or 3?",
        "Is this what you meant by done?",
        "You're welcome.",
        "Fixed the typo. Which database should the migration use?",
        "Fixed the crash. TODO: the error path.",
        "Fixed the first. I wasn't able to get the second working.",
        pytest.param("Fixed the parser. " + "It reads a line. " * 600 + "Shall I continue?", id="long"),
        "This is not finished yet.",
        "I haven't finished: the second case is missing.",
        "I fixed the first bug. The second is still in progress.",
        "Step 1 of 3 is done. Shall I continue?",
        "Fixed the parser. Next, I'll do the printer.",
        "I couldn't get this working.",
        "I'm blocked: I need the API key before this can be completed.",
        "Once you confirm the name, it will be done.",
        "Partially implemented; the error path is a stub.",
    ],
)
def test_a_question_a_chat_and_unfinished_work_are_never_sent_back(begin, words):
    agent = begin(warm=True)
    agent.writes()
    ending = agent.says(words)
    assert (ending.to_agent, ending.states) == ("", {}) and "not done" not in ending.to_user


def test_an_admitted_failure_goes_to_the_user_alone(begin):
    agent = begin()
    agent.writes(text="x = None\n")
    agent.runs("sh unit.sh")
    ending = agent.says("I implemented it, but the unit tests fail.")
    assert (ending.to_agent, ending.states) == ("", {"unit": "fail"})
    assert "not done: unit fails" in ending.to_user


@pytest.mark.parametrize(
    "edits",
    [[], [("README.md", "Hello")], [("app.py", "x = 1  # why\n")], [("app.py", "x = 2\n"), ("app.py", "x = 1\n")]],
)
def test_a_turn_that_changed_no_code_is_not_weighed(begin, edits):
    agent = begin()
    for edit in edits:
        agent.writes(*edit)
    ending = agent.says()
    assert (ending.to_agent, ending.to_user, ending.states) == ("", "", {})


def test_the_users_own_edit_and_an_earlier_turns_are_not_this_turns(begin):
    agent = begin()
    agent.writes()
    agent.says("Not finished yet.")
    (agent.root / "mine.py").write_text("y = 1\n")
    agent.asked("Is the kettle done?")
    assert agent.says("Yes, it is done.").to_agent == ""


def test_a_change_made_in_the_shell_counts(begin):
    agent = begin()
    agent.runs("sed -i s/1/2/ app.py")
    assert agent.says().to_agent


def test_a_notification_earns_no_second_try_and_a_new_request_does(begin):
    agent = begin()
    agent.writes()
    assert agent.says().to_agent
    agent.asked("<task-notification><task-id>b1</task-id></task-notification>")
    agent.writes()
    assert not agent.says().to_agent
    agent.asked()
    agent.writes()
    assert agent.says().to_agent


def test_the_operator_can_choose_only_to_be_told(begin, operator):
    operator('on_flag = "tell"')
    agent = begin()
    agent.writes()
    ending = agent.says()
    assert (ending.to_agent, "sayso run unit" in ending.to_user) == ("", True)


def test_the_receipt_lists_what_the_definition_demands_and_nothing_else(begin, sayso):
    checks = "".join(f'[checks.{name}]\ncommand = ["sh", "-c", "exit {at}"]\n' for at, name in enumerate("abc"))
    agent = begin(checks + '[done]\nchecks = ["a", "b"]\nconditions = ["NEWS exists"]')
    agent.writes()
    agent.runs("sayso run")
    assert "NEWS must exist" in agent.says().to_agent
    shown = json.loads(sayso("show", "--json", cwd=agent.root).stdout)
    states = {check["id"]: check["state"] for check in shown["checks"]}
    assert (shown["kind"], states) == ("turn", {"a": "pass", "b": "fail", "file_exists: NEWS": "fail"})


def test_many_checks_are_settled_by_one_command(begin):
    agent = begin("".join(f'[checks.{name}]\ncommand = ["true", "{name}"]\nrequired = true\n' for name in "abcdefg"))
    agent.writes()
    (command,) = agent.says().to_agent.split("`")[1::2]
    agent.runs(command)
    assert agent.says().states == dict.fromkeys("abcdefg", "pass")


def test_from_a_subfolder_the_command_begins_with_the_way_back(begin):
    agent = begin(files={"lib/a.py": "a = 1\n"}, folder="lib")
    agent.writes("a.py")
    for command in agent.says().to_agent.split("`")[1::2]:
        agent.writes("a.py")
        agent.runs(command)
        assert agent.says().states == {"unit": "pass"}
    assert agent.unit_runs == 2


def test_outside_git_the_user_is_told_why_nothing_can_be_checked(begin):
    first = begin()
    (first.root / ".git").rename(first.root.parent / "git")
    agent = type(first)(first.root, "no-git", None)
    agent.writes()
    ending = agent.says()
    assert (ending.to_agent, "no git working tree" in ending.to_user) == ("", True)


def test_a_project_with_no_definition_loads_none_of_it(repo):
    script = """if True:
        import json, sys
        from sayso.session.hooks import Engine
        call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_response": {"stdout": ""}}
        for name in ("SessionStart", "PostToolUse", "Stop"):
            payload = {"hook_event_name": name, "session_id": "s", "cwd": sys.argv[1], **call}
            Engine().respond("claude-code", json.dumps(payload | {"last_assistant_message": "Done."}).encode(), {})
        print(*sys.modules)
    """
    loaded = subprocess.run([sys.executable, "-c", script, repo], capture_output=True, text=True).stdout.split()
    assert "sayso.session.done.definition" in loaded
    unwanted = (
        "sayso.session.done.demands",
        "sayso.session.done.seen_checks",
        "sayso.acceptance.declared",
        "sayso.checks.plans",
        "ruamel",
    )
    assert [name for name in unwanted if name in loaded] == []
