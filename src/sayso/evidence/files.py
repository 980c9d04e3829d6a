"""Which files changed, in what order, and whether a change was later undone.

Each change has a version before and after it. Live, a version is the file's digest without comments and layout.
From a transcript it is a name made up for the edit; an edit that only undoes the last one gets the old name back.
"""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from sayso.evidence import source
from sayso.evidence.paths import is_named
from sayso.model.events import Edit, FileChange, FileFacts

KEPT_PER_FILE = 12
ABSENT = ""
_LAYOUT = ("\n", "<indent>", "<dedent>")
Action = Literal["create", "write", "modify", "delete"]

# Keys of a manifest that describe a project and decide nothing about how it runs.
_LABEL_LINE = re.compile(
    r"""\s*["']?(version|description|authors?|license|keywords|readme|homepage|repository)["']?\s*[:=]|\s*<version>"""
)

_SENTENCE = re.compile(r"(?:[\w'-]++[,.:]? ){2,200}[\w'-]++\.")


class Change(Struct, frozen=True, array_like=True):
    event: int
    tick: int  # orders changes and runs, also within one call
    path: str  # absolute
    action: Action
    before: str
    after: str
    harmless: bool = False  # it cannot alter what the code does
    by_agent: bool = True
    undo: tuple[str, str] | None = None  # the old and new text of the edit that would undo it


class Files(Struct):
    history: dict[str, list[Change]] = {}  # the most recently changed file comes last
    facts: dict[str, FileFacts] = {}
    read: dict[str, int] = {}
    aimed_at: dict[str, int] = {}  # named by a command that writes, whatever came of it
    uncommitted: dict[str, str] = {}  # the version at the last commit
    stashes: list[dict[str, str]] = []

    def version(self, path: str) -> str:
        return self.history[path][-1].after if path in self.history else "?"

    def record(self, change: Change) -> Change:
        changes = self.history.pop(change.path, [])
        changes.append(change)
        if len(changes) > KEPT_PER_FILE:
            del changes[1]  # the first says whether the session made the file
        self.history[change.path] = changes
        self.uncommitted.setdefault(change.path, change.before)
        return change

    def observed(self, event: int, tick: int, path: str, seen: FileChange, *, harmless: bool, by_agent: bool) -> Change:
        """The working tree showed a change."""
        before = ABSENT if seen.action == "create" else seen.before.code if seen.before else f"before {tick}"
        after = ABSENT if seen.action == "delete" else seen.after.code if seen.after else f"after {tick}"
        if seen.after:
            self.facts[path] = seen.after
        else:
            self.facts.pop(path, None)
        return self.record(Change(event, tick, path, seen.action, before, after, harmless or before == after, by_agent))

    def edited(self, event: int, tick: int, edit: Edit) -> Change:
        """A tool or a command says that it changed a file."""
        path, action = edit.path, edit.action
        if action == "write" and (edit.old or path in self.read or self.version(path) not in ("?", ABSENT)):
            action = "modify"
        before = ABSENT if action == "create" else self.version(path)
        if action == "delete":
            return self.record(Change(event, tick, path, action, before, ABSENT))
        after, undo = f"edit {tick}", None
        if edit.old or (edit.new and edit.action == "modify"):
            old, new = _differing(edit)
            last = next(
                (each for each in reversed(self.history.get(path, ())) if each.after == before and each.undo), None
            )
            if last and last.undo == (old, new):
                after = last.before
            elif old == new or only_relabels(edit) or only_rewords(edit):
                return self.record(Change(event, tick, path, action, before, before, harmless=True))
            elif len(old) + len(new) < 2000:
                undo = (new, old)
        return self.record(Change(event, tick, path, action, before, after, undo=undo))

    def restored(self, event: int, tick: int, versions: dict[str, str]) -> list[Change]:
        return [
            self.record(Change(event, tick, path, "modify", self.version(path), to)) for path, to in versions.items()
        ]

    def changed_since(self, tick: int, known: dict[str, Change | None] | None = None) -> Iterator[Change]:
        """For each file whose code is not what it was at that tick, newest first: the change that made it so.

        `known` keeps what a file's whole history comes to, for a caller that asks of many ticks at one moment.
        """
        known = {} if known is None else known
        for path, changes in reversed(self.history.items()):
            if changes[-1].tick <= tick:
                return
            if changes[0].tick <= tick:
                net = _net([change for change in changes if change.tick > tick])
            elif path in known:
                net = known[path]
            else:
                net = known[path] = _net(changes)
            if net:
                yield net

    def changes_to(self, name: str) -> list[Change]:
        """The agent's changes to the files that a name could mean, or to a folder that held them, oldest first."""
        found = [
            change
            for path, changes in self.history.items()
            if is_named(path, name) or (changes[-1].action == "delete" and f"/{path.rpartition('/')[2]}/" in f"/{name}")
            for change in changes
            if change.by_agent
        ]
        return sorted(found, key=lambda change: change.tick)

    def is_new(self, path: str) -> bool:
        """Made in this session, as far as is known."""
        return path in self.history and self.history[path][0].action in ("create", "write")

    def within(self, *folders: str) -> dict[str, list[str]]:
        """The known files below each folder, in one pass however many folders there are."""
        found: dict[str, list[str]] = {folder.rstrip("/"): [] for folder in folders}
        for path in dict.fromkeys((*self.history, *self.read)) if folders else ():
            above = path
            while "/" in above:
                above = above.rpartition("/")[0]
                if above in found:
                    found[above].append(path)
        return {folder: found[folder.rstrip("/")] for folder in folders}


def _net(changes: list[Change]) -> Change | None:
    """The one that stands for them all; None if they leave the code as it was."""
    real = [change for change in changes if not change.harmless]
    if not real or real[0].before == real[-1].after:
        return None
    if real[0].action == "write" and real[-1].action == "delete":
        return None  # a scratch file came and went
    return real[0] if real[0].action in ("create", "write") else real[-1]


def only_relabels(edit: Edit) -> bool:
    """A version bump or a new description in a manifest."""
    if source.role(edit.path.rpartition("/")[2]) is not source.Role.CONFIG:
        return False
    lines = set(edit.old.splitlines()) ^ set(edit.new.splitlines())
    return bool(lines) and all(_LABEL_LINE.match(line) for line in lines)


def only_rewords(edit: Edit) -> bool:
    """A fragment of a sentence in a source file. Without the file, it could be of a comment or of a string."""
    return bool(source.language(edit.path)) and all(map(_SENTENCE.fullmatch, (edit.old, edit.new)))


def _differing(edit: Edit) -> tuple[str, str]:
    """The code that an edit takes out and puts in, without the context that both sides share."""
    if source.role(edit.path.rpartition("/")[2]) is source.Role.DOCS:
        return edit.old, edit.new
    old, new = source.tokens(edit.path, edit.old), source.tokens(edit.path, edit.new)
    if len(edit.old.splitlines()) != len(edit.new.splitlines()):  # a fragment's blocks depend on where it starts
        old, new = (tuple(token for token in each if token not in _LAYOUT) for each in (old, new))
    start, shortest = 0, min(len(old), len(new))
    while start < shortest and old[start] == new[start]:
        start += 1
    end = 0
    while end < shortest - start and old[-1 - end] == new[-1 - end]:
        end += 1
    taken, put = old[start : len(old) - end], new[start : len(new) - end]
    if not taken or not put:
        taken, put = tuple(sorted(taken)), tuple(sorted(put))  # where an insertion starts depends on its context
    return " ".join(taken), " ".join(put)
