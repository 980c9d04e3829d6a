"""An audit's workers on this machine."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection, wait
from pathlib import Path

from sayso.auditing.task import Packed, Terms, collect_garbage_seldom, lost, pack

MOST = 61  # Windows can wait for no more


class Pool:
    def __init__(self, size: int) -> None:
        self.size = min(size, MOST) if os.name == "nt" else size
        self._stopped, self._stop = multiprocessing.Pipe(duplex=False)
        self._executor = self._new(self.size)

    def start(self, path: Path, terms: Terms) -> Callable[[], Packed]:
        try:
            future = self._executor.submit(pack, path, terms)
        except BrokenProcessPool:
            self._executor.shutdown()
            self._executor = self._new(self.size)
            future = self._executor.submit(pack, path, terms)
        return lambda: self._result(future, path, terms)

    def close(self) -> None:
        self._stop.send_bytes(b"stop")  # on Windows, an empty message is used up by the first worker that looks
        self._executor.shutdown(cancel_futures=True)
        self._stop.close()
        self._stopped.close()

    def _result(self, future: Future[Packed], path: Path, terms: Terms) -> Packed:
        try:
            return future.result()
        except BrokenProcessPool:
            pass
        # One death fails all that was waiting. Trying each alone shows which transcript, if any, is to blame.
        alone = self._new(1)
        try:
            return alone.submit(pack, path, terms).result()
        except BrokenProcessPool:
            return lost(path)
        finally:
            alone.shutdown(wait=False)

    def _new(self, size: int) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(size, initializer=_prepare, initargs=(self._stopped,))


def _prepare(stopped: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops its workers, with no traceback from each
    collect_garbage_seldom()
    threading.Thread(target=_leave_when, args=(stopped,), daemon=True).start()


def _leave_when(stopped: Connection) -> None:
    """Left to itself, a worker finishes its transcript when the audit is stopped, and outlives one that is killed."""
    parent = multiprocessing.parent_process()
    assert parent
    wait([stopped, parent.sentinel])
    os._exit(0)
