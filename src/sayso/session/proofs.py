"""Brings the proofs of a session's code into its record. Nothing is run here.

- A proof counts if it is of the tree as it is now, and this machine signed it.
- One that a sandbox kept from being stored is taken from its last line, where nothing else could have printed that.
"""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress

import msgspec

from sayso.acceptance.stored_proofs import base_commit, is_same_code
from sayso.checks.declared.sightings import speaks_alone
from sayso.evidence.proofs import asks_for_proof, proved
from sayso.evidence.reading import Execution
from sayso.issuing.issue import issue
from sayso.model.events import CallEnded, Event, TreeSeen
from sayso.model.findings import CheckResult
from sayso.proof.handover import handed_over
from sayso.session.record import Record
from sayso.workspace.git import Repository
from sayso.workspace.snapshots import Snapshots


def note_stored(record: Record, repository: Repository) -> None:
    tree = record.trees.get(repository.root.as_posix(), "")
    stored = record.store.latest("proof", repository.root, tree) if tree else None
    if stored is None or _is_known(record, stored.receipt.id):
        return
    from sayso.receipts.verify import check_seal

    seal = check_seal(stored.envelope)
    if seal.status == "valid" and (receipt := seal.receipt) and receipt.tree == tree and receipt.privacy == "full":
        _add(record, repository, receipt.id, tree, receipt.base_tree, receipt.checks)


def note_call(record: Record, repository: Repository, event: CallEnded, executions: Sequence[Execution]) -> None:
    """`event` is a call that has just ended."""
    at = next((at for at, execution in enumerate(executions) if asks_for_proof(execution.command)), None)
    told = handed_over(event.result.output) if at is not None and speaks_alone(executions, at) else None
    if told is None or told.tree != record.trees.get(repository.root.as_posix()):
        note_stored(record, repository)
        return
    from sayso.acceptance.proofs import proof_receipt  # slow to import, and few sessions need it

    stored = record.store.latest("proof", repository.root, told.tree)
    receipt = stored.receipt if stored else None
    states = [check.state for check in told.checks]
    if not receipt or _is_known(record, receipt.id) or [check.state for check in receipt.checks] != states:
        remark = "it ran in a sandbox, and the hook took these results from its output"
        receipt = proof_receipt(repository.root, told.tree, told.base_tree, told.checks, time.time(), [remark])
        issue(receipt, record.store, label=told.tree)
    _add(record, repository, receipt.id, told.tree, told.base_tree, told.checks)


def _is_known(record: Record, receipt: str) -> bool:
    """And no change lies between. An edit that was undone brings the same tree, and its proof, back."""
    timeline = record.timeline
    runs = (run for run in timeline.every_run() if run.proof and run.proof.receipt == receipt)
    return any(not any(timeline.files.changed_since(run.tick)) for run in runs)


def _add(
    record: Record, repository: Repository, receipt: str, tree: str, base: str, checks: Sequence[CheckResult]
) -> None:
    began = base_of(record.store.events(record.key), record.timeline.times[0], repository, base, base_commit(checks))
    with suppress(msgspec.ValidationError):
        record.add(proved(receipt, repository.root.as_posix(), tree, began, checks))


def base_of(events: Iterable[Event], began: float, repository: Repository, base: str, commit: str) -> str:
    """The agent names the base, and could name one that has its own work in it."""
    trees = (each.tree for each in events if isinstance(each, CallEnded | TreeSeen))
    first, *later = [tree.id for tree in trees if tree and tree.root == repository.root.as_posix()] or [""]
    if is_same_code(Snapshots(repository), base, first):
        return "start"
    if base in later or not commit.isalnum() or repository.resolve(commit, "tree") != base:
        return "other"
    made = repository.line("show", "--no-patch", "--format=%ct", commit) or ""
    return "earlier" if made.isdecimal() and int(made) <= began else "other"
