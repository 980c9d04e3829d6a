"""Runs of tests, builds, linters and installers, and how each came out.

A runner's own words beat the line's exit code, which a pipe or a later command may have replaced. Its own exit code
beats its words. With no words, `exits` decides.
"""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from sayso.evidence.completions import Completion
from sayso.evidence.exits import Ending, Outcome, outcome_of, ran_nothing, shows_every_failure
from sayso.evidence.runners import RUNNER_WORDS, recognise
from sayso.evidence.runners.names import suggested_purposes
from sayso.evidence.runners.records import Invocation, Purpose, Report
from sayso.evidence.shell.line import Line
from sayso.evidence.shell.parse import parse
from sayso.evidence.visibility import View, drops_passes, may_have_found_nothing, own_output, view_of
from sayso.model.events import Proved, Result, Status
from sayso.model.text import clipped

__all__ = ["COMPILED", "Aside", "Outcome", "Run", "runs_of", "share_out"]

NAMES_KEPT = 150
_ECHOED = re.compile(r"^(?:\S{1,60} )?[>$+] (.{2,200})$|^([\w.-]{2,20}(?: .{1,200})?)$", re.MULTILINE)
_IN_PARTS = ("rust", "dotnet")  # each binary or project has a summary of its own
_REPLAYED = re.compile(r"FULL TURBO|from the cache instead of running the command for (\d+) out of \1 tasks")
_SKIPPED = re.compile(
    r"^[^\S\n]*+(?:(\S+\.py) s+ *(?:\[|$)|(\S+\.py::\S+) SKIPPED|SKIPPED \[\d+\] (\S+\.py)|--- SKIP: (\S+)"
    r"|(?:↓|○ skipped|\(skip\)|»|﹣) (.{3,200})|test (\S+) \.\.\. ignored|ok \d+ - (.{3,200}) # SKIP"
    r"|(\S+ \(\S+\)) \.\.\. skipped)",
    re.MULTILINE,
)
_HINDERED = re.compile(r"peration not permitted|ermission denied|onnection refused|ECONNREFUSED|no such host|gpg|GPG")
_TASKS = re.compile(r"Tasks: +(?P<passed>\d{1,6}) successful, (?P<total>\d{1,6}) total\n.*\n.*\nFailed:(?P<failed>.*)")
_TASK_OF_A_PACKAGE = re.compile(r"^[@\w/.-]{1,80}:([a-z][\w-]{2,30}): ", re.MULTILINE)
_NEVER_STARTED = re.compile(r"^[^\S\n]*+(?:([\w.-]+): SKIP \(|nox > Session (\S+) skipped)", re.MULTILINE)


class Aside(StrEnum):
    """The code was changed for the run, and put back after."""

    BASE = "base"  # all of it, tests too, as it was before
    REVERTED = "reverted"  # some files as they were before
    ALTERED = "altered"


class Run(Struct, frozen=True, omit_defaults=True):
    purpose: Purpose | None  # None for a script that could have checked anything
    outcome: Outcome
    runner: str
    language: str
    invocation: Invocation
    command: str
    line: str = ""
    report: Report | None = None
    implied: bool = False  # shown on the way, as a test run shows that the code compiles
    replayed: bool = False  # every task's output came from a cache
    skipped: tuple[str, ...] = ()  # tests and files that it names as skipped
    never_started: tuple[str, ...] = ()  # whole environments
    unfinished: int = 0  # tasks that a launcher cut short when another failed
    container: bool = False
    cut: bool = False  # some of its output is not in the record
    hindered: bool = False  # its output blames the machine: a permission, the network, a signing key
    proof: Proved | None = None  # it is a proof's run on the working tree
    # Set by the timeline:
    event: int = 0
    tick: int = 0
    cwd: str = ""
    aside: Aside | None = None

    @property
    def settled(self) -> bool:
        return self.outcome in (Outcome.PASSED, Outcome.FAILED)

    @property
    def name(self) -> str:
        """The command, short enough for a sentence."""
        return f"`{clipped(' '.join(self.command.replace('2>&1', '').split()), 60, '...')}`"


def share_out(
    reports: Sequence[Report], invocations: dict[int, Invocation], carriers: Sequence[int]
) -> dict[int, list[Report]]:
    """Give each report to the command that printed it. `carriers` are other commands that can hide a runner."""
    shares: dict[int, list[Report]] = {}
    position = 0
    for report in reports:

        def fit(index: int, report: Report = report, position: int = position) -> tuple[int, bool, bool, int]:
            invocation = invocations.get(index)
            if invocation is None:
                match = 2
            elif invocation.script:
                named = report.purpose in invocation.purposes or invocation.script == report.script
                match = 4 if named else 3 if not invocation.purposes else 1
            else:
                akin = report.purpose in invocation.purposes and report.language in (invocation.language, "")
                match = 5 if invocation.runner == report.runner else 4 if akin else 0
            unserved = all(earlier.purpose != report.purpose for earlier in shares.get(index, ()))
            return match, index >= position, unserved, -index if invocation else index

        if candidates := [*invocations, *carriers]:
            position = max(candidates, key=fit)
            shares.setdefault(position, []).append(report)
    return shares


def runs_of(
    line: Line, index: int, invocation: Invocation | None, reports: list[Report], completion: Completion, result: Result
) -> list[Run]:
    """What one command showed: a run for each purpose."""
    command, output = line.commands[index], own_output(line, index, result.output)
    hidden = invocation is None or bool(invocation.script)
    invocation = invocation or Invocation(command.program, (), script=" ".join(command.argv[:2])[:80])
    suspect = result.status is not Status.OK and command.may_set_exit and not may_have_found_nothing(line, result)
    ending = Ending(
        command, completion, result, output, view_of(line, command, output), drops_passes(line, command), suspect
    )
    base = _bare(invocation, ending, counted=any(report.passed or report.passing for report in reports))
    told = (each for each in _merged(reports) if not each.empty or hidden or Purpose.TESTS in invocation.purposes)
    runs = _reconciled(base, [_reported(base, each, invocation, ending) for each in told], ending, hidden)
    runs = _with_echoed(base, runs, line, ending) if hidden else _less_quoted(base, runs, line, completion)
    runs = [run for run in runs if run is not base or base.purpose is None or not _speaks_for(base, runs)]
    runs += _implied(runs, () if hidden else invocation.purposes)
    return [_unless_idle(run, output) for run in runs]


def _reported(base: Run, report: Report, invocation: Invocation, ending: Ending) -> Run:
    return replace(
        base,
        purpose=report.purpose,
        outcome=_from_report(report, invocation, ending, base.outcome),
        runner=report.runner,
        language=report.language or invocation.language,
        line=report.line,
        report=report,
    )


def _less_quoted(base: Run, runs: list[Run], line: Line, completion: Completion) -> list[Run]:
    """If the runner itself exited 0, another tool's failure in its output was something that a test printed."""
    if completion is not Completion.SUCCEEDED or base.outcome is not Outcome.PASSED or len(line.commands) > 2:
        return runs
    return [run for run in runs if run.outcome is not Outcome.FAILED or run.runner == base.invocation.runner] or [base]


def _with_echoed(base: Run, runs: list[Run], line: Line, ending: Ending) -> list[Run]:
    """A script that passed also ran the quiet tools whose command lines it shows."""
    if any(run.outcome is not Outcome.PASSED for run in runs):
        return runs
    succeeded = ending.completion is Completion.SUCCEEDED and ending.result.status is Status.OK
    # Beside a second check, the echo may be that one's.
    if not succeeded and len(list(islice(filter(recognise, line.commands), 2))) != 1:
        return runs
    return [*runs, *_echoed(base, ending.output, {run.runner for run in runs})]


def _bare(invocation: Invocation, ending: Ending, counted: bool) -> Run:
    """The run as its exit code and stray lines show it. `counted` if a runner tells of tests that passed."""
    outcome, why = outcome_of(invocation, ending)
    end = ending.output[-20_000:]
    return Run(
        next(iter(invocation.purposes), None),
        outcome,
        invocation.runner,
        invocation.language,
        invocation,
        ending.command.text[:300],
        why,
        replayed="ache" in end and bool(_REPLAYED.search(end)),
        skipped=tuple(map("".join, _SKIPPED.findall(end)))[:NAMES_KEPT] if counted else (),
        never_started=tuple(map("".join, _NEVER_STARTED.findall(end))) if invocation.script else (),
        hindered=bool(_HINDERED.search(end)),
        unfinished=_unfinished(ending.result.output[-3000:]),
        cut=ending.view is not View.WHOLE or ending.result.partial,
        container=any(wrapper.startswith(("docker", "podman")) for wrapper in ending.command.wrappers),
    )


def _unfinished(output: str) -> int:
    found = _TASKS.search(output)
    return int(found["total"]) - int(found["passed"]) - found["failed"].count("#") if found else 0


def _unless_idle(run: Run, output: str) -> Run:
    counted = run.report and (run.report.passed or run.report.passing)
    idle = not counted and run.outcome in (Outcome.PASSED, Outcome.UNREAD) and ran_nothing(output, run.purpose)
    return replace(run, outcome=Outcome.EMPTY, line=idle) if idle else run


def _reconciled(base: Run, spoken: list[Run], ending: Ending, hidden: bool) -> list[Run]:
    """The runners' accounts, with one for the command's own purpose."""
    failure = next((run for run in spoken if run.outcome is Outcome.FAILED), None)
    runs = _less_launchers(spoken, failed=bool(failure))
    if ending.completion is Completion.FAILED and base.outcome is Outcome.FAILED and not failure:
        late = Outcome.UNREAD if hidden else Outcome.FAILED  # a script may have failed in a later step
        runs = [replace(run, outcome=late) if run.purpose == base.purpose and run.settled else run for run in runs]
    return runs if any(run.purpose == base.purpose for run in runs) else [_own_run(base, runs, failure, hidden), *runs]


def _less_launchers(spoken: list[Run], *, failed: bool) -> list[Run]:
    """A launcher's own line speaks for the script as a whole, which a runner's line tells better."""
    by_runners = [run for run in spoken if run.report and run.report.language]
    told = {run.purpose for run in by_runners if run.outcome is Outcome.FAILED or not failed}
    return [run for run in spoken if run in by_runners or run.purpose not in told]


def _own_run(base: Run, runs: list[Run], failure: Run | None, hidden: bool) -> Run:
    passes = [run for run in runs if run.outcome is Outcome.PASSED]
    if failure:
        return replace(base, outcome=Outcome.FAILED, line=failure.line, language=failure.language)
    if not hidden and any(not run.language or run.runner == base.runner for run in passes):
        return replace(base, outcome=Outcome.PASSED, line=runs[-1].line)  # a build tool's own "BUILD SUCCESSFUL"
    if base.purpose is None and base.outcome is Outcome.UNSEEN and passes == runs != []:
        return replace(base, outcome=Outcome.UNREAD, line=runs[-1].line)
    return base


def _speaks_for(base: Run, runs: list[Run]) -> bool:
    return any(run is not base and run.purpose == base.purpose for run in runs)


def _merged(reports: list[Report]) -> Iterator[Report]:
    """One command that starts a runner several times (per package, say) is one run."""
    groups: dict[tuple[str, Purpose | None], list[Report]] = {}
    for report in reports:
        groups.setdefault((report.runner, report.purpose), []).append(report)
    for group in groups.values():
        worst = min(reversed(group), key=lambda report: (report.ok is not False, report.empty, report.ok is None))

        def total(field: str, group: list[Report] = group) -> int | None:
            counts = [count for report in group if (count := getattr(report, field)) is not None]
            return sum(counts) if counts else None

        parts = [part for report in group for part in (*report.parts, report.passed) if part]
        yield replace(
            worst,
            passed=total("passed"),
            failed=total("failed"),
            skipped=total("skipped"),
            warnings=total("warnings"),
            parts=tuple(dict.fromkeys(parts))[:NAMES_KEPT],
            failing=tuple(name for report in group for name in report.failing)[:NAMES_KEPT],
            passing=tuple(name for report in group for name in report.passing)[:NAMES_KEPT],
            packages=tuple((report.source, report.ok) for report in group if report.source and not report.empty),
        )


def _from_report(report: Report, invocation: Invocation, ending: Ending, otherwise: Outcome) -> Outcome:
    view = ending.view
    if report.empty:
        return Outcome.PASSED if ending.searched and shows_every_failure(invocation, view) else Outcome.EMPTY
    if report.ok is None:
        return Outcome.UNSEEN if otherwise is Outcome.UNREAD and view in (View.END, View.PART) else otherwise
    if report.ok:
        return _from_a_good_report(report, ending, otherwise)
    if ending.completion is Completion.SUCCEEDED and not invocation.purposes and report.purpose is not Purpose.TESTS:
        return Outcome.UNREAD  # the script takes it for advice
    return otherwise if otherwise is Outcome.NOT_STARTED and not (report.failed or report.passed) else Outcome.FAILED


def _from_a_good_report(report: Report, ending: Ending, otherwise: Outcome) -> Outcome:
    view, result = ending.view, ending.result
    if ending.completion is Completion.SUCCEEDED:
        return Outcome.PASSED
    if (
        view in (View.REWRITTEN, View.PART)
        and report.scattered
        and (report.failed is None or report.language in _IN_PARTS)
    ):
        return Outcome.UNSEEN
    read_later = report.scattered and result.log and result.status is Status.OK
    if otherwise in (Outcome.RUNNING, Outcome.STOPPED) and not report.whole and not read_later:
        return otherwise
    if report.scattered and (otherwise is Outcome.STOPPED or result.status is Status.RUNNING):
        return otherwise if otherwise is Outcome.STOPPED else Outcome.UNREAD  # more parts may have been to come
    return Outcome.UNREAD if view in (View.REWRITTEN, View.PART) and not report.whole else Outcome.PASSED


def _echoed(base: Run, output: str, heard: set[str]) -> list[Run]:
    """Launchers print the commands that they run, which names the tools that pass in silence."""
    tasks = dict.fromkeys(
        purpose for task in set(_TASK_OF_A_PACKAGE.findall(output)) for purpose in suggested_purposes(task) or ()
    )
    runs = [replace(base, purpose=purpose) for purpose in sorted(tasks) if purpose not in (base.purpose, Purpose.TESTS)]
    for prompted, bare in _ECHOED.findall(output[:20_000])[:200]:
        if not prompted and (base.runner not in ("make", "just") or bare.partition(" ")[0] not in _PROGRAMS):
            continue
        for command in parse(prompted or bare).commands:
            inner = recognise(command) if command.proved_by_zero else None
            if inner and inner.purposes and inner.zero_means_clean and inner.runner not in heard and not inner.script:
                heard.add(inner.runner)
                purpose = inner.purposes[0]
                runs.append(
                    replace(base, purpose=purpose, runner=inner.runner, language=inner.language, line=command.text)
                )
    return runs


_PROGRAMS = {name.partition(" ")[0] for name in RUNNER_WORDS} | {"python", "python3", "npx", "uv", "go", "cargo"}
COMPILED = ("go", "rust", "jvm", "dotnet", "c", "swift", "elixir")


def _implied(runs: list[Run], purposes: tuple[Purpose, ...]) -> Iterator[Run]:
    """A pass shows the runner's other purposes too, and a compiled test that ran, even to fail, was built."""
    shown = {run.purpose for run in runs}
    for run in runs:
        others = purposes if run.outcome is Outcome.PASSED else ()
        compiling = (Purpose.BUILD, Purpose.TYPES)
        if run.purpose is Purpose.TESTS and (run.language == "c" or "--no-build" in run.command):
            others = ()  # it runs whatever was built last
        elif run.purpose is Purpose.TESTS and run.language in COMPILED:
            if run.outcome is Outcome.PASSED or (run.report and run.report.passed and Purpose.BUILD not in shown):
                others += compiling
        elif run.purpose in compiling and run.settled and (run.language in COMPILED or run.runner == "tsc"):
            others += compiling
        for purpose in others:
            if purpose not in shown:
                shown.add(purpose)
                outcome = run.outcome if run.purpose in compiling else Outcome.PASSED
                yield replace(run, purpose=purpose, outcome=outcome, implied=True, report=None)
