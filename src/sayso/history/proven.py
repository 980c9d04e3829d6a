"""What proofs add to the account of a range of commits."""

from collections.abc import Sequence

from msgspec.structs import replace

from sayso.acceptance.stored_proofs import as_event, base_commit, is_same_code, proof_of
from sayso.evidence.file_work import FileResults
from sayso.evidence.timeline import Timeline
from sayso.evidence.work import standing
from sayso.history.moments import Moment, Trees
from sayso.model.findings import Work
from sayso.proof.records import SESSION_START
from sayso.receipts.receipt import Receipt
from sayso.store.store import Store
from sayso.workspace.git import Commit
from sayso.workspace.snapshots import Snapshots


def add_proofs(
    found: dict[str, Moment], store: Store, snapshots: Snapshots, trees: Trees, direct: Sequence[Receipt]
) -> Receipt | None:
    """Amends `found`, and returns the proof of the final code. `direct` ran on the commits' own trees, newest first."""
    proofs = {each.tree: each for each in reversed(direct) if each.kind == "proof"}
    final = next((each for each in reversed(trees.commits) if trees.changes[each.id]), trees.commits[-1])
    if proof := proof_of(store, snapshots, final.tree) or proofs.get(trees.commits[-1].tree):
        proofs[final.tree] = proof
    for commit in (each for each in trees.commits if each.tree in proofs):
        if moment := _with_proof(found.get(commit.id), proofs[commit.tree], commit, trees, snapshots):
            found[commit.id] = moment
    return proofs.get(final.tree)


def _with_proof(
    known: Moment | None, proof: Receipt, commit: Commit, trees: Trees, snapshots: Snapshots
) -> Moment | None:
    """`proof` is of the commit's code. It hides no failure that was seen on that code."""
    root = snapshots.repository.root.as_posix()
    event = as_event(proof, root, "earlier" if _predates(proof, trees, snapshots) else "other")
    if event is None or (known and known.work in (Work.FAILING, Work.PROVEN)):
        return known
    timeline = Timeline(root=root)
    timeline.apply(event)
    work = standing(FileResults(timeline, trees.paths(commit, root)))
    if known is None:
        return Moment(commit.id, work.work, work.reason)
    has_news = work.work in (Work.FAILING, Work.PROVEN) or (work.work is Work.TESTED and not known.work.is_sound)
    return replace(known, work=work.work, reason=work.reason, exact=True) if has_news else known


def _predates(proof: Receipt, trees: Trees, snapshots: Snapshots) -> bool:
    """A base that is named inside the range could hold a slip that the range then mends."""
    if proof.checks[0].evidence.get("base") == SESSION_START or is_same_code(
        snapshots, proof.base_tree, trees.base_tree
    ):
        return True
    base, oldest = base_commit(proof.checks), trees.commits[0].id
    return base.isalnum() and base != oldest and snapshots.repository.line("merge-base", base, oldest) == base
