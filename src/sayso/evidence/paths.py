"""Paths as text. They may come from another machine, so the disk is never asked."""

import posixpath
from fnmatch import fnmatchcase
from functools import lru_cache


def is_absolute(path: str) -> bool:
    return path.startswith(("/", "~")) or path[1:3] == ":/"


@lru_cache(maxsize=2048)
def join(folder: str, path: str) -> str:
    path = path.replace("\\", "/")
    return posixpath.normpath(path if is_absolute(path) else posixpath.join(folder.replace("\\", "/"), path))


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def relative(path: str, folder: str) -> str:
    """The path from the folder, or all of it if it lies outside."""
    return path[len(folder.rstrip("/")) + 1 :] or "." if folder and is_within(path, folder) else path


def is_named(path: str, name: str) -> bool:
    """Whether someone who writes `name` could mean this path: by its end, by a folder that holds it, or by a glob."""
    name = posixpath.normpath(name.replace("\\", "/")).removeprefix("~/").strip("/")
    while name.startswith(("../", ".../")):
        name = name.partition("/")[2]
    if "*" in name:
        return fnmatchcase(f"/{path}", f"*/{name}")
    if "*" in path:
        depth = min(name.count("/"), path.count("/")) + 1
        return fnmatchcase("/".join(name.split("/")[-depth:]), "/".join(path.split("/")[-depth:]))
    return f"/{name}/" in f"/{path}/"
