"""Answers the guard's question of what a command would lose, from the disk and from git."""

import glob
import os
import posixpath
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from sayso.errors import SaysoError
from sayso.evidence.paths import is_named, is_within, relative
from sayso.guard.dangerous.judge import NAMED
from sayso.guard.dangerous.stakes import Discarded, Dropped, Kept, Loss, Overpushed, Removed, Stake
from sayso.session.guarding.handiwork import Handiwork
from sayso.session.guarding.only_copies import OnlyCopies, OnlyCopy, tree_of
from sayso.workspace.git import Repository, displayed
from sayso.workspace.identity import entry, real

_DEFAULT_BRANCHES = ("main", "master", "trunk")
_TOP = (":/", ":(top)")


class Losses:
    """Made for one call. With no `handiwork`, nothing is the agent's own."""

    def __init__(self, project: str, handiwork: Handiwork | None = None) -> None:
        self._project, self._handiwork, self._copies = project, handiwork, OnlyCopies(project)

    def of(self, stake: Stake) -> Loss:
        self._copies.begin()
        if isinstance(stake, Removed):
            return self._lost(self._removed(stake), stake.kinds, stake.spared)
        if stake.temporary and not _is_worktree(stake.folder):
            return Loss()
        if isinstance(stake, Discarded):
            return Loss() if _means_branch(stake) else self._lost(self._discarded(stake), stake.kinds, stake.spared)
        try:
            repository = Repository.find(Path(stake.folder)) if stake.folder else None
            return (
                _pushed_over(stake, repository) if isinstance(stake, Overpushed) else self._dropped(stake, repository)
            )
        except SaysoError:
            return Loss((stake.branch if isinstance(stake, Overpushed) else "a stash",), sure=False)

    def _lost(self, found: Iterable[OnlyCopy], kinds: frozenset[Kept], spared: tuple[str, ...]) -> Loss:
        lost = (
            displayed(relative(each.path, self._project))
            for each in found
            if (each.kept in kinds or (not self._copies.sure and each.kept is Kept.CHANGED))
            and not any(_is_spared(each.path, name) for name in spared)
            and not (self._handiwork and self._handiwork.made(each))
        )
        names = tuple(islice(lost, NAMED + 1))
        if not names and Kept.IGNORED in kinds and not self._copies.whole:
            return Loss(("something among more files than can be looked at",), sure=False)
        return Loss(names, self._copies.sure)

    def _removed(self, stake: Removed) -> Iterator[OnlyCopy]:
        for matched in [stake.path] if os.path.lexists(stake.path) else sorted(glob.glob(stake.path)):
            path = real(matched) if stake.rewritten else entry(matched)
            if (stake.temporary and not _is_worktree(path)) or (not stake.recursive and os.path.isdir(path)):
                continue
            for each in self._copies.under(path):
                inner = relative(each.path, path)
                kept = stake.mirrors and os.path.lexists(f"{stake.mirrors}/{inner}")
                if not kept and (not stake.named or _has_name(inner, stake.named)):
                    yield each

    def _discarded(self, stake: Discarded) -> Iterator[OnlyCopy]:
        folder = real(stake.folder)
        tree = tree_of(folder) if os.path.isdir(folder) else ""
        wanted = [_pathspec(spec, folder, tree) for spec in stake.pathspecs]
        for each in self._copies.under(tree, nested=stake.nested) if tree else ():
            if (stake.own or each.tree != tree) and any(
                is_within(each.path, spec) or fnmatchcase(each.path, spec) for spec in wanted
            ):
                yield each

    def _dropped(self, stake: Dropped, repository: Repository | None) -> Loss:
        """A stash that was made in this turn holds the agent's work, or work that the agent has in hand."""
        if repository is None:
            return Loss()
        rows = map(str.split, repository.run("stash", "list", "--format=%gd %ct %H").decode().splitlines())
        lost = (
            name
            for name, moment, commit in rows
            if stake.stash in ("", name)
            and not (self._handiwork and self._handiwork.was_at_work(int(moment), lag=1))
            and not _is_applied(commit, repository)
        )
        return Loss(tuple(islice(lost, NAMED + 1)))


def _is_applied(stash: str, repository: Repository) -> bool:
    """Whether the working tree has every file as the stash has it."""
    names = repository.run("diff-tree", "-r", "--name-only", "-z", f"{stash}^", stash).split(b"\0")[:-1]
    differing = repository.run("diff", "--no-ext-diff", "--name-only", "-z", "--ignore-submodules", stash, "--").split(
        b"\0"
    )
    untracked = repository.resolve(f"{stash}^3") and repository.run("ls-tree", f"{stash}^3")
    return not untracked and set(names).isdisjoint(differing)


def _pushed_over(stake: Overpushed, repository: Repository | None) -> Loss:
    defaults, branch = list(_DEFAULT_BRANCHES), stake.branch
    if repository:
        head = repository.line("symbolic-ref", "--quiet", "--", f"refs/remotes/{stake.remote}/HEAD") or ""
        defaults[:0] = [head.removeprefix(f"refs/remotes/{stake.remote}/")] if head else []
        branch = repository.line("branch", "--show-current") or "" if branch == "HEAD" else branch
    return Loss(tuple(name for name in defaults if fnmatchcase(name, branch))[:1])


def _means_branch(stake: Discarded) -> bool:
    if not stake.unless_branch:
        return False
    if not os.path.lexists(os.path.join(stake.folder, stake.unless_branch)):
        return True
    with suppress(SaysoError):
        repository = Repository.find(Path(stake.folder))
        return bool(repository and repository.resolve(stake.unless_branch))
    return False


def _is_worktree(path: str) -> bool:
    tree = tree_of(real(path))
    return bool(tree) and os.path.isfile(f"{tree}/.git")


def _pathspec(spec: str, folder: str, tree: str) -> str:
    top = next((mark for mark in _TOP if spec.startswith(mark)), "")
    path = posixpath.normpath(posixpath.join(tree if top else folder, os.path.expanduser(spec.removeprefix(top))))
    return entry(path)


def _has_name(inner: str, pattern: str) -> bool:
    return any(fnmatchcase(f"/{inner}".lower(), shape.format(pattern.lower())) for shape in ("*/{}", "*/{}/*"))


def _is_spared(path: str, name: str) -> bool:
    if not os.path.isabs(name):  # a pattern of `git clean -e`
        return is_named(path, name)
    return is_within(path, name) or fnmatchcase(path, name) or fnmatchcase(path, f"{name}/*")
