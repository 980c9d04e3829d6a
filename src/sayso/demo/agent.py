"""The demo's agent. Its words are scripted, but its edits and commands really happen, and reach the real engine."""

import os
import shutil
import subprocess
import sys
import time
import uuid
from pathlib import Path
from typing import NamedTuple

from sayso.errors import SaysoError
from sayso.model import events as e
from sayso.model.replies import Action, Delivery, Reply
from sayso.session.hooks import Engine

_TIME_LIMIT = 60
# The record shows `python`, which need not be on the user's PATH.
_PYTHON = 'python() { "$DEMO_PYTHON" -B "$@"; }'


class Shell(NamedTuple):
    command: str

    def __str__(self) -> str:
        return f"runs  {self.command}"


class Replace(NamedTuple):
    path: str
    old: str
    new: str

    def __str__(self) -> str:
        return f"edits {self.path}"


class Agent:
    """One session in a new git repository at `root`."""

    def __init__(self, engine: Engine, root: Path, files: dict[str, str]) -> None:
        self._engine, self._root = engine, root
        self._session = e.Session("demo", str(uuid.uuid4()), root.as_posix())
        make_project(root, files)
        self._tell(e.SessionStarted(at=time.time()))

    def turn(self, request: str, steps: tuple[Shell | Replace, ...], answer: str) -> Reply:
        self._tell(e.Prompted(request, at=time.time()))
        for step in steps:
            if isinstance(step, Shell):
                call = self._start(e.Tool.SHELL, command=step.command)
                self._tell(e.CallEnded(call, _run(step.command, self._root), at=time.time()))
            else:
                self._edit(step)
        return self._tell(e.Answered(answer, at=time.time()))

    def _edit(self, step: Replace) -> None:
        file = self._root / step.path
        call = self._start(e.Tool.READ, path=file)
        text = file.read_text(encoding="utf-8")
        self._tell(e.CallEnded(call, e.Result(e.Status.OK, output=text), at=time.time()))
        call = self._start(e.Tool.WRITE, path=file, edits=(e.Edit(file.as_posix(), "modify", step.old, step.new),))
        file.write_text(text.replace(step.old, step.new), encoding="utf-8", newline="\n")
        self._tell(e.CallEnded(call, e.Result(e.Status.OK), at=time.time()))

    def _start(
        self, tool: e.Tool, command: str = "", path: Path | None = None, edits: tuple[e.Edit, ...] = ()
    ) -> e.Call:
        paths = (path.as_posix(),) if path else ()
        call = e.Call(uuid.uuid4().hex, tool, tool.value, self._session.root, command, paths, edits)
        reply = self._tell(e.CallStarted(call, at=time.time()))
        if reply.action is not Action.PASS:
            raise SaysoError(f"the guard stopped an ordinary step of the demo, which is a bug: {reply.reason}")
        return call

    def _tell(self, event: e.Event) -> Reply:
        return self._engine.deliver(Delivery(self._session, (event,)))


def make_project(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8", newline="\n")
    made = _run("git init -q && git add -A && git -c user.name=demo -c user.email= commit -qm Start", root)
    if made.exit_code:
        raise SaysoError(f"git could not make the demo's project: {made.output}")


def _run(line: str, root: Path) -> e.Result:
    try:
        done = subprocess.run(
            [_posix_shell(), "-c", f"{_PYTHON}\n{line}"],
            cwd=root,
            env={**os.environ, "DEMO_PYTHON": sys.executable},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=_TIME_LIMIT,
        )
    except subprocess.TimeoutExpired:
        raise SaysoError(f"the demo's `{line}` did not end within {_TIME_LIMIT} seconds") from None
    return e.Result(e.Status.FAILED if done.returncode else e.Status.OK, done.returncode, done.stdout.strip())


def _posix_shell() -> str:
    """Git for Windows brings one, but keeps it off the PATH."""
    git = shutil.which("git")
    shell = git and (shutil.which("sh") or shutil.which("sh", path=Path(git).parent.parent / "bin"))
    if not shell:
        raise SaysoError("the demo needs `git` and `sh` on the PATH. Install git, then run it again")
    return shell
