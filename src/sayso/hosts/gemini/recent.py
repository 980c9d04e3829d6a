"""What hooks leave out, read from the end of the transcript so that it costs the same late in a session."""

from collections.abc import Collection
from pathlib import Path

from msgspec.structs import replace

from sayso.errors import SaysoError
from sayso.hosts.gemini.chat import Chat
from sayso.hosts.gemini.records import Record
from sayso.hosts.jsonl import read_records
from sayso.model.events import Answered, CallEnded, CallUpdated, Result, Session, Status

TAIL = 2**21  # bytes


def _records(transcript: str) -> list[Record]:
    try:
        lines = read_records(Path(transcript), Record, tail=TAIL) if Path(transcript).is_file() else ()
        return [line for line in lines if isinstance(line, Record)]
    except (SaysoError, OSError):
        return []


def answer(session: Session, response: str) -> Answered:
    """The final message in `response`, which is all the text of the turn, with any answer that was sent back."""
    records, response = _records(session.transcript), response.strip()
    events = list(Chat(session).events(records))
    if events and isinstance(last := events[-1], Answered) and _squeezed(response).endswith(_squeezed(last.text)):
        return replace(last, at=0.0)
    # The final message is not on disk yet, so it is what follows the last one that is.
    texts = (record.text.strip() for record in reversed(records) if record.type == "gemini")
    earlier = next(filter(None, texts), "")
    if earlier and (found := f"\n{response}\n".rfind(f"\n{earlier}\n")) >= 0:
        response = response[found + len(earlier) :].strip()
    return Answered("" if response == "[no response text]" else response)


def _squeezed(text: str) -> str:
    return "".join(text.split())


def outcomes(session: Session, keys: Collection[str]) -> dict[str, Result]:
    """For calls that never ran, and commands in the background. An earlier call may share a key: the last counts."""
    latest: dict[str, str] = {}
    results: dict[str, Result] = {}
    for event in Chat(session).events(_records(session.transcript) if keys else ()):
        if isinstance(event, CallEnded):
            latest[replace(event.call, id="").key] = event.call.id
            if event.result.status in (Status.REFUSED, Status.STOPPED):
                results[event.call.id] = event.result
        elif isinstance(event, CallUpdated):
            before = results.get(event.call_id, Result(Status.RUNNING))
            results[event.call_id] = replace(event.result, output=before.output + event.result.output)
    return {key: results[latest[key]] for key in keys if latest.get(key) in results}
