"""Recordings of Claude Code 2.1.358, trimmed, and builders for the lines that other versions write."""

import json
import shutil
from pathlib import Path

from sayso.hosts.claude_code import transcript
from sayso.model.events import CallEnded

RECORDINGS = Path(__file__).parent / "recordings"
SUBAGENT = "ad8285a651d4fe823"


def recorded(name):
    return [json.loads(line) for line in (RECORDINGS / f"{name}.jsonl").read_text().splitlines()]


def lay_out_tour(folder):
    """As the host leaves it, with the subagent's file."""
    (folder / "tour/subagents").mkdir(parents=True)
    shutil.copy(RECORDINGS / "tour.subagent.jsonl", folder / f"tour/subagents/agent-{SUBAGENT}.jsonl")
    return Path(shutil.copy(RECORDINGS / "tour.jsonl", folder))


def user(content, **more):
    return {"type": "user", "message": {"role": "user", "content": content}, **more}


def assistant(*blocks, id=None, model="m", **more):
    content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
    return {"type": "assistant", "message": {"id": id, "model": model, "content": content}, **more}


def use(call_id, name, **arguments):
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


def result(call_id, shown, response=None, error=False):
    block = {"type": "tool_result", "tool_use_id": call_id, "content": shown, "is_error": error}
    return user([block], **({} if response is None else {"toolUseResult": response}))


def write(path, *lines):
    common = {"sessionId": "s", "cwd": "/p", "parentUuid": None}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(common | line) + "\n" for line in lines))
    return path


def read(folder, *lines):
    return list(transcript.read(write(folder / "s.jsonl", *lines)))


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


def ended(events, words):
    return next(event for event in only(CallEnded, events) if words in event.call.command or words == event.call.name)
