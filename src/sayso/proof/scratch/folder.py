"""The temporary folder of one proof. One that a killed proof left behind is removed by the next."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from sayso.errors import SaysoError

_PREFIX = "sayso-proof-"


@contextmanager
def scratch_folder(project: Path) -> Iterator[Path]:
    parent = Path(tempfile.gettempdir()).resolve()
    if parent.is_relative_to(project):
        raise SaysoError(f"The temporary folder {parent} is inside the project. Set TMPDIR to a folder outside it.")
    for mark in parent.glob(f"{_PREFIX}*/in-use"):
        with suppress(OSError, Timeout):
            if not mark.parent.is_symlink() and _is_ours(mark.parent):
                with FileLock(mark.with_name("lock"), timeout=0):
                    remove(mark.parent)
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
    try:
        with FileLock(folder / "lock"):
            (folder / "in-use").touch()
            yield folder
    finally:
        with suppress(OSError):
            remove(folder)


def _is_ours(folder: Path) -> bool:
    return not hasattr(os, "getuid") or folder.stat().st_uid == os.getuid()


def remove(path: Path) -> None:
    """Whatever is there, if anything. A link is never followed."""
    if path.is_symlink() or not path.is_dir():
        with suppress(FileNotFoundError, NotADirectoryError):
            path.unlink()
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():  # a tool made a folder read-only, as Go does with its modules
        path.chmod(stat.S_IRWXU)
        for folder, names, _ in os.walk(path):
            for inner in (Path(folder, name) for name in names):
                if not inner.is_symlink():
                    inner.chmod(stat.S_IRWXU)
        shutil.rmtree(path)
