"""Declared checks: runs them, keeps each result as a signed receipt, and says what those mean for the code now."""

import os
import time
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from sayso import config
from sayso.checks.declared import runs
from sayso.checks.declared.project import OWN_FILE, DeclaredCheck, DeclaredProject, is_name, load
from sayso.checks.declared.results import LIMITS, CheckResults
from sayso.checks.declared.runs import CheckRun
from sayso.checks.process import OnOutput
from sayso.errors import SaysoError
from sayso.model.findings import CheckResult, State
from sayso.receipts.custody import refuse_planted
from sayso.receipts.keys import SigningKey, machine_key_path, signing_key
from sayso.receipts.receipt import Receipt, claimable, headline, receipt_id, timestamp
from sayso.receipts.verify import check_seal
from sayso.store.store import Store
from sayso.workspace.git import Repository
from sayso.workspace.sandbox import snapshots_anywhere, why_home_is_shut
from sayso.workspace.snapshots import Snapshots

# A person is waiting for the answer, where a hook must not.
GIT_TIME_LIMIT = 300.0
NEVER_RUN = "it has not been run"


class ChecksStatus(Struct, frozen=True):
    """What `status --json` and `run --json` print."""

    ok: bool
    project: str
    tree: str
    generated_at: str
    checks: tuple[CheckResult, ...]
    warnings: tuple[str, ...] = ()
    does_not_prove: tuple[str, ...] = LIMITS


class RunResult(Struct, frozen=True):
    result: CheckResult
    unrecorded: str = ""  # why the result could not be kept
    interrupted: bool = False


def repository_at(folder: Path) -> Repository:
    repository = Repository.find(folder, GIT_TIME_LIMIT)
    if repository is None:
        raise SaysoError(f"{folder} is not in a git repository, and results are bound to a git tree. Run `git init`.")
    refuse_planted(machine_key_path(), config.home())
    return repository


def states(
    snapshots: Snapshots, project: DeclaredProject, store: Store, tree: str | None = None
) -> tuple[CheckResult, ...]:
    """Every declared or stored check, in name order, as it stands for `tree` (by default, the working tree)."""
    results = CheckResults(project, snapshots)
    tree = tree or results.snapshots.take()
    names = {check.id for check in project.checks}
    names.update(filter(None, map(results.name, store.labels("check", str(snapshots.repository.root)))))
    return tuple(state(results, store, name, tree) for name in sorted(names))


def state(results: CheckResults, store: Store, name: str, tree: str) -> CheckResult:
    stored = store.latest("check", str(results.snapshots.repository.root), results.label(name))
    if stored is None:
        return results.not_run(name, NEVER_RUN)
    seal = check_seal(stored.envelope)
    if seal.status != "valid" or seal.receipt is None or len(seal.receipt.checks) != 1:
        return results.not_run(name, f"the stored result fails its signature ({seal.status})")
    result = results.now(name, seal.receipt.checks[0], tree)
    return msgspec.structs.replace(result, evidence=result.evidence | {"receipt": seal.receipt.id})


def record(
    repository: Repository,
    project: DeclaredProject,
    store: Store,
    *,
    name: str,
    argv: Sequence[str],
    exit_code: int | None,
    output: str,
    before: str,
    after: str,
    started: float,
    ended: float,
    by: str,
) -> Receipt:
    """Keep the result of a run that was seen from outside. `before` and `after` are tree ids."""
    run = CheckRun(
        name=name,
        argv=tuple(argv),
        exit_code=exit_code,
        output=output,
        before=before,
        after=after,
        started=started,
        ended=ended,
        by=by,
        trouble="" if before and after else "the code that it ran on is not known",
    )
    results = CheckResults(project, Snapshots(repository))
    return _keep(results, store, run, results.of_run(run))


def _keep(
    results: CheckResults, store: Store, run: CheckRun, result: CheckResult, key: SigningKey | None = None
) -> Receipt:
    from sayso.issuing.issue import issue

    root, label = str(results.snapshots.repository.root), results.label(run.name)
    receipt = Receipt(
        id=receipt_id("check", root, label, run.started, os.urandom(8)),
        kind="check",
        headline=headline((), (result,)),
        claimable=claimable((), (result,)),
        started=timestamp(run.started),
        ended=timestamp(run.ended),
        project=root,
        tree=run.before,
        checks=(result,),
        does_not_prove=LIMITS,
    )
    return issue(receipt, store, key=key, label=label)


def status(folder: Path) -> ChecksStatus:
    repository, project = repository_at(folder), load(folder)
    with snapshots_anywhere(repository) as snapshots, Store.open(writer=not why_home_is_shut()) as store:
        tree = snapshots.take()
        checks = states(snapshots, project, store, tree)
    required = [check for check in checks if check.required]
    ok = bool(required) and all(check.state is State.PASS for check in required)
    return ChecksStatus(ok, project.folder, tree, timestamp(time.time()), checks, project.warnings)


class CheckRunner:
    """`sayso run`. Where it cannot keep a result, as in an agent's sandbox, it still runs the command."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        repository = repository_at(folder)
        self.project = load(folder)
        self._results = CheckResults(self.project, Snapshots(repository))
        self._unrecorded = self._tree = ""

    def select(self, names: Sequence[str], argv: Sequence[str], timeout: float | None) -> list[DeclaredCheck]:
        """The checks that the names stand for: all with none. `argv` is a command to run under the one name."""
        declared = {check.id: check for check in self.project.checks}
        if argv:
            if len(names) != 1 or not is_name(names[0]) or not argv[0].strip():
                raise SaysoError("A command needs one name to be kept under: `sayso run NAME -- COMMAND`.")
            same = declared.get(names[0])
            checks = [same if same and same.argv == tuple(argv) else DeclaredCheck(names[0], tuple(argv))]
        elif not declared:
            raise SaysoError(
                f"No check is declared. `sayso checks init` writes a {OWN_FILE}; "
                "`sayso run NAME -- COMMAND` runs any command."
            )
        elif unknown := [name for name in names if name not in declared]:
            raise SaysoError(f"No check is named {unknown[0]}. {self.project.file} declares {', '.join(declared)}.")
        else:
            checks = [declared[name] for name in dict.fromkeys(names or declared)]
        return [msgspec.structs.replace(check, timeout=timeout or check.timeout) for check in checks]

    def is_declared(self, check: DeclaredCheck) -> bool:
        return any((one.id, one.argv) == (check.id, check.argv) for one in self.project.checks)

    def run(self, check: DeclaredCheck, on_output: OnOutput) -> RunResult:
        # From a subfolder, the same argv would often run only some of the tests.
        folder = Path(self.project.folder) if self.is_declared(check) else self._folder
        self._unrecorded = ""
        run = runs.execute(check, folder, self._snapshot, on_output, "sayso run")
        if self._unrecorded:  # with half a pair of snapshots, the exit code is all there is to go by
            run = msgspec.structs.replace(run, before="", after="")
        result = self._results.of_run(run)
        if run.before:
            try:
                with Store.open() as store:
                    _keep(self._results, store, run, result, signing_key())
            except (SaysoError, OSError) as error:
                self._unrecorded = str(error)
        return RunResult(result, self._unrecorded, run.interrupted)

    def summary(self, ran: Sequence[RunResult]) -> ChecksStatus:
        checks = tuple(one.result for one in ran)
        ok = all(check.state is State.PASS for check in checks)
        warnings = (*self.project.warnings, *dict.fromkeys(one.unrecorded for one in ran if one.unrecorded))
        return ChecksStatus(ok, self.project.folder, self._tree, timestamp(time.time()), checks, warnings)

    def handover(self, ran: Sequence[RunResult]) -> str:
        """A line from which a hook, outside the sandbox, can record what this process could not."""
        codes = {
            one.result.id: None if one.result.state is State.NOT_RUN else one.result.evidence["exit_code"]
            for one in ran
            if one.unrecorded and self.project.check(one.result.id)
        }
        if not codes:
            return ""
        from sayso.checks.declared.sightings import handover

        return handover(codes)

    def _snapshot(self) -> str:
        if not self._unrecorded:
            try:
                self._tree = self._results.snapshots.take()
            except SaysoError as error:
                self._unrecorded, self._tree = str(error), ""
        return self._tree
