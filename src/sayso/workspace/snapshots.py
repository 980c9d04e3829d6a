"""Snapshots: the git tree id of the working tree, as `git add -A` would make it.

The work is done in a private index and object folder, which holds trees and no file contents. The index starts as a
copy of the user's and is kept up to date, so a snapshot of an unchanged tree reads no file. It is copied again when
a *witness* changes: any file that could make the two indexes disagree on what belongs in the tree.

Git never reads a file that is huge, unreadable or under a filter. Such a file gets its id here, and is a witness.

Trees are kept in two generations, each whole in itself. When the newer is full, the older is dropped.
"""

import contextlib
import hashlib
import os
import posixpath
import re
import shutil
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, partial
from itertools import accumulate, filterfalse
from pathlib import Path
from stat import S_IFLNK, S_IFMT, S_IFREG, S_ISREG, S_IXUSR

import msgspec
from msgspec import Struct

from sayso import config
from sayso.errors import SaysoError
from sayso.workspace import objects
from sayso.workspace.git import GitError, OutOfSight, Repository, Stamp, joined, meanwhile, split, stamp
from sayso.workspace.identity import real

MAX_CHANGED_FILES = 100_000
MAX_CHANGED_BYTES = 1 << 30
MAX_GENERATION_BYTES = 32 << 20

SUBMODULE = "160000"
SYMLINK = "120000"
_RULE_NAMES = (".gitignore", ".gitattributes")


class TooLarge(OutOfSight):
    """With so many files that finding this out takes seconds."""


class Difference(Struct, frozen=True):
    """One file that two trees disagree on. An id is empty on the side that lacks the file."""

    path: str
    before: str
    after: str
    regular: bool = True  # false for a symbolic link or a submodule


class _State(Struct):
    """What goes with the private index. Paths are bytes, since a file's name need not be text."""

    unseen: list[bytes]  # known only by size and times
    unfiltered: dict[bytes, Stamp]  # held as they are on disk, where git would commit what a filter makes of them
    tree: str = ""
    index: Stamp = ()
    witnesses: dict[bytes, Stamp] = {}
    submodules: dict[bytes, str] = {}  # with the id that the index holds for each


class Snapshots:
    def __init__(self, repository: Repository, scratch: Path | None = None) -> None:
        """With `scratch` it writes only there, and can still read the snapshots in sayso's home."""
        self.repository, self._scratch = repository, scratch
        self._name = hashlib.sha256(os.fsencode(repository.root)).hexdigest()[:16]
        self._folder = (scratch or config.home()) / "trees" / self._name
        self._index = self._folder / "index"
        self._private = {"GIT_INDEX_FILE": str(self._index), "GIT_OBJECT_DIRECTORY": str(self._folder / "objects")}
        self._private["GIT_CONFIG_PARAMETERS"] = "'index.skipHash=true'"  # git 2.40 then writes a large index faster
        # Quoted, because a bare entry ends at a colon.
        others = [repository.common_dir / "objects", self._folder / "older"]
        others += [config.home() / "trees" / self._name / each for each in ("objects", "older") if scratch]
        escaped = (each.as_posix().replace("\\", "\\\\").replace('"', '\\"') for each in others)
        alternates = os.pathsep.join(f'"{each}"' for each in escaped)
        self._shared = {**self._private, "GIT_ALTERNATE_OBJECT_DIRECTORIES": alternates}
        self._own_output = _own_output(repository.root)
        self._inner: dict[str, Snapshots] = {}
        self._unseen_within: list[str] = []
        self._held: dict[str, set[str]] = {}  # some files of one tree
        self.unseen: list[str] = []  # what the latest snapshot could not read

    def take(self, only: Sequence[str] | None = None) -> str:
        """The id of the working tree as it is now. With `only`, other files may be left as they were last seen."""
        self._unseen_within = []
        state = self._take(only)
        self.unseen = sorted({*map(os.fsdecode, state.unseen), *self._unseen_within})
        return state.tree

    def expect(self, paths: Sequence[str]) -> None:
        """Find out ahead which of them the last snapshot holds, so that git need not be asked if it ignores them."""
        if tree := self._last_state().tree:
            entries = split(self._git("ls-tree", "-z", tree, "--", *(f":(literal){path}" for path in paths)))
            self._held = {tree: {entry.partition("\t")[2] for entry in entries if entry.startswith("100")}}

    def _take(self, only: Sequence[str] | None) -> _State:
        state, listed = self._saved_state(), None
        if state:
            # Reading needs no lock, so long as nobody replaced the index meanwhile.
            with contextlib.suppress(GitError):
                is_known = only is not None and all(self._is_edited(state, path) for path in only)
                listed = list(only or ()) if is_known else self._list(*(only or ()))
            if listed == [] and not state.submodules and self._is_current(state):
                return state

        from filelock import FileLock, Timeout  # slow to import, and an unchanged tree does without

        try:
            if self._scratch:
                (self._folder / "objects").mkdir(parents=True, exist_ok=True)
            else:
                config.private_folder("trees", self._name, "objects")
            (self._folder / "older").mkdir(exist_ok=True)
            with FileLock(self._folder / "lock", timeout=self.repository.time_limit):
                if not (state and self._is_current(state)):
                    state, listed = self._saved_state(), None
                try:
                    return self._bring_up_to_date(state, listed) if state else self._start_afresh()
                except (GitError, FileNotFoundError):
                    # A file changed under git's hands, or the private index is damaged.
                    return self._start_afresh()
        except Timeout:
            raise SaysoError(f"Another sayso is still taking a snapshot of {self.repository.root}.") from None
        except OSError as error:
            raise SaysoError(f"A snapshot cannot be kept in {self._folder} ({error.strerror}).") from None

    def _is_edited(self, state: _State, path: str) -> bool:
        """Git would surely list it. An edit may fail, and a huge or filtered file that is taken anew gets a new id."""
        seen = stamp(self.repository.root / path) if path in self._held.get(state.tree, ()) else ()
        return seen[2:3] > state.index[2:3]  # the times of their last change

    def differences(self, before: str, after: str) -> list[Difference] | None:
        """The files that differ between two snapshots or commits ("" is no files); None if one is not known here."""
        if before == after:
            return []
        empty = objects.object_id(b"", objects.algorithm_of(before or after), b"tree")
        options = ("-r", "-z", "--no-renames", "--ignore-submodules=none", "--end-of-options")
        no_index = {**self._shared, "GIT_INDEX_FILE": str(self._folder / "none")}  # git would load it, and not use it
        try:
            fields = split(
                self.repository.run("diff-tree", *options, before or empty, after or empty, "--", env=no_index)
            )
        except GitError:
            return None
        found = []
        for entry, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old, new, _ = entry[1:].split()
            inner = None
            with contextlib.suppress(OutOfSight):
                inner = self._submodule(path) if old_mode == new_mode == SUBMODULE else None
            if inner and (within := inner.differences(old, new)):
                found += [msgspec.structs.replace(one, path=f"{path}/{one.path}") for one in within]
            else:
                regular = not {old_mode, new_mode} & {SUBMODULE, SYMLINK}
                found.append(Difference(path, old if old.strip("0") else "", new if new.strip("0") else "", regular))
        return found

    def modes(self, tree: str) -> dict[str, str]:
        """Each file and submodule of a snapshot or commit, with git's mode for it."""
        entries = split(self._git("ls-tree", "-r", "-z", "--end-of-options", tree))
        return {entry.partition("\t")[2]: entry[:6] for entry in entries}

    def contents_before(self, differences: list[Difference], limit: int) -> dict[str, bytes]:
        """By id, the old sides that git has and that are at most `limit` bytes long. A submodule has its own."""
        found = self.repository.blobs([one.before for one in differences], limit)
        for folder, inner in self._inner.items():
            within = [one for one in differences if one.path.startswith(f"{folder}/") and one.before not in found]
            moved = [msgspec.structs.replace(one, path=one.path[len(folder) + 1 :]) for one in within]
            found |= inner.contents_before(moved, limit)
        return found

    def _git(self, *args: str, paths: Iterable[str] = ()) -> bytes:
        return self.repository.run(*args, stdin=joined(paths), env=self._shared)

    def _update_index(self, paths: list[str], *options: str) -> None:
        if paths:
            self._git("update-index", *options, "-z", "--stdin", paths=paths)

    def _last_state(self) -> _State:
        try:
            return msgspec.msgpack.decode((self._folder / "state").read_bytes(), type=_State)
        except (OSError, msgspec.DecodeError):
            return _State([], {})

    def _saved_state(self) -> _State | None:
        state = self._last_state()
        intact = self._is_current(state) and all(stamp(path) == seen for path, seen in state.witnesses.items())
        return state if state.tree and intact else None

    def _is_current(self, state: _State) -> bool:
        return state.index == stamp(self._index)

    def _list(self, *only: str) -> list[str]:
        paths = ("--", *(f":(literal){path}" for path in only))
        self.repository.rule_files()  # git's settings are read once, and not by each thread
        with meanwhile(partial(self._touched, *paths)) as touched:
            untracked = self._git("ls-files", "-z", "--others", "--exclude-standard", *self._own_output, *paths)
        return touched.result() + split(untracked)

    def _touched(self, *paths: str) -> list[str]:
        """By size and times alone: `ls-files --modified` would read a file to make sure, however large."""
        return split(self._git("diff-files", "-z", "--name-only", "--no-renames", "--ignore-submodules=dirty", *paths))

    def _start_afresh(self) -> _State:
        # Committing such a file changes its id in the user's index, and is no change to the tree.
        last = {os.fsdecode(path): seen for path, seen in self._last_state().unfiltered.items()}
        kept = [path for path, seen in last.items() if stamp(self.repository.root / path) == seen]
        state, unread = self._copy_index()
        return self._bring_up_to_date(state, [*self._list(), *unread, *kept])

    def _bring_up_to_date(self, state: _State, listed: list[str] | None) -> _State:
        changed = dict.fromkeys(self._list() if listed is None else listed)
        # Git lists a repository inside this one as a folder.
        for path in [path for path in changed if path.endswith("/")]:
            state.submodules.setdefault(os.fsencode(path[:-1]), "")
            del changed[path]
        entries = self._submodule_entries(state, changed)
        if state.tree and not changed and not entries:
            return state

        # With no state on disk, a crash from here on costs only a fresh copy.
        (self._folder / "state").unlink(missing_ok=True)
        (self._folder / "index.lock").unlink(missing_ok=True)
        gone, files, unseen = self._sort(list(changed))
        own = self._own_entries(state, files, unseen)
        self._watch(state, [*changed, *map(os.fsdecode, state.submodules)], [*gone, *own])
        self._update_index(gone, "--force-remove")
        self._update_index([path for path in files if path not in own], "--add", "--remove", "--replace", "--info-only")
        entries += [f"{entry}\t{path}" for path, entry in own.items()]
        if entries:
            self._git("update-index", "-z", "--index-info", paths=entries)
        self._update_index(list(own), "--assume-unchanged")
        if state.tree[-1:] in ("", "0"):  # one snapshot in sixteen, and the first after each copy of the index
            self._make_room()
        # Without the user's objects in sight, git writes every tree here and touches none of theirs.
        state.tree = self.repository.run("write-tree", "--missing-ok", env=self._private).decode().strip()
        state.index = stamp(self._index)
        (self._folder / "state").write_bytes(msgspec.msgpack.encode(state))
        return state

    def _make_room(self) -> None:
        newer, older = self._folder / "objects", self._folder / "older"
        if sum(max(path.stat().st_size, 4096) for path in newer.glob("*/*")) > MAX_GENERATION_BYTES:
            shutil.rmtree(older, ignore_errors=True)
            newer.rename(older)
            newer.mkdir()

    def _copy_index(self) -> tuple[_State, list[str]]:
        """With the huge files that were touched, which git no longer lists."""
        theirs = self.repository.git_dir / "index"
        witnesses = {os.fsencode(path): stamp(path) for path in (theirs, *self.repository.rule_files())}
        state = _State([], {}, witnesses=witnesses)
        for name in ("state", "index", "index.lock"):
            (self._folder / name).unlink(missing_ok=True)
        if not theirs.exists():
            return state, []
        # The time goes with it: git trusts an entry only if the file is older than the index.
        shutil.copy2(theirs, self._index)
        assumed, skipped, conflicts, missing = [], [], [], set()
        exists = cache(lambda path: os.path.lexists(self.repository.root / path))
        for entry in split(self._git("ls-files", "-z", "--stage", "-v")):
            if entry.startswith("H 10"):
                continue
            details, _, path = entry.partition("\t")
            tag, mode, blob, stage = details.split()
            if stage != "0":
                conflicts.append(path)
            elif tag.islower():
                assumed.append(path)
            if tag in "Ss":
                if absent := next(filterfalse(exists, accumulate(path.split("/"), "{}/{}".format)), ""):
                    missing.add(absent)
                else:
                    skipped.append(path)
            if mode == SUBMODULE:
                state.submodules[os.fsencode(path)] = blob if stage == "0" else ""
        self._update_index(assumed, "--no-assume-unchanged")
        self._update_index(skipped, "--no-skip-worktree")
        self._update_index(conflicts, "--add", "--remove", "--replace", "--info-only")
        # Git would not list the coming of what a sparse checkout leaves out.
        self._watch(state, [], [*missing, *filterfalse(exists, conflicts)])
        touched = {path: stamp(self.repository.root / path) for path in self._touched()}
        huge = [path for path, seen in touched.items() if seen and seen[0] > objects.MAX_FILE_BYTES]
        self._update_index(huge, "--assume-unchanged")
        # Files that were merely touched must not count toward the limits.
        self._git("update-index", "-q", "--ignore-submodules", "--unmerged", "--refresh")
        return state, huge

    def _sort(self, changed: list[str]) -> tuple[list[str], list[str], list[str]]:
        """The paths that are no longer files, those to hash, and those that are too large or cannot be read."""
        gone, files, unseen, total = [], [], [], 0
        root, direct = str(self.repository.root), {"": True}
        for path in changed[: MAX_CHANGED_FILES + 1]:
            folder, whole = posixpath.dirname(path), os.path.join(root, path)
            if folder not in direct:
                direct[folder] = Path(root, folder).resolve() == Path(root, folder)
            try:
                status = os.lstat(whole) if direct[folder] else None
            except (FileNotFoundError, NotADirectoryError):
                status = None
            except OSError:
                unseen.append(path)
                continue
            if status is None or S_IFMT(status.st_mode) not in (S_IFREG, S_IFLNK):
                gone.append(path)
            elif S_ISREG(status.st_mode) and (status.st_size > objects.MAX_FILE_BYTES or not _opens(whole)):
                unseen.append(path)
            else:
                files.append(path)
                total += status.st_size
        if len(changed) > MAX_CHANGED_FILES or total > MAX_CHANGED_BYTES:
            raise (TooLarge if len(changed) > MAX_CHANGED_FILES // 10 else OutOfSight)(
                f"{root} has too much that is new or changed for a snapshot (over {MAX_CHANGED_FILES:,} files or "
                f"{MAX_CHANGED_BYTES >> 30} GB). Commit it, or list it in .gitignore."
            )
        return gone, files, unseen

    def _own_entries(self, state: _State, files: list[str], unseen: list[str]) -> dict[str, str]:
        """The mode and id of each file that git must not read."""
        root, entries = self.repository.root, {}
        for path in unseen:
            entries[path] = f"100644 {objects.object_id(repr(stamp(root / path)).encode(), self._algorithm)}"
        state.unseen += map(os.fsencode, unseen)
        for path, name in self.repository.filters_of(files).items():
            if (root / path).is_symlink():
                continue
            if name == objects.LFS:
                blob = objects.lfs_id(root / path, self._algorithm)
            else:
                blob = objects.object_id((root / path).read_bytes(), self._algorithm)
                state.unfiltered[os.fsencode(path)] = stamp(root / path)
            entries[path] = f"{'100755' if (root / path).stat().st_mode & S_IXUSR else '100644'} {blob}"
        return entries

    @cached_property
    def _algorithm(self) -> str:
        return self.repository.run("rev-parse", "--show-object-format").decode().strip()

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

    def _submodule(self, path: str) -> "Snapshots | None":
        folder = self.repository.root / path
        if folder.is_symlink() or not os.path.exists(folder / ".git"):
            return None
        if path not in self._inner:
            inner = Repository.find(folder, self.repository.time_limit)
            if inner is None or inner.root != folder:
                return None
            self._inner[path] = Snapshots(inner, self._scratch)
        return self._inner[path]

    def _submodule_entries(self, state: _State, changed: dict[str, None]) -> list[str]:
        """Index entries for the submodules that moved: the commit of a clean one, the snapshot of a dirty one."""
        entries = []
        for name, held in list(state.submodules.items()):
            path = os.fsdecode(name)
            try:
                inner = self._submodule(path)
                # A worktree that merely lies in this one is a checkout of its own.
                now = inner._as_entry() if inner and (held or not inner.repository.is_linked) else held
            except (GitError, OutOfSight):
                changed.pop(path, None)
                self._unseen_within.append(path)
                continue
            if inner:
                changed.pop(path, None)
                self._watch(state, [], [f"{path}/.git/HEAD"])
                self._unseen_within += (f"{path}/{each}" for each in inner.unseen)
            elif path in changed:
                del state.submodules[name]
            if now != held:
                state.submodules[name] = now
                entries.append(f"{SUBMODULE} {now}\t{path}")
        return entries

    def _as_entry(self) -> str:
        now = self.take()
        return (now == self.repository.resolve("HEAD", "tree") and self.repository.resolve("HEAD")) or now


def _opens(path: str) -> bool:
    try:
        os.close(os.open(path, os.O_RDONLY))
    except FileNotFoundError:
        pass  # git will find it gone
    except OSError:
        return False
    return True


def _own_output(root: Path) -> tuple[str, ...]:
    """The option that leaves out sayso's home, where that lies in the repository."""
    home = Path(real(config.home()))
    if home == root:
        raise SaysoError(f"SAYSO_HOME is the root of the repository {root}. Give it a folder of its own.")
    if not home.is_relative_to(root):
        return ()
    return ("--exclude=/" + re.sub(r"([\\*?\[ ])", r"\\\1", home.relative_to(root).as_posix()),)
