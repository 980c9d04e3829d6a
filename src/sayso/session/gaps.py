"""A hook's own failures: logged for `doctor`, and left as a mark that the session's next hook records as a gap.

These are plain files, since the store may be the thing that failed. A mark that the home cannot take goes to the
folder for temporary files, and failing that stays in this process.
"""

import hashlib
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from sayso import config
from sayso.model.events import Session
from sayso.receipts.receipt import timestamp
from sayso.store.redact import redact

LOG_LIMIT = 256 << 10
RECENT_SECONDS = 7 * 86400
_UNWRITABLE = "sayso's home could not be written to"

_unwritten: set[Path] = set()


def session_name(session: Session) -> str:
    """Safe in a path, whatever the host sent as an id."""
    return hashlib.sha256(f"{session.host}\n{session.id}".encode(errors="replace")).hexdigest()[:20]


def log(reason: str) -> None:
    with suppress(OSError):
        path = config.private_folder() / "hook.log"
        if path.exists() and path.stat().st_size > LOG_LIMIT:
            path.replace(path.with_suffix(".log.old"))
        with path.open("a", encoding="utf-8") as file:
            file.write(f"{timestamp(time.time())} {' '.join(redact(reason).split())[:500]}\n")


def recent(limit: int = 5) -> list[str]:
    """The last week's failures, newest first, and each only once."""
    try:
        lines = (config.home() / "hook.log").read_text(encoding="utf-8", errors="replace").splitlines()
    except OSError:
        return []
    since = timestamp(time.time() - RECENT_SECONDS)
    latest: dict[str, str] = {}
    for line in reversed(lines):
        if line >= since:
            latest.setdefault(line.partition(" ")[2], line)
    return list(latest.values())[:limit]


def _mark(session: Session) -> Path:
    return config.home() / "sessions" / session_name(session) / "missed"


def _spare(mark: Path) -> Path:
    name = f"sayso-missed-{hashlib.sha256(os.fsencode(mark)).hexdigest()[:20]}"
    return Path(os.environ.get("TMPDIR") or os.environ.get("TEMP") or "/tmp", name)


def mark(session: Session, reason: str) -> None:
    path = _mark(session)
    try:
        config.private_folder("sessions", session_name(session))
        path.write_text(redact(reason)[:300], encoding="utf-8")
    except OSError:
        _unwritten.add(path)
        with suppress(OSError):
            _spare(path).touch(0o600, exist_ok=False)


def marked(session: Session) -> str | None:
    path = _mark(session)
    with suppress(OSError):
        return path.read_text(encoding="utf-8", errors="replace") or _UNWRITABLE
    with suppress(OSError):
        owner = _spare(path).lstat().st_uid
        if sys.platform == "win32" or owner == os.geteuid():  # anyone may write there
            return _UNWRITABLE
    return _UNWRITABLE if path in _unwritten else None


def unmark(session: Session) -> None:
    path = _mark(session)
    _unwritten.discard(path)
    for each in (path, _spare(path)):
        with suppress(OSError):  # one that stays costs only another gap
            each.unlink()
