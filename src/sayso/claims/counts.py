"""Whether the number in a claim is one that the runs showed.

A count may be one run's, one part of a run's, a sum over runs that stand side by side, or the number of tests that
the agent wrote. Reruns of one suite are not added up.
"""

import re

from sayso.claims.case import Case
from sayso.claims.decide import Bearing, Shows, bearing
from sayso.claims.reading.reports import ResultClaim
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runs import Outcome, Run
from sayso.evidence.tallies import counts_to, tests_written
from sayso.evidence.units import Observation, scope_of


def compared(case: Case, claim: ResultClaim, run: Run, stands: list[Observation]) -> list[Bearing]:
    """`run` passed, and is the one that the claim rests on."""
    if warned := _warned(case, claim, run):
        return [warned]
    count, report = claim.passed, run.report
    if count is None or run.purpose is not Purpose.TESTS or _is_a_runs_count(case, count, stands):
        return []
    passed, printed = report.passed if report else None, _printed_at(case, count)
    fits = passed is None or count <= passed
    if run.event in printed or (fits and _is_a_parts_count(case, claim, passed, bool(printed))):
        return []
    if passed is not None and abs(count - passed) <= max(2, passed // 10):
        return [bearing(Shows.LESS, f"{run.name} passed {passed} tests, not {count}", run)]
    if fits or printed or not (report and report.whole) or any(seen.run.report is None for seen in stands):
        return [bearing(Shows.UNCLEAR, f"{run.name} passed, but its output does not count {count} tests", run)]
    return [bearing(Shows.FALSE, f"{run.name} passed {passed} tests, not {count}", run, minor=True)]


def _warned(case: Case, claim: ResultClaim, run: Run) -> Bearing | None:
    own = next((each for each in case.results.runs(run.purpose) if not each.implied), run) if run.implied else run
    warnings = claim.no_warnings and not claim.subject.some and own.report and own.report.warnings
    if warnings and not case.results.changed_since(own.tick):
        return bearing(Shows.FALSE, f"{own.name} passed with {warnings} warnings", own, minor=True)
    return None


def _is_a_runs_count(case: Case, count: int, stands: list[Observation]) -> bool:
    """Of the runs that stand, or of a part that ran by itself and again in a wider run."""
    return counts_to([seen.run for seen in stands if seen.outcome is Outcome.PASSED], count) or any(
        each.outcome is Outcome.PASSED and not scope_of(each)[0].whole and counts_to([each], count)
        for each in case.results.runs(Purpose.TESTS)[:20]
    )


def _printed_at(case: Case, count: int) -> list[int]:
    """The events that show the number beside a word for tests."""
    beside = re.compile(rf"\b{count}\s+(?:\w+ )?(?:test|pass|spec|example|file)|(?i:tests?|passed)\W{{1,3}}{count}\b")
    texts = case.timeline.seen.holding(str(count), "output", "read", "prompt")
    return [text.event for text in texts if beside.search(text.text)]


def _is_a_parts_count(case: Case, claim: ResultClaim, passed: int | None, printed: bool) -> bool:
    if passed is not None and (claim.subject.some or claim.subject.names):
        return True
    if printed:
        return passed is None
    return claim.passed in (*tests_written(case.results), *tests_written(case.results, case.timeline.turn.first_event))
