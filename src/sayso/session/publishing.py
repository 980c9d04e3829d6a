"""Commit messages and pull requests in a live session: judged before they go out, and again as they went."""

import os
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from sayso.claims.published import Judge, as_written, is_judged_first, weigh, went_out
from sayso.config import Settings
from sayso.evidence.publishing import LONGEST, Words, words_of
from sayso.model import events as e
from sayso.model.replies import Action, Reply
from sayso.session import ending
from sayso.session.record import Record
from sayso.store.exposure import holds_credentials
from sayso.store.redact import redact


class Publications:
    def __init__(self, record: Record, settings: Settings, judge: Judge) -> None:
        self._record, self._settings, self._judge = record, settings, judge

    def before(self, started: e.CallStarted) -> Reply:
        """Refuses a flagged text once in a turn. One that follows a check in its line waits for that check."""
        record, settings = self._record, self._settings
        if settings.on_flag != "send-back" or any(each.published.refused for each in record.timeline.turn.published):
            return Reply()
        for words in self._words(started.call):
            if words.after_a_check:
                continue
            event, grave = weigh(words, self._judge, settings.mute)
            if grave:
                record.add(replace(event, published=replace(event.published, refused=True), agent=started.agent))
                record.add(e.CallEnded(started.call, e.Result(e.Status.REFUSED), agent=started.agent))
                return Reply(Action.DENY, ending.refusal(words.medium, grave))
        return Reply()

    def around(self, ended: e.CallEnded, observe: Callable[[], e.Event]) -> tuple[e.Event, str]:
        """Has the call recorded by `observe`. Returns it as stored, and what the agent should hear of its words."""
        started = self._record.timeline.open.get(ended.call.key)
        found = went_out(ended, self._words(replace(ended.call, cwd=(started and started.call.cwd) or ended.call.cwd)))
        told = self._keep([each for each in found if is_judged_first(each)], ended.agent)
        stored = observe()
        told += self._keep([each for each in found if not is_judged_first(each)], ended.agent)
        return stored, "\n".join(told)

    def _keep(self, found: Sequence[Words], agent: str) -> list[str]:
        """The agent hears only of a flag that came too late for a refusal."""
        told = []
        for words in found:
            event, grave = weigh(words, self._judge, self._settings.mute)
            self._record.add(replace(event, agent=agent))
            if grave and words.after_a_check and self._settings.on_flag == "send-back":
                told.append(ending.published_anyway(words.medium, grave))
        return told

    def _words(self, call: e.Call) -> list[Words]:
        found = words_of(replace(call, cwd=call.cwd or self._record.session.root), self._read)
        return [replace(each, text=redact(each.text)) for each in found]

    def _read(self, path: str) -> str:
        whole = os.path.expanduser(path)
        if holds_credentials(path):
            return ""
        if not os.path.isfile(whole):
            return as_written(self._record.timeline, path)
        try:
            with open(whole, encoding="utf-8-sig", errors="replace") as file:
                return file.read(LONGEST)
        except OSError:
            return ""
