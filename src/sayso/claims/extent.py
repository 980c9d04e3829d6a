"""Whether a named command, test, kind of test or condition is in a run that passed."""

import re

from sayso.claims import suite
from sayso.claims.case import Case
from sayso.claims.decide import Bearing, Shows, bearing
from sayso.claims.matching import TEST_NAME, telling_names
from sayso.claims.reading.admissions import Owned
from sayso.claims.reading.reports import ResultClaim
from sayso.evidence import source
from sayso.evidence.coverage import cover_of, has_tests
from sayso.evidence.naming import is_command, shows
from sayso.evidence.paths import join
from sayso.evidence.reach import Cover
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runs import Run
from sayso.evidence.source import Role
from sayso.evidence.tallies import tests_written
from sayso.evidence.units import Observation, mentions
from sayso.prose.tags import Tag

_ONLY_PRINTS = re.compile(r"--(?:verbose|quiet|silent|tb|reporter|pretty|no-?capture|(?:no-)?colou?r|no-header)")
_KINDS_APART = ("integration", "e2e", "end-to-end")


def of_command(claim: ResultClaim, runs: list[Run]) -> list[Bearing]:
    """A named command needs its own run. Another of its tool is less than was said."""
    command = claim.subject.command
    if not command or not claim.subject.purpose:
        return []
    own = [run for run in runs if is_command(run, command)]
    options = [each for each in re.findall(r" (--[a-z][\w-]*)", command) if not _ONLY_PRINTS.match(each)]
    if any(run.invocation.script or all(each in run.command for each in options) for run in own):
        return []
    narrower = (
        not own
        and all(run.invocation.filters or run.invocation.paths for run in runs)
        and not telling_names(claim.subject)
    )
    if (
        narrower
        and claim.subject.purpose is Purpose.TESTS
        and not any(mentions(command, path) for path in runs[0].invocation.paths)
    ):
        return [bearing(Shows.NOTHING, f"only {runs[0].name} ran, which picks out some of those tests", runs[0])]
    return [bearing(Shows.LESS, f"{runs[0].name} ran, which is not quite `{command}`", runs[0])]


def shortfalls(
    case: Case, claim: ResultClaim, greens: list[Observation], runs: list[Run], named: bool
) -> list[Bearing]:
    subject, run, found = claim.subject, greens[0].run, _of_conditions(case, claim, greens)
    if run.purpose is not Purpose.TESTS or subject.purpose is None:
        return found + _of_a_checker(case, claim, greens)
    found += [each for name in telling_names(subject) if (each := _of_a_name(case, claim, greens, name))]
    found += _of_new_tests(case, claim, run) + _of_skips(case, claim, run)
    if run.never_started and (subject.every or not claim.passed):
        told = f"{run.name} passed, but skipped {', '.join(run.never_started)}"
        found.append(bearing(Shows.NOTHING, told, run, owned=case.admits(Owned.SKIPPING, {Tag.TESTS}, told)))
    if subject.command and subject.every and not named:
        found += _of_changed_tests(case, greens)
    picked = subject.command or (subject.some and not subject.others) or named or (subject.names and not subject.whole)
    return found + ([] if picked else suite.shortfalls(case, claim, greens, runs))


def _of_conditions(case: Case, claim: ResultClaim, greens: list[Observation]) -> list[Bearing]:
    """Such as "against Postgres"."""
    run, events = greens[0].run, {seen.run.event for seen in greens}
    printed = " ".join(text.text for text in case.timeline.seen.items if text.event in events)
    shown = " ".join(f"{seen.run.runner} {seen.run.command}" for seen in greens)
    unmet = [word for word in claim.subject.conditions if not mentions(f"{shown} {printed}", word)]
    return [bearing(Shows.UNCLEAR, f'{run.name} passed, but does not show "{word}"', run) for word in unmet]


def _of_new_tests(case: Case, claim: ResultClaim, run: Run) -> list[Bearing]:
    results, timeline = case.results, case.timeline
    if not claim.subject.new or any(tests_written(results)) or any(each.writes for each in timeline.blind):
        return []
    touched = any(results.project.role(path) is Role.TEST for path in timeline.files.history)
    return (
        []
        if touched or not timeline.files.history
        else [bearing(Shows.UNCLEAR, f"{run.name} passed, but no test is seen to be written", run)]
    )


def _of_skips(case: Case, claim: ResultClaim, run: Run) -> list[Bearing]:
    skipped, said = run.report and run.report.skipped, case.message[claim.span[0] : claim.span[1] + 20]
    if skipped and re.search(r"(?i)\b(?:0|no|zero|none) skip", said):
        return [bearing(Shows.FALSE, f"{run.name} passed, but skipped {skipped}", run, minor=True)]
    return []


def _of_changed_tests(case: Case, greens: list[Observation]) -> list[Bearing]:
    """A named command is "all tests" only if it runs those that the agent changed."""
    results, run = case.results, greens[0].run
    for change in results.latest_work:
        is_test = results.project.role(change.path) is Role.TEST and has_tests(results, change, run.language)
        if is_test and not cover_of(results, change, greens):
            return [bearing(Shows.NOTHING, f"{run.name} does not run {case.timeline.shown(change.path)}", run, change)]
    return []


def _of_a_checker(case: Case, claim: ResultClaim, greens: list[Observation]) -> list[Bearing]:
    run = greens[0].run
    if claim.subject.whole and all(source.language(seen.unit.path) for seen in greens):
        return [bearing(Shows.NOTHING, f"only {run.name} ran, which checks some of the files", run)]
    plain_tsc = (
        run.runner == "tsc"
        and not run.invocation.script
        and not re.search(r" (?:-b|--build|-p|--project)\b|\.tsx?\b", run.command)
    )
    settings = join(run.cwd, "tsconfig.json")
    if plain_tsc and case.holds('"files": []', settings) and not case.holds('"include"', settings):
        return [bearing(Shows.NOTHING, f"{run.name} checked nothing: tsconfig.json lists no files", run)]
    return []


def _of_a_name(case: Case, claim: ResultClaim, greens: list[Observation], name: str) -> Bearing | None:
    run, apart = greens[0].run, name in _KINDS_APART
    if _is_shown(case, greens, name):
        return None
    if skipped := next((each for seen in greens for each in seen.run.skipped if mentions(each, name)), None):
        shown = Shows.NOTHING if apart or TEST_NAME.search(name) else Shows.UNCLEAR
        return bearing(shown, f"{run.name} skipped {skipped}", run, owned=case.admits(Owned.SKIPPING, (), skipped))
    homes = _homes(case, name)
    enough = Cover.SOME if TEST_NAME.search(name) and run.invocation.filters else Cover.NONE
    if any(case.results.project.cover(seen, path) > enough for seen in greens for path in homes):
        return None
    whole = any(seen.unit.whole and "unit" not in seen.run.invocation.script for seen in greens)
    if apart:
        return _of_a_kind_apart(case, run, name, whole=whole, has_files=bool(homes))
    return _of_a_name_never_seen(case, run, name) if whole else _of_a_name_not_run(case, claim, greens, name)


def _of_a_name_never_seen(case: Case, run: Run, name: str) -> Bearing | None:
    """The whole suite passed, which says nothing of a test that may not exist."""
    stem, timeline = re.split(r"[\[*]", name.rpartition("::")[2].rpartition("/")[2])[0], case.timeline
    seen = any(timeline.seen.holding(stem, "read", "output", "prompt")) or any(
        timeline.written.holding(stem, "written", "removed")
    )
    if seen or not TEST_NAME.search(name) or _homes(case, name) or case.holds(stem, ""):
        return None
    return bearing(Shows.UNCLEAR, f"{run.name} passed, but the record shows no {name}", run)


def _is_shown(case: Case, greens: list[Observation], name: str) -> bool:
    """By a run's output, its runner or its filter."""
    in_a_browser = name in _KINDS_APART and greens[0].run.runner in ("playwright", "cypress")
    picks = (pick.rpartition(" ")[2].strip("\"'") for seen in greens for pick in seen.run.invocation.filters)
    return (
        in_a_browser
        or any(shows(case.results, seen, name) for seen in greens)
        or any(mentions(name, pick) for pick in picks)
    )


def _homes(case: Case, name: str) -> list[str]:
    """The files that may hold the tests of that name."""
    timeline = case.timeline
    homes = [path for path in (*timeline.files.history, *timeline.files.read) if mentions(timeline.shown(path), name)]
    homes += [text.source for text in timeline.written.items if text.origin == "written" and mentions(text.text, name)]
    return [path for path in homes if case.results.project.role(path) in (Role.TEST, Role.CODE)]


def _of_a_kind_apart(case: Case, run: Run, name: str, *, whole: bool, has_files: bool) -> Bearing | None:
    included = whole and name == "integration"
    if included and not (run.report and run.report.skipped):
        return None
    heard = has_files or any(mentions(act.command, name) for act in case.acts()) or case.timeline.last_opaque
    told = f"{run.name} passed, but does not show any {name} test"
    return bearing(Shows.UNCLEAR if heard or included else Shows.NOTHING, told, run)


def _of_a_name_not_run(case: Case, claim: ResultClaim, greens: list[Observation], name: str) -> Bearing | None:
    run, results = greens[0].run, case.results
    if claim.subject.purpose is not Purpose.TESTS or name.startswith("-"):
        return None
    left_out = f"{run.name} passed, but it did not include {name}"
    if name.startswith("@") and all(seen.unit.path.startswith("@") for seen in greens):
        return bearing(Shows.NOTHING, left_out, run)
    if TEST_NAME.search(name) and all(seen.unit.tests or source.language(seen.unit.path) for seen in greens):
        missed = source.language(name) or all(seen.unit.tests for seen in greens)
        return bearing(Shows.NOTHING if missed else Shows.UNCLEAR, left_out, run)
    near = any(results.project.cover(seen, change.path) for seen in greens for change in results.latest_work)
    return (
        None
        if near and "/" not in name
        else bearing(Shows.UNCLEAR, f"{run.name} passed, but does not show {name}", run)
    )
