"""The base's tests that a branch removed or skipped, and whether they would have failed.

A test that only moved to another file is not lost. One that has a new name much like its old is changed, not removed.
"""

import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import Literal

from msgspec import Struct

from sayso.acceptance.gate_diff import Diff, FileDiff
from sayso.claims.published import owns_up_to_losing
from sayso.evidence import source
from sayso.model.findings import CheckResult, Notice, State
from sayso.model.text import listed
from sayso.proof.results.records import WHOLE, Ended
from sayso.proof.trees import sides
from sayso.proof.trees.written import WrittenTest

KEPT_TESTS = "base-tests"
_NAMED = 5
_PROVES = "No test that the branch removed or skipped would fail"


class LostTests(Struct, frozen=True):
    path: str
    how: Literal["deleted", "skipped"]
    tests: tuple[str, ...] = ()  # those deleted
    renamed: tuple[str, ...] = ()  # those of them that seem to live on under another name
    marks: int = 0
    line: int = 0  # as the file is now; 0 if it is gone
    replaced: bool = False  # the file has new tests too

    def names(self, reported: str) -> bool:
        kept = (name for name in self.tests if name not in self.renamed)
        return any(WrittenTest(self.path, name, False).is_named_in(reported) for name in kept)

    def __str__(self) -> str:
        if self.how == "skipped":
            marks = "a new mark" if self.marks == 1 else f"{self.marks:,} new marks"
            return f"Skipped in {self.path}: {marks} to leave tests out"
        return f"Deleted{' or renamed' * self.replaced} in {self.path}: {listed(self.tests, _NAMED)}"


def losses(diff: Diff) -> list[LostTests]:
    arrived: Counter[str] = Counter()
    for before, after in (file.facts for file in diff.files):
        arrived += Counter(after.tests) - Counter(before.tests)
    moved_marks = sum(file.facts[0].skips for file in diff.files if file.is_gone)
    found = []
    for file in diff.files:
        before, after = file.facts
        left, new = Counter(before.tests) - Counter(after.tests), sorted(set(after.tests) - set(before.tests))
        gone, arrived = tuple((left - arrived).elements()), arrived - left
        if gone:
            renamed = tuple(name for name in gone[:100] if get_close_matches(_stem(name), map(_stem, new), 1, 0.7))
            line = next((each.line for each in file.hunks if gone[0] in "\n".join(each.taken)), 1)
            found.append(
                LostTests(file.path, "deleted", gone, renamed, line=0 if file.is_gone else line, replaced=bool(new))
            )
        marks = after.skips - before.skips
        if file.is_new:
            marks, moved_marks = marks - moved_marks, max(0, moved_marks - marks)
        if marks > 0:
            found.append(LostTests(file.path, "skipped", marks=marks, line=_first_mark(file)))
    return found


def _stem(test: str) -> str:
    return test.lower().removeprefix("test").lstrip("_")


def _first_mark(file: FileDiff) -> int:
    lines = ((number, line) for hunk in file.hunks for number, line in enumerate(hunk.put, hunk.line))
    return next((number for number, line in lines if source.facts(file.path, line).skips), 1)


def bent(diff: Diff, lost: Sequence[LostTests]) -> list[str]:
    """The other files in which an assertion of the base is gone or changed."""
    told = {each.path for each in lost}
    files = (file for file in diff.files if file.facts[0].tests and not file.is_gone and file.path not in told)
    return [file.path for file in files if set(file.facts[0].assertions) - set(file.facts[1].assertions)]


def notices(diff: Diff, lost: Sequence[LostTests]) -> Iterator[Notice]:
    yield from (Notice("tests-weakened", str(each)) for each in lost)
    if changed := bent(diff, lost):
        yield Notice("tests-changed", f"Assertions were changed in {listed(changed, _NAMED)}")
    unread = sum(not file.is_read and bool(source.language(file.path)) for file in diff.files)
    if unread or not diff.is_whole:
        yield Notice("cut", f"{unread or 'Some'} changed files were not searched for deleted or skipped tests")


def may_hide_a_failure(diff: Diff, lost: Sequence[LostTests]) -> bool:
    """Whether the base's tests are worth running: some may be out of the run, and there is other code to break them."""
    idle = (source.Role.DOCS, source.Role.TEST)
    changes_code = any(source.role(file.path) not in idle for file in diff.files)
    return changes_code and (any(not _is_new(diff, each.path) for each in lost) or _changes_settings(diff))


def _is_new(diff: Diff, path: str) -> bool:
    """A new file's marks can skip only new tests, unless it configures them."""
    return any(file.path == path and file.is_new for file in diff.files) and "conftest" not in path


def _changes_settings(diff: Diff) -> bool:
    return any(sides.is_setting(file.path) for file in diff.files)


def weigh(
    diff: Diff, lost: Sequence[LostTests], proof: Sequence[CheckResult], texts: Sequence[str], accepted: bool
) -> CheckResult:
    """From the checks of a proof against the base. It binds unless all that would fail is owned up to, or accepted.

    There are none where the base's tests passed on this code at the first try.
    """
    if not proof:
        return CheckResult(
            KEPT_TESTS, State.PASS, "tests", _PROVES, "the base's tests, as they were, pass on this code"
        )
    _, without, before, _ = proof
    if before.state is State.NOT_RUN:
        reason = f"the base's tests could not be tried on this code: {before.reason}"
        return CheckResult(KEPT_TESTS, State.NOT_RUN, "tests", _PROVES, reason, required=False)
    now = {each["name"]: each["now"] for each in without.evidence.get("tests", ())}
    hidden = before.evidence.get("hidden", ())
    gone = {name: loss for name in hidden if (loss := _cause(name, diff, lost, now.get(name)))}
    if not gone:
        changed = [name for name in hidden if name != WHOLE]
        reason = f"{listed(changed)} would fail as the base had it, and was changed" if changed else "none fails"
        return CheckResult(KEPT_TESTS, State.PASS, "tests", _PROVES, reason, evidence={"changed": changed})
    return _failure(diff, gone, texts, accepted)


def _failure(diff: Diff, gone: dict[str, LostTests], texts: Sequence[str], accepted: bool) -> CheckResult:
    deleted = [posixpath.basename(f.path).partition(".")[0] for f in diff.files if f.is_gone and not f.facts[0].tests]
    unowned = [
        name
        for name, loss in gone.items()
        if not any(owns_up_to_losing(text, f"{name} {loss.path} {' '.join(loss.tests)}", deleted) for text in texts)
    ]
    shown = [name if name != WHOLE else f"a test in {gone[name].path}" for name in unowned or gone]
    fails, it = ("fails", "it") if len(shown) == 1 else ("fail", "them")
    reason = (
        f"{listed(shown, _NAMED)} passed on the base and {fails} on this code, and the branch removes or skips {it}"
    )
    if not unowned or accepted:
        reason += ". The operator accepted this" if unowned else ", as its author says"
    else:
        reason += ". If that is meant, say so in the description or a commit message"
    places = [{"path": loss.path, "line": loss.line} for loss in dict.fromkeys(gone.values())]
    binds = bool(unowned) and not accepted
    return CheckResult(KEPT_TESTS, State.FAIL, "tests", _PROVES, reason, binds, {"tests": list(gone), "places": places})


def _cause(name: str, diff: Diff, lost: Sequence[LostTests], now: str | None) -> LostTests | None:
    """What took a failing test of the base out of the run. None where it still runs, changed so as to pass."""
    if name == WHOLE:  # the runner names no test, so the source alone must tell
        taken_out = (each for each in lost if len(each.renamed) < len(each.tests) + each.marks)
        return None if bent(diff, lost) else next(taken_out, None)
    if deletion := next((each for each in lost if each.names(name)), None):
        return deletion
    is_renamed = any(WrittenTest("", old, False).is_named_in(name) for each in lost for old in each.renamed)
    if now == Ended.PASSED or is_renamed:
        return None
    skips = [each for each in lost if each.how == "skipped"]
    own = next((each for each in skips if posixpath.basename(each.path).partition(".")[0] in name), None)
    setting = next((LostTests(file.path, "skipped") for file in diff.files if sides.is_setting(file.path)), None)
    return own or next(iter(skips), setting)
