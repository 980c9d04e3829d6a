"""Two runs compared by check id. Only a check that passed and now fails is a regression."""

from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct

from sayso.model.findings import CheckResult, State


class CheckChange(StrEnum):
    """Worst first."""

    REGRESSED = "regressed"
    STILL_FAILING = "still_failing"
    NO_LONGER_RUNS = "no_longer_runs"
    ADDED = "added"
    REMOVED = "removed"
    FIXED = "fixed"
    NOW_RAN = "now_ran"
    UNCHANGED = "unchanged"


class Changed(Struct, frozen=True):
    id: str
    change: CheckChange
    old: State | None
    new: State | None
    reason: str  # the newer run's


def changes(old: Sequence[CheckResult], new: Sequence[CheckResult]) -> tuple[Changed, ...]:
    before, after = {check.id: check.state for check in old}, {check.id: check.state for check in new}
    reasons = {check.id: check.reason for check in new if check.state is not State.PASS}
    rows = [
        Changed(id, _change(before.get(id), after.get(id)), before.get(id), after.get(id), reasons.get(id, ""))
        for id in after | before
    ]
    return tuple(sorted(rows, key=lambda row: list(CheckChange).index(row.change)))


def _change(old: State | None, new: State | None) -> CheckChange:
    match old, new:
        case None, _:
            return CheckChange.ADDED
        case _, None:
            return CheckChange.REMOVED
        case State.PASS, State.FAIL:
            return CheckChange.REGRESSED
        case State.FAIL, State.FAIL:
            return CheckChange.STILL_FAILING
        case State.FAIL, State.PASS:
            return CheckChange.FIXED
        case State.PASS | State.FAIL, State.NOT_RUN | State.STALE:
            return CheckChange.NO_LONGER_RUNS
        case State.NOT_RUN | State.STALE, State.PASS | State.FAIL:
            return CheckChange.NOW_RAN
    return CheckChange.UNCHANGED
