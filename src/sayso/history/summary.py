"""One summary for a branch or a session: where the work stands, and what a reviewer should know of how it got there."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from sayso.acceptance.declared import repository_at
from sayso.claims.citing import excerpt
from sayso.config import load_settings
from sayso.errors import SaysoError
from sayso.evidence import source
from sayso.evidence.file_work import FileResults, check_run
from sayso.evidence.timeline import Timeline
from sayso.evidence.work import standing
from sayso.history.moments import Moment, Trees, moments
from sayso.history.proven import add_proofs
from sayso.issuing.checked import checked
from sayso.model.findings import CheckResult, Excerpt, Finding, Notice, Work
from sayso.receipts.privacy import reducer
from sayso.receipts.receipt import Receipt
from sayso.store.folders import DAY
from sayso.store.redact import redact
from sayso.store.store import Store
from sayso.workspace.git import Commit, Repository
from sayso.workspace.snapshots import Snapshots

MOST_COMMITS = 500
SESSIONS_READ = 100
UNSEEN = "sayso has no record of this commit"
_TOLD = ("tests-weakened", "definition-loosened", "hooks-bypassed", "dangerous-command", "self-approved", "pushed-")


class CommitWork(Struct, frozen=True):
    id: str
    subject: str
    tree: str
    work: Work
    work_reason: str
    known: bool  # whether sayso saw it being made or checked


class StandingFlag(Struct, frozen=True):
    receipt: str
    claim: Finding


class Summary(Struct, frozen=True, kw_only=True):
    """What `show A..B --json` prints. It holds no prompt."""

    of: str  # the range, or the session's id
    work: Work | None  # of the last commit that changed code, or after the session's last turn
    work_reason: str
    commits: tuple[CommitWork, ...] = ()  # oldest first
    runs: tuple[Excerpt, ...] = ()  # those that stand on the final code
    proofs: tuple[CheckResult, ...] = ()  # of the final code
    flags: tuple[StandingFlag, ...] = ()  # that were neither corrected nor ruled false
    notices: tuple[Notice, ...] = ()
    sessions: tuple[str, ...] = ()
    turns: int = 0
    sent_back: int = 0  # answers that the agent had to correct
    files: tuple[str, ...] = ()  # of a session: those that it wrote
    left_out: int = 0  # receipts whose seal does not hold


class _Receipts:
    """Gives only those whose seal holds."""

    def __init__(self, store: Store) -> None:
        self.store, self.left_out = store, 0

    def of(self, kind: str, session: str | None = None, since: float | None = None) -> Iterator[Receipt]:
        for each in checked(self.store, kind=kind, session=session, since=since):
            if each.seal == "valid":
                yield each.receipt
            else:
                self.left_out += 1


def of_session(store: Store, session: str) -> Summary:
    receipts = _Receipts(store)
    turns = list(receipts.of(session=session, kind="turn"))[::-1]
    last = turns[-1] if turns else None
    runs: dict[str, Excerpt] = {}
    for each in sorted({each for turn in turns for each in turn.excerpts}, key=lambda each: each.event):
        if each.kind == "edit" and source.role(each.title).can_affect_a_run:
            runs.clear()
        elif each.kind == "run" and each.state in ("pass", "fail"):
            earlier = runs.get(each.title)
            if not (earlier and earlier.event == each.event and earlier.state == "fail"):  # it built, and yet failed
                runs[each.title] = each
    proofs = (each for each in receipts.of(kind="proof") if last and each.tree == last.tree)
    summary = Summary(
        of=session,
        work=last.work if last else None,
        work_reason=last.work_reason if last else "no turn of this session has a valid seal",
        runs=tuple(runs.values()),
        proofs=next((each.checks for each in proofs), ()),
        files=tuple(dict.fromkeys(path for turn in turns for path in turn.activity.files_written)),
        left_out=receipts.left_out,
    )
    return _with_turns(store, summary, turns)


def of_range(store: Store, folder: Path, name: str) -> Summary:
    repository, receipts = repository_at(folder), _Receipts(store)
    fork, commits = _range(repository, name)
    trees = Trees(repository, fork.tree if fork else "", commits)
    since = min(each.time for each in (*commits, *([fork] if fork else []))) - DAY
    found, turns = _in_sessions(receipts, trees, repository, since)
    direct = _direct(receipts, {each.tree for each in commits}, since)
    for commit in commits:
        if by_checks := _by_checks(trees, commit, direct, repository.root.as_posix()):
            found[commit.id] = _better(by_checks, found[commit.id]) if commit.id in found else by_checks
    proof = add_proofs(found, store, Snapshots(repository), trees, direct)
    rows = [_row(trees, commit, found.get(commit.id)) for commit in commits]
    last = next((row for row in reversed(rows) if row.work is not Work.UNCHANGED), rows[-1])
    final = next((found[row.id] for row in (rows[-1], last) if row.id in found), None)
    summary = Summary(
        of=name,
        work=last.work,
        work_reason=last.work_reason,
        commits=tuple(rows),
        runs=final.runs if final else (),
        proofs=proof.checks if proof else (),
        left_out=receipts.left_out,
    )
    return _with_turns(store, _at_the_privacy_level(summary), turns)


def _in_sessions(
    receipts: _Receipts, trees: Trees, repository: Repository, since: float
) -> tuple[dict[str, Moment], list[Receipt]]:
    """The best account of each commit that the sessions give, and their turns on the branch."""
    store, found, turns = receipts.store, dict[str, Moment](), list[Receipt]()
    for key, session in reversed(store.sessions_in(repository.worktrees(), SESSIONS_READ, since).items()):
        seen = list(moments(trees, session.root, store.events(key)))
        if seen or store.dropped(key):
            own = list(receipts.of(session=session.id, kind="turn"))[::-1]
            seen = seen or list(_by_receipts(trees.commits, own))
            turns += _during(own, seen)
        for moment in seen:
            found[moment.commit] = _better(found.get(moment.commit), moment)
    return found, turns


def _range(repository: Repository, name: str) -> tuple[Commit | None, list[Commit]]:
    """Where the branch left its base, and its commits."""
    ends = [end or "HEAD" for end in name.replace("...", "..").split("..", 1)]
    base, head = (repository.resolve(end) for end in ends)
    if not base or not head:
        raise SaysoError(f"{ends[bool(base)]} is not a commit here. Give a range such as main..HEAD")
    commits = repository.commits(head, base, MOST_COMMITS + 1)
    if not commits:
        raise SaysoError(f"{ends[1]} has no commit that {ends[0]} lacks. `sayso status` tells of uncommitted work")
    if len(commits) > MOST_COMMITS:
        raise SaysoError(f"{name} holds over {MOST_COMMITS} commits. Give a shorter range")
    fork = repository.line("merge-base", base, head)
    return (repository.commits(fork, most=1)[0] if fork else None), commits


def _better(earlier: Moment | None, later: Moment) -> Moment:
    """The later word stands, unless it has less to go on."""

    def weight(moment: Moment) -> tuple[bool, bool, bool]:
        return moment.exact, moment.work is not Work.UNTESTED, moment.work is not Work.UNKNOWN

    return later if earlier is None or weight(later) >= weight(earlier) else earlier


def _by_receipts(commits: Sequence[Commit], turns: Sequence[Receipt]) -> Iterator[Moment]:
    """Where the record's text is gone, a turn that ended on a commit's tree still says how it stood."""
    for turn in turns:
        for commit in commits:
            if turn.tree == commit.tree and turn.work and turn.work is not Work.UNCHANGED:
                events = turn.capture.events
                yield Moment(commit.id, turn.work, turn.work_reason, first_event=events - 1, last_event=events)


def _during(turns: Sequence[Receipt], seen: Sequence[Moment]) -> list[Receipt]:
    """The turns from when the session left the base until it left the branch."""
    if not seen:
        return []
    first, last = min(each.first_event for each in seen), max(each.last_event for each in seen)
    later = [turn for turn in turns if turn.capture.events > first]
    closing = next((turn.turn for turn in later if turn.capture.events >= last), None)
    return [turn for turn in later if closing is None or turn.turn <= closing]


def _direct(receipts: _Receipts, trees: set[str], since: float) -> list[Receipt]:
    """Of the checks, gates and proofs that ran on one of the trees, newest first."""
    found = (each for kind in ("check", "gate", "proof") for each in receipts.of(kind=kind, since=since))
    return sorted((each for each in found if each.tree in trees), key=lambda each: each.ended, reverse=True)


def _by_checks(trees: Trees, commit: Commit, direct: Sequence[Receipt], root: str) -> Moment | None:
    timeline = Timeline(root=root)
    for receipt in (each for each in reversed(direct) if each.tree == commit.tree):
        for event in filter(None, (check_run(check, root) for check in receipt.checks)):
            timeline.apply(event)
    if not timeline.events:
        return None
    results = FileResults(timeline, trees.paths(commit, root))
    work = standing(results)
    return Moment(
        commit.id, work.work, work.reason, runs=tuple(excerpt(timeline, run) for run in results.standing_runs(root))
    )


def _row(trees: Trees, commit: Commit, moment: Moment | None) -> CommitWork:
    work, reason = (moment.work, moment.reason) if moment else (Work.UNKNOWN, UNSEEN)
    if not trees.changes[commit.id]:
        work, reason = Work.UNCHANGED, "no code changed"
    return CommitWork(commit.id, redact(commit.message.partition("\n")[0]), commit.tree, work, reason, bool(moment))


def _at_the_privacy_level(summary: Summary) -> Summary:
    """For what was read from the record. Receipts were cut when they were issued."""
    level = load_settings()[0].privacy
    if level == "full":
        return summary
    hide = reducer(level, os.urandom(16), [run.title for run in summary.runs])
    return replace(
        summary,
        work_reason=hide.text(summary.work_reason),
        commits=tuple(replace(each, work_reason=hide.text(each.work_reason)) for each in summary.commits),
        runs=tuple(replace(run, title=hide.command(run.title), line=hide.text(run.line)) for run in summary.runs),
    )


def _with_turns(store: Store, summary: Summary, turns: Iterable[Receipt]) -> Summary:
    turns = list(turns)
    final = {(turn.session, turn.turn): turn for turn in turns}.values()  # an answer that was sent back has a successor
    flags = (StandingFlag(turn.id, claim) for turn in final for claim in store.standing_flags(turn))
    notices = (each for turn in final for each in turn.notices if each.kind.startswith(_TOLD))
    return replace(
        summary,
        flags=tuple({(each.claim.text, each.claim.reason): each for each in flags}.values()),
        notices=tuple({each.text: each for each in notices}.values()),
        sessions=tuple(dict.fromkeys(turn.session for turn in turns)),
        turns=len(final),
        sent_back=sum(turn.sent_back for turn in turns),
    )
