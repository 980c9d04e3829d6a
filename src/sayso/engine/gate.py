"""The pull-request gate: the base's required checks, run afresh on this tree. No stored result is read."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from sayso.checks.declared import runs
from sayso.checks.declared.losses import lost_tests
from sayso.checks.declared.project import OWN_FILE, Check, Done, Project, check_weakenings, find, load, weakenings
from sayso.checks.declared.results import LIMITS, Results
from sayso.checks.process import OnOutput
from sayso.engine.capture import Watcher
from sayso.engine.declared import repository_at
from sayso.engine.issue import issue
from sayso.errors import SaysoError
from sayso.model.findings import CheckResult, Notice, State
from sayso.receipts.envelope import seal
from sayso.receipts.keys import KEY_VARIABLE, signing_key
from sayso.receipts.receipt import Receipt, claimable, headline, receipt_id, timestamp
from sayso.store.store import Store
from sayso.workspace.git import Repository

MAX_CHANGES = 5_000
MAX_BYTES_READ = 64 << 20
_PR_SET_DUMPABLE = 4

_LIMITS = (*LIMITS, "That the branch left alone what the checks call: its own scripts, Makefile and test settings ran.")


class Gate:
    def __init__(self, folder: Path, base: str, *, accept_changes: bool, key_file: Path | None = None) -> None:
        self._repository = repository_at(folder)
        self._key = signing_key(key_file)
        _hide_signing_key()
        self._base_name, self._accepted = base, accept_changes
        commit = self._repository.resolve(base)
        if commit is None:
            raise SaysoError(f"{base} is not a commit here. Fetch it first; in CI, check out with full history.")
        self._commit = commit
        self._fork = self._repository.line("merge-base", commit, "HEAD") or commit
        self._base, self._branch = _declared_at(self._repository, folder, commit, base), load(folder)
        if not any(check.required for check in self._base.checks):
            raise SaysoError(f"{base} declares no required check, so there is nothing to gate on. Merge a {OWN_FILE}.")
        fork = _declared_at(self._repository, folder, self._fork, self._fork[:12])
        self._touched = _touched(self._base, fork, self._branch)
        self.warnings = self._branch.warnings

    def run(
        self, timeout: float | None, on_output: OnOutput, on_result: Callable[[CheckResult], None]
    ) -> tuple[Receipt, bytes]:
        """The receipt, which is flagged if the gate is shut, and its envelope."""
        started = time.time()
        watcher = Watcher(self._repository, MAX_CHANGES, MAX_BYTES_READ)
        tree = watcher.look(self._fork, lambda _: None)
        checks = []
        for check, project in self._checks():
            timed = msgspec.structs.replace(check, timeout=timeout or check.timeout)
            run = runs.execute(timed, Path(project.folder), watcher.snapshots.take, on_output, "sayso gate")
            if run.interrupted:
                raise KeyboardInterrupt
            result = Results(project, watcher.snapshots).of_run(run)
            checks.append(msgspec.structs.replace(result, required=check.required))
            on_result(checks[-1])
        weaker = weakenings(self._touched, self._branch)
        if weaker and not self._accepted:
            checks.append(_refusal(self._base.file, weaker))
        receipt = Receipt(
            id=receipt_id("gate", tree.root, tree.id, started),
            kind="gate",
            headline=headline((), checks),
            claimable=claimable((), checks),
            started=timestamp(started),
            ended=timestamp(time.time()),
            project=tree.root,
            tree=tree.id,
            request=f"The required checks of {self._base_name} ({self._commit[:12]})",
            notices=(*self._changes(weaker), *lost_tests(tree)),
            checks=tuple(checks),
            does_not_prove=_LIMITS,
        )
        with Store.open() as store:
            receipt = issue(receipt, store, key=self._key)
        return receipt, seal(receipt, self._key)

    def _checks(self) -> Iterator[tuple[Check, Project]]:
        """With a change accepted, an altered check runs as the branch has it, and a dropped one only informs."""
        for check in self._base.checks:
            if not check.required:
                continue
            changed = self._touched.check(check.id) and any(check_weakenings(check, self._touched, self._branch))
            if not (self._accepted and changed):
                yield check, self._base
            elif altered := self._branch.check(check.id):
                yield altered, self._branch
            else:
                yield msgspec.structs.replace(check, required=False), self._base

    def _changes(self, weaker: list[str]) -> Iterator[Notice]:
        if self._accepted:
            yield from (Notice("checks-weakened", f"{sentence}. The operator accepted this") for sentence in weaker)
        if not weaker and (self._base.checks, self._base.done) != (self._branch.checks, self._branch.done):
            yield Notice("checks-changed", f"{self._base.file} differs from the base's, whose checks were the ones run")


def _refusal(file: str, weaker: list[str]) -> CheckResult:
    reason = ". ".join((*weaker, "If that is meant, run the gate with --accept-changes"))
    proves = "The branch demands all that its base does"
    return CheckResult(file, State.FAIL, "definition", proves, reason, evidence={"weakenings": weaker})


def _declared_at(repository: Repository, folder: Path, commit: str, shown: str) -> Project:
    def read(path: Path) -> bytes | None:
        inside = path.relative_to(repository.root).as_posix()
        found = repository.line("rev-parse", "--verify", "--quiet", f"{commit}:{inside}")
        return repository.run("cat-file", "blob", found) if found else None

    try:
        return find(folder.resolve(), repository.root, read)
    except SaysoError as error:
        raise SaysoError(f"At {shown}: {error}") from None


def _touched(base: Project, fork: Project, branch: Project) -> Project:
    """The base's demands, less those that it has added or changed since the fork and the branch has left alone."""

    def stance(project: Project, name: str) -> object:
        return project.check(name) and (project.check(name), project.folder, name in project.done.checks)

    checks = tuple(check for check in base.checks if stance(fork, check.id) != stance(branch, check.id))
    done = Done(
        base.done.checks,
        tuple(plan for plan in base.done.plans if plan in fork.done.plans),
        tuple(condition for condition in base.done.conditions if condition in fork.done.conditions),
    )
    return msgspec.structs.replace(base, checks=checks, done=done)


def _hide_signing_key() -> None:
    """Children do not inherit the variable. On Linux, they could still read this process's first environment."""
    if os.environ.pop(KEY_VARIABLE, None) and sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
