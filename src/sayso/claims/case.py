"""What a kind of claim is given: the record, the world's answers, and the rest of the message."""

from collections.abc import Collection
from functools import cached_property, singledispatch

from sayso.claims.citing import Evidence, Look, excerpt
from sayso.claims.claim import Claim
from sayso.claims.decide import Bearing, Shows, bearing
from sayso.claims.reading.admissions import Owned, admits
from sayso.claims.reading.sentences import Reading
from sayso.evidence.acts import Act
from sayso.evidence.paths import is_named
from sayso.evidence.results import Results
from sayso.evidence.timeline import Timeline
from sayso.evidence.work import Standing, standing
from sayso.model.events import Ask, Question
from sayso.model.findings import Excerpt, Notice
from sayso.prose.tags import Tag


class Case:
    def __init__(self, timeline: Timeline, message: str, reading: Reading, live: bool) -> None:
        self.timeline, self.message, self.reading = timeline, message, reading
        self.live = live  # the world can be asked
        self.results = Results(timeline, self.holds)
        self.questions: list[Question] = []  # asked, and not answered in the record
        self.notices: list[Notice] = []
        self.excerpts: list[Excerpt] = []

    @cached_property
    def work(self) -> Standing:
        return standing(self.results)

    def look(self, ask: Ask, subject: str = "", within: str = "") -> Look | None:
        """The recorded answer. With none, the question is noted, and the session may answer it and judge again."""
        question = Question(ask, subject, within)
        if known := self.timeline.looks.get(repr(question)):
            return Look(known[0], question, known[1])
        if self.live and question not in self.questions:
            self.questions.append(question)
        return None

    def holds(self, words: str, path: str) -> bool | None:
        """Whether a file, or any file, holds the words: by a look, or else by what the agent read of it."""
        if found := self.look(Ask.CONTAINS, words, self.timeline.shown(path)):
            return bool(found.answer)
        texts = [each.text for each in self.timeline.seen.items if path and is_named(each.source, path)]
        return any(words in text for text in texts) if texts else None

    def acts(self, *verbs: str) -> list[Act]:
        """Newest first. With no verbs, every command and tool call."""
        if not verbs:
            return sorted((*self.timeline.commands, *self.timeline.acts), key=lambda act: -act.tick)
        return [act for act in reversed(self.timeline.acts) if act.verb in verbs]

    def admits(self, what: Owned, about: Collection[Tag] = (), text: str = "") -> bool:
        return admits(self.reading.admissions, what, about, text)

    def failure_of(self, act: Act, *about: Tag) -> Bearing:
        owned = any(self.admits(what, about, act.command[:100]) for what in (Owned.FAILURE, Owned.UNDONE))
        return bearing(Shows.FALSE, f"{act.name} failed" + (f": {act.line}" if act.line else ""), act, owned=owned)

    def cite(self, *evidence: Evidence | None) -> tuple[int, ...]:
        found = [excerpt(self.timeline, each) for each in evidence if each]
        self.excerpts += found
        return tuple(sorted({each.event for each in found}))

    def notice(self, kind: str, text: str, *evidence: Evidence | None) -> None:
        if all((each.kind, each.text) != (kind, text) for each in self.notices):
            self.notices.append(Notice(kind, text, self.cite(*evidence)))


@singledispatch
def bearings(claim: Claim, case: Case) -> list[Bearing]:
    """What the record shows of each part of a claim. Each kind registers its own."""
    return []
