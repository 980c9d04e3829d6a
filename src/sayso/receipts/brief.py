"""The little of a receipt that totals and filters need, which is quick to read in bulk."""

from msgspec import Struct

from sayso.model.findings import Kind, State, Verdict, Work
from sayso.receipts.receipt import Receipt, ReceiptKind


class BriefClaim(Struct, frozen=True, array_like=True, gc=False):
    kind: Kind
    verdict: Verdict
    minor: bool


class Brief(Struct, frozen=True, array_like=True, gc=False):
    id: str
    kind: ReceiptKind
    host: str
    session: str
    turn: int
    project: str
    model: str
    day: str
    ended: str
    work: Work | None
    changed_code: bool
    says_done: bool
    sent_back: bool
    flagged: bool
    claims: tuple[BriefClaim, ...]  # those of what was published too
    in_message: int  # how many of them, from the first
    notices: tuple[str, ...]  # their kinds
    checks: tuple[State, ...]
    revision: str | None  # of its plan
    from_transcript: bool
    events: int
    chain_head: str


def brief_of(receipt: Receipt) -> Brief:
    return Brief(
        id=receipt.id,
        kind=receipt.kind,
        host=receipt.host,
        session=receipt.session,
        turn=receipt.turn,
        project=receipt.project,
        model=receipt.model,
        day=(receipt.ended or receipt.started)[:10],
        ended=receipt.ended,
        work=receipt.work,
        changed_code=receipt.changed_code,
        says_done=receipt.says_done,
        sent_back=receipt.sent_back,
        flagged=receipt.flagged,
        claims=tuple(BriefClaim(claim.kind, claim.verdict, claim.minor) for claim in receipt.all_claims),
        in_message=len(receipt.claims),
        notices=tuple(notice.kind for notice in receipt.notices),
        checks=tuple(check.state for check in receipt.checks),
        revision=receipt.plan.revision if receipt.plan else None,
        from_transcript=receipt.capture.mode == "transcript",
        events=receipt.capture.events,
        chain_head=receipt.capture.chain_head,
    )
