"""A repository for the copy, for tests and builds that ask git. It borrows the user's objects and has no remote."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from sayso.workspace.git import Repository

# What is worth keeping from one run to the next, even where the project does not ignore it.
_KEPT = b"\nnode_modules\n/target/\n.venv\n"


def lend_history(repository: Repository, copy: Path) -> Repository:
    git_dir = copy / ".git"
    for folder in ("objects/info", "refs", "info"):
        (git_dir / folder).mkdir(parents=True)
    (git_dir / "objects/info/alternates").write_bytes(os.fsencode(repository.common_dir / "objects") + b"\n")
    extension = "[extensions]\nobjectFormat = sha256\n" * (
        repository.line("rev-parse", "--show-object-format") != "sha1"
    )
    (git_dir / "config").write_text(f"[core]\nrepositoryFormatVersion = {int(bool(extension))}\n{extension}")
    head = repository.line("symbolic-ref", "--quiet", "HEAD")
    (git_dir / "HEAD").write_text(f"ref: {head}\n" if head else f"{repository.resolve('HEAD')}\n", encoding="utf-8")
    refs = repository.run(
        "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes"
    )
    (git_dir / "packed-refs").write_bytes(refs)
    indexes = (repository.git_dir / "index", *repository.git_dir.glob("sharedindex.*"))
    for file in (*indexes, repository.common_dir / "shallow"):
        with suppress(FileNotFoundError):
            shutil.copy(file, git_dir)
    excluded = repository.common_dir / "info/exclude"
    (git_dir / "info/exclude").write_bytes((excluded.read_bytes() if excluded.is_file() else b"") + _KEPT)
    return Repository(copy, git_dir, git_dir, repository.time_limit)
