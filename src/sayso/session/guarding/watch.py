"""The guard in a live session: it is given the disk, git, the model and the record here."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from sayso import config
from sayso.chat import Model
from sayso.checks.declared.project import DeclaredProject, load
from sayso.errors import SaysoError
from sayso.evidence.paths import join
from sayso.evidence.shell.effects import only_reads
from sayso.evidence.shell.parse import parse
from sayso.guard import audit
from sayso.guard.aliases import seen_as
from sayso.guard.calls import brief, digest
from sayso.guard.dangerous import Place
from sayso.guard.decide import Attempt, Decision, GuardState, alias_news, decide, decide_unrecorded, follow_up
from sayso.guard.settings import GuardSettings, read
from sayso.guard.shorten import shortened
from sayso.guard.speech import speak
from sayso.hosts.registry import HOSTS
from sayso.model import events as e
from sayso.model.findings import Notice
from sayso.model.replies import Action, Delivery, Reply
from sayso.model.text import printable
from sayso.session import gaps
from sayso.session.guarding.classifier import classify
from sayso.session.guarding.handiwork import Handiwork
from sayso.session.guarding.ledger_privacy import reduced
from sayso.session.guarding.place import Surroundings, place
from sayso.session.record import Record
from sayso.store.exposure import shows
from sayso.store.redact import redact
from sayso.workspace.identity import real


def declared_checks(project: DeclaredProject) -> list[str]:
    """The commands that run them, required ones first."""
    return [f"sayso run {shlex.quote(each.id)}" for each in sorted(project.checks, key=lambda each: not each.required)]


def guard_unrecorded(delivery: Delivery, settings: config.Settings) -> Reply:
    """For a call whose hook could not use the store. A block must hold all the same."""
    event, root = delivery.events[-1] if delivery.events else None, delivery.session.root or "."
    if not isinstance(event, e.CallStarted):
        return Reply()
    where = place(root)
    project = where.root or where.cwd
    attempt = Attempt(event.call, event.call, replace(where, cwd=real(event.call.cwd or root)), delivery.can_ask)
    judge = partial(decide_unrecorded, read(settings.guard, _tightening(delivery.session))[0], attempt)
    reply = Surroundings(project, Handiwork(delivery.session, project)).settled(judge).reply
    return replace(reply, reason=redact(reply.reason), notice=redact(reply.notice))


class LiveGuard:
    """For each delivery: `begin`, then `answer` for each event once it is recorded, then `finish`."""

    def __init__(self, record: Record, pinned: Callable[[], DeclaredProject]) -> None:
        self._record, self._pinned = record, pinned
        self._tables: tuple[dict[str, Any], dict[str, Any]] | None = None
        self._settings = GuardSettings()
        self._guard_warnings: list[str] = []
        self._known_place: Place | None = None

    def begin(
        self, delivery: Delivery, settings: config.Settings, model: Model | None, warnings: Iterable[str]
    ) -> tuple[e.Event, ...]:
        self._delivery, self._model = delivery, model
        if self._known_place and not self._known_place.root:  # the project may become a repository at any time
            self._known_place = None
        if (tables := (settings.guard, self._pinned().guard)) != self._tables:
            self._tables, (self._settings, self._guard_warnings) = tables, read(*tables)
            with suppress(OSError):
                _pinned_copy(self._record.session).write_text(json.dumps(tables[1], default=str))
        self._trouble = "; ".join((*warnings, *self._guard_warnings))
        for event in delivery.events:
            if isinstance(event, e.CallStarted | e.CallEnded):
                self._recorded(Decision(notes=alias_news(self._state(event), event.call)))
        host, starts = (
            HOSTS.get(delivery.session.host),
            any(isinstance(each, e.SessionStarted) for each in delivery.events),
        )
        unseen = host and host.hides_resumes and not (self._record.ledger.begun or starts)
        return (e.SessionStarted("resume"), *delivery.events) if unseen else delivery.events

    def answer(self, event: e.Event, stored: e.Event) -> Reply:
        state, delivery, reply = self._state(stored), self._delivery, Reply()
        if isinstance(event, e.CallStarted) and isinstance(stored, e.CallStarted):
            reply = self._before(state, event.call, stored.call)
            if reply.action is Action.DENY:  # no host need report back on a call that never ran
                self._record.add(e.CallEnded(stored.call, e.Result(e.Status.REFUSED), agent=stored.agent))
        elif isinstance(event, e.CallEnded):
            number = self._record.timeline.events
            self._handiwork().call_ends(event.call)
            self._recorded(Surroundings(self._project).settled(partial(follow_up, state)))
            if delivery.can_shorten and 0 < self._settings.summary_threshold_chars < len(event.result.output):
                reply = Reply(output=self._shortened(event, number))
        if event is not delivery.events[-1] or reply.action is not Action.PASS:
            return reply
        speech = speak(state, prompted=isinstance(event, e.Prompted)) if delivery.can_inform else Decision()
        context = self._recorded(speech).context
        return replace(reply, context=context, notice=reply.notice or self._bad_settings())

    def new_turn(self, is_too_large: Callable[[str], bool]) -> Callable[[], None]:
        """The work of noting whose the uncommitted files are. It does not touch the record, so any thread may do it."""
        return partial(self._handiwork().new_turn, too_large=is_too_large(self._project))

    def finish(self) -> None:
        """Copy the audit trail, if the operator asked for that."""
        settings, record = self._settings, self._record
        if not (settings.audit_enabled and settings.audit_log_path and record.added):
            return
        level = record.store.privacy(record.key)
        trail = (row for added in record.added for row in audit.rows(record.session.id, *added, record.ledger))
        rows = [reduced(row, level) for row in trail]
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

    def notices(self) -> tuple[Notice, ...]:
        """For the turn's receipt."""
        ran = dict.fromkeys(self._record.ledger.dangers_run)
        return tuple(Notice("dangerous-command", f"a dangerous command ran, {each}") for each in ran)

    def _before(self, state: GuardState, asked: e.Call, stored: e.Call) -> Reply:
        where = replace(self._place, cwd=real(asked.cwd)) if asked.cwd else self._place
        handiwork = self._handiwork()
        around = Surroundings(self._project, handiwork, partial(classify, settings=self._settings, model=self._model))
        attempt = Attempt(asked, stored, where, self._delivery.can_ask)
        reply = self._recorded(around.settled(partial(decide, state, attempt)))
        if reply.action is not Action.DENY and _may_write(seen_as(asked, state.ledger.aliases)):
            trees = [each.tree for each, _ in self._record.added if isinstance(each, e.TreeSeen) and not each.by_call]
            changed = [join(tree.root, change.path) for tree in trees for change in tree.changes]
            handiwork.call_starts(asked, (where.cwd, *around.named()), changed)
        return reply

    def _handiwork(self) -> Handiwork:
        return Handiwork(self._record.session, self._project)

    def _recorded(self, decision: Decision) -> Reply:
        for note in decision.notes:
            self._record.add(note)
        return decision.reply

    @property
    def _place(self) -> Place:
        if not self._known_place:
            self._known_place = place(self._record.session.root or ".")
        return self._known_place

    @property
    def _project(self) -> str:
        return self._place.root or self._place.cwd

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
        if self._record.store.privacy(self._record.key) != "full" or shows(event.call):
            return None  # `ledger --output` could not give the rest
        program = ["sayso"] if shutil.which("sayso") else [sys.executable, "-m", "sayso"]
        rest = shlex.join([*program, "ledger", self._record.session.id, "--output", str(number)])
        short = shortened(event.call, event.result, self._settings.summary_threshold_chars, rest)
        if short is not None:
            sizes = {"from": str(len(event.result.output)), "to": str(len(short))}
            self._record.add(e.Noted("tool_result_summarized", sizes, agent=event.agent))
        return short


def _pinned_copy(session: e.Session) -> Path:
    """Of the project's `[guard]` table, for when the store that holds it is out of reach."""
    return config.home() / "sessions" / gaps.session_name(session) / "guard.json"


def _tightening(session: e.Session) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        return dict(json.loads(_pinned_copy(session).read_text()))
    with suppress(SaysoError, OSError):  # the session has not been recorded at all
        return load(Path(session.root or "."), lenient=True).guard
    return {}


def _may_write(call: e.Call) -> bool:
    if call.tool is e.Tool.SHELL:
        return not only_reads(parse(call.command))
    return call.tool in (e.Tool.WRITE, e.Tool.OTHER)
