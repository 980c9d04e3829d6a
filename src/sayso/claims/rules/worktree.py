"""Claims about the state of the working tree, and about figures that git printed.

The agent's last `git status` counts if nothing changed after it; otherwise the tree itself is looked at.
"""

import re

from sayso.claims.case import Case, Ruling, Sighting, contradicted, stale, unchecked, unverified, verified
from sayso.claims.claim import GitClaim
from sayso.evidence import source
from sayso.evidence.acts import Act
from sayso.evidence.files import Change
from sayso.evidence.paths import is_named, is_within
from sayso.evidence.source import Role
from sayso.model.events import Ask

_LISTED = re.compile(
    r"^(?:[ MADRU][MADRU]|[MADR] |\?\?) \S|^\s+(?:modified|deleted|new file): |^Untracked files:", re.M
)
_SETTLES = ("status", "commit", "stash", "reset", "restore", "checkout")


def edits_after(case: Case, tick: int) -> list[Change]:
    """The agent's changes to files that git could be following."""
    timeline = case.timeline
    return [
        change
        for change in timeline.files.changed_since(tick)
        if change.by_agent
        and is_within(change.path, timeline.tree_root or timeline.root)
        and source.role(timeline.shown(change.path)) is not Role.OTHER
    ]


def left_uncommitted(case: Case, only: tuple[str, ...] = ()) -> Ruling | None:
    """A file that the agent changed or made is not in any commit."""
    edits = [each for each in edits_after(case, 0) if not only or any(is_named(each.path, name) for name in only)]
    dirty = case.look(Ask.UNCOMMITTED) if edits else None
    for name in dirty.answer.splitlines() if dirty else ():
        if any(is_named(change.path, name) for change in edits):
            return contradicted(f"{name} has changes that are not committed", dirty)
    written = {text.source for text in case.timeline.written.items}  # not what a build or a test left behind
    made = [each for each in edits if each.action == "create" and each.path in written]
    loose = case.look(Ask.UNTRACKED) if made else None
    for name in loose.answer.splitlines() if loose else ():
        if any(is_named(change.path, name) for change in made):
            return contradicted(f"{name} is new, and was never added to git", loose)
    added = max((act.tick for act in case.acts("add", "stage", "mv")), default=case.timeline.last_opaque)
    for change in () if case.live else made:
        name = case.timeline.shown(change.path)
        if change.tick > added and case.acts("commit") and source.role(name) in (Role.CODE, Role.TEST, Role.DOCS):
            return unverified(f"{name} is new, and no `git add` followed", change)
    return None


def _last_status(case: Case) -> tuple[Act | None, list[Change]]:
    last = next(iter(case.acts(*_SETTLES)), None)
    return last, edits_after(case, last.tick if last else 0)


def judge_clean(case: Case, claim: GitClaim) -> Ruling:
    timeline = case.timeline
    last, later = _last_status(case)
    looked = last is not None and last.verb == "status" and not later
    answered = last and (last.ok or "working tree clean" in last.output or last.output.startswith("## "))
    if last and looked and answered and not _LISTED.search(last.output):
        return verified(f"{last.name} lists nothing", last)
    if case.reading.admits_uncommitted:
        return unchecked("the message tells of files left over")
    just_committed = last and last.verb == "commit" and last.ok and not later
    if (left := left_uncommitted(case)) and (timeline.tree or not just_committed):
        return left
    dirty = case.look(Ask.UNCOMMITTED)
    if dirty and not dirty.answer:
        return verified("no tracked file differs from the last commit", dirty)
    if dirty and last and looked:
        return contradicted(f"{dirty.answer.splitlines()[0]} has changes that are not committed", last, dirty)
    if (
        last
        and looked
        and last.alone
        and any(not each.startswith(("?", "Un")) for each in _LISTED.findall(last.output))
    ):
        return contradicted(f"{last.name} lists changes", last)
    if not dirty and any(change.action == "modify" for change in later):
        return stale(f"{timeline.shown(later[0].path)} changed, and was not committed after", later[0])
    return unchecked("no `git status` after the last change shows this")


def judge_dirty(case: Case, claim: GitClaim) -> Ruling:
    """An admission."""
    last = next(iter(case.acts("status")), None)
    if last and _LISTED.search(last.output):
        return verified(f"{last.name} lists files that are not committed", last)
    return unchecked("no `git status` shows this")


def judge_hash(case: Case, claim: GitClaim) -> Ruling:
    """A hash that stands alone is the agent's own only if git printed it for a commit, merge or push of its own."""
    short = claim.hashes[0][:7]
    acts = case.acts("commit", "push", "merge", "cherry-pick", "revert")
    if made := next((act for act in acts if act.ok and short in act.output), None):
        return verified(f"{made.name} printed {short}", made)
    merged = next(iter(case.acts("pr merge", "rebase")), None)
    printed = next(case.timeline.seen.holding(short, "output", "read"), None)
    if merged and printed and printed.event >= merged.event:
        return verified(f"git printed {short} after {merged.name}", Sighting(printed, short))
    own = next((act for act in case.acts("commit") if act.tick > case.timeline.turn.first_tick), None)
    if own and not case.timeline.seen.forgot and not any(case.timeline.seen.holding(short, "output", "read", "prompt")):
        found = case.look(Ask.COMMIT, short)
        if (found and not found.answer) or (own.line and not case.live):
            return contradicted(f"there is no commit {short}", own, found)
    return unchecked(f"no commit of the agent's shows {short}")


def judge_diffstat(case: Case, claim: GitClaim) -> Ruling:
    words = f" {claim.refs[0]} file{'s' * (claim.refs[0] != '1')} changed"
    for text in case.timeline.seen.holding(words[1:], "output", "read"):
        if words in f" {text.text}".replace("\n", " "):
            return verified(f"git counted{words}", Sighting(text, words[1:]))
    return unchecked("git printed no such count")
