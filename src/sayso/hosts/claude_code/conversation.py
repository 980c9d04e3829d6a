"""Folds a session's lines into events.

A turn's answer is the text of its last assistant message, if that message calls no tool. Only the next prompt, or the
end of the file, shows which message was last, so the answer and whatever follows it are held back until then.
"""

import os
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from msgspec.structs import replace

from sayso.hosts.claude_code import prompts, results
from sayso.hosts.claude_code.background import NOTIFICATION, Background, task_asked_about
from sayso.hosts.claude_code.calls import read_call
from sayso.hosts.claude_code.records import ApiMessage, ContentBlock, LogLine, between, text_of
from sayso.hosts.fields import seconds
from sayso.hosts.logs import with_saved_end
from sayso.hosts.paths import event_path
from sayso.hosts.turns import Closing, Pending
from sayso.model.events import (
    Answered,
    Call,
    CallEnded,
    Event,
    Prompted,
    Result,
    SessionStarted,
    Status,
    Tool,
)

HELD_LIMIT = 2000  # events behind a possible answer; a main agent that waits so long has ended its turn
_RERUN = re.compile(rb'\[rerun: (\w+)\]"\Z')
_RERUN_ASKED = re.compile(r'"rerun":"(\w+)"')


class Conversation:
    """Give it each line with `add`, and take what has gathered in `events`."""

    def __init__(self, folder: Path | None = None, filed: Collection[str] = (), *, sidechain: bool = False) -> None:
        self.events: list[Event] = []
        self.background = Background()
        self._folder = folder  # of the session's other files
        self._filed = filed  # subagents whose own files are merged in
        self._sidechain = sidechain  # a subagent's file read alone, so that it is the main agent
        self._seen: set[int] = set()
        self._open: Pending[Call] = Pending()
        self._made: Counter[str] = Counter()  # calls, by subagent
        self._reruns: dict[str, str] = {}
        self._typed: Call | None = None  # the user's own `!` command
        self._held: list[Event] = []
        self._texts: list[str] = []
        self._message: str | None = None
        self._calling = False
        self._model = ""
        self._closing = Closing()
        self._time = ""
        self._answer_time = ""

    def add(self, line: LogLine) -> None:
        if line.type == "progress":
            if line.data and isinstance(line.data.message, LogLine) and line.data.agent_id not in self._filed:
                inner = line.data.message
                self.add(replace(inner, cwd=line.cwd, agent_id=line.data.agent_id, is_sidechain=True))
        elif line.message is not None:
            if self._is_new(line):
                agent = (line.agent_id or "subagent") if line.is_sidechain and not self._sidechain else ""
                if line.type == "assistant":
                    self._assistant(line, line.message, agent)
                elif line.type == "user":
                    self._user(line, line.message, agent)
        elif line.attachment is not None:
            if line.attachment.type == "queued_command" and self._is_new(line):
                self._queued(line, text_of(line.attachment.prompt))
        elif line.subtype == "compact_boundary" and not line.is_sidechain and self._is_new(line):
            self.emit(SessionStarted("compact", at=seconds(self._time)))

    def emit(self, event: Event) -> None:
        (self._held if self._texts else self.events).append(event)
        if len(self._held) > HELD_LIMIT:
            self.end_turn()

    def end_turn(self, unreported: Status = Status.UNKNOWN) -> None:
        at = seconds(self._answer_time)
        self._close_unreported(unreported, *Tool)
        if text := "\n".join(self._texts).strip():
            self._closing.answer = Answered(text, self._model, at=at)
        self.events += self._closing.end()
        self._message = None
        self._release()

    def _close_unreported(self, status: Status, *tools: Tool) -> None:
        for call, _ in self._open.abandon(which=lambda call: call.tool in tools):
            result = Result(status, partial=status is Status.UNKNOWN)
            self.events.append(CallEnded(call, result, at=seconds(self._answer_time)))

    def _release(self) -> None:
        self.events += self._held
        self._held, self._texts = [], []

    def _is_new(self, line: LogLine) -> bool:
        """Forks, and subagents that inherit the conversation, copy lines with their ids."""
        self._time = line.time
        if line.uuid is None:
            return True
        size = len(self._seen)
        self._seen.add(hash(line.uuid))
        return len(self._seen) > size

    def _assistant(self, line: LogLine, message: ApiMessage, agent: str) -> None:
        if message.model == "<synthetic>" or line.is_api_error_message:
            return  # the host's words, not the agent's
        blocks = message.content if isinstance(message.content, list) else [ContentBlock("text", message.content or "")]
        if not agent:
            if message.id is None or message.id != self._message:
                self._release()
                if message.id and self._calling:
                    self._close_unreported(Status.UNKNOWN, Tool.WRITE)  # an edit has ended once the model goes on
                self._message, self._calling = message.id, False
            self._model, self._answer_time = message.model or "", line.time
            if message.usage:
                self._closing.spent(message.id, message.usage.total)
        for block in blocks:
            if block.type == "tool_use":
                self._open.add(block.id, self._call(block, line.cwd or ""), agent)
                if not agent:
                    self._calling = True
                    self._release()
            elif block.type == "text" and not agent and not self._calling and not self._is_inherited(line):
                self._texts.append(block.text)

    def _is_inherited(self, line: LogLine) -> bool:
        """A fork's copied calls are evidence. Its copied answers are judged in the original, while that is there."""
        if not self._folder or line.request_session_id in (None, line.session_id, self._folder.name):
            return False
        return os.path.isfile(self._folder.parent / f"{line.request_session_id}.jsonl")

    def _call(self, block: ContentBlock, cwd: str) -> Call:
        call = read_call(block.id, block.name, block.input, cwd)
        if call.tool is Tool.SHELL and (asked := _RERUN_ASKED.search(call.arguments)):
            return replace(call, command=self._reruns.get(asked[1], ""), arguments="")
        return call

    def _user(self, line: LogLine, message: ApiMessage, agent: str) -> None:
        blocks = message.content if isinstance(message.content, list) else []
        outcomes = [block for block in blocks if block.type == "tool_result"]
        for block in outcomes:
            self._result(line, block)
        if outcomes or line.is_compact_summary:
            return
        text = text_of(message.content)
        if agent:
            self._notified(text, agent)
        elif text.startswith(prompts.INTERRUPTED):
            self.end_turn(Status.STOPPED)
        elif text.startswith(("<bash-input>", "<bash-stdout>", "<bash-stderr>")):
            self._own_command(line, text)
        elif prompts.is_prompt(text) and (not line.is_meta or line.origin or not prompts.is_human(text)):
            self.end_turn()
            self._notified(text, agent)
            self._prompted(line, text)

    def _queued(self, line: LogLine, text: str) -> None:
        """Something that reached the agent in mid-turn."""
        if text.lstrip().startswith(NOTIFICATION):
            self._notified(text, "")
        elif text and prompts.is_prompt(text) and not line.is_sidechain:
            self._prompted(line, text)

    def _prompted(self, line: LogLine, text: str) -> None:
        origin = line.origin.get("kind") if isinstance(line.origin, dict) else None
        human = prompts.is_human(text) and origin in (None, "human") and not line.is_sidechain
        self.emit(Prompted(prompts.as_typed(text), human, at=seconds(self._time)))

    def _notified(self, text: str, agent: str) -> None:
        if not text.lstrip().startswith(NOTIFICATION):
            return
        for task, update in self.background.notified(text):
            count = between(text.rpartition("</result>")[2], "tool_uses")
            calls = int(count) if count.isdecimal() and len(count) < 10 else None
            unseen = self.background.is_agent(task) and self._unseen(task, calls)
            result = replace(update.result, partial=unseen)
            self.emit(replace(update, result=result, at=seconds(self._time), agent=agent))

    def _own_command(self, line: LogLine, text: str) -> None:
        """The agent sees the output of a command that the user ran with `!`. No exit code is recorded."""
        if text.startswith("<bash-input>"):
            self.end_turn()
            command = between(text, "bash-input")
            self._typed = Call(line.uuid or "", Tool.SHELL, "!", event_path(line.cwd or ""), command)
        elif self._typed:
            output = "\n".join(filter(None, (between(text, "bash-stdout"), between(text, "bash-stderr"))))
            self.emit(CallEnded(self._typed, Result(Status.UNKNOWN, output=output), at=seconds(self._time)))
            self._typed = None

    def _result(self, line: LogLine, block: ContentBlock) -> None:
        if not (asked := self._open.take(block.tool_use_id)):
            return
        call, agent = asked
        self._made[agent] += 1
        at = seconds(self._time)
        if call.tool is Tool.SHELL and (alias := _RERUN.search(bytes(block.content)[-40:])):
            self._reruns[alias[1].decode()] = call.command
        if block.is_error:
            result = results.failure(text_of(block.content), refused=bool(line.tool_denial_kind))
            self.emit(CallEnded(call, result, at=at, agent=agent))
            return
        ending = results.success(call, line.tool_use_result, block.content)
        result = ending.result
        if result.status is Status.RUNNING and ending.task:
            self.background.started(ending)
        elif update := self.background.asked(ending, line.tool_use_result):
            task = task_asked_about(call)
            unseen = self.background.is_agent(task) and self._unseen(task, None)
            self.emit(replace(update, result=replace(update.result, partial=unseen), at=at, agent=agent))
        if call.tool is Tool.DELEGATE and self._unseen(ending.task, ending.calls):
            result = replace(result, partial=True)
        elif result.partial and result.log and self._folder:
            # Only from the session's own folder: a transcript may not name any file for sayso to read.
            name = event_path(result.log).rpartition("/")[2]
            result = with_saved_end(result, self._folder / "tool-results" / name)
        self.emit(CallEnded(ending.call, result, at=at, agent=agent))

    def _unseen(self, agent: str, calls: int | None) -> bool:
        """Whether a subagent made calls that are not in the record."""
        if agent in self._filed:
            return False
        seen = (self._made[agent] if agent else 0) or self._made["subagent"]
        return seen < calls if calls is not None else not seen
