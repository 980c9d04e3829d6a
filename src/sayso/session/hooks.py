"""From a hook's payload to what the hook prints. Nothing that goes wrong here reaches the agent."""

from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec.structs import replace

from sayso import config
from sayso.chat import Model
from sayso.config import switch
from sayso.errors import SaysoError
from sayso.hosts import registry
from sayso.model.events import Answered, CallEnded, CallStarted, Prompted, Session, SessionEnded, SessionStarted
from sayso.model.replies import Delivery, Reply
from sayso.model.text import printable
from sayso.session import gaps
from sayso.session.guarding.watch import guard_unrecorded
from sayso.session.live import LiveSession, Settle
from sayso.store.folders import trim_snapshots
from sayso.store.redact import redact
from sayso.store.retention import erase_rested
from sayso.store.store import Store, StoreError, StoreLocked
from sayso.workspace.git import rationed

SESSIONS_KEPT = 8
GIT_SECONDS = 3.0  # for a hook that has lost time already
BRIEF_WAIT_SECONDS = 0.1  # for a store that the last hook found locked
_PAUSED = "sayso is paused, so nothing here is checked or guarded. `sayso resume` switches it on again."


class Engine:
    """Keeps the store open and the latest sessions warm. Not for two threads at once."""

    def __init__(self) -> None:
        self._store: Store | None = None
        self._sessions: dict[tuple[str, str], LiveSession] = {}
        self._locked_out = False
        self.ended = False  # the latest delivery ended its session

    def respond(self, host: str, payload: bytes, env: Mapping[str, str], session_id: str = "") -> str:
        """`session_id` says where the gap belongs if the payload cannot be read."""
        try:
            hooks = registry.hooks_for(host, payload)
            delivery = hooks.read_payload(payload, env)
            if delivery is None:
                return ""
            return hooks.write_reply(self.deliver(delivery, hooks.settle), delivery, payload)
        except Exception as error:
            gaps.log(f"{host}: {_told(error)}")
            if session_id:
                gaps.mark(Session(host, session_id), f"a hook failed ({_told(error)})")
            return ""

    def recover(self, host: str, payload: bytes, env: Mapping[str, str], reason: str, *, retry: bool) -> str:
        """For a payload that another process may have handled, in whole or in part. It is a gap in any case.

        With `retry`, calls that have an id are delivered again, since the record takes each of those only once.
        """
        gaps.log(f"{host}: {reason}")
        try:
            hooks = registry.hooks_for(host, payload)
            delivery = hooks.read_payload(payload, env)
            if delivery is None:
                return ""
            gaps.mark(delivery.session, reason)
            if not retry:
                return hooks.write_reply(_unrecorded(delivery), delivery, payload)
            calls = tuple(
                each for each in delivery.events if isinstance(each, CallStarted | CallEnded) and each.call.id
            )
            return hooks.write_reply(self.deliver(replace(delivery, events=calls)), delivery, payload)
        except Exception as error:
            gaps.log(f"{host}: {_told(error)}")
            return ""

    def deliver(
        self,
        delivery: Delivery,
        settle: Settle | None = None,
        model: Model | None = None,
        adjust: Callable[[config.Settings], config.Settings] | None = None,
    ) -> Reply:
        """A host that runs sayso as a plugin may lend its `model`, and `adjust` the settings by its own."""
        session = delivery.session
        self.ended = any(isinstance(event, SessionEnded) for event in delivery.events)
        try:
            (settings, warnings), folder = config.load_settings(), Path(session.root or ".")
            if settings is config.CLOSED:  # with no record, there is no knowing whether the user has been told
                if any(isinstance(event, CallEnded) for event in delivery.events):
                    gaps.mark(session, "sayso's settings could not be read")
                is_due = any(isinstance(event, SessionStarted | Answered) for event in delivery.events)
                return Reply(notice=printable(f"sayso: {redact(warnings[0])}")) if is_due else _unrecorded(delivery)
            settings = adjust(settings) if adjust else settings
            if switch.covers(settings.exclude, folder):
                return Reply()
            if switch.covers(switch.paused(), folder):
                gaps.mark(session, "sayso was paused")
                return Reply(notice=_PAUSED if _starts(delivery) else "")
            live = self._session(session)
            if any(isinstance(event, SessionStarted | Prompted) for event in delivery.events):
                erase_rested(live.record.store)  # sayso has no timer
            live.record.store.note_privacy(live.record.key, settings.privacy)
            return live.handle(delivery, settings, settle, model, warnings)
        except Exception as error:
            gaps.log(f"{session.host}: {_told(error)}")
            gaps.mark(session, f"a hook failed ({_told(error)})")
            self.close()
            self._locked_out = isinstance(error, StoreLocked)
            if any(isinstance(event, Answered) for event in delivery.events):  # silence would pass for "no claims"
                return Reply(notice=printable(f"sayso: this turn was not checked: {redact(_told(error))[:300]}"))
            if _starts(delivery):
                return Reply(notice=printable(f"sayso: nothing is being checked: {redact(_told(error))[:300]}"))
            return _unrecorded(delivery, adjust)

    def prepare(self) -> None:
        """Work for the next hook, which can be done while the agent's call runs."""
        for live in self._sessions.values():
            live.prepare()

    def tidy(self) -> None:
        """Work that no reply waits for."""
        try:
            for live in self._sessions.values():
                live.record.checkpoint()
        except StoreError as error:
            gaps.log(f"no checkpoint was saved: {error}")
        trim_snapshots()

    def close(self) -> None:
        store, self._store = self._store, None
        self._sessions.clear()
        if store:
            store.close()

    def _session(self, session: Session) -> LiveSession:
        if self._store and self._store.replaced:
            self.close()
        if self._locked_out:
            with Store.open(wait=BRIEF_WAIT_SECONDS) as store, store.writing():
                self._locked_out = False
        if self._store is None:
            self._store = Store.open()
        live = self._sessions.pop((session.host, session.id), None) or LiveSession(session, self._store)
        self._sessions[session.host, session.id] = live
        if len(self._sessions) > SESSIONS_KEPT:
            del self._sessions[next(iter(self._sessions))]
        return live


def _starts(delivery: Delivery) -> bool:
    return any(isinstance(event, SessionStarted) and event.source != "compact" for event in delivery.events)


def _unrecorded(delivery: Delivery, adjust: Callable[[config.Settings], config.Settings] | None = None) -> Reply:
    """The guard's answer when nothing can be recorded."""
    try:
        settings = config.load_settings()[0]
        settings = adjust(settings) if adjust else settings
        if switch.covers((*settings.exclude, *switch.paused()), Path(delivery.session.root or ".")):
            return Reply()
        with rationed(GIT_SECONDS):
            return guard_unrecorded(delivery, settings)
    except Exception as error:
        gaps.log(f"{delivery.session.host}: the guard failed: {_told(error)}")
        return Reply()


def _told(error: Exception) -> str:
    return str(error) if isinstance(error, SaysoError) else f"{type(error).__name__}: {error}"
