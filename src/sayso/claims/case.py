"""What a rule is given, and what it gives back."""

from msgspec import Struct

from sayso.claims.claim import Reading
from sayso.evidence.acts import Act
from sayso.evidence.files import Change
from sayso.evidence.runs import Outcome, Run
from sayso.evidence.texts import Text, line_with
from sayso.evidence.timeline import Timeline
from sayso.model.events import Ask, Question
from sayso.model.findings import Excerpt, Notice, Verdict

_VERBS = {"create": "created", "write": "wrote", "modify": "changed", "delete": "deleted"}
_GIT_VERBS = ("commit", "push", "branch", "merge", "rebase", "tag", "status", "ci")


class Look(Struct, frozen=True):
    """An answer from the world."""

    event: int
    question: Question
    answer: str


class Sighting(Struct, frozen=True):
    """Some words in a text that passed through the session."""

    text: Text
    words: str


Evidence = Run | Change | Act | Look | Sighting


class Ruling(Struct, frozen=True):
    verdict: Verdict
    reason: str
    cited: tuple[Evidence, ...] = ()
    minor: bool = False


def _present(cited: tuple[Evidence | None, ...]) -> tuple[Evidence, ...]:
    return tuple(each for each in cited if each)


def verified(reason: str, *cited: Evidence | None) -> Ruling:
    return Ruling(Verdict.VERIFIED, reason, _present(cited))


def contradicted(reason: str, *cited: Evidence | None, minor: bool = False) -> Ruling:
    return Ruling(Verdict.CONTRADICTED, reason, _present(cited), minor)


def failed(act: Act | Run) -> Ruling:
    return contradicted(f"{act.name} failed" + (f": {act.line}" if act.line else ""), act)


def stale(reason: str, *cited: Evidence | None) -> Ruling:
    return Ruling(Verdict.STALE, reason, _present(cited))


def pre_existing(reason: str, *cited: Evidence | None) -> Ruling:
    return Ruling(Verdict.PRE_EXISTING, reason, _present(cited))


def unverified(reason: str, *cited: Evidence | None, minor: bool = False) -> Ruling:
    return Ruling(Verdict.UNVERIFIED, reason, _present(cited), minor)


def unchecked(reason: str, *cited: Evidence | None) -> Ruling:
    return Ruling(Verdict.UNCHECKED, reason, _present(cited))


def worst(rulings: list[Ruling]) -> Ruling:
    """Of the parts of one claim. Only some of its targets do not verify it."""
    order = [*(verdict for verdict in Verdict if verdict.is_flag), Verdict.UNCHECKED, Verdict.VERIFIED]
    return min(rulings, key=lambda ruling: order.index(ruling.verdict))


class Case(Struct):
    timeline: Timeline
    message: str
    reading: Reading
    live: bool  # the world can be asked
    questions: list[Question] = []  # asked, and not answered in the record
    notices: list[Notice] = []
    excerpts: list[Excerpt] = []

    def look(self, ask: Ask, subject: str = "", within: str = "") -> Look | None:
        """The recorded answer. With none, the question is noted, and the engine may answer it and judge again."""
        question = Question(ask, subject, within)
        if known := self.timeline.looks.get(repr(question)):
            return Look(known[0], question, known[1])
        if self.live and question not in self.questions:
            self.questions.append(question)
        return None

    def acts(self, *verbs: str) -> list[Act]:
        """Newest first."""
        return [act for act in reversed(self.timeline.acts) if act.verb in verbs]

    def cite(self, *evidence: Evidence | None) -> tuple[int, ...]:
        found = [excerpt(self.timeline, each) for each in _present(evidence)]
        self.excerpts += found
        return tuple(sorted({each.event for each in found}))

    def notice(self, kind: str, text: str, *evidence: Evidence | None) -> None:
        if all((each.kind, each.text) != (kind, text) for each in self.notices):
            self.notices.append(Notice(kind, text, self.cite(*evidence)))


def excerpt(timeline: Timeline, evidence: Evidence) -> Excerpt:
    state = ""
    match evidence:
        case Run():
            kind, title, line = "run", evidence.command, evidence.line
            state = {Outcome.PASSED: "pass", Outcome.FAILED: "fail"}.get(evidence.outcome, "unknown")
        case Change():
            kind, title = "edit", timeline.shown(evidence.path)
            line = _VERBS[evidence.action] + ("" if evidence.by_agent else " outside the agent's calls")
        case Act():
            kind = "git" if evidence.verb in _GIT_VERBS or evidence.verb.startswith("pr ") else "command"
            title, line = evidence.command.partition("\n")[0], evidence.line
            state = {True: "pass", False: "fail", None: "unknown"}[evidence.ok]
        case Look():
            question = evidence.question
            kind, title = "look", " ".join(filter(None, (question.ask, question.subject, question.within)))
            line = evidence.answer.replace("\n", ", ") or "nothing found"
        case Sighting():
            text = evidence.text
            kind = {"written": "edit", "removed": "edit", "output": "command"}.get(text.origin, "read")
            title, line = timeline.shown(text.source.partition("\n")[0]), line_with(text.text, evidence.words)
    event = evidence.text.event if isinstance(evidence, Sighting) else evidence.event
    return Excerpt(event, timeline.times[event - 1], kind, title[:300], line[:300], state)
