"""Results on the base, kept from one proof to the next. It is only a cache, so any fault in it is a miss."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from sayso.proof.results.records import Trial
from sayso.version import __version__

MAX_KEPT, MAX_AGE = 100, 7 * 24 * 3600


class KeptResults:
    def __init__(self, folder: Path, *key: object) -> None:
        self._file = folder / hashlib.sha256(ascii((__version__, *key)).encode()).hexdigest()[:32]

    def get(self) -> Trial | None:
        with suppress(OSError, msgspec.DecodeError):
            trial = msgspec.json.decode(self._file.read_bytes(), type=Trial)
            return trial if trial.runs and time.time() - self._file.stat().st_mtime < MAX_AGE else None
        return None

    def put(self, trial: Trial) -> None:
        """No output is kept: it may hold a secret."""
        with suppress(OSError, UnicodeEncodeError):
            self._file.parent.mkdir(mode=0o700, exist_ok=True)
            draft = self._file.with_suffix(f".{os.urandom(4).hex()}")
            draft.write_bytes(msgspec.json.encode(Trial(tuple(replace(run, last_words="") for run in trial.runs))))
            draft.replace(self._file)
            for old in sorted(self._file.parent.iterdir(), key=os.path.getmtime)[:-MAX_KEPT]:
                old.unlink()
