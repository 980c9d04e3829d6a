"""Tells what the agent itself made in this turn, which it may throw away unasked.

A file is the agent's if it last changed during one of the turn's calls, and was no only copy before. So an edit on top
of uncommitted work is not, nor is what the user saves meanwhile. The project's checkout is listed as the turn begins,
and any other place before the first call that could change it.

These are plain files, since the answer is needed while the store is locked too. They hold digests and times, no names.
"""

import os
import shutil
import stat
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from sayso import config
from sayso.evidence.paths import is_within
from sayso.guard.calls import digest
from sayso.guard.dangerous.stakes import Kept
from sayso.model.events import Call, Session, Tool
from sayso.session import gaps
from sayso.session.guarding.only_copies import OnlyCopies, OnlyCopy, tree_of

MOST_VISITED = 2000  # with more ignored files than this, one is the agent's only if it was named before it existed
MOST_LISTED = 10_000  # with more only copies than this, the same goes for every file
CLOCK_LAG = 0.02  # file times come from a coarser clock
_UNKNOWN, _PARTIAL = "?", "~"  # heads a listing that git failed, or that lacks ignored files


class Handiwork:
    def __init__(self, session: Session, project: str) -> None:
        self._parts, self._project = ("sessions", gaps.session_name(session), "turn"), project
        self._folder = config.home().joinpath(*self._parts)
        self._listings: dict[str, set[str]] | None = None
        self._spans: list[tuple[float, float | None]] | None = None

    def new_turn(self, *, too_large: bool) -> None:
        """`too_large` is for a checkout that would take seconds to list."""
        shutil.rmtree(self._folder, ignore_errors=True)
        if tree := tree_of(self._project):
            with suppress(OSError):
                config.private_folder(*self._parts)
                (self._folder / digest(tree)).write_text(_UNKNOWN if too_large else self._only_copies_in(tree))

    def call_starts(self, call: Call, paths: Sequence[str], changed: Iterable[str] = ()) -> None:
        """For a call that could write. `paths` are the real names of where it runs and of what it names.

        `changed` are files that were just seen to have changed outside any call.
        """
        with suppress(OSError):
            config.private_folder(*self._parts)
            for scope in dict.fromkeys(filter(None, (self._to_list(call, path) for path in paths))):
                if not (listed := self._folder / digest(scope)).exists():
                    listed.write_text(self._only_copies_in(scope))
                    self._listings = None
            saved = [mark for path in (*paths, *changed) for mark in self._saved_meanwhile(path)]
            if saved := saved + [mark for path in paths for mark in self._renewed(path)]:
                with (self._folder / "saved").open("a") as file:
                    file.write(" ".join(["", *saved]))
            self._log("+", call)

    def call_ends(self, call: Call) -> None:
        with suppress(OSError):  # no call of this turn could write
            self._log("-", call)

    def made(self, found: OnlyCopy, *, running: bool = False) -> bool:
        if not self.was_at_work(found.status.st_ctime, running=running) or self._was_only_handled(found):
            return False
        listings, marks = self._listed(), _marks(found.path, found.status)
        scopes = (path.as_posix() for path in (Path(found.path), *Path(found.path).parents))
        watched = any(_would_hold(listings.get(digest(scope)), scope, found) for scope in scopes)
        return watched and all(listed.isdisjoint(marks) for listed in listings.values())

    def was_at_work(self, moment: float, lag: float = CLOCK_LAG, *, running: bool = False) -> bool:
        """With `running`, a call that has not reported back counts too."""
        if self._spans is None:
            self._spans = self._read_spans()
        return any(start - lag <= moment and (running if end is None else moment <= end) for start, end in self._spans)

    def _was_only_handled(self, found: OnlyCopy) -> bool:
        """Someone else wrote it in this turn, and a call then moved it or changed its mode."""
        written = found.status.st_mtime
        if written < found.status.st_ctime and not self.was_at_work(written, running=True):
            with suppress(OSError):
                return min((file.stat().st_mtime for file in self._folder.iterdir()), default=0.0) < written
        return False

    def _to_list(self, call: Call, path: str) -> str:
        """An edit tool changes only what it names, so the place around that need not be listed for it."""
        scope = self._scope(path)
        if call.tool is not Tool.WRITE or (self._folder / digest(scope)).exists():
            return scope
        return "" if os.path.isdir(path) else path

    def _scope(self, path: str) -> str:
        """What is listed before a call that names the path: its tree, else its project, else the file itself."""
        if scope := tree_of(path) or (self._project if is_within(path, self._project) else ""):
            unlisted = not os.path.lexists(path) and self._is_incomplete(scope)
            return path if unlisted else scope
        return "" if os.path.isdir(path) else path

    def _saved_meanwhile(self, path: str) -> tuple[str, ...]:
        """The marks of a file that someone else has changed since it, or its place, was listed."""
        for listing in (self._folder / digest(each) for each in (self._scope(path), path)):
            with suppress(OSError):
                status = os.lstat(path)
                since = stat.S_ISREG(status.st_mode) and listing.stat().st_mtime <= status.st_ctime
                if since and not self.was_at_work(status.st_ctime, running=True):
                    return _marks(path, status)
        return ()

    def _renewed(self, path: str) -> tuple[str, ...]:
        """The marks of someone else's file as it is now. An edit spoils one of the two, and a move the other."""
        with suppress(OSError):
            if stat.S_ISREG((status := os.lstat(path)).st_mode):
                marks = _marks(path, status)
                if any(not listed.isdisjoint(marks) for listed in self._listed().values()):
                    return marks
        return ()

    def _only_copies_in(self, scope: str) -> str:
        copies = OnlyCopies(self._project, MOST_VISITED)
        found = list(islice(copies.under(scope), MOST_LISTED + 1))
        theirs = (each for each in found if not self.made(each, running=True))
        marks = [mark for each in theirs for mark in _marks(each.path, each.status)]
        unknown = not copies.sure or len(found) > MOST_LISTED
        return " ".join([_UNKNOWN] * unknown + [_PARTIAL] * (not copies.whole) + marks)

    def _is_incomplete(self, scope: str) -> bool:
        with suppress(OSError), (self._folder / digest(scope)).open() as file:
            return file.read(1) in (_UNKNOWN, _PARTIAL)
        return False

    def _listed(self) -> dict[str, set[str]]:
        """The marks of what was an only copy before, by the digest of each place that was listed."""
        if self._listings is None:
            self._listings = {}
            with suppress(OSError):
                files = (file for file in self._folder.iterdir() if file.name != "calls")
                self._listings = {file.name: set(file.read_text().split()) for file in files}
        return self._listings

    def _log(self, sign: str, call: Call) -> None:
        with (self._folder / "calls").open("a") as file:
            file.write(f"{sign} {digest(call.key)} {time.time()}\n")

    def _read_spans(self) -> list[tuple[float, float | None]]:
        running: dict[str, float] = {}
        spans = []
        with suppress(OSError, ValueError):
            for sign, key, moment in map(str.split, (self._folder / "calls").read_text().splitlines()):
                if sign == "+":
                    running[key] = float(moment)
                elif key in running:
                    spans.append((running.pop(key), float(moment)))
        return [*spans, *((start, None) for start in running.values())]


def _would_hold(listed: set[str] | None, scope: str, found: OnlyCopy) -> bool:
    """Whether the file would be in the listing, had it been an only copy then."""
    if listed is None or _UNKNOWN in listed:
        return False
    return _PARTIAL not in listed or (found.tree == scope and found.kept is not Kept.IGNORED)


def _marks(path: str, status: os.stat_result) -> tuple[str, str]:
    """By its name, and by what it keeps when it is moved. A part of `.git` goes by the whole."""
    name = path.partition("/.git/")[0] + "/.git" if "/.git/" in path else path
    return digest(name), digest(f"{status.st_ino} {status.st_mtime_ns}")
