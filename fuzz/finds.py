"""Runs one target's reader, and keeps an input for each way in which it fails."""

import hashlib
import time
import traceback
from pathlib import Path

from fuzz.targets import CHECKOUT, TARGETS
from sayso.errors import SaysoError

KEPT = CHECKOUT / ".fuzz"


class Finds:
    def __init__(self, target: str) -> None:
        self.target, self.runs = target, 0
        self._sizes: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self._sizes)

    def read(self, data: bytes) -> float:
        """The processor's seconds."""
        self.runs += 1
        start = time.process_time()
        try:
            TARGETS[self.target].read(data)
        except SaysoError:
            pass
        except Exception as error:
            self.keep(f"{type(error).__name__} at {place(traceback.extract_tb(error.__traceback__))}", data)
        return time.process_time() - start

    def keep(self, fault: str, data: bytes, note: str = "") -> None:
        """Of the inputs with one fault, the shortest stays."""
        path = KEPT / "finds" / f"{self.target}.{hashlib.sha256(fault.encode()).hexdigest()[:8]}"
        if fault not in self._sizes:
            print(f"{self.target}: {fault}{note}; the input is {path.relative_to(CHECKOUT)}", flush=True)
        if len(data) < self._sizes.get(fault, len(data) + 1):
            self._sizes[fault] = len(data)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)


def place(frames: traceback.StackSummary) -> str:
    """The innermost of our own functions."""
    own = [frame for frame in frames if Path(frame.filename).is_relative_to(CHECKOUT / "src")] or frames
    return f"{Path(own[-1].filename).name}:{own[-1].name}"
