"""Follows a live session through the checkouts that it works in, and records what their trees show.

- A checkout is watched from the first call that works in it or names it, and its first tree is recorded before that.
- A submodule, or a clone that is not ignored, is part of the checkout around it. A linked worktree never is.
- A call's tree is that of the checkout where it worked. Others that changed are recorded right after it.
- After an edit tool only its files are looked at. A check, a command or the turn's end finds any other change.
- A tree that is out of sight is left out, and is no gap. A look that merely failed this time is one.
- What changed while calls went unseen cannot be placed among them, so the next tree counts it and names none of it.
"""

import os
import time
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

from msgspec.structs import replace

from sayso.errors import SaysoError
from sayso.evidence.paths import is_within, join
from sayso.model.events import Call, FileFacts, Gap, Noted, Tool, Tree, TreeSeen
from sayso.session import gaps
from sayso.session.record import Record
from sayso.session.sites import Sites, sites
from sayso.store.redact import redact_value
from sayso.workspace.capture import TreeCapture
from sayso.workspace.git import OutOfSight, Repository, displayed, stamp
from sayso.workspace.identity import real
from sayso.workspace.snapshots import TooLarge

MOST_WATCHED = 6  # the latest; each costs a look after every call that could write
MOST_NAMED = 50  # files of one edit, past which a scan is no dearer
_TOO_LARGE = "trees-too-large"  # a note of why, by circumstances
_UNREAD = "the working tree could not be read"
_BEHIND = "trees-behind"  # a note of the roots that were out of sight after a call


class Checkouts:
    def __init__(self, record: Record) -> None:
        self._record = record
        self._captures: dict[str, TreeCapture] = {}
        self._parts: dict[str, str] = {}  # each repository that is part of another, and that other
        self._logged: dict[str, str] = {}
        self.left_alone: Callable[[Path], bool] = lambda _: False

    @property
    def project(self) -> Repository | None:
        """The checkout that the session began in, if it can be seen."""
        capture = self._captures.get(self._project_root())
        return capture.repository if capture else None

    def repositories(self) -> list[Repository]:
        return [self._captures[root].repository for root in self.watched() if root in self._captures]

    def watched(self) -> list[str]:
        latest = [root for root in self._record.trees if _is_checkout(root)][-MOST_WATCHED:]
        return [root for root in dict.fromkeys([self._project_root(), *latest]) if root]

    def is_too_large(self, root: str) -> bool:
        return _circumstances(root) in self._record.timeline.notes.get(_TOO_LARGE, {})

    def notice_changes(self) -> None:
        """Record what has changed outside any call."""
        self._notice(self.watched())

    def before(self, call: Call, *, afresh: bool) -> None:
        """Most calls need only a first tree to be compared with.

        `afresh` is for a check, which is bound to the code as it is now, and for a call that could write over any file,
        after which the user's latest change could not be told from the agent's.
        """
        cwd = call.cwd or self._record.session.root
        roots = self._roots(sites(call, cwd))
        self._notice([*self.watched(), *roots] if afresh else [r for r in roots if not self._previous(r)])
        edited = [join(cwd, edit.path) for edit in call.edits]
        for root in roots if edited else ():
            if root in self._captures:
                self._captures[root].expect(edited, partial(self._known, root))

    def prepare(self) -> None:
        for capture in self._captures.values():
            capture.prepare()

    def after(self, call: Call, cwd: str) -> tuple[Tree | None, list[TreeSeen]]:
        """The call's tree, and the events that follow it. `cwd` is where it started."""
        where = sites(call, cwd or self._record.session.root)
        edited = [real(join(cwd, edit.path)) for edit in call.edits] if call.tool is Tool.WRITE else []
        only = edited if 0 < len(edited) <= MOST_NAMED and all(map(os.path.isabs, edited)) else None
        roots = dict.fromkeys([*self.watched(), *self._roots(where)])
        trees = {root: self._look(root, after_call=True, only=only) for root in roots}
        worked = [self._root_of(where.folders[-1]), *filter(None, map(self._root_of, where.written))][-1]
        whole = all(trees.get(root) for root in map(self._root_of, where.folders) if root)
        own = trees.pop(worked, None) if whole else None
        return own, [TreeSeen(tree, by_call=True) for root, tree in trees.items() if tree and self._is_news(root, tree)]

    def _notice(self, roots: Iterable[str]) -> None:
        for root in dict.fromkeys(roots):
            tree = self._look(root, after_call=False)
            if tree and self._is_news(root, tree):
                self._record.add(TreeSeen(tree))

    def _is_news(self, root: str, tree: Tree) -> bool:
        return tree.id != self._previous(root)

    def _previous(self, root: str) -> str:
        trees = self._record.trees
        return trees.get(root) or trees.get(redact_value(displayed(root)), "")

    def _known(self, root: str, path: str) -> FileFacts | None:
        return self._record.timeline.files.facts.get(join(root, path))

    def _look(self, root: str, *, after_call: bool, only: list[str] | None = None) -> Tree | None:
        notes = self._record.timeline.notes
        only = None if displayed(root) in notes.get(_BEHIND, {}) else only
        try:
            if (large := notes.get(_TOO_LARGE, {})) and _circumstances(root) in large:
                raise OutOfSight(large[_circumstances(root)])
            tree = self._capture(root).look(self._previous(root), partial(self._known, root), only)
        except (SaysoError, OSError) as error:
            if isinstance(error, TooLarge):
                self._record.add(
                    Noted(_TOO_LARGE, {**dict(list(large.items())[-MOST_WATCHED:]), _circumstances(root): str(error)})
                )
            self._missed(root, error, after_call)
            return None
        if displayed(root) in (behind := self._record.timeline.notes.get(_BEHIND, {})):
            self._record.add(Noted(_BEHIND, {other: "" for other in behind if other != displayed(root)}))
            return replace(tree, changes=(), more=len(tree.changes) + tree.more)
        return tree

    def _missed(self, root: str, error: Exception, after_call: bool) -> None:
        self._captures.pop(root, None)
        if self._logged.get(root) != str(error):
            self._logged[root] = str(error)
            gaps.log(f"{_UNREAD}: {error}")
        if not self._previous(root):
            return
        if isinstance(error, OutOfSight):
            if after_call and displayed(root) not in (behind := self._record.timeline.notes.get(_BEHIND, {})):
                self._record.add(Noted(_BEHIND, {**behind, displayed(root): ""}))
        elif after_call:  # the gap must follow the call, whose changes the next snapshot would take for later ones
            gaps.mark(self._record.session, _UNREAD)
        else:
            self._record.add(Gap(_UNREAD))

    def _capture(self, root: str) -> TreeCapture:
        if not os.path.isdir(root):
            raise OutOfSight(f"the project {root} is gone. Restore it, or start the agent in another folder.")
        if root not in self._captures or not _is_checkout(root):
            repository = Repository.find(Path(root))
            if repository is None or repository.root != Path(root):
                raise OutOfSight(f"{root} is no longer a git repository. Restore its .git, or start a new session.")
            self._captures[root] = TreeCapture(repository)
        return self._captures[root]

    def _roots(self, where: Sites) -> list[str]:
        places = [*where.named, *where.written, *where.folders]
        if where.adds_worktree:  # its path may be in a variable
            with suppress(SaysoError, OSError):
                repositories = (self._capture(root).repository for root in map(self._root_of, where.folders) if root)
                places[:0] = [real(path) for each in repositories if (path := each.newest_worktree())]
        return [root for root in dict.fromkeys(map(self._root_of, places)) if root][-MOST_WATCHED:]

    def _project_root(self) -> str:
        """One that has lost its `.git` is still the project, so that `doctor` hears of it."""
        folder = self._record.session.root
        seen = [root for root in self._record.trees if is_within(folder, root)]
        return max([_nearest(folder), *seen], key=len)

    def _root_of(self, path: str) -> str:
        """The checkout that holds the path; empty if there is none, or none to watch."""
        root = _nearest(path)
        if not root or root == self._project_root():
            return root
        # A repository of dotfiles would make the whole home folder a checkout.
        if is_within(real(Path.home()), root) or self.left_alone(Path(root)):
            return ""
        return root if self._previous(root) else self._around(root) or root

    def _around(self, root: str) -> str:
        """The watched checkout whose snapshots take in this repository."""
        if root not in self._parts and (near := _nearest(os.path.dirname(root))) and near != root:
            with suppress(SaysoError):
                outer, inner = self._root_of(near), Repository.find(Path(root))
                if self._previous(outer) and inner and not inner.is_linked:
                    holder = Repository.find(Path(near))
                    if holder and holder.line("check-ignore", "--", root) is None:
                        self._parts[root] = outer
        return self._parts.get(root, "")


def _circumstances(root: str) -> str:
    """A tree that was too large is tried again each hour, and as soon as files are staged or ignored."""
    stamps = [stamp(f"{root}/{name}") for name in (".git/index", ".git/info/exclude", ".gitignore")]
    return str(zlib.crc32(ascii((root, time.time() // 3600, stamps)).encode()))


def _nearest(path: str) -> str:
    """The closest checkout at or above the path."""
    return next(filter(_is_checkout, _and_above(path)), "")


@lru_cache(maxsize=256)
def _and_above(path: str) -> tuple[str, ...]:
    return tuple(place.as_posix() for place in (Path(path), *Path(path).parents)) if os.path.isabs(path) else ()


def _is_checkout(folder: str) -> bool:
    """A sandbox may leave an empty `.git` folder behind."""
    return os.path.exists(f"{folder}/.git/HEAD") or os.path.isfile(f"{folder}/.git")
