"""Drops old event bodies, and the working folders that nothing has used for as long.

- Digests stay, so every chain still verifies. Receipts and reviews stay.
- A session loses its oldest events first and never one from the middle, so `verify` can tell this from a removal.
- A checkpoint holds text from the events it folded, so it goes when any of them does. It is only a cache, so it
  also goes once its session has rested for a week.
- The memos of a session's chain go when any of its events does, since they no longer fit.
- A session recorded at a reduced privacy level loses all its text once it has rested for a day.
"""

import time
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from sayso.store import folders
from sayso.store.database import StoreFile
from sayso.store.folders import DAY

PRIVATE = "privacy."  # with a session's key, names the reduced level that it was recorded at
MEMO = "memo."  # begins the name of each of `memos`
_BATCH = 2_000  # events to a transaction, so that hooks get their turn


class Collected(Struct, frozen=True):
    dry_run: bool
    events: int
    sessions: int
    folders: tuple[str, ...]
    bytes_before: int  # of the store, the snapshots and those folders
    bytes_after: int  # an estimate, in a dry run
    erased: bool  # no copy of dropped text is left in the store's files
    checkpoints: int = 0
    sockets: int = 0  # of workers that were killed


def collect(store: StoreFile, *, older_than: float | None, max_bytes: int | None, dry_run: bool = False) -> Collected:
    """Drop what is over `older_than` seconds old; then snapshots, and last events, until all fits in `max_bytes`."""
    now = time.time()
    cuts = _cuts(store, None if older_than is None else now - older_than, max_bytes)
    events = body_bytes = 0
    for key, (dropped, last) in cuts.items():
        events += last - dropped
        body_bytes += store.row(_BODY_BYTES, key, last)[0]
    snapshots, room = folders.entries("trees"), None if max_bytes is None else max_bytes - _bytes_in_use(store)
    going = [
        *folders.spare(snapshots, older_than, room),
        *folders.spare(folders.entries("sessions", "pages"), older_than, None),
    ]
    kept = sum(each.size for each in snapshots if each not in going)
    before = store.size() + kept + sum(each.size for each in going)
    checkpoints = {key: size for key, size, stale in store.rows(_CHECKPOINTS, now - 7 * DAY) if stale or key in cuts}
    found = Collected(
        dry_run, events, len(cuts), tuple(str(each.path) for each in going), before, 0, False, len(checkpoints)
    )
    if dry_run:
        freed = body_bytes + sum(checkpoints.values())
        return replace(found, bytes_after=max(min(_bytes_in_use(store), store.size()) - freed, 0) + kept)
    for key, (dropped, last) in cuts.items():
        _drop(store, key, dropped, last)
    for each in going:
        folders.remove(each.path)
    erased = _erase(store, {*checkpoints, *cuts})
    return replace(found, bytes_after=store.size() + kept, erased=erased)


def erase_rested(store: StoreFile) -> None:
    """Erase the text of each session at a reduced level whose last event is over a day old."""
    rested = store.rows(_RESTED, PRIVATE, time.time() - DAY)
    for key, dropped, count in rested:
        with store.writing():
            store.rows("DELETE FROM checkpoints WHERE session = ?", key)
        _drop(store, key, dropped, count)
    if rested:
        store.row("PRAGMA wal_checkpoint(TRUNCATE)")


# A colon sorts just after the digits.
_RESTED = """SELECT key, dropped, count FROM state
    CROSS JOIN sessions ON key = CAST(substr(name, length(?1) + 1) AS INTEGER) CROSS JOIN events ON seq = last
    WHERE name > ?1 AND name < ?1 || ':' AND dropped < count AND at < ?2"""

_BODY_BYTES = "SELECT coalesce(sum(length(body)), 0) FROM events WHERE session = ? AND number <= ?"

_CHECKPOINTS = """SELECT key, length(state), dropped OR at < ? FROM checkpoints
    JOIN sessions ON key = checkpoints.session LEFT JOIN events ON seq = last"""


def _cuts(store: StoreFile, before: float | None, max_bytes: int | None) -> dict[int, tuple[int, int]]:
    """For each session that loses events: the last number already dropped, and the last to drop now."""
    dropped = dict(store.rows("SELECT key, dropped FROM sessions"))
    last = dict(dropped)
    if before is not None:
        # Up to the first event that is young enough, even if a clock set back made later ones look old.
        last |= store.rows(
            """SELECT key, max(dropped, coalesce(
                (SELECT min(number) - 1 FROM events WHERE session = key AND number > dropped AND at > ?), count
            )) FROM sessions""",
            before,
        )
    last |= {key: count for key, _, count in store.rows(_RESTED, PRIVATE, time.time() - DAY)}
    if max_bytes is not None:
        excess = _bytes_in_use(store) - max_bytes - sum(store.row(_BODY_BYTES, *cut)[0] for cut in last.items())
        for key, number, size in _bodies(store):
            if excess <= 0:
                break
            if key in last and number > last[key]:
                last[key] = number
                excess -= size
    return {key: (dropped[key], last[key]) for key in dropped if last[key] > dropped[key]}


def _bodies(store: StoreFile) -> Iterator[tuple[int, int, int]]:
    """The session, number and size of each body, oldest first."""
    sql = "SELECT seq, session, number, length(body) FROM events WHERE seq > ? AND body NOT NULL ORDER BY seq LIMIT ?"
    after = 0
    while rows := store.rows(sql, after, _BATCH):
        after = rows[-1][0]
        yield from (row[1:] for row in rows)


def _bytes_in_use(store: StoreFile) -> int:
    pages, free, size = (store.row(f"PRAGMA {name}")[0] for name in ("page_count", "freelist_count", "page_size"))
    return int((pages - free) * size)


def _drop(store: StoreFile, key: int, dropped: int, last: int) -> None:
    for start in range(dropped, last, _BATCH):
        end = min(start + _BATCH, last)
        with store.writing():
            store.rows(
                "UPDATE events SET body = NULL WHERE session = ? AND number > ? AND number <= ?", key, start, end
            )
            store.rows("UPDATE sessions SET dropped = max(dropped, ?) WHERE key = ?", end, key)
            store.rows("DELETE FROM state WHERE name GLOB ?", f"{MEMO}chain.{key}.*")


def _erase(store: StoreFile, checkpoints: set[int]) -> bool:
    """Rewrite the file, since SQLite leaves what it frees in place. False if a reader kept the old pages alive."""
    with store.writing():
        for key in checkpoints:
            store.rows("DELETE FROM checkpoints WHERE session = ?", key)
    store.rows("VACUUM")
    return not store.row("PRAGMA wal_checkpoint(TRUNCATE)")[0]
