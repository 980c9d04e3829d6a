"""What a receipt comes to, and what a view may believe of it. Every view asks here, so that all say the same."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from sayso.model.findings import CheckResult, Finding, Kind, State, Verdict, Work
from sayso.model.text import count, listed
from sayso.receipts.receipt import Receipt
from sayso.report.wording import Mark, mark, one_line, origin, published_name, worst_first

if TYPE_CHECKING:
    from sayso.receipts.verify import Verification

_SENTENCES = {
    "contradicted": "The record contradicts what the agent said",
    "stale": "The code changed after it was checked",
    "pre-existing": "The agent took credit for what was already there",
    "unverified": "The agent made a claim that the record does not back",
    "fail": "A check failed",
    "not-run": "Not every check could run",
    "partial": "The record backs only part of what the agent said",
    "failing": "The code was left failing",
    "unknown": "The record does not show whether the changed code was tested",
    "untested": "The code was changed, and not all of it was tested since",
    "proven": "A test that failed before the change now passes",
    "tested": "The changed code was tested",
    "tampered": "This receipt, or the record behind it, was changed",
    "unsealed": "Nobody has signed this receipt",
    "needs-key": "This receipt was signed by a key that is not known here",
}
_WORST_FIRST = ("contradicted", "fail", "stale", "pre-existing", "not-run", "unverified")
NOT_CLAIMABLE = "Not every check ran, so not even the passing ones may be claimed."
SENT_BACK = "The agent was sent back to correct this answer."


class Conclusion(NamedTuple):
    """What a reader needs in the first five seconds."""

    mark: Mark
    sentence: str
    counts: str


def decision(receipt: Receipt, seal: "Verification | None" = None) -> Conclusion:
    """Worked out from the claims, the checks and the work, of which the headline names only one."""
    if seal and seal.is_broken:
        return Conclusion(mark(seal.status), _SENTENCES[seal.status], "Rely on nothing below. Its passes are left out.")
    counts = "; ".join(filter(None, (_claim_counts(receipt.all_claims), check_counts(receipt.checks))))
    if receipt.notices:
        counts = "; ".join(filter(None, (counts, count(len(receipt.notices), "notice"))))
    word, sentence = _conclusion(receipt)
    if seal and seal.status != "valid" and mark(word).tone == "good":  # anyone can edit it and sign it anew
        word, sentence = seal.status, _SENTENCES[seal.status]
    return Conclusion(mark(word), sentence, counts)


def believed(receipt: Receipt, seal: "Verification | None") -> Receipt:
    """What a view may show. Under a broken seal, that is nothing green."""
    if not seal or not seal.is_broken:
        return receipt
    doubt, backed = f"the receipt is {seal.status}", (Verdict.VERIFIED, Verdict.PARTIAL)
    is_green = bool(receipt.work and receipt.work.is_sound)

    def doubted(claims: Sequence[Finding]) -> tuple[Finding, ...]:
        return tuple(replace(c, verdict=Verdict.UNCHECKED, reason=doubt) if c.verdict in backed else c for c in claims)

    return replace(
        receipt,
        headline=Verdict.UNCHECKED.value if receipt.headline in (*backed, State.PASS) else receipt.headline,
        claimable=False,
        work=Work.UNKNOWN if is_green else receipt.work,
        work_reason=doubt if is_green else receipt.work_reason,
        claims=doubted(receipt.claims),
        published=tuple(replace(each, claims=doubted(each.claims)) for each in receipt.published),
        checks=tuple(check for check in receipt.checks if check.state is not State.PASS),
        excerpts=tuple(replace(each, state="unknown") if each.state == "pass" else each for each in receipt.excerpts),
    )


def shown_work(receipt: Receipt) -> Work | None:
    """None where there is nothing to tell: no code changed, or the receipt is older than the field."""
    return None if receipt.work is Work.UNCHANGED else receipt.work


def gate_facts(receipt: Receipt) -> list[str]:
    """The few things that a reviewer needs, the gravest first."""
    flags = [(claim, _flag_sentence(receipt, claim)) for claim in worst_first(receipt.flags)]
    unmet = [check for check in receipt.checks if check.state is not State.PASS]
    shutting = [f"{check.id}: {check.reason}" for check in unmet if check.required]
    shutting += [text for claim, text in flags if claim.verdict is Verdict.CONTRADICTED]
    others = [text for claim, text in flags if claim.verdict is not Verdict.CONTRADICTED]
    others += [*_remarks(receipt.checks), *(notice.text for notice in receipt.notices)]
    ran = _passes(receipt.checks)
    return [*shutting, *others, *ran][:3] if shutting else [*ran, *others][:3]


def _remarks(checks: Sequence[CheckResult]) -> list[str]:
    """What the checks that only inform have found."""
    failed = [f"{check.id}: {check.reason}" for check in checks if not check.required and check.state is State.FAIL]
    telling = (check for check in checks if check.id == "fails-without" or check.evidence.get("changed"))
    return failed + [check.reason for check in telling if check.state is State.PASS]


def _passes(checks: Sequence[CheckResult]) -> list[str]:
    passed = [check for check in checks if check.type == "declared" and check.state is State.PASS]
    tests = sum(number for check in passed if isinstance(number := check.evidence.get("tests_passed"), int))
    line = f"Passed: {listed([check.id for check in passed])}" + f" ({count(tests, 'test')})" * bool(tests)
    return [line] * bool(passed)


def _flag_sentence(receipt: Receipt, claim: Finding) -> str:
    quote = f"“{one_line(claim.text, 120)}” {origin(receipt, claim)}"
    return f"{quote.rstrip()} is {claim.verdict}: {claim.reason}"


def _gate_conclusion(receipt: Receipt) -> tuple[str, str]:
    if receipt.shuts_the_gate:
        return "fail", "The gate is shut"
    told = receipt.flags or receipt.notices or any(check.state is State.FAIL for check in receipt.checks)
    return "pass", "The gate is open" + ", and there is more to know" * bool(told)


def _conclusion(receipt: Receipt) -> tuple[str, str]:
    if receipt.kind == "gate":
        return _gate_conclusion(receipt)
    troubles = {claim.verdict.value for claim in receipt.flags if not claim.minor}
    troubles |= {check.state.value for check in receipt.checks if check.required}
    if worst := next((word for word in _WORST_FIRST if word in troubles), None):
        of_git = worst == "stale" and all(each.kind is Kind.GIT for each in receipt.flags if each.verdict == worst)
        return worst, "The work went on after what the agent reports" if of_git else _SENTENCES[worst]
    if receipt.flags:
        return worst_first(receipt.flags)[0].verdict, "The agent got a detail wrong"
    if receipt.work is Work.FAILING:
        return receipt.work, _SENTENCES[receipt.work]
    if any(claim.verdict is Verdict.PARTIAL for claim in receipt.all_claims):
        return "partial", _SENTENCES["partial"]
    if receipt.work and not receipt.work.is_sound:
        return receipt.work, _SENTENCES[receipt.work]
    return _unproblematic(receipt)


def _unproblematic(receipt: Receipt) -> tuple[str, str]:
    if receipt.kind == "proof":
        return "pass", "The change is what makes the tests pass"
    if optional := next((s for s in State if s is not State.PASS and any(c.state is s for c in receipt.checks)), None):
        return optional, "Nothing required is amiss, but an optional check did not pass"
    if any(claim.verdict is Verdict.VERIFIED for claim in receipt.all_claims):
        if receipt.notices:
            return "verified", "The record backs the claims, but there is more to know"
        return "verified", "The record backs every claim that could be checked"
    if receipt.checks:
        return "pass", "Every check passed"
    if work := shown_work(receipt):
        return work, _SENTENCES[work]
    return "unchecked", "There was nothing to check"


def _claim_counts(claims: Sequence[Finding]) -> str:
    found = Counter(claim.verdict for claim in claims)
    return _breakdown("claim", [(verdict, found[verdict]) for verdict in Verdict])


def check_counts(checks: Sequence[CheckResult]) -> str:
    found = Counter(check.state for check in checks)
    words = {State.FAIL: "failed", State.STALE: "stale", State.NOT_RUN: "not run", State.PASS: "passed"}
    # After a colon, "1 failed, 1 passed" in an agent's shell would be read as the summary of a test run.
    return _breakdown("check", [(word, found[state]) for state, word in words.items()], "{} ({})")


def _breakdown(noun: str, rows: list[tuple[str, int]], form: str = "{}: {}") -> str:
    total = sum(number for _, number in rows)
    parts = ", ".join(f"{number:,} {word}" for word, number in rows if number)
    return form.format(count(total, noun), parts) if total else ""


def telling(checks: Sequence[CheckResult]) -> list[CheckResult]:
    """The one check that says most of a proof: the first that did not pass, or else its witness."""
    unmet = [check for check in checks if check.required and check.state is not State.PASS]
    return (unmet or [check for check in checks if check.id == "fails-without"])[:1]


def refusals(receipt: Receipt) -> list[str]:
    went_out = {each.text for each in receipt.published if not each.refused}
    return [
        f"sayso stopped {published_name(each)}: “{one_line(claim.text, 120)}” was {claim.verdict}"
        + ". The agent tried again, and it went through" * (each.text in went_out)
        for each in receipt.published
        for claim in worst_first(each.claims)[:1]
        if each.refused
    ]


def incomplete(receipt: Receipt) -> bool:
    counted = (check for check in receipt.checks if check.required or check.type not in ("proof", "tests"))
    return any(check.state is State.NOT_RUN for check in counted)
