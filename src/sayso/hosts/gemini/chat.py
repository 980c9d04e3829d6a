"""Folds one agent's messages into events.

A message is written again whenever it changes. Those that compression or a rewind removes still happened, and stay.
"""

from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from sayso.hosts.fields import seconds, text_of
from sayso.hosts.gemini import tools
from sayso.hosts.gemini.records import ChatRecord, ResultPart, ToolCall
from sayso.hosts.jobs import Job
from sayso.hosts.jsonl import decode
from sayso.hosts.turns import Closing, Pending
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


def messages_in(record: ChatRecord) -> Iterator[ChatRecord | Gap]:
    if record.type:
        yield record
    for number, raw in enumerate((record.changed or record).messages, 1):
        try:
            yield decode(raw, ChatRecord)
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
        subagent: Callable[[str], Iterable[ChatRecord | Gap] | None] = lambda _: None,
    ) -> None:
        """`subagent` gives the records of a subagent, if they can be had."""
        self._session, self._agent, self._subagent = session, agent, subagent
        self._seen: set[str] = set()  # messages, and calls that have ended
        self._open: Pending[ToolCall] = Pending()
        self._jobs: dict[str, Job] = {}  # by process
        self._prompt: Prompted | None = None  # held until it is known not to be a copy
        self._closing = Closing()
        self._latest = ""  # the model's last message

    def events(self, records: Iterable[ChatRecord | Gap]) -> Iterator[Event]:
        for record in records:
            for message in [record] if isinstance(record, Gap) else messages_in(record):
                if isinstance(message, Gap):
                    yield message
                elif message.type == "user" and message.id not in self._seen:
                    yield from self._from_user(message)
                elif message.type == "gemini":
                    yield from self._from_model(message)
        yield from self._end_turn()

    def _from_user(self, message: ChatRecord) -> Iterator[Event]:
        self._seen.update(filter(None, [message.id]))
        if text := tools.prompt_of(message.text):
            yield from self._end_turn()
            self._prompt = Prompted(text, at=seconds(message.timestamp))

    def _from_model(self, message: ChatRecord) -> Iterator[Event]:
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
                self._closing.spent(message.id, (tokens.input or 0) + (tokens.output or 0))
            if message.tool_calls:
                self._closing.answer = None
            elif text := message.text.strip():
                self._closing.answer = Answered(text, message.model or "", at=seconds(message.timestamp))
        for call in message.tool_calls or ():
            if call.id in self._seen:
                continue
            if call.status in _ENDED or call.result:
                self._open.take(call.id)
                yield from self._ended(call)
            else:
                self._open.add(call.id, call)

    def _end_turn(self) -> Iterator[Event]:
        if self._prompt:
            yield self._prompt
        for call, _ in self._open.abandon():
            yield from self._ended(call)
        yield from self._closing.end()
        self._prompt, self._latest = None, ""

    def _ended(self, record: ToolCall) -> Iterator[Event]:
        self._seen.update(filter(None, [record.id]))
        at, (output, error) = seconds(record.timestamp), response_of(record)
        call = tools.WORDS.call(record.id, record.name, record.args or {}, self._session.root)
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
        yield from (replace(news, at=at, agent=self._agent) for news in self._news(record, result))

    def _news(self, record: ToolCall, result: Result) -> Iterator[CallUpdated]:
        """What a call tells of commands in the background."""
        polled = self._jobs.get(str((record.args or {}).get("pid")))
        if result.status is Status.RUNNING:
            self._jobs[tools.process_of(result)] = Job(record.id)
        elif record.name == "list_background_processes":
            for process, end in tools.exits_listed(result.output):
                if (job := self._jobs.get(process)) and job.status is Status.RUNNING:
                    yield job.news(end=end)
        elif record.name == "read_background_output" and result.status is Status.OK and polled:
            yield polled.news(result.output.partition("\n")[2])
