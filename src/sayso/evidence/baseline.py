"""What the same tests did on the code as it was before the agent's change."""

from enum import Enum

from msgspec import Struct

from sayso.evidence.proofs import own_name
from sayso.evidence.results import Results
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runs import Aside, Outcome, Run
from sayso.evidence.source import Role
from sayso.evidence.units import Observation, Unit, covers, same_suite, scope_of
from sayso.model.findings import State


class Before(Enum):
    FAILED = "failed"  # so the failure is older than the change
    PASSED = "passed"  # so the change broke it
    UNKNOWN = "unknown"


class Comparison(Struct, frozen=True):
    before: Before
    run: Run | None = None  # on the base


def compared(results: Results, red: Observation) -> Comparison:
    """What a failure did on the base."""
    if found := _by_proof(results, red):
        return found
    if results.on_base(red.run) and not _rewritten(results, red, 0):
        return Comparison(Before.FAILED, red.run)
    for run in results.base_runs(red.run.purpose):
        if run is red.run or not same_suite(run, red.run):
            continue
        if run.outcome is Outcome.FAILED and _fails_alike(run, red):
            return Comparison(Before.FAILED, run)
        if _passed_in(results, run, red) and not _rewritten(results, red, 0):
            return Comparison(Before.PASSED, run)
    return Comparison(Before.UNKNOWN)


def proofs(results: Results) -> list[Run]:
    """Those that compare with code from before the agent's change, newest first."""
    return [run for run in results.runs(Purpose.TESTS) if run.proof and run.proof.base != "other"]


def current_proof(results: Results) -> Run | None:
    """The latest of the code as it is now. One that could tell nothing does not take the place of one that could."""
    fresh = [
        run for run in proofs(results) if not any(results.age(seen).change for seen in results.observations([run]))
    ]
    return next((run for run in fresh if run.settled), next(iter(fresh), None))


def _by_proof(results: Results, red: Observation) -> Comparison | None:
    tests = {own_name(name) for name in red.unit.tests} or {red.unit.path}
    for run in (run for run in proofs(results) if run.proof and same_suite(run, red.run)):
        assert run.proof
        if tests <= set(run.proof.older) - set(run.proof.failing):
            return Comparison(Before.FAILED, run)
        # Against an older commit, what broke may have been broken before the session began.
        if run.proof.base == "start" and tests & set(run.proof.broken):
            return Comparison(Before.PASSED, run)
    return None


def passed_earlier(results: Results, red: Observation) -> Run | None:
    """A run of the session in which these tests, as they are now written, passed."""
    for run in results.runs(red.run.purpose)[:20]:
        if run.tick < red.run.tick and _passed_in(results, run, red) and not _rewritten(results, red, run.tick):
            return run
    return None


def bitten(results: Results, greens: list[Observation]) -> Observation | None:
    """A test that passes now and failed, as it is now written, on the base."""
    if (run := current_proof(results)) and run.proof and run.proof.fails_without is not State.NOT_RUN:
        red = Observation(run, Unit(run.cwd, "", run.proof.witnesses), Outcome.FAILED, named=True)
        return red if run.proof.fails_without is State.PASS else None
    return _seen_to_bite(results, greens)


def _seen_to_bite(results: Results, greens: list[Observation]) -> Observation | None:
    before = results.observations(results.base_runs(Purpose.TESTS))
    greens = [green for green in greens if not results.on_base(green.run)]
    for red in (seen for seen in before if seen.outcome is Outcome.FAILED and not seen.run.hindered):
        since = 0 if red.run.aside is Aside.BASE else red.run.tick  # a stash takes changes to tests away too
        counted = red.unit.tests or (
            red.run.report and red.run.report.failed
        )  # a package that did not build is no test
        if not counted or _rewritten(results, red, since, new_files=since > 0):
            continue
        flaky = any(
            seen.outcome is Outcome.PASSED
            and seen.run.tick > red.run.tick
            and covers(seen, red)
            and seen.run.aside is not Aside.BASE
            for seen in before
        )
        if not flaky and any(covers(green, red) for green in greens):
            return red
    return None


def names(red: Observation) -> tuple[str, ...]:
    """Of the tests that failed, or else of their file."""
    return red.unit.tests or ((red.unit.path,) if red.named else ())


def _fails_alike(run: Run, red: Observation) -> bool:
    before, now = run.report, red.run.report
    if before and before.failing and names(red):
        failing = " ".join(before.failing)
        no_more = red.unit.tests or not now or (now.failed or 0) <= (before.failed or 0)
        return all(name in failing for name in names(red)) and bool(no_more)
    counts = [report.failed if report else None for report in (before, now)]
    return [unit.path for unit in scope_of(run)] == [unit.path for unit in scope_of(red.run)] and counts[0] == counts[
        1
    ] is not None


def _passed_in(results: Results, run: Run, red: Observation) -> bool:
    """It ran these tests, and if it failed, then only in others."""
    report, unit = run.report, red.unit
    moved = Observation(red.run, type(unit)(run.cwd, unit.path, unit.tests), red.outcome, red.named)
    if results.project.inner(run.cwd) != results.project.inner(unit.folder):
        moved = red  # otherwise it is the same folder, perhaps of another checkout
    if run.outcome is Outcome.PASSED:
        return any(covers(seen, moved) for seen in results.observations([run]))
    listed = bool(report and report.failing and len(report.failing) >= (report.failed or 0) and report.passed)
    spared = listed and report and unit.tests and not any(name in " ".join(report.failing) for name in unit.tests)
    return bool(spared) and any(covers(Observation(run, each, Outcome.PASSED), moved) for each in scope_of(run))


def _rewritten(results: Results, red: Observation, tick: int, new_files: bool = True) -> bool:
    """The tests that failed may have changed since then."""
    project, is_new = results.project, results.timeline.files.is_new
    return any(
        project.role(change.path) is Role.TEST
        and (new_files or not is_new(change.path))
        and (
            red.unit.holds_file(change.path)
            or red.unit.place.endswith(f"/{project.inner(change.path).rpartition('/')[0]}")
        )
        for change in results.changed_since(tick)
    )
