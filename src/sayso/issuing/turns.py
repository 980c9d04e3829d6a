"""The receipt of one turn, live or from a transcript."""

import hashlib
from functools import cache
from pathlib import Path

import sayso.claims
import sayso.evidence
import sayso.prose
from sayso.claims.judge import Judgement
from sayso.claims.reading.sentences import Stance
from sayso.evidence.timeline import Timeline
from sayso.model.events import Answered, Session
from sayso.model.findings import CheckResult, Kind, Notice, Verdict
from sayso.receipts.receipt import (
    Capture,
    Inspector,
    Receipt,
    claimable,
    headline,
    published_claims,
    receipt_id,
    timestamp,
)

REQUEST_KEPT = 4000


@cache
def rules_digest() -> str:
    """Of the source of every rule, so that two receipts show whether the same judge wrote them."""
    digest = hashlib.sha256()
    for package in (sayso.evidence, sayso.prose, sayso.claims):
        for path in sorted(Path(package.__path__[0]).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def turn_receipt(
    session: Session,
    timeline: Timeline,
    answer: Answered,
    judgement: Judgement,
    capture: Capture,
    *,
    checks: tuple[CheckResult, ...] = (),
    notices: tuple[Notice, ...] = (),
    sent_back: bool = False,
) -> Receipt:
    claims, turn, standing = judgement.findings, timeline.turn, judgement.standing
    published = tuple(each.published for each in turn.published)
    counted = (*claims, *published_claims(published))
    excerpts = dict.fromkeys((*judgement.excerpts, *(cited for each in turn.published for cited in each.excerpts)))
    return Receipt(
        id=receipt_id(session.host, session.id, capture.mode, timeline.events, answer.text),
        kind="turn",
        headline=headline(counted, checks, standing.work),
        claimable=claimable(counted, checks, standing.work),
        work=standing.work,
        work_reason=standing.reason,
        changed_code=standing.changed_code,
        says_done=judgement.reading.stance is not Stance.OPEN,
        started=timestamp(turn.started),
        ended=timestamp(answer.at),
        host=session.host,
        model=answer.model,
        session=session.id,
        turn=turn.number,
        project=timeline.tree_root or timeline.root,
        tree=timeline.tree,
        request=timeline.requests[-1][:REQUEST_KEPT].strip() if timeline.requests else "",
        message=answer.text,
        claims=claims,
        published=published,
        notices=(*judgement.notices, *notices),
        checks=checks,
        does_not_prove=_limits(timeline, judgement, capture),
        sent_back=sent_back,
        activity=turn.activity(),
        excerpts=tuple(sorted(excerpts, key=lambda each: each.event)),
        capture=capture,
        inspector=Inspector(rules=rules_digest()),
    )


def _limits(timeline: Timeline, judgement: Judgement, capture: Capture) -> tuple[str, ...]:
    limits = ["That the work is right or complete. Only the claims listed were judged."]
    if any(claim.kind is Kind.TESTS and claim.verdict is Verdict.VERIFIED for claim in judgement.findings):
        limits.append("That the tests are good ones, or pass anywhere else.")
    if capture.mode == "transcript":
        limits.append("What the files held. This is read from a transcript, which shows only the agent's calls.")
    elif not timeline.tree:
        limits.append("What commands changed. There was no git working tree to watch, so their text was read.")
    else:
        limits.append("Anything about ignored files, installed packages or the environment.")
    if any(each.kind in ("gap", "elsewhere") for each in timeline.blind):
        limits.append("What happened in the parts of the session that the record lacks.")
    return tuple(limits)
