"""The base and the command of a proof, where the user names neither."""

import os
import re
import shlex
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from sayso.checks.declared.project import DeclaredCheck, DeclaredProject
from sayso.checks.declared.starter import detect
from sayso.errors import SaysoError
from sayso.evidence.paths import is_within, join
from sayso.evidence.runners import Purpose, recognise
from sayso.evidence.runners.names import suggested_purposes
from sayso.evidence.shell.line import Command
from sayso.evidence.shell.parse import parse
from sayso.model.events import CallEnded, SessionEnded, Status, Tool, TreeSeen
from sayso.proof.records import RUN_SECONDS, SESSION_START, Base, Suite
from sayso.proof.trees.files import BaseLost, changed_files
from sayso.store.redact import REDACTED
from sayso.store.store import Store
from sayso.workspace.git import Repository
from sayso.workspace.snapshots import Snapshots

_IDLE_SECONDS = 6 * 3600  # not every host says when a session ends
_DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master", "trunk")


class SessionSoFar(Struct):
    """What the latest session in a checkout tells a proof."""

    first_tree: str = ""
    began: float = 0.0
    last_tree: str = ""
    ended: bool = False
    commands: list[tuple[str, str]] = []  # each shell line with its folder, oldest first


def latest_session(root: Path) -> SessionSoFar:
    """Empty where there is none, or a sandbox hides the store."""
    found, here = SessionSoFar(), root.as_posix()
    with suppress(SaysoError, OSError), Store.open(writer=False) as store:
        name = next((name for folder, name in store.last_active_by_root() if is_within(folder, here)), None)
        session = store.find_session(name) if name else None
        for event in store.events(session[0]) if session else ():
            found.ended = isinstance(event, SessionEnded) or event.at < time.time() - _IDLE_SECONDS
            if isinstance(event, CallEnded | TreeSeen) and event.tree and event.tree.root == here:
                found.first_tree, found.began = found.first_tree or event.tree.id, found.began or event.at
                found.last_tree = event.tree.id
            if (
                isinstance(event, CallEnded)
                and event.call.tool is Tool.SHELL
                and event.result.status is not Status.REFUSED
            ):
                found.commands.append((event.call.command, event.call.cwd or here))
    return found


def named_base(repository: Repository, name: str) -> Base:
    """A branch that has moved on stands for the commit at which this work left it."""
    commit = repository.resolve(name)
    if commit is None:
        raise SaysoError(f"{name} is no commit of this repository. Fetch it, or give another --base.")
    fork = repository.line("merge-base", commit, "HEAD") or commit
    label = name[:12] if re.fullmatch(r"[0-9a-f]{40,64}", name) else name
    return _at(repository, fork, label, "given" if fork == commit else f"where this work left {label}")


def default_base(snapshots: Snapshots, session: SessionSoFar) -> Base:
    repository = snapshots.repository
    if base := _session_start(snapshots, session):
        return base
    head = repository.resolve("HEAD")
    if head is None:
        raise SaysoError("The repository has no commit yet, so there is nothing to compare with.")
    for branch in _DEFAULT_BRANCHES:
        commit = repository.resolve(f"refs/remotes/{branch}" if "/" in branch else f"refs/heads/{branch}")
        if commit and (fork := repository.line("merge-base", commit, head)):
            name = repository.line("rev-parse", "--abbrev-ref", branch) or branch
            if fork != head:
                return _at(repository, fork, name, f"where this work left {name}")
            break
    return _at(repository, head, "HEAD", "the last commit")


def _at(repository: Repository, commit: str, name: str, why: str) -> Base:
    return Base(repository.resolve(commit, "tree") or "", name, why, commit)


def _session_start(snapshots: Snapshots, session: SessionSoFar) -> Base | None:
    """A session that changed nothing, or that ended and whose work has since moved on, is not this work's."""
    repository, now = snapshots.repository, snapshots.take()
    if session.first_tree in ("", now) or (session.ended and session.last_tree != now):
        return None
    then = repository.resolve(f"HEAD@{{{int(session.began)}}}")
    if then and repository.line("merge-base", "--is-ancestor", then, "HEAD") is None:
        return None  # another branch is checked out now
    try:
        changed_files(snapshots, session.first_tree, now)
    except BaseLost:
        # sayso keeps no file's content, so what was uncommitted then and has changed since is lost.
        return _at(repository, then, SESSION_START, "its commit, without what was uncommitted then") if then else None
    committed = then and repository.resolve(then, "tree") == session.first_tree
    return Base(session.first_tree, SESSION_START, "", then if then and committed else "")


def suite_of(
    argv: Sequence[str],
    folder: Path,
    root: Path,
    project: DeclaredProject,
    session: SessionSoFar,
    timeout: float | None,
) -> Suite:
    if argv and not argv[0].strip():
        raise SaysoError("The command after `--` is empty.")
    if argv:
        same = next((check for check in project.checks if check.argv == tuple(argv)), None)
        suite: Suite | None = Suite(tuple(argv), folder, "given", same.junit if same else "")
    else:
        suite = next(_candidates(folder, root, project, session), None)
    if suite is None:
        raise SaysoError("sayso cannot tell how this project is tested. Give the command: `sayso prove -- COMMAND`.")
    return replace(suite, timeout=timeout or suite.timeout)


def _candidates(folder: Path, root: Path, project: DeclaredProject, session: SessionSoFar) -> Iterator[Suite]:
    """The best first. The whole suite says more than the one test that the agent ran last."""
    for check in sorted(project.checks, key=lambda check: (check.id not in ("test", "tests"), not check.required)):
        if is_a_test_check(check):
            why = f"the check {check.id} of {project.file}"
            yield Suite(check.argv, Path(project.folder), why, check.junit, check.timeout or RUN_SECONDS)
    ran = [(picks, Suite(argv, place, "the session ran it")) for picks, argv, place in _session_runs(session, root)]
    yield from (suite for picks, suite in ran if not picks)
    for place in (each for each in (folder, *folder.parents) if each.is_relative_to(root)):
        implied = (_installed(check.argv, place) for check in detect(place) if check.id == "test")
        yield from (Suite(argv, place, "the project's files imply it") for argv in implied)
    yield from (suite for _, suite in ran)


def is_a_test_check(check: DeclaredCheck) -> bool:
    return suggested_purposes(check.id) == (Purpose.TESTS,) or any(map(_tests, parse(shlex.join(check.argv)).commands))


def _tests(command: Command) -> bool:
    found = recognise(command)
    return bool(found and found.purposes[:1] == (Purpose.TESTS,) and not found.rewrites)


def _session_runs(session: SessionSoFar, root: Path) -> Iterator[tuple[bool, tuple[str, ...], Path]]:
    """Newest first: whether it picks only some tests, its words, and its folder."""
    for line, cwd in reversed(session.commands):
        for command in filter(_tests, reversed(parse(line).commands)):
            text = re.sub(r"\s\d?[<>]+&?\s*\S+", "", command.text)
            folder, found = Path(join(cwd, command.cwd)), recognise(command)
            elsewhere = command.remote or "sayso" in command.wrappers or not folder.is_relative_to(root)
            if not found or elsewhere or re.search(r"[$`*~]", text) or REDACTED in text or not folder.is_dir():
                continue
            with suppress(ValueError):
                words = shlex.split(text)
                picks = bool(found.filters or any("." in os.path.basename(path) for path in found.paths))
                yield picks, _installed(("env", *words) if "=" in words[0] else words, folder), folder


def _installed(argv: Sequence[str], folder: Path) -> tuple[str, ...]:
    """The project's own environment need not be activated."""
    own = (f"{name}/{programs}" for name in (".venv", "venv") for programs in ("bin", "Scripts"))
    found = next((each for each in own if shutil.which(argv[0], path=folder / each)), None)
    usable = found and not os.path.dirname(argv[0]) and "VIRTUAL_ENV" not in os.environ
    return (f"{found}/{argv[0]}" if usable else argv[0], *argv[1:])
