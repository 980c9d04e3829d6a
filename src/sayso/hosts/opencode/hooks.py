"""What sayso's plugin in OpenCode hands over, as events. The replies go back to the plugin in the common form."""

from collections.abc import Collection, Mapping
from typing import Any

from msgspec import field
from msgspec.structs import replace

from sayso.hosts.fields import table
from sayso.hosts.opencode import transcript
from sayso.hosts.opencode.transcript import StoredMessage, ToolState
from sayso.hosts.paths import event_path
from sayso.hosts.payloads import HookPayload, decided, marked, read_hook, started, written
from sayso.model.events import Answered, CallEnded, CallStarted, CallUpdated, Event, Prompted, Session
from sayso.model.replies import Action, Delivery, Reply


class _PluginPayload(HookPayload):
    state: ToolState = field(default_factory=ToolState)
    messages: list[StoredMessage] = field(default_factory=list)
    headless: bool = False


def read_payload(payload: bytes, env: Mapping[str, str]) -> Delivery | None:
    hook = read_hook(payload, _PluginPayload, "OpenCode")
    root, name = event_path(hook.cwd or ""), hook.hook_event_name
    if not (events := _events(hook, root)):
        return None
    last, has_text = events[-1], isinstance(hook.state.output, str)  # a failure, or an MCP result, cannot be added to
    return Delivery(
        Session("opencode", hook.session_id, root),
        tuple(replace(event, at=0.0, agent=hook.agent_id or "") for event in events),
        name,
        can_ask=False,  # a plugin can only refuse
        can_inform=name in ("SessionStart", "UserPromptSubmit") or has_text,
        can_shorten=isinstance(last, CallEnded) and last.result.exit_code is not None,
        can_send_back=not hook.headless,
    )


def _events(hook: _PluginPayload, root: str) -> list[Event]:
    call = transcript.WORDS.call(hook.tool_use_id or "", hook.tool_name, table(hook.state.input), root)
    match hook.hook_event_name:
        case "SessionStart":
            return [started(hook.source)]
        case "Compacted":
            return [started("compact")]
        case "PreToolUse":
            return [CallStarted(call)]
        case "PostToolUse":
            return [transcript.ended(call, hook.state)]
        case "UserPromptSubmit" | "Stop":
            told = transcript.events((("", message) for message in hook.messages), root)
            return [*[event for event in told if isinstance(event, Prompted | Answered)][-1:]]
    return []


def write_reply(reply: Reply, delivery: Delivery, payload: bytes) -> str:
    """All of it goes into the host's own record, where only the mark tells it from the user's words or a tool's."""
    action = Action.DENY if reply.action is Action.ASK else reply.action
    reply = replace(reply, action=action, reason=marked(reply.reason), context=reply.context and marked(reply.context))
    output: dict[str, Any] = (
        {"updatedToolOutput": reply.output} if reply.output is not None and delivery.can_shorten else {}
    )
    return written(reply, delivery, *decided(reply, delivery), **output)


def settle(session: Session, call_ids: Collection[str]) -> list[CallUpdated]:
    """The plugin reports the end of every call."""
    return []
