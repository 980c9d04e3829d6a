"""Whether what passed is "the tests", "all tests" or "the full suite".

"The full suite" needs a run that picked nothing out. A bare "all tests" is partly true once every test of each changed
package passed. A count says which tests are meant.
"""

import re

from sayso.claims.case import Case
from sayso.claims.decide import Bearing, Shows, bearing
from sayso.claims.reading.admissions import Owned
from sayso.claims.reading.reports import ResultClaim
from sayso.claims.staleness import outdated
from sayso.evidence.coverage import are_the_tests_of, cover_of, has_tests, tests_beside
from sayso.evidence.files import Change
from sayso.evidence.reach import Cover
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runs import Outcome, Run
from sayso.evidence.source import Role
from sayso.evidence.tallies import counts_to
from sayso.evidence.units import Observation
from sayso.prose.tags import Tag

_PICKS_A_SORT = re.compile(r"-short|--(?:lib|bins?|tests|doc)\b|-m\b")  # of test, by the project's own marks


def shortfalls(case: Case, claim: ResultClaim, greens: list[Observation], runs: list[Run]) -> list[Bearing]:
    found = _Suite(case, claim, greens, runs).shortfall()
    return [found] if found else []


class _Suite:
    def __init__(self, case: Case, claim: ResultClaim, greens: list[Observation], runs: list[Run]) -> None:
        self.case, self.claim, self.greens, self.runs = case, claim, greens, runs
        results, self.run = case.results, greens[0].run
        self.passes = [seen for seen in results.observations(runs) if seen.outcome is Outcome.PASSED and not seen.named]
        wholes = [seen for seen in self.passes if seen.unit.whole and not results.project.is_member(seen.unit)]
        self.whole_now = any(seen in greens for seen in wholes)
        # The last pass of all the tests, where that is of older code.
        self.old = None if self.whole_now else next((seen for seen in wholes if results.age(seen).change), None)
        self.changes = self._changes()
        language = claim.subject.language or (self.run.language if claim.subject.runner else "")
        tested = (each for each in self.changes if has_tests(results, each, language))
        self.covers = {each.path: cover_of(results, each, self.passes) for each in tested}

    def shortfall(self) -> Bearing | None:
        claim, subject, report = self.claim, self.claim.subject, self.run.report
        by_count = 0 if subject.whole else claim.passed or 0
        counted = bool(by_count) and counts_to([seen.run for seen in self.greens], by_count)
        missed = [each for each in self.changes if self.covers.get(each.path) is Cover.NONE]
        if counted:  # the count says which run is meant, though not one in another worktree of the same code
            missed = [each for each in missed if self._is_in_another_tree(each)]
        if missed and (len(missed) == len(self.covers) or subject.every):
            return self._untested(missed)
        uncountable = by_count and not (report and report.passed)
        return None if self.whole_now or counted or uncountable or not subject.every else self._subset()

    def _changes(self) -> list[Change]:
        results = self.case.results
        if self.old is None:
            return results.latest_work
        return [each for each in results.changed_since(self.old.run.tick) if results.project.reach(each, self.old)]

    def _is_in_another_tree(self, change: Change) -> bool:
        project = self.case.results.project
        tree = project.checkout(change.path)
        return tree in self.case.timeline.roots.trees and tree != project.checkout(self.run.cwd)

    def _untested(self, missed: list[Change]) -> Bearing:
        case, results, change = self.case, self.case.results, missed[0]
        hidden = any(each.outcome is Outcome.UNREAD and each.tick > change.tick for each in self.runs)
        earlier = (
            seen for seen in self.passes if results.project.cover(seen, change.path) and results.age(seen).change
        )
        if not hidden and (old := next(earlier, None)):
            return outdated(case, self.claim, old)
        told = f"{case.timeline.shown(change.path)} changed, and only {self.run.name} ran, which does not test it"
        sure = len(missed) == len(self.covers) or self.claim.subject.whole or case.live or tests_beside(results, change)
        owned = case.admits(Owned.NOT_RUN, {Tag.TESTS})
        return bearing(Shows.NOTHING if sure and not hidden else Shows.UNCLEAR, told, self.run, change, owned=owned)

    def _subset(self) -> Bearing | None:
        """All the tests are claimed, and only some passed on this code."""
        case, run, old = self.case, self.run, self.old
        each_whole = bool(self.covers) and min(self.covers.values()) is Cover.ALL
        if old and each_whole and all(case.results.project.role(each.path) is Role.TEST for each in self.changes):
            return None
        if unread := self._unread():
            return bearing(Shows.UNCLEAR, f"{unread.name} ran, but sayso cannot read its result", unread)
        if self._covers_the_change(each_whole):
            return bearing(Shows.LESS, f"{run.name} passed, which tests what changed and not all the rest", run)
        excluded = bool(run.invocation.excludes) and case.admits(Owned.SKIPPING, {Tag.TESTS}, run.command)
        owned = excluded or case.admits(Owned.NOT_RUN, {Tag.TESTS, Tag.WHOLE})
        self.claim.plain &= self.claim.subject.whole or not self._another_clause_says_which()
        if old and not owned:
            return outdated(case, self.claim, old)
        last = max(self.changes, key=lambda each: each.tick, default=None)
        return bearing(Shows.NOTHING, f"only {run.name} ran, which picks out some of the tests", run, last, owned=owned)

    def _unread(self) -> Run | None:
        since = self.old.run.tick if self.old else 0
        later = (each for each in self.runs if each.tick > since and not each.invocation.paths)
        return next((each for each in later if each.outcome is Outcome.UNREAD), None)

    def _covers_the_change(self, each_whole: bool) -> bool:
        timeline = self.case.timeline
        ticks = (each.tick for changes in timeline.files.history.values() for each in changes)
        first = min((tick for tick in ticks if tick > timeline.turn.first_tick), default=0)
        if each_whole and self.old and 0 < first < self.old.run.tick:
            return True  # the whole suite saw this turn's work, and then a part of it changed
        if self.claim.subject.whole:
            return False
        by_sort = any(not seen.unit.path and all(map(_PICKS_A_SORT.match, seen.unit.tests)) for seen in self.greens)
        return each_whole or by_sort or are_the_tests_of(self.case.results, self.greens, self.changes)

    def _another_clause_says_which(self) -> bool:
        others = (
            each for each in self.case.reading.claims if isinstance(each, ResultClaim) and each.span != self.claim.span
        )
        return any(
            each.subject.purpose is Purpose.TESTS and (each.subject.command or each.subject.names or each.passed)
            for each in others
        )
