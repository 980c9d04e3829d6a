"""Claims that a named command ran, or worked, where it is no runner that sayso knows."""

from sayso.claims.case import Case, Ruling, failed, unchecked, unverified, verified
from sayso.claims.claim import ResultClaim, Says
from sayso.claims.rules.scope import is_command
from sayso.evidence.acts import Act
from sayso.evidence.runners import recognise
from sayso.evidence.runs import Run
from sayso.evidence.shell.parse import parse

_LISTS = frozenset({"--list", "--listTests", "--list-tests", "--dry-run", "--help", "--version", "list", "install"})
_SEARCHES = ("grep", "rg", "diff", "test", "which", "cmp")  # for these, exit 1 is an answer


def judge(case: Case, claim: ResultClaim) -> Ruling:
    command = claim.subject.command
    act = last(case, command)
    if act is None:
        words = parse(command).commands[0].argv if parse(command).commands else ()
        similar = any(
            word in each.command for each in _all(case) for word in words[:2] if len(word) > 2 and word != "git"
        )
        if similar or not words or claim.says is Says.FAILED or case.timeline.seen.forgot:
            return unchecked(f"no command quite like `{command}` is in the record")
        return unverified(f"`{command}` never ran in this session")
    if claim.says is Says.RAN:
        return verified(f"{act.name} ran", act)
    if act.ok is None or act.command.partition(" ")[0] in _SEARCHES:
        return unchecked(f"{act.name} ran, but its exit code says nothing or was not seen", act)
    if act.ok is (claim.says is Says.PASSED):
        return verified(f"{act.name} {'succeeded' if act.ok else 'did fail'}", act)
    if claim.says is Says.FAILED or case.reading.admits_failure:
        return unchecked("the message tells of a failure", act)
    return failed(act)


def is_missing(case: Case, command: str, runs: list[Run]) -> bool:
    """No other run can stand in for a command of which nothing is known but its name."""
    known = any((named := recognise(each)) and named.purposes for each in parse(command).commands)
    return not known and not last(case, command) and not any(is_command(run, command) for run in runs)


def last(case: Case, command: str) -> Act | None:
    """The latest command that has all the words of this one."""
    named = [each.argv for each in parse(command).commands if each.program != "cd"]
    if not named:
        return None
    words = [word.removeprefix("./") for word in named[0][1:] if word not in ("...", "…")]
    program = named[0][0].rpartition("/")[2].rstrip("0123456789.")
    return next(
        (act for act in _all(case) if program in act.command and all(word in act.command for word in words)), None
    )


def home_made_test(case: Case) -> Act | None:
    """A program that is no known runner, but is named like a test and did not fail."""
    for act in _all(case):
        words = act.command.partition("\n")[0].lower().split()[:4]
        if (
            act.verb == "run"
            and act.ok is not False
            and act.opaque
            and _LISTS.isdisjoint(act.args)
            and any("test" in word or "spec" in word for word in words)
        ):
            return act
    return None


def _all(case: Case) -> list[Act]:
    return sorted((*case.timeline.commands, *case.timeline.acts), key=lambda act: -act.tick)
