"""Human gates in a live session.

An approval is a signed receipt of `sayso accept --resolved`, made in this session and between the agent's turns.
It covers the tree that was approved. Where there is no tree, it lasts until a file changes.
"""

import bisect
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from sayso.checks.declared.project import DeclaredProject
from sayso.evidence.reading import Execution
from sayso.model import events as e
from sayso.model.findings import State
from sayso.session.record import Record

LOOKED_AT = 50  # of the latest receipts
_ATTEMPTS = "self-approved"
_DETACHED = "detached"
_NOT_THE_AGENTS = (e.Noted, e.Gap, e.TreeSeen, e.Looked, e.SessionStarted, e.SessionEnded)


class Approval(NamedTuple):
    prompt: int  # the number of the event that began the next turn
    is_current: bool  # the files are as they were then


def note_attempts(record: Record, event: e.CallEnded, executions: Sequence[Execution]) -> None:
    """Remember the steps that the agent approved for itself. A job left running could do it between turns."""
    attempts = dict(record.timeline.notes.get(_ATTEMPTS, {}))
    for command in (execution.command for execution in executions if execution.command.program == "sayso"):
        words = [part for word in command.argv for part in word.split("=", 1)]
        detached = command.background or event.result.status is e.Status.RUNNING
        for option, step in pairwise(words):
            if option == "--resolved" and attempts.get(step) != _DETACHED:
                attempts[step] = _DETACHED if detached else ""
    if attempts != record.timeline.notes.get(_ATTEMPTS, {}):
        record.add(e.Noted(_ATTEMPTS, attempts))


def attempted(record: Record, step: str) -> bool:
    return step in record.timeline.notes.get(_ATTEMPTS, {})


def given(record: Record, project: DeclaredProject) -> dict[str, Approval]:
    """For each human gate that was approved, the approval that covers the files now, or else the latest."""
    from sayso.acceptance.conditions import step_digest
    from sayso.checks.conditions import GATE_RESOLVED, judge
    from sayso.receipts.verify import check_seal

    timeline, attempts = record.timeline, record.timeline.notes.get(_ATTEMPTS, {})
    gates = (each for each in judge(project.folder, project.done.conditions, bool) if each.kind == GATE_RESOLVED)
    steps = {step_digest(gate.target): gate.target for gate in gates if attempts.get(gate.target) != _DETACHED}
    found: dict[str, Approval] = {}
    limit = LOOKED_AT if steps else 0
    for stored in record.store.receipts(
        kind="conditions", project=project.folder, since=timeline.times[0], limit=limit
    ):
        receipt = stored.receipt
        at = datetime.fromisoformat(receipt.ended).timestamp()
        if not (prompt := _next_prompt(record, at)) or check_seal(stored.envelope).status != "valid":
            continue
        is_current = receipt.tree == timeline.tree if receipt.tree and timeline.tree else last_change(record) < at
        for check in receipt.checks:
            step = steps.get(check.evidence.get("step_digest", ""))
            if step and check.state is State.PASS and (is_current or step not in found):
                found[step] = Approval(prompt, is_current)
    return found


def just_given(record: Record, project: DeclaredProject) -> bool:
    """A step was approved after the agent's last answer, and the work that waited for it may now be done."""
    if not project.done.conditions:
        return False
    return any(each.prompt >= record.timeline.turn.first_event for each in given(record, project).values())


def last_change(record: Record) -> float:
    """When a file last changed in the session, or else when the session began."""
    timeline = record.timeline
    last = max((changes[-1].event for changes in timeline.files.history.values()), default=1)
    return timeline.times[last - 1]


def _next_prompt(record: Record, moment: float) -> int:
    """The number of the user's prompt, if no call had just begun and that was the next thing to happen. Else 0."""
    count = bisect.bisect_right(record.timeline.times, moment)
    events = record.store.events(record.key, max(0, count - 1))
    if count and isinstance(next(events, None), e.CallStarted):
        return 0
    for number, event in enumerate(events, count + 1):
        if not isinstance(event, _NOT_THE_AGENTS):
            return number if isinstance(event, e.Prompted) and event.human else 0
    return 0
