"""Where Codex keeps its hooks, which of them sayso needs, and whether the user has trusted them."""

import hashlib
import json
import re
import tomllib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from sayso.errors import SaysoError
from sayso.hosts.base import Problem, Setup, Wiring
from sayso.hosts.fields import table
from sayso.hosts.settings_file import host_folder
from sayso.hosts.wiring import HookFile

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
_UNTRUSTED = Problem("Codex skips hooks that you have not trusted yet", _TRUST)
_CHANGED = Problem("Codex skips hooks that have changed since you trusted them", _TRUST)
_DISABLED = Problem("Codex has these hooks disabled", "Enable them with /hooks.")


def folder(home: Path) -> Path:
    return host_folder(home, ".codex", "CODEX_HOME")


def wiring(home: Path) -> HookFile:
    return HookFile(folder(home) / "hooks.json", "codex", EVENTS, shell="powershell", plugin=partial(_plugin, home))


def _plugin(home: Path) -> Path | None:
    try:
        plugins = table(_config(folder(home) / "config.toml"), "plugins")
    except SaysoError:
        return None  # `problems` reports it
    markets = [name[6:] for name in plugins if name.startswith("sayso@") and table(plugins, name).get("enabled")]
    copies = [copy for market in markets for copy in (folder(home) / "plugins/cache" / market).glob("sayso/*/")]
    return max(copies, key=lambda copy: copy.stat().st_mtime, default=None)


def advice(home: Path) -> list[str]:
    return [f"Codex skips hooks until you trust them, and `codex exec` does so without a word. {_TRUST}"]


def problems(home: Path) -> list[Problem]:
    file, config = wiring(home), folder(home) / "config.toml"
    hooks, settings = file.settings(), _config(config)
    faults = []
    if unknown := sorted(set(hooks) - {"hooks", "description"}):
        cause = f"Codex ignores all of {file.path}, because it has the key {unknown[0]!r}"
        faults.append(Problem(cause, 'Keep only "hooks" and "description" at its top level.'))
    if False in (table(settings, "features").get(name) for name in ("hooks", "codex_hooks")):
        faults.append(Problem("Codex's hooks are switched off", f"Remove `hooks = false` from [features] in {config}."))
    saved, skipped = table(settings, "hooks", "state"), dict[Problem, list[str]]()
    for event, keys, digest in _entries(file):
        state = next(filter(None, (table(saved, key) for key in keys)), {})
        if state.get("enabled") is False:
            skipped.setdefault(_DISABLED, []).append(event)
        elif not state.get("trusted_hash"):
            skipped.setdefault(_UNTRUSTED, []).append(event)
        elif digest and state["trusted_hash"] != digest:
            skipped.setdefault(_CHANGED, []).append(event)
    return faults + [Problem(f"{why.cause}: {', '.join(events)}", why.cure) for why, events in skipped.items()]


def _config(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, RecursionError) as error:
        raise SaysoError(f"{path} cannot be read ({error}), so hook trust is unknown. Correct it first.") from None


def _entries(file: HookFile) -> Iterator[tuple[str, list[str], str]]:
    """Each of sayso's hooks: its event, the keys that its trust may be saved under, and its digest if that is known.

    A key holds the handler's position: its group in the event, and its place in the group.
    """
    installed, hooks = file.installed(), table(file.settings(), "hooks")
    for event in EVENTS:
        name = re.sub("(?<=.)(?=[A-Z])", "_", event).lower()
        if installed.plugin:
            yield event, [f"sayso@{Path(installed.plugin).parents[1].name}:hooks/codex.json:{name}:0:0"], ""
        for number, group in enumerate(hooks.get(event, ())):
            handlers = group.get("hooks") if isinstance(group, dict) else None
            for index, handler in enumerate(handlers if isinstance(handlers, list) else ()):
                if isinstance(handler, dict) and handler.get("command") in installed.lines:
                    paths = (file.path, file.path.parent.resolve() / file.path.name)
                    yield event, [f"{path}:{name}:{number}:{index}" for path in paths], _digest(name, group, handler)


def _digest(name: str, group: dict[str, Any], handler: dict[str, Any]) -> str:
    """As Codex makes it, with its defaults filled in. Unknown for an entry with keys that sayso does not write."""
    if group.keys() - {"hooks"} or handler.keys() - {"type", "command", "timeout"}:
        return ""
    whole = {"async": False, "timeout": 1 if name == "session_end" else 600} | handler
    text = json.dumps({"event_name": name, "hooks": [whole]}, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def server(home: Path) -> Wiring:
    from sayso.hosts.codex.server import TomlServers  # every hook imports this module, and none needs tomlkit

    return TomlServers(folder(home) / "config.toml")


SETUP = Setup(("codex",), folder, wiring, server, advice=advice, problems=problems)
