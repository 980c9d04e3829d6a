"""What a tool call asks for."""

import msgspec
from msgspec import Raw, Struct

from sayso.hosts.claude_code.records import fields
from sayso.hosts.jsonl import decode
from sayso.hosts.paths import event_path
from sayso.model.events import Call, Edit, Tool

TOOLS = {
    "Bash": Tool.SHELL,
    "PowerShell": Tool.SHELL,
    "Monitor": Tool.SHELL,  # runs a line in the background, and reports each line that it prints
    "Read": Tool.READ,
    "NotebookRead": Tool.READ,
    "Write": Tool.WRITE,
    "Edit": Tool.WRITE,
    "MultiEdit": Tool.WRITE,
    "NotebookEdit": Tool.WRITE,
    "Grep": Tool.SEARCH,
    "Glob": Tool.SEARCH,
    "LS": Tool.SEARCH,
    "WebFetch": Tool.NETWORK,
    "WebSearch": Tool.NETWORK,
    "Agent": Tool.DELEGATE,
    "Task": Tool.DELEGATE,
    "AskUserQuestion": Tool.ASK,
}


class _Replacement(Struct):
    old_string: str = ""
    new_string: str = ""


class _ToolInput(_Replacement):
    command: str = ""
    file_path: str = ""
    notebook_path: str = ""
    content: str = ""
    new_source: str = ""
    edits: list[_Replacement] = msgspec.field(default_factory=list)
    path: str | None = None
    pattern: str = ""
    url: str = ""
    query: str = ""
    prompt: str = ""


def read_call(call_id: str, name: str, arguments: Raw, cwd: str) -> Call:
    tool, cwd = TOOLS.get(name, Tool.OTHER), event_path(cwd)
    given = None if tool in (Tool.OTHER, Tool.ASK) else fields(arguments, _ToolInput)
    if given is None or (tool is Tool.SHELL and not given.command):
        return Call(call_id, tool, name, cwd, arguments=_as_json(arguments))
    if tool is Tool.SHELL:
        return Call(call_id, tool, name, cwd, command=given.command)
    path = event_path(given.file_path or given.notebook_path or given.path or "", cwd)
    if tool is Tool.WRITE and path:
        return Call(call_id, tool, name, cwd, paths=(path,), edits=_edits(name, path, given))
    subject = given.pattern or given.url or given.query or given.prompt
    return Call(call_id, tool, name, cwd, paths=(path,) if path else (), arguments=subject)


def _edits(name: str, path: str, given: _ToolInput) -> tuple[Edit, ...]:
    if name == "Write":
        return (Edit(path, "write", new=given.content),)
    if name == "NotebookEdit":
        return (Edit(path, "modify", new=given.new_source),)
    # Replacing nothing is how these tools make a file.
    parts = given.edits or [given]
    return tuple(
        Edit(path, "modify" if part.old_string else "write", part.old_string, part.new_string) for part in parts
    )


def _as_json(arguments: Raw) -> str:
    """One spelling, whatever spacing and escapes the host chose: redaction must see the text itself."""
    try:
        return msgspec.json.encode(decode(arguments, object)).decode()
    except ValueError:
        return bytes(arguments).decode(errors="replace")
