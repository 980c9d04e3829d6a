"""Snapshots: the git tree id of the working tree, as `git add -A` would make it.

The work is done in a private index and object folder, which holds trees and no file contents. The index starts as a
copy of the user's and is kept up to date, so a snapshot of an unchanged tree is one `git ls-files`. It is copied
again when a *witness* changes: any file that could make the two indexes disagree on what belongs in the tree.
"""

import contextlib
import hashlib
import os
import posixpath
import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from stat import S_ISDIR

import msgspec
from msgspec import Struct

from sayso import config
from sayso.errors import SaysoError
from sayso.workspace.git import GitError, Repository, Stamp, split, stamp

MAX_FILE_BYTES = 64 << 20  # a larger file that differs from the user's index is known by its size and times
MAX_CHANGED_FILES = 100_000
MAX_CHANGED_BYTES = 1 << 30

SUBMODULE = "160000"
SYMLINK = "120000"
_RULE_NAMES = (".gitignore", ".gitattributes")


class Difference(Struct, frozen=True):
    """One file that two trees disagree on. An id is empty on the side that lacks the file."""

    path: str
    before: str
    after: str
    regular: bool = True  # false for a symbolic link or a submodule


class _State(Struct):
    """What goes with the private index. Paths are bytes, since a file's name need not be text."""

    tree: str = ""
    index: Stamp = ()
    witnesses: dict[bytes, Stamp] = {}
    submodules: dict[bytes, str] = {}  # with the id that the index holds for each


class Snapshots:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self._name = hashlib.sha256(os.fsencode(repository.root)).hexdigest()[:16]
        self._folder = config.home() / "trees" / self._name
        self._index = self._folder / "index"
        self._private = {"GIT_INDEX_FILE": str(self._index), "GIT_OBJECT_DIRECTORY": str(self._folder / "objects")}
        # Quoted, because a bare entry ends at a colon.
        objects = (repository.common_dir / "objects").as_posix().replace("\\", "\\\\").replace('"', '\\"')
        self._shared = {**self._private, "GIT_ALTERNATE_OBJECT_DIRECTORIES": f'"{objects}"'}
        self._own_output = _own_output(repository.root)
        self._inner: dict[str, Snapshots] = {}

    def take(self) -> str:
        """The id of the working tree as it is now."""
        state, listed = self._saved_state(), None
        if state:
            # Reading needs no lock, so long as nobody replaced the index meanwhile.
            with contextlib.suppress(GitError):
                listed = self._list()
            if listed == [] and not state.submodules and self._is_current(state):
                return state.tree

        from filelock import FileLock, Timeout  # slow to import, and an unchanged tree does without

        try:
            config.private_folder("trees", self._name, "objects")
            with FileLock(self._folder / "lock", timeout=self.repository.time_limit):
                if not (state and self._is_current(state)):
                    state, listed = self._saved_state(), None
                try:
                    return self._bring_up_to_date(state or self._copy_index(), listed)
                except GitError:
                    # A file changed under git's hands, or the private index is damaged.
                    return self._bring_up_to_date(self._copy_index(), None)
        except Timeout:
            raise SaysoError(f"Another sayso is still taking a snapshot of {self.repository.root}.") from None
        except OSError as error:
            raise SaysoError(f"A snapshot cannot be kept in {self._folder} ({error.strerror}).") from None

    def differences(self, before: str, after: str) -> list[Difference] | None:
        """The files that differ between two snapshots or commits ("" is no files); None if one is not known here."""
        if before == after:
            return []
        empty = hashlib.new("sha1" if len(before or after) == 40 else "sha256", b"tree 0\0").hexdigest()
        options = ("-r", "-z", "--no-renames", "--ignore-submodules=none", "--end-of-options")
        try:
            fields = split(self._git("diff-tree", *options, before or empty, after or empty, "--"))
        except GitError:
            return None
        found = []
        for entry, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old, new, _ = entry[1:].split()
            inner = self._submodule(path) if old_mode == new_mode == SUBMODULE else None
            if inner and (within := inner.differences(old, new)):
                found += [msgspec.structs.replace(one, path=f"{path}/{one.path}") for one in within]
            else:
                regular = not {old_mode, new_mode} & {SUBMODULE, SYMLINK}
                found.append(Difference(path, old if old.strip("0") else "", new if new.strip("0") else "", regular))
        return found

    def _git(self, *args: str, paths: Iterable[str] = ()) -> bytes:
        return self.repository.run(*args, stdin=b"".join(os.fsencode(path) + b"\0" for path in paths), env=self._shared)

    def _update_index(self, paths: list[str], *options: str) -> None:
        if paths:
            self._git("update-index", *options, "-z", "--stdin", paths=paths)

    def _saved_state(self) -> _State | None:
        try:
            state = msgspec.msgpack.decode((self._folder / "state").read_bytes(), type=_State)
        except (OSError, msgspec.DecodeError):
            return None
        intact = self._is_current(state) and all(stamp(path) == seen for path, seen in state.witnesses.items())
        return state if intact else None

    def _is_current(self, state: _State) -> bool:
        return state.index == stamp(self._index)

    def _list(self) -> list[str]:
        return split(self._git("ls-files", "-z", "--modified", "--others", "--exclude-standard", *self._own_output))

    def _bring_up_to_date(self, state: _State, listed: list[str] | None) -> str:
        changed = dict.fromkeys(self._list() if listed is None else listed)
        # Git lists a repository inside this one as a folder.
        for path in [path for path in changed if path.endswith("/")]:
            state.submodules.setdefault(os.fsencode(path[:-1]), "")
            del changed[path]
        entries = self._submodule_entries(state, changed)
        if state.tree and not changed and not entries:
            return state.tree

        # With no state on disk, a crash from here on costs only a fresh copy.
        (self._folder / "state").unlink(missing_ok=True)
        (self._folder / "index.lock").unlink(missing_ok=True)
        gone, files, large = self._sort(list(changed))
        self._watch(state, [*changed, *map(os.fsdecode, state.submodules)], [*gone, *large])
        self._update_index(gone, "--force-remove")
        self._update_index(files, "--add", "--remove", "--replace", "--info-only")
        entries += [f"100644 {self._stand_in(path)}\t{path}" for path in large]
        if entries:
            self._git("update-index", "-z", "--index-info", paths=entries)
        self._update_index(large, "--assume-unchanged")
        # Without the user's objects in sight, git writes every tree here and touches none of theirs.
        state.tree = self.repository.run("write-tree", "--missing-ok", env=self._private).decode().strip()
        state.index = stamp(self._index)
        (self._folder / "state").write_bytes(msgspec.msgpack.encode(state))
        return state.tree

    def _copy_index(self) -> _State:
        theirs = self.repository.git_dir / "index"
        state = _State(witnesses={os.fsencode(path): stamp(path) for path in (theirs, *self.repository.rule_files())})
        for name in ("state", "index", "index.lock"):
            (self._folder / name).unlink(missing_ok=True)
        if not theirs.exists():
            return state
        # The time goes with it: git trusts an entry only if the file is older than the index.
        shutil.copy2(theirs, self._index)
        assumed, skipped, conflicts = [], [], []
        for entry in split(self._git("ls-files", "-z", "--stage", "-v")):
            if entry.startswith("H 10"):
                continue
            details, _, path = entry.partition("\t")
            tag, mode, blob, stage = details.split()
            if stage != "0":
                conflicts.append(path)
            elif tag.islower():
                assumed.append(path)
            if tag in "Ss" and os.path.lexists(self.repository.root / path):
                skipped.append(path)
            if mode == SUBMODULE:
                state.submodules[os.fsencode(path)] = blob if stage == "0" else ""
        self._update_index(assumed, "--no-assume-unchanged")
        self._update_index(skipped, "--no-skip-worktree")
        self._update_index(conflicts, "--add", "--remove", "--replace", "--info-only")
        self._watch(state, [], [path for path in conflicts if not os.path.lexists(self.repository.root / path)])
        # Or every file that was merely touched would be read again at each snapshot.
        self._git("update-index", "-q", "--ignore-submodules", "--unmerged", "--refresh")
        return state

    def _sort(self, changed: list[str]) -> tuple[list[str], list[str], list[str]]:
        """The paths that are no longer files, those to hash, and those too large to hash."""
        gone, files, large, total = [], [], [], 0
        root, real = str(self.repository.root), {"": True}
        for path in changed[: MAX_CHANGED_FILES + 1]:
            folder = posixpath.dirname(path)
            if folder not in real:
                real[folder] = Path(root, folder).resolve() == Path(root, folder)
            try:
                status = os.lstat(os.path.join(root, path)) if real[folder] else None
            except (FileNotFoundError, NotADirectoryError):
                status = None
            if status is None or S_ISDIR(status.st_mode):
                gone.append(path)
            elif status.st_size > MAX_FILE_BYTES:
                large.append(path)
            else:
                files.append(path)
                total += status.st_size
        if len(changed) > MAX_CHANGED_FILES or total > MAX_CHANGED_BYTES:
            raise SaysoError(
                f"{root} has too much that is new or changed for a snapshot (over {MAX_CHANGED_FILES:,} files or "
                f"{MAX_CHANGED_BYTES >> 30} GB). Commit it, or list it in .gitignore."
            )
        return gone, files, large

    def _watch(self, state: _State, changed: list[str], paths: list[str]) -> None:
        """Make witnesses of `paths`, and of the rule files above `changed`, which may well ignore themselves.

        A deleted file is a witness because it may be tracked though ignored, and git would not list its return.
        """
        folders = {""}
        for path in changed:
            while (path := posixpath.dirname(path)) not in folders:
                folders.add(path)
        for path in (*paths, *(posixpath.join(folder, name) for folder in folders for name in _RULE_NAMES)):
            whole = os.path.join(self.repository.root, path)
            state.witnesses.setdefault(os.fsencode(whole), stamp(whole))

    def _stand_in(self, path: str) -> str:
        described = repr(stamp(self.repository.root / path)).encode()
        return self.repository.run("hash-object", "--stdin", stdin=described).decode().strip()

    def _submodule(self, path: str) -> "Snapshots | None":
        folder = self.repository.root / path
        if folder.is_symlink() or not os.path.exists(folder / ".git"):
            return None
        if path not in self._inner:
            inner = Repository.find(folder, self.repository.time_limit)
            if inner is None or inner.root != folder:
                return None
            self._inner[path] = Snapshots(inner)
        return self._inner[path]

    def _submodule_entries(self, state: _State, changed: dict[str, None]) -> list[str]:
        """Index entries for the submodules that moved: the commit of a clean one, the snapshot of a dirty one."""
        entries = []
        for name, held in list(state.submodules.items()):
            path = os.fsdecode(name)
            if inner := self._submodule(path):
                changed.pop(path, None)
                self._watch(state, [], [f"{path}/.git/HEAD"])
                now = inner.take()
                if now == inner.repository.resolve("HEAD", "tree"):
                    now = inner.repository.resolve("HEAD") or now
                if now != held:
                    state.submodules[name] = now
                    entries.append(f"{SUBMODULE} {now}\t{path}")
            elif path in changed:
                del state.submodules[name]
        return entries


def _own_output(root: Path) -> tuple[str, ...]:
    """The option that leaves out sayso's home, where that lies in the repository."""
    home = config.home().resolve()
    if home == root:
        raise SaysoError(f"SAYSO_HOME is the root of the repository {root}. Give it a folder of its own.")
    if not home.is_relative_to(root):
        return ()
    return ("--exclude=/" + re.sub(r"([\\*?\[ ])", r"\\\1", home.relative_to(root).as_posix()),)
