"""Answers to what a rule asks about the world. The subject is the agent's text, so it is only ever compared."""

import os
import re
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from sayso.errors import SaysoError
from sayso.model.events import Ask, Question
from sayso.workspace.git import GitError, Repository, displayed, split
from sayso.workspace.identity import real

TIME_LIMIT = 3.0
MAX_SUBJECT = 2_000
MAX_ENTRIES = 200_000
MAX_FILE_BYTES = 8 << 20
MAX_LISTED = 200

# Others' code: not searched for text, and searched for names last.
_INSTALLED = frozenset(("node_modules", ".venv", "venv", "site-packages", "__pycache__", ".tox", "target", "vendor"))
# Not the text of a file: an edit that was undone in one worktree may be there in the next.
_ANYWHERE = (Ask.COMMIT, Ask.BRANCH)


class _TooMuch(Exception):
    """The search stopped at a limit, so finding nothing shows nothing."""


def answer(root: Path, question: Question) -> str | None:
    """The answer that `Ask` describes, or None if there is no telling."""
    text = question.subject + question.within
    if len(text) > MAX_SUBJECT or "\0" in text or not os.path.isdir(root):
        return None
    try:
        found = _answer(root, question)
    except (SaysoError, OSError, UnicodeError, _TooMuch):
        return None
    return found and displayed(found)


def answer_among(roots: Sequence[Path], question: Question) -> str | None:
    """The answer in the first folder. A commit or a branch that is not there may be in another checkout."""
    found = answer(roots[0], question)
    for root in dict.fromkeys(roots[1:]) if question.ask in _ANYWHERE else ():
        if not found and root != roots[0]:
            found = answer(root, question) or found
    return found


def _answer(root: Path, question: Question) -> str | None:
    if question.ask is Ask.EXISTS:
        return _exists(root, question.subject)
    if question.ask is Ask.CONTAINS:
        return _contains(root, question.subject, question.within)
    if question.ask is Ask.LINES:
        return _lines(root, question.subject.encode(), question.within)
    repository = Repository.find(root, TIME_LIMIT)
    return _ABOUT_GIT[question.ask](repository, question.subject) if repository else None


def _walk(root: Path, *, installed: bool) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Everything under `root` with its relative path, shallowest first. Links are not followed."""
    deadline, count = time.monotonic() + TIME_LIMIT, 0
    own, others = deque([""]), deque[str]()
    while own or (installed and others):
        queue = own or others
        folder = queue.popleft()
        try:
            with os.scandir(root / folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except (PermissionError, FileNotFoundError):
            continue
        for entry in entries:
            count += 1
            if count > MAX_ENTRIES or time.monotonic() > deadline:
                raise _TooMuch
            yield folder + entry.name, entry
            if entry.name != ".git" and entry.is_dir(follow_symlinks=False):
                (others if entry.name in _INSTALLED else queue).append(f"{folder}{entry.name}/")


def _matches(root: Path, subject: str) -> Iterator[str]:
    """The path that `subject` names, or else those that end with it."""
    path = Path(os.path.expanduser(subject))
    if os.path.lexists(root / path):
        yield path.as_posix()
    elif not path.is_absolute() and ".." not in path.parts:
        ending = "/" + path.as_posix()
        yield from (found for found, _ in _walk(root, installed=True) if found.endswith(ending))


def _exists(root: Path, subject: str) -> str | None:
    return next(_matches(root, subject), "") if subject.strip() else None


def _contains(root: Path, text: str, within: str) -> str | None:
    if not text.strip():
        return None
    if within:
        return _contains_within(root, text.encode(), within)
    repository = Repository.find(root, TIME_LIMIT) if "\n" not in text else None
    if repository and (found := _grep(repository, root, text)) is not None:
        return found
    word = re.compile(rb"(?<!\w)" + re.escape(text.encode()) + rb"(?!\w)")
    for path, entry in _walk(root, installed=False):
        if entry.is_file(follow_symlinks=False) and entry.stat().st_size <= MAX_FILE_BYTES:
            content = (root / path).read_bytes()
            if text.encode() in content and word.search(content):
                return path
    return ""


def _grep(repository: Repository, root: Path, text: str) -> str | None:
    """None where git's answer would not cover the project: an ignored folder, or one with submodules."""
    folder = Path(real(root)).relative_to(repository.root).as_posix()
    if folder != "." and repository.line("check-ignore", "--", f"./{folder}"):
        return None
    search = ("grep", "-z", "-l", "-I", "-F", "-w", "--no-color", "--no-textconv", "--no-recurse-submodules")
    # `--untracked` passes over tracked files that match an ignore rule, so those take a second look.
    for scope in (("--untracked",), ()):
        try:
            found = split(repository.run(*search, *scope, "-e", text, "--", f":(literal){folder}"))
        except GitError as error:
            if error.exit_code != 1:
                raise
        else:
            return found[0].removeprefix(f"{folder}/")
    return None if (repository.root / ".gitmodules").exists() else ""


def _contains_within(root: Path, text: bytes, within: str) -> str | None:
    verdict: str | None = None
    for path in _matches(root, within):
        file = Path(os.path.realpath(root / path))
        if not file.is_relative_to(root.resolve()) or not file.is_file() or file.stat().st_size > MAX_FILE_BYTES:
            return None
        if text in file.read_bytes().replace(b"\r\n", b"\n"):
            return path
        verdict = ""
    return verdict


def _lines(root: Path, text: bytes, within: str) -> str | None:
    path = _contains_within(root, text, within)
    if not path:
        return path
    lines = [line.strip()[:200] for line in (root / path).read_bytes().splitlines() if text in line]
    return b"\n".join(lines[:20]).decode(errors="replace")


def _commit(repository: Repository, subject: str) -> str | None:
    if not re.fullmatch("[0-9a-fA-F]{4,64}", subject):
        return None
    commit = repository.resolve(subject)
    return (repository.line("log", "-1", "--format=%s", commit, "--") or commit) if commit else ""


def _branch(repository: Repository, name: str) -> str:
    """A local branch, or else one of a remote, with or without the remote's name."""
    listing = repository.run("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes")
    for line in os.fsdecode(listing).splitlines():
        commit, _, ref = line.partition(" ")
        _, kind, short = ref.split("/", 2)
        if name in (ref, short) or (kind == "remotes" and name == short.partition("/")[2]):
            return commit
    return ""


def _uncommitted(repository: Repository, _: str) -> str:
    return "\n".join(repository.uncommitted()[:MAX_LISTED])


def _untracked(repository: Repository, _: str) -> str:
    return "\n".join(split(repository.run("ls-files", "-z", "--others", "--exclude-standard"))[:MAX_LISTED])


def _unpushed(repository: Repository, branch: str) -> str | None:
    commit = _branch(repository, branch) if branch not in ("", "HEAD") else repository.resolve("HEAD")
    if not commit or not repository.line("remote"):
        return None
    return repository.line("rev-list", "--count", commit, "--not", "--remotes", "--")


_ABOUT_GIT: dict[Ask, Callable[[Repository, str], str | None]] = {
    Ask.COMMIT: _commit,
    Ask.BRANCH: _branch,
    Ask.UNCOMMITTED: _uncommitted,
    Ask.UNTRACKED: _untracked,
    Ask.UNPUSHED: _unpushed,
}
