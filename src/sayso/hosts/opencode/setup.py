"""OpenCode runs no commands as hooks, so sayso is one small plugin there, which runs the hook line."""

import json
import os
import re
from pathlib import Path
from typing import Any

from sayso.errors import SaysoError
from sayso.hosts.base import Installed, Problem, Setup, prompt_sample
from sayso.hosts.fields import members_of
from sayso.hosts.servers import JsonServers
from sayso.hosts.settings_file import SettingsFile, host_folder
from sayso.hosts.wiring import GONE, hook_line, in_shell

_SIGNATURE = "// Written by `sayso init opencode`"
_COMMANDS = re.compile(r"^const COMMANDS = (.*)$", re.MULTILINE)


class PluginFile(SettingsFile):
    """The whole file is sayso's."""

    def installed(self) -> Installed:
        text = self._text() or ""
        if not text.startswith(_SIGNATURE):
            return Installed(False)
        lines = _lines(text)
        return Installed(True, lines, () if lines else ("all",), elsewhere=text != _plugin())

    def _with(self, text: str | None) -> str:
        if text is not None and not text.startswith(_SIGNATURE):
            raise SaysoError(f"{self.path} was not written by sayso, so it was left as it is. Give it another name.")
        return _plugin()

    def _without(self, text: str | None) -> str:
        return ""

    def _diff(self, old: str | None, new: str | None) -> str:
        before, after = _lines(old or ""), _lines(new or "")
        gone = [f"- {line}" for line in before if line not in after]
        return "\n".join(gone + [f"+ {line}" for line in after if line not in before])


def _plugin() -> str:
    endings = {"SessionStart": json.dumps({"systemMessage": GONE}), "other": ""}
    lines = {name: hook_line("opencode", "powershell", otherwise=said) for name, said in endings.items()}
    commands = json.dumps({name: in_shell(line) for name, line in lines.items()})
    return _COMMANDS.sub(
        lambda _: f"const COMMANDS = {commands}", Path(__file__).with_name("plugin.js").read_text("utf-8")
    )


def _lines(text: str) -> tuple[str, ...]:
    commands = members_of(found[1]) if (found := _COMMANDS.search(text)) else {}
    return tuple(str(argv[-1]) for argv in commands.values() if argv and isinstance(argv, list))


def folder(home: Path) -> Path:
    return host_folder(home, ".config", "XDG_CONFIG_HOME") / "opencode"


def wiring(home: Path) -> PluginFile:
    return PluginFile(folder(home) / "plugins/sayso.js")


def server(home: Path) -> JsonServers:
    return JsonServers(folder(home) / "opencode.json", "mcp", {"type": "local"}, joined=True, comments=True)


def sample(session_id: str, root: str) -> dict[str, Any]:
    message = {"info": {"role": "user"}, "parts": [{"type": "text", "text": "Hello"}]}
    return prompt_sample(session_id, root) | {"messages": [message]}


def problems(home: Path) -> list[Problem]:
    if os.environ.get("OPENCODE_PURE", "").lower() in ("1", "true"):
        return [Problem("OpenCode loads no plugins while OPENCODE_PURE is set", "Unset it.")]
    return []


SETUP = Setup(("opencode",), folder, wiring, server, sample, problems=problems)
