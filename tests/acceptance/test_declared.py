import base64
import json
import shutil

import pytest
from msgspec.structs import replace

from sayso.acceptance.declared import CheckRunner, record, status
from sayso.checks.declared.project import load
from sayso.errors import SaysoError
from sayso.receipts.keys import machine_key_path
from sayso.store.store import Store
from sayso.workspace.git import Repository
from sayso.workspace.snapshots import Snapshots


def declare(folder, script="exit 0", more=""):
    command = json.dumps(["sh", "-c", script])
    (folder / "sayso.toml").write_text(f"[checks.unit]\ncommand = {command}\nrequired = true\n{more}\n")


def run(folder, *argv, name="unit"):
    runner = CheckRunner(folder)
    (check,) = runner.select([name], argv, None)
    return runner.run(check, lambda *_: None)


def state(folder, name="unit"):
    return next((check.state, check.reason) for check in status(folder).checks if check.id == name)


@pytest.mark.parametrize("privacy", ["full", "summary", "hashes"])
def test_a_pass_goes_stale_on_a_byte_survives_a_commit_and_returns_on_a_revert(repo, git, home, privacy):
    (home / ".sayso").mkdir()
    (home / ".sayso/config.toml").write_text(f'privacy = "{privacy}"')
    declare(repo)
    assert state(repo)[0] == "not-run"
    run(repo)
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "Declare")
    assert status(repo).ok
    (repo / "app.py").write_text("x = 2\n")
    assert state(repo) == ("stale", "passed, then app.py changed")
    (repo / "app.py").write_text("x = 1\n")
    assert status(repo).ok


@pytest.mark.parametrize(
    ("script", "more", "expected", "reason"),
    [
        ("exit 3", "", "fail", "exit 3"),
        ("sleep 60", "timeout = 0.1", "fail", "timed out"),
        ("echo 2 > app.py", "", "stale", "app.py changed while it ran"),
        ("echo 2 > a.md", 'ignore = ["*.md"]', "pass", "exit 0"),
        ("echo '=== no tests ran in 0.01s ==='", "", "not-run", "no test ran"),
        ("echo '=== 2 skipped in 0.01s ==='", "", "not-run", "no test ran"),
        (r"printf '?   \ta/b\t[no test files]\nok  \ta/c\t0.01s\n'", "", "pass", "exit 0"),
        (r"printf 'ok  \ta/c\t0.01s [no tests to run]\n'", "", "not-run", "no test ran"),
        ("echo '=== 2 passed in 0.01s ==='; exit 1", "", "fail", "exit 1"),
        ("echo '<testsuite><testcase/></testsuite>' > r.xml", 'junit = "r.xml"', "pass", "1 passed"),
        ("echo '<testsuites/>' > r.xml", 'junit = "r.xml"', "not-run", "no test ran"),
        ("echo '<oops' > r.xml", 'junit = "r.xml"', "pass", "exit 0"),
    ],
)
def test_what_a_run_comes_to(repo, script, more, expected, reason):
    declare(repo, script, more)
    result = run(repo).result
    assert state(repo) == (result.state, result.reason)
    assert result.state == expected
    assert reason in result.reason


def test_a_command_that_cannot_start_takes_the_earlier_pass_away(repo):
    run(repo, "true")
    run(repo, "no-such-program")
    assert state(repo)[0] == "not-run"


def test_another_argv_never_satisfies_a_declared_name(repo):
    declare(repo)
    assert run(repo, "sh", "-c", "exit", "0").result.state == "pass"
    assert state(repo) == ("not-run", "the last run was `sh -c exit 0`, and the check is `sh -c 'exit 0'`")


def test_an_undeclared_name_is_listed_and_never_required(repo):
    run(repo, "true", name="extra")
    assert (state(repo, "extra")[0], status(repo).ok) == ("pass", False)


def test_a_glob_added_later_revives_nothing(repo):
    declare(repo)
    run(repo)
    declare(repo, more='ignore = ["*"]')
    assert state(repo)[0] == "stale"


def test_a_check_runs_in_its_projects_folder_and_counts_only_there(repo):
    (repo / "web/src").mkdir(parents=True)
    for folder in (repo, repo / "web"):
        declare(folder, "test -d src")
    run(repo / "web/src")
    assert (state(repo / "web")[0], state(repo)[0]) == ("pass", "not-run")


@pytest.mark.parametrize(
    ("exit_code", "known", "expected"), [(0, True, "pass"), (None, True, "not-run"), (0, False, "not-run")]
)
def test_a_run_seen_by_a_hook_counts_if_all_is_known(repo, exit_code, known, expected):
    declare(repo)
    repository, project = Repository.find(repo), load(repo)
    tree = Snapshots(repository).take() if known else ""
    seen = {"exit_code": exit_code, "output": "", "before": tree, "after": tree, "started": 1.0, "ended": 2.0}
    with Store.open() as store:
        record(repository, project, store, name="unit", argv=project.checks[0].argv, by="the agent", **seen)
    assert state(repo)[0] == expected


def refile(repo, label, change):
    """Store the latest result under `label` as the newest of `unit`."""
    with Store.open() as store:
        stored = store.latest("check", str(repo), label)
        store.add_receipt(replace(stored.receipt, id="0" * 16), change(stored.envelope), "unit")


def test_an_edited_result_is_not_run(repo):
    def forge(envelope):
        fields = json.loads(envelope)
        payload = base64.b64decode(fields["payload"]).replace(b'"exit_code":1', b'"exit_code":0')
        return json.dumps(fields | {"payload": base64.b64encode(payload).decode()}).encode()

    run(repo, "false")
    refile(repo, "unit", forge)
    assert state(repo) == ("not-run", "the stored result fails its signature (tampered)")


def test_one_checks_result_cannot_stand_for_another(repo):
    run(repo, "true", name="other")
    refile(repo, "other", bytes)
    assert state(repo)[0] == "not-run"


def test_a_missing_key_is_made_anew_and_older_results_lapse(repo):
    run(repo, "true")
    machine_key_path().unlink()
    run(repo, "true", name="later")
    assert (state(repo)[0], state(repo, "later")[0]) == ("not-run", "pass")
    assert machine_key_path().stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("planted", ["tracked", "link", "folder", "linked folder"])
def test_a_key_that_the_repository_could_have_planted_is_refused(repo, git, monkeypatch, tmp_path, planted):
    monkeypatch.setenv("SAYSO_HOME", str(repo / ".sayso"))
    declare(repo)
    run(repo)
    assert status(repo).ok
    key = machine_key_path()
    if planted == "tracked":
        git(repo, "add", str(key))
    elif planted == "folder":
        key.unlink()
        key.mkdir()
    else:
        moved = key if planted == "link" else key.parent
        moved.symlink_to(shutil.move(moved, tmp_path / "elsewhere"))
    for attempt in (status, run):
        with pytest.raises(SaysoError, match=r"git tracks|symlink|not a regular file"):
            attempt(repo)


def test_with_no_home_to_write_the_command_still_runs(repo, monkeypatch):
    monkeypatch.setenv("SAYSO_HOME", "/dev/null/home")
    ran = run(repo, "touch", "ran")
    assert (ran.result.state, bool(ran.unrecorded), (repo / "ran").exists()) == ("pass", True, True)


@pytest.mark.parametrize("report", ["coverage.xml", "shop/__pycache__/cart.pyc", "out/unit-report.html"])
def test_a_report_that_a_check_leaves_does_not_make_its_own_run_stale(repo, report):
    declare(repo, f"mkdir -p $(dirname {report}); echo 1 >> {report}")
    assert (run(repo).result.state, state(repo)[0]) == ("pass", "pass")
    (repo / "other.log").write_text("not the check's")
    assert state(repo) == ("stale", "passed, then other.log changed")
