"""Where Cursor keeps its hooks, and which of them sayso needs."""

from pathlib import Path
from typing import Any

from sayso.hosts.base import Setup
from sayso.hosts.servers import JsonServers
from sayso.hosts.wiring import GONE, HookFile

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


def folder(home: Path) -> Path:
    return home / ".cursor"


def wiring(home: Path) -> HookFile:
    alarm = "sessionStart", {"additional_context": f"Tell the user: {GONE}"}  # no field reaches the user
    path = folder(home) / "hooks.json"
    return HookFile(path, "cursor", EVENTS, flat=True, shell="piped", required={"version": 1}, alarm=alarm)


def server(home: Path) -> JsonServers:
    return JsonServers(folder(home) / "mcp.json")


def sample(session_id: str, root: str) -> dict[str, Any]:
    common = {"conversation_id": session_id, "cursor_version": "0", "workspace_roots": [root]}
    return {"hook_event_name": "beforeSubmitPrompt", "prompt": "Hello", **common}


def advice(home: Path) -> list[str]:
    return [
        "sayso was tested against the hook executor of Cursor's SDK, and never in Cursor's editor or CLI.",
        "`cursor-agent -p` reports no answer, so its turns get no receipt. Cloud agents run no user hooks.",
    ]


SETUP = Setup(("cursor", "cursor-agent"), folder, wiring, server, sample, advice, appends_payload=True)
