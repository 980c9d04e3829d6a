"""Turns the working tree into a `Tree`: a snapshot, with small facts about each file that changed."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from sayso.evidence import source
from sayso.evidence.source import Role
from sayso.model.events import FileChange, FileFacts, Tree
from sayso.workspace import objects
from sayso.workspace.git import Repository, displayed
from sayso.workspace.snapshots import Difference, Snapshots

MAX_CHANGES = 200
MAX_FILE_BYTES = 512 << 10
MAX_BYTES_READ = 2 << 20  # in one look; files past this are listed without facts
MAX_EXPECTED = 4  # files of one call

_ORDER = {Role.TEST: 0, Role.CODE: 0, Role.CONFIG: 1, Role.DATA: 2, Role.DOCS: 3, Role.OTHER: 4}

Known = Callable[[str], FileFacts | None]


class TreeCapture:
    def __init__(self, repository: Repository) -> None:
        self.repository, self.snapshots = repository, Snapshots(repository)
        self._expected: dict[str, bytes | None] = {}  # with the content of each whose facts are not known
        self._prepared: dict[tuple[str, str], FileFacts | None] = {}  # by path and blob id

    def expect(self, paths: Sequence[str], known: Known) -> None:
        """These files, given by whole paths, are about to be edited."""
        inside = (path for path in self._inside(paths[:MAX_EXPECTED]) if os.path.isfile(self.repository.root / path))
        self._expected = {path: None if known(path) else _content(self.repository.root / path) for path in inside}

    def prepare(self) -> None:
        """Work out the expected files' facts while the agent edits them, to spare the next look four runs of git.

        They are used only for that very blob, and only if git has it, so that look finds what it would have anyway.
        """
        expected, self._expected = self._expected, {}
        if expected:
            self._prepared = {}
            self.snapshots.expect(list(expected))
        for path, content in expected.items():
            blob = objects.object_id(content or b"", "sha1")
            if content and self.repository.line("cat-file", "-e", blob) is not None:
                self._prepared[path, blob] = _facts(path, content)

    def look(self, previous: str, known: Known, only: Sequence[str] | None = None) -> Tree:
        """The tree now, with its changes since the tree `previous`, or since HEAD if that is empty.

        `only` holds the whole paths of the files that a tool edited, which spares a scan of the others.
        """
        now = self.snapshots.take(self._inside(only) if previous and only is not None else None)
        root = displayed(self.repository.root.as_posix())
        unseen = tuple(map(displayed, self.snapshots.unseen[:MAX_CHANGES]))
        differences = self.snapshots.differences(previous or self.repository.resolve("HEAD", "tree") or "", now)
        if differences is None:
            # The earlier snapshot is lost. Something changed, and there is no telling what.
            return Tree(now, root, more=1, unseen=unseen)
        listed = sorted(differences, key=lambda one: _ORDER[source.role(one.path)])[:MAX_CHANGES]
        return Tree(now, root, self._describe(listed, known), len(differences) - len(listed), unseen)

    def _inside(self, paths: Sequence[str]) -> list[str]:
        top = self.repository.root
        return [path.relative_to(top).as_posix() for path in map(Path, paths) if path.is_relative_to(top)]

    def _describe(self, differences: list[Difference], known: Known) -> tuple[FileChange, ...]:
        remembered = {
            one.path: known(displayed(one.path)) or self._prepared.get((one.path, one.before))
            for one in differences
            if one.before
        }
        wanted = [one for one in differences if one.before and not remembered[one.path]]
        blobs, unseen = self.snapshots.contents_before(wanted, MAX_FILE_BYTES), set(self.snapshots.unseen)
        changes, spent = [], 0
        for one in differences:
            path = displayed(one.path)
            action: Literal["create", "modify", "delete"]
            action = "create" if not one.before else "modify" if one.after else "delete"
            if spent > MAX_BYTES_READ or one.path in unseen:
                changes.append(FileChange(path, action))
                continue
            old, new = blobs.get(one.before), self._read(one)
            spent += len(old or b"") + len(new or b"")
            before, after = remembered.get(one.path) or _facts(path, old), _facts(path, new)
            if one.after and after is None:
                # Both sides go by their ids, or a test file that outgrew the limit would seem to have lost its tests.
                before, after = FileFacts(one.before[:16]) if one.before else None, FileFacts(one.after[:16])
            changes.append(FileChange(path, action, before, after))
        return tuple(changes)

    def _read(self, difference: Difference) -> bytes | None:
        return _content(self.repository.root / difference.path) if difference.after and difference.regular else None


def _content(path: Path) -> bytes | None:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError:
        return None
    return content if len(content) <= MAX_FILE_BYTES else None


def _facts(path: str, content: bytes | None) -> FileFacts | None:
    if content is None or b"\0" in content:
        return None
    return source.facts(path, content.decode("utf-8-sig", errors="backslashreplace"))
