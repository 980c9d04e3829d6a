"""The guard in a live session: it is given the disk, git, the model and the record here."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from sayso import config
from sayso.checks.declared.project import Project
from sayso.engine import gaps
from sayso.engine.chat import Model
from sayso.engine.classifier import classify
from sayso.engine.place import place
from sayso.engine.record import Record
from sayso.guard import audit
from sayso.guard.calls import brief, digest
from sayso.guard.dangerous import Place
from sayso.guard.decide import Attempt, Decision, GuardState, alias_news, decide, follow_up
from sayso.guard.questions import Answers, Classify, Exists, IsClean, Question
from sayso.guard.settings import GuardSettings, read
from sayso.guard.shorten import shortened
from sayso.guard.speech import speak
from sayso.model import events as e
from sayso.model.replies import Action, Delivery, Reply
from sayso.model.text import printable
from sayso.store.redact import redact
from sayso.workspace.git import Repository


def declared_checks(project: Project) -> list[str]:
    """The commands that run them, required ones first."""
    return [f"sayso run {shlex.quote(each.id)}" for each in sorted(project.checks, key=lambda each: not each.required)]


class LiveGuard:
    """For each delivery: `begin`, then `answer` for each event once it is recorded, then `finish`."""

    def __init__(self, record: Record, pinned: Callable[[], Project]) -> None:
        self._record, self._pinned = record, pinned
        self._tables: tuple[dict[str, Any], dict[str, Any]] = ({}, {})
        self._settings = GuardSettings()
        self._guard_warnings: list[str] = []

    def begin(
        self, delivery: Delivery, settings: config.Settings, model: Model | None, warnings: Iterable[str]
    ) -> tuple[e.Event, ...]:
        self._delivery, self._model = delivery, model
        if (tables := (settings.guard, self._pinned().guard)) != self._tables:
            self._tables, (self._settings, self._guard_warnings) = tables, read(*tables)
        self._trouble = "; ".join((*warnings, *self._guard_warnings))
        for event in delivery.events:
            if isinstance(event, e.CallStarted | e.CallEnded):
                self._recorded(Decision(notes=alias_news(self._state(event), event.call)))
        return delivery.events

    def answer(self, event: e.Event, stored: e.Event) -> Reply:
        state, delivery, reply = self._state(stored), self._delivery, Reply()
        if isinstance(event, e.CallStarted) and isinstance(stored, e.CallStarted):
            cwd = event.call.cwd or self._record.session.root
            where = replace(self._place, cwd=cwd, root=self._record.timeline.tree_root)
            reply = self._settled(partial(decide, state, Attempt(event.call, stored.call, where, delivery.can_ask)))
            if reply.action is Action.DENY:  # no host need report back on a call that never ran
                self._record.add(e.CallEnded(stored.call, e.Result(e.Status.REFUSED), agent=stored.agent))
        elif isinstance(event, e.CallEnded):
            number = self._record.timeline.events
            self._settled(partial(follow_up, state))
            if delivery.can_shorten and len(event.result.output) > self._settings.summary_threshold_chars:
                reply = Reply(output=self._shortened(event, number))
        if event is not delivery.events[-1] or reply.action is not Action.PASS:
            return reply
        speech = speak(state, prompted=isinstance(event, e.Prompted)) if delivery.can_inform else Decision()
        context = self._recorded(speech).context
        return replace(reply, context=context, notice=reply.notice or self._bad_settings())

    def finish(self) -> None:
        """Copy the audit trail, if the operator asked for that."""
        settings, record = self._settings, self._record
        if not (settings.audit_enabled and settings.audit_log_path and record.added):
            return
        rows = [row for added in record.added for row in audit.rows(record.session.id, *added, record.ledger)]
        try:
            # Not from the project: a log that grew there would make every declared check stale.
            path = config.home() / os.path.expanduser(settings.audit_log_path)
            path.parent.mkdir(parents=True, exist_ok=True)
            # The path may lie where the agent could put a link or a pipe.
            extra = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
            with open(path, "ab", opener=lambda name, flags: os.open(name, flags | extra, 0o600)) as file:
                file.write("".join(json.dumps(row) + "\n" for row in rows).encode())
        except (OSError, ValueError) as error:
            gaps.log(f"the guard's audit copy could not be written: {error}")

    def _settled(self, judge: Callable[[Answers], Decision]) -> Reply:
        answers: dict[Question, Any] = {}
        while (decision := judge(answers)).questions:
            answers |= {question: self._look(question) for question in decision.questions}
        return self._recorded(decision)

    def _recorded(self, decision: Decision) -> Reply:
        for note in decision.notes:
            self._record.add(note)
        return decision.reply

    def _look(self, question: Question) -> object:
        match question:
            case Exists():
                return os.path.exists(os.path.expanduser(question.path))
            case IsClean():
                repository = Repository.find(Path(question.root))
                return repository and repository.is_clean()
            case Classify():
                return classify(json.loads(question.text), self._settings, self._model)

    @cached_property
    def _place(self) -> Place:
        root = Path(self._record.session.root)
        return place(root, root)

    def _state(self, event: e.Event) -> GuardState:
        return GuardState(self._record.ledger, self._settings, event.agent, declared_checks(self._pinned()))

    def _bad_settings(self) -> str:
        """Told to the user once, and again if they change."""
        told = {"digest": digest(self._trouble)}
        if not self._trouble or self._record.timeline.notes.get("bad_settings") == told:
            return ""
        self._record.add(e.Noted("bad_settings", told))
        return printable(f"sayso: {brief(redact(self._trouble), 1000)}")

    def _shortened(self, event: e.CallEnded, number: int) -> str | None:
        program = ["sayso"] if shutil.which("sayso") else [sys.executable, "-m", "sayso"]
        rest = shlex.join([*program, "ledger", self._record.session.id, "--output", str(number)])
        short = shortened(event.call, event.result, self._settings.summary_threshold_chars, rest)
        if short is not None:
            sizes = {"from": str(len(event.result.output)), "to": str(len(short))}
            self._record.add(e.Noted("tool_result_summarized", sizes, agent=event.agent))
        return short
