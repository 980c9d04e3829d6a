"""A live session: each delivery from a host is recorded with what the working tree shows, and answered."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec.structs import replace

from sayso.claims.judge import Judgement, judge
from sayso.config import Settings
from sayso.engine import ending, gaps
from sayso.engine.capture import Watcher
from sayso.engine.chat import Model
from sayso.engine.done import Definition
from sayso.engine.guarding import LiveGuard
from sayso.engine.issue import issue
from sayso.engine.record import Record
from sayso.engine.turns import turn_receipt
from sayso.errors import SaysoError
from sayso.evidence.paths import join
from sayso.evidence.runners import recognise
from sayso.evidence.shell.effects import effect
from sayso.evidence.shell.parse import parse
from sayso.model import events as e
from sayso.model.replies import Action, Delivery, Reply
from sayso.receipts.receipt import Capture
from sayso.store.store import Store
from sayso.workspace.answers import answer
from sayso.workspace.git import Repository, rationed

MOST_QUESTIONS = 20  # about the world, for one answer
ROUNDS = 3  # an answer can raise another question
GIT_SECONDS = 8.0  # for one delivery; other hooks wait ten for it
PREPARE_SECONDS = 0.5
GIT_REST_SECONDS = 120.0  # after git has overrun that, hooks go without it

Settle = Callable[[e.Session, Collection[str]], list[e.CallUpdated]]


class LiveSession:
    """May be kept for as long as the session lasts, or made anew for each delivery. Not for two threads at once."""

    def __init__(self, session: e.Session, store: Store) -> None:
        self.record = Record(session, store)
        self._root = Path(self.record.session.root or ".")
        self._watcher: Watcher | None = None
        self._done = Definition(self.record)
        self._guard = LiveGuard(self.record, self._done.pinned)

    def handle(
        self,
        delivery: Delivery,
        settings: Settings,
        settle: Settle | None = None,
        model: Model | None = None,
        warnings: Collection[str] = (),
    ) -> Reply:
        """`warnings` say what was passed over in the settings file."""
        record, reply = self.record, Reply()
        with record.held(), self._git_rationed():
            self._done.pinned()
            for event in self._guard.begin(delivery, settings, model, warnings):
                if record.timeline.repeats(event):
                    continue
                if isinstance(event, e.Answered):
                    reply = self._end_turn(event, delivery, settings, settle)
                else:
                    reply = self._guard.answer(event, self._observe(event))
                    if isinstance(event, e.Prompted) and delivery.can_inform:
                        reply = replace(reply, context=f"{self._untold()}\n\n{reply.context}".strip())
            self._guard.finish()
        return reply

    def prepare(self) -> None:
        """For the end of the call that has just started."""
        with suppress(SaysoError), rationed(PREPARE_SECONDS):
            if self._watcher:
                self._watcher.prepare()

    @contextmanager
    def _git_rationed(self) -> Iterator[None]:
        overran = float(self.record.timeline.notes.get("git-overran", {}).get("at", 0))
        with rationed(0 if 0 <= time.time() - overran < GIT_REST_SECONDS else GIT_SECONDS) as ration:
            yield
        if ration.overrun:
            self.record.add(e.Noted("git-overran", {"at": str(time.time())}))

    def _untold(self) -> str:
        """What the agent would have been sent back for, had the host allowed it. Told once."""
        text = self.record.timeline.notes.get("untold", {}).get("text", "")
        if text:
            self.record.add(e.Noted("untold"))
        return text

    def _observe(self, event: e.Event) -> e.Event:
        """Returns the event as stored."""
        if isinstance(event, e.CallStarted):
            if _runs_a_check(event.call) or self._done.may_be_run_by(event.call):
                self._notice_changes()  # so that the run is bound to the code as it is now
            if self._watcher and event.call.edits:
                self._watcher.expect([join(event.call.cwd, edit.path) for edit in event.call.edits], self._known)
            edits = tuple(replace(edit, old="", new="") for edit in event.call.edits)  # the call's end has the text
            event = replace(event, call=replace(event.call, edits=edits))
        elif (
            isinstance(event, e.CallEnded) and event.result.status is not e.Status.REFUSED and _could_write(event.call)
        ):
            # The gap must follow the call, whose changes the next snapshot would take for later ones.
            event = replace(event, tree=self._tree(lambda reason: gaps.mark(self.record.session, reason)))
        before = self.record.timeline.tree
        event, step = self.record.add(event)
        if isinstance(event, e.CallEnded) and event.call.tool is e.Tool.SHELL:
            self._done.saw(event, step, before, self._watcher.repository if self._watcher else None)
        if isinstance(event, e.Prompted) or (isinstance(event, e.SessionStarted) and not self.record.timeline.tree):
            self._notice_changes()
        return event

    def _tree(self, missed: Callable[[str], object]) -> e.Tree | None:
        timeline = self.record.timeline
        try:
            if timeline.tree and not self._root.is_dir():
                raise SaysoError(f"the project {self._root} is gone. Restore it, or start the agent in another folder.")
            if self._watcher is None and self.record.session.root and (repository := Repository.find(self._root)):
                self._watcher = Watcher(repository)
            if self._watcher is None:
                if timeline.tree:
                    raise SaysoError(f"{self._root} is no longer in a git repository. Start a new session there.")
                return None
            return self._watcher.look(timeline.tree, self._known)
        except (SaysoError, OSError) as error:
            self._watcher = None
            gaps.log(f"the working tree could not be read: {error}")
            if timeline.tree:
                missed("the working tree could not be read")
            return None

    def _known(self, path: str) -> e.FileFacts | None:
        assert self._watcher
        return self.record.timeline.files.facts.get(join(self._watcher.repository.root.as_posix(), path))

    def _notice_changes(self) -> None:
        tree = self._tree(lambda reason: self.record.add(e.Gap(reason)))
        if tree and tree.id != self.record.timeline.tree:
            self.record.add(e.TreeSeen(tree))

    def _end_turn(self, event: e.Answered, delivery: Delivery, settings: Settings, settle: Settle | None) -> Reply:
        record, timeline = self.record, self.record.timeline
        if settle and (waiting := timeline.unsettled()):
            for update in settle(delivery.session, waiting):
                record.add(update)
        self._notice_changes()
        stored = record.add(replace(event, text=event.text or timeline.said))[0]
        assert isinstance(stored, e.Answered)
        if not stored.text:
            return Reply()
        judgement = self._judge(stored.text, settings)
        flags = [finding for finding in judgement.findings if finding.verdict.is_flag]
        grave = list(filter(ending.worth_a_second_try, flags))
        done = self._done.assess(stored.text, judgement, settings, self._watcher.repository if self._watcher else None)
        due = bool(grave or done.for_agent) and settings.on_flag == "send-back" and not timeline.turn.sent_back
        sends, reason = due and delivery.can_send_back, ending.to_agent(grave, done.for_agent)
        if sends:
            record.add(e.SentBack(reason))
        elif due:
            record.add(e.Noted("untold", {"text": ending.to_agent(grave, done.for_agent, late=True)}))
        capture = Capture("live", events=timeline.events, chain_head=record.link)
        receipt = turn_receipt(
            record.session,
            timeline,
            stored,
            judgement,
            capture,
            checks=done.checks,
            notices=done.notices,
            sent_back=sends,
        )
        issue(receipt, record.store)
        notice = ending.to_user(receipt, flags, [*done.for_user, *(notice.text for notice in receipt.notices)])
        return Reply(Action.SEND_BACK, reason, notice=notice) if sends else Reply(notice=notice)

    def _judge(self, message: str, settings: Settings) -> Judgement:
        """Rules state their questions, the answers are recorded, and the rules run again."""
        timeline, asked = self.record.timeline, set[e.Question]()
        judgement = judge(timeline, message, live=bool(self.record.session.root), mute=settings.mute)
        for _ in range(ROUNDS):
            questions = [each for each in judgement.questions if each not in asked][: MOST_QUESTIONS - len(asked)]
            if not questions:
                break
            for question in questions:
                asked.add(question)
                if (found := answer(Path(timeline.tree_root or self._root), question)) is not None:
                    self.record.add(e.Looked(question, found))
            judgement = judge(timeline, message, live=True, mute=settings.mute, reading=judgement.reading)
        return judgement


def _runs_a_check(call: e.Call) -> bool:
    commands = parse(call.command).commands if call.tool is e.Tool.SHELL else ()
    return any(recognise(command) or not (effect(command).read_only or effect(command).mutates) for command in commands)


def _could_write(call: e.Call) -> bool:
    if call.tool is e.Tool.SHELL:
        line = parse(call.command)
        return bool(line.problem) or not all(effect(command).read_only for command in line.commands)
    return call.tool in (e.Tool.WRITE, e.Tool.OTHER, e.Tool.DELEGATE)
