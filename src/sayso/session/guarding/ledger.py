"""The guard's ledger of a stored session, folded again from its events."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sayso.checks.declared.project import DeclaredProject, load
from sayso.errors import SaysoError
from sayso.evidence.timeline import Timeline
from sayso.guard import audit, cards
from sayso.guard.ledger import Ledger
from sayso.guard.suggestions import suggestions
from sayso.model.events import CallEnded, Session
from sayso.session.guarding.watch import declared_checks
from sayso.store.store import Store


class StoredSession:
    def __init__(self, store: Store, prefix: str | None) -> None:
        found = store.find_session(prefix)
        if found is None:
            raise SaysoError(
                f"no session's id begins {prefix!r}; leave the id out for the latest"
                if prefix
                else "no session has been recorded yet; `sayso init` wires sayso into your agents"
            )
        self._store, self._key = store, found[0]
        self.session: Session = found[1]
        self.ledger = Ledger(root=self.session.root)

    def trail(self) -> Iterator[dict[str, Any]]:
        """The audit rows. `ledger` follows them."""
        timeline, self.ledger = Timeline(root=self.session.root), Ledger(root=self.session.root)
        for event in self._store.events(self._key):
            yield from audit.rows(self.session.id, event, self.ledger.apply(event, timeline.apply(event)), self.ledger)

    def state(self) -> dict[str, Any]:
        counts = {"advisory": 0, "spoken": 0, "tool_decision": 0}
        for row in self.trail():
            if row["event"] in counts:
                counts[row["event"]] += 1
                counts["spoken"] += row.get("spoken", 0)
        ledger, forced = self.ledger, self.ledger.forced
        return {
            "host": self.session.host,
            "session": self.session.id,
            "project": self.session.root,
            "request": ledger.request,
            "calls": ledger.calls,
            **audit.summary(ledger),
            "mode": forced.mode if forced else None,
            "last_block": cards.message(ledger.last_block, ledger.root) if ledger.last_block else None,
            "next": cards.next_step(ledger),
            "suggestions": suggestions(ledger, declared_checks(_project(self.session.root))),
            "advisories": {"recorded": counts["advisory"], "spoken": counts["spoken"]},
            "blocks": counts["tool_decision"],
        }

    def output(self, number: int) -> str:
        event = next(iter(self._store.events(self._key, number - 1)), None)
        if not isinstance(event, CallEnded):
            raise SaysoError(f"event {number} of this session is not a call's result, or `sayso gc` has dropped it")
        return event.result.output


def _project(root: str) -> DeclaredProject:
    try:
        return load(Path(root)) if root else DeclaredProject(root)
    except (SaysoError, OSError):
        return DeclaredProject(root)  # the ledger is still worth showing; `sayso status` says what is wrong
