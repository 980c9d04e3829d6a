"""The MCP server's place in Codex's `config.toml`: `[mcp_servers.NAME]`."""

import difflib
import shlex
import sys
import tomllib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import tomlkit

from sayso.errors import SaysoError
from sayso.hosts.servers import ARGUMENTS, NAME, ServerFile

_KEY = "mcp_servers"


class TomlServers(ServerFile):
    def _entry(self, text: str | None) -> Any:
        return self._load(text)[0]

    def _with(self, text: str | None) -> str:
        return text or "" if self._is_current(text) else self._edited(text or "", _add, wanted=True)

    def _without(self, text: str | None) -> str:
        return self._edited(text or "", lambda servers: servers.pop(NAME, None), wanted=False)

    def _load(self, text: str | None) -> tuple[Any, dict[str, Any]]:
        """sayso's entry, and all the rest."""
        try:
            settings = tomllib.loads((text or "").removeprefix("\ufeff"))
            if not isinstance(servers := settings.setdefault(_KEY, {}), dict):
                raise ValueError(f"{_KEY} is not a table")
        except (ValueError, RecursionError) as error:
            raise self._unparsable(error) from None
        return servers.pop(NAME, None), settings

    def _edited(self, old: str, edit: Callable[[Any], object], *, wanted: bool) -> str:
        """An edit stands only if the rest of the file means what it did."""
        body = old.removeprefix("\ufeff")
        newline = "\r\n" if 0 < body.count("\r\n") == body.count("\n") else "\n"  # tomlkit adds only the second kind
        with suppress(SaysoError, ValueError, tomlkit.exceptions.TOMLKitError):
            document = tomlkit.parse(body.replace(newline, "\n"))
            edit(document.setdefault(_KEY, tomlkit.table(is_super_table=True)))
            new = old.removesuffix(body) + _with_comments(body, document.as_string().replace("\n", newline))
            entry, rest = self._load(new)
            if rest == self._load(old)[1] and (self._is_current(new) if wanted else entry is None):
                return new
        instead = f"add {NAME} -- {shlex.join([sys.executable, *ARGUMENTS])}" if wanted else f"remove {NAME}"
        raise SaysoError(f"{self.path} has a layout that sayso cannot edit safely. Run `codex mcp {instead}`.")


def _add(servers: Any) -> None:
    if NAME in servers:
        servers[NAME]["command"] = sys.executable
    else:  # Codex gives a server only the variables that it names
        servers[NAME] = {"command": sys.executable, "args": ARGUMENTS, "env_vars": ["SAYSO_HOME"]}


def _with_comments(old: str, new: str) -> str:
    """To tomlkit, the comment above a table is the end of the table before it, and goes when that one does."""
    lines = difflib.ndiff(old.splitlines(keepends=True), new.splitlines(keepends=True))
    return "".join(line[2:] for line in lines if line[0] in " +" or (line[0] == "-" and line[2:].lstrip()[:1] == "#"))
