"""Git commands that lose work: uncommitted changes, commits, the means of recovery, or what others have pulled."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from sayso.evidence.shell.builtins import join_folder
from sayso.evidence.shell.effects import checked_out
from sayso.evidence.shell.git import git_action
from sayso.evidence.shell.programs import Use
from sayso.guard.dangerous.copies import TRACKED, saved_kinds, saved_paths
from sayso.guard.dangerous.records import PlacedCommand, Rule
from sayso.guard.dangerous.stakes import Discarded, Dropped, Kept, Overpushed, Removed
from sayso.guard.dangerous.targets import Target, Zone, targets_of, within

_HANDED = "the files that it is given"
_SHARED_REF = re.compile(
    r"(?:refs/\w+/)?(?:main|master|trunk|dev|develop\w*|stable|staging|prod\w*|gh-pages|(?:release|v?\d+\.).*|v\d+)"
)


def _rest(case: PlacedCommand) -> tuple[str, ...]:
    return case.given.operands[1:200]


def _not_products(paths: tuple[str, ...], case: PlacedCommand) -> str | None:
    targets = (target for path in paths for target in targets_of(path, case))
    return next((target.written for target in targets if target.zone is not Zone.SCRATCH), None)


def _restored_paths(case: PlacedCommand) -> tuple[str, ...]:
    is_checkout = case.given.operands[0] == "checkout"
    paths = checked_out(replace(case.given, operands=_rest(case))) if is_checkout else _rest(case)
    if not paths and "xargs" in case.command.wrappers and ("--" in case.command.argv or not is_checkout):
        return (_HANDED,)
    return paths


def _restored_kinds(case: PlacedCommand) -> frozenset[Kept]:
    """From the index, a restore loses only what is not staged."""
    from_commit = case.given.has("-s", "--source", "-S", "--staged") or len(_rest(case)) > len(_restored_paths(case))
    return TRACKED if from_commit else frozenset({Kept.CHANGED})


def _discards_paths(case: PlacedCommand) -> str | None:
    return None if saved_kinds(case) >= TRACKED else _not_products(_restored_paths(case), case)


def _cleaned_kinds(case: PlacedCommand) -> frozenset[Kept]:
    ignored = {Kept.IGNORED} if case.given.has("-x", "-X") else set()
    return frozenset(ignored if case.given.has("-X") else {*ignored, Kept.UNTRACKED})


def _cleans(case: PlacedCommand) -> bool:
    return bool(_cleaned_kinds(case) - saved_kinds(case) and _not_products(_rest(case) or (".",), case))


def _folder(case: PlacedCommand) -> Target | None:
    """Where git runs, if the line says."""
    action, command = git_action(case.command), case.command
    moved = any(
        word.startswith(("--git-dir", "--work-tree", "GIT_DIR", "GIT_WORK")) for word in (*command.argv, *command.env)
    )
    folder = targets_of(f"{action.folder if action and action.folder else '.'}/", case)[0]
    return folder if folder.is_named and not moved else None


def _discarded(case: PlacedCommand, kinds: frozenset[Kept], paths: tuple[str, ...]) -> list[Discarded | None]:
    folder, given = _folder(case), case.given
    if folder is None:
        return [None]
    spelt = [target for path in paths for target in targets_of(path, case)]
    # Files that another program picks could be any.
    pathspecs = tuple(each.written if each.is_named and each.written != _HANDED else ":/" for each in spelt)
    in_submodules = "git" in case.command.wrappers or given.operands[0] == "submodule"
    twice_forced = sum(name in ("-f", "--force") for name, _ in given.options) > 1
    nested = in_submodules or twice_forced or given.has("--recurse-submodules")
    spared = (*saved_paths(case), *given.values("-e", "--exclude"))
    kinds -= saved_kinds(case)
    return [Discarded(folder.path, kinds, pathspecs, not in_submodules, nested, spared, folder.temporary)]


def _reset(case: PlacedCommand) -> list[Discarded | None]:
    if case.given.operands[0] == "submodule":
        return _discarded(case, TRACKED | {Kept.UNTRACKED}, _rest(case)[1:] or (":/",))
    paths = _restored_paths(case) if case.given.operands[0] == "checkout" else ()
    return _discarded(case, TRACKED, paths or (":/",))


def _restored(case: PlacedCommand) -> list[Discarded | None]:
    if paths := _restored_paths(case):
        return _discarded(case, _restored_kinds(case), paths)
    lone = _rest(case) if not case.given.has("-b", "-B", "--orphan") and "$" not in "".join(_rest(case)) else ()
    stakes = _discarded(case, frozenset({Kept.CHANGED}), lone) if lone else []
    return [stake and replace(stake, unless_branch=lone[0]) for stake in stakes]


def _cleaned(case: PlacedCommand) -> list[Discarded | None]:
    return _discarded(case, _cleaned_kinds(case), _rest(case) or (".",))


def _worktree_removed(case: PlacedCommand) -> Iterator[Removed | None]:
    """Unforced, git refuses to lose any file but an ignored one."""
    action = git_action(case.command)
    for path in _rest(case)[1:]:
        for target in targets_of(join_folder(action.folder if action else "", path) or ".", case):
            stake = Removed(target.path, kinds=TRACKED | {Kept.UNTRACKED}, spared=saved_paths(case))
            if case.given.has("-f", "--force"):
                yield stake if target.is_named else None
            # Local settings and the like are copied into a worktree from the checkout that it was made from.
            if target.is_named and (folder := _folder(case)):
                mirrors = "" if within(folder.path, target.path) else folder.path
                yield replace(stake, kinds=frozenset({Kept.IGNORED}), mirrors=mirrors)


def _dropped(case: PlacedCommand) -> list[Dropped | None]:
    folder, name = _folder(case), "".join(_rest(case)[1:2]) or "0"
    stash = "" if "clear" in case.given.operands else f"stash@{{{name}}}" if name.isdecimal() else name
    # What the line has just stashed is on top, and is not there yet to be looked at.
    own = not _drops_unapplied(case) or (stash and saved_kinds(case))
    return [] if own else [Dropped(folder.path, stash, folder.temporary) if folder else None]


def _pushed_over(case: PlacedCommand) -> list[Overpushed | None]:
    given, folder = case.given, _folder(case)
    remote, *refspecs = _rest(case) or ("origin",)
    forced = given.has("-f", "--force", "--force-with-lease", "--mirror", "-d", "--delete")
    refspecs = ["*"] if given.has("--all", "--mirror") else refspecs or ([] if given.has("--tags") else ["HEAD"])
    named = (spec.lstrip("+").rpartition(":")[2] for spec in refspecs if forced or spec.startswith(("+", ":")))
    branches = (_checked_out_branch(case) if name in ("HEAD", "@") or "$" in name else name for name in named)
    where, temporary = (folder.path, folder.temporary) if folder else ("", False)
    return [Overpushed(where, remote, branch.removeprefix("refs/heads/"), temporary) for branch in branches]


def _checked_out_branch(case: PlacedCommand) -> str:
    for earlier in case.earlier:
        if Use("git checkout|switch").matches(earlier.command) and not earlier.effect.writes:
            made = earlier.given.values("-b", "-B", "-c", "-C", "--orphan")
            return (*made, *_rest(earlier), "HEAD")[0]
    return "HEAD"


def _drops_unapplied(case: PlacedCommand) -> bool:
    applied = any(Use("git stash apply").matches(case.line.commands[index]) for index in case.command.after_success)
    return "clear" in case.given.operands or not applied


def _moves_branch(case: PlacedCommand) -> str | None:
    return next((ref for ref in _rest(case) if ref not in ("HEAD", "@")), None)


def _deletes_shared_ref(case: PlacedCommand) -> str | None:
    deletes = case.given.has("-d", "--delete")
    refs = (ref.lstrip(":") for ref in _rest(case)[1:] if deletes or ref.startswith(":"))
    return next((ref for ref in refs if _SHARED_REF.fullmatch(ref) or not ref or "$" in ref), None) or (
        "every ref that it is given" if deletes and "xargs" in case.command.wrappers else None
    )


def _resets_shared_branch(case: PlacedCommand) -> str | None:
    branches = case.given.values("-B", "-C", "--force-create") if _rest(case) else ()
    return next(filter(_SHARED_REF.fullmatch, filter(None, branches) if branches else _rest(case)[:1]), None)


_STASH = "git stash -u"

RULES = (
    Rule("git.force-push", "overwrites commits on the remote", "git pull --rebase, or push to a new branch",
         (Use("git push", "-f|--force|--force-with-lease|--mirror|--prune", "-n"),
          Use("git push ... +*", unless="-n")), stakes=_pushed_over),
    Rule("git.delete-remote", "deletes {} from the remote", "leave that to the repository's owner",
         (Use("git push", unless="-n"),), _deletes_shared_ref, _pushed_over),
    Rule("git.reset-branch", "moves the branch to {}, dropping later commits and uncommitted changes",
         "git reset --keep REF, after git branch backup", (Use("git reset", "--hard"),), _moves_branch),
    Rule("git.reset", "discards all uncommitted changes", _STASH,
         (Use("git reset", "--hard"), Use("git checkout|switch|checkout-index", "-f|--force|--discard-changes"),
          Use("git read-tree", "--reset -u"), Use("git submodule deinit|update", "-f|--force")),
         lambda case: not saved_kinds(case) >= TRACKED, _reset, unless_clean=True),
    Rule("git.restore", "discards uncommitted changes to {}", "git stash push -- PATH",
         (Use("git checkout", unless="-p|--patch|--ours|--theirs"), Use("git restore", "-W|--worktree"),
          Use("git restore", unless="-S|--staged|-p|--patch|--ours|--theirs")),
         _discards_paths, _restored, unless_clean=True),
    Rule("git.remove", "deletes {} with its uncommitted changes", "git rm without -f, or git stash first",
         (Use("git rm", "-f|--force", "--cached|-n"),),
         lambda case: case.given.has("-r") and _not_products(_rest(case), case),
         lambda case: _discarded(case, TRACKED, _rest(case)),
         unless_clean=True),
    Rule("git.clean-ignored", "deletes ignored files, such as .env and local databases",
         "git stash -a; or list them with git clean -n, and name the ones to remove",
         (Use("git clean", "-x|-X", "-n|-i|--interactive"),), _cleans, _cleaned),
    Rule("git.clean", "deletes untracked files", _STASH, (Use("git clean", unless="-n|-i|--interactive"),), _cleans,
         _cleaned, unless_clean=True),
    Rule("git.other-tool", "discards uncommitted work", "shelve or commit it first",
         (Use("hg purge|clean|strip", unless="-p|--print"), Use("hg revert", "--no-backup|-C"),
          Use("hg update|up", "-C|--clean"), Use("svn revert"), Use("p4 revert|obliterate", unless="-n"))),
    Rule("git.stash", "throws away stashed work", "git stash pop, which drops a stash only once it is applied",
         (Use("git stash drop|clear"),), _drops_unapplied, _dropped),
    Rule("git.delete-branch", "deletes a branch even if its commits are nowhere else", "git branch -d",
         (Use("git branch", "-D", "-r"), Use("git branch", "-d|--delete -f|--force"), Use("git update-ref", "-d")),
         lambda case: not any(source.given.has("--merged") for source in case.fed_by)),
    Rule("git.move-branch", "points {} elsewhere, dropping the commits on it", "make a new branch",
         (Use("git branch * *", "-f|--force"), Use("git checkout", "-B"), Use("git switch", "-C|--force-create"),
          Use("git update-ref")), _resets_shared_branch),
    Rule("git.worktree", "deletes a worktree with its uncommitted files", "commit them there, or move them out first",
         (Use("git worktree remove"),),
         lambda case: case.given.has("-f", "--force") and _not_products(_rest(case)[1:], case), _worktree_removed),
    Rule("git.recovery", "removes the means to recover lost commits", "git gc",
         (Use("git reflog expire|delete", unless="-n"), Use("git gc", "--prune=now|--prune=all"),
          Use("git prune", unless="-n"), Use("dvc gc", "-c|--cloud"))),
    Rule("git.rewrite", "rewrites the whole history", "run it in a fresh clone",
         (Use("git filter-branch|filter-repo", unless="--analyze"), Use("git-filter-repo|bfg", unless="--analyze"),
          Use("git lfs migrate import|export"))),
)  # fmt: skip
