"""The guard in a live session."""

from collections.abc import Callable
from pathlib import Path

from sayso.checks.declared.project import Project
from sayso.config import Settings
from sayso.engine.chat import Model
from sayso.engine.place import danger_in
from sayso.engine.record import Record
from sayso.guard.settings import read
from sayso.model import events as e
from sayso.model.replies import MARK, Action, Delivery, Reply


class LiveGuard:
    def __init__(self, record: Record, pinned: Callable[[], Project]) -> None:
        self._record, self._pinned = record, pinned

    def begin(self, delivery: Delivery, settings: Settings, model: Model | None) -> tuple[e.Event, ...]:
        self._delivery, self._settings = delivery, read(settings.guard, self._pinned().guard)[0]
        return delivery.events

    def answer(self, event: e.Event, stored: e.Event) -> Reply:
        if not isinstance(event, e.CallStarted) or not isinstance(stored, e.CallStarted) or not event.call.command:
            return Reply()
        action = self._settings.on_danger
        danger = danger_in(event.call.command, Path(event.call.cwd or "."), self._settings.rules)
        if danger is None:
            return Reply()
        self._record.add(e.Noted("dangerous_command", {"rule": danger.rule, "action": action}))
        text = f"{MARK} {danger.reason}"
        if action in ("allow", "warn"):
            return Reply(context=text if action == "warn" else "")
        if action == "approve" and self._delivery.can_ask:
            return Reply(Action.ASK, text)
        self._record.add(e.CallEnded(stored.call, e.Result(e.Status.REFUSED), agent=event.agent))
        return Reply(Action.DENY, text)

    def finish(self) -> None:
        pass
