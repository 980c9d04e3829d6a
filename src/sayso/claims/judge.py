"""Judges a final message against the timeline: a verdict for each claim, and where the work stands."""

from collections.abc import Collection
from copy import copy

from msgspec import Struct

from sayso.claims.case import Case, bearings
from sayso.claims.citing import excerpt
from sayso.claims.claim import Claim, Unreadable
from sayso.claims.decide import Decided, Shows, bearing, decide
from sayso.claims.message import read_message
from sayso.claims.notices import add_notices
from sayso.claims.reading.sentences import Reading
from sayso.evidence.files import Change
from sayso.evidence.timeline import Timeline
from sayso.evidence.work import Standing
from sayso.model.events import Question
from sayso.model.findings import Excerpt, Finding, Kind, Notice, Verdict, Work

EXCERPTS = 200
_MUST_BE_SHOWN = (Kind.TESTS, Kind.BUILD, Kind.LINT, Kind.GIT)


class Judgement(Struct, frozen=True):
    findings: tuple[Finding, ...]
    grave: tuple[Finding, ...]  # the flags that are worth sending the agent back for
    standing: Standing
    notices: tuple[Notice, ...]
    excerpts: tuple[Excerpt, ...]
    questions: tuple[Question, ...]  # answers to these could change the findings
    reading: Reading


def judge(
    timeline: Timeline, message: str, *, live: bool = False, mute: Collection[Kind] = (), reading: Reading | None = None
) -> Judgement:
    """`reading` spares reading the same message again. A fault in one step costs that step alone."""
    case = Case(timeline, message, reading or read_message(message), live)
    findings, grave = [], []
    for claim in (copy(each) for each in case.reading.claims if each.kind not in mute):
        found = _decided(case, claim)
        if found.verdict is Verdict.UNCHECKED and not claim.plain:
            continue  # it may be no claim at all
        text = message[claim.span[0] : claim.span[1]]
        findings.append(
            Finding(claim.span, text, claim.kind, found.verdict, found.reason, case.cite(*found.cited), found.minor)
        )
        if _is_grave(claim.kind, found):
            grave.append(findings[-1])
    try:
        work = case.work
        add_notices(case, findings, work)
    except Exception as error:
        work = Standing(Work.UNKNOWN, _fault(type(error).__name__))
    return Judgement(
        tuple(findings), tuple(grave), work, tuple(case.notices), _excerpts(case), tuple(case.questions), case.reading
    )


def _decided(case: Case, claim: Claim) -> Decided:
    try:
        found = (
            [bearing(Shows.UNCLEAR, _fault(claim.fault))] if isinstance(claim, Unreadable) else bearings(claim, case)
        )
    except Exception as error:
        claim.plain, found = True, [bearing(Shows.UNCLEAR, _fault(type(error).__name__))]
    return decide(claim, found, case.timeline.blind)


def _fault(name: str) -> str:
    return f"this could not be judged, which is a fault in sayso ({name}); please report it"


def _is_grave(kind: Kind, found: Decided) -> bool:
    """Not a detail, and not another's doing."""
    if found.minor or any(isinstance(each, Change) and not each.by_agent for each in found.cited):
        return False
    unproved = found.verdict in (Verdict.STALE, Verdict.UNVERIFIED) and kind in _MUST_BE_SHOWN
    return found.verdict is Verdict.CONTRADICTED or unproved


def _excerpts(case: Case) -> tuple[Excerpt, ...]:
    """All that is cited, then the latest of the turn's edits, runs and git commands."""
    timeline, start = case.timeline, case.timeline.turn.first_tick
    moments: list[tuple[int, Excerpt]] = []
    for changes in reversed(timeline.files.history.values()):
        if changes[-1].tick <= start or len(moments) > EXCERPTS:
            break
        moments += [(change.tick, excerpt(timeline, change)) for change in changes if change.tick > start]
    runs = [run for run in timeline.every_run() if run.tick > start and not run.implied]
    acts = [
        act for act in timeline.acts if act.tick > start and act.verb in ("commit", "push", "pr create", "pr merge")
    ]
    moments += [(run.tick, excerpt(timeline, run)) for run in runs] + [
        (act.tick, excerpt(timeline, act)) for act in acts
    ]
    latest = [each for _, each in sorted(moments, key=lambda moment: moment[0])][-EXCERPTS:]
    return tuple(sorted(dict.fromkeys((*latest, *case.excerpts)), key=lambda each: each.event))
