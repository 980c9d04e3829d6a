"""How a tool call ended. Hooks and transcripts both hold the tool's response; only transcripts hold what was shown."""

import re

from msgspec import Raw, Struct
from msgspec.structs import replace

from sayso.hosts.claude_code.records import fields, text_of
from sayso.model.events import Call, Result, Status, Tool

_EXIT = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\n?")
_REFUSED = re.compile(
    r"<tool_use_error>|The user doesn't want to|PreToolUse:|Hook PreToolUse|Permission (?:to use|for this)"
    r"|Claude requested permissions|This command requires approval"
)
_STOPPED = re.compile(r"^(?:Command timed out after|\[Request interrupted by user|<error>Command was aborted)", re.M)
_BACKGROUND = re.compile(r"Command (?:running in|was manually|did not complete)[^\n]{0,200}?ID: ([\w-]+)")
_MONITOR = re.compile(r"\(task ([\w-]+)")
_SAVED = re.compile(r"<persisted-output>\n[^\n]{0,80}saved to: ([^\n]+)")
_AGENT = re.compile(r"^agentId: ([\w-]+)", re.M)
_LINE_NUMBER = re.compile(r"^ {0,6}\d{1,9}[\t→]", re.M)
_NO_OUTPUT = re.compile(r"\((?:Bash|PowerShell) completed with no output\)\Z")
# The host reports exit 1 as a success when the line's last command is one of these.
_LENIENT = re.compile(
    r"(?:^|[|;&\n])[ \t]*+(?:[ef]?grep|rg|diff|find|test|\[) (?:'[^']*+'|\"[^\"]*+\"|>&|[^|;&\n'\"])*+\Z"
)


class _FileRead(Struct):
    content: str = ""


class ToolResponse(Struct, rename="camel"):
    """The fields that matter, of all tools' responses."""

    stdout: str | None = None
    stderr: str | None = None
    interrupted: bool | None = None
    return_code_interpretation: str | None = None
    exit_meaning: str | None = None
    background_task_id: str | None = None
    task_id: str | None = None
    background_output_path: str | None = None
    persisted_output_path: str | None = None
    type: str | None = None
    file: _FileRead | None = None
    original_file: Raw = Raw()
    content: Raw = Raw()
    filenames: list[str] | None = None
    result: Raw = Raw()
    answers: dict[str, str | list[str]] | None = None
    status: str | None = None
    agent_id: str | None = None
    total_tool_use_count: int | None = None


class ToolEnding(Struct):
    call: Call
    result: Result
    task: str = ""  # the id of the background command or subagent that the call started
    calls: int | None = None  # how many calls that subagent made


def failure(error: str, *, refused: bool = False, interrupted: bool = False) -> Result:
    if exited := _EXIT.match(error):
        output = error[exited.end() :]
        # The host's note on a killed command comes first, and only a signal's code can go with it.
        stopped = interrupted or (int(exited[1]) > 128 and _STOPPED.search(output, 0, 200))
        return Result(Status.STOPPED if stopped else Status.FAILED, int(exited[1]), output)
    if refused or _REFUSED.match(error):
        output = error.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
        return Result(Status.REFUSED, output=output)
    if interrupted or _STOPPED.match(error):
        return Result(Status.STOPPED, output=error)
    return Result(Status.FAILED, output=error)


def success(call: Call, raw: Raw, shown: Raw | None = None) -> ToolEnding:
    """A call that the host did not call an error, which is not yet to say that it exited 0."""
    response = None if call.tool is Tool.OTHER else fields(raw, ToolResponse)
    told = raw if shown is None else shown
    if call.name == "Monitor":
        started = _MONITOR.search(text_of(told))
        task = (response and response.task_id) or (started[1] if started else "")
        return ToolEnding(call, Result(Status.RUNNING), task)
    if call.tool is Tool.SHELL:
        return _shell(call, response) if response and response.stdout is not None else _shell_text(call, text_of(told))
    if call.tool is Tool.WRITE:
        return ToolEnding(_written(call, response), Result(Status.OK))
    if call.tool is Tool.DELEGATE:
        return _delegated(call, response, told)
    output = _output(call.tool, response) if response else None
    if output is None:
        output = text_of(told)
        if call.tool is Tool.READ:
            output = _LINE_NUMBER.sub("", output.partition("\n\n<system-reminder>")[0])
    saved = _SAVED.match(output)
    return ToolEnding(call, Result(Status.OK, output=output, partial=bool(saved), log=saved[1] if saved else ""))


def _shell(call: Call, response: ToolResponse) -> ToolEnding:
    errors = (response.stderr or "").partition("Shell cwd was reset to ")[0].strip("\n")
    output = "\n".join(filter(None, (response.stdout, errors)))
    if task := response.background_task_id:
        return ToolEnding(call, Result(Status.RUNNING, output=output, log=response.background_output_path or ""), task)
    if started := _BACKGROUND.match(output):
        return ToolEnding(call, Result(Status.RUNNING), started[1])
    log = response.persisted_output_path or ""
    result = Result(Status.OK, 0, output, partial=bool(log), log=log)
    if response.interrupted:
        result = replace(result, status=Status.STOPPED, exit_code=None)
    elif response.return_code_interpretation or response.exit_meaning:
        # Under PowerShell the host excuses other codes too, some of which mean success.
        status, code = (Status.FAILED, 1) if call.name == "Bash" else (Status.UNKNOWN, None)
        result = replace(result, status=status, exit_code=code)
    return ToolEnding(call, result)


def _shell_text(call: Call, shown: str) -> ToolEnding:
    """Subagents' lines often lack the response, and with it the sign of an excused exit 1."""
    if started := _BACKGROUND.match(shown):
        return ToolEnding(call, Result(Status.RUNNING), started[1])
    status, code = (Status.UNKNOWN, None) if _LENIENT.search(call.command.rstrip()[-500:]) else (Status.OK, 0)
    if saved := _SAVED.match(shown):
        preview = shown.partition("):\n")[2].removesuffix("</persisted-output>")
        return ToolEnding(call, Result(status, code, preview, partial=True, log=saved[1]))
    return ToolEnding(call, Result(status, code, "" if _NO_OUTPUT.match(shown) else shown))


def _written(call: Call, response: ToolResponse | None) -> Call:
    if response is None or call.name != "Write" or not call.edits:
        return call
    if response.type == "create":
        return replace(call, edits=(replace(call.edits[0], action="create"),))
    return replace(call, edits=(replace(call.edits[0], old=text_of(response.original_file)),))


def _delegated(call: Call, response: ToolResponse | None, told: Raw) -> ToolEnding:
    if response is None:
        text = text_of(told)
        running, agent = text.startswith(("Async agent launched", "Spawned successfully")), _AGENT.search(text)
        return ToolEnding(
            call, Result(Status.RUNNING if running else Status.OK, output=text), agent[1] if agent else ""
        )
    if response.status in (None, "completed"):
        result = Result(Status.OK, output=text_of(response.content or told))
    else:
        # A teammate or a remote agent is a session of its own, which no hook of this one sees.
        result = Result(Status.RUNNING, partial=response.status != "async_launched")
    return ToolEnding(call, result, response.agent_id or "", response.total_tool_use_count)


def _output(tool: Tool, response: ToolResponse) -> str | None:
    if tool is Tool.READ and response.file:
        return response.file.content
    if tool is Tool.SEARCH and (response.content or response.filenames is not None):
        return text_of(response.content) or "\n".join(response.filenames or ())
    if tool is Tool.ASK and response.answers is not None:
        # Without the questions: those are the agent's words, and must not pass for the user's.
        return "\n".join(
            answer if isinstance(answer, str) else ", ".join(answer) for answer in response.answers.values()
        )
    return text_of(response.result) if response.result else None
