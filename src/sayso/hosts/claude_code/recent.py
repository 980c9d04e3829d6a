"""What the end of a live transcript adds to a hook's payload. Every read is bounded, and none raises."""

from collections.abc import Collection, Iterator
from pathlib import Path

from msgspec.structs import replace

from sayso.hosts.claude_code.background import Background
from sayso.hosts.claude_code.conversation import Conversation
from sayso.hosts.claude_code.records import Line
from sayso.hosts.claude_code.results import LOG_TAIL, read_tail
from sayso.hosts.jsonl import decode
from sayso.model.events import Answered, CallEnded, CallUpdated, Prompted, Status

NEAR, FAR = 2**17, 2**22


def _lines(transcript: str, size: int, about: Collection[str] = ()) -> Iterator[Line]:
    needles = [word.encode() for word in about]
    for text in (read_tail(Path(transcript), size) or b"").split(b"\n"):
        if not needles or any(needle in text for needle in needles):
            try:
                yield decode(text, Line)
            except ValueError:
                continue  # the tail starts, and may end, in the middle of a line


def _replay(transcript: str, size: int, about: Collection[str] = ()) -> Conversation:
    conversation = Conversation()
    for line in _lines(transcript, size, about):
        conversation.add(line)
    return conversation


def last_answer(transcript: str) -> Answered | None:
    """Its tokens are 0 if the turn began too far back to count them all."""
    for size in (NEAR, FAR):
        conversation = _replay(transcript, size)
        conversation.end_turn()
        turns = [event for event in conversation.events if isinstance(event, Prompted | Answered)]
        if len(turns) > 1:
            break
    if not turns or not isinstance(turns[-1], Answered):
        return None
    return turns[-1] if len(turns) > 1 else replace(turns[-1], tokens=0)


def starting_folder(transcript: str, call_id: str) -> str | None:
    return next((line.cwd for line in _lines(transcript, NEAR, [call_id]) if line.type == "assistant"), None)


def background(transcript: str, task: str) -> Background:
    """What was known of a task before this hook."""
    calls = {
        block.tool_use_id or block.id
        for line in _lines(transcript, FAR, [task])
        if line.message and isinstance(line.message.content, list)
        for block in line.message.content
    }
    return _replay(transcript, FAR, {task, *calls} - {""}).background


def outcomes(transcript: str, call_ids: Collection[str]) -> list[CallUpdated]:
    """How these calls ended, for those that have."""
    if not call_ids:
        return []
    conversation = _replay(transcript, FAR)
    conversation.end_turn()
    found = {}
    for event in conversation.events:
        if isinstance(event, CallEnded) and event.call.id in call_ids and event.result.status is not Status.UNKNOWN:
            found[event.call.id] = CallUpdated(event.call.id, event.result, agent=event.agent)
        elif isinstance(event, CallUpdated) and event.call_id in call_ids:
            # Any output came through a hook already.
            found[event.call_id] = CallUpdated(event.call_id, replace(event.result, output="", partial=False))
    for task, call_id, log in conversation.background.logs():
        if call_id in call_ids and (text := read_tail(Path(log), LOG_TAIL)):
            found[call_id] = conversation.background.logged(task, text.decode(errors="replace"))
    return [update for update in found.values() if update.result.status is not Status.RUNNING]
