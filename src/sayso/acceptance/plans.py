"""Runs a plan into a receipt, and compares two runs."""

import ipaddress
import os
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from sayso.checks.fences import CommandLine, Fences
from sayso.checks.plans.diff import Changed, changes
from sayso.checks.plans.load import Plan, load_plan
from sayso.checks.plans.running import LOCAL, open_world, run_step, storable
from sayso.errors import SaysoError
from sayso.issuing.issue import issue, sealed
from sayso.issuing.verification import verify
from sayso.model.findings import Notice
from sayso.receipts.keys import signing_key
from sayso.receipts.receipt import PlanRun, Receipt, claimable, headline, receipt_id, timestamp
from sayso.store.store import Store
from sayso.workspace.sandbox import why_home_is_shut

OnCheck = Callable[[int, int, str], None]  # before each check: its position from 1, how many there are, and its id


def run_plan(
    plan: str | Path,
    target: str = LOCAL,
    *,
    allow_commands: bool = False,
    allow_local_targets: bool = False,
    env_vars: Iterable[str] = (),
    connection_vars: Iterable[str] = (),
    key_file: str | Path | None = None,
    on_check: OnCheck | None = None,
) -> Receipt:
    """Run a plan file as `sayso plan run` does, and return its receipt, signed and stored.

    Raises `SaysoError`, with no receipt, if the plan is invalid or its target is not among its origins.
    """
    fences = CommandLine(
        allow_commands=allow_commands,
        allow_local_targets=allow_local_targets,
        env_vars=tuple(env_vars),
        connection_vars=tuple(connection_vars),
    )
    return run_and_keep(load_plan(Path(plan)), target, fences, Path(key_file) if key_file else None, on_check)


def run_and_keep(plan: Plan, target: str, fences: Fences, key_file: Path | None, on_check: OnCheck | None) -> Receipt:
    # The key and the store come first, so that a long run is not lost for want of them.
    key = signing_key(key_file)
    with Store.open() as store:
        return issue(execute(plan, target, fences, cwd=Path.cwd(), on_check=on_check), store, key=key)


def why_nothing_is_kept() -> str:
    """Empty unless the store cannot be written, as in an agent's sandbox, where it may well open."""
    if shut := why_home_is_shut():
        return shut
    try:
        Store.open().close()
    except (SaysoError, OSError) as error:
        return str(error)
    return ""


def run_only(plan: Plan, target: str, fences: Fences, on_check: OnCheck | None) -> Receipt:
    """Redacted as a kept receipt would be."""
    return sealed(execute(plan, target, fences, cwd=Path.cwd(), on_check=on_check))[0]


def execute(
    plan: Plan | str | Path, target: str, fences: Fences, *, cwd: Path, on_check: OnCheck | None = None
) -> Receipt:
    """The receipt of a run, not yet redacted, signed or stored: `issue` does that."""
    if not isinstance(plan, Plan):
        plan = load_plan(cwd / plan)
    world, started, checks = open_world(plan, target, fences, cwd), time.time(), []
    for position, step in enumerate(plan.steps, 1):
        if on_check:
            on_check(position, len(plan.steps), step.id)
        checks.append(run_step(step, world))
    return Receipt(
        id=receipt_id("plan", plan.revision, os.urandom(16)),
        kind="plan",
        headline=headline((), checks),
        claimable=claimable((), checks),
        started=timestamp(started),
        ended=timestamp(time.time()),
        project=storable(str(cwd)),
        notices=tuple(Notice("plan-warning", text) for text in plan.warnings),
        checks=tuple(checks),
        does_not_prove=plan.does_not_prove,
        plan=PlanRun(plan.name, plan.revision, storable(target), plan.target_kind, plan.body),
    )


def write_envelope(receipt: Receipt, out: Path) -> Path:
    """Copy a stored receipt to `out`: that file if it ends in .json, and otherwise into that folder."""
    path = out if out.suffix.lower() == ".json" else out / f"{receipt.id}.json"
    with Store.open(writer=False) as store:
        envelope = store.envelope(receipt.id)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(envelope)
    except OSError as error:
        raise SaysoError(f"cannot write {path} ({error.strerror}); the receipt is kept as {receipt.id}") from error
    return path


class PlanComparison(NamedTuple):
    old: Receipt
    new: Receipt
    changes: tuple[Changed, ...]
    warnings: list[str]


def compare_runs(old: str, new: str, *, allow_revision_change: bool = False) -> PlanComparison:
    """Two receipts, each a file or an id, compared check by check."""
    warnings: list[str] = []
    before, after = _run(old, warnings), _run(new, warnings)
    revisions = [run.plan.revision if run.plan else "no plan" for run in (before, after)]
    if revisions[0] != revisions[1]:
        change = f"the plan changed between the runs ({' to '.join(revisions)}), so a check may have been loosened"
        if not allow_revision_change:
            raise SaysoError(f"{change}; pass --allow-revision-change to compare them anyway")
        warnings.append(change)
    if before.plan and after.plan and before.plan.target != after.plan.target:
        warnings.append(f"the targets differ: {before.plan.target} and {after.plan.target}")
    return PlanComparison(before, after, changes(before.checks, after.checks), warnings)


def _run(name: str, warnings: list[str]) -> Receipt:
    seal = verify(name)
    if seal.status == "tampered" or seal.receipt is None:
        raise SaysoError(f"{name} cannot be compared; it is {seal.status}: {seal.reason}")
    if not seal.receipt.checks:
        raise SaysoError(f"{name} holds no checks; give two receipts of `sayso plan run`")
    if seal.status != "valid":
        warnings.append(f"{name}: seal {seal.status}: {seal.reason}")
    return seal.receipt


def flags_needed(plan: Plan, target: str, fences: Fences) -> Iterator[tuple[str, bool]]:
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
