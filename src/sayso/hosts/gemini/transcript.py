"""Reads Gemini CLI's past sessions: `tmp/PROJECT/chats/session-*`, a log of changes or (older) one document."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from sayso.errors import SaysoError
from sayso.hosts import packed
from sayso.hosts.fields import seconds, text_of
from sayso.hosts.gemini.chat import Chat, messages_in, response_of
from sayso.hosts.gemini.records import ChatRecord
from sayso.hosts.gemini.setup import folder
from sayso.hosts.jsonl import decode, read_document, read_records, read_start
from sayso.hosts.paths import event_path
from sayso.model.events import (
    Event,
    Gap,
    Session,
    SessionStarted,
)

_SIGNATURE = re.compile(rb'(?<!\\)"projectHash"\s*:|(?<!\\)"type"\s*:\s*"gemini"')
_DOCUMENT = re.compile(rb"\W{0,8}\{\s*\n")  # one that is all on a line reads as a log of one record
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
    return next(iter(packed.matching(path.parent.parent, f"session-*-{session[:8]}.jsonl")), None)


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
    yield from Chat(session, subagent=partial(_subagent, session)).events(chain(skipped, [first], records))


def _subagent(session: Session, agent: str) -> Iterator[ChatRecord | Gap] | None:
    if not (_NAME.fullmatch(agent) and _NAME.fullmatch(session.id)):
        return None
    try:
        path = packed.existing(Path(session.transcript).parent / session.id / f"{agent}.jsonl")
        return _records(path) if path else None
    except SaysoError:
        return None


def _records(path: Path) -> Iterator[ChatRecord | Gap]:
    if not _DOCUMENT.match(read_start(path, 4096)):
        return read_records(path, ChatRecord, ("user", "gemini"))
    data = read_document(path)
    try:
        return iter([decode(data, ChatRecord)])
    except ValueError as error:
        return _before_the_cut(data, path, error)


def _before_the_cut(data: bytes, path: Path, error: ValueError) -> Iterator[ChatRecord | Gap]:
    """A document that a crash cut short still has its whole messages, each closed at the same indent."""
    ends = [found.end() for found in re.finditer(rb"\n    \}", data)]
    try:
        record = decode(data[: ends[-1] if ends else 0] + b"]}", ChatRecord)
    except ValueError:
        raise SaysoError(f"{path} cannot be read as a Gemini CLI session: {error}") from None
    return iter([record, Gap(f"{path.name} is cut off, and its last message was skipped")])


def _root(path: Path, header: ChatRecord) -> str:
    """Older versions name it nowhere, but a write to a relative path gives it away."""
    for marker in (parent / ".project_root" for parent in path.absolute().parents[1:3]):
        if marker.is_file():
            return event_path(marker.read_text("utf-8", "replace").strip(), "")
    messages = (message for message in messages_in(header) if isinstance(message, ChatRecord))
    for call in chain.from_iterable(message.tool_calls or () for message in messages):
        if written := _WRITTEN.match(response_of(call)[0][:1000]):
            whole = event_path(written[1])
            end = "/" + text_of((call.args or {}).get("file_path")).replace("\\", "/").removeprefix("./")
            if whole.endswith(end):
                return whole.removesuffix(end)
    return ""
