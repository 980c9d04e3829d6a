"""Where Claude Code keeps its hooks, and which of them sayso needs."""

import json
import shutil
from functools import partial
from pathlib import Path

from sayso.hosts.base import Problem
from sayso.hosts.wiring import HookFile, host_folder, read_json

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


def present(home: Path) -> bool:
    return folder(home).is_dir() or found(home)


def found(home: Path) -> bool:
    return shutil.which("claude") is not None


def wiring(home: Path) -> HookFile:
    return HookFile("claude-code", folder(home) / "settings.json", EVENTS, plugin=partial(_plugin, home))


def _plugin(home: Path) -> Path | None:
    enabled = wiring(home).settings().get("enabledPlugins")
    match enabled, read_json(folder(home) / "plugins/installed_plugins.json"):
        case dict(), {"plugins": dict(installed)}:
            for name, copies in installed.items():
                match copies:
                    case [{"installPath": str(path)}, *_] if name.startswith("sayso@") and enabled.get(name):
                        return Path(path)
    return None


def sample_payload(session_id: str, folder: Path) -> bytes:
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": session_id, "cwd": str(folder), "prompt": "Hello"}
    return json.dumps(payload).encode()


def advice(home: Path) -> list[str]:
    return []


def problems(home: Path) -> list[Problem]:
    file = wiring(home)
    if file.settings().get("disableAllHooks"):
        return [Problem("Claude Code runs no hooks while disableAllHooks is set", f"Remove it from {file.path}.")]
    return []
