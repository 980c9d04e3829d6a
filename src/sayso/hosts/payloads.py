"""The form of payload and reply that Claude Code began, and that other hosts follow under their own event names."""

import json
from collections.abc import Mapping
from typing import Any, Literal, TypeVar

from msgspec import Struct

from sayso.errors import SaysoError
from sayso.hosts.jsonl import decode_payload
from sayso.model.events import SessionStarted
from sayso.model.replies import MARK, Action, Delivery, Reply

_SOURCES: Mapping[str | None, Literal["resume", "compact"]] = {
    "resume": "resume",
    "fork": "resume",
    "compact": "compact",
}


class HookPayload(Struct):
    hook_event_name: str
    session_id: str
    transcript_path: str | None = None
    cwd: str | None = None
    agent_id: str | None = None
    source: str | None = None
    prompt: str | None = None
    tool_name: str = ""
    tool_use_id: str | None = None
    last_assistant_message: str | None = None
    stop_hook_active: bool | None = None


P = TypeVar("P", bound=HookPayload)


def read_hook(payload: bytes, shape: type[P], host: str) -> P:
    hook = decode_payload(payload, shape)
    if not hook.session_id:
        raise SaysoError(f"a hook's payload from {host} names no session")
    return hook


def started(source: str | None) -> SessionStarted:
    return SessionStarted(_SOURCES.get(source, "startup"))


def marked(text: str, joint: str = " ") -> str:
    """For text that the host will hand back as a prompt or in a result, where only the mark tells it apart."""
    return text if text.startswith(MARK) else f"{MARK}{joint}{text}"


def unmarked(output: str) -> str:
    """A tool's result without what sayso added to its end, which is never evidence."""
    return output.partition(f"\n\n{MARK}")[0]


def decided(reply: Reply, delivery: Delivery) -> tuple[dict[str, Any], dict[str, Any]]:
    """A reply's decision, for `written`. Never "allow", which would skip the user's own permission prompt."""
    if delivery.hook == "PreToolUse" and reply.action in (Action.DENY, Action.ASK):
        return {}, {"permissionDecision": reply.action.value, "permissionDecisionReason": reply.reason}
    if delivery.hook == "Stop" and reply.action is Action.SEND_BACK:
        return {"decision": "block", "reason": reply.reason}, {}
    return {}, {}


def written(
    reply: Reply, delivery: Delivery, general: Mapping[str, Any], specific: Mapping[str, Any], **last: Any
) -> str:
    """A decision's fields with the reply's context and notice. `last` joins those that are specific to the hook."""
    context = {"additionalContext": reply.context} if reply.context and delivery.can_inform else {}
    answer = {**general, **({"systemMessage": reply.notice} if reply.notice else {})}
    if specific := {**specific, **context, **last}:
        answer["hookSpecificOutput"] = {"hookEventName": delivery.hook, **specific}
    return json.dumps(answer) if answer else ""
