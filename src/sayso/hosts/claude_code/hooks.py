"""Claude Code's hook payloads as events, and sayso's replies in its words."""

import posixpath
import re
from collections.abc import Collection, Mapping
from pathlib import Path

from msgspec import Raw
from msgspec.structs import replace

from sayso.hosts.claude_code import prompts, recent, results
from sayso.hosts.claude_code.background import NOTIFICATION, Background, task_asked_about
from sayso.hosts.claude_code.calls import read_call
from sayso.hosts.claude_code.records import between
from sayso.hosts.jsonl import decode, decode_payload
from sayso.hosts.logs import with_saved_end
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
    Session,
    SessionEnded,
    Tool,
)
from sayso.model.replies import Delivery, Reply

# Context in a reply to Stop would continue the turn.
_INFORMING = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure")
_MOVE = re.compile(r"""\b(?:cd|pushd|popd|Set-Location)\b[ \t]*("[^"\n]{0,300}"|'[^'\n]{0,300}'|[^\s;&|)]*)""")


class _ClaudePayload(HookPayload):
    permission_mode: str | None = None
    tool_input: Raw = Raw()
    tool_response: Raw = Raw()
    error: str | None = None
    is_interrupt: bool | None = None

    @property
    def transcript(self) -> str:
        """A subagent's payloads name the main agent's file."""
        main = self.transcript_path or ""
        return f"{main.removesuffix('.jsonl')}/subagents/agent-{self.agent_id}.jsonl" if self.agent_id else main

    def call(self) -> Call:
        return read_call(self.tool_use_id or "", self.tool_name, self.tool_input, self.cwd or "")


def read_payload(payload: bytes, env: Mapping[str, str]) -> Delivery | None:
    hook = read_hook(payload, _ClaudePayload, "Claude Code")
    events = _events(hook)
    if not events:
        return None
    root = event_path(env.get("CLAUDE_PROJECT_DIR") or hook.cwd or "")
    last, name = events[-1], hook.hook_event_name
    return Delivery(
        Session("claude-code", hook.session_id, root, hook.transcript_path or ""),
        tuple(replace(event, agent=hook.agent_id or "") for event in events),
        name,
        # With nobody to ask, the host denies. That it does so while it bypasses permissions is untested.
        can_ask=name == "PreToolUse" and hook.permission_mode != "bypassPermissions",
        can_inform=name in _INFORMING,
        # Of an output that went to a file, the agent is shown a short preview anyway.
        can_shorten=name == "PostToolUse"
        and isinstance(last, CallEnded)
        and last.call.tool is Tool.SHELL
        and not last.result.log,
        can_send_back=not hook.stop_hook_active,
    )


def _events(hook: _ClaudePayload) -> list[Event]:
    match hook.hook_event_name:
        case "SessionStart":
            return [started(hook.source)]
        case "UserPromptSubmit":
            return _prompted(hook, hook.prompt or "")
        case "PreToolUse":
            return [CallStarted(hook.call())]
        case "PostToolUse":
            return _succeeded(hook)
        case "PostToolUseFailure":
            return [
                CallEnded(_as_started(hook), results.failure(hook.error or "", interrupted=bool(hook.is_interrupt)))
            ]
        case "Stop":
            logged = recent.last_answer(hook.transcript) or Answered("")
            return [Answered((hook.last_assistant_message or logged.text).strip(), logged.model, logged.tokens)]
        case "SessionEnd":
            return [SessionEnded()]
    return []


def _prompted(hook: _ClaudePayload, text: str) -> list[Event]:
    if not prompts.is_prompt(text):
        return []
    if not text.lstrip().startswith(NOTIFICATION):
        return [Prompted(text, prompts.is_human(text))]
    # Older versions name only the task.
    named = "<tool-use-id>" in text
    background = Background() if named else recent.background(hook.transcript, between(text, "task-id"))
    return [*(update for _, update in background.notified(text)), Prompted(text, human=False)]


def _succeeded(hook: _ClaudePayload) -> list[Event]:
    ending = results.success(_as_started(hook), hook.tool_response)
    result = ending.result
    if result.partial and result.log and ending.call.tool is Tool.SHELL:
        result = with_saved_end(result, Path(result.log))
    task = task_asked_about(ending.call)
    update = recent.background(hook.transcript, task).asked(ending, hook.tool_response) if task else None
    return [*filter(None, [update]), CallEnded(ending.call, result)]


def _as_started(hook: _ClaudePayload) -> Call:
    """By the time a command has ended, `cwd` has followed its `cd`."""
    call = hook.call()
    moves = _MOVE.findall(call.command)
    if not moves:
        return call
    if call.id and (logged := recent.starting_folder(hook.transcript, call.id)):
        return replace(call, cwd=event_path(logged))
    # After a quick command the transcript may not hold even the call yet, so walk back each step down.
    folder = call.cwd
    for target in reversed(moves):
        folder = folder.removesuffix("/" + posixpath.normpath(target.strip("'\"")))
    return replace(call, cwd=folder)


def write_reply(reply: Reply, delivery: Delivery, payload: bytes) -> str:
    output = {}
    if reply.output is not None and delivery.can_shorten:
        response = decode(decode_payload(payload, _ClaudePayload).tool_response or b"null", object)
        if isinstance(response, dict):  # a replacement of any other shape is ignored
            output["updatedToolOutput"] = response | {"stdout": reply.output, "stderr": ""}
    return written(reply, delivery, *decided(reply, delivery), **output)


def settle(session: Session, call_ids: Collection[str]) -> list[CallUpdated]:
    return recent.outcomes(session.transcript, call_ids)
