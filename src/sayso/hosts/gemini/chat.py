"""Folds one agent's messages into events.

A message is written again whenever it changes. Those that compression or a rewind removes still happened, and stay.
"""

from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from sayso.hosts.fields import seconds, text_of
from sayso.hosts.gemini import tools
from sayso.hosts.gemini.records import Record, ResultPart, ToolCall
from sayso.hosts.jsonl import decode
from sayso.model.events import (
    Answered,
    CallEnded,
    CallUpdated,
    Event,
    Gap,
    Prompted,
    Result,
    Session,
    Status,
    Tool,
)

_ENDED = ("success", "error", "cancelled")


def messages_in(record: Record) -> Iterator[Record | Gap]:
    if record.type:
        yield record
    for number, raw in enumerate((record.changed or record).messages, 1):
        try:
            yield decode(raw, Record)
        except ValueError as error:
            yield Gap(f"message {number} has an unknown form and was skipped ({error})")


def response_of(call: ToolCall) -> tuple[str, str]:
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
    def __init__(
        self,
        session: Session,
        agent: str = "",
        subagent: Callable[[str], Iterable[Record | Gap] | None] = lambda _: None,
    ) -> None:
        """`subagent` gives the records of a subagent, if they can be had."""
        self._session, self._agent, self._subagent = session, agent, subagent
        self._shown: dict[str, str] = {}  # each background process's output so far
        self._seen: set[str] = set()  # messages, and calls that have ended
        self._open: dict[str, ToolCall] = {}
        self._background: dict[str, str] = {}  # the call that started each process
        self._exits: dict[str, tuple[Status, int | None]] = {}
        self._prompt: Prompted | None = None  # held until it is known not to be a copy
        self._answer: Answered | None = None
        self._latest = ""  # the model's last message
        self._tokens: dict[str, int] = {}

    def events(self, records: Iterable[Record | Gap]) -> Iterator[Event]:
        for record in records:
            for message in [record] if isinstance(record, Gap) else messages_in(record):
                if isinstance(message, Gap):
                    yield message
                elif message.type == "user" and message.id not in self._seen:
                    yield from self._from_user(message)
                elif message.type == "gemini":
                    yield from self._from_model(message)
        yield from self._end_turn()

    def _from_user(self, message: Record) -> Iterator[Event]:
        self._seen.update(filter(None, [message.id]))
        if text := tools.prompt_of(message.text):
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
        at, (output, error) = seconds(record.timestamp), response_of(record)
        call = tools.call_of(record.id, record.name, record.args or {}, self._session.root)
        error = error or ((output or "failed") if record.status == "error" else "")
        call, result = tools.ending(call, output, error, record.result_display)
        if record.status == "cancelled" and result.status is not Status.REFUSED:
            result = Result(Status.STOPPED, output=result.output)
        elif record.status not in _ENDED and not record.result:
            result = Result(Status.UNKNOWN)
        if record.agent_id or call.tool is Tool.DELEGATE:
            records = self._subagent(record.agent_id or "")
            unseen = records is None and result.status is not Status.REFUSED
            call, result = replace(call, tool=Tool.DELEGATE), replace(result, partial=unseen)
            if records is not None:
                events = Chat(self._session, record.agent_id or "").events(records)
                yield from (event for event in events if not isinstance(event, Prompted | Answered))
        yield CallEnded(call, result, at=at, agent=self._agent)
        for process, news in self._news(record, result):
            if started := self._background.get(process):
                yield CallUpdated(started, news, at=at, agent=self._agent)

    def _news(self, record: ToolCall, result: Result) -> Iterator[tuple[str, Result]]:
        """What a call tells of commands in the background."""
        if result.status is Status.RUNNING:
            self._background[tools.process_of(result)] = record.id
        elif record.name == "list_background_processes":
            for process, news in tools.exits_listed(result.output):
                if process not in self._exits:
                    self._exits[process] = news.status, news.exit_code
                    yield process, news
        elif record.name == "read_background_output" and result.status is Status.OK:
            process, log = str((record.args or {}).get("pid")), result.output.partition("\n")[2]
            status, code = self._exits.get(process, (Status.RUNNING, None))
            yield process, Result(status, code, log.removeprefix(self._shown.get(process, "")))
            self._shown[process] = log
