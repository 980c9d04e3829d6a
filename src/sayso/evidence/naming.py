"""Whether a run is the one that a command line, a tool or a name picks out."""

import re

from sayso.evidence.results import Results
from sayso.evidence.runners import RUNNER_WORDS, recognise
from sayso.evidence.runners.records import Purpose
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
    if f"{command} " in f"{run.command} " and not (run.invocation.paths or run.invocation.filters):
        return True
    for each in parse(command).commands:
        named, ran = recognise(each), run.invocation
        if named and named.script and named.script == ran.script:
            return set(named.paths) <= set(ran.paths) or not ran.paths
        if (
            named and not named.script and named.runner == run.runner != ran.runner and named.paths
        ):  # started by its file
            return all(path in run.command for path in named.paths)
        if named and not named.script and named.runner == ran.runner and named.purposes[:1] == ran.purposes[:1]:
            paths = [{path.removeprefix("./").rstrip("/.") for path in one.paths} for one in (named, ran)]
            if not named.paths and Purpose.FORMAT in named.purposes:
                return True
            picks = [{re.sub(r"[\s\"'=]", "", pick) for pick in one.filters} for one in (named, ran)]
            if (
                paths[0] == paths[1]
                and picks[0] == picks[1]
                and {*each.argv}.intersection(MODES) <= {*run.command.split()}
            ):
                return True
        elif not named and " ".join(each.argv[:2]) == ran.script:
            return True
    return False


def shows(results: Results, seen: Observation, name: str) -> bool:
    """Whether a word of the claim picks this out: by its place, its tests, or what the command was pointed at."""
    run, unit = seen.run, seen.unit
    scope = scope_of(run)
    picked = f"{run.invocation.script} {' '.join(run.invocation.filters)} {scope[0].path if len(scope) == 1 else ''}"
    tests = unit.tests if seen.outcome is Outcome.FAILED or seen.named else run.report.passing if run.report else ()
    return name in run.invocation.paths or mentions(
        f"{results.project.inner(unit.place)} {picked} {' '.join(tests)}", name
    )
