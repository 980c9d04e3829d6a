"""A first `sayso.toml`, from what the project is seen to use."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sayso.checks.declared.project import OWN_FILE, PROOFRUN_FILE, DeclaredCheck
from sayso.errors import SaysoError


class StarterRule(NamedTuple):
    """If `file` exists and `pattern` is found in it, the project has this check."""

    stack: str
    name: str
    file: str
    pattern: str
    command: str


_PYTHON_FILES = ("pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt")
_SIGNS = (
    *(StarterRule("make", name, "Makefile", rf"^{name} *:(?!=)", f"make {name}") for name in ("test", "build", "lint")),
    *(StarterRule("python", "test", file, "pytest", "pytest") for file in _PYTHON_FILES),
    *(StarterRule("python", "test", file, "", "pytest") for file in ("pytest.ini", "conftest.py", "tests/conftest.py")),
    StarterRule("python", "test", "manage.py", "django", "python manage.py test"),
    StarterRule("python", "test", "pyproject.toml", "", "pytest"),
    StarterRule("python", "lint", "pyproject.toml", r"\bruff\b", "ruff check ."),
    StarterRule("python", "lint", "ruff.toml", "", "ruff check ."),
    StarterRule("python", "types", "pyproject.toml", r"^\[tool\.mypy\]", "mypy ."),
    StarterRule("node", "test", "package.json", r'"test"\s*:\s*"(?!echo )', "npm run test"),
    StarterRule("node", "build", "package.json", r'"build"\s*:\s*"', "npm run build"),
    StarterRule("node", "lint", "package.json", r'"lint"\s*:\s*"', "npm run lint"),
    StarterRule("node", "types", "package.json", r'"typecheck"\s*:\s*"', "npm run typecheck"),
    StarterRule("rust", "test", "Cargo.toml", "", "cargo test"),
    StarterRule("rust", "build", "Cargo.toml", "", "cargo build"),
    StarterRule("rust", "lint", "Cargo.toml", "", "cargo clippy"),
    StarterRule("go", "test", "go.mod", "", "go test ./..."),
    StarterRule("go", "build", "go.mod", "", "go build ./..."),
    StarterRule("go", "lint", "go.mod", "", "go vet ./..."),
)
_PYTHON_LAUNCHERS = {"uv.lock": "uv run", "poetry.lock": "poetry run", "pdm.lock": "pdm run"}
_NODE_LAUNCHERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_REQUIRED = ("test", "build")
_DOCS = ("/*.md", "/*.rst", "/docs/**/*.md", "/docs/**/*.rst")  # elsewhere, Markdown may be a fixture or a template

_HEADER = """\
# `sayso run` runs these checks and binds each result to the code; `sayso status` says which still hold.
# A change to a file in `ignore` leaves a result standing. Take docs out of it if a check reads them.
# A check may also have: timeout = 600, junit = "report.xml"
"""
_EXAMPLE = """
# [checks.test]
# command = ["make", "test"]
# required = true
"""


def write(folder: Path) -> tuple[Path, list[DeclaredCheck]]:
    """Write the starter, and return it with the checks in it. Never overwrites."""
    for name in (OWN_FILE, PROOFRUN_FILE):
        if os.path.lexists(folder / name):
            raise SaysoError(f"{folder / name} already exists, and sayso reads it. Edit that file.")
    checks = list(detect(folder))
    tables = (
        f"\n[checks.{check.id}]\ncommand = {json.dumps(check.argv)}\nrequired = {json.dumps(check.required)}\n"
        + f"ignore = {json.dumps(check.ignore)}\n" * bool(check.ignore)
        for check in checks
    )
    with (folder / OWN_FILE).open("x", encoding="utf-8") as file:
        file.write(_HEADER + ("".join(tables) or _EXAMPLE))
    return folder / OWN_FILE, checks


def detect(folder: Path) -> Iterator[DeclaredCheck]:
    """The checks that the files in the folder imply."""
    stacks: dict[str, list[str]] = {}
    for sign in _SIGNS:
        taken, path = stacks.setdefault(sign.name, []), folder / sign.file
        # A make target is the project's own word on how to do it.
        if sign.stack in taken or "make" in taken or not path.is_file():
            continue
        if re.search(sign.pattern, path.read_text(encoding="utf-8-sig", errors="replace"), re.MULTILINE):
            name = f"{sign.name}-{sign.stack}" if taken else sign.name
            taken.append(sign.stack)
            may_read_docs = sign.name == "build" and sign.stack in ("make", "node")  # it may build a site of them
            argv = tuple(_launched(folder, sign).split())
            yield DeclaredCheck(name, argv, sign.name in _REQUIRED, ignore=() if may_read_docs else _DOCS)


def _launched(folder: Path, sign: StarterRule) -> str:
    """The command, through the package manager whose lock file is here."""
    launchers = {"python": _PYTHON_LAUNCHERS, "node": _NODE_LAUNCHERS}.get(sign.stack, {})
    launcher = next((launcher for lock, launcher in launchers.items() if (folder / lock).exists()), "")
    if sign.stack == "node" and not launcher:
        return sign.command.replace("run test", "test")
    return f"{launcher} {sign.command.removeprefix('npm ')}"
