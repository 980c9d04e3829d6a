import base64
import json
import os

import pytest

from sayso.checks.fences import Fences
from sayso.model import events as e
from sayso.model.replies import Delivery
from sayso.plugins.tools import MAX_DRAFT, TOOLS, Context
from sayso.session.hooks import Engine
from sayso.store.store import Store

PLAN = {
    "name": "notes",
    "target_kind": "local-artifacts",
    "allowed_origins": [],
    "allowed_paths": ["."],
    "checks": [{"id": "there", "type": "file_exists", "path": "app.py", "proves": "app.py exists"}],
    "does_not_prove": ["That it works."],
}
TOUCH = {"id": "touch", "type": "command_exit", "command": "touch ran", "proves": "it ran"}


@pytest.fixture
def call(repo):
    """Calls a tool from the project, which is open to it unless the test gives other fences."""
    (repo / "plan.json").write_text(json.dumps(PLAN))

    def run(name, fences=None, cwd=repo, session=None, **arguments):
        [tool] = (each for each in TOOLS if each.name == f"sayso_{name}")
        return tool.call(arguments, Context(fences or Fences(allowed_paths=(str(repo),)), cwd, session))

    return run


def write_plan(path, **changes):
    path.write_text(json.dumps(PLAN | changes))
    return str(path)


def run_tests(folder, output, code, session="s"):
    tests = e.Call("1", e.Tool.SHELL, "Bash", str(folder), "pytest")
    result = e.Result(e.Status.FAILED if code else e.Status.OK, code, output)
    engine = Engine()
    for event in (e.Prompted("Fix it"), e.CallStarted(tests), e.CallEnded(tests, result)):
        engine.deliver(Delivery(e.Session("claude-code", session, str(folder)), (event,)))
    engine.close()


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.name)
def test_a_schema_is_flat_and_closed_and_no_argument_is_a_fence(tool):
    assert "$ref" not in json.dumps(tool.schema)
    assert (tool.schema["type"], tool.schema["additionalProperties"]) == ("object", False)
    assert not tool.schema["properties"].keys() & {*Fences.__struct_fields__, "key", "key_file", "resolved"}


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("plans", {}), ("plans", {"folder": "."}), ("run_plan", {"plan": "plan.json"}), ("verify", {"receipt": "a.json"})],
)
def test_an_unset_fence_denies(call, name, arguments):
    answer = call(name, Fences(), **arguments)
    assert "allowed_paths" in answer["refused"]
    assert answer["ran"] is False


def test_neither_a_link_nor_a_plans_own_roots_lead_out(call, repo, tmp_path):
    (repo / "link.json").symlink_to(write_plan(tmp_path / "outside.json"))
    assert "is outside" in call("run_plan", plan="link.json")["refused"]
    assert [plan["file"] for plan in call("plans")["plans"]] == [str(repo / "plan.json")]
    assert "is outside" in call("run_plan", plan=write_plan(repo / "wide.json", allowed_paths=[".."]))["refused"]


def test_a_command_runs_only_if_the_operator_lists_it_too(call, repo):
    plan = write_plan(repo / "plan.json", allowed_commands=["touch ran"], checks=[*PLAN["checks"], TOUCH])
    answer = call("run_plan", plan=plan)
    assert [check["state"] for check in answer["checks"]] == ["pass", "not-run"]
    assert (answer["claimable"], answer["verified_claims"], (repo / "ran").exists()) == (False, [], False)
    assert call("run_plan", Fences((str(repo),), ("touch ran",)), plan=plan)["claimable"]
    assert (repo / "ran").exists()


def test_a_pipe_is_refused_rather_than_waited_on(call, repo):
    os.mkfifo(repo / "pipe.json")
    assert "refused" in call("run_plan", plan="pipe.json")
    assert "refused" in call("verify", receipt="pipe.json")
    assert len(call("plans")["plans"]) == 1


def test_another_projects_receipt_cannot_be_read(call, tmp_path):
    ran = call("run_plan", plan="plan.json")
    assert call("receipt", receipt=ran["id"][:8].upper())["id"] == ran["id"]
    assert "no receipt" in call("receipt", cwd=tmp_path, receipt=ran["id"])["refused"]


def test_an_edited_receipt_proves_nothing(call, sayso, repo):
    file = repo / "receipt.json"
    sayso("export", call("run_plan", plan="plan.json")["id"], "--out", file)
    assert call("verify", receipt=file.name)["status"] == "valid"
    envelope = json.loads(file.read_text())
    statement = base64.b64decode(envelope["payload"]).replace(b"app.py exists", b"all is well")
    file.write_text(json.dumps(envelope | {"payload": base64.b64encode(statement).decode()}))
    seal = call("verify", receipt=file.name)
    assert (seal["status"], seal["receipt"]) == ("tampered", None)
    assert "tampered" in call("receipt", receipt=file.name)["refused"]


def test_status_says_where_the_work_stands_as_the_command_does(call, sayso, repo):
    (repo / "app.py").write_text("x = 2\n")
    told = call("status")
    assert (told["work"], told["tests"]["changed"]) == ("unknown", ["app.py"])
    printed = json.loads(sayso("status", "--json", cwd=repo).stdout)
    assert told == printed | {"generated_at": told["generated_at"]}


def test_status_shows_declared_checks_and_runs_none(call, sayso, repo):
    (repo / "sayso.toml").write_text('[checks.mark]\ncommand = ["touch", "../ran"]\nrequired = true\n')
    assert [(check["id"], check["state"]) for check in call("status")["checks"]] == [("mark", "not-run")]
    assert not (repo.parent / "ran").exists()
    sayso("run", cwd=repo)
    assert call("status")["ok"]


@pytest.mark.parametrize(
    ("name", "arguments", "says"),
    [
        ("run_plan", {}, "takes plan, target"),
        ("run_plan", {"plan": 3}, "Expected `str`"),
        ("run_plan", {"plan": "a\0b"}, "not a usable path"),
        ("run_plan", {"plan": "\ud800.json"}, "json"),
        ("run_plan", {"plan": "app.py"}, "app.py"),
        ("receipt", {"receipt": None}, "no receipt yet"),
        ("check_draft", {"text": " "}, "empty"),
        ("check_draft", {"text": "a" * (MAX_DRAFT + 1)}, str(MAX_DRAFT)),
        ("check_draft", {"text": "Done."}, "no session is recorded"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, name, arguments, says):
    refusal = call(name, **arguments)["refused"]
    assert says in refusal
    assert "broke off" not in refusal


def test_a_draft_is_judged_on_the_tree_as_it_is_now_and_leaves_no_trace(call, repo):
    def stored():
        with Store.open(writer=False) as store:
            return store.head(store.find_session("s")[0]), store.counts().receipts

    run_tests(repo, "3 passed in 0.1s", 0)
    before = stored()
    good = call("check_draft", text="All 3 tests pass.")
    assert (good["headline"], good["flagged"], good["claimable"]) == ("verified", False, True)
    (repo / "app.py").write_text("x = 2\n")
    stale = call("check_draft", text="All 3 tests pass.")
    assert (stale["headline"], stale["flagged"], stale["claimable"]) == ("stale", True, False)
    assert stored() == before


def test_a_draft_belongs_to_the_named_session_or_the_projects_latest(call, repo, tmp_path):
    run_tests(repo, "3 passed in 0.1s", 0, "earlier")
    run_tests(repo, "1 failed in 0.1s", 1, "later")
    run_tests(tmp_path / "other", "3 passed in 0.1s", 0, "elsewhere")
    assert call("check_draft", text="Tests pass.")["headline"] == "contradicted"
    named = e.Session("claude-code", "earlier", str(repo))
    assert call("check_draft", session=named, text="Tests pass.")["headline"] == "verified"


def test_no_draft_is_checked_while_sayso_is_paused(call, sayso, repo):
    run_tests(repo, "3 passed in 0.1s", 0)
    sayso("pause", cwd=repo)
    assert "switched off" in call("check_draft", text="Tests pass.")["refused"]


def test_a_proof_runs_only_a_command_that_the_operator_opened_and_without_other_variables(call, repo, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "x")
    (repo / "app.py").write_text("x = 2\n")
    (repo / "test_app.sh").write_text(f'echo "$DEPLOY_TOKEN" >> {repo.parent}/ran; grep -q 2 app.py\n')
    assert "allowed_commands" in call("prove", command="sh test_app.sh")["refused"]
    assert not (repo.parent / "ran").exists()
    answer = call("prove", Fences(allowed_commands=("sh test_app.sh",)), command="sh test_app.sh")
    assert (answer["kind"], answer["claimable"]) == ("proof", True)
    assert (repo.parent / "ran").read_text().strip() == ""
