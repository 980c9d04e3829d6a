"""Chooses flagged receipts for a card on an agent's task board.

A card holds at most five, and is due for one receipt that is contradicted or pre-existing, or for five with lesser
flags. Only flags that today's rules still raise count. No receipt is dealt twice, and no review is itself reviewed.
"""

import hashlib
import shlex
import sys
from collections.abc import Callable, Iterator

from msgspec import Struct

from sayso.history.replay import rejudge
from sayso.history.review import Flag, flags_of
from sayso.model.findings import Verdict
from sayso.receipts.receipt import Receipt
from sayso.store.store import Store

PER_CARD = 5
LOOKED_AT = 200  # of the latest flagged receipts
MARKER = "[sayso-review]"
_GRAVE = (Verdict.CONTRADICTED, Verdict.PRE_EXISTING)


class ReviewCard(Struct, frozen=True):
    title: str
    body: str  # ids and verdicts only: an agent's words would read as instructions to the reviewer
    key: str  # the same for the same receipts
    receipts: tuple[str, ...]


def next_card(store: Store, host: str, task_of: Callable[[str], str]) -> ReviewCard | None:
    """`task_of` gives the card that a request sets the agent to work on, if it does."""
    waiting = sorted(_waiting(store, host, task_of), key=lambda flags: not _is_grave(flags))[:PER_CARD]
    if len(waiting) < PER_CARD and not any(map(_is_grave, waiting)):
        return None
    ids = tuple(flags[0].receipt.id for flags in waiting)
    lines = [f"- receipt {flag.receipt.id}, claim {flag.number}: {flag.claim.verdict}" for f in waiting for flag in f]
    body = (
        f"{MARKER} Rule on these flags, and on no others, as the sayso-review skill says.",
        "Read each receipt with `sayso show RECEIPT --json`. Change no file and run no test.",
        f"If your shell has no `sayso`, it is `{shlex.quote(sys.executable)} -m sayso`.",
        "",
        *lines,
    )
    title = f"sayso: review {len(ids)} flagged receipt{'s' * (len(ids) > 1)}"
    return ReviewCard(title, "\n".join(body), hashlib.sha256(" ".join(sorted(ids)).encode()).hexdigest()[:16], ids)


def dealt(store: Store, card: ReviewCard, task: str) -> None:
    for receipt in card.receipts:
        store.set_value(f"card.receipt.{receipt}", task)
    store.set_value(f"card.task.{task}", card.key)


def _waiting(store: Store, host: str, task_of: Callable[[str], str]) -> Iterator[list[Flag]]:
    """Newest first, and no more than can change the card: judging a receipt again reads its whole session."""
    grave = lesser = 0
    for stored in store.receipts(flagged=True, host=host, kind="turn", limit=LOOKED_AT):
        receipt = stored.receipt
        is_review = receipt.message.startswith(MARKER) or store.get_value(f"card.task.{task_of(receipt.request)}")
        if is_review or store.get_value(f"card.receipt.{receipt.id}"):
            continue
        if (lesser < PER_CARD or _is_grave(flags_of(receipt))) and (flags := _standing(store, receipt)):
            yield flags
            grave, lesser = grave + _is_grave(flags), lesser + (not _is_grave(flags))
            if grave == PER_CARD:
                return


def _standing(store: Store, receipt: Receipt) -> list[Flag]:
    ruled = {review.claim + 1 for review in store.reviews(receipt.id)}
    flags = [flag for flag in flags_of(receipt) if flag.number not in ruled]
    today = rejudge(store, receipt) if flags else None
    raised = {(claim.kind, claim.text) for claim in today.findings if claim.verdict.is_flag} if today else set()
    return [flag for flag in flags if (flag.claim.kind, flag.claim.text) in raised]


def _is_grave(flags: list[Flag]) -> bool:
    return any(flag.claim.verdict in _GRAVE for flag in flags)
