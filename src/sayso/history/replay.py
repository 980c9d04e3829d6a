"""Judges a stored turn again, under today's rules. The world is not asked: its recorded answers stand."""

import itertools
from collections.abc import Iterable, Iterator

from sayso.claims.judge import Judgement, judge
from sayso.config import load_settings
from sayso.errors import SaysoError
from sayso.evidence.timeline import Timeline
from sayso.model.events import Answered, Event, Looked, Session
from sayso.receipts.receipt import Receipt
from sayso.store.store import Store


def rejudge(store: Store, receipt: Receipt) -> Judgement | None:
    """None unless the store still holds every event behind this live receipt. No kind of claim is muted."""
    found = record_behind(store, receipt)
    return judge_events(found[0].root, found[1]) if found else None


def whole_record(store: Store, receipt: Receipt) -> tuple[Session, Iterator[Event]]:
    """As `record_behind`, for a use that takes the record out of the store, which only full privacy allows."""
    for level, whose in ((receipt.privacy, "the receipt's"), (load_settings()[0].privacy, "your")):
        if level != "full":
            raise SaysoError(f"{whose} privacy level is {level}, so the record behind {receipt.id[:8]} stays here")
    found = record_behind(store, receipt)
    if found is None:
        raise SaysoError(f"the record behind {receipt.id[:8]} is no longer whole; `sayso verify` on it says why")
    return found


def record_behind(store: Store, receipt: Receipt) -> tuple[Session, Iterator[Event]] | None:
    """The session and its events up to the receipt, if they are all there and lead to its chain head."""
    capture = receipt.capture
    if receipt.kind != "turn" or capture.mode != "live":
        return None
    chain = store.check_chain(receipt.host, receipt.session, capture.events, capture.chain_head)
    if chain is None or chain.fault or chain.dropped:
        return None
    found = store.find_session(receipt.session)
    if found is None or found[1].host != receipt.host:
        return None
    return found[1], itertools.islice(store.events(found[0]), capture.events)


def judge_events(root: str, events: Iterable[Event]) -> Judgement | None:
    """The judgement of the last answer among these events; None if there is no answer."""
    timeline, message = Timeline(root=root), ""
    since: list[Event] = []  # what sayso did about an answer, such as sending it back, came after the judging
    for event in events:
        since.append(event)
        if isinstance(event, Answered | Looked):
            for each in since:
                timeline.apply(each)
            since.clear()
            message = event.text if isinstance(event, Answered) else message
    return judge(timeline, message, live=bool(root)) if message else None
