"""Keeps one session's engine warm. It is only a cache, so it may be ended at any moment.

The courier starts it in the workers' folder, with a listening socket as its standard input. It leaves when the
session ends, when it has been idle, when its socket is gone, and when sayso's own files change.
"""

import gc
import marshal
import os
import select
import signal
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sayso.hook import courier
from sayso.model.events import Session
from sayso.session import gaps
from sayso.session.hooks import Engine
from sayso.session.rehearsal import rehearse
from sayso.session.workers import SocketHold, Sources

LOOK_SECONDS = 10.0  # between an idle worker's looks at its socket
QUIET_SECONDS = 0.1  # with no hook, before work that can wait
STUCK_SECONDS = 30  # then the kernel ends it, in case no courier is left to


class Worker:
    def __init__(self, listener: socket.socket, hold: SocketHold, session: Session) -> None:
        self._listener, self._hold, self._session = listener, hold, session
        self._sources, self._engine = Sources(), Engine()
        self._rehearsal = rehearse()

    def serve(self, idle: float) -> None:
        last = time.monotonic()
        while self._hold.held() and (left := last + idle - time.monotonic()) > 0:
            self._listener.settimeout(min(left, LOOK_SECONDS))
            try:
                line = self._listener.accept()[0]
            except TimeoutError:
                continue
            signal.alarm(STUCK_SECONDS)
            with line:
                if self._sources.changed():
                    self._hold.leave()  # before the line closes, so that the courier's next try starts a new worker
                elif self._attend(line):
                    last = time.monotonic()
            self._use_the_lull()
            signal.alarm(0)
        self._hold.leave()
        self._listener.close()
        self._engine.close()

    def _use_the_lull(self) -> None:
        if not self._hold.held() or self._called(QUIET_SECONDS):
            return
        self._engine.tidy()
        for _ in self._rehearsal:
            if self._called(0):
                break

    def _called(self, within: float) -> bool:
        return bool(select.select([self._listener], [], [], within)[0])

    def _attend(self, line: socket.socket) -> bool:
        """False if the hook gave up waiting and did the work itself."""
        line.settimeout(courier.GREETING_SECONDS)
        request = b""
        with suppress(OSError):
            line.sendall(b"%d" % os.getpid())
        with suppress(OSError):
            request = courier.received(line)
        if not (request or self._hold.held()):
            return False
        try:
            host, payload, env, folder = marshal.loads(request)
        except (EOFError, ValueError):
            gaps.mark(self._session, "a hook was cut off before it had reported")
            return True
        with _as_the_hook(env, folder):
            reply = self._engine.respond(host, payload, os.environ, self._session.id)
            if self._engine.ended:
                self._hold.leave()
            try:
                line.sendall(marshal.dumps(reply.encode()))
            except OSError:
                if reply:  # the record may say that a call was refused, and the agent never heard of it
                    gaps.mark(self._session, "a hook was cut off before it had answered")
            line.close()
            self._engine.prepare()
        return True


@contextmanager
def _as_the_hook(env: dict[bytes, bytes], folder: str) -> Iterator[None]:
    """Take on the hook's variables and working folder, and keep neither."""
    own = dict(os.environb)
    _set_environment(env, own)
    with suppress(OSError):
        os.chdir(folder)
    try:
        yield
    finally:
        _set_environment(own, env)
        os.chdir("/")


def _set_environment(new: dict[bytes, bytes], old: dict[bytes, bytes]) -> None:
    for name in old.keys() - new.keys():
        os.environb.pop(name, None)
    os.environb.update(new.items() - old.items())


def main(name: str, host: str, session_id: str, idle: str) -> None:
    os.closerange(3, 1 << 16)  # whatever else the host let its hook inherit
    listener = socket.socket(fileno=os.dup(0))
    os.dup2(1, 0)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    os.environ["SAYSO_HOME"] = str(Path.cwd().parent)
    session = Session(host, bytes.fromhex(session_id).decode())
    worker = Worker(listener, SocketHold(Path.cwd() / name, session), session)
    os.chdir("/")
    gc.freeze()
    worker.serve(float(idle))
