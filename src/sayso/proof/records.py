"""What a proof is asked, and what it answers."""

from pathlib import Path

from msgspec import Struct

from sayso.model.findings import CheckResult, State

PASSES_NOW, FAILS_WITHOUT = "passes-now", "fails-without"
NOTHING_BROKEN, EVERY_CHANGE_NOTICED = "nothing-broken", "every-change-noticed"
CHECKS = (PASSES_NOW, FAILS_WITHOUT, NOTHING_BROKEN, EVERY_CHANGE_NOTICED)

SESSION_START = "the session's start"  # as the name of a base
RUN_SECONDS, HUNK_SECONDS = 900.0, 60.0
NAMES_KEPT = 100  # of each list in a check's evidence


class Suite(Struct, frozen=True):
    """The test command."""

    argv: tuple[str, ...]
    folder: Path  # in the working tree
    why: str = ""  # how it was chosen
    junit: str = ""  # the JUnit file that it writes, from `folder`
    timeout: float = RUN_SECONDS  # for each run
    env: dict[str, str] | None = None  # in place of this process's own


class Base(Struct, frozen=True):
    tree: str
    name: str  # as a sentence calls it
    why: str = ""
    commit: str = ""  # empty for a working tree that was never committed


class Proof(Struct, frozen=True):
    tree: str
    base: Base
    suite: Suite
    checks: tuple[CheckResult, ...]  # in the order of `CHECKS`
    remarks: tuple[str, ...] = ()

    @property
    def exit_code(self) -> int:
        return exit_code(self.checks)


def exit_code(checks: tuple[CheckResult, ...]) -> int:
    states = {check.state for check in checks if check.required}
    return 1 if State.FAIL in states else 0 if states == {State.PASS} else 2


def check(name: str, state: State, reason: str, **evidence: object) -> CheckResult:
    kept = {key: value[:NAMES_KEPT] if isinstance(value, list) else value for key, value in evidence.items() if value}
    return CheckResult(name, state, "proof", _PROVES[name], reason, name != EVERY_CHANGE_NOTICED, kept)


_PROVES = {
    PASSES_NOW: "no test fails that did not fail on the base",
    FAILS_WITHOUT: "a test fails without the change, and passes with it",
    NOTHING_BROKEN: "the base's tests, as they were, still pass",
    EVERY_CHANGE_NOTICED: "no hunk of the change can be taken back unnoticed",
}
