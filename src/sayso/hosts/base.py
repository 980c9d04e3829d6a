"""What every host provides. A host is a module; a raw payload never leaves it."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Protocol

from sayso.model.events import CallUpdated, Event, Session
from sayso.model.replies import Delivery, Reply


class Hooks(Protocol):
    """A host that runs the hook line."""

    def read_payload(self, payload: bytes, env: Mapping[str, str]) -> Delivery | None:
        """None for a hook that sayso has no use for. Raises `SaysoError` on garbage."""

    def write_reply(self, reply: Reply, delivery: Delivery, payload: bytes) -> str:
        """What the hook prints; empty for no opinion."""

    def settle(self, session: Session, call_ids: Collection[str]) -> list[CallUpdated]:
        """At the end of a turn: what the host's own files say of calls whose outcome no hook reported."""


class Transcripts(Protocol):
    """A host whose past sessions can be audited."""

    def recognises(self, head: bytes) -> bool:
        """Whether a file that starts with these bytes is this host's."""

    def find(self, home: Path) -> Iterator[Path]:
        """The transcripts of main agents that the host left in a home folder."""

    def read(self, path: Path) -> Iterator[Session | Event]:
        """A `Session`, then its events in order with its subagents' among them; again if the file holds more sessions.

        Streams, and yields a `Gap` for what it must skip. Raises `SaysoError` if it can read nothing.
        """
