"""Gemini CLI's hook payloads as events, and sayso's replies in its words."""

from collections.abc import Collection, Mapping
from typing import Any

from msgspec import Raw, Struct, field
from msgspec.structs import replace

from sayso.hosts.fields import text_of
from sayso.hosts.gemini import tools
from sayso.hosts.gemini.chat import Chat
from sayso.hosts.gemini.records import ChatRecord
from sayso.hosts.logs import latest_records
from sayso.hosts.paths import event_path
from sayso.hosts.payloads import HookPayload, read_hook, written
from sayso.hosts.turns import settled
from sayso.model.events import (
    Answered,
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

TAIL = 2**21  # bytes of the transcript that are read for what hooks leave out
_INFORMING = ("SessionStart", "BeforeAgent", "AfterTool")


class _Error(Struct):
    message: str = ""


class _HookResponse(Struct, rename="camel"):
    llm_content: Any = None
    return_display: Raw = Raw(b"null")  # in the terminal, a large grid of styled cells
    error: _Error | None = None


class _GeminiPayload(HookPayload):
    prompt_response: str | None = None
    tool_input: dict[str, Any] | None = None
    tool_response: _HookResponse = field(default_factory=_HookResponse)

    def call(self) -> Call:
        return tools.WORDS.call("", self.tool_name, self.tool_input or {}, event_path(self.cwd or ""))


def read_payload(payload: bytes, env: Mapping[str, str]) -> Delivery | None:
    hook = read_hook(payload, _GeminiPayload, "Gemini CLI")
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


def _event(hook: _GeminiPayload, session: Session) -> Event | None:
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
            return _answer(session, hook.prompt_response or "")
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
    return written(reply, delivery, answer, {})


def settle(session: Session, call_ids: Collection[str]) -> list[CallUpdated]:
    """Calls have no ids here, so these are their keys."""
    return settled(Chat(session).events(_records(session) if call_ids else ()), call_ids)


def _records(session: Session) -> list[ChatRecord]:
    return list(latest_records(session.transcript, ChatRecord, TAIL))


def _answer(session: Session, response: str) -> Answered:
    """The final message in `response`, which is all the text of the turn, with any answer that was sent back."""
    records, response = _records(session), response.strip()
    events = list(Chat(session).events(records))
    if events and isinstance(last := events[-1], Answered) and _squeezed(response).endswith(_squeezed(last.text)):
        return replace(last, at=0.0)
    # The final message is not on disk yet, so it is what follows the last one that is.
    texts = (record.text.strip() for record in reversed(records) if record.type == "gemini")
    earlier = next(filter(None, texts), "")
    if earlier and (found := f"\n{response}\n".rfind(f"\n{earlier}\n")) >= 0:
        response = response[found + len(earlier) :].strip()
    return Answered("" if response == "[no response text]" else response)


def _squeezed(text: str) -> str:
    return "".join(text.split())
