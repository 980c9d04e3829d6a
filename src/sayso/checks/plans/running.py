"""Runs a plan's checks in order. Whatever befalls one, the rest still run."""

import math
import time
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from sayso.checks.fences import Failed, Fences, Refused
from sayso.checks.fences.addresses import AddressFence
from sayso.checks.fences.commands import CommandFence
from sayso.checks.fences.paths import PathFence
from sayso.checks.fences.settings import real_path
from sayso.checks.fences.web import WebFence
from sayso.checks.fences.world import World
from sayso.checks.plans.load import Plan, PlanStep
from sayso.model.findings import CheckResult, State

LOCAL = "local"
_EARLY = 0.01  # seconds by which a limit, once rounded, may run out before the deadline


def open_world(plan: Plan, target: str, fences: Fences, cwd: Path) -> World:
    """What the plan may reach. Raises `Refused`, before anything is read, if its target or a root is fenced off."""
    web = WebFence(target, frozenset(plan.origins), AddressFence(fences))
    if target != LOCAL:
        web.admit(target, "the target")
    elif plan.needs_target:
        raise Refused(f"the plan has HTTP checks, so its target must be a URL, such as {plan.origins[0]}")
    start = real_path(plan.file, cwd).parent if plan.paths_from == "plan" else cwd
    paths = PathFence(tuple(fences.admit_path(real_path(root, start), cwd) for root in plan.roots))
    return World(fences, paths, web, CommandFence(fences, cwd))


def run_step(step: PlanStep, world: World) -> CheckResult:
    if step.check is None:
        return CheckResult(step.id, State.NOT_RUN, step.type, step.proves, step.obstacle)
    evidence: dict[str, Any] = {"expected": step.check.expected()}
    started = time.monotonic()
    try:
        seen = step.check.observe(world)
    except (Refused, PermissionError) as error:
        state, reason = State.NOT_RUN, str(error)
    except (Failed, OSError) as error:
        state, reason = State.FAIL, str(error)
    except Exception as error:  # a reader can trip over a strange file in any way; that is no verdict on the file
        state, reason = State.NOT_RUN, f"the check broke off ({type(error).__name__}: {error})"
    else:
        state, reason = (State.FAIL, seen.mismatches[0]) if seen.mismatches else (State.PASS, "")
        evidence |= {"observed": seen.observed, "mismatches": seen.mismatches, **seen.details}
    evidence["seconds"] = round(time.monotonic() - started, 3)
    return CheckResult(step.id, state, step.type, step.proves, storable(reason), evidence=storable(evidence))


def run_step_by(deadline: float, step: PlanStep, world: World) -> CheckResult:
    """For a caller that cannot wait. A check that the deadline cuts short has not run, and has not failed."""
    late = CheckResult(step.id, State.NOT_RUN, step.type, step.proves, "it takes longer than a hook may wait")
    left = deadline - time.monotonic()
    if left <= 0:
        return late
    if step.check and getattr(step.check, "timeout", 0) > left:
        step = replace(step, check=replace(step.check, timeout=left))
    result = run_step(step, world._replace(web=world.web._replace(seconds=min(left, world.web.seconds))))
    return late if result.state is State.FAIL and time.monotonic() > deadline - _EARLY else result


def storable(value: Any) -> Any:
    """Without what JSON cannot hold: the lone surrogates of odd file names, and numbers that are not finite."""
    match value:
        case str():
            return value.encode(errors="replace").decode()
        case float() if not math.isfinite(value):
            return str(value)
        case dict():
            return {storable(key): storable(item) for key, item in value.items()}
        case list() | tuple():
            return [storable(item) for item in value]
    return value
