import json

import pytest

from sayso.checks.conditions import evaluate


@pytest.fixture(autouse=True)
def report(tmp_path):
    (tmp_path / "a.md").touch()


@pytest.mark.parametrize(
    ("args", "code"),
    [
        (["a.md exists", "human_gate_resolved on ship", "--resolved", "ship"], 0),
        (["human_gate_resolved on ship", "--resolved", "shipping"], 1),
        (["a.md exists", "it is good"], 2),
        (["a.md exists", "it is good", "--allow-unverifiable"], 0),
        (["--allow-unverifiable"], 2),
    ],
)
def test_exit_codes(sayso, args, code):
    assert sayso("accept", ".", *args).returncode == code


def test_passes_then_failures_then_the_unverifiable(sayso):
    assert sayso("accept", ".", "a.md Exists", "b.md exists", "a.md exists").stdout.splitlines() == [
        "ok   file_exists: a.md",
        "FAIL file_exists: b.md (file missing)",
        "?    unverifiable: a.md Exists",
        "     hint: did you mean `a.md exists`?",
        "sayso: FAILED (1 failed, 1 unverifiable)",
    ]


def test_json_is_the_result_alone_even_with_a_receipt(sayso, tmp_path):
    result = sayso("accept", ".", "a.md exists", "--json", "--receipt")
    assert json.loads(result.stdout) == evaluate(tmp_path, ["a.md exists"])
    assert sayso("verify", result.stderr.split()[-1]).returncode == 0
