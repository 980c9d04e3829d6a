"""Copies a project with its ignored files. They are really copied: a tool would write through a link."""

import os
import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from sayso import config

MAX_IGNORED_BYTES = 4 << 30  # for each ignored file or folder

# Ignored folders that tools make again. Some hold the project's absolute path, and would lead a build back to it.
_CACHES = frozenset(
    {".tox", ".nox", ".turbo", ".nx", ".next", ".gradle", ".cache", ".vite", ".hypothesis", ".parcel-cache", "htmlcov"}
)
_CACHE_MARKS = ("CACHEDIR.TAG", "CMakeCache.txt", "meson-private")
_NEVER = frozenset({".git", "__pycache__"})
_CLONE = 0x40049409  # Linux's FICLONE


class Copier:
    def __init__(self, project: Path, copy: Path, ignored: Collection[str]) -> None:
        self._project, self._copy = str(project), str(copy)
        self._ignored = {os.path.join(project, os.path.normpath(path)) for path in ignored}
        self._copies = {self._project: self._copy}  # and the folders outside it that are copied
        self._home = os.path.realpath(config.home())
        self._clones = sys.platform == "linux"
        self.environments: dict[Path, Path] = {}  # each Python environment that was met, and where its stand-in goes
        self.packages: list[str] = []  # folders of installed packages
        self.left_out: list[str] = []

    def copy(self) -> None:
        self._folder(self._project, self._copy, ignored=False)
        # Node also looks for packages above the project.
        above = (folder / "node_modules" for folder in Path(self._project).parents)
        if packages := next(filter(Path.is_dir, above), None):
            self._limited(os.path.realpath(packages), os.path.join(os.path.dirname(self._copy), "node_modules"))

    def _folder(self, source: str, target: str, ignored: bool) -> None:
        os.mkdir(target)
        if os.path.basename(target) == "node_modules" and target.count("node_modules") == 1:
            self.packages.append(source)
        with os.scandir(source) as entries:
            for entry in entries:
                if entry.name not in _NEVER and entry.path != self._home:
                    try:
                        self._entry(entry, os.path.join(target, entry.name), ignored)
                    except (PermissionError, FileNotFoundError):
                        self.left_out.append(os.path.relpath(entry.path, self._project))

    def _entry(self, entry: os.DirEntry[str], target: str, ignored: bool) -> None:
        begins = not ignored and entry.path in self._ignored
        if entry.is_dir() and os.path.isfile(os.path.join(entry.path, "pyvenv.cfg")) and _has_packages(entry.path):
            if entry.name not in _CACHES:
                self.environments[Path(entry.path)] = Path(target)
        elif entry.is_symlink():
            self._link(entry, target, ignored)
        elif entry.is_dir():
            if (ignored or begins) and _is_cache(entry):
                return
            if begins:
                self._limited(entry.path, target)
            else:
                self._folder(entry.path, target, ignored)
        elif begins and entry.stat().st_size > MAX_IGNORED_BYTES:
            self.left_out.append(os.path.relpath(entry.path, self._project))
        elif entry.is_file():
            self.file(entry.path, target)

    def _link(self, entry: os.DirEntry[str], target: str, ignored: bool) -> None:
        """One that leads out of the project is copied, except within packages: `npm link` needs the real place."""
        real = os.path.realpath(entry.path)
        if ignored or self._copy_of(real) or not os.path.exists(real) or Path(self._project).is_relative_to(real):
            os.symlink(self.aimed(entry.path, os.readlink(entry.path)), target)
        elif entry.is_file():
            self.file(real, target)
        elif entry.is_dir() and not _is_cache(entry):
            self._limited(real, target)

    def aimed(self, link: str, written: str) -> str:
        """What a link says in the copy, so that it leads to the copy of its target, if there is one."""
        whole = os.path.normpath(os.path.join(os.path.dirname(link), written))
        around = next((source for source in self._copies if _holds(source, link)), "")
        if around and not os.path.isabs(written) and _holds(around, whole):
            return written
        return self._copy_of(os.path.realpath(whole)) or whole

    def _copy_of(self, real: str) -> str:
        return next(
            (target + real[len(source) :] for source, target in self._copies.items() if _holds(source, real)), ""
        )

    def _limited(self, source: str, target: str) -> None:
        total = 0
        for size in _sizes(source):
            if (total := total + size) > MAX_IGNORED_BYTES:
                self.left_out.append(os.path.relpath(source, self._project))
                return
        if not self._copy_of(source):
            self._copies[source] = target
        self._folder(source, target, ignored=True)

    def file(self, source: str, target: str) -> None:
        if self._clones and sys.platform == "linux":
            import fcntl

            with open(source, "rb") as original, open(target, "wb") as clone:
                try:
                    fcntl.ioctl(clone, _CLONE, original.fileno())
                except OSError:
                    self._clones = False  # the file system shares no blocks
        if not self._clones:
            shutil.copyfile(source, target)
        status = os.stat(source)
        os.chmod(target, status.st_mode & 0o777)
        os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))


def _holds(folder: str, path: str) -> bool:
    return (path + os.sep).startswith(folder + os.sep)


def _has_packages(folder: str) -> bool:
    return any(os.path.isdir(os.path.join(folder, name)) for name in ("lib", "Lib"))


def _is_cache(entry: os.DirEntry[str]) -> bool:
    if entry.name in _CACHES:
        return True
    if "node_modules" in entry.path:
        return False
    # A `.git` file marks another worktree.
    marked = any(os.path.exists(os.path.join(entry.path, mark)) for mark in _CACHE_MARKS)
    return marked or os.path.isfile(os.path.join(entry.path, ".git"))


def _sizes(folder: str) -> Iterator[int]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                yield entry.stat(follow_symlinks=False).st_size
            elif not _is_cache(entry) and not os.path.isfile(os.path.join(entry.path, "pyvenv.cfg")):
                yield from _sizes(entry.path)
