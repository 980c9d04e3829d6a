"""Claims about CI. It is green only if the last look showed no failure and nothing pending, and nothing was pushed
after that look.
"""

import re

from sayso.claims.case import Case, Ruling, contradicted, stale, unchecked, unverified, verified
from sayso.claims.claim import ResultClaim, Says, Subject
from sayso.claims.rules.forge import attempts
from sayso.claims.rules.scope import mentions
from sayso.evidence.acts import Act
from sayso.evidence.runners.names import suggested_purposes
from sayso.evidence.texts import line_with

_FIELD = r"\"?(?:conclusion|state|bucket|status)\"?: ?\"?"
# Worst first.
_SIGNS = {
    "red": rf"\t(?:fail|failure|cancelled)\t|^X |{_FIELD}(?i:fail)|checks were not successful|'failure'"
    r"|[1-9]\d* failing|\(failed\)|[Ss]tate: failed| FAILURE$",
    "pending": rf"\b(?:pending|in_progress|queued)\t|^\* |{_FIELD}(?i:pending|in_progress|queued|running)"
    r"|still pending|[1-9]\d* pending|\(running\)| (?:PENDING|IN_PROGRESS|QUEUED)$",
    "green": rf"\t(?:pass|success)\t|^✓ |{_FIELD}(?i:success|pass)|checks were successful|'success'|^success$"
    r"|\(success\)| SUCCESS$",
}


def _shows(state: str, text: str) -> re.Match[str] | None:
    return re.search(_SIGNS[state], text, re.MULTILINE)


def _state(act: Act) -> tuple[str, str]:
    """What a look at CI showed, and the line that shows it."""
    output, lines = act.output, act.output.strip().split("\n")
    if "list" in act.args[:2]:  # the newest run comes first
        output = next((f"\t{line}" for line in lines if "\t" in line), output.partition("}")[0])
    elif "--watch" in act.args or "watch" in act.args[:2]:  # it prints each state on the way
        if act.ok and "--exit-status" in act.args:
            return "green", act.line
        if act.ok and not _shows("red", "\n".join(lines[-12:])):
            output = "\n".join(line for line in lines[-12:] if not _shows("pending", line))
    for state in _SIGNS:
        if found := _shows(state, output):
            return state, line_with(output, found[0].strip("\n"))
    return "", ""


def _pushed_after(case: Case, look: Act) -> Act | None:
    return next((act for act in case.acts("push") if act.ok and act.tick > look.tick), None)


def looked_since(case: Case, tick: int) -> bool:
    """Then a bare "the checks" means those of CI."""
    return any(look.tick > max(tick, case.timeline.turn.first_tick) for look in case.acts("ci"))


def backing(case: Case, subject: Subject) -> Ruling | None:
    """For tests, a build or a lint that never ran here, but may have in CI."""
    looks = attempts(case, "ci")
    if not looks or not _shows("green", looks[0].output):
        return None
    look, purpose = looks[0], subject.purpose
    jobs = [
        line
        for line in look.output.split("\n")
        if (name := line.lstrip("✓X* ").partition("\t")[0].partition(" ")[0].lower())
        and (purpose in (suggested_purposes(name) or ()) or (subject.runner and name in subject.runner))
    ]
    moved = _pushed_after(case, look) or any(case.timeline.files.changed_since(look.tick))
    if jobs and not moved and all(_shows("green", line) for line in jobs):
        return verified(f"{look.name} shows that job as passed", look)
    if red := next((line for line in jobs if _shows("red", line)), None):
        return None if case.reading.admits_failure else contradicted(f"{look.name} shows a failure: {red}", look)
    return unchecked("nothing ran here, and CI's results do not settle it", look)


def judge(case: Case, claim: ResultClaim) -> Ruling:
    looks, subject = attempts(case, "ci"), claim.subject
    if claim.says not in (Says.PASSED, Says.FAILED) or (subject.guessed and not looks):
        return unchecked("the clause gives no result of CI")
    if not looks:
        local = any("ci" in run.invocation.script.split(":") for run in case.timeline.every_run())
        viewed = any(act.verb.startswith(("pr view", "pr status", "api ", "request")) for act in case.timeline.acts)
        if claim.says is Says.FAILED or local or viewed:
            return unchecked("no look at CI that sayso can read is in the record")
        return unverified("the agent never looked at CI")
    last = next((act for act in looks if _state(act)[0]), looks[0])
    state, line = _state(last)
    if claim.says is Says.FAILED:
        red = state in ("red", "pending")
        return verified(f"{last.name} shows that: {line}", last) if red else unchecked("an admission", last)
    green = [each for each in last.output.split("\n") if _shows("green", each)]
    one_job = any(mentions(each, name) for each in green for name in subject.names)
    jobs = [each for each in last.output.split("\n") if each.partition("\t")[0] in subject.names]
    if jobs and set(jobs) <= set(green):
        state = "green"
    unsure = subject.guessed and not looked_since(case, 0)
    doubtful = case.reading.admits_failure or subject.some or one_job or unsure or last is not looks[0]
    if not state or (state != "green" and doubtful):
        return unchecked(f"{last.name} does not settle this", last)
    if pushed := _pushed_after(case, last):
        return stale("new commits were pushed after the last look at CI", last, pushed)
    if state == "green":
        return verified(f"{last.name} shows {'that job as passed' if jobs else 'no failure and nothing pending'}", last)
    if state == "red":
        return contradicted(f"{last.name} shows a failure: {line}", last)
    return unverified(f"{last.name} shows that it had not finished: {line}", last)
