"""How a plan in the definition of done stands at the end of a turn.

- An earlier run counts only if it is of the pinned revision, and newer than the session's last change to a file.
- Its pass lapses once the agent does anything but look, since any command may deploy.
- The plan runs here, inside the operator's fences and a time limit, unless it has such a pass and asks no server.
- Where it cannot run, the earlier result stands.
"""

import bisect
import shlex
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from sayso.acceptance.plans import flags_needed
from sayso.checks.declared.project import PlanUse
from sayso.checks.fences import Fences
from sayso.checks.plans.load import Plan, load_plan
from sayso.checks.plans.running import LOCAL, open_world, run_step_by
from sayso.config import Settings, settings_path
from sayso.errors import SaysoError
from sayso.evidence.shell.effects import effect
from sayso.evidence.shell.parse import parse
from sayso.model import events as e
from sayso.model.findings import CheckResult, State
from sayso.receipts.verify import check_seal
from sayso.session.done.approvals import last_change
from sayso.session.record import Record

LOOKED_AT = 20  # of the latest runs of plans
_ONLY_LOOKS = (e.Tool.READ, e.Tool.SEARCH, e.Tool.ASK)


class PlanState(NamedTuple):
    checks: tuple[CheckResult, ...]
    agents_command: str = ""  # opens no fence that the operator left shut
    users_command: str = ""


def stand(record: Record, folder: Path, use: PlanUse, revision: str, settings: Settings, deadline: float) -> PlanState:
    """`revision` is the plan's when the session began, if it could be read then."""
    try:
        plan = load_plan(folder / use.path)
    except SaysoError as error:
        return PlanState(_not_run(str(error)))
    if revision and plan.revision != revision:
        return PlanState(_not_run("it was changed during this session"))
    fences = Fences.read(settings.fences, f"the [fences] table of {settings_path()}")[0]
    target = use.target or LOCAL
    checks = earlier = _latest_run(record, folder, plan, target)
    if _states(earlier) != {State.PASS} or plan.needs_target or plan.connection_vars:
        try:
            world = open_world(plan, target, fences, folder)
            checks = tuple(run_step_by(deadline, step, world) for step in plan.steps)
        except SaysoError as error:
            checks = _not_run(str(error))
        is_better = _states(earlier) == {State.PASS} or State.FAIL in _states(earlier)
        if is_better and State.NOT_RUN in _states(checks) and State.FAIL not in _states(checks):
            checks = earlier
    run = ["sayso", "plan", "run", use.path, *(("--target", target) if use.target else ())]
    flags = dict(flags_needed(plan, target, fences))
    opened = [flag for flag, is_open in flags.items() if is_open]
    return PlanState(checks, shlex.join([*run, *opened]), shlex.join([*run, *flags]))


def _not_run(reason: str) -> tuple[CheckResult, ...]:
    return (CheckResult("", State.NOT_RUN, "plan", reason=reason),)


def _states(checks: tuple[CheckResult, ...]) -> set[State]:
    return {check.state for check in checks}


def _latest_run(record: Record, folder: Path, plan: Plan, target: str) -> tuple[CheckResult, ...]:
    since = last_change(record)
    for stored in record.store.receipts(kind="plan", project=str(folder), since=since, limit=LOOKED_AT):
        run = stored.receipt.plan
        if run and (run.revision, run.target) == (plan.revision, target):
            checks, began = stored.receipt.checks, datetime.fromisoformat(stored.receipt.started).timestamp()
            lapsed = State.FAIL not in _states(checks) and _acted_since(record, began)
            return checks if not lapsed and check_seal(stored.envelope).status == "valid" else ()
    return ()


def _acted_since(record: Record, moment: float) -> bool:
    """Whether a call may have changed what a plan saw at that moment. The plan's own call counts from the plan on."""
    begun_later: set[str] = set()
    for event in record.store.events(record.key, bisect.bisect_right(record.timeline.times, moment)):
        if isinstance(event, e.CallStarted):
            begun_later.add(event.call.key)
        elif isinstance(event, e.CallEnded) and event.result.status is not e.Status.REFUSED:
            if _acts(event.call, was_under_way=event.call.key not in begun_later):
                return True
        elif isinstance(event, e.Gap | e.CallUpdated):
            return True
    return False


def _acts(call: e.Call, *, was_under_way: bool) -> bool:
    if call.tool is not e.Tool.SHELL:
        return call.tool not in _ONLY_LOOKS and not (was_under_way and "plan" in call.name)
    line = parse(call.command)
    acts = False
    for command in line.commands:
        if command.program != "sayso":
            acts = acts or not effect(command).read_only
        elif was_under_way and command.argv[1:3] == ("plan", "run"):
            acts = False
    return acts or bool(line.problem)
