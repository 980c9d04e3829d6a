"""A live session: each delivery from a host is recorded with what the working tree shows, and answered."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from sayso.chat import Model
from sayso.claims.judge import Judgement, judge
from sayso.claims.reading.sentences import Reading
from sayso.config import Settings, switch
from sayso.errors import SaysoError
from sayso.issuing.issue import issue
from sayso.issuing.turns import turn_receipt
from sayso.model import events as e
from sayso.model.findings import Kind
from sayso.model.replies import Action, Delivery, Reply
from sayso.receipts.receipt import Capture
from sayso.session import ending, proofs, pushes, sites
from sayso.session.checkouts import Checkouts
from sayso.session.done.definition import Definition
from sayso.session.guarding.watch import LiveGuard
from sayso.session.publishing import Publications
from sayso.session.record import Record
from sayso.store.store import Store
from sayso.workspace.answers import answer_among
from sayso.workspace.git import meanwhile, rationed

MOST_QUESTIONS = 30  # about the world, for one answer
ROUNDS = 4  # an answer can raise another question
GIT_SECONDS = 8.0  # for one delivery; other hooks wait ten for it
PREPARE_SECONDS = 0.5
GIT_REST_SECONDS = 120.0  # after git has overrun that, hooks go without it

Settle = Callable[[e.Session, Collection[str]], list[e.CallUpdated]]


class LiveSession:
    """May be kept for as long as the session lasts, or made anew for each delivery. Not for two threads at once."""

    def __init__(self, session: e.Session, store: Store) -> None:
        self.record = Record(session, store)
        self._root = Path(self.record.session.root or ".")
        self._checkouts = Checkouts(self.record)
        self._done = Definition(self.record)
        self._guard = LiveGuard(self.record, self._done.pinned)
        self._pushed = ""  # what the agent should hear of the latest call's push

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
        self._checkouts.left_alone = lambda folder: switch.covers([*settings.exclude, *switch.paused()], folder)
        with record.held(), self._git_rationed():
            self._done.pinned()
            for event in self._guard.begin(delivery, settings, model, warnings):
                if record.timeline.repeats(event):
                    continue
                if isinstance(event, e.Answered):
                    reply = self._end_turn(event, delivery, settings, settle)
                else:
                    reply = self._answer(event, settings)
                    if isinstance(event, e.Prompted) and delivery.can_inform:
                        reply = replace(reply, context=f"{self._untold()}\n\n{reply.context}".strip())
            self._guard.finish()
        return reply

    def prepare(self) -> None:
        """For the end of the call that has just started."""
        with suppress(SaysoError), rationed(PREPARE_SECONDS):
            self._checkouts.prepare()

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

    def _answer(self, event: e.Event, settings: Settings) -> Reply:
        publications = Publications(self.record, settings, self._judge)
        if isinstance(event, e.CallEnded):
            self._pushed = ""
            stored, told = publications.around(event, partial(self._observe, event))
            reply = self._guard.answer(event, stored)
            return replace(reply, context="\n\n".join(filter(None, (told, self._pushed, reply.context))))
        stored = self._observe(event)
        reply = self._guard.answer(event, stored)
        if isinstance(stored, e.CallStarted) and reply.action is Action.PASS:
            refusal = publications.before(stored)
            return replace(reply, action=refusal.action, reason=refusal.reason) if refusal.reason else reply
        return reply

    def _observe(self, event: e.Event) -> e.Event:
        """Returns the event as stored."""
        if isinstance(event, e.CallEnded):
            return self._call_ended(replace(event, call=sites.respelt(event.call)))
        if isinstance(event, e.CallStarted):
            call = sites.respelt(event.call)
            if (checks := sites.runs_a_check(call) or self._done.may_be_run_by(call)) or sites.could_write(call):
                self._checkouts.before(call, afresh=checks or sites.writes_unnamed(call))
            edits = tuple(replace(edit, old="", new="") for edit in call.edits)  # the call's end has the text
            event = replace(event, call=replace(call, edits=edits))
        event, _ = self.record.add(event)
        if isinstance(event, e.Prompted) and event.human:
            with meanwhile(self._guard.new_turn(self._checkouts.is_too_large)):
                self._checkouts.notice_changes()
            self._note_proofs()
        elif isinstance(event, e.Prompted) or (isinstance(event, e.SessionStarted) and not self.record.trees):
            self._checkouts.notice_changes()
        return event

    def _call_ended(self, event: e.CallEnded) -> e.Event:
        before, others = dict(self.record.trees), list[e.TreeSeen]()
        if event.result.status is not e.Status.REFUSED and sites.could_write(event.call):
            # Some hosts report the folder that a command ended in, after its own `cd`.
            started = self.record.timeline.open.get(event.call.key)
            tree, others = self._checkouts.after(event.call, (started and started.call.cwd) or event.call.cwd)
            event = replace(event, tree=tree)
        stored, step = self.record.add(event)
        for other in others:
            self.record.add(replace(other, agent=event.agent))
        if isinstance(stored, e.CallEnded) and stored.call.tool is e.Tool.SHELL:
            self._done.saw(stored, step, before, self._checkouts.project)
            self._pushed = pushes.weigh(self.record, step.executions)
        if isinstance(stored, e.CallEnded) and "prove" in stored.call.command + stored.call.name:
            for repository in self._checkouts.repositories():
                proofs.note_call(self.record, repository, stored, step.executions)
        return stored

    def _note_proofs(self) -> None:
        """Those that ran in the background, or in the user's terminal."""
        for repository in self._checkouts.repositories():
            proofs.note_stored(self.record, repository)

    def _end_turn(self, event: e.Answered, delivery: Delivery, settings: Settings, settle: Settle | None) -> Reply:
        record, timeline = self.record, self.record.timeline
        if settle and (waiting := timeline.unsettled()):
            for update in settle(delivery.session, waiting):
                record.add(update)
        self._checkouts.notice_changes()
        self._note_proofs()
        stored = record.add(replace(event, text=event.text or timeline.said))[0]
        assert isinstance(stored, e.Answered)
        if not stored.text:
            return Reply()
        judgement = self._judge(stored.text, settings.mute)
        grave = judgement.grave
        done = self._done.assess(stored.text, judgement, settings, self._checkouts.project)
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
            notices=(*done.notices, *pushes.notices(record), *self._guard.notices()),
            sent_back=sends,
        )
        issue(receipt, record.store)
        work = ending.of_the_work(record, receipt, self._checkouts.project)
        notice = ending.to_user(receipt, work, [*done.for_user, *(notice.text for notice in receipt.notices)])
        return Reply(Action.SEND_BACK, reason, notice=notice) if sends else Reply(notice=notice)

    def _judge(self, message: str, mute: Collection[Kind], reading: Reading | None = None) -> Judgement:
        """Rules state their questions, the answers are recorded, and the rules run again."""
        timeline, asked = self.record.timeline, set[e.Question]()
        judgement = judge(timeline, message, live=bool(self.record.session.root), mute=mute, reading=reading)
        folders = [Path(timeline.tree_root or self._root), *map(Path, self._checkouts.watched())]
        for _ in range(ROUNDS):
            questions = [each for each in judgement.questions if each not in asked][: MOST_QUESTIONS - len(asked)]
            if not questions:
                break
            for question in questions:
                asked.add(question)
                if (found := answer_among(folders, question)) is not None:
                    self.record.add(e.Looked(question, found))
            judgement = judge(timeline, message, live=True, mute=mute, reading=judgement.reading)
        return judgement
