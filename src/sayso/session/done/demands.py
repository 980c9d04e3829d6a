"""How each thing that a definition of done demands stands now, and who can put it right.

No declared command is run here.
"""

import os
import shlex
import time
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from sayso.acceptance import declared
from sayso.checks.declared.project import DeclaredCheck, DeclaredProject, PlanUse
from sayso.checks.declared.results import CheckResults
from sayso.claims.reading.admissions import Admission
from sayso.config import Settings
from sayso.model.findings import CheckResult, Notice, State
from sayso.session.done import approvals
from sayso.session.record import Record
from sayso.workspace.git import Repository
from sayso.workspace.snapshots import Snapshots

PLAN_SECONDS = 8.0  # for all plans together
SPELT_OUT = 3  # more checks than this share one line, since the agent is shown only a few lines
_WORDS = {State.FAIL: "fails", State.STALE: "is stale", State.NOT_RUN: "has not run"}


class Demands:
    def __init__(self, record: Record, project: DeclaredProject, now: DeclaredProject, settings: Settings) -> None:
        """`project` is the pinned one, and `now` what its file says at present."""
        self._record, self._project, self._now, self._settings = record, project, now, settings
        elsewhere = os.path.realpath(record.session.root) != project.folder
        self._cd = f"cd {shlex.quote(project.folder)} && " if elsewhere else ""
        self.checks: list[CheckResult] = []
        self.notices: list[Notice] = []
        self.for_agent: list[str] = []
        self.for_user: list[str] = []

    def weigh(self, repository: Repository | None, revisions: Mapping[str, str]) -> None:
        done = self._project.done
        if done.checks:
            self._declared(repository)
        deadline = time.monotonic() + PLAN_SECONDS
        for use in done.plans:
            self._plan(use, revisions.get(use.path, ""), deadline)
        if done.conditions:
            self._conditions()

    def proof(self, repository: Repository | None, message: str, admissions: list[Admission]) -> None:
        from sayso.acceptance.proof_demand import weigh_proof

        self.checks.append(result := weigh_proof(self._record.timeline, message, admissions))
        if repository is None:
            self.for_user.append("no proof can be made: there is no git working tree to compare")
        elif result.state is State.PASS or not result.required:
            self.notices += [Notice("proof", f"the proof says, of {result.reason}")] * bool(result.reason)
        elif result.state is State.FAIL:
            again = f"run `{self._cd}sayso prove` again, or say so plainly"
            self.for_agent.append(f"the proof fails ({result.reason[:400]}). Put it right and {again}.")
        else:
            why = f" ({result.reason})" if result.reason != declared.NEVER_RUN else ""
            self.for_agent.append(f"the proof {_WORDS[result.state]}{why}. Run `{self._cd}sayso prove`.")

    def _declared(self, repository: Repository | None) -> None:
        project, timeline = self._project, self._record.timeline
        tree = repository and timeline.roots.trees.get(repository.root.as_posix(), timeline.tree)
        if repository is None or not tree:
            reason = "there is no git working tree to bind its result to"
            self.checks += [CheckResult(name, State.NOT_RUN, "declared", reason=reason) for name in project.done.checks]
            self.for_user.append(f"{', '.join(project.done.checks)} cannot be checked: {reason}")
            return
        results = CheckResults(project, Snapshots(repository))
        lacking = []
        for check in (check for check in project.checks if check.id in project.done.checks):
            result = replace(declared.state(results, self._record.store, check.id, tree), required=True)
            self.checks.append(result)
            if result.state is not State.PASS:
                lacking.append((check, result))
        if len(lacking) > SPELT_OUT and (run := self._sayso_run([check for check, _ in lacking])):
            self.for_agent.append(f"{', '.join(f'{each.id} {_WORDS[each.state]}' for _, each in lacking)}. Run {run}.")
            return
        for check, result in lacking:
            ways = filter(None, (self._sayso_run([check]), f"`{self._cd}{shlex.join(check.argv)}` with no pipe"))
            why = f" ({result.reason})" if result.reason != declared.NEVER_RUN else ""
            self.for_agent.append(f"{check.id} {_WORDS[result.state]}{why}. Run {', or '.join(ways)}.")

    def _sayso_run(self, checks: list[DeclaredCheck]) -> str:
        """Empty where it would now run something other than what is pinned, or refuse the file."""
        same = not self._now.slips and all(
            (now := self._now.check(check.id)) and now.argv == check.argv for check in checks
        )
        return f"`{self._cd}{shlex.join(('sayso', 'run', *(check.id for check in checks)))}`" if same else ""

    def _plan(self, use: PlanUse, revision: str, deadline: float) -> None:
        from sayso.session.done.plan_demand import stand

        found = stand(self._record, Path(self._project.folder), use, revision, self._settings, deadline)
        self.checks += [replace(each, id=f"{use.path}: {each.id}" if each.id else use.path) for each in found.checks]
        if failed := [check for check in found.checks if check.state is State.FAIL]:
            more = f", and {len(failed) - 1} more" if failed[1:] else ""
            why = f"{failed[0].id}: {failed[0].reason[:300]}{more}"
            self.for_agent.append(f"the plan {use.path} fails ({why}). Run `{self._cd}{found.agents_command}`.")
        if shut := next((check for check in found.checks if check.state is State.NOT_RUN), None):
            how = f". To run it yourself: `{self._cd}{found.users_command}`" if found.users_command else ""
            self.for_user.append(f"the plan {use.path} did not run in full: {shut.reason.rstrip('.')}{how}")

    def _conditions(self) -> None:
        from sayso.acceptance.conditions import as_checks
        from sayso.checks.conditions import FILE_EXISTS, GATE_RESOLVED, judge

        record, folder = self._record, self._project.folder
        given = approvals.given(record, self._project)
        judged = judge(folder, self._project.done.conditions, lambda step: step in given and given[step].is_current)
        for each, check in zip(judged, as_checks(folder, judged), strict=True):
            outdated = each.kind == GATE_RESOLVED and each.target in given and check.state is not State.PASS
            if outdated:
                check = replace(check, state=State.STALE, reason="it was approved, then the files changed")
            self.checks.append(check)
            accept = self._cd + shlex.join(("sayso", "accept", ".", each.condition))
            if check.state is State.PASS:
                continue
            if each.kind == FILE_EXISTS:
                self.for_agent.append(f"{each.target} must exist ({check.reason}). Check with `{accept}`.")
            elif each.kind == GATE_RESOLVED:
                approve = f"{accept} --resolved {shlex.quote(each.target)} --receipt"
                again = " again, since the files have changed" if outdated else ""
                self.for_user.append(f"{each.target} awaits your approval{again}. Between turns, run `{approve}`")
                if approvals.attempted(record, each.target):
                    text = f"the agent ran `sayso accept --resolved {each.target}` itself, which does not count"
                    self.notices.append(Notice("self-approved", text))
            else:
                self.for_user.append(f'the condition "{each.condition}" is {check.reason}')
