"""Reads Codex's past sessions: `sessions/YYYY/MM/DD/rollout-TIME-ID.jsonl`, with a file for each subagent."""

import glob
import heapq
import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from sayso.errors import SaysoError
from sayso.hosts import packed
from sayso.hosts.codex import tools
from sayso.hosts.codex.calls import RolloutCalls
from sayso.hosts.codex.records import Item, RolloutEntry, RolloutLine, TokenUsage
from sayso.hosts.codex.setup import folder
from sayso.hosts.fields import seconds, text_of
from sayso.hosts.jsonl import read_records
from sayso.hosts.turns import Closing
from sayso.model.events import Answered, CallEnded, Event, Gap, Prompted, Result, Session, SessionStarted, Status, Tool

_SIGNATURE = re.compile(rb'(?<!\\)"type"\s*:\s*"(?:session_meta|response_item|event_msg|turn_context)"')
_INJECTED = re.compile(r"\s*(?:<[a-z_ ]+[ >]|# AGENTS\.md instructions)")
_THREAD = re.compile(r"[\w-]{8,64}")
_SPAWNED = re.compile(r'"agent_id":\s*"([\w-]+)"')


def recognises(head: bytes) -> bool:
    return b'"payload"' in head and _SIGNATURE.search(head) is not None


def find(home: Path) -> Iterator[Path]:
    for name in ("sessions", "archived_sessions"):
        yield from (path for path in packed.matching(folder(home) / name, "**/rollout-*.jsonl") if not part_of(path))


def part_of(path: Path) -> Path | None:
    try:
        parent = _parent(_meta(path))
    except SaysoError:
        return None  # `read` says why
    return _thread_file(parent, path)


def read(path: Path) -> Iterator[Session | Event]:
    meta = _meta(path)
    if meta is None:
        raise SaysoError(f"{path} holds no record that can be read as a Codex session.")
    yield Session("codex", meta.id or path.stem, tools.folder(meta.cwd, ""), str(path))
    yield from _Family(path).events()


def _meta(path: Path) -> RolloutEntry | None:
    for line in read_records(path, RolloutLine):
        if isinstance(line, RolloutLine):
            return line.payload if line.type == "session_meta" else RolloutEntry()
    return None


def _parent(meta: RolloutEntry | None) -> str:
    spawn = meta.source if meta else None
    for key in ("subagent", "thread_spawn", "parent_thread_id"):
        spawn = spawn.get(key) if isinstance(spawn, dict) else None
    return text_of(spawn or (meta and meta.parent_thread_id))


def _thread_file(thread: str, near: Path) -> Path | None:
    """Beside `near`, under another day, or (for copies that were renamed) among the files that share its stem."""
    if not _THREAD.fullmatch(thread):
        return None
    near = near.absolute()
    searches = [(near.parent, f"*{thread}.jsonl"), (near.parent, glob.escape(near.name.split(".")[0]) + ".*")]
    if len(near.parents) > 3 and all(part.isdigit() for part in near.parts[-4:-1]):
        searches.append((near.parents[3], f"*/*/*/*{thread}.jsonl"))
    for start, pattern in searches:
        for path in packed.matching(start, pattern):
            if path != near and path.is_file() and (meta := _meta(path)) and meta.id == thread:
                return path
    return None


class _Family:
    """A session and its subagents, which run side by side, merged by time."""

    def __init__(self, path: Path) -> None:
        self.requested: set[str] = set()  # a forked subagent's file repeats its parent's calls
        self._found: dict[str, bool] = {}
        self._order = count()
        self._next: list[tuple[float, int, Event, Iterator[Event]]] = []
        self._starting = [_Thread(self, path, "").events()]

    def join(self, thread: str, near: Path) -> bool:
        """Whether this subagent's calls will be among the events."""
        if thread not in self._found:
            path = _thread_file(thread, near)
            self._found[thread] = path is not None
            if path:
                self._starting.append(_Thread(self, path, thread).events())
        return self._found[thread]

    def events(self) -> Iterator[Event]:
        while self._starting or self._next:
            if self._starting:
                events = self._starting.pop()
            else:
                *_, due, events = heapq.heappop(self._next)
                yield due
            if (event := next(events, None)) is not None:
                heapq.heappush(self._next, (event.at, next(self._order), event, events))


class _Thread:
    """One agent's file."""

    def __init__(self, family: _Family, path: Path, agent: str) -> None:
        self._family, self._path, self._agent = family, path, agent
        self._calls = RolloutCalls()
        self._at = 0.0
        self._cwd = self._model = ""
        self._started = False
        self._prompt = ""  # a message in the user's role, for files that mark no prompts as such
        self._marks_prompts = False
        self._closing = Closing()
        self._commentary = False
        self._total: TokenUsage | None = None
        self._spawns = self._joined = 0
        self._subagents: set[str] = set()

    def events(self) -> Iterator[Event]:
        for line in read_records(self._path, RolloutLine, ("response_item",)):
            if isinstance(line, Gap):
                yield self._stamped(line)
                continue
            for event in self._read(line):
                self._at = seconds(line.timestamp) or self._at
                if not self._agent or not isinstance(event, SessionStarted | Prompted | Answered):
                    yield self._stamped(event)
        yield from (self._stamped(e) for e in self._end_turn() if not (self._agent and isinstance(e, Answered)))

    def _stamped(self, event: Event) -> Event:
        if isinstance(event, CallEnded) and event.call.tool is Tool.DELEGATE:
            if event.call.name.endswith("spawn_agent") and event.result.output.startswith("{"):
                self._spawns += 1
                self._join(spawned[1] if (spawned := _SPAWNED.search(event.result.output)) else None)
            event = replace(event, result=replace(event.result, partial=self._joined < self._spawns))
        return replace(event, at=event.at or self._at, agent=self._agent)

    def _join(self, thread: str | None) -> None:
        if thread and thread not in self._subagents:
            self._subagents.add(thread)
            self._joined += self._family.join(thread, self._path)

    def _read(self, line: RolloutLine) -> Iterator[Event]:
        payload, answer = line.payload, self._closing.answer
        if line.type == "response_item":
            yield from self._history(payload, line.timestamp)
        elif line.type == "event_msg":
            yield from self._event(payload)
        elif line.type in ("session_meta", "turn_context"):
            self._cwd, self._model = tools.folder(payload.cwd, self._cwd), payload.model or self._model
            if not self._started:
                self._started = True
                yield SessionStarted("resume" if payload.forked_from_ordinal_exclusive else "startup")
        elif line.type == "compacted" and answer and text_of(payload.message).strip().endswith(answer.text):
            self._closing.answer = None  # it was the summary, which the user never saw

    def _history(self, payload: RolloutEntry, timestamp: str) -> Iterator[Event]:
        """What the model sent and was sent."""
        kind, call_id = payload.type, payload.call_id or payload.id or ""
        if kind == "message" and payload.role == "user":
            if not self._marks_prompts and not _INJECTED.match(text := _text(payload)):
                self._prompt = text
            return
        if self._prompt and (kind in tools.REQUESTS or payload.role == "assistant"):
            yield from self._begin_turn(self._prompt)
        if kind == "message" and payload.role == "assistant" and (text := _text(payload).strip()):
            self._closing.answer, self._commentary = (
                Answered(text, at=seconds(timestamp)),
                payload.phase == "commentary",
            )
        elif kind in tools.REQUESTS and not (self._agent and call_id in self._family.requested):
            self._closing.answer = None
            self._family.requested.add(call_id)
            self._calls.request(call_id, _name(payload), payload.given, self._cwd)
        elif kind.endswith("_call_output"):
            yield from self._calls.output(call_id, payload.output)
        elif kind == "web_search_call":
            call = tools.call_of(call_id, "web_search", payload.action, self._cwd)
            yield CallEnded(call, Result(Status.OK))

    def _event(self, payload: RolloutEntry) -> Iterator[Event]:
        """What Codex itself reported."""
        item = payload.item or payload
        call_id = item.id or payload.call_id or ""
        match item.type:
            case "user_message" | "UserMessage":
                self._marks_prompts = True
                yield from self._begin_turn(text_of(payload.message) or _text(item))
            case kind if kind in tools.ITEMS:
                self._calls.itemised = True
                yield from self._calls.item(item, call_id, self._cwd)
            case "exec_command_end" | "patch_apply_end" if not self._calls.awaits_output(call_id):
                # These older records may be cut shorter than what the model gets.
                yield from self._calls.item(item, call_id, self._cwd)
            case "sub_agent_activity" | "SubAgentActivity":
                self._join(item.agent_thread_id)
            case "token_count" if payload.info and payload.info.total_token_usage != self._total:
                self._total, last = payload.info.total_token_usage, payload.info.last_token_usage or TokenUsage()
                self._closing.spent(object(), last.input_tokens + last.output_tokens)
            case "task_complete" | "turn_complete":
                self._commentary = False
                yield from self._end_turn()
            case "turn_aborted":
                self._closing.answer = None
                yield from self._end_turn(Status.STOPPED)

    def _begin_turn(self, prompt: str) -> Iterator[Event]:
        """The user may also speak in the middle of a turn, while calls are still open."""
        self._prompt = ""
        if self._closing.answer and not self._commentary:
            yield from self._end_turn()
        self._closing.answer = None
        yield Prompted(prompt, tools.is_human(prompt))

    def _end_turn(self, unanswered: Status = Status.UNKNOWN) -> Iterator[Event]:
        yield from self._calls.abandon(unanswered)
        yield from (replace(answer, model=self._model) for answer in self._closing.end() if not self._commentary)


def _text(item: Item) -> str:
    if isinstance(item.content, list):
        return "\n".join(block.text for block in item.content if block.text is not None)
    return item.content or ""


def _name(payload: RolloutEntry) -> str:
    name, space = payload.name or "local_shell", payload.namespace or ""
    return f"{space.rstrip('_')}__{name.lstrip('_')}" if space.startswith("mcp") else name
