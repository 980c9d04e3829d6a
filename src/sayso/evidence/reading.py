"""One finished shell call, command by command: its completion, its effect on files, and the runs that it shows."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from sayso.evidence.acts import verb_of
from sayso.evidence.completions import Completion, completions
from sayso.evidence.paths import join
from sayso.evidence.proofs import asks_for_proof, unread_run
from sayso.evidence.runners import guess, read_output, recognise
from sayso.evidence.runners.records import Invocation, Report
from sayso.evidence.runs import Aside, Outcome, Run, runs_of, share_out
from sayso.evidence.shell.arguments import split
from sayso.evidence.shell.effects import Effect, effect
from sayso.evidence.shell.line import Command, Line
from sayso.evidence.shell.parse import parse
from sayso.evidence.visibility import own_output
from sayso.model.events import Call, Result


class Execution(Struct, frozen=True):
    command: Command
    folder: str
    completion: Completion
    effect: Effect
    invocation: Invocation | None
    verb: str
    args: tuple[str, ...]
    output: str = ""  # of a look at CI: its own part of the line's
    runs: tuple[Run, ...] = ()
    asides: tuple[Run, ...] = ()  # runs of code that the line put back after

    @property
    def opaque(self) -> bool:
        """A program of which nothing is known: it could have done anything."""
        known = self.effect.read_only or self.effect.mutates or self.verb != "run"
        return not known and (self.invocation is None or not self.invocation.purposes)

    def located(self, names: tuple[str, ...]) -> list[str]:
        return [join(self.folder, name) for name in names]

    @property
    def logs(self) -> list[str]:
        return self.located(tuple(each.target for each in self.command.redirects if each.stream == 1))


def read_call(call: Call, result: Result, wrote: Callable[[str], bool]) -> list[Execution]:
    """`wrote` says whether the agent put a line into a script that this call names."""
    line = parse(call.command)
    executions = [_execution(call, each) for each in line.commands]
    shares = _shares(executions, call.command, result.output, wrote)
    known = completions(line, result, {index: _verdict(reports) for index, reports in shares.items()})
    read = {path for execution in executions for path in execution.located(execution.effect.reads)}
    for index, execution in enumerate(executions):
        execution = replace(execution, completion=known[index])
        runs: list[Run] = []
        if execution.completion is not Completion.SKIPPED and (execution.invocation or index in shares):
            shown = replace(result, log=execution.logs[0]) if read.intersection(execution.logs) else result
            runs = _runs(line, index, execution, shares, shown)
        if execution.verb == "ci":
            execution = replace(execution, output=own_output(line, index, result.output))
        if runs and (aside := _aside(executions, index)):
            executions[index] = replace(execution, asides=tuple(replace(run, aside=aside) for run in runs))
        else:
            executions[index] = replace(execution, runs=tuple(runs))
    return executions


def _execution(call: Call, command: Command) -> Execution:
    folder = call.real(join(call.cwd, command.cwd))
    execution = Execution(command, folder, Completion.UNSURE, effect(command), recognise(command), *verb_of(command))
    if asks_for_proof(command):
        return replace(execution, invocation=unread_run(command).invocation)
    return replace(execution, invocation=guess(command)) if execution.opaque and not execution.invocation else execution


def _shares(
    executions: list[Execution], line: str, output: str, wrote: Callable[[str], bool]
) -> dict[int, list[Report]]:
    """The runners' reports, by the command that printed them."""
    invocations = {index: execution.invocation for index, execution in enumerate(executions) if execution.invocation}
    others = ((index, execution) for index, execution in enumerate(executions) if index not in invocations)
    carriers = [
        index
        for index, execution in others
        if execution.verb in ("commit", "push") or (execution.verb == "run" and not _plain(execution))
    ]
    if not invocations and not carriers:
        return {}
    return share_out([each for each in read_output(output) if not _own_words(each, line, wrote)], invocations, carriers)


def _runs(line: Line, index: int, execution: Execution, shares: dict[int, list[Report]], result: Result) -> list[Run]:
    if asks_for_proof(execution.command):
        return [unread_run(execution.command)]
    runs = runs_of(line, index, execution.invocation, shares.get(index, []), execution.completion, result)
    if not execution.invocation:
        return [run for run in runs if run.purpose and run.outcome is not Outcome.UNSEEN]
    broke_before = any(report.ok is False for at, reports in shares.items() if at < index for report in reports)
    if execution.completion is Completion.UNSURE and broke_before:
        return [run for run in runs if run.outcome is not Outcome.UNREAD]
    return runs


def _plain(execution: Execution) -> bool:
    """A file utility, which starts no runner."""
    interpreter = execution.command.program.rstrip("0123456789.") in (
        "python",
        "node",
        "ruby",
        "bash",
        "sh",
        "bun",
        "deno",
    )
    return execution.effect.read_only or (
        execution.effect.mutates and not interpreter and not execution.command.redirects
    )


def _own_words(report: Report, command: str, wrote: Callable[[str], bool]) -> bool:
    """A pass that the agent spelt out itself, in the line or in a script, proves nothing."""
    return report.ok is True and len(report.line) > 5 and (report.line in command or wrote(report.line))


def _verdict(reports: list[Report]) -> bool | None:
    told = {report.ok for report in reports}
    return False if False in told else None if None in told else True


def stashed(execution: Execution) -> Aside | None:
    """What the code is after a `git stash`; None if the command brings the work back."""
    if execution.args[:1] in (("pop",), ("apply",), ("branch",)):
        return None
    given = split(execution.args, ("-m", "--message"))
    return Aside.REVERTED if "save" not in execution.args and set(given.operands) - {"push"} else Aside.BASE


def _aside(executions: list[Execution], index: int) -> Aside | None:
    """The line changed the code for this run and put it back after, as `git stash; pytest; git stash pop` does."""
    before, after = executions[:index], executions[index + 1 :]
    stashes = [each for each in before if each.verb == "stash" and not each.effect.read_only]
    if stashes and any(each.verb == "stash" and not stashed(each) for each in after):
        return stashed(stashes[-1])
    if all(
        any(each.verb in ("checkout", "switch") and each.effect.writes_unknown for each in part)
        for part in (before, after)
    ):
        return Aside.BASE
    return _put_back(before, after)


def _put_back(before: list[Execution], after: list[Execution]) -> Aside | None:
    """Single files, as by `cp a.py a.bak; ...; mv a.bak a.py`."""
    restorers = [each for each in after if each.verb in ("checkout", "restore") or each.command.program in ("mv", "cp")]
    restored = {path for each in restorers for path in each.located(each.effect.writes)}
    for each in reversed(before):
        if not each.invocation and restored.intersection(each.located(each.effect.writes)):
            return Aside.REVERTED if each.verb in ("checkout", "restore", "show") else Aside.ALTERED
    return None
