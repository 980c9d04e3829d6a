"""Who is behind a hook. One Hermes process runs many sessions, their subagents and its own hidden reviews."""

import threading
from dataclasses import dataclass, field
from typing import TypeVar

from sayso.hosts.hermes import runtime
from sayso.hosts.hermes.tools import Calls
from sayso.hosts.paths import event_path
from sayso.model.events import Call, Session

KEPT = 512  # of sessions, of tasks, and of one agent's calls under way
V = TypeVar("V")


@dataclass
class TurnMemory:
    """What is carried from one hook of a turn to the next."""

    tokens: int = 0
    judged: str | None = None  # the answer that has its receipt
    verdict: str = ""  # on that answer, for the user
    sent_back: bool = False
    footer: str = ""
    shortened: dict[str, str] = field(default_factory=dict)  # by call


@dataclass
class HermesAgent:
    session: Session
    calls: Calls
    name: str = ""  # empty for the main agent
    lock: threading.Lock = field(default_factory=threading.Lock)  # shared by all agents of a session
    turn: TurnMemory = field(default_factory=TurnMemory)
    running: dict[str, list[Call]] = field(default_factory=dict)
    unsaid: list[str] = field(default_factory=list)  # context from hooks that cannot carry it
    notices: list[str] = field(default_factory=list)  # for the user, with the next footer
    review_spoke_last: bool = False
    summary: str | None = None  # a digest of what compaction left; None until this process has seen a prompt


class HermesAgents:
    """Safe on any thread. An `Agent` is not: its lock must be held."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._by_session: dict[str, HermesAgent] = {}
        self._by_task: dict[str, HermesAgent] = {}
        self._reviews: dict[str, None] = {}

    def known(self, session_id: str, task_id: str = "") -> HermesAgent | None:
        """A script's calls name only their task, and so may the first call after a compaction renames the session."""
        with self._lock:
            return self._by_session.get(session_id) or self._by_task.get(task_id)

    def find(self, session_id: str, task_id: str = "", *, by_task: bool = True) -> HermesAgent:
        with self._lock:
            agent = self.known(session_id, task_id * by_task) or _main(session_id or task_id or "unnamed")
            keep(self._by_session, session_id or agent.name or agent.session.id, agent)
            if task_id:
                keep(self._by_task, task_id, agent)
            return agent

    def delegated(self, parent_id: str, child_id: str) -> None:
        with self._lock:
            parent = self.find(parent_id)
            keep(
                self._by_session, child_id, HermesAgent(parent.session, Calls(parent.calls.cwd), child_id, parent.lock)
            )

    def note_review(self, task_id: str) -> None:
        with self._lock:
            keep(self._reviews, task_id, None)

    def is_review(self, session_id: str, task_id: str) -> bool:
        """A review borrows its session's id. Where a hook names no task, it follows on the last model call."""
        with self._lock:
            if task_id:
                return task_id in self._reviews
            return (agent := self.known(session_id)) is not None and agent.review_spoke_last


def _main(session_id: str) -> HermesAgent:
    root = event_path(runtime.project())
    return HermesAgent(Session("hermes", session_id, root, str(runtime.hermes_home() / "state.db")), Calls(root))


def keep(records: dict[str, V], key: str, value: V) -> None:
    """As the newest, in place of the oldest once there are too many."""
    records.pop(key, None)
    records[key] = value
    if len(records) > KEPT:
        del records[next(iter(records))]
