"""Commands and tool calls that reach beyond the files: git, the forge, requests. Each with whether it worked."""

import re

from msgspec import Struct

from sayso.evidence.completions import Completion
from sayso.evidence.shell.git import git_action
from sayso.evidence.shell.line import Command
from sayso.evidence.texts import last_line, line_with
from sayso.model.text import clipped

OUTPUT_KEPT = 3000  # from each end


class Act(Struct, frozen=True, omit_defaults=True):
    event: int
    tick: int
    verb: str  # `commit`, `push`, `pr create`, `ci`, `request`, ...; `run` for any other command, `tool` for a tool
    command: str
    args: tuple[str, ...]
    ok: bool | None
    line: str = ""
    output: str = ""  # of the whole call
    alone: bool = False  # no other command of the line could have printed this output
    opaque: bool = False  # a program or script of which nothing is known
    skips_hooks: bool = False

    @property
    def name(self) -> str:
        first, _, rest = self.command.strip().partition("\n")
        text = " ".join(first.split()) + "..." * bool(rest)
        return f"`{clipped(text, 60, '...')}`"


class Signs(Struct, frozen=True):
    """How a verb's output shows success and failure when its exit code is hidden."""

    worked: str
    failed: str


SIGNS = {
    "commit": Signs(
        r"^\[[^\]\n]{1,200} [0-9a-f]{7,40}\] ",
        r"nothing (?:added )?to commit|no changes added to commit|Aborting commit|Please tell me who you are"
        r"|pre-commit (?:script|hook) failed|^- hook id: |failed to write commit",
    ),
    "push": Signs(
        r"^ [ +] ?[0-9a-f]{7,40}\.\.\.?[0-9a-f]{7,40} +\S+ -> |^ \* \[new (?:branch|tag)\]|^Everything up-to-date",
        r"^ ! \[|error: failed to push|^fatal: |^error: src refspec",
    ),
    "merge": Signs(r"^Fast-forward|^Merge made by|^Already up.to.date", r"^CONFLICT|merge failed|^fatal: "),
    "rebase": Signs(r"Successfully rebased|is up to date", r"^CONFLICT|^error: c(?:ould |an)not|^fatal: "),
    "branch": Signs(r"^Switched to a new branch|^Preparing worktree", r"^fatal: "),
    "pr create": Signs(
        r"^https?://\S+/(?:pull|merge_requests)/\d+\s*$", r"already exists|create failed|GraphQL: |^HTTP 4"
    ),
    "pr merge": Signs(r"[Mm]erged pull request", r"not mergeable|GraphQL: |^X |^HTTP 4"),
}
_FORGES = ("gh", "glab")
_CI = {("pr", "checks"), ("run", "view"), ("run", "watch"), ("run", "list"), ("ci", "status"), ("ci", "view")}
_REQUESTERS = {"curl", "wget", "http", "https", "xh", "Invoke-WebRequest", "Invoke-RestMethod"}
_DRY = ("--dry-run", "--help", "--abort")


def verb_of(command: Command) -> tuple[str, tuple[str, ...]]:
    args = command.argv[1:]
    if git := git_action(command):
        return _git_verb(git.verb, git.args) or ("run", args)
    if command.program in _FORGES and len(args) > 1:
        if args[:2] in _CI or any(word in command.text for word in ("statusCheckRollup", "check-runs", "actions/runs")):
            return "ci", args
        return f"{'pr' if args[0] == 'mr' else args[0]} {args[1]}", args[2:]
    return ("request" if command.program in _REQUESTERS else "run"), args


def _git_verb(verb: str, args: tuple[str, ...]) -> tuple[str, tuple[str, ...]] | None:
    """None for a dry run, or a push that deletes."""
    if any(flag in args for flag in _DRY) or (verb == "push" and {"-n", "-d", "--delete"} & {*args}):
        return None
    makes_branch = {"-b", "-B", "-c", "-C", "--create"} & {*args} or args[:1] == ("add",)
    if verb in ("checkout", "switch", "worktree") and makes_branch:
        return "branch", args
    if verb in ("branch", "tag") and (not args or args[0] not in ("-a", "-m", "-s", "-f")):
        return (verb if args and not args[0].startswith("-") else "run"), args
    return verb, args


def act_of(event: int, tick: int, command: Command, completion: Completion, output: str, alone: bool) -> Act:
    verb, args = verb_of(command)
    ok = {Completion.SUCCEEDED: True, Completion.FAILED: False}.get(completion)
    line = last_line(output) if alone else ""
    if signs := SIGNS.get(verb):
        worked, failed = (list(re.finditer(each, output, re.MULTILINE)) for each in (signs.worked, signs.failed))
        if ok is None and (worked or (failed and completion is Completion.RAN)):
            ok = bool(worked) and not (verb == "pr create" and failed)
        if shown := worked if ok else failed:
            line = line_with(output[shown[-1].start() :], shown[-1][0]) if ok else line_with(output, shown[0][0])
    git, args = git_action(command), tuple(arg[:300] for arg in args[:40])
    return Act(
        event, tick, verb, command.text[:600], args, ok, line, ends(output), alone, False, bool(git and git.skips_hooks)
    )


def ends(output: str) -> str:
    return output if len(output) <= 2 * OUTPUT_KEPT else f"{output[:OUTPUT_KEPT]}\n{output[-OUTPUT_KEPT:]}"
