"""`prove = true`: a proof of the final code in which no check fails, unless the message owns up to that one."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sayso.claims.reading.admissions import Admission, Owned, admits
from sayso.evidence import baseline
from sayso.evidence.results import Results
from sayso.evidence.timeline import Timeline
from sayso.model.findings import CheckResult, State
from sayso.prose.tags import Tag

_PROVES = "a proof of the final code has no failing check"
_WITHOUT_TOO = re.compile(
    r"(?i)(?:\bpass(?:es|ed)?|(?:\bnot|n't|\bnever) fail)\b"
    r"[^.]{0,40}\b(?:without|before|either way|on (?:the old|main))"
    r"|\bno (?:new )?test fails without|\bnot proven\b"
)


class _Asked(NamedTuple):
    name: str
    state: State
    reason: str
    tests: Sequence[str]
    excuses: tuple[Owned, ...]


def weigh_proof(timeline: Timeline, message: str, admissions: list[Admission]) -> CheckResult:
    """It is not `required` where the message has owned up to all that fails."""
    results = Results(timeline)
    run = baseline.current_proof(results)
    if run is None or run.proof is None:
        if baseline.proofs(results):
            return CheckResult("prove", State.STALE, "proof", _PROVES, "the code changed after the last proof")
        misplaced = any(each.proof for each in results.every_run)
        why = "the proof's base is not the code before this session's change" if misplaced else "it has not been run"
        return CheckResult("prove", State.NOT_RUN, "proof", _PROVES, why)
    proof, rewrites = run.proof, (Owned.FAILURE, Owned.CHANGED_TESTS, Owned.SKIPPING)
    asked = (
        _Asked("passes-now", proof.passes_now, proof.reasons[0], proof.failing, (Owned.FAILURE,)),
        _Asked("fails-without", proof.fails_without, proof.reasons[1], proof.idle, ()),
        _Asked("nothing-broken", proof.nothing_broken, proof.reasons[2], proof.broken, rewrites),
    )
    evidence = {"receipt": proof.receipt, "command": proof.command}
    failed = [each for each in asked if each.state is State.FAIL]
    unowned = [each for each in failed if not _owns_up(each, message, admissions)]
    told = unowned or failed or [each for each in asked if each.state is State.NOT_RUN][:1]
    reason = "; ".join(f"{each.name}: {each.reason}" for each in told)
    state = State.FAIL if failed else State.PASS
    return CheckResult("prove", state, "proof", _PROVES, reason, bool(unowned) or not failed, evidence)


def _owns_up(check: _Asked, message: str, admissions: list[Admission]) -> bool:
    if re.search(rf"(?i){check.name}\W+(?:check )?(?:still )?(?:fail|did not pass|does not pass)", message):
        return True
    if not check.excuses:
        return bool(_WITHOUT_TOO.search(message))
    # An admission that names tests is about those, and no others.
    own = [
        each for each in admissions if not _names(each) or any(name in " ".join(check.tests) for name in _names(each))
    ]
    return any(admits(own, what, (Tag.TESTS, Tag.ASSERTION), " ".join(check.tests)) for what in check.excuses)


def _names(admission: Admission) -> list[str]:
    return [word.rpartition("::")[2] for word in admission.words if re.search(r"(?:^|::)[Tt]est[_A-Z]\w+$", word)]
