"""Gemini CLI's hook payloads as events, and sayso's replies in its words."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from msgspec import Raw, Struct, field

from sayso.errors import SaysoError
from sayso.hosts.fields import text_of
from sayso.hosts.gemini import recent, tools
from sayso.hosts.jsonl import decode_payload
from sayso.hosts.paths import event_path
from sayso.model.events import (
    Call,
    CallEnded,
    CallStarted,
    CallUpdated,
    Event,
    Prompted,
    Session,
    SessionEnded,
    SessionStarted,
)
from sayso.model.replies import MARK, Action, Delivery, Reply

_INFORMING = ("SessionStart", "BeforeAgent", "AfterTool")


class _Error(Struct):
    message: str = ""


class _Response(Struct, rename="camel"):
    llm_content: Any = None
    return_display: Raw = Raw(b"null")  # in the terminal, a large grid of styled cells
    error: _Error | None = None


class _Payload(Struct):
    hook_event_name: str
    session_id: str
    transcript_path: str | None = None
    cwd: str | None = None
    source: str | None = None
    prompt: str | None = None
    prompt_response: str | None = None
    stop_hook_active: bool | None = None
    tool_name: str = ""
    tool_input: dict[str, Any] | None = None
    tool_response: _Response = field(default_factory=_Response)

    def call(self) -> Call:
        return tools.call_of("", self.tool_name, self.tool_input or {}, event_path(self.cwd or ""))


def read_payload(payload: bytes, env: Mapping[str, str]) -> Delivery | None:
    hook = decode_payload(payload, _Payload)
    if not hook.session_id:
        raise SaysoError("a hook's payload from Gemini CLI names no session")
    root = event_path(env.get("GEMINI_PROJECT_DIR") or hook.cwd or "")
    session = Session("gemini", hook.session_id, root, hook.transcript_path or "")
    event = _event(hook, session)
    if event is None:
        return None
    return Delivery(
        session,
        (event,),
        hook.hook_event_name,
        can_ask=False,  # with nobody there it hangs, and the payload does not say
        can_inform=hook.hook_event_name in _INFORMING,
        can_shorten=False,  # a replaced output becomes a tool error
        can_send_back=not hook.stop_hook_active,  # false again after any call, so it is no count
    )


def _event(hook: _Payload, session: Session) -> Event | None:
    match hook.hook_event_name:
        case "SessionStart":
            return SessionStarted("resume" if hook.source == "resume" else "startup")
        case "BeforeAgent" if prompt := tools.prompt_of(hook.prompt or ""):
            return Prompted(prompt)
        case "BeforeTool":
            return CallStarted(hook.call())
        case "AfterTool":
            response = hook.tool_response
            error = (response.error.message or "failed") if response.error else ""
            return CallEnded(*tools.ending(hook.call(), text_of(response.llm_content), error, response.return_display))
        case "AfterAgent":
            return recent.answer(session, hook.prompt_response or "")
        case "SessionEnd":
            return SessionEnded()
    return None


def write_reply(reply: Reply, delivery: Delivery, payload: bytes) -> str:
    answer: dict[str, Any] = {}
    if delivery.hook == "BeforeTool" and reply.action in (Action.DENY, Action.ASK):
        answer |= {"decision": "deny", "reason": reply.reason}
    if delivery.hook == "AfterAgent" and reply.action is Action.SEND_BACK:
        # It comes back as a prompt, and only the mark tells it from the user's.
        answer |= {"decision": "block", "reason": reply.reason if MARK in reply.reason else f"{MARK} {reply.reason}"}
    if reply.context and delivery.can_inform:
        answer["hookSpecificOutput"] = {"hookEventName": delivery.hook, "additionalContext": reply.context}
    if reply.notice:
        answer["systemMessage"] = reply.notice
    return json.dumps(answer) if answer else ""


def settle(session: Session, call_ids: Collection[str]) -> list[CallUpdated]:
    """Calls have no ids here, so these are their keys."""
    return [CallUpdated(key, result) for key, result in recent.outcomes(session, call_ids).items()]
