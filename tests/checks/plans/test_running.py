import base64
import json
import os

import pytest

import sayso
from sayso.engine.plans import compare_runs, write_envelope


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
