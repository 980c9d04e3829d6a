"""The plans of a definition of done, at the gate: as the base has them, run on the branch's files."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from sayso.acceptance.plans import flags_needed
from sayso.checks.declared.project import PlanUse, Reader
from sayso.checks.fences import Fences, Refused
from sayso.checks.plans.load import Plan, load_plan
from sayso.checks.plans.running import LOCAL, open_world, run_step
from sayso.config import load_settings, settings_path
from sayso.errors import SaysoError
from sayso.model.findings import CheckResult, State


def plan_at(read: Reader, path: Path) -> Plan | None:
    """As a commit has it. None if it has no such file, or one that does not load, which the branch may be mending."""
    content = read(path)
    if content is None:
        return None
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        copy.write_bytes(content)
        plan = plan_on_disk(copy)
    return plan and replace(plan, file=path)


def plan_on_disk(path: Path) -> Plan | None:
    try:
        return load_plan(path)
    except SaysoError:
        return None


def asks_less(old: Plan, new: Plan | None) -> bool:
    """A check is gone or differs, or the same checks look somewhere else."""
    if new is None or new.roots[: len(old.roots)] != old.roots or not set(old.origins) <= set(new.origins):
        return True
    if new.paths_from != old.paths_from:
        return True
    kept = {step.id: step.check for step in new.steps}
    return any(step.check and kept.get(step.id) != step.check for step in old.steps)


def run_plan(use: PlanUse, plan: Plan | None, folder: Path, root: Path) -> Iterator[CheckResult]:
    """With no `plan`, the working tree's. The repository may be read; all else is behind the operator's fences."""
    fences = Fences.read(load_settings()[0].fences, f"the [fences] table of {settings_path()}")[0]
    fences = replace(fences, allowed_paths=(*fences.allowed_paths, str(root)))
    target = use.target or LOCAL
    try:
        plan = plan or load_plan(folder / use.path)
        world = open_world(plan, target, fences, folder)
    except SaysoError as error:
        lacks_target = bool(plan and plan.needs_target and not use.target)
        is_fenced = isinstance(error, Refused) and not lacks_target
        yield CheckResult(use.path, State.NOT_RUN, "plan", reason=str(error), required=not is_fenced)
        return
    is_fenced = not all(is_open for _, is_open in flags_needed(plan, target, fences))
    for step in plan.steps:
        result = run_step(step, world)
        shut_out = is_fenced and result.state is State.NOT_RUN and step.check is not None
        yield replace(result, id=f"{use.path}: {result.id}", required=not shut_out)
