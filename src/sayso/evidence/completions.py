"""What became of each command of a line, from the one exit code that the host saw and from what was printed.

- Exit 0 proves only the commands that had to succeed for it.
- A command that is seen to have run proves the `&&` chain before it.
- Another exit code belongs to a command only if no other could have set it.
"""

import re
from collections.abc import Mapping
from enum import Enum

from sayso.evidence.shell.line import Command, Line
from sayso.model.events import Result, Status

ECHOES = frozenset({"echo", "printf", "Write-Output", "Write-Host"})
PASS_THROUGH = frozenset({"tail", "head", "tee", "cat"})
_HARDLY_FAIL = ECHOES | PASS_THROUGH | {"cd", "pushd", "popd", "export", "set", "source", ".", "sleep", "true", "exit"}
_VARIABLE = re.compile(r"\$\{[^}]{1,40}\}|\$[?\w]+")


class Completion(Enum):
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    RAN = "ran"  # with an exit code that nobody saw
    UNSURE = "unsure"
    SKIPPED = "skipped"


def completions(line: Line, result: Result, spoke: Mapping[int, bool | None]) -> list[Completion]:
    """`spoke` holds the commands whose own output was recognised, and whether it told of success."""
    commands = line.commands
    if result.status is Status.REFUSED:
        return [Completion.SKIPPED] * len(commands)
    known = [Completion.RAN if command.always_runs else Completion.UNSURE for command in commands]

    def settle(index: int, completion: Completion) -> None:
        if completion is not Completion.RAN or known[index] is Completion.UNSURE:
            known[index] = completion
        needed = list(commands[index].after_success)
        while needed:
            if known[earlier := needed.pop()] is not Completion.SUCCEEDED:
                known[earlier] = Completion.SUCCEEDED
                needed += commands[earlier].after_success

    for index, command in enumerate(commands):
        if result.status is Status.OK and command.proved_by_zero:
            settle(index, Completion.SUCCEEDED)
        elif index in spoke:
            settle(index, Completion.RAN)
        if _is_a_seen_echo(command):
            for subject, completion in _told_by_echo(index, command, result):
                if known[subject] is not Completion.UNSURE or completion is not Completion.FAILED:
                    settle(subject, completion)
    if result.status is Status.FAILED and (culprit := _culprit(commands, known, spoke)) is not None:
        settle(culprit, Completion.FAILED)
    elif result.status is Status.FAILED and commands and known[-1] is Completion.UNSURE and commands[-1].proved_by_zero:
        known[-1] = Completion.SKIPPED  # or it failed; either way it did nothing
    for index, command in enumerate(commands):
        if known[index] is Completion.UNSURE:
            known[index] = _follows(command, known, commands)
    return known


def _is_a_seen_echo(command: Command) -> bool:
    return command.program in ECHOES and not command.redirects and command.piped_to is None and not command.captured


def _told_by_echo(index: int, command: Command, result: Result) -> list[tuple[int, Completion]]:
    """An echo proves nothing by its words, but it can show an exit code, or that it was reached."""
    words = " ".join(word for word in command.argv[1:] if not word.startswith("-") or len(word) > 2).strip()
    if command.status_of is not None:
        return [(command.status_of, completion) for completion in _printed_status(words, result.output)]
    if command.always_runs or not words or "$" in words or "\\" in words:
        return []
    if any(each.strip() == words for each in result.output.split("\n")):
        lone_failure = command.after_failure if len(command.after_failure) == 1 else ()
        return [(index, Completion.RAN), *((failed, Completion.FAILED) for failed in lone_failure)]
    if result.partial or result.status in (Status.RUNNING, Status.STOPPED) or words in result.output:
        return []
    return _not_reached(command)


def _not_reached(command: Command) -> list[tuple[int, Completion]]:
    if command.after_failure and not command.after_success:
        return [(subject, Completion.SUCCEEDED) for subject in command.after_failure]
    return [(command.after_success[0], Completion.FAILED)] if len(command.after_success) == 1 else []


def _printed_status(words: str, output: str) -> list[Completion]:
    """What `echo "exit: $?"` showed, if it showed one thing."""
    before, *after = _VARIABLE.split(words)
    pattern = rf"{re.escape(before)}(\d{{1,3}})" + ("" if after and after[0] else r"\s*$")
    shown = set(re.findall(pattern if before else f"^{pattern}", output[-4000:], re.MULTILINE))
    return [Completion.SUCCEEDED if "0" in shown else Completion.FAILED] if len(shown) == 1 else []


def _culprit(commands: tuple[Command, ...], known: list[Completion], spoke: Mapping[int, bool | None]) -> int | None:
    suspects = [
        index
        for index, command in enumerate(commands)
        if command.may_set_exit and known[index] is not Completion.SUCCEEDED and command.program not in _HARDLY_FAIL
    ]
    confessed = [index for index in suspects if spoke.get(index) is False]
    if len(suspects) > 1:
        suspects = confessed[:1] or [index for index in suspects if not spoke.get(index)]
    return suspects[0] if len(suspects) == 1 else None


def _follows(command: Command, known: list[Completion], commands: tuple[Command, ...]) -> Completion:
    sure = {index for index in command.after_success if commands[index].program in _HARDLY_FAIL - {"cd", "source", "."}}
    needed = {
        Completion.SUCCEEDED if index in sure and known[index] is Completion.RAN else known[index]
        for index in command.after_success
    }
    fallback_of = {known[index] for index in command.after_failure}
    if needed & {Completion.FAILED, Completion.SKIPPED} or fallback_of == {Completion.SUCCEEDED}:
        return Completion.SKIPPED
    if (
        (needed or fallback_of)
        and needed <= {Completion.SUCCEEDED}
        and (not fallback_of or Completion.FAILED in fallback_of)
    ):
        return Completion.RAN
    return Completion.UNSURE
