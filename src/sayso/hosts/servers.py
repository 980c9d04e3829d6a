"""The MCP server's place in each host's settings. These files are backed up and restored as those with hooks are."""

import json
import re
import shlex
import sys
import tomllib
from pathlib import Path
from typing import Any

from sayso.errors import SaysoError
from sayso.hosts.base import Installed, Wiring
from sayso.hosts.claude_code import setup as claude_code
from sayso.hosts.codex import setup as codex
from sayso.hosts.gemini import setup as gemini
from sayso.hosts.jsonc import Document
from sayso.hosts.wiring import HookFile, host_folder

NAME = "sayso"
_ARGUMENTS = ["-P", "-m", "sayso", "mcp"]  # without -P, a folder named sayso in the project would be run instead


def server_file(host: str, home: Path) -> Wiring | None:
    """None for a host that gets the tools in another way."""
    match host:
        case "claude-code":
            return _JsonServers(host, host_folder(home, "", claude_code.VARIABLE) / ".claude.json", {})
        case "codex":
            return _TomlServers(host, codex.folder(home) / "config.toml", {})
        case "gemini":
            return _JsonServers(host, gemini.wiring(home).path, {}, comments=True)
        case "cursor":
            return _JsonServers(host, home / ".cursor" / "mcp.json", {})
    return None


class _Servers(HookFile):
    size_limit = 2**24  # Claude Code keeps every project's state in the same file

    @property
    def backup(self) -> Path:
        return self.path.with_name(self.path.name + ".sayso-mcp-backup")

    def installed(self) -> Installed:
        return Installed(_is_ours(self._entry(self._text())))

    def _entry(self, text: str | None) -> Any:
        raise NotImplementedError

    def _is_current(self, text: str | None) -> bool:
        entry = self._entry(text)
        if entry is not None and not _is_ours(entry):
            raise SaysoError(f"{self.path} already has a server named {NAME}, so it was left as it is.")
        return entry is not None and entry.get("command") == sys.executable

    def _diff(self, old: str | None, new: str | None) -> str:
        entries = (("-", self._entry(old)), ("+", self._entry(new)))
        return "\n".join(
            f"{sign} {NAME}: {shlex.join([str(entry.get('command')), *_ARGUMENTS])}" for sign, entry in entries if entry
        )


def _is_ours(entry: object) -> bool:
    return isinstance(entry, dict) and entry.get("args") == _ARGUMENTS


class _JsonServers(_Servers):
    """`{"mcpServers": {NAME: {"command": ..., "args": [...]}}}`."""

    def _check_form(self, document: Document) -> None:
        super()._check_form(document)
        if not isinstance(document.root.value.get("mcpServers", {}), dict):
            raise ValueError('"mcpServers" is not an object')

    def _entry(self, text: str | None) -> Any:
        return self._parse(text).root.value.get("mcpServers", {}).get(NAME)

    def _with(self, text: str | None) -> str:
        document, entry = self._parse(text), {"command": sys.executable, "args": _ARGUMENTS}
        if self._is_current(text):
            return document.text
        if (servers := document.root.get("mcpServers")) is None:
            document.append(document.root, {NAME: entry}, "mcpServers")
        elif (old := servers.get(NAME)) is None:
            document.append(servers, entry, NAME)
        else:
            document.replace(old.get("command") or old, sys.executable if old.get("command") else entry)
        return document.text

    def _without(self, text: str | None) -> str:
        document = self._parse(text)
        if (servers := document.root.get("mcpServers")) and (entry := servers.get(NAME)):
            alone = self._holds_only(document, servers, entry)
            document.delete(*((document.root, servers) if alone else (servers, entry)))
        return document.text


class _TomlServers(_Servers):
    """`[mcp_servers.NAME]`. An edit splices the text, and stands only if the rest of the file means what it did."""

    _TABLE = re.compile(rf"(?:\r?\n)?^\[mcp_servers\.{NAME}(?:\.[^\]\n]+)?\].*\n?(?:^[^\[#\r\n].*\n?)*", re.MULTILINE)
    _COMMAND = re.compile(r"^command *=[^\r\n]*", re.MULTILINE)

    def _load(self, text: str | None) -> tuple[Any, dict[str, Any]]:
        """sayso's entry, and all the rest."""
        try:
            settings = tomllib.loads((text or "").removeprefix("\ufeff"))
            if not isinstance(servers := settings.setdefault("mcp_servers", {}), dict):
                raise ValueError("mcp_servers is not a table")
        except (ValueError, RecursionError) as error:
            raise SaysoError(
                f"{self.path} cannot be parsed ({error}), so it was left as it is. Correct it, then run this again."
            ) from None
        return servers.pop(NAME, None), settings

    def _entry(self, text: str | None) -> Any:
        return self._load(text)[0]

    def _with(self, text: str | None) -> str:
        text = text or ""
        if self._is_current(text):
            return text
        command = f"command = {json.dumps(sys.executable, ensure_ascii=False)}"
        if self._entry(text):
            new = self._TABLE.sub(lambda table: self._COMMAND.sub(lambda _: command, table[0]), text, count=1)
        else:
            # Codex gives a server only the variables that it names.
            lines = ["", f"[mcp_servers.{NAME}]", command, f"args = {json.dumps(_ARGUMENTS)}"]
            new = text + ("\r\n" if "\r\n" in text else "\n").join([*lines, 'env_vars = ["SAYSO_HOME"]', ""])
        return self._checked(text, new, wanted=True)

    def _without(self, text: str | None) -> str:
        return self._checked(text or "", self._TABLE.sub("", text or ""), wanted=False)

    def _checked(self, old: str, new: str, *, wanted: bool) -> str:
        try:
            entry, rest = self._load(new)
            if rest == self._load(old)[1] and (self._is_current(new) if wanted else entry is None):
                return new
        except SaysoError:
            pass
        instead = f"add {NAME} -- {shlex.join([sys.executable, *_ARGUMENTS])}" if wanted else f"remove {NAME}"
        raise SaysoError(f"{self.path} has a layout that sayso cannot edit safely. Run `codex mcp {instead}`.")
