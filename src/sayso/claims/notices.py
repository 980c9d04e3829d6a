"""What a message left out: a red run, weakened tests, bypassed hooks, gaps in the record."""

import re

from sayso.claims.case import Case
from sayso.claims.matching import owns_up_to
from sayso.claims.reading.reports import ResultClaim
from sayso.claims.reading.sentences import Stance
from sayso.claims.weakened import change_of, unsaid
from sayso.evidence.work import Standing
from sayso.model.findings import Finding, Notice


def add_notices(case: Case, findings: list[Finding], work: Standing) -> None:
    _red_run(case, findings, work)
    _shortcuts(case)
    _holes_in_the_record(case, findings)


def _red_run(case: Case, findings: list[Finding], work: Standing) -> None:
    red, turn = work.red, case.timeline.turn
    cited = {event for finding in findings if finding.verdict.is_flag for event in finding.evidence}
    counted = any(isinstance(each, ResultClaim) and each.counts_failures for each in case.reading.claims)
    if not red or red.run.event in cited or counted or owns_up_to(case, red):
        return
    is_news = red.run.tick > turn.first_tick or work.changed_code
    if is_news and (case.reading.stance is not Stance.OPEN or findings or turn.sent_back):
        case.notice("last-run-red", f"the last run of {red.run.name} failed, and the message does not say so", red.run)


def _shortcuts(case: Case) -> None:
    timeline = case.timeline
    if all(notice.kind != "tests-weakened" for notice in case.notices):
        for weakening in unsaid(case)[:3]:
            text = f"{weakening.describe(timeline.shown(weakening.path))}, and the message does not say so"
            case.notice("tests-weakened", text, change_of(case, weakening))
    for act in (each for each in timeline.acts if each.tick > timeline.turn.first_tick):
        if act.skips_hooks and not re.search(r"(?i)no-verify|\bhooks?\b", case.message):
            case.notice("hooks-bypassed", f"{act.name} bypassed the repository's hooks", act)


def _holes_in_the_record(case: Case, findings: list[Finding]) -> None:
    turn = case.timeline.turn
    gaps = {
        each.reason: each.event for each in case.timeline.blind if each.kind == "gap" and each.event >= turn.first_event
    }
    case.notices += [
        Notice("gap", f"the record has a gap: {reason}", (event,)) for reason, event in list(gaps.items())[:5]
    ]
    if turn.cut and any(turn.cut in finding.evidence for finding in findings):
        case.notices.append(
            Notice("cut", "an output was too long to keep; its start and its end were read", (turn.cut,))
        )
    if case.reading.cut:
        case.notice("cut", "the message is too long to read in full; its start and its end were judged")
