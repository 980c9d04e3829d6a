"""Reads Copilot CLI's `session-state/SESSION/events.jsonl`, which its subagents write to as well.

Its hooks give the same calls and results, so they are read here too.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from sayso.errors import SaysoError
from sayso.hosts import packed
from sayso.hosts.calls import Vocabulary, exited
from sayso.hosts.copilot.setup import folder
from sayso.hosts.fields import members_of, seconds, table, text_of, tokens_in
from sayso.hosts.jobs import Job
from sayso.hosts.jsonl import read_records
from sayso.hosts.paths import event_path
from sayso.hosts.turns import Closing, Pending
from sayso.model import events as e
from sayso.model.events import Call, Event, Gap, Result, Session, Status, Tool
from sayso.model.replies import MARK

_POLLS = ("read_bash", "read_powershell")
_KILLS = ("stop_bash", "stop_powershell")
_WORDS = Vocabulary(
    {
        **dict.fromkeys(("bash", "powershell"), Tool.SHELL),
        **dict.fromkeys(("view", *_POLLS, *_KILLS), Tool.READ),  # a look at a shell runs nothing
        **dict.fromkeys(("create", "edit", "apply_patch"), Tool.WRITE),
        **dict.fromkeys(("grep", "rg", "glob"), Tool.SEARCH),
        **dict.fromkeys(("web_fetch", "web_search"), Tool.NETWORK),
        **dict.fromkeys(("task", "read_agent", "write_agent"), Tool.DELEGATE),
        "ask_user": Tool.ASK,
    },
    path=("path",),
    old=("old_str",),
    new=("new_str", "file_text"),
    patch=("input", "patch"),
    actions={"create": "create"},
)
_SIGNATURE = re.compile(rb'^\W{0,4}\{\s*"type":\s*"(?:session\.(?:start|resume)|tool\.execution_start)"', re.MULTILINE)
_NEEDED = ("user.message", "assistant.message", "tool.execution_start", "tool.execution_complete")
_EARLY = 100  # lines among which the session is named
# Each is a whole last line. The command's own output comes before it, and can imitate it there.
_EXIT = re.compile(r"<shellId: \S+ completed with exit code (-?\d{1,10})>")
_RUNNING = re.compile(
    r"<command (?:started in (?:detached )?background )?with shellId: ([^\s>]+)(?: is still running.*)?>"
)
_SAVED = re.compile(r"Output too large to read at once[^\n]{0,40} Saved to: ([^\n]+-copilot-tool-output-[\w-]+\.txt)\n")
_GUIDANCE = re.compile(r'\n\nTool "[^"\n]+" \w+\. Additional guidance from postToolUse')
_LINE_NUMBER = re.compile(r"^\d{1,9}\.(?: |$)", re.MULTILINE)
_REFUSALS = ("denied", "rejected")


class _EntryData(Struct, rename="camel", gc=False):
    session_id: str = ""
    context: Any = None
    content: Any = None
    source: Any = None
    model: str | None = None
    usage: Any = None
    tool_requests: list[Any] | None = None
    tool_call_id: str = ""
    parent_tool_call_id: str | None = None
    tool_name: str = ""
    arguments: Any = None
    result: Any = None
    error: Any = None
    success: bool | None = None
    kind: Any = None
    input: Any = None  # what a hook was given


class SessionEntry(Struct, rename="camel", gc=False):
    type: str
    data: _EntryData = field(default_factory=_EntryData)
    timestamp: str = ""
    agent_id: str | None = None


def recognises(head: bytes) -> bool:
    return _SIGNATURE.search(head) is not None


def find(home: Path) -> Iterator[Path]:
    return iter(packed.matching(folder(home) / "session-state", "*/events.jsonl"))


def part_of(path: Path) -> Path | None:
    return None


def read(path: Path) -> Iterator[Session | Event]:
    entries = read_records(path, SessionEntry, _NEEDED)
    early = list(islice(entries, _EARLY))
    known = [each.data for each in early if isinstance(each, SessionEntry)]
    if not known:
        raise SaysoError(f"{path} holds no record that can be read as a Copilot CLI session.")
    start = next((data for data in known if data.session_id), _EntryData())
    root = event_path(text_of(table(start.context).get("cwd")))
    yield Session("copilot", start.session_id or path.absolute().parent.name, root, str(path))
    yield from CopilotLog(root).events(chain(early, entries))


def call_of(call_id: str, name: str, arguments: object, cwd: str) -> Call:
    """A patch comes as bare text."""
    return _WORDS.call(call_id, name, members_of(arguments) or {"input": text_of(arguments)}, cwd)


def result_of(call: Call, text: str) -> Result:
    """Of a call that the host calls a success, as it does a command that exits 1."""
    if not _EXIT.fullmatch(text.rstrip("\n").rpartition("\n")[2]):  # or else a command only imitated the guidance
        text = text[: max((found.start() for found in _GUIDANCE.finditer(text)), default=len(text))]
    log = saved[1] if (saved := _SAVED.match(text)) else ""
    output, _, last = text.rstrip("\n").rpartition("\n")
    if call.tool is not Tool.SHELL and call.name not in _POLLS:
        is_numbered = call.name == "view" and all(map(_LINE_NUMBER.match, text.rstrip("\n").split("\n")))
        result = Result(Status.OK, output=_LINE_NUMBER.sub("", text) if is_numbered else text)
    elif end := _EXIT.fullmatch(last):
        result = exited(int(end[1]), output)
    else:
        result = (
            Result(Status.RUNNING, output=output) if _RUNNING.fullmatch(last) else Result(Status.UNKNOWN, None, text)
        )
    return replace(result, partial=bool(log), log=log)


def ended(call: Call, result: Result) -> e.CallEnded:
    """How a polled command ended is news of that command, and not the outcome of the poll."""
    is_look = call.name in _POLLS and result.status is not Status.REFUSED
    return e.CallEnded(call, replace(result, status=Status.OK, exit_code=None) if is_look else result)


def failure_of(message: str, code: object = "") -> Result:
    return Result(Status.REFUSED if code in _REFUSALS else Status.FAILED, output=message)


def prompted(text: str) -> list[e.Prompted]:
    """The reason of a send-back comes as if the user had typed it."""
    return [] if text.lstrip().startswith(MARK) else [e.Prompted(text, not text.startswith("<system_notification>"))]


class CopilotLog:
    def __init__(self, cwd: str) -> None:
        self._cwd = cwd
        self._open: Pending[Call] = Pending()
        self._closing = Closing()
        self._jobs: dict[str, Job] = {}  # by shell

    def events(self, entries: Iterable[SessionEntry | Gap]) -> Iterator[Event]:
        for entry in entries:
            if isinstance(entry, Gap):
                yield entry
                continue
            agent, at = entry.agent_id or entry.data.parent_tool_call_id or "", seconds(entry.timestamp)
            yield from (replace(event, at=event.at or at, agent=agent) for event in self._read(entry, agent, at))
        yield from self._end_turn()

    def _read(self, entry: SessionEntry, agent: str, at: float) -> Iterator[Event]:
        data = entry.data
        match entry.type:
            case "tool.execution_start":
                self._open.add(
                    (agent, data.tool_call_id),
                    call_of(data.tool_call_id, data.tool_name, data.arguments, self._cwd),
                    agent,
                )
            case "tool.execution_complete" if asked := self._open.take((agent, data.tool_call_id)):
                yield from self._completed(asked[0], data)
            case "session.usage_record":
                self._closing.spent(object(), tokens_in(table(data.usage), "inputTokens", "outputTokens"))
            case _ if agent:
                pass  # a subagent's turns are not the session's
            case "session.start" | "session.resume" | "session.context_changed":
                self._cwd = event_path(text_of(table(data.context).get("cwd"))) or self._cwd
            case "session.compaction_complete":
                yield e.SessionStarted("compact")
            case "assistant.message":
                text = "" if data.tool_requests else text_of(data.content).strip()
                self._closing.answer = e.Answered(text, data.model or "", at=at) if text else None
            case "user.message" | "system.notification":
                yield from self._told(data)
            case "abort":
                yield from self._end_turn(Status.STOPPED)

    def _told(self, data: _EntryData) -> Iterator[Event]:
        """The user may also speak in the middle of a turn, while calls are still open."""
        for prompt in prompted(text_of(data.content)):
            if self._closing.answer:
                yield from self._end_turn()
            note = table(data.kind)
            if (job := self._jobs.get(str(note.get("shellId")))) and job.status is Status.RUNNING:
                yield job.news(end=exited(note.get("exitCode")))
            yield replace(prompt, human=prompt.human and data.source in (None, "user"))

    def _completed(self, call: Call, data: _EntryData) -> Iterator[Event]:
        if data.success is False:
            yield e.CallEnded(
                call, failure_of(text_of(table(data.error).get("message")), table(data.error).get("code"))
            )
            return
        text = text_of(data.result)
        result, job = result_of(call, text), self._jobs.get(str(members_of(call.arguments).get("shellId")))
        yield ended(call, result)
        if call.tool is Tool.SHELL and result.status is Status.RUNNING:
            self._jobs[_RUNNING.findall(text)[-1]] = Job(call.id, result.output)
        elif job and call.name in _POLLS:
            yield job.news(result.output, None if result.exit_code is None else result)
        elif job and call.name in _KILLS and job.status is Status.RUNNING:
            yield job.news(end=Result(Status.STOPPED))

    def _end_turn(self, unreported: Status = Status.UNKNOWN) -> Iterator[Event]:
        for call, _ in self._open.abandon():
            yield e.CallEnded(call, Result(unreported, partial=unreported is Status.UNKNOWN))
        yield from self._closing.end()
