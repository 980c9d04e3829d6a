"""Finds commits in the record by their trees, and says where the work stood when each was the working tree.

- A commit is found when the working tree was the same, but for docs and files that no program reads. So a commit that
  is reworded or squashed keeps its standing.
- One whose changes sayso saw only beside others, as after a rebase or in a partial commit, was never tested as it is.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from sayso.acceptance.stored_proofs import matters_to_a_run
from sayso.claims.citing import excerpt
from sayso.evidence.file_work import FileResults
from sayso.evidence.paths import join
from sayso.evidence.timeline import Timeline
from sayso.evidence.work import standing
from sayso.model.events import Answered, CallEnded, Event, TreeSeen
from sayso.model.findings import Excerpt, Work
from sayso.model.text import listed
from sayso.workspace.git import Commit, Repository, displayed
from sayso.workspace.snapshots import Snapshots

Contents = frozenset[tuple[str, str]]  # each file that differs from another tree, with its blob


class Moment(Struct, frozen=True):
    commit: str
    work: Work
    reason: str
    exact: bool = True
    runs: tuple[Excerpt, ...] = ()
    first_event: int = 0  # when the session's working tree last was the base's
    last_event: int = 0  # when it stopped being this one


class Trees:
    """The commits of a range, as they can be recognised in a working tree."""

    def __init__(self, repository: Repository, base_tree: str, commits: Sequence[Commit]) -> None:
        self._own, self.base_tree, self.commits = Snapshots(repository), base_tree, commits
        self._snapshots: dict[str, Snapshots] = {}
        self._contents: dict[str, Contents | None] = {}
        self.changes = {each.id: _contents(self._own, each.parent, each.tree) or frozenset() for each in commits}

    def contents(self, tree: str, root: str = "") -> Contents | None:
        """What differs from the base. None if the snapshot is no longer kept."""
        if tree not in self._contents:
            if root and root not in self._snapshots:
                found = Repository.find(Path(root))
                self._snapshots[root] = Snapshots(found) if found else self._own
            self._contents[tree] = _contents(self._snapshots.get(root, self._own), self.base_tree, tree)
        return self._contents[tree]

    def paths(self, commit: Commit, root: str) -> list[str]:
        """All that the range has changed up to that commit, since a tree is tested as a whole."""
        changed = self.changes[commit.id] | (self.contents(commit.tree) or frozenset())
        return sorted({join(root, displayed(path)) for path, _ in changed})


def _contents(snapshots: Snapshots, before: str, after: str) -> Contents | None:
    differences = snapshots.differences(before, after)
    if differences is None:
        return None
    return frozenset((each.path, each.after) for each in differences if matters_to_a_run(each.path))


def moments(trees: Trees, root: str, events: Iterator[Event]) -> Iterator[Moment]:
    """Of one session, oldest first. A tree is weighed as it is left, with every run that it had by then."""
    timeline, exact = Timeline(root=root), {each.tree for each in trees.commits}
    rested: set[str] = set()  # the trees at which a commit was made or a turn ended
    began = 0
    for event in events:
        tree = event.tree if isinstance(event, CallEnded | TreeSeen) else None
        if tree and (left := timeline.roots.trees.get(tree.root)) and left != tree.id:
            began = timeline.events if left == trees.base_tree else began
            if left in exact or left in rested:
                yield from _weighed(trees, timeline, tree.root, began)
        step = timeline.apply(event)
        if isinstance(event, Answered) or any(execution.verb == "commit" for execution in step.executions):
            rested.update(timeline.roots.trees.values())
    for each, tree_id in timeline.roots.trees.items():
        if tree_id:
            yield from _weighed(trees, timeline, each, began)


def _weighed(trees: Trees, timeline: Timeline, root: str, began: int) -> Iterator[Moment]:
    tree = timeline.roots.trees[root]
    seen = trees.contents(tree, root)
    for commit in trees.commits:
        own, changes = trees.contents(commit.tree), trees.changes[commit.id]
        if commit.tree == tree or (seen and seen == own):
            results = FileResults(timeline, trees.paths(commit, root))
            work = standing(results)
            runs = tuple(excerpt(timeline, run) for run in results.standing_runs(root))
            yield Moment(commit.id, work.work, work.reason, True, runs, began, timeline.events)
        elif seen and changes and changes <= seen:
            others = listed(sorted({displayed(path) for path, _ in seen ^ (own or frozenset())}))
            reason = f"no test ran on this tree, which differs from the agent's in {others}"
            yield Moment(commit.id, Work.UNTESTED, reason, False, (), began, timeline.events)
