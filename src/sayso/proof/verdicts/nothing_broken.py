"""All that passed on the base still pass, when the base's tests and test settings meet the new code."""

from sayso.model.findings import CheckResult, State
from sayso.model.text import count
from sayso.proof.records import NOTHING_BROKEN, check
from sayso.proof.results.records import WHOLE, Ended
from sayso.proof.verdicts.comparing import Comparisons
from sayso.proof.verdicts.phrases import exited, listed, not_counted, verb


def nothing_broken(seen: Comparisons) -> CheckResult:
    base, after = seen.base, seen.old_tests
    if base.stopped or after.stopped:
        which = seen.name if base.stopped else f"the tests of {seen.name} on this code"
        return check(NOTHING_BROKEN, State.NOT_RUN, f"the run of {which} did not end in time")
    ended = _endings(seen)
    broken = [name for name, each in ended.items() if each in (Ended.FAILED, Ended.SKIPPED)]
    gone = [name for name, each in ended.items() if each is Ended.ABSENT]
    # Tests that never start because their hook failed are not reported at all.
    broken = [name for name in broken if name != WHOLE] or broken or (gone if seen.new_failures(after) else [])
    if broken:
        return _broken(seen, broken)
    if doubt := _doubt(seen, gone, len(ended)):
        return check(NOTHING_BROKEN, State.NOT_RUN, doubt)
    return _unbroken(seen, gone, len(ended))


def _endings(seen: Comparisons) -> dict[str, Ended]:
    """On the new code, of each test that passed on the base."""
    base, after = seen.base, seen.old_tests
    ended = {name: after.of(name, place).ended for name, place in seen.steady(base.ending(Ended.PASSED)).items()}
    if not base.last.complete and (base.last.passed or base.last.exit_code == 0):
        ended |= {name: Ended.FAILED for name in seen.failures(after) if base.of(name).ended is Ended.PASSED}
    return ended


def _broken(seen: Comparisons, broken: list[str]) -> CheckResult:
    after, places = seen.old_tests.last, seen.base.named()
    # A linter or a coverage limit can reject a mixed tree in which no test would fail.
    if after.unexplained and after.cause is None and seen.base.last.passed and seen.now.last.exit_code == 0:
        reason = f"with the tests of {seen.name} on this code, no test fails, but {exited(seen.old_tests)}"
        return check(NOTHING_BROKEN, State.NOT_RUN, reason)
    hidden = [name for name in broken if seen.now.of(name, places.get(name, "")).ended is not Ended.FAILED]
    reason = f"{count(len(broken), 'test')} of {seen.name} no longer {verb(len(broken))}: {listed(broken)}"
    if broken == [WHOLE]:
        reason = f"the tests of {seen.name}, as they were, fail on this code{seen.by_exit_code}"
    elif hidden:
        some = listed(hidden) if len(hidden) < len(broken) else verb(len(hidden), "it", "them")
        reason += f". The change rewrites, skips or deletes {some}"
    return check(NOTHING_BROKEN, State.FAIL, reason, broken=broken, hidden=hidden)


def _doubt(seen: Comparisons, gone: list[str], compared: int) -> str:
    base, after = seen.base.last, seen.old_tests.last
    if WHOLE in seen.flaky or (seen.flaky_in(seen.base) and not compared):
        return "the tests are flaky: they changed their mind on the same code"
    deleted = any(not file.after and file.path in seen.inseparable for file in seen.change.files)
    if gone and (deleted or len(gone) == compared):
        return f"{listed(gone)} went with the code, and cannot be separated from it"
    if gone and after.exit_code:
        return f"{listed(gone)} did not run on this code, and the run may have broken off"
    ran = base.passed or base.tests or base.empty or base.exit_code == 0
    hopeless = not (compared or seen.passing or seen.now.last.passed)
    if (hopeless or not ran) and after.exit_code and seen.change.base_has_tests:
        return f"the tests of {seen.name} do not run there: {exited(seen.base)}"
    return ""


def _unbroken(seen: Comparisons, gone: list[str], compared: int) -> CheckResult:
    last, flaky = seen.base.last, seen.flaky_in(seen.base)
    passed = last.passed - len(gone) - sum(last.of(name).ended is Ended.PASSED for name in flaky)
    if passed > 1:
        reason = f"the {passed:,} tests of {seen.name}, as they were, still pass"
    elif passed or compared:
        reason = f"the tests that passed on {seen.name} still pass"
    else:
        reason = f"no test passed on {seen.name}"
    if gone:
        reason += f"; {listed(gone)} no longer {verb(len(gone), 'comes', 'come')} out of the code"
    if seen.inseparable:
        reason += f"; the tests inside {listed(seen.inseparable)} cannot be separated, and ran as they are now"
    return check(NOTHING_BROKEN, State.PASS, reason + not_counted(flaky) + seen.by_exit_code, passed=passed, gone=gone)
