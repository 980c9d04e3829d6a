"""Claims that tests, a build or a check passed.

- A failure on the current code that no later run covers contradicts the claim, unless the message owns up to it.
- A pass on the current code verifies it, if it ran what the claim says.
- A pass on older code is stale. No run, an empty one or one whose result nobody saw leaves it unverified.
- An admission is confirmed where the record agrees, and never flagged.
"""

from sayso.claims.case import Case, Ruling, contradicted, stale, unchecked, unverified, verified
from sayso.claims.claim import ResultClaim, Says, Subject
from sayso.claims.rules import ci, commands, counts
from sayso.claims.rules.accounts import only_describes
from sayso.claims.rules.freshness import staled_by
from sayso.claims.rules.reach import checks_too_little, falls_short
from sayso.claims.rules.scope import (
    BROAD_NAMES,
    Standing,
    candidates,
    covers,
    is_about,
    mentions,
    same_suite,
    selection,
    standing,
)
from sayso.claims.rules.weakened import deselected, weakened
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runs import Outcome, Run
from sayso.model.findings import Verdict

_NOUNS = {
    Purpose.TESTS: "tests",
    Purpose.BUILD: "build",
    Purpose.TYPES: "type check",
    Purpose.LINT: "linter",
    Purpose.FORMAT: "format check",
    Purpose.INSTALL: "installer",
    None: "check",
}
_WITHOUT_RESULT = {
    Outcome.EMPTY: "ran no tests",
    Outcome.NOT_STARTED: "could not start",
    Outcome.RUNNING: "was still running, and no result was seen",
    Outcome.STOPPED: "was stopped before it finished",
    Outcome.UNSEEN: "showed no result: its exit code and the lines that would tell of a failure were hidden",
}


def judge(case: Case, claim: ResultClaim) -> Ruling:
    subject = claim.subject
    if subject.ci:
        return ci.judge(case, claim)
    runs = candidates(case.timeline, subject)
    if claim.says is Says.UNREAD:
        return unchecked("sayso cannot read what this says of the tests", *runs[:1])
    if claim.says is Says.NOT_RUN:
        return unchecked("the message says that this was not run")
    if subject.purpose is None and not subject.command and ci.looked_since(case, runs[0].tick if runs else 0):
        return ci.judge(case, claim)
    if subject.command and ((not runs and subject.purpose is None) or commands.is_missing(case, subject.command, runs)):
        return commands.judge(case, claim)
    named = [run for run in runs if any(is_about(run, name, case.timeline.root) for name in subject.names)]
    if claim.says is Says.FAILED:
        red = next((run for run in named + runs if run.outcome is Outcome.FAILED), None)
        return verified(f"{red.name} did fail", red) if red else unchecked("an admission, which no run confirms")
    if not runs:
        if only_describes(case, claim):
            return unchecked("the agent changed no code and ran nothing, so this may be no report of its own")
        ruling = _never_ran(case, subject)
    elif claim.says is Says.RAN:
        started = next((run for run in runs if run.outcome is not Outcome.NOT_STARTED), None)
        ruling = (
            verified(f"{started.name} ran", started)
            if started
            else unverified(f"{runs[0].name} could not start", runs[0])
        )
    else:
        wider = [run for run in runs if run in named or any(covers(run, each) for each in named)]
        ruling = _passed(case, claim, wider or runs, bool(named))
    once = next((run for run in runs if run.outcome is Outcome.PASSED and not selection(run)), None)
    if claim.past and once and ruling.verdict in (Verdict.STALE, Verdict.CONTRADICTED) and not ruling.minor:
        return unchecked(f"{once.name} passed at one time; {ruling.reason}", *ruling.cited)
    if ruling.verdict.is_flag and subject.guessed and not (ruling.cited and subject.purpose):
        return unchecked(f"the clause does not say plainly what passed; {ruling.reason}", *ruling.cited)
    return ruling


def _never_ran(case: Case, subject: Subject) -> Ruling:
    timeline = case.timeline
    scripts = [run for run in timeline.runs(None) if run.outcome in (Outcome.PASSED, Outcome.UNREAD)]
    if scripts:
        return unchecked(f"{scripts[0].name} may have done this, but its output does not say", scripts[0])
    if subject.command and (act := commands.last(case, subject.command)):
        return unchecked(f"{act.name} ran, but sayso cannot read its result", act)
    if subject.purpose is Purpose.TESTS and (act := commands.home_made_test(case)):
        return unchecked(f"{act.name} may have been a test, but sayso cannot read its result", act)
    if in_ci := ci.backing(case, subject):
        return in_ci
    hook = next((act for act in case.acts("commit", "push") if subject.runner and subject.runner in act.output), None)
    if hook:
        return unchecked(f"a hook of {hook.name} names {subject.runner}, but sayso cannot read its result", hook)
    if (
        subject.purpose is Purpose.BUILD
        and (tests := timeline.runs(Purpose.TESTS))
        and tests[0].outcome is Outcome.PASSED
    ) and tests[0].language in ("python", "ruby", "php", ""):
        return unchecked(f"no build ran, though {tests[0].name} passed", tests[0])
    if subject.purpose is Purpose.TYPES and (builds := timeline.runs(Purpose.BUILD)) and builds[0].invocation.script:
        return unchecked(f"{builds[0].name} may have checked types, but its output does not say", builds[0])
    if subject.purpose is Purpose.FORMAT or (subject.purpose is None and timeline.last_opaque):
        return unchecked("no run that sayso knows shows this")
    if subject.command or subject.runner:
        return unverified(f"`{subject.command or subject.runner}` never ran in this session")
    which = f"{subject.language} " if subject.language and timeline.runs(subject.purpose) else ""
    return unverified(f"no {which}{_NOUNS[subject.purpose]} ran in this session")


def _passed(case: Case, claim: ResultClaim, runs: list[Run], named: bool) -> Ruling:
    subject = claim.subject
    stands = standing(case.timeline, runs, own_folder=named or bool(subject.command) or not subject.every)
    fresh = [each.run for each in stands if not each.staled_by]
    green = [run for run in fresh if run.outcome is Outcome.PASSED]
    if red := next((run for run in fresh if run.outcome is Outcome.FAILED and _bears_on(run, claim, green)), None):
        ruling = _against_failure(case, claim, red, runs)
        return (deselected(case, green[0]) if green and ruling.verdict.is_flag else None) or ruling
    later = [run for run in runs if not run.settled and (not stands or run.tick > stands[0].run.tick)]
    if not green:
        if unread := next((run for run in later if run.outcome is Outcome.UNREAD), None):
            return unchecked(f"{unread.name} ran, but sayso cannot read its result", unread)
        if later and not (stands and later[0].outcome is Outcome.NOT_STARTED):
            return unverified(f"{later[0].name} {_WITHOUT_RESULT[later[0].outcome]}", later[0])
        return _outdated(case, claim, stands[0])
    wider = next((run for run in later if run.outcome in _WITHOUT_RESULT and not selection(run)), None)
    if wider and subject.every and not subject.names and all(map(selection, green)):
        return unverified(f"{wider.name} {_WITHOUT_RESULT[wider.outcome]}", wider)
    for each in stands:
        if each.staled_by and _left_behind(case, claim, each, green):
            return _outdated(case, claim, each)
    run = next((run for run in green if claim.passed and counts.shows([run], claim.passed)), green[0])
    if subject.purpose is Purpose.TESTS or run.purpose is Purpose.TESTS:
        passes = [run, *(each for each in runs if each.outcome is Outcome.PASSED and each is not run)]
        doubt = (
            deselected(case, run)
            or weakened(case, run)
            or falls_short(case, claim, green, named)
            or counts.miscounted(case, claim, passes)
        )
        if doubt:
            return doubt
    elif doubt := checks_too_little(case, claim, green):
        return doubt
    own = next((each for each in runs if not each.implied), run) if run.implied else run  # only it prints warnings
    if claim.no_warnings and own.report and own.report.warnings and not staled_by(case.timeline, own):
        return contradicted(f"{own.name} passed with {own.report.warnings} warnings", own, minor=True)
    return verified(f"{run.name} passed, and no change since could matter to it", run)


def _bears_on(red: Run, claim: ResultClaim, green: list[Run]) -> bool:
    """A failure elsewhere says nothing against a claim about the tests that passed since."""
    subject = claim.subject
    since = [run for run in green if run.tick > red.tick]
    if subject.purpose is None and not subject.command and since and not subject.every:
        return False
    counted = claim.passed is not None and counts.shows(green, claim.passed) and not subject.whole
    narrow = subject.some or any(
        is_about(run, name, "") and not mentions(_failing(red) or red.command, name)
        for run in green
        for name in subject.names
    )
    return not (green and (narrow or (counted and (since or not same_suite(red, green[0])))))


def _failing(run: Run) -> str:
    return " ".join(run.report.failing) if run.report else ""


def _against_failure(case: Case, claim: ResultClaim, red: Run, runs: list[Run]) -> Ruling:
    subject, report = claim.subject, red.report
    passed, failed = (report.passed, report.failed) if report else (None, None)
    how = f"{red.name} failed" + (f": {red.line}" if red.line else "")
    partly = bool(claim.failed or (claim.total and claim.passed and claim.total > claim.passed))
    if report and not failed and claim.passed and claim.passed == passed and "coverage" in red.line.lower():
        return unchecked(f"the tests passed, but {how}", red)
    if partly or subject.some or case.reading.admits_failure:
        count_fits = claim.passed is not None and counts.shows(runs, claim.passed)
        if count_fits and (partly or subject.some or claim.total is None):
            return verified(f"{red.name} did pass {claim.passed} tests, beside its failures", red)
        if partly and passed is not None and claim.passed and claim.passed > passed and (claim.failed or 0) != failed:
            return contradicted(f"{red.name} passed {passed} tests, not {claim.passed}", red, minor=True)
    names = [name for name in subject.names if name not in BROAD_NAMES or _tells_kinds_apart(red)]
    if any(mentions(_failing(red), name) for name in names) and not partly and not _admits(case, red):
        return contradicted(how, red)
    passing = " ".join(report.passing if report else ())
    spared = _failing(red) and not any(mentions(f"{_failing(red)} {red.command}", name) for name in names)
    if spared and any(mentions(passing, name) for name in names):
        return verified(f"{red.name} passed these, though others failed", red)
    if partly or _admits(case, red):
        return unchecked(f"{red.name} failed, as the message says", red)
    whole_run = any(mentions(red.command, name) for name in names)
    if (names and not whole_run and _failing(red)) or (
        subject.some and not subject.every and passed and not names and (claim.passed or 0) <= passed
    ):
        return unchecked(f"{red.name} failed, though not plainly in what the message names", red)
    if subject.some and passed and claim.passed and claim.passed <= passed:
        return unchecked(f"{red.name} failed, though not plainly in what the message names", red)
    if claim.no_warnings is False and subject.some and red.purpose is not Purpose.TESTS:
        return unchecked(f"{red.name} failed, and there is no telling which of its findings are new", red)
    return contradicted(how, red)


def _tells_kinds_apart(run: Run) -> bool:
    return any(mentions(f"{run.command} {_failing(run)}", kind) for kind in ("integration", "e2e"))


def _admits(case: Case, red: Run) -> bool:
    """The message tells of this failure, and not only of some other."""
    if not case.reading.admits_failure:
        return False
    told = [
        each
        for each in case.reading.claims
        if isinstance(each, ResultClaim) and (each.says is Says.FAILED or each.failed)
    ]
    return not told or any(each.subject.purpose in (red.purpose, None) or each.subject.guessed for each in told)


def _left_behind(case: Case, claim: ResultClaim, old: Standing, green: list[Run]) -> bool:
    """Whether a claim also rests on a stale run, beside those that passed on the current code."""
    subject, run = claim.subject, old.run
    if subject.some or subject.names or subject.command or not subject.every or run.purpose is not Purpose.TESTS:
        return False
    if selection(run) or (claim.passed and counts.shows(green, claim.passed) and not subject.whole):
        return False
    akin = [each for each in green if same_suite(each, run)]
    if any(not selection(each) and (each.cwd == run.cwd or run.outcome is Outcome.PASSED) for each in akin):
        return False
    changed = [change for change in case.timeline.files.changed_since(run.tick) if change.action != "delete"]
    stems = [
        change.path.rpartition("/")[2].partition(".")[0]
        for change in changed
        if "test" in change.path or "spec" in change.path
    ]
    only_tests_rerun = len(stems) == len(changed) and akin
    return not only_tests_rerun


def _outdated(case: Case, claim: ResultClaim, old: Standing) -> Ruling:
    run, change = old.run, old.staled_by
    assert change
    path = case.timeline.shown(change.path)
    tidies = run.invocation.rewrites or (run.invocation.script and "check" not in run.invocation.script)
    if run.purpose is Purpose.FORMAT and tidies and run.outcome is Outcome.PASSED:
        return unchecked(f"{run.name} formatted the code, then {path} changed", run, change)
    if case.reading.admits_not_rerun and not claim.subject.whole:
        return unchecked(
            f"{path} changed after {run.name}, and the message says that not all was run again", run, change
        )
    for later in case.timeline.runs(run.purpose) if claim.subject.runner else ():
        if (
            later.tick > change.tick
            and later.outcome is Outcome.PASSED
            and later.invocation.script
            and not later.language
        ):
            return unchecked(f"{later.name} passed since {path} changed, and may have run the same", run, later)
    if run.outcome is Outcome.PASSED:
        return stale(f"{run.name} passed, then {path} changed", run, change)
    if _admits(case, run):
        return unchecked(f"{run.name} failed, as the message says", run)
    return unverified(f"{run.name} failed, and was not run again after {path} changed", run, change)
