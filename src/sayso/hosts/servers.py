"""The MCP server's place in a host's settings. These files are backed up and restored as those with hooks are."""

import shlex
import sys
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sayso.errors import SaysoError
from sayso.hosts.base import Installed
from sayso.hosts.settings_file import JsonFile, SettingsFile

NAME = "sayso"
ARGUMENTS = ["-P", "-m", "sayso", "mcp"]  # without -P, a folder named sayso in the project would be run instead


class ServerFile(SettingsFile):
    size_limit = 2**24  # Claude Code keeps every project's state in the same file
    backup_suffix = ".sayso-mcp-backup"

    @abstractmethod
    def _entry(self, text: str | None) -> Any:
        """What stands under sayso's name, if anything."""

    def installed(self) -> Installed:
        return Installed(_argv(self._entry(self._text()))[1:] == ARGUMENTS)

    def _is_current(self, text: str | None) -> bool:
        entry = self._entry(text)
        if entry is not None and _argv(entry)[1:] != ARGUMENTS:
            raise SaysoError(f"{self.path} already has a server named {NAME}, so it was left as it is.")
        return _argv(entry)[:1] == [sys.executable]

    def _diff(self, old: str | None, new: str | None) -> str:
        entries = (("-", self._entry(old)), ("+", self._entry(new)))
        return "\n".join(f"{sign} {NAME}: {shlex.join(map(str, _argv(entry)))}" for sign, entry in entries if entry)


def _argv(entry: object) -> list[object]:
    match entry:
        case {"command": list(argv)}:
            return argv
        case {"args": list(arguments), **rest}:
            return [rest.get("command"), *arguments]
    return []


@dataclass(frozen=True)
class JsonServers(ServerFile, JsonFile):
    """`{KEY: {NAME: {"command": ..., "args": [...]}}}`."""

    key: str = "mcpServers"
    fields: Mapping[str, Any] = field(default_factory=dict)  # what else the host needs in an entry
    joined: bool = False  # `command` lists the arguments too

    def _check_form(self, settings: dict[str, Any]) -> None:
        if not isinstance(settings.get(self.key, {}), dict):
            raise ValueError(f'"{self.key}" is not an object')

    def _entry(self, text: str | None) -> Any:
        return self._parse(text).root.value.get(self.key, {}).get(NAME)

    def _with(self, text: str | None) -> str:
        document = self._parse(text)
        if self._is_current(text):
            return document.text
        run = (
            {"command": [sys.executable, *ARGUMENTS]} if self.joined else {"command": sys.executable, "args": ARGUMENTS}
        )
        entry = {**self.fields, **run}
        if (servers := document.root.get(self.key)) is None:
            document.append(document.root, {NAME: entry}, self.key)
        elif (old := servers.get(NAME)) is None:
            document.append(servers, entry, NAME)
        elif command := old.get("command"):
            document.replace(command.children[0] if command.children else command, sys.executable)
        else:
            document.replace(old, entry)
        return document.text

    def _without(self, text: str | None) -> str:
        document = self._parse(text)
        if (servers := document.root.get(self.key)) and (entry := servers.get(NAME)):
            document.delete(*((document.root, servers) if document.holds_only(servers, entry) else (servers, entry)))
        return document.text
