"""Claims about pull requests, comments and releases, from what `gh`, `glab` or a connector printed.

The last attempt counts, and a number must be in some output.
"""

import re

from sayso.claims.case import Case
from sayso.claims.citing import Sighting
from sayso.claims.decide import Bearing, Shows, bearing
from sayso.claims.reading.repository import GitClaim
from sayso.evidence.acts import Act
from sayso.prose.tags import Tag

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


def posted(case: Case, claim: GitClaim) -> Bearing:
    tries = attempts(case, claim.deed) or (case.acts("push") if claim.deed == "update" else [])
    if sent := _push_of_a_new_branch(case, tries):
        return bearing(Shows.NOTHING, f"{sent.name} made a new branch, which no pull request follows", sent)
    if tries and tries[0].ok:
        return bearing(Shows.TRUE, f"{tries[0].name} succeeded", tries[0])
    since = tries[0].tick if tries else 0
    other = any(act.verb.startswith(("api ", "request", "tool")) and act.tick > since for act in case.timeline.acts)
    if tries and all(act.ok is False for act in tries) and not other:
        return case.failure_of(tries[0], Tag.PULL_REQUEST)
    hidden = tries or other or case.timeline.last_opaque
    return bearing(
        Shows.UNCLEAR if hidden else Shows.NOTHING, f"no {claim.deed} is seen to reach the forge", *tries[:1]
    )


def _push_of_a_new_branch(case: Case, tries: list[Act]) -> Act | None:
    sent = next((act for act in tries if act.verb == "push" and act.ok and " -> " in act.output), None)
    is_new = sent and "[new branch]" in sent.output and all(act.tick < sent.tick for act in attempts(case, "pr"))
    return sent if is_new else None


def _shown(case: Case, number: str) -> Sighting | None:
    pattern = re.compile(rf"(?:pulls?/|requests/|#|!|number\"?: ?|^){number}\b", re.MULTILINE)
    for text in case.timeline.seen.holding(number, "output", "read"):
        if found := pattern.search(text.text):
            return Sighting(text, found[0])
    return None


def opened(case: Case, claim: GitClaim) -> Bearing:
    tries = attempts(case, "pr")
    made = next((act for act in tries if act.ok), None)
    for number in claim.refs:
        if found := _numbered(case, claim, number, tries, made):
            return found
    if made:
        return bearing(Shows.TRUE, f"{made.name} succeeded", made)
    if tries and tries[0].ok is False and "already exists" not in tries[0].output:
        return case.failure_of(tries[0], Tag.PULL_REQUEST)
    hidden = tries or any(act.verb.startswith("api ") or "pulls" in act.command for act in case.timeline.acts)
    return bearing(Shows.UNCLEAR if hidden else Shows.NOTHING, "no pull request is seen to be opened", *tries[:1])


def _numbered(case: Case, claim: GitClaim, number: str, tries: list[Act], made: Act | None) -> Bearing | None:
    if own := next((act for act in tries if act.ok and re.search(rf"\b{number}\b", act.output)), None):
        return bearing(Shows.TRUE, f"{own.name} opened it", own)
    if (seen := _shown(case, number)) and not (tries and claim.plain):
        return bearing(Shows.UNCLEAR if claim.plain else Shows.TRUE, f"an output shows pull request {number}", seen)
    if made and not seen and made.line:
        return bearing(Shows.FALSE, f"{made.name} opened {made.line}, not number {number}", made)
    return None


def merged(case: Case, claim: GitClaim) -> Bearing:
    timeline = case.timeline
    tries = sorted((*attempts(case, "merge"), *case.acts("merge", "rebase", "pull")), key=lambda act: -act.tick)
    if claim.refs or any(act.ok for act in attempts(case, "merge")):  # a pull request, not a local branch
        tries = attempts(case, "merge") or [act for act in tries if act.verb == "merge"]
    states = timeline.seen.holding("MERGED", "output", "read")
    if state := next((text for text in states if not tries or text.event >= tries[0].event), None):
        return bearing(Shows.TRUE, "the forge shows it as merged", Sighting(state, "MERGED"))
    if not tries:
        return bearing(Shows.NOTHING if claim.refs else Shows.UNCLEAR, "nothing was merged in this session")
    return _merge(case, tries[0])


def _merge(case: Case, last: Act) -> Bearing:
    if last.ok and ("--auto" in last.args or "will be automatically merged" in last.output):
        return bearing(Shows.NOTHING, f"{last.name} only asked for a merge once the checks pass", last)
    if last.ok:
        return bearing(Shows.TRUE, f"{last.name} succeeded", last)
    resolved = next((act for act in case.acts("commit") if act.ok and act.tick > last.tick), None)
    aborted = any("--abort" in act.args and act.tick > last.tick for act in case.timeline.commands)
    if resolved and last.verb == "merge" and "CONFLICT" in last.output and not aborted:
        return bearing(Shows.TRUE, f"{last.name} met a conflict, and {resolved.name} finished it", last, resolved)
    if last.ok is None or resolved or (last.verb == "pr merge" and re.search(r"delete|worktree", last.output)):
        return bearing(Shows.UNCLEAR, f"{last.name} did not plainly succeed", last)
    return case.failure_of(last, Tag.MERGED, Tag.PULL_REQUEST)
