"""`sayso prove`: a proof of the working tree, as a signed receipt that is bound to both trees."""

import os
import shlex
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from sayso import config
from sayso.acceptance.declared import repository_at
from sayso.acceptance.proof_inputs import SessionSoFar, default_base, latest_session, named_base, suite_of
from sayso.checks.declared.project import load
from sayso.errors import SaysoError
from sayso.issuing.issue import issue, sealed
from sayso.model.findings import CheckResult, Notice
from sayso.proof.experiment import prove
from sayso.proof.records import HUNK_SECONDS, Base, Proof, Suite, exit_code
from sayso.proof.running import Progress
from sayso.proof.scratch.folder import scratch_folder
from sayso.receipts.keys import signing_key
from sayso.receipts.receipt import Receipt, claimable, headline, receipt_id, timestamp
from sayso.store.redact import redact_value
from sayso.store.store import Store
from sayso.workspace.git import displayed
from sayso.workspace.snapshots import Snapshots

LIMITS = (
    "That the change does what was asked: only that these tests tell it from the base.",
    "Anything about tests that the command does not run.",
    "How the base behaves with its own dependencies: every run used those installed now.",
)


class ProofRequest(Struct, frozen=True):
    folder: Path
    base: str = ""
    argv: Sequence[str] = ()
    timeout: float | None = None
    budget: float = HUNK_SECONDS
    env: dict[str, str] | None = None  # in place of this process's own


class ProofReceipt(Struct, frozen=True):
    receipt: Receipt  # as it was stored, or would have been
    checks: tuple[CheckResult, ...]  # redacted, and not cut to the privacy level
    remarks: tuple[str, ...]
    unrecorded: str = ""  # why it could not be kept

    @property
    def exit_code(self) -> int:
        return exit_code(self.checks)


def run_proof(
    request: ProofRequest, chosen: Callable[[Base, Suite], None], progress: Progress = lambda _: None
) -> ProofReceipt:
    """`chosen` hears of the base and the command before anything runs, and may refuse them."""
    folder, started = request.folder.resolve(), time.time()
    repository = repository_at(folder)
    session = SessionSoFar() if request.base and request.argv else latest_session(repository.root)
    suite = suite_of(request.argv, folder, repository.root, load(folder), session, request.timeout)
    with scratch_folder(repository.root) as scratch:
        snapshots = Snapshots(repository, scratch)
        base = named_base(repository, request.base) if request.base else default_base(snapshots, session)
        chosen(base, suite)
        suite = replace(suite, env=request.env)
        proof = prove(snapshots, scratch, base, suite, budget=request.budget, kept=_kept(), progress=progress)
        if snapshots.take() != proof.tree:
            late = "the working tree changed meanwhile, and this proof is of the code as it was at the start"
            proof = replace(proof, remarks=(*proof.remarks, late))
    checks = redact_value(with_inputs(proof, repository.root))
    receipt = proof_receipt(repository.root, proof.tree, base.tree, checks, started, proof.remarks)
    if _kept():
        with suppress(SaysoError, OSError):
            Snapshots(repository).take()  # the scratch one is gone, and `status` compares later trees with this one
    try:
        with Store.open() as store:
            return ProofReceipt(issue(receipt, store, key=signing_key(), label=proof.tree), checks, proof.remarks)
    except (SaysoError, OSError) as error:
        return ProofReceipt(sealed(receipt)[0], checks, proof.remarks, str(error))


def _kept() -> Path | None:
    """The names of tests are kept only where the operator lets names be kept."""
    try:
        return config.private_folder() / "proofs" if config.load_settings()[0].privacy == "full" else None
    except OSError:
        return None


def with_inputs(proof: Proof, root: Path) -> tuple[CheckResult, ...]:
    """The checks, of which the first also says what was run, and against what."""
    inputs = {
        "command": shlex.join(proof.suite.argv),
        "command_chosen": proof.suite.why,
        "folder": proof.suite.folder.relative_to(root).as_posix(),
        "base": proof.base.name,
        "base_chosen": proof.base.why,
        "base_commit": proof.base.commit,
    }
    first, *rest = proof.checks
    first = replace(first, evidence={name: value for name, value in inputs.items() if value} | first.evidence)
    return msgspec.convert(_as_text(msgspec.to_builtins((first, *rest))), tuple[CheckResult, ...])


def _as_text(value: object) -> object:
    """A file's name need not be UTF-8."""
    if isinstance(value, dict):
        return {key: _as_text(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_as_text(each) for each in value]
    return displayed(value) if isinstance(value, str) else value


def proof_receipt(
    root: Path, tree: str, base_tree: str, checks: tuple[CheckResult, ...], started: float, remarks: Sequence[str] = ()
) -> Receipt:
    deciding = [check for check in checks if check.required]
    return Receipt(
        id=receipt_id("proof", root, started, os.urandom(8)),
        kind="proof",
        headline=headline((), deciding),
        claimable=claimable((), deciding),
        started=timestamp(started),
        ended=timestamp(time.time()),
        project=str(root),
        tree=tree,
        base_tree=base_tree,
        notices=tuple(Notice("proof", remark) for remark in remarks),
        checks=checks,
        does_not_prove=LIMITS,
    )
