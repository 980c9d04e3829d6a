"""The environment of a run: the user's, with all that would lead back to their folders turned to the copy."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from sayso.proof.scratch.copy import ScratchCopy
from sayso.receipts.keys import KEY_VARIABLE
from sayso.workspace.git import LOCAL_VARIABLES

_WITHHELD = LOCAL_VARIABLES | {KEY_VARIABLE, "OLDPWD", "NODE_TEST_CONTEXT", "PYTEST_CURRENT_TEST", "CARGO_TARGET_DIR"}
_SET = {
    "PYTHONDONTWRITEBYTECODE": "1",  # no compiled file goes into an environment, or outlives its source
    "PIP_REQUIRE_VIRTUALENV": "1",  # every environment within reach is a stand-in, and the system's is not
    "TURBO_FORCE": "true",
    "NX_SKIP_NX_CACHE": "true",
    "NX_DAEMON": "false",
    "npm_config_verify_deps_before_run": "false",  # pnpm would install again, since the folder has moved
    "pnpm_config_verify_deps_before_run": "false",
    "npm_config_update_notifier": "false",
}
_IMPORT_PATH = re.compile(r"(?<![\w$])PYTHONPATH=")


def variables(copy: ScratchCopy, folder: Path, given: Mapping[str, str] | None) -> dict[str, str]:
    env = {name: copy.moved(value) for name, value in (given or os.environ).items() if name not in _WITHHELD}
    env = {name: value for name, value in env.items() if not name.startswith("SAYSO_PROOF_")} | _SET
    env["PWD"] = str(folder)
    env["PYTHONPATH"] = os.pathsep.join(filter(None, (str(copy.injected), env.get("PYTHONPATH"))))
    preload = json.dumps(str(copy.injected / "preload.cjs"), ensure_ascii=False)
    env["NODE_OPTIONS"] = f"{env.get('NODE_OPTIONS', '')} --require {preload}".strip()
    if (
        any(target.is_relative_to(copy.root) for target in copy.environments.values())
        or "UV_PROJECT_ENVIRONMENT" in env
    ):
        env["UV_NO_SYNC"] = "1"  # a stand-in looks empty to uv, which would download everything again
    # Poetry and Pipenv would make an environment for each copy, among the user's own.
    env |= dict.fromkeys(("POETRY_VIRTUALENVS_PATH", "WORKON_HOME"), str(copy.scratch / "environments"))
    return env


def anchored(argv: Sequence[str], folder: Path, project: Path) -> list[str]:
    """A relative path that leaves the project, as to an environment beside it, would lead nowhere from the copy."""
    whole = (Path(os.path.normpath(folder / word)) if word.startswith("..") else project for word in argv)
    pairs = zip(argv, whole, strict=True)
    return [word if path.is_relative_to(project) or not os.path.exists(path) else str(path) for word, path in pairs]


def arguments(copy: ScratchCopy, argv: Sequence[str]) -> list[str]:
    """A `PYTHONPATH` that the command sets replaces ours, so ours is put into it."""
    ours = f"PYTHONPATH={copy.injected}{os.pathsep}"
    safe = re.fullmatch(r"[\w./-]+", str(copy.injected))  # the word may be a line for a shell
    return [_IMPORT_PATH.sub(ours, word) if safe else word for word in map(copy.moved, argv)]
