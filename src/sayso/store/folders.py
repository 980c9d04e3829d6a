"""The working folders in sayso's home. What they hold is made again when it is needed.

An entry goes whole or not at all, and never within a day of its last use. Without its old snapshots, a stale check
cannot name the changed files.
"""

import contextlib
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sayso.config import home

DAY = 86_400
SNAPSHOTS_KEPT_FOR = 30 * DAY
MAX_SNAPSHOT_BYTES = 512 << 20


class Entry(NamedTuple):
    used: float
    path: Path
    size: int


def entries(*names: str) -> list[Entry]:
    """Of those folders, the longest unused first."""
    return sorted(entry for name in names for entry in _entries(home() / name))


def spare(found: list[Entry], older_than: float | None, max_bytes: int | None) -> list[Entry]:
    """Those unused for `older_than` seconds, and then the longest unused until the rest fit in `max_bytes`."""
    now, left, going = time.time(), sum(each.size for each in found), []
    for each in (each for each in found if each.used < now - DAY):
        if (older_than is not None and each.used < now - older_than) or (max_bytes is not None and left > max_bytes):
            going.append(each)
            left -= each.size
    return going


def trim_snapshots() -> None:
    """At most once a day, drop those of checkouts that have gone unused."""
    mark = home() / "trees.trimmed"
    with contextlib.suppress(OSError):
        if (home() / "trees").is_dir() and not (mark.exists() and 0 <= time.time() - mark.stat().st_mtime < DAY):
            mark.touch()
            for each in spare(entries("trees"), SNAPSHOTS_KEPT_FOR, MAX_SNAPSHOT_BYTES):
                remove(each.path)


def remove(entry: Path) -> None:
    if entry.is_symlink() or not entry.is_dir():
        entry.unlink(missing_ok=True)
        return
    # Moved first, so that a hook arriving now finds no folder rather than half of one.
    doomed = entry.rename(entry.with_name(f"dropped-{os.urandom(4).hex()}"))
    shutil.rmtree(doomed, ignore_errors=True)


def _entries(parent: Path) -> Iterator[Entry]:
    for entry in () if parent.is_symlink() else parent.glob("*"):  # a link could lead anywhere
        with contextlib.suppress(FileNotFoundError):  # so it is in use
            found = [os.lstat(path) for path in (entry, *(() if entry.is_symlink() else entry.rglob("*")))]
            yield Entry(max(each.st_mtime for each in found), entry, sum(each.st_size for each in found))
