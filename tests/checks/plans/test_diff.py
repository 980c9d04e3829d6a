from sayso.checks.plans.diff import changes
from sayso.model.findings import CheckResult, State

MOVES = {
    "regressed": ("pass", "fail"),
    "still_failing": ("fail", "fail"),
    "no_longer_runs": ("pass", "not-run"),
    "added": (None, "fail"),
    "removed": ("pass", None),
    "fixed": ("fail", "pass"),
    "now_ran": ("not-run", "pass"),
    "unchanged": ("pass", "pass"),
}


def test_each_move_has_its_name_and_the_worst_come_first():
    old, new = ([CheckResult(id, State(move[n])) for id, move in sorted(MOVES.items()) if move[n]] for n in (0, 1))
    assert [(row.id, row.change) for row in changes(old, new)] == [(name, name) for name in MOVES]
