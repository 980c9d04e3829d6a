"""A check's `ignore` globs, which read as the lines of a `.gitignore` in the project's folder do."""

import glob
import posixpath
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase


def not_ignored(paths: Iterable[str], globs: Sequence[str], folder: str) -> list[str]:
    """`paths` and `folder` go from the repository's root. The last glob that matches decides."""
    rules = [(one.startswith("!"), _segments(one.removeprefix("!"), folder)) for one in reversed(globs) if one.strip()]
    return [path for path in paths if next((keep for keep, rule in rules if _matches(rule, path)), True)]


def _segments(pattern: str, folder: str) -> list[str]:
    pattern = pattern.strip().replace("\\", "/")
    inside = ["*"] if pattern.endswith("/") else []
    if "/" not in pattern.rstrip("/"):
        return ["**", pattern.rstrip("/"), *inside]
    return [*posixpath.normpath(posixpath.join(glob.escape(folder), pattern.lstrip("/"))).split("/"), *inside]


def _matches(segments: list[str], path: str) -> bool:
    """The segments match the path, or a folder above it."""
    parts = path.split("/")
    reached = {0}
    for segment in segments:
        if segment == "**":
            reached = set(range(min(reached), len(parts)))
        else:
            reached = {at + 1 for at in reached if at < len(parts) and fnmatchcase(parts[at], segment)}
        if not reached:
            return False
    return True
