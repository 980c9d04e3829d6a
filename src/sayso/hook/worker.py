"""Keeps one session's engine warm. It is only a cache, so it may be ended at any moment.

The courier starts it in the workers' folder, with a listening socket as its standard input; on Windows it makes a named
pipe itself. It leaves when the session ends, when it has been idle, when its socket is gone, and when sayso's own files
change.
"""

import faulthandler
import gc
import marshal
import os
import select
import signal
import socket
import sys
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
STUCK_SECONDS = 30  # then it is ended, in case no courier is left to

if sys.platform == "win32":
    from sayso.hook.named_pipe import Listener

    def _listen(name: str) -> tuple[Listener, bytes]:
        """With what goes before the process id in a greeting."""
        listener = Listener(name)
        return listener, listener.secret + b" "

    def _end_in(seconds: int) -> None:
        faulthandler.cancel_dump_traceback_later()
        if seconds:
            faulthandler.dump_traceback_later(seconds, exit=True)

else:

    class Listener:
        def __init__(self) -> None:
            self._socket = socket.socket(fileno=os.dup(0))

        def called(self, within: float) -> bool:
            return bool(select.select([self._socket], [], [], within)[0])

        def accept(self) -> socket.socket:
            return self._socket.accept()[0]

        def close(self) -> None:
            self._socket.close()

    def _listen(name: str) -> tuple[Listener, bytes]:
        os.closerange(3, 1 << 16)  # whatever else the host let its hook inherit
        listener = Listener()
        os.dup2(1, 0)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        return listener, b""

    _end_in = signal.alarm


class Worker:
    def __init__(self, listener: Listener, greeting: bytes, hold: SocketHold, session: Session) -> None:
        self._listener, self._greeting, self._hold, self._session = listener, greeting, hold, session
        self._sources, self._engine = Sources(), Engine()
        self._rehearsal = rehearse()

    def serve(self, idle: float) -> None:
        last = time.monotonic()
        while self._hold.held() and (left := last + idle - time.monotonic()) > 0:
            if not self._listener.called(min(left, LOOK_SECONDS)):
                continue
            _end_in(STUCK_SECONDS)
            with self._listener.accept() as line:
                if self._sources.changed():
                    self._hold.leave()  # before the line closes, so that the courier's next try starts a new worker
                elif self._attend(line):
                    last = time.monotonic()
            self._use_the_lull()
            _end_in(0)
        self._hold.leave()
        self._listener.close()
        self._engine.close()

    def _use_the_lull(self) -> None:
        if not self._hold.held() or self._listener.called(QUIET_SECONDS):
            return
        self._engine.tidy()
        for _ in self._rehearsal:
            if self._listener.called(0):
                break

    def _attend(self, line: courier.Line) -> bool:
        """False if the hook gave up waiting and did the work itself."""
        line.settimeout(courier.GREETING_SECONDS)
        request = b""
        with suppress(OSError):
            line.sendall(self._greeting)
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
    own, lent = dict(os.environ), {os.fsdecode(name): os.fsdecode(value) for name, value in env.items()}
    _set_environment(lent, own)
    with suppress(OSError):
        os.chdir(folder)
    try:
        yield
    finally:
        _set_environment(own, lent)
        os.chdir("/")


def _set_environment(new: dict[str, str], old: dict[str, str]) -> None:
    for name in old.keys() - new.keys():
        os.environ.pop(name, None)
    os.environ.update(new.items() - old.items())


def main(name: str, host: str, session_id: str, idle: str) -> None:
    listener, secret = _listen(name)
    os.environ["SAYSO_HOME"] = str(Path.cwd().parent)
    session = Session(host, bytes.fromhex(session_id).decode())
    worker = Worker(listener, b"%s%d" % (secret, os.getpid()), SocketHold(Path.cwd() / name, session), session)
    os.chdir("/")
    gc.freeze()
    worker.serve(float(idle))
