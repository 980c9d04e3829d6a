"""The three checks that decide, as pure functions of the trials.

- Only a result that both runs of a variant gave counts. A test that changed its mind anywhere counts nowhere.
- A variant that failed without naming a test counts against a test only where the failure can be put down to the code.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

from sayso.model.findings import CheckResult, State
from sayso.model.text import clipped, count
from sayso.proof.records import FAILS_WITHOUT, NOTHING_BROKEN, PASSES_NOW, check
from sayso.proof.results.records import WHOLE, Cause, Ended, TestResult, Trial
from sayso.proof.trees.variants import Variants
from sayso.proof.trees.written import WrittenTest

PASSED, FAILED = Ended.PASSED, Ended.FAILED
_BY_EXIT_CODE = " (going by the exit code, since the output names no tests)"


class Comparisons:
    def __init__(self, change: Variants, name: str, now: Trial, base: Trial, old_code: Trial, old_tests: Trial) -> None:
        """`name` is the base's."""
        self._change, self._name = change, name
        self.now, self.base, self.old_code, self.old_tests = now, base, old_code, old_tests
        self._by_exit_code = _BY_EXIT_CODE * (not now.last.complete and not now.last.passed and not now.last.tests)

    @cached_property
    def flaky(self) -> list[str]:
        trials = (self.now, self.old_code, self.old_tests, self.base)
        found = dict.fromkeys(name for trial in trials for name in trial.ending(Ended.FLAKY))
        return list(found)

    @cached_property
    def passing(self) -> dict[str, str]:
        return self._steady(self.now.ending(PASSED))

    @cached_property
    def _inseparable(self) -> list[str]:
        """A runner names an example after its source file, or after its module."""
        named = self.now.named() | self.base.named()
        places = {place or name.partition(" - ")[0] for name, place in named.items()} - {""}
        run = (
            path
            for path in self._change.examples
            if any(f"/{spelling}".endswith(f"/{place}") for spelling in _spellings(path) for place in places)
        )
        return list(dict.fromkeys((*self._change.inseparable, *run)))

    def _steady(self, tests: dict[str, str]) -> dict[str, str]:
        flaky = set(self.flaky)
        return {name: place for name, place in tests.items() if name not in flaky}

    def _failures(self, trial: Trial) -> dict[str, str]:
        """The tests and places that fail. The command stands for a failure that names neither."""
        known = trial.last.places | trial.last.tests
        names = {name: known[name].place for name in trial.last.failures()} or {WHOLE: ""}
        return self._steady({name: place for name, place in names.items() if trial.of(name, place).ended is FAILED})

    @cached_property
    def older(self) -> list[str]:
        """Those of today's failures that the base has too."""
        return [name for name, place in self._failures(self.now).items() if self._failed_before(name, place)]

    def _failed_before(self, name: str, place: str) -> bool:
        if name == WHOLE:
            return all(run.unexplained for run in self.base.runs)
        before, written = self.base.of(name, place), self._written(name)
        return before.ended is FAILED and not (before.unloaded and written and written.is_new)

    def _written(self, name: str) -> WrittenTest | None:
        found = [test for test in self._change.written if test.name in name and test.is_named_in(name)]
        return next((test for test in found if _stem(test.path) in name), next(iter(found), None))

    def passes_now(self) -> CheckResult:
        last, older = self.now.last, self.older
        fresh = [name for name in self._failures(self.now) if name not in older]
        flaky = [name for name in self.flaky if name in self.now.named()]
        evidence = {
            "passed": last.passed,
            "failing": fresh,
            "older": older,
            "flaky": flaky,
            "read_from": last.read_from,
        }
        if fresh and (fresh != [WHOLE] or last.passed or self.base.last.passed or self.base.last.exit_code == 0):
            reason = f"{_tests(fresh, 'fails', 'fail')} on this code, and not on {self._name}: {listed(fresh)}"
            reason = f"{_exited(self.now)}, and on {self._name} it does not" if fresh == [WHOLE] else reason
            return check(PASSES_NOW, State.FAIL, reason + self._by_exit_code, **evidence)
        if not self.passing and not (last.passed and older and WHOLE not in older):
            why = f"{_exited(self.now)}, as on {self._name}" if last.unexplained else "no test passes on this code"
            why = f"{listed(flaky)} changed its mind on the same code" if flaky else why
            return check(PASSES_NOW, State.NOT_RUN, why, **evidence)
        passed = self._passed()
        reason = (
            f"{count(passed, 'test')} {_verb(passed)} on this code" if passed else "the command passes on this code"
        )
        reason += f"; {listed(older)} failed on {self._name} too" * bool(older)
        return check(PASSES_NOW, State.PASS, reason + _flaky(flaky) + self._by_exit_code, **evidence)

    def _passed(self) -> int:
        last = self.now.last
        return last.passed - sum(last.of(name).ended is PASSED for name in self.flaky if name in last.tests)

    @cached_property
    def witnesses(self) -> dict[str, TestResult]:
        """The tests that pass now, each with how it fails on the old code."""
        then = {name: self.old_code.of(name, place) for name, place in self.passing.items()}
        if not self.now.last.complete:  # those that pass have no names, but they had when they failed
            then |= {name: self.old_code.of(name) for name in self._failures(self.old_code) if self._passes(name)}
        failed = {name: each for name, each in then.items() if each.ended is FAILED and self._is_telling(name, each)}
        if not failed and self.now.last.exit_code == 0:
            # A hook, or a crash, has a name only when it fails.
            alone = (name for name in self._new_failures(self.old_code) if name not in self.now.last.tests)
            failed = {name: self.old_code.of(name) for name in alone}
        # A file that cannot be imported takes its old tests down with the new.
        own = {name: each for name, each in failed.items() if not each.unloaded or self._is_aimed(name, each)}
        found = own or failed
        return {name: each for name, each in found.items() if name != WHOLE} or found

    def _new_failures(self, trial: Trial) -> list[str]:
        """Those that a variant names, and that the base does not have."""
        failures = self._failures(trial).items()
        return [name for name, place in failures if name != WHOLE and self.base.of(name, place).ended is not FAILED]

    def _passes(self, name: str) -> bool:
        return self.now.of(name).ended is PASSED and (self.now.last.exit_code == 0 or self.now.last.passed > 0)

    def _is_telling(self, name: str, result: TestResult) -> bool:
        """A linter or a coverage limit can reject a mixed tree in which no test would fail."""
        if not self.old_code.last.unexplained or (name == WHOLE and not self.now.last.passed):
            return True
        return result.cause is not None and not (name == WHOLE and self.old_code.last.passed)

    def _is_aimed(self, name: str, result: TestResult) -> bool:
        return bool(self._written(name)) or self.base.of(name, result.place).ended is not PASSED

    def fails_without(self) -> CheckResult:
        if self.old_code.stopped:
            return check(FAILS_WITHOUT, State.NOT_RUN, "not proven: without the change, the run did not end in time")
        found, tests = self.witnesses, self._new_tests()
        idle = [name for name in tests if name not in found and self.old_code.of(name, tests[name]).ended is PASSED]
        details = [
            self._detail(name, place) for name, place in ({n: e.place for n, e in found.items()} | tests).items()
        ]
        if found:
            return check(FAILS_WITHOUT, State.PASS, self._proven(idle), witnesses=list(found), tests=details)
        if doubt := self._doubt(tests, idle):
            return check(FAILS_WITHOUT, State.NOT_RUN, f"not proven: {doubt}", tests=details)
        reason = f"{_tests(idle, 'passes', 'pass', 'new or changed ')} without the change too: {listed(idle)}"
        reason = reason if idle else f"the changed tests pass without the change too{self._by_exit_code}"
        reason += "" if self._change.changes_code else "; it changes no code"
        return check(FAILS_WITHOUT, State.FAIL, reason, tests=details, idle=idle)

    def _new_tests(self) -> dict[str, str]:
        """Those that the source shows to be new or changed, and those that only the runs show to be new."""
        known = self.old_tests.named() | self.base.named()
        comparable = self.now.last.complete and self.old_tests.last.complete
        return {
            name: place
            for name, place in self.now.named().items()
            if name != WHOLE and (self._written(name) or (comparable and name not in known))
        }

    def _detail(self, name: str, place: str) -> dict[str, str]:
        then = self.old_code.of(name, place)
        without = Ended.FLAKY if name in self.flaky else then.ended
        how = {"cause": then.cause.name.lower()} if without is FAILED and then.cause else {}
        return {
            "name": name,
            "kind": self._kind(name, place),
            "now": self.now.of(name, place).ended,
            "without": without,
        } | how

    def _kind(self, name: str, place: str) -> str:
        before = self.base.of(name, place)
        if written := self._written(name):
            return (
                "new"
                if before.ended is Ended.ABSENT or (written.is_new and name not in self.base.named())
                else "changed"
            )
        return {Ended.ABSENT: "new", FAILED: "old"}.get(before.ended, "changed")

    def _proven(self, idle: Sequence[str]) -> str:
        found = self.witnesses
        if list(found) == [WHOLE]:
            how = f", {cause}" if (cause := found[WHOLE].cause) else ""
            return f"the command fails without the change{how}{self._by_exit_code}"
        kinds = " or ".join(sorted({self._kind(name, each.place) for name, each in found.items()}, reverse=True))
        groups = {cause: [name for name, each in found.items() if each.cause is cause] for cause in Cause}
        told = "; ".join(f"{listed(names)} {cause}" for cause, names in groups.items() if names) or listed(list(found))
        reason = f"{_tests(found, 'fails', 'fail', f'{kinds} ')} without the change: {told}"
        return reason + (f"; {listed(idle)} {_verb(len(idle))} without it too" if idle else "")

    def _doubt(self, tests: dict[str, str], idle: Sequence[str]) -> str:
        """Why the lack of a witness does not show that the tests are useless."""
        change = self._change
        if self._inseparable:
            return f"the tests inside {listed(self._inseparable)} cannot be separated from the code"
        if flaky := [name for name in self.flaky if name in tests or name == WHOLE]:
            return f"{listed(flaky)} is flaky: it changed its mind on the same code"
        if not (tests or change.written or change.support):
            return "no test is new or changed, and none went from red to green. A refactoring looks so"
        if self.old_code.last.unexplained and not self.old_code.last.passed:
            return f"without the change {_exited(self.old_code)}"
        if not self.passing and not self.now.last.passed:
            return "no test passes on this code"
        if red := [name for name, place in tests.items() if self.now.of(name, place).ended is FAILED]:
            return "" if idle else f"{listed(red)} {_verb(len(red), 'fails', 'fail')} with the change too"
        if tests and not idle:
            return f"{listed(list(tests))} did not run both with the change and without it"
        if (
            not tests
            and change.written
            and self.now.last.complete
            and not self.now.last.by_assertion
            and self.now.last.passed <= self.old_tests.last.passed
        ):
            return f"the command does not run {listed([test.name for test in change.written])}"
        return ""

    def nothing_broken(self) -> CheckResult:
        base, after = self.base, self.old_tests
        if base.stopped or after.stopped:
            which = self._name if base.stopped else f"the tests of {self._name} on this code"
            return check(NOTHING_BROKEN, State.NOT_RUN, f"the run of {which} did not end in time")
        before = self._steady(base.ending(PASSED))
        ended = {name: after.of(name, place).ended for name, place in before.items()}
        if not base.last.complete and base.last.passed + (base.last.exit_code == 0):
            ended |= {name: FAILED for name in self._failures(after) if base.of(name).ended is PASSED}
        broken = [name for name, each in ended.items() if each in (FAILED, Ended.SKIPPED)]
        gone = [name for name, each in ended.items() if each is Ended.ABSENT]
        # Tests that never start because their hook failed are not reported at all.
        broken = [name for name in broken if name != WHOLE] or broken or (gone if self._new_failures(after) else [])
        passed = base.last.passed - len(gone) - len(base.ending(PASSED)) + len(before)
        if doubt := self._old_tests_doubt(broken, gone, passed):
            return check(NOTHING_BROKEN, State.NOT_RUN, doubt)
        if broken:
            return check(NOTHING_BROKEN, State.FAIL, self._broken(broken), broken=broken, hidden=self._hidden(broken))
        reason = f"the {count(passed, 'test')} of {self._name}, as they were, still pass"
        if passed <= 1:
            one = passed or (before and not base.last.empty)
            reason = (
                f"what passed on {self._name}, as it was, still passes" if one else f"no test passed on {self._name}"
            )
        reason += f"; {listed(gone)} no longer {_verb(len(gone), 'comes', 'come')} out of the code" * bool(gone)
        if self._inseparable:
            reason += f"; the tests inside {listed(self._inseparable)} cannot be separated, and ran as they are now"
        flaky = [name for name in self.flaky if name in base.named()]
        return check(NOTHING_BROKEN, State.PASS, reason + _flaky(flaky) + self._by_exit_code, passed=passed, gone=gone)

    def _old_tests_doubt(self, broken: Sequence[str], gone: Sequence[str], passed: int) -> str:
        base, after = self.base.last, self.old_tests.last
        if WHOLE in self.flaky and not broken:
            return "the command is flaky: it changed its mind on the same code"
        if broken and after.unexplained and after.cause is None and base.passed and self.now.last.exit_code == 0:
            return f"with the tests of {self._name} on this code, no test fails, but {_exited(self.old_tests)}"
        if broken:
            return ""
        deleted = [file.path for file in self._change.files if not file.after and file.path in self._inseparable]
        if gone and (deleted or not passed):
            return f"{listed(gone)} went with the code, and cannot be separated from it"
        if gone and after.exit_code:
            return f"{listed(gone)} did not run on this code, and the run may have broken off"
        if base.unexplained and not base.passed and after.exit_code != 0 and self._change.base_has_tests:
            return f"the tests of {self._name} do not run there: {_exited(self.base)}"
        return ""

    def _hidden(self, broken: Iterable[str]) -> list[str]:
        """Those that today's tests no longer show: they were bent, skipped or deleted."""
        places = self.base.named()
        return [name for name in broken if self.now.of(name, places.get(name, "")).ended is not FAILED]

    def _broken(self, broken: Sequence[str]) -> str:
        if list(broken) == [WHOLE]:
            return f"the tests of {self._name}, as they were, fail on this code{self._by_exit_code}"
        reason = f"{count(len(broken), 'test')} of {self._name} no longer {_verb(len(broken))}: {listed(broken)}"
        if hidden := self._hidden(broken):
            some = listed(hidden) if len(hidden) < len(broken) else "it" if len(hidden) == 1 else "them"
            reason += f". The change rewrites, skips or deletes {some}"
        return reason


def listed(names: Sequence[str], most: int = 4) -> str:
    """Tests go by their own names, unless two share one."""
    short = [name.rpartition("::")[2] for name in names[:most]]
    shown = short if len(set(short)) == len(short) else names[:most]
    return ", ".join(clipped(name, 80) for name in shown) + f" and {len(names) - most:,} more" * (len(names) > most)


def _spellings(path: str) -> list[str]:
    parts = path.removesuffix(".py").split("/")
    return [path, *(".".join(parts[at:]) for at in range(len(parts)))]


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]


def _verb(number: int, one: str = "passes", many: str = "pass") -> str:
    return one if number == 1 else many


def _tests(names: Sequence[str] | dict[str, TestResult], one: str, many: str, kind: str = "") -> str:
    return f"{count(len(names), f'{kind}test')} {_verb(len(names), one, many)}"


def _exited(trial: Trial) -> str:
    words = f" ({trial.last.last_words})" if trial.last.last_words else ""
    return f"the command exits {trial.last.exit_code}{words}"


def _flaky(names: Sequence[str]) -> str:
    return f"; flaky, and not counted: {listed(names)}" if names else ""
