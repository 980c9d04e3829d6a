"""The event log: sessions, their chained events, and checkpoints of what was folded from them."""

import time
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from sayso.errors import SaysoError
from sayso.model.events import Event, Gap, Session
from sayso.store import chain
from sayso.store.database import StoreError, StoreFile
from sayso.store.text import storable

PAGE = 200  # rows read at once, so that memory stays flat and no read lock is held between them


class RecordedGap(Struct, frozen=True):
    host: str
    session: str
    at: float
    reason: str


class ChainState(Struct, frozen=True):
    fault: str = ""  # empty if the chain is whole
    dropped: int = 0  # events of which only the digest is left


class EventLog(StoreFile):
    def session_key(self, session: Session) -> int:
        """The session's key, made on first sight. The first root and transcript that it is seen with are kept."""
        host, name = storable(session.host), storable(session.id)
        known = self.row("SELECT key, root, transcript FROM sessions WHERE id = ? AND host = ?", name, host)
        if not known or (session.root and not known[1]) or (session.transcript and not known[2]):
            with self.writing():
                self.rows(
                    """INSERT INTO sessions (host, id, root, transcript, link) VALUES (?, ?, ?, ?, ?)
                    ON CONFLICT (id, host) DO UPDATE SET
                        root = coalesce(nullif(root, ''), excluded.root),
                        transcript = coalesce(nullif(transcript, ''), excluded.transcript)""",
                    *(host, name, session.root, session.transcript, chain.first_link(host, name)),
                )
                known = self.row("SELECT key FROM sessions WHERE id = ? AND host = ?", name, host)
        return int(known[0])

    def find_session(self, prefix: str | None = None) -> tuple[int, Session] | None:
        """The session whose id is or begins with `prefix`; with none, the one that was last active."""
        found = self.rows(
            """SELECT key, host, id, root, transcript FROM sessions WHERE substr(id, 1, length(?1)) = ?1
            ORDER BY id = ?1 DESC, last DESC, key DESC LIMIT 2""",
            prefix or "",
        )
        if prefix and len(found) > 1 and found[0][2] != prefix:
            raise SaysoError(f"more than one session's id begins {prefix!r}; give more of it")
        return (found[0][0], Session(*found[0][1:])) if found else None

    def last_active_by_root(self) -> list[tuple[str, str]]:
        """Each folder that sessions began in and the id of the one last active there, newest first."""
        return [row[:2] for row in self.rows("SELECT root, id, max(last) FROM sessions GROUP BY root ORDER BY 3 DESC")]

    def sessions_in(self, folders: Sequence[str], most: int, since: float = 0.0) -> dict[int, Session]:
        """By key, the sessions that began in or under those folders, the last active first."""
        rows = self.rows(
            """SELECT key, host, id, root, transcript FROM sessions JOIN events ON seq = last
            WHERE at >= ? ORDER BY last DESC""",
            since,
        )
        inside = tuple(f"{folder.rstrip('/')}/" for folder in folders)
        own = [row for row in rows if f"{row[3]}/".startswith(inside)]
        return {row[0]: Session(*row[1:]) for row in own[:most]}

    def session(self, key: int) -> Session:
        """As it was first seen."""
        return Session(*self._about(key, "host, id, root, transcript"))

    def dropped(self, key: int) -> int:
        """How many of the session's first events `gc` has taken the text of."""
        return int(self._about(key, "dropped")[0])

    def head(self, key: int) -> tuple[int, str]:
        """The number of events in the session, and the link of the last."""
        count, link = self._head(key)
        return count, link.hex()

    def append(self, key: int, events: Sequence[Event]) -> tuple[int, str]:
        """Add all of these cleaned events or none, and give the new head."""
        if not events:
            return self.head(key)
        packed = [(_second(event), isinstance(event, Gap), *chain.pack(event)) for event in events]
        with self.writing():
            count, link = self._head(key)
            for at, is_gap, digest, body in packed:
                count += 1
                link = chain.next_link(link, count, digest)
                self.rows("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?)", key, count, at, is_gap, digest, body)
            self.rows(
                "UPDATE sessions SET count = ?, link = ?, last = last_insert_rowid() WHERE key = ?", count, link, key
            )
        return count, link.hex()

    def events(self, key: int, after: int = 0) -> Iterator[Event]:
        """The events past number `after`. One that is dropped, missing or altered comes as a `Gap` in its place."""
        last = self._head(key)[0]
        for start in range(after, last, PAGE):
            end = min(start + PAGE, last)
            found = {number: (digest, body) for number, digest, body in self.event_rows(key, start, end)}
            for number in range(start + 1, end + 1):
                digest, body = found.get(number, (None, None))
                if digest is None:
                    yield Gap("an event is missing from the store")
                elif body is None:
                    yield Gap("an old event was dropped by `sayso gc`")
                else:
                    yield chain.unpack(digest, body) or Gap("a stored event cannot be read")

    def event_rows(self, key: int, start: int, end: int) -> list[chain.EventRow]:
        """Those past number `start` and up to `end`, as they are stored."""
        return self.rows(
            """SELECT number, CAST(digest AS BLOB), CAST(body AS BLOB) FROM events
            WHERE session = ? AND number > ? AND number <= ?""",
            *(key, start, end),
        )

    def recorded(self, host: str, session: str) -> tuple[int, int] | None:
        """The session's key, and how many of its events were dropped. None if it is not here."""
        found: tuple[int, int] | None = self.row(
            "SELECT key, dropped FROM sessions WHERE id = ? AND host = ?", session, host
        )
        return found

    def check_chain(self, host: str, session: str, count: int, link: str) -> ChainState | None:
        """Whether the session's first `count` events lead to `link`. None if the session is not here."""
        known = self.recorded(host, session)
        if not known:
            return None
        key, dropped = known
        reached = chain.first_link(host, session)
        for start in range(0, count, PAGE):
            end = min(start + PAGE, count)
            links, fault = chain.follow(reached, start, end, self.event_rows(key, start, end), dropped)
            if fault:
                return ChainState(fault)
            reached = links[-1]
        if reached.hex() != link:
            return ChainState("events were replaced or reordered")
        return ChainState(dropped=min(dropped, count))

    def latest_time(self) -> float:
        """The latest time of the last ten thousand events."""
        return float(self.row("SELECT max(at) FROM (SELECT at FROM events ORDER BY seq DESC LIMIT 10000)")[0] or 0)

    def recent_gaps(self) -> list[RecordedGap]:
        """The latest ten gaps that were recorded in any session, newest first."""
        rows = self.rows(
            """SELECT host, id, at, digest, CAST(body AS BLOB) FROM events JOIN sessions ON key = session
            WHERE is_gap AND body IS NOT NULL ORDER BY seq DESC LIMIT 10"""
        )
        return [
            RecordedGap(host, session, at, gap.reason)
            for host, session, at, digest, body in rows
            if isinstance(gap := chain.unpack(digest, body), Gap)
        ]

    def save_checkpoint(self, key: int, count: int, version: str, state: bytes, dropped: int = 0) -> None:
        """Keep `state` as the fold of the first `count` events, in place of any earlier checkpoint.

        `dropped` is as it was when they were folded. If `gc` has run since, the state holds text that must go.
        """
        packed = zlib.compress(state, 1)
        with self.writing():
            if self.dropped(key) == dropped:
                self.rows("INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?, ?)", key, count, version, packed)

    def checkpoint(self, key: int, version: str) -> tuple[int, bytes] | None:
        found = self.row(
            "SELECT count, CAST(state AS BLOB) FROM checkpoints WHERE session = ? AND version = ?", key, version
        )
        try:
            return (found[0], zlib.decompress(found[1])) if found else None
        except zlib.error:
            return None  # only a cache

    def _head(self, key: int) -> tuple[int, bytes]:
        count, link = self._about(key, "count, CAST(link AS BLOB)")
        return count, link

    def _about(self, key: int, columns: str) -> Any:
        found = self.row(f"SELECT {columns} FROM sessions WHERE key = ?", key)
        if not found:
            raise StoreError(f"the store {self.path} no longer has this session; the next hook starts it anew")
        return found


def _second(event: Event) -> int:
    """When `gc` takes the event to have happened."""
    now = time.time()
    return int(event.at if 0 < event.at < now else now)
