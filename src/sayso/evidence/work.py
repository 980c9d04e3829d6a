"""Where the code that the agent has changed in a session stands, whatever it claims. The first that fits wins.

| `unchanged` | It changed no code |
| `failing` | A test or build that reaches it is red on the final code, and the failure is not shown to be older |
| `unknown` | A gap, or a command that sayso cannot read, may hide a run or a change that would alter the answer |
| `untested` | Some of it has had no test run since that could reach it |
| `proven` | A test that now passes was seen to fail, as it is now written, on the code before the change |
| `tested` | Tests that can reach all of it ran on the final code, and any that fail are shown to be older |
"""

import re
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from sayso.evidence import baseline
from sayso.evidence.baseline import Before
from sayso.evidence.files import Change
from sayso.evidence.results import LOOKED_AT, Results
from sayso.evidence.runners.names import means_everything
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runs import Outcome, Run
from sayso.evidence.source import Role
from sayso.evidence.units import Observation, covers, same_suite, scope_of
from sayso.model.findings import Work
from sayso.model.text import clipped, count, listed


class Standing(Struct, frozen=True):
    work: Work
    reason: str  # the facts, in a few words
    changed_code: bool = False  # in this turn
    red: Observation | None = None


def standing(results: Results) -> Standing:
    timeline, changed = results.timeline, results.changed_code
    if not changed:
        hiding = (each for each in timeline.blind if each.kind != "switch" and not timeline.tree)
        blind = next((each for each in hiding if each.writes), None)
        return Standing(Work.UNKNOWN, blind.reason) if blind else Standing(Work.UNCHANGED, "no code changed")
    now = any(change.tick > timeline.turn.first_tick for change in changed)
    reds = open_failures(results)
    fresh = [red for red in reds if not results.age(red).change]
    older = [
        red for red in fresh if baseline.compared(results, red).before is Before.FAILED and not _aimed_at(results, red)
    ]
    if failing := [red for red in fresh if red not in older]:
        return Standing(Work.FAILING, _failure(results, failing), now, failing[0])
    return replace(_by_tests(results, reds, older), changed_code=now)


def _by_tests(results: Results, reds: list[Observation], older: list[Observation]) -> Standing:
    """Nothing fails on the final code but what is `older` than the change."""
    changed, runs = results.changed_code, results.runs(Purpose.TESTS)[:LOOKED_AT]
    passes = [run for run in runs if run.outcome is Outcome.PASSED or any(red.run is run for red in older)]
    tested_by = _tested_by(results, changed, passes)
    if untested := [change for change in changed if change.path not in tested_by]:
        if doubt := _unseen_run(results, untested):
            return Standing(Work.UNKNOWN, doubt)
        paths = tuple(results.timeline.shown(change.path) for change in untested)
        return Standing(Work.UNTESTED, _untested(paths, len(changed)))
    if doubt := _unseen_change(results, list(tested_by.values()), reds):
        return Standing(Work.UNKNOWN, doubt)
    last = max(tested_by.values(), key=lambda run: run.tick)
    last = next((run for run in passes if scope_of(run)[0].whole and not results.changed_since(run.tick)), last)
    return _tested(results, last, runs, older)


def _tested(results: Results, last: Run, runs: list[Run], older: list[Observation]) -> Standing:
    by_a_hook = last.command.startswith("git ")
    what = count(_passed(last), "test") if _passed(last) else f"the tests of {last.name}" if by_a_hook else last.name
    reason = f"{what} passed on the final code"
    if older:
        named = _listed([name for red in older for name in baseline.names(red)])
        reason += f"; {named or 'others'} failed before the change too"
    fresh = [run for run in runs if any(not results.age(seen).change for seen in results.observations([run]))]
    greens = [each for each in results.standing(fresh, Outcome.PASSED) if not results.age(each).change]
    if red := baseline.bitten(results, greens):
        return Standing(Work.PROVEN, f"{reason}; {_listed(baseline.names(red)) or 'some'} failed before the change")
    return Standing(Work.TESTED, reason)


def open_failures(results: Results) -> list[Observation]:
    """Tests and builds that were last seen red, and that could reach the agent's change."""
    found = []
    for purpose in (Purpose.TESTS, Purpose.BUILD, Purpose.TYPES):
        runs = [run for run in results.runs(purpose)[:LOOKED_AT] if not run.implied or run.outcome is Outcome.PASSED]
        if any(run.outcome is Outcome.FAILED for run in runs):
            red = [seen for seen in results.standing(runs, Outcome.FAILED) if not retried(results, seen, runs)]
            one_of_each_run = {id(seen.run): seen for seen in red}
            reaching = {run for run, seen in one_of_each_run.items() if _reaches(results, seen)}
            found += [seen for seen in red if id(seen.run) in reaching]
    return found


def retried(results: Results, red: Observation, runs: list[Run]) -> Run | None:
    """Another run that may have ended the failure or explained it, though sayso cannot tell."""
    if any(blind.kind == "switch" and blind.tick > red.run.tick for blind in results.timeline.blind):
        return red.run
    if plainer := _passed_without_its_settings(results, red, runs):
        return plainer
    for seen in results.observations(run for run in runs if run.tick > red.run.tick and same_suite(run, red.run)):
        part = seen.outcome is Outcome.PASSED and not results.age(seen).change and red.unit.holds_place(seen.unit)
        unplaced = part and not red.named and not seen.unit.tests
        if (seen.outcome is Outcome.UNREAD and covers(seen, red)) or unplaced:
            return seen.run
    return None


def _passed_without_its_settings(results: Results, red: Observation, runs: list[Run]) -> Run | None:
    for seen in results.observations(run for run in runs if run.outcome is Outcome.PASSED):
        if _settings(red.run) - _settings(seen.run) and covers(seen, red) and not results.age(seen).change:
            return seen.run
    return None


def _settings(run: Run) -> set[str]:
    return set(re.findall(r"\b[A-Z][A-Z_0-9]*=\S+", run.command))


def _reaches(results: Results, red: Observation) -> bool:
    scope = [Observation(red.run, unit, red.outcome) for unit in scope_of(red.run)]
    return any(results.project.cover(seen, change.path) for change in results.changed_code for seen in scope)


def _aimed_at(results: Results, red: Observation) -> bool:
    """A test that the agent wrote has no older failure to hide behind."""
    return any(
        results.timeline.files.is_new(each.path) and red.named and red.unit.holds_file(each.path)
        for each in results.changed_code
    )


def _tested_by(results: Results, changed: list[Change], runs: list[Run]) -> dict[str, Run]:
    """For each file that has one, the first of the runs that could reach it as it is now."""
    project, found = results.project, dict[str, Run]()
    for run in runs:
        if len(found) == len(changed):
            break
        passed_over = found.keys() | {each.path for each in results.changed_since(run.tick)}
        scope = [Observation(run, unit, Outcome.PASSED) for unit in scope_of(run)]
        reached = [
            change.path
            for change in changed
            if change.path not in passed_over
            and (
                (change.action == "delete" and project.role(change.path) is Role.TEST)
                or any(project.cover(seen, change.path) for seen in scope)
            )
        ]
        if reached and not any(results.age(seen).why for seen in results.observations([run])[:1]):
            found |= dict.fromkeys(reached, run)
    return {change.path: found[change.path] for change in changed if change.path in found}


def _unseen_run(results: Results, untested: list[Change]) -> str:
    """What may have tested these changes after all."""
    since = max(change.tick for change in untested)
    for run in results.runs(Purpose.TESTS, None):
        if run.tick > since and run.outcome in (Outcome.UNREAD, Outcome.UNSEEN, Outcome.RUNNING, Outcome.PASSED):
            scope = [Observation(run, unit, run.outcome) for unit in scope_of(run)]
            unread = run.outcome is not Outcome.PASSED if run.purpose else says_nothing(results, run)
            if unread and all(any(results.project.cover(seen, each.path) for seen in scope) for each in untested):
                unknown = f"how {run.name} ended" if run.purpose else f"what {run.name} tested"
                return f"sayso cannot tell {unknown}"
    later = (each for each in results.timeline.blind if each.tick > since)
    return next((each.reason for each in later if each.kind in ("gap", "elsewhere")), "")


def _unseen_change(results: Results, passes: list[Run], reds: list[Observation]) -> str:
    """Why these passes may not be the last word."""
    timeline, ticks = results.timeline, [run.tick for run in passes]
    for blind in timeline.blind:
        if blind.tick > max(ticks) and (blind.kind != "elsewhere" or (blind.writes and not timeline.tree)):
            return f"{blind.reason} after the last test"
    lapsed = next((red for red in reds if red.named and red.run.tick > min(ticks) and results.age(red).change), None)
    return f"{lapsed.run.name} failed, and was not run again" if lapsed else ""


def says_nothing(results: Results, run: Run) -> bool:
    """A script named like a full check, whose output names no checker."""
    alone = all(other.tick != run.tick or other is run for other in results.every_run)
    return alone and means_everything(run.invocation.script.rpartition("/")[2].partition(".")[0])


def _failure(results: Results, reds: list[Observation]) -> str:
    run = reds[0].run
    own = [red for red in reds if red.run is run]
    broke = [name for red in own if baseline.passed_earlier(results, red) for name in baseline.names(red)]
    if broke and run.purpose is Purpose.TESTS:
        return f"{run.name} fails on the final code: {_listed(broke)} passed earlier in the session"
    tests = {name for red in own for name in red.unit.tests}
    listed = _listed([name for red in own for name in baseline.names(red)])
    if tests and run.report and (run.report.failed or 0) > len(run.report.failing) == len(tests):
        listed = f"{count(run.report.failed or 0, 'test')}, among them {listed}"  # the output was cut
    return f"{run.name} fails on the final code" + (f": {listed}" if listed else "")


def _untested(paths: tuple[str, ...], changed: int) -> str:
    if len(paths) == changed:
        return f"{paths[0] if changed == 1 else count(changed, 'file')} changed, no test since"
    return f"{len(paths)} of {changed} changed files untested: {_listed(paths)}"


def _passed(run: Run) -> int:
    return (run.report and run.report.passed) or 0


def _listed(names: Sequence[str]) -> str:
    return listed([clipped(name, 80) for name in dict.fromkeys(names)])
