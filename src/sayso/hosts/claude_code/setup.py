"""Where Claude Code keeps its hooks, and which of them sayso needs."""

from functools import partial
from pathlib import Path

from sayso.hosts.base import Problem, Setup
from sayso.hosts.servers import JsonServers
from sayso.hosts.settings_file import host_folder, read_json
from sayso.hosts.wiring import HookFile, Shell, git_bash, on_windows

VARIABLE = "CLAUDE_CONFIG_DIR"
# Each hook costs a process, so what the others would tell is read from the transcript at the end of a turn.
# Timeouts are in seconds. SessionEnd keeps the host's own short one, so that quitting never waits.
EVENTS: dict[str, dict[str, int]] = {
    "SessionStart": {"timeout": 30},
    "UserPromptSubmit": {"timeout": 30},
    "PreToolUse": {"timeout": 30},
    "PostToolUse": {"timeout": 30},
    "PostToolUseFailure": {"timeout": 30},
    "Stop": {"timeout": 60},
    "SessionEnd": {},
}


def folder(home: Path) -> Path:
    return host_folder(home, ".claude", VARIABLE)


def wiring(home: Path) -> HookFile:
    # Git Bash starts sooner. A PowerShell line says what it is, or it would go to Git Bash once that is installed.
    shell: Shell = "powershell" if on_windows() and not git_bash() else "sh"
    path = folder(home) / "settings.json"
    return HookFile(path, "claude-code", EVENTS, shell=shell, names_shell=True, plugin=partial(_plugin, home))


def _plugin(home: Path) -> Path | None:
    enabled = wiring(home).settings().get("enabledPlugins")
    match enabled, read_json(folder(home) / "plugins/installed_plugins.json"):
        case dict(), {"plugins": dict(installed)}:
            for name, copies in installed.items():
                match copies:
                    case [{"installPath": str(path)}, *_] if name.startswith("sayso@") and enabled.get(name):
                        return Path(path)
    return None


def problems(home: Path) -> list[Problem]:
    file = wiring(home)
    if file.settings().get("disableAllHooks"):
        return [Problem("Claude Code runs no hooks while disableAllHooks is set", f"Remove it from {file.path}.")]
    return []


def server(home: Path) -> JsonServers:
    return JsonServers(host_folder(home, "", VARIABLE) / ".claude.json")


SETUP = Setup(("claude",), folder, wiring, server, problems=problems)
