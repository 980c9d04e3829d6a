"""Git commands that lose work: uncommitted changes, commits, the means of recovery, or what others have pulled."""

import re

from msgspec.structs import replace

from sayso.evidence.shell.effects import checked_out
from sayso.evidence.shell.programs import Use
from sayso.guard.dangerous.records import PlacedCommand, Rule
from sayso.guard.dangerous.targets import Zone, targets_of

_SHARED_REF = re.compile(
    r"(?:refs/\w+/)?(?:main|master|trunk|dev|develop\w*|stable|staging|prod\w*|gh-pages|(?:release|v?\d+\.).*|v\d+)"
)


def _rest(case: PlacedCommand) -> tuple[str, ...]:
    return case.given.operands[1:200]


def _stashed(case: PlacedCommand, *options: str) -> bool:
    """Whether the line has just put the work in a stash, with one of `options` if any are named."""
    stash = Use("git stash", "|".join(options), unless="pop|apply|list|show|drop|clear -k|--keep-index|-p|--staged")
    changes = [earlier for earlier in case.earlier if earlier.effect.mutates]
    return bool(changes) and stash.matches(changes[0].command) and not changes[0].given.after_dashes


def _not_products(paths: tuple[str, ...], case: PlacedCommand) -> str | None:
    targets = (target for path in paths for target in targets_of(path, case))
    return next((target.written for target in targets if target.zone is not Zone.SCRATCH), None)


def _discards_paths(case: PlacedCommand) -> str | None:
    is_checkout = case.given.operands[0] == "checkout"
    paths = checked_out(replace(case.given, operands=_rest(case))) if is_checkout else _rest(case)
    if not paths and "xargs" in case.command.wrappers and ("--" in case.command.argv or not is_checkout):
        paths = ("the files that it is given",)
    return None if _stashed(case) else _not_products(paths, case)


def _cleans(case: PlacedCommand) -> bool:
    saved = (
        _stashed(case, "-a", "--all")
        if case.given.has("-x", "-X")
        else _stashed(case, "-u", "--include-untracked", "-a")
    )
    return not saved and bool(_not_products(_rest(case) or (".",), case))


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
          Use("git push ... +*", unless="-n"))),
    Rule("git.delete-remote", "deletes {} from the remote", "", (Use("git push", unless="-n"),), _deletes_shared_ref),
    Rule("git.reset-branch", "moves the branch to {}, dropping later commits and uncommitted changes",
         "git reset --keep REF, after git branch backup", (Use("git reset", "--hard"),), _moves_branch),
    Rule("git.reset", "discards all uncommitted changes", _STASH,
         (Use("git reset", "--hard"), Use("git checkout|switch|checkout-index", "-f|--force|--discard-changes"),
          Use("git read-tree", "--reset -u"), Use("git submodule deinit", "-f|--force")),
         lambda case: not _stashed(case), unless_clean=True),
    Rule("git.restore", "discards uncommitted changes to {}", "git stash push -- PATH",
         (Use("git checkout", unless="-p|--patch|--ours|--theirs"), Use("git restore", "-W|--worktree"),
          Use("git restore", unless="-S|--staged|-p|--patch|--ours|--theirs")),
         _discards_paths, unless_clean=True),
    Rule("git.remove", "deletes {} with its uncommitted changes", "git rm without -f",
         (Use("git rm", "-f|--force -r", "--cached|-n"),), lambda case: _not_products(_rest(case), case),
         unless_clean=True),
    Rule("git.clean-ignored", "deletes ignored files, such as .env and local databases",
         "git clean -n, to list them first",
         (Use("git clean", "-x|-X", "-n|-i|--interactive"),), _cleans),
    Rule("git.clean", "deletes untracked files", _STASH, (Use("git clean", unless="-n|-i|--interactive"),), _cleans,
         unless_clean=True),
    Rule("git.other-tool", "discards uncommitted work", "shelve or commit it first",
         (Use("hg purge|clean|strip", unless="-p|--print"), Use("hg revert", "--no-backup|-C"),
          Use("hg update|up", "-C|--clean"), Use("svn revert"), Use("p4 revert|obliterate", unless="-n"))),
    Rule("git.stash", "throws away stashed work", "git stash pop, which drops a stash only once it is applied",
         (Use("git stash drop|clear"),), _drops_unapplied),
    Rule("git.delete-branch", "deletes a branch even if its commits are nowhere else", "git branch -d",
         (Use("git branch", "-D", "-r"), Use("git branch", "-d|--delete -f|--force"), Use("git update-ref", "-d")),
         lambda case: not any(source.given.has("--merged") for source in case.fed_by)),
    Rule("git.move-branch", "points {} elsewhere, dropping the commits on it", "make a new branch",
         (Use("git branch * *", "-f|--force"), Use("git checkout", "-B"), Use("git switch", "-C|--force-create"),
          Use("git update-ref")), _resets_shared_branch),
    Rule("git.worktree", "deletes a worktree with its uncommitted files", "git worktree remove without --force",
         (Use("git worktree remove", "-f|--force"),), lambda case: _not_products(_rest(case)[1:], case)),
    Rule("git.recovery", "removes the means to recover lost commits", "git gc",
         (Use("git reflog expire|delete", unless="-n"), Use("git gc", "--prune=now|--prune=all"),
          Use("git prune", unless="-n"), Use("dvc gc", "-c|--cloud"))),
    Rule("git.rewrite", "rewrites the whole history", "run it in a fresh clone",
         (Use("git filter-branch|filter-repo", unless="--analyze"), Use("git-filter-repo|bfg", unless="--analyze"),
          Use("git lfs migrate import|export"))),
)  # fmt: skip
