"""What sayso says at the end of a turn: to the agent, once, and to the user."""

import re
from collections import Counter
from collections.abc import Sequence

from sayso.errors import SaysoError
from sayso.evidence import source
from sayso.evidence.runners.records import Purpose
from sayso.model.events import Noted
from sayso.model.findings import Finding, Medium, Published, Verdict, Work
from sayso.model.replies import MARK
from sayso.model.text import count, printable
from sayso.receipts.receipt import Receipt
from sayso.session.record import Record
from sayso.workspace.git import Repository, split

LISTED = 5
_NO_TESTS = "no-tests"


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
    lines.append("Fix it and run the check again, or say plainly what is not so.")
    if not late:
        lines.append("Then give your whole answer again, corrected: it replaces the last one.")
    return "\n".join(lines)


def refusal(medium: Medium, findings: Sequence[Finding]) -> str:
    lead = f"This command was not run. The record of this session does not back its {medium.noun}:"
    advice = "Fix it and run the check again, or reword the text. If the text is true, run the command again."
    return "\n".join((MARK, lead, *map(_line, findings[:LISTED]), advice))


def published_anyway(medium: Medium, findings: Sequence[Finding]) -> str:
    lead = f"The record of this session does not back the {medium.noun} that you just wrote:"
    return "\n".join((MARK, lead, *map(_line, findings[:LISTED]), "Correct it, or tell the user."))


def to_user(receipt: Receipt, work: str, more: Sequence[str] = ()) -> str:
    """One line of facts, then one for each flag and notice. `work` is what there is to say of the work, if anything."""
    counts = Counter(claim.verdict for claim in receipt.all_claims)
    told = [verdict for verdict in Verdict if counts[verdict] and verdict is not Verdict.UNCHECKED]
    if receipt.headline != Verdict.VERIFIED:  # beside a flag or untested work, a count of green would mislead
        told = [verdict for verdict in told if verdict is not Verdict.VERIFIED]
    claims = ", ".join(f"{count(counts[verdict], 'claim')} {verdict}" for verdict in told)
    details = [_line(flag, receipt.source_of(flag)) for flag in receipt.flags[:LISTED]]
    details += _stopped(receipt.published)
    details += [f"- {text}" for text in more[:LISTED]]
    facts = [each for each in (work, claims, "sent back to the agent" * receipt.sent_back) if each]
    if not facts and not details:
        return ""
    return printable(
        "\n".join((f"sayso: {'; '.join(facts) or 'no claim checked'} (sayso show {receipt.id[:8]})", *details))
    )


def _stopped(published: Sequence[Published]) -> list[str]:
    """Only where nothing went out afterwards, since the user may think that it did."""
    last = published[-1] if published else None
    if last is None or not last.refused:
        return []
    flags = (claim for claim in last.claims if claim.verdict.is_flag)
    what = "commit" if last.medium is Medium.COMMIT else "pull request"
    return [f"- the {what} was stopped: {_line(flag).removeprefix('- ')}" for flag in flags][:1]


def of_the_work(record: Record, receipt: Receipt, repository: Repository | None) -> str:
    """Said when the turn changed code, made a claim or answers a send-back. "No tests" is said once."""
    timeline = record.timeline
    answers_a_send_back = timeline.turn.sent_back and not receipt.sent_back
    if not (receipt.changed_code or receipt.all_claims or answers_a_send_back):
        return ""
    if receipt.work is Work.UNCHANGED:
        return receipt.work_reason if answers_a_send_back else ""
    if receipt.work is not Work.UNTESTED or repository is None or timeline.runs(Purpose.TESTS):
        return receipt.work_reason
    known = timeline.notes.get(_NO_TESTS)
    written = any(source.role(timeline.shown(path)) is source.Role.TEST for path in timeline.files.history)
    if known is None:
        record.add(Noted(_NO_TESTS, {} if written or _has_tests(repository) else {"said": "yes"}))
    if written or not timeline.notes[_NO_TESTS]:
        return receipt.work_reason
    return (
        ""
        if known
        else f"{receipt.work_reason.partition(', no test')[0]}; this project has no tests that sayso can find"
    )


def _has_tests(repository: Repository) -> bool:
    try:
        paths = split(repository.run("ls-files", "-z", "--cached", "--others", "--exclude-standard"))
    except SaysoError:
        return True
    named = (path for path in paths if re.search(r"(?i)test|spec|e2e|cypress|\.(?:bats|t)$", path))
    # Rust keeps its tests inside its source files.
    return any(source.role(path) is source.Role.TEST for path in named) or any(path.endswith(".rs") for path in paths)


def _line(finding: Finding, source: Published | None = None) -> str:
    quote = " ".join(finding.text.split())
    quote = quote if len(quote) <= 120 else f"{quote[:117]}..."
    where = f" in the {source.medium.noun}" if source else ""
    return printable(f'- "{quote}"{where} is {finding.verdict}: {" ".join(finding.reason.split())[:300]}')
