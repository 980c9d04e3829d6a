import json

from bench.plans import write_corpus
from sayso.checks.fences import CommandLine
from sayso.checks.plans.lint import lint
from sayso.checks.plans.load import load_plan
from sayso.checks.plans.new import draft_plan
from sayso.engine.plans import execute


def test_a_draft_of_an_untidy_folder_passes_at_once_and_lists_the_rest(root, tmp_path):
    write_corpus(root)
    (root / "images/raw").mkdir()
    (root / "a b.csv").write_text("sep=;\nx;x;\n1;;\n")
    (root / "a_b.CSV").write_text("x\ty\n1\t\n")
    (root / "old.csv").write_bytes("Zoë".encode("cp1252"))
    (root / "wide.csv").write_text(",".join(f"column {n}" for n in range(20_000)))
    (root / "empty.csv").touch()
    (root / "away.csv").symlink_to("../plan.json")
    body, skipped = draft_plan(root)
    (tmp_path / "plan.json").write_text(json.dumps(body, indent=2))
    plan = load_plan(tmp_path / "plan.json")
    assert execute(plan, "local", CommandLine(), cwd=tmp_path).claimable
    assert lint(plan) == []
    assert [each.name for each in skipped] == ["away.csv", "empty.csv", "images/raw", "old.csv", "wide.csv"]
    assert [(check["delimiter"], check["expect"]["rows"]) for check in body["checks"][:2]] == [(";", 1), ("\t", 1)]
