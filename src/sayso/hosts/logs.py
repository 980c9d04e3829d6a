"""The end of a file that a host is still writing, or keeps a long output in. Every read is bounded, and none raises."""

from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from sayso.errors import SaysoError
from sayso.hosts.jsonl import read_records
from sayso.model.events import Result

T = TypeVar("T")

NEAR, FAR = 2**17, 2**22  # bytes of a transcript, so that a hook costs the same late in a session as early
LOG_TAIL = 2**18


def latest_records(transcript: str, shape: type[T], size: int) -> Iterator[T]:
    """From the last `size` bytes or, with 0, from the start."""
    try:
        if Path(transcript).is_file():
            yield from (each for each in read_records(Path(transcript), shape, tail=size) if isinstance(each, shape))
    except (SaysoError, OSError):
        return


def with_saved_end(result: Result, log: Path) -> Result:
    """The response holds the start of a long output, and a test summary is at its end."""
    end = read_tail(log, LOG_TAIL + 1)
    if end is None:
        return result
    if len(end) <= LOG_TAIL:
        return replace(result, output=end.decode(errors="replace"), partial=False)
    rest = end.partition(b"\n")[2] or end
    return replace(result, output=result.output + "\n[...]\n" + rest.decode(errors="replace"))


def read_tail(path: Path, size: int) -> bytes | None:
    try:
        if not path.is_file():  # opening a pipe would wait for ever
            return None
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - size))
            return file.read(size)
    except (OSError, ValueError):
        return None
