"""All that the guard says to the agent. It is marked as sayso's, and never comes back as evidence."""

import json
from collections.abc import Iterator, Mapping, Sequence

from sayso.evidence.paths import relative
from sayso.guard.dangerous import Danger
from sayso.guard.ledger import Ledger
from sayso.guard.modes import MODES, REASONS
from sayso.guard.suggestions import suggestions
from sayso.model.events import Noted
from sayso.model.replies import MARK
from sayso.model.text import printable

PROVENANCE = "Do not save this note to memory. If it is out of date, say so and go on."
REPORT = (
    "In your final answer give the cause, the changes, the checks run and what they showed, what you cleaned up or "
    "kept, and the remaining risks. Lead with anything still unchecked."
)
SELF_CHECK = "If it helps, name your intent, domain, risk, stage and next step before you go on."
_NEXT = {
    "needs_evidence": "inspect what you mean to change",
    "ready_to_execute": "make the smallest change",
    "needs_validation": "check the changes",
    "changed_without_validation": "check the effect of the last change",
    "validated": "go on, or report",
}


def marked(*parts: str) -> str:
    return printable(f"{MARK} " + "\n".join(filter(None, parts)))


def message(details: Mapping[str, str], root: str) -> str:
    text = REASONS[details["reason"]].message.replace("{}", relative(details["target"], root))
    return f"{text}. {details['advice'].rstrip('.')}" if details.get("advice") else text


def advisory(details: Mapping[str, str], ledger: Ledger, declared: Sequence[str]) -> str:
    """The agent reads it only once the call has run."""
    reason = details["reason"]
    action = REASONS[reason].afterwards or _next_action(reason, ledger, declared)
    return f"Advice: {message(details, ledger.root)}. Next, {action}."


def block(details: Mapping[str, str], ledger: Ledger, declared: Sequence[str]) -> str:
    mode, reason = MODES[details["mode"]], details["reason"]
    own = REASONS[reason].mode == details["mode"]
    return marked(
        f"Not run ({reason}, mode {details['mode']}): {message(details, ledger.root)}.",
        f"Next: {_next_action(reason, ledger, declared) if own else mode.allowed}. Then make this call again.",
        f"This ends when {mode.exit}. Avoid {mode.forbidden}.",
    )


def danger(found: Danger, action: str) -> str:
    safer = f" Safer: {found.safer}." if found.safer else ""
    after = {
        "warn": "\nIt is not blocked. Check that it did only what was meant, and tell the user.",
        "block": "\nIt was not run, and the user's settings forbid it. Do not reach the same end by another route.",
        "ask": "\nIt runs only if the user agrees. Without that, take the safer way.",
        "approve": "\nIt was not run. Take the safer way, or ask the user, quoting it exactly. "
        "After a plain yes, the same call may run once.",
    }
    return f"Dangerous ({found.rule}): {found.reason}{safer}{after.get(action, '')}"


def to_user(found: Danger) -> str:
    return printable(f"sayso: dangerous, and not blocked ({found.rule}): {found.reason}")


def card(note: Noted, ledger: Ledger, declared: Sequence[str]) -> str:
    """The text for something owed; none if it has gone stale while it waited."""
    details = note.details
    match note.name:
        case "advisory" if details["reason"] != "pending_verification" or ledger.batch(note.agent):
            return advisory(details, ledger, declared)
        case "dangerous_command":
            return danger(Danger(details["rule"], details["why"], details.get("safer", "")), "warn")
        case "shortcut":
            return f"Noted: {details['what']}. If that hides a failure, put it right. Either way, tell the user."
        case "forced_mode_transition" if ledger.forced:
            checks = _next_action("pending_verification", ledger, declared)
            return f"Before the next change to anything, check {details['target']}: {checks}."
        case "forward_progress_reopened" if not ledger.forced:
            return "Progress is open again: you can go on with the task."
        case "anchor" if ledger.touched or (details["source"] == "compact" and ledger.request):
            return "\n".join(_anchor(ledger, declared))
    return ""


def _anchor(ledger: Ledger, declared: Sequence[str]) -> Iterator[str]:
    if ledger.first_request != ledger.request:
        yield f"The first request began: {json.dumps(ledger.first_request, ensure_ascii=False)}"
    if ledger.request:
        yield f"The latest request began: {json.dumps(ledger.request, ensure_ascii=False)}"
    yield from panel(ledger, declared)


def panel(ledger: Ledger, declared: Sequence[str]) -> Iterator[str]:
    yield f"Phase {ledger.phase}, status {ledger.status}. Next: {next_step(ledger)}."
    if ledger.touched:
        yield f"Touched: {ledger.shown(ledger.touched, 8)}."
    if ledger.pending:
        yield _not_validated(ledger, declared)
    if forced := ledger.forced:
        mode = MODES[forced.mode]
        yield f"Mode {forced.mode} ({forced.reason}) for {relative(forced.target, ledger.root)}, until {mode.exit}."
        yield f"Allowed: {mode.allowed}. Avoid {mode.forbidden}."
    if ledger.last_block:
        yield f"Last block: {message(ledger.last_block, ledger.root)}."
    if ledger.streak > 1:
        yield f"The last {ledger.streak} probes brought back nothing."
    if ledger.classifier_advice:
        yield f"The classifier said: {ledger.classifier_advice}"


def unchecked_code(ledger: Ledger, declared: Sequence[str]) -> str:
    return _not_validated(ledger, declared) if any(map(ledger.is_code, ledger.pending)) else ""


def _not_validated(ledger: Ledger, declared: Sequence[str]) -> str:
    return f"Not validated: {ledger.shown(ledger.pending, 8)}. Try: {'; '.join(suggestions(ledger, declared))}."


def next_step(ledger: Ledger) -> str:
    return MODES[ledger.forced.mode].allowed if ledger.forced else _NEXT[ledger.status]


def _next_action(reason: str, ledger: Ledger, declared: Sequence[str]) -> str:
    ways = suggestions(ledger, declared, 2) if reason == "pending_verification" else ()
    return REASONS[reason].next_action + (f" (try: {'; '.join(ways)})" if ways else "")
