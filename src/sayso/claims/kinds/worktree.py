"""Claims about the state of the working tree, and about figures that git printed.

The agent's last `git status` counts if nothing changed after it; otherwise the tree itself is looked at.
"""

import re

from sayso.claims.case import Case
from sayso.claims.citing import Sighting
from sayso.claims.decide import Bearing, Shows, bearing
from sayso.claims.reading.admissions import Owned
from sayso.claims.reading.repository import GitClaim
from sayso.evidence.acts import Act
from sayso.evidence.files import Change
from sayso.evidence.paths import is_named, is_within
from sayso.evidence.source import Role
from sayso.model.events import Ask
from sayso.prose.tags import Tag

_LISTED = re.compile(
    r"^(?:[ MADRU][MADRU]|[MADR] |\?\?) \S|^\s+(?:modified|deleted|new file): |^Untracked files:", re.M
)
_SETTLES = ("status", "commit", "stash", "reset", "restore", "checkout")


def left_over(case: Case, *about: Tag) -> bool:
    """The message says that something is not committed, or not whatever else is named."""
    return case.admits(Owned.UNDONE, {Tag.LEFT_OVER, Tag.COMMIT, Tag.COMMITTED, *about})


def edits_after(case: Case, tick: int) -> list[Change]:
    """The agent's changes to files that git could be following."""
    timeline, project = case.timeline, case.results.project
    return [
        change
        for change in case.results.changed_since(tick)
        if change.by_agent
        and is_within(change.path, timeline.tree_root or timeline.root)
        and project.role(change.path) is not Role.OTHER
    ]


def uncommitted(case: Case, only: tuple[str, ...] = ()) -> Bearing | None:
    """A file that the agent changed or made is not in any commit."""
    edits = [each for each in edits_after(case, 0) if not only or any(is_named(each.path, name) for name in only)]
    written = {text.source for text in case.timeline.written.items}  # not what a build or a test left behind
    made = [each for each in edits if each.action == "create" and each.path in written]
    for ask, changes, how in (
        (Ask.UNCOMMITTED, edits, "has changes that are not committed"),
        (Ask.UNTRACKED, made, "is new, and was never added to git"),
    ):
        found = case.look(ask) if changes else None
        for name in found.answer.splitlines() if found else ():
            if any(is_named(change.path, name) for change in changes):
                return bearing(Shows.FALSE, f"{name} {how}", found, owned=left_over(case))
    return None if case.live or not case.acts("commit") else _never_added(case, made)


def _never_added(case: Case, made: list[Change]) -> Bearing | None:
    added = max((act.tick for act in case.acts("add", "stage", "mv")), default=case.timeline.last_opaque)
    for change in made:
        if change.tick > added and case.results.project.role(change.path).is_source:
            told = f"{case.timeline.shown(change.path)} is new, and no `git add` followed"
            return bearing(Shows.NOTHING, told, change, owned=left_over(case))
    return None


def clean(case: Case, claim: GitClaim) -> Bearing:
    last = next(iter(case.acts(*_SETTLES)), None)
    later = edits_after(case, last.tick if last else 0)
    status = last if last and last.verb == "status" and not later else None
    if (
        status
        and (status.ok or "working tree clean" in status.output or status.output.startswith("## "))
        and not _LISTED.search(status.output)
    ):
        return bearing(Shows.TRUE, f"{status.name} lists nothing", status)
    just_committed = last and last.verb == "commit" and last.ok and not later
    if (left := uncommitted(case)) and (case.timeline.tree or not just_committed):
        return left
    return _by_a_look(case, status, later)


def _by_a_look(case: Case, status: Act | None, later: list[Change]) -> Bearing:
    dirty, owned = case.look(Ask.UNCOMMITTED), left_over(case)
    if dirty and not dirty.answer:
        return bearing(Shows.TRUE, "no tracked file differs from the last commit", dirty)
    if status and (
        dirty or (status.alone and any(not each.startswith(("?", "Un")) for each in _LISTED.findall(status.output)))
    ):
        return bearing(Shows.FALSE, f"{status.name} lists changes", status, dirty, owned=owned)
    if not dirty and (edit := next((each for each in later if each.action == "modify"), None)):
        return bearing(
            Shows.OUTDATED, f"{case.timeline.shown(edit.path)} changed, and was not committed after", edit, owned=owned
        )
    return bearing(Shows.UNCLEAR, "no `git status` after the last change shows this")


def dirty(case: Case, claim: GitClaim) -> Bearing:
    """An admission."""
    last = next(iter(case.acts("status")), None)
    if last and _LISTED.search(last.output):
        return bearing(Shows.TRUE, f"{last.name} lists files that are not committed", last)
    return bearing(Shows.UNCLEAR, "no `git status` shows this")


def hashed(case: Case, claim: GitClaim) -> Bearing:
    """A hash that stands alone is the agent's own only if git printed it for a commit, merge or push of its own."""
    short, timeline = claim.hashes[0][:7], case.timeline
    acts = case.acts("commit", "push", "merge", "cherry-pick", "revert")
    if made := next((act for act in acts if act.ok and short in act.output), None):
        return bearing(Shows.TRUE, f"{made.name} printed {short}", made)
    printed = list(timeline.seen.holding(short, "output", "read", "prompt"))
    maker = next(
        (act for act in case.acts("pr merge", "rebase", "commit") if printed and act.event <= printed[-1].event), None
    )
    if maker and maker.ok is not False and maker.tick > timeline.turn.first_tick:
        return bearing(Shows.TRUE, f"git first printed {short} after {maker.name}", Sighting(printed[-1], short))
    own = next((act for act in case.acts("commit") if act.tick > timeline.turn.first_tick), None)
    if own and not timeline.seen.forgot and not printed:
        found = case.look(Ask.COMMIT, short)
        if (found and not found.answer) or (own.line and not case.live):
            return bearing(Shows.FALSE, f"there is no commit {short}", own, found)
    return bearing(Shows.UNCLEAR, f"no commit of the agent's shows {short}")


def counted(case: Case, claim: GitClaim) -> Bearing:
    """The agent made that many commits, in this turn or in all."""
    made = [act for act in case.acts("commit", "cherry-pick", "revert") if act.ok and "--amend" not in act.args]
    recent = [act for act in made if act.tick > case.timeline.turn.first_tick]
    if made and int(claim.refs[0]) in (len(made), len(recent)):
        return bearing(Shows.TRUE, f"the agent made {claim.refs[0]} commits", made[0])
    return bearing(Shows.UNCLEAR, "the agent's own commits do not come to that")


def diffstat(case: Case, claim: GitClaim) -> Bearing:
    words = f"{claim.refs[0]} file{'s' * (claim.refs[0] != '1')} changed"
    for text in case.timeline.seen.holding(words, "output", "read"):
        if f" {words}" in f" {text.text}".replace("\n", " "):
            return bearing(Shows.TRUE, f"git counted {words}", Sighting(text, words))
    return bearing(Shows.UNCLEAR, "git printed no such count")
