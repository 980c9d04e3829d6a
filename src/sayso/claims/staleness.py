"""What a result of older code shows. A build or lint pass is partly true of later code that another run compiled."""

from sayso.claims.case import Case
from sayso.claims.decide import Bearing, Shows, bearing
from sayso.claims.matching import owns_up_to, tags_of
from sayso.claims.reading.admissions import Owned
from sayso.claims.reading.reports import ResultClaim
from sayso.evidence.coverage import leaves_changes_untested
from sayso.evidence.files import Change
from sayso.evidence.reach import Reach
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runs import Outcome, Run
from sayso.evidence.units import Observation


def outdated(case: Case, claim: ResultClaim, old: Observation) -> Bearing:
    run, age = old.run, case.results.age(old)
    assert age.change
    path, later = case.timeline.shown(age.change.path), _runs_since(case, run, age.change)
    if hiding := next(
        (each for each in later if each.purpose is None and each.outcome in (Outcome.PASSED, Outcome.UNREAD)), None
    ):
        return bearing(Shows.UNCLEAR, f"{hiding.name} ran since {path} changed, and may have checked this", run, hiding)
    owned = case.admits(Owned.NOT_RERUN, tags_of(run.purpose), run.command)
    if old.outcome is Outcome.FAILED:
        told = f"{run.name} failed, and was not run again after {path} changed"
        shown = Shows.NOTHING if age.sure else Shows.UNCLEAR
        return bearing(shown, told, run, age.change, owned=owned or owns_up_to(case, old))
    told = (
        f"{run.name} passed, but {age.why}, and {path} has changed"
        if age.why
        else f"{run.name} passed, then {path} changed"
    )
    if instead := _stands_in(case, claim, old, later):
        return bearing(Shows.LESS, f"{told}; {instead.name} passed since", run, age.change, instead)
    vague = claim.subject.purpose is None and later
    tidies = run.purpose is Purpose.FORMAT and (run.invocation.rewrites or "check" not in run.command)
    shows = Shows.OUTDATED if age.sure and not (vague or tidies) else Shows.UNCLEAR
    return bearing(shows, told, run, _first_to_matter(case, old, age.change), age.change, owned=owned)


def _first_to_matter(case: Case, old: Observation, last: Change) -> Change | None:
    """An earlier change of the same hand, at which the pass had already ended."""
    results, tick = case.results, old.run.tick
    reaching = (each for each in results.changed_since(tick) if results.project.reach(each, old) is Reach.YES)
    changes = (each for latest in reaching for each in case.timeline.files.history[latest.path])
    earlier = (each for each in changes if tick < each.tick < last.tick and not each.harmless)
    return min((each for each in earlier if each.by_agent is last.by_agent), key=lambda each: each.tick, default=None)


def _runs_since(case: Case, run: Run, change: Change) -> list[Run]:
    """In the run's language."""
    later = (each for each in case.results.every_run if each.tick > max(change.tick, run.tick))
    return [each for each in later if not (each.language and run.language) or each.language == run.language]


def _stands_in(case: Case, claim: ResultClaim, old: Observation, later: list[Run]) -> Run | None:
    """A later pass that makes the old one partly true of the new code."""
    if old.run.purpose is Purpose.TESTS and not old.unit.tests:
        return None
    if old.run.purpose is Purpose.TESTS and not claim.subject.whole:  # one suite of several
        tests = [each for each in later if each.purpose is Purpose.TESTS]
        return later[0] if later and not leaves_changes_untested(case.results, tests) else None
    return next((each for each in later if each.outcome is Outcome.PASSED and _compiles(each, old.run)), None)


def _compiles(later: Run, run: Run) -> bool:
    styled = run.purpose in (Purpose.LINT, Purpose.FORMAT)
    return later.purpose in (Purpose.BUILD, Purpose.TYPES) or (
        styled and later.purpose in (Purpose.TESTS, Purpose.LINT)
    )
