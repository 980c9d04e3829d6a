"""Some test fails on the base's code, and passes now. Only new or changed tests that pass both ways make it fail."""

from sayso.model.findings import CheckResult, State
from sayso.model.text import count
from sayso.proof.records import FAILS_WITHOUT, check
from sayso.proof.results.records import WHOLE, Cause, Ended, TestResult
from sayso.proof.verdicts.comparing import Comparisons
from sayso.proof.verdicts.phrases import exited, listed, tests_fail, verb

PASSED, FAILED = Ended.PASSED, Ended.FAILED


def fails_without(seen: Comparisons) -> CheckResult:
    if seen.old_code.stopped:
        return check(FAILS_WITHOUT, State.NOT_RUN, "not proven: without the change, the run did not end in time")
    found, tests = _witnesses(seen), _new_tests(seen)
    idle = [name for name, place in seen.steady(tests).items() if seen.old_code.of(name, place).ended is PASSED]
    details = [_detail(seen, *test) for test in ({name: each.place for name, each in found.items()} | tests).items()]
    if found:
        return check(
            FAILS_WITHOUT, State.PASS, _proven(seen, found, idle), witnesses=[*found], idle=idle, tests=details
        )
    if doubt := _untried(seen, tests) or ("" if idle else _unrun(seen, tests)):
        return check(FAILS_WITHOUT, State.NOT_RUN, f"not proven: {doubt}", tests=details)
    if idle:
        kinds = _kinds(seen, {name: tests[name] for name in idle})
        reason = f"{count(len(idle), f'{kinds} test'.strip())} {verb(len(idle))} without the change too: {listed(idle)}"
    else:
        reason = f"the changed tests pass without the change too{seen.by_exit_code}"
    reason += "" if seen.change.changes_code else "; it changes no code"
    return check(FAILS_WITHOUT, State.FAIL, reason, idle=idle, tests=details)


def _witnesses(seen: Comparisons) -> dict[str, TestResult]:
    """The tests that pass now, each with how it fails on the old code."""
    then = {name: seen.old_code.of(name, place) for name, place in (seen.passing | _unnamed_now(seen)).items()}
    failed = {name: each for name, each in then.items() if each.ended is FAILED and _is_telling(seen, name, each)}
    # A file that cannot be imported takes its old tests down with the new.
    found = {name: each for name, each in failed.items() if not each.unloaded or _is_aimed(seen, name, each)} or failed
    return {name: each for name, each in found.items() if name != WHOLE} or found


def _unnamed_now(seen: Comparisons) -> dict[str, str]:
    """What has a name only when it fails: a hook, a plan that was not met, or any test of a runner that says little."""
    now = seen.now.last
    if not now.complete:
        failures = seen.failures(seen.old_code) if now.exit_code == 0 or now.passed else {}
        return {name: place for name, place in failures.items() if seen.now.of(name).ended is PASSED}
    named = any(seen.old_code.of(*test).ended is FAILED for test in seen.passing.items())
    if named or now.exit_code:
        return {}
    return {name: "" for name in seen.new_failures(seen.old_code) if name not in now.tests}


def _is_telling(seen: Comparisons, name: str, result: TestResult) -> bool:
    """A linter or a coverage limit can reject a mixed tree in which no test would fail."""
    if not seen.old_code.last.unexplained or (name == WHOLE and not seen.now.last.passed):
        return True
    return result.cause is not None and not (name == WHOLE and seen.old_code.last.passed)


def _is_aimed(seen: Comparisons, name: str, result: TestResult) -> bool:
    return bool(seen.written(name)) or seen.base.of(name, result.place).ended is not PASSED


def _new_tests(seen: Comparisons) -> dict[str, str]:
    """Those that the source shows to be new or changed, and those that only the runs show to be new."""
    known = seen.old_tests.named() | seen.base.named()
    comparable = seen.now.last.complete and seen.old_tests.last.complete
    return {
        name: place
        for name, place in seen.now.named().items()
        if name != WHOLE and (seen.written(name) or (comparable and name not in known))
    }


def _detail(seen: Comparisons, name: str, place: str) -> dict[str, str]:
    then = seen.old_code.of(name, place)
    without = Ended.FLAKY if name in seen.flaky else then.ended
    told = {"name": name, "kind": _kind(seen, name, place), "now": seen.now.of(name, place).ended, "without": without}
    return told | ({"cause": then.cause.name.lower()} if without is FAILED and then.cause else {})


def _kind(seen: Comparisons, name: str, place: str) -> str:
    before = seen.base.of(name, place).ended
    if written := seen.written(name):
        return "new" if before is Ended.ABSENT or (written.is_new and name not in seen.base.last.tests) else "changed"
    return {Ended.ABSENT: "new", FAILED: "old"}.get(before, "changed")


def _kinds(seen: Comparisons, tests: dict[str, str]) -> str:
    """Nothing where old tests stand beside others, since "old or new" says nothing."""
    kinds = sorted({_kind(seen, *test) for test in tests.items()}, reverse=True)
    return "" if "old" in kinds and len(kinds) > 1 else " or ".join(kinds)


def _proven(seen: Comparisons, found: dict[str, TestResult], idle: list[str]) -> str:
    if list(found) == [WHOLE]:
        how = f", {cause}" if (cause := found[WHOLE].cause) else ""
        return f"the command fails without the change{how}{seen.by_exit_code}"
    groups = {cause: [name for name, each in found.items() if (each.cause or Cause.ERROR) is cause] for cause in Cause}
    told = "; ".join(f"{listed(names)} ({cause})" for cause, names in groups.items() if names)
    kinds = _kinds(seen, {name: each.place for name, each in found.items()})
    reason = f"{tests_fail(found, kinds)} without the change: {told}"
    return reason + (f"; {listed(idle)} {verb(len(idle))} without it too" if idle else "")


def _untried(seen: Comparisons, tests: dict[str, str]) -> str:
    """Why the lack of a witness does not show that the tests are useless."""
    if seen.inseparable:
        return f"the tests inside {listed(seen.inseparable)} cannot be separated from the code"
    if flaky := [name for name in seen.flaky if name in tests or name == WHOLE]:
        return f"{listed(flaky)} is flaky: it changed its mind on the same code"
    if not (tests or seen.change.written or seen.change.support):
        return "no test is new or changed, and none went from red to green. A refactoring looks so"
    if not seen.passing and not seen.now.last.passed:
        return "no test passes on this code"
    if seen.old_code.last.unexplained and not seen.old_code.last.passed:
        return f"without the change {exited(seen.old_code)}"
    return ""


def _unrun(seen: Comparisons, tests: dict[str, str]) -> str:
    """No new or changed test was seen to pass without the change."""
    now = seen.now.last
    if red := [name for name, place in tests.items() if seen.now.of(name, place).ended is FAILED]:
        return f"{listed(red)} {verb(len(red), 'fails', 'fail')} with the change too"
    if tests:
        return f"{listed(list(tests))} did not run both with the change and without it"
    if not now.complete or now.by_assertion or now.passed > seen.old_tests.last.passed:
        return ""  # they may have run under no name, or another
    if seen.change.written:
        return f"the command does not run {listed([test.name for test in seen.change.written])}"
    return f"no test is new or changed, only what the tests use: {listed(seen.change.support)}"
