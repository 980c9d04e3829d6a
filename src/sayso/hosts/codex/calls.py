"""Pairs the requests in a Codex transcript with their outcomes.

Codex's own item for a finished command or patch is believed first. Without one (older versions, a command that the
sandbox stopped or that is still running), the outcome is what the model was told, which in code mode is whatever its
script printed.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from sayso.hosts.codex import tools
from sayso.hosts.codex.records import Item
from sayso.hosts.codex.script import ScriptCall, invocations
from sayso.hosts.codex.tools import ShownResult
from sayso.hosts.fields import text_of
from sayso.hosts.jobs import Job
from sayso.hosts.turns import Pending
from sayso.model.events import Call, CallEnded, CallUpdated, Result, Status, Tool

News = Iterator[CallEnded | CallUpdated]
POLL = "write_stdin"
_SCRIPT_HEADER = re.compile(r"Script (\w++)(?: with cell ID (\S++))?[^\n]*+\nWall time[^\n]*\nOutput:\n?")
_SCRIPT_ERROR = "Script error:\n"


@dataclass
class _AskedCall:
    call: Call
    polls: str | None = None  # for a poll, the process; empty if a script computed it

    @property
    def is_process(self) -> bool:
        return self.call.tool is Tool.SHELL or self.polls is not None


@dataclass
class _RunningScript:
    call: Call
    requests: list[_AskedCall]
    printed: list[str] = field(default_factory=list)


class RolloutCalls:
    def __init__(self) -> None:
        self.itemised = False  # this version writes an item for each command
        self._requests: Pending[_AskedCall] = Pending()
        self._scripts: dict[str, _RunningScript] = {}  # by the call whose output will tell of them
        self._cells: dict[str, _RunningScript] = {}  # scripts that are still running
        self._processes: dict[str, str] = {}  # the call that started each
        self._unfinished: dict[str, Job] = {}  # calls whose item may yet come
        self._by_command: dict[str, list[str]] = {}  # those that a script made, whose items will have other ids
        self._ended: set[str] = set()

    def request(self, call_id: str, name: str, arguments: Any, cwd: str) -> None:
        given = arguments if isinstance(arguments, dict) else {}
        call = tools.call_of(call_id, name, arguments, cwd)
        if name == "exec":
            found = enumerate(invocations(call.arguments), 1)
            self._scripts[call_id] = _RunningScript(call, [_scripted(f"{call_id}.{n}", each, cwd) for n, each in found])
        elif name == "wait" and (script := self._cells.pop(str(given.get("cell_id")), None)):
            self._scripts[call_id] = script
        elif name == "wait" and "ids" in given:  # the older name of `wait_agent`
            self._requests.add(call_id, _AskedCall(replace(call, tool=Tool.DELEGATE)))
        else:
            self._requests.add(call_id, _AskedCall(call, str(given.get("session_id")) if name == POLL else None))

    def awaits_output(self, call_id: str) -> bool:
        return call_id in self._requests

    def item(self, item: Item, call_id: str, cwd: str) -> News:
        call, result = tools.item_call(item, call_id, cwd), tools.item_result(item)
        if call_id not in self._ended and not self._requests.take(call_id) and not self._tick_off(call):
            earlier = self._by_command.get(call.command)
            call_id = earlier.pop(0) if earlier else call_id
        if job := self._unfinished.pop(call_id, None):
            yield CallUpdated(call_id, replace(job.news(result.output, result).result, partial=result.partial))
        elif call.id not in self._ended:
            self._ended.add(call.id)
            yield CallEnded(call, result)

    def _tick_off(self, call: Call) -> bool:
        """Finds the place in a running script that an item came from."""
        for script in (*self._scripts.values(), *self._cells.values()):
            for request in script.requests:
                if (request.call.tool, request.call.command) == (call.tool, call.command) and (
                    request.call.id not in self._ended
                ):
                    self._ended.add(request.call.id)
                    return True
        return False

    def output(self, call_id: str, output: Any) -> News:
        if asked := self._requests.take(call_id):
            request = asked[0]
            shell = replace(request.call, tool=Tool.SHELL) if request.is_process else request.call
            yield from self._report(request, tools.report_of(shell, output))
        elif script := self._scripts.pop(call_id, None):
            first, *rest = [text_of(block) for block in output] if output and isinstance(output, list) else [output]
            header = _SCRIPT_HEADER.match(first := text_of(first))
            script.printed += filter(None, [first[header.end() if header else 0 :], *rest])
            if header and header[2]:
                self._cells[header[2]] = script
            else:
                yield from self._finish(script, completed=bool(header and header[1] == "completed"))

    def abandon(self, status: Status) -> News:
        """At the end of a turn: the calls that never reported back."""
        scripts, cells, self._scripts, self._cells = self._scripts, self._cells, {}, {}
        for request, _ in self._requests.abandon():
            if request.polls is None:
                yield from self._report(request, ShownResult(Result(status)))
        for script in (*scripts.values(), *cells.values()):
            yield from self._finish(script, completed=False)

    def _report(self, request: _AskedCall, report: ShownResult, *, scripted: bool = False) -> News:
        call, result = request.call, report.result
        if request.polls is not None:
            yield from self._polled(request, report)
        elif call.id not in self._ended:
            self._ended.add(call.id)
            if call.tool is Tool.SHELL and result.status in (Status.RUNNING, Status.UNKNOWN):
                self._unfinished[call.id] = Job(call.id, result.output)
                if report.process:
                    self._processes[report.process] = call.id
                if scripted:
                    self._by_command.setdefault(call.command, []).append(call.id)
            yield CallEnded(call, result)

    def _polled(self, request: _AskedCall, report: ShownResult) -> News:
        started = self._processes.get(report.process or request.polls or "")
        if started in self._unfinished and started:
            # A poll that shows no exit code leaves the command as it was, for a later poll or item to settle.
            if report.result.exit_code is None:
                self._unfinished[started].shown += report.result.output
            else:
                del self._unfinished[started]
            yield CallUpdated(started, report.result)
        elif started is None and not self.itemised:
            yield CallEnded(request.call, replace(report.result, partial=True))

    def _finish(self, script: _RunningScript, *, completed: bool) -> News:
        text = "\n".join(script.printed)
        processes = [request for request in script.requests if request.is_process]
        reports = dict(zip((request.call.id for request in processes), _shares(script, processes), strict=True))
        unread = False
        for request in script.requests:
            call = request.call
            if call.id in self._ended:
                continue
            if request.polls is None and call.tool in (Tool.SHELL, Tool.WRITE) and not (call.command or call.edits):
                unread = True
                continue
            if request is script.requests[-1] and not completed and _SCRIPT_ERROR in text and not _ran(reports, call):
                report = ShownResult(_thrown(call, text.rpartition(_SCRIPT_ERROR)[2], alone=len(script.requests) == 1))
            elif request.is_process:
                report = reports[call.id]
            else:
                report = ShownResult(Result(Status.OK if completed else Status.UNKNOWN, output=text))
            yield from self._report(request, report, scripted=True)
            unread |= report.result.partial and not report.result.output
        if unread and not self.itemised:
            yield CallEnded(script.call, Result(Status.UNKNOWN, output=text, partial=True))


def _scripted(call_id: str, invocation: ScriptCall, cwd: str) -> _AskedCall:
    name, fields = invocation.name, invocation.fields
    if name in tools.SHELLS:
        return _AskedCall(tools.call_of(call_id, name, fields, cwd))
    call = tools.call_of(call_id, name, (invocation.text or "") if name == tools.PATCH else invocation.source, cwd)
    return _AskedCall(call, (fields.get("session_id") or "") if name == POLL else None)


def _shares(script: _RunningScript, processes: list[_AskedCall]) -> list[ShownResult]:
    """Each command's share of what the script printed."""
    text = "\n".join(script.printed)
    reports = list(tools.printed_reports(text))
    if len(reports) == len(processes):
        return reports
    if len(processes) == 1 and not reports:
        # The script may have printed the exit code in words of its own.
        return [
            ShownResult(Result(Status.UNKNOWN, output=text, partial="exit_code" in script.call.arguments + text[:400]))
        ]
    return [ShownResult(Result(Status.UNKNOWN, partial=bool(text)))] * len(processes)


def _ran(reports: dict[str, ShownResult], call: Call) -> bool:
    return call.id in reports and reports[call.id].result.status is not Status.UNKNOWN


def _thrown(call: Call, error: str, *, alone: bool) -> Result:
    """In a script of several calls, any of them may have thrown."""
    return tools.failure_of(call, error) if alone else Result(Status.UNKNOWN, output=error)
