"""Finds the files on disk that exist nowhere else: git does not have them as they are, and no tool makes them again."""

import os
import posixpath
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sayso.errors import SaysoError
from sayso.evidence.paths import is_within, relative
from sayso.guard.dangerous.stakes import Kept
from sayso.guard.dangerous.targets import is_made_again, is_tool_state
from sayso.workspace.git import Repository, split
from sayso.workspace.identity import real

MOST_VISITED = 50_000  # in the folders that git does not list, for one search
MOST_ASKED_SINGLY = 3  # paths; for more, one scan of the whole tree is cheaper
_STATES = {"??": Kept.UNTRACKED, "!!": Kept.IGNORED}
_TOOL_MARKS = ("CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt", "conda-meta")  # a tool filled the folder that has one
_PROGRAMS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"MZ\x90\0", b"\0asm")
_IN_GIT_FOLDER = re.compile(r"/\.git(?:/|$)")
_HISTORY = re.compile(r"/\.git(?:/(?:objects|refs|modules|lfs|packed-refs|HEAD)(?:/.*)?)?(?<!\.lock)$")


class OnlyCopy(NamedTuple):
    path: str
    kept: Kept
    tree: str  # the working tree that it is in, if any
    status: os.stat_result


def tree_of(path: str) -> str:
    """The root of the innermost working tree that holds the path; empty if none does."""
    while not os.path.lexists(f"{path}/.git"):
        if (parent := posixpath.dirname(path)) == path:
            return ""
        path = parent
    return path


class OnlyCopies:
    """Made for one call, since it remembers what git said. Paths are real ones."""

    def __init__(self, project: str, visits: int = MOST_VISITED) -> None:
        self._project, self._most = project, visits
        self._listings: dict[str, list[tuple[str, Kept | None]]] = {}
        self._home, self._marked = real(Path.home()), dict[str, bool]()
        self.sure = True  # git answered
        self.begin()

    def begin(self) -> None:
        """Another search, with its own limit."""
        self._visits, self.whole = self._most, True  # whole: every folder was visited

    def under(self, path: str, *, nested: bool = True) -> Iterator[OnlyCopy]:
        """`nested` takes in the submodules and repositories below the path."""
        if os.path.islink(path) or not os.path.exists(path):
            return
        tree = tree_of(path)
        if _IN_GIT_FOLDER.search(path) or (path == tree and os.path.isdir(f"{path}/.git")):
            history = f"{path}/.git" if path == tree else path
            if _HISTORY.search(history):
                yield OnlyCopy(history, Kept.HISTORY, tree, os.stat(history))
        if _IN_GIT_FOLDER.search(path):
            return
        listing = self._listing(tree, path) if tree else [(path, Kept.IGNORED)]
        for entry, kept in listing:
            if kept is None and is_within(entry, path) and nested:
                yield from self.under(entry)
            elif kept and (is_within(entry, path) or is_within(path, entry)):
                yield from self._walk(max(entry, path, key=len), kept, tree, nested)

    def _listing(self, tree: str, path: str) -> list[tuple[str, Kept | None]]:
        """What git lacks, with an ignored folder as one entry; then each submodule, with None."""
        if tree in self._listings or (path not in self._listings and len(self._listings) >= MOST_ASKED_SINGLY):
            path = tree
        if path not in self._listings:
            try:
                self._listings[path] = list(_ask_git(tree, path))
            except SaysoError:
                self._listings[path], self.sure = [(tree, Kept.CHANGED)], False
        return self._listings[path]

    def _walk(self, path: str, kept: Kept, tree: str, nested: bool) -> Iterator[OnlyCopy]:
        with suppress(OSError):
            status = os.lstat(path)
            if stat.S_ISREG(status.st_mode):
                if status.st_size and not self._is_product(path, kept, tree) and not _is_program(path, status):
                    yield OnlyCopy(path, kept, tree, status)
            elif stat.S_ISDIR(status.st_mode):
                yield from self._walk_folder(path, kept, tree, nested)

    def _walk_folder(self, path: str, kept: Kept, tree: str, nested: bool) -> Iterator[OnlyCopy]:
        made = self._is_product(f"{path}/", kept, tree)
        if path != tree and os.path.lexists(f"{path}/.git"):
            # A linked worktree holds work wherever it lies; a clone in a product folder is a dependency.
            if nested and (os.path.isfile(f"{path}/.git") or not made):
                yield from self.under(path)
        elif not made:
            for name in sorted(set(os.listdir(path)) - {".git"}):
                self._visits -= 1
                if self._visits < 0:
                    self.whole = False
                    return
                yield from self._walk(f"{path}/{name}", kept, tree, nested)

    def _is_product(self, path: str, kept: Kept, tree: str) -> bool:
        """A folder's path ends in a slash."""
        base = tree or (self._project if is_within(path, self._project) else self._home)
        inner = path[len(base) + 1 :] if is_within(path, base) else "/".join(path.split("/")[-2:])
        kept = kept if self.sure else Kept.IGNORED
        if not inner:
            return False
        if is_made_again(inner, kept) or (tree and kept is Kept.IGNORED and is_tool_state(inner)):
            return True
        return kept in (Kept.UNTRACKED, Kept.IGNORED) and self._is_marked(posixpath.dirname(path), base)

    def _is_marked(self, folder: str, base: str) -> bool:
        if folder == base or not is_within(folder, base):
            return False
        if folder not in self._marked:
            own = any(os.path.lexists(f"{folder}/{mark}") for mark in _TOOL_MARKS)
            self._marked[folder] = own or self._is_marked(posixpath.dirname(folder), base)
        return self._marked[folder]


def _ask_git(tree: str, within: str) -> Iterator[tuple[str, Kept | None]]:
    repository = Repository.find(Path(tree))
    if repository is None:
        yield tree, Kept.IGNORED
        return
    options = ("--no-renames", "--untracked-files=all", "--ignored=matching", "--ignore-submodules=all")
    only = ("--", f":(literal){relative(within, tree)}") if within != tree else ()
    rows = split(repository.run("status", "--porcelain", "-z", *options, *only))
    filtered = repository.filters_of([row[3:] for row in rows if row.startswith(" M")])
    only_touched = filtered.keys() - repository.status("--untracked-files=no", *only) if filtered else set()
    for row in (row for row in rows if row[3:] not in only_touched):
        kept = _STATES.get(row[:2], Kept.STAGED if row[1] == " " else Kept.CHANGED)
        yield f"{tree}/{row[3:].rstrip('/')}", kept
    for row in split(repository.run("ls-files", "--stage", "-z")) if os.path.exists(f"{tree}/.gitmodules") else ():
        path = f"{tree}/{row.partition(chr(9))[2]}"
        if row.startswith("160000") and os.path.lexists(f"{path}/.git"):
            yield path, None


def _is_program(path: str, status: os.stat_result) -> bool:
    if not status.st_mode & stat.S_IXUSR:
        return False
    with suppress(OSError), open(path, "rb") as file:
        return file.read(4) in _PROGRAMS
    return False
