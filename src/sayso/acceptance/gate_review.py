"""What the gate does once its checks have run: it tries the base's tests, makes a proof, and judges the words."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from sayso.acceptance import gate_tests
from sayso.acceptance.gate_diff import Diff
from sayso.acceptance.gate_words import JudgedWords, judge_texts, own_words, says_nothing_changes, timeline_of
from sayso.acceptance.proof_demand import weigh_proof
from sayso.acceptance.proof_inputs import SessionSoFar, is_a_test_check, named_base, suite_of
from sayso.acceptance.proofs import with_inputs
from sayso.checks.declared.project import DeclaredCheck, DeclaredProject
from sayso.claims.message import read_message
from sayso.errors import SaysoError
from sayso.evidence.proofs import proved
from sayso.model.events import Event
from sayso.model.findings import CheckResult, State
from sayso.proof.experiment import prove
from sayso.proof.records import CHECKS, HUNK_SECONDS, Suite, check
from sayso.proof.running import Progress
from sayso.proof.scratch.folder import scratch_folder
from sayso.store.redact import redact_value
from sayso.workspace.git import Commit
from sayso.workspace.snapshots import Snapshots

COMMITS_READ = 250  # the latest; GitHub lists no more of a pull request


class Asked(Struct, frozen=True):
    base: str  # as the operator named it
    description: str | None = None
    prove: bool = False
    demands_proof: bool = False  # the definition of done does
    accept_changes: bool = False
    timeout: float | None = None


class GateRun(Struct, frozen=True):
    check: DeclaredCheck
    project: DeclaredProject
    result: CheckResult
    event: Event | None  # as the judge sees it; None where it gave no result


class ChangeReview:
    def __init__(self, snapshots: Snapshots, fork: str, tree: str, asked: Asked) -> None:
        """Made before any check runs, since one may leave files behind."""
        repository = snapshots.repository
        self._snapshots, self._asked = snapshots, asked
        self.diff = Diff(snapshots, fork, tree, on_disk=True)
        self.lost = gate_tests.losses(self.diff)
        self.head = repository.resolve("HEAD") or ""
        self._commits = repository.commits(self.head, fork, COMMITS_READ) if self.head else []
        self._texts = [own_words(text) for text in (asked.description or "", *(each.message for each in self._commits))]
        self._proof: list[Event] = []
        self._hidden = False

    def experiments(self, ran: Sequence[GateRun], progress: Progress) -> Iterator[CheckResult]:
        asked = self._asked
        whole = asked.prove or asked.demands_proof
        suspect = gate_tests.may_hide_a_failure(self.diff, self.lost)
        changes_tests = bool(self.lost or gate_tests.bent(self.diff, self.lost))
        to_settle = changes_tests and says_nothing_changes(self._texts[0])
        if not (whole or suspect or to_settle):
            return
        checks = self._prove(ran, whole, progress)
        if checks is None:
            return
        if checks:
            self._proof = [redact_value(proved("", self.diff.root, self.diff.tree, "start", checks))]
        if suspect:
            yield (kept := gate_tests.weigh(self.diff, self.lost, checks, self._texts, asked.accept_changes))
            self._hidden = kept.required and kept.state is State.FAIL
        if whole:
            yield from (replace(each, required=False) for each in checks)
        if asked.demands_proof:
            words = "\n\n".join(self._texts)
            yield weigh_proof(timeline_of(self.diff, 0.0, self._proof), words, read_message(words).admissions)

    def words(self, ran: Sequence[GateRun], started: float) -> JudgedWords:
        if self._asked.description is None:
            return JudgedWords()
        # The gate's own runs come last, since they ran in the real tree and a proof's ran in a copy.
        runs = [*self._proof, *(each.event for each in ran if each.event)]
        text = self._asked.description
        return judge_texts(text, self._commits, self.diff, self._diff_of, runs, started, self._hidden)

    def _diff_of(self, commit: Commit) -> Diff:
        return Diff(self._snapshots, commit.parent, commit.tree, on_disk=False)

    def _prove(self, ran: Sequence[GateRun], whole: bool, progress: Progress) -> tuple[CheckResult, ...] | None:
        """A proof's checks. Unless it must be `whole`: none if the base's tests pass, and None if none can be run."""
        repository = self._snapshots.repository
        try:
            suite = self._suite(ran, whole)
            if suite is None:
                return None
            with scratch_folder(repository.root) as scratch:
                base, budget = named_base(repository, self._asked.base), HUNK_SECONDS * whole
                snapshots = Snapshots(repository, scratch)
                proof = prove(snapshots, scratch, base, suite, budget=budget, progress=progress, if_broken=not whole)
        except SaysoError as error:
            return tuple(check(name, State.NOT_RUN, str(error)) for name in CHECKS)
        return with_inputs(proof, repository.root) if proof.checks else ()

    def _suite(self, ran: Sequence[GateRun], whole: bool) -> Suite | None:
        """Unasked, only a test command that the gate has just seen pass is run again."""
        timeout, root = self._asked.timeout, self._snapshots.repository.root
        passed = [each for each in ran if whole or each.result.state is State.PASS]
        counted = sorted(passed, key=lambda each: -each.result.evidence.get("tests_passed", 0))
        for each in counted:
            project, folder = replace(each.project, checks=(each.check,)), Path(each.project.folder)
            if each.result.evidence.get("tests_passed") or is_a_test_check(each.check):
                limit = timeout or each.check.timeout
                return suite_of(each.check.argv, folder, root, project, SessionSoFar(), limit)
        return suite_of((), root, root, DeclaredProject(str(root)), SessionSoFar(), timeout) if whole else None
