"""A hook's own failures: logged for `doctor`, and left as a mark that the session's next hook records as a gap.

These are plain files, since the store may be the thing that failed.
"""

import hashlib
import time
from contextlib import suppress
from pathlib import Path

from sayso import config
from sayso.model.events import Session
from sayso.receipts.receipt import timestamp
from sayso.store.redact import redact

LOG_LIMIT = 256 << 10
RECENT_SECONDS = 7 * 86400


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
    """The last week's failures, newest first."""
    try:
        lines = (config.home() / "hook.log").read_text(encoding="utf-8", errors="replace").splitlines()
    except OSError:
        return []
    since = timestamp(time.time() - RECENT_SECONDS)
    return [line for line in reversed(lines[-limit:]) if line >= since]


def _mark(session: Session) -> Path:
    return config.home() / "sessions" / session_name(session) / "missed"


def mark(session: Session, reason: str) -> None:
    with suppress(OSError):
        config.private_folder("sessions", session_name(session))
        _mark(session).write_text(redact(reason)[:300], encoding="utf-8")


def marked(session: Session) -> str | None:
    try:
        return _mark(session).read_text(encoding="utf-8", errors="replace") or "a hook failed"
    except OSError:
        return None


def unmark(session: Session) -> None:
    _mark(session).unlink(missing_ok=True)
