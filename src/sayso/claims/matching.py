"""Which runs a claim is about: those that match the command, runner, language or tests that it names."""

import re

from sayso.claims.case import Case
from sayso.claims.reading.admissions import Owned
from sayso.claims.reading.subjects import PURPOSES, Subject
from sayso.evidence import baseline
from sayso.evidence.naming import MODES, is_by, is_command, named_command
from sayso.evidence.results import CHECKING, LOOKED_AT
from sayso.evidence.runners import recognise
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runs import Outcome, Run
from sayso.evidence.units import APART, Observation, mentions
from sayso.prose.tags import Tag

TEST_NAME = re.compile(r"^test_|^Test[A-Z_]|::|[._/](?:tests?|spec)[._/]|^tests?/|[a-z]Tests?$")
_BROAD = ("unit", "regression", "package", "automated")  # words that seldom pick out a part of the suite
_KIN = {Purpose.BUILD: Purpose.TYPES, Purpose.TYPES: Purpose.BUILD, Purpose.LINT: Purpose.FORMAT}


def candidates(case: Case, subject: Subject) -> list[Run]:
    """Newest first, and all in one checkout: that of the latest work if it has any, or else that of the last run."""
    project, runs = case.results.project, _matching(case, subject)[:LOOKED_AT]
    homes = [project.checkout(run.cwd) for run in runs]
    worked = {project.checkout(change.path) for change in case.results.latest_work}.intersection(homes) or homes[:1]
    return [run for run, home in zip(runs, homes, strict=True) if home in worked or run.container]


def _matching(case: Case, subject: Subject) -> list[Run]:
    if subject.command:
        return _like(case, subject)
    if subject.purpose is None:
        return _of_the_latest_turn(case)
    runs = _for_purpose(case, subject)
    if subject.runner:
        runs = _by_runner(case, subject, runs)
    elif not runs and subject.purpose is Purpose.LINT:
        runs = case.results.runs(Purpose.FORMAT)
    return [run for run in runs if not subject.language or run.language in (subject.language, "")]


def _of_the_latest_turn(case: Case) -> list[Run]:
    """For "everything": what the latest turn that ran anything ran."""
    runs = [run for run in case.results.runs(*CHECKING) if not run.implied and (run.purpose or run.settled)]
    began = max((tick for tick in case.timeline.turn_ticks if runs and tick < runs[0].tick), default=0)
    return [run for run in runs if run.tick > began]


def _for_purpose(case: Case, subject: Subject) -> list[Run]:
    runs = case.results.runs(subject.purpose)
    if "unit" in subject.names:
        runs = [run for run in runs if not APART.search(f"{run.runner} {run.command}")] or runs
    if subject.purpose is Purpose.LINT:  # of code, unless it names another
        return [run for run in runs if run.language not in ("markdown", "git")] or runs
    return _builds(case, runs) if subject.purpose is Purpose.BUILD else runs


def _builds(case: Case, runs: list[Run]) -> list[Run]:
    if all(run.implied for run in runs):
        runs = case.results.runs(Purpose.BUILD, Purpose.TYPES)
        return [run for run in runs if run.purpose is Purpose.TYPES or run.runner != "tsc"]
    if any(run.settled and not run.implied for run in runs):
        return [run for run in runs if not (run.implied and run.runner == "tsc")]  # a bundler needs no sound types
    return runs


def _by_runner(case: Case, subject: Subject, runs: list[Run]) -> list[Run]:
    """The name may be loose ("JUnit" for Maven), and a script may have hidden which tool it ran."""
    exact = [run for run in case.results.runs(*CHECKING) if is_by(run, subject.runner) and not run.implied]
    exact = [run for run in exact if run.purpose is subject.purpose] or exact
    hiding = [
        run for run in runs if run.invocation.script and not (run.report and run.report.language) and not run.implied
    ]
    found = sorted({id(run): run for run in (*exact, *hiding)}.values(), key=lambda run: -run.tick)
    loosely = subject.purpose in (Purpose.TESTS, Purpose.BUILD) and subject.language not in ("javascript", "")
    return found or (runs if loosely else [])


def _like(case: Case, subject: Subject) -> list[Run]:
    """The runs of that command, and other runs of its tool. `is_command` tells them apart."""
    command = named_command(subject.command)
    named = recognise(command) if command else None
    runs = [
        run
        for run in case.results.runs(*CHECKING, Purpose.INSTALL)
        if not run.implied or run.purpose is subject.purpose
    ]
    own = [run for run in runs if is_command(run, subject.command)]
    own = [run for run in own if run.purpose is subject.purpose] or own
    if named is None or command is None or subject.purpose is None:
        return own
    modes = {*command.argv}.intersection(MODES)
    runs = [run for run in runs if run.purpose is subject.purpose and modes <= {*run.command.split()}]
    if named.script:
        return own or ([] if APART.search(named.script) or ":" in named.script else runs)
    return _akin(runs, own, named.runner, modes)


def _akin(runs: list[Run], own: list[Run], runner: str, modes: set[str]) -> list[Run]:
    """A run in another mode can confirm the command, but its failure is that mode's."""
    found = []
    for run in runs:
        same_tool = runner in (run.runner, run.invocation.runner) or (run.invocation.script and not run.report)
        same_mode = run.outcome is not Outcome.FAILED or {*run.command.split()}.intersection(MODES) == modes
        bears = run in own or run.outcome in (Outcome.PASSED, Outcome.UNREAD) or (run.settled and not own)
        if same_tool and same_mode and bears:
            found.append(run)
    return found


def telling_names(subject: Subject) -> list[str]:
    """What the claim is narrowed to. A command's own paths count."""
    command = named_command(subject.command) if subject.command else None
    named = recognise(command) if command else None
    return [*(name for name in subject.names if name not in _BROAD), *(named.paths if named else ())]


def tags_of(purpose: Purpose | None) -> set[Tag]:
    """The words that people use for that kind of check."""
    kin = (purpose, _KIN.get(purpose)) if purpose else PURPOSES.values()
    return {Tag.CHECKS, *(tag for tag, each in PURPOSES.items() if each in kin)}


def owns_up_to(case: Case, red: Observation) -> bool:
    """The message tells of this failure, and not only of some other."""
    failing = " ".join((red.unit.path, *baseline.names(red)))
    others = [
        word
        for each in case.reading.admissions
        if each.what is Owned.FAILURE
        for word in each.words
        if TEST_NAME.search(word)
    ]
    alone = sum(each.what is Owned.FAILURE for each in case.reading.admissions) == 1
    if others and alone and red.unit.tests and not any(mentions(failing, word) for word in others):
        return False
    return case.admits(Owned.FAILURE, tags_of(red.run.purpose), f"{red.run.runner} {red.run.command} {failing}")
