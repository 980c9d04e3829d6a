"""What the end of a live transcript adds to a hook's payload. Every read is bounded, and none raises."""

import heapq
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from sayso.hosts.claude_code.background import Background
from sayso.hosts.claude_code.conversation import Conversation
from sayso.hosts.claude_code.prompts import INTERRUPTED
from sayso.hosts.claude_code.records import LogLine
from sayso.hosts.jsonl import decode
from sayso.hosts.logs import FAR, LOG_TAIL, NEAR, read_tail
from sayso.model.events import Answered, CallEnded, CallUpdated, Prompted, Result, Status

SUBAGENTS = 8  # the latest so many are searched for a call that the main agent did not make


class _Tail:
    def __init__(self, transcript: str | Path, size: int) -> None:
        self._texts = (read_tail(Path(transcript), size) or b"").split(b"\n")

    def lines(self, about: Collection[str] = ()) -> Iterator[LogLine]:
        needles = [word.encode() for word in about]
        for text in self._texts:
            if not needles or any(needle in text for needle in needles):
                try:
                    yield decode(text, LogLine)
                except ValueError:
                    continue  # the tail starts, and may end, in the middle of a line

    def replay(self, about: Collection[str] = ()) -> Conversation:
        conversation = Conversation()
        for line in self.lines(about):
            # Which agent's file this is does not matter here.
            conversation.add(replace(line, is_sidechain=False) if about else line)
        conversation.end_turn()
        return conversation

    def with_calls(self, tasks: Collection[str]) -> set[str]:
        """These tasks' ids, and those of the calls that started or looked at them."""
        contents = [line.message.content for line in self.lines(tasks) if line.message] if tasks else []
        blocks = (block for content in contents if isinstance(content, list) for block in content)
        return {*tasks, *(block.tool_use_id or block.id for block in blocks)} - {""}


def last_answer(transcript: str) -> Answered | None:
    """Its tokens are 0 if the turn began too far back to count them all."""
    for size in (NEAR, FAR):
        turns = [event for event in _Tail(transcript, size).replay().events if isinstance(event, Prompted | Answered)]
        if len(turns) > 1:
            break
    if not turns or not isinstance(turns[-1], Answered):
        return None
    return turns[-1] if len(turns) > 1 else replace(turns[-1], tokens=0)


def starting_folder(transcript: str, call_id: str) -> str | None:
    return next((line.cwd for line in _Tail(transcript, NEAR).lines([call_id]) if line.type == "assistant"), None)


def background(transcript: str, task: str) -> Background:
    """What was known of a task before this hook."""
    tail = _Tail(transcript, FAR)
    return tail.replay(tail.with_calls([task])).background


def outcomes(transcript: str, call_ids: Collection[str]) -> list[CallUpdated]:
    """How these calls ended, for those that have."""
    wanted = set(call_ids) - {""}
    found: dict[str, Result] = {}
    for file in _files(Path(transcript)) if transcript else ():
        if not wanted:
            break
        found |= _outcomes(_Tail(file, FAR if file == Path(transcript) else NEAR), wanted)
        wanted -= found.keys()
    return [CallUpdated(call_id, result) for call_id, result in found.items() if result.status is not Status.RUNNING]


def _files(transcript: Path) -> Iterator[Path]:
    yield transcript
    with suppress(OSError, ValueError):
        files = (transcript.with_suffix("") / "subagents").glob("agent-*.jsonl")
        yield from heapq.nlargest(SUBAGENTS, files, key=lambda file: file.stat().st_mtime)


def _outcomes(tail: _Tail, call_ids: set[str]) -> dict[str, Result]:
    tasks = [task for task, _, _ in tail.replay(call_ids).background.logs()]
    conversation = tail.replay({*call_ids, *tail.with_calls(tasks), INTERRUPTED})
    found = {}
    for event in conversation.events:
        if isinstance(event, CallEnded) and event.result.status is not Status.UNKNOWN:
            found[event.call.id] = event.result
        elif isinstance(event, CallUpdated):  # whose output came through a hook already
            found[event.call_id] = replace(event.result, output="", partial=False)
    for task, call_id, log in conversation.background.logs():
        if call_id in call_ids and (text := read_tail(Path(log), LOG_TAIL)):
            found[call_id] = conversation.background.logged(task, text.decode(errors="replace")).result
    return {call_id: result for call_id, result in found.items() if call_id in call_ids}
