"""Paths as events hold them. A transcript may come from another system than the one that reads it."""

import posixpath
import re
from functools import lru_cache

_WINDOWS = re.compile(r"[A-Za-z]:[\\/]|\\\\")


@lru_cache(maxsize=1024)
def event_path(path: str, cwd: str = "") -> str:
    """With forward slashes, and absolute if `cwd` is."""
    if _WINDOWS.match(path):
        return path.replace("\\", "/")
    if _WINDOWS.match(cwd):
        path, cwd = path.replace("\\", "/"), cwd.replace("\\", "/")
    return posixpath.normpath(posixpath.join(cwd, path)) if path else ""
