"""Codex's hook payloads as events, and sayso's replies in its words."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from msgspec.structs import replace

from sayso.hosts.codex import recent, tools
from sayso.hosts.fields import text_of
from sayso.hosts.paths import event_path
from sayso.hosts.payloads import HookPayload, decided, read_hook, started, written
from sayso.model.events import (
    Answered,
    Call,
    CallEnded,
    CallStarted,
    CallUpdated,
    Event,
    Prompted,
    Result,
    Session,
    SessionEnded,
    Status,
    Tool,
)
from sayso.model.replies import MARK, Action, Delivery, Reply

_INFORMING = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse")


class _CodexPayload(HookPayload):
    """`transcript_path` is a subagent's own, and None under --ephemeral."""

    model: str | None = None
    parent_tool_use_id: str | None = None
    tool_input: Any = None
    tool_response: Any = None


def read_payload(payload: bytes, env: Mapping[str, str]) -> Delivery | None:
    hook = read_hook(payload, _CodexPayload, "Codex")
    event = _event(hook, hook.transcript_path or "")
    if event is None:
        return None
    root = hook.cwd or ""
    if isinstance(event, CallStarted | CallEnded):
        root = recent.root(hook.transcript_path or "") or root  # `cwd` follows the call's `workdir`
        event = replace(event, call=replace(event.call, id=recent.live_id(_call(hook))))
    main_transcript = "" if hook.agent_id else hook.transcript_path or ""
    return Delivery(
        Session("codex", hook.session_id, event_path(root), main_transcript),
        tuple(replace(each, agent=hook.agent_id or "") for each in (*_superseded(hook), event)),
        hook.hook_event_name,
        can_ask=False,  # "ask" marks the hook failed, and the call runs
        can_inform=hook.hook_event_name in _INFORMING,
        # In code mode a replacement is either ignored or makes the script fail.
        can_shorten=isinstance(event, CallEnded)
        and event.call.tool is Tool.SHELL
        and event.result.exit_code is not None
        and not event.call.id.startswith(tools.SCRIPTED),
        can_send_back=not hook.stop_hook_active,
    )


def _event(hook: _CodexPayload, transcript: str) -> Event | None:
    match hook.hook_event_name:
        case "PreToolUse":
            return CallStarted(_call(hook))
        case "PostToolUse":
            return _ended(hook, transcript)
        case _ if hook.agent_id:
            return None  # a subagent's turns are not the session's
        case "SessionStart":
            return started(hook.source)
        case "UserPromptSubmit" if MARK not in (hook.prompt or ""):
            return Prompted(hook.prompt or "", tools.is_human(hook.prompt or ""))
        case "Stop":
            text = (hook.last_assistant_message or "").strip()
            return Answered(text, hook.model or "", recent.turn_tokens(transcript))
        case "SessionEnd":
            return SessionEnded()
    return None


def _superseded(hook: _CodexPayload) -> list[CallUpdated]:
    """A patch in a here-document comes first as a shell line, which never runs and never ends."""
    if hook.hook_event_name != "PreToolUse" or not hook.parent_tool_use_id or hook.tool_name != tools.PATCH:
        return []
    shell = replace(_call(hook), id=hook.parent_tool_use_id)
    return [CallUpdated(recent.live_id(shell), Result(Status.REFUSED))]


def _call(hook: _CodexPayload) -> Call:
    return tools.call_of(hook.tool_use_id or "", hook.tool_name, hook.tool_input, event_path(hook.cwd or ""))


def _ended(hook: _CodexPayload, transcript: str) -> CallEnded:
    call = _call(hook)
    if call.tool not in (Tool.SHELL, Tool.WRITE):
        return CallEnded(call, tools.report_of(call, hook.tool_response).result)
    item = recent.item(transcript, call.id)
    if call.tool is Tool.WRITE:
        # The item's paths are absolute, whatever folder the patch was applied in.
        done = tools.item_call(item, call.id, call.cwd) if item and item.changes else call
        return CallEnded(done, tools.report_of(call, hook.tool_response).result)
    if item is None:
        # The response is the command's own output, so nothing in it is an exit code.
        return CallEnded(call, Result(Status.UNKNOWN, output=text_of(hook.tool_response)))
    return CallEnded(replace(call, cwd=tools.folder(item.cwd, call.cwd)), tools.item_result(item))


def write_reply(reply: Reply, delivery: Delivery, payload: bytes) -> str:
    """Codex takes Claude Code's replies, but lets a call run if one has a key or a decision that it does not know."""
    shared = replace(reply, action=Action.DENY if reply.action is Action.ASK else reply.action)
    if shared.action is not Action.PASS and not shared.reason.strip():
        shared = replace(shared, reason=MARK)  # with no reason, it is not obeyed
    answer = written(shared, delivery, *decided(shared, delivery))
    ended = delivery.events[-1]
    if reply.output is None or not delivery.can_shorten or not isinstance(ended, CallEnded):
        return answer
    # Despite its name this lets the turn go on. It replaces the exit code along with the output.
    shown = f"Process exited with code {ended.result.exit_code}\nOutput:\n{reply.output}"
    return json.dumps(json.loads(answer or "{}") | {"continue": False, "stopReason": shown})


def settle(session: Session, call_ids: Collection[str]) -> list[CallUpdated]:
    return list(recent.outcomes(session.transcript, call_ids))
