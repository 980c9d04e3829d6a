"""The files that differ between the base and the working tree, with the content of both sides."""

import os
from collections.abc import Mapping
from pathlib import Path
from stat import S_ISLNK, S_ISREG, S_IXUSR

from msgspec import Struct

from sayso.errors import SaysoError
from sayso.workspace import objects
from sayso.workspace.snapshots import SUBMODULE, SYMLINK, Difference, Snapshots

PLAIN, EXECUTABLE = "100644", "100755"
# What tools put in a project is no part of a change, even where nothing ignores it.
_INSTALLED = frozenset({"node_modules", ".venv", "venv", "__pycache__", ".pytest_cache"})


class Content(Struct, frozen=True):
    data: bytes  # of a symbolic link, its target
    mode: str = PLAIN

    @property
    def text(self) -> str:
        return self.data.decode(errors="surrogateescape")

    def with_text(self, text: str) -> "Content":
        return Content(text.encode(errors="surrogateescape"), self.mode)


Variant = Mapping[str, Content | None]  # the files in which it differs from the working tree; None for an absent one


class ChangedFile(Struct, frozen=True):
    path: str
    before: Content | None
    after: Content | None

    @property
    def texts(self) -> tuple[str, str]:
        return self.before.text if self.before else "", self.after.text if self.after else ""


class BaseLost(SaysoError):
    """Git does not have all that the base held."""


def content_of(file: Path) -> Content | None:
    try:
        mode = file.lstat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    if S_ISLNK(mode):
        return Content(os.fsencode(os.readlink(file)), SYMLINK)
    return Content(file.read_bytes(), EXECUTABLE if mode & S_IXUSR else PLAIN) if S_ISREG(mode) else None


def changed_files(snapshots: Snapshots, base: str, tree: str) -> list[ChangedFile]:
    differences = snapshots.differences(base, tree)
    if differences is None:
        raise BaseLost(f"git does not have the tree {base[:12]}. Fetch it, or give another --base.")
    old, new, root = snapshots.modes(base), snapshots.modes(tree), snapshots.repository.root
    differences = [one for one in differences if _belongs(one, old, new, root)]
    blobs = snapshots.contents_before([one for one in differences if one.before], objects.MAX_FILE_BYTES)
    filtered = snapshots.repository.filters_of([one.path for one in differences])
    found = []
    for one in differences:
        if one.path in snapshots.unseen or (one.before and (one.before not in blobs or one.path in filtered)):
            raise BaseLost(
                f"{one.path} cannot be put back as the base had it: it is huge, unreadable, not in git, or under a "
                "filter such as Git LFS. Give a --base in which it is the same as now."
            )
        after = content_of(root / one.path) if one.after else None
        before = None
        if one.before:
            mode = old.get(one.path) or (after.mode if after else PLAIN)
            before = Content(_as_checked_out(blobs[one.before], after, one.after), mode)
        found.append(ChangedFile(one.path, before, after))
    return found


def _belongs(one: Difference, old: Mapping[str, str], new: Mapping[str, str], root: Path) -> bool:
    if SUBMODULE in (old.get(one.path), new.get(one.path)):
        return False  # one that is checked out on both sides is listed by its files
    top = one.path.partition("/")[0]
    made = _INSTALLED.intersection(one.path.split("/")) or os.path.exists(root / top / "CACHEDIR.TAG")
    return bool(one.before) or not made


def _as_checked_out(blob: bytes, after: Content | None, after_id: str) -> bytes:
    """Where git gave the working file other line ends than it stores, the old one gets them too."""
    converted = after and objects.object_id(after.data, objects.algorithm_of(after_id)) != after_id
    return blob.replace(b"\n", b"\r\n") if converted and after and b"\r\n" in after.data and b"\r" not in blob else blob
