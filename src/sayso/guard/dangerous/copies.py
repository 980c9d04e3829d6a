"""What a line saves before it destroys anything, so that the rest of it loses nothing."""

from sayso.evidence.shell.programs import Use, any_matches
from sayso.guard.dangerous.records import PlacedCommand
from sayso.guard.dangerous.stakes import Kept
from sayso.guard.dangerous.targets import targets_of

TRACKED = frozenset({Kept.STAGED, Kept.CHANGED})
_STASH_ONLY_READS = "pop|apply|list|show|drop|clear -p|--patch|--staged"
# Each saves these kinds of file, in the paths that it names or else everywhere.
_BY_GIT = (
    (Use("git stash", "-a|--all", _STASH_ONLY_READS), TRACKED | {Kept.UNTRACKED, Kept.IGNORED}),
    (Use("git stash", "-u|--include-untracked", _STASH_ONLY_READS), TRACKED | {Kept.UNTRACKED}),
    (Use("git stash", unless=_STASH_ONLY_READS), TRACKED),
    (Use("git commit", "-a|--all"), TRACKED),
    (Use("git commit"), frozenset({Kept.STAGED})),
)
_COPIERS = (Use("cp|mv|rsync|scp|copy|move|copy-item|move-item"), Use("git mv"))
_PACKERS = (Use("tar", unless="-x|-t"), Use("zip"))


def saved_kinds(case: PlacedCommand) -> frozenset[Kept]:
    """The kinds of file that the line has just stashed, committed or written to a patch, in all of the tree."""
    saved: frozenset[Kept] = frozenset()
    for earlier in reversed(_same_folder(case)):
        if Use("git stash pop|apply").matches(earlier.command):
            saved = frozenset()
        elif not _git_paths(earlier):
            saved |= _kinds_saved_by(earlier)
    return saved


def saved_paths(case: PlacedCommand) -> tuple[str, ...]:
    return tuple(
        target.path
        for earlier in case.earlier
        if not earlier.command.remote
        for written in _paths_saved_by(earlier)[:50]
        for target in targets_of(written, earlier)
    )


def _same_folder(case: PlacedCommand) -> list[PlacedCommand]:
    return [each for each in case.earlier if each.program == "git" and each.command.cwd == case.command.cwd]


def _kinds_saved_by(case: PlacedCommand) -> frozenset[Kept]:
    if Use("git diff").matches(case.command) and case.effect.writes:
        return TRACKED if "HEAD" in case.given.operands else frozenset({Kept.CHANGED})
    return next((kinds for use, kinds in _BY_GIT if use.matches(case.command)), frozenset())


def _git_paths(case: PlacedCommand) -> tuple[str, ...]:
    """The paths to which a stash or a patch is limited."""
    limited = any_matches((Use("git stash push"), Use("git diff")), case.command)
    named = tuple(word for word in case.given.operands[1:] if word not in ("push", "HEAD")) if limited else ()
    return case.given.after_dashes or named


def _paths_saved_by(case: PlacedCommand) -> tuple[str, ...]:
    operands = case.given.operands
    if any_matches(_COPIERS, case.command):
        return operands[:-1]
    if any_matches(_PACKERS, case.command):
        return operands
    if Use("git add").matches(case.command) and any(map(_commits, case.line.commands[case.index : case.index + 5])):
        return operands[1:] or (".",)
    return _git_paths(case) if case.program == "git" and _kinds_saved_by(case) else ()


_commits = Use("git commit").matches
