"""One live session's record: its chained events in the store, and the timeline and ledger folded from them.

The store is the truth. What is folded in memory and its checkpoint are only caches of it.
"""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout
from msgspec.structs import replace

import sayso.guard
from sayso import config
from sayso.errors import SaysoError
from sayso.evidence.timeline import Step, Timeline
from sayso.guard.ledger import Ledger
from sayso.issuing.turns import rules_digest
from sayso.model.events import CallEnded, Event, Gap, Noted, Session, TreeSeen
from sayso.session import gaps
from sayso.session.sites import spelt
from sayso.store.redact import clean_event
from sayso.store.store import Store
from sayso.version import __version__

LOCK_SECONDS = 10
POLL_SECONDS = 0.03  # any faster, and many waiting hooks take the processor from the one that they wait for
CHECKOUTS_KEPT = 100
CHECKPOINT_EVERY = 60  # events
CHECKPOINT_AT_LATEST = 600  # for a session that never rests

_Folded = tuple[Timeline, Ledger, dict[str, str]]


@cache
def checkpoint_version() -> str:
    """Covers the source of both folds."""
    sources = sorted(Path(sayso.guard.__path__[0]).rglob("*.py"))
    guard = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]
    return f"{__version__} {rules_digest()} {guard}"


def stored_timeline(store: Store, key: int) -> Timeline:
    """For a reader, which takes no lock and adds nothing."""
    timeline = Timeline(root=spelt(store.session(key).root))
    if found := store.checkpoint(key, checkpoint_version()):
        with suppress(msgspec.DecodeError):
            timeline = msgspec.msgpack.decode(found[1], type=_Folded)[0]
    for event in store.events(key, timeline.events):
        timeline.apply(event)
    return timeline


class Record:
    def __init__(self, session: Session, store: Store) -> None:
        self.store, self.key = store, store.session_key(replace(session, root=spelt(session.root)))
        # A later hook may come from elsewhere.
        self.session = replace(session, root=spelt(store.session(self.key).root))
        self.link = ""
        folder = config.private_folder("sessions", gaps.session_name(session))
        self._lock = FileLock(folder / "lock")
        self._begun = folder / "begun"  # outlives a store that is deleted or set aside
        self._timeline: Timeline | None = None
        self._saved = self._dropped = 0
        self.ledger = Ledger(root=self.session.root)
        self.trees: dict[str, str] = {}  # the latest snapshot of each checkout, by its root; the last seen is last
        self.added: list[tuple[Event, list[Noted]]] = []  # while held: each event, and what the ledger made of it

    @property
    def timeline(self) -> Timeline:
        assert self._timeline is not None, "the record is read only while it is held"
        return self._timeline

    @contextmanager
    def held(self) -> Iterator[None]:
        """No other process adds to the session meanwhile, and the timeline has all that they added before."""
        checkpoint_version()  # slow the first time, so not while others wait
        try:
            with self._lock.acquire(LOCK_SECONDS, poll_interval=POLL_SECONDS):
                self._catch_up()
                self.added.clear()
                self._record_gaps()
                yield
                self.checkpoint(CHECKPOINT_AT_LATEST)
        except BaseException as error:
            self._timeline = None  # it may hold half of an event
            if isinstance(error, Timeout):
                raise SaysoError(f"another hook held this session for over {LOCK_SECONDS} seconds") from None
            raise

    def add(self, event: Event) -> tuple[Event, Step]:
        """Redact, store and fold an event. Returns it as stored."""
        event = clean_event(event if event.at else replace(event, at=round(time.time(), 3)))
        count, self.link = self.store.append(self.key, [event])
        if count == 1:
            self._begun.touch()
        step, remarks = self._fold(event)
        self.added.append((event, remarks))
        return event, step

    def checkpoint(self, behind: int = CHECKPOINT_EVERY) -> None:
        """Save what is folded, if the last checkpoint is that many events behind. It need not be held."""
        if self._timeline and self._timeline.events - self._saved >= behind:
            self._saved = self._timeline.events
            state = msgspec.msgpack.encode((self._timeline, self.ledger, self.trees))
            self.store.save_checkpoint(self.key, self._saved, checkpoint_version(), state, self._dropped)

    def _record_gaps(self) -> None:
        if missed := gaps.marked(self.session):
            self.add(Gap(missed))
            gaps.unmark(self.session)

    def _fold(self, event: Event) -> tuple[Step, list[Noted]]:
        if isinstance(event, CallEnded | TreeSeen) and event.tree:
            self.trees.pop(event.tree.root, None)
            self.trees[event.tree.root] = event.tree.id
            if len(self.trees) > CHECKOUTS_KEPT:
                del self.trees[next(iter(self.trees))]
        step = self.timeline.apply(event)
        return step, self.ledger.apply(event, step)

    def _catch_up(self) -> None:
        count, self.link = self.store.head(self.key)
        dropped = self.store.dropped(self.key)
        if self._timeline is None or self._timeline.events > count or dropped != self._dropped:
            self._dropped = dropped
            self._load()
            if not count and self._begun.exists():
                gaps.mark(self.session, "the store that held the start of this session was deleted or corrupt")
        if self.timeline.events < count:
            for event in self.store.events(self.key, self.timeline.events):
                self._fold(event)

    def _load(self) -> None:
        self._timeline, self.ledger, self._saved = Timeline(root=self.session.root), Ledger(root=self.session.root), 0
        self.trees = {}
        if found := self.store.checkpoint(self.key, checkpoint_version()):
            try:
                self._timeline, self.ledger, self.trees = msgspec.msgpack.decode(found[1], type=_Folded)
            except msgspec.DecodeError:
                return
            self._saved = found[0]
