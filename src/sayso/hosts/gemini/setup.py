"""Where Gemini CLI keeps its hooks, and which of them sayso needs."""

import json
import shutil
from functools import partial
from pathlib import Path

from sayso.hosts.base import Problem
from sayso.hosts.wiring import HookFile, host_folder, read_json

NAME = "sayso"  # what the host shows in place of the hook line, and what `/hooks disable` takes
_MILLISECONDS = {
    "SessionStart": 30_000,
    "BeforeAgent": 30_000,
    "BeforeTool": 30_000,
    "AfterTool": 30_000,
    "AfterAgent": 60_000,
    "SessionEnd": 5_000,
}
EVENTS = {event: {"name": NAME, "timeout": timeout} for event, timeout in _MILLISECONDS.items()}


def folder(home: Path) -> Path:
    """The variable stands for the home folder, not for `.gemini`."""
    return host_folder(home, "", "GEMINI_CLI_HOME") / ".gemini"


def present(home: Path) -> bool:
    return folder(home).is_dir() or found(home)


def found(home: Path) -> bool:
    return shutil.which("gemini") is not None


def wiring(home: Path) -> HookFile:
    path = folder(home) / "settings.json"
    return HookFile("gemini", path, EVENTS, comments=True, powershell=True, plugin=partial(_extension, home))


def _extension(home: Path) -> Path | None:
    own = folder(home) / "extensions" / NAME
    match read_json(own.parent / "extension-enablement.json"):
        case {"sayso": {"overrides": list(rules)}} if f"!{folder(home).parent.as_posix()}/*" in rules:
            return None
    match read_json(own / ".gemini-extension-install.json"):
        case {"type": "link", "source": str(source)}:
            return Path(source)
    return own if own.is_dir() else None


def sample_payload(session_id: str, folder: Path) -> bytes:
    event = {"hook_event_name": "BeforeAgent", "transcript_path": "", "prompt": "Hello"}
    return json.dumps(event | {"session_id": session_id, "cwd": str(folder)}).encode()


def advice(home: Path) -> list[str]:
    return []


def problems(home: Path) -> list[Problem]:
    file = wiring(home)
    match file.settings().get("hooksConfig"):
        case {"enabled": False}:
            return [Problem("Gemini CLI's hooks are switched off", f"Remove hooksConfig.enabled from {file.path}.")]
        case {"disabled": list(names)} if NAME in names:
            return [Problem("sayso's hooks are disabled in Gemini CLI", f"Type /hooks enable {NAME} there.")]
    return []
