"""Runs a child process with a time limit, and leaves none of its descendants behind if it has to be stopped."""

import contextlib
import io
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO, Literal

from msgspec import Struct

MAX_OUTPUT = 8 << 20
_PIPE_BYTES = 1 << 20  # the most that a pipe can hold
_DRAIN_SECONDS, _TICK = 0.5, 0.05

Stream = Literal["stdout", "stderr"]
OnOutput = Callable[[Stream, bytes], None]


class EndedProcess(Struct, frozen=True):
    exit_code: int | None  # None if it timed out; negative for a signal
    stdout: str
    stderr: str
    timed_out: bool
    seconds: float
    cut: bool  # only the end of a stream was kept


class _PipeReader(threading.Thread):
    def __init__(self, pipe: IO[bytes] | None, stream: Stream, on_output: OnOutput | None) -> None:
        super().__init__(daemon=True)
        assert pipe
        self._pipe, self._stream, self._on_output = pipe, stream, on_output
        self._kept = bytearray()
        self._total, self._relaying = 0, False
        self.start()

    def run(self) -> None:
        with self._pipe:
            while chunk := self._pipe.read(1 << 16):
                self._kept += chunk
                self._total += len(chunk)
                del self._kept[:-MAX_OUTPUT]
                if relay := self._on_output:
                    self._relaying = True
                    # Whoever was watching may have gone; the child must still be able to finish.
                    with contextlib.suppress(OSError):
                        relay(self._stream, chunk)
                    self._relaying = False

    def drain(self) -> None:
        """Wait for what the child left in the pipe, however slow the watcher, but not for a daemon that holds it."""
        enough, patience = self._total + _PIPE_BYTES, _DRAIN_SECONDS
        while self.is_alive() and patience > 0 and self._total <= enough:
            self.join(_TICK)
            patience -= 0 if self._relaying else _TICK
        self._on_output = None

    @property
    def cut(self) -> bool:
        return self._total > MAX_OUTPUT

    def text(self) -> str:
        return bytes(self._kept).decode(errors="replace")


def run(
    argv: Sequence[str],
    *,
    cwd: Path | str | None,
    env: Mapping[str, str] | None,
    timeout: float | None,
    on_output: OnOutput | None = None,
    stdin: IO[bytes] | None = None,
    merged: bool = False,
    sweep: bool = False,
) -> EndedProcess:
    """Run `argv` with no shell, and no input but the file `stdin`. Raises OSError if it cannot start.

    With `merged`, `stdout` holds both streams in the order written. With `sweep`, what it leaves running is ended.
    """
    started = time.monotonic()
    child = subprocess.Popen(
        argv,
        cwd=cwd,
        env=env,
        bufsize=0,
        stdin=stdin or subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT if merged else subprocess.PIPE,
        start_new_session=True,
    )
    exit_code = None
    try:
        out = _PipeReader(child.stdout, "stdout", on_output)
        err = _PipeReader(child.stderr or io.BytesIO(), "stderr", on_output)
        with contextlib.suppress(subprocess.TimeoutExpired):
            exit_code = child.wait(timeout)
    finally:
        if exit_code is None:
            _kill_tree(child.pid)
            child.wait()
        elif sweep and sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(child.pid, signal.SIGKILL)
    ended = time.monotonic()
    for reader in (out, err):
        reader.drain()
    return EndedProcess(exit_code, out.text(), err.text(), exit_code is None, ended - started, out.cut or err.cut)


def _kill_tree(pid: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)
        return
    # The group holds orphans too; the descendants include those that left it for a session of their own.
    descendants = _descendants(pid)
    with contextlib.suppress(OSError):
        os.killpg(pid, signal.SIGKILL)
    for descendant in descendants:
        with contextlib.suppress(OSError):
            os.kill(descendant, signal.SIGKILL)


def _descendants(pid: int) -> list[int]:
    children: dict[int, list[int]] = {}
    for child, parent in _parents():
        children.setdefault(parent, []).append(child)
    family = [pid]
    for member in family:
        family += children.pop(member, [])
    return family[1:]


def _parents() -> list[tuple[int, int]]:
    """Every process with its parent."""
    pairs = []
    if sys.platform == "linux":
        for file in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError, IndexError):
                pairs.append((int(file.name), int((file / "stat").read_bytes().rpartition(b")")[2].split()[1])))
    else:
        with contextlib.suppress(OSError):
            numbers = subprocess.run(["ps", "-A", "-o", "pid=", "-o", "ppid="], capture_output=True).stdout.split()
            pairs += zip(map(int, numbers[::2]), map(int, numbers[1::2]), strict=False)
    return pairs
