"""What the recorded sessions show of a working tree as it is now. Nothing is run, and nothing is added to a record."""

import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sayso.acceptance.stored_proofs import as_event, base_commit, is_same_code, proof_of
from sayso.evidence import baseline
from sayso.evidence.file_work import FileResults, check_run
from sayso.evidence.paths import join, relative
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runs import Outcome, Run
from sayso.evidence.timeline import Timeline
from sayso.evidence.work import open_failures, standing
from sayso.model.events import Proved, TreeSeen
from sayso.model.findings import CheckResult, Failure, Outlook, Work
from sayso.session.proofs import base_of
from sayso.session.record import stored_timeline
from sayso.store.redact import redact_value
from sayso.store.store import Store
from sayso.workspace.capture import TreeCapture
from sayso.workspace.git import Repository, displayed


class Found(NamedTuple):
    work: Work
    reason: str
    tests: Outlook


def outlook(
    store: Store, sessions: Sequence[int], repository: Repository, folder: str, checks: Sequence[CheckResult]
) -> Found:
    """`sessions` are keys, the latest first; `checks` are the declared ones, which run in `folder`.

    The work is the code that the latest working session changed, and any that is not committed. An earlier session
    speaks only where the later ones ran no test on it.
    """
    capture, root = TreeCapture(repository), displayed(repository.root.as_posix())
    head = repository.resolve("HEAD", "tree") or ""
    now = capture.snapshots.take()
    differences, proof = capture.snapshots.differences(head, now) or (), proof_of(store, capture.snapshots, now)
    paths, best = [join(root, displayed(each.path)) for each in differences], None
    for key, timeline in _timelines(store, sessions, root):
        left_at = timeline.roots.trees.get(root, "")
        _bring_up_to_date(timeline, capture, root, folder, checks)
        if best is None:
            if not (_changed(timeline, root) or timeline.runs(Purpose.TESTS) or (proof and key is None)):
                continue  # nothing was done in it
            paths += _changed(timeline, root)
        if proof:
            base = "start"  # what came after the session is the user's own work, and mends no slip of the agent's
            if key is not None and not is_same_code(capture.snapshots, proof.base_tree, left_at):
                base = base_of(
                    store.events(key), timeline.times[0], repository, proof.base_tree, base_commit(proof.checks)
                )
            _add_proof(timeline, as_event(proof, root, base))
        found = _of(FileResults(timeline, paths), root)
        if found.work is not Work.UNTESTED or timeline.runs(Purpose.TESTS):
            return found
        best = best or found
    return best or _unrecorded(_of(FileResults(Timeline(root=root), paths), root))


def _changed(timeline: Timeline, root: str) -> list[str]:
    """What the agent changed in that checkout, and what anyone has since the last pass."""
    passed = _last_pass(FileResults(timeline, ()), root)
    own = [each for each in timeline.files.changed_since(0) if each.by_agent]
    changes = (*own, *(timeline.files.changed_since(passed.tick) if passed else ()))
    return [each.path for each in changes if timeline.roots.holding(each.path, root) == root]


def _unrecorded(found: Found) -> Found:
    """A person's own test runs are not in any record."""
    if found.work is Work.UNCHANGED:
        return found
    return Found(Work.UNKNOWN, "code has changed, and sayso has no record of a test since", found.tests)


def _timelines(store: Store, sessions: Sequence[int], root: str) -> Iterator[tuple[int | None, Timeline]]:
    """Those that watched this checkout, and at last an empty one for the declared checks and proofs alone."""
    yield from ((key, each) for key in sessions if (each := stored_timeline(store, key)).roots.trees.get(root))
    yield None, Timeline(root=root)


def _bring_up_to_date(
    timeline: Timeline, capture: TreeCapture, root: str, folder: str, checks: Sequence[CheckResult]
) -> None:
    previous = timeline.roots.trees.get(root, "")
    tree = capture.look(previous, lambda path: timeline.files.facts.get(join(root, path)))
    if tree.id != previous:
        timeline.apply(TreeSeen(redact_value(tree)))
    latest = max((timeline.times[run.event - 1] for run in timeline.runs(Purpose.TESTS)), default=0.0)
    for event in (check_run(check, folder) for check in checks):
        if event and (event.at > latest or tree.id != previous):  # else the session has that run, or a later one
            timeline.apply(event)


def _add_proof(timeline: Timeline, proof: Proved | None) -> None:
    """Unless the tests have failed since."""
    reds = (run for run in timeline.runs(Purpose.TESTS) if run.outcome is Outcome.FAILED)
    if proof and all(timeline.times[run.event - 1] < proof.at for run in reds):
        timeline.apply(proof)


def _last_pass(results: FileResults, root: str) -> Run | None:
    passes = (run for run in results.runs(Purpose.TESTS) if run.outcome is Outcome.PASSED)
    return next((run for run in passes if results.project.checkout(run.cwd) == root), None)


def _of(results: FileResults, root: str) -> Found:
    timeline, work, passed = results.timeline, standing(results), _last_pass(results, root)
    changes = results.changed_since(passed.tick) if passed else results.changed_code
    code = (each.path for each in changes if results.project.is_code(each.path))
    own = (path for path in code if results.project.checkout(path) == root)
    failing = tuple(
        Failure(red.run.command, baseline.names(red), _FAILED_BEFORE[baseline.compared(results, red).before])
        for red in open_failures(results)
        if not results.age(red).change
    )
    tests = [run for run in results.runs(Purpose.TESTS) if run.settled and results.project.checkout(run.cwd) == root]
    widest = next((run for run in tests if not (run.invocation.paths or run.invocation.filters)), None)
    again = work.red.run if work.red else widest or next(iter(tests), None)
    outlook = Outlook(
        passed.command if passed else "",
        timeline.times[passed.event - 1] if passed else 0.0,
        tuple(sorted(relative(path, root) for path in own)),
        failing,
        _line(again, root) if again else "",
    )
    return Found(work.work, work.reason, outlook)


def _line(run: Run, root: str) -> str:
    command = " ".join(run.command.replace("2>&1", "").split())
    return command if run.cwd == root else f"cd {shlex.quote(relative(run.cwd, root))} && {command}"


_FAILED_BEFORE = {baseline.Before.FAILED: True, baseline.Before.PASSED: False, baseline.Before.UNKNOWN: None}
