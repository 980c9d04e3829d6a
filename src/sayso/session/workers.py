"""What is known of workers from outside: each has a socket in the workers' folder, and beside it a card.

On Windows, a file that names the worker's pipe stands in the socket's place.
"""

import errno
import os
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from sayso import config, version
from sayso.model.events import Session
from sayso.workspace.git import stamp

SOURCES_SECONDS = 1.0  # between looks at every source file


class Card(Struct, frozen=True):
    pid: int
    session: str
    host: str
    version: str


def folder() -> Path:
    return config.home() / "workers"


class SocketHold:
    """A worker's hold on its socket's name."""

    def __init__(self, path: Path, session: Session) -> None:
        self._path, self._card, self._stamp = path, path.with_suffix(".json"), stamp(path)
        with suppress(OSError):  # a full disk
            self._card.write_bytes(
                msgspec.json.encode(Card(os.getpid(), session.id, session.host, version.__version__))
            )

    def held(self) -> bool:
        return bool(self._stamp) and stamp(self._path) == self._stamp

    def leave(self) -> None:
        if self.held():
            for path in (self._card, self._path):
                with suppress(OSError):
                    path.unlink()
        self._stamp = ()


class Sources:
    """Notices that sayso was upgraded, edited or removed."""

    def __init__(self) -> None:
        self._version = stamp(version.__file__)
        self._stamps = {str(path): stamp(path) for path in Path(version.__file__).parent.rglob("*.py")}
        self._looked = time.monotonic()

    def changed(self) -> bool:
        """An installer replaces every file, so one tells at once. An edit in a checkout shows within a second."""
        if stamp(version.__file__) != self._version:
            return True
        if time.monotonic() - self._looked < SOURCES_SECONDS:
            return False
        self._looked = time.monotonic()
        return any(stamp(path) != seen for path, seen in self._stamps.items())


def live() -> list[Card]:
    cards = []
    for path in sorted(folder().glob("*.json")):
        with suppress(OSError, msgspec.DecodeError):
            if _listens(path.stem):
                cards.append(msgspec.json.decode(path.read_bytes(), type=Card))
    return cards


def prune(*, dry_run: bool = False) -> int:
    """Remove the sockets and cards of workers that were killed, and count those workers."""
    dead = {name for name in {path.stem for path in folder().glob("*")} if not _listens(name)}
    for name in () if dry_run else dead:
        for path in (folder() / f"{name}.json", folder() / name):
            with suppress(OSError):
                path.unlink()
    return len(dead)


@contextmanager
def _inside(place: Path) -> Iterator[None]:
    """Unlike `contextlib.chdir`, this works from a folder that has been deleted."""
    here = os.open(".", os.O_RDONLY)
    try:
        os.chdir(place)
        yield
    finally:
        os.chdir(here)
        os.close(here)


def _listens(name: str) -> bool:
    if sys.platform == "win32":
        import _winapi

        try:  # this does not connect
            _winapi.WaitNamedPipe((folder() / name).read_text("ascii", "replace").partition(" ")[0], 1)
        except OSError as error:
            return error.winerror == _winapi.ERROR_SEM_TIMEOUT  # it is busy
        return True
    if not hasattr(socket, "AF_UNIX"):
        return False
    # A socket of another type is turned away without waking the worker, which would take silence for a lost hook.
    with _inside(folder()), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as probe:
        return probe.connect_ex(name) == errno.EPROTOTYPE
