"""What a shell line that the agent ran shows of the declared checks. When in doubt, it shows nothing.

- The command is the declared argv, word for word, in the project's folder, and its own exit code reached the host.
- Behind `| tail`, `| tee` or `| cat`, a runner that sayso knows passes by its own last words.
- Nothing on the line sets a variable or an alias, or changes files both before and after it.
- `sayso run` that could not record is believed by its exit code, or by its last line where nothing else could print.
"""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from sayso.checks.declared.project import DeclaredProject, load
from sayso.errors import SaysoError
from sayso.evidence import source
from sayso.evidence.completions import Completion
from sayso.evidence.proofs import PROVE
from sayso.evidence.reading import Execution
from sayso.evidence.runners import recognise
from sayso.evidence.runs import Outcome
from sayso.evidence.shell.line import Command
from sayso.evidence.shell.parse import parse
from sayso.model.events import Result, Status

_HANDOVER = "sayso: exit codes for the hook to record: "
# These change nothing of what runs. sayso is one in `sayso run NAME -- COMMAND`.
_PLAIN_WRAPPERS = frozenset({"timeout", "time", "nice", "bash", "sh", "zsh", "sayso"})
_LAUNCHERS = _PLAIN_WRAPPERS | {"python", "uv", "uvx", "pipx", "poetry", "pipenv", "pdm"}
_REDEFINES = frozenset({"alias", "hash", "enable", "trap", "eval", "source", "."})
_LEAVE_FILES = ("add", "commit", "push")


class SeenCheck(NamedTuple):
    name: str
    exit_code: int | None  # None if it ran and gave no result
    execution: int  # the command's place in the line
    relayed: bool = False  # by `sayso run`


def handover(codes: Mapping[str, int | None]) -> str:
    """The line with which `sayso run` ends where it could not record."""
    return _HANDOVER + json.dumps(codes)


def sightings(
    line: str, executions: Sequence[Execution], result: Result, project: DeclaredProject
) -> Iterator[SeenCheck]:
    parsed = parse(line)
    if parsed.problem or result.status not in (Status.OK, Status.FAILED, Status.UNKNOWN):
        return
    # A check that is itself a shell line is many executions, so only a line that is nothing else can be told to be it.
    alone = [check for check in project.checks if _words(line) == check.argv]
    if alone and len(executions) > 1:
        code = 0 if result.status is Status.OK else result.exit_code
        if code is not None and _same(_start(executions[0]), project.folder):
            yield from (SeenCheck(check.id, code, -1) for check in alone)
        return
    if not alone and (parsed.assignments or any(map(_redefines, executions))):
        return
    yield from _by_command(executions, result, project, whole_line=bool(alone))


def _by_command(
    executions: Sequence[Execution], result: Result, project: DeclaredProject, *, whole_line: bool
) -> Iterator[SeenCheck]:
    for index, execution in enumerate(executions):
        command, code = execution.command, _own_exit_code(execution, result)
        set_aside = changes_files(executions[:index]) and changes_files(executions[index + 1 :])
        if command.background or command.remote or set_aside:
            continue
        if command.program == "sayso" and command.argv[1:2] == ("run",):
            yield from _relayed(executions, index, code, result.output, project)
            continue
        code = 0 if code is None and _passed_behind_a_pipe(executions, index, result) else code
        if code is not None and _same(_start(execution) if whole_line else execution.folder, project.folder):
            yield from (SeenCheck(check.id, code, index) for check in project.checks if _is(command, check.argv))


def changes_files(executions: Sequence[Execution]) -> bool:
    def could(execution: Execution) -> bool:
        if execution.invocation and not execution.effect.mutates:
            return execution.invocation.rewrites
        return not (execution.effect.read_only or execution.verb in _LEAVE_FILES or _activates(execution.command))

    return any(could(execution) for execution in executions if execution.completion is not Completion.SKIPPED)


def _words(text: str) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(text))
    except ValueError:
        return ()


def _start(execution: Execution) -> str:
    """Where the line began, as far as can be told."""
    return "" if execution.command.cwd else execution.folder


def _same(folder: str, other: str) -> bool:
    return os.path.isabs(folder) and os.path.realpath(folder) == os.path.realpath(other)


def _activates(command: Command) -> bool:
    return command.program in ("source", ".") and command.argv[-1].endswith("/activate")


def _redefines(execution: Execution) -> bool:
    return execution.command.program in _REDEFINES and not _activates(execution.command)


def _is(command: Command, argv: tuple[str, ...]) -> bool:
    declared = parse(shlex.join(argv)).commands
    if len(declared) != 1 or (command.argv, command.env) != (declared[0].argv, declared[0].env):
        return False
    outer = command.wrappers[: len(command.wrappers) - len(declared[0].wrappers)]
    words = _words(command.text)
    return _PLAIN_WRAPPERS.issuperset(outer) and any(words[at : at + len(argv)] == argv for at in range(len(words)))


def _own_exit_code(execution: Execution, result: Result) -> int | None:
    """From the host alone. An `echo $?` is output, which anything on the line could have printed."""
    if result.status is Status.OK and execution.command.proved_by_zero:
        return 0
    if result.status is Status.FAILED and execution.completion is Completion.FAILED and execution.command.may_set_exit:
        return None if execution.command.negated else result.exit_code or None
    return None


def _passed_behind_a_pipe(executions: Sequence[Execution], index: int, result: Result) -> bool:
    """The end of its output was shown, and nothing else could print. A script of the project's may fail in silence."""
    execution = executions[index]
    command, others = execution.command, (each.command for at, each in enumerate(executions) if at != index)
    shown = all(each.target == "&1" for each in command.redirects) and not result.partial
    known = recognise(command) is not None and not any(map(source.language, command.argv[:1]))
    known &= command.program not in _PLAIN_WRAPPERS
    passed = any(run.report for run in execution.runs) and all(run.outcome is Outcome.PASSED for run in execution.runs)
    only_relays = all(_prints_nothing_new(each) or _copies_its_input(each) for each in others)
    return command.piped_to is not None and result.status is Status.OK and shown and known and passed and only_relays


def _copies_its_input(command: Command) -> bool:
    return not (command.stdin or command.redirects) and (command.program == "tee" or command.argv == ("cat",))


def _relayed(
    executions: Sequence[Execution], index: int, code: int | None, output: str, project: DeclaredProject
) -> list[SeenCheck]:
    execution = executions[index]
    names = _selected(execution.command.argv[2:], project)
    if not names or not _is_this_program(execution) or not _finds(execution.folder, project):
        return []
    if code == 0:
        return [SeenCheck(name, 0, index, True) for name in names]
    told = [line.strip().removeprefix(_HANDOVER) for line in output.splitlines() if line.startswith(_HANDOVER)]
    if len(told) != 1 or not speaks_alone(executions, index):
        return []
    try:
        codes = msgspec.json.decode(told[0], type=dict[str, int | None])
    except msgspec.DecodeError:
        return []
    return [SeenCheck(name, codes[name], index, True) for name in names if name in codes]


def speaks_alone(executions: Sequence[Execution], index: int) -> bool:
    """That command is this sayso, and whatever the line printed came from it."""
    execution, others = executions[index], (each.command for at, each in enumerate(executions) if at != index)
    hidden = any(each.target != "&1" for each in execution.command.redirects)
    if PROVE in execution.command.wrappers:  # the execution is the test command, so sayso's own part is read again
        own = parse(re.split(r"\sprove\s", execution.command.text)[0] + " prove").commands
        if len(own) != 1 or not _LAUNCHERS.issuperset(
            execution.command.wrappers[: execution.command.wrappers.index(PROVE)]
        ):
            return False
        execution = msgspec.structs.replace(execution, command=own[0])
    return not hidden and _is_this_program(execution) and all(map(_prints_nothing_new, others))


def _selected(args: Sequence[str], project: DeclaredProject) -> list[str]:
    """The declared checks that `sayso run ARGS` runs."""
    names, words = [], iter(args)
    for word in words:
        if word == "--timeout":
            next(words, None)
        elif word != "--json" and not word.startswith("--timeout="):
            names.append(word)
    checks = [project.check(name) for name in dict.fromkeys(names)] if names else list(project.checks)
    return [check.id for check in checks if check] if all(checks) else []


def _is_this_program(execution: Execution) -> bool:
    """And not a file of the same name that the agent wrote."""
    command = execution.command
    if command.env or not _LAUNCHERS.issuperset(command.wrappers):
        return False
    if "python" in command.wrappers:
        return not any(os.path.exists(Path(execution.folder, name)) for name in ("sayso.py", "sayso/__main__.py"))
    if not os.path.dirname(command.argv[0]):
        return True
    installed = (shutil.which("sayso"), shutil.which("sayso", path=os.path.dirname(sys.executable)))
    return any(path and _same(os.path.join(execution.folder, command.argv[0]), path) for path in installed)


def _finds(folder: str, project: DeclaredProject) -> bool:
    """Whether `sayso run` in this folder reads this project's file, and no nearer one."""
    try:
        return os.path.isabs(folder) and os.path.isdir(folder) and load(Path(folder)).folder == project.folder
    except SaysoError:
        return False


def _prints_nothing_new(command: Command) -> bool:
    if command.program == "tail":
        bare = not command.stdin and not command.redirects
        return bare and all(re.fullmatch(r"-?n?\d*", word) for word in command.argv[1:])
    return command.program == "cd" or (command.program == "set" and len(command.argv) > 1) or _activates(command)
