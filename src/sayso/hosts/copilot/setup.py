"""Where Copilot CLI keeps its hooks, and which of them sayso needs. It loads every file there, so sayso has its own."""

from pathlib import Path
from typing import Any

from sayso.hosts.base import Setup
from sayso.hosts.servers import JsonServers
from sayso.hosts.settings_file import host_folder
from sayso.hosts.wiring import GONE, HookFile

_SECONDS = {
    "sessionStart": 30,
    "userPromptSubmitted": 30,
    "preToolUse": 30,
    "postToolUse": 30,
    "postToolUseFailure": 30,
    "preCompact": 30,
    "agentStop": 60,
    "sessionEnd": 5,
}
EVENTS = {event: {"type": "command", "timeoutSec": seconds} for event, seconds in _SECONDS.items()}


def folder(home: Path) -> Path:
    return host_folder(home, ".copilot", "COPILOT_HOME")


def wiring(home: Path) -> HookFile:
    path, alarm = folder(home) / "hooks/sayso.json", ("sessionStart", {"type": "progress", "message": GONE})
    return HookFile(path, "copilot", EVENTS, flat=True, shell="powershell", required={"version": 1}, alarm=alarm)


def server(home: Path) -> JsonServers:
    return JsonServers(folder(home) / "mcp-config.json", fields={"type": "local", "tools": ["*"]})


def sample(session_id: str, root: str) -> dict[str, Any]:
    return {"sessionId": session_id, "cwd": root, "prompt": "Hello"}


SETUP = Setup(("copilot",), folder, wiring, server, sample)
