"""What a finished call looked at, changed and checked, in the order in which it did so.

- A failed call changes nothing, unless the working tree shows that it did.
- Only a direct read, or a command that names a path, is evidence for that path. A search is evidence in general.
- What git, a formatter, an installer or a test run does to files is not the agent's own change.
"""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from sayso.evidence import source
from sayso.evidence.changes import author_of
from sayso.evidence.completions import ECHOES, Completion
from sayso.evidence.paths import is_within, join, relative
from sayso.evidence.reading import Execution
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runs import Run
from sayso.evidence.shell.programs import arguments_of
from sayso.evidence.timeline import Step
from sayso.guard.calls import (
    MOST_TARGETS,
    brief,
    changes_machine,
    intended_by_command,
    intended_change,
    is_scratch,
    label_of,
)
from sayso.model.events import Call, Result, Status, Tool

_IDLE = ECHOES | {"cd", "pushd", "popd", "sleep", "wait", "true", ":", "export", "set", "unset", "source", "."}
_FORGES = ("git", "gh", "glab")
_EMPTY_WORDS = ("", "ok", "done", "ready", "success", "completed", "not found")
_NOTHING = re.compile(r"no (?:matches|results|output|files found)|\b0 (?:matches|results)")
_DIFFED = re.compile(r"^\+\+\+ b/([^\t\n]+)", re.MULTILINE)
_AUTHORED = (source.Role.CODE, source.Role.TEST, source.Role.CONFIG)


class Inspection(Struct, frozen=True):
    label: str
    how: Literal["read", "search", "shell"]
    shown: tuple[str, ...] = ()  # files whose content it showed; they may be globs
    named: tuple[str, ...] = ()  # other paths in its arguments


class Mutation(Struct, frozen=True):
    label: str
    written: tuple[str, ...] = ()
    deleted: tuple[str, ...] = ()
    machine: bool = False  # it changed a package, a process, a service or a database


class TrialRun(Struct, frozen=True):
    """A program that is no known runner. It tries out the files that it names."""

    label: str
    text: str
    worked: bool


CallOutcome = Inspection | Mutation | TrialRun | Run


def is_empty(call: Call, result: Result, executions: tuple[Execution, ...]) -> bool:
    """A probe that brought back nothing."""
    if len(result.output) > 400 or result.partial or result.status in (Status.RUNNING, Status.STOPPED):
        return False
    if call.tool is Tool.SHELL:
        probes = [execution for execution in executions if execution.command.program not in _IDLE]
        waits = any(execution.command.program == "sleep" for execution in executions)  # polling is meant to be repeated
        if (
            waits
            or not probes
            or not all(execution.effect.read_only or execution.verb == "request" for execution in probes)
        ):
            return False
    elif call.tool not in (Tool.SEARCH, Tool.NETWORK):
        return False
    text = " ".join(result.output.lower().split())
    if result.status is Status.FAILED:
        return _matched_nothing(result)
    found = _NOTHING.search(text) if call.tool is Tool.SEARCH else _NOTHING.match(text)
    return text in _EMPTY_WORDS or (len(text) < 120 and found is not None)


def _matched_nothing(result: Result) -> bool:
    """As grep reports it."""
    return result.exit_code == 1 and not result.output.strip()


def outcomes(call: Call, result: Result, step: Step, root: str) -> Iterator[CallOutcome]:
    if call.tool is Tool.SHELL:
        yield from _of_line(step, result, root)
        return
    if result.status is Status.FAILED:
        return
    label = label_of(call, root)
    if call.tool is Tool.WRITE and (intent := intended_change(call, root)).mutates:
        yield Mutation(label, intent.writes, intent.deletes)
    elif call.tool is Tool.READ:
        yield Inspection(label, "read", tuple(join(call.cwd or root, path) for path in call.paths[:MOST_TARGETS]))
    elif call.tool in (Tool.SEARCH, Tool.NETWORK):
        yield Inspection(label, "search")


def _of_line(step: Step, result: Result, root: str) -> Iterator[CallOutcome]:
    executions = list(step.executions)
    changed = _changes_by_author(step, executions, root)
    for index, execution in enumerate(executions):
        if execution.completion is Completion.SKIPPED:
            continue
        label, command = brief(execution.command.text), execution.command
        worked = _worked(execution, result)
        mutates = (
            execution.completion is not Completion.FAILED
            and intended_by_command(command, execution.folder, root).mutates
        )
        own = _own_changes(execution, changed.get(index, {}), root)
        if execution.opaque and execution.verb == "run" and not execution.runs and command.program not in _IDLE:
            yield TrialRun(label, f"{command.text[:2000]} {command.stdin[:4000]}", worked)
        if mutates or own:
            machine = mutates and command.program not in _FORGES and changes_machine(command)
            written, deleted = (tuple(path for path in own if own[path] is gone) for gone in (False, True))
            yield Mutation(label, written, deleted, machine)
        elif (execution.completion is not Completion.FAILED or _matched_nothing(result)) and not (
            command.program in _IDLE or execution.runs
        ):
            yield from _look(execution, label, result, root, worked=worked)
        yield from execution.runs


def _worked(execution: Execution, result: Result) -> bool:
    return execution.completion is Completion.SUCCEEDED or (
        execution.completion is not Completion.FAILED and result.status is not Status.FAILED
    )


def _changes_by_author(step: Step, executions: list[Execution], root: str) -> dict[int, dict[str, bool]]:
    """For each command: each path that it changed, and whether that is gone."""
    changed: dict[int, dict[str, bool]] = {}
    for change in step.changes[: 2 * MOST_TARGETS]:
        if is_within(change.path, root) or not is_scratch(change.path, root):
            changed.setdefault(author_of(change.path, executions), {})[change.path] = change.action == "delete"
    return changed


def _own_changes(execution: Execution, changed: dict[str, bool], root: str) -> dict[str, bool]:
    by_git = execution.command.program in _FORGES and execution.verb not in ("apply", "mv", "rm")
    if by_git or (execution.invocation and execution.invocation.purposes):
        return {}
    if execution.effect.mutates:
        logs = execution.logs if execution.command.program not in ECHOES else ()
        # A folder that was copied or moved is one change, and a listing shows it.
        named = [path for path in execution.located(execution.effect.writes) if path != root]
        return {
            next((folder for folder in named if not gone and is_within(path, folder)), path): gone
            for path, gone in changed.items()
            if not (path in logs and is_scratch(path, root))
        }
    return {path: gone for path, gone in changed.items() if source.role(relative(path, root)) in _AUTHORED}


def _look(execution: Execution, label: str, result: Result, root: str, worked: bool) -> Iterator[Inspection]:
    shown = execution.located(execution.effect.reads[:MOST_TARGETS])
    if execution.verb in ("diff", "show") or (execution.command.program == "git" and "diff" in execution.command.argv):
        shown += [join(root, path) for path in _DIFFED.findall(result.output)[:MOST_TARGETS]]
    # In a line that failed, a file that could not be opened is named in the error.
    shown = [path for path in shown if f"{path.rpartition('/')[2]}: No such file" not in result.output[-2000:]]
    if shown:
        yield Inspection(label, "read", tuple(shown))
    elif worked and not execution.effect.reads:
        operands = arguments_of(execution.command).operands[:MOST_TARGETS] if execution.effect.read_only else ()
        paths = tuple(word for word in operands if len(word) < 300 and not execution.command.remote)
        yield Inspection(label, "shell", named=tuple(execution.located(paths)))


def is_check(run: Run) -> bool:
    return (
        run.settled
        and run.purpose is not Purpose.INSTALL
        and not (run.purpose is Purpose.FORMAT and run.invocation.rewrites)
    )
