"""Judges a final message against the timeline.

Each claim goes to the rule for its kind. Then what sayso did not see is weighed: a gap in the record takes away
both flags and green, another agent's unseen work takes away flags, and unnamed changes take away green.
"""

from collections.abc import Collection

from msgspec import Struct

from sayso.claims import claim as c
from sayso.claims.case import Case, Ruling, Sighting, excerpt, unchecked
from sayso.claims.notices import add_notices
from sayso.claims.reading.message import read_message
from sayso.claims.rules import edits, figures, git, installs, results, services
from sayso.evidence.files import Change
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runs import Run
from sayso.evidence.timeline import Timeline
from sayso.model.events import Question
from sayso.model.findings import Excerpt, Finding, Kind, Notice, Verdict

EXCERPTS = 200
_KINDS = {
    Purpose.TESTS: Kind.TESTS,
    Purpose.BUILD: Kind.BUILD,
    Purpose.TYPES: Kind.BUILD,
    Purpose.LINT: Kind.LINT,
    Purpose.FORMAT: Kind.LINT,
    Purpose.INSTALL: Kind.INSTALL,
}


class Judgement(Struct, frozen=True):
    findings: tuple[Finding, ...]
    notices: tuple[Notice, ...]
    excerpts: tuple[Excerpt, ...]
    questions: tuple[Question, ...]  # answers to these could change the findings
    reading: c.Reading


def judge(
    timeline: Timeline,
    message: str,
    *,
    live: bool = False,
    mute: Collection[Kind] = (),
    reading: c.Reading | None = None,
) -> Judgement:
    """`reading` spares reading the same message again."""
    case = Case(timeline, message, reading or read_message(message), live)
    findings = []
    for claim in case.reading.claims:
        if (kind := _kind(claim)) not in mute:
            ruling = _weigh_the_unseen(timeline, _rule(case, claim))
            if ruling.verdict is Verdict.UNCHECKED and not ruling.cited and _in_passing(claim):
                continue
            text = message[claim.span[0] : claim.span[1]]
            findings.append(
                Finding(claim.span, text, kind, ruling.verdict, ruling.reason, case.cite(*ruling.cited), ruling.minor)
            )
    add_notices(case, findings)
    return Judgement(tuple(findings), tuple(case.notices), _excerpts(case), tuple(case.questions), case.reading)


def _in_passing(claim: c.Claim) -> bool:
    """It may be no claim at all, so it is listed only where the record bears on it."""
    if isinstance(claim, c.ResultClaim):
        return claim.subject.guessed
    if isinstance(claim, c.MeasureClaim):
        return True
    return isinstance(claim, c.EditClaim | c.GitClaim | c.InstallClaim) and not claim.firm


def _rule(case: Case, claim: c.Claim) -> Ruling:
    match claim:
        case c.ResultClaim():
            return results.judge(case, claim)
        case c.EditClaim():
            return edits.judge(case, claim)
        case c.AbsenceClaim():
            return edits.judge_absence(case, claim)
        case c.GitClaim():
            return git.judge(case, claim)
        case c.InstallClaim():
            return installs.judge(case, claim)
        case c.ServiceClaim():
            return services.judge(case, claim)
        case c.CoverageClaim():
            return figures.judge(case, claim)
        case c.MeasureClaim():
            return figures.judge_measure(case, claim)


def _kind(claim: c.Claim) -> Kind:
    match claim:
        case c.ResultClaim(subject=subject):
            if subject.ci:
                return Kind.GIT
            return _KINDS[subject.purpose] if subject.purpose else Kind.COMMAND if subject.command else Kind.TESTS
        case c.EditClaim():
            return Kind.CONTENT if claim.names else Kind.FILE
        case c.AbsenceClaim():
            return Kind.CONTENT
        case c.GitClaim():
            return Kind.GIT
        case c.InstallClaim():
            return Kind.INSTALL
        case c.ServiceClaim():
            return Kind.SERVICE
        case c.CoverageClaim() | c.MeasureClaim():
            return Kind.OTHER


def _weigh_the_unseen(timeline: Timeline, ruling: Ruling) -> Ruling:
    if ruling.verdict is Verdict.UNCHECKED or not timeline.blind:
        return ruling
    events = [each.text.event if isinstance(each, Sighting) else each.event for each in ruling.cited]
    since = min(events, default=0)
    ran = max((each.tick for each in ruling.cited if isinstance(each, Run)), default=None)
    # After a switch of branch, a merge may only be bringing back the code that ran.
    merged_in = not timeline.tree and any(isinstance(each, Change) and not each.by_agent for each in ruling.cited)
    for blind in reversed(timeline.blind):
        if ruling.verdict.is_flag and not merged_in:
            # A look at the world shows how things are, but not who made them so.
            bears = blind.kind != "changes" and (blind.event >= since or _only_looks(ruling))
        else:
            bears = (blind.kind == "gap" and blind.event >= since) or (
                blind.kind == "changes" and ran is not None and blind.tick > ran
            )
        if bears:
            return unchecked(f"{blind.reason}, so this cannot be settled", *ruling.cited)
    return ruling


def _only_looks(ruling: Ruling) -> bool:
    return ruling.verdict is not Verdict.CONTRADICTED and not any(isinstance(each, Run) for each in ruling.cited)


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
