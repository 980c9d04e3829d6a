import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from sayso.acceptance.declared import CheckRunner
from sayso.acceptance.gate import Gate
from sayso.errors import SaysoError
from sayso.receipts.keys import machine_key_path, signing_key

CHECKOUT = Path(__file__).parents[2]
UNIT = '[checks.unit]\ncommand = ["grep", "-q", "1", "app.py"]\nrequired = true\n'
TESTS = "def test_a(): pass\ndef test_b(): pass\ndef test_c(): pass\n"


@pytest.fixture
def commit(repo, git):
    def write(files):
        for name, text in files.items():
            (repo / name).write_text(text)
        git(repo, "add", "-A")
        git(repo, "commit", "-qm", "Change")

    write({"sayso.toml": UNIT, "test_app.py": TESTS})
    git(repo, "checkout", "-qb", "work")
    return write


def gate(folder, base="main", accept=False):
    return Gate(folder, base, accept_changes=accept).run(None, lambda *_: None, lambda _: None)[0]


def states(receipt):
    return {check.id: check.state for check in receipt.checks}


def test_the_bases_command_runs_whatever_the_branch_declares_or_stored(repo, commit):
    commit({"app.py": "x = 2\n", "sayso.toml": UNIT.replace('"grep"', '"true"')})
    runner = CheckRunner(repo)
    assert runner.run(runner.project.checks[0], lambda *_: None).result.state == "pass"
    assert states(gate(repo)) == {"unit": "fail", "sayso.toml": "fail"}


@pytest.mark.parametrize("declared", ["", UNIT.replace("true", "false"), UNIT.replace('"1"', '"x"')])
def test_a_weakened_check_shuts_the_gate_until_it_is_accepted(repo, commit, declared):
    commit({"sayso.toml": declared})
    assert states(gate(repo)) == {"unit": "pass", "sayso.toml": "fail"}
    accepted = gate(repo, accept=True)
    assert (accepted.flagged, [notice.kind for notice in accepted.notices]) == (False, ["checks-weakened"])


def test_accepting_changes_does_not_excuse_a_failure(repo, commit):
    commit({"app.py": "x = 2\n"})
    assert gate(repo, accept=True).flagged


def test_what_the_base_gained_since_the_fork_runs_and_is_not_held_against_the_branch(repo, git, commit):
    git(repo, "checkout", "-q", "main")
    commit({"sayso.toml": UNIT + UNIT.replace("unit", "newer"), "test_new.py": "def test_new(): pass\n"})
    git(repo, "checkout", "-q", "work")
    receipt = gate(repo)
    assert states(receipt) == {"newer": "pass", "unit": "pass"}
    assert [notice.kind for notice in receipt.notices] == ["checks-changed"]


def test_deleted_and_skipped_tests_are_reported_and_moved_ones_are_not(repo, commit):
    commit({"test_app.py": "@pytest.mark.skip\ndef test_a(): pass\n", "test_moved.py": "def test_c(): pass\n"})
    receipt = gate(repo)
    assert not receipt.flagged
    assert [notice.text for notice in receipt.notices] == [
        "Deleted in test_app.py: test_b",
        "Skipped in test_app.py: a new mark to leave tests out",
    ]


def test_a_nearer_file_on_the_branch_does_not_replace_the_bases(repo, commit):
    (repo / "sub").mkdir()
    commit({"sub/sayso.toml": UNIT, "sub/app.py": "1", "app.py": "2"})
    assert states(gate(repo / "sub"))["unit"] == "fail"


@pytest.mark.parametrize(("base", "cause"), [("--all", "not a commit"), ("main~1", "no required check")])
def test_a_base_that_cannot_gate_is_refused(repo, commit, base, cause):
    with pytest.raises(SaysoError, match=cause):
        gate(repo, base)


@pytest.fixture
def based(repo, git, commit):
    """Start the branch again, from a base that has these files too."""

    def start(files):
        git(repo, "checkout", "-q", "main")
        commit(files)
        git(repo, "checkout", "-qB", "work")

    return start


def binding(receipt):
    return {check.id: check.state for check in receipt.checks if check.required}


def plan(*checks):
    body = {"name": "export", "target_kind": "local", "allowed_origins": [], "does_not_prove": ["more"]}
    body |= {"allowed_paths": ["."], "allowed_commands": ["false"]}
    return json.dumps(body | {"checks": [{"id": f"c{n}", "proves": "it", **check} for n, check in enumerate(checks)]})


PLANNED = '[done]\nplans = ["plan.json"]\n'
NOTICE, APP = ({"type": "file_exists", "path": name} for name in ("NOTICE", "app.py"))


def test_conditions_bind_and_what_only_a_person_can_settle_informs(repo, based):
    done = '[done]\nconditions = ["NOTICE exists", "human_gate_resolved on review", "it reads well"]'
    based({"sayso.toml": done, "NOTICE": ""})
    receipt = gate(repo)
    assert (receipt.flagged, binding(receipt), len(receipt.checks)) == (False, {"file_exists: NOTICE": "pass"}, 3)
    (repo / "NOTICE").unlink()
    assert gate(repo).flagged
    (repo / "sayso.toml").write_text("")
    assert (gate(repo).flagged, gate(repo, accept=True).flagged) == (True, False)


def test_an_optional_check_in_the_definition_of_done_binds(repo, based):
    based({"sayso.toml": '[checks.lint]\ncommand = ["false"]\n[done]\nchecks = ["lint"]'})
    assert binding(gate(repo)) == {"lint": "fail"}


def test_what_the_branch_adds_binds_it(repo, commit):
    added = '[checks.lint]\ncommand = ["false"]\nrequired = true\n[checks.slow]\ncommand = ["false"]\n'
    commit({"sayso.toml": f'{UNIT}{added}{PLANNED}conditions = ["NEWS exists"]', "plan.json": plan(NOTICE)})
    expected = {"unit": "pass", "lint": "fail", "plan.json: c0": "fail", "file_exists: NEWS": "fail"}
    assert binding(gate(repo)) == expected


def test_a_plan_runs_as_the_base_has_it_unless_the_branch_asks_more_or_has_leave(repo, based, commit):
    based({"sayso.toml": PLANNED, "plan.json": plan(NOTICE)})
    commit({"plan.json": plan(APP)})
    assert binding(gate(repo)) == {"plan.json: c0": "fail", "sayso.toml": "fail"}
    assert binding(gate(repo, accept=True)) == {"plan.json: c0": "pass"}
    commit({"plan.json": plan(NOTICE, APP), "NOTICE": ""})
    assert binding(gate(repo)) == {"plan.json: c0": "pass", "plan.json: c1": "pass"}
    (repo / "plan.json").unlink()
    assert binding(gate(repo)) == {"plan.json: c0": "pass", "sayso.toml": "fail"}


def test_a_check_behind_a_shut_fence_informs_until_the_operator_opens_it(repo, git, based, tmp_path):
    based({"sayso.toml": PLANNED, "plan.json": plan(APP, {"type": "command_exit", "command": "false"})})
    receipt = gate(repo)
    assert (receipt.flagged, states(receipt)) == (False, {"plan.json: c0": "pass", "plan.json: c1": "not-run"})
    push = {"github.sha": git(repo, "rev-parse", "HEAD"), "github.event.before": git(repo, "rev-parse", "main")}
    assert act(repo, tmp_path, push | {"inputs.fences": 'allowed_commands = ["false"]'}, "push") == ("gate", 1)


def test_a_plan_that_is_missing_shuts_the_gate(repo, based):
    based({"sayso.toml": PLANNED})
    assert binding(gate(repo)) == {"plan.json": "not-run"}


@pytest.mark.parametrize(("name", "state"), [("metrics.json", "pass"), ("coverage.xml", "pass"), ("app.py", "stale")])
def test_a_check_may_leave_a_report_and_may_not_rewrite_the_code(repo, based, name, state):
    writer = f'[checks.unit]\ncommand = ["sh", "-c", "echo 1 >> {name}"]\nrequired = true'
    based({"sayso.toml": writer, "coverage.xml": ""})
    assert [states(gate(repo)) for _ in range(2)] == [{"unit": state}] * 2


def test_a_misspelt_key_is_an_error_on_the_branch_and_a_warning_in_the_base(repo, based, commit, sayso):
    based({"sayso.toml": UNIT.replace("required", "requird")})
    unmended = sayso("gate", "--base", "main", cwd=repo)
    commit({"sayso.toml": UNIT})
    mended = sayso("gate", "--base", "main", cwd=repo)
    assert (unmended.returncode, mended.returncode, "unit: pass" in mended.stdout) == (2, 0, True)
    assert all("requird is unknown. Did you mean `required`?" in each.stderr for each in (unmended, mended))


def act(repo, tmp_path, context, event="pull_request", install_from=None, *, workspace=None, pull=None, **variables):
    """Run the action's scripts as a runner would, with `repo` as the forge. Without `install_from`, on this sayso."""
    action = YAML(typ="safe").load(CHECKOUT / "action.yml")
    values = {f"inputs.{name}": given["default"] for name, given in action["inputs"].items()}
    values |= {
        "steps.install.outputs.python": sys.executable,
        "github.event.repository.default_branch": "main",
        **context,
    }
    workspace = workspace or Path(tempfile.mkdtemp(dir=tmp_path))
    (tmp_path / "event").write_text(json.dumps({"pull_request": pull}))
    runner = {
        "GITHUB_OUTPUT": tmp_path / "output",
        "GITHUB_STEP_SUMMARY": tmp_path / "summary",
        "GITHUB_EVENT_PATH": tmp_path / "event",
        "GITHUB_EVENT_NAME": event,
        "GITHUB_WORKSPACE": workspace,
        "GITHUB_SERVER_URL": repo.parent.as_uri(),
        "GITHUB_REPOSITORY": repo.name,
        "GITHUB_REF": "refs/heads/work",
        "GITHUB_ACTION_PATH": install_from,
        "RUNNER_TEMP": tmp_path,
    }
    for step in action["runs"]["steps"]:
        assert "${{" not in step.get("run", "")
        if "uses" in step or (step["id"] == "install" and not install_from):
            continue
        env = os.environ | {name: str(value) for name, value in (runner | variables).items()}
        for name, expression in step.get("env", {}).items():
            env[name] = next(filter(None, map(values.get, re.findall(r"[\w.-]+", expression))), "")
        if code := subprocess.run(["bash", "-eo", "pipefail", "-c", step["run"]], cwd=workspace, env=env).returncode:
            return step["id"], code
        values |= {f"steps.{step['id']}.outputs.{name}": value for name, value in outputs(tmp_path).items()}
    return None


def outputs(tmp_path):
    (file := tmp_path / "output").touch()
    return dict(line.split("=", 1) for line in file.read_text().splitlines())


def test_the_action_signs_with_a_key_that_the_checks_never_see(repo, git, commit, tmp_path, sayso):
    commit({"sayso.toml": UNIT + '[checks.blind]\ncommand = ["sh", "-c", "! env | grep SIGNING"]\nrequired = true'})
    base = git(repo, "rev-parse", "HEAD")
    commit({"test_app.py": "", "sayso.py": "raise SystemExit('the branch was imported')"})
    signing_key()
    context = {
        "github.event.pull_request.head.sha": git(repo, "rev-parse", "HEAD"),
        "github.event.pull_request.base.sha": base,
        "inputs.signing-key": machine_key_path().read_text(),
    }
    assert act(repo, tmp_path, context) is None
    assert r"Deleted in test\_app.py" in (tmp_path / "summary").read_text()
    receipt = outputs(tmp_path)["receipt"]
    assert json.loads(sayso("verify", "--json", receipt).stdout)["status"] == "valid"


def test_the_action_fails_a_failing_branch_an_unknown_commit_and_a_privileged_event(repo, git, commit, tmp_path):
    commit({"app.py": "x = 2\n"})
    push = {"github.sha": git(repo, "rev-parse", "HEAD"), "github.event.before": git(repo, "rev-parse", "main")}
    assert act(repo, tmp_path, push, "push") == ("gate", 1)
    assert act(repo, tmp_path, push | {"github.event.pull_request.head.sha": "1" * 40}) == ("head", 128)
    assert act(repo, tmp_path, push, "pull_request_target") == ("event", 2)


def test_the_action_deepens_the_users_checkout_and_keeps_their_files(repo, git, commit, tmp_path, sayso):
    commit({"app.py": "x = 11\n"})
    head = git(repo, "rev-parse", "HEAD")
    git(repo, "checkout", "-qb", "preview")
    commit({"NEWS": "merged\n"})
    git(tmp_path, "clone", "-q", "--depth=1", repo.as_uri(), "workspace")
    (tmp_path / "workspace/installed").write_text("by an earlier step")
    context = {
        "github.event.pull_request.head.sha": head,
        "github.event.pull_request.base.sha": git(repo, "rev-parse", "main"),
    }
    pull = {"title": "$(touch ran) `touch ran`", "body": "PYTHON\n\nThis PR only touches docs."}
    assert act(repo, tmp_path, context, workspace=tmp_path / "workspace", pull=pull) == ("gate", 1)
    receipt = json.loads(sayso("show", "--json", outputs(tmp_path)["receipt"]).stdout)
    assert (receipt["commit"], receipt["headline"], receipt["message"]) == (
        head,
        "contradicted",
        "\n\n".join(pull.values()),
    )
    assert {"installed", "ran", "NEWS"} & set(os.listdir(tmp_path / "workspace")) == {"installed"}


def test_a_push_is_held_to_the_default_branch_and_a_push_to_that_to_the_commit_before(repo, git, commit, tmp_path):
    commit({"sayso.toml": UNIT.replace('"grep"', '"true"')})
    commit({"NEWS": "later\n"})
    push = {"github.sha": git(repo, "rev-parse", "HEAD"), "github.event.before": git(repo, "rev-parse", "HEAD~")}
    assert act(repo, tmp_path, push, "push") == ("gate", 1)
    assert act(repo, tmp_path, push, "push", GITHUB_REF="refs/heads/main") is None


def test_the_action_sends_one_header_whatever_an_earlier_checkout_left(repo, git, tmp_path):
    sent = []

    class Forge(BaseHTTPRequestHandler):
        def do_GET(self):
            sent.append(self.headers.get_all("Authorization"))
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Forge) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        git(
            repo,
            "config",
            "--file",
            tmp_path / "credentials",
            f"http.{address}/.extraheader",
            "AUTHORIZATION: basic old",
        )
        git(repo, "config", f"includeIf.gitdir:{repo}/.git.path", tmp_path / "credentials")
        context = {"github.sha": "1" * 40, "inputs.token": "t"}
        act(repo, tmp_path, context, workspace=repo, GITHUB_SERVER_URL=address, no_proxy="127.0.0.1")
        server.shutdown()
    assert sent == [["basic eC1hY2Nlc3MtdG9rZW46dA=="]]


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid(), reason="only root can give a folder away")
def test_the_action_works_in_a_folder_of_another_user_as_in_a_container(repo, git, commit, tmp_path):
    (workspace := tmp_path / "workspace").mkdir()
    os.chown(workspace, 1001, 1001)
    assert act(repo, tmp_path, {"github.sha": git(repo, "rev-parse", "HEAD")}, "push", workspace=workspace) is None


def test_actionlint_accepts_the_example_workflow_and_the_actions_scripts(repo):
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not installed (conda-forge has it)")
    shutil.copy(CHECKOUT / "action.yml", repo)
    documented = (CHECKOUT / "integrations/github/gate.yml").read_text()
    # actionlint reads only the metadata of an action, so its steps are also given to it as a workflow.
    action = YAML(typ="safe").load(CHECKOUT / "action.yml")
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"]}
    workflows = repo / ".github/workflows"
    workflows.mkdir(parents=True)
    (workflows / "gate.yml").write_text(documented.replace("OWNER/sayso@COMMIT", "./"))
    YAML().dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}, workflows / "steps.yml")
    linted = subprocess.run(["actionlint"], cwd=repo, capture_output=True, text=True)
    assert (linted.returncode, linted.stdout + linted.stderr) == (0, "")


@pytest.fixture
def published(tmp_path, git):
    """A repository of sayso as it is now, since the checkout's last commit need not be the code under test."""
    folder = tmp_path / "published"
    shutil.copytree(CHECKOUT / "src", folder / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(CHECKOUT / name, folder)
    for step in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "Start")):
        git(folder, *step)
    return folder


@pytest.mark.install
def test_the_action_installs_sayso_from_its_own_checkout(repo, git, commit, tmp_path, published):
    commit({"pip.py": "raise SystemExit('the branch was imported')"})
    push = {"github.sha": git(repo, "rev-parse", "HEAD"), "github.event.before": git(repo, "rev-parse", "main")}
    assert act(repo, tmp_path, push | {"inputs.python": sys.executable}, "push", published) is None
    assert f"python={tmp_path}" in (tmp_path / "output").read_text()
    assert "unit" in (tmp_path / "summary").read_text()


@pytest.mark.install
def test_the_real_pre_commit_lets_through_only_what_passed(repo, git, commit, published, sayso):
    hooks = {"repo": str(published), "rev": git(published, "rev-parse", "HEAD"), "hooks": [{"id": "sayso-status"}]}
    commit({".pre-commit-config.yaml": json.dumps({"repos": [hooks]})})
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], cwd=repo, check=True)
    (repo / "app.py").write_text("x = 11\n")
    refused = subprocess.run(["git", "commit", "-am", "Change"], cwd=repo, capture_output=True, text=True)
    assert (refused.returncode, "Next: sayso run unit" in refused.stderr) == (1, True), refused.stderr
    assert sayso("run", cwd=repo).returncode == 0
    git(repo, "commit", "-am", "Change")
    assert git(repo, "status", "--short") == ""
