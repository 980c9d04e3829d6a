"""The audit trail, as rows. The store holds only the decisions, in short; the rest follows from the events."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from sayso.guard import cards
from sayso.guard.ledger import Ledger
from sayso.guard.modes import MODES, REASONS
from sayso.model import events as e

PREVIEW = 500
_NAMES = {
    "advisory",
    "advisory_ignored",
    "classifier_decision",
    "dangerous_command",
    "forced_mode_transition",
    "forward_progress_reopened",
    "tool_decision",
    "tool_result_summarized",
    "user_choice_approved",
    "user_choice_consumed",
}
_PRIVATE = ("tell", "case", "subject", "strict", "limit")
_FLAGS = ("mutation", "validation", "evidence", "low_signal")


def rows(session: str, event: e.Event, remarks: list[e.Noted], ledger: Ledger) -> Iterator[dict[str, Any]]:
    """For one stored event, with what the ledger made of it."""
    moment = datetime.fromtimestamp(event.at, UTC).isoformat(timespec="milliseconds")
    for name, details in _named(event, remarks, ledger):
        agent = {"agent": event.agent} if event.agent else {}
        yield {"timestamp": moment, "plugin": "sayso", "event": name, "session_id": session, **agent, **details}


def summary(ledger: Ledger) -> dict[str, Any]:
    tallies = {name: getattr(ledger, name) for name in ("evidence", "mutations", "validations", "dangerous")}
    return {
        "phase": ledger.phase,
        "status": ledger.status,
        "final_status": ledger.final_status,
        **{name: {"count": tally.count, "latest": tally.latest} for name, tally in tallies.items()},
        "touched": ledger.touched,
        "pending": list(ledger.pending),
    }


def _named(event: e.Event, remarks: list[e.Noted], ledger: Ledger) -> Iterator[tuple[str, dict[str, Any]]]:
    match event:
        case e.SessionStarted():
            yield "session_start", {"source": event.source}
        case e.CallStarted():
            call = event.call
            yield "tool_preflight", {"tool": call.name, "command": call.command[:PREVIEW], "paths": call.paths}
        case e.CallEnded():
            flags = next((each.details for each in remarks if each.name == "tool_result"), {})
            about = {"tool": event.call.name, "status": event.result.status, "preview": event.result.output[:PREVIEW]}
            yield "tool_result", about | {name: name in flags for name in _FLAGS}
        case e.Answered():
            yield "task_summary", summary(ledger)
        case e.SessionEnded():
            yield "session_end", {}
            yield "session_finalize", {"final_status": ledger.final_status}
    for note in [event] if isinstance(event, e.Noted) else remarks:
        if note.name not in _NAMES:
            continue
        details: dict[str, Any] = {key: value for key, value in note.details.items() if key not in _PRIVATE}
        if note.name == "advisory":
            details |= _advisory(note.details, ledger.root)
            yield "tool_advisory", details
        elif note.name == "forced_mode_transition":
            details["cleared"] = "cleared" in details
        yield note.name, details
        if note.name == "dangerous_command" and details["action"] == "warn":
            yield "tool_warning", details


def _advisory(details: dict[str, str], root: str) -> dict[str, Any]:
    reason = REASONS[details["reason"]]
    return {
        "severity": reason.severity,
        "message": cards.message(details, root),
        "fastest_next_action": reason.next_action,
        "allowed_next_actions": [MODES[reason.mode].allowed if reason.mode else reason.next_action],
        "risk_if_ignored": reason.risk,
        "would_have_blocked_in_strict": "strict" in details,
        "spoken": "tell" in details,
    }
