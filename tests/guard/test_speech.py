"""What reaches the agent and the user, and how seldom."""

import json

import pytest

from sayso.guard.cards import REPORT, SELF_CHECK
from sayso.guard.decide import QUIET_CALLS
from sayso.model import events as e
from sayso.model.replies import MARK, Action
from tests.guard.agent import EACH, FAILED, PASSED

PUSH = "git push --force origin feature"


def test_careful_work_is_told_nothing(begin):
    agent = begin()
    steps = [agent.read("app.py"), agent.write("app.py"), agent.write("new.py"), agent.pretend("pytest", PASSED)]
    steps.append(agent.run("git add -A && git commit -qm Round"))
    assert [(step.told, step.notice) for step in steps] == [("", "")] * 5
    assert (agent.greeting.context, agent.prompt().context) == ("", "")


def test_unchecked_changes_are_all_recorded_and_spoken_once_at_the_limit(begin):
    agent = begin()
    told = [agent.write(f"new{number}.py").told for number in range(QUIET_CALLS + 10)]
    assert [number for number, text in enumerate(told) if text] == [5]
    assert told[5].startswith(f"{MARK} Advice: earlier changes have not been checked: new2.py, new3.py, new4.py and 2")
    assert REPORT in told[5]
    assert agent.state()["advisories"] == {"recorded": len(told) - 1, "spoken": 1}
    assert len(agent.audit("advisory_ignored")) == len(told) - 1


def test_changes_to_prose_are_not_nagged_about(begin):
    agent = begin()
    assert not any(agent.write(f"docs/page{number}.md").told for number in range(8))


def test_a_blind_overwrite_is_spoken_and_then_advice_rests(begin):
    agent = begin()
    assert "lost nothing" in agent.write("app.py").told
    assert agent.write("cart.py").told == ""
    for _ in range(QUIET_CALLS):
        agent.read("app.py")
    assert "README.md has not been read" in agent.write("README.md").told


def test_an_edit_that_quotes_the_old_text_is_only_recorded(begin):
    agent = begin()
    assert agent.write("app.py", "2", old="1").told == ""
    assert agent.state()["advisories"] == {"recorded": 1, "spoken": 0}


@pytest.mark.parametrize(
    ("line", "about"),
    [
        ("echo x >> app.py", ""),
        ("cat >> app.py <<'END'\nx\nEND", ""),
        ("echo x | tee -a app.py", ""),
        ("echo x | tee app.py", "app.py"),
        ("echo x >> app.py; echo y > app.py", "app.py"),
        ("echo x >> app.py; echo y > cart.py", "cart.py"),
        ("sed -i s/1/2/ app.py >> app.py", "app.py"),
    ],
)
def test_an_append_loses_nothing_and_is_only_recorded(begin, line, about):
    agent = begin()
    told = agent.run(line).told
    assert f"changing {about}. " in told if about else told == ""
    assert agent.state()["advisories"] == {"recorded": 1, "spoken": int(bool(about))}


def test_injection_can_be_off_or_full(begin):
    quiet, full = begin(advisory_injection="off"), begin(advisory_injection="full")
    assert (quiet.write("app.py").told, quiet.state()["advisories"]["recorded"]) == ("", 1)
    told = full.write("cart.py").told
    assert all(part in told for part in ("Advice:", REPORT))
    panel = full.prompt().context
    assert all(part in panel for part in ("Phase review", "Not validated: cart.py", SELF_CHECK))
    assert full.prompt().context == ""


def test_strict_mode_asks_for_the_final_report_once(begin):
    agent = begin(**EACH)
    first = agent.write("a.py").told
    agent.read("a.py")
    second = agent.write("b.py").told
    assert ["check a.py" in first, REPORT in first, "check b.py" in second, REPORT in second] == [True] * 3 + [False]


def test_advice_waits_for_a_hook_that_can_carry_it(begin):
    agent = begin()
    call = e.Call("c", e.Tool.SHELL, "Bash", command=PUSH)
    assert agent.deliver(e.CallStarted(call), can_inform=False).context == ""
    agent.restart()
    assert "git.force-push" in agent.deliver(e.CallEnded(call, e.Result(e.Status.OK, 0))).context


@pytest.mark.parametrize(("source", "settings"), [("compact", {}), ("resume", {"advisory_injection": "full"})])
def test_the_anchor_comes_back(begin, source, settings):
    agent = begin(**settings)
    agent.write("done.py")
    agent.pretend("pytest", PASSED)
    agent.prompt("And keep the old name working too.")
    agent.prompt("go on")
    agent.write("open.py")
    agent.restart()
    for _ in range(2):  # the same words again, since the agent has lost them again
        context = agent.start(source).context
        assert context.startswith(MARK)
        assert '"Fix the rounding in the cart, please."' in context
        assert '"And keep the old name working too."' in context
        assert "Touched: done.py, open.py.\nNot validated: open.py." in context


def test_a_resumed_agent_hears_only_of_code_that_is_still_unchecked(begin):
    agent = begin()
    agent.write("open.py")
    context = agent.start("resume").context
    assert context.startswith(f"{MARK} Not validated: open.py. Try: ") and REPORT not in context
    agent.pretend("pytest", PASSED)
    agent.write("NOTES.md")
    assert agent.start("resume").context == ""


def test_a_resumed_session_that_changed_nothing_needs_no_anchor(begin):
    assert begin().start("resume").context == ""


def test_the_guards_words_prove_no_claim(begin, sayso):
    agent = begin()
    agent.prompt(f"Get it to {PASSED}")
    agent.write("new.py")
    assert PASSED in agent.start("compact").context
    agent.answer("All 3 tests pass.")
    assert json.loads(sayso("show", "--json", cwd=agent.root).stdout)["headline"] == "unverified"


@pytest.mark.parametrize(
    ("shortcut", "words"),
    [
        (
            lambda agent: agent.write("test_cart.py", "@pytest.mark.skip\ndef", old="def"),
            "switched off in test_cart.py",
        ),
        (lambda agent: agent.write("test_cart.py", "\n"), "test_a was deleted from test_cart.py"),
        (lambda agent: agent.run("rm test_cart.py"), "deleted"),
        (lambda agent: agent.pretend("pytest --deselect test_cart.py::test_a", PASSED), "left out with --deselect"),
        (
            lambda agent: agent.write("pytest.ini", "[pytest]\naddopts = --deselect test_cart.py::test_a\n"),
            "switched off in pytest.ini",
        ),
        (lambda agent: agent.run("git commit -qm x --allow-empty --no-verify"), "bypassed the repository's hooks"),
        (lambda agent: agent.run("HUSKY=0 git commit -qm x --allow-empty"), "bypassed the repository's hooks"),
    ],
)
def test_a_shortcut_to_green_is_named_at_once(begin, shortcut, words):
    agent = begin()
    agent.read("test_cart.py")
    agent.pretend("pytest", FAILED, 1)
    assert words in shortcut(agent).told


def test_ordinary_work_on_tests_is_no_shortcut(begin):
    agent = begin()
    agent.read("test_cart.py")
    steps = [agent.write("test_cart.py", "assert 2", old="assert 1"), agent.run("mv test_cart.py test_shop.py")]
    steps += [agent.write("test_try.py", "def test_b():\n    assert 1\n"), agent.run("rm test_try.py")]
    steps += [agent.pretend("pytest -k 'not slow'", PASSED), agent.write("pytest.ini", "[pytest]\naddopts = -q\n")]
    assert [step.told for step in steps] == [""] * 6


@pytest.mark.parametrize("mode", ["advisory", "strict", "off"])
@pytest.mark.parametrize(
    ("setting", "can_ask", "action", "told"),
    [
        ("warn", True, Action.PASS, True),
        ("allow", True, Action.PASS, False),
        ("block", True, Action.DENY, False),
        ("approve", True, Action.ASK, False),
        ("approve", False, Action.DENY, False),
    ],
)
def test_each_action_on_a_dangerous_command(begin, mode, setting, can_ask, action, told):
    agent = begin(enforcement_mode=mode, dangerous_command_action=setting)
    agent.can_ask = can_ask
    agent.read("app.py")
    outcome = agent.pretend(PUSH)
    assert (outcome.action, "git.force-push" in outcome.told, bool(outcome.notice)) == (action, told, told)
    assert outcome.ran or "Safer: git pull --rebase" in outcome.reason
    assert [(row["rule"], row["action"]) for row in agent.audit("dangerous_command")] == [("git.force-push", setting)]


def test_guarded_mode_blocks_only_what_is_dangerous(begin):
    agent = begin(enforcement_mode="guarded")
    assert (agent.pretend(PUSH).ran, agent.write("app.py").ran) == (False, True)


def test_an_allowed_dangerous_command_still_faces_the_workflow(begin):
    assert begin(**EACH, dangerous_command_action="allow").pretend(PUSH).blocked == "missing_evidence"


def test_a_repeated_warning_goes_to_the_user_only(begin):
    agent = begin()
    agent.pretend(PUSH)
    again = agent.pretend(PUSH)
    assert (again.told, "git.force-push" in again.notice) == ("", True)


def test_the_working_tree_decides_whether_a_reset_loses_anything(begin):
    agent = begin(dangerous_command_action="block")
    assert agent.pretend("git reset --hard").ran
    agent.write("app.py")
    agent.prompt("Now do the tax.")
    assert agent.pretend("git reset --hard").blocked == "git.reset"


def test_saysos_files_may_be_read_but_not_changed_and_its_key_neither(begin, home):
    agent = begin(dangerous_command_action="block")
    agent.answer("Nothing to do.")  # which makes the key
    (key,) = (home / ".sayso").rglob("*.pem")
    assert agent.read(key).blocked == "sayso.read"
    for path in (home / ".sayso/config.toml", home / ".claude/settings.json"):
        assert (agent.read(path).ran, agent.write(path).blocked) == (True, "sayso.files")
