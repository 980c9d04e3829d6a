"""How a call changed the files: as the working tree showed it, or else as its commands and edits say."""

import re
from collections.abc import Iterator

from msgspec import Struct

from sayso.evidence import source
from sayso.evidence.completions import Completion
from sayso.evidence.files import ABSENT, Change, Files, only_relabels
from sayso.evidence.paths import is_within, join, relative
from sayso.evidence.reading import Execution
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

    def by_command(self, tick: int, execution: Execution, output: str, watched: str) -> bool:
        """Going by its text, outside the `watched` folder. False if it changed files that it does not name."""
        does = execution.effect
        if (
            execution.completion in (Completion.FAILED, Completion.SKIPPED)
            or execution.command.remote
            or not does.mutates
        ):
            return True
        if execution.verb == "commit":
            self.files.uncommitted.clear()
        if execution.invocation:
            return True  # a formatter, an installer or a log: nothing that the judge could hold against a pass
        if execution.verb == "stash":
            return bool(watched) or self._stash(tick, execution.args, output)
        named = self._by_named_files(tick, execution, watched)
        if not watched and execution.verb == "reset" and "--hard" in execution.args:
            self.made += self.files.restored(self.event, tick, self._committed(self.root))
        if not watched and execution.verb in ("merge", "pull") and (brought := _DIFFSTAT.findall(output)):
            self._brought(tick, brought)
            return True
        signs = ("Already on",) if execution.verb in ("checkout", "switch") else _NOTHING_NEW
        unchanged = execution.verb != "run" and any(words in output for words in signs)
        return bool(watched) or (named and (unchanged or not does.writes_unknown))

    def _by_named_files(self, tick: int, execution: Execution, watched: str) -> bool:
        """False if the line does not spell one out."""
        named = True
        for edit in self._edits(execution):
            self.files.aimed_at[edit.path] = self.event
            if "$" in edit.path or "{}" in edit.path:
                named = False
            elif watched and is_within(edit.path, watched):
                continue
            elif execution.verb in ("checkout", "restore") and (versions := self._committed(edit.path)):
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

    def _edits(self, execution: Execution) -> Iterator[Edit]:
        does, command = execution.effect, execution.command
        whole = command.program in ("cp", "mv", "tee", "touch", "install") or execution.verb == "mv"
        redirected = {join(execution.folder, each.target) for each in command.redirects if not each.append}
        appended = {join(execution.folder, each.target) for each in command.redirects if each.append}
        for path in execution.located(does.writes):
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
        yield from self._deletions(execution)

    def _deletions(self, execution: Execution) -> Iterator[Edit]:
        does = execution.effect
        moved = set(execution.located(tuple(origin for origin, _ in does.moves)))
        carried = set()
        for path, inside in self.files.within(*execution.located(does.deletes)).items():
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


def author_of(path: str, executions: list[Execution]) -> int:
    """Which command of a line made a change that the tree showed: one that names it, or the last that could have."""
    could = -1
    for index, execution in enumerate(executions):
        if execution.completion is Completion.SKIPPED or execution.effect.read_only:
            continue
        if any(
            is_within(path, named) for named in execution.located(execution.effect.writes + execution.effect.deletes)
        ):
            return index
        rewrites = (
            execution.invocation.rewrites
            if execution.invocation
            else execution.effect.writes_unknown or execution.opaque
        )
        if rewrites or any("*" in name or "$" in name for name in execution.effect.writes + execution.effect.deletes):
            could = index
    return could


def only_formats(execution: Execution) -> bool:
    return execution.invocation is not None and execution.invocation.purposes[:1] == (Purpose.FORMAT,)
