"""What only Hermes's internals know, asked from inside its process.

They move between releases, so none is imported: each is looked up among the loaded modules, and has a safe answer
for when it is gone.
"""

import os
import sys
from pathlib import Path
from typing import Any

from sayso.hosts.settings_file import host_folder


def _found(module: str, name: str) -> Any:
    return getattr(sys.modules.get(module), name, None)


def _asked(module: str, function: str, *arguments: object) -> Any:
    try:
        return _found(module, function)(*arguments)
    except Exception:
        return None


def hermes_home() -> Path:
    """One gateway may serve several profiles, each with a home of its own."""
    return Path(_asked("hermes_constants", "get_hermes_home") or host_folder(Path.home(), ".hermes", "HERMES_HOME"))


def project() -> str:
    """Empty where the agent's shell is in a container or on another machine, whose files are not these."""
    if os.environ.get("TERMINAL_ENV", "").strip().lower() not in ("", "local"):
        return ""
    folder = _asked("agent.runtime_cwd", "resolve_agent_cwd") or os.environ.get("TERMINAL_CWD") or "."
    return os.path.abspath(os.path.expanduser(folder))


def shell_folder(task_id: str) -> str:
    """Where the agent's shell stands, even after a `cd "$DIR"` that its text does not give away."""
    key = _asked("tools.approval", "get_current_session_key", "") or task_id
    return str(key and (_asked("tools.terminal_tool", "get_session_cwd", key) or ""))


def in_review() -> bool:
    """Whether Hermes says that this hook belongs to the hidden turn in which it reviews its skills."""
    return _asked("tools.skill_provenance", "is_background_review") is True


def can_ask() -> bool:
    """Under `-z` and `--yolo` an approval is granted unasked, and under `chat -q` it waits a minute for nobody."""
    attended = _prompt() is not None or _asked("tools.approval", "_is_gateway_approval_context") is True
    return attended and _asked("tools.approval", "is_approval_bypass_active") is False


def session_at_prompt() -> str:
    return str(getattr(_prompt(), "session_id", None) or "")


def _prompt() -> object:
    """The interactive prompt, if that is how Hermes runs."""
    return getattr(_asked("hermes_cli.plugins", "get_plugin_manager"), "_cli_ref", None)


def stream(text: str) -> bool:
    """Adds to the answer that is streaming to the terminal, if one is: 0.19 never shows what a hook appends to it."""
    show = getattr(_found("cli", "_active_agent_ref"), "stream_delta_callback", None)
    # With no box open, text would open one, and Hermes would take the answer itself for shown.
    is_open = getattr(getattr(show, "__self__", None), "_stream_box_opened", False)
    if show and is_open and str(_found("hermes_cli", "__version__")).startswith("0.19."):
        show(text)
        return True
    return False
