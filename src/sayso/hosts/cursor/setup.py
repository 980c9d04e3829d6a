"""Where Cursor keeps its hooks, and which of them sayso needs. Untested."""

import json
import shutil
from pathlib import Path

from sayso.hosts.base import Problem
from sayso.hosts.wiring import HookFile

# One unknown name disables the whole file, so these are all documented ones. A shell call also fires
# beforeShellExecution and afterShellExecution, which have neither a call id nor an exit code.
EVENTS = {
    "sessionStart": {"timeout": 30},
    "beforeSubmitPrompt": {"timeout": 30},
    "preToolUse": {"timeout": 30},
    "postToolUse": {"timeout": 30},
    "postToolUseFailure": {"timeout": 30},
    "afterAgentResponse": {"timeout": 30},
    "preCompact": {"timeout": 30},
    "stop": {"timeout": 60},
    "sessionEnd": {"timeout": 5},
}


def present(home: Path) -> bool:
    return (home / ".cursor").is_dir() or found(home)


def found(home: Path) -> bool:
    return any(map(shutil.which, ("cursor", "cursor-agent")))


def wiring(home: Path) -> HookFile:
    path = home / ".cursor" / "hooks.json"
    return HookFile("cursor", path, EVENTS, flat=True, powershell=True, required={"version": 1})


def sample_payload(session_id: str, folder: Path) -> bytes:
    common = {"conversation_id": session_id, "cursor_version": "0", "workspace_roots": [str(folder)]}
    return json.dumps({"hook_event_name": "beforeSubmitPrompt", "prompt": "Hello", **common}).encode()


def advice(home: Path) -> list[str]:
    return [
        "Support follows Cursor's documentation and has never been run against Cursor itself.",
        "`cursor-agent -p` reports no answer, so its turns get no receipt. Cloud agents run no user hooks.",
    ]


def problems(home: Path) -> list[Problem]:
    return []
