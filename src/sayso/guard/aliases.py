"""Tools that the host's reader does not know, seen as one of the guard's categories.

Only the guard sees a call this way. The stored event, and so every claim's verdict, is left as it was.
"""

import re
import shlex
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from sayso.evidence.reading import read_call
from sayso.evidence.timeline import Step
from sayso.model.events import Call, CallEnded, Result, Status, Tool

TOOLS = {
    "read": Tool.READ,
    "write": Tool.WRITE,
    "exec": Tool.SHELL,
    "search": Tool.SEARCH,
    "network": Tool.NETWORK,
    "other": Tool.OTHER,
}
_BUILT_IN = {
    name: category
    for category, names in {
        "read": "read_file browser_snapshot browser_console vision_analyze",
        "write": """write_file patch apply_patch edit_file file_edit file_write create_file update_file
            str_replace_editor""",
        "search": "search_files web_search grep grep_search glob rg",
        "network": "web_fetch fetch_url browser_fetch browser_navigate browser_click",
        "exec": """terminal execute_code bash shell run_command execute_command exec_command run_shell_command
            run_terminal_cmd run_terminal_command run_in_terminal execute_terminal_command execute_shell_command
            shell_exec start_process""",
    }.items()
    for name in (category, *names.split())
}
# Tools that type into a running process, which may be a shell, and the argument that holds the text.
_TYPING = {"process": "data", "process_manage": "data", "write_stdin": "chars", "interact_with_process": "input"}
_COMMAND_KEYS = ("command", "cmd", "shell_command", "script", "input", "code", "args")
_PATH_KEYS = ("path", "filePath", "file_path", "file", "target")
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)$", re.MULTILINE)


def seen_as(call: Call, aliases: Mapping[str, str]) -> Call:
    name = call.name.lower()
    # A server's tools are named `mcp__server__tool`.
    category = aliases.get(name) or (_BUILT_IN.get(name.rpartition("__")[2]) if call.tool is Tool.OTHER else None)
    tool = TOOLS.get(category or "", call.tool)
    if tool is call.tool:
        return call
    given = _object(call.arguments)
    texts = [value for value in given.values() if isinstance(value, str)] if given else [call.arguments]
    named = [given[key] for key in _PATH_KEYS if isinstance(given.get(key), str) and given[key]][:1]
    paths = call.paths or (*named, *(path.strip() for text in texts for path in _PATCHED.findall(text)))
    return replace(call, tool=tool, paths=paths, command=(call.command or _command(given)) * (tool is Tool.SHELL))


def as_typed(call: Call) -> Call:
    """Text for a running process, as the line that it would be to a shell."""
    key = _TYPING.get(call.name.lower().rpartition("__")[2]) if call.tool is Tool.OTHER else None
    text = _object(call.arguments).get(key) if key else None
    return replace(call, tool=Tool.SHELL, command=text) if text and isinstance(text, str) else call


def finished(event: CallEnded, step: Step, aliases: Mapping[str, str], root: str) -> tuple[Call, Result, Step]:
    call = seen_as(event.call, aliases)
    if call is event.call or event.result.status is Status.REFUSED:
        return call, event.result, step
    result = _result(event.result)
    executions = read_call(replace(call, cwd=call.cwd or root), result, lambda _: False) if call.command else ()
    return call, result, replace(step, executions=tuple(executions))


def _result(result: Result) -> Result:
    """That such a tool answered does not mean that what it ran worked: its answer may say otherwise."""
    said = _object(result.output)
    code = next((said[key] for key in ("exit_code", "exitCode", "returncode") if type(said.get(key)) is int), None)
    http = [said[key] for key in ("status", "status_code") if type(said.get(key)) is int]
    failed = code or any(each >= 400 for each in http) or any(said.get(key) for key in ("error", "errors", "signal"))
    failed = failed or said.get("success") is False or said.get("ok") is False
    if failed or result.output.startswith(("Traceback (most recent", "Error: ", "error: ")):
        return replace(result, status=Status.FAILED, exit_code=code)
    printed = next((said[key] for key in ("output", "stdout") if isinstance(said.get(key), str)), result.output)
    return replace(result, output=printed)


def _command(given: dict[str, Any]) -> str:
    for key in _COMMAND_KEYS:
        if isinstance(value := given.get(key), list):
            return shlex.join(map(str, value))
        if value and isinstance(value, str):
            is_python = key == "code" and re.search(r"^(?:import|from|def) |^\w[\w.]*\(|^\w+ = ", value, re.MULTILINE)
            return shlex.join(["python", "-c", value]) if is_python else value
    return ""


def _object(text: str) -> dict[str, Any]:
    try:
        return msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.DecodeError, ValueError, RecursionError):
        return {}
