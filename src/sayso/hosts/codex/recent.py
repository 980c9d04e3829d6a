"""What hooks leave out, read from the end of the transcript so that it costs the same late in a session."""

import zlib
from collections.abc import Collection, Iterator

from sayso.hosts.codex import tools
from sayso.hosts.codex.calls import RolloutCalls
from sayso.hosts.codex.records import Item, RolloutEntry, RolloutLine
from sayso.hosts.logs import FAR, NEAR, latest_records
from sayso.hosts.patch import read_patch
from sayso.model.events import Call, CallEnded, CallUpdated, Result, Status


def _payloads(transcript: str, size: int) -> Iterator[RolloutEntry]:
    return (line.payload for line in latest_records(transcript, RolloutLine, size))


def item(transcript: str, call_id: str) -> Item | None:
    for size in (NEAR, FAR):
        for payload in _payloads(transcript, size):
            if payload.item and payload.item.id == call_id:
                return payload.item
    return None


def root(transcript: str) -> str:
    """The folder in which the session began."""
    return next((payload.cwd or "" for payload in _payloads(transcript, 0)), "")


def live_id(call: Call) -> str:
    """A script's call that gets no item is in the transcript without its id, so the id also tells what it asked for."""
    return f"{call.id}~{_digest(call)}" if call.id.startswith(tools.SCRIPTED) else call.id


def _digest(call: Call) -> str:
    """The same for a patch and for a shell line that holds it."""
    edits = call.edits or read_patch(call.command)
    asked = "".join(edit.action + edit.old + edit.new for edit in edits) or call.command
    return f"{zlib.crc32(asked.encode()):08x}" if asked else ""


def outcomes(transcript: str, call_ids: Collection[str]) -> Iterator[CallUpdated]:
    """Only an item shows success. Without one, what the model was told can still show a call failed or running."""
    calls = RolloutCalls()
    items: dict[str, Item] = {}
    told: dict[str, Result] = {}  # by id, and by digest
    for payload in _payloads(transcript, FAR) if call_ids else ():
        if payload.item and payload.item.type in tools.ITEMS and payload.item.id:
            items[payload.item.id] = payload.item
            list(calls.item(payload.item, payload.item.id, ""))
        elif payload.type in tools.REQUESTS:
            calls.request(payload.call_id or "", payload.name or "", payload.given, "")
        elif payload.type.endswith("_call_output"):
            for event in calls.output(payload.call_id or "", payload.output):
                if isinstance(event, CallEnded):
                    told[event.call.id] = told[_digest(event.call) or event.call.id] = event.result
    for call_id in call_ids:
        own, _, digest = call_id.partition("~")
        if own in items:
            yield CallUpdated(call_id, tools.item_result(items[own]))
        elif (result := told.get(digest or own)) and result.status is not Status.OK:
            # The output came with a hook, or will come with the item.
            yield CallUpdated(call_id, Result(result.status, result.exit_code))


def turn_tokens(transcript: str) -> int:
    usages = [payload.turn_token_usage for payload in _payloads(transcript, NEAR) if payload.turn_token_usage]
    return usages[-1].input_tokens + usages[-1].output_tokens if usages else 0
