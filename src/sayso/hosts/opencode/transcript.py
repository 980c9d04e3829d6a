"""Reads OpenCode's past sessions, from its database or from what `opencode export` prints.

The database holds account tokens too, so only `session`, `message` and `part` are ever read. The plugin hands over
messages and calls in the same forms.
"""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct, field
from msgspec.structs import replace

from sayso.errors import SaysoError
from sayso.hosts.calls import Vocabulary, exited
from sayso.hosts.database import MAGIC, read_only
from sayso.hosts.fields import table, text_of, tokens_in
from sayso.hosts.jsonl import decode, read_document, read_start
from sayso.hosts.paths import event_path
from sayso.hosts.payloads import unmarked
from sayso.hosts.settings_file import host_folder
from sayso.hosts.turns import Closing
from sayso.model.events import (
    Answered,
    Call,
    CallEnded,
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

WORDS = Vocabulary(
    {
        "bash": Tool.SHELL,
        "read": Tool.READ,
        "task": Tool.DELEGATE,
        "question": Tool.ASK,
        **dict.fromkeys(("write", "edit", "apply_patch"), Tool.WRITE),
        **dict.fromkeys(("grep", "glob", "list"), Tool.SEARCH),
        **dict.fromkeys(("webfetch", "websearch", "codesearch"), Tool.NETWORK),
    },
    path=("filePath", "path"),
    old=("oldString",),
    new=("newString", "content"),
    folder=("workdir",),
    patch=("patchText",),
    subject=("pattern", "url", "query", "prompt"),
)
_EXPORT = re.compile(rb'\W{0,4}\{\s*"info":\s*\{\s*"id":\s*"ses_')
_TABLES = tuple(re.compile(rb"CREATE TABLE \W?%s\W? ?\(" % name) for name in (b"session", b"message", b"part"))
_REFUSED = re.compile(
    rf"(?:Error: )?(?:{re.escape(MARK)}|The user (?:rejected|has specified a rule)"
    r"|The \w+ tool was called with invalid)"
)
_CUT = re.compile(r"\A\.\.\.output truncated\.\.\.\n\nFull output saved to: [^\n]*\n\n")
_NOTE = re.compile(r"\n\n<(?:shell|bash)_metadata>\n")
_LINE_NUMBER = re.compile(r"^\d{1,9}: ?", re.MULTILINE)
_UNFINISHED = ("tool-calls", None)


class ToolState(Struct, gc=False):
    status: str = ""
    input: Any = None
    output: Any = None
    error: Any = None
    metadata: Any = None
    time: Any = None


class _MessagePart(Struct, gc=False):
    type: str = ""
    text: str = ""
    synthetic: bool | None = None  # the host's words or a plugin's, in the user's message
    tool: str = ""
    call_id: str = field(default="", name="callID")
    state: ToolState = field(default_factory=ToolState)


class _MessageInfo(Struct, gc=False):
    role: str = ""
    model_id: str = field(default="", name="modelID")
    finish: str | None = None
    summary: Raw = Raw()  # `true` for what a compaction wrote; in a user's message, every diff of the turn
    error: Any = None
    tokens: Any = None
    time: Any = None


class StoredMessage(Struct, gc=False):
    info: _MessageInfo
    parts: list[_MessagePart] = []


class _SessionInfo(Struct):
    id: str
    directory: str = ""


class _SessionExport(Struct):
    info: _SessionInfo
    messages: list[Raw] = []


def recognises(head: bytes) -> bool:
    return all(each.search(head) for each in _TABLES) if head.startswith(MAGIC) else bool(_EXPORT.match(head))


def find(home: Path) -> Iterator[Path]:
    """A build from another channel has its name in the file's."""
    return iter(sorted((host_folder(home, ".local/share", "XDG_DATA_HOME") / "opencode").glob("opencode*.db")))


def part_of(path: Path) -> Path | None:
    return None


def read(path: Path) -> Iterator[Session | Event]:
    try:
        yield from _stored(path) if read_start(path, len(MAGIC)) == MAGIC else _exported(path)
    except (sqlite3.Error, ValueError) as error:
        raise SaysoError(f"{path} cannot be read as OpenCode's sessions: {error}") from None


def _exported(path: Path) -> Iterator[Session | Event]:
    """An export leaves its subagents out."""
    export = decode(read_document(path), _SessionExport)
    root = event_path(export.info.directory)
    yield Session("opencode", export.info.id, root, str(path))
    yield from events((("", _message(bytes(raw))) for raw in export.messages), root)


def _stored(path: Path) -> Iterator[Session | Event]:
    with read_only(path) as database:
        rows = database.execute("SELECT id, parent_id, directory FROM session ORDER BY time_created, id").fetchall()
        known, children = {row["id"] for row in rows}, defaultdict[object, list[sqlite3.Row]](list)
        for row in rows:
            children[row["parent_id"] if row["parent_id"] in known else None].append(row)
        for main in children.pop(None, ()):
            family, root = [main["id"]], event_path(text_of(main["directory"]))
            for member in family:
                family += [row["id"] for row in children.pop(member, ())]
            yield Session("opencode", str(main["id"]), root, str(path))
            yield from events(_messages(database, family), root, subagents_seen=True)


def _messages(database: sqlite3.Connection, family: list[str]) -> Iterator[tuple[str, StoredMessage | Gap]]:
    query = f"SELECT id, session_id, data FROM message WHERE session_id IN ({','.join('?' * len(family))})"
    for row in database.execute(f"{query} ORDER BY time_created, id", family):
        parts = database.execute("SELECT data FROM part WHERE message_id = ? ORDER BY id", [row["id"]])
        text = f'{{"info": {row["data"]}, "parts": [{",".join(str(part["data"]) for part in parts)}]}}'
        yield "" if row["session_id"] == family[0] else str(row["session_id"]), _message(text.encode())


def _message(data: bytes) -> StoredMessage | Gap:
    try:
        return decode(data, StoredMessage)
    except ValueError as error:
        return Gap(f"a message has an unknown form and was skipped ({error})")


def events(
    messages: Iterable[tuple[str, StoredMessage | Gap]], root: str, *, subagents_seen: bool = False
) -> Iterator[Event]:
    """Each message comes with the subagent that it is of, if any."""
    closing = Closing()
    for agent, message in messages:
        if isinstance(message, Gap):
            yield message
            continue
        info, at = message.info, _time(message.info.time, "completed", "created")
        closing.spent(object(), _tokens(info.tokens))
        yield from (replace(end, at=end.at or at, agent=agent) for end in _calls(message, root, subagents_seen))
        text = "\n".join(part.text for part in message.parts if part.type == "text" and not part.synthetic).strip()
        if agent:
            continue
        if info.role == "user" and text and not text.startswith(MARK):
            yield from closing.end()
            yield Prompted(text, at=at)
        elif bytes(info.summary) == b"true":
            yield from closing.end() if closing.answer else ()  # in mid-turn, its tokens go on adding up
            yield SessionStarted("compact", at=at)
        elif info.role == "assistant":
            closing.answer = Answered(text, info.model_id, at=at) if _is_final(message) and text else None
    yield from closing.end()


def _calls(message: StoredMessage, root: str, subagents_seen: bool) -> Iterator[CallEnded]:
    for part in message.parts:
        if part.type == "tool":
            end = ended(WORDS.call(part.call_id, part.tool, table(part.state.input), root), part.state)
            if end.call.tool is Tool.DELEGATE and end.result.status is not Status.REFUSED and not subagents_seen:
                end = replace(end, result=replace(end.result, partial=True))
            yield replace(end, at=_time(part.state.time, "end"))


def _is_final(message: StoredMessage) -> bool:
    """Some providers say "stop" of a message that calls a tool."""
    calls = any(part.type == "tool" for part in message.parts)
    return not (calls or message.info.error or message.info.finish in _UNFINISHED)


def ended(call: Call, state: ToolState) -> CallEnded:
    told, output = table(state.metadata), unmarked(text_of(state.output))
    if state.status != "completed":
        return CallEnded(
            call, _failure(text_of(state.error)) if state.status == "error" else Result(Status.UNKNOWN, partial=True)
        )
    result = Result(Status.OK, output=output)
    if call.tool is Tool.SHELL:
        output, *note = _NOTE.split(_CUT.sub("", output), 1)
        result = exited(told.get("exit"), "" if output == "(no output)" else output)
        if note and result.exit_code is None:  # the note tells of a timeout or of an abort
            result = replace(result, status=Status.STOPPED)
    elif call.tool is Tool.READ and "<content>" in output:
        numbered = output.partition("<content>")[2].rpartition("\n\n(")[0].removeprefix("\n")
        result = Result(Status.OK, output=_LINE_NUMBER.sub("", numbered))
    elif call.tool is Tool.ASK:  # without the questions, which are the agent's own words
        answers = told.get("answers")
        result = Result(Status.OK, output="\n".join(map(text_of, answers if isinstance(answers, list) else ())))
    elif call.edits and told.get("exists") is False:
        call = replace(call, edits=(replace(call.edits[0], action="create"),))
    return CallEnded(call, replace(result, log=text_of(told.get("outputPath"))))


def _failure(error: str) -> Result:
    if _REFUSED.match(error):
        return Result(Status.REFUSED, output=error)
    return Result(Status.STOPPED if error.endswith("Tool execution aborted") else Status.FAILED, output=error)


def _tokens(spent: object) -> int:
    return tokens_in(table(spent), "input", "output", "reasoning") + tokens_in(table(spent, "cache"), "read", "write")


def _time(times: object, *names: str) -> float:
    found = (table(times).get(name) for name in names)
    return next((each / 1000 for each in found if isinstance(each, int) and 0 < each < 2**47), 0.0)
