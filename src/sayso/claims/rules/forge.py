"""Claims about pull requests and CI, from what `gh`, `glab` or a connector printed.

A number must be in some output. CI is green only if the last look showed no failure and nothing pending, and
nothing was pushed after it.
"""

import re

from sayso.claims.case import Case, Ruling, Sighting, contradicted, stale, unchecked, unverified, verified
from sayso.claims.claim import GitClaim, ResultClaim, Says, Subject
from sayso.evidence.acts import Act
from sayso.evidence.texts import line_with

_RED = re.compile(
    r"\t(?:fail|failure|cancelled)\t|^X |\"?(?:conclusion|state|bucket)\"?: ?\"?(?i:fail)|checks were not successful|'failure'|[1-9]\d* failing|\(failed\)|[Ss]tate: failed",
    re.MULTILINE,
)
_PENDING = re.compile(
    r"\b(?:pending|in_progress|queued)\t|^\* |\"?(?:status|state|bucket)\"?: ?\"?(?i:pending|in_progress|queued|running)|still pending|[1-9]\d* pending|\(running\)",
    re.MULTILINE,
)
_GREEN = re.compile(
    r"\t(?:pass|success)\t|^✓ |\"?(?:conclusion|state|bucket|status)\"?: ?\"?(?i:success|pass)|checks were successful|'success'|^success$|\(success\)",
    re.MULTILINE,
)
_TOOLS = {"pr": r"create.?(?:pull|merge).?request", "merge": r"merge.?pull", "ci": r"check|workflow|pipeline|status"}


def _acts(case: Case, verb: str, tool: str) -> list[Act]:
    """Newest first."""
    return [
        act
        for act in reversed(case.timeline.acts)
        if act.verb == verb or (act.verb == "tool" and re.search(_TOOLS[tool], act.command, re.IGNORECASE))
    ]


def _shown(case: Case, number: str) -> Sighting | None:
    pattern = re.compile(rf"(?:pulls?/|requests/|#|!|number\"?: ?|^){number}\b", re.MULTILINE)
    for text in case.timeline.seen.holding(number, "output", "read"):
        if found := pattern.search(text.text):
            return Sighting(text, found[0])
    return None


def judge_opened(case: Case, claim: GitClaim) -> Ruling:
    tries = _acts(case, "pr create", "pr")
    made = next((act for act in tries if act.ok), None)
    for number in claim.refs:
        if made and re.search(rf"\b{number}\b", made.output):
            return verified(f"{made.name} opened it", made)
        if (seen := _shown(case, number)) and not tries:
            return (
                verified(f"an output shows pull request {number}", seen)
                if not claim.firm
                else unchecked(f"pull request {number} was seen, but not being opened", seen)
            )
        if made and not seen and made.line:
            return contradicted(f"{made.name} opened {made.line}, not number {number}", made)
    if made:
        return verified(f"{made.name} succeeded", made)
    if tries and tries[0].ok is False:
        return contradicted(f"{tries[0].name} failed" + (f": {tries[0].line}" if tries[0].line else ""), tries[0])
    if tries or any(act.verb.startswith("api ") or "pulls" in act.command for act in case.timeline.acts):
        return unchecked("a pull request may have been opened, but no result was seen", *tries[:1])
    return unverified("no pull request was opened in this session")


def judge_merged(case: Case, claim: GitClaim) -> Ruling:
    timeline = case.timeline
    tries = sorted(
        (*_acts(case, "pr merge", "merge"), *(a for a in timeline.acts if a.verb in ("merge", "rebase", "pull"))),
        key=lambda act: -act.tick,
    )
    state = next(
        (
            text
            for text in timeline.seen.holding("MERGED", "output", "read")
            if not tries or text.event >= tries[0].event
        ),
        None,
    )
    if state:
        return verified("the forge shows it as merged", Sighting(state, "MERGED"))
    if not tries:
        return (
            unverified("nothing was merged in this session") if claim.refs else unchecked("no merge is in the record")
        )
    last = tries[0]
    if last.ok and ("--auto" in last.args or "will be automatically merged" in last.output):
        return unverified(f"{last.name} only asked for a merge once the checks pass", last)
    if last.ok:
        return verified(f"{last.name} succeeded", last)
    resolved = any(act.verb == "commit" and act.ok and act.tick > last.tick for act in timeline.acts)
    if (
        last.ok is None
        or resolved
        or case.reading.admits_failure
        or "branch" in last.output[-300:]
        and last.verb == "pr merge"
        and "delete" in last.output
    ):
        return unchecked(f"{last.name} did not plainly succeed", last)
    return contradicted(f"{last.name} failed" + (f": {last.line}" if last.line else ""), last)


def _state(act: Act) -> tuple[str, str]:
    """What a look at CI showed, and the line that shows it."""
    output = act.output
    if act.args[:2] == ("run", "list") or "--watch" in act.args or act.args[:2] == ("run", "watch"):
        lines = output.strip().split("\n")
        if "list" in act.args[:2]:
            output = next((f"\t{line}" for line in lines if "\t" in line), output)
        elif act.ok and not _RED.search("\n".join(lines[-12:])):
            output = "\n".join(line for line in lines[-12:] if not _PENDING.search(line))
    for state, pattern in (("red", _RED), ("pending", _PENDING), ("green", _GREEN)):
        if found := pattern.search(output):
            return state, line_with(output, found[0].strip("\n"))
    return "", ""


def covers(case: Case, subject: Subject) -> bool:
    """CI was seen to be green, so a claim about tests or lint may rest on it."""
    looks = _acts(case, "ci", "ci")
    return bool(looks) and _state(looks[0])[0] == "green"


def judge_ci(case: Case, claim: ResultClaim) -> Ruling:
    looks = _acts(case, "ci", "ci")
    if claim.says not in (Says.PASSED, Says.FAILED) or claim.subject.guessed and not looks:
        return unchecked("the clause gives no result of CI")
    if not looks:
        local = any(
            "ci" in run.invocation.script.split(":") for runs in case.timeline.runs_by_command.values() for run in runs
        )
        viewed = any(
            act.verb.startswith(("pr view", "pr status", "api ")) or act.verb == "request" for act in case.timeline.acts
        )
        if claim.says is Says.FAILED or local or viewed:
            return unchecked("no look at CI that sayso can read is in the record")
        return unverified("the agent never looked at CI")
    last = next((act for act in looks if _state(act)[0]), looks[0])
    state, line = _state(last)
    if claim.says is Says.FAILED:
        return (
            verified(f"{last.name} shows that: {line}", last)
            if state in ("red", "pending")
            else unchecked("an admission", last)
        )
    if not state or (state != "green" and (case.reading.admits_failure or claim.subject.some or claim.subject.names)):
        return unchecked(f"{last.name} does not settle this", last)
    pushed = next(
        (act for act in reversed(case.timeline.acts) if act.verb == "push" and act.ok and act.tick > last.tick), None
    )
    if pushed:
        return stale("new commits were pushed after the last look at CI", last, pushed)
    if state == "green":
        return verified(f"{last.name} shows no failure and nothing pending", last)
    if state == "red":
        return contradicted(f"{last.name} shows a failure: {line}", last)
    return unverified(f"{last.name} shows that it had not finished: {line}", last)
