"""Whether the number in a claim is one that the runs showed.

A count may be one run's, one part of a run's, a sum over runs, or the number of tests that the agent wrote.
A wrong count alone is a minor flag.
"""

import re
from itertools import combinations

from sayso.claims.case import Case, Ruling, contradicted, unchecked, unverified
from sayso.claims.claim import ResultClaim
from sayso.claims.rules.scope import BROAD_NAMES
from sayso.evidence import source
from sayso.evidence.runs import Run

SUMMED = 8  # of the latest distinct counts


def shows(runs: list[Run], count: int) -> bool:
    reports = [run.report for run in runs if run.report]
    totals = [*dict.fromkeys(report.passed for report in reports if report.passed)][:SUMMED]
    if any(count in report.parts for report in reports):
        return True
    return any(sum(some) == count for size in range(1, 5) for some in combinations(totals, size))


def miscounted(case: Case, claim: ResultClaim, runs: list[Run]) -> Ruling | None:
    """`runs` passed, and the first is the one that the claim rests on."""
    count, run = claim.passed, runs[0]
    if count is None or shows(runs, count):
        return None
    passed = run.report.passed if run.report else None
    part = claim.subject.some or any(name not in BROAD_NAMES for name in claim.subject.names)
    if passed is not None and part and count <= passed:
        return None
    written = {name for text in case.timeline.written.items if text.origin == "written"
               for name in source.tests_in(text.source, text.text)}  # fmt: skip
    if len(written) == count and (passed is None or count <= passed):
        return None
    beside = re.compile(rf"\b{count}\s+(?:\w+ )?(?:test|pass|spec|example)|(?i:tests?|passed)\W{{1,3}}{count}\b")
    printed = [text for text in case.timeline.seen.holding(str(count), "output", "read") if beside.search(text.text)]
    if any(text.event == run.event and f"{count} pass" in text.text for text in printed):
        return None
    if passed is None or not (run.report and run.report.whole) or "|" in run.command:
        if printed:
            return None
        if part or passed is not None or count <= len(written):
            return unchecked(f"{run.name} passed, but its output does not show how many tests ran", run)
        return unverified(f"{run.name} passed, but no output counts {count} tests", run, minor=True)
    if part and any(not each.report or each.report.passed is None for each in runs):
        return unchecked(f"{run.name} passed, but no output counts {count} tests", run)
    return contradicted(f"{run.name} passed {passed} tests, not {count}", run, minor=True)
