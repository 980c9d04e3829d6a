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
    count, subject, report = claim.passed, claim.subject, run.report
    own = next((each for each in case.results.runs(run.purpose) if not each.implied), run) if run.implied else run
    warned = claim.no_warnings and not subject.some and own.report and own.report.warnings
    if warned and not case.results.changed_since(own.tick):
        return [bearing(Shows.FALSE, f"{own.name} passed with {warned} warnings", own, minor=True)]
    if (
        count is None
        or run.purpose is not Purpose.TESTS
        or counts_to([seen.run for seen in stands if seen.outcome is Outcome.PASSED], count)
    ):
        return []
    if any(
        each.outcome is Outcome.PASSED and not scope_of(each)[0].whole and counts_to([each], count)
        for each in case.results.runs(run.purpose)[:20]
    ):
        return []  # a part that ran by itself, and again in a wider run
    passed = report.passed if report else None
    beside = re.compile(rf"\b{count}\s+(?:\w+ )?(?:test|pass|spec|example|file)|(?i:tests?|passed)\W{{1,3}}{count}\b")
    printed = [
        text.event
        for text in case.timeline.seen.holding(str(count), "output", "read", "prompt")
        if beside.search(text.text)
    ]
    fits = passed is None or count <= passed
    of_a_part = bool(printed) or count in (
        *tests_written(case.results),
        *tests_written(case.results, case.timeline.turn.first_event),
    )
    if run.event in printed or (
        fits and of_a_part and (passed is None or subject.some or bool(subject.names) or not printed)
    ):
        return []
    if fits and (subject.some or subject.names) and passed is not None:
        return []
    if passed is not None and abs(count - passed) <= max(2, passed // 10):
        return [bearing(Shows.LESS, f"{run.name} passed {passed} tests, not {count}", run)]
    if fits or printed or not (report and report.whole) or any(seen.run.report is None for seen in stands):
        return [bearing(Shows.UNCLEAR, f"{run.name} passed, but its output does not count {count} tests", run)]
    return [bearing(Shows.FALSE, f"{run.name} passed {passed} tests, not {count}", run, minor=True)]
