"""What a finding can cite, and the line of a receipt that stands for it."""

import re
from itertools import takewhile

from msgspec import Struct

from sayso.evidence.acts import Act
from sayso.evidence.files import Change
from sayso.evidence.runs import Outcome, Run
from sayso.evidence.texts import Text, line_with
from sayso.evidence.timeline import Timeline
from sayso.model.events import Question
from sayso.model.findings import Excerpt

VERBS = {"create": "created", "write": "wrote", "modify": "changed", "delete": "deleted"}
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


def event_of(evidence: Evidence) -> int:
    return evidence.text.event if isinstance(evidence, Sighting) else evidence.event


def excerpt(timeline: Timeline, evidence: Evidence) -> Excerpt:
    state = via = ""
    match evidence:
        case Run():
            kind, title, line = "run", evidence.command, evidence.line
            state = {Outcome.PASSED: "pass", Outcome.FAILED: "fail"}.get(evidence.outcome, "unknown")
            via = _pipeline(timeline, evidence)
        case Change():
            kind, title = "edit", timeline.shown(evidence.path)
            line = VERBS[evidence.action] + ("" if evidence.by_agent else " outside the agent's calls")
            via = _author(timeline, evidence)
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
    event = event_of(evidence)
    return Excerpt(event, timeline.times[event - 1], kind, title[:300], line[:300], state, via[:300])


def _pipeline(timeline: Timeline, run: Run) -> str:
    since = takewhile(lambda text: text.event >= run.event, reversed(timeline.seen.items))
    line = next((text.source for text in since if text.event == run.event), "")
    piped = re.search(rf"{re.escape(run.command)}(?: 2>&1)? *\|(?!\|)[^;&\n]*", line) if "|" in line else None
    return piped[0].strip() if piped else ""


def _author(timeline: Timeline, change: Change) -> str:
    since = takewhile(lambda act: act.tick >= change.tick, reversed(timeline.commands))
    return next((act.command.partition("\n")[0] for act in since if act.tick == change.tick), "")
