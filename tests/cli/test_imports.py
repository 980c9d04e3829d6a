import subprocess
import sys

import pytest

HEAVY = {"rich", "jinja2", "urllib3", "PIL", "pypdfium2", "markdown_it", "ruamel", "tree_sitter", "sayso.claims"}


@pytest.mark.parametrize(("word", "also"), [("--help", {"msgspec", "cryptography", "sqlite3"}), ("status", set())])
def test_a_command_that_is_run_often_imports_nothing_heavy(repo, sayso, word, also):
    (repo / "sayso.toml").write_text('[checks.tests]\ncommand = ["git", "--version"]\n')
    sayso("run", "tests", cwd=repo)
    argv = [sys.executable, "-X", "importtime", "-m", "sayso", word]
    done = subprocess.run(argv, cwd=repo, capture_output=True, text=True, check=True)
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert imported & (HEAVY | also | {"click"}) == {"click"}
