"""What Codex's tools were asked to do, and how they say it went."""

import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import unquote

import msgspec

from sayso.hosts.calls import exited
from sayso.hosts.codex.records import Item
from sayso.hosts.fields import text_of
from sayso.hosts.jsonl import decode
from sayso.hosts.patch import paths_of, read_hunks, read_patch
from sayso.hosts.paths import event_path
from sayso.model.events import Call, Edit, Result, Status, Tool

SHELLS = frozenset({"Bash", "exec_command", "shell", "shell_command", "local_shell", "container.exec"})
PATCH = "apply_patch"
REQUESTS = ("function_call", "custom_tool_call", "local_shell_call")
ITEMS = ("CommandExecution", "FileChange")
SCRIPTED = "exec-"  # starts the id of a call that a code-mode script made
_NOT_HUMAN = ("<codex_delegation>", "<heartbeat>", "<subagent_notification>")
_TOOLS = {
    **dict.fromkeys(("spawn_agent", "wait_agent", "send_input", "followup_task", "resume_agent"), Tool.DELEGATE),
    **dict.fromkeys(("web_search", "web__run", "webrun"), Tool.NETWORK),
    **dict.fromkeys(("grep_files", "list_dir"), Tool.SEARCH),
    **dict.fromkeys(("read_file", "view_image"), Tool.READ),
    "request_user_input": Tool.ASK,
}
_NAMESPACE = re.compile(r"^(?:collaboration|multi_agent_v\d)_*")  # hooks run it together with the name
_SHELL_PATCH = re.compile(r"\s*+(?:cd +([^\s&]+) *&& *)?apply_?patch\b[^*]{0,80}\*\*\* Begin Patch")
_SCRIPT_FLAG = re.compile(r"-l?c|-command|/c", re.IGNORECASE)
_SHELL_PROGRAM = re.compile(r"(?:^|[/\\])(?:(?:ba|z|da|k|fi)?sh|pwsh|powershell|cmd)(?:\.exe)?$", re.IGNORECASE)

_HEADED = ("Chunk ID: ", "Command: ", "Exit code: ", "Wall time", "Process ")
_EXIT = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})$", re.MULTILINE)
_PROCESS = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)
_REFUSAL = re.compile(r"blocked by PreToolUse hook|rejected by |Rejected\(|failed to parse function arguments")
_STOP = re.compile(r"aborted\b|command timed out")
_KILLED = (-1, 130, 137, 143)
_CUT_FOR_DISK = "... command output truncated for persistence ..."
_PRINTED = re.compile(r'\{\s*+"(?:chunk_id|wall_time_seconds)"(?:[^"{}]++|"(?:[^"\\]++|\\.)*+"?)*+\}?', re.DOTALL)


class ShownResult(NamedTuple):
    """What the model was told of a command."""

    result: Result
    process: str = ""  # the number by which it polls one that is still running


class _Printed(msgspec.Struct):
    output: str = ""
    exit_code: int | None = None
    session_id: int | str | None = None
    metadata: "_Printed | None" = None


def call_of(call_id: str, name: str, arguments: Any, cwd: str) -> Call:
    given: Mapping[str, Any] = arguments if isinstance(arguments, dict) else {"input": arguments}
    cwd = folder(text_of(given.get("workdir") or given.get("working_directory")), cwd)
    if name == PATCH:
        return _writing(call_id, read_patch(text_of(given.get("input") or given.get("command")), cwd), cwd)
    if name in SHELLS:
        command = command_text(given.get("cmd") or given.get("command"))
        # Codex applies such a patch itself. Hooks ("Bash") get it again as a patch; the guard needs the line.
        if name != "Bash" and (patch := _SHELL_PATCH.match(command)) and _ends_with_patch(command):
            return _writing(call_id, read_patch(command, folder((patch[1] or "").strip("\"'"), cwd)), cwd)
        return Call(call_id, Tool.SHELL, name, cwd, command)
    tool = _TOOLS.get(_NAMESPACE.sub("", name), Tool.OTHER)
    path = text_of(given.get("file_path") or given.get("path")) if tool is Tool.READ else ""
    written = arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()
    return Call(call_id, tool, name, cwd, paths=(event_path(path, cwd),) if path else (), arguments=written)


def _ends_with_patch(command: str) -> bool:
    return len(command.partition("\n*** End Patch")[2].split()) <= 1


def is_human(prompt: str) -> bool:
    return not prompt.startswith(_NOT_HUMAN)


def _writing(call_id: str, edits: tuple[Edit, ...], cwd: str) -> Call:
    return Call(call_id, Tool.WRITE, PATCH, cwd, paths=paths_of(edits), edits=edits)


def command_text(command: Any) -> str:
    if not isinstance(command, list):
        return text_of(command)
    argv = [str(word) for word in command]
    if len(argv) > 2 and _SHELL_PROGRAM.search(argv[0]) and _SCRIPT_FLAG.fullmatch(argv[-2]):
        return argv[-1]
    return shlex.join(argv)


def folder(place: str | None, cwd: str) -> str:
    if place and place.startswith("file://"):
        place = re.sub("^/(?=[A-Za-z]:)", "", unquote(place.removeprefix("file://")))
    return event_path(place, cwd) if place else cwd


def item_call(item: Item, call_id: str, cwd: str) -> Call:
    """A finished command or file change."""
    if item.changes is None:
        return Call(call_id, Tool.SHELL, "exec_command", folder(item.cwd, cwd), command_text(item.command))
    edits: list[Edit] = []
    for name, change in item.changes.items():
        path = event_path(name, cwd)
        if change.type == "add":
            edits.append(Edit(path, "create", new=change.content or ""))
        elif change.type == "delete":
            edits.append(Edit(path, "delete", old=change.content or ""))
        else:
            edits += read_hunks(change.unified_diff or "", path, event_path(change.move_path or name, cwd))
    return _writing(call_id, tuple(edits), cwd)


def item_result(item: Item) -> Result:
    output = item.aggregated_output or ""
    if item.status == "declined":
        return Result(Status.REFUSED, output=output)
    if item.changes is not None:
        return Result(Status.FAILED if item.status == "failed" else Status.OK)
    if item.exit_code is None:  # a command whose approval was refused is "failed", with no code
        return Result(Status.REFUSED if item.status == "failed" and not output else Status.UNKNOWN, output=output)
    return _exited(item.exit_code, output, partial=_CUT_FOR_DISK in output)


def _exited(code: int, output: str, *, partial: bool = False) -> Result:
    killed = (*_KILLED, 124) if _STOP.match(output) else _KILLED
    return msgspec.structs.replace(exited(code, output, killed), partial=partial)


def report_of(call: Call, output: Any) -> ShownResult:
    """Reads what a tool gave the model. Only the header is believed, since a command can print anything."""
    text = text_of(output)
    header, found, body = text.partition("\nOutput:\n")
    if call.tool not in (Tool.SHELL, Tool.WRITE):
        failed = isinstance(output, dict) and output.get("isError")
        text = body if found and text.startswith("Wall time") else text
        return ShownResult(Result(Status.FAILED if failed else _error_status(text, Status.OK), output=text))
    if found and text.startswith(_HEADED):
        if codes := _EXIT.findall(header):
            return ShownResult(_exited(int(codes[-1]), body))
        if process := _PROCESS.search(header):
            return ShownResult(Result(Status.RUNNING, output=body), process[1])
        return ShownResult(Result(Status.UNKNOWN, output=body))
    if text.startswith('{"output"') and (report := _printed(text)):
        return report
    return ShownResult(failure_of(call, text))


def failure_of(call: Call, text: str) -> Result:
    """For a command or patch that gave only a message."""
    if call.tool is not Tool.WRITE:
        return Result(_error_status(text, Status.UNKNOWN), output=text)
    return Result(Status.OK if text.startswith("Success") else _error_status(text, Status.FAILED), output=text)


def _error_status(text: str, otherwise: Status) -> Status:
    if _REFUSAL.search(text[:120].partition("\n")[0]):
        return Status.REFUSED
    return Status.STOPPED if _STOP.match(text) else otherwise


def printed_reports(text: str) -> Iterator[ShownResult]:
    """The results of commands that a script printed whole, as JSON."""
    return filter(None, (_printed(found[0]) for found in _PRINTED.finditer(text)))


def _printed(text: str) -> ShownResult | None:
    try:
        printed = decode(text.encode(), _Printed)
    except ValueError:
        return None
    if (code := (printed.metadata or printed).exit_code) is not None:
        return ShownResult(_exited(code, printed.output))
    if printed.session_id is not None:
        return ShownResult(Result(Status.RUNNING, output=printed.output), str(printed.session_id))
    return ShownResult(Result(Status.UNKNOWN, output=printed.output))
