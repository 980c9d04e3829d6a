"""Applies the rules to each program that a line really runs.

A dry run is never dangerous. A rule may also let pass a disposable target, or one with nothing to lose.
The loss of an only copy outweighs any other danger in the line.
"""

import re
import shlex
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice

from msgspec.structs import replace

from sayso.evidence.shell.git import git_action
from sayso.evidence.shell.parse import parse
from sayso.evidence.shell.programs import Use, any_matches
from sayso.evidence.shell.scripts import shell_lines
from sayso.guard.dangerous.records import Danger, Place, PlacedCommand, Rule, Rules
from sayso.guard.dangerous.rules import DEFAULT
from sayso.guard.dangerous.stakes import Loss, Losses, Overpushed, Stake
from sayso.guard.dangerous.targets import is_disposable, is_live, locate, targets_of

MOST_PATHS = 300
NAMED = 3  # of the things that would be lost
_REHEARSAL = re.compile(
    r"--?(?:help|dry-?run(?:=(?!false|none).*)?|whatif|noop|pretend|simulate|preview(?:-only)?|list-only)|/\?", re.I
)
_SHORT_REHEARSAL = {"rsync": "-n", "make": "-n", "git": "-h", "kubectl": "-h", "terraform": "-h"}
_TYPES = (Use("tmux send-keys|send|new|new-session|new-window|split-window"), Use("screen ... stuff"))
# These run the rest of their words, and only trim what that prints.
_PROXIES = (Use("rtk"),)
_EMULATED = re.compile(
    r":memory:|--(?:kube-)?context[ =](?:kind-|k3d-|minikube|docker-desktop)|--local\b|localstack|\bemulator-\d"
    r"|(?:endpoint[_-]url|registry|repository-url)[ =]\S{0,8}(?:localhost|127\.0\.0\.1)",
    re.IGNORECASE,
)


def assess(text: str, place: Place, rules: Rules = DEFAULT, losses: Losses | None = None) -> Danger | None:
    """Every loss of an only copy in a shell line, since one yes covers them all; or else its first danger.

    `losses` answers `stakes_in`. Without it, only the text is gone by.
    """
    dangers = [danger for case in _cases(text, place) if (danger := _danger_in(case, rules, losses or {}))]
    grave = [danger for danger in dangers if danger.only_copy]
    if not grave:
        return _past_limit(text, rules) or next(iter(dangers), None)
    reasons = list(dict.fromkeys(danger.reason for danger in grave))
    more = [f"So would {len(reasons) - NAMED} more of its commands."] if len(reasons) > NAMED else []
    return replace(grave[0], reason=" ".join((*reasons[:NAMED], *more)))


def stakes_in(text: str, place: Place, rules: Rules = DEFAULT) -> list[Stake]:
    found = (stake for case in _cases(text, place) for _, stake in _stakes(case, rules))
    return list(dict.fromkeys(filter(None, found)))


def paths_in(text: str, place: Place) -> tuple[str, ...]:
    """The words of a line that may be paths on this machine, made absolute."""
    found = (
        target.path
        for case in _cases(text, place)
        if not case.command.remote
        for word in (".", *case.given.operands[:200], *case.effect.writes[:200], *case.effect.deletes[:200])
        if len(word) < 300 and "\n" not in word
        for target in targets_of(word, case)
    )
    return tuple(dict.fromkeys(islice(found, MOST_PATHS)))


def lost_by(name: str, rule: Rule, losses: Iterable[Loss], *, pushed: bool = False) -> Danger:
    """`name` is that of the program or tool."""
    losses = list(losses)
    names = list(dict.fromkeys(each for loss in losses for each in loss.names))
    listed = ", ".join(each[-200:] for each in names[:NAMED]) + " and more" * (len(names) > NAMED)
    what = "overwrite the shared branch" if pushed else "destroy the only copy of"
    reason = f"{name} {'would' if all(loss.sure for loss in losses) else 'may'} {what} {listed}."
    return Danger(rule.id, reason, rule.safer, only_copy=True)


def _danger_in(case: PlacedCommand, rules: Rules, losses: Losses) -> Danger | None:
    found = [
        (rule, stake, losses.get(stake) if stake else None) for rule, stake in (_stakes(case, rules) if losses else ())
    ]
    danger = _by_text(case, rules, harmless=bool(found) and all(loss and not loss.names for _, _, loss in found))
    lost = [(rule, stake, loss) for rule, stake, loss in found if loss and loss.names]
    if not lost or (danger and danger.only_copy):
        return danger
    rule, stake, _ = lost[0]
    return lost_by(_name(case), rule, (loss for _, _, loss in lost), pushed=isinstance(stake, Overpushed))


def _past_limit(text: str, rules: Rules) -> Danger | None:
    """What lies past a limit would run unread. Where the syntax is broken, the shell stops too."""
    problem = parse(text).problem
    rule = next((each for each in rules if each.id == "files.unread"), None) if problem else None
    if rule is None or problem.startswith("part of it"):
        return None
    return Danger(rule.id, f"The line {rule.reason.replace('{}', problem)}.", rule.safer, only_copy=True)


def _by_text(case: PlacedCommand, rules: Rules, harmless: bool) -> Danger | None:
    for rule in _rules_for(case.program, rules):
        subject = _holds(rule, case)
        if subject and not (rule.unless_clean and harmless) and not (rule.unless_disposable and _is_disposable(case)):
            return _danger(rule, case, subject)
    return None


def _stakes(case: PlacedCommand, rules: Rules) -> Iterator[tuple[Rule, Stake | None]]:
    for rule in () if case.command.remote else _rules_for(case.program, rules):
        if rule.stakes and (not rule.uses or any_matches(rule.uses, case.command)):
            yield from ((rule, stake) for stake in rule.stakes(case))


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
            there = Place() if command.remote else replace(place, cwd=locate(".", command.cwd, place).path)
            yield from _cases(inner, there, nested=True)


def _typed(case: PlacedCommand) -> list[str]:
    """Lines handed to a shell that runs elsewhere or later, or to a proxy."""
    if any_matches(_PROXIES, case.command):
        words = case.command.argv[1:]
        return [shlex.join(words[words[:1] == ("proxy",) :])]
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


def _is_disposable(case: PlacedCommand) -> bool:
    command = case.command
    # Words with spaces are statements or scripts, which do not say where they run.
    naming = " ".join(word for word in (*command.argv[1:], *command.env, command.remote) if " " not in word)
    named = is_disposable(re.sub(r"(?<!\S)[^\s(]*+\(\S*", "", naming)) or bool(_EMULATED.search(naming))
    return named and not is_live(naming)


def _name(case: PlacedCommand) -> str:
    command = case.command
    if action := git_action(command):
        return f"git {action.verb}"[:100]
    return "The redirection" if command.program == ":" and not command.background else command.program[:100]


def _danger(rule: Rule, case: PlacedCommand, subject: str | bool) -> Danger:
    command = case.command
    what = rule.reason.replace("{}", subject[:200]) if isinstance(subject, str) else rule.reason
    where = f" (on {command.remote[:100]})" if command.remote else ""
    lasting = not command.remote or "ssh" in command.wrappers  # a container's home is made again
    return Danger(rule.id, f"{_name(case)}{where} {what}.", rule.safer, rule.ruinous and lasting)
