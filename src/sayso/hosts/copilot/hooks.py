"""Copilot CLI's hook payloads as events, and sayso's replies in its words."""

import heapq
import json
import os
import time
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct, field
from msgspec.structs import replace

from sayso.errors import SaysoError
from sayso.hosts.copilot import transcript
from sayso.hosts.copilot.setup import folder
from sayso.hosts.copilot.transcript import CopilotLog, SessionEntry
from sayso.hosts.fields import table, text_of
from sayso.hosts.jsonl import decode_payload
from sayso.hosts.logs import FAR, NEAR, latest_records, read_tail, with_saved_end
from sayso.hosts.paths import event_path
from sayso.hosts.payloads import marked, started
from sayso.hosts.turns import settled
from sayso.model import events as e
from sayso.model.replies import Action, Delivery, Reply

T = TypeVar("T")

WAIT_SECONDS = 2.0  # the host writes its transcript about a tenth of a second late
LATEST_SESSIONS = 8
# A payload does not name its hook, so the first of these fields that it has tells which it is.
_HOOKS = {
    "tool_result": "postToolUse",
    "error": "postToolUseFailure",
    "tool_name": "preToolUse",
    "stop_reason": "agentStop",
    "trigger": "preCompact",
    "prompt": "userPromptSubmitted",
    "source": "sessionStart",
    "reason": "sessionEnd",
}
_INFORMING = ("sessionStart", "userPromptSubmitted", "postToolUse", "postToolUseFailure")


class _CopilotPayload(Struct, rename="camel"):
    session_id: str
    timestamp: float = 0  # in milliseconds
    cwd: str | None = None
    parent_agent_id: str | None = None
    transcript_path: str | None = None
    tool_name: str | None = None
    tool_args: Any = None
    tool_result: dict[str, Any] | None = None
    error: Any = None
    stop_reason: str | None = None
    stop_hook_active: bool | None = field(default=None, name="stop_hook_active")
    trigger: str | None = None
    prompt: str | None = None
    source: str | None = None
    reason: str | None = None

    def call(self) -> e.Call:
        return transcript.call_of("", self.tool_name or "", self.tool_args, event_path(self.cwd or ""))


def read_payload(payload: bytes, env: Mapping[str, str]) -> Delivery | None:
    hook = decode_payload(payload, _CopilotPayload)
    if not hook.session_id:
        raise SaysoError("a hook's payload from Copilot CLI names no session")
    name = next((name for sign, name in _HOOKS.items() if getattr(hook, sign) is not None), "")
    if hook.parent_agent_id and hook.tool_name is None:
        return None  # a subagent's turns are not the session's
    session_id = _session_of(hook.parent_agent_id) if hook.parent_agent_id else hook.session_id
    root = event_path(env.get("COPILOT_PROJECT_DIR") or hook.cwd or "")
    session = e.Session("copilot", session_id, root, hook.transcript_path or str(_file_of(session_id)))
    if not (events := _events(name, hook, session)):
        return None
    last, agent = events[-1], hook.session_id if hook.parent_agent_id else ""
    return Delivery(
        session,
        tuple(replace(event, agent=agent) for event in events),
        name,
        can_ask=False,  # a payload does not say whether anyone is there, or whether every tool is allowed
        can_inform=name in _INFORMING,
        can_shorten=isinstance(last, e.CallEnded) and last.result.exit_code is not None and not last.result.log,
        can_send_back=not hook.stop_hook_active,
    )


def _events(name: str, hook: _CopilotPayload, session: e.Session) -> list[e.Event]:
    match name:
        case "sessionStart":
            return [started(hook.source)]
        case "preCompact":
            return [started("compact")]
        case "userPromptSubmitted":
            return [*transcript.prompted(hook.prompt or "")]
        case "preToolUse":
            return [e.CallStarted(hook.call())]
        case "postToolUse":
            call = hook.call()
            result = transcript.result_of(call, _shown(hook))
            if result.log and call.tool is e.Tool.SHELL:
                result = with_saved_end(result, Path(result.log))
            return [transcript.ended(call, result)]
        case "postToolUseFailure":
            return [e.CallEnded(hook.call(), transcript.failure_of(text_of(hook.error)))]
        case "agentStop":
            return [_answer(session, hook.timestamp)]
        case "sessionEnd":
            return [e.SessionEnded()]
    return []


def _shown(hook: _CopilotPayload) -> str:
    return text_of(table(hook.tool_result).get("textResultForLlm"))


def _answer(session: e.Session, timestamp: float) -> e.Answered:
    """Only the transcript has it. The host notes each hook there, so once this one shows, the answer does too."""

    def is_written() -> bool:
        entries = latest_records(session.transcript, SessionEntry, NEAR)
        return any(table(entry.data.input).get("timestamp") == timestamp for entry in entries)

    is_whole = _awaited(is_written)
    events = list(CopilotLog(session.root).events(latest_records(session.transcript, SessionEntry, FAR)))
    answer = events[-1] if events and isinstance(events[-1], e.Answered) else e.Answered("")
    if not is_whole and answer.at < timestamp / 1000 - WAIT_SECONDS:  # then it is that of an earlier turn
        raise SaysoError(f"Copilot CLI had not written the turn's answer to {session.transcript}")
    return replace(answer, at=0.0)


def _file_of(session_id: str) -> Path:
    return folder(Path.home()) / "session-state" / session_id / "events.jsonl"


def _session_of(agent: str) -> str:
    """A subagent names only its parent. If that is a subagent too, the session is the one whose file tells of it."""

    def found() -> str:
        if os.path.isdir(_file_of(agent).parent):
            return agent
        files = heapq.nlargest(LATEST_SESSIONS, transcript.find(Path.home()), key=lambda file: file.stat().st_mtime)
        sign = json.dumps(agent).encode()
        return next(
            (file.parent.name for file in files if sign in (read_tail(file, FAR) or b"")), "" if files else agent
        )

    return _awaited(found) or agent


def _awaited(look: Callable[[], T]) -> T:
    deadline = time.monotonic() + WAIT_SECONDS
    while not (seen := look()) and time.monotonic() < deadline:
        time.sleep(0.03)
    return seen


def write_reply(reply: Reply, delivery: Delivery, payload: bytes) -> str:
    """A line for the user, and then one for the host. Never "allow", which would skip the user's own prompt."""
    answer: dict[str, Any] = {}
    if delivery.hook == "preToolUse" and reply.action in (Action.DENY, Action.ASK):
        answer |= {"permissionDecision": "deny", "permissionDecisionReason": reply.reason}
    if delivery.hook == "agentStop" and reply.action is Action.SEND_BACK:
        answer |= {"decision": "block", "reason": marked(reply.reason)}
    if reply.context and delivery.can_inform:
        answer["additionalContext"] = reply.context
    if reply.output is not None and delivery.can_shorten:
        end = _shown(decode_payload(payload, _CopilotPayload)).rstrip("\n").rpartition("\n")[2]  # has the exit code
        answer["modifiedResult"] = {"resultType": "success", "textResultForLlm": f"{reply.output}\n{end}"}
    lines = ({"type": "progress", "message": reply.notice} if reply.notice else None, answer)
    return "".join(json.dumps(line) + "\n" for line in lines if line)


def settle(session: e.Session, call_ids: Collection[str]) -> list[e.CallUpdated]:
    """Calls have no ids here, so these are their keys."""
    return settled(CopilotLog(session.root).events(latest_records(session.transcript, SessionEntry, FAR)), call_ids)
