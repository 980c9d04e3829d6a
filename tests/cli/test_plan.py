import json
import socket

import pytest


@pytest.fixture
def drafted(sayso, tmp_path):
    (tmp_path / "orders.csv").write_text("Orders in May\nid;note\n1;\n2;a,b\n")
    (tmp_path / "notes.txt").write_text("hello")
    (tmp_path / "broken.png").write_text("hello")
    return sayso("plan", "new")


def test_a_draft_lists_what_it_skips_and_is_not_overwritten(sayso, drafted):
    assert "sayso plan run sayso-plan.json" in drafted.stdout
    assert "orders.csv holds the same 2 rows" in drafted.stdout
    assert "skipped notes.txt" in drafted.stderr
    assert "skipped broken.png" in drafted.stderr
    assert sayso("plan", "new").returncode == 2
    assert sayso("plan", "lint", "sayso-plan.json").returncode == 0


def test_a_draft_passes_and_a_later_defect_is_a_regression(sayso, drafted, tmp_path):
    first = sayso("plan", "run", "sayso-plan.json", "--json", "--out", "receipts")
    receipt = json.loads(first.stdout)
    assert (first.returncode, receipt["claimable"], receipt["checks"][0]["state"]) == (0, True, "pass")
    assert receipt["does_not_prove"]
    (tmp_path / "orders.csv").write_text("Orders in May\nid;note\n1;\n")
    second = sayso("plan", "run", "sayso-plan.json", "--out", "second.json")
    assert (second.returncode, "rows: expected 2, found 1" in second.stdout) == (1, True)
    worse = sayso("diff", f"receipts/{receipt['id']}.json", "second.json")
    assert (worse.returncode, worse.stdout.split()[0]) == (1, "regressed")

    sayso("plan", "new", "--force")
    sayso("plan", "run", "sayso-plan.json", "--out", "third.json")
    assert sayso("diff", receipt["id"], "third.json").returncode == 2
    assert sayso("diff", receipt["id"], "third.json", "--allow-revision-change").returncode == 0


def test_a_check_that_did_not_run_comes_first_and_exits_2(sayso, drafted, tmp_path):
    plan = json.loads((tmp_path / "sayso-plan.json").read_text())
    plan["checks"].append({"id": "build", "type": "command_exit", "command": "make", "proves": "It builds"})
    (tmp_path / "more.json").write_text(json.dumps(plan | {"allowed_commands": ["make"]}))
    result = sayso("plan", "run", "more.json")
    assert result.returncode == 2
    assert result.stdout.index("--allow-commands") < result.stdout.index("orders-csv")
    (tmp_path / "bad.yaml").write_text("name: x")
    bad, more, _ = json.loads(sayso("plan", "list", "--plans", ".", "--json").stdout)
    assert (bad["invalid"], more["checks"], more["needs_commands"]) == ("`target_kind` is missing", 2, True)


def test_a_folder_of_other_files_gets_a_count_and_an_empty_one_nothing(sayso, tmp_path):
    assert sayso("plan", "new").returncode == 2
    (tmp_path / "notes.txt").write_text("hello")
    assert sayso("plan", "new").returncode == sayso("plan", "run", "sayso-plan.json").returncode == 0


def test_flags_open_the_fences_on_commands_their_variables_and_loopback(sayso, tmp_path, monkeypatch):
    monkeypatch.setenv("REGION", "north")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        origin = f"http://127.0.0.1:{closed.getsockname()[1]}"
        checks = [
            {"id": "env", "type": "command_exit", "command": "printenv REGION", "proves": "It is set"},
            {"id": "up", "type": "http_status", "path": "/", "expect": 200, "proves": "It answers"},
        ]
        outline = {"name": "p", "target_kind": "local", "does_not_prove": ["more"], "allowed_origins": [origin]}
        (tmp_path / "p.json").write_text(
            json.dumps(outline | {"allowed_commands": ["printenv REGION"], "checks": checks})
        )

        def states(*flags):
            printed = sayso("plan", "run", "p.json", "--target", origin, "--json", *flags).stdout
            return {check["id"]: check["state"] for check in json.loads(printed)["checks"]}

        assert states("--env-var=REGION") == {"env": "not-run", "up": "not-run"}
        assert states("--allow-commands") == {"env": "fail", "up": "not-run"}
        assert states("--allow-commands", "--env-var=REGION", "--allow-local-targets") == {"env": "pass", "up": "fail"}
