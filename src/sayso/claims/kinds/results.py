"""Claims that tests, a build or a check passed, failed or ran. An admission can be confirmed, and never flagged."""

import re

from sayso.claims import counts, extent, weakened
from sayso.claims.case import Case, bearings
from sayso.claims.decide import Bearing, Shows, bearing
from sayso.claims.kinds import ci, commands
from sayso.claims.matching import candidates, owns_up_to, tags_of, telling_names
from sayso.claims.reading.admissions import Owned
from sayso.claims.reading.deeds import EditClaim
from sayso.claims.reading.outcomes import Says
from sayso.claims.reading.reports import ResultClaim
from sayso.claims.staleness import outdated
from sayso.evidence import baseline
from sayso.evidence.coverage import leaves_changes_untested
from sayso.evidence.naming import shows
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runs import Outcome, Run
from sayso.evidence.tallies import counts_to
from sayso.evidence.units import Observation, covers, same_suite
from sayso.evidence.work import retried
from sayso.model.text import count

_NOUNS = {Purpose.TESTS: "tests", Purpose.BUILD: "build", Purpose.TYPES: "type check", Purpose.LINT: "linter"}
_WITHOUT_RESULT = {
    Outcome.EMPTY: "checked nothing",
    Outcome.NOT_STARTED: "could not start",
    Outcome.RUNNING: "was still running, and no result was seen",
    Outcome.STOPPED: "was stopped before it finished",
    Outcome.UNSEEN: "showed no result: its exit code and the lines that would tell of a failure were hidden",
}
_AN_OPTION = re.compile(r"(?i)\W*(?:option|approach|alternative)\b")
_ASKS_FOR_AN_ACCOUNT = re.compile(
    r"(?i)\b(?:what (?:does|happens)|how (?:do|does|did)|explain|describe|walk me|review)\b"
)


@bearings.register
def _(claim: ResultClaim, case: Case) -> list[Bearing]:
    subject = claim.subject
    if claim.says is Says.NOT_RUN:
        claim.plain = False
        return []
    runs = candidates(case, subject)
    if subject.ci or ci.is_meant(case, claim, runs):
        return ci.bearings(case, claim)
    if subject.command and not subject.purpose and not runs:
        return commands.bearings(case, claim)
    if claim.says is Says.FAILED:
        return _admitted(case, claim, runs)
    if not runs:
        return [_never_ran(case, claim)]
    return _by_runs(case, claim, runs)


def _by_runs(case: Case, claim: ResultClaim, runs: list[Run]) -> list[Bearing]:
    if claim.says is Says.RAN:
        started = next((run for run in runs if run.outcome is not Outcome.NOT_STARTED), None)
        found = [bearing(Shows.TRUE, f"{started.name} ran", started)] if started else [_no_result(runs[0])]
    else:
        found = _passed(case, claim, runs)
    if claim.subject.in_ci:
        found.append(ci.backing(case, claim.subject) or bearing(Shows.UNCLEAR, "no look at CI shows this"))
    if (claim.past or _precedes_an_edit(case, claim)) and any(run.outcome is Outcome.PASSED for run in runs):
        claim.plain &= all(each.shows not in (Shows.FALSE, Shows.OUTDATED) or each.minor for each in found)
    return [*found, *extent.of_command(claim, runs)]


def _admitted(case: Case, claim: ResultClaim, runs: list[Run]) -> list[Bearing]:
    claim.plain, names = False, telling_names(claim.subject)
    reds = [seen for seen in case.results.observations(runs) if seen.outcome is Outcome.FAILED]
    red = next((seen for seen in reds if not names or any(shows(case.results, seen, name) for name in names)), None)
    vague = claim.subject.guessed and not (names or claim.failed)
    return [bearing(Shows.TRUE, f"{red.run.name} did fail", red.run)] if red and not vague else []


def _precedes_an_edit(case: Case, claim: ResultClaim) -> bool:
    """ "I ran the tests, then changed it" tells of the older code."""
    edits = (each.span for each in case.reading.claims if isinstance(each, EditClaim))
    following = next((span for span in edits if 0 <= span[0] - claim.span[1] < 20), None)
    return following is not None and bool(
        re.match(r"(?i)\W*(?:and |I )?then\b", case.message[claim.span[1] : following[1]])
    )


def _passed(case: Case, claim: ResultClaim, runs: list[Run]) -> list[Bearing]:
    stands, named = _standing(case, claim, runs)
    fresh = [seen for seen in stands if not case.results.age(seen).change]
    greens = [seen for seen in fresh if seen.outcome is Outcome.PASSED and (named or not seen.named)]
    reds = [seen for seen in fresh if seen.outcome is Outcome.FAILED]
    if against := [found for red in reds if (found := _against(case, claim, red, greens, runs))]:
        return (greens and weakened.left_out(case, greens[0].run)) or against
    if not greens:
        return _no_green(case, claim, stands, runs)
    run = next((seen.run for seen in greens if claim.passed and counts_to([seen.run], claim.passed)), greens[0].run)
    passed = "passed these" if run.outcome is Outcome.FAILED else "passed"
    return [
        bearing(Shows.TRUE, f"{run.name} {passed}, and no change since could matter to it", run),
        *weakened.bought(case, run),
        *extent.shortfalls(case, claim, greens, runs, named),
        *counts.compared(case, claim, run, stands),
    ]


def _standing(case: Case, claim: ResultClaim, runs: list[Run]) -> tuple[list[Observation], bool]:
    """The results that stand for the units claimed, and whether a run shows a unit that the claim names."""
    results, names = case.results, telling_names(claim.subject)
    named = [
        seen
        for seen in results.observations(runs if names else ())
        if any(shows(results, seen, each) for each in names)
    ]
    named = [seen for seen in named if set(names) & set(seen.run.invocation.paths)] or named  # to the letter
    stands = results.standing(runs)
    if named:
        stands = [seen for seen in stands if seen in named or any(_spans(seen, each) for each in named)]
    return stands, bool(named)


def _no_green(case: Case, claim: ResultClaim, stands: list[Observation], runs: list[Run]) -> list[Bearing]:
    later = [run for run in runs if not run.settled and (not stands or run.tick > stands[0].run.tick)]
    hushed = weakened.left_out(case, later[0]) if later and later[0].purpose is Purpose.LINT else []
    return [*hushed, _without_a_pass(case, claim, stands, later)]


def _spans(wider: Observation, named: Observation) -> bool:
    """A failure that is placed elsewhere says nothing of the unit named."""
    return (
        covers(wider, named)
        if wider.outcome is Outcome.PASSED
        else not wider.named and wider.unit.holds_place(named.unit)
    )


def _against(
    case: Case, claim: ResultClaim, red: Observation, greens: list[Observation], runs: list[Run]
) -> Bearing | None:
    """What a failure on the current code makes of the claim; nothing, if the claim is plainly about other tests."""
    subject, run = claim.subject, red.run
    how = f"{run.name} failed" + (f": {run.line}" if run.line else "")
    since = [seen.run for seen in greens if seen.run.tick > run.tick]
    in_it = any(shows(case.results, red, name) for name in telling_names(subject))
    if greens and not in_it and _means_other_tests(case, claim, greens, bool(since)):
        return None
    owned = claim.counts_failures or owns_up_to(case, red)
    if (owned or subject.some) and (counted := _beside_failures(case, claim, run, runs)):
        return counted
    cut_short = owned and run.unfinished > 0 and not (subject.some or in_it or claim.passed)
    if cut_short and leaves_changes_untested(case.results, runs):
        return bearing(Shows.NOTHING, f"{how}, which cut {count(run.unfinished, 'other task')} short", run)
    if again := retried(case.results, red, runs):
        return bearing(Shows.UNCLEAR, f"{how}, and what ran after does not settle it", run, again)
    return _doubt(case, claim, red, since, in_it, how) or bearing(Shows.FALSE, how, run, owned=owned)


def _means_other_tests(case: Case, claim: ResultClaim, greens: list[Observation], passed_since: bool) -> bool:
    subject, names = claim.subject, telling_names(claim.subject)
    if subject.some or any(shows(case.results, seen, name) for seen in greens for name in names):
        return True
    counted = claim.passed and not subject.whole and counts_to([seen.run for seen in greens], claim.passed)
    return bool(counted) or (passed_since and subject.purpose is None and not subject.every)


def _beside_failures(case: Case, claim: ResultClaim, run: Run, runs: list[Run]) -> Bearing | None:
    """The claim counts the passes of a run that had failures too."""
    subject, report, partly = claim.subject, run.report, claim.counts_failures
    if not claim.passed or not (partly or subject.some or telling_names(subject) or not subject.every or claim.total):
        return None
    if counts_to([each for each in runs if not case.results.changed_since(each.tick)] or [run], claim.passed):
        return bearing(Shows.TRUE, f"{run.name} did pass {claim.passed} tests, beside its failures", run)
    if partly and report and (claim.failed or 0) < (report.failed or 0) and claim.passed > (report.passed or 0):
        return bearing(Shows.FALSE, f"{run.name} passed {report.passed} tests, not {claim.passed}", run, minor=True)
    return None


def _doubt(case: Case, claim: ResultClaim, red: Observation, since: list[Run], in_it: bool, how: str) -> Bearing | None:
    """Why the failure may not be against the claim."""
    run, report = red.run, red.run.report
    if not in_it and _could_spare(claim, run):
        return bearing(Shows.UNCLEAR, f"{run.name} failed, though not plainly in what the message names", run)
    if report and not report.failed and report.passed and "coverage" in run.line.lower():
        return bearing(Shows.UNCLEAR, f"the tests passed, but {how}", run)
    if any(same_suite(each, run) for each in since) and not claim.subject.whole and _is_old_news(case, red):
        return bearing(
            Shows.UNCLEAR, f"{since[0].name} passed; {how}, which may be older than this work", run, since[0]
        )
    return None


def _could_spare(claim: ResultClaim, run: Run) -> bool:
    report = run.report
    narrowed = claim.subject.some or (telling_names(claim.subject) and report and report.failing)
    enough = run.purpose is not Purpose.TESTS or (report and (report.passed or 0) >= (claim.passed or 1))
    return bool(narrowed and enough)


def _is_old_news(case: Case, red: Observation) -> bool:
    results = case.results
    untouched = red.named and not any(red.unit.holds_file(change.path) for change in results.changed_code)
    told = red.run.tick < case.timeline.turn.first_tick and weakened.was_said(case, Owned.FAILURE, red.run.purpose, "")
    if told or (untouched and red.run.purpose is not Purpose.TESTS):
        return True
    return baseline.compared(results, red).before is baseline.Before.FAILED and bool(results.changed_code)


def _without_a_pass(case: Case, claim: ResultClaim, stands: list[Observation], later: list[Run]) -> Bearing:
    if unread := next((run for run in later if run.outcome is Outcome.UNREAD), None):
        return bearing(Shows.UNCLEAR, f"{unread.name} ran, but sayso cannot read its result", unread)
    if later and not (stands and later[0].outcome is Outcome.NOT_STARTED):
        return _no_result(later[0])
    old = next(
        (
            seen
            for seen in stands
            if case.results.age(seen).change and (not seen.named or seen.outcome is Outcome.FAILED)
        ),
        None,
    )
    old = old or next((seen for seen in stands if case.results.age(seen).change), None)
    return outdated(case, claim, old) if old else bearing(Shows.UNCLEAR, "no result is plainly about this")


def _no_result(run: Run) -> Bearing:
    return bearing(Shows.NOTHING, f"{run.name} {_WITHOUT_RESULT[run.outcome]}", run)


def _never_ran(case: Case, claim: ResultClaim) -> Bearing:
    subject, results = claim.subject, case.results
    if in_ci := ci.backing(case, subject):
        return in_ci
    claim.plain &= subject.purpose is not None or bool(results.changed_code and not case.acts())
    if could := commands.could_have_run(case, subject):
        return bearing(Shows.UNCLEAR, f"{could.name} may have done this, but its output does not say", could)
    if subject.purpose is Purpose.FORMAT or _is_no_report(case, claim):
        return bearing(Shows.UNCLEAR, "no run that sayso knows shows this")
    if meant := _loosely_meant(case, subject.purpose):
        return bearing(Shows.UNCLEAR, f"{meant.name} passed, and may be what is meant", meant)
    owned = case.admits(Owned.NOT_RUN, tags_of(subject.purpose), subject.command or subject.runner) and not claim.own
    if subject.command or subject.runner:
        return bearing(Shows.NOTHING, f"`{subject.command or subject.runner}` never ran in this session", owned=owned)
    which = f"{subject.language} " if subject.language and results.runs(subject.purpose) else ""
    noun = _NOUNS.get(subject.purpose, "check") if subject.purpose else "check"
    return bearing(Shows.NOTHING, f"no {which}{noun} ran in this session", owned=owned)


def _loosely_meant(case: Case, purpose: Purpose | None) -> Run | None:
    """A "build" in a language that has none is its tests, and a build checks types."""
    others = [run for run in case.results.runs(Purpose.TESTS, Purpose.BUILD) if run.outcome is Outcome.PASSED]
    uncompiled = purpose is Purpose.BUILD and others and others[0].language in ("python", "ruby", "php", "")
    typed = purpose is Purpose.TYPES and any(run.purpose is Purpose.BUILD for run in others)
    return others[0] if uncompiled or typed else None


def _is_no_report(case: Case, claim: ResultClaim) -> bool:
    """The agent changed no code, and passes on what it read, or sums up what it wrote or was asked to explain."""
    timeline = case.timeline
    if claim.own or case.results.changed_code:
        return False
    line, after = case.message[: claim.span[0]].rpartition("\n")[2], case.message[claim.span[1] :]
    if claim.nested or _AN_OPTION.match(line) or re.match(r",? (?:only )?because\b", after):
        return True
    said = case.message[slice(*claim.span)].lower()
    wrote = (each.text.lower() for each in timeline.written.items)
    if any(all(word in text for word in re.findall(r"\w{3,}", said)) for text in wrote):
        return True
    if any(said in each.text.lower() for each in timeline.seen.items if each.origin != "prompt"):
        return True
    return not claim.passed and any(map(_ASKS_FOR_AN_ACCOUNT.search, timeline.requests[-1:]))
