"""The one place that runs git. It only reads, has a time limit, and runs no hook and no filter."""

import os
import re
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from sayso.errors import SaysoError
from sayso.workspace import objects
from sayso.workspace.identity import real

TIME_LIMIT = 15.0

# Git sets these for its own hooks, and they would point us at another index or repository.
LOCAL_VARIABLES = frozenset(
    "GIT_" + name
    for name in (
        *("ALTERNATE_OBJECT_DIRECTORIES", "COMMON_DIR", "CONFIG", "DIR", "GRAFT_FILE", "IMPLICIT_WORK_TREE"),
        *("INDEX_FILE", "OBJECT_DIRECTORY", "PREFIX", "SHALLOW_FILE", "WORK_TREE"),
        *("GLOB_PATHSPECS", "ICASE_PATHSPECS", "LITERAL_PATHSPECS", "NOGLOB_PATHSPECS"),
    )
)
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",  # or `status` rewrites the user's index
    "GIT_NO_LAZY_FETCH": "1",  # a partial clone would go to the network for a missing object
    "GIT_ALLOW_PROTOCOL": "none",  # the same, for versions without that switch
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
_SETTINGS = {
    "core.fsmonitor": "",
    "core.hooksPath": os.devnull,
    "log.showSignature": "false",
    # These three can hide an edit.
    "core.ignoreStat": "false",
    "core.trustctime": "true",
    "core.checkStat": "default",
    # A private index must stand alone.
    "core.splitIndex": "false",
    "core.sparseCheckout": "false",
    "core.untrackedCache": "false",
    "index.sparse": "false",
    "core.safecrlf": "false",
    "core.compression": "0",
    "core.looseCompression": "0",
}
_FILTER = re.compile(r"filter\.(.+)\.(?:clean|process)")
_FILTER_OFF = {"clean": "", "process": "", "required": "false"}

Stamp = tuple[int, ...]
_Result = TypeVar("_Result")


class GitError(SaysoError):
    """Git ran and said no."""

    def __init__(self, message: str, exit_code: int) -> None:
        super().__init__(message)
        self.exit_code = exit_code


class OutOfSight(SaysoError):
    """A tree that cannot be seen until someone changes that: it is too large, another's, gone, or there is no git."""


@dataclass
class Ration:
    """The time that is left to git, for all of its runs together."""

    seconds: float
    overrun: bool = False  # a run was ended for want of it


_ration: ContextVar[Ration | None] = ContextVar("ration", default=None)


@contextmanager
def rationed(seconds: float) -> Iterator[Ration]:
    """Once the time is used up, git is not started again in this block."""
    token = _ration.set(ration := Ration(seconds))
    try:
        yield ration
    finally:
        _ration.reset(token)


@contextmanager
def meanwhile(work: Callable[[], _Result]) -> Iterator[Future[_Result]]:
    """Does the work in a thread while the block runs. The two spend the same seconds of the ration, not twice that."""
    ration = _ration.get()
    own = ration and Ration(ration.seconds)
    with ThreadPoolExecutor(1, initializer=_ration.set, initargs=(own,)) as pool:
        yield (future := pool.submit(work))
    if ration and own:
        ration.seconds, ration.overrun = min(ration.seconds, own.seconds), ration.overrun or own.overrun
    future.result()


@dataclass(frozen=True)
class Commit:
    id: str
    tree: str
    parents: tuple[str, ...]
    time: int  # the earlier of when it was authored and committed
    message: str

    @property
    def parent(self) -> str:
        return self.parents[0] if self.parents else ""


class _Process(subprocess.Popen[bytes]):
    def wait(self, timeout: float | None = None) -> int:
        """With a time limit this polls, at a millisecond a run. Git has closed its output by now, or been killed."""
        return super().wait()


def stamp(path: str | bytes | Path) -> Stamp:
    """What changes when a file does; empty if there is none."""
    try:
        status = os.lstat(path)
    except OSError:
        return ()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def split(listing: bytes) -> list[str]:
    """The entries of a `-z` listing, the only kind in which git does not quote names."""
    return os.fsdecode(listing).split("\0")[:-1]


def joined(entries: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(entry) + b"\0" for entry in entries)


def displayed(path: str) -> str:
    """A name that JSON can hold, even if the file system's is not UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")


def _git(
    folder: Path, args: Sequence[str], settings: Mapping[str, str], env: Mapping[str, str], stdin: bytes, limit: float
) -> bytes:
    environment = {name: value for name, value in os.environ.items() if name not in LOCAL_VARIABLES}
    environment |= {**_ENVIRONMENT, **env}
    # `-c` cannot carry a key with `=` in it, and the repository chooses the names of its filters.
    given = environment.get("GIT_CONFIG_COUNT", "")
    first = int(given) if given.isdecimal() else 0
    for number, (key, value) in enumerate(settings.items(), first):
        environment[f"GIT_CONFIG_KEY_{number}"], environment[f"GIT_CONFIG_VALUE_{number}"] = key, value
    environment["GIT_CONFIG_COUNT"] = str(first + len(settings))
    ration, started, pipe = _ration.get() or Ration(limit), time.monotonic(), subprocess.PIPE
    too_slow = SaysoError(f"git gave no answer in time in {folder}. See if `git status` works there.")
    if ration.seconds <= 0:
        raise too_slow
    try:
        process = _Process(["git", "-C", str(folder), *args], stdin=pipe, stdout=pipe, stderr=pipe, env=environment)
    except OSError as error:
        raise OutOfSight(f"git cannot be run ({error.strerror}). Install git and put it on the PATH.") from None
    with process:
        try:
            output, errors = process.communicate(stdin, min(limit, ration.seconds))
        except subprocess.TimeoutExpired:
            ration.overrun = ration.seconds <= limit
            raise too_slow from None
        finally:
            process.kill()
            ration.seconds -= time.monotonic() - started
    if process.returncode:
        complaint = errors.decode(errors="replace").strip()[:500]
        raise GitError(f"git {args[0]} failed in {folder}: {complaint}", process.returncode)
    return output


class Repository:
    """One working tree."""

    def __init__(self, root: Path, git_dir: Path, common_dir: Path, time_limit: float = TIME_LIMIT) -> None:
        self.root = root
        self.git_dir = git_dir
        self.common_dir = common_dir  # differs from `git_dir` in a linked worktree
        self.time_limit = time_limit
        self._settings = _SETTINGS
        self._config_files: dict[Path, Stamp] = {}
        self._rule_files: tuple[Path, ...] = ()
        self._filters: set[str] = set()

    @classmethod
    def find(cls, folder: Path, time_limit: float = TIME_LIMIT) -> "Repository | None":
        """The repository whose working tree holds `folder`."""
        if not os.path.isdir(folder):
            return None
        args = ["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir"]
        try:
            lines = os.fsdecode(_git(folder, args, _SETTINGS, {}, b"", time_limit)).split("\n")[:-1]
        except GitError as error:
            if "not a git repository" in str(error) or "must be run in a work tree" in str(error):
                return None
            raise OutOfSight(str(error)) from None
        if len(lines) != 3:
            raise OutOfSight(f"{folder} needs git 2.31 or later, and a path with no line break in it.")
        root, git_dir, common_dir = (Path(real(line)) for line in lines)
        return cls(root, git_dir, common_dir, time_limit)

    @property
    def is_linked(self) -> bool:
        """Made by `git worktree add`."""
        return self.git_dir != self.common_dir

    def newest_worktree(self) -> Path | None:
        notes = sorted(self.common_dir.glob("worktrees/*/gitdir"), key=os.path.getmtime)
        return (notes[-1].parent / os.fsdecode(notes[-1].read_bytes()).strip()).parent if notes else None

    def worktrees(self) -> list[str]:
        """The root of each working tree of this repository."""
        lines = os.fsdecode(self.run("worktree", "list", "--porcelain")).split("\n")
        others = (real(line.removeprefix("worktree ")) for line in lines if line.startswith("worktree "))
        return list(dict.fromkeys((self.root.as_posix(), *others)))

    def commits(self, head: str, base: str = "", most: int = 500) -> list[Commit]:
        """The latest commits that `head` has and `base` lacks, oldest first. Both are ids."""
        options = ("-z", "--topo-order", "--encoding=UTF-8", "--format=%H %T %at %ct %P%n%B", f"--max-count={most}")
        found = []
        for entry in self.run("log", *options, head, *([f"^{base}"] if base else []), "--").split(b"\0")[:-1]:
            header, _, message = entry.decode(errors="replace").partition("\n")
            commit, tree, authored, committed, *parents = header.split(" ")
            times = [int(each) for each in (authored, committed) if each.isdecimal()]
            found.append(Commit(commit, tree, tuple(filter(None, parents)), min(times, default=0), message.strip()))
        return found[::-1]

    def run(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        """What git printed. Raises `GitError` unless it exits 0."""
        self._read_config()
        return _git(self.root, args, self._settings, env or {}, stdin, self.time_limit)

    def line(self, *args: str) -> str | None:
        """What git printed, or None if it said no."""
        try:
            return self.run(*args).decode(errors="replace").strip()
        except GitError:
            return None

    def resolve(self, name: str, kind: str = "commit") -> str | None:
        """The id of the commit, or tree, that `name` stands for."""
        return self.line("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{{kind}}}")

    def uncommitted(self) -> list[str]:
        """The tracked files that differ from HEAD."""
        return self.status("--untracked-files=no")

    def status(self, *options: str) -> list[str]:
        # To look into a submodule, git would start a status there, under that repository's own filters.
        listing = self.run("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty", *options)
        entries = split(listing)
        touched = self.filters_of([entry[3:] for entry in entries if entry.startswith(" M")])
        same = {path for path, name in touched.items() if name == objects.LFS and self._is_as_staged(path)}
        return [entry[3:] for entry in entries if entry[3:] not in same]

    def _is_as_staged(self, path: str) -> bool:
        """With its filter off, git takes a file of Git LFS for changed as soon as it is touched."""
        staged = self.line("rev-parse", f":0:{path}") or ""
        try:
            small = os.path.getsize(self.root / path) <= objects.MAX_FILE_BYTES
            return small and staged == objects.lfs_id(self.root / path, objects.algorithm_of(staged))
        except OSError:
            return False

    def filters_of(self, paths: Sequence[str]) -> dict[str, str]:
        """Those of the paths that git would put through a filter, each with the filter's name."""
        self._read_config()
        if not paths or not self._filters:
            return {}
        fields = split(self.run("check-attr", "-z", "--stdin", "filter", stdin=joined(paths)))
        return {path: name for path, name in zip(fields[::3], fields[2::3], strict=True) if name in self._filters}

    def blobs(self, ids: Sequence[str], limit: int) -> dict[str, bytes]:
        """The content of those blobs that git has and that are at most `limit` bytes long."""
        if not (ids := [each for each in ids if each]):
            return {}
        described = self.run("cat-file", "--batch-check", stdin="\n".join(ids).encode() + b"\n")
        rows = [row.split() for row in described.splitlines()]
        wanted = [(row[0], int(row[2])) for row in rows if row[1] == b"blob" and int(row[2]) <= limit]
        if not wanted:
            return {}
        stream = self.run("cat-file", "--batch", stdin=b"".join(name + b"\n" for name, _ in wanted))
        contents, at = {}, 0
        for name, size in wanted:
            at = stream.index(b"\n", at) + 1
            contents[name.decode()] = stream[at : at + size]
            at += size + 1
        return contents

    def rule_files(self) -> tuple[Path, ...]:
        """The files outside the working tree that decide what git would commit."""
        self._read_config()
        return self._rule_files

    def _read_config(self) -> None:
        """Switch off every content filter. They are commands, and some keep a copy of all that they are shown."""
        if self._config_files and all(stamp(path) == seen for path, seen in self._config_files.items()):
            return
        user = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git")
        files = [self.common_dir / "config", self.git_dir / "config.worktree", user / "config"]
        files.append(Path(os.path.expanduser("~/.gitconfig")))
        rules = [self.common_dir / "info/exclude", self.common_dir / "info/attributes"]
        rules += [user / "ignore", user / "attributes"]
        filters = set()
        args = ["config", "--list", "-z", "--show-origin"]
        fields = split(_git(self.root, args, {}, {}, b"", self.time_limit))
        for origin, entry in zip(fields[::2], fields[1::2], strict=True):
            key, _, value = entry.partition("\n")
            if origin.startswith("file:"):
                files.append(self.root / origin.removeprefix("file:"))
            if key in ("core.excludesfile", "core.attributesfile"):
                rules.append(self.root / os.path.expanduser(value))
            if driver := _FILTER.fullmatch(key):
                filters.add(driver[1])
        off = {f"filter.{name}.{key}": value for name in filters for key, value in _FILTER_OFF.items()}
        self._filters, self._settings = filters, _SETTINGS | off
        self._config_files = {path: stamp(path) for path in map(Path, map(os.path.realpath, set(files)))}
        self._rule_files = (*self._config_files, *map(Path, map(os.path.realpath, rules)))
