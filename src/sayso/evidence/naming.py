"""Whether a run is the one that a command line, a tool or a name picks out."""

import re

from sayso.evidence.results import Results
from sayso.evidence.runners import RUNNER_WORDS, recognise
from sayso.evidence.runners.records import Invocation, Purpose
from sayso.evidence.runs import Outcome, Run
from sayso.evidence.shell.line import Command
from sayso.evidence.shell.parse import parse
from sayso.evidence.units import Observation, mentions, scope_of

MODES = ("-race", "--release", "--all-features", "--strict")  # options that make it another check


def is_by(run: Run, runner: str) -> bool:
    """A launcher names the tools that it starts, and a script may be named after its tool."""
    script = (run.report and run.report.script) or run.invocation.script
    named = RUNNER_WORDS.get(script.lower().removesuffix("-check").rpartition(":")[2])
    return runner in (run.runner, named and named[0])


def named_command(command: str) -> Command | None:
    return next((each for each in reversed(parse(command).commands) if recognise(each)), None)


def is_command(run: Run, command: str) -> bool:
    """Whether the run is of one of the commands named, give or take wrappers and options that pick nothing."""
    ran = run.invocation
    if f"{command} " in f"{run.command} " and not (ran.paths or ran.filters):
        return True
    for each in parse(command).commands:
        named = recognise(each)
        if named is None:
            if " ".join(each.argv[:2]) == ran.script:
                return True
        elif named.script:
            if named.script == ran.script:
                return set(named.paths) <= set(ran.paths) or not ran.paths
        elif named.runner == run.runner != ran.runner and named.paths:  # started by its file
            return all(path in run.command for path in named.paths)
        elif _picks_the_same(named, run, each):
            return True
    return False


def _picks_the_same(named: Invocation, run: Run, command: Command) -> bool:
    ran = run.invocation
    if named.runner != ran.runner or named.purposes[:1] != ran.purposes[:1]:
        return False
    if not named.paths and Purpose.FORMAT in named.purposes:
        return True
    paths = [{path.removeprefix("./").rstrip("/.") for path in one.paths} for one in (named, ran)]
    picks = [{re.sub(r"[\s\"'=]", "", pick) for pick in one.filters} for one in (named, ran)]
    return (
        paths[0] == paths[1] and picks[0] == picks[1] and {*command.argv}.intersection(MODES) <= {*run.command.split()}
    )


def shows(results: Results, seen: Observation, name: str) -> bool:
    """Whether a word of the claim picks this out: by its place, its tests, or what the command was pointed at."""
    run, unit = seen.run, seen.unit
    scope = scope_of(run)
    picked = f"{run.invocation.script} {' '.join(run.invocation.filters)} {scope[0].path if len(scope) == 1 else ''}"
    tests = unit.tests if seen.outcome is Outcome.FAILED or seen.named else run.report.passing if run.report else ()
    return name in run.invocation.paths or mentions(
        f"{results.project.inner(unit.place)} {picked} {' '.join(tests)}", name
    )
