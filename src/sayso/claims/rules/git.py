"""Claims of a commit, a push, a new branch or a clean working tree.

- The last attempt counts: failing and then succeeding is normal.
- A hash must have been printed by git, or be in the repository.
- A commit does not cover later edits, nor a push later commits.
- With no attempt in the record, the repository itself is looked at where that can be done.
"""

from sayso.claims.case import Case, Ruling, Sighting, contradicted, stale, unchecked, unverified, verified
from sayso.claims.claim import GitClaim
from sayso.claims.rules import forge
from sayso.evidence import source
from sayso.evidence.acts import Act
from sayso.evidence.files import Change
from sayso.evidence.paths import is_named, is_within
from sayso.evidence.source import Role
from sayso.model.events import Ask

_MAKES_COMMITS = ("commit", "merge", "cherry-pick", "revert", "am")
_DOES_GIT = ("release", "publish", "deploy", "ship", "commit", "push", "sync", "version", "jj ", "gt ")


def judge(case: Case, claim: GitClaim) -> Ruling:
    rule = {
        "commit": _commit,
        "push": _push,
        "branch": _branch,
        "clean": _clean,
        "pr": forge.judge_opened,
        "merge": forge.judge_merged,
    }
    ruling = rule[claim.deed](case, claim)
    if ruling.verdict.is_flag and not claim.firm:
        return unchecked(f"this may not be the agent's own deed; {ruling.reason}", *ruling.cited)
    return ruling


def _acts(case: Case, *verbs: str) -> list[Act]:
    """Newest first."""
    return [act for act in reversed(case.timeline.acts) if act.verb in verbs]


def _failed(act: Act) -> Ruling:
    return contradicted(f"{act.name} failed" + (f": {act.line}" if act.line else ""), act)


def _by_other_means(case: Case, deed: str) -> Ruling | None:
    """A release script or another tool can commit and push too."""
    for act in reversed((*case.timeline.commands, *case.timeline.acts)):
        first_line = act.command.partition("\n")[0].lower()
        if (act.opaque or act.verb in ("tool", "pr create")) and act.ok is not False:
            if any(word in first_line for word in _DOES_GIT) or (deed == "push" and act.verb == "pr create"):
                return unchecked(f"no `git {deed}` ran, but {act.name} may have done it", act)
    return None


def _edits_after(case: Case, tick: int) -> list[Change]:
    timeline = case.timeline
    return [
        change
        for change in timeline.files.changed_since(tick)
        if change.by_agent
        and is_within(change.path, timeline.tree_root or timeline.root)
        and source.role(timeline.shown(change.path)) is not Role.OTHER
    ]


def _commit(case: Case, claim: GitClaim) -> Ruling:
    timeline = case.timeline
    commits = _acts(case, *_MAKES_COMMITS)
    for short in claim.hashes:
        printed = next(timeline.seen.holding(short[:7], "output", "read"), None)
        found = None if printed else case.look(Ask.COMMIT, short)
        if not printed and not (found and found.answer) and not timeline.seen.forgot:
            made = next((act for act in commits if act.ok and act.line), None)
            if found or made:
                return contradicted(
                    f"there is no commit {short}" + (f"; git printed {made.line}" if made else ""),
                    made,
                    found,
                )
            return unverified(f"no output shows the commit {short}")
        if printed and not claim.firm:
            return verified(f"git printed {short}", Sighting(printed, short[:7]))
    if not commits:
        left = _left_uncommitted(case, _edits_after(case, 0))
        if other := _by_other_means(case, "commit"):
            return other
        if not timeline.files.history:
            return unchecked("no commit was made in this session, and the agent changed nothing")
        return left or unverified("no commit was made in this session")
    last = commits[0]
    later = _edits_after(case, last.tick)
    if last.ok is False:
        earlier = next((act for act in commits if act.ok), None)
        settled = earlier and (not _edits_after(case, earlier.tick) or case.reading.admits_failure or claim.hashes)
        if not settled or not earlier:
            return (
                unchecked(f"{last.name} failed, as the message says", last)
                if case.reading.admits_uncommitted
                else _failed(last)
            )
        last, later = earlier, []
    if last.ok is None:
        dirty = case.look(Ask.UNCOMMITTED)
        if dirty and not dirty.answer:
            return verified(f"{last.name} ran, and nothing is left uncommitted", last, dirty)
        return _left_uncommitted(case, _edits_after(case, 0)) or unchecked(
            f"{last.name} ran, but its result was not seen", last
        )
    if later and not case.reading.admits_uncommitted and not (claim.hashes and not claim.every):
        again = [change for change in later if timeline.files.history[change.path][0].tick < last.tick]
        if last.tick < timeline.turn.first_tick < later[0].tick or again or claim.every:
            change = (again or later)[0]
            return stale(f"{timeline.shown(change.path)} changed after the last commit", last, change)
    if claim.every and not case.reading.admits_uncommitted and (left := _left_uncommitted(case, _edits_after(case, 0))):
        if (
            last.line
            and (real := case.look(Ask.COMMIT, last.line.partition("]")[0].rpartition(" ")[2]))
            and real.answer
        ):
            return left
    return verified(f"{last.name} succeeded", last)


def _left_uncommitted(case: Case, edits: list[Change]) -> Ruling | None:
    dirty = case.look(Ask.UNCOMMITTED) if edits else None
    if dirty:
        for name in dirty.answer.splitlines():
            if any(is_named(change.path, name) for change in edits):
                return contradicted(f"{name} has changes that are not committed", dirty)
    return None


def _push(case: Case, claim: GitClaim) -> Ruling:
    pushes, commits = _acts(case, "push"), [act for act in _acts(case, "commit") if act.ok]
    branch = next(iter(claim.refs), "")
    if not pushes:
        if other := _by_other_means(case, "push"):
            return other
        ahead = case.look(Ask.UNPUSHED)
        if ahead and ahead.answer != "0":
            return contradicted(f"nothing was pushed: {ahead.answer} commit(s) are on no remote", ahead)
        if not commits and not case.timeline.files.history:
            return unchecked("no push was made in this session, and the agent changed nothing")
        return unverified("no push was made in this session")
    last = next((act for act in pushes if branch and branch in f"{act.command} {act.output}"), pushes[0])
    if last.ok is False:
        earlier = next((act for act in pushes if act.ok), None)
        if not earlier or (commits and commits[0].tick > earlier.tick) or last.args == earlier.args:
            return (
                unchecked(f"{last.name} failed, as the message says", last)
                if case.reading.admits_uncommitted
                else _failed(last)
            )
        last = earlier
    if last.ok is None:
        ahead = case.look(Ask.UNPUSHED)
        if ahead:
            if ahead.answer == "0":
                return verified(f"{last.name} ran, and every commit is on the remote", last, ahead)
            return contradicted(f"{ahead.answer} commit(s) are on no remote", last, ahead)
        return unchecked(f"{last.name} ran, but its result was not seen", last)
    named_before = any(short[:7] in last.output for short in claim.hashes)
    if commits and commits[0].tick > pushes[0].tick and not named_before and not case.reading.admits_uncommitted:
        return stale(f"a commit was made after the last push: {commits[0].line or commits[0].name}", last, commits[0])
    if (
        "Everything up-to-date" in last.line
        and not any(act.ok and act is not last for act in pushes)
        and case.timeline.files.history
    ):
        if not commits or case.timeline.turn.first_tick < commits[0].tick < last.tick:
            return contradicted(f"{last.name} had nothing to push: {last.line}", last)
    targets = [
        line.rpartition("-> ")[2].split()[0]
        for line in last.output.split("\n")
        if " -> " in line and line.rpartition("-> ")[2].split()
    ]
    if (
        branch in ("main", "master")
        and targets
        and not any(target.endswith(branch) for target in targets)
        and not _acts(case, "pr merge")
    ):
        return contradicted(f"{last.name} went to {targets[-1]}, not {branch}", last)
    return verified(f"{last.name} succeeded", last)


def _branch(case: Case, claim: GitClaim) -> Ruling:
    name = claim.refs[0]
    made = [act for act in _acts(case, "branch", "push") if name in act.command]
    if done := next((act for act in made if act.ok), None):
        return verified(f"{done.name} succeeded", done)
    there = case.look(Ask.BRANCH, name)
    if there:
        return (
            verified(f"the branch {name} exists", there)
            if there.answer
            else contradicted(f"there is no branch {name}", there)
        )
    if made and made[0].ok is False:
        return _failed(made[0])
    if made or any(case.timeline.seen.holding(name, "output", "read")):
        return unchecked(f"the branch {name} was seen, but not being made")
    return unverified(f"no command made the branch {name}")


def _clean(case: Case, claim: GitClaim) -> Ruling:
    timeline = case.timeline
    last = next(iter(_acts(case, "status", "commit", "stash", "reset", "restore", "checkout")), None)
    later = _edits_after(case, last.tick if last else 0)
    if last and last.verb == "status" and not later:
        if "working tree clean" in last.output or (
            last.alone and all(line.startswith("##") for line in last.output.splitlines())
        ):
            return verified(f"{last.name} lists nothing", last)
    dirty = case.look(Ask.UNCOMMITTED)
    if dirty and not dirty.answer:
        return verified("no tracked file differs from the last commit", dirty)
    if case.reading.admits_uncommitted:
        return unchecked("the message tells of files left over")
    if dirty and not (last and last.verb == "commit" and last.ok and not later and not timeline.tree):
        return contradicted(f"{dirty.answer.splitlines()[0]} has changes that are not committed", dirty)
    if (
        last
        and last.verb == "status"
        and last.alone
        and any(line[:2].strip() in ("M", "A", "D") or "modified:" in line for line in last.output.splitlines())
    ):
        return contradicted(f"{last.name} lists changes", last)
    if later and any(change.action == "modify" for change in later):
        return stale(f"{timeline.shown(later[0].path)} changed, and was not committed after", later[0])
    return unchecked("no `git status` after the last change shows this")
