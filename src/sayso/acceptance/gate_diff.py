"""What a branch or one of its commits changed, line by line, and as the call that the judge would have seen make it."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from sayso.evidence import source
from sayso.evidence.paths import join
from sayso.evidence.source.differences import differing_lines
from sayso.model.events import Call, CallEnded, Edit, FileChange, FileFacts, Result, Status, Tool, Tree
from sayso.workspace.capture import MAX_FILE_BYTES
from sayso.workspace.git import displayed
from sayso.workspace.snapshots import Difference, Snapshots

MAX_CHANGES = 5_000


class Hunk(NamedTuple):
    line: int  # where it begins in the file as it is now, from 1
    taken: list[str]
    put: list[str]


class FileDiff:
    """A side's text is None where it cannot be read, and empty where there is no such file."""

    def __init__(self, difference: Difference, before: str | None, after: str | None) -> None:
        self.path, self.before, self.after = displayed(difference.path), before, after
        self.is_new, self.is_gone, self._difference = not difference.before, not difference.after, difference

    @property
    def is_read(self) -> bool:
        return self.before is not None and self.after is not None

    @cached_property
    def facts(self) -> tuple[FileFacts, FileFacts]:
        if self.before is None or self.after is None:
            return FileFacts(self._difference.before[:16]), FileFacts(self._difference.after[:16])
        return source.facts(self.path, self.before), source.facts(self.path, self.after)

    @cached_property
    def hunks(self) -> list[Hunk]:
        old, new = ((text or "").split("\n") for text in (self.before, self.after))
        found = differing_lines(old, new) if self.is_read else ()
        return [Hunk(now.start + 1, old[was.start : was.stop], new[now.start : now.stop]) for was, now in found]

    def change(self) -> FileChange:
        before, after = self.facts
        if self.is_new or self.is_gone:
            return (
                FileChange(self.path, "create", None, after) if self.is_new else FileChange(self.path, "delete", before)
            )
        return FileChange(self.path, "modify", before, after)

    def edit(self, root: str) -> Edit:
        old = "\n".join(line for hunk in self.hunks for line in hunk.taken)
        new = "\n".join(line for hunk in self.hunks for line in hunk.put)
        return Edit(join(root, self.path), self.change().action, old, new)


class Diff:
    def __init__(self, snapshots: Snapshots, before: str, after: str, *, on_disk: bool) -> None:
        """With `on_disk`, `after` is a snapshot of the working tree, whose contents git need not have."""
        repository, self.tree = snapshots.repository, after
        self.root = displayed(repository.root.as_posix())
        differences = snapshots.differences(before, after)
        listed = (differences or [])[:MAX_CHANGES]
        self.is_whole = differences is not None and len(differences) == len(listed)
        blobs = snapshots.contents_before([each for each in listed if each.before], MAX_FILE_BYTES)
        blobs |= repository.blobs([each.after for each in listed if each.after and each.regular], MAX_FILE_BYTES)

        def text(one: Difference, blob: str) -> str | None:
            content = blobs.get(blob) if blob else b""
            if content is None and on_disk and blob == one.after and one.regular and one.path not in snapshots.unseen:
                with (repository.root / one.path).open("rb") as file:
                    content = file.read(MAX_FILE_BYTES + 1)
            readable = content is not None and len(content) <= MAX_FILE_BYTES and b"\0" not in content
            return content.decode("utf-8-sig", errors="backslashreplace") if content is not None and readable else None

        self.files: Sequence[FileDiff] = [FileDiff(one, text(one, one.before), text(one, one.after)) for one in listed]

    def as_call(self, at: float) -> CallEnded:
        call = Call("", Tool.WRITE, "diff", self.root, edits=tuple(file.edit(self.root) for file in self.files))
        tree = Tree(self.tree, self.root, tuple(file.change() for file in self.files))
        return CallEnded(call, Result(Status.OK), tree, at=at)
