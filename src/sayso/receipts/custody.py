"""Who could have read or planted a key file.

$SAYSO_HOME may lie in a repository, and then whoever wrote the repository chose what is in it. So:

- A key that git tracks is never used or trusted, since every clone knows it.
- Below the home, nothing is read or written through a symlink, and a key is a regular file.
- The home itself may be reached through a symlink, unless git tracks that link.
"""

import os
from pathlib import Path

from sayso.errors import SaysoError

OF_VARIABLE = "an environment variable, readable by any process that inherited it"
OF_GIVEN_FILE = "a key file that the operator named, readable by whoever can read that file"


def of_machine_key(path: Path) -> str:
    if os.name == "posix" and path.stat().st_mode & 0o044:
        return "this machine's key, in a file that other accounts may be able to read"
    return "this machine's key, readable by the account that the agent runs as"


def refuse_planted(path: Path, home: Path) -> None:
    for step in (path, *path.parents):
        if not os.path.islink(step):
            continue
        if step not in (home, *home.parents):
            raise SaysoError(f"{step} is a symlink, and keys are never read or written through one. Remove it")
        refuse_tracked(step)
    if os.path.exists(path) and not os.path.isfile(path):
        raise SaysoError(f"{path} is not a regular file, so it cannot hold a key. Remove it")
    refuse_tracked(path)


def refuse_tracked(path: Path) -> None:
    if _is_tracked(Path(os.path.realpath(path.parent)), path.name):
        raise SaysoError(
            f"git tracks {path}, so every clone has it and it cannot be relied on. "
            f"Untrack and delete it with `git rm -f {path}`, and add it to .gitignore"
        )


def _is_tracked(folder: Path, name: str) -> bool:
    if not any(os.path.exists(os.path.join(step, ".git")) for step in (folder, *folder.parents)):
        return False
    import subprocess  # a home is seldom in a repository, and a stop should not pay for this import

    # Inside a git hook, GIT_DIR and GIT_INDEX_FILE would point the question at another repository.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    argv = ["git", "-c", "core.fsmonitor=false", "--literal-pathspecs", "ls-files", "--", name]
    try:
        done = subprocess.run(
            argv, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=2, check=False
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return bool(done.stdout)
