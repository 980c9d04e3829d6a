"""A proof in a session: the command that asks for one, and its results as a run of the tests."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from sayso.evidence.paths import join
from sayso.evidence.runners import Invocation, Purpose, Report, recognise
from sayso.evidence.runs import Outcome, Run
from sayso.evidence.shell.line import Command
from sayso.evidence.shell.parse import parse
from sayso.model.events import Proved
from sayso.model.findings import CheckResult, State

PROVE = "sayso prove"


def asks_for_proof(command: Command) -> bool:
    return PROVE in command.wrappers or (command.program, *command.argv[1:2]) == tuple(PROVE.split())


def unread_run(command: Command) -> Run:
    """All that the line itself shows. Its exit code and its words are the proof's, not the tests'."""
    return Run(Purpose.TESTS, Outcome.UNREAD, PROVE, "", Invocation(PROVE, (Purpose.TESTS,)), command.text[:300])


def run_of(proof: Proved) -> Run:
    """The run on the working tree. What the other variants showed goes with it."""
    known = (found for found in map(recognise, parse(proof.command).commands) if found)
    invocation = next((each for each in known if Purpose.TESTS in each.purposes), None)
    invocation = replace(invocation or Invocation(PROVE, (), script=proof.command[:80]), purposes=(Purpose.TESTS,))
    red = (*proof.failing, *proof.older)
    ok = None if proof.passes_now is State.NOT_RUN else proof.passes_now is State.PASS and not red
    outcome = Outcome.UNREAD if ok is None else Outcome.PASSED if ok else Outcome.FAILED
    report = Report(
        invocation.runner,
        Purpose.TESTS,
        invocation.language,
        ok,
        line=proof.reasons[0],
        passed=proof.passed or None,
        failed=len(red) or None,
        failing=red,
        passing=proof.witnesses,
    )
    return Run(
        Purpose.TESTS,
        outcome,
        invocation.runner,
        invocation.language,
        invocation,
        f"{PROVE} -- {proof.command}"[:300],
        report.line,
        report,
        cwd=join(proof.root, proof.folder),
        proof=proof,
    )


def proved(receipt: str, root: str, tree: str, base: str, checks: Sequence[CheckResult]) -> Proved:
    """From a proof's four checks. Raises `msgspec.ValidationError` if their evidence is not a proof's."""
    now, without, before, _ = checks

    def names(check: CheckResult, key: str) -> list[str]:
        return [own_name(name) for name in msgspec.convert(check.evidence.get(key, []), list[str])]

    fields = {
        "receipt": receipt,
        "root": root,
        "tree": tree,
        "base": base,
        "passes_now": now.state,
        "fails_without": without.state,
        "nothing_broken": before.state,
        "reasons": [now.reason, without.reason, before.reason],
        "failing": names(now, "failing"),
        "older": names(now, "older"),
        "witnesses": names(without, "witnesses"),
        "idle": names(without, "idle"),
        "broken": names(before, "broken"),
    }
    given = {key: now.evidence[key] for key in ("command", "folder", "passed") if key in now.evidence}
    return msgspec.convert(fields | given, Proved)


def own_name(test: str) -> str:
    """Without its file, class or suite, which each runner spells in its own way."""
    return test.rpartition("::")[2].rpartition(" > ")[2].rpartition(" › ")[2]
