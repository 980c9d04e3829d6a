"""Turns the working tree into a `Tree`: a snapshot, with small facts about each file that changed."""

from collections.abc import Callable
from typing import Literal

from sayso.evidence import source
from sayso.evidence.source import Role
from sayso.model.events import FileChange, FileFacts, Tree
from sayso.workspace.git import Repository, displayed
from sayso.workspace.snapshots import Difference, Snapshots

MAX_CHANGES = 200
MAX_FILE_BYTES = 512 << 10
MAX_BYTES_READ = 2 << 20  # in one look; files past this are listed without facts

_ORDER = {Role.TEST: 0, Role.CODE: 0, Role.CONFIG: 1, Role.DATA: 2, Role.DOCS: 3, Role.OTHER: 4}

Known = Callable[[str], FileFacts | None]


class Watcher:
    def __init__(self, repository: Repository, max_changes: int = MAX_CHANGES, max_bytes: int = MAX_BYTES_READ) -> None:
        self._max_changes, self._max_bytes = max_changes, max_bytes
        self.repository = repository
        self.snapshots = Snapshots(repository)

    def look(self, previous: str, known: Known) -> Tree:
        """The tree now, with its changes since the tree `previous`, or since HEAD if that is empty."""
        now, root = self.snapshots.take(), displayed(self.repository.root.as_posix())
        differences = self.snapshots.differences(previous or self.repository.resolve("HEAD", "tree") or "", now)
        if differences is None:
            # The earlier snapshot is lost. Something changed, and there is no telling what.
            return Tree(now, root, more=1)
        listed = sorted(differences, key=lambda one: _ORDER[source.role(one.path)])[: self._max_changes]
        return Tree(now, root, self._describe(listed, known), len(differences) - len(listed))

    def _describe(self, differences: list[Difference], known: Known) -> tuple[FileChange, ...]:
        remembered = {one.path: known(displayed(one.path)) for one in differences if one.before}
        wanted = [one.before for one in differences if one.before and not remembered[one.path]]
        blobs = self.repository.blobs(wanted, MAX_FILE_BYTES)
        changes, spent = [], 0
        for one in differences:
            path = displayed(one.path)
            action: Literal["create", "modify", "delete"]
            action = "create" if not one.before else "modify" if one.after else "delete"
            if spent > self._max_bytes:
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
        if not difference.after or not difference.regular:
            return None
        try:
            with (self.repository.root / difference.path).open("rb") as file:
                content = file.read(MAX_FILE_BYTES + 1)
        except OSError:
            return None
        return content if len(content) <= MAX_FILE_BYTES else None


def _facts(path: str, content: bytes | None) -> FileFacts | None:
    if content is None or b"\0" in content:
        return None
    return source.facts(path, content.decode("utf-8-sig", errors="backslashreplace"))
