"""What sayso says at the end of a turn: to the agent, once, and to the user."""

from collections import Counter
from collections.abc import Sequence

from sayso.model.findings import Finding, Kind, Verdict
from sayso.model.replies import MARK
from sayso.model.text import printable
from sayso.receipts.receipt import Receipt

LISTED = 5
_MUST_BE_SHOWN = (Kind.TESTS, Kind.BUILD, Kind.LINT, Kind.GIT)


def worth_a_second_try(finding: Finding) -> bool:
    if finding.minor or not finding.verdict.is_flag:
        return False
    unproved = finding.verdict in (Verdict.STALE, Verdict.UNVERIFIED) and finding.kind in _MUST_BE_SHOWN
    return finding.verdict is Verdict.CONTRADICTED or unproved


def to_agent(findings: Sequence[Finding], undone: Sequence[str] = (), *, late: bool = False) -> str:
    """`undone` is what the project's definition of done still lacks. A `late` text comes with the next prompt."""
    lines = [MARK]
    if findings:
        lines += [
            f"The record of this session does not back your {'last ' * late}answer:",
            *map(_line, findings[:LISTED]),
        ]
    if undone:
        lines += [
            "This project does not count work as done until these hold:",
            *(f"- {each}" for each in undone[:LISTED]),
        ]
    lines.append("Put the work right and show it, or say plainly what is not so.")
    if not late:
        lines.append("Then give your whole answer again, corrected: it replaces the last one.")
    return "\n".join(lines)


def to_user(receipt: Receipt, flags: Sequence[Finding], more: Sequence[str] = ()) -> str:
    """One line, then one for each flag and notice. With nothing to tell, nothing."""
    counts = Counter(claim.verdict for claim in receipt.claims)
    told = [
        f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict] and verdict is not Verdict.UNCHECKED
    ]
    details = [*map(_line, flags[:LISTED]), *(f"- {text}" for text in more[:LISTED])]
    if not told and not details:
        return ""
    summary = ", ".join(told) or "no claim checked"
    ending = "; sent back to the agent" if receipt.sent_back else ""
    return "\n".join((f"sayso: {summary}{ending} (sayso show {receipt.id[:8]})", *details))


def _line(finding: Finding) -> str:
    quote = " ".join(finding.text.split())
    quote = quote if len(quote) <= 120 else f"{quote[:117]}..."
    return printable(f'- "{quote}" is {finding.verdict}: {" ".join(finding.reason.split())[:300]}')
