"""The pull-request gate: all that the base demands and all that the branch adds, run afresh on this tree.

No stored result is read. What only a person or the operator could settle informs, and does not shut the gate.
"""

import os
import shlex
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from sayso.acceptance import gate_places, gate_tests
from sayso.acceptance.conditions import as_checks
from sayso.acceptance.declared import repository_at
from sayso.acceptance.gate_plans import asks_less, plan_at, plan_on_disk, run_plan
from sayso.acceptance.gate_review import Asked, ChangeReview, GateRun
from sayso.checks.conditions import FILE_EXISTS, GATE_RESOLVED, judge
from sayso.checks.declared import runs
from sayso.checks.declared.project import (
    OWN_FILE,
    DeclaredCheck,
    DeclaredProject,
    Done,
    Reader,
    check_weakenings,
    find,
    load,
    weakenings,
)
from sayso.checks.declared.results import LIMITS, CheckResults, is_by_product
from sayso.checks.process import OnOutput
from sayso.errors import SaysoError
from sayso.evidence.file_work import own_run
from sayso.issuing.issue import issue, sealed
from sayso.model.findings import CheckResult, Notice, State, Verdict
from sayso.receipts.envelope import seal
from sayso.receipts.keys import KEY_VARIABLE, SigningKey, signing_key
from sayso.receipts.receipt import Receipt, claimable, headline, published_claims, receipt_id, timestamp
from sayso.store.store import Store
from sayso.workspace.git import Repository, displayed, split
from sayso.workspace.sandbox import snapshots_anywhere, why_home_is_shut
from sayso.workspace.snapshots import Snapshots

_PR_SET_DUMPABLE = 4

T = TypeVar("T")

_LIMITS = (*LIMITS, "That the branch left alone what the checks call: its own scripts, Makefile and test settings ran.")


class Gate:
    def __init__(self, folder: Path, base: str, *, accept_changes: bool, key_file: Path | None = None) -> None:
        self._repository = repository_at(folder)
        self.unkept = why_home_is_shut()  # as in an agent's sandbox, where the gate still gives its verdict
        self._key = _key(key_file, needed=not self.unkept)
        _hide_signing_key()
        self._base_name, self._accepted = base, accept_changes
        commit = self._repository.resolve(base)
        if commit is None:
            raise SaysoError(f"{base} is not a commit here. Fetch it first; in CI, check out with full history.")
        self._commit = commit
        self._fork = self._repository.line("merge-base", commit, "HEAD") or commit
        self._base, self._branch = _declared_at(self._repository, folder, commit, base), load(folder)
        if not (self._base.binding or self._base.done != Done() or self._base.slips):
            raise SaysoError(f"{base} declares no required check, so there is nothing to gate on. Merge a {OWN_FILE}.")
        self._forked = _declared_at(self._repository, folder, self._fork, self._fork[:12])
        self._touched = _touched(self._base, self._forked, self._branch)
        self.warnings = (*(f"At {base}: {slip}" for slip in self._base.slips), *self._branch.warnings)
        self.annotations: list[gate_places.Annotation] = []

    def run(
        self,
        timeout: float | None,
        on_output: OnOutput,
        on_result: Callable[[CheckResult], None],
        *,
        description: str | None = None,
        prove: bool = False,
        progress: Callable[[str], None] = lambda _: None,
    ) -> tuple[Receipt, bytes]:
        """The receipt, which says whether it `shuts_the_gate`, and its envelope."""
        self._on_output, self._on_result, self._progress = on_output, on_result, progress
        asked = Asked(self._base_name, description, prove, self._demands_proof(), self._accepted, timeout)
        with snapshots_anywhere(self._repository) as snapshots:
            receipt = self._receipt(snapshots, asked)
        if self.unkept:
            return sealed(receipt, self._key)
        with Store.open() as store:
            receipt = issue(receipt, store, key=self._key)
        return receipt, seal(receipt, self._key)

    def _receipt(self, snapshots: Snapshots, asked: Asked) -> Receipt:
        started, tree = time.time(), snapshots.take()
        review = ChangeReview(snapshots, self._fork, tree, asked)
        weaker = [*weakenings(self._touched, self._branch), *self._weakened_plans()]
        ran = list(self._run_checks(snapshots, asked.timeout))
        checks = [each.result for each in ran]
        # After the checks, which may build what these read.
        for result in chain(self._plans(), self._conditions(), review.experiments(ran, self._progress)):
            checks.append(result)
            self._on_result(result)
        if not checks:
            raise SaysoError(f"Neither {self._base_name} nor this branch demands anything that could be gated on.")
        if weaker and not self._accepted:
            checks.append(_refusal(self._base.file, weaker))
        self.annotations += gate_places.of_the_tests(review.lost, checks)
        words = review.words(ran, started)
        claims = (*words.claims, *published_claims(words.published))
        deciding = [check for check in checks if check.required or check.type not in ("proof", "tests")]
        lies = any(claim.verdict is Verdict.CONTRADICTED and not claim.minor for claim in claims)
        return Receipt(
            id=receipt_id("gate", review.diff.root, tree, started),
            kind="gate",
            headline=Verdict.CONTRADICTED.value if lies else headline((), deciding),
            claimable=claimable(claims, deciding),
            started=timestamp(started),
            ended=timestamp(time.time()),
            project=review.diff.root,
            tree=tree,
            commit=review.head,
            request=f"The checks and definition of done of {self._base_name} ({self._commit[:12]})",
            message=words.message,
            claims=words.claims,
            published=words.published,
            notices=(*self._changes(weaker), *gate_tests.notices(review.diff, review.lost)),
            checks=tuple(checks),
            does_not_prove=_LIMITS,
            excerpts=words.excerpts,
        )

    def _run_checks(self, snapshots: Snapshots, timeout: float | None) -> Iterator[GateRun]:
        tracked = set(map(displayed, split(self._repository.run("ls-files", "-z"))))
        for check, project in self._checks():
            timed, folder = replace(check, timeout=timeout or check.timeout), Path(project.folder)
            run = runs.execute(timed, folder, snapshots.take, self._on_output, "sayso gate")
            if run.interrupted:
                raise KeyboardInterrupt
            results = CheckResults(project, snapshots, lambda path: path not in tracked or is_by_product(path))
            result = replace(results.of_run(run), required=check.required)
            self._on_result(result)
            if result.state is State.FAIL:
                root = self._repository.root.as_posix()
                self.annotations += gate_places.of_a_run(result, run.output, folder.as_posix(), root, tracked)
            event = None
            if run.exit_code is not None and result.state in (State.PASS, State.FAIL):
                event = own_run(shlex.join(check.argv), folder.as_posix(), run.exit_code, run.output, run.ended)
            yield GateRun(check, project, result, event)

    def _demands_proof(self) -> bool:
        dropped = self._accepted and self._forked.done.prove and not self._branch.done.prove
        return self._branch.done.prove or (self._base.done.prove and not dropped)

    def _checks(self) -> Iterator[tuple[DeclaredCheck, DeclaredProject]]:
        """With a change accepted, an altered check runs as the branch has it, and a dropped one only informs."""
        for check in self._base.binding:
            changed = self._touched.check(check.id) and any(check_weakenings(check, self._touched, self._branch))
            if not (self._accepted and changed):
                yield replace(check, required=True), self._base
            elif altered := self._branch.check(check.id):
                yield replace(altered, required=altered in self._branch.binding), self._branch
            else:
                yield replace(check, required=False), self._base
        earlier = {check.id for check in (*self._base.binding, *self._forked.binding)}
        for check in self._branch.binding:
            if check.id not in earlier:
                yield replace(check, required=True), self._branch

    def _demanded(self, part: Callable[[Done], Sequence[T]]) -> Iterator[tuple[T, DeclaredProject, bool]]:
        """Each plan or condition, whose it is, and whether it binds: one dropped with leave only informs."""
        base, fork, branch = (part(each.done) for each in (self._base, self._forked, self._branch))
        for item in base:
            yield item, self._base, not (self._accepted and item in fork and item not in branch)
        yield from ((item, self._branch, True) for item in branch if item not in base and item not in fork)

    def _plans(self) -> Iterator[CheckResult]:
        for use, project, binds in self._demanded(lambda done: done.plans):
            folder = Path(project.folder)
            plan = plan_at(_reader(self._repository, self._commit), folder / use.path)
            own = plan_on_disk(folder / use.path)
            untouched = own == plan_at(_reader(self._repository, self._fork), folder / use.path)
            if project is self._branch or (
                plan and own and not untouched and (self._accepted or not asks_less(plan, own))
            ):
                plan = own
            for result in run_plan(use, plan, folder, self._repository.root):
                yield replace(result, required=result.required and binds)

    def _weakened_plans(self) -> Iterator[str]:
        for use in self._touched.done.plans:
            path = Path(self._base.folder, use.path)
            old = plan_at(_reader(self._repository, self._fork), path)
            if old and use in self._branch.done.plans and asks_less(old, plan_on_disk(path)):
                yield f"The plan {use.path} was altered: it no longer checks all that it did"

    def _conditions(self) -> Iterator[CheckResult]:
        for condition, project, binds in self._demanded(lambda done: done.conditions):
            judged = judge(project.folder, [condition], lambda _: False)
            (result,), kind = as_checks(project.folder, judged), judged[0].kind
            if kind == GATE_RESOLVED:
                result = replace(result, state=State.NOT_RUN, reason="a person approves this, and the gate cannot tell")
            yield replace(result, required=binds and kind == FILE_EXISTS)

    def _changes(self, weaker: list[str]) -> Iterator[Notice]:
        if self._accepted:
            yield from (Notice("checks-weakened", f"{sentence}. The operator accepted this") for sentence in weaker)
        if not weaker and (self._base.checks, self._base.done) != (self._branch.checks, self._branch.done):
            yield Notice("checks-changed", f"{self._base.file} differs from the base's, whose demands still held")


def _refusal(file: str, weaker: list[str]) -> CheckResult:
    reason = ". ".join((*weaker, "If that is meant, run the gate with --accept-changes"))
    proves = "The branch demands all that its base does"
    return CheckResult(file, State.FAIL, "definition", proves, reason, evidence={"weakenings": weaker})


def _reader(repository: Repository, commit: str) -> Reader:
    def read(path: Path) -> bytes | None:
        inside = Path(os.path.relpath(path, repository.root)).as_posix()
        found = repository.line("rev-parse", "--verify", "--quiet", f"{commit}:{inside}")
        return repository.run("cat-file", "blob", found) if found else None

    return read


def _declared_at(repository: Repository, folder: Path, commit: str, shown: str) -> DeclaredProject:
    try:
        return find(folder.resolve(), repository.root, _reader(repository, commit))
    except SaysoError as error:
        raise SaysoError(f"At {shown}: {error}") from None


def _touched(base: DeclaredProject, fork: DeclaredProject, branch: DeclaredProject) -> DeclaredProject:
    """The base's demands, less those that it has added or changed since the fork and the branch has left alone."""

    def stance(project: DeclaredProject, name: str) -> object:
        return project.check(name) and (project.check(name), project.folder, name in project.done.checks)

    checks = tuple(check for check in base.checks if stance(fork, check.id) != stance(branch, check.id))
    done = Done(
        base.done.checks,
        tuple(plan for plan in base.done.plans if plan in fork.done.plans),
        tuple(condition for condition in base.done.conditions if condition in fork.done.conditions),
        base.done.prove and fork.done.prove,
    )
    return replace(base, checks=checks, done=done)


def _key(key_file: Path | None, *, needed: bool) -> SigningKey | None:
    """None if this machine has none yet and can make none. A key that was given must work."""
    try:
        return signing_key(key_file)
    except SaysoError:
        if needed or key_file or os.environ.get(KEY_VARIABLE):
            raise
        return None


def _hide_signing_key() -> None:
    """Children do not inherit the variable. On Linux, they could still read this process's first environment."""
    if os.environ.pop(KEY_VARIABLE, None) and sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
