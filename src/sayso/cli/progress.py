"""How far an audit has come, on standard error."""

import os
import shutil
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from sayso.model.text import count

_BAR = 20
_EVERY = 0.1  # seconds


class Progress:
    """A terminal gets one line, redrawn and then wiped. A log gets one line at the start."""

    def __init__(self, paths: Sequence[Path], *, quiet: bool) -> None:
        self.files = self.turns = self.flagged = 0
        self._sizes = [_size(path) for path in paths]
        self._total, self._done = sum(self._sizes), 0
        self._live = not quiet and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._drawn_at, self._width = 0.0, 0
        if not quiet:
            size = f" ({self._total / 1e6:,.0f} MB)" if self._total >= 1e6 else ""
            print(f"Judging {count(len(paths), 'transcript')}{size}.", file=sys.stderr)
        self._draw()

    def turn(self, *, flagged: bool) -> None:
        self.turns += 1
        self.flagged += flagged
        self._draw()

    def file(self) -> None:
        self._done += self._sizes[self.files]
        self.files += 1
        self._draw()

    def wipe(self) -> None:
        if self._width:
            self._write(" " * self._width + "\r")
            self._width = 0

    def _draw(self) -> None:
        if not self._live or time.monotonic() - self._drawn_at < _EVERY:
            return
        self._drawn_at = time.monotonic()
        bar = "#" * (_BAR * self._done // max(self._total, 1))
        figures = f"{self.files:,} of {len(self._sizes):,} done, {count(self.turns, 'turn')}, {self.flagged:,} flagged"
        line = f"[{bar:.<{_BAR}}] {figures}"[: shutil.get_terminal_size().columns - 1]
        self._write(line.ljust(self._width))
        self._width = len(line)

    def _write(self, text: str) -> None:
        print(f"\r{text}", end="", file=sys.stderr, flush=True)


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0
