"""What Gemini CLI's tools were asked to do, and how they say it went. Hooks and transcripts share these forms."""

import re
from collections.abc import Iterator

import msgspec

from sayso.hosts.calls import Vocabulary, exited
from sayso.hosts.jsonl import decode
from sayso.model.events import Call, Edit, Result, Status, Tool
from sayso.model.replies import MARK

_TOOLS = {
    "run_shell_command": Tool.SHELL,
    "ask_user": Tool.ASK,
    **dict.fromkeys(("write_file", "replace"), Tool.WRITE),
    **dict.fromkeys(("read_file", "read_many_files"), Tool.READ),
    **dict.fromkeys(("glob", "grep_search", "search_file_content", "list_directory"), Tool.SEARCH),
    **dict.fromkeys(("web_fetch", "google_web_search"), Tool.NETWORK),
    **dict.fromkeys(("invoke_agent", "delegate_to_agent", "codebase_investigator", "generalist"), Tool.DELEGATE),
}
WORDS = Vocabulary(
    _TOOLS,
    path=("file_path", "absolute_path"),
    old=("old_string",),
    new=("new_string", "content"),
    folder=("dir_path", "directory"),
    actions={"write_file": "write"},
    replacing_nothing="create",
)
_CONTINUATIONS = ("Please continue.", "System: Please continue.")
_OPEN, _CLOSE = "<untrusted_context>\n", "\n</untrusted_context>"
_TOO_LARGE = re.compile(r"(?:Output too large|Tool output was too large)[^\n]*?(?:see: ([^\n]*))?\n")
_MASKED = "<tool_output_masked>"
# The lines that follow a command's output, last first. Each is there at most once.
_TRAILERS = ("Process Group PGID", "Background PIDs", "Signal", "Exit Code", "Error")
_NONE = ("(none)", "(empty)")
_CODE = re.compile(r"-?\d{1,10}")
_STOPPED = ("Command was automatically cancelled", "Command was cancelled")
_BACKGROUND = re.compile(r"Command (?:moved to|is running in) background\W+PID: (\d+)")
_REFUSED = re.compile(r"Tool execution (?:blocked|denied|for )|\[Operation Cancelled\]|Command rejected|params")
_LISTED = re.compile(r"^- \[PID (\d+)\] EXITED: .*\(Exit Code: (-?\d{1,10})\)$", re.MULTILINE)


class _Display(msgspec.Struct, rename="camel"):
    """What the user is shown of an edit."""

    file_path: str = ""
    original_content: str | None = None


def ending(call: Call, output: str, error: str, display: msgspec.Raw) -> tuple[Call, Result]:
    result = _result(call, output, error)
    if result.exit_code and _printed_its_own_code(result, display):
        result = Result(Status.OK, 0, f"{result.output}\nExit Code: {result.exit_code}", log=result.log)
    return _as_done(call, output, display), result


def _printed_its_own_code(result: Result, display: msgspec.Raw) -> bool:
    """A passing command can end with the line that marks a failure. Headless, the display has the output alone."""
    try:
        return decode(display, str).strip() == f"{result.output}\nExit Code: {result.exit_code}".strip()
    except ValueError:
        return False


def _as_done(call: Call, output: str, display: msgspec.Raw) -> Call:
    """Only the result says whether a written file was new, and what it held."""
    if not call.edits or (edit := call.edits[0]).action != "write":
        return call
    if output.startswith("Successfully created"):
        edit = Edit(edit.path, "create", new=edit.new)
    elif output.startswith("Successfully overwrote"):
        try:
            edit = Edit(edit.path, "write", decode(display, _Display).original_content or "", edit.new)
        except ValueError:
            return call
    return msgspec.structs.replace(call, edits=(edit,))


def _result(call: Call, output: str, error: str) -> Result:
    if error and _REFUSED.match(error):
        return Result(Status.REFUSED, output=error)
    text, log = output or error, ""
    if cut := _TOO_LARGE.match(text):  # the model saw no more than is here
        text, log = text[cut.end() :], cut[1] or ""
    if text.startswith(_OPEN):  # hooks' context may follow the wrapping
        text = text[len(_OPEN) :].rsplit(_CLOSE, 1)[0]
    elif text.endswith("</hook_context>"):
        text = text.rsplit("\n\n<hook_context>", 1)[0]
    if text.startswith(_MASKED):
        return Result(Status.UNKNOWN, output=text, partial=True)
    if call.tool is not Tool.SHELL:
        return Result(Status.FAILED if error else Status.OK, output=error or text, log=log)
    return msgspec.structs.replace(_shell_result(text), log=log)


def _shell_result(text: str) -> Result:
    """Read from the end, since the command's own output comes first. No exit code is given for 0."""
    if text.startswith(_STOPPED):
        return Result(Status.STOPPED, output=text.partition("\n")[2])
    if _BACKGROUND.match(text):
        return Result(Status.RUNNING, output=text)
    body, said = text, {}
    for name in _TRAILERS:
        rest, _, last = body.rpartition("\n")
        # Newer versions leave `Error` out, so there such a line is the command's own.
        if last.startswith(name + ": ") and (name != "Error" or last.endswith(_NONE)):
            body, said[name] = rest, last.removeprefix(name + ": ").strip()
    older = body.startswith("Command: ")
    output = body.partition("\nOutput: ")[2] if older else body.removeprefix("Output: ")
    output = "" if output in _NONE else output
    if said.get("Signal", "0") not in ("0", *_NONE):
        return Result(Status.STOPPED, output=output)
    if _CODE.fullmatch(code := said.get("Exit Code", "")):
        return exited(int(code), output)
    if body.startswith("Output: ") and not code and _TRAILERS[0] in said:
        return Result(Status.OK, 0, output)
    return Result(Status.UNKNOWN, output=output)


def process_of(result: Result) -> str:
    """The process id of a command that went to the background."""
    found = _BACKGROUND.match(result.output)
    return found[1] if found else ""


def exits_listed(output: str) -> Iterator[tuple[str, Result]]:
    """From `list_background_processes`, the only place that has their exit codes."""
    for process, code in _LISTED.findall(output):
        yield process, exited(int(code))


def prompt_of(text: str) -> str:
    """Without the context that hooks and the host put around it. Empty for what only continues a turn."""
    for tag in ("session_context", "hook_context"):
        first, *rest = text.split(f"<{tag}>")
        text = first + "".join(piece.partition(f"</{tag}>")[2] for piece in rest)
    text = text.strip()
    return "" if MARK in text or text in _CONTINUATIONS else text
