"""Runs of tests, builds, linters and installers, and how each came out.

- A runner's own words beat the line's exit code, which a pipe or a later command may have replaced.
- With no words, only the runner's own exit code is a result, or silence from a tool that is silent when clean.
- Where no result is found, it matters whether the agent could have seen one (`UNREAD`) or not (`UNSEEN`).
"""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from sayso.evidence.fates import PASS_THROUGH, Fate
from sayso.evidence.runners import RUNNER_WORDS, recognise
from sayso.evidence.runners.records import Invocation, Purpose, Report
from sayso.evidence.shell.line import Command, Line
from sayso.evidence.shell.parse import parse
from sayso.evidence.texts import last_line, line_with
from sayso.model.events import Result, Status

NAMES_KEPT = 150
_KILLED = (124, 130, 137, 143)
_NOT_STARTED = re.compile(
    r"command not found|: not found|No module named \w+\s*$|is not recognized as|[Mm]issing script|No rule to make"
    r"|unrecognized arguments|unexpected argument|[Uu]nknown (?:option|flag|command)|no such (?:command|task)"
    r"|cd: .{0,200}No such file|could not find `Cargo.toml`|Failed to spawn|Script not found|[Cc]ommand \S+ not found"
    r"|does not contain recipe|^\S{1,20}: (?:line \d+: )?\S{1,200}: Permission denied$|^go: -\w+ requires ",
    re.MULTILINE,
)
_MISSING_TOOL = re.compile(r": ([\w-]{2,30}): (?:command )?not found")
_TROUBLE = re.compile(r"\b(?:error|Error|ERROR|fail|Fail|FAIL|panic|Traceback)|:\d+:\d+")
_ERROR_LINE = re.compile(
    r"^\W{0,4}(?:ERROR|[Ee]rror)(?:[:\]]| during | in )|^.{0,40}(?:[Bb]uild failed|Failed to compile)"
    r"|^An error occurred",
    re.MULTILINE,
)
_INSTALL_TROUBLE = re.compile(
    r"^(?:npm )?(?:error|ERR!)\s|See above for|^\W{0,4}(?:Failed|Could not|Unable) ", re.MULTILINE
)
_ECHOED = re.compile(r"^(?:\S{1,60} )?[>$+] (.{2,200})$|^([\w.-]{2,20}(?: .{1,200})?)$", re.MULTILINE)
_IN_PARTS = ("rust", "dotnet")  # each binary or project has a summary of its own
_SELECTS_TROUBLE = re.compile(r"fail|error|result|-v\b", re.IGNORECASE)


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    EMPTY = "empty"  # no test ran
    NOT_STARTED = "not-started"
    RUNNING = "running"
    STOPPED = "stopped"
    UNSEEN = "unseen"  # nobody saw a result
    UNREAD = "unread"  # the agent may have seen a result that sayso cannot read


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
    # Set by the timeline:
    event: int = 0
    tick: int = 0
    cwd: str = ""

    @property
    def settled(self) -> bool:
        return self.outcome in (Outcome.PASSED, Outcome.FAILED)

    @property
    def name(self) -> str:
        """The command, short enough for a sentence."""
        text = " ".join(self.command.split())
        return f"`{text if len(text) <= 60 else text[:57] + '...'}`"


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
    line: Line, index: int, invocation: Invocation | None, reports: list[Report], fate: Fate, result: Result
) -> list[Run]:
    """What one command showed: a run for each purpose."""
    command = line.commands[index]
    hidden = invocation is None or bool(invocation.script)
    invocation = invocation or Invocation(command.program, (), script=" ".join(command.argv[:2])[:80])
    outcome, why = _without_report(line, command, invocation, fate, result)
    main = invocation.purposes[0] if invocation.purposes else None
    base = Run(main, outcome, invocation.runner, invocation.language, invocation, command.text[:300], why)
    spoken = [
        replace(
            base,
            purpose=report.purpose,
            outcome=_from_report(_filters(line, command), report, fate, outcome, result),
            runner=report.runner,
            language=report.language or invocation.language,
            line=report.line,
            report=report,
        )
        for report in _merged(reports)
        if not report.empty or hidden or Purpose.TESTS in invocation.purposes
    ]
    failure = next((run for run in spoken if run.outcome is Outcome.FAILED), None)
    # A launcher's own line speaks for the script as a whole, which a runner's line tells better.
    told = {run.purpose for run in spoken if run.report and run.report.language and run.outcome is Outcome.FAILED}
    told |= {run.purpose for run in spoken if run.report and run.report.language and not failure}
    runs = [run for run in spoken if (run.report and run.report.language) or run.purpose not in told]
    if fate is Fate.FAILED and not failure and outcome is Outcome.FAILED:
        runs = [replace(run, outcome=Outcome.UNREAD) if run.purpose == main and run.settled else run for run in runs]
    if all(run.purpose != main for run in runs):
        if failure:
            base = replace(base, outcome=Outcome.FAILED, line=failure.line, language=failure.language)
        elif not hidden and any(
            run.outcome is Outcome.PASSED and (not run.language or run.runner == invocation.runner) for run in runs
        ):
            base = replace(base, outcome=Outcome.PASSED, line=runs[-1].line)  # a build tool's own "BUILD SUCCESSFUL"
        elif main is None and runs and outcome is not Outcome.FAILED and all(r.outcome is Outcome.PASSED for r in runs):
            base = replace(
                base, outcome=outcome if outcome is not Outcome.UNSEEN else Outcome.UNREAD, line=runs[-1].line
            )
        runs.insert(0, base)
    if not hidden and fate is Fate.SUCCEEDED and invocation.zero_means_clean and len(line.commands) <= 2:
        # The runner itself exited 0, so another tool's failure in its output was something that a test printed.
        runs = [run for run in runs if run.outcome is not Outcome.FAILED or run.runner == invocation.runner] or [
            replace(base, outcome=Outcome.PASSED)
        ]
    if hidden and fate is Fate.SUCCEEDED and not failure:
        runs += _echoed(base, result.output, {run.runner for run in runs})
    runs = [run for run in runs if run is not base or main is None or not _speaks_for(base, runs)]
    return runs + list(_implied(runs, () if hidden else invocation.purposes))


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
        )


def _filters(line: Line, command: Command) -> list[Command]:
    """The commands that its output passes through."""
    found = []
    while command.piped_to is not None:
        command = line.commands[command.piped_to]
        found.append(command)
    return found


def _from_report(filters: list[Command], report: Report, fate: Fate, otherwise: Outcome, result: Result) -> Outcome:
    if report.ok is False and not report.empty:
        return Outcome.FAILED
    if report.empty:
        return Outcome.EMPTY
    if report.ok is None:
        return Outcome.UNSEEN if otherwise is Outcome.UNREAD and filters else otherwise
    if fate is Fate.SUCCEEDED:
        return Outcome.PASSED
    hiding = any(_may_hide_failures(each, result.output) for each in filters)
    if hiding and report.scattered and (report.failed is None or report.language in _IN_PARTS):
        return Outcome.UNSEEN
    read_later = report.scattered and result.log and result.status is Status.OK
    if otherwise in (Outcome.RUNNING, Outcome.STOPPED) and not report.whole and not read_later:
        return otherwise
    if report.scattered and (otherwise is Outcome.STOPPED or result.status is Status.RUNNING):
        return otherwise if otherwise is Outcome.STOPPED else Outcome.UNREAD  # more parts may have been to come
    return Outcome.UNREAD if hiding and not report.whole else Outcome.PASSED


def _may_hide_failures(command: Command, output: str) -> bool:
    """Runners end on their failures, so a tail of passes is a pass; a head or a selection of them is not."""
    if command.program == "head":
        limit = next((int(found[0]) for arg in command.argv[1:] if (found := re.search(r"\d{1,9}", arg))), 10)
        return "-c" in command.argv or output.count("\n") + 2 >= limit  # hosts trim blank lines at the ends
    return command.program not in PASS_THROUGH and not _SELECTS_TROUBLE.search(command.text)


def _without_report(
    line: Line, command: Command, invocation: Invocation, fate: Fate, result: Result
) -> tuple[Outcome, str]:
    """The outcome by the exit code and by what could be seen, with the line that shows it."""
    output = result.output[-6000:]
    if command.background or result.status is Status.RUNNING:
        return Outcome.RUNNING, ""
    for missing in _MISSING_TOOL.finditer(output) if invocation.script and "not found" in output else ():
        if missing[1] in RUNNER_WORDS and RUNNER_WORDS[missing[1]][1] in invocation.purposes[:1]:
            return Outcome.NOT_STARTED, line_with(output, missing[0])  # though the script may go on to exit 0
    if fate is Fate.SUCCEEDED and invocation.zero_means_clean:
        return Outcome.PASSED, last_line(output) if len(line.commands) <= 2 else ""
    if len(result.output) < 3000 and (refusal := _NOT_STARTED.search(output)):
        return Outcome.NOT_STARTED, line_with(output, refusal[0])
    if result.status is Status.STOPPED or (result.exit_code in _KILLED and command.may_set_exit):
        return Outcome.STOPPED, last_line(output)
    if fate is Fate.FAILED:
        return Outcome.FAILED, last_line(output)
    if result.partial or fate is Fate.UNSURE or (result.status is not Status.OK and command.may_set_exit):
        return Outcome.UNREAD, ""
    if command.captured or any(each.stream == 1 and each.target != "&2" for each in command.redirects):
        return (Outcome.UNREAD if result.log and output.strip() else Outcome.UNSEEN), ""
    filters = _filters(line, command)
    unfiltered = all(each.program in PASS_THROUGH or _SELECTS_TROUBLE.search(each.text) for each in filters)
    own_output = _less_echoes(line, output)
    if invocation.quiet_when_clean and unfiltered and not own_output:
        return Outcome.PASSED, ""
    hid = filters and (filters[-1].program == "head" or not own_output or not (unfiltered or invocation.script))
    if filters and "timeout" in command.wrappers and not invocation.script and Purpose.TESTS in invocation.purposes:
        return Outcome.UNSEEN, last_line(output)  # it printed no summary, and the pipe hid the time-out
    if Purpose.TESTS in invocation.purposes[:1] and hid:
        return (Outcome.UNREAD if not own_output and unfiltered else Outcome.UNSEEN), last_line(output)
    if invocation.zero_means_clean and invocation.quiet_when_clean and unfiltered and not _TROUBLE.search(own_output):
        return Outcome.PASSED, ""
    if (
        invocation.purposes[:1] in ((Purpose.BUILD,), (Purpose.INSTALL,))
        and filters
        and unfiltered
        and (error := _ERROR_LINE.search(own_output))
    ):
        return Outcome.FAILED, line_with(own_output, error[0])
    installs = invocation.purposes[:1] == (Purpose.INSTALL,) and len(line.commands) == len(filters) + 1
    if installs and unfiltered and (error := _INSTALL_TROUBLE.search(own_output)):
        return Outcome.FAILED, line_with(own_output, error[0])
    return Outcome.UNREAD, ""


def _less_echoes(line: Line, output: str) -> str:
    said = " ".join(command.text for command in line.commands)
    return "\n".join(each for each in output.split("\n") if each.strip() and each.strip() not in said)


def _echoed(base: Run, output: str, heard: set[str]) -> list[Run]:
    """Launchers print the commands that they run, which names the tools that pass in silence."""
    runs = []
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
_COMPILED = ("go", "rust", "jvm", "dotnet", "c", "swift", "elixir")


def _implied(runs: list[Run], purposes: tuple[Purpose, ...]) -> Iterator[Run]:
    """A pass shows the runner's other purposes too, and a compiled test that ran, even to fail, was built."""
    shown = {run.purpose for run in runs}
    for run in runs:
        others = purposes if run.outcome is Outcome.PASSED else ()
        compiling = (Purpose.BUILD, Purpose.TYPES)
        if run.purpose is Purpose.TESTS and (run.language == "c" or "--no-build" in run.command):
            others = ()  # it runs whatever was built last
        elif run.purpose is Purpose.TESTS and run.language in _COMPILED:
            if run.outcome is Outcome.PASSED or (run.report and run.report.passed and Purpose.BUILD not in shown):
                others += compiling
        elif run.purpose in compiling and run.settled and (run.language in _COMPILED or run.runner == "tsc"):
            others += compiling
        for purpose in others:
            if purpose not in shown:
                shown.add(purpose)
                outcome = run.outcome if run.purpose in compiling else Outcome.PASSED
                yield replace(run, purpose=purpose, outcome=outcome, implied=True, report=None)
