"""Paths as text. They may come from another machine, so the disk is never asked."""

import posixpath
import re
from fnmatch import fnmatchcase
from functools import lru_cache

_ALSO_PRIVATE = ("/tmp/", "/var/")
_TEMPORARY = re.compile(r"(?:/private)?/(?:tmp|var/folders|var/tmp)(?:/|$)|.*/(?:AppData/Local/Temp(?:/|$)|\$)")


def is_temporary(path: str) -> bool:
    """In a folder for scratch files, or one that a variable names."""
    return path.startswith("$") or bool(_TEMPORARY.match(path))


def is_absolute(path: str) -> bool:
    return path.startswith(("/", "~", "$")) or path[1:3] == ":/"


@lru_cache(maxsize=2048)
def join(folder: str, path: str) -> str:
    path, folder = path.replace("\\", "/"), folder.replace("\\", "/")
    return posixpath.normpath(_spelt_as(path, folder) if is_absolute(path) else posixpath.join(folder, path))


def _spelt_as(path: str, folder: str) -> str:
    """One place has several names: `C:`, `c:` and `/c` on Windows; `/tmp` and `/private/tmp` on macOS."""
    if folder[1:2] == ":" and (drive := re.match(r"(?:/mnt|/cygdrive)?/([A-Za-z])(?=/|$)|([A-Za-z]):", path)):
        letter = drive[1] or drive[2]
        return f"{letter.upper() if folder[0].isupper() else letter.lower()}:{path[drive.end() :]}"
    bare = path.removeprefix("/private")
    if bare.startswith(_ALSO_PRIVATE) and folder.removeprefix("/private").startswith(_ALSO_PRIVATE):
        return "/private" * folder.startswith("/private") + bare
    return path


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


@lru_cache(maxsize=8192)
def relative(path: str, folder: str) -> str:
    """The path from the folder, or all of it if it lies outside."""
    return path[len(folder.rstrip("/")) + 1 :] or "." if folder and is_within(path, folder) else path


def is_named(path: str, name: str) -> bool:
    """Whether someone who writes `name` could mean this path: by its end, by a folder that holds it, or by a glob."""
    name = _tidied(name)
    if "*" in name:
        return fnmatchcase(f"/{path}", f"*/{name}")
    if "*" in path:
        depth = min(name.count("/"), path.count("/")) + 1
        return fnmatchcase("/".join(name.split("/")[-depth:]), "/".join(path.split("/")[-depth:]))
    return f"/{name}/" in f"/{path}/"


@lru_cache(maxsize=256)
def _tidied(name: str) -> str:
    name = posixpath.normpath(name.replace("\\", "/")).removeprefix("~/").strip("/")
    while name.startswith(("../", ".../")):
        name = name.partition("/")[2]
    return name
