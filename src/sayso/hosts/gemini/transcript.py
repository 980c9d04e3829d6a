"""Reads Gemini CLI's past sessions: `tmp/PROJECT/chats/session-*`, a log of changes or (older) one JSON document.

A message is written again whenever it changes. Those that compression or a rewind removes still happened, and stay.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from sayso.errors import SaysoError
from sayso.hosts.fields import seconds, text_of
from sayso.hosts.gemini import tools
from sayso.hosts.gemini.records import Record, ResultPart, ToolCall
from sayso.hosts.gemini.setup import folder
from sayso.hosts.jsonl import decode, read_records
from sayso.hosts.paths import event_path
from sayso.model.events import (
    Answered,
    CallEnded,
    CallUpdated,
    Event,
    Gap,
    Prompted,
    Result,
    Session,
    SessionStarted,
    Status,
    Tool,
)
from sayso.model.replies import MARK

DOCUMENT_LIMIT = 256 * 2**20
_SIGNATURE = re.compile(rb'(?<!\\)"projectHash"\s*:|(?<!\\)"type"\s*:\s*"gemini"')
_DOCUMENT = re.compile(rb'\W{0,8}\{\s*\n|[^\n]*"messages"\s*:\s*\[\s*\{')
_ENDED = ("success", "error", "cancelled")
_CONTINUATIONS = ("Please continue.", "System: Please continue.")
_NAME = re.compile(r"[\w-]{1,64}")
_WRITTEN = re.compile(r"Successfully [a-z ]+ file: (.+?)(?: \(\d+ replacements\))?\.(?:\s|$)")


def recognises(head: bytes) -> bool:
    return _SIGNATURE.search(head) is not None


def find(home: Path) -> Iterator[Path]:
    yield from sorted(folder(home).glob("tmp/*/chats/session-*.json*"))


def part_of(path: Path) -> Path | None:
    """A subagent's file is `chats/SESSION/AGENT.jsonl`."""
    path = path.absolute()
    if not _NAME.fullmatch(session := path.parent.name):
        return None
    return next(path.parent.parent.glob(f"session-*-{session[:8]}.jsonl"), None)


def read(path: Path) -> Iterator[Session | Event]:
    records = _records(path)
    skipped: list[Gap] = []
    while isinstance(first := next(records, None), Gap):
        skipped.append(first)
    if first is None:
        raise SaysoError(f"{path} holds no record that can be read as a Gemini CLI session.")
    session = Session("gemini", first.session_id or path.stem, _root(path, first), str(path))
    yield session
    yield SessionStarted(at=seconds(first.start_time))
    yield from Chat(session).events(chain(skipped, [first], records))


def _records(path: Path) -> Iterator[Record | Gap]:
    try:
        with path.open("rb") as file:
            document = _DOCUMENT.match(file.read(4096))
        if not document:
            return read_records(path, Record, ("user", "gemini"))
        if path.stat().st_size > DOCUMENT_LIMIT:
            raise SaysoError(f"{path} is over the limit of {DOCUMENT_LIMIT >> 20} MB for a session in one document.")
        data = path.read_bytes()
    except OSError as error:
        raise SaysoError(f"{path} cannot be read: {error.strerror}") from None
    try:
        return iter([decode(data, Record)])
    except ValueError as error:
        return _before_the_cut(data, path, error)


def _before_the_cut(data: bytes, path: Path, error: ValueError) -> Iterator[Record | Gap]:
    """A document that a crash cut short still has its whole messages, each closed at the same indent."""
    ends = [found.end() for found in re.finditer(rb"\n    \}", data)]
    try:
        record = decode(data[: ends[-1] if ends else 0] + b"]}", Record)
    except ValueError:
        raise SaysoError(f"{path} cannot be read as a Gemini CLI session: {error}") from None
    return iter([record, Gap(f"{path.name} is cut off, and its last message was skipped")])


def _messages(record: Record) -> Iterator[Record | Gap]:
    if record.type:
        yield record
    for number, raw in enumerate((record.changed or record).messages, 1):
        try:
            yield decode(raw, Record)
        except ValueError as error:
            yield Gap(f"message {number} has an unknown form and was skipped ({error})")


def _root(path: Path, header: Record) -> str:
    """Older versions name it nowhere, but a write to a relative path gives it away."""
    for marker in (parent / ".project_root" for parent in path.absolute().parents[1:3]):
        if marker.is_file():
            return event_path(marker.read_text("utf-8", "replace").strip(), "")
    messages = (message for message in _messages(header) if isinstance(message, Record))
    for call in chain.from_iterable(message.tool_calls or () for message in messages):
        if written := _WRITTEN.match(_response(call)[0][:1000]):
            whole, end = event_path(written[1], ""), "/" + event_path(text_of((call.args or {}).get("file_path")), "")
            if whole.endswith(end):
                return whole.removesuffix(end)
    return ""


def _response(call: ToolCall) -> tuple[str, str]:
    """The output and the error."""
    outputs, errors = [], []
    for part in call.result if isinstance(call.result, list) else [call.result]:
        if not isinstance(part, ResultPart):
            outputs.append(part)
        elif part.function_response and (response := part.function_response.response):
            outputs.append(text_of(response.output or response.content))
            errors.append(text_of(response.error))
        else:
            outputs.append(part.text)
    return "\n".join(filter(None, outputs)), "\n".join(filter(None, errors))


class Chat:
    """One agent's messages."""

    def __init__(self, session: Session, agent: str = "") -> None:
        self._session, self._agent = session, agent
        self._seen: set[str] = set()  # messages, and calls that have ended
        self._open: dict[str, ToolCall] = {}
        self._background: dict[str, str] = {}  # the call that started each process
        self._prompt: Prompted | None = None  # held until it is known not to be a copy
        self._answer: Answered | None = None
        self._latest = ""  # the model's last message
        self._tokens: dict[str, int] = {}

    def events(self, records: Iterable[Record | Gap]) -> Iterator[Event]:
        for record in records:
            for message in [record] if isinstance(record, Gap) else _messages(record):
                if isinstance(message, Gap):
                    yield message
                elif message.type == "user" and message.id not in self._seen:
                    yield from self._from_user(message)
                elif message.type == "gemini":
                    yield from self._from_model(message)
        yield from self._end_turn()

    def _from_user(self, message: Record) -> Iterator[Event]:
        self._seen.update(filter(None, [message.id]))
        text = tools.prompt_of(message.text)
        if text and MARK not in text and text not in _CONTINUATIONS:
            yield from self._end_turn()
            self._prompt = Prompted(text, at=seconds(message.timestamp))

    def _from_model(self, message: Record) -> Iterator[Event]:
        new = message.id not in self._seen
        self._seen.update(filter(None, [message.id]))
        if isinstance(message.content, list) and not (message.model or message.tokens):
            self._prompt = None  # compression writes its summary and the messages that it keeps as new ones
            return
        if self._prompt:
            yield self._prompt
            self._prompt = None
        if new or message.id == self._latest:
            self._latest = message.id
            if tokens := message.tokens:
                self._tokens[message.id] = (tokens.input or 0) + (tokens.output or 0)
            if message.tool_calls:
                self._answer = None
            elif text := message.text.strip():
                self._answer = Answered(text, message.model or "", at=seconds(message.timestamp))
        for call in message.tool_calls or ():
            if call.id in self._seen:
                continue
            if call.status in _ENDED or call.result:
                self._open.pop(call.id, None)
                yield from self._ended(call)
            else:
                self._open[call.id] = call

    def _end_turn(self) -> Iterator[Event]:
        if self._prompt:
            yield self._prompt
        for call in self._open.values():
            yield from self._ended(call)
        if self._answer:
            yield replace(self._answer, tokens=sum(self._tokens.values()))
        self._prompt, self._answer, self._latest, self._open, self._tokens = None, None, "", {}, {}

    def _ended(self, record: ToolCall) -> Iterator[Event]:
        self._seen.update(filter(None, [record.id]))
        at, (output, error) = seconds(record.timestamp), _response(record)
        call = tools.call_of(record.id, record.name, record.args or {}, self._session.root)
        result = tools.result_of(call, output, error or ("failed" if record.status == "error" and not output else ""))
        if record.status == "cancelled" and result.status is not Status.REFUSED:
            result = Result(Status.STOPPED, output=result.output)
        elif record.status not in _ENDED and not record.result:
            result = Result(Status.UNKNOWN)
        if record.agent_id or call.tool is Tool.DELEGATE:
            path = self._subagent_file(record.agent_id or "")
            unseen = path is None and result.status is not Status.REFUSED
            call, result = replace(call, tool=Tool.DELEGATE), replace(result, partial=unseen)
            if path:
                events = Chat(self._session, record.agent_id or "").events(_records(path))
                yield from (event for event in events if not isinstance(event, Prompted | Answered))
        yield CallEnded(tools.as_done(call, output, record.result_display), result, at=at, agent=self._agent)
        for process, news in self._news(record, result):
            if started := self._background.get(process):
                yield CallUpdated(started, news, at=at, agent=self._agent)

    def _news(self, record: ToolCall, result: Result) -> Iterator[tuple[str, Result]]:
        """What a call tells of commands in the background."""
        if result.status is Status.RUNNING:
            self._background[tools.process_of(result)] = record.id
        elif record.name == "list_background_processes":
            for process, news in tools.exits_listed(result.output):
                yield process, news
                self._background.pop(process, None)
        elif record.name == "read_background_output" and result.status is Status.OK:
            yield str((record.args or {}).get("pid")), Result(Status.RUNNING, output=result.output.partition("\n")[2])

    def _subagent_file(self, agent: str) -> Path | None:
        """Subagents start none of their own."""
        if self._agent or not (_NAME.fullmatch(agent) and _NAME.fullmatch(self._session.id)):
            return None
        path = Path(self._session.transcript).parent / self._session.id / f"{agent}.jsonl"
        return path if path.is_file() else None
