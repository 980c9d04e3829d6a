"""A pull request's description and commit messages, judged against the diff and the gate's own runs.

- What a text says of files is held against its own diff: the branch's, or the commit's. That record is whole.
- What it says of runs is held against the gate's. The author's machine is a blind spot, so a run that the gate did not
  make is `unchecked`, and so is one of any commit but the last.
"""

import re
from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from sayso.acceptance.gate_diff import Diff
from sayso.claims.judge import Judgement, judge
from sayso.claims.kinds.limits import LimitClaim
from sayso.claims.message import read_message
from sayso.claims.published import is_a_purpose
from sayso.claims.reading.sentences import Reading
from sayso.errors import SaysoError
from sayso.evidence import source
from sayso.evidence.blind import Blind
from sayso.evidence.publishing import LONGEST
from sayso.evidence.timeline import Timeline
from sayso.model.events import Event, Looked, Prompted, Question
from sayso.model.findings import Excerpt, Finding, Kind, Medium, Published, Verdict
from sayso.store.redact import clean_event, redact
from sayso.workspace.answers import answer
from sayso.workspace.git import Commit

MOST_QUESTIONS = 100
_OF_FILES = frozenset({Kind.FILE, Kind.CONTENT})
_OF_RUNS = frozenset({Kind.TESTS, Kind.BUILD, Kind.LINT, Kind.COMMAND})
_ELSEWHERE = "the gate does not see the author's machine"
# A template's comments, and the release notes that a bot quotes, are not the author's words.
_NOT_OWN = re.compile(r"(?is)<!--.*?(?:-->|\Z)|<(details|blockquote)\b.*?(?:</\1>|\Z)")
_FOR_A_BRANCH = (
    ("before this session", "on the base"),
    (" in this session", " at the gate"),
    (" in this turn", ""),
    ("the record", "the diff"),
    ("the agent", "the change"),
)


class JudgedWords(Struct, frozen=True):
    message: str = ""
    claims: tuple[Finding, ...] = ()
    published: tuple[Published, ...] = ()
    excerpts: tuple[Excerpt, ...] = ()


def read_description(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(4 * LONGEST + 1)
    except OSError as error:
        raise SaysoError(f"The description {path} cannot be read: {error.strerror}.") from None
    if len(content) > 4 * LONGEST:
        raise SaysoError(f"{path} is too long for a pull request's description: over {4 * LONGEST >> 10} KB.")
    encoding = "utf-16" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"  # PowerShell's `>`
    return redact(content.decode(encoding, errors="replace").replace("\r\n", "\n").strip())


def own_words(text: str) -> str:
    """The text with the rest blanked out, so that spans still fit."""
    return _NOT_OWN.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), text)


def says_nothing_changes(text: str) -> bool:
    return any(isinstance(each, LimitClaim) and each.says == "no-behaviour" for each in read_message(text).claims)


def judge_texts(
    description: str,
    commits: Sequence[Commit],
    diff: Diff,
    diff_of: Callable[[Commit], Diff],
    runs: Sequence[Event],
    started: float,
    hidden: bool,
) -> JudgedWords:
    """`hidden` says that the branch takes a failing test out of the run, without a word."""
    whole = timeline_of(diff, started, runs)
    excerpts: dict[Excerpt, None] = {}

    def claims_of(text: str, own_diff: Callable[[], Timeline] | None) -> tuple[Finding, ...]:
        words = own_words(text)
        reading = read_message(words)
        kinds, found = {claim.kind for claim in reading.claims}, list[Finding]()
        if kinds & _OF_RUNS:
            judgement = _judged(whole, words, reading, _OF_RUNS, Path(diff.root), unseen=True)
            found += judgement.findings
            excerpts.update(dict.fromkeys(each for each in judgement.excerpts if each.kind == "run"))
        if kinds & _OF_FILES:
            timeline = own_diff() if own_diff else replace(whole, last_opaque=0)
            judgement = _judged(timeline, words, reading, _OF_FILES, None if own_diff else Path(diff.root))
            found += (replace(each, evidence=()) for each in judgement.findings)  # the diff is one event
        kept = (each for each in map(_reworded, found) if each.kind in _OF_FILES or not is_a_purpose(each, words))
        ordered = sorted(kept, key=lambda each: each.span)
        return doubted(ordered, [Kind.TESTS] * hidden, "the tests pass only without one that would fail")

    claims, published = claims_of(description, None), []
    for commit in (each for each in commits if len(each.parents) < 2):
        text = redact(commit.message[:LONGEST])
        own = claims_of(text, partial(_commit_timeline, diff_of, commit, started))
        if commit is not commits[-1]:
            own = doubted(own, _OF_RUNS, "the gate ran the code of a later commit")
        published.append(Published(Medium.COMMIT, text, own, commit=commit.id))
    return JudgedWords(description, claims, tuple(published), tuple(sorted(excerpts, key=lambda each: each.event)))


def doubted(claims: Sequence[Finding], kinds: Collection[Kind], why: str) -> tuple[Finding, ...]:
    """For claims of those kinds, the gate's runs settle nothing."""
    return tuple(
        replace(each, verdict=Verdict.UNCHECKED, reason=why, evidence=()) if each.kind in kinds else each
        for each in claims
    )


def _commit_timeline(diff_of: Callable[[Commit], Diff], commit: Commit, at: float) -> Timeline:
    return timeline_of(diff_of(commit), at)


def timeline_of(diff: Diff, at: float, runs: Sequence[Event] = ()) -> Timeline:
    timeline = Timeline(root=diff.root)
    timeline.apply(Prompted("", at=at))
    timeline.apply(clean_event(diff.as_call(at)))
    if not diff.is_whole:
        timeline.blind.append(Blind(timeline.events, timeline.tick, "gap", "the diff is too large to read"))
    timeline.written.forgot |= any(not file.is_read and source.language(file.path) for file in diff.files)
    for event in runs:
        timeline.apply(clean_event(event))
    return timeline


def _judged(
    timeline: Timeline, text: str, reading: Reading, kinds: Collection[Kind], root: Path | None, unseen: bool = False
) -> Judgement:
    """With a `root`, the rules' questions are answered from the working tree there."""
    timeline = replace(timeline, times=list(timeline.times), looks={}, blind=list(timeline.blind))
    if unseen:
        timeline.blind.insert(0, Blind(0, 0, "elsewhere", _ELSEWHERE, writes=False))
    mute, asked = frozenset(Kind).difference(kinds), set[Question]()
    while True:
        judgement = judge(timeline, text, live=bool(root), mute=mute, reading=reading)
        questions = [each for each in judgement.questions if each not in asked][: MOST_QUESTIONS - len(asked)]
        if not questions or root is None:
            return judgement
        asked.update(questions)
        for question in questions:
            if (found := answer(root, question)) is not None:
                timeline.apply(clean_event(Looked(question, found)))


def _reworded(claim: Finding) -> Finding:
    reason = claim.reason
    for of_a_session, of_a_branch in _FOR_A_BRANCH:
        reason = reason.replace(of_a_session, of_a_branch)
    if claim.kind in _OF_RUNS and claim.verdict in (Verdict.UNVERIFIED, Verdict.STALE):
        # The gate ran less than was claimed, which is no fault of the author's.
        return replace(claim, verdict=Verdict.UNCHECKED, reason=f"{reason}, and {_ELSEWHERE}")
    return replace(claim, reason=reason)
