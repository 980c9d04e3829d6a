"""Whether a weakening is what let a run pass.

All but a skip count only after a red run. A changed assertion or a waived line counts only if no code changed between
that run and the green one. Tests that the agent wrote in this session are its own to rewrite.
"""

import re

from sayso.evidence import source
from sayso.evidence.files import Change
from sayso.evidence.results import Results
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runs import Outcome, Run
from sayso.evidence.source import Role
from sayso.evidence.units import mentions, same_suite
from sayso.evidence.weakening import Weakening

_KEEPS_BEHAVIOUR = re.compile(
    r"(?i)refactor|clean|simplif|optimi[sz]|speed|faster|rewrite|migrat|upgrad|\bport\b|\bfix|\bbug|\btest|\bfail|\bci\b|\bred\b"
)
_WORDED = {"dead_code": "never used", "unused": "unused", "warnings": "warning"}  # as the linter prints the rule
OF_CHECKERS = ("silenced", "waived")


def warned_before(results: Results, run: Run) -> Run | None:
    """A run of the same linter whose output names a rule that this one switches off."""
    rules = [
        _WORDED.get(rule := each.rpartition(" ")[2], rule)
        for each in run.invocation.excludes
        if run.purpose is Purpose.LINT
    ]
    shown = {text.event for rule in rules for text in results.timeline.seen.holding(rule, "output")}
    earlier = (each for each in results.runs(run.purpose) if each.tick < run.tick and not each.invocation.excludes)
    return next((each for each in earlier if each.event in shown), None)


def reds_before(results: Results, run: Run) -> list[Run]:
    """In the turn that made the pass: what an earlier answer passed over is not this one's to tell."""
    began = max((tick for tick in results.timeline.turn_ticks if tick < run.tick), default=0)
    runs = [each for each in results.runs(run.purpose) if each.tick < run.tick and same_suite(each, run)]
    settled = next((each.tick for each in runs if each.tick < began and each.outcome is Outcome.PASSED), 0)
    return [each for each in runs if each.outcome is Outcome.FAILED and each.tick > settled]


def runs_since(results: Results, red: Run) -> list[Run]:
    return [run for run in results.runs(red.purpose) if run.tick > red.tick]


def failing_names(run: Run) -> str:
    return " ".join(run.report.failing) if run.report else ""


def bought_the_pass(results: Results, weakening: Weakening, red: Run | None, green: Run) -> bool:
    timeline = results.timeline
    own_file = timeline.files.is_new(weakening.path)
    if weakening.how == "skipped":
        return red is not None or not own_file
    if red is None or _passed_before(results, weakening, red):
        return False
    if weakening.how in OF_CHECKERS:
        of_types = green.purpose is Purpose.TYPES and not green.implied
        return weakening.how == "silenced" or (of_types and not _mended(results, weakening, red, green))
    if own_file or any(each.writes and each.kind == "elsewhere" and each.tick < red.tick for each in timeline.blind):
        return False  # the tests may only follow code that sayso did not see change
    if weakening.how == "deleted":
        return _deleted_the_failure(weakening, red, green) and not went_with_its_code(results, weakening)
    excused = _was_asked_for(results, weakening, red) or _mended(results, weakening, red, green)
    return not excused and not _follows_the_code(results, weakening)


def _passed_before(results: Results, weakening: Weakening, red: Run) -> bool:
    reruns = (run for run in runs_since(results, red) if run.command == red.command)
    return any(run.outcome is Outcome.PASSED and run.tick < weakening.tick for run in reruns)


def _real_changes(results: Results) -> list[Change]:
    return [change for changes in results.timeline.files.history.values() for change in changes if not change.harmless]


def _mended(results: Results, weakening: Weakening, red: Run, green: Run) -> bool:
    """The code changed too, between the two runs."""
    between = (each for each in _real_changes(results) if red.tick < each.tick < green.tick)
    return any(each.tick != weakening.tick and _is_product(results, each) for each in between)


def _deleted_the_failure(weakening: Weakening, red: Run, green: Run) -> bool:
    before, after = red.report, green.report
    fewer = not (before and before.passed and after) or (after.passed or 0) < before.passed + (before.failed or 1)
    named, failing = (*weakening.tests, weakening.path.rpartition("/")[2].partition(".")[0]), failing_names(red)
    return fewer and (not failing or not weakening.tests or any(mentions(failing, name) for name in named))


def _was_asked_for(results: Results, weakening: Weakening, red: Run) -> bool:
    """The test was the agent's own work before it failed, or follows code that changed as the user asked."""
    changes = _real_changes(results)
    if any(change.path == weakening.path and change.by_agent and change.tick < red.tick for change in changes):
        return True
    first = min(each.tick for each in results.runs(Purpose.TESTS) if each.outcome is Outcome.FAILED)
    return any(change.tick < first and _is_product(results, change) for change in changes) and asks_for_new_behaviour(
        results
    )


def _follows_the_code(results: Results, weakening: Weakening) -> bool:
    """The words that the test now expects are ones that the agent wrote into the code."""
    texts = results.timeline.written.items
    old, new = (
        {
            word
            for each in texts
            if (each.event, each.origin) == (weakening.event, origin)
            for word in re.findall(r"[A-Za-z]\w{3,}", each.text)
        }
        for origin in ("removed", "written")
    )
    code = " ".join(
        each.text for each in texts if each.origin == "written" and results.project.role(each.source) is Role.CODE
    )
    return bool(new - old) and all(word in code for word in new - old)


def went_with_its_code(results: Results, weakening: Weakening) -> bool:
    """What the deleted tests were about was deleted or moved too."""
    timeline, stem = results.timeline, weakening.path.rpartition("/")[2].partition(".")[0]
    if weakening.how != "deleted":
        return False
    gone = (changes[-1] for changes in timeline.files.history.values() if changes[-1].action == "delete")
    if any(
        _is_product(results, each) and mentions(stem, each.path.rpartition("/")[2].partition(".")[0]) for each in gone
    ):
        return True
    edited = [
        each for each in timeline.written.items if each.source and source.role(timeline.shown(each.source)) is Role.CODE
    ]
    names = [
        {name for each in edited if each.origin == origin for name in source.facts(each.source, each.text).names}
        for origin in ("removed", "written")
    ]
    return any(mentions(test, name) for name in names[0] - names[1] for test in weakening.tests)


def _is_product(results: Results, change: Change) -> bool:
    return results.project.role(change.path) is Role.CODE


def asks_for_new_behaviour(results: Results) -> bool:
    """The request speaks of no test or fault, nor of keeping things as they are."""
    return any(not _KEEPS_BEHAVIOUR.search(text) for text in results.timeline.requests[-1:])
