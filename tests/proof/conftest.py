"""Real projects with a commit and a change, and real proofs of them."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest

from sayso.acceptance.proofs import ProofRequest, run_proof


class Outcome:
    def __init__(self, done):
        self.done, self.exit_code = done, done.exit_code
        self.states = " ".join(check.state for check in done.checks[:3])
        self.now, self.without, self.before, self.hunks = done.checks

    def __repr__(self):
        return "\n".join(f"{check.state} {check.id}: {check.reason}" for check in self.done.checks)


class Shop:
    def __init__(self, root, git):
        self.root, self.git = root, git

    def write(self, files):
        for name, text in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if text is None else path.write_text(text)
        return self

    def commit(self, files):
        self.write(files)
        self.git(self.root, "add", "-A")
        self.git(self.root, "commit", "-qm", "Work")
        return self

    def run(self, line):
        done = subprocess.run(line, shell=True, cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    def everything(self):
        """Of the project and what lies beside it, with git's own files."""
        found = {}
        for folder, folders, files in os.walk(self.root.parent):
            for path in (Path(folder, name) for name in (*folders, *files)):
                found[path] = path.lstat().st_mtime_ns, path.lstat().st_size
        return found

    def prove(self, command="", *, base="HEAD", folder=".", budget=0, timeout=None):
        before = self.everything()
        done = run_proof(ProofRequest(self.root / folder, base, shlex.split(command), timeout, budget), lambda *_: None)
        assert self.everything() == before
        return Outcome(done)


@pytest.fixture
def shop(tmp_path, git):
    root = (tmp_path / "shop").resolve()
    root.mkdir()
    git(root, "init", "-q")
    return Shop(root, git)
