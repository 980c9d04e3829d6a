"""Who is behind a hook. One Hermes process runs many sessions, their subagents and its own hidden reviews."""

from dataclasses import dataclass, field
from typing import TypeVar

from sayso.hosts.hermes import runtime
from sayso.hosts.hermes.tools import Calls
from sayso.hosts.paths import event_path
from sayso.model.events import Call, Session

KEPT = 512  # of sessions, of tasks, and of one agent's calls under way
_LOCAL = ("cli", "tui", "desktop")
V = TypeVar("V")


@dataclass
class Turn:
    """What is carried from one hook of a turn to the next."""

    tokens: int = 0
    judged: str | None = None  # the answer that has its receipt
    notice: str = ""
    sent_back: bool = False
    footer: str = ""
    shortened: dict[str, str] = field(default_factory=dict)  # by call


@dataclass
class Agent:
    session: Session
    calls: Calls
    name: str = ""  # empty for the main agent
    turn: Turn = field(default_factory=Turn)
    running: dict[str, list[Call]] = field(default_factory=dict)
    unsaid: list[str] = field(default_factory=list)  # context from hooks that cannot carry it
    review_spoke_last: bool = False


class Agents:
    def __init__(self) -> None:
        self._by_session: dict[str, Agent] = {}
        self._by_task: dict[str, Agent] = {}
        self._reviews: dict[str, None] = {}
        self.at_terminal = ""  # the latest session that a person at this machine began

    def known(self, session_id: str, task_id: str = "") -> Agent | None:
        """A script's calls name only their task, and so may the first call after a compaction renames the session."""
        return self._by_session.get(session_id) or self._by_task.get(task_id)

    def find(self, session_id: str, task_id: str = "") -> Agent:
        agent = self.known(session_id, task_id) or _main(session_id or task_id or "unnamed")
        keep(self._by_session, session_id or agent.name or agent.session.id, agent)
        if task_id:
            keep(self._by_task, task_id, agent)
        return agent

    def prompted(self, session_id: str, task_id: str, platform: str) -> Agent:
        self._by_task.pop(task_id, None)  # some callers give every session the same task id
        agent = self.find(session_id, task_id)
        agent.turn, agent.review_spoke_last = Turn(), False
        if platform in _LOCAL:
            self.at_terminal = agent.session.id
        return agent

    def delegated(self, parent_id: str, child_id: str) -> None:
        parent = self.find(parent_id)
        keep(self._by_session, child_id, Agent(parent.session, Calls(parent.calls.cwd), child_id))

    def note_review(self, task_id: str) -> None:
        keep(self._reviews, task_id, None)

    def is_review(self, session_id: str, task_id: str) -> bool:
        """A review borrows its session's id. Where a hook names no task, it follows on the last model call."""
        told = runtime.in_review()
        if told or task_id:
            return told or task_id in self._reviews
        agent = self.known(session_id)
        return told is None and agent is not None and agent.review_spoke_last


def _main(session_id: str) -> Agent:
    root = event_path(runtime.project())
    return Agent(Session("hermes", session_id, root, str(runtime.hermes_home() / "state.db")), Calls(root))


def keep(records: dict[str, V], key: str, value: V) -> None:
    """As the newest, in place of the oldest once there are too many."""
    records.pop(key, None)
    records[key] = value
    if len(records) > KEPT:
        del records[next(iter(records))]
