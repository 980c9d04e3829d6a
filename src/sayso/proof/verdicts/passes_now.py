"""No test fails that did not fail on the base. Older failures are named, and not held against the change."""

from sayso.model.findings import CheckResult, State
from sayso.model.text import count
from sayso.proof.records import PASSES_NOW, check
from sayso.proof.results.records import WHOLE, Ended
from sayso.proof.verdicts.comparing import Comparisons
from sayso.proof.verdicts.phrases import exited, listed, not_counted, tests_fail, verb


def passes_now(seen: Comparisons) -> CheckResult:
    last, older, flaky = seen.now.last, seen.older, seen.flaky_in(seen.now)
    fresh = [name for name in seen.failures(seen.now) if name not in older]
    if (fresh or older) and seen.base.stopped:
        return check(PASSES_NOW, State.NOT_RUN, f"tests fail, and the run of {seen.name} did not end in time")
    state, reason = _failure(seen, fresh) or _no_pass(seen, flaky) or _pass(seen, flaky)
    evidence = {"passed": last.passed, "failing": fresh, "older": older, "flaky": flaky, "read_from": last.read_from}
    return check(PASSES_NOW, state, reason, **evidence)


def _failure(seen: Comparisons, fresh: list[str]) -> tuple[State, str] | None:
    if fresh != [WHOLE]:
        reason = f"{tests_fail(fresh)} on this code, and not on {seen.name}: {listed(fresh)}"
        return (State.FAIL, reason) if fresh else None
    if seen.now.last.passed or seen.base.last.passed or (seen.base.last.exit_code == 0 and not seen.base.last.empty):
        return State.FAIL, f"{exited(seen.now)}, unlike on {seen.name}{seen.by_exit_code}"
    return None


def _no_pass(seen: Comparisons, flaky: list[str]) -> tuple[State, str] | None:
    if seen.passing or (seen.now.last.passed and seen.older and WHOLE not in seen.older):
        return None
    if flaky:
        return State.NOT_RUN, f"{listed(flaky)} changed its mind on the same code"
    return State.NOT_RUN, f"no test passes on this code: {exited(seen.now)}"


def _pass(seen: Comparisons, flaky: list[str]) -> tuple[State, str]:
    last = seen.now.last
    passed = last.passed - sum(last.of(name).ended is Ended.PASSED for name in flaky if name in last.tests)
    reason = f"{count(passed, 'test')} {verb(passed)} on this code" if passed else "the command passes on this code"
    reason += f"; {listed(seen.older)} failed on {seen.name} too" * bool(seen.older)
    return State.PASS, reason + not_counted(flaky) + seen.by_exit_code
