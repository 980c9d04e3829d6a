"""Files: a path starts at the plan's first root, is never absolute, and after symlinks lies in some root."""

import os
import re
import stat
from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from sayso.checks.fences.stops import Failed, Refused

MIB = 1024 * 1024
MAX_BYTES = 256 * MIB
MAX_ENTRIES = 100_000

# What Finder, Explorer, Dolphin and the office programs leave in a folder that someone has looked at.
_LITTER = re.compile(
    r"\.DS_Store|\._.+|\.localized|Icon\r|(?i:(?:eh)?thumbs\.db|desktop\.ini)|.+:Zone\.Identifier|\.directory"
    r"|~\$.+|\.~lock\..+#|\..+\.sw[op]"
)


def is_litter(name: str) -> bool:
    return bool(_LITTER.fullmatch(name.rpartition("/")[2]))


class File(NamedTuple):
    """A regular file that the fence let through."""

    name: str  # as the plan or the listing spells it
    path: Path
    size: int

    def open(self) -> BufferedReader:
        # Were a link or a FIFO swapped in since the fence looked, these flags neither follow it nor wait on it.
        careful = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
        return open(self.path, "rb", opener=lambda path, flags: os.open(path, flags | careful))

    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(64)

    def read(self, limit: int = MAX_BYTES) -> bytes:
        within_cap(self.name, self.size, limit)
        with self.open() as stream:
            return stream.read(self.size)


def within_cap(name: str, size: int, limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise Refused(f"{name} holds {size:,} bytes, and this check reads at most {limit // MIB:,} MiB")


class PathFence(NamedTuple):
    roots: tuple[Path, ...]  # real paths

    def resolve(self, name: str) -> Path:
        if not self.roots:
            raise Refused("the plan names no folder to read; add one to its `allowed_paths`")
        if name.startswith(("/", "\\")) or PureWindowsPath(name).is_absolute():
            raise Refused(f"{name} is absolute; write it relative to the first of the plan's `allowed_paths`")
        if "\0" in name:
            raise Refused(f"{name!r} holds a NUL, which no path can")
        path = Path(os.path.realpath(self.roots[0] / name))
        if not any(path.is_relative_to(root) for root in self.roots):
            raise Refused(f"{name} leads outside the plan's `allowed_paths`; add the folder that it leads to")
        # realpath gives up at a symlink loop and leaves the links after it unresolved.
        if any(os.path.islink(part) for part in (path, *path.parents)):
            raise Failed(f"{name} leads into a loop of symbolic links")
        return path

    def file(self, name: str) -> File:
        path, status = self._stat(name)
        if not stat.S_ISREG(status.st_mode):
            what = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe, socket or device"
            raise Failed(f"{name} is {what}, not a regular file")
        return File(name, path, status.st_size)

    def files(self, folder: str, *, deep: bool = False, litter: bool = False) -> list[File]:
        """The regular files in a folder, sorted, and named relative to it. Each one is fenced."""
        path, status = self._stat(folder)
        if not stat.S_ISDIR(status.st_mode):
            raise Failed(f"{folder} is not a folder")
        files = []
        for count, entry in enumerate(_entries(path, deep), 1):
            if count > MAX_ENTRIES:
                raise Refused(f"{folder} has more than {MAX_ENTRIES:,} entries, which is the most that a check lists")
            real = Path(entry.path)
            name = real.relative_to(path).as_posix()
            if is_litter(name) and not litter:
                continue
            if entry.is_symlink():
                real = self.resolve(f"{folder}/{name}")
            if entry.is_file():
                files.append(File(name, real, entry.stat().st_size))
        return sorted(files)

    def _stat(self, name: str) -> tuple[Path, os.stat_result]:
        path = self.resolve(name)
        try:
            return path, path.stat()
        except (FileNotFoundError, NotADirectoryError) as error:
            if self.roots[0].is_dir():
                raise Failed(f"{name} is missing") from error
            raise Failed(
                f"{name} is missing, as is the plan's root {self.roots[0]} "
                "(a root starts at the working folder, unless `paths_from` is `plan`)"
            ) from error


def _entries(folder: Path, deep: bool) -> Iterator[os.DirEntry[str]]:
    waiting = [str(folder)]
    while waiting:
        with os.scandir(waiting.pop()) as listing:
            for entry in listing:
                if deep and entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
                yield entry
