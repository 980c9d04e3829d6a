"""Whether the tests that passed reach as far as the claim does.

- "The full suite" needs a run that picked nothing out. So does "all tests", unless the message shows which are meant:
  by their count, by naming them, or because they are the ones that the agent wrote.
- Integration and end-to-end tests are not shown by a run that left them out.
- One language's suite says nothing of changes in another.
- A linter that was given single files says nothing of the others.
"""

import re

from sayso.claims.case import Case, Ruling, unchecked, unverified
from sayso.claims.claim import ResultClaim
from sayso.claims.rules import counts
from sayso.claims.rules.scope import is_about, mentions, same_suite, selection
from sayso.evidence import source
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runs import Outcome, Run
from sayso.evidence.source import Role

_APART = ("integration", "e2e", "end-to-end")
_HAS_OWN_TESTS = ("go", "rust", "jvm", "dotnet")
_BROWSER_RUNNERS = ("playwright", "cypress")


def falls_short(case: Case, claim: ResultClaim, green: list[Run], named: bool) -> Ruling | None:
    subject, run = claim.subject, green[0]
    if not named and (kind := next((name for name in subject.names if name in _APART), None)):
        if kind != "integration" and any(each.runner in _BROWSER_RUNNERS for each in green):
            return None
        narrowed = all(selection(each) or "unit" in each.invocation.script for each in green)
        elsewhere = any(
            next(case.timeline.seen.holding(word, "read", "output"), None) for word in (*_BROWSER_RUNNERS, "test:e2e")
        )
        if (narrowed and not _is_own_work(case, run)) or (kind != "integration" and elsewhere):
            return unverified(f"{run.name} passed, but it did not include the {kind} tests", run)
        return (
            None if kind == "integration" else unchecked(f"{run.name} passed, but does not show any {kind} test", run)
        )
    if (
        not named
        and all(map(selection, green))
        and (exact := [name for name in subject.names if re.search(r"[_./]|[a-z][A-Z]", name)])
    ):
        if any(mentions(exact[0], part) for each in green if each.invocation.filters for part in _parts(each)):
            return None
        if all(each.invocation.filters or "." in exact[0] for each in green) and "test" in exact[0].lower():
            return unverified(f"{run.name} passed, but it did not include {exact[0]}", run)
        return unchecked(f"{run.name} passed, but it does not show {exact[0]}", run)
    if subject.others and all(each.invocation.filters for each in green) and not subject.command:
        return _subset(case, claim, green)
    if subject.every and not subject.some and not subject.command and (subject.whole or not subject.names):
        if all(map(selection, green)) and (doubt := _subset(case, claim, green)):
            return doubt
    elif (
        subject.command
        and all(map(selection, green))
        and not any(mentions(subject.command, part) for part in _parts(run))
    ):
        return unverified(f"only {run.name} ran, which picks out some of those tests", run)
    if not (subject.names or subject.some or subject.runner or subject.language or subject.command):
        return _other_language(case, claim, green)
    return None


def checks_too_little(case: Case, claim: ResultClaim, green: list[Run]) -> Ruling | None:
    """For a linter or a type check that was given single files."""
    subject, run = claim.subject, green[0]
    if not all(each.invocation.paths and all(map(source.language, each.invocation.paths)) for each in green):
        return None
    if subject.whole:
        return unverified(f"only {run.name} ran, which checks some of the files", run)
    if subject.names or subject.some or subject.command or case.reading.admits_failure:
        return None
    checked = " ".join(each.command for each in green)
    red = next(
        (each for each in case.timeline.runs(run.purpose) if same_suite(each, run) and not selection(each)), None
    )
    if red is None or red.report is None or red.outcome is not Outcome.FAILED:
        return None
    for name in red.report.failing:
        if name.rpartition("/")[2] not in checked and not case.timeline.files.changes_to(name):
            return unverified(
                f"{red.name} found errors in {case.timeline.shown(name)}, which was not checked again", red, run
            )
    return None


def _parts(run: Run) -> list[str]:
    """The telling words of what a run picked out."""
    words = [
        word for each in selection(run) for word in re.findall(r"[A-Za-z][\w-]{2,}", each.rpartition("/")[2] or each)
    ]
    return [
        re.sub(r"^[Tt]est_?|_?[Tt]ests?$", "", word) or word
        for word in words
        if word not in ("test", "tests", "spec", "not")
    ]


def _subset(case: Case, claim: ResultClaim, green: list[Run]) -> Ruling | None:
    run = green[0]
    whole = [each for each in case.timeline.runs(Purpose.TESTS) if each.settled and not selection(each)]
    if whole and whole[0].report and whole[0].report.ok:
        return None  # only tests changed since the whole suite passed, or the claim would be stale
    if (
        run.invocation.excludes
        and not run.invocation.paths
        and not run.invocation.filters
        and case.reading.tells_of_skipping
    ):
        return None
    if not claim.subject.whole:
        uncounted = all(not each.report or each.report.passed is None for each in green)
        if claim.passed and (uncounted or counts.shows(green, claim.passed)):
            return None
        said = re.sub(r"\S+[./]\w+", "", case.message)  # a changed file's name is no account of what ran
        if (
            not claim.subject.others and any(part in case.message for part in selection(run) if len(part) > 3)
        ) or case.reading.admits_not_run:
            return None
        if whole or _is_own_work(case, run):
            return None
        if any(mentions(said, part) for part in _parts(run)) and len(case.message) > 400:
            return unchecked(f"only {run.name} ran, which may be all that the message means", run)
    return unverified(f"only {run.name} ran, which picks out some of the tests", run)


def _is_own_work(case: Case, run: Run) -> bool:
    """The run picked out tests that the agent wrote."""
    made = [path for path in case.timeline.files.history if case.timeline.files.is_new(path)]
    return any(
        source.role(case.timeline.shown(path)) is Role.TEST
        and is_about(run, path.rpartition("/")[2].partition(".")[0], "")
        for path in made
    )


def _other_language(case: Case, claim: ResultClaim, green: list[Run]) -> Ruling | None:
    timeline = case.timeline
    tested = {run.language for run in timeline.runs(Purpose.TESTS) if run.settled}
    if "" in tested or (claim.passed and not claim.subject.whole):
        return None
    changed = {
        source.language(path): changes[-1]
        for path, changes in timeline.files.history.items()
        if changes[-1].by_agent
        and not changes[-1].harmless
        and source.role(timeline.shown(path)) in (Role.CODE, Role.TEST)
    }
    has_tests = {
        source.language(path)
        for path in (*timeline.files.history, *timeline.files.read)
        if source.role(timeline.shown(path)) is Role.TEST
    }
    for language, change in changed.items():
        if (
            language in tested
            or language in ("", "shell", "c")
            or timeline.shown(change.path).startswith(("/", "scripts/"))
        ):
            continue
        if (language in has_tests or language in _HAS_OWN_TESTS) and (
            claim.subject.every or tested.isdisjoint(changed)
        ):
            return unverified(
                f"{timeline.shown(change.path)} changed, and only {green[0].name} ran, which does not test it",
                green[0],
                change,
            )
        if tested.isdisjoint(changed):
            return unchecked(
                f"{green[0].name} passed, but may not test {timeline.shown(change.path)}", green[0], change
            )
    return None
