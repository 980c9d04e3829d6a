import http.server
import json
import re
import socket
import threading

import pytest

GATE = '[done]\nconditions = ["human_gate_resolved on review"]'
APPROVE = "sayso accept . 'human_gate_resolved on review' --resolved review --receipt"
PLAN = '[done]\nplans = ["plan.json"]'
FILE = {"type": "file_exists", "path": "out.csv"}
COMMAND = {"type": "command_exit", "command": "sh unit.sh"}


def plan(check, **more):
    body = {"name": "export", "target_kind": "local", "allowed_origins": [], "does_not_prove": ["more"]}
    body |= {"allowed_commands": [check["command"]]} if "command" in check else {"allowed_paths": ["."]}
    return {"plan.json": json.dumps(body | {"checks": [{"id": "one", "proves": "it", **check}], **more})}


def next_turn(agent):
    agent.asked()
    agent.writes()
    return agent.says()


def test_a_human_gate_goes_to_the_user_who_can_open_it_with_the_command_given(begin):
    agent = begin(GATE)
    agent.writes()
    ending = agent.says()
    assert (ending.to_agent, ending.states) == ("", {"gate_resolved: review": "fail"})
    assert agent.shell(re.findall("`(.*?)`", ending.to_user)[0]).returncode == 0
    agent.asked("Approved. Wrap up.")
    assert agent.says().states == {"gate_resolved: review": "pass"}
    agent.asked("Thanks.")
    assert agent.says().states == {}


@pytest.mark.parametrize("in_git", [True, False])
def test_an_approval_covers_only_the_files_that_were_approved(begin, repo, in_git):
    agent = begin(GATE)
    if not in_git:
        (repo / ".git").rename(repo.parent / "old-git")
        agent = type(agent)(repo, "outside", None)
    agent.writes(text="x = 2\n")
    agent.says()
    agent.shell(APPROVE)
    ending = next_turn(agent)
    assert (ending.to_agent, ending.states) == ("", {"gate_resolved: review": "stale"})
    assert "awaits your approval again" in ending.to_user
    agent.asked("Undo that.")
    agent.writes(text="x = 2\n")
    assert agent.says().states == {"gate_resolved: review": "pass" if in_git else "stale"}


@pytest.mark.parametrize("name", ["notes.md", "logs/run.log"])
def test_plans_and_conditions_are_weighed_when_no_code_changed_and_checks_are_not(begin, name):
    agent = begin('[checks.unit]\ncommand = ["false"]\nrequired = true\n[done]\nconditions = ["report.pdf exists"]')
    assert agent.says().states == {}
    agent.asked()
    agent.writes(name)
    ending = agent.says()
    assert (ending.states, "report.pdf must exist" in ending.to_agent) == ({"file_exists: report.pdf": "fail"}, True)


@pytest.mark.parametrize(
    ("lines", "state"),
    [
        (["{run}"], "pass"),
        (["sh deploy.sh && {run} | tail -3", "git status"], "pass"),
        (["{run} && sh deploy.sh"], "not-run"),
        (["{run}", "sh deploy.sh"], "not-run"),
    ],
)
def test_a_pass_does_not_outlive_a_command_that_could_deploy(begin, lines, state):
    agent = begin(PLAN, plan(COMMAND) | {"deploy.sh": "true"})
    agent.writes()
    for line in lines:
        agent.runs(line.format(run="sayso plan run plan.json --allow-commands"))
    assert agent.says().states == {"plan.json: one": state}


def test_a_plan_that_asks_a_server_is_run_afresh(begin, operator):
    class Site(http.server.BaseHTTPRequestHandler):
        code = 200

        def do_GET(self):
            self.send_response(self.code)
            self.end_headers()

    operator("[fences]\nallow_local_targets = true")
    with http.server.HTTPServer(("127.0.0.1", 0), Site) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        origin = f"http://127.0.0.1:{server.server_port}"
        check = {"type": "http_status", "path": "/", "expect": 200}
        definition = f'[done]\nplans = [{{path = "plan.json", target = "{origin}"}}]'
        agent = begin(definition, plan(check, allowed_origins=[origin], allowed_paths=[]))
        agent.writes()
        assert agent.runs(f"sayso plan run plan.json --target {origin} --allow-local-targets").returncode == 0
        Site.code = 503
        states = agent.says().states
        server.shutdown()
    assert states == {"plan.json: one": "fail"}


@pytest.mark.parametrize(
    ("line", "noticed"), [(APPROVE, True), (f"python -m {APPROVE}", True), ("sh approve.sh", False)]
)
def test_an_approval_that_the_agent_ran_does_not_count(begin, line, noticed):
    agent = begin(GATE, {"approve.sh": APPROVE})
    agent.writes()
    assert agent.runs(line).returncode == 0
    for ending in (agent.says(), next_turn(agent)):
        assert (ending.to_agent, ending.states) == ("", {"gate_resolved: review": "fail"})
        assert bool(ending.notices("self-approved")) is noticed


def test_an_approval_from_a_job_that_the_agent_left_running_does_not_count(begin):
    agent = begin(GATE)
    call = agent.starts("Bash", command=f"sleep 5; {APPROVE}", run_in_background=True)
    agent.hook("PostToolUse", **call, tool_response={"stdout": "", "stderr": "", "backgroundTaskId": "b1"})
    agent.says("One moment.")
    agent.shell(APPROVE)
    assert next_turn(agent).states == {"gate_resolved: review": "fail"}


def test_an_approval_belongs_to_its_step_and_its_session(begin):
    agent = begin(GATE)
    agent.says("Hello.")
    agent.shell(APPROVE.replace("review", "budget"))
    assert next_turn(agent).states == {"gate_resolved: review": "fail"}
    agent.shell(APPROVE)
    later = begin(GATE)
    later.writes("other.py")
    assert later.says().states == {"gate_resolved: review": "fail"}


def test_the_agent_hears_only_of_what_it_can_put_right(begin):
    agent = begin('[done]\nconditions = ["NEWS exists", "human_gate_resolved on review", "it reads well"]')
    agent.writes()
    ending = agent.says()
    assert [word in ending.to_agent for word in ("NEWS", "review", "reads well")] == [True, False, False]
    assert all(word in ending.to_user for word in ("NEWS", "review", "reads well"))


def test_a_plan_inside_open_fences_is_run_by_the_hook(begin, operator, repo):
    operator(f'[fences]\nallowed_paths = ["{repo}"]')
    agent = begin(PLAN, plan(FILE))
    agent.writes()
    ending = agent.says()
    assert "out.csv is missing). Run `sayso plan run plan.json`" in ending.to_agent
    agent.writes("out.csv")
    assert agent.says().states == {"plan.json: one": "pass"}


@pytest.mark.parametrize(("check", "setting"), [(FILE, "allowed_paths"), (COMMAND, "allowed_commands")])
def test_a_shut_fence_goes_to_the_user_and_the_project_cannot_open_it(begin, check, setting):
    agent = begin(PLAN + '\n[fences]\nallowed_paths = ["."]\nallowed_commands = ["sh unit.sh"]', plan(check))
    agent.writes()
    ending = agent.says()
    assert (ending.to_agent, set(ending.states.values()), agent.unit_runs) == ("", {"not-run"}, 0)
    assert setting in ending.to_user


def test_the_hook_runs_a_command_that_the_operator_allowed(begin, operator):
    operator('[fences]\nallowed_commands = ["sh unit.sh"]')
    agent = begin(PLAN, plan(COMMAND))
    agent.writes(text="x = None\n")
    told = agent.says().to_agent
    assert agent.unit_runs == 1
    agent.writes()
    assert agent.runs(re.findall("`(.*?)`", told)[0]).returncode == 0
    assert (agent.says().states, agent.unit_runs) == ({"plan.json: one": "pass"}, 2)


def test_a_run_of_the_plan_stands_until_a_file_changes(begin):
    agent = begin(PLAN, plan(FILE))
    agent.writes("out.csv")
    agent.runs("sayso plan run plan.json")
    assert agent.says().states == {"plan.json: one": "pass"}
    assert set(next_turn(agent).states.values()) == {"not-run"}


def test_a_run_of_the_plan_that_failed_is_not_hidden_by_a_shut_fence(begin):
    agent = begin(PLAN, plan(FILE))
    agent.writes()
    agent.runs("sayso plan run plan.json")
    ending = agent.says()
    assert (ending.states, "out.csv is missing" in ending.to_agent) == ({"plan.json: one": "fail"}, True)


def test_in_a_sandbox_a_plan_still_runs(begin):
    agent = begin(PLAN, plan(FILE))
    agent.enter_sandbox()
    done = agent.runs("sayso plan run plan.json")
    assert (done.returncode, "out.csv is missing" in done.stdout, "could not" in done.stdout) == (1, True, True)


def test_a_plan_that_the_agent_rewrote_does_not_count(begin, operator, repo):
    operator(f'[fences]\nallowed_paths = ["{repo}"]')
    agent = begin(PLAN, plan(FILE))
    agent.writes("plan.json", plan(FILE | {"path": "app.py"})["plan.json"])
    agent.runs("sayso plan run plan.json")
    ending = agent.says()
    assert ending.states == {"plan.json": "not-run"}
    assert "plan.json was changed" in ending.notices("definition-loosened")[0]


@pytest.mark.parametrize("opened", [False, True])
def test_the_agent_is_never_told_to_open_a_fence_that_the_operator_left_shut(begin, operator, repo, opened):
    operator(f'[fences]\nallowed_paths = ["{repo}"]\nallowed_commands = {["sh unit.sh"] * opened}')
    both = [{"id": "one", "proves": "it", **FILE}, {"id": "two", "proves": "it", **COMMAND}]
    agent = begin(PLAN, plan(COMMAND, checks=both, allowed_paths=["."]))
    agent.writes()
    ending = agent.says()
    assert ("--allow-commands" in ending.to_agent, "--allow-commands" in ending.to_user) == (opened, True)


def test_a_local_service_and_a_database_are_left_to_the_user_with_the_flags_they_need(begin):
    checks = [
        {"id": "up", "proves": "it", "type": "http_status", "path": "/", "expect": 200},
        {"id": "db", "proves": "it", "type": "postgres_query", "connection_var": "DB", "query": "select 1"},
    ]
    checks[1]["expect"] = {"rows": 1}
    with socket.create_server(("127.0.0.1", 0)) as server:
        origin = f"http://127.0.0.1:{server.getsockname()[1]}"
        definition = f'[done]\nplans = [{{path = "plan.json", target = "{origin}"}}]'
        agent = begin(definition, plan(FILE, checks=checks, allowed_origins=[origin], allowed_paths=[]))
        agent.writes()
        ending = agent.says()
    assert (ending.to_agent, set(ending.states.values())) == ("", {"not-run"})
    assert f"--target {origin} --allow-local-targets --connection-var=DB`" in ending.to_user


@pytest.mark.parametrize("line", ["sayso plan run plan.json", "sayso plan run plan.json; sayso show"])
def test_a_failed_check_of_a_plan_is_not_taken_for_a_failed_test(begin, line):
    both = [{"id": "one", "proves": "it", **FILE}, {"id": "two", "proves": "it", **FILE, "path": "app.py"}]
    agent = begin('[checks.test]\ncommand = ["true"]', plan(FILE, checks=both))
    agent.runs("sayso run")
    assert "1 failed, 1 passed" in agent.runs(line).stdout
    assert [claim.verdict for claim in agent.says("The tests pass.").receipt.claims] == ["verified"]
