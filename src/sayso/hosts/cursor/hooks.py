"""Cursor's hook payloads as events, and sayso's replies in its words.

Every payload may hold the user's e-mail address, which is never read.
"""

import json
import re
from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

from msgspec import Struct

from sayso.errors import SaysoError
from sayso.hosts.calls import Vocabulary, exited
from sayso.hosts.fields import first_text, members_of
from sayso.hosts.jsonl import decode_payload
from sayso.hosts.paths import event_path
from sayso.hosts.payloads import marked
from sayso.model.events import (
    Answered,
    Call,
    CallEnded,
    CallStarted,
    CallUpdated,
    Event,
    Prompted,
    Result,
    Said,
    Session,
    SessionEnded,
    SessionStarted,
    Status,
    Tool,
)
from sayso.model.replies import MARK, Action, Delivery, Reply

TOOLS = {
    "Shell": Tool.SHELL,
    "Read": Tool.READ,
    "Write": Tool.WRITE,
    "StrReplace": Tool.WRITE,
    "Edit": Tool.WRITE,
    "Delete": Tool.WRITE,
    "Grep": Tool.SEARCH,
    "Glob": Tool.SEARCH,
    "List": Tool.SEARCH,
    "WebFetch": Tool.NETWORK,
    "WebSearch": Tool.NETWORK,
    "Task": Tool.DELEGATE,
}
_WORDS = Vocabulary(
    TOOLS,
    path=("file_path", "path"),
    old=("old_string",),
    new=("new_string", "content", "contents"),
    subject=("pattern", "url", "query", "search_term", "prompt"),
    actions={"Delete": "delete"},
    spell=partial(json.dumps, ensure_ascii=False),
)
_FAILURES: dict[str | None, Status] = {"timeout": Status.STOPPED, "permission_denied": Status.REFUSED}
_INFORMING = ("sessionStart", "beforeSubmitPrompt", "postToolUse", "postToolUseFailure")
_URI_DRIVE = re.compile(r"^/(?=[A-Za-z]:/)")  # a Windows root comes as /c:/project


class _CursorPayload(Struct):
    hook_event_name: str
    conversation_id: str | None = None
    session_id: str | None = None
    workspace_roots: list[str] | None = None
    transcript_path: str | None = None
    cwd: str | None = None
    model: str | None = None
    prompt: str | None = None
    text: str | None = None
    tool_name: str = ""
    tool_use_id: str | None = None
    tool_input: Any = None
    tool_output: Any = None
    error_message: str | None = None
    failure_type: str | None = None
    is_interrupt: bool | None = None
    status: str | None = None
    duration: float | None = None
    loop_count: int | None = None


def read_payload(payload: bytes, env: Mapping[str, str]) -> Delivery | None:
    hook = decode_payload(payload, _CursorPayload)
    session_id = hook.conversation_id or hook.session_id
    if not session_id:
        raise SaysoError("a hook's payload from Cursor names no conversation")
    # The hook itself runs in ~/.cursor, so its own folder says nothing.
    roots = (*(hook.workspace_roots or ()), env.get("CURSOR_PROJECT_DIR"), env.get("CLAUDE_PROJECT_DIR"), hook.cwd)
    root = event_path(_URI_DRIVE.sub("", next(filter(None, roots), "")))
    event = _event(hook, root)
    if event is None:
        return None
    session = Session("cursor", session_id, root, hook.transcript_path or "")
    name = hook.hook_event_name
    # `can_ask` stays off: preToolUse accepts "ask" and then runs the call.
    return Delivery(session, (event,), name, can_inform=name in _INFORMING, can_send_back=not hook.loop_count)


def _event(hook: _CursorPayload, root: str) -> Event | None:
    match hook.hook_event_name:
        case "sessionStart":
            return SessionStarted()
        case "preCompact":  # its reply cannot reach the agent, so the anchor waits for the next prompt or result
            return SessionStarted("compact")
        case "beforeSubmitPrompt" if not (hook.prompt or "").lstrip().startswith(MARK):
            return Prompted(hook.prompt or "")
        case "preToolUse":
            return CallStarted(_call(hook, root))
        case "postToolUse":
            call = _call(hook, root)
            return CallEnded(call, _unless_backgrounded(_result(call.tool, hook.tool_output), hook))
        case "postToolUseFailure":
            status = Status.STOPPED if hook.is_interrupt else _FAILURES.get(hook.failure_type, Status.FAILED)
            # The agent was shown the command's output, of which this text may hold nothing.
            result = Result(status, output=hook.error_message or "", partial=status is not Status.REFUSED)
            return CallEnded(_call(hook, root), result)
        case "afterAgentResponse":
            return Said(hook.text or "")
        case "stop" if hook.status in (None, "completed"):
            return Answered("", hook.model or "")
        case "sessionEnd":
            return SessionEnded()
    return None


def _call(hook: _CursorPayload, root: str) -> Call:
    given = members_of(hook.tool_input)
    cwd = event_path(first_text(given, "working_directory", "cwd") or hook.cwd or root, root)
    return _WORDS.call(hook.tool_use_id or "", hook.tool_name, given, cwd)


def _unless_backgrounded(result: Result, hook: _CursorPayload) -> Result:
    """A command that goes to the background is reported with exit code 0: at its timeout or, with none, at once."""
    if result.exit_code != 0:
        return result
    limit = members_of(hook.tool_input).get("timeout")
    if isinstance(limit, int | float) and limit > 0:
        return Result(Status.RUNNING, output=result.output) if limit <= (hook.duration or 0) else result
    return result if result.output else Result(Status.UNKNOWN)  # nothing tells it from a quick and silent success


def _result(tool: Tool, output: object) -> Result:
    told = members_of(output)
    whole = output if isinstance(output, str) else json.dumps(output, ensure_ascii=False) if output else ""
    if tool is not Tool.SHELL:
        content = first_text(told, "content", "contents")
        # A subagent's calls are not documented to reach this conversation, nor is a file's text.
        unseen = tool is Tool.DELEGATE or (tool in (Tool.READ, Tool.SEARCH) and bool(told) and not content)
        return Result(Status.OK, output=content or whole, partial=unseen)
    text = (
        "\n".join(filter(None, (first_text(told, "stdout", "output"), first_text(told, "stderr")))) if told else whole
    )
    return exited(told.get("exitCode"), text)


def write_reply(reply: Reply, delivery: Delivery, payload: bytes) -> str:
    """Always JSON, since anything else blocks a call, and never "allow", which may skip the user's own approval."""
    answer = {}
    if delivery.hook == "preToolUse" and reply.action in (Action.DENY, Action.ASK):
        answer = {"permission": "deny", "agent_message": reply.reason, "user_message": reply.notice or reply.reason}
    elif delivery.hook == "stop" and reply.action is Action.SEND_BACK:
        answer = {"followup_message": marked(reply.reason, "\n")}
    elif reply.context and delivery.can_inform:
        answer = {"additional_context": reply.context}
    return json.dumps({"continue": True, **answer} if delivery.hook == "beforeSubmitPrompt" else answer)


def settle(session: Session, call_ids: Collection[str]) -> list[CallUpdated]:
    """Cursor's transcripts hold no tool results."""
    return []
