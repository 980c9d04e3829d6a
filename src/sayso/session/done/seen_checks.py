"""Keeps, as a declared check's result, a run of it that the hooks saw. Nothing is run here."""

import time
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from sayso.acceptance import declared
from sayso.checks.declared.project import DeclaredProject, load
from sayso.checks.declared.results import CheckResults
from sayso.checks.declared.sightings import SeenCheck, changes_files, sightings
from sayso.errors import SaysoError
from sayso.evidence.changes import author_of
from sayso.evidence.paths import join
from sayso.evidence.reading import Execution, read_call
from sayso.model import events as e
from sayso.receipts.receipt import timestamp
from sayso.session.record import Record
from sayso.store.redact import redact_value
from sayso.workspace.git import Repository
from sayso.workspace.snapshots import Snapshots

LOOKED_BACK = 50  # events, for the start of a call
AWAITED = 8
_AWAITED = "checks-awaited"  # the tree before each such call, by the number of the event that ended it


def as_written(pinned: DeclaredProject, now: DeclaredProject) -> DeclaredProject:
    """The pinned project, with any secret that redaction took from a check that is still the same."""
    plain = {redact_value(check): check for check in now.checks}
    return replace(pinned, checks=tuple(plain.get(check, check) for check in pinned.checks))


class SeenChecks:
    def __init__(self, record: Record, repository: Repository, project: DeclaredProject) -> None:
        self._record, self._repository, self._project = record, repository, project
        self._snapshots = Snapshots(repository)

    def saw(self, event: e.CallEnded, executions: Sequence[Execution], before: str) -> None:
        """`event` is the record's latest."""
        number, call = self._number(event), event.call
        unsettled = event.result.status in (e.Status.RUNNING, e.Status.UNKNOWN)
        if unsettled and any(sightings(call.command, executions, e.Result(e.Status.OK, 0), self._project)):
            earlier = list(self._record.timeline.notes.get(_AWAITED, {}).items())[1 - AWAITED :]
            self._record.add(e.Noted(_AWAITED, dict([*earlier, (str(number), before)])))
        self._keep(number, event, executions, before, self._after(event))

    def catch_up(self) -> None:
        """With the calls whose exit code came after their end: a background job, or a host that tells it late."""
        awaited = self._record.timeline.notes.get(_AWAITED, {})
        still_open = self._record.timeline.unsettled()
        left = {}
        for number, before in awaited.items():
            events = self._record.store.events(self._record.key, int(number) - 1)
            if not isinstance(event := next(events, None), e.CallEnded):
                continue
            if event.call.key in still_open:
                left[number] = before
                continue
            news = [each for each in events if isinstance(each, e.CallUpdated) and each.call_id == event.call.key]
            if ended := [each for each in news if each.result.status in (e.Status.OK, e.Status.FAILED)]:
                # A job that ran on may have seen any change made since.
                after = self._after(event) if event.result.status is not e.Status.RUNNING else ""
                result = replace(ended[-1].result, output=ended[-1].result.output or event.result.output)
                executions = read_call(
                    replace(event.call, cwd=event.call.cwd or self._record.session.root), result, _no
                )
                self._keep(int(number), replace(event, result=result), executions, before, after)
        if left != awaited:
            self._record.add(e.Noted(_AWAITED, left))

    def _after(self, event: e.CallEnded) -> str:
        """The project's tree as the call left it; empty if it worked in another checkout."""
        return event.tree.id if event.tree and event.tree.root == self._repository.root.as_posix() else ""

    def _number(self, event: e.CallEnded) -> int:
        """Others may have added notes since."""
        times = self._record.timeline.times
        first = max(0, len(times) - 4)
        latest = enumerate(self._record.store.events(self._record.key, first), first + 1)
        return max((number for number, each in latest if each == event), default=len(times))

    def _keep(self, number: int, event: e.CallEnded, executions: Sequence[Execution], before: str, after: str) -> None:
        seen = list(sightings(event.call.command, executions, event.result, self._project))
        if not seen or not before or (started := self._start(number, event.call)) is None:
            return
        try:
            now = load(Path(self._project.folder), lenient=True)
        except SaysoError:
            now = DeclaredProject(self._project.folder)
        project = as_written(self._project, now)
        results, after = CheckResults(project, self._snapshots), after or self._snapshots.take()
        for each in seen:
            check, current = project.check(each.name), now.check(each.name)
            assert check
            if each.relayed and (current is None or current.argv != check.argv):
                continue  # `sayso run` ran what the file says now
            if self._kept_since(results, each.name, started):
                continue
            declared.record(
                self._repository,
                project,
                self._record.store,
                name=each.name,
                argv=check.argv,
                exit_code=each.exit_code,
                output=event.result.output if len(seen) == 1 or not each.relayed else "",
                before=after if _changed_first(each, executions, event.tree) else before,
                after=after,
                started=started,
                ended=event.at or time.time(),
                by="the agent's `sayso run`" if each.relayed else "the agent",
            )

    def _start(self, number: int, call: e.Call) -> float | None:
        """When the call began. None if another call changed the code meanwhile."""
        first = max(0, number - 1 - LOOKED_BACK)
        events = self._record.store.events(self._record.key, first)
        earlier = [each for _, each in zip(range(first, number - 1), events, strict=False)]
        moved = False
        for each in reversed(earlier):
            if isinstance(each, e.CallStarted) and each.call.key == call.key:
                return None if moved else each.at
            if isinstance(each, e.CallEnded | e.TreeSeen) and each.tree:
                moved = moved or bool(each.tree.changes or each.tree.more)
        return earlier[-1].at if earlier else None

    def _kept_since(self, results: CheckResults, name: str, started: float) -> bool:
        """`sayso run` kept its own result, or a later run has one."""
        stored = self._record.store.latest("check", str(self._repository.root), results.label(name))
        return stored is not None and stored.receipt.started >= timestamp(started)


def _changed_first(sighting: SeenCheck, executions: Sequence[Execution], tree: e.Tree | None) -> bool:
    """As in `sed -i ... && pytest`, every change came from a command ahead of the check."""
    if not tree or tree.more or sighting.execution <= 0 or not changes_files(executions[: sighting.execution]):
        return False
    upto = list(executions[: sighting.execution + 1])
    return all(0 <= author_of(join(tree.root, each.path), upto) < sighting.execution for each in tree.changes)


def _no(_: str) -> bool:
    return False
