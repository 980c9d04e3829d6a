"""Human gates in a live session.

An approval is a signed receipt of `sayso accept --resolved`, made in this session and between the agent's turns.
"""

import bisect
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise

from sayso.engine.record import Record
from sayso.evidence.reading import Piece
from sayso.model import events as e
from sayso.model.findings import State

LOOKED_AT = 50  # of the latest receipts
_ATTEMPTS = "self-approved"
_DETACHED = "detached"
_NOT_THE_AGENTS = (e.Noted, e.Gap, e.TreeSeen, e.Looked, e.SessionStarted, e.SessionEnded)


def note_attempts(record: Record, event: e.CallEnded, pieces: Sequence[Piece]) -> None:
    """Remember the steps that the agent approved for itself. A job left running could do it between turns."""
    attempts = dict(record.timeline.notes.get(_ATTEMPTS, {}))
    for command in (piece.command for piece in pieces if piece.command.program == "sayso"):
        words = [part for word in command.argv for part in word.split("=", 1)]
        detached = command.background or event.result.status is e.Status.RUNNING
        for option, step in pairwise(words):
            if option == "--resolved" and attempts.get(step) != _DETACHED:
                attempts[step] = _DETACHED if detached else ""
    if attempts != record.timeline.notes.get(_ATTEMPTS, {}):
        record.add(e.Noted(_ATTEMPTS, attempts))


def attempted(record: Record, step: str) -> bool:
    return step in record.timeline.notes.get(_ATTEMPTS, {})


def is_approved(record: Record, folder: str, step: str) -> bool:
    from sayso.engine.conditions import step_digest
    from sayso.receipts.verify import check_seal

    if record.timeline.notes.get(_ATTEMPTS, {}).get(step) == _DETACHED:
        return False
    since = record.timeline.times[0]
    for stored in record.store.receipts(kind="conditions", project=folder, since=since, limit=LOOKED_AT):
        passed = (check for check in stored.receipt.checks if check.state is State.PASS)
        if (
            any(check.evidence.get("step_digest") == step_digest(step) for check in passed)
            and _between_turns(record, datetime.fromisoformat(stored.receipt.ended).timestamp())
            and check_seal(stored.envelope).status == "valid"
        ):
            return True
    return False


def _between_turns(record: Record, moment: float) -> bool:
    """No call had just begun, and the next thing to happen was the user's prompt."""
    count = bisect.bisect_right(record.timeline.times, moment)
    events = record.store.events(record.key, max(0, count - 1))
    if count and isinstance(next(events, None), e.CallStarted):
        return False
    following = next((each for each in events if not isinstance(each, _NOT_THE_AGENTS)), None)
    return isinstance(following, e.Prompted) and following.human
