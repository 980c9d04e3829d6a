"""One folder has one name: absolute, with forward slashes, no links, and each part spelt as the disk spells it.

Two paths mean the same place exactly when their names here are equal, so all else can compare them as text.
"""

import os
import re
import sys
import unicodedata
from functools import lru_cache
from pathlib import Path

_POSIX_DRIVE = re.compile(r"/(?:cygdrive/|mnt/)?([A-Za-z])(?:/|$)")  # as Git Bash, Cygwin and WSL write `C:`


def real(path: str | Path) -> str:
    """The one name of what `path` leads to. Parts that do not exist stay as given."""
    try:
        resolved = Path(os.path.realpath(_whole(path)))
        spelt = resolved.anchor
        for part in resolved.parts[1:]:
            spelt = os.path.join(spelt, _as_listed(spelt, part))
    except (OSError, ValueError):  # no file can have this name
        return os.fspath(path)
    return Path(spelt).as_posix()


def entry(path: str | Path) -> str:
    """Like `real`, but a link in last place is not followed: it is what `rm` and `mv` act on."""
    whole = _whole(path)
    folder, name = os.path.split(whole)
    if not os.path.islink(whole):
        return real(whole)
    return Path(real(folder), _as_listed(folder, name)).as_posix()


def with_drive(path: str) -> str:
    """`/c/work` as `C:/work`."""
    drive = _POSIX_DRIVE.match(path)
    return f"{drive[1].upper()}:/{path[drive.end() :]}" if drive else path


def _whole(path: str | Path) -> str:
    given = with_drive(os.fspath(path)) if sys.platform == "win32" else os.fspath(path)
    return os.path.expanduser(given) if given[:2] in ("~", "~/") else given


def _as_listed(folder: str, name: str) -> str:
    """The folder is listed only where the file system finds the name under another spelling too."""
    others = {name.swapcase(), unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)} - {name}
    try:
        if any(os.path.lexists(os.path.join(folder, other)) for other in others):
            return _listed(folder, name, os.stat(folder).st_mtime_ns)
    except OSError:
        pass
    return name


@lru_cache(maxsize=1024)
def _listed(folder: str, name: str, _changed_at: int) -> str:
    names = os.listdir(folder)
    if name in names or not os.path.lexists(os.path.join(folder, name)):
        return name
    return next((each for each in names if _folded(each) == _folded(name)), name)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name.casefold())
