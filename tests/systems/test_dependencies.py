"""What an installer would choose on each system, and the workflow that runs there."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
PLATFORMS = ["x86_64-apple-darwin", "aarch64-apple-darwin", "windows", "linux", "aarch64-unknown-linux-gnu"]


def must(*argv):
    done = subprocess.run(argv, cwd=CHECKOUT, capture_output=True, encoding="utf-8", timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def chosen(*options):
    plain = ("--quiet", "--no-header", "--no-annotate")
    return must(sys.executable, "-m", "uv", "pip", "compile", *plain, *options, "pyproject.toml").split()


@pytest.mark.install
@pytest.mark.parametrize("python", ["3.11", "3.14"])
@pytest.mark.parametrize("platform", PLATFORMS)
def test_the_newest_allowed_versions_need_no_compiler(platform, python):
    where = ("--python-platform", platform, "--python-version", python)
    assert chosen(*where) == chosen(*where, "--only-binary", ":all:")


@pytest.mark.install
def test_the_oldest_parser_reads_the_newest_grammar(tmp_path):
    pair = [pin for pin in chosen("--resolution", "lowest-direct") if pin.startswith("tree-sitter==")]
    pair += [pin for pin in chosen() if pin.startswith("tree-sitter-bash==")]
    must(sys.executable, "-m", "uv", "pip", "install", "--python", sys.executable, "--target", tmp_path, *pair)
    script = f"import sys; sys.path.insert(0, {str(tmp_path)!r}); from sayso.evidence.shell.parse import parse;"
    assert must(sys.executable, "-c", script + "print(len(parse('cd a && make | tail').commands))").strip() == "3"


def test_actionlint_accepts_the_workflow():
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not installed (conda-forge has it)")
    must("actionlint", ".github/workflows/test.yml")
