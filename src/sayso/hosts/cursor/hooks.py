"""Cursor's hook payloads as events, and sayso's replies in its words. Untested.

Every payload may hold the user's e-mail address, which is never read.
"""

import json
import re
from collections.abc import Collection, Mapping
from typing import Any

from msgspec import Struct

from sayso.errors import SaysoError
from sayso.hosts.jsonl import decode, decode_payload
from sayso.hosts.paths import event_path
from sayso.model.events import (
    Answered,
    Call,
    CallEnded,
    CallStarted,
    CallUpdated,
    Edit,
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
    "WebFetch": Tool.NETWORK,
    "WebSearch": Tool.NETWORK,
    "Task": Tool.DELEGATE,
}
_FAILURES: dict[str | None, Status] = {"timeout": Status.STOPPED, "permission_denied": Status.REFUSED}
_INFORMING = ("sessionStart", "beforeSubmitPrompt", "postToolUse", "postToolUseFailure")
_URI_DRIVE = re.compile(r"^/(?=[A-Za-z]:/)")  # a Windows root comes as /c:/project


class _Payload(Struct):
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
    hook = decode_payload(payload, _Payload)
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


def _event(hook: _Payload, root: str) -> Event | None:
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
            result, limit = _result(call.tool, hook.tool_output), _members(hook.tool_input).get("timeout")
            # A command that outlives its timeout goes to the background, and is reported with exit code 0.
            late = result.exit_code == 0 and isinstance(limit, int | float) and 0 < limit <= (hook.duration or 0)
            return CallEnded(call, Result(Status.RUNNING, output=result.output) if late else result)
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


def _call(hook: _Payload, root: str) -> Call:
    given = _members(hook.tool_input)
    name, call_id = hook.tool_name, hook.tool_use_id or ""
    tool = TOOLS.get(name, Tool.OTHER)
    cwd = event_path(_text(given, "working_directory", "cwd") or hook.cwd or root, root)
    if tool is Tool.SHELL:
        return Call(call_id, tool, name, cwd, command=_text(given, "command"))
    path = "" if tool is Tool.OTHER else event_path(_text(given, "file_path", "path"), cwd)
    if tool is Tool.WRITE and path:
        old, new = _text(given, "old_string"), _text(given, "new_string", "content", "contents")
        edit = Edit(path, "delete" if name == "Delete" else "modify" if old else "write", old, new)
        return Call(call_id, tool, name, cwd, paths=(path,), edits=(edit,))
    if tool is Tool.OTHER:
        return Call(call_id, tool, name, cwd, arguments=json.dumps(given, ensure_ascii=False))
    subject = _text(given, "pattern", "url", "query", "search_term", "prompt")
    return Call(call_id, tool, name, cwd, paths=(path,) if path else (), arguments=subject)


def _result(tool: Tool, output: object) -> Result:
    told = _members(output)
    whole = output if isinstance(output, str) else json.dumps(output, ensure_ascii=False) if output else ""
    if tool is not Tool.SHELL:
        content = _text(told, "content", "contents")
        # A subagent's calls are not documented to reach this conversation, nor is a file's text.
        partial = tool is Tool.DELEGATE or (tool in (Tool.READ, Tool.SEARCH) and bool(told) and not content)
        return Result(Status.OK, output=content or whole, partial=partial)
    text = "\n".join(filter(None, (_text(told, "stdout", "output"), _text(told, "stderr")))) if told else whole
    code = told.get("exitCode")
    if type(code) is not int:
        return Result(Status.UNKNOWN, output=text)
    return Result(Status.FAILED if code else Status.OK, code, text)


def _members(value: object) -> dict[str, Any]:
    """An object, which may come as a string of JSON."""
    if isinstance(value, str):
        try:
            value = decode(value.encode(), object)
        except ValueError:
            return {}
    return value if isinstance(value, dict) else {}


def _text(members: Mapping[str, Any], *names: str) -> str:
    return next((value for name in names if isinstance(value := members.get(name), str) and value), "")


def write_reply(reply: Reply, delivery: Delivery, payload: bytes) -> str:
    """Always JSON, since anything else blocks a call, and never "allow", which may skip the user's own approval."""
    answer = {}
    if delivery.hook == "preToolUse" and reply.action in (Action.DENY, Action.ASK):
        answer = {"permission": "deny", "agent_message": reply.reason, "user_message": reply.notice or reply.reason}
    elif delivery.hook == "stop" and reply.action is Action.SEND_BACK:
        # It comes back as the user's next prompt, where only the mark tells it apart.
        answer = {"followup_message": reply.reason if reply.reason.startswith(MARK) else f"{MARK}\n{reply.reason}"}
    elif reply.context and delivery.can_inform:
        answer = {"additional_context": reply.context}
    return json.dumps({"continue": True, **answer} if delivery.hook == "beforeSubmitPrompt" else answer)


def settle(session: Session, call_ids: Collection[str]) -> list[CallUpdated]:
    """Cursor's transcripts hold no tool results."""
    return []
