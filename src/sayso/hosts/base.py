"""What every host provides. A raw payload never leaves it.

A host is a row in `registry.py` and a package: `setup.py` holds a `SETUP`, and the modules `hooks` and `transcript`
meet the protocols below. What hosts have in common stands beside this file.
"""

import json
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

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


class Rewiring(Struct, frozen=True):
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

    def add(self, *, dry_run: bool = False) -> Rewiring: ...

    def remove(self, *, dry_run: bool = False) -> Rewiring: ...

    def installed(self) -> Installed: ...


def _nothing(home: Path) -> list[Any]:
    return []


def prompt_sample(session_id: str, folder: str, event: str = "UserPromptSubmit") -> dict[str, Any]:
    return {"hook_event_name": event, "session_id": session_id, "cwd": folder, "prompt": "Hello"}


@dataclass(frozen=True)
class Setup:
    """What `init` and `doctor` need to know of a host. Each function of a path takes the user's home folder."""

    programs: tuple[str, ...]
    folder: Callable[[Path], Path]  # honours the variable that moves it, if there is one
    wiring: Callable[[Path], Wiring]
    server: Callable[[Path], Wiring] | None = None  # the MCP server's entry, unless the tools come in another way
    sample: Callable[[str, str], dict[str, Any]] = prompt_sample  # a prompt, in a session and a folder
    advice: Callable[[Path], list[str]] = _nothing  # what the user must still do or know once it is wired
    problems: Callable[[Path], list[Problem]] = _nothing  # what keeps it from running hooks, such as a switch
    locate: Callable[[Path], Path | None] | None = None  # finds it, where `PATH` does not tell
    appends_payload: bool = False  # it may put the payload after the line, as a here-document

    def present(self, home: Path) -> bool:
        """Whether the user seems to have this host."""
        return self.folder(home).is_dir() or self._on_path()

    def found(self, home: Path) -> bool:
        """Whether its program is here. Its folder does not show that, since wiring makes one."""
        return self.locate(home) is not None if self.locate else self._on_path()

    def sample_payload(self, session_id: str, folder: Path) -> bytes:
        """What `doctor` gives to each hook line."""
        return json.dumps(self.sample(session_id, str(folder))).encode()

    def _on_path(self) -> bool:
        return any(map(shutil.which, self.programs))
