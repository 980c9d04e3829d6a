"""How a plan in the definition of done stands at the end of a turn.

- A pass of the pinned revision, made in this session after the last change to a file, is not repeated.
- Otherwise the plan runs here, inside the operator's fences and a time limit.
- Where it cannot, a failure of such an earlier run still stands.
"""

import ipaddress
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from sayso.checks.declared.project import PlanUse
from sayso.checks.fences import Fences
from sayso.checks.plans.load import Plan, load_plan
from sayso.checks.plans.running import LOCAL, open_world, run_step_by
from sayso.config import Settings, settings_path
from sayso.engine.record import Record
from sayso.errors import SaysoError
from sayso.model.findings import CheckResult, State
from sayso.receipts.verify import check_seal

LOOKED_AT = 20  # of the latest runs of plans


class Standing(NamedTuple):
    checks: tuple[CheckResult, ...]
    agents_command: str = ""  # opens no fence that the operator left shut
    users_command: str = ""


def stand(record: Record, folder: Path, use: PlanUse, revision: str, settings: Settings, deadline: float) -> Standing:
    """`revision` is the plan's when the session began, if it could be read then."""
    try:
        plan = load_plan(folder / use.path)
    except SaysoError as error:
        return Standing(_not_run(str(error)))
    if revision and plan.revision != revision:
        return Standing(_not_run("it was changed during this session"))
    fences = Fences.read(settings.fences, f"the [fences] table of {settings_path()}")[0]
    target = use.target or LOCAL
    checks = earlier = _latest_run(record, folder, plan, target)
    if _states(earlier) != {State.PASS}:
        try:
            world = open_world(plan, target, fences, folder)
            checks = tuple(run_step_by(deadline, step, world) for step in plan.steps)
        except SaysoError as error:
            checks = _not_run(str(error))
        if State.NOT_RUN in _states(checks) and State.FAIL in _states(earlier) - _states(checks):
            checks = earlier
    run = ["sayso", "plan", "run", use.path, *(("--target", target) if use.target else ())]
    flags = dict(_flags(plan, target, fences))
    opened = [flag for flag, is_open in flags.items() if is_open]
    return Standing(checks, shlex.join([*run, *opened]), shlex.join([*run, *flags]))


def _not_run(reason: str) -> tuple[CheckResult, ...]:
    return (CheckResult("", State.NOT_RUN, "plan", reason=reason),)


def _states(checks: tuple[CheckResult, ...]) -> set[State]:
    return {check.state for check in checks}


def _latest_run(record: Record, folder: Path, plan: Plan, target: str) -> tuple[CheckResult, ...]:
    timeline = record.timeline
    last = max((changes[-1].event for changes in timeline.files.history.values()), default=1)
    since = timeline.times[last - 1]
    for stored in record.store.receipts(kind="plan", project=str(folder), since=since, limit=LOOKED_AT):
        run = stored.receipt.plan
        if run and (run.revision, run.target) == (plan.revision, target):
            return stored.receipt.checks if check_seal(stored.envelope).status == "valid" else ()
    return ()


def _flags(plan: Plan, target: str, fences: Fences) -> Iterator[tuple[str, bool]]:
    """What the plan needs on the command line, and whether the operator has opened the same to agents."""
    if plan.needs_commands:
        yield "--allow-commands", all(map(fences.allows_command, plan.commands))
        yield from ((f"--env-var={name}", True) for name in fences.env_vars)
    if _plainly_local(target):
        yield "--allow-local-targets", fences.allow_local_targets
    for name in plan.connection_vars:
        yield f"--connection-var={name}", name in fences.connection_vars


def _plainly_local(target: str) -> bool:
    """With no lookup. For any other private host, the refusal names the flag."""
    host = ""
    try:
        host = urlsplit(target).hostname or ""
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return host == "localhost"
