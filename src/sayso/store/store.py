"""The store: one SQLite file that holds the event log, the receipts and a little state.

    with Store.open() as store:
        store.append(store.session_key(session), events)

Processes may share the file freely. Threads may share one `Store` under a lock of their own.
"""

from typing import get_args

from msgspec import Struct

from sayso.config import Privacy
from sayso.store.archive import Archive, Review, Ruling, Stored
from sayso.store.database import StoreError, StoreLocked, store_path, stores_set_aside
from sayso.store.log import EventLog, RecordedGap
from sayso.store.retention import PRIVATE

__all__ = [
    "RecordedGap",
    "Review",
    "Ruling",
    "Store",
    "StoreCounts",
    "StoreError",
    "StoreLocked",
    "Stored",
    "store_path",
    "stores_set_aside",
]


class StoreCounts(Struct, frozen=True):
    sessions: int
    events: int
    gaps: int
    receipts: int
    flagged: int
    reviews: int
    bytes: int


class Store(EventLog, Archive):
    def privacy(self, key: int, at_least: Privacy = "full") -> Privacy:
        """The strictest level that any of a session was recorded at."""
        levels: tuple[Privacy, ...] = get_args(Privacy)
        noted = self.get_value(f"{PRIVATE}{key}")
        return next(level for level in reversed(levels) if level in (noted, at_least))

    def note_privacy(self, key: int, level: Privacy) -> None:
        if level != "full" and self.privacy(key, level) != self.privacy(key):
            self.set_value(f"{PRIVATE}{key}", level)

    def get_value(self, name: str) -> str | None:
        found = self.row("SELECT value FROM state WHERE name = ?", name)
        return found[0] if found else None

    def set_value(self, name: str, value: str | None) -> None:
        """None forgets the name."""
        with self.writing():
            if value is None:
                self.rows("DELETE FROM state WHERE name = ?", name)
            else:
                self.rows("INSERT OR REPLACE INTO state VALUES (?, ?)", name, value)

    def counts(self) -> StoreCounts:
        sessions, events = self.row("SELECT count(*), coalesce(sum(count), 0) FROM sessions")
        receipts, flagged = self.row("SELECT count(*), coalesce(sum(flagged), 0) FROM receipts")
        (gaps,) = self.row("SELECT count(*) FROM events WHERE is_gap")
        (reviews,) = self.row("SELECT count(*) FROM reviews")
        return StoreCounts(sessions, events, gaps, receipts, flagged, reviews, self.size())
