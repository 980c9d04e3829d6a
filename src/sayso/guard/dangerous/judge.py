"""Applies the rules to each program that a line really runs.

A dry run is never dangerous. A rule may also let pass a disposable target, or a working tree with nothing to lose.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec.structs import replace

from sayso.evidence.shell.git import git_action
from sayso.evidence.shell.parse import parse
from sayso.evidence.shell.programs import Use, any_matches
from sayso.evidence.shell.scripts import shell_lines
from sayso.guard.dangerous.records import Danger, Place, PlacedCommand, Rule, Rules
from sayso.guard.dangerous.rules import DEFAULT
from sayso.guard.dangerous.targets import is_disposable, is_live, locate, slashed, within

_REHEARSAL = re.compile(
    r"--?(?:help|dry-?run(?:=(?!false|none).*)?|whatif|noop|pretend|simulate|preview(?:-only)?|list-only)|/\?", re.I
)
_SHORT_REHEARSAL = {"rsync": "-n", "make": "-n", "git": "-h", "kubectl": "-h", "terraform": "-h"}
_TYPES = (Use("tmux send-keys|send|new|new-session|new-window|split-window"), Use("screen ... stuff"))
_EMULATED = re.compile(
    r":memory:|--(?:kube-)?context[ =](?:kind-|k3d-|minikube|docker-desktop)|--local\b|localstack"
    r"|(?:endpoint[_-]url|registry|repository-url)[ =]\S{0,8}(?:localhost|127\.0\.0\.1)",
    re.IGNORECASE,
)


def assess(text: str, place: Place, rules: Rules = DEFAULT) -> Danger | None:
    """The first danger in a shell line. Of a line that cannot be read in full, only the part that can is judged."""
    for case in _cases(text, place):
        for rule in _rules_for(case.program, rules):
            if (subject := _holds(rule, case)) and not _excused(rule, case):
                return _danger(rule, case, subject)
    return None


def needs_clean(text: str, place: Place, rules: Rules = DEFAULT) -> bool:
    """Whether the answer depends on `place.clean`, which costs a call to git."""
    danger = assess(text, replace(place, clean=False), rules)
    return danger is not None and danger != assess(text, replace(place, clean=True), rules)


@lru_cache(maxsize=256)
def _rules_for(program: str, rules: Rules) -> Rules:
    return tuple(rule for rule in rules if not rule.uses or any(use.concerns(program) for use in rule.uses))


def _cases(text: str, place: Place, nested: bool = False) -> Iterator[PlacedCommand]:
    line = parse(text)
    for index, command in enumerate(line.commands):
        case = PlacedCommand(line, index, place)
        if not _is_rehearsal(case):
            yield case
        for inner in () if nested else (*shell_lines(command), *_typed(case)):
            yield from _cases(inner, replace(place, clean=None), nested=True)


def _typed(case: PlacedCommand) -> list[str]:
    """Lines handed to a shell that runs elsewhere or later."""
    if case.program in ("at", "batch"):
        return [case.command.stdin or case.piped_text]
    in_terminal = any_matches(_TYPES, case.command)
    return [word for word in case.given.operands[1:10] if " " in word] if in_terminal else []


def _is_rehearsal(case: PlacedCommand) -> bool:
    argv = case.command.argv
    options = argv[1 : argv.index("--")] if "--" in argv else argv[1:]
    asks = any(_REHEARSAL.fullmatch(arg) for arg in options) or case.given.has(_SHORT_REHEARSAL.get(case.program, ""))
    asks = asks or (case.program == "aws" and argv[-1] == "help")
    # The shell opens a redirection whatever the program then does.
    return asks and all(redirect.target.startswith(("&", "/dev/null", "/tmp/")) for redirect in case.command.redirects)


def _holds(rule: Rule, case: PlacedCommand) -> str | bool | None:
    if rule.uses and not any_matches(rule.uses, case.command):
        return None
    return rule.when(case) if rule.when else True


def _excused(rule: Rule, case: PlacedCommand) -> bool:
    return (rule.unless_clean and _has_nothing_to_lose(case)) or (rule.unless_disposable and _is_disposable(case))


def _has_nothing_to_lose(case: PlacedCommand) -> bool:
    """`clean` speaks of this repository as it was before the line began."""
    command, place = case.command, case.place
    if (
        not place.clean
        or command.remote
        or any(before.effect.writes or before.effect.writes_unknown for before in case.earlier)
    ):
        return False
    if "git" in command.wrappers or any(
        word.startswith(("--git-dir", "--work-tree", "GIT_")) for word in (*command.argv, *command.env)
    ):
        return False
    action = git_action(command)
    folder = locate(action.folder if action else ".", command.cwd, place)
    return not place.root or within(folder.path, slashed(place.root))


def _is_disposable(case: PlacedCommand) -> bool:
    command = case.command
    # Words with spaces are statements or scripts, which do not say where they run.
    naming = " ".join(word for word in (*command.argv[1:], *command.env, command.remote) if " " not in word)
    named = is_disposable(re.sub(r"(?<!\S)[^\s(]*+\(\S*", "", naming)) or bool(_EMULATED.search(naming))
    return named and not is_live(naming)


def _danger(rule: Rule, case: PlacedCommand, subject: str | bool) -> Danger:
    command = case.command
    action = git_action(command)
    name = (
        f"git {action.verb}"
        if action
        else "The redirection"
        if command.program == ":" and not command.background
        else command.program
    )
    what = rule.reason.replace("{}", subject[:200]) if isinstance(subject, str) else rule.reason
    where = f" (on {command.remote[:100]})" if command.remote else ""
    return Danger(rule.id, f"{name[:100]}{where} {what}.", rule.safer)
