"""Where Gemini CLI keeps its hooks, and which of them sayso needs."""

from functools import partial
from pathlib import Path

from sayso.hosts.base import Problem, Setup, prompt_sample
from sayso.hosts.servers import JsonServers
from sayso.hosts.settings_file import host_folder, read_json
from sayso.hosts.wiring import HookFile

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


def wiring(home: Path) -> HookFile:
    path = folder(home) / "settings.json"
    return HookFile(path, "gemini", EVENTS, comments=True, shell="powershell", plugin=partial(_extension, home))


def _extension(home: Path) -> Path | None:
    own = folder(home) / "extensions" / NAME
    match read_json(own.parent / "extension-enablement.json"):
        case {"sayso": {"overrides": list(rules)}} if f"!{folder(home).parent.as_posix()}/*" in rules:
            return None
    match read_json(own / ".gemini-extension-install.json"):
        case {"type": "link", "source": str(source)}:
            return Path(source)
    return own if own.is_dir() else None


def problems(home: Path) -> list[Problem]:
    file = wiring(home)
    match file.settings().get("hooksConfig"):
        case {"enabled": False}:
            return [Problem("Gemini CLI's hooks are switched off", f"Remove hooksConfig.enabled from {file.path}.")]
        case {"disabled": list(names)} if NAME in names:
            return [Problem("sayso's hooks are disabled in Gemini CLI", f"Type /hooks enable {NAME} there.")]
    return []


def server(home: Path) -> JsonServers:
    return JsonServers(wiring(home).path, comments=True)


SETUP = Setup(("gemini",), folder, wiring, server, partial(prompt_sample, event="BeforeAgent"), problems=problems)
