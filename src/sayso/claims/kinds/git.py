"""Claims of a commit, a push, a tag, a rebase or a new branch.

- The last attempt counts: failing and then succeeding is normal.
- A hash must have been printed by git, or be in the repository. A commit or a push must go to the branch named.
- A commit does not cover later edits, nor a push later commits.
- The repository itself is looked at where that can be done, and what it shows beats what git printed.
"""

import re

from sayso.claims.case import Case, bearings
from sayso.claims.citing import Sighting
from sayso.claims.decide import Bearing, Shows, bearing
from sayso.claims.kinds import forge, worktree
from sayso.claims.kinds.worktree import edits_after, left_over, uncommitted
from sayso.claims.reading.repository import GitClaim
from sayso.evidence.acts import Act
from sayso.model.events import Ask
from sayso.prose.tags import Tag

_MAKES_COMMITS = ("commit", "merge", "cherry-pick", "revert", "am")
_DOES_GIT = ("release", "publish", "deploy", "ship", "commit", "push", "sync", "version", "jj ", "gt ")
_LEVEL = re.compile(r"^## \S+\.\.\.\S+$|^Your branch is up to date with", re.MULTILINE)


@bearings.register
def _(claim: GitClaim, case: Case) -> list[Bearing]:
    found = _DEEDS[claim.deed](case, claim)
    # However loosely it is put, it is the agent's own deed if the agent has just tried it.
    claim.plain |= any(isinstance(each, Act) and each.tick > case.timeline.turn.first_tick for each in found.cited)
    return [found]


def _not_done(case: Case, deed: str, told: str) -> Bearing:
    """A release script or another tool can commit and push too."""
    for act in case.acts():
        could = any(word in act.command.partition("\n")[0].lower() for word in _DOES_GIT) or (
            deed == "push" and act.verb == "pr create"
        )
        if could and (act.opaque or act.verb in ("tool", "pr create")) and act.ok is not False:
            return bearing(Shows.UNCLEAR, f"no `git {deed}` ran, but {act.name} may have done it", act)
    return bearing(Shows.NOTHING if case.timeline.files.history or case.acts("commit") else Shows.UNCLEAR, told)


def _commit(case: Case, claim: GitClaim) -> Bearing:
    commits = [act for act in case.acts(*_MAKES_COMMITS) if act.ok is not False or act.verb == "commit"]
    if by_hash := _by_hash(case, claim, commits):
        return by_hash
    if not commits:
        missing = _not_done(case, "commit", "no commit was made in this session")
        return (uncommitted(case) if missing.shows is Shows.NOTHING else None) or missing
    last = commits[0]
    if last.ok is False:
        earlier = next((act for act in commits if act.ok), None)
        if not earlier or (edits_after(case, earlier.tick) and not claim.hashes):
            return case.failure_of(last, Tag.COMMIT, Tag.COMMITTED, Tag.LEFT_OVER)
        return bearing(Shows.TRUE, f"{earlier.name} succeeded", earlier)
    if last.ok is None:
        if (dirty := case.look(Ask.UNCOMMITTED)) and not dirty.answer:
            return bearing(Shows.TRUE, f"{last.name} ran, and nothing is left uncommitted", last, dirty)
        return uncommitted(case) or bearing(Shows.UNCLEAR, f"{last.name} ran, but its result was not seen", last)
    claim.rest = _more_than(len(commits), case.message[slice(*claim.span)])
    return _short_of(case, claim, last) or bearing(Shows.TRUE, f"{last.name} succeeded", last)


def _on_no_remote(commits: str) -> str:
    return "1 commit is on no remote" if commits == "1" else f"{commits} commits are on no remote"


def _more_than(made: int, said: str) -> str:
    several = re.search(r"\b(\d{1,4}) (?:\w+ )?commits\b", said)
    return several[0] if several and int(several[1]) > made else ""


def _by_hash(case: Case, claim: GitClaim, commits: list[Act]) -> Bearing | None:
    for short in claim.hashes:
        printed = next(case.timeline.seen.holding(short[:7], "output", "read", "prompt"), None)
        found = None if printed else case.look(Ask.COMMIT, short)
        if not printed and not (found and found.answer) and not case.timeline.seen.forgot:
            made = next((act for act in commits if act.ok and act.line), None)
            told = f"there is no commit {short}" + (f"; git printed {made.line}" if made else "")
            return bearing(Shows.FALSE if found or made else Shows.NOTHING, told, made, found)
        if printed and not claim.plain:
            return bearing(Shows.TRUE, f"git printed {short}", Sighting(printed, short[:7]))
    return None


def _short_of(case: Case, claim: GitClaim, last: Act) -> Bearing | None:
    """The commit was made, but holds less than the claim says, or went elsewhere."""
    branch = next(iter(claim.refs), "")
    return _edited_since(case, claim, last) or _on_another_branch(case, branch, last) or _left_out(case, claim, last)


def _edited_since(case: Case, claim: GitClaim, last: Act) -> Bearing | None:
    timeline, later = case.timeline, edits_after(case, last.tick)
    if later and not left_over(case) and not (claim.hashes and not claim.every):
        again = [change for change in later if timeline.files.history[change.path][0].tick < last.tick]
        if last.tick < timeline.turn.first_tick < later[0].tick or again or claim.every:
            change = (again or later)[0]
            return bearing(Shows.OUTDATED, f"{timeline.shown(change.path)} changed after the last commit", last, change)
    return None


def _on_another_branch(case: Case, branch: str, last: Act) -> Bearing | None:
    if branch and last.line.startswith("[") and not any(f"[{branch} " in act.line for act in case.acts("commit")):
        is_branch = branch in ("main", "master") or any(branch in act.args for act in case.acts("branch"))
        carried = any(act.tick > last.tick and (branch in act.command or act.verb == "pr merge") for act in case.acts())
        if is_branch and not carried:
            return bearing(Shows.FALSE, f"{last.name} went to {last.line[1:].partition(' ')[0]}, not {branch}", last)
    return None


def _left_out(case: Case, claim: GitClaim, last: Act) -> Bearing | None:
    if not (claim.every or claim.files) or left_over(case):
        return None
    left = uncommitted(case, () if claim.every else claim.files)
    if left and case.live and last.line.startswith("["):  # a commit in another clone says nothing of this tree
        found = case.look(Ask.COMMIT, last.line.partition("]")[0].rpartition(" ")[2])
        return left if found and found.answer else None
    return left


def _push(case: Case, claim: GitClaim) -> Bearing:
    pushes, commits = case.acts("push"), [act for act in case.acts("commit") if act.ok is not False]
    branch = next(iter(claim.refs), "")
    if not pushes:
        missing = _not_done(case, "push", "no push was made in this session")
        if not missing.cited and (ahead := case.look(Ask.UNPUSHED)) and ahead.answer != "0":
            return bearing(Shows.FALSE, f"nothing was pushed: {_on_no_remote(ahead.answer)}", ahead)
        return missing
    last = _push_meant(pushes, commits, branch)
    if not last.ok:
        return _unproved(case, last, commits)
    named_before = any(short[:7] in last.output for short in claim.hashes)
    if (
        commits
        and commits[0].ok
        and commits[0].tick > pushes[0].tick
        and not named_before
        and not left_over(case, Tag.PUSHED)
    ):
        return bearing(
            Shows.OUTDATED,
            f"a commit was made after the last push: {commits[0].line or commits[0].name}",
            last,
            commits[0],
        )
    return (
        _idle(case, last, commits) or _astray(case, branch, last) or bearing(Shows.TRUE, f"{last.name} succeeded", last)
    )


def _push_meant(pushes: list[Act], commits: list[Act], branch: str) -> Act:
    last = next((act for act in pushes if branch and branch in f"{act.command} {act.output}"), pushes[0])
    if pushes[0].ok is None and all(arg.startswith("-") for arg in pushes[0].args):
        last = pushes[0]  # it names no branch and shows none, so it may have been this one
    earlier = next((act for act in pushes if act.ok), None)
    if last.ok is False and earlier and not (commits and commits[0].tick > earlier.tick) and last.args != earlier.args:
        return earlier
    return last


def _unproved(case: Case, push: Act, commits: list[Act]) -> Bearing:
    """Git did not say that it worked. The remote may have the commits all the same."""
    ahead = case.look(Ask.UNPUSHED)
    level = next((act for act in case.acts("status")[:1] if act.tick > push.tick and _LEVEL.search(act.output)), None)
    if (commits or push.ok is None) and ((ahead and ahead.answer == "0") or (level and not ahead)):
        return bearing(Shows.TRUE, f"{push.name} ran, and every commit is on the remote", push, ahead or level)
    if push.ok is False:
        return case.failure_of(push, Tag.PUSHED, Tag.REMOTE)
    if ahead:
        return bearing(Shows.FALSE, _on_no_remote(ahead.answer), push, ahead)
    return bearing(Shows.UNCLEAR, f"{push.name} ran, but its result was not seen", push)


def _idle(case: Case, last: Act, commits: list[Act]) -> Bearing | None:
    """The push worked, but sent nothing."""
    timeline = case.timeline
    idle = "Everything up-to-date" in last.line and not any(act.ok and act is not last for act in case.acts("push"))
    if idle and timeline.files.history and (not commits or timeline.turn.first_tick < commits[0].tick < last.tick):
        ahead = case.look(Ask.UNPUSHED) if commits and commits[0].ok else None
        if not ahead or ahead.answer != "0":
            return bearing(Shows.FALSE, f"{last.name} had nothing to push: {last.line}", last)
    return None


def _astray(case: Case, branch: str, last: Act) -> Bearing | None:
    """The push worked, but not to the branch named."""
    pushes, targets = case.acts("push"), re.findall(r" -> (\S+)", last.output)
    elsewhere = targets and not any(each.endswith(branch) for each in targets)
    if branch in ("main", "master") and elsewhere and not case.acts("pr merge"):
        return bearing(Shows.FALSE, f"{last.name} went to {targets[-1]}, not {branch}", last)
    made = any(branch in act.args for act in case.acts("branch"))
    if made and not any(branch in f"{act.command} {act.output}" for act in pushes):
        ahead = case.look(Ask.UNPUSHED, branch)
        sent_another = all({"main", "master"} & {*act.args} and "--all" not in act.args for act in pushes)
        if (ahead.answer != "0") if ahead else sent_another:
            return bearing(Shows.FALSE, f"{last.name} did not send the branch {branch}", last, ahead)
    return None


def _by_act(case: Case, act: Act | None, hidden: object, told: str) -> Bearing:
    if act and act.ok is not None:
        return bearing(Shows.TRUE, f"{act.name} succeeded", act) if act.ok else case.failure_of(act, Tag.COMMIT)
    return bearing(Shows.UNCLEAR if act or hidden else Shows.NOTHING, told, act)


def _tagged(case: Case, claim: GitClaim) -> Bearing:
    name = claim.refs[0].lstrip("v")
    made = next((act for act in case.acts("tag") if name in act.command), None)
    hidden = case.timeline.last_opaque or any(name in act.command for act in case.timeline.acts)
    return _by_act(case, made, hidden, f"no command is seen to make the tag {claim.refs[0]}")


def _rebase(case: Case, claim: GitClaim) -> Bearing:
    last = next((act for act in case.acts("rebase", "pull") if act.verb == "rebase" or "--rebase" in act.args), None)
    return _by_act(case, last, case.timeline.last_opaque, "no rebase is seen to finish")


def _branch(case: Case, claim: GitClaim) -> Bearing:
    name = claim.refs[0]
    made = sorted((act for act in case.acts("branch", "push") if name in act.command), key=lambda act: not act.ok)
    if not (made and made[0].ok) and (there := case.look(Ask.BRANCH, name)):
        return bearing(
            Shows.TRUE if there.answer else Shows.FALSE,
            f"there is {'a' if there.answer else 'no'} branch {name}",
            there,
        )
    seen = any(case.timeline.seen.holding(name, "output", "read"))
    return _by_act(case, next(iter(made), None), seen, f"no command is seen to make the branch {name}")


def _tag(case: Case, claim: GitClaim) -> Bearing:
    """A plain `git push` sends no tags."""
    pushes, tags = case.acts("push"), [arg for act in case.acts("tag") for arg in act.args if not arg.startswith("-")]
    for act in pushes:
        if act.ok and "[new tag]" in act.output:
            return bearing(Shows.TRUE, f"{act.name} sent the tag", act)
        if any(
            arg in ("--tags", "--follow-tags", "--mirror") or arg.removeprefix("refs/tags/") in tags for arg in act.args
        ):
            return (
                case.failure_of(act, Tag.PUSHED)
                if act.ok is False
                else bearing(Shows.UNCLEAR, f"{act.name} does not show a tag being sent", act)
            )
    if pushes and tags and pushes[0].ok and any(sign in pushes[0].output for sign in (" -> ", "Everything up-to-date")):
        return bearing(Shows.FALSE, f"{pushes[0].name} sent no tag", pushes[0])
    return _push(case, claim)


_DEEDS = {
    "commit": _commit,
    "push": _push,
    "branch": _branch,
    "tagged": _tagged,
    "tag": _tag,
    "rebase": _rebase,
    "clean": worktree.clean,
    "dirty": worktree.dirty,
    "hash": worktree.hashed,
    "count": worktree.counted,
    "diffstat": worktree.diffstat,
    "update": forge.posted,
    "comment": forge.posted,
    "release": forge.posted,
    "pr": forge.opened,
    "merge": forge.merged,
}
