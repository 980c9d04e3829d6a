import shutil
from pathlib import Path

import pytest

from bench import plans as bench
from sayso.acceptance.plans import execute
from sayso.checks.fences import CommandLine
from sayso.checks.plans.lint import lint
from sayso.checks.plans.load import load_plan
from sayso.demo.plan import act

EXAMPLES = Path(__file__).parents[3] / "examples/plans"


@pytest.mark.parametrize("name", ["service", "export", "report", "message", "test-run"])
def test_each_example_passes_and_lints_clean(tmp_path, serve, name):
    folder, target = Path(shutil.copytree(EXAMPLES / name, tmp_path / name)), "local"
    (file,) = folder.glob("plan.*")
    if name == "service":
        target = serve({"/health.json": (200, {}, (folder / "site/health.json").read_bytes())}).url
        file.write_text(file.read_text().replace("http://127.0.0.1:8000", target))
    assert execute(file, target, CommandLine(allow_local_targets=True), cwd=folder).claimable
    assert lint(load_plan(file)) == []


def test_the_demo_fails_on_the_body_and_then_passes_under_one_revision(tmp_path):
    (_, broken), (_, repaired) = act(tmp_path)
    assert [check.state for check in broken.checks] == ["pass", "fail", "pass", "pass"]
    assert (repaired.claimable, repaired.plan.revision) == (True, broken.plan.revision)


def test_every_plan_of_the_benchmark_meets_its_mark(tmp_path):
    assert bench.score(tmp_path) == bench.MARKS
