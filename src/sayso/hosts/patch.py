"""Reads patches into edits, one for each hunk: the `*** Begin Patch` format, and unified diffs."""

import re
from collections.abc import Iterable, Iterator

from sayso.hosts.paths import event_path
from sayso.model.events import Edit

_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: *(.*)\n?", re.MULTILINE)
_MOVE = re.compile(r"\*\*\* Move to: *(.*)\n?")
_COUNTS = re.compile(r"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")
_NO_FILE = "/dev/null"


def read_patch(text: str, cwd: str = "") -> tuple[Edit, ...]:
    """The edits of a `*** Begin Patch` text, with any text around it, such as a here-document, left out."""
    pieces = _FILE.split(text.replace("\r\n", "\n").partition("\n*** End Patch")[0])[1:]
    edits: list[Edit] = []
    for verb, name, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        path = event_path(name.strip(), cwd)
        if verb == "Add":
            edits.append(Edit(path, "create", new=_sides(_lines(body))[1]))
        elif verb == "Delete":
            edits.append(Edit(path, "delete"))
        else:
            move = _MOVE.match(body)
            edits += read_hunks(body, path, event_path(move[1].strip(), cwd) if move else "")
    return tuple(edits)


def read_hunks(text: str, path: str, moved_to: str = "") -> tuple[Edit, ...]:
    """One file's hunks, with no header lines. A move is a deletion and a creation, before the hunks."""
    hunks: list[list[str]] = [[]]
    for line in _lines(text):
        if line.startswith("@@"):
            hunks.append([])
        else:
            hunks[-1].append(line)
    edits = [Edit(moved_to or path, "modify", old, new) for old, new in map(_sides, hunks) if old != new]
    if moved_to and moved_to != path:
        return (Edit(path, "delete"), Edit(moved_to, "create"), *edits)
    return tuple(edits) or (Edit(path, "modify"),)


def read_diff(text: str) -> tuple[Edit, ...]:
    """The edits of a unified diff of any number of files."""
    edits = []
    before = after = ""
    lines = iter(_lines(text.replace("\r\n", "\n")))
    for line in lines:
        if line.startswith("--- "):
            before = _name(line, "a/")
        elif line.startswith("+++ "):
            after = _name(line, "b/")
        elif after and (counts := _COUNTS.match(line)):
            old, new = _sides(_counted(lines, int(counts[1] or 1), int(counts[2] or 1)))
            if after == _NO_FILE:
                edits.append(Edit(event_path(before), "delete", old))
            else:
                edits.append(Edit(event_path(after), "create" if before == _NO_FILE else "modify", old, new))
    return tuple(edits)


def paths_of(edits: Iterable[Edit]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(edit.path for edit in edits))


def _name(header: str, prefix: str) -> str:
    return header[4:].partition("\t")[0].strip().removeprefix(prefix)


def _counted(lines: Iterator[str], old: int, new: int) -> Iterator[str]:
    """Only the counts tell a removed `-- comment` from the next file's header."""
    while (old > 0 or new > 0) and (line := next(lines, None)) is not None:
        old -= line[:1] in ("", " ", "-")
        new -= line[:1] in ("", " ", "+")
        yield line


def _lines(text: str) -> list[str]:
    """Not `splitlines`, which also breaks at form feeds and other characters that source files hold."""
    return text.removesuffix("\n").split("\n") if text else []


def _sides(lines: Iterable[str]) -> tuple[str, str]:
    old, new = [], []
    for line in lines:
        if line[:1] in ("", " ", "-"):  # models and editors drop the space of an empty context line
            old.append(line[1:] + "\n")
        if line[:1] in ("", " ", "+"):
            new.append(line[1:] + "\n")
    return "".join(old), "".join(new)
