"""Reads Hermes's past sessions from `state.db`, without writing to it."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from sayso.errors import SaysoError
from sayso.hosts.database import MAGIC, read_only
from sayso.hosts.fields import members_of, parsed, text_of
from sayso.hosts.hermes import tools
from sayso.hosts.jsonl import decode
from sayso.hosts.paths import event_path
from sayso.hosts.settings_file import host_folder
from sayso.hosts.turns import Pending
from sayso.model.events import Answered, CallEnded, Event, Gap, Prompted, Result, Session, SessionStarted, Status, Tool
from sayso.model.replies import MARK

_NUDGES = ("[System: ", MARK)
_PARTS = "\0json:"  # starts content that is not plain text
_BATCH = 0.001  # seconds between rows that were written together


class _SessionRow(msgspec.Struct):
    id: str
    source: str | None = None
    model: str | None = None
    parent_session_id: str | None = None
    started_at: float | None = None
    end_reason: str | None = None
    cwd: str | None = None


class _MessageRow(msgspec.Struct):
    session_id: str = ""
    role: str = ""
    content: str | None = None
    tool_calls: str | None = None
    tool_call_id: str | None = None
    timestamp: float = 0.0
    finish_reason: str | None = None
    active: int | None = 1


class _Function(msgspec.Struct):
    name: str = ""
    arguments: Any = None


class _StoredCall(msgspec.Struct):
    id: str
    function: _Function


def recognises(head: bytes) -> bool:
    return head.startswith(MAGIC) and b"parent_session_id" in head and b"end_reason" in head


def find(home: Path) -> Iterator[Path]:
    folder = host_folder(home, ".hermes", "HERMES_HOME")
    yield from chain(folder.glob("state.db"), sorted(folder.glob("profiles/*/state.db")))


def part_of(path: Path) -> Path | None:
    return None


def read(path: Path) -> Iterator[Session | Event]:
    try:
        with read_only(path) as database:
            rows = database.execute("SELECT * FROM sessions ORDER BY started_at")
            for family in _families([msgspec.convert(dict(row), _SessionRow) for row in rows]):
                yield Session("hermes", family[0].id, event_path(family[0].cwd or ""), str(path))
                yield SessionStarted(at=family[0].started_at or 0.0)
                yield from _SessionFamily(family).events(_messages(database, family))
    except (sqlite3.Error, msgspec.ValidationError) as error:
        raise SaysoError(f"{path} cannot be read as Hermes's sessions: {error}") from None


def _families(sessions: list[_SessionRow]) -> Iterator[list[_SessionRow]]:
    """Each session, with its subagents and the sessions that carried it on after a compaction."""
    by_id = {session.id: session for session in sessions}
    children: dict[str | None, list[_SessionRow]] = defaultdict(list)
    for session in by_id.values():
        parent = by_id.get(session.parent_session_id or "")
        belongs = parent and (session.source == "subagent" or parent.end_reason == "compression")
        children[session.parent_session_id if belongs else None].append(session)
    for root in children[None]:
        family = [root]
        for member in family:
            family.extend(children.pop(member.id, ()))
        yield family


def _messages(database: sqlite3.Connection, family: list[_SessionRow]) -> Iterator[_MessageRow | Gap]:
    query = "SELECT * FROM messages WHERE session_id IN (SELECT value FROM json_each(?)) ORDER BY id"
    for row in database.execute(query, [msgspec.json.encode([member.id for member in family]).decode()]):
        try:
            yield msgspec.convert(dict(row), _MessageRow)
        except msgspec.ValidationError as error:
            yield Gap(f"message {row['id']} has an unknown form and was skipped ({error})")


class _SessionFamily:
    def __init__(self, family: list[_SessionRow]) -> None:
        self._root = family[0]
        self._agents = {each.id: each.id for each in family[1:] if each.source == "subagent"}
        self._compacted = {each.id for each in family if each.end_reason == "compression"}
        self._calls: dict[str, tools.Calls] = {}
        self._open: Pending[_StoredCall] = Pending()
        self._archived: dict[int | str, float] = {}  # messages and calls that a compaction may copy, with their times

    def events(self, rows: Iterator[_MessageRow | Gap]) -> Iterator[Event]:
        before = 0.0
        for row, following in pairwise(chain(rows, [_MessageRow()])):
            if isinstance(row, Gap):
                yield row
                continue
            after = following.timestamp if isinstance(following, _MessageRow) else 0.0
            batched = min(abs(row.timestamp - before), abs(row.timestamp - after)) < _BATCH
            before, agent = row.timestamp, self._agents.get(row.session_id, "")
            if not self._is_copy(row, batched=batched):
                yield from (replace(event, at=row.timestamp, agent=agent) for event in self._read(row, agent))
        yield from self._abandon()

    def _is_copy(self, row: _MessageRow, *, batched: bool) -> bool:
        """A copy keeps its time or is written in a batch. Otherwise the same words were simply said again."""
        key = hash((row.role, row.content, row.tool_call_id))
        if not row.tool_calls and key in self._archived and (batched or self._archived[key] == row.timestamp):
            return True
        if self._is_archived(row):
            self._archived[key] = row.timestamp
        return False

    def _is_archived(self, row: _MessageRow) -> bool:
        return row.active == 0 or row.session_id in self._compacted

    def _calls_of(self, agent: str) -> tools.Calls:
        if agent not in self._calls:
            self._calls[agent] = tools.Calls(self._calls_of("").cwd if agent else self._root.cwd or "")
        return self._calls[agent]

    def _read(self, row: _MessageRow, agent: str) -> Iterator[Event]:
        text = row.content or ""
        if text.startswith(_PARTS):
            text = text_of(parsed(text.removeprefix(_PARTS)))
        if row.role == "tool":
            if asked := self._open.take((agent, row.tool_call_id or "")):
                yield from self._ended(asked[0].id, asked[0].function, text, agent)
        elif row.tool_calls and row.tool_calls != "[]":
            yield from self._request(row, agent)
        elif agent or text.startswith(tools.SUMMARIES):
            return
        elif row.role == "user" and not text.startswith(_NUDGES):
            yield from self._abandon("")
            yield from self._calls_of("").notified(text)
            yield Prompted(text, tools.is_human(text))
        elif row.role == "assistant" and row.finish_reason in (None, "stop") and (answer := tools.answer_of(text)):
            yield Answered(answer, self._root.model or "")  # other reasons mark text that was sent back or cut short

    def _request(self, row: _MessageRow, agent: str) -> Iterator[Gap]:
        try:
            requests = decode((row.tool_calls or "").encode(), list[_StoredCall])
        except ValueError as error:
            yield Gap(f"a message's calls have an unknown form and were skipped ({error})")
            return
        for request in requests:
            if request.id not in self._archived:
                self._open.add((agent, request.id), request, agent)
                if self._is_archived(row):
                    self._archived[request.id] = row.timestamp

    def _ended(self, call_id: str, function: _Function, text: str, agent: str) -> Iterator[Event]:
        calls = self._calls_of(agent)
        for event in calls.ended(calls.call(call_id, function.name, members_of(function.arguments)), text):
            # The calls that a script makes are not stored.
            if isinstance(event, CallEnded) and (
                function.name == "execute_code" or (event.call.tool is Tool.DELEGATE and not self._agents)
            ):
                event = replace(event, result=replace(event.result, partial=True))
            yield event

    def _abandon(self, only: str | None = None) -> Iterator[Event]:
        for request, agent in self._open.abandon(only):
            call = self._calls_of(agent).call(request.id, request.function.name, members_of(request.function.arguments))
            yield CallEnded(call, Result(Status.UNKNOWN), agent=agent)
