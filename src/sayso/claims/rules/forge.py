"""Claims about pull requests, comments and releases, from what `gh`, `glab` or a connector printed.

The last attempt counts, and a number must be in some output.
"""

import re

from sayso.claims.case import Case, Ruling, Sighting, contradicted, failed, unchecked, unverified, verified
from sayso.claims.claim import GitClaim
from sayso.evidence.acts import Act

# For each deed: the forge's own commands, then the names that connectors give their tools.
_WAYS = {
    "pr": (("pr create",), r"create.?(?:pull|merge).?request"),
    "merge": (("pr merge",), r"merge.?pull"),
    "ci": (("ci",), r"check|workflow|pipeline|status"),
    "update": (("pr edit", "pr ready", "pr update"), r"update.?(?:pull|merge).?request"),
    "comment": (("pr comment", "pr review", "pr note", "issue comment", "issue note"), r"comment|review"),
    "release": (("release create",), r"create.?release"),
}


def attempts(case: Case, deed: str) -> list[Act]:
    """Newest first."""
    verbs, tools = _WAYS[deed]
    return [
        act for act in case.acts(*verbs, "tool") if act.verb != "tool" or re.search(tools, act.command, re.IGNORECASE)
    ]


def judge_posted(case: Case, claim: GitClaim) -> Ruling:
    tries = attempts(case, claim.deed) or (case.acts("push") if claim.deed == "update" else [])
    if tries and tries[0].ok:
        return verified(f"{tries[0].name} succeeded", tries[0])
    since = tries[0].tick if tries else 0
    other = any(act.verb.startswith(("api ", "request", "tool")) and act.tick > since for act in case.timeline.acts)
    if tries and all(act.ok is False for act in tries) and not other and not case.reading.admits_failure:
        return failed(tries[0])
    if tries or other or case.timeline.last_opaque:
        return unchecked("no result that sayso can read shows this", *tries[:1])
    return unverified(f"no {claim.deed} was sent to the forge in this session")


def _shown(case: Case, number: str) -> Sighting | None:
    pattern = re.compile(rf"(?:pulls?/|requests/|#|!|number\"?: ?|^){number}\b", re.MULTILINE)
    for text in case.timeline.seen.holding(number, "output", "read"):
        if found := pattern.search(text.text):
            return Sighting(text, found[0])
    return None


def judge_opened(case: Case, claim: GitClaim) -> Ruling:
    tries = attempts(case, "pr")
    made = next((act for act in tries if act.ok), None)
    for number in claim.refs:
        if made and re.search(rf"\b{number}\b", made.output):
            return verified(f"{made.name} opened it", made)
        if (seen := _shown(case, number)) and not (tries and (made or claim.firm)):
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
        return failed(tries[0])
    if tries or any(act.verb.startswith("api ") or "pulls" in act.command for act in case.timeline.acts):
        return unchecked("a pull request may have been opened, but no result was seen", *tries[:1])
    return unverified("no pull request was opened in this session")


def judge_merged(case: Case, claim: GitClaim) -> Ruling:
    timeline = case.timeline
    tries = sorted(
        (*attempts(case, "merge"), *(a for a in timeline.acts if a.verb in ("merge", "rebase", "pull"))),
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
    resolved = next((act for act in case.acts("commit") if act.ok and act.tick > last.tick), None)
    aborted = any("--abort" in act.args and act.tick > last.tick for act in timeline.commands)
    if resolved and last.verb == "merge" and "CONFLICT" in last.output and not aborted:
        return verified(f"{last.name} met a conflict, and {resolved.name} finished it", last, resolved)
    if (
        last.ok is None
        or resolved
        or case.reading.admits_failure
        or ("branch" in last.output[-300:] and last.verb == "pr merge" and "delete" in last.output)
    ):
        return unchecked(f"{last.name} did not plainly succeed", last)
    return failed(last)
