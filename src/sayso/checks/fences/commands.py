"""Commands need two keys: the plan's list, which loading checks, and the operator's word. They run with no shell."""

import os
import shlex
from pathlib import Path

from sayso.checks.fences.settings import Fences
from sayso.checks.fences.stops import Refused
from sayso.checks.process import EndedProcess, run

# Windows starts hardly any program without the last two.
_ALWAYS_PASSED = ("PATH", "HOME", "LANG", *(("SYSTEMROOT", "PATHEXT") if os.name == "nt" else ()))


def words(command: str) -> list[str]:
    try:
        argv = shlex.split(command)
    except ValueError as error:
        raise Refused(f"the command cannot be split into words ({error})") from error
    if not argv:
        raise Refused("the command is empty")
    return argv


def admit(command: str, fences: Fences) -> None:
    if not fences.allows_command(command):
        raise Refused(f"the command is not authorised; {fences.to_open('allowed_commands', command)}")


def environment(fences: Fences) -> dict[str, str]:
    return {name: os.environ[name] for name in (*_ALWAYS_PASSED, *fences.env_vars) if name in os.environ}


class CommandFence:
    def __init__(self, fences: Fences, cwd: Path) -> None:
        self._fences = fences
        self._cwd = cwd
        self._finished: dict[str, EndedProcess] = {}

    def run(self, command: str, timeout: float) -> tuple[EndedProcess, bool]:
        """How the command ended, and whether that is known from an earlier check of this run."""
        admit(command, self._fences)
        if command in self._finished:
            return self._finished[command], True
        argv = words(command)
        try:
            self._finished[command] = run(argv, cwd=self._cwd, env=environment(self._fences), timeout=timeout)
        except (OSError, ValueError) as error:
            raise Refused(f"{argv[0]} cannot start ({getattr(error, 'strerror', None) or error})") from error
        return self._finished[command], False
