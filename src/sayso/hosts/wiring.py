"""The hook line, and its place in a host's JSON settings."""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from sayso.hosts.base import Installed
from sayso.hosts.jsonc import JsonText, Node
from sayso.hosts.settings_file import JsonFile

CLIENT = Path(__file__).absolute().parent.parent / "hook" / "client.py"
GONE = "sayso is not checking this session: it was moved or removed. Install it again, and run: sayso init"


# What a host runs its hooks with on Windows. A `piped` line is PowerShell that the host puts after a `|`, with an `&`.
Shell = Literal["sh", "powershell", "piped"]
_SINGLE_QUOTES = re.compile("['‘’‚‛]")  # PowerShell ends a string at any of them


def on_windows() -> bool:
    return sys.platform == "win32"


def hook_line(host: str, shell: Shell = "sh", *, otherwise: str = "") -> str:
    """Exits 0 even once sayso is gone, and then prints `otherwise`. The braces hand an appended heredoc to all of it.

    The interpreter is not resolved: its path names the environment.
    """
    python, client = Path(sys.executable).as_posix(), CLIENT.as_posix()
    if shell != "sh" and on_windows():
        python, client, said = (
            "'" + _SINGLE_QUOTES.sub(r"\g<0>\g<0>", text) + "'" for text in (python, client, otherwise)
        )
        own = f"{python} -I -S {client} {host} 2>$null"
        alarm = f"if ($LASTEXITCODE -ne 0) {{ {said} }}; " if otherwise else ""
        return f"{own if shell == 'piped' else f'try {{ & {own} }} catch {{}}'}; {alarm}exit 0"
    own = f"{shlex.quote(python)} -I -S {shlex.quote(client)} {host}"
    # After a new version of Python the client lies elsewhere in the same environment; after a move, in another.
    beside = re.sub("^([A-Za-z]):", r"/\1", python.rpartition("/")[0])  # a drive's colon would divide the PATH
    found = f'PATH={shlex.quote(beside)}:"$PATH" sayso-hook {host}'
    return f"{{ {own} || {found} || {f'echo {shlex.quote(otherwise)}' if otherwise else 'true'}; }} 2>/dev/null"


def git_bash() -> str | None:
    """Where Claude Code looks for it. Git for Windows keeps it off the PATH, whose `bash` is WSL's."""
    git = shutil.which("git")
    folders = [*(Path(git).parents[1:3] if git else ()), Path(os.environ.get("PROGRAMFILES", "C:/"), "Git")]
    places = [os.environ.get("CLAUDE_CODE_GIT_BASH_PATH", ""), *(str(folder / "bin/bash.exe") for folder in folders)]
    return next(filter(os.path.isfile, places), None)


def in_shell(line: str) -> list[str]:
    """The command that runs a hook line as a host would."""
    if line.endswith("; exit 0"):
        script = f"$input | & {line}" if line.startswith("'") else line
        return ["powershell", "-NoProfile", "-NonInteractive", "-Command", script]
    return [(on_windows() and git_bash()) or "sh", "-c", line]


def with_payload(line: str, payload: str) -> str:
    """The line as a host runs it that writes the payload into the command."""
    return f"@'\n{payload}\n'@ | & {line}" if on_windows() else f"{line} <<'END'\n{payload}\nEND"


def aloud(line: str) -> list[str]:
    """The same, with the line's errors left in view."""
    line = line.replace("catch {}", "catch { [Console]::Error.WriteLine($_) }")
    return in_shell(line.replace(" 2>$null", "").replace(" 2>/dev/null", ""))


@dataclass(frozen=True)
class HookFile(JsonFile):
    """Settings of the form `{"hooks": {EVENT: [{"hooks": [{"type": "command", "command": LINE}]}]}}`."""

    host: str
    events: Mapping[str, Mapping[str, Any]]  # each hook, with the fields that go beside its command
    flat: bool = False  # an event lists `{"command": LINE}` itself
    shell: Shell = "sh"
    names_shell: bool = False  # a handler says `"shell": "powershell"` if its line is that
    required: Mapping[str, Any] = field(default_factory=dict)  # top-level members without which hooks do not load
    plugin: Callable[[], Path | None] | None = None  # finds sayso's plugin, if the host has it enabled
    # The session's first hook, and its reply when there is no sayso to answer it.
    alarm: tuple[str, Mapping[str, str]] = ("SessionStart", {"systemMessage": GONE})

    def line(self, event: str | None = "") -> str:
        """That of a session's first hook tells the user if sayso is gone."""
        otherwise = json.dumps(self.alarm[1]) if event == self.alarm[0] else ""
        return hook_line(self.host, self.shell, otherwise=otherwise)

    def _shell_field(self) -> dict[str, str]:
        return {"shell": "powershell"} if self.names_shell and self.shell != "sh" and on_windows() else {}

    def installed(self) -> Installed:
        found = list(self._ours(self._parse(self._text())))
        # The plugin gives way to a line in the settings, so it counts only where there is none.
        if not found and (folder := self.plugin and self.plugin()):
            line = f"sh {shlex.quote((folder / 'hooks/run.sh').as_posix())} {self.host} 2>/dev/null || true"
            return Installed(True, (line,), plugin=str(folder))
        lines = dict.fromkeys(trail[-1].value["command"] for trail in found)
        wired = {trail[2].key for trail in found}
        missing = tuple(event for event in self.events if event not in wired)
        return Installed(bool(found), tuple(lines), missing, any(map(self._is_stale, found)))

    def _is_stale(self, trail: list[Node]) -> bool:
        return bool(trail[-1].value["command"] != self.line(trail[2].key))

    def _with(self, text: str | None) -> str:
        document = self._parse(text)
        for key, value in {**self.required, "hooks": {}}.items():
            if document.root.get(key) is None:
                document.append(document.root, value, key)
        while stale := next(filter(self._is_stale, self._ours(document)), None):
            handler, line = stale[-1].value, self.line(stale[2].key)
            if self.names_shell and (handler.get("shell") == "powershell") != bool(self._shell_field()):
                others = {key: value for key, value in handler.items() if key != "shell"}
                document.replace(stale[-1], others | {"command": line} | self._shell_field())
            else:
                document.replace(_member(stale[-1], "command"), line)
        wired = {trail[2].key for trail in self._ours(document)}
        for event, fields in self.events.items():
            if event in wired:
                continue
            handler = {"command": self.line(event), **self._shell_field(), **fields}
            entry = handler if self.flat else {"hooks": [{"type": "command", **handler}]}
            hooks = _member(document.root, "hooks")
            if entries := hooks.get(event):
                document.append(entries, entry)
            else:
                document.append(hooks, [entry], event)
        return document.text

    def _without(self, text: str | None) -> str:
        document = self._parse(text)
        while trail := next(self._ours(document), None):
            # Take the lists and groups that held nothing else with it.
            while len(trail) > 2 and document.holds_only(trail[-2], trail[-1]):
                trail.pop()
            document.delete(trail[-2], trail[-1])
        return document.text

    def _ours(self, document: JsonText) -> Iterator[list[Node]]:
        """The way from the root to each of sayso's handlers, wherever sayso was installed then."""
        ours = re.compile(rf"sayso[/\\]hook[/\\]client\.py['\"]? {re.escape(self.host)}(?!\S)")
        hooks = document.root.get("hooks")
        if hooks is None:
            return
        for event in hooks.children:
            for entry in event.children:
                inner = entry.get("hooks")
                for rest in [[inner, handler] for handler in inner.children] if inner else [[]]:
                    trail = [document.root, hooks, event, entry, *rest]
                    if (command := trail[-1].get("command")) and ours.search(str(command.value)):
                        yield trail

    def _check_form(self, settings: dict[str, Any]) -> None:
        if not isinstance(hooks := settings.get("hooks", {}), dict):
            raise ValueError('"hooks" is not an object')
        for event in self.events:
            if not isinstance(hooks.get(event, []), list):
                raise ValueError(f'"{event}" is not a list')

    def _diff(self, old: str | None, new: str | None) -> str:
        before, after = (
            [f"{trail[2].key}: {trail[-1].value['command']}" for trail in self._ours(self._parse(text))]
            for text in (old, new)
        )
        gone = [f"- {entry}" for entry in before if entry not in after]
        return "\n".join(gone + [f"+ {entry}" for entry in after if entry not in before])


def _member(node: Node, key: str) -> Node:
    member = node.get(key)
    assert member is not None
    return member
