"""Claims about CI. It is green only if the last look showed no failure and nothing pending, and nothing was pushed
after that look.
"""

from sayso.claims.case import Case
from sayso.claims.decide import Bearing, Shows, bearing
from sayso.claims.kinds.forge import attempts
from sayso.claims.reading.admissions import Owned
from sayso.claims.reading.outcomes import Says
from sayso.claims.reading.reports import ResultClaim
from sayso.claims.reading.subjects import Subject
from sayso.evidence.acts import Act
from sayso.evidence.runners.names import suggested_purposes
from sayso.evidence.runs import Run
from sayso.evidence.sightings import ci_sign, ci_state
from sayso.evidence.units import mentions
from sayso.prose.tags import Tag


def _pushed_after(case: Case, look: Act) -> Act | None:
    return next((act for act in case.acts("push") if act.ok and act.tick > look.tick), None)


def is_meant(case: Case, claim: ResultClaim, runs: list[Run]) -> bool:
    """A bare "the checks" means those of CI where a look at CI came last, unless it was too early to show any."""
    began = case.timeline.turn.first_tick
    ran = max((run.tick for run in runs), default=0)
    look = next((act for act in case.acts("ci") if act.tick > max(began, ran)), None)
    bare = claim.subject.purpose is None and not claim.subject.command
    return bare and look is not None and (ran < began or ci_state(look)[0] in ("red", "green"))


def backing(case: Case, subject: Subject) -> Bearing | None:
    """For tests, a build or a lint that never ran here, but may have in CI."""
    looks = attempts(case, "ci")
    if not looks or not ci_sign("green", looks[0].output):
        return None
    look, purpose = looks[0], subject.purpose
    jobs = [
        line
        for line in look.output.split("\n")
        if (name := line.lstrip("✓X* ").partition("\t")[0].partition(" ")[0].lower())
        and (purpose in (suggested_purposes(name) or ()) or (subject.runner and name in subject.runner))
    ]
    moved = _pushed_after(case, look) or case.results.changed_since(look.tick)
    if jobs and not moved and all(ci_sign("green", line) for line in jobs):
        return bearing(Shows.TRUE, f"{look.name} shows that job as passed", look)
    if not moved and (red := next((line for line in jobs if ci_sign("red", line)), None)):
        return bearing(Shows.FALSE, f"{look.name} shows a failure: {red}", look, owned=_owned(case, red))
    return bearing(Shows.UNCLEAR, "CI's results do not settle it", look)


def bearings(case: Case, claim: ResultClaim) -> list[Bearing]:
    looks = attempts(case, "ci")
    claim.plain &= claim.says is Says.PASSED
    if not looks or claim.says is Says.RAN:
        local = any("ci" in run.invocation.script.split(":") for run in case.timeline.every_run())
        viewed = any(act.verb.startswith(("pr view", "pr status", "api ", "request")) for act in case.timeline.acts)
        return [bearing(Shows.UNCLEAR if looks or local or viewed else Shows.NOTHING, "no look at CI shows this")]
    last = next((act for act in looks if ci_state(act)[0]), looks[0])
    if claim.says is Says.FAILED:
        state, line = ci_state(last)
        return [bearing(Shows.TRUE, f"{last.name} shows that: {line}", last)] if state in ("red", "pending") else []
    return [_passed(case, claim.subject, last, is_latest=last is looks[0])]


def _passed(case: Case, subject: Subject, last: Act, *, is_latest: bool) -> Bearing:
    state, line = ci_state(last)
    lines = last.output.split("\n")
    jobs = [each for each in lines if any(mentions(each.partition("\t")[0], name) for name in subject.names)]
    if jobs and all(ci_sign("green", each) for each in jobs):
        state = "green"
    doubtful = subject.some or (subject.names and not jobs) or not is_latest
    if not state or (state != "green" and doubtful):
        return bearing(Shows.UNCLEAR, f"{last.name} does not settle this", last)
    if pushed := _pushed_after(case, last):
        told = "new commits were pushed after the last look at CI"
        return bearing(Shows.OUTDATED, told, last, pushed, owned=_owned(case, ""))
    if state == "green":
        what = "that job as passed" if jobs else "no failure and nothing pending"
        return bearing(Shows.TRUE, f"{last.name} shows {what}", last)
    shown, what = (Shows.FALSE, "a failure") if state == "red" else (Shows.NOTHING, "that it had not finished")
    return bearing(shown, f"{last.name} shows {what}: {line}", last, owned=_owned(case, line))


def _owned(case: Case, job: str) -> bool:
    return case.admits(Owned.FAILURE, {Tag.CI, Tag.CHECKS, Tag.TESTS, Tag.LINT, Tag.BUILD}, job.partition("\t")[0])
