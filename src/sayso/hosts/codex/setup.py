"""Where Codex keeps its hooks, which of them sayso needs, and whether the user has trusted them."""

import json
import re
import shutil
import tomllib
from pathlib import Path
from typing import Any

from sayso.errors import SaysoError
from sayso.hosts.base import Problem
from sayso.hosts.wiring import HookFile, host_folder

# Timeouts are in seconds. Any change to an entry cancels the user's trust in it, so these stay as they are.
EVENTS: dict[str, dict[str, int]] = {
    "SessionStart": {"timeout": 30},
    "UserPromptSubmit": {"timeout": 30},
    "PreToolUse": {"timeout": 30},
    "PostToolUse": {"timeout": 30},
    "Stop": {"timeout": 60},
    "SessionEnd": {},
}
_TRUST = "Start `codex`, and trust sayso's hooks when it asks you to review them (or type /hooks)."


def folder(home: Path) -> Path:
    return host_folder(home, ".codex", "CODEX_HOME")


def present(home: Path) -> bool:
    return folder(home).is_dir() or shutil.which("codex") is not None


def wiring(home: Path) -> HookFile:
    return HookFile("codex", folder(home) / "hooks.json", EVENTS, powershell=True)


def sample_payload(session_id: str, folder: Path) -> bytes:
    event = {"hook_event_name": "UserPromptSubmit", "transcript_path": None, "prompt": "Hello"}
    return json.dumps(event | {"session_id": session_id, "cwd": str(folder)}).encode()


def advice(home: Path) -> list[str]:
    return [f"Codex skips hooks until you trust them, and `codex exec` does so without a word. {_TRUST}"]


def problems(home: Path) -> list[Problem]:
    file, config = wiring(home), folder(home) / "config.toml"
    hooks, settings = file.settings(), _config(config)
    found = []
    if unknown := sorted(set(hooks) - {"hooks", "description"}):
        cause = f"Codex ignores all of {file.path}, because it has the key {unknown[0]!r}"
        found.append(Problem(cause, 'Keep only "hooks" and "description" at its top level.'))
    if False in (_table(settings, "features").get(name) for name in ("hooks", "codex_hooks")):
        found.append(Problem("Codex's hooks are switched off", f"Remove `hooks = false` from [features] in {config}."))
    states = {event: _state(settings, file.path, event, place) for event, place in _places(file, hooks).items()}
    if untrusted := [event for event, state in states.items() if not state.get("trusted_hash")]:
        found.append(Problem(f"Codex skips hooks that you have not trusted yet: {', '.join(untrusted)}", _TRUST))
    if disabled := [event for event, state in states.items() if state.get("enabled") is False]:
        found.append(Problem(f"Codex has these hooks disabled: {', '.join(disabled)}", "Enable them with /hooks."))
    return found


def _config(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, RecursionError) as error:
        raise SaysoError(f"{path} cannot be read ({error}), so hook trust is unknown. Correct it first.") from None


def _table(parent: dict[str, Any], name: str) -> dict[str, Any]:
    return table if isinstance(table := parent.get(name), dict) else {}


def _places(file: HookFile, settings: dict[str, Any]) -> dict[str, str]:
    """Trust goes by a handler's position: its group in the event, and its place in the group."""
    lines = file.installed().lines
    return {
        event: f"{group}:{index}"
        for event in EVENTS
        for group, entry in enumerate(_table(settings, "hooks").get(event, ()))
        if isinstance(entry, dict) and isinstance(entry.get("hooks"), list)
        for index, handler in enumerate(entry["hooks"])
        if isinstance(handler, dict) and handler.get("command") in lines
    }


def _state(settings: dict[str, Any], path: Path, event: str, place: str) -> dict[str, Any]:
    states, name = _table(_table(settings, "hooks"), "state"), re.sub("(?<=.)(?=[A-Z])", "_", event).lower()
    resolved = path.parent.resolve() / path.name
    return _table(states, f"{path}:{name}:{place}") or _table(states, f"{resolved}:{name}:{place}")
