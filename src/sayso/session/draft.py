"""Judges an answer before it is sent, as the end of the turn would, and stores nothing."""

import time
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from sayso.claims.judge import Judgement
from sayso.config import Settings, load_settings, switch
from sayso.errors import SaysoError
from sayso.evidence.timeline import Step
from sayso.hosts import registry
from sayso.model.events import Answered, Event, Gap, Session
from sayso.model.findings import Finding, Notice, Work
from sayso.receipts.receipt import claimable, headline
from sayso.session import gaps
from sayso.session.checkouts import Checkouts
from sayso.session.live import LiveSession
from sayso.session.record import Record
from sayso.store.redact import clean_event
from sayso.store.store import Store


class Draft(Struct, frozen=True):
    session: str
    headline: str
    flagged: bool
    claimable: bool
    work: Work
    work_reason: str
    claims: tuple[Finding, ...]
    notices: tuple[Notice, ...]


def check_draft(text: str, folder: Path, session: Session | None = None, settings: Settings | None = None) -> Draft:
    """With no session, the one that was last active in the project that holds `folder`."""
    settings = settings or load_settings()[0]
    if switch.covers([*settings.exclude, *switch.paused()], folder):
        raise SaysoError("sayso is switched off in this project, so there is no record to check a draft against")
    with Store.open() as store:
        session = session or _latest(store, folder)
        judgement = _Rehearsal(session, store).judge(text, settings)
    claims, work, reason = judgement.findings, judgement.standing.work, judgement.standing.reason
    flagged = any(claim.verdict.is_flag for claim in claims)
    return Draft(
        session.id,
        headline(claims, (), work),
        flagged,
        claimable(claims, (), work),
        work,
        reason,
        claims,
        judgement.notices,
    )


def _latest(store: Store, folder: Path) -> Session:
    for row in store.rows("SELECT host, id, root, transcript FROM sessions WHERE root != '' ORDER BY last DESC"):
        if switch.covers([row[2]], folder):
            return Session(*row)
    raise SaysoError(f"no session is recorded in {folder}; the user can run `sayso doctor` to see why")


class _Unwritten(Record):
    """Folds what is added, and keeps it from the store."""

    def add(self, event: Event) -> tuple[Event, Step]:
        event = clean_event(replace(event, at=time.time()))
        return event, self._fold(event)[0]

    def checkpoint(self, behind: int = 0) -> None:
        """A checkpoint would hold events that the store does not."""

    def _record_gaps(self) -> None:
        """The mark stays, for the next hook to record."""
        if missed := gaps.marked(self.session):
            self.add(Gap(missed))


class _Rehearsal(LiveSession):
    def __init__(self, session: Session, store: Store) -> None:
        super().__init__(session, store)
        self.record = _Unwritten(session, store)
        self._checkouts = Checkouts(self.record)

    def judge(self, text: str, settings: Settings) -> Judgement:
        record, session = self.record, self.record.session
        with record.held():
            if (hooks := registry.hooks(session.host)) and (waiting := record.timeline.unsettled()):
                for update in hooks.settle(session, waiting):
                    record.add(update)
            self._checkouts.notice_changes()
            answer = record.add(Answered(text))[0]
            assert isinstance(answer, Answered)
            return self._judge(answer.text, settings.mute)
