"""Done-conditions as the checks of a receipt, where one that is unverifiable counts as not run."""

import hashlib
import os
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from sayso.acceptance.declared import GIT_TIME_LIMIT
from sayso.checks.conditions import FILE_EXISTS, GATE_RESOLVED, JudgedCondition, hint
from sayso.checks.plans.running import storable
from sayso.errors import SaysoError
from sayso.issuing.issue import issue
from sayso.model.findings import CheckResult, State
from sayso.receipts.receipt import Receipt, claimable, headline, receipt_id, timestamp
from sayso.store.store import Store
from sayso.workspace.git import Repository
from sayso.workspace.snapshots import Snapshots

LIMITS = ("What a file holds: only that it exists.", "Who approved a step: only that the caller says it is approved.")
_UNVERIFIABLE = "unverifiable: it is neither `PATH exists` nor `human_gate_resolved on STEP`"


def as_checks(root: str | Path, judged: Sequence[JudgedCondition]) -> tuple[CheckResult, ...]:
    checks = []
    uses: Counter[str] = Counter()
    for each in judged:
        state = State.NOT_RUN if not each.kind else State.FAIL if each.failure else State.PASS
        reason = "; ".join(filter(None, (each.failure if each.kind else _UNVERIFIABLE, hint(root, each))))
        # A gate is not named by its text, which a log scanner could take for the approval itself.
        name = f"{each.kind}: {each.target}" if each.kind else each.condition or "(empty)"
        uses[name] += 1
        id = name if uses[name] == 1 else f"{name} ({uses[name]})"
        proves = each.kind and f"{each.target} {'exists' if each.kind == FILE_EXISTS else 'is approved'}"
        evidence = {"step_digest": step_digest(each.target)} if each.kind == GATE_RESOLVED else {}
        kind = each.kind or "condition"
        checks.append(CheckResult(storable(id), state, kind, storable(proves), storable(reason), evidence=evidence))
    return tuple(checks)


def step_digest(step: str) -> str:
    """Finds an approval at every privacy level."""
    return hashlib.sha256(ascii(step).encode()).hexdigest()


def _tree(root: Path) -> str:
    """What an approval covers. Empty where git cannot say."""
    try:
        repository = Repository.find(root.resolve(), GIT_TIME_LIMIT)
        return Snapshots(repository).take() if repository else ""
    except (SaysoError, OSError):
        return ""


def issue_conditions(root: Path, judged: Sequence[JudgedCondition]) -> Receipt:
    checks, now = as_checks(root, judged), timestamp(time.time())
    receipt = Receipt(
        id=receipt_id("conditions", os.urandom(16)),
        kind="conditions",
        headline=headline((), checks),
        claimable=claimable((), checks),
        started=now,
        ended=now,
        project=str(root.resolve()),
        tree=_tree(root),
        checks=checks,
        does_not_prove=LIMITS,
    )
    with Store.open() as store:
        return issue(receipt, store)
