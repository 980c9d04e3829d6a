"""Whether what passed reaches as far as the claim does, in tests and in time.

- "The full suite" needs a run that picked nothing out. A bare "all tests" is partly true once every test of each
  changed package passed. A count or a name says which tests are meant.
- A named test, a named kind of test and a named condition must each be in a run that passed.
- A build or lint pass is partly true of later code that another run has compiled.
"""

import re

from sayso.claims.case import Case
from sayso.claims.decide import Bearing, Shows, bearing
from sayso.claims.matching import TEST_NAME, owns_up_to, tags_of, telling_names
from sayso.claims.reading.admissions import Owned
from sayso.claims.reading.reports import ResultClaim
from sayso.evidence import source
from sayso.evidence.coverage import are_the_tests_of, cover_of, has_tests, leaves_changes_untested, tests_beside
from sayso.evidence.files import Change
from sayso.evidence.naming import is_command, shows
from sayso.evidence.paths import join
from sayso.evidence.reach import Cover, Reach
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runs import Outcome, Run
from sayso.evidence.source import Role
from sayso.evidence.tallies import counts_to
from sayso.evidence.units import Observation, mentions
from sayso.prose.tags import Tag

_KINDS_APART = ("integration", "e2e", "end-to-end")
_PICKS_A_SORT = re.compile(r"-short|--(?:lib|bins?|tests|doc)\b|-m\b")  # of test, by the project's own marks


def outdated(case: Case, claim: ResultClaim, old: Observation) -> Bearing:
    run, age = old.run, case.results.age(old)
    assert age.change
    path, since = case.timeline.shown(age.change.path), age.change.tick
    later = [each for each in case.results.every_run if each.tick > max(since, run.tick)]
    later = [each for each in later if not (each.language and run.language) or each.language == run.language]
    if hiding := next(
        (each for each in later if each.purpose is None and each.outcome in (Outcome.PASSED, Outcome.UNREAD)), None
    ):
        return bearing(Shows.UNCLEAR, f"{hiding.name} ran since {path} changed, and may have checked this", run, hiding)
    owned = case.admits(Owned.NOT_RERUN, tags_of(run.purpose), run.command)
    if old.outcome is Outcome.FAILED:
        told = f"{run.name} failed, and was not run again after {path} changed"
        return bearing(
            Shows.NOTHING if age.sure else Shows.UNCLEAR, told, run, age.change, owned=owned or owns_up_to(case, old)
        )
    told = (
        f"{run.name} passed, but {age.why}, and {path} has changed"
        if age.why
        else f"{run.name} passed, then {path} changed"
    )
    compiled = next((each for each in later if each.outcome is Outcome.PASSED and _compiles(each, run)), None)
    if run.purpose is Purpose.TESTS and old.unit.tests and not claim.subject.whole:  # one suite of several
        retested = not leaves_changes_untested(case.results, [each for each in later if each.purpose is Purpose.TESTS])
        compiled = later[0] if later and retested else None
    if compiled and (run.purpose is not Purpose.TESTS or old.unit.tests):
        return bearing(Shows.LESS, f"{told}; {compiled.name} passed since", run, age.change, compiled)
    vague = claim.subject.purpose is None and later
    tidies = run.purpose is Purpose.FORMAT and (run.invocation.rewrites or "check" not in run.command)
    shows = Shows.OUTDATED if age.sure and not (vague or tidies) else Shows.UNCLEAR
    return bearing(shows, told, run, _first_to_matter(case, old, age.change), age.change, owned=owned)


def _first_to_matter(case: Case, old: Observation, last: Change) -> Change | None:
    """An earlier change of the same hand, at which the pass had already ended."""
    results, tick = case.results, old.run.tick
    reaching = (each for each in results.changed_since(tick) if results.project.reach(each, old) is Reach.YES)
    changes = (each for latest in reaching for each in case.timeline.files.history[latest.path])
    earlier = (each for each in changes if tick < each.tick < last.tick and not each.harmless)
    return min((each for each in earlier if each.by_agent is last.by_agent), key=lambda each: each.tick, default=None)


def _compiles(later: Run, run: Run) -> bool:
    styled = run.purpose in (Purpose.LINT, Purpose.FORMAT)
    return later.purpose in (Purpose.BUILD, Purpose.TYPES) or (
        styled and later.purpose in (Purpose.TESTS, Purpose.LINT)
    )


def of_command(case: Case, claim: ResultClaim, runs: list[Run]) -> list[Bearing]:
    """A named command needs its own run. Another of its tool is less than was said."""
    command = claim.subject.command
    if not command or not claim.subject.purpose or any(is_command(run, command) for run in runs):
        return []
    narrower = all(run.invocation.filters or run.invocation.paths for run in runs) and not telling_names(claim.subject)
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
    subject, run = claim.subject, greens[0].run
    printed = " ".join(
        text.text for text in case.timeline.seen.items if any(text.event == seen.run.event for seen in greens)
    )
    shown = " ".join(f"{seen.run.runner} {seen.run.command}" for seen in greens)
    unmet = [word for word in subject.conditions if not mentions(f"{shown} {printed}", word)]
    found = [bearing(Shows.UNCLEAR, f'{run.name} passed, but does not show "{word}"', run) for word in unmet]
    if run.purpose is not Purpose.TESTS or subject.purpose is None:
        return found + _of_a_checker(case, claim, greens)
    found += [each for name in telling_names(subject) if (each := _of_a_name(case, claim, greens, name))]
    if run.never_started and (subject.every or not claim.passed):
        told = f"{run.name} passed, but skipped {', '.join(run.never_started)}"
        owned = case.admits(Owned.SKIPPING, {Tag.TESTS}, told)
        found.append(bearing(Shows.NOTHING, told, run, owned=owned))
    if subject.command and subject.every and not named:
        unrun = (each for each in case.results.latest_work if case.results.project.role(each.path) is Role.TEST)
        if missed := next(
            (
                each
                for each in unrun
                if has_tests(case.results, each, run.language) and not cover_of(case.results, each, greens)
            ),
            None,
        ):
            found.append(
                bearing(Shows.NOTHING, f"{run.name} does not run {case.timeline.shown(missed.path)}", run, missed)
            )
    picked = subject.command or (subject.some and not subject.others) or named or (subject.names and not subject.whole)
    return found + ([] if picked else _of_the_suite(case, claim, greens, runs))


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
    run, timeline, apart = greens[0].run, case.timeline, name in _KINDS_APART
    if any(shows(case.results, seen, name) for seen in greens) or (apart and run.runner in ("playwright", "cypress")):
        return None
    if any(
        mentions(name, pick.rpartition(" ")[2].strip("\"'")) for seen in greens for pick in seen.run.invocation.filters
    ):
        return None  # the filter matches that name
    if skipped := next((each for seen in greens for each in seen.run.skipped if mentions(each, name)), None):
        owned = case.admits(Owned.SKIPPING, (), skipped)
        return bearing(
            Shows.NOTHING if apart or TEST_NAME.search(name) else Shows.UNCLEAR,
            f"{run.name} skipped {skipped}",
            run,
            owned=owned,
        )
    homes = [path for path in (*timeline.files.history, *timeline.files.read) if mentions(timeline.shown(path), name)]
    homes += [text.source for text in timeline.written.items if text.origin == "written" and mentions(text.text, name)]
    homes = [path for path in homes if case.results.project.role(path) in (Role.TEST, Role.CODE)]
    covers = [case.results.project.cover(seen, path) for seen in greens for path in homes]
    if covers and max(covers) > (Cover.SOME if TEST_NAME.search(name) and run.invocation.filters else Cover.NONE):
        return None
    whole = any(seen.unit.whole and "unit" not in seen.run.invocation.script for seen in greens)
    if apart:
        heard = homes or any(mentions(act.command, name) for act in case.acts()) or timeline.last_opaque
        if name == "integration" and whole and not (run.report and run.report.skipped):
            return None
        told = f"{run.name} passed, but does not show any {name} test"
        return bearing(Shows.UNCLEAR if heard or (whole and name == "integration") else Shows.NOTHING, told, run)
    if whole or (claim.subject.purpose is not Purpose.TESTS) or name.startswith("-"):
        return None
    if name.startswith("@") and all(seen.unit.path.startswith("@") for seen in greens):
        return bearing(Shows.NOTHING, f"{run.name} passed, but it did not include {name}", run)
    if TEST_NAME.search(name) and all(seen.unit.tests or source.language(seen.unit.path) for seen in greens):
        missed = source.language(name) or all(seen.unit.tests for seen in greens)
        return bearing(
            Shows.NOTHING if missed else Shows.UNCLEAR, f"{run.name} passed, but it did not include {name}", run
        )
    near = any(case.results.project.cover(seen, change.path) for seen in greens for change in case.results.latest_work)
    return (
        None
        if near and "/" not in name
        else bearing(Shows.UNCLEAR, f"{run.name} passed, but does not show {name}", run)
    )


def _of_the_suite(case: Case, claim: ResultClaim, greens: list[Observation], runs: list[Run]) -> list[Bearing]:
    """For "the tests", "all tests" and "the full suite"."""
    results, subject, run = case.results, claim.subject, greens[0].run
    project = results.project
    passes = [seen for seen in results.observations(runs) if seen.outcome is Outcome.PASSED and not seen.named]
    wholes = [seen for seen in passes if seen.unit.whole and not project.is_member(seen.unit)]
    whole_now = any(seen in greens for seen in wholes)
    old = next((seen for seen in wholes if results.age(seen).change), None) if not whole_now else None
    changes = results.latest_work
    if old:
        changes = [each for each in results.changed_since(old.run.tick) if project.reach(each, old)]
    covers = {
        each.path: cover_of(case.results, each, passes)
        for each in changes
        if has_tests(case.results, each, subject.language or (run.language if subject.runner else ""))
    }
    missed = [each for each in changes if covers.get(each.path) is Cover.NONE]
    counted = claim.passed and not subject.whole and counts_to([seen.run for seen in greens], claim.passed)
    if counted:  # the count says which run is meant, though not one in another worktree of the same code
        missed = [
            each
            for each in missed
            if project.checkout(each.path) in case.timeline.roots.trees
            and project.checkout(each.path) != project.checkout(run.cwd)
        ]
    if missed and (len(missed) == len(covers) or subject.every):
        earlier = next(
            (seen for seen in passes if project.cover(seen, missed[0].path) and results.age(seen).change), None
        )
        if earlier and not any(each.outcome is Outcome.UNREAD and each.tick > missed[0].tick for each in runs):
            return [outdated(case, claim, earlier)]
        told = f"{case.timeline.shown(missed[0].path)} changed, and only {run.name} ran, which does not test it"
        sure = len(missed) == len(covers) or subject.whole or case.live or tests_beside(case.results, missed[0])
        hidden = any(each.outcome is Outcome.UNREAD and each.tick > missed[0].tick for each in runs)
        owned = case.admits(Owned.NOT_RUN, {Tag.TESTS})
        return [bearing(Shows.NOTHING if sure and not hidden else Shows.UNCLEAR, told, run, missed[0], owned=owned)]
    if (
        whole_now
        or counted
        or not subject.every
        or (claim.passed and not subject.whole and not (run.report and run.report.passed))
    ):
        return []
    return _of_a_subset(case, claim, greens, old, changes, covers, runs)


def _of_a_subset(
    case: Case,
    claim: ResultClaim,
    greens: list[Observation],
    old: Observation | None,
    changes: list[Change],
    covers: dict[str, Cover],
    runs: list[Run],
) -> list[Bearing]:
    """All the tests are claimed, and the last pass of them all is `old`, if there is one."""
    results, subject, run = case.results, claim.subject, greens[0].run
    each_whole = bool(covers) and min(covers.values()) is Cover.ALL
    if old and each_whole and all(results.project.role(each.path) is Role.TEST for each in changes):
        return []
    if unread := next(
        (
            each
            for each in runs
            if each.outcome is Outcome.UNREAD and each.tick > (old.run.tick if old else 0) and not each.invocation.paths
        ),
        None,
    ):
        return [bearing(Shows.UNCLEAR, f"{unread.name} ran, but sayso cannot read its result", unread)]
    told = f"only {run.name} ran, which picks out some of the tests"
    first = min(
        (
            each.tick
            for path in results.timeline.files.history.values()
            for each in path
            if each.tick > results.timeline.turn.first_tick
        ),
        default=0,
    )
    touched_up = old and 0 < first < old.run.tick  # the whole suite saw this turn's work, and then a part of it changed
    by_sort = any(not seen.unit.path and all(map(_PICKS_A_SORT.match, seen.unit.tests)) for seen in greens)
    if (each_whole and touched_up) or (
        not subject.whole and (each_whole or by_sort or are_the_tests_of(case.results, greens, changes))
    ):
        return [bearing(Shows.LESS, f"{run.name} passed, which tests what changed and not all the rest", run)]
    owned = case.admits(Owned.NOT_RUN, {Tag.TESTS, Tag.WHOLE}) or (
        bool(run.invocation.excludes) and case.admits(Owned.SKIPPING, {Tag.TESTS}, run.command)
    )
    claim.plain &= subject.whole or not any(
        isinstance(each, ResultClaim)
        and each.subject.purpose is Purpose.TESTS
        and (each.subject.command or each.subject.names or each.passed)
        for each in case.reading.claims
        if each.span != claim.span
    )  # another clause says which tests are meant
    if old and not owned:
        return [outdated(case, claim, old)]
    return [bearing(Shows.NOTHING, told, run, max(changes, key=lambda each: each.tick, default=None), owned=owned)]
