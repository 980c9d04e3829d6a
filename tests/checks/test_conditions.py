import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.acceptance.conditions import as_checks
from sayso.checks.conditions import evaluate, is_satisfied, judge

OUTSIDE, MISSING = "path outside the run directory", "file missing"


@pytest.fixture
def tree(root):
    (root / "a").touch()
    (root / "d").mkdir()
    (root.parent / "x").touch()
    for name, target in {"in": "a", "out": "../x", "dangling": "gone", "loop": "loop"}.items():
        (root / name).symlink_to(target)
    return root


@pytest.mark.parametrize("path", ["a", "d/../a", "a/", "in", "{root}/a"])
def test_a_file_inside_the_root_passes_without_its_text(tree, path):
    path = path.format(root=tree)
    passed = [{"kind": "file_exists", "target": path}]
    assert evaluate(tree, [f" {path} \t exists\n"]) == {"passed": passed, "failed": [], "unverifiable": []}


@pytest.mark.parametrize(
    ("path", "reason"),
    [(path, OUTSIDE) for path in ("../x", "../gone", "out", "{root}-twin/a")]
    + [(path, MISSING) for path in ("d", ".", "dangling", '"a"', "*", "~/a", "human_gate_resolved")]
    + [(path, "path cannot be read") for path in ("loop", "a\0b", "n" * 5000)],
    ids=lambda value: repr(value[:20]),
)
def test_any_other_path_fails_with_a_reason(tree, path, reason):
    result = evaluate(str(tree), [f"{path.format(root=tree)} exists"])
    assert result["failed"][0]["reason"].startswith(reason)
    assert not is_satisfied(result)


@pytest.mark.parametrize("written", ["Q1 report.pdf", "Board papers/Q1", "Terms and conditions.docx", '"Q1 report"'])
def test_a_path_with_a_space_fails_until_its_file_is_there(tree, written):
    assert evaluate(tree, [f"{written} exists"])["failed"][0]["reason"] == MISSING
    path = tree / written.strip('"')
    path.parent.mkdir(exist_ok=True)
    path.touch()
    assert evaluate(tree, [f"{written} exists"])["passed"] == [{"kind": "file_exists", "target": written.strip('"')}]


def test_near_misses_are_unverifiable_and_do_not_count(tree):
    texts = [
        "my file exists",
        "no old.log exists",
        "a Exists",
        "a exists.",
        "exists",
        "",
        "human_gate_resolved on a b",
        5,
    ]
    result = evaluate(tree, texts)
    assert result["unverifiable"] == list(map(str, texts))
    assert is_satisfied(result)


def test_the_predicate_is_the_only_source_of_approval(tree):
    asked = []

    def approved(step):
        asked.append(step)
        return {"exists": True, "ship": False}[step]

    gates = [f"human_gate_resolved on {step}" for step in ("exists", "ship", "other", "exists")]
    result = evaluate(tree, gates, approved)
    assert asked == ["exists", "ship", "other", "exists"]
    assert len(result["passed"]) == 2
    assert [item["reason"] for item in result["failed"]] == [
        "gate not resolved",
        "gate not resolved: KeyError: 'other'",
    ]
    assert len(evaluate(tree, gates)["failed"]) == 4


def test_one_bare_string_is_a_type_error(tree):
    with pytest.raises(TypeError):
        evaluate(tree, "a exists")


def test_in_a_receipt_unverifiable_is_not_run_and_ids_are_unique(tree):
    checks = as_checks(tree, judge(tree, ["a exists", "a exists", "d exists", "a Exists"], None))
    assert [check.state for check in checks] == ["pass", "pass", "fail", "not-run"]
    assert len({check.id for check in checks}) == 4
    assert "folder" in checks[2].reason
    assert "did you mean `a exists`" in checks[3].reason


@given(st.lists(st.text() | st.text().map("{} exists".format)))
def test_every_condition_lands_in_one_list(tree, texts):
    assert sum(map(len, json.loads(json.dumps(evaluate(tree, texts))).values())) == len(texts)
