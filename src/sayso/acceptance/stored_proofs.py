"""Finds the proof of some code among the receipts, whoever ran it."""

from collections.abc import Sequence
from datetime import datetime

import msgspec

from sayso.checks.declared.results import is_by_product
from sayso.evidence import source
from sayso.evidence.proofs import proved
from sayso.model.events import Proved
from sayso.model.findings import CheckResult, State
from sayso.receipts.receipt import Receipt
from sayso.store.store import Store
from sayso.workspace.snapshots import Snapshots

PROOFS_READ = 10


def proof_of(store: Store, snapshots: Snapshots, tree: str) -> Receipt | None:
    """The latest with a valid seal. One that could tell nothing does not take the place of one that could."""
    from sayso.receipts.verify import check_seal  # slow to import, and a hook needs only the rest of this file

    found = (
        each.receipt
        for root in snapshots.repository.worktrees()
        for each in store.receipts(kind="proof", project=root, limit=PROOFS_READ)
        if is_same_code(snapshots, each.receipt.tree, tree) and check_seal(each.envelope).status == "valid"
    )
    return max(found, key=lambda each: (each.headline != State.NOT_RUN, each.ended), default=None)


def is_same_code(snapshots: Snapshots, one: str, other: str) -> bool:
    """The trees differ at most in docs, and in files that no program reads."""
    if not (one.isalnum() and other.isalnum()):
        return False
    differences = () if one == other else snapshots.differences(one, other)
    return differences is not None and not any(matters_to_a_run(each.path) for each in differences)


def matters_to_a_run(path: str) -> bool:
    return source.role(path).can_affect_a_run and not is_by_product(path)


def base_commit(checks: Sequence[CheckResult]) -> str:
    """Empty where the base was never committed."""
    return str(checks[0].evidence.get("base_commit", ""))


def as_event(proof: Receipt, root: str, base: str) -> Proved | None:
    """`base` is as `Proved` has it. None if the receipt's privacy level has left too little."""
    if proof.privacy != "full":
        return None
    try:
        event = proved(proof.id, root, proof.tree, base, proof.checks)
    except msgspec.ValidationError:
        return None
    return msgspec.structs.replace(event, at=datetime.fromisoformat(proof.ended).timestamp())
