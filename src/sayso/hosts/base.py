"""What every host provides. A raw payload never leaves it.

A host is a package whose modules `hooks`, `transcript` and `setup` each meet the protocol of that name.
"""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Literal, Protocol

from msgspec import Struct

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

    def part_of(self, path: Path) -> Path | None:
        """For a subagent's file, the transcript whose `read` includes it. An audit of both leaves this one out."""

    def read(self, path: Path) -> Iterator[Session | Event]:
        """A `Session`, then its events in order with its subagents' among them; again if the file holds more sessions.

        Streams, and yields a `Gap` for what it must skip. Raises `SaysoError` if it can read nothing.
        """


class Change(Struct, frozen=True):
    """What wiring did to a host's settings or, in a dry run, would do."""

    action: Literal["created", "updated", "unchanged", "restored", "deleted"]
    file: str
    backup: str = ""
    diff: str = ""


class Installed(Struct, frozen=True):
    """What a host's settings hold of sayso."""

    wired: bool
    lines: tuple[str, ...] = ()  # the distinct hook lines; a host that loads sayso as a plugin has none
    missing: tuple[str, ...] = ()  # hooks that sayso needs and that have no line
    elsewhere: bool = False  # a line runs another copy of sayso
    plugin: str = ""  # the folder of sayso's plugin, when the lines are the plugin's and the settings have none


class Problem(Struct, frozen=True):
    cause: str
    cure: str


class Wiring(Protocol):
    """sayso's place in one host's settings. Each method raises `SaysoError` on a file that it cannot parse."""

    @property
    def path(self) -> Path: ...

    def add(self, *, dry_run: bool = False) -> Change: ...

    def remove(self, *, dry_run: bool = False) -> Change: ...

    def installed(self) -> Installed: ...


class Setup(Protocol):
    """What `init` and `doctor` need to know of a host."""

    def present(self, home: Path) -> bool:
        """Whether the user seems to have this host."""

    def found(self, home: Path) -> bool:
        """Whether its program is here. Its folder does not show that, since wiring makes one."""

    def wiring(self, home: Path) -> Wiring:
        """Honours the variable that moves the host's folder, if it has one."""

    def sample_payload(self, session_id: str, folder: Path) -> bytes:
        """A prompt as the host would report it, which `doctor` gives to each hook line."""

    def advice(self, home: Path) -> list[str]:
        """What the user must still do or know once the host is wired."""

    def problems(self, home: Path) -> list[Problem]:
        """What keeps the host from running hooks that are wired, such as a switch in its settings."""
