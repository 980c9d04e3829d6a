"""Follows commands and subagents that went on in the background, whose news names a task rather than a call."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from msgspec import Raw, Struct

from sayso.hosts.calls import exited
from sayso.hosts.claude_code.records import between, fields
from sayso.hosts.claude_code.results import ToolEnding
from sayso.hosts.jobs import Job
from sayso.model.events import Call, CallUpdated, Result, Status, Tool

NOTIFICATION = "<task-notification>"
POLLS = ("TaskOutput", "BashOutput", "AgentOutputTool")
KILLS = ("TaskStop", "KillShell", "KillBash")

_STATUSES = {"completed": Status.OK, "failed": Status.FAILED, "killed": Status.STOPPED, "stopped": Status.STOPPED}
_TASK_ID = re.compile(r'"(?:task_id|bash_id|shell_id|agentId)":"([\w-]+)"')
_TASK_FILE = re.compile(r"/tasks/([\w-]+)\.output\Z")
_EXITED = re.compile(r"\[exited with code (-?\d{1,10})\]\s*\Z")
# At the very end, since the summary quotes the command before it.
_SUMMARY_CODE = re.compile(r"exit code (-?\d{1,10})(?:\)|: [^\"]{0,80}\))?\Z")


class _Polled(Struct, rename="camel"):
    task: "_Polled | None" = None
    status: str = ""
    exit_code: int | None = None
    output: str | None = None
    stdout: str | None = None
    stderr: str | None = None


@dataclass
class _ClaudeJob(Job):
    shell: bool = True  # or else a subagent


def task_asked_about(call: Call) -> str:
    if call.name in POLLS or call.name in KILLS:
        found = _TASK_ID.search(call.arguments)
    else:
        found = _TASK_FILE.search(call.paths[0]) if call.tool is Tool.READ and call.paths else None
    return found[1] if found else ""


class Background:
    def __init__(self) -> None:
        self._tasks: dict[str, _ClaudeJob] = {}

    def started(self, ending: ToolEnding) -> None:
        call, result = ending.call, ending.result
        self._tasks[ending.task] = _ClaudeJob(
            call.id, result.output.rstrip(), result.log, shell=call.tool is Tool.SHELL
        )

    def is_agent(self, name: str) -> bool:
        return name in self._tasks and not self._tasks[name].shell

    def logs(self) -> Iterator[tuple[str, str, str]]:
        """The task, call and output file of each background command."""
        return ((name, task.call_id, task.log) for name, task in self._tasks.items() if task.shell)

    def asked(self, ending: ToolEnding, response: Raw) -> CallUpdated | None:
        """What a call that reads, polls or kills a task shows of the call that started it."""
        name = task_asked_about(ending.call)
        task = self._tasks.get(name)
        if task is None:
            return None
        if ending.call.name in KILLS:
            return CallUpdated(task.call_id, Result(Status.STOPPED))
        if ending.call.tool is Tool.READ:
            return self.logged(name, ending.result.output) if task.shell else None
        polled = fields(response, _Polled) or _polled_text(ending.result.output)
        polled = polled.task or polled
        output = polled.output or "\n".join(filter(None, (polled.stdout, polled.stderr)))
        return self._update(task, _STATUSES.get(polled.status), polled.exit_code, output)

    def logged(self, name: str, text: str) -> CallUpdated:
        end = _EXITED.search(text, max(0, len(text) - 80))
        if end is None:
            return self._update(self._tasks[name], None, None, text)
        return self._update(self._tasks[name], None, int(end[1]), text[: end.start()])

    def notified(self, text: str) -> Iterator[tuple[str, CallUpdated]]:
        """Each task that a prompt reports on, with its news."""
        # A subagent's words must not pass for the host's, whatever tags they hold.
        heads, _, rest = text.partition("<result>")
        notes = heads.split(NOTIFICATION)[1:]
        for head in notes:
            report = rest.rpartition("</result>")[0] if head is notes[-1] else ""
            name, summary = between(head, "task-id"), between(head, "summary")
            known = self._tasks.get(name)
            call_id = known.call_id if known else between(head, "tool-use-id")
            status = _STATUSES.get(between(head, "status"))
            if not call_id or status is None:
                continue
            task = known or _ClaudeJob(call_id, shell=summary.startswith("Background command"))
            task.log = between(head, "output-file") if task.shell else ""
            code = _SUMMARY_CODE.search(summary) if task.shell else None
            yield name, self._update(task, status, int(code[1]) if code else None, report)

    def _update(self, task: _ClaudeJob, status: Status | None, code: int | None, output: str) -> CallUpdated:
        if code is not None and status is not Status.STOPPED:
            status = exited(code).status
        elif status is Status.OK and task.shell:
            status = Status.UNKNOWN  # "completed" also covers an excused exit 1
        return task.news(output.rstrip(), Result(status, code) if status else None)


def _polled_text(shown: str) -> _Polled:
    head = shown.partition("<output>")[0]
    code = between(head, "exit_code")
    exit_code = int(code) if code.isdecimal() and len(code) < 10 else None
    return _Polled(None, between(head, "status"), exit_code, between(shown, "output").lstrip("\n"))
