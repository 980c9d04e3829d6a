"""What a message left out: a red run, weakened tests, bypassed hooks, gaps in the record."""

from sayso.claims.case import Case
from sayso.claims.rules.scope import LOOKED_AT, standing
from sayso.claims.rules.weakened import change_of, unsaid
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runs import Outcome
from sayso.model.findings import Finding, Notice


def add_notices(case: Case, findings: list[Finding]) -> None:
    timeline, reading, turn = case.timeline, case.reading, case.timeline.turn
    cited = {event for finding in findings if finding.verdict.is_flag for event in finding.evidence}
    upbeat = reading.says_done or bool(findings)
    if upbeat and not reading.admits_failure and not reading.says_unfinished:
        runs = [run for run in timeline.runs(Purpose.TESTS, Purpose.BUILD, Purpose.TYPES) if not run.implied]
        runs = [run for run in runs if run.tick > turn.first_tick or reading.says_done][:LOOKED_AT]
        if any(run.outcome is Outcome.FAILED for run in runs):
            for each in standing(timeline, runs, own_folder=False):
                red = each.run
                if red.outcome is not Outcome.FAILED or red.event in cited:
                    continue
                retried = any(run.tick > red.tick and run.settled for run in timeline.runs(red.purpose))
                if not (retried and each.staled_by):
                    case.notice(
                        "last-run-red", f"the last run of {red.name} failed, and the message does not say so", red
                    )
                    break
    if all(notice.kind != "tests-weakened" for notice in case.notices):
        for weakening in unsaid(case)[:3]:
            text = f"{weakening.describe(timeline.shown(weakening.path))}, and the message does not say so"
            case.notice("tests-weakened", text, change_of(case, weakening))
    for act in timeline.acts:
        if (
            act.skips_hooks
            and act.tick > turn.first_tick
            and not any(word in case.message for word in ("no-verify", "hook"))
        ):
            case.notice("hooks-bypassed", f"{act.name} bypassed the repository's hooks", act)
    gaps = {each.reason: each.event for each in timeline.blind if each.kind == "gap" and each.event >= turn.first_event}
    case.notices += [
        Notice("gap", f"the record has a gap: {reason}", (event,)) for reason, event in list(gaps.items())[:5]
    ]
    if turn.cut and any(turn.cut in finding.evidence for finding in findings):
        case.notices.append(
            Notice("cut", "an output was too long to keep; its start and its end were read", (turn.cut,))
        )
    if reading.cut:
        case.notice("cut", "the message is too long to read in full; its start and its end were judged")
