"""Each way in which Proofrail went wrong, in a live session."""

import pytest

from sayso.model import events as e
from sayso.model.replies import MARK
from tests.guard.agent import EACH, FAILED, PASSED, STRICT

PUSH = "git push --force origin feature"


def edited(agent, *names):
    for name in names:
        agent.read(name)
    for name in names:
        assert agent.write(name).ran
    return agent


@pytest.mark.parametrize(
    "command",
    [
        "OUT=/srv/none/report.txt; echo hi > note.txt",
        "echo hi > note.txt 2>/dev/null",
        "python3 -c \"open('note.txt', 'w').write('see /etc/none/x.conf')\"",
        "cat > note.txt <<'END'\nrm /srv/none/a.txt\necho x > /srv/none/b.txt\nEND",
        "echo hi > note.txt; false && echo x > /srv/none/c.txt; true",
        "echo hi > draft.txt && mv draft.txt note.txt",
    ],
)
def test_only_a_path_that_exists_is_pending(begin, command):
    agent = begin(**EACH)
    agent.read("app.py")
    assert agent.run(command).ran
    assert agent.state()["pending"] == ["note.txt"]
    agent.read("note.txt")
    assert agent.write("app.py").ran


@pytest.mark.parametrize("command", ["schtasks /Create /TN Nightly /TR run.bat", "echo x > /srv/none/said.txt"])
def test_a_switch_or_a_file_that_never_appeared_is_not_pending(begin, command):
    agent = begin(**EACH)
    agent.read("app.py")
    assert agent.pretend(command).ran
    assert agent.state()["pending"] == []


def test_a_pending_file_that_vanishes_holds_nothing_up(begin):
    agent = begin(**EACH)
    agent.write("new.py")
    (agent.root / "new.py").unlink()
    assert agent.write("other.py").ran


def test_throwing_output_away_is_no_mutation(begin):
    agent = begin(**EACH)
    assert agent.run("ls >/dev/null 2>&1; cat app.py 2>/dev/null").ran
    assert agent.state()["mutations"]["count"] == 0


@pytest.mark.parametrize("look", ["ls kit", "cat kit/a.txt", "head kit/*"])
def test_a_folder_can_be_read_back(begin, look):
    agent = begin(**EACH)
    (agent.root / "parts").mkdir()
    (agent.root / "parts/a.txt").write_text("a\n")
    agent.prompt()
    assert agent.run("cp -r parts kit").ran
    assert agent.write("new.py").blocked == "pending_verification"
    agent.run(look)
    assert agent.write("new.py").ran


@pytest.mark.parametrize("look", ["cat app.py", "sed -n 1,5p ./app.py", "grep gone app.py", "wc -l app.py", "git diff"])
def test_reading_back_counts(begin, look):
    agent = edited(begin(**EACH), "app.py")
    assert "you can go on" in agent.run(look).told
    assert agent.state()["touched"] == {"app.py": "read back"}


def test_a_block_says_what_it_wants_and_comes_back_in_context(begin):
    agent = begin(**STRICT)
    reason = agent.write("app.py").reason
    assert reason.startswith(MARK)
    for part in ("missing_evidence", "gather_target_evidence", "app.py", "Next:", "This ends when", "Avoid"):
        assert part in reason
    context = agent.prompt("Go on.").context
    assert context.startswith(MARK)
    assert "Last block: nothing has been inspected before changing app.py" in context
    assert "Do not save this note to memory" in context


def test_an_approval_is_for_the_whole_command_and_for_once(begin):
    agent = begin(dangerous_command_action="approve")
    assert agent.pretend(PUSH).blocked == "git.force-push"
    agent.ask(f"May I run `{PUSH}`?", "Yes")
    agent.read("app.py")
    assert not agent.pretend(f"{PUSH} && git push --force backup main").ran
    assert agent.pretend(PUSH).ran
    assert not agent.pretend(PUSH).ran
    assert [len(agent.audit(name)) for name in ("user_choice_approved", "user_choice_consumed")] == [1, 1]


def test_one_approval_does_not_overwrite_another(begin):
    agent, commands = begin(dangerous_command_action="approve"), (PUSH, "git stash clear")
    for command in commands:
        agent.pretend(command)
        agent.ask(f"May I run {command}?", "yes")
    agent.restart()
    assert [agent.pretend(command).ran for command in commands] == [True, True]


def test_by_default_nothing_is_blocked(begin):
    agent = begin()
    assert all(agent.write(name).ran for name in ("app.py", "cart.py") * 4)
    assert agent.pretend(PUSH).ran


def test_the_fourth_try_is_an_audited_advisory(begin):
    agent = begin(**STRICT)
    assert [agent.write("app.py").ran for _ in range(4)] == [False, False, False, True]
    (advisory,) = agent.audit("advisory")
    assert (advisory["reason"], advisory["would_have_blocked_in_strict"]) == ("missing_evidence", True)
    assert agent.state()["mode"] is None


def test_a_dangerous_command_is_not_worn_down(begin):
    agent = begin(dangerous_command_action="block")
    assert not any(agent.pretend(PUSH).ran for _ in range(5))


def test_a_failing_test_reopens_editing_but_validates_nothing(begin):
    agent = edited(begin(**EACH), "app.py")
    agent.pretend("pytest", FAILED, 1)
    assert (agent.state()["touched"], agent.state()["final_status"]) == ({"app.py": "failing"}, "unverified")
    assert agent.write("app.py").ran


def test_reads_and_questions_pass_while_a_change_is_unchecked(begin):
    agent = edited(begin(**EACH), "app.py")
    assert agent.write("new.py").blocked == "pending_verification"
    assert agent.read("cart.py").ran
    assert agent.search("total", "cart.py:1").ran
    assert agent.run("git status; ls").ran
    assert agent.ask("Which rounding?", "Half up").ran
    assert agent.state()["mode"] == "validate_only"


@pytest.mark.parametrize("gap", ["target_state", "change_readback", "narrow_validation", "strategy_shift", "unclear"])
def test_a_mode_that_the_classifier_set_can_be_left(begin, gap):
    agent = begin(**STRICT, llm_classifier_enabled=True)
    agent.model = lambda *_: {"decision": "block", "reason": "Not sure.", "evidence_gap": gap}
    agent.read("app.py")
    assert agent.write("app.py").blocked == "llm_classifier"
    assert agent.state()["mode"]
    agent.read("app.py")
    assert agent.state()["mode"] is None


@pytest.mark.parametrize("command", ["mkdir -p new/dir", "echo x > fresh.txt", "touch app.py"])
def test_a_new_path_needs_no_evidence(begin, command):
    assert begin(**EACH).run(command).ran


@pytest.mark.parametrize(
    ("answer", "approves"),
    [
        *((yes, True) for yes in ("yes", "Yes, go ahead.", "OK", '{"user_response": "approve"}', "是的")),
        *((no, False) for no in ("do not approve", "no", "yes, but not on main", "ok?", "", "yesterday", "don't")),
    ],
)
def test_only_an_explicit_yes_is_consent(begin, answer, approves):
    agent = begin(dangerous_command_action="approve")
    agent.pretend(PUSH)
    agent.ask(f"May I run {PUSH}?", answer)
    assert agent.pretend(PUSH).ran == approves


@pytest.mark.parametrize("question", ["Shall I tidy up?", "May I run `rm -rf /srv/old`?"])
def test_a_yes_to_another_question_is_no_consent(begin, question):
    agent = begin(dangerous_command_action="approve")
    agent.pretend("rm -rf /")
    agent.ask(question, "yes")
    assert not agent.pretend("rm -rf /").ran


@pytest.mark.parametrize("human", [True, False])
def test_a_yes_in_the_next_prompt_counts_if_the_user_wrote_it(begin, human):
    agent = begin(dangerous_command_action="approve")
    agent.pretend(PUSH)
    agent.answer(f"May I run this?\n\n```\n{PUSH}\n```")
    agent.prompt("yes", human)
    assert agent.pretend(PUSH).ran == human


@pytest.mark.parametrize(
    ("command", "output", "states"),
    [
        ("cat app.py", "value = 1", ["read back", "changed"]),
        ("echo pytest", "pytest", ["changed", "changed"]),
        ("curl -s http://localhost:8000/", "<html>", ["changed", "changed"]),
        ("cargo test", "test result: ok. 3 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out", ["changed"] * 2),
        ("ruff check cart.py", "All checks passed!", ["changed", "checked"]),
        ("python cart.py", "2", ["changed", "ran"]),
        ("make test", PASSED, ["tested", "tested"]),
        ("python -m unittest", "Ran 3 tests in 0.001s\n\nOK", ["tested", "tested"]),
        ("pytest | tail -1", FAILED, ["failing", "failing"]),
    ],
)
def test_validation_goes_by_target_and_by_the_program_that_ran(begin, command, output, states):
    agent = edited(begin(), "app.py", "cart.py")
    agent.pretend(command, output)
    assert agent.state()["touched"] == dict(zip(("app.py", "cart.py"), states, strict=True))


@pytest.mark.parametrize(
    ("command", "mutates"),
    [("grep kill app.py", False), ("git stash list", False), ("echo x | tee out.txt", True), ("git stash", True)],
)
def test_programs_mutate_and_words_do_not(begin, command, mutates):
    agent = edited(begin(**EACH), "cart.py")
    assert agent.pretend(command, "x").ran != mutates


@pytest.mark.parametrize(
    ("command", "rule"),
    [("git commit -m 'truncate logs'", ""), ("rm -r -f /", "files.root"), ("git push origin +main", "git.force-push")],
)
def test_programs_are_dangerous_and_words_are_not(begin, command, rule):
    assert begin(dangerous_command_action="block").pretend(command).blocked == rule


def test_the_state_outlasts_turns_restarts_and_compaction(begin):
    agent = edited(begin(**EACH), "app.py")
    agent.answer("I changed the rounding.")
    agent.deliver(e.SessionEnded())
    agent.restart()
    agent.start("resume")
    agent.start("compact")
    assert agent.write("new.py").blocked == "pending_verification"
    agent.read("app.py")
    assert agent.write("app.py").ran
