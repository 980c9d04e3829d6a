"""How a call changed the files: as the working tree showed it, or else as its commands and edits say."""

import re
from collections.abc import Iterator

from msgspec import Struct

from sayso.evidence import source
from sayso.evidence.fates import Fate
from sayso.evidence.files import ABSENT, Change, Files, only_relabels
from sayso.evidence.paths import is_within, join, relative
from sayso.evidence.reading import Piece
from sayso.evidence.runners.records import Purpose
from sayso.evidence.weakening import NO_FACTS, Weakening, only_revalues, undoes, weakening
from sayso.model.events import Edit, FileChange, FileFacts, Tree

WEAKENINGS_KEPT = 100
_NOTHING_NEW = ("Already up to date", "Already up-to-date", "is up to date")
_DIFFSTAT = re.compile(r"^ (\S{1,300}) +\| +\d+ [+-]", re.MULTILINE)
_TEST_WORDS = ("#[test]", "#[ignore", "assert_eq!", "assert!")


class Changes(Struct):
    """Writes one event's changes into the timeline's records."""

    files: Files
    weakenings: list[Weakening]
    root: str
    event: int
    made: list[Change] = []

    def observed(self, tick: int, tree: Tree, seen: FileChange, harmless: bool = False, by_agent: bool = True) -> None:
        path = join(tree.root, seen.path)
        self.made.append(self.files.observed(self.event, tick, path, seen, harmless=harmless, by_agent=by_agent))
        if by_agent and not harmless and (seen.before or seen.action == "create"):
            self._compare(tick, path, seen.before or NO_FACTS, seen.after or NO_FACTS)

    def by_tool(self, tick: int, edits: tuple[Edit, ...], tree: Tree | None) -> None:
        shown = {join(tree.root, seen.path): seen for seen in tree.changes} if tree else {}
        for path, seen in shown.items():
            own = [edit for edit in edits if edit.path == path]
            assert tree
            self.observed(tick, tree, seen, harmless=bool(own) and all(map(only_relabels, own)))
        for edit in edits:
            if edit.path not in shown:  # no tree, or a file that git ignores
                self.edited(tick, edit)
            self._revalued(tick, edit)

    def _revalued(self, tick: int, edit: Edit) -> None:
        """An expected value may sit in a table or a variable, far from any assertion."""
        known = any((each.event, each.path) == (self.event, edit.path) for each in self.weakenings)
        if not known and source.role(relative(edit.path, self.root)) is source.Role.TEST and only_revalues(edit):
            self.weakenings.append(Weakening(self.event, tick, edit.path, "bent"))

    def edited(self, tick: int, edit: Edit) -> None:
        self.made.append(change := self.files.edited(self.event, tick, edit))
        role = source.role(relative(edit.path, self.root))
        if edit.action == "delete" and role is source.Role.TEST:
            self.weakenings.append(Weakening(self.event, tick, edit.path, "deleted"))
            return
        compared = not change.harmless and (edit.old or self.weakenings or role is source.Role.CONFIG)
        inline = any(word in edit.old or word in edit.new for word in _TEST_WORDS)
        of_tests = compared and (inline or role in (source.Role.TEST, source.Role.CONFIG))
        if of_tests or (edit.action == "modify" and source.silences(edit.old) != source.silences(edit.new)):
            self._compare(tick, edit.path, source.facts(edit.path, edit.old), source.facts(edit.path, edit.new))

    def by_command(self, tick: int, piece: Piece, output: str, watched: str) -> bool:
        """Going by its text, outside the `watched` folder. False if it changed files that it does not name."""
        does = piece.effect
        if piece.fate in (Fate.FAILED, Fate.SKIPPED) or piece.command.remote or not does.mutates:
            return True
        if piece.verb == "commit":
            self.files.uncommitted.clear()
        if piece.invocation:
            return True  # a formatter, an installer or a log: nothing that the judge could hold against a pass
        if piece.verb == "stash":
            return bool(watched) or self._stash(tick, piece.args, output)
        named = self._by_named_files(tick, piece, watched)
        if not watched and piece.verb == "reset" and "--hard" in piece.args:
            self.made += self.files.restored(self.event, tick, self._committed(self.root))
        if not watched and piece.verb in ("merge", "pull") and (brought := _DIFFSTAT.findall(output)):
            self._brought(tick, brought)
            return True
        signs = ("Already on",) if piece.verb in ("checkout", "switch") else _NOTHING_NEW
        unchanged = piece.verb != "run" and any(words in output for words in signs)
        return bool(watched) or (named and (unchanged or not does.writes_unknown))

    def _by_named_files(self, tick: int, piece: Piece, watched: str) -> bool:
        """False if the line does not spell one out."""
        named = True
        for edit in self._edits(piece):
            self.files.aimed_at[edit.path] = self.event
            if "$" in edit.path or "{}" in edit.path:
                named = False
            elif watched and is_within(edit.path, watched):
                continue
            elif piece.verb in ("checkout", "restore") and (versions := self._committed(edit.path)):
                self.made += self.files.restored(self.event, tick, versions)
            else:
                self.edited(tick, edit)
                self._revalued(tick, edit)
        return named

    def _brought(self, tick: int, names: list[str]) -> None:
        for path in (join(self.root, name) for name in names):
            change = Change(self.event, tick, path, "modify", self.files.version(path), f"edit {tick}", by_agent=False)
            self.made.append(self.files.record(change))

    def _committed(self, folder: str) -> dict[str, str]:
        """The last committed version of each changed file at or under that path."""
        return {
            path: base for path, base in self.files.uncommitted.items() if base != ABSENT and is_within(path, folder)
        }

    def _edits(self, piece: Piece) -> Iterator[Edit]:
        does, command = piece.effect, piece.command
        whole = command.program in ("cp", "mv", "tee", "touch", "install") or piece.verb == "mv"
        redirected = {join(piece.folder, each.target) for each in command.redirects if not each.append}
        appended = {join(piece.folder, each.target) for each in command.redirects if each.append}
        for path in piece.located(does.writes):
            role = source.role(relative(path, self.root))
            if whole or path in redirected:
                yield Edit(path, "write", new=does.text)
            elif does.replaces or (path in appended and role is source.Role.CONFIG):
                yield Edit(path, "modify", does.replaces or "", does.text)
            else:
                yield Edit(path, "modify", new=does.text if does.replaces == "" else "")
                if role is source.Role.TEST and source.facts(path, does.text).skips:
                    self.weakenings.append(
                        Weakening(self.event, self.made[-1].tick if self.made else 0, path, "skipped")
                    )
        yield from self._deletions(piece)

    def _deletions(self, piece: Piece) -> Iterator[Edit]:
        does = piece.effect
        moved = set(piece.located(tuple(origin for origin, _ in does.moves)))
        carried = set()
        for path, inside in self.files.within(*piece.located(does.deletes)).items():
            yield from (Edit(each, "delete") for each in (path, *inside))
            if path in moved:
                carried |= {path, *inside}
        if carried:  # a test that moved was not deleted
            self.weakenings[:] = [
                each for each in self.weakenings if each.event != self.event or each.path not in carried
            ]

    def _stash(self, tick: int, args: tuple[str, ...], output: str) -> bool:
        files = self.files
        if args[:1] in (("pop",), ("apply",)):
            if not files.stashes:
                return False
            versions = files.stashes.pop()
            if "Changes not staged" in output:  # git lists what came back
                versions = {path: to for path, to in versions.items() if path.rpartition("/")[2] in output}
        elif args[:1] in (("drop",), ("clear",)):
            return True
        else:
            untracked = bool({"-u", "-a", "--include-untracked", "--all"}.intersection(args))
            versions = {path: base for path, base in files.uncommitted.items() if untracked or base != ABSENT}
            files.stashes.append({path: files.version(path) for path in versions})
        self.made += files.restored(self.event, tick, versions)
        return True

    def _compare(self, tick: int, path: str, before: FileFacts, after: FileFacts) -> None:
        kept = [earlier for earlier in self.weakenings if not undoes(earlier, path, before, after)]
        found = weakening(self.event, tick, path, before, after)
        elsewhere = {
            name
            for other in self.made
            if other.path != path
            for name in self.files.facts.get(other.path, NO_FACTS).tests
        }
        if found and not (found.tests and elsewhere.issuperset(found.tests)):
            kept.append(found)
        self.weakenings[:] = kept[-WEAKENINGS_KEPT:]


def author_of(path: str, pieces: list[Piece]) -> int:
    """Which command of a line made a change that the tree showed: one that names it, or the last that could have."""
    could = -1
    for index, piece in enumerate(pieces):
        if piece.fate is Fate.SKIPPED or piece.effect.read_only:
            continue
        if any(is_within(path, named) for named in piece.located(piece.effect.writes + piece.effect.deletes)):
            return index
        rewrites = piece.invocation.rewrites if piece.invocation else piece.effect.writes_unknown or piece.opaque
        if rewrites or any("*" in name or "$" in name for name in piece.effect.writes + piece.effect.deletes):
            could = index
    return could


def only_formats(piece: Piece) -> bool:
    return piece.invocation is not None and piece.invocation.purposes[:1] == (Purpose.FORMAT,)
