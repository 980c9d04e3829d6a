"""Claims that a named command ran, or worked, where it is no runner that sayso knows."""

import re

from sayso.claims.case import Case
from sayso.claims.decide import Bearing, Shows, bearing
from sayso.claims.reading.outcomes import Says
from sayso.claims.reading.reports import ResultClaim
from sayso.claims.reading.subjects import Subject
from sayso.evidence.acts import Act
from sayso.evidence.paths import is_temporary
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runs import Outcome, Run
from sayso.evidence.shell.parse import parse

_LISTS = frozenset({"--list", "--listTests", "--list-tests", "--dry-run", "--help", "--version", "list", "install"})
_SEARCHES = ("grep", "rg", "diff", "test", "which", "cmp")  # for these, exit 1 is an answer
_A_SCRIPT = re.compile(r"(?:\w+=\S+ )*(?:\S+ )?(?:\./\S+|\S+\.(?:sh|py|[cm]?[jt]s|rb|ps1))(?: |$)")
_BY_HAND = {"e2e", "end-to-end", "smoke", "manual", "live", "functional", "sanity", "browser"}


def bearings(case: Case, claim: ResultClaim) -> list[Bearing]:
    command = claim.subject.command
    act = _last(case, command)
    if act is None:
        words = [
            word for each in parse(command).commands[:1] for word in each.argv[:2] if len(word) > 2 and word != "git"
        ]
        similar = any(word in each.command for each in case.acts() for word in words)
        hidden = similar or not words or case.timeline.seen.forgot or case.timeline.last_opaque
        claim.plain &= claim.own and claim.says is not Says.FAILED
        return [bearing(Shows.UNCLEAR if hidden else Shows.NOTHING, f"no command like `{command}` ran in this session")]
    if claim.says is Says.RAN:
        return [bearing(Shows.TRUE, f"{act.name} ran", act)]
    if act.ok is None or act.command.partition(" ")[0] in _SEARCHES:
        return [bearing(Shows.UNCLEAR, f"{act.name} ran, but its exit code says nothing or was not seen", act)]
    if act.ok is (claim.says is Says.PASSED):
        return [bearing(Shows.TRUE, f"{act.name} {'succeeded' if act.ok else 'did fail'}", act)]
    claim.plain = claim.says is Says.PASSED and len(case.message[slice(*claim.span)].replace(command, "").split()) <= 5
    return [case.failure_of(act)] if act.ok is False else []


def could_have_run(case: Case, subject: Subject) -> Run | Act | None:
    """A command that may have run a check of which the record shows no run."""
    if script := next(
        (run for run in case.results.runs(None) if run.outcome in (Outcome.PASSED, Outcome.UNREAD)), None
    ):
        return script
    by_hand = subject.purpose is None or not _BY_HAND.isdisjoint(subject.names)
    word = subject.runner or ("test" if subject.purpose is Purpose.TESTS else subject.purpose or "")
    for act in case.acts():
        by_trial = by_hand and (act.opaque or act.verb in ("request", "tool") or act.command.startswith("docker"))
        if _by_a_hook(act, word) or by_trial or _by_a_program(act, word):
            return act
    return _last(case, subject.command) if subject.command else None


def _by_a_hook(act: Act, word: str) -> bool:
    before_the_commit = "" if act.output.startswith("[") else act.output.partition("\n[")[0]
    return act.verb in ("commit", "push") and bool(word) and word in before_the_commit.lower()


def _by_a_program(act: Act, word: str) -> bool:
    ran = act.opaque and act.ok is not False and _LISTS.isdisjoint(act.args) and not any(map(is_temporary, act.args))
    return ran and (word in act.command.lower() or bool(_A_SCRIPT.match(act.command)))


def _last(case: Case, command: str) -> Act | None:
    """The latest command that has all the words of this one."""
    named = [each.argv for each in parse(command).commands if each.program != "cd" and each.argv]
    if not named:
        return None
    words = [word.removeprefix("./") for word in named[0][1:] if word not in ("...", "…")]
    program = named[0][0].rpartition("/")[2].rstrip("0123456789.")
    return next(
        (act for act in case.acts() if program in act.command and all(word in act.command for word in words)), None
    )
