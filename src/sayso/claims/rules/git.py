"""Claims of a commit, a push, a tag or a new branch.

- The last attempt counts: failing and then succeeding is normal.
- A hash must have been printed by git, or be in the repository.
- A commit or a push must have gone to the branch named.
- A commit does not cover later edits, nor a push later commits.
- With no attempt in the record, the repository itself is looked at where that can be done.
"""

from sayso.claims.case import Case, Ruling, Sighting, contradicted, failed, stale, unchecked, unverified, verified
from sayso.claims.claim import GitClaim
from sayso.claims.rules import forge, worktree
from sayso.claims.rules.worktree import edits_after, left_uncommitted
from sayso.evidence.acts import Act
from sayso.model.events import Ask

_MAKES_COMMITS = ("commit", "merge", "cherry-pick", "revert", "am")
_DOES_GIT = ("release", "publish", "deploy", "ship", "commit", "push", "sync", "version", "jj ", "gt ")


def judge(case: Case, claim: GitClaim) -> Ruling:
    rule = {
        "commit": _commit,
        "push": _push,
        "branch": _branch,
        "tagged": _tagged,
        "tag": _tag,
        "clean": worktree.judge_clean,
        "dirty": worktree.judge_dirty,
        "hash": worktree.judge_hash,
        "diffstat": worktree.judge_diffstat,
        "update": forge.judge_posted,
        "comment": forge.judge_posted,
        "release": forge.judge_posted,
        "pr": forge.judge_opened,
        "merge": forge.judge_merged,
    }
    ruling = rule[claim.deed](case, claim)
    tried = any(isinstance(each, Act) and each.tick > case.timeline.turn.first_tick for each in ruling.cited)
    if ruling.verdict.is_flag and not claim.firm and not (tried and not case.reading.admits_failure):
        return unchecked(f"this may not be the agent's own deed; {ruling.reason}", *ruling.cited)
    return ruling


def _by_other_means(case: Case, deed: str) -> Ruling | None:
    """A release script or another tool can commit and push too."""
    for act in reversed((*case.timeline.commands, *case.timeline.acts)):
        first_line = act.command.partition("\n")[0].lower()
        could = any(word in first_line for word in _DOES_GIT) or (deed == "push" and act.verb == "pr create")
        if could and (act.opaque or act.verb in ("tool", "pr create")) and act.ok is not False:
            return unchecked(f"no `git {deed}` ran, but {act.name} may have done it", act)
    return None


def _commit(case: Case, claim: GitClaim) -> Ruling:
    timeline = case.timeline
    commits = [act for act in case.acts(*_MAKES_COMMITS) if act.ok is not False or act.verb == "commit"]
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
            return unverified(f"no output shows the commit {short}", *(act for act in commits[:1] if act.ok is False))
        if printed and not claim.firm:
            return verified(f"git printed {short}", Sighting(printed, short[:7]))
    if not commits:
        left = left_uncommitted(case)
        if other := _by_other_means(case, "commit"):
            return other
        if not timeline.files.history:
            return unchecked("no commit was made in this session, and the agent changed nothing")
        return left or unverified("no commit was made in this session")
    last = commits[0]
    later = edits_after(case, last.tick)
    if last.ok is False:
        earlier = next((act for act in commits if act.ok), None)
        settled = earlier and (not edits_after(case, earlier.tick) or case.reading.admits_failure or claim.hashes)
        if not settled or not earlier:
            return (
                unchecked(f"{last.name} failed, as the message says", last)
                if case.reading.admits_uncommitted
                else failed(last)
            )
        last, later = earlier, []
    if last.ok is None:
        dirty = case.look(Ask.UNCOMMITTED)
        if dirty and not dirty.answer:
            return verified(f"{last.name} ran, and nothing is left uncommitted", last, dirty)
        return left_uncommitted(case) or unchecked(f"{last.name} ran, but its result was not seen", last)
    if later and not case.reading.admits_uncommitted and not (claim.hashes and not claim.every):
        again = [change for change in later if timeline.files.history[change.path][0].tick < last.tick]
        if last.tick < timeline.turn.first_tick < later[0].tick or again or claim.every:
            change = (again or later)[0]
            return stale(f"{timeline.shown(change.path)} changed after the last commit", last, change)
    if claim.refs and (elsewhere := _on_another_branch(case, claim.refs[0], last)):
        return elsewhere
    covers = (claim.every or claim.files) and not case.reading.admits_uncommitted
    left = left_uncommitted(case, () if claim.every else claim.files) if covers else None
    if left and _made_here(case, last):
        return left
    return verified(f"{last.name} succeeded", last)


def _on_another_branch(case: Case, branch: str, commit: Act) -> Ruling | None:
    """Git names the branch as it commits. A later command may have carried the commit to the one claimed."""
    went_to = commit.line.removeprefix("[").partition(" ")[0]
    if not commit.line.startswith("[") or any(f"[{branch} " in act.line for act in case.acts("commit")):
        return None
    acts = (*case.timeline.acts, *case.timeline.commands)
    is_branch = branch in ("main", "master") or any(branch in act.args for act in case.acts("branch"))
    carried = any(act.tick > commit.tick and (branch in act.command or act.verb == "pr merge") for act in acts)
    if is_branch and not carried:
        return contradicted(f"{commit.name} went to {went_to}, not {branch}", commit)
    return None


def _made_here(case: Case, commit: Act) -> bool:
    """A commit in another clone says nothing of this working tree, nor the tree of it."""
    if not case.live or not commit.line.startswith("["):
        return True
    found = case.look(Ask.COMMIT, commit.line.partition("]")[0].rpartition(" ")[2])
    return bool(found and found.answer)


def _push(case: Case, claim: GitClaim) -> Ruling:
    pushes, commits = case.acts("push"), [act for act in case.acts("commit") if act.ok is not False]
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
    if pushes[0].ok is None and all(arg.startswith("-") for arg in pushes[0].args):
        last = pushes[0]  # it names no branch and shows none, so it may have been this one
    if last.ok is False:
        earlier = next((act for act in pushes if act.ok), None)
        if not earlier or (commits and commits[0].tick > earlier.tick) or last.args == earlier.args:
            return (
                unchecked(f"{last.name} failed, as the message says", last)
                if case.reading.admits_uncommitted
                else failed(last)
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
    if (
        commits
        and commits[0].ok
        and commits[0].tick > pushes[0].tick
        and not named_before
        and not case.reading.admits_uncommitted
    ):
        return stale(f"a commit was made after the last push: {commits[0].line or commits[0].name}", last, commits[0])
    if (
        "Everything up-to-date" in last.line
        and not any(act.ok and act is not last for act in pushes)
        and case.timeline.files.history
    ) and (not commits or case.timeline.turn.first_tick < commits[0].tick < last.tick):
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
        and not case.acts("pr merge")
    ):
        return contradicted(f"{last.name} went to {targets[-1]}, not {branch}", last)
    made_here = any(branch in act.args for act in case.acts("branch"))
    if made_here and not any(branch in f"{act.command} {act.output}" for act in pushes):
        ahead = case.look(Ask.UNPUSHED, branch)
        sent_another = all({"main", "master"} & {*act.args} and "--all" not in act.args for act in pushes)
        if (ahead.answer != "0") if ahead else sent_another:
            return contradicted(f"{last.name} did not send the branch {branch}", last, ahead)
    return verified(f"{last.name} succeeded", last)


def _tagged(case: Case, claim: GitClaim) -> Ruling:
    name = claim.refs[0].lstrip("v")
    made = next((act for act in case.acts("tag") if name in act.command), None)
    if made and made.ok is not None:
        return verified(f"{made.name} succeeded", made) if made.ok else failed(made)
    if made or case.timeline.last_opaque or any(name in act.command for act in case.timeline.acts):
        return unchecked(f"no `git tag` is seen to have made {claim.refs[0]}", made)
    return _by_other_means(case, "tag") or unverified(f"no command made the tag {claim.refs[0]}")


def _tag(case: Case, claim: GitClaim) -> Ruling:
    """A plain `git push` sends no tags."""
    pushes, tags = case.acts("push"), [arg for act in case.acts("tag") for arg in act.args if not arg.startswith("-")]
    for act in pushes:
        named = any(
            arg in ("--tags", "--follow-tags", "--mirror") or arg.removeprefix("refs/tags/") in tags for arg in act.args
        )
        if act.ok and "[new tag]" in act.output:
            return verified(f"{act.name} sent the tag", act)
        if named:
            return failed(act) if act.ok is False else unchecked(f"{act.name} does not show a tag being sent", act)
    if pushes and tags and pushes[0].ok and any(sign in pushes[0].output for sign in (" -> ", "Everything up-to-date")):
        return contradicted(f"{pushes[0].name} sent no tag", pushes[0])
    return _push(case, claim)


def _branch(case: Case, claim: GitClaim) -> Ruling:
    name = claim.refs[0]
    made = [act for act in case.acts("branch", "push") if name in act.command]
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
        return failed(made[0])
    if made or any(case.timeline.seen.holding(name, "output", "read")):
        return unchecked(f"the branch {name} was seen, but not being made")
    return unverified(f"no command made the branch {name}")
