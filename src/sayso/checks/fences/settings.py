"""What the operator opened. `Fences` serves an agent, and whatever is unset denies; `CommandLine` serves a person."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from sayso.checks.fences.stops import Refused
from sayso.config import read_table


class Fences(Struct, frozen=True):
    allowed_paths: tuple[str, ...] = ()
    allowed_commands: tuple[str, ...] = ()
    env_vars: tuple[str, ...] = ()  # passed on to commands
    connection_vars: tuple[str, ...] = ()  # variables that hold connection strings
    allow_local_targets: bool = False
    source: str = "the [fences] table of sayso's config.toml"  # where refusals send the operator

    @staticmethod
    def read(table: Mapping[str, Any], source: str) -> tuple["Fences", list[str]]:
        """An agent's fences from the operator's table, and a warning for each value that was passed over."""
        fences, warnings = read_table(Fences, table, source)
        return structs.replace(fences, source=source), warnings

    def admit_path(self, path: str | Path, cwd: Path) -> Path:
        """The real path, if it lies in a folder that the operator opened."""
        real = real_path(path, cwd)
        if not any(real.is_relative_to(real_path(root, cwd)) for root in self.allowed_paths if root):
            raise Refused(f"{path} is outside the folders that agents may read; {self.to_open('allowed_paths', real)}")
        return real

    def allows_command(self, command: str) -> bool:
        return command in self.allowed_commands

    def to_open(self, setting: str, value: object = None) -> str:
        """How to lift a refusal."""
        change = f"set `{setting}`" if value is None else f"add `{value}` to `{setting}`"
        return f"the operator can {change} in {self.source}"


_FLAGS = {
    "allowed_commands": "--allow-commands",
    "allow_local_targets": "--allow-local-targets",
    "connection_vars": "--connection-var {}",
}


class CommandLine(Fences, frozen=True):
    """The operator chose the plan, so its roots suffice. A class of its own, so that no settings table can yield it."""

    allow_commands: bool = False

    def admit_path(self, path: str | Path, cwd: Path) -> Path:
        return real_path(path, cwd)

    def allows_command(self, command: str) -> bool:
        return self.allow_commands

    def to_open(self, setting: str, value: object = None) -> str:
        return f"pass {_FLAGS[setting].format(value)}"


def real_path(path: str | Path, cwd: Path) -> Path:
    try:
        return Path(os.path.realpath(cwd / os.path.expanduser(path)))
    except ValueError as error:
        raise Refused(f"{str(path)!r} is not a usable path ({error})") from error
