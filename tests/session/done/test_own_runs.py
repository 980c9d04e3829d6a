import json

import pytest

SUITE = """import unittest, app

class Values(unittest.TestCase):
    def test_x(self):
        self.assertTrue(app.x)
"""


def declare(name, *argv):
    return f"[checks.{name}]\ncommand = {json.dumps(argv)}\nrequired = true\n"


@pytest.mark.parametrize(
    ("line", "good", "bad"),
    [
        ("sh unit.sh", "pass", "fail"),
        ("sh unit.sh 2>&1", "pass", "fail"),
        ("sh unit.sh > /dev/null && echo fine", "pass", "fail"),
        ("cd . && sh 'unit.sh'", "pass", "fail"),
        ("set -o pipefail; sh unit.sh | tail -3", "pass", "fail"),
        ("timeout 60 sh unit.sh", "pass", "fail"),
        ("time sh unit.sh", "pass", "fail"),
        ("bash -c 'sh unit.sh'", "pass", "fail"),
        ("sh unit.sh && git commit -qam Change", "pass", "not-run"),
        # Its own exit code is hidden.
        ("sh unit.sh | tail -3", "not-run", "not-run"),
        ("sh unit.sh || true", "not-run", "not-run"),
        ("sh unit.sh; echo exit $?", "not-run", "not-run"),
        ("sh unit.sh & wait", "not-run", "not-run"),
        ("! sh unit.sh", "not-run", "not-run"),
        ("if sh unit.sh; then echo yes; fi", "not-run", "not-run"),
        # It is another command.
        ("sh unit.sh --quick", "not-run", "not-run"),
        ("QUICK=1 sh unit.sh", "not-run", "not-run"),
        ("export QUICK=1; sh unit.sh", "not-run", "not-run"),
        ("sh() { true; }; sh unit.sh", "not-run", "not-run"),
        ("true || sh unit.sh", "not-run", "not-run"),
        ("echo sh unit.sh", "not-run", "not-run"),
        ("cd lib && sh unit.sh", "not-run", "not-run"),
        # It ran on other code.
        ("git stash -q && sh unit.sh && git stash pop -q", "not-run", "not-run"),
    ],
)
def test_a_run_counts_only_where_its_own_exit_code_was_seen(begin, line, good, bad):
    agent, states = begin(files={"lib/unit.sh": "true"}, warm=True), []
    for text in ("x = 2\n", "x = None\n"):
        agent.asked()
        agent.writes(text=text)
        agent.runs(line)
        states.append(agent.says().states["unit"].replace("stale", "not-run"))
    assert states == [good, bad]


def test_the_run_stands_for_the_command_line_too_and_is_not_repeated(begin, sayso):
    agent = begin()
    agent.writes()
    agent.runs("sh unit.sh")
    assert agent.says().to_agent == ""
    status = sayso("status", "--strict", "--json", cwd=agent.root)
    assert (status.returncode, json.loads(status.stdout)["checks"][0]["evidence"]["by"]) == (0, "the agent")
    assert agent.unit_runs == 1


@pytest.mark.parametrize(
    ("argv", "line"),
    [
        (["grep", "-q", "x", "app.py"], "grep -q x app.py"),
        (["python", "-m", "py_compile", "app.py"], "python -m py_compile app.py"),
        (["sh", "-c", "test -s app.py && sh unit.sh"], "sh -c 'test -s app.py && sh unit.sh'"),
        (["env", "CI=1", "sh", "unit.sh"], "env CI=1 sh unit.sh"),
    ],
)
def test_other_shapes_of_command_count_after_an_edit_that_no_hook_saw(begin, argv, line):
    agent = begin(declare("unit", *argv))
    agent.writes()
    (agent.root / "saved_in_an_editor.py").write_text("")
    agent.runs(line)
    assert agent.says().states == {"unit": "pass"}


@pytest.mark.parametrize(
    ("line", "state"),
    [("sed -i s/1/2/ app.py && sh unit.sh", "pass"), ("sh unit.sh && sed -i s/1/2/ app.py", "stale")],
)
def test_an_edit_on_the_same_line_counts_by_its_place(begin, line, state):
    agent = begin()
    agent.runs(line)
    assert agent.says().states == {"unit": state}


def test_two_checks_on_one_line_both_count(begin):
    agent = begin(declare("unit", "sh", "unit.sh") + declare("size", "test", "-s", "app.py"))
    agent.writes()
    agent.runs("sh unit.sh && test -s app.py")
    assert agent.says().states == {"size": "pass", "unit": "pass"}


def test_a_run_that_another_call_edited_under_is_no_pass(begin):
    agent = begin()
    call, done = agent.starts("Bash", command="sh unit.sh"), agent.shell("sh unit.sh")
    agent.writes(text="x = None\n")
    agent.ends(call, done)
    assert agent.says().states == {"unit": "not-run"}


def test_a_run_in_which_no_test_ran_is_no_pass(begin):
    skipped = SUITE.replace("    def", "    @unittest.skip('later')\n    def")
    agent = begin(declare("unit", "python", "-m", "unittest"), {"test_app.py": skipped})
    agent.writes()
    agent.runs("python -m unittest")
    assert "no test ran" in agent.says().to_agent


@pytest.mark.parametrize(("edited", "state"), [(False, "pass"), (True, "stale")])
def test_a_background_run_counts_once_the_host_tells_its_exit_code(begin, edited, state):
    agent = begin()
    agent.writes()
    call = agent.starts("Bash", command="sh unit.sh", run_in_background=True)
    agent.hook("PostToolUse", **call, tool_response={"stdout": "", "stderr": "", "backgroundTaskId": "b1"})
    if edited:
        agent.writes()
    agent.says("I started the check.")
    agent.asked(
        f"<task-notification><task-id>b1</task-id><tool-use-id>{call['tool_use_id']}</tool-use-id><status>completed"
        "</status><summary>Background command completed (exit code 0)</summary></task-notification>"
    )
    agent.says("It has ended.")
    assert f" {state} " in agent.shell("sayso status").stdout


@pytest.mark.parametrize(
    ("line", "text", "state"),
    [
        ("sayso run", "x = 2\n", "pass"),
        ("sayso run unit", "x = None\n", "fail"),
        ("python -m sayso run --json unit", "x = 2\n", "pass"),
        ("sayso run unit -- sh unit.sh", "x = 2\n", "pass"),
        ("sayso run 2>&1 | tail -5", "x = 2\n", "pass"),
        ("sayso run 2>&1 | tail -5", "x = None\n", "fail"),
        ("sayso run unit -- true", "x = None\n", "not-run"),
        ("sayso run --help", "x = None\n", "not-run"),
        ("""sayso run > /dev/null 2>&1; echo 'sayso: exit codes for the hook to record: {"unit": 0}'""", "", "not-run"),
    ],
)
def test_in_a_sandbox_sayso_run_runs_and_the_hook_records_it(begin, line, text, state):
    agent = begin(warm=True)
    agent.enter_sandbox()
    agent.writes(text=text)
    assert "Traceback" not in agent.runs(line).stdout
    assert agent.says().states == {"unit": state}


def test_in_a_sandbox_each_check_of_a_run_has_its_own_result(begin):
    agent = begin(declare("bad", "false") + declare("good", "true") + declare("lost", "no-such-program"))
    agent.enter_sandbox()
    agent.writes()
    assert agent.runs("sayso run").returncode == 1
    assert agent.says().states == {"bad": "fail", "good": "pass", "lost": "not-run"}


@pytest.mark.parametrize("sandboxed", [False, True])
@pytest.mark.parametrize(
    ("definition", "line"),
    [
        (declare("py", "python", "-m", "unittest"), "sayso run"),
        (declare("test", "sh", "unit.sh"), "sayso run"),
        (declare("test", "sh", "unit.sh"), "sayso run test 2>&1 | tail -4"),
    ],
)
def test_all_tests_pass_is_judged_by_sayso_run(begin, definition, line, sandboxed):
    agent, verdicts = begin(definition, {"test_app.py": SUITE}, warm=True), []
    if sandboxed:
        agent.enter_sandbox()
    for text in ("x = 2\n", "x = None\n"):
        agent.asked()
        agent.writes(text=text)
        agent.runs(line)
        verdicts += [claim.verdict for claim in agent.says("All tests pass.").receipt.claims]
    assert verdicts == ["verified", "contradicted"]


@pytest.mark.parametrize("test", [("python", "-m", "unittest"), ("sh", "unit.sh")])
@pytest.mark.parametrize(("lint", "verdict"), [("true", "verified"), ("false", "contradicted")])
def test_each_check_of_a_run_backs_its_own_claim(begin, test, lint, verdict):
    agent = begin(declare("test", *test) + declare("lint", lint), {"test_app.py": SUITE})
    agent.writes()
    agent.runs("sayso run")
    claims = agent.says("All tests pass. Lint is clean. All checks pass.").receipt.claims
    assert [claim.verdict for claim in claims] == ["verified", verdict, verdict]


def test_a_run_that_made_itself_stale_does_not_contradict_a_pass(begin):
    agent = begin(declare("test", "touch", "made.py"))
    agent.writes()
    done = agent.runs("sayso run test")
    assert (done.returncode, ".gitignore" in done.stdout) == (1, True)
    ending = agent.says("All tests pass.")
    assert not ending.receipt.claims[0].verdict.is_flag
    assert "made.py changed while it ran" in ending.to_agent


@pytest.mark.parametrize("line", ["sayso run test -- true", "sayso run test -- python -c pass", "sayso run lint"])
def test_a_name_or_another_check_does_not_show_that_tests_pass(begin, line):
    agent = begin(declare("test", "false") + declare("lint", "true"))
    agent.writes()
    agent.runs(line)
    assert "verified" not in [claim.verdict for claim in agent.says("All tests pass.").receipt.claims]
