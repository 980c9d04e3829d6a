"""Reads Claude Code's transcripts, each with its subagents' files."""

import heapq
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from sayso.errors import SaysoError
from sayso.hosts import packed
from sayso.hosts.claude_code import setup
from sayso.hosts.claude_code.conversation import Conversation
from sayso.hosts.claude_code.records import NEEDED, LogLine
from sayso.hosts.jsonl import read_records
from sayso.hosts.paths import event_path
from sayso.model.events import Event, Gap, Session

HOST = "claude-code"

# Inside a JSON string these quotes would be escaped, so another host's talk about Claude Code does not match.
_OWN = re.compile(
    rb'"(?:parentUuid|isSidechain|leafUuid|isSnapshotUpdate)": ?'
    rb'|"type": ?"(?:queue-operation|file-history-snapshot|permission-mode|last-prompt|api-request-route)"'
    rb'|"type": ?"(?:user|assistant)".{0,400}"message": ?\{'
    rb'|"message": ?\{ ?"role": ?"(?:user|assistant)", ?"content".{0,400}"sessionId"'
)


def recognises(head: bytes) -> bool:
    lines = (line.lstrip(b"\xef\xbb\xbf\0") for line in head.split(b"\n", 50)[:50])
    return any(line.startswith(b'{"') and _OWN.search(line) for line in lines)


def find(home: Path) -> Iterator[Path]:
    projects = setup.folder(home) / "projects"
    return (path for path in packed.matching(projects, "*/*.jsonl") if part_of(path) is None)


def part_of(path: Path) -> Path | None:
    if not path.name.startswith("agent-"):
        return None
    folder = next((parent.parent for parent in path.absolute().parents if parent.name == "subagents"), None)
    # Before there were such folders, a subagent's file lay beside its session's.
    main = Path(f"{folder}.jsonl") if folder else path.parent / f"{_first(path).session_id}.jsonl"
    return packed.existing(main) if main != packed.plain(path) else None


def read(path: Path) -> Iterator[Session | Event]:
    files = {_agent(file): file for file in _subagent_files(path)}
    lines, plain = read_records(path, LogLine, NEEDED), packed.plain(path)
    conversation, session_id, readable = None, None, False
    early: list[Gap] = []
    for line in _merged(lines, list(files.values())) if files else lines:
        if isinstance(line, Gap):
            if conversation:
                conversation.emit(line)
            elif len(early) < 100:
                early.append(line)
            continue
        readable = True
        # A resumed session goes on under a new id; only a line with no parent starts another.
        if conversation is None or (line.session_id != session_id and _starts_session(line)):
            if line.message is None and line.cwd is None:
                continue
            if conversation:
                conversation.end_turn()
                yield from conversation.events
            session_id, alone = line.session_id, bool(line.is_sidechain)
            name = plain.stem if alone or not session_id else session_id
            yield Session(HOST, name, event_path(line.cwd or ""), str(path))
            conversation = Conversation(plain.with_suffix(""), files, sidechain=alone)
            conversation.events, early = list(early), []
        conversation.add(line)
        if conversation.events:
            yield from conversation.events
            conversation.events.clear()
    if conversation:
        conversation.end_turn()
        yield from conversation.events
    elif readable:
        yield Session(HOST, plain.stem, transcript=str(path))
        yield from early
    else:
        raise SaysoError(f"{path} holds no line of a Claude Code transcript that can be read.")


def _starts_session(line: LogLine) -> bool:
    return bool(line.session_id and line.uuid and line.cwd) and not (
        line.parent_uuid or line.is_sidechain or line.subtype
    )


def _subagent_files(path: Path) -> list[Path]:
    if path.name.startswith("agent-"):
        return []
    path = packed.plain(path)
    files = packed.matching(path.with_suffix("") / "subagents", "**/agent-*.jsonl")
    return files or _loose_files(path.parent, path.parent.stat().st_mtime_ns).get(path.stem, [])


@lru_cache(maxsize=8)
def _loose_files(folder: Path, _changed: int) -> dict[str | None, list[Path]]:
    """Subagents' files by their session. A folder of thousands is listed once, and not once for each."""
    found: dict[str | None, list[Path]] = {}
    for file in packed.matching(folder, "agent-*.jsonl"):
        found.setdefault(_first(file).session_id, []).append(file)
    return found


def _agent(path: Path) -> str:
    return packed.plain(path).stem.removeprefix("agent-")


def _first(path: Path) -> LogLine:
    return next((line for line in _subagent_lines(path) if isinstance(line, LogLine) and line.message), LogLine())


def _subagent_lines(path: Path) -> Iterator[LogLine | Gap]:
    try:
        for line in read_records(path, LogLine, NEEDED):
            if isinstance(line, LogLine):
                line.is_sidechain, line.agent_id = True, line.agent_id or _agent(path)
            yield line
    except SaysoError as error:
        yield Gap(str(error))


def _merged(main: Iterator[LogLine | Gap], files: list[Path]) -> Iterator[LogLine | Gap]:
    """In time order. A subagent's file is opened only when its time has come, since there may be hundreds."""
    heap: list[tuple[str, int, LogLine | Gap | None, Iterator[LogLine | Gap]]] = []
    for line in main:  # no subagent comes before the line that opens the session
        yield line
        if isinstance(line, LogLine) and line.message:
            break
    heap.append(("", 0, None, main))
    heap += [(_first(file).time, rank, None, _subagent_lines(file)) for rank, file in enumerate(files, 1)]
    heapq.heapify(heap)
    while heap:
        _, rank, due, source = heapq.heappop(heap)
        if due is not None:
            yield due
        if (following := next(source, None)) is not None:
            heapq.heappush(heap, (following.time if isinstance(following, LogLine) else "", rank, following, source))
