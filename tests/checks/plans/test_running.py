import base64
import json
import os
import sqlite3
import time

import pytest

import sayso
from sayso.acceptance.plans import compare_runs, write_envelope
from sayso.checks.fences import CommandLine
from sayso.checks.plans.load import load_plan
from sayso.checks.plans.running import open_world, run_step_by


@pytest.fixture(autouse=True)
def working_folder(tmp_path, root, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_odd_names_and_values_still_give_a_valid_receipt(root, write_plan):
    (root / os.fsdecode(b"\xff.txt")).touch()
    (root / "odd.json").write_text('{"a": [NaN, "\\ud800", 1e999, 123456789012345678901234567890]}')
    plan = write_plan(
        {"type": "dir_manifest", "path": ".", "expect": {"sha256": "", "content_sha256": ""}},
        {"type": "json_field", "path": "odd.json", "field": "a", "equals": 1},
        {"type": "file_exists", "path": "n" * 5000},
    )
    receipt = sayso.run_plan(plan)
    assert [check.state for check in receipt.checks] == ["fail"] * 3
    assert sayso.verify(receipt.id).status == "valid"


def test_what_a_check_observes_is_redacted(root, write_plan):
    secret = "ghp_" + "a1B2" * 9
    (root / "c.json").write_text(json.dumps({"note": secret}))
    assert secret not in repr(
        sayso.run_plan(write_plan({"type": "json_field", "path": "c.json", "field": "note", "equals": 1}))
    )


def test_an_edited_receipt_is_not_compared(tmp_path, write_plan):
    receipt = sayso.run_plan(write_plan({"type": "file_exists", "path": "gone"}))
    file = write_envelope(receipt, tmp_path / "out")
    envelope = json.loads(file.read_text())
    forged = base64.b64decode(envelope["payload"]).replace(b'"fail"', b'"pass"')
    file.write_text(json.dumps(envelope | {"payload": base64.b64encode(forged).decode()}))
    with pytest.raises(sayso.SaysoError, match="tampered"):
        compare_runs(receipt.id, str(file))


@pytest.mark.parametrize("slow", ["command", "query", "page"])
def test_a_check_that_a_deadline_cuts_short_has_not_failed(tmp_path, root, write_plan, serve, slow):
    sqlite3.connect(root / "a.db").executescript("CREATE TABLE t (x)").connection.close()
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
    server = serve({"/": (200, {}, (time.sleep(0.05) or b"." for _ in range(200)))})
    check = {
        "command": {"type": "command_exit", "command": "sleep 10"},
        "query": {"type": "sqlite_query", "path": "a.db", "query": endless, "expect": {"rows": 1}},
        "page": {"type": "http_body_contains", "path": "/", "contains": "."},
    }[slow]
    plan = load_plan(write_plan(check, {"type": "file_exists", "path": "a.db"}, allowed_origins=[server.url]))
    world = open_world(plan, server.url, CommandLine(allow_commands=True, allow_local_targets=True), tmp_path)
    deadline = time.monotonic() + 0.3
    assert [run_step_by(deadline, step, world).state for step in plan.steps] == ["not-run", "not-run"]
