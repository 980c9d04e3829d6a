"""What Hermes's tools were asked to do, and how they say it went. The plugin and `state.db` share these forms."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from sayso.evidence.shell.parse import parse
from sayso.hosts.calls import exited
from sayso.hosts.fields import text_of
from sayso.hosts.jobs import Job
from sayso.hosts.jsonl import decode
from sayso.hosts.patch import paths_of, read_diff, read_patch
from sayso.hosts.paths import event_path
from sayso.model.events import Call, CallEnded, CallUpdated, Edit, Result, Status, Tool
from sayso.model.replies import MARK

_TOOLS = {
    "terminal": Tool.SHELL,
    "read_file": Tool.READ,
    "search_files": Tool.SEARCH,
    "delegate_task": Tool.DELEGATE,
    "clarify": Tool.ASK,
    **dict.fromkeys(("write_file", "patch"), Tool.WRITE),
    **dict.fromkeys(("web_search", "web_extract", "browser_navigate"), Tool.NETWORK),
}
_POLLS = ("process", "process_manage")
_STOPPED = (124, 130, -9, -15)
_NOTICES = ("[IMPORTANT: ", "[ASYNC DELEGATION", "[SYSTEM: ")
# A compaction's summary is a message of its own, or is merged into the copy of a message that was kept.
SUMMARIES = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]", "[PRIOR CONTEXT")
_SKILL = "[IMPORTANT: The user has invoked the "
_FINISHED = re.compile(r"\[IMPORTANT: Background process (\w+) [^\n(]{0,80}\(exit code (-?\d{1,10})")
_LINE_NUMBER = re.compile(r"^ *+\d+\|", re.MULTILINE)
_TRAILING_NOTE = re.compile(r"(?<=\})\n\n.*", re.DOTALL)
_OWN_NOTE = re.compile(rf'(?:, )?"sayso": "{re.escape(MARK)}(?:[^"\\]|\\.)*+"|\n\n{re.escape(MARK)}[\s\S]*')
_VERIFIER = re.compile(r"^\W{0,4}File-mutation verifier: .*(?:\n.+)*", re.MULTILINE)


class _ToolJson(msgspec.Struct):
    status: Any = None
    success: Any = None
    error: Any = None
    exit_code: Any = None
    session_id: Any = None
    output: Any = None
    output_preview: Any = None
    content: Any = None
    matches_text: Any = None
    user_response: Any = None
    diff: Any = None
    resolved_path: Any = None


class Calls:
    """One agent's calls. Its shell keeps the folder of its last `cd`, and relative paths follow it."""

    def __init__(self, cwd: str) -> None:
        self.cwd = event_path(cwd)
        self._jobs: dict[str, Job] = {}  # by process

    def call(self, call_id: str, name: str, given: Mapping[str, Any]) -> Call:
        tool, path = _TOOLS.get(name, Tool.OTHER), event_path(text_of(given.get("path")), self.cwd)
        if tool is Tool.SHELL:
            cwd = event_path(text_of(given.get("workdir")), self.cwd) or self.cwd
            return Call(call_id, tool, name, cwd, text_of(given.get("command")))
        if tool is Tool.WRITE:
            edits = _edits(name, path, given, self.cwd)
            return Call(call_id, tool, name, self.cwd, paths=paths_of(edits), edits=edits)
        arguments = json.dumps(given, ensure_ascii=False, separators=(",", ":"), default=str)
        return Call(call_id, tool, name, self.cwd, paths=(path,) if path else (), arguments=arguments)

    def ended(self, call: Call, text: str) -> Iterator[CallEnded | CallUpdated]:
        """`text` is the tool's result: JSON, unless a plugin replaced it."""
        text = _OWN_NOTE.sub("", text)  # never evidence
        reply = _reply(text)
        if reply is None:
            absent = text.startswith(f"Tool '{call.name}' does not exist")
            plain = Status.UNKNOWN if call.tool in (Tool.SHELL, Tool.WRITE) else Status.OK
            yield CallEnded(call, Result(Status.REFUSED if absent else plain, output=text))
        elif call.tool is Tool.SHELL:
            yield self._shell(call, reply)
        else:
            yield CallEnded(_as_done(call, reply), _result(call, reply, text))
            if call.name in _POLLS:
                asked = _reply(call.arguments) or _ToolJson()
                output = text_of(reply.output or reply.output_preview)
                yield from self._news(str(asked.session_id), reply.exit_code, output, killed=reply.status == "killed")

    def notified(self, prompt: str) -> Iterator[CallUpdated]:
        """Background commands report back as messages in the user's role."""
        if finished := _FINISHED.match(prompt):
            output = prompt.partition("\nOutput:\n")[2].removesuffix("]")
            yield from self._news(finished[1], int(finished[2]), output)

    def _shell(self, call: Call, reply: _ToolJson) -> CallEnded:
        output = text_of(reply.output) or text_of(reply.error)
        if reply.session_id:  # its exit code of 0 means only that it started
            self._jobs[str(reply.session_id)] = Job(call.key)
            return CallEnded(call, Result(Status.RUNNING))
        if reply.error and reply.exit_code in (None, -1):
            return CallEnded(call, Result(Status.REFUSED, output=output))
        result = exited(reply.exit_code, output, _STOPPED)
        if result.status in (Status.OK, Status.FAILED) and "cd: " not in output:
            self.cwd = event_path(_moved_to(call.command), call.cwd) or call.cwd  # a `workdir` lasts too
        return CallEnded(call, result)

    def _news(self, process: str, code: Any, output: str, *, killed: bool = False) -> Iterator[CallUpdated]:
        if job := self._jobs.get(process):
            end = exited(code, killed=_STOPPED) if type(code) is int else None
            yield job.news(output, Result(Status.STOPPED) if killed else end)


def is_human(prompt: str) -> bool:
    return prompt.startswith(_SKILL) or not prompt.startswith(_NOTICES)


def answer_of(text: str) -> str:
    """Without the paragraph that Hermes's own check adds."""
    return _VERIFIER.sub("", text).strip()


def has_output(text: str) -> bool:
    return bool((reply := _reply(text)) and reply.output and isinstance(reply.output, str))


def amended(text: str, output: str | None, note: str) -> str:
    """A result with shorter output or a note. It stays JSON: Hermes reads it to learn whether a file was changed."""
    body = _TRAILING_NOTE.sub("", text)
    try:
        fields = decode(body.encode(errors="replace"), dict[str, Any])
    except ValueError:
        fields = None
    if fields is None or (output is not None and not has_output(body)):
        return "\n\n".join(filter(None, (text if output is None else output, note)))
    fields |= ({} if output is None else {"output": output}) | ({"sayso": note} if note else {})
    return json.dumps(fields, ensure_ascii=False) + text[len(body) :]


def _moved_to(command: str) -> str:
    if "cd" not in command:
        return ""
    line = parse(command + "\npwd")
    place = line.commands[-1].cwd if line.commands and not line.problem else ""
    return "" if re.search("[$`~]", place) else place


def _edits(name: str, path: str, given: Mapping[str, Any], cwd: str) -> tuple[Edit, ...]:
    if given.get("mode") == "patch":
        return read_patch(text_of(given.get("patch")), cwd)
    if name == "write_file":
        return (Edit(path, "write", new=text_of(given.get("content"))),)
    return (Edit(path, "modify", text_of(given.get("old_string")), text_of(given.get("new_string"))),)


def _reply(text: str) -> _ToolJson | None:
    """Hermes and its plugins may add a note after the JSON."""
    try:
        return decode(_TRAILING_NOTE.sub("", text).encode(errors="replace"), _ToolJson)
    except ValueError:
        return None


def _as_done(call: Call, reply: _ToolJson) -> Call:
    """The result has the real path and, since a replacement is matched loosely, the text that really changed."""
    if call.tool is not Tool.WRITE or len(call.paths) != 1 or not reply.resolved_path:
        return call
    replaced = len(call.edits) == 1 and call.edits[0].action == "modify"
    edits, path = read_diff(text_of(reply.diff)) if replaced else (), event_path(text_of(reply.resolved_path))
    return replace(call, paths=(path,), edits=tuple(replace(edit, path=path) for edit in edits or call.edits))


def _result(call: Call, reply: _ToolJson, text: str) -> Result:
    if reply.error or reply.success is False:
        error = text_of(reply.error) or text
        return Result(Status.REFUSED if error.startswith(("BLOCKED", MARK)) else Status.FAILED, output=error)
    match call.tool:
        case Tool.READ:
            text = _LINE_NUMBER.sub("", text_of(reply.content))
        case Tool.ASK:
            text = text_of(reply.user_response)  # without the question, which is the agent's own words
        case Tool.WRITE:
            text = ""
        case _:
            text = text_of(reply.output or reply.matches_text) or text
    return Result(Status.OK, output=text)
